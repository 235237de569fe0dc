-- Comparisons of the native types that work whatever the search_path is.
--
-- A restore has an empty search_path, and IS DISTINCT FROM, NULLIF, CASE x WHEN and JOIN ... USING cannot name an
-- operator's schema. An application may not have the extension's schema on its path either. So pg_catalog gets
-- operators too. Over the type itself they would hide ours; over a domain they are chosen only when ours are out of
-- sight. The planner then puts ours in their place, except in IN lists, for which they join the operator families.

CREATE FUNCTION idgen_internal.comparison_support(internal) RETURNS internal
    AS 'MODULE_PATHNAME', 'idgen_comparison_support' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION idgen_internal.comparison_support(internal) IS 'replaces a comparison by that of the type itself';

-- @include visible_type.in type=ulid
-- @include visible_type.in type=timeid
-- @include visible_type.in type=objectid
-- @include visible_type.in type=snowcrystal

-- pg_upgrade makes a user's table after the = that it uses now, and looks for the one in pg_catalog. So the first
-- must depend on the second, which only this default argument can make it do.
CREATE FUNCTION idgen_internal.eqjoinsel(internal, oid, internal, smallint DEFAULT pg_catalog.num_nulls(
    NULL::ulid OPERATOR(pg_catalog.=) NULL::ulid,
    NULL::timeid OPERATOR(pg_catalog.=) NULL::timeid,
    NULL::objectid OPERATOR(pg_catalog.=) NULL::objectid,
    NULL::snowcrystal OPERATOR(pg_catalog.=) NULL::snowcrystal)) RETURNS double precision
    AS 'eqjoinsel' LANGUAGE internal STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION idgen_internal.eqjoinsel(internal, oid, internal, smallint) IS 'the usual estimate of a join';

ALTER OPERATOR = (ulid, ulid) SET (JOIN = idgen_internal.eqjoinsel);
ALTER OPERATOR = (timeid, timeid) SET (JOIN = idgen_internal.eqjoinsel);
ALTER OPERATOR = (objectid, objectid) SET (JOIN = idgen_internal.eqjoinsel);
ALTER OPERATOR = (snowcrystal, snowcrystal) SET (JOIN = idgen_internal.eqjoinsel);

-- BRIN looks for operators over the type that it stores. Unless told, that is the column's, which can be a domain of
-- the user's. No command changes an operator class.
DO $$
DECLARE
    script_path CONSTANT pg_catalog.text := pg_catalog.current_setting('search_path');
BEGIN
    PERFORM pg_catalog.set_config('search_path', 'pg_catalog, pg_temp', true);
    UPDATE pg_opclass c SET opckeytype = t.oid FROM pg_type t
    WHERE (t.typnamespace, t.typbasetype) = ('idgen_internal'::regnamespace, c.opcintype)
      AND (t.typname, c.opcname) = (SELECT ('any_' || typname)::name, (typname || '_minmax_ops')::name
                                    FROM pg_type WHERE oid = c.opcintype);
    PERFORM set_config('search_path', script_path, true);
END $$;
