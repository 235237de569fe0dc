-- The durable mark, and the node. Everyone may read them, so that anyone who can dump the database still can. Its
-- owner may set those that a dump carries, and so can restore one.

CREATE SEQUENCE idgen_mark MINVALUE 0;
COMMENT ON SEQUENCE idgen_mark IS 'idgen: a time, in Unix ms, that no node-based ID of this database has passed';

CREATE SEQUENCE idgen_dumped_mark MINVALUE 0;
COMMENT ON SEQUENCE idgen_dumped_mark IS 'idgen: the copy of idgen_mark that travels in dumps';
SELECT pg_catalog.pg_extension_config_dump('idgen_dumped_mark', '');

GRANT SELECT ON SEQUENCE idgen_mark, idgen_dumped_mark TO PUBLIC;

CREATE SEQUENCE idgen_internal.node MINVALUE 0;
COMMENT ON SEQUENCE idgen_internal.node IS 'the automatic node that was drawn last, which the next start or a copy avoids';
SELECT pg_catalog.pg_extension_config_dump('idgen_internal.node', '');

CREATE SEQUENCE idgen_internal.previous_node MINVALUE 0;
COMMENT ON SEQUENCE idgen_internal.previous_node IS 'the automatic node before that, which is avoided too';

CREATE SEQUENCE idgen_internal.node_home MINVALUE 0;
COMMENT ON SEQUENCE idgen_internal.node_home IS 'the set node, and the cluster in which this database began to use it';
SELECT pg_catalog.pg_extension_config_dump('idgen_internal.node_home', '');

GRANT SELECT ON SEQUENCE idgen_internal.node, idgen_internal.previous_node, idgen_internal.node_home TO PUBLIC;
GRANT UPDATE ON SEQUENCE idgen_dumped_mark, idgen_internal.node, idgen_internal.node_home TO pg_database_owner;

CREATE FUNCTION idgen_internal.first_node(keeps_zero boolean) RETURNS bigint
    AS 'MODULE_PATHNAME', 'idgen_first_node' LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION idgen_internal.first_node(boolean) IS 'a value for idgen_internal.node that holds until the next start';

-- Drawn at once, so that a copy differs even if it is made before the first ID.
SELECT pg_catalog.setval('idgen_internal.node', idgen_internal.first_node(false));

CREATE FUNCTION idgen_internal.clock_state(OUT mark timestamptz, OUT longest_lead interval)
    AS 'MODULE_PATHNAME', 'idgen_clock_state' LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION idgen_internal.clock_state() IS
    'the mark, and how far ahead of the clock an ID may be before generators fail under the present policy';

CREATE FUNCTION idgen_advance_clock(t timestamptz) RETURNS timestamptz
    AS 'MODULE_PATHNAME', 'idgen_advance_clock' LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION idgen_advance_clock(timestamptz) IS
    'makes every later node-based ID lie beyond t, for data that arrived without the mark; returns the mark';

CREATE FUNCTION idgen_reset_clock() RETURNS void
    AS 'MODULE_PATHNAME', 'idgen_reset_clock' LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION idgen_reset_clock() IS
    'forgets a mark that a wrong clock pushed into the future, and draws a new automatic node';
