-- idgen_adopt: the views and other objects that must go while a column changes its type, and how they come back.
--
-- These look objects up one by one. While a catalog seems small, the planner would read all of it for each.

-- PostgreSQL rebuilds a table's indexes, constraints and statistics itself, and refuses for all else. An object comes
-- after all that it depends on in the order of `depth`. `definition` is NULL if we cannot create it again, and empty if it
-- comes back with another object. `relation` is the one to lock.
CREATE FUNCTION idgen_internal.dependents(keys idgen_internal.table_column[])
    RETURNS TABLE (classid oid, objid oid, depth integer, title text, needs text, relation regclass, owner oid,
                   removal text, definition text)
    LANGUAGE sql STABLE SET enable_seqscan = off SET jit = off
    SET search_path = pg_catalog, pg_temp SET datestyle = 'ISO' SET intervalstyle = 'postgres' SET extra_float_digits = 3
AS $function$
    WITH RECURSIVE found(classid, objid, objsubid, depth, is_part, needs) AS (
        SELECT 'pg_class'::regclass::oid, attrelid, attnum::integer, 0, true, '' FROM idgen_internal.narrow_columns(keys)
        UNION
        SELECT CASE WHEN r.oid IS NULL THEN d.classid ELSE 'pg_class'::regclass END, coalesce(r.ev_class, d.objid), d.objsubid,
               f.depth + 1, d.deptype = 'i', pg_describe_object(f.classid, f.objid, f.objsubid)
        FROM found f
        JOIN pg_depend d ON (d.refclassid, d.refobjid) = (f.classid, f.objid) AND f.objsubid IN (0, d.refobjsubid)
        LEFT JOIN pg_rewrite r ON (r.tableoid, r.oid, r.rulename) = (d.classid, d.objid, '_RETURN')
        WHERE r.ev_class IS DISTINCT FROM f.objid AND f.depth < 100 AND CASE
            WHEN f.depth > 0 THEN f.objsubid = 0 AND (d.classid, d.deptype) <> ('pg_class'::regclass, 'i')  -- a TOAST table
            ELSE d.classid NOT IN ('pg_constraint'::regclass, 'pg_statistic_ext'::regclass)
                 AND (d.classid <> 'pg_class'::regclass OR d.objsubid <> 0)
                 AND NOT EXISTS (SELECT FROM pg_attrdef WHERE (tableoid, oid, adnum) = (d.classid, d.objid, f.objsubid)) END
    ), object AS (
        SELECT classid, objid, objsubid, max(depth) AS depth, min(needs) AS needs FROM found WHERE NOT is_part GROUP BY 1, 2, 3
    )
    SELECT o.classid, o.objid, o.depth,
           CASE WHEN g.attgenerated <> '' THEN 'generated ' || pg_describe_object('pg_class'::regclass, g.attrelid, g.attnum)
                ELSE pg_describe_object(o.classid, o.objid, o.objsubid) END,
           o.needs, k.relation, coalesce(k.owner, (SELECT relowner FROM pg_class WHERE oid = k.relation)),
           coalesce(k.removal, format('DROP %s %s', upper(replace(i.type, ' object', '')), i.identity)),
           CASE WHEN NOT EXISTS (SELECT FROM pg_depend WHERE (classid, objid, deptype) = (o.classid, o.objid, 'e'))
                THEN k.definition END
    FROM object o CROSS JOIN pg_identify_object(o.classid, o.objid, o.objsubid) i
    LEFT JOIN pg_attrdef f ON (f.tableoid, f.oid) = (o.classid, o.objid)
    LEFT JOIN pg_attribute g ON (g.attrelid, g.attnum) = (coalesce(f.adrelid, o.objid), coalesce(f.adnum, o.objsubid))
    LEFT JOIN LATERAL (
        SELECT c.oid, NULL::oid, NULL, concat_ws(' ', 'CREATE', upper(i.type), i.identity,
            (SELECT 'USING ' || quote_ident(amname) FROM pg_am WHERE oid = c.relam),
            (SELECT 'WITH (' || string_agg(format('%s%I = %L', CASE WHEN t.oid <> c.oid THEN 'toast.' END, option_name, option_value), ', ') || ')'
             FROM pg_class t, pg_options_to_table(t.reloptions) WHERE t.oid IN (c.oid, c.reltoastrelid)),
            (SELECT 'TABLESPACE ' || quote_ident(spcname) FROM pg_tablespace WHERE oid = c.reltablespace),
            'AS' || rtrim(pg_get_viewdef(c.oid), ';'), CASE c.relkind WHEN 'm' THEN 'WITH NO DATA' END)
        FROM pg_class c WHERE c.oid = o.objid AND i.type IN ('view', 'materialized view') AND c.relpersistence <> 't'
        UNION ALL
        SELECT indrelid, NULL, '', pg_get_indexdef(indexrelid)
        FROM pg_index JOIN pg_class c ON c.oid = indrelid WHERE indexrelid = o.objid AND i.type = 'index' AND c.relkind = 'm'
        UNION ALL
        SELECT stxrelid, NULL, NULL, pg_get_statisticsobjdef(oid) FROM pg_statistic_ext WHERE (tableoid, oid) = (o.classid, o.objid)
        UNION ALL
        SELECT c.oid, NULL, '', format('ALTER VIEW %s ALTER COLUMN %I SET DEFAULT %s', c.oid::regclass, g.attname, pg_get_expr(f.adbin, 0))
        FROM pg_class c WHERE c.oid = f.adrelid AND c.relkind = 'v'
        UNION ALL
        SELECT tgrelid, NULL, CASE WHEN tgparentid <> 0 THEN '' END, CASE WHEN tgparentid <> 0 THEN '' ELSE pg_get_triggerdef(oid) END
        FROM pg_trigger WHERE (tableoid, oid) = (o.classid, o.objid)
        UNION ALL
        SELECT ev_class, NULL, NULL, rtrim(pg_get_ruledef(oid), ';') FROM pg_rewrite WHERE (tableoid, oid) = (o.classid, o.objid)
        UNION ALL
        SELECT polrelid, NULL, NULL, concat_ws(' ', 'CREATE POLICY', i.identity, CASE WHEN NOT polpermissive THEN 'AS RESTRICTIVE' END,
            'FOR', CASE polcmd WHEN 'r' THEN 'SELECT' WHEN 'a' THEN 'INSERT' WHEN 'w' THEN 'UPDATE' WHEN 'd' THEN 'DELETE' ELSE 'ALL' END,
            'TO', (SELECT string_agg(CASE r WHEN 0 THEN 'PUBLIC' ELSE r::regrole::text END, ', ') FROM unnest(polroles) r),
            'USING (' || pg_get_expr(polqual, polrelid) || ')', 'WITH CHECK (' || pg_get_expr(polwithcheck, polrelid) || ')')
        FROM pg_policy WHERE (tableoid, oid) = (o.classid, o.objid)
        UNION ALL
        SELECT NULL, proowner, NULL, pg_get_functiondef(oid) FROM pg_proc WHERE (tableoid, oid) = (o.classid, o.objid) AND prokind <> 'a'
        UNION ALL
        -- Version 14 has no column lists and row filters, nor the columns for them.
        SELECT r.prrelid, p.pubowner, format('ALTER PUBLICATION %I DROP TABLE ONLY %s', p.pubname, r.prrelid::regclass),
            concat_ws(' ', format('ALTER PUBLICATION %I ADD TABLE ONLY %s', p.pubname, r.prrelid::regclass),
                (SELECT '(' || string_agg(quote_ident(attname), ', ' ORDER BY attnum) || ')' FROM pg_attribute
                 WHERE attrelid = r.prrelid AND to_jsonb(r) -> 'prattrs' @> to_jsonb(attnum)),
                (SELECT 'WHERE (' || (to_jsonb(t) ->> 'rowfilter') || ')' FROM pg_publication_tables t
                 WHERE t.pubname = p.pubname AND format('%I.%I', t.schemaname, t.tablename) = r.prrelid::regclass::text))
        FROM pg_publication_rel r JOIN pg_publication p ON p.oid = r.prpubid WHERE (r.tableoid, r.oid) = (o.classid, o.objid)
    ) k(relation, owner, removal, definition) ON true
