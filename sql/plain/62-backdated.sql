-- Backdated 64-bit IDs: snowflake_at, and the twins of what sql/install/62-backdated.sql takes from the library. The rules
-- are those of src/pg/formats/backdated.cpp.
--
-- SQL cannot see the rows of open transactions. So an ID is claimed by inserting it, and counts as taken if that fails or
-- would have to wait.

CREATE TABLE idgen_internal.backdated_ids (id bigint PRIMARY KEY);
GRANT SELECT, INSERT ON idgen_internal.backdated_ids TO pg_database_owner;

CREATE FUNCTION idgen_internal.ledger() RETURNS regclass STABLE RETURN 'idgen_internal.backdated_ids'::regclass;

CREATE FUNCTION idgen_internal.is_recorded(wanted bigint) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $function$
BEGIN
    RETURN EXISTS (SELECT FROM idgen_internal.backdated_ids WHERE id = wanted);
END $function$;

-- A restore into a database in use, or a subscription, may bring IDs that are recorded here already. The trigger tells
-- claim(), which needs the error, by its lock_timeout.
CREATE FUNCTION idgen_internal.skip_recorded_id() RETURNS trigger LANGUAGE plpgsql AS $function$
BEGIN
    RETURN CASE WHEN NOT idgen_internal.is_recorded(NEW.id) THEN NEW END;
END $function$;
CREATE TRIGGER skip_recorded_id BEFORE INSERT ON idgen_internal.backdated_ids
    FOR EACH ROW WHEN (current_setting('lock_timeout') <> '1ms') EXECUTE FUNCTION idgen_internal.skip_recorded_id();
ALTER TABLE idgen_internal.backdated_ids ENABLE ALWAYS TRIGGER skip_recorded_id;

-- Records all of the IDs, or none.
CREATE FUNCTION idgen_internal.claim(ids bigint[]) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET lock_timeout = '1ms' AS $function$
BEGIN
    INSERT INTO idgen_internal.backdated_ids SELECT unnest(ids);
    -- A commit that a crash undid would free an ID that its client has seen.
    IF current_setting('synchronous_commit') = 'off' THEN
        SET LOCAL synchronous_commit = local;
    END IF;
    RETURN true;
EXCEPTION WHEN unique_violation OR lock_not_available THEN
    RETURN false;
END $function$;

-- From `wanted` on and below `beyond`, a free sequence that is `wanted` or follows a used one; or else `beyond`. `base` is
-- the tick's ID with sequence 0, and `stride` what one more adds to it. The cost is logarithmic in the distance.
CREATE FUNCTION idgen_internal.free_sequence(base bigint, stride bigint, wanted integer, beyond integer) RETURNS integer
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    used integer := wanted - 1;
    step integer := 1;
    middle integer;
BEGIN
    WHILE used + 1 < beyond LOOP
        middle := used + least(step, (beyond - used) / 2);
        IF idgen_internal.is_recorded(base + middle * stride) THEN
            used := middle;
        ELSE
            beyond := middle;
        END IF;
        step := least(2 * step, beyond);
    END LOOP;
    RETURN beyond;
END $function$;

CREATE FUNCTION idgen_internal.has_spare_node(l idgen_internal.layout) RETURNS boolean IMMUTABLE
    RETURN l.node_bits > 0 AND (l.epoch_ms, l.tick_ms, l.node_bits, l.sequence_bits, l.sequence_first) <> (
        (idgen_internal.preset('instagram')).epoch_ms, 1, 13, 10, false);

-- The layout's highest node, or an error if live IDs can have it too.
CREATE FUNCTION idgen_internal.spare_node(l idgen_internal.layout) RETURNS bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    node CONSTANT bigint := idgen_internal.low_bits(l.node_bits);
BEGIN
    IF NOT idgen_internal.can_generate(l) THEN
        PERFORM idgen_internal.refuse_to_generate();
    ELSIF NOT idgen_internal.has_spare_node(l) THEN
        RAISE invalid_parameter_value USING MESSAGE = 'this layout has no node to spare for backdated IDs',
            DETAIL = CASE l.node_bits WHEN 0 THEN 'It has no node field' ELSE 'Live IDs can be on any shard' END
                || ', so a backdated ID could equal a live one.',
            HINT = 'Use idgen_backfill(), which checks against the IDs of a table, or assemble the ID with snowflake_make().';
    ELSIF node = idgen_internal.node() THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('this database''s node ID %s is the one that the layout keeps for backdated IDs', node),
            DETAIL = 'A backdated ID could equal a live one.',
            HINT = 'Give the database a lower node, and backdate nothing to the time in which it had this one.';
    END IF;
    RETURN node;
