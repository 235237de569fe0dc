-- Keeps the tables that make values unique from all but their owner, whatever GRANT ALL ON ALL TABLES has given to others.
--
-- A test suite that empties every table must go on working, so DELETE and TRUNCATE succeed, warn, and leave the rows.
-- The database's owner may insert, as a restore does. Any other write is an error.

CREATE FUNCTION idgen_internal.owns(relation regclass) RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    RETURN pg_has_role((SELECT relowner FROM pg_class WHERE oid = relation), 'USAGE');
END $function$;
COMMENT ON FUNCTION idgen_internal.owns(regclass) IS 'whether the current role has the rights of a table''s owner';

CREATE FUNCTION idgen_internal.guard_rows() RETURNS trigger
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    IF pg_has_role((SELECT relowner FROM pg_class WHERE oid = TG_RELID), 'USAGE')
        OR TG_OP = 'INSERT' AND pg_has_role('pg_database_owner', 'USAGE')
    THEN
        RETURN OLD;
    ELSIF TG_OP IN ('INSERT', 'UPDATE') THEN
        RAISE insufficient_privilege USING MESSAGE = format('only its owner may change table %s', TG_RELID::regclass),
            DETAIL = 'Its rows keep idgen from giving a value twice.', HINT = 'Leave this table out.';
    ELSIF TG_LEVEL = 'STATEMENT' THEN
        RAISE WARNING 'table % keeps its rows, without which idgen could give a value twice', TG_RELID::regclass
            USING HINT = 'Only its owner can empty it.';
    END IF;
    RETURN NULL;
END $function$;
COMMENT ON FUNCTION idgen_internal.guard_rows() IS 'refuses or skips the writes of all but a table''s owner';

-- A trigger cannot skip a TRUNCATE, so this one sets the rows aside before it, and puts them back after it.
CREATE FUNCTION idgen_internal.keep_truncated_rows() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    IF TG_NAME NOT IN ('set_rows_aside', 'put_rows_back') OR NOT EXISTS (
        SELECT FROM pg_class WHERE oid = TG_RELID AND pg_get_userbyid(relowner) = current_user)
        OR current_setting('transaction_isolation') IN ('repeatable read', 'serializable')  -- It could miss the newest rows.
    THEN
        RAISE insufficient_privilege USING MESSAGE = format('only its owner may empty table %s', TG_RELID::regclass),
            DETAIL = 'Its rows keep idgen from giving a value twice.', HINT = 'Leave this table out.';
    ELSIF TG_WHEN = 'BEFORE' THEN
        EXECUTE format('CREATE TEMPORARY TABLE idgen_kept_%s AS TABLE %s', TG_RELID, TG_RELID::regclass);
    ELSE
        EXECUTE format('INSERT INTO %2$s TABLE pg_temp.idgen_kept_%1$s; DROP TABLE pg_temp.idgen_kept_%1$s', TG_RELID, TG_RELID::regclass);
    END IF;
    RETURN NULL;
END $function$;
COMMENT ON FUNCTION idgen_internal.keep_truncated_rows() IS 'undoes a TRUNCATE';
REVOKE ALL ON FUNCTION idgen_internal.keep_truncated_rows() FROM PUBLIC;

-- Cleaners of test databases often set session_replication_role, hence ENABLE ALWAYS.
CREATE PROCEDURE idgen_internal.guard_table(relation regclass)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    EXECUTE format($script$
        CREATE OR REPLACE TRIGGER guard_statement BEFORE INSERT OR UPDATE OR DELETE OR TRUNCATE ON %1$s
            EXECUTE FUNCTION idgen_internal.guard_rows();
        CREATE OR REPLACE TRIGGER guard_row BEFORE DELETE ON %1$s FOR EACH ROW EXECUTE FUNCTION idgen_internal.guard_rows();
        CREATE OR REPLACE TRIGGER set_rows_aside BEFORE TRUNCATE ON %1$s
            WHEN (NOT idgen_internal.owns(%1$L)) EXECUTE FUNCTION idgen_internal.keep_truncated_rows();
        CREATE OR REPLACE TRIGGER put_rows_back AFTER TRUNCATE ON %1$s
            WHEN (NOT idgen_internal.owns(%1$L)) EXECUTE FUNCTION idgen_internal.keep_truncated_rows();
        ALTER TABLE %1$s ENABLE ALWAYS TRIGGER guard_statement, ENABLE ALWAYS TRIGGER guard_row,
            ENABLE ALWAYS TRIGGER set_rows_aside, ENABLE ALWAYS TRIGGER put_rows_back$script$, relation);
END $function$;
COMMENT ON PROCEDURE idgen_internal.guard_table(regclass) IS 'gives a table the triggers that keep its rows';
