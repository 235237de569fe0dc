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

CREATE TABLE idgen_internal.feed_advances (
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
CREATE INDEX feed_advances_order ON idgen_internal.feed_advances (relation, life, floor, fence);

CREATE OR REPLACE VIEW idgen_internal.feed_lock AS SELECT 1 AS one;
COMMENT ON VIEW idgen_internal.feed_lock IS 'idgen: exists to be locked by feeds; unlike a table, it is never vacuumed';

-- How a feed's keys are made. `generator` is a function's name, or serial. `form` is how a wide key is stored: text, uuid,
-- bytea or native. `tick` and `leeway` are in ranks; a key may be ahead of its generator by the leeway.
CREATE TYPE idgen_internal.feed_recipe AS (generator text, arguments text[], family text, layout text, form text, shift bigint,
    tick bigint, leeway bigint);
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

GRANT SELECT ON idgen_internal.feeds, idgen_internal.readable_advances TO PUBLIC;
GRANT SELECT ON idgen_internal.feed_advances TO pg_database_owner;

CREATE FUNCTION idgen_internal.lowest_rank() RETURNS bigint
LANGUAGE sql IMMUTABLE AS $function$ SELECT '-9223372036854775808'::pg_catalog.int8 $function$;
COMMENT ON FUNCTION idgen_internal.lowest_rank() IS 'the rank of a horizon that has not moved yet';

-- A fence of broken_rank() + n stands for the nth of these.
CREATE FUNCTION idgen_internal.feed_faults() RETURNS text[]
LANGUAGE sql IMMUTABLE AS $function$ SELECT ARRAY[
    'Its generator has gone back, as after idgen_reset_clock() or the restart of a sequence.',
    'Rows can arrive by logical replication.',
    'Rows can get past its triggers, which are disabled or missing on the table or on a child.',
    'The default of its column has changed, or no longer rises.',
    'The table is managed by Citus.',
    'One of its sequences was changed.'] $function$;
COMMENT ON FUNCTION idgen_internal.feed_faults() IS 'the reasons for which a feed stays broken';

CREATE FUNCTION idgen_internal.broken_rank() RETURNS bigint
LANGUAGE sql IMMUTABLE AS 'SELECT 9223372036854775800';
COMMENT ON FUNCTION idgen_internal.broken_rank() IS 'a fence above this marks a feed as broken';

CREATE FUNCTION idgen_internal.report_broken_feed(relation regclass, reason text) RETURNS void
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    RAISE object_not_in_prerequisite_state USING MESSAGE = format('the feed of table %s is broken', relation), DETAIL = reason,
        HINT = 'Its readers may have missed rows. The table''s owner can remove the cause and call idgen_create_feed() again.';
END $function$;
COMMENT ON FUNCTION idgen_internal.report_broken_feed(regclass, text) IS 'raises the error of a broken feed, unless the reason is NULL';

CREATE FUNCTION idgen_internal.feed_sequence(relation regclass, role text, token text) RETURNS regclass
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    RETURN (SELECT s.oid FROM pg_class c JOIN pg_class s ON (s.relnamespace, s.relowner) = (c.relnamespace, c.relowner)
            WHERE c.oid = relation AND s.relname = concat('idgen_', role, '_', token)::name AND s.relkind = 'S'
              AND has_table_privilege(s.oid, 'SELECT'));
END $function$;
COMMENT ON FUNCTION idgen_internal.feed_sequence(regclass, text, text) IS 'the fence or the floor of a feed, if the caller can read it';

-- Rolling the block back releases the lock at once, while setval() stays.
CREATE FUNCTION idgen_internal.raise_sequence(sequence regclass, rank bigint) RETURNS void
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
CREATE FUNCTION idgen_internal.marked_fault(relation regclass, token text) RETURNS text
LANGUAGE plpgsql SECURITY DEFINER PARALLEL RESTRICTED SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    fence CONSTANT regclass := idgen_internal.feed_sequence(relation, 'fence', token);
BEGIN
    RETURN CASE WHEN fence IS NULL THEN 'One of its sequences is missing, or the role that installed idgen may not use it.'
           ELSE (idgen_internal.feed_faults())[greatest(pg_sequence_last_value(fence), idgen_internal.broken_rank())
                                               - idgen_internal.broken_rank()] END;
END $function$;
COMMENT ON FUNCTION idgen_internal.marked_fault(regclass, text) IS 'why a feed was marked as broken, or NULL';

CREATE FUNCTION idgen_internal.readable_feed(source regclass) RETURNS idgen_internal.feeds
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

CREATE FUNCTION idgen_feed_column(relation regclass) RETURNS name
LANGUAGE sql STABLE PARALLEL RESTRICTED AS 'SELECT (idgen_internal.readable_feed(relation)).key_column';
COMMENT ON FUNCTION idgen_feed_column(regclass) IS 'the column by which a table''s feed is polled';

CREATE FUNCTION idgen_internal.horizon(source regclass, wanted regtype) RETURNS text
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

CREATE FUNCTION idgen_horizon_bigint(relation regclass) RETURNS bigint
LANGUAGE plpgsql STABLE PARALLEL RESTRICTED COST 10000 SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    RETURN idgen_internal.horizon(relation, 'bigint');
END $function$;
COMMENT ON FUNCTION idgen_horizon_bigint(regclass) IS 'the key below which no row will appear in a feed any more, as bigint';

CREATE FUNCTION idgen_horizon_uuid(relation regclass) RETURNS uuid
LANGUAGE plpgsql STABLE PARALLEL RESTRICTED COST 10000 SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    RETURN idgen_internal.horizon(relation, 'uuid');
END $function$;
COMMENT ON FUNCTION idgen_horizon_uuid(regclass) IS 'the key below which no row will appear in a feed any more, as uuid';

CREATE FUNCTION idgen_horizon_text(relation regclass) RETURNS text
LANGUAGE plpgsql STABLE PARALLEL RESTRICTED COST 10000 SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    RETURN idgen_internal.horizon(relation, 'text');
END $function$;
COMMENT ON FUNCTION idgen_horizon_text(regclass) IS 'the key below which no row will appear in a feed any more, as text';
