-- A column whose keys hold a time: what partitions, expiry and feeds need to know of it.

CREATE FUNCTION idgen_internal.key_column(relation regclass, id_column name) RETURNS name
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    IF NOT EXISTS (SELECT FROM pg_class WHERE oid = relation AND relkind IN ('r', 'p')) THEN
        RAISE wrong_object_type USING MESSAGE = format('%s is not a table', coalesce(relation::text, 'NULL')),
            HINT = 'Pass an ordinary or a partitioned table.';
    END IF;
    id_column := coalesce(id_column, (
        SELECT a.attname FROM pg_index i JOIN pg_attribute a ON (a.attrelid, a.attnum) = (i.indrelid, i.indkey[0])
        WHERE i.indrelid = relation AND i.indisprimary AND i.indnkeyatts = 1));
    IF id_column IS NULL THEN
        RAISE invalid_parameter_value USING MESSAGE = format('table %s has no primary key of one column', relation),
            HINT = 'Name the column, as in id_column => ''id''.';
    END IF;
    PERFORM idgen_internal.column_type(relation, id_column);
    RETURN id_column;
END $function$;
COMMENT ON FUNCTION idgen_internal.key_column(regclass, name) IS 'the given column, or else the primary key; an error if there is none';

-- No sequence is expected to pass this, and most layouts leave it behind within minutes of their epoch.
CREATE FUNCTION idgen_internal.serial_limit() RETURNS bigint
LANGUAGE sql IMMUTABLE AS 'SELECT 1099511627776';
COMMENT ON FUNCTION idgen_internal.serial_limit() IS '2^40, below which a key may come from a sequence';

-- What counts is how the collation sorts, whatever its name and provider. Most languages sort digits and the letters of
-- one case as bytes do. Those that do not, or that compare numbers, show it in some pair of characters.
CREATE FUNCTION idgen_internal.sorts_as_bytes(key_collation regcollation, family text) RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    letters CONSTANT text[] := string_to_array(coalesce((SELECT alphabet FROM idgen_internal.format_traits(NULL) WHERE name = family),
                                                        '0123456789abcdefghijklmnopqrstuvwxyz'), NULL);
    query CONSTANT text := format('SELECT array_agg(s ORDER BY s COLLATE %s) = $1 FROM unnest($1) s', key_collation);
    sorts boolean;
BEGIN
    EXECUTE query INTO sorts USING '{-,0,10,9,A,AA,B,CH,D,Z,_,a,aa,b,ch,d,z}'::text[];
    IF NOT sorts AND family IS NOT NULL THEN
        EXECUTE query INTO sorts USING ARRAY(SELECT a || b FROM unnest(letters) a, unnest(letters) b ORDER BY (a || b) COLLATE "C");
    END IF;
    RETURN sorts;
END $function$;
COMMENT ON FUNCTION idgen_internal.sorts_as_bytes(regcollation, text) IS
    'whether a collation sorts the IDs of a family as bytes do; for NULL, any text';

-- A NULL format stands for that of the column's default. Partitions outlive a collation's version, so theirs must sort
-- all text as bytes. Keys travel as text, and `key_type` is what they are cast to. The other results are pieces of SQL:
--   key_sql       the key of the row r
--   less          the operator < for keys, which is off the search_path for a native type
--   range_sql     whether the key of the row r lies from $1 up to $2
--   time_sql      the time of a column called key
--   boundary_sql  the first key of the columns t and prefix
--   as_key        the function, if any, that turns an ID of the format into a key
CREATE FUNCTION idgen_internal.time_key(relation regclass, key_column name, INOUT format text, partition_collation oid DEFAULT NULL,
    OUT key_type text, OUT key_sql text, OUT less text, OUT range_sql text, OUT time_sql text, OUT boundary_sql text, OUT as_key text)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    column_type CONSTANT regtype := idgen_internal.column_type(relation, key_column);
    operators CONSTANT regnamespace := (SELECT typnamespace FROM pg_type WHERE oid = column_type);
    key_collation CONSTANT regcollation := nullif(coalesce(partition_collation,
        (SELECT attcollation FROM pg_attribute WHERE attrelid = relation AND attname = key_column)), 0);
    f record;
    id_type regtype;
    is_native boolean;
    layout text := '';
    as_id text;
