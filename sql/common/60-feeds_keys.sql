-- The keys of a feed: how they are drawn, and turned into ranks and back. 60-feeds.sql explains ranks.

-- The sequence of a serial or identity column, if its values rise in the order in which they are drawn.
CREATE FUNCTION idgen_internal.rising_sequence(relation regclass, key_number smallint) RETURNS regclass
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    RETURN (
        SELECT s.seqrelid
        FROM (SELECT d.refobjid FROM pg_attrdef a JOIN pg_depend d ON (d.classid, d.objid) = (a.tableoid, a.oid)
              WHERE (a.adrelid, a.adnum) = (relation, key_number) AND d.refclassid = 'pg_class'::regclass
              UNION ALL
              SELECT objid FROM pg_depend
              WHERE (refclassid, refobjid, refobjsubid, deptype) = ('pg_class'::regclass, relation, key_number, 'i')) d (id)
            JOIN pg_sequence s ON s.seqrelid = d.id JOIN pg_class c ON c.oid = relation
        WHERE s.seqcache = 1 AND s.seqincrement > 0 AND NOT s.seqcycle AND has_sequence_privilege(c.relowner, s.seqrelid, 'SELECT')
        LIMIT 1);
END $function$;
COMMENT ON FUNCTION idgen_internal.rising_sequence(regclass, smallint) IS 'a column''s sequence, if it rises and has no cache';

CREATE FUNCTION idgen_internal.feed_recipe_of(relation regclass, key_column name) RETURNS idgen_internal.feed_recipe
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    g CONSTANT record := idgen_internal.default_generator(relation, key_column);
    column_type CONSTANT regtype := idgen_internal.column_type(relation, key_column);
    a CONSTANT pg_attribute := (SELECT t FROM pg_attribute t WHERE attrelid = relation AND attname = key_column);
    f record;
    r idgen_internal.feed_recipe;
BEGIN
    IF g.kind IN ('sequence', 'identity') AND column_type = ANY ('{bigint, integer, smallint}'::regtype[]) THEN
        IF idgen_internal.rising_sequence(relation, a.attnum) IS NULL THEN
            RAISE invalid_parameter_value USING MESSAGE = format('the sequence of column %I does not rise', key_column),
                HINT = 'Give it CACHE 1, NO CYCLE and a positive increment, and let the table''s owner read it.';
        END IF;
        RETURN ROW('serial', NULL, NULL, NULL, NULL, NULL, 1, 0)::idgen_internal.feed_recipe;
    ELSIF g.kind NOT IN ('idgen', 'builtin') OR g.unknown <> '{}' OR a.attgenerated <> ''
          OR (SELECT generation FROM idgen_internal.format_traits(NULL) WHERE name = g.format) = 'random' THEN
        RAISE invalid_parameter_value USING MESSAGE = format('the default of column %I of table %s does not rise', key_column, relation),
            DETAIL = coalesce('It is ' || g.expression || '.', 'It has none.'),
            HINT = 'A feed needs a sequence, or a generator of time-ordered IDs with constant arguments. You can add a column for it, '
                   'as in ADD COLUMN feed_id bigint NOT NULL UNIQUE DEFAULT snowflake_nextval().';
    END IF;

    SELECT d.* INTO f FROM idgen_internal.time_key(relation, key_column, NULL) k, @extschema@.idgen_describe_format(k.format) d;
    r.generator := (SELECT proname FROM pg_proc WHERE oid = g.function_id);
    IF f.layout IS NULL THEN
        r.family := f.family;
        r.arguments := array_remove(ARRAY[g.prefix], NULL);
        r.form := CASE WHEN column_type IN ('text'::regtype, 'varchar'::regtype, 'bpchar'::regtype) THEN 'text'
                       WHEN column_type IN ('uuid'::regtype, 'bytea'::regtype) THEN column_type::text ELSE 'native' END;
        r.tick := f.tick_ms;
        r.leeway := greatest(f.tick_ms, 256);
        RETURN r;
    END IF;

    r.layout := f.layout;
    r.tick := @extschema@.snowflake_from_timestamp(f.first_instant + f.tick_ms * interval '1 ms', f.layout)
              - @extschema@.snowflake_from_timestamp(f.first_instant, f.layout);
    r.leeway := r.tick * CASE f.tick_ms WHEN 1 THEN 128 ELSE 8 END;  -- a power of two, for doubt_sql()
    r.arguments := array_remove(ARRAY[g.shard, g.shard_count], NULL);
    IF r.generator = 'instagram_id' THEN
        r.shift := extract(epoch FROM @extschema@.instagram_timestamp(0) - f.first_instant) * 1000 * r.tick;
    ELSIF r.generator <> 'smalltimeid' THEN
        r.generator := CASE WHEN f.name IN ('snowflake', 'js53') THEN f.name ELSE 'layout' END;
    END IF;
    RETURN r;
