-- snowflake_at and smalltimeid_at. Those tests that need several connections are in test/migration.
\pset format unaligned
\set VERBOSITY terse
SET timezone = 'UTC';
SET datestyle = 'ISO';
SET idgen.node_id = 0;
BEGIN;
\set ON_ERROR_ROLLBACK on

-- Times in any order, rounded down, on the highest node.
SELECT p.* FROM unnest('{2024-01-20 15:00:00.1239, 2011-01-01, 2024-01-20 15:00:00.123, 2080-01-01}'::timestamptz[]) t,
    snowflake_parse(snowflake_at(t)) p;
SELECT l, p.created_at, p.node_id, p.sequence
FROM unnest('{discord, sonyflake, sonyflake, pgedge, js53}'::snowflake_layout[]) l,
    snowflake_parse(snowflake_at('2025-06-01 00:00:00.019', l), l) p;

-- Another way to write the same bits continues the count.
SELECT sequence FROM snowflake_parse(snowflake_at('2024-01-20 15:00:00.123', 'time=40 node=10'));

-- The upper half of the counter.
SELECT * FROM smalltimeid_parse(smalltimeid_at('2020-01-01'), 1);
SELECT p.* FROM unnest('{3, 4}'::int[]) shards, smalltimeid_parse(smalltimeid_at('2020-01-01', 2, shards), shards) p;
SET idgen.shard_count = 4;
SET idgen.shard_id = 2;
SELECT * FROM smalltimeid_parse(smalltimeid_at('2020-01-01'), 4);
RESET idgen.shard_count;
RESET idgen.shard_id;

-- With one shard, the third ID has the bits that would be the first of this other shard.
SELECT smalltimeid_at('2020-01-02', 0, 1) & 2097151 AS bits FROM generate_series(1, 3);
SELECT smalltimeid_at('2020-01-02', 262144, 524288) & 2097151 AS bits;

-- A tick is used up by committed calls only.
SELECT count(snowflake_at('2020-02-02')) FROM generate_series(1, 4097);
SELECT count(DISTINCT snowflake_at('2020-02-02')) FROM generate_series(1, 4096);
SELECT snowflake_at('2020-02-02');
\echo :SQLSTATE
SELECT smalltimeid_at('2020-01-03', 0, 524288) & 3 AS counter FROM generate_series(1, 2);
SELECT smalltimeid_at('2020-01-03', 0, 524288);

SELECT snowflake_at('2000-01-01');
\echo :SQLSTATE
SELECT smalltimeid_at('infinity');
\echo :SQLSTATE
SELECT smalltimeid_at(now(), 4, 4);
\echo :SQLSTATE
SELECT snowflake_at(now(), 'mastodon');
\echo :SQLSTATE
SELECT snowflake_at(now(), 'instagram');
\echo :SQLSTATE
SELECT snowflake_at(NULL) IS NULL AS strict;
ROLLBACK;
BEGIN READ ONLY;
SELECT snowflake_at(now());
\echo :SQLSTATE
ROLLBACK;
