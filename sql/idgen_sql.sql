-- idgen 1.2.0, the plain-SQL edition: time-ordered IDs for any PostgreSQL from 14 on, with nothing to compile.
--
-- Run this file as the owner of the database. It creates functions in the first schema of search_path, and keeps its
-- state in the schema idgen_internal. Run it again, or a later release of it, to update. See docs/plain-sql.md.
--
-- It is one statement, so it installs all or nothing. sql/plain/build generates it; edit the files named below.
DO $idgen$
DECLARE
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
        BEGIN
            PERFORM pg_extension_config_dump(lane::regclass, '');  -- Under pg_tle, a dump would leave it out.
        EXCEPTION WHEN feature_not_supported THEN
            NULL;
        END;
    END LOOP;
    EXECUTE format('CREATE FUNCTION idgen_internal.lanes() RETURNS regclass[] IMMUTABLE RETURN ARRAY[%s]',
                   array_to_string(lanes, ', '));

    -- Whoever sets a lane locks this. It is a view because VACUUM and ANALYZE take the same lock on tables.
    CREATE VIEW idgen_internal.lane_lock AS SELECT 1 AS one;

    -- Settings are constant functions: they cost nothing to read, and replacing one replans its callers. That needs
    -- STABLE, since a plan does not remember the IMMUTABLE functions that were evaluated for it.
    CREATE FUNCTION idgen_internal.node() RETURNS bigint STABLE RETURN 0::bigint;
    CREATE FUNCTION idgen_internal.stored_policy() RETURNS text STABLE RETURN NULL::text;
    CREATE FUNCTION idgen_internal.stored_tolerance() RETURNS interval STABLE RETURN NULL::interval;
END $state$;

CREATE OR REPLACE FUNCTION idgen_internal.release() RETURNS text STABLE PARALLEL SAFE RETURN '1.2.0';

CREATE OR REPLACE FUNCTION @schema@.idgen_version() RETURNS text STABLE STRICT PARALLEL SAFE
    RETURN idgen_internal.release() || ' sql';
COMMENT ON FUNCTION @schema@.idgen_version() IS 'the release that is installed, followed by "sql"';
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
-- sql/plain/10-layout.sql
-- The bit layout of a 64-bit ID, and its text. The rules are those of src/core/formats/layout.cpp.

-- worker_bits are the node's low bits, if it is split into a datacenter and a worker. The type stays when the schema
-- of the public functions is dropped.
DO $type$ BEGIN
    CREATE TYPE idgen_internal.layout AS (epoch_ms bigint, tick_ms integer, time_bits integer, node_bits integer,
                                          worker_bits integer, sequence_bits integer, sequence_first boolean);
EXCEPTION WHEN duplicate_object THEN NULL; END $type$;

CREATE OR REPLACE FUNCTION idgen_internal.preset(name text) RETURNS idgen_internal.layout IMMUTABLE PARALLEL SAFE
    RETURN CASE name COLLATE "C"
        WHEN 'twitter' THEN '(1288834974657,1,41,10,5,12,f)'::idgen_internal.layout
        WHEN 'instagram' THEN '(1314220021721,1,40,13,0,10,f)'
        WHEN 'discord' THEN '(1420070400000,1,41,10,5,12,f)'
        WHEN 'sonyflake' THEN '(1409529600000,10,39,16,0,8,t)'
        WHEN 'mastodon' THEN '(0,1,47,0,0,16,f)'
        WHEN 'pgedge' THEN '(1672531200000,1,41,10,0,12,f)'
        WHEN 'js53' THEN '(1735689600000,1,41,4,0,8,f)'
        WHEN 'tsid' THEN '(1577836800000,1,41,10,0,12,f)'
    END;

CREATE OR REPLACE FUNCTION idgen_internal.low_bits(bits integer) RETURNS bigint IMMUTABLE PARALLEL SAFE
    RETURN ~(-1::bigint << bits);

CREATE OR REPLACE FUNCTION idgen_internal.max_id(l idgen_internal.layout) RETURNS bigint IMMUTABLE PARALLEL SAFE
    RETURN idgen_internal.low_bits(l.time_bits + l.node_bits + l.sequence_bits);

CREATE OR REPLACE FUNCTION idgen_internal.end_ms(l idgen_internal.layout) RETURNS bigint IMMUTABLE PARALLEL SAFE
    RETURN l.epoch_ms + (l.tick_ms::bigint << l.time_bits);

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
        HINT = 'Use twitter, instagram, discord, sonyflake, mastodon, pgedge, js53, tsid, or a description such as '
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
            l.tick_ms := CASE value WHEN '1ms' THEN 1 WHEN '10ms' THEN 10 END;
            flaw := CASE WHEN l.tick_ms IS NULL THEN 'tick=1ms or tick=10ms' END;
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
        WHEN l.time_bits = 42 AND l.node_bits + l.sequence_bits = 22 THEN
            'time=41, since a description with 42 bits of time counts the sign bit, which stays zero'
        WHEN l.time_bits + l.node_bits + l.sequence_bits > 63 THEN
            'fields that add up to at most 63 bits, which leaves the sign bit zero'
        WHEN l.time_bits NOT BETWEEN 1 AND 48 THEN '1 to 48 bits of time'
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

-- The extension's spelling, in which tsid is a description.
CREATE OR REPLACE FUNCTION idgen_internal.layout_text(l idgen_internal.layout) RETURNS text IMMUTABLE STRICT PARALLEL SAFE
    RETURN coalesce(
        (SELECT name FROM unnest('{twitter, instagram, discord, sonyflake, mastodon, pgedge, js53}'::text[]) name
         WHERE idgen_internal.preset(name) = l),
        (SELECT concat_ws(' ', 'epoch=' || replace(epoch, 'T00:00:00.000Z', ''), nullif('tick=' || l.tick_ms || 'ms', 'tick=1ms'),
                          'time=' || l.time_bits, CASE WHEN l.sequence_first THEN sequence || ' ' || node ELSE node || ' ' || sequence END)
         FROM (SELECT to_char(idgen_internal.instant(l.epoch_ms) AT TIME ZONE interval '0', 'YYYY-MM-DD"T"HH24":"MI":"SS.MS"Z"'),
                      CASE l.worker_bits WHEN 0 THEN 'node=' || l.node_bits
                           ELSE format('datacenter=%s worker=%s', l.node_bits - l.worker_bits, l.worker_bits) END,
                      'sequence=' || l.sequence_bits) term (epoch, node, sequence)));

-- The check raises the extension's error for bad text, where a false one would be a check violation.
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
-- sql/plain/20-sequencer.sql
-- Gives each pair of tick and sequence number at most once, in rising order.
--
-- A lane is a sequence whose value is `Unix tick << 21 | counter`. Only counters that fit the layout's sequence field,
-- of at most 16 bits, are IDs. The rest stay unused, so nextval() alone never carries a lane into the next tick. Only
-- move_lane() does that, under a lock, and so its setval() can never take a lane back over an ID. The lane is in the
-- WAL before any row that holds one of its IDs, and thus covers all the rows that survive a crash or a failover.
--
-- Counters from 2^16 on mean that the tick is used up, and those from 2^20 on that idgen_advance_clock() set the lane.
--
-- All of this runs as the owner. Variables name their type's schema, since SET search_path does not cover every way
-- in which a session can get a function compiled.

CREATE OR REPLACE FUNCTION idgen_internal.too_wide(l idgen_internal.layout) RETURNS regclass
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    RAISE feature_not_supported USING
        MESSAGE = format('the plain-SQL edition cannot generate IDs with %s bits of sequence', l.sequence_bits),
        HINT = 'Use a layout with at most 16, or the extension.';
END $function$;

