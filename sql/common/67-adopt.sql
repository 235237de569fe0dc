-- idgen_adopt: the plan, and the functions that carry it out.

-- format_name() would also turn "twitter" into "snowflake", which here stands for any layout that a key has already.
CREATE FUNCTION idgen_internal.adopt_format(format text) RETURNS text
    LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp
AS $function$
    SELECT CASE WHEN name = 'snowflake' AND lower(format COLLATE "C") !~ 'snowflake' THEN 'twitter' ELSE name END
    FROM idgen_internal.format_name(format) name
$function$;
COMMENT ON FUNCTION idgen_internal.adopt_format(text) IS 'one spelling for a format that is passed to an adopt, or an error';

CREATE FUNCTION idgen_internal.adopt_check(relation regclass, id_column name, format text) RETURNS void
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $function$
DECLARE
    title CONSTANT text := format('column %I of table %s', id_column, relation);
    wanted record := (SELECT f FROM @extschema@.idgen_describe_format(format) f);
    key_type regtype;
BEGIN
    PERFORM idgen_internal.check_local_table(relation);
    key_type := idgen_internal.column_type(relation, id_column);
    IF key_type <> ALL ('{smallint, integer, bigint, uuid}'::regtype[]) THEN
        RAISE datatype_mismatch USING MESSAGE = format('%s is of type %s, not an integer or a uuid', title, key_type),
            HINT = 'Add a new column, and fill it with idgen_backfill().';
    ELSIF (CASE key_type WHEN 'uuid'::regtype THEN format NOT IN ('snowflake', 'uuid_v7') ELSE wanted.layout IS NULL END) THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('format %s does not fit a %s', format,
                             CASE key_type WHEN 'uuid'::regtype THEN 'uuid key, which is adopted to uuid_v7' ELSE 'bigint column' END),
            HINT = 'Add a new column, and fill it with idgen_backfill().';
    ELSIF (SELECT generation FROM idgen_internal.format_traits(format)) = 'never' THEN
        RAISE feature_not_supported USING MESSAGE = format('IDs of format %s can be read, but not generated', format),
            HINT = 'Choose another format.';
    ELSIF (SELECT attinhcount > 0 FROM pg_attribute WHERE (attrelid, attname) = (relation, id_column)) THEN
        RAISE wrong_object_type USING MESSAGE = format('%s is inherited', title), HINT = 'Adopt it in the parent table.';
    END IF;
END $function$;
COMMENT ON FUNCTION idgen_internal.adopt_check(regclass, name, text) IS 'an error unless a column can take a format';

-- Raises an error unless the caller owns all that changes. A foreign key is created anew when a column at either end is
-- widened, which locks the other table too. Applications mostly reach a table through its views and its referring
-- tables, so those come first.
CREATE FUNCTION idgen_internal.adopt_locks(keys idgen_internal.table_column[]) RETURNS regclass[]
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $function$
DECLARE
    key_tables CONSTANT regclass[] := ARRAY(SELECT idgen_internal.table_tree(k.relation) FROM unnest(keys) k);
    changed CONSTANT regclass[] := key_tables || ARRAY(SELECT attrelid::regclass FROM idgen_internal.narrow_columns(keys));
    foreign_owned text;
BEGIN
    PERFORM idgen_internal.check_local_table(oid) FROM pg_class WHERE oid = ANY (changed) AND relkind <> 'f';
    SELECT concat_ws(', ',
        (SELECT 'table ' || string_agg(oid::regclass::text, ', ' ORDER BY oid::regclass::text) FROM pg_class
         WHERE oid = ANY (changed) AND NOT pg_has_role(relowner, 'USAGE')),
        (SELECT string_agg(title, ', ' ORDER BY title) FROM idgen_internal.dependents(keys) WHERE NOT pg_has_role(owner, 'USAGE')))
    INTO foreign_owned;
    IF foreign_owned <> '' THEN
        RAISE insufficient_privilege USING MESSAGE = 'must be owner of ' || foreign_owned;
    END IF;
    RETURN ARRAY(
        SELECT oid FROM pg_class WHERE relkind <> 'f' AND oid IN (
            SELECT unnest(changed)
            UNION SELECT relation FROM idgen_internal.dependents(keys)
            UNION SELECT t FROM idgen_internal.column_parts(keys) JOIN pg_constraint c ON (classid, objid) = (c.tableoid, c.oid),
                unnest(ARRAY[c.conrelid, c.confrelid]) t WHERE c.contype = 'f' AND has_table_privilege(t, 'UPDATE, DELETE, TRUNCATE'))
        ORDER BY relkind NOT IN ('v', 'm'), relispartition, oid = ANY (key_tables), oid DESC);
