-- @include uuid_sized_type.in type=ulid title=ULID

CREATE FUNCTION ulid_to_uuid(id text) RETURNS uuid
    AS 'MODULE_PATHNAME', 'idgen_ulid_from_text' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION ulid_to_uuid(text) IS 'the bytes of a ULID as a uuid';

CREATE FUNCTION ulid_from_uuid(id uuid) RETURNS text
    AS 'MODULE_PATHNAME', 'idgen_ulid_to_text' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION ulid_from_uuid(uuid) IS 'the bytes of a uuid as the text of a ULID';
