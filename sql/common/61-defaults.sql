-- What a column is: its type under any domains, and the generator that its default calls.

CREATE FUNCTION idgen_internal.base_type(type regtype) RETURNS regtype
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    under CONSTANT oid := (SELECT typbasetype FROM pg_type WHERE oid = type);
BEGIN
    RETURN CASE under WHEN 0 THEN type ELSE idgen_internal.base_type(under) END;
END $function$;
COMMENT ON FUNCTION idgen_internal.base_type(regtype) IS 'a type, or the one under it if it is a domain';

CREATE FUNCTION idgen_internal.column_type(relation regclass, column_name name) RETURNS regtype
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    declared oid := (SELECT atttypid FROM pg_attribute
                     WHERE attrelid = relation AND attname = column_name AND attnum > 0 AND NOT attisdropped);
BEGIN
    IF declared IS NULL THEN
        RAISE undefined_column USING MESSAGE = format('column "%s" of table %s does not exist', column_name, relation),
            HINT = 'Pass the name as it is stored, without double quotes.';
    END IF;
    RETURN idgen_internal.base_type(declared);
END $function$;
COMMENT ON FUNCTION idgen_internal.column_type(regclass, name) IS 'a column''s type under any domains, or an error';

CREATE FUNCTION idgen_internal.generator_format(function_id regprocedure) RETURNS text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    RETURN (SELECT min(g.format) FROM pg_proc p, idgen_internal.generators(p.proname) g
            WHERE p.oid = generator_format.function_id AND p.proname <> 'nextval' AND g.function_id = p.oid);
END $function$;
COMMENT ON FUNCTION idgen_internal.generator_format(regprocedure) IS 'the format that a generator makes; NULL for other functions';

-- `tree` is the node tree of an expression, and `deparsed` its text under this search_path. The tree decides what is
-- called, and whether the arguments are constants. Only their values come from the text, because the tree has them as
-- raw bytes. Nothing is evaluated, so a superuser can ask about anyone's table.
CREATE FUNCTION idgen_internal.outermost_call(tree text, deparsed text, OUT function_id regprocedure, OUT arguments text[])
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp SET standard_conforming_strings = on AS $function$
DECLARE
    home CONSTANT regnamespace := (SELECT typnamespace FROM pg_type WHERE oid = '@extschema@.snowflake_layout'::regtype);
    literal_types CONSTANT regtype[] := '{smallint, integer, bigint, boolean, text, varchar, regclass}'::regtype[]
                                        || '@extschema@.snowflake_layout'::regtype;
    node record;
    callee pg_proc;
    names text[];
    token text[];
    place integer;
    given integer := 0;
    depth integer := 0;
