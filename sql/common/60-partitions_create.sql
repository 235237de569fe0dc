-- idgen_create_partitions: the steps of the calendar, the partitions that they lack, and how one is made.

CREATE FUNCTION idgen_internal.partition_step(step text, OUT length interval, OUT months integer, OUT label_pattern text)
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    given text := lower(btrim(step));
    seconds numeric;
BEGIN
    BEGIN
        length := CASE WHEN given = 'quarter' THEN '3 months' WHEN given ~ '^(minute|hour|day|week|month|year)$' THEN '1 ' || given
                       WHEN given !~ '^[\d.]*$' THEN step END;
    EXCEPTION WHEN data_exception THEN
        NULL;
    END;
    IF isfinite(length) THEN
        months := extract(year FROM length) * 12 + extract(month FROM length);
        seconds := extract(epoch FROM length - make_interval(months => months));
    END IF;
    -- 30 days are more likely a mistake for a month than meant.
    label_pattern := CASE
        WHEN months = 3 AND seconds = 0 THEN 'YYYY_"q"Q'
        WHEN months BETWEEN 1 AND 1200 AND seconds = 0 THEN CASE months % 12 WHEN 0 THEN 'YYYY' ELSE 'YYYY_MM' END
        WHEN months <> 0 OR seconds <= 0 OR seconds > 28 * 86400 THEN NULL
        WHEN seconds = 7 * 86400 THEN 'IYYY_"w"IW'
        WHEN seconds % 86400 = 0 THEN 'YYYY_MM_DD'
        WHEN 86400 % seconds = 0 AND seconds % 3600 = 0 THEN 'YYYY_MM_DD_HH24'
        WHEN 86400 % seconds = 0 AND seconds % 60 = 0 THEN 'YYYY_MM_DD_HH24MI' END;
    IF label_pattern IS NULL THEN
        RAISE invalid_parameter_value USING MESSAGE = format('invalid partition step "%s"', left(step, 100)),
            HINT = 'Use minutes or hours that divide a day evenly, up to 28 days, or whole months, as in ''6 hours'' or ''month''.';
    END IF;
END $function$;
COMMENT ON FUNCTION idgen_internal.partition_step(text) IS 'reads and checks the step of a table''s partitions';

-- Steps are counted from 1 January of the year 1, a Monday, so every call cuts time in the same places.
CREATE FUNCTION idgen_internal.partition_steps(from_time timestamptz, to_time timestamptz, step text, time_zone text)
RETURNS TABLE (t timestamptz, label text)
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    max_partitions CONSTANT integer := 10000;
    origin CONSTANT timestamp := '0001-01-01';
    s record := idgen_internal.partition_step(step);
    first_wall timestamp := from_time AT TIME ZONE time_zone;
BEGIN
    IF to_time - from_time > max_partitions * s.length THEN
        RAISE invalid_parameter_value USING MESSAGE = format('the range needs more than %s partitions', max_partitions),
            HINT = 'Use a longer step, or make the partitions in several transactions.';
    END IF;
    IF s.months = 0 THEN
        first_wall := date_bin(s.length, first_wall, origin);
    ELSE
        first_wall := origin + make_interval(months => s.months *
            ((extract(year FROM first_wall) * 12 + extract(month FROM first_wall) - 13)::integer / s.months));
    END IF;

    -- Steps of up to an hour are found in real time, so that one which the local clock repeats appears twice. Longer
    -- ones follow the local calendar. Both start early and end late, and only the steps that meet the range are kept.
    RETURN QUERY
    WITH starts (instant) AS (
        SELECT sample - (wall - date_bin(s.length, wall, origin))
        FROM generate_series(from_time - s.length, to_time + 2 * s.length, least(s.length, '30 minutes')) sample,
            timezone(time_zone, sample) wall
        WHERE s.length <= '1 hour'
        UNION
        SELECT wall AT TIME ZONE time_zone
        FROM generate_series(first_wall - s.length, (to_time AT TIME ZONE time_zone) + 2 * s.length, s.length) wall
        WHERE s.length > '1 hour'
    )
    SELECT instant, to_char(instant AT TIME ZONE time_zone, s.label_pattern) FROM starts
    WHERE instant BETWEEN (SELECT max(instant) FROM starts WHERE instant <= from_time)
                      AND (SELECT min(instant) FROM starts WHERE instant >= to_time)
    ORDER BY instant;
