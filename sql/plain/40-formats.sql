-- The table of this edition's formats, which partitioning reads.

CREATE FUNCTION @extschema@.idgen_describe_format(format text,
    OUT name text, OUT bits integer, OUT sql_type text, OUT first_instant timestamptz,
    OUT last_instant timestamptz, OUT ids_per_ms double precision, OUT ordering text, OUT tick_ms integer,
    OUT family text, OUT layout @extschema@.snowflake_layout, OUT text_sorts boolean)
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
COMMENT ON FUNCTION @extschema@.idgen_describe_format(text) IS 'what is known of a format or a layout; of every format for NULL';
