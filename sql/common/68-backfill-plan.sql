-- idgen_backfill: its checks, and the statements that it runs.

CREATE FUNCTION idgen_internal.backfill_check(relation regclass, id_column name, format text) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $function$
DECLARE
    title CONSTANT text := format('column %I of table %s', id_column, relation);
    wanted record := (SELECT f FROM @extschema@.idgen_describe_format(format) f);
    id_type CONSTANT regtype := coalesce(to_regtype(wanted.sql_type), to_regtype('@extschema@.' || wanted.sql_type));
    key_type regtype;
    key pg_attribute;
    is_text boolean;
BEGIN
    PERFORM idgen_internal.check_local_table(relation);
    key_type := idgen_internal.column_type(relation, id_column);
    is_text := key_type = ANY ('{text, varchar, bpchar}'::regtype[]);
    SELECT * INTO key FROM pg_attribute WHERE (attrelid, attname) = (relation, id_column);
    IF wanted.first_instant IS NULL THEN
        RAISE invalid_parameter_value USING MESSAGE = format('format %s holds no time', wanted.name),
            HINT = 'Choose one that has a first_instant in idgen_describe_format(NULL).';
    ELSIF (SELECT generation FROM idgen_internal.format_traits(format)) = 'never' THEN
        RAISE feature_not_supported USING MESSAGE = format('IDs of format %s can be read, but not generated', format),
            HINT = 'Choose another format.';
    END IF;
    IF NOT (key_type = id_type OR (wanted.name, key_type) = ('ulid', 'uuid'::regtype) OR wanted.layout IS NULL AND (is_text OR id_type <> 'text'::regtype AND EXISTS (
        SELECT FROM pg_cast WHERE (castsource, casttarget) = (id_type, key_type) AND castcontext <> 'e')))
    THEN
        RAISE datatype_mismatch USING
            MESSAGE = format('%s is of type %s, which cannot hold format %s', title, key_type, wanted.name),
            HINT = format('Use a column of type %s.', wanted.sql_type);
    END IF;
    IF key.attgenerated <> '' OR key.attidentity <> '' THEN
        RAISE generated_always USING MESSAGE = format('%s is generated', title), HINT = 'Add a plain column for the IDs.';
    END IF;
    IF NOT has_table_privilege(relation, 'SELECT') OR NOT has_column_privilege(relation, key.attnum, 'UPDATE') THEN
        RAISE insufficient_privilege USING MESSAGE = format('permission denied for table %s', relation),
            HINT = format('A backfill needs SELECT on the table and UPDATE on column %I.', id_column);
    END IF;
    IF row_security_active(relation) THEN
        RAISE insufficient_privilege USING MESSAGE = format('row-level security may hide rows of table %s', relation),
            HINT = 'Run the backfill as a role that the policies do not apply to.';
    END IF;
    IF EXISTS (SELECT FROM idgen_internal.table_tree(relation) t JOIN pg_class c ON c.oid = t AND c.relkind = 'f') THEN
        RAISE wrong_object_type USING MESSAGE = format('table %s has a foreign table among its children', relation),
            HINT = 'Backfill its ordinary children one by one.';
    END IF;
    IF EXISTS (SELECT FROM idgen_internal.feeds f WHERE (f.relation, f.key_column) = (backfill_check.relation, id_column)) THEN
        RAISE object_not_in_prerequisite_state USING MESSAGE = format('%s has a feed, whose readers would miss backdated IDs', title),
            HINT = 'Call idgen_drop_feed() first, and idgen_create_feed() afterwards.';
    END IF;
    PERFORM idgen_internal.check_local_table(t) FROM idgen_internal.table_tree(relation) t;
    -- IDs in two layouts would be out of order, and could be equal.
    IF wanted.layout IS NOT NULL THEN
        PERFORM idgen_internal.check_format(relation, id_column, format);
    END IF;

    IF is_text AND NOT wanted.text_sorts THEN
        RAISE WARNING USING MESSAGE = format('as text, format %s does not sort by time', wanted.name),
            HINT = format('A column of type %s does.', wanted.sql_type);
    ELSIF is_text AND NOT idgen_internal.sorts_as_bytes(key.attcollation::regcollation, wanted.family) THEN
        RAISE WARNING USING MESSAGE = format('in the collation of %s, format %s does not sort by time', title, wanted.name),
            HINT = 'Declare the column with COLLATE "C".';
    END IF;
