"""idgen_inspect() and idgen_diagram(). Published IDs come from RFC 9562 and from each format's own documentation."""

import base64
import uuid
from datetime import datetime, timedelta, timezone

import psycopg
import pytest
from pasting import NOW

SNOWFLAKE = "1748722046063489066"
UUID_V7 = "017f22e2-79b0-7cc3-98c4-dc0c0c07398f"
UUID_V4 = "919108f7-52d1-4320-9bac-f847db4148a8"
ULID = "01ARZ3NDEKTSV4RRFFQ69G5FAV"
OBJECTID = "507f1f77bcf86cd799439011"
TYPEID = "user_01h455vb4pex5vsknk084sn02q"


def readings(sql, text, name=None):
    return sql("SELECT * FROM idgen_inspect(%s::text, %s)", text, name)


def utc(text):
    return datetime.fromisoformat(text).replace(tzinfo=timezone.utc)


@pytest.mark.parametrize("text, name, time, components", [
    ("175928847299117063", "discord", "2016-04-30 11:18:25.796",
     {"datacenter_id": 1, "worker_id": 0, "node_id": 32, "sequence": 7}),
    (SNOWFLAKE, "twitter", "2024-01-20 15:00:00.123", {"datacenter_id": 1, "worker_id": 3, "node_id": 35, "sequence": 42}),
    ("609c2cf98dc9fa21", None, "2075-03-11 02:20:28.654", {"distinguishing": 653857, "doubt": "the date is in the future"}),
    (UUID_V7, None, "2022-02-22 19:22:22", {"version": 7, "rand_a": 0xCC3, "rand_b": str(0x18C4DC0C0C07398F)}),
    ("C232AB00-9414-11EC-B3C8-9F6BDECED846", "uuid_v1", "2022-02-22 19:22:22",
     {"version": 1, "clock_sequence": 0x33C8, "node": "9f:6b:de:ce:d8:46"}),
    ("1EC9414C-232A-6B7B-B3C8-9F6BDECED846", "UUID_V6", "2022-02-22 19:22:22.000012",
     {"version": 6, "clock_sequence": 0x33C8, "node": "9f:6b:de:ce:d8:46"}),
    ("00000000-0000-1000-8000-000000000000", None, "1582-10-15 00:00:00",
     {"version": 1, "clock_sequence": 0, "node": "00:00:00:00:00:00", "doubt": "the date is too early to be likely"}),
    (OBJECTID, None, "2012-10-17 21:13:27", {"machine_id": 0xBCF86C, "process_id": 0xD799, "counter": 0x439011}),
    ("9m4e2mr0ui3e8a215n4g", None, "2011-03-22 17:50:19", {"machine_id": 0x60F486, "process_id": 0xE428, "counter": 4271561}),
    ("0ujtsYcgvSTl8PAuAdqWYSMnLOv", None, "2017-10-10 04:00:47", {"randomness": "\\xb5a1cd34b5f99d1154fb6853345c9735"}),
])
def test_published_ids(sql, text, name, time, components):
    assert readings(sql, text, name)[0][1:] == (utc(time), components)


@pytest.mark.parametrize("text, name", [
    (SNOWFLAKE, "snowflake"), ("42", "snowflake"), ("7157846372921344042", "linkedin"),
    ("609c2cf98dc9fa21", "smalltimeid"), (UUID_V4, "uuid_v4"), (UUID_V7, "uuid_v7"),
    ("5df41881-3aed-3515-88a7-2f4a814cf09e", "uuid_v3"), ("2ed6657d-e927-568b-95e1-2665a8aea6a2", "uuid_v5"),
    ("2489E9AD-2EE2-8E00-8EC9-32D5F69181C0", "uuid_v8"), (str(uuid.UUID(int=0)), "uuid"),
    (ULID, "ulid"), (ULID.lower(), "ulid"), ("0" * 26, "ulid"), ("7" + "Z" * 25, "ulid"), ("0" * 24, "objectid"),
    (TYPEID, "typeid"), (TYPEID[5:], "typeid"), (TYPEID[5:].upper(), "ulid"), ("V1StGXR8_Z5jdHi6B-myT", "nanoid"),
    ("0xStGXR8_Z5jdHi6B-myT", "nanoid"),
])
def test_first_reading(sql, text, name):
    assert sql("SELECT format FROM idgen_inspect(%s::text)", text)[0] == (name,)


