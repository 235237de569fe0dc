-- idgen_create_feed and idgen_drop_feed. They run with the rights of the table's owner.

-- Waits for the table's open writers, and keeps new ones out until the caller commits.
CREATE FUNCTION idgen_internal.lock_as_owner(relation regclass) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    IF NOT EXISTS (SELECT FROM pg_class WHERE oid = relation AND relkind IN ('r', 'p')) THEN
        PERFORM idgen_internal.key_column(relation, NULL);
    ELSIF NOT pg_has_role((SELECT relowner FROM pg_class WHERE oid = relation), 'USAGE') THEN
        RAISE insufficient_privilege USING MESSAGE = format('must be owner of table %s', relation);
    END IF;
    EXECUTE format('LOCK TABLE %s IN SHARE ROW EXCLUSIVE MODE', relation);
END $function$;
COMMENT ON FUNCTION idgen_internal.lock_as_owner(regclass) IS 'locks a table against writers; an error unless the caller owns it';

CREATE FUNCTION idgen_drop_feed(relation regclass) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    statement text;
BEGIN
    PERFORM idgen_internal.lock_as_owner(relation);
    FOR statement IN
        SELECT format('DROP TRIGGER %I ON %s', tgname, relation) FROM pg_trigger t JOIN pg_proc p ON p.oid = t.tgfoid
        WHERE tgrelid = relation AND tgparentid = 0 AND tgname ^@ 'idgen_feed_' AND p.pronamespace = 'idgen_internal'::regnamespace
        UNION ALL
        SELECT format('DROP SEQUENCE %s', s.oid::regclass) FROM pg_depend d JOIN pg_class s ON (s.tableoid, s.oid) = (d.classid, d.objid)
        WHERE (d.refclassid, d.refobjid) = ('pg_class'::regclass, relation) AND s.relkind = 'S'
          AND s.relname ~ '^idgen_(fence|floor)_[0-9a-f]{12}$'
    LOOP
        EXECUTE statement;
    END LOOP;
    PERFORM idgen_internal.sweep_advances();
END $function$;
COMMENT ON FUNCTION idgen_drop_feed(regclass) IS 'removes a table''s feed, if it has one';

-- The condition of the row trigger. In the plain edition a call for each row would slow a bulk insert by half, so the window
-- is tested in place first.
CREATE FUNCTION idgen_internal.doubt_sql(setting text, key_column name, r idgen_internal.feed_recipe, serial regclass) RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    bound CONSTANT text := $$nullif(current_setting(%L, true), '')::%s$$;
    key text := format('NEW.%I', key_column);
    key_type text;
    inside text;
    call text;
BEGIN
    IF r.generator = 'serial' THEN
        RETURN format('idgen_internal.feed_doubts_serial(%L, %s, %L)', setting, key, serial);
    ELSIF r.form IS NULL THEN
        inside := format('(int8larger(%s, ''0'') - %s) >> %s = ''0''', key, format(bound, setting, 'bigint'), round(log(2, r.leeway)));
        call := format('idgen_internal.feed_doubts(%L, %s, %L)', setting, key, r.leeway);
    ELSE
        key_type := (idgen_internal.feed_sql(r)).key_type;
        key := format('(%s::%s)', key, key_type);
        inside := format('%s >= %s AND %1$s < %3$s', key, format(bound, setting, key_type), format(bound, setting || '_end', key_type));
        call := format('idgen_internal.feed_doubts_wide(%L, %s, %L)', setting, key, r);
    END IF;
    RETURN CASE WHEN @extschema@.idgen_version() LIKE '% sql' THEN format('(%s) IS NOT TRUE AND %s', inside, call) ELSE call END;
END $function$;
COMMENT ON FUNCTION idgen_internal.doubt_sql(text, name, idgen_internal.feed_recipe, regclass) IS 'SQL for whether a new row is doubted';

