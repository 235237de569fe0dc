-- Gives each pair of tick and sequence number at most once, in rising order.
--
-- A lane is a sequence whose value is `Unix tick << 21 | counter`. Only counters that fit the layout's sequence field,
-- of at most 16 bits, are IDs. The rest stay unused, so nextval() alone never carries a lane into the next tick. Only
-- move_lane() does that, under a lock, and so its setval() can never take a lane back over an ID. The lane is in the
-- WAL before any row that holds one of its IDs, and thus covers all the rows that survive a crash or a failover.
--
-- Counters from 2^16 on mean that the tick is used up, and those from 2^20 on that idgen_advance_clock() set the lane.
--
-- All of this runs as the owner. Variables name their type's schema, since SET search_path does not cover every way
-- in which a session can get a function compiled.

CREATE FUNCTION idgen_internal.too_wide(l idgen_internal.layout) RETURNS regclass
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    RAISE feature_not_supported USING
        MESSAGE = format('the plain-SQL edition cannot generate IDs with %s bits of sequence', l.sequence_bits),
        HINT = 'Use a layout with at most 16, or the extension.';
END $function$;

CREATE FUNCTION idgen_internal.lane(l idgen_internal.layout) RETURNS regclass STABLE
    RETURN CASE WHEN l.tick_ms IN (1, 10) AND l.sequence_bits >= 1 AND l.sequence_bits <= 16
                THEN (idgen_internal.lanes())[l.tick_ms / 10 * 16 + l.sequence_bits]
                ELSE idgen_internal.too_wide(l) END;

CREATE FUNCTION idgen_internal.node_in(l idgen_internal.layout) RETURNS bigint STABLE
    RETURN CASE l.node_bits WHEN 0 THEN 0 ELSE idgen_internal.in_range('node ID', idgen_internal.node(),
        idgen_internal.low_bits(l.node_bits), 'This database''s node is too wide for the layout. idgen_set_node() sets it.') END;

CREATE FUNCTION idgen_internal.id_of(drawn bigint, l idgen_internal.layout, node bigint) RETURNS bigint IMMUTABLE
    RETURN idgen_internal.pack(l, drawn >> 21, node, drawn & 2097151);

-- A tick starts anywhere among its lowest 64 numbers, within its lowest quarter, so that id % n is even at low rates.
-- After a busy tick it starts at the bottom. On node 0, sequence 0 would equal a time boundary, so all start one higher.
CREATE FUNCTION idgen_internal.first_sequence(bits integer, node bigint, busy boolean, random integer) RETURNS integer IMMUTABLE
    RETURN (node = 0)::integer + CASE WHEN busy THEN 0 ELSE random & (((1 << bits) - 1) >> 2) & 63 END;

-- Draws from the lane under the lock, after moving it to the clock's tick if it is behind that, or one tick on if it
-- is still in `leave_tick`. It is the only place where a generator calls setval().
CREATE FUNCTION idgen_internal.move_lane(lane regclass, l idgen_internal.layout, node bigint, leave_tick bigint) RETURNS bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    drawn bigint;
    now_us bigint;
    tick bigint;
BEGIN
    -- This mode conflicts with itself, and with none that another role can take. Rolling the block back releases the
    -- lock at once, as an error or a cancel does, while setval() stays.
    LOCK idgen_internal.lane_lock IN SHARE UPDATE EXCLUSIVE MODE;
    drawn := nextval(lane);
    now_us := idgen_internal.clock_us();
    tick := greatest(now_us / 1000 / l.tick_ms, CASE WHEN drawn >> 21 = leave_tick THEN leave_tick + 1 END);

    IF drawn >> 21 < tick THEN
        IF tick * l.tick_ms NOT BETWEEN l.epoch_ms AND least(idgen_internal.end_ms(l), 1::bigint << 42) - 1 THEN
            PERFORM idgen_internal.ms_in_range(idgen_internal.instant(tick * l.tick_ms), l.epoch_ms,
                                               least(idgen_internal.end_ms(l), 1::bigint << 42));
        END IF;
        -- random() would disturb a session that has called setseed().
        drawn := setval(lane, (tick << 21) | idgen_internal.first_sequence(
            l.sequence_bits, node, drawn >> 21 >= tick - 2 AND drawn & 2097151 > (3 << l.sequence_bits) / 4, hashint8(now_us)));
    ELSIF drawn & (3 << 18) <> 0 THEN
        drawn := setval(lane, (drawn >> 20 << 20) | (1 << 16));
    END IF;
    RAISE SQLSTATE 'IDUNL';
EXCEPTION WHEN SQLSTATE 'IDUNL' THEN
    RETURN drawn;
END $function$;

-- Returns at `until_us`, or sooner if the clock steps back or the wait is long. pg_sleep() goes by the wall clock, and
-- would sleep an hour longer if that stepped back an hour, so the usual waits, of a tick or two, spin.
CREATE FUNCTION idgen_internal.pause(now_us bigint, until_us bigint) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    IF until_us - now_us > 20000 THEN
        PERFORM pg_sleep(0.01);
    ELSE
        WHILE idgen_internal.clock_us() <@ int8range(now_us, until_us) LOOP
        END LOOP;
    END IF;
END $function$;

-- What the owner stored comes first. Otherwise these are the extension's settings, which a session can always SET.
CREATE FUNCTION idgen_internal.continues() RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    policy CONSTANT pg_catalog.text COLLATE "C" :=
        coalesce(idgen_internal.stored_policy(), nullif(current_setting('idgen.on_clock_regression', true), ''), 'error');
