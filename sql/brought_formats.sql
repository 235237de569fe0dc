-- KSUID, xid and TSID, and the conversions of ULID and TypeID. The IDs are the examples of each format's own project.
SET TimeZone = UTC;
SET DateStyle = ISO;
\pset format unaligned
\pset tuples_only on
\set VERBOSITY sqlstate

SELECT ksuid_parse('0ujtsYcgvSTl8PAuAdqWYSMnLOv');
SELECT ksuid_from_timestamp('-infinity'), ksuid_from_timestamp('infinity');
SELECT ksuid_timestamp('aWgEPTl1tmebfsQzFP4bxwgy80W');
SELECT xid_parse('9m4e2mr0ui3e8a215n4g');
SELECT xid_from_timestamp('-infinity'), xid_from_timestamp('infinity');
SELECT xid_timestamp('9m4e2mr0ui3e8a215n4');

-- A boundary lies at or below every ID of its second, and above those of the second before.
SELECT bool_and(ksuid_at(t) COLLATE "C" >= ksuid_from_timestamp(t) AND ksuid_at(t - '1 s'::interval) COLLATE "C" < ksuid_from_timestamp(t)),
       bool_and(xid_at(t) COLLATE "C" >= xid_from_timestamp(t) AND xid_at(t - '1 s'::interval) COLLATE "C" < xid_from_timestamp(t))
FROM generate_series(timestamptz '2015-01-01', '2100-01-01', '100 days 1.7 s') t;

SELECT tsid_to_text(0), tsid_to_text(9223372036854775807), tsid_from_text(' oooooooooooIl ');
SELECT tsid_to_text(-1);
SELECT tsid_from_text('8000000000000');
SELECT tsid_from_text('G000000000000');
SELECT snowflake_timestamp(1 << 22, 'tsid');
-- Release 1.0 printed this layout as a description, and indexes hold that text.
SELECT 'tsid'::snowflake_layout;

SELECT ulid_to_uuid('01arz3ndektsv4rrffq69g5fav'), ulid_from_uuid('ffffffff-ffff-ffff-ffff-ffffffffffff');
SELECT ulid_to_uuid('01ARZ3NDEKTSV4RRFFQ69G5FAV'::ulid::text) = '01ARZ3NDEKTSV4RRFFQ69G5FAV'::ulid::uuid;
SELECT ulid_to_uuid('81ARZ3NDEKTSV4RRFFQ69G5FAV');

SELECT typeid_is_valid(id), typeid_is_valid(id, 'user'), typeid_is_valid(id, '')
FROM unnest('{user_01h455vb4pex5vsknk084sn02q,01h455vb4pex5vsknk084sn02q,User_01h455vb4pex5vsknk084sn02q,"",NULL}'::text[]) id;
