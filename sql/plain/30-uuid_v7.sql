-- The uuid_v7 family. It keeps no state, so it works on standbys and in parallel queries.

-- The 12 bits after the version are the fraction of the millisecond (RFC 9562, section 6.2, method 3): 512 / 125 is
-- 4096 / 1000. The variant and the 62 random bits are those of a version 4.
CREATE FUNCTION @extschema@.uuid_v7() RETURNS uuid VOLATILE PARALLEL SAFE
    RETURN encode(overlay(uuid_send(gen_random_uuid()) PLACING int8send(
        overlay((idgen_internal.clock_us() * 512 / 125)::bit(60) PLACING B'0111' FROM 49 FOR 0)::bigint) FROM 1), 'hex')::uuid;
COMMENT ON FUNCTION @extschema@.uuid_v7() IS 'a new UUID of version 7, ordered to the resolution of the clock';

CREATE FUNCTION @extschema@.uuid_v7_at(t timestamptz) RETURNS uuid VOLATILE STRICT PARALLEL SAFE
    RETURN (lpad(to_hex(idgen_internal.ms_in_range(t, 0, 1::bigint << 48)), 12, '0') || '7' || substr(gen_random_uuid()::text, 16))::uuid;
COMMENT ON FUNCTION @extschema@.uuid_v7_at(timestamptz) IS 'a new UUID of version 7 for the given time';

CREATE FUNCTION idgen_internal.from_hex(digits text) RETURNS bigint IMMUTABLE PARALLEL SAFE
    RETURN ('x' || lpad(digits, 16, '0'))::bit(64)::bigint;

-- NULL unless the version is 7 and the variant is that of RFC 9562.
CREATE FUNCTION idgen_internal.uuid_v7_ms(id uuid) RETURNS bigint IMMUTABLE PARALLEL SAFE
    RETURN CASE WHEN get_byte(uuid_send(id), 6) >> 4 = 7 AND get_byte(uuid_send(id), 8) >> 6 = 2
                THEN idgen_internal.from_hex(encode(substr(uuid_send(id), 1, 6), 'hex')) END;

CREATE FUNCTION @extschema@.uuid_v7_timestamp(id uuid) RETURNS timestamptz
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $function$
DECLARE
    ms bigint := idgen_internal.uuid_v7_ms(id);
BEGIN
    RETURN idgen_internal.instant(ms);
END $function$;
COMMENT ON FUNCTION @extschema@.uuid_v7_timestamp(uuid) IS 'the time in a UUID of version 7; NULL for any other';

CREATE FUNCTION @extschema@.uuid_v7_from_timestamp(t timestamptz) RETURNS uuid IMMUTABLE STRICT PARALLEL SAFE
    RETURN CASE WHEN idgen_internal.unix_ms(t) < 1::bigint << 48
                THEN (lpad(to_hex(greatest(idgen_internal.unix_ms(t), 0)), 12, '0') || '70008000000000000000')::uuid
                ELSE 'ffffffff-ffff-7fff-bfff-ffffffffffff' END;
COMMENT ON FUNCTION @extschema@.uuid_v7_from_timestamp(timestamptz) IS
    'the smallest UUIDv7 of the tick that holds t: a boundary for ranges and partitions';

CREATE FUNCTION @extschema@.uuid_v7_parse(id uuid,
    OUT created_at timestamptz, OUT unix_ms bigint, OUT version integer, OUT rand_a integer, OUT rand_b bigint)
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    hex CONSTANT text := encode(uuid_send(id), 'hex');
BEGIN
    unix_ms := idgen_internal.uuid_v7_ms(id);
    IF unix_ms IS NULL THEN
        RAISE invalid_parameter_value USING MESSAGE = format('UUID %s is not of version 7', id),
            HINT = 'uuid_v7_timestamp() gives NULL for other versions.';
    END IF;
    created_at := idgen_internal.instant(unix_ms);
    version := 7;
    rand_a := idgen_internal.from_hex(substr(hex, 14, 3));
    rand_b := idgen_internal.from_hex(substr(hex, 17)) & idgen_internal.low_bits(62);
END $function$;
COMMENT ON FUNCTION @extschema@.uuid_v7_parse(uuid) IS 'the fields of a UUID of version 7';
