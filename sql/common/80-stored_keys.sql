-- The columns whose default is one of our generators, and the keys at their two ends.

-- A partitioned table stands for its partitions. Columns that are declared alike are looked into once. `ends_sql`
-- selects the smallest and the largest key, and is NULL if the keys do not sort by time, as in a numeric column.
CREATE FUNCTION idgen_internal.key_columns()
RETURNS TABLE (relation regclass, key_column name, format text, is_sequenced boolean, is_readable boolean, is_indexed boolean,
               ends_sql text, time_sql text)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off AS $function$
DECLARE
    random_formats CONSTANT text[] := ARRAY(SELECT name FROM idgen_internal.format_traits(NULL) WHERE generation = 'random');
    alike record;
    key_sql text;
BEGIN
    FOR alike IN
        SELECT a.attname, array_agg(c.oid ORDER BY c.oid) AS relations
        FROM pg_attribute a JOIN pg_class c ON c.oid = a.attrelid JOIN pg_type t ON t.oid = a.atttypid
            LEFT JOIN pg_attrdef d ON (d.adrelid, d.adnum) = (a.attrelid, a.attnum),
            LATERAL (SELECT pg_get_expr(coalesce(d.adbin, t.typdefaultbin), 0) WHERE a.attgenerated = '') e (expression)
        WHERE (a.atthasdef OR t.typdefaultbin IS NOT NULL) AND NOT a.attisdropped AND t.typcategory IN ('N', 'S', 'U')
          AND c.relkind IN ('r', 'p') AND (c.relpersistence = 'p' OR c.relpersistence = 'u' AND NOT pg_is_in_recovery())
          AND expression LIKE '%(%' AND expression NOT LIKE 'nextval(%'
          AND NOT (c.relispartition AND EXISTS (
              SELECT FROM pg_inherits i JOIN pg_attribute above ON above.attrelid = i.inhparent AND above.attname = a.attname
                  LEFT JOIN pg_attrdef p ON (p.adrelid, p.adnum) = (above.attrelid, above.attnum)
              WHERE i.inhrelid = c.oid AND pg_get_expr(coalesce(p.adbin, t.typdefaultbin), 0) = expression))
        GROUP BY expression, a.attname, a.atttypid, a.attcollation
    LOOP
        format := (idgen_internal.default_generator(alike.relations[1], alike.attname)).format;
        CONTINUE WHEN format IS NULL OR format = ANY (random_formats);
        is_sequenced := (SELECT generation = 'sequenced' FROM idgen_internal.format_traits(format));
        BEGIN
            SELECT k.key_sql, k.time_sql INTO key_sql, time_sql FROM idgen_internal.time_key(alike.relations[1], alike.attname, NULL) k;
        EXCEPTION WHEN invalid_parameter_value THEN
            key_sql := NULL;
        END;
        RETURN QUERY
        SELECT c.oid::regclass, a.attname, format, is_sequenced,
               has_schema_privilege(c.relnamespace, 'USAGE') AND has_column_privilege(c.oid, a.attnum, 'SELECT')
                   AND NOT row_security_active(c.oid),
               EXISTS (SELECT FROM pg_index i JOIN pg_opclass o ON o.oid = i.indclass[0] JOIN pg_am m ON m.oid = o.opcmethod
                       WHERE i.indrelid = c.oid AND i.indkey[0] = a.attnum AND i.indcollation[0] = a.attcollation
                         AND i.indoption[0] IN (0, 3) AND i.indisvalid AND i.indpred IS NULL AND o.opcdefault AND m.amname = 'btree'),
               'SELECT (' || ordered || ' LIMIT 1)::text, (' || ordered || ' DESC LIMIT 1)::text', time_sql
        FROM unnest(alike.relations) r (id) JOIN pg_class c ON c.oid = r.id
            JOIN pg_attribute a ON a.attrelid = c.oid AND a.attname = alike.attname,
            LATERAL (SELECT 'SELECT ' || key_sql || pg_catalog.format(' FROM %s%s r WHERE %s IS NOT NULL ORDER BY 1',
                                                                      CASE c.relkind WHEN 'r' THEN 'ONLY ' END, c.oid::regclass, key_sql)) q (ordered);
    END LOOP;
END $function$;
COMMENT ON FUNCTION idgen_internal.key_columns() IS 'the columns whose default is a generator of IDs that hold a time';

-- The rollback gives the table's locks back, of which one transaction can hold only a few thousand.
CREATE FUNCTION idgen_internal.key_ends(ends_sql text, OUT oldest text, OUT newest text)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET enable_seqscan = off SET enable_sort = off SET jit = off AS $function$
BEGIN
    EXECUTE ends_sql INTO oldest, newest;
    RAISE SQLSTATE 'IDUNL';
EXCEPTION WHEN SQLSTATE 'IDUNL' OR undefined_table THEN
    NULL;
END $function$;
COMMENT ON FUNCTION idgen_internal.key_ends(text) IS 'runs the ends_sql of key_columns(), and keeps no lock';

CREATE FUNCTION idgen_internal.time_of_key(time_sql text, key text) RETURNS timestamptz
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    made timestamptz;
BEGIN
    IF key ~ '^-?\d{1,13}$' THEN
        IF key::bigint < idgen_internal.serial_limit() THEN
            RETURN NULL;
        END IF;
    END IF;
    EXECUTE format('SELECT %s FROM (SELECT $1) s (key)', time_sql) INTO made USING key;
    RETURN made;
EXCEPTION WHEN data_exception THEN
    RETURN NULL;
END $function$;
COMMENT ON FUNCTION idgen_internal.time_of_key(text, text) IS 'the time that a stored key holds; NULL for a serial, random or foreign one';
