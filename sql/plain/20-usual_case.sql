-- The bodies of the generators, which the planner copies into them. Each is one expression, so all of it has one node key.

-- Reading the lane waits for a change of node, as nextval() would.
CREATE FUNCTION idgen_internal.settle_and_draw(lane regclass) RETURNS bigint LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    PERFORM pg_sequence_last_value(lane);
    PERFORM idgen_internal.replan_with_node(NULL);
    RETURN nextval(lane);
END $function$;

-- A value that is drawn before the node is settled lies in the old node's tick, and must not become an ID of the new one.
CREATE FUNCTION idgen_internal.draw(lane regclass, key bigint) RETURNS bigint VOLATILE
    RETURN CASE WHEN key IS NULL THEN idgen_internal.settle_and_draw(lane) ELSE nextval(lane) END;

CREATE FUNCTION idgen_internal.before_tick(tick bigint) RETURNS bigint IMMUTABLE
    RETURN ((least(tick, 1::bigint << 42) - 1) << 21) | 2097151;

-- The usual case needs no lock: a value just drawn is in the clock's tick and its counter fits, which one
-- comparison shows, and the layout holds that tick. The clock's factor is a hair too large, so that rounding never
-- takes the start of a tick for the end of the one before.
CREATE FUNCTION idgen_internal.is_current(drawn bigint, l idgen_internal.layout) RETURNS boolean VOLATILE
    RETURN drawn >> l.sequence_bits
           = (date_part('epoch', clock_timestamp()) * (1.0000000000000004::float8 * (1000 / l.tick_ms) * (2097152 >> l.sequence_bits)))::bigint
             & (-2097152::bigint >> l.sequence_bits)
           AND drawn > idgen_internal.before_tick(l.epoch_ms / l.tick_ms)
           AND drawn <= idgen_internal.before_tick(idgen_internal.end_ms(l) / l.tick_ms);

-- id_of() in fewer steps, for a constant layout that ends in its sequence and has at most 22 bits below the time.
CREATE FUNCTION idgen_internal.folded_id_of(drawn bigint, l idgen_internal.layout, node bigint) RETURNS bigint IMMUTABLE
    RETURN CASE l.node_bits + l.sequence_bits WHEN 22 THEN drawn & -2097152::bigint
                ELSE (drawn >> 21) * ((1::bigint << (l.node_bits + l.sequence_bits)) - 2097152) END
           + idgen_internal.pack(l, 0, node, 0) + drawn;

-- For twitter and js53.
CREATE FUNCTION idgen_internal.next_in_preset(drawn bigint, l idgen_internal.layout, key bigint) RETURNS bigint VOLATILE
    RETURN CASE WHEN key IS NOT NULL AND idgen_internal.is_current(drawn, l)
                THEN idgen_internal.folded_id_of(drawn, l, idgen_internal.node_of(key, l))
                ELSE idgen_internal.next_slowly(drawn, l, idgen_internal.node_of(key, l), idgen_internal.lane(l),
                                                idgen_internal.terms_of(idgen_internal.lane(l), l, key, false)) END;

CREATE FUNCTION idgen_internal.next_on_shard(drawn bigint, l idgen_internal.layout, key bigint, shard bigint) RETURNS bigint VOLATILE
    RETURN CASE WHEN idgen_internal.is_current(drawn, l) THEN idgen_internal.id_of(drawn, l, shard)
                ELSE idgen_internal.next_slowly(drawn, l, shard, idgen_internal.lane(l),
                                                idgen_internal.terms_of(idgen_internal.lane(l), l, key, true)) END;

-- The node for each width of its field from 0 on, or NULL where it does not fit.
CREATE FUNCTION idgen_internal.nodes_of(key bigint) RETURNS bigint[] IMMUTABLE STRICT
    RETURN ARRAY(SELECT CASE WHEN key >= 0 OR bits = 0 OR ~key >> bits = 0 THEN idgen_internal.node_of(key, bits) END
                 FROM generate_series(0, 30) bits);

CREATE FUNCTION idgen_internal.node_among(nodes bigint[], key bigint, l idgen_internal.layout) RETURNS bigint IMMUTABLE
    RETURN CASE WHEN key >= 0 AND l.node_bits = 13 AND l = idgen_internal.preset('instagram') THEN 0 ELSE nodes[l.node_bits + 1] END;

CREATE FUNCTION idgen_internal.next_in_layout_slowly(drawn bigint, lane regclass, l idgen_internal.layout, key bigint, nodes bigint[])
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
CREATE FUNCTION idgen_internal.next_in_layout(drawn bigint, lane regclass, l idgen_internal.layout, key bigint) RETURNS bigint VOLATILE
    RETURN coalesce(
        CASE WHEN drawn >> l.sequence_bits = (idgen_internal.clock_us() / (1000 * l.tick_ms)) << (21 - l.sequence_bits)
                  AND ((drawn >> 21) - l.epoch_ms / l.tick_ms) >> l.time_bits = 0
             THEN idgen_internal.id_of(drawn, l, idgen_internal.node_among(idgen_internal.nodes_of(key), key, l)) END,
        idgen_internal.next_in_layout_slowly(drawn, lane, l, key, idgen_internal.nodes_of(key)));
