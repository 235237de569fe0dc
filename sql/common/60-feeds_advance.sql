-- idgen_advance_horizon, and what it finds wrong. 60-feeds.sql has the protocol.

-- The table and all below it, each with its row trigger if that is sure to fire. pg_partition_tree would wait for locks.
CREATE FUNCTION idgen_internal.feed_members(source regclass) RETURNS TABLE (member oid, kind "char", row_trigger oid)
LANGUAGE plpgsql STABLE ROWS 10 SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    level oid[] := ARRAY[source::oid];
BEGIN
    WHILE level <> '{}' LOOP
        RETURN QUERY
        SELECT id, (SELECT relkind FROM pg_class WHERE oid = id),
               (SELECT oid FROM pg_trigger WHERE tgrelid = id AND tgname = 'idgen_feed_row' AND tgenabled = 'A')
        FROM unnest(level) id;
        level := ARRAY(SELECT inhrelid FROM pg_inherits WHERE inhparent = ANY (level));
    END LOOP;
END $function$;
COMMENT ON FUNCTION idgen_internal.feed_members(regclass) IS 'the tables that hold the rows of a feed';

-- A partition that is not committed yet is no member, but its maker has locked the parent and has the partition to itself.
-- A prepared transaction has no process, and a restart renames it to -1/XID.
CREATE FUNCTION idgen_internal.feed_holders(members oid[], parents oid[])
RETURNS TABLE (holder text, process integer, xacts xid[], freezes boolean)
LANGUAGE plpgsql ROWS 10 SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    here CONSTANT oid := (SELECT oid FROM pg_database WHERE datname = current_database());
BEGIN
    RETURN QUERY
    SELECT l.virtualtransaction, max(l.pid), array_agg(l.transactionid) FILTER (WHERE l.locktype = 'transactionid' AND l.mode = 'ExclusiveLock'),
           count(*) FILTER (WHERE l.relation = 'idgen_internal.feed_lock'::regclass AND l.mode = 'RowShareLock') > 0
    FROM pg_lock_status() l WHERE l.granted AND (l.locktype = 'relation' AND l.database = here OR l.locktype = 'transactionid')
    GROUP BY l.virtualtransaction
    HAVING bool_or(l.relation = ANY (members) AND l.mode = 'RowExclusiveLock')
        OR bool_or(l.relation = ANY (parents) AND l.mode IN ('ShareUpdateExclusiveLock', 'AccessExclusiveLock'))
           AND bool_or(l.mode = 'AccessExclusiveLock');
END $function$;
COMMENT ON FUNCTION idgen_internal.feed_holders(oid[], oid[]) IS 'the open transactions that may have written to a feed';

CREATE FUNCTION idgen_internal.default_hash(f idgen_internal.feeds) RETURNS bigint
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    RETURN coalesce((SELECT hashtextextended(adbin::text COLLATE "C", 0) FROM pg_attrdef WHERE adrelid = f.relation AND adnum = f.attnum), 0);
END $function$;
COMMENT ON FUNCTION idgen_internal.default_hash(idgen_internal.feeds) IS 'changes with the default of a feed''s column';

-- The number of a fault in feed_faults(), or NULL. Reading the default takes longer than all the rest.
CREATE FUNCTION idgen_internal.catalog_fault(f idgen_internal.feeds, reads_default boolean) RETURNS integer
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    r CONSTANT idgen_internal.feed_recipe := f.recipe::idgen_internal.feed_recipe;
    m record;
