-- idgen_maintain_partitions. Each partition is made or expired in a transaction of its own, and the work left is read
-- from the catalogs, so a call can be repeated, interrupted or run beside another.

CREATE FUNCTION idgen_internal.expire_partition(parent regclass, format text, expired regclass, on_expiry text)
RETURNS void LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp SET row_security = off AS $function$
DECLARE
    k record := idgen_internal.partition_key(parent, format);
    p record;
    is_uncertain boolean;
    detail text;
BEGIN
    SELECT * INTO p FROM idgen_internal.partition_times(parent, format, ARRAY[expired]);
    IF p.to_time IS NULL THEN
        RETURN;  -- Another call was first.
    END IF;

    -- Random UUIDs, and any text, can lie between the bounds of a time.
    IF k.format = 'uuid_v7' OR k.key_type ^@ 'text' THEN
        BEGIN
            EXECUTE format('SELECT EXISTS (SELECT FROM (SELECT %I FROM %s) r (key) WHERE (%s < $1) IS NOT TRUE)',
                           k.key_column, expired, k.time_sql) INTO is_uncertain USING p.to_time;
        EXCEPTION WHEN data_exception OR check_violation THEN
            is_uncertain := true;
        END;
        IF is_uncertain THEN
            RAISE WARNING USING MESSAGE = format('partition %s is kept, since the age of some rows is unknown', expired),
                DETAIL = format('It has keys that are no %s IDs of its time.', k.format),
                HINT = 'Delete those rows, or detach the partition yourself.';
            RETURN;
        END IF;
    END IF;

    IF on_expiry = 'report' THEN
        RAISE NOTICE 'partition % would expire; it holds the times from % up to %', expired, p.from_time, p.to_time;
        RETURN;
    END IF;

    -- Detaching checks the foreign keys that refer to the parent, where DROP TABLE alone would ask to drop them. But it
    -- reads the bounds of all partitions.
    IF on_expiry = 'detach' OR EXISTS (
        SELECT FROM pg_depend d JOIN pg_constraint c ON c.oid = d.objid
        WHERE d.refclassid = 'pg_class'::regclass AND d.refobjid = expired AND d.classid = 'pg_constraint'::regclass AND c.confrelid = expired
    ) THEN
        EXECUTE format('ALTER TABLE %s DETACH PARTITION %s', parent, expired);
    END IF;
    IF on_expiry = 'drop' THEN
        EXECUTE format('DROP TABLE %s', expired);
    END IF;
EXCEPTION
    WHEN foreign_key_violation THEN
        GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL;
        RAISE foreign_key_violation USING MESSAGE = format('other rows still refer to partition %s', expired), DETAIL = detail,
            HINT = 'Delete or expire those rows first. If they are in a detached partition, drop its foreign key.';
    WHEN dependent_objects_still_exist THEN
        GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL;
        RAISE dependent_objects_still_exist USING MESSAGE = format('other objects depend on partition %s', expired),
            DETAIL = detail, HINT = 'Drop those objects, or pass on_expiry => ''detach''.';
END $function$;
COMMENT ON FUNCTION idgen_internal.expire_partition(regclass, text, regclass, text) IS
    'detaches, drops or names a partition, unless it has rows of unknown age';

-- `expired` are the partitions that are due, the oldest first.
CREATE FUNCTION idgen_internal.check_keep(parent regclass, format text, prefix text, present timestamptz, keep interval, step text,
    expired regclass[])
RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    length CONSTANT interval := (idgen_internal.partition_step(step)).length;
    k record;
    b record;
    oldest timestamptz;
BEGIN
    IF keep < least(length, '1 day') THEN
        RAISE invalid_parameter_value USING MESSAGE = format('keep is only %s, which is less than both one step and one day', keep),
            HINT = 'Spell out the unit, as in ''90 days'' or ''3 months''.';
    ELSIF expired = '{}' THEN
        RETURN;
    END IF;
    k := idgen_internal.dated_key(parent, (idgen_internal.partition_key(parent, format)).key_column, format, prefix);
    FOR b IN SELECT p.* FROM unnest(expired) WITH ORDINALITY e (id, n) JOIN idgen_internal.partition_bounds(parent, expired) p ON p.partition = e.id ORDER BY n
    LOOP
        oldest := idgen_internal.outer_time(parent, k, CASE WHEN k.key_type = 'bigint' THEN greatest(b.lower_key::bigint, k.first_key::bigint)::text
                                                            ELSE b.lower_key END, b.upper_key, 'ASC');
        EXIT WHEN oldest IS NOT NULL;
    END LOOP;
    PERFORM idgen_internal.check_for_clock_jump(parent, k, present, keep, length, oldest,
        'Check the clock. If it is right, detach the old partitions yourself, or empty them with idgen_expire() and force => true.');
END $function$;
COMMENT ON FUNCTION idgen_internal.check_keep(regclass, text, text, timestamptz, interval, text, regclass[]) IS
    'an error if partitions would expire because of a typo or a wrong clock';

