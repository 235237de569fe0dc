-- The smalltimeid family.

CREATE FUNCTION smalltimeid() RETURNS bigint
    AS 'MODULE_PATHNAME', 'idgen_smalltimeid' LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION smalltimeid() IS 'a new SmallTimeId on shard idgen.shard_id of idgen.shard_count';

CREATE FUNCTION smalltimeid(shard bigint, shard_count bigint) RETURNS bigint
    AS 'MODULE_PATHNAME', 'idgen_smalltimeid' LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION smalltimeid(bigint, bigint) IS 'a new SmallTimeId on the given shard';

CREATE FUNCTION smalltimeid_make(t timestamptz, bits bigint) RETURNS bigint
    AS 'MODULE_PATHNAME', 'idgen_smalltimeid_make' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION smalltimeid_make(timestamptz, bigint) IS
    'assembles a SmallTimeId from a time and 21 bits; promises no uniqueness';

CREATE FUNCTION smalltimeid_hashed(t timestamptz, key text) RETURNS bigint
    AS 'MODULE_PATHNAME', 'idgen_smalltimeid_hashed' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION smalltimeid_hashed(timestamptz, text) IS
    'a SmallTimeId whose 21 bits are a hash of the key; can collide';

CREATE FUNCTION smalltimeid_random(t timestamptz) RETURNS bigint
    AS 'MODULE_PATHNAME', 'idgen_smalltimeid_random' LANGUAGE c VOLATILE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION smalltimeid_random(timestamptz) IS 'a SmallTimeId whose 21 bits are random; can collide';

CREATE FUNCTION smalltimeid_timestamp(id bigint) RETURNS timestamptz
    AS 'MODULE_PATHNAME', 'idgen_smalltimeid_timestamp' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION smalltimeid_timestamp(bigint) IS 'the time in a SmallTimeId';

CREATE FUNCTION smalltimeid_from_timestamp(t timestamptz) RETURNS bigint
    AS 'MODULE_PATHNAME', 'idgen_smalltimeid_from_timestamp' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION smalltimeid_from_timestamp(timestamptz) IS
    'the smallest SmallTimeId of the tick that holds t: a boundary for ranges and partitions';

CREATE FUNCTION smalltimeid_parse(id bigint,
    OUT created_at timestamptz, OUT unix_ms bigint, OUT distinguishing integer)
    AS 'MODULE_PATHNAME', 'idgen_smalltimeid_parse' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION smalltimeid_parse(bigint) IS 'the fields of a SmallTimeId';

CREATE FUNCTION smalltimeid_parse(id bigint, shard_count bigint,
    OUT created_at timestamptz, OUT unix_ms bigint, OUT distinguishing integer, OUT shard_id integer,
    OUT counter integer)
    AS 'MODULE_PATHNAME', 'idgen_smalltimeid_parse' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION smalltimeid_parse(bigint, bigint) IS
    'the fields of a SmallTimeId that was counted with this many shards';

CREATE FUNCTION smalltimeid_to_hex(id bigint) RETURNS text
    AS 'MODULE_PATHNAME', 'idgen_smalltimeid_to_hex' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION smalltimeid_to_hex(bigint) IS 'a SmallTimeId as 16 hex digits';

CREATE FUNCTION smalltimeid_from_hex(hex text) RETURNS bigint
    AS 'MODULE_PATHNAME', 'idgen_smalltimeid_from_hex' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION smalltimeid_from_hex(text) IS 'the SmallTimeId that 16 hex digits stand for';

CREATE FUNCTION smalltimeid_at(t timestamptz) RETURNS bigint
    AS 'MODULE_PATHNAME', 'idgen_smalltimeid_at' LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION smalltimeid_at(timestamptz) IS
    'a new SmallTimeId for the given time, on shard idgen.shard_id of idgen.shard_count';

CREATE FUNCTION smalltimeid_at(t timestamptz, shard bigint, shard_count bigint) RETURNS bigint
    AS 'MODULE_PATHNAME', 'idgen_smalltimeid_at' LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION smalltimeid_at(timestamptz, bigint, bigint) IS
    'a new SmallTimeId for the given time, on the given shard';
