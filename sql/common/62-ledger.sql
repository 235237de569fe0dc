-- What both editions add to their record of backdated IDs, the table idgen_internal.ledger().

CREATE FUNCTION js53_at(t timestamptz) RETURNS bigint LANGUAGE sql VOLATILE STRICT PARALLEL UNSAFE
    RETURN @extschema@.snowflake_at(t, 'js53');
COMMENT ON FUNCTION js53_at(timestamptz) IS 'a new js53 ID for the given time, on the highest node';

-- No table can be left out of a publication FOR ALL TABLES. Hiding the rows from logical decoding would let a subscriber
-- that takes over give these IDs again.
CREATE FUNCTION idgen_internal.warn_if_record_is_published() RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    ledger CONSTANT regclass := idgen_internal.ledger();
    publications CONSTANT text := (
        SELECT string_agg(quote_ident(pubname), ', ' ORDER BY pubname) FROM pg_publication p
        WHERE ledger IN (SELECT relid FROM pg_get_publication_tables(pubname::text))
          AND NOT EXISTS (SELECT FROM pg_publication_rel WHERE (prpubid, prrelid) = (p.oid, ledger)));
BEGIN
    IF publications IS NOT NULL THEN
        RAISE WARNING 'publication % includes %, so a subscriber that lacks this table stops at the first backdated 64-bit ID',
            publications, ledger
            USING HINT = format('On each subscriber, install this edition of idgen, or run CREATE SCHEMA IF NOT EXISTS %s; '
                                'CREATE TABLE %s (id bigint PRIMARY KEY). One that has stopped then goes on.',
                                (SELECT relnamespace::regnamespace FROM pg_class WHERE oid = ledger), ledger);
    END IF;
END $function$;
COMMENT ON FUNCTION idgen_internal.warn_if_record_is_published() IS 'warns if subscribers need the record of backdated IDs';

DO $block$ BEGIN
    CALL idgen_internal.guard_table(idgen_internal.ledger());
    PERFORM idgen_internal.warn_if_record_is_published();
END $block$;