END $function$;
COMMENT ON FUNCTION idgen_internal.backfill_check(regclass, name, text) IS
    'checks that the caller can fill a column with a format';

-- Old rows get the shard or the prefix that new ones get. A constant in the default settles it. Otherwise the IDs that
-- the default gives, or else the settings, propose one, and the newest stored IDs must agree.
CREATE FUNCTION idgen_internal.backfill_argument(relation regclass, id_column name, format text, argument text,
    caller_path text) RETURNS text
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $function$
DECLARE
    live record := idgen_internal.default_generator(relation, id_column);
    wanted record := (SELECT f FROM @extschema@.idgen_describe_format(format) f);
    shown CONSTANT text := CASE argument WHEN 'shard' THEN live.shard::text ELSE live.prefix END;
    ids text[];
    seen text[];
    doubt text;
BEGIN
    IF EXISTS (SELECT FROM idgen_internal.table_tree(relation) t, idgen_internal.default_generator(t, id_column) g
               WHERE g.expression IS NOT NULL AND g.expression IS DISTINCT FROM live.expression) THEN
        doubt := 'Its partitions or children have defaults of their own. You can backfill them one by one.';
    ELSIF shown IS NOT NULL THEN
        RETURN shown;
    ELSIF live.kind = 'none' OR live.kind = 'idgen' AND live.format = wanted.name AND live.unknown = '{}' THEN
        seen := ARRAY[CASE argument WHEN 'shard' THEN coalesce(nullif(current_setting('idgen.shard_id', true), ''), '0') ELSE '' END];
    ELSIF wanted.name = 'smalltimeid' THEN
        doubt := format('Its default, %s, shows no shard count. Set idgen.shard_count to that count, too.', live.expression);
    ELSE
        ids := idgen_internal.try_default(live.expression, caller_path);
        IF ids IS NULL OR EXISTS (SELECT FROM unnest(ids) id WHERE NOT CASE argument
            WHEN 'shard' THEN id::bigint >= @extschema@.snowflake_from_timestamp(now() - interval '1 s', wanted.layout)
                          AND id::bigint < @extschema@.snowflake_from_timestamp(clock_timestamp() + interval '1 s', wanted.layout)
            ELSE @extschema@.typeid_is_valid(id) END)
        THEN
            doubt := format('Its default, %s, gave no new IDs of format %s.', live.expression, wanted.name);
        END IF;
    END IF;

    IF doubt IS NULL THEN
        ids := ids || idgen_internal.newest_keys(relation, id_column);
        IF wanted.name = 'smalltimeid' THEN
            seen := seen || ARRAY(SELECT (@extschema@.smalltimeid_parse(unnest(ids)::bigint, current_setting('idgen.shard_count')::bigint)).shard_id::text);
        ELSIF argument = 'shard' THEN
            seen := seen || ARRAY(SELECT (@extschema@.snowflake_parse(unnest(ids)::bigint, wanted.layout)).node_id::text);
        ELSE
            seen := seen || ARRAY(SELECT left(unnest(ids), -27));
        END IF;
        seen := ARRAY(SELECT DISTINCT s FROM unnest(seen) s WHERE s IS NOT NULL ORDER BY 1);
        IF cardinality(seen) = 1 THEN
            RETURN seen[1];
        END IF;
        doubt := format('New IDs and the newest stored ones have these: %s.', seen);
    END IF;
    RAISE object_not_in_prerequisite_state USING
        MESSAGE = format('cannot tell the %s of column %I of table %s', argument, id_column, relation), DETAIL = doubt,
        HINT = format('Pass the argument %s.', argument);
END $function$;
COMMENT ON FUNCTION idgen_internal.backfill_argument(regclass, name, text, text, text) IS
    'the shard or the prefix of a column''s IDs, or an error';

