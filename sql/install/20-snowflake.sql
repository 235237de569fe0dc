-- The snowflake and js53 families.

-- Two functions, because filling in a default argument would slow the planning of every insert.
CREATE FUNCTION snowflake_nextval() RETURNS bigint
    AS 'MODULE_PATHNAME', 'idgen_snowflake_nextval' LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION snowflake_nextval() IS 'a new Snowflake ID in the twitter layout';

CREATE FUNCTION snowflake_nextval(layout snowflake_layout) RETURNS bigint
    AS 'MODULE_PATHNAME', 'idgen_snowflake_nextval_in' LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION snowflake_nextval(snowflake_layout) IS 'a new Snowflake ID in the given layout';

-- Rails takes a default for a sequence if it has the word "nextval".
CREATE FUNCTION idgen_snowflake() RETURNS bigint
    AS 'MODULE_PATHNAME', 'idgen_snowflake_nextval' LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION idgen_snowflake() IS 'a new Snowflake ID in the twitter layout';

CREATE FUNCTION idgen_snowflake(layout snowflake_layout) RETURNS bigint
    AS 'MODULE_PATHNAME', 'idgen_snowflake_nextval_in' LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION idgen_snowflake(snowflake_layout) IS 'a new Snowflake ID in the given layout';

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

CREATE FUNCTION idgen_js53() RETURNS bigint
    AS 'MODULE_PATHNAME', 'idgen_js53_nextval' LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION idgen_js53() IS 'a new ID below 2^53, which is exact as a JavaScript or JSON number';

CREATE FUNCTION js53_batch(n bigint) RETURNS SETOF bigint
    AS 'MODULE_PATHNAME', 'idgen_js53_batch' LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION js53_batch(bigint) IS 'n new js53 IDs, in increasing order';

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

CREATE FUNCTION snowflake_at(t timestamptz, layout snowflake_layout DEFAULT 'twitter') RETURNS bigint
    AS 'MODULE_PATHNAME', 'idgen_snowflake_at' LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION snowflake_at(timestamptz, snowflake_layout) IS
    'a new Snowflake ID for the given time, on the layout''s highest node';

CREATE FUNCTION tsid_to_text(id bigint) RETURNS text
    AS 'MODULE_PATHNAME', 'idgen_tsid_to_text' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION tsid_to_text(bigint) IS 'a TSID as its 13 characters';

CREATE FUNCTION tsid_from_text(tsid text) RETURNS bigint
    AS 'MODULE_PATHNAME', 'idgen_tsid_from_text' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION tsid_from_text(text) IS 'the TSID that 13 characters stand for';
