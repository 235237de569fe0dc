-- The record behind F_at and idgen_backfill, for the 64-bit formats, and the parts of a backfill that are in the library.
-- sql/plain/62-backdated.sql has their twins.

CREATE TABLE idgen_backdated_ids (id bigint CONSTRAINT idgen_backdated_ids_pkey PRIMARY KEY) USING heap;
COMMENT ON TABLE idgen_backdated_ids IS 'idgen: the backdated 64-bit IDs that were given, so that none is given again';
SELECT pg_catalog.pg_extension_config_dump('idgen_backdated_ids', '');
-- Its rows show the keys and creation times of other tables, so it is open only as far as a dump and a restore need.
GRANT SELECT, INSERT ON idgen_backdated_ids TO pg_database_owner;

CREATE FUNCTION idgen_internal.ledger() RETURNS regclass
    LANGUAGE sql STABLE AS $$ SELECT '@extschema@.idgen_backdated_ids'::pg_catalog.regclass $$;
COMMENT ON FUNCTION idgen_internal.ledger() IS 'the table that records backdated IDs';

-- The library's own inserts fire no trigger. A restore into a database in use, or a subscription, may bring IDs that
-- are recorded here already.
CREATE FUNCTION idgen_internal.skip_recorded_id() RETURNS trigger
    LANGUAGE plpgsql
AS $$
BEGIN
    IF EXISTS (SELECT FROM @extschema@.idgen_backdated_ids WHERE id OPERATOR(pg_catalog.=) NEW.id) THEN
        RETURN NULL;
    END IF;
    RETURN NEW;
END $$;
COMMENT ON FUNCTION idgen_internal.skip_recorded_id() IS 'lets a restore add to the record of backdated IDs';
CREATE TRIGGER skip_recorded_id BEFORE INSERT ON idgen_backdated_ids
    FOR EACH ROW EXECUTE FUNCTION idgen_internal.skip_recorded_id();
ALTER TABLE idgen_backdated_ids ENABLE ALWAYS TRIGGER skip_recorded_id;

CREATE TYPE idgen_internal.backfill_job AS (relation regclass, id_column name, format text, caller_path text,
    layout snowflake_layout, first_id bigint, mask bigint, is_reserved boolean, has_triggers boolean, locking text, filling text);

CREATE FUNCTION idgen_internal.backfill_space(format text, shard bigint, shard_count bigint,
    OUT layout snowflake_layout, OUT first_id bigint, OUT mask bigint, OUT is_reserved boolean)
    AS 'MODULE_PATHNAME', 'idgen_backfill_space' LANGUAGE c VOLATILE PARALLEL UNSAFE;
COMMENT ON FUNCTION idgen_internal.backfill_space(text, bigint, bigint) IS
    'the IDs that a backfill may give, which are those with id & mask = first_id';

-- These two write to the record of backdated IDs. They ask for all that idgen_backfill needs: UPDATE on the column, and
-- EXECUTE on idgen_backfill and on the format's F_at.
CREATE FUNCTION idgen_internal.backfill_claim(relation regclass, id_column name, format text, id bigint) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_backfill_claim_for' LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION idgen_internal.backfill_claim(regclass, name, text, bigint) IS 'keeps an ID from being given as a backdated one';

CREATE FUNCTION idgen_internal.backfill_ids(relation regclass, id_column name, format text, layout snowflake_layout,
    first_id bigint, times timestamptz[], not_before timestamptz, horizon timestamptz, followers bigint,
    OUT ids bigint[], OUT spilled bigint, OUT furthest_ms bigint, OUT reached timestamptz)
    AS 'MODULE_PATHNAME', 'idgen_backfill_ids_for' LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION idgen_internal.backfill_ids(regclass, name, text, snowflake_layout, bigint, timestamptz[], timestamptz, timestamptz, bigint) IS
    'an ID for each of the ascending times, as far as there is room before the horizon';

-- In SQL, cutting sorted rows into arrays takes a window function and another sort.
CREATE FUNCTION idgen_internal.backfill_batches(listing text, earliest timestamptz, latest timestamptz, batch_size bigint, tick_ms integer)
    RETURNS TABLE (members oid[], places tid[], times timestamptz[], followers bigint)
    AS 'MODULE_PATHNAME', 'idgen_backfill_batches' LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION idgen_internal.backfill_batches(text, timestamptz, timestamptz, bigint, integer) IS
    'the rows of a listing in batches, each with the number of later rows in its last tick';
