-- What to do when the clock is behind, and how to wait for it.

-- What the owner stored comes first. Otherwise these are the extension's settings, which a session can always SET.
CREATE FUNCTION idgen_internal.tolerance_ms() RETURNS bigint
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    setting CONSTANT pg_catalog.text COLLATE "C" := nullif(btrim(current_setting('idgen.clock_tolerance', true)), '');
BEGIN
    IF idgen_internal.stored_tolerance() IS NULL AND setting !~ '^[0-9]{1,10}([.][0-9]+|) *(ms|s|min|h|d|)$' THEN
        RAISE invalid_parameter_value USING MESSAGE = format('setting idgen.clock_tolerance = "%s" is invalid', setting),
            HINT = 'Use a time such as 5ms or 2s.';
    END IF;
    RETURN 1000 * date_part('epoch', coalesce(
        idgen_internal.stored_tolerance(), regexp_replace(setting, '([0-9])$', '\1ms')::interval, '5ms'));
END $function$;

-- How far the clock can be behind before generators fail, whatever the tolerance; NULL if they never do.
CREATE FUNCTION idgen_internal.policy_limit_ms() RETURNS bigint
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    policy CONSTANT pg_catalog.text COLLATE "C" :=
        coalesce(idgen_internal.stored_policy(), nullif(current_setting('idgen.on_clock_regression', true), ''), 'auto');
BEGIN
    IF lower(policy) NOT IN ('auto', 'error', 'continue') THEN
        RAISE invalid_parameter_value USING MESSAGE = format('setting idgen.on_clock_regression = "%s" is invalid', policy),
            HINT = 'Use auto, error or continue.';
    END IF;
    RETURN CASE lower(policy) WHEN 'auto' THEN 60000 WHEN 'error' THEN 0 END;
END $function$;

CREATE FUNCTION idgen_internal.clock_state(OUT mark timestamptz, OUT longest_lead interval)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    mark := idgen_internal.instant(idgen_internal.newest_ms());
    longest_lead := CASE WHEN idgen_internal.policy_limit_ms() IS NULL THEN '10000 years'
                         ELSE greatest(idgen_internal.policy_limit_ms(), idgen_internal.tolerance_ms()) * interval '1 ms' END;
END $function$;

-- Returns true at `until_us`, or sooner if the clock steps back. It spins, since pg_sleep() goes by the wall clock and
-- would sleep an hour longer if that stepped back an hour.
--
-- Returns false if the clock stands still, as under a test's fake timers. Finding that out takes longer than any real
-- clock's tick, so the session remembers the reading.
CREATE FUNCTION idgen_internal.pause(now_us bigint, until_us bigint) RETURNS boolean LANGUAGE plpgsql AS $function$
DECLARE
    latest_us bigint := now_us;
    reading_us bigint;
    patience integer := CASE current_setting('idgen_internal.clock_stood_at', true) WHEN now_us::pg_catalog.text THEN 1 ELSE 30000 END;
BEGIN
    WHILE patience > 0 LOOP
        reading_us := idgen_internal.clock_us();
        IF reading_us = latest_us THEN
            patience := patience - 1;
        ELSIF reading_us < latest_us OR reading_us >= until_us THEN
            RETURN true;
        ELSE
            latest_us := reading_us;
            patience := 30000;
        END IF;
    END LOOP;
    RETURN set_config('idgen_internal.clock_stood_at', latest_us::pg_catalog.text, false) IS NULL;
END $function$;
