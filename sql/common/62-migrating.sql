-- What idgen_adopt and idgen_backfill share.
--
-- Their helpers fix the search_path, so the names in the statements that they write come out qualified. The
-- statements then run under the caller's search_path, which the table's triggers and constraints may need.

CREATE FUNCTION idgen_internal.table_tree(relation regclass) RETURNS SETOF regclass
    LANGUAGE sql STABLE ROWS 10 SET search_path = pg_catalog, pg_temp
AS $function$
    WITH RECURSIVE tree(member) AS (
        SELECT relation::oid UNION SELECT i.inhrelid FROM tree JOIN pg_inherits i ON i.inhparent = tree.member
    )
    SELECT member::regclass FROM tree
$function$;
COMMENT ON FUNCTION idgen_internal.table_tree(regclass) IS 'a table with its partitions and children';

CREATE FUNCTION idgen_internal.check_local_table(relation regclass) RETURNS void
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $function$
BEGIN
    IF NOT EXISTS (SELECT FROM pg_class WHERE oid = relation AND relkind IN ('r', 'p')) THEN
        RAISE wrong_object_type USING MESSAGE = format('%s is not an ordinary or partitioned table', relation);
    END IF;
    IF to_regclass('pg_catalog.pg_dist_partition') IS NOT NULL THEN
        IF EXISTS (SELECT FROM pg_dist_partition WHERE logicalrelid = relation) THEN
            RAISE feature_not_supported USING MESSAGE = format('table %s is managed by Citus', relation),
                HINT = 'Adopt or backfill a table before you distribute it, or call undistribute_table() first. '
                       'For a bigint key, ALTER TABLE ... SET DEFAULT is enough.';
        ELSIF EXISTS (SELECT FROM pg_dist_local_group WHERE groupid <> 0) THEN
            RAISE feature_not_supported USING MESSAGE = 'cannot adopt or backfill on a Citus worker', HINT = 'Use the coordinator.';
        END IF;
    END IF;
END $function$;
COMMENT ON FUNCTION idgen_internal.check_local_table(regclass) IS 'an error unless this is a table with its rows on this server';

-- Each entry point has an overload with more arguments, which calls with literals resolve to. It asks here, so that a
-- REVOKE on the shorter one holds for both.
CREATE FUNCTION idgen_internal.check_may_execute(routine regprocedure) RETURNS void
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $function$
BEGIN
    IF NOT has_function_privilege(routine, 'EXECUTE') THEN
        RAISE insufficient_privilege USING MESSAGE = format('permission denied for function %s', routine);
    END IF;
END $function$;
COMMENT ON FUNCTION idgen_internal.check_may_execute(regprocedure) IS 'an error unless the caller may execute a routine';

-- Whatever the default writes is rolled back, but a sequence that it uses moves on.
CREATE FUNCTION idgen_internal.try_default(expression text, caller_path text, OUT ids text[])
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET standard_conforming_strings = on
AS $function$
DECLARE
    query CONSTANT text := format('SELECT ARRAY(SELECT (%s)::pg_catalog.text FROM pg_catalog.generate_series(1, 16))', expression);
BEGIN
    PERFORM set_config('search_path', caller_path, true);
    EXECUTE query INTO ids;
    RAISE SQLSTATE 'ID000';
EXCEPTION WHEN OTHERS THEN
    RETURN;
END $function$;
COMMENT ON FUNCTION idgen_internal.try_default(text, text) IS
    'some values of a default; NULL if it fails, as it may in a read-only transaction';

CREATE FUNCTION idgen_internal.newest_keys(relation regclass, id_column name, OUT ids text[])
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $function$
BEGIN
    EXECUTE format('SELECT array_agg(id::text) FROM (SELECT %1$I FROM %2$s WHERE %1$I IS NOT NULL ORDER BY 1 DESC LIMIT 16) t(id)',
                   id_column, relation) INTO ids;
END $function$;
COMMENT ON FUNCTION idgen_internal.newest_keys(regclass, name) IS 'the highest values of a column; NULL if it has none';

-- PostgreSQL looks for a deadlock once a session has waited for deadlock_timeout, and cancels that session. So an
-- attempt waits with locks in hand only during the first quarter of that time. Then it lets go of them all, and the next
-- attempt begins with the relation that it could not get.
CREATE FUNCTION idgen_lock_tables(relations regclass[], longest_wait interval DEFAULT NULL) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $function$
DECLARE
    caller_timeout CONSTANT text := current_setting('lock_timeout');
    deadline CONSTANT timestamptz := clock_timestamp() + nullif(caller_timeout::interval, '0');
    safe_time CONSTANT interval := current_setting('deadlock_timeout')::interval / 4;
    tables CONSTANT regclass[] := ARRAY(SELECT oid FROM pg_class WHERE oid = ANY (relations) AND relkind IN ('r', 'p') ORDER BY 1);
    relation regclass;
    attempts integer := 0;
    started timestamptz;
    wait interval;
BEGIN
    IF relations IS NULL OR array_position(relations, NULL) IS NOT NULL OR longest_wait <= '0' THEN
        RAISE invalid_parameter_value USING MESSAGE = 'the tables must not be null, and the longest wait must be positive';
    END IF;
    -- This blocks no reader or writer, and gets autovacuum out of the way, which a short wait would not.
    FOREACH relation IN ARRAY tables LOOP
        EXECUTE format('LOCK TABLE ONLY %s IN SHARE UPDATE EXCLUSIVE MODE', relation);
    END LOOP;

    LOOP
        attempts := attempts + 1;
        started := clock_timestamp();
        BEGIN
            FOREACH relation IN ARRAY relations LOOP
                wait := CASE WHEN relation = relations[1] THEN least(longest_wait, deadline - started)
                             ELSE least(longest_wait, attempts * interval '10 ms', started + safe_time - clock_timestamp()) END;
                PERFORM set_config('lock_timeout',
                    CASE WHEN wait IS NULL THEN 0 ELSE greatest(1, ceil(extract(epoch FROM wait) * 1000)) END::text, true);
                -- LOCK refuses a materialized view, and goes on from a view to its tables.
                EXECUTE CASE WHEN relation = ANY (tables)
                    THEN format('LOCK TABLE ONLY %s%s', relation, CASE WHEN wait <= '0' THEN ' NOWAIT' END)
                    ELSE format('ALTER TABLE %s OWNER TO %s', relation, (SELECT relowner::regrole FROM pg_class WHERE oid = relation))
                END;
            END LOOP;
            EXIT;
        EXCEPTION WHEN lock_not_available THEN
            IF clock_timestamp() >= deadline THEN
                RAISE;
            ELSIF attempts % 50 = 10 THEN
                RAISE NOTICE 'still trying to lock %, which other transactions are using', relation;
            END IF;
            relations := relation || array_remove(relations, relation);
        END;
        PERFORM pg_sleep_for(least(clock_timestamp() - started, safe_time) * (1 + random()));
    END LOOP;
    PERFORM set_config('lock_timeout', caller_timeout, true);
END $function$;
COMMENT ON FUNCTION idgen_lock_tables(regclass[], interval) IS
    'locks tables in ACCESS EXCLUSIVE mode; gives way and tries again where waiting could deadlock others';
