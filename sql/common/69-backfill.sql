-- idgen_backfill: the passes and batches.

-- For layouts in which live IDs can be anywhere. Waits for the transactions that are writing to the table now. After
-- that, every ID that its default made before the returned time is committed, and can be seen and avoided.
CREATE FUNCTION idgen_internal.backfill_horizon(relation regclass) RETURNS timestamptz
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $function$
DECLARE
    members oid[] := ARRAY(SELECT idgen_internal.table_tree(relation));
    horizon timestamptz;
    writers text[];
    is_prepared boolean;
BEGIN
    PERFORM pg_sleep(0.01);  -- so that the horizon lies beyond the tick of the newest row
    horizon := clock_timestamp();
    -- A transaction changes its name when it is prepared, so those come second.
    FOREACH is_prepared IN ARRAY ARRAY[false, true] LOOP
        writers := NULL;
        LOOP
            SELECT array_agg(l.virtualtransaction) INTO writers FROM pg_locks l JOIN pg_database d ON d.oid = l.database
            WHERE d.datname = current_database() AND l.relation = ANY (members) AND l.mode = 'RowExclusiveLock'
              AND (l.pid IS NULL) = is_prepared AND (writers IS NULL OR l.virtualtransaction = ANY (writers));
            EXIT WHEN writers IS NULL;
            PERFORM pg_sleep(0.05);
        END LOOP;
    END LOOP;
    RETURN horizon;
END $function$;
COMMENT ON FUNCTION idgen_internal.backfill_horizon(regclass) IS
    'waits until the IDs that a table got before now are committed';

-- A batch never waits for a row with others in hand, which could deadlock the application. Locking its rows first costs
-- a quarter more, so until `is_contended` it goes without, and starts over if it meets a lock.
CREATE FUNCTION idgen_internal.backfill_batch(job idgen_internal.backfill_job, members oid[], places tid[], times timestamptz[],
    followers bigint, not_before timestamptz, horizon timestamptz, INOUT is_contended boolean,
    OUT filled bigint, OUT spilled bigint, OUT furthest_ms bigint, OUT reached timestamptz, OUT is_at_horizon boolean)
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $function$
DECLARE
    caller_timeout CONSTANT text := current_setting('lock_timeout');
    rests text[];
    ids bigint[];
    is_altered boolean;
BEGIN
    LOOP
        BEGIN
            IF is_contended OR job.has_triggers THEN
                is_contended := true;
                EXECUTE job.locking INTO members, places, times, rests USING members, places, times;
            END IF;
            SELECT * INTO ids, spilled, furthest_ms, reached FROM idgen_internal.backfill_ids(
                job.relation, job.id_column, job.format, job.layout, job.first_id, times, not_before, horizon, followers);
            is_at_horizon := coalesce(cardinality(ids) < cardinality(times), false);

            PERFORM set_config('lock_timeout', CASE WHEN is_contended THEN caller_timeout ELSE '1ms' END, true);
            PERFORM set_config('search_path', job.caller_path, true);
            IF job.has_triggers THEN
                EXECUTE job.filling INTO filled, is_altered USING members, places, times, rests, ids;
            ELSE
                EXECUTE job.filling USING members, places, times, rests, ids;
                GET DIAGNOSTICS filled := ROW_COUNT;
            END IF;
            PERFORM pg_catalog.set_config('search_path', 'pg_catalog, pg_temp', true);
            PERFORM set_config('lock_timeout', caller_timeout, true);
            EXIT;
        EXCEPTION WHEN lock_not_available THEN
            IF is_contended THEN
                RAISE;
            END IF;
            is_contended := true;
        END;
    END LOOP;
    IF is_altered THEN
        RAISE triggered_data_change_violation USING
            MESSAGE = format('a trigger on table %s changes other columns of the rows that get an ID', job.relation),
            DETAIL = format('The batch was rolled back. The triggers that run before a row is written are: %s.', (
                SELECT string_agg(DISTINCT quote_ident(g.tgname), ', ') FROM idgen_internal.table_tree(job.relation) t
                JOIN pg_trigger g ON g.tgrelid = t AND g.tgtype & 3 = 3)),
            HINT = 'Disable the trigger meanwhile, or give it a WHEN condition that leaves out updates of the new column.';
    END IF;
