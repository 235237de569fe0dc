-- The node, the clock and health. These run with the caller's rights, so only the owner's calls can change anything.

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
    PERFORM idgen_internal.check_owner('idgen_set_node'), pg_advisory_xact_lock(452656063854);
    IF node_id IS NULL THEN
        RAISE invalid_parameter_value USING MESSAGE = 'the node ID is NULL', HINT = 'Pass a number. The default is 0.';
    END IF;
    EXECUTE format('CREATE OR REPLACE FUNCTION idgen_internal.node() RETURNS bigint STABLE RETURN %s::bigint',
                   idgen_internal.in_range('node ID', node_id, idgen_internal.low_bits(30)));
END $function$;
COMMENT ON FUNCTION @extschema@.idgen_set_node(bigint) IS 'sets the node that goes into this database''s Snowflake IDs';

CREATE FUNCTION @extschema@.idgen_set_clock_policy(on_clock_regression text, clock_tolerance interval DEFAULT NULL) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    PERFORM idgen_internal.check_owner('idgen_set_clock_policy'), pg_advisory_xact_lock(452656063854);
    IF on_clock_regression NOT IN ('error', 'continue') OR clock_tolerance NOT BETWEEN '0' AND '24 days' THEN
        RAISE invalid_parameter_value USING MESSAGE = 'invalid clock policy',
            HINT = 'Pass error or continue, and a tolerance from 0 to 24 days, such as ''5 ms''.';
    END IF;
    EXECUTE format('CREATE OR REPLACE FUNCTION idgen_internal.stored_policy() RETURNS text STABLE RETURN %L::text',
                   on_clock_regression);
    EXECUTE format('CREATE OR REPLACE FUNCTION idgen_internal.stored_tolerance() RETURNS interval STABLE RETURN %L::interval',
                   clock_tolerance);
END $function$;
COMMENT ON FUNCTION @extschema@.idgen_set_clock_policy(text, interval) IS
    'stores what the generators do when the clock is behind; NULL leaves it to the settings of each session';

CREATE FUNCTION idgen_internal.read_lanes() RETURNS TABLE (lane regclass, tick_ms integer, drawn bigint)
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $function$
    SELECT lane, CASE WHEN n <= 16 THEN 1 ELSE 10 END, coalesce(pg_sequence_last_value(lane), 0)
    FROM unnest(idgen_internal.lanes()) WITH ORDINALITY l (lane, n)
$function$;

-- Moves the lanes that are before t to its tick, or else those that are after the clock to the clock's, and marks that
-- tick as used up. The lock is released as in move_lane().
CREATE FUNCTION idgen_internal.set_lanes(t_ms bigint) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    LOCK idgen_internal.lane_lock IN SHARE UPDATE EXCLUSIVE MODE;
    IF t_ms IS NOT NULL THEN
        PERFORM setval(lane, ((t_ms / tick_ms) << 21) | (1 << 20)) FROM idgen_internal.read_lanes() WHERE drawn >> 21 <= t_ms / tick_ms;
    ELSE
        t_ms := idgen_internal.clock_us() / 1000;
        PERFORM setval(lane, ((t_ms / tick_ms) << 21) | (1 << 16)) FROM idgen_internal.read_lanes() WHERE drawn >> 21 > t_ms / tick_ms;
    END IF;
    RAISE SQLSTATE 'IDUNL';
EXCEPTION WHEN SQLSTATE 'IDUNL' THEN
    NULL;
END $function$;

CREATE FUNCTION idgen_internal.newest_ms() RETURNS bigint VOLATILE
    RETURN (SELECT max((drawn >> 21) * tick_ms) FROM idgen_internal.read_lanes());

CREATE FUNCTION @extschema@.idgen_advance_clock(t timestamptz) RETURNS timestamptz
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    PERFORM idgen_internal.check_owner('idgen_advance_clock');
    IF idgen_internal.unix_ms(t) >= idgen_internal.low_bits(42) THEN
        RAISE datetime_field_overflow USING MESSAGE = 'the mark cannot be raised beyond the year 2109',
            HINT = 'Pass the time of the newest ID that arrived.';
    END IF;
    PERFORM idgen_internal.set_lanes(idgen_internal.unix_ms(t));
    RETURN idgen_internal.instant(idgen_internal.newest_ms());
END $function$;
COMMENT ON FUNCTION @extschema@.idgen_advance_clock(timestamptz) IS
    'makes every later 64-bit ID lie beyond t, for data that arrived without the mark; returns the mark';