BEGIN
    SELECT array_agg(member) AS members, bool_or(row_trigger IS NULL OR kind = 'f') AS has_gap INTO m FROM idgen_internal.feed_members(f.relation);
    IF EXISTS (SELECT FROM pg_subscription_rel WHERE srrelid = ANY (m.members)) THEN
        RETURN 2;
    ELSIF to_regclass('pg_catalog.pg_dist_partition') IS NOT NULL THEN
        IF EXISTS (SELECT FROM pg_catalog.pg_dist_partition WHERE logicalrelid = f.relation) THEN
            RETURN 5;
        END IF;
    END IF;
    IF m.has_gap OR EXISTS (SELECT FROM pg_inherits WHERE inhrelid = f.relation)
       OR (SELECT count(*) FROM pg_trigger WHERE tgrelid = f.relation AND tgenabled = 'A'
           AND tgname IN ('idgen_feed_update', 'idgen_feed_truncate', 'idgen_feed_truncated')) < 3 THEN
        RETURN 3;
    ELSIF r.generator = 'serial' AND idgen_internal.rising_sequence(f.relation, f.attnum) IS NULL THEN
        RETURN 4;
    ELSIF reads_default THEN
        BEGIN
            RETURN CASE WHEN n IS DISTINCT FROM r THEN 4 END
            FROM idgen_internal.feed_recipe_of(f.relation, f.key_column) n;
        EXCEPTION WHEN invalid_parameter_value THEN
            RETURN 4;
        END;
    END IF;
    RETURN NULL;
END $function$;
COMMENT ON FUNCTION idgen_internal.catalog_fault(idgen_internal.feeds, boolean) IS 'what the catalogs show to be wrong with a feed';

-- The mark is in a sequence, so it outlives the error that follows, and its cause.
CREATE FUNCTION idgen_internal.break_feed(f idgen_internal.feeds, fault integer) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    IF fault IS NOT NULL THEN
        PERFORM idgen_internal.raise_sequence(idgen_internal.feed_sequence(f.relation, 'fence', f.token), idgen_internal.broken_rank() + fault);
    END IF;
    RETURN fault IS NOT NULL;
END $function$;
COMMENT ON FUNCTION idgen_internal.break_feed(idgen_internal.feeds, integer) IS 'marks a feed as broken, unless the fault is NULL';

-- A fence beyond the tick of the newest key, which takes a tick at most. If the clock is behind, that tick ends only when
-- its IDs are used up. pg_sleep() goes by the wall clock, and would oversleep if that stepped back, so short waits spin.
CREATE FUNCTION idgen_internal.fence_beyond(f idgen_internal.feeds, fence bigint, newest bigint) RETURNS bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    r CONSTANT idgen_internal.feed_recipe := f.recipe::idgen_internal.feed_recipe;
    began CONSTANT timestamptz := clock_timestamp();
    tick CONSTANT interval := idgen_internal.rank_time(r, fence + r.tick) - idgen_internal.rank_time(r, fence);
    due CONSTANT timestamptz := least(idgen_internal.rank_time(r, newest + r.tick), began + tick * ((newest - fence) / r.tick + 1));
BEGIN
    FOR turn IN 1..100000 LOOP  -- A test's clock may stand still.
        EXIT WHEN NOT clock_timestamp() <@ tstzrange(least(began, due), due);
        IF due - clock_timestamp() > '20 ms' THEN
            PERFORM pg_sleep(0.01);
        END IF;
    END LOOP;
    FOR attempt IN 1..64 LOOP
        fence := (idgen_internal.draw_fence(f.relation, f.attnum, r)).rank;
        -- A second has too many IDs to use up, and the plain edition's wide IDs count only on PostgreSQL 18.
        EXIT WHEN fence <> newest OR tick >= '1 s' OR attempt > 6 AND r.form IS NOT NULL AND @extschema@.idgen_version() LIKE '% sql';
        IF r.form IS NULL THEN
            PERFORM idgen_internal.draw_fence(f.relation, f.attnum, r) FROM generate_series(1, 4 * attempt * attempt);
        ELSE
            EXECUTE format('SELECT count(%s) FROM generate_series(1, $1)', (idgen_internal.feed_sql(r)).draw) USING 64 * attempt * attempt;
        END IF;
    END LOOP;
    RETURN fence;
END $function$;
COMMENT ON FUNCTION idgen_internal.fence_beyond(idgen_internal.feeds, bigint, bigint) IS 'waits for the generator to leave a tick';

