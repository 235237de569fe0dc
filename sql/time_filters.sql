-- The plans of filters on an ID's time. test/planner compares their rows with those of the plain filter.
SET TimeZone = 'UTC';
SET DateStyle = 'ISO';
SET IntervalStyle = 'postgres';
SET enable_bitmapscan = off;
SET enable_indexonlyscan = off;
CREATE SCHEMA time_filters;
SET search_path = time_filters, public;
\pset tuples_only on
\pset format unaligned

-- The lines of a plan that tell how its tables are read.
CREATE FUNCTION scans(query text) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
    line text;
BEGIN
    FOR line IN EXECUTE 'EXPLAIN (COSTS OFF) ' || query LOOP
        IF line ~ '(Seq|Index) Scan|Cond:|Filter:|Subplans Removed' THEN
            RETURN NEXT regexp_replace(regexp_replace(line, '^[ >-]*', ''), '\$\d+|\(InitPlan \w+\)\.col1', '$n', 'g');
        END IF;
    END LOOP;
END $$;

-- A row for every 10 minutes of January 2025.
CREATE TABLE orders (id bigint PRIMARY KEY, owner text);
INSERT INTO orders SELECT snowflake_make(t, 1, 0), 'ann'
FROM generate_series(timestamptz '2025-01-01', '2025-01-31 23:50', '10 min') t;
CREATE TABLE archive (LIKE orders INCLUDING ALL);
INSERT INTO archive TABLE orders;
ANALYZE orders, archive;

-- 2025-01-31 is 1738281600000 ms, so its first ID is (1738281600000 - 1288834974657) * 2^22.
SELECT (1738281600000 - 1288834974657) << 22;
SELECT scans($$SELECT * FROM orders WHERE snowflake_timestamp(id) >= '2025-01-31'$$);
SELECT scans($$SELECT * FROM orders WHERE '2025-01-31' < snowflake_timestamp(id)$$);
SELECT scans($$SELECT * FROM orders WHERE snowflake_timestamp(id) = '2025-01-31'$$);
SELECT scans($$SELECT * FROM orders WHERE snowflake_timestamp(id) BETWEEN '2025-01-30' AND '2025-01-31'$$);
SELECT scans($$SELECT * FROM orders WHERE NOT snowflake_timestamp(id) >= '2025-01-02'$$);
SELECT scans($$SELECT * FROM orders WHERE (snowflake_parse(id)).created_at >= '2025-01-31'$$);
SELECT scans($$SELECT * FROM orders WHERE snowflake_timestamp(id, 'epoch=2020-01-01 tick=10ms') > '2200-01-01'$$);

-- No ID can pass
SELECT scans($$SELECT * FROM orders WHERE snowflake_timestamp(id) >= 'infinity'$$);
SELECT scans($$SELECT * FROM orders WHERE snowflake_timestamp(id) < '2000-01-01' OR snowflake_timestamp(id) >= '2025-01-31'$$);

-- Stable bounds, other types of time, and subqueries
SELECT scans($$SELECT * FROM orders WHERE snowflake_timestamp(id) >= now() - interval '1 hour'$$);
SELECT scans($$SELECT * FROM orders WHERE snowflake_timestamp(id) >= date '2025-01-31'$$);
SELECT scans($$SELECT * FROM orders WHERE snowflake_timestamp(id) >= timestamp '2025-01-31'$$);
SELECT scans($$SELECT * FROM orders WHERE snowflake_timestamp(id) = (SELECT now())$$);