-- The most urgent first: the present and the future, then stray rows of the past, then expiry. No task runs after a guard
-- that has failed.
CREATE FUNCTION idgen_internal.maintenance_tasks(parent regclass, step text, ahead interval, keep interval, on_expiry text,
    format text, time_zone text, prefix text)
RETURNS TABLE (title text, statement text, is_guard boolean)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET timezone = 'UTC' SET datestyle = 'ISO' SET IntervalStyle = postgres AS $function$
DECLARE
    present CONSTANT timestamptz := clock_timestamp();
    f record;
    k record;
    model regclass;
    piece record;
    starts timestamptz[] := '{}';
    expired regclass[];
BEGIN
    IF num_nulls(parent, step, ahead, on_expiry, time_zone) > 0 THEN
        RAISE invalid_parameter_value USING MESSAGE = 'an argument of idgen_maintain_partitions() is NULL',
            HINT = 'Only keep, format and prefix may be NULL.';
    ELSIF present + ahead < present OR present - keep > present THEN
        RAISE invalid_parameter_value USING MESSAGE = 'ahead and keep must not be negative',
            HINT = 'Both count from now, as in ahead => ''7 days'', keep => ''90 days''.';
    ELSIF lower(on_expiry) NOT IN ('detach', 'drop', 'report') THEN
        RAISE invalid_parameter_value USING MESSAGE = format('invalid on_expiry "%s"', left(on_expiry, 100)),
            HINT = 'Use ''detach'', ''drop'' or ''report''.';
    END IF;
    k := idgen_internal.partition_key(parent, format);
    format := k.format;
    IF NOT pg_has_role((SELECT relowner FROM pg_class WHERE oid = parent), 'USAGE') THEN
        RAISE insufficient_privilege USING MESSAGE = format('must be owner of table %s', parent);
    END IF;
    SELECT * INTO f FROM @extschema@.idgen_describe_format(format);

    model := idgen_internal.newest_partition(parent, k.key_type);
    FOR piece IN
        SELECT * FROM idgen_internal.partition_pieces(parent, format, present, present + ahead + interval '1 microsecond', step, time_zone, prefix) p
        WHERE p.holder IS NULL
    LOOP
        starts := starts || piece.starts;
        RETURN QUERY
        SELECT format('make the partition of %s that starts at %s', parent, piece.starts),
               format('SELECT idgen_internal.make_planned_partition(%s, %L, %L, %L, %L, %L, %L, %L, %L, %L)', parent::oid, format, piece.lower_key,
                      piece.upper_key, greatest(piece.starts, f.first_instant), piece.label, model::oid, step, time_zone, prefix), false;
    END LOOP;
    -- Rows that are past their time already stay where they are, rather than be moved only to be dropped.
    BEGIN
        starts := ARRAY(
            SELECT t FROM idgen_internal.stray_steps(parent, format, greatest(present - keep, f.first_instant, '2000-01-01'),
                                                     present, step, time_zone, prefix) t
            WHERE t <> ALL (starts));
    EXCEPTION WHEN data_exception OR check_violation THEN
        starts := '{}';
        RAISE WARNING USING MESSAGE = format('the default partition of %s has a key that is no %s ID', parent, f.name),
            DETAIL = SQLERRM, HINT = 'Until that row is gone, rows of earlier steps stay in the default partition.';
    END;
    RETURN QUERY
    SELECT format('make the partition of %s that starts at %s', parent, s.t),
           format('SELECT idgen_internal.fill_partitions(%s, %L, %L, %L, %L, %L, %L, true)', parent::oid, format,
                  first, first + interval '1 microsecond', step, time_zone, prefix), false
    FROM unnest(starts) s (t), LATERAL (SELECT greatest(s.t, f.first_instant)) clamped (first);

    IF keep IS NOT NULL THEN
        expired := ARRAY(SELECT p.partition FROM idgen_internal.partition_times(parent, format, NULL) p
                         WHERE p.from_time IS NOT NULL AND p.to_time <= present - keep ORDER BY p.from_time);
        RETURN QUERY
        SELECT format('expire the partitions of %s', parent),
               format('SELECT idgen_internal.check_keep(%s, %L, %L, %L, %L, %L, %L::oid[]::regclass[])', parent::oid, format, prefix, present, keep,
                      step, expired::oid[]), true;
        RETURN QUERY
        SELECT format('expire partition %s', p),
               format('SELECT idgen_internal.expire_partition(%s, %L, %s, %L)', parent::oid, format, p::oid, lower(on_expiry)), false
        FROM unnest(expired) p;
    END IF;
END $function$;
COMMENT ON FUNCTION idgen_internal.maintenance_tasks(regclass, text, interval, interval, text, text, text, text) IS
    'checks the arguments of idgen_maintain_partitions, and lists what it has to do';

