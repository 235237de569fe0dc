-- What would stop the script halfway gets an error that says what to do.

-- @include library_check.in

DO $$
DECLARE
    script_path CONSTANT pg_catalog.text := pg_catalog.current_setting('search_path');
    objects CONSTANT pg_catalog.text :=
        -- @objects
        ;
    name pg_catalog.text;
    catalog pg_catalog.regclass;
    existing pg_catalog.oid;
BEGIN
    PERFORM pg_catalog.set_config('search_path', 'pg_catalog, pg_temp', true);
    IF EXISTS (SELECT FROM pg_namespace n WHERE nspname = 'idgen_internal' AND NOT EXISTS (
        SELECT FROM pg_depend d JOIN pg_extension e ON (d.refclassid, d.refobjid) = (e.tableoid, e.oid)
        WHERE (d.classid, d.objid, e.extname) = (n.tableoid, n.oid, 'idgen')))
    THEN
        BEGIN
            DROP SCHEMA idgen_internal;  -- Rails makes an empty one when it loads schema.rb.
        EXCEPTION WHEN dependent_objects_still_exist THEN
            RAISE object_not_in_prerequisite_state USING
                MESSAGE = 'the schema idgen_internal exists, so this database has the plain-SQL edition of idgen',
                HINT = 'A database can have only one edition. The manual''s page on that edition says how to change over.';
        END;
    END IF;

    FOREACH name IN ARRAY string_to_array(rtrim(objects, ';'), ';') LOOP
        name := '@extschema@.' || name;
        catalog := CASE WHEN name LIKE '%)' THEN 'pg_proc' ELSE 'pg_type' END;
        BEGIN
            existing := CASE WHEN name LIKE '%)' THEN to_regprocedure(name)::oid ELSE to_regtype(name)::oid END;
        EXCEPTION WHEN undefined_object THEN  -- It takes one of our types, so no other function has its arguments.
            CONTINUE;
        END;
        IF existing IS NOT NULL AND NOT EXISTS (
            SELECT FROM pg_depend d JOIN pg_extension e ON (d.refclassid, d.refobjid) = (e.tableoid, e.oid)
            WHERE (d.deptype, e.extname) = ('e', 'idgen') AND (d.classid, d.objid) IN (
                SELECT catalog, existing UNION ALL SELECT 'pg_class', typrelid FROM pg_type WHERE oid = existing))
        THEN
            RAISE USING ERRCODE = CASE WHEN name LIKE '%)' THEN 'duplicate_function' ELSE 'duplicate_object' END,
                MESSAGE = format('%s already exists, and idgen needs its name', pg_describe_object(catalog, existing, 0)),
                HINT = 'Rename it, or give the extension a schema of its own: CREATE SCHEMA idgen; '
                       'CREATE EXTENSION idgen SCHEMA idgen.';
        END IF;
    END LOOP;
    PERFORM set_config('search_path', script_path, true);
END $$;
