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

CREATE FUNCTION idgen_internal.time_bound(comparison text, VARIADIC bound_and_steps "any") RETURNS timestamptz
    AS 'MODULE_PATHNAME', 'idgen_time_bound' LANGUAGE c STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION idgen_internal.time_bound(text, "any") IS
    'for the planner: the first or last time whose date, age or the like can pass a comparison';

CREATE FUNCTION idgen_internal.per_branch_support(internal) RETURNS internal
    AS 'MODULE_PATHNAME', 'idgen_per_branch_support' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION idgen_internal.per_branch_support(internal) IS 'planner support for per_branch';

CREATE FUNCTION idgen_internal.per_branch(condition boolean) RETURNS boolean
    LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE SUPPORT idgen_internal.per_branch_support
    RETURN condition;
COMMENT ON FUNCTION idgen_internal.per_branch(boolean) IS
    'for the planner: marks a condition that is rewritten for each branch of a UNION ALL';

CREATE FUNCTION idgen_internal.refuse_timeless_key(value anyelement, column_name text, remedy text) RETURNS integer
    AS 'MODULE_PATHNAME', 'idgen_refuse_timeless_key' LANGUAGE c STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION idgen_internal.refuse_timeless_key(anyelement, text, text) IS
    'for the planner: raises the error for a time filter that matches a key without a time';
-- The planner adds it to anyone's DELETE.
GRANT EXECUTE ON FUNCTION idgen_internal.refuse_timeless_key(anyelement, text, text) TO PUBLIC;

-- The planner takes a second argument for a layout, so F_parse gets the support function only where it has the
-- arguments of F_timestamp. F_from_timestamp gets it so that the library is loaded in time to check the filter.
DO $$
DECLARE
    reader regprocedure;
BEGIN
    FOR reader IN
        SELECT DISTINCT p.oid
        FROM idgen_describe_format(NULL) f
        JOIN pg_catalog.pg_proc t ON t.proname = f.family || '_timestamp'
        JOIN pg_catalog.pg_proc p ON p.pronamespace = t.pronamespace
            AND (p.proname IN (t.proname, f.family || '_parse') AND p.proargtypes = t.proargtypes
                 OR p.proname = f.family || '_from_timestamp')
        JOIN pg_catalog.pg_depend d ON (d.classid, d.objid, d.deptype) = (p.tableoid, p.oid, 'e')
        JOIN pg_catalog.pg_extension e ON (e.oid, e.extname) = (d.refobjid, 'idgen')
    LOOP
        EXECUTE pg_catalog.format('ALTER FUNCTION %s SUPPORT idgen_internal_time_support', reader);
    END LOOP;
END $$;
