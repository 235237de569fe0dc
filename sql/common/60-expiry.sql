-- idgen_expire, and the guard against a clock that jumped, which it shares with the upkeep of partitions.

-- What expiry needs beyond time_key(). `has_time` is SQL for whether the key of the row r holds a time, and `first_key` is
-- the lowest that can. Text is checked before it is read, since reading anything else would be an error.
CREATE FUNCTION idgen_internal.dated_key(relation regclass, key_column name, format text, INOUT prefix text, OUT key_type text,
    OUT key_sql text, OUT operators text, OUT time_sql text, OUT boundary_sql text, OUT has_time text, OUT first_key text)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    k CONSTANT record := idgen_internal.time_key(relation, key_column, format);
    traits CONSTANT record := (SELECT t FROM idgen_internal.format_traits(k.format) t);
    column_type CONSTANT regtype := idgen_internal.column_type(relation, key_column);
BEGIN
    prefix := coalesce(prefix, (idgen_internal.default_generator(relation, key_column)).prefix);
    key_type := format_type(column_type, -1);
    key_sql := k.key_sql;
    operators := (SELECT typnamespace::regnamespace FROM pg_type WHERE oid = column_type);
    time_sql := replace(k.time_sql, '(key::', '(' || key_sql || '::');
    boundary_sql := k.boundary_sql;
    first_key := idgen_internal.key_at(boundary_sql, (SELECT first_instant FROM @extschema@.idgen_describe_format(k.format)), prefix);
    has_time := CASE WHEN traits.may_lack_time THEN time_sql || ' IS NOT NULL' ELSE 'true' END;
    IF column_type = 'bigint'::regtype THEN
        first_key := idgen_internal.serial_limit();
    ELSIF column_type = 'uuid'::regtype AND k.format = 'uuid_v7' THEN
        has_time := format('pg_catalog.get_byte(pg_catalog.uuid_send(%s), 6) OPERATOR(pg_catalog.>>) 4 OPERATOR(pg_catalog.=) 7 AND '
                           'pg_catalog.get_byte(pg_catalog.uuid_send(%1$s), 8) OPERATOR(pg_catalog.>>) 6 OPERATOR(pg_catalog.=) 2', key_sql);
    ELSIF column_type = 'bytea'::regtype THEN
        has_time := format('pg_catalog.length(%s) OPERATOR(pg_catalog.=) %s', key_sql, length(first_key::bytea));
    ELSIF k.key_type ^@ 'text' THEN
        has_time := format('CASE WHEN %s::text COLLATE "C" OPERATOR(pg_catalog.~) %L THEN %s ELSE false END', key_sql, CASE
            WHEN k.format = 'uuid_v7' THEN '^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$'
            WHEN traits.takes_prefix THEN format('^%s[0-7][%s]{25}$', left(first_key, -26), traits.alphabet)
            ELSE format('^[%s]{%s}$', coalesce(traits.alphabet, '0-9a-f'), length(first_key)) END, has_time);
    END IF;
END $function$;
COMMENT ON FUNCTION idgen_internal.dated_key(regclass, name, text, text) IS 'SQL that tells the keys with a time from the others';

-- The time of the first or the last key from `lower_key` up to `upper_key` that holds one.
CREATE FUNCTION idgen_internal.outer_time(relation regclass, k record, lower_key text, upper_key text, direction text) RETURNS timestamptz
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    t timestamptz;
BEGIN
    EXECUTE format('SELECT %1$s FROM (SELECT * FROM %2$s r WHERE %3$s OPERATOR(%4$s.>=) $1::%5$s AND %3$s OPERATOR(%4$s.<) $2::%5$s AND %6$s
                                      ORDER BY %3$s %7$s LIMIT 1) r', k.time_sql, relation, k.key_sql, k.operators, k.key_type, k.has_time, direction)
        INTO t USING lower_key, upper_key;
    RETURN t;