END $function$;
COMMENT ON FUNCTION idgen_internal.partition_steps(timestamptz, timestamptz, text, text) IS
    'the instants at which the steps that cover a range start, and the last one ends';

-- The steps' boundaries and the existing bounds cut the keys of a time range into pieces. `holder` is the partition
-- that has a piece, if any, and `starts` the start of its step.
CREATE FUNCTION idgen_internal.partition_pieces(parent regclass, format text, from_time timestamptz, to_time timestamptz,
    step text, time_zone text, prefix text)
RETURNS TABLE (lower_key text, upper_key text, holder regclass, starts timestamptz, label text)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    k record := idgen_internal.partition_key(parent, format);
    f record := (SELECT d FROM @extschema@.idgen_describe_format(k.format) d);
BEGIN
    prefix := coalesce(prefix, (idgen_internal.default_generator(parent, k.key_column)).prefix);
    IF (f.family = 'typeid') <> (prefix IS NOT NULL) THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('format %s %s prefix', f.name, CASE WHEN prefix IS NULL THEN 'needs a' ELSE 'has no' END),
            HINT = 'TypeIDs sort by time only within one prefix. Pass it for them alone, as in prefix => ''user''.';
    END IF;
    IF NOT (isfinite(from_time) AND isfinite(to_time)) OR from_time < f.first_instant
       OR to_time - f.tick_ms * interval '1 millisecond' > f.last_instant THEN
        RAISE datetime_field_overflow USING MESSAGE = format('the range does not lie within that of format %s', f.name),
            DETAIL = format('The format holds times from %s to %s.', f.first_instant, f.last_instant),
            HINT = 'Narrow the range. For keys below it, add a partition FROM (MINVALUE).';
    END IF;
    IF from_time >= to_time THEN
        RAISE invalid_parameter_value USING MESSAGE = 'from_time must lie before to_time',
            HINT = 'The range includes from_time and excludes to_time.';
    END IF;

    -- A partition's OID is added at its lower bound and taken away at its upper, so the running sum names the holder.
    RETURN QUERY EXECUTE format($query$
        WITH existing AS (SELECT * FROM idgen_internal.partition_bounds($1) WHERE NOT is_default),
        step AS (SELECT * FROM idgen_internal.partition_steps($2, $3, $4, $5)),
        cut (key, opens, t) AS (
            SELECT %2$s, 0, t FROM step, (SELECT $6) s (prefix)
            UNION ALL SELECT lower_key::%1$s, partition::oid::bigint, NULL FROM existing
            UNION ALL SELECT upper_key::%1$s, -partition::oid::bigint, NULL FROM existing WHERE upper_key IS NOT NULL
        ),
        piece AS (
            SELECT key, lead(key::text) OVER keys AS upper_key, sum(sum(opens)) OVER keys AS holder, max(max(t)) OVER keys AS t
            FROM cut GROUP BY key WINDOW keys AS (ORDER BY key NULLS FIRST)
        )
        SELECT key::text COLLATE "default", upper_key COLLATE "default", nullif(holder, 0)::bigint::oid::regclass, t, label
        FROM piece JOIN step USING (t) WHERE t < (SELECT max(t) FROM step) AND upper_key IS NOT NULL ORDER BY piece.key
    $query$, k.key_type, k.boundary_sql) USING parent, from_time, to_time, step, time_zone, prefix;
END $function$;
COMMENT ON FUNCTION idgen_internal.partition_pieces(regclass, text, timestamptz, timestamptz, text, text, text) IS
    'the ranges of keys that cover a range of time, and the partition that has each';

-- The table is what CREATE TABLE ... PARTITION OF would make, once it is attached, with the storage options of the
-- partition `model`.
CREATE FUNCTION idgen_internal.create_partition_table(parent regclass, label text, model regclass)
RETURNS regclass LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    c pg_class := (SELECT p FROM pg_class p WHERE oid = parent);
    stem text;
    suffix text;
    child text;