-- For a 64-bit format, the IDs are those with id & mask = first_id, and `is_reserved` says that live IDs stay out of
-- them. `ids` is an expression for a batch's IDs in the statement that fills it.
CREATE FUNCTION idgen_internal.backfill_generator(relation regclass, id_column name, format text, shard bigint, prefix text,
    caller_path text, OUT layout @extschema@.snowflake_layout, OUT first_id bigint, OUT mask bigint, OUT is_reserved boolean, OUT ids text)
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $function$
DECLARE
    live record := idgen_internal.default_generator(relation, id_column);
    wanted record := (SELECT f FROM @extschema@.idgen_describe_format(format) f);
    -- The last case is Instagram's layout with another epoch.
    has_shard CONSTANT boolean := wanted.name IN ('instagram', 'smalltimeid') OR coalesce(
        wanted.layout::text LIKE '% node=13 sequence=10' AND (shard IS NOT NULL OR live.shard IS NOT NULL OR live.kind = 'other'), false);
    key_type CONSTANT regtype := idgen_internal.column_type(relation, id_column);
    -- Where ulid is a domain over text, as in the plain-SQL edition, it has no casts to and from uuid.
    conversion CONSTANT text := CASE WHEN idgen_internal.base_type('@extschema@.ulid') = 'text'::regtype THEN CASE
        WHEN wanted.name = 'ulid' AND key_type = 'uuid'::regtype THEN '@extschema@.ulid_to_uuid'
        WHEN wanted.name = 'uuid_v7' AND (SELECT atttypid FROM pg_attribute WHERE (attrelid, attname) = (relation, id_column))
            = '@extschema@.ulid'::regtype THEN '@extschema@.ulid_from_uuid' END END;
    example text;
    own_length integer;
BEGIN
    IF shard IS NOT NULL AND NOT has_shard OR prefix IS NOT NULL AND wanted.name <> 'typeid' THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('format %s has no %s', format, CASE WHEN shard IS NOT NULL AND NOT has_shard THEN 'shard' ELSE 'prefix' END),
            HINT = 'Only instagram and smalltimeid take a shard, and only typeid takes a prefix.';
    ELSIF has_shard AND shard IS NULL THEN
        shard := idgen_internal.backfill_argument(relation, id_column, format, 'shard', caller_path);
    ELSIF wanted.name = 'typeid' THEN
        prefix := coalesce(prefix, idgen_internal.backfill_argument(relation, id_column, format, 'prefix', caller_path));
        PERFORM @extschema@.typeid_from_timestamp(now(), prefix);  -- an error if it is no valid prefix
    ELSIF live.kind = 'other' AND conversion IS NULL AND key_type = ANY ('{text, varchar, bpchar}'::regtype[]) THEN
        example := (idgen_internal.try_default(live.expression, caller_path))[1];
        EXECUTE format('SELECT length(%s.%I(now())::text)', '@extschema@', wanted.name || '_at') INTO own_length;
        IF length(example) <> own_length THEN
            RAISE object_not_in_prerequisite_state USING
                MESSAGE = format('the default of column %I of table %s gives values such as %L, which are no plain IDs of format %s',
                                 id_column, relation, example, format),
                HINT = format('Fill the column with an UPDATE that builds such values around %s_at().', wanted.name);
        END IF;
    END IF;

    IF wanted.layout IS NULL THEN
        is_reserved := true;
        ids := format('ARRAY(SELECT %s(%s.%I(at%s))%s FROM (SELECT pg_catalog.unnest($3)) t(at) ORDER BY 1)',
                      conversion, '@extschema@', wanted.name || '_at', ', ' || quote_literal(prefix),
                      CASE WHEN wanted.sql_type = 'text' OR conversion LIKE '%from_uuid' THEN ' COLLATE pg_catalog."C"' END);
    ELSE
        SELECT s.*, '(SELECT $5)' INTO layout, first_id, mask, is_reserved, ids
        FROM idgen_internal.backfill_space(format, shard, coalesce(live.shard_count,
            CASE wanted.name WHEN 'smalltimeid' THEN current_setting('idgen.shard_count', true)::bigint END)) s;
    END IF;
