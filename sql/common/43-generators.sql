-- The signatures are exact, and count only for a format that the edition has, since a user's typeid(integer) or ksuid()
-- can share our schema. Where a layout is a domain, as in the plain-SQL edition, a literal chooses an overload for text.
CREATE FUNCTION idgen_internal.generators() RETURNS TABLE (format text, function_id regprocedure)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $function$
    WITH layout_type AS (
        SELECT '@extschema@.snowflake_layout' AS name
        UNION ALL SELECT 'text' FROM pg_type WHERE oid = '@extschema@.snowflake_layout'::regtype AND typtype = 'd'
    ), signature AS (
        SELECT DISTINCT t.name AS format,
               CASE WHEN s ^@ 'pg_catalog.' THEN s ELSE '@extschema@.' || replace(s, 'snowflake_layout', l.name) END AS signature
        FROM idgen_internal.format_traits(NULL) t, string_to_table(t.generators, ';') s, layout_type l
        WHERE s ^@ 'pg_catalog.' OR t.name IN (SELECT name FROM @extschema@.idgen_describe_format(NULL))
    )
    SELECT format, id FROM signature, to_regprocedure(signature) id WHERE id IS NOT NULL
$function$;
COMMENT ON FUNCTION idgen_internal.generators() IS 'the functions that a default can call for a new ID, with their formats';
