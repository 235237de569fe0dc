"""Other compilers, processors and systems, as far as one Linux machine can check them."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from installations import second_postgres, shell
from throwaway import Server

ROOT = Path(os.environ["ROOT"])
WORK = Path(os.environ["WORK"])


def run(*command, **options):
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options)
    assert done.returncode == 0, done.stdout[-20000:]
    return done.stdout


def make(name, *arguments, programs=os.environ["PG_BIN"], **variables):
    """Runs the extension's Makefile in a build directory of that name."""
    shell('PG_VERSION+=-$1 PG_BIN=$2; shift 2; make_extension -k "$@"', name, programs, *arguments, **variables)
    return WORK / "build" / f"pg{os.environ['PG_VERSION']}-{name}"


def test_clang_with_libcxx():
    prefix = WORK / "pg-clang"
    shutil.rmtree(prefix, ignore_errors=True)
    programs = second_postgres(prefix)
    build = make("clang", "install", "CXX=clang++ -stdlib=libc++", "CXXFLAGS=-O2", programs=programs)
    needed = run("readelf", "--dynamic", build / "idgen.so")
    assert "libc++" in needed and "libstdc++" not in needed
    with Server(bin_dir=programs) as server:
        server.create().start()
        make("clang", "installcheck", programs=programs, **server.client_environment())


@pytest.mark.parametrize(
    ("target", "settings", "magic"),
    [
        # A Mac's own PGXS names the server's program to the linker instead. zig needs -shared beside its -bundle.
        (
            "aarch64-macos",
            ["PORTNAME=darwin", "LDFLAGS=-shared -undefined dynamic_lookup"],
            b"\xcf\xfa\xed\xfe\x0c\0\0\x01",
        ),
        ("x86_64-linux-musl", ["LDFLAGS="], b"\x7fELF"),
    ],
    ids=["macos", "musl"],
)
def test_the_extension_compiles_and_links(target, settings, magic):
    """The headers are those of this machine's PostgreSQL, with the target's C and C++ libraries."""
    # They expect gettext, which a Mac has only where PostgreSQL was built with it.
    (WORK / "zig/no_gettext").mkdir(exist_ok=True)
    (WORK / "zig/no_gettext/libintl.h").touch()
    compiler = f"CXX={WORK}/zig/bin/zig c++ -target {target} -idirafter {WORK}/zig/no_gettext"
    build = make(target, compiler, "CXXFLAGS=-O1 -Wno-nullability-completeness", "rpath=", *settings)
    assert (build / "idgen.so").read_bytes().startswith(magic)


@pytest.mark.parametrize("target", ["aarch64-macos", "x86_64-linux-musl"])
def test_the_library_compiles(target, tmp_path):
    # The dependencies' headers, without those of this machine's C library beside them.
    for directory in ["/usr/include/openssl", "/usr/include/x86_64-linux-gnu/openssl"]:
        shutil.copytree(directory, tmp_path / "openssl", dirs_exist_ok=True)
    (tmp_path / "nlohmann").symlink_to("/usr/include/nlohmann")
    source = tmp_path / "all.cpp"
    source.write_text("".join(f'#include "{path}"\n' for path in sorted(ROOT.glob("src/library/*.[ch]pp"))))
    flags = ["-std=c++20", "-I", ROOT / "src", f"-idirafter{tmp_path}", "-idirafter/usr/include/postgresql"]
    run(WORK / "zig/bin/zig", "c++", "-target", target, *flags, "-c", source, "-o", tmp_path / "object.o")


def test_the_core_on_arm64():
    build, libraries = WORK / "build" / "arm64", WORK / "arm64"
    settings = {
        "CMAKE_SYSTEM_NAME": "Linux",
        "CMAKE_SYSTEM_PROCESSOR": "aarch64",
        "CMAKE_CXX_COMPILER": "aarch64-linux-gnu-g++",
        "CMAKE_FIND_ROOT_PATH": libraries,
        "CMAKE_BUILD_TYPE": "None",
        "CMAKE_CXX_FLAGS": f"-O1 -idirafter {libraries}/usr/include "
        f"-idirafter {libraries}/usr/include/aarch64-linux-gnu",
        "CMAKE_EXE_LINKER_FLAGS": f"-L{libraries}/usr/lib/aarch64-linux-gnu -Wl,--allow-shlib-undefined",
        "CMAKE_CROSSCOMPILING_EMULATOR": "qemu-aarch64;-L;/usr/aarch64-linux-gnu;"
        f"-E;LD_LIBRARY_PATH={libraries}/usr/lib/aarch64-linux-gnu",
        "CMAKE_UNITY_BUILD": "ON",
        "CMAKE_UNITY_BUILD_BATCH_SIZE": "0",
        "IDGEN_BUILD_CLI": "OFF",
        "IDGEN_BUILD_TESTS": "ON",
        "IDGEN_WERROR": "ON",
    }
    run("cmake", "-S", ROOT, "-B", build, "-G", "Ninja", *(f"-D{name}={value}" for name, value in settings.items()))
    run("cmake", "--build", build, "--target", "core_tests", "-j", os.environ["JOBS"])
    assert "100% tests passed" in run("ctest", "--test-dir", build, "--output-on-failure")
