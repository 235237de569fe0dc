-- Reading and assembling 64-bit IDs.

CREATE FUNCTION idgen_internal.id_ms(id bigint, l idgen_internal.layout) RETURNS bigint IMMUTABLE PARALLEL SAFE
    RETURN l.epoch_ms + l.tick_ms * (idgen_internal.in_range('ID', id, idgen_internal.max_id(l),
        'Check that the ID is of this format and layout.') >> (l.node_bits + l.sequence_bits));

CREATE FUNCTION idgen_internal.id_time(id bigint, l idgen_internal.layout) RETURNS timestamptz
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $function$
DECLARE
    ms bigint := idgen_internal.id_ms(id, l);
BEGIN
    RETURN idgen_internal.instant(ms);
END $function$;

CREATE FUNCTION idgen_internal.boundary(t timestamptz, l idgen_internal.layout) RETURNS bigint
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    ms CONSTANT bigint := greatest(idgen_internal.unix_ms(t), l.epoch_ms);
BEGIN
    RETURN CASE WHEN ms < idgen_internal.end_ms(l) THEN idgen_internal.pack(l, ms / l.tick_ms, 0, 0) ELSE idgen_internal.max_id(l) END;
END $function$;

CREATE FUNCTION idgen_internal.make(t timestamptz, node bigint, sequence bigint, l idgen_internal.layout, node_name text)
RETURNS bigint LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    ms CONSTANT bigint := idgen_internal.ms_in_range(t, l.epoch_ms, idgen_internal.end_ms(l));
BEGIN
    node := idgen_internal.in_range(node_name, node, idgen_internal.low_bits(l.node_bits));
    sequence := idgen_internal.in_range('sequence', sequence, idgen_internal.low_bits(l.sequence_bits));
    RETURN idgen_internal.pack(l, ms / l.tick_ms, node, sequence);
END $function$;

CREATE FUNCTION @extschema@.snowflake_timestamp(id bigint, layout @extschema@.snowflake_layout DEFAULT idgen_internal.twitter())
RETURNS timestamptz IMMUTABLE STRICT PARALLEL SAFE
    RETURN idgen_internal.id_time(id, idgen_internal.layout_of(layout));
COMMENT ON FUNCTION @extschema@.snowflake_timestamp(bigint, @extschema@.snowflake_layout) IS 'the time in a Snowflake ID';

CREATE FUNCTION @extschema@.snowflake_from_timestamp(t timestamptz,
    layout @extschema@.snowflake_layout DEFAULT idgen_internal.twitter()) RETURNS bigint IMMUTABLE STRICT PARALLEL SAFE
    RETURN idgen_internal.boundary(t, idgen_internal.layout_of(layout));
COMMENT ON FUNCTION @extschema@.snowflake_from_timestamp(timestamptz, @extschema@.snowflake_layout) IS
    'the smallest Snowflake ID of the tick that holds t: a boundary for ranges and partitions';