BEGIN
    FOR attempt IN 1..2147483647 LOOP
        suffix := '_p' || label || CASE WHEN attempt > 1 THEN '_' || attempt ELSE '' END;
        stem := c.relname;
        WHILE octet_length(stem || suffix) > current_setting('max_identifier_length')::integer LOOP
            stem := left(stem, -1);
        END LOOP;
        child := format('%s.%I', c.relnamespace::regnamespace, stem || suffix);
        EXIT WHEN to_regclass(child) IS NULL;
    END LOOP;
    EXECUTE concat(
        format('CREATE TABLE %s (LIKE %s INCLUDING DEFAULTS INCLUDING CONSTRAINTS INCLUDING GENERATED INCLUDING STORAGE '
               'INCLUDING COMPRESSION)', child, parent),
        (SELECT ' USING ' || quote_ident(amname) FROM pg_am WHERE oid = c.relam),
        (SELECT ' WITH (' || string_agg(format('%s%I = %L', CASE r.relkind WHEN 't' THEN 'toast.' END, o.option_name, o.option_value), ', ') || ')'
         FROM pg_class m JOIN pg_class r ON r.oid IN (m.oid, m.reltoastrelid), pg_options_to_table(r.reloptions) o
         WHERE m.oid = model),
        (SELECT ' TABLESPACE ' || quote_ident(spcname) FROM pg_tablespace WHERE oid = c.reltablespace));
    EXECUTE format('ALTER TABLE %s OWNER TO %s', child, c.relowner::regrole);
    PERFORM idgen_internal.limit_privileges(child, parent);
    RETURN child;
END $function$;
COMMENT ON FUNCTION idgen_internal.create_partition_table(regclass, text, regclass) IS
    'makes the table for one partition, under a name that is free';

CREATE FUNCTION idgen_internal.copy_replica_identity(parent regclass, child regclass)
RETURNS void LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    identity text := CASE (SELECT relreplident FROM pg_class WHERE oid = parent)
        WHEN 'f' THEN 'FULL'
        WHEN 'n' THEN 'NOTHING'
        WHEN 'i' THEN (SELECT 'USING INDEX ' || quote_ident(c.relname)
                       FROM pg_index above JOIN pg_inherits i ON i.inhparent = above.indexrelid
                           JOIN pg_index below ON below.indexrelid = i.inhrelid JOIN pg_class c ON c.oid = below.indexrelid
                       WHERE above.indrelid = parent AND above.indisreplident AND below.indrelid = child) END;
BEGIN
    IF identity IS NOT NULL THEN
        EXECUTE format('ALTER TABLE %s REPLICA IDENTITY %s', child, identity);
    END IF;
END $function$;
COMMENT ON FUNCTION idgen_internal.copy_replica_identity(regclass, regclass) IS 'gives a partition its parent''s replica identity';

