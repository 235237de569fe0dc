-- idgen_adopt: the columns that will hold new keys, what stands in the way, and what may break afterwards.

-- The key, and every column that its values can reach through foreign keys and inheritance. An inherited column
-- can be widened only in the parent, which then widens its other children too.
CREATE FUNCTION idgen_internal_adopt_columns(relation regclass, id_column name)
    RETURNS TABLE (member regclass, column_name name, number smallint, is_inherited boolean, is_narrow boolean)
    LANGUAGE sql STABLE ROWS 10 SET search_path = pg_catalog, pg_temp
AS $$
    WITH RECURSIVE narrow(type) AS (
        SELECT unnest('{smallint, integer}'::regtype[])::oid
        UNION
        SELECT t.oid FROM narrow JOIN pg_type t ON t.typbasetype = narrow.type
    ), reached(member, column_name) AS (
        SELECT relation::oid, id_column COLLATE "C"
        UNION
        SELECT step.*
        FROM reached r JOIN pg_attribute a ON (a.attrelid, a.attname) = (r.member, r.column_name),
        LATERAL (
            SELECT inhrelid, a.attname FROM pg_inherits WHERE inhparent = a.attrelid
            UNION ALL
            SELECT inhparent, a.attname FROM pg_inherits
            WHERE inhrelid = a.attrelid AND a.atttypid IN (SELECT type FROM narrow)
            UNION ALL
            SELECT c.conrelid, f.attname FROM pg_constraint c
            JOIN pg_attribute f ON (f.attrelid, f.attnum) = (c.conrelid, c.conkey[array_position(c.confkey, a.attnum)])
            WHERE c.confrelid = a.attrelid
        ) step
    )
    SELECT r.member::regclass, r.column_name, a.attnum, a.attinhcount > 0, a.atttypid IN (SELECT type FROM narrow)
    FROM reached r JOIN pg_attribute a ON (a.attrelid, a.attname) = (r.member, r.column_name)
$$;
COMMENT ON FUNCTION idgen_internal_adopt_columns(regclass, name) IS 'internal: the columns that hold a key''s values';

CREATE FUNCTION idgen_internal.narrow_columns(keys idgen_internal.table_column[]) RETURNS SETOF pg_attribute
    LANGUAGE sql STABLE ROWS 10 SET search_path = pg_catalog, pg_temp
AS $$
    SELECT * FROM pg_attribute WHERE (attrelid, attnum) IN (
        SELECT c.member, c.number FROM unnest(keys) k, @extschema@.idgen_internal_adopt_columns(k.relation, k.column_name) c
        WHERE c.is_narrow)
$$;
COMMENT ON FUNCTION idgen_internal.narrow_columns(idgen_internal.table_column[]) IS 'the columns that must become bigint';

CREATE FUNCTION idgen_internal.adopt_obstacles(keys idgen_internal.table_column[], sources idgen_internal.key_source[])
    RETURNS SETOF text
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    WITH narrow AS (
        SELECT a.attrelid::regclass AS member, a.attnum, a.atttypid, c.reltype, c.reloftype,
               format('column %I of table %s', a.attname, c.oid::regclass) AS title
        FROM idgen_internal.narrow_columns(keys) a JOIN pg_class c ON c.oid = a.attrelid
    )
    SELECT format('%s depends on %s', title, needs) FROM idgen_internal.dependents(keys) WHERE definition IS NULL
    UNION
    SELECT format('%s is part of the partition key', n.title) FROM narrow n
    JOIN pg_depend d ON (d.classid, d.objid, d.objsubid, d.refobjid, d.deptype)
        = ('pg_class'::regclass, n.member, n.attnum, n.member, 'i')
    UNION
    SELECT format('%s has the domain type %s', n.title, t.oid::regtype)
    FROM narrow n JOIN pg_type t ON t.oid = n.atttypid AND t.typtype = 'd'
    UNION
    SELECT format('%s comes from type %s', n.title, n.reloftype::regtype) FROM narrow n WHERE n.reloftype <> 0
    UNION
    SELECT format('%s stores rows of table %s', pg_describe_object(c.tableoid, c.oid, a.attnum), n.member)
    FROM narrow n JOIN pg_type t ON t.oid = n.reltype
    JOIN pg_attribute a ON a.atttypid IN (t.oid, t.typarray)
    JOIN pg_class c ON c.oid = a.attrelid AND c.relkind IN ('r', 'p', 'm')
    UNION
    SELECT format('%s is a foreign table', c.oid::regclass)
    FROM unnest(keys) k, @extschema@.idgen_internal_adopt_columns(k.relation, k.column_name) r
    JOIN pg_class c ON c.oid = r.member AND c.relkind = 'f'
    UNION
    SELECT format('%s depends on sequence %s, which is dropped with the identity',
                  pg_describe_object(d.classid, d.objid, d.objsubid), s.old_sequence)
    FROM unnest(sources) s JOIN pg_depend d ON (d.refclassid, d.refobjid, d.deptype) = ('pg_class'::regclass, s.old_sequence, 'n')
    WHERE s.kind = 'identity'
    UNION
    SELECT format('table %s makes IDs in another layout, "%s"', s.member, s.layout)
    FROM unnest(sources) s JOIN unnest(sources) root ON (root.member, root.column_name) = (s.relation, s.column_name)
    WHERE s.kind NOT IN ('none', 'identity', 'sequence') AND s.layout <> root.layout