CREATE FUNCTION @extschema@.snowflake_parse(id bigint, layout @extschema@.snowflake_layout DEFAULT idgen_internal.twitter(),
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
COMMENT ON FUNCTION @extschema@.snowflake_parse(bigint, @extschema@.snowflake_layout) IS 'the fields of a Snowflake ID';

CREATE FUNCTION @extschema@.snowflake_make(t timestamptz, node_id bigint, sequence bigint,
    layout @extschema@.snowflake_layout DEFAULT idgen_internal.twitter()) RETURNS bigint IMMUTABLE STRICT PARALLEL SAFE
    RETURN idgen_internal.make(t, node_id, sequence, idgen_internal.layout_of(layout), 'node ID');
COMMENT ON FUNCTION @extschema@.snowflake_make(timestamptz, bigint, bigint, @extschema@.snowflake_layout) IS
    'assembles a Snowflake ID from its fields; promises no uniqueness';

CREATE FUNCTION @extschema@.js53_timestamp(id bigint) RETURNS timestamptz IMMUTABLE STRICT PARALLEL SAFE
    RETURN idgen_internal.id_time(id, idgen_internal.layout_of('js53'));
COMMENT ON FUNCTION @extschema@.js53_timestamp(bigint) IS 'the time in a js53 ID';

CREATE FUNCTION @extschema@.js53_from_timestamp(t timestamptz) RETURNS bigint IMMUTABLE STRICT PARALLEL SAFE
    RETURN idgen_internal.boundary(t, idgen_internal.layout_of('js53'));
COMMENT ON FUNCTION @extschema@.js53_from_timestamp(timestamptz) IS
    'the smallest js53 ID of the tick that holds t: a boundary for ranges and partitions';

CREATE FUNCTION @extschema@.js53_parse(id bigint,
    OUT created_at timestamptz, OUT unix_ms bigint, OUT datacenter_id integer, OUT worker_id integer,
    OUT node_id integer, OUT sequence integer) IMMUTABLE STRICT PARALLEL SAFE
    RETURN @extschema@.snowflake_parse(id, 'js53');
COMMENT ON FUNCTION @extschema@.js53_parse(bigint) IS 'the fields of a js53 ID';

CREATE FUNCTION @extschema@.instagram_timestamp(id bigint) RETURNS timestamptz IMMUTABLE STRICT PARALLEL SAFE
    RETURN idgen_internal.id_time(id, idgen_internal.layout_of('instagram'));
COMMENT ON FUNCTION @extschema@.instagram_timestamp(bigint) IS 'the time in an Instagram ID';

CREATE FUNCTION @extschema@.instagram_from_timestamp(t timestamptz) RETURNS bigint IMMUTABLE STRICT PARALLEL SAFE
    RETURN idgen_internal.boundary(t, idgen_internal.layout_of('instagram'));
COMMENT ON FUNCTION @extschema@.instagram_from_timestamp(timestamptz) IS
    'the smallest Instagram ID of the tick that holds t: a boundary for ranges and partitions';

CREATE FUNCTION @extschema@.instagram_parse(id bigint,
    OUT created_at timestamptz, OUT unix_ms bigint, OUT shard_id integer, OUT sequence integer)
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $function$
DECLARE
    fields pg_catalog.record := @extschema@.snowflake_parse(id, 'instagram');
BEGIN
    created_at := fields.created_at;
    unix_ms := fields.unix_ms;
    shard_id := fields.node_id;
    sequence := fields.sequence;
END $function$;
COMMENT ON FUNCTION @extschema@.instagram_parse(bigint) IS 'the fields of an Instagram ID';

CREATE FUNCTION @extschema@.instagram_make(t timestamptz, shard_id bigint, sequence bigint) RETURNS bigint
IMMUTABLE STRICT PARALLEL SAFE
    RETURN idgen_internal.make(t, shard_id, sequence, idgen_internal.layout_of('instagram'), 'shard');
COMMENT ON FUNCTION @extschema@.instagram_make(timestamptz, bigint, bigint) IS
    'assembles an Instagram ID from its fields; promises no uniqueness';

CREATE FUNCTION @extschema@.instagram_shard(id bigint) RETURNS integer IMMUTABLE STRICT PARALLEL SAFE
    RETURN (idgen_internal.in_range('ID', id, 9223372036854775807, 'Check that the ID is of this format and layout.') >> 10) & 8191;
COMMENT ON FUNCTION @extschema@.instagram_shard(bigint) IS 'the shard in an Instagram ID';

CREATE FUNCTION @extschema@.instagram_shard_for(address inet) RETURNS integer IMMUTABLE STRICT PARALLEL SAFE
    RETURN (get_byte(inet_send(address), length(inet_send(address)) - 2) * 256
            + get_byte(inet_send(address), length(inet_send(address)) - 1)) & 8191;
COMMENT ON FUNCTION @extschema@.instagram_shard_for(inet) IS 'a shard for an address: its low 13 bits';
