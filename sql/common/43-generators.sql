-- The signatures are exact, and count only for a format that the edition has, since a user's typeid(integer) or ksuid()
-- can share our schema. Where a layout is a domain, as in the plain-SQL edition, a literal chooses an overload for text.
-- Passing a function's name saves looking up all the others.
CREATE FUNCTION idgen_internal.generators(called name DEFAULT NULL) RETURNS TABLE (format text, function_id regprocedure)
LANGUAGE plpgsql STABLE ROWS 10 SET search_path = pg_catalog, pg_temp SET plan_cache_mode = force_generic_plan AS $function$
DECLARE
    is_plain CONSTANT boolean := (SELECT typtype = 'd' FROM pg_type WHERE oid = '@extschema@.snowflake_layout'::regtype);
    layout_types CONSTANT text[] := ARRAY['@extschema@.snowflake_layout'] || CASE WHEN is_plain THEN '{text}'::text[] END;
    listed text;
BEGIN
    FOR format, listed IN
        SELECT t.name, s FROM idgen_internal.format_traits(NULL) t, string_to_table(t.generators, ';') s
        WHERE (s ^@ 'pg_catalog.' OR t.in_plain_edition OR NOT is_plain) AND (called IS NULL OR strpos(s, called || '(') > 0)
    LOOP
        RETURN QUERY SELECT DISTINCT format, id FROM unnest(layout_types) l, to_regprocedure(
            CASE WHEN listed ^@ 'pg_catalog.' THEN listed ELSE '@extschema@.' || replace(listed, 'snowflake_layout', l) END) id
        WHERE id IS NOT NULL;
    END LOOP;
END $function$;
COMMENT ON FUNCTION idgen_internal.generators(name) IS 'the functions that a default can call for a new ID, with their formats';