$function$;
COMMENT ON FUNCTION idgen_internal.dependents(idgen_internal.table_column[]) IS
    'the objects that keep the columns which hold some keys from being widened';

-- Each grant is made by the role that made it first, so that revoking that role's grant option still takes it back.
CREATE FUNCTION idgen_internal.grant_statements(acl aclitem[], owner oid, object text, columns text DEFAULT '') RETURNS SETOF text
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $function$
    SELECT statement FROM (
        SELECT min(n), grantor, format('GRANT %s ON %s TO %s%s', string_agg(privilege || columns, ', ' ORDER BY n), object,
            CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END, CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END)
        FROM aclexplode(acl) WITH ORDINALITY a(grantor, grantee, privilege, is_grantable, n)
        GROUP BY grantor, grantee, is_grantable
    ) g(n, grantor, text), unnest(CASE WHEN grantor = owner THEN ARRAY[text] ELSE
        ARRAY['SET LOCAL ROLE ' || grantor::regrole, text, format('SET LOCAL ROLE %I', current_setting('role'))] END)
        WITH ORDINALITY s(statement, part)
    ORDER BY n, part
$function$;
COMMENT ON FUNCTION idgen_internal.grant_statements(aclitem[], oid, text, text) IS 'the statements that give an access control list';

-- What an object has besides its definition. A relation's includes its columns, unless `number` picks one of them.
CREATE FUNCTION idgen_internal.property_statements(class oid, object oid, number integer DEFAULT 0) RETURNS SETOF text
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET enable_seqscan = off SET jit = off
AS $function$
    WITH owned(name, owner, acl, kind) AS (
        SELECT 'TABLE ' || oid::regclass, relowner, relacl, 'r'::"char"
        FROM pg_class WHERE (tableoid, oid) = (class, object) AND relkind IN ('v', 'm')
        UNION ALL
        SELECT 'ROUTINE ' || oid::regprocedure, proowner, proacl, 'f'
        FROM pg_proc WHERE (tableoid, oid) = (class, object)
    ), granted AS (
        -- A new object gets the caller's default privileges, which the old one may not have had.
        SELECT o.*, ARRAY(SELECT a.grantee FROM pg_default_acl d, aclexplode(d.defaclacl) a
                          WHERE pg_get_userbyid(d.defaclrole) = current_user AND d.defaclobjtype = o.kind) AS by_default
        FROM owned o
    ), attribute AS (
        SELECT a.*, c.relowner, t.typstorage, format('ALTER TABLE %s ALTER COLUMN %I SET ', c.oid::regclass, a.attname) AS change
        FROM pg_class c JOIN pg_attribute a ON a.attrelid = c.oid JOIN pg_type t ON t.oid = a.atttypid
        WHERE (c.tableoid, c.oid) = (class, object) AND c.relkind <> 'i' AND a.attnum > 0 AND number IN (0, a.attnum)
    ), firing(relation, what, state) AS (
        SELECT tgrelid, 'TRIGGER ' || quote_ident(tgname), tgenabled FROM pg_trigger WHERE (tableoid, oid) = (class, object)
        UNION ALL
        SELECT ev_class, 'RULE ' || quote_ident(rulename), ev_enabled FROM pg_rewrite WHERE (tableoid, oid) = (class, object)
    )
    SELECT statement FROM (
        SELECT 1, 0::bigint, format('ALTER %s OWNER TO %s', name, owner::regrole) FROM owned
        UNION ALL
        SELECT 1, 0, format('ALTER STATISTICS %s.%I %s', stxnamespace::regnamespace, stxname, change) FROM pg_statistic_ext,
            unnest(ARRAY['OWNER TO ' || stxowner::regrole, 'SET STATISTICS ' || nullif(stxstattarget, -1)]) change
        WHERE (tableoid, oid) = (class, object) AND change IS NOT NULL
        UNION ALL
        SELECT 2, 0, format('REVOKE ALL ON %s FROM PUBLIC, %s', name,
                            (SELECT string_agg(DISTINCT r::regrole::text, ', ') FROM unnest(owner || by_default) r WHERE r <> 0))
        FROM granted WHERE acl IS NOT NULL OR by_default <> '{}'
        UNION ALL
        SELECT 3, g.n, g.statement
        FROM granted, idgen_internal.grant_statements(coalesce(acl, acldefault(kind, owner)), owner, name) WITH ORDINALITY g(statement, n)
        WHERE acl IS NOT NULL OR by_default <> '{}'
        UNION ALL
        SELECT 4, attnum * 10000 + g.n, g.statement
        FROM attribute, idgen_internal.grant_statements(attacl, relowner, attrelid::regclass::text, format(' (%I)', attname))
            WITH ORDINALITY g(statement, n)
        UNION ALL
        SELECT 5, attnum, change || setting FROM attribute, unnest(ARRAY[
            'STATISTICS ' || nullif(attstattarget, -1),
            (SELECT '(' || string_agg(o, ', ') || ')' FROM unnest(attoptions) o WHERE o ^@ 'n_distinct'),
            'COMPRESSION ' || CASE attcompression WHEN 'p' THEN 'pglz' WHEN 'l' THEN 'lz4' END,
            'STORAGE ' || CASE nullif(attstorage, typstorage)
                WHEN 'p' THEN 'PLAIN' WHEN 'm' THEN 'MAIN' WHEN 'e' THEN 'EXTERNAL' WHEN 'x' THEN 'EXTENDED' END]) setting
        UNION ALL
        SELECT 5, 0, format('ALTER TABLE %s %s %s', indrelid::regclass, clause, quote_ident(c.relname))
        FROM pg_index JOIN pg_class c ON c.oid = indexrelid,
            LATERAL (VALUES (indisclustered, 'CLUSTER ON'), (indisreplident, 'REPLICA IDENTITY USING INDEX')) s(is_set, clause)
        WHERE (c.tableoid, c.oid) = (class, object) AND is_set
        UNION ALL
        SELECT 5, 0, format('ALTER INDEX %s SET TABLESPACE %I', c.oid::regclass, t.spcname)
        FROM pg_class c JOIN pg_tablespace t ON t.oid = c.reltablespace WHERE (c.tableoid, c.oid, c.relkind) = (class, object, 'i')
        UNION ALL
        SELECT 5, 0, format('ALTER TABLE ONLY %s %s %s', relation::regclass,
                            CASE state WHEN 'D' THEN 'DISABLE' WHEN 'A' THEN 'ENABLE ALWAYS' ELSE 'ENABLE REPLICA' END, what)
        FROM firing WHERE state <> 'O'
        UNION ALL
        SELECT 6, n.objsubid, format('%s ON %s %s IS %L', n.command, CASE WHEN n.objsubid <> 0 THEN 'COLUMN'
            ELSE upper(replace(replace(i.type, ' object', ''), 'table ', '')) END, i.identity, n.text)
        FROM (SELECT classoid, objoid, objsubid, 'COMMENT', description FROM pg_description
              UNION ALL
              SELECT classoid, objoid, objsubid, format('SECURITY LABEL FOR %I', provider), label FROM pg_seclabel
             ) n(classoid, objoid, objsubid, command, text), pg_identify_object(n.classoid, n.objoid, n.objsubid) i
        WHERE (n.classoid, n.objoid) = (class, object) AND number IN (0, n.objsubid)
    ) s(step, place, statement)
    WHERE statement IS NOT NULL ORDER BY step, place, statement