END $function$;
COMMENT ON FUNCTION idgen_internal.outer_time(regclass, record, text, text, text) IS 'the oldest or the newest time in a range of keys';

-- After the clock has jumped ahead by more than `keep`, every earlier row looks old, and a gap that long lies between them
-- and the present. A table that has gone quiet has the same gap. But if it was expired regularly, its oldest row has only
-- just become due: within a `step`, plus a day or a quarter of `keep` between calls. `oldest` is the time of that row.
CREATE FUNCTION idgen_internal.check_for_clock_jump(relation regclass, k record, present timestamptz, keep interval, step interval,
    oldest timestamptz, hint text)
RETURNS void LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    cutoff CONSTANT text := idgen_internal.key_at(k.boundary_sql, present - keep, k.prefix);
    gap_start timestamptz;
    gap_end timestamptz;
BEGIN
    IF oldest < present - keep - step - greatest(keep / 4, least(keep, '1 day') * 25 / 24) THEN
        gap_start := idgen_internal.outer_time(relation, k, k.first_key, cutoff, 'DESC');
        gap_end := coalesce(idgen_internal.outer_time(relation, k, cutoff, idgen_internal.key_at(k.boundary_sql, present, k.prefix), 'ASC'), present);
        IF gap_start < gap_end - keep THEN
            RAISE object_not_in_prerequisite_state USING
                MESSAGE = format('the keys of table %s have a gap that is longer than keep, so the clock may have jumped', relation),
                DETAIL = format('No key has a time between %s and %s. Nothing was expired.', gap_start, gap_end), HINT = hint;
        END IF;
    END IF;
END $function$;
COMMENT ON FUNCTION idgen_internal.check_for_clock_jump(regclass, record, timestamptz, interval, interval, timestamptz, text) IS
    'an error if rows may look old only because the clock is wrong';

-- Serial keys are counted through the index. Other keys are counted only if one shows at either end, which takes a scan.
CREATE FUNCTION idgen_internal.report_undated_keys(relation regclass, key_column name, k record, cutoff text) RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    most CONSTANT integer := 1000000;
    undated text := format('NOT (%s)', k.has_time);
    shows boolean := true;
    total bigint;
    highest text;
BEGIN
    IF k.key_type = 'bigint' THEN
        undated := format('%s < %s', k.key_sql, k.first_key);
        EXECUTE format('SELECT max(%s) FROM %s r WHERE %s', k.key_sql, relation, undated) INTO highest;
    ELSIF k.has_time <> 'true' THEN
        EXECUTE format('SELECT EXISTS (SELECT FROM ((SELECT * FROM %1$s r WHERE %2$s < $1::%3$s ORDER BY %2$s LIMIT 100)
                                       UNION ALL (SELECT * FROM %1$s r ORDER BY %2$s DESC LIMIT 100)) r WHERE %4$s)',
                       relation, k.key_sql, k.key_type, undated) INTO shows USING cutoff;
    END IF;
    IF shows THEN
        EXECUTE format('SELECT count(*) FROM (SELECT FROM %s r WHERE %s LIMIT %s) s', relation, undated, most + 1) INTO total;
    END IF;
    IF total > 0 THEN
        RAISE NOTICE USING
            MESSAGE = format('%s rows of table %s stay, because their keys hold no time',
                             CASE WHEN total > most THEN 'more than ' || most ELSE total::text END, relation),
            HINT = CASE WHEN highest IS NULL THEN 'Delete them by another column, once they are old enough.'
                        ELSE format('Once they are old enough, delete them by number: DELETE FROM %s WHERE %I <= %s.', relation, key_column, highest) END;
    END IF;
END $function$;
COMMENT ON FUNCTION idgen_internal.report_undated_keys(regclass, name, record, text) IS 'says how many rows expiry cannot date';