def test_years_that_drivers_cannot_read_are_left_out(sql):
    assert [name for name, _, _ in readings(sql, "ff" + UUID_V4[2:])] == ["uuid_v4", "timeid"]


def test_new_ids_read_as_their_own_format(sql):
    rows = sql("""SELECT name, array_agg(DISTINCT (SELECT format FROM idgen_inspect(id) LIMIT 1)),
                         array_agg(DISTINCT (SELECT format FROM idgen_inspect(id, name)))
                  FROM idgen_formats, idgen_generate(name, 200) id GROUP BY name""")
    assert len(rows) >= 18
    assert rows == [(name, ["snowflake" if name == "tsid" else name], [name]) for name, _, _ in rows]


@pytest.mark.parametrize("name, new, parse", [
    *((name, f"snowflake_make(now(), {node}, 200, '{name}')", f"snowflake_parse(id, '{name}')") for name, node in [
        ("twitter", 1000), ("discord", 33), ("sonyflake", 60000), ("mastodon", 0), ("pgedge", 513), ("js53", 9),
        ("epoch=2020-01-01 tick=10ms time=35 sequence=9 datacenter=3 worker=6", 300)]),
    ("instagram", "instagram_id(4097)", "instagram_parse(id)"),
    ("smalltimeid", "smalltimeid(5, 9)", "smalltimeid_parse(id)"),
    ("typeid", "typeid('api_key')", "typeid_parse(id)"),
    ("typeid", f"typeid_make('', '{UUID_V4}')", "typeid_parse(id)"),
    *((name, f"{name}()", f"{name}_parse(id)") for name in ["uuid_v7", "ulid", "objectid", "snowcrystal", "timeid"]),
])
def test_components_are_the_fields_of_parse(sql, name, new, parse):
    [(time, components, parsed_time, fields)] = sql(
        f"""WITH new AS MATERIALIZED (SELECT {new} AS id)
            SELECT i.created_at, i.components - 'doubt', p.created_at, to_jsonb(p) - 'created_at' - 'unix_ms'
            FROM new, idgen_inspect(id, '{name}') i, {parse} p""")
    assert time == parsed_time
    assert components == {key: str(value) if key == "rand_b" else value for key, value in fields.items()}


def test_a_number_has_every_reading_and_believable_ones_first(sql):
    [(number,)] = sql("SELECT js53_from_timestamp('2025-06-01Z')")
    found = readings(sql, number)
    assert found[0][:2] == ("js53", utc("2025-06-01 00:00:00"))
    assert [name for name, _, _ in found[1:]] == [
        "yitter", "snowflake", "instagram", "discord", "sonyflake", "mastodon", "pgedge", "smalltimeid", "tsid"]


def test_sixteen_digits_are_read_in_both_bases(sql):
    times = [time for name, time, _ in readings(sql, "3000000000000000") if name == "smalltimeid"]
    epoch = utc("1970-01-01 00:00:00")
    assert times == [epoch + timedelta(milliseconds=int("3000000000000000", base) >> 21) for base in (16, 10)]


@pytest.mark.parametrize("version, ulid_age, first", [
    (1, 400, "ulid"), (6, 400, "ulid"), (7, 400, "uuid_v7"), (4, 0, "uuid_v4"), (6, 5000, "uuid_v6"), (6, -400, "uuid_v6"),
])
def test_a_uuid_yields_only_to_a_recent_ulid(sql, version, ulid_age, first):
    ms = int((NOW - timedelta(days=ulid_age)).timestamp() * 1000)
    assert readings(sql, uuid.UUID(f"{ms:012x}{version}fff8000000000000000"))[0][0] == first