CREATE OR REPLACE FUNCTION idgen_internal.lane(l idgen_internal.layout) RETURNS regclass STABLE
    RETURN CASE WHEN l.tick_ms IN (1, 10) AND l.sequence_bits >= 1 AND l.sequence_bits <= 16
                THEN (idgen_internal.lanes())[l.tick_ms / 10 * 16 + l.sequence_bits]
                ELSE idgen_internal.too_wide(l) END;

CREATE OR REPLACE FUNCTION idgen_internal.node_in(l idgen_internal.layout) RETURNS bigint STABLE
    RETURN CASE l.node_bits WHEN 0 THEN 0 ELSE idgen_internal.in_range('node ID', idgen_internal.node(),
        idgen_internal.low_bits(l.node_bits), 'This database''s node is too wide for the layout. idgen_set_node() sets it.') END;

CREATE OR REPLACE FUNCTION idgen_internal.id_of(drawn bigint, l idgen_internal.layout, node bigint) RETURNS bigint IMMUTABLE
    RETURN idgen_internal.pack(l, drawn >> 21, node, drawn & 2097151);

-- A tick starts anywhere among its lowest 64 numbers, within its lowest quarter, so that id % n is even at low rates.
-- After a busy tick it starts at the bottom. On node 0, sequence 0 would equal a time boundary, so all start one higher.
CREATE OR REPLACE FUNCTION idgen_internal.first_sequence(bits integer, node bigint, busy boolean, random integer) RETURNS integer IMMUTABLE
    RETURN (node = 0)::integer + CASE WHEN busy THEN 0 ELSE random & (((1 << bits) - 1) >> 2) & 63 END;

-- Draws from the lane under the lock, after moving it to the clock's tick if it is behind that, or one tick on if it
-- is still in `leave_tick`. It is the only place where a generator calls setval().
CREATE OR REPLACE FUNCTION idgen_internal.move_lane(lane regclass, l idgen_internal.layout, node bigint, leave_tick bigint) RETURNS bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    drawn bigint;
    now_us bigint;
    tick bigint;
BEGIN
    -- This mode conflicts with itself, and with none that another role can take. Rolling the block back releases the
    -- lock at once, as an error or a cancel does, while setval() stays.
    LOCK idgen_internal.lane_lock IN SHARE UPDATE EXCLUSIVE MODE;
    drawn := nextval(lane);
    now_us := idgen_internal.clock_us();
    tick := greatest(now_us / 1000 / l.tick_ms, CASE WHEN drawn >> 21 = leave_tick THEN leave_tick + 1 END);

    IF drawn >> 21 < tick THEN
        IF tick * l.tick_ms NOT BETWEEN l.epoch_ms AND least(idgen_internal.end_ms(l), 1::bigint << 42) - 1 THEN
            PERFORM idgen_internal.ms_in_range(idgen_internal.instant(tick * l.tick_ms), l.epoch_ms,
                                               least(idgen_internal.end_ms(l), 1::bigint << 42));
        END IF;
        -- random() would disturb a session that has called setseed().
        drawn := setval(lane, (tick << 21) | idgen_internal.first_sequence(
            l.sequence_bits, node, drawn >> 21 >= tick - 2 AND drawn & 2097151 > (3 << l.sequence_bits) / 4, hashint8(now_us)));
    ELSIF drawn & (3 << 18) <> 0 THEN
        drawn := setval(lane, (drawn >> 20 << 20) | (1 << 16));
    END IF;
    RAISE SQLSTATE 'IDUNL';
EXCEPTION WHEN SQLSTATE 'IDUNL' THEN
    RETURN drawn;
END $function$;

-- Returns at `until_us`, or sooner if the clock steps back or the wait is long. pg_sleep() goes by the wall clock, and
-- would sleep an hour longer if that stepped back an hour, so the usual waits, of a tick or two, spin.
CREATE OR REPLACE FUNCTION idgen_internal.pause(now_us bigint, until_us bigint) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    IF until_us - now_us > 20000 THEN
        PERFORM pg_sleep(0.01);
    ELSE
        WHILE idgen_internal.clock_us() <@ int8range(now_us, until_us) LOOP
        END LOOP;
    END IF;
END $function$;

-- What the owner stored comes first. Otherwise these are the extension's settings, which a session can always SET.
CREATE OR REPLACE FUNCTION idgen_internal.continues() RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    policy CONSTANT pg_catalog.text COLLATE "C" :=
        coalesce(idgen_internal.stored_policy(), nullif(current_setting('idgen.on_clock_regression', true), ''), 'error');
BEGIN
    IF lower(policy) NOT IN ('error', 'continue') THEN
        RAISE invalid_parameter_value USING MESSAGE = format('setting idgen.on_clock_regression = "%s" is invalid', policy),
            HINT = 'Use error or continue.';
    END IF;
    RETURN lower(policy) = 'continue';
END $function$;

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

-- How far a lane is ahead of the clock. The extension's mark is up to a second ahead of its IDs, so a lane that was
-- raised to such a mark may be that far ahead with no fault in the clock.
CREATE OR REPLACE FUNCTION idgen_internal.lead_ms(drawn bigint, tick_ms integer, now_us bigint) RETURNS bigint IMMUTABLE
    RETURN (drawn >> 21) * tick_ms - now_us / 1000 - 1000 * ((drawn >> 20) & 1);

-- Everything but the usual case. No one holds the lock for long, so a short lock_timeout must not fail an insert.
CREATE OR REPLACE FUNCTION idgen_internal.next_slowly(drawn bigint, l idgen_internal.layout, node bigint) RETURNS bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET lock_timeout = 0 AS $function$
DECLARE
    lane CONSTANT pg_catalog.regclass := idgen_internal.lane(l);
    now_us bigint;
BEGIN
    LOOP
        now_us := idgen_internal.clock_us();
        -- Calls that fail still use up counters, so the lane is taken back among the unused ones long before they end.
        IF drawn >> 21 < now_us / 1000 / l.tick_ms OR drawn & (3 << 18) <> 0 THEN
            drawn := idgen_internal.move_lane(lane, l, node, NULL);
        ELSIF drawn >> 21 = now_us / 1000 / l.tick_ms THEN
            EXIT WHEN (drawn & 2097151) >> l.sequence_bits = 0;
            PERFORM idgen_internal.pause(now_us, ((drawn >> 21) + 1) * l.tick_ms * 1000);
            drawn := idgen_internal.move_lane(lane, l, node, NULL);
        ELSIF idgen_internal.lead_ms(drawn, l.tick_ms, now_us) <= idgen_internal.tolerance_ms() THEN
            PERFORM idgen_internal.pause(now_us, (drawn >> 21) * l.tick_ms * 1000);
            drawn := nextval(lane);
            CONTINUE;
        ELSIF NOT idgen_internal.continues() THEN
            RAISE object_not_in_prerequisite_state USING
                MESSAGE = format('the clock is %s ms behind the newest ID', (drawn >> 21) * l.tick_ms - now_us / 1000),
                DETAIL = format('The clock reads %s. Generation will resume when it reaches %s.',
                                idgen_internal.time_text(idgen_internal.instant(now_us / 1000)),
                                idgen_internal.time_text(idgen_internal.instant((drawn >> 21) * l.tick_ms))),
                HINT = 'Correct the clock or wait. To keep generating meanwhile, call idgen_set_clock_policy(''continue''). '
                       'If the clock is right now and was ahead before, call idgen_reset_clock().';
        ELSE
            EXIT WHEN (drawn & 2097151) >> l.sequence_bits = 0;
            -- Each tick lasts at least its length, so that the IDs do not run away from the clock.
            PERFORM idgen_internal.pause(now_us, now_us + l.tick_ms * 1000);
            drawn := idgen_internal.move_lane(lane, l, node, drawn >> 21);
        END IF;
        EXIT WHEN (drawn & 2097151) >> l.sequence_bits = 0;
    END LOOP;

    -- Another layout, with another range, can have moved the lane.
    IF (drawn >> 21) * l.tick_ms NOT BETWEEN l.epoch_ms AND idgen_internal.end_ms(l) - 1 THEN
        PERFORM idgen_internal.ms_in_range(idgen_internal.instant((drawn >> 21) * l.tick_ms), l.epoch_ms, idgen_internal.end_ms(l));
    END IF;
    RETURN idgen_internal.id_of(drawn, l, node);