-- Checks everything before the first row goes. The statements take the key to start at as $1, and the cutoff as $2.
CREATE FUNCTION idgen_internal.plan_expiry(relation regclass, keep interval, batch_size bigint, INOUT id_column name, dry_run boolean,
    force boolean, OUT first_key text, OUT cutoff text, OUT cutoff_time timestamptz, OUT batch_end_sql text, OUT delete_sql text)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    present CONSTANT timestamptz := clock_timestamp();
    g record;
    k record;
    old_rows text;
    total bigint;
BEGIN
    IF num_nulls(keep, batch_size, dry_run, force) > 0 OR batch_size < 1 THEN
        RAISE invalid_parameter_value USING MESSAGE = 'an argument of idgen_expire() is NULL, or batch_size is not positive',
            HINT = 'Only id_column may be NULL.';
    ELSIF present - keep > present THEN
        RAISE invalid_parameter_value USING MESSAGE = 'keep must not be negative', HINT = 'It counts back from now, as in keep => ''90 days''.';
    ELSIF present - keep > present - interval '1 hour' AND NOT force THEN
        RAISE invalid_parameter_value USING MESSAGE = format('keep is only %s, which is less than an hour', keep),
            HINT = 'Spell out the unit, as in ''90 days'' or ''3 months''. If you mean it, pass force => true.';
    END IF;
    id_column := idgen_internal.key_column(relation, id_column);
    g := idgen_internal.default_generator(relation, id_column);
    IF g.format IS NULL OR g.format = 'uuid_v4' OR 'prefix' = ANY (g.unknown) THEN
        RAISE invalid_parameter_value USING MESSAGE = format('cannot tell the time in column %I of table %s', id_column, relation),
            DETAIL = coalesce('Its default is ' || g.expression || '.', 'It has no default.'),
            HINT = 'The default must be a generator of time-ordered IDs with constant arguments, such as snowflake_nextval().';
    ELSIF NOT (dry_run OR has_table_privilege(relation, 'DELETE')) THEN
        RAISE insufficient_privilege USING MESSAGE = format('permission denied for table %s', relation);
    END IF;

    k := idgen_internal.dated_key(relation, id_column, NULL, NULL);
    first_key := k.first_key;
    cutoff_time := present - keep;
    cutoff := idgen_internal.key_at(k.boundary_sql, cutoff_time, k.prefix);
    IF NOT force THEN
        PERFORM idgen_internal.check_for_clock_jump(relation, k, present, keep, '0', idgen_internal.outer_time(relation, k, first_key, cutoff, 'ASC'),
                                                    'Check the clock. If it is right, pass force => true.');
    END IF;
    PERFORM idgen_internal.report_undated_keys(relation, id_column, k, cutoff);

    old_rows := format('FROM %s r WHERE %s OPERATOR(%s.>=) $1::%s AND %2$s OPERATOR(%3$s.<) $2::%4$s', relation, k.key_sql, k.operators, k.key_type);
    IF dry_run THEN
        EXECUTE format('SELECT count(*) %s AND %s', old_rows, k.has_time) INTO total USING first_key, cutoff;
        RAISE NOTICE 'would delete % rows of table % from before %', total, relation, date_trunc('second', cutoff_time);
        RETURN;
    END IF;
    delete_sql := format('DELETE %s AND %s', old_rows, k.has_time);
    -- Without an index each batch would read the whole table, so there is only one. A key with more rows than a batch
    -- makes a batch of its own.
    IF EXISTS (SELECT FROM pg_index i JOIN pg_attribute a ON (a.attrelid, a.attnum) = (i.indrelid, i.indkey[0])
               WHERE i.indrelid = relation AND a.attname = id_column AND i.indpred IS NULL
                 AND pg_index_column_has_property(i.indexrelid, 1, 'orderable') IS NOT FALSE) THEN
        batch_end_sql := format('SELECT CASE WHEN key OPERATOR(%3$s.>) $1::%4$s THEN key
                                        ELSE (SELECT %1$s %2$s AND %1$s OPERATOR(%3$s.>) $1::%4$s ORDER BY 1 LIMIT 1) END::text
                                 FROM (SELECT %1$s %2$s ORDER BY 1 OFFSET %5$s LIMIT 1) s (key)',
                                k.key_sql, old_rows, k.operators, k.key_type, batch_size);
    END IF;
