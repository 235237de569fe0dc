-- The bit layout of a Snowflake ID.

CREATE TYPE snowflake_layout;

CREATE FUNCTION snowflake_layout_in(cstring) RETURNS snowflake_layout
    AS 'MODULE_PATHNAME', 'idgen_layout_in' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_layout_in(cstring) IS 'text input';

CREATE FUNCTION snowflake_layout_out(snowflake_layout) RETURNS cstring
    AS 'MODULE_PATHNAME', 'idgen_layout_out' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_layout_out(snowflake_layout) IS 'text output';

CREATE FUNCTION snowflake_layout_recv(internal) RETURNS snowflake_layout
    AS 'MODULE_PATHNAME', 'idgen_layout_recv' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_layout_recv(internal) IS 'binary input: the same as the text';

CREATE FUNCTION snowflake_layout_send(snowflake_layout) RETURNS bytea
    AS 'MODULE_PATHNAME', 'idgen_layout_to_text' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_layout_send(snowflake_layout) IS 'binary output: the same as the text';

CREATE TYPE snowflake_layout (
    INPUT = snowflake_layout_in, OUTPUT = snowflake_layout_out,
    RECEIVE = snowflake_layout_recv, SEND = snowflake_layout_send,
    INTERNALLENGTH = 16, ALIGNMENT = double
);
COMMENT ON TYPE snowflake_layout IS
    'the bit layout of a 64-bit ID: a preset, or a description such as epoch=2025-01-01 time=41 node=10 sequence=12';

CREATE FUNCTION snowflake_layout_from_text(text) RETURNS snowflake_layout
    AS 'MODULE_PATHNAME', 'idgen_layout_from_text' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_layout_from_text(text) IS 'cast from text';

CREATE FUNCTION snowflake_layout_to_text(snowflake_layout) RETURNS text
    AS 'MODULE_PATHNAME', 'idgen_layout_to_text' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_layout_to_text(snowflake_layout) IS 'cast to text';

CREATE CAST (text AS snowflake_layout) WITH FUNCTION snowflake_layout_from_text(text) AS IMPLICIT;
CREATE CAST (varchar AS snowflake_layout) WITH FUNCTION snowflake_layout_from_text(text) AS IMPLICIT;
CREATE CAST (snowflake_layout AS text) WITH FUNCTION snowflake_layout_to_text(snowflake_layout) AS ASSIGNMENT;

-- A layout is 16 bytes without padding, so it compares and hashes as a uuid does.
CREATE FUNCTION idgen_internal.eq(snowflake_layout, snowflake_layout) RETURNS boolean
    AS 'uuid_eq' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION idgen_internal.eq(snowflake_layout, snowflake_layout) IS 'the = operator';

CREATE FUNCTION idgen_internal.ne(snowflake_layout, snowflake_layout) RETURNS boolean
    AS 'uuid_ne' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION idgen_internal.ne(snowflake_layout, snowflake_layout) IS 'the <> operator';

CREATE FUNCTION idgen_internal.hash(snowflake_layout) RETURNS integer
    AS 'uuid_hash' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION idgen_internal.hash(snowflake_layout) IS 'hash';

-- In pg_catalog, where a restore sees them.
CREATE OPERATOR pg_catalog.<> (LEFTARG = snowflake_layout, RIGHTARG = snowflake_layout, FUNCTION = idgen_internal.ne,
    COMMUTATOR = OPERATOR(pg_catalog.<>), RESTRICT = neqsel, JOIN = neqjoinsel);
CREATE OPERATOR pg_catalog.= (LEFTARG = snowflake_layout, RIGHTARG = snowflake_layout, FUNCTION = idgen_internal.eq,
    COMMUTATOR = OPERATOR(pg_catalog.=), NEGATOR = OPERATOR(pg_catalog.<>), RESTRICT = eqsel, JOIN = eqjoinsel, HASHES);

CREATE OPERATOR CLASS snowflake_layout_ops DEFAULT FOR TYPE snowflake_layout USING hash AS
    OPERATOR 1 =, FUNCTION 1 idgen_internal.hash(snowflake_layout);
