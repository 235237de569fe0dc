-- idgen 1.2.0, the plain-SQL edition: time-ordered IDs for any PostgreSQL from 14 on, with nothing to compile.
--
-- Run this file as the owner of the database. Run it again, or a later release of it, to update. See docs/plain-sql.md.
-- It is one statement, so it installs all or nothing. sql/plain/build generates it; edit the files named below.
DO $idgen$
DECLARE
    -- The schema for the functions, which is created if need be. You can write a name here, as in := 'idgen'. Without one,
    -- it is the first schema of search_path. The state is always in the schema idgen_internal.
    named_schema CONSTANT pg_catalog.text := pg_catalog.current_setting('idgen_sql.schema', true);

    parts CONSTANT pg_catalog.text[] := ARRAY[
$part$
-- sql/plain/00-state.sql
-- The state. It is made once, and none of it is in rows, so a dump of the schema alone gives a working copy.
DO $state$
DECLARE
    lane text;
    lanes text[];
BEGIN
    IF to_regnamespace('idgen_internal') IS NOT NULL THEN
        RETURN;
    END IF;
    CREATE SCHEMA idgen_internal;
    COMMENT ON SCHEMA idgen_internal IS 'idgen, plain-SQL edition: its own state and helpers, which can change in any release';

    -- One sequence for each length of tick and width of sequence field, so that calls which can give the same bits
    -- share one. 20-sequencer.sql says what they hold.
    FOR lane IN SELECT format('idgen_internal.lane_%sms_%s', tick_ms, bits)
                FROM unnest('{1, 10}'::integer[]) tick_ms, generate_series(1, 16) bits ORDER BY tick_ms, bits
    LOOP
        EXECUTE format('CREATE SEQUENCE %s MINVALUE 0', lane);
        lanes := lanes || format('%L::regclass', lane);
    END LOOP;
    EXECUTE format('CREATE FUNCTION idgen_internal.lanes() RETURNS regclass[] IMMUTABLE RETURN ARRAY[%s]',
                   array_to_string(lanes, ', '));

    -- Settings are constant functions: they cost nothing to read, and replacing one replans its callers. That needs
    -- STABLE, since a plan does not remember the IMMUTABLE functions that were evaluated for it.
    CREATE FUNCTION idgen_internal.node() RETURNS bigint STABLE RETURN NULL::bigint;
    CREATE FUNCTION idgen_internal.stored_policy() RETURNS text STABLE RETURN NULL::text;
    CREATE FUNCTION idgen_internal.stored_tolerance() RETURNS interval STABLE RETURN NULL::interval;
END $state$;

-- The state that came after 1.1. 15-node.sql says what the sequences hold, and adds node_home().
DO $state$
DECLARE
    lane regclass;
BEGIN
    IF to_regclass('idgen_internal.automatic_node') IS NOT NULL THEN
        RETURN;
    END IF;
    CREATE SEQUENCE idgen_internal.automatic_node MINVALUE 0;
    CREATE SEQUENCE idgen_internal.last_node MINVALUE -1073741824 START 0;
    CREATE SEQUENCE idgen_internal.retired_node MINVALUE 0;
    CREATE SEQUENCE idgen_internal.last_stamp MINVALUE 0;  -- for 30-uuid_v7.sql

    -- Whoever sets a lane locks its view. VACUUM and ANALYZE take the same lock on tables, and anyone can take an advisory one.
    FOREACH lane IN ARRAY idgen_internal.lanes() LOOP
        EXECUTE format('CREATE VIEW %s_lock AS SELECT 1 AS one', lane);
    END LOOP;
END $state$;

CREATE OR REPLACE FUNCTION idgen_internal.release() RETURNS text STABLE PARALLEL SAFE RETURN '1.2.0';

CREATE OR REPLACE FUNCTION @schema@.idgen_version() RETURNS text STABLE STRICT PARALLEL SAFE
    RETURN idgen_internal.release() || ' sql';
COMMENT ON FUNCTION @schema@.idgen_version() IS 'the release that is installed, followed by "sql"';

-- Drops the internal routines that the installer has not written yet, but for the state and for those that are needed.
CREATE OR REPLACE PROCEDURE idgen_internal.drop_old_routines(old_rows tid[]) LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    routines text;
BEGIN
    LOOP
        SELECT string_agg(oid::regprocedure::text, ', ') INTO routines FROM pg_proc p
        WHERE pronamespace = 'idgen_internal'::regnamespace AND ctid = ANY (old_rows)
          AND proname NOT IN ('lanes', 'node', 'node_home', 'stored_policy', 'stored_tolerance', 'members', 'member_types')
          AND NOT EXISTS (SELECT FROM pg_depend WHERE (refclassid, refobjid) = (p.tableoid, p.oid));
        EXIT WHEN routines IS NULL;
        EXECUTE 'DROP ROUTINE ' || routines;
    END LOOP;
END $function$;
$part$, $part$
-- sql/plain/05-basics.sql
-- Times and range checks.
--
-- A function that is only RETURN and an expression has its names bound when it is created, so search_path cannot
-- change it, and the planner copies it into its caller. STRICT would prevent that where it has a CASE, LEAST or AND.

-- Rounds down. Times that no format can hold, the infinities too, become times just as far out of range.
CREATE OR REPLACE FUNCTION idgen_internal.unix_ms(t timestamptz) RETURNS bigint IMMUTABLE PARALLEL SAFE
    RETURN floor(extract(epoch FROM least(greatest(t, '1969-01-01 00:00+00'), '200000-01-01 00:00+00') - 'epoch') * 1000);

-- to_timestamp() and interval * float8 would round in the far future.
CREATE OR REPLACE FUNCTION idgen_internal.instant(unix_ms bigint) RETURNS timestamptz IMMUTABLE PARALLEL SAFE
    RETURN (timestamp 'epoch' + make_interval(hours => (unix_ms / 3600000)::integer, secs => (unix_ms % 3600000)::float8 / 1000))
           AT TIME ZONE interval '0';

-- date_part() is far cheaper than extract(), and its float8 holds every microsecond until the year 2106.
CREATE OR REPLACE FUNCTION idgen_internal.clock_us() RETURNS bigint VOLATILE PARALLEL SAFE
    RETURN (date_part('epoch', clock_timestamp()) * 1000000)::bigint;

CREATE OR REPLACE FUNCTION idgen_internal.time_text(t timestamptz) RETURNS text STABLE PARALLEL SAFE
    RETURN coalesce(to_char(t AT TIME ZONE interval '0', 'YYYY-MM-DD HH24":"MI":"SS.MS "UTC"'), t::text);

CREATE OR REPLACE FUNCTION idgen_internal.excerpt(input text) RETURNS text IMMUTABLE PARALLEL SAFE
    RETURN left(input, 100) || CASE WHEN length(input) > 100 THEN '...' ELSE '' END;

CREATE OR REPLACE FUNCTION idgen_internal.out_of_range(what text, value bigint, highest bigint, hint text) RETURNS bigint
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    RAISE numeric_value_out_of_range USING
        MESSAGE = format('%s %s is outside the range 0 to %s', what, value, highest), HINT = hint;
END $function$;

CREATE OR REPLACE FUNCTION idgen_internal.in_range(what text, value bigint, highest bigint,
    hint text DEFAULT 'Pass a value that fits the field; none is wrapped around.') RETURNS bigint IMMUTABLE PARALLEL SAFE
    RETURN CASE WHEN value BETWEEN 0 AND highest THEN value ELSE idgen_internal.out_of_range(what, value, highest, hint) END;

-- The Unix milliseconds of a time, which must lie in a format's range.
CREATE OR REPLACE FUNCTION idgen_internal.ms_in_range(t timestamptz, first_ms bigint, end_ms bigint) RETURNS bigint
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    ms CONSTANT bigint := idgen_internal.unix_ms(t);
BEGIN
    IF ms < first_ms OR ms >= end_ms THEN
        RAISE datetime_field_overflow USING
            MESSAGE = format('time %s is out of range for this ID format', idgen_internal.time_text(t)),
            DETAIL = format('The format holds times from %s to %s.', idgen_internal.time_text(idgen_internal.instant(first_ms)),
                            idgen_internal.time_text(idgen_internal.instant(end_ms - 1))),
            HINT = 'Check the time, or use a format or an epoch that covers it.';
    END IF;
    RETURN ms;
END $function$;
$part$, $part$
-- sql/plain/08-layout_type.sql
-- worker_bits are the node's low bits, if it is split into a datacenter and a worker. The type stays when the schema
-- of the public functions is dropped.
DO $type$ BEGIN
    CREATE TYPE idgen_internal.layout AS (epoch_ms bigint, tick_ms integer, time_bits integer, node_bits integer,
                                          worker_bits integer, sequence_bits integer, sequence_first boolean);
EXCEPTION WHEN duplicate_object THEN NULL; END $type$;
$part$, $part$
-- sql/plain/09-format_table.sql
-- The presets and formats of src/core/formats. format_table.psql writes this file.

CREATE OR REPLACE FUNCTION idgen_internal.preset(name text) RETURNS idgen_internal.layout IMMUTABLE PARALLEL SAFE
    RETURN CASE name COLLATE "C"
        WHEN 'twitter' THEN '(1288834974657,1,41,10,5,12,f)'::idgen_internal.layout
        WHEN 'instagram' THEN '(1314220021721,1,40,13,0,10,f)'::idgen_internal.layout
        WHEN 'discord' THEN '(1420070400000,1,41,10,5,12,f)'::idgen_internal.layout
        WHEN 'sonyflake' THEN '(1409529600000,10,39,16,0,8,t)'::idgen_internal.layout
        WHEN 'mastodon' THEN '(0,1,47,0,0,16,f)'::idgen_internal.layout
        WHEN 'pgedge' THEN '(1672531200000,1,41,10,0,12,f)'::idgen_internal.layout
        WHEN 'js53' THEN '(1735689600000,1,41,4,0,8,f)'::idgen_internal.layout
        WHEN 'tsid' THEN '(1577836800000,1,41,10,0,12,f)'::idgen_internal.layout
        WHEN 'linkedin' THEN '(0,1,41,10,0,12,f)'::idgen_internal.layout
        WHEN 'tiktok' THEN '(0,1000,31,10,0,22,f)'::idgen_internal.layout
        WHEN 'frostflake' THEN '(0,1000,31,11,0,21,t)'::idgen_internal.layout
        WHEN 'yitter' THEN '(1582136402000,1,51,6,0,6,f)'::idgen_internal.layout
    END;

CREATE OR REPLACE FUNCTION idgen_internal.preset_names() RETURNS text[] IMMUTABLE PARALLEL SAFE
    RETURN '{twitter,instagram,discord,sonyflake,mastodon,pgedge,js53,tsid,linkedin,tiktok,frostflake,yitter}'::text[];

CREATE OR REPLACE FUNCTION idgen_internal.presets_that_print_as_names() RETURNS text[] IMMUTABLE PARALLEL SAFE RETURN '{twitter,instagram,discord,sonyflake,mastodon,pgedge,js53}'::text[];

CREATE OR REPLACE FUNCTION idgen_internal.format_table() RETURNS TABLE (name text, bits integer, sql_type text, first_ms bigint,
    last_ms bigint, tick_ms integer, family text, layout text, text_sorts boolean, scope text, generation text,
    takes_prefix boolean, may_lack_time boolean, generators text, in_plain_edition boolean, alphabet text)
LANGUAGE sql IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $function$ VALUES
    ('snowflake', 63, 'bigint', 1288834974657, 3487858230208, 1, 'snowflake', 'twitter', false, 'node', 'sequenced', false, false, 'idgen_snowflake();idgen_snowflake(snowflake_layout);snowflake_nextval();snowflake_nextval(snowflake_layout)', true, NULL),
    ('instagram', 63, 'bigint', 1314220021721, 2413731649496, 1, 'instagram', 'instagram', false, 'shard', 'sequenced', false, false, 'instagram_id();instagram_id(bigint)', true, NULL),
    ('discord', 63, 'bigint', 1420070400000, 3619093655551, 1, 'snowflake', 'discord', false, 'node', 'sequenced', false, false, '', true, NULL),
    ('sonyflake', 63, 'bigint', 1409529600000, 6907087738870, 10, 'snowflake', 'sonyflake', false, 'node', 'sequenced', false, false, '', true, NULL),
    ('mastodon', 63, 'bigint', 0, 140737488355327, 1, 'snowflake', 'mastodon', false, 'server', 'sequenced', false, false, '', true, NULL),
    ('pgedge', 63, 'bigint', 1672531200000, 3871554455551, 1, 'snowflake', 'pgedge', false, 'node', 'sequenced', false, false, '', true, NULL),
    ('js53', 53, 'bigint', 1735689600000, 3934712855551, 1, 'js53', 'js53', false, 'node', 'sequenced', false, false, 'idgen_js53();js53_nextval()', true, NULL),
    ('uuid_v7', 128, 'uuid', 0, 281474976710655, 1, 'uuid_v7', NULL, true, 'server', 'tailed', false, true, 'uuid_v7();pg_catalog.uuidv7()', true, NULL),
    ('ulid', 128, 'ulid', 0, 281474976710655, 1, 'ulid', NULL, true, 'server', 'tailed', false, false, 'ulid()', true, '0123456789ABCDEFGHJKMNPQRSTVWXYZ'),
    ('typeid', 128, 'text', 0, 281474976710655, 1, 'typeid', NULL, true, 'server', 'tailed', true, true, 'typeid(text)', true, '0123456789abcdefghjkmnpqrstvwxyz'),
    ('uuid_v4', 128, 'uuid', NULL, NULL, NULL, NULL, NULL, false, 'none', 'random', false, false, 'pg_catalog.gen_random_uuid();pg_catalog.uuidv4()', false, NULL),
    ('tsid', 63, 'bigint', 1577836800000, 3776860055551, 1, 'snowflake', 'epoch=2020-01-01 time=41 node=10 sequence=12', false, 'node', 'sequenced', false, false, '', true, NULL)
$function$;
$part$, $part$
-- sql/plain/10-layout.sql
-- The bit layout of a 64-bit ID, and its text. The rules are those of src/core/formats/layout.cpp.

CREATE OR REPLACE FUNCTION idgen_internal.low_bits(bits integer) RETURNS bigint IMMUTABLE PARALLEL SAFE
    RETURN ~(-1::bigint << bits);

CREATE OR REPLACE FUNCTION idgen_internal.max_id(l idgen_internal.layout) RETURNS bigint IMMUTABLE PARALLEL SAFE
    RETURN idgen_internal.low_bits(l.time_bits + l.node_bits + l.sequence_bits);

CREATE OR REPLACE FUNCTION idgen_internal.end_ms(l idgen_internal.layout) RETURNS bigint IMMUTABLE PARALLEL SAFE
    RETURN l.epoch_ms + (l.tick_ms::bigint << l.time_bits);

-- Other layouts can only be read.
CREATE OR REPLACE FUNCTION idgen_internal.can_generate(l idgen_internal.layout) RETURNS boolean IMMUTABLE PARALLEL SAFE
    RETURN l.tick_ms IN (1, 10) AND l.time_bits <= 48;

CREATE OR REPLACE FUNCTION idgen_internal.refuse_to_generate() RETURNS boolean
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    RAISE feature_not_supported USING MESSAGE = 'IDs of this layout can be read, but not generated',
        HINT = 'To generate IDs, use a layout with a tick of 1ms or 10ms and at most 48 bits of time.';
END $function$;

-- `tick` counts from the Unix epoch. Every argument must be in its field's range.
CREATE OR REPLACE FUNCTION idgen_internal.pack(l idgen_internal.layout, tick bigint, node bigint, sequence bigint) RETURNS bigint
IMMUTABLE PARALLEL SAFE
    RETURN ((tick - l.epoch_ms / l.tick_ms) << (l.node_bits + l.sequence_bits))
           | CASE WHEN l.sequence_first THEN (sequence << l.node_bits) | node ELSE (node << l.sequence_bits) | sequence END;

-- Reads the lower-case value of "epoch="; NULL if it is no epoch.
CREATE OR REPLACE FUNCTION idgen_internal.read_epoch(value text) RETURNS bigint
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    day date;
BEGIN
    -- Eight digits are far likelier a date without hyphens, and ten Unix seconds, than a time in 1970.
    IF length(value) NOT IN (8, 10) AND value ~ '^(-0+|[0-9]+)$' THEN
        RETURN CASE WHEN length(ltrim(value, '-0')) <= 18 THEN value::bigint END;
    ELSIF value < '1970' OR value !~ ('^[0-9]{4}-(0[1-9]|1[0-2])-[0-9]{2}'
            '([t ]([01][0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9]([.][0-9]{1,3}|)|)|)(z|[+]00|[+]00[:]00|)$') THEN
        RETURN NULL;
    END IF;
    day := make_date(left(value, 4)::integer, substr(value, 6, 2)::integer, 1) + (substr(value, 9, 2)::integer - 1);
    IF date_part('day', day::timestamp) <> substr(value, 9, 2)::integer THEN
        RETURN NULL;
    END IF;
    value := rtrim(split_part(substr(value, 12), '+', 1), 'z');
    RETURN (day - date 'epoch') * 86400000::bigint
           + CASE WHEN length(value) >= 5 AND value <> '00:00' THEN (extract(epoch FROM value::time) * 1000)::bigint ELSE 0 END;
END $function$;

CREATE OR REPLACE FUNCTION idgen_internal.bad_layout(input text, expected text, place text) RETURNS idgen_internal.layout
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    RAISE invalid_text_representation USING MESSAGE = format('invalid snowflake_layout: "%s"', idgen_internal.excerpt(input)),
        DETAIL = format('Expected %s, not "%s".', expected, idgen_internal.excerpt(place)),
        HINT = 'Use a preset such as twitter, discord or js53, or a description such as '
               '''epoch=2025-01-01 time=41 node=10 sequence=12''.';
END $function$;

CREATE OR REPLACE FUNCTION idgen_internal.read_layout(input text) RETURNS idgen_internal.layout
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    spaces CONSTANT text := E' \t\n\x0b\f\r';
    pieces CONSTANT text[] COLLATE "C" := string_to_array(lower(input COLLATE "C") || ' ', '=');
    key text COLLATE "C" := btrim(pieces[1], spaces);
    keys text[] COLLATE "C" := '{}';
    piece text COLLATE "C";
    value text COLLATE "C";
    l idgen_internal.layout := idgen_internal.preset('twitter');
    datacenter_bits integer := 5;
    flaw text;
BEGIN
    IF cardinality(pieces) = 1 THEN
        RETURN coalesce(idgen_internal.preset(key),
                        idgen_internal.bad_layout(input, 'a preset''s name or key=value pairs', input));
    END IF;

    -- Between two equals signs are a value, separators and the next key.
    FOR i IN 2..cardinality(pieces) LOOP
        piece := CASE WHEN i = cardinality(pieces) THEN pieces[i] ELSE rtrim(pieces[i], spaces) END;
        value := rtrim(piece, 'etinmodqucrwkpsah');
        piece := substr(piece, length(value) + 1);
        IF key = ANY (keys) OR strpos(spaces || ',', right(value, 1)) = 0 THEN
            RETURN idgen_internal.bad_layout(input, 'key=value pairs, with each key at most once', key || '=' || pieces[i]);
        END IF;
        value := ltrim(rtrim(value, spaces || ','), spaces);

        IF key = 'epoch' THEN
            l.epoch_ms := idgen_internal.read_epoch(value);
            flaw := CASE WHEN l.epoch_ms IS NULL OR l.epoch_ms >= 253402300800000 THEN
                'an epoch in the years 1970 to 9999, such as 2025-01-01, 2025-01-01T12:00:00Z or Unix milliseconds' END;
        ELSIF key = 'tick' THEN
            l.tick_ms := CASE value WHEN '1ms' THEN 1 WHEN '10ms' THEN 10 WHEN '1s' THEN 1000 WHEN '1000ms' THEN 1000 END;
            flaw := CASE WHEN l.tick_ms IS NULL THEN 'tick=1ms, tick=10ms or tick=1s' END;
        ELSIF key <> ALL ('{time, node, datacenter, worker, sequence}') THEN
            flaw := 'epoch, tick, time, node, datacenter, worker or sequence';
        ELSIF value !~ '^(-0+|0*([0-9]|[1-5][0-9]|6[0-3]))$' THEN
            flaw := 'a number of bits from 0 to 63';
        ELSIF key = 'time' THEN
            l.time_bits := value::integer;
            flaw := CASE WHEN keys && '{node, datacenter, worker, sequence}' THEN 'time before the other fields' END;
        ELSIF key = 'sequence' THEN
            l.sequence_bits := value::integer;
        ELSE
            l.sequence_first := l.sequence_first OR 'sequence' = ANY (keys);
            IF 'node' = ANY (keys) OR key = 'node' AND keys && '{datacenter, worker}' THEN
                flaw := 'either node, or datacenter and worker';
            ELSIF 'worker' = ANY (keys) OR array_position(keys, 'datacenter') < array_position(keys, 'sequence') THEN
                flaw := 'worker right after datacenter';
            ELSIF key = 'datacenter' THEN
                datacenter_bits := value::integer;
            ELSE
                l.worker_bits := value::integer;
                datacenter_bits := CASE key WHEN 'node' THEN 0 ELSE datacenter_bits END;
            END IF;
        END IF;
        IF flaw IS NOT NULL THEN
            RETURN idgen_internal.bad_layout(input, flaw, key || '=' || value);
        END IF;
        keys := keys || key;
        key := piece;
    END LOOP;

    l.node_bits := datacenter_bits + l.worker_bits;
    l.worker_bits := CASE datacenter_bits WHEN 0 THEN 0 ELSE l.worker_bits END;
    l.sequence_first := l.sequence_first AND l.node_bits > 0;
    flaw := CASE
        WHEN l.time_bits IN (32, 42) AND l.time_bits + l.node_bits + l.sequence_bits = 64 THEN format(
            'time=%s, since a description with %s bits of time counts the sign bit, which stays zero', l.time_bits - 1, l.time_bits)
        WHEN l.time_bits + l.node_bits + l.sequence_bits > 63 THEN
            'fields that add up to at most 63 bits, which leaves the sign bit zero'
        WHEN l.time_bits NOT BETWEEN 1 AND CASE l.tick_ms WHEN 1 THEN 52 WHEN 10 THEN 48 ELSE 42 END THEN
            '1 to 52 bits of time, or at most 48 with tick=10ms and 42 with tick=1s'
        WHEN l.sequence_bits NOT BETWEEN 1 AND 22 THEN '1 to 22 bits of sequence'
        WHEN l.node_bits > 30 THEN 'at most 30 bits of node'
        WHEN l.epoch_ms % l.tick_ms <> 0 THEN 'an epoch that is a multiple of the tick'
    END;
    RETURN CASE WHEN flaw IS NULL THEN l ELSE idgen_internal.bad_layout(input, flaw, input) END;
END $function$;

-- This can run for every row, so a preset is found without the cost of SET search_path.
CREATE OR REPLACE FUNCTION idgen_internal.layout_of(input text) RETURNS idgen_internal.layout
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $function$
BEGIN
    RETURN coalesce(idgen_internal.preset(input), idgen_internal.read_layout(input));
END $function$;

-- The extension's spelling, in which some presets are descriptions.
CREATE OR REPLACE FUNCTION idgen_internal.layout_text(l idgen_internal.layout) RETURNS text IMMUTABLE STRICT PARALLEL SAFE
    RETURN coalesce(
        (SELECT name FROM unnest(idgen_internal.presets_that_print_as_names()) name WHERE idgen_internal.preset(name) = l),
        (SELECT concat_ws(' ', 'epoch=' || replace(epoch, 'T00:00:00.000Z', ''),
                          CASE l.tick_ms WHEN 10 THEN 'tick=10ms' WHEN 1000 THEN 'tick=1s' END,
                          'time=' || l.time_bits, CASE WHEN l.sequence_first THEN sequence || ' ' || node ELSE node || ' ' || sequence END)
         FROM (SELECT to_char(idgen_internal.instant(l.epoch_ms) AT TIME ZONE interval '0', 'YYYY-MM-DD"T"HH24":"MI":"SS.MS"Z"'),
                      CASE l.worker_bits WHEN 0 THEN 'node=' || l.node_bits
                           ELSE format('datacenter=%s worker=%s', l.node_bits - l.worker_bits, l.worker_bits) END,
                      'sequence=' || l.sequence_bits) term (epoch, node, sequence)));

-- The check raises the extension's error for bad text, where a false one would be a check violation. Its list is only
-- a shortcut, which an update leaves as it is.
DO $once$ BEGIN
CREATE DOMAIN @schema@.snowflake_layout AS text COLLATE "C" CONSTRAINT snowflake_layout_check CHECK (
    VALUE = ANY ('{twitter, instagram, discord, sonyflake, mastodon, pgedge, js53, tsid}')
    OR (idgen_internal.read_layout(VALUE)).tick_ms > 0);
EXCEPTION WHEN duplicate_object THEN @if_type_exists@; END $once$;
COMMENT ON DOMAIN @schema@.snowflake_layout IS
    'the bit layout of a 64-bit ID: a preset, or a description such as epoch=2025-01-01 time=41 node=10 sequence=12';

-- The default of a layout argument. Unlike the literal, a call of this is folded into a constant.
CREATE OR REPLACE FUNCTION idgen_internal.twitter() RETURNS @schema@.snowflake_layout IMMUTABLE PARALLEL SAFE RETURN 'twitter';
$part$, $part$
-- sql/plain/14-lanes.sql
-- The lanes, and what is done to all of them at once.
--
-- A lane is a sequence whose value is `Unix tick << 21 | counter`. Only counters that fit the layout's sequence field,
-- of at most 16 bits, are IDs. The rest stay unused, so nextval() alone never carries a lane into the next tick. Only
-- setval() does that, under the lane's lock, and so it can never take a lane back over an ID. The lane is in the WAL
-- before any row that holds one of its IDs, and thus covers all the rows that survive a crash or a failover.
--
-- Counters from 2^16 on mean that the tick is used up, and those from 2^20 on that idgen_advance_clock() set the lane.

CREATE OR REPLACE FUNCTION idgen_internal.too_wide(l idgen_internal.layout) RETURNS regclass
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    PERFORM idgen_internal.refuse_to_generate() WHERE NOT idgen_internal.can_generate(l);
    RAISE feature_not_supported USING
        MESSAGE = format('the plain-SQL edition cannot generate IDs with %s bits of sequence', l.sequence_bits),
        HINT = 'Use a layout with at most 16, or the extension.';
END $function$;

CREATE OR REPLACE FUNCTION idgen_internal.lane(l idgen_internal.layout) RETURNS regclass STABLE
    RETURN CASE WHEN idgen_internal.can_generate(l) AND l.sequence_bits >= 1 AND l.sequence_bits <= 16
                THEN (idgen_internal.lanes())[l.tick_ms / 10 * 16 + l.sequence_bits]
                ELSE idgen_internal.too_wide(l) END;

-- `drawn` is the lane's value.
CREATE OR REPLACE FUNCTION idgen_internal.used_up(drawn bigint) RETURNS bigint IMMUTABLE
    RETURN (drawn >> 20 << 20) | (1 << 16);

CREATE OR REPLACE FUNCTION idgen_internal.read_lanes() RETURNS TABLE (lane regclass, tick_ms integer, drawn bigint)
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $function$
    SELECT lane, CASE WHEN n <= 16 THEN 1 ELSE 10 END, coalesce(pg_sequence_last_value(lane), 0)
    FROM unnest(idgen_internal.lanes()) WITH ORDINALITY l (lane, n)
$function$;

CREATE OR REPLACE FUNCTION idgen_internal.newest_ms() RETURNS bigint VOLATILE
    RETURN (SELECT max((drawn >> 21) * tick_ms) FROM idgen_internal.read_lanes());

-- How far a lane is ahead of the clock. The extension's mark is up to a second ahead of its IDs, so a lane that was
-- raised to such a mark may be that far ahead with no fault in the clock.
CREATE OR REPLACE FUNCTION idgen_internal.lead_ms(drawn bigint, tick_ms integer, now_us bigint) RETURNS bigint IMMUTABLE
    RETURN (drawn >> 21) * tick_ms - now_us / 1000 - 1000 * ((drawn >> 20) & 1);

-- Takes the lock of every lane, in a mode that conflicts with itself and with none that a reader takes. The caller
-- rolls its block back, which releases the locks at once while setval() stays. The lanes are read first, so that
-- nobody waits for a change of node with these locks in hand.
CREATE OR REPLACE FUNCTION idgen_internal.lock_lanes() RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    EXECUTE (SELECT format('LOCK %s IN SHARE UPDATE EXCLUSIVE MODE', string_agg(lane || '_lock', ', ')) FROM idgen_internal.read_lanes());
END $function$;

-- A smaller node in the same tick would be a smaller ID, so every lane must leave its tick when the node changes.
CREATE OR REPLACE FUNCTION idgen_internal.use_up_ticks() RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    PERFORM setval(lane, idgen_internal.used_up(drawn)) FROM idgen_internal.read_lanes() WHERE drawn > 0;
END $function$;

-- Waits for the transactions that have drawn an ID, and keeps others from drawing until this one ends. nextval() holds
-- a lock that ALTER SEQUENCE waits for, and a session that gets it learns which of its plans are out of date. What
-- it has drawn by then is no ID, since the ticks are used up.
--
-- Each attempt is short, so that inserts do not queue behind one long transaction, and none is ended as a deadlock.
-- The next begins with the lane that was in the way, since its users may have been waiting for one that was taken.
CREATE OR REPLACE FUNCTION idgen_internal.stop_generators() RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    callers_timeout CONSTANT text := current_setting('lock_timeout');
    sequences regclass[] := idgen_internal.lanes() || 'idgen_internal.automatic_node'::regclass;
    left_ms integer := (SELECT coalesce(nullif(setting::integer, 0), 60000) FROM pg_settings WHERE name = 'lock_timeout');
    attempt_ms integer := 0;
    sequence regclass;
BEGIN
    WHILE left_ms > 0 LOOP
        attempt_ms := least(attempt_ms % 400 + 50, left_ms);
        BEGIN
            PERFORM set_config('lock_timeout', attempt_ms::text, true);
            FOREACH sequence IN ARRAY sequences LOOP
                EXECUTE format('ALTER SEQUENCE %s OWNED BY NONE', sequence);
            END LOOP;
            PERFORM set_config('lock_timeout', callers_timeout, true), idgen_internal.use_up_ticks();
            RETURN;
        EXCEPTION WHEN lock_not_available THEN
            sequences := sequence || array_remove(sequences, sequence);
            left_ms := left_ms - 2 * attempt_ms;
            PERFORM pg_sleep(attempt_ms / 1000.0) WHERE left_ms > 0;
        END;
    END LOOP;
    RAISE lock_not_available USING MESSAGE = 'transactions that have used idgen are still open',
        DETAIL = (SELECT format('They belong to the processes %s.', string_agg(DISTINCT coalesce(pid::text, 'of prepared transactions'), ', '))
                  FROM pg_locks JOIN pg_database d ON d.oid = database
                  WHERE datname = current_database() AND relation = ANY (sequences::oid[]) AND pid IS DISTINCT FROM pg_backend_pid()),
        HINT = 'End them, or raise lock_timeout, and try again.';
END $function$;
$part$, $part$
-- sql/plain/15-node.sql
-- The node. One that was set is what node() returns. Otherwise one is drawn at every start, by the rules of
-- src/core/sequencing/automatic_node.hpp, and stored in the sequence automatic_node, where every copy carries it.
--
-- A node key stands for either: it is the automatic node's number, or ~node for a set one. The sequence last_node has
-- the key of the latest IDs. Reading that in every call is too slow, so the key is folded into the generators' plans.

-- Differs in every copy. A restore into the same database makes the sequence anew.
CREATE OR REPLACE FUNCTION idgen_internal.this_start() RETURNS bytea STABLE
    RETURN timestamptz_send(pg_postmaster_start_time()) || oidsend('idgen_internal.automatic_node'::regclass)
           || (SELECT oidsend(oid) FROM pg_database WHERE datname = current_database());

-- The attempt lies above 47 bits that follow from it and from the start. Attempt 0 is node 0 in every layout.
CREATE OR REPLACE FUNCTION idgen_internal.automatic_number(start bytea, attempt bigint) RETURNS bigint IMMUTABLE
    RETURN (attempt << 47) | ('x' || encode(sha256(start || int8send(attempt)), 'hex'))::bit(47)::bigint;

-- An automatic node is in the upper half of the field, and below its highest value, which backdated IDs have.
CREATE OR REPLACE FUNCTION idgen_internal.node_of(key bigint, bits integer) RETURNS bigint IMMUTABLE
    RETURN CASE WHEN bits = 0 THEN 0
                WHEN key < 0 THEN idgen_internal.in_range('node ID', ~key, idgen_internal.low_bits(bits),
                                                          'This database''s node is too wide for the layout. idgen_set_node() sets it.')
                WHEN key >> 47 = 0 OR bits = 1 THEN 0
                ELSE (1::bigint << (bits - 1)) + (key >> (30 - bits)) % idgen_internal.low_bits(greatest(bits - 1, 1)) END;

-- A shard is an address, so it is never drawn.
CREATE OR REPLACE FUNCTION idgen_internal.node_of(key bigint, l idgen_internal.layout) RETURNS bigint IMMUTABLE
    RETURN CASE WHEN key >= 0 AND l.node_bits = 13 AND l = idgen_internal.preset('instagram') THEN 0
                ELSE idgen_internal.node_of(key, l.node_bits) END;

-- The next number of this start that differs from `previous` and `other` in every field that has room for a choice. A field
-- of three bits has room to avoid two. The second is usually the node whose IDs idgen_reset_clock() forgot last.
CREATE OR REPLACE FUNCTION idgen_internal.draw_node(previous bigint, other bigint DEFAULT NULL) RETURNS bigint
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    start CONSTANT bytea := idgen_internal.this_start();
    attempt bigint := CASE previous WHEN idgen_internal.automatic_number(start, previous >> 47) THEN previous >> 47 ELSE 0 END;
    number bigint;
BEGIN
    other := coalesce(other, pg_sequence_last_value('idgen_internal.retired_node'), 0);
    <<attempts>> LOOP
        attempt := attempt % 65535 + 1;
        number := idgen_internal.automatic_number(start, attempt);
        FOR bits IN 3..30 LOOP
            CONTINUE attempts WHEN idgen_internal.node_of(number, bits)
                                   IN (idgen_internal.node_of(previous, bits), idgen_internal.node_of(other, bits));
        END LOOP;
        RETURN number;
    END LOOP;
END $function$;

-- The key that the next ID will have. It can be told before it is stored, so this works on a standby too.
CREATE OR REPLACE FUNCTION idgen_internal.node_key(set_node bigint, other bigint DEFAULT NULL) RETURNS bigint
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    stored CONSTANT bigint := coalesce(pg_sequence_last_value('idgen_internal.automatic_node'), 0);
BEGIN
    IF set_node IS NOT NULL THEN
        RETURN ~set_node;
    ELSIF stored = idgen_internal.automatic_number(idgen_internal.this_start(), stored >> 47) THEN
        RETURN stored;
    END IF;
    RETURN idgen_internal.draw_node(stored, other);
END $function$;

CREATE OR REPLACE FUNCTION idgen_internal.node_in(l idgen_internal.layout) RETURNS bigint STABLE
    RETURN idgen_internal.node_of(idgen_internal.node_key(idgen_internal.node()), l);

-- The key once settle_node() has run, and NULL before. It is IMMUTABLE only so that the planner folds it. Whatever
-- changes the key replaces node(), and so the plans that pass it are made anew.
CREATE OR REPLACE FUNCTION idgen_internal.settled_key(set_node bigint) RETURNS bigint
LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    key CONSTANT bigint := idgen_internal.node_key(set_node);
BEGIN
    RETURN CASE WHEN key = pg_sequence_last_value('idgen_internal.last_node')
                 AND (key < 0 OR key = pg_sequence_last_value('idgen_internal.automatic_node')) THEN key END;
END $function$;

CREATE OR REPLACE FUNCTION idgen_internal.planned_key() RETURNS bigint STABLE RETURN idgen_internal.settled_key(idgen_internal.node());

-- Stores the key before any ID has it, and returns it. If the caller's plan has a key, a restore has overwritten
-- that, and the lanes with it.
CREATE OR REPLACE FUNCTION idgen_internal.settle_node(planned bigint DEFAULT NULL) RETURNS bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    node CONSTANT bigint := idgen_internal.node();
    key bigint := idgen_internal.settled_key(node);  -- With a variable for its argument, it is not folded.
BEGIN
    IF key IS NOT NULL THEN
        RETURN key;
    END IF;
    PERFORM idgen_internal.lock_lanes();
    key := idgen_internal.node_key(node, CASE WHEN planned > 0 THEN planned END);
    PERFORM idgen_internal.use_up_ticks();
    PERFORM setval('idgen_internal.automatic_node', key) WHERE key >= 0;
    PERFORM setval('idgen_internal.last_node', key);
    RAISE SQLSTATE 'IDUNL';
EXCEPTION WHEN SQLSTATE 'IDUNL' THEN
    RETURN key;
END $function$;

-- A base backup cannot be told from its original, but a restored dump and a template's copy can.
CREATE OR REPLACE FUNCTION idgen_internal.here() RETURNS text LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    database CONSTANT text := (SELECT 'database ' || oid FROM pg_database WHERE datname = current_database());
BEGIN
    RETURN database || ' of cluster ' || (pg_control_system()).system_identifier;
EXCEPTION WHEN insufficient_privilege THEN
    RETURN database;
END $function$;

CREATE OR REPLACE FUNCTION idgen_internal.store_node(node bigint) RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    EXECUTE format('CREATE OR REPLACE FUNCTION idgen_internal.node() RETURNS bigint STABLE RETURN %L::bigint', node);
END $function$;

-- Where the node was set.
CREATE OR REPLACE FUNCTION idgen_internal.store_node_home() RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    EXECUTE format('CREATE OR REPLACE FUNCTION idgen_internal.node_home() RETURNS text STABLE RETURN %L::text', idgen_internal.here());
END $function$;

-- Takes a new automatic node, after stop_generators(). RESTART makes the setval() part of the transaction, so a rollback
-- brings back the old node along with the old plans.
CREATE OR REPLACE FUNCTION idgen_internal.renew_node() RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    number CONSTANT bigint := idgen_internal.draw_node(coalesce(pg_sequence_last_value('idgen_internal.automatic_node'), 0));
BEGIN
    ALTER SEQUENCE idgen_internal.automatic_node RESTART;
    PERFORM setval('idgen_internal.automatic_node', number), idgen_internal.store_node(NULL);
END $function$;

-- In 1.1, node 0 meant that none was set. Such a database keeps it until it is started anew.
DO $first$ BEGIN
    IF to_regprocedure('idgen_internal.node_home()') IS NOT NULL THEN
        RETURN;
    ELSIF idgen_internal.node() = 0 THEN
        PERFORM setval('idgen_internal.automatic_node', idgen_internal.automatic_number(idgen_internal.this_start(), 0)),
                idgen_internal.store_node(NULL);
    ELSIF idgen_internal.node() IS NULL THEN
        PERFORM setval('idgen_internal.automatic_node', idgen_internal.draw_node(0));
    END IF;
    PERFORM idgen_internal.store_node_home();
END $first$;

CREATE OR REPLACE FUNCTION idgen_internal.node_source(key bigint) RETURNS text IMMUTABLE
    RETURN CASE WHEN key < 0 THEN 'set' WHEN key >> 47 = 0 THEN 'default' ELSE 'automatic' END;

CREATE OR REPLACE FUNCTION @schema@.idgen_node(layout @schema@.snowflake_layout DEFAULT idgen_internal.twitter(),
    OUT node_id integer, OUT source text)
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    node_id := idgen_internal.node_in(idgen_internal.layout_of(layout));
    source := idgen_internal.node_source(idgen_internal.node_key(idgen_internal.node()));
END $function$;
COMMENT ON FUNCTION @schema@.idgen_node(@schema@.snowflake_layout) IS
    'the node that this database puts into IDs of the layout, and where it came from';
$part$, $part$
-- sql/plain/19-clock_policy.sql
-- What to do when the clock is behind, and how to wait for it.

-- What the owner stored comes first. Otherwise these are the extension's settings, which a session can always SET.
CREATE OR REPLACE FUNCTION idgen_internal.tolerance_ms() RETURNS bigint
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    setting CONSTANT pg_catalog.text COLLATE "C" := nullif(btrim(current_setting('idgen.clock_tolerance', true)), '');
BEGIN
    IF idgen_internal.stored_tolerance() IS NULL AND setting !~ '^[0-9]{1,10}([.][0-9]+|) *(ms|s|min|h|d|)$' THEN
        RAISE invalid_parameter_value USING MESSAGE = format('setting idgen.clock_tolerance = "%s" is invalid', setting),
            HINT = 'Use a time such as 5ms or 2s.';
    END IF;
    RETURN 1000 * date_part('epoch', coalesce(
        idgen_internal.stored_tolerance(), regexp_replace(setting, '([0-9])$', '\1ms')::interval, '5ms'));
END $function$;

-- How far the clock can be behind before generators fail, whatever the tolerance; NULL if they never do.
CREATE OR REPLACE FUNCTION idgen_internal.policy_limit_ms() RETURNS bigint
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    policy CONSTANT pg_catalog.text COLLATE "C" :=
        coalesce(idgen_internal.stored_policy(), nullif(current_setting('idgen.on_clock_regression', true), ''), 'auto');
BEGIN
    IF lower(policy) NOT IN ('auto', 'error', 'continue') THEN
        RAISE invalid_parameter_value USING MESSAGE = format('setting idgen.on_clock_regression = "%s" is invalid', policy),
            HINT = 'Use auto, error or continue.';
    END IF;
    RETURN CASE lower(policy) WHEN 'auto' THEN 60000 WHEN 'error' THEN 0 END;
END $function$;

CREATE OR REPLACE FUNCTION idgen_internal.clock_state(OUT mark timestamptz, OUT longest_lead interval)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    mark := idgen_internal.instant(idgen_internal.newest_ms());
    longest_lead := CASE WHEN idgen_internal.policy_limit_ms() IS NULL THEN '10000 years'
                         ELSE greatest(idgen_internal.policy_limit_ms(), idgen_internal.tolerance_ms()) * interval '1 ms' END;
END $function$;

-- Returns true at `until_us`, or sooner if the clock steps back. It spins, since pg_sleep() goes by the wall clock and
-- would sleep an hour longer if that stepped back an hour.
--
-- Returns false if the clock stands still, as under a test's fake timers. Finding that out takes longer than any real
-- clock's tick, so the session remembers the reading.
CREATE OR REPLACE FUNCTION idgen_internal.pause(now_us bigint, until_us bigint) RETURNS boolean LANGUAGE plpgsql AS $function$
DECLARE
    latest_us bigint := now_us;
    reading_us bigint;
    patience integer := CASE current_setting('idgen_internal.clock_stood_at', true) WHEN now_us::pg_catalog.text THEN 1 ELSE 30000 END;
BEGIN
    WHILE patience > 0 LOOP
        reading_us := idgen_internal.clock_us();
        IF reading_us = latest_us THEN
            patience := patience - 1;
        ELSIF reading_us < latest_us OR reading_us >= until_us THEN
            RETURN true;
        ELSE
            latest_us := reading_us;
            patience := 30000;
        END IF;
    END LOOP;
    RETURN set_config('idgen_internal.clock_stood_at', latest_us::pg_catalog.text, false) IS NULL;
END $function$;
$part$, $part$
-- sql/plain/20-sequencer.sql
-- Gives each pair of tick and sequence number at most once, in rising order.
--
-- All of this runs as the owner. Variables name their type's schema, since SET search_path does not cover every way
-- in which a session can get a function compiled. The helpers of next_slowly() have its search_path.
--
-- PL/pgSQL sets each operator up anew in every transaction that reaches it, which is most of what a one-row insert
-- pays. So what the usual call and the first call of a tick need is worked out where the planner can fold it.

CREATE OR REPLACE FUNCTION idgen_internal.id_of(drawn bigint, l idgen_internal.layout, node bigint) RETURNS bigint IMMUTABLE
    RETURN idgen_internal.pack(l, drawn >> 21, node, drawn & 2097151);

-- The whole range of a bigint, in steps of 1 and without a cache, which would give each session its own idea of the lane.
CREATE OR REPLACE FUNCTION idgen_internal.is_as_made(lane regclass) RETURNS boolean STABLE
    RETURN pg_sequence_parameters(lane)::text COLLATE "C" LIKE '(%,0,9223372036854775807,1,f,1,20)';

-- What it takes to move a lane to a tick from first_tick to last_tick. That opens at one of `spread` + 1 numbers, its lowest
-- quarter, so that id % n is even at low rates. `secret` keeps apart two databases that share a node or have none. If the
-- lane is from busy_from to busy_to short of the new tick, the last one was busy, and this one opens at the bottom.
DO $once$ BEGIN
CREATE TYPE idgen_internal.terms AS (key bigint, is_shard boolean, lock text, tick_us integer, first_tick bigint, last_tick bigint,
                                     spread integer, secret bigint, busy_from integer, busy_to integer);
EXCEPTION WHEN duplicate_object THEN NULL; END $once$;

-- IMMUTABLE only so that the planner folds it. A plan that names the lane is made anew when that is altered.
CREATE OR REPLACE FUNCTION idgen_internal.terms_of(lane regclass, l idgen_internal.layout, key bigint, is_shard boolean)
RETURNS idgen_internal.terms LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    first_tick CONSTANT bigint := l.epoch_ms / l.tick_ms;
BEGIN
    IF NOT idgen_internal.is_as_made(lane) THEN
        RAISE object_not_in_prerequisite_state USING MESSAGE = format('sequence %s was altered, and could give an ID twice', lane),
            HINT = format('Run ALTER SEQUENCE %s AS bigint INCREMENT 1 MINVALUE 0 NO MAXVALUE CACHE 1 NO CYCLE.', lane);
    END IF;
    RETURN (key, is_shard, format('LOCK %s_lock IN SHARE UPDATE EXCLUSIVE MODE', lane), 1000 * l.tick_ms,
            first_tick, least(first_tick + idgen_internal.low_bits(l.time_bits), idgen_internal.low_bits(42)),
            65535 >> (18 - l.sequence_bits), uuid_hash_extended(gen_random_uuid(), 0),
            2097152 - 4096 - (1 << l.sequence_bits), 2097151 - (49152 >> (16 - l.sequence_bits)));
END $function$;

-- Draws from the lane under its lock, after moving it to the tick that begins with `start` if it is behind that. The lock
-- is released as lock_lanes() says. On node 0, sequence 0 would equal a time boundary, so all open one higher.
CREATE OR REPLACE FUNCTION idgen_internal.move_lane(lane regclass, t idgen_internal.terms, node bigint, start bigint)
RETURNS bigint LANGUAGE plpgsql AS $function$
DECLARE
    drawn bigint;
BEGIN
    EXECUTE t.lock;
    -- If the wait for the lock outlasted the tick, opening that one would send every newcomer into the queue too.
    start := CASE WHEN start > 0 THEN greatest(start, least(idgen_internal.clock_us() / t.tick_us, t.last_tick) << 21) ELSE 0 END;
    drawn := pg_sequence_last_value(lane);
    IF start > drawn AND (drawn > 2097151 OR drawn = 0) THEN
        drawn := setval(lane, start + (node = 0)::integer + CASE WHEN start - drawn NOT BETWEEN t.busy_from AND t.busy_to
                                                                 THEN hashint8extended(start, t.secret) & t.spread ELSE 0 END);
    ELSE
        IF start > drawn THEN
            -- The lane was reset, as tools do to every sequence, and may have given IDs in this very tick before.
            PERFORM setval(lane, idgen_internal.used_up(start));
        END IF;
        drawn := nextval(lane);
        IF drawn & (3 << 18) <> 0 THEN
            -- Calls that fail still use up counters, so the lane is taken back among the unused ones long before they end.
            PERFORM setval(lane, idgen_internal.used_up(drawn));
        END IF;
    END IF;
    RAISE SQLSTATE 'IDUNL';
EXCEPTION WHEN SQLSTATE 'IDUNL' THEN
    RETURN drawn;
END $function$;

-- The key for a call whose plan has another, or none, as after a start or a restore. Its later calls get new plans.
CREATE OR REPLACE FUNCTION idgen_internal.replan_with_node(planned bigint) RETURNS bigint LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    key CONSTANT bigint := idgen_internal.settle_node(planned);
BEGIN
    BEGIN
        DISCARD PLANS;
    EXCEPTION WHEN insufficient_privilege THEN
        NULL;  -- REFRESH MATERIALIZED VIEW forbids it.
    END;
    RETURN key;
END $function$;

CREATE OR REPLACE FUNCTION idgen_internal.refuse_clock(tick_start_ms bigint, lead_ms bigint, now_us bigint) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    RAISE object_not_in_prerequisite_state USING
        MESSAGE = format('the clock is %s ms behind the newest ID', tick_start_ms - now_us / 1000),
        DETAIL = format('The clock reads %s. Generation will resume when it reaches %s.',
                        idgen_internal.time_text(idgen_internal.instant(now_us / 1000)),
                        idgen_internal.time_text(idgen_internal.instant(now_us / 1000 + lead_ms - idgen_internal.policy_limit_ms()))),
        HINT = 'Correct the clock or wait. To keep generating meanwhile, call idgen_set_clock_policy(''continue''). '
               'If the clock is right now and was ahead before, call idgen_reset_clock().';
END $function$;

CREATE OR REPLACE FUNCTION idgen_internal.check_tick(tick bigint, t idgen_internal.terms, l idgen_internal.layout) RETURNS bigint IMMUTABLE
    RETURN CASE WHEN tick BETWEEN t.first_tick AND t.last_tick THEN tick
                ELSE idgen_internal.ms_in_range(idgen_internal.instant(tick * l.tick_ms), l.epoch_ms, (t.last_tick + 1) * l.tick_ms) END;

CREATE OR REPLACE FUNCTION idgen_internal.is_used_up(drawn bigint, l idgen_internal.layout) RETURNS boolean IMMUTABLE
    RETURN (drawn & 2097151) >> l.sequence_bits > 0;

-- Draws after a tick was found used up. The wait is under the lock, so callers are served in turn and only one spins.
-- Ahead of the clock too, each tick lasts at least its length, so that the IDs do not run away from it.
CREATE OR REPLACE FUNCTION idgen_internal.leave_tick(lane regclass, t idgen_internal.terms, l idgen_internal.layout, node bigint)
RETURNS bigint LANGUAGE plpgsql AS $function$
DECLARE
    drawn bigint;
    now_us bigint;
BEGIN
    EXECUTE t.lock;
    drawn := nextval(lane);
    IF idgen_internal.is_used_up(drawn, l) THEN
        now_us := idgen_internal.clock_us();
        PERFORM idgen_internal.pause(now_us, least(((drawn >> 21) + 1) * t.tick_us, now_us + t.tick_us));
        now_us := idgen_internal.clock_us();
        drawn := idgen_internal.move_lane(lane, t, node, idgen_internal.check_tick(greatest((drawn >> 21) + 1, now_us / t.tick_us), t, l) << 21);
    END IF;
    RAISE SQLSTATE 'IDUNL';
EXCEPTION WHEN SQLSTATE 'IDUNL' THEN
    RETURN drawn;
END $function$;

-- Draws when the tick is used up or the lane is ahead of the clock, by waiting, counting on or failing.
CREATE OR REPLACE FUNCTION idgen_internal.draw_patiently(drawn bigint, lane regclass, t idgen_internal.terms, l idgen_internal.layout, node bigint)
RETURNS bigint LANGUAGE plpgsql AS $function$
DECLARE
    tick bigint;
    now_us bigint;
    lead_ms bigint;
BEGIN
    IF drawn & (3 << 18) <> 0 THEN
        drawn := idgen_internal.move_lane(lane, t, node, 0);
    END IF;
    LOOP
        now_us := idgen_internal.clock_us();
        tick := drawn >> 21;
        IF tick > now_us / t.tick_us THEN
            lead_ms := idgen_internal.lead_ms(drawn, l.tick_ms, now_us);
            IF lead_ms <= idgen_internal.tolerance_ms() THEN
                IF idgen_internal.pause(now_us, tick * t.tick_us) THEN
                    drawn := nextval(lane);
                    CONTINUE;
                END IF;
            ELSIF lead_ms > idgen_internal.policy_limit_ms() THEN
                PERFORM idgen_internal.refuse_clock(tick * l.tick_ms, lead_ms, now_us);
            END IF;
        END IF;

        IF tick < now_us / t.tick_us THEN
            drawn := idgen_internal.move_lane(lane, t, node, idgen_internal.check_tick(now_us / t.tick_us, t, l) << 21);
        END IF;
        IF idgen_internal.is_used_up(drawn, l) THEN
            drawn := idgen_internal.leave_tick(lane, t, l, node);
        END IF;
        EXIT WHEN NOT idgen_internal.is_used_up(drawn, l);
    END LOOP;

    -- Another layout, with another range, can have moved the lane.
    tick := idgen_internal.check_tick(drawn >> 21, t, l);
    RETURN drawn;
END $function$;

-- Everything but the usual case. `node` is a shard, or else the node of the key in the caller's plan.
CREATE OR REPLACE FUNCTION idgen_internal.next_slowly(drawn bigint, l idgen_internal.layout, node bigint, lane regclass DEFAULT NULL,
    t idgen_internal.terms DEFAULT NULL) RETURNS bigint LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    tick bigint;
BEGIN
    IF (pg_sequence_last_value('idgen_internal.last_node') = t.key) IS NOT TRUE THEN
        lane := idgen_internal.lane(l);
        t := idgen_internal.terms_of(lane, l, idgen_internal.replan_with_node(t.key), t.is_shard);
        node := CASE WHEN NOT t.is_shard THEN idgen_internal.node_of(t.key, l) ELSE node END;
        drawn := CASE WHEN drawn > 0 THEN nextval(lane) ELSE 0 END;
    END IF;
    tick := idgen_internal.clock_us() / t.tick_us;
    IF drawn >> 21 < tick AND tick BETWEEN t.first_tick AND t.last_tick THEN
        drawn := idgen_internal.move_lane(lane, t, node, tick << 21);
    ELSE
        tick := NULL;
    END IF;
    IF ((drawn - (tick << 21)) >> l.sequence_bits = 0) IS NOT TRUE THEN
        -- A tick that began during the call serves as well.
        IF tick IS NULL OR idgen_internal.is_used_up(drawn, l)
           OR drawn >> 21 NOT BETWEEN tick AND least(idgen_internal.clock_us() / t.tick_us, t.last_tick) THEN
            drawn := idgen_internal.draw_patiently(drawn, lane, t, l, node);
        END IF;
    END IF;
    RETURN idgen_internal.id_of(drawn, l, node);
END $function$;
$part$, $part$
-- sql/plain/20-usual_case.sql
-- The bodies of the generators, which the planner copies into them. Each is one expression, so all of it has one node key.

-- Reading the lane waits for a change of node, as nextval() would.
CREATE OR REPLACE FUNCTION idgen_internal.settle_and_draw(lane regclass) RETURNS bigint LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    PERFORM pg_sequence_last_value(lane);
    PERFORM idgen_internal.replan_with_node(NULL);
    RETURN nextval(lane);
END $function$;

-- A value that is drawn before the node is settled lies in the old node's tick, and must not become an ID of the new one.
CREATE OR REPLACE FUNCTION idgen_internal.draw(lane regclass, key bigint) RETURNS bigint VOLATILE
    RETURN CASE WHEN key IS NULL THEN idgen_internal.settle_and_draw(lane) ELSE nextval(lane) END;

CREATE OR REPLACE FUNCTION idgen_internal.before_tick(tick bigint) RETURNS bigint IMMUTABLE
    RETURN ((least(tick, 1::bigint << 42) - 1) << 21) | 2097151;

-- The usual case needs no lock: a value just drawn is in the clock's tick and its counter fits, which one
-- comparison shows, and the layout holds that tick. The clock's factor is a hair too large, so that rounding never
-- takes the start of a tick for the end of the one before.
CREATE OR REPLACE FUNCTION idgen_internal.is_current(drawn bigint, l idgen_internal.layout) RETURNS boolean VOLATILE
    RETURN drawn >> l.sequence_bits
           = (date_part('epoch', clock_timestamp()) * (1.0000000000000004::float8 * (1000 / l.tick_ms) * (2097152 >> l.sequence_bits)))::bigint
             & (-2097152::bigint >> l.sequence_bits)
           AND drawn > idgen_internal.before_tick(l.epoch_ms / l.tick_ms)
           AND drawn <= idgen_internal.before_tick(idgen_internal.end_ms(l) / l.tick_ms);

-- id_of() in fewer steps, for a constant layout that ends in its sequence and has at most 22 bits below the time.
CREATE OR REPLACE FUNCTION idgen_internal.folded_id_of(drawn bigint, l idgen_internal.layout, node bigint) RETURNS bigint IMMUTABLE
    RETURN CASE l.node_bits + l.sequence_bits WHEN 22 THEN drawn & -2097152::bigint
                ELSE (drawn >> 21) * ((1::bigint << (l.node_bits + l.sequence_bits)) - 2097152) END
           + idgen_internal.pack(l, 0, node, 0) + drawn;

-- For twitter and js53.
CREATE OR REPLACE FUNCTION idgen_internal.next_in_preset(drawn bigint, l idgen_internal.layout, key bigint) RETURNS bigint VOLATILE
    RETURN CASE WHEN key IS NOT NULL AND idgen_internal.is_current(drawn, l)
                THEN idgen_internal.folded_id_of(drawn, l, idgen_internal.node_of(key, l))
                ELSE idgen_internal.next_slowly(drawn, l, idgen_internal.node_of(key, l), idgen_internal.lane(l),
                                                idgen_internal.terms_of(idgen_internal.lane(l), l, key, false)) END;

CREATE OR REPLACE FUNCTION idgen_internal.next_on_shard(drawn bigint, l idgen_internal.layout, key bigint, shard bigint) RETURNS bigint VOLATILE
    RETURN CASE WHEN idgen_internal.is_current(drawn, l) THEN idgen_internal.id_of(drawn, l, shard)
                ELSE idgen_internal.next_slowly(drawn, l, shard, idgen_internal.lane(l),
                                                idgen_internal.terms_of(idgen_internal.lane(l), l, key, true)) END;

-- The node for each width of its field from 0 on, or NULL where it does not fit.
CREATE OR REPLACE FUNCTION idgen_internal.nodes_of(key bigint) RETURNS bigint[] IMMUTABLE STRICT
    RETURN ARRAY(SELECT CASE WHEN key >= 0 OR bits = 0 OR ~key >> bits = 0 THEN idgen_internal.node_of(key, bits) END
                 FROM generate_series(0, 30) bits);

CREATE OR REPLACE FUNCTION idgen_internal.node_among(nodes bigint[], key bigint, l idgen_internal.layout) RETURNS bigint IMMUTABLE
    RETURN CASE WHEN key >= 0 AND l.node_bits = 13 AND l = idgen_internal.preset('instagram') THEN 0 ELSE nodes[l.node_bits + 1] END;

CREATE OR REPLACE FUNCTION idgen_internal.next_in_layout_slowly(drawn bigint, lane regclass, l idgen_internal.layout, key bigint, nodes bigint[])
RETURNS bigint LANGUAGE plpgsql AS $function$
DECLARE
    node bigint := idgen_internal.node_among(nodes, key, l);
BEGIN
    IF node IS NULL THEN
        node := idgen_internal.node_of(key, l);  -- This raises the error.
    END IF;
    RETURN idgen_internal.next_slowly(drawn, l, node, lane, idgen_internal.terms_of(lane, l, key, false));
END $function$;

-- For a layout in a variable, of which nothing can be folded.
CREATE OR REPLACE FUNCTION idgen_internal.next_in_layout(drawn bigint, lane regclass, l idgen_internal.layout, key bigint) RETURNS bigint VOLATILE
    RETURN coalesce(
        CASE WHEN drawn >> l.sequence_bits = (idgen_internal.clock_us() / (1000 * l.tick_ms)) << (21 - l.sequence_bits)
                  AND ((drawn >> 21) - l.epoch_ms / l.tick_ms) >> l.time_bits = 0
             THEN idgen_internal.id_of(drawn, l, idgen_internal.node_among(idgen_internal.nodes_of(key), key, l)) END,
        idgen_internal.next_in_layout_slowly(drawn, lane, l, key, idgen_internal.nodes_of(key)));
$part$, $part$
-- sql/plain/21-generators.sql
-- The generators of 64-bit IDs.
--
-- They run as their owner, since no other role may touch a lane. SET search_path would slow every call, so they run
-- under the caller's: every function and type here has its schema, and there is no operator at all.
--
-- An ID's node must be read after the draw, in another expression, since the draw is where a call waits for a change of node.

CREATE OR REPLACE FUNCTION @schema@.snowflake_nextval() RETURNS bigint LANGUAGE plpgsql STRICT SECURITY DEFINER AS $function$
DECLARE
    drawn bigint := idgen_internal.draw(idgen_internal.lane(idgen_internal.preset('twitter')), idgen_internal.planned_key());
BEGIN
    RETURN idgen_internal.next_in_preset(drawn, idgen_internal.preset('twitter'), idgen_internal.planned_key());
END $function$;
COMMENT ON FUNCTION @schema@.snowflake_nextval() IS 'a new Snowflake ID in the twitter layout';

CREATE OR REPLACE FUNCTION @schema@.js53_nextval() RETURNS bigint LANGUAGE plpgsql STRICT SECURITY DEFINER AS $function$
DECLARE
    drawn bigint := idgen_internal.draw(idgen_internal.lane(idgen_internal.preset('js53')), idgen_internal.planned_key());
BEGIN
    RETURN idgen_internal.next_in_preset(drawn, idgen_internal.preset('js53'), idgen_internal.planned_key());
END $function$;
COMMENT ON FUNCTION @schema@.js53_nextval() IS 'a new ID below 2^53, which is exact as a JavaScript or JSON number';

-- Anyone can make up a layout for this. Only its tick and the width of its sequence reach a lane, and lane() checks those.
CREATE OR REPLACE FUNCTION idgen_internal.next_in(l idgen_internal.layout) RETURNS bigint LANGUAGE plpgsql STRICT SECURITY DEFINER AS $function$
DECLARE
    lane pg_catalog.regclass := idgen_internal.lane(l);
    drawn bigint := idgen_internal.draw(lane, idgen_internal.planned_key());
BEGIN
    RETURN idgen_internal.next_in_layout(drawn, lane, l, idgen_internal.planned_key());
END $function$;

CREATE OR REPLACE FUNCTION @schema@.snowflake_nextval(layout @schema@.snowflake_layout) RETURNS bigint VOLATILE STRICT
    RETURN idgen_internal.next_in(idgen_internal.layout_of(layout));
COMMENT ON FUNCTION @schema@.snowflake_nextval(@schema@.snowflake_layout) IS 'a new Snowflake ID in the given layout';

CREATE OR REPLACE FUNCTION @schema@.snowflake_batch(n bigint, layout @schema@.snowflake_layout DEFAULT idgen_internal.twitter())
RETURNS SETOF bigint LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    l CONSTANT idgen_internal.layout := idgen_internal.layout_of(layout);
BEGIN
    IF n < 0 THEN
        RAISE invalid_parameter_value USING MESSAGE = format('count %s is negative', n), HINT = 'Ask for zero or more IDs.';
    END IF;
    WHILE n > 0 LOOP
        RETURN NEXT idgen_internal.next_in(l);
        n := n - 1;
    END LOOP;
END $function$;
COMMENT ON FUNCTION @schema@.snowflake_batch(bigint, @schema@.snowflake_layout) IS 'n new Snowflake IDs, in increasing order';

-- Checks the shard before anything is drawn.
CREATE OR REPLACE FUNCTION idgen_internal.lane_of_shard(shard bigint) RETURNS regclass STABLE
    RETURN CASE WHEN idgen_internal.in_range('shard', shard, 8191, 'Reduce the value to your number of shards, as in user_id % 2000.') IS NOT NULL
                THEN idgen_internal.lane(idgen_internal.preset('instagram')) END;

-- All shards share one lane.
CREATE OR REPLACE FUNCTION @schema@.instagram_id(shard bigint) RETURNS bigint LANGUAGE plpgsql STRICT SECURITY DEFINER AS $function$
DECLARE
    drawn bigint := pg_catalog.nextval(idgen_internal.lane_of_shard(shard));
BEGIN
    RETURN idgen_internal.next_on_shard(drawn, idgen_internal.preset('instagram'), idgen_internal.planned_key(), shard);
END $function$;
COMMENT ON FUNCTION @schema@.instagram_id(bigint) IS 'a new Instagram ID on a shard from 0 to 8191';

CREATE OR REPLACE FUNCTION idgen_internal.configured_shard() RETURNS bigint
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    setting CONSTANT text COLLATE "C" := coalesce(nullif(btrim(current_setting('idgen.shard_id', true)), ''), '0');
BEGIN
    IF (CASE WHEN setting ~ '^(0|[1-9][0-9]{0,3})$' THEN setting::integer > 8191 ELSE true END) THEN
        RAISE invalid_parameter_value USING MESSAGE = format('setting idgen.shard_id = "%s" is invalid', setting),
            HINT = 'Use a number from 0 to 8191.';
    END IF;
    RETURN setting::bigint;
END $function$;

CREATE OR REPLACE FUNCTION @schema@.instagram_id() RETURNS bigint VOLATILE STRICT
    RETURN @schema@.instagram_id(idgen_internal.configured_shard());
COMMENT ON FUNCTION @schema@.instagram_id() IS 'a new Instagram ID on the shard idgen.shard_id';

CREATE OR REPLACE FUNCTION @schema@.idgen_snowflake() RETURNS bigint VOLATILE STRICT RETURN @schema@.snowflake_nextval();
COMMENT ON FUNCTION @schema@.idgen_snowflake() IS 'a new Snowflake ID in the twitter layout';

CREATE OR REPLACE FUNCTION @schema@.idgen_js53() RETURNS bigint VOLATILE STRICT RETURN @schema@.js53_nextval();
COMMENT ON FUNCTION @schema@.idgen_js53() IS 'a new ID below 2^53, which is exact as a JavaScript or JSON number';

-- The same under a name that ORMs do not take for a sequence. 23-literal-layouts.sql says why there is one for text.
CREATE OR REPLACE FUNCTION @schema@.idgen_snowflake(layout @schema@.snowflake_layout) RETURNS bigint VOLATILE STRICT
    RETURN @schema@.snowflake_nextval(layout);
COMMENT ON FUNCTION @schema@.idgen_snowflake(@schema@.snowflake_layout) IS 'a new Snowflake ID in the given layout';

CREATE OR REPLACE FUNCTION @schema@.idgen_snowflake(layout text) RETURNS bigint VOLATILE STRICT
    RETURN idgen_internal.next_in(idgen_internal.layout_of(layout));
COMMENT ON FUNCTION @schema@.idgen_snowflake(text) IS 'a new Snowflake ID in the given layout';

CREATE OR REPLACE FUNCTION @schema@.js53_batch(n bigint) RETURNS SETOF bigint VOLATILE STRICT
    RETURN @schema@.snowflake_batch(n, 'js53');
COMMENT ON FUNCTION @schema@.js53_batch(bigint) IS 'n new js53 IDs, in increasing order';
$part$, $part$
-- sql/plain/22-snowflake.sql
-- Reading and assembling 64-bit IDs.

CREATE OR REPLACE FUNCTION idgen_internal.id_ms(id bigint, l idgen_internal.layout) RETURNS bigint IMMUTABLE PARALLEL SAFE
    RETURN l.epoch_ms + l.tick_ms * (idgen_internal.in_range('ID', id, idgen_internal.max_id(l),
        'Check that the ID is of this format and layout.') >> (l.node_bits + l.sequence_bits));

CREATE OR REPLACE FUNCTION idgen_internal.id_time(id bigint, l idgen_internal.layout) RETURNS timestamptz
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $function$
DECLARE
    ms bigint := idgen_internal.id_ms(id, l);
BEGIN
    RETURN idgen_internal.instant(ms);
END $function$;

CREATE OR REPLACE FUNCTION idgen_internal.boundary(t timestamptz, l idgen_internal.layout) RETURNS bigint
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    ms CONSTANT bigint := greatest(idgen_internal.unix_ms(t), l.epoch_ms);
BEGIN
    RETURN CASE WHEN ms < idgen_internal.end_ms(l) THEN idgen_internal.pack(l, ms / l.tick_ms, 0, 0) ELSE idgen_internal.max_id(l) END;
END $function$;

CREATE OR REPLACE FUNCTION idgen_internal.make(t timestamptz, node bigint, sequence bigint, l idgen_internal.layout, node_name text)
RETURNS bigint LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    ms CONSTANT bigint := idgen_internal.ms_in_range(t, l.epoch_ms, idgen_internal.end_ms(l));
BEGIN
    node := idgen_internal.in_range(node_name, node, idgen_internal.low_bits(l.node_bits));
    sequence := idgen_internal.in_range('sequence', sequence, idgen_internal.low_bits(l.sequence_bits));
    RETURN idgen_internal.pack(l, ms / l.tick_ms, node, sequence);
END $function$;

CREATE OR REPLACE FUNCTION @schema@.snowflake_timestamp(id bigint, layout @schema@.snowflake_layout DEFAULT idgen_internal.twitter())
RETURNS timestamptz IMMUTABLE STRICT PARALLEL SAFE
    RETURN idgen_internal.id_time(id, idgen_internal.layout_of(layout));
COMMENT ON FUNCTION @schema@.snowflake_timestamp(bigint, @schema@.snowflake_layout) IS 'the time in a Snowflake ID';

CREATE OR REPLACE FUNCTION @schema@.snowflake_from_timestamp(t timestamptz,
    layout @schema@.snowflake_layout DEFAULT idgen_internal.twitter()) RETURNS bigint IMMUTABLE STRICT PARALLEL SAFE
    RETURN idgen_internal.boundary(t, idgen_internal.layout_of(layout));
COMMENT ON FUNCTION @schema@.snowflake_from_timestamp(timestamptz, @schema@.snowflake_layout) IS
    'the smallest Snowflake ID of the tick that holds t: a boundary for ranges and partitions';

CREATE OR REPLACE FUNCTION @schema@.snowflake_parse(id bigint, layout @schema@.snowflake_layout DEFAULT idgen_internal.twitter(),
    OUT created_at timestamptz, OUT unix_ms bigint, OUT datacenter_id integer, OUT worker_id integer,
    OUT node_id integer, OUT sequence integer)
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    l CONSTANT idgen_internal.layout := idgen_internal.layout_of(layout);
BEGIN
    unix_ms := idgen_internal.id_ms(id, l);
    created_at := idgen_internal.instant(unix_ms);
    node_id := (id >> CASE WHEN l.sequence_first THEN 0 ELSE l.sequence_bits END) & idgen_internal.low_bits(l.node_bits);
    sequence := (id >> CASE WHEN l.sequence_first THEN l.node_bits ELSE 0 END) & idgen_internal.low_bits(l.sequence_bits);
    IF l.worker_bits > 0 THEN
        datacenter_id := node_id >> l.worker_bits;
        worker_id := node_id & idgen_internal.low_bits(l.worker_bits);
    END IF;
END $function$;
COMMENT ON FUNCTION @schema@.snowflake_parse(bigint, @schema@.snowflake_layout) IS 'the fields of a Snowflake ID';

CREATE OR REPLACE FUNCTION @schema@.snowflake_make(t timestamptz, node_id bigint, sequence bigint,
    layout @schema@.snowflake_layout DEFAULT idgen_internal.twitter()) RETURNS bigint IMMUTABLE STRICT PARALLEL SAFE
    RETURN idgen_internal.make(t, node_id, sequence, idgen_internal.layout_of(layout), 'node ID');
COMMENT ON FUNCTION @schema@.snowflake_make(timestamptz, bigint, bigint, @schema@.snowflake_layout) IS
    'assembles a Snowflake ID from its fields; promises no uniqueness';

CREATE OR REPLACE FUNCTION @schema@.js53_timestamp(id bigint) RETURNS timestamptz IMMUTABLE STRICT PARALLEL SAFE
    RETURN idgen_internal.id_time(id, idgen_internal.layout_of('js53'));
COMMENT ON FUNCTION @schema@.js53_timestamp(bigint) IS 'the time in a js53 ID';

CREATE OR REPLACE FUNCTION @schema@.js53_from_timestamp(t timestamptz) RETURNS bigint IMMUTABLE STRICT PARALLEL SAFE
    RETURN idgen_internal.boundary(t, idgen_internal.layout_of('js53'));
COMMENT ON FUNCTION @schema@.js53_from_timestamp(timestamptz) IS
    'the smallest js53 ID of the tick that holds t: a boundary for ranges and partitions';

CREATE OR REPLACE FUNCTION @schema@.js53_parse(id bigint,
    OUT created_at timestamptz, OUT unix_ms bigint, OUT datacenter_id integer, OUT worker_id integer,
    OUT node_id integer, OUT sequence integer) IMMUTABLE STRICT PARALLEL SAFE
    RETURN @schema@.snowflake_parse(id, 'js53');
COMMENT ON FUNCTION @schema@.js53_parse(bigint) IS 'the fields of a js53 ID';

CREATE OR REPLACE FUNCTION @schema@.instagram_timestamp(id bigint) RETURNS timestamptz IMMUTABLE STRICT PARALLEL SAFE
    RETURN idgen_internal.id_time(id, idgen_internal.layout_of('instagram'));
COMMENT ON FUNCTION @schema@.instagram_timestamp(bigint) IS 'the time in an Instagram ID';

CREATE OR REPLACE FUNCTION @schema@.instagram_from_timestamp(t timestamptz) RETURNS bigint IMMUTABLE STRICT PARALLEL SAFE
    RETURN idgen_internal.boundary(t, idgen_internal.layout_of('instagram'));
COMMENT ON FUNCTION @schema@.instagram_from_timestamp(timestamptz) IS
    'the smallest Instagram ID of the tick that holds t: a boundary for ranges and partitions';

CREATE OR REPLACE FUNCTION @schema@.instagram_parse(id bigint,
    OUT created_at timestamptz, OUT unix_ms bigint, OUT shard_id integer, OUT sequence integer)
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $function$
DECLARE
    fields pg_catalog.record := @schema@.snowflake_parse(id, 'instagram');
BEGIN
    created_at := fields.created_at;
    unix_ms := fields.unix_ms;
    shard_id := fields.node_id;
    sequence := fields.sequence;
END $function$;
COMMENT ON FUNCTION @schema@.instagram_parse(bigint) IS 'the fields of an Instagram ID';

CREATE OR REPLACE FUNCTION @schema@.instagram_make(t timestamptz, shard_id bigint, sequence bigint) RETURNS bigint
IMMUTABLE STRICT PARALLEL SAFE
    RETURN idgen_internal.make(t, shard_id, sequence, idgen_internal.layout_of('instagram'), 'shard');
COMMENT ON FUNCTION @schema@.instagram_make(timestamptz, bigint, bigint) IS
    'assembles an Instagram ID from its fields; promises no uniqueness';

CREATE OR REPLACE FUNCTION @schema@.instagram_shard(id bigint) RETURNS integer IMMUTABLE STRICT PARALLEL SAFE
    RETURN (idgen_internal.in_range('ID', id, 9223372036854775807, 'Check that the ID is of this format and layout.') >> 10) & 8191;
COMMENT ON FUNCTION @schema@.instagram_shard(bigint) IS 'the shard in an Instagram ID';

CREATE OR REPLACE FUNCTION @schema@.instagram_shard_for(address inet) RETURNS integer IMMUTABLE STRICT PARALLEL SAFE
    RETURN (get_byte(inet_send(address), length(inet_send(address)) - 2) * 256
            + get_byte(inet_send(address), length(inet_send(address)) - 1)) & 8191;
COMMENT ON FUNCTION @schema@.instagram_shard_for(inet) IS 'a shard for an address: its low 13 bits';
$part$, $part$
-- sql/plain/23-literal-layouts.sql
-- The planner never folds a cast to a domain that has a constraint, so a snowflake_layout is read anew for every row. A
-- literal without a cast chooses these functions instead, and is read once. The extension takes the same calls.

CREATE OR REPLACE FUNCTION @schema@.snowflake_nextval(layout text) RETURNS bigint VOLATILE STRICT
    RETURN idgen_internal.next_in(idgen_internal.layout_of(layout));
COMMENT ON FUNCTION @schema@.snowflake_nextval(text) IS 'a new Snowflake ID in the given layout';

CREATE OR REPLACE FUNCTION @schema@.snowflake_timestamp(id bigint, layout text) RETURNS timestamptz IMMUTABLE STRICT PARALLEL SAFE
    RETURN idgen_internal.id_time(id, idgen_internal.layout_of(layout));
COMMENT ON FUNCTION @schema@.snowflake_timestamp(bigint, text) IS 'the time in a Snowflake ID';

CREATE OR REPLACE FUNCTION @schema@.snowflake_from_timestamp(t timestamptz, layout text) RETURNS bigint IMMUTABLE STRICT PARALLEL SAFE
    RETURN idgen_internal.boundary(t, idgen_internal.layout_of(layout));
COMMENT ON FUNCTION @schema@.snowflake_from_timestamp(timestamptz, text) IS
    'the smallest Snowflake ID of the tick that holds t: a boundary for ranges and partitions';
$part$, $part$
-- sql/plain/30-uuid_v7.sql
-- The uuid_v7 family. On a server it writes nothing, so it works on standbys and in parallel queries.

-- What makes a later ID larger: the session, PostgreSQL's own uuidv7(), or the clock. A server's clock moves between any
-- two calls, but PGlite's counts milliseconds, or stands still.
CREATE OR REPLACE FUNCTION idgen_internal.order_source_here() RETURNS "char" STABLE PARALLEL SAFE
    RETURN CASE WHEN strpos(version() COLLATE "C", 'emcc') > 0 THEN 's'
                WHEN current_setting('server_version_num')::integer >= 180000 THEN 'p' ELSE 'c' END::"char";

-- The planner folds this. A choice made by the installer would travel with a dump to another kind of server.
CREATE OR REPLACE FUNCTION idgen_internal.order_source() RETURNS "char" LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE AS $function$
BEGIN
    RETURN idgen_internal.order_source_here();
END $function$;

-- Before PostgreSQL 18 this is never called, so its body is not checked.
DO $native$
DECLARE
    checks CONSTANT text := current_setting('check_function_bodies');
BEGIN
    SET LOCAL check_function_bodies = off;
    CREATE OR REPLACE FUNCTION idgen_internal.native_uuid_v7() RETURNS uuid LANGUAGE sql PARALLEL SAFE AS 'SELECT pg_catalog.uuidv7()';
    PERFORM set_config('check_function_bodies', checks, true);
END $native$;

-- A stamp is the milliseconds and 12 bits of their fraction (RFC 9562, section 6.2, method 3): 512 / 125 is 4096 / 1000.
CREATE OR REPLACE FUNCTION idgen_internal.uuid_stamp() RETURNS bigint VOLATILE PARALLEL SAFE
    RETURN idgen_internal.clock_us() * 512 / 125;

-- The variant and the 62 random bits are those of a version 4.
CREATE OR REPLACE FUNCTION idgen_internal.uuid_v7_of(stamp bigint) RETURNS uuid VOLATILE PARALLEL SAFE
    RETURN encode(overlay(uuid_send(gen_random_uuid()) PLACING int8send(
        overlay(stamp::bit(60) PLACING B'0111' FROM 49 FOR 0)::bigint) FROM 1), 'hex')::uuid;

-- Counts on from the last stamp, unless the clock has gone back by over 10 seconds. That is kept in a sequence, which a
-- rollback does not take back, and in a setting, which a read-only transaction can change. PGlite has no parallel queries.
CREATE OR REPLACE FUNCTION idgen_internal.counted_uuid_v7() RETURNS uuid
LANGUAGE plpgsql PARALLEL SAFE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    stamp bigint := idgen_internal.uuid_stamp();
    too_far CONSTANT bigint := stamp + 10000 * 4096;
    stored CONSTANT bigint := pg_sequence_last_value('idgen_internal.last_stamp');
    own CONSTANT bigint := nullif(current_setting('idgen_internal.last_stamp', true), '');
BEGIN
    stamp := greatest(stamp, CASE WHEN stored < too_far THEN stored + 1 END, CASE WHEN own < too_far THEN own + 1 END);
    IF NOT current_setting('transaction_read_only')::boolean THEN
        stamp := setval('idgen_internal.last_stamp', stamp);
    END IF;
    RETURN idgen_internal.uuid_v7_of(set_config('idgen_internal.last_stamp', stamp::text, false)::bigint);
END $function$;

CREATE OR REPLACE FUNCTION @schema@.uuid_v7() RETURNS uuid VOLATILE PARALLEL SAFE
    RETURN CASE idgen_internal.order_source() WHEN 's' THEN idgen_internal.counted_uuid_v7() WHEN 'p' THEN idgen_internal.native_uuid_v7()
                ELSE idgen_internal.uuid_v7_of(idgen_internal.uuid_stamp()) END;
COMMENT ON FUNCTION @schema@.uuid_v7() IS 'a new UUID of version 7, larger than the last one of this connection';

CREATE OR REPLACE FUNCTION @schema@.uuid_v7_at(t timestamptz) RETURNS uuid VOLATILE STRICT PARALLEL SAFE
    RETURN (lpad(to_hex(idgen_internal.ms_in_range(t, 0, 1::bigint << 48)), 12, '0') || '7' || substr(gen_random_uuid()::text, 16))::uuid;
COMMENT ON FUNCTION @schema@.uuid_v7_at(timestamptz) IS 'a new UUID of version 7 for the given time';

CREATE OR REPLACE FUNCTION idgen_internal.from_hex(digits text) RETURNS bigint IMMUTABLE PARALLEL SAFE
    RETURN ('x' || lpad(digits, 16, '0'))::bit(64)::bigint;

-- NULL unless the version is 7 and the variant is that of RFC 9562.
CREATE OR REPLACE FUNCTION idgen_internal.uuid_v7_ms(id uuid) RETURNS bigint IMMUTABLE PARALLEL SAFE
    RETURN CASE WHEN get_byte(uuid_send(id), 6) >> 4 = 7 AND get_byte(uuid_send(id), 8) >> 6 = 2
                THEN idgen_internal.from_hex(encode(substr(uuid_send(id), 1, 6), 'hex')) END;

CREATE OR REPLACE FUNCTION @schema@.uuid_v7_timestamp(id uuid) RETURNS timestamptz
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $function$
DECLARE
    ms bigint := idgen_internal.uuid_v7_ms(id);
BEGIN
    RETURN idgen_internal.instant(ms);
END $function$;
COMMENT ON FUNCTION @schema@.uuid_v7_timestamp(uuid) IS 'the time in a UUID of version 7; NULL for any other';

CREATE OR REPLACE FUNCTION @schema@.uuid_v7_from_timestamp(t timestamptz) RETURNS uuid IMMUTABLE STRICT PARALLEL SAFE
    RETURN CASE WHEN idgen_internal.unix_ms(t) < 1::bigint << 48
                THEN (lpad(to_hex(greatest(idgen_internal.unix_ms(t), 0)), 12, '0') || '70008000000000000000')::uuid
                ELSE 'ffffffff-ffff-7fff-bfff-ffffffffffff' END;
COMMENT ON FUNCTION @schema@.uuid_v7_from_timestamp(timestamptz) IS
    'the smallest UUIDv7 of the tick that holds t: a boundary for ranges and partitions';

CREATE OR REPLACE FUNCTION @schema@.uuid_v7_parse(id uuid,
    OUT created_at timestamptz, OUT unix_ms bigint, OUT version integer, OUT rand_a integer, OUT rand_b bigint)
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    hex CONSTANT text := encode(uuid_send(id), 'hex');
BEGIN
    unix_ms := idgen_internal.uuid_v7_ms(id);
    IF unix_ms IS NULL THEN
        RAISE invalid_parameter_value USING MESSAGE = format('UUID %s is not of version 7', id),
            HINT = 'uuid_v7_timestamp() gives NULL for other versions.';
    END IF;
    created_at := idgen_internal.instant(unix_ms);
    version := 7;
    rand_a := idgen_internal.from_hex(substr(hex, 14, 3));
    rand_b := idgen_internal.from_hex(substr(hex, 17)) & idgen_internal.low_bits(62);
END $function$;
COMMENT ON FUNCTION @schema@.uuid_v7_parse(uuid) IS 'the fields of a UUID of version 7';
$part$, $part$
-- sql/plain/31-base32.sql
-- Crockford's Base32, as ULID and TypeID write 128 bits. A loop over the characters is slow in PL/pgSQL, so the encoder
-- works on eight at once, each in one byte of a bigint.

-- Moves each group of five bits of a 40-bit number into a byte of its own.
CREATE OR REPLACE FUNCTION idgen_internal.spread(bits bigint) RETURNS bigint IMMUTABLE PARALLEL SAFE
    RETURN bits + (bits >> 5) * (7::bigint << 5) + (bits >> 10) * (7::bigint << 13) + (bits >> 15) * (7::bigint << 21)
           + (bits >> 20) * (7::bigint << 29) + (bits >> 25) * (7::bigint << 37) + (bits >> 30) * (7::bigint << 45)
           + (bits >> 35) * (7::bigint << 53);

-- 32 in each byte that is n or more, and 0 in the others.
CREATE OR REPLACE FUNCTION idgen_internal.at_least(digits bigint, n integer) RETURNS bigint IMMUTABLE PARALLEL SAFE
    RETURN (digits + (32 - n) * x'0101010101010101'::bigint) & x'2020202020202020'::bigint;

-- Turns eight bytes from 0 to 31 into their characters, stepping over the gap after "9" and over I, L, O and U.
CREATE OR REPLACE FUNCTION idgen_internal.spell(digits bigint) RETURNS bytea IMMUTABLE PARALLEL SAFE
    RETURN int8send(digits + x'3030303030303030'::bigint + (idgen_internal.at_least(digits, 10) >> 5) * 7
        + ((idgen_internal.at_least(digits, 18) + idgen_internal.at_least(digits, 20) + idgen_internal.at_least(digits, 22)) >> 5)
        + (idgen_internal.at_least(digits, 27) >> 5));

-- The 26 characters of a first byte and three times eight digits.
CREATE OR REPLACE FUNCTION idgen_internal.spell(head integer, a bigint, b bigint, c bigint) RETURNS text IMMUTABLE PARALLEL SAFE
    RETURN encode(set_byte(set_byte('00', 0, 48 + (head >> 5)), 1, get_byte('0123456789ABCDEFGHJKMNPQRSTVWXYZ', head & 31))
                  || idgen_internal.spell(a) || idgen_internal.spell(b) || idgen_internal.spell(c), 'escape');

CREATE OR REPLACE FUNCTION idgen_internal.to_base32(id uuid) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    bits CONSTANT bit(128) := ('x' || encode(uuid_send(id), 'hex'))::bit(128);
    a bigint := substring(bits FROM 9 FOR 40)::bigint;
    b bigint := substring(bits FROM 49 FOR 40)::bigint;
    c bigint := substring(bits FROM 89)::bigint;
BEGIN
    a := idgen_internal.spread(a);
    b := idgen_internal.spread(b);
    c := idgen_internal.spread(c);
    RETURN idgen_internal.spell(bits::bit(8)::integer, a, b, c);
END $function$;

-- The number that up to twelve valid upper-case characters stand for.
CREATE OR REPLACE FUNCTION idgen_internal.base32_number(digits text) RETURNS bigint
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    characters CONSTANT bytea := digits::bytea;
    number bigint := 0;
BEGIN
    FOR i IN 0..length(characters) - 1 LOOP
        number := number * 32 + position(substr(characters, i + 1, 1) IN '0123456789ABCDEFGHJKMNPQRSTVWXYZ'::bytea) - 1;
    END LOOP;
    RETURN number;
END $function$;

CREATE OR REPLACE FUNCTION idgen_internal.from_base32(digits text) RETURNS uuid IMMUTABLE PARALLEL SAFE
    RETURN (lpad(to_hex(idgen_internal.base32_number(left(digits, 2))), 2, '0')
            || lpad(to_hex(idgen_internal.base32_number(substr(digits, 3, 12))), 15, '0')
            || lpad(to_hex(idgen_internal.base32_number(substr(digits, 15))), 15, '0'))::uuid;
$part$, $part$
-- sql/plain/32-ulid.sql
-- The domain ulid and its family.

-- Trimming bytes is several times as fast as a regular expression. It is STABLE only so that it is inlined.
CREATE OR REPLACE FUNCTION idgen_internal.is_ulid(id text) RETURNS boolean STABLE PARALLEL SAFE
    RETURN octet_length(id) = 26 AND id COLLATE "C" < '8' AND ltrim(textsend(id), '0123456789ABCDEFGHJKMNPQRSTVWXYZ') = '';

CREATE OR REPLACE FUNCTION idgen_internal.bad_ulid(id text, detail text, hint text) RETURNS boolean
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    RAISE invalid_text_representation USING MESSAGE = format('invalid ULID: "%s"', idgen_internal.excerpt(id)),
        DETAIL = detail, HINT = hint;
END $function$;

-- A domain cannot change its input, and two spellings of one ID would be two keys, so it holds only one.
DO $once$ BEGIN
CREATE DOMAIN @schema@.ulid AS text COLLATE "C" CONSTRAINT ulid_check CHECK (
    idgen_internal.is_ulid(VALUE) OR idgen_internal.bad_ulid(VALUE,
        'Expected 26 digits and capital letters other than I, L, O and U, the first from 0 to 7.',
        'A ULID looks like 01ARZ3NDEKTSV4RRFFQ69G5FAV. ulid_from_uuid(ulid_to_uuid(text)) converts other spellings.'));
EXCEPTION WHEN duplicate_object THEN @if_type_exists@; END $once$;
COMMENT ON DOMAIN @schema@.ulid IS 'ULID: a time-ordered ID of 26 characters';

CREATE OR REPLACE FUNCTION @schema@.ulid_to_uuid(id text) RETURNS uuid
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    given CONSTANT text COLLATE "C" := upper(btrim(id, E' \t\n\x0b\f\r') COLLATE "C");
    digits CONSTANT text COLLATE "C" := translate(given, 'ILO', '110');
BEGIN
    IF idgen_internal.is_ulid(digits) THEN
        RETURN idgen_internal.from_base32(digits);
    ELSIF given !~ '^([0-9A-F]{32}|[0-9A-F]{8}(-[0-9A-F]{4}){3}-[0-9A-F]{12})$' THEN
        PERFORM idgen_internal.bad_ulid(id, 'Expected 26 digits and letters other than U, the first from 0 to 7, or 32 hex digits.',
                                        'A ULID looks like 01ARZ3NDEKTSV4RRFFQ69G5FAV.');
    END IF;
    RETURN given::uuid;
END $function$;
COMMENT ON FUNCTION @schema@.ulid_to_uuid(text) IS 'the bytes of a ULID as a uuid';

CREATE OR REPLACE FUNCTION @schema@.ulid_from_uuid(id uuid) RETURNS text IMMUTABLE STRICT PARALLEL SAFE
    RETURN idgen_internal.to_base32(id);
COMMENT ON FUNCTION @schema@.ulid_from_uuid(uuid) IS 'the bytes of a uuid as the text of a ULID';

-- Hashing is the cheapest way to get numbers out of the 122 bits that gen_random_uuid() draws afresh for every ID.
CREATE OR REPLACE FUNCTION idgen_internal.random_digits(random uuid, seed bigint) RETURNS bigint IMMUTABLE PARALLEL SAFE
    RETURN uuid_hash_extended(random, seed) & x'1f1f1f1f1f1f1f1f'::bigint;

-- The milliseconds and then ten bits of their fraction: 128 / 125 is 1024 / 1000.
CREATE OR REPLACE FUNCTION idgen_internal.ulid_stamp() RETURNS bigint VOLATILE PARALLEL SAFE
    RETURN idgen_internal.clock_us() * 128 / 125;

-- The two digits of the fraction, and six random ones.
CREATE OR REPLACE FUNCTION idgen_internal.fraction_digits(stamp bigint, random uuid) RETURNS bigint IMMUTABLE PARALLEL SAFE
    RETURN ((stamp & 992) << 51) | ((stamp & 31) << 48) | (idgen_internal.random_digits(random, 1) >> 16);

CREATE OR REPLACE FUNCTION idgen_internal.clock_is_coarse() RETURNS boolean STABLE PARALLEL SAFE RETURN idgen_internal.order_source() = 's';

-- The time to the microsecond, and 70 random bits. It has no SET search_path, for speed, so all names have a schema.
CREATE OR REPLACE FUNCTION @schema@.ulid() RETURNS @schema@.ulid LANGUAGE plpgsql STRICT PARALLEL SAFE AS $function$
DECLARE
    stamp bigint := idgen_internal.ulid_stamp();
    random pg_catalog.uuid := pg_catalog.gen_random_uuid();
    a bigint := (stamp OPERATOR(pg_catalog.>>) 10) OPERATOR(pg_catalog.&) idgen_internal.low_bits(40);
    b bigint := idgen_internal.fraction_digits(stamp, random);
    c bigint := idgen_internal.random_digits(random, 2);
BEGIN
    a := idgen_internal.spread(a);
    RETURN CASE WHEN idgen_internal.clock_is_coarse() THEN idgen_internal.to_base32(idgen_internal.counted_uuid_v7())
                ELSE idgen_internal.spell((stamp OPERATOR(pg_catalog.>>) 50)::integer, a, b, c) END;
END $function$;
COMMENT ON FUNCTION @schema@.ulid() IS 'a new ULID, larger than the last one of this connection';

CREATE OR REPLACE FUNCTION @schema@.ulid_at(t timestamptz) RETURNS @schema@.ulid VOLATILE STRICT PARALLEL SAFE
    RETURN idgen_internal.to_base32((lpad(to_hex(idgen_internal.ms_in_range(t, 0, 1::bigint << 48)), 12, '0')
                                     || left(encode(sha256(uuid_send(gen_random_uuid())), 'hex'), 20))::uuid);
COMMENT ON FUNCTION @schema@.ulid_at(timestamptz) IS 'a new ULID for the given time';

CREATE OR REPLACE FUNCTION @schema@.ulid_from_timestamp(t timestamptz) RETURNS @schema@.ulid IMMUTABLE STRICT PARALLEL SAFE
    RETURN CASE WHEN idgen_internal.unix_ms(t) < 1::bigint << 48
                THEN idgen_internal.to_base32(rpad(lpad(to_hex(greatest(idgen_internal.unix_ms(t), 0)), 12, '0'), 32, '0')::uuid)
                ELSE '7ZZZZZZZZZZZZZZZZZZZZZZZZZ' END;
COMMENT ON FUNCTION @schema@.ulid_from_timestamp(timestamptz) IS
    'the smallest ULID of the tick that holds t: a boundary for ranges and partitions';

CREATE OR REPLACE FUNCTION @schema@.ulid_timestamp(id @schema@.ulid) RETURNS timestamptz
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $function$
DECLARE
    ms bigint := idgen_internal.base32_number(pg_catalog.left(id, 10));
BEGIN
    RETURN idgen_internal.instant(ms);
END $function$;
COMMENT ON FUNCTION @schema@.ulid_timestamp(@schema@.ulid) IS 'the time in the ULID';

CREATE OR REPLACE FUNCTION @schema@.ulid_parse(id @schema@.ulid, OUT created_at timestamptz, OUT unix_ms bigint, OUT randomness bytea)
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    unix_ms := idgen_internal.base32_number(left(id, 10));
    created_at := idgen_internal.instant(unix_ms);
    randomness := substr(uuid_send(idgen_internal.from_base32(id)), 7);
END $function$;
COMMENT ON FUNCTION @schema@.ulid_parse(@schema@.ulid) IS 'the fields of the ULID';

-- The extension casts text in any spelling, and a uuid, to ulid by itself. Here these functions do.
CREATE OR REPLACE FUNCTION @schema@.ulid_timestamp(id text) RETURNS timestamptz IMMUTABLE STRICT PARALLEL SAFE
    RETURN @schema@.ulid_timestamp(idgen_internal.to_base32(@schema@.ulid_to_uuid(id))::@schema@.ulid);
COMMENT ON FUNCTION @schema@.ulid_timestamp(text) IS 'the time in a ULID of any spelling';

CREATE OR REPLACE FUNCTION @schema@.ulid_timestamp(id uuid) RETURNS timestamptz IMMUTABLE STRICT PARALLEL SAFE
    RETURN @schema@.ulid_timestamp(idgen_internal.to_base32(id)::@schema@.ulid);
COMMENT ON FUNCTION @schema@.ulid_timestamp(uuid) IS 'the time in a ULID that is stored as a uuid';

CREATE OR REPLACE FUNCTION @schema@.ulid_parse(id text, OUT created_at timestamptz, OUT unix_ms bigint, OUT randomness bytea)
IMMUTABLE STRICT PARALLEL SAFE
    RETURN @schema@.ulid_parse(idgen_internal.to_base32(@schema@.ulid_to_uuid(id))::@schema@.ulid);
COMMENT ON FUNCTION @schema@.ulid_parse(text) IS 'the fields of a ULID of any spelling';

CREATE OR REPLACE FUNCTION @schema@.ulid_parse(id uuid, OUT created_at timestamptz, OUT unix_ms bigint, OUT randomness bytea)
IMMUTABLE STRICT PARALLEL SAFE
    RETURN @schema@.ulid_parse(idgen_internal.to_base32(id)::@schema@.ulid);
COMMENT ON FUNCTION @schema@.ulid_parse(uuid) IS 'the fields of a ULID that is stored as a uuid';
$part$, $part$
-- sql/plain/33-typeid.sql
-- The typeid family.

CREATE OR REPLACE FUNCTION @schema@.typeid_is_valid(id text, prefix text DEFAULT NULL) RETURNS boolean IMMUTABLE PARALLEL SAFE
    RETURN octet_length(id) >= 26 AND octet_length(id) <= 90 AND right(id, 26) COLLATE "C" ~ '^[0-7][0-9a-hjkmnp-tv-z]*$'
           AND left(id, -26) COLLATE "C" ~ '^([a-z]([a-z_]*[a-z]|)_|)$'
           AND (prefix IS NULL OR id IS NULL OR left(id, -27) COLLATE "C" = prefix COLLATE "C");
COMMENT ON FUNCTION @schema@.typeid_is_valid(text, text) IS 'whether the text is a TypeID, with this prefix if one is given';

-- What stands before the UUID: the prefix and "_", or nothing.
CREATE OR REPLACE FUNCTION idgen_internal.typeid_start(prefix text) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    IF octet_length(prefix) > 63 OR prefix COLLATE "C" !~ '^([a-z]([a-z_]*[a-z]|)|)$' THEN
        RAISE invalid_parameter_value USING MESSAGE = format('invalid TypeID prefix: "%s"', idgen_internal.excerpt(prefix)),
            DETAIL = 'Expected at most 63 lower-case letters, with "_" only inside them.',
            HINT = 'Use a name such as user or api_key, or the empty string.';
    END IF;
    RETURN CASE octet_length(prefix) WHEN 0 THEN '' ELSE prefix || '_' END;
END $function$;

CREATE OR REPLACE FUNCTION @schema@.typeid_make(prefix text, uuid uuid) RETURNS text IMMUTABLE STRICT PARALLEL SAFE
    RETURN idgen_internal.typeid_start(prefix) || lower(idgen_internal.to_base32(uuid) COLLATE "C") COLLATE "default";
COMMENT ON FUNCTION @schema@.typeid_make(text, uuid) IS 'assembles a TypeID from a prefix and any UUID';

CREATE OR REPLACE FUNCTION @schema@.typeid(prefix text DEFAULT '') RETURNS text LANGUAGE plpgsql STRICT PARALLEL SAFE AS $function$
BEGIN
    RETURN @schema@.typeid_make(prefix, @schema@.uuid_v7());
END $function$;
COMMENT ON FUNCTION @schema@.typeid(text) IS 'a new TypeID: the prefix and a UUIDv7';

CREATE OR REPLACE FUNCTION @schema@.typeid_at(t timestamptz, prefix text DEFAULT '') RETURNS text
LANGUAGE plpgsql STRICT PARALLEL SAFE AS $function$
DECLARE
    uuid pg_catalog.uuid := @schema@.uuid_v7_at(t);
BEGIN
    RETURN @schema@.typeid_make(prefix, uuid);
END $function$;
COMMENT ON FUNCTION @schema@.typeid_at(timestamptz, text) IS 'a new TypeID for the given time';

CREATE OR REPLACE FUNCTION @schema@.typeid_from_timestamp(t timestamptz, prefix text) RETURNS text IMMUTABLE STRICT PARALLEL SAFE
    RETURN @schema@.typeid_make(prefix, @schema@.uuid_v7_from_timestamp(t));
COMMENT ON FUNCTION @schema@.typeid_from_timestamp(timestamptz, text) IS
    'the smallest TypeID of the tick that holds t: a boundary for ranges and partitions';

-- The specification lets a TypeID hold any UUID, and only version 7 has a time.
CREATE OR REPLACE FUNCTION @schema@.typeid_parse(id text, OUT created_at timestamptz, OUT unix_ms bigint, OUT prefix text, OUT uuid uuid)
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    digits CONSTANT text := upper(right(id, 26) COLLATE "C");
BEGIN
    IF NOT @schema@.typeid_is_valid(id) THEN
        RAISE invalid_text_representation USING MESSAGE = format('invalid TypeID: "%s"', idgen_internal.excerpt(id)),
            DETAIL = 'Expected a prefix and "_", or neither, and then 26 digits and letters other than i, l, o and u.',
            HINT = 'A TypeID is in lower case and looks like user_01h455vb4pex5vsknk084sn02q.';
    END IF;
    prefix := left(id, -27);
    uuid := idgen_internal.from_base32(digits);
    unix_ms := idgen_internal.uuid_v7_ms(uuid);
    created_at := idgen_internal.instant(unix_ms);
END $function$;
COMMENT ON FUNCTION @schema@.typeid_parse(text) IS 'the fields of a TypeID';

CREATE OR REPLACE FUNCTION @schema@.typeid_timestamp(id text) RETURNS timestamptz IMMUTABLE STRICT PARALLEL SAFE
    RETURN (@schema@.typeid_parse(id)).created_at;
COMMENT ON FUNCTION @schema@.typeid_timestamp(text) IS 'the time in a TypeID; NULL if its UUID is not of version 7';
$part$, $part$
-- sql/plain/34-tsid.sql
-- The text of a TSID: its 64 bits in ULID's alphabet.

CREATE OR REPLACE FUNCTION @schema@.tsid_to_text(id bigint) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    id := idgen_internal.in_range('ID', id, 9223372036854775807, 'Check that the ID is of this format and layout.');
    RETURN right(@schema@.ulid_from_uuid(lpad(to_hex(id), 32, '0')::uuid), 13);
END $function$;
COMMENT ON FUNCTION @schema@.tsid_to_text(bigint) IS 'a TSID as its 13 characters';

CREATE OR REPLACE FUNCTION @schema@.tsid_from_text(tsid text) RETURNS bigint
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    digits CONSTANT text COLLATE "C" := translate(upper(btrim(tsid, E' \t\n\x0b\f\r') COLLATE "C"), 'ILO', '110');
BEGIN
    IF digits !~ '^[0-9A-F][0-9A-TV-Z]{12}$' THEN
        RAISE invalid_text_representation USING MESSAGE = format('invalid TSID: "%s"', idgen_internal.excerpt(tsid)),
            DETAIL = 'Expected 13 digits and letters other than U, the first from 0 to F.',
            HINT = 'A TSID looks like 0VPNPZ0K620V7.';
    END IF;
    RETURN idgen_internal.in_range('ID',
        ('x' || encode(substr(uuid_send(@schema@.ulid_to_uuid(lpad(digits, 26, '0'))), 9), 'hex'))::bit(64)::bigint,
        9223372036854775807, 'Check that the ID is of this format and layout.');
END $function$;
COMMENT ON FUNCTION @schema@.tsid_from_text(text) IS 'the TSID that 13 characters stand for';
$part$, $part$
-- sql/plain/40-formats.sql
-- What works on any format.

-- The name of the row of format_table() that a `format` argument stands for, or else "custom" and the layout.
CREATE OR REPLACE FUNCTION idgen_internal.find_format(format text, OUT row_name text, OUT l idgen_internal.layout)
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    wanted CONSTANT text COLLATE "C" := lower(btrim(format COLLATE "C", E' \t\n\x0b\f\r'));
BEGIN
    SELECT name INTO row_name FROM idgen_internal.format_table() WHERE name = wanted AND in_plain_edition;
    IF FOUND OR format IS NULL THEN
        RETURN;
    ELSIF idgen_internal.preset(wanted) IS NULL AND strpos(wanted, '=') = 0 THEN
        RAISE invalid_parameter_value USING MESSAGE = format('unknown ID format "%s"', idgen_internal.excerpt(format)),
            HINT = (SELECT format('The plain-SQL edition has %s, and descriptions of layouts.', string_agg(name, ', '))
                    FROM idgen_internal.format_table() WHERE in_plain_edition);
    END IF;
    l := idgen_internal.layout_of(format);
    row_name := coalesce((SELECT name FROM idgen_internal.format_table() WHERE idgen_internal.preset(name) = l
                          OR idgen_internal.preset(layout) = l), 'custom');
END $function$;

CREATE OR REPLACE FUNCTION idgen_internal.format_traits(format text,
    OUT name text, OUT scope text, OUT generation text, OUT takes_prefix boolean, OUT may_lack_time boolean,
    OUT generators text, OUT in_plain_edition boolean, OUT alphabet text)
RETURNS SETOF record LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE ROWS 1 SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    wanted CONSTANT record := idgen_internal.find_format(format);
BEGIN
    RETURN QUERY
    SELECT t.name, t.scope, t.generation, t.takes_prefix, t.may_lack_time, t.generators, t.in_plain_edition, t.alphabet
    FROM idgen_internal.format_table() t WHERE format IS NULL OR t.name = wanted.row_name
    UNION ALL
    SELECT 'custom', 'node', CASE WHEN idgen_internal.can_generate(wanted.l) THEN 'sequenced' ELSE 'never' END, false, false, '', true, NULL
    WHERE wanted.row_name = 'custom';
END $function$;

CREATE OR REPLACE FUNCTION idgen_internal.presets(OUT name text, OUT layout @schema@.snowflake_layout)
RETURNS SETOF record LANGUAGE sql IMMUTABLE PARALLEL SAFE ROWS 12 SET search_path = pg_catalog, pg_temp AS $function$
    SELECT name, idgen_internal.layout_text(idgen_internal.preset(name))::@schema@.snowflake_layout
    FROM unnest(idgen_internal.preset_names()) name
$function$;

CREATE OR REPLACE FUNCTION @schema@.idgen_describe_format(format text,
    OUT name text, OUT bits integer, OUT sql_type text, OUT first_instant timestamptz,
    OUT last_instant timestamptz, OUT ids_per_ms double precision, OUT ordering text, OUT tick_ms integer,
    OUT family text, OUT layout @schema@.snowflake_layout, OUT text_sorts boolean)
RETURNS SETOF record LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE ROWS 1 SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    wanted CONSTANT record := idgen_internal.find_format(format);
    l idgen_internal.layout := wanted.l;
    f record;
BEGIN
    FOR f IN
        SELECT t.name, t.bits, t.sql_type, t.first_ms, t.last_ms, t.tick_ms, t.family, t.layout, t.text_sorts, t.scope
        FROM idgen_internal.format_table() t WHERE t.in_plain_edition AND t.name = coalesce(wanted.row_name, t.name)
        UNION ALL
        SELECT 'custom', l.time_bits + l.node_bits + l.sequence_bits, 'bigint', l.epoch_ms, idgen_internal.end_ms(l) - l.tick_ms,
               l.tick_ms, 'snowflake', idgen_internal.layout_text(l), false, 'node'
        WHERE wanted.row_name = 'custom'
    LOOP
        l := idgen_internal.layout_of(f.layout);
        RETURN QUERY SELECT f.name, f.bits, f.sql_type, idgen_internal.instant(f.first_ms), idgen_internal.instant(f.last_ms),
            CASE WHEN idgen_internal.can_generate(l) THEN (1 << l.sequence_bits)::float8 / l.tick_ms END,
            CASE WHEN f.layout IS NULL THEN 'by the clock' ELSE 'increasing per ' || f.scope END,
            f.tick_ms, f.family, f.layout::@schema@.snowflake_layout, f.text_sorts;
    END LOOP;
END $function$;
COMMENT ON FUNCTION @schema@.idgen_describe_format(text) IS 'what is known of a format or a layout; of every format for NULL';
$part$, $part$
-- sql/plain/45-operating.sql
-- Changing the node and the clock. These run with the caller's rights, so only the owner's calls can change anything.

CREATE OR REPLACE FUNCTION idgen_internal.check_owner(function_name text) RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    installer CONSTANT regrole := (SELECT nspowner FROM pg_namespace WHERE nspname = 'idgen_internal');
BEGIN
    IF NOT pg_has_role(installer, 'USAGE') THEN
        RAISE insufficient_privilege USING MESSAGE = format('must be role %s to call %s()', installer, function_name),
            HINT = 'That role installed idgen. It can wrap the call in a SECURITY DEFINER function for another role.';
    ELSIF current_setting('transaction_read_only')::boolean THEN
        RAISE read_only_sql_transaction USING MESSAGE = format('cannot execute %s() in a read-only transaction', function_name);
    END IF;
END $function$;

CREATE OR REPLACE FUNCTION @schema@.idgen_set_node(node_id bigint) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    PERFORM idgen_internal.check_owner('idgen_set_node'), idgen_internal.in_range('node ID', node_id, idgen_internal.low_bits(30));
    PERFORM pg_advisory_xact_lock(452656063854), idgen_internal.store_node_home();
    IF node_id IS NULL AND idgen_internal.node_source(idgen_internal.node_key(idgen_internal.node())) <> 'automatic' THEN
        PERFORM idgen_internal.stop_generators(), idgen_internal.renew_node();
    ELSIF node_id IS DISTINCT FROM idgen_internal.node() THEN
        PERFORM idgen_internal.stop_generators(), idgen_internal.store_node(node_id);
    END IF;
END $function$;
COMMENT ON FUNCTION @schema@.idgen_set_node(bigint) IS
    'sets the node that goes into this database''s Snowflake IDs; NULL chooses the automatic node';

CREATE OR REPLACE FUNCTION @schema@.idgen_set_clock_policy(on_clock_regression text, clock_tolerance interval DEFAULT NULL) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    PERFORM idgen_internal.check_owner('idgen_set_clock_policy'), pg_advisory_xact_lock(452656063854);
    IF on_clock_regression NOT IN ('auto', 'error', 'continue') OR clock_tolerance NOT BETWEEN '0' AND '24 days' THEN
        RAISE invalid_parameter_value USING MESSAGE = 'invalid clock policy',
            HINT = 'Pass auto, error or continue, and a tolerance from 0 to 24 days, such as ''5 ms''.';
    END IF;
    EXECUTE format('CREATE OR REPLACE FUNCTION idgen_internal.stored_policy() RETURNS text STABLE RETURN %L::text',
                   on_clock_regression);
    EXECUTE format('CREATE OR REPLACE FUNCTION idgen_internal.stored_tolerance() RETURNS interval STABLE RETURN %L::interval',
                   clock_tolerance);
END $function$;
COMMENT ON FUNCTION @schema@.idgen_set_clock_policy(text, interval) IS
    'stores what the generators do when the clock is behind; NULL leaves it to the settings of each session';

CREATE OR REPLACE FUNCTION @schema@.idgen_advance_clock(t timestamptz) RETURNS timestamptz
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    t_ms CONSTANT bigint := idgen_internal.unix_ms(t);
BEGIN
    PERFORM idgen_internal.check_owner('idgen_advance_clock');
    IF t_ms >= idgen_internal.low_bits(42) THEN
        RAISE datetime_field_overflow USING MESSAGE = 'the mark cannot be raised beyond the year 2109',
            HINT = 'Pass the time of the newest ID that arrived.';
    END IF;
    PERFORM idgen_internal.lock_lanes();
    PERFORM setval(lane, ((t_ms / tick_ms) << 21) | (1 << 20)) FROM idgen_internal.read_lanes() WHERE drawn >> 21 <= t_ms / tick_ms;
    RAISE SQLSTATE 'IDUNL';
EXCEPTION WHEN SQLSTATE 'IDUNL' THEN
    RETURN idgen_internal.instant(idgen_internal.newest_ms());
END $function$;
COMMENT ON FUNCTION @schema@.idgen_advance_clock(timestamptz) IS
    'makes every later 64-bit ID lie beyond t, for data that arrived without the mark; returns the mark';

CREATE OR REPLACE FUNCTION @schema@.idgen_reset_clock() RETURNS void
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    newest text;
    old_key bigint;
    ahead record;
BEGIN
    PERFORM idgen_internal.check_owner('idgen_reset_clock'), pg_advisory_xact_lock(452656063854);
    IF idgen_internal.newest_ms() <= idgen_internal.clock_us() / 1000 THEN
        RAISE NOTICE 'the clock is not behind, so nothing was reset';
        RETURN;
    END IF;
    PERFORM idgen_internal.stop_generators();
    newest := idgen_internal.time_text(idgen_internal.instant(idgen_internal.newest_ms()));

    -- RESTART makes the setval() part of the transaction, as in renew_node(). A new node can use the clock's own tick.
    FOR ahead IN
        SELECT lane, tick FROM idgen_internal.read_lanes(), LATERAL (SELECT idgen_internal.clock_us() / 1000 / tick_ms) clock (tick)
        WHERE drawn >> 21 > tick
    LOOP
        EXECUTE format('ALTER SEQUENCE %s RESTART', ahead.lane);
        PERFORM setval(ahead.lane, idgen_internal.used_up((ahead.tick - (idgen_internal.node() IS NULL)::integer) << 21));
    END LOOP;

    IF idgen_internal.node() IS NULL THEN
        old_key := coalesce(pg_sequence_last_value('idgen_internal.automatic_node'), 0);
        PERFORM idgen_internal.renew_node(), setval('idgen_internal.retired_node', old_key);
        RAISE WARNING 'idgen forgot the IDs that this database gave up to %, and took a new node', newest
            USING DETAIL = 'New IDs can be smaller than those. IDs without a node, such as Instagram''s, can be duplicates of them.',
                  HINT = 'Replace the IDs that lie in the future, if you can.';
    ELSE
        RAISE WARNING 'idgen forgot the IDs that this database gave up to %', newest
            USING DETAIL = 'New IDs can be smaller than those, and can be duplicates of them when the clock passes their times again.',
                  HINT = 'Give this database a node ID that it has not used before, or replace the IDs that lie in the future.';
    END IF;
END $function$;
COMMENT ON FUNCTION @schema@.idgen_reset_clock() IS
    'forgets a mark that a wrong clock pushed into the future, and takes a new node unless one is set';
$part$, $part$
-- sql/plain/47-health.sql
-- What needs attention. Any role can ask, on a standby too, and nothing is drawn.

CREATE OR REPLACE FUNCTION idgen_internal.clock_offset_ms() RETURNS bigint VOLATILE
    RETURN (SELECT greatest(0, max(idgen_internal.lead_ms(drawn, tick_ms, idgen_internal.clock_us()))) FROM idgen_internal.read_lanes());

CREATE OR REPLACE FUNCTION idgen_internal.clock_findings() RETURNS TABLE (code text, severity text, object text, problem text, hint text)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    offset_ms CONSTANT bigint := idgen_internal.clock_offset_ms();
    limit_ms bigint;
BEGIN
    PERFORM idgen_internal.configured_shard();
    limit_ms := idgen_internal.policy_limit_ms();
    IF offset_ms <= idgen_internal.tolerance_ms() THEN
        RETURN;
    END IF;
    code := 'clock_behind';
    object := 'clock';
    hint := 'Correct the clock. If it is right now and was ahead before, call idgen_reset_clock().';
    IF offset_ms > limit_ms AND NOT pg_is_in_recovery() THEN
        severity := 'failure';
        problem := format('the clock is %s ms behind the newest ID; the generators of 64-bit IDs resume at %s', offset_ms,
                          idgen_internal.time_text(clock_timestamp() + (offset_ms - limit_ms) * interval '1 ms'));
    ELSE
        severity := 'warning';
        problem := format('the clock is %s ms behind the newest ID; new 64-bit IDs go on from there', offset_ms);
    END IF;
    RETURN NEXT;
EXCEPTION WHEN invalid_parameter_value THEN
    GET STACKED DIAGNOSTICS hint = PG_EXCEPTION_HINT;
    RETURN QUERY SELECT 'setting_rejected', 'failure', substring(SQLERRM FROM 'idgen[.]\w+'), SQLERRM, hint;
END $function$;

-- The layouts in columns' defaults, each with one such column. js53 counts without a column once it has been called.
CREATE OR REPLACE FUNCTION idgen_internal.layouts_in_use() RETURNS TABLE (layout text, key_column text, highest_node bigint)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    RETURN QUERY
    WITH used AS MATERIALIZED (
        SELECT DISTINCT ON (ad.adbin::text) adrelid, attname
        FROM pg_proc p JOIN pg_depend d ON (refclassid, refobjid, classid) = (p.tableoid, p.oid, 'pg_attrdef'::regclass)
            JOIN pg_attrdef ad ON ad.oid = d.objid JOIN pg_attribute ON (attrelid, attnum) = (adrelid, adnum)
        WHERE proname IN ('snowflake_nextval', 'idgen_snowflake', 'js53_nextval', 'idgen_js53') AND pronamespace = '@schema@'::regnamespace
    ), found (layout, key_column) AS (
        SELECT CASE g.format WHEN 'snowflake' THEN 'twitter' ELSE g.format END, format('%s.%I', adrelid::regclass, attname)
        FROM used, idgen_internal.default_generator(adrelid, attname) g WHERE g.format IS NOT NULL
        UNION ALL
        SELECT 'js53', NULL WHERE pg_sequence_last_value(idgen_internal.lane(idgen_internal.preset('js53'))) IS NOT NULL
    )
    SELECT found.layout, min(found.key_column), idgen_internal.low_bits((idgen_internal.layout_of(found.layout)).node_bits)
    FROM found GROUP BY 1 ORDER BY 1;
END $function$;

CREATE OR REPLACE FUNCTION idgen_internal.node_findings() RETURNS TABLE (code text, severity text, object text, problem text, hint text)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    node CONSTANT bigint := idgen_internal.node();
BEGIN
    IF node > 0 THEN
        RETURN QUERY
        SELECT CASE WHEN node > highest_node THEN 'node_too_wide' ELSE 'node_reserved' END,
               CASE WHEN node > highest_node AND key_column IS NOT NULL THEN 'failure' ELSE 'warning' END, coalesce(key_column, layout),
               CASE WHEN node = highest_node THEN format('node ID %s is the highest of layout %s, which backdated IDs have', node, layout)
                    ELSE format('node ID %s is too wide for layout %s, which takes 0 to %s, so %s fail', node, layout, highest_node,
                                coalesce('inserts into ' || key_column, 'its generators')) END,
               format('Call idgen_set_node() with a node below %s, or with NULL for the automatic node.', highest_node)
        FROM idgen_internal.layouts_in_use() WHERE highest_node BETWEEN 1 AND node;
    END IF;
    IF node IS NOT NULL AND idgen_internal.node_home() <> idgen_internal.here() THEN
        RETURN QUERY SELECT 'node_moved', 'warning', 'node',
            format('node %s was set in %s, and this is a copy of it; if both are in use, they can give the same IDs', node, idgen_internal.node_home()),
            'Call idgen_set_node() with another node, with NULL for the automatic one, or with the same if the original is gone.';
    ELSIF idgen_internal.node_source(idgen_internal.node_key(node)) = 'default' THEN
        RETURN QUERY SELECT 'node_default', CASE WHEN EXISTS (
                SELECT FROM pg_publication
                UNION ALL SELECT FROM pg_subscription s JOIN pg_database d ON d.oid = s.subdbid WHERE d.datname = current_database()
            ) THEN 'warning' ELSE 'advice' END, 'node',
            'the node is 0, as before the update, so a peer in logical replication can give the same IDs',
            'Call idgen_set_node(NULL) to take an automatic node now and not at the next start, or idgen_set_node(0) to keep it.';
    END IF;
    RETURN QUERY
    SELECT 'node_ignored', 'warning', name, format('the plain-SQL edition ignores the setting %s; call idgen_set_node()', name),
           'Remove the setting.'
    FROM unnest('{idgen.node_id, idgen.datacenter_id, idgen.worker_id}'::text[]) name
    WHERE current_setting(name, true) NOT IN ('', '0', '-1')
    UNION ALL
    SELECT 'node_shared', 'warning', 'node', 'this database has Citus, whose servers can give the same 64-bit IDs in the plain-SQL edition',
           'Use the extension.'
    FROM pg_extension WHERE extname = 'citus';
END $function$;

CREATE OR REPLACE FUNCTION idgen_internal.sequence_findings() RETURNS TABLE (code text, severity text, object text, problem text, hint text)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    lanes CONSTANT oid[] := idgen_internal.lanes();
    sequences CONSTANT oid[] := lanes || '{idgen_internal.automatic_node, idgen_internal.last_node}'::regclass[]::oid[];
    node CONSTANT bigint := idgen_internal.node();
BEGIN
    RETURN QUERY
    SELECT 'sequence_altered', 'failure', lane::regclass::text,
           format('sequence %s was altered, so the generators that use it fail', lane::regclass),
           format('Run ALTER SEQUENCE %s AS bigint INCREMENT 1 MINVALUE 0 NO MAXVALUE CACHE 1 NO CYCLE.', lane::regclass)
    FROM unnest(lanes) lane WHERE NOT idgen_internal.is_as_made(lane)
    UNION ALL
    SELECT 'sequence_altered', 'warning', oid::regclass::text,
           format('sequence %s is unlogged, so a crash or a failover loses it', oid::regclass),
           format('Run ALTER SEQUENCE %s SET LOGGED.', oid::regclass)
    FROM pg_class WHERE oid = ANY (sequences) AND relpersistence <> 'p'
    UNION ALL
    SELECT DISTINCT 'mark_writable', 'warning', role,
           format('role %s can move the sequences in schema idgen_internal, and so make IDs repeat', role),
           format('Run REVOKE USAGE, UPDATE ON ALL SEQUENCES IN SCHEMA idgen_internal FROM %s.', role)
    FROM pg_class c, aclexplode(c.relacl) a, LATERAL (SELECT CASE a.grantee WHEN 0 THEN 'PUBLIC' ELSE a.grantee::regrole::text END) r (role)
    WHERE c.oid = ANY (sequences) AND a.grantee <> c.relowner AND a.privilege_type <> 'SELECT'
    UNION ALL
    -- A subscriber that only reads is ready to take over with the publisher's lanes.
    SELECT DISTINCT 'sequence_subscribed', 'failure', subname::text,
           format('this database makes 64-bit IDs, and subscription %I can set idgen''s sequences back, which repeats IDs', subname),
           'Subscribe to a publication without FOR ALL SEQUENCES, or do not insert here.'
    FROM pg_subscription_rel JOIN pg_subscription s ON s.oid = srsubid
    WHERE srrelid = ANY (sequences) AND idgen_internal.settled_key(node) IS NOT NULL AND NOT pg_is_in_recovery();
END $function$;

CREATE OR REPLACE FUNCTION idgen_internal.server_findings() RETURNS TABLE (code text, severity text, object text, problem text, hint text)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    RETURN QUERY
    SELECT 'standby', 'warning', 'server', 'this server is a standby, so the generators of 64-bit IDs refuse until it is promoted',
           'Send inserts to the primary.'
    WHERE pg_is_in_recovery()
    UNION ALL SELECT * FROM idgen_internal.clock_findings()
    UNION ALL SELECT * FROM idgen_internal.node_findings()
    UNION ALL SELECT * FROM idgen_internal.sequence_findings()
    UNION ALL
    SELECT 'format_ending', 'warning', name,
           format('format %s runs out of time at %s', name, idgen_internal.time_text(idgen_internal.instant(last_ms))),
           'Move its columns to a layout with a later epoch.'
    FROM idgen_internal.format_table() WHERE in_plain_edition AND last_ms - idgen_internal.unix_ms(now()) BETWEEN 0 AND 365 * 86400000::bigint;
END $function$;

CREATE OR REPLACE FUNCTION @schema@.idgen_health(
    OUT status text, OUT generator_id text, OUT clock_offset_ms bigint, OUT uptime_seconds bigint, OUT problems text[])
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    node CONSTANT bigint := coalesce(idgen_internal.node(), idgen_internal.node_in(idgen_internal.preset('twitter')));
BEGIN
    generator_id := CASE WHEN node < 1024 THEN format('dc%s-worker%s', node / 32, node % 32) ELSE 'node' || node END
                    || CASE (@schema@.idgen_node()).source WHEN 'automatic' THEN ' (automatic)' ELSE '' END;
    uptime_seconds := greatest(0, floor(extract(epoch FROM clock_timestamp() - pg_postmaster_start_time())));
    clock_offset_ms := idgen_internal.clock_offset_ms();
    SELECT CASE WHEN bool_or(severity = 'failure') THEN 'failing' WHEN count(*) > 0 THEN 'warning' ELSE 'healthy' END,
           coalesce(array_agg(problem ORDER BY severity), '{}')
    INTO status, problems
    FROM (SELECT severity, problem FROM idgen_internal.server_findings() WHERE severity <> 'advice'
          UNION ALL SELECT 'warning', problem FROM idgen_internal.partition_findings()
          UNION ALL SELECT 'warning', problem FROM idgen_internal.feed_findings() WHERE severity <> 'advice') finding;
END $function$;
COMMENT ON FUNCTION @schema@.idgen_health() IS 'whether this database can generate IDs, and what needs attention';
$part$, $part$
-- sql/plain/50-objects.sql
-- What is done to all of the edition's objects. The installer lists the public ones in idgen_internal.members() and
-- idgen_internal.member_types().

CREATE OR REPLACE FUNCTION idgen_internal.routines() RETURNS SETOF pg_proc LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    members CONSTANT oid[] := idgen_internal.members();
BEGIN
    RETURN QUERY SELECT * FROM pg_proc WHERE pronamespace = 'idgen_internal'::regnamespace OR oid = ANY (members);
END $function$;

-- Under pg_tle the file is an extension's script, and a dump would leave out the contents of its tables and sequences.
CREATE OR REPLACE PROCEDURE idgen_internal.include_state_in_dumps() LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    PERFORM pg_extension_config_dump(oid, '') FROM pg_class WHERE relnamespace = 'idgen_internal'::regnamespace AND relkind IN ('r', 'S');
EXCEPTION WHEN feature_not_supported THEN
    NULL;
END $function$;

-- Gives the same result whatever ALTER DEFAULT PRIVILEGES says. Everyone may call the routines, use the types, and read the
-- sequences, so that anyone who can dump the database still can. Only the owner may change the state. What the owner has
-- since decided for the public ones among `old_objects` stays, and so does a right to read a table.
CREATE OR REPLACE PROCEDURE idgen_internal.set_privileges(old_objects oid[]) LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    internal CONSTANT regnamespace := 'idgen_internal';
    statement text;
BEGIN
    PERFORM idgen_internal.check_owner('idgen_internal.set_privileges');
    FOR statement IN
        WITH object (kind, name, owner, acl, kept, for_everyone) AS (
            SELECT 'SCHEMA', nspname::text, nspowner, nspacl, NULL, 'USAGE' FROM pg_namespace WHERE oid = internal
            UNION ALL
            SELECT 'TABLE', oid::regclass::text, relowner, relacl, CASE WHEN oid = ANY (old_objects) THEN 'SELECT' END,
                   CASE relkind WHEN 'S' THEN 'SELECT' END
            FROM pg_class WHERE relnamespace = internal AND relkind IN ('r', 'S', 'v')
            UNION ALL
            SELECT 'ROUTINE', oid::regprocedure::text, proowner, proacl, NULL, 'EXECUTE' FROM idgen_internal.routines()
            WHERE pronamespace = internal OR oid <> ALL (old_objects)
            UNION ALL
            SELECT 'TYPE', oid::regtype::text, typowner, typacl, NULL, 'USAGE' FROM pg_type
            WHERE typnamespace = internal AND typarray <> 0 OR oid = ANY (idgen_internal.member_types()) AND oid <> ALL (old_objects)
        )
        SELECT format('REVOKE %s ON %s %s FROM %s CASCADE', a.privilege_type, kind, string_agg(DISTINCT name, ', '),
                      CASE a.grantee WHEN 0 THEN 'PUBLIC' ELSE a.grantee::regrole::text END)
        FROM object, aclexplode(acl) a
        WHERE a.grantee <> owner AND a.privilege_type IS DISTINCT FROM kept
          AND (a.grantee, a.privilege_type) IS DISTINCT FROM (0::oid, for_everyone)
        GROUP BY a.privilege_type, kind, a.grantee
        UNION ALL
        -- Routines and types without a list of privileges are open already.
        SELECT format('GRANT %s ON %s %s TO PUBLIC', for_everyone, kind, string_agg(name, ', ')) FROM object
        WHERE for_everyone IS NOT NULL AND (acl IS NOT NULL OR kind IN ('SCHEMA', 'TABLE')) GROUP BY for_everyone, kind
    LOOP
        EXECUTE statement;
    END LOOP;
END $function$;

-- Strings that match the lines of `pg_restore --list` for idgen's own objects, of either edition, and no others.
CREATE OR REPLACE FUNCTION idgen_internal.dump_entries() RETURNS SETOF text LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    home CONSTANT name := (SELECT nspname FROM pg_namespace WHERE oid = '@schema@'::regnamespace);
BEGIN
    RETURN QUERY
    SELECT ' idgen_internal ' UNION ALL SELECT ' EXTENSION - idgen ' UNION ALL SELECT ' COMMENT - EXTENSION idgen '
    UNION ALL SELECT format(' SCHEMA - %s ', home)  -- The other edition is already installed there.
    UNION ALL
    SELECT format(entry, home, name)
    FROM unnest(ARRAY[' %s %s ', ' %s TABLE %s ', ' %s SEQUENCE %s ']) entry,
         unnest('{idgen_mark, idgen_dumped_mark, idgen_backdated_ids, idgen_segments, idgen_lease_records}'::text[]) name
    UNION ALL
    SELECT unnest(ARRAY[format(' %s %s %s(%s) ', kind, home, proname, oidvectortypes(proargtypes)),
                        format(' %s %s %I(%s) ', home, kind, proname, pg_get_function_identity_arguments(oid))])
    FROM pg_proc, LATERAL (SELECT CASE prokind WHEN 'p' THEN 'PROCEDURE' ELSE 'FUNCTION' END) k (kind)
    WHERE oid = ANY (idgen_internal.members())
    UNION ALL
    SELECT unnest(ARRAY[format(' %s %s %s ', kind, home, typname), format(' %s %s %s ', home, kind, typname)])
    FROM pg_type, unnest('{TYPE, DOMAIN}'::text[]) kind WHERE oid = ANY (idgen_internal.member_types());
END $function$;

-- Fails, and drops nothing, while anything of the user's still needs one of the functions or types.
CREATE OR REPLACE PROCEDURE idgen_internal.uninstall()
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET client_min_messages = warning AS $function$
DECLARE
    types CONSTANT text := (SELECT string_agg(t::regtype::text, ', ') FROM unnest(idgen_internal.member_types()) t);
    routines CONSTANT text := (SELECT string_agg(oid::regprocedure::text, ', ') FROM idgen_internal.routines());
    statement text;
BEGIN
    PERFORM idgen_internal.check_owner('idgen_internal.uninstall');
    FOR statement IN
        SELECT format('DROP TRIGGER %I ON %s', tgname, tgrelid::regclass) FROM pg_trigger JOIN pg_class c ON c.oid = tgrelid
        WHERE relnamespace = 'idgen_internal'::regnamespace AND NOT tgisinternal
        UNION ALL
        SELECT format('ALTER DOMAIN %s DROP CONSTRAINT %I', contypid::regtype, conname) FROM pg_constraint
        WHERE contypid = ANY (idgen_internal.member_types())
    LOOP
        EXECUTE statement;
    END LOOP;
    EXECUTE 'DROP ROUTINE ' || routines;
    EXECUTE 'DROP TYPE ' || types;
    DROP SCHEMA idgen_internal CASCADE;
END $function$;
$part$, $part$
-- sql/plain/62-backdated.sql
-- Backdated 64-bit IDs: snowflake_at, and the twins of what sql/install/62-backdated.sql takes from the library. The rules
-- are those of src/pg/formats/backdated.cpp.
--
-- SQL cannot see the rows of open transactions. So an ID is claimed by inserting it, and counts as taken if that fails or
-- would have to wait.

CREATE TABLE IF NOT EXISTS idgen_internal.backdated_ids (id bigint PRIMARY KEY);

CREATE OR REPLACE FUNCTION idgen_internal.ledger() RETURNS regclass STABLE RETURN 'idgen_internal.backdated_ids'::regclass;

CREATE OR REPLACE FUNCTION idgen_internal.is_recorded(wanted bigint) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $function$
BEGIN
    RETURN EXISTS (SELECT FROM idgen_internal.backdated_ids WHERE id = wanted);
END $function$;

-- A restore into a database in use, or a subscription, may bring IDs that are recorded here already. The trigger tells
-- claim(), which needs the error, by its lock_timeout.
CREATE OR REPLACE FUNCTION idgen_internal.skip_recorded_id() RETURNS trigger LANGUAGE plpgsql AS $function$
BEGIN
    RETURN CASE WHEN NOT idgen_internal.is_recorded(NEW.id) THEN NEW END;
END $function$;
CREATE OR REPLACE TRIGGER skip_recorded_id BEFORE INSERT ON idgen_internal.backdated_ids
    FOR EACH ROW WHEN (current_setting('lock_timeout') <> '1ms') EXECUTE FUNCTION idgen_internal.skip_recorded_id();
ALTER TABLE idgen_internal.backdated_ids ENABLE ALWAYS TRIGGER skip_recorded_id;

-- Records all of the IDs, or none.
CREATE OR REPLACE FUNCTION idgen_internal.claim(ids bigint[]) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET lock_timeout = '1ms' AS $function$
BEGIN
    INSERT INTO idgen_internal.backdated_ids SELECT unnest(ids);
    -- A commit that a crash undid would free an ID that its client has seen.
    IF current_setting('synchronous_commit') = 'off' THEN
        SET LOCAL synchronous_commit = local;
    END IF;
    RETURN true;
EXCEPTION WHEN unique_violation OR lock_not_available THEN
    RETURN false;
END $function$;

-- From `wanted` on and below `beyond`, a free sequence that is `wanted` or follows a used one; or else `beyond`. `base` is
-- the tick's ID with sequence 0, and `stride` what one more adds to it. The cost is logarithmic in the distance.
CREATE OR REPLACE FUNCTION idgen_internal.free_sequence(base bigint, stride bigint, wanted integer, beyond integer) RETURNS integer
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    used integer := wanted - 1;
    step integer := 1;
    middle integer;
BEGIN
    WHILE used + 1 < beyond LOOP
        middle := used + least(step, (beyond - used) / 2);
        IF idgen_internal.is_recorded(base + middle * stride) THEN
            used := middle;
        ELSE
            beyond := middle;
        END IF;
        step := least(2 * step, beyond);
    END LOOP;
    RETURN beyond;
END $function$;

CREATE OR REPLACE FUNCTION idgen_internal.has_spare_node(l idgen_internal.layout) RETURNS boolean IMMUTABLE
    RETURN l.node_bits > 0 AND (l.epoch_ms, l.tick_ms, l.node_bits, l.sequence_bits, l.sequence_first) <> (
        (idgen_internal.preset('instagram')).epoch_ms, 1, 13, 10, false);

-- The layout's highest node, or an error if live IDs can have it too.
CREATE OR REPLACE FUNCTION idgen_internal.spare_node(l idgen_internal.layout) RETURNS bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    node CONSTANT bigint := idgen_internal.low_bits(l.node_bits);
BEGIN
    IF NOT idgen_internal.can_generate(l) THEN
        PERFORM idgen_internal.refuse_to_generate();
    ELSIF NOT idgen_internal.has_spare_node(l) THEN
        RAISE invalid_parameter_value USING MESSAGE = 'this layout has no node to spare for backdated IDs',
            DETAIL = CASE l.node_bits WHEN 0 THEN 'It has no node field' ELSE 'Live IDs can be on any shard' END
                || ', so a backdated ID could equal a live one.',
            HINT = 'Use idgen_backfill(), which checks against the IDs of a table, or assemble the ID with snowflake_make().';
    ELSIF node = idgen_internal.node() THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('this database''s node ID %s is the one that the layout keeps for backdated IDs', node),
            DETAIL = 'A backdated ID could equal a live one.',
            HINT = 'Give the database a lower node, and backdate nothing to the time in which it had this one.';
    END IF;
    RETURN node;
END $function$;

-- Where this database starts each tick: its node's bits in reverse, as a fraction of the sequences from `lowest` on.
CREATE OR REPLACE FUNCTION idgen_internal.own_start(l idgen_internal.layout, lowest integer) RETURNS integer
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    key CONSTANT bigint := idgen_internal.node_key(idgen_internal.node());
    width CONSTANT integer := CASE lowest WHEN 0 THEN l.node_bits ELSE 0 END;
    bits CONSTANT bigint := CASE WHEN key < 0 THEN ~key
                                 ELSE (idgen_internal.node_of(key, 10) >> width << width) | idgen_internal.node_of(key, width) END;
BEGIN
    RETURN lowest + (reverse(bits::bit(32)::text)::bit(32)::bigint * ((1 << l.sequence_bits) - lowest) >> 32);
END $function$;

CREATE OR REPLACE FUNCTION @schema@.snowflake_at(t timestamptz, layout @schema@.snowflake_layout DEFAULT idgen_internal.twitter())
RETURNS bigint LANGUAGE plpgsql STRICT SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    l CONSTANT idgen_internal.layout := idgen_internal.layout_of(layout);
    base CONSTANT bigint := idgen_internal.make(t, idgen_internal.spare_node(l), 0, l, 'node ID');
    stride CONSTANT bigint := 1::bigint << CASE WHEN l.sequence_first THEN l.node_bits ELSE 0 END;
    size CONSTANT integer := 1 << l.sequence_bits;
    start CONSTANT integer := idgen_internal.own_start(l, 0);
    part integer[];
    sequence integer;
    step integer;
    id bigint;
BEGIN
    IF current_setting('transaction_read_only')::boolean THEN
        RAISE read_only_sql_transaction USING MESSAGE = 'cannot execute the generation of a backdated ID in a read-only transaction';
    END IF;
    LOCK idgen_internal.backdated_ids IN ROW EXCLUSIVE MODE;  -- so that claim() times out only on a row
    FOREACH part SLICE 1 IN ARRAY ARRAY[[start, size], [0, start]] LOOP
        sequence := part[1];
        step := 1;
        LOOP
            sequence := idgen_internal.free_sequence(base, stride, sequence, part[2]);
            EXIT WHEN sequence = part[2];
            IF idgen_internal.claim(ARRAY[base + sequence * stride]) THEN
                RETURN base + sequence * stride;
            END IF;
            -- Another transaction is here, and how far it has come cannot be seen.
            sequence := sequence + step;
            step := 2 * step;
        END LOOP;
    END LOOP;
    -- That leaves gaps, as rollbacks do.
    FOR id IN SELECT base + generate_series(0, size - 1) * stride
              EXCEPT SELECT r.id FROM idgen_internal.backdated_ids r WHERE r.id BETWEEN base AND base + (size - 1) * stride
    LOOP
        IF idgen_internal.claim(ARRAY[id]) THEN
            RETURN id;
        END IF;
    END LOOP;
    RAISE numeric_value_out_of_range USING
        MESSAGE = format('all %s backdated IDs for %s are used up', size, idgen_internal.time_text(t)),
        HINT = 'Pass a later time, or use idgen_backfill(), which spills into the following ticks.';
END $function$;
COMMENT ON FUNCTION @schema@.snowflake_at(timestamptz, @schema@.snowflake_layout) IS
    'a new Snowflake ID for the given time, on the layout''s highest node';

-- The layout is text, since this type stays when the schema of the public ones is dropped.
DO $once$ BEGIN
CREATE TYPE idgen_internal.backfill_job AS (relation regclass, id_column name, format text, caller_path text,
    layout text, first_id bigint, mask bigint, is_reserved boolean, has_triggers boolean, locking text, filling text);
EXCEPTION WHEN duplicate_object THEN NULL; END $once$;

-- A shard says where a row lives, so it is kept, and the IDs take the upper half of its sequence.
CREATE OR REPLACE FUNCTION idgen_internal.backfill_space(format text, shard bigint, shard_count bigint,
    OUT layout text, OUT first_id bigint, OUT mask bigint, OUT is_reserved boolean)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    l idgen_internal.layout;
    lowest bigint;
BEGIN
    SELECT f.layout INTO layout FROM @schema@.idgen_describe_format(format) f;
    l := idgen_internal.layout_of(layout);
    is_reserved := shard IS NULL AND idgen_internal.has_spare_node(l);
    lowest := CASE WHEN is_reserved THEN 0 ELSE 1 << (l.sequence_bits - 1) END;
    shard := CASE WHEN is_reserved THEN idgen_internal.spare_node(l) WHEN l.node_bits = 0 THEN 0
                  ELSE coalesce(shard, idgen_internal.configured_shard()) END;
    first_id := idgen_internal.make(idgen_internal.instant(l.epoch_ms), shard, lowest, l, 'shard');
    mask := idgen_internal.pack(l, l.epoch_ms / l.tick_ms, idgen_internal.low_bits(l.node_bits), lowest);
END $function$;

-- For the two functions below, which run as their owner. A backfill commits, so it never runs inside such a function
-- itself, and its caller is the session's role.
CREATE OR REPLACE FUNCTION idgen_internal.check_may_backfill(relation regclass, id_column name) RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    caller CONSTANT name := coalesce(nullif(current_setting('role'), 'none'), session_user);
BEGIN
    IF NOT has_column_privilege(caller, relation, id_column, 'UPDATE') OR relation::oid < 16384 THEN
        RAISE insufficient_privilege USING MESSAGE = 'permission denied to backfill this column';
    ELSIF EXISTS (SELECT FROM pg_proc WHERE proname IN ('idgen_backfill', 'snowflake_at')
                  AND pronamespace = '@schema@'::regnamespace AND NOT has_function_privilege(caller, oid, 'EXECUTE')) THEN
        RAISE insufficient_privilege USING MESSAGE = 'permission denied for function idgen_backfill or snowflake_at',
            HINT = 'A backfill of 64-bit IDs needs EXECUTE on every function of those names.';
    END IF;
END $function$;

CREATE OR REPLACE FUNCTION idgen_internal.backfill_claim(relation regclass, id_column name, format text, id bigint) RETURNS boolean
LANGUAGE plpgsql STRICT SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    PERFORM idgen_internal.check_may_backfill(relation, id_column);
    INSERT INTO idgen_internal.backdated_ids VALUES (id) ON CONFLICT DO NOTHING;
    RETURN FOUND;
END $function$;

-- The IDs that a batch would get if no one else claimed any: in each tick from its opening on, and then below that.
CREATE OR REPLACE FUNCTION idgen_internal.free_ids(layout text, first_id bigint, times timestamptz[], not_before timestamptz,
    horizon timestamptz, followers bigint, one_by_one boolean) RETURNS SETOF bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET enable_seqscan = off SET jit = off AS $function$
DECLARE
    l CONSTANT idgen_internal.layout := idgen_internal.layout_of(layout);
    space CONSTANT record := @schema@.snowflake_parse(first_id, layout::@schema@.snowflake_layout);
    lowest CONSTANT integer := space.sequence;
    size CONSTANT integer := 1 << l.sequence_bits;
    stride CONSTANT bigint := 1::bigint << CASE WHEN l.sequence_first THEN l.node_bits ELSE 0 END;
    start CONSTANT integer := idgen_internal.own_start(l, lowest);
    last_tick CONSTANT bigint := idgen_internal.unix_ms(horizon) / l.tick_ms - 1;
    tick bigint := idgen_internal.unix_ms(not_before) / l.tick_ms - 1;
    run record;
    base bigint;
    sequence integer := 0;
    beyond integer := 0;
    skipped_until integer := lowest;
    next_recorded bigint := -1;
    wanted bigint;
BEGIN
    FOR run IN
        SELECT idgen_internal.unix_ms(t) / l.tick_ms AS tick, count(*) AS count, max(t) = times[cardinality(times)] AS is_last
        FROM unnest(times) t GROUP BY 1 ORDER BY 1
    LOOP
        IF run.tick > tick THEN
            tick := run.tick;
            sequence := greatest(lowest, least(start, size - run.count - CASE WHEN run.is_last THEN followers ELSE 0 END));
            skipped_until := sequence;
            beyond := size;
        END IF;
        WHILE run.count > 0 LOOP
            IF sequence = beyond THEN
                tick := tick + (skipped_until = lowest)::integer;
                beyond := coalesce(nullif(skipped_until, lowest), size);
                sequence := lowest;
                skipped_until := lowest;
                next_recorded := -1;
            END IF;
            IF tick > last_tick THEN
                RETURN;
            ELSIF tick * l.tick_ms >= idgen_internal.end_ms(l) OR tick * l.tick_ms < l.epoch_ms THEN
                PERFORM idgen_internal.ms_in_range(idgen_internal.instant(tick * l.tick_ms), l.epoch_ms, idgen_internal.end_ms(l));
            END IF;
            base := idgen_internal.pack(l, tick, space.node_id, 0);
            wanted := base + sequence * stride;
            IF wanted > next_recorded THEN
                next_recorded := (SELECT min(id) FROM idgen_internal.backdated_ids WHERE id >= wanted);
            END IF;
            IF wanted = next_recorded THEN
                sequence := idgen_internal.free_sequence(base, stride, sequence + 1, beyond);
                CONTINUE;
            END IF;
            sequence := sequence + 1;
            CONTINUE WHEN CASE WHEN one_by_one THEN NOT idgen_internal.claim(ARRAY[wanted]) END;
            RETURN NEXT wanted;
            run.count := run.count - 1;
        END LOOP;
    END LOOP;
END $function$;

CREATE OR REPLACE FUNCTION idgen_internal.backfill_ids(relation regclass, id_column name, format text, layout text,
    first_id bigint, times timestamptz[], not_before timestamptz, horizon timestamptz, followers bigint,
    OUT ids bigint[], OUT spilled bigint, OUT furthest_ms bigint, OUT reached timestamptz)
LANGUAGE plpgsql STRICT SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off AS $function$
DECLARE
    l CONSTANT idgen_internal.layout := idgen_internal.layout_of(layout);
BEGIN
    PERFORM idgen_internal.check_may_backfill(relation, id_column);
    LOCK idgen_internal.backdated_ids IN ROW EXCLUSIVE MODE;
    -- The batches of two backfills take turns, so that each sees the other's IDs.
    PERFORM pg_advisory_xact_lock('pg_class'::regclass::integer, idgen_internal.ledger()::oid::integer);
    ids := ARRAY(SELECT idgen_internal.free_ids(layout, first_id, times, not_before, horizon, followers, false));
    IF NOT idgen_internal.claim(ids) THEN
        ids := ARRAY(SELECT idgen_internal.free_ids(layout, first_id, times, not_before, horizon, followers, true));
    END IF;
    SELECT count(*) FILTER (WHERE ms > own_ms), greatest(max(ms - own_ms), 0), idgen_internal.instant(max(ms))
    INTO spilled, furthest_ms, reached
    FROM (SELECT l.epoch_ms + l.tick_ms * (id >> (l.node_bits + l.sequence_bits)), idgen_internal.unix_ms(t)
          FROM unnest(ids, times) u (id, t) WHERE id IS NOT NULL) given (ms, own_ms);
END $function$;

-- The last place in a row's tick, less its own, is how many rows of that tick follow it.
CREATE OR REPLACE FUNCTION idgen_internal.backfill_batches(listing text, earliest timestamptz, latest timestamptz, batch_size bigint, tick_ms integer)
RETURNS TABLE (members oid[], places tid[], times timestamptz[], followers bigint)
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    RETURN QUERY EXECUTE format($query$
        SELECT array_agg(member ORDER BY n), array_agg(place ORDER BY n), array_agg(at ORDER BY n), max(last_of_tick) - max(n)
        FROM (SELECT *, count(*) OVER (ORDER BY date_bin($4, at, 'epoch')) AS last_of_tick
              FROM (SELECT *, row_number() OVER () AS n FROM (%s) listing) numbered) counted
        GROUP BY (n - 1) / $3 ORDER BY (n - 1) / $3$query$, listing) USING earliest, latest, batch_size, tick_ms * interval '1 ms';
END $function$;
$part$, $part$
-- sql/common/24-js53_make.sql
SET LOCAL search_path = @schema@, pg_temp;
CREATE OR REPLACE FUNCTION js53_make(t timestamptz, node_id bigint, sequence bigint) RETURNS bigint
    LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
    RETURN @schema@.snowflake_make(t, node_id, sequence, 'js53');
COMMENT ON FUNCTION js53_make(timestamptz, bigint, bigint) IS 'assembles a js53 ID from its fields; promises no uniqueness';
$part$, $part$
-- sql/common/36-conceal.sql
SET LOCAL search_path = @schema@, pg_temp;
-- Public IDs: a key encrypted as one AES block, and written as a TypeID. Both editions install this file, so it is
-- SQL and PL/pgSQL alone.

-- Runs pgcrypto's encrypt or decrypt on a block. A NULL block gives NULL, but only after the checks, so that a fault in
-- the caller's set-up is never mistaken for an ID that does not exist.
--
-- No message quotes the key, nor the prefix, which is the key when the two are swapped. Every argument of pgcrypto's
-- functions has its exact type, so that no overload in that schema can be chosen and be handed the key.
CREATE OR REPLACE FUNCTION idgen_internal.cipher_block(operation text, block bytea, prefix text, key bytea) RETURNS bytea
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    pgcrypto_schema regnamespace;
BEGIN
    IF NOT @schema@.typeid_is_valid(concat_ws('_', nullif(prefix, ''), repeat('0', 26)), prefix) THEN
        RAISE invalid_parameter_value USING MESSAGE = 'invalid prefix for a public ID',
            DETAIL = 'A prefix has at most 63 lower-case letters, with "_" only inside it.',
            HINT = 'Use a name such as ord or api_key, or the empty string.';
    END IF;
    IF length(key) < 16 THEN
        RAISE invalid_parameter_value USING MESSAGE = 'the key for public IDs must have at least 16 bytes',
            HINT = 'Make one with pgcrypto''s gen_random_bytes(32), and keep it.';
    END IF;

    SELECT extnamespace INTO pgcrypto_schema FROM pg_extension WHERE extname = 'pgcrypto';
    IF NOT FOUND THEN
        RAISE object_not_in_prerequisite_state USING MESSAGE = 'public IDs need the extension pgcrypto',
            HINT = 'Run CREATE EXTENSION pgcrypto in this database. Any schema will do.';
    END IF;

    EXECUTE format('SELECT %1$s.%2$I($1, %1$s.hmac($2, $3, $4), $5)', pgcrypto_schema, operation) INTO block
        USING block, convert_to(prefix, 'UTF8'), key, text 'sha256', text 'aes-ecb/pad:none';
    RETURN block;
END
$function$;
COMMENT ON FUNCTION idgen_internal.cipher_block(text, bytea, text, bytea) IS
    'internal: AES-256 of one block, under the HMAC-SHA-256 of the prefix';

CREATE OR REPLACE FUNCTION idgen_conceal(id uuid, prefix text, key bytea) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    block CONSTANT bytea := idgen_internal.cipher_block('encrypt', uuid_send(id), prefix, key);
BEGIN
    RETURN @schema@.typeid_make(prefix, encode(block, 'hex')::uuid);
END
$function$;
COMMENT ON FUNCTION idgen_conceal(uuid, text, bytea) IS 'a public form of the ID, which shows neither its time nor its order';

CREATE OR REPLACE FUNCTION idgen_conceal(id bigint, prefix text, key bytea) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    RETURN @schema@.idgen_conceal(encode(int8send(id) || int8send(0), 'hex')::uuid, prefix, key);
END
$function$;
COMMENT ON FUNCTION idgen_conceal(bigint, text, bytea) IS 'a public form of the ID, which shows neither its time nor its order';

-- A parameter without a type, as drivers send them, would fit both of the above, and chooses this instead. No text is both
-- a bigint and a uuid. The message does not quote it, since it may be the key in the wrong place.
CREATE OR REPLACE FUNCTION idgen_conceal(id text, prefix text, key bytea) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    IF id COLLATE "C" ~ '^[{]@question@([0-9a-fA-F]{4}-@question@){7}[0-9a-fA-F]{4}[}]@question@$' THEN
        RETURN @schema@.idgen_conceal(id::uuid, prefix, key);
    ELSIF id COLLATE "C" ~ '^-@question@[0-9]{1,19}$' THEN
        RETURN @schema@.idgen_conceal(id::bigint, prefix, key);
    END IF;
    RAISE invalid_text_representation USING MESSAGE = 'the ID to conceal is neither a bigint nor a uuid',
        HINT = 'Pass the ID, the prefix and the key, in that order. ulid_to_uuid() converts a ULID.';
END
$function$;
COMMENT ON FUNCTION idgen_conceal(text, text, bytea) IS 'a public form of the ID, for the text of a bigint or a uuid';

CREATE OR REPLACE FUNCTION idgen_reveal_uuid(public_id text, prefix text, key bytea) RETURNS uuid
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    block bytea;
BEGIN
    IF @schema@.typeid_is_valid(public_id, prefix) THEN
        block := uuid_send((@schema@.typeid_parse(public_id)).uuid);
    END IF;
    RETURN encode(idgen_internal.cipher_block('decrypt', block, prefix, key), 'hex')::uuid;
END
$function$;
COMMENT ON FUNCTION idgen_reveal_uuid(text, text, bytea) IS
    'the uuid that idgen_conceal hid; NULL if the text is malformed or has another prefix';

-- The eight zero bytes that fill the block are the check: a wrong key or a forgery passes it once in 2^64.
CREATE OR REPLACE FUNCTION idgen_reveal_bigint(public_id text, prefix text, key bytea) RETURNS bigint
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    block CONSTANT bytea := uuid_send(@schema@.idgen_reveal_uuid(public_id, prefix, key));
BEGIN
    RETURN CASE WHEN substr(block, 9) = int8send(0) THEN ('x' || encode(substr(block, 1, 8), 'hex'))::bit(64)::bigint END;
END
$function$;
COMMENT ON FUNCTION idgen_reveal_bigint(text, text, bytea) IS
    'the bigint that idgen_conceal hid; NULL if the text is malformed, has another prefix or was not made with this key';
$part$, $part$
-- sql/common/43-generators.sql
SET LOCAL search_path = @schema@, pg_temp;
-- The signatures are exact, and count only for a format that the edition has, since a user's typeid(integer) or ksuid()
-- can share our schema. Where a layout is a domain, as in the plain-SQL edition, a literal chooses an overload for text.
-- Passing a function's name saves looking up all the others.
CREATE OR REPLACE FUNCTION idgen_internal.generators(called name DEFAULT NULL) RETURNS TABLE (format text, function_id regprocedure)
LANGUAGE plpgsql STABLE ROWS 10 SET search_path = pg_catalog, pg_temp SET plan_cache_mode = force_generic_plan AS $function$
DECLARE
    is_plain CONSTANT boolean := (SELECT typtype = 'd' FROM pg_type WHERE oid = '@schema@.snowflake_layout'::regtype);
    layout_types CONSTANT text[] := ARRAY['@schema@.snowflake_layout'] || CASE WHEN is_plain THEN '{text}'::text[] END;
    listed text;
BEGIN
    FOR format, listed IN
        SELECT t.name, s FROM idgen_internal.format_traits(NULL) t, string_to_table(t.generators, ';') s
        WHERE (s ^@ 'pg_catalog.' OR t.in_plain_edition OR NOT is_plain) AND (called IS NULL OR strpos(s, called || '(') > 0)
    LOOP
        RETURN QUERY SELECT DISTINCT format, id FROM unnest(layout_types) l, to_regprocedure(
            CASE WHEN listed ^@ 'pg_catalog.' THEN listed ELSE '@schema@.' || replace(listed, 'snowflake_layout', l) END) id
        WHERE id IS NOT NULL;
    END LOOP;
END $function$;
COMMENT ON FUNCTION idgen_internal.generators(name) IS 'the functions that a default can call for a new ID, with their formats';
$part$, $part$
-- sql/common/60-expiry.sql
SET LOCAL search_path = @schema@, pg_temp;
-- idgen_expire, and the guard against a clock that jumped, which it shares with the upkeep of partitions.

-- What expiry needs beyond time_key(). `has_time` is SQL for whether the key of the row r holds a time, and `first_key` is
-- the lowest that can. Text is checked before it is read, since reading anything else would be an error.
CREATE OR REPLACE FUNCTION idgen_internal.dated_key(relation regclass, key_column name, format text, INOUT prefix text, OUT key_type text,
    OUT key_sql text, OUT operators text, OUT time_sql text, OUT boundary_sql text, OUT has_time text, OUT first_key text)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    k CONSTANT record := idgen_internal.time_key(relation, key_column, format);
    traits CONSTANT record := (SELECT t FROM idgen_internal.format_traits(k.format) t);
    column_type CONSTANT regtype := idgen_internal.column_type(relation, key_column);
BEGIN
    prefix := coalesce(prefix, (idgen_internal.default_generator(relation, key_column)).prefix);
    key_type := format_type(column_type, -1);
    key_sql := k.key_sql;
    operators := (SELECT typnamespace::regnamespace FROM pg_type WHERE oid = column_type);
    time_sql := replace(k.time_sql, '(key::', '(' || key_sql || '::');
    boundary_sql := k.boundary_sql;
    first_key := idgen_internal.key_at(boundary_sql, (SELECT first_instant FROM @schema@.idgen_describe_format(k.format)), prefix);
    has_time := CASE WHEN traits.may_lack_time THEN time_sql || ' IS NOT NULL' ELSE 'true' END;
    IF column_type = 'bigint'::regtype THEN
        first_key := idgen_internal.serial_limit();
    ELSIF column_type = 'uuid'::regtype AND k.format = 'uuid_v7' THEN
        has_time := format('pg_catalog.get_byte(pg_catalog.uuid_send(%s), 6) OPERATOR(pg_catalog.>>) 4 OPERATOR(pg_catalog.=) 7 AND '
                           'pg_catalog.get_byte(pg_catalog.uuid_send(%1$s), 8) OPERATOR(pg_catalog.>>) 6 OPERATOR(pg_catalog.=) 2', key_sql);
    ELSIF column_type = 'bytea'::regtype THEN
        has_time := format('pg_catalog.length(%s) OPERATOR(pg_catalog.=) %s', key_sql, length(first_key::bytea));
    ELSIF k.key_type ^@ 'text' THEN
        has_time := format('CASE WHEN %s::text COLLATE "C" OPERATOR(pg_catalog.~) %L THEN %s ELSE false END', key_sql, CASE
            WHEN k.format = 'uuid_v7' THEN '^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$'
            WHEN traits.takes_prefix THEN format('^%s[0-7][%s]{25}$', left(first_key, -26), traits.alphabet)
            ELSE format('^[%s]{%s}$', coalesce(traits.alphabet, '0-9a-f'), length(first_key)) END, has_time);
    END IF;
END $function$;
COMMENT ON FUNCTION idgen_internal.dated_key(regclass, name, text, text) IS 'SQL that tells the keys with a time from the others';

-- The time of the first or the last key from `lower_key` up to `upper_key` that holds one.
CREATE OR REPLACE FUNCTION idgen_internal.outer_time(relation regclass, k record, lower_key text, upper_key text, direction text) RETURNS timestamptz
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    t timestamptz;
BEGIN
    EXECUTE format('SELECT %1$s FROM (SELECT * FROM %2$s r WHERE %3$s OPERATOR(%4$s.>=) $1::%5$s AND %3$s OPERATOR(%4$s.<) $2::%5$s AND %6$s
                                      ORDER BY %3$s %7$s LIMIT 1) r', k.time_sql, relation, k.key_sql, k.operators, k.key_type, k.has_time, direction)
        INTO t USING lower_key, upper_key;
    RETURN t;
END $function$;
COMMENT ON FUNCTION idgen_internal.outer_time(regclass, record, text, text, text) IS 'the oldest or the newest time in a range of keys';

-- After the clock has jumped ahead by more than `keep`, every earlier row looks old, and a gap that long lies between them
-- and the present. A table that has gone quiet has the same gap. But if it was expired regularly, its oldest row has only
-- just become due: within a `step`, plus a day or a quarter of `keep` between calls. `oldest` is the time of that row.
CREATE OR REPLACE FUNCTION idgen_internal.check_for_clock_jump(relation regclass, k record, present timestamptz, keep interval, step interval,
    oldest timestamptz, hint text)
RETURNS void LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    cutoff CONSTANT text := idgen_internal.key_at(k.boundary_sql, present - keep, k.prefix);
    gap_start timestamptz;
    gap_end timestamptz;
BEGIN
    IF oldest < present - keep - step - greatest(keep / 4, least(keep, '1 day') * 25 / 24) THEN
        gap_start := idgen_internal.outer_time(relation, k, k.first_key, cutoff, 'DESC');
        gap_end := coalesce(idgen_internal.outer_time(relation, k, cutoff, idgen_internal.key_at(k.boundary_sql, present, k.prefix), 'ASC'), present);
        IF gap_start < gap_end - keep THEN
            RAISE object_not_in_prerequisite_state USING
                MESSAGE = format('the keys of table %s have a gap that is longer than keep, so the clock may have jumped', relation),
                DETAIL = format('No key has a time between %s and %s. Nothing was expired.', gap_start, gap_end), HINT = hint;
        END IF;
    END IF;
END $function$;
COMMENT ON FUNCTION idgen_internal.check_for_clock_jump(regclass, record, timestamptz, interval, interval, timestamptz, text) IS
    'an error if rows may look old only because the clock is wrong';

-- Serial keys are counted through the index. Other keys are counted only if one shows at either end, which takes a scan.
CREATE OR REPLACE FUNCTION idgen_internal.report_undated_keys(relation regclass, key_column name, k record, cutoff text) RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    most CONSTANT integer := 1000000;
    undated text := format('NOT (%s)', k.has_time);
    shows boolean := true;
    total bigint;
    highest text;
BEGIN
    IF k.key_type = 'bigint' THEN
        undated := format('%s < %s', k.key_sql, k.first_key);
        EXECUTE format('SELECT max(%s) FROM %s r WHERE %s', k.key_sql, relation, undated) INTO highest;
    ELSIF k.has_time <> 'true' THEN
        EXECUTE format('SELECT EXISTS (SELECT FROM ((SELECT * FROM %1$s r WHERE %2$s < $1::%3$s ORDER BY %2$s LIMIT 100)
                                       UNION ALL (SELECT * FROM %1$s r ORDER BY %2$s DESC LIMIT 100)) r WHERE %4$s)',
                       relation, k.key_sql, k.key_type, undated) INTO shows USING cutoff;
    END IF;
    IF shows THEN
        EXECUTE format('SELECT count(*) FROM (SELECT FROM %s r WHERE %s LIMIT %s) s', relation, undated, most + 1) INTO total;
    END IF;
    IF total > 0 THEN
        RAISE NOTICE USING
            MESSAGE = format('%s rows of table %s stay, because their keys hold no time',
                             CASE WHEN total > most THEN 'more than ' || most ELSE total::text END, relation),
            HINT = CASE WHEN highest IS NULL THEN 'Delete them by another column, once they are old enough.'
                        ELSE format('Once they are old enough, delete them by number: DELETE FROM %s WHERE %I <= %s.', relation, key_column, highest) END;
    END IF;
END $function$;
COMMENT ON FUNCTION idgen_internal.report_undated_keys(regclass, name, record, text) IS 'says how many rows expiry cannot date';

-- Checks everything before the first row goes. The statements take the key to start at as $1, and the cutoff as $2.
CREATE OR REPLACE FUNCTION idgen_internal.plan_expiry(relation regclass, keep interval, batch_size bigint, INOUT id_column name, dry_run boolean,
    force boolean, OUT first_key text, OUT cutoff text, OUT cutoff_time timestamptz, OUT batch_end_sql text, OUT delete_sql text)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    present CONSTANT timestamptz := clock_timestamp();
    g record;
    k record;
    old_rows text;
    total bigint;
BEGIN
    IF num_nulls(keep, batch_size, dry_run, force) > 0 OR batch_size < 1 THEN
        RAISE invalid_parameter_value USING MESSAGE = 'an argument of idgen_expire() is NULL, or batch_size is not positive',
            HINT = 'Only id_column may be NULL.';
    ELSIF present - keep > present THEN
        RAISE invalid_parameter_value USING MESSAGE = 'keep must not be negative', HINT = 'It counts back from now, as in keep => ''90 days''.';
    ELSIF present - keep > present - interval '1 hour' AND NOT force THEN
        RAISE invalid_parameter_value USING MESSAGE = format('keep is only %s, which is less than an hour', keep),
            HINT = 'Spell out the unit, as in ''90 days'' or ''3 months''. If you mean it, pass force => true.';
    END IF;
    id_column := idgen_internal.key_column(relation, id_column);
    g := idgen_internal.default_generator(relation, id_column);
    IF g.format IS NULL OR g.format = 'uuid_v4' OR 'prefix' = ANY (g.unknown) THEN
        RAISE invalid_parameter_value USING MESSAGE = format('cannot tell the time in column %I of table %s', id_column, relation),
            DETAIL = coalesce('Its default is ' || g.expression || '.', 'It has no default.'),
            HINT = 'The default must be a generator of time-ordered IDs with constant arguments, such as snowflake_nextval().';
    ELSIF NOT (dry_run OR has_table_privilege(relation, 'DELETE')) THEN
        RAISE insufficient_privilege USING MESSAGE = format('permission denied for table %s', relation);
    END IF;

    k := idgen_internal.dated_key(relation, id_column, NULL, NULL);
    first_key := k.first_key;
    cutoff_time := present - keep;
    cutoff := idgen_internal.key_at(k.boundary_sql, cutoff_time, k.prefix);
    IF NOT force THEN
        PERFORM idgen_internal.check_for_clock_jump(relation, k, present, keep, '0', idgen_internal.outer_time(relation, k, first_key, cutoff, 'ASC'),
                                                    'Check the clock. If it is right, pass force => true.');
    END IF;
    PERFORM idgen_internal.report_undated_keys(relation, id_column, k, cutoff);

    old_rows := format('FROM %s r WHERE %s OPERATOR(%s.>=) $1::%s AND %2$s OPERATOR(%3$s.<) $2::%4$s', relation, k.key_sql, k.operators, k.key_type);
    IF dry_run THEN
        EXECUTE format('SELECT count(*) %s AND %s', old_rows, k.has_time) INTO total USING first_key, cutoff;
        RAISE NOTICE 'would delete % rows of table % from before %', total, relation, date_trunc('second', cutoff_time);
        RETURN;
    END IF;
    delete_sql := format('DELETE %s AND %s', old_rows, k.has_time);
    -- Without an index each batch would read the whole table, so there is only one. A key with more rows than a batch
    -- makes a batch of its own.
    IF EXISTS (SELECT FROM pg_index i JOIN pg_attribute a ON (a.attrelid, a.attnum) = (i.indrelid, i.indkey[0])
               WHERE i.indrelid = relation AND a.attname = id_column AND i.indpred IS NULL
                 AND pg_index_column_has_property(i.indexrelid, 1, 'orderable') IS NOT FALSE) THEN
        batch_end_sql := format('SELECT CASE WHEN key OPERATOR(%3$s.>) $1::%4$s THEN key
                                        ELSE (SELECT %1$s %2$s AND %1$s OPERATOR(%3$s.>) $1::%4$s ORDER BY 1 LIMIT 1) END::text
                                 FROM (SELECT %1$s %2$s ORDER BY 1 OFFSET %5$s LIMIT 1) s (key)',
                                k.key_sql, old_rows, k.operators, k.key_type, batch_size);
    END IF;
END $function$;
COMMENT ON FUNCTION idgen_internal.plan_expiry(regclass, interval, bigint, name, boolean, boolean) IS
    'checks the arguments of idgen_expire, and gives its statements';

-- The table's own triggers must see the caller's search_path, so this sets none, and the statements name their schemas.
CREATE OR REPLACE FUNCTION idgen_internal.expire_batch(batch_end_sql text, delete_sql text, INOUT next_key text, cutoff text, INOUT deleted bigint)
LANGUAGE plpgsql SET jit = off SET max_parallel_workers_per_gather = 0 AS $function$
DECLARE
    batch_end pg_catalog.text;
    batch pg_catalog.int8;
BEGIN
    IF batch_end_sql IS NOT NULL THEN
        EXECUTE batch_end_sql INTO batch_end USING next_key, cutoff;
    END IF;
    EXECUTE delete_sql USING next_key, coalesce(batch_end, cutoff);
    GET DIAGNOSTICS batch = ROW_COUNT;
    deleted := deleted OPERATOR(pg_catalog.+) batch;
    next_key := batch_end;
END $function$;
COMMENT ON FUNCTION idgen_internal.expire_batch(text, text, text, text, bigint) IS 'deletes one batch, and gives the key of the next';

CREATE OR REPLACE FUNCTION idgen_internal.commit_refusal() RETURNS text
LANGUAGE plpgsql AS $function$
BEGIN
    COMMIT;
EXCEPTION WHEN invalid_transaction_termination THEN
    RETURN SQLERRM;
END $function$;
COMMENT ON FUNCTION idgen_internal.commit_refusal() IS 'the message that COMMIT gives where it is never allowed';

-- A procedure that commits can have no SET clause, so every name in it is qualified.
CREATE OR REPLACE PROCEDURE idgen_expire(relation regclass, keep interval, batch_size bigint DEFAULT 10000, id_column name DEFAULT NULL,
    dry_run boolean DEFAULT false, force boolean DEFAULT false)
LANGUAGE plpgsql AS $function$
DECLARE
    plan record := idgen_internal.plan_expiry(relation, keep, batch_size, id_column, dry_run, force);
    next_key pg_catalog.text := plan.first_key;
    deleted pg_catalog.int8 := 0;
    next_report pg_catalog.timestamptz := '-infinity';
    commits boolean;
BEGIN
    IF dry_run THEN
        RETURN;
    END IF;
    -- COMMIT fails in any block with a handler, but with another message if the caller has a transaction open.
    BEGIN
        COMMIT;
    EXCEPTION WHEN invalid_transaction_termination THEN
        commits := SQLERRM OPERATOR(pg_catalog.<>) idgen_internal.commit_refusal();
    END;

    LOOP
        IF commits THEN
            COMMIT;
            SET TRANSACTION ISOLATION LEVEL READ COMMITTED;  -- so that a row which is updated meanwhile causes no error
        END IF;
        SELECT * INTO next_key, deleted FROM idgen_internal.expire_batch(plan.batch_end_sql, plan.delete_sql, next_key, plan.cutoff, deleted);
        EXIT WHEN next_key IS NULL;
        IF pg_catalog.clock_timestamp() OPERATOR(pg_catalog.>) next_report THEN
            RAISE NOTICE 'deleted % rows so far', deleted;
            next_report := pg_catalog.clock_timestamp() OPERATOR(pg_catalog.+) interval '5 s';
        END IF;
    END LOOP;
    RAISE NOTICE 'deleted % rows of table % from before %', deleted, relation, pg_catalog.date_trunc('second', plan.cutoff_time);
END $function$;
COMMENT ON PROCEDURE idgen_expire(regclass, interval, bigint, name, boolean, boolean) IS
    'deletes the rows whose key is older than keep, in batches; keys without a time stay';
$part$, $part$
-- sql/common/60-feeds.sql
SET LOCAL search_path = @schema@, pg_temp;
-- Feeds: tables that can be polled by a key without missing a row. This file has what their parts share.
--
-- A feed is defined by its triggers, so it follows its table through renames, dumps and DROP TABLE. Keys are compared by
-- their rank, a bigint: a 64-bit key is its own rank, and a wider one has its Unix ms. Fences and horizons are the first
-- key of a tick, so neither a node nor random bits can put a later key below them.
--
-- An advance draws a fence, publishes it, and then lists the transactions that have the table locked for writing. One that
-- it sees for the first time took its lock after the previous fence was published, which makes that fence its bound. The
-- horizon is the lowest of the bounds and the new fence. It goes into a row, since a snapshot that sees this row also sees
-- every commit before it.
--
-- Writers check that their keys keep to this. Their snapshots can be old, so they read two sequences that the table owns:
--   idgen_fence_TOKEN  the highest fence. A key at or above it is safe. Its highest values say why a feed is broken.
--   idgen_floor_TOKEN  the highest horizon that an advance has wanted to store.
-- A key between the two may be stale, or may have been drawn a moment before the fence. Its writer locks feed_lock and
-- then reads the floor, while an advance sets the floor and then looks for that lock. So either the key is refused, or
-- the horizon stays where it is until that writer ends.
--
-- The triggers and the advance run as idgen's owner. So they never read a user's table or evaluate a user's expression.

CREATE TABLE IF NOT EXISTS idgen_internal.feed_advances (
    id uuid PRIMARY KEY,
    relation oid NOT NULL,
    life text NOT NULL,       -- see the view feeds
    secret uuid NOT NULL,     -- shows that a caller may read the table
    floor bigint NOT NULL,    -- the rank of the horizon
    horizon text,
    fence bigint NOT NULL,
    holders jsonb NOT NULL,   -- {virtual transaction: [bound, time when first seen]}
    members oid[] NOT NULL,   -- the row triggers of the partitions that are known to have got their rows through them
    was_ahead bigint,         -- the rank of a key that lay in the future from the start
    default_hash bigint
) USING heap;
COMMENT ON TABLE idgen_internal.feed_advances IS 'idgen: the latest advances of each feed; each adds a row, so none waits for another';
CREATE INDEX IF NOT EXISTS feed_advances_order ON idgen_internal.feed_advances (relation, life, floor, fence);

CREATE OR REPLACE VIEW idgen_internal.feed_lock AS SELECT 1 AS one;
COMMENT ON VIEW idgen_internal.feed_lock IS 'idgen: exists to be locked by feeds; unlike a table, it is never vacuumed';

-- How a feed's keys are made. `generator` is a function's name, or serial. `form` is how a wide key is stored: text, uuid,
-- bytea or native. `tick` and `leeway` are in ranks; a key may be ahead of its generator by the leeway.
DO $once$ BEGIN
CREATE TYPE idgen_internal.feed_recipe AS (generator text, arguments text[], family text, layout text, form text, shift bigint,
    tick bigint, leeway bigint);
EXCEPTION WHEN duplicate_object THEN NULL; END $once$;
COMMENT ON TYPE idgen_internal.feed_recipe IS 'how the keys of a feed are drawn and compared';

-- Reads only catalogs, through the index of pg_depend. A restore gives a feed a new `life`, which no stored advance has.
CREATE OR REPLACE VIEW idgen_internal.feeds AS
    SELECT t.tgrelid::pg_catalog.regclass AS relation, a.attname AS key_column, a.attnum, a.atttypid,
           pg_catalog.concat(t.oid, '/', t.xmin) AS life, s.arguments[1] AS token, s.arguments[2] AS recipe
    FROM pg_catalog.pg_trigger t
        JOIN pg_catalog.pg_depend d ON d.objid OPERATOR(pg_catalog.=) t.oid AND d.classid OPERATOR(pg_catalog.=) t.tableoid
        JOIN pg_catalog.pg_attribute a ON a.attrelid OPERATOR(pg_catalog.=) d.refobjid AND a.attnum OPERATOR(pg_catalog.=) d.refobjsubid,
        pg_catalog.string_to_array(pg_catalog.encode(t.tgargs, 'escape'), E'\\000') s (arguments)
    WHERE t.tgname OPERATOR(pg_catalog.=) 'idgen_feed_row' AND t.tgparentid OPERATOR(pg_catalog.=) 0::pg_catalog.oid;
COMMENT ON VIEW idgen_internal.feeds IS 'idgen: the tables that have a feed';

CREATE OR REPLACE VIEW idgen_internal.readable_advances WITH (security_barrier) AS
    SELECT * FROM idgen_internal.feed_advances
    WHERE pg_catalog.has_any_column_privilege(relation, 'SELECT') AND EXISTS (
        SELECT FROM idgen_internal.feeds f
        WHERE f.relation::pg_catalog.oid OPERATOR(pg_catalog.=) feed_advances.relation
          AND pg_catalog.has_column_privilege(f.relation::pg_catalog.oid, f.attnum, 'SELECT'));
COMMENT ON VIEW idgen_internal.readable_advances IS 'idgen: the advances of the feeds whose key the caller may read';


CREATE OR REPLACE FUNCTION idgen_internal.lowest_rank() RETURNS bigint
LANGUAGE sql IMMUTABLE AS $function$ SELECT '-9223372036854775808'::pg_catalog.int8 $function$;
COMMENT ON FUNCTION idgen_internal.lowest_rank() IS 'the rank of a horizon that has not moved yet';

-- A fence of broken_rank() + n stands for the nth of these.
CREATE OR REPLACE FUNCTION idgen_internal.feed_faults() RETURNS text[]
LANGUAGE sql IMMUTABLE AS $function$ SELECT ARRAY[
    'Its generator has gone back, as after idgen_reset_clock() or the restart of a sequence.',
    'Rows can arrive by logical replication.',
    'Rows can get past its triggers, which are disabled or missing on the table or on a child.',
    'The default of its column has changed, or no longer rises.',
    'The table is managed by Citus.',
    'One of its sequences was changed.'] $function$;
COMMENT ON FUNCTION idgen_internal.feed_faults() IS 'the reasons for which a feed stays broken';

CREATE OR REPLACE FUNCTION idgen_internal.broken_rank() RETURNS bigint
LANGUAGE sql IMMUTABLE AS 'SELECT 9223372036854775800';
COMMENT ON FUNCTION idgen_internal.broken_rank() IS 'a fence above this marks a feed as broken';

CREATE OR REPLACE FUNCTION idgen_internal.report_broken_feed(relation regclass, reason text) RETURNS void
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    RAISE object_not_in_prerequisite_state USING MESSAGE = format('the feed of table %s is broken', relation), DETAIL = reason,
        HINT = 'Its readers may have missed rows. The table''s owner can remove the cause and call idgen_create_feed() again.';
END $function$;
COMMENT ON FUNCTION idgen_internal.report_broken_feed(regclass, text) IS 'raises the error of a broken feed, unless the reason is NULL';

CREATE OR REPLACE FUNCTION idgen_internal.feed_sequence(relation regclass, role text, token text) RETURNS regclass
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    RETURN (SELECT s.oid FROM pg_class c JOIN pg_class s ON (s.relnamespace, s.relowner) = (c.relnamespace, c.relowner)
            WHERE c.oid = relation AND s.relname = concat('idgen_', role, '_', token)::name AND s.relkind = 'S'
              AND has_table_privilege(s.oid, 'SELECT'));
END $function$;
COMMENT ON FUNCTION idgen_internal.feed_sequence(regclass, text, text) IS 'the fence or the floor of a feed, if the caller can read it';

-- Rolling the block back releases the lock at once, while setval() stays.
CREATE OR REPLACE FUNCTION idgen_internal.raise_sequence(sequence regclass, rank bigint) RETURNS void
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp SET lock_timeout = 0 AS $function$
BEGIN
    IF pg_sequence_last_value(sequence) >= least(rank, idgen_internal.broken_rank()) THEN
        RETURN;
    END IF;
    BEGIN
        LOCK idgen_internal.feed_lock IN SHARE UPDATE EXCLUSIVE MODE;
        PERFORM setval(sequence, greatest(rank, pg_sequence_last_value(sequence)));
        RAISE SQLSTATE 'IDUNL';
    EXCEPTION WHEN SQLSTATE 'IDUNL' THEN
        NULL;
    END;
END $function$;
COMMENT ON FUNCTION idgen_internal.raise_sequence(regclass, bigint) IS 'sets the fence or the floor of a feed, unless it is higher';

-- Why the fence says that the feed is broken. Anyone may know that, and it is all that this shows of the fence.
CREATE OR REPLACE FUNCTION idgen_internal.marked_fault(relation regclass, token text) RETURNS text
LANGUAGE plpgsql SECURITY DEFINER PARALLEL RESTRICTED SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    fence CONSTANT regclass := idgen_internal.feed_sequence(relation, 'fence', token);
BEGIN
    RETURN CASE WHEN fence IS NULL THEN 'One of its sequences is missing, or the role that installed idgen may not use it.'
           ELSE (idgen_internal.feed_faults())[greatest(pg_sequence_last_value(fence), idgen_internal.broken_rank())
                                               - idgen_internal.broken_rank()] END;
END $function$;
COMMENT ON FUNCTION idgen_internal.marked_fault(regclass, text) IS 'why a feed was marked as broken, or NULL';

CREATE OR REPLACE FUNCTION idgen_internal.readable_feed(source regclass) RETURNS idgen_internal.feeds
LANGUAGE plpgsql STABLE PARALLEL RESTRICTED SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    f idgen_internal.feeds;
BEGIN
    SELECT * INTO f FROM idgen_internal.feeds WHERE relation = source;
    IF NOT coalesce(has_column_privilege(source, f.attnum, 'SELECT'), has_any_column_privilege(source, 'SELECT')) THEN
        RAISE insufficient_privilege USING MESSAGE = format('permission denied for table %s', source);
    ELSIF f.relation IS NULL THEN
        RAISE object_not_in_prerequisite_state USING MESSAGE = format('table %s has no feed', coalesce(source::text, 'NULL')),
            HINT = 'Its owner can make one with idgen_create_feed().';
    END IF;
    RETURN f;
END $function$;
COMMENT ON FUNCTION idgen_internal.readable_feed(regclass) IS 'a table''s feed; an error if it has none, or the caller may not read it';

CREATE OR REPLACE FUNCTION idgen_feed_column(relation regclass) RETURNS name
LANGUAGE sql STABLE PARALLEL RESTRICTED AS 'SELECT (idgen_internal.readable_feed(relation)).key_column';
COMMENT ON FUNCTION idgen_feed_column(regclass) IS 'the column by which a table''s feed is polled';

CREATE OR REPLACE FUNCTION idgen_internal.horizon(source regclass, wanted regtype) RETURNS text
LANGUAGE plpgsql STABLE PARALLEL RESTRICTED SET search_path = pg_catalog, pg_temp SET plan_cache_mode = force_generic_plan AS $function$
DECLARE
    f CONSTANT idgen_internal.feeds := idgen_internal.readable_feed(source);
    r CONSTANT idgen_internal.feed_recipe := f.recipe::idgen_internal.feed_recipe;
    fault CONSTANT text := idgen_internal.marked_fault(source, f.token);
BEGIN
    IF fault IS NOT NULL THEN
        PERFORM idgen_internal.report_broken_feed(source, fault);
    ELSIF wanted = 'bigint'::regtype AND r.form IS NOT NULL OR wanted = 'uuid'::regtype AND r.form IS DISTINCT FROM 'uuid' THEN
        RAISE datatype_mismatch USING MESSAGE = format('the feed of table %s has keys of type %s', source, f.atttypid::regtype),
            HINT = format('Call idgen_horizon_%s().', CASE WHEN r.form IS NULL THEN 'bigint' WHEN r.form = 'uuid' THEN 'uuid' ELSE 'text' END);
    END IF;
    RETURN (SELECT a.horizon FROM idgen_internal.readable_advances a WHERE a.relation = source AND a.life = f.life
            ORDER BY a.floor DESC LIMIT 1);
END $function$;
COMMENT ON FUNCTION idgen_internal.horizon(regclass, regtype) IS 'the highest horizon that the snapshot sees';

CREATE OR REPLACE FUNCTION idgen_horizon_bigint(relation regclass) RETURNS bigint
LANGUAGE plpgsql STABLE PARALLEL RESTRICTED COST 10000 SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    RETURN idgen_internal.horizon(relation, 'bigint');
END $function$;
COMMENT ON FUNCTION idgen_horizon_bigint(regclass) IS 'the key below which no row will appear in a feed any more, as bigint';

CREATE OR REPLACE FUNCTION idgen_horizon_uuid(relation regclass) RETURNS uuid
LANGUAGE plpgsql STABLE PARALLEL RESTRICTED COST 10000 SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    RETURN idgen_internal.horizon(relation, 'uuid');
END $function$;
COMMENT ON FUNCTION idgen_horizon_uuid(regclass) IS 'the key below which no row will appear in a feed any more, as uuid';

CREATE OR REPLACE FUNCTION idgen_horizon_text(relation regclass) RETURNS text
LANGUAGE plpgsql STABLE PARALLEL RESTRICTED COST 10000 SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    RETURN idgen_internal.horizon(relation, 'text');
END $function$;
COMMENT ON FUNCTION idgen_horizon_text(regclass) IS 'the key below which no row will appear in a feed any more, as text';
$part$, $part$
-- sql/common/60-feeds_advance.sql
SET LOCAL search_path = @schema@, pg_temp;
-- idgen_advance_horizon, and what it finds wrong. 60-feeds.sql has the protocol.

-- The table and all below it, each with its row trigger if that is sure to fire. pg_partition_tree would wait for locks.
CREATE OR REPLACE FUNCTION idgen_internal.feed_members(source regclass) RETURNS TABLE (member oid, kind "char", row_trigger oid)
LANGUAGE plpgsql STABLE ROWS 10 SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    level oid[] := ARRAY[source::oid];
BEGIN
    WHILE level <> '{}' LOOP
        RETURN QUERY
        SELECT id, (SELECT relkind FROM pg_class WHERE oid = id),
               (SELECT oid FROM pg_trigger WHERE tgrelid = id AND tgname = 'idgen_feed_row' AND tgenabled = 'A')
        FROM unnest(level) id;
        level := ARRAY(SELECT inhrelid FROM pg_inherits WHERE inhparent = ANY (level));
    END LOOP;
END $function$;
COMMENT ON FUNCTION idgen_internal.feed_members(regclass) IS 'the tables that hold the rows of a feed';

-- A partition that is not committed yet is no member, but its maker has locked the parent and has the partition to itself.
-- A prepared transaction has no process, and a restart renames it to -1/XID.
CREATE OR REPLACE FUNCTION idgen_internal.feed_holders(members oid[], parents oid[])
RETURNS TABLE (holder text, process integer, xacts xid[], freezes boolean)
LANGUAGE plpgsql ROWS 10 SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    here CONSTANT oid := (SELECT oid FROM pg_database WHERE datname = current_database());
BEGIN
    RETURN QUERY
    SELECT l.virtualtransaction, max(l.pid), array_agg(l.transactionid) FILTER (WHERE l.locktype = 'transactionid' AND l.mode = 'ExclusiveLock'),
           count(*) FILTER (WHERE l.relation = 'idgen_internal.feed_lock'::regclass AND l.mode = 'RowShareLock') > 0
    FROM pg_lock_status() l WHERE l.granted AND (l.locktype = 'relation' AND l.database = here OR l.locktype = 'transactionid')
    GROUP BY l.virtualtransaction
    HAVING bool_or(l.relation = ANY (members) AND l.mode = 'RowExclusiveLock')
        OR bool_or(l.relation = ANY (parents) AND l.mode IN ('ShareUpdateExclusiveLock', 'AccessExclusiveLock'))
           AND bool_or(l.mode = 'AccessExclusiveLock');
END $function$;
COMMENT ON FUNCTION idgen_internal.feed_holders(oid[], oid[]) IS 'the open transactions that may have written to a feed';

CREATE OR REPLACE FUNCTION idgen_internal.default_hash(f idgen_internal.feeds) RETURNS bigint
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    RETURN coalesce((SELECT hashtextextended(adbin::text COLLATE "C", 0) FROM pg_attrdef WHERE adrelid = f.relation AND adnum = f.attnum), 0);
END $function$;
COMMENT ON FUNCTION idgen_internal.default_hash(idgen_internal.feeds) IS 'changes with the default of a feed''s column';

-- The number of a fault in feed_faults(), or NULL. Reading the default takes longer than all the rest.
CREATE OR REPLACE FUNCTION idgen_internal.catalog_fault(f idgen_internal.feeds, reads_default boolean) RETURNS integer
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    r CONSTANT idgen_internal.feed_recipe := f.recipe::idgen_internal.feed_recipe;
    m record;
BEGIN
    SELECT array_agg(member) AS members, bool_or(row_trigger IS NULL OR kind = 'f') AS has_gap INTO m FROM idgen_internal.feed_members(f.relation);
    IF EXISTS (SELECT FROM pg_subscription_rel WHERE srrelid = ANY (m.members)) THEN
        RETURN 2;
    ELSIF to_regclass('pg_catalog.pg_dist_partition') IS NOT NULL THEN
        IF EXISTS (SELECT FROM pg_catalog.pg_dist_partition WHERE logicalrelid = f.relation) THEN
            RETURN 5;
        END IF;
    END IF;
    IF m.has_gap OR EXISTS (SELECT FROM pg_inherits WHERE inhrelid = f.relation)
       OR (SELECT count(*) FROM pg_trigger WHERE tgrelid = f.relation AND tgenabled = 'A'
           AND tgname IN ('idgen_feed_update', 'idgen_feed_truncate', 'idgen_feed_truncated')) < 3 THEN
        RETURN 3;
    ELSIF r.generator = 'serial' AND idgen_internal.rising_sequence(f.relation, f.attnum) IS NULL THEN
        RETURN 4;
    ELSIF reads_default THEN
        BEGIN
            RETURN CASE WHEN n IS DISTINCT FROM r THEN 4 END
            FROM idgen_internal.feed_recipe_of(f.relation, f.key_column) n;
        EXCEPTION WHEN invalid_parameter_value THEN
            RETURN 4;
        END;
    END IF;
    RETURN NULL;
END $function$;
COMMENT ON FUNCTION idgen_internal.catalog_fault(idgen_internal.feeds, boolean) IS 'what the catalogs show to be wrong with a feed';

-- The mark is in a sequence, so it outlives the error that follows, and its cause.
CREATE OR REPLACE FUNCTION idgen_internal.break_feed(f idgen_internal.feeds, fault integer) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    IF fault IS NOT NULL THEN
        PERFORM idgen_internal.raise_sequence(idgen_internal.feed_sequence(f.relation, 'fence', f.token), idgen_internal.broken_rank() + fault);
    END IF;
    RETURN fault IS NOT NULL;
END $function$;
COMMENT ON FUNCTION idgen_internal.break_feed(idgen_internal.feeds, integer) IS 'marks a feed as broken, unless the fault is NULL';

-- A fence beyond the tick of the newest key, which takes a tick at most. If the clock is behind, that tick ends only when
-- its IDs are used up. pg_sleep() goes by the wall clock, and would oversleep if that stepped back, so short waits spin.
CREATE OR REPLACE FUNCTION idgen_internal.fence_beyond(f idgen_internal.feeds, fence bigint, newest bigint) RETURNS bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    r CONSTANT idgen_internal.feed_recipe := f.recipe::idgen_internal.feed_recipe;
    began CONSTANT timestamptz := clock_timestamp();
    tick CONSTANT interval := idgen_internal.rank_time(r, fence + r.tick) - idgen_internal.rank_time(r, fence);
    due CONSTANT timestamptz := least(idgen_internal.rank_time(r, newest + r.tick), began + tick * ((newest - fence) / r.tick + 1));
BEGIN
    FOR turn IN 1..100000 LOOP  -- A test's clock may stand still.
        EXIT WHEN NOT clock_timestamp() <@ tstzrange(least(began, due), due);
        IF due - clock_timestamp() > '20 ms' THEN
            PERFORM pg_sleep(0.01);
        END IF;
    END LOOP;
    FOR attempt IN 1..64 LOOP
        fence := (idgen_internal.draw_fence(f.relation, f.attnum, r)).rank;
        -- A second has too many IDs to use up, and the plain edition's wide IDs count only on PostgreSQL 18.
        EXIT WHEN fence <> newest OR tick >= '1 s' OR attempt > 6 AND r.form IS NOT NULL AND @schema@.idgen_version() LIKE '% sql';
        IF r.form IS NULL THEN
            PERFORM idgen_internal.draw_fence(f.relation, f.attnum, r) FROM generate_series(1, 4 * attempt * attempt);
        ELSE
            EXECUTE format('SELECT count(%s) FROM generate_series(1, $1)', (idgen_internal.feed_sql(r)).draw) USING 64 * attempt * attempt;
        END IF;
    END LOOP;
    RETURN fence;
END $function$;
COMMENT ON FUNCTION idgen_internal.fence_beyond(idgen_internal.feeds, bigint, bigint) IS 'waits for the generator to leave a tick';

-- The caller has read the table, with its own rights. `newest_key` is the highest key at or above the horizon; if row
-- security hides keys, `sees_all` is false. `checked` are the members in which it found no row that was there too early,
-- and counts only with the feed's secret.
CREATE OR REPLACE FUNCTION idgen_internal.advance_feed(source regclass, newest_key text, sees_all boolean, checked oid[], given_secret uuid)
RETURNS void LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    f idgen_internal.feeds;
    r idgen_internal.feed_recipe;
    last idgen_internal.feed_advances;
    next idgen_internal.feed_advances;
    fence_sequence regclass;
    floor_sequence regclass;
    newest bigint;
    m record;
    is_idle boolean;
    is_frozen boolean;
BEGIN
    IF current_setting('transaction_isolation') !~ '^read' THEN
        RAISE invalid_transaction_state USING MESSAGE = 'idgen_advance_horizon() needs the isolation level READ COMMITTED',
            HINT = 'Call it in a transaction of its own, after BEGIN ISOLATION LEVEL READ COMMITTED. The poll can have any level.';
    END IF;
    SELECT * INTO STRICT f FROM idgen_internal.feeds WHERE relation = source;
    r := f.recipe::idgen_internal.feed_recipe;
    fence_sequence := idgen_internal.feed_sequence(source, 'fence', f.token);
    floor_sequence := idgen_internal.feed_sequence(source, 'floor', f.token);
    SELECT * INTO last FROM idgen_internal.feed_advances a WHERE a.relation = source AND a.life = f.life
    ORDER BY a.floor DESC, a.fence DESC LIMIT 1;
    last.floor := coalesce(last.floor, idgen_internal.lowest_rank());
    next := last;
    next.default_hash := idgen_internal.default_hash(f);
    PERFORM idgen_internal.break_feed(f, CASE
        WHEN floor_sequence IS NULL OR coalesce(pg_sequence_last_value(floor_sequence), idgen_internal.lowest_rank()) < last.floor
             OR coalesce(pg_sequence_last_value(fence_sequence), idgen_internal.lowest_rank()) < last.fence THEN 6
        ELSE idgen_internal.catalog_fault(f, last.id IS NULL OR next.default_hash IS DISTINCT FROM last.default_hash) END);
    PERFORM idgen_internal.report_broken_feed(source, idgen_internal.marked_fault(source, f.token));

    -- A draw can write WAL, so an idle feed makes one only if its horizon lies in the future.
    SELECT array_agg(member) AS tables, array_agg(member) FILTER (WHERE kind = 'p') AS parents, array_agg(row_trigger) AS triggers
    INTO m FROM idgen_internal.feed_members(source);
    is_idle := newest_key IS NULL AND sees_all AND last.horizon IS NOT NULL AND m.triggers <@ last.members
               AND NOT EXISTS (SELECT FROM idgen_internal.feed_holders(m.tables, m.parents) WHERE last.holders -> holder IS NULL);
    IF is_idle AND (idgen_internal.follows_clock(r) OR idgen_internal.rank_time(r, last.floor) <= clock_timestamp()) THEN
        RETURN;
    END IF;

    next.floor := pg_sequence_last_value(floor_sequence);
    next.fence := (idgen_internal.draw_fence(source, f.attnum, r)).rank;
    IF next.fence < next.floor AND NOT idgen_internal.follows_clock(r) THEN
        PERFORM idgen_internal.break_feed(f, 1);
        PERFORM idgen_internal.report_broken_feed(source, idgen_internal.marked_fault(source, f.token));
    ELSIF is_idle THEN
        RETURN;
    END IF;

    newest := idgen_internal.key_rank(r, newest_key);
    IF newest >= next.fence + r.leeway + r.tick - (r.generator = 'serial')::integer THEN
        IF last.id IS NULL THEN
            next.was_ahead := newest;
        ELSIF (newest <= last.was_ahead) IS NOT TRUE AND NOT idgen_internal.follows_clock(r) THEN
            PERFORM idgen_internal.report_broken_feed(source, 'The table has a key that lies ahead of its generator.');
        END IF;
        newest := next.fence;
    ELSIF newest IS NULL AND (newest_key IS NOT NULL OR NOT sees_all) THEN
        newest := next.fence;
        IF last.id IS NULL AND newest_key IS NOT NULL THEN
            next.was_ahead := idgen_internal.broken_rank();  -- It holds no time, as a random UUID.
        END IF;
    END IF;
    IF newest >= next.fence AND r.generator <> 'serial' THEN
        next.fence := idgen_internal.fence_beyond(f, next.fence, newest);
    END IF;

    PERFORM idgen_internal.raise_sequence(fence_sequence, next.fence);
    SELECT array_agg(member) AS tables, array_agg(member) FILTER (WHERE kind = 'p') AS parents, array_agg(row_trigger) AS triggers
    INTO m FROM idgen_internal.feed_members(source);
    IF last.id IS NOT NULL AND NOT m.triggers <@ (last.members || CASE given_secret WHEN last.secret THEN checked END) THEN
        RETURN;  -- A partition has just been added, which the next call checks.
    END IF;

    SELECT coalesce(jsonb_object_agg(holder, jsonb_build_array(bound, since)), '{}'), greatest(last.floor, least(next.fence, min(bound))),
           bool_or(freezes)
    INTO next.holders, next.floor, is_frozen
    FROM idgen_internal.feed_holders(m.tables, m.parents),
        coalesce((last.holders -> holder ->> 0)::bigint, CASE WHEN holder NOT LIKE '-%' THEN last.fence END, last.floor) bound,
        coalesce((last.holders -> holder ->> 1)::timestamptz, clock_timestamp()) since;
    IF next.floor > last.floor AND is_frozen IS NOT TRUE THEN
        PERFORM idgen_internal.raise_sequence(floor_sequence, next.floor);
        is_frozen := EXISTS (SELECT FROM idgen_internal.feed_holders(m.tables, m.parents) WHERE freezes);
    END IF;
    IF next.floor > last.floor AND NOT is_frozen THEN
        next.horizon := idgen_internal.rank_key(r, next.floor);
    ELSE
        next.floor := last.floor;
    END IF;

    -- After a step of the clock, the earlier fence is the better bound, and it keeps this row the last in order.
    next.fence := greatest(next.fence, last.fence);
    SELECT gen_random_uuid(), source, f.life, coalesce(last.secret, gen_random_uuid()), m.triggers
    INTO next.id, next.relation, next.life, next.secret, next.members;
    INSERT INTO idgen_internal.feed_advances SELECT next.*;
    DELETE FROM idgen_internal.feed_advances WHERE id = (SELECT id FROM idgen_internal.feed_advances WHERE id = last.id FOR UPDATE SKIP LOCKED);
    IF pg_relation_size('idgen_internal.feed_advances') < 65536 OR next.id < '04000000-0000-0000-0000-000000000000' THEN
        PERFORM idgen_internal.sweep_advances();
    END IF;
END $function$;
COMMENT ON FUNCTION idgen_internal.advance_feed(regclass, text, boolean, oid[], uuid) IS 'stores the next horizon of a feed';

-- Advances that ran side by side leave rows behind, and so does a table that is dropped.
CREATE OR REPLACE FUNCTION idgen_internal.sweep_advances() RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    IF current_setting('transaction_isolation') ~ '^read' THEN
        DELETE FROM idgen_internal.feed_advances WHERE id = ANY (ARRAY(
            SELECT id FROM idgen_internal.feed_advances a
            WHERE id IS DISTINCT FROM (
                SELECT b.id FROM idgen_internal.feed_advances b
                WHERE b.relation = a.relation
                  AND b.life = (SELECT concat(t.oid, '/', t.xmin) FROM pg_trigger t WHERE t.tgrelid = a.relation AND t.tgname = 'idgen_feed_row')
                ORDER BY b.floor DESC, b.fence DESC LIMIT 1)
            FOR UPDATE SKIP LOCKED));
    END IF;
END $function$;
COMMENT ON FUNCTION idgen_internal.sweep_advances() IS 'deletes all but the last advance of each feed that exists';

-- A partition that is new since the last advance can have rows below the horizon only if it was attached with them. The
-- caller may have no rights on the partition itself, so it reads the parent, and the partition's bounds skip the others.
CREATE OR REPLACE FUNCTION idgen_internal.check_new_members(f idgen_internal.feeds, OUT last idgen_internal.feed_advances, OUT checked oid[],
    OUT fault text)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    m record;
    has_rows boolean;
BEGIN
    last := (SELECT ROW(a.*)::idgen_internal.feed_advances FROM idgen_internal.readable_advances a
             WHERE a.relation = f.relation AND a.life = f.life ORDER BY a.floor DESC, a.fence DESC LIMIT 1);
    FOR m IN SELECT * FROM idgen_internal.feed_members(f.relation) WHERE row_trigger <> ALL ((last).members) LOOP
        IF m.kind = 'r' AND (last).horizon IS NOT NULL THEN
            EXECUTE format('SELECT EXISTS (SELECT FROM %s r WHERE r.tableoid = $1 AND (%s) IS NOT TRUE AND %s)', f.relation,
                           idgen_internal.from_key_on(f), coalesce(pg_get_partition_constraintdef(m.member), 'true'))
                INTO has_rows USING m.member, (last).horizon;
            IF has_rows THEN
                fault := format('Partition %s was attached with rows that lie below the horizon.', m.member::regclass);
            END IF;
        END IF;
        checked := checked || m.row_trigger;
    END LOOP;
END $function$;
COMMENT ON FUNCTION idgen_internal.check_new_members(idgen_internal.feeds) IS 'the last advance, and the partitions that it did not know';

CREATE OR REPLACE FUNCTION idgen_internal.from_key_on(f idgen_internal.feeds) RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    r CONSTANT idgen_internal.feed_recipe := f.recipe::idgen_internal.feed_recipe;
BEGIN
    RETURN format('r.%I OPERATOR(%s.>=) $2::%s', f.key_column, CASE r.form WHEN 'native' THEN '@schema@' ELSE 'pg_catalog' END,
                  CASE r.form WHEN 'native' THEN format('%s.%I', '@schema@', r.family) WHEN 'uuid' THEN 'uuid' WHEN 'bytea' THEN 'bytea'
                              WHEN 'text' THEN format_type(idgen_internal.base_type(f.atttypid), -1) ELSE 'bigint' END);
END $function$;
COMMENT ON FUNCTION idgen_internal.from_key_on(idgen_internal.feeds) IS 'SQL for whether the key of the row r is at or above $2';

-- For a partition whose rows came from the default partition. Its maker has the table locked, so no advance is under way.
CREATE OR REPLACE FUNCTION idgen_internal.vouch_for_member(member regclass, given_secret uuid) RETURNS void
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $function$
    UPDATE idgen_internal.feed_advances SET members = members || t.oid FROM pg_trigger t
    WHERE t.tgrelid = member AND t.tgname = 'idgen_feed_row' AND relation = pg_partition_root(member) AND secret = given_secret
$function$;
COMMENT ON FUNCTION idgen_internal.vouch_for_member(regclass, uuid) IS 'tells a feed that a new partition has only rows that it had';

CREATE OR REPLACE FUNCTION idgen_advance_horizon(relation regclass) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET plan_cache_mode = force_generic_plan SET jit = off AS $function$
DECLARE
    f CONSTANT idgen_internal.feeds := idgen_internal.readable_feed(relation);
    c record;
    newest_key text;
BEGIN
    IF current_setting('transaction_read_only')::boolean THEN
        RAISE read_only_sql_transaction USING MESSAGE = 'cannot execute idgen_advance_horizon() in a read-only transaction',
            HINT = 'Call it on the primary, in a transaction that may write. The poll can be read-only, and on a standby.';
    END IF;
    c := idgen_internal.check_new_members(f);
    PERFORM idgen_internal.report_broken_feed(relation, c.fault);
    EXECUTE format('SELECT r.%I::text FROM %s r WHERE %s ORDER BY r.%1$I DESC LIMIT 1', f.key_column, relation,
                   CASE WHEN (c.last).horizon IS NULL THEN format('r.%I IS NOT NULL', f.key_column) ELSE idgen_internal.from_key_on(f) END)
        INTO newest_key USING NULL, (c.last).horizon;
    PERFORM idgen_internal.advance_feed(relation, newest_key, NOT row_security_active(relation), c.checked, (c.last).secret);
END $function$;
COMMENT ON FUNCTION idgen_advance_horizon(regclass) IS 'moves the horizon of a table''s feed as far as is safe';
$part$, $part$
-- sql/common/60-feeds_create.sql
SET LOCAL search_path = @schema@, pg_temp;
-- idgen_create_feed and idgen_drop_feed. They run with the rights of the table's owner.

-- Waits for the table's open writers, and keeps new ones out until the caller commits.
CREATE OR REPLACE FUNCTION idgen_internal.lock_as_owner(relation regclass) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    IF NOT EXISTS (SELECT FROM pg_class WHERE oid = relation AND relkind IN ('r', 'p')) THEN
        PERFORM idgen_internal.key_column(relation, NULL);
    ELSIF NOT pg_has_role((SELECT relowner FROM pg_class WHERE oid = relation), 'USAGE') THEN
        RAISE insufficient_privilege USING MESSAGE = format('must be owner of table %s', relation);
    END IF;
    EXECUTE format('LOCK TABLE %s IN SHARE ROW EXCLUSIVE MODE', relation);
END $function$;
COMMENT ON FUNCTION idgen_internal.lock_as_owner(regclass) IS 'locks a table against writers; an error unless the caller owns it';

CREATE OR REPLACE FUNCTION idgen_drop_feed(relation regclass) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    statement text;
BEGIN
    PERFORM idgen_internal.lock_as_owner(relation);
    FOR statement IN
        SELECT format('DROP TRIGGER %I ON %s', tgname, relation) FROM pg_trigger t JOIN pg_proc p ON p.oid = t.tgfoid
        WHERE tgrelid = relation AND tgparentid = 0 AND tgname ^@ 'idgen_feed_' AND p.pronamespace = 'idgen_internal'::regnamespace
        UNION ALL
        SELECT format('DROP SEQUENCE %s', s.oid::regclass) FROM pg_depend d JOIN pg_class s ON (s.tableoid, s.oid) = (d.classid, d.objid)
        WHERE (d.refclassid, d.refobjid) = ('pg_class'::regclass, relation) AND s.relkind = 'S'
          AND s.relname ~ '^idgen_(fence|floor)_[0-9a-f]{12}$'
    LOOP
        EXECUTE statement;
    END LOOP;
    PERFORM idgen_internal.sweep_advances();
END $function$;
COMMENT ON FUNCTION idgen_drop_feed(regclass) IS 'removes a table''s feed, if it has one';

-- The condition of the row trigger. In the plain edition a call for each row would slow a bulk insert by half, so the window
-- is tested in place first.
CREATE OR REPLACE FUNCTION idgen_internal.doubt_sql(setting text, key_column name, r idgen_internal.feed_recipe, serial regclass) RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    bound CONSTANT text := $$nullif(current_setting(%L, true), '')::%s$$;
    key text := format('NEW.%I', key_column);
    key_type text;
    inside text;
    call text;
BEGIN
    IF r.generator = 'serial' THEN
        RETURN format('idgen_internal.feed_doubts_serial(%L, %s, %L)', setting, key, serial);
    ELSIF r.form IS NULL THEN
        inside := format('(int8larger(%s, ''0'') - %s) >> %s = ''0''', key, format(bound, setting, 'bigint'), round(log(2, r.leeway)));
        call := format('idgen_internal.feed_doubts(%L, %s, %L)', setting, key, r.leeway);
    ELSE
        key_type := (idgen_internal.feed_sql(r)).key_type;
        key := format('(%s::%s)', key, key_type);
        inside := format('%s >= %s AND %1$s < %3$s', key, format(bound, setting, key_type), format(bound, setting || '_end', key_type));
        call := format('idgen_internal.feed_doubts_wide(%L, %s, %L)', setting, key, r);
    END IF;
    RETURN CASE WHEN @schema@.idgen_version() LIKE '% sql' THEN format('(%s) IS NOT TRUE AND %s', inside, call) ELSE call END;
END $function$;
COMMENT ON FUNCTION idgen_internal.doubt_sql(text, name, idgen_internal.feed_recipe, regclass) IS 'SQL for whether a new row is doubted';

CREATE OR REPLACE FUNCTION idgen_internal.create_feed_objects(relation regclass, key_column name, r idgen_internal.feed_recipe) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    c CONSTANT pg_class := (SELECT t FROM pg_class t WHERE oid = relation);
    key_number CONSTANT smallint := (SELECT attnum FROM pg_attribute WHERE attrelid = relation AND attname = key_column);
    definer CONSTANT regrole := (SELECT proowner FROM pg_proc WHERE oid = 'idgen_internal.feed_row()'::regprocedure);
    serial CONSTANT regclass := idgen_internal.rising_sequence(relation, key_number);
    token CONSTANT text := right(gen_random_uuid()::text, 12);
    setting CONSTANT text := 'idgen_feed.t' || token;
    sequences CONSTANT text[] := ARRAY(
        SELECT format('%s.idgen_%s_%s', c.relnamespace::regnamespace, role, token) FROM unnest('{fence, floor}'::text[]) role);
    anchor name;
    changes CONSTANT text := format('OLD.%I::text COLLATE "C" IS DISTINCT FROM NEW.%1$I::text COLLATE "C"', key_column);
    short_way CONSTANT text := CASE WHEN r.generator IN ('snowflake', 'js53', 'layout')
        OR r.generator = 'serial' AND (SELECT relname::text = c.relname || '_id_seq' AND relnamespace = c.relnamespace FROM pg_class WHERE oid = serial)
        OR r.generator = r.family AND (r.family, r.form) IN (('uuid_v7', 'uuid'), ('ulid', 'native'), ('ulid', 'text'), ('typeid', 'text'))
        THEN r.generator ELSE '' END;
    sequence text;
    t record;
BEGIN
    FOREACH sequence IN ARRAY sequences LOOP
        -- pg_get_serial_sequence() and migration tools expect a column to own one sequence at most.
        SELECT attname INTO anchor FROM pg_attribute WHERE attrelid = relation AND attnum > 0 AND NOT attisdropped
        ORDER BY pg_get_serial_sequence(relation::text, attname) IS NOT NULL, attnum <> key_number, attnum LIMIT 1;
        EXECUTE format('CREATE SEQUENCE %s MINVALUE %s; ALTER SEQUENCE %1$s OWNER TO %3$s; ALTER SEQUENCE %1$s OWNED BY %4$s.%5$I',
                       sequence, idgen_internal.lowest_rank(), c.relowner::regrole, relation, anchor);
        PERFORM setval(sequence, idgen_internal.lowest_rank());
        PERFORM idgen_internal.limit_privileges(sequence, relation, '{SELECT}');
        IF NOT has_sequence_privilege(definer, sequence, 'UPDATE') OR NOT has_sequence_privilege(definer, sequence, 'SELECT') THEN
            EXECUTE format('GRANT SELECT, UPDATE ON SEQUENCE %s TO %s', sequence, definer);
        END IF;
    END LOOP;
    IF r.generator = 'serial' AND NOT has_sequence_privilege(definer, serial, 'SELECT') THEN
        EXECUTE format('GRANT SELECT ON SEQUENCE %s TO %s', serial, definer);
    END IF;

    -- An UPDATE that moves a row to another partition fires the triggers of a DELETE and an INSERT. The last trigger names the
    -- sequences so that nobody drops one by mistake.
    FOR t IN
        SELECT * FROM (VALUES
            ('statement', 'BEFORE INSERT', NULL, format('feed_statement(%L, %L, %L, %L)', setting, token, short_way,
                                                        coalesce(r.layout, r.arguments[1], c.relname)), true),
            ('row', 'AFTER INSERT', idgen_internal.doubt_sql(setting, key_column, r, serial),
             format('feed_row(%L, %L)', token, r), true),
            ('update', 'AFTER UPDATE', changes, 'feed_row()', true),
            ('move', format('BEFORE UPDATE OF %I', key_column), changes, 'feed_row()', c.relkind = 'p'),
            ('delete', 'AFTER DELETE', format('set_config(%L, OLD.%I::text, true) IS NULL', setting || '_moved', key_column), 'feed_row()',
             EXISTS (SELECT FROM pg_partition_tree(relation) m JOIN pg_partitioned_table p ON p.partrelid = m.relid
                     WHERE pg_get_partkeydef(m.relid) NOT LIKE '% (' || quote_ident(key_column) || ')')),
            ('truncate', 'BEFORE TRUNCATE', NULL, format('feed_truncate(%L)', token), true),
            ('truncated', 'AFTER TRUNCATE', format('%L::regclass <> %L::regclass', sequences[1], sequences[2]),
             format('feed_truncate(%L)', token), true)) v (name, event, condition, call, is_needed)
        WHERE is_needed
    LOOP
        EXECUTE format('CREATE TRIGGER idgen_feed_%s %s ON %s %s EXECUTE FUNCTION idgen_internal.%s; '
                       'ALTER TABLE %3$s ENABLE ALWAYS TRIGGER idgen_feed_%1$s',
                       t.name, t.event, relation, CASE WHEN t.event !~ 'TRUNCATE' THEN 'FOR EACH ROW ' ELSE '' END || 'WHEN (' || t.condition || ')', t.call);
    END LOOP;
END $function$;
COMMENT ON FUNCTION idgen_internal.create_feed_objects(regclass, name, idgen_internal.feed_recipe) IS 'makes the sequences and triggers of a feed';

CREATE OR REPLACE FUNCTION idgen_internal.advance_fault(f idgen_internal.feeds) RETURNS text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    detail text;
BEGIN
    IF current_setting('transaction_isolation') ~ '^read' THEN
        PERFORM @schema@.idgen_advance_horizon(f.relation);
    END IF;
    RETURN idgen_internal.known_fault(f);
EXCEPTION WHEN object_not_in_prerequisite_state THEN
    IF SQLERRM NOT LIKE 'the feed of table % is broken' THEN
        RAISE;
    END IF;
    GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL;
    RETURN detail;
END $function$;
COMMENT ON FUNCTION idgen_internal.advance_fault(idgen_internal.feeds) IS 'advances a feed, or says why it is broken';

CREATE OR REPLACE FUNCTION idgen_create_feed(relation regclass, id_column name DEFAULT NULL) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    f idgen_internal.feeds;
    r idgen_internal.feed_recipe;
    fault text;
    has_nulls boolean;
BEGIN
    PERFORM idgen_internal.lock_as_owner(relation);
    SELECT * INTO f FROM idgen_internal.feeds e WHERE e.relation = idgen_create_feed.relation;
    id_column := idgen_internal.key_column(relation, coalesce(id_column, f.key_column));
    IF id_column <> f.key_column THEN
        RAISE duplicate_object USING MESSAGE = format('table %s already has a feed, on column %I', relation, f.key_column),
            HINT = 'A table can have only one. Call idgen_drop_feed() first.';
    ELSIF f.relation IS NOT NULL THEN
        fault := idgen_internal.advance_fault(f);
        IF fault IS NULL THEN
            RETURN;
        END IF;
        RAISE WARNING USING MESSAGE = format('the feed of table %s was broken, and starts anew', relation), DETAIL = fault,
            HINT = 'Its readers may have missed rows, so have them read the table again from the start.';
    END IF;

    IF EXISTS (SELECT FROM pg_class WHERE oid = relation AND (relpersistence = 't' OR relispartition)) THEN
        RAISE wrong_object_type USING MESSAGE = format('table %s is temporary or a partition, so it cannot have a feed', relation),
            HINT = 'For a partition, put the feed on the partitioned table.';
    END IF;
    r := idgen_internal.feed_recipe_of(relation, id_column);
    IF NOT (SELECT attnotnull FROM pg_attribute WHERE attrelid = relation AND attname = id_column) THEN
        EXECUTE format('SELECT EXISTS (SELECT FROM %s WHERE %I IS NULL)', relation, id_column) INTO has_nulls;
        IF has_nulls THEN
            RAISE not_null_violation USING MESSAGE = format('column %I of table %s has NULLs, which no poll would find', id_column, relation),
                HINT = format('Fill them first, with SET %I = DEFAULT.', id_column);
        END IF;
    END IF;
    IF NOT EXISTS (SELECT FROM pg_index i JOIN pg_attribute a ON (a.attrelid, a.attnum) = (i.indrelid, i.indkey[0])
                   WHERE i.indrelid = relation AND a.attname = id_column AND i.indpred IS NULL) THEN
        RAISE WARNING USING MESSAGE = format('column %I has no index, so each advance and each poll reads all of table %s', id_column, relation),
            HINT = format('Run CREATE INDEX ON %s (%I).', relation, id_column);
    END IF;

    PERFORM @schema@.idgen_drop_feed(relation);
    PERFORM idgen_internal.create_feed_objects(relation, id_column, r);
    SELECT * INTO f FROM idgen_internal.feeds e WHERE e.relation = idgen_create_feed.relation;
    fault := idgen_internal.advance_fault(f);
    IF fault IS NOT NULL THEN
        RAISE object_not_in_prerequisite_state USING MESSAGE = format('table %s cannot have a feed', relation), DETAIL = fault,
            HINT = 'A feed needs a table whose rows are all inserted on this server, and no children but local partitions.';
    ELSIF (SELECT was_ahead FROM idgen_internal.readable_advances a WHERE a.relation = f.relation AND a.life = f.life LIMIT 1) IS NOT NULL THEN
        RAISE WARNING USING MESSAGE = format('table %s has keys that lie ahead of their generator', relation),
            DETAIL = 'The feed delivers such a row only once new keys have passed it.',
            HINT = 'Replace those keys, or put the feed on a second column.';
    END IF;
END $function$;
COMMENT ON FUNCTION idgen_create_feed(regclass, name) IS
    'lets a table be polled by a column, its primary key by default, without missing a row; renews a feed that is broken';
$part$, $part$
-- sql/common/60-feeds_health.sql
SET LOCAL search_path = @schema@, pg_temp;
-- The findings about feeds. They draw nothing, so they work on a standby too.

CREATE OR REPLACE FUNCTION idgen_internal.known_fault(f idgen_internal.feeds) RETURNS text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    seen_hash CONSTANT bigint := (SELECT default_hash FROM idgen_internal.readable_advances a WHERE a.relation = f.relation AND a.life = f.life LIMIT 1);
BEGIN
    RETURN coalesce(idgen_internal.marked_fault(f.relation, f.token), (idgen_internal.feed_faults())[
        idgen_internal.catalog_fault(f, seen_hash IS DISTINCT FROM idgen_internal.default_hash(f))]);
END $function$;
COMMENT ON FUNCTION idgen_internal.known_fault(idgen_internal.feeds) IS 'why a feed is broken, as far as that shows without an advance';

-- A transaction's start is hidden from most other roles, so they go by when an advance first saw it.
CREATE OR REPLACE FUNCTION idgen_internal.feed_stalls(f idgen_internal.feeds) RETURNS TABLE (problem text, hint text)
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

CREATE OR REPLACE FUNCTION idgen_internal.feed_findings() RETURNS TABLE (code text, severity text, object text, problem text, hint text)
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
$part$, $part$
-- sql/common/60-feeds_keys.sql
SET LOCAL search_path = @schema@, pg_temp;
-- The keys of a feed: how they are drawn, and turned into ranks and back. 60-feeds.sql explains ranks.

-- The sequence of a serial or identity column, if its values rise in the order in which they are drawn.
CREATE OR REPLACE FUNCTION idgen_internal.rising_sequence(relation regclass, key_number smallint) RETURNS regclass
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

CREATE OR REPLACE FUNCTION idgen_internal.feed_recipe_of(relation regclass, key_column name) RETURNS idgen_internal.feed_recipe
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

    SELECT d.* INTO f FROM idgen_internal.time_key(relation, key_column, NULL) k, @schema@.idgen_describe_format(k.format) d;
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
    r.tick := @schema@.snowflake_from_timestamp(f.first_instant + f.tick_ms * interval '1 ms', f.layout)
              - @schema@.snowflake_from_timestamp(f.first_instant, f.layout);
    r.leeway := r.tick * CASE f.tick_ms WHEN 1 THEN 128 ELSE 8 END;  -- a power of two, for doubt_sql()
    r.arguments := array_remove(ARRAY[g.shard, g.shard_count], NULL);
    IF r.generator = 'instagram_id' THEN
        r.shift := extract(epoch FROM @schema@.instagram_timestamp(0) - f.first_instant) * 1000 * r.tick;
    ELSIF r.generator <> 'smalltimeid' THEN
        r.generator := CASE WHEN f.name IN ('snowflake', 'js53') THEN f.name ELSE 'layout' END;
    END IF;
    RETURN r;
END $function$;
COMMENT ON FUNCTION idgen_internal.feed_recipe_of(regclass, name) IS 'the recipe for a column; an error if its default does not rise';

-- Pieces of SQL for a wide key: a new key, the rank of a column called key, the first key of a column called rank, and the
-- keys' type. Any role can write a recipe into a trigger, so only names from the table of formats get into the SQL.
CREATE OR REPLACE FUNCTION idgen_internal.feed_sql(r idgen_internal.feed_recipe, OUT draw text, OUT rank text, OUT boundary text, OUT key_type text)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    is_plain CONSTANT boolean := @schema@.idgen_version() LIKE '% sql';
    converts CONSTANT boolean := is_plain AND r.family = 'ulid' AND r.form = 'uuid';
    as_key CONSTANT text := CASE WHEN converts THEN '@schema@.ulid_to_uuid' END;
    id_type text;
    prefix text;
BEGIN
    SELECT CASE WHEN d.sql_type IN ('uuid', 'text') THEN '' ELSE '@schema@.' END || d.sql_type,
           CASE WHEN t.takes_prefix THEN format('%L::text', r.arguments[1]) END
    INTO id_type, prefix FROM @schema@.idgen_describe_format(r.family) d, idgen_internal.format_traits(NULL) t
    WHERE d.family = r.family AND d.layout IS NULL AND (t.in_plain_edition OR NOT is_plain) AND t.generation <> 'random'
      AND r.generator = ANY (regexp_split_to_array(replace(t.generators, 'pg_catalog.', ''), '[(][^)]*[)];*'))
      AND r.generator <> '' AND r.form IN ('text', 'uuid', 'bytea', 'native');
    IF NOT FOUND THEN
        RAISE invalid_parameter_value USING MESSAGE = 'this edition of idgen does not know the generator of this feed',
            HINT = 'Call idgen_create_feed() again.';
    END IF;
    key_type := CASE r.form WHEN 'native' THEN id_type WHEN 'text' THEN 'text COLLATE "C"' ELSE r.form END;
    draw := format('(%s(%s.%s(%s))::%s)', as_key, CASE r.generator WHEN 'uuidv7' THEN 'pg_catalog' ELSE '@schema@' END,
                   r.generator, prefix, key_type);
    rank := format('(extract(epoch FROM %s.%s_timestamp(%s(key)::%s)) * 1000)::bigint', '@schema@', r.family,
                   CASE WHEN converts THEN '@schema@.ulid_from_uuid' END, id_type);
    boundary := format('(%s(%s.%s_from_timestamp(to_timestamp(rank / 1000) + rank %% 1000 * interval ''1 ms''%s))::%s)',
                       as_key, '@schema@', r.family, ', ' || prefix, key_type);
END $function$;
COMMENT ON FUNCTION idgen_internal.feed_sql(idgen_internal.feed_recipe) IS 'SQL that draws and converts the wide keys of a feed';

-- A key that the column's default cannot go below any more, and the rank of its tick. A sequence is only read.
CREATE OR REPLACE FUNCTION idgen_internal.draw_fence(relation regclass, key_number smallint, r idgen_internal.feed_recipe, OUT key text, OUT rank bigint)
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
        rank := r.shift + CASE WHEN r.arguments = '{}' THEN @schema@.instagram_id()
                               ELSE @schema@.instagram_id(r.arguments[1]::bigint) END;
    ELSIF r.generator = 'smalltimeid' AND @schema@.idgen_version() NOT LIKE '% sql' THEN
        rank := CASE WHEN r.arguments = '{}' THEN @schema@.smalltimeid()
                     ELSE @schema@.smalltimeid(r.arguments[1]::bigint, r.arguments[2]::bigint) END;
    ELSIF r.generator = 'snowflake' THEN
        rank := @schema@.snowflake_nextval();
    ELSE
        rank := @schema@.snowflake_nextval(r.layout::@schema@.snowflake_layout);
    END IF;
    key := rank;
    rank := rank & -r.tick;
END $function$;
COMMENT ON FUNCTION idgen_internal.draw_fence(regclass, smallint, idgen_internal.feed_recipe) IS 'draws from the generator of a feed';

-- NULL for a wide key that does not sort among the others of its tick, or is no ID of the format.
CREATE OR REPLACE FUNCTION idgen_internal.key_rank(r idgen_internal.feed_recipe, key text) RETURNS bigint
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

CREATE OR REPLACE FUNCTION idgen_internal.rank_key(r idgen_internal.feed_recipe, rank bigint) RETURNS text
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
CREATE OR REPLACE FUNCTION idgen_internal.rank_time(r idgen_internal.feed_recipe, rank bigint) RETURNS timestamptz
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    IF r.form IS NOT NULL THEN
        RETURN to_timestamp(rank / 1000.0);
    END IF;
    RETURN @schema@.snowflake_timestamp(rank, r.layout::@schema@.snowflake_layout);
END $function$;
COMMENT ON FUNCTION idgen_internal.rank_time(idgen_internal.feed_recipe, bigint) IS 'the time of a rank';

-- NULL for a serial key.
CREATE OR REPLACE FUNCTION idgen_internal.present_rank(r idgen_internal.feed_recipe) RETURNS bigint
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    IF r.form IS NOT NULL THEN
        RETURN floor(extract(epoch FROM clock_timestamp()) * 1000);
    END IF;
    RETURN @schema@.snowflake_from_timestamp(clock_timestamp(), r.layout::@schema@.snowflake_layout);
END $function$;
COMMENT ON FUNCTION idgen_internal.present_rank(idgen_internal.feed_recipe) IS 'the rank that the clock is at';

CREATE OR REPLACE FUNCTION idgen_internal.follows_clock(r idgen_internal.feed_recipe) RETURNS boolean
LANGUAGE sql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $function$
    SELECT r.form IS NOT NULL AND r.family <> 'snowcrystal'
$function$;
COMMENT ON FUNCTION idgen_internal.follows_clock(idgen_internal.feed_recipe) IS 'whether a generator goes back when the clock does';
$part$, $part$
-- sql/common/60-feeds_writers.sql
SET LOCAL search_path = @schema@, pg_temp;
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
CREATE OR REPLACE FUNCTION idgen_internal.feed_admits(f idgen_internal.feeds, rank bigint) RETURNS boolean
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
CREATE OR REPLACE FUNCTION idgen_internal.set_window(setting text, r idgen_internal.feed_recipe, key text, rank bigint) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    IF r.form IS NOT NULL THEN
        PERFORM set_config(setting || '_end', idgen_internal.rank_key(r, rank + r.leeway), true);
        IF r.generator = 'uuidv7' OR @schema@.idgen_version() LIKE '% sql' THEN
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

CREATE OR REPLACE FUNCTION idgen_internal.open_window(source regclass) RETURNS void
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
CREATE OR REPLACE FUNCTION idgen_internal.feed_statement() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER AS $function$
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
        rank := @schema@.snowflake_nextval();
    ELSIF TG_ARGV[2] OPERATOR(pg_catalog.=) 'js53' THEN
        rank := @schema@.js53_nextval();
    ELSIF TG_ARGV[2] OPERATOR(pg_catalog.=) 'uuid_v7' THEN
        key := pg_catalog.left(@schema@.uuid_v7()::pg_catalog.text, 18) OPERATOR(pg_catalog.||) '-0000-000000000000';
        rank := ('x' OPERATOR(pg_catalog.||) pg_catalog.translate(key, '-', ''))::pg_catalog.bit(48)::pg_catalog.int8;
        beyond := pg_catalog.left(key, 11) OPERATOR(pg_catalog.||) 'ff-8000-0000-000000000000';
    ELSIF TG_ARGV[2] OPERATOR(pg_catalog.=) 'serial' AND TG_ARGV[3] OPERATOR(pg_catalog.=) TG_TABLE_NAME THEN
        rank := pg_catalog.pg_sequence_last_value(pg_catalog.to_regclass(
            pg_catalog.format('%I.%I', TG_TABLE_SCHEMA, TG_ARGV[3] OPERATOR(pg_catalog.||) '_id_seq'))) OPERATOR(pg_catalog.+) 1;
    ELSIF TG_ARGV[2] OPERATOR(pg_catalog.=) 'layout' THEN
        rank := @schema@.snowflake_nextval(TG_ARGV[3]::@schema@.snowflake_layout);
    ELSIF TG_ARGV[2] OPERATOR(pg_catalog.=) ANY ('{ulid, typeid}') THEN
        IF TG_ARGV[2] OPERATOR(pg_catalog.=) 'ulid' THEN
            key := @schema@.ulid();
            rank := extract(epoch FROM @schema@.ulid_timestamp(key::@schema@.ulid)) OPERATOR(pg_catalog.*) 1000;
        ELSE
            key := @schema@.typeid(TG_ARGV[3]);
            rank := extract(epoch FROM @schema@.typeid_timestamp(key)) OPERATOR(pg_catalog.*) 1000;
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
CREATE OR REPLACE FUNCTION idgen_internal.move_window(setting text, key text, recipe text) RETURNS boolean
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

CREATE OR REPLACE FUNCTION idgen_internal.feed_doubts(setting text, key bigint, width bigint) RETURNS boolean LANGUAGE plpgsql AS $function$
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
CREATE OR REPLACE FUNCTION idgen_internal.feed_doubts_serial(setting text, key bigint, sequence regclass) RETURNS boolean LANGUAGE plpgsql AS $function$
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
CREATE OR REPLACE FUNCTION idgen_internal.feed_doubts_wide(setting text, key anyelement, recipe text) RETURNS boolean LANGUAGE plpgsql AS $function$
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

CREATE OR REPLACE FUNCTION idgen_internal.check_doubted(f idgen_internal.feeds, key text) RETURNS void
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

CREATE OR REPLACE FUNCTION idgen_internal.is_broken(f idgen_internal.feeds) RETURNS boolean
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $function$
    SELECT CASE WHEN idgen_internal.marked_fault(f.relation, f.token) IS NOT NULL THEN true
                ELSE idgen_internal.break_feed(f, idgen_internal.catalog_fault(f, true)) END
$function$;
COMMENT ON FUNCTION idgen_internal.is_broken(idgen_internal.feeds) IS 'whether a feed is broken, which it then stays';

-- Its arguments are the token and the recipe. A partition's columns have the names of its parent's.
CREATE OR REPLACE FUNCTION idgen_internal.feed_row() RETURNS trigger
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
CREATE OR REPLACE FUNCTION idgen_internal.feed_truncate() RETURNS trigger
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
$part$, $part$
-- sql/common/60-keys.sql
SET LOCAL search_path = @schema@, pg_temp;
-- A column whose keys hold a time: what partitions, expiry and feeds need to know of it.

CREATE OR REPLACE FUNCTION idgen_internal.key_column(relation regclass, id_column name) RETURNS name
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    IF NOT EXISTS (SELECT FROM pg_class WHERE oid = relation AND relkind IN ('r', 'p')) THEN
        RAISE wrong_object_type USING MESSAGE = format('%s is not a table', coalesce(relation::text, 'NULL')),
            HINT = 'Pass an ordinary or a partitioned table.';
    END IF;
    id_column := coalesce(id_column, (
        SELECT a.attname FROM pg_index i JOIN pg_attribute a ON (a.attrelid, a.attnum) = (i.indrelid, i.indkey[0])
        WHERE i.indrelid = relation AND i.indisprimary AND i.indnkeyatts = 1));
    IF id_column IS NULL THEN
        RAISE invalid_parameter_value USING MESSAGE = format('table %s has no primary key of one column', relation),
            HINT = 'Name the column, as in id_column => ''id''.';
    END IF;
    PERFORM idgen_internal.column_type(relation, id_column);
    RETURN id_column;
END $function$;
COMMENT ON FUNCTION idgen_internal.key_column(regclass, name) IS 'the given column, or else the primary key; an error if there is none';

-- No sequence is expected to pass this, and most layouts leave it behind within minutes of their epoch.
CREATE OR REPLACE FUNCTION idgen_internal.serial_limit() RETURNS bigint
LANGUAGE sql IMMUTABLE AS 'SELECT 1099511627776';
COMMENT ON FUNCTION idgen_internal.serial_limit() IS '2^40, below which a key may come from a sequence';

-- What counts is how the collation sorts, whatever its name and provider. Most languages sort digits and the letters of
-- one case as bytes do. Those that do not, or that compare numbers, show it in some pair of characters.
CREATE OR REPLACE FUNCTION idgen_internal.sorts_as_bytes(key_collation regcollation, family text) RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    letters CONSTANT text[] := string_to_array(coalesce((SELECT alphabet FROM idgen_internal.format_traits(NULL) WHERE name = family),
                                                        '0123456789abcdefghijklmnopqrstuvwxyz'), NULL);
    query CONSTANT text := format('SELECT array_agg(s ORDER BY s COLLATE %s) = $1 FROM unnest($1) s', key_collation);
    sorts boolean;
BEGIN
    EXECUTE query INTO sorts USING '{-,0,10,9,A,AA,B,CH,D,Z,_,a,aa,b,ch,d,z}'::text[];
    IF NOT sorts AND family IS NOT NULL THEN
        EXECUTE query INTO sorts USING ARRAY(SELECT a || b FROM unnest(letters) a, unnest(letters) b ORDER BY (a || b) COLLATE "C");
    END IF;
    RETURN sorts;
END $function$;
COMMENT ON FUNCTION idgen_internal.sorts_as_bytes(regcollation, text) IS
    'whether a collation sorts the IDs of a family as bytes do; for NULL, any text';

-- A NULL format stands for that of the column's default. Partitions outlive a collation's version, so theirs must sort
-- all text as bytes. Keys travel as text, and `key_type` is what they are cast to. The other results are pieces of SQL:
--   key_sql       the key of the row r
--   less          the operator < for keys, which is off the search_path for a native type
--   range_sql     whether the key of the row r lies from $1 up to $2
--   time_sql      the time of a column called key
--   boundary_sql  the first key of the columns t and prefix
--   as_key        the function, if any, that turns an ID of the format into a key
CREATE OR REPLACE FUNCTION idgen_internal.time_key(relation regclass, key_column name, INOUT format text, partition_collation oid DEFAULT NULL,
    OUT key_type text, OUT key_sql text, OUT less text, OUT range_sql text, OUT time_sql text, OUT boundary_sql text, OUT as_key text)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    column_type CONSTANT regtype := idgen_internal.column_type(relation, key_column);
    operators CONSTANT regnamespace := (SELECT typnamespace FROM pg_type WHERE oid = column_type);
    key_collation CONSTANT regcollation := nullif(coalesce(partition_collation,
        (SELECT attcollation FROM pg_attribute WHERE attrelid = relation AND attname = key_column)), 0);
    f record;
    id_type regtype;
    is_native boolean;
    layout text := '';
    as_id text;
BEGIN
    format := idgen_internal.check_format(relation, key_column, format);
    SELECT * INTO f FROM @schema@.idgen_describe_format(format);
    IF f.family IS NULL THEN
        RAISE invalid_parameter_value USING MESSAGE = format('format %s has no time boundaries', f.name),
            HINT = 'Use a format that has a function F_from_timestamp, or go by a timestamp column.';
    END IF;

    id_type := CASE WHEN f.sql_type IN ('bigint', 'uuid', 'text') THEN '' ELSE '@schema@.' END || f.sql_type;
    is_native := idgen_internal.base_type(id_type) <> ALL ('{bigint, uuid, text}'::regtype[]);
    key_type := column_type;
    IF column_type IN ('text'::regtype, 'varchar'::regtype, 'bpchar'::regtype) THEN
        IF NOT f.text_sorts THEN
            RAISE invalid_parameter_value USING MESSAGE = format('the text of format %s does not sort by time', f.name),
                HINT = format('Store the key as %s.', f.sql_type);
        ELSIF NOT idgen_internal.sorts_as_bytes(key_collation, CASE WHEN partition_collation IS NULL THEN f.family END) THEN
            RAISE invalid_parameter_value USING
                MESSAGE = format('column %I does not sort by time under its collation', key_column),
                HINT = 'Declare it with COLLATE "C"' || coalesce(', or store the key as ' || nullif(f.sql_type, 'text'), '') || '.';
        END IF;
        key_type := 'text COLLATE "C"';
    ELSIF column_type = 'uuid'::regtype AND f.name = 'ulid' AND NOT is_native THEN
        as_id := '@schema@.ulid_from_uuid';
        as_key := '@schema@.ulid_to_uuid';
    ELSIF NOT (column_type = id_type
               OR is_native AND (column_type = 'bytea'::regtype OR column_type = 'uuid'::regtype AND f.bits = 128)) THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('column %I of type %s cannot hold format %s', key_column, column_type, f.name),
            HINT = format('Check the format, whose type is %s.', f.sql_type);
    END IF;

    IF f.family = 'snowflake' THEN
        layout := format(', %L', f.layout);
    END IF;
    key_sql := format('(r.%I%s)', key_column, ' COLLATE ' || key_collation);
    less := format('OPERATOR(%s.<)', operators);
    range_sql := format('%1$s OPERATOR(%2$s.>=) $1::%3$s AND %1$s %4$s $2::%3$s', key_sql, operators, format_type(column_type, -1), less);
    time_sql := format('%s.%I(%s(key::%s)::%s%s)', '@schema@', f.family || '_timestamp', as_id, key_type, id_type, layout);
    boundary_sql := format('(%s(%s.%I(t%s))::%s)', as_key, '@schema@', f.family || '_from_timestamp',
                           CASE f.family WHEN 'typeid' THEN ', prefix' ELSE layout END, key_type);
END $function$;
COMMENT ON FUNCTION idgen_internal.time_key(regclass, name, text, oid) IS
    'checks a column against a format, and gives SQL that turns keys into times and back';

CREATE OR REPLACE FUNCTION idgen_internal.key_at(boundary_sql text, t timestamptz, prefix text) RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    key text;
BEGIN
    EXECUTE format('SELECT %s::text FROM (SELECT $1, $2) s (t, prefix)', boundary_sql) INTO key USING t, prefix;
    RETURN key;
END $function$;
COMMENT ON FUNCTION idgen_internal.key_at(text, timestamptz, text) IS 'the first key of a time, by the boundary_sql of time_key()';

-- Default privileges may have opened a new partition or sequence to roles that its table's own rules keep out. Of the
-- `allowed` privileges, a role keeps those that it has on the table with no row security in its way, as it may need to dump.
CREATE OR REPLACE FUNCTION idgen_internal.limit_privileges(object regclass, model regclass, allowed text[] DEFAULT NULL) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    statement text;
BEGIN
    FOR statement IN
        SELECT format('REVOKE %s ON TABLE %s FROM %s CASCADE', string_agg(DISTINCT a.privilege_type, ', '), object, coalesce(quote_ident(r.rolname), 'PUBLIC'))
        FROM pg_class m, pg_class c, aclexplode(c.relacl) a LEFT JOIN pg_roles r ON r.oid = a.grantee
        WHERE c.oid = object AND m.oid = model AND a.grantee <> c.relowner AND NOT CASE
            WHEN a.privilege_type <> ALL (allowed) OR m.relrowsecurity AND r.rolbypassrls IS NOT TRUE THEN false
            ELSE has_table_privilege(coalesce(r.rolname, 'public'), model::oid, a.privilege_type) END
        GROUP BY r.rolname
    LOOP
        EXECUTE statement;
    END LOOP;
END $function$;
COMMENT ON FUNCTION idgen_internal.limit_privileges(regclass, regclass, text[]) IS 'gives nobody more on a new relation than on its table';
$part$, $part$
-- sql/common/60-partitions.sql
SET LOCAL search_path = @schema@, pg_temp;
-- Range partitions over an ID key, by time: the key, and the partitions that there are. Keys travel through these
-- functions as text.

DO $once$ BEGIN
CREATE TYPE idgen_partition AS (partition regclass, from_time timestamptz, to_time timestamptz);
EXCEPTION WHEN duplicate_object THEN @if_type_exists@; END $once$;
COMMENT ON TYPE idgen_partition IS 'a partition, and the times of the IDs that it takes: from_time <= t < to_time';

-- A NULL format stands for that of the key's default. time_key() explains the pieces of SQL.
CREATE OR REPLACE FUNCTION idgen_internal.partition_key(parent regclass, INOUT format text, OUT key_column name, OUT key_type text,
    OUT default_partition regclass, OUT key_sql text, OUT less text, OUT range_sql text, OUT time_sql text, OUT boundary_sql text)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    key_collation oid;
BEGIN
    SELECT a.attname, p.partcollation[0], nullif(p.partdefid, 0) INTO key_column, key_collation, default_partition
    FROM pg_partitioned_table p JOIN pg_attribute a ON (a.attrelid, a.attnum) = (p.partrelid, p.partattrs[0])
    WHERE p.partrelid = parent AND p.partstrat = 'r' AND p.partnatts = 1;
    IF NOT FOUND THEN
        RAISE invalid_parameter_value USING MESSAGE = format('%s is not partitioned by the range of one column', parent),
            HINT = 'Create the table with PARTITION BY RANGE (id).';
    END IF;
    SELECT k.format, k.key_type, k.key_sql, k.less, k.range_sql, k.time_sql, k.boundary_sql
    INTO format, key_type, key_sql, less, range_sql, time_sql, boundary_sql
    FROM idgen_internal.time_key(parent, key_column, format, key_collation) k;
END $function$;
COMMENT ON FUNCTION idgen_internal.partition_key(regclass, text) IS 'time_key() of the column that a table is partitioned by';

-- A NULL key is an open end, and NULL for `among` stands for all partitions. Without a table, pg_get_expr waits for no lock.
CREATE OR REPLACE FUNCTION idgen_internal.partition_bounds(parent regclass, among regclass[] DEFAULT NULL)
RETURNS TABLE (partition regclass, is_default boolean, lower_key text, upper_key text)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET standard_conforming_strings = on AS $function$
    SELECT c.oid::regclass, bounds IS NULL, replace(btrim(nullif(bounds[1], 'MINVALUE'), ''''), '''''', ''''),
           replace(btrim(nullif(bounds[2], 'MAXVALUE'), ''''), '''''', '''')
    FROM (SELECT inhrelid FROM pg_inherits WHERE inhparent = parent AND among IS NULL
          UNION SELECT inhrelid FROM pg_inherits WHERE inhparent = parent AND inhrelid = ANY (among::oid[])) i
         JOIN pg_class c ON c.oid = i.inhrelid,
         regexp_match(pg_get_expr(c.relpartbound, 0), '^FOR VALUES FROM [(](.*)[)] TO [(](.*)[)]$') bounds
$function$;
COMMENT ON FUNCTION idgen_internal.partition_bounds(regclass, regclass[]) IS 'the keys that bound each partition';

CREATE OR REPLACE FUNCTION idgen_internal.starts_minute(key bigint, layout @schema@.snowflake_layout, last_instant timestamptz)
RETURNS boolean LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp SET timezone = 'UTC' AS $function$
BEGIN
    IF key NOT BETWEEN 1 AND @schema@.snowflake_from_timestamp(last_instant, layout) THEN
        RETURN false;
    END IF;
    RETURN key = @schema@.snowflake_from_timestamp(date_trunc('minute', @schema@.snowflake_timestamp(key, layout)), layout);
END $function$;
COMMENT ON FUNCTION idgen_internal.starts_minute(bigint, @schema@.snowflake_layout, timestamptz) IS
    'whether a key is the boundary of a whole minute in a layout';

-- A NULL format stands for that of the key's default, and NULL for `among` for all partitions.
CREATE OR REPLACE FUNCTION idgen_internal.partition_times(parent regclass, format text, among regclass[])
RETURNS SETOF @schema@.idgen_partition
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    k record := idgen_internal.partition_key(parent, format);
    f record := (SELECT d FROM @schema@.idgen_describe_format(k.format) d);
    first_minute bigint := least(@schema@.snowflake_from_timestamp(f.first_instant + interval '1 minute', f.layout),
                                 idgen_internal.serial_limit());
    p record;
    bound text;
    instant timestamptz;
    times timestamptz[];
    on_boundary boolean;
    is_uncertain boolean;
BEGIN
    FOR p IN EXECUTE format('SELECT * FROM idgen_internal.partition_bounds($1, $2)
                             ORDER BY is_default, lower_key::%s NULLS FIRST', k.key_type) USING parent, among
    LOOP
        times := '{}';
        is_uncertain := false;
        FOREACH bound IN ARRAY ARRAY[p.lower_key, p.upper_key] LOOP
            BEGIN
                EXECUTE format('SELECT t, %s::text = $1 FROM (SELECT %s, $2 FROM (SELECT $1) b (key)) s (t, prefix)',
                               k.boundary_sql, k.time_sql)
                    INTO instant, on_boundary USING bound, coalesce(substring(bound FROM '^(.*)_'), '');
            EXCEPTION WHEN data_exception OR check_violation THEN  -- The bound is no ID of this format.
                instant := NULL;
            END;
            -- A small bound may be a round number of serial keys, unless it is a rounder time than chance would give.
            IF f.layout IS NOT NULL AND bound <> '0' THEN
                is_uncertain := is_uncertain OR bound::bigint < idgen_internal.serial_limit() AND (on_boundary AND instant =
                    date_trunc(CASE WHEN f.tick_ms < 1000 THEN 'second' ELSE 'hour' END, instant, 'UTC')) IS NOT TRUE;
            END IF;
            -- An upper bound inside a tick admits IDs of that tick.
            IF cardinality(times) = 1 AND NOT on_boundary THEN
                instant := instant + f.tick_ms * interval '1 millisecond';
            END IF;
            times := array_append(times, instant);
        END LOOP;

        IF f.layout IS NOT NULL AND NOT (is_uncertain OR p.is_default) THEN
            -- An end that is a round time only in another layout was made for that one.
            IF NOT idgen_internal.starts_minute(p.upper_key::bigint, f.layout, f.last_instant) THEN
                is_uncertain := EXISTS (SELECT FROM (SELECT layout::text FROM idgen_internal.presets()
                                                     UNION SELECT layout::text FROM @schema@.idgen_describe_format(NULL) WHERE layout IS NOT NULL) l,
                                            @schema@.idgen_describe_format(l.layout) other
                                        WHERE idgen_internal.starts_minute(p.upper_key::bigint, other.layout, other.last_instant));
            END IF;
            -- Bounds that look like times can still enclose serial keys, whose rows may be of any age.
            IF NOT is_uncertain AND coalesce(p.lower_key::bigint, 0) < first_minute THEN
                EXECUTE format('SELECT EXISTS (SELECT FROM %s WHERE %I < $1 AND %2$I >= coalesce($2, %2$I))', parent, k.key_column)
                    INTO is_uncertain USING least(first_minute, p.upper_key::bigint), p.lower_key::bigint;
            END IF;
        END IF;

        IF is_uncertain THEN
            times := NULL;
        END IF;
        RETURN NEXT (p.partition, times[1], times[2]);
    END LOOP;
END $function$;
COMMENT ON FUNCTION idgen_internal.partition_times(regclass, text, regclass[]) IS 'the rows of idgen_partitions';

CREATE OR REPLACE FUNCTION idgen_partitions(parent regclass, format text) RETURNS SETOF idgen_partition
LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $function$
    SELECT * FROM idgen_internal.partition_times(parent, format, NULL)
$function$;
COMMENT ON FUNCTION idgen_partitions(regclass, text) IS
    'the partitions of a table over an ID key, with their times; NULL for an open end, the default partition and old serial keys';

CREATE OR REPLACE FUNCTION idgen_partitions(parent regclass) RETURNS SETOF idgen_partition
LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $function$
    SELECT * FROM idgen_internal.partition_times(parent, NULL, NULL)
$function$;
COMMENT ON FUNCTION idgen_partitions(regclass) IS 'the same, in the format of the key''s default';
$part$, $part$
-- sql/common/60-partitions_create.sql
SET LOCAL search_path = @schema@, pg_temp;
-- idgen_create_partitions: the steps of the calendar, the partitions that they lack, and how one is made.

CREATE OR REPLACE FUNCTION idgen_internal.partition_step(step text, OUT length interval, OUT months integer, OUT label_pattern text)
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    given text := lower(btrim(step));
    seconds numeric;
BEGIN
    BEGIN
        length := CASE WHEN given = 'quarter' THEN '3 months' WHEN given ~ '^(minute|hour|day|week|month|year)$' THEN '1 ' || given
                       WHEN given !~ '^[\d.]*$' THEN step END;
    EXCEPTION WHEN data_exception THEN
        NULL;
    END;
    IF isfinite(length) THEN
        months := extract(year FROM length) * 12 + extract(month FROM length);
        seconds := extract(epoch FROM length - make_interval(months => months));
    END IF;
    -- 30 days are more likely a mistake for a month than meant.
    label_pattern := CASE
        WHEN months = 3 AND seconds = 0 THEN 'YYYY_"q"Q'
        WHEN months BETWEEN 1 AND 1200 AND seconds = 0 THEN CASE months % 12 WHEN 0 THEN 'YYYY' ELSE 'YYYY_MM' END
        WHEN months <> 0 OR seconds <= 0 OR seconds > 28 * 86400 THEN NULL
        WHEN seconds = 7 * 86400 THEN 'IYYY_"w"IW'
        WHEN seconds % 86400 = 0 THEN 'YYYY_MM_DD'
        WHEN 86400 % seconds = 0 AND seconds % 3600 = 0 THEN 'YYYY_MM_DD_HH24'
        WHEN 86400 % seconds = 0 AND seconds % 60 = 0 THEN 'YYYY_MM_DD_HH24MI' END;
    IF label_pattern IS NULL THEN
        RAISE invalid_parameter_value USING MESSAGE = format('invalid partition step "%s"', left(step, 100)),
            HINT = 'Use minutes or hours that divide a day evenly, up to 28 days, or whole months, as in ''6 hours'' or ''month''.';
    END IF;
END $function$;
COMMENT ON FUNCTION idgen_internal.partition_step(text) IS 'reads and checks the step of a table''s partitions';

-- Steps are counted from 1 January of the year 1, a Monday, so every call cuts time in the same places.
CREATE OR REPLACE FUNCTION idgen_internal.partition_steps(from_time timestamptz, to_time timestamptz, step text, time_zone text)
RETURNS TABLE (t timestamptz, label text)
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    max_partitions CONSTANT integer := 10000;
    origin CONSTANT timestamp := '0001-01-01';
    s record := idgen_internal.partition_step(step);
    first_wall timestamp := from_time AT TIME ZONE time_zone;
BEGIN
    IF to_time - from_time > max_partitions * s.length THEN
        RAISE invalid_parameter_value USING MESSAGE = format('the range needs more than %s partitions', max_partitions),
            HINT = 'Use a longer step, or make the partitions in several transactions.';
    END IF;
    IF s.months = 0 THEN
        first_wall := date_bin(s.length, first_wall, origin);
    ELSE
        first_wall := origin + make_interval(months => s.months *
            ((extract(year FROM first_wall) * 12 + extract(month FROM first_wall) - 13)::integer / s.months));
    END IF;

    -- Steps of up to an hour are found in real time, so that one which the local clock repeats appears twice. Longer
    -- ones follow the local calendar. Both start early and end late, and only the steps that meet the range are kept.
    RETURN QUERY
    WITH starts (instant) AS (
        SELECT sample - (wall - date_bin(s.length, wall, origin))
        FROM generate_series(from_time - s.length, to_time + 2 * s.length, least(s.length, '30 minutes')) sample,
            timezone(time_zone, sample) wall
        WHERE s.length <= '1 hour'
        UNION
        SELECT wall AT TIME ZONE time_zone
        FROM generate_series(first_wall - s.length, (to_time AT TIME ZONE time_zone) + 2 * s.length, s.length) wall
        WHERE s.length > '1 hour'
    )
    SELECT instant, to_char(instant AT TIME ZONE time_zone, s.label_pattern) FROM starts
    WHERE instant BETWEEN (SELECT max(instant) FROM starts WHERE instant <= from_time)
                      AND (SELECT min(instant) FROM starts WHERE instant >= to_time)
    ORDER BY instant;
END $function$;
COMMENT ON FUNCTION idgen_internal.partition_steps(timestamptz, timestamptz, text, text) IS
    'the instants at which the steps that cover a range start, and the last one ends';

-- The steps' boundaries and the existing bounds cut the keys of a time range into pieces. `holder` is the partition
-- that has a piece, if any, and `starts` the start of its step.
CREATE OR REPLACE FUNCTION idgen_internal.partition_pieces(parent regclass, format text, from_time timestamptz, to_time timestamptz,
    step text, time_zone text, prefix text)
RETURNS TABLE (lower_key text, upper_key text, holder regclass, starts timestamptz, label text)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    k record := idgen_internal.partition_key(parent, format);
    f record := (SELECT d FROM @schema@.idgen_describe_format(k.format) d);
BEGIN
    prefix := coalesce(prefix, (idgen_internal.default_generator(parent, k.key_column)).prefix);
    IF (f.family = 'typeid') <> (prefix IS NOT NULL) THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('format %s %s prefix', f.name, CASE WHEN prefix IS NULL THEN 'needs a' ELSE 'has no' END),
            HINT = 'TypeIDs sort by time only within one prefix. Pass it for them alone, as in prefix => ''user''.';
    END IF;
    IF NOT (isfinite(from_time) AND isfinite(to_time)) OR from_time < f.first_instant
       OR to_time - f.tick_ms * interval '1 millisecond' > f.last_instant THEN
        RAISE datetime_field_overflow USING MESSAGE = format('the range does not lie within that of format %s', f.name),
            DETAIL = format('The format holds times from %s to %s.', f.first_instant, f.last_instant),
            HINT = 'Narrow the range. For keys below it, add a partition FROM (MINVALUE).';
    END IF;
    IF from_time >= to_time THEN
        RAISE invalid_parameter_value USING MESSAGE = 'from_time must lie before to_time',
            HINT = 'The range includes from_time and excludes to_time.';
    END IF;

    -- A partition's OID is added at its lower bound and taken away at its upper, so the running sum names the holder.
    RETURN QUERY EXECUTE format($query$
        WITH existing AS (SELECT * FROM idgen_internal.partition_bounds($1) WHERE NOT is_default),
        step AS (SELECT * FROM idgen_internal.partition_steps($2, $3, $4, $5)),
        cut (key, opens, t) AS (
            SELECT %2$s, 0, t FROM step, (SELECT $6) s (prefix)
            UNION ALL SELECT lower_key::%1$s, partition::oid::bigint, NULL FROM existing
            UNION ALL SELECT upper_key::%1$s, -partition::oid::bigint, NULL FROM existing WHERE upper_key IS NOT NULL
        ),
        piece AS (
            SELECT key, lead(key::text) OVER keys AS upper_key, sum(sum(opens)) OVER keys AS holder, max(max(t)) OVER keys AS t
            FROM cut GROUP BY key WINDOW keys AS (ORDER BY key NULLS FIRST)
        )
        SELECT key::text COLLATE "default", upper_key COLLATE "default", nullif(holder, 0)::bigint::oid::regclass, t, label
        FROM piece JOIN step USING (t) WHERE t < (SELECT max(t) FROM step) AND upper_key IS NOT NULL ORDER BY piece.key
    $query$, k.key_type, k.boundary_sql) USING parent, from_time, to_time, step, time_zone, prefix;
END $function$;
COMMENT ON FUNCTION idgen_internal.partition_pieces(regclass, text, timestamptz, timestamptz, text, text, text) IS
    'the ranges of keys that cover a range of time, and the partition that has each';

-- The table is what CREATE TABLE ... PARTITION OF would make, once it is attached, with the storage options of the
-- partition `model`.
CREATE OR REPLACE FUNCTION idgen_internal.create_partition_table(parent regclass, label text, model regclass)
RETURNS regclass LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    c pg_class := (SELECT p FROM pg_class p WHERE oid = parent);
    stem text;
    suffix text;
    child text;
BEGIN
    FOR attempt IN 1..2147483647 LOOP
        suffix := '_p' || label || CASE WHEN attempt > 1 THEN '_' || attempt ELSE '' END;
        stem := c.relname;
        WHILE octet_length(stem || suffix) > current_setting('max_identifier_length')::integer LOOP
            stem := left(stem, -1);
        END LOOP;
        child := format('%s.%I', c.relnamespace::regnamespace, stem || suffix);
        EXIT WHEN to_regclass(child) IS NULL;
    END LOOP;
    EXECUTE concat(
        format('CREATE TABLE %s (LIKE %s INCLUDING DEFAULTS INCLUDING CONSTRAINTS INCLUDING GENERATED INCLUDING STORAGE '
               'INCLUDING COMPRESSION)', child, parent),
        (SELECT ' USING ' || quote_ident(amname) FROM pg_am WHERE oid = c.relam),
        (SELECT ' WITH (' || string_agg(format('%s%I = %L', CASE r.relkind WHEN 't' THEN 'toast.' END, o.option_name, o.option_value), ', ') || ')'
         FROM pg_class m JOIN pg_class r ON r.oid IN (m.oid, m.reltoastrelid), pg_options_to_table(r.reloptions) o
         WHERE m.oid = model),
        (SELECT ' TABLESPACE ' || quote_ident(spcname) FROM pg_tablespace WHERE oid = c.reltablespace));
    EXECUTE format('ALTER TABLE %s OWNER TO %s', child, c.relowner::regrole);
    PERFORM idgen_internal.limit_privileges(child, parent);
    RETURN child;
END $function$;
COMMENT ON FUNCTION idgen_internal.create_partition_table(regclass, text, regclass) IS
    'makes the table for one partition, under a name that is free';

CREATE OR REPLACE FUNCTION idgen_internal.copy_replica_identity(parent regclass, child regclass)
RETURNS void LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    identity text := CASE (SELECT relreplident FROM pg_class WHERE oid = parent)
        WHEN 'f' THEN 'FULL'
        WHEN 'n' THEN 'NOTHING'
        WHEN 'i' THEN (SELECT 'USING INDEX ' || quote_ident(c.relname)
                       FROM pg_index above JOIN pg_inherits i ON i.inhparent = above.indexrelid
                           JOIN pg_index below ON below.indexrelid = i.inhrelid JOIN pg_class c ON c.oid = below.indexrelid
                       WHERE above.indrelid = parent AND above.indisreplident AND below.indrelid = child) END;
BEGIN
    IF identity IS NOT NULL THEN
        EXECUTE format('ALTER TABLE %s REPLICA IDENTITY %s', child, identity);
    END IF;
END $function$;
COMMENT ON FUNCTION idgen_internal.copy_replica_identity(regclass, regclass) IS 'gives a partition its parent''s replica identity';

CREATE OR REPLACE FUNCTION idgen_internal.newest_partition(parent regclass, key_type text) RETURNS regclass
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    newest regclass;
BEGIN
    EXECUTE format('SELECT partition FROM idgen_internal.partition_bounds($1) JOIN pg_class c ON c.oid = partition
                    WHERE NOT is_default AND c.relkind = ''r'' ORDER BY lower_key::%s DESC NULLS LAST LIMIT 1', key_type)
        INTO newest USING parent;
    RETURN newest;
END $function$;
COMMENT ON FUNCTION idgen_internal.newest_partition(regclass, text) IS 'the partition whose storage options new ones get';

-- `k` is the partition_key(). Attaching a table locks the parent against neither reads nor writes.
CREATE OR REPLACE FUNCTION idgen_internal.make_partition(parent regclass, k record, lower_key text, upper_key text, starts timestamptz, label text,
    model regclass, moves_strays boolean)
RETURNS regclass LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    child regclass;
    has_strays boolean := false;
BEGIN
    IF k.default_partition IS NOT NULL THEN
        has_strays := moves_strays AND idgen_internal.check_strays(k.default_partition, k.range_sql, lower_key, upper_key);
        -- A statement that chose the default partition and then waited for it would miss the rows that move, or
        -- fail to insert. So where it can have rows of the range, statements must wait before they choose.
        IF has_strays OR starts < clock_timestamp() + interval '1 minute' THEN
            EXECUTE format('LOCK TABLE ONLY %s, %s IN ACCESS EXCLUSIVE MODE', parent, k.default_partition);
            has_strays := moves_strays AND idgen_internal.check_strays(k.default_partition, k.range_sql, lower_key, upper_key);
        END IF;
    END IF;
    child := idgen_internal.create_partition_table(parent, label, model);
    IF has_strays THEN
        PERFORM idgen_internal.move_strays(k.default_partition, k.range_sql, lower_key, upper_key, child);
    END IF;
    EXECUTE format('ALTER TABLE %s ATTACH PARTITION %s FOR VALUES FROM (%L) TO (%L)', parent, child, lower_key, upper_key);
    PERFORM idgen_internal.copy_replica_identity(parent, child);
    IF has_strays THEN
        PERFORM idgen_internal.vouch_for_member(child, secret) FROM idgen_internal.readable_advances WHERE relation = pg_partition_root(parent);
    END IF;
    RETURN child;
END $function$;
COMMENT ON FUNCTION idgen_internal.make_partition(regclass, record, text, text, timestamptz, text, regclass, boolean) IS
    'makes and attaches the partition for a range of keys';

-- Returns the partitions that cover the range.
CREATE OR REPLACE FUNCTION idgen_internal.fill_partitions(parent regclass, format text, from_time timestamptz, to_time timestamptz,
    step text, time_zone text, prefix text, moves_strays boolean)
RETURNS regclass[] LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    k record := idgen_internal.partition_key(parent, format);  -- refuses other tables before they are locked
    piece record;
    model regclass;
    covering regclass[] := '{}';
BEGIN
    -- Calls take turns, so that each sees the partitions of the one before. Reads and writes are not held up by this.
    EXECUTE format('LOCK TABLE ONLY %s IN SHARE UPDATE EXCLUSIVE MODE', parent);
    k := idgen_internal.partition_key(parent, format);
    model := idgen_internal.newest_partition(parent, k.key_type);
    FOR piece IN SELECT * FROM idgen_internal.partition_pieces(parent, format, from_time, to_time, step, time_zone, prefix) LOOP
        covering := covering || coalesce(piece.holder, idgen_internal.make_partition(
            parent, k, piece.lower_key, piece.upper_key, piece.starts, piece.label, model, moves_strays));
    END LOOP;
    RETURN covering;
END $function$;
COMMENT ON FUNCTION idgen_internal.fill_partitions(regclass, text, timestamptz, timestamptz, text, text, text, boolean) IS
    'makes the missing partitions of a time range';

-- Looking for what is missing reads the bounds of all partitions, so it is done again only if another call was first.
CREATE OR REPLACE FUNCTION idgen_internal.make_planned_partition(parent regclass, format text, lower_key text, upper_key text, starts timestamptz,
    label text, model regclass, step text, time_zone text, prefix text)
RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    k CONSTANT record := idgen_internal.partition_key(parent, format);
BEGIN
    PERFORM idgen_internal.make_partition(parent, k, lower_key, upper_key, starts, label, model, true);
EXCEPTION WHEN invalid_object_definition THEN
    PERFORM idgen_internal.fill_partitions(parent, format, starts, starts + interval '1 microsecond', step, time_zone, prefix, true);
END $function$;
COMMENT ON FUNCTION idgen_internal.make_planned_partition(regclass, text, text, text, timestamptz, text, regclass, text, text, text) IS
    'makes a partition that was missing when upkeep began';

CREATE OR REPLACE FUNCTION idgen_create_partitions(parent regclass, format text, from_time timestamptz, to_time timestamptz,
    step text, time_zone text DEFAULT 'UTC', prefix text DEFAULT NULL)
RETURNS SETOF idgen_partition
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    covering regclass[];
BEGIN
    IF num_nulls(parent, from_time, to_time, step, time_zone) > 0 THEN
        RAISE invalid_parameter_value USING MESSAGE = 'an argument of idgen_create_partitions() is NULL',
            HINT = 'Give the table, both ends of the range and the step.';
    END IF;
    covering := idgen_internal.fill_partitions(parent, format, from_time, to_time, step, time_zone, prefix, false);
    RETURN QUERY SELECT * FROM idgen_internal.partition_times(parent, format, covering);
END $function$;
COMMENT ON FUNCTION idgen_create_partitions(regclass, text, timestamptz, timestamptz, text, text, text) IS
    'makes the missing partitions of a time range over an ID key; returns all that cover the range';

CREATE OR REPLACE FUNCTION idgen_create_partitions(parent regclass, format text, from_time timestamptz, to_time timestamptz,
    step interval, time_zone text DEFAULT 'UTC', prefix text DEFAULT NULL)
RETURNS SETOF idgen_partition
LANGUAGE sql SET search_path = pg_catalog, pg_temp SET IntervalStyle = postgres AS $function$
    SELECT * FROM @schema@.idgen_create_partitions(parent, format, from_time, to_time, step::text, time_zone, prefix)
$function$;
COMMENT ON FUNCTION idgen_create_partitions(regclass, text, timestamptz, timestamptz, interval, text, text) IS
    'the same, with the step as an interval';
$part$, $part$
-- sql/common/60-partitions_health.sql
SET LOCAL search_path = @schema@, pg_temp;
-- The findings about partitions. They read only catalogs, so they wait for no lock and need no rights.

-- No row if the table has partitions enough: for one more step like its last, or for a week if that is less.
CREATE OR REPLACE FUNCTION idgen_internal.partition_shortage(parent regclass, format text, prefix text)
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

CREATE OR REPLACE FUNCTION idgen_internal.partition_findings() RETURNS TABLE (code text, severity text, object text, problem text, hint text)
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
$part$, $part$
-- sql/common/60-partitions_maintain.sql
SET LOCAL search_path = @schema@, pg_temp;
-- idgen_maintain_partitions. Each partition is made or expired in a transaction of its own, and the work left is read
-- from the catalogs, so a call can be repeated, interrupted or run beside another.

CREATE OR REPLACE FUNCTION idgen_internal.expire_partition(parent regclass, format text, expired regclass, on_expiry text)
RETURNS void LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp SET row_security = off AS $function$
DECLARE
    k record := idgen_internal.partition_key(parent, format);
    p record;
    is_uncertain boolean;
    detail text;
BEGIN
    SELECT * INTO p FROM idgen_internal.partition_times(parent, format, ARRAY[expired]);
    IF p.to_time IS NULL THEN
        RETURN;  -- Another call was first.
    END IF;

    -- Random UUIDs, and any text, can lie between the bounds of a time.
    IF k.format = 'uuid_v7' OR k.key_type ^@ 'text' THEN
        BEGIN
            EXECUTE format('SELECT EXISTS (SELECT FROM (SELECT %I FROM %s) r (key) WHERE (%s < $1) IS NOT TRUE)',
                           k.key_column, expired, k.time_sql) INTO is_uncertain USING p.to_time;
        EXCEPTION WHEN data_exception OR check_violation THEN
            is_uncertain := true;
        END;
        IF is_uncertain THEN
            RAISE WARNING USING MESSAGE = format('partition %s is kept, since the age of some rows is unknown', expired),
                DETAIL = format('It has keys that are no %s IDs of its time.', k.format),
                HINT = 'Delete those rows, or detach the partition yourself.';
            RETURN;
        END IF;
    END IF;

    IF on_expiry = 'report' THEN
        RAISE NOTICE 'partition % would expire; it holds the times from % up to %', expired, p.from_time, p.to_time;
        RETURN;
    END IF;

    -- Detaching checks the foreign keys that refer to the parent, where DROP TABLE alone would ask to drop them. But it
    -- reads the bounds of all partitions.
    IF on_expiry = 'detach' OR EXISTS (
        SELECT FROM pg_depend d JOIN pg_constraint c ON c.oid = d.objid
        WHERE d.refclassid = 'pg_class'::regclass AND d.refobjid = expired AND d.classid = 'pg_constraint'::regclass AND c.confrelid = expired
    ) THEN
        EXECUTE format('ALTER TABLE %s DETACH PARTITION %s', parent, expired);
    END IF;
    IF on_expiry = 'drop' THEN
        EXECUTE format('DROP TABLE %s', expired);
    END IF;
EXCEPTION
    WHEN foreign_key_violation THEN
        GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL;
        RAISE foreign_key_violation USING MESSAGE = format('other rows still refer to partition %s', expired), DETAIL = detail,
            HINT = 'Delete or expire those rows first. If they are in a detached partition, drop its foreign key.';
    WHEN dependent_objects_still_exist THEN
        GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL;
        RAISE dependent_objects_still_exist USING MESSAGE = format('other objects depend on partition %s', expired),
            DETAIL = detail, HINT = 'Drop those objects, or pass on_expiry => ''detach''.';
END $function$;
COMMENT ON FUNCTION idgen_internal.expire_partition(regclass, text, regclass, text) IS
    'detaches, drops or names a partition, unless it has rows of unknown age';

-- `expired` are the partitions that are due, the oldest first.
CREATE OR REPLACE FUNCTION idgen_internal.check_keep(parent regclass, format text, prefix text, present timestamptz, keep interval, step text,
    expired regclass[])
RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    length CONSTANT interval := (idgen_internal.partition_step(step)).length;
    k record;
    b record;
    oldest timestamptz;
BEGIN
    IF keep < least(length, '1 day') THEN
        RAISE invalid_parameter_value USING MESSAGE = format('keep is only %s, which is less than both one step and one day', keep),
            HINT = 'Spell out the unit, as in ''90 days'' or ''3 months''.';
    ELSIF expired = '{}' THEN
        RETURN;
    END IF;
    k := idgen_internal.dated_key(parent, (idgen_internal.partition_key(parent, format)).key_column, format, prefix);
    FOR b IN SELECT p.* FROM unnest(expired) WITH ORDINALITY e (id, n) JOIN idgen_internal.partition_bounds(parent, expired) p ON p.partition = e.id ORDER BY n
    LOOP
        oldest := idgen_internal.outer_time(parent, k, CASE WHEN k.key_type = 'bigint' THEN greatest(b.lower_key::bigint, k.first_key::bigint)::text
                                                            ELSE b.lower_key END, b.upper_key, 'ASC');
        EXIT WHEN oldest IS NOT NULL;
    END LOOP;
    PERFORM idgen_internal.check_for_clock_jump(parent, k, present, keep, length, oldest,
        'Check the clock. If it is right, detach the old partitions yourself, or empty them with idgen_expire() and force => true.');
END $function$;
COMMENT ON FUNCTION idgen_internal.check_keep(regclass, text, text, timestamptz, interval, text, regclass[]) IS
    'an error if partitions would expire because of a typo or a wrong clock';

-- The most urgent first: the present and the future, then stray rows of the past, then expiry. No task runs after a guard
-- that has failed.
CREATE OR REPLACE FUNCTION idgen_internal.maintenance_tasks(parent regclass, step text, ahead interval, keep interval, on_expiry text,
    format text, time_zone text, prefix text)
RETURNS TABLE (title text, statement text, is_guard boolean)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET timezone = 'UTC' SET datestyle = 'ISO' SET IntervalStyle = postgres AS $function$
DECLARE
    present CONSTANT timestamptz := clock_timestamp();
    f record;
    k record;
    model regclass;
    piece record;
    starts timestamptz[] := '{}';
    expired regclass[];
BEGIN
    IF num_nulls(parent, step, ahead, on_expiry, time_zone) > 0 THEN
        RAISE invalid_parameter_value USING MESSAGE = 'an argument of idgen_maintain_partitions() is NULL',
            HINT = 'Only keep, format and prefix may be NULL.';
    ELSIF present + ahead < present OR present - keep > present THEN
        RAISE invalid_parameter_value USING MESSAGE = 'ahead and keep must not be negative',
            HINT = 'Both count from now, as in ahead => ''7 days'', keep => ''90 days''.';
    ELSIF lower(on_expiry) NOT IN ('detach', 'drop', 'report') THEN
        RAISE invalid_parameter_value USING MESSAGE = format('invalid on_expiry "%s"', left(on_expiry, 100)),
            HINT = 'Use ''detach'', ''drop'' or ''report''.';
    END IF;
    k := idgen_internal.partition_key(parent, format);
    format := k.format;
    IF NOT pg_has_role((SELECT relowner FROM pg_class WHERE oid = parent), 'USAGE') THEN
        RAISE insufficient_privilege USING MESSAGE = format('must be owner of table %s', parent);
    END IF;
    SELECT * INTO f FROM @schema@.idgen_describe_format(format);

    model := idgen_internal.newest_partition(parent, k.key_type);
    FOR piece IN
        SELECT * FROM idgen_internal.partition_pieces(parent, format, present, present + ahead + interval '1 microsecond', step, time_zone, prefix) p
        WHERE p.holder IS NULL
    LOOP
        starts := starts || piece.starts;
        RETURN QUERY
        SELECT format('make the partition of %s that starts at %s', parent, piece.starts),
               format('SELECT idgen_internal.make_planned_partition(%s, %L, %L, %L, %L, %L, %L, %L, %L, %L)', parent::oid, format, piece.lower_key,
                      piece.upper_key, greatest(piece.starts, f.first_instant), piece.label, model::oid, step, time_zone, prefix), false;
    END LOOP;
    -- Rows that are past their time already stay where they are, rather than be moved only to be dropped.
    BEGIN
        starts := ARRAY(
            SELECT t FROM idgen_internal.stray_steps(parent, format, greatest(present - keep, f.first_instant, '2000-01-01'),
                                                     present, step, time_zone, prefix) t
            WHERE t <> ALL (starts));
    EXCEPTION WHEN data_exception OR check_violation THEN
        starts := '{}';
        RAISE WARNING USING MESSAGE = format('the default partition of %s has a key that is no %s ID', parent, f.name),
            DETAIL = SQLERRM, HINT = 'Until that row is gone, rows of earlier steps stay in the default partition.';
    END;
    RETURN QUERY
    SELECT format('make the partition of %s that starts at %s', parent, s.t),
           format('SELECT idgen_internal.fill_partitions(%s, %L, %L, %L, %L, %L, %L, true)', parent::oid, format,
                  first, first + interval '1 microsecond', step, time_zone, prefix), false
    FROM unnest(starts) s (t), LATERAL (SELECT greatest(s.t, f.first_instant)) clamped (first);

    IF keep IS NOT NULL THEN
        expired := ARRAY(SELECT p.partition FROM idgen_internal.partition_times(parent, format, NULL) p
                         WHERE p.from_time IS NOT NULL AND p.to_time <= present - keep ORDER BY p.from_time);
        RETURN QUERY
        SELECT format('expire the partitions of %s', parent),
               format('SELECT idgen_internal.check_keep(%s, %L, %L, %L, %L, %L, %L::oid[]::regclass[])', parent::oid, format, prefix, present, keep,
                      step, expired::oid[]), true;
        RETURN QUERY
        SELECT format('expire partition %s', p),
               format('SELECT idgen_internal.expire_partition(%s, %L, %s, %L)', parent::oid, format, p::oid, lower(on_expiry)), false
        FROM unnest(expired) p;
    END IF;
END $function$;
COMMENT ON FUNCTION idgen_internal.maintenance_tasks(regclass, text, interval, interval, text, text, text, text) IS
    'checks the arguments of idgen_maintain_partitions, and lists what it has to do';

-- Queries queue behind a statement that waits for a lock, so a task waits only briefly, lets them through, and tries
-- again. A failure becomes a warning, and `problem` has its SQLSTATE, message, detail and hint.
CREATE OR REPLACE FUNCTION idgen_internal.run_maintenance_task(parent regclass, title text, statement text, retries boolean,
    OUT problem text[])
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    callers_timeout CONSTANT text := current_setting('lock_timeout');
    deadline timestamptz;
    detail text;
    hint text;
BEGIN
    LOOP
        BEGIN
            -- Waiting for this lock, which another call may hold, keeps no query waiting.
            EXECUTE format('LOCK TABLE ONLY %s IN SHARE UPDATE EXCLUSIVE MODE', parent);
            PERFORM set_config('lock_timeout', coalesce(nullif(callers_timeout, '0'), '250ms'), true);
            EXECUTE statement;
            PERFORM set_config('lock_timeout', callers_timeout, true);
            problem := NULL;
            RETURN;
        EXCEPTION
            WHEN lock_not_available OR deadlock_detected THEN
                problem := ARRAY['55P03', format('could not %s: a table is in use', title), 'Another transaction held a lock for too long.',
                                 'Call again later, or set lock_timeout to wait longer for each lock.'];
            WHEN OTHERS THEN
                GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL, hint = PG_EXCEPTION_HINT;
                problem := ARRAY[SQLSTATE, format('could not %s: %s', title, SQLERRM),
                                 coalesce(nullif(detail, ''), 'Nothing of that was done.'),
                                 coalesce(nullif(hint, ''), 'Remove the cause, and call again.')];
                EXIT;
        END;
        deadline := coalesce(deadline, clock_timestamp() + interval '10 seconds');
        EXIT WHEN NOT retries OR clock_timestamp() > deadline;
        PERFORM pg_sleep(0.5);
    END LOOP;
    RAISE WARNING USING ERRCODE = problem[1], MESSAGE = problem[2], DETAIL = problem[3], HINT = problem[4];
END $function$;
COMMENT ON FUNCTION idgen_internal.run_maintenance_task(regclass, text, text, boolean) IS
    'runs one task of idgen_maintain_partitions, giving way to other queries';

-- A procedure that commits can have no SET clause, so every name in it is qualified.
CREATE OR REPLACE PROCEDURE idgen_maintain_partitions(parent regclass, step text, ahead interval, keep interval DEFAULT NULL,
    on_expiry text DEFAULT 'detach', format text DEFAULT NULL, time_zone text DEFAULT 'UTC', prefix text DEFAULT NULL)
LANGUAGE plpgsql AS $function$
DECLARE
    commits boolean;
    retries boolean := true;
    task record;
    problem pg_catalog.text[];
    first_problem pg_catalog.text[];
BEGIN
    -- COMMIT fails in any block with a handler, but with another message if the caller has a transaction open.
    BEGIN
        COMMIT;
    EXCEPTION WHEN invalid_transaction_termination THEN
        commits := SQLERRM OPERATOR(pg_catalog.<>) idgen_internal.commit_refusal();
    END;

    FOR task IN SELECT * FROM idgen_internal.maintenance_tasks(parent, step, ahead, keep, on_expiry, format, time_zone, prefix) LOOP
        IF commits THEN
            COMMIT;
            SET TRANSACTION ISOLATION LEVEL READ COMMITTED;  -- so that it sees what the call before it made
        END IF;
        problem := idgen_internal.run_maintenance_task(parent, task.title, task.statement, retries);
        retries := retries AND (problem[1] OPERATOR(pg_catalog.=) '55P03') IS NOT TRUE;
        first_problem := coalesce(first_problem, problem);
        EXIT WHEN task.is_guard AND problem IS NOT NULL;
    END LOOP;

    -- A scheduler notices only errors. In the caller's transaction, one would undo the other tasks.
    IF commits AND first_problem IS NOT NULL THEN
        COMMIT;
        RAISE USING ERRCODE = first_problem[1], MESSAGE = first_problem[2], DETAIL = first_problem[3], HINT = first_problem[4];
    END IF;
END $function$;
COMMENT ON PROCEDURE idgen_maintain_partitions(regclass, text, interval, interval, text, text, text, text) IS
    'makes partitions up to ahead from now, moves stray rows into them, and detaches or drops those older than keep';

CREATE OR REPLACE PROCEDURE idgen_maintain_partitions(parent regclass, step interval, ahead interval, keep interval DEFAULT NULL,
    on_expiry text DEFAULT 'detach', format text DEFAULT NULL, time_zone text DEFAULT 'UTC', prefix text DEFAULT NULL)
LANGUAGE plpgsql AS $function$
BEGIN
    CALL @schema@.idgen_maintain_partitions(parent, step::pg_catalog.text, ahead, keep, on_expiry, format, time_zone, prefix);
END $function$;
COMMENT ON PROCEDURE idgen_maintain_partitions(regclass, interval, interval, interval, text, text, text, text) IS
    'the same, with the step as an interval';
$part$, $part$
-- sql/common/60-partitions_strays.sql
SET LOCAL search_path = @schema@, pg_temp;
-- Stray rows: those that went to the default partition because their own did not exist. `range_sql` is that of
-- partition_key. Row security is off so that a policy causes an error rather than hides a row.

-- To move a row is to delete it, so this raises an error if anything would take that for a real deletion.
CREATE OR REPLACE FUNCTION idgen_internal.check_strays(source regclass, range_sql text, lower_key text, upper_key text)
RETURNS boolean LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp SET row_security = off AS $function$
DECLARE
    below CONSTANT oid[] := ARRAY(SELECT relid FROM pg_partition_tree(source));
    family CONSTANT oid[] := below || ARRAY(SELECT relid::oid FROM pg_partition_ancestors(source));
    exist boolean;
    reference record;
    obstacle text;
    remedy text;
BEGIN
    EXECUTE format('SELECT EXISTS (SELECT FROM %s r WHERE %s)', source, range_sql) INTO exist USING lower_key, upper_key;
    IF NOT exist THEN
        RETURN false;
    END IF;

    SELECT o.obstacle, o.remedy INTO obstacle, remedy FROM (
        SELECT format('Trigger %I of table %s would fire.', t.tgname, t.tgrelid::regclass), 'Disable the trigger for one call.'
        FROM pg_trigger t LEFT JOIN pg_constraint c ON c.oid = t.tgconstraint
        WHERE t.tgrelid = ANY (below) AND t.tgtype & 8 <> 0 AND t.tgenabled <> 'D' AND c.contype IS DISTINCT FROM 'f'
        UNION ALL
        SELECT format('Rule %I of table %s would apply.', rulename, source), 'Disable the rule for one call.'
        FROM pg_rewrite WHERE ev_class = source AND ev_type = '4' AND ev_enabled <> 'D'
        UNION ALL
        SELECT format('Publication %I would tell its subscribers to delete them.', p.pubname),
               'Move them by hand, here and on the subscribers.'
        FROM pg_publication p, pg_get_publication_tables(p.pubname::text) t WHERE t.relid = ANY (family)
        UNION ALL
        SELECT format('%s is a foreign table.', oid::regclass), 'Move them by hand.'
        FROM pg_class WHERE oid = ANY (below) AND relkind = 'f'
    ) o (obstacle, remedy) LIMIT 1;

    FOR reference IN
        SELECT c.conname, c.conrelid::regclass AS referrer,
               string_agg(format('r.%I OPERATOR(%s.%s) referrer.%I', a.attname, o.oprnamespace::regnamespace, o.oprname, b.attname),
                          ' AND ') AS matching
        FROM pg_constraint c, unnest(c.confkey, c.conkey, c.conpfeqop) k (referenced, referring, equality),
            pg_attribute a, pg_attribute b, pg_operator o
        WHERE obstacle IS NULL AND c.contype = 'f' AND c.conparentid = 0 AND c.confrelid = ANY (family) AND o.oid = k.equality
          AND (a.attrelid, a.attnum) = (c.confrelid, k.referenced) AND (b.attrelid, b.attnum) = (c.conrelid, k.referring)
        GROUP BY c.conname, c.conrelid
    LOOP
        EXECUTE format('SELECT EXISTS (SELECT FROM %s r JOIN %s referrer ON %s WHERE %s)',
                       source, reference.referrer, reference.matching, range_sql) INTO exist USING lower_key, upper_key;
        IF exist THEN
            obstacle := format('Rows of table %s refer to them through foreign key %I.', reference.referrer, reference.conname);
            remedy := 'Drop the foreign key for one call, and then add it again.';
            EXIT;
        END IF;
    END LOOP;

    IF obstacle IS NOT NULL THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('cannot move rows out of the default partition %s', source), DETAIL = obstacle, HINT = remedy;
    END IF;
    RETURN true;
END $function$;
COMMENT ON FUNCTION idgen_internal.check_strays(regclass, text, text, text) IS
    'whether a default partition has rows in a range of keys; an error if they cannot be moved safely';

-- The target is not attached yet, so it has no triggers to fire.
CREATE OR REPLACE FUNCTION idgen_internal.move_strays(source regclass, range_sql text, lower_key text, upper_key text, target regclass)
RETURNS void LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp SET row_security = off AS $function$
BEGIN
    EXECUTE (SELECT format('WITH moved AS (DELETE FROM %s r WHERE %s RETURNING *) INSERT INTO %s (%s) SELECT %4$s FROM moved',
                           source, range_sql, target, string_agg(quote_ident(attname), ', '))
             FROM pg_attribute WHERE attrelid = target AND attnum > 0 AND attgenerated = '') USING lower_key, upper_key;
END $function$;
COMMENT ON FUNCTION idgen_internal.move_strays(regclass, text, text, text, regclass) IS
    'moves a range of keys out of a default partition';

-- The start of each step from `from_time` up to `to_time` that has stray rows. Serial keys and UUIDs of other versions
-- have no time, and so ask for no partition.
CREATE OR REPLACE FUNCTION idgen_internal.stray_steps(parent regclass, format text, from_time timestamptz, to_time timestamptz,
    step text, time_zone text, prefix text)
RETURNS SETOF timestamptz LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    k record := idgen_internal.partition_key(parent, format);
    lower_key text;
    upper_key text;
    stray timestamptz;
BEGIN
    prefix := coalesce(prefix, (idgen_internal.default_generator(parent, k.key_column)).prefix);
    WHILE k.default_partition IS NOT NULL AND from_time < to_time LOOP
        EXECUTE format('SELECT (SELECT %1$s::text FROM (SELECT $1, $3) s (t, prefix)), (SELECT %1$s::text FROM (SELECT $2, $3) s (t, prefix))',
                       k.boundary_sql) INTO lower_key, upper_key USING from_time, to_time, prefix;
        IF k.key_type = 'bigint' THEN
            lower_key := greatest(lower_key::bigint, idgen_internal.serial_limit());
        END IF;
        EXECUTE format('SELECT %1$s FROM (SELECT %2$s FROM %3$s r WHERE %4$s ORDER BY 1 OFFSET 0) s (key) WHERE %1$s IS NOT NULL LIMIT 1',
                       k.time_sql, k.key_sql, k.default_partition, k.range_sql) INTO stray USING lower_key, upper_key;
        EXIT WHEN stray IS NULL;
        SELECT min(t), max(t) INTO stray, from_time
        FROM idgen_internal.partition_steps(stray, stray + interval '1 microsecond', step, time_zone);
        RETURN NEXT stray;
    END LOOP;
END $function$;
COMMENT ON FUNCTION idgen_internal.stray_steps(regclass, text, timestamptz, timestamptz, text, text, text) IS
    'the steps that have rows in the default partition';
$part$, $part$
-- sql/common/61-defaults.sql
SET LOCAL search_path = @schema@, pg_temp;
-- What a column is: its type under any domains, and the generator that its default calls.

CREATE OR REPLACE FUNCTION idgen_internal.base_type(type regtype) RETURNS regtype
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    under CONSTANT oid := (SELECT typbasetype FROM pg_type WHERE oid = type);
BEGIN
    RETURN CASE under WHEN 0 THEN type ELSE idgen_internal.base_type(under) END;
END $function$;
COMMENT ON FUNCTION idgen_internal.base_type(regtype) IS 'a type, or the one under it if it is a domain';

CREATE OR REPLACE FUNCTION idgen_internal.column_type(relation regclass, column_name name) RETURNS regtype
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

CREATE OR REPLACE FUNCTION idgen_internal.generator_format(function_id regprocedure) RETURNS text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    RETURN (SELECT min(g.format) FROM pg_proc p, idgen_internal.generators(p.proname) g
            WHERE p.oid = generator_format.function_id AND p.proname <> 'nextval' AND g.function_id = p.oid);
END $function$;
COMMENT ON FUNCTION idgen_internal.generator_format(regprocedure) IS 'the format that a generator makes; NULL for other functions';

-- `tree` is the node tree of an expression, and `deparsed` its text under this search_path. The tree decides what is
-- called, and whether the arguments are constants. Only their values come from the text, because the tree has them as
-- raw bytes. Nothing is evaluated, so a superuser can ask about anyone's table.
CREATE OR REPLACE FUNCTION idgen_internal.outermost_call(tree text, deparsed text, OUT function_id regprocedure, OUT arguments text[])
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp SET standard_conforming_strings = on AS $function$
DECLARE
    home CONSTANT regnamespace := (SELECT typnamespace FROM pg_type WHERE oid = '@schema@.snowflake_layout'::regtype);
    literal_types CONSTANT regtype[] := '{smallint, integer, bigint, boolean, text, varchar, regclass}'::regtype[]
                                        || '@schema@.snowflake_layout'::regtype;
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
            OR p.oid = to_regprocedure('@schema@.ulid_to_uuid(text)') AS is_cast
        FROM regexp_matches(tree, '(@question@<!\\)\{(\w+)(@question@: :(@question@@colon@funcid|consttype) (\d+))@question@', 'g') WITH ORDINALITY r (m, n)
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
    IF NOT FOUND OR callee.provariadic <> 0 OR tree ~ '@colon@constisnull true' THEN
        RETURN;
    END IF;

    names := ARRAY(SELECT a.name FROM unnest(callee.proargnames, callee.proargmodes) a (name, mode)
                   WHERE a.mode IS DISTINCT FROM 'o');
    arguments := array_fill(NULL::text, ARRAY[callee.pronargs]);
    FOR token IN
        SELECT regexp_matches(substr(deparsed, nullif(strpos(deparsed, quote_ident(callee.proname) || '('), 0)),
            '''((@question@:[^'']|'''')*)''|\m(\d+|true|false)\M|(\w+|"(@question@:[^"]|"")*") =>|"(@question@:[^"]|"")*"|([()])', 'g')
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
CREATE OR REPLACE FUNCTION idgen_internal.default_generator(relation regclass, column_name name,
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
    shifted := regexp_match(expression, '^\(((@question@:\w+|"[^"]*")\.instagram_id\(\(\d+\)::bigint\)) \+ \(''(-@question@\d+)''::bigint \* 8388608\)\)$');
    deparsed := coalesce(shifted[1], expression);
    IF shifted IS NOT NULL THEN
        tree := substring(tree FROM '(\{FUNCEXPR .*) \{OPEXPR ');
    END IF;

    -- A function without arguments that only returns an expression stands for that expression.
    LOOP
        SELECT c.function_id, c.arguments, idgen_internal.generator_format(c.function_id) INTO function_id, arguments, format
        FROM idgen_internal.outermost_call(tree, deparsed) c;
        EXIT WHEN format IS NOT NULL OR function_id = ANY (wrappers);
        SELECT substring(p.prosqlbody::text FROM ' @colon@targetList \(\{TARGETENTRY @colon@expr (.*) @colon@resno 1 '), body INTO tree, deparsed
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
            (@schema@.instagram_parse(0)).unix_ms - shifted[2]::bigint));
    END IF;
END $function$;
COMMENT ON FUNCTION idgen_internal.default_generator(regclass, name) IS
    'the generator that a column''s default calls, and what cannot be known of it';

CREATE OR REPLACE FUNCTION idgen_internal.format_name(format text) RETURNS text
LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $function$
    SELECT CASE f.name WHEN 'custom' THEN f.layout::text ELSE f.name END FROM @schema@.idgen_describe_format(format) f
$function$;
COMMENT ON FUNCTION idgen_internal.format_name(text) IS 'one spelling for each format or layout';

CREATE OR REPLACE FUNCTION idgen_internal.check_format(relation regclass, column_name name, format text) RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    g record := idgen_internal.default_generator(relation, column_name);
    given text := idgen_internal.format_name(format);
    made text := g.format;
BEGIN
    -- A UUIDv7 is a valid ULID of the same time.
    IF made = 'uuid_v7' AND idgen_internal.column_type(relation, column_name) = to_regtype('@schema@.ulid') THEN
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
$part$, $part$
-- sql/common/62-guards.sql
SET LOCAL search_path = @schema@, pg_temp;
-- Keeps the tables that make values unique from all but their owner, whatever GRANT ALL ON ALL TABLES has given to others.
--
-- A test suite that empties every table must go on working, so DELETE and TRUNCATE succeed, warn, and leave the rows.
-- The database's owner may insert, as a restore does. Any other write is an error.

CREATE OR REPLACE FUNCTION idgen_internal.owns(relation regclass) RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    RETURN pg_has_role((SELECT relowner FROM pg_class WHERE oid = relation), 'USAGE');
END $function$;
COMMENT ON FUNCTION idgen_internal.owns(regclass) IS 'whether the current role has the rights of a table''s owner';

CREATE OR REPLACE FUNCTION idgen_internal.guard_rows() RETURNS trigger
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    IF pg_has_role((SELECT relowner FROM pg_class WHERE oid = TG_RELID), 'USAGE')
        OR TG_OP = 'INSERT' AND pg_has_role('pg_database_owner', 'USAGE')
    THEN
        RETURN OLD;
    ELSIF TG_OP IN ('INSERT', 'UPDATE') THEN
        RAISE insufficient_privilege USING MESSAGE = format('only its owner may change table %s', TG_RELID::regclass),
            DETAIL = 'Its rows keep idgen from giving a value twice.', HINT = 'Leave this table out.';
    ELSIF TG_LEVEL = 'STATEMENT' THEN
        RAISE WARNING 'table % keeps its rows, without which idgen could give a value twice', TG_RELID::regclass
            USING HINT = 'Only its owner can empty it.';
    END IF;
    RETURN NULL;
END $function$;
COMMENT ON FUNCTION idgen_internal.guard_rows() IS 'refuses or skips the writes of all but a table''s owner';

-- A trigger cannot skip a TRUNCATE, so this one sets the rows aside before it, and puts them back after it.
CREATE OR REPLACE FUNCTION idgen_internal.keep_truncated_rows() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    IF TG_NAME NOT IN ('set_rows_aside', 'put_rows_back') OR NOT EXISTS (
        SELECT FROM pg_class WHERE oid = TG_RELID AND pg_get_userbyid(relowner) = current_user)
        OR current_setting('transaction_isolation') IN ('repeatable read', 'serializable')  -- It could miss the newest rows.
    THEN
        RAISE insufficient_privilege USING MESSAGE = format('only its owner may empty table %s', TG_RELID::regclass),
            DETAIL = 'Its rows keep idgen from giving a value twice.', HINT = 'Leave this table out.';
    ELSIF TG_WHEN = 'BEFORE' THEN
        EXECUTE format('CREATE TEMPORARY TABLE idgen_kept_%s AS TABLE %s', TG_RELID, TG_RELID::regclass);
    ELSE
        EXECUTE format('INSERT INTO %2$s TABLE pg_temp.idgen_kept_%1$s; DROP TABLE pg_temp.idgen_kept_%1$s', TG_RELID, TG_RELID::regclass);
    END IF;
    RETURN NULL;
END $function$;
COMMENT ON FUNCTION idgen_internal.keep_truncated_rows() IS 'undoes a TRUNCATE';

-- Cleaners of test databases often set session_replication_role, hence ENABLE ALWAYS.
CREATE OR REPLACE PROCEDURE idgen_internal.guard_table(relation regclass)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    EXECUTE format($script$
        CREATE OR REPLACE TRIGGER guard_statement BEFORE INSERT OR UPDATE OR DELETE OR TRUNCATE ON %1$s
            EXECUTE FUNCTION idgen_internal.guard_rows();
        CREATE OR REPLACE TRIGGER guard_row BEFORE DELETE ON %1$s FOR EACH ROW EXECUTE FUNCTION idgen_internal.guard_rows();
        CREATE OR REPLACE TRIGGER set_rows_aside BEFORE TRUNCATE ON %1$s
            WHEN (NOT idgen_internal.owns(%1$L)) EXECUTE FUNCTION idgen_internal.keep_truncated_rows();
        CREATE OR REPLACE TRIGGER put_rows_back AFTER TRUNCATE ON %1$s
            WHEN (NOT idgen_internal.owns(%1$L)) EXECUTE FUNCTION idgen_internal.keep_truncated_rows();
        ALTER TABLE %1$s ENABLE ALWAYS TRIGGER guard_statement, ENABLE ALWAYS TRIGGER guard_row,
            ENABLE ALWAYS TRIGGER set_rows_aside, ENABLE ALWAYS TRIGGER put_rows_back$script$, relation);
END $function$;
COMMENT ON PROCEDURE idgen_internal.guard_table(regclass) IS 'gives a table the triggers that keep its rows';
$part$, $part$
-- sql/common/62-ledger.sql
SET LOCAL search_path = @schema@, pg_temp;
-- What both editions add to their record of backdated IDs, the table idgen_internal.ledger().

CREATE OR REPLACE FUNCTION js53_at(t timestamptz) RETURNS bigint LANGUAGE sql VOLATILE STRICT PARALLEL UNSAFE
    RETURN @schema@.snowflake_at(t, 'js53');
COMMENT ON FUNCTION js53_at(timestamptz) IS 'a new js53 ID for the given time, on the highest node';

-- No table can be left out of a publication FOR ALL TABLES. Hiding the rows from logical decoding would let a subscriber
-- that takes over give these IDs again.
CREATE OR REPLACE FUNCTION idgen_internal.warn_if_record_is_published() RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    ledger CONSTANT regclass := idgen_internal.ledger();
    publications CONSTANT text := (
        SELECT string_agg(quote_ident(pubname), ', ' ORDER BY pubname) FROM pg_publication p
        WHERE ledger IN (SELECT relid FROM pg_get_publication_tables(pubname::text))
          AND NOT EXISTS (SELECT FROM pg_publication_rel WHERE (prpubid, prrelid) = (p.oid, ledger)));
BEGIN
    IF publications IS NOT NULL THEN
        RAISE WARNING 'publication % includes %, so a subscriber that lacks this table stops at the first backdated 64-bit ID',
            publications, ledger
            USING HINT = format('On each subscriber, install this edition of idgen, or run CREATE SCHEMA IF NOT EXISTS %s; '
                                'CREATE TABLE %s (id bigint PRIMARY KEY). One that has stopped then goes on.',
                                (SELECT relnamespace::regnamespace FROM pg_class WHERE oid = ledger), ledger);
    END IF;
END $function$;
COMMENT ON FUNCTION idgen_internal.warn_if_record_is_published() IS 'warns if subscribers need the record of backdated IDs';

DO $block$ BEGIN
    CALL idgen_internal.guard_table(idgen_internal.ledger());
    PERFORM idgen_internal.warn_if_record_is_published();
END $block$;
$part$, $part$
-- sql/common/62-migrating.sql
SET LOCAL search_path = @schema@, pg_temp;
-- What idgen_adopt and idgen_backfill share.
--
-- Their helpers fix the search_path, so the names in the statements that they write come out qualified. The
-- statements then run under the caller's search_path, which the table's triggers and constraints may need.

CREATE OR REPLACE FUNCTION idgen_internal.table_tree(relation regclass) RETURNS SETOF regclass
    LANGUAGE sql STABLE ROWS 10 SET search_path = pg_catalog, pg_temp
AS $function$
    WITH RECURSIVE tree(member) AS (
        SELECT relation::oid UNION SELECT i.inhrelid FROM tree JOIN pg_inherits i ON i.inhparent = tree.member
    )
    SELECT member::regclass FROM tree
$function$;
COMMENT ON FUNCTION idgen_internal.table_tree(regclass) IS 'a table with its partitions and children';

CREATE OR REPLACE FUNCTION idgen_internal.check_local_table(relation regclass) RETURNS void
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
CREATE OR REPLACE FUNCTION idgen_internal.check_may_execute(routine regprocedure) RETURNS void
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $function$
BEGIN
    IF NOT has_function_privilege(routine, 'EXECUTE') THEN
        RAISE insufficient_privilege USING MESSAGE = format('permission denied for function %s', routine);
    END IF;
END $function$;
COMMENT ON FUNCTION idgen_internal.check_may_execute(regprocedure) IS 'an error unless the caller may execute a routine';

-- Whatever the default writes is rolled back, but a sequence that it uses moves on.
CREATE OR REPLACE FUNCTION idgen_internal.try_default(expression text, caller_path text, OUT ids text[])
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

CREATE OR REPLACE FUNCTION idgen_internal.newest_keys(relation regclass, id_column name, OUT ids text[])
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
CREATE OR REPLACE FUNCTION idgen_lock_tables(relations regclass[], longest_wait interval DEFAULT NULL) RETURNS void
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
$part$, $part$
-- sql/common/62-stamp_time.sql
SET LOCAL search_path = @schema@, pg_temp;
-- Keeps an ordinary column equal to the time of its row's key.

-- Reading a default takes far longer than an insert, so the session remembers each one's format, in a setting that is
-- named after the default. Any role can change that setting, so it holds no SQL.
CREATE OR REPLACE FUNCTION idgen_internal.stamped_key(relation regclass, time_column name, INOUT key_column name,
    OUT family text, OUT time_sql text, OUT is_serial_sql text)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    time_type regtype := (SELECT atttypid FROM pg_attribute WHERE attrelid = relation AND attname = time_column);
    key_type regtype;
    setting text;
    known text[];
BEGIN
    IF (time_type IN ('timestamptz'::regtype, 'timestamp'::regtype)) IS NOT TRUE THEN
        time_type := idgen_internal.column_type(relation, time_column);
        IF time_type NOT IN ('timestamptz'::regtype, 'timestamp'::regtype) THEN
            RAISE datatype_mismatch USING MESSAGE = format('column %I of table %s has type %s', time_column, relation, time_type),
                HINT = 'idgen_stamp_time sets a column of type timestamptz, or of type timestamp in UTC.';
        END IF;
    END IF;

    key_column := coalesce(key_column,
        (SELECT a.attname FROM pg_index i JOIN pg_attribute a ON (a.attrelid, a.attnum) = (i.indrelid, i.indkey[0])
         WHERE i.indrelid = relation AND i.indisprimary AND i.indnkeyatts = 1));
    SELECT CASE t.typtype WHEN 'd' THEN idgen_internal.base_type(t.oid)::oid ELSE t.oid END,
           'idgen_internal.default_' || to_hex(hashtextextended(coalesce(d.adbin, t.typdefaultbin)::text, t.oid::bigint))
    INTO key_type, setting
    FROM pg_attribute a JOIN pg_type t ON t.oid = a.atttypid
        LEFT JOIN pg_attrdef d ON (d.adrelid, d.adnum) = (a.attrelid, a.attnum)
    WHERE a.attrelid = relation AND a.attname = key_column;
    IF NOT FOUND THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('table %s has no %s', relation, coalesce('column ' || quote_ident(key_column), 'primary key of one column')),
            HINT = format('Name the key, as in idgen_stamp_time(%L, ''id'').', time_column);
    END IF;

    known := nullif(current_setting(setting, true), '');
    IF known IS NULL THEN
        SELECT ARRAY[f.family, CASE f.family WHEN 'snowflake' THEN f.layout::text END] INTO known
        FROM idgen_internal.default_generator(relation, key_column) g, @schema@.idgen_describe_format(nullif(g.format, 'uuid_v4')) f
        WHERE g.format <> 'uuid_v4' AND f.family IS NOT NULL;
        IF NOT FOUND THEN
            RAISE invalid_parameter_value USING
                MESSAGE = format('cannot tell how column %I of table %s holds a time', key_column, relation),
                HINT = 'Give it a default that makes time-ordered IDs, such as idgen_snowflake() or uuid_v7().';
        END IF;
        PERFORM set_config(setting, known::text, false);
    END IF;

    family := known[1];
    time_sql := format('%s.%I(%s(($1).%I::%s)%s)', '@schema@', family || '_timestamp',
        CASE WHEN family = 'ulid' AND key_type = 'uuid'::regtype THEN '@schema@.ulid_from_uuid' END,
        key_column, format_type(key_type, -1), ', ' || quote_literal(known[2]) || '::@schema@.snowflake_layout');
    is_serial_sql := CASE WHEN key_type = 'bigint'::regtype THEN format('($1).%I < %s', key_column, idgen_internal.serial_limit())
                          ELSE 'false' END;
END $function$;
COMMENT ON FUNCTION idgen_internal.stamped_key(regclass, name, name) IS
    'for idgen_stamp_time: the key, and SQL for its time in the row $1 and for whether it is a mere number';

-- An application may send its own clock's time, and a default of now() is the transaction's start. A time that is further
-- from the key's was meant, and would be lost.
CREATE OR REPLACE FUNCTION idgen_stamp_time() RETURNS trigger
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET timezone = 'UTC' AS $function$
DECLARE
    k record;
    key_time timestamptz;
    given timestamptz;
    is_unchanged boolean;
    is_serial boolean;
BEGIN
    IF TG_NARGS NOT IN (1, 2) OR TG_WHEN <> 'BEFORE' OR TG_LEVEL <> 'ROW' OR TG_OP NOT IN ('INSERT', 'UPDATE') THEN
        RAISE trigger_protocol_violated USING MESSAGE = format('trigger %I cannot call idgen_stamp_time in this way', TG_NAME),
            HINT = 'Create it BEFORE INSERT OR UPDATE and FOR EACH ROW, as idgen_stamp_time(''created_at'').';
    END IF;
    k := idgen_internal.stamped_key(TG_RELID, TG_ARGV[0], TG_ARGV[1]);
    EXECUTE format('SELECT %s, %s, ($1).%3$I::timestamptz, ($1).%3$I = ($2).%3$I AND ($1).%4$I::text = ($2).%4$I::text',
                   k.time_sql, k.is_serial_sql, TG_ARGV[0], k.key_column)
        INTO key_time, is_serial, given, is_unchanged USING NEW, OLD;

    IF key_time IS NULL OR given = key_time THEN
        RETURN NEW;
    ELSIF NOT is_serial AND (given IS NULL OR given BETWEEN least(key_time, now()) - interval '1 minute'
                                                        AND key_time + interval '1 minute') THEN
        RETURN jsonb_populate_record(NEW, jsonb_build_object(TG_ARGV[0], key_time));
    ELSIF is_unchanged THEN
        RETURN NEW;  -- an old row, whose key is still to be replaced
    END IF;
    RAISE check_violation USING
        MESSAGE = format('column %I of table %s must be the time of the row''s key', TG_ARGV[0], TG_RELID::regclass),
        DETAIL = CASE WHEN is_serial THEN 'The key is a plain number, which holds no time.'
                      ELSE format('The key''s time is %s, and %s was given.', key_time, given) END,
        HINT = format('For a row of another time, make its key with %s_at(), and pass both.', k.family),
        SCHEMA = TG_TABLE_SCHEMA, TABLE = TG_TABLE_NAME, COLUMN = TG_ARGV[0];
END $function$;
COMMENT ON FUNCTION idgen_stamp_time() IS
    'a trigger that sets the named column to the time of the primary key, or of the key that is named second';
$part$, $part$
-- sql/common/63-adopt-sources.sql
SET LOCAL search_path = @schema@, pg_temp;
-- idgen_adopt: what feeds a key now, and the generator that takes its place.

DO $once$ BEGIN
CREATE TYPE idgen_internal.table_column AS (relation regclass, column_name name);
EXCEPTION WHEN duplicate_object THEN NULL; END $once$;

-- `member` is the key's table, or one of its children. `kind` is none, identity, sequence, random (UUIDs), instagram,
-- pgedge, timed (any other function that makes IDs in `layout`) or idgen. `old_node` is the node of the old IDs.
DO $once$ BEGIN
CREATE TYPE idgen_internal.key_source AS (relation regclass, column_name name, member regclass, kind text,
    old_sequence regclass, old_node bigint, layout text, generator regprocedure, call text);
EXCEPTION WHEN duplicate_object THEN NULL; END $once$;

-- Reads the epoch and the shard from the source of the usual Instagram function, which computes
-- (now_millis - our_epoch) << 23 | shard_id << 10 | seq_id. Each is NULL unless it is a number, a variable that is set
-- once, or a parameter that the column's default gives a number for. The function may do more than this sees, so
-- idgen_internal.adopt_function checks both against its IDs.
CREATE OR REPLACE FUNCTION idgen_internal.adopt_instagram(function_id oid, arguments text, OUT epoch bigint, OUT shard bigint)
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET standard_conforming_strings = on
AS $function$
    WITH source AS (
        SELECT regexp_replace(lower(prosrc), '--[^\n]*|/\*(@question@:[^*]|\*+[^*/])*\*+/', ' ', 'g') AS code,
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
                            ('shard', substring(code FROM '[|+(]\s*(\w+)(@question@:::\w+)@question@\s*<<\s*10\M'))) t(field, token),
            LATERAL (SELECT ARRAY(
                SELECT coalesce(m[1], '') FROM regexp_matches(code, format(
                    '\m%1$s(@question@:\s+constant)@question@(@question@:\s+\w+)@question@(@question@:\s+not\s+null)@question@\s*(@question@::@question@=|\mdefault\M)([^;]*);|\minto\s+%1$s\M',
                    t.token), 'g') m)) a(assigned)
        WHERE code ~ '\m1000\M' AND code ~ '\m102[34]\M'
    )
    SELECT min(number) FILTER (WHERE field = 'epoch'), min(number) FILTER (WHERE field = 'shard')
    FROM term, CAST(substring(value FROM '^\s*[('']@question@(\d{1,18})[)'']@question@(@question@:::\w+)@question@\s*$') AS bigint) number
$function$;
COMMENT ON FUNCTION idgen_internal.adopt_instagram(oid, text) IS
    'the epoch and the shard of an Instagram function';

-- The first of the family's generators that takes the shard, or the layout unless that is the family's own, or else nothing.
-- Where there is a choice, the name starts with idgen_, which no ORM takes for a sequence's, and a layout is text, which the
-- plain-SQL edition reads only once.
CREATE OR REPLACE FUNCTION idgen_internal.adopt_generator(format text, shard bigint, OUT function_id regprocedure, OUT call text)
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $function$
    SELECT p.oid, format('%s.%I(%s)', p.pronamespace::regnamespace, p.proname, CASE
        WHEN shard IS NOT NULL THEN format('(%s)::bigint', shard)
        WHEN f.name <> f.family THEN format('%L::%s', f.layout, p.proargtypes[0]::regtype) END)
    FROM @schema@.idgen_describe_format(format) f JOIN idgen_internal.generators() g ON g.format = f.family
    JOIN pg_proc p ON p.oid = g.function_id AND p.pronamespace = '@schema@'::regnamespace
    WHERE CASE WHEN shard IS NOT NULL THEN p.pronargs = 1 AND p.proargnames[1] = 'shard'
               WHEN f.name <> f.family THEN p.proargnames[1] = 'layout' ELSE p.pronargs = 0 END
    ORDER BY p.proname ^@ 'idgen_' DESC, p.proargtypes[0] = 'text'::regtype DESC LIMIT 1
$function$;
COMMENT ON FUNCTION idgen_internal.adopt_generator(text, bigint) IS 'the call that generates a 64-bit format';

-- For a default that is someone else's function. Unless it is pgEdge's, its source or the caller propose a layout and a
-- shard, and the IDs that it gives must bear them out. If it cannot be called, the newest keys must bear out the shard.
CREATE OR REPLACE FUNCTION idgen_internal.adopt_function(relation regclass, id_column name, format text, shard bigint,
    caller_path text, OUT kind text, OUT layout @schema@.snowflake_layout, OUT node bigint)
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
        layout := (@schema@.idgen_describe_format(CASE format WHEN 'snowflake' THEN 'instagram' ELSE format END)).layout;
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
        OR NOT @schema@.snowflake_from_timestamp(now() - interval '1 s', layout) <= ALL (ids)
        OR NOT @schema@.snowflake_from_timestamp(clock_timestamp() + interval '1 s', layout) > ALL (ids)
    THEN
        RAISE object_not_in_prerequisite_state USING MESSAGE = refusal,
            DETAIL = CASE WHEN ids IS NULL THEN format('%s could not be tried in this transaction.', old_default.expression)
                          ELSE format('%s gives IDs that do not hold the present time in layout "%s".',
                                      old_default.expression, layout) END,
            HINT = 'Pass the format of its IDs, or set the default yourself with ALTER TABLE.';
    END IF;

    nodes := ARRAY(SELECT DISTINCT (@schema@.snowflake_parse(id, layout)).node_id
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

CREATE OR REPLACE FUNCTION idgen_internal.makes_random_uuids(function_id regprocedure) RETURNS boolean
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $function$
    SELECT EXISTS (SELECT FROM pg_proc JOIN pg_language l ON l.oid = prolang WHERE pg_proc.oid = function_id
                   AND lanname IN ('internal', 'c') AND prosrc IN ('gen_random_uuid', 'uuid_generate_v4', 'pg_random_uuid'))
$function$;
COMMENT ON FUNCTION idgen_internal.makes_random_uuids(regprocedure) IS 'whether this is PostgreSQL''s, uuid-ossp''s or pgcrypto''s UUIDv4';

-- A column that holds time-ordered IDs already keeps their layout, and the format 'snowflake' stands for "whichever
-- that is".
CREATE OR REPLACE FUNCTION idgen_internal.adopt_source(relation regclass, id_column name, member regclass, format text,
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

    SELECT f.layout INTO source.layout FROM @schema@.idgen_describe_format(chosen) f;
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
        shift := (@schema@.instagram_parse(0)).unix_ms - (@schema@.snowflake_parse(0, chosen::@schema@.snowflake_layout)).unix_ms;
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
CREATE OR REPLACE FUNCTION idgen_internal.adopt_cut_over(source idgen_internal.key_source) RETURNS bigint
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $function$
DECLARE
    layout CONSTANT @schema@.snowflake_layout := source.layout;
    old_node CONSTANT bigint := coalesce(source.old_node,
        CASE WHEN source.kind = 'pgedge' THEN nullif(current_setting('snowflake.node', true), '')::bigint END);
    id bigint;
    node integer;
BEGIN
    -- Leaves the tick in which the old generator can have made its last ID.
    PERFORM pg_sleep(0.002 * tick_ms) FROM @schema@.idgen_describe_format(source.layout);
    IF current_setting('transaction_read_only')::boolean THEN
        RETURN @schema@.snowflake_from_timestamp(clock_timestamp(), layout);
    END IF;
    EXECUTE 'SELECT ' || source.call INTO id;

    node := (@schema@.snowflake_parse(id, layout)).node_id;
    -- Node 0 is nobody's choice, and the automatic node is a better one.
    IF old_node <> (CASE WHEN source.kind <> 'instagram' AND (@schema@.idgen_node(layout)).source = 'automatic' THEN 0 ELSE node END) THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('this server is node %s for %s but %s for idgen', old_node,
                CASE source.kind WHEN 'pgedge' THEN 'pgEdge' ELSE 'the old default' END,
                CASE (@schema@.idgen_node(layout)).source WHEN 'automatic' THEN 'has an automatic node' ELSE 'node ' || node END),
            DETAIL = 'Its IDs could equal those of another server.',
            HINT = format('Set idgen.node_id to %1$s, or in the plain-SQL edition call idgen_set_node(%1$s). '
                          'Do likewise on the other servers.', old_node);
    END IF;
    RETURN @schema@.snowflake_from_timestamp(@schema@.snowflake_timestamp(id, layout), layout);
END $function$;
COMMENT ON FUNCTION idgen_internal.adopt_cut_over(idgen_internal.key_source) IS
    'tries a generator, and gives the boundary between old keys and its IDs';
$part$, $part$
-- sql/common/64-adopt-columns.sql
SET LOCAL search_path = @schema@, pg_temp;
-- idgen_adopt: the columns that will hold new keys.

-- The key, and every column that its values can reach through foreign keys and inheritance. An inherited column
-- can be widened only in the parent, which then widens its other children too.
CREATE OR REPLACE FUNCTION idgen_internal.adopt_columns(relation regclass, id_column name)
    RETURNS TABLE (member regclass, column_name name, number smallint, is_inherited boolean, is_narrow boolean)
    LANGUAGE plpgsql STABLE ROWS 10 SET search_path = pg_catalog, pg_temp SET enable_seqscan = off SET jit = off
AS $function$
BEGIN
    -- This runs for every key of a schema, so it keeps to indexes. Only pg_depend has one for the foreign keys to a column.
    RETURN QUERY
    WITH RECURSIVE reached(member, column_name) AS (
        SELECT relation::oid, id_column COLLATE "C"
        UNION
        SELECT step.*
        FROM reached r JOIN pg_attribute a ON (a.attrelid, a.attname) = (r.member, r.column_name),
        LATERAL (
            SELECT inhrelid, a.attname FROM pg_inherits WHERE inhparent = a.attrelid
            UNION ALL
            SELECT inhparent, a.attname FROM pg_inherits
            WHERE inhrelid = a.attrelid AND idgen_internal.base_type(a.atttypid) IN ('smallint'::regtype, 'integer'::regtype)
            UNION ALL
            SELECT c.conrelid, f.attname FROM pg_depend d JOIN pg_constraint c ON (c.tableoid, c.oid) = (d.classid, d.objid)
            JOIN pg_attribute f ON (f.attrelid, f.attnum) = (c.conrelid, c.conkey[array_position(c.confkey, a.attnum)])
            WHERE (d.refclassid, d.refobjid, d.refobjsubid, c.confrelid) = ('pg_class'::regclass, a.attrelid, a.attnum, a.attrelid)
        ) step
    )
    SELECT r.member::regclass, r.column_name, a.attnum, a.attinhcount > 0,
           idgen_internal.base_type(a.atttypid) IN ('smallint'::regtype, 'integer'::regtype)
    FROM reached r JOIN pg_attribute a ON (a.attrelid, a.attname) = (r.member, r.column_name);
END $function$;
COMMENT ON FUNCTION idgen_internal.adopt_columns(regclass, name) IS 'the columns that hold a key''s values';

-- Joins with this must not count on few rows, or they take quadratic time for a whole schema.
CREATE OR REPLACE FUNCTION idgen_internal.narrow_columns(keys idgen_internal.table_column[]) RETURNS SETOF pg_attribute
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $function$
    SELECT * FROM pg_attribute WHERE (attrelid, attnum) IN (
        SELECT c.member, c.number FROM unnest(keys) k, idgen_internal.adopt_columns(k.relation, k.column_name) c
        WHERE c.is_narrow)
$function$;
COMMENT ON FUNCTION idgen_internal.narrow_columns(idgen_internal.table_column[]) IS 'the columns that must become bigint';
$part$, $part$
-- sql/common/64-adopt-dependents.sql
SET LOCAL search_path = @schema@, pg_temp;
-- idgen_adopt: the views and other objects that must go while a column changes its type, and how they come back.
--
-- These look objects up one by one. While a catalog seems small, the planner would read all of it for each.

-- PostgreSQL rebuilds a table's indexes, constraints and statistics itself, and refuses for all else. An object comes
-- after all that it depends on in the order of `depth`. `definition` is NULL if we cannot create it again, and empty if it
-- comes back with another object. `relation` is the one to lock.
CREATE OR REPLACE FUNCTION idgen_internal.dependents(keys idgen_internal.table_column[])
    RETURNS TABLE (classid oid, objid oid, depth integer, title text, needs text, relation regclass, owner oid,
                   removal text, definition text)
    LANGUAGE sql STABLE SET enable_seqscan = off SET jit = off
    SET search_path = pg_catalog, pg_temp SET datestyle = 'ISO' SET intervalstyle = 'postgres' SET extra_float_digits = 3
AS $function$
    WITH RECURSIVE found(classid, objid, objsubid, depth, is_part, needs) AS (
        SELECT 'pg_class'::regclass::oid, attrelid, attnum::integer, 0, true, '' FROM idgen_internal.narrow_columns(keys)
        UNION
        SELECT CASE WHEN r.oid IS NULL THEN d.classid ELSE 'pg_class'::regclass END, coalesce(r.ev_class, d.objid), d.objsubid,
               f.depth + 1, d.deptype = 'i', pg_describe_object(f.classid, f.objid, f.objsubid)
        FROM found f
        JOIN pg_depend d ON (d.refclassid, d.refobjid) = (f.classid, f.objid) AND f.objsubid IN (0, d.refobjsubid)
        LEFT JOIN pg_rewrite r ON (r.tableoid, r.oid, r.rulename) = (d.classid, d.objid, '_RETURN')
        WHERE r.ev_class IS DISTINCT FROM f.objid AND f.depth < 100 AND CASE
            WHEN f.depth > 0 THEN f.objsubid = 0 AND (d.classid, d.deptype) <> ('pg_class'::regclass, 'i')  -- a TOAST table
            ELSE d.classid NOT IN ('pg_constraint'::regclass, 'pg_statistic_ext'::regclass)
                 AND (d.classid <> 'pg_class'::regclass OR d.objsubid <> 0)
                 AND NOT EXISTS (SELECT FROM pg_attrdef WHERE (tableoid, oid, adnum) = (d.classid, d.objid, f.objsubid)) END
    ), object AS (
        SELECT classid, objid, objsubid, max(depth) AS depth, min(needs) AS needs FROM found WHERE NOT is_part GROUP BY 1, 2, 3
    )
    SELECT o.classid, o.objid, o.depth,
           CASE WHEN g.attgenerated <> '' THEN 'generated ' || pg_describe_object('pg_class'::regclass, g.attrelid, g.attnum)
                ELSE pg_describe_object(o.classid, o.objid, o.objsubid) END,
           o.needs, k.relation, coalesce(k.owner, (SELECT relowner FROM pg_class WHERE oid = k.relation)),
           coalesce(k.removal, format('DROP %s %s', upper(replace(i.type, ' object', '')), i.identity)),
           CASE WHEN NOT EXISTS (SELECT FROM pg_depend WHERE (classid, objid, deptype) = (o.classid, o.objid, 'e'))
                THEN k.definition END
    FROM object o CROSS JOIN pg_identify_object(o.classid, o.objid, o.objsubid) i
    LEFT JOIN pg_attrdef f ON (f.tableoid, f.oid) = (o.classid, o.objid)
    LEFT JOIN pg_attribute g ON (g.attrelid, g.attnum) = (coalesce(f.adrelid, o.objid), coalesce(f.adnum, o.objsubid))
    LEFT JOIN LATERAL (
        SELECT c.oid, NULL::oid, NULL, concat_ws(' ', 'CREATE', upper(i.type), i.identity,
            (SELECT 'USING ' || quote_ident(amname) FROM pg_am WHERE oid = c.relam),
            (SELECT 'WITH (' || string_agg(format('%s%I = %L', CASE WHEN t.oid <> c.oid THEN 'toast.' END, option_name, option_value), ', ') || ')'
             FROM pg_class t, pg_options_to_table(t.reloptions) WHERE t.oid IN (c.oid, c.reltoastrelid)),
            (SELECT 'TABLESPACE ' || quote_ident(spcname) FROM pg_tablespace WHERE oid = c.reltablespace),
            'AS' || rtrim(pg_get_viewdef(c.oid), ';'), CASE c.relkind WHEN 'm' THEN 'WITH NO DATA' END)
        FROM pg_class c WHERE c.oid = o.objid AND i.type IN ('view', 'materialized view') AND c.relpersistence <> 't'
        UNION ALL
        SELECT indrelid, NULL, '', pg_get_indexdef(indexrelid)
        FROM pg_index JOIN pg_class c ON c.oid = indrelid WHERE indexrelid = o.objid AND i.type = 'index' AND c.relkind = 'm'
        UNION ALL
        SELECT stxrelid, NULL, NULL, pg_get_statisticsobjdef(oid) FROM pg_statistic_ext WHERE (tableoid, oid) = (o.classid, o.objid)
        UNION ALL
        SELECT c.oid, NULL, '', format('ALTER VIEW %s ALTER COLUMN %I SET DEFAULT %s', c.oid::regclass, g.attname, pg_get_expr(f.adbin, 0))
        FROM pg_class c WHERE c.oid = f.adrelid AND c.relkind = 'v'
        UNION ALL
        SELECT tgrelid, NULL, CASE WHEN tgparentid <> 0 THEN '' END, CASE WHEN tgparentid <> 0 THEN '' ELSE pg_get_triggerdef(oid) END
        FROM pg_trigger WHERE (tableoid, oid) = (o.classid, o.objid)
        UNION ALL
        SELECT ev_class, NULL, NULL, rtrim(pg_get_ruledef(oid), ';') FROM pg_rewrite WHERE (tableoid, oid) = (o.classid, o.objid)
        UNION ALL
        SELECT polrelid, NULL, NULL, concat_ws(' ', 'CREATE POLICY', i.identity, CASE WHEN NOT polpermissive THEN 'AS RESTRICTIVE' END,
            'FOR', CASE polcmd WHEN 'r' THEN 'SELECT' WHEN 'a' THEN 'INSERT' WHEN 'w' THEN 'UPDATE' WHEN 'd' THEN 'DELETE' ELSE 'ALL' END,
            'TO', (SELECT string_agg(CASE r WHEN 0 THEN 'PUBLIC' ELSE r::regrole::text END, ', ') FROM unnest(polroles) r),
            'USING (' || pg_get_expr(polqual, polrelid) || ')', 'WITH CHECK (' || pg_get_expr(polwithcheck, polrelid) || ')')
        FROM pg_policy WHERE (tableoid, oid) = (o.classid, o.objid)
        UNION ALL
        SELECT NULL, proowner, NULL, pg_get_functiondef(oid) FROM pg_proc WHERE (tableoid, oid) = (o.classid, o.objid) AND prokind <> 'a'
        UNION ALL
        -- Version 14 has no column lists and row filters, nor the columns for them.
        SELECT r.prrelid, p.pubowner, format('ALTER PUBLICATION %I DROP TABLE ONLY %s', p.pubname, r.prrelid::regclass),
            concat_ws(' ', format('ALTER PUBLICATION %I ADD TABLE ONLY %s', p.pubname, r.prrelid::regclass),
                (SELECT '(' || string_agg(quote_ident(attname), ', ' ORDER BY attnum) || ')' FROM pg_attribute
                 WHERE attrelid = r.prrelid AND to_jsonb(r) -> 'prattrs' @> to_jsonb(attnum)),
                (SELECT 'WHERE (' || (to_jsonb(t) ->> 'rowfilter') || ')' FROM pg_publication_tables t
                 WHERE t.pubname = p.pubname AND format('%I.%I', t.schemaname, t.tablename) = r.prrelid::regclass::text))
        FROM pg_publication_rel r JOIN pg_publication p ON p.oid = r.prpubid WHERE (r.tableoid, r.oid) = (o.classid, o.objid)
    ) k(relation, owner, removal, definition) ON true
$function$;
COMMENT ON FUNCTION idgen_internal.dependents(idgen_internal.table_column[]) IS
    'the objects that keep the columns which hold some keys from being widened';

-- Each grant is made by the role that made it first, so that revoking that role's grant option still takes it back.
CREATE OR REPLACE FUNCTION idgen_internal.grant_statements(acl aclitem[], owner oid, object text, columns text DEFAULT '') RETURNS SETOF text
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $function$
    SELECT statement FROM (
        SELECT min(n), grantor, format('GRANT %s ON %s TO %s%s', string_agg(privilege || columns, ', ' ORDER BY n), object,
            CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END, CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END)
        FROM aclexplode(acl) WITH ORDINALITY a(grantor, grantee, privilege, is_grantable, n)
        GROUP BY grantor, grantee, is_grantable
    ) g(n, grantor, text), unnest(CASE WHEN grantor = owner THEN ARRAY[text] ELSE
        ARRAY['SET LOCAL ROLE ' || grantor::regrole, text, format('SET LOCAL ROLE %I', current_setting('role'))] END)
        WITH ORDINALITY s(statement, part)
    ORDER BY n, part
$function$;
COMMENT ON FUNCTION idgen_internal.grant_statements(aclitem[], oid, text, text) IS 'the statements that give an access control list';

-- What an object has besides its definition. A relation's includes its columns, unless `number` picks one of them.
CREATE OR REPLACE FUNCTION idgen_internal.property_statements(class oid, object oid, number integer DEFAULT 0) RETURNS SETOF text
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET enable_seqscan = off SET jit = off
AS $function$
    WITH owned(name, owner, acl, kind) AS (
        SELECT 'TABLE ' || oid::regclass, relowner, relacl, 'r'::"char"
        FROM pg_class WHERE (tableoid, oid) = (class, object) AND relkind IN ('v', 'm')
        UNION ALL
        SELECT 'ROUTINE ' || oid::regprocedure, proowner, proacl, 'f'
        FROM pg_proc WHERE (tableoid, oid) = (class, object)
    ), granted AS (
        -- A new object gets the caller's default privileges, which the old one may not have had.
        SELECT o.*, ARRAY(SELECT a.grantee FROM pg_default_acl d, aclexplode(d.defaclacl) a
                          WHERE pg_get_userbyid(d.defaclrole) = current_user AND d.defaclobjtype = o.kind) AS by_default
        FROM owned o
    ), attribute AS (
        SELECT a.*, c.relowner, t.typstorage, format('ALTER TABLE %s ALTER COLUMN %I SET ', c.oid::regclass, a.attname) AS change
        FROM pg_class c JOIN pg_attribute a ON a.attrelid = c.oid JOIN pg_type t ON t.oid = a.atttypid
        WHERE (c.tableoid, c.oid) = (class, object) AND c.relkind <> 'i' AND a.attnum > 0 AND number IN (0, a.attnum)
    ), firing(relation, what, state) AS (
        SELECT tgrelid, 'TRIGGER ' || quote_ident(tgname), tgenabled FROM pg_trigger WHERE (tableoid, oid) = (class, object)
        UNION ALL
        SELECT ev_class, 'RULE ' || quote_ident(rulename), ev_enabled FROM pg_rewrite WHERE (tableoid, oid) = (class, object)
    )
    SELECT statement FROM (
        SELECT 1, 0::bigint, format('ALTER %s OWNER TO %s', name, owner::regrole) FROM owned
        UNION ALL
        SELECT 1, 0, format('ALTER STATISTICS %s.%I %s', stxnamespace::regnamespace, stxname, change) FROM pg_statistic_ext,
            unnest(ARRAY['OWNER TO ' || stxowner::regrole, 'SET STATISTICS ' || nullif(stxstattarget, -1)]) change
        WHERE (tableoid, oid) = (class, object) AND change IS NOT NULL
        UNION ALL
        SELECT 2, 0, format('REVOKE ALL ON %s FROM PUBLIC, %s', name,
                            (SELECT string_agg(DISTINCT r::regrole::text, ', ') FROM unnest(owner || by_default) r WHERE r <> 0))
        FROM granted WHERE acl IS NOT NULL OR by_default <> '{}'
        UNION ALL
        SELECT 3, g.n, g.statement
        FROM granted, idgen_internal.grant_statements(coalesce(acl, acldefault(kind, owner)), owner, name) WITH ORDINALITY g(statement, n)
        WHERE acl IS NOT NULL OR by_default <> '{}'
        UNION ALL
        SELECT 4, attnum * 10000 + g.n, g.statement
        FROM attribute, idgen_internal.grant_statements(attacl, relowner, attrelid::regclass::text, format(' (%I)', attname))
            WITH ORDINALITY g(statement, n)
        UNION ALL
        SELECT 5, attnum, change || setting FROM attribute, unnest(ARRAY[
            'STATISTICS ' || nullif(attstattarget, -1),
            (SELECT '(' || string_agg(o, ', ') || ')' FROM unnest(attoptions) o WHERE o ^@ 'n_distinct'),
            'COMPRESSION ' || CASE attcompression WHEN 'p' THEN 'pglz' WHEN 'l' THEN 'lz4' END,
            'STORAGE ' || CASE nullif(attstorage, typstorage)
                WHEN 'p' THEN 'PLAIN' WHEN 'm' THEN 'MAIN' WHEN 'e' THEN 'EXTERNAL' WHEN 'x' THEN 'EXTENDED' END]) setting
        UNION ALL
        SELECT 5, 0, format('ALTER TABLE %s %s %s', indrelid::regclass, clause, quote_ident(c.relname))
        FROM pg_index JOIN pg_class c ON c.oid = indexrelid,
            LATERAL (VALUES (indisclustered, 'CLUSTER ON'), (indisreplident, 'REPLICA IDENTITY USING INDEX')) s(is_set, clause)
        WHERE (c.tableoid, c.oid) = (class, object) AND is_set
        UNION ALL
        SELECT 5, 0, format('ALTER INDEX %s SET TABLESPACE %I', c.oid::regclass, t.spcname)
        FROM pg_class c JOIN pg_tablespace t ON t.oid = c.reltablespace WHERE (c.tableoid, c.oid, c.relkind) = (class, object, 'i')
        UNION ALL
        SELECT 5, 0, format('ALTER TABLE ONLY %s %s %s', relation::regclass,
                            CASE state WHEN 'D' THEN 'DISABLE' WHEN 'A' THEN 'ENABLE ALWAYS' ELSE 'ENABLE REPLICA' END, what)
        FROM firing WHERE state <> 'O'
        UNION ALL
        SELECT 6, n.objsubid, format('%s ON %s %s IS %L', n.command, CASE WHEN n.objsubid <> 0 THEN 'COLUMN'
            ELSE upper(replace(replace(i.type, ' object', ''), 'table ', '')) END, i.identity, n.text)
        FROM (SELECT classoid, objoid, objsubid, 'COMMENT', description FROM pg_description
              UNION ALL
              SELECT classoid, objoid, objsubid, format('SECURITY LABEL FOR %I', provider), label FROM pg_seclabel
             ) n(classoid, objoid, objsubid, command, text), pg_identify_object(n.classoid, n.objoid, n.objsubid) i
        WHERE (n.classoid, n.objoid) = (class, object) AND number IN (0, n.objsubid)
    ) s(step, place, statement)
    WHERE statement IS NOT NULL ORDER BY step, place, statement
$function$;
COMMENT ON FUNCTION idgen_internal.property_statements(oid, oid, integer) IS
    'the statements that give an object its owner, grants, options and comments';

-- A materialized view is filled last, when it has its owner, whose rights the query runs with.
CREATE OR REPLACE FUNCTION idgen_internal.dependent_statements(keys idgen_internal.table_column[], OUT removals text[], OUT restorations text[])
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $function$
    WITH dependent AS (SELECT *, row_number() OVER (ORDER BY depth, title) AS place FROM idgen_internal.dependents(keys))
    SELECT ARRAY(SELECT removal FROM dependent WHERE removal <> '' ORDER BY place DESC),
           ARRAY(SELECT definition FROM dependent WHERE definition <> '' ORDER BY place)
           || ARRAY(SELECT t.statement FROM dependent, idgen_internal.property_statements(classid, objid) WITH ORDINALITY t(statement, n)
                    ORDER BY place, n)
           || ARRAY(SELECT command || c.oid::regclass
                    FROM dependent JOIN pg_class c ON (c.tableoid, c.oid) = (classid, objid),
                        unnest('{"REFRESH MATERIALIZED VIEW ", "ANALYZE "}'::text[]) command
                    WHERE c.relkind = 'm' AND c.relispopulated ORDER BY place, command DESC)
$function$;
COMMENT ON FUNCTION idgen_internal.dependent_statements(idgen_internal.table_column[]) IS
    'the statements that drop the objects in the way of a widening, and those that bring them back';

-- Dropping a column moves it to the end and takes its indexes along, so that is left to the user.
CREATE OR REPLACE FUNCTION idgen_internal.generated_column_hint(keys idgen_internal.table_column[]) RETURNS text
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $function$
    SELECT string_agg(format('Before: ALTER TABLE %1$s DROP COLUMN %2$I; after: ALTER TABLE %1$s ADD COLUMN %2$I %3$s '
                             'GENERATED ALWAYS AS (%4$s) %5$s%6$s; and create its indexes and constraints again.',
        a.attrelid::regclass, a.attname, format_type(a.atttypid, a.atttypmod), pg_get_expr(f.adbin, f.adrelid),
        CASE a.attgenerated WHEN 's' THEN 'STORED' ELSE 'VIRTUAL' END, CASE WHEN a.attnotnull THEN ' NOT NULL' END), E'\n' ORDER BY d.title)
    FROM pg_attribute a JOIN pg_attrdef f ON (f.adrelid, f.adnum) = (a.attrelid, a.attnum)
    JOIN idgen_internal.dependents(keys) d ON d.title = 'generated ' || pg_describe_object('pg_class'::regclass, a.attrelid, a.attnum)
    WHERE a.attgenerated <> '' AND a.attinhcount = 0
$function$;
COMMENT ON FUNCTION idgen_internal.generated_column_hint(idgen_internal.table_column[]) IS
    'the statements that take generated columns out of the way of a widening, and put them back';
$part$, $part$
-- sql/common/65-adopt-checks.sql
SET LOCAL search_path = @schema@, pg_temp;
-- idgen_adopt: what stands in the way of a widening, or of the new keys.

CREATE OR REPLACE FUNCTION idgen_internal.adopt_obstacles(keys idgen_internal.table_column[], sources idgen_internal.key_source[])
    RETURNS SETOF text
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $function$
    WITH narrow AS (
        SELECT a.attrelid::regclass AS member, a.attnum, a.atttypid, c.reltype, c.reloftype,
               format('column %I of table %s', a.attname, c.oid::regclass) AS title
        FROM idgen_internal.narrow_columns(keys) a JOIN pg_class c ON c.oid = a.attrelid
    )
    SELECT format('%s depends on %s', title, needs) FROM idgen_internal.dependents(keys) WHERE definition IS NULL
    UNION
    SELECT format('%s is part of the partition key', n.title) FROM narrow n
    JOIN pg_depend d ON (d.classid, d.objid, d.objsubid, d.refobjid, d.deptype)
        = ('pg_class'::regclass, n.member, n.attnum, n.member, 'i')
    UNION
    SELECT format('%s has the domain type %s', n.title, t.oid::regtype)
    FROM narrow n JOIN pg_type t ON t.oid = n.atttypid AND t.typtype = 'd'
    UNION
    SELECT format('%s comes from type %s', n.title, n.reloftype::regtype) FROM narrow n WHERE n.reloftype <> 0
    UNION
    SELECT format('%s stores rows of table %s', pg_describe_object(c.tableoid, c.oid, a.attnum), n.member)
    FROM narrow n JOIN pg_type t ON n.reltype = t.oid CROSS JOIN unnest(ARRAY[t.oid, t.typarray]) row_type
    JOIN pg_attribute a ON a.atttypid = row_type
    JOIN pg_class c ON c.oid = a.attrelid AND c.relkind IN ('r', 'p', 'm')
    UNION
    SELECT format('%s is a foreign table', c.oid::regclass)
    FROM unnest(keys) k, idgen_internal.adopt_columns(k.relation, k.column_name) r
    JOIN pg_class c ON c.oid = r.member AND c.relkind = 'f'
    UNION
    SELECT format('%s depends on sequence %s, which is dropped with the identity',
                  pg_describe_object(d.classid, d.objid, d.objsubid), s.old_sequence)
    FROM unnest(sources) s JOIN pg_depend d ON (d.refclassid, d.refobjid, d.deptype) = ('pg_class'::regclass, s.old_sequence, 'n')
    WHERE s.kind = 'identity'
    UNION
    SELECT format('table %s makes IDs in another layout, "%s"', s.member, s.layout)
    FROM unnest(sources) s JOIN unnest(sources) root ON (root.member, root.column_name) = (s.relation, s.column_name)
    WHERE s.kind NOT IN ('none', 'identity', 'sequence') AND s.layout <> root.layout
$function$;
COMMENT ON FUNCTION idgen_internal.adopt_obstacles(idgen_internal.table_column[], idgen_internal.key_source[]) IS
    'what keeps keys from being changed';

-- Whether every partitioning by the key has a partition for this value.
CREATE OR REPLACE FUNCTION idgen_internal.adopt_has_partition(relation regclass, id_column name, id bigint) RETURNS boolean
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET standard_conforming_strings = on
AS $function$
DECLARE
    is_by_key boolean := EXISTS (
        SELECT FROM pg_partitioned_table p JOIN pg_attribute a ON (a.attrelid, a.attnum) = (p.partrelid, p.partattrs[0])
        WHERE p.partrelid = relation AND a.attname = id_column AND p.partstrat <> 'h');
BEGIN
    RETURN (
        SELECT coalesce(bool_and(idgen_internal.adopt_has_partition(c.oid, id_column, id)), NOT is_by_key)
        FROM pg_inherits i JOIN pg_class c ON c.oid = i.inhrelid,
            pg_get_expr(c.relpartbound, c.oid) bound,
            regexp_match(bound, '^FOR VALUES FROM \((@question@:''(-@question@\d+)''|MINVALUE)(@question@:[^'']|''[^'']*'')* TO \((@question@:''(-@question@\d+)''|MAXVALUE)') ends
        WHERE i.inhparent = relation AND CASE
            WHEN NOT is_by_key OR bound = 'DEFAULT' THEN true
            ELSE ends IS NOT NULL AND numrange(ends[1]::numeric, ends[2]::numeric) @> id::numeric END);
END $function$;
COMMENT ON FUNCTION idgen_internal.adopt_has_partition(regclass, name, bigint) IS
    'whether a partition takes a key';

-- What would make an insert fail that works today. Of the expressions, it can try those that read only the key.
CREATE OR REPLACE FUNCTION idgen_internal.adopt_rejections(relation regclass, id_column name, generator regprocedure, id bigint)
    RETURNS SETOF text
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET enable_seqscan = off SET jit = off
AS $function$
DECLARE
    test record;
    passes boolean;
BEGIN
    RETURN QUERY
        SELECT DISTINCT format('role %I may insert but may not execute %s', r.rolname, generator)
        FROM pg_roles r, idgen_internal.table_tree(relation) t
        WHERE NOT has_function_privilege(r.oid, generator, 'EXECUTE') AND r.rolname !~ '^pg_'
          AND has_any_column_privilege(r.oid, t, 'INSERT');
    IF id IS NULL THEN
        RETURN;  -- A UUID needs no more room than the old ones.
    END IF;
    RETURN QUERY
        SELECT format('table %s has no partition for the next ID, %s', k.member, id)
        FROM idgen_internal.adopt_columns(relation, id_column) k
        WHERE CASE WHEN k.is_inherited THEN false
                   ELSE NOT idgen_internal.adopt_has_partition(k.member, k.column_name, id) END;

    -- OFFSET keeps the planner from computing parts that a row with this key would never reach.
    FOR test IN
        WITH k AS (SELECT * FROM idgen_internal.adopt_columns(relation, id_column) WHERE NOT is_inherited)
        SELECT pg_describe_object(c.tableoid, c.oid, 0) AS title,
               format('SELECT %s FROM (SELECT $1 OFFSET 0) key(%I)', pg_get_expr(c.conbin, c.conrelid), k.column_name) AS query
        FROM k JOIN pg_constraint c ON (c.conrelid, c.contype, c.conkey) = (k.member, 'c', ARRAY[k.number])
        UNION
        SELECT 'generated ' || pg_describe_object('pg_class'::regclass, k.member, a.attnum),
               format('SELECT count((%s)::%s) >= 0 FROM (SELECT $1 OFFSET 0) key(%I)', pg_get_expr(f.adbin, f.adrelid),
                      format_type(a.atttypid, a.atttypmod), k.column_name)
        FROM k JOIN pg_attribute a ON a.attrelid = k.member AND a.attgenerated <> ''
        JOIN pg_attrdef f ON (f.adrelid, f.adnum) = (k.member, a.attnum)
        UNION
        SELECT format('index %s', i.indexrelid::regclass),
               format('SELECT count(ROW(%s)) >= 0 FROM (SELECT $1 OFFSET 0) key(%I) WHERE %s', pg_get_expr(i.indexprs, i.indrelid),
                      k.column_name, coalesce(pg_get_expr(i.indpred, i.indrelid), 'true'))
        FROM k JOIN pg_index i ON i.indrelid = k.member AND i.indexprs IS NOT NULL
        UNION
        SELECT format('domain %s', a.atttypid::regtype), format('SELECT $1::%s IS NOT NULL', a.atttypid::regtype)
        FROM k JOIN pg_attribute a ON (a.attrelid, a.attnum) = (k.member, k.number)
        JOIN pg_type t ON t.oid = a.atttypid AND t.typtype = 'd' AND NOT k.is_narrow
    LOOP
        BEGIN
            EXECUTE test.query INTO passes USING id;
        EXCEPTION
            WHEN data_exception OR check_violation THEN passes := false;
            WHEN syntax_error_or_access_rule_violation THEN passes := NULL;  -- it needs other columns or another search_path
        END;
        IF NOT passes THEN
            RETURN NEXT format('%s rejects the next ID, %s', test.title, id);
        END IF;
    END LOOP;
END $function$;
COMMENT ON FUNCTION idgen_internal.adopt_rejections(regclass, name, regprocedure, bigint) IS
    'what would keep new keys out of a table';

-- The caller owns the table, so row-level security applies only if it is forced. That is lifted for the one query.
CREATE OR REPLACE FUNCTION idgen_internal.adopt_key_range(relation regclass, id_column name, OUT lowest bigint, OUT highest bigint)
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $function$
BEGIN
    IF row_security_active(relation) THEN
        EXECUTE format('ALTER TABLE %s NO FORCE ROW LEVEL SECURITY', relation);
    END IF;
    EXECUTE format('SELECT min(%1$I), max(%1$I) FROM %2$s', id_column, relation) INTO lowest, highest;
    RAISE SQLSTATE 'ID000';
EXCEPTION WHEN SQLSTATE 'ID000' THEN
    RETURN;  -- with the ALTER TABLE rolled back
END $function$;
COMMENT ON FUNCTION idgen_internal.adopt_key_range(regclass, name) IS 'the lowest and the highest key of all rows';
$part$, $part$
-- sql/common/65-adopt-suspects.sql
SET LOCAL search_path = @schema@, pg_temp;
-- idgen_adopt: the functions and columns that may carry a key as an integer. No catalog records that, so this goes by
-- names, and only warns.

-- In lower case and without separators, so that changed_by_customer_id and CustomerIds both end like customerid.
CREATE OR REPLACE FUNCTION idgen_internal.name_endings(name text) RETURNS SETOF text
    LANGUAGE sql IMMUTABLE STRICT ROWS 10 SET search_path = pg_catalog, pg_temp
AS $function$
    SELECT right(bare, generate_series(3, least(length(bare), 130)))
    FROM regexp_replace(lower(name), '[^[@colon@alnum:]]|s$', '', 'g') bare
$function$;
COMMENT ON FUNCTION idgen_internal.name_endings(text) IS 'every ending of a name, for comparing it with others';

-- The extension's routines are known as its members.
CREATE OR REPLACE FUNCTION idgen_internal.own_routines() RETURNS SETOF oid
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $function$
BEGIN
    IF to_regprocedure('idgen_internal.members()') IS NOT NULL THEN
        RETURN QUERY SELECT unnest(idgen_internal.members());
    END IF;
END $function$;
COMMENT ON FUNCTION idgen_internal.own_routines() IS 'the public routines of the plain-SQL edition';

CREATE OR REPLACE FUNCTION idgen_internal.adopt_suspects(keys idgen_internal.table_column[]) RETURNS TABLE (message text, hint text)
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET standard_conforming_strings = on
AS $function$
    WITH narrow_type AS (
        SELECT unnest(ARRAY[oid, typarray]) AS oid FROM pg_type
        WHERE CASE WHEN typcategory = 'N' THEN idgen_internal.base_type(oid) IN ('smallint'::regtype, 'integer'::regtype) END
    ), holder AS (
        SELECT r.member, r.number, lower(c.relname) AS table_name, lower(r.column_name) AS column_name,
               (r.member, r.column_name) = (k.relation, k.column_name) AS is_key
        FROM unnest(keys) k, idgen_internal.adopt_columns(k.relation, k.column_name) r
        JOIN pg_class c ON c.oid = r.member
        WHERE NOT r.is_inherited AND idgen_internal.column_type(k.relation, k.column_name) <> 'uuid'::regtype
    ), reference AS (
        -- What a reference to one of the keys would be called.
        SELECT DISTINCT regexp_replace(name, '[^[@colon@alnum:]]|s$', '', 'g') AS name
        FROM holder, LATERAL (
            SELECT column_name WHERE column_name ~ '.(id|key|no|number)$'
            UNION ALL
            SELECT regexp_replace(table_name, plural, singular) || suffix
            FROM (VALUES ('$', ''), ('s$', ''), ('es$', ''), ('ies$', 'y')) p(plural, singular), unnest(ARRAY['id', column_name]) suffix
            WHERE is_key) n(name)
    ), ours AS (
        SELECT oid FROM pg_namespace WHERE nspname !~ '^pg_' AND nspname NOT IN ('information_schema', 'idgen_internal')
    ), routine AS MATERIALIZED (
        SELECT p.oid, p.proname, p.proargnames, p.proargtypes::oid[] AS inputs, t.types, w.words,
               t.types && ARRAY(TABLE narrow_type) OR w.words && '{smallint, integer, int, int2, int4}' AS has_integer
        FROM pg_proc p, array_append(coalesce(p.proallargtypes, p.proargtypes::oid[]), p.prorettype) t(types),
            regexp_split_to_array(lower(coalesce(pg_get_function_sqlbody(p.oid), p.prosrc)), '\W+') w(words)
        WHERE p.pronamespace IN (TABLE ours) AND p.oid NOT IN (SELECT idgen_internal.own_routines())
          AND NOT EXISTS (SELECT FROM pg_depend WHERE (classid, objid, deptype) = (p.tableoid, p.oid, 'e'))
    ), word AS (
        SELECT DISTINCT oid, unnest(words) AS word FROM routine WHERE has_integer
    ), suspect(oid) AS (
        -- It names a table that holds keys, or is that table's trigger, and names the column.
        SELECT r.oid FROM (SELECT oid, word FROM word
                           UNION SELECT tgfoid, (regexp_split_to_array(lower(relname), '\W+'))[1]
                                 FROM pg_trigger JOIN pg_class c ON c.oid = tgrelid WHERE NOT tgisinternal) named
        JOIN holder h ON named.word = (regexp_split_to_array(h.table_name, '\W+'))[1] JOIN routine r ON r.oid = named.oid
        WHERE r.has_integer AND r.words @> regexp_split_to_array(h.column_name, '\W+')
        UNION
        -- Its name, an integer argument or a word of its body ends like a reference.
        SELECT oid FROM (
            SELECT oid, word FROM word
            UNION SELECT oid, proname FROM routine WHERE has_integer
            UNION SELECT oid, a.name FROM routine, unnest(proargnames, types) a(name, type) WHERE a.type IN (TABLE narrow_type)) n
        WHERE EXISTS (SELECT FROM idgen_internal.name_endings(word) e WHERE (e IN (TABLE reference)) IS TRUE)
    )
    SELECT format('function %s may carry a key as an integer', oid::regprocedure),
           'If it does, it fails on new keys. Change that argument, result or variable to bigint.'
    FROM suspect
    UNION
    SELECT format('%s calls %s, which takes an integer', o.title, d.refobjid::regprocedure),
           'If it passes a key, it cannot be created again, and the call is rolled back. Change the argument to bigint first.'
    FROM idgen_internal.dependents(keys) o LEFT JOIN pg_rewrite w ON (o.classid, o.objid) = ('pg_class'::regclass, w.ev_class)
    JOIN pg_depend d ON (d.classid, d.objid) = (coalesce(w.tableoid, o.classid), coalesce(w.oid, o.objid))
    WHERE d.refclassid = 'pg_proc'::regclass AND (d.refobjid IN (SELECT oid FROM routine WHERE inputs && ARRAY(TABLE narrow_type))) IS TRUE
    UNION
    SELECT format('column %I of %s looks like a reference, but has no foreign key and is not widened',
                  a.attname, CASE c.relkind WHEN 'c' THEN 'type ' ELSE 'table ' END || c.oid::regclass),
           'If it holds these keys, change its type to bigint, or give it a foreign key first.'
    FROM pg_attribute a JOIN pg_class c ON c.oid = a.attrelid
    WHERE c.relkind IN ('r', 'p', 'f', 'c') AND c.relnamespace IN (TABLE ours) AND a.attinhcount = 0 AND NOT a.attisdropped
      AND a.atttypid IN (TABLE narrow_type) AND (c.oid, a.attnum) NOT IN (SELECT member, number FROM holder)
      AND NOT EXISTS (SELECT FROM pg_depend WHERE (classid, objid, deptype) = (c.tableoid, c.oid, 'e'))
      AND CASE WHEN EXISTS (SELECT FROM idgen_internal.name_endings(a.attname) e WHERE (e IN (TABLE reference)) IS TRUE)
               THEN NOT EXISTS (SELECT FROM pg_constraint WHERE conrelid = c.oid AND contype = 'f' AND a.attnum = ANY (conkey)) END
$function$;
COMMENT ON FUNCTION idgen_internal.adopt_suspects(idgen_internal.table_column[]) IS
    'the functions and columns that may be too narrow for new keys';
$part$, $part$
-- sql/common/65-adopt-twins.sql
SET LOCAL search_path = @schema@, pg_temp;
-- idgen_adopt(online => true): the bigint twins of narrow columns, their indexes, and how they are filled.

-- The suffix goes first for the cast, so that it is the original that is cut to fit a name.
CREATE OR REPLACE FUNCTION idgen_internal.twin_name(original name) RETURNS text
    LANGUAGE sql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp
    AS $function$ SELECT quote_ident(substr(('_bigint' || original)::name, 8) || '_bigint') $function$;
COMMENT ON FUNCTION idgen_internal.twin_name(name) IS 'the quoted name under which a column, an index or a constraint is built anew';

-- `copier` is the trigger function. The other texts are lists for ALTER TABLE, that function and UPDATE, and the condition
-- that a row's twins are right.
CREATE OR REPLACE FUNCTION idgen_internal.twinned_tables(keys idgen_internal.table_column[])
RETURNS TABLE (relation regclass, columns name[], copier text, additions text, copies text, assignments text, in_step text)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $function$
    SELECT c.oid::regclass, array_agg(attname), format('%s.%s()', c.relnamespace::regnamespace, idgen_internal.twin_name(c.relname)),
           string_agg(format('ADD COLUMN %s bigint', twin), ', ' ORDER BY attnum),
           string_agg(format('NEW.%s := NEW.%I;', twin, attname), ' ' ORDER BY attnum),
           string_agg(format('%s = %I', twin, attname), ', ' ORDER BY attnum),
           string_agg(format(CASE WHEN attnotnull THEN '%1$s IS NOT NULL AND %1$s = %2$I' ELSE '%s IS NOT DISTINCT FROM %I' END,
                             twin, attname), ' AND ' ORDER BY attnum)
    FROM idgen_internal.narrow_columns(keys) JOIN pg_class c ON c.oid = attrelid, idgen_internal.twin_name(attname) twin
    GROUP BY c.oid, c.relnamespace, c.relname ORDER BY c.oid::regclass::text
$function$;
COMMENT ON FUNCTION idgen_internal.twinned_tables(idgen_internal.table_column[]) IS 'the tables that get twins, with pieces of SQL for each';

-- The constraints, indexes and statistics that go when the narrow columns are dropped.
CREATE OR REPLACE FUNCTION idgen_internal.column_parts(keys idgen_internal.table_column[]) RETURNS TABLE (classid oid, objid oid)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $function$
    WITH part AS (
        SELECT d.classid, d.objid FROM idgen_internal.narrow_columns(keys) a
        JOIN pg_depend d ON (d.refclassid, d.refobjid, d.refobjsubid) = ('pg_class'::regclass, a.attrelid, a.attnum)
    ), rebuilt_index(objid) AS (
        SELECT indexrelid FROM part JOIN pg_index ON (classid, objid) = ('pg_class'::regclass, indexrelid) AND indisvalid
        UNION
        SELECT c.conindid FROM part JOIN pg_constraint c ON (classid, objid) = (c.tableoid, c.oid) AND c.contype IN ('p', 'u')
    )
    SELECT * FROM part WHERE classid IN ('pg_constraint'::regclass, 'pg_statistic_ext'::regclass)
    UNION SELECT 'pg_class'::regclass, objid FROM rebuilt_index
    UNION SELECT tableoid, oid FROM pg_constraint WHERE (conindid IN (TABLE rebuilt_index)) IS TRUE
$function$;
COMMENT ON FUNCTION idgen_internal.column_parts(idgen_internal.table_column[]) IS
    'the constraints, indexes and statistics of the columns to be widened';

CREATE OR REPLACE FUNCTION idgen_internal.column_constraints(keys idgen_internal.table_column[]) RETURNS SETOF pg_constraint
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $function$
    SELECT c.* FROM idgen_internal.column_parts(keys) JOIN pg_constraint c ON (classid, objid) = (c.tableoid, c.oid)
$function$;
COMMENT ON FUNCTION idgen_internal.column_constraints(idgen_internal.table_column[]) IS 'the constraints of the columns to be widened';

CREATE OR REPLACE FUNCTION idgen_internal.online_obstacles(keys idgen_internal.table_column[]) RETURNS SETOF text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $function$
    WITH narrow AS (SELECT * FROM idgen_internal.narrow_columns(keys)), rule AS (SELECT * FROM idgen_internal.column_constraints(keys)),
    new_name(name, is_taken) AS (
        SELECT format('column %s of table %s', twin, attrelid::regclass),
               EXISTS (SELECT FROM pg_attribute WHERE attrelid = n.attrelid AND quote_ident(attname) = twin)
        FROM narrow n, idgen_internal.twin_name(attname) twin
        UNION ALL
        SELECT 'index ' || twin, to_regclass(twin) IS NOT NULL
        FROM idgen_internal.column_parts(keys) JOIN pg_class c ON (classid, objid) = (c.tableoid, c.oid),
            concat(relnamespace::regnamespace, '.', idgen_internal.twin_name(relname)) twin
        UNION ALL
        SELECT 'function ' || copier, to_regprocedure(copier) IS NOT NULL FROM idgen_internal.twinned_tables(keys)
    )
    SELECT format('table %s has partitions or children, and cannot be widened online', oid::regclass) FROM pg_class
    WHERE (relkind = 'p' OR oid IN (SELECT inhparent FROM pg_inherits))
      AND (oid IN (SELECT attrelid FROM narrow) OR relkind = 'p' AND oid IN (SELECT conrelid FROM rule))
    UNION
    SELECT format('%s cannot be built concurrently', pg_describe_object('pg_constraint'::regclass, oid, 0))
    FROM rule WHERE contype = 'x' OR contype IN ('p', 'u') AND condeferrable
    UNION
    SELECT format('column %I of table %s is generated, and cannot be widened online', attname, attrelid::regclass) FROM narrow
    WHERE (attgenerated <> '' OR attidentity <> '') AND (attrelid, attname) NOT IN (SELECT * FROM unnest(keys))
    UNION
    SELECT format('forced row-level security would hide rows of table %s from the batches', attrelid::regclass)
    FROM narrow WHERE row_security_active(attrelid)
    UNION
    SELECT format('the script needs the name of %s, which is taken', name) FROM new_name GROUP BY name HAVING bool_or(is_taken) OR count(*) > 1
$function$;
COMMENT ON FUNCTION idgen_internal.online_obstacles(idgen_internal.table_column[]) IS 'what keeps keys from being widened online';

-- An index's definition from USING on. The two parts around TABLESPACE are told apart by their lengths.
CREATE OR REPLACE FUNCTION idgen_internal.index_clauses(index regclass, OUT kind text, OUT method text, OUT predicate text)
LANGUAGE sql STABLE
SET search_path = pg_catalog, pg_temp SET datestyle = 'ISO' SET intervalstyle = 'postgres' SET extra_float_digits = 3 AS $function$
    SELECT kind, substr(definition, length(head) + 1, length(definition) - length(head) - length(predicate)), predicate
    FROM pg_index i JOIN pg_class c ON c.oid = i.indexrelid, pg_get_indexdef(index) definition,
        concat(CASE WHEN indisunique THEN 'UNIQUE ' END, 'INDEX') kind, concat(' WHERE ' || pg_get_expr(indpred, indrelid)) predicate,
        format('CREATE %s %I ON %s ', kind, c.relname, (pg_identify_object(c.tableoid, indrelid, 0)).identity) head
    WHERE i.indexrelid = index
$function$;
COMMENT ON FUNCTION idgen_internal.index_clauses(regclass) IS 'the definition of an index, without its name and its table';

-- PostgreSQL prints an index only with the names that its columns have. So it is built on an empty copy of the table, whose
-- columns are widened and renamed, and all that is rolled back.
CREATE OR REPLACE FUNCTION idgen_internal.twin_index(index regclass, columns name[]) RETURNS text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET default_tablespace = '' AS $function$
DECLARE
    original CONSTANT pg_class := (SELECT c FROM pg_class c WHERE oid = index);
    relation CONSTANT regclass := (SELECT indrelid FROM pg_index WHERE indexrelid = index);
    scratch CONSTANT text := format('%s.idgen_scratch_%s', original.relnamespace::regnamespace, pg_backend_pid());
    clauses record := idgen_internal.index_clauses(index);
    narrow name;
BEGIN
    EXECUTE format('CREATE TABLE %s (LIKE %s)', scratch, relation);
    EXECUTE format('ALTER TABLE %s %s', scratch, (SELECT string_agg(format('ALTER %I TYPE bigint', c), ', ') FROM unnest(columns) c));
    EXECUTE format('CREATE %s ON %s %s%s', clauses.kind, scratch, clauses.method, clauses.predicate);
    FOREACH narrow IN ARRAY columns LOOP
        EXECUTE format('ALTER TABLE %s RENAME %I TO %s', scratch, narrow, idgen_internal.twin_name(narrow));
    END LOOP;
    clauses := idgen_internal.index_clauses((SELECT indexrelid FROM pg_index WHERE indrelid = scratch::regclass));
    RAISE SQLSTATE 'ID000';
EXCEPTION
    WHEN SQLSTATE 'ID000' THEN
        RETURN format('CREATE %s CONCURRENTLY %s ON %s %s%s%s', clauses.kind, idgen_internal.twin_name(original.relname), relation,
            clauses.method, (SELECT ' TABLESPACE ' || quote_ident(spcname) FROM pg_tablespace WHERE oid = original.reltablespace),
            clauses.predicate);
    WHEN read_only_sql_transaction THEN
        RAISE read_only_sql_transaction USING MESSAGE = 'cannot write an online script in a read-only transaction',
            DETAIL = 'Its indexes are tried out on empty tables, which are rolled back.', HINT = 'Use a transaction that may write.';
    WHEN datatype_mismatch OR undefined_function THEN
        RAISE feature_not_supported USING MESSAGE = format('index %s cannot be built on bigint: %s', index, SQLERRM),
            HINT = 'Nothing was changed. Drop the index, adopt the key, and create it again.';
END $function$;
COMMENT ON FUNCTION idgen_internal.twin_index(regclass, name[]) IS 'the statement that builds an index on the twins of some columns';

-- A table's own triggers and rules would take a batch for the application's update. A role that may do so sets
-- session_replication_role. Any other disables them inside each batch, which blocks the table's writers meanwhile.
CREATE OR REPLACE FUNCTION idgen_internal.trigger_silencing(relation regclass, OUT before text, OUT after text)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    states text;
    disabling text;
    enabling text;
BEGIN
    SELECT string_agg(DISTINCT state, ''), string_agg('DISABLE ' || what, ', ' ORDER BY what) FILTER (WHERE state <> 'R'),
           string_agg(CASE state WHEN 'A' THEN 'ENABLE ALWAYS ' ELSE 'ENABLE ' END || what, ', ' ORDER BY what) FILTER (WHERE state <> 'R')
    INTO states, disabling, enabling
    FROM (SELECT 'TRIGGER ' || quote_ident(tgname), tgenabled::text FROM pg_trigger
          WHERE tgrelid = relation AND NOT tgisinternal AND tgtype & 16 <> 0 AND tgattr = ''
          UNION ALL
          SELECT 'RULE ' || quote_ident(rulename), ev_enabled::text FROM pg_rewrite WHERE ev_class = relation AND ev_type = '2'
         ) firing (what, state) WHERE state <> 'D';
    IF disabling IS NULL THEN
        RETURN;
    ELSIF states = 'O' THEN
        BEGIN
            SET LOCAL session_replication_role = replica;
            RAISE SQLSTATE 'ID000';
        EXCEPTION
            WHEN SQLSTATE 'ID000' THEN
                before := E'\n            SET LOCAL session_replication_role = replica;';
                RETURN;
            WHEN insufficient_privilege THEN NULL;
        END;
    END IF;
    -- The first lock gets autovacuum out of the way, and blocks no writer.
    before := format($script$
            LOCK %1$s IN SHARE UPDATE EXCLUSIVE MODE;
            SET LOCAL lock_timeout = '200ms';
            LOOP BEGIN
                ALTER TABLE %1$s %2$s;
                EXIT;
            EXCEPTION WHEN lock_not_available THEN PERFORM pg_sleep(0.2); END; END LOOP;$script$, relation, disabling);
    after := format($script$
            SET CONSTRAINTS ALL IMMEDIATE;
            ALTER TABLE %s %s;$script$, relation, enabling);
END $function$;
COMMENT ON FUNCTION idgen_internal.trigger_silencing(regclass) IS 'the statements that keep a table''s triggers and rules out of a batch';

-- A batch skips the rows that others have locked, and so can be part of no deadlock.
CREATE OR REPLACE FUNCTION idgen_internal.twin_filling(relation regclass, assignments text, in_step text) RETURNS text
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $function$
    SELECT 'DO ' || CASE strpos(body, '$fill$') WHEN 0 THEN '$fill$' || body || '$fill$' ELSE quote_literal(body) END
    FROM idgen_internal.trigger_silencing(relation) s, format($script$
#variable_conflict use_column
BEGIN
    WHILE EXISTS (SELECT FROM %1$s WHERE NOT (%3$s)) LOOP
        <<idgen_batch>> FOR page IN 0 .. pg_relation_size(%1$L) / %4$s BY 20 LOOP%5$s
            UPDATE %1$s SET %2$s WHERE ctid = ANY (ARRAY(
                SELECT ctid FROM %1$s
                WHERE ctid >= format('(%%s,0)', idgen_batch.page)::tid AND ctid < format('(%%s,0)', idgen_batch.page + 20)::tid
                  AND NOT (%3$s) FOR NO KEY UPDATE SKIP LOCKED));%6$s
            COMMIT;
        END LOOP;
        PERFORM pg_sleep(0.1);
    END LOOP;
END $script$, relation, assignments, in_step, current_setting('block_size'), s.before, s.after) body
$function$;
COMMENT ON FUNCTION idgen_internal.twin_filling(regclass, text, text) IS 'the statement that fills a table''s twin columns in batches';
$part$, $part$
-- sql/common/66-adopt-online.sql
SET LOCAL search_path = @schema@, pg_temp;
-- idgen_adopt(online => true): a script that widens columns while the application runs.
--
-- Each narrow column gets a bigint twin. A trigger keeps it in step, batches fill it, and a check constraint proves it
-- equal. Its indexes are built concurrently. One short transaction then drops the old column and renames the twin.
-- online_script(), at the end, names the phases. 65-adopt-twins.sql has what they work on.

CREATE OR REPLACE FUNCTION idgen_internal.locking_statement(relations regclass[]) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $function$
    SELECT format('SELECT %s.idgen_lock_tables(%L, ''200 ms'')', '@schema@', relations)
$function$;
COMMENT ON FUNCTION idgen_internal.locking_statement(regclass[]) IS 'the statement that locks tables without stalling others for long';

-- Triggers fire in the order of their names, so this one is last.
CREATE OR REPLACE FUNCTION idgen_internal.online_add_twins(keys idgen_internal.table_column[]) RETURNS SETOF text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $function$
    SELECT unnest(ARRAY[
        'BEGIN',
        idgen_internal.locking_statement(ARRAY[relation]),
        format('ALTER TABLE %s %s, ADD CONSTRAINT idgen_in_step CHECK (%s) NOT VALID', relation, additions, in_step),
        format('CREATE FUNCTION %s RETURNS trigger LANGUAGE plpgsql AS %L', copier, 'BEGIN ' || copies || ' RETURN NEW; END'),
        format('CREATE TRIGGER "~idgen_in_step" BEFORE INSERT OR UPDATE ON %s FOR EACH ROW EXECUTE FUNCTION %s', relation, copier),
        format('ALTER TABLE %s ENABLE ALWAYS TRIGGER "~idgen_in_step"', relation),
        'COMMIT'])
    FROM idgen_internal.twinned_tables(keys)
$function$;
COMMENT ON FUNCTION idgen_internal.online_add_twins(idgen_internal.table_column[]) IS 'adds the twins, and keeps them in step';

CREATE OR REPLACE FUNCTION idgen_internal.online_fill_twins(keys idgen_internal.table_column[]) RETURNS SETOF text
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $function$
    SELECT unnest(ARRAY[idgen_internal.twin_filling(relation, assignments, in_step),
                        format('ALTER TABLE %s VALIDATE CONSTRAINT idgen_in_step', relation)])
    FROM idgen_internal.twinned_tables(keys)
$function$;
COMMENT ON FUNCTION idgen_internal.online_fill_twins(idgen_internal.table_column[]) IS 'fills the twins, and proves them equal';

CREATE OR REPLACE FUNCTION idgen_internal.online_build_indexes(keys idgen_internal.table_column[]) RETURNS SETOF text
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $function$
    SELECT idgen_internal.twin_index(i.indexrelid, t.columns)
    FROM idgen_internal.column_parts(keys) JOIN pg_index i ON (classid, objid) = ('pg_class'::regclass, i.indexrelid)
    JOIN idgen_internal.twinned_tables(keys) t ON t.relation = i.indrelid
    ORDER BY i.indexrelid::regclass::text
$function$;
COMMENT ON FUNCTION idgen_internal.online_build_indexes(idgen_internal.table_column[]) IS 'builds the indexes anew on the twins';

-- Takes away what would keep the old columns from being dropped, and saves what would be lost with them. The check
-- constraint spares NOT NULL its scan. From version 18 on, NOT NULL is a constraint with a name.
CREATE OR REPLACE FUNCTION idgen_internal.online_release_columns(keys idgen_internal.table_column[]) RETURNS SETOF text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $function$
    (SELECT format('ALTER TABLE %s DROP CONSTRAINT %I', conrelid::regclass, conname)
     FROM idgen_internal.column_constraints(keys) WHERE contype = 'f' ORDER BY 1)
    UNION ALL
    (SELECT format('ALTER TABLE %s %s', attrelid::regclass, coalesce(
         'ADD CONSTRAINT ' || idgen_internal.twin_name(conname) || ' NOT NULL ' || idgen_internal.twin_name(attname),
         'ALTER COLUMN ' || idgen_internal.twin_name(attname) || ' SET NOT NULL'))
     FROM idgen_internal.narrow_columns(keys)
     LEFT JOIN idgen_internal.column_constraints(keys) ON (conrelid, contype, conkey[1]) = (attrelid, 'n', attnum)
     WHERE attnotnull ORDER BY 1)
    UNION ALL
    (SELECT format('ALTER SEQUENCE %s OWNED BY %s.%s', sequence, attrelid::regclass, idgen_internal.twin_name(attname))
     FROM idgen_internal.narrow_columns(keys), pg_get_serial_sequence(attrelid::regclass::text, attname) sequence
     WHERE sequence IS NOT NULL AND attidentity = '' ORDER BY 1)
    UNION ALL
    SELECT unnest(ARRAY[format('DROP TRIGGER "~idgen_in_step" ON %s', relation), 'DROP FUNCTION ' || copier])
    FROM idgen_internal.twinned_tables(keys)
$function$;
COMMENT ON FUNCTION idgen_internal.online_release_columns(idgen_internal.table_column[]) IS 'frees the old columns to be dropped';

CREATE OR REPLACE FUNCTION idgen_internal.online_swap_columns(keys idgen_internal.table_column[]) RETURNS SETOF text
LANGUAGE sql STABLE
SET search_path = pg_catalog, pg_temp SET datestyle = 'ISO' SET intervalstyle = 'postgres' SET extra_float_digits = 3 AS $function$
    SELECT unnest(
        ARRAY[format('ALTER TABLE %s DROP COLUMN %I', relation, attname),
              format('ALTER TABLE %s RENAME COLUMN %s TO %I', relation, idgen_internal.twin_name(attname), attname)]
        || ARRAY(SELECT format('ALTER TABLE %s ALTER COLUMN %I SET DEFAULT %s', relation, attname, pg_get_expr(adbin, 0)) FROM pg_attrdef
                 WHERE (adrelid, adnum) = (relation, attnum) AND (relation, attname) NOT IN (SELECT * FROM unnest(keys)))
        || ARRAY(SELECT idgen_internal.property_statements('pg_class'::regclass, relation, attnum)))
    FROM (SELECT attrelid::regclass AS relation, attname, attnum FROM idgen_internal.narrow_columns(keys)
          ORDER BY attrelid::regclass::text, attnum) narrow
$function$;
COMMENT ON FUNCTION idgen_internal.online_swap_columns(idgen_internal.table_column[]) IS 'puts the twins in the old columns'' places';

-- The twins have the old names by now, so the old definitions hold as they are.
CREATE OR REPLACE FUNCTION idgen_internal.online_restore_parts(keys idgen_internal.table_column[]) RETURNS SETOF text
LANGUAGE sql STABLE
SET search_path = pg_catalog, pg_temp SET datestyle = 'ISO' SET intervalstyle = 'postgres' SET extra_float_digits = 3 AS $function$
    WITH part AS (SELECT * FROM idgen_internal.column_parts(keys)), rule AS (SELECT * FROM idgen_internal.column_constraints(keys))
    (SELECT CASE WHEN conname IS NULL
         THEN format('ALTER INDEX %s.%s RENAME TO %I', relnamespace::regnamespace, idgen_internal.twin_name(relname), relname)
         ELSE format('ALTER TABLE %s ADD CONSTRAINT %I %s USING INDEX %s', conrelid::regclass, conname,
                     CASE contype WHEN 'p' THEN 'PRIMARY KEY' ELSE 'UNIQUE' END, idgen_internal.twin_name(relname)) END
     FROM part JOIN pg_class c ON (classid, objid) = (c.tableoid, c.oid) LEFT JOIN rule ON conindid = c.oid AND contype IN ('p', 'u')
     ORDER BY 1)
    UNION ALL
    (SELECT format('ALTER TABLE %s %s', conrelid::regclass, CASE contype
         WHEN 'n' THEN format('RENAME CONSTRAINT %s TO %I', idgen_internal.twin_name(conname), conname)
         ELSE format('ADD CONSTRAINT %I %s%s', conname, pg_get_constraintdef(oid), CASE WHEN convalidated THEN ' NOT VALID' END) END)
     FROM rule WHERE contype IN ('n', 'c', 'f') ORDER BY 1)
    UNION ALL
    (SELECT pg_get_statisticsobjdef(objid) FROM part WHERE classid = 'pg_statistic_ext'::regclass ORDER BY 1)
    UNION ALL
    SELECT idgen_internal.property_statements(classid, objid) FROM (TABLE part ORDER BY objid) ordered
$function$;
COMMENT ON FUNCTION idgen_internal.online_restore_parts(idgen_internal.table_column[]) IS
    'brings back the indexes, constraints and statistics of the old columns';

CREATE OR REPLACE FUNCTION idgen_internal.online_validate(keys idgen_internal.table_column[]) RETURNS SETOF text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $function$
    SELECT format('ALTER TABLE %s VALIDATE CONSTRAINT %I', conrelid::regclass, conname)
    FROM idgen_internal.column_constraints(keys) WHERE contype IN ('c', 'f') AND convalidated ORDER BY 1
$function$;
COMMENT ON FUNCTION idgen_internal.online_validate(idgen_internal.table_column[]) IS 'validates the checks and foreign keys';

-- `before` and `after` are what any adopt does around the change of type.
CREATE OR REPLACE FUNCTION idgen_internal.online_script(keys idgen_internal.table_column[], locks regclass[], before text[], after text[])
RETURNS text[] LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $function$
    SELECT ARRAY(SELECT idgen_internal.online_add_twins(keys))
        || ARRAY(SELECT idgen_internal.online_fill_twins(keys))
        || ARRAY(SELECT idgen_internal.online_build_indexes(keys))
        || ARRAY['BEGIN', idgen_internal.locking_statement(locks)]
            || before
            || ARRAY(SELECT idgen_internal.online_release_columns(keys))
            || ARRAY(SELECT idgen_internal.online_swap_columns(keys))
            || ARRAY(SELECT idgen_internal.online_restore_parts(keys))
            || after
        || ARRAY['COMMIT']
        || ARRAY(SELECT idgen_internal.online_validate(keys))
$function$;
COMMENT ON FUNCTION idgen_internal.online_script(idgen_internal.table_column[], regclass[], text[], text[]) IS
    'the statements that widen keys without stopping the application';
$part$, $part$
-- sql/common/67-adopt.sql
SET LOCAL search_path = @schema@, pg_temp;
-- idgen_adopt: the plan, and the functions that carry it out.

-- format_name() would also turn "twitter" into "snowflake", which here stands for any layout that a key has already.
CREATE OR REPLACE FUNCTION idgen_internal.adopt_format(format text) RETURNS text
    LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp
AS $function$
    SELECT CASE WHEN name = 'snowflake' AND lower(format COLLATE "C") !~ 'snowflake' THEN 'twitter' ELSE name END
    FROM idgen_internal.format_name(format) name
$function$;
COMMENT ON FUNCTION idgen_internal.adopt_format(text) IS 'one spelling for a format that is passed to an adopt, or an error';

CREATE OR REPLACE FUNCTION idgen_internal.adopt_check(relation regclass, id_column name, format text) RETURNS void
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $function$
DECLARE
    title CONSTANT text := format('column %I of table %s', id_column, relation);
    wanted record := (SELECT f FROM @schema@.idgen_describe_format(format) f);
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
CREATE OR REPLACE FUNCTION idgen_internal.adopt_locks(keys idgen_internal.table_column[]) RETURNS regclass[]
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
CREATE OR REPLACE FUNCTION idgen_internal.adopt_statements(keys idgen_internal.table_column[], sources idgen_internal.key_source[],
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

CREATE OR REPLACE FUNCTION idgen_internal.adopt_advice(keys idgen_internal.table_column[], sources idgen_internal.key_source[],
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
                  (SELECT string_agg(name, ' or ') FROM @schema@.idgen_describe_format(NULL) WHERE bits <= 53))
    FROM counted c, @schema@.idgen_describe_format(c.layout) f WHERE f.bits > 53
    UNION
    SELECT true, format('old keys read as the epoch, so deleting by ID time would remove them all; the cut-over ID is %s', cut_over),
           format('idgen_expire() spares them. Add "%s >= %s" to other filters on the time of the key. The epoch is %s.%s', c.key, cut_over, f.first_instant,
                  CASE WHEN lowest_key < 0 THEN ' Negative keys have no time, and reading one is an error.' END)
    FROM counted c, @schema@.idgen_describe_format(c.layout) f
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
CREATE OR REPLACE FUNCTION idgen_internal.adopt(keys idgen_internal.table_column[], format text, dry_run boolean, allow_rewrite boolean,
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
    PERFORM idgen_internal.check_may_execute('@schema@.idgen_adopt(regclass, name, text, boolean, boolean)');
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
        PERFORM @schema@.idgen_lock_tables(locks);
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
CREATE OR REPLACE FUNCTION idgen_adopt(relation regclass, id_column text, format text DEFAULT 'snowflake', dry_run boolean DEFAULT false,
    allow_rewrite boolean DEFAULT false, shard bigint DEFAULT NULL, online boolean DEFAULT false)
    RETURNS SETOF text
    LANGUAGE sql
AS $function$
    SELECT idgen_internal.adopt(ARRAY[ROW(relation, id_column)::idgen_internal.table_column], format, dry_run, allow_rewrite,
                                shard, online, pg_catalog.current_setting('search_path'))
$function$;
COMMENT ON FUNCTION idgen_adopt(regclass, text, text, boolean, boolean, bigint, boolean) IS
    'makes a key take generated IDs, and keeps its old values; returns the statements';

CREATE OR REPLACE FUNCTION idgen_adopt(relation regclass, id_column name, format text DEFAULT 'snowflake',
    dry_run boolean DEFAULT false, allow_rewrite boolean DEFAULT false)
    RETURNS SETOF text
    LANGUAGE sql
AS $function$
    SELECT idgen_internal.adopt(ARRAY[ROW(relation, id_column)::idgen_internal.table_column], format, dry_run, allow_rewrite,
                                NULL, false, pg_catalog.current_setting('search_path'))
$function$;
COMMENT ON FUNCTION idgen_adopt(regclass, name, text, boolean, boolean) IS
    'makes a serial or identity key take generated IDs, and keeps its old values; returns the statements';
$part$, $part$
-- sql/common/67-adopt_all.sql
SET LOCAL search_path = @schema@, pg_temp;
-- idgen_adopt_all: which columns of a schema it takes.

-- For uuid_v7 these are the keys that get random UUIDs, and for other formats the serial and identity keys. A column beside
-- the primary key, such as an invoice number or a secret token, is no key unless a foreign key refers to it. Without a
-- primary key, any serial counts, and a UUID that is called id.
CREATE OR REPLACE FUNCTION idgen_internal.schema_keys(schema_name name, format text) RETURNS idgen_internal.table_column[]
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET jit = off
AS $function$
DECLARE
    home CONSTANT oid := (SELECT oid FROM pg_namespace WHERE nspname = schema_name);
    wants_uuids CONSTANT boolean := idgen_internal.adopt_format(format) = 'uuid_v7';
    keys idgen_internal.table_column[] := '{}';
    candidate record;
    feed record;
    is_random boolean;
    others integer := 0;
BEGIN
    IF schema_name IS NULL OR format IS NULL THEN
        RAISE invalid_parameter_value USING MESSAGE = 'no argument of idgen_adopt_all() may be null';
    ELSIF home IS NULL THEN
        RAISE invalid_schema_name USING MESSAGE = format('schema "%s" does not exist', schema_name),
            HINT = 'Pass the name as it is stored, without double quotes.';
    END IF;
    FOR candidate IN
        SELECT c.oid::regclass AS relation, a.attname, idgen_internal.base_type(a.atttypid) AS type,
               (SELECT a.attnum = ANY (conkey) FROM pg_constraint WHERE conrelid = c.oid AND contype = 'p') AS is_primary,
               (c.oid, a.attnum) IN (SELECT confrelid, unnest(confkey) FROM pg_constraint) AS is_referred_to
        FROM pg_class c JOIN pg_attribute a ON a.attrelid = c.oid JOIN pg_type t ON t.oid = a.atttypid
        WHERE c.relnamespace = home AND c.relkind IN ('r', 'p')
          AND NOT EXISTS (SELECT FROM pg_depend WHERE (classid, objid, deptype) = (c.tableoid, c.oid, 'e'))
          AND a.attnum > 0 AND a.attinhcount = 0 AND (a.atthasdef OR a.attidentity <> '' OR t.typdefaultbin IS NOT NULL)
          AND t.typcategory IN ('N', 'U', 'S')
        ORDER BY c.relname, a.attnum
    LOOP
        feed := idgen_internal.default_generator(candidate.relation, candidate.attname);
        is_random := feed.kind <> 'sequence' AND idgen_internal.makes_random_uuids(feed.function_id);
        CONTINUE WHEN NOT (is_random OR feed.kind IN ('sequence', 'identity') AND candidate.type = ANY ('{int2, int4, int8}'::regtype[]));
        IF NOT (candidate.is_referred_to OR coalesce(candidate.is_primary, NOT is_random OR lower(candidate.attname) = 'id')) THEN
            IF is_random = wants_uuids THEN
                RAISE NOTICE 'column % of table % keeps its %, since it is no key', quote_ident(candidate.attname), candidate.relation,
                    CASE WHEN is_random THEN 'random UUIDs' ELSE 'sequence' END USING HINT = 'To change it too, call idgen_adopt().';
            END IF;
        ELSIF is_random <> wants_uuids THEN
            others := others + 1;
        ELSIF is_random AND candidate.type <> 'uuid'::regtype THEN
            RAISE NOTICE 'column % of table % keeps its random UUIDs, since it is of type %', quote_ident(candidate.attname),
                candidate.relation, candidate.type USING HINT = 'To change it too, set its default to uuid_v7() with ALTER TABLE.';
        ELSE
            keys := keys || ROW(candidate.relation, candidate.attname)::idgen_internal.table_column;
        END IF;
    END LOOP;
    IF keys = '{}' THEN
        RAISE NOTICE 'schema % has no % key', quote_ident(schema_name), CASE WHEN wants_uuids THEN 'random uuid' ELSE 'serial or identity' END;
    END IF;
    IF others > 0 THEN
        RAISE NOTICE '% keys of schema % keep their %', others, quote_ident(schema_name),
            CASE WHEN wants_uuids THEN 'sequences' ELSE 'random UUIDs' END USING HINT =
            format('To change them too, call idgen_adopt_all() with the format %s.', CASE WHEN wants_uuids THEN 'snowflake' ELSE 'uuid_v7' END);
    END IF;
    RETURN keys;
END $function$;
COMMENT ON FUNCTION idgen_internal.schema_keys(name, text) IS 'the keys of a schema that can take a format';

CREATE OR REPLACE FUNCTION idgen_adopt_all(schema_name name, format text DEFAULT 'snowflake', dry_run boolean DEFAULT false,
    allow_rewrite boolean DEFAULT false)
    RETURNS SETOF text
    LANGUAGE sql
AS $function$
    SELECT idgen_internal.adopt(idgen_internal.schema_keys(schema_name, format), format, dry_run, allow_rewrite, NULL, false,
                                pg_catalog.current_setting('search_path'))
$function$;
COMMENT ON FUNCTION idgen_adopt_all(name, text, boolean, boolean) IS
    'adopts every serial and identity key of a schema, or for uuid_v7 every random one; returns the statements';

-- It takes the schema as text for the reason given at idgen_adopt.
CREATE OR REPLACE FUNCTION idgen_adopt_all(schema_name text, format text DEFAULT 'snowflake', dry_run boolean DEFAULT false,
    allow_rewrite boolean DEFAULT false, online boolean DEFAULT false)
    RETURNS SETOF text
    LANGUAGE sql
AS $function$
    SELECT idgen_internal.check_may_execute('@schema@.idgen_adopt_all(pg_catalog.name, pg_catalog.text, boolean, boolean)');
    SELECT idgen_internal.adopt(idgen_internal.schema_keys(schema_name, format), format, dry_run, allow_rewrite, NULL, online,
                                pg_catalog.current_setting('search_path'))
$function$;
COMMENT ON FUNCTION idgen_adopt_all(text, text, boolean, boolean, boolean) IS
    'adopts every serial and identity key of a schema, or for uuid_v7 every random one; returns the statements';
$part$, $part$
-- sql/common/68-backfill-plan.sql
SET LOCAL search_path = @schema@, pg_temp;
-- idgen_backfill: its checks, and the statements that it runs.

CREATE OR REPLACE FUNCTION idgen_internal.backfill_check(relation regclass, id_column name, format text) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $function$
DECLARE
    title CONSTANT text := format('column %I of table %s', id_column, relation);
    wanted record := (SELECT f FROM @schema@.idgen_describe_format(format) f);
    id_type CONSTANT regtype := coalesce(to_regtype(wanted.sql_type), to_regtype('@schema@.' || wanted.sql_type));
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
CREATE OR REPLACE FUNCTION idgen_internal.backfill_argument(relation regclass, id_column name, format text, argument text,
    caller_path text) RETURNS text
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $function$
DECLARE
    live record := idgen_internal.default_generator(relation, id_column);
    wanted record := (SELECT f FROM @schema@.idgen_describe_format(format) f);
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
            WHEN 'shard' THEN id::bigint >= @schema@.snowflake_from_timestamp(now() - interval '1 s', wanted.layout)
                          AND id::bigint < @schema@.snowflake_from_timestamp(clock_timestamp() + interval '1 s', wanted.layout)
            ELSE @schema@.typeid_is_valid(id) END)
        THEN
            doubt := format('Its default, %s, gave no new IDs of format %s.', live.expression, wanted.name);
        END IF;
    END IF;

    IF doubt IS NULL THEN
        ids := ids || idgen_internal.newest_keys(relation, id_column);
        IF wanted.name = 'smalltimeid' THEN
            seen := seen || ARRAY(SELECT (@schema@.smalltimeid_parse(unnest(ids)::bigint, current_setting('idgen.shard_count')::bigint)).shard_id::text);
        ELSIF argument = 'shard' THEN
            seen := seen || ARRAY(SELECT (@schema@.snowflake_parse(unnest(ids)::bigint, wanted.layout)).node_id::text);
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
CREATE OR REPLACE FUNCTION idgen_internal.backfill_generator(relation regclass, id_column name, format text, shard bigint, prefix text,
    caller_path text, OUT layout @schema@.snowflake_layout, OUT first_id bigint, OUT mask bigint, OUT is_reserved boolean, OUT ids text)
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $function$
DECLARE
    live record := idgen_internal.default_generator(relation, id_column);
    wanted record := (SELECT f FROM @schema@.idgen_describe_format(format) f);
    -- The last case is Instagram's layout with another epoch.
    has_shard CONSTANT boolean := wanted.name IN ('instagram', 'smalltimeid') OR coalesce(
        wanted.layout::text LIKE '% node=13 sequence=10' AND (shard IS NOT NULL OR live.shard IS NOT NULL OR live.kind = 'other'), false);
    key_type CONSTANT regtype := idgen_internal.column_type(relation, id_column);
    -- Where ulid is a domain over text, as in the plain-SQL edition, it has no casts to and from uuid.
    conversion CONSTANT text := CASE WHEN idgen_internal.base_type('@schema@.ulid') = 'text'::regtype THEN CASE
        WHEN wanted.name = 'ulid' AND key_type = 'uuid'::regtype THEN '@schema@.ulid_to_uuid'
        WHEN wanted.name = 'uuid_v7' AND (SELECT atttypid FROM pg_attribute WHERE (attrelid, attname) = (relation, id_column))
            = '@schema@.ulid'::regtype THEN '@schema@.ulid_from_uuid' END END;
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
        PERFORM @schema@.typeid_from_timestamp(now(), prefix);  -- an error if it is no valid prefix
    ELSIF live.kind = 'other' AND conversion IS NULL AND key_type = ANY ('{text, varchar, bpchar}'::regtype[]) THEN
        example := (idgen_internal.try_default(live.expression, caller_path))[1];
        EXECUTE format('SELECT length(%s.%I(now())::text)', '@schema@', wanted.name || '_at') INTO own_length;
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
                      conversion, '@schema@', wanted.name || '_at', ', ' || quote_literal(prefix),
                      CASE WHEN wanted.sql_type = 'text' OR conversion LIKE '%from_uuid' THEN ' COLLATE pg_catalog."C"' END);
    ELSE
        SELECT s.*, '(SELECT $5)' INTO layout, first_id, mask, is_reserved, ids
        FROM idgen_internal.backfill_space(format, shard, coalesce(live.shard_count,
            CASE wanted.name WHEN 'smalltimeid' THEN current_setting('idgen.shard_count', true)::bigint END)) s;
    END IF;
END $function$;
COMMENT ON FUNCTION idgen_internal.backfill_generator(regclass, name, text, bigint, text, text) IS 'how a backfill makes IDs';

-- An expression for the time of row t.
CREATE OR REPLACE FUNCTION idgen_internal.backfill_instant(relation regclass, time_column name, time_zone text) RETURNS text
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
CREATE OR REPLACE FUNCTION idgen_internal.backfill_survey(relation regclass, id_column name, instant text, format text,
    OUT pending bigint, OUT earliest timestamptz, OUT latest timestamptz)
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET timezone = 'UTC' SET datestyle = 'ISO'
AS $function$
DECLARE
    wanted record := (SELECT f FROM @schema@.idgen_describe_format(format) f);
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
CREATE OR REPLACE FUNCTION idgen_internal.backfill_listing(relation regclass, id_column name, instant text, locks boolean)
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
CREATE OR REPLACE FUNCTION idgen_internal.backfill_statements(relation regclass, id_column name, instant text, ids text,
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
$part$, $part$
-- sql/common/69-backfill.sql
SET LOCAL search_path = @schema@, pg_temp;
-- idgen_backfill: the passes and batches.

-- For layouts in which live IDs can be anywhere. Waits for the transactions that are writing to the table now. After
-- that, every ID that its default made before the returned time is committed, and can be seen and avoided.
CREATE OR REPLACE FUNCTION idgen_internal.backfill_horizon(relation regclass) RETURNS timestamptz
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $function$
DECLARE
    members oid[] := ARRAY(SELECT idgen_internal.table_tree(relation));
    horizon timestamptz;
    writers text[];
    is_prepared boolean;
BEGIN
    PERFORM pg_sleep(0.01);  -- so that the horizon lies beyond the tick of the newest row
    horizon := clock_timestamp();
    -- A transaction changes its name when it is prepared, so those come second.
    FOREACH is_prepared IN ARRAY ARRAY[false, true] LOOP
        writers := NULL;
        LOOP
            SELECT array_agg(l.virtualtransaction) INTO writers FROM pg_locks l JOIN pg_database d ON d.oid = l.database
            WHERE d.datname = current_database() AND l.relation = ANY (members) AND l.mode = 'RowExclusiveLock'
              AND (l.pid IS NULL) = is_prepared AND (writers IS NULL OR l.virtualtransaction = ANY (writers));
            EXIT WHEN writers IS NULL;
            PERFORM pg_sleep(0.05);
        END LOOP;
    END LOOP;
    RETURN horizon;
END $function$;
COMMENT ON FUNCTION idgen_internal.backfill_horizon(regclass) IS
    'waits until the IDs that a table got before now are committed';

-- A batch never waits for a row with others in hand, which could deadlock the application. Locking its rows first costs
-- a quarter more, so until `is_contended` it goes without, and starts over if it meets a lock.
CREATE OR REPLACE FUNCTION idgen_internal.backfill_batch(job idgen_internal.backfill_job, members oid[], places tid[], times timestamptz[],
    followers bigint, not_before timestamptz, horizon timestamptz, INOUT is_contended boolean,
    OUT filled bigint, OUT spilled bigint, OUT furthest_ms bigint, OUT reached timestamptz, OUT is_at_horizon boolean)
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $function$
DECLARE
    caller_timeout CONSTANT text := current_setting('lock_timeout');
    rests text[];
    ids bigint[];
    is_altered boolean;
BEGIN
    LOOP
        BEGIN
            IF is_contended OR job.has_triggers THEN
                is_contended := true;
                EXECUTE job.locking INTO members, places, times, rests USING members, places, times;
            END IF;
            SELECT * INTO ids, spilled, furthest_ms, reached FROM idgen_internal.backfill_ids(
                job.relation, job.id_column, job.format, job.layout, job.first_id, times, not_before, horizon, followers);
            is_at_horizon := coalesce(cardinality(ids) < cardinality(times), false);

            PERFORM set_config('lock_timeout', CASE WHEN is_contended THEN caller_timeout ELSE '1ms' END, true);
            PERFORM set_config('search_path', job.caller_path, true);
            IF job.has_triggers THEN
                EXECUTE job.filling INTO filled, is_altered USING members, places, times, rests, ids;
            ELSE
                EXECUTE job.filling USING members, places, times, rests, ids;
                GET DIAGNOSTICS filled := ROW_COUNT;
            END IF;
            PERFORM pg_catalog.set_config('search_path', 'pg_catalog, pg_temp', true);
            PERFORM set_config('lock_timeout', caller_timeout, true);
            EXIT;
        EXCEPTION WHEN lock_not_available THEN
            IF is_contended THEN
                RAISE;
            END IF;
            is_contended := true;
        END;
    END LOOP;
    IF is_altered THEN
        RAISE triggered_data_change_violation USING
            MESSAGE = format('a trigger on table %s changes other columns of the rows that get an ID', job.relation),
            DETAIL = format('The batch was rolled back. The triggers that run before a row is written are: %s.', (
                SELECT string_agg(DISTINCT quote_ident(g.tgname), ', ') FROM idgen_internal.table_tree(job.relation) t
                JOIN pg_trigger g ON g.tgrelid = t AND g.tgtype & 3 = 3)),
            HINT = 'Disable the trigger meanwhile, or give it a WHEN condition that leaves out updates of the new column.';
    END IF;
END $function$;
COMMENT ON FUNCTION idgen_internal.backfill_batch(idgen_internal.backfill_job, oid[], tid[], timestamptz[], bigint, timestamptz, timestamptz, boolean) IS
    'fills one batch of a backfill';

-- A procedure that commits can have no SET clause, so each transaction sets the search_path for itself.
CREATE OR REPLACE PROCEDURE idgen_internal.backfill_commit()
    LANGUAGE plpgsql
AS $function$
BEGIN
    COMMIT;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    SET LOCAL search_path = pg_catalog, pg_temp;
END $function$;
COMMENT ON PROCEDURE idgen_internal.backfill_commit() IS 'starts the next transaction of a backfill';

-- A pass lists the rows without an ID and fills them. Rows that it misses, because others changed or locked them, are
-- left to the next. Once they are few, or have slipped away three times, a pass locks them as it lists them. All
-- that is done shows in the table itself, so an interrupted call needs nothing but to be repeated.
CREATE OR REPLACE PROCEDURE idgen_internal.backfill(job idgen_internal.backfill_job, instant text, batch_size bigint)
    LANGUAGE plpgsql
AS $function$
DECLARE
    survey record := idgen_internal.backfill_survey(job.relation, job.id_column, instant, job.format);
    batch record;
    outcome record;
    horizon timestamptz := 'infinity';
    not_before timestamptz;
    reported_at timestamptz := clock_timestamp();
    furthest_ms bigint;
    filled bigint := 0;
    spilled bigint := 0;
    missed bigint := survey.pending;
    attempts integer := 0;
    locks boolean := false;
    is_contended boolean := false;
    is_at_horizon boolean;
BEGIN
    RAISE NOTICE '% rows of table % have no ID', survey.pending, job.relation;
    IF missed > 0 AND job.layout IS NOT NULL THEN
        PERFORM idgen_internal.warn_if_record_is_published();
    END IF;
    WHILE missed > 0 LOOP
        CALL idgen_internal.backfill_commit();
        IF NOT job.is_reserved THEN
            horizon := idgen_internal.backfill_horizon(job.relation);
        END IF;
        -- The table's own IDs must not be given again, however they got there.
        IF job.layout IS NOT NULL AND (attempts = 0 OR NOT job.is_reserved) THEN
            EXECUTE format('SELECT count(idgen_internal.backfill_claim($1, $2, $3, %1$I)) FROM %2$s WHERE %1$I & $4 = $5',
                           job.id_column, job.relation) USING job.relation, job.id_column, job.format, job.mask, job.first_id;
        END IF;

        missed := 0;
        not_before := '-infinity';
        is_at_horizon := false;
        FOR batch IN SELECT * FROM idgen_internal.backfill_batches(
            idgen_internal.backfill_listing(job.relation, job.id_column, instant, locks),
            survey.earliest, survey.latest, batch_size, (SELECT CASE WHEN layout IS NULL THEN 1 ELSE tick_ms END
                                                         FROM @schema@.idgen_describe_format(job.format)))
        LOOP
            outcome := idgen_internal.backfill_batch(job, batch.members, batch.places, batch.times, batch.followers,
                                                     not_before, horizon, is_contended);
            IF NOT locks THEN
                CALL idgen_internal.backfill_commit();
            END IF;
            filled := filled + outcome.filled;
            missed := missed + cardinality(batch.places) - outcome.filled;
            spilled := spilled + coalesce(outcome.spilled, 0);
            furthest_ms := greatest(furthest_ms, outcome.furthest_ms);
            not_before := greatest(not_before, outcome.reached);
            is_contended := outcome.is_contended;
            is_at_horizon := outcome.is_at_horizon;
            -- At each tenth of the rows, and at least every ten seconds.
            IF filled * 10 / survey.pending > (filled - outcome.filled) * 10 / survey.pending
                OR clock_timestamp() > reported_at + interval '10 s'
            THEN
                RAISE NOTICE 'filled % of % rows', filled, survey.pending;
                reported_at := clock_timestamp();
            END IF;
            EXIT WHEN is_at_horizon;
        END LOOP;

        IF locks AND missed > 0 AND NOT is_at_horizon THEN
            RAISE triggered_data_change_violation USING
                MESSAGE = format('a trigger on table %s keeps %s rows from getting an ID', job.relation, missed),
                HINT = 'Let it accept the update, and call idgen_backfill() again.';
        END IF;
        attempts := attempts + (NOT is_at_horizon)::integer;
        locks := NOT is_at_horizon AND (missed <= batch_size OR attempts >= 3);
    END LOOP;

    CALL idgen_internal.backfill_commit();
    IF spilled > 0 THEN
        RAISE NOTICE '% rows spilled into later milliseconds, by at most % ms, because their own were full', spilled, furthest_ms;
    END IF;
    EXECUTE format('SELECT count(*) FROM %s WHERE %I IS NULL', job.relation, job.id_column) INTO missed;
    IF missed > 0 THEN
        RAISE WARNING '% rows that were written meanwhile have no ID', missed
            USING HINT = 'Give the column a default, and call idgen_backfill() again.';
    END IF;
END $function$;
COMMENT ON PROCEDURE idgen_internal.backfill(idgen_internal.backfill_job, text, bigint) IS 'the passes of a backfill';

-- It takes the column as text for the reason given at idgen_adopt.
CREATE OR REPLACE PROCEDURE idgen_backfill(relation regclass, id_column text, time_column name, format text,
    batch_size bigint DEFAULT 10000, time_zone text DEFAULT 'UTC', shard bigint DEFAULT NULL, prefix text DEFAULT NULL)
    LANGUAGE plpgsql
AS $function$
DECLARE
    caller_path CONSTANT pg_catalog.text := pg_catalog.current_setting('search_path');
    instant pg_catalog.text;
    job idgen_internal.backfill_job;
BEGIN
    CALL idgen_internal.backfill_commit();
    PERFORM idgen_internal.check_may_execute('@schema@.idgen_backfill(regclass, name, name, text, bigint, text)');
    IF num_nulls(relation, id_column, time_column, format, batch_size, time_zone) > 0 THEN
        RAISE invalid_parameter_value USING MESSAGE = 'no argument of idgen_backfill() may be null';
    ELSIF batch_size NOT BETWEEN 1 AND 10000000 THEN
        RAISE invalid_parameter_value USING MESSAGE = format('batch size %s is outside the range 1 to 10000000', batch_size);
    END IF;
    PERFORM idgen_internal.backfill_check(relation, id_column, format);
    instant := idgen_internal.backfill_instant(relation, time_column, time_zone);
    SELECT relation, id_column, format, caller_path, g.layout, g.first_id, g.mask, g.is_reserved, s.* INTO job
    FROM idgen_internal.backfill_generator(relation, id_column, format, shard, prefix, caller_path) g,
        idgen_internal.backfill_statements(relation, id_column, instant, g.ids) s;
    CALL idgen_internal.backfill(job, instant, batch_size);
    COMMIT;
END $function$;
COMMENT ON PROCEDURE idgen_backfill(regclass, text, name, text, bigint, text, bigint, text) IS
    'gives the rows that have no ID one that carries their own time; commits in batches, and resumes when called again';

CREATE OR REPLACE PROCEDURE idgen_backfill(relation regclass, id_column name, time_column name, format text,
    batch_size bigint DEFAULT 10000, time_zone text DEFAULT 'UTC')
    LANGUAGE plpgsql
AS $function$
BEGIN
    CALL @schema@.idgen_backfill(relation, id_column, time_column, format, batch_size, time_zone, NULL, NULL);
END $function$;
COMMENT ON PROCEDURE idgen_backfill(regclass, name, name, text, bigint, text) IS
    'gives the rows that have no ID one that carries their own time; commits in batches, and resumes when called again';
$part$, $part$
-- sql/common/80-stored_keys.sql
SET LOCAL search_path = @schema@, pg_temp;
-- The columns whose default is one of our generators, and the keys at their two ends.

-- A partitioned table stands for its partitions. Columns that are declared alike are looked into once. `ends_sql`
-- selects the smallest and the largest key, and is NULL if the keys do not sort by time, as in a numeric column.
CREATE OR REPLACE FUNCTION idgen_internal.key_columns()
RETURNS TABLE (relation regclass, key_column name, format text, is_sequenced boolean, is_readable boolean, is_indexed boolean,
               ends_sql text, time_sql text)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off AS $function$
DECLARE
    random_formats CONSTANT text[] := ARRAY(SELECT name FROM idgen_internal.format_traits(NULL) WHERE generation = 'random');
    alike record;
    key_sql text;
BEGIN
    FOR alike IN
        SELECT a.attname, array_agg(c.oid ORDER BY c.oid) AS relations
        FROM pg_attribute a JOIN pg_class c ON c.oid = a.attrelid JOIN pg_type t ON t.oid = a.atttypid
            LEFT JOIN pg_attrdef d ON (d.adrelid, d.adnum) = (a.attrelid, a.attnum),
            LATERAL (SELECT pg_get_expr(coalesce(d.adbin, t.typdefaultbin), 0) WHERE a.attgenerated = '') e (expression)
        WHERE (a.atthasdef OR t.typdefaultbin IS NOT NULL) AND NOT a.attisdropped AND t.typcategory IN ('N', 'S', 'U')
          AND c.relkind IN ('r', 'p') AND (c.relpersistence = 'p' OR c.relpersistence = 'u' AND NOT pg_is_in_recovery())
          AND expression LIKE '%(%' AND expression NOT LIKE 'nextval(%'
          AND NOT (c.relispartition AND EXISTS (
              SELECT FROM pg_inherits i JOIN pg_attribute above ON above.attrelid = i.inhparent AND above.attname = a.attname
                  LEFT JOIN pg_attrdef p ON (p.adrelid, p.adnum) = (above.attrelid, above.attnum)
              WHERE i.inhrelid = c.oid AND pg_get_expr(coalesce(p.adbin, t.typdefaultbin), 0) = expression))
        GROUP BY expression, a.attname, a.atttypid, a.attcollation
    LOOP
        format := (idgen_internal.default_generator(alike.relations[1], alike.attname)).format;
        CONTINUE WHEN format IS NULL OR format = ANY (random_formats);
        is_sequenced := (SELECT generation = 'sequenced' FROM idgen_internal.format_traits(format));
        BEGIN
            SELECT k.key_sql, k.time_sql INTO key_sql, time_sql FROM idgen_internal.time_key(alike.relations[1], alike.attname, NULL) k;
        EXCEPTION WHEN invalid_parameter_value THEN
            key_sql := NULL;
        END;
        RETURN QUERY
        SELECT c.oid::regclass, a.attname, format, is_sequenced,
               has_schema_privilege(c.relnamespace, 'USAGE') AND has_column_privilege(c.oid, a.attnum, 'SELECT')
                   AND NOT row_security_active(c.oid),
               EXISTS (SELECT FROM pg_index i JOIN pg_opclass o ON o.oid = i.indclass[0] JOIN pg_am m ON m.oid = o.opcmethod
                       WHERE i.indrelid = c.oid AND i.indkey[0] = a.attnum AND i.indcollation[0] = a.attcollation
                         AND i.indoption[0] IN (0, 3) AND i.indisvalid AND i.indpred IS NULL AND o.opcdefault AND m.amname = 'btree'),
               'SELECT (' || ordered || ' LIMIT 1)::text, (' || ordered || ' DESC LIMIT 1)::text', time_sql
        FROM unnest(alike.relations) r (id) JOIN pg_class c ON c.oid = r.id
            JOIN pg_attribute a ON a.attrelid = c.oid AND a.attname = alike.attname,
            LATERAL (SELECT 'SELECT ' || key_sql || pg_catalog.format(' FROM %s%s r WHERE %s IS NOT NULL ORDER BY 1',
                                                                      CASE c.relkind WHEN 'r' THEN 'ONLY ' END, c.oid::regclass, key_sql)) q (ordered);
    END LOOP;
END $function$;
COMMENT ON FUNCTION idgen_internal.key_columns() IS 'the columns whose default is a generator of IDs that hold a time';

-- The rollback gives the table's locks back, of which one transaction can hold only a few thousand.
CREATE OR REPLACE FUNCTION idgen_internal.key_ends(ends_sql text, OUT oldest text, OUT newest text)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET enable_seqscan = off SET enable_sort = off SET jit = off AS $function$
BEGIN
    EXECUTE ends_sql INTO oldest, newest;
    RAISE SQLSTATE 'IDUNL';
EXCEPTION WHEN SQLSTATE 'IDUNL' OR undefined_table THEN
    NULL;
END $function$;
COMMENT ON FUNCTION idgen_internal.key_ends(text) IS 'runs the ends_sql of key_columns(), and keeps no lock';

CREATE OR REPLACE FUNCTION idgen_internal.time_of_key(time_sql text, key text) RETURNS timestamptz
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    made timestamptz;
BEGIN
    IF key ~ '^-@question@\d{1,13}$' THEN
        IF key::bigint < idgen_internal.serial_limit() THEN
            RETURN NULL;
        END IF;
    END IF;
    EXECUTE format('SELECT %s FROM (SELECT $1) s (key)', time_sql) INTO made USING key;
    RETURN made;
EXCEPTION WHEN data_exception THEN
    RETURN NULL;
END $function$;
COMMENT ON FUNCTION idgen_internal.time_of_key(text, text) IS 'the time that a stored key holds; NULL for a serial, random or foreign one';
$part$, $part$
-- sql/common/81-check.sql
SET LOCAL search_path = @schema@, pg_temp;
-- idgen_check(), and its findings about stored keys and the columns that refer to them.

-- The format, if any, in which a 64-bit key reads as the most recent time since `since`. A format's keys are spread
-- evenly over its span of time.
CREATE OR REPLACE FUNCTION idgen_internal.likelier_layout(key bigint, since timestamptz) RETURNS text
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    RETURN (SELECT name
            FROM @schema@.idgen_describe_format(NULL),
                LATERAL (SELECT first_instant + least(key / 2 ^ bits, 1) * (last_instant - first_instant)) r (reading)
            WHERE layout IS NOT NULL AND ids_per_ms > 0 AND reading BETWEEN since AND clock_timestamp() + interval '1 minute'
            ORDER BY reading DESC LIMIT 1);
END $function$;
COMMENT ON FUNCTION idgen_internal.likelier_layout(bigint, timestamptz) IS 'a layout in which a key is recent';

CREATE OR REPLACE FUNCTION idgen_internal.key_findings() RETURNS TABLE (code text, severity text, object text, problem text, hint text)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET timezone = 'UTC' SET datestyle = 'ISO' SET lock_timeout = '50ms' AS $function$
DECLARE
    c record;
    ends record;
    made timestamptz;
    present timestamptz;
    mark timestamptz := '-infinity';
    other_layout text;
BEGIN
    FOR c IN SELECT * FROM idgen_internal.key_columns() WHERE is_readable AND is_indexed AND ends_sql IS NOT NULL LOOP
        object := format('%s.%I', c.relation, c.key_column);
        BEGIN
            ends := idgen_internal.key_ends(c.ends_sql);
        EXCEPTION WHEN OTHERS THEN
            RETURN QUERY SELECT 'column_not_checked', 'advice', object, format('the keys of %s could not be read: %s', object, SQLERRM),
                'Run the check again when the table is free.';
            CONTINUE;
        END;
        CONTINUE WHEN ends.newest IS NULL;
        made := idgen_internal.time_of_key(c.time_sql, ends.newest);
        present := clock_timestamp();

        -- Any key is recent in some layout by chance, so one that is merely old must be very recent there.
        other_layout := NULL;
        IF ends.newest ~ '^\d{13,19}$' AND (made BETWEEN present - interval '30 days' AND present + interval '30 days') IS NOT TRUE THEN
            other_layout := idgen_internal.likelier_layout(ends.newest::bigint,
                present - CASE WHEN made < present THEN interval '7 days' ELSE interval '1 year' END);
        END IF;
        -- The mark is read after the key, which this database may have just given.
        IF c.is_sequenced AND made > mark THEN
            mark := coalesce((idgen_internal.clock_state()).mark, mark);
        END IF;

        IF other_layout IS NOT NULL THEN
            RETURN QUERY SELECT 'key_in_other_layout', 'warning', object,
                format('the newest key of %s reads as %s in its default''s format, %s, but as a recent time in format %s',
                       object, coalesce(made::date::text, 'no time'), c.format, other_layout),
                format('If that is how the keys were made, have the default generate %L too.', other_layout);
        ELSIF made > present + interval '1 minute' THEN
            RETURN QUERY SELECT 'key_in_future', 'warning', object,
                format('the newest key of %s holds a time in the future, %s', object, made),
                'Check the clocks of this server and of other writers. Replace keys that are random, or that a wrong clock made.';
        ELSIF c.is_sequenced AND made > mark THEN
            RETURN QUERY SELECT 'key_ahead_of_mark', CASE WHEN made > present THEN 'warning' ELSE 'advice' END, object,
                format('the newest key of %s, of %s, is ahead of the mark, so a new ID could be smaller or the same%s',
                       object, made, CASE WHEN made <= present THEN ' if the clock stepped back' END),
                'Call idgen_catch_up().';
        END IF;

        IF made IS NULL AND other_layout IS NULL OR ends.oldest <> ends.newest AND idgen_internal.time_of_key(c.time_sql, ends.oldest) IS NULL THEN
            RETURN QUERY SELECT 'keys_without_time', 'advice', object,
                format('%s has serial or random keys, such as %s, for which time filters are wrong', object,
                       CASE WHEN made IS NULL THEN ends.newest ELSE ends.oldest END),
                'Delete old rows with idgen_expire(), which leaves these alone, or give them times with idgen_backfill().';
        END IF;
    END LOOP;
END $function$;
COMMENT ON FUNCTION idgen_internal.key_findings() IS 'the columns whose oldest or newest key does not fit their generator';

-- A column holds 64-bit IDs if it generates them, or has a foreign key to one that holds them. Many applications declare
-- no foreign keys, so a name such as order_id counts too, as a suspicion.
CREATE OR REPLACE FUNCTION idgen_internal.reference_findings() RETURNS TABLE (code text, severity text, object text, problem text, hint text)
LANGUAGE sql SET search_path = pg_catalog, pg_temp SET jit = off SET enable_nestloop = off AS $function$
    WITH RECURSIVE link AS MATERIALIZED (
        SELECT confrelid AS to_table, unnest(confkey) AS to_column, conrelid AS from_table, unnest(conkey) AS from_column
        FROM pg_constraint WHERE contype = 'f' AND conparentid = 0
    ), generated AS MATERIALIZED (
        SELECT a.attrelid, a.attnum, format('%s.%I', k.relation, k.key_column) AS origin, c.relname, c.relnamespace, a.attname
        FROM idgen_internal.key_columns() k JOIN pg_attribute a ON a.attrelid = k.relation AND a.attname = k.key_column
            JOIN pg_class c ON c.oid = k.relation
        WHERE k.is_sequenced
    ), holder AS (
        SELECT attrelid, attnum, origin FROM generated
        UNION
        SELECT from_table, from_column, origin FROM holder JOIN link ON (to_table, to_column) = (attrelid, attnum)
    ), narrow_type AS (
        SELECT oid FROM pg_type WHERE oid IN ('smallint'::regtype, 'integer'::regtype)
        UNION ALL SELECT t.oid FROM pg_type t JOIN narrow_type n ON n.oid = t.typbasetype
    ), narrow AS MATERIALIZED (
        SELECT a.attrelid, a.attnum, a.attname, a.atttypid, c.relnamespace
        FROM pg_attribute a JOIN pg_class c ON c.oid = a.attrelid
        WHERE a.atttypid IN (TABLE narrow_type) AND c.relkind IN ('r', 'p') AND c.relpersistence <> 't' AND a.attinhcount = 0
    ), found AS (
        SELECT n.attrelid, n.attnum, n.attname, n.atttypid, h.origin, true AS is_certain
        FROM narrow n JOIN holder h USING (attrelid, attnum)
        UNION ALL
        SELECT n.attrelid, n.attnum, n.attname, n.atttypid, g.origin, false
        FROM narrow n JOIN generated g ON g.relnamespace = n.relnamespace AND g.attname = 'id'
            AND rtrim(lower(g.relname), 'eisy') = rtrim(lower(left(n.attname, -2)), 'eisy_')  -- singular or plural
        WHERE n.attname ~ '(_id|Id)$' AND (n.attrelid, n.attnum) NOT IN (SELECT from_table, from_column FROM link)
    )
    SELECT DISTINCT ON (attrelid, attnum) 'reference_too_narrow', CASE WHEN is_certain THEN 'failure' ELSE 'warning' END, o.name,
        format('%s is of type %s, which cannot hold the IDs of %s%s', o.name, atttypid::regtype, origin,
               CASE WHEN NOT is_certain THEN ', to which its name seems to refer' END),
        format('Widen it, as with ALTER TABLE %s ALTER %I TYPE bigint.', attrelid::regclass, attname)
    FROM found, LATERAL (SELECT format('%s.%I', attrelid::regclass, attname)) o (name)
    WHERE has_column_privilege(attrelid, attnum, 'SELECT')
    ORDER BY attrelid, attnum, is_certain DESC, origin
$function$;
COMMENT ON FUNCTION idgen_internal.reference_findings() IS 'the integer columns that must hold 64-bit IDs';

-- Only the extension has the last topic.
CREATE OR REPLACE FUNCTION idgen_check() RETURNS TABLE (code text, severity text, object text, problem text, hint text)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    RETURN QUERY EXECUTE (
        SELECT format($query$SELECT * FROM (%s) f ORDER BY array_position('{failure, warning, advice}', severity), code, object$query$,
                      string_agg('SELECT * FROM ' || to_regprocedure('idgen_internal.' || topic || '_findings()'), ' UNION ALL '))
        FROM unnest('{server, key, reference, partition, feed, time_column}'::text[]) topic);
END $function$;
COMMENT ON FUNCTION idgen_check() IS 'what is wrong with this server and with the keys that the caller may read, a row for each problem';
$part$, $part$
-- sql/common/82-catch_up.sql
SET LOCAL search_path = @schema@, pg_temp;
-- idgen_catch_up(): the mark, for keys that arrived without it.

-- Unlike the check, this scans a column that has no index, since a key that it missed could be given again.
CREATE OR REPLACE FUNCTION idgen_catch_up(force boolean DEFAULT false) RETURNS timestamptz
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET timezone = 'UTC' SET datestyle = 'ISO' AS $function$
DECLARE
    c record;
    key text;
    made timestamptz;
    newest timestamptz := 'epoch';
    newest_column text;
    state record;
BEGIN
    PERFORM @schema@.idgen_advance_clock(newest);  -- This changes nothing, but refuses a role that may not.
    FOR c IN SELECT *, pg_catalog.format('%s.%I', relation, key_column) AS name FROM idgen_internal.key_columns() WHERE is_sequenced LOOP
        IF c.is_readable AND c.ends_sql IS NOT NULL THEN
            key := (idgen_internal.key_ends(c.ends_sql)).newest;
            made := idgen_internal.time_of_key(c.time_sql, key);
            IF made > newest THEN
                newest := made;
                newest_column := c.name;
            END IF;
        ELSIF force THEN
            RAISE WARNING 'the keys of % were not read', c.name;
        ELSE
            RAISE USING ERRCODE = CASE WHEN c.is_readable THEN 'feature_not_supported' ELSE 'insufficient_privilege' END,
                MESSAGE = format('cannot find the newest key of %s', c.name),
                DETAIL = CASE WHEN c.is_readable THEN 'Its type does not sort by time.' ELSE 'This role may not read all of its rows.' END,
                HINT = 'Call idgen_advance_clock() with the time of that key, and pass force => true to go on without the column.';
        END IF;
    END LOOP;

    state := idgen_internal.clock_state();
    IF force IS NOT TRUE AND newest > greatest(state.mark, clock_timestamp() + state.longest_lead) THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('the newest key of %s holds the time %s, which is too far ahead of the clock', newest_column, newest),
            DETAIL = 'With the mark there, generators would fail until the clock came near it. Nothing was changed.',
            HINT = 'Correct the clock, or replace keys that are random or that a wrong clock made. To raise the mark all the same, pass force => true.';
    END IF;
    RETURN @schema@.idgen_advance_clock(newest);
END $function$;
COMMENT ON FUNCTION idgen_catch_up(boolean) IS 'raises the mark beyond the newest key of every column that has a generator as its default; returns the mark';
$part$, $part$
SET LOCAL search_path = @schema@, pg_temp;
GRANT SELECT, INSERT ON idgen_internal.backdated_ids TO pg_database_owner;
GRANT SELECT ON idgen_internal.feeds, idgen_internal.readable_advances TO PUBLIC;
GRANT SELECT ON idgen_internal.feed_advances TO pg_database_owner;
REVOKE ALL ON FUNCTION idgen_internal.keep_truncated_rows() FROM PUBLIC;
$part$
    ];
    callers_path CONSTANT pg_catalog.text := pg_catalog.current_setting('search_path');
    callers_role CONSTANT pg_catalog.text := pg_catalog.current_setting('role');
    callers_messages CONSTANT pg_catalog.text := pg_catalog.current_setting('client_min_messages');
    first_schema CONSTANT pg_catalog.name := pg_catalog.current_schema();
BEGIN
    -- Every name in a SQL-standard function body is bound now, so none may come from a schema that others can write to.
    SET LOCAL search_path = pg_catalog, pg_temp;
    SET LOCAL client_min_messages = warning;

    -- Installers and changes of the settings take turns. The key spells "idgen".
    IF NOT pg_try_advisory_xact_lock(452656063854) THEN
        PERFORM pg_advisory_xact_lock(452656063854);
        IF current_setting('transaction_isolation') !~ '^read' THEN
            RAISE serialization_failure USING MESSAGE = 'another transaction was installing or configuring idgen',
                HINT = 'Run this transaction again.';
        END IF;
    END IF;

    DECLARE
        installer CONSTANT oid := (SELECT nspowner FROM pg_namespace WHERE nspname = 'idgen_internal');
        old_release text;
        home_name text;
        home regnamespace;
        members oid[] := '{}';
        old_objects oid[];
        old_rows tid[];
        others oid[];
        clash regprocedure;
    BEGIN
        IF current_setting('server_version_num')::integer < 140000 THEN
            RAISE feature_not_supported USING MESSAGE = 'idgen needs PostgreSQL 14 or later';
        ELSIF EXISTS (SELECT FROM pg_extension WHERE extname = 'idgen') THEN
            RAISE object_not_in_prerequisite_state USING MESSAGE = 'this database has the extension idgen',
                DETAIL = 'Beside it, the plain-SQL edition would give the same IDs a second time.',
                HINT = 'Keep the extension, which has the same functions, or see "Moving between editions" in docs/plain-sql.md.';
        ELSIF installer IS NULL AND EXISTS (SELECT FROM pg_extension WHERE extname = 'citus') THEN
            RAISE feature_not_supported USING MESSAGE = 'the plain-SQL edition of idgen does not work with Citus',
                DETAIL = 'The servers of a cluster could have the same node, and give the same IDs.',
                HINT = 'Use the extension, or drop the extension citus from this database.';
        ELSIF NOT pg_has_role(installer, 'MEMBER') THEN
            RAISE insufficient_privilege USING MESSAGE = format('only role %s can update idgen', installer::regrole);
        ELSIF installer::regrole::text <> quote_ident(current_user) THEN
            -- The generators run as their owner, so new ones must not come to belong to a superuser.
            EXECUTE format('SET LOCAL ROLE %s', installer::regrole);
        END IF;

        IF installer IS NOT NULL THEN
            IF to_regprocedure('idgen_internal.release()') IS NULL THEN
                RAISE duplicate_schema USING MESSAGE = 'schema "idgen_internal" already exists, and is not idgen''s',
                    HINT = 'Rename or drop it.';
            END IF;
            old_release := idgen_internal.release();
            IF string_to_array(old_release, '.')::integer[] > string_to_array('1.2.0', '.')::integer[] THEN
                RAISE object_not_in_prerequisite_state USING
                    MESSAGE = format('this database has idgen %s, which is newer than this file', old_release);
            END IF;
        END IF;

        -- This function is gone, while the state is still there, if the schema of the public functions was dropped.
        IF to_regprocedure('idgen_internal.members()') IS NOT NULL THEN
            members := idgen_internal.members();
        END IF;
        home_name := coalesce((SELECT nspname::text FROM pg_namespace n JOIN pg_proc p ON pronamespace = n.oid WHERE p.oid = members[1]),
                              nullif(named_schema, ''), first_schema::text);
        IF home_name <> nullif(named_schema, '') THEN
            RAISE object_not_in_prerequisite_state USING MESSAGE = format('idgen is already installed in schema %I', home_name),
                HINT = 'Name that schema, or none, to update it there.';
        ELSIF home_name IS NULL OR home_name ~ '^(pg_|idgen_internal$)|["$''\\%]' OR octet_length(home_name) > 63 THEN
            RAISE invalid_schema_name USING MESSAGE = 'idgen has no schema that it can use',
                HINT = 'Set idgen_sql.schema to an ordinary schema, or start search_path with one that exists. '
                       'Its name can have 63 bytes, and no quote, backslash, $ or %.';
        ELSIF to_regnamespace(quote_ident(home_name)) IS NULL THEN
            EXECUTE format('CREATE SCHEMA %1$I; GRANT USAGE ON SCHEMA %1$I TO PUBLIC', home_name);
        END IF;
        home := to_regnamespace(quote_ident(home_name));

        SELECT array_agg(ctid), array_agg(oid), array_agg(oid) FILTER (WHERE pronamespace = home AND oid <> ALL (members))
        INTO old_rows, old_objects, others FROM pg_proc WHERE pronamespace IN (home, to_regnamespace('idgen_internal'));
        old_objects := old_objects || ARRAY(SELECT oid FROM pg_type WHERE typnamespace = home
                                            UNION ALL SELECT oid FROM pg_class WHERE relnamespace = to_regnamespace('idgen_internal'));

        FOR i IN 1..cardinality(parts) - 1 LOOP
            BEGIN
                EXECUTE replace(replace(replace(replace(parts[i], '@question@', chr(63)), '@colon@', ':'),
                                        '@if_type_exists@', CASE WHEN members <> '{}' THEN 'NULL' ELSE 'RAISE' END), '@schema@', home::text);
            EXCEPTION WHEN duplicate_object OR invalid_function_definition THEN
                RAISE duplicate_object USING MESSAGE = format('schema %s has a type or function with one of idgen''s names', home),
                    DETAIL = SQLERRM, HINT = 'Rename it, or install idgen into a schema of its own.';
            END;
            SET LOCAL search_path = pg_catalog, pg_temp;
            -- At first, so that a routine's head can change. At last, for those that a public function still needed.
            IF old_release <> '1.2.0' AND i IN (1, cardinality(parts) - 1) THEN
                CALL idgen_internal.drop_old_routines(old_rows);
            END IF;
        END LOOP;

        -- The functions that were just written are ours. None may have replaced one of the user's, or fit the same call.
        members := ARRAY(SELECT oid FROM pg_proc WHERE pronamespace = home
                         AND (ctid <> ALL (coalesce(old_rows, '{}')) OR oid = ANY (members)) ORDER BY oid::regprocedure::text COLLATE "C");
        WITH call AS (
            SELECT oid, proname, (proargtypes::oid[])[0 : n - 1] AS types
            FROM pg_proc, generate_series(pronargs - pronargdefaults, pronargs::integer) n WHERE pronamespace = home
        )
        SELECT theirs.oid INTO clash FROM call theirs JOIN call ours USING (proname, types)
        WHERE theirs.oid = ANY (others) AND ours.oid = ANY (members);
        IF FOUND THEN
            RAISE duplicate_function USING MESSAGE = format('the existing function %s clashes with one of idgen''s', clash),
                HINT = 'Rename it, or install idgen into a schema of its own.';
        END IF;
        EXECUTE format('CREATE OR REPLACE FUNCTION idgen_internal.members() RETURNS oid[] STABLE RETURN ARRAY[%s]',
                       (SELECT string_agg(format('%L::regprocedure::oid', m::regprocedure), ', ') FROM unnest(members) m));
        EXECUTE format('CREATE OR REPLACE FUNCTION idgen_internal.member_types() RETURNS oid[] STABLE RETURN ARRAY[%s]',
                       (SELECT string_agg(format('%L::regtype::oid', home || '.' || name), ', ') FROM unnest('{snowflake_layout,ulid,idgen_partition}'::text[]) name));

        CALL idgen_internal.include_state_in_dumps();
        CALL idgen_internal.set_privileges(old_objects);
        EXECUTE replace(parts[cardinality(parts)], '@schema@', home::text);
        SET LOCAL search_path = pg_catalog, pg_temp;

        -- A call of the older release must not find its helpers gone halfway, nor move a lane under another lock.
        IF old_release <> '1.2.0' THEN
            PERFORM idgen_internal.stop_generators(), idgen_internal.settle_node();
            DROP VIEW IF EXISTS idgen_internal.lane_lock;
        END IF;
    END;
    IF current_setting('role') <> callers_role THEN
        PERFORM set_config('role', callers_role, true);
    END IF;
    PERFORM set_config('client_min_messages', callers_messages, true), set_config('search_path', callers_path, true);
END
$idgen$;
