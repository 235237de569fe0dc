"""IDs of other services, and IDs inside links, documents and messages."""

import base64
import json
import uuid
from datetime import datetime, timezone

import pasting as make
import psycopg
import pytest
from pasting import read

TIME = datetime(2024, 3, 5, 6, 7, 8, tzinfo=timezone.utc)
OTHER_TIME = datetime(2023, 1, 2, 3, 4, 5, tzinfo=timezone.utc)
ID, OTHER = make.twitter(TIME), make.twitter(OTHER_TIME)
DISCORD, LINKEDIN, TIKTOK, UUID = make.discord(TIME), make.linkedin(TIME), make.tiktok(TIME), make.uuid_v7(TIME)
LINKS = {
    "discord": [
        f"https://cdn.discordapp.com/emojis/{DISCORD}.webp?size=96&quality=lossless",
        f"https://media.discordapp.net/stickers/{DISCORD}.png",
        f"https://cdn.discordapp.com/attachments/{OTHER}/{DISCORD}/20240101123456.png?ex=65a1b2c3",
        f"https://cdn.discordapp.com/avatars/{DISCORD}/a_1269e74af4df7417b13759eae50c83dc.gif",
        f"https://discord.com/api/oauth2/authorize?permissions=1099511627775&client_id={DISCORD}&scope=bot",
        f"https://discord.com/oauth2/authorize?guild_id={OTHER}&client_id={DISCORD}",
        f"https://discord.com/users/{DISCORD}/status/active",
        f"</report:{DISCORD}>",
        f"</settings role add:{DISCORD}>",
        f"ask <@{DISCORD}> about it",
    ],
    "snowflake": [
        f"https://x.com/intent/like?tweet_id={ID}",
        f"see https://x.com/someone/status/{ID}, it is short",
        f"https://web.archive.org/web/20240401000000/https://twitter.com/someone/status/{ID}",
    ],
    "linkedin": [
        f"urn:li:ugcPost:{LINKEDIN}",
        f"https://www.linkedin.com/posts/someone-1b2345678_a-title-activity-{LINKEDIN}-Ab1c?utm_source=share",
        f"https://de.linkedin.com/feed/update/urn%3Ali%3Aactivity%3A{LINKEDIN}/",
    ],
    "tiktok": [f"https://www.tiktok.com/@someone/photo/{TIKTOK}?lang=en", f"m.tiktok.com/v/{TIKTOK}.html"],
    "bluesky": [
        f"https://bsky.app/profile/did:plc:abcdefghijklmnopqrstuvwx/post/{make.bluesky(TIME)}",
        f"at://did:plc:abcdefghijklmnopqrstuvwx/app.bsky.feed.post/{make.bluesky(TIME)}",
    ],
    "instagram": [
        f"https://www.instagram.com/reel/{make.shortcode(TIME)}/?igsh=MWQ1ZGUxMzBkMA==",
        f"https://www.threads.net/@someone/post/{make.shortcode(TIME)}",
        f"{make.instagram(TIME)}_25025320",
        f"instagram.com/someone/p/{make.shortcode(TIME)}{'x' * 28}/",
        f"https://www.instagram.com/stories/someone/{make.instagram(TIME)}/",
    ],
}


@pytest.mark.parametrize("name", LINKS)
def test_a_link_names_the_format_beyond_doubt(sql, name):
    for link in LINKS[name]:
        format, time, components = read(sql, link)[0]
        assert (format, time, components.get("doubt")) == (name, TIME, None), link


def test_a_path_names_no_format(sql):
    for host in ["example.com", "notdiscord.com", "x.com.example.org"]:
        assert read(sql, f"https://{host}/someone/status/{DISCORD}") == read(sql, DISCORD)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("linkedin", LINKEDIN),
        ("tiktok", TIKTOK),
        ("yitter", make.yitter(TIME)),
        ("bluesky", make.bluesky(TIME)),
        ("firebase", make.firebase(TIME)),
        ("instagram", make.shortcode(TIME)),
        ("ksuid", f"{make.ms(TIME) // 1000 - 1400000000:08x}{'5a' * 16}"),
        ("uuid_v7", uuid.UUID(bytes=UUID.bytes_le)),
        ("uuid_v7", "0x" + UUID.bytes_le.hex().upper()),
        ("uuid_v7", base64.b64encode(UUID.bytes_le).decode()),
        ("uuid_v7_draft", f"{make.ms(TIME) // 1000:09x}000700098c4dc0c0c07398f"),
    ],
)
def test_a_bare_id_has_its_reading(sql, name, text):
    found = [row[:2] for row in read(sql, text)]
    assert (name, TIME) in (found if isinstance(text, int) else found[:1])
    assert [row[:2] for row in read(sql, text, name)] == [(name, TIME)]


