-- idgen_check(), and its findings about stored keys and the columns that refer to them.

-- The format, if any, in which a 64-bit key reads as the most recent time since `since`. A format's keys are spread
-- evenly over its span of time.
CREATE FUNCTION idgen_internal.likelier_layout(key bigint, since timestamptz) RETURNS text
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    RETURN (SELECT name
            FROM @extschema@.idgen_describe_format(NULL),
                LATERAL (SELECT first_instant + least(key / 2 ^ bits, 1) * (last_instant - first_instant)) r (reading)
            WHERE layout IS NOT NULL AND ids_per_ms > 0 AND reading BETWEEN since AND clock_timestamp() + interval '1 minute'
            ORDER BY reading DESC LIMIT 1);
END $function$;
COMMENT ON FUNCTION idgen_internal.likelier_layout(bigint, timestamptz) IS 'a layout in which a key is recent';

CREATE FUNCTION idgen_internal.key_findings() RETURNS TABLE (code text, severity text, object text, problem text, hint text)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET timezone = 'UTC' SET datestyle = 'ISO' SET lock_timeout = '50ms' AS $function$
DECLARE
    c record;
    ends record;
    made timestamptz;
    present timestamptz;
    mark timestamptz := '-infinity';
    other_layout text;
BEGIN
    FOR c IN SELECT * FROM idgen_internal.key_columns() WHERE is_readable AND is_indexed AND ends_sql IS NOT NULL LOOP
        object := format('%s.%I', c.relation, c.key_column);
        BEGIN
            ends := idgen_internal.key_ends(c.ends_sql);
        EXCEPTION WHEN OTHERS THEN
            RETURN QUERY SELECT 'column_not_checked', 'advice', object, format('the keys of %s could not be read: %s', object, SQLERRM),
                'Run the check again when the table is free.';
            CONTINUE;
        END;
        CONTINUE WHEN ends.newest IS NULL;
        made := idgen_internal.time_of_key(c.time_sql, ends.newest);
        present := clock_timestamp();

        -- Any key is recent in some layout by chance, so one that is merely old must be very recent there.
        other_layout := NULL;
        IF ends.newest ~ '^\d{13,19}$' AND (made BETWEEN present - interval '30 days' AND present + interval '30 days') IS NOT TRUE THEN
            other_layout := idgen_internal.likelier_layout(ends.newest::bigint,
                present - CASE WHEN made < present THEN interval '7 days' ELSE interval '1 year' END);
        END IF;
        -- The mark is read after the key, which this database may have just given.
        IF c.is_sequenced AND made > mark THEN
            mark := coalesce((idgen_internal.clock_state()).mark, mark);
        END IF;

        IF other_layout IS NOT NULL THEN
            RETURN QUERY SELECT 'key_in_other_layout', 'warning', object,
                format('the newest key of %s reads as %s in its default''s format, %s, but as a recent time in format %s',
                       object, coalesce(made::date::text, 'no time'), c.format, other_layout),
                format('If that is how the keys were made, have the default generate %L too.', other_layout);
        ELSIF made > present + interval '1 minute' THEN
            RETURN QUERY SELECT 'key_in_future', 'warning', object,
                format('the newest key of %s holds a time in the future, %s', object, made),
                'Check the clocks of this server and of other writers. Replace keys that are random, or that a wrong clock made.';
        ELSIF c.is_sequenced AND made > mark THEN
            RETURN QUERY SELECT 'key_ahead_of_mark', CASE WHEN made > present THEN 'warning' ELSE 'advice' END, object,
                format('the newest key of %s, of %s, is ahead of the mark, so a new ID could be smaller or the same%s',
                       object, made, CASE WHEN made <= present THEN ' if the clock stepped back' END),
                'Call idgen_catch_up().';
        END IF;

        IF made IS NULL AND other_layout IS NULL OR ends.oldest <> ends.newest AND idgen_internal.time_of_key(c.time_sql, ends.oldest) IS NULL THEN
            RETURN QUERY SELECT 'keys_without_time', 'advice', object,
                format('%s has serial or random keys, such as %s, for which time filters are wrong', object,
                       CASE WHEN made IS NULL THEN ends.newest ELSE ends.oldest END),
                'Delete old rows with idgen_expire(), which leaves these alone, or give them times with idgen_backfill().';
        END IF;
    END LOOP;
