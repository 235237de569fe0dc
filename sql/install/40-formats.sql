-- What works on any format.

CREATE FUNCTION idgen_generate(format text, count bigint DEFAULT 1) RETURNS SETOF text
    AS 'MODULE_PATHNAME', 'idgen_generate' LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION idgen_generate(text, bigint) IS 'new IDs of any format or layout, as text';

CREATE FUNCTION idgen_describe_format(format text,
    OUT name text, OUT bits integer, OUT sql_type text, OUT first_instant timestamptz,
    OUT last_instant timestamptz, OUT ids_per_ms double precision, OUT ordering text, OUT tick_ms integer,
    OUT family text, OUT layout snowflake_layout, OUT text_sorts boolean)
    RETURNS SETOF record
    AS 'MODULE_PATHNAME', 'idgen_describe_format' LANGUAGE c IMMUTABLE PARALLEL SAFE ROWS 1;
COMMENT ON FUNCTION idgen_describe_format(text) IS
    'what is known of a format or a layout; of every format for NULL';

-- Format in src/core/formats/formats.hpp explains the columns.
CREATE FUNCTION idgen_internal.format_traits(format text,
    OUT name text, OUT scope text, OUT generation text, OUT takes_prefix boolean, OUT may_lack_time boolean,
    OUT generators text, OUT in_plain_edition boolean, OUT alphabet text)
    RETURNS SETOF record
    AS 'MODULE_PATHNAME', 'idgen_format_traits' LANGUAGE c IMMUTABLE PARALLEL SAFE ROWS 1;
COMMENT ON FUNCTION idgen_internal.format_traits(text) IS 'how a format or a layout is generated; every format for NULL';

CREATE FUNCTION idgen_internal.presets(OUT name text, OUT layout snowflake_layout, OUT epoch_ms bigint, OUT tick_ms integer,
    OUT time_bits integer, OUT node_bits integer, OUT worker_bits integer, OUT sequence_bits integer, OUT sequence_first boolean)
    RETURNS SETOF record
    AS 'MODULE_PATHNAME', 'idgen_layout_presets' LANGUAGE c IMMUTABLE PARALLEL SAFE ROWS 12;
COMMENT ON FUNCTION idgen_internal.presets() IS 'the layouts that have a name';

CREATE VIEW idgen_formats AS
    SELECT name, bits, sql_type, first_instant, last_instant, ids_per_ms, ordering FROM idgen_describe_format(NULL);
COMMENT ON VIEW idgen_formats IS 'the ID formats, with their ranges, their ceilings and the order that they promise';
GRANT SELECT ON idgen_formats TO PUBLIC;
