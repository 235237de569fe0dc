-- The domain ulid and its family.

-- Trimming bytes is several times as fast as a regular expression. It is STABLE only so that it is inlined.
CREATE FUNCTION idgen_internal.is_ulid(id text) RETURNS boolean STABLE PARALLEL SAFE
    RETURN octet_length(id) = 26 AND id COLLATE "C" < '8' AND ltrim(textsend(id), '0123456789ABCDEFGHJKMNPQRSTVWXYZ') = '';

CREATE FUNCTION idgen_internal.bad_ulid(id text, detail text, hint text) RETURNS boolean
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    RAISE invalid_text_representation USING MESSAGE = format('invalid ULID: "%s"', idgen_internal.excerpt(id)),
        DETAIL = detail, HINT = hint;
END $function$;

-- A domain cannot change its input, and two spellings of one ID would be two keys, so it holds only one.
CREATE DOMAIN @extschema@.ulid AS text COLLATE "C" CONSTRAINT ulid_check CHECK (
    idgen_internal.is_ulid(VALUE) OR idgen_internal.bad_ulid(VALUE,
        'Expected 26 digits and capital letters other than I, L, O and U, the first from 0 to 7.',
        'A ULID looks like 01ARZ3NDEKTSV4RRFFQ69G5FAV. ulid_from_uuid(ulid_to_uuid(text)) converts other spellings.'));
COMMENT ON DOMAIN @extschema@.ulid IS 'ULID: a time-ordered ID of 26 characters';

CREATE FUNCTION @extschema@.ulid_to_uuid(id text) RETURNS uuid
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    given CONSTANT text COLLATE "C" := upper(btrim(id, E' \t\n\x0b\f\r') COLLATE "C");
    digits CONSTANT text COLLATE "C" := translate(given, 'ILO', '110');
BEGIN
    IF idgen_internal.is_ulid(digits) THEN
        RETURN idgen_internal.from_base32(digits);
    ELSIF given !~ '^([0-9A-F]{32}|[0-9A-F]{8}(-[0-9A-F]{4}){3}-[0-9A-F]{12})$' THEN
        PERFORM idgen_internal.bad_ulid(id, 'Expected 26 digits and letters other than U, the first from 0 to 7, or 32 hex digits.',
                                        'A ULID looks like 01ARZ3NDEKTSV4RRFFQ69G5FAV.');
    END IF;
    RETURN given::uuid;
END $function$;
COMMENT ON FUNCTION @extschema@.ulid_to_uuid(text) IS 'the bytes of a ULID as a uuid';

CREATE FUNCTION @extschema@.ulid_from_uuid(id uuid) RETURNS text IMMUTABLE STRICT PARALLEL SAFE
    RETURN idgen_internal.to_base32(id);
COMMENT ON FUNCTION @extschema@.ulid_from_uuid(uuid) IS 'the bytes of a uuid as the text of a ULID';

-- Hashing is the cheapest way to get numbers out of the 122 bits that gen_random_uuid() draws afresh for every ID.
CREATE FUNCTION idgen_internal.random_digits(random uuid, seed bigint) RETURNS bigint IMMUTABLE PARALLEL SAFE
    RETURN uuid_hash_extended(random, seed) & x'1f1f1f1f1f1f1f1f'::bigint;

-- The milliseconds and then ten bits of their fraction: 128 / 125 is 1024 / 1000.
CREATE FUNCTION idgen_internal.ulid_stamp() RETURNS bigint VOLATILE PARALLEL SAFE
    RETURN idgen_internal.clock_us() * 128 / 125;

-- The two digits of the fraction, and six random ones.
CREATE FUNCTION idgen_internal.fraction_digits(stamp bigint, random uuid) RETURNS bigint IMMUTABLE PARALLEL SAFE
    RETURN ((stamp & 992) << 51) | ((stamp & 31) << 48) | (idgen_internal.random_digits(random, 1) >> 16);

CREATE FUNCTION idgen_internal.clock_is_coarse() RETURNS boolean STABLE PARALLEL SAFE RETURN idgen_internal.order_source() = 's';

-- The time to the microsecond, and 70 random bits. It has no SET search_path, for speed, so all names have a schema.
CREATE FUNCTION @extschema@.ulid() RETURNS @extschema@.ulid LANGUAGE plpgsql STRICT PARALLEL SAFE AS $function$
DECLARE
    stamp bigint := idgen_internal.ulid_stamp();
    random pg_catalog.uuid := pg_catalog.gen_random_uuid();
    a bigint := (stamp OPERATOR(pg_catalog.>>) 10) OPERATOR(pg_catalog.&) idgen_internal.low_bits(40);
    b bigint := idgen_internal.fraction_digits(stamp, random);
    c bigint := idgen_internal.random_digits(random, 2);
