-- Range partitions over an ID key, by time: the key, and the partitions that there are. Keys travel through these
-- functions as text. The plain-SQL edition includes the files about partitions as they are.

CREATE TYPE idgen_partition AS (partition regclass, from_time timestamptz, to_time timestamptz);
COMMENT ON TYPE idgen_partition IS 'a partition, and the times of the IDs that it takes: from_time <= t < to_time';

-- A NULL format stands for that of the key's default. The results are pieces of SQL:
--   key_sql       the key of the row r, which sorts as the partitions do
--   less          the operator < for keys, which is off the search_path for a native type
--   range_sql     whether the key of the row r lies from $1 up to $2
--   time_sql      the time of a column called key
--   boundary_sql  the first key of the columns t and prefix
CREATE FUNCTION idgen_internal.partition_key(parent regclass, INOUT format text, OUT key_column name, OUT key_type text,
    OUT default_partition regclass, OUT key_sql text, OUT less text, OUT range_sql text, OUT time_sql text, OUT boundary_sql text)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    f record;
    id_type regtype;
    column_type regtype;
    key_collation regcollation;
    operators regnamespace;
    is_native boolean;
    sorts_as_bytes boolean;
    layout text := '';
    as_id text;
    as_key text;
BEGIN
    SELECT a.attname, idgen_internal.base_type(a.atttypid), p.partcollation[0], nullif(p.partdefid, 0)
    INTO key_column, column_type, key_collation, default_partition
    FROM pg_partitioned_table p JOIN pg_attribute a ON (a.attrelid, a.attnum) = (p.partrelid, p.partattrs[0])
    WHERE p.partrelid = parent AND p.partstrat = 'r' AND p.partnatts = 1;
    IF NOT FOUND THEN
        RAISE invalid_parameter_value USING MESSAGE = format('%s is not partitioned by the range of one column', parent),
            HINT = 'Create the table with PARTITION BY RANGE (id).';
    END IF;

    format := idgen_internal.check_format(parent, key_column, format);
    SELECT * INTO f FROM @extschema@.idgen_describe_format(format);
    IF f.family IS NULL THEN
        RAISE invalid_parameter_value USING MESSAGE = format('format %s has no time boundaries', f.name),
            HINT = 'Use a format that has a function F_from_timestamp, or partition by a timestamp column.';
    END IF;

    id_type := CASE WHEN f.sql_type IN ('bigint', 'uuid', 'text') THEN '' ELSE '@extschema@.' END || f.sql_type;
    is_native := idgen_internal.base_type(id_type) <> ALL ('{bigint, uuid, text}'::regtype[]);
    key_type := column_type;
    operators := (SELECT typnamespace FROM pg_type WHERE oid = column_type);
    IF column_type IN ('text'::regtype, 'varchar'::regtype, 'bpchar'::regtype) THEN
        IF NOT f.text_sorts THEN
            RAISE invalid_parameter_value USING MESSAGE = format('the text of format %s does not sort by time', f.name),
                HINT = format('Store the key as %s.', f.sql_type);
        END IF;
        -- What counts is how the collation sorts, whatever its name and provider.
        EXECUTE format('SELECT array_agg(s ORDER BY s COLLATE %s) = $1 FROM unnest($1) s', key_collation)
            INTO sorts_as_bytes USING '{-,0,10,9,A,AA,B,CH,D,Z,_,a,aa,b,ch,d,z}'::text[];
        IF NOT sorts_as_bytes THEN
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
    key_sql := format('(r.%I%s)', key_column, ' COLLATE ' || nullif(key_collation::oid, 0)::regcollation);
    less := format('OPERATOR(%s.<)', operators);
    range_sql := format('%1$s OPERATOR(%2$s.>=) $1::%3$s AND %1$s %4$s $2::%3$s', key_sql, operators, format_type(column_type, -1), less);
    time_sql := format('%s.%I(%s(key::%s)::%s%s)', '@extschema@', f.family || '_timestamp', as_id, key_type, id_type, layout);
    boundary_sql := format('(%s(%s.%I(t%s))::%s)', as_key, '@extschema@', f.family || '_from_timestamp',
                           CASE f.family WHEN 'typeid' THEN ', prefix' ELSE layout END, key_type);
END $function$;
COMMENT ON FUNCTION idgen_internal.partition_key(regclass, text) IS
    'checks a partition key against a format, and gives SQL that turns keys into times and back';

