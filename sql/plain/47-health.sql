-- What needs attention. Any role can ask, on a standby too, and nothing is drawn.

CREATE FUNCTION idgen_internal.clock_offset_ms() RETURNS bigint VOLATILE
    RETURN (SELECT greatest(0, max(idgen_internal.lead_ms(drawn, tick_ms, idgen_internal.clock_us()))) FROM idgen_internal.read_lanes());

CREATE FUNCTION idgen_internal.clock_findings() RETURNS TABLE (code text, severity text, object text, problem text, hint text)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    offset_ms CONSTANT bigint := idgen_internal.clock_offset_ms();
    limit_ms bigint;
BEGIN
    PERFORM idgen_internal.configured_shard();
    limit_ms := idgen_internal.policy_limit_ms();
    IF offset_ms <= idgen_internal.tolerance_ms() THEN
        RETURN;
    END IF;
    code := 'clock_behind';
    object := 'clock';
    hint := 'Correct the clock. If it is right now and was ahead before, call idgen_reset_clock().';
    IF offset_ms > limit_ms AND NOT pg_is_in_recovery() THEN
        severity := 'failure';
        problem := format('the clock is %s ms behind the newest ID; the generators of 64-bit IDs resume at %s', offset_ms,
                          idgen_internal.time_text(clock_timestamp() + (offset_ms - limit_ms) * interval '1 ms'));
    ELSE
        severity := 'warning';
        problem := format('the clock is %s ms behind the newest ID; new 64-bit IDs go on from there', offset_ms);
    END IF;
    RETURN NEXT;
EXCEPTION WHEN invalid_parameter_value THEN
    GET STACKED DIAGNOSTICS hint = PG_EXCEPTION_HINT;
    RETURN QUERY SELECT 'setting_rejected', 'failure', substring(SQLERRM FROM 'idgen[.]\w+'), SQLERRM, hint;
END $function$;

-- The layouts in columns' defaults, each with one such column. js53 counts without a column once it has been called.
CREATE FUNCTION idgen_internal.layouts_in_use() RETURNS TABLE (layout text, key_column text, highest_node bigint)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    RETURN QUERY
    WITH used AS MATERIALIZED (
        SELECT DISTINCT ON (ad.adbin::text) adrelid, attname
        FROM pg_proc p JOIN pg_depend d ON (refclassid, refobjid, classid) = (p.tableoid, p.oid, 'pg_attrdef'::regclass)
            JOIN pg_attrdef ad ON ad.oid = d.objid JOIN pg_attribute ON (attrelid, attnum) = (adrelid, adnum)
        WHERE proname IN ('snowflake_nextval', 'idgen_snowflake', 'js53_nextval', 'idgen_js53') AND pronamespace = '@extschema@'::regnamespace
    ), found (layout, key_column) AS (
        SELECT CASE g.format WHEN 'snowflake' THEN 'twitter' ELSE g.format END, format('%s.%I', adrelid::regclass, attname)
        FROM used, idgen_internal.default_generator(adrelid, attname) g WHERE g.format IS NOT NULL
        UNION ALL
        SELECT 'js53', NULL WHERE pg_sequence_last_value(idgen_internal.lane(idgen_internal.preset('js53'))) IS NOT NULL
    )
    SELECT found.layout, min(found.key_column), idgen_internal.low_bits((idgen_internal.layout_of(found.layout)).node_bits)
    FROM found GROUP BY 1 ORDER BY 1;
END $function$;

CREATE FUNCTION idgen_internal.node_findings() RETURNS TABLE (code text, severity text, object text, problem text, hint text)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    node CONSTANT bigint := idgen_internal.node();
BEGIN
    IF node > 0 THEN
        RETURN QUERY
        SELECT CASE WHEN node > highest_node THEN 'node_too_wide' ELSE 'node_reserved' END,
               CASE WHEN node > highest_node AND key_column IS NOT NULL THEN 'failure' ELSE 'warning' END, coalesce(key_column, layout),
               CASE WHEN node = highest_node THEN format('node ID %s is the highest of layout %s, which backdated IDs have', node, layout)
                    ELSE format('node ID %s is too wide for layout %s, which takes 0 to %s, so %s fail', node, layout, highest_node,
                                coalesce('inserts into ' || key_column, 'its generators')) END,
               format('Call idgen_set_node() with a node below %s, or with NULL for the automatic node.', highest_node)
        FROM idgen_internal.layouts_in_use() WHERE highest_node BETWEEN 1 AND node;
    END IF;
    IF node IS NOT NULL AND idgen_internal.node_home() <> idgen_internal.here() THEN
        RETURN QUERY SELECT 'node_moved', 'warning', 'node',
            format('node %s was set in %s, and this is a copy of it; if both are in use, they can give the same IDs', node, idgen_internal.node_home()),
            'Call idgen_set_node() with another node, with NULL for the automatic one, or with the same if the original is gone.';
    ELSIF idgen_internal.node_source(idgen_internal.node_key(node)) = 'default' THEN
        RETURN QUERY SELECT 'node_default', CASE WHEN EXISTS (
                SELECT FROM pg_publication
                UNION ALL SELECT FROM pg_subscription s JOIN pg_database d ON d.oid = s.subdbid WHERE d.datname = current_database()
            ) THEN 'warning' ELSE 'advice' END, 'node',
            'the node is 0, as before the update, so a peer in logical replication can give the same IDs',
            'Call idgen_set_node(NULL) to take an automatic node now and not at the next start, or idgen_set_node(0) to keep it.';
    END IF;
    RETURN QUERY
    SELECT 'node_ignored', 'warning', name, format('the plain-SQL edition ignores the setting %s; call idgen_set_node()', name),
           'Remove the setting.'
    FROM unnest('{idgen.node_id, idgen.datacenter_id, idgen.worker_id}'::text[]) name
    WHERE current_setting(name, true) NOT IN ('', '0', '-1')
    UNION ALL
    SELECT 'node_shared', 'warning', 'node', 'this database has Citus, whose servers can give the same 64-bit IDs in the plain-SQL edition',
           'Use the extension.'
    FROM pg_extension WHERE extname = 'citus';
