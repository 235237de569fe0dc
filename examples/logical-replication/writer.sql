-- On each writer, which has wal_level = logical:
--     psql -v node=1 -f writer.sql
-- Nodes that idgen draws differ only by chance, so each writer is given its own.
LOAD 'idgen';
ALTER SYSTEM SET idgen.node_id = :node;
SELECT pg_reload_conf();

CREATE PUBLICATION events FOR TABLE events;
