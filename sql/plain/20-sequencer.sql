-- Gives each pair of tick and sequence number at most once, in rising order.
--
-- All of this runs as the owner. Variables name their type's schema, since SET search_path does not cover every way
-- in which a session can get a function compiled. The helpers of next_slowly() have its search_path.
--
-- PL/pgSQL sets each operator up anew in every transaction that reaches it, which is most of what a one-row insert
-- pays. So what the usual call and the first call of a tick need is worked out where the planner can fold it.

CREATE FUNCTION idgen_internal.id_of(drawn bigint, l idgen_internal.layout, node bigint) RETURNS bigint IMMUTABLE
    RETURN idgen_internal.pack(l, drawn >> 21, node, drawn & 2097151);

-- The whole range of a bigint, in steps of 1 and without a cache, which would give each session its own idea of the lane.
CREATE FUNCTION idgen_internal.is_as_made(lane regclass) RETURNS boolean STABLE
    RETURN pg_sequence_parameters(lane)::text COLLATE "C" LIKE '(%,0,9223372036854775807,1,f,1,20)';

-- What it takes to move a lane to a tick from first_tick to last_tick. That opens at one of `spread` + 1 numbers, its lowest
-- quarter, so that id % n is even at low rates. `secret` keeps apart two databases that share a node or have none. If the
-- lane is from busy_from to busy_to short of the new tick, the last one was busy, and this one opens at the bottom.
CREATE TYPE idgen_internal.terms AS (key bigint, is_shard boolean, lock text, tick_us integer, first_tick bigint, last_tick bigint,
                                     spread integer, secret bigint, busy_from integer, busy_to integer);

-- IMMUTABLE only so that the planner folds it. A plan that names the lane is made anew when that is altered.
CREATE FUNCTION idgen_internal.terms_of(lane regclass, l idgen_internal.layout, key bigint, is_shard boolean)
RETURNS idgen_internal.terms LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    first_tick CONSTANT bigint := l.epoch_ms / l.tick_ms;
BEGIN
    IF NOT idgen_internal.is_as_made(lane) THEN
        RAISE object_not_in_prerequisite_state USING MESSAGE = format('sequence %s was altered, and could give an ID twice', lane),
            HINT = format('Run ALTER SEQUENCE %s AS bigint INCREMENT 1 MINVALUE 0 NO MAXVALUE CACHE 1 NO CYCLE.', lane);
    END IF;
    RETURN (key, is_shard, format('LOCK %s_lock IN SHARE UPDATE EXCLUSIVE MODE', lane), 1000 * l.tick_ms,
            first_tick, least(first_tick + idgen_internal.low_bits(l.time_bits), idgen_internal.low_bits(42)),
            65535 >> (18 - l.sequence_bits), uuid_hash_extended(gen_random_uuid(), 0),
            2097152 - 4096 - (1 << l.sequence_bits), 2097151 - (49152 >> (16 - l.sequence_bits)));
END $function$;

-- Draws from the lane under its lock, after moving it to the tick that begins with `start` if it is behind that. The lock
-- is released as lock_lanes() says. On node 0, sequence 0 would equal a time boundary, so all open one higher.
CREATE FUNCTION idgen_internal.move_lane(lane regclass, t idgen_internal.terms, node bigint, start bigint)
RETURNS bigint LANGUAGE plpgsql AS $function$
DECLARE
    drawn bigint;
BEGIN
    EXECUTE t.lock;
    -- If the wait for the lock outlasted the tick, opening that one would send every newcomer into the queue too.
    start := CASE WHEN start > 0 THEN greatest(start, least(idgen_internal.clock_us() / t.tick_us, t.last_tick) << 21) ELSE 0 END;
    drawn := pg_sequence_last_value(lane);
    IF start > drawn AND (drawn > 2097151 OR drawn = 0) THEN
        drawn := setval(lane, start + (node = 0)::integer + CASE WHEN start - drawn NOT BETWEEN t.busy_from AND t.busy_to
                                                                 THEN hashint8extended(start, t.secret) & t.spread ELSE 0 END);
    ELSE
        IF start > drawn THEN
            -- The lane was reset, as tools do to every sequence, and may have given IDs in this very tick before.
            PERFORM setval(lane, idgen_internal.used_up(start));
        END IF;
        drawn := nextval(lane);
        IF drawn & (3 << 18) <> 0 THEN
            -- Calls that fail still use up counters, so the lane is taken back among the unused ones long before they end.
            PERFORM setval(lane, idgen_internal.used_up(drawn));
        END IF;
    END IF;
    RAISE SQLSTATE 'IDUNL';
EXCEPTION WHEN SQLSTATE 'IDUNL' THEN
    RETURN drawn;
END $function$;

-- The key for a call whose plan has another, or none, as after a start or a restore. Its later calls get new plans.
CREATE FUNCTION idgen_internal.replan_with_node(planned bigint) RETURNS bigint LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    key CONSTANT bigint := idgen_internal.settle_node(planned);
BEGIN
    BEGIN
        DISCARD PLANS;
    EXCEPTION WHEN insufficient_privilege THEN
        NULL;  -- REFRESH MATERIALIZED VIEW forbids it.
    END;
    RETURN key;
END $function$;

CREATE FUNCTION idgen_internal.refuse_clock(tick_start_ms bigint, lead_ms bigint, now_us bigint) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    RAISE object_not_in_prerequisite_state USING
        MESSAGE = format('the clock is %s ms behind the newest ID', tick_start_ms - now_us / 1000),
        DETAIL = format('The clock reads %s. Generation will resume when it reaches %s.',
                        idgen_internal.time_text(idgen_internal.instant(now_us / 1000)),
                        idgen_internal.time_text(idgen_internal.instant(now_us / 1000 + lead_ms - idgen_internal.policy_limit_ms()))),
        HINT = 'Correct the clock or wait. To keep generating meanwhile, call idgen_set_clock_policy(''continue''). '
               'If the clock is right now and was ahead before, call idgen_reset_clock().';
