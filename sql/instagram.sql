-- The instagram family.
\set include `echo "$PG_ABS_SRCDIR/sql/include"`
\i :include/prelude.sql

SELECT * FROM pg_temp.check_generator('instagram_id(5)', 'instagram_timestamp(id)');

-- The example in Instagram's account of the scheme: 1387263000 ms, shard 1341, sequence 5001 % 1024.
SELECT * FROM instagram_parse((1387263000::bigint << 23) | (1341 << 10) | 905);
SELECT instagram_make('2011-09-09 22:28:04.721', 1341, 905) = (1387263000::bigint << 23) | (1341 << 10) | 905 AS same;
SELECT * FROM instagram_parse(9223372036854775807);
SELECT t, instagram_from_timestamp(t) FROM unnest('{-infinity, 1969-12-31 23:59:59.9999, 2024-01-20 15:00:00.123999, infinity}'::timestamptz[]) t;

SELECT instagram_shard(instagram_id(31341::bigint % 2000)) AS given, instagram_shard(instagram_id(8191)) AS last,
       instagram_shard(instagram_id()) AS by_default;
SELECT min(sequence) > 0 AS on_shard_0 FROM generate_series(1, 3000) n, instagram_parse(instagram_id(n * 0));
SET idgen.shard_id = 77;
SELECT instagram_shard(instagram_id());

SELECT address, instagram_shard_for(address)
    FROM unnest('{192.0.2.1, 192.0.2.1/24, ::ffff:192.0.2.1, 255.255.255.255, 10.0.32.0}'::inet[]) address;
