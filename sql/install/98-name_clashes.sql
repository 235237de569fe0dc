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
               p.oid = ANY (ARRAY(SELECT objid FROM pg_depend d JOIN pg_extension e ON (d.refclassid, d.refobjid) = (e.tableoid, e.oid)
                                  WHERE (d.classid, d.deptype, e.extname) = ('pg_proc'::regclass, 'e', 'idgen'))) AS is_ours
        FROM pg_proc p, generate_series(pronargs - pronargdefaults, pronargs::integer) n
        WHERE pronamespace = (SELECT extnamespace FROM pg_extension WHERE extname = 'idgen')
    )
    SELECT min(oid) FILTER (WHERE NOT is_ours)::regprocedure AS theirs, min(oid) FILTER (WHERE is_ours)::regprocedure AS ours INTO clash
    FROM call GROUP BY proname, types HAVING bool_or(is_ours) AND NOT bool_and(is_ours);
    IF FOUND THEN
        RAISE duplicate_function USING
            MESSAGE = format('calls of the existing function %s would become ambiguous', clash.theirs),
            DETAIL = format('The extension''s function %s takes the same arguments once defaults are left out.', clash.ours),
            HINT = 'Rename the existing function, or install the extension into another schema.';
    END IF;
    PERFORM set_config('search_path', original_path, true);
END $$;
