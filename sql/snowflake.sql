-- The snowflake and js53 families.
\set include `echo "$PG_ABS_SRCDIR/sql/include"`
\i :include/prelude.sql

SELECT * FROM pg_temp.check_generator('snowflake_nextval()', 'snowflake_timestamp(id)');
SELECT * FROM pg_temp.check_generator('js53_nextval()', 'js53_timestamp(id)');

SELECT * FROM snowflake_parse(1748722046063489066);
SELECT * FROM snowflake_parse(7157846372921344042);
SELECT * FROM snowflake_parse(9223372036854775807);
SELECT * FROM js53_parse(9007199254740991);
SELECT snowflake_make('2024-01-20 15:00:00.123999', 35, 42);
SELECT t, snowflake_from_timestamp(t), js53_from_timestamp(t) FROM unnest('{-infinity, 1969-12-31 23:59:59.9999, 2024-01-20 15:00:00.123999, infinity}'::timestamptz[]) t;
SELECT js53_from_timestamp('2025-01-01 00:00:00.0019');

-- Each layout has its own last value, and a batch counts.
SELECT snowflake_nextval() AS twitter, js53_nextval() AS js53 \gset
SELECT snowflake_currval() = :twitter AS twitter, snowflake_currval('js53') = :js53 AS js53;
SELECT array_agg(id) = array_agg(DISTINCT id ORDER BY id) AS increasing, count(*), max(id) AS last
    FROM snowflake_batch(5000) id \gset
SELECT :'increasing' AS increasing, :count AS count, snowflake_currval() = :last AS last;
SELECT count(*) FROM snowflake_batch(0);

-- On node 0, no ID equals a boundary, so both > and >= find it.
SET idgen.datacenter_id = 0;
SELECT min(sequence) > 0 AS min, bool_and(id > snowflake_from_timestamp(created_at)) AS above
    FROM snowflake_batch(10000) id, snowflake_parse(id);

SET idgen.datacenter_id = 1;
SET idgen.worker_id = 3;
SELECT datacenter_id, worker_id, node_id FROM snowflake_parse(snowflake_nextval());
SET idgen.node_id = 9;
SELECT datacenter_id, worker_id, node_id FROM snowflake_parse(snowflake_nextval());
SELECT datacenter_id, worker_id, node_id FROM js53_parse(js53_nextval());