-- The caller has read the table, with its own rights. `newest_key` is the highest key at or above the horizon; if row
-- security hides keys, `sees_all` is false. `checked` are the members in which it found no row that was there too early,
-- and counts only with the feed's secret.
CREATE FUNCTION idgen_internal.advance_feed(source regclass, newest_key text, sees_all boolean, checked oid[], given_secret uuid)
RETURNS void LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    f idgen_internal.feeds;
    r idgen_internal.feed_recipe;
    last idgen_internal.feed_advances;
    next idgen_internal.feed_advances;
    fence_sequence regclass;
    floor_sequence regclass;
    newest bigint;
    m record;
    is_idle boolean;
    is_frozen boolean;
BEGIN
    IF current_setting('transaction_isolation') !~ '^read' THEN
        RAISE invalid_transaction_state USING MESSAGE = 'idgen_advance_horizon() needs the isolation level READ COMMITTED',
            HINT = 'Call it in a transaction of its own, after BEGIN ISOLATION LEVEL READ COMMITTED. The poll can have any level.';
    END IF;
    SELECT * INTO STRICT f FROM idgen_internal.feeds WHERE relation = source;
    r := f.recipe::idgen_internal.feed_recipe;
    fence_sequence := idgen_internal.feed_sequence(source, 'fence', f.token);
    floor_sequence := idgen_internal.feed_sequence(source, 'floor', f.token);
    SELECT * INTO last FROM idgen_internal.feed_advances a WHERE a.relation = source AND a.life = f.life
    ORDER BY a.floor DESC, a.fence DESC LIMIT 1;
    last.floor := coalesce(last.floor, idgen_internal.lowest_rank());
    next := last;
    next.default_hash := idgen_internal.default_hash(f);
    PERFORM idgen_internal.break_feed(f, CASE
        WHEN floor_sequence IS NULL OR coalesce(pg_sequence_last_value(floor_sequence), idgen_internal.lowest_rank()) < last.floor
             OR coalesce(pg_sequence_last_value(fence_sequence), idgen_internal.lowest_rank()) < last.fence THEN 6
        ELSE idgen_internal.catalog_fault(f, last.id IS NULL OR next.default_hash IS DISTINCT FROM last.default_hash) END);
    PERFORM idgen_internal.report_broken_feed(source, idgen_internal.marked_fault(source, f.token));

    -- A draw can write WAL, so an idle feed makes one only if its horizon lies in the future.
    SELECT array_agg(member) AS tables, array_agg(member) FILTER (WHERE kind = 'p') AS parents, array_agg(row_trigger) AS triggers
    INTO m FROM idgen_internal.feed_members(source);
    is_idle := newest_key IS NULL AND sees_all AND last.horizon IS NOT NULL AND m.triggers <@ last.members
               AND NOT EXISTS (SELECT FROM idgen_internal.feed_holders(m.tables, m.parents) WHERE last.holders -> holder IS NULL);
    IF is_idle AND (idgen_internal.follows_clock(r) OR idgen_internal.rank_time(r, last.floor) <= clock_timestamp()) THEN
        RETURN;
    END IF;

    next.floor := pg_sequence_last_value(floor_sequence);
    next.fence := (idgen_internal.draw_fence(source, f.attnum, r)).rank;
    IF next.fence < next.floor AND NOT idgen_internal.follows_clock(r) THEN
        PERFORM idgen_internal.break_feed(f, 1);
        PERFORM idgen_internal.report_broken_feed(source, idgen_internal.marked_fault(source, f.token));
    ELSIF is_idle THEN
        RETURN;
    END IF;

    newest := idgen_internal.key_rank(r, newest_key);
    IF newest >= next.fence + r.leeway + r.tick - (r.generator = 'serial')::integer THEN
        IF last.id IS NULL THEN
            next.was_ahead := newest;
        ELSIF (newest <= last.was_ahead) IS NOT TRUE AND NOT idgen_internal.follows_clock(r) THEN
            PERFORM idgen_internal.report_broken_feed(source, 'The table has a key that lies ahead of its generator.');
        END IF;
        newest := next.fence;
    ELSIF newest IS NULL AND (newest_key IS NOT NULL OR NOT sees_all) THEN
        newest := next.fence;
        IF last.id IS NULL AND newest_key IS NOT NULL THEN
            next.was_ahead := idgen_internal.broken_rank();  -- It holds no time, as a random UUID.
        END IF;
    END IF;
    IF newest >= next.fence AND r.generator <> 'serial' THEN
        next.fence := idgen_internal.fence_beyond(f, next.fence, newest);
    END IF;

    PERFORM idgen_internal.raise_sequence(fence_sequence, next.fence);
    SELECT array_agg(member) AS tables, array_agg(member) FILTER (WHERE kind = 'p') AS parents, array_agg(row_trigger) AS triggers
    INTO m FROM idgen_internal.feed_members(source);
    IF last.id IS NOT NULL AND NOT m.triggers <@ (last.members || CASE given_secret WHEN last.secret THEN checked END) THEN
        RETURN;  -- A partition has just been added, which the next call checks.
    END IF;

    SELECT coalesce(jsonb_object_agg(holder, jsonb_build_array(bound, since)), '{}'), greatest(last.floor, least(next.fence, min(bound))),
           bool_or(freezes)
    INTO next.holders, next.floor, is_frozen
    FROM idgen_internal.feed_holders(m.tables, m.parents),
        coalesce((last.holders -> holder ->> 0)::bigint, CASE WHEN holder NOT LIKE '-%' THEN last.fence END, last.floor) bound,
        coalesce((last.holders -> holder ->> 1)::timestamptz, clock_timestamp()) since;
    IF next.floor > last.floor AND is_frozen IS NOT TRUE THEN
        PERFORM idgen_internal.raise_sequence(floor_sequence, next.floor);
        is_frozen := EXISTS (SELECT FROM idgen_internal.feed_holders(m.tables, m.parents) WHERE freezes);
    END IF;
    IF next.floor > last.floor AND NOT is_frozen THEN
        next.horizon := idgen_internal.rank_key(r, next.floor);
    ELSE
        next.floor := last.floor;
    END IF;

    -- After a step of the clock, the earlier fence is the better bound, and it keeps this row the last in order.
    next.fence := greatest(next.fence, last.fence);
    SELECT gen_random_uuid(), source, f.life, coalesce(last.secret, gen_random_uuid()), m.triggers
    INTO next.id, next.relation, next.life, next.secret, next.members;
    INSERT INTO idgen_internal.feed_advances SELECT next.*;
    DELETE FROM idgen_internal.feed_advances WHERE id = (SELECT id FROM idgen_internal.feed_advances WHERE id = last.id FOR UPDATE SKIP LOCKED);
    IF pg_relation_size('idgen_internal.feed_advances') < 65536 OR next.id < '04000000-0000-0000-0000-000000000000' THEN
        PERFORM idgen_internal.sweep_advances();
    END IF;
