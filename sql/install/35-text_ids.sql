-- The formats that are stored as text.

CREATE FUNCTION typeid(prefix text DEFAULT '') RETURNS text
    AS 'MODULE_PATHNAME', 'idgen_typeid' LANGUAGE c VOLATILE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION typeid(text) IS 'a new TypeID: the prefix and a UUIDv7';

CREATE FUNCTION typeid_make(prefix text, uuid uuid) RETURNS text
    AS 'MODULE_PATHNAME', 'idgen_typeid_make' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION typeid_make(text, uuid) IS 'assembles a TypeID from a prefix and any UUID';

CREATE FUNCTION typeid_timestamp(id text) RETURNS timestamptz
    AS 'MODULE_PATHNAME', 'idgen_typeid_timestamp' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION typeid_timestamp(text) IS 'the time in a TypeID; NULL if its UUID is not of version 7';

CREATE FUNCTION typeid_from_timestamp(t timestamptz, prefix text) RETURNS text
    AS 'MODULE_PATHNAME', 'idgen_typeid_from_timestamp' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION typeid_from_timestamp(timestamptz, text) IS
    'the smallest TypeID of the tick that holds t: a boundary for ranges and partitions';

CREATE FUNCTION typeid_parse(id text,
    OUT created_at timestamptz, OUT unix_ms bigint, OUT prefix text, OUT uuid uuid)
    AS 'MODULE_PATHNAME', 'idgen_typeid_parse' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION typeid_parse(text) IS 'the fields of a TypeID';

CREATE FUNCTION ksuid() RETURNS text
    AS 'MODULE_PATHNAME', 'idgen_ksuid' LANGUAGE c VOLATILE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION ksuid() IS 'a new KSUID';

CREATE FUNCTION xid_id() RETURNS text
    AS 'MODULE_PATHNAME', 'idgen_xid' LANGUAGE c VOLATILE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION xid_id() IS 'a new XID';

CREATE FUNCTION nanoid(size bigint DEFAULT 21,
    alphabet text DEFAULT 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_') RETURNS text
    AS 'MODULE_PATHNAME', 'idgen_nanoid' LANGUAGE c VOLATILE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION nanoid(bigint, text) IS 'a new NanoID: random characters, with no time and no order';

CREATE FUNCTION typeid_at(t timestamptz, prefix text DEFAULT '') RETURNS text
    LANGUAGE sql VOLATILE STRICT PARALLEL SAFE
    RETURN typeid_make(prefix, uuid_v7_at(t));
COMMENT ON FUNCTION typeid_at(timestamptz, text) IS 'a new TypeID for the given time';

CREATE FUNCTION ksuid_at(t timestamptz) RETURNS text
    AS 'MODULE_PATHNAME', 'idgen_ksuid_at' LANGUAGE c VOLATILE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION ksuid_at(timestamptz) IS 'a new KSUID for the given time';

CREATE FUNCTION xid_at(t timestamptz) RETURNS text
    AS 'MODULE_PATHNAME', 'idgen_xid_at' LANGUAGE c VOLATILE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION xid_at(timestamptz) IS 'a new XID for the given time';

CREATE FUNCTION typeid_is_valid(id text, prefix text DEFAULT NULL) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_typeid_is_valid' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION typeid_is_valid(text, text) IS 'whether the text is a TypeID, with this prefix if one is given';

CREATE FUNCTION ksuid_timestamp(id text) RETURNS timestamptz
    AS 'MODULE_PATHNAME', 'idgen_ksuid_timestamp' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION ksuid_timestamp(text) IS 'the time in the KSUID';

CREATE FUNCTION ksuid_from_timestamp(t timestamptz) RETURNS text
    AS 'MODULE_PATHNAME', 'idgen_ksuid_from_timestamp' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION ksuid_from_timestamp(timestamptz) IS
    'the smallest KSUID of the second that holds t: a boundary for ranges and partitions';

CREATE FUNCTION ksuid_parse(id text, OUT created_at timestamptz, OUT unix_ms bigint, OUT randomness bytea)
    AS 'MODULE_PATHNAME', 'idgen_ksuid_parse' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION ksuid_parse(text) IS 'the fields of the KSUID';

CREATE FUNCTION xid_timestamp(id text) RETURNS timestamptz
    AS 'MODULE_PATHNAME', 'idgen_xid_timestamp' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION xid_timestamp(text) IS 'the time in the XID';

CREATE FUNCTION xid_from_timestamp(t timestamptz) RETURNS text
    AS 'MODULE_PATHNAME', 'idgen_xid_from_timestamp' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION xid_from_timestamp(timestamptz) IS
    'the smallest XID of the second that holds t: a boundary for ranges and partitions';

CREATE FUNCTION xid_parse(id text, OUT created_at timestamptz, OUT unix_ms bigint,
    OUT machine_id integer, OUT process_id integer, OUT counter integer)
    AS 'MODULE_PATHNAME', 'idgen_xid_parse' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION xid_parse(text) IS 'the fields of the XID';
