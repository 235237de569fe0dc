-- idgen_adopt: what stands in the way of a widening, or of the new keys.

CREATE FUNCTION idgen_internal.adopt_obstacles(keys idgen_internal.table_column[], sources idgen_internal.key_source[])
    RETURNS SETOF text
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $function$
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
    FROM narrow n JOIN pg_type t ON n.reltype = t.oid CROSS JOIN unnest(ARRAY[t.oid, t.typarray]) row_type
    JOIN pg_attribute a ON a.atttypid = row_type
    JOIN pg_class c ON c.oid = a.attrelid AND c.relkind IN ('r', 'p', 'm')
    UNION
    SELECT format('%s is a foreign table', c.oid::regclass)
    FROM unnest(keys) k, idgen_internal.adopt_columns(k.relation, k.column_name) r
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
$function$;
COMMENT ON FUNCTION idgen_internal.adopt_obstacles(idgen_internal.table_column[], idgen_internal.key_source[]) IS
    'what keeps keys from being changed';

-- Whether every partitioning by the key has a partition for this value.
CREATE FUNCTION idgen_internal.adopt_has_partition(relation regclass, id_column name, id bigint) RETURNS boolean
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET standard_conforming_strings = on
AS $function$
DECLARE
    is_by_key boolean := EXISTS (
        SELECT FROM pg_partitioned_table p JOIN pg_attribute a ON (a.attrelid, a.attnum) = (p.partrelid, p.partattrs[0])
        WHERE p.partrelid = relation AND a.attname = id_column AND p.partstrat <> 'h');
BEGIN
    RETURN (
        SELECT coalesce(bool_and(idgen_internal.adopt_has_partition(c.oid, id_column, id)), NOT is_by_key)
        FROM pg_inherits i JOIN pg_class c ON c.oid = i.inhrelid,
            pg_get_expr(c.relpartbound, c.oid) bound,
            regexp_match(bound, '^FOR VALUES FROM \((?:''(-?\d+)''|MINVALUE)(?:[^'']|''[^'']*'')* TO \((?:''(-?\d+)''|MAXVALUE)') ends
        WHERE i.inhparent = relation AND CASE
            WHEN NOT is_by_key OR bound = 'DEFAULT' THEN true
            ELSE ends IS NOT NULL AND numrange(ends[1]::numeric, ends[2]::numeric) @> id::numeric END);
END $function$;
COMMENT ON FUNCTION idgen_internal.adopt_has_partition(regclass, name, bigint) IS
    'whether a partition takes a key';

-- What would make an insert fail that works today. Of the expressions, it can try those that read only the key.
CREATE FUNCTION idgen_internal.adopt_rejections(relation regclass, id_column name, generator regprocedure, id bigint)
    RETURNS SETOF text
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET enable_seqscan = off SET jit = off
AS $function$
DECLARE
    test record;
    passes boolean;
BEGIN
    RETURN QUERY
        SELECT DISTINCT format('role %I may insert but may not execute %s', r.rolname, generator)
        FROM pg_roles r, idgen_internal.table_tree(relation) t
        WHERE NOT has_function_privilege(r.oid, generator, 'EXECUTE') AND r.rolname !~ '^pg_'
          AND has_any_column_privilege(r.oid, t, 'INSERT');
    IF id IS NULL THEN
        RETURN;  -- A UUID needs no more room than the old ones.
    END IF;
    RETURN QUERY
        SELECT format('table %s has no partition for the next ID, %s', k.member, id)
        FROM idgen_internal.adopt_columns(relation, id_column) k
        WHERE CASE WHEN k.is_inherited THEN false
                   ELSE NOT idgen_internal.adopt_has_partition(k.member, k.column_name, id) END;

    -- OFFSET keeps the planner from computing parts that a row with this key would never reach.
    FOR test IN
        WITH k AS (SELECT * FROM idgen_internal.adopt_columns(relation, id_column) WHERE NOT is_inherited)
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
END $function$;
COMMENT ON FUNCTION idgen_internal.adopt_rejections(regclass, name, regprocedure, bigint) IS
    'what would keep new keys out of a table';

-- The caller owns the table, so row-level security applies only if it is forced. That is lifted for the one query.
CREATE FUNCTION idgen_internal.adopt_key_range(relation regclass, id_column name, OUT lowest bigint, OUT highest bigint)
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $function$
BEGIN
    IF row_security_active(relation) THEN
        EXECUTE format('ALTER TABLE %s NO FORCE ROW LEVEL SECURITY', relation);
    END IF;
    EXECUTE format('SELECT min(%1$I), max(%1$I) FROM %2$s', id_column, relation) INTO lowest, highest;
    RAISE SQLSTATE 'ID000';
EXCEPTION WHEN SQLSTATE 'ID000' THEN
    RETURN;  -- with the ALTER TABLE rolled back
END $function$;
COMMENT ON FUNCTION idgen_internal.adopt_key_range(regclass, name) IS 'the lowest and the highest key of all rows';
