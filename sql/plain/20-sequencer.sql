-- Gives each pair of tick and sequence number at most once, in rising order.
--
-- All of this runs as the owner. Variables name their type's schema, since SET search_path does not cover every way
-- in which a session can get a function compiled. The helpers of next_slowly() have its search_path.

CREATE FUNCTION idgen_internal.id_of(drawn bigint, l idgen_internal.layout, node bigint) RETURNS bigint IMMUTABLE
    RETURN idgen_internal.pack(l, drawn >> 21, node, drawn & 2097151);

-- Two databases that share a node, or make IDs without one, open a tick in different places even if their clocks agree.
CREATE FUNCTION idgen_internal.session_secret() RETURNS bigint LANGUAGE plpgsql IMMUTABLE AS $function$
BEGIN
    RETURN pg_catalog.uuid_hash_extended(pg_catalog.gen_random_uuid(), 0);
END $function$;

-- A tick starts anywhere in its lowest quarter, so that id % n is even at low rates. After a busy tick it starts at the
-- bottom. On node 0, sequence 0 would equal a time boundary, so all start one higher. random() would disturb a session
-- that has called setseed().
CREATE FUNCTION idgen_internal.opening(tick bigint, bits integer, node bigint, drawn bigint) RETURNS bigint STABLE
    RETURN (tick << 21) + (node = 0)::integer
           + CASE WHEN drawn >> 21 >= tick - 2 AND (drawn & 2097151) BETWEEN (3 << bits) / 4 + 1 AND (1 << bits) + 4095 THEN 0
                  ELSE hashint8extended(tick, idgen_internal.session_secret()) & (((1 << bits) - 1) >> 2) END;

-- Draws from the lane under its lock, after moving it to the clock's tick if it is behind that, or one tick on if it
-- is still in `leave_tick`. The lock is released as lock_lanes() says.
CREATE FUNCTION idgen_internal.move_lane(lane regclass, l idgen_internal.layout, node bigint, leave_tick bigint) RETURNS bigint
LANGUAGE plpgsql AS $function$
DECLARE
    drawn bigint;
    tick bigint;
BEGIN
    EXECUTE 'LOCK ' || lane || '_lock IN SHARE UPDATE EXCLUSIVE MODE';
    drawn := pg_sequence_last_value(lane);
    tick := greatest(idgen_internal.clock_us() / (1000 * l.tick_ms), CASE WHEN drawn >> 21 = leave_tick THEN leave_tick + 1 END);

    IF drawn >> 21 < tick THEN
        IF tick * l.tick_ms NOT BETWEEN l.epoch_ms AND least(idgen_internal.end_ms(l), 1::bigint << 42) - 1 THEN
            PERFORM idgen_internal.ms_in_range(idgen_internal.instant(tick * l.tick_ms), l.epoch_ms,
                                               least(idgen_internal.end_ms(l), 1::bigint << 42));
        END IF;
        -- A lane that looks new may have been reset along with all other sequences, after giving IDs in this very tick.
        drawn := setval(lane, CASE WHEN drawn BETWEEN 1 AND 2097151 THEN idgen_internal.used_up(tick << 21)
                                   ELSE idgen_internal.opening(tick, l.sequence_bits, node, drawn) END);
    ELSIF drawn & (3 << 18) <> 0 THEN
        drawn := setval(lane, idgen_internal.used_up(drawn));
    ELSE
        drawn := nextval(lane);
    END IF;
    RAISE SQLSTATE 'IDUNL';
EXCEPTION WHEN SQLSTATE 'IDUNL' THEN
    RETURN drawn;
END $function$;

-- A cache would give each session values of its own, and so its own idea of where the lane is.
CREATE FUNCTION idgen_internal.is_as_made(sequence regclass) RETURNS boolean STABLE
    RETURN (pg_sequence_parameters(sequence)).cache_size = 1 AND (pg_sequence_parameters(sequence)).increment = 1;