CREATE FUNCTION @extschema@.idgen_reset_clock() RETURNS void
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    newest_ms CONSTANT bigint := idgen_internal.newest_ms();
BEGIN
    PERFORM idgen_internal.check_owner('idgen_reset_clock');
    IF newest_ms <= idgen_internal.clock_us() / 1000 THEN
        RAISE NOTICE 'the clock is not behind, so nothing was reset';
        RETURN;
    END IF;
    PERFORM idgen_internal.set_lanes(NULL);
    RAISE WARNING 'idgen forgot the IDs that this database gave up to %', idgen_internal.time_text(idgen_internal.instant(newest_ms))
        USING DETAIL = 'New IDs can be smaller than those, and can be duplicates of them when the clock passes their times again.',
              HINT = 'Give this database a node ID that it has not used before, or replace the IDs that lie in the future.';
END $function$;
COMMENT ON FUNCTION @extschema@.idgen_reset_clock() IS
    'forgets a mark that a wrong clock pushed into the future, at the risk of repeating the IDs made under it';

CREATE FUNCTION idgen_internal.warnings() RETURNS SETOF text LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $function$
    SELECT 'this server is a standby, so the generators of 64-bit IDs refuse until it is promoted' WHERE pg_is_in_recovery()
    UNION ALL
    SELECT 'the node ID is 0 in a database that takes part in logical replication; give each database its own with idgen_set_node()'
    WHERE idgen_internal.node() = 0 AND EXISTS (
        SELECT FROM pg_publication
        UNION ALL SELECT FROM pg_subscription s JOIN pg_database d ON d.oid = s.subdbid WHERE d.datname = current_database())
    UNION ALL
    SELECT 'this database has Citus, whose servers can give the same 64-bit IDs in the plain-SQL edition; use the extension'
    FROM pg_extension WHERE extname = 'citus'
    UNION ALL
    SELECT format('the plain-SQL edition ignores the setting %s; call idgen_set_node()', name)
    FROM unnest('{idgen.node_id, idgen.datacenter_id, idgen.worker_id}'::text[]) name
    WHERE current_setting(name, true) NOT IN ('', '0', '-1')
    UNION ALL
    SELECT format('format %s runs out of time at %s', name, idgen_internal.time_text(last_instant))
    FROM @extschema@.idgen_describe_format(NULL) WHERE last_instant BETWEEN now() AND now() + interval '365 days'
    UNION ALL
    SELECT DISTINCT format('role %s can move the sequences in schema idgen_internal, and so make IDs repeat; revoke USAGE and UPDATE on them',
                           CASE a.grantee WHEN 0 THEN 'PUBLIC' ELSE a.grantee::regrole::text END)
    FROM pg_class c, aclexplode(c.relacl) a
    WHERE c.oid = ANY (idgen_internal.lanes()::oid[]) AND a.grantee <> c.relowner AND a.privilege_type <> 'SELECT'
$function$;

CREATE FUNCTION @extschema@.idgen_health(
    OUT status text, OUT generator_id text, OUT clock_offset_ms bigint, OUT uptime_seconds bigint, OUT problems text[])
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    node CONSTANT bigint := idgen_internal.node();
    failure text;
BEGIN
    generator_id := CASE WHEN node < 1024 THEN format('dc%s-worker%s', node / 32, node % 32) ELSE 'node' || node END;
    uptime_seconds := greatest(0, floor(extract(epoch FROM clock_timestamp() - pg_postmaster_start_time())));
    SELECT greatest(0, max(idgen_internal.lead_ms(drawn, tick_ms, idgen_internal.clock_us()))) INTO clock_offset_ms
    FROM idgen_internal.read_lanes();
    problems := ARRAY(SELECT idgen_internal.warnings());
    problems := problems || ARRAY(SELECT problem FROM idgen_internal.partition_findings());

    BEGIN
        PERFORM idgen_internal.configured_shard(), idgen_internal.continues();
        IF clock_offset_ms > idgen_internal.tolerance_ms() THEN
            IF idgen_internal.continues() OR pg_is_in_recovery() THEN
                problems := problems || format('the clock is %s ms behind the newest ID; new 64-bit IDs go on from there', clock_offset_ms);
            ELSE
                failure := format('the clock is %s ms behind the newest ID; the generators of 64-bit IDs resume at %s', clock_offset_ms,
                                  idgen_internal.time_text(idgen_internal.instant(idgen_internal.newest_ms())));
            END IF;
        END IF;
    EXCEPTION WHEN invalid_parameter_value THEN
        failure := SQLERRM;
    END;
    problems := array_remove(failure || problems, NULL);
    status := CASE WHEN failure IS NOT NULL THEN 'failing' WHEN problems <> '{}' THEN 'warning' ELSE 'healthy' END;
END $function$;
COMMENT ON FUNCTION @extschema@.idgen_health() IS 'whether this database can generate IDs, and what needs attention';