$$;
COMMENT ON FUNCTION idgen_internal.adopt_obstacles(idgen_internal.table_column[], idgen_internal.key_source[]) IS
    'what keeps keys from being changed';

-- Whether every partitioning by the key has a partition for this value.
CREATE FUNCTION idgen_internal_adopt_has_partition(relation regclass, id_column name, id bigint) RETURNS boolean
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET standard_conforming_strings = on
AS $$
DECLARE
    is_by_key boolean := EXISTS (
        SELECT FROM pg_partitioned_table p JOIN pg_attribute a ON (a.attrelid, a.attnum) = (p.partrelid, p.partattrs[0])
        WHERE p.partrelid = relation AND a.attname = id_column AND p.partstrat <> 'h');
BEGIN
    RETURN (
        SELECT coalesce(bool_and(@extschema@.idgen_internal_adopt_has_partition(c.oid, id_column, id)), NOT is_by_key)
        FROM pg_inherits i JOIN pg_class c ON c.oid = i.inhrelid,
            pg_get_expr(c.relpartbound, c.oid) bound,
            regexp_match(bound, '^FOR VALUES FROM \(''?(?:(-?\d+)|MINVALUE).* TO \(''?(?:(-?\d+)|MAXVALUE)') ends
        WHERE i.inhparent = relation AND CASE
            WHEN NOT is_by_key OR bound = 'DEFAULT' THEN true
            ELSE ends IS NOT NULL AND numrange(ends[1]::numeric, ends[2]::numeric) @> id::numeric END);
END $$;
COMMENT ON FUNCTION idgen_internal_adopt_has_partition(regclass, name, bigint) IS
    'internal: whether a partition takes a key';

-- What would make an insert fail that works today. Of the expressions, it can try those that read only the key.
CREATE FUNCTION idgen_internal_adopt_rejections(relation regclass, id_column name, generator regprocedure, id bigint)
    RETURNS SETOF text
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    test record;
    passes boolean;
