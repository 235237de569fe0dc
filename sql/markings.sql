-- What the catalog tells the planner, and users, about the extension's objects.
CREATE TEMP VIEW members AS
    SELECT classid, objid FROM pg_depend d JOIN pg_extension e ON e.oid = d.refobjid
    WHERE d.refclassid = 'pg_extension'::regclass AND d.deptype = 'e' AND e.extname = 'idgen';
CREATE TEMP VIEW functions AS
    SELECT p.*, concat_ws(' ', CASE provolatile WHEN 'i' THEN 'immutable' WHEN 's' THEN 'stable' ELSE 'volatile' END,
                          CASE WHEN proisstrict THEN 'strict' END,
                          CASE proparallel WHEN 's' THEN 'safe' WHEN 'r' THEN 'restricted' ELSE 'unsafe' END) AS markings
    FROM members JOIN pg_proc p ON (classid, objid) = (p.tableoid, p.oid);
\pset format unaligned
\pset tuples_only on

-- No function, type or relation is without a comment. Array and row types take their meaning from another object.
SELECT pg_describe_object(classid, objid, 0) FROM members
    WHERE classid IN ('pg_proc'::regclass, 'pg_type'::regclass, 'pg_class'::regclass)
      AND NOT EXISTS (SELECT FROM pg_type t WHERE (t.tableoid, t.oid) = (classid, objid) AND (typelem <> 0 OR typrelid <> 0))
      AND NOT EXISTS (SELECT FROM pg_description WHERE (classoid, objoid, objsubid) = (classid, objid, 0));

-- Every family is complete.
SELECT family, count(DISTINCT proname), string_agg(DISTINCT markings, ', ')
    FROM idgen_describe_format(NULL)
    JOIN functions ON proname IN (family || '_timestamp', family || '_from_timestamp', family || '_parse')
    GROUP BY family ORDER BY family;

-- Generators. A node-based one may write to the WAL, which a parallel query cannot.
SELECT proname, string_agg(DISTINCT markings, ', ') FROM functions
    WHERE proname ~ '_nextval$' OR proname IN ('snowflake_batch', 'snowflake_currval', 'instagram_id', 'smalltimeid',
        'snowcrystal', 'idgen_generate', 'uuid_v7', 'uuid_v7_at', 'ulid', 'ulid_at', 'timeid', 'timeid_at', 'objectid',
        'objectid_at', 'smalltimeid_random', 'typeid', 'ksuid', 'xid_id', 'nanoid')
    GROUP BY proname ORDER BY 2, 1;

-- Whatever only converts or compares can go into an index.
SELECT DISTINCT markings FROM functions
    WHERE proname ~ '_(make|hashed|shard|shard_for|(to|from)_(hex|base64url))$'
       OR proname ~ '^(ulid|timeid|objectid|snowcrystal|snowflake_layout)_' AND proname !~ '_at$';

-- Under row-level security, only a leakproof operator can use an index.
SELECT oprname, count(*), bool_and(proleakproof), bool_and(oprcom <> 0 AND oprnegate <> 0 AND oprrest <> 0 AND oprjoin <> 0),
       bool_and(oprcanhash AND oprcanmerge)
    FROM pg_operator JOIN functions f ON f.oid = oprcode AND oprnamespace = 'public'::regnamespace
    GROUP BY oprname ORDER BY oprname;