END $function$;
COMMENT ON FUNCTION idgen_internal.advance_feed(regclass, text, boolean, oid[], uuid) IS 'stores the next horizon of a feed';

-- Advances that ran side by side leave rows behind, and so does a table that is dropped.
CREATE FUNCTION idgen_internal.sweep_advances() RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    IF current_setting('transaction_isolation') ~ '^read' THEN
        DELETE FROM idgen_internal.feed_advances WHERE id = ANY (ARRAY(
            SELECT id FROM idgen_internal.feed_advances a
            WHERE id IS DISTINCT FROM (
                SELECT b.id FROM idgen_internal.feed_advances b
                WHERE b.relation = a.relation
                  AND b.life = (SELECT concat(t.oid, '/', t.xmin) FROM pg_trigger t WHERE t.tgrelid = a.relation AND t.tgname = 'idgen_feed_row')
                ORDER BY b.floor DESC, b.fence DESC LIMIT 1)
            FOR UPDATE SKIP LOCKED));
    END IF;
END $function$;
COMMENT ON FUNCTION idgen_internal.sweep_advances() IS 'deletes all but the last advance of each feed that exists';

-- A partition that is new since the last advance can have rows below the horizon only if it was attached with them. The
-- caller may have no rights on the partition itself, so it reads the parent, and the partition's bounds skip the others.
CREATE FUNCTION idgen_internal.check_new_members(f idgen_internal.feeds, OUT last idgen_internal.feed_advances, OUT checked oid[],
    OUT fault text)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    m record;
    has_rows boolean;
