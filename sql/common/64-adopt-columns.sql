-- idgen_adopt: the columns that will hold new keys.

-- The key, and every column that its values can reach through foreign keys and inheritance. An inherited column
-- can be widened only in the parent, which then widens its other children too.
CREATE FUNCTION idgen_internal.adopt_columns(relation regclass, id_column name)
    RETURNS TABLE (member regclass, column_name name, number smallint, is_inherited boolean, is_narrow boolean)
    LANGUAGE plpgsql STABLE ROWS 10 SET search_path = pg_catalog, pg_temp SET enable_seqscan = off SET jit = off
AS $function$
BEGIN
    -- This runs for every key of a schema, so it keeps to indexes. Only pg_depend has one for the foreign keys to a column.
    RETURN QUERY
    WITH RECURSIVE reached(member, column_name) AS (
        SELECT relation::oid, id_column COLLATE "C"
        UNION
        SELECT step.*
        FROM reached r JOIN pg_attribute a ON (a.attrelid, a.attname) = (r.member, r.column_name),
        LATERAL (
            SELECT inhrelid, a.attname FROM pg_inherits WHERE inhparent = a.attrelid
            UNION ALL
            SELECT inhparent, a.attname FROM pg_inherits
            WHERE inhrelid = a.attrelid AND idgen_internal.base_type(a.atttypid) IN ('smallint'::regtype, 'integer'::regtype)
            UNION ALL
            SELECT c.conrelid, f.attname FROM pg_depend d JOIN pg_constraint c ON (c.tableoid, c.oid) = (d.classid, d.objid)
            JOIN pg_attribute f ON (f.attrelid, f.attnum) = (c.conrelid, c.conkey[array_position(c.confkey, a.attnum)])
            WHERE (d.refclassid, d.refobjid, d.refobjsubid, c.confrelid) = ('pg_class'::regclass, a.attrelid, a.attnum, a.attrelid)
        ) step
    )
    SELECT r.member::regclass, r.column_name, a.attnum, a.attinhcount > 0,
           idgen_internal.base_type(a.atttypid) IN ('smallint'::regtype, 'integer'::regtype)
    FROM reached r JOIN pg_attribute a ON (a.attrelid, a.attname) = (r.member, r.column_name);
END $function$;
COMMENT ON FUNCTION idgen_internal.adopt_columns(regclass, name) IS 'the columns that hold a key''s values';

-- Joins with this must not count on few rows, or they take quadratic time for a whole schema.
CREATE FUNCTION idgen_internal.narrow_columns(keys idgen_internal.table_column[]) RETURNS SETOF pg_attribute
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $function$
    SELECT * FROM pg_attribute WHERE (attrelid, attnum) IN (
        SELECT c.member, c.number FROM unnest(keys) k, idgen_internal.adopt_columns(k.relation, k.column_name) c
        WHERE c.is_narrow)
$function$;
COMMENT ON FUNCTION idgen_internal.narrow_columns(idgen_internal.table_column[]) IS 'the columns that must become bigint';