END $function$;

CREATE FUNCTION idgen_internal.sequence_findings() RETURNS TABLE (code text, severity text, object text, problem text, hint text)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    lanes CONSTANT oid[] := idgen_internal.lanes();
    sequences CONSTANT oid[] := lanes || '{idgen_internal.automatic_node, idgen_internal.last_node}'::regclass[]::oid[];
    node CONSTANT bigint := idgen_internal.node();
BEGIN
    RETURN QUERY
    SELECT 'sequence_altered', 'failure', lane::regclass::text,
           format('sequence %s was altered, so the generators that use it fail', lane::regclass),
           format('Run ALTER SEQUENCE %s AS bigint INCREMENT 1 MINVALUE 0 NO MAXVALUE CACHE 1 NO CYCLE.', lane::regclass)
    FROM unnest(lanes) lane WHERE NOT idgen_internal.is_as_made(lane)
    UNION ALL
    SELECT 'sequence_altered', 'warning', oid::regclass::text,
           format('sequence %s is unlogged, so a crash or a failover loses it', oid::regclass),
           format('Run ALTER SEQUENCE %s SET LOGGED.', oid::regclass)
    FROM pg_class WHERE oid = ANY (sequences) AND relpersistence <> 'p'
    UNION ALL
    SELECT DISTINCT 'mark_writable', 'warning', role,
           format('role %s can move the sequences in schema idgen_internal, and so make IDs repeat', role),
           format('Run REVOKE USAGE, UPDATE ON ALL SEQUENCES IN SCHEMA idgen_internal FROM %s.', role)
    FROM pg_class c, aclexplode(c.relacl) a, LATERAL (SELECT CASE a.grantee WHEN 0 THEN 'PUBLIC' ELSE a.grantee::regrole::text END) r (role)
    WHERE c.oid = ANY (sequences) AND a.grantee <> c.relowner AND a.privilege_type <> 'SELECT'
    UNION ALL
    -- A subscriber that only reads is ready to take over with the publisher's lanes.
    SELECT DISTINCT 'sequence_subscribed', 'failure', subname::text,
           format('this database makes 64-bit IDs, and subscription %I can set idgen''s sequences back, which repeats IDs', subname),
           'Subscribe to a publication without FOR ALL SEQUENCES, or do not insert here.'
    FROM pg_subscription_rel JOIN pg_subscription s ON s.oid = srsubid
    WHERE srrelid = ANY (sequences) AND idgen_internal.settled_key(node) IS NOT NULL AND NOT pg_is_in_recovery();
END $function$;

CREATE FUNCTION idgen_internal.server_findings() RETURNS TABLE (code text, severity text, object text, problem text, hint text)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    RETURN QUERY
    SELECT 'standby', 'warning', 'server', 'this server is a standby, so the generators of 64-bit IDs refuse until it is promoted',
           'Send inserts to the primary.'
    WHERE pg_is_in_recovery()
    UNION ALL SELECT * FROM idgen_internal.clock_findings()
    UNION ALL SELECT * FROM idgen_internal.node_findings()
    UNION ALL SELECT * FROM idgen_internal.sequence_findings()
    UNION ALL
    SELECT 'format_ending', 'warning', name,
           format('format %s runs out of time at %s', name, idgen_internal.time_text(idgen_internal.instant(last_ms))),
           'Move its columns to a layout with a later epoch.'
    FROM idgen_internal.format_table() WHERE in_plain_edition AND last_ms - idgen_internal.unix_ms(now()) BETWEEN 0 AND 365 * 86400000::bigint;
END $function$;

CREATE FUNCTION @extschema@.idgen_health(
    OUT status text, OUT generator_id text, OUT clock_offset_ms bigint, OUT uptime_seconds bigint, OUT problems text[])
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    node CONSTANT bigint := coalesce(idgen_internal.node(), idgen_internal.node_in(idgen_internal.preset('twitter')));
BEGIN
    generator_id := CASE WHEN node < 1024 THEN format('dc%s-worker%s', node / 32, node % 32) ELSE 'node' || node END
                    || CASE (@extschema@.idgen_node()).source WHEN 'automatic' THEN ' (automatic)' ELSE '' END;
    uptime_seconds := greatest(0, floor(extract(epoch FROM clock_timestamp() - pg_postmaster_start_time())));
    clock_offset_ms := idgen_internal.clock_offset_ms();
    SELECT CASE WHEN bool_or(severity = 'failure') THEN 'failing' WHEN count(*) > 0 THEN 'warning' ELSE 'healthy' END,
           coalesce(array_agg(problem ORDER BY severity), '{}')
    INTO status, problems
    FROM (SELECT severity, problem FROM idgen_internal.server_findings() WHERE severity <> 'advice'
          UNION ALL SELECT 'warning', problem FROM idgen_internal.partition_findings()
          UNION ALL SELECT 'warning', problem FROM idgen_internal.feed_findings() WHERE severity <> 'advice') finding;
END $function$;
COMMENT ON FUNCTION @extschema@.idgen_health() IS 'whether this database can generate IDs, and what needs attention';