END $function$;
COMMENT ON FUNCTION idgen_internal.adopt_locks(idgen_internal.table_column[]) IS 'the relations that adopting some keys locks';

-- `online_locks` is NULL for a plain rewrite.
CREATE FUNCTION idgen_internal.adopt_statements(keys idgen_internal.table_column[], sources idgen_internal.key_source[],
    online_locks regclass[]) RETURNS text[]
    LANGUAGE sql SET search_path = pg_catalog, pg_temp
AS $function$
    WITH narrow AS (
        SELECT attrelid::regclass::text AS relation, string_agg(quote_ident(attname), ', ' ORDER BY attnum) AS columns,
               string_agg(format('ALTER COLUMN %I TYPE bigint', attname), ', ' ORDER BY attnum) AS changes
        FROM idgen_internal.narrow_columns(keys) WHERE attinhcount = 0 GROUP BY attrelid
    ), source AS (
        SELECT s.*, root.call AS root_call, bool_or(s.kind <> 'idgen') OVER (PARTITION BY s.relation, s.column_name) AS changes
        FROM unnest(sources) s JOIN unnest(sources) root ON (root.member, root.column_name) = (s.relation, s.column_name)
    ), around AS MATERIALIZED (
        SELECT removals || ARRAY(
                   SELECT format('ALTER TABLE %s ALTER COLUMN %I DROP IDENTITY', member, column_name) FROM source
                   WHERE kind = 'identity' AND old_sequence IS NOT NULL ORDER BY 1) AS before,
               -- The parent's default reaches every child. Those with a shard of their own get it back.
               ARRAY(SELECT format('ALTER TABLE %s%s ALTER COLUMN %I SET DEFAULT %s',
                                   CASE WHEN member <> relation THEN 'ONLY ' END, member, column_name, call)
                     FROM source WHERE changes AND (member = relation OR kind IN ('instagram', 'idgen') AND call <> root_call)
                     ORDER BY member <> relation, 1) || restorations AS after
        FROM idgen_internal.dependent_statements(keys)
    )
    SELECT CASE WHEN online_locks IS NOT NULL AND (after <> '{}' OR EXISTS (TABLE narrow))
                THEN idgen_internal.online_script(keys, online_locks, before, after)
                ELSE before || ARRAY(SELECT format('ALTER TABLE %s %s', relation, changes) FROM narrow ORDER BY relation) || after END
           -- A change of type discards the column's statistics.
           || ARRAY(SELECT format('ANALYZE %s (%s)', relation, columns) FROM narrow ORDER BY relation)
    FROM around
$function$;
COMMENT ON FUNCTION idgen_internal.adopt_statements(idgen_internal.table_column[], idgen_internal.key_source[], regclass[]) IS
    'the statements that adopt some keys';

CREATE FUNCTION idgen_internal.adopt_advice(keys idgen_internal.table_column[], sources idgen_internal.key_source[],
    lowest_key bigint, cut_over bigint, online boolean)
    RETURNS TABLE (is_warning boolean, message text, hint text)
    LANGUAGE sql SET search_path = pg_catalog, pg_temp SET timezone = 'UTC' SET datestyle = 'ISO'
