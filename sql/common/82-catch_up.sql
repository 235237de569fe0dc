-- idgen_catch_up(): the mark, for keys that arrived without it.

-- Unlike the check, this scans a column that has no index, since a key that it missed could be given again.
CREATE FUNCTION idgen_catch_up(force boolean DEFAULT false) RETURNS timestamptz
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET timezone = 'UTC' SET datestyle = 'ISO' AS $function$
DECLARE
    c record;
    key text;
    made timestamptz;
    newest timestamptz := 'epoch';
    newest_column text;
    state record;
BEGIN
    PERFORM @extschema@.idgen_advance_clock(newest);  -- This changes nothing, but refuses a role that may not.
    FOR c IN SELECT *, pg_catalog.format('%s.%I', relation, key_column) AS name FROM idgen_internal.key_columns() WHERE is_sequenced LOOP
        IF c.is_readable AND c.ends_sql IS NOT NULL THEN
            key := (idgen_internal.key_ends(c.ends_sql)).newest;
            made := idgen_internal.time_of_key(c.time_sql, key);
            IF made > newest THEN
                newest := made;
                newest_column := c.name;
            END IF;
        ELSIF force THEN
            RAISE WARNING 'the keys of % were not read', c.name;
        ELSE
            RAISE USING ERRCODE = CASE WHEN c.is_readable THEN 'feature_not_supported' ELSE 'insufficient_privilege' END,
                MESSAGE = format('cannot find the newest key of %s', c.name),
                DETAIL = CASE WHEN c.is_readable THEN 'Its type does not sort by time.' ELSE 'This role may not read all of its rows.' END,
                HINT = 'Call idgen_advance_clock() with the time of that key, and pass force => true to go on without the column.';
        END IF;
    END LOOP;

    state := idgen_internal.clock_state();
    IF force IS NOT TRUE AND newest > greatest(state.mark, clock_timestamp() + state.longest_lead) THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('the newest key of %s holds the time %s, which is too far ahead of the clock', newest_column, newest),
            DETAIL = 'With the mark there, generators would fail until the clock came near it. Nothing was changed.',
            HINT = 'Correct the clock, or replace keys that are random or that a wrong clock made. To raise the mark all the same, pass force => true.';
    END IF;
    RETURN @extschema@.idgen_advance_clock(newest);
END $function$;
COMMENT ON FUNCTION idgen_catch_up(boolean) IS 'raises the mark beyond the newest key of every column that has a generator as its default; returns the mark';