-- Left alone
SELECT scans($$SELECT * FROM orders WHERE snowflake_timestamp(id) >= clock_timestamp()$$);
SELECT scans($$SELECT * FROM orders WHERE snowflake_timestamp(id) <> '2025-01-31'$$);
SELECT scans($$SELECT * FROM orders WHERE (snowflake_timestamp(id) >= 'infinity') IS NULL$$);
SELECT scans($$SELECT * FROM orders WHERE snowflake_timestamp(id) >= owner::timestamptz$$);
SELECT scans($$SELECT * FROM orders WHERE snowflake_timestamp(id, owner) >= '2025-01-31'$$);
SET idgen.enable_time_pushdown = off;
SELECT scans($$SELECT * FROM orders WHERE snowflake_timestamp(id) >= '2025-01-31'$$);
RESET idgen.enable_time_pushdown;
CREATE FUNCTION js53_timestamp(bigint) RETURNS timestamptz IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
SELECT scans($$SELECT * FROM orders WHERE time_filters.js53_timestamp(id) >= '2025-01-31'$$);

-- Other statements, and other ways to reach the table
SELECT scans($$UPDATE orders SET owner = 'bob' WHERE snowflake_timestamp(id) >= '2025-01-31'$$);
SELECT scans($$DELETE FROM orders WHERE snowflake_timestamp(id) < '2025-01-02'$$);
SELECT scans($$SELECT min(id) FROM orders WHERE snowflake_timestamp(id) >= '2025-01-31' GROUP BY owner$$);
SELECT scans($$SELECT id FROM orders GROUP BY id HAVING snowflake_timestamp(id) >= '2025-01-31'$$);
SELECT scans($$WITH o AS (TABLE orders) SELECT * FROM o WHERE snowflake_timestamp(id) >= '2025-01-31'$$);
SELECT scans($$SELECT (SELECT count(*) FROM orders WHERE snowflake_timestamp(id) >= '2025-01-31')$$);
SELECT scans($$SELECT * FROM (SELECT 1) one LEFT JOIN orders ON snowflake_timestamp(id) >= '2025-01-31'$$);
CREATE VIEW timed AS SELECT *, snowflake_timestamp(id) AS created_at FROM orders;
SELECT scans($$SELECT * FROM timed WHERE created_at >= '2025-01-31'$$);
SELECT scans($$SELECT * FROM generate_series(1, 1) LEFT JOIN timed ON true WHERE created_at >= '2025-01-31'$$);
CREATE VIEW everything AS SELECT *, snowflake_timestamp(id) AS created_at FROM (TABLE orders UNION ALL TABLE archive) u;
SELECT scans($$SELECT * FROM everything WHERE created_at >= '2025-01-31'$$);
CREATE VIEW anns WITH (security_barrier) AS SELECT * FROM orders WHERE owner = 'ann';
SELECT scans($$SELECT * FROM anns WHERE snowflake_timestamp(id) >= '2025-01-31'$$);

-- Joins: a range for each row of the other table, but a hash for equality
CREATE TABLE shifts (starts timestamptz, ends timestamptz);
INSERT INTO shifts VALUES ('2025-01-05', '2025-01-06');
ANALYZE shifts;
SELECT scans($$SELECT * FROM shifts JOIN orders ON snowflake_timestamp(id) BETWEEN starts AND ends$$);
SELECT * FROM scans($$SELECT * FROM shifts JOIN orders ON snowflake_timestamp(id) = starts$$) WHERE scans !~ '^Filter';
INSERT INTO shifts SELECT t, t FROM generate_series(timestamptz '2024-01-01', '2025-01-01', '1 hour') t;
CREATE INDEX ON shifts (starts);
ANALYZE shifts;
SELECT scans($$SELECT * FROM orders JOIN shifts ON starts > snowflake_timestamp(id) WHERE id = 1$$);

-- Row-level security, for a role that may not call the planner's function either
CREATE ROLE regress_time_filters;
GRANT USAGE ON SCHEMA time_filters TO regress_time_filters;
GRANT SELECT ON orders TO regress_time_filters;
ALTER TABLE orders ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON orders USING (owner = 'ann');
SET ROLE regress_time_filters;
SELECT scans($$SELECT * FROM orders WHERE snowflake_timestamp(id) >= '2025-01-31'$$);
RESET ROLE;
BEGIN;
ALTER POLICY own ON orders USING (snowflake_timestamp(id) >= '2025-01-31');
SET ROLE regress_time_filters;
SELECT scans($$TABLE orders$$);
RESET ROLE;
REVOKE EXECUTE ON FUNCTION idgen_internal_id_bound(text, timestamptz, text, anyelement) FROM PUBLIC;
SET ROLE regress_time_filters;
SELECT count(*) FROM orders;
ROLLBACK;