def test_a_believable_uuid_does_not_yield(sql):
    ms = int(NOW.timestamp() * 1000)
    assert [name for name, _, _ in readings(sql, f"{ms:012x}11ec8000000000000000")][:2] == ["uuid_v1", "ulid"]


@pytest.mark.parametrize("plain, pasted", [
    *((SNOWFLAKE, text) for text in [
        f" {SNOWFLAKE}\r\n", f'"{SNOWFLAKE}",', f"'{SNOWFLAKE}", f'="{SNOWFLAKE}"', f"\ufeff{SNOWFLAKE}\u00a0",
        f"+{SNOWFLAKE}", f"{SNOWFLAKE}n", f'NumberLong("{SNOWFLAKE}")', hex(int(SNOWFLAKE)),
        hex(int(SNOWFLAKE)).upper(), *(f"{int(SNOWFLAKE):,}".replace(",", mark) for mark in ",. _'\u202f")]),
    *((UUID_V7, text) for text in [
        UUID_V7.upper(), f"{{{UUID_V7}}}", f"URN:UUID:{UUID_V7}", f"<urn:uuid:{UUID_V7}>", f"UUID('{UUID_V7}')",
        f"“{UUID_V7}”", f'\\"{UUID_V7}\\"', *(prefix + UUID_V7.replace("-", "") for prefix in ["", "0x", "\\x"])]),
    *((OBJECTID, text) for text in [
        OBJECTID.upper(), f'ObjectId("{OBJECTID}")', f"new ObjectID( '{OBJECTID}' );", f'{{"$oid": "{OBJECTID}"}}',
        f'{{ "$oid" : "{OBJECTID}" }}', f"0x{OBJECTID}"]),
    (ULID, f"`{ULID.lower()}`."), (ULID, ULID.replace("0", "O")), (TYPEID, f"[{TYPEID.upper()}]"), ("123", "123.0"),
])
def test_ids_as_people_paste_them(sql, plain, pasted):
    assert readings(sql, pasted) == readings(sql, plain)


@pytest.mark.parametrize("arguments, code, message", [
    *((text, "22P02", "spreadsheet or a float") for text in [
        "'1.74872E+18'", "'1,74872E+18'", "' 1.7487220460634890e18 '", "'2E+18'", "'1748722046063489024.5'",
        "1.74872E+18", "'1.74872E+18', 'snowflake'"]),
    *((text, "22003", "range 0 to 9223372036854775807") for text in [
        "-1", "'-1'", "9223372036854775808", "'10000000000000000000'", "'0xffffffffffffffff'", "1e40",
        "'0x123456789012345678'"]),
    (f"{SNOWFLAKE}, 'js53'", "22003", "range 0 to 9007199254740991"),
    ("' '", "22P02", "no ID"),
    ("1.5", "22P02", "expected a digit"),
    ("'NaN'::numeric", "22P02", "expected a digit"),
    ("'1.234'", "22P02", "snowflake comes closest"),
    ("'17487220460634890x6'", "22P02", '(?s)snowflake comes closest.*"x" at position 18'),
    (f"'{ULID[:-1]}'", "22P02", "(?s)ulid comes closest.*length of 25"),
    (f"'{ULID[:-1]}U'", "22P02", '(?s)ulid comes closest.*"U" at position 26'),
    (f"'{ULID[:-1]}é'", "22P02", '(?s)ulid comes closest.*"é" at position 26'),
    (f"'{OBJECTID[:-1]}'", "22P02", "(?s)objectid comes closest.*length of 23"),
    (f"'{UUID_V4[1:]}'", "22P02", "(?s)uuid_v4 comes closest.*length of 35"),
    (f"'{UUID_V7[:-1]}g'", "22P02", '(?s)uuid_v7 comes closest.*"g" at position 36'),
    (f"'{TYPEID[:-1]}'", "22P02", "typeid comes closest"),
    ("repeat('?', 4096)", "22P02", "comes closest"),
    ("repeat('?', 4097)", "22P02", "(?s)too long.*limit is 4096 bytes"),
    ("repeat('\"', 20000000)", "22P02", "too long"),
    ("'https://x.com/someone'", "22P02", "no ID"),
    ("'order-42'", "22P02", "comes closest"),
    ("'0AWE5HZP3SKTU', 'tsid'", "22P02", '"U" at position 13'),
    (f"'{UUID_V4}', 'uuid_v7'", "22P02", "invalid uuid_v7 ID"),
    (f"'{ULID}', 'snowflake'", "22P02", "invalid snowflake ID"),
    ("42, 'ulid'", "22P02", "invalid ulid ID"),
    ("42, 'flake'", "22023", "unknown ID format"),
    ("42, 'time=64'", "22P02", "invalid snowflake_layout"),
])
def test_errors(sql, arguments, code, message):
    for function in ("idgen_inspect", "idgen_diagram"):
        with pytest.raises(psycopg.DataError, match=message) as caught:
            sql(f"SELECT {function}({arguments})")
        assert caught.value.sqlstate == code