$function$;
COMMENT ON FUNCTION idgen_internal.property_statements(oid, oid, integer) IS
    'the statements that give an object its owner, grants, options and comments';

-- A materialized view is filled last, when it has its owner, whose rights the query runs with.
CREATE FUNCTION idgen_internal.dependent_statements(keys idgen_internal.table_column[], OUT removals text[], OUT restorations text[])
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $function$
    WITH dependent AS (SELECT *, row_number() OVER (ORDER BY depth, title) AS place FROM idgen_internal.dependents(keys))
    SELECT ARRAY(SELECT removal FROM dependent WHERE removal <> '' ORDER BY place DESC),
           ARRAY(SELECT definition FROM dependent WHERE definition <> '' ORDER BY place)
           || ARRAY(SELECT t.statement FROM dependent, idgen_internal.property_statements(classid, objid) WITH ORDINALITY t(statement, n)
                    ORDER BY place, n)
           || ARRAY(SELECT command || c.oid::regclass
                    FROM dependent JOIN pg_class c ON (c.tableoid, c.oid) = (classid, objid),
                        unnest('{"REFRESH MATERIALIZED VIEW ", "ANALYZE "}'::text[]) command
                    WHERE c.relkind = 'm' AND c.relispopulated ORDER BY place, command DESC)
