"""idgen inspect on files, as psql, COPY, spreadsheets and jq write them."""

import csv
import io
import json
import resource
import subprocess
from datetime import datetime, timedelta, timezone

import pasting as make
import pytest
from pasting import NOW, PROGRAM, inspect

TIMES = [datetime(2024, month, 5, 6, 7, 8, tzinfo=timezone.utc) for month in (1, 2, 3)]
A, B, C = IDS = [make.twitter(time) for time in TIMES]
OTHER = make.twitter(TIMES[0], 77)
WANTED = [("snowflake", str(id), make.ms(time)) for id, time in zip(IDS, TIMES, strict=True)]


def firsts(done):
    answers = [json.loads(line)["readings"] for line in done.stdout.splitlines()]
    return [(found[0]["format"], found[0]["id"], found[0]["unix_ms"]) if found else None for found in answers]


def ids_in(data, *arguments):
    done = inspect(data, "--json", *arguments)
    assert (done.returncode, done.stderr.decode()) == (0, "")
    return firsts(done)


@pytest.fixture(scope="module")
def psql(shared_server):
    return lambda *arguments: shared_server.run_client("psql", "-Xq", *arguments)


ORDERS = f"""(VALUES (1, '"open', {A}, timestamptz '2024-01-01Z'), (2, 'Ünï | a,b;c', NULL, NULL),
                     (3, 'shut"', {B}, now()), (4, E'two\\nlines', {C}, now())) v (n, note, "order", placed)"""


@pytest.mark.parametrize(
    "options",
    ["", "-P border=2", "-P linestyle=unicode -P border=2", "-P null=(null) -P title=Orders", "--csv", "--csv -t"],
)
def test_what_psql_prints(psql, options):
    for columns in ["*", '"order"']:
        text = psql(*options.split(), "-c", f"SELECT {columns} FROM {ORDERS}")
        assert ids_in(text) == WANTED, text


@pytest.mark.parametrize("options", ["-A", "-At", "-t"])
def test_what_psql_prints_without_a_rule(psql, options):
    assert ids_in(psql(options, "-c", f'SELECT n, "order", placed FROM {ORDERS}')) == WANTED


@pytest.mark.parametrize("options", ["FORMAT text", "HEADER, FORMAT csv, DELIMITER ';', FORCE_QUOTE *, NULL 'NULL'"])
def test_what_copy_writes(psql, options):
    for columns in ["*", '"order"']:
        text = psql("-c", f"COPY (SELECT {columns} FROM {ORDERS}) TO STDOUT ({options})")
        assert ids_in(text) == WANTED, text


