"""The kinds of key column whose time the planner can follow. The extension is in the schema ids."""

from dataclasses import dataclass


@dataclass(frozen=True)
class TimeKey:
    name: str
    type: str
    time: str  # of the ID in {}
    make: str  # an ID from the time t and the number n
    check: str = "true"
    stray: str = "NULL"  # a key that the column takes, but that has no time
    since_version: int = 14

    def is_supported(self, connection):
        return connection.info.server_version >= self.since_version * 10000


def hex_id(milliseconds="floor(extract(epoch FROM t) * 1000)", version="7", variant="9"):
    """RFC 9562, section 5.7."""
    digits = f"lpad(to_hex(({milliseconds})::bigint), 12, '0')"
    return f"({digits} || '{version}' || left(md5(n::text), 3) || '{variant}' || right(md5(n::text), 15))::uuid"


def last_digits(family, highest):
    return f"left(ids.{family}_from_timestamp(t), -11) || repeat('{highest}', 5) || lpad(n::text, 5, '0') || '0'"


C_TEXT = 'text COLLATE "C"'
V4 = hex_id(version="4")
TIME_KEYS = [
    TimeKey("js53", "bigint", "ids.js53_timestamp({})", "ids.js53_from_timestamp(t) + n % 4096"),
    TimeKey(
        "sonyflake",
        "bigint",
        "(ids.snowflake_parse({}, 'sonyflake')).created_at",
        "ids.snowflake_from_timestamp(t, 'sonyflake') + n",
    ),
    TimeKey("uuid_v7", "uuid", "ids.uuid_v7_timestamp({})", hex_id(), "ids.uuid_v7_timestamp(id) IS NOT NULL"),
    TimeKey("mixed_uuid", "uuid", "ids.uuid_v7_timestamp({})", hex_id(), stray=V4),
    TimeKey("ulid", "ids.ulid", "ids.ulid_timestamp({})", f"{hex_id()}::ids.ulid"),
    TimeKey(
        "objectid",
        "ids.objectid",
        "ids.objectid_timestamp({})",
        "(lpad(to_hex(floor(extract(epoch FROM t))::bigint), 8, '0') || left(md5(n::text), 16))::ids.objectid",
    ),
    TimeKey(
        "builtin",
        "uuid",
        "uuid_extract_timestamp({})",
        hex_id(),
        "uuid_extract_version(id) = 7",
        hex_id(version="1", variant="c"),
        since_version=18,
    ),
    TimeKey(
        "ulid_text",
        C_TEXT,
        "ids.ulid_timestamp({})",
        f"{hex_id()}::ids.ulid::text",
        "id ~ '^[0-7][0-9A-HJKMNP-TV-Z]{25}$'",
    ),
    TimeKey(
        "ksuid", 'varchar(27) COLLATE "C"', "ids.ksuid_timestamp({})", last_digits("ksuid", "z"), "length(id) = 27"
    ),
    TimeKey("xid", C_TEXT, "ids.xid_timestamp({})", last_digits("xid", "v"), "id ~ '^[0-9a-v]{20}$'"),
    TimeKey(
        "typeid",
        C_TEXT,
        "ids.typeid_timestamp({})",
        f"ids.typeid_make('user', {hex_id()})",
        "ids.typeid_is_valid(id, 'user')",
        f"ids.typeid_make('user', {V4})",
    ),
]
