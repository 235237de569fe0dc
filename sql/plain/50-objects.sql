-- What is done to all of the edition's objects. The installer lists the public functions in idgen_internal.members().

-- Everyone may read the state, so that anyone who can dump the database still can, and may call the helpers, which run
-- with the caller's rights. Whatever else ALTER DEFAULT PRIVILEGES gave away in idgen_internal is taken back.
CREATE PROCEDURE idgen_internal.set_privileges() LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    statement text;
BEGIN
    PERFORM idgen_internal.check_owner('idgen_internal.set_privileges');
    FOR statement IN
        SELECT DISTINCT format('REVOKE ALL ON %s FROM %s CASCADE', name, CASE a.grantee WHEN 0 THEN 'PUBLIC' ELSE a.grantee::regrole::text END)
        FROM (SELECT 'TABLE ' || oid::regclass, relowner, relacl FROM pg_class WHERE relnamespace = 'idgen_internal'::regnamespace
              UNION ALL SELECT 'SCHEMA idgen_internal', nspowner, nspacl FROM pg_namespace WHERE nspname = 'idgen_internal'
             ) object (name, owner, acl), aclexplode(acl) a
        WHERE a.grantee <> owner
    LOOP
        EXECUTE statement;
    END LOOP;
    GRANT USAGE ON SCHEMA idgen_internal TO PUBLIC;
    GRANT USAGE ON TYPE idgen_internal.layout TO PUBLIC;
    GRANT SELECT ON ALL SEQUENCES IN SCHEMA idgen_internal TO PUBLIC;
    EXECUTE (SELECT format('GRANT EXECUTE ON ROUTINE %s TO PUBLIC', string_agg(oid::regprocedure::text, ', '))
             FROM pg_proc WHERE pronamespace = 'idgen_internal'::regnamespace AND NOT prosecdef);
END $function$;

CREATE FUNCTION idgen_internal.types() RETURNS SETOF regtype LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $function$
    SELECT oid::regtype FROM pg_type
    WHERE typnamespace = '@extschema@'::regnamespace AND typname IN ('snowflake_layout', 'ulid', 'idgen_partition')
$function$;

-- Strings that match the lines of `pg_restore --list` for idgen's own objects, of either edition, and no others.
CREATE FUNCTION idgen_internal.dump_entries() RETURNS SETOF text LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    home CONSTANT name := (SELECT nspname FROM pg_namespace WHERE oid = '@extschema@'::regnamespace);
BEGIN
    RETURN QUERY
    SELECT ' idgen_internal ' UNION ALL SELECT ' EXTENSION - idgen ' UNION ALL SELECT ' COMMENT - EXTENSION idgen '
    UNION ALL SELECT format(' SCHEMA - %s ', home)  -- The other edition is already installed there.
    UNION ALL
    SELECT format(entry, home, name)
    FROM unnest(ARRAY[' %s %s ', ' %s TABLE %s ', ' %s SEQUENCE %s ']) entry,
         unnest('{idgen_mark, idgen_dumped_mark, idgen_backdated_ids, idgen_segments, idgen_lease_records}'::text[]) name
    UNION ALL
    SELECT unnest(ARRAY[format(' %s %s %s(%s) ', kind, home, proname, oidvectortypes(proargtypes)),
                        format(' %s %s %I(%s) ', home, kind, proname, pg_get_function_identity_arguments(oid))])
    FROM pg_proc, LATERAL (SELECT CASE prokind WHEN 'p' THEN 'PROCEDURE' ELSE 'FUNCTION' END) k (kind)
    WHERE oid = ANY (idgen_internal.members())
    UNION ALL
    SELECT unnest(ARRAY[format(' %s %s %s ', kind, home, typname), format(' %s %s %s ', home, kind, typname)])
    FROM pg_type, unnest('{TYPE, DOMAIN}'::text[]) kind WHERE oid IN (SELECT idgen_internal.types());
END $function$;

-- Fails, and drops nothing, while anything of the user's still needs one of the functions or types.
CREATE PROCEDURE idgen_internal.uninstall() LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    types CONSTANT text := (SELECT string_agg(t::text, ', ') FROM idgen_internal.types() t);
    routines text;
BEGIN
    PERFORM idgen_internal.check_owner('idgen_internal.uninstall');
    SELECT string_agg(oid::regprocedure::text, ', ') INTO routines FROM pg_proc
    WHERE pronamespace = 'idgen_internal'::regnamespace OR oid = ANY (idgen_internal.members());
    ALTER DOMAIN @extschema@.snowflake_layout DROP CONSTRAINT snowflake_layout_check;
    ALTER DOMAIN @extschema@.ulid DROP CONSTRAINT ulid_check;
    EXECUTE 'DROP ROUTINE ' || routines;
    EXECUTE 'DROP TYPE ' || types;
    SET LOCAL client_min_messages = warning;
    DROP SCHEMA idgen_internal CASCADE;
END $function$;