END $function$;
COMMENT ON FUNCTION idgen_internal.backfill_generator(regclass, name, text, bigint, text, text) IS 'how a backfill makes IDs';

-- An expression for the time of row t.
CREATE FUNCTION idgen_internal.backfill_instant(relation regclass, time_column name, time_zone text) RETURNS text
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $function$
DECLARE
    time_type regtype := idgen_internal.column_type(relation, time_column);
BEGIN
    PERFORM timezone(time_zone, now());  -- an error if there is no such zone
    IF time_type = 'timestamptz'::regtype THEN
        RETURN format('t.%I::pg_catalog.timestamptz', time_column);
    ELSIF time_type IN ('timestamp'::regtype, 'date'::regtype) THEN
        RETURN format('pg_catalog.timezone(%L::pg_catalog.text, t.%I::pg_catalog.timestamp)', time_zone, time_column);
    END IF;
    RAISE datatype_mismatch USING
        MESSAGE = format('column %I of table %s is of type %s, which is no point in time', time_column, relation, time_type),
        HINT = 'Use a column of type timestamptz, timestamp or date.';
END $function$;
COMMENT ON FUNCTION idgen_internal.backfill_instant(regclass, name, text) IS 'how a backfill reads a row''s time';

-- Counts the rows that have no ID, and raises an error unless each has a time that can be used.
CREATE FUNCTION idgen_internal.backfill_survey(relation regclass, id_column name, instant text, format text,
    OUT pending bigint, OUT earliest timestamptz, OUT latest timestamptz)
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET timezone = 'UTC' SET datestyle = 'ISO'
AS $function$
DECLARE
    wanted record := (SELECT f FROM @extschema@.idgen_describe_format(format) f);
    span CONSTANT tstzrange := tstzrange(wanted.first_instant, wanted.last_instant + wanted.tick_ms * interval '1 ms');
    times CONSTANT text := format(' FROM (SELECT %s FROM %s t WHERE t.%I IS NULL) pending(at)', instant, relation, id_column);
    missing bigint;
    future bigint;
    outside bigint;
BEGIN
    -- The clock is read after the snapshot is taken, so a row that was stamped a moment ago is not in the future.
    EXECUTE 'SELECT count(*), min(at), max(at), count(*) - count(at)' || times INTO pending, earliest, latest, missing;
    IF missing > 0 OR NOT (span @> earliest AND span @> latest) OR latest > clock_timestamp() THEN
        EXECUTE 'SELECT count(*) FILTER (WHERE NOT $1 @> at), count(*) FILTER (WHERE $1 @> at AND at > clock_timestamp())' || times
        INTO outside, future USING span;
    END IF;
    IF missing + future + outside > 0 THEN
        RAISE USING ERRCODE = CASE WHEN outside + future > 0 THEN 'datetime_field_overflow' ELSE 'invalid_parameter_value' END,
            MESSAGE = format('table %s has rows whose times cannot be used: %s', relation, concat_ws(', ',
                nullif(missing, 0) || ' NULL', nullif(future, 0) || ' in the future', nullif(outside, 0) || ' out of range')),
            DETAIL = format('Format %s holds times from %s to %s.', wanted.name, wanted.first_instant, wanted.last_instant)
                || coalesce(' The rows have times from ' || earliest || ' to ' || latest || '.', ''),
            HINT = 'Nothing was changed. Correct those times, or give those rows IDs yourself.';
    END IF;
END $function$;
COMMENT ON FUNCTION idgen_internal.backfill_survey(regclass, name, text, text) IS
    'counts and checks the rows that a backfill must fill';

