-- idgen_adopt: what feeds a key now, and the generator that takes its place.

CREATE TYPE idgen_internal.table_column AS (relation regclass, column_name name);

-- `member` is the key's table, or one of its children. `kind` is none, identity, sequence, random (UUIDs), instagram,
-- pgedge, timed (any other function that makes IDs in `layout`) or idgen. `old_node` is the node of the old IDs.
CREATE TYPE idgen_internal.key_source AS (relation regclass, column_name name, member regclass, kind text,
    old_sequence regclass, old_node bigint, layout text, generator regprocedure, call text);

-- Reads the epoch and the shard from the source of the usual Instagram function, which computes
-- (now_millis - our_epoch) << 23 | shard_id << 10 | seq_id. Each is NULL unless it is a number, a variable that is set
-- once, or a parameter that the column's default gives a number for. The function may do more than this sees, so
-- idgen_internal.adopt_function checks both against its IDs.
CREATE FUNCTION idgen_internal.adopt_instagram(function_id oid, arguments text, OUT epoch bigint, OUT shard bigint)
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET standard_conforming_strings = on
AS $function$
    WITH source AS (
        SELECT regexp_replace(lower(prosrc), '--[^\n]*|/\*(?:[^*]|\*+[^*/])*\*+/', ' ', 'g') AS code,
               ARRAY(SELECT n.name FROM unnest(proargnames, proargmodes) n(name, mode) WHERE n.mode IS DISTINCT FROM 'o')
                   AS parameters
        FROM pg_proc WHERE oid = function_id
    ), term AS (
        SELECT t.field, CASE
            WHEN t.token ~ '^\d+$' THEN t.token
            WHEN cardinality(a.assigned) = 1 AND t.token <> ALL (parameters) THEN a.assigned[1]
            WHEN cardinality(a.assigned) = 0 THEN (string_to_array(arguments, ', '))[array_position(parameters, t.token)]
            END AS value
        FROM source,
            LATERAL (VALUES ('epoch', substring(code FROM '-\s*(\w+)\s*\)\s*<<\s*23\M')),
                            ('shard', substring(code FROM '[|+(]\s*(\w+)(?:::\w+)?\s*<<\s*10\M'))) t(field, token),
            LATERAL (SELECT ARRAY(
                SELECT coalesce(m[1], '') FROM regexp_matches(code, format(
                    '\m%1$s(?:\s+constant)?(?:\s+\w+)?(?:\s+not\s+null)?\s*(?::?=|\mdefault\M)([^;]*);|\minto\s+%1$s\M',
                    t.token), 'g') m)) a(assigned)
        WHERE code ~ '\m1000\M' AND code ~ '\m102[34]\M'
    )
    SELECT min(number) FILTER (WHERE field = 'epoch'), min(number) FILTER (WHERE field = 'shard')
    FROM term, CAST(substring(value FROM '^\s*[('']?(\d{1,18})[)'']?(?:::\w+)?\s*$') AS bigint) number
$function$;
COMMENT ON FUNCTION idgen_internal.adopt_instagram(oid, text) IS
    'the epoch and the shard of an Instagram function';

-- The first of the family's generators that takes the shard, or the layout unless that is the family's own, or else nothing.
-- Where there is a choice, the name starts with idgen_, which no ORM takes for a sequence's, and a layout is text, which the
-- plain-SQL edition reads only once.
CREATE FUNCTION idgen_internal.adopt_generator(format text, shard bigint, OUT function_id regprocedure, OUT call text)
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $function$
    SELECT p.oid, format('%s.%I(%s)', p.pronamespace::regnamespace, p.proname, CASE
        WHEN shard IS NOT NULL THEN format('(%s)::bigint', shard)
        WHEN f.name <> f.family THEN format('%L::%s', f.layout, p.proargtypes[0]::regtype) END)
    FROM @extschema@.idgen_describe_format(format) f JOIN idgen_internal.generators() g ON g.format = f.family
    JOIN pg_proc p ON p.oid = g.function_id AND p.pronamespace = '@extschema@'::regnamespace
    WHERE CASE WHEN shard IS NOT NULL THEN p.pronargs = 1 AND p.proargnames[1] = 'shard'
               WHEN f.name <> f.family THEN p.proargnames[1] = 'layout' ELSE p.pronargs = 0 END
    ORDER BY p.proname ^@ 'idgen_' DESC, p.proargtypes[0] = 'text'::regtype DESC LIMIT 1