AS $function$
    WITH source AS (
        SELECT s.*, a.attidentity, f.oid AS default_id
        FROM unnest(sources) s JOIN pg_attribute a ON (a.attrelid, a.attname) = (s.member, s.column_name)
        LEFT JOIN pg_attrdef f ON (f.adrelid, f.adnum) = (a.attrelid, a.attnum)
    ), counted AS (
        SELECT CASE count(DISTINCT column_name) WHEN 1 THEN quote_ident(min(column_name)) ELSE 'key' END AS key, layout
        FROM source WHERE member = relation AND kind IN ('sequence', 'identity') GROUP BY layout
    ), narrow AS (
        SELECT DISTINCT attrelid::regclass::text AS relation FROM idgen_internal.narrow_columns(keys)
    )
    SELECT false,
        CASE WHEN kind = 'identity' THEN format('sequence %s is dropped with the identity', old_sequence)
             WHEN users IS NOT NULL THEN format('sequence %s is kept, and is still used by %s', old_sequence, users)
             ELSE format('sequence %s is kept, but no longer feeds the key', old_sequence) END,
        concat_ws(' ', 'Get a new row''s key with INSERT ... RETURNING, not with currval() or lastval().',
                  CASE attidentity WHEN 'a' THEN 'The column was GENERATED ALWAYS, and now accepts explicit values.' END)
    FROM source, LATERAL (
        SELECT string_agg(DISTINCT pg_describe_object(d.classid, d.objid, d.objsubid), ', ') FROM pg_depend d
        WHERE (d.refclassid, d.refobjid, d.deptype) = ('pg_class'::regclass, old_sequence, 'n')
          AND (d.classid, d.objid) NOT IN (SELECT 'pg_attrdef'::regclass::oid, default_id FROM source WHERE default_id IS NOT NULL)) u(users)
    WHERE old_sequence IS NOT NULL
    UNION
    SELECT false, format('the keys keep their layout, "%s"', layout),
           format('Read their times with snowflake_timestamp(%I, %L). The old generator is kept, but no longer feeds the key.',
                  column_name, layout)
    FROM source WHERE kind IN ('instagram', 'pgedge', 'timed')
    UNION
    SELECT true, format('the old keys of table %s stay random: they hold no time, and sort before, among and after new keys', relation),
           'Their uuid_v7_timestamp() is NULL. Do not order or partition this table by its key. New keys show when they were made.'
    FROM source WHERE kind = 'random'
    UNION
    SELECT true, 'new keys pass 2^53, so JavaScript and many JSON readers will round them',
           format('Send them as strings, or use the format %s.',
                  (SELECT string_agg(name, ' or ') FROM @extschema@.idgen_describe_format(NULL) WHERE bits <= 53))
    FROM counted c, @extschema@.idgen_describe_format(c.layout) f WHERE f.bits > 53
    UNION
    SELECT true, format('old keys read as the epoch, so deleting by ID time would remove them all; the cut-over ID is %s', cut_over),
           format('idgen_expire() spares them. Add "%s >= %s" to other filters on the time of the key. The epoch is %s.%s', c.key, cut_over, f.first_instant,
                  CASE WHEN lowest_key < 0 THEN ' Negative keys have no time, and reading one is an error.' END)
    FROM counted c, @extschema@.idgen_describe_format(c.layout) f
    UNION
    SELECT true, format('publication %I sends %s, and a subscriber stops at the first new key unless it has widened them too',
                        pubname, string_agg(relation, ', ' ORDER BY relation)),
           concat('First change these columns to bigint on every subscriber, and then adopt on the publisher. '
                  'A subscriber that has stopped goes on once its columns are widened.',
                  CASE WHEN online THEN ' Add the script''s new columns there too, and drop them afterwards.' END)
    FROM pg_publication_tables JOIN narrow ON relation = format('%I.%I', schemaname, tablename) GROUP BY pubname
    UNION
    SELECT true, format('each widened column becomes the last of its table, in %s', string_agg(relation, ', ' ORDER BY relation)),
           'An INSERT without a column list would then fill the wrong columns, and SELECT * changes too. Name their columns first.'
    FROM narrow HAVING online AND count(*) > 0
    UNION
    SELECT true, format('each batch blocks the writers of table %s, while it has their triggers disabled', relation),
           'A role that may set session_replication_role gets a script without that, unless a trigger is ALWAYS or REPLICA.'
    FROM narrow WHERE CASE WHEN online THEN (idgen_internal.trigger_silencing(relation::regclass)).after IS NOT NULL END
    UNION
    SELECT online, format('%s is refreshed while the tables are locked', title), 'Its rows will be those of the present.'
    FROM idgen_internal.dependents(keys) JOIN pg_class c ON (classid, objid) = (c.tableoid, c.oid)
    WHERE c.relkind = 'm' AND c.relispopulated
    ORDER BY 1, 2
$function$;
COMMENT ON FUNCTION idgen_internal.adopt_advice(idgen_internal.table_column[], idgen_internal.key_source[], bigint, bigint, boolean) IS
    'what to know before some keys are adopted';