BEGIN
    RETURN QUERY
        SELECT DISTINCT format('role %I may insert but may not execute %s', r.rolname, generator)
        FROM pg_roles r, @extschema@.idgen_internal_table_tree(relation) t
        WHERE NOT has_function_privilege(r.oid, generator, 'EXECUTE') AND r.rolname !~ '^pg_'
          AND has_any_column_privilege(r.oid, t, 'INSERT');
    IF id IS NULL THEN
        RETURN;  -- A UUID needs no more room than the old ones.
    END IF;
    RETURN QUERY
        SELECT format('table %s has no partition for the next ID, %s', k.member, id)
        FROM @extschema@.idgen_internal_adopt_columns(relation, id_column) k
        WHERE CASE WHEN k.is_inherited THEN false
                   ELSE NOT @extschema@.idgen_internal_adopt_has_partition(k.member, k.column_name, id) END;

    -- OFFSET keeps the planner from computing parts that a row with this key would never reach.
    FOR test IN
        WITH k AS (SELECT * FROM @extschema@.idgen_internal_adopt_columns(relation, id_column) WHERE NOT is_inherited)
        SELECT pg_describe_object(c.tableoid, c.oid, 0) AS title,
               format('SELECT %s FROM (SELECT $1 OFFSET 0) key(%I)', pg_get_expr(c.conbin, c.conrelid), k.column_name) AS query
        FROM k JOIN pg_constraint c ON (c.conrelid, c.contype, c.conkey) = (k.member, 'c', ARRAY[k.number])
        UNION
        SELECT 'generated ' || pg_describe_object('pg_class'::regclass, k.member, a.attnum),
               format('SELECT count((%s)::%s) >= 0 FROM (SELECT $1 OFFSET 0) key(%I)', pg_get_expr(f.adbin, f.adrelid),
                      format_type(a.atttypid, a.atttypmod), k.column_name)
        FROM k JOIN pg_attribute a ON a.attrelid = k.member AND a.attgenerated <> ''
        JOIN pg_attrdef f ON (f.adrelid, f.adnum) = (k.member, a.attnum)
        UNION
        SELECT format('index %s', i.indexrelid::regclass),
               format('SELECT count(ROW(%s)) >= 0 FROM (SELECT $1 OFFSET 0) key(%I) WHERE %s', pg_get_expr(i.indexprs, i.indrelid),
                      k.column_name, coalesce(pg_get_expr(i.indpred, i.indrelid), 'true'))
        FROM k JOIN pg_index i ON i.indrelid = k.member AND i.indexprs IS NOT NULL
        UNION
        SELECT format('domain %s', a.atttypid::regtype), format('SELECT $1::%s IS NOT NULL', a.atttypid::regtype)
        FROM k JOIN pg_attribute a ON (a.attrelid, a.attnum) = (k.member, k.number)
        JOIN pg_type t ON t.oid = a.atttypid AND t.typtype = 'd' AND NOT k.is_narrow
    LOOP
        BEGIN
            EXECUTE test.query INTO passes USING id;
        EXCEPTION
            WHEN data_exception OR check_violation THEN passes := false;
            WHEN syntax_error_or_access_rule_violation THEN passes := NULL;  -- it needs other columns or another search_path
        END;
        IF NOT passes THEN
            RETURN NEXT format('%s rejects the next ID, %s', test.title, id);
        END IF;
    END LOOP;
END $$;
COMMENT ON FUNCTION idgen_internal_adopt_rejections(regclass, name, regprocedure, bigint) IS
    'internal: what would keep new keys out of a table';

-- The caller owns the table, so row-level security applies only if it is forced. That is lifted for the one query.
CREATE FUNCTION idgen_internal_adopt_key_range(relation regclass, id_column name, OUT lowest bigint, OUT highest bigint)
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    IF row_security_active(relation) THEN
        EXECUTE format('ALTER TABLE %s NO FORCE ROW LEVEL SECURITY', relation);
    END IF;
    EXECUTE format('SELECT min(%1$I), max(%1$I) FROM %2$s', id_column, relation) INTO lowest, highest;
    RAISE SQLSTATE 'ID000';
EXCEPTION WHEN SQLSTATE 'ID000' THEN
    RETURN;  -- with the ALTER TABLE rolled back
END $$;
COMMENT ON FUNCTION idgen_internal_adopt_key_range(regclass, name) IS 'internal: the lowest and the highest key of all rows';

