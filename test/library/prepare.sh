# shellcheck shell=bash
need_packages libfaketime
build_cmake cli idgen-cli
