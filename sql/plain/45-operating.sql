-- Changing the node and the clock. These run with the caller's rights, so only the owner's calls can change anything.

CREATE FUNCTION idgen_internal.check_owner(function_name text) RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    installer CONSTANT regrole := (SELECT nspowner FROM pg_namespace WHERE nspname = 'idgen_internal');
BEGIN
    IF NOT pg_has_role(installer, 'USAGE') THEN
        RAISE insufficient_privilege USING MESSAGE = format('must be role %s to call %s()', installer, function_name),
            HINT = 'That role installed idgen. It can wrap the call in a SECURITY DEFINER function for another role.';
    ELSIF current_setting('transaction_read_only')::boolean THEN
        RAISE read_only_sql_transaction USING MESSAGE = format('cannot execute %s() in a read-only transaction', function_name);
    END IF;
END $function$;

CREATE FUNCTION @extschema@.idgen_set_node(node_id bigint) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    PERFORM idgen_internal.check_owner('idgen_set_node'), idgen_internal.in_range('node ID', node_id, idgen_internal.low_bits(30));
    PERFORM pg_advisory_xact_lock(452656063854), idgen_internal.store_node_home();
    IF node_id IS NULL AND idgen_internal.node_source(idgen_internal.node_key(idgen_internal.node())) <> 'automatic' THEN
        PERFORM idgen_internal.stop_generators(), idgen_internal.renew_node();
    ELSIF node_id IS DISTINCT FROM idgen_internal.node() THEN
        PERFORM idgen_internal.stop_generators(), idgen_internal.store_node(node_id);
    END IF;
END $function$;
COMMENT ON FUNCTION @extschema@.idgen_set_node(bigint) IS
    'sets the node that goes into this database''s Snowflake IDs; NULL chooses the automatic node';

CREATE FUNCTION @extschema@.idgen_set_clock_policy(on_clock_regression text, clock_tolerance interval DEFAULT NULL) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    PERFORM idgen_internal.check_owner('idgen_set_clock_policy'), pg_advisory_xact_lock(452656063854);
    IF on_clock_regression NOT IN ('auto', 'error', 'continue') OR clock_tolerance NOT BETWEEN '0' AND '24 days' THEN
        RAISE invalid_parameter_value USING MESSAGE = 'invalid clock policy',
            HINT = 'Pass auto, error or continue, and a tolerance from 0 to 24 days, such as ''5 ms''.';
    END IF;
    EXECUTE format('CREATE OR REPLACE FUNCTION idgen_internal.stored_policy() RETURNS text STABLE RETURN %L::text',
                   on_clock_regression);
    EXECUTE format('CREATE OR REPLACE FUNCTION idgen_internal.stored_tolerance() RETURNS interval STABLE RETURN %L::interval',
                   clock_tolerance);
END $function$;
COMMENT ON FUNCTION @extschema@.idgen_set_clock_policy(text, interval) IS
    'stores what the generators do when the clock is behind; NULL leaves it to the settings of each session';

CREATE FUNCTION @extschema@.idgen_advance_clock(t timestamptz) RETURNS timestamptz
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    t_ms CONSTANT bigint := idgen_internal.unix_ms(t);
BEGIN
    PERFORM idgen_internal.check_owner('idgen_advance_clock');
    IF t_ms >= idgen_internal.low_bits(42) THEN
        RAISE datetime_field_overflow USING MESSAGE = 'the mark cannot be raised beyond the year 2109',
            HINT = 'Pass the time of the newest ID that arrived.';
    END IF;
    PERFORM idgen_internal.lock_lanes();
    PERFORM setval(lane, ((t_ms / tick_ms) << 21) | (1 << 20)) FROM idgen_internal.read_lanes() WHERE drawn >> 21 <= t_ms / tick_ms;
    RAISE SQLSTATE 'IDUNL';
EXCEPTION WHEN SQLSTATE 'IDUNL' THEN
    RETURN idgen_internal.instant(idgen_internal.newest_ms());
END $function$;
COMMENT ON FUNCTION @extschema@.idgen_advance_clock(timestamptz) IS
    'makes every later 64-bit ID lie beyond t, for data that arrived without the mark; returns the mark';

CREATE FUNCTION @extschema@.idgen_reset_clock() RETURNS void
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    newest text;
    old_key bigint;
    ahead record;
BEGIN
    PERFORM idgen_internal.check_owner('idgen_reset_clock'), pg_advisory_xact_lock(452656063854);
    IF idgen_internal.newest_ms() <= idgen_internal.clock_us() / 1000 THEN
        RAISE NOTICE 'the clock is not behind, so nothing was reset';
        RETURN;
    END IF;
    PERFORM idgen_internal.stop_generators();
    newest := idgen_internal.time_text(idgen_internal.instant(idgen_internal.newest_ms()));

    -- RESTART makes the setval() part of the transaction, as in renew_node(). A new node can use the clock's own tick.
    FOR ahead IN
        SELECT lane, tick FROM idgen_internal.read_lanes(), LATERAL (SELECT idgen_internal.clock_us() / 1000 / tick_ms) clock (tick)
        WHERE drawn >> 21 > tick
    LOOP
        EXECUTE format('ALTER SEQUENCE %s RESTART', ahead.lane);
        PERFORM setval(ahead.lane, idgen_internal.used_up((ahead.tick - (idgen_internal.node() IS NULL)::integer) << 21));
    END LOOP;

    IF idgen_internal.node() IS NULL THEN
        old_key := coalesce(pg_sequence_last_value('idgen_internal.automatic_node'), 0);
        PERFORM idgen_internal.renew_node(), setval('idgen_internal.retired_node', old_key);
        RAISE WARNING 'idgen forgot the IDs that this database gave up to %, and took a new node', newest
            USING DETAIL = 'New IDs can be smaller than those. IDs without a node, such as Instagram''s, can be duplicates of them.',
                  HINT = 'Replace the IDs that lie in the future, if you can.';
    ELSE
        RAISE WARNING 'idgen forgot the IDs that this database gave up to %', newest
            USING DETAIL = 'New IDs can be smaller than those, and can be duplicates of them when the clock passes their times again.',
                  HINT = 'Give this database a node ID that it has not used before, or replace the IDs that lie in the future.';
    END IF;
END $function$;
COMMENT ON FUNCTION @extschema@.idgen_reset_clock() IS
    'forgets a mark that a wrong clock pushed into the future, and takes a new node unless one is set';