END $function$;

-- Where this database starts each tick: its node's bits in reverse, as a fraction of the sequences from `lowest` on.
CREATE FUNCTION idgen_internal.own_start(l idgen_internal.layout, lowest integer) RETURNS integer
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    key CONSTANT bigint := idgen_internal.node_key(idgen_internal.node());
    width CONSTANT integer := CASE lowest WHEN 0 THEN l.node_bits ELSE 0 END;
    bits CONSTANT bigint := CASE WHEN key < 0 THEN ~key
                                 ELSE (idgen_internal.node_of(key, 10) >> width << width) | idgen_internal.node_of(key, width) END;
BEGIN
    RETURN lowest + (reverse(bits::bit(32)::text)::bit(32)::bigint * ((1 << l.sequence_bits) - lowest) >> 32);
END $function$;

CREATE FUNCTION @extschema@.snowflake_at(t timestamptz, layout @extschema@.snowflake_layout DEFAULT idgen_internal.twitter())
RETURNS bigint LANGUAGE plpgsql STRICT SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    l CONSTANT idgen_internal.layout := idgen_internal.layout_of(layout);
    base CONSTANT bigint := idgen_internal.make(t, idgen_internal.spare_node(l), 0, l, 'node ID');
    stride CONSTANT bigint := 1::bigint << CASE WHEN l.sequence_first THEN l.node_bits ELSE 0 END;
    size CONSTANT integer := 1 << l.sequence_bits;
    start CONSTANT integer := idgen_internal.own_start(l, 0);
    part integer[];
    sequence integer;
    step integer;
    id bigint;
BEGIN
    IF current_setting('transaction_read_only')::boolean THEN
        RAISE read_only_sql_transaction USING MESSAGE = 'cannot execute the generation of a backdated ID in a read-only transaction';
    END IF;
    LOCK idgen_internal.backdated_ids IN ROW EXCLUSIVE MODE;  -- so that claim() times out only on a row
    FOREACH part SLICE 1 IN ARRAY ARRAY[[start, size], [0, start]] LOOP
        sequence := part[1];
        step := 1;
        LOOP
            sequence := idgen_internal.free_sequence(base, stride, sequence, part[2]);
            EXIT WHEN sequence = part[2];
            IF idgen_internal.claim(ARRAY[base + sequence * stride]) THEN
                RETURN base + sequence * stride;
            END IF;
            -- Another transaction is here, and how far it has come cannot be seen.
            sequence := sequence + step;
            step := 2 * step;
        END LOOP;
    END LOOP;
    -- That leaves gaps, as rollbacks do.
    FOR id IN SELECT base + generate_series(0, size - 1) * stride
              EXCEPT SELECT r.id FROM idgen_internal.backdated_ids r WHERE r.id BETWEEN base AND base + (size - 1) * stride
    LOOP
        IF idgen_internal.claim(ARRAY[id]) THEN
            RETURN id;
        END IF;
    END LOOP;
    RAISE numeric_value_out_of_range USING
        MESSAGE = format('all %s backdated IDs for %s are used up', size, idgen_internal.time_text(t)),
        HINT = 'Pass a later time, or use idgen_backfill(), which spills into the following ticks.';
END $function$;
COMMENT ON FUNCTION @extschema@.snowflake_at(timestamptz, @extschema@.snowflake_layout) IS
    'a new Snowflake ID for the given time, on the layout''s highest node';

-- The layout is text, since this type stays when the schema of the public ones is dropped.
CREATE TYPE idgen_internal.backfill_job AS (relation regclass, id_column name, format text, caller_path text,
    layout text, first_id bigint, mask bigint, is_reserved boolean, has_triggers boolean, locking text, filling text);

