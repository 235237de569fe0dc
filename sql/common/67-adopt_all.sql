-- idgen_adopt_all: which columns of a schema it takes.

-- For uuid_v7 these are the keys that get random UUIDs, and for other formats the serial and identity keys. A column beside
-- the primary key, such as an invoice number or a secret token, is no key unless a foreign key refers to it. Without a
-- primary key, any serial counts, and a UUID that is called id.
CREATE FUNCTION idgen_internal.schema_keys(schema_name name, format text) RETURNS idgen_internal.table_column[]
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET jit = off
AS $function$
DECLARE
    home CONSTANT oid := (SELECT oid FROM pg_namespace WHERE nspname = schema_name);
    wants_uuids CONSTANT boolean := idgen_internal.adopt_format(format) = 'uuid_v7';
    keys idgen_internal.table_column[] := '{}';
    candidate record;
    feed record;
    is_random boolean;
    others integer := 0;
BEGIN
    IF schema_name IS NULL OR format IS NULL THEN
        RAISE invalid_parameter_value USING MESSAGE = 'no argument of idgen_adopt_all() may be null';
    ELSIF home IS NULL THEN
        RAISE invalid_schema_name USING MESSAGE = format('schema "%s" does not exist', schema_name),
            HINT = 'Pass the name as it is stored, without double quotes.';
    END IF;
    FOR candidate IN
        SELECT c.oid::regclass AS relation, a.attname, idgen_internal.base_type(a.atttypid) AS type,
               (SELECT a.attnum = ANY (conkey) FROM pg_constraint WHERE conrelid = c.oid AND contype = 'p') AS is_primary,
               (c.oid, a.attnum) IN (SELECT confrelid, unnest(confkey) FROM pg_constraint) AS is_referred_to
        FROM pg_class c JOIN pg_attribute a ON a.attrelid = c.oid JOIN pg_type t ON t.oid = a.atttypid
        WHERE c.relnamespace = home AND c.relkind IN ('r', 'p')
          AND NOT EXISTS (SELECT FROM pg_depend WHERE (classid, objid, deptype) = (c.tableoid, c.oid, 'e'))
          AND a.attnum > 0 AND a.attinhcount = 0 AND (a.atthasdef OR a.attidentity <> '' OR t.typdefaultbin IS NOT NULL)
          AND t.typcategory IN ('N', 'U', 'S')
        ORDER BY c.relname, a.attnum
    LOOP
        feed := idgen_internal.default_generator(candidate.relation, candidate.attname);
        is_random := feed.kind <> 'sequence' AND idgen_internal.makes_random_uuids(feed.function_id);
        CONTINUE WHEN NOT (is_random OR feed.kind IN ('sequence', 'identity') AND candidate.type = ANY ('{int2, int4, int8}'::regtype[]));
        IF NOT (candidate.is_referred_to OR coalesce(candidate.is_primary, NOT is_random OR lower(candidate.attname) = 'id')) THEN
            IF is_random = wants_uuids THEN
                RAISE NOTICE 'column % of table % keeps its %, since it is no key', quote_ident(candidate.attname), candidate.relation,
                    CASE WHEN is_random THEN 'random UUIDs' ELSE 'sequence' END USING HINT = 'To change it too, call idgen_adopt().';
            END IF;
        ELSIF is_random <> wants_uuids THEN
            others := others + 1;
        ELSIF is_random AND candidate.type <> 'uuid'::regtype THEN
            RAISE NOTICE 'column % of table % keeps its random UUIDs, since it is of type %', quote_ident(candidate.attname),
                candidate.relation, candidate.type USING HINT = 'To change it too, set its default to uuid_v7() with ALTER TABLE.';
        ELSE
            keys := keys || ROW(candidate.relation, candidate.attname)::idgen_internal.table_column;
        END IF;
    END LOOP;
    IF keys = '{}' THEN
        RAISE NOTICE 'schema % has no % key', quote_ident(schema_name), CASE WHEN wants_uuids THEN 'random uuid' ELSE 'serial or identity' END;
    END IF;
    IF others > 0 THEN
        RAISE NOTICE '% keys of schema % keep their %', others, quote_ident(schema_name),
            CASE WHEN wants_uuids THEN 'sequences' ELSE 'random UUIDs' END USING HINT =
            format('To change them too, call idgen_adopt_all() with the format %s.', CASE WHEN wants_uuids THEN 'snowflake' ELSE 'uuid_v7' END);
    END IF;
    RETURN keys;
END $function$;
COMMENT ON FUNCTION idgen_internal.schema_keys(name, text) IS 'the keys of a schema that can take a format';

CREATE FUNCTION idgen_adopt_all(schema_name name, format text DEFAULT 'snowflake', dry_run boolean DEFAULT false,
    allow_rewrite boolean DEFAULT false)
    RETURNS SETOF text
    LANGUAGE sql
AS $function$
    SELECT idgen_internal.adopt(idgen_internal.schema_keys(schema_name, format), format, dry_run, allow_rewrite, NULL, false,
                                pg_catalog.current_setting('search_path'))
$function$;
COMMENT ON FUNCTION idgen_adopt_all(name, text, boolean, boolean) IS
    'adopts every serial and identity key of a schema, or for uuid_v7 every random one; returns the statements';

-- It takes the schema as text for the reason given at idgen_adopt.
CREATE FUNCTION idgen_adopt_all(schema_name text, format text DEFAULT 'snowflake', dry_run boolean DEFAULT false,
    allow_rewrite boolean DEFAULT false, online boolean DEFAULT false)
    RETURNS SETOF text
    LANGUAGE sql
AS $function$
    SELECT idgen_internal.check_may_execute('@extschema@.idgen_adopt_all(pg_catalog.name, pg_catalog.text, boolean, boolean)');
    SELECT idgen_internal.adopt(idgen_internal.schema_keys(schema_name, format), format, dry_run, allow_rewrite, NULL, online,
                                pg_catalog.current_setting('search_path'))
$function$;
COMMENT ON FUNCTION idgen_adopt_all(text, text, boolean, boolean, boolean) IS
    'adopts every serial and identity key of a schema, or for uuid_v7 every random one; returns the statements';
