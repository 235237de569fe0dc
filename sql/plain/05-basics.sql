-- Times and range checks.
--
-- A function that is only RETURN and an expression has its names bound when it is created, so search_path cannot
-- change it, and the planner copies it into its caller. STRICT would prevent that where it has a CASE, LEAST or AND.

-- Rounds down. Times that no format can hold, the infinities too, become times just as far out of range.
CREATE FUNCTION idgen_internal.unix_ms(t timestamptz) RETURNS bigint IMMUTABLE PARALLEL SAFE
    RETURN floor(extract(epoch FROM least(greatest(t, '1969-01-01 00:00+00'), '200000-01-01 00:00+00') - 'epoch') * 1000);

-- to_timestamp() and interval * float8 would round in the far future.
CREATE FUNCTION idgen_internal.instant(unix_ms bigint) RETURNS timestamptz IMMUTABLE PARALLEL SAFE
    RETURN (timestamp 'epoch' + make_interval(hours => (unix_ms / 3600000)::integer, secs => (unix_ms % 3600000)::float8 / 1000))
           AT TIME ZONE interval '0';

-- date_part() is far cheaper than extract(), and its float8 holds every microsecond until the year 2106.
CREATE FUNCTION idgen_internal.clock_us() RETURNS bigint VOLATILE PARALLEL SAFE
    RETURN (date_part('epoch', clock_timestamp()) * 1000000)::bigint;

CREATE FUNCTION idgen_internal.time_text(t timestamptz) RETURNS text STABLE PARALLEL SAFE
    RETURN coalesce(to_char(t AT TIME ZONE interval '0', 'YYYY-MM-DD HH24":"MI":"SS.MS "UTC"'), t::text);

CREATE FUNCTION idgen_internal.excerpt(input text) RETURNS text IMMUTABLE PARALLEL SAFE
    RETURN left(input, 100) || CASE WHEN length(input) > 100 THEN '...' ELSE '' END;

CREATE FUNCTION idgen_internal.out_of_range(what text, value bigint, highest bigint, hint text) RETURNS bigint
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    RAISE numeric_value_out_of_range USING
        MESSAGE = format('%s %s is outside the range 0 to %s', what, value, highest), HINT = hint;
END $function$;

CREATE FUNCTION idgen_internal.in_range(what text, value bigint, highest bigint,
    hint text DEFAULT 'Pass a value that fits the field; none is wrapped around.') RETURNS bigint IMMUTABLE PARALLEL SAFE
    RETURN CASE WHEN value BETWEEN 0 AND highest THEN value ELSE idgen_internal.out_of_range(what, value, highest, hint) END;

-- The Unix milliseconds of a time, which must lie in a format's range.
CREATE FUNCTION idgen_internal.ms_in_range(t timestamptz, first_ms bigint, end_ms bigint) RETURNS bigint
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    ms CONSTANT bigint := idgen_internal.unix_ms(t);
BEGIN
    IF ms < first_ms OR ms >= end_ms THEN
        RAISE datetime_field_overflow USING
            MESSAGE = format('time %s is out of range for this ID format', idgen_internal.time_text(t)),
            DETAIL = format('The format holds times from %s to %s.', idgen_internal.time_text(idgen_internal.instant(first_ms)),
                            idgen_internal.time_text(idgen_internal.instant(end_ms - 1))),
            HINT = 'Check the time, or use a format or an epoch that covers it.';
    END IF;
    RETURN ms;
END $function$;