def test_the_largest_snowcrystal_is_no_rule(sql):
    assert "_" * 20 in sql("SELECT idgen_diagram(%s::text, 'snowcrystal')", "_" * 20)[0][0]


def binary(data, kind):
    return {"$binary": {"base64": base64.b64encode(data).decode(), "subType": kind}}


DOCUMENTS = [
    json.dumps({"id": int(float(ID)), "id_str": str(ID), "user": {"id": OTHER, "id_str": str(OTHER)}}),
    json.dumps({"author": {"id": str(OTHER)}, "id": str(ID)}),
    json.dumps({"author": {"id": str(OTHER)}, "id": str(ID)}, indent=2),
    json.dumps({"url": f"https://shop.example/a?id={OTHER}", "id": ID}),
    json.dumps({"text": f'he wrote "id": {OTHER}, {{and}} left \U0001f600', "id": ID}),
    json.dumps({"data": [{"id": ID}], "valid": True, "next_id": None}),
    json.dumps({"orderNo": ID, "paid": 100, "grid": 4}),
    json.dumps({"orderId": str(ID), "paid": True}),
    json.dumps({"_id": {"$numberLong": str(ID)}}),
    f'{{"\\u0069d": "https:\\/\\/x.com\\/a\\/status\\/{ID}"}}',
    f'{{"id": {ID}.0}}',
    f'12:00:01 INFO saved {{"id": {ID}, "author": {{"id": {OTHER}}}}}',
    f"{{'id': {ID}, 'author': {{'id': {OTHER}}}, 'paid': None}}",
    f"GET https://shop.example/cart order_id={ID} paid=100",
    f"DETAIL:  Key (id)=({ID}) already exists.",
    f'Key (tenant, order_id)=(7, {ID}) is not present in table "orders".',
    f"Schlüssel »(nummer)=({ID})« existiert bereits.",
    json.dumps({"code": "23505", "details": f"Key (id)=({ID}) already exists."}),
    json.dumps({"link": f"https://x.com/someone/status/{ID}", "home": "https://example.com/about"}),
    f"Binary.createFromBase64('{base64.b64encode(UUID.bytes).decode()}', 4)",
    f"sales-order-{ID}",
    f"{ID}.0",
    f"{ID}.000000",
    f"sales-order-{UUID}",
    json.dumps(binary(UUID.bytes, "04")),
    json.dumps({"_id": binary(UUID.bytes_le, "03")}),
    json.dumps({"$type": "04", "$binary": base64.b64encode(UUID.bytes).decode()}),
    f'BinData(4, "{base64.b64encode(UUID.bytes).decode()}")',
]


def test_the_id_is_found_in_a_document_or_a_message(sql):
    assert {text: read(sql, text)[0][1] for text in DOCUMENTS} == dict.fromkeys(DOCUMENTS, TIME)


def test_both_json_parsers_agree(sql):
    answers = map(json.loads, make.inspect(b"", "--json", "--", *DOCUMENTS).stdout.splitlines())
    for text, answer in zip(DOCUMENTS, answers, strict=True):
        ours, (name, time, components) = answer["readings"][0], read(sql, text)[0]
        assert (ours["format"], ours["unix_ms"]) == (name, make.ms(time)), text
        assert ours["components"].get("field") == components.get("field"), text


def test_a_field_is_named_if_another_could_be_meant(sql):
    for document, field in [
        ({"id": ID, "n": 1}, None),
        ({"id": ID, "author": {"id": OTHER}}, "id"),
        ({'"\\é': ID}, "????"),
    ]:
        assert read(sql, json.dumps(document))[0][2].get("field") == field


@pytest.mark.parametrize(
    ("message", "texts"),
    [
        (
            "more than one ID",
            [
                *(f"{ID}{between}{OTHER}" for between in [",", ", ", ";", " ", "\t", "\n"]),
                json.dumps([ID, OTHER]),
                json.dumps({"user_id": ID, "order_id": OTHER}),
                json.dumps([{"id": ID}, {"id": OTHER}]),
                f"<@{ID}> <@{OTHER}>",
                f"https://x.com/a/status/{ID} https://x.com/a/status/{OTHER}",
            ],
        ),
        (
            "no ID",
            [
                "-" * 21,
                "-" * 22,
                "--------+------------",
                '{"paid": 100}',
                json.dumps({"id": None, "author": {"id": ID}}),
                "https://www.linkedin.com/in/someone-123456789/",
                "https://www.instagram.com/share/p/BAxYz12345a/",
                "https://bsky.app/profile/abcdefghijklm",
            ],
        ),
    ],
)
def test_what_has_no_single_id_is_refused(sql, message, texts):
    for text in texts:
        with pytest.raises(psycopg.errors.InvalidTextRepresentation, match=message):
            read(sql, text)
