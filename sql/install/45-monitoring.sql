-- Health and counters.

CREATE FUNCTION idgen_health(
    OUT status text, OUT generator_id text, OUT clock_offset_ms bigint, OUT uptime_seconds bigint,
    OUT problems text[])
    AS 'MODULE_PATHNAME', 'idgen_health' LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION idgen_health() IS 'whether this database can generate IDs, and what needs attention';

CREATE FUNCTION idgen_generator_id() RETURNS text
    AS 'MODULE_PATHNAME', 'idgen_generator_id' LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION idgen_generator_id() IS 'the generator_id of idgen_health(), without the cost of its checks';

CREATE FUNCTION idgen_node(layout snowflake_layout DEFAULT 'twitter', OUT node_id integer, OUT source text)
    AS 'MODULE_PATHNAME', 'idgen_node' LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION idgen_node(snowflake_layout) IS
    'the node of the next ID in a layout, and where it comes from: automatic, set, leased, citus or default';

CREATE FUNCTION idgen_internal.server_findings() RETURNS TABLE (code text, severity text, object text, problem text, hint text)
    AS 'MODULE_PATHNAME', 'idgen_server_findings' LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE ROWS 3;
COMMENT ON FUNCTION idgen_internal.server_findings() IS 'what is wrong with the clock, the node, the settings or the mark';

CREATE FUNCTION idgen_read_stats(
    OUT format text, OUT ids_generated bigint, OUT sequence_overflows bigint,
    OUT clock_drift_events bigint, OUT wait_ms double precision, OUT uptime_ms bigint)
    RETURNS SETOF record
    AS 'MODULE_PATHNAME', 'idgen_read_stats' LANGUAGE c VOLATILE STRICT PARALLEL RESTRICTED ROWS 20;
COMMENT ON FUNCTION idgen_read_stats() IS 'the rows of the view idgen_stats';

CREATE VIEW idgen_stats AS SELECT * FROM idgen_read_stats();
COMMENT ON VIEW idgen_stats IS 'the server''s counters for each format, since first use or idgen_stats_reset()';
GRANT SELECT ON idgen_stats TO PUBLIC;

CREATE FUNCTION idgen_stats_reset() RETURNS void
    AS 'MODULE_PATHNAME', 'idgen_stats_reset' LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION idgen_stats_reset() IS 'sets the counters of idgen_stats to zero';
REVOKE ALL ON FUNCTION idgen_stats_reset() FROM PUBLIC;

CREATE FUNCTION idgen_version() RETURNS text
    AS 'MODULE_PATHNAME', 'idgen_version' LANGUAGE c STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION idgen_version() IS 'the release of the library that this connection runs';