@pytest.mark.parametrize("argument, name", [
    *((f"42{cast}", "snowflake") for cast in ["", "::smallint", "::bigint", "::numeric", "::numeric(25, 2)"]),
    (SNOWFLAKE, "snowflake"), (f"{SNOWFLAKE}::numeric(25, 2)", "snowflake"),
    *((f"'{ULID}'{cast}", "ulid") for cast in ["", "::text", "::varchar", "::char(30)", "::name", "::ulid"]),
    (f"'{UUID_V7}'::uuid", "uuid_v7"), (f"'{UUID_V7}'::ulid", "ulid"), (f"'{UUID_V7}'::timeid", "timeid"),
    (f"'{UUID_V7}'::ulid, 'uuid_v7'", "uuid_v7"), (f"'{UUID_V7}'::uuid, 'ulid'", "ulid"),
    ("objectid()", "objectid"), ("snowcrystal()", "snowcrystal"),
    (f"format => 'discord'::varchar, id => {SNOWFLAKE}", "discord"),
])
def test_overloads(sql, argument, name):
    assert sql(f"SELECT format FROM idgen_inspect({argument})")[0] == (name,)
    assert sql(f"SELECT idgen_diagram({argument})")[0][0].split()[0] == name


def test_null_is_no_id(sql):
    assert sql("SELECT (SELECT count(*) FROM idgen_inspect(NULL)), idgen_diagram(NULL)") == [(0, None)]


def test_nothing_depends_on_settings(connection):
    query = """SELECT extract(epoch FROM created_at), components, idgen_diagram(id)
               FROM unnest(%s::text[]) id, idgen_inspect(id)"""
    before = connection.execute(query, [[SNOWFLAKE, ULID]]).fetchall()
    connection.execute("SET timezone = 'Asia/Kathmandu'; SET datestyle = German; SET bytea_output = escape")
    assert connection.execute(query, [[SNOWFLAKE, ULID]]).fetchall() == before


def test_a_diagram_in_full(sql):
    assert sql(f"SELECT idgen_diagram({SNOWFLAKE}, 'snowflake')")[0][0] == f"""\
snowflake  {SNOWFLAKE}
made 2024-01-20 15:00:00.123 UTC

+-+-----------------------------------------+----------+------+------------+
| |                  time                   |datacenter|worker|  sequence  |
|0|{int(SNOWFLAKE) >> 22:041b}|  00001   |00011 |000000101010|
+-+-----------------------------------------+----------+------+------------+

field          bits  value
sign              1  0
time             41  {int(SNOWFLAKE) >> 22} ms since 2010-11-04 01:42:54.657 UTC
datacenter_id     5  1
worker_id         5  3
sequence         12  42
node_id              35"""


