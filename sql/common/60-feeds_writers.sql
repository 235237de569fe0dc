-- The triggers that keep a feed's writers to the rules of 60-feeds.sql.
--
-- The extension replaces feed_statement and the feed_doubts functions with C.
--
-- A transaction has a window of keys that need no check. It starts at a key that the first INSERT draws for itself, so a
-- key that was made earlier lies below it. A row outside the window is "doubted": the window moves on to it, and the row
-- trigger checks it when the statement ends. An insert straight into a partition fires no statement trigger, so its first
-- row is doubted. The window is kept in settings, which end with the transaction and go back with its savepoints, as its
-- locks do:
--   idgen_feed.tTOKEN        the window's first key
--   idgen_feed.tTOKEN_end    the key after it, for wide keys
--   idgen_feed.tTOKEN_floor  the transaction's lowest key, once the window has moved
--   idgen_feed.tTOKEN_moved  the key of the row that was deleted last, which an UPDATE may put into another partition

-- Whether keys from this rank on are safe for the rest of the transaction. All are, in a feed that is marked as broken.
CREATE FUNCTION idgen_internal.feed_admits(f idgen_internal.feeds, rank bigint) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    sequence CONSTANT regclass := idgen_internal.feed_sequence(f.relation, 'fence', f.token);
    fence CONSTANT bigint := coalesce(pg_sequence_last_value(sequence), idgen_internal.lowest_rank());
BEGIN
    IF sequence IS NULL THEN
        PERFORM idgen_internal.report_broken_feed(f.relation, idgen_internal.marked_fault(f.relation, f.token));
    ELSIF rank >= fence OR fence > idgen_internal.broken_rank() THEN
        RETURN true;
    END IF;
    LOCK idgen_internal.feed_lock IN ROW SHARE MODE;
    RETURN coalesce(rank >= coalesce(pg_sequence_last_value(idgen_internal.feed_sequence(f.relation, 'floor', f.token)),
                                     idgen_internal.lowest_rank()), false);
END $function$;
COMMENT ON FUNCTION idgen_internal.feed_admits(idgen_internal.feeds, bigint) IS 'whether a writer may insert keys from a rank on';

-- Keys that are ordered by the clock alone can share its reading, so their random bits are cleared.
CREATE FUNCTION idgen_internal.set_window(setting text, r idgen_internal.feed_recipe, key text, rank bigint) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    IF r.form IS NOT NULL THEN
        PERFORM set_config(setting || '_end', idgen_internal.rank_key(r, rank + r.leeway), true);
        IF r.generator = 'uuidv7' OR @extschema@.idgen_version() LIKE '% sql' THEN
            key := CASE WHEN r.form = 'uuid' THEN left(key, 16) || '00-0000-000000000000'
                        WHEN r.form <> 'text' THEN idgen_internal.rank_key(r, rank)
                        WHEN r.family = 'uuid_v7' THEN left(key, 16) ELSE left(key, -14) END;
        END IF;
    END IF;
    IF coalesce(current_setting(setting, true), '') = '' THEN
        PERFORM set_config(setting, key, true);
    END IF;
END $function$;
COMMENT ON FUNCTION idgen_internal.set_window(text, idgen_internal.feed_recipe, text, bigint) IS
    'starts a writer''s window at a key, or extends a window of wide keys beyond it';

CREATE FUNCTION idgen_internal.open_window(source regclass) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET plan_cache_mode = force_generic_plan AS $function$
DECLARE
    f idgen_internal.feeds;
    r idgen_internal.feed_recipe;
    drawn record;
BEGIN
    SELECT * INTO f FROM idgen_internal.feeds WHERE relation = source;
    IF NOT FOUND THEN
        RETURN;
    END IF;
    r := f.recipe::idgen_internal.feed_recipe;
    drawn := idgen_internal.draw_fence(source, f.attnum, r);
    IF NOT idgen_internal.feed_admits(f, drawn.rank) THEN
        IF idgen_internal.follows_clock(r) THEN
            RETURN;  -- The row trigger refuses its rows.
        END IF;
        PERFORM idgen_internal.break_feed(f, CASE WHEN drawn.rank IS NULL THEN 4 ELSE 1 END);
    END IF;
    PERFORM idgen_internal.set_window('idgen_feed.t' || f.token, r, drawn.key, drawn.rank);
END $function$;
COMMENT ON FUNCTION idgen_internal.open_window(regclass) IS 'draws the lowest key that a transaction may insert';

-- Its arguments are the window's setting, the token, the generator if that has a short way here, and what else that needs:
-- a layout, a prefix, or the table's name, if its sequence is named after it. A wide key's window ends where the last digits
-- of its time run out. SET search_path would slow every insert, so each name has its schema.
CREATE FUNCTION idgen_internal.feed_statement() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER AS $function$
DECLARE
    rank pg_catalog.int8;
    key pg_catalog.text;
    beyond pg_catalog.text;
