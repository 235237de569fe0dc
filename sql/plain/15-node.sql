-- The node. One that was set is what node() returns. Otherwise one is drawn at every start, by the rules of
-- src/core/sequencing/automatic_node.hpp, and stored in the sequence automatic_node, where every copy carries it.
--
-- A node key stands for either: it is the automatic node's number, or ~node for a set one. The sequence last_node has
-- the key of the latest IDs. Reading that in every call is too slow, so the key is folded into the generators' plans.

-- Differs in every copy. A restore into the same database makes the sequence anew.
CREATE FUNCTION idgen_internal.this_start() RETURNS bytea STABLE
    RETURN timestamptz_send(pg_postmaster_start_time()) || oidsend('idgen_internal.automatic_node'::regclass)
           || (SELECT oidsend(oid) FROM pg_database WHERE datname = current_database());

-- The attempt lies above 47 bits that follow from it and from the start. Attempt 0 is node 0 in every layout.
CREATE FUNCTION idgen_internal.automatic_number(start bytea, attempt bigint) RETURNS bigint IMMUTABLE
    RETURN (attempt << 47) | ('x' || encode(sha256(start || int8send(attempt)), 'hex'))::bit(47)::bigint;

-- An automatic node is in the upper half of the field, and below its highest value, which backdated IDs have.
CREATE FUNCTION idgen_internal.node_of(key bigint, bits integer) RETURNS bigint IMMUTABLE
    RETURN CASE WHEN bits = 0 THEN 0
                WHEN key < 0 THEN idgen_internal.in_range('node ID', ~key, idgen_internal.low_bits(bits),
                                                          'This database''s node is too wide for the layout. idgen_set_node() sets it.')
                WHEN key >> 47 = 0 OR bits = 1 THEN 0
                ELSE (1::bigint << (bits - 1)) + (key >> (30 - bits)) % idgen_internal.low_bits(greatest(bits - 1, 1)) END;

-- A shard is an address, so it is never drawn.
CREATE FUNCTION idgen_internal.node_of(key bigint, l idgen_internal.layout) RETURNS bigint IMMUTABLE
    RETURN CASE WHEN key >= 0 AND l.node_bits = 13 AND l = idgen_internal.preset('instagram') THEN 0
                ELSE idgen_internal.node_of(key, l.node_bits) END;

-- The next number of this start that differs from `previous` and `other` in every field that has room for a choice. A field
-- of three bits has room to avoid two. The second is usually the node whose IDs idgen_reset_clock() forgot last.
CREATE FUNCTION idgen_internal.draw_node(previous bigint, other bigint DEFAULT NULL) RETURNS bigint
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
CREATE FUNCTION idgen_internal.node_key(set_node bigint, other bigint DEFAULT NULL) RETURNS bigint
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

CREATE FUNCTION idgen_internal.node_in(l idgen_internal.layout) RETURNS bigint STABLE
    RETURN idgen_internal.node_of(idgen_internal.node_key(idgen_internal.node()), l);

-- The key once settle_node() has run, and NULL before. It is IMMUTABLE only so that the planner folds it. Whatever
-- changes the key replaces node(), and so the plans that pass it are made anew.
CREATE FUNCTION idgen_internal.settled_key(set_node bigint) RETURNS bigint
LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    key CONSTANT bigint := idgen_internal.node_key(set_node);
BEGIN
    RETURN CASE WHEN key = pg_sequence_last_value('idgen_internal.last_node')
                 AND (key < 0 OR key = pg_sequence_last_value('idgen_internal.automatic_node')) THEN key END;
END $function$;

CREATE FUNCTION idgen_internal.planned_key() RETURNS bigint STABLE RETURN idgen_internal.settled_key(idgen_internal.node());

-- Stores the key before any ID has it, and returns it. If the caller's plan has a key, a restore has overwritten
-- that, and the lanes with it.
CREATE FUNCTION idgen_internal.settle_node(planned bigint DEFAULT NULL) RETURNS bigint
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
CREATE FUNCTION idgen_internal.here() RETURNS text LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    database CONSTANT text := (SELECT 'database ' || oid FROM pg_database WHERE datname = current_database());
BEGIN
    RETURN database || ' of cluster ' || (pg_control_system()).system_identifier;
EXCEPTION WHEN insufficient_privilege THEN
    RETURN database;
END $function$;

CREATE FUNCTION idgen_internal.store_node(node bigint) RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    EXECUTE format('CREATE OR REPLACE FUNCTION idgen_internal.node() RETURNS bigint STABLE RETURN %L::bigint', node);
END $function$;

-- Where the node was set.
CREATE FUNCTION idgen_internal.store_node_home() RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    EXECUTE format('CREATE OR REPLACE FUNCTION idgen_internal.node_home() RETURNS text STABLE RETURN %L::text', idgen_internal.here());
END $function$;

-- Takes a new automatic node, after stop_generators(). RESTART makes the setval() part of the transaction, so a rollback
-- brings back the old node along with the old plans.
CREATE FUNCTION idgen_internal.renew_node() RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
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

CREATE FUNCTION idgen_internal.node_source(key bigint) RETURNS text IMMUTABLE
    RETURN CASE WHEN key < 0 THEN 'set' WHEN key >> 47 = 0 THEN 'default' ELSE 'automatic' END;

CREATE FUNCTION @extschema@.idgen_node(layout @extschema@.snowflake_layout DEFAULT idgen_internal.twitter(),
    OUT node_id integer, OUT source text)
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    node_id := idgen_internal.node_in(idgen_internal.layout_of(layout));
    source := idgen_internal.node_source(idgen_internal.node_key(idgen_internal.node()));
END $function$;
COMMENT ON FUNCTION @extschema@.idgen_node(@extschema@.snowflake_layout) IS
    'the node that this database puts into IDs of the layout, and where it came from';
