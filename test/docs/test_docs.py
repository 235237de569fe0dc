"""The manual's SQL runs, its links lead somewhere, its reference is complete, and the demo works."""

import os
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(os.environ["ROOT"])
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def sql_blocks(page):
    """Each block with the `output` block after it, if any. One that needs more than a plain server is `sql no-run`."""
    return re.findall(r"^ *```sql\n(.*?)^ *```\n(?:\s*```output\n(.*?)^ *```)?", page.read_text(), re.M | re.S)


def visible(output):
    """What psql printed, without its alignment and its counts of rows."""
    lines = (" ".join(line.split()) for line in output.splitlines())
    return [line for line in lines if not re.fullmatch(r"[-+]*|\(\d+ rows?\)", line)]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [page for page in PAGES if sql_blocks(page)], ids=lambda page: page.name)
def test_sql_runs(blank_server, page):
    blocks = sql_blocks(page)
    server = blank_server().create().start()
    if "CREATE EXTENSION idgen" not in blocks[0][0]:
        server.install()
    script = "".join(f"{sql}\\echo end of block\n" for sql, _ in blocks)
    printed = server.run_client("psql", "-Xq", "-v", "ON_ERROR_STOP=1", input=script).split("end of block\n")
    for (sql, shown), output in zip(blocks, printed[:-1], strict=True):
        if shown:
            assert visible(output) == visible(shown), sql


def test_links_lead_somewhere():
    broken = []
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []


def test_a_link_to_a_page_is_its_title():
    wrong = []
    for page in PAGES:
        for text, path in re.findall(r"\[([^][]*)\]\((?!\w+:)([^)#]*\.md)\)", page.read_text()):
            if (page.parent / path).read_text().splitlines()[0] != "# " + " ".join(text.split()):
                wrong.append(f"{page.name}: {text}")
    assert wrong == []


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in PAGES[0].read_text()] == []


def test_the_reference_names_every_function_type_relation_and_setting(connection):
    connection.execute("LOAD 'idgen'")
    names = {name for (name,) in connection.execute("""
        WITH member AS (SELECT classid, objid FROM pg_depend
                        WHERE deptype = 'e' AND refobjid = (SELECT oid FROM pg_extension WHERE extname = 'idgen'))
        SELECT proname::text FROM pg_proc WHERE (tableoid, oid) IN (TABLE member) AND pronamespace = 'public'::regnamespace
        UNION SELECT typname FROM pg_type WHERE (tableoid, oid) IN (TABLE member) AND typcategory <> 'A'
            AND typnamespace = 'public'::regnamespace
        UNION SELECT relname FROM pg_class WHERE (tableoid, oid) IN (TABLE member) AND relnamespace = 'public'::regnamespace
        UNION SELECT name FROM pg_settings WHERE name LIKE 'idgen.%'""")}
    assert {"snowflake_nextval", "ulid", "idgen_stats", "idgen.worker_id"} <= names

    # What all native types have is written once, for the type T.
    reference = (ROOT / "docs" / "reference.md").read_text()
    documented = set(re.findall(r"`([\w.]+)", reference))
    native_types = re.findall(r"`(\w+)`", re.search(r"`T` stands for (.*)", reference)[1])
    documented |= {type + name[1:] for type in native_types for name in documented if name.startswith("T_")}
    assert sorted(name for name in names - documented if not name.startswith("idgen_internal_")) == []


def test_the_demo_loads_tables_and_finds_rows_through_the_index():
    done = subprocess.run([os.environ["PYTHON"], ROOT / "scripts" / "lib" / "demo.py"], stdin=subprocess.DEVNULL,
                          capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("100,000 distinct IDs") == 5
    for expected in ("coffee", "orders_pkey", "2024-01-20 15:00:00.123+00", "2016-07-30 23:54:10.259+00",
                     "Index Scan Backward", "visits_p2", "SET DEFAULT", "discord", "ord_", "1.2.0 sql"):
        assert expected in done.stdout
