-- What is done to all of the edition's objects. The installer lists the public ones in idgen_internal.members() and
-- idgen_internal.member_types().

CREATE FUNCTION idgen_internal.routines() RETURNS SETOF pg_proc LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    members CONSTANT oid[] := idgen_internal.members();
BEGIN
    RETURN QUERY SELECT * FROM pg_proc WHERE pronamespace = 'idgen_internal'::regnamespace OR oid = ANY (members);
END $function$;

-- Under pg_tle the file is an extension's script, and a dump would leave out the contents of its tables and sequences.
CREATE PROCEDURE idgen_internal.include_state_in_dumps() LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    PERFORM pg_extension_config_dump(oid, '') FROM pg_class WHERE relnamespace = 'idgen_internal'::regnamespace AND relkind IN ('r', 'S');
EXCEPTION WHEN feature_not_supported THEN
    NULL;
END $function$;

-- Gives the same result whatever ALTER DEFAULT PRIVILEGES says. Everyone may call the routines, use the types, and read the
-- sequences, so that anyone who can dump the database still can. Only the owner may change the state. What the owner has
-- since decided for the public ones among `old_objects` stays, and so does a right to read a table.
CREATE PROCEDURE idgen_internal.set_privileges(old_objects oid[]) LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    internal CONSTANT regnamespace := 'idgen_internal';
    statement text;
BEGIN
    PERFORM idgen_internal.check_owner('idgen_internal.set_privileges');
    FOR statement IN
        WITH object (kind, name, owner, acl, kept, for_everyone) AS (
            SELECT 'SCHEMA', nspname::text, nspowner, nspacl, NULL, 'USAGE' FROM pg_namespace WHERE oid = internal
            UNION ALL
            SELECT 'TABLE', oid::regclass::text, relowner, relacl, CASE WHEN oid = ANY (old_objects) THEN 'SELECT' END,
                   CASE relkind WHEN 'S' THEN 'SELECT' END
            FROM pg_class WHERE relnamespace = internal AND relkind IN ('r', 'S', 'v')
            UNION ALL
            SELECT 'ROUTINE', oid::regprocedure::text, proowner, proacl, NULL, 'EXECUTE' FROM idgen_internal.routines()
            WHERE pronamespace = internal OR oid <> ALL (old_objects)
            UNION ALL
            SELECT 'TYPE', oid::regtype::text, typowner, typacl, NULL, 'USAGE' FROM pg_type
            WHERE typnamespace = internal AND typarray <> 0 OR oid = ANY (idgen_internal.member_types()) AND oid <> ALL (old_objects)
        )
        SELECT format('REVOKE %s ON %s %s FROM %s CASCADE', a.privilege_type, kind, string_agg(DISTINCT name, ', '),
                      CASE a.grantee WHEN 0 THEN 'PUBLIC' ELSE a.grantee::regrole::text END)
        FROM object, aclexplode(acl) a
        WHERE a.grantee <> owner AND a.privilege_type IS DISTINCT FROM kept
          AND (a.grantee, a.privilege_type) IS DISTINCT FROM (0::oid, for_everyone)
        GROUP BY a.privilege_type, kind, a.grantee
        UNION ALL
        -- Routines and types without a list of privileges are open already.
        SELECT format('GRANT %s ON %s %s TO PUBLIC', for_everyone, kind, string_agg(name, ', ')) FROM object
        WHERE for_everyone IS NOT NULL AND (acl IS NOT NULL OR kind IN ('SCHEMA', 'TABLE')) GROUP BY for_everyone, kind
    LOOP
        EXECUTE statement;
    END LOOP;
END $function$;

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
    FROM pg_type, unnest('{TYPE, DOMAIN}'::text[]) kind WHERE oid = ANY (idgen_internal.member_types());
END $function$;

-- Fails, and drops nothing, while anything of the user's still needs one of the functions or types.
CREATE PROCEDURE idgen_internal.uninstall()
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET client_min_messages = warning AS $function$
DECLARE
    types CONSTANT text := (SELECT string_agg(t::regtype::text, ', ') FROM unnest(idgen_internal.member_types()) t);
    routines CONSTANT text := (SELECT string_agg(oid::regprocedure::text, ', ') FROM idgen_internal.routines());
    statement text;
BEGIN
    PERFORM idgen_internal.check_owner('idgen_internal.uninstall');
    FOR statement IN
        SELECT format('DROP TRIGGER %I ON %s', tgname, tgrelid::regclass) FROM pg_trigger JOIN pg_class c ON c.oid = tgrelid
        WHERE relnamespace = 'idgen_internal'::regnamespace AND NOT tgisinternal
        UNION ALL
        SELECT format('ALTER DOMAIN %s DROP CONSTRAINT %I', contypid::regtype, conname) FROM pg_constraint
        WHERE contypid = ANY (idgen_internal.member_types())
    LOOP
        EXECUTE statement;
    END LOOP;
    EXECUTE 'DROP ROUTINE ' || routines;
    EXECUTE 'DROP TYPE ' || types;
    DROP SCHEMA idgen_internal CASCADE;
END $function$;
