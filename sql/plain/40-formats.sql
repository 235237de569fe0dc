-- What works on any format.

-- The name of the row of format_table() that a `format` argument stands for, or else "custom" and the layout.
CREATE FUNCTION idgen_internal.find_format(format text, OUT row_name text, OUT l idgen_internal.layout)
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

CREATE FUNCTION idgen_internal.format_traits(format text,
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

CREATE FUNCTION idgen_internal.presets(OUT name text, OUT layout @extschema@.snowflake_layout)
RETURNS SETOF record LANGUAGE sql IMMUTABLE PARALLEL SAFE ROWS 12 SET search_path = pg_catalog, pg_temp AS $function$
    SELECT name, idgen_internal.layout_text(idgen_internal.preset(name))::@extschema@.snowflake_layout
    FROM unnest(idgen_internal.preset_names()) name
$function$;

CREATE FUNCTION @extschema@.idgen_describe_format(format text,
    OUT name text, OUT bits integer, OUT sql_type text, OUT first_instant timestamptz,
    OUT last_instant timestamptz, OUT ids_per_ms double precision, OUT ordering text, OUT tick_ms integer,
    OUT family text, OUT layout @extschema@.snowflake_layout, OUT text_sorts boolean)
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
            f.tick_ms, f.family, f.layout::@extschema@.snowflake_layout, f.text_sorts;
    END LOOP;
END $function$;
COMMENT ON FUNCTION @extschema@.idgen_describe_format(text) IS 'what is known of a format or a layout; of every format for NULL';