CREATE FUNCTION idgen_internal.newest_partition(parent regclass, key_type text) RETURNS regclass
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    newest regclass;
BEGIN
    EXECUTE format('SELECT partition FROM idgen_internal.partition_bounds($1) JOIN pg_class c ON c.oid = partition
                    WHERE NOT is_default AND c.relkind = ''r'' ORDER BY lower_key::%s DESC NULLS LAST LIMIT 1', key_type)
        INTO newest USING parent;
    RETURN newest;
END $function$;
COMMENT ON FUNCTION idgen_internal.newest_partition(regclass, text) IS 'the partition whose storage options new ones get';

-- `k` is the partition_key(). Attaching a table locks the parent against neither reads nor writes.
CREATE FUNCTION idgen_internal.make_partition(parent regclass, k record, lower_key text, upper_key text, starts timestamptz, label text,
    model regclass, moves_strays boolean)
RETURNS regclass LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    child regclass;
    has_strays boolean := false;
BEGIN
    IF k.default_partition IS NOT NULL THEN
        has_strays := moves_strays AND idgen_internal.check_strays(k.default_partition, k.range_sql, lower_key, upper_key);
        -- A statement that chose the default partition and then waited for it would miss the rows that move, or
        -- fail to insert. So where it can have rows of the range, statements must wait before they choose.
        IF has_strays OR starts < clock_timestamp() + interval '1 minute' THEN
            EXECUTE format('LOCK TABLE ONLY %s, %s IN ACCESS EXCLUSIVE MODE', parent, k.default_partition);
            has_strays := moves_strays AND idgen_internal.check_strays(k.default_partition, k.range_sql, lower_key, upper_key);
        END IF;
    END IF;
    child := idgen_internal.create_partition_table(parent, label, model);
    IF has_strays THEN
        PERFORM idgen_internal.move_strays(k.default_partition, k.range_sql, lower_key, upper_key, child);
    END IF;
    EXECUTE format('ALTER TABLE %s ATTACH PARTITION %s FOR VALUES FROM (%L) TO (%L)', parent, child, lower_key, upper_key);
    PERFORM idgen_internal.copy_replica_identity(parent, child);
    IF has_strays THEN
        PERFORM idgen_internal.vouch_for_member(child, secret) FROM idgen_internal.readable_advances WHERE relation = pg_partition_root(parent);
    END IF;
    RETURN child;
END $function$;
COMMENT ON FUNCTION idgen_internal.make_partition(regclass, record, text, text, timestamptz, text, regclass, boolean) IS
    'makes and attaches the partition for a range of keys';

-- Returns the partitions that cover the range.
CREATE FUNCTION idgen_internal.fill_partitions(parent regclass, format text, from_time timestamptz, to_time timestamptz,
    step text, time_zone text, prefix text, moves_strays boolean)
RETURNS regclass[] LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    k record := idgen_internal.partition_key(parent, format);  -- refuses other tables before they are locked
    piece record;
    model regclass;
    covering regclass[] := '{}';
BEGIN
    -- Calls take turns, so that each sees the partitions of the one before. Reads and writes are not held up by this.
    EXECUTE format('LOCK TABLE ONLY %s IN SHARE UPDATE EXCLUSIVE MODE', parent);
    k := idgen_internal.partition_key(parent, format);
    model := idgen_internal.newest_partition(parent, k.key_type);
    FOR piece IN SELECT * FROM idgen_internal.partition_pieces(parent, format, from_time, to_time, step, time_zone, prefix) LOOP
        covering := covering || coalesce(piece.holder, idgen_internal.make_partition(
            parent, k, piece.lower_key, piece.upper_key, piece.starts, piece.label, model, moves_strays));
    END LOOP;
    RETURN covering;
END $function$;
COMMENT ON FUNCTION idgen_internal.fill_partitions(regclass, text, timestamptz, timestamptz, text, text, text, boolean) IS
    'makes the missing partitions of a time range';

-- Looking for what is missing reads the bounds of all partitions, so it is done again only if another call was first.
CREATE FUNCTION idgen_internal.make_planned_partition(parent regclass, format text, lower_key text, upper_key text, starts timestamptz,
    label text, model regclass, step text, time_zone text, prefix text)
RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    k CONSTANT record := idgen_internal.partition_key(parent, format);
BEGIN
    PERFORM idgen_internal.make_partition(parent, k, lower_key, upper_key, starts, label, model, true);
EXCEPTION WHEN invalid_object_definition THEN
    PERFORM idgen_internal.fill_partitions(parent, format, starts, starts + interval '1 microsecond', step, time_zone, prefix, true);
END $function$;
COMMENT ON FUNCTION idgen_internal.make_planned_partition(regclass, text, text, text, timestamptz, text, regclass, text, text, text) IS
    'makes a partition that was missing when upkeep began';

CREATE FUNCTION idgen_create_partitions(parent regclass, format text, from_time timestamptz, to_time timestamptz,
    step text, time_zone text DEFAULT 'UTC', prefix text DEFAULT NULL)
RETURNS SETOF idgen_partition
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    covering regclass[];
BEGIN
    IF num_nulls(parent, from_time, to_time, step, time_zone) > 0 THEN
        RAISE invalid_parameter_value USING MESSAGE = 'an argument of idgen_create_partitions() is NULL',
            HINT = 'Give the table, both ends of the range and the step.';
    END IF;
    covering := idgen_internal.fill_partitions(parent, format, from_time, to_time, step, time_zone, prefix, false);
    RETURN QUERY SELECT * FROM idgen_internal.partition_times(parent, format, covering);
END $function$;
COMMENT ON FUNCTION idgen_create_partitions(regclass, text, timestamptz, timestamptz, text, text, text) IS
    'makes the missing partitions of a time range over an ID key; returns all that cover the range';

CREATE FUNCTION idgen_create_partitions(parent regclass, format text, from_time timestamptz, to_time timestamptz,
    step interval, time_zone text DEFAULT 'UTC', prefix text DEFAULT NULL)
RETURNS SETOF idgen_partition
LANGUAGE sql SET search_path = pg_catalog, pg_temp SET IntervalStyle = postgres AS $function$
    SELECT * FROM @extschema@.idgen_create_partitions(parent, format, from_time, to_time, step::text, time_zone, prefix)
$function$;
COMMENT ON FUNCTION idgen_create_partitions(regclass, text, timestamptz, timestamptz, interval, text, text) IS
    'the same, with the step as an interval';
