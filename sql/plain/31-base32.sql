-- Crockford's Base32, as ULID and TypeID write 128 bits. A loop over the characters is slow in PL/pgSQL, so the encoder
-- works on eight at once, each in one byte of a bigint.

-- Moves each group of five bits of a 40-bit number into a byte of its own.
CREATE FUNCTION idgen_internal.spread(bits bigint) RETURNS bigint IMMUTABLE PARALLEL SAFE
    RETURN bits + (bits >> 5) * (7::bigint << 5) + (bits >> 10) * (7::bigint << 13) + (bits >> 15) * (7::bigint << 21)
           + (bits >> 20) * (7::bigint << 29) + (bits >> 25) * (7::bigint << 37) + (bits >> 30) * (7::bigint << 45)
           + (bits >> 35) * (7::bigint << 53);

-- 32 in each byte that is n or more, and 0 in the others.
CREATE FUNCTION idgen_internal.at_least(digits bigint, n integer) RETURNS bigint IMMUTABLE PARALLEL SAFE
    RETURN (digits + (32 - n) * x'0101010101010101'::bigint) & x'2020202020202020'::bigint;

-- Turns eight bytes from 0 to 31 into their characters, stepping over the gap after "9" and over I, L, O and U.
CREATE FUNCTION idgen_internal.spell(digits bigint) RETURNS bytea IMMUTABLE PARALLEL SAFE
    RETURN int8send(digits + x'3030303030303030'::bigint + (idgen_internal.at_least(digits, 10) >> 5) * 7
        + ((idgen_internal.at_least(digits, 18) + idgen_internal.at_least(digits, 20) + idgen_internal.at_least(digits, 22)) >> 5)
        + (idgen_internal.at_least(digits, 27) >> 5));

-- The 26 characters of a first byte and three times eight digits.
CREATE FUNCTION idgen_internal.spell(head integer, a bigint, b bigint, c bigint) RETURNS text IMMUTABLE PARALLEL SAFE
    RETURN encode(set_byte(set_byte('00', 0, 48 + (head >> 5)), 1, get_byte('0123456789ABCDEFGHJKMNPQRSTVWXYZ', head & 31))
                  || idgen_internal.spell(a) || idgen_internal.spell(b) || idgen_internal.spell(c), 'escape');

CREATE FUNCTION idgen_internal.to_base32(id uuid) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    bits CONSTANT bit(128) := ('x' || encode(uuid_send(id), 'hex'))::bit(128);
    a bigint := substring(bits FROM 9 FOR 40)::bigint;
    b bigint := substring(bits FROM 49 FOR 40)::bigint;
    c bigint := substring(bits FROM 89)::bigint;
BEGIN
    a := idgen_internal.spread(a);
    b := idgen_internal.spread(b);
    c := idgen_internal.spread(c);
    RETURN idgen_internal.spell(bits::bit(8)::integer, a, b, c);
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
