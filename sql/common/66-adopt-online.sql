-- idgen_adopt(online => true): a script that widens columns while the application runs.
--
-- Each narrow column gets a bigint twin. A trigger keeps it in step, batches fill it, and a check constraint proves it
-- equal. Its indexes are built concurrently. One short transaction then drops the old column and renames the twin.
-- online_script(), at the end, names the phases. 65-adopt-twins.sql has what they work on.

CREATE FUNCTION idgen_internal.locking_statement(relations regclass[]) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $function$
    SELECT format('SELECT %s.idgen_lock_tables(%L, ''200 ms'')', '@extschema@', relations)
$function$;
COMMENT ON FUNCTION idgen_internal.locking_statement(regclass[]) IS 'the statement that locks tables without stalling others for long';

-- Triggers fire in the order of their names, so this one is last.
CREATE FUNCTION idgen_internal.online_add_twins(keys idgen_internal.table_column[]) RETURNS SETOF text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $function$
    SELECT unnest(ARRAY[
        'BEGIN',
        idgen_internal.locking_statement(ARRAY[relation]),
        format('ALTER TABLE %s %s, ADD CONSTRAINT idgen_in_step CHECK (%s) NOT VALID', relation, additions, in_step),
        format('CREATE FUNCTION %s RETURNS trigger LANGUAGE plpgsql AS %L', copier, 'BEGIN ' || copies || ' RETURN NEW; END'),
        format('CREATE TRIGGER "~idgen_in_step" BEFORE INSERT OR UPDATE ON %s FOR EACH ROW EXECUTE FUNCTION %s', relation, copier),
        format('ALTER TABLE %s ENABLE ALWAYS TRIGGER "~idgen_in_step"', relation),
        'COMMIT'])
    FROM idgen_internal.twinned_tables(keys)
$function$;
COMMENT ON FUNCTION idgen_internal.online_add_twins(idgen_internal.table_column[]) IS 'adds the twins, and keeps them in step';

CREATE FUNCTION idgen_internal.online_fill_twins(keys idgen_internal.table_column[]) RETURNS SETOF text
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $function$
    SELECT unnest(ARRAY[idgen_internal.twin_filling(relation, assignments, in_step),
                        format('ALTER TABLE %s VALIDATE CONSTRAINT idgen_in_step', relation)])
    FROM idgen_internal.twinned_tables(keys)
$function$;
COMMENT ON FUNCTION idgen_internal.online_fill_twins(idgen_internal.table_column[]) IS 'fills the twins, and proves them equal';

CREATE FUNCTION idgen_internal.online_build_indexes(keys idgen_internal.table_column[]) RETURNS SETOF text
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $function$
    SELECT idgen_internal.twin_index(i.indexrelid, t.columns)
    FROM idgen_internal.column_parts(keys) JOIN pg_index i ON (classid, objid) = ('pg_class'::regclass, i.indexrelid)
    JOIN idgen_internal.twinned_tables(keys) t ON t.relation = i.indrelid
    ORDER BY i.indexrelid::regclass::text
$function$;
COMMENT ON FUNCTION idgen_internal.online_build_indexes(idgen_internal.table_column[]) IS 'builds the indexes anew on the twins';

-- Takes away what would keep the old columns from being dropped, and saves what would be lost with them. The check
-- constraint spares NOT NULL its scan. From version 18 on, NOT NULL is a constraint with a name.
CREATE FUNCTION idgen_internal.online_release_columns(keys idgen_internal.table_column[]) RETURNS SETOF text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $function$
    (SELECT format('ALTER TABLE %s DROP CONSTRAINT %I', conrelid::regclass, conname)
     FROM idgen_internal.column_constraints(keys) WHERE contype = 'f' ORDER BY 1)
    UNION ALL
    (SELECT format('ALTER TABLE %s %s', attrelid::regclass, coalesce(
         'ADD CONSTRAINT ' || idgen_internal.twin_name(conname) || ' NOT NULL ' || idgen_internal.twin_name(attname),
         'ALTER COLUMN ' || idgen_internal.twin_name(attname) || ' SET NOT NULL'))
     FROM idgen_internal.narrow_columns(keys)
     LEFT JOIN idgen_internal.column_constraints(keys) ON (conrelid, contype, conkey[1]) = (attrelid, 'n', attnum)
     WHERE attnotnull ORDER BY 1)
    UNION ALL
    (SELECT format('ALTER SEQUENCE %s OWNED BY %s.%s', sequence, attrelid::regclass, idgen_internal.twin_name(attname))
     FROM idgen_internal.narrow_columns(keys), pg_get_serial_sequence(attrelid::regclass::text, attname) sequence
     WHERE sequence IS NOT NULL AND attidentity = '' ORDER BY 1)
    UNION ALL
    SELECT unnest(ARRAY[format('DROP TRIGGER "~idgen_in_step" ON %s', relation), 'DROP FUNCTION ' || copier])
    FROM idgen_internal.twinned_tables(keys)
$function$;
COMMENT ON FUNCTION idgen_internal.online_release_columns(idgen_internal.table_column[]) IS 'frees the old columns to be dropped';

