-- Internal routines of release 1.0 that nothing calls any more. They stay because dumps name them in GRANT lines.

CREATE FUNCTION idgen_internal_partition_key(parent regclass, format_name text,
    OUT key_column name, OUT key_type text, OUT time_sql text, OUT boundary_sql text)
    AS 'MODULE_PATHNAME', 'idgen_retired' LANGUAGE c;
COMMENT ON FUNCTION idgen_internal_partition_key IS 'internal: no longer in use';

CREATE FUNCTION idgen_internal_partition_bounds(parent regclass)
    RETURNS TABLE (partition regclass, is_default boolean, lower_key text, upper_key text)
    AS 'MODULE_PATHNAME', 'idgen_retired' LANGUAGE c;
COMMENT ON FUNCTION idgen_internal_partition_bounds IS 'internal: no longer in use';

CREATE FUNCTION idgen_internal_partition_steps(from_time timestamptz, to_time timestamptz, step text, time_zone text)
    RETURNS TABLE (t timestamptz, label text)
    AS 'MODULE_PATHNAME', 'idgen_retired' LANGUAGE c;
COMMENT ON FUNCTION idgen_internal_partition_steps IS 'internal: no longer in use';

CREATE FUNCTION idgen_internal_add_partition(parent regclass, label text, lower_key text, upper_key text) RETURNS regclass
    AS 'MODULE_PATHNAME', 'idgen_retired' LANGUAGE c;
COMMENT ON FUNCTION idgen_internal_add_partition IS 'internal: no longer in use';

CREATE FUNCTION idgen_internal_column(relation regclass, column_name name, OUT number smallint,
    OUT base_type regtype, OUT default_id oid, OUT default_call text, OUT default_arguments text)
    AS 'MODULE_PATHNAME', 'idgen_retired' LANGUAGE c;
COMMENT ON FUNCTION idgen_internal_column IS 'internal: no longer in use';

CREATE FUNCTION idgen_internal_adopt_source(relation regclass, id_column name, format text,
    OUT kind text, OUT old_sequence regclass, OUT layout snowflake_layout, OUT function_id regprocedure, OUT call text)
    AS 'MODULE_PATHNAME', 'idgen_retired' LANGUAGE c;
COMMENT ON FUNCTION idgen_internal_adopt_source IS 'internal: no longer in use';

CREATE FUNCTION idgen_internal_adopt_obstacles(relation regclass, id_column name) RETURNS SETOF text
    AS 'MODULE_PATHNAME', 'idgen_retired' LANGUAGE c;
COMMENT ON FUNCTION idgen_internal_adopt_obstacles IS 'internal: no longer in use';

CREATE FUNCTION idgen_internal_adopt_cut_over(kind text, layout snowflake_layout, call text) RETURNS bigint
    AS 'MODULE_PATHNAME', 'idgen_retired' LANGUAGE c;
COMMENT ON FUNCTION idgen_internal_adopt_cut_over IS 'internal: no longer in use';

CREATE FUNCTION idgen_internal_adopt_begin(relation regclass, id_column name, format text, dry_run boolean) RETURNS void
    AS 'MODULE_PATHNAME', 'idgen_retired' LANGUAGE c;
COMMENT ON FUNCTION idgen_internal_adopt_begin IS 'internal: no longer in use';

CREATE FUNCTION idgen_internal_adopt_statements(relation regclass, id_column name, format text) RETURNS SETOF text
    AS 'MODULE_PATHNAME', 'idgen_retired' LANGUAGE c;
COMMENT ON FUNCTION idgen_internal_adopt_statements IS 'internal: no longer in use';

CREATE FUNCTION idgen_internal_adopt_sequence_notes(relation regclass, id_column name, format text)
    RETURNS TABLE (message text, hint text)
    AS 'MODULE_PATHNAME', 'idgen_retired' LANGUAGE c;
COMMENT ON FUNCTION idgen_internal_adopt_sequence_notes IS 'internal: no longer in use';

CREATE FUNCTION idgen_internal_adopt_plan(relation regclass, id_column name, format text, dry_run boolean,
    allow_rewrite boolean)
    RETURNS TABLE (statement text, notice text, warning text, hint text)
    AS 'MODULE_PATHNAME', 'idgen_retired' LANGUAGE c;
COMMENT ON FUNCTION idgen_internal_adopt_plan IS 'internal: no longer in use';

CREATE FUNCTION idgen_internal_adopt_advice(kind text, layout snowflake_layout, id_column name, lowest_key bigint,
    cut_over bigint)
    RETURNS TABLE (notice text, warning text, hint text)
    AS 'MODULE_PATHNAME', 'idgen_retired' LANGUAGE c;
COMMENT ON FUNCTION idgen_internal_adopt_advice IS 'internal: no longer in use';

CREATE FUNCTION idgen_internal_backfill_claim(id bigint) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_retired' LANGUAGE c;
COMMENT ON FUNCTION idgen_internal_backfill_claim IS 'internal: no longer in use';

CREATE FUNCTION idgen_internal_backfill_ids(format text, layout snowflake_layout, first_id bigint, times timestamptz[],
    not_before timestamptz, horizon timestamptz) RETURNS bigint[]
    AS 'MODULE_PATHNAME', 'idgen_retired' LANGUAGE c;
COMMENT ON FUNCTION idgen_internal_backfill_ids IS 'internal: no longer in use';

CREATE FUNCTION idgen_internal_backfill_generator(relation regclass, id_column name, format text,
    OUT ids text, OUT id_time text, OUT claim text, OUT is_reserved boolean)
    AS 'MODULE_PATHNAME', 'idgen_retired' LANGUAGE c;
COMMENT ON FUNCTION idgen_internal_backfill_generator IS 'internal: no longer in use';

CREATE FUNCTION idgen_internal_backfill_filling(relation regclass, id_column name, instant text, ids text, id_time text)
    RETURNS text
    AS 'MODULE_PATHNAME', 'idgen_retired' LANGUAGE c;
COMMENT ON FUNCTION idgen_internal_backfill_filling IS 'internal: no longer in use';

CREATE FUNCTION idgen_internal_backfill_batch(relation regclass, filling text, caller_path text, members oid[], places tid[],
    times timestamptz[], not_before timestamptz, horizon timestamptz,
    OUT filled bigint, OUT spilled bigint, OUT furthest interval, OUT reached timestamptz, OUT is_at_horizon boolean)
    AS 'MODULE_PATHNAME', 'idgen_retired' LANGUAGE c;
COMMENT ON FUNCTION idgen_internal_backfill_batch IS 'internal: no longer in use';