-- A shard says where a row lives, so it is kept, and the IDs take the upper half of its sequence.
CREATE FUNCTION idgen_internal.backfill_space(format text, shard bigint, shard_count bigint,
    OUT layout text, OUT first_id bigint, OUT mask bigint, OUT is_reserved boolean)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    l idgen_internal.layout;
    lowest bigint;
BEGIN
    SELECT f.layout INTO layout FROM @extschema@.idgen_describe_format(format) f;
    l := idgen_internal.layout_of(layout);
    is_reserved := shard IS NULL AND idgen_internal.has_spare_node(l);
    lowest := CASE WHEN is_reserved THEN 0 ELSE 1 << (l.sequence_bits - 1) END;
    shard := CASE WHEN is_reserved THEN idgen_internal.spare_node(l) WHEN l.node_bits = 0 THEN 0
                  ELSE coalesce(shard, idgen_internal.configured_shard()) END;
    first_id := idgen_internal.make(idgen_internal.instant(l.epoch_ms), shard, lowest, l, 'shard');
    mask := idgen_internal.pack(l, l.epoch_ms / l.tick_ms, idgen_internal.low_bits(l.node_bits), lowest);
END $function$;

-- For the two functions below, which run as their owner. A backfill commits, so it never runs inside such a function
-- itself, and its caller is the session's role.
CREATE FUNCTION idgen_internal.check_may_backfill(relation regclass, id_column name) RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    caller CONSTANT name := coalesce(nullif(current_setting('role'), 'none'), session_user);
BEGIN
    IF NOT has_column_privilege(caller, relation, id_column, 'UPDATE') OR relation::oid < 16384 THEN
        RAISE insufficient_privilege USING MESSAGE = 'permission denied to backfill this column';
    ELSIF EXISTS (SELECT FROM pg_proc WHERE proname IN ('idgen_backfill', 'snowflake_at')
                  AND pronamespace = '@extschema@'::regnamespace AND NOT has_function_privilege(caller, oid, 'EXECUTE')) THEN
        RAISE insufficient_privilege USING MESSAGE = 'permission denied for function idgen_backfill or snowflake_at',
            HINT = 'A backfill of 64-bit IDs needs EXECUTE on every function of those names.';
    END IF;
END $function$;

CREATE FUNCTION idgen_internal.backfill_claim(relation regclass, id_column name, format text, id bigint) RETURNS boolean
LANGUAGE plpgsql STRICT SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    PERFORM idgen_internal.check_may_backfill(relation, id_column);
    INSERT INTO idgen_internal.backdated_ids VALUES (id) ON CONFLICT DO NOTHING;
    RETURN FOUND;
END $function$;

-- The IDs that a batch would get if no one else claimed any: in each tick from its opening on, and then below that.
CREATE FUNCTION idgen_internal.free_ids(layout text, first_id bigint, times timestamptz[], not_before timestamptz,
    horizon timestamptz, followers bigint, one_by_one boolean) RETURNS SETOF bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET enable_seqscan = off SET jit = off AS $function$
DECLARE
    l CONSTANT idgen_internal.layout := idgen_internal.layout_of(layout);
    space CONSTANT record := @extschema@.snowflake_parse(first_id, layout::@extschema@.snowflake_layout);
    lowest CONSTANT integer := space.sequence;
    size CONSTANT integer := 1 << l.sequence_bits;
    stride CONSTANT bigint := 1::bigint << CASE WHEN l.sequence_first THEN l.node_bits ELSE 0 END;
    start CONSTANT integer := idgen_internal.own_start(l, lowest);
    last_tick CONSTANT bigint := idgen_internal.unix_ms(horizon) / l.tick_ms - 1;
    tick bigint := idgen_internal.unix_ms(not_before) / l.tick_ms - 1;
    run record;
    base bigint;
    sequence integer := 0;
    beyond integer := 0;
    skipped_until integer := lowest;
    next_recorded bigint := -1;
    wanted bigint;