END $function$;

CREATE FUNCTION idgen_internal.check_tick(tick bigint, t idgen_internal.terms, l idgen_internal.layout) RETURNS bigint IMMUTABLE
    RETURN CASE WHEN tick BETWEEN t.first_tick AND t.last_tick THEN tick
                ELSE idgen_internal.ms_in_range(idgen_internal.instant(tick * l.tick_ms), l.epoch_ms, (t.last_tick + 1) * l.tick_ms) END;

CREATE FUNCTION idgen_internal.is_used_up(drawn bigint, l idgen_internal.layout) RETURNS boolean IMMUTABLE
    RETURN (drawn & 2097151) >> l.sequence_bits > 0;

-- Draws after a tick was found used up. The wait is under the lock, so callers are served in turn and only one spins.
-- Ahead of the clock too, each tick lasts at least its length, so that the IDs do not run away from it.
CREATE FUNCTION idgen_internal.leave_tick(lane regclass, t idgen_internal.terms, l idgen_internal.layout, node bigint)
RETURNS bigint LANGUAGE plpgsql AS $function$
DECLARE
    drawn bigint;
    now_us bigint;
BEGIN
    EXECUTE t.lock;
    drawn := nextval(lane);
    IF idgen_internal.is_used_up(drawn, l) THEN
        now_us := idgen_internal.clock_us();
        PERFORM idgen_internal.pause(now_us, least(((drawn >> 21) + 1) * t.tick_us, now_us + t.tick_us));
        now_us := idgen_internal.clock_us();
        drawn := idgen_internal.move_lane(lane, t, node, idgen_internal.check_tick(greatest((drawn >> 21) + 1, now_us / t.tick_us), t, l) << 21);
    END IF;
    RAISE SQLSTATE 'IDUNL';
EXCEPTION WHEN SQLSTATE 'IDUNL' THEN
    RETURN drawn;
END $function$;

-- Draws when the tick is used up or the lane is ahead of the clock, by waiting, counting on or failing.
CREATE FUNCTION idgen_internal.draw_patiently(drawn bigint, lane regclass, t idgen_internal.terms, l idgen_internal.layout, node bigint)
RETURNS bigint LANGUAGE plpgsql AS $function$
DECLARE
    tick bigint;
    now_us bigint;
    lead_ms bigint;
BEGIN
    IF drawn & (3 << 18) <> 0 THEN
        drawn := idgen_internal.move_lane(lane, t, node, 0);
    END IF;
    LOOP
        now_us := idgen_internal.clock_us();
        tick := drawn >> 21;
        IF tick > now_us / t.tick_us THEN
            lead_ms := idgen_internal.lead_ms(drawn, l.tick_ms, now_us);
            IF lead_ms <= idgen_internal.tolerance_ms() THEN
                IF idgen_internal.pause(now_us, tick * t.tick_us) THEN
                    drawn := nextval(lane);
                    CONTINUE;
                END IF;
            ELSIF lead_ms > idgen_internal.policy_limit_ms() THEN
                PERFORM idgen_internal.refuse_clock(tick * l.tick_ms, lead_ms, now_us);
            END IF;
        END IF;

        IF tick < now_us / t.tick_us THEN
            drawn := idgen_internal.move_lane(lane, t, node, idgen_internal.check_tick(now_us / t.tick_us, t, l) << 21);
        END IF;
        IF idgen_internal.is_used_up(drawn, l) THEN
            drawn := idgen_internal.leave_tick(lane, t, l, node);
        END IF;
        EXIT WHEN NOT idgen_internal.is_used_up(drawn, l);
    END LOOP;

    -- Another layout, with another range, can have moved the lane.
    tick := idgen_internal.check_tick(drawn >> 21, t, l);
    RETURN drawn;
END $function$;

-- Everything but the usual case. `node` is a shard, or else the node of the key in the caller's plan.
CREATE FUNCTION idgen_internal.next_slowly(drawn bigint, l idgen_internal.layout, node bigint, lane regclass DEFAULT NULL,
    t idgen_internal.terms DEFAULT NULL) RETURNS bigint LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    tick bigint;
BEGIN
    IF (pg_sequence_last_value('idgen_internal.last_node') = t.key) IS NOT TRUE THEN
        lane := idgen_internal.lane(l);
        t := idgen_internal.terms_of(lane, l, idgen_internal.replan_with_node(t.key), t.is_shard);
        node := CASE WHEN NOT t.is_shard THEN idgen_internal.node_of(t.key, l) ELSE node END;
        drawn := CASE WHEN drawn > 0 THEN nextval(lane) ELSE 0 END;
    END IF;
    tick := idgen_internal.clock_us() / t.tick_us;
    IF drawn >> 21 < tick AND tick BETWEEN t.first_tick AND t.last_tick THEN
        drawn := idgen_internal.move_lane(lane, t, node, tick << 21);
    ELSE
        tick := NULL;
    END IF;
    IF ((drawn - (tick << 21)) >> l.sequence_bits = 0) IS NOT TRUE THEN
        -- A tick that began during the call serves as well.
        IF tick IS NULL OR idgen_internal.is_used_up(drawn, l)
           OR drawn >> 21 NOT BETWEEN tick AND least(idgen_internal.clock_us() / t.tick_us, t.last_tick) THEN
            drawn := idgen_internal.draw_patiently(drawn, lane, t, l, node);
        END IF;
    END IF;
    RETURN idgen_internal.id_of(drawn, l, node);
END $function$;
