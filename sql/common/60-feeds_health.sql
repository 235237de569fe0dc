-- The findings about feeds. They draw nothing, so they work on a standby too.

CREATE FUNCTION idgen_internal.known_fault(f idgen_internal.feeds) RETURNS text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    seen_hash CONSTANT bigint := (SELECT default_hash FROM idgen_internal.readable_advances a WHERE a.relation = f.relation AND a.life = f.life LIMIT 1);
BEGIN
    RETURN coalesce(idgen_internal.marked_fault(f.relation, f.token), (idgen_internal.feed_faults())[
        idgen_internal.catalog_fault(f, seen_hash IS DISTINCT FROM idgen_internal.default_hash(f))]);
END $function$;
COMMENT ON FUNCTION idgen_internal.known_fault(idgen_internal.feeds) IS 'why a feed is broken, as far as that shows without an advance';

-- A transaction's start is hidden from most other roles, so they go by when an advance first saw it.
CREATE FUNCTION idgen_internal.feed_stalls(f idgen_internal.feeds) RETURNS TABLE (problem text, hint text)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    seen CONSTANT jsonb := (SELECT holders FROM idgen_internal.readable_advances a WHERE a.relation = f.relation AND a.life = f.life
                            ORDER BY a.floor DESC, a.fence DESC LIMIT 1);
BEGIN
    RETURN QUERY
    SELECT format('the feed of table %s is held back by %s, which has been open for at least %s s', f.relation,
                  coalesce('the transaction of process ' || h.process, 'prepared transaction ' || quote_literal(p.gid), 'a prepared transaction'),
                  floor(extract(epoch FROM clock_timestamp() - since))),
           CASE WHEN h.process IS NULL THEN 'Finish it with COMMIT PREPARED or ROLLBACK PREPARED.'
                ELSE format('Have it commit or roll back, or end it with pg_terminate_backend(%s).', h.process) END
    FROM (SELECT array_agg(member), array_agg(member) FILTER (WHERE kind = 'p') FROM idgen_internal.feed_members(f.relation)) m (tables, parents),
        idgen_internal.feed_holders(m.tables, m.parents) h
        LEFT JOIN pg_stat_activity a ON a.pid = h.process LEFT JOIN pg_prepared_xacts p ON p.transaction = ANY (h.xacts),
        least(a.xact_start, p.prepared, (seen -> h.holder ->> 1)::timestamptz) since
    WHERE since < clock_timestamp() - interval '1 minute' ORDER BY since LIMIT 1;
END $function$;
COMMENT ON FUNCTION idgen_internal.feed_stalls(idgen_internal.feeds) IS 'the oldest writer of a feed, if it has been open for a minute';

CREATE FUNCTION idgen_internal.feed_findings() RETURNS TABLE (code text, severity text, object text, problem text, hint text)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET lock_timeout = '50ms' AS $function$
DECLARE
    f idgen_internal.feeds;
    fault text;
BEGIN
    -- The index of pg_depend finds the feeds, however many other triggers there are.
    FOR f IN
        SELECT e.* FROM pg_depend d JOIN pg_trigger t ON (t.tableoid, t.oid) = (d.classid, d.objid),
            LATERAL (SELECT * FROM idgen_internal.feeds WHERE relation = t.tgrelid OFFSET 0) e
        WHERE d.refclassid = 'pg_proc'::regclass AND d.refobjid = 'idgen_internal.feed_row()'::regprocedure AND t.tgname = 'idgen_feed_row'
          AND (has_column_privilege(e.relation, e.attnum, 'SELECT') OR pg_has_role('pg_read_all_stats', 'USAGE'))
        ORDER BY t.tgrelid
    LOOP
        BEGIN
            fault := idgen_internal.known_fault(f);
            IF fault IS NULL AND has_table_privilege(f.relation, 'SELECT') THEN
                fault := (idgen_internal.check_new_members(f)).fault;
            END IF;
            IF fault IS NOT NULL THEN
                RETURN QUERY SELECT 'feed_broken', 'failure', f.relation::text,
                    format('the feed of table %s is broken: %s', f.relation, lower(left(fault, 1)) || rtrim(substr(fault, 2), '.')),
                    'Remove the cause, call idgen_create_feed() again, and have its readers catch up on what they may have missed.';
            ELSIF NOT pg_is_in_recovery() THEN
                RETURN QUERY SELECT 'feed_stalled', 'warning', f.relation::text, s.problem, s.hint FROM idgen_internal.feed_stalls(f) s;
            END IF;
        EXCEPTION WHEN undefined_table OR undefined_column OR insufficient_privilege OR lock_not_available THEN
            NULL;  -- The table was just dropped, its schema is closed to the caller, or DDL has it locked.
        END;
    END LOOP;
END $function$;
COMMENT ON FUNCTION idgen_internal.feed_findings() IS 'the feeds that are broken, or held back by an old transaction';