BEGIN
    format := idgen_internal.check_format(relation, key_column, format);
    SELECT * INTO f FROM @extschema@.idgen_describe_format(format);
    IF f.family IS NULL THEN
        RAISE invalid_parameter_value USING MESSAGE = format('format %s has no time boundaries', f.name),
            HINT = 'Use a format that has a function F_from_timestamp, or go by a timestamp column.';
    END IF;

    id_type := CASE WHEN f.sql_type IN ('bigint', 'uuid', 'text') THEN '' ELSE '@extschema@.' END || f.sql_type;
    is_native := idgen_internal.base_type(id_type) <> ALL ('{bigint, uuid, text}'::regtype[]);
    key_type := column_type;
    IF column_type IN ('text'::regtype, 'varchar'::regtype, 'bpchar'::regtype) THEN
        IF NOT f.text_sorts THEN
            RAISE invalid_parameter_value USING MESSAGE = format('the text of format %s does not sort by time', f.name),
                HINT = format('Store the key as %s.', f.sql_type);
        ELSIF NOT idgen_internal.sorts_as_bytes(key_collation, CASE WHEN partition_collation IS NULL THEN f.family END) THEN
            RAISE invalid_parameter_value USING
                MESSAGE = format('column %I does not sort by time under its collation', key_column),
                HINT = 'Declare it with COLLATE "C"' || coalesce(', or store the key as ' || nullif(f.sql_type, 'text'), '') || '.';
        END IF;
        key_type := 'text COLLATE "C"';
    ELSIF column_type = 'uuid'::regtype AND f.name = 'ulid' AND NOT is_native THEN
        as_id := '@extschema@.ulid_from_uuid';
        as_key := '@extschema@.ulid_to_uuid';
    ELSIF NOT (column_type = id_type
               OR is_native AND (column_type = 'bytea'::regtype OR column_type = 'uuid'::regtype AND f.bits = 128)) THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('column %I of type %s cannot hold format %s', key_column, column_type, f.name),
            HINT = format('Check the format, whose type is %s.', f.sql_type);
    END IF;

    IF f.family = 'snowflake' THEN
        layout := format(', %L', f.layout);
    END IF;
    key_sql := format('(r.%I%s)', key_column, ' COLLATE ' || key_collation);
    less := format('OPERATOR(%s.<)', operators);
    range_sql := format('%1$s OPERATOR(%2$s.>=) $1::%3$s AND %1$s %4$s $2::%3$s', key_sql, operators, format_type(column_type, -1), less);
    time_sql := format('%s.%I(%s(key::%s)::%s%s)', '@extschema@', f.family || '_timestamp', as_id, key_type, id_type, layout);
    boundary_sql := format('(%s(%s.%I(t%s))::%s)', as_key, '@extschema@', f.family || '_from_timestamp',
                           CASE f.family WHEN 'typeid' THEN ', prefix' ELSE layout END, key_type);
END $function$;
COMMENT ON FUNCTION idgen_internal.time_key(regclass, name, text, oid) IS
    'checks a column against a format, and gives SQL that turns keys into times and back';

CREATE FUNCTION idgen_internal.key_at(boundary_sql text, t timestamptz, prefix text) RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    key text;
BEGIN
    EXECUTE format('SELECT %s::text FROM (SELECT $1, $2) s (t, prefix)', boundary_sql) INTO key USING t, prefix;
    RETURN key;
END $function$;
COMMENT ON FUNCTION idgen_internal.key_at(text, timestamptz, text) IS 'the first key of a time, by the boundary_sql of time_key()';

-- Default privileges may have opened a new partition or sequence to roles that its table's own rules keep out. Of the
-- `allowed` privileges, a role keeps those that it has on the table with no row security in its way, as it may need to dump.
CREATE FUNCTION idgen_internal.limit_privileges(object regclass, model regclass, allowed text[] DEFAULT NULL) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    statement text;
BEGIN
    FOR statement IN
        SELECT format('REVOKE %s ON TABLE %s FROM %s CASCADE', string_agg(DISTINCT a.privilege_type, ', '), object, coalesce(quote_ident(r.rolname), 'PUBLIC'))
        FROM pg_class m, pg_class c, aclexplode(c.relacl) a LEFT JOIN pg_roles r ON r.oid = a.grantee
        WHERE c.oid = object AND m.oid = model AND a.grantee <> c.relowner AND NOT CASE
            WHEN a.privilege_type <> ALL (allowed) OR m.relrowsecurity AND r.rolbypassrls IS NOT TRUE THEN false
            ELSE has_table_privilege(coalesce(r.rolname, 'public'), model::oid, a.privilege_type) END
        GROUP BY r.rolname
    LOOP
        EXECUTE statement;
    END LOOP;
END $function$;
COMMENT ON FUNCTION idgen_internal.limit_privileges(regclass, regclass, text[]) IS 'gives nobody more on a new relation than on its table';
