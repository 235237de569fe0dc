-- idgen @release@, the plain-SQL edition: time-ordered IDs for any PostgreSQL from 14 on, with nothing to compile.
--
-- Run this file as the owner of the database. Run it again, or a later release of it, to update. See docs/plain-sql.md.
-- It is one statement, so it installs all or nothing. sql/plain/build generates it; edit the files named below.
DO $idgen$
DECLARE
    -- The schema for the functions, which is created if need be. You can write a name here, as in := 'idgen'. Without one,
    -- it is the first schema of search_path. The state is always in the schema idgen_internal.
    named_schema CONSTANT pg_catalog.text := pg_catalog.current_setting('idgen_sql.schema', true);

    parts CONSTANT pg_catalog.text[] := ARRAY[
-- @parts
    ];
    callers_path CONSTANT pg_catalog.text := pg_catalog.current_setting('search_path');
    callers_role CONSTANT pg_catalog.text := pg_catalog.current_setting('role');
    callers_messages CONSTANT pg_catalog.text := pg_catalog.current_setting('client_min_messages');
    first_schema CONSTANT pg_catalog.name := pg_catalog.current_schema();
BEGIN
    -- Every name in a SQL-standard function body is bound now, so none may come from a schema that others can write to.
    SET LOCAL search_path = pg_catalog, pg_temp;
    SET LOCAL client_min_messages = warning;

    -- Installers and changes of the settings take turns. The key spells "idgen".
    IF NOT pg_try_advisory_xact_lock(452656063854) THEN
        PERFORM pg_advisory_xact_lock(452656063854);
        IF current_setting('transaction_isolation') !~ '^read' THEN
            RAISE serialization_failure USING MESSAGE = 'another transaction was installing or configuring idgen',
                HINT = 'Run this transaction again.';
        END IF;
    END IF;

    DECLARE
        installer CONSTANT oid := (SELECT nspowner FROM pg_namespace WHERE nspname = 'idgen_internal');
        old_release text;
        home_name text;
        home regnamespace;
        members oid[] := '{}';
        old_objects oid[];
        old_rows tid[];
        others oid[];
        clash regprocedure;
    BEGIN
        IF current_setting('server_version_num')::integer < 140000 THEN
            RAISE feature_not_supported USING MESSAGE = 'idgen needs PostgreSQL 14 or later';
        ELSIF EXISTS (SELECT FROM pg_extension WHERE extname = 'idgen') THEN
            RAISE object_not_in_prerequisite_state USING MESSAGE = 'this database has the extension idgen',
                DETAIL = 'Beside it, the plain-SQL edition would give the same IDs a second time.',
                HINT = 'Keep the extension, which has the same functions, or see "Moving between editions" in docs/plain-sql.md.';
        ELSIF installer IS NULL AND EXISTS (SELECT FROM pg_extension WHERE extname = 'citus') THEN
            RAISE feature_not_supported USING MESSAGE = 'the plain-SQL edition of idgen does not work with Citus',
                DETAIL = 'The servers of a cluster could have the same node, and give the same IDs.',
                HINT = 'Use the extension, or drop the extension citus from this database.';
        ELSIF NOT pg_has_role(installer, 'MEMBER') THEN
            RAISE insufficient_privilege USING MESSAGE = format('only role %s can update idgen', installer::regrole);
        ELSIF installer::regrole::text <> quote_ident(current_user) THEN
            -- The generators run as their owner, so new ones must not come to belong to a superuser.
            EXECUTE format('SET LOCAL ROLE %s', installer::regrole);
        END IF;

        IF installer IS NOT NULL THEN
            IF to_regprocedure('idgen_internal.release()') IS NULL THEN
                RAISE duplicate_schema USING MESSAGE = 'schema "idgen_internal" already exists, and is not idgen''s',
                    HINT = 'Rename or drop it.';
            END IF;
            old_release := idgen_internal.release();
            IF string_to_array(old_release, '.')::integer[] > string_to_array('@release@', '.')::integer[] THEN
                RAISE object_not_in_prerequisite_state USING
                    MESSAGE = format('this database has idgen %s, which is newer than this file', old_release);
            END IF;
        END IF;

        -- This function is gone, while the state is still there, if the schema of the public functions was dropped.
        IF to_regprocedure('idgen_internal.members()') IS NOT NULL THEN
            members := idgen_internal.members();
        END IF;
        home_name := coalesce((SELECT nspname::text FROM pg_namespace n JOIN pg_proc p ON pronamespace = n.oid WHERE p.oid = members[1]),
                              nullif(named_schema, ''), first_schema::text);
        IF home_name <> nullif(named_schema, '') THEN
            RAISE object_not_in_prerequisite_state USING MESSAGE = format('idgen is already installed in schema %I', home_name),
                HINT = 'Name that schema, or none, to update it there.';
        ELSIF home_name IS NULL OR home_name ~ '^(pg_|idgen_internal$)|["$''\\%]' OR octet_length(home_name) > 63 THEN
            RAISE invalid_schema_name USING MESSAGE = 'idgen has no schema that it can use',
                HINT = 'Set idgen_sql.schema to an ordinary schema, or start search_path with one that exists. '
                       'Its name can have 63 bytes, and no quote, backslash, $ or %.';
        ELSIF to_regnamespace(quote_ident(home_name)) IS NULL THEN
            EXECUTE format('CREATE SCHEMA %1$I; GRANT USAGE ON SCHEMA %1$I TO PUBLIC', home_name);
        END IF;
        home := to_regnamespace(quote_ident(home_name));

        SELECT array_agg(ctid), array_agg(oid), array_agg(oid) FILTER (WHERE pronamespace = home AND oid <> ALL (members))
        INTO old_rows, old_objects, others FROM pg_proc WHERE pronamespace IN (home, to_regnamespace('idgen_internal'));
        old_objects := old_objects || ARRAY(SELECT oid FROM pg_type WHERE typnamespace = home
                                            UNION ALL SELECT oid FROM pg_class WHERE relnamespace = to_regnamespace('idgen_internal'));

        FOR i IN 1..cardinality(parts) - 1 LOOP
            BEGIN
                EXECUTE replace(replace(replace(replace(parts[i], '@question@', chr(63)), '@colon@', ':'),
                                        '@if_type_exists@', CASE WHEN members <> '{}' THEN 'NULL' ELSE 'RAISE' END), '@schema@', home::text);
            EXCEPTION WHEN duplicate_object OR invalid_function_definition THEN
                RAISE duplicate_object USING MESSAGE = format('schema %s has a type or function with one of idgen''s names', home),
                    DETAIL = SQLERRM, HINT = 'Rename it, or install idgen into a schema of its own.';
            END;
            SET LOCAL search_path = pg_catalog, pg_temp;
            -- At first, so that a routine's head can change. At last, for those that a public function still needed.
            IF old_release <> '@release@' AND i IN (1, cardinality(parts) - 1) THEN
                CALL idgen_internal.drop_old_routines(old_rows);
            END IF;
        END LOOP;

        -- The functions that were just written are ours. None may have replaced one of the user's, or fit the same call.
        members := ARRAY(SELECT oid FROM pg_proc WHERE pronamespace = home
                         AND (ctid <> ALL (coalesce(old_rows, '{}')) OR oid = ANY (members)) ORDER BY oid::regprocedure::text COLLATE "C");
        WITH call AS (
            SELECT oid, proname, (proargtypes::oid[])[0 : n - 1] AS types
            FROM pg_proc, generate_series(pronargs - pronargdefaults, pronargs::integer) n WHERE pronamespace = home
        )
        SELECT theirs.oid INTO clash FROM call theirs JOIN call ours USING (proname, types)
        WHERE theirs.oid = ANY (others) AND ours.oid = ANY (members);
        IF FOUND THEN
            RAISE duplicate_function USING MESSAGE = format('the existing function %s clashes with one of idgen''s', clash),
                HINT = 'Rename it, or install idgen into a schema of its own.';
        END IF;
        EXECUTE format('CREATE OR REPLACE FUNCTION idgen_internal.members() RETURNS oid[] STABLE RETURN ARRAY[%s]',
                       (SELECT string_agg(format('%L::regprocedure::oid', m::regprocedure), ', ') FROM unnest(members) m));
        EXECUTE format('CREATE OR REPLACE FUNCTION idgen_internal.member_types() RETURNS oid[] STABLE RETURN ARRAY[%s]',
                       (SELECT string_agg(format('%L::regtype::oid', home || '.' || name), ', ') FROM unnest('{@types@}'::text[]) name));

        CALL idgen_internal.include_state_in_dumps();
        CALL idgen_internal.set_privileges(old_objects);
        EXECUTE replace(parts[cardinality(parts)], '@schema@', home::text);
        SET LOCAL search_path = pg_catalog, pg_temp;

        -- A call of the older release must not find its helpers gone halfway, nor move a lane under another lock.
        IF old_release <> '@release@' THEN
            PERFORM idgen_internal.stop_generators(), idgen_internal.settle_node();
            DROP VIEW IF EXISTS idgen_internal.lane_lock;
        END IF;
    END;
    IF current_setting('role') <> callers_role THEN
        PERFORM set_config('role', callers_role, true);
    END IF;
    PERFORM set_config('client_min_messages', callers_messages, true), set_config('search_path', callers_path, true);
END
$idgen$;