CREATE FUNCTION idgen_internal.online_swap_columns(keys idgen_internal.table_column[]) RETURNS SETOF text
LANGUAGE sql STABLE
SET search_path = pg_catalog, pg_temp SET datestyle = 'ISO' SET intervalstyle = 'postgres' SET extra_float_digits = 3 AS $function$
    SELECT unnest(
        ARRAY[format('ALTER TABLE %s DROP COLUMN %I', relation, attname),
              format('ALTER TABLE %s RENAME COLUMN %s TO %I', relation, idgen_internal.twin_name(attname), attname)]
        || ARRAY(SELECT format('ALTER TABLE %s ALTER COLUMN %I SET DEFAULT %s', relation, attname, pg_get_expr(adbin, 0)) FROM pg_attrdef
                 WHERE (adrelid, adnum) = (relation, attnum) AND (relation, attname) NOT IN (SELECT * FROM unnest(keys)))
        || ARRAY(SELECT idgen_internal.property_statements('pg_class'::regclass, relation, attnum)))
    FROM (SELECT attrelid::regclass AS relation, attname, attnum FROM idgen_internal.narrow_columns(keys)
          ORDER BY attrelid::regclass::text, attnum) narrow
$function$;
COMMENT ON FUNCTION idgen_internal.online_swap_columns(idgen_internal.table_column[]) IS 'puts the twins in the old columns'' places';

-- The twins have the old names by now, so the old definitions hold as they are.
CREATE FUNCTION idgen_internal.online_restore_parts(keys idgen_internal.table_column[]) RETURNS SETOF text
LANGUAGE sql STABLE
SET search_path = pg_catalog, pg_temp SET datestyle = 'ISO' SET intervalstyle = 'postgres' SET extra_float_digits = 3 AS $function$
    WITH part AS (SELECT * FROM idgen_internal.column_parts(keys)), rule AS (SELECT * FROM idgen_internal.column_constraints(keys))
    (SELECT CASE WHEN conname IS NULL
         THEN format('ALTER INDEX %s.%s RENAME TO %I', relnamespace::regnamespace, idgen_internal.twin_name(relname), relname)
         ELSE format('ALTER TABLE %s ADD CONSTRAINT %I %s USING INDEX %s', conrelid::regclass, conname,
                     CASE contype WHEN 'p' THEN 'PRIMARY KEY' ELSE 'UNIQUE' END, idgen_internal.twin_name(relname)) END
     FROM part JOIN pg_class c ON (classid, objid) = (c.tableoid, c.oid) LEFT JOIN rule ON conindid = c.oid AND contype IN ('p', 'u')
     ORDER BY 1)
    UNION ALL
    (SELECT format('ALTER TABLE %s %s', conrelid::regclass, CASE contype
         WHEN 'n' THEN format('RENAME CONSTRAINT %s TO %I', idgen_internal.twin_name(conname), conname)
         ELSE format('ADD CONSTRAINT %I %s%s', conname, pg_get_constraintdef(oid), CASE WHEN convalidated THEN ' NOT VALID' END) END)
     FROM rule WHERE contype IN ('n', 'c', 'f') ORDER BY 1)
    UNION ALL
    (SELECT pg_get_statisticsobjdef(objid) FROM part WHERE classid = 'pg_statistic_ext'::regclass ORDER BY 1)
    UNION ALL
    SELECT idgen_internal.property_statements(classid, objid) FROM (TABLE part ORDER BY objid) ordered
$function$;
COMMENT ON FUNCTION idgen_internal.online_restore_parts(idgen_internal.table_column[]) IS
    'brings back the indexes, constraints and statistics of the old columns';

CREATE FUNCTION idgen_internal.online_validate(keys idgen_internal.table_column[]) RETURNS SETOF text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $function$
    SELECT format('ALTER TABLE %s VALIDATE CONSTRAINT %I', conrelid::regclass, conname)
    FROM idgen_internal.column_constraints(keys) WHERE contype IN ('c', 'f') AND convalidated ORDER BY 1
$function$;
COMMENT ON FUNCTION idgen_internal.online_validate(idgen_internal.table_column[]) IS 'validates the checks and foreign keys';

-- `before` and `after` are what any adopt does around the change of type.
CREATE FUNCTION idgen_internal.online_script(keys idgen_internal.table_column[], locks regclass[], before text[], after text[])
RETURNS text[] LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $function$
    SELECT ARRAY(SELECT idgen_internal.online_add_twins(keys))
        || ARRAY(SELECT idgen_internal.online_fill_twins(keys))
        || ARRAY(SELECT idgen_internal.online_build_indexes(keys))
        || ARRAY['BEGIN', idgen_internal.locking_statement(locks)]
            || before
            || ARRAY(SELECT idgen_internal.online_release_columns(keys))
            || ARRAY(SELECT idgen_internal.online_swap_columns(keys))
            || ARRAY(SELECT idgen_internal.online_restore_parts(keys))
            || after
        || ARRAY['COMMIT']
        || ARRAY(SELECT idgen_internal.online_validate(keys))
$function$;
COMMENT ON FUNCTION idgen_internal.online_script(idgen_internal.table_column[], regclass[], text[], text[]) IS
    'the statements that widen keys without stopping the application';