END $function$;

CREATE OR REPLACE FUNCTION idgen_internal.before_tick(tick bigint) RETURNS bigint IMMUTABLE
    RETURN ((least(tick, 1::bigint << 42) - 1) << 21) | 2097151;

-- The usual case, which needs no lock: a value just drawn is in the clock's tick and its counter fits, which one
-- comparison shows, and the layout holds that tick. Each operator here is set up anew in every transaction, which is
-- most of what a one-row insert pays, so constants are kept together where the planner can fold them.
CREATE OR REPLACE FUNCTION idgen_internal.is_current(drawn bigint, l idgen_internal.layout) RETURNS boolean VOLATILE
    RETURN drawn >> l.sequence_bits = (idgen_internal.clock_us() / (1000 * l.tick_ms)) << (21 - l.sequence_bits)
           AND drawn > idgen_internal.before_tick(l.epoch_ms / l.tick_ms)
           AND drawn <= idgen_internal.before_tick(idgen_internal.end_ms(l) / l.tick_ms);
$part$, $part$
-- sql/plain/21-generators.sql
-- The generators of 64-bit IDs.
--
-- They run as their owner, since no other role may touch a lane. SET search_path would slow every call, so they run
-- under the caller's: every function and type here has its schema, and there is no operator at all.

CREATE OR REPLACE FUNCTION @schema@.snowflake_nextval() RETURNS bigint LANGUAGE plpgsql STRICT SECURITY DEFINER AS $function$
DECLARE
    drawn bigint := pg_catalog.nextval(idgen_internal.lane(idgen_internal.preset('twitter')));
BEGIN
    IF idgen_internal.is_current(drawn, idgen_internal.preset('twitter')) THEN
        RETURN idgen_internal.id_of(drawn, idgen_internal.preset('twitter'), idgen_internal.node_in(idgen_internal.preset('twitter')));
    END IF;
    RETURN idgen_internal.next_slowly(drawn, idgen_internal.preset('twitter'), idgen_internal.node_in(idgen_internal.preset('twitter')));
END $function$;
COMMENT ON FUNCTION @schema@.snowflake_nextval() IS 'a new Snowflake ID in the twitter layout';

CREATE OR REPLACE FUNCTION @schema@.js53_nextval() RETURNS bigint LANGUAGE plpgsql STRICT SECURITY DEFINER AS $function$
DECLARE
    drawn bigint := pg_catalog.nextval(idgen_internal.lane(idgen_internal.preset('js53')));
BEGIN
    IF idgen_internal.is_current(drawn, idgen_internal.preset('js53')) THEN
        RETURN idgen_internal.id_of(drawn, idgen_internal.preset('js53'), idgen_internal.node_in(idgen_internal.preset('js53')));
    END IF;
    RETURN idgen_internal.next_slowly(drawn, idgen_internal.preset('js53'), idgen_internal.node_in(idgen_internal.preset('js53')));
END $function$;
COMMENT ON FUNCTION @schema@.js53_nextval() IS 'a new ID below 2^53, which is exact as a JavaScript or JSON number';

-- Anyone can make up a layout for this. Only its tick and the width of its sequence reach a lane, and lane() checks those.
CREATE OR REPLACE FUNCTION idgen_internal.next_in(l idgen_internal.layout) RETURNS bigint LANGUAGE plpgsql STRICT SECURITY DEFINER AS $function$
DECLARE
    node bigint := idgen_internal.node_in(l);
    drawn bigint := pg_catalog.nextval(idgen_internal.lane(l));
BEGIN
    IF idgen_internal.is_current(drawn, l) THEN
        RETURN idgen_internal.id_of(drawn, l, node);
    END IF;
    RETURN idgen_internal.next_slowly(drawn, l, node);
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
    IF idgen_internal.is_current(drawn, idgen_internal.preset('instagram')) THEN
        RETURN idgen_internal.id_of(drawn, idgen_internal.preset('instagram'), shard);
    END IF;
    RETURN idgen_internal.next_slowly(drawn, idgen_internal.preset('instagram'), shard);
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
-- The uuid_v7 family. It keeps no state, so it works on standbys and in parallel queries.

-- The 12 bits after the version are the fraction of the millisecond (RFC 9562, section 6.2, method 3): 512 / 125 is
-- 4096 / 1000. The variant and the 62 random bits are those of a version 4.
CREATE OR REPLACE FUNCTION @schema@.uuid_v7() RETURNS uuid VOLATILE PARALLEL SAFE
    RETURN encode(overlay(uuid_send(gen_random_uuid()) PLACING int8send(
        overlay((idgen_internal.clock_us() * 512 / 125)::bit(60) PLACING B'0111' FROM 49 FOR 0)::bigint) FROM 1), 'hex')::uuid;
COMMENT ON FUNCTION @schema@.uuid_v7() IS 'a new UUID of version 7, ordered to the resolution of the clock';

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
    RETURN idgen_internal.spell((stamp OPERATOR(pg_catalog.>>) 50)::integer, a, b, c);
END $function$;
COMMENT ON FUNCTION @schema@.ulid() IS 'a new ULID, ordered to the resolution of the clock';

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
-- sql/plain/40-formats.sql
-- The table of this edition's formats, which partitioning reads.

CREATE OR REPLACE FUNCTION @schema@.idgen_describe_format(format text,
    OUT name text, OUT bits integer, OUT sql_type text, OUT first_instant timestamptz,
    OUT last_instant timestamptz, OUT ids_per_ms double precision, OUT ordering text, OUT tick_ms integer,
    OUT family text, OUT layout @schema@.snowflake_layout, OUT text_sorts boolean)
RETURNS SETOF record LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE ROWS 1 SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    names CONSTANT text[] := '{snowflake, instagram, discord, sonyflake, mastodon, pgedge, js53, uuid_v7, ulid, typeid, tsid}';
    wanted text COLLATE "C" := lower(btrim(format COLLATE "C", E' \t\n\x0b\f\r'));
    l idgen_internal.layout;
BEGIN
    IF wanted = 'twitter' OR strpos(wanted, '=') > 0 THEN
        l := idgen_internal.layout_of(format);
        wanted := coalesce((SELECT n FROM unnest(names) n WHERE idgen_internal.preset(replace(n, 'snowflake', 'twitter')) = l), 'custom');
    ELSIF wanted <> ALL (names) THEN
        RAISE invalid_parameter_value USING MESSAGE = format('unknown ID format "%s"', idgen_internal.excerpt(format)),
            HINT = format('The plain-SQL edition has %s, and descriptions of layouts.', array_to_string(names, ', '));
    END IF;

    FOREACH name IN ARRAY CASE WHEN wanted IS NULL THEN names ELSE ARRAY[wanted] END LOOP
        text_sorts := name IN ('uuid_v7', 'ulid', 'typeid');
        family := CASE WHEN text_sorts OR name IN ('instagram', 'js53') THEN name ELSE 'snowflake' END;
        IF text_sorts THEN
            SELECT 128, CASE name WHEN 'uuid_v7' THEN 'uuid' WHEN 'typeid' THEN 'text' ELSE 'ulid' END, 'epoch',
                   idgen_internal.instant(idgen_internal.low_bits(48)), NULL, 'by the clock', 1, NULL
            INTO bits, sql_type, first_instant, last_instant, ids_per_ms, ordering, tick_ms, layout;
        ELSE
            l := coalesce(idgen_internal.preset(replace(name, 'snowflake', 'twitter')), l);
            SELECT l.time_bits + l.node_bits + l.sequence_bits, 'bigint', idgen_internal.instant(l.epoch_ms),
                   idgen_internal.instant(idgen_internal.end_ms(l) - l.tick_ms), (1 << l.sequence_bits)::float8 / l.tick_ms,
                   'increasing per ' || CASE name WHEN 'instagram' THEN 'shard' WHEN 'mastodon' THEN 'server' ELSE 'node' END,
                   l.tick_ms, idgen_internal.layout_text(l)
            INTO bits, sql_type, first_instant, last_instant, ids_per_ms, ordering, tick_ms, layout;
        END IF;
        RETURN NEXT;
    END LOOP;