-- The node for a call whose plan has another, or none, as after a start or a restore. Its later calls get new plans.
CREATE FUNCTION idgen_internal.replan_with_node() RETURNS bigint LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    key CONSTANT bigint := idgen_internal.settle_node();
BEGIN
    BEGIN
        DISCARD PLANS;
    EXCEPTION WHEN insufficient_privilege THEN
        NULL;  -- REFRESH MATERIALIZED VIEW forbids it.
    END;
    RETURN key;
END $function$;

-- Everything but the usual case. `key` is the one in the caller's plan, and `node` is that key's or else a shard.
CREATE FUNCTION idgen_internal.next_slowly(drawn bigint, l idgen_internal.layout, node bigint, key bigint DEFAULT NULL,
    is_shard boolean DEFAULT true) RETURNS bigint LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    lane CONSTANT pg_catalog.regclass := idgen_internal.lane(l);
    now_us bigint;
    lead_ms bigint;
    leave_tick bigint;
BEGIN
    IF NOT idgen_internal.is_as_made(lane) THEN
        RAISE object_not_in_prerequisite_state USING MESSAGE = format('sequence %s was altered, and could give an ID twice', lane),
            HINT = format('Run ALTER SEQUENCE %s CACHE 1 INCREMENT 1.', lane);
    ELSIF (pg_sequence_last_value('idgen_internal.last_node') = key) IS NOT TRUE THEN
        key := idgen_internal.replan_with_node();
        node := CASE WHEN is_shard THEN node ELSE idgen_internal.node_of(key, l) END;
        drawn := 0;
    END IF;

    LOOP
        now_us := idgen_internal.clock_us();
        leave_tick := NULL;
        -- Calls that fail still use up counters, so the lane is taken back among the unused ones long before they end.
        IF drawn >> 21 >= now_us / (1000 * l.tick_ms) AND drawn & (3 << 18) = 0 THEN
            lead_ms := idgen_internal.lead_ms(drawn, l.tick_ms, now_us);
            IF drawn >> 21 = now_us / (1000 * l.tick_ms) THEN
                NULL;
            ELSIF lead_ms <= idgen_internal.tolerance_ms() THEN
                IF idgen_internal.pause(now_us, (drawn >> 21) * l.tick_ms * 1000) THEN
                    drawn := nextval(lane);
                    CONTINUE;
                END IF;
            ELSIF lead_ms > idgen_internal.policy_limit_ms() THEN
                RAISE object_not_in_prerequisite_state USING
                    MESSAGE = format('the clock is %s ms behind the newest ID', (drawn >> 21) * l.tick_ms - now_us / 1000),
                    DETAIL = format('The clock reads %s. Generation will resume when it reaches %s.',
                                    idgen_internal.time_text(idgen_internal.instant(now_us / 1000)),
                                    idgen_internal.time_text(idgen_internal.instant(
                                        now_us / 1000 + lead_ms - idgen_internal.policy_limit_ms()))),
                    HINT = 'Correct the clock or wait. To keep generating meanwhile, call idgen_set_clock_policy(''continue''). '
                           'If the clock is right now and was ahead before, call idgen_reset_clock().';
            END IF;
            EXIT WHEN (drawn & 2097151) >> l.sequence_bits = 0;

            -- Ahead of the clock too, each tick lasts at least its length, so that the IDs do not run away from it.
            IF NOT idgen_internal.pause(now_us, least(((drawn >> 21) + 1) * l.tick_ms * 1000, now_us + l.tick_ms * 1000))
               OR drawn >> 21 > now_us / (1000 * l.tick_ms) THEN
                leave_tick := drawn >> 21;
            END IF;
        END IF;
        drawn := idgen_internal.move_lane(lane, l, node, leave_tick);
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

CREATE FUNCTION idgen_internal.next_id(drawn bigint, l idgen_internal.layout, key bigint, shard bigint DEFAULT NULL)
RETURNS bigint VOLATILE
    RETURN CASE WHEN key IS NOT NULL AND idgen_internal.is_current(drawn, l)
                THEN idgen_internal.id_of(drawn, l, coalesce(shard, idgen_internal.node_of(key, l)))
                ELSE idgen_internal.next_slowly(drawn, l, coalesce(shard, idgen_internal.node_of(key, l)), key, shard IS NOT NULL) END;
