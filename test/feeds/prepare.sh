# shellcheck shell=bash
need_packages libfaketime
