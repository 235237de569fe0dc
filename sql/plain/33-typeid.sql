-- The typeid family.

CREATE FUNCTION @extschema@.typeid_is_valid(id text, prefix text DEFAULT NULL) RETURNS boolean IMMUTABLE PARALLEL SAFE
    RETURN octet_length(id) >= 26 AND octet_length(id) <= 90 AND right(id, 26) COLLATE "C" ~ '^[0-7][0-9a-hjkmnp-tv-z]*$'
           AND left(id, -26) COLLATE "C" ~ '^([a-z]([a-z_]*[a-z]|)_|)$'
           AND (prefix IS NULL OR id IS NULL OR left(id, -27) COLLATE "C" = prefix COLLATE "C");
COMMENT ON FUNCTION @extschema@.typeid_is_valid(text, text) IS 'whether the text is a TypeID, with this prefix if one is given';

-- What stands before the UUID: the prefix and "_", or nothing.
CREATE FUNCTION idgen_internal.typeid_start(prefix text) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    IF octet_length(prefix) > 63 OR prefix COLLATE "C" !~ '^([a-z]([a-z_]*[a-z]|)|)$' THEN
        RAISE invalid_parameter_value USING MESSAGE = format('invalid TypeID prefix: "%s"', idgen_internal.excerpt(prefix)),
            DETAIL = 'Expected at most 63 lower-case letters, with "_" only inside them.',
            HINT = 'Use a name such as user or api_key, or the empty string.';
    END IF;
    RETURN CASE octet_length(prefix) WHEN 0 THEN '' ELSE prefix || '_' END;
END $function$;

CREATE FUNCTION @extschema@.typeid_make(prefix text, uuid uuid) RETURNS text IMMUTABLE STRICT PARALLEL SAFE
    RETURN idgen_internal.typeid_start(prefix) || lower(idgen_internal.to_base32(uuid) COLLATE "C") COLLATE "default";
COMMENT ON FUNCTION @extschema@.typeid_make(text, uuid) IS 'assembles a TypeID from a prefix and any UUID';

CREATE FUNCTION @extschema@.typeid(prefix text DEFAULT '') RETURNS text LANGUAGE plpgsql STRICT PARALLEL SAFE AS $function$
BEGIN
    RETURN @extschema@.typeid_make(prefix, @extschema@.uuid_v7());
END $function$;
COMMENT ON FUNCTION @extschema@.typeid(text) IS 'a new TypeID: the prefix and a UUIDv7';

CREATE FUNCTION @extschema@.typeid_at(t timestamptz, prefix text DEFAULT '') RETURNS text
LANGUAGE plpgsql STRICT PARALLEL SAFE AS $function$
DECLARE
    uuid pg_catalog.uuid := @extschema@.uuid_v7_at(t);
BEGIN
    RETURN @extschema@.typeid_make(prefix, uuid);
END $function$;
COMMENT ON FUNCTION @extschema@.typeid_at(timestamptz, text) IS 'a new TypeID for the given time';

CREATE FUNCTION @extschema@.typeid_from_timestamp(t timestamptz, prefix text) RETURNS text IMMUTABLE STRICT PARALLEL SAFE
    RETURN @extschema@.typeid_make(prefix, @extschema@.uuid_v7_from_timestamp(t));
COMMENT ON FUNCTION @extschema@.typeid_from_timestamp(timestamptz, text) IS
    'the smallest TypeID of the tick that holds t: a boundary for ranges and partitions';

-- The specification lets a TypeID hold any UUID, and only version 7 has a time.
CREATE FUNCTION @extschema@.typeid_parse(id text, OUT created_at timestamptz, OUT unix_ms bigint, OUT prefix text, OUT uuid uuid)
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    digits CONSTANT text := upper(right(id, 26) COLLATE "C");
BEGIN
    IF NOT @extschema@.typeid_is_valid(id) THEN
        RAISE invalid_text_representation USING MESSAGE = format('invalid TypeID: "%s"', idgen_internal.excerpt(id)),
            DETAIL = 'Expected a prefix and "_", or neither, and then 26 digits and letters other than i, l, o and u.',
            HINT = 'A TypeID is in lower case and looks like user_01h455vb4pex5vsknk084sn02q.';
    END IF;
    prefix := left(id, -27);
    uuid := idgen_internal.from_base32(digits);
    unix_ms := idgen_internal.uuid_v7_ms(uuid);
    created_at := idgen_internal.instant(unix_ms);
END $function$;
COMMENT ON FUNCTION @extschema@.typeid_parse(text) IS 'the fields of a TypeID';

CREATE FUNCTION @extschema@.typeid_timestamp(id text) RETURNS timestamptz IMMUTABLE STRICT PARALLEL SAFE
    RETURN (@extschema@.typeid_parse(id)).created_at;
COMMENT ON FUNCTION @extschema@.typeid_timestamp(text) IS 'the time in a TypeID; NULL if its UUID is not of version 7';
