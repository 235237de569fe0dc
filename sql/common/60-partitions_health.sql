-- The findings about partitions. They read only catalogs, so they wait for no lock and need no rights.

-- No row if the table has partitions enough: for one more step like its last, or for a week if that is less.
CREATE FUNCTION idgen_internal.partition_shortage(parent regclass, format text, prefix text)
RETURNS TABLE (code text, severity text, problem text)
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp SET timezone = 'UTC' SET datestyle = 'ISO' AS $function$
DECLARE
    present CONSTANT timestamptz := clock_timestamp();
    k record := idgen_internal.partition_key(parent, format);
    last record;
    ends timestamptz;
    length interval;
BEGIN
    -- The last partition before the first gap from now on.
    EXECUTE format($query$
        WITH bound AS (
            SELECT *, lead(lower_key) OVER (ORDER BY lower_key::%1$s NULLS FIRST) AS next_key
            FROM idgen_internal.partition_bounds($1) WHERE NOT is_default
        ), coming AS (
            SELECT bound.*, (newest %3$s lower_key::%1$s) IS NOT TRUE AS has_begun
            FROM bound, (SELECT %2$s FROM (SELECT $2, $3) s (t, prefix)) n (newest)
            WHERE (newest %3$s upper_key::%1$s) IS NOT FALSE
        )
        SELECT lower_key, upper_key, true AS is_found FROM coming
        WHERE (next_key = upper_key) IS NOT TRUE AND EXISTS (SELECT FROM coming WHERE has_begun)
        ORDER BY lower_key::%1$s NULLS FIRST LIMIT 1
    $query$, k.key_type, k.boundary_sql, k.less) INTO last USING parent, present, prefix;

    IF last.is_found IS NULL AND k.default_partition IS NULL THEN
        RETURN QUERY SELECT 'partition_missing', 'failure', format('table %s has no partition for new IDs, so inserts fail', parent);
    ELSIF last.is_found IS NULL AND (SELECT count(*) FROM pg_inherits WHERE inhparent = parent) > 1 THEN
        RETURN QUERY SELECT 'default_partition_in_use', 'warning',
            format('table %s has no partition for new IDs, so they go to its default partition', parent);
    ELSIF k.default_partition IS NULL THEN
        EXECUTE format('SELECT max(t) FILTER (WHERE is_upper), nullif(max(t) - min(t), ''0'')
                        FROM (SELECT %s, is_upper FROM (VALUES ($1, false), ($2, true)) b (key, is_upper)) s (t, is_upper)', k.time_sql)
            INTO ends, length USING last.lower_key, last.upper_key;
        IF ends < present + least(length, '7 days') THEN
            RETURN QUERY SELECT 'partitions_running_out', 'warning',
                format('table %s runs out of partitions at %s UTC', parent, ends::timestamp);
        END IF;
    END IF;
END $function$;
COMMENT ON FUNCTION idgen_internal.partition_shortage(regclass, text, text) IS 'says when a table runs out of partitions, if soon';

CREATE FUNCTION idgen_internal.partition_findings() RETURNS TABLE (code text, severity text, object text, problem text, hint text)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    t record;
BEGIN
    -- A table that is one range of another is not meant to go on for ever.
    FOR t IN
        SELECT p.partrelid::regclass AS parent, a.attname AS key_column
        FROM pg_partitioned_table p JOIN pg_class c ON c.oid = p.partrelid
            JOIN pg_attribute a ON (a.attrelid, a.attnum) = (p.partrelid, p.partattrs[0]) JOIN pg_type k ON k.oid = a.atttypid
        WHERE p.partstrat = 'r' AND p.partnatts = 1 AND c.relpersistence <> 't' AND (a.atthasdef OR k.typtype = 'd')
          AND k.typcategory <> 'D'
          AND NOT EXISTS (SELECT FROM pg_partition_ancestors(c.oid) above JOIN pg_partitioned_table q ON q.partrelid = above
                          WHERE above <> c.oid AND q.partstrat = 'r')
        ORDER BY c.oid
    LOOP
        BEGIN
            RETURN QUERY
            SELECT s.code, s.severity, t.parent::text, s.problem, 'Call idgen_maintain_partitions(), and schedule that call.'
            FROM idgen_internal.default_generator(t.parent, t.key_column) g,
                idgen_internal.partition_shortage(t.parent, g.format, coalesce(g.prefix, '')) s
            WHERE 'prefix' <> ALL (g.unknown);
        EXCEPTION WHEN OTHERS THEN
            NULL;  -- The table was just dropped, or its partitions are not by time.
        END;
    END LOOP;
END $function$;
COMMENT ON FUNCTION idgen_internal.partition_findings() IS 'the tables over an ID key that are about to run out of partitions';
