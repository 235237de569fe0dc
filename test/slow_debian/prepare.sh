# shellcheck shell=bash
need_packages debootstrap git