BEGIN
    -- The nodes come parents first, so the call is the first one that is not a cast.
    FOR node IN
        SELECT m[1] AS tag, m[2]::oid AS id, p.pronargs, m[1] IN ('RELABELTYPE', 'COERCEVIAIO', 'COERCETODOMAIN', 'COLLATEEXPR')
            OR p.pronamespace IN ('pg_catalog'::regnamespace, home) AND p.oid IN (SELECT castfunc FROM pg_cast)
            OR p.oid = to_regprocedure('@extschema@.ulid_to_uuid(text)') AS is_cast
        FROM regexp_matches(tree, '(?<!\\)\{(\w+)(?: :(?:funcid|consttype) (\d+))?', 'g') WITH ORDINALITY r (m, n)
            LEFT JOIN pg_proc p ON m[1] = 'FUNCEXPR' AND p.oid = m[2]::oid
        ORDER BY n
    LOOP
        IF function_id IS NULL THEN
            CONTINUE WHEN node.is_cast;
            EXIT WHEN node.tag <> 'FUNCEXPR';
            function_id := node.id;
        -- A cast with more than one argument can cut its value short.
        ELSIF (node.is_cast AND coalesce(node.pronargs, 1) = 1 OR node.tag = 'NAMEDARGEXPR'
               OR node.tag = 'CONST' AND node.id = ANY (literal_types)) IS NOT TRUE THEN
            RETURN;
        END IF;
    END LOOP;
    SELECT * INTO callee FROM pg_proc WHERE oid = function_id;
    IF NOT FOUND OR callee.provariadic <> 0 OR tree ~ ':constisnull true' THEN
        RETURN;
    END IF;

    names := ARRAY(SELECT a.name FROM unnest(callee.proargnames, callee.proargmodes) a (name, mode)
                   WHERE a.mode IS DISTINCT FROM 'o');
    arguments := array_fill(NULL::text, ARRAY[callee.pronargs]);
    FOR token IN
        SELECT regexp_matches(substr(deparsed, nullif(strpos(deparsed, quote_ident(callee.proname) || '('), 0)),
            '''((?:[^'']|'''')*)''|\m(\d+|true|false)\M|(\w+|"(?:[^"]|"")*") =>|"(?:[^"]|"")*"|([()])', 'g')
    LOOP
        IF token[4] IS NOT NULL THEN
            depth := depth + CASE token[4] WHEN '(' THEN 1 ELSE -1 END;
            IF depth = 0 THEN
                RETURN;
            END IF;
        ELSIF token[3] IS NOT NULL THEN
            place := array_position(names, (parse_ident(token[3]))[1]);
        ELSIF coalesce(token[1], token[2]) IS NOT NULL THEN
            given := given + 1;
            arguments[coalesce(place, given)] := coalesce(replace(token[1], '''''', ''''), token[2]);
        END IF;
    END LOOP;
    arguments := NULL;  -- The call is written in a syntax of its own, as AT TIME ZONE is.
END $function$;
COMMENT ON FUNCTION idgen_internal.outermost_call(text, text) IS
    'the function that an expression calls under its casts, and its arguments if all are constants';

-- `kind` is none, identity, sequence, idgen, builtin (a UUID function of PostgreSQL's) or other. `unknown` names
-- those of format, shard, shard_count and prefix that the default does not show. A shard that is NULL and not unknown
-- comes from the settings, or the format has none. `expression` is for messages.
CREATE FUNCTION idgen_internal.default_generator(relation regclass, column_name name,
    OUT kind text, OUT format text, OUT shard bigint, OUT shard_count bigint, OUT prefix text, OUT unknown text[],
    OUT function_id regprocedure, OUT arguments text[], OUT expression text)
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp SET standard_conforming_strings = on
SET enable_seqscan = off SET jit = off AS $function$
DECLARE
    tree text;
    deparsed text;
    is_identity boolean;
    shifted text[];
    wrappers oid[] := '{}';
    parameters text[];
BEGIN
    PERFORM idgen_internal.column_type(relation, column_name);
    -- Only a generated column names others. Without a table, pg_get_expr waits for no lock.
    SELECT a.attidentity <> '', e.tree, pg_get_expr(e.tree, CASE a.attgenerated WHEN '' THEN 0::oid ELSE a.attrelid END)
    INTO is_identity, tree, expression
    FROM pg_attribute a JOIN pg_type t ON t.oid = a.atttypid
        LEFT JOIN pg_attrdef d ON (d.adrelid, d.adnum) = (a.attrelid, a.attnum),
        LATERAL (SELECT coalesce(d.adbin, t.typdefaultbin)) e (tree)
    WHERE a.attrelid = relation AND a.attname = column_name;
    unknown := '{}';
    IF is_identity OR tree IS NULL THEN
        kind := CASE WHEN is_identity THEN 'identity' ELSE 'none' END;
        RETURN;
    END IF;

    -- idgen_adopt keeps the epoch of an Instagram function by adding a constant to the time field.
    shifted := regexp_match(expression, '^\(((?:\w+|"[^"]*")\.instagram_id\(\(\d+\)::bigint\)) \+ \(''(-?\d+)''::bigint \* 8388608\)\)$');
    deparsed := coalesce(shifted[1], expression);
    IF shifted IS NOT NULL THEN
        tree := substring(tree FROM '(\{FUNCEXPR .*) \{OPEXPR ');
    END IF;

    -- A function without arguments that only returns an expression stands for that expression.
    LOOP
        SELECT c.function_id, c.arguments, idgen_internal.generator_format(c.function_id) INTO function_id, arguments, format
        FROM idgen_internal.outermost_call(tree, deparsed) c;
        EXIT WHEN format IS NOT NULL OR function_id = ANY (wrappers);
        SELECT substring(p.prosqlbody::text FROM ' :targetList \(\{TARGETENTRY :expr (.*) :resno 1 '), body INTO tree, deparsed
        FROM pg_proc p, substring(pg_get_function_sqlbody(p.oid) FROM '^RETURN (.*)') body
        WHERE p.oid = function_id AND p.pronargs = 0 AND p.proconfig IS NULL AND body IS NOT NULL;
        EXIT WHEN NOT FOUND;
        wrappers := wrappers || function_id::oid;
    END LOOP;

    IF format IS NULL OR shifted IS NOT NULL AND format <> 'instagram' THEN
        format := NULL;
        IF function_id = 'nextval(regclass)'::regprocedure AND arguments IS NOT NULL AND wrappers = '{}' THEN
            kind := 'sequence';
            RETURN;
        END IF;
        kind := 'other';
        unknown := '{format, shard, shard_count, prefix}';
        IF wrappers <> '{}' OR shifted IS NOT NULL THEN
            function_id := wrappers[1];
            arguments := CASE WHEN function_id IS NOT NULL THEN '{}'::text[] END;
        END IF;
        RETURN;
    END IF;

    SELECT CASE pronamespace WHEN 'pg_catalog'::regnamespace THEN 'builtin' ELSE 'idgen' END,
           array_replace(proargnames, 'layout', 'format')
    INTO kind, parameters FROM pg_proc WHERE oid = function_id;
    IF arguments IS NULL THEN
        unknown := ARRAY(SELECT p FROM unnest(parameters) p WHERE p IN ('format', 'shard', 'shard_count', 'prefix'));
    END IF;
    shard := arguments[array_position(parameters, 'shard')];
    shard_count := arguments[array_position(parameters, 'shard_count')];
    IF 'prefix' = ANY (parameters) AND arguments IS NOT NULL THEN
        prefix := coalesce(arguments[1], '');
    END IF;
    IF 'format' = ANY (parameters) THEN
        format := idgen_internal.format_name(arguments[1]);
    ELSIF shifted IS NOT NULL THEN
        format := idgen_internal.format_name(pg_catalog.format('epoch=%s time=40 node=13 sequence=10',
            (@extschema@.instagram_parse(0)).unix_ms - shifted[2]::bigint));
    END IF;
END $function$;
COMMENT ON FUNCTION idgen_internal.default_generator(regclass, name) IS
    'the generator that a column''s default calls, and what cannot be known of it';

CREATE FUNCTION idgen_internal.format_name(format text) RETURNS text
LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $function$
    SELECT CASE f.name WHEN 'custom' THEN f.layout::text ELSE f.name END FROM @extschema@.idgen_describe_format(format) f
$function$;
COMMENT ON FUNCTION idgen_internal.format_name(text) IS 'one spelling for each format or layout';

CREATE FUNCTION idgen_internal.check_format(relation regclass, column_name name, format text) RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    g record := idgen_internal.default_generator(relation, column_name);
    given text := idgen_internal.format_name(format);
    made text := g.format;
BEGIN
    -- A UUIDv7 is a valid ULID of the same time.
    IF made = 'uuid_v7' AND idgen_internal.column_type(relation, column_name) = to_regtype('@extschema@.ulid') THEN
        made := 'ulid';
    END IF;
    IF given IS NULL AND made IS NULL THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('cannot tell the format of column %I of table %s', column_name, relation),
            DETAIL = coalesce('Its default is ' || g.expression || '.', 'It has no default.'), HINT = 'Pass the format.';
    ELSIF given <> made THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('column %I of table %s holds format "%s", not "%s"', column_name, relation, made, given),
            DETAIL = format('Its default is %s.', g.expression),
            HINT = format('Pass the format %L, or correct the default.', made);
    END IF;
    RETURN coalesce(given, made);
END $function$;
COMMENT ON FUNCTION idgen_internal.check_format(regclass, name, text) IS
    'the given format, or else that of the column''s default; an error if they disagree';
