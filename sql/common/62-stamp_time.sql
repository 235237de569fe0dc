-- Keeps an ordinary column equal to the time of its row's key.

-- Reading a default takes far longer than an insert, so the session remembers each one's format, in a setting that is
-- named after the default. Any role can change that setting, so it holds no SQL.
CREATE FUNCTION idgen_internal.stamped_key(relation regclass, time_column name, INOUT key_column name,
    OUT family text, OUT time_sql text, OUT is_serial_sql text)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    time_type regtype := (SELECT atttypid FROM pg_attribute WHERE attrelid = relation AND attname = time_column);
    key_type regtype;
    setting text;
    known text[];
BEGIN
    IF (time_type IN ('timestamptz'::regtype, 'timestamp'::regtype)) IS NOT TRUE THEN
        time_type := idgen_internal.column_type(relation, time_column);
        IF time_type NOT IN ('timestamptz'::regtype, 'timestamp'::regtype) THEN
            RAISE datatype_mismatch USING MESSAGE = format('column %I of table %s has type %s', time_column, relation, time_type),
                HINT = 'idgen_stamp_time sets a column of type timestamptz, or of type timestamp in UTC.';
        END IF;
    END IF;

    key_column := coalesce(key_column,
        (SELECT a.attname FROM pg_index i JOIN pg_attribute a ON (a.attrelid, a.attnum) = (i.indrelid, i.indkey[0])
         WHERE i.indrelid = relation AND i.indisprimary AND i.indnkeyatts = 1));
    SELECT CASE t.typtype WHEN 'd' THEN idgen_internal.base_type(t.oid)::oid ELSE t.oid END,
           'idgen_internal.default_' || to_hex(hashtextextended(coalesce(d.adbin, t.typdefaultbin)::text, t.oid::bigint))
    INTO key_type, setting
    FROM pg_attribute a JOIN pg_type t ON t.oid = a.atttypid
        LEFT JOIN pg_attrdef d ON (d.adrelid, d.adnum) = (a.attrelid, a.attnum)
    WHERE a.attrelid = relation AND a.attname = key_column;
    IF NOT FOUND THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('table %s has no %s', relation, coalesce('column ' || quote_ident(key_column), 'primary key of one column')),
            HINT = format('Name the key, as in idgen_stamp_time(%L, ''id'').', time_column);
    END IF;

    known := nullif(current_setting(setting, true), '');
    IF known IS NULL THEN
        SELECT ARRAY[f.family, CASE f.family WHEN 'snowflake' THEN f.layout::text END] INTO known
        FROM idgen_internal.default_generator(relation, key_column) g, @extschema@.idgen_describe_format(nullif(g.format, 'uuid_v4')) f
        WHERE g.format <> 'uuid_v4' AND f.family IS NOT NULL;
        IF NOT FOUND THEN
            RAISE invalid_parameter_value USING
                MESSAGE = format('cannot tell how column %I of table %s holds a time', key_column, relation),
                HINT = 'Give it a default that makes time-ordered IDs, such as idgen_snowflake() or uuid_v7().';
        END IF;
        PERFORM set_config(setting, known::text, false);
    END IF;

    family := known[1];
    time_sql := format('%s.%I(%s(($1).%I::%s)%s)', '@extschema@', family || '_timestamp',
        CASE WHEN family = 'ulid' AND key_type = 'uuid'::regtype THEN '@extschema@.ulid_from_uuid' END,
        key_column, format_type(key_type, -1), ', ' || quote_literal(known[2]) || '::@extschema@.snowflake_layout');
    is_serial_sql := CASE WHEN key_type = 'bigint'::regtype THEN format('($1).%I < %s', key_column, idgen_internal.serial_limit())
                          ELSE 'false' END;
END $function$;
COMMENT ON FUNCTION idgen_internal.stamped_key(regclass, name, name) IS
    'for idgen_stamp_time: the key, and SQL for its time in the row $1 and for whether it is a mere number';

-- An application may send its own clock's time, and a default of now() is the transaction's start. A time that is further
-- from the key's was meant, and would be lost.
CREATE FUNCTION idgen_stamp_time() RETURNS trigger
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET timezone = 'UTC' AS $function$
DECLARE
    k record;
    key_time timestamptz;
    given timestamptz;
    is_unchanged boolean;
    is_serial boolean;
BEGIN
    IF TG_NARGS NOT IN (1, 2) OR TG_WHEN <> 'BEFORE' OR TG_LEVEL <> 'ROW' OR TG_OP NOT IN ('INSERT', 'UPDATE') THEN
        RAISE trigger_protocol_violated USING MESSAGE = format('trigger %I cannot call idgen_stamp_time in this way', TG_NAME),
            HINT = 'Create it BEFORE INSERT OR UPDATE and FOR EACH ROW, as idgen_stamp_time(''created_at'').';
    END IF;
    k := idgen_internal.stamped_key(TG_RELID, TG_ARGV[0], TG_ARGV[1]);
    EXECUTE format('SELECT %s, %s, ($1).%3$I::timestamptz, ($1).%3$I = ($2).%3$I AND ($1).%4$I::text = ($2).%4$I::text',
                   k.time_sql, k.is_serial_sql, TG_ARGV[0], k.key_column)
        INTO key_time, is_serial, given, is_unchanged USING NEW, OLD;

    IF key_time IS NULL OR given = key_time THEN
        RETURN NEW;
    ELSIF NOT is_serial AND (given IS NULL OR given BETWEEN least(key_time, now()) - interval '1 minute'
                                                        AND key_time + interval '1 minute') THEN
        RETURN jsonb_populate_record(NEW, jsonb_build_object(TG_ARGV[0], key_time));
    ELSIF is_unchanged THEN
        RETURN NEW;  -- an old row, whose key is still to be replaced
    END IF;
    RAISE check_violation USING
        MESSAGE = format('column %I of table %s must be the time of the row''s key', TG_ARGV[0], TG_RELID::regclass),
        DETAIL = CASE WHEN is_serial THEN 'The key is a plain number, which holds no time.'
                      ELSE format('The key''s time is %s, and %s was given.', key_time, given) END,
        HINT = format('For a row of another time, make its key with %s_at(), and pass both.', k.family),
        SCHEMA = TG_TABLE_SCHEMA, TABLE = TG_TABLE_NAME, COLUMN = TG_ARGV[0];
END $function$;
COMMENT ON FUNCTION idgen_stamp_time() IS
    'a trigger that sets the named column to the time of the primary key, or of the key that is named second';
