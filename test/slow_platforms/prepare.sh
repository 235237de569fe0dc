# shellcheck shell=bash
need_packages clang libc++-dev libc++abi-dev cmake ninja-build g++-aarch64-linux-gnu qemu-user mmdebstrap
[ -x "$WORK/zig/bin/zig" ] || conda_install "$WORK/zig" zig
# The libraries that the core's tests link, for arm64.
[ -d "$WORK/arm64" ] || mmdebstrap --quiet --variant=extract --arch=arm64 \
    --include=libgtest-dev,librapidcheck-dev,libfarmhash-dev,libssl-dev,libcsv-dev,nlohmann-json3-dev,libpq-dev bookworm "$WORK/arm64"
