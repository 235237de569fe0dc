-- idgen_adopt(online => true): the bigint twins of narrow columns, their indexes, and how they are filled.

-- The suffix goes first for the cast, so that it is the original that is cut to fit a name.
CREATE FUNCTION idgen_internal.twin_name(original name) RETURNS text
    LANGUAGE sql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp
    AS $function$ SELECT quote_ident(substr(('_bigint' || original)::name, 8) || '_bigint') $function$;
COMMENT ON FUNCTION idgen_internal.twin_name(name) IS 'the quoted name under which a column, an index or a constraint is built anew';

-- `copier` is the trigger function. The other texts are lists for ALTER TABLE, that function and UPDATE, and the condition
-- that a row's twins are right.
CREATE FUNCTION idgen_internal.twinned_tables(keys idgen_internal.table_column[])
RETURNS TABLE (relation regclass, columns name[], copier text, additions text, copies text, assignments text, in_step text)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $function$
    SELECT c.oid::regclass, array_agg(attname), format('%s.%s()', c.relnamespace::regnamespace, idgen_internal.twin_name(c.relname)),
           string_agg(format('ADD COLUMN %s bigint', twin), ', ' ORDER BY attnum),
           string_agg(format('NEW.%s := NEW.%I;', twin, attname), ' ' ORDER BY attnum),
           string_agg(format('%s = %I', twin, attname), ', ' ORDER BY attnum),
           string_agg(format(CASE WHEN attnotnull THEN '%1$s IS NOT NULL AND %1$s = %2$I' ELSE '%s IS NOT DISTINCT FROM %I' END,
                             twin, attname), ' AND ' ORDER BY attnum)
    FROM idgen_internal.narrow_columns(keys) JOIN pg_class c ON c.oid = attrelid, idgen_internal.twin_name(attname) twin
    GROUP BY c.oid, c.relnamespace, c.relname ORDER BY c.oid::regclass::text
$function$;
COMMENT ON FUNCTION idgen_internal.twinned_tables(idgen_internal.table_column[]) IS 'the tables that get twins, with pieces of SQL for each';

-- The constraints, indexes and statistics that go when the narrow columns are dropped.
CREATE FUNCTION idgen_internal.column_parts(keys idgen_internal.table_column[]) RETURNS TABLE (classid oid, objid oid)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $function$
    WITH part AS (
        SELECT d.classid, d.objid FROM idgen_internal.narrow_columns(keys) a
        JOIN pg_depend d ON (d.refclassid, d.refobjid, d.refobjsubid) = ('pg_class'::regclass, a.attrelid, a.attnum)
    ), rebuilt_index(objid) AS (
        SELECT indexrelid FROM part JOIN pg_index ON (classid, objid) = ('pg_class'::regclass, indexrelid) AND indisvalid
        UNION
        SELECT c.conindid FROM part JOIN pg_constraint c ON (classid, objid) = (c.tableoid, c.oid) AND c.contype IN ('p', 'u')
    )
    SELECT * FROM part WHERE classid IN ('pg_constraint'::regclass, 'pg_statistic_ext'::regclass)
    UNION SELECT 'pg_class'::regclass, objid FROM rebuilt_index
    UNION SELECT tableoid, oid FROM pg_constraint WHERE (conindid IN (TABLE rebuilt_index)) IS TRUE
$function$;
COMMENT ON FUNCTION idgen_internal.column_parts(idgen_internal.table_column[]) IS
    'the constraints, indexes and statistics of the columns to be widened';

CREATE FUNCTION idgen_internal.column_constraints(keys idgen_internal.table_column[]) RETURNS SETOF pg_constraint
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $function$
    SELECT c.* FROM idgen_internal.column_parts(keys) JOIN pg_constraint c ON (classid, objid) = (c.tableoid, c.oid)
$function$;
COMMENT ON FUNCTION idgen_internal.column_constraints(idgen_internal.table_column[]) IS 'the constraints of the columns to be widened';