CREATE FUNCTION idgen_internal.create_feed_objects(relation regclass, key_column name, r idgen_internal.feed_recipe) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    c CONSTANT pg_class := (SELECT t FROM pg_class t WHERE oid = relation);
    key_number CONSTANT smallint := (SELECT attnum FROM pg_attribute WHERE attrelid = relation AND attname = key_column);
    definer CONSTANT regrole := (SELECT proowner FROM pg_proc WHERE oid = 'idgen_internal.feed_row()'::regprocedure);
    serial CONSTANT regclass := idgen_internal.rising_sequence(relation, key_number);
    token CONSTANT text := right(gen_random_uuid()::text, 12);
    setting CONSTANT text := 'idgen_feed.t' || token;
    sequences CONSTANT text[] := ARRAY(
        SELECT format('%s.idgen_%s_%s', c.relnamespace::regnamespace, role, token) FROM unnest('{fence, floor}'::text[]) role);
    anchor name;
    changes CONSTANT text := format('OLD.%I::text COLLATE "C" IS DISTINCT FROM NEW.%1$I::text COLLATE "C"', key_column);
    short_way CONSTANT text := CASE WHEN r.generator IN ('snowflake', 'js53', 'layout')
        OR r.generator = 'serial' AND (SELECT relname::text = c.relname || '_id_seq' AND relnamespace = c.relnamespace FROM pg_class WHERE oid = serial)
        OR r.generator = r.family AND (r.family, r.form) IN (('uuid_v7', 'uuid'), ('ulid', 'native'), ('ulid', 'text'), ('typeid', 'text'))
        THEN r.generator ELSE '' END;
    sequence text;
    t record;
BEGIN
    FOREACH sequence IN ARRAY sequences LOOP
        -- pg_get_serial_sequence() and migration tools expect a column to own one sequence at most.
        SELECT attname INTO anchor FROM pg_attribute WHERE attrelid = relation AND attnum > 0 AND NOT attisdropped
        ORDER BY pg_get_serial_sequence(relation::text, attname) IS NOT NULL, attnum <> key_number, attnum LIMIT 1;
        EXECUTE format('CREATE SEQUENCE %s MINVALUE %s; ALTER SEQUENCE %1$s OWNER TO %3$s; ALTER SEQUENCE %1$s OWNED BY %4$s.%5$I',
                       sequence, idgen_internal.lowest_rank(), c.relowner::regrole, relation, anchor);
        PERFORM setval(sequence, idgen_internal.lowest_rank());
        PERFORM idgen_internal.limit_privileges(sequence, relation, '{SELECT}');
        IF NOT has_sequence_privilege(definer, sequence, 'UPDATE') OR NOT has_sequence_privilege(definer, sequence, 'SELECT') THEN
            EXECUTE format('GRANT SELECT, UPDATE ON SEQUENCE %s TO %s', sequence, definer);
        END IF;
    END LOOP;
    IF r.generator = 'serial' AND NOT has_sequence_privilege(definer, serial, 'SELECT') THEN
        EXECUTE format('GRANT SELECT ON SEQUENCE %s TO %s', serial, definer);
    END IF;

    -- An UPDATE that moves a row to another partition fires the triggers of a DELETE and an INSERT. The last trigger names the
    -- sequences so that nobody drops one by mistake.
    FOR t IN
        SELECT * FROM (VALUES
            ('statement', 'BEFORE INSERT', NULL, format('feed_statement(%L, %L, %L, %L)', setting, token, short_way,
                                                        coalesce(r.layout, r.arguments[1], c.relname)), true),
            ('row', 'AFTER INSERT', idgen_internal.doubt_sql(setting, key_column, r, serial),
             format('feed_row(%L, %L)', token, r), true),
            ('update', 'AFTER UPDATE', changes, 'feed_row()', true),
            ('move', format('BEFORE UPDATE OF %I', key_column), changes, 'feed_row()', c.relkind = 'p'),
            ('delete', 'AFTER DELETE', format('set_config(%L, OLD.%I::text, true) IS NULL', setting || '_moved', key_column), 'feed_row()',
             EXISTS (SELECT FROM pg_partition_tree(relation) m JOIN pg_partitioned_table p ON p.partrelid = m.relid
                     WHERE pg_get_partkeydef(m.relid) NOT LIKE '% (' || quote_ident(key_column) || ')')),
            ('truncate', 'BEFORE TRUNCATE', NULL, format('feed_truncate(%L)', token), true),
            ('truncated', 'AFTER TRUNCATE', format('%L::regclass <> %L::regclass', sequences[1], sequences[2]),
             format('feed_truncate(%L)', token), true)) v (name, event, condition, call, is_needed)
        WHERE is_needed
    LOOP
        EXECUTE format('CREATE TRIGGER idgen_feed_%s %s ON %s %s EXECUTE FUNCTION idgen_internal.%s; '
                       'ALTER TABLE %3$s ENABLE ALWAYS TRIGGER idgen_feed_%1$s',
                       t.name, t.event, relation, CASE WHEN t.event !~ 'TRUNCATE' THEN 'FOR EACH ROW ' ELSE '' END || 'WHEN (' || t.condition || ')', t.call);
    END LOOP;
END $function$;
COMMENT ON FUNCTION idgen_internal.create_feed_objects(regclass, name, idgen_internal.feed_recipe) IS 'makes the sequences and triggers of a feed';