BEGIN
    IF lower(policy) NOT IN ('error', 'continue') THEN
        RAISE invalid_parameter_value USING MESSAGE = format('setting idgen.on_clock_regression = "%s" is invalid', policy),
            HINT = 'Use error or continue.';
    END IF;
    RETURN lower(policy) = 'continue';
END $function$;

CREATE FUNCTION idgen_internal.tolerance_ms() RETURNS bigint
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    setting CONSTANT pg_catalog.text COLLATE "C" := nullif(btrim(current_setting('idgen.clock_tolerance', true)), '');
BEGIN
    IF idgen_internal.stored_tolerance() IS NULL AND setting !~ '^[0-9]{1,10}([.][0-9]+|) *(ms|s|min|h|d|)$' THEN
        RAISE invalid_parameter_value USING MESSAGE = format('setting idgen.clock_tolerance = "%s" is invalid', setting),
            HINT = 'Use a time such as 5ms or 2s.';
    END IF;
    RETURN 1000 * date_part('epoch', coalesce(
        idgen_internal.stored_tolerance(), regexp_replace(setting, '([0-9])$', '\1ms')::interval, '5ms'));
END $function$;

-- How far a lane is ahead of the clock. The extension's mark is up to a second ahead of its IDs, so a lane that was
-- raised to such a mark may be that far ahead with no fault in the clock.
CREATE FUNCTION idgen_internal.lead_ms(drawn bigint, tick_ms integer, now_us bigint) RETURNS bigint IMMUTABLE
    RETURN (drawn >> 21) * tick_ms - now_us / 1000 - 1000 * ((drawn >> 20) & 1);

-- Everything but the usual case. No one holds the lock for long, so a short lock_timeout must not fail an insert.
CREATE FUNCTION idgen_internal.next_slowly(drawn bigint, l idgen_internal.layout, node bigint) RETURNS bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET lock_timeout = 0 AS $function$
DECLARE
    lane CONSTANT pg_catalog.regclass := idgen_internal.lane(l);
    now_us bigint;
BEGIN
    LOOP
        now_us := idgen_internal.clock_us();
        -- Calls that fail still use up counters, so the lane is taken back among the unused ones long before they end.
        IF drawn >> 21 < now_us / 1000 / l.tick_ms OR drawn & (3 << 18) <> 0 THEN
            drawn := idgen_internal.move_lane(lane, l, node, NULL);
        ELSIF drawn >> 21 = now_us / 1000 / l.tick_ms THEN
            EXIT WHEN (drawn & 2097151) >> l.sequence_bits = 0;
            PERFORM idgen_internal.pause(now_us, ((drawn >> 21) + 1) * l.tick_ms * 1000);
            drawn := idgen_internal.move_lane(lane, l, node, NULL);
        ELSIF idgen_internal.lead_ms(drawn, l.tick_ms, now_us) <= idgen_internal.tolerance_ms() THEN
            PERFORM idgen_internal.pause(now_us, (drawn >> 21) * l.tick_ms * 1000);
            drawn := nextval(lane);
            CONTINUE;
        ELSIF NOT idgen_internal.continues() THEN
            RAISE object_not_in_prerequisite_state USING
                MESSAGE = format('the clock is %s ms behind the newest ID', (drawn >> 21) * l.tick_ms - now_us / 1000),
                DETAIL = format('The clock reads %s. Generation will resume when it reaches %s.',
                                idgen_internal.time_text(idgen_internal.instant(now_us / 1000)),
                                idgen_internal.time_text(idgen_internal.instant((drawn >> 21) * l.tick_ms))),
                HINT = 'Correct the clock or wait. To keep generating meanwhile, call idgen_set_clock_policy(''continue''). '
                       'If the clock is right now and was ahead before, call idgen_reset_clock().';
        ELSE
            EXIT WHEN (drawn & 2097151) >> l.sequence_bits = 0;
            -- Each tick lasts at least its length, so that the IDs do not run away from the clock.
            PERFORM idgen_internal.pause(now_us, now_us + l.tick_ms * 1000);
            drawn := idgen_internal.move_lane(lane, l, node, drawn >> 21);
        END IF;
        EXIT WHEN (drawn & 2097151) >> l.sequence_bits = 0;
    END LOOP;

    -- Another layout, with another range, can have moved the lane.
    IF (drawn >> 21) * l.tick_ms NOT BETWEEN l.epoch_ms AND idgen_internal.end_ms(l) - 1 THEN
        PERFORM idgen_internal.ms_in_range(idgen_internal.instant((drawn >> 21) * l.tick_ms), l.epoch_ms, idgen_internal.end_ms(l));
    END IF;
    RETURN idgen_internal.id_of(drawn, l, node);
END $function$;

CREATE FUNCTION idgen_internal.before_tick(tick bigint) RETURNS bigint IMMUTABLE
    RETURN ((least(tick, 1::bigint << 42) - 1) << 21) | 2097151;

-- The usual case, which needs no lock: a value just drawn is in the clock's tick and its counter fits, which one
-- comparison shows, and the layout holds that tick. Each operator here is set up anew in every transaction, which is
-- most of what a one-row insert pays, so constants are kept together where the planner can fold them.
CREATE FUNCTION idgen_internal.is_current(drawn bigint, l idgen_internal.layout) RETURNS boolean VOLATILE
    RETURN drawn >> l.sequence_bits = (idgen_internal.clock_us() / (1000 * l.tick_ms)) << (21 - l.sequence_bits)
           AND drawn > idgen_internal.before_tick(l.epoch_ms / l.tick_ms)
           AND drawn <= idgen_internal.before_tick(idgen_internal.end_ms(l) / l.tick_ms);
