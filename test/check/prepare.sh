# shellcheck shell=bash
need_packages libfaketime
build_cmake cli idgen-cli

# Unpacked, since installing these packages would start their services.
if [ ! -x "$WORK/prometheus/usr/bin/promtool" ]; then
    refresh_package_lists
    mkdir -p "$WORK/prometheus"
    (
        cd "$WORK/prometheus" || exit
        promtool_package=prometheus
        if apt-cache show promtool 2>/dev/null | grep '^Filename' >/dev/null; then promtool_package=promtool; fi
        apt-get -qq -o APT::Sandbox::User= download "$promtool_package" prometheus-postgres-exporter
        for package in *.deb; do dpkg-deb -x "$package" .; done
    )
fi
