-- The uuid_v7 family. On a server it writes nothing, so it works on standbys and in parallel queries.

-- What makes a later ID larger: the session, PostgreSQL's own uuidv7(), or the clock. A server's clock moves between any
-- two calls, but PGlite's counts milliseconds, or stands still.
CREATE FUNCTION idgen_internal.order_source_here() RETURNS "char" STABLE PARALLEL SAFE
    RETURN CASE WHEN strpos(version() COLLATE "C", 'emcc') > 0 THEN 's'
                WHEN current_setting('server_version_num')::integer >= 180000 THEN 'p' ELSE 'c' END::"char";

-- The planner folds this. A choice made by the installer would travel with a dump to another kind of server.
CREATE FUNCTION idgen_internal.order_source() RETURNS "char" LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE AS $function$
BEGIN
    RETURN idgen_internal.order_source_here();
END $function$;

-- Before PostgreSQL 18 this is never called, so its body is not checked.
DO $native$
DECLARE
    checks CONSTANT text := current_setting('check_function_bodies');
BEGIN
    SET LOCAL check_function_bodies = off;
    CREATE OR REPLACE FUNCTION idgen_internal.native_uuid_v7() RETURNS uuid LANGUAGE sql PARALLEL SAFE AS 'SELECT pg_catalog.uuidv7()';
    PERFORM set_config('check_function_bodies', checks, true);
END $native$;

-- A stamp is the milliseconds and 12 bits of their fraction (RFC 9562, section 6.2, method 3): 512 / 125 is 4096 / 1000.
CREATE FUNCTION idgen_internal.uuid_stamp() RETURNS bigint VOLATILE PARALLEL SAFE
    RETURN idgen_internal.clock_us() * 512 / 125;

-- The variant and the 62 random bits are those of a version 4.
CREATE FUNCTION idgen_internal.uuid_v7_of(stamp bigint) RETURNS uuid VOLATILE PARALLEL SAFE
    RETURN encode(overlay(uuid_send(gen_random_uuid()) PLACING int8send(
        overlay(stamp::bit(60) PLACING B'0111' FROM 49 FOR 0)::bigint) FROM 1), 'hex')::uuid;

-- Counts on from the last stamp, unless the clock has gone back by over 10 seconds. That is kept in a sequence, which a
-- rollback does not take back, and in a setting, which a read-only transaction can change. PGlite has no parallel queries.
CREATE FUNCTION idgen_internal.counted_uuid_v7() RETURNS uuid
LANGUAGE plpgsql PARALLEL SAFE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    stamp bigint := idgen_internal.uuid_stamp();
    too_far CONSTANT bigint := stamp + 10000 * 4096;
    stored CONSTANT bigint := pg_sequence_last_value('idgen_internal.last_stamp');
    own CONSTANT bigint := nullif(current_setting('idgen_internal.last_stamp', true), '');
BEGIN
    stamp := greatest(stamp, CASE WHEN stored < too_far THEN stored + 1 END, CASE WHEN own < too_far THEN own + 1 END);
    IF NOT current_setting('transaction_read_only')::boolean THEN
        stamp := setval('idgen_internal.last_stamp', stamp);
    END IF;
    RETURN idgen_internal.uuid_v7_of(set_config('idgen_internal.last_stamp', stamp::text, false)::bigint);
END $function$;

CREATE FUNCTION @extschema@.uuid_v7() RETURNS uuid VOLATILE PARALLEL SAFE
    RETURN CASE idgen_internal.order_source() WHEN 's' THEN idgen_internal.counted_uuid_v7() WHEN 'p' THEN idgen_internal.native_uuid_v7()
                ELSE idgen_internal.uuid_v7_of(idgen_internal.uuid_stamp()) END;
COMMENT ON FUNCTION @extschema@.uuid_v7() IS 'a new UUID of version 7, larger than the last one of this connection';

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
