-- The record behind F_at and idgen_backfill, for the 64-bit formats.

-- Only the library writes here. Everyone may read, so that anyone who can dump the database still can.
CREATE TABLE idgen_backdated_ids (id bigint CONSTRAINT idgen_backdated_ids_pkey PRIMARY KEY) USING heap;
COMMENT ON TABLE idgen_backdated_ids IS 'idgen: the backdated 64-bit IDs that were given, so that none is given again';
SELECT pg_catalog.pg_extension_config_dump('idgen_backdated_ids', '');
GRANT SELECT ON idgen_backdated_ids TO PUBLIC;
