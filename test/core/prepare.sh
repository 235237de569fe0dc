# shellcheck shell=bash
# Builds the core's tests under ASan and UBSan, and those that start threads under TSan as well.

need_packages libgtest-dev librapidcheck-dev libfarmhash-dev

# build_sanitized DIRECTORY SANITIZERS TARGET. The build type is one that adds no flags, so assertions stay on.
build_sanitized() {
    build_cmake "$1" "$3" -DIDGEN_BUILD_TESTS=ON -DIDGEN_SANITIZE="$2" -DCMAKE_BUILD_TYPE=Sanitized \
        -DCMAKE_CXX_FLAGS="-g1 -D_GLIBCXX_ASSERTIONS"
}

build_sanitized asan address,undefined "${IDGEN_CORE_TEST:-core_tests}"
case ${IDGEN_CORE_TEST:-} in
'' | *_threads_test) build_sanitized tsan thread "${IDGEN_CORE_TEST:-core_threads_tests}" ;;
esac
