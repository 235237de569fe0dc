"""Each way to install, outside the checkout, up to a table with a generated key."""

import json
import os
import re
import shutil
import tempfile
import zipfile
from pathlib import Path

import pytest
from installing import FULL, JOBS, ROOT, WORK, run
from throwaway import Server

VERSION = os.environ["IDGEN_SYSTEM_PG"]
PG_CONFIG = f"/usr/lib/postgresql/{VERSION}/bin/pg_config"
META = json.loads((ROOT / "META.json").read_text())


@pytest.fixture
def scratch():
    """A directory that a server can read."""
    with tempfile.TemporaryDirectory(dir=WORK) as directory:
        os.chmod(directory, 0o755)
        yield Path(directory)


@pytest.fixture
def clone(scratch):
    """A clone of a repository that holds the checkout as it is now, committed or not."""
    origin = scratch / "origin"
    for name in run("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT).splitlines():
        if (ROOT / name).exists():
            (origin / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, origin / name)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@localhost", "-c", "commit.gpgsign=false"]
    for command in (["init"], ["add", "."], ["commit", "-m", "All"]):
        run(*git, *command, cwd=origin)
    run("git", "clone", origin.as_uri(), scratch / "idgen")
    return scratch / "idgen"


@pytest.fixture
def destdir(scratch):
    """Stands for the root directory of a system that has PostgreSQL, and no idgen."""
    shutil.copytree(WORK / "pg-without-idgen", scratch / "root", symlinks=True, copy_function=os.link)
    assert files_of_idgen(scratch / "root") == []
    return scratch / "root"


@pytest.fixture
def server(destdir):
    with Server(bin_dir=destdir / f"usr/lib/postgresql/{VERSION}/bin") as server:
        yield server.create().start()


def files_of_idgen(directory):
    return [path for path in directory.rglob("*idgen*") if path.is_file()]


def check_installation(destdir, server):
    server.install()
    server.query("CREATE TABLE orders (id bigint PRIMARY KEY DEFAULT snowflake_nextval(), token ulid DEFAULT ulid(), n int)")
    start = server.value("SELECT date_trunc('milliseconds', now())")
    server.query("INSERT INTO orders (n) SELECT generate_series(1, 100)")
    assert server.query("SELECT count(*), count(DISTINCT token) FROM orders WHERE snowflake_timestamp(id) BETWEEN %s AND now()",
                        [start]) == [(100, 100)]
    # FarmHash's Fingerprint64 of the empty string is its constant k2.
    assert server.value("SELECT smalltimeid_hashed('epoch', '')") == 0x9AE16A3B2F90404F % 2**21

    libraries = [path for path in files_of_idgen(destdir) if path.suffix == ".so"]
    assert libraries
    for library in libraries:
        exported = set(run("nm", "--dynamic", "--defined-only", "--format=just-symbols", library).split())
        functions = {name for name in exported if f"pg_finfo_{name}" in exported}
        entry_points = {"_PG_init", "Pg_magic_func", *functions, *(f"pg_finfo_{name}" for name in functions)}
        # PostgreSQL finds a background worker's main function by its name, too.
        assert [name for name in exported - entry_points if not re.fullmatch(r"idgen_\w+_worker", name)] == []
        assert "Pg_magic_func" in exported


def test_make_in_a_clone(clone, destdir, server):
    make = ["make", f"PG_CONFIG={PG_CONFIG}"]
    run(*make, "-j", JOBS, cwd=clone)
    run(*make, "install", f"DESTDIR={destdir}", cwd=clone)
    output = run(*make, "installcheck", cwd=clone, env=server.client_environment())
    assert f"All {len(list(clone.glob('expected/*.out')))} tests passed" in output
    check_installation(destdir, server)
    assert run("git", "status", "--porcelain", cwd=clone) == ""

    run(*make, "uninstall", f"DESTDIR={destdir}", cwd=clone)
    assert files_of_idgen(destdir) == []
    run(*make, "clean", cwd=clone)
    assert run("git", "status", "--porcelain", "--ignored", cwd=clone) == ""


def test_pgxn_archive(clone, scratch, destdir, server):
    run(clone / "scripts/package", "--output", scratch, "pgxn")
    name = f"idgen-{META['version']}"
    with zipfile.ZipFile(scratch / f"{name}.zip") as archive:
        assert {path.split("/")[0] for path in archive.namelist()} == {name}
        assert json.loads(archive.read(f"{name}/META.json")) == META
        assert f"{name}/{META['provides']['idgen']['file']}" in archive.namelist()
    shutil.rmtree(clone)

    # The client would otherwise know the network's address, though it needs none for a local archive.
    run("pgxn", "install", "--mirror", scratch.as_uri(), "--nosudo", "--pg_config", PG_CONFIG, scratch / f"{name}.zip",
        MAKEFLAGS=f"-j{JOBS} DESTDIR={destdir}")
    check_installation(destdir, server)


def test_debian_packages(clone, scratch, destdir, server):
    packages = scratch / "packages"
    quick = {} if FULL else {"DEB_BUILD_OPTIONS": "nocheck noautodbgsym", "DEB_BUILD_PROFILES": "nocheck",
                             "DPKG_DEB_COMPRESSOR_LEVEL": 0}
    run(clone / "scripts/package", "--output", packages, *([] if FULL else ["--no-gateway"]), "deb",
        PG_SUPPORTED_VERSIONS=VERSION, **quick)
    run("lintian", "--allow-root", "--fail-on", "error,warning", *packages.glob("*.changes"))

    [extension] = packages.glob(f"postgresql-{VERSION}-idgen_*.deb")
    depends = run("dpkg-deb", "--field", extension, "Depends")
    assert f"postgresql-{VERSION}" in depends and not re.search("grpc|protobuf", depends)
    run("dpkg-deb", "--extract", extension, destdir)
    check_installation(destdir, server)

    for package in [*packages.glob("idgen-cli_*.deb"), *packages.glob("libidgen-dev_*.deb")]:
        run("dpkg-deb", "--extract", package, destdir)
    assert "2016-07-30" in run(destdir / "usr/bin/idgen", "inspect", "01ARZ3NDEKTSV4RRFFQ69G5FAV")
    assert (destdir / "usr/share/man/man1/idgen.1.gz").exists()
    assert (destdir / "usr/include/idgen/idgen.hpp").exists() and list(destdir.glob("usr/lib/*/pkgconfig/idgen.pc"))

    assert not (destdir / "usr/bin/idgen-gateway").exists()
    if FULL:
        [gateway] = packages.glob("idgen-gateway_*.deb")
        run("dpkg-deb", "--extract", gateway, destdir)
        assert "--database" in run(destdir / "usr/bin/idgen-gateway", "--help")
        assert (destdir / "usr/share/idgen/idgen.proto").exists()


def test_cmake(clone, scratch, destdir, server):
    build = scratch / "a build"
    run("cmake", "-S", clone, "-B", build, "-DIDGEN_BUILD_EXTENSION=ON", f"-DPG_CONFIG={PG_CONFIG}")
    run("cmake", "--build", build, "--target", "idgen_extension", "-j", JOBS)
    run("cmake", "--install", build, "--component", "extension", DESTDIR=destdir)
    check_installation(destdir, server)
    assert run("git", "status", "--porcelain", "--ignored", cwd=clone) == ""


def test_as_a_cmake_subproject_it_leaves_its_parent_alone(scratch):
    (scratch / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.18)
        project(parent CXX)
        add_subdirectory({ROOT} idgen)
        install(FILES CMakeLists.txt DESTINATION share)""")
    run("cmake", "-S", scratch, "-B", scratch / "build")
    assert "CMAKE_BUILD_TYPE:STRING=\n" in (scratch / "build/CMakeCache.txt").read_text()
    run("cmake", "--install", scratch / "build", "--prefix", scratch / "prefix")
    assert [path.name for path in (scratch / "prefix").rglob("*") if path.is_file()] == ["CMakeLists.txt"]


def test_meta_json_has_what_the_pgxn_specification_requires():
    assert {"abstract", "license", "maintainer", "meta-spec", "name", "provides", "version"} <= META.keys()
    assert re.fullmatch(r"\d+\.\d+\.\d+", META["version"])


def test_every_file_names_the_same_version():
    def found(name, pattern):
        return re.search(pattern, (ROOT / name).read_text())[1]

    assert META["version"] == META["provides"]["idgen"]["version"]
    assert META["version"] == found("CMakeLists.txt", r"project\(idgen VERSION (\S+)")
    assert META["version"] == found("src/core/release.hpp", r'kRelease = "(.*)"')
    assert META["version"] == found("debian/changelog", r"idgen \((.*?)\)")
    assert META["version"].startswith(found("idgen.control", r"default_version = '(.*)'") + ".")


@pytest.mark.skipif(not (WORK / "actionlint").exists(), reason="fetching actionlint needs micromamba, mamba or conda")
def test_the_workflows_pass_actionlint():
    workflows = list((ROOT / ".github/workflows").glob("*.yml"))
    assert workflows
    run(WORK / "actionlint/bin/actionlint", *workflows)