END $function$;
COMMENT ON FUNCTION idgen_internal.backfill_batch(idgen_internal.backfill_job, oid[], tid[], timestamptz[], bigint, timestamptz, timestamptz, boolean) IS
    'fills one batch of a backfill';

-- A procedure that commits can have no SET clause, so each transaction sets the search_path for itself.
CREATE PROCEDURE idgen_internal.backfill_commit()
    LANGUAGE plpgsql
AS $function$
BEGIN
    COMMIT;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    SET LOCAL search_path = pg_catalog, pg_temp;
END $function$;
COMMENT ON PROCEDURE idgen_internal.backfill_commit() IS 'starts the next transaction of a backfill';

-- A pass lists the rows without an ID and fills them. Rows that it misses, because others changed or locked them, are
-- left to the next. Once they are few, or have slipped away three times, a pass locks them as it lists them. All
-- that is done shows in the table itself, so an interrupted call needs nothing but to be repeated.
CREATE PROCEDURE idgen_internal.backfill(job idgen_internal.backfill_job, instant text, batch_size bigint)
    LANGUAGE plpgsql
AS $function$
DECLARE
    survey record := idgen_internal.backfill_survey(job.relation, job.id_column, instant, job.format);
    batch record;
    outcome record;
    horizon timestamptz := 'infinity';
    not_before timestamptz;
    reported_at timestamptz := clock_timestamp();
    furthest_ms bigint;
    filled bigint := 0;
    spilled bigint := 0;
    missed bigint := survey.pending;
    attempts integer := 0;
    locks boolean := false;
    is_contended boolean := false;
    is_at_horizon boolean;
BEGIN
    RAISE NOTICE '% rows of table % have no ID', survey.pending, job.relation;
    IF missed > 0 AND job.layout IS NOT NULL THEN
        PERFORM idgen_internal.warn_if_record_is_published();
    END IF;
    WHILE missed > 0 LOOP
        CALL idgen_internal.backfill_commit();
        IF NOT job.is_reserved THEN
            horizon := idgen_internal.backfill_horizon(job.relation);
        END IF;
        -- The table's own IDs must not be given again, however they got there.
        IF job.layout IS NOT NULL AND (attempts = 0 OR NOT job.is_reserved) THEN
            EXECUTE format('SELECT count(idgen_internal.backfill_claim($1, $2, $3, %1$I)) FROM %2$s WHERE %1$I & $4 = $5',
                           job.id_column, job.relation) USING job.relation, job.id_column, job.format, job.mask, job.first_id;
        END IF;

        missed := 0;
        not_before := '-infinity';
        is_at_horizon := false;
        FOR batch IN SELECT * FROM idgen_internal.backfill_batches(
            idgen_internal.backfill_listing(job.relation, job.id_column, instant, locks),
            survey.earliest, survey.latest, batch_size, (SELECT CASE WHEN layout IS NULL THEN 1 ELSE tick_ms END
                                                         FROM @extschema@.idgen_describe_format(job.format)))
        LOOP
            outcome := idgen_internal.backfill_batch(job, batch.members, batch.places, batch.times, batch.followers,
                                                     not_before, horizon, is_contended);
            IF NOT locks THEN
                CALL idgen_internal.backfill_commit();
            END IF;
            filled := filled + outcome.filled;
            missed := missed + cardinality(batch.places) - outcome.filled;
            spilled := spilled + coalesce(outcome.spilled, 0);
            furthest_ms := greatest(furthest_ms, outcome.furthest_ms);
            not_before := greatest(not_before, outcome.reached);
            is_contended := outcome.is_contended;
            is_at_horizon := outcome.is_at_horizon;
            -- At each tenth of the rows, and at least every ten seconds.
            IF filled * 10 / survey.pending > (filled - outcome.filled) * 10 / survey.pending
                OR clock_timestamp() > reported_at + interval '10 s'
            THEN
                RAISE NOTICE 'filled % of % rows', filled, survey.pending;
                reported_at := clock_timestamp();
            END IF;
            EXIT WHEN is_at_horizon;
        END LOOP;

        IF locks AND missed > 0 AND NOT is_at_horizon THEN
            RAISE triggered_data_change_violation USING
                MESSAGE = format('a trigger on table %s keeps %s rows from getting an ID', job.relation, missed),
                HINT = 'Let it accept the update, and call idgen_backfill() again.';
        END IF;
        attempts := attempts + (NOT is_at_horizon)::integer;
        locks := NOT is_at_horizon AND (missed <= batch_size OR attempts >= 3);
    END LOOP;

    CALL idgen_internal.backfill_commit();
    IF spilled > 0 THEN
        RAISE NOTICE '% rows spilled into later milliseconds, by at most % ms, because their own were full', spilled, furthest_ms;
    END IF;
    EXECUTE format('SELECT count(*) FROM %s WHERE %I IS NULL', job.relation, job.id_column) INTO missed;
    IF missed > 0 THEN
        RAISE WARNING '% rows that were written meanwhile have no ID', missed
            USING HINT = 'Give the column a default, and call idgen_backfill() again.';
    END IF;
