-- Stray rows: those that went to the default partition because their own did not exist. `range_sql` is that of
-- partition_key. Row security is off so that a policy causes an error rather than hides a row.

-- To move a row is to delete it, so this raises an error if anything would take that for a real deletion.
CREATE FUNCTION idgen_internal.check_strays(source regclass, range_sql text, lower_key text, upper_key text)
RETURNS boolean LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp SET row_security = off AS $function$
DECLARE
    below CONSTANT oid[] := ARRAY(SELECT relid FROM pg_partition_tree(source));
    family CONSTANT oid[] := below || ARRAY(SELECT relid::oid FROM pg_partition_ancestors(source));
    exist boolean;
    reference record;
    obstacle text;
    remedy text;
BEGIN
    EXECUTE format('SELECT EXISTS (SELECT FROM %s r WHERE %s)', source, range_sql) INTO exist USING lower_key, upper_key;
    IF NOT exist THEN
        RETURN false;
    END IF;

    SELECT o.obstacle, o.remedy INTO obstacle, remedy FROM (
        SELECT format('Trigger %I of table %s would fire.', t.tgname, t.tgrelid::regclass), 'Disable the trigger for one call.'
        FROM pg_trigger t LEFT JOIN pg_constraint c ON c.oid = t.tgconstraint
        WHERE t.tgrelid = ANY (below) AND t.tgtype & 8 <> 0 AND t.tgenabled <> 'D' AND c.contype IS DISTINCT FROM 'f'
        UNION ALL
        SELECT format('Rule %I of table %s would apply.', rulename, source), 'Disable the rule for one call.'
        FROM pg_rewrite WHERE ev_class = source AND ev_type = '4' AND ev_enabled <> 'D'
        UNION ALL
        SELECT format('Publication %I would tell its subscribers to delete them.', p.pubname),
               'Move them by hand, here and on the subscribers.'
        FROM pg_publication p, pg_get_publication_tables(p.pubname::text) t WHERE t.relid = ANY (family)
        UNION ALL
        SELECT format('%s is a foreign table.', oid::regclass), 'Move them by hand.'
        FROM pg_class WHERE oid = ANY (below) AND relkind = 'f'
    ) o (obstacle, remedy) LIMIT 1;

    FOR reference IN
        SELECT c.conname, c.conrelid::regclass AS referrer,
               string_agg(format('r.%I OPERATOR(%s.%s) referrer.%I', a.attname, o.oprnamespace::regnamespace, o.oprname, b.attname),
                          ' AND ') AS matching
        FROM pg_constraint c, unnest(c.confkey, c.conkey, c.conpfeqop) k (referenced, referring, equality),
            pg_attribute a, pg_attribute b, pg_operator o
        WHERE obstacle IS NULL AND c.contype = 'f' AND c.conparentid = 0 AND c.confrelid = ANY (family) AND o.oid = k.equality
          AND (a.attrelid, a.attnum) = (c.confrelid, k.referenced) AND (b.attrelid, b.attnum) = (c.conrelid, k.referring)
        GROUP BY c.conname, c.conrelid
    LOOP
        EXECUTE format('SELECT EXISTS (SELECT FROM %s r JOIN %s referrer ON %s WHERE %s)',
                       source, reference.referrer, reference.matching, range_sql) INTO exist USING lower_key, upper_key;
        IF exist THEN
            obstacle := format('Rows of table %s refer to them through foreign key %I.', reference.referrer, reference.conname);
            remedy := 'Drop the foreign key for one call, and then add it again.';
            EXIT;
        END IF;
    END LOOP;

    IF obstacle IS NOT NULL THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('cannot move rows out of the default partition %s', source), DETAIL = obstacle, HINT = remedy;
    END IF;
    RETURN true;
END $function$;
COMMENT ON FUNCTION idgen_internal.check_strays(regclass, text, text, text) IS
    'whether a default partition has rows in a range of keys; an error if they cannot be moved safely';

-- The target is not attached yet, so it has no triggers to fire.
CREATE FUNCTION idgen_internal.move_strays(source regclass, range_sql text, lower_key text, upper_key text, target regclass)
RETURNS void LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp SET row_security = off AS $function$
BEGIN
    EXECUTE (SELECT format('WITH moved AS (DELETE FROM %s r WHERE %s RETURNING *) INSERT INTO %s (%s) SELECT %4$s FROM moved',
                           source, range_sql, target, string_agg(quote_ident(attname), ', '))
             FROM pg_attribute WHERE attrelid = target AND attnum > 0 AND attgenerated = '') USING lower_key, upper_key;
END $function$;
COMMENT ON FUNCTION idgen_internal.move_strays(regclass, text, text, text, regclass) IS
    'moves a range of keys out of a default partition';

-- The start of each step from `from_time` up to `to_time` that has stray rows. Serial keys and UUIDs of other versions
-- have no time, and so ask for no partition.
CREATE FUNCTION idgen_internal.stray_steps(parent regclass, format text, from_time timestamptz, to_time timestamptz,
    step text, time_zone text, prefix text)
RETURNS SETOF timestamptz LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    k record := idgen_internal.partition_key(parent, format);
    lower_key text;
    upper_key text;
    stray timestamptz;
BEGIN
    prefix := coalesce(prefix, (idgen_internal.default_generator(parent, k.key_column)).prefix);
    WHILE k.default_partition IS NOT NULL AND from_time < to_time LOOP
        EXECUTE format('SELECT (SELECT %1$s::text FROM (SELECT $1, $3) s (t, prefix)), (SELECT %1$s::text FROM (SELECT $2, $3) s (t, prefix))',
                       k.boundary_sql) INTO lower_key, upper_key USING from_time, to_time, prefix;
        IF k.key_type = 'bigint' THEN
            lower_key := greatest(lower_key::bigint, idgen_internal.serial_limit());
        END IF;
        EXECUTE format('SELECT %1$s FROM (SELECT %2$s FROM %3$s r WHERE %4$s ORDER BY 1 OFFSET 0) s (key) WHERE %1$s IS NOT NULL LIMIT 1',
                       k.time_sql, k.key_sql, k.default_partition, k.range_sql) INTO stray USING lower_key, upper_key;
        EXIT WHEN stray IS NULL;
        SELECT min(t), max(t) INTO stray, from_time
        FROM idgen_internal.partition_steps(stray, stray + interval '1 microsecond', step, time_zone);
        RETURN NEXT stray;
    END LOOP;
END $function$;
COMMENT ON FUNCTION idgen_internal.stray_steps(regclass, text, timestamptz, timestamptz, text, text, text) IS
    'the steps that have rows in the default partition';
