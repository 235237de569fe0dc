-- The lanes, and what is done to all of them at once.
--
-- A lane is a sequence whose value is `Unix tick << 21 | counter`. Only counters that fit the layout's sequence field,
-- of at most 16 bits, are IDs. The rest stay unused, so nextval() alone never carries a lane into the next tick. Only
-- setval() does that, under the lane's lock, and so it can never take a lane back over an ID. The lane is in the WAL
-- before any row that holds one of its IDs, and thus covers all the rows that survive a crash or a failover.
--
-- Counters from 2^16 on mean that the tick is used up, and those from 2^20 on that idgen_advance_clock() set the lane.

CREATE FUNCTION idgen_internal.too_wide(l idgen_internal.layout) RETURNS regclass
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    PERFORM idgen_internal.refuse_to_generate() WHERE NOT idgen_internal.can_generate(l);
    RAISE feature_not_supported USING
        MESSAGE = format('the plain-SQL edition cannot generate IDs with %s bits of sequence', l.sequence_bits),
        HINT = 'Use a layout with at most 16, or the extension.';
END $function$;

CREATE FUNCTION idgen_internal.lane(l idgen_internal.layout) RETURNS regclass STABLE
    RETURN CASE WHEN idgen_internal.can_generate(l) AND l.sequence_bits >= 1 AND l.sequence_bits <= 16
                THEN (idgen_internal.lanes())[l.tick_ms / 10 * 16 + l.sequence_bits]
                ELSE idgen_internal.too_wide(l) END;

-- `drawn` is the lane's value.
CREATE FUNCTION idgen_internal.used_up(drawn bigint) RETURNS bigint IMMUTABLE
    RETURN (drawn >> 20 << 20) | (1 << 16);

CREATE FUNCTION idgen_internal.read_lanes() RETURNS TABLE (lane regclass, tick_ms integer, drawn bigint)
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $function$
    SELECT lane, CASE WHEN n <= 16 THEN 1 ELSE 10 END, coalesce(pg_sequence_last_value(lane), 0)
    FROM unnest(idgen_internal.lanes()) WITH ORDINALITY l (lane, n)
$function$;

CREATE FUNCTION idgen_internal.newest_ms() RETURNS bigint VOLATILE
    RETURN (SELECT max((drawn >> 21) * tick_ms) FROM idgen_internal.read_lanes());

-- How far a lane is ahead of the clock. The extension's mark is up to a second ahead of its IDs, so a lane that was
-- raised to such a mark may be that far ahead with no fault in the clock.
CREATE FUNCTION idgen_internal.lead_ms(drawn bigint, tick_ms integer, now_us bigint) RETURNS bigint IMMUTABLE
    RETURN (drawn >> 21) * tick_ms - now_us / 1000 - 1000 * ((drawn >> 20) & 1);

-- Takes the lock of every lane, in a mode that conflicts with itself and with none that a reader takes. The caller
-- rolls its block back, which releases the locks at once while setval() stays. The lanes are read first, so that
-- nobody waits for a change of node with these locks in hand.
CREATE FUNCTION idgen_internal.lock_lanes() RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    EXECUTE (SELECT format('LOCK %s IN SHARE UPDATE EXCLUSIVE MODE', string_agg(lane || '_lock', ', ')) FROM idgen_internal.read_lanes());
END $function$;

-- A smaller node in the same tick would be a smaller ID, so every lane must leave its tick when the node changes.
CREATE FUNCTION idgen_internal.use_up_ticks() RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    PERFORM setval(lane, idgen_internal.used_up(drawn)) FROM idgen_internal.read_lanes() WHERE drawn > 0;
END $function$;

-- Waits for the transactions that have drawn an ID, and keeps others from drawing until this one ends. nextval() holds
-- a lock that ALTER SEQUENCE waits for, and a session that gets it learns which of its plans are out of date. What
-- it has drawn by then is no ID, since the ticks are used up.
--
-- Each attempt is short, so that inserts do not queue behind one long transaction, and none is ended as a deadlock.
-- The next begins with the lane that was in the way, since its users may have been waiting for one that was taken.
CREATE FUNCTION idgen_internal.stop_generators() RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    callers_timeout CONSTANT text := current_setting('lock_timeout');
    sequences regclass[] := idgen_internal.lanes() || 'idgen_internal.automatic_node'::regclass;
    left_ms integer := (SELECT coalesce(nullif(setting::integer, 0), 60000) FROM pg_settings WHERE name = 'lock_timeout');
    attempt_ms integer := 0;
    sequence regclass;
BEGIN
    WHILE left_ms > 0 LOOP
        attempt_ms := least(attempt_ms % 400 + 50, left_ms);
        BEGIN
            PERFORM set_config('lock_timeout', attempt_ms::text, true);
            FOREACH sequence IN ARRAY sequences LOOP
                EXECUTE format('ALTER SEQUENCE %s OWNED BY NONE', sequence);
            END LOOP;
            PERFORM set_config('lock_timeout', callers_timeout, true), idgen_internal.use_up_ticks();
            RETURN;
        EXCEPTION WHEN lock_not_available THEN
            sequences := sequence || array_remove(sequences, sequence);
            left_ms := left_ms - 2 * attempt_ms;
            PERFORM pg_sleep(attempt_ms / 1000.0) WHERE left_ms > 0;
        END;
    END LOOP;
    RAISE lock_not_available USING MESSAGE = 'transactions that have used idgen are still open',
        DETAIL = (SELECT format('They belong to the processes %s.', string_agg(DISTINCT coalesce(pid::text, 'of prepared transactions'), ', '))
                  FROM pg_locks JOIN pg_database d ON d.oid = database
                  WHERE datname = current_database() AND relation = ANY (sequences::oid[]) AND pid IS DISTINCT FROM pg_backend_pid()),
        HINT = 'End them, or raise lock_timeout, and try again.';
END $function$;
