-- The guards of 62-guards.sql for the tables that only the extension has, and what the database's owner needs for a restore.

CALL idgen_internal.guard_table('@extschema@.idgen_segments');
CALL idgen_internal.guard_table('@extschema@.idgen_lease_records');
GRANT INSERT ON idgen_segments, idgen_lease_records TO pg_database_owner;

-- A lease record decides the IDs of other servers. So the database's owner may restore a registry, but add nothing to one in use.
CREATE FUNCTION idgen_internal.refuse_in_live_registry() RETURNS trigger
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    IF NOT pg_has_role((SELECT relowner FROM pg_class WHERE oid = TG_RELID), 'USAGE') AND EXISTS (
        SELECT FROM @extschema@.idgen_lease_records
        WHERE age(xmin) > 0 AND NOT returned AND expires > 1000 * extract(epoch FROM clock_timestamp()))
    THEN
        RAISE insufficient_privilege USING MESSAGE = 'only a superuser may add records to a registry whose leases are held',
            HINT = 'Leave the table idgen_lease_records out of the restore.';
    END IF;
    RETURN NEW;
END $$;
COMMENT ON FUNCTION idgen_internal.refuse_in_live_registry() IS 'keeps the database''s owner out of a registry in use';
CREATE TRIGGER refuse_in_live_registry BEFORE INSERT ON idgen_lease_records
    FOR EACH ROW EXECUTE FUNCTION idgen_internal.refuse_in_live_registry();
ALTER TABLE idgen_lease_records ENABLE ALWAYS TRIGGER refuse_in_live_registry;

-- GRANT ALL includes TRIGGER. That would let a role replace the guards, and have its code run with the rights of
-- segment_reserve(), which are a superuser's.
CREATE FUNCTION idgen_internal.refuse_foreign_triggers() RETURNS event_trigger
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    guarded CONSTANT regclass := (
        SELECT min(c.oid) FROM pg_event_trigger_ddl_commands() d
        JOIN pg_trigger t ON (t.tableoid, t.oid) = (d.classid, d.objid) JOIN pg_class c ON c.oid = t.tgrelid
        JOIN pg_extension e ON (e.extname, e.extnamespace) = ('idgen', c.relnamespace)
        WHERE c.relname IN ('idgen_backdated_ids', 'idgen_segments', 'idgen_lease_records') AND NOT pg_has_role(c.relowner, 'USAGE'));
BEGIN
    IF guarded IS NOT NULL THEN
        RAISE insufficient_privilege USING MESSAGE = format('only its owner may create a trigger on table %s', guarded),
            HINT = 'Leave this table out.';
    END IF;
END $$;
COMMENT ON FUNCTION idgen_internal.refuse_foreign_triggers() IS 'keeps the triggers of other roles off idgen''s tables';
CREATE EVENT TRIGGER idgen_refuse_foreign_triggers ON ddl_command_end WHEN TAG IN ('CREATE TRIGGER')
    EXECUTE FUNCTION idgen_internal.refuse_foreign_triggers();
ALTER EVENT TRIGGER idgen_refuse_foreign_triggers ENABLE ALWAYS;