-- Raises an error for whatever would go wrong, then gives its advice, and only then changes anything.
CREATE FUNCTION idgen_internal.adopt(keys idgen_internal.table_column[], format text, dry_run boolean, allow_rewrite boolean,
    shard bigint, online boolean, caller_path text) RETURNS SETOF text
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off
AS $function$
DECLARE
    locks regclass[];
    sources idgen_internal.key_source[];
    source idgen_internal.key_source;
    title text;
    stored record;
    lowest_key bigint;
    cut_over bigint;
    obstacles text[];
    statements text[];
    statement text;
    rewritten text;
    advice record;
BEGIN
    PERFORM idgen_internal.check_may_execute('@extschema@.idgen_adopt(regclass, name, text, boolean, boolean)');
    IF num_nulls(format, dry_run, allow_rewrite, online) > 0 OR EXISTS (SELECT FROM unnest(keys) k WHERE NOT k IS NOT NULL) THEN
        RAISE invalid_parameter_value USING MESSAGE = 'no argument of idgen_adopt() may be null';
    ELSIF online AND NOT dry_run THEN
        RAISE invalid_parameter_value USING MESSAGE = 'an online adopt takes many transactions, so idgen_adopt() only prints it',
            HINT = 'Pass dry_run => true as well, and run the statements one by one, as psql''s command gexec does.';
    ELSIF NOT dry_run AND current_setting('transaction_isolation') IN ('repeatable read', 'serializable') THEN
        RAISE invalid_transaction_state USING MESSAGE = 'idgen_adopt() needs the isolation level READ COMMITTED',
            DETAIL = 'An older snapshot would hide keys from its checks.',
            HINT = 'Start the transaction with BEGIN ISOLATION LEVEL READ COMMITTED.';
    END IF;
    format := idgen_internal.adopt_format(format);
    PERFORM idgen_internal.adopt_check(k.relation, k.column_name, format) FROM unnest(keys) k;
    IF keys = '{}' THEN
        RETURN;
    END IF;

    locks := idgen_internal.adopt_locks(keys);
    -- This reads every function and column of the database, so no lock is held for it.
    FOR advice IN SELECT * FROM idgen_internal.adopt_suspects(keys) ORDER BY 1 LOOP
        RAISE WARNING USING MESSAGE = advice.message, HINT = advice.hint;
    END LOOP;

    -- The locks come before the checks, so that no key arrives after them. A call that will be refused needs none.
    SELECT string_agg(DISTINCT attrelid::regclass::text, ', ') INTO rewritten
    FROM idgen_internal.narrow_columns(keys) WHERE attinhcount = 0 AND NOT allow_rewrite AND NOT online;
    IF NOT dry_run AND rewritten IS NULL THEN
        PERFORM @extschema@.idgen_lock_tables(locks);
    END IF;

    sources := ARRAY(SELECT idgen_internal.adopt_source(k.relation, k.column_name, t, format, shard, caller_path)
                     FROM unnest(keys) k, idgen_internal.table_tree(k.relation) t);
    obstacles := ARRAY(SELECT idgen_internal.adopt_obstacles(keys, sources)
                       UNION ALL SELECT idgen_internal.online_obstacles(keys) WHERE online);
    FOR source IN SELECT * FROM unnest(sources) s WHERE s.member = s.relation LOOP
        title := format('column %I of table %s', source.column_name, source.relation);
        IF source.kind = 'none' THEN
            RAISE object_not_in_prerequisite_state USING MESSAGE = format('%s has no default and is no identity', title),
                HINT = 'If a trigger or the application makes its values, stop that and set the default with ALTER TABLE.';
        ELSIF source.layout IS NOT NULL THEN
            stored := idgen_internal.adopt_key_range(source.relation, source.column_name);
            lowest_key := least(lowest_key, stored.lowest);
            cut_over := idgen_internal.adopt_cut_over(source);
            IF stored.highest >= cut_over THEN
                RAISE object_not_in_prerequisite_state USING
                    MESSAGE = format('%s holds the key %s, which lies beyond the next ID, %s', title, stored.highest, cut_over),
                    DETAIL = 'New IDs would sort before it, and one could come to equal it.',
                    HINT = 'Choose the format that the keys are in, or one with an earlier epoch, or check the clock.';
            END IF;
        END IF;
        obstacles := obstacles || ARRAY(SELECT idgen_internal.adopt_rejections(
            source.relation, source.column_name, source.generator, cut_over));
    END LOOP;
    IF obstacles <> '{}' THEN
        RAISE feature_not_supported USING
            MESSAGE = format('cannot adopt %s: %s', CASE cardinality(keys) WHEN 1 THEN title ELSE 'these keys' END,
                             (SELECT string_agg(DISTINCT o, '; ') FROM unnest(obstacles) o)),
            HINT = concat_ws(E'\n', 'Nothing was changed. In one transaction, remove what is in the way, adopt the key, and put it back.',
                             idgen_internal.generated_column_hint(keys));
    END IF;

    statements := idgen_internal.adopt_statements(keys, sources, CASE WHEN online THEN locks END);
    IF statements = '{}' THEN
        RAISE NOTICE USING MESSAGE = format('%s already has the default %s', title, source.call), HINT = 'Nothing is left to do.';
        RETURN;
    END IF;
    FOR advice IN SELECT * FROM idgen_internal.adopt_advice(keys, sources, lowest_key, cut_over, online) LOOP
        IF advice.is_warning THEN
            RAISE WARNING USING MESSAGE = advice.message, HINT = advice.hint;
        ELSE
            RAISE NOTICE USING MESSAGE = advice.message, HINT = advice.hint;
        END IF;
    END LOOP;
    IF rewritten IS NOT NULL THEN
        SELECT format('widening to bigint rewrites %s, which needs allow_rewrite', rewritten) AS message,
               'A rewrite blocks reads and writes until it ends. Pass allow_rewrite => true to accept that, '
               'or online => true in a dry run for another way.' AS hint INTO advice;
        IF NOT dry_run THEN
            RAISE object_not_in_prerequisite_state USING MESSAGE = advice.message, HINT = advice.hint;
        END IF;
        RAISE NOTICE USING MESSAGE = advice.message, HINT = advice.hint;
    END IF;

    -- Definitions name PostgreSQL's own objects without their schema.
    PERFORM set_config('search_path', concat_ws(', ', 'pg_catalog', nullif(caller_path, '')), true);
    FOREACH statement IN ARRAY statements LOOP
        IF NOT dry_run THEN
            EXECUTE statement;
        END IF;
        RETURN NEXT statement;
    END LOOP;
