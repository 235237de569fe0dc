-- idgen_adopt(online => true): a script that widens columns while the application runs.
--
-- Each narrow column gets a bigint twin. A trigger keeps it in step, batches fill it, and a check constraint proves it
-- equal. Its indexes are built concurrently. One short transaction then drops the old column and renames the twin.

-- The suffix goes first for the cast, so that it is the original that is cut to fit a name.
CREATE FUNCTION idgen_internal.twin_name(original name) RETURNS text
    LANGUAGE sql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp
    AS $$ SELECT quote_ident(substr(('_bigint' || original)::name, 8) || '_bigint') $$;
COMMENT ON FUNCTION idgen_internal.twin_name(name) IS 'the quoted name under which a column, an index or a constraint is built anew';

-- The constraints, indexes and statistics that go when the narrow columns are dropped.
CREATE FUNCTION idgen_internal.column_parts(keys idgen_internal.table_column[]) RETURNS TABLE (classid oid, objid oid)
    LANGUAGE sql STABLE ROWS 10 SET search_path = pg_catalog, pg_temp
AS $$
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
    UNION SELECT tableoid, oid FROM pg_constraint WHERE conindid IN (TABLE rebuilt_index)
$$;
COMMENT ON FUNCTION idgen_internal.column_parts(idgen_internal.table_column[]) IS
    'the constraints, indexes and statistics of the columns to be widened';