END $function$;
COMMENT ON FUNCTION @schema@.idgen_describe_format(text) IS 'what is known of a format or a layout; of every format for NULL';
$part$, $part$
-- sql/plain/45-operating.sql
-- The node, the clock and health. These run with the caller's rights, so only the owner's calls can change anything.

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
    PERFORM idgen_internal.check_owner('idgen_set_node');
    IF node_id IS NULL THEN
        RAISE invalid_parameter_value USING MESSAGE = 'the node ID is NULL', HINT = 'Pass a number. The default is 0.';
    END IF;
    EXECUTE format('CREATE OR REPLACE FUNCTION idgen_internal.node() RETURNS bigint STABLE RETURN %s::bigint',
                   idgen_internal.in_range('node ID', node_id, idgen_internal.low_bits(30)));
END $function$;
COMMENT ON FUNCTION @schema@.idgen_set_node(bigint) IS 'sets the node that goes into this database''s Snowflake IDs';

CREATE OR REPLACE FUNCTION @schema@.idgen_set_clock_policy(on_clock_regression text, clock_tolerance interval DEFAULT NULL) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    PERFORM idgen_internal.check_owner('idgen_set_clock_policy');
    IF on_clock_regression NOT IN ('error', 'continue') OR clock_tolerance NOT BETWEEN '0' AND '24 days' THEN
        RAISE invalid_parameter_value USING MESSAGE = 'invalid clock policy',
            HINT = 'Pass error or continue, and a tolerance from 0 to 24 days, such as ''5 ms''.';
    END IF;
    EXECUTE format('CREATE OR REPLACE FUNCTION idgen_internal.stored_policy() RETURNS text STABLE RETURN %L::text',
                   on_clock_regression);
    EXECUTE format('CREATE OR REPLACE FUNCTION idgen_internal.stored_tolerance() RETURNS interval STABLE RETURN %L::interval',
                   clock_tolerance);
END $function$;
COMMENT ON FUNCTION @schema@.idgen_set_clock_policy(text, interval) IS
    'stores what the generators do when the clock is behind; NULL leaves it to the settings of each session';

CREATE OR REPLACE FUNCTION idgen_internal.read_lanes() RETURNS TABLE (lane regclass, tick_ms integer, drawn bigint)
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $function$
    SELECT lane, CASE WHEN n <= 16 THEN 1 ELSE 10 END, coalesce(pg_sequence_last_value(lane), 0)
    FROM unnest(idgen_internal.lanes()) WITH ORDINALITY l (lane, n)
$function$;

-- Moves the lanes that are before t to its tick, or else those that are after the clock to the clock's, and marks that
-- tick as used up. The lock is released as in move_lane().
CREATE OR REPLACE FUNCTION idgen_internal.set_lanes(t_ms bigint) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    LOCK idgen_internal.lane_lock IN SHARE UPDATE EXCLUSIVE MODE;
    IF t_ms IS NOT NULL THEN
        PERFORM setval(lane, ((t_ms / tick_ms) << 21) | (1 << 20)) FROM idgen_internal.read_lanes() WHERE drawn >> 21 <= t_ms / tick_ms;
    ELSE
        t_ms := idgen_internal.clock_us() / 1000;
        PERFORM setval(lane, ((t_ms / tick_ms) << 21) | (1 << 16)) FROM idgen_internal.read_lanes() WHERE drawn >> 21 > t_ms / tick_ms;
    END IF;
    RAISE SQLSTATE 'IDUNL';
EXCEPTION WHEN SQLSTATE 'IDUNL' THEN
    NULL;
END $function$;

CREATE OR REPLACE FUNCTION idgen_internal.newest_ms() RETURNS bigint VOLATILE
    RETURN (SELECT max((drawn >> 21) * tick_ms) FROM idgen_internal.read_lanes());

CREATE OR REPLACE FUNCTION @schema@.idgen_advance_clock(t timestamptz) RETURNS timestamptz
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    PERFORM idgen_internal.check_owner('idgen_advance_clock');
    IF idgen_internal.unix_ms(t) >= idgen_internal.low_bits(42) THEN
        RAISE datetime_field_overflow USING MESSAGE = 'the mark cannot be raised beyond the year 2109',
            HINT = 'Pass the time of the newest ID that arrived.';
    END IF;
    PERFORM idgen_internal.set_lanes(idgen_internal.unix_ms(t));
    RETURN idgen_internal.instant(idgen_internal.newest_ms());
END $function$;
COMMENT ON FUNCTION @schema@.idgen_advance_clock(timestamptz) IS
    'makes every later 64-bit ID lie beyond t, for data that arrived without the mark; returns the mark';

CREATE OR REPLACE FUNCTION @schema@.idgen_reset_clock() RETURNS void
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    newest_ms CONSTANT bigint := idgen_internal.newest_ms();
BEGIN
    PERFORM idgen_internal.check_owner('idgen_reset_clock');
    IF newest_ms <= idgen_internal.clock_us() / 1000 THEN
        RAISE NOTICE 'the clock is not behind, so nothing was reset';
        RETURN;
    END IF;
    PERFORM idgen_internal.set_lanes(NULL);
    RAISE WARNING 'idgen forgot the IDs that this database gave up to %', idgen_internal.time_text(idgen_internal.instant(newest_ms))
        USING DETAIL = 'New IDs can be smaller than those, and can be duplicates of them when the clock passes their times again.',
              HINT = 'Give this database a node ID that it has not used before, or replace the IDs that lie in the future.';
END $function$;
COMMENT ON FUNCTION @schema@.idgen_reset_clock() IS
    'forgets a mark that a wrong clock pushed into the future, at the risk of repeating the IDs made under it';

CREATE OR REPLACE FUNCTION idgen_internal.warnings() RETURNS SETOF text LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $function$
    SELECT 'this server is a standby, so the generators of 64-bit IDs refuse until it is promoted' WHERE pg_is_in_recovery()
    UNION ALL
    SELECT 'the node ID is 0 in a database that takes part in logical replication; give each database its own with idgen_set_node()'
    WHERE idgen_internal.node() = 0 AND EXISTS (
        SELECT FROM pg_publication
        UNION ALL SELECT FROM pg_subscription s JOIN pg_database d ON d.oid = s.subdbid WHERE d.datname = current_database())
    UNION ALL
    SELECT 'this database has Citus, whose servers can give the same 64-bit IDs in the plain-SQL edition; use the extension'
    FROM pg_extension WHERE extname = 'citus'
    UNION ALL
    SELECT format('the plain-SQL edition ignores the setting %s; call idgen_set_node()', name)
    FROM unnest('{idgen.node_id, idgen.datacenter_id, idgen.worker_id}'::text[]) name
    WHERE current_setting(name, true) NOT IN ('', '0', '-1')
    UNION ALL
    SELECT format('format %s runs out of time at %s', name, idgen_internal.time_text(last_instant))
    FROM @schema@.idgen_describe_format(NULL) WHERE last_instant BETWEEN now() AND now() + interval '365 days'
    UNION ALL
    SELECT DISTINCT format('role %s can move the sequences in schema idgen_internal, and so make IDs repeat; revoke USAGE and UPDATE on them',
                           CASE a.grantee WHEN 0 THEN 'PUBLIC' ELSE a.grantee::regrole::text END)
    FROM pg_class c, aclexplode(c.relacl) a
    WHERE c.oid = ANY (idgen_internal.lanes()::oid[]) AND a.grantee <> c.relowner AND a.privilege_type <> 'SELECT'
