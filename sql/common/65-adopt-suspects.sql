-- idgen_adopt: the functions and columns that may carry a key as an integer. No catalog records that, so this goes by
-- names, and only warns.

-- In lower case and without separators, so that changed_by_customer_id and CustomerIds both end like customerid.
CREATE FUNCTION idgen_internal.name_endings(name text) RETURNS SETOF text
    LANGUAGE sql IMMUTABLE STRICT ROWS 10 SET search_path = pg_catalog, pg_temp
AS $function$
    SELECT right(bare, generate_series(3, least(length(bare), 130)))
    FROM regexp_replace(lower(name), '[^[:alnum:]]|s$', '', 'g') bare
$function$;
COMMENT ON FUNCTION idgen_internal.name_endings(text) IS 'every ending of a name, for comparing it with others';

-- The extension's routines are known as its members.
CREATE FUNCTION idgen_internal.own_routines() RETURNS SETOF oid
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $function$
BEGIN
    IF to_regprocedure('idgen_internal.members()') IS NOT NULL THEN
        RETURN QUERY SELECT unnest(idgen_internal.members());
    END IF;
END $function$;
COMMENT ON FUNCTION idgen_internal.own_routines() IS 'the public routines of the plain-SQL edition';

CREATE FUNCTION idgen_internal.adopt_suspects(keys idgen_internal.table_column[]) RETURNS TABLE (message text, hint text)
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET standard_conforming_strings = on
AS $function$
    WITH narrow_type AS (
        SELECT unnest(ARRAY[oid, typarray]) AS oid FROM pg_type
        WHERE CASE WHEN typcategory = 'N' THEN idgen_internal.base_type(oid) IN ('smallint'::regtype, 'integer'::regtype) END
    ), holder AS (
        SELECT r.member, r.number, lower(c.relname) AS table_name, lower(r.column_name) AS column_name,
               (r.member, r.column_name) = (k.relation, k.column_name) AS is_key
        FROM unnest(keys) k, idgen_internal.adopt_columns(k.relation, k.column_name) r
        JOIN pg_class c ON c.oid = r.member
        WHERE NOT r.is_inherited AND idgen_internal.column_type(k.relation, k.column_name) <> 'uuid'::regtype
    ), reference AS (
        -- What a reference to one of the keys would be called.
        SELECT DISTINCT regexp_replace(name, '[^[:alnum:]]|s$', '', 'g') AS name
        FROM holder, LATERAL (
            SELECT column_name WHERE column_name ~ '.(id|key|no|number)$'
            UNION ALL
            SELECT regexp_replace(table_name, plural, singular) || suffix
            FROM (VALUES ('$', ''), ('s$', ''), ('es$', ''), ('ies$', 'y')) p(plural, singular), unnest(ARRAY['id', column_name]) suffix
            WHERE is_key) n(name)
    ), ours AS (
        SELECT oid FROM pg_namespace WHERE nspname !~ '^pg_' AND nspname NOT IN ('information_schema', 'idgen_internal')
    ), routine AS MATERIALIZED (
        SELECT p.oid, p.proname, p.proargnames, p.proargtypes::oid[] AS inputs, t.types, w.words,
               t.types && ARRAY(TABLE narrow_type) OR w.words && '{smallint, integer, int, int2, int4}' AS has_integer
        FROM pg_proc p, array_append(coalesce(p.proallargtypes, p.proargtypes::oid[]), p.prorettype) t(types),
            regexp_split_to_array(lower(coalesce(pg_get_function_sqlbody(p.oid), p.prosrc)), '\W+') w(words)
        WHERE p.pronamespace IN (TABLE ours) AND p.oid NOT IN (SELECT idgen_internal.own_routines())
          AND NOT EXISTS (SELECT FROM pg_depend WHERE (classid, objid, deptype) = (p.tableoid, p.oid, 'e'))
    ), word AS (
        SELECT DISTINCT oid, unnest(words) AS word FROM routine WHERE has_integer
    ), suspect(oid) AS (
        -- It names a table that holds keys, or is that table's trigger, and names the column.
        SELECT r.oid FROM (SELECT oid, word FROM word
                           UNION SELECT tgfoid, (regexp_split_to_array(lower(relname), '\W+'))[1]
                                 FROM pg_trigger JOIN pg_class c ON c.oid = tgrelid WHERE NOT tgisinternal) named
        JOIN holder h ON named.word = (regexp_split_to_array(h.table_name, '\W+'))[1] JOIN routine r ON r.oid = named.oid
        WHERE r.has_integer AND r.words @> regexp_split_to_array(h.column_name, '\W+')
        UNION
        -- Its name, an integer argument or a word of its body ends like a reference.
        SELECT oid FROM (
            SELECT oid, word FROM word
            UNION SELECT oid, proname FROM routine WHERE has_integer
            UNION SELECT oid, a.name FROM routine, unnest(proargnames, types) a(name, type) WHERE a.type IN (TABLE narrow_type)) n
        WHERE EXISTS (SELECT FROM idgen_internal.name_endings(word) e WHERE (e IN (TABLE reference)) IS TRUE)
    )
    SELECT format('function %s may carry a key as an integer', oid::regprocedure),
           'If it does, it fails on new keys. Change that argument, result or variable to bigint.'
    FROM suspect
    UNION
    SELECT format('%s calls %s, which takes an integer', o.title, d.refobjid::regprocedure),
           'If it passes a key, it cannot be created again, and the call is rolled back. Change the argument to bigint first.'
    FROM idgen_internal.dependents(keys) o LEFT JOIN pg_rewrite w ON (o.classid, o.objid) = ('pg_class'::regclass, w.ev_class)
    JOIN pg_depend d ON (d.classid, d.objid) = (coalesce(w.tableoid, o.classid), coalesce(w.oid, o.objid))
    WHERE d.refclassid = 'pg_proc'::regclass AND (d.refobjid IN (SELECT oid FROM routine WHERE inputs && ARRAY(TABLE narrow_type))) IS TRUE
    UNION
    SELECT format('column %I of %s looks like a reference, but has no foreign key and is not widened',
                  a.attname, CASE c.relkind WHEN 'c' THEN 'type ' ELSE 'table ' END || c.oid::regclass),
           'If it holds these keys, change its type to bigint, or give it a foreign key first.'
    FROM pg_attribute a JOIN pg_class c ON c.oid = a.attrelid
    WHERE c.relkind IN ('r', 'p', 'f', 'c') AND c.relnamespace IN (TABLE ours) AND a.attinhcount = 0 AND NOT a.attisdropped
      AND a.atttypid IN (TABLE narrow_type) AND (c.oid, a.attnum) NOT IN (SELECT member, number FROM holder)
      AND NOT EXISTS (SELECT FROM pg_depend WHERE (classid, objid, deptype) = (c.tableoid, c.oid, 'e'))
      AND CASE WHEN EXISTS (SELECT FROM idgen_internal.name_endings(a.attname) e WHERE (e IN (TABLE reference)) IS TRUE)
               THEN NOT EXISTS (SELECT FROM pg_constraint WHERE conrelid = c.oid AND contype = 'f' AND a.attnum = ANY (conkey)) END
$function$;
COMMENT ON FUNCTION idgen_internal.adopt_suspects(idgen_internal.table_column[]) IS
    'the functions and columns that may be too narrow for new keys';
