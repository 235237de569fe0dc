# shellcheck shell=bash
build_cmake cli idgen-cli
