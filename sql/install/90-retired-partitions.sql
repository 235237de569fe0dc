-- Internal functions of release 1.0 that nothing calls any more.

CREATE FUNCTION idgen_internal_partition_key(parent regclass, format_name text,
    OUT key_column name, OUT key_type text, OUT time_sql text, OUT boundary_sql text)
    AS 'MODULE_PATHNAME', 'idgen_retired' LANGUAGE c;
CREATE FUNCTION idgen_internal_partition_bounds(parent regclass)
    RETURNS TABLE (partition regclass, is_default boolean, lower_key text, upper_key text)
    AS 'MODULE_PATHNAME', 'idgen_retired' LANGUAGE c;
CREATE FUNCTION idgen_internal_partition_steps(from_time timestamptz, to_time timestamptz, step text, time_zone text)
    RETURNS TABLE (t timestamptz, label text)
    AS 'MODULE_PATHNAME', 'idgen_retired' LANGUAGE c;
CREATE FUNCTION idgen_internal_add_partition(parent regclass, label text, lower_key text, upper_key text) RETURNS regclass
    AS 'MODULE_PATHNAME', 'idgen_retired' LANGUAGE c;
COMMENT ON FUNCTION idgen_internal_partition_key(regclass, text) IS 'internal: retired';
COMMENT ON FUNCTION idgen_internal_partition_bounds(regclass) IS 'internal: retired';
COMMENT ON FUNCTION idgen_internal_partition_steps(timestamptz, timestamptz, text, text) IS 'internal: retired';
COMMENT ON FUNCTION idgen_internal_add_partition(regclass, text, text, text) IS 'internal: retired';
