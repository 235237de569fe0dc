-- GRANT ... ON ALL SEQUENCES IN SCHEMA reaches the mark too, and whoever lowers it can make IDs repeat.
CREATE FUNCTION idgen_internal.grant_problems() RETURNS SETOF text
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT format('%1$s can move the mark; run REVOKE USAGE, UPDATE ON SEQUENCE %2$s FROM %1$s',
                  CASE a.grantee WHEN 0 THEN 'PUBLIC' ELSE a.grantee::regrole::text END,
                  string_agg(DISTINCT c.oid::regclass::text, ', '))
    FROM pg_class c JOIN pg_extension e ON (e.extname, e.extnamespace) = ('idgen', c.relnamespace), aclexplode(c.relacl) a
    WHERE c.relname IN ('idgen_mark', 'idgen_dumped_mark') AND a.grantee <> c.relowner
      AND a.privilege_type IN ('USAGE', 'UPDATE')
    GROUP BY a.grantee ORDER BY 1
$$;
COMMENT ON FUNCTION idgen_internal.grant_problems() IS 'for idgen_health(): the roles that can move the mark';