$function$;

CREATE OR REPLACE FUNCTION @schema@.idgen_health(
    OUT status text, OUT generator_id text, OUT clock_offset_ms bigint, OUT uptime_seconds bigint, OUT problems text[])
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    node CONSTANT bigint := idgen_internal.node();
    failure text;
BEGIN
    generator_id := CASE WHEN node < 1024 THEN format('dc%s-worker%s', node / 32, node % 32) ELSE 'node' || node END;
    uptime_seconds := greatest(0, floor(extract(epoch FROM clock_timestamp() - pg_postmaster_start_time())));
    SELECT greatest(0, max(idgen_internal.lead_ms(drawn, tick_ms, idgen_internal.clock_us()))) INTO clock_offset_ms
    FROM idgen_internal.read_lanes();
    problems := ARRAY(SELECT idgen_internal.warnings());
    IF to_regprocedure('idgen_internal.partition_problems()') IS NOT NULL THEN
        problems := problems || ARRAY(SELECT idgen_internal.partition_problems());
    END IF;

    BEGIN
        PERFORM idgen_internal.configured_shard(), idgen_internal.continues();
        IF clock_offset_ms > idgen_internal.tolerance_ms() THEN
            IF idgen_internal.continues() OR pg_is_in_recovery() THEN
                problems := problems || format('the clock is %s ms behind the newest ID; new 64-bit IDs go on from there', clock_offset_ms);
            ELSE
                failure := format('the clock is %s ms behind the newest ID; the generators of 64-bit IDs resume at %s', clock_offset_ms,
                                  idgen_internal.time_text(idgen_internal.instant(idgen_internal.newest_ms())));
            END IF;
        END IF;
    EXCEPTION WHEN invalid_parameter_value THEN
        failure := SQLERRM;
    END;
    problems := array_remove(failure || problems, NULL);
    status := CASE WHEN failure IS NOT NULL THEN 'failing' WHEN problems <> '{}' THEN 'warning' ELSE 'healthy' END;
END $function$;
COMMENT ON FUNCTION @schema@.idgen_health() IS 'whether this database can generate IDs, and what needs attention';
$part$, $part$
-- sql/plain/50-objects.sql
-- What is done to all of the edition's objects. The installer lists the public functions in idgen_internal.members().

-- Everyone may read the state, so that anyone who can dump the database still can, and may call the helpers, which run
-- with the caller's rights. Whatever else ALTER DEFAULT PRIVILEGES gave away in idgen_internal is taken back.
CREATE OR REPLACE PROCEDURE idgen_internal.set_privileges() LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    statement text;
BEGIN
    PERFORM idgen_internal.check_owner('idgen_internal.set_privileges');
    FOR statement IN
        SELECT DISTINCT format('REVOKE ALL ON %s FROM %s CASCADE', name, CASE a.grantee WHEN 0 THEN 'PUBLIC' ELSE a.grantee::regrole::text END)
        FROM (SELECT 'TABLE ' || oid::regclass, relowner, relacl FROM pg_class WHERE relnamespace = 'idgen_internal'::regnamespace
              UNION ALL SELECT 'SCHEMA idgen_internal', nspowner, nspacl FROM pg_namespace WHERE nspname = 'idgen_internal'
             ) object (name, owner, acl), aclexplode(acl) a
        WHERE a.grantee <> owner
    LOOP
        EXECUTE statement;
    END LOOP;
    GRANT USAGE ON SCHEMA idgen_internal TO PUBLIC;
    GRANT USAGE ON TYPE idgen_internal.layout TO PUBLIC;
    GRANT SELECT ON ALL SEQUENCES IN SCHEMA idgen_internal TO PUBLIC;
    EXECUTE (SELECT format('GRANT EXECUTE ON ROUTINE %s TO PUBLIC', string_agg(oid::regprocedure::text, ', '))
             FROM pg_proc WHERE pronamespace = 'idgen_internal'::regnamespace AND NOT prosecdef);
END $function$;

CREATE OR REPLACE FUNCTION idgen_internal.types() RETURNS SETOF regtype LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $function$
    SELECT oid::regtype FROM pg_type
    WHERE typnamespace = '@schema@'::regnamespace AND typname IN ('snowflake_layout', 'ulid', 'idgen_partition')
$function$;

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
    FROM pg_type, unnest('{TYPE, DOMAIN}'::text[]) kind WHERE oid IN (SELECT idgen_internal.types());
END $function$;

-- Fails, and drops nothing, while anything of the user's still needs one of the functions or types.
CREATE OR REPLACE PROCEDURE idgen_internal.uninstall() LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    types CONSTANT text := (SELECT string_agg(t::text, ', ') FROM idgen_internal.types() t);
    routines text;
BEGIN
    PERFORM idgen_internal.check_owner('idgen_internal.uninstall');
    SELECT string_agg(oid::regprocedure::text, ', ') INTO routines FROM pg_proc
    WHERE pronamespace = 'idgen_internal'::regnamespace OR oid = ANY (idgen_internal.members());
    ALTER DOMAIN @schema@.snowflake_layout DROP CONSTRAINT snowflake_layout_check;
    ALTER DOMAIN @schema@.ulid DROP CONSTRAINT ulid_check;
    EXECUTE 'DROP ROUTINE ' || routines;
    EXECUTE 'DROP TYPE ' || types;
    SET LOCAL client_min_messages = warning;
    DROP SCHEMA idgen_internal CASCADE;
END $function$;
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
-- sql/common/60-partitions.sql
SET LOCAL search_path = @schema@, pg_temp;
-- Range partitions over an ID key, by time: the key, and the partitions that there are. Keys travel through these
-- functions as text. The plain-SQL edition includes the files about partitions as they are.

DO $once$ BEGIN
CREATE TYPE idgen_partition AS (partition regclass, from_time timestamptz, to_time timestamptz);
EXCEPTION WHEN duplicate_object THEN @if_type_exists@; END $once$;
COMMENT ON TYPE idgen_partition IS 'a partition, and the times of the IDs that it takes: from_time <= t < to_time';

-- A NULL format stands for that of the key's default. The results are pieces of SQL:
--   key_sql       the key of the row r, which sorts as the partitions do
--   less          the operator < for keys, which is off the search_path for a native type
--   range_sql     whether the key of the row r lies from $1 up to $2
--   time_sql      the time of a column called key
--   boundary_sql  the first key of the columns t and prefix
CREATE OR REPLACE FUNCTION idgen_internal.partition_key(parent regclass, INOUT format text, OUT key_column name, OUT key_type text,
    OUT default_partition regclass, OUT key_sql text, OUT less text, OUT range_sql text, OUT time_sql text, OUT boundary_sql text)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    f record;
    id_type regtype;
    column_type regtype;
    key_collation regcollation;
    operators regnamespace;
    is_native boolean;
    sorts_as_bytes boolean;
    layout text := '';
    as_id text;
    as_key text;