BEGIN
    IF pg_catalog.current_setting(TG_ARGV[0], true) OPERATOR(pg_catalog.<>) '' THEN
        RETURN NULL;
    ELSIF NOT pg_catalog.has_schema_privilege(TG_TABLE_SCHEMA, 'USAGE') THEN
        NULL;
    ELSIF TG_ARGV[2] OPERATOR(pg_catalog.=) 'snowflake' THEN
        rank := @extschema@.snowflake_nextval();
    ELSIF TG_ARGV[2] OPERATOR(pg_catalog.=) 'js53' THEN
        rank := @extschema@.js53_nextval();
    ELSIF TG_ARGV[2] OPERATOR(pg_catalog.=) 'uuid_v7' THEN
        key := pg_catalog.left(@extschema@.uuid_v7()::pg_catalog.text, 18) OPERATOR(pg_catalog.||) '-0000-000000000000';
        rank := ('x' OPERATOR(pg_catalog.||) pg_catalog.translate(key, '-', ''))::pg_catalog.bit(48)::pg_catalog.int8;
        beyond := pg_catalog.left(key, 11) OPERATOR(pg_catalog.||) 'ff-8000-0000-000000000000';
    ELSIF TG_ARGV[2] OPERATOR(pg_catalog.=) 'serial' AND TG_ARGV[3] OPERATOR(pg_catalog.=) TG_TABLE_NAME THEN
        rank := pg_catalog.pg_sequence_last_value(pg_catalog.to_regclass(
            pg_catalog.format('%I.%I', TG_TABLE_SCHEMA, TG_ARGV[3] OPERATOR(pg_catalog.||) '_id_seq'))) OPERATOR(pg_catalog.+) 1;
    ELSIF TG_ARGV[2] OPERATOR(pg_catalog.=) 'layout' THEN
        rank := @extschema@.snowflake_nextval(TG_ARGV[3]::@extschema@.snowflake_layout);
    ELSIF TG_ARGV[2] OPERATOR(pg_catalog.=) ANY ('{ulid, typeid}') THEN
        IF TG_ARGV[2] OPERATOR(pg_catalog.=) 'ulid' THEN
            key := @extschema@.ulid();
            rank := extract(epoch FROM @extschema@.ulid_timestamp(key::@extschema@.ulid)) OPERATOR(pg_catalog.*) 1000;
        ELSE
            key := @extschema@.typeid(TG_ARGV[3]);
            rank := extract(epoch FROM @extschema@.typeid_timestamp(key)) OPERATOR(pg_catalog.*) 1000;
        END IF;
        key := pg_catalog.left(key, -14) OPERATOR(pg_catalog.||) '00000000000000';
        beyond := pg_catalog.left(key, -17) OPERATOR(pg_catalog.||)
                  pg_catalog.repeat(CASE WHEN TG_ARGV[2] OPERATOR(pg_catalog.=) 'ulid' THEN 'Z' ELSE 'z' END, 17);
    END IF;

    IF rank OPERATOR(pg_catalog.>=) (CASE WHEN rank IS NOT NULL THEN pg_catalog.pg_sequence_last_value(
           pg_catalog.to_regclass(pg_catalog.format('%I.idgen_fence_%s', TG_TABLE_SCHEMA, TG_ARGV[1]))) END) THEN
        key := pg_catalog.set_config(TG_ARGV[0], coalesce(key, rank::pg_catalog.text), true);
        IF beyond IS NOT NULL THEN
            key := pg_catalog.set_config(TG_ARGV[0] OPERATOR(pg_catalog.||) '_end', beyond, true);
        END IF;
    ELSE
        PERFORM idgen_internal.open_window(TG_RELID);
    END IF;
    RETURN NULL;
END $function$;
COMMENT ON FUNCTION idgen_internal.feed_statement() IS 'opens the window of a transaction that inserts into a feed';

-- For a row outside the window. It runs as the writer, and the row trigger fails the statement if it moved too far.
CREATE FUNCTION idgen_internal.move_window(setting text, key text, recipe text) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    rank bigint;
BEGIN
    IF key = nullif(current_setting(setting || '_moved', true), '') THEN
        RETURN set_config(setting || '_moved', '', true) IS NULL;
    ELSIF recipe IS NULL THEN
        PERFORM set_config(setting || '_floor', coalesce(nullif(current_setting(setting || '_floor', true), ''),
                                                         nullif(current_setting(setting, true), ''), key), true);
        PERFORM set_config(setting, key, true);
    ELSE
        rank := idgen_internal.key_rank(recipe::idgen_internal.feed_recipe, key);
        PERFORM idgen_internal.set_window(setting, recipe::idgen_internal.feed_recipe, key, rank) WHERE rank IS NOT NULL;
    END IF;
    RETURN true;