END $function$;
COMMENT ON FUNCTION idgen_internal.feed_recipe_of(regclass, name) IS 'the recipe for a column; an error if its default does not rise';

-- Pieces of SQL for a wide key: a new key, the rank of a column called key, the first key of a column called rank, and the
-- keys' type. Any role can write a recipe into a trigger, so only names from the table of formats get into the SQL.
CREATE FUNCTION idgen_internal.feed_sql(r idgen_internal.feed_recipe, OUT draw text, OUT rank text, OUT boundary text, OUT key_type text)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    is_plain CONSTANT boolean := @extschema@.idgen_version() LIKE '% sql';
    converts CONSTANT boolean := is_plain AND r.family = 'ulid' AND r.form = 'uuid';
    as_key CONSTANT text := CASE WHEN converts THEN '@extschema@.ulid_to_uuid' END;
    id_type text;
    prefix text;
BEGIN
    SELECT CASE WHEN d.sql_type IN ('uuid', 'text') THEN '' ELSE '@extschema@.' END || d.sql_type,
           CASE WHEN t.takes_prefix THEN format('%L::text', r.arguments[1]) END
    INTO id_type, prefix FROM @extschema@.idgen_describe_format(r.family) d, idgen_internal.format_traits(NULL) t
    WHERE d.family = r.family AND d.layout IS NULL AND (t.in_plain_edition OR NOT is_plain) AND t.generation <> 'random'
      AND r.generator = ANY (regexp_split_to_array(replace(t.generators, 'pg_catalog.', ''), '[(][^)]*[)];*'))
      AND r.generator <> '' AND r.form IN ('text', 'uuid', 'bytea', 'native');
    IF NOT FOUND THEN
        RAISE invalid_parameter_value USING MESSAGE = 'this edition of idgen does not know the generator of this feed',
            HINT = 'Call idgen_create_feed() again.';
    END IF;
    key_type := CASE r.form WHEN 'native' THEN id_type WHEN 'text' THEN 'text COLLATE "C"' ELSE r.form END;
    draw := format('(%s(%s.%s(%s))::%s)', as_key, CASE r.generator WHEN 'uuidv7' THEN 'pg_catalog' ELSE '@extschema@' END,
                   r.generator, prefix, key_type);
    rank := format('(extract(epoch FROM %s.%s_timestamp(%s(key)::%s)) * 1000)::bigint', '@extschema@', r.family,
                   CASE WHEN converts THEN '@extschema@.ulid_from_uuid' END, id_type);
    boundary := format('(%s(%s.%s_from_timestamp(to_timestamp(rank / 1000) + rank %% 1000 * interval ''1 ms''%s))::%s)',
                       as_key, '@extschema@', r.family, ', ' || prefix, key_type);
END $function$;
COMMENT ON FUNCTION idgen_internal.feed_sql(idgen_internal.feed_recipe) IS 'SQL that draws and converts the wide keys of a feed';

-- A key that the column's default cannot go below any more, and the rank of its tick. A sequence is only read.
CREATE FUNCTION idgen_internal.draw_fence(relation regclass, key_number smallint, r idgen_internal.feed_recipe, OUT key text, OUT rank bigint)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    sequence regclass;
    s record;
