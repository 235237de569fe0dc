-- @include native_type.in type=ulid size=16 title=ULID

-- @include uuid_casts.in type=ulid

CREATE FUNCTION ulid() RETURNS ulid
    AS 'MODULE_PATHNAME', 'idgen_ulid' LANGUAGE c VOLATILE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION ulid() IS 'a new ULID, larger than the last one of any connection';

CREATE FUNCTION ulid_at(t timestamptz) RETURNS ulid
    AS 'MODULE_PATHNAME', 'idgen_ulid_at' LANGUAGE c VOLATILE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION ulid_at(timestamptz) IS 'a new ULID for the given time';

CREATE FUNCTION ulid_parse(id ulid, OUT created_at timestamptz, OUT unix_ms bigint, OUT randomness bytea)
    AS 'MODULE_PATHNAME', 'idgen_ulid_parse' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION ulid_parse(ulid) IS 'the fields of the ULID';

CREATE FUNCTION ulid_to_uuid(id text) RETURNS uuid
    AS 'MODULE_PATHNAME', 'idgen_ulid_from_text' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION ulid_to_uuid(text) IS 'the bytes of a ULID as a uuid';

CREATE FUNCTION ulid_from_uuid(id uuid) RETURNS text
    AS 'MODULE_PATHNAME', 'idgen_ulid_to_text' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION ulid_from_uuid(uuid) IS 'the bytes of a uuid as the text of a ULID';