END $function$;
COMMENT ON FUNCTION idgen_internal.move_window(text, text, text) IS 'lets the rows after a doubted one pass';

CREATE FUNCTION idgen_internal.feed_doubts(setting text, key bigint, width bigint) RETURNS boolean LANGUAGE plpgsql AS $function$
DECLARE
    start CONSTANT pg_catalog.text := pg_catalog.current_setting(setting, true);
BEGIN
    IF start OPERATOR(pg_catalog.<>) '' AND key OPERATOR(pg_catalog.>=) start::pg_catalog.int8
       AND (key OPERATOR(pg_catalog.-) width) OPERATOR(pg_catalog.<) start::pg_catalog.int8 THEN
        RETURN false;
    END IF;
    RETURN idgen_internal.move_window(setting, key::pg_catalog.text, NULL);
END $function$;
COMMENT ON FUNCTION idgen_internal.feed_doubts(text, bigint, bigint) IS 'whether a 64-bit key lies outside the writer''s window';

-- A serial key's window ends at the sequence's last value. A writer who cannot read that, as for an identity column, has its
-- first row checked and then one in a thousand.
CREATE FUNCTION idgen_internal.feed_doubts_serial(setting text, key bigint, sequence regclass) RETURNS boolean LANGUAGE plpgsql AS $function$
DECLARE
    start CONSTANT pg_catalog.text := pg_catalog.current_setting(setting, true);
BEGIN
    IF pg_catalog.has_sequence_privilege(sequence::pg_catalog.oid, 'USAGE, SELECT') THEN
        IF start OPERATOR(pg_catalog.<>) '' AND key OPERATOR(pg_catalog.>=) start::pg_catalog.int8
           AND key OPERATOR(pg_catalog.<=) pg_catalog.pg_sequence_last_value(sequence) THEN
            RETURN false;
        END IF;
    ELSIF pg_catalog.current_setting(setting OPERATOR(pg_catalog.||) '_floor', true) OPERATOR(pg_catalog.<>) '' THEN
        RETURN idgen_internal.feed_doubts(setting, key, 1000);
    END IF;
    RETURN idgen_internal.move_window(setting, key::pg_catalog.text, NULL);
END $function$;
COMMENT ON FUNCTION idgen_internal.feed_doubts_serial(text, bigint, regclass) IS 'whether a serial key lies outside the writer''s window';

-- Arrays compare by their elements' own order, whose operators may be off the search_path.
CREATE FUNCTION idgen_internal.feed_doubts_wide(setting text, key anyelement, recipe text) RETURNS boolean LANGUAGE plpgsql AS $function$
DECLARE
    start key%TYPE;
    beyond key%TYPE;
BEGIN
    IF pg_catalog.current_setting(setting, true) OPERATOR(pg_catalog.<>) '' THEN
        start := pg_catalog.current_setting(setting);
        beyond := pg_catalog.current_setting(setting OPERATOR(pg_catalog.||) '_end');
        IF ARRAY[key] OPERATOR(pg_catalog.>=) ARRAY[start] AND ARRAY[key] OPERATOR(pg_catalog.<) ARRAY[beyond] THEN
            RETURN false;
        END IF;
    END IF;
    RETURN idgen_internal.move_window(setting, key::pg_catalog.text, recipe);
END $function$;
COMMENT ON FUNCTION idgen_internal.feed_doubts_wide(text, anyelement, text) IS 'whether a wide key lies outside the writer''s window';