BEGIN
    SELECT a.attname, idgen_internal.base_type(a.atttypid), p.partcollation[0], nullif(p.partdefid, 0)
    INTO key_column, column_type, key_collation, default_partition
    FROM pg_partitioned_table p JOIN pg_attribute a ON (a.attrelid, a.attnum) = (p.partrelid, p.partattrs[0])
    WHERE p.partrelid = parent AND p.partstrat = 'r' AND p.partnatts = 1;
    IF NOT FOUND THEN
        RAISE invalid_parameter_value USING MESSAGE = format('%s is not partitioned by the range of one column', parent),
            HINT = 'Create the table with PARTITION BY RANGE (id).';
    END IF;

    format := idgen_internal.check_format(parent, key_column, format);
    SELECT * INTO f FROM @schema@.idgen_describe_format(format);
    IF f.family IS NULL THEN
        RAISE invalid_parameter_value USING MESSAGE = format('format %s has no time boundaries', f.name),
            HINT = 'Use a format that has a function F_from_timestamp, or partition by a timestamp column.';
    END IF;

    id_type := CASE WHEN f.sql_type IN ('bigint', 'uuid', 'text') THEN '' ELSE '@schema@.' END || f.sql_type;
    is_native := idgen_internal.base_type(id_type) <> ALL ('{bigint, uuid, text}'::regtype[]);
    key_type := column_type;
    operators := (SELECT typnamespace FROM pg_type WHERE oid = column_type);
    IF column_type IN ('text'::regtype, 'varchar'::regtype, 'bpchar'::regtype) THEN
        IF NOT f.text_sorts THEN
            RAISE invalid_parameter_value USING MESSAGE = format('the text of format %s does not sort by time', f.name),
                HINT = format('Store the key as %s.', f.sql_type);
        END IF;
        -- What counts is how the collation sorts, whatever its name and provider.
        EXECUTE format('SELECT array_agg(s ORDER BY s COLLATE %s) = $1 FROM unnest($1) s', key_collation)
            INTO sorts_as_bytes USING '{-,0,10,9,A,AA,B,CH,D,Z,_,a,aa,b,ch,d,z}'::text[];
        IF NOT sorts_as_bytes THEN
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
    key_sql := format('(r.%I%s)', key_column, ' COLLATE ' || nullif(key_collation::oid, 0)::regcollation);
    less := format('OPERATOR(%s.<)', operators);
    range_sql := format('%1$s OPERATOR(%2$s.>=) $1::%3$s AND %1$s %4$s $2::%3$s', key_sql, operators, format_type(column_type, -1), less);
    time_sql := format('%s.%I(%s(key::%s)::%s%s)', '@schema@', f.family || '_timestamp', as_id, key_type, id_type, layout);
    boundary_sql := format('(%s(%s.%I(t%s))::%s)', as_key, '@schema@', f.family || '_from_timestamp',
                           CASE f.family WHEN 'typeid' THEN ', prefix' ELSE layout END, key_type);
END $function$;
COMMENT ON FUNCTION idgen_internal.partition_key(regclass, text) IS
    'checks a partition key against a format, and gives SQL that turns keys into times and back';

