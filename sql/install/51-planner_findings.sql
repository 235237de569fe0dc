-- The findings about time columns. They read only catalogs, and wait for no lock.

CREATE FUNCTION idgen_internal.planner_state(OUT tables_planned bigint, OUT is_preloaded boolean)
    AS 'MODULE_PATHNAME', 'idgen_planner_state' LANGUAGE c VOLATILE STRICT;
COMMENT ON FUNCTION idgen_internal.planner_state() IS
    'how many tables the planner has shown to idgen in this session, and whether every session loads the library';

CREATE FUNCTION idgen_internal.columns_by_key(index_id regclass) RETURNS smallint[]
    AS 'MODULE_PATHNAME', 'idgen_columns_by_key' LANGUAGE c STABLE STRICT;
COMMENT ON FUNCTION idgen_internal.columns_by_key(regclass) IS
    'the columns of an index that ends in a key''s time, with the key in its place; otherwise NULL';

-- Every column whose generation or constraint calls a time function. Partitions go by their parent.
CREATE FUNCTION idgen_internal.time_columns(calls_reader text) RETURNS TABLE (relation oid, number smallint, tree text)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $function$
    WITH defined (relation, number, tree, must_be_generated) AS (
        SELECT adrelid, adnum, adbin::text, true FROM pg_attrdef
        UNION ALL
        SELECT conrelid, unnest(conkey), conbin::text, false FROM pg_constraint
        WHERE contype = 'c' AND convalidated AND cardinality(conkey) = 2
    )
    SELECT DISTINCT ON (d.relation, d.number) d.relation, d.number, d.tree
    FROM defined d JOIN pg_attribute a ON (a.attrelid, a.attnum) = (d.relation, d.number) JOIN pg_class c ON c.oid = d.relation
    WHERE d.tree ~ calls_reader AND (a.attgenerated = 's') = d.must_be_generated AND c.relkind IN ('r', 'p') AND NOT c.relispartition
      AND a.atttypid IN ('timestamptz'::regtype, 'timestamp'::regtype, 'date'::regtype)
$function$;
COMMENT ON FUNCTION idgen_internal.time_columns(text) IS 'the columns that hold a key''s time, with the node tree that says so';

CREATE FUNCTION idgen_internal.time_column_findings() RETURNS TABLE (code text, severity text, object text, problem text, hint text)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off AS $function$
DECLARE
    calls_reader CONSTANT text := (
        SELECT ':funcid (' || string_agg(oid::text, '|') || ') ' FROM pg_proc
        WHERE prosupport = '@extschema@.idgen_internal_time_support(internal)'::regprocedure AND proname !~ '_from_timestamp$');
    before CONSTANT record := idgen_internal.planner_state();
BEGIN
    EXECUTE 'SELECT FROM pg_am';
    IF (idgen_internal.planner_state()).tables_planned = before.tables_planned THEN
        RETURN QUERY SELECT 'planner_hooks_replaced', 'warning', 'server',
            'another library has replaced idgen''s planner hooks, so time filters are not checked, and scan their tables',
            'Have that library loaded before idgen.';
    END IF;

    RETURN QUERY
    WITH readable AS (
        SELECT oid FROM pg_class
        WHERE relkind IN ('r', 'p') AND relpersistence <> 't' AND has_any_column_privilege(oid, 'SELECT')
          AND has_schema_privilege(relnamespace, 'USAGE')
    ), timed AS MATERIALIZED (
        SELECT t.* FROM idgen_internal.time_columns(calls_reader) t WHERE t.relation IN (SELECT oid FROM readable)
    ), unloaded AS MATERIALIZED (
        SELECT relation FROM timed WHERE NOT before.is_preloaded
        EXCEPT SELECT stxrelid FROM pg_statistic_ext WHERE stxexprs::text ~ calls_reader
    ), candidate AS MATERIALIZED (
        SELECT indexrelid FROM pg_index i JOIN timed t ON t.relation = i.indrelid AND t.number = ANY (i.indkey)
        UNION SELECT indexrelid FROM pg_index WHERE indexprs::text ~ calls_reader AND indrelid IN (SELECT oid FROM readable)
    ), btree AS NOT MATERIALIZED (
        SELECT i.*, c.relispartition FROM pg_index i JOIN pg_class c ON c.oid = i.indexrelid JOIN pg_am m ON m.oid = c.relam
        WHERE m.amname = 'btree' AND i.indisvalid AND i.indpred IS NULL
    )
    SELECT 'time_column_unloaded', 'warning', format('%s.%I', t.relation::regclass, a.attname),
           format('a new connection does not load idgen for a query on column %I of table %s, so it scans the table, and its '
                  'filter is not checked', a.attname, t.relation::regclass),
           format('Run CREATE STATISTICS %s.%I ON (%s(%I)) FROM %s; or add idgen to shared_preload_libraries.',
                  c.relnamespace::regnamespace, left(c.relname, 50) || '_time',
                  format('%s.%I', p.pronamespace::regnamespace, replace(p.proname, '_parse', '_timestamp')), k.attname, t.relation::regclass)
    FROM timed t JOIN unloaded USING (relation) JOIN pg_class c ON c.oid = t.relation
        JOIN pg_attribute a ON (a.attrelid, a.attnum) = (t.relation, t.number)
        JOIN pg_proc p ON p.oid = substring(t.tree FROM calls_reader)::oid
        JOIN pg_attribute k ON k.attrelid = t.relation
            AND k.attnum = (regexp_match(substr(t.tree, strpos(t.tree, ':funcid ' || p.oid || ' ')), ':varattno (\d+)'))[1]::smallint
    WHERE NOT EXISTS (SELECT FROM pg_index i WHERE i.indrelid = t.relation AND i.indexprs::text ~ calls_reader)
    UNION ALL
    SELECT 'time_index_needless', 'advice', i.indexrelid::regclass::text,
           format('index %s serves the queries that index %s does', other.name, i.indexrelid::regclass),
           format('Run DROP INDEX %s%s.', CASE WHEN c.relkind = 'i' THEN 'CONCURRENTLY ' END, i.indexrelid::regclass)
    FROM candidate JOIN btree i USING (indexrelid) JOIN pg_class c ON c.oid = i.indexrelid,
        idgen_internal.columns_by_key(i.indexrelid) AS wanted,
        LATERAL (SELECT min(o.indexrelid)::regclass FROM btree o
                 WHERE o.indrelid = i.indrelid AND o.indnkeyatts >= cardinality(wanted)
                   AND (o.indkey::smallint[])[:cardinality(wanted) - 1] = wanted) other (name)
    WHERE other.name IS NOT NULL AND NOT i.indisunique AND NOT i.indisexclusion AND NOT i.relispartition
      AND i.indrelid NOT IN (SELECT relation FROM unloaded);
END $function$;
COMMENT ON FUNCTION idgen_internal.time_column_findings() IS
    'time columns whose queries would not load idgen, and indexes that the key has made needless';
