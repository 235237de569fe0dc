"""The npm package as its users meet it: installed beside Drizzle and type-checked, and in a real browser."""

import os
import re

from javascript.test_package import PACKAGE, node_tests, run

TOOLS = PACKAGE / "node_modules" / ".bin"


def test_the_declarations_serve_both_kinds_of_module(tmp_path):
    (tmp_path / "package.json").write_text("{}")
    packages = [os.environ["NPM_ARCHIVE"], "drizzle-orm@0.45"]
    run("npm", "install", "--no-audit", "--no-fund", "--ignore-scripts", *packages, cwd=tmp_path)
    code = (PACKAGE / "test" / "types.ts").read_text()
    code = code.replace("../src/index.js", "idgen-pg").replace("../src/drizzle.js", "idgen-pg/drizzle")
    for name in ["types.mts", "types.cts", "types.ts"]:
        (tmp_path / name).write_text(code)
    check = [TOOLS / "tsc", "--noEmit", "--strict", "--skipLibCheck", "--target", "es2022"]
    run(*check, "--module", "nodenext", "types.mts", "types.cts", cwd=tmp_path)
    run(*check, "--module", "commonjs", "types.ts", cwd=tmp_path)


def test_nested_ids_through_other_drivers(shared_server):
    node_tests("nested", shared_server.client_environment())


def test_chromium_reads_ids(tmp_path):
    (tmp_path / "page.html").write_text(f"""<script type="module">
        import {{ snowflake, ulid }} from "{(PACKAGE / "dist/esm/browser.js").as_uri()}";
        document.title = [snowflake.timestamp("1212092628029698048").toJSON(),
                          ulid.fromTimestamp(new Date(1469918176385))];
    </script>""")
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-sync"
    flags += " --disable-component-update --allow-file-access-from-files" + " --no-sandbox" * (os.geteuid() == 0)
    page = run("chromium", *flags.split(), f"--user-data-dir={tmp_path}/profile", "--dump-dom", f"{tmp_path}/page.html")
    assert re.findall("<title>(.*)</title>", page) == ["2019-12-31T19:26:16.771Z,01ARYZ6S410000000000000000"]