END $function$;
COMMENT ON FUNCTION idgen_internal.plan_expiry(regclass, interval, bigint, name, boolean, boolean) IS
    'checks the arguments of idgen_expire, and gives its statements';

-- The table's own triggers must see the caller's search_path, so this sets none, and the statements name their schemas.
CREATE FUNCTION idgen_internal.expire_batch(batch_end_sql text, delete_sql text, INOUT next_key text, cutoff text, INOUT deleted bigint)
LANGUAGE plpgsql SET jit = off SET max_parallel_workers_per_gather = 0 AS $function$
DECLARE
    batch_end pg_catalog.text;
    batch pg_catalog.int8;
BEGIN
    IF batch_end_sql IS NOT NULL THEN
        EXECUTE batch_end_sql INTO batch_end USING next_key, cutoff;
    END IF;
    EXECUTE delete_sql USING next_key, coalesce(batch_end, cutoff);
    GET DIAGNOSTICS batch = ROW_COUNT;
    deleted := deleted OPERATOR(pg_catalog.+) batch;
    next_key := batch_end;
END $function$;
COMMENT ON FUNCTION idgen_internal.expire_batch(text, text, text, text, bigint) IS 'deletes one batch, and gives the key of the next';

CREATE FUNCTION idgen_internal.commit_refusal() RETURNS text
LANGUAGE plpgsql AS $function$
BEGIN
    COMMIT;
EXCEPTION WHEN invalid_transaction_termination THEN
    RETURN SQLERRM;
END $function$;
COMMENT ON FUNCTION idgen_internal.commit_refusal() IS 'the message that COMMIT gives where it is never allowed';

-- A procedure that commits can have no SET clause, so every name in it is qualified.
CREATE PROCEDURE idgen_expire(relation regclass, keep interval, batch_size bigint DEFAULT 10000, id_column name DEFAULT NULL,
    dry_run boolean DEFAULT false, force boolean DEFAULT false)
LANGUAGE plpgsql AS $function$
DECLARE
    plan record := idgen_internal.plan_expiry(relation, keep, batch_size, id_column, dry_run, force);
    next_key pg_catalog.text := plan.first_key;
    deleted pg_catalog.int8 := 0;
    next_report pg_catalog.timestamptz := '-infinity';
    commits boolean;
BEGIN
    IF dry_run THEN
        RETURN;
    END IF;
    -- COMMIT fails in any block with a handler, but with another message if the caller has a transaction open.
    BEGIN
        COMMIT;
    EXCEPTION WHEN invalid_transaction_termination THEN
        commits := SQLERRM OPERATOR(pg_catalog.<>) idgen_internal.commit_refusal();
    END;

    LOOP
        IF commits THEN
            COMMIT;
            SET TRANSACTION ISOLATION LEVEL READ COMMITTED;  -- so that a row which is updated meanwhile causes no error
        END IF;
        SELECT * INTO next_key, deleted FROM idgen_internal.expire_batch(plan.batch_end_sql, plan.delete_sql, next_key, plan.cutoff, deleted);
        EXIT WHEN next_key IS NULL;
        IF pg_catalog.clock_timestamp() OPERATOR(pg_catalog.>) next_report THEN
            RAISE NOTICE 'deleted % rows so far', deleted;
            next_report := pg_catalog.clock_timestamp() OPERATOR(pg_catalog.+) interval '5 s';
        END IF;
    END LOOP;
    RAISE NOTICE 'deleted % rows of table % from before %', deleted, relation, pg_catalog.date_trunc('second', plan.cutoff_time);
END $function$;
COMMENT ON PROCEDURE idgen_expire(regclass, interval, bigint, name, boolean, boolean) IS
    'deletes the rows whose key is older than keep, in batches; keys without a time stay';