BEGIN
    FOR run IN
        SELECT idgen_internal.unix_ms(t) / l.tick_ms AS tick, count(*) AS count, max(t) = times[cardinality(times)] AS is_last
        FROM unnest(times) t GROUP BY 1 ORDER BY 1
    LOOP
        IF run.tick > tick THEN
            tick := run.tick;
            sequence := greatest(lowest, least(start, size - run.count - CASE WHEN run.is_last THEN followers ELSE 0 END));
            skipped_until := sequence;
            beyond := size;
        END IF;
        WHILE run.count > 0 LOOP
            IF sequence = beyond THEN
                tick := tick + (skipped_until = lowest)::integer;
                beyond := coalesce(nullif(skipped_until, lowest), size);
                sequence := lowest;
                skipped_until := lowest;
                next_recorded := -1;
            END IF;
            IF tick > last_tick THEN
                RETURN;
            ELSIF tick * l.tick_ms >= idgen_internal.end_ms(l) OR tick * l.tick_ms < l.epoch_ms THEN
                PERFORM idgen_internal.ms_in_range(idgen_internal.instant(tick * l.tick_ms), l.epoch_ms, idgen_internal.end_ms(l));
            END IF;
            base := idgen_internal.pack(l, tick, space.node_id, 0);
            wanted := base + sequence * stride;
            IF wanted > next_recorded THEN
                next_recorded := (SELECT min(id) FROM idgen_internal.backdated_ids WHERE id >= wanted);
            END IF;
            IF wanted = next_recorded THEN
                sequence := idgen_internal.free_sequence(base, stride, sequence + 1, beyond);
                CONTINUE;
            END IF;
            sequence := sequence + 1;
            CONTINUE WHEN CASE WHEN one_by_one THEN NOT idgen_internal.claim(ARRAY[wanted]) END;
            RETURN NEXT wanted;
            run.count := run.count - 1;
        END LOOP;
    END LOOP;
END $function$;

CREATE FUNCTION idgen_internal.backfill_ids(relation regclass, id_column name, format text, layout text,
    first_id bigint, times timestamptz[], not_before timestamptz, horizon timestamptz, followers bigint,
    OUT ids bigint[], OUT spilled bigint, OUT furthest_ms bigint, OUT reached timestamptz)
LANGUAGE plpgsql STRICT SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off AS $function$
DECLARE
    l CONSTANT idgen_internal.layout := idgen_internal.layout_of(layout);
BEGIN
    PERFORM idgen_internal.check_may_backfill(relation, id_column);
    LOCK idgen_internal.backdated_ids IN ROW EXCLUSIVE MODE;
    -- The batches of two backfills take turns, so that each sees the other's IDs.
    PERFORM pg_advisory_xact_lock('pg_class'::regclass::integer, idgen_internal.ledger()::oid::integer);
    ids := ARRAY(SELECT idgen_internal.free_ids(layout, first_id, times, not_before, horizon, followers, false));
    IF NOT idgen_internal.claim(ids) THEN
        ids := ARRAY(SELECT idgen_internal.free_ids(layout, first_id, times, not_before, horizon, followers, true));
    END IF;
    SELECT count(*) FILTER (WHERE ms > own_ms), greatest(max(ms - own_ms), 0), idgen_internal.instant(max(ms))
    INTO spilled, furthest_ms, reached
    FROM (SELECT l.epoch_ms + l.tick_ms * (id >> (l.node_bits + l.sequence_bits)), idgen_internal.unix_ms(t)
          FROM unnest(ids, times) u (id, t) WHERE id IS NOT NULL) given (ms, own_ms);
END $function$;

-- The last place in a row's tick, less its own, is how many rows of that tick follow it.
CREATE FUNCTION idgen_internal.backfill_batches(listing text, earliest timestamptz, latest timestamptz, batch_size bigint, tick_ms integer)
RETURNS TABLE (members oid[], places tid[], times timestamptz[], followers bigint)
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    RETURN QUERY EXECUTE format($query$
        SELECT array_agg(member ORDER BY n), array_agg(place ORDER BY n), array_agg(at ORDER BY n), max(last_of_tick) - max(n)
        FROM (SELECT *, count(*) OVER (ORDER BY date_bin($4, at, 'epoch')) AS last_of_tick
              FROM (SELECT *, row_number() OVER () AS n FROM (%s) listing) numbered) counted
        GROUP BY (n - 1) / $3 ORDER BY (n - 1) / $3$query$, listing) USING earliest, latest, batch_size, tick_ms * interval '1 ms';
END $function$;