CREATE FUNCTION idgen_internal.online_obstacles(keys idgen_internal.table_column[]) RETURNS SETOF text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $function$
    WITH narrow AS (SELECT * FROM idgen_internal.narrow_columns(keys)), rule AS (SELECT * FROM idgen_internal.column_constraints(keys)),
    new_name(name, is_taken) AS (
        SELECT format('column %s of table %s', twin, attrelid::regclass),
               EXISTS (SELECT FROM pg_attribute WHERE attrelid = n.attrelid AND quote_ident(attname) = twin)
        FROM narrow n, idgen_internal.twin_name(attname) twin
        UNION ALL
        SELECT 'index ' || twin, to_regclass(twin) IS NOT NULL
        FROM idgen_internal.column_parts(keys) JOIN pg_class c ON (classid, objid) = (c.tableoid, c.oid),
            concat(relnamespace::regnamespace, '.', idgen_internal.twin_name(relname)) twin
        UNION ALL
        SELECT 'function ' || copier, to_regprocedure(copier) IS NOT NULL FROM idgen_internal.twinned_tables(keys)
    )
    SELECT format('table %s has partitions or children, and cannot be widened online', oid::regclass) FROM pg_class
    WHERE (relkind = 'p' OR oid IN (SELECT inhparent FROM pg_inherits))
      AND (oid IN (SELECT attrelid FROM narrow) OR relkind = 'p' AND oid IN (SELECT conrelid FROM rule))
    UNION
    SELECT format('%s cannot be built concurrently', pg_describe_object('pg_constraint'::regclass, oid, 0))
    FROM rule WHERE contype = 'x' OR contype IN ('p', 'u') AND condeferrable
    UNION
    SELECT format('column %I of table %s is generated, and cannot be widened online', attname, attrelid::regclass) FROM narrow
    WHERE (attgenerated <> '' OR attidentity <> '') AND (attrelid, attname) NOT IN (SELECT * FROM unnest(keys))
    UNION
    SELECT format('forced row-level security would hide rows of table %s from the batches', attrelid::regclass)
    FROM narrow WHERE row_security_active(attrelid)
    UNION
    SELECT format('the script needs the name of %s, which is taken', name) FROM new_name GROUP BY name HAVING bool_or(is_taken) OR count(*) > 1
$function$;
COMMENT ON FUNCTION idgen_internal.online_obstacles(idgen_internal.table_column[]) IS 'what keeps keys from being widened online';

-- An index's definition from USING on. The two parts around TABLESPACE are told apart by their lengths.
CREATE FUNCTION idgen_internal.index_clauses(index regclass, OUT kind text, OUT method text, OUT predicate text)
LANGUAGE sql STABLE
SET search_path = pg_catalog, pg_temp SET datestyle = 'ISO' SET intervalstyle = 'postgres' SET extra_float_digits = 3 AS $function$
    SELECT kind, substr(definition, length(head) + 1, length(definition) - length(head) - length(predicate)), predicate
    FROM pg_index i JOIN pg_class c ON c.oid = i.indexrelid, pg_get_indexdef(index) definition,
        concat(CASE WHEN indisunique THEN 'UNIQUE ' END, 'INDEX') kind, concat(' WHERE ' || pg_get_expr(indpred, indrelid)) predicate,
        format('CREATE %s %I ON %s ', kind, c.relname, (pg_identify_object(c.tableoid, indrelid, 0)).identity) head
    WHERE i.indexrelid = index
$function$;
COMMENT ON FUNCTION idgen_internal.index_clauses(regclass) IS 'the definition of an index, without its name and its table';

-- PostgreSQL prints an index only with the names that its columns have. So it is built on an empty copy of the table, whose
-- columns are widened and renamed, and all that is rolled back.
CREATE FUNCTION idgen_internal.twin_index(index regclass, columns name[]) RETURNS text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET default_tablespace = '' AS $function$
DECLARE
    original CONSTANT pg_class := (SELECT c FROM pg_class c WHERE oid = index);
    relation CONSTANT regclass := (SELECT indrelid FROM pg_index WHERE indexrelid = index);
    scratch CONSTANT text := format('%s.idgen_scratch_%s', original.relnamespace::regnamespace, pg_backend_pid());
    clauses record := idgen_internal.index_clauses(index);
    narrow name;
BEGIN
    EXECUTE format('CREATE TABLE %s (LIKE %s)', scratch, relation);
    EXECUTE format('ALTER TABLE %s %s', scratch, (SELECT string_agg(format('ALTER %I TYPE bigint', c), ', ') FROM unnest(columns) c));
    EXECUTE format('CREATE %s ON %s %s%s', clauses.kind, scratch, clauses.method, clauses.predicate);
    FOREACH narrow IN ARRAY columns LOOP
        EXECUTE format('ALTER TABLE %s RENAME %I TO %s', scratch, narrow, idgen_internal.twin_name(narrow));
    END LOOP;
    clauses := idgen_internal.index_clauses((SELECT indexrelid FROM pg_index WHERE indrelid = scratch::regclass));
    RAISE SQLSTATE 'ID000';