$function$;
COMMENT ON FUNCTION idgen_internal.adopt_generator(text, bigint) IS 'the call that generates a 64-bit format';

-- For a default that is someone else's function. Unless it is pgEdge's, its source or the caller propose a layout and a
-- shard, and the IDs that it gives must bear them out. If it cannot be called, the newest keys must bear out the shard.
CREATE FUNCTION idgen_internal.adopt_function(relation regclass, id_column name, format text, shard bigint,
    caller_path text, OUT kind text, OUT layout @extschema@.snowflake_layout, OUT node bigint)
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $function$
DECLARE
    old_default record := idgen_internal.default_generator(relation, id_column);
    instagram record := idgen_internal.adopt_instagram(old_default.function_id,
                                                                   array_to_string(old_default.arguments, ', ', ''));
    refusal CONSTANT text := format('cannot take over the default of column %I of table %s', id_column, relation);
    is_known boolean := true;
    ids bigint[];
    nodes bigint[];
BEGIN
    IF (pg_identify_object('pg_proc'::regclass, old_default.function_id, 0)).identity ^@ 'snowflake.nextval(' THEN
        kind := 'pgedge';
        layout := 'pgedge';
        RETURN;
    ELSIF instagram.epoch IS NOT NULL THEN
        layout := format('epoch=%s time=40 node=13 sequence=10', instagram.epoch);
    ELSIF format <> 'snowflake' OR shard IS NOT NULL THEN
        is_known := false;
        layout := (@extschema@.idgen_describe_format(CASE format WHEN 'snowflake' THEN 'instagram' ELSE format END)).layout;
    ELSE
        RAISE object_not_in_prerequisite_state USING MESSAGE = refusal,
            DETAIL = format('It is %s, not a sequence, pgEdge''s snowflake.nextval(), or the usual Instagram function.',
                            old_default.expression),
            HINT = 'If it makes time-ordered IDs, pass their format, such as mastodon or twitter. '
                   'Otherwise set the default yourself with ALTER TABLE.';
    END IF;
    kind := CASE WHEN layout::text = 'instagram' OR layout::text LIKE '% node=13 sequence=10' THEN 'instagram' ELSE 'timed' END;

    ids := idgen_internal.try_default(old_default.expression, caller_path);
    IF ids IS NULL AND NOT is_known
        OR NOT @extschema@.snowflake_from_timestamp(now() - interval '1 s', layout) <= ALL (ids)
        OR NOT @extschema@.snowflake_from_timestamp(clock_timestamp() + interval '1 s', layout) > ALL (ids)
    THEN
        RAISE object_not_in_prerequisite_state USING MESSAGE = refusal,
            DETAIL = CASE WHEN ids IS NULL THEN format('%s could not be tried in this transaction.', old_default.expression)
                          ELSE format('%s gives IDs that do not hold the present time in layout "%s".',
                                      old_default.expression, layout) END,
            HINT = 'Pass the format of its IDs, or set the default yourself with ALTER TABLE.';
    END IF;

    nodes := ARRAY(SELECT DISTINCT (@extschema@.snowflake_parse(id, layout)).node_id
                   FROM unnest(coalesce(ids, idgen_internal.newest_keys(relation, id_column)::bigint[])) id ORDER BY 1);
    IF kind <> 'instagram' THEN
        node := CASE WHEN ids IS NOT NULL AND cardinality(nodes) = 1 THEN nodes[1] END;
        RETURN;
    END IF;
    -- Where the IDs are on several shards, the caller's choice stands.
    node := coalesce(shard, instagram.shard);
    IF node IS NULL OR nodes <> ARRAY[node] AND (shard IS NULL OR ids IS NOT NULL AND cardinality(nodes) = 1) THEN
        RAISE object_not_in_prerequisite_state USING MESSAGE = refusal || ': its shard is in doubt',
            DETAIL = format('%s, and its newest IDs are on shards %s.', CASE
                WHEN shard IS NOT NULL THEN 'You passed shard ' || shard
                ELSE 'Its source shows ' || coalesce('shard ' || node, 'no constant shard') END, nodes),
            HINT = format('Pass the shard for all new IDs, as in shard => %s.', coalesce(nodes[1], node, 0));
    END IF;