CREATE FUNCTION idgen_internal.check_doubted(f idgen_internal.feeds, key text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    r CONSTANT idgen_internal.feed_recipe := f.recipe::idgen_internal.feed_recipe;
    setting CONSTANT text := 'idgen_feed.t' || f.token;
    floor CONSTANT text := coalesce(nullif(current_setting(setting || '_floor', true), ''), nullif(current_setting(setting, true), ''));
    rank CONSTANT bigint := idgen_internal.key_rank(r, key);
    drawn record;
    is_earlier boolean;
BEGIN
    IF r.form IS NULL THEN
        is_earlier := key::bigint < floor::bigint;
    ELSE
        EXECUTE format('SELECT ARRAY[$1::%s] < ARRAY[$2::%1$s]', (idgen_internal.feed_sql(r)).key_type) INTO is_earlier USING key, floor;
    END IF;
    -- A draw would change what snowflake_currval() tells the writer, so there is none for a key of the past.
    IF is_earlier IS NOT TRUE AND rank >= 0 AND rank <= idgen_internal.present_rank(r) THEN
        IF idgen_internal.feed_admits(f, rank) THEN
            RETURN;
        END IF;
    END IF;
    drawn := idgen_internal.draw_fence(f.relation, f.attnum, r);
    IF is_earlier IS NOT TRUE AND rank <= drawn.rank - (r.generator = 'serial')::integer THEN
        IF idgen_internal.feed_admits(f, rank) THEN
            RETURN;
        END IF;
    END IF;

    -- A broken feed fails its readers, and leaves its writers alone.
    IF idgen_internal.is_broken(f) THEN
        RETURN;
    ELSIF idgen_internal.feed_admits(f, drawn.rank) THEN
        RAISE check_violation USING COLUMN = f.key_column,
            MESSAGE = format('the feed of table %s takes only keys that are made by the INSERT', f.relation),
            DETAIL = format('Column %I was given %s, so readers could miss the row.', f.key_column, coalesce(left(key, 100), 'NULL')),
            HINT = 'Leave the column to its default. If keys must come from elsewhere, put the feed on a second column, '
                   'such as feed_id bigint NOT NULL UNIQUE DEFAULT snowflake_nextval().';
    ELSIF idgen_internal.follows_clock(r) THEN
        RAISE check_violation USING COLUMN = f.key_column,
            MESSAGE = format('the clock is behind the horizon of the feed of table %s', f.relation),
            DETAIL = 'Readers would miss a row that is inserted now.',
            HINT = 'Correct the clock or wait. If it was ahead before, the table''s owner can drop the feed and create it again.';
    END IF;
    PERFORM idgen_internal.break_feed(f, 1);
END $function$;
COMMENT ON FUNCTION idgen_internal.check_doubted(idgen_internal.feeds, text) IS 'refuses a key that readers could miss';

CREATE FUNCTION idgen_internal.is_broken(f idgen_internal.feeds) RETURNS boolean
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $function$
    SELECT CASE WHEN idgen_internal.marked_fault(f.relation, f.token) IS NOT NULL THEN true
                ELSE idgen_internal.break_feed(f, idgen_internal.catalog_fault(f, true)) END
$function$;
COMMENT ON FUNCTION idgen_internal.is_broken(idgen_internal.feeds) IS 'whether a feed is broken, which it then stays';

-- Its arguments are the token and the recipe. A partition's columns have the names of its parent's.
CREATE FUNCTION idgen_internal.feed_row() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET plan_cache_mode = force_generic_plan AS $function$
DECLARE
    source CONSTANT regclass := coalesce(pg_partition_root(TG_RELID), TG_RELID::regclass);
    f idgen_internal.feeds;
    key text;
BEGIN
    SELECT * INTO f FROM idgen_internal.feeds WHERE relation = source;
    IF NOT FOUND THEN
        RETURN NEW;  -- The table has become a partition, for which an advance fails.
    ELSIF TG_OP = 'INSERT' THEN
        EXECUTE format($$SELECT nullif(concat(($1).%I), '')$$, f.key_column) INTO key USING NEW;
        PERFORM idgen_internal.check_doubted(f, key);
    ELSIF NOT idgen_internal.is_broken(f) THEN
        RAISE check_violation USING COLUMN = f.key_column,
            MESSAGE = format('cannot update column %I, by which the feed of table %s is read', f.key_column, f.relation),
            HINT = 'Insert a new row. If the key must change, put the feed on a second column.';
    END IF;
    RETURN NEW;
END $function$;
COMMENT ON FUNCTION idgen_internal.feed_row() IS 'checks a doubted row of a feed, and refuses to change a key';

-- TRUNCATE ... RESTART IDENTITY restarts every sequence that a table owns, between its two triggers.
CREATE FUNCTION idgen_internal.feed_truncate() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    setting CONSTANT text := 'idgen_feed.t' || TG_ARGV[0];
    role text;
    sequence regclass;
BEGIN
    FOREACH role IN ARRAY '{fence, floor}'::text[] LOOP
        sequence := idgen_internal.feed_sequence(TG_RELID, role, TG_ARGV[0]);
        IF TG_WHEN = 'BEFORE' THEN
            PERFORM set_config(setting || '_kept_' || role, concat(pg_sequence_last_value(sequence)), true);
        ELSE
            PERFORM idgen_internal.raise_sequence(sequence, nullif(current_setting(setting || '_kept_' || role, true), '')::bigint);
        END IF;
    END LOOP;
    PERFORM set_config(setting, '', true), set_config(setting || '_floor', '', true);
    RETURN NULL;
END $function$;
COMMENT ON FUNCTION idgen_internal.feed_truncate() IS 'keeps the sequences of a feed through TRUNCATE';
