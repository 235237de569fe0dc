"""A date is right, or it comes with a doubt."""

import base64
import hashlib
import json
import uuid
from datetime import timedelta

import pasting as make
import pytest
from pasting import NOW, read

HASHES = [hashlib.sha256(b"%d" % n).digest() for n in range(400)]


def undoubted_dates(sql, texts):
    query = """SELECT text, format, created_at FROM unnest(%s::text[]) text, idgen_inspect(text)
               WHERE created_at IS NOT NULL AND NOT components ? 'doubt'"""
    return sql(query, list(map(str, texts)))


@pytest.mark.parametrize(
    "spell",
    [
        lambda data: data[:16].hex(),
        lambda data: uuid.UUID(bytes=data[:16]),
        lambda data: uuid.UUID(bytes=data[:16], version=4),
        lambda data: f"{data[0] // 2:02x}{data[1:8].hex()}",
        lambda data: base64.urlsafe_b64encode(data[:16]).decode(),
        lambda data: f"{0x03 + data[0] % 16:02x}{data[1:20].hex()}",
    ],
    ids=["md5", "guid", "uuid_v4", "span", "token", "sha1"],
)
def test_random_bytes_have_no_date_without_a_doubt(sql, spell):
    assert undoubted_dates(sql, map(spell, HASHES)) == []


def test_a_hash_does_not_read_first_as_a_timeid(sql):
    query = "SELECT DISTINCT (SELECT format FROM idgen_inspect(text) LIMIT 1) FROM unnest(%s::text[]) text"
    firsts = {name for (name,) in sql(query, [data[:16].hex() for data in HASHES])}
    assert "uuid" in firsts and "timeid" not in firsts


@pytest.mark.parametrize(
    "source", [make.twitter, make.discord, make.instagram, make.linkedin, make.tiktok, make.yitter]
)
def test_a_number_has_its_own_date_or_a_doubt(sql, source):
    start = NOW.replace(microsecond=0)
    times = {str(source(time)): time for time in (start - timedelta(days=days) for days in range(0, 2200, 5))}
    assert [row for row in undoubted_dates(sql, times) if row[2] != times[row[0]]] == []


def test_a_second_believable_format_is_named_unless_the_format_is_known(sql):
    # Discord's epoch is 1,519 days after Twitter's.
    number = make.discord(NOW - timedelta(days=2))
    doubts = {name: components.get("doubt") for name, _, components in read(sql, number)}
    assert list(doubts)[0] == "discord" and "snowflake" in doubts["discord"]
    assert doubts["snowflake"] == "it could also be discord"
    assert doubts["tsid"] == "the date is in the future"
    assert "doubt" not in read(sql, number, "snowflake")[0][2]


@pytest.mark.parametrize(
    ("text", "name", "words"),
    [
        (make.linkedin(NOW), "snowflake", "future"),
        (make.tiktok(NOW), "discord", "future"),
        (f"{make.ms(NOW) // 1000:09x}000700098c4dc0c0c07398f", "uuid_v7", "future"),
        (f"https://x.com/a/status/{make.tiktok(NOW)}", None, "future"),
        ("00000000-0000-1000-8000-000000000000", None, "too early"),
        ("000000017c0d3e0011223344", "objectid", "too early"),
        (f"{float(make.twitter(NOW)):.1f}", "snowflake", "floating-point"),
        (uuid.UUID(bytes=make.uuid_v7(NOW).bytes_le), None, ".NET"),
        (make.shortcode(NOW), None, "by chance"),
        ("c232ab00941411ecb3c89f6bdeced846", None, "by chance"),
        ("061cb26a-54b8-7a52-8000-2124e7041024", None, "draft"),
        ("https://www.instagram.com/p/G/", None, "serial key"),
        (f"<@{make.discord(NOW)}>", "snowflake", "stands for discord"),
        ("customer_order_number", None, "any word"),
    ],
)
def test_the_doubt_is_the_same_in_sql_json_and_text(sql, text, name, words):
    if "future" in words and name != "uuid_v7":
        assert read(sql, text, name)[0][1].year > 2060
    doubt = read(sql, text, name)[0][2]["doubt"]
    assert words in doubt
    assert f"\ndoubt: {doubt}\n" in sql("SELECT idgen_diagram(%s::text, %s)", str(text), name)[0][0]
    arguments = [str(text), *(["--format", name] if name else [])]
    assert json.loads(make.inspect(b"", "--json", *arguments).stdout)["readings"][0]["components"]["doubt"] == doubt
    assert f"\ndoubt: {doubt}\n" in make.inspect(b"", *arguments).stdout.decode()


def test_ids_that_carry_their_format_have_no_doubt(sql):
    names = ["uuid_v7", "ulid", "objectid", "xid", "ksuid", "typeid", "snowcrystal"]
    query = """SELECT name, count(*) FILTER (WHERE (SELECT components ? 'doubt' FROM idgen_inspect(id) LIMIT 1))
               FROM unnest(%s::text[]) name, idgen_generate(name, 20) id GROUP BY name"""
    # A rare UUID has a believable date in .NET's byte order too.
    assert all(doubted <= 2 for _, doubted in sql(query, names))