def drawn_bits(drawing):
    boxes = [line for line in drawing.splitlines() if line.startswith("|")]
    return "".join(boxes[1::2]).replace("|", "").replace(" ", "")


def test_every_diagram_has_all_bits_and_fits_a_terminal(sql):
    for name, bits, text, drawing in sql(
            "SELECT name, bits, id, idgen_diagram(id) FROM idgen_formats, idgen_generate(name) id"):
        assert max(map(len, drawing.splitlines())) <= 77, name
        assert len(drawn_bits(drawing)) == max(bits, 64), name
        if bits < 64:
            assert int(drawn_bits(drawing), 2) == int(text)
        elif name.startswith(("uuid", "objectid")):
            assert int(drawn_bits(drawing), 2) == int(text.replace("-", ""), 16)


def test_a_diagram_names_other_believable_readings(sql):
    drawing = sql(f"SELECT idgen_diagram({SNOWFLAKE})")[0][0]
    assert "instagram            2018-04-02 15:45:34.454 UTC" in drawing and "mastodon" not in drawing
    assert "timeid" not in sql(f"SELECT idgen_diagram('5{UUID_V4[1:]}')")[0][0]


def summary(sql, text, name=None):
    """Each reading's format and date, with what its components say beyond the ID's bits."""
    return [
        (format, time and f"{time:%F}", *(fields[key] for key in ("prefix", "encoding", "doubt") if key in fields))
        for format, time, fields in readings(sql, text, name)
    ]


@pytest.mark.parametrize("padding", ["", "=="])
def test_a_uuid_in_base64(sql, padding):
    def encoded(text, encode=base64.urlsafe_b64encode):
        return encode(uuid.UUID(text).bytes).decode().rstrip("=") + padding

    assert summary(sql, encoded(UUID_V7)) == [
        ("uuid_v7", "2022-02-22", "base64url"), ("timeid", "1970-10-25", "the date is too early to be likely")]
    assert summary(sql, encoded(UUID_V7), "uuid_v7") == [("uuid_v7", "2022-02-22", "base64url")]
    assert summary(sql, encoded(UUID_V4))[0] == ("uuid_v4", None, "base64url")
    assert summary(sql, encoded("ffff" + UUID_V4[4:], base64.b64encode)) == [("uuid_v4", None, "base64")]
    assert [(row[0], row[-1]) for row in summary(sql, encoded("5" + UUID_V4[1:]))] == [
        ("uuid_v4", "it could also be timeid"), ("timeid", "a hash or a random ID can have such a date by chance")]


@pytest.mark.parametrize("text, first", [
    (f"usr_{ULID}", ("ulid", "2016-07-30", "usr")),
    (f"api_key_{ULID.lower()}", ("ulid", "2016-07-30", "api_key")),
    (f"usr_{TYPEID[5:].upper()}", ("ulid", "2023-06-30", "usr")),
    (TYPEID, ("typeid", "2023-06-30", "user")),
    (f"ORDER-{UUID_V7}", ("uuid_v7", "2022-02-22", "ORDER")),
    (f"usr_abcdefab{UUID_V4[8:]}", ("uuid_v4", None, "usr")),
    (f"post:{SNOWFLAKE}", ("snowflake", "2024-01-20", "post")),
    ("cus_0ujtsYcgvSTl8PAuAdqWYSMnLOv", ("ksuid", "2017-10-10", "cus")),
])
def test_an_id_after_a_prefix(sql, text, first):
    assert summary(sql, text)[0][:3] == first
    assert summary(sql, text, first[0]) == [first]