BEGIN
    last := (SELECT ROW(a.*)::idgen_internal.feed_advances FROM idgen_internal.readable_advances a
             WHERE a.relation = f.relation AND a.life = f.life ORDER BY a.floor DESC, a.fence DESC LIMIT 1);
    FOR m IN SELECT * FROM idgen_internal.feed_members(f.relation) WHERE row_trigger <> ALL ((last).members) LOOP
        IF m.kind = 'r' AND (last).horizon IS NOT NULL THEN
            EXECUTE format('SELECT EXISTS (SELECT FROM %s r WHERE r.tableoid = $1 AND (%s) IS NOT TRUE AND %s)', f.relation,
                           idgen_internal.from_key_on(f), coalesce(pg_get_partition_constraintdef(m.member), 'true'))
                INTO has_rows USING m.member, (last).horizon;
            IF has_rows THEN
                fault := format('Partition %s was attached with rows that lie below the horizon.', m.member::regclass);
            END IF;
        END IF;
        checked := checked || m.row_trigger;
    END LOOP;
END $function$;
COMMENT ON FUNCTION idgen_internal.check_new_members(idgen_internal.feeds) IS 'the last advance, and the partitions that it did not know';

CREATE FUNCTION idgen_internal.from_key_on(f idgen_internal.feeds) RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    r CONSTANT idgen_internal.feed_recipe := f.recipe::idgen_internal.feed_recipe;
BEGIN
    RETURN format('r.%I OPERATOR(%s.>=) $2::%s', f.key_column, CASE r.form WHEN 'native' THEN '@extschema@' ELSE 'pg_catalog' END,
                  CASE r.form WHEN 'native' THEN format('%s.%I', '@extschema@', r.family) WHEN 'uuid' THEN 'uuid' WHEN 'bytea' THEN 'bytea'
                              WHEN 'text' THEN format_type(idgen_internal.base_type(f.atttypid), -1) ELSE 'bigint' END);
END $function$;
COMMENT ON FUNCTION idgen_internal.from_key_on(idgen_internal.feeds) IS 'SQL for whether the key of the row r is at or above $2';

-- For a partition whose rows came from the default partition. Its maker has the table locked, so no advance is under way.
CREATE FUNCTION idgen_internal.vouch_for_member(member regclass, given_secret uuid) RETURNS void
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $function$
    UPDATE idgen_internal.feed_advances SET members = members || t.oid FROM pg_trigger t
    WHERE t.tgrelid = member AND t.tgname = 'idgen_feed_row' AND relation = pg_partition_root(member) AND secret = given_secret
$function$;
COMMENT ON FUNCTION idgen_internal.vouch_for_member(regclass, uuid) IS 'tells a feed that a new partition has only rows that it had';

CREATE FUNCTION idgen_advance_horizon(relation regclass) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET plan_cache_mode = force_generic_plan SET jit = off AS $function$
DECLARE
    f CONSTANT idgen_internal.feeds := idgen_internal.readable_feed(relation);
    c record;
    newest_key text;
BEGIN
    IF current_setting('transaction_read_only')::boolean THEN
        RAISE read_only_sql_transaction USING MESSAGE = 'cannot execute idgen_advance_horizon() in a read-only transaction',
            HINT = 'Call it on the primary, in a transaction that may write. The poll can be read-only, and on a standby.';
    END IF;
    c := idgen_internal.check_new_members(f);
    PERFORM idgen_internal.report_broken_feed(relation, c.fault);
    EXECUTE format('SELECT r.%I::text FROM %s r WHERE %s ORDER BY r.%1$I DESC LIMIT 1', f.key_column, relation,
                   CASE WHEN (c.last).horizon IS NULL THEN format('r.%I IS NOT NULL', f.key_column) ELSE idgen_internal.from_key_on(f) END)
        INTO newest_key USING NULL, (c.last).horizon;
    PERFORM idgen_internal.advance_feed(relation, newest_key, NOT row_security_active(relation), c.checked, (c.last).secret);
END $function$;
COMMENT ON FUNCTION idgen_advance_horizon(regclass) IS 'moves the horizon of a table''s feed as far as is safe';