-- No catalog records where a function or an undeclared reference carries a key. This goes by names, and only warns.
CREATE FUNCTION idgen_internal.adopt_suspects(keys idgen_internal.table_column[]) RETURNS TABLE (message text, hint text)
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET standard_conforming_strings = on
AS $$
    WITH narrow_type AS (
        SELECT unnest(ARRAY[oid, typarray]) AS oid FROM pg_type
        WHERE CASE WHEN typcategory = 'N' THEN idgen_internal.base_type(oid) IN ('smallint'::regtype, 'integer'::regtype) END
    ), holder AS (
        SELECT r.member, r.number, lower(c.relname) AS table_name, lower(r.column_name) AS column_name
        FROM unnest(keys) k, @extschema@.idgen_internal_adopt_columns(k.relation, k.column_name) r
        JOIN pg_class c ON c.oid = r.member
        WHERE NOT r.is_inherited AND idgen_internal.column_type(k.relation, k.column_name) <> 'uuid'::regtype
    ), reference AS (
        -- Names that end like customer_id, CustomerIds or customers_id.
        SELECT '(' || string_agg(DISTINCT regexp_replace(name, '[^[:alnum:]]', '', 'g'), '|') || ')s?$' AS pattern
        FROM holder, LATERAL (
            SELECT column_name WHERE column_name ~ '.(id|key|no|number)$'
            UNION ALL
            SELECT regexp_replace(table_name, plural, singular) || suffix
            FROM (VALUES ('$', ''), ('s$', ''), ('es$', ''), ('ies$', 'y')) p(plural, singular), unnest(ARRAY['id', column_name]) suffix
            WHERE (member, column_name) IN (SELECT k.relation, lower(k.column_name) FROM unnest(keys) k)) n(name)
    ), ours AS (
        SELECT oid FROM pg_namespace WHERE nspname !~ '^pg_' AND nspname <> 'information_schema'
    ), routine AS MATERIALIZED (
        SELECT p.oid, p.proargnames, p.proargtypes::oid[] AS inputs,
               coalesce(p.proallargtypes, p.proargtypes::oid[]) || p.prorettype AS types,
               regexp_split_to_array(lower(coalesce(pg_get_function_sqlbody(p.oid), p.prosrc)), '\W+') AS words
        FROM pg_proc p WHERE p.pronamespace IN (TABLE ours)
          AND NOT EXISTS (SELECT FROM pg_depend WHERE (classid, objid, deptype) = (p.tableoid, p.oid, 'e'))
    )
    SELECT format('function %s may carry a key as an integer', r.oid::regprocedure),
           'If it does, it fails on new keys. Change that argument, result or variable to bigint.'
    FROM routine r, reference
    WHERE (r.types && ARRAY(TABLE narrow_type) OR r.words && '{smallint, integer, int, int2, int4}')
          AND EXISTS (SELECT FROM holder h WHERE r.words @> regexp_split_to_array(h.table_name || ' ' || h.column_name, '\W+'))
       OR EXISTS (SELECT FROM unnest(r.proargnames, r.types) a(name, type)
                  WHERE a.type IN (TABLE narrow_type) AND replace(lower(a.name), '_', '') ~ pattern)
    UNION
    SELECT format('%s calls %s, which takes an integer', o.title, r.oid::regprocedure),
           'If it passes a key, it cannot be created again, and the call is rolled back. Change the argument to bigint first.'
    FROM idgen_internal.dependents(keys) o LEFT JOIN pg_rewrite w ON (o.classid, o.objid) = ('pg_class'::regclass, w.ev_class)
    JOIN pg_depend d ON (d.classid, d.objid) = (coalesce(w.tableoid, o.classid), coalesce(w.oid, o.objid))
    JOIN routine r ON (d.refclassid, d.refobjid) = ('pg_proc'::regclass, r.oid) AND r.inputs && ARRAY(TABLE narrow_type)
    UNION
    SELECT format('column %I of table %s looks like a reference, but has no foreign key and is not widened',
                  a.attname, c.oid::regclass),
           'If it holds these keys, change its type to bigint, or give it a foreign key first.'
    FROM reference, pg_attribute a JOIN pg_class c ON c.oid = a.attrelid
    WHERE c.relkind IN ('r', 'p', 'f') AND c.relnamespace IN (TABLE ours) AND a.attinhcount = 0 AND NOT a.attisdropped
      AND a.atttypid IN (TABLE narrow_type) AND regexp_replace(lower(a.attname), '[^[:alnum:]]', '', 'g') ~ pattern
      AND (c.oid, a.attnum) NOT IN (SELECT member, number FROM holder)
      AND NOT EXISTS (SELECT FROM pg_constraint WHERE conrelid = c.oid AND contype = 'f' AND a.attnum = ANY (conkey))
$$;
COMMENT ON FUNCTION idgen_internal.adopt_suspects(idgen_internal.table_column[]) IS
    'the functions and columns that may be too narrow for new keys';
