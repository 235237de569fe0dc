-- Crockford's Base32, as ULID and TypeID write 128 bits. A loop over the characters is slow in PL/pgSQL, so the encoder
-- works on up to seven at once, each in one byte of a bigint.

-- Moves each group of five bits of a 35-bit number into a byte of its own.
CREATE FUNCTION idgen_internal.spread(bits bigint) RETURNS bigint IMMUTABLE PARALLEL SAFE
    RETURN bits + 7 * ((bits & -32) + ((bits & -1024) << 3) + ((bits & -32768) << 6) + ((bits & -1048576) << 9)
                       + ((bits & -33554432) << 12) + ((bits & -1073741824) << 15));

-- Turns seven bytes from 0 to 31 into their characters, after a zero byte. Adding 32 - n to a byte sets its bit 5 if it
-- is n or more, which finds the gap after "9" and the gaps at I, L, O and U.
CREATE FUNCTION idgen_internal.spell(digits bigint) RETURNS bytea IMMUTABLE PARALLEL SAFE
    RETURN int8send(digits + x'30303030303030'::bigint + ((
          ((digits + x'16161616161616'::bigint) & x'20202020202020'::bigint) * 7
        + ((digits + x'0e0e0e0e0e0e0e'::bigint) & x'20202020202020'::bigint)
        + ((digits + x'0c0c0c0c0c0c0c'::bigint) & x'20202020202020'::bigint)
        + ((digits + x'0a0a0a0a0a0a0a'::bigint) & x'20202020202020'::bigint)
        + ((digits + x'05050505050505'::bigint) & x'20202020202020'::bigint)) >> 5));

-- The 26 characters of five digits and three times seven.
CREATE FUNCTION idgen_internal.spell(a bigint, b bigint, c bigint, d bigint) RETURNS text IMMUTABLE PARALLEL SAFE
    RETURN encode(substr(idgen_internal.spell(a), 4) || substr(idgen_internal.spell(b), 2)
                  || substr(idgen_internal.spell(c), 2) || substr(idgen_internal.spell(d), 2), 'escape');

CREATE FUNCTION idgen_internal.to_base32(id uuid) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    bits CONSTANT bit(128) := ('x' || encode(uuid_send(id), 'hex'))::bit(128);
    a bigint := substring(bits FROM 1 FOR 23)::bigint;
    b bigint := substring(bits FROM 24 FOR 35)::bigint;
    c bigint := substring(bits FROM 59 FOR 35)::bigint;
    d bigint := substring(bits FROM 94)::bigint;
BEGIN
    a := idgen_internal.spread(a);
    b := idgen_internal.spread(b);
    c := idgen_internal.spread(c);
    d := idgen_internal.spread(d);
    RETURN idgen_internal.spell(a, b, c, d);
END $function$;

-- The number that up to twelve valid upper-case characters stand for.
CREATE FUNCTION idgen_internal.base32_number(digits text) RETURNS bigint
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    characters CONSTANT bytea := digits::bytea;
    number bigint := 0;
BEGIN
    FOR i IN 0..length(characters) - 1 LOOP
        number := number * 32 + position(substr(characters, i + 1, 1) IN '0123456789ABCDEFGHJKMNPQRSTVWXYZ'::bytea) - 1;
    END LOOP;
    RETURN number;
END $function$;

CREATE FUNCTION idgen_internal.from_base32(digits text) RETURNS uuid IMMUTABLE PARALLEL SAFE
    RETURN (lpad(to_hex(idgen_internal.base32_number(left(digits, 2))), 2, '0')
            || lpad(to_hex(idgen_internal.base32_number(substr(digits, 3, 12))), 15, '0')
            || lpad(to_hex(idgen_internal.base32_number(substr(digits, 15))), 15, '0'))::uuid;