END $function$;
COMMENT ON FUNCTION idgen_internal.adopt_function(regclass, name, text, bigint, text) IS
    'the layout and the node of the IDs that another generator makes';

CREATE FUNCTION idgen_internal.makes_random_uuids(function_id regprocedure) RETURNS boolean
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $function$
    SELECT EXISTS (SELECT FROM pg_proc JOIN pg_language l ON l.oid = prolang WHERE pg_proc.oid = function_id
                   AND lanname IN ('internal', 'c') AND prosrc IN ('gen_random_uuid', 'uuid_generate_v4', 'pg_random_uuid'))
$function$;
COMMENT ON FUNCTION idgen_internal.makes_random_uuids(regprocedure) IS 'whether this is PostgreSQL''s, uuid-ossp''s or pgcrypto''s UUIDv4';

-- A column that holds time-ordered IDs already keeps their layout, and the format 'snowflake' stands for "whichever
-- that is".
CREATE FUNCTION idgen_internal.adopt_source(relation regclass, id_column name, member regclass, format text,
    shard bigint, caller_path text) RETURNS idgen_internal.key_source
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $function$
DECLARE
    old_default record := idgen_internal.default_generator(member, id_column);
    source idgen_internal.key_source := ROW(relation, id_column, member, old_default.kind, NULL, NULL, NULL, NULL, NULL);
    chosen text := format;
    shift bigint := 0;
BEGIN
    IF old_default.kind = 'idgen' AND old_default.unknown = '{}' THEN
        chosen := old_default.format;
    ELSIF idgen_internal.column_type(member, id_column) = 'uuid'::regtype THEN
        chosen := 'uuid_v7';
        IF idgen_internal.makes_random_uuids(old_default.function_id) THEN
            source.kind := 'random';
        ELSIF old_default.kind <> 'none' THEN
            RAISE object_not_in_prerequisite_state USING
                MESSAGE = format('cannot take over the default of column %I of table %s', id_column, member),
                DETAIL = format('It is %s, not gen_random_uuid() or uuid_generate_v4().', old_default.expression),
                HINT = 'If nothing is lost by it, set the default yourself with ALTER TABLE.';
        END IF;
    ELSIF old_default.kind NOT IN ('none', 'identity', 'sequence') THEN
        SELECT f.kind, f.layout, f.node INTO source.kind, chosen, source.old_node
        FROM idgen_internal.adopt_function(member, id_column, format, shard, caller_path) f;
    END IF;

    SELECT f.layout INTO source.layout FROM @extschema@.idgen_describe_format(chosen) f;
    IF idgen_internal.format_name(chosen) <> idgen_internal.format_name(format) AND (format <> 'snowflake'
        OR source.kind = 'idgen' AND chosen NOT IN ('pgedge', 'uuid_v7') AND old_default.shard IS NULL)
        AND (source.kind, format) <> ('instagram', 'instagram')
    THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('column %I of table %s holds IDs in layout "%s", not "%s"', id_column, member, chosen, format),
            HINT = format('Pass the format %L.', chosen);
    END IF;

    IF source.kind = 'idgen' THEN
        source.generator := old_default.function_id;
        source.call := old_default.expression;
        RETURN source;
    ELSIF source.kind = 'instagram' THEN
        -- Another epoch moves the time field by a constant.
        shift := (@extschema@.instagram_parse(0)).unix_ms - (@extschema@.snowflake_parse(0, chosen::@extschema@.snowflake_layout)).unix_ms;
        chosen := 'instagram';
        shard := source.old_node;
    END IF;
    SELECT g.function_id, CASE shift WHEN 0 THEN g.call ELSE format('(%s + ''%s''::bigint * 8388608)', g.call, shift) END
    INTO source.generator, source.call FROM idgen_internal.adopt_generator(chosen, shard) g;
    IF source.generator IS NULL THEN
        RAISE invalid_parameter_value USING MESSAGE = format('idgen_adopt() takes no shard for format %s', chosen),
            HINT = 'Only instagram takes one. The other formats follow the settings of the server.';
    END IF;

    SELECT c.oid INTO source.old_sequence
    FROM pg_attribute a LEFT JOIN pg_attrdef f ON (f.adrelid, f.adnum) = (a.attrelid, a.attnum),
        LATERAL (SELECT refobjid FROM pg_depend WHERE (classid, objid, refclassid) = (f.tableoid, f.oid, 'pg_class'::regclass)
                 UNION ALL
                 SELECT objid FROM pg_depend WHERE (classid, refclassid, refobjid, refobjsubid, deptype)
                     = ('pg_class'::regclass, 'pg_class'::regclass, a.attrelid, a.attnum, 'i')) d(used)
        JOIN pg_class c ON c.oid = d.used AND c.relkind = 'S'
    WHERE (a.attrelid, a.attname) = (member, id_column);
    RETURN source;