CREATE FUNCTION idgen_internal.advance_fault(f idgen_internal.feeds) RETURNS text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    detail text;
BEGIN
    IF current_setting('transaction_isolation') ~ '^read' THEN
        PERFORM @extschema@.idgen_advance_horizon(f.relation);
    END IF;
    RETURN idgen_internal.known_fault(f);
EXCEPTION WHEN object_not_in_prerequisite_state THEN
    IF SQLERRM NOT LIKE 'the feed of table % is broken' THEN
        RAISE;
    END IF;
    GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL;
    RETURN detail;
END $function$;
COMMENT ON FUNCTION idgen_internal.advance_fault(idgen_internal.feeds) IS 'advances a feed, or says why it is broken';

CREATE FUNCTION idgen_create_feed(relation regclass, id_column name DEFAULT NULL) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    f idgen_internal.feeds;
    r idgen_internal.feed_recipe;
    fault text;
    has_nulls boolean;
BEGIN
    PERFORM idgen_internal.lock_as_owner(relation);
    SELECT * INTO f FROM idgen_internal.feeds e WHERE e.relation = idgen_create_feed.relation;
    id_column := idgen_internal.key_column(relation, coalesce(id_column, f.key_column));
    IF id_column <> f.key_column THEN
        RAISE duplicate_object USING MESSAGE = format('table %s already has a feed, on column %I', relation, f.key_column),
            HINT = 'A table can have only one. Call idgen_drop_feed() first.';
    ELSIF f.relation IS NOT NULL THEN
        fault := idgen_internal.advance_fault(f);
        IF fault IS NULL THEN
            RETURN;
        END IF;
        RAISE WARNING USING MESSAGE = format('the feed of table %s was broken, and starts anew', relation), DETAIL = fault,
            HINT = 'Its readers may have missed rows, so have them read the table again from the start.';
    END IF;

    IF EXISTS (SELECT FROM pg_class WHERE oid = relation AND (relpersistence = 't' OR relispartition)) THEN
        RAISE wrong_object_type USING MESSAGE = format('table %s is temporary or a partition, so it cannot have a feed', relation),
            HINT = 'For a partition, put the feed on the partitioned table.';
    END IF;
    r := idgen_internal.feed_recipe_of(relation, id_column);
    IF NOT (SELECT attnotnull FROM pg_attribute WHERE attrelid = relation AND attname = id_column) THEN
        EXECUTE format('SELECT EXISTS (SELECT FROM %s WHERE %I IS NULL)', relation, id_column) INTO has_nulls;
        IF has_nulls THEN
            RAISE not_null_violation USING MESSAGE = format('column %I of table %s has NULLs, which no poll would find', id_column, relation),
                HINT = format('Fill them first, with SET %I = DEFAULT.', id_column);
        END IF;
    END IF;
    IF NOT EXISTS (SELECT FROM pg_index i JOIN pg_attribute a ON (a.attrelid, a.attnum) = (i.indrelid, i.indkey[0])
                   WHERE i.indrelid = relation AND a.attname = id_column AND i.indpred IS NULL) THEN
        RAISE WARNING USING MESSAGE = format('column %I has no index, so each advance and each poll reads all of table %s', id_column, relation),
            HINT = format('Run CREATE INDEX ON %s (%I).', relation, id_column);
    END IF;

    PERFORM @extschema@.idgen_drop_feed(relation);
    PERFORM idgen_internal.create_feed_objects(relation, id_column, r);
    SELECT * INTO f FROM idgen_internal.feeds e WHERE e.relation = idgen_create_feed.relation;
    fault := idgen_internal.advance_fault(f);
    IF fault IS NOT NULL THEN
        RAISE object_not_in_prerequisite_state USING MESSAGE = format('table %s cannot have a feed', relation), DETAIL = fault,
            HINT = 'A feed needs a table whose rows are all inserted on this server, and no children but local partitions.';
    ELSIF (SELECT was_ahead FROM idgen_internal.readable_advances a WHERE a.relation = f.relation AND a.life = f.life LIMIT 1) IS NOT NULL THEN
        RAISE WARNING USING MESSAGE = format('table %s has keys that lie ahead of their generator', relation),
            DETAIL = 'The feed delivers such a row only once new keys have passed it.',
            HINT = 'Replace those keys, or put the feed on a second column.';
    END IF;
END $function$;
COMMENT ON FUNCTION idgen_create_feed(regclass, name) IS
    'lets a table be polled by a column, its primary key by default, without missing a row; renews a feed that is broken';
