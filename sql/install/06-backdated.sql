-- The record behind F_at and idgen_backfill, for the 64-bit formats.

-- Only the library writes here. Everyone may read, so that anyone who can dump the database still can.
CREATE TABLE idgen_backdated_ids (id bigint CONSTRAINT idgen_backdated_ids_pkey PRIMARY KEY) USING heap;
COMMENT ON TABLE idgen_backdated_ids IS 'idgen: the backdated 64-bit IDs that were given, so that none is given again';
SELECT pg_catalog.pg_extension_config_dump('idgen_backdated_ids', '');
GRANT SELECT ON idgen_backdated_ids TO PUBLIC;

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

-- No table can be left out of a publication FOR ALL TABLES. Hiding the rows from logical decoding would let a subscriber
-- that takes over give these IDs again.
CREATE FUNCTION idgen_internal.warn_if_record_is_published() RETURNS void
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    ledger CONSTANT regclass := '@extschema@.idgen_backdated_ids';
    publications CONSTANT text := (
        SELECT string_agg(quote_ident(pubname), ', ' ORDER BY pubname) FROM pg_publication p
        WHERE ledger IN (SELECT relid FROM pg_get_publication_tables(pubname::text))
          AND NOT EXISTS (SELECT FROM pg_publication_rel WHERE (prpubid, prrelid) = (p.oid, ledger)));
BEGIN
    IF publications IS NOT NULL THEN
        RAISE WARNING 'publication % includes %, so a subscriber that lacks this table stops at the first backdated 64-bit ID',
            publications, ledger
            USING HINT = format('On each subscriber, install idgen or run CREATE TABLE %s (id bigint PRIMARY KEY). '
                                'One that has stopped then goes on.', ledger);
    END IF;
END $$;
COMMENT ON FUNCTION idgen_internal.warn_if_record_is_published() IS 'warns if subscribers need the record of backdated IDs';

DO $$ BEGIN PERFORM idgen_internal.warn_if_record_is_published(); END $$;