EXCEPTION
    WHEN SQLSTATE 'ID000' THEN
        RETURN format('CREATE %s CONCURRENTLY %s ON %s %s%s%s', clauses.kind, idgen_internal.twin_name(original.relname), relation,
            clauses.method, (SELECT ' TABLESPACE ' || quote_ident(spcname) FROM pg_tablespace WHERE oid = original.reltablespace),
            clauses.predicate);
    WHEN read_only_sql_transaction THEN
        RAISE read_only_sql_transaction USING MESSAGE = 'cannot write an online script in a read-only transaction',
            DETAIL = 'Its indexes are tried out on empty tables, which are rolled back.', HINT = 'Use a transaction that may write.';
    WHEN datatype_mismatch OR undefined_function THEN
        RAISE feature_not_supported USING MESSAGE = format('index %s cannot be built on bigint: %s', index, SQLERRM),
            HINT = 'Nothing was changed. Drop the index, adopt the key, and create it again.';
END $function$;
COMMENT ON FUNCTION idgen_internal.twin_index(regclass, name[]) IS 'the statement that builds an index on the twins of some columns';

-- A table's own triggers and rules would take a batch for the application's update. A role that may do so sets
-- session_replication_role. Any other disables them inside each batch, which blocks the table's writers meanwhile.
CREATE FUNCTION idgen_internal.trigger_silencing(relation regclass, OUT before text, OUT after text)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    states text;
    disabling text;
    enabling text;
BEGIN
    SELECT string_agg(DISTINCT state, ''), string_agg('DISABLE ' || what, ', ' ORDER BY what) FILTER (WHERE state <> 'R'),
           string_agg(CASE state WHEN 'A' THEN 'ENABLE ALWAYS ' ELSE 'ENABLE ' END || what, ', ' ORDER BY what) FILTER (WHERE state <> 'R')
    INTO states, disabling, enabling
    FROM (SELECT 'TRIGGER ' || quote_ident(tgname), tgenabled::text FROM pg_trigger
          WHERE tgrelid = relation AND NOT tgisinternal AND tgtype & 16 <> 0 AND tgattr = ''
          UNION ALL
          SELECT 'RULE ' || quote_ident(rulename), ev_enabled::text FROM pg_rewrite WHERE ev_class = relation AND ev_type = '2'
         ) firing (what, state) WHERE state <> 'D';
    IF disabling IS NULL THEN
        RETURN;
    ELSIF states = 'O' THEN
        BEGIN
            SET LOCAL session_replication_role = replica;
            RAISE SQLSTATE 'ID000';
        EXCEPTION
            WHEN SQLSTATE 'ID000' THEN
                before := E'\n            SET LOCAL session_replication_role = replica;';
                RETURN;
            WHEN insufficient_privilege THEN NULL;
        END;
    END IF;
    -- The first lock gets autovacuum out of the way, and blocks no writer.
    before := format($script$
            LOCK %1$s IN SHARE UPDATE EXCLUSIVE MODE;
            SET LOCAL lock_timeout = '200ms';
            LOOP BEGIN
                ALTER TABLE %1$s %2$s;
                EXIT;
            EXCEPTION WHEN lock_not_available THEN PERFORM pg_sleep(0.2); END; END LOOP;$script$, relation, disabling);
    after := format($script$
            SET CONSTRAINTS ALL IMMEDIATE;
            ALTER TABLE %s %s;$script$, relation, enabling);
END $function$;
COMMENT ON FUNCTION idgen_internal.trigger_silencing(regclass) IS 'the statements that keep a table''s triggers and rules out of a batch';

-- A batch skips the rows that others have locked, and so can be part of no deadlock.
CREATE FUNCTION idgen_internal.twin_filling(relation regclass, assignments text, in_step text) RETURNS text
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $function$
    SELECT 'DO ' || CASE strpos(body, '$fill$') WHEN 0 THEN '$fill$' || body || '$fill$' ELSE quote_literal(body) END
    FROM idgen_internal.trigger_silencing(relation) s, format($script$
#variable_conflict use_column
BEGIN
    WHILE EXISTS (SELECT FROM %1$s WHERE NOT (%3$s)) LOOP
        <<idgen_batch>> FOR page IN 0 .. pg_relation_size(%1$L) / %4$s BY 20 LOOP%5$s
            UPDATE %1$s SET %2$s WHERE ctid = ANY (ARRAY(
                SELECT ctid FROM %1$s
                WHERE ctid >= format('(%%s,0)', idgen_batch.page)::tid AND ctid < format('(%%s,0)', idgen_batch.page + 20)::tid
                  AND NOT (%3$s) FOR NO KEY UPDATE SKIP LOCKED));%6$s
            COMMIT;
        END LOOP;
        PERFORM pg_sleep(0.1);
    END LOOP;
END $script$, relation, assignments, in_step, current_setting('block_size'), s.before, s.after) body
$function$;
COMMENT ON FUNCTION idgen_internal.twin_filling(regclass, text, text) IS 'the statement that fills a table''s twin columns in batches';
