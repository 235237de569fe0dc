# shellcheck shell=bash
# Sourced by an example's `run`: builds idgen, then runs the example.py beside it.
# shellcheck source=scripts/lib/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
# shellcheck source=scripts/lib/postgres.sh
source "$ROOT/scripts/lib/postgres.sh"

usage="usage: $0 [--pg 14..19]"
take_pg_option "$@"
case ${arguments[*]} in
'') ;;
-h | --help)
    echo "$usage"
    exit
    ;;
*) die "$usage" ;;
esac
use_postgres "$version"
exec "$PYTHON" "$(dirname "$0")/example.py"