-- Pruning, when planning and when starting a generic plan
CREATE TABLE events (id uuid) PARTITION BY RANGE (id);
SELECT count(*) FROM idgen_create_partitions('events', 'uuid_v7', '2025-01-01', '2025-04-01', 'month');
SELECT scans($$SELECT * FROM events WHERE uuid_v7_timestamp(id) >= '2025-02-01' AND uuid_v7_timestamp(id) < '2025-03-01'$$);
SET plan_cache_mode = force_generic_plan;
PREPARE since(date) AS SELECT * FROM events WHERE uuid_v7_timestamp(id) >= $1;
SELECT scans($$EXECUTE since('2025-03-01')$$);
DEALLOCATE since;
RESET plan_cache_mode;

-- What was defined on the expression goes on working
CREATE INDEX by_day ON archive (date_trunc('day', snowflake_timestamp(id) AT TIME ZONE 'UTC'));
ALTER TABLE archive ADD CHECK (snowflake_timestamp(id) > '2020-01-01');
SELECT scans($$SELECT * FROM archive WHERE snowflake_timestamp(id) >= '2025-01-31'$$);
CREATE INDEX recent ON archive (owner) WHERE snowflake_timestamp(id) >= '2025-01-15';
SELECT scans($$SELECT * FROM archive WHERE snowflake_timestamp(id) >= '2025-01-15' AND owner = 'bob'$$);
CREATE INDEX by_time ON archive (snowflake_timestamp(id));
ANALYZE archive;
SELECT scans($$SELECT * FROM archive WHERE snowflake_timestamp(id) >= '2025-01-31'$$);
SELECT count(*) FROM scans($$SELECT * FROM everything WHERE snowflake_timestamp(id) >= '2025-01-31'$$) s WHERE s ~ 'by_time';
CREATE TABLE logs (tenant int, id bigint) PARTITION BY LIST (tenant);
CREATE TABLE logs_1 (id bigint, tenant int) PARTITION BY RANGE (snowflake_timestamp(id));
CREATE TABLE logs_old PARTITION OF logs_1 FOR VALUES FROM (MINVALUE) TO ('2025-01-01');
CREATE TABLE logs_new PARTITION OF logs_1 DEFAULT;
ALTER TABLE logs ATTACH PARTITION logs_1 DEFAULT;
SELECT scans($$SELECT * FROM logs WHERE snowflake_timestamp(id) < '2024-01-01'$$);
CREATE TABLE parent (id bigint);
CREATE TABLE child (CHECK (snowflake_timestamp(id) < '2025-01-01')) INHERITS (parent);
SELECT scans($$SELECT * FROM parent WHERE snowflake_timestamp(id) >= '2025-01-31'$$);

-- The planner's function can be called by anyone, so it checks its arguments
SELECT idgen_internal_id_bound('=', now(), 'snowflake', 0::bigint);
SELECT idgen_internal_id_bound('>', now(), 'ulid', 0::bigint);
SELECT idgen_internal_id_bound('>', now(), 'ulid', 'twitter'::snowflake_layout);
SELECT idgen_internal_id_bound('>', now(), 'uuid_v4', gen_random_uuid());
SELECT idgen_internal_id_bound('>=', timestamptz '2025-01-31', f, 0::bigint) = snowflake_from_timestamp('2025-01-31', f)
FROM unnest('{twitter,discord}'::text[]) f;

SET client_min_messages = warning;
DROP SCHEMA time_filters CASCADE;
DROP ROLE regress_time_filters;