-- A NULL key is an open end. Without a table, pg_get_expr waits for no lock.
CREATE OR REPLACE FUNCTION idgen_internal.partition_bounds(parent regclass)
RETURNS TABLE (partition regclass, is_default boolean, lower_key text, upper_key text)
LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp SET standard_conforming_strings = on AS $function$
    SELECT c.oid::regclass, bounds IS NULL, replace(btrim(nullif(bounds[1], 'MINVALUE'), ''''), '''''', ''''),
           replace(btrim(nullif(bounds[2], 'MAXVALUE'), ''''), '''''', '''')
    FROM pg_inherits i JOIN pg_class c ON c.oid = i.inhrelid,
         regexp_match(pg_get_expr(c.relpartbound, 0), '^FOR VALUES FROM [(](.*)[)] TO [(](.*)[)]$') bounds
    WHERE i.inhparent = parent
$function$;
COMMENT ON FUNCTION idgen_internal.partition_bounds(regclass) IS 'the keys that bound each partition';

-- No sequence is expected to pass this, and most layouts leave it behind within minutes of their epoch.
CREATE OR REPLACE FUNCTION idgen_internal.serial_limit() RETURNS bigint
LANGUAGE sql IMMUTABLE AS 'SELECT 1099511627776';
COMMENT ON FUNCTION idgen_internal.serial_limit() IS '2^40, below which a key may come from a sequence';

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
    FOR p IN EXECUTE format('SELECT * FROM idgen_internal.partition_bounds($1) WHERE partition = ANY ($2) OR $2 IS NULL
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
            IF f.layout IS NOT NULL AND bound <> '0' THEN
                is_uncertain := is_uncertain OR bound::bigint < idgen_internal.serial_limit()
                                AND (on_boundary AND instant = date_trunc('second', instant)) IS NOT TRUE;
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
                is_uncertain := EXISTS (SELECT FROM @schema@.idgen_describe_format(NULL) other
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

-- Returns the partitions that cover the range. Attaching a table locks the parent against neither reads nor writes.
CREATE OR REPLACE FUNCTION idgen_internal.fill_partitions(parent regclass, format text, from_time timestamptz, to_time timestamptz,
    step text, time_zone text, prefix text, moves_strays boolean)
RETURNS regclass[] LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    k record := idgen_internal.partition_key(parent, format);  -- refuses other tables before they are locked
    piece record;
    model regclass;
    covering regclass[] := '{}';
    has_strays boolean := false;
BEGIN
    -- Calls take turns, so that each sees the partitions of the one before. Reads and writes are not held up by this.
    EXECUTE format('LOCK TABLE ONLY %s IN SHARE UPDATE EXCLUSIVE MODE', parent);
    k := idgen_internal.partition_key(parent, format);
    EXECUTE format('SELECT partition FROM idgen_internal.partition_bounds($1) JOIN pg_class c ON c.oid = partition
                    WHERE NOT is_default AND c.relkind = ''r'' ORDER BY lower_key::%s DESC NULLS LAST LIMIT 1', k.key_type)
        INTO model USING parent;

    FOR piece IN SELECT * FROM idgen_internal.partition_pieces(parent, format, from_time, to_time, step, time_zone, prefix) LOOP
        IF piece.holder IS NULL THEN
            IF k.default_partition IS NOT NULL THEN
                has_strays := moves_strays
                    AND idgen_internal.check_strays(k.default_partition, k.range_sql, piece.lower_key, piece.upper_key);
                -- A statement that chose the default partition and then waited for it would miss the rows that move, or
                -- fail to insert. So where it can have rows of the range, statements must wait before they choose.
                IF has_strays OR piece.starts < clock_timestamp() + interval '1 minute' THEN
                    EXECUTE format('LOCK TABLE ONLY %s, %s IN ACCESS EXCLUSIVE MODE', parent, k.default_partition);
                    has_strays := moves_strays
                        AND idgen_internal.check_strays(k.default_partition, k.range_sql, piece.lower_key, piece.upper_key);
                END IF;
            END IF;
            piece.holder := idgen_internal.create_partition_table(parent, piece.label, model);
            IF has_strays THEN
                PERFORM idgen_internal.move_strays(k.default_partition, k.range_sql, piece.lower_key, piece.upper_key, piece.holder);
            END IF;
            EXECUTE format('ALTER TABLE %s ATTACH PARTITION %s FOR VALUES FROM (%L) TO (%L)',
                           parent, piece.holder, piece.lower_key, piece.upper_key);
            PERFORM idgen_internal.copy_replica_identity(parent, piece.holder);
        END IF;
        covering := covering || piece.holder;
    END LOOP;
    RETURN covering;
END $function$;
COMMENT ON FUNCTION idgen_internal.fill_partitions(regclass, text, timestamptz, timestamptz, text, text, text, boolean) IS
    'makes the missing partitions of a time range';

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
-- The warning of idgen_health() about partitions. It reads only catalogs, so it waits for no lock and needs no rights.

-- NULL if the table has partitions enough: for one more step like its last, or for a week if that is less.
CREATE OR REPLACE FUNCTION idgen_internal.partition_problem(parent regclass, format text, prefix text) RETURNS text
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp SET timezone = 'UTC' SET datestyle = 'ISO' AS $function$
DECLARE
    advice CONSTANT text := '; call idgen_maintain_partitions()';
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
        RETURN format('table %s has no partition for new IDs, so inserts fail', parent) || advice;
    ELSIF last.is_found IS NULL AND (SELECT count(*) FROM pg_inherits WHERE inhparent = parent) > 1 THEN
        RETURN format('table %s has no partition for new IDs, so they go to its default partition', parent) || advice;
    ELSIF k.default_partition IS NULL THEN
        EXECUTE format('SELECT max(t) FILTER (WHERE is_upper), nullif(max(t) - min(t), ''0'')
                        FROM (SELECT %s, is_upper FROM (VALUES ($1, false), ($2, true)) b (key, is_upper)) s (t, is_upper)', k.time_sql)
            INTO ends, length USING last.lower_key, last.upper_key;
        IF ends < present + least(length, '7 days') THEN
            RETURN format('table %s runs out of partitions at %s UTC', parent, ends::timestamp) || advice;
        END IF;
    END IF;
    RETURN NULL;
END $function$;
COMMENT ON FUNCTION idgen_internal.partition_problem(regclass, text, text) IS 'says when a table runs out of partitions, if soon';

CREATE OR REPLACE FUNCTION idgen_internal.partition_problems() RETURNS SETOF text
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
            SELECT problem FROM idgen_internal.default_generator(t.parent, t.key_column) g,
                idgen_internal.partition_problem(t.parent, g.format, coalesce(g.prefix, '')) problem
            WHERE problem IS NOT NULL AND 'prefix' <> ALL (g.unknown);
        EXCEPTION WHEN OTHERS THEN
            NULL;  -- The table was just dropped, or its partitions are not by time.
        END;
    END LOOP;
END $function$;
COMMENT ON FUNCTION idgen_internal.partition_problems() IS 'the tables over an ID key that are about to run out of partitions';
$part$, $part$
-- sql/common/60-partitions_maintain.sql
SET LOCAL search_path = @schema@, pg_temp;
-- idgen_maintain_partitions. Each partition is made or expired in a transaction of its own, and the work left is read
-- from the catalogs, so a call can be repeated, interrupted or run beside another.

CREATE OR REPLACE FUNCTION idgen_internal.expire_partition(parent regclass, format text, expired regclass, drops boolean)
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

    -- Detaching checks the foreign keys that refer to the parent. DROP TABLE alone would ask to drop them.
    EXECUTE format('ALTER TABLE %s DETACH PARTITION %s', parent, expired);
    IF drops THEN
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
COMMENT ON FUNCTION idgen_internal.expire_partition(regclass, text, regclass, boolean) IS
    'detaches or drops a partition, unless it has rows of unknown age';

-- The most urgent first: the present and the future, then stray rows of the past, then expiry.
CREATE OR REPLACE FUNCTION idgen_internal.maintenance_tasks(parent regclass, step text, ahead interval, keep interval, on_expiry text,
    format text, time_zone text, prefix text)
RETURNS TABLE (title text, statement text)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET timezone = 'UTC' SET datestyle = 'ISO' AS $function$
DECLARE
    present CONSTANT timestamptz := clock_timestamp();
    f record;
    starts timestamptz[];
BEGIN
    IF num_nulls(parent, step, ahead, on_expiry, time_zone) > 0 THEN
        RAISE invalid_parameter_value USING MESSAGE = 'an argument of idgen_maintain_partitions() is NULL',
            HINT = 'Only keep, format and prefix may be NULL.';
    ELSIF present + ahead < present OR present - keep > present THEN
        RAISE invalid_parameter_value USING MESSAGE = 'ahead and keep must not be negative',
            HINT = 'Both count from now, as in ahead => ''7 days'', keep => ''90 days''.';
    ELSIF lower(on_expiry) NOT IN ('detach', 'drop') THEN
        RAISE invalid_parameter_value USING MESSAGE = format('invalid on_expiry "%s"', left(on_expiry, 100)),
            HINT = 'Use ''detach'' or ''drop''.';
    END IF;
    format := (idgen_internal.partition_key(parent, format)).format;
    IF NOT pg_has_role((SELECT relowner FROM pg_class WHERE oid = parent), 'USAGE') THEN
        RAISE insufficient_privilege USING MESSAGE = format('must be owner of table %s', parent);
    END IF;
    SELECT * INTO f FROM @schema@.idgen_describe_format(format);

    starts := ARRAY(
        SELECT DISTINCT p.starts FROM idgen_internal.partition_pieces(
            parent, format, present, present + ahead + interval '1 microsecond', step, time_zone, prefix) p
        WHERE p.holder IS NULL ORDER BY 1);
    -- Rows that are past their time already stay where they are, rather than be moved only to be dropped.
    BEGIN
        starts := starts || ARRAY(
            SELECT t FROM idgen_internal.stray_steps(parent, format, greatest(present - keep, f.first_instant, '2000-01-01'),
                                                     present, step, time_zone, prefix) t
            WHERE t <> ALL (starts));
    EXCEPTION WHEN data_exception OR check_violation THEN
        RAISE WARNING USING MESSAGE = format('the default partition of %s has a key that is no %s ID', parent, f.name),
            DETAIL = SQLERRM, HINT = 'Until that row is gone, rows of earlier steps stay in the default partition.';
    END;

    RETURN QUERY
    SELECT format('make the partition of %s that starts at %s', parent, s.t),
           format('SELECT idgen_internal.fill_partitions(%s, %L, %L, %L, %L, %L, %L, true)', parent::oid, format,
                  first, first + interval '1 microsecond', step, time_zone, prefix)
    FROM unnest(starts) s (t), LATERAL (SELECT greatest(s.t, f.first_instant)) clamped (first);

    IF keep IS NOT NULL THEN
        RETURN QUERY
        SELECT format('expire partition %s', p.partition),
               format('SELECT idgen_internal.expire_partition(%s, %L, %s, %L)', parent::oid, format, p.partition::oid,
                      lower(on_expiry) = 'drop')
        FROM idgen_internal.partition_times(parent, format, NULL) p
        WHERE p.from_time IS NOT NULL AND p.to_time <= present - keep;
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
                                 coalesce(nullif(detail, ''), 'That partition is as it was.'),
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

CREATE OR REPLACE FUNCTION idgen_internal.commit_refusal() RETURNS text
LANGUAGE plpgsql AS $function$
BEGIN
    COMMIT;
EXCEPTION WHEN invalid_transaction_termination THEN
    RETURN SQLERRM;
END $function$;
COMMENT ON FUNCTION idgen_internal.commit_refusal() IS 'the message that COMMIT gives where it is never allowed';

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
-- What a column is: its type under any domains, and the generator that its default calls. The plain-SQL edition
-- includes this file as it is.

CREATE OR REPLACE FUNCTION idgen_internal.base_type(type regtype) RETURNS regtype
LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $function$
    WITH RECURSIVE chain AS (
        SELECT oid, typbasetype FROM pg_type WHERE oid = type
        UNION ALL SELECT t.oid, t.typbasetype FROM chain JOIN pg_type t ON t.oid = chain.typbasetype
    )
    SELECT oid::regtype FROM chain WHERE typbasetype = 0
$function$;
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

-- The signatures are exact, since a user's snowflake_id() or typeid(integer) can share our schema.
CREATE OR REPLACE FUNCTION idgen_internal.generator_format(function_id regprocedure) RETURNS text
LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $function$
    SELECT g.format
    FROM (VALUES ('snowflake', '@schema@.snowflake_nextval()'),
                 ('snowflake', '@schema@.snowflake_nextval(@schema@.snowflake_layout)'),
                 ('snowflake', (SELECT '@schema@.snowflake_nextval(text)' FROM pg_type  -- in the plain-SQL edition
                                WHERE oid = '@schema@.snowflake_layout'::regtype AND typtype = 'd')),
                 ('js53', '@schema@.js53_nextval()'),
                 ('instagram', '@schema@.instagram_id()'), ('instagram', '@schema@.instagram_id(bigint)'),
                 ('smalltimeid', '@schema@.smalltimeid()'), ('smalltimeid', '@schema@.smalltimeid(bigint, bigint)'),
                 ('uuid_v7', '@schema@.uuid_v7()'), ('ulid', '@schema@.ulid()'), ('timeid', '@schema@.timeid()'),
                 ('objectid', '@schema@.objectid()'), ('snowcrystal', '@schema@.snowcrystal()'),
                 ('typeid', '@schema@.typeid(text)'), ('ksuid', '@schema@.ksuid()'), ('xid', '@schema@.xid_id()'),
                 ('nanoid', '@schema@.nanoid(bigint, text)'),
                 ('uuid_v4', 'pg_catalog.gen_random_uuid()'), ('uuid_v4', 'pg_catalog.uuidv4()'),
                 ('uuid_v7', 'pg_catalog.uuidv7()')) g (format, signature)
    WHERE to_regprocedure(g.signature) = function_id
      AND (g.signature ^@ 'pg_catalog.' OR g.format IN (SELECT name FROM @schema@.idgen_describe_format(NULL)))
$function$;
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
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp SET standard_conforming_strings = on AS $function$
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
$part$
    ];
    callers_path CONSTANT pg_catalog.text := pg_catalog.current_setting('search_path');
    callers_role CONSTANT pg_catalog.text := pg_catalog.current_setting('role');
    first_schema CONSTANT pg_catalog.name := pg_catalog.current_schema();
BEGIN
    -- Every name in a SQL-standard function body is bound now, so none may come from a schema that others can write to.
    SET LOCAL search_path = pg_catalog, pg_temp;
    DECLARE
        installer CONSTANT oid := (SELECT nspowner FROM pg_namespace WHERE nspname = 'idgen_internal');
        updating CONSTANT boolean := installer IS NOT NULL;
        home regnamespace;
        part text;
        members oid[] := '{}';
        untouched tid[];
        others oid[];
        clash regprocedure;
    BEGIN
        IF current_setting('server_version_num')::integer < 140000 THEN
            RAISE feature_not_supported USING MESSAGE = 'idgen needs PostgreSQL 14 or later';
        ELSIF EXISTS (SELECT FROM pg_extension WHERE extname = 'idgen') THEN
            RAISE object_not_in_prerequisite_state USING MESSAGE = 'this database has the extension idgen',
                DETAIL = 'Beside it, the plain-SQL edition would give the same IDs a second time.',
                HINT = 'Keep the extension, which has the same functions, or see "Moving between editions" in docs/plain-sql.md.';
        ELSIF NOT updating AND EXISTS (SELECT FROM pg_extension WHERE extname = 'citus') THEN
            RAISE feature_not_supported USING MESSAGE = 'the plain-SQL edition of idgen does not work with Citus',
                DETAIL = 'All servers of a cluster would have the same node, and could give the same IDs.',
                HINT = 'Use the extension, or drop the extension citus from this database.';
        ELSIF updating AND NOT pg_has_role(installer, 'MEMBER') THEN
            RAISE insufficient_privilege USING MESSAGE = format('only role %s can update idgen', installer::regrole);
        ELSIF updating AND installer::regrole::text <> quote_ident(current_user) THEN
            -- The generators run as their owner, so new ones must not come to belong to a superuser.
            EXECUTE format('SET LOCAL ROLE %s', installer::regrole);
        END IF;

        IF updating THEN
            IF to_regprocedure('idgen_internal.release()') IS NULL THEN
                RAISE duplicate_schema USING MESSAGE = 'schema "idgen_internal" already exists, and is not idgen''s',
                    HINT = 'Rename or drop it.';
            ELSIF string_to_array(idgen_internal.release(), '.')::integer[] > string_to_array('1.2.0', '.')::integer[] THEN
                RAISE object_not_in_prerequisite_state USING
                    MESSAGE = format('this database has idgen %s, which is newer than this file', idgen_internal.release());
            END IF;
        END IF;
        -- This function is gone, while the state is still there, if the schema of the public functions was dropped.
        IF to_regprocedure('idgen_internal.members()') IS NOT NULL THEN
            members := idgen_internal.members();
        END IF;
        home := coalesce((SELECT pronamespace FROM pg_proc WHERE oid = members[1]), to_regnamespace(quote_ident(first_schema)));
        IF home IS NULL OR home::text ~ '^(pg_|idgen_internal$)' OR btrim(home::text, '"') ~ '["$''\\%]' THEN
            RAISE invalid_schema_name USING MESSAGE = 'search_path does not start with a schema that idgen can use',
                HINT = 'Start it with an ordinary schema that exists, and has no quote, backslash, $ or % in its name.';
        END IF;

        SELECT array_agg(ctid), array_agg(oid) FILTER (WHERE oid <> ALL (members)) INTO untouched, others
        FROM pg_proc WHERE pronamespace = home;
        FOREACH part IN ARRAY parts LOOP
            part := replace(replace(part, '@question@', chr(63)), '@colon@', ':');
            BEGIN
                EXECUTE replace(replace(part, '@schema@', home::text), '@if_type_exists@',
                                CASE WHEN members <> '{}' THEN 'NULL' ELSE 'RAISE' END);
            EXCEPTION WHEN duplicate_object OR invalid_function_definition THEN
                RAISE duplicate_object USING MESSAGE = format('schema %s has a type or function with one of idgen''s names', home),
                    DETAIL = SQLERRM, HINT = 'Rename it, or put another schema first in search_path.';
            END;
            SET LOCAL search_path = pg_catalog, pg_temp;
        END LOOP;

        -- The functions that were just written are ours. None may have replaced one of the user's, or fit the same call.
        members := ARRAY(SELECT oid FROM pg_proc WHERE pronamespace = home
                         AND (ctid <> ALL (coalesce(untouched, '{}')) OR oid = ANY (members)) ORDER BY oid::regprocedure::text COLLATE "C");
        WITH call AS (
            SELECT oid, proname, (proargtypes::oid[])[0 : n - 1] AS types
            FROM pg_proc, generate_series(pronargs - pronargdefaults, pronargs::integer) n WHERE pronamespace = home
        )
        SELECT theirs.oid INTO clash FROM call theirs JOIN call ours USING (proname, types)
        WHERE theirs.oid = ANY (others) AND ours.oid = ANY (members);
        IF FOUND THEN
            RAISE duplicate_function USING MESSAGE = format('the existing function %s clashes with one of idgen''s', clash),
                HINT = 'Rename it, or put another schema first in search_path.';
        END IF;
        EXECUTE format('CREATE OR REPLACE FUNCTION idgen_internal.members() RETURNS oid[] STABLE RETURN ARRAY[%s]',
                       (SELECT string_agg(format('%L::regprocedure::oid', m::regprocedure), ', ') FROM unnest(members) m));
        CALL idgen_internal.set_privileges();
    END;
    IF current_setting('role') <> callers_role THEN
        PERFORM set_config('role', callers_role, true);
    END IF;
    PERFORM set_config('search_path', callers_path, true);
END
$idgen$;