def sheet(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


SHEET = [
    ["Orders by id", "", ""],
    ["Exported:", 2024, ""],
    ["", "", ""],
    ["Kunde", "Bestellung", "Summe"],
    ['Müller, "M"', A, "1,50"],
    ["", "", ""],
    ["two\nlines", f'="{B}"', "2,50"],
    ["x" * 5000, "", "0"],
    ["Zoë", f"'{C}", "3,50"],
]
DOCUMENTS = [
    {"id": id, "author": {"id": OTHER}, "text": 'a, "b"; c' * size} for id, size in zip(IDS, [1, 900, 1], strict=True)
]
FILES = {
    **{f"sheet {mark!r}": sheet(SHEET, delimiter=mark) for mark in ",;\t"},
    "windows-1252": sheet(SHEET, delimiter=";").encode("cp1252"),
    "byte order mark": "\ufeff" + sheet(SHEET[3:], quoting=csv.QUOTE_ALL),
    "old mac": sheet(SHEET, lineterminator="\r").replace("two\nlines", "one"),
    "markdown": f"```text\n| n | key |\n|--:|:--|\n| 1 | `{A}` |\n| 2 | {B} |\n| 3 | {C} |\n```\n",
    "timing": f"Timing is on.\n id\n----\n {A}\n {B}\n {C}\n(3 rows)\n\nTime: 0.512 ms\n",
    "many nulls": "7\t\\N\n" * 300 + "".join(f"7\t{id}\n" for id in IDS),
    "named separator": "sep=;\n" + sheet(SHEET[3:], delimiter=";"),
    "list": f"Orders of March\n\norder_id\n{A}\n\\N\n\n{B:,}\nNULL\n{C}",
    "joined files": f"id,n\n{A},1\n\ufeffid,n\n{B},2\n{C},3\n",
    "id beside another": f"user_id,id\n{OTHER},{A}\n{OTHER},{B}\n{OTHER},{C}\n",
    "id beside a document": "".join(f'{{"id": {OTHER}}}\t{id}\n' for id in IDS),
    "log": "".join(f"2024-01-20 15:00:00,123 INFO paid=3, order_id={id}\n" for id in IDS),
    "jq values": f'null\n"{A}"\n"{B}"\nnull\n"{C}"\n',
    "jq array": json.dumps([None, *map(str, IDS)], indent=2),
    "jq -c array": json.dumps(IDS),
    "jq objects": "\n".join(json.dumps(one, indent=2) for one in DOCUMENTS),
    "jq -c objects": "\n".join(map(json.dumps, DOCUMENTS)),
    "jq array of objects": json.dumps(DOCUMENTS, indent=2),
}


@pytest.mark.parametrize("name", FILES)
def test_what_spreadsheets_and_jq_write(name):
    assert ids_in(FILES[name]) == WANTED


def test_a_column_is_picked_by_name_or_number():
    text = "Report\nseller;Order No\n" + "".join(f"{OTHER};{id}\n" for id in IDS)
    assert ids_in(text, "--column", "order no") == ids_in(text, "-c", "2") == WANTED
    assert {id for _, id, _ in ids_in(text, "--column=1")} == {str(OTHER)}
    assert [id for _, id, _ in ids_in("name,n\nx,7\n", "-c", "n")] == ["7"]
    assert ids_in("\n".join(json.dumps([OTHER, id, "x"]) for id in IDS), "-c", "2") == WANTED
    nested = [{"id": OTHER, "reply": {"to": id}} for id in [*IDS, None]]
    assert ids_in("\n".join(map(json.dumps, nested)), "-c", "reply.to") == WANTED
    assert ids_in(json.dumps({"data": nested}, indent=1), "-c", "data.reply.to") == WANTED


def test_a_table_without_rows_has_no_ids(psql):
    for options in ["--csv", "-Pborder=1"]:
        assert ids_in(psql(options, "-c", "SELECT 1 AS id, 2 AS n WHERE false")) == []
    assert inspect("", "--csv").stdout == b"line,input,format,id,created_at,doubt,error\n"


@pytest.mark.parametrize(
    ("data", "arguments", "status", "words"),
    [
        (f"Report\nbuyer,seller\n{A},{B}\n", "", 1, 'line 2: several columns hold IDs (1 "buyer", 2 "seller"); pick'),
        ("\nname,n\nx,7\n", "", 1, "line 2: no column seems to hold IDs"),
        (f"\n{A},{B}\n", "", 1, "line 2: several columns hold IDs (1, 2)"),
        (f"a,b\n{A},{B}\n", "-c c", 2, 'line 1: no column is called "c"; there are 1 "a", 2 "b"'),
        (f"a,a\n{A},{B}\n", "-c a", 2, "line 1: several columns have that name"),
        (f"{A},{B}\n", "-c a", 2, "no header"),
        (f"{A},{B}\n", "-c 3", 2, "no column 3"),
        (f"-[ RECORD 1 ]---\nid | {A}\n", "", 1, "line 1: this is psql's expanded display"),
        *((f"id\n{A}\n".encode(name), "", 1, name[:6]) for name in ["UTF-16", "UTF-16LE", "UTF-16BE", "UTF-32"]),
        (b"PK\3\4\x14\0", "", 1, "workbook"),
        ("", "--csv --json", 2, "not both"),
        ("", f"-c id {A}", 2, "--column is for standard input"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_file_that_cannot_be_read_gets_the_cause(data, arguments, status, words):
    done = inspect(data, *arguments.split())
    assert (done.returncode, done.stdout) == (status, b"")
    assert words in done.stderr.decode()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f'n,id\n"a\nb",{A}\n2,oops\n3,{B}\n4,{C}\n', "line 4: invalid"),
        (f"n,key\n1,1.74872E+18\n1,{A}\n3,{B}\n4,{C}\n", 'line 2: "1.74872E+18" is not an ID: a spreadsheet'),
        (f"n,id\n1,{A}\n2,{OTHER},{B}\n3,{B}\n4,{C}\n", "line 3: the table has 2 columns, but this row has 3"),
        (f"n,id\n1,{A}\n2\n3,{B}\n4,{C}\n", "line 3: the table has 2 columns, but this row has 1"),
        (f"{A}\n{A},{B}\n{B}\n{C}\n", "line 2: there is more than one ID"),
        (f"{A}x\n{A}\n{B}\n{C}\n", "line 1: invalid"),
        (f"{{\n  _id: Long('{A}')\n}}\n{B}\n{C}\n", "line 2: the JSON is invalid"),
        (f"[\n{A},\n{B},\n{C},\n", "line 4: the JSON is invalid or cut off"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_row_is_named_and_the_rest_are_read(text, message):
    done = inspect(text, "--json")
    assert (done.returncode, [one for one in firsts(done) if one]) == (1, WANTED)
    assert done.stderr.decode().startswith(f"idgen: {message}") and done.stderr.count(b"\n") == 1


@pytest.mark.parametrize("start", ["", "id,note\n"])
def test_a_long_line_is_refused_in_constant_memory(start):
    def limit_memory():
        resource.setrlimit(resource.RLIMIT_DATA, (24 << 20, 24 << 20))

    rows = [f"{id}{',x' if start else ''}\n" for id in IDS]
    done = inspect(start + rows[0] + "7" * 30_000_000 + "\n" + rows[1] + rows[2], "--json", preexec_fn=limit_memory)
    assert (done.returncode, firsts(done)) == (1, [WANTED[0], None, *WANTED[1:]])
    assert f"line {3 if start else 2}: the text is too long" in done.stderr.decode()
    assert len(done.stdout) < 20_000 and len(done.stderr) < 200


def column(source, days):
    return {str(source(time)): make.ms(time) for time in (NOW - timedelta(days=day) for day in days)}


# Discord's epoch is 1,519 days after Twitter's, so each of the first three has IDs that read as another's of this week.
@pytest.mark.parametrize(
    ("name", "ids"),
    [
        ("snowflake", column(make.twitter, [*range(1520, 1526), *range(100, 3653, 40)])),
        ("snowflake", column(make.twitter, [1521, 1522, 30])),
        ("instagram", column(make.instagram, range(400, 4000, 40))),
        ("discord", column(make.discord, range(0, 3000, 40))),
    ],
)
def test_a_column_settles_on_one_format(name, ids):
    assert ids_in("\n".join(ids)) == [(name, id, time) for id, time in ids.items()]


def test_a_column_keeps_its_format_and_says_what_it_cannot_rule_out():
    ids = column(make.discord, range(2000, 3000, 50))
    answers = inspect("\n".join([*ids, str(make.twitter(NOW + timedelta(days=400)))]), "--csv").stdout.decode()
    *rows, last = csv.DictReader(io.StringIO(answers))
    assert {row["format"] for row in rows} == {last["format"]} == {"snowflake"}
    assert all("discord" in row["doubt"] for row in rows) and "future" in last["doubt"]


def test_new_ids_of_several_formats_are_no_column():
    ids = {"snowflake": make.twitter(NOW), "discord": make.discord(NOW), "instagram": make.instagram(NOW)}
    assert [name for name, _, _ in ids_in("\n".join(map(str, ids.values())))] == list(ids)


def test_csv_keeps_digits_and_text():
    formulas = [f'=HYPERLINK("https://x.com/a/status/{A}")', "+1+1", "@SUM(A1)", '-2&"x"', "1/2"]
    push_id = make.firebase(TIMES[0])
    rows = list(csv.DictReader(io.StringIO(inspect("\n".join([str(A), push_id, *formulas]), "--csv").stdout.decode())))
    assert [row["input"] for row in rows] == [f'="{A}"', f'="{push_id}"', *(f"'{text}" for text in formulas)]
    assert [(row["line"], row["id"], row["created_at"]) for row in rows[:2]] == [
        (line, f'="{id}"', "2024-01-05T06:07:08.000Z") for line, id in [("1", A), ("2", push_id)]
    ]
    assert all(row["error"][0] not in "=+-@" for row in rows[3:])
    assert ids_in(inspect("", "--csv", *map(str, IDS)).stdout) == WANTED


def test_a_program_that_waits_for_each_answer_gets_it():
    with subprocess.Popen([PROGRAM, "inspect", "--json"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as program:
        for id in IDS:
            program.stdin.write(b"%d\r\n" % id)
            program.stdin.flush()
            assert json.loads(program.stdout.readline())["input"] == str(id)


def test_an_id_may_start_with_a_hyphen():
    assert ids_in("", make.firebase(TIMES[0]))[0][0] == "firebase"


def test_a_heading_that_only_ends_in_id_names_no_column_of_ids():
    rows = [f"{OTHER if n == 0 else 'no'},{id}\n" for n, id in enumerate(IDS * 3)]
    assert ids_in("".join(["paid,order\n", *rows])) == WANTED * 3