-- A query for the rows without an ID whose times lie from $1 to $2, oldest first. It reads the
-- table once and names rows by their place, so that no index is needed and no batch searches.
CREATE FUNCTION idgen_internal.backfill_listing(relation regclass, id_column name, instant text, locks boolean)
    RETURNS text
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $function$
    SELECT format($query$
        SELECT member, place, at FROM (
            SELECT t.tableoid AS member, t.ctid AS place, %3$s AS at%5$s FROM %1$s t
            WHERE t.%2$I IS NULL AND %3$s BETWEEN $1 AND $2 %6$s) pending
        ORDER BY at%4$s
        $query$, relation, id_column, instant,
        -- Rows of one time keep the order of their primary key, or else of the table.
        coalesce(string_agg(format(', key_%s', k.position), '' ORDER BY k.position), ', member, place'),
        string_agg(format(', t.%I AS key_%s', a.attname, k.position), ''),
        CASE WHEN locks THEN 'FOR NO KEY UPDATE' END)
    FROM pg_constraint c, unnest(c.conkey) WITH ORDINALITY k(number, position), pg_attribute a
    WHERE c.conrelid = relation AND c.contype = 'p' AND (a.attrelid, a.attnum) = (relation, k.number)
$function$;
COMMENT ON FUNCTION idgen_internal.backfill_listing(regclass, name, text, boolean) IS
    'the query for a backfill''s rows';

-- The statements for the batch $1, $2, $3. Both leave out rows that have moved or changed since they were listed.
-- `locking` also leaves out those that others have locked, and gives the rest as a batch. If a trigger could change the
-- other columns, it gives their values too, which `filling` takes as $4, compares, and counts the filled rows by.
-- The planner cannot see the length of the arrays, and so never prefers to read the whole table.
CREATE FUNCTION idgen_internal.backfill_statements(relation regclass, id_column name, instant text, ids text,
    OUT has_triggers boolean, OUT locking text, OUT filling text)
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $function$
DECLARE
    batch CONSTANT text := 'pg_catalog.unnest((SELECT $1)), pg_catalog.unnest((SELECT $2)), pg_catalog.unnest((SELECT $3))';
    is_listed CONSTANT text := format('t.ctid OPERATOR(pg_catalog.=) b.place AND t.tableoid OPERATOR(pg_catalog.=) b.member '
                                      'AND CASE WHEN t.%I IS NULL THEN %s OPERATOR(pg_catalog.=) b.at END', id_column, instant);
    rest text := 'NULL::pg_catalog.text';
BEGIN
    has_triggers := EXISTS (SELECT FROM idgen_internal.table_tree(relation) t
                            JOIN pg_trigger g ON g.tgrelid = t AND g.tgtype & 3 = 3);
    filling := format('UPDATE %s t SET %I = b.id FROM (SELECT %s, pg_catalog.unnest(%s)%s) b(member, place, at, id) '
                      'WHERE %s AND b.id IS NOT NULL', relation, id_column, batch, ids,
                      CASE WHEN has_triggers THEN ', pg_catalog.unnest((SELECT $4)) AS rest' END, is_listed);
    IF has_triggers THEN
        SELECT format('ROW(%s)::pg_catalog.text', string_agg(format('t.%I', attname), ', ')) INTO rest FROM pg_attribute
        WHERE attrelid = relation AND attnum > 0 AND NOT attisdropped AND attgenerated = '' AND attname <> id_column;
        filling := format('WITH written(id, is_altered) AS (%s RETURNING t.%I, %s OPERATOR(pg_catalog.<>) b.rest) '
                          'SELECT pg_catalog.count(id), pg_catalog.bool_or(is_altered) FROM written', filling, id_column, rest);
    END IF;
    locking := format($query$
        SELECT pg_catalog.array_agg(b.member ORDER BY n), pg_catalog.array_agg(b.place ORDER BY n),
               pg_catalog.array_agg(b.at ORDER BY n), pg_catalog.array_agg(r.rest ORDER BY n)
        FROM ROWS FROM (%s) WITH ORDINALITY b(member, place, at, n),
            LATERAL (SELECT %s AS rest FROM %s t WHERE %s FOR NO KEY UPDATE SKIP LOCKED) r
        $query$, batch, rest, relation, is_listed);
END $function$;
COMMENT ON FUNCTION idgen_internal.backfill_statements(regclass, name, text, text) IS 'the statements for one batch of a backfill';
