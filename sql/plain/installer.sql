-- idgen @release@, the plain-SQL edition: time-ordered IDs for any PostgreSQL from 14 on, with nothing to compile.
--
-- Run this file as the owner of the database. It creates functions in the first schema of search_path, and keeps its
-- state in the schema idgen_internal. Run it again, or a later release of it, to update. See docs/plain-sql.md.
--
-- It is one statement, so it installs all or nothing. sql/plain/build generates it; edit the files named below.
DO $idgen$
DECLARE
    parts CONSTANT pg_catalog.text[] := ARRAY[
-- @parts
    ];
    callers_path CONSTANT pg_catalog.text := pg_catalog.current_setting('search_path');
    callers_role CONSTANT pg_catalog.text := pg_catalog.current_setting('role');
    first_schema CONSTANT pg_catalog.name := pg_catalog.current_schema();
BEGIN
    -- Every name in a SQL-standard function body is bound now, so none may come from a schema that others can write to.
    SET LOCAL search_path = pg_catalog, pg_temp;
    DECLARE
        installer CONSTANT oid := (SELECT nspowner FROM pg_namespace WHERE nspname = 'idgen_internal');
        updating CONSTANT boolean := installer IS NOT NULL;
        home regnamespace;
        part text;
        members oid[] := '{}';
        untouched tid[];
        others oid[];
        clash regprocedure;
    BEGIN
        IF current_setting('server_version_num')::integer < 140000 THEN
            RAISE feature_not_supported USING MESSAGE = 'idgen needs PostgreSQL 14 or later';
        ELSIF EXISTS (SELECT FROM pg_extension WHERE extname = 'idgen') THEN
            RAISE object_not_in_prerequisite_state USING MESSAGE = 'this database has the extension idgen',
                DETAIL = 'Beside it, the plain-SQL edition would give the same IDs a second time.',
                HINT = 'Keep the extension, which has the same functions, or see "Moving between editions" in docs/plain-sql.md.';
        ELSIF NOT updating AND EXISTS (SELECT FROM pg_extension WHERE extname = 'citus') THEN
            RAISE feature_not_supported USING MESSAGE = 'the plain-SQL edition of idgen does not work with Citus',
                DETAIL = 'All servers of a cluster would have the same node, and could give the same IDs.',
                HINT = 'Use the extension, or drop the extension citus from this database.';
        ELSIF updating AND NOT pg_has_role(installer, 'MEMBER') THEN
            RAISE insufficient_privilege USING MESSAGE = format('only role %s can update idgen', installer::regrole);
        ELSIF updating AND installer::regrole::text <> quote_ident(current_user) THEN
            -- The generators run as their owner, so new ones must not come to belong to a superuser.
            EXECUTE format('SET LOCAL ROLE %s', installer::regrole);
        END IF;

        IF updating THEN
            IF to_regprocedure('idgen_internal.release()') IS NULL THEN
                RAISE duplicate_schema USING MESSAGE = 'schema "idgen_internal" already exists, and is not idgen''s',
                    HINT = 'Rename or drop it.';
            ELSIF string_to_array(idgen_internal.release(), '.')::integer[] > string_to_array('@release@', '.')::integer[] THEN
                RAISE object_not_in_prerequisite_state USING
                    MESSAGE = format('this database has idgen %s, which is newer than this file', idgen_internal.release());
            END IF;
        END IF;
        -- This function is gone, while the state is still there, if the schema of the public functions was dropped.
        IF to_regprocedure('idgen_internal.members()') IS NOT NULL THEN
            members := idgen_internal.members();
        END IF;
        home := coalesce((SELECT pronamespace FROM pg_proc WHERE oid = members[1]), to_regnamespace(quote_ident(first_schema)));
        IF home IS NULL OR home::text ~ '^(pg_|idgen_internal$)' OR btrim(home::text, '"') ~ '["$''\\%]' THEN
            RAISE invalid_schema_name USING MESSAGE = 'search_path does not start with a schema that idgen can use',
                HINT = 'Start it with an ordinary schema that exists, and has no quote, backslash, $ or % in its name.';
        END IF;

        SELECT array_agg(ctid), array_agg(oid) FILTER (WHERE oid <> ALL (members)) INTO untouched, others
        FROM pg_proc WHERE pronamespace = home;
        FOREACH part IN ARRAY parts LOOP
            part := replace(replace(part, '@question@', chr(63)), '@colon@', ':');
            BEGIN
                EXECUTE replace(replace(part, '@schema@', home::text), '@if_type_exists@',
                                CASE WHEN members <> '{}' THEN 'NULL' ELSE 'RAISE' END);
            EXCEPTION WHEN duplicate_object OR invalid_function_definition THEN
                RAISE duplicate_object USING MESSAGE = format('schema %s has a type or function with one of idgen''s names', home),
                    DETAIL = SQLERRM, HINT = 'Rename it, or put another schema first in search_path.';
            END;
            SET LOCAL search_path = pg_catalog, pg_temp;
        END LOOP;

        -- The functions that were just written are ours. None may have replaced one of the user's, or fit the same call.
        members := ARRAY(SELECT oid FROM pg_proc WHERE pronamespace = home
                         AND (ctid <> ALL (coalesce(untouched, '{}')) OR oid = ANY (members)) ORDER BY oid::regprocedure::text COLLATE "C");
        WITH call AS (
            SELECT oid, proname, (proargtypes::oid[])[0 : n - 1] AS types
            FROM pg_proc, generate_series(pronargs - pronargdefaults, pronargs::integer) n WHERE pronamespace = home
        )
        SELECT theirs.oid INTO clash FROM call theirs JOIN call ours USING (proname, types)
        WHERE theirs.oid = ANY (others) AND ours.oid = ANY (members);
        IF FOUND THEN
            RAISE duplicate_function USING MESSAGE = format('the existing function %s clashes with one of idgen''s', clash),
                HINT = 'Rename it, or put another schema first in search_path.';
        END IF;
        EXECUTE format('CREATE OR REPLACE FUNCTION idgen_internal.members() RETURNS oid[] STABLE RETURN ARRAY[%s]',
                       (SELECT string_agg(format('%L::regprocedure::oid', m::regprocedure), ', ') FROM unnest(members) m));
        CALL idgen_internal.set_privileges();
    END;
    IF current_setting('role') <> callers_role THEN
        PERFORM set_config('role', callers_role, true);
    END IF;
    PERFORM set_config('search_path', callers_path, true);
END
$idgen$;