BEGIN
    a := idgen_internal.spread(a);
    RETURN CASE WHEN idgen_internal.clock_is_coarse() THEN idgen_internal.to_base32(idgen_internal.counted_uuid_v7())
                ELSE idgen_internal.spell((stamp OPERATOR(pg_catalog.>>) 50)::integer, a, b, c) END;
END $function$;
COMMENT ON FUNCTION @extschema@.ulid() IS 'a new ULID, larger than the last one of this connection';

CREATE FUNCTION @extschema@.ulid_at(t timestamptz) RETURNS @extschema@.ulid VOLATILE STRICT PARALLEL SAFE
    RETURN idgen_internal.to_base32((lpad(to_hex(idgen_internal.ms_in_range(t, 0, 1::bigint << 48)), 12, '0')
                                     || left(encode(sha256(uuid_send(gen_random_uuid())), 'hex'), 20))::uuid);
COMMENT ON FUNCTION @extschema@.ulid_at(timestamptz) IS 'a new ULID for the given time';

CREATE FUNCTION @extschema@.ulid_from_timestamp(t timestamptz) RETURNS @extschema@.ulid IMMUTABLE STRICT PARALLEL SAFE
    RETURN CASE WHEN idgen_internal.unix_ms(t) < 1::bigint << 48
                THEN idgen_internal.to_base32(rpad(lpad(to_hex(greatest(idgen_internal.unix_ms(t), 0)), 12, '0'), 32, '0')::uuid)
                ELSE '7ZZZZZZZZZZZZZZZZZZZZZZZZZ' END;
COMMENT ON FUNCTION @extschema@.ulid_from_timestamp(timestamptz) IS
    'the smallest ULID of the tick that holds t: a boundary for ranges and partitions';

CREATE FUNCTION @extschema@.ulid_timestamp(id @extschema@.ulid) RETURNS timestamptz
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $function$
DECLARE
    ms bigint := idgen_internal.base32_number(pg_catalog.left(id, 10));
BEGIN
    RETURN idgen_internal.instant(ms);
END $function$;
COMMENT ON FUNCTION @extschema@.ulid_timestamp(@extschema@.ulid) IS 'the time in the ULID';

CREATE FUNCTION @extschema@.ulid_parse(id @extschema@.ulid, OUT created_at timestamptz, OUT unix_ms bigint, OUT randomness bytea)
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    unix_ms := idgen_internal.base32_number(left(id, 10));
    created_at := idgen_internal.instant(unix_ms);
    randomness := substr(uuid_send(idgen_internal.from_base32(id)), 7);
END $function$;
COMMENT ON FUNCTION @extschema@.ulid_parse(@extschema@.ulid) IS 'the fields of the ULID';

-- The extension casts text in any spelling, and a uuid, to ulid by itself. Here these functions do.
CREATE FUNCTION @extschema@.ulid_timestamp(id text) RETURNS timestamptz IMMUTABLE STRICT PARALLEL SAFE
    RETURN @extschema@.ulid_timestamp(idgen_internal.to_base32(@extschema@.ulid_to_uuid(id))::@extschema@.ulid);
COMMENT ON FUNCTION @extschema@.ulid_timestamp(text) IS 'the time in a ULID of any spelling';

CREATE FUNCTION @extschema@.ulid_timestamp(id uuid) RETURNS timestamptz IMMUTABLE STRICT PARALLEL SAFE
    RETURN @extschema@.ulid_timestamp(idgen_internal.to_base32(id)::@extschema@.ulid);
COMMENT ON FUNCTION @extschema@.ulid_timestamp(uuid) IS 'the time in a ULID that is stored as a uuid';

CREATE FUNCTION @extschema@.ulid_parse(id text, OUT created_at timestamptz, OUT unix_ms bigint, OUT randomness bytea)
IMMUTABLE STRICT PARALLEL SAFE
    RETURN @extschema@.ulid_parse(idgen_internal.to_base32(@extschema@.ulid_to_uuid(id))::@extschema@.ulid);
COMMENT ON FUNCTION @extschema@.ulid_parse(text) IS 'the fields of a ULID of any spelling';

CREATE FUNCTION @extschema@.ulid_parse(id uuid, OUT created_at timestamptz, OUT unix_ms bigint, OUT randomness bytea)
IMMUTABLE STRICT PARALLEL SAFE
    RETURN @extschema@.ulid_parse(idgen_internal.to_base32(id)::@extschema@.ulid);
COMMENT ON FUNCTION @extschema@.ulid_parse(uuid) IS 'the fields of a ULID that is stored as a uuid';
