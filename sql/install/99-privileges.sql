-- ALTER DEFAULT PRIVILEGES can have granted our objects to anyone as they were made. This takes back all but the
-- rights to read, to execute and to use a schema that PUBLIC has too, so that, for one, nobody else can move the mark. Where new
-- functions are withheld from PUBLIC, the roles named in its place keep those that run with the caller's rights.
-- What the script itself grants to the database's owner, who must be able to dump and restore, stays.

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
              AND d.xmin = e.xmin  -- An update leaves the grants on older objects as they are.
        ), routine AS (
            SELECT p.*, bool_or(has_function_privilege('public', p.oid, 'EXECUTE'))
                        FILTER (WHERE p.proname <> 'refuse_timeless_key') OVER () AS public_by_default
            FROM member m JOIN pg_proc p ON (m.classid, m.objid) = (p.tableoid, p.oid)
        ), object AS (
            SELECT 'TABLE ' || c.oid::regclass AS name, c.relowner AS owner, c.relacl AS acl
            FROM member m JOIN pg_class c ON (m.classid, m.objid) = (c.tableoid, c.oid)
            UNION ALL
            SELECT 'SCHEMA ' || n.oid::regnamespace, n.nspowner, n.nspacl
            FROM member m JOIN pg_namespace n ON (m.classid, m.objid) = (n.tableoid, n.oid)
            UNION ALL
            SELECT 'ROUTINE ' || oid::regprocedure, proowner, proacl FROM routine WHERE public_by_default OR prosecdef
        )
        SELECT format('REVOKE %s ON %s FROM %s', a.privilege_type, o.name,
                      CASE a.grantee WHEN 0 THEN 'PUBLIC' ELSE a.grantee::regrole::text END)
        FROM object o, aclexplode(o.acl) a
        WHERE a.grantee NOT IN (o.owner, 'pg_database_owner'::regrole)
          AND NOT (a.privilege_type IN ('SELECT', 'EXECUTE', CASE WHEN o.name LIKE 'SCHEMA %' THEN 'USAGE' ELSE '' END)
                   AND EXISTS (SELECT FROM aclexplode(o.acl) p WHERE (p.grantee, p.privilege_type) = (0, a.privilege_type)))
    LOOP
        EXECUTE statement;
    END LOOP;
    PERFORM set_config('search_path', script_path, true);
END $$;
