-- Range partitions over an ID key, by time: the key, and the partitions that there are. Keys travel through these
-- functions as text.

CREATE TYPE idgen_partition AS (partition regclass, from_time timestamptz, to_time timestamptz);
COMMENT ON TYPE idgen_partition IS 'a partition, and the times of the IDs that it takes: from_time <= t < to_time';

-- A NULL format stands for that of the key's default. time_key() explains the pieces of SQL.
CREATE FUNCTION idgen_internal.partition_key(parent regclass, INOUT format text, OUT key_column name, OUT key_type text,
    OUT default_partition regclass, OUT key_sql text, OUT less text, OUT range_sql text, OUT time_sql text, OUT boundary_sql text)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    key_collation oid;
BEGIN
    SELECT a.attname, p.partcollation[0], nullif(p.partdefid, 0) INTO key_column, key_collation, default_partition
    FROM pg_partitioned_table p JOIN pg_attribute a ON (a.attrelid, a.attnum) = (p.partrelid, p.partattrs[0])
    WHERE p.partrelid = parent AND p.partstrat = 'r' AND p.partnatts = 1;
    IF NOT FOUND THEN
        RAISE invalid_parameter_value USING MESSAGE = format('%s is not partitioned by the range of one column', parent),
            HINT = 'Create the table with PARTITION BY RANGE (id).';
    END IF;
    SELECT k.format, k.key_type, k.key_sql, k.less, k.range_sql, k.time_sql, k.boundary_sql
    INTO format, key_type, key_sql, less, range_sql, time_sql, boundary_sql
    FROM idgen_internal.time_key(parent, key_column, format, key_collation) k;
END $function$;
COMMENT ON FUNCTION idgen_internal.partition_key(regclass, text) IS 'time_key() of the column that a table is partitioned by';

-- A NULL key is an open end, and NULL for `among` stands for all partitions. Without a table, pg_get_expr waits for no lock.
CREATE FUNCTION idgen_internal.partition_bounds(parent regclass, among regclass[] DEFAULT NULL)
RETURNS TABLE (partition regclass, is_default boolean, lower_key text, upper_key text)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET standard_conforming_strings = on AS $function$
    SELECT c.oid::regclass, bounds IS NULL, replace(btrim(nullif(bounds[1], 'MINVALUE'), ''''), '''''', ''''),
           replace(btrim(nullif(bounds[2], 'MAXVALUE'), ''''), '''''', '''')
    FROM (SELECT inhrelid FROM pg_inherits WHERE inhparent = parent AND among IS NULL
          UNION SELECT inhrelid FROM pg_inherits WHERE inhparent = parent AND inhrelid = ANY (among::oid[])) i
         JOIN pg_class c ON c.oid = i.inhrelid,
         regexp_match(pg_get_expr(c.relpartbound, 0), '^FOR VALUES FROM [(](.*)[)] TO [(](.*)[)]$') bounds
$function$;
COMMENT ON FUNCTION idgen_internal.partition_bounds(regclass, regclass[]) IS 'the keys that bound each partition';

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
    FOR p IN EXECUTE format('SELECT * FROM idgen_internal.partition_bounds($1, $2)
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
            -- A small bound may be a round number of serial keys, unless it is a rounder time than chance would give.
            IF f.layout IS NOT NULL AND bound <> '0' THEN
                is_uncertain := is_uncertain OR bound::bigint < idgen_internal.serial_limit() AND (on_boundary AND instant =
                    date_trunc(CASE WHEN f.tick_ms < 1000 THEN 'second' ELSE 'hour' END, instant, 'UTC')) IS NOT TRUE;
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
                is_uncertain := EXISTS (SELECT FROM (SELECT layout::text FROM idgen_internal.presets()
                                                     UNION SELECT layout::text FROM @extschema@.idgen_describe_format(NULL) WHERE layout IS NOT NULL) l,
                                            @extschema@.idgen_describe_format(l.layout) other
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
