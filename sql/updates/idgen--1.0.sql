\echo Use "CREATE EXTENSION idgen" to load this file. \quit

-- The durable mark, in Unix milliseconds. Everyone may read it, so that anyone who can dump the database still can.

CREATE SEQUENCE idgen_mark MINVALUE 0;
COMMENT ON SEQUENCE idgen_mark IS 'idgen: a time, in Unix ms, that no node-based ID of this database has passed';

CREATE SEQUENCE idgen_dumped_mark MINVALUE 0;
COMMENT ON SEQUENCE idgen_dumped_mark IS 'idgen: the copy of idgen_mark that travels in dumps';
SELECT pg_catalog.pg_extension_config_dump('idgen_dumped_mark', '');

GRANT SELECT ON SEQUENCE idgen_mark, idgen_dumped_mark TO PUBLIC;

CREATE FUNCTION idgen_advance_clock(t timestamptz) RETURNS timestamptz
    AS 'MODULE_PATHNAME', 'idgen_advance_clock' LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION idgen_advance_clock(timestamptz) IS
    'makes every later node-based ID lie beyond t, for data that arrived without the mark; returns the mark';

CREATE FUNCTION idgen_reset_clock() RETURNS void
    AS 'MODULE_PATHNAME', 'idgen_reset_clock' LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION idgen_reset_clock() IS
    'forgets a mark that a wrong clock pushed into the future, at the risk of repeating the IDs made under it';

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

-- The snowflake and js53 families.

-- Two functions, because filling in a default argument would slow the planning of every insert.
CREATE FUNCTION snowflake_nextval() RETURNS bigint
    AS 'MODULE_PATHNAME', 'idgen_snowflake_nextval' LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION snowflake_nextval() IS 'a new Snowflake ID in the twitter layout';

CREATE FUNCTION snowflake_nextval(layout snowflake_layout) RETURNS bigint
    AS 'MODULE_PATHNAME', 'idgen_snowflake_nextval_in' LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION snowflake_nextval(snowflake_layout) IS 'a new Snowflake ID in the given layout';

CREATE FUNCTION snowflake_currval(layout snowflake_layout DEFAULT 'twitter') RETURNS bigint
    AS 'MODULE_PATHNAME', 'idgen_snowflake_currval' LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION snowflake_currval(snowflake_layout) IS
    'the last Snowflake ID that this session generated in the layout';

CREATE FUNCTION snowflake_batch(n bigint, layout snowflake_layout DEFAULT 'twitter') RETURNS SETOF bigint
    AS 'MODULE_PATHNAME', 'idgen_snowflake_batch' LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION snowflake_batch(bigint, snowflake_layout) IS 'n new Snowflake IDs, in increasing order';

CREATE FUNCTION snowflake_timestamp(id bigint, layout snowflake_layout DEFAULT 'twitter') RETURNS timestamptz
    AS 'MODULE_PATHNAME', 'idgen_snowflake_timestamp' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_timestamp(bigint, snowflake_layout) IS 'the time in a Snowflake ID';

CREATE FUNCTION snowflake_from_timestamp(t timestamptz, layout snowflake_layout DEFAULT 'twitter')
    RETURNS bigint
    AS 'MODULE_PATHNAME', 'idgen_snowflake_from_timestamp' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_from_timestamp(timestamptz, snowflake_layout) IS
    'the smallest Snowflake ID of the tick that holds t: a boundary for ranges and partitions';

CREATE FUNCTION snowflake_parse(id bigint, layout snowflake_layout DEFAULT 'twitter',
    OUT created_at timestamptz, OUT unix_ms bigint, OUT datacenter_id integer, OUT worker_id integer,
    OUT node_id integer, OUT sequence integer)
    AS 'MODULE_PATHNAME', 'idgen_snowflake_parse' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_parse(bigint, snowflake_layout) IS 'the fields of a Snowflake ID';

CREATE FUNCTION snowflake_make(t timestamptz, node_id bigint, sequence bigint,
    layout snowflake_layout DEFAULT 'twitter') RETURNS bigint
    AS 'MODULE_PATHNAME', 'idgen_snowflake_make' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_make(timestamptz, bigint, bigint, snowflake_layout) IS
    'assembles a Snowflake ID from its fields; promises no uniqueness';

CREATE FUNCTION js53_nextval() RETURNS bigint
    AS 'MODULE_PATHNAME', 'idgen_js53_nextval' LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION js53_nextval() IS 'a new ID below 2^53, which is exact as a JavaScript or JSON number';

CREATE FUNCTION js53_timestamp(id bigint) RETURNS timestamptz
    AS 'MODULE_PATHNAME', 'idgen_js53_timestamp' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION js53_timestamp(bigint) IS 'the time in a js53 ID';

CREATE FUNCTION js53_from_timestamp(t timestamptz) RETURNS bigint
    AS 'MODULE_PATHNAME', 'idgen_js53_from_timestamp' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION js53_from_timestamp(timestamptz) IS
    'the smallest js53 ID of the tick that holds t: a boundary for ranges and partitions';

CREATE FUNCTION js53_parse(id bigint,
    OUT created_at timestamptz, OUT unix_ms bigint, OUT datacenter_id integer, OUT worker_id integer,
    OUT node_id integer, OUT sequence integer)
    AS 'MODULE_PATHNAME', 'idgen_js53_parse' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION js53_parse(bigint) IS 'the fields of a js53 ID';

-- The instagram family.

CREATE FUNCTION instagram_id() RETURNS bigint
    AS 'MODULE_PATHNAME', 'idgen_instagram_id' LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION instagram_id() IS 'a new Instagram ID on the shard idgen.shard_id';

CREATE FUNCTION instagram_id(shard bigint) RETURNS bigint
    AS 'MODULE_PATHNAME', 'idgen_instagram_id_of_shard' LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION instagram_id(bigint) IS 'a new Instagram ID on a shard from 0 to 8191';

CREATE FUNCTION instagram_timestamp(id bigint) RETURNS timestamptz
    AS 'MODULE_PATHNAME', 'idgen_instagram_timestamp' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION instagram_timestamp(bigint) IS 'the time in an Instagram ID';

CREATE FUNCTION instagram_from_timestamp(t timestamptz) RETURNS bigint
    AS 'MODULE_PATHNAME', 'idgen_instagram_from_timestamp' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION instagram_from_timestamp(timestamptz) IS
    'the smallest Instagram ID of the tick that holds t: a boundary for ranges and partitions';

CREATE FUNCTION instagram_parse(id bigint,
    OUT created_at timestamptz, OUT unix_ms bigint, OUT shard_id integer, OUT sequence integer)
    AS 'MODULE_PATHNAME', 'idgen_instagram_parse' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION instagram_parse(bigint) IS 'the fields of an Instagram ID';

CREATE FUNCTION instagram_make(t timestamptz, shard_id bigint, sequence bigint) RETURNS bigint
    AS 'MODULE_PATHNAME', 'idgen_instagram_make' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION instagram_make(timestamptz, bigint, bigint) IS
    'assembles an Instagram ID from its fields; promises no uniqueness';

CREATE FUNCTION instagram_shard(id bigint) RETURNS integer
    AS 'MODULE_PATHNAME', 'idgen_instagram_shard' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION instagram_shard(bigint) IS 'the shard in an Instagram ID';

CREATE FUNCTION instagram_shard_for(address inet) RETURNS integer
    AS 'MODULE_PATHNAME', 'idgen_instagram_shard_for' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION instagram_shard_for(inet) IS 'a shard for an address: its low 13 bits';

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

-- The uuid_v7 family.

CREATE FUNCTION uuid_v7() RETURNS uuid
    AS 'MODULE_PATHNAME', 'idgen_uuid_v7' LANGUAGE c VOLATILE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION uuid_v7() IS 'a new UUID of version 7, larger than the last one of any connection';

CREATE FUNCTION uuid_v7_at(t timestamptz) RETURNS uuid
    AS 'MODULE_PATHNAME', 'idgen_uuid_v7_at' LANGUAGE c VOLATILE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION uuid_v7_at(timestamptz) IS 'a new UUID of version 7 for the given time';

CREATE FUNCTION uuid_v7_timestamp(id uuid) RETURNS timestamptz
    AS 'MODULE_PATHNAME', 'idgen_uuid_v7_timestamp' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION uuid_v7_timestamp(uuid) IS 'the time in a UUID of version 7; NULL for any other';

CREATE FUNCTION uuid_v7_from_timestamp(t timestamptz) RETURNS uuid
    AS 'MODULE_PATHNAME', 'idgen_uuid_v7_from_timestamp' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION uuid_v7_from_timestamp(timestamptz) IS
    'the smallest UUIDv7 of the tick that holds t: a boundary for ranges and partitions';

CREATE FUNCTION uuid_v7_parse(id uuid,
    OUT created_at timestamptz, OUT unix_ms bigint, OUT version integer, OUT rand_a integer,
    OUT rand_b bigint)
    AS 'MODULE_PATHNAME', 'idgen_uuid_v7_parse' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION uuid_v7_parse(uuid) IS 'the fields of a UUID of version 7';
-- The fixed-width ID type ulid, stored as its 16 raw bytes.

CREATE TYPE ulid;

CREATE FUNCTION ulid_in(cstring) RETURNS ulid
    AS 'MODULE_PATHNAME', 'idgen_ulid_in' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION ulid_in(cstring) IS 'text input';

CREATE FUNCTION ulid_out(ulid) RETURNS cstring
    AS 'MODULE_PATHNAME', 'idgen_ulid_out' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION ulid_out(ulid) IS 'text output';

CREATE FUNCTION ulid_recv(internal) RETURNS ulid
    AS 'MODULE_PATHNAME', 'idgen_ulid_recv' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION ulid_recv(internal) IS 'binary input: the raw bytes';

CREATE FUNCTION ulid_send(ulid) RETURNS bytea
    AS 'MODULE_PATHNAME', 'idgen_ulid_to_bytea' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION ulid_send(ulid) IS 'binary output: the raw bytes';

CREATE TYPE ulid (
    INPUT = ulid_in, OUTPUT = ulid_out, RECEIVE = ulid_recv, SEND = ulid_send,
    INTERNALLENGTH = 16, ALIGNMENT = char
);
COMMENT ON TYPE ulid IS 'ULID: a time-ordered ID of 16 bytes';

CREATE FUNCTION ulid_from_text(text) RETURNS ulid
    AS 'MODULE_PATHNAME', 'idgen_ulid_from_text' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION ulid_from_text(text) IS 'cast from text';

CREATE FUNCTION ulid_from_char(bpchar) RETURNS ulid
    AS 'MODULE_PATHNAME', 'idgen_ulid_from_text' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION ulid_from_char(bpchar) IS 'cast from char(n)';

CREATE FUNCTION ulid_to_text(ulid) RETURNS text
    AS 'MODULE_PATHNAME', 'idgen_ulid_to_text' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION ulid_to_text(ulid) IS 'cast to text';

CREATE FUNCTION ulid_from_bytea(bytea) RETURNS ulid
    AS 'MODULE_PATHNAME', 'idgen_ulid_from_bytea' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION ulid_from_bytea(bytea) IS 'cast from bytea';

-- Only casts into the type are implicit. A driver's text parameter is then converted to the column's type, which lets
-- the comparison use the index; and no operator of another type gains a candidate that could make it ambiguous.
CREATE CAST (text AS ulid) WITH FUNCTION ulid_from_text(text) AS IMPLICIT;
CREATE CAST (varchar AS ulid) WITH FUNCTION ulid_from_text(text) AS IMPLICIT;
CREATE CAST (bpchar AS ulid) WITH FUNCTION ulid_from_char(bpchar) AS IMPLICIT;
CREATE CAST (bytea AS ulid) WITH FUNCTION ulid_from_bytea(bytea) AS ASSIGNMENT;
CREATE CAST (ulid AS text) WITH FUNCTION ulid_to_text(ulid) AS ASSIGNMENT;
CREATE CAST (ulid AS bytea) WITH FUNCTION ulid_send(ulid) AS ASSIGNMENT;