END $function$;
COMMENT ON FUNCTION idgen_internal.key_findings() IS 'the columns whose oldest or newest key does not fit their generator';

-- A column holds 64-bit IDs if it generates them, or has a foreign key to one that holds them. Many applications declare
-- no foreign keys, so a name such as order_id counts too, as a suspicion.
CREATE FUNCTION idgen_internal.reference_findings() RETURNS TABLE (code text, severity text, object text, problem text, hint text)
LANGUAGE sql SET search_path = pg_catalog, pg_temp SET jit = off SET enable_nestloop = off AS $function$
    WITH RECURSIVE link AS MATERIALIZED (
        SELECT confrelid AS to_table, unnest(confkey) AS to_column, conrelid AS from_table, unnest(conkey) AS from_column
        FROM pg_constraint WHERE contype = 'f' AND conparentid = 0
    ), generated AS MATERIALIZED (
        SELECT a.attrelid, a.attnum, format('%s.%I', k.relation, k.key_column) AS origin, c.relname, c.relnamespace, a.attname
        FROM idgen_internal.key_columns() k JOIN pg_attribute a ON a.attrelid = k.relation AND a.attname = k.key_column
            JOIN pg_class c ON c.oid = k.relation
        WHERE k.is_sequenced
    ), holder AS (
        SELECT attrelid, attnum, origin FROM generated
        UNION
        SELECT from_table, from_column, origin FROM holder JOIN link ON (to_table, to_column) = (attrelid, attnum)
    ), narrow_type AS (
        SELECT oid FROM pg_type WHERE oid IN ('smallint'::regtype, 'integer'::regtype)
        UNION ALL SELECT t.oid FROM pg_type t JOIN narrow_type n ON n.oid = t.typbasetype
    ), narrow AS MATERIALIZED (
        SELECT a.attrelid, a.attnum, a.attname, a.atttypid, c.relnamespace
        FROM pg_attribute a JOIN pg_class c ON c.oid = a.attrelid
        WHERE a.atttypid IN (TABLE narrow_type) AND c.relkind IN ('r', 'p') AND c.relpersistence <> 't' AND a.attinhcount = 0
    ), found AS (
        SELECT n.attrelid, n.attnum, n.attname, n.atttypid, h.origin, true AS is_certain
        FROM narrow n JOIN holder h USING (attrelid, attnum)
        UNION ALL
        SELECT n.attrelid, n.attnum, n.attname, n.atttypid, g.origin, false
        FROM narrow n JOIN generated g ON g.relnamespace = n.relnamespace AND g.attname = 'id'
            AND rtrim(lower(g.relname), 'eisy') = rtrim(lower(left(n.attname, -2)), 'eisy_')  -- singular or plural
        WHERE n.attname ~ '(_id|Id)$' AND (n.attrelid, n.attnum) NOT IN (SELECT from_table, from_column FROM link)
    )
    SELECT DISTINCT ON (attrelid, attnum) 'reference_too_narrow', CASE WHEN is_certain THEN 'failure' ELSE 'warning' END, o.name,
        format('%s is of type %s, which cannot hold the IDs of %s%s', o.name, atttypid::regtype, origin,
               CASE WHEN NOT is_certain THEN ', to which its name seems to refer' END),
        format('Widen it, as with ALTER TABLE %s ALTER %I TYPE bigint.', attrelid::regclass, attname)
    FROM found, LATERAL (SELECT format('%s.%I', attrelid::regclass, attname)) o (name)
    WHERE has_column_privilege(attrelid, attnum, 'SELECT')
    ORDER BY attrelid, attnum, is_certain DESC, origin
$function$;
COMMENT ON FUNCTION idgen_internal.reference_findings() IS 'the integer columns that must hold 64-bit IDs';

-- Only the extension has the last topic.
CREATE FUNCTION idgen_check() RETURNS TABLE (code text, severity text, object text, problem text, hint text)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    RETURN QUERY EXECUTE (
        SELECT format($query$SELECT * FROM (%s) f ORDER BY array_position('{failure, warning, advice}', severity), code, object$query$,
                      string_agg('SELECT * FROM ' || to_regprocedure('idgen_internal.' || topic || '_findings()'), ' UNION ALL '))
        FROM unnest('{server, key, reference, partition, feed, time_column}'::text[]) topic);
END $function$;
COMMENT ON FUNCTION idgen_check() IS 'what is wrong with this server and with the keys that the caller may read, a row for each problem';