$function$;
COMMENT ON FUNCTION idgen_internal.dependent_statements(idgen_internal.table_column[]) IS
    'the statements that drop the objects in the way of a widening, and those that bring them back';

-- Dropping a column moves it to the end and takes its indexes along, so that is left to the user.
CREATE FUNCTION idgen_internal.generated_column_hint(keys idgen_internal.table_column[]) RETURNS text
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $function$
    SELECT string_agg(format('Before: ALTER TABLE %1$s DROP COLUMN %2$I; after: ALTER TABLE %1$s ADD COLUMN %2$I %3$s '
                             'GENERATED ALWAYS AS (%4$s) %5$s%6$s; and create its indexes and constraints again.',
        a.attrelid::regclass, a.attname, format_type(a.atttypid, a.atttypmod), pg_get_expr(f.adbin, f.adrelid),
        CASE a.attgenerated WHEN 's' THEN 'STORED' ELSE 'VIRTUAL' END, CASE WHEN a.attnotnull THEN ' NOT NULL' END), E'\n' ORDER BY d.title)
    FROM pg_attribute a JOIN pg_attrdef f ON (f.adrelid, f.adnum) = (a.attrelid, a.attnum)
    JOIN idgen_internal.dependents(keys) d ON d.title = 'generated ' || pg_describe_object('pg_class'::regclass, a.attrelid, a.attnum)
    WHERE a.attgenerated <> '' AND a.attinhcount = 0
$function$;
COMMENT ON FUNCTION idgen_internal.generated_column_hint(idgen_internal.table_column[]) IS
    'the statements that take generated columns out of the way of a widening, and put them back';
