CREATE FUNCTION js53_make(t timestamptz, node_id bigint, sequence bigint) RETURNS bigint
    LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
    RETURN @extschema@.snowflake_make(t, node_id, sequence, 'js53');
COMMENT ON FUNCTION js53_make(timestamptz, bigint, bigint) IS 'assembles a js53 ID from its fields; promises no uniqueness';