CREATE FUNCTION idgen_internal.online_obstacles(keys idgen_internal.table_column[]) RETURNS SETOF text
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    WITH narrow AS (SELECT * FROM idgen_internal.narrow_columns(keys)), rule AS (
        SELECT c.* FROM idgen_internal.column_parts(keys) JOIN pg_constraint c ON (classid, objid) = (c.tableoid, c.oid)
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
$$;
COMMENT ON FUNCTION idgen_internal.online_obstacles(idgen_internal.table_column[]) IS 'what keeps keys from being widened online';

-- PostgreSQL prints an index only with the names that its columns have now, so they are replaced token by token.
-- Literals, and the names of functions, schemas and types, stay.
CREATE FUNCTION idgen_internal.twin_index(index regclass, columns name[]) RETURNS text
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET standard_conforming_strings = on
AS $$
    SELECT format('CREATE %sINDEX CONCURRENTLY %s ON %s%s', CASE WHEN i.indisunique THEN 'UNIQUE ' END,
        idgen_internal.twin_name(c.relname), i.indrelid::regclass, (
            SELECT string_agg(coalesce(
                (SELECT idgen_internal.twin_name(name) FROM unnest(columns) name WHERE quote_ident(name) = token[1]),
                CASE token[1] WHEN 'WHERE' THEN tablespace || ' WHERE' END, token[1]), '' ORDER BY n)
            FROM regexp_matches(substr(definition, strpos(definition, head) + length(head)),
                '''(?:[^'']|'''')*''|(?:::|\.)?(?:\w+|"(?:[^"]|"")*")[(.=]?|.', 'g') WITH ORDINALITY t(token, n)
        ) || CASE WHEN i.indpred IS NULL THEN coalesce(' ' || tablespace, '') ELSE '' END)
    FROM pg_index i JOIN pg_class c ON c.oid = i.indexrelid, pg_get_indexdef(index) definition,
        format('INDEX %I ON %s', c.relname, i.indrelid::regclass) head,
        LATERAL (SELECT (SELECT format('TABLESPACE %I', spcname) FROM pg_tablespace WHERE oid = c.reltablespace)) s(tablespace)
    WHERE i.indexrelid = index
$$;
COMMENT ON FUNCTION idgen_internal.twin_index(regclass, name[]) IS 'the statement that builds an index on the twins of some columns';

-- A batch skips the rows that others have locked, and so can be part of no deadlock. The table's own triggers and
-- rules are kept out of it, since they would take the update for the application's.
CREATE FUNCTION idgen_internal.twin_filling(relation regclass, assignments text, in_step text) RETURNS text
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $function$
    SELECT format($script$DO $fill$ BEGIN
    WHILE EXISTS (SELECT FROM %1$s WHERE NOT (%3$s)) LOOP
        FOR idgen_page IN 0 .. pg_relation_size(%1$L) / %5$s BY 20 LOOP%4$s
            UPDATE %1$s SET %2$s WHERE ctid = ANY (ARRAY(
                SELECT ctid FROM %1$s
                WHERE ctid >= format('(%%s,0)', idgen_page)::tid AND ctid < format('(%%s,0)', idgen_page + 20)::tid
                  AND NOT (%3$s) FOR NO KEY UPDATE SKIP LOCKED));
            COMMIT;
        END LOOP;
        PERFORM pg_sleep(0.1);
    END LOOP;
END $fill$$script$, relation, assignments, in_step,
        CASE WHEN EXISTS (SELECT FROM pg_trigger WHERE tgrelid = relation AND NOT tgisinternal AND tgtype & 16 <> 0 AND tgattr = '')
               OR EXISTS (SELECT FROM pg_rewrite WHERE ev_class = relation AND ev_type = '2')
             THEN E'\n            SET LOCAL session_replication_role = replica;' END,
        current_setting('block_size'))
$function$;
COMMENT ON FUNCTION idgen_internal.twin_filling(regclass, text, text) IS 'the statement that fills a table''s twin columns in batches';

-- `before` and `after` are what any adopt does around the change of type.
CREATE FUNCTION idgen_internal.online_script(keys idgen_internal.table_column[], locks regclass[], before text[], after text[])
    RETURNS text[]
    LANGUAGE sql STABLE
    SET search_path = pg_catalog, pg_temp SET datestyle = 'ISO' SET intervalstyle = 'postgres' SET extra_float_digits = 3
AS $$
    WITH narrow AS (
        SELECT a.*, attrelid::regclass AS relation, idgen_internal.twin_name(attname) AS twin,
               format('ALTER TABLE %s ', attrelid::regclass) AS change
        FROM idgen_internal.narrow_columns(keys) a
    ), widened AS (
        SELECT relation, change, array_agg(attname) AS columns,
               format('%s.%s()', c.relnamespace::regnamespace, idgen_internal.twin_name(c.relname)) AS function,
               string_agg(format('ADD COLUMN %s bigint', twin), ', ' ORDER BY attnum) AS additions,
               string_agg(format('NEW.%s := NEW.%I;', twin, attname), ' ' ORDER BY attnum) AS copies,
               string_agg(format('%s = %I', twin, attname), ', ' ORDER BY attnum) AS assignments,
               string_agg(format(CASE WHEN attnotnull THEN '%1$s IS NOT NULL AND %1$s = %2$I' ELSE '%s IS NOT DISTINCT FROM %I' END,
                                 twin, attname), ' AND ' ORDER BY attnum) AS in_step
        FROM narrow JOIN pg_class c ON c.oid = attrelid GROUP BY relation, change, c.relnamespace, c.relname
    ), part AS (
        SELECT * FROM idgen_internal.column_parts(keys)
    ), rule AS (
        SELECT c.*, format('ALTER TABLE %s ', conrelid::regclass) AS change
        FROM part JOIN pg_constraint c ON (classid, objid) = (c.tableoid, c.oid) WHERE conparentid = 0
    ), index AS (
        SELECT c.oid, c.relname, c.relnamespace, w.columns, r.change, r.conname, r.contype
        FROM part JOIN pg_class c ON (classid, objid) = (c.tableoid, c.oid) JOIN pg_index i ON i.indexrelid = c.oid
        JOIN widened w ON w.relation = i.indrelid LEFT JOIN rule r ON r.conindid = c.oid AND r.contype IN ('p', 'u')
    ), locking(statement) AS (
        SELECT format('SELECT %s.idgen_lock_tables(%%L, ''200 ms'')', replace(extnamespace::regnamespace::text, '%', '%%'))
        FROM pg_extension WHERE extname = 'idgen'
    ), step(number, place, statements) AS (
        SELECT 1, relation::text, ARRAY['BEGIN', format(statement, ARRAY[relation]),
            change || format('%s, ADD CONSTRAINT idgen_in_step CHECK (%s) NOT VALID', additions, in_step),
            format('CREATE FUNCTION %s RETURNS trigger LANGUAGE plpgsql AS %L', function, 'BEGIN ' || copies || ' RETURN NEW; END'),
            -- Triggers fire in the order of their names.
            format('CREATE TRIGGER "~idgen_in_step" BEFORE INSERT OR UPDATE ON %s FOR EACH ROW EXECUTE FUNCTION %s', relation, function),
            change || 'ENABLE ALWAYS TRIGGER "~idgen_in_step"', 'COMMIT'] FROM widened, locking
        UNION ALL
        SELECT 2, relation::text, ARRAY[idgen_internal.twin_filling(relation, assignments, in_step),
                                        change || 'VALIDATE CONSTRAINT idgen_in_step'] FROM widened
        UNION ALL
        SELECT 3, relname, ARRAY[idgen_internal.twin_index(oid, columns)] FROM index
        UNION ALL
        SELECT 4, '', ARRAY['BEGIN', format(statement, locks)] || before FROM locking
        UNION ALL
        SELECT 5, conname, ARRAY[change || format('DROP CONSTRAINT %I', conname)] FROM rule WHERE contype = 'f'
        UNION ALL
        -- The check constraint spares NOT NULL its scan. From version 18 on, NOT NULL is a constraint with a name.
        SELECT 6, twin, ARRAY[n.change || coalesce('ADD CONSTRAINT ' || idgen_internal.twin_name(conname) || ' NOT NULL ' || twin,
                                                   format('ALTER COLUMN %s SET NOT NULL', twin))]
        FROM narrow n LEFT JOIN rule ON (conrelid, contype, conkey) = (attrelid, 'n', ARRAY[attnum]) WHERE attnotnull
        UNION ALL
        SELECT 6, twin, ARRAY[format('ALTER SEQUENCE %s OWNED BY %s.%s', sequence, relation, twin)]
        FROM narrow, pg_get_serial_sequence(relation::text, attname) sequence WHERE sequence IS NOT NULL AND attidentity = ''
        UNION ALL
        SELECT 7, relation::text, ARRAY[format('DROP TRIGGER "~idgen_in_step" ON %s', relation), 'DROP FUNCTION ' || function] FROM widened
        UNION ALL
        SELECT 8, change || twin, ARRAY[change || format('DROP COLUMN %I', attname), change || format('RENAME COLUMN %s TO %I', twin, attname)]
            || ARRAY(SELECT change || format('ALTER COLUMN %I SET DEFAULT %s', attname, pg_get_expr(adbin, 0)) FROM pg_attrdef
                     WHERE (adrelid, adnum) = (attrelid, attnum) AND (relation, attname) NOT IN (SELECT * FROM unnest(keys)))
            || ARRAY(SELECT idgen_internal.trimmings('pg_class'::regclass, attrelid, attnum)) FROM narrow
        UNION ALL
        SELECT 9, relname, ARRAY[CASE WHEN conname IS NULL
            THEN format('ALTER INDEX %s.%s RENAME TO %I', relnamespace::regnamespace, idgen_internal.twin_name(relname), relname)
            ELSE change || format('ADD CONSTRAINT %I %s USING INDEX %s', conname,
                                  CASE contype WHEN 'p' THEN 'PRIMARY KEY' ELSE 'UNIQUE' END, idgen_internal.twin_name(relname)) END]
        FROM index
        UNION ALL
        SELECT 9, conname, ARRAY[change || format('RENAME CONSTRAINT %s TO %I', idgen_internal.twin_name(conname), conname)]
        FROM rule WHERE contype = 'n'
        UNION ALL
        SELECT 10, conname, ARRAY[change || format('ADD CONSTRAINT %I %s%s', conname, pg_get_constraintdef(oid),
                                                   CASE WHEN convalidated THEN ' NOT VALID' END)]
        FROM rule WHERE contype IN ('c', 'f')
        UNION ALL
        SELECT 10, '', ARRAY[pg_get_statisticsobjdef(objid)] FROM part WHERE classid = 'pg_statistic_ext'::regclass
        UNION ALL
        SELECT 11, objid::text, ARRAY(SELECT idgen_internal.trimmings(classid, objid)) FROM part
        UNION ALL
        SELECT 12, '', after || 'COMMIT'::text
        UNION ALL
        SELECT 13, conname, ARRAY[change || format('VALIDATE CONSTRAINT %I', conname)] FROM rule WHERE contype IN ('c', 'f') AND convalidated
    )
    SELECT ARRAY(SELECT s.statement FROM step, unnest(statements) WITH ORDINALITY s(statement, n) ORDER BY number, place, n)
$$;
COMMENT ON FUNCTION idgen_internal.online_script(idgen_internal.table_column[], regclass[], text[], text[]) IS
    'the statements that widen keys without stopping the application';
