-- Public IDs: a key encrypted as one AES block, and written as a TypeID. Both editions install this file, so it is
-- SQL and PL/pgSQL alone.

-- Runs pgcrypto's encrypt or decrypt on a block. A NULL block gives NULL, but only after the checks, so that a fault in
-- the caller's set-up is never mistaken for an ID that does not exist.
--
-- No message quotes the key, nor the prefix, which is the key when the two are swapped. Every argument of pgcrypto's
-- functions has its exact type, so that no overload in that schema can be chosen and be handed the key.
CREATE FUNCTION idgen_internal.cipher_block(operation text, block bytea, prefix text, key bytea) RETURNS bytea
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    pgcrypto_schema regnamespace;
BEGIN
    IF NOT @extschema@.typeid_is_valid(concat_ws('_', nullif(prefix, ''), repeat('0', 26)), prefix) THEN
        RAISE invalid_parameter_value USING MESSAGE = 'invalid prefix for a public ID',
            DETAIL = 'A prefix has at most 63 lower-case letters, with "_" only inside it.',
            HINT = 'Use a name such as ord or api_key, or the empty string.';
    END IF;
    IF length(key) < 16 THEN
        RAISE invalid_parameter_value USING MESSAGE = 'the key for public IDs must have at least 16 bytes',
            HINT = 'Make one with pgcrypto''s gen_random_bytes(32), and keep it.';
    END IF;

    SELECT extnamespace INTO pgcrypto_schema FROM pg_extension WHERE extname = 'pgcrypto';
    IF NOT FOUND THEN
        RAISE object_not_in_prerequisite_state USING MESSAGE = 'public IDs need the extension pgcrypto',
            HINT = 'Run CREATE EXTENSION pgcrypto in this database. Any schema will do.';
    END IF;

    EXECUTE format('SELECT %1$s.%2$I($1, %1$s.hmac($2, $3, $4), $5)', pgcrypto_schema, operation) INTO block
        USING block, convert_to(prefix, 'UTF8'), key, text 'sha256', text 'aes-ecb/pad:none';
    RETURN block;
END
$function$;
COMMENT ON FUNCTION idgen_internal.cipher_block(text, bytea, text, bytea) IS
    'internal: AES-256 of one block, under the HMAC-SHA-256 of the prefix';

CREATE FUNCTION idgen_conceal(id uuid, prefix text, key bytea) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    block CONSTANT bytea := idgen_internal.cipher_block('encrypt', uuid_send(id), prefix, key);
BEGIN
    RETURN @extschema@.typeid_make(prefix, encode(block, 'hex')::uuid);
END
$function$;
COMMENT ON FUNCTION idgen_conceal(uuid, text, bytea) IS 'a public form of the ID, which shows neither its time nor its order';

CREATE FUNCTION idgen_conceal(id bigint, prefix text, key bytea) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    RETURN @extschema@.idgen_conceal(encode(int8send(id) || int8send(0), 'hex')::uuid, prefix, key);
END
$function$;
COMMENT ON FUNCTION idgen_conceal(bigint, text, bytea) IS 'a public form of the ID, which shows neither its time nor its order';

-- A parameter without a type, as drivers send them, would fit both of the above, and chooses this instead. No text is both
-- a bigint and a uuid. The message does not quote it, since it may be the key in the wrong place.
CREATE FUNCTION idgen_conceal(id text, prefix text, key bytea) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    IF id COLLATE "C" ~ '^[{]?([0-9a-fA-F]{4}-?){7}[0-9a-fA-F]{4}[}]?$' THEN
        RETURN @extschema@.idgen_conceal(id::uuid, prefix, key);
    ELSIF id COLLATE "C" ~ '^-?[0-9]{1,19}$' THEN
        RETURN @extschema@.idgen_conceal(id::bigint, prefix, key);
    END IF;
    RAISE invalid_text_representation USING MESSAGE = 'the ID to conceal is neither a bigint nor a uuid',
        HINT = 'Pass the ID, the prefix and the key, in that order. ulid_to_uuid() converts a ULID.';
END
$function$;
COMMENT ON FUNCTION idgen_conceal(text, text, bytea) IS 'a public form of the ID, for the text of a bigint or a uuid';

CREATE FUNCTION idgen_reveal_uuid(public_id text, prefix text, key bytea) RETURNS uuid
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    block bytea;
BEGIN
    IF @extschema@.typeid_is_valid(public_id, prefix) THEN
        block := uuid_send((@extschema@.typeid_parse(public_id)).uuid);
    END IF;
    RETURN encode(idgen_internal.cipher_block('decrypt', block, prefix, key), 'hex')::uuid;
END
$function$;
COMMENT ON FUNCTION idgen_reveal_uuid(text, text, bytea) IS
    'the uuid that idgen_conceal hid; NULL if the text is malformed or has another prefix';

-- The eight zero bytes that fill the block are the check: a wrong key or a forgery passes it once in 2^64.
CREATE FUNCTION idgen_reveal_bigint(public_id text, prefix text, key bytea) RETURNS bigint
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    block CONSTANT bytea := uuid_send(@extschema@.idgen_reveal_uuid(public_id, prefix, key));
BEGIN
    RETURN CASE WHEN substr(block, 9) = int8send(0) THEN ('x' || encode(substr(block, 1, 8), 'hex'))::bit(64)::bigint END;
END
$function$;
COMMENT ON FUNCTION idgen_reveal_bigint(text, text, bytea) IS
    'the bigint that idgen_conceal hid; NULL if the text is malformed, has another prefix or was not made with this key';
