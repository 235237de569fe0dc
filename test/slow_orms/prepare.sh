# shellcheck shell=bash

# shellcheck source=test/orms/prepare.sh
source "$ROOT/test/orms/prepare.sh"