END $function$;
COMMENT ON FUNCTION idgen_internal.adopt_source(regclass, name, regclass, text, bigint, text) IS
    'what feeds a key, and the generator that replaces it';

-- Every later ID of the generator is at least the result. A dry run in a read-only transaction goes by the clock.
CREATE FUNCTION idgen_internal.adopt_cut_over(source idgen_internal.key_source) RETURNS bigint
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $function$
DECLARE
    layout CONSTANT @extschema@.snowflake_layout := source.layout;
    old_node CONSTANT bigint := coalesce(source.old_node,
        CASE WHEN source.kind = 'pgedge' THEN nullif(current_setting('snowflake.node', true), '')::bigint END);
    id bigint;
    node integer;
BEGIN
    -- Leaves the tick in which the old generator can have made its last ID.
    PERFORM pg_sleep(0.002 * tick_ms) FROM @extschema@.idgen_describe_format(source.layout);
    IF current_setting('transaction_read_only')::boolean THEN
        RETURN @extschema@.snowflake_from_timestamp(clock_timestamp(), layout);
    END IF;
    EXECUTE 'SELECT ' || source.call INTO id;

    node := (@extschema@.snowflake_parse(id, layout)).node_id;
    -- Node 0 is nobody's choice, and the automatic node is a better one.
    IF old_node <> (CASE WHEN source.kind <> 'instagram' AND (@extschema@.idgen_node(layout)).source = 'automatic' THEN 0 ELSE node END) THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('this server is node %s for %s but %s for idgen', old_node,
                CASE source.kind WHEN 'pgedge' THEN 'pgEdge' ELSE 'the old default' END,
                CASE (@extschema@.idgen_node(layout)).source WHEN 'automatic' THEN 'has an automatic node' ELSE 'node ' || node END),
            DETAIL = 'Its IDs could equal those of another server.',
            HINT = format('Set idgen.node_id to %1$s, or in the plain-SQL edition call idgen_set_node(%1$s). '
                          'Do likewise on the other servers.', old_node);
    END IF;
    RETURN @extschema@.snowflake_from_timestamp(@extschema@.snowflake_timestamp(id, layout), layout);
END $function$;
COMMENT ON FUNCTION idgen_internal.adopt_cut_over(idgen_internal.key_source) IS
    'tries a generator, and gives the boundary between old keys and its IDs';
