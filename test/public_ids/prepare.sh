# shellcheck shell=bash

need_packages openssl
