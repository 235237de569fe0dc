-- The recipes that users of hosted PostgreSQL paste in today, as peers for bench/plain.py.

CREATE SEQUENCE recipe_counter;

-- Instagram's scheme: the clock, and a sequence that wraps.
CREATE FUNCTION recipe_id(shard int) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    counter bigint;
    ms bigint;
BEGIN
    SELECT nextval('recipe_counter') % 1024 INTO counter;
    SELECT floor(extract(epoch FROM clock_timestamp()) * 1000) INTO ms;
    RETURN ((ms - 1314220021721) << 23) | (shard << 10) | counter;
END $$;

-- A random UUID, with the time written over its start and two bits set to turn version 4 into 7.
CREATE FUNCTION recipe_uuid_v7() RETURNS uuid LANGUAGE sql AS $$
    SELECT encode(set_bit(set_bit(overlay(uuid_send(gen_random_uuid())
        PLACING substr(int8send(floor(extract(epoch FROM clock_timestamp()) * 1000)::bigint), 3) FROM 1), 52, 1), 53, 1), 'hex')::uuid
$$;

-- The same, a step at a time.
CREATE FUNCTION recipe_uuid_v7_plpgsql() RETURNS uuid LANGUAGE plpgsql AS $$
DECLARE
    ms bytea := substr(int8send(floor(extract(epoch FROM clock_timestamp()) * 1000)::bigint), 3);
    bytes bytea := uuid_send(gen_random_uuid());
BEGIN
    bytes := overlay(bytes PLACING ms FROM 1);
    bytes := set_byte(bytes, 6, (get_byte(bytes, 6) & 15) | 112);
    RETURN encode(bytes, 'hex')::uuid;
END $$;

-- A character at a time: ten from the time, and sixteen from random bytes.
CREATE FUNCTION recipe_ulid() RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    alphabet CONSTANT text := '0123456789ABCDEFGHJKMNPQRSTVWXYZ';
    ms bigint := floor(extract(epoch FROM clock_timestamp()) * 1000);
    bytes bytea := uuid_send(gen_random_uuid());
    result text := '';
BEGIN
    FOR i IN REVERSE 9..0 LOOP
        result := result || substr(alphabet, ((ms >> (5 * i)) & 31)::int + 1, 1);
    END LOOP;
    FOR i IN 0..15 LOOP
        result := result || substr(alphabet, (get_byte(bytes, i) & 31) + 1, 1);
    END LOOP;
    RETURN result;
END $$;