-- Queries queue behind a statement that waits for a lock, so a task waits only briefly, lets them through, and tries
-- again. A failure becomes a warning, and `problem` has its SQLSTATE, message, detail and hint.
CREATE FUNCTION idgen_internal.run_maintenance_task(parent regclass, title text, statement text, retries boolean,
    OUT problem text[])
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    callers_timeout CONSTANT text := current_setting('lock_timeout');
    deadline timestamptz;
    detail text;
    hint text;
BEGIN
    LOOP
        BEGIN
            -- Waiting for this lock, which another call may hold, keeps no query waiting.
            EXECUTE format('LOCK TABLE ONLY %s IN SHARE UPDATE EXCLUSIVE MODE', parent);
            PERFORM set_config('lock_timeout', coalesce(nullif(callers_timeout, '0'), '250ms'), true);
            EXECUTE statement;
            PERFORM set_config('lock_timeout', callers_timeout, true);
            problem := NULL;
            RETURN;
        EXCEPTION
            WHEN lock_not_available OR deadlock_detected THEN
                problem := ARRAY['55P03', format('could not %s: a table is in use', title), 'Another transaction held a lock for too long.',
                                 'Call again later, or set lock_timeout to wait longer for each lock.'];
            WHEN OTHERS THEN
                GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL, hint = PG_EXCEPTION_HINT;
                problem := ARRAY[SQLSTATE, format('could not %s: %s', title, SQLERRM),
                                 coalesce(nullif(detail, ''), 'Nothing of that was done.'),
                                 coalesce(nullif(hint, ''), 'Remove the cause, and call again.')];
                EXIT;
        END;
        deadline := coalesce(deadline, clock_timestamp() + interval '10 seconds');
        EXIT WHEN NOT retries OR clock_timestamp() > deadline;
        PERFORM pg_sleep(0.5);
    END LOOP;
    RAISE WARNING USING ERRCODE = problem[1], MESSAGE = problem[2], DETAIL = problem[3], HINT = problem[4];
END $function$;
COMMENT ON FUNCTION idgen_internal.run_maintenance_task(regclass, text, text, boolean) IS
    'runs one task of idgen_maintain_partitions, giving way to other queries';

-- A procedure that commits can have no SET clause, so every name in it is qualified.
CREATE PROCEDURE idgen_maintain_partitions(parent regclass, step text, ahead interval, keep interval DEFAULT NULL,
    on_expiry text DEFAULT 'detach', format text DEFAULT NULL, time_zone text DEFAULT 'UTC', prefix text DEFAULT NULL)
LANGUAGE plpgsql AS $function$
DECLARE
    commits boolean;
    retries boolean := true;
    task record;
    problem pg_catalog.text[];
    first_problem pg_catalog.text[];
BEGIN
    -- COMMIT fails in any block with a handler, but with another message if the caller has a transaction open.
    BEGIN
        COMMIT;
    EXCEPTION WHEN invalid_transaction_termination THEN
        commits := SQLERRM OPERATOR(pg_catalog.<>) idgen_internal.commit_refusal();
    END;

    FOR task IN SELECT * FROM idgen_internal.maintenance_tasks(parent, step, ahead, keep, on_expiry, format, time_zone, prefix) LOOP
        IF commits THEN
            COMMIT;
            SET TRANSACTION ISOLATION LEVEL READ COMMITTED;  -- so that it sees what the call before it made
        END IF;
        problem := idgen_internal.run_maintenance_task(parent, task.title, task.statement, retries);
        retries := retries AND (problem[1] OPERATOR(pg_catalog.=) '55P03') IS NOT TRUE;
        first_problem := coalesce(first_problem, problem);
        EXIT WHEN task.is_guard AND problem IS NOT NULL;
    END LOOP;

    -- A scheduler notices only errors. In the caller's transaction, one would undo the other tasks.
    IF commits AND first_problem IS NOT NULL THEN
        COMMIT;
        RAISE USING ERRCODE = first_problem[1], MESSAGE = first_problem[2], DETAIL = first_problem[3], HINT = first_problem[4];
    END IF;
END $function$;
COMMENT ON PROCEDURE idgen_maintain_partitions(regclass, text, interval, interval, text, text, text, text) IS
    'makes partitions up to ahead from now, moves stray rows into them, and detaches or drops those older than keep';

CREATE PROCEDURE idgen_maintain_partitions(parent regclass, step interval, ahead interval, keep interval DEFAULT NULL,
    on_expiry text DEFAULT 'detach', format text DEFAULT NULL, time_zone text DEFAULT 'UTC', prefix text DEFAULT NULL)
LANGUAGE plpgsql AS $function$
BEGIN
    CALL @extschema@.idgen_maintain_partitions(parent, step::pg_catalog.text, ahead, keep, on_expiry, format, time_zone, prefix);
END $function$;
COMMENT ON PROCEDURE idgen_maintain_partitions(regclass, interval, interval, interval, text, text, text, text) IS
    'the same, with the step as an interval';