-- A NULL key is an open end. Without a table, pg_get_expr waits for no lock.
CREATE FUNCTION idgen_internal.partition_bounds(parent regclass)
RETURNS TABLE (partition regclass, is_default boolean, lower_key text, upper_key text)
LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp SET standard_conforming_strings = on AS $function$
    SELECT c.oid::regclass, bounds IS NULL, replace(btrim(nullif(bounds[1], 'MINVALUE'), ''''), '''''', ''''),
           replace(btrim(nullif(bounds[2], 'MAXVALUE'), ''''), '''''', '''')
    FROM pg_inherits i JOIN pg_class c ON c.oid = i.inhrelid,
         regexp_match(pg_get_expr(c.relpartbound, 0), '^FOR VALUES FROM [(](.*)[)] TO [(](.*)[)]$') bounds
    WHERE i.inhparent = parent
$function$;
COMMENT ON FUNCTION idgen_internal.partition_bounds(regclass) IS 'the keys that bound each partition';

-- No sequence is expected to pass this, and most layouts leave it behind within minutes of their epoch.
CREATE FUNCTION idgen_internal.serial_limit() RETURNS bigint
LANGUAGE sql IMMUTABLE AS 'SELECT 1099511627776';
COMMENT ON FUNCTION idgen_internal.serial_limit() IS '2^40, below which a key may come from a sequence';

CREATE FUNCTION idgen_internal.starts_minute(key bigint, layout @extschema@.snowflake_layout, last_instant timestamptz)
RETURNS boolean LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp SET timezone = 'UTC' AS $function$
BEGIN
    IF key NOT BETWEEN 1 AND @extschema@.snowflake_from_timestamp(last_instant, layout) THEN
        RETURN false;
    END IF;
    RETURN key = @extschema@.snowflake_from_timestamp(date_trunc('minute', @extschema@.snowflake_timestamp(key, layout)), layout);
END $function$;
COMMENT ON FUNCTION idgen_internal.starts_minute(bigint, @extschema@.snowflake_layout, timestamptz) IS
    'whether a key is the boundary of a whole minute in a layout';

-- A NULL format stands for that of the key's default, and NULL for `among` for all partitions.
CREATE FUNCTION idgen_internal.partition_times(parent regclass, format text, among regclass[])
RETURNS SETOF @extschema@.idgen_partition
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    k record := idgen_internal.partition_key(parent, format);
    f record := (SELECT d FROM @extschema@.idgen_describe_format(k.format) d);
    first_minute bigint := least(@extschema@.snowflake_from_timestamp(f.first_instant + interval '1 minute', f.layout),
                                 idgen_internal.serial_limit());
    p record;
    bound text;
    instant timestamptz;
    times timestamptz[];
    on_boundary boolean;
    is_uncertain boolean;
BEGIN
    FOR p IN EXECUTE format('SELECT * FROM idgen_internal.partition_bounds($1) WHERE partition = ANY ($2) OR $2 IS NULL
                             ORDER BY is_default, lower_key::%s NULLS FIRST', k.key_type) USING parent, among
    LOOP
        times := '{}';
        is_uncertain := false;
        FOREACH bound IN ARRAY ARRAY[p.lower_key, p.upper_key] LOOP
            BEGIN
                EXECUTE format('SELECT t, %s::text = $1 FROM (SELECT %s, $2 FROM (SELECT $1) b (key)) s (t, prefix)',
                               k.boundary_sql, k.time_sql)
                    INTO instant, on_boundary USING bound, coalesce(substring(bound FROM '^(.*)_'), '');
            EXCEPTION WHEN data_exception OR check_violation THEN  -- The bound is no ID of this format.
                instant := NULL;
            END;
            IF f.layout IS NOT NULL AND bound <> '0' THEN
                is_uncertain := is_uncertain OR bound::bigint < idgen_internal.serial_limit()
                                AND (on_boundary AND instant = date_trunc('second', instant)) IS NOT TRUE;
            END IF;
            -- An upper bound inside a tick admits IDs of that tick.
            IF cardinality(times) = 1 AND NOT on_boundary THEN
                instant := instant + f.tick_ms * interval '1 millisecond';
            END IF;
            times := array_append(times, instant);
        END LOOP;

        IF f.layout IS NOT NULL AND NOT (is_uncertain OR p.is_default) THEN
            -- An end that is a round time only in another layout was made for that one.
            IF NOT idgen_internal.starts_minute(p.upper_key::bigint, f.layout, f.last_instant) THEN
                is_uncertain := EXISTS (SELECT FROM @extschema@.idgen_describe_format(NULL) other
                                        WHERE idgen_internal.starts_minute(p.upper_key::bigint, other.layout, other.last_instant));
            END IF;
            -- Bounds that look like times can still enclose serial keys, whose rows may be of any age.
            IF NOT is_uncertain AND coalesce(p.lower_key::bigint, 0) < first_minute THEN
                EXECUTE format('SELECT EXISTS (SELECT FROM %s WHERE %I < $1 AND %2$I >= coalesce($2, %2$I))', parent, k.key_column)
                    INTO is_uncertain USING least(first_minute, p.upper_key::bigint), p.lower_key::bigint;
            END IF;
        END IF;

        IF is_uncertain THEN
            times := NULL;
        END IF;
        RETURN NEXT (p.partition, times[1], times[2]);
    END LOOP;
END $function$;
COMMENT ON FUNCTION idgen_internal.partition_times(regclass, text, regclass[]) IS 'the rows of idgen_partitions';

CREATE FUNCTION idgen_partitions(parent regclass, format text) RETURNS SETOF idgen_partition
LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $function$
    SELECT * FROM idgen_internal.partition_times(parent, format, NULL)
$function$;
COMMENT ON FUNCTION idgen_partitions(regclass, text) IS
    'the partitions of a table over an ID key, with their times; NULL for an open end, the default partition and old serial keys';

CREATE FUNCTION idgen_partitions(parent regclass) RETURNS SETOF idgen_partition
LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $function$
    SELECT * FROM idgen_internal.partition_times(parent, NULL, NULL)
$function$;
COMMENT ON FUNCTION idgen_partitions(regclass) IS 'the same, in the format of the key''s default';
