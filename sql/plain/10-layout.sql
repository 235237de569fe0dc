-- The bit layout of a 64-bit ID, and its text. The rules are those of src/core/formats/layout.cpp.

CREATE FUNCTION idgen_internal.low_bits(bits integer) RETURNS bigint IMMUTABLE PARALLEL SAFE
    RETURN ~(-1::bigint << bits);

CREATE FUNCTION idgen_internal.max_id(l idgen_internal.layout) RETURNS bigint IMMUTABLE PARALLEL SAFE
    RETURN idgen_internal.low_bits(l.time_bits + l.node_bits + l.sequence_bits);

CREATE FUNCTION idgen_internal.end_ms(l idgen_internal.layout) RETURNS bigint IMMUTABLE PARALLEL SAFE
    RETURN l.epoch_ms + (l.tick_ms::bigint << l.time_bits);

-- Other layouts can only be read.
CREATE FUNCTION idgen_internal.can_generate(l idgen_internal.layout) RETURNS boolean IMMUTABLE PARALLEL SAFE
    RETURN l.tick_ms IN (1, 10) AND l.time_bits <= 48;

CREATE FUNCTION idgen_internal.refuse_to_generate() RETURNS boolean
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    RAISE feature_not_supported USING MESSAGE = 'IDs of this layout can be read, but not generated',
        HINT = 'To generate IDs, use a layout with a tick of 1ms or 10ms and at most 48 bits of time.';
END $function$;

-- `tick` counts from the Unix epoch. Every argument must be in its field's range.
CREATE FUNCTION idgen_internal.pack(l idgen_internal.layout, tick bigint, node bigint, sequence bigint) RETURNS bigint
IMMUTABLE PARALLEL SAFE
    RETURN ((tick - l.epoch_ms / l.tick_ms) << (l.node_bits + l.sequence_bits))
           | CASE WHEN l.sequence_first THEN (sequence << l.node_bits) | node ELSE (node << l.sequence_bits) | sequence END;

-- Reads the lower-case value of "epoch="; NULL if it is no epoch.
CREATE FUNCTION idgen_internal.read_epoch(value text) RETURNS bigint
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

CREATE FUNCTION idgen_internal.bad_layout(input text, expected text, place text) RETURNS idgen_internal.layout
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    RAISE invalid_text_representation USING MESSAGE = format('invalid snowflake_layout: "%s"', idgen_internal.excerpt(input)),
        DETAIL = format('Expected %s, not "%s".', expected, idgen_internal.excerpt(place)),
        HINT = 'Use a preset such as twitter, discord or js53, or a description such as '
               '''epoch=2025-01-01 time=41 node=10 sequence=12''.';
END $function$;

CREATE FUNCTION idgen_internal.read_layout(input text) RETURNS idgen_internal.layout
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
CREATE FUNCTION idgen_internal.layout_of(input text) RETURNS idgen_internal.layout
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $function$
BEGIN
    RETURN coalesce(idgen_internal.preset(input), idgen_internal.read_layout(input));
END $function$;

-- The extension's spelling, in which some presets are descriptions.
CREATE FUNCTION idgen_internal.layout_text(l idgen_internal.layout) RETURNS text IMMUTABLE STRICT PARALLEL SAFE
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
CREATE DOMAIN @extschema@.snowflake_layout AS text COLLATE "C" CONSTRAINT snowflake_layout_check CHECK (
    VALUE = ANY ('{twitter, instagram, discord, sonyflake, mastodon, pgedge, js53, tsid}')
    OR (idgen_internal.read_layout(VALUE)).tick_ms > 0);
COMMENT ON DOMAIN @extschema@.snowflake_layout IS
    'the bit layout of a 64-bit ID: a preset, or a description such as epoch=2025-01-01 time=41 node=10 sequence=12';

-- The default of a layout argument. Unlike the literal, a call of this is folded into a constant.
CREATE FUNCTION idgen_internal.twitter() RETURNS @extschema@.snowflake_layout IMMUTABLE PARALLEL SAFE RETURN 'twitter';
