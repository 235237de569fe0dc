-- The planner never folds a cast to a domain that has a constraint, so a snowflake_layout is read anew for every row. A
-- literal without a cast chooses these functions instead, and is read once. The extension takes the same calls.

CREATE FUNCTION @extschema@.snowflake_nextval(layout text) RETURNS bigint VOLATILE STRICT
    RETURN idgen_internal.next_in(idgen_internal.layout_of(layout));
COMMENT ON FUNCTION @extschema@.snowflake_nextval(text) IS 'a new Snowflake ID in the given layout';

CREATE FUNCTION @extschema@.snowflake_timestamp(id bigint, layout text) RETURNS timestamptz IMMUTABLE STRICT PARALLEL SAFE
    RETURN idgen_internal.id_time(id, idgen_internal.layout_of(layout));
COMMENT ON FUNCTION @extschema@.snowflake_timestamp(bigint, text) IS 'the time in a Snowflake ID';

CREATE FUNCTION @extschema@.snowflake_from_timestamp(t timestamptz, layout text) RETURNS bigint IMMUTABLE STRICT PARALLEL SAFE
    RETURN idgen_internal.boundary(t, idgen_internal.layout_of(layout));
COMMENT ON FUNCTION @extschema@.snowflake_from_timestamp(timestamptz, text) IS
    'the smallest Snowflake ID of the tick that holds t: a boundary for ranges and partitions';