END $function$;
COMMENT ON PROCEDURE idgen_internal.backfill(idgen_internal.backfill_job, text, bigint) IS 'the passes of a backfill';

-- It takes the column as text for the reason given at idgen_adopt.
CREATE PROCEDURE idgen_backfill(relation regclass, id_column text, time_column name, format text,
    batch_size bigint DEFAULT 10000, time_zone text DEFAULT 'UTC', shard bigint DEFAULT NULL, prefix text DEFAULT NULL)
    LANGUAGE plpgsql
AS $function$
DECLARE
    caller_path CONSTANT pg_catalog.text := pg_catalog.current_setting('search_path');
    instant pg_catalog.text;
    job idgen_internal.backfill_job;
BEGIN
    CALL idgen_internal.backfill_commit();
    PERFORM idgen_internal.check_may_execute('@extschema@.idgen_backfill(regclass, name, name, text, bigint, text)');
    IF num_nulls(relation, id_column, time_column, format, batch_size, time_zone) > 0 THEN
        RAISE invalid_parameter_value USING MESSAGE = 'no argument of idgen_backfill() may be null';
    ELSIF batch_size NOT BETWEEN 1 AND 10000000 THEN
        RAISE invalid_parameter_value USING MESSAGE = format('batch size %s is outside the range 1 to 10000000', batch_size);
    END IF;
    PERFORM idgen_internal.backfill_check(relation, id_column, format);
    instant := idgen_internal.backfill_instant(relation, time_column, time_zone);
    SELECT relation, id_column, format, caller_path, g.layout, g.first_id, g.mask, g.is_reserved, s.* INTO job
    FROM idgen_internal.backfill_generator(relation, id_column, format, shard, prefix, caller_path) g,
        idgen_internal.backfill_statements(relation, id_column, instant, g.ids) s;
    CALL idgen_internal.backfill(job, instant, batch_size);
    COMMIT;
END $function$;
COMMENT ON PROCEDURE idgen_backfill(regclass, text, name, text, bigint, text, bigint, text) IS
    'gives the rows that have no ID one that carries their own time; commits in batches, and resumes when called again';

CREATE PROCEDURE idgen_backfill(relation regclass, id_column name, time_column name, format text,
    batch_size bigint DEFAULT 10000, time_zone text DEFAULT 'UTC')
    LANGUAGE plpgsql
AS $function$
BEGIN
    CALL @extschema@.idgen_backfill(relation, id_column, time_column, format, batch_size, time_zone, NULL, NULL);
END $function$;
COMMENT ON PROCEDURE idgen_backfill(regclass, name, name, text, bigint, text) IS
    'gives the rows that have no ID one that carries their own time; commits in batches, and resumes when called again';
