-- The state. It is made once, and none of it is in rows, so a dump of the schema alone gives a working copy.
DO $state$
DECLARE
    lane text;
    lanes text[];
BEGIN
    IF to_regnamespace('idgen_internal') IS NOT NULL THEN
        RETURN;
    END IF;
    CREATE SCHEMA idgen_internal;
    COMMENT ON SCHEMA idgen_internal IS 'idgen, plain-SQL edition: its own state and helpers, which can change in any release';

    -- One sequence for each length of tick and width of sequence field, so that calls which can give the same bits
    -- share one. 20-sequencer.sql says what they hold.
    FOR lane IN SELECT format('idgen_internal.lane_%sms_%s', tick_ms, bits)
                FROM unnest('{1, 10}'::integer[]) tick_ms, generate_series(1, 16) bits ORDER BY tick_ms, bits
    LOOP
        EXECUTE format('CREATE SEQUENCE %s MINVALUE 0', lane);
        lanes := lanes || format('%L::regclass', lane);
    END LOOP;
    EXECUTE format('CREATE FUNCTION idgen_internal.lanes() RETURNS regclass[] IMMUTABLE RETURN ARRAY[%s]',
                   array_to_string(lanes, ', '));

    -- Settings are constant functions: they cost nothing to read, and replacing one replans its callers. That needs
    -- STABLE, since a plan does not remember the IMMUTABLE functions that were evaluated for it.
    CREATE FUNCTION idgen_internal.node() RETURNS bigint STABLE RETURN NULL::bigint;
    CREATE FUNCTION idgen_internal.stored_policy() RETURNS text STABLE RETURN NULL::text;
    CREATE FUNCTION idgen_internal.stored_tolerance() RETURNS interval STABLE RETURN NULL::interval;
END $state$;

-- The state that came after 1.1. 15-node.sql says what the sequences hold, and adds node_home().
DO $state$
DECLARE
    lane regclass;
BEGIN
    IF to_regclass('idgen_internal.automatic_node') IS NOT NULL THEN
        RETURN;
    END IF;
    CREATE SEQUENCE idgen_internal.automatic_node MINVALUE 0;
    CREATE SEQUENCE idgen_internal.last_node MINVALUE -1073741824 START 0;
    CREATE SEQUENCE idgen_internal.retired_node MINVALUE 0;
    CREATE SEQUENCE idgen_internal.last_stamp MINVALUE 0;  -- for 30-uuid_v7.sql

    -- Whoever sets a lane locks its view. VACUUM and ANALYZE take the same lock on tables, and anyone can take an advisory one.
    FOREACH lane IN ARRAY idgen_internal.lanes() LOOP
        EXECUTE format('CREATE VIEW %s_lock AS SELECT 1 AS one', lane);
    END LOOP;
END $state$;

CREATE FUNCTION idgen_internal.release() RETURNS text STABLE PARALLEL SAFE RETURN '@release@';

CREATE FUNCTION @extschema@.idgen_version() RETURNS text STABLE STRICT PARALLEL SAFE
    RETURN idgen_internal.release() || ' sql';
COMMENT ON FUNCTION @extschema@.idgen_version() IS 'the release that is installed, followed by "sql"';

-- Drops the internal routines that the installer has not written yet, but for the state and for those that are needed.
CREATE PROCEDURE idgen_internal.drop_old_routines(old_rows tid[]) LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    routines text;
BEGIN
    LOOP
        SELECT string_agg(oid::regprocedure::text, ', ') INTO routines FROM pg_proc p
        WHERE pronamespace = 'idgen_internal'::regnamespace AND ctid = ANY (old_rows)
          AND proname NOT IN ('lanes', 'node', 'node_home', 'stored_policy', 'stored_tolerance', 'members', 'member_types')
          AND NOT EXISTS (SELECT FROM pg_depend WHERE (refclassid, refobjid) = (p.tableoid, p.oid));
        EXIT WHEN routines IS NULL;
        EXECUTE 'DROP ROUTINE ' || routines;
    END LOOP;
END $function$;