CREATE FUNCTION ulid_eq(ulid, ulid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_ulid_eq' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION ulid_eq(ulid, ulid) IS 'the = operator';

CREATE FUNCTION ulid_ne(ulid, ulid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_ulid_ne' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION ulid_ne(ulid, ulid) IS 'the <> operator';

CREATE FUNCTION ulid_lt(ulid, ulid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_ulid_lt' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION ulid_lt(ulid, ulid) IS 'the < operator';

CREATE FUNCTION ulid_le(ulid, ulid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_ulid_le' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION ulid_le(ulid, ulid) IS 'the <= operator';

CREATE FUNCTION ulid_gt(ulid, ulid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_ulid_gt' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION ulid_gt(ulid, ulid) IS 'the > operator';

CREATE FUNCTION ulid_ge(ulid, ulid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_ulid_ge' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION ulid_ge(ulid, ulid) IS 'the >= operator';

CREATE OPERATOR = (LEFTARG = ulid, RIGHTARG = ulid, FUNCTION = ulid_eq,
    COMMUTATOR = =, NEGATOR = <>, RESTRICT = eqsel, JOIN = eqjoinsel, HASHES, MERGES);
CREATE OPERATOR <> (LEFTARG = ulid, RIGHTARG = ulid, FUNCTION = ulid_ne,
    COMMUTATOR = <>, NEGATOR = =, RESTRICT = neqsel, JOIN = neqjoinsel);
CREATE OPERATOR < (LEFTARG = ulid, RIGHTARG = ulid, FUNCTION = ulid_lt,
    COMMUTATOR = >, NEGATOR = >=, RESTRICT = scalarltsel, JOIN = scalarltjoinsel);
CREATE OPERATOR <= (LEFTARG = ulid, RIGHTARG = ulid, FUNCTION = ulid_le,
    COMMUTATOR = >=, NEGATOR = >, RESTRICT = scalarlesel, JOIN = scalarlejoinsel);
CREATE OPERATOR > (LEFTARG = ulid, RIGHTARG = ulid, FUNCTION = ulid_gt,
    COMMUTATOR = <, NEGATOR = <=, RESTRICT = scalargtsel, JOIN = scalargtjoinsel);
CREATE OPERATOR >= (LEFTARG = ulid, RIGHTARG = ulid, FUNCTION = ulid_ge,
    COMMUTATOR = <=, NEGATOR = <, RESTRICT = scalargesel, JOIN = scalargejoinsel);

CREATE FUNCTION ulid_cmp(ulid, ulid) RETURNS integer
    AS 'MODULE_PATHNAME', 'idgen_ulid_cmp' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION ulid_cmp(ulid, ulid) IS 'compares by bytes, which is by time';

CREATE FUNCTION ulid_sortsupport(internal) RETURNS void
    AS 'MODULE_PATHNAME', 'idgen_ulid_sortsupport' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION ulid_sortsupport(internal) IS 'sort support';

CREATE FUNCTION ulid_hash(ulid) RETURNS integer
    AS 'MODULE_PATHNAME', 'idgen_ulid_hash' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION ulid_hash(ulid) IS 'hash';

CREATE FUNCTION ulid_hash_extended(ulid, bigint) RETURNS bigint
    AS 'MODULE_PATHNAME', 'idgen_ulid_hash_extended' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION ulid_hash_extended(ulid, bigint) IS 'hash with a seed';

CREATE OPERATOR CLASS ulid_ops DEFAULT FOR TYPE ulid USING btree AS
    OPERATOR 1 <, OPERATOR 2 <=, OPERATOR 3 =, OPERATOR 4 >=, OPERATOR 5 >,
    FUNCTION 1 ulid_cmp(ulid, ulid),
    FUNCTION 2 ulid_sortsupport(internal),
    FUNCTION 4 btequalimage(oid);

CREATE OPERATOR CLASS ulid_ops DEFAULT FOR TYPE ulid USING hash AS
    OPERATOR 1 =,
    FUNCTION 1 ulid_hash(ulid),
    FUNCTION 2 ulid_hash_extended(ulid, bigint);

CREATE OPERATOR CLASS ulid_minmax_ops DEFAULT FOR TYPE ulid USING brin AS
    OPERATOR 1 <, OPERATOR 2 <=, OPERATOR 3 =, OPERATOR 4 >=, OPERATOR 5 >,
    FUNCTION 1 brin_minmax_opcinfo(internal),
    FUNCTION 2 brin_minmax_add_value(internal, internal, internal, internal),
    FUNCTION 3 brin_minmax_consistent(internal, internal, internal),
    FUNCTION 4 brin_minmax_union(internal, internal, internal);

CREATE FUNCTION ulid_smaller(ulid, ulid) RETURNS ulid
    AS 'MODULE_PATHNAME', 'idgen_ulid_smaller' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION ulid_smaller(ulid, ulid) IS 'the smaller of two';

CREATE AGGREGATE min(ulid) (
    SFUNC = ulid_smaller, COMBINEFUNC = ulid_smaller, STYPE = ulid, SORTOP = <, PARALLEL = SAFE
);
COMMENT ON AGGREGATE min(ulid) IS 'the earliest ULID';

CREATE FUNCTION ulid_larger(ulid, ulid) RETURNS ulid
    AS 'MODULE_PATHNAME', 'idgen_ulid_larger' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION ulid_larger(ulid, ulid) IS 'the larger of two';

CREATE AGGREGATE max(ulid) (
    SFUNC = ulid_larger, COMBINEFUNC = ulid_larger, STYPE = ulid, SORTOP = >, PARALLEL = SAFE
);
COMMENT ON AGGREGATE max(ulid) IS 'the latest ULID';

CREATE FUNCTION ulid_timestamp(id ulid) RETURNS timestamptz
    AS 'MODULE_PATHNAME', 'idgen_ulid_timestamp' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION ulid_timestamp(ulid) IS 'the time in the ULID';

CREATE FUNCTION ulid_from_timestamp(t timestamptz) RETURNS ulid
    AS 'MODULE_PATHNAME', 'idgen_ulid_from_timestamp' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION ulid_from_timestamp(timestamptz) IS
    'the smallest ULID of the tick that holds t: a boundary for ranges and partitions';

-- The bytes are the same, so changing a column between uuid and ulid rewrites no table.
CREATE CAST (uuid AS ulid) WITHOUT FUNCTION AS IMPLICIT;
CREATE CAST (ulid AS uuid) WITHOUT FUNCTION AS ASSIGNMENT;

CREATE FUNCTION ulid() RETURNS ulid
    AS 'MODULE_PATHNAME', 'idgen_ulid' LANGUAGE c VOLATILE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION ulid() IS 'a new ULID, larger than the last one of any connection';

CREATE FUNCTION ulid_at(t timestamptz) RETURNS ulid
    AS 'MODULE_PATHNAME', 'idgen_ulid_at' LANGUAGE c VOLATILE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION ulid_at(timestamptz) IS 'a new ULID for the given time';

CREATE FUNCTION ulid_parse(id ulid, OUT created_at timestamptz, OUT unix_ms bigint, OUT randomness bytea)
    AS 'MODULE_PATHNAME', 'idgen_ulid_parse' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION ulid_parse(ulid) IS 'the fields of the ULID';
-- The fixed-width ID type timeid, stored as its 16 raw bytes.

CREATE TYPE timeid;

CREATE FUNCTION timeid_in(cstring) RETURNS timeid
    AS 'MODULE_PATHNAME', 'idgen_timeid_in' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION timeid_in(cstring) IS 'text input';

CREATE FUNCTION timeid_out(timeid) RETURNS cstring
    AS 'MODULE_PATHNAME', 'idgen_timeid_out' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION timeid_out(timeid) IS 'text output';

CREATE FUNCTION timeid_recv(internal) RETURNS timeid
    AS 'MODULE_PATHNAME', 'idgen_timeid_recv' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION timeid_recv(internal) IS 'binary input: the raw bytes';

CREATE FUNCTION timeid_send(timeid) RETURNS bytea
    AS 'MODULE_PATHNAME', 'idgen_timeid_to_bytea' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION timeid_send(timeid) IS 'binary output: the raw bytes';

CREATE TYPE timeid (
    INPUT = timeid_in, OUTPUT = timeid_out, RECEIVE = timeid_recv, SEND = timeid_send,
    INTERNALLENGTH = 16, ALIGNMENT = char
);
COMMENT ON TYPE timeid IS 'TimeId: a time-ordered ID of 16 bytes';

CREATE FUNCTION timeid_from_text(text) RETURNS timeid
    AS 'MODULE_PATHNAME', 'idgen_timeid_from_text' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION timeid_from_text(text) IS 'cast from text';

CREATE FUNCTION timeid_from_char(bpchar) RETURNS timeid
    AS 'MODULE_PATHNAME', 'idgen_timeid_from_text' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION timeid_from_char(bpchar) IS 'cast from char(n)';

CREATE FUNCTION timeid_to_text(timeid) RETURNS text
    AS 'MODULE_PATHNAME', 'idgen_timeid_to_text' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION timeid_to_text(timeid) IS 'cast to text';

CREATE FUNCTION timeid_from_bytea(bytea) RETURNS timeid
    AS 'MODULE_PATHNAME', 'idgen_timeid_from_bytea' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION timeid_from_bytea(bytea) IS 'cast from bytea';

-- Only casts into the type are implicit. A driver's text parameter is then converted to the column's type, which lets
-- the comparison use the index; and no operator of another type gains a candidate that could make it ambiguous.
CREATE CAST (text AS timeid) WITH FUNCTION timeid_from_text(text) AS IMPLICIT;
CREATE CAST (varchar AS timeid) WITH FUNCTION timeid_from_text(text) AS IMPLICIT;
CREATE CAST (bpchar AS timeid) WITH FUNCTION timeid_from_char(bpchar) AS IMPLICIT;
CREATE CAST (bytea AS timeid) WITH FUNCTION timeid_from_bytea(bytea) AS ASSIGNMENT;
CREATE CAST (timeid AS text) WITH FUNCTION timeid_to_text(timeid) AS ASSIGNMENT;
CREATE CAST (timeid AS bytea) WITH FUNCTION timeid_send(timeid) AS ASSIGNMENT;

CREATE FUNCTION timeid_eq(timeid, timeid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_timeid_eq' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION timeid_eq(timeid, timeid) IS 'the = operator';

CREATE FUNCTION timeid_ne(timeid, timeid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_timeid_ne' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION timeid_ne(timeid, timeid) IS 'the <> operator';

CREATE FUNCTION timeid_lt(timeid, timeid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_timeid_lt' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION timeid_lt(timeid, timeid) IS 'the < operator';

CREATE FUNCTION timeid_le(timeid, timeid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_timeid_le' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION timeid_le(timeid, timeid) IS 'the <= operator';

CREATE FUNCTION timeid_gt(timeid, timeid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_timeid_gt' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION timeid_gt(timeid, timeid) IS 'the > operator';

CREATE FUNCTION timeid_ge(timeid, timeid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_timeid_ge' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION timeid_ge(timeid, timeid) IS 'the >= operator';

CREATE OPERATOR = (LEFTARG = timeid, RIGHTARG = timeid, FUNCTION = timeid_eq,
    COMMUTATOR = =, NEGATOR = <>, RESTRICT = eqsel, JOIN = eqjoinsel, HASHES, MERGES);
CREATE OPERATOR <> (LEFTARG = timeid, RIGHTARG = timeid, FUNCTION = timeid_ne,
    COMMUTATOR = <>, NEGATOR = =, RESTRICT = neqsel, JOIN = neqjoinsel);
CREATE OPERATOR < (LEFTARG = timeid, RIGHTARG = timeid, FUNCTION = timeid_lt,
    COMMUTATOR = >, NEGATOR = >=, RESTRICT = scalarltsel, JOIN = scalarltjoinsel);
CREATE OPERATOR <= (LEFTARG = timeid, RIGHTARG = timeid, FUNCTION = timeid_le,
    COMMUTATOR = >=, NEGATOR = >, RESTRICT = scalarlesel, JOIN = scalarlejoinsel);
CREATE OPERATOR > (LEFTARG = timeid, RIGHTARG = timeid, FUNCTION = timeid_gt,
    COMMUTATOR = <, NEGATOR = <=, RESTRICT = scalargtsel, JOIN = scalargtjoinsel);
CREATE OPERATOR >= (LEFTARG = timeid, RIGHTARG = timeid, FUNCTION = timeid_ge,
    COMMUTATOR = <=, NEGATOR = <, RESTRICT = scalargesel, JOIN = scalargejoinsel);

CREATE FUNCTION timeid_cmp(timeid, timeid) RETURNS integer
    AS 'MODULE_PATHNAME', 'idgen_timeid_cmp' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION timeid_cmp(timeid, timeid) IS 'compares by bytes, which is by time';

CREATE FUNCTION timeid_sortsupport(internal) RETURNS void
    AS 'MODULE_PATHNAME', 'idgen_timeid_sortsupport' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION timeid_sortsupport(internal) IS 'sort support';

CREATE FUNCTION timeid_hash(timeid) RETURNS integer
    AS 'MODULE_PATHNAME', 'idgen_timeid_hash' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION timeid_hash(timeid) IS 'hash';

CREATE FUNCTION timeid_hash_extended(timeid, bigint) RETURNS bigint
    AS 'MODULE_PATHNAME', 'idgen_timeid_hash_extended' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION timeid_hash_extended(timeid, bigint) IS 'hash with a seed';

CREATE OPERATOR CLASS timeid_ops DEFAULT FOR TYPE timeid USING btree AS
    OPERATOR 1 <, OPERATOR 2 <=, OPERATOR 3 =, OPERATOR 4 >=, OPERATOR 5 >,
    FUNCTION 1 timeid_cmp(timeid, timeid),
    FUNCTION 2 timeid_sortsupport(internal),
    FUNCTION 4 btequalimage(oid);

CREATE OPERATOR CLASS timeid_ops DEFAULT FOR TYPE timeid USING hash AS
    OPERATOR 1 =,
    FUNCTION 1 timeid_hash(timeid),
    FUNCTION 2 timeid_hash_extended(timeid, bigint);

CREATE OPERATOR CLASS timeid_minmax_ops DEFAULT FOR TYPE timeid USING brin AS
    OPERATOR 1 <, OPERATOR 2 <=, OPERATOR 3 =, OPERATOR 4 >=, OPERATOR 5 >,
    FUNCTION 1 brin_minmax_opcinfo(internal),
    FUNCTION 2 brin_minmax_add_value(internal, internal, internal, internal),
    FUNCTION 3 brin_minmax_consistent(internal, internal, internal),
    FUNCTION 4 brin_minmax_union(internal, internal, internal);

CREATE FUNCTION timeid_smaller(timeid, timeid) RETURNS timeid
    AS 'MODULE_PATHNAME', 'idgen_timeid_smaller' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION timeid_smaller(timeid, timeid) IS 'the smaller of two';

CREATE AGGREGATE min(timeid) (
    SFUNC = timeid_smaller, COMBINEFUNC = timeid_smaller, STYPE = timeid, SORTOP = <, PARALLEL = SAFE
);
COMMENT ON AGGREGATE min(timeid) IS 'the earliest TimeId';

CREATE FUNCTION timeid_larger(timeid, timeid) RETURNS timeid
    AS 'MODULE_PATHNAME', 'idgen_timeid_larger' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION timeid_larger(timeid, timeid) IS 'the larger of two';

CREATE AGGREGATE max(timeid) (
    SFUNC = timeid_larger, COMBINEFUNC = timeid_larger, STYPE = timeid, SORTOP = >, PARALLEL = SAFE
);
COMMENT ON AGGREGATE max(timeid) IS 'the latest TimeId';

CREATE FUNCTION timeid_timestamp(id timeid) RETURNS timestamptz
    AS 'MODULE_PATHNAME', 'idgen_timeid_timestamp' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION timeid_timestamp(timeid) IS 'the time in the TimeId';

CREATE FUNCTION timeid_from_timestamp(t timestamptz) RETURNS timeid
    AS 'MODULE_PATHNAME', 'idgen_timeid_from_timestamp' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION timeid_from_timestamp(timestamptz) IS
    'the smallest TimeId of the tick that holds t: a boundary for ranges and partitions';

-- The bytes are the same, so changing a column between uuid and timeid rewrites no table.
CREATE CAST (uuid AS timeid) WITHOUT FUNCTION AS IMPLICIT;
CREATE CAST (timeid AS uuid) WITHOUT FUNCTION AS ASSIGNMENT;

CREATE FUNCTION timeid() RETURNS timeid
    AS 'MODULE_PATHNAME', 'idgen_timeid' LANGUAGE c VOLATILE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION timeid() IS 'a new TimeId, larger than the last one of any connection';

CREATE FUNCTION timeid_at(t timestamptz) RETURNS timeid
    AS 'MODULE_PATHNAME', 'idgen_timeid_at' LANGUAGE c VOLATILE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION timeid_at(timestamptz) IS 'a new TimeId for the given time';

CREATE FUNCTION timeid_parse(id timeid, OUT created_at timestamptz, OUT unix_ms bigint, OUT randomness bytea)
    AS 'MODULE_PATHNAME', 'idgen_timeid_parse' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION timeid_parse(timeid) IS 'the fields of the TimeId';
-- The fixed-width ID type objectid, stored as its 12 raw bytes.

CREATE TYPE objectid;

CREATE FUNCTION objectid_in(cstring) RETURNS objectid
    AS 'MODULE_PATHNAME', 'idgen_objectid_in' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION objectid_in(cstring) IS 'text input';

CREATE FUNCTION objectid_out(objectid) RETURNS cstring
    AS 'MODULE_PATHNAME', 'idgen_objectid_out' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION objectid_out(objectid) IS 'text output';

CREATE FUNCTION objectid_recv(internal) RETURNS objectid
    AS 'MODULE_PATHNAME', 'idgen_objectid_recv' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION objectid_recv(internal) IS 'binary input: the raw bytes';

CREATE FUNCTION objectid_send(objectid) RETURNS bytea
    AS 'MODULE_PATHNAME', 'idgen_objectid_to_bytea' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION objectid_send(objectid) IS 'binary output: the raw bytes';

CREATE TYPE objectid (
    INPUT = objectid_in, OUTPUT = objectid_out, RECEIVE = objectid_recv, SEND = objectid_send,
    INTERNALLENGTH = 12, ALIGNMENT = char
);
COMMENT ON TYPE objectid IS 'ObjectID: a time-ordered ID of 12 bytes';

CREATE FUNCTION objectid_from_text(text) RETURNS objectid
    AS 'MODULE_PATHNAME', 'idgen_objectid_from_text' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION objectid_from_text(text) IS 'cast from text';

CREATE FUNCTION objectid_from_char(bpchar) RETURNS objectid
    AS 'MODULE_PATHNAME', 'idgen_objectid_from_text' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION objectid_from_char(bpchar) IS 'cast from char(n)';

CREATE FUNCTION objectid_to_text(objectid) RETURNS text
    AS 'MODULE_PATHNAME', 'idgen_objectid_to_text' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION objectid_to_text(objectid) IS 'cast to text';

CREATE FUNCTION objectid_from_bytea(bytea) RETURNS objectid
    AS 'MODULE_PATHNAME', 'idgen_objectid_from_bytea' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION objectid_from_bytea(bytea) IS 'cast from bytea';

-- Only casts into the type are implicit. A driver's text parameter is then converted to the column's type, which lets
-- the comparison use the index; and no operator of another type gains a candidate that could make it ambiguous.
CREATE CAST (text AS objectid) WITH FUNCTION objectid_from_text(text) AS IMPLICIT;
CREATE CAST (varchar AS objectid) WITH FUNCTION objectid_from_text(text) AS IMPLICIT;
CREATE CAST (bpchar AS objectid) WITH FUNCTION objectid_from_char(bpchar) AS IMPLICIT;
CREATE CAST (bytea AS objectid) WITH FUNCTION objectid_from_bytea(bytea) AS ASSIGNMENT;
CREATE CAST (objectid AS text) WITH FUNCTION objectid_to_text(objectid) AS ASSIGNMENT;
CREATE CAST (objectid AS bytea) WITH FUNCTION objectid_send(objectid) AS ASSIGNMENT;

CREATE FUNCTION objectid_eq(objectid, objectid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_objectid_eq' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION objectid_eq(objectid, objectid) IS 'the = operator';

CREATE FUNCTION objectid_ne(objectid, objectid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_objectid_ne' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION objectid_ne(objectid, objectid) IS 'the <> operator';

CREATE FUNCTION objectid_lt(objectid, objectid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_objectid_lt' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION objectid_lt(objectid, objectid) IS 'the < operator';

CREATE FUNCTION objectid_le(objectid, objectid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_objectid_le' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION objectid_le(objectid, objectid) IS 'the <= operator';

CREATE FUNCTION objectid_gt(objectid, objectid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_objectid_gt' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION objectid_gt(objectid, objectid) IS 'the > operator';

CREATE FUNCTION objectid_ge(objectid, objectid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_objectid_ge' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION objectid_ge(objectid, objectid) IS 'the >= operator';

CREATE OPERATOR = (LEFTARG = objectid, RIGHTARG = objectid, FUNCTION = objectid_eq,
    COMMUTATOR = =, NEGATOR = <>, RESTRICT = eqsel, JOIN = eqjoinsel, HASHES, MERGES);
CREATE OPERATOR <> (LEFTARG = objectid, RIGHTARG = objectid, FUNCTION = objectid_ne,
    COMMUTATOR = <>, NEGATOR = =, RESTRICT = neqsel, JOIN = neqjoinsel);
CREATE OPERATOR < (LEFTARG = objectid, RIGHTARG = objectid, FUNCTION = objectid_lt,
    COMMUTATOR = >, NEGATOR = >=, RESTRICT = scalarltsel, JOIN = scalarltjoinsel);
CREATE OPERATOR <= (LEFTARG = objectid, RIGHTARG = objectid, FUNCTION = objectid_le,
    COMMUTATOR = >=, NEGATOR = >, RESTRICT = scalarlesel, JOIN = scalarlejoinsel);
CREATE OPERATOR > (LEFTARG = objectid, RIGHTARG = objectid, FUNCTION = objectid_gt,
    COMMUTATOR = <, NEGATOR = <=, RESTRICT = scalargtsel, JOIN = scalargtjoinsel);
CREATE OPERATOR >= (LEFTARG = objectid, RIGHTARG = objectid, FUNCTION = objectid_ge,
    COMMUTATOR = <=, NEGATOR = <, RESTRICT = scalargesel, JOIN = scalargejoinsel);

CREATE FUNCTION objectid_cmp(objectid, objectid) RETURNS integer
    AS 'MODULE_PATHNAME', 'idgen_objectid_cmp' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION objectid_cmp(objectid, objectid) IS 'compares by bytes, which is by time';

CREATE FUNCTION objectid_sortsupport(internal) RETURNS void
    AS 'MODULE_PATHNAME', 'idgen_objectid_sortsupport' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION objectid_sortsupport(internal) IS 'sort support';

CREATE FUNCTION objectid_hash(objectid) RETURNS integer
    AS 'MODULE_PATHNAME', 'idgen_objectid_hash' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION objectid_hash(objectid) IS 'hash';

CREATE FUNCTION objectid_hash_extended(objectid, bigint) RETURNS bigint
    AS 'MODULE_PATHNAME', 'idgen_objectid_hash_extended' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION objectid_hash_extended(objectid, bigint) IS 'hash with a seed';

CREATE OPERATOR CLASS objectid_ops DEFAULT FOR TYPE objectid USING btree AS
    OPERATOR 1 <, OPERATOR 2 <=, OPERATOR 3 =, OPERATOR 4 >=, OPERATOR 5 >,
    FUNCTION 1 objectid_cmp(objectid, objectid),
    FUNCTION 2 objectid_sortsupport(internal),
    FUNCTION 4 btequalimage(oid);

CREATE OPERATOR CLASS objectid_ops DEFAULT FOR TYPE objectid USING hash AS
    OPERATOR 1 =,
    FUNCTION 1 objectid_hash(objectid),
    FUNCTION 2 objectid_hash_extended(objectid, bigint);

CREATE OPERATOR CLASS objectid_minmax_ops DEFAULT FOR TYPE objectid USING brin AS
    OPERATOR 1 <, OPERATOR 2 <=, OPERATOR 3 =, OPERATOR 4 >=, OPERATOR 5 >,
    FUNCTION 1 brin_minmax_opcinfo(internal),
    FUNCTION 2 brin_minmax_add_value(internal, internal, internal, internal),
    FUNCTION 3 brin_minmax_consistent(internal, internal, internal),
    FUNCTION 4 brin_minmax_union(internal, internal, internal);

CREATE FUNCTION objectid_smaller(objectid, objectid) RETURNS objectid
    AS 'MODULE_PATHNAME', 'idgen_objectid_smaller' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION objectid_smaller(objectid, objectid) IS 'the smaller of two';

CREATE AGGREGATE min(objectid) (
    SFUNC = objectid_smaller, COMBINEFUNC = objectid_smaller, STYPE = objectid, SORTOP = <, PARALLEL = SAFE
);
COMMENT ON AGGREGATE min(objectid) IS 'the earliest ObjectID';

CREATE FUNCTION objectid_larger(objectid, objectid) RETURNS objectid
    AS 'MODULE_PATHNAME', 'idgen_objectid_larger' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION objectid_larger(objectid, objectid) IS 'the larger of two';

CREATE AGGREGATE max(objectid) (
    SFUNC = objectid_larger, COMBINEFUNC = objectid_larger, STYPE = objectid, SORTOP = >, PARALLEL = SAFE
);
COMMENT ON AGGREGATE max(objectid) IS 'the latest ObjectID';

CREATE FUNCTION objectid_timestamp(id objectid) RETURNS timestamptz
    AS 'MODULE_PATHNAME', 'idgen_objectid_timestamp' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION objectid_timestamp(objectid) IS 'the time in the ObjectID';

CREATE FUNCTION objectid_from_timestamp(t timestamptz) RETURNS objectid
    AS 'MODULE_PATHNAME', 'idgen_objectid_from_timestamp' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION objectid_from_timestamp(timestamptz) IS
    'the smallest ObjectID of the tick that holds t: a boundary for ranges and partitions';

CREATE FUNCTION objectid() RETURNS objectid
    AS 'MODULE_PATHNAME', 'idgen_objectid' LANGUAGE c VOLATILE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION objectid() IS 'a new ObjectID, larger than the last one of any connection';

CREATE FUNCTION objectid_at(t timestamptz) RETURNS objectid
    AS 'MODULE_PATHNAME', 'idgen_objectid_at' LANGUAGE c VOLATILE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION objectid_at(timestamptz) IS 'a new ObjectID for the given time';

CREATE FUNCTION objectid_parse(id objectid,
    OUT created_at timestamptz, OUT unix_ms bigint, OUT machine_id integer, OUT process_id integer,
    OUT counter integer)
    AS 'MODULE_PATHNAME', 'idgen_objectid_parse' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION objectid_parse(objectid) IS 'the fields of the ObjectID';
-- The fixed-width ID type snowcrystal, stored as its 15 raw bytes.

CREATE TYPE snowcrystal;

CREATE FUNCTION snowcrystal_in(cstring) RETURNS snowcrystal
    AS 'MODULE_PATHNAME', 'idgen_snowcrystal_in' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowcrystal_in(cstring) IS 'text input';

CREATE FUNCTION snowcrystal_out(snowcrystal) RETURNS cstring
    AS 'MODULE_PATHNAME', 'idgen_snowcrystal_out' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowcrystal_out(snowcrystal) IS 'text output';

CREATE FUNCTION snowcrystal_recv(internal) RETURNS snowcrystal
    AS 'MODULE_PATHNAME', 'idgen_snowcrystal_recv' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowcrystal_recv(internal) IS 'binary input: the raw bytes';

CREATE FUNCTION snowcrystal_send(snowcrystal) RETURNS bytea
    AS 'MODULE_PATHNAME', 'idgen_snowcrystal_to_bytea' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowcrystal_send(snowcrystal) IS 'binary output: the raw bytes';

CREATE TYPE snowcrystal (
    INPUT = snowcrystal_in, OUTPUT = snowcrystal_out, RECEIVE = snowcrystal_recv, SEND = snowcrystal_send,
    INTERNALLENGTH = 15, ALIGNMENT = char
);
COMMENT ON TYPE snowcrystal IS 'SnowCrystal: a time-ordered ID of 15 bytes';

CREATE FUNCTION snowcrystal_from_text(text) RETURNS snowcrystal
    AS 'MODULE_PATHNAME', 'idgen_snowcrystal_from_text' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowcrystal_from_text(text) IS 'cast from text';

CREATE FUNCTION snowcrystal_from_char(bpchar) RETURNS snowcrystal
    AS 'MODULE_PATHNAME', 'idgen_snowcrystal_from_text' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowcrystal_from_char(bpchar) IS 'cast from char(n)';

CREATE FUNCTION snowcrystal_to_text(snowcrystal) RETURNS text
    AS 'MODULE_PATHNAME', 'idgen_snowcrystal_to_text' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowcrystal_to_text(snowcrystal) IS 'cast to text';

CREATE FUNCTION snowcrystal_from_bytea(bytea) RETURNS snowcrystal
    AS 'MODULE_PATHNAME', 'idgen_snowcrystal_from_bytea' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowcrystal_from_bytea(bytea) IS 'cast from bytea';

-- Only casts into the type are implicit. A driver's text parameter is then converted to the column's type, which lets
-- the comparison use the index; and no operator of another type gains a candidate that could make it ambiguous.
CREATE CAST (text AS snowcrystal) WITH FUNCTION snowcrystal_from_text(text) AS IMPLICIT;
CREATE CAST (varchar AS snowcrystal) WITH FUNCTION snowcrystal_from_text(text) AS IMPLICIT;
CREATE CAST (bpchar AS snowcrystal) WITH FUNCTION snowcrystal_from_char(bpchar) AS IMPLICIT;
CREATE CAST (bytea AS snowcrystal) WITH FUNCTION snowcrystal_from_bytea(bytea) AS ASSIGNMENT;
CREATE CAST (snowcrystal AS text) WITH FUNCTION snowcrystal_to_text(snowcrystal) AS ASSIGNMENT;
CREATE CAST (snowcrystal AS bytea) WITH FUNCTION snowcrystal_send(snowcrystal) AS ASSIGNMENT;

CREATE FUNCTION snowcrystal_eq(snowcrystal, snowcrystal) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_snowcrystal_eq' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION snowcrystal_eq(snowcrystal, snowcrystal) IS 'the = operator';

CREATE FUNCTION snowcrystal_ne(snowcrystal, snowcrystal) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_snowcrystal_ne' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION snowcrystal_ne(snowcrystal, snowcrystal) IS 'the <> operator';

CREATE FUNCTION snowcrystal_lt(snowcrystal, snowcrystal) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_snowcrystal_lt' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION snowcrystal_lt(snowcrystal, snowcrystal) IS 'the < operator';

CREATE FUNCTION snowcrystal_le(snowcrystal, snowcrystal) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_snowcrystal_le' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION snowcrystal_le(snowcrystal, snowcrystal) IS 'the <= operator';

CREATE FUNCTION snowcrystal_gt(snowcrystal, snowcrystal) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_snowcrystal_gt' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION snowcrystal_gt(snowcrystal, snowcrystal) IS 'the > operator';

CREATE FUNCTION snowcrystal_ge(snowcrystal, snowcrystal) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_snowcrystal_ge' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION snowcrystal_ge(snowcrystal, snowcrystal) IS 'the >= operator';

CREATE OPERATOR = (LEFTARG = snowcrystal, RIGHTARG = snowcrystal, FUNCTION = snowcrystal_eq,
    COMMUTATOR = =, NEGATOR = <>, RESTRICT = eqsel, JOIN = eqjoinsel, HASHES, MERGES);
CREATE OPERATOR <> (LEFTARG = snowcrystal, RIGHTARG = snowcrystal, FUNCTION = snowcrystal_ne,
    COMMUTATOR = <>, NEGATOR = =, RESTRICT = neqsel, JOIN = neqjoinsel);
CREATE OPERATOR < (LEFTARG = snowcrystal, RIGHTARG = snowcrystal, FUNCTION = snowcrystal_lt,
    COMMUTATOR = >, NEGATOR = >=, RESTRICT = scalarltsel, JOIN = scalarltjoinsel);
CREATE OPERATOR <= (LEFTARG = snowcrystal, RIGHTARG = snowcrystal, FUNCTION = snowcrystal_le,
    COMMUTATOR = >=, NEGATOR = >, RESTRICT = scalarlesel, JOIN = scalarlejoinsel);
CREATE OPERATOR > (LEFTARG = snowcrystal, RIGHTARG = snowcrystal, FUNCTION = snowcrystal_gt,
    COMMUTATOR = <, NEGATOR = <=, RESTRICT = scalargtsel, JOIN = scalargtjoinsel);
CREATE OPERATOR >= (LEFTARG = snowcrystal, RIGHTARG = snowcrystal, FUNCTION = snowcrystal_ge,
    COMMUTATOR = <=, NEGATOR = <, RESTRICT = scalargesel, JOIN = scalargejoinsel);

CREATE FUNCTION snowcrystal_cmp(snowcrystal, snowcrystal) RETURNS integer
    AS 'MODULE_PATHNAME', 'idgen_snowcrystal_cmp' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION snowcrystal_cmp(snowcrystal, snowcrystal) IS 'compares by bytes, which is by time';

CREATE FUNCTION snowcrystal_sortsupport(internal) RETURNS void
    AS 'MODULE_PATHNAME', 'idgen_snowcrystal_sortsupport' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowcrystal_sortsupport(internal) IS 'sort support';

CREATE FUNCTION snowcrystal_hash(snowcrystal) RETURNS integer
    AS 'MODULE_PATHNAME', 'idgen_snowcrystal_hash' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION snowcrystal_hash(snowcrystal) IS 'hash';

CREATE FUNCTION snowcrystal_hash_extended(snowcrystal, bigint) RETURNS bigint
    AS 'MODULE_PATHNAME', 'idgen_snowcrystal_hash_extended' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION snowcrystal_hash_extended(snowcrystal, bigint) IS 'hash with a seed';

CREATE OPERATOR CLASS snowcrystal_ops DEFAULT FOR TYPE snowcrystal USING btree AS
    OPERATOR 1 <, OPERATOR 2 <=, OPERATOR 3 =, OPERATOR 4 >=, OPERATOR 5 >,
    FUNCTION 1 snowcrystal_cmp(snowcrystal, snowcrystal),
    FUNCTION 2 snowcrystal_sortsupport(internal),
    FUNCTION 4 btequalimage(oid);

CREATE OPERATOR CLASS snowcrystal_ops DEFAULT FOR TYPE snowcrystal USING hash AS
    OPERATOR 1 =,
    FUNCTION 1 snowcrystal_hash(snowcrystal),
    FUNCTION 2 snowcrystal_hash_extended(snowcrystal, bigint);

CREATE OPERATOR CLASS snowcrystal_minmax_ops DEFAULT FOR TYPE snowcrystal USING brin AS
    OPERATOR 1 <, OPERATOR 2 <=, OPERATOR 3 =, OPERATOR 4 >=, OPERATOR 5 >,
    FUNCTION 1 brin_minmax_opcinfo(internal),
    FUNCTION 2 brin_minmax_add_value(internal, internal, internal, internal),
    FUNCTION 3 brin_minmax_consistent(internal, internal, internal),
    FUNCTION 4 brin_minmax_union(internal, internal, internal);

CREATE FUNCTION snowcrystal_smaller(snowcrystal, snowcrystal) RETURNS snowcrystal
    AS 'MODULE_PATHNAME', 'idgen_snowcrystal_smaller' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowcrystal_smaller(snowcrystal, snowcrystal) IS 'the smaller of two';

CREATE AGGREGATE min(snowcrystal) (
    SFUNC = snowcrystal_smaller, COMBINEFUNC = snowcrystal_smaller, STYPE = snowcrystal, SORTOP = <, PARALLEL = SAFE
);
COMMENT ON AGGREGATE min(snowcrystal) IS 'the earliest SnowCrystal';

CREATE FUNCTION snowcrystal_larger(snowcrystal, snowcrystal) RETURNS snowcrystal
    AS 'MODULE_PATHNAME', 'idgen_snowcrystal_larger' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowcrystal_larger(snowcrystal, snowcrystal) IS 'the larger of two';

CREATE AGGREGATE max(snowcrystal) (
    SFUNC = snowcrystal_larger, COMBINEFUNC = snowcrystal_larger, STYPE = snowcrystal, SORTOP = >, PARALLEL = SAFE
);
COMMENT ON AGGREGATE max(snowcrystal) IS 'the latest SnowCrystal';

CREATE FUNCTION snowcrystal_timestamp(id snowcrystal) RETURNS timestamptz
    AS 'MODULE_PATHNAME', 'idgen_snowcrystal_timestamp' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowcrystal_timestamp(snowcrystal) IS 'the time in the SnowCrystal';

CREATE FUNCTION snowcrystal_from_timestamp(t timestamptz) RETURNS snowcrystal
    AS 'MODULE_PATHNAME', 'idgen_snowcrystal_from_timestamp' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowcrystal_from_timestamp(timestamptz) IS
    'the smallest SnowCrystal of the tick that holds t: a boundary for ranges and partitions';

CREATE FUNCTION snowcrystal() RETURNS snowcrystal
    AS 'MODULE_PATHNAME', 'idgen_snowcrystal' LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION snowcrystal() IS 'a new SnowCrystal on the node idgen.snowcrystal_node';

CREATE FUNCTION snowcrystal_make(t timestamptz, sequence bigint, node macaddr) RETURNS snowcrystal
    AS 'MODULE_PATHNAME', 'idgen_snowcrystal_make' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowcrystal_make(timestamptz, bigint, macaddr) IS
    'assembles a SnowCrystal from its fields; promises no uniqueness';

CREATE FUNCTION snowcrystal_parse(id snowcrystal,
    OUT created_at timestamptz, OUT unix_ms bigint, OUT sequence integer, OUT node macaddr)
    AS 'MODULE_PATHNAME', 'idgen_snowcrystal_parse' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowcrystal_parse(snowcrystal) IS 'the fields of the SnowCrystal';

CREATE FUNCTION snowcrystal_to_base64url(id snowcrystal) RETURNS text
    AS 'MODULE_PATHNAME', 'idgen_snowcrystal_to_base64url' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowcrystal_to_base64url(snowcrystal) IS 'a SnowCrystal in standard URL-safe Base64';

CREATE FUNCTION snowcrystal_from_base64url(base64url text) RETURNS snowcrystal
    AS 'MODULE_PATHNAME', 'idgen_snowcrystal_from_base64url' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowcrystal_from_base64url(text) IS 'reads a SnowCrystal from standard URL-safe Base64';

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

-- What works on any format.

CREATE FUNCTION idgen_generate(format text, count bigint DEFAULT 1) RETURNS SETOF text
    AS 'MODULE_PATHNAME', 'idgen_generate' LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION idgen_generate(text, bigint) IS 'new IDs of any format or layout, as text';

CREATE FUNCTION idgen_describe_format(format text,
    OUT name text, OUT bits integer, OUT sql_type text, OUT first_instant timestamptz,
    OUT last_instant timestamptz, OUT ids_per_ms double precision, OUT ordering text, OUT tick_ms integer,
    OUT family text, OUT layout snowflake_layout, OUT text_sorts boolean)
    RETURNS SETOF record
    AS 'MODULE_PATHNAME', 'idgen_describe_format' LANGUAGE c IMMUTABLE PARALLEL SAFE ROWS 1;
COMMENT ON FUNCTION idgen_describe_format(text) IS
    'what is known of a format or a layout; of every format for NULL';

CREATE VIEW idgen_formats AS
    SELECT name, bits, sql_type, first_instant, last_instant, ids_per_ms, ordering FROM idgen_describe_format(NULL);
COMMENT ON VIEW idgen_formats IS 'the ID formats, with their ranges, their ceilings and the order that they promise';
GRANT SELECT ON idgen_formats TO PUBLIC;

-- idgen_inspect and idgen_diagram. They are STABLE because today's date decides which reading is the most plausible.
-- Each integer type has its own, since neither bigint nor numeric would be preferred for it.

CREATE FUNCTION idgen_inspect(id text, format text DEFAULT NULL,
    OUT format text, OUT created_at timestamptz, OUT components jsonb)
    RETURNS SETOF record
    AS 'MODULE_PATHNAME', 'idgen_inspect' LANGUAGE c STABLE PARALLEL SAFE COST 100 ROWS 3;
COMMENT ON FUNCTION idgen_inspect(text, text) IS 'each way to read an ID, the most plausible first';

CREATE FUNCTION idgen_diagram(id text, format text DEFAULT NULL) RETURNS text
    AS 'MODULE_PATHNAME', 'idgen_diagram' LANGUAGE c STABLE PARALLEL SAFE COST 100;
COMMENT ON FUNCTION idgen_diagram(text, text) IS 'the bits of an ID, drawn as labelled fields';

CREATE FUNCTION idgen_inspect(id smallint, format text DEFAULT NULL,
    OUT format text, OUT created_at timestamptz, OUT components jsonb)
    RETURNS SETOF record
    AS 'MODULE_PATHNAME', 'idgen_inspect' LANGUAGE c STABLE PARALLEL SAFE COST 100 ROWS 3;
COMMENT ON FUNCTION idgen_inspect(smallint, text) IS 'each way to read an ID, the most plausible first';

CREATE FUNCTION idgen_diagram(id smallint, format text DEFAULT NULL) RETURNS text
    AS 'MODULE_PATHNAME', 'idgen_diagram' LANGUAGE c STABLE PARALLEL SAFE COST 100;
COMMENT ON FUNCTION idgen_diagram(smallint, text) IS 'the bits of an ID, drawn as labelled fields';

CREATE FUNCTION idgen_inspect(id integer, format text DEFAULT NULL,
    OUT format text, OUT created_at timestamptz, OUT components jsonb)
    RETURNS SETOF record
    AS 'MODULE_PATHNAME', 'idgen_inspect' LANGUAGE c STABLE PARALLEL SAFE COST 100 ROWS 3;
COMMENT ON FUNCTION idgen_inspect(integer, text) IS 'each way to read an ID, the most plausible first';

CREATE FUNCTION idgen_diagram(id integer, format text DEFAULT NULL) RETURNS text
    AS 'MODULE_PATHNAME', 'idgen_diagram' LANGUAGE c STABLE PARALLEL SAFE COST 100;
COMMENT ON FUNCTION idgen_diagram(integer, text) IS 'the bits of an ID, drawn as labelled fields';

CREATE FUNCTION idgen_inspect(id bigint, format text DEFAULT NULL,
    OUT format text, OUT created_at timestamptz, OUT components jsonb)
    RETURNS SETOF record
    AS 'MODULE_PATHNAME', 'idgen_inspect' LANGUAGE c STABLE PARALLEL SAFE COST 100 ROWS 3;
COMMENT ON FUNCTION idgen_inspect(bigint, text) IS 'each way to read an ID, the most plausible first';

CREATE FUNCTION idgen_diagram(id bigint, format text DEFAULT NULL) RETURNS text
    AS 'MODULE_PATHNAME', 'idgen_diagram' LANGUAGE c STABLE PARALLEL SAFE COST 100;
COMMENT ON FUNCTION idgen_diagram(bigint, text) IS 'the bits of an ID, drawn as labelled fields';

CREATE FUNCTION idgen_inspect(id numeric, format text DEFAULT NULL,
    OUT format text, OUT created_at timestamptz, OUT components jsonb)
    RETURNS SETOF record
    AS 'MODULE_PATHNAME', 'idgen_inspect' LANGUAGE c STABLE PARALLEL SAFE COST 100 ROWS 3;
COMMENT ON FUNCTION idgen_inspect(numeric, text) IS 'each way to read an ID, the most plausible first';

CREATE FUNCTION idgen_diagram(id numeric, format text DEFAULT NULL) RETURNS text
    AS 'MODULE_PATHNAME', 'idgen_diagram' LANGUAGE c STABLE PARALLEL SAFE COST 100;
COMMENT ON FUNCTION idgen_diagram(numeric, text) IS 'the bits of an ID, drawn as labelled fields';

CREATE FUNCTION idgen_inspect(id uuid, format text DEFAULT NULL,
    OUT format text, OUT created_at timestamptz, OUT components jsonb)
    RETURNS SETOF record
    AS 'MODULE_PATHNAME', 'idgen_inspect' LANGUAGE c STABLE PARALLEL SAFE COST 100 ROWS 3;
COMMENT ON FUNCTION idgen_inspect(uuid, text) IS 'each way to read an ID, the most plausible first';

CREATE FUNCTION idgen_diagram(id uuid, format text DEFAULT NULL) RETURNS text
    AS 'MODULE_PATHNAME', 'idgen_diagram' LANGUAGE c STABLE PARALLEL SAFE COST 100;
COMMENT ON FUNCTION idgen_diagram(uuid, text) IS 'the bits of an ID, drawn as labelled fields';

CREATE FUNCTION idgen_inspect(id ulid, format text DEFAULT NULL,
    OUT format text, OUT created_at timestamptz, OUT components jsonb)
    RETURNS SETOF record
    AS 'MODULE_PATHNAME', 'idgen_inspect' LANGUAGE c STABLE PARALLEL SAFE COST 100 ROWS 3;
COMMENT ON FUNCTION idgen_inspect(ulid, text) IS 'each way to read an ID, the most plausible first';

CREATE FUNCTION idgen_diagram(id ulid, format text DEFAULT NULL) RETURNS text
    AS 'MODULE_PATHNAME', 'idgen_diagram' LANGUAGE c STABLE PARALLEL SAFE COST 100;
COMMENT ON FUNCTION idgen_diagram(ulid, text) IS 'the bits of an ID, drawn as labelled fields';

CREATE FUNCTION idgen_inspect(id objectid, format text DEFAULT NULL,
    OUT format text, OUT created_at timestamptz, OUT components jsonb)
    RETURNS SETOF record
    AS 'MODULE_PATHNAME', 'idgen_inspect' LANGUAGE c STABLE PARALLEL SAFE COST 100 ROWS 3;
COMMENT ON FUNCTION idgen_inspect(objectid, text) IS 'each way to read an ID, the most plausible first';

CREATE FUNCTION idgen_diagram(id objectid, format text DEFAULT NULL) RETURNS text
    AS 'MODULE_PATHNAME', 'idgen_diagram' LANGUAGE c STABLE PARALLEL SAFE COST 100;
COMMENT ON FUNCTION idgen_diagram(objectid, text) IS 'the bits of an ID, drawn as labelled fields';

CREATE FUNCTION idgen_inspect(id snowcrystal, format text DEFAULT NULL,
    OUT format text, OUT created_at timestamptz, OUT components jsonb)
    RETURNS SETOF record
    AS 'MODULE_PATHNAME', 'idgen_inspect' LANGUAGE c STABLE PARALLEL SAFE COST 100 ROWS 3;
COMMENT ON FUNCTION idgen_inspect(snowcrystal, text) IS 'each way to read an ID, the most plausible first';

CREATE FUNCTION idgen_diagram(id snowcrystal, format text DEFAULT NULL) RETURNS text
    AS 'MODULE_PATHNAME', 'idgen_diagram' LANGUAGE c STABLE PARALLEL SAFE COST 100;
COMMENT ON FUNCTION idgen_diagram(snowcrystal, text) IS 'the bits of an ID, drawn as labelled fields';

CREATE FUNCTION idgen_inspect(id timeid, format text DEFAULT NULL,
    OUT format text, OUT created_at timestamptz, OUT components jsonb)
    RETURNS SETOF record
    AS 'MODULE_PATHNAME', 'idgen_inspect' LANGUAGE c STABLE PARALLEL SAFE COST 100 ROWS 3;
COMMENT ON FUNCTION idgen_inspect(timeid, text) IS 'each way to read an ID, the most plausible first';

CREATE FUNCTION idgen_diagram(id timeid, format text DEFAULT NULL) RETURNS text
    AS 'MODULE_PATHNAME', 'idgen_diagram' LANGUAGE c STABLE PARALLEL SAFE COST 100;
COMMENT ON FUNCTION idgen_diagram(timeid, text) IS 'the bits of an ID, drawn as labelled fields';

-- Consecutive numbers for batch jobs.

CREATE TABLE idgen_segments (
    name text COLLATE "C" PRIMARY KEY,
    next_value bigint NOT NULL
);
COMMENT ON TABLE idgen_segments IS 'idgen: the first number that segment_reserve() has not given, for each name';
SELECT pg_catalog.pg_extension_config_dump('idgen_segments', '');
-- So that anyone who can dump the database still can.
GRANT SELECT ON idgen_segments TO PUBLIC;

CREATE FUNCTION segment_reserve(name text, count bigint) RETURNS int8range
    AS 'MODULE_PATHNAME', 'idgen_segment_reserve' LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE
    SECURITY DEFINER SET search_path = pg_catalog, pg_temp;
COMMENT ON FUNCTION segment_reserve(text, bigint) IS 'consecutive numbers that no other committed call gets';
REVOKE ALL ON FUNCTION segment_reserve(text, bigint) FROM PUBLIC;

-- Health and counters.

CREATE FUNCTION idgen_health(
    OUT status text, OUT generator_id text, OUT clock_offset_ms bigint, OUT uptime_seconds bigint,
    OUT problems text[])
    AS 'MODULE_PATHNAME', 'idgen_health' LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION idgen_health() IS 'whether this database can generate IDs, and what needs attention';

CREATE FUNCTION idgen_generator_id() RETURNS text
    AS 'MODULE_PATHNAME', 'idgen_generator_id' LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION idgen_generator_id() IS 'the generator_id of idgen_health(), without the cost of its checks';

CREATE FUNCTION idgen_read_stats(
    OUT format text, OUT ids_generated bigint, OUT sequence_overflows bigint,
    OUT clock_drift_events bigint, OUT wait_ms double precision, OUT uptime_ms bigint)
    RETURNS SETOF record
    AS 'MODULE_PATHNAME', 'idgen_read_stats' LANGUAGE c VOLATILE STRICT PARALLEL RESTRICTED ROWS 20;
COMMENT ON FUNCTION idgen_read_stats() IS 'the rows of the view idgen_stats';

CREATE VIEW idgen_stats AS SELECT * FROM idgen_read_stats();
COMMENT ON VIEW idgen_stats IS 'the server''s counters for each format, since first use or idgen_stats_reset()';
GRANT SELECT ON idgen_stats TO PUBLIC;

CREATE FUNCTION idgen_stats_reset() RETURNS void
    AS 'MODULE_PATHNAME', 'idgen_stats_reset' LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION idgen_stats_reset() IS 'sets the counters of idgen_stats to zero';
REVOKE ALL ON FUNCTION idgen_stats_reset() FROM PUBLIC;

-- Lets filters on an ID's time use an index on the ID, and prune partitions over it.

CREATE FUNCTION idgen_internal_time_support(internal) RETURNS internal
    AS 'MODULE_PATHNAME', 'idgen_time_support' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION idgen_internal_time_support(internal) IS 'planner support for filters on the time in an ID';

-- Immutable, so that postgres_fdw sends it to other servers. The other two depend on the time zone.
CREATE FUNCTION idgen_internal_id_bound(comparison text, t timestamptz, format text, pattern anyelement)
    RETURNS anyelement
    AS 'MODULE_PATHNAME', 'idgen_id_bound' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION idgen_internal_id_bound(text, timestamptz, text, anyelement) IS
    'for the planner: the first or last ID whose time passes a comparison with t';

CREATE FUNCTION idgen_internal_id_bound(comparison text, t timestamp, format text, pattern anyelement)
    RETURNS anyelement
    AS 'MODULE_PATHNAME', 'idgen_id_bound' LANGUAGE c STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION idgen_internal_id_bound(text, timestamp, text, anyelement) IS
    'for the planner: the first or last ID whose time passes a comparison with t';

CREATE FUNCTION idgen_internal_id_bound(comparison text, t date, format text, pattern anyelement)
    RETURNS anyelement
    AS 'MODULE_PATHNAME', 'idgen_id_bound' LANGUAGE c STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION idgen_internal_id_bound(text, date, text, anyelement) IS
    'for the planner: the first or last ID whose time passes a comparison with t';

-- Text is left out, because its order depends on a collation. The planner takes a second argument for a layout, so
-- F_parse gets the support function only where it has the arguments of F_timestamp.
DO $$
DECLARE
    reader regprocedure;
BEGIN
    FOR reader IN
        SELECT DISTINCT p.oid
        FROM idgen_describe_format(NULL) f
        JOIN pg_catalog.pg_proc t ON t.proname = f.family || '_timestamp'
        JOIN pg_catalog.pg_proc p ON p.proname IN (t.proname, f.family || '_parse')
            AND (p.pronamespace, p.proargtypes) = (t.pronamespace, t.proargtypes)
        JOIN pg_catalog.pg_depend d ON (d.classid, d.objid, d.deptype) = (p.tableoid, p.oid, 'e')
        JOIN pg_catalog.pg_extension e ON (e.oid, e.extname) = (d.refobjid, 'idgen')
        WHERE f.sql_type <> 'text'
    LOOP
        EXECUTE pg_catalog.format('ALTER FUNCTION %s SUPPORT idgen_internal_time_support', reader);
    END LOOP;
END $$;

-- Range partitions over an ID key, by time. Keys travel through these functions as text.

CREATE TYPE idgen_partition AS (partition regclass, from_time timestamptz, to_time timestamptz);
COMMENT ON TYPE idgen_partition IS 'a partition, and the times of the IDs that it takes: from_time <= t < to_time';

CREATE FUNCTION idgen_internal_partition_key(parent regclass, format_name text,
    OUT key_column name, OUT key_type text, OUT time_sql text, OUT boundary_sql text)
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    f record;
    id_type regtype;
    column_type regtype;
    key_collation regcollation;
    native boolean;
    sorts_as_bytes boolean;
    layout text := '';
BEGIN
    SELECT * INTO f FROM @extschema@.idgen_describe_format(format_name);
    IF f.family IS NULL THEN
        RAISE invalid_parameter_value USING MESSAGE = format('format %s has no time boundaries', f.name),
            HINT = 'Use a format that has a function F_from_timestamp, or partition by a timestamp column.';
    END IF;

    SELECT a.attname, a.atttypid, p.partcollation[0] INTO key_column, column_type, key_collation
    FROM pg_partitioned_table p JOIN pg_attribute a ON (a.attrelid, a.attnum) = (p.partrelid, p.partattrs[0])
    WHERE p.partrelid = parent AND p.partstrat = 'r' AND p.partnatts = 1;
    IF NOT FOUND THEN
        RAISE invalid_parameter_value USING MESSAGE = format('%s is not partitioned by the range of one column', parent),
            HINT = 'Create the table with PARTITION BY RANGE (id).';
    END IF;
    WHILE (SELECT typtype FROM pg_type WHERE oid = column_type) = 'd' LOOP
        column_type := (SELECT typbasetype FROM pg_type WHERE oid = column_type);
    END LOOP;

    native := f.sql_type NOT IN ('bigint', 'uuid', 'text');
    id_type := CASE WHEN native THEN '@extschema@.' ELSE '' END || f.sql_type;
    key_type := column_type;
    IF column_type IN ('text'::regtype, 'varchar'::regtype, 'bpchar'::regtype) THEN
        IF NOT f.text_sorts THEN
            RAISE invalid_parameter_value USING MESSAGE = format('the text of format %s does not sort by time', f.name),
                HINT = format('Store the key as %s.', f.sql_type);
        END IF;
        -- What counts is how the collation sorts, whatever its name and provider.
        EXECUTE format('SELECT array_agg(s ORDER BY s COLLATE %s) = $1 FROM unnest($1) s', key_collation)
            INTO sorts_as_bytes USING '{-,0,10,9,A,AA,B,CH,D,Z,_,a,aa,b,ch,d,z}'::text[];
        IF NOT sorts_as_bytes THEN
            RAISE invalid_parameter_value USING
                MESSAGE = format('column %I does not sort by time under its collation', key_column),
                HINT = format('Declare it with COLLATE "C", or store the key as %s.', f.sql_type);
        END IF;
        key_type := 'text COLLATE "C"';
    ELSIF NOT (column_type = id_type
               OR native AND (column_type = 'bytea'::regtype OR column_type = 'uuid'::regtype AND f.bits = 128)) THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('column %I of type %s cannot hold format %s', key_column, column_type, f.name),
            HINT = format('Check the format, whose type is %s.', f.sql_type);
    END IF;

    IF f.family = 'snowflake' THEN
        layout := format(', %L', f.layout);
    END IF;
    time_sql := format('%s.%I(($1::%s)::%s%s)', '@extschema@', f.family || '_timestamp', key_type, id_type, layout);
    -- A format that is stored as text has a prefix, which its boundaries need too.
    boundary_sql := format('(%s.%I(t%s)::%s)', '@extschema@', f.family || '_from_timestamp',
                           CASE f.sql_type WHEN 'text' THEN ', prefix' ELSE layout END, key_type);
END $function$;
COMMENT ON FUNCTION idgen_internal_partition_key(regclass, text) IS
    'internal: checks a partition key, and gives SQL for the time of the key $1 and for the boundary of (t, prefix)';

CREATE FUNCTION idgen_internal_partition_bounds(parent regclass)
RETURNS TABLE (partition regclass, is_default boolean, lower_key text, upper_key text)
LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp SET standard_conforming_strings = on AS $function$
    SELECT c.oid::regclass, bounds IS NULL, btrim(nullif(bounds[1], 'MINVALUE'), ''''), btrim(nullif(bounds[2], 'MAXVALUE'), '''')
    FROM pg_inherits i JOIN pg_class c ON c.oid = i.inhrelid,
         regexp_match(pg_get_expr(c.relpartbound, c.oid), '^FOR VALUES FROM [(](.*)[)] TO [(](.*)[)]$') bounds
    WHERE i.inhparent = parent
$function$;
COMMENT ON FUNCTION idgen_internal_partition_bounds(regclass) IS 'internal: the keys that bound each partition';

CREATE FUNCTION idgen_partitions(parent regclass, format text) RETURNS SETOF idgen_partition
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    -- No sequence is expected to pass this, and most layouts leave it behind within minutes of their epoch.
    serial_limit CONSTANT bigint := 1::bigint << 40;
    f record;
    k record;
    p record;
    bound text;
    instant timestamptz;
    times timestamptz[];
    on_boundary boolean;
    serial boolean;
    first_minute bigint;
BEGIN
    SELECT * INTO k FROM @extschema@.idgen_internal_partition_key(parent, format);
    SELECT * INTO f FROM @extschema@.idgen_describe_format(format);
    first_minute := @extschema@.snowflake_from_timestamp(f.first_instant + interval '1 minute', f.layout);

    FOR p IN EXECUTE format(
        'SELECT * FROM %s.idgen_internal_partition_bounds($1) ORDER BY is_default, lower_key::%s NULLS FIRST',
        '@extschema@', k.key_type) USING parent
    LOOP
        times := '{}';
        serial := false;
        FOREACH bound IN ARRAY ARRAY[p.lower_key, p.upper_key] LOOP
            BEGIN
                EXECUTE format('SELECT t, %s::text = $1 FROM (SELECT %s, $2) s (t, prefix)', k.boundary_sql, k.time_sql)
                    INTO instant, on_boundary USING bound, coalesce(substring(bound FROM '^(.*)_'), '');
            EXCEPTION WHEN data_exception THEN  -- The bound is no ID of this format.
                instant := NULL;
            END;
            IF f.layout IS NOT NULL AND bound <> '0' THEN
                serial := serial OR bound::bigint < serial_limit
                          AND (on_boundary AND instant = date_trunc('second', instant)) IS NOT TRUE;
            END IF;
            -- An upper bound inside a tick admits IDs of that tick.
            IF cardinality(times) = 1 AND NOT on_boundary THEN
                instant := instant + f.tick_ms * interval '1 millisecond';
            END IF;
            times := array_append(times, instant);
        END LOOP;

        -- Bounds that look like times can still enclose serial keys, whose rows may be of any age.
        IF f.layout IS NOT NULL AND NOT (serial OR p.is_default) THEN
            IF coalesce(p.lower_key::bigint, 0) < least(first_minute, serial_limit) THEN
                EXECUTE format('SELECT EXISTS (SELECT FROM %s WHERE %I < $1 AND %2$I >= coalesce($2, %2$I))', parent, k.key_column)
                    INTO serial USING least(first_minute, serial_limit, p.upper_key::bigint), p.lower_key::bigint;
            END IF;
        END IF;

        IF serial THEN
            times := NULL;
        END IF;
        RETURN NEXT (p.partition, times[1], times[2]);
    END LOOP;
END $function$;
COMMENT ON FUNCTION idgen_partitions(regclass, text) IS
    'the partitions of a table over an ID key, with their times; NULL for an open end, the default partition and old serial keys';

CREATE FUNCTION idgen_internal_partition_steps(from_time timestamptz, to_time timestamptz, step text, time_zone text)
RETURNS TABLE (t timestamptz, label text)
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp SET IntervalStyle = postgres AS $function$
DECLARE
    max_partitions CONSTANT integer := 10000;
    unit text;
    length interval;
    pattern text;
    given text := lower(btrim(step));
BEGIN
    -- Intervals are compared as text, since 30 days equal a month otherwise.
    BEGIN
        given := replace(given::interval::text, '24:00:00', '1 day');
    EXCEPTION WHEN data_exception THEN
        NULL;
    END;
    SELECT u.* INTO unit, length, pattern
    FROM (VALUES ('hour', interval '1 hour', 'YYYY_MM_DD_HH24'), ('day', '1 day', 'YYYY_MM_DD'),
                 ('week', '7 days', 'IYYY_"w"IW'), ('month', '1 month', 'YYYY_MM'),
                 ('quarter', '3 months', 'YYYY_"q"Q'), ('year', '1 year', 'YYYY')) u (name, span, picture)
    WHERE given IN (u.name, u.span::text);
    IF NOT FOUND THEN
        RAISE invalid_parameter_value USING MESSAGE = format('invalid partition step "%s"', left(step, 100)),
            HINT = 'Use hour, day, week, month, quarter or year, or an interval of exactly one of these.';
    END IF;
    IF to_time - from_time > max_partitions * length THEN
        RAISE invalid_parameter_value USING MESSAGE = format('the range needs more than %s partitions', max_partitions),
            HINT = 'Use a longer step, or make the partitions in several transactions.';
    END IF;

    -- Hours are found in real time, so that one which the local clock repeats appears twice. Longer steps follow
    -- the local calendar. Both start early and end late, and only the steps that meet the range are kept.
    RETURN QUERY
    WITH starts (instant) AS (
        SELECT date_trunc(unit, sample, time_zone)
        FROM generate_series(from_time - length, to_time + 2 * length, interval '30 minutes') sample WHERE unit = 'hour'
        UNION
        SELECT wall AT TIME ZONE time_zone
        FROM generate_series(date_trunc(unit, from_time AT TIME ZONE time_zone) - length,
                             (to_time AT TIME ZONE time_zone) + 2 * length, length) wall WHERE unit <> 'hour'
    )
    SELECT instant, to_char(instant AT TIME ZONE time_zone, pattern) FROM starts
    WHERE instant BETWEEN (SELECT max(instant) FROM starts WHERE instant <= from_time)
                      AND (SELECT min(instant) FROM starts WHERE instant >= to_time)
    ORDER BY instant;
END $function$;
COMMENT ON FUNCTION idgen_internal_partition_steps(timestamptz, timestamptz, text, text) IS
    'internal: the instants at which the steps that cover a range start, and the last one ends';

CREATE FUNCTION idgen_internal_add_partition(parent regclass, label text, lower_key text, upper_key text)
RETURNS regclass LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    c pg_class;
    stem text;
    suffix text;
    child text;
BEGIN
    SELECT * INTO c FROM pg_class WHERE oid = parent;
    FOR attempt IN 1..2147483647 LOOP
        suffix := '_p' || label || CASE WHEN attempt > 1 THEN '_' || attempt ELSE '' END;
        stem := c.relname;
        WHILE octet_length(stem || suffix) > current_setting('max_identifier_length')::integer LOOP
            stem := left(stem, -1);
        END LOOP;
        child := format('%s.%I', c.relnamespace::regnamespace, stem || suffix);
        EXIT WHEN to_regclass(child) IS NULL;
    END LOOP;
    EXECUTE format('CREATE TABLE %s PARTITION OF %s FOR VALUES FROM (%L) TO (%L)', child, parent, lower_key, upper_key);
    EXECUTE format('ALTER TABLE %s OWNER TO %s', child, c.relowner::regrole);
    RETURN child;
END $function$;
COMMENT ON FUNCTION idgen_internal_add_partition(regclass, text, text, text) IS
    'internal: makes one partition, under a name that is free';

CREATE FUNCTION idgen_create_partitions(parent regclass, format text, from_time timestamptz, to_time timestamptz,
    step text, time_zone text DEFAULT 'UTC', prefix text DEFAULT NULL)
RETURNS SETOF idgen_partition
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    f record;
    k record;
    piece record;
    covering regclass[];
BEGIN
    IF num_nulls(parent, format, from_time, to_time, step, time_zone) > 0 THEN
        RAISE invalid_parameter_value USING MESSAGE = 'an argument of idgen_create_partitions() is NULL',
            HINT = 'Give the table, the format, both ends of the range and the step.';
    END IF;
    SELECT * INTO k FROM @extschema@.idgen_internal_partition_key(parent, format);
    SELECT * INTO f FROM @extschema@.idgen_describe_format(format);
    IF (f.sql_type = 'text') <> (prefix IS NOT NULL) THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('format %s %s prefix', f.name, CASE WHEN prefix IS NULL THEN 'needs a' ELSE 'has no' END),
            HINT = 'TypeIDs sort by time only within one prefix. Pass it for them alone, as in prefix => ''user''.';
    END IF;
    IF NOT (isfinite(from_time) AND isfinite(to_time)) OR from_time < f.first_instant
       OR to_time - f.tick_ms * interval '1 millisecond' > f.last_instant THEN
        RAISE datetime_field_overflow USING MESSAGE = format('the range does not lie within that of format %s', f.name),
            DETAIL = format('The format holds times from %s to %s.', f.first_instant, f.last_instant),
            HINT = 'Narrow the range. For keys below it, add a partition FROM (MINVALUE).';
    END IF;
    IF from_time >= to_time THEN
        RAISE invalid_parameter_value USING MESSAGE = 'from_time must lie before to_time',
            HINT = 'The range includes from_time and excludes to_time.';
    END IF;

    -- Calls take turns, so that each sees the partitions of the one before. Reads and writes are not held up by this.
    EXECUTE format('LOCK TABLE ONLY %s IN SHARE UPDATE EXCLUSIVE MODE', parent);

    -- The steps' boundaries and the existing bounds cut the keys into pieces. Counting the bounds up to a piece
    -- tells whether a partition has it, and which one. A NULL key is MINVALUE.
    FOR piece IN EXECUTE format($query$
        WITH existing AS (SELECT * FROM %1$s.idgen_internal_partition_bounds($1) WHERE NOT is_default),
        cut (key, opens, t, label) AS (
            SELECT %3$s, 0, t, label
            FROM %1$s.idgen_internal_partition_steps($2, $3, $4, $5), (SELECT $6) s (prefix)
            UNION ALL SELECT lower_key::%2$s, partition::oid::bigint, NULL, NULL FROM existing
            UNION ALL SELECT upper_key::%2$s, -partition::oid::bigint, NULL, NULL FROM existing WHERE upper_key IS NOT NULL
        ),
        piece AS (
            SELECT key::text AS lower_key, lead(key::text) OVER keys AS upper_key, sum(sum(opens)) OVER keys AS holder,
                   max(max(label) COLLATE "C") OVER keys AS label, max(max(t)) OVER keys < max(max(t)) OVER () AS wanted
            FROM cut GROUP BY key WINDOW keys AS (ORDER BY key NULLS FIRST)
        )
        SELECT * FROM piece WHERE wanted AND upper_key IS NOT NULL
    $query$, '@extschema@', k.key_type, k.boundary_sql) USING parent, from_time, to_time, step, time_zone, prefix
    LOOP
        covering := covering || CASE WHEN piece.holder <> 0 THEN piece.holder::bigint::oid::regclass
            ELSE @extschema@.idgen_internal_add_partition(parent, piece.label, piece.lower_key, piece.upper_key) END;
    END LOOP;

    RETURN QUERY SELECT * FROM @extschema@.idgen_partitions(parent, format) p WHERE p.partition = ANY (covering);
END $function$;
COMMENT ON FUNCTION idgen_create_partitions(regclass, text, timestamptz, timestamptz, text, text, text) IS
    'makes the missing partitions of a time range over an ID key, by hour, day or month; returns all that cover the range';

CREATE FUNCTION idgen_create_partitions(parent regclass, format text, from_time timestamptz, to_time timestamptz,
    step interval, time_zone text DEFAULT 'UTC', prefix text DEFAULT NULL)
RETURNS SETOF idgen_partition
LANGUAGE sql SET search_path = pg_catalog, pg_temp SET IntervalStyle = postgres AS $function$
    SELECT * FROM @extschema@.idgen_create_partitions(parent, format, from_time, to_time, step::text, time_zone, prefix)
$function$;
COMMENT ON FUNCTION idgen_create_partitions(regclass, text, timestamptz, timestamptz, interval, text, text) IS
    'the same, with the step as an interval';

-- F_at for the 64-bit formats, SnowCrystal and the formats that are stored as text.

-- Only the library writes here. Everyone may read, so that anyone who can dump the database still can.
CREATE TABLE idgen_backdated_ids (id bigint CONSTRAINT idgen_backdated_ids_pkey PRIMARY KEY) USING heap;
COMMENT ON TABLE idgen_backdated_ids IS 'idgen: the backdated 64-bit IDs that were given, so that none is given again';
SELECT pg_catalog.pg_extension_config_dump('idgen_backdated_ids', '');
GRANT SELECT ON idgen_backdated_ids TO PUBLIC;

CREATE FUNCTION snowflake_at(t timestamptz, layout snowflake_layout DEFAULT 'twitter') RETURNS bigint
    AS 'MODULE_PATHNAME', 'idgen_snowflake_at' LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION snowflake_at(timestamptz, snowflake_layout) IS
    'a new Snowflake ID for the given time, on the layout''s highest node';

CREATE FUNCTION smalltimeid_at(t timestamptz) RETURNS bigint
    AS 'MODULE_PATHNAME', 'idgen_smalltimeid_at' LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION smalltimeid_at(timestamptz) IS
    'a new SmallTimeId for the given time, on shard idgen.shard_id of idgen.shard_count';

CREATE FUNCTION smalltimeid_at(t timestamptz, shard bigint, shard_count bigint) RETURNS bigint
    AS 'MODULE_PATHNAME', 'idgen_smalltimeid_at' LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION smalltimeid_at(timestamptz, bigint, bigint) IS
    'a new SmallTimeId for the given time, on the given shard';

CREATE FUNCTION snowcrystal_at(t timestamptz) RETURNS snowcrystal
    AS 'MODULE_PATHNAME', 'idgen_snowcrystal_at' LANGUAGE c VOLATILE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowcrystal_at(timestamptz) IS 'a new SnowCrystal for the given time, on a random node';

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

-- What idgen_adopt and idgen_backfill both read from the catalogs.
--
-- Their helpers fix the search_path, so the names in the statements that they write come out qualified. The
-- statements then run under the caller's search_path, which the table's triggers and constraints may need.

CREATE FUNCTION idgen_internal_table_tree(relation regclass) RETURNS SETOF regclass
    LANGUAGE sql STABLE ROWS 10 SET search_path = pg_catalog, pg_temp
AS $$
    WITH RECURSIVE tree(member) AS (
        SELECT relation::oid UNION SELECT i.inhrelid FROM tree JOIN pg_inherits i ON i.inhparent = tree.member
    )
    SELECT member::regclass FROM tree
$$;
COMMENT ON FUNCTION idgen_internal_table_tree(regclass) IS 'internal: a table with its partitions and children';

-- `base_type` looks through domains. `default_call` is the default without a cast around it, and
-- `default_arguments` is what stands between the parentheses of that call.
CREATE FUNCTION idgen_internal_column(relation regclass, column_name name, OUT number smallint,
    OUT base_type regtype, OUT default_id oid, OUT default_call text, OUT default_arguments text)
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET standard_conforming_strings = on
AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM pg_class WHERE oid = relation AND relkind IN ('r', 'p')) THEN
        RAISE wrong_object_type USING MESSAGE = format('%s is not an ordinary or partitioned table', relation);
    END IF;
    SELECT attnum, atttypid INTO number, base_type
    FROM pg_attribute WHERE attrelid = relation AND attname = column_name AND attnum > 0;
    IF NOT FOUND THEN
        RAISE undefined_column USING MESSAGE = format('column "%s" of table %s does not exist', column_name, relation),
            HINT = 'Pass the name as it is stored, without double quotes.';
    END IF;

    WHILE (SELECT typtype = 'd' FROM pg_type WHERE oid = base_type) LOOP
        SELECT typbasetype INTO base_type FROM pg_type WHERE oid = base_type;
    END LOOP;

    SELECT oid, regexp_replace(pg_get_expr(adbin, adrelid), '^\(([^(].*\))\)::[^()]+(?:\(\d+\))?$', '\1')
    INTO default_id, default_call
    FROM pg_attrdef WHERE adrelid = relation AND adnum = number;
    default_arguments := substring(default_call FROM '^(?:"[^"]*"|[^"( ])+\((.*)\)$');
END $$;
COMMENT ON FUNCTION idgen_internal_column(regclass, name) IS 'internal: a column''s type and default, or an error';

-- idgen_adopt: what feeds a key now, and the generator that takes its place.

-- Reads the epoch and the shard from the source of the usual Instagram function, which computes
-- (now_millis - our_epoch) << 23 | shard_id << 10 | seq_id. Each is NULL unless it is certain to be a constant:
-- a number, a variable that is set once, or a parameter that the column's default gives a number for.
CREATE FUNCTION idgen_internal_adopt_instagram(function_id oid, arguments text, OUT epoch bigint, OUT shard bigint)
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET standard_conforming_strings = on
AS $$
    WITH source AS (
        SELECT regexp_replace(lower(prosrc), '--[^\n]*|/\*(?:[^*]|\*+[^*/])*\*+/', ' ', 'g') AS code,
               ARRAY(SELECT n.name FROM unnest(proargnames, proargmodes) n(name, mode) WHERE n.mode IS DISTINCT FROM 'o')
                   AS parameters
        FROM pg_proc WHERE oid = function_id
    ), term AS (
        SELECT t.field, CASE
            WHEN t.token ~ '^\d+$' THEN t.token
            WHEN cardinality(a.assigned) = 1 AND t.token <> ALL (parameters) THEN a.assigned[1]
            WHEN cardinality(a.assigned) = 0 THEN (string_to_array(arguments, ', '))[array_position(parameters, t.token)]
            END AS value
        FROM source,
            LATERAL (VALUES ('epoch', substring(code FROM '-\s*(\w+)\s*\)\s*<<\s*23\M')),
                            ('shard', substring(code FROM '[|+(]\s*(\w+)(?:::\w+)?\s*<<\s*10\M'))) t(field, token),
            LATERAL (SELECT ARRAY(
                SELECT coalesce(m[1], '') FROM regexp_matches(code, format(
                    '\m%1$s(?:\s+constant)?(?:\s+\w+)?(?:\s+not\s+null)?\s*(?::?=|\mdefault\M)([^;]*);|\minto\s+%1$s\M',
                    t.token), 'g') m)) a(assigned)
        WHERE code ~ '\m1000\M' AND code ~ '\m102[34]\M'
    )
    SELECT min(number) FILTER (WHERE field = 'epoch'), min(number) FILTER (WHERE field = 'shard')
    FROM term, CAST(substring(value FROM '^\s*[('']?(\d{1,18})[)'']?(?:::\w+)?\s*$') AS bigint) number
$$;
COMMENT ON FUNCTION idgen_internal_adopt_instagram(oid, text) IS
    'internal: the epoch and the shard of an Instagram function';

-- A format's generator is F_nextval, F_id or F. It is given the layout unless that is the family's own.
CREATE FUNCTION idgen_internal_adopt_generator(format text, shard bigint, OUT function_id regprocedure, OUT call text)
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT p.oid, format('%s.%I(%s)', p.pronamespace::regnamespace, p.proname, a.argument)
    FROM @extschema@.idgen_describe_format(format) f,
        LATERAL (SELECT 'bigint'::regtype, format('(%s)::bigint', shard) WHERE shard IS NOT NULL
                 UNION ALL
                 SELECT pg_typeof(f.layout), format('%L::%s', f.layout, pg_typeof(f.layout))
                 WHERE shard IS NULL AND f.name <> f.family
                 UNION ALL
                 SELECT NULL, '' WHERE shard IS NULL AND f.name = f.family) a(type, argument)
        JOIN pg_proc p ON p.pronargs = num_nonnulls(a.type) AND p.proargtypes[0] IS NOT DISTINCT FROM a.type::oid
        JOIN pg_depend d ON (d.classid, d.objid, d.deptype) = (p.tableoid, p.oid, 'e')
        JOIN pg_extension e ON e.oid = d.refobjid AND e.extname = 'idgen'
    WHERE p.proname IN (f.family || '_nextval', f.family || '_id', f.family)
$$;
COMMENT ON FUNCTION idgen_internal_adopt_generator(text, bigint) IS 'internal: the call that generates a 64-bit format';

-- `kind` is identity, sequence, instagram, pgedge, idgen (the generator is in place), or NULL if nothing feeds
-- the column. A column that holds time-ordered IDs already keeps their layout.
CREATE FUNCTION idgen_internal_adopt_source(relation regclass, id_column name, format text,
    OUT kind text, OUT old_sequence regclass, OUT layout snowflake_layout, OUT function_id regprocedure, OUT call text)
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET standard_conforming_strings = on
AS $$
DECLARE
    key record := @extschema@.idgen_internal_column(relation, id_column);
    wanted record := (SELECT f FROM @extschema@.idgen_describe_format(format) f);
    old_function oid := (SELECT min(refobjid) FROM pg_depend
        WHERE (classid, objid, refclassid) = ('pg_attrdef'::regclass, key.default_id, 'pg_proc'::regclass));
    instagram record := @extschema@.idgen_internal_adopt_instagram(old_function, key.default_arguments);
    shift bigint;
BEGIN
    layout := wanted.layout;
    SELECT g.function_id, g.call INTO function_id, call FROM @extschema@.idgen_internal_adopt_generator(format, NULL) g;
    SELECT c.oid INTO old_sequence FROM pg_depend d JOIN pg_class c ON c.relkind = 'S' AND c.oid = d.refobjid
    WHERE (d.classid, d.objid, d.refclassid) = ('pg_attrdef'::regclass, key.default_id, 'pg_class'::regclass);

    IF key.default_call IS NULL THEN
        SELECT 'identity', objid INTO kind, old_sequence FROM pg_depend
        WHERE (classid, refclassid, refobjid, refobjsubid, deptype)
            = ('pg_class'::regclass, 'pg_class'::regclass, relation::oid, key.number::integer, 'i');
    ELSIF key.default_call = call THEN
        kind := 'idgen';
    ELSIF key.default_call ~ '^nextval\(\(?''(?:[^'']|'''')*''(?:::text\))?::regclass\)$' THEN
        kind := 'sequence';
    ELSIF key.default_call ~ '^snowflake\.nextval\((?:''(?:[^'']|'''')*''::\w+)?\)$' THEN
        kind := 'pgedge';
        layout := 'pgedge';
        SELECT g.function_id, g.call INTO function_id, call FROM @extschema@.idgen_internal_adopt_generator(kind, NULL) g;
    ELSIF instagram.epoch IS NOT NULL AND instagram.shard IS NOT NULL AND key.default_arguments IS NOT NULL THEN
        kind := 'instagram';
        layout := format('epoch=%s time=40 node=13 sequence=10', instagram.epoch);
        SELECT g.function_id, g.call INTO function_id, call
        FROM @extschema@.idgen_internal_adopt_generator(kind, instagram.shard) g;
        -- Another epoch moves the time field by a constant.
        shift := (@extschema@.instagram_parse(0)).unix_ms - instagram.epoch;
        IF shift <> 0 THEN
            call := format('(%s + %s::bigint * 8388608)', call, quote_literal(shift));
        END IF;
    ELSE
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('cannot take over the default of column %I of table %s', id_column, relation),
            DETAIL = format('It is %s, not a sequence, pgEdge''s snowflake.nextval(), or the usual Instagram function '
                            'with a constant epoch and shard.', key.default_call),
            HINT = 'If nothing is lost by it, set the default yourself with ALTER TABLE.';
    END IF;

    -- The default format stands for "whichever matches".
    IF kind IN ('pgedge', 'instagram') AND wanted.name NOT IN ('snowflake', kind) AND wanted.layout::text <> layout::text THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('column %I of table %s holds IDs in layout "%s", not "%s"',
                             id_column, relation, layout, wanted.layout),
            HINT = 'Leave the format out.';
    END IF;
END $$;
COMMENT ON FUNCTION idgen_internal_adopt_source(regclass, name, text) IS
    'internal: what feeds a key, and the generator that replaces it';

-- idgen_adopt: the columns that will hold new keys, and what stands in the way.

-- The key, and every column that its values can reach through foreign keys and inheritance. An inherited column
-- can be widened only in the parent, which then widens its other children too.
CREATE FUNCTION idgen_internal_adopt_columns(relation regclass, id_column name)
    RETURNS TABLE (member regclass, column_name name, number smallint, is_inherited boolean, is_narrow boolean)
    LANGUAGE sql STABLE ROWS 10 SET search_path = pg_catalog, pg_temp
AS $$
    WITH RECURSIVE narrow(type) AS (
        SELECT unnest('{smallint, integer}'::regtype[])::oid
        UNION
        SELECT t.oid FROM narrow JOIN pg_type t ON t.typbasetype = narrow.type
    ), reached(member, column_name) AS (
        SELECT relation::oid, id_column COLLATE "C"
        UNION
        SELECT step.*
        FROM reached r JOIN pg_attribute a ON (a.attrelid, a.attname) = (r.member, r.column_name),
        LATERAL (
            SELECT inhrelid, a.attname FROM pg_inherits WHERE inhparent = a.attrelid
            UNION ALL
            SELECT inhparent, a.attname FROM pg_inherits
            WHERE inhrelid = a.attrelid AND a.atttypid IN (SELECT type FROM narrow)
            UNION ALL
            SELECT c.conrelid, f.attname FROM pg_constraint c
            JOIN pg_attribute f ON (f.attrelid, f.attnum) = (c.conrelid, c.conkey[array_position(c.confkey, a.attnum)])
            WHERE c.confrelid = a.attrelid
        ) step
    )
    SELECT r.member::regclass, r.column_name, a.attnum, a.attinhcount > 0, a.atttypid IN (SELECT type FROM narrow)
    FROM reached r JOIN pg_attribute a ON (a.attrelid, a.attname) = (r.member, r.column_name)
$$;
COMMENT ON FUNCTION idgen_internal_adopt_columns(regclass, name) IS 'internal: the columns that hold a key''s values';

CREATE FUNCTION idgen_internal_adopt_obstacles(relation regclass, id_column name) RETURNS SETOF text
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    WITH narrow AS (
        SELECT k.*, c.reltype, c.reloftype, a.atttypid, format('column %I of table %s', k.column_name, k.member) AS title
        FROM @extschema@.idgen_internal_adopt_columns(relation, id_column) k
        JOIN pg_class c ON c.oid = k.member
        JOIN pg_attribute a ON (a.attrelid, a.attnum) = (k.member, k.number)
        WHERE k.is_narrow
    )
    -- PostgreSQL rebuilds indexes, constraints and statistics when a type changes, and refuses for all else.
    SELECT format('%s depends on %s', CASE
            WHEN r.rulename = '_RETURN' THEN pg_describe_object('pg_class'::regclass, r.ev_class, 0)
            WHEN f.oid IS NOT NULL THEN 'generated ' || pg_describe_object('pg_class'::regclass, f.adrelid, f.adnum)
            WHEN d.objsubid <> 0 THEN 'generated ' || pg_describe_object(d.classid, d.objid, d.objsubid)  -- version 14
            ELSE pg_describe_object(d.classid, d.objid, d.objsubid) END, n.title)
    FROM narrow n
    JOIN pg_depend d ON (d.refclassid, d.refobjid, d.refobjsubid) = ('pg_class'::regclass, n.member, n.number)
    LEFT JOIN pg_rewrite r ON (r.tableoid, r.oid) = (d.classid, d.objid)
    LEFT JOIN pg_attrdef f ON (f.tableoid, f.oid) = (d.classid, d.objid)
    WHERE d.classid NOT IN ('pg_constraint'::regclass, 'pg_statistic_ext'::regclass)
      AND (d.classid <> 'pg_class'::regclass OR d.objsubid <> 0)
      AND f.adnum IS DISTINCT FROM n.number
    UNION
    SELECT format('%s is part of the partition key', n.title) FROM narrow n
    JOIN pg_depend d ON (d.classid, d.objid, d.objsubid, d.refobjid, d.deptype)
        = ('pg_class'::regclass, n.member, n.number, n.member, 'i')
    UNION
    SELECT format('%s has the domain type %s', n.title, t.oid::regtype)
    FROM narrow n JOIN pg_type t ON t.oid = n.atttypid AND t.typtype = 'd'
    UNION
    SELECT format('%s comes from type %s', n.title, n.reloftype::regtype) FROM narrow n WHERE n.reloftype <> 0
    UNION
    SELECT format('%s stores rows of table %s', pg_describe_object(c.tableoid, c.oid, a.attnum), n.member)
    FROM narrow n JOIN pg_type t ON t.oid = n.reltype
    JOIN pg_attribute a ON a.atttypid IN (t.oid, t.typarray)
    JOIN pg_class c ON c.oid = a.attrelid AND c.relkind IN ('r', 'p', 'm')
    UNION
    SELECT format('%s is a foreign table', c.oid::regclass)
    FROM @extschema@.idgen_internal_adopt_columns(relation, id_column) k
    JOIN pg_class c ON c.oid = k.member AND c.relkind = 'f'
    UNION
    SELECT format('%s depends on sequence %s, which is dropped with the identity',
                  pg_describe_object(d.classid, d.objid, d.objsubid), s.objid::regclass)
    FROM @extschema@.idgen_internal_table_tree(relation) t
    JOIN pg_attribute a ON (a.attrelid, a.attname) = (t, id_column)
    JOIN pg_depend s ON (s.classid, s.refclassid, s.refobjid, s.refobjsubid, s.deptype)
        = ('pg_class'::regclass, 'pg_class'::regclass, t, a.attnum, 'i')
    JOIN pg_depend d ON (d.refclassid, d.refobjid, d.deptype) = (s.classid, s.objid, 'n')
$$;
COMMENT ON FUNCTION idgen_internal_adopt_obstacles(regclass, name) IS 'internal: what keeps a key from being changed';

-- Whether every partitioning by the key has a partition for this value.
CREATE FUNCTION idgen_internal_adopt_has_partition(relation regclass, id_column name, id bigint) RETURNS boolean
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET standard_conforming_strings = on
AS $$
DECLARE
    is_by_key boolean := EXISTS (
        SELECT FROM pg_partitioned_table p JOIN pg_attribute a ON (a.attrelid, a.attnum) = (p.partrelid, p.partattrs[0])
        WHERE p.partrelid = relation AND a.attname = id_column AND p.partstrat <> 'h');
BEGIN
    RETURN (
        SELECT coalesce(bool_and(@extschema@.idgen_internal_adopt_has_partition(c.oid, id_column, id)), NOT is_by_key)
        FROM pg_inherits i JOIN pg_class c ON c.oid = i.inhrelid,
            pg_get_expr(c.relpartbound, c.oid) bound,
            regexp_match(bound, '^FOR VALUES FROM \(''?(?:(-?\d+)|MINVALUE).* TO \(''?(?:(-?\d+)|MAXVALUE)') ends
        WHERE i.inhparent = relation AND CASE
            WHEN NOT is_by_key OR bound = 'DEFAULT' THEN true
            ELSE ends IS NOT NULL AND numrange(ends[1]::numeric, ends[2]::numeric) @> id::numeric END);
END $$;
COMMENT ON FUNCTION idgen_internal_adopt_has_partition(regclass, name, bigint) IS
    'internal: whether a partition takes a key';

-- What would make an insert fail that works today. Of the expressions, it can try those that read only the key.
CREATE FUNCTION idgen_internal_adopt_rejections(relation regclass, id_column name, generator regprocedure, id bigint)
    RETURNS SETOF text
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    test record;
    passes boolean;
BEGIN
    RETURN QUERY
        SELECT DISTINCT format('role %I may insert but may not execute %s', r.rolname, generator)
        FROM pg_roles r, @extschema@.idgen_internal_table_tree(relation) t
        WHERE NOT has_function_privilege(r.oid, generator, 'EXECUTE') AND r.rolname !~ '^pg_'
          AND has_any_column_privilege(r.oid, t, 'INSERT');
    RETURN QUERY
        SELECT format('table %s has no partition for the next ID, %s', k.member, id)
        FROM @extschema@.idgen_internal_adopt_columns(relation, id_column) k
        WHERE CASE WHEN k.is_inherited THEN false
                   ELSE NOT @extschema@.idgen_internal_adopt_has_partition(k.member, k.column_name, id) END;

    -- OFFSET keeps the planner from computing parts that a row with this key would never reach.
    FOR test IN
        WITH k AS (SELECT * FROM @extschema@.idgen_internal_adopt_columns(relation, id_column) WHERE NOT is_inherited)
        SELECT pg_describe_object(c.tableoid, c.oid, 0) AS title,
               format('SELECT %s FROM (SELECT $1 OFFSET 0) key(%I)', pg_get_expr(c.conbin, c.conrelid), k.column_name) AS query
        FROM k JOIN pg_constraint c ON (c.conrelid, c.contype, c.conkey) = (k.member, 'c', ARRAY[k.number])
        UNION
        SELECT 'generated ' || pg_describe_object('pg_class'::regclass, k.member, a.attnum),
               format('SELECT count((%s)::%s) >= 0 FROM (SELECT $1 OFFSET 0) key(%I)', pg_get_expr(f.adbin, f.adrelid),
                      format_type(a.atttypid, a.atttypmod), k.column_name)
        FROM k JOIN pg_attribute a ON a.attrelid = k.member AND a.attgenerated <> ''
        JOIN pg_attrdef f ON (f.adrelid, f.adnum) = (k.member, a.attnum)
        UNION
        SELECT format('index %s', i.indexrelid::regclass),
               format('SELECT count(ROW(%s)) >= 0 FROM (SELECT $1 OFFSET 0) key(%I) WHERE %s', pg_get_expr(i.indexprs, i.indrelid),
                      k.column_name, coalesce(pg_get_expr(i.indpred, i.indrelid), 'true'))
        FROM k JOIN pg_index i ON i.indrelid = k.member AND i.indexprs IS NOT NULL
        UNION
        SELECT format('domain %s', a.atttypid::regtype), format('SELECT $1::%s IS NOT NULL', a.atttypid::regtype)
        FROM k JOIN pg_attribute a ON (a.attrelid, a.attnum) = (k.member, k.number)
        JOIN pg_type t ON t.oid = a.atttypid AND t.typtype = 'd' AND NOT k.is_narrow
    LOOP
        BEGIN
            EXECUTE test.query INTO passes USING id;
        EXCEPTION
            WHEN data_exception OR check_violation THEN passes := false;
            WHEN syntax_error_or_access_rule_violation THEN passes := NULL;  -- it needs other columns or another search_path
        END;
        IF NOT passes THEN
            RETURN NEXT format('%s rejects the next ID, %s', test.title, id);
        END IF;
    END LOOP;
END $$;
COMMENT ON FUNCTION idgen_internal_adopt_rejections(regclass, name, regprocedure, bigint) IS
    'internal: what would keep new keys out of a table';

-- The caller owns the table, so row-level security applies only if it is forced. That is lifted for the one query.
CREATE FUNCTION idgen_internal_adopt_key_range(relation regclass, id_column name, OUT lowest bigint, OUT highest bigint)
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    IF row_security_active(relation) THEN
        EXECUTE format('ALTER TABLE %s NO FORCE ROW LEVEL SECURITY', relation);
    END IF;
    EXECUTE format('SELECT min(%1$I), max(%1$I) FROM %2$s', id_column, relation) INTO lowest, highest;
    RAISE SQLSTATE 'ID000';
EXCEPTION WHEN SQLSTATE 'ID000' THEN
    RETURN;  -- with the ALTER TABLE rolled back
END $$;
COMMENT ON FUNCTION idgen_internal_adopt_key_range(regclass, name) IS 'internal: the lowest and the highest key of all rows';

-- Every later ID of the generator is at least the result. A dry run in a read-only transaction goes by the clock.
CREATE FUNCTION idgen_internal_adopt_cut_over(kind text, layout snowflake_layout, call text) RETURNS bigint
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    pgedge_node text := nullif(current_setting('snowflake.node', true), '');
    id bigint;
    node integer;
BEGIN
    -- Leaves the tick in which the old generator can have made its last ID.
    PERFORM pg_sleep(0.002 * tick_ms) FROM @extschema@.idgen_describe_format(layout::text);
    IF current_setting('transaction_read_only')::boolean THEN
        RETURN @extschema@.snowflake_from_timestamp(clock_timestamp(), layout);
    END IF;
    EXECUTE 'SELECT ' || call INTO id;

    node := (@extschema@.snowflake_parse(id, layout)).node_id;
    IF kind = 'pgedge' AND pgedge_node <> node::text THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('this server is node %s for pgEdge but node %s for idgen', pgedge_node, node),
            DETAIL = 'Its IDs could equal those of another server.',
            HINT = format('Set idgen.node_id to %s, and likewise on the other servers.', pgedge_node);
    END IF;
    RETURN @extschema@.snowflake_from_timestamp(@extschema@.snowflake_timestamp(id, layout), layout);
END $$;
COMMENT ON FUNCTION idgen_internal_adopt_cut_over(text, snowflake_layout, text) IS
    'internal: tries a generator, and gives the boundary between old keys and its IDs';

-- idgen_adopt: the plan, and the function that carries it out.

-- Checks the request and, unless it is a dry run, locks the table, so that no key arrives after the check.
CREATE FUNCTION idgen_internal_adopt_begin(relation regclass, id_column name, format text, dry_run boolean) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    key record := @extschema@.idgen_internal_column(relation, id_column);
    foreign_owned text;
BEGIN
    IF (SELECT f.layout IS NULL FROM @extschema@.idgen_describe_format(format) f) THEN
        RAISE invalid_parameter_value USING MESSAGE = format('format %s does not fit a bigint column', format),
            HINT = 'Add a new column, and fill it with idgen_backfill().';
    END IF;
    IF key.base_type <> ALL ('{smallint, integer, bigint}'::regtype[]) THEN
        RAISE datatype_mismatch USING
            MESSAGE = format('column %I of table %s is of type %s, not an integer', id_column, relation, key.base_type),
            HINT = 'Add a new column, and fill it with idgen_backfill().';
    END IF;
    IF (SELECT attinhcount > 0 FROM pg_attribute WHERE (attrelid, attnum) = (relation, key.number)) THEN
        RAISE wrong_object_type USING MESSAGE = format('column %I of table %s is inherited', id_column, relation),
            HINT = 'Adopt it in the parent table.';
    END IF;

    SELECT string_agg(DISTINCT k.member::text, ', ') INTO foreign_owned
    FROM @extschema@.idgen_internal_adopt_columns(relation, id_column) k JOIN pg_class c ON c.oid = k.member
    WHERE NOT pg_has_role(c.relowner, 'USAGE')
      AND (k.is_narrow OR k.member IN (SELECT @extschema@.idgen_internal_table_tree(relation)));
    IF foreign_owned IS NOT NULL THEN
        RAISE insufficient_privilege USING MESSAGE = format('must be owner of table %s', foreign_owned);
    END IF;

    IF NOT dry_run THEN
        IF current_setting('transaction_isolation') IN ('repeatable read', 'serializable') THEN
            RAISE invalid_transaction_state USING MESSAGE = 'idgen_adopt() needs the isolation level READ COMMITTED',
                DETAIL = 'An older snapshot would hide keys from its checks.',
                HINT = 'Start the transaction with BEGIN ISOLATION LEVEL READ COMMITTED.';
        END IF;
        EXECUTE format('LOCK TABLE %s IN ACCESS EXCLUSIVE MODE', relation);
    END IF;
END $$;
COMMENT ON FUNCTION idgen_internal_adopt_begin(regclass, name, text, boolean) IS
    'internal: checks the arguments of idgen_adopt, and locks the table';

CREATE FUNCTION idgen_internal_adopt_statements(relation regclass, id_column name, format text) RETURNS SETOF text
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    WITH source AS (
        SELECT t AS member, s.* FROM @extschema@.idgen_internal_table_tree(relation) t,
            @extschema@.idgen_internal_adopt_source(t, id_column, format) s
    ), root AS (
        SELECT * FROM source WHERE member = relation
    ), narrow AS (
        SELECT member, string_agg(quote_ident(column_name), ', ' ORDER BY number) AS columns,
               string_agg(format('ALTER COLUMN %I TYPE bigint', column_name), ', ' ORDER BY number) AS changes
        FROM @extschema@.idgen_internal_adopt_columns(relation, id_column)
        WHERE is_narrow AND NOT is_inherited GROUP BY member
    )
    SELECT statement FROM (
        SELECT 1, member, format('ALTER TABLE %s ALTER COLUMN %I DROP IDENTITY', member, id_column)
        FROM source WHERE kind = 'identity'
        UNION ALL
        SELECT 2, member, format('ALTER TABLE %s %s', member, changes) FROM narrow
        UNION ALL
        SELECT 3, member, format('ALTER TABLE %s ALTER COLUMN %I SET DEFAULT %s', member, id_column, call)
        FROM root WHERE EXISTS (SELECT FROM source WHERE kind <> 'idgen')
        UNION ALL
        -- That reached every child. Those with a shard of their own get it back.
        SELECT 4, s.member, format('ALTER TABLE ONLY %s ALTER COLUMN %I SET DEFAULT %s', s.member, id_column, s.call)
        FROM source s, root WHERE s.kind = 'instagram' AND s.call <> root.call
        UNION ALL
        -- A change of type discards the column's statistics.
        SELECT 5, member, format('ANALYZE %s (%s)', member, columns) FROM narrow
    ) s(step, member, statement)
    ORDER BY step, member <> relation, member::text
$$;
COMMENT ON FUNCTION idgen_internal_adopt_statements(regclass, name, text) IS 'internal: the statements that adopt a key';

CREATE FUNCTION idgen_internal_adopt_sequence_notes(relation regclass, id_column name, format text)
    RETURNS TABLE (message text, hint text)
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT DISTINCT
        CASE WHEN s.kind = 'identity' THEN format('sequence %s is dropped with the identity', s.old_sequence)
             WHEN users IS NOT NULL THEN format('sequence %s is kept, and is still used by %s', s.old_sequence, users)
             WHEN s.old_sequence IS NULL THEN 'the old generator and its sequence are kept, but no longer feed the key'
             ELSE format('sequence %s is kept, but no longer feeds the key', s.old_sequence) END,
        concat_ws(' ', 'Get a new row''s key with INSERT ... RETURNING, not with currval() or lastval().',
            CASE WHEN a.attidentity = 'a' THEN 'The column was GENERATED ALWAYS, and now accepts explicit values.'
                 WHEN s.kind = 'sequence' AND users IS NULL THEN 'Drop the sequence once nothing calls it.' END)
    FROM @extschema@.idgen_internal_table_tree(relation) t
    JOIN pg_attribute a ON (a.attrelid, a.attname) = (t, id_column),
    @extschema@.idgen_internal_adopt_source(t, id_column, format) s,
    LATERAL (
        SELECT string_agg(DISTINCT pg_describe_object(d.classid, d.objid, d.objsubid), ', ') FROM pg_depend d
        WHERE (d.refclassid, d.refobjid, d.deptype) = ('pg_class'::regclass, s.old_sequence, 'n')
          AND (d.classid, d.objid) NOT IN (
              SELECT 'pg_attrdef'::regclass, f.oid FROM @extschema@.idgen_internal_table_tree(relation) m
              JOIN pg_attribute k ON (k.attrelid, k.attname) = (m, id_column)
              JOIN pg_attrdef f ON (f.adrelid, f.adnum) = (m, k.attnum))
    ) u(users)
    WHERE s.kind <> 'idgen'
$$;
COMMENT ON FUNCTION idgen_internal_adopt_sequence_notes(regclass, name, text) IS
    'internal: what becomes of the sequences that fed a key';

-- Raises an error for whatever would go wrong. Otherwise it gives the statements, and then what to tell the user.
CREATE FUNCTION idgen_internal_adopt_plan(relation regclass, id_column name, format text, dry_run boolean,
    allow_rewrite boolean)
    RETURNS TABLE (statement text, notice text, warning text, hint text)
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    title text := format('column %I of table %s', id_column, relation);
    source record;
    keys record;
    cut_over bigint;
    obstacles text;
    rewritten text;
BEGIN
    IF num_nulls(relation, id_column, format, dry_run, allow_rewrite) > 0 THEN
        RAISE invalid_parameter_value USING MESSAGE = 'no argument of idgen_adopt() may be null';
    END IF;
    PERFORM @extschema@.idgen_internal_adopt_begin(relation, id_column, format, dry_run);

    source := @extschema@.idgen_internal_adopt_source(relation, id_column, format);
    IF source.kind IS NULL THEN
        RAISE object_not_in_prerequisite_state USING MESSAGE = format('%s has no default and is no identity', title),
            HINT = 'If a trigger or the application makes its values, stop that and set the default with ALTER TABLE.';
    END IF;
    cut_over := @extschema@.idgen_internal_adopt_cut_over(source.kind, source.layout, source.call);

    SELECT string_agg(o, E'\n' ORDER BY o) INTO obstacles FROM (
        SELECT @extschema@.idgen_internal_adopt_obstacles(relation, id_column)
        UNION
        SELECT @extschema@.idgen_internal_adopt_rejections(relation, id_column, source.function_id, cut_over)
        UNION
        SELECT format('table %s makes IDs in another layout, "%s"', c.oid::regclass, s.layout)
        FROM @extschema@.idgen_internal_table_tree(relation) t JOIN pg_class c ON c.oid = t AND c.relkind <> 'f',
            @extschema@.idgen_internal_adopt_source(c.oid, id_column, format) s
        WHERE s.kind IN ('instagram', 'pgedge', 'idgen') AND s.layout::text <> source.layout::text
    ) found(o);
    IF obstacles IS NOT NULL THEN
        RAISE feature_not_supported USING
            MESSAGE = format('cannot adopt %s: %s', title, replace(obstacles, E'\n', '; ')),
            HINT = 'Nothing was changed. In one transaction, remove what is in the way, adopt the key, and put it back.';
    END IF;

    IF NOT EXISTS (SELECT FROM @extschema@.idgen_internal_adopt_statements(relation, id_column, format)) THEN
        RETURN QUERY SELECT NULL, format('%s already has the default %s', title, source.call), NULL, 'Nothing is left to do.';
        RETURN;
    END IF;

    keys := @extschema@.idgen_internal_adopt_key_range(relation, id_column);
    -- Without the lock, the old generator has gone on meanwhile.
    IF dry_run THEN
        cut_over := @extschema@.idgen_internal_adopt_cut_over(source.kind, source.layout, source.call);
    END IF;
    IF keys.highest >= cut_over THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('%s holds the key %s, which lies beyond the next ID, %s', title, keys.highest, cut_over),
            DETAIL = 'New IDs would sort before it, and one could come to equal it.',
            HINT = 'Choose the format that the keys are in, or one with an earlier epoch, or check the clock.';
    END IF;

    SELECT string_agg(DISTINCT k.member::text, ', ') INTO rewritten
    FROM @extschema@.idgen_internal_adopt_columns(relation, id_column) k WHERE k.is_narrow AND NOT k.is_inherited;
    IF rewritten IS NOT NULL AND NOT allow_rewrite THEN
        notice := format('widening to bigint rewrites %s, which needs allow_rewrite', rewritten);
        hint := 'A rewrite blocks reads and writes until it ends. Pass allow_rewrite => true to accept that.';
        IF NOT dry_run THEN
            RAISE object_not_in_prerequisite_state USING MESSAGE = notice, HINT = hint;
        END IF;
        RETURN NEXT;
    END IF;

    RETURN QUERY SELECT s, NULL, NULL, NULL FROM @extschema@.idgen_internal_adopt_statements(relation, id_column, format) s;
    RETURN QUERY SELECT NULL, n.message, NULL, n.hint
        FROM @extschema@.idgen_internal_adopt_sequence_notes(relation, id_column, format) n ORDER BY n.message;
    RETURN QUERY SELECT NULL::text, w.* FROM @extschema@.idgen_internal_adopt_advice(
        source.kind, source.layout, id_column, keys.lowest, cut_over) w;
END $$;
COMMENT ON FUNCTION idgen_internal_adopt_plan(regclass, name, text, boolean, boolean) IS
    'internal: the statements and messages of idgen_adopt';

CREATE FUNCTION idgen_internal_adopt_advice(kind text, layout snowflake_layout, id_column name, lowest_key bigint,
    cut_over bigint)
    RETURNS TABLE (notice text, warning text, hint text)
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET timezone = 'UTC' SET datestyle = 'ISO'
AS $$
    SELECT format('the keys keep their layout, "%s"', layout), NULL,
           format('Read their times with snowflake_timestamp(%I, %L).', id_column, layout)
    WHERE kind IN ('instagram', 'pgedge')
    UNION ALL
    SELECT NULL, 'new keys pass 2^53, so JavaScript and many JSON readers will round them',
           format('Send them as strings, or use the format %s.',
                  (SELECT string_agg(name, ' or ') FROM @extschema@.idgen_describe_format(NULL) WHERE bits <= 53))
    FROM @extschema@.idgen_describe_format(layout::text) f WHERE kind IN ('sequence', 'identity') AND f.bits > 53
    UNION ALL
    SELECT NULL, format('old keys read as the epoch, so deleting by ID time would remove them all; the cut-over ID is %s',
                        cut_over),
           format('Add "%I >= %s" to filters on the time of the key. The epoch is %s.%s', id_column, cut_over, f.first_instant,
                  CASE WHEN lowest_key < 0 THEN ' Negative keys have no time, and reading one is an error.' END)
    FROM @extschema@.idgen_describe_format(layout::text) f WHERE kind IN ('sequence', 'identity')
$$;
COMMENT ON FUNCTION idgen_internal_adopt_advice(text, snowflake_layout, name, bigint, bigint) IS
    'internal: what to know about an adopted key';

-- This runs under the caller's search_path, so it names no operator, and no type without its schema.
CREATE FUNCTION idgen_adopt(relation regclass, id_column name, format text DEFAULT 'snowflake',
    dry_run boolean DEFAULT false, allow_rewrite boolean DEFAULT false)
    RETURNS SETOF text
    LANGUAGE plpgsql
AS $$
DECLARE
    step pg_catalog.record;
BEGIN
    FOR step IN SELECT * FROM @extschema@.idgen_internal_adopt_plan(relation, id_column, format, dry_run, allow_rewrite) LOOP
        IF step.notice IS NOT NULL THEN
            RAISE NOTICE USING MESSAGE = step.notice, HINT = step.hint;
        ELSIF step.warning IS NOT NULL THEN
            RAISE WARNING USING MESSAGE = step.warning, HINT = step.hint;
        ELSE
            IF NOT dry_run THEN
                EXECUTE step.statement;
            END IF;
            RETURN NEXT step.statement;
        END IF;
    END LOOP;
END $$;
COMMENT ON FUNCTION idgen_adopt(regclass, name, text, boolean, boolean) IS
    'makes a serial or identity key take generated IDs, and keeps its old values; returns the statements';

-- idgen_backfill: its checks, and the statements that it runs.

CREATE FUNCTION idgen_internal_backfill_space(format text, shard bigint DEFAULT NULL, shard_count bigint DEFAULT NULL,
    OUT layout snowflake_layout, OUT first_id bigint, OUT mask bigint, OUT is_reserved boolean)
    AS 'MODULE_PATHNAME', 'idgen_backfill_space' LANGUAGE c VOLATILE PARALLEL UNSAFE;
COMMENT ON FUNCTION idgen_internal_backfill_space(text, bigint, bigint) IS
    'internal: the IDs that a backfill may give, which are those with id & mask = first_id';

CREATE FUNCTION idgen_internal_backfill_claim(id bigint) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_backfill_claim' LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION idgen_internal_backfill_claim(bigint) IS 'internal: keeps an ID from being given as a backdated one';

CREATE FUNCTION idgen_internal_backfill_ids(format text, layout snowflake_layout, first_id bigint, times timestamptz[],
    not_before timestamptz, horizon timestamptz) RETURNS bigint[]
    AS 'MODULE_PATHNAME', 'idgen_backfill_ids' LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION idgen_internal_backfill_ids(text, snowflake_layout, bigint, timestamptz[], timestamptz, timestamptz) IS
    'internal: an ID for each of the ascending times, as far as there is room before the horizon';

CREATE FUNCTION idgen_internal_backfill_check(relation regclass, id_column name, format text) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    key record := @extschema@.idgen_internal_column(relation, id_column);
    title text := format('column %I of table %s', id_column, relation);
    wanted record := (SELECT f FROM @extschema@.idgen_describe_format(format) f);
    id_type regtype := (SELECT t.oid FROM pg_type t, pg_extension e
                        WHERE e.extname = 'idgen' AND t.typnamespace IN (e.extnamespace, 'pg_catalog'::regnamespace)
                          AND (t.typname = wanted.sql_type OR format_type(t.oid, NULL) = wanted.sql_type)
                        ORDER BY t.oid LIMIT 1);
    is_text boolean := key.base_type = ANY ('{text, varchar, bpchar}'::regtype[]);
BEGIN
    IF wanted.first_instant IS NULL THEN
        RAISE invalid_parameter_value USING MESSAGE = format('format %s holds no time', wanted.name),
            HINT = 'Choose one that has a first_instant in the view idgen_formats.';
    END IF;
    IF NOT (key.base_type = id_type OR wanted.layout IS NULL AND (is_text OR id_type <> 'text'::regtype AND EXISTS (
        SELECT FROM pg_cast WHERE (castsource, casttarget) = (id_type, key.base_type) AND castcontext <> 'e')))
    THEN
        RAISE datatype_mismatch USING
            MESSAGE = format('%s is of type %s, which cannot hold format %s', title, key.base_type, wanted.name),
            HINT = format('Use a column of type %s.', wanted.sql_type);
    END IF;
    IF (SELECT attgenerated <> '' OR attidentity <> '' FROM pg_attribute WHERE (attrelid, attnum) = (relation, key.number)) THEN
        RAISE generated_always USING MESSAGE = format('%s is generated', title), HINT = 'Add a plain column for the IDs.';
    END IF;
    IF NOT has_table_privilege(relation, 'SELECT') OR NOT has_column_privilege(relation, key.number, 'UPDATE') THEN
        RAISE insufficient_privilege USING MESSAGE = format('permission denied for table %s', relation),
            HINT = format('A backfill needs SELECT on the table and UPDATE on column %I.', id_column);
    END IF;
    IF row_security_active(relation) THEN
        RAISE insufficient_privilege USING MESSAGE = format('row-level security may hide rows of table %s', relation),
            HINT = 'Run the backfill as a role that the policies do not apply to.';
    END IF;
    IF EXISTS (SELECT FROM @extschema@.idgen_internal_table_tree(relation) t JOIN pg_class c ON c.oid = t AND c.relkind = 'f') THEN
        RAISE wrong_object_type USING MESSAGE = format('table %s has a foreign table among its children', relation),
            HINT = 'Backfill its ordinary children one by one.';
    END IF;
    IF is_text AND NOT wanted.text_sorts THEN
        RAISE WARNING USING MESSAGE = format('as text, format %s does not sort by time', wanted.name),
            HINT = format('A column of type %s does.', wanted.sql_type);
    END IF;
END $$;
COMMENT ON FUNCTION idgen_internal_backfill_check(regclass, name, text) IS
    'internal: checks that the caller can fill a column with a format';

-- An expression for the time of row t.
CREATE FUNCTION idgen_internal_backfill_instant(relation regclass, time_column name, time_zone text) RETURNS text
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    time_type regtype := (@extschema@.idgen_internal_column(relation, time_column)).base_type;
BEGIN
    PERFORM timezone(time_zone, now());  -- an error if there is no such zone
    IF time_type = 'timestamptz'::regtype THEN
        RETURN format('t.%I::pg_catalog.timestamptz', time_column);
    ELSIF time_type IN ('timestamp'::regtype, 'date'::regtype) THEN
        RETURN format('pg_catalog.timezone(%L::pg_catalog.text, t.%I::pg_catalog.timestamp)', time_zone, time_column);
    END IF;
    RAISE datatype_mismatch USING
        MESSAGE = format('column %I of table %s is of type %s, which is no point in time', time_column, relation, time_type),
        HINT = 'Use a column of type timestamptz, timestamp or date.';
END $$;
COMMENT ON FUNCTION idgen_internal_backfill_instant(regclass, name, text) IS 'internal: how a backfill reads a row''s time';

-- Counts the rows that have no ID, and raises an error unless each has a time that can be used.
CREATE FUNCTION idgen_internal_backfill_survey(relation regclass, id_column name, instant text, format text,
    OUT pending bigint, OUT earliest timestamptz, OUT latest timestamptz)
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET timezone = 'UTC' SET datestyle = 'ISO'
AS $$
DECLARE
    wanted record := (SELECT f FROM @extschema@.idgen_describe_format(format) f);
    span tstzrange := tstzrange(wanted.first_instant, wanted.last_instant + wanted.tick_ms * interval '1 ms');
    missing bigint;
    future bigint;
    outside bigint;
BEGIN
    -- The clock is read after the snapshot is taken, so a row that was stamped a moment ago is not in the future.
    EXECUTE format('SELECT count(*), min(at), max(at), count(*) - count(at), count(*) FILTER (WHERE NOT $1 @> at),
                           count(*) FILTER (WHERE $1 @> at AND at > (SELECT clock_timestamp()))
                    FROM (SELECT %s FROM %s t WHERE t.%I IS NULL) pending(at)', instant, relation, id_column)
    INTO pending, earliest, latest, missing, outside, future USING span;
    IF missing + future + outside > 0 THEN
        RAISE USING ERRCODE = CASE WHEN outside + future > 0 THEN 'datetime_field_overflow' ELSE 'invalid_parameter_value' END,
            MESSAGE = format('table %s has rows whose times cannot be used: %s', relation, concat_ws(', ',
                nullif(missing, 0) || ' NULL', nullif(future, 0) || ' in the future', nullif(outside, 0) || ' out of range')),
            DETAIL = format('Format %s holds times from %s to %s.', wanted.name, wanted.first_instant, wanted.last_instant)
                || coalesce(' The rows have times from ' || earliest || ' to ' || latest || '.', ''),
            HINT = 'Nothing was changed. Correct those times, or give those rows IDs yourself.';
    END IF;
END $$;
COMMENT ON FUNCTION idgen_internal_backfill_survey(regclass, name, text, text) IS
    'internal: counts and checks the rows that a backfill must fill';

-- `ids` is an expression that turns the ascending array `times` into ascending IDs. For a 64-bit format, `claim` is a
-- statement that keeps the table's own IDs from being given again, however they got there.
CREATE FUNCTION idgen_internal_backfill_generator(relation regclass, id_column name, format text,
    OUT ids text, OUT id_time text, OUT claim text, OUT is_reserved boolean)
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET standard_conforming_strings = on
AS $$
DECLARE
    key record := @extschema@.idgen_internal_column(relation, id_column);
    wanted record := (SELECT f FROM @extschema@.idgen_describe_format(format) f);
    home regnamespace := (SELECT extnamespace FROM pg_extension WHERE extname = 'idgen');
    -- Old rows get the shard or the prefix that the column's default gives new ones.
    arguments text := CASE WHEN key.default_call ^@ ANY (ARRAY[format('%s.%I(', home, wanted.name),
                                                               format('%s.%I(', home, wanted.name || '_id')])
                           THEN ', ' || nullif(key.default_arguments, '') END;
    space record;
BEGIN
    IF wanted.layout IS NULL THEN
        ids := format('ARRAY(SELECT %s.%I(at%s)%s FROM pg_catalog.unnest(times) at ORDER BY 1)', home, wanted.name || '_at',
                      arguments, CASE wanted.sql_type WHEN 'text' THEN ' COLLATE pg_catalog."C"' END);
        id_time := 'at';
        is_reserved := true;
        RETURN;
    END IF;
    EXECUTE format('SELECT * FROM %s.idgen_internal_backfill_space($1%s)', home, arguments) INTO space USING format;
    ids := format('%1$s.idgen_internal_backfill_ids(%2$L::pg_catalog.text, %3$L::%1$s.snowflake_layout, %4$s::bigint, '
                  'times, $4, $5)', home, format, space.layout, space.first_id);
    id_time := format('%1$s.snowflake_timestamp(id, %2$L::%1$s.snowflake_layout)', home, space.layout);
    claim := format('SELECT count(%1$s.idgen_internal_backfill_claim(%2$I::bigint)) FROM %3$s WHERE %2$I & %4$s = %5$s',
                    home, id_column, relation, space.mask, space.first_id);
    is_reserved := space.is_reserved;
END $$;
COMMENT ON FUNCTION idgen_internal_backfill_generator(regclass, name, text) IS 'internal: how a backfill makes IDs';

-- A query for the rows without an ID whose times lie from $1 to $2, in batches of $3, oldest first. It reads the
-- table once and names rows by their place, so that no index is needed and no batch searches.
CREATE FUNCTION idgen_internal_backfill_listing(relation regclass, id_column name, instant text, locks boolean)
    RETURNS text
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT format($query$
        SELECT array_agg(member ORDER BY n) AS members, array_agg(place ORDER BY n) AS places,
               array_agg(at ORDER BY n) AS times
        FROM (
            SELECT member, place, at, row_number() OVER (ORDER BY at%4$s, member, place) AS n
            FROM (SELECT t.tableoid AS member, t.ctid AS place, %3$s AS at%5$s FROM %1$s t
                  WHERE t.%2$I IS NULL AND %3$s BETWEEN $1 AND $2 %6$s) pending
        ) numbered
        GROUP BY (n - 1) / $3 ORDER BY (n - 1) / $3
        $query$, relation, id_column, instant,
        -- Rows of one time keep the order of their primary key.
        string_agg(format(', key_%s', k.position), '' ORDER BY k.position),
        string_agg(format(', t.%I AS key_%s', a.attname, k.position), ''),
        CASE WHEN locks THEN 'FOR NO KEY UPDATE' END)
    FROM pg_constraint c, unnest(c.conkey) WITH ORDINALITY k(number, position), pg_attribute a
    WHERE c.conrelid = relation AND c.contype = 'p' AND (a.attrelid, a.attnum) = (relation, k.number)
$$;
COMMENT ON FUNCTION idgen_internal_backfill_listing(regclass, name, text, boolean) IS
    'internal: the query for a backfill''s batches';

-- The statement that fills the batch $1, $2, $3, with IDs from the time $4 to the time $5. It leaves out rows that
-- have moved or changed since they were listed, and rather than wait with a batch of locks in hand, rows that others
-- have locked. The planner cannot see the length of the arrays, and so never prefers to read the whole table.
CREATE FUNCTION idgen_internal_backfill_filling(relation regclass, id_column name, instant text, ids text, id_time text)
    RETURNS text
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT format($query$
        WITH locked AS (
            SELECT pg_catalog.array_agg(b.member ORDER BY n) AS members, pg_catalog.array_agg(b.place ORDER BY n) AS places,
                   pg_catalog.array_agg(b.at ORDER BY n) AS times, pg_catalog.array_agg(r.rest ORDER BY n) AS rests
            FROM ROWS FROM (pg_catalog.unnest((SELECT $1)), pg_catalog.unnest((SELECT $2)), pg_catalog.unnest((SELECT $3)))
                     WITH ORDINALITY b(member, place, at, n),
                LATERAL (SELECT %6$s AS rest FROM %1$s t
                         WHERE t.ctid OPERATOR(pg_catalog.=) b.place AND t.tableoid OPERATOR(pg_catalog.=) b.member
                           AND CASE WHEN t.%2$I IS NULL THEN %3$s OPERATOR(pg_catalog.=) b.at END
                         FOR NO KEY UPDATE SKIP LOCKED) r
        ), given AS MATERIALIZED (
            SELECT g.* FROM locked,
                ROWS FROM (pg_catalog.unnest(members), pg_catalog.unnest(places), pg_catalog.unnest(times),
                           pg_catalog.unnest(rests), pg_catalog.unnest(%4$s)) g(member, place, at, rest, id)
        ), written AS (
            UPDATE %1$s t SET %2$I = g.id FROM given g
            WHERE t.ctid OPERATOR(pg_catalog.=) g.place AND t.tableoid OPERATOR(pg_catalog.=) g.member AND g.id IS NOT NULL
            RETURNING g.id, g.at, t.%2$I IS NOT NULL AS is_filled, %6$s OPERATOR(pg_catalog.<>) g.rest AS is_altered
        )
        SELECT pg_catalog.count(*) FILTER (WHERE is_filled),
               pg_catalog.count(*) FILTER (WHERE %5$s OPERATOR(pg_catalog.>) at),
               pg_catalog.max(%5$s OPERATOR(pg_catalog.-) at), pg_catalog.max(%5$s), pg_catalog.bool_or(is_altered),
               EXISTS (SELECT FROM given WHERE id IS NULL)
        FROM written
        $query$, relation, id_column, instant, ids, id_time,
        -- The other columns, if a trigger could change them.
        CASE WHEN EXISTS (SELECT FROM @extschema@.idgen_internal_table_tree(relation) t
                          JOIN pg_trigger g ON g.tgrelid = t AND g.tgtype & 3 = 3)
             THEN format('ROW(%s)::pg_catalog.text', string_agg(format('t.%I', attname), ', '))
             ELSE 'NULL::pg_catalog.text' END)
    FROM pg_attribute
    WHERE attrelid = relation AND attnum > 0 AND NOT attisdropped AND attgenerated = '' AND attname <> id_column
$$;
COMMENT ON FUNCTION idgen_internal_backfill_filling(regclass, name, text, text, text) IS
    'internal: the statement for one batch of a backfill';

-- idgen_backfill: the passes and batches.

-- For layouts in which live IDs can be anywhere. Waits for the transactions that are writing to the table now. After
-- that, every ID that its default made before the returned time is committed, and can be seen and avoided.
CREATE FUNCTION idgen_internal_backfill_horizon(relation regclass) RETURNS timestamptz
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    members oid[] := ARRAY(SELECT @extschema@.idgen_internal_table_tree(relation));
    horizon timestamptz;
    writers text[];
    is_prepared boolean;
BEGIN
    PERFORM pg_sleep(0.01);  -- so that the horizon lies beyond the tick of the newest row
    horizon := clock_timestamp();
    -- A transaction changes its name when it is prepared, so those come second.
    FOREACH is_prepared IN ARRAY ARRAY[false, true] LOOP
        writers := NULL;
        LOOP
            SELECT array_agg(l.virtualtransaction) INTO writers FROM pg_locks l JOIN pg_database d ON d.oid = l.database
            WHERE d.datname = current_database() AND l.relation = ANY (members) AND l.mode = 'RowExclusiveLock'
              AND (l.pid IS NULL) = is_prepared AND (writers IS NULL OR l.virtualtransaction = ANY (writers));
            EXIT WHEN writers IS NULL;
            PERFORM pg_sleep(0.05);
        END LOOP;
    END LOOP;
    RETURN horizon;
END $$;
COMMENT ON FUNCTION idgen_internal_backfill_horizon(regclass) IS
    'internal: waits until the IDs that a table got before now are committed';

CREATE FUNCTION idgen_internal_backfill_batch(relation regclass, filling text, caller_path text, members oid[], places tid[],
    times timestamptz[], not_before timestamptz, horizon timestamptz,
    OUT filled bigint, OUT spilled bigint, OUT furthest interval, OUT reached timestamptz, OUT is_at_horizon boolean)
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    is_altered boolean;
BEGIN
    PERFORM set_config('search_path', caller_path, true);
    EXECUTE filling INTO filled, spilled, furthest, reached, is_altered, is_at_horizon
        USING members, places, times, not_before, horizon;
    PERFORM pg_catalog.set_config('search_path', 'pg_catalog, pg_temp', true);
    IF is_altered THEN
        RAISE triggered_data_change_violation USING
            MESSAGE = format('a trigger on table %s changes other columns of the rows that get an ID', relation),
            DETAIL = format('The batch was rolled back. The triggers that run before a row is written are: %s.', (
                SELECT string_agg(DISTINCT quote_ident(g.tgname), ', ') FROM @extschema@.idgen_internal_table_tree(relation) t
                JOIN pg_trigger g ON g.tgrelid = t AND g.tgtype & 3 = 3)),
            HINT = 'Disable the trigger meanwhile, or give it a WHEN condition that leaves out updates of the new column.';
    END IF;
END $$;
COMMENT ON FUNCTION idgen_internal_backfill_batch(regclass, text, text, oid[], tid[], timestamptz[], timestamptz, timestamptz) IS
    'internal: fills one batch of a backfill';

-- A procedure that commits can have no SET clause, so each transaction sets the search_path for itself.
CREATE PROCEDURE idgen_internal_backfill_commit()
    LANGUAGE plpgsql
AS $$
BEGIN
    COMMIT;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    SET LOCAL search_path = pg_catalog, pg_temp;
END $$;
COMMENT ON PROCEDURE idgen_internal_backfill_commit() IS 'internal: starts the next transaction of a backfill';

-- A pass lists the rows without an ID and fills them. Rows that it misses, because others changed or locked them, are
-- left to the next. Once they are few, or have slipped away three times, a pass locks them as it lists them. All
-- that is done shows in the table itself, so an interrupted call needs nothing but to be repeated.
CREATE PROCEDURE idgen_backfill(relation regclass, id_column name, time_column name, format text,
    batch_size bigint DEFAULT 10000, time_zone text DEFAULT 'UTC')
    LANGUAGE plpgsql
AS $$
DECLARE
    caller_path pg_catalog.text := pg_catalog.current_setting('search_path');
    instant pg_catalog.text;
    filling pg_catalog.text;
    generator pg_catalog.record;
    survey pg_catalog.record;
    batch pg_catalog.record;
    outcome pg_catalog.record;
    horizon pg_catalog.timestamptz := 'infinity';
    not_before pg_catalog.timestamptz;
    reported_at pg_catalog.timestamptz := pg_catalog.clock_timestamp();
    furthest interval;
    filled bigint := 0;
    spilled bigint := 0;
    missed bigint;
    attempts integer := 0;
    locks boolean := false;
    is_at_horizon boolean;
BEGIN
    CALL @extschema@.idgen_internal_backfill_commit();
    IF num_nulls(relation, id_column, time_column, format, batch_size, time_zone) > 0 THEN
        RAISE invalid_parameter_value USING MESSAGE = 'no argument of idgen_backfill() may be null';
    ELSIF batch_size NOT BETWEEN 1 AND 10000000 THEN
        RAISE invalid_parameter_value USING MESSAGE = format('batch size %s is outside the range 1 to 10000000', batch_size);
    END IF;
    PERFORM @extschema@.idgen_internal_backfill_check(relation, id_column, format);
    instant := @extschema@.idgen_internal_backfill_instant(relation, time_column, time_zone);
    generator := @extschema@.idgen_internal_backfill_generator(relation, id_column, format);
    filling := @extschema@.idgen_internal_backfill_filling(relation, id_column, instant, generator.ids, generator.id_time);
    survey := @extschema@.idgen_internal_backfill_survey(relation, id_column, instant, format);
    RAISE NOTICE '% rows of table % have no ID', survey.pending, relation;

    missed := survey.pending;
    WHILE missed > 0 LOOP
        CALL @extschema@.idgen_internal_backfill_commit();
        IF NOT generator.is_reserved THEN
            horizon := @extschema@.idgen_internal_backfill_horizon(relation);
        END IF;
        IF generator.claim IS NOT NULL AND (attempts = 0 OR NOT generator.is_reserved) THEN
            EXECUTE generator.claim;
        END IF;

        missed := 0;
        not_before := '-infinity';
        is_at_horizon := false;
        FOR batch IN EXECUTE @extschema@.idgen_internal_backfill_listing(relation, id_column, instant, locks)
            USING survey.earliest, survey.latest, batch_size
        LOOP
            outcome := @extschema@.idgen_internal_backfill_batch(relation, filling, caller_path, batch.members, batch.places,
                                                                 batch.times, not_before, horizon);
            IF NOT locks THEN
                CALL @extschema@.idgen_internal_backfill_commit();
            END IF;
            filled := filled + outcome.filled;
            missed := missed + cardinality(batch.places) - outcome.filled;
            spilled := spilled + outcome.spilled;
            furthest := greatest(furthest, outcome.furthest);
            not_before := greatest(not_before, outcome.reached);
            is_at_horizon := outcome.is_at_horizon;
            -- At each tenth of the rows, and at least every ten seconds.
            IF filled * 10 / survey.pending > (filled - outcome.filled) * 10 / survey.pending
                OR clock_timestamp() > reported_at + interval '10 s'
            THEN
                RAISE NOTICE 'filled % of % rows', filled, survey.pending;
                reported_at := clock_timestamp();
            END IF;
            EXIT WHEN is_at_horizon;
        END LOOP;

        IF locks AND missed > 0 AND NOT is_at_horizon THEN
            RAISE triggered_data_change_violation USING
                MESSAGE = format('a trigger on table %s keeps %s rows from getting an ID', relation, missed),
                HINT = 'Let it accept the update, and call idgen_backfill() again.';
        END IF;
        attempts := attempts + (NOT is_at_horizon)::integer;
        locks := NOT is_at_horizon AND (missed <= batch_size OR attempts >= 3);
    END LOOP;

    CALL @extschema@.idgen_internal_backfill_commit();
    IF spilled > 0 THEN
        RAISE NOTICE '% rows spilled into later milliseconds, by at most % ms, because their own were full',
            spilled, ceil(extract(epoch FROM furthest) * 1000);
    END IF;
    EXECUTE format('SELECT count(*) FROM %s WHERE %I IS NULL', relation, id_column) INTO missed;
    IF missed > 0 THEN
        RAISE WARNING '% rows that were written meanwhile have no ID', missed
            USING HINT = 'Give the column a default, and call idgen_backfill() again.';
    END IF;
    COMMIT;
END $$;
COMMENT ON PROCEDURE idgen_backfill(regclass, name, name, text, bigint, text) IS
    'gives the rows that have no ID one that carries their own time; commits in batches, and resumes when called again';

-- The registry of node leases. It is empty in every database but the one that idgen.registry names.

-- Times are Unix milliseconds. Everyone may read it, so that anyone who can dump the database still can; that is why
-- it holds a digest of each holder's token.
CREATE TABLE idgen_lease_records (
    node_id integer PRIMARY KEY,
    span_floor bigint NOT NULL,
    span_ceiling bigint NOT NULL,
    reach bigint NOT NULL,
    renewed bigint NOT NULL,
    expires bigint NOT NULL,
    term bigint NOT NULL,
    returned boolean NOT NULL,
    token_digest bytea NOT NULL UNIQUE,
    server_key text NOT NULL,
    server_name text NOT NULL
) WITH (fillfactor = 50);
COMMENT ON TABLE idgen_lease_records IS 'idgen: the latest lease of each node ID; read it through the view idgen_leases';
SELECT pg_catalog.pg_extension_config_dump('idgen_lease_records', '');

CREATE VIEW idgen_leases AS
SELECT node_id,
       server_name AS holder,
       CASE WHEN returned THEN 'returned'
            WHEN pg_catalog.to_timestamp(expires::numeric / 1000.0) > pg_catalog.clock_timestamp() THEN 'held'
            ELSE 'expired' END AS state,
       pg_catalog.to_timestamp(renewed::numeric / 1000.0) AS renewed_at,
       pg_catalog.to_timestamp(expires::numeric / 1000.0) AS expires_at,
       CASE span_floor WHEN 0 THEN '-infinity' ELSE pg_catalog.to_timestamp(span_floor::numeric / 1000.0) END AS ids_after,
       CASE span_ceiling WHEN 0 THEN '-infinity' ELSE pg_catalog.to_timestamp(span_ceiling::numeric / 1000.0) END AS ids_until
FROM idgen_lease_records;
COMMENT ON VIEW idgen_leases IS 'on a registry: who holds or last held each node ID, until when, and for which ID times';

GRANT SELECT ON idgen_lease_records, idgen_leases TO PUBLIC;

CREATE FUNCTION idgen_lease_acquire(
    token uuid, server_key text, server_name text, exact_node_id bigint, node_bits bigint, current_node_id bigint,
    clock_ms bigint, reach_ms bigint, term_ms bigint,
    OUT node_id integer, OUT after_ms bigint, OUT until_ms bigint)
    AS 'MODULE_PATHNAME', 'idgen_lease_acquire' LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE
    SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET lock_timeout = '5s';
COMMENT ON FUNCTION idgen_lease_acquire IS 'what a server calls on its registry to take or renew a lease; -1 is no node';

CREATE FUNCTION idgen_lease_return(token uuid, until_ms bigint) RETURNS void
    AS 'MODULE_PATHNAME', 'idgen_lease_return' LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE
    SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET lock_timeout = '5s';
COMMENT ON FUNCTION idgen_lease_return IS 'what a server calls on its registry to give a lease back';

-- It runs with the caller's rights, so that a grant on all the functions of a schema does not open it.
CREATE FUNCTION idgen_lease_release(node_id bigint, force boolean DEFAULT false) RETURNS timestamptz
    AS 'MODULE_PATHNAME', 'idgen_lease_release' LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE
    SET search_path = pg_catalog, pg_temp;
COMMENT ON FUNCTION idgen_lease_release IS 'ends the lease of a server that has stopped; returns when its node ID is free';

REVOKE ALL ON FUNCTION idgen_lease_acquire, idgen_lease_return, idgen_lease_release FROM PUBLIC;

-- CREATE FUNCTION refuses only an exact duplicate. Default arguments can also make two functions fit one call, as with
-- a nanoid(size integer DEFAULT 21) that was there first, and that call would from now on fail as ambiguous.

DO $$
DECLARE
    original_path text := pg_catalog.current_setting('search_path');
    clash record;
BEGIN
    PERFORM pg_catalog.set_config('search_path', 'pg_catalog, pg_temp', true);
    WITH call AS (
        SELECT p.oid, proname, (proargtypes::oid[])[:n - 1] AS types,
               EXISTS (SELECT FROM pg_depend d JOIN pg_extension e ON (d.refclassid, d.refobjid) = (e.tableoid, e.oid)
                       WHERE (d.classid, d.objid, d.deptype, e.extname) = (p.tableoid, p.oid, 'e', 'idgen')) AS ours
        FROM pg_proc p, generate_series(pronargs - pronargdefaults, pronargs::integer) n
        WHERE pronamespace = (SELECT extnamespace FROM pg_extension WHERE extname = 'idgen')
    )
    SELECT a.oid::regprocedure AS theirs, b.oid::regprocedure AS ours INTO clash
    FROM call a JOIN call b USING (proname, types) WHERE NOT a.ours AND b.ours;
    IF FOUND THEN
        RAISE duplicate_function USING
            MESSAGE = format('calls of the existing function %s would become ambiguous', clash.theirs),
            DETAIL = format('The extension''s function %s takes the same arguments once defaults are left out.', clash.ours),
            HINT = 'Rename the existing function, or install the extension into another schema.';
    END IF;
    PERFORM set_config('search_path', original_path, true);
END $$;

-- ALTER DEFAULT PRIVILEGES can have granted our objects to anyone as they were made. This takes back all but the
-- rights to read and to execute that PUBLIC has too, so that, for one, nobody else can move the mark. Where new
-- functions are withheld from PUBLIC, the roles named in its place keep those that run with the caller's rights.

DO $$
DECLARE
    -- Others may have put functions and operators into the extension's schema that match better than the built-in.
    script_path CONSTANT pg_catalog.text := pg_catalog.current_setting('search_path');
    statement pg_catalog.text;
BEGIN
    PERFORM pg_catalog.set_config('search_path', 'pg_catalog, pg_temp', true);
    FOR statement IN
        WITH member AS (
            SELECT d.classid, d.objid FROM pg_depend d JOIN pg_extension e ON e.oid = d.refobjid
            WHERE d.refclassid = 'pg_extension'::regclass AND d.deptype = 'e' AND e.extname = 'idgen'
        ), routine AS (
            SELECT p.*, bool_or(has_function_privilege('public', p.oid, 'EXECUTE')) OVER () AS public_by_default
            FROM member m JOIN pg_proc p ON (m.classid, m.objid) = (p.tableoid, p.oid)
        ), object AS (
            SELECT 'TABLE ' || c.oid::regclass AS name, c.relowner AS owner, c.relacl AS acl
            FROM member m JOIN pg_class c ON (m.classid, m.objid) = (c.tableoid, c.oid)
            UNION ALL
            SELECT 'ROUTINE ' || oid::regprocedure, proowner, proacl FROM routine WHERE public_by_default OR prosecdef
        )
        SELECT format('REVOKE %s ON %s FROM %s', a.privilege_type, o.name,
                      CASE a.grantee WHEN 0 THEN 'PUBLIC' ELSE a.grantee::regrole::text END)
        FROM object o, aclexplode(o.acl) a
        WHERE a.grantee <> o.owner
          AND NOT (a.privilege_type IN ('SELECT', 'EXECUTE')
                   AND EXISTS (SELECT FROM aclexplode(o.acl) p WHERE (p.grantee, p.privilege_type) = (0, a.privilege_type)))
    LOOP
        EXECUTE statement;
    END LOOP;
    PERFORM set_config('search_path', script_path, true);
END $$;