END $function$;
COMMENT ON FUNCTION idgen_internal.adopt(idgen_internal.table_column[], text, boolean, boolean, bigint, boolean, text) IS
    'adopts some keys together';

-- The entry points run under the caller's search_path, so they name no operator, and no type without its schema.
--
-- An overload that only added arguments with defaults would make every call ambiguous. This one takes the column as
-- text, which literals prefer, and the shorter one is left with the calls that pass a value of type name.
CREATE FUNCTION idgen_adopt(relation regclass, id_column text, format text DEFAULT 'snowflake', dry_run boolean DEFAULT false,
    allow_rewrite boolean DEFAULT false, shard bigint DEFAULT NULL, online boolean DEFAULT false)
    RETURNS SETOF text
    LANGUAGE sql
AS $function$
    SELECT idgen_internal.adopt(ARRAY[ROW(relation, id_column)::idgen_internal.table_column], format, dry_run, allow_rewrite,
                                shard, online, pg_catalog.current_setting('search_path'))
$function$;
COMMENT ON FUNCTION idgen_adopt(regclass, text, text, boolean, boolean, bigint, boolean) IS
    'makes a key take generated IDs, and keeps its old values; returns the statements';

CREATE FUNCTION idgen_adopt(relation regclass, id_column name, format text DEFAULT 'snowflake',
    dry_run boolean DEFAULT false, allow_rewrite boolean DEFAULT false)
    RETURNS SETOF text
    LANGUAGE sql
AS $function$
    SELECT idgen_internal.adopt(ARRAY[ROW(relation, id_column)::idgen_internal.table_column], format, dry_run, allow_rewrite,
                                NULL, false, pg_catalog.current_setting('search_path'))
$function$;
COMMENT ON FUNCTION idgen_adopt(regclass, name, text, boolean, boolean) IS
    'makes a serial or identity key take generated IDs, and keeps its old values; returns the statements';