BEGIN
    IF r.form IS NOT NULL THEN
        s := idgen_internal.feed_sql(r);
        EXECUTE format('SELECT key::text, %s FROM (SELECT %s OFFSET 0) s (key)', s.rank, s.draw) INTO key, rank;
        RETURN;
    ELSIF r.generator = 'serial' THEN
        sequence := idgen_internal.rising_sequence(relation, key_number);
        rank := pg_sequence_last_value(sequence) + 1;
        IF rank IS NULL AND sequence IS NOT NULL THEN
            BEGIN
                EXECUTE format('SELECT last_value + is_called::integer FROM %s', sequence) INTO rank;
            EXCEPTION WHEN insufficient_privilege THEN  -- on its schema
                rank := (SELECT seqmin FROM pg_sequence WHERE seqrelid = sequence);
            END;
        END IF;
    ELSIF r.generator = 'instagram_id' THEN
        rank := r.shift + CASE WHEN r.arguments = '{}' THEN @extschema@.instagram_id()
                               ELSE @extschema@.instagram_id(r.arguments[1]::bigint) END;
    ELSIF r.generator = 'smalltimeid' AND @extschema@.idgen_version() NOT LIKE '% sql' THEN
        rank := CASE WHEN r.arguments = '{}' THEN @extschema@.smalltimeid()
                     ELSE @extschema@.smalltimeid(r.arguments[1]::bigint, r.arguments[2]::bigint) END;
    ELSIF r.generator = 'snowflake' THEN
        rank := @extschema@.snowflake_nextval();
    ELSE
        rank := @extschema@.snowflake_nextval(r.layout::@extschema@.snowflake_layout);
    END IF;
    key := rank;
    rank := rank & -r.tick;
END $function$;
COMMENT ON FUNCTION idgen_internal.draw_fence(regclass, smallint, idgen_internal.feed_recipe) IS 'draws from the generator of a feed';

-- NULL for a wide key that does not sort among the others of its tick, or is no ID of the format.
CREATE FUNCTION idgen_internal.key_rank(r idgen_internal.feed_recipe, key text) RETURNS bigint
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    s record;
    rank bigint;
BEGIN
    IF r.form IS NULL THEN
        RETURN key::bigint & -r.tick;
    END IF;
    s := idgen_internal.feed_sql(r);
    BEGIN
        EXECUTE format('SELECT CASE WHEN array_agg(ARRAY[key] >= ARRAY[%s] ORDER BY rank) = ''{t,f}'' THEN min(rank) END
                        FROM (SELECT $1::%s) k (key), unnest(ARRAY[%s, %3$s + $2]) rank', s.boundary, s.key_type, s.rank)
            INTO rank USING key, r.tick;
    EXCEPTION WHEN data_exception OR check_violation THEN
        NULL;
    END;
    RETURN rank;
END $function$;
COMMENT ON FUNCTION idgen_internal.key_rank(idgen_internal.feed_recipe, text) IS 'the rank of the tick that holds a key';

CREATE FUNCTION idgen_internal.rank_key(r idgen_internal.feed_recipe, rank bigint) RETURNS text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    key text := rank;
BEGIN
    IF r.form IS NOT NULL THEN
        EXECUTE format('SELECT %s::text FROM (SELECT $1) s (rank)', (idgen_internal.feed_sql(r)).boundary) INTO key USING rank;
    END IF;
    RETURN key;
END $function$;
COMMENT ON FUNCTION idgen_internal.rank_key(idgen_internal.feed_recipe, bigint) IS 'the first key of a rank';

-- NULL for a serial key.
CREATE FUNCTION idgen_internal.rank_time(r idgen_internal.feed_recipe, rank bigint) RETURNS timestamptz
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    IF r.form IS NOT NULL THEN
        RETURN to_timestamp(rank / 1000.0);
    END IF;
    RETURN @extschema@.snowflake_timestamp(rank, r.layout::@extschema@.snowflake_layout);
END $function$;
COMMENT ON FUNCTION idgen_internal.rank_time(idgen_internal.feed_recipe, bigint) IS 'the time of a rank';

-- NULL for a serial key.
CREATE FUNCTION idgen_internal.present_rank(r idgen_internal.feed_recipe) RETURNS bigint
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    IF r.form IS NOT NULL THEN
        RETURN floor(extract(epoch FROM clock_timestamp()) * 1000);
    END IF;
    RETURN @extschema@.snowflake_from_timestamp(clock_timestamp(), r.layout::@extschema@.snowflake_layout);
END $function$;
COMMENT ON FUNCTION idgen_internal.present_rank(idgen_internal.feed_recipe) IS 'the rank that the clock is at';

CREATE FUNCTION idgen_internal.follows_clock(r idgen_internal.feed_recipe) RETURNS boolean
LANGUAGE sql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $function$
    SELECT r.form IS NOT NULL AND r.family <> 'snowcrystal'
$function$;
COMMENT ON FUNCTION idgen_internal.follows_clock(idgen_internal.feed_recipe) IS 'whether a generator goes back when the clock does';