@pytest.mark.parametrize("number, doubt", [
    ("1748720000000000000", "rounded"), ("1748722046063480000", "rounded"), ("175928847299117000", "rounded"),
    ("13179370605", "serial key"), ("1", "serial key"), (SNOWFLAKE, None), ("1748722046063489000", None),
])
def test_doubtful_numbers_are_marked(sql, number, doubt):
    for argument in (f"'{number}'", f"{number}::bigint", f"{number}::bigint, 'snowflake'"):
        [(mark, drawing)] = sql(f"SELECT components->>'doubt', idgen_diagram({argument}) FROM idgen_inspect({argument}) LIMIT 1")
        assert doubt in mark and mark in drawing if doubt else mark in (None, "it could also be instagram")


@pytest.mark.parametrize("text, first", [
    *((text, ("snowflake", "2024-01-20")) for text in [
        f"https://x.com/someone/status/{SNOWFLAKE}?s=20&t=1", f"mobile.twitter.com/a/status/{SNOWFLAKE}/photo/1",
        f"(https://x.com/i/web/status/{SNOWFLAKE}).", f'{{"id_str": "{SNOWFLAKE}"}}', f"level=info orderId={SNOWFLAKE} ms=3",
        f"https://example.com/show?page=2&id={SNOWFLAKE}&x=1", f"id: {int(SNOWFLAKE):,}", f"\u200e{SNOWFLAKE}\u2060"]),
    *((text, ("discord", "2016-04-30")) for text in [
        *(f"<{mark}175928847299117063>" for mark in ["@", "@!", "@&", "#", ":wave:", "a:wave:"]),
        *(f"https://{host}/channels/{server}/81384788765712385/175928847299117063"
          for host, server in [("discord.com", "81384788765712384"), ("ptb.discord.com", "@me")])]),
    *((f"https://mastodon.example/{path}/103270115826048975", ("mastodon", "2019-12-08")) for path in [
        "@someone", "deck/@someone@elsewhere.example", "users/someone/statuses"]),
    *((text, ("objectid", "2012-10-17")) for text in [
        f'{{"_id": {{"$oid": "{OBJECTID}"}}}}', f'{{"name": "x", "_id": {{"$oid": "{OBJECTID}"}}, "user_id": 7}}',
        f"{{ _id: ObjectId('{OBJECTID}'), n: 1 }}", f"https://example.com/orders/{OBJECTID}/edit"]),
    ('{"_id": {"$binary": {"base64": "AX8i4nmwfMOYxNwMDAc5jw==", "subType": "04"}}}', ("uuid_v7", "2022-02-22", "base64url")),
])
def test_an_id_in_a_link_or_a_document(sql, text, first):
    assert summary(sql, text)[0][:len(first)] == first


def test_a_tsid_is_read_from_its_text_and_is_second_as_a_number(sql):
    number = int((NOW - utc("2020-01-01")).total_seconds()) * 1000 << 22 | 4097
    text = "".join("0123456789ABCDEFGHJKMNPQRSTVWXYZ"[number >> shift & 31] for shift in range(60, -1, -5))
    assert summary(sql, text) == summary(sql, text.lower(), "tsid") == [("tsid", "2026-06-10")]
    assert [row[0] for row in summary(sql, number)[:2]] == ["snowflake", "tsid"]


@pytest.mark.parametrize("text, call, named", [
    ("\ufeff" + ULID, "%s::text::ulid", "U\\+FEFF at position 1"),
    (OBJECTID + "\u200b", "%s::text::objectid", "U\\+200B at position 25"),
    ("\u00a0" + TYPEID, "typeid_timestamp(%s)", "U\\+00A0 at position 1"),
    ("\ufefftwitter", "%s::text::snowflake_layout", "U\\+FEFF at position 1"),
    (ULID[:9] + "\u00ad" + ULID[9:], "idgen_inspect(%s::text)", "U\\+00AD at position 10"),
    (ULID[:9] + "\x1b" + ULID[9:], "%s::text::ulid", "U\\+001B at position 10"),
])
def test_an_invisible_character_is_named(sql, text, call, named):
    with pytest.raises(psycopg.errors.InvalidTextRepresentation, match=named):
        sql(f"SELECT {call}", text)
