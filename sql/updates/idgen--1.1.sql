\echo Use "CREATE EXTENSION idgen" to load this file. \quit

-- What would stop the script halfway gets an error that says what to do.

DO $$
BEGIN
    CREATE FUNCTION idgen_library_probe() RETURNS pg_catalog.text AS 'MODULE_PATHNAME', 'idgen_version' LANGUAGE c;
    RAISE SQLSTATE 'ID000';  -- Takes the function back.
EXCEPTION
    WHEN SQLSTATE 'ID000' THEN NULL;
    WHEN undefined_function THEN
        IF pg_catalog.current_setting('shared_preload_libraries') OPERATOR(pg_catalog.~) '\midgen\M' THEN
            RAISE object_not_in_prerequisite_state USING
                MESSAGE = 'the server needs a restart, because it has preloaded an older idgen library',
                HINT = 'Restart the server, and run this command again. Nothing was changed.';
        END IF;
        RAISE object_not_in_prerequisite_state USING MESSAGE = 'this connection has loaded an older idgen library',
            HINT = 'Run this command in a new connection. Nothing was changed.';
END $$;

DO $$
DECLARE
    script_path CONSTANT pg_catalog.text := pg_catalog.current_setting('search_path');
    objects CONSTANT pg_catalog.text :=
        'idgen_advance_clock(timestamptz);idgen_reset_clock();idgen_backdated_ids;snowflake_layout;snowflake_layout_in(cstring);snowflake_layout_out(snowflake_layout);snowflake_layout_recv(internal);snowflake_layout_send(snowflake_layout);snowflake_layout;snowflake_layout_from_text(text);snowflake_layout_to_text(snowflake_layout);snowflake_nextval();snowflake_nextval(snowflake_layout);snowflake_currval(snowflake_layout);snowflake_batch(bigint, snowflake_layout);snowflake_timestamp(bigint, snowflake_layout);snowflake_from_timestamp(timestamptz, snowflake_layout);snowflake_parse(bigint, snowflake_layout);snowflake_make(timestamptz, bigint, bigint, snowflake_layout);js53_nextval();js53_timestamp(bigint);js53_from_timestamp(timestamptz);js53_parse(bigint);snowflake_at(timestamptz, snowflake_layout);tsid_to_text(bigint);tsid_from_text(text);instagram_id();instagram_id(bigint);instagram_timestamp(bigint);instagram_from_timestamp(timestamptz);instagram_parse(bigint);instagram_make(timestamptz, bigint, bigint);instagram_shard(bigint);instagram_shard_for(inet);smalltimeid();smalltimeid(bigint, bigint);smalltimeid_make(timestamptz, bigint);smalltimeid_hashed(timestamptz, text);smalltimeid_random(timestamptz);smalltimeid_timestamp(bigint);smalltimeid_from_timestamp(timestamptz);smalltimeid_parse(bigint);smalltimeid_parse(bigint, bigint);smalltimeid_to_hex(bigint);smalltimeid_from_hex(text);smalltimeid_at(timestamptz);smalltimeid_at(timestamptz, bigint, bigint);uuid_v7();uuid_v7_at(timestamptz);uuid_v7_timestamp(uuid);uuid_v7_from_timestamp(timestamptz);uuid_v7_parse(uuid);ulid;ulid_in(cstring);ulid_out(ulid);ulid_recv(internal);ulid_send(ulid);ulid;ulid_from_text(text);ulid_from_char(bpchar);ulid_to_text(ulid);ulid_from_bytea(bytea);ulid_eq(ulid, ulid);ulid_ne(ulid, ulid);ulid_lt(ulid, ulid);ulid_le(ulid, ulid);ulid_gt(ulid, ulid);ulid_ge(ulid, ulid);ulid_cmp(ulid, ulid);ulid_sortsupport(internal);ulid_hash(ulid);ulid_hash_extended(ulid, bigint);ulid_smaller(ulid, ulid);min(ulid);ulid_larger(ulid, ulid);max(ulid);ulid_timestamp(ulid);ulid_from_timestamp(timestamptz);ulid();ulid_at(timestamptz);ulid_parse(ulid);ulid_to_uuid(text);ulid_from_uuid(uuid);timeid;timeid_in(cstring);timeid_out(timeid);timeid_recv(internal);timeid_send(timeid);timeid;timeid_from_text(text);timeid_from_char(bpchar);timeid_to_text(timeid);timeid_from_bytea(bytea);timeid_eq(timeid, timeid);timeid_ne(timeid, timeid);timeid_lt(timeid, timeid);timeid_le(timeid, timeid);timeid_gt(timeid, timeid);timeid_ge(timeid, timeid);timeid_cmp(timeid, timeid);timeid_sortsupport(internal);timeid_hash(timeid);timeid_hash_extended(timeid, bigint);timeid_smaller(timeid, timeid);min(timeid);timeid_larger(timeid, timeid);max(timeid);timeid_timestamp(timeid);timeid_from_timestamp(timestamptz);timeid();timeid_at(timestamptz);timeid_parse(timeid);objectid;objectid_in(cstring);objectid_out(objectid);objectid_recv(internal);objectid_send(objectid);objectid;objectid_from_text(text);objectid_from_char(bpchar);objectid_to_text(objectid);objectid_from_bytea(bytea);objectid_eq(objectid, objectid);objectid_ne(objectid, objectid);objectid_lt(objectid, objectid);objectid_le(objectid, objectid);objectid_gt(objectid, objectid);objectid_ge(objectid, objectid);objectid_cmp(objectid, objectid);objectid_sortsupport(internal);objectid_hash(objectid);objectid_hash_extended(objectid, bigint);objectid_smaller(objectid, objectid);min(objectid);objectid_larger(objectid, objectid);max(objectid);objectid_timestamp(objectid);objectid_from_timestamp(timestamptz);objectid();objectid_at(timestamptz);objectid_parse(objectid);snowcrystal;snowcrystal_in(cstring);snowcrystal_out(snowcrystal);snowcrystal_recv(internal);snowcrystal_send(snowcrystal);snowcrystal;snowcrystal_from_text(text);snowcrystal_from_char(bpchar);snowcrystal_to_text(snowcrystal);snowcrystal_from_bytea(bytea);snowcrystal_eq(snowcrystal, snowcrystal);snowcrystal_ne(snowcrystal, snowcrystal);snowcrystal_lt(snowcrystal, snowcrystal);snowcrystal_le(snowcrystal, snowcrystal);snowcrystal_gt(snowcrystal, snowcrystal);snowcrystal_ge(snowcrystal, snowcrystal);snowcrystal_cmp(snowcrystal, snowcrystal);snowcrystal_sortsupport(internal);snowcrystal_hash(snowcrystal);snowcrystal_hash_extended(snowcrystal, bigint);snowcrystal_smaller(snowcrystal, snowcrystal);min(snowcrystal);snowcrystal_larger(snowcrystal, snowcrystal);max(snowcrystal);snowcrystal_timestamp(snowcrystal);snowcrystal_from_timestamp(timestamptz);snowcrystal();snowcrystal_make(timestamptz, bigint, macaddr);snowcrystal_parse(snowcrystal);snowcrystal_to_base64url(snowcrystal);snowcrystal_from_base64url(text);snowcrystal_at(timestamptz);typeid(text);typeid_make(text, uuid);typeid_timestamp(text);typeid_from_timestamp(timestamptz, text);typeid_parse(text);ksuid();xid_id();nanoid(bigint, text);typeid_at(timestamptz, text);ksuid_at(timestamptz);xid_at(timestamptz);typeid_is_valid(text, text);ksuid_timestamp(text);ksuid_from_timestamp(timestamptz);ksuid_parse(text);xid_timestamp(text);xid_from_timestamp(timestamptz);xid_parse(text);idgen_conceal(uuid, text, bytea);idgen_conceal(bigint, text, bytea);idgen_reveal_uuid(text, text, bytea);idgen_reveal_bigint(text, text, bytea);idgen_generate(text, bigint);idgen_describe_format(text);idgen_formats;idgen_inspect(text, text);idgen_diagram(text, text);idgen_inspect(smallint, text);idgen_diagram(smallint, text);idgen_inspect(integer, text);idgen_diagram(integer, text);idgen_inspect(bigint, text);idgen_diagram(bigint, text);idgen_inspect(numeric, text);idgen_diagram(numeric, text);idgen_inspect(uuid, text);idgen_diagram(uuid, text);idgen_inspect(ulid, text);idgen_diagram(ulid, text);idgen_inspect(objectid, text);idgen_diagram(objectid, text);idgen_inspect(snowcrystal, text);idgen_diagram(snowcrystal, text);idgen_inspect(timeid, text);idgen_diagram(timeid, text);idgen_segments;segment_reserve(text, bigint);idgen_health();idgen_generator_id();idgen_read_stats();idgen_stats;idgen_stats_reset();idgen_version();idgen_internal_time_support(internal);idgen_internal_id_bound(text, timestamptz, text, anyelement);idgen_internal_id_bound(text, timestamp, text, anyelement);idgen_internal_id_bound(text, date, text, anyelement);idgen_partition;idgen_partitions(regclass, text);idgen_partitions(regclass);idgen_create_partitions(regclass, text, timestamptz, timestamptz, text, text, text);idgen_create_partitions(regclass, text, timestamptz, timestamptz, interval, text, text);idgen_maintain_partitions(regclass, text, interval, interval, text, text, text, text);idgen_maintain_partitions(regclass, interval, interval, interval, text, text, text, text);idgen_internal_table_tree(regclass);idgen_lock_tables(regclass[], interval);idgen_internal_adopt_instagram(oid, text);idgen_internal_adopt_generator(text, bigint);idgen_internal_adopt_columns(regclass, name);idgen_internal_adopt_has_partition(regclass, name, bigint);idgen_internal_adopt_rejections(regclass, name, regprocedure, bigint);idgen_internal_adopt_key_range(regclass, name);idgen_adopt(regclass, text, text, boolean, boolean, bigint, boolean);idgen_adopt(regclass, name, text, boolean, boolean);idgen_adopt_all(name, text, boolean, boolean);idgen_internal_backfill_space(text, bigint, bigint);idgen_internal_backfill_check(regclass, name, text);idgen_internal_backfill_instant(regclass, name, text);idgen_internal_backfill_survey(regclass, name, text, text);idgen_internal_backfill_listing(regclass, name, text, boolean);idgen_internal_backfill_horizon(regclass);idgen_internal_backfill_commit();idgen_backfill(regclass, text, name, text, bigint, text, bigint, text);idgen_backfill(regclass, name, name, text, bigint, text);idgen_lease_records;idgen_leases;'
        ;
    name pg_catalog.text;
    catalog pg_catalog.regclass;
    existing pg_catalog.oid;
BEGIN
    PERFORM pg_catalog.set_config('search_path', 'pg_catalog, pg_temp', true);
    IF EXISTS (SELECT FROM pg_namespace n WHERE nspname = 'idgen_internal' AND NOT EXISTS (
        SELECT FROM pg_depend d JOIN pg_extension e ON (d.refclassid, d.refobjid) = (e.tableoid, e.oid)
        WHERE (d.classid, d.objid, e.extname) = (n.tableoid, n.oid, 'idgen')))
    THEN
        BEGIN
            DROP SCHEMA idgen_internal;  -- Rails makes an empty one when it loads schema.rb.
        EXCEPTION WHEN dependent_objects_still_exist THEN
            RAISE object_not_in_prerequisite_state USING
                MESSAGE = 'the schema idgen_internal exists, so this database has the plain-SQL edition of idgen',
                HINT = 'A database can have only one edition. The manual''s page on that edition says how to change over.';
        END;
    END IF;

    FOREACH name IN ARRAY string_to_array(rtrim(objects, ';'), ';') LOOP
        name := '@extschema@.' || name;
        catalog := CASE WHEN name LIKE '%)' THEN 'pg_proc' ELSE 'pg_type' END;
        BEGIN
            existing := CASE WHEN name LIKE '%)' THEN to_regprocedure(name)::oid ELSE to_regtype(name)::oid END;
        EXCEPTION WHEN undefined_object THEN  -- It takes one of our types, so no other function has its arguments.
            CONTINUE;
        END;
        IF existing IS NOT NULL AND NOT EXISTS (
            SELECT FROM pg_depend d JOIN pg_extension e ON (d.refclassid, d.refobjid) = (e.tableoid, e.oid)
            WHERE (d.deptype, e.extname) = ('e', 'idgen') AND (d.classid, d.objid) IN (
                SELECT catalog, existing UNION ALL SELECT 'pg_class', typrelid FROM pg_type WHERE oid = existing))
        THEN
            RAISE USING ERRCODE = CASE WHEN name LIKE '%)' THEN 'duplicate_function' ELSE 'duplicate_object' END,
                MESSAGE = format('%s already exists, and idgen needs its name', pg_describe_object(catalog, existing, 0)),
                HINT = 'Rename it, or give the extension a schema of its own: CREATE SCHEMA idgen; '
                       'CREATE EXTENSION idgen SCHEMA idgen.';
        END IF;
    END LOOP;
    PERFORM set_config('search_path', script_path, true);
END $$;

-- All that 1.1 and later releases need for themselves is here, out of the way of the user's migration tools.

CREATE SCHEMA idgen_internal;
COMMENT ON SCHEMA idgen_internal IS 'idgen: its own state and helpers, which can change in any release';
GRANT USAGE ON SCHEMA idgen_internal TO PUBLIC;

-- The durable mark, in Unix milliseconds. Everyone may read it, so that anyone who can dump the database still can.

CREATE SEQUENCE idgen_mark MINVALUE 0;
COMMENT ON SEQUENCE idgen_mark IS 'idgen: a time, in Unix ms, that no node-based ID of this database has passed';

CREATE SEQUENCE idgen_dumped_mark MINVALUE 0;
COMMENT ON SEQUENCE idgen_dumped_mark IS 'idgen: the copy of idgen_mark that travels in dumps';
SELECT pg_catalog.pg_extension_config_dump('idgen_dumped_mark', '');

GRANT SELECT ON SEQUENCE idgen_mark, idgen_dumped_mark TO PUBLIC;

CREATE FUNCTION idgen_advance_clock(t timestamptz) RETURNS timestamptz
    AS 'MODULE_PATHNAME', 'idgen_advance_clock' LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION idgen_advance_clock(timestamptz) IS
    'makes every later node-based ID lie beyond t, for data that arrived without the mark; returns the mark';

CREATE FUNCTION idgen_reset_clock() RETURNS void
    AS 'MODULE_PATHNAME', 'idgen_reset_clock' LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION idgen_reset_clock() IS
    'forgets a mark that a wrong clock pushed into the future, at the risk of repeating the IDs made under it';

-- The record behind F_at and idgen_backfill, for the 64-bit formats.

-- Only the library writes here. Everyone may read, so that anyone who can dump the database still can.
CREATE TABLE idgen_backdated_ids (id bigint CONSTRAINT idgen_backdated_ids_pkey PRIMARY KEY) USING heap;
COMMENT ON TABLE idgen_backdated_ids IS 'idgen: the backdated 64-bit IDs that were given, so that none is given again';
SELECT pg_catalog.pg_extension_config_dump('idgen_backdated_ids', '');
GRANT SELECT ON idgen_backdated_ids TO PUBLIC;

-- The library's own inserts fire no trigger. A restore into a database in use, or a subscription, may bring IDs that
-- are recorded here already.
CREATE FUNCTION idgen_internal.skip_recorded_id() RETURNS trigger
    LANGUAGE plpgsql
AS $$
BEGIN
    IF EXISTS (SELECT FROM @extschema@.idgen_backdated_ids WHERE id OPERATOR(pg_catalog.=) NEW.id) THEN
        RETURN NULL;
    END IF;
    RETURN NEW;
END $$;
COMMENT ON FUNCTION idgen_internal.skip_recorded_id() IS 'lets a restore add to the record of backdated IDs';
CREATE TRIGGER skip_recorded_id BEFORE INSERT ON idgen_backdated_ids
    FOR EACH ROW EXECUTE FUNCTION idgen_internal.skip_recorded_id();
ALTER TABLE idgen_backdated_ids ENABLE ALWAYS TRIGGER skip_recorded_id;

-- No table can be left out of a publication FOR ALL TABLES. Hiding the rows from logical decoding would let a subscriber
-- that takes over give these IDs again.
CREATE FUNCTION idgen_internal.warn_if_record_is_published() RETURNS void
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    ledger CONSTANT regclass := '@extschema@.idgen_backdated_ids';
    publications CONSTANT text := (
        SELECT string_agg(quote_ident(pubname), ', ' ORDER BY pubname) FROM pg_publication p
        WHERE ledger IN (SELECT relid FROM pg_get_publication_tables(pubname::text))
          AND NOT EXISTS (SELECT FROM pg_publication_rel WHERE (prpubid, prrelid) = (p.oid, ledger)));
BEGIN
    IF publications IS NOT NULL THEN
        RAISE WARNING 'publication % includes %, so a subscriber that lacks this table stops at the first backdated 64-bit ID',
            publications, ledger
            USING HINT = format('On each subscriber, install idgen or run CREATE TABLE %s (id bigint PRIMARY KEY). '
                                'One that has stopped then goes on.', ledger);
    END IF;
END $$;
COMMENT ON FUNCTION idgen_internal.warn_if_record_is_published() IS 'warns if subscribers need the record of backdated IDs';

DO $$ BEGIN PERFORM idgen_internal.warn_if_record_is_published(); END $$;

-- The bit layout of a Snowflake ID.

CREATE TYPE snowflake_layout;

CREATE FUNCTION snowflake_layout_in(cstring) RETURNS snowflake_layout
    AS 'MODULE_PATHNAME', 'idgen_layout_in' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_layout_in(cstring) IS 'text input';

CREATE FUNCTION snowflake_layout_out(snowflake_layout) RETURNS cstring
    AS 'MODULE_PATHNAME', 'idgen_layout_out' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_layout_out(snowflake_layout) IS 'text output';

CREATE FUNCTION snowflake_layout_recv(internal) RETURNS snowflake_layout
    AS 'MODULE_PATHNAME', 'idgen_layout_recv' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_layout_recv(internal) IS 'binary input: the same as the text';

CREATE FUNCTION snowflake_layout_send(snowflake_layout) RETURNS bytea
    AS 'MODULE_PATHNAME', 'idgen_layout_to_text' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_layout_send(snowflake_layout) IS 'binary output: the same as the text';

CREATE TYPE snowflake_layout (
    INPUT = snowflake_layout_in, OUTPUT = snowflake_layout_out,
    RECEIVE = snowflake_layout_recv, SEND = snowflake_layout_send,
    INTERNALLENGTH = 16, ALIGNMENT = double
);
COMMENT ON TYPE snowflake_layout IS
    'the bit layout of a 64-bit ID: a preset, or a description such as epoch=2025-01-01 time=41 node=10 sequence=12';

CREATE FUNCTION snowflake_layout_from_text(text) RETURNS snowflake_layout
    AS 'MODULE_PATHNAME', 'idgen_layout_from_text' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_layout_from_text(text) IS 'cast from text';

CREATE FUNCTION snowflake_layout_to_text(snowflake_layout) RETURNS text
    AS 'MODULE_PATHNAME', 'idgen_layout_to_text' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_layout_to_text(snowflake_layout) IS 'cast to text';

CREATE CAST (text AS snowflake_layout) WITH FUNCTION snowflake_layout_from_text(text) AS IMPLICIT;
CREATE CAST (varchar AS snowflake_layout) WITH FUNCTION snowflake_layout_from_text(text) AS IMPLICIT;
CREATE CAST (snowflake_layout AS text) WITH FUNCTION snowflake_layout_to_text(snowflake_layout) AS ASSIGNMENT;

-- A layout is 16 bytes without padding, so it compares and hashes as a uuid does.
CREATE FUNCTION idgen_internal.eq(snowflake_layout, snowflake_layout) RETURNS boolean
    AS 'uuid_eq' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION idgen_internal.eq(snowflake_layout, snowflake_layout) IS 'the = operator';

CREATE FUNCTION idgen_internal.ne(snowflake_layout, snowflake_layout) RETURNS boolean
    AS 'uuid_ne' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION idgen_internal.ne(snowflake_layout, snowflake_layout) IS 'the <> operator';

CREATE FUNCTION idgen_internal.hash(snowflake_layout) RETURNS integer
    AS 'uuid_hash' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION idgen_internal.hash(snowflake_layout) IS 'hash';

-- In pg_catalog, where a restore sees them.
CREATE OPERATOR pg_catalog.<> (LEFTARG = snowflake_layout, RIGHTARG = snowflake_layout, FUNCTION = idgen_internal.ne,
    COMMUTATOR = OPERATOR(pg_catalog.<>), RESTRICT = neqsel, JOIN = neqjoinsel);
CREATE OPERATOR pg_catalog.= (LEFTARG = snowflake_layout, RIGHTARG = snowflake_layout, FUNCTION = idgen_internal.eq,
    COMMUTATOR = OPERATOR(pg_catalog.=), NEGATOR = OPERATOR(pg_catalog.<>), RESTRICT = eqsel, JOIN = eqjoinsel, HASHES);

CREATE OPERATOR CLASS snowflake_layout_ops DEFAULT FOR TYPE snowflake_layout USING hash AS
    OPERATOR 1 =, FUNCTION 1 idgen_internal.hash(snowflake_layout);

-- The snowflake and js53 families.

-- Two functions, because filling in a default argument would slow the planning of every insert.
CREATE FUNCTION snowflake_nextval() RETURNS bigint
    AS 'MODULE_PATHNAME', 'idgen_snowflake_nextval' LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION snowflake_nextval() IS 'a new Snowflake ID in the twitter layout';

CREATE FUNCTION snowflake_nextval(layout snowflake_layout) RETURNS bigint
    AS 'MODULE_PATHNAME', 'idgen_snowflake_nextval_in' LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION snowflake_nextval(snowflake_layout) IS 'a new Snowflake ID in the given layout';

CREATE FUNCTION snowflake_currval(layout snowflake_layout DEFAULT 'twitter') RETURNS bigint
    AS 'MODULE_PATHNAME', 'idgen_snowflake_currval' LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION snowflake_currval(snowflake_layout) IS
    'the last Snowflake ID that this session generated in the layout';

CREATE FUNCTION snowflake_batch(n bigint, layout snowflake_layout DEFAULT 'twitter') RETURNS SETOF bigint
    AS 'MODULE_PATHNAME', 'idgen_snowflake_batch' LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION snowflake_batch(bigint, snowflake_layout) IS 'n new Snowflake IDs, in increasing order';

CREATE FUNCTION snowflake_timestamp(id bigint, layout snowflake_layout DEFAULT 'twitter') RETURNS timestamptz
    AS 'MODULE_PATHNAME', 'idgen_snowflake_timestamp' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_timestamp(bigint, snowflake_layout) IS 'the time in a Snowflake ID';

CREATE FUNCTION snowflake_from_timestamp(t timestamptz, layout snowflake_layout DEFAULT 'twitter')
    RETURNS bigint
    AS 'MODULE_PATHNAME', 'idgen_snowflake_from_timestamp' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_from_timestamp(timestamptz, snowflake_layout) IS
    'the smallest Snowflake ID of the tick that holds t: a boundary for ranges and partitions';

CREATE FUNCTION snowflake_parse(id bigint, layout snowflake_layout DEFAULT 'twitter',
    OUT created_at timestamptz, OUT unix_ms bigint, OUT datacenter_id integer, OUT worker_id integer,
    OUT node_id integer, OUT sequence integer)
    AS 'MODULE_PATHNAME', 'idgen_snowflake_parse' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_parse(bigint, snowflake_layout) IS 'the fields of a Snowflake ID';

CREATE FUNCTION snowflake_make(t timestamptz, node_id bigint, sequence bigint,
    layout snowflake_layout DEFAULT 'twitter') RETURNS bigint
    AS 'MODULE_PATHNAME', 'idgen_snowflake_make' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_make(timestamptz, bigint, bigint, snowflake_layout) IS
    'assembles a Snowflake ID from its fields; promises no uniqueness';

CREATE FUNCTION js53_nextval() RETURNS bigint
    AS 'MODULE_PATHNAME', 'idgen_js53_nextval' LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION js53_nextval() IS 'a new ID below 2^53, which is exact as a JavaScript or JSON number';

CREATE FUNCTION js53_timestamp(id bigint) RETURNS timestamptz
    AS 'MODULE_PATHNAME', 'idgen_js53_timestamp' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION js53_timestamp(bigint) IS 'the time in a js53 ID';

CREATE FUNCTION js53_from_timestamp(t timestamptz) RETURNS bigint
    AS 'MODULE_PATHNAME', 'idgen_js53_from_timestamp' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION js53_from_timestamp(timestamptz) IS
    'the smallest js53 ID of the tick that holds t: a boundary for ranges and partitions';

CREATE FUNCTION js53_parse(id bigint,
    OUT created_at timestamptz, OUT unix_ms bigint, OUT datacenter_id integer, OUT worker_id integer,
    OUT node_id integer, OUT sequence integer)
    AS 'MODULE_PATHNAME', 'idgen_js53_parse' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION js53_parse(bigint) IS 'the fields of a js53 ID';

CREATE FUNCTION snowflake_at(t timestamptz, layout snowflake_layout DEFAULT 'twitter') RETURNS bigint
    AS 'MODULE_PATHNAME', 'idgen_snowflake_at' LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION snowflake_at(timestamptz, snowflake_layout) IS
    'a new Snowflake ID for the given time, on the layout''s highest node';

CREATE FUNCTION tsid_to_text(id bigint) RETURNS text
    AS 'MODULE_PATHNAME', 'idgen_tsid_to_text' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION tsid_to_text(bigint) IS 'a TSID as its 13 characters';

CREATE FUNCTION tsid_from_text(tsid text) RETURNS bigint
    AS 'MODULE_PATHNAME', 'idgen_tsid_from_text' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION tsid_from_text(text) IS 'the TSID that 13 characters stand for';

-- The instagram family.

CREATE FUNCTION instagram_id() RETURNS bigint
    AS 'MODULE_PATHNAME', 'idgen_instagram_id' LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION instagram_id() IS 'a new Instagram ID on the shard idgen.shard_id';

CREATE FUNCTION instagram_id(shard bigint) RETURNS bigint
    AS 'MODULE_PATHNAME', 'idgen_instagram_id_of_shard' LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION instagram_id(bigint) IS 'a new Instagram ID on a shard from 0 to 8191';

CREATE FUNCTION instagram_timestamp(id bigint) RETURNS timestamptz
    AS 'MODULE_PATHNAME', 'idgen_instagram_timestamp' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION instagram_timestamp(bigint) IS 'the time in an Instagram ID';

CREATE FUNCTION instagram_from_timestamp(t timestamptz) RETURNS bigint
    AS 'MODULE_PATHNAME', 'idgen_instagram_from_timestamp' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION instagram_from_timestamp(timestamptz) IS
    'the smallest Instagram ID of the tick that holds t: a boundary for ranges and partitions';

CREATE FUNCTION instagram_parse(id bigint,
    OUT created_at timestamptz, OUT unix_ms bigint, OUT shard_id integer, OUT sequence integer)
    AS 'MODULE_PATHNAME', 'idgen_instagram_parse' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION instagram_parse(bigint) IS 'the fields of an Instagram ID';

CREATE FUNCTION instagram_make(t timestamptz, shard_id bigint, sequence bigint) RETURNS bigint
    AS 'MODULE_PATHNAME', 'idgen_instagram_make' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION instagram_make(timestamptz, bigint, bigint) IS
    'assembles an Instagram ID from its fields; promises no uniqueness';

CREATE FUNCTION instagram_shard(id bigint) RETURNS integer
    AS 'MODULE_PATHNAME', 'idgen_instagram_shard' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION instagram_shard(bigint) IS 'the shard in an Instagram ID';

CREATE FUNCTION instagram_shard_for(address inet) RETURNS integer
    AS 'MODULE_PATHNAME', 'idgen_instagram_shard_for' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION instagram_shard_for(inet) IS 'a shard for an address: its low 13 bits';

-- The smalltimeid family.

CREATE FUNCTION smalltimeid() RETURNS bigint
    AS 'MODULE_PATHNAME', 'idgen_smalltimeid' LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION smalltimeid() IS 'a new SmallTimeId on shard idgen.shard_id of idgen.shard_count';

CREATE FUNCTION smalltimeid(shard bigint, shard_count bigint) RETURNS bigint
    AS 'MODULE_PATHNAME', 'idgen_smalltimeid' LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION smalltimeid(bigint, bigint) IS 'a new SmallTimeId on the given shard';

CREATE FUNCTION smalltimeid_make(t timestamptz, bits bigint) RETURNS bigint
    AS 'MODULE_PATHNAME', 'idgen_smalltimeid_make' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION smalltimeid_make(timestamptz, bigint) IS
    'assembles a SmallTimeId from a time and 21 bits; promises no uniqueness';

CREATE FUNCTION smalltimeid_hashed(t timestamptz, key text) RETURNS bigint
    AS 'MODULE_PATHNAME', 'idgen_smalltimeid_hashed' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION smalltimeid_hashed(timestamptz, text) IS
    'a SmallTimeId whose 21 bits are a hash of the key; can collide';

CREATE FUNCTION smalltimeid_random(t timestamptz) RETURNS bigint
    AS 'MODULE_PATHNAME', 'idgen_smalltimeid_random' LANGUAGE c VOLATILE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION smalltimeid_random(timestamptz) IS 'a SmallTimeId whose 21 bits are random; can collide';

CREATE FUNCTION smalltimeid_timestamp(id bigint) RETURNS timestamptz
    AS 'MODULE_PATHNAME', 'idgen_smalltimeid_timestamp' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION smalltimeid_timestamp(bigint) IS 'the time in a SmallTimeId';

CREATE FUNCTION smalltimeid_from_timestamp(t timestamptz) RETURNS bigint
    AS 'MODULE_PATHNAME', 'idgen_smalltimeid_from_timestamp' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION smalltimeid_from_timestamp(timestamptz) IS
    'the smallest SmallTimeId of the tick that holds t: a boundary for ranges and partitions';

CREATE FUNCTION smalltimeid_parse(id bigint,
    OUT created_at timestamptz, OUT unix_ms bigint, OUT distinguishing integer)
    AS 'MODULE_PATHNAME', 'idgen_smalltimeid_parse' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION smalltimeid_parse(bigint) IS 'the fields of a SmallTimeId';

CREATE FUNCTION smalltimeid_parse(id bigint, shard_count bigint,
    OUT created_at timestamptz, OUT unix_ms bigint, OUT distinguishing integer, OUT shard_id integer,
    OUT counter integer)
    AS 'MODULE_PATHNAME', 'idgen_smalltimeid_parse' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION smalltimeid_parse(bigint, bigint) IS
    'the fields of a SmallTimeId that was counted with this many shards';

CREATE FUNCTION smalltimeid_to_hex(id bigint) RETURNS text
    AS 'MODULE_PATHNAME', 'idgen_smalltimeid_to_hex' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION smalltimeid_to_hex(bigint) IS 'a SmallTimeId as 16 hex digits';

CREATE FUNCTION smalltimeid_from_hex(hex text) RETURNS bigint
    AS 'MODULE_PATHNAME', 'idgen_smalltimeid_from_hex' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION smalltimeid_from_hex(text) IS 'the SmallTimeId that 16 hex digits stand for';

CREATE FUNCTION smalltimeid_at(t timestamptz) RETURNS bigint
    AS 'MODULE_PATHNAME', 'idgen_smalltimeid_at' LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION smalltimeid_at(timestamptz) IS
    'a new SmallTimeId for the given time, on shard idgen.shard_id of idgen.shard_count';

CREATE FUNCTION smalltimeid_at(t timestamptz, shard bigint, shard_count bigint) RETURNS bigint
    AS 'MODULE_PATHNAME', 'idgen_smalltimeid_at' LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION smalltimeid_at(timestamptz, bigint, bigint) IS
    'a new SmallTimeId for the given time, on the given shard';

-- The uuid_v7 family.

CREATE FUNCTION uuid_v7() RETURNS uuid
    AS 'MODULE_PATHNAME', 'idgen_uuid_v7' LANGUAGE c VOLATILE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION uuid_v7() IS 'a new UUID of version 7, larger than the last one of any connection';

CREATE FUNCTION uuid_v7_at(t timestamptz) RETURNS uuid
    AS 'MODULE_PATHNAME', 'idgen_uuid_v7_at' LANGUAGE c VOLATILE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION uuid_v7_at(timestamptz) IS 'a new UUID of version 7 for the given time';

CREATE FUNCTION uuid_v7_timestamp(id uuid) RETURNS timestamptz
    AS 'MODULE_PATHNAME', 'idgen_uuid_v7_timestamp' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION uuid_v7_timestamp(uuid) IS 'the time in a UUID of version 7; NULL for any other';

CREATE FUNCTION uuid_v7_from_timestamp(t timestamptz) RETURNS uuid
    AS 'MODULE_PATHNAME', 'idgen_uuid_v7_from_timestamp' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION uuid_v7_from_timestamp(timestamptz) IS
    'the smallest UUIDv7 of the tick that holds t: a boundary for ranges and partitions';

CREATE FUNCTION uuid_v7_parse(id uuid,
    OUT created_at timestamptz, OUT unix_ms bigint, OUT version integer, OUT rand_a integer,
    OUT rand_b bigint)
    AS 'MODULE_PATHNAME', 'idgen_uuid_v7_parse' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION uuid_v7_parse(uuid) IS 'the fields of a UUID of version 7';

-- The fixed-width ID type ulid, stored as its 16 raw bytes.

CREATE TYPE ulid;

CREATE FUNCTION ulid_in(cstring) RETURNS ulid
    AS 'MODULE_PATHNAME', 'idgen_ulid_in' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION ulid_in(cstring) IS 'text input';

CREATE FUNCTION ulid_out(ulid) RETURNS cstring
    AS 'MODULE_PATHNAME', 'idgen_ulid_out' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION ulid_out(ulid) IS 'text output';

CREATE FUNCTION ulid_recv(internal) RETURNS ulid
    AS 'MODULE_PATHNAME', 'idgen_ulid_recv' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION ulid_recv(internal) IS 'binary input: the raw bytes';

CREATE FUNCTION ulid_send(ulid) RETURNS bytea
    AS 'MODULE_PATHNAME', 'idgen_ulid_to_bytea' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION ulid_send(ulid) IS 'binary output: the raw bytes';

CREATE TYPE ulid (
    INPUT = ulid_in, OUTPUT = ulid_out, RECEIVE = ulid_recv, SEND = ulid_send,
    INTERNALLENGTH = 16, ALIGNMENT = char
);
COMMENT ON TYPE ulid IS 'ULID: a time-ordered ID of 16 bytes';

CREATE FUNCTION ulid_from_text(text) RETURNS ulid
    AS 'MODULE_PATHNAME', 'idgen_ulid_from_text' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION ulid_from_text(text) IS 'cast from text';

CREATE FUNCTION ulid_from_char(bpchar) RETURNS ulid
    AS 'MODULE_PATHNAME', 'idgen_ulid_from_text' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION ulid_from_char(bpchar) IS 'cast from char(n)';

CREATE FUNCTION ulid_to_text(ulid) RETURNS text
    AS 'MODULE_PATHNAME', 'idgen_ulid_to_text' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION ulid_to_text(ulid) IS 'cast to text';

CREATE FUNCTION ulid_from_bytea(bytea) RETURNS ulid
    AS 'MODULE_PATHNAME', 'idgen_ulid_from_bytea' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION ulid_from_bytea(bytea) IS 'cast from bytea';

-- Only casts into the type are implicit. A driver's text parameter is then converted to the column's type, which lets
-- the comparison use the index; and no operator of another type gains a candidate that could make it ambiguous.
CREATE CAST (text AS ulid) WITH FUNCTION ulid_from_text(text) AS IMPLICIT;
CREATE CAST (varchar AS ulid) WITH FUNCTION ulid_from_text(text) AS IMPLICIT;
CREATE CAST (bpchar AS ulid) WITH FUNCTION ulid_from_char(bpchar) AS IMPLICIT;
CREATE CAST (bytea AS ulid) WITH FUNCTION ulid_from_bytea(bytea) AS ASSIGNMENT;
CREATE CAST (ulid AS text) WITH FUNCTION ulid_to_text(ulid) AS ASSIGNMENT;
CREATE CAST (ulid AS bytea) WITH FUNCTION ulid_send(ulid) AS ASSIGNMENT;

CREATE FUNCTION ulid_eq(ulid, ulid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_ulid_eq' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION ulid_eq(ulid, ulid) IS 'the = operator';

CREATE FUNCTION ulid_ne(ulid, ulid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_ulid_ne' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION ulid_ne(ulid, ulid) IS 'the <> operator';

CREATE FUNCTION ulid_lt(ulid, ulid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_ulid_lt' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION ulid_lt(ulid, ulid) IS 'the < operator';

CREATE FUNCTION ulid_le(ulid, ulid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_ulid_le' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION ulid_le(ulid, ulid) IS 'the <= operator';

CREATE FUNCTION ulid_gt(ulid, ulid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_ulid_gt' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION ulid_gt(ulid, ulid) IS 'the > operator';

CREATE FUNCTION ulid_ge(ulid, ulid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_ulid_ge' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION ulid_ge(ulid, ulid) IS 'the >= operator';

CREATE OPERATOR = (LEFTARG = ulid, RIGHTARG = ulid, FUNCTION = ulid_eq,
    COMMUTATOR = =, NEGATOR = <>, RESTRICT = eqsel, JOIN = eqjoinsel, HASHES, MERGES);
CREATE OPERATOR <> (LEFTARG = ulid, RIGHTARG = ulid, FUNCTION = ulid_ne,
    COMMUTATOR = <>, NEGATOR = =, RESTRICT = neqsel, JOIN = neqjoinsel);
CREATE OPERATOR < (LEFTARG = ulid, RIGHTARG = ulid, FUNCTION = ulid_lt,
    COMMUTATOR = >, NEGATOR = >=, RESTRICT = scalarltsel, JOIN = scalarltjoinsel);
CREATE OPERATOR <= (LEFTARG = ulid, RIGHTARG = ulid, FUNCTION = ulid_le,
    COMMUTATOR = >=, NEGATOR = >, RESTRICT = scalarlesel, JOIN = scalarlejoinsel);
CREATE OPERATOR > (LEFTARG = ulid, RIGHTARG = ulid, FUNCTION = ulid_gt,
    COMMUTATOR = <, NEGATOR = <=, RESTRICT = scalargtsel, JOIN = scalargtjoinsel);
CREATE OPERATOR >= (LEFTARG = ulid, RIGHTARG = ulid, FUNCTION = ulid_ge,
    COMMUTATOR = <=, NEGATOR = <, RESTRICT = scalargesel, JOIN = scalargejoinsel);

CREATE FUNCTION ulid_cmp(ulid, ulid) RETURNS integer
    AS 'MODULE_PATHNAME', 'idgen_ulid_cmp' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION ulid_cmp(ulid, ulid) IS 'compares by bytes, which is by time';

CREATE FUNCTION ulid_sortsupport(internal) RETURNS void
    AS 'MODULE_PATHNAME', 'idgen_ulid_sortsupport' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION ulid_sortsupport(internal) IS 'sort support';

CREATE FUNCTION ulid_hash(ulid) RETURNS integer
    AS 'MODULE_PATHNAME', 'idgen_ulid_hash' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION ulid_hash(ulid) IS 'hash';

CREATE FUNCTION ulid_hash_extended(ulid, bigint) RETURNS bigint
    AS 'MODULE_PATHNAME', 'idgen_ulid_hash_extended' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION ulid_hash_extended(ulid, bigint) IS 'hash with a seed';

CREATE OPERATOR CLASS ulid_ops DEFAULT FOR TYPE ulid USING btree AS
    OPERATOR 1 <, OPERATOR 2 <=, OPERATOR 3 =, OPERATOR 4 >=, OPERATOR 5 >,
    FUNCTION 1 ulid_cmp(ulid, ulid),
    FUNCTION 2 ulid_sortsupport(internal),
    FUNCTION 4 btequalimage(oid);

CREATE OPERATOR CLASS ulid_ops DEFAULT FOR TYPE ulid USING hash AS
    OPERATOR 1 =,
    FUNCTION 1 ulid_hash(ulid),
    FUNCTION 2 ulid_hash_extended(ulid, bigint);

CREATE OPERATOR CLASS ulid_minmax_ops DEFAULT FOR TYPE ulid USING brin AS
    OPERATOR 1 <, OPERATOR 2 <=, OPERATOR 3 =, OPERATOR 4 >=, OPERATOR 5 >,
    FUNCTION 1 brin_minmax_opcinfo(internal),
    FUNCTION 2 brin_minmax_add_value(internal, internal, internal, internal),
    FUNCTION 3 brin_minmax_consistent(internal, internal, internal),
    FUNCTION 4 brin_minmax_union(internal, internal, internal);

CREATE FUNCTION ulid_smaller(ulid, ulid) RETURNS ulid
    AS 'MODULE_PATHNAME', 'idgen_ulid_smaller' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION ulid_smaller(ulid, ulid) IS 'the smaller of two';

CREATE AGGREGATE min(ulid) (
    SFUNC = ulid_smaller, COMBINEFUNC = ulid_smaller, STYPE = ulid, SORTOP = <, PARALLEL = SAFE
);
COMMENT ON AGGREGATE min(ulid) IS 'the earliest ULID';

CREATE FUNCTION ulid_larger(ulid, ulid) RETURNS ulid
    AS 'MODULE_PATHNAME', 'idgen_ulid_larger' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION ulid_larger(ulid, ulid) IS 'the larger of two';

CREATE AGGREGATE max(ulid) (
    SFUNC = ulid_larger, COMBINEFUNC = ulid_larger, STYPE = ulid, SORTOP = >, PARALLEL = SAFE
);
COMMENT ON AGGREGATE max(ulid) IS 'the latest ULID';

CREATE FUNCTION ulid_timestamp(id ulid) RETURNS timestamptz
    AS 'MODULE_PATHNAME', 'idgen_ulid_timestamp' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION ulid_timestamp(ulid) IS 'the time in the ULID';

CREATE FUNCTION ulid_from_timestamp(t timestamptz) RETURNS ulid
    AS 'MODULE_PATHNAME', 'idgen_ulid_from_timestamp' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION ulid_from_timestamp(timestamptz) IS
    'the smallest ULID of the tick that holds t: a boundary for ranges and partitions';

-- The bytes are the same, so changing a column between uuid and ulid rewrites no table.
CREATE CAST (uuid AS ulid) WITHOUT FUNCTION AS IMPLICIT;
CREATE CAST (ulid AS uuid) WITHOUT FUNCTION AS ASSIGNMENT;

CREATE FUNCTION ulid() RETURNS ulid
    AS 'MODULE_PATHNAME', 'idgen_ulid' LANGUAGE c VOLATILE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION ulid() IS 'a new ULID, larger than the last one of any connection';

CREATE FUNCTION ulid_at(t timestamptz) RETURNS ulid
    AS 'MODULE_PATHNAME', 'idgen_ulid_at' LANGUAGE c VOLATILE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION ulid_at(timestamptz) IS 'a new ULID for the given time';

CREATE FUNCTION ulid_parse(id ulid, OUT created_at timestamptz, OUT unix_ms bigint, OUT randomness bytea)
    AS 'MODULE_PATHNAME', 'idgen_ulid_parse' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION ulid_parse(ulid) IS 'the fields of the ULID';

CREATE FUNCTION ulid_to_uuid(id text) RETURNS uuid
    AS 'MODULE_PATHNAME', 'idgen_ulid_from_text' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION ulid_to_uuid(text) IS 'the bytes of a ULID as a uuid';

CREATE FUNCTION ulid_from_uuid(id uuid) RETURNS text
    AS 'MODULE_PATHNAME', 'idgen_ulid_to_text' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION ulid_from_uuid(uuid) IS 'the bytes of a uuid as the text of a ULID';

-- The fixed-width ID type timeid, stored as its 16 raw bytes.

CREATE TYPE timeid;

CREATE FUNCTION timeid_in(cstring) RETURNS timeid
    AS 'MODULE_PATHNAME', 'idgen_timeid_in' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION timeid_in(cstring) IS 'text input';

CREATE FUNCTION timeid_out(timeid) RETURNS cstring
    AS 'MODULE_PATHNAME', 'idgen_timeid_out' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION timeid_out(timeid) IS 'text output';

CREATE FUNCTION timeid_recv(internal) RETURNS timeid
    AS 'MODULE_PATHNAME', 'idgen_timeid_recv' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION timeid_recv(internal) IS 'binary input: the raw bytes';

CREATE FUNCTION timeid_send(timeid) RETURNS bytea
    AS 'MODULE_PATHNAME', 'idgen_timeid_to_bytea' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION timeid_send(timeid) IS 'binary output: the raw bytes';

CREATE TYPE timeid (
    INPUT = timeid_in, OUTPUT = timeid_out, RECEIVE = timeid_recv, SEND = timeid_send,
    INTERNALLENGTH = 16, ALIGNMENT = char
);
COMMENT ON TYPE timeid IS 'TimeId: a time-ordered ID of 16 bytes';

CREATE FUNCTION timeid_from_text(text) RETURNS timeid
    AS 'MODULE_PATHNAME', 'idgen_timeid_from_text' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION timeid_from_text(text) IS 'cast from text';

CREATE FUNCTION timeid_from_char(bpchar) RETURNS timeid
    AS 'MODULE_PATHNAME', 'idgen_timeid_from_text' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION timeid_from_char(bpchar) IS 'cast from char(n)';

CREATE FUNCTION timeid_to_text(timeid) RETURNS text
    AS 'MODULE_PATHNAME', 'idgen_timeid_to_text' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION timeid_to_text(timeid) IS 'cast to text';

CREATE FUNCTION timeid_from_bytea(bytea) RETURNS timeid
    AS 'MODULE_PATHNAME', 'idgen_timeid_from_bytea' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION timeid_from_bytea(bytea) IS 'cast from bytea';

-- Only casts into the type are implicit. A driver's text parameter is then converted to the column's type, which lets
-- the comparison use the index; and no operator of another type gains a candidate that could make it ambiguous.
CREATE CAST (text AS timeid) WITH FUNCTION timeid_from_text(text) AS IMPLICIT;
CREATE CAST (varchar AS timeid) WITH FUNCTION timeid_from_text(text) AS IMPLICIT;
CREATE CAST (bpchar AS timeid) WITH FUNCTION timeid_from_char(bpchar) AS IMPLICIT;
CREATE CAST (bytea AS timeid) WITH FUNCTION timeid_from_bytea(bytea) AS ASSIGNMENT;
CREATE CAST (timeid AS text) WITH FUNCTION timeid_to_text(timeid) AS ASSIGNMENT;
CREATE CAST (timeid AS bytea) WITH FUNCTION timeid_send(timeid) AS ASSIGNMENT;

CREATE FUNCTION timeid_eq(timeid, timeid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_timeid_eq' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION timeid_eq(timeid, timeid) IS 'the = operator';

CREATE FUNCTION timeid_ne(timeid, timeid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_timeid_ne' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION timeid_ne(timeid, timeid) IS 'the <> operator';

CREATE FUNCTION timeid_lt(timeid, timeid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_timeid_lt' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION timeid_lt(timeid, timeid) IS 'the < operator';

CREATE FUNCTION timeid_le(timeid, timeid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_timeid_le' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION timeid_le(timeid, timeid) IS 'the <= operator';

CREATE FUNCTION timeid_gt(timeid, timeid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_timeid_gt' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION timeid_gt(timeid, timeid) IS 'the > operator';

CREATE FUNCTION timeid_ge(timeid, timeid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_timeid_ge' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION timeid_ge(timeid, timeid) IS 'the >= operator';

CREATE OPERATOR = (LEFTARG = timeid, RIGHTARG = timeid, FUNCTION = timeid_eq,
    COMMUTATOR = =, NEGATOR = <>, RESTRICT = eqsel, JOIN = eqjoinsel, HASHES, MERGES);
CREATE OPERATOR <> (LEFTARG = timeid, RIGHTARG = timeid, FUNCTION = timeid_ne,
    COMMUTATOR = <>, NEGATOR = =, RESTRICT = neqsel, JOIN = neqjoinsel);
CREATE OPERATOR < (LEFTARG = timeid, RIGHTARG = timeid, FUNCTION = timeid_lt,
    COMMUTATOR = >, NEGATOR = >=, RESTRICT = scalarltsel, JOIN = scalarltjoinsel);
CREATE OPERATOR <= (LEFTARG = timeid, RIGHTARG = timeid, FUNCTION = timeid_le,
    COMMUTATOR = >=, NEGATOR = >, RESTRICT = scalarlesel, JOIN = scalarlejoinsel);
CREATE OPERATOR > (LEFTARG = timeid, RIGHTARG = timeid, FUNCTION = timeid_gt,
    COMMUTATOR = <, NEGATOR = <=, RESTRICT = scalargtsel, JOIN = scalargtjoinsel);
CREATE OPERATOR >= (LEFTARG = timeid, RIGHTARG = timeid, FUNCTION = timeid_ge,
    COMMUTATOR = <=, NEGATOR = <, RESTRICT = scalargesel, JOIN = scalargejoinsel);

CREATE FUNCTION timeid_cmp(timeid, timeid) RETURNS integer
    AS 'MODULE_PATHNAME', 'idgen_timeid_cmp' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION timeid_cmp(timeid, timeid) IS 'compares by bytes, which is by time';

CREATE FUNCTION timeid_sortsupport(internal) RETURNS void
    AS 'MODULE_PATHNAME', 'idgen_timeid_sortsupport' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION timeid_sortsupport(internal) IS 'sort support';

CREATE FUNCTION timeid_hash(timeid) RETURNS integer
    AS 'MODULE_PATHNAME', 'idgen_timeid_hash' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION timeid_hash(timeid) IS 'hash';

CREATE FUNCTION timeid_hash_extended(timeid, bigint) RETURNS bigint
    AS 'MODULE_PATHNAME', 'idgen_timeid_hash_extended' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION timeid_hash_extended(timeid, bigint) IS 'hash with a seed';

CREATE OPERATOR CLASS timeid_ops DEFAULT FOR TYPE timeid USING btree AS
    OPERATOR 1 <, OPERATOR 2 <=, OPERATOR 3 =, OPERATOR 4 >=, OPERATOR 5 >,
    FUNCTION 1 timeid_cmp(timeid, timeid),
    FUNCTION 2 timeid_sortsupport(internal),
    FUNCTION 4 btequalimage(oid);

CREATE OPERATOR CLASS timeid_ops DEFAULT FOR TYPE timeid USING hash AS
    OPERATOR 1 =,
    FUNCTION 1 timeid_hash(timeid),
    FUNCTION 2 timeid_hash_extended(timeid, bigint);

CREATE OPERATOR CLASS timeid_minmax_ops DEFAULT FOR TYPE timeid USING brin AS
    OPERATOR 1 <, OPERATOR 2 <=, OPERATOR 3 =, OPERATOR 4 >=, OPERATOR 5 >,
    FUNCTION 1 brin_minmax_opcinfo(internal),
    FUNCTION 2 brin_minmax_add_value(internal, internal, internal, internal),
    FUNCTION 3 brin_minmax_consistent(internal, internal, internal),
    FUNCTION 4 brin_minmax_union(internal, internal, internal);

CREATE FUNCTION timeid_smaller(timeid, timeid) RETURNS timeid
    AS 'MODULE_PATHNAME', 'idgen_timeid_smaller' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION timeid_smaller(timeid, timeid) IS 'the smaller of two';

CREATE AGGREGATE min(timeid) (
    SFUNC = timeid_smaller, COMBINEFUNC = timeid_smaller, STYPE = timeid, SORTOP = <, PARALLEL = SAFE
);
COMMENT ON AGGREGATE min(timeid) IS 'the earliest TimeId';

CREATE FUNCTION timeid_larger(timeid, timeid) RETURNS timeid
    AS 'MODULE_PATHNAME', 'idgen_timeid_larger' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION timeid_larger(timeid, timeid) IS 'the larger of two';

CREATE AGGREGATE max(timeid) (
    SFUNC = timeid_larger, COMBINEFUNC = timeid_larger, STYPE = timeid, SORTOP = >, PARALLEL = SAFE
);
COMMENT ON AGGREGATE max(timeid) IS 'the latest TimeId';

CREATE FUNCTION timeid_timestamp(id timeid) RETURNS timestamptz
    AS 'MODULE_PATHNAME', 'idgen_timeid_timestamp' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION timeid_timestamp(timeid) IS 'the time in the TimeId';

CREATE FUNCTION timeid_from_timestamp(t timestamptz) RETURNS timeid
    AS 'MODULE_PATHNAME', 'idgen_timeid_from_timestamp' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION timeid_from_timestamp(timestamptz) IS
    'the smallest TimeId of the tick that holds t: a boundary for ranges and partitions';

-- The bytes are the same, so changing a column between uuid and timeid rewrites no table.
CREATE CAST (uuid AS timeid) WITHOUT FUNCTION AS IMPLICIT;
CREATE CAST (timeid AS uuid) WITHOUT FUNCTION AS ASSIGNMENT;

CREATE FUNCTION timeid() RETURNS timeid
    AS 'MODULE_PATHNAME', 'idgen_timeid' LANGUAGE c VOLATILE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION timeid() IS 'a new TimeId, larger than the last one of any connection';

CREATE FUNCTION timeid_at(t timestamptz) RETURNS timeid
    AS 'MODULE_PATHNAME', 'idgen_timeid_at' LANGUAGE c VOLATILE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION timeid_at(timestamptz) IS 'a new TimeId for the given time';

CREATE FUNCTION timeid_parse(id timeid, OUT created_at timestamptz, OUT unix_ms bigint, OUT randomness bytea)
    AS 'MODULE_PATHNAME', 'idgen_timeid_parse' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION timeid_parse(timeid) IS 'the fields of the TimeId';

-- The fixed-width ID type objectid, stored as its 12 raw bytes.

CREATE TYPE objectid;

CREATE FUNCTION objectid_in(cstring) RETURNS objectid
    AS 'MODULE_PATHNAME', 'idgen_objectid_in' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION objectid_in(cstring) IS 'text input';

CREATE FUNCTION objectid_out(objectid) RETURNS cstring
    AS 'MODULE_PATHNAME', 'idgen_objectid_out' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION objectid_out(objectid) IS 'text output';

CREATE FUNCTION objectid_recv(internal) RETURNS objectid
    AS 'MODULE_PATHNAME', 'idgen_objectid_recv' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION objectid_recv(internal) IS 'binary input: the raw bytes';

CREATE FUNCTION objectid_send(objectid) RETURNS bytea
    AS 'MODULE_PATHNAME', 'idgen_objectid_to_bytea' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION objectid_send(objectid) IS 'binary output: the raw bytes';

CREATE TYPE objectid (
    INPUT = objectid_in, OUTPUT = objectid_out, RECEIVE = objectid_recv, SEND = objectid_send,
    INTERNALLENGTH = 12, ALIGNMENT = char
);
COMMENT ON TYPE objectid IS 'ObjectID: a time-ordered ID of 12 bytes';

CREATE FUNCTION objectid_from_text(text) RETURNS objectid
    AS 'MODULE_PATHNAME', 'idgen_objectid_from_text' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION objectid_from_text(text) IS 'cast from text';

CREATE FUNCTION objectid_from_char(bpchar) RETURNS objectid
    AS 'MODULE_PATHNAME', 'idgen_objectid_from_text' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION objectid_from_char(bpchar) IS 'cast from char(n)';

CREATE FUNCTION objectid_to_text(objectid) RETURNS text
    AS 'MODULE_PATHNAME', 'idgen_objectid_to_text' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION objectid_to_text(objectid) IS 'cast to text';

CREATE FUNCTION objectid_from_bytea(bytea) RETURNS objectid
    AS 'MODULE_PATHNAME', 'idgen_objectid_from_bytea' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION objectid_from_bytea(bytea) IS 'cast from bytea';

-- Only casts into the type are implicit. A driver's text parameter is then converted to the column's type, which lets
-- the comparison use the index; and no operator of another type gains a candidate that could make it ambiguous.
CREATE CAST (text AS objectid) WITH FUNCTION objectid_from_text(text) AS IMPLICIT;
CREATE CAST (varchar AS objectid) WITH FUNCTION objectid_from_text(text) AS IMPLICIT;
CREATE CAST (bpchar AS objectid) WITH FUNCTION objectid_from_char(bpchar) AS IMPLICIT;
CREATE CAST (bytea AS objectid) WITH FUNCTION objectid_from_bytea(bytea) AS ASSIGNMENT;
CREATE CAST (objectid AS text) WITH FUNCTION objectid_to_text(objectid) AS ASSIGNMENT;
CREATE CAST (objectid AS bytea) WITH FUNCTION objectid_send(objectid) AS ASSIGNMENT;

CREATE FUNCTION objectid_eq(objectid, objectid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_objectid_eq' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION objectid_eq(objectid, objectid) IS 'the = operator';

CREATE FUNCTION objectid_ne(objectid, objectid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_objectid_ne' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION objectid_ne(objectid, objectid) IS 'the <> operator';

CREATE FUNCTION objectid_lt(objectid, objectid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_objectid_lt' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION objectid_lt(objectid, objectid) IS 'the < operator';

CREATE FUNCTION objectid_le(objectid, objectid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_objectid_le' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION objectid_le(objectid, objectid) IS 'the <= operator';

CREATE FUNCTION objectid_gt(objectid, objectid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_objectid_gt' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION objectid_gt(objectid, objectid) IS 'the > operator';

CREATE FUNCTION objectid_ge(objectid, objectid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_objectid_ge' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION objectid_ge(objectid, objectid) IS 'the >= operator';

CREATE OPERATOR = (LEFTARG = objectid, RIGHTARG = objectid, FUNCTION = objectid_eq,
    COMMUTATOR = =, NEGATOR = <>, RESTRICT = eqsel, JOIN = eqjoinsel, HASHES, MERGES);
CREATE OPERATOR <> (LEFTARG = objectid, RIGHTARG = objectid, FUNCTION = objectid_ne,
    COMMUTATOR = <>, NEGATOR = =, RESTRICT = neqsel, JOIN = neqjoinsel);
CREATE OPERATOR < (LEFTARG = objectid, RIGHTARG = objectid, FUNCTION = objectid_lt,
    COMMUTATOR = >, NEGATOR = >=, RESTRICT = scalarltsel, JOIN = scalarltjoinsel);
CREATE OPERATOR <= (LEFTARG = objectid, RIGHTARG = objectid, FUNCTION = objectid_le,
    COMMUTATOR = >=, NEGATOR = >, RESTRICT = scalarlesel, JOIN = scalarlejoinsel);
CREATE OPERATOR > (LEFTARG = objectid, RIGHTARG = objectid, FUNCTION = objectid_gt,
    COMMUTATOR = <, NEGATOR = <=, RESTRICT = scalargtsel, JOIN = scalargtjoinsel);
CREATE OPERATOR >= (LEFTARG = objectid, RIGHTARG = objectid, FUNCTION = objectid_ge,
    COMMUTATOR = <=, NEGATOR = <, RESTRICT = scalargesel, JOIN = scalargejoinsel);

CREATE FUNCTION objectid_cmp(objectid, objectid) RETURNS integer
    AS 'MODULE_PATHNAME', 'idgen_objectid_cmp' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION objectid_cmp(objectid, objectid) IS 'compares by bytes, which is by time';

CREATE FUNCTION objectid_sortsupport(internal) RETURNS void
    AS 'MODULE_PATHNAME', 'idgen_objectid_sortsupport' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION objectid_sortsupport(internal) IS 'sort support';

CREATE FUNCTION objectid_hash(objectid) RETURNS integer
    AS 'MODULE_PATHNAME', 'idgen_objectid_hash' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION objectid_hash(objectid) IS 'hash';

CREATE FUNCTION objectid_hash_extended(objectid, bigint) RETURNS bigint
    AS 'MODULE_PATHNAME', 'idgen_objectid_hash_extended' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION objectid_hash_extended(objectid, bigint) IS 'hash with a seed';

CREATE OPERATOR CLASS objectid_ops DEFAULT FOR TYPE objectid USING btree AS
    OPERATOR 1 <, OPERATOR 2 <=, OPERATOR 3 =, OPERATOR 4 >=, OPERATOR 5 >,
    FUNCTION 1 objectid_cmp(objectid, objectid),
    FUNCTION 2 objectid_sortsupport(internal),
    FUNCTION 4 btequalimage(oid);

CREATE OPERATOR CLASS objectid_ops DEFAULT FOR TYPE objectid USING hash AS
    OPERATOR 1 =,
    FUNCTION 1 objectid_hash(objectid),
    FUNCTION 2 objectid_hash_extended(objectid, bigint);

CREATE OPERATOR CLASS objectid_minmax_ops DEFAULT FOR TYPE objectid USING brin AS
    OPERATOR 1 <, OPERATOR 2 <=, OPERATOR 3 =, OPERATOR 4 >=, OPERATOR 5 >,
    FUNCTION 1 brin_minmax_opcinfo(internal),
    FUNCTION 2 brin_minmax_add_value(internal, internal, internal, internal),
    FUNCTION 3 brin_minmax_consistent(internal, internal, internal),
    FUNCTION 4 brin_minmax_union(internal, internal, internal);

CREATE FUNCTION objectid_smaller(objectid, objectid) RETURNS objectid
    AS 'MODULE_PATHNAME', 'idgen_objectid_smaller' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION objectid_smaller(objectid, objectid) IS 'the smaller of two';

CREATE AGGREGATE min(objectid) (
    SFUNC = objectid_smaller, COMBINEFUNC = objectid_smaller, STYPE = objectid, SORTOP = <, PARALLEL = SAFE
);
COMMENT ON AGGREGATE min(objectid) IS 'the earliest ObjectID';

CREATE FUNCTION objectid_larger(objectid, objectid) RETURNS objectid
    AS 'MODULE_PATHNAME', 'idgen_objectid_larger' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION objectid_larger(objectid, objectid) IS 'the larger of two';

CREATE AGGREGATE max(objectid) (
    SFUNC = objectid_larger, COMBINEFUNC = objectid_larger, STYPE = objectid, SORTOP = >, PARALLEL = SAFE
);
COMMENT ON AGGREGATE max(objectid) IS 'the latest ObjectID';

CREATE FUNCTION objectid_timestamp(id objectid) RETURNS timestamptz
    AS 'MODULE_PATHNAME', 'idgen_objectid_timestamp' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION objectid_timestamp(objectid) IS 'the time in the ObjectID';

CREATE FUNCTION objectid_from_timestamp(t timestamptz) RETURNS objectid
    AS 'MODULE_PATHNAME', 'idgen_objectid_from_timestamp' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION objectid_from_timestamp(timestamptz) IS
    'the smallest ObjectID of the tick that holds t: a boundary for ranges and partitions';

CREATE FUNCTION objectid() RETURNS objectid
    AS 'MODULE_PATHNAME', 'idgen_objectid' LANGUAGE c VOLATILE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION objectid() IS 'a new ObjectID, larger than the last one of any connection';

CREATE FUNCTION objectid_at(t timestamptz) RETURNS objectid
    AS 'MODULE_PATHNAME', 'idgen_objectid_at' LANGUAGE c VOLATILE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION objectid_at(timestamptz) IS 'a new ObjectID for the given time';

CREATE FUNCTION objectid_parse(id objectid,
    OUT created_at timestamptz, OUT unix_ms bigint, OUT machine_id integer, OUT process_id integer,
    OUT counter integer)
    AS 'MODULE_PATHNAME', 'idgen_objectid_parse' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION objectid_parse(objectid) IS 'the fields of the ObjectID';

-- The fixed-width ID type snowcrystal, stored as its 15 raw bytes.

CREATE TYPE snowcrystal;

CREATE FUNCTION snowcrystal_in(cstring) RETURNS snowcrystal
    AS 'MODULE_PATHNAME', 'idgen_snowcrystal_in' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowcrystal_in(cstring) IS 'text input';

CREATE FUNCTION snowcrystal_out(snowcrystal) RETURNS cstring
    AS 'MODULE_PATHNAME', 'idgen_snowcrystal_out' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowcrystal_out(snowcrystal) IS 'text output';

CREATE FUNCTION snowcrystal_recv(internal) RETURNS snowcrystal
    AS 'MODULE_PATHNAME', 'idgen_snowcrystal_recv' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowcrystal_recv(internal) IS 'binary input: the raw bytes';

CREATE FUNCTION snowcrystal_send(snowcrystal) RETURNS bytea
    AS 'MODULE_PATHNAME', 'idgen_snowcrystal_to_bytea' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowcrystal_send(snowcrystal) IS 'binary output: the raw bytes';

CREATE TYPE snowcrystal (
    INPUT = snowcrystal_in, OUTPUT = snowcrystal_out, RECEIVE = snowcrystal_recv, SEND = snowcrystal_send,
    INTERNALLENGTH = 15, ALIGNMENT = char
);
COMMENT ON TYPE snowcrystal IS 'SnowCrystal: a time-ordered ID of 15 bytes';

CREATE FUNCTION snowcrystal_from_text(text) RETURNS snowcrystal
    AS 'MODULE_PATHNAME', 'idgen_snowcrystal_from_text' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowcrystal_from_text(text) IS 'cast from text';

CREATE FUNCTION snowcrystal_from_char(bpchar) RETURNS snowcrystal
    AS 'MODULE_PATHNAME', 'idgen_snowcrystal_from_text' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowcrystal_from_char(bpchar) IS 'cast from char(n)';

CREATE FUNCTION snowcrystal_to_text(snowcrystal) RETURNS text
    AS 'MODULE_PATHNAME', 'idgen_snowcrystal_to_text' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowcrystal_to_text(snowcrystal) IS 'cast to text';

CREATE FUNCTION snowcrystal_from_bytea(bytea) RETURNS snowcrystal
    AS 'MODULE_PATHNAME', 'idgen_snowcrystal_from_bytea' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowcrystal_from_bytea(bytea) IS 'cast from bytea';

-- Only casts into the type are implicit. A driver's text parameter is then converted to the column's type, which lets
-- the comparison use the index; and no operator of another type gains a candidate that could make it ambiguous.
CREATE CAST (text AS snowcrystal) WITH FUNCTION snowcrystal_from_text(text) AS IMPLICIT;
CREATE CAST (varchar AS snowcrystal) WITH FUNCTION snowcrystal_from_text(text) AS IMPLICIT;
CREATE CAST (bpchar AS snowcrystal) WITH FUNCTION snowcrystal_from_char(bpchar) AS IMPLICIT;
CREATE CAST (bytea AS snowcrystal) WITH FUNCTION snowcrystal_from_bytea(bytea) AS ASSIGNMENT;
CREATE CAST (snowcrystal AS text) WITH FUNCTION snowcrystal_to_text(snowcrystal) AS ASSIGNMENT;
CREATE CAST (snowcrystal AS bytea) WITH FUNCTION snowcrystal_send(snowcrystal) AS ASSIGNMENT;

CREATE FUNCTION snowcrystal_eq(snowcrystal, snowcrystal) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_snowcrystal_eq' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION snowcrystal_eq(snowcrystal, snowcrystal) IS 'the = operator';

CREATE FUNCTION snowcrystal_ne(snowcrystal, snowcrystal) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_snowcrystal_ne' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION snowcrystal_ne(snowcrystal, snowcrystal) IS 'the <> operator';

CREATE FUNCTION snowcrystal_lt(snowcrystal, snowcrystal) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_snowcrystal_lt' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION snowcrystal_lt(snowcrystal, snowcrystal) IS 'the < operator';

CREATE FUNCTION snowcrystal_le(snowcrystal, snowcrystal) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_snowcrystal_le' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION snowcrystal_le(snowcrystal, snowcrystal) IS 'the <= operator';

CREATE FUNCTION snowcrystal_gt(snowcrystal, snowcrystal) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_snowcrystal_gt' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION snowcrystal_gt(snowcrystal, snowcrystal) IS 'the > operator';

CREATE FUNCTION snowcrystal_ge(snowcrystal, snowcrystal) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_snowcrystal_ge' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION snowcrystal_ge(snowcrystal, snowcrystal) IS 'the >= operator';

CREATE OPERATOR = (LEFTARG = snowcrystal, RIGHTARG = snowcrystal, FUNCTION = snowcrystal_eq,
    COMMUTATOR = =, NEGATOR = <>, RESTRICT = eqsel, JOIN = eqjoinsel, HASHES, MERGES);
CREATE OPERATOR <> (LEFTARG = snowcrystal, RIGHTARG = snowcrystal, FUNCTION = snowcrystal_ne,
    COMMUTATOR = <>, NEGATOR = =, RESTRICT = neqsel, JOIN = neqjoinsel);
CREATE OPERATOR < (LEFTARG = snowcrystal, RIGHTARG = snowcrystal, FUNCTION = snowcrystal_lt,
    COMMUTATOR = >, NEGATOR = >=, RESTRICT = scalarltsel, JOIN = scalarltjoinsel);
CREATE OPERATOR <= (LEFTARG = snowcrystal, RIGHTARG = snowcrystal, FUNCTION = snowcrystal_le,
    COMMUTATOR = >=, NEGATOR = >, RESTRICT = scalarlesel, JOIN = scalarlejoinsel);
CREATE OPERATOR > (LEFTARG = snowcrystal, RIGHTARG = snowcrystal, FUNCTION = snowcrystal_gt,
    COMMUTATOR = <, NEGATOR = <=, RESTRICT = scalargtsel, JOIN = scalargtjoinsel);
CREATE OPERATOR >= (LEFTARG = snowcrystal, RIGHTARG = snowcrystal, FUNCTION = snowcrystal_ge,
    COMMUTATOR = <=, NEGATOR = <, RESTRICT = scalargesel, JOIN = scalargejoinsel);

CREATE FUNCTION snowcrystal_cmp(snowcrystal, snowcrystal) RETURNS integer
    AS 'MODULE_PATHNAME', 'idgen_snowcrystal_cmp' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION snowcrystal_cmp(snowcrystal, snowcrystal) IS 'compares by bytes, which is by time';

CREATE FUNCTION snowcrystal_sortsupport(internal) RETURNS void
    AS 'MODULE_PATHNAME', 'idgen_snowcrystal_sortsupport' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowcrystal_sortsupport(internal) IS 'sort support';

CREATE FUNCTION snowcrystal_hash(snowcrystal) RETURNS integer
    AS 'MODULE_PATHNAME', 'idgen_snowcrystal_hash' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION snowcrystal_hash(snowcrystal) IS 'hash';

CREATE FUNCTION snowcrystal_hash_extended(snowcrystal, bigint) RETURNS bigint
    AS 'MODULE_PATHNAME', 'idgen_snowcrystal_hash_extended' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION snowcrystal_hash_extended(snowcrystal, bigint) IS 'hash with a seed';

CREATE OPERATOR CLASS snowcrystal_ops DEFAULT FOR TYPE snowcrystal USING btree AS
    OPERATOR 1 <, OPERATOR 2 <=, OPERATOR 3 =, OPERATOR 4 >=, OPERATOR 5 >,
    FUNCTION 1 snowcrystal_cmp(snowcrystal, snowcrystal),
    FUNCTION 2 snowcrystal_sortsupport(internal),
    FUNCTION 4 btequalimage(oid);

CREATE OPERATOR CLASS snowcrystal_ops DEFAULT FOR TYPE snowcrystal USING hash AS
    OPERATOR 1 =,
    FUNCTION 1 snowcrystal_hash(snowcrystal),
    FUNCTION 2 snowcrystal_hash_extended(snowcrystal, bigint);

CREATE OPERATOR CLASS snowcrystal_minmax_ops DEFAULT FOR TYPE snowcrystal USING brin AS
    OPERATOR 1 <, OPERATOR 2 <=, OPERATOR 3 =, OPERATOR 4 >=, OPERATOR 5 >,
    FUNCTION 1 brin_minmax_opcinfo(internal),
    FUNCTION 2 brin_minmax_add_value(internal, internal, internal, internal),
    FUNCTION 3 brin_minmax_consistent(internal, internal, internal),
    FUNCTION 4 brin_minmax_union(internal, internal, internal);

CREATE FUNCTION snowcrystal_smaller(snowcrystal, snowcrystal) RETURNS snowcrystal
    AS 'MODULE_PATHNAME', 'idgen_snowcrystal_smaller' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowcrystal_smaller(snowcrystal, snowcrystal) IS 'the smaller of two';

CREATE AGGREGATE min(snowcrystal) (
    SFUNC = snowcrystal_smaller, COMBINEFUNC = snowcrystal_smaller, STYPE = snowcrystal, SORTOP = <, PARALLEL = SAFE
);
COMMENT ON AGGREGATE min(snowcrystal) IS 'the earliest SnowCrystal';

CREATE FUNCTION snowcrystal_larger(snowcrystal, snowcrystal) RETURNS snowcrystal
    AS 'MODULE_PATHNAME', 'idgen_snowcrystal_larger' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowcrystal_larger(snowcrystal, snowcrystal) IS 'the larger of two';

CREATE AGGREGATE max(snowcrystal) (
    SFUNC = snowcrystal_larger, COMBINEFUNC = snowcrystal_larger, STYPE = snowcrystal, SORTOP = >, PARALLEL = SAFE
);
COMMENT ON AGGREGATE max(snowcrystal) IS 'the latest SnowCrystal';

CREATE FUNCTION snowcrystal_timestamp(id snowcrystal) RETURNS timestamptz
    AS 'MODULE_PATHNAME', 'idgen_snowcrystal_timestamp' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowcrystal_timestamp(snowcrystal) IS 'the time in the SnowCrystal';

CREATE FUNCTION snowcrystal_from_timestamp(t timestamptz) RETURNS snowcrystal
    AS 'MODULE_PATHNAME', 'idgen_snowcrystal_from_timestamp' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowcrystal_from_timestamp(timestamptz) IS
    'the smallest SnowCrystal of the tick that holds t: a boundary for ranges and partitions';

CREATE FUNCTION snowcrystal() RETURNS snowcrystal
    AS 'MODULE_PATHNAME', 'idgen_snowcrystal' LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION snowcrystal() IS 'a new SnowCrystal on the node idgen.snowcrystal_node';

CREATE FUNCTION snowcrystal_make(t timestamptz, sequence bigint, node macaddr) RETURNS snowcrystal
    AS 'MODULE_PATHNAME', 'idgen_snowcrystal_make' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowcrystal_make(timestamptz, bigint, macaddr) IS
    'assembles a SnowCrystal from its fields; promises no uniqueness';

CREATE FUNCTION snowcrystal_parse(id snowcrystal,
    OUT created_at timestamptz, OUT unix_ms bigint, OUT sequence integer, OUT node macaddr)
    AS 'MODULE_PATHNAME', 'idgen_snowcrystal_parse' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowcrystal_parse(snowcrystal) IS 'the fields of the SnowCrystal';

CREATE FUNCTION snowcrystal_to_base64url(id snowcrystal) RETURNS text
    AS 'MODULE_PATHNAME', 'idgen_snowcrystal_to_base64url' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowcrystal_to_base64url(snowcrystal) IS 'a SnowCrystal in standard URL-safe Base64';

CREATE FUNCTION snowcrystal_from_base64url(base64url text) RETURNS snowcrystal
    AS 'MODULE_PATHNAME', 'idgen_snowcrystal_from_base64url' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowcrystal_from_base64url(text) IS 'reads a SnowCrystal from standard URL-safe Base64';

CREATE FUNCTION snowcrystal_at(t timestamptz) RETURNS snowcrystal
    AS 'MODULE_PATHNAME', 'idgen_snowcrystal_at' LANGUAGE c VOLATILE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowcrystal_at(timestamptz) IS 'a new SnowCrystal for the given time, on a random node';

-- The formats that are stored as text.

CREATE FUNCTION typeid(prefix text DEFAULT '') RETURNS text
    AS 'MODULE_PATHNAME', 'idgen_typeid' LANGUAGE c VOLATILE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION typeid(text) IS 'a new TypeID: the prefix and a UUIDv7';

CREATE FUNCTION typeid_make(prefix text, uuid uuid) RETURNS text
    AS 'MODULE_PATHNAME', 'idgen_typeid_make' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION typeid_make(text, uuid) IS 'assembles a TypeID from a prefix and any UUID';

CREATE FUNCTION typeid_timestamp(id text) RETURNS timestamptz
    AS 'MODULE_PATHNAME', 'idgen_typeid_timestamp' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION typeid_timestamp(text) IS 'the time in a TypeID; NULL if its UUID is not of version 7';

CREATE FUNCTION typeid_from_timestamp(t timestamptz, prefix text) RETURNS text
    AS 'MODULE_PATHNAME', 'idgen_typeid_from_timestamp' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION typeid_from_timestamp(timestamptz, text) IS
    'the smallest TypeID of the tick that holds t: a boundary for ranges and partitions';

CREATE FUNCTION typeid_parse(id text,
    OUT created_at timestamptz, OUT unix_ms bigint, OUT prefix text, OUT uuid uuid)
    AS 'MODULE_PATHNAME', 'idgen_typeid_parse' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION typeid_parse(text) IS 'the fields of a TypeID';

CREATE FUNCTION ksuid() RETURNS text
    AS 'MODULE_PATHNAME', 'idgen_ksuid' LANGUAGE c VOLATILE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION ksuid() IS 'a new KSUID';

CREATE FUNCTION xid_id() RETURNS text
    AS 'MODULE_PATHNAME', 'idgen_xid' LANGUAGE c VOLATILE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION xid_id() IS 'a new XID';

CREATE FUNCTION nanoid(size bigint DEFAULT 21,
    alphabet text DEFAULT 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_') RETURNS text
    AS 'MODULE_PATHNAME', 'idgen_nanoid' LANGUAGE c VOLATILE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION nanoid(bigint, text) IS 'a new NanoID: random characters, with no time and no order';

CREATE FUNCTION typeid_at(t timestamptz, prefix text DEFAULT '') RETURNS text
    LANGUAGE sql VOLATILE STRICT PARALLEL SAFE
    RETURN typeid_make(prefix, uuid_v7_at(t));
COMMENT ON FUNCTION typeid_at(timestamptz, text) IS 'a new TypeID for the given time';

CREATE FUNCTION ksuid_at(t timestamptz) RETURNS text
    AS 'MODULE_PATHNAME', 'idgen_ksuid_at' LANGUAGE c VOLATILE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION ksuid_at(timestamptz) IS 'a new KSUID for the given time';

CREATE FUNCTION xid_at(t timestamptz) RETURNS text
    AS 'MODULE_PATHNAME', 'idgen_xid_at' LANGUAGE c VOLATILE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION xid_at(timestamptz) IS 'a new XID for the given time';

CREATE FUNCTION typeid_is_valid(id text, prefix text DEFAULT NULL) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_typeid_is_valid' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION typeid_is_valid(text, text) IS 'whether the text is a TypeID, with this prefix if one is given';

CREATE FUNCTION ksuid_timestamp(id text) RETURNS timestamptz
    AS 'MODULE_PATHNAME', 'idgen_ksuid_timestamp' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION ksuid_timestamp(text) IS 'the time in the KSUID';

CREATE FUNCTION ksuid_from_timestamp(t timestamptz) RETURNS text
    AS 'MODULE_PATHNAME', 'idgen_ksuid_from_timestamp' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION ksuid_from_timestamp(timestamptz) IS
    'the smallest KSUID of the second that holds t: a boundary for ranges and partitions';

CREATE FUNCTION ksuid_parse(id text, OUT created_at timestamptz, OUT unix_ms bigint, OUT randomness bytea)
    AS 'MODULE_PATHNAME', 'idgen_ksuid_parse' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION ksuid_parse(text) IS 'the fields of the KSUID';

CREATE FUNCTION xid_timestamp(id text) RETURNS timestamptz
    AS 'MODULE_PATHNAME', 'idgen_xid_timestamp' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION xid_timestamp(text) IS 'the time in the XID';

CREATE FUNCTION xid_from_timestamp(t timestamptz) RETURNS text
    AS 'MODULE_PATHNAME', 'idgen_xid_from_timestamp' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION xid_from_timestamp(timestamptz) IS
    'the smallest XID of the second that holds t: a boundary for ranges and partitions';

CREATE FUNCTION xid_parse(id text, OUT created_at timestamptz, OUT unix_ms bigint,
    OUT machine_id integer, OUT process_id integer, OUT counter integer)
    AS 'MODULE_PATHNAME', 'idgen_xid_parse' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION xid_parse(text) IS 'the fields of the XID';

-- Public IDs: a key encrypted as one AES block, and written as a TypeID. Both editions install this file, so it is
-- SQL and PL/pgSQL alone.

-- Runs pgcrypto's encrypt or decrypt on a block. A NULL block gives NULL, but only after the checks, so that a fault in
-- the caller's set-up is never mistaken for an ID that does not exist.
--
-- No message quotes the key, nor the prefix, which is the key when the two are swapped. Every argument of pgcrypto's
-- functions has its exact type, so that no overload in that schema can be chosen and be handed the key.
CREATE FUNCTION idgen_internal.cipher_block(operation text, block bytea, prefix text, key bytea) RETURNS bytea
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    pgcrypto_schema regnamespace;
BEGIN
    IF NOT @extschema@.typeid_is_valid(concat_ws('_', nullif(prefix, ''), repeat('0', 26)), prefix) THEN
        RAISE invalid_parameter_value USING MESSAGE = 'invalid prefix for a public ID',
            DETAIL = 'A prefix has at most 63 lower-case letters, with "_" only inside it.',
            HINT = 'Use a name such as ord or api_key, or the empty string.';
    END IF;
    IF length(key) < 16 THEN
        RAISE invalid_parameter_value USING MESSAGE = 'the key for public IDs must have at least 16 bytes',
            HINT = 'Make one with pgcrypto''s gen_random_bytes(32), and keep it.';
    END IF;

    SELECT extnamespace INTO pgcrypto_schema FROM pg_extension WHERE extname = 'pgcrypto';
    IF NOT FOUND THEN
        RAISE object_not_in_prerequisite_state USING MESSAGE = 'public IDs need the extension pgcrypto',
            HINT = 'Run CREATE EXTENSION pgcrypto in this database. Any schema will do.';
    END IF;

    EXECUTE format('SELECT %1$s.%2$I($1, %1$s.hmac($2, $3, $4), $5)', pgcrypto_schema, operation) INTO block
        USING block, convert_to(prefix, 'UTF8'), key, text 'sha256', text 'aes-ecb/pad:none';
    RETURN block;
END
$function$;
COMMENT ON FUNCTION idgen_internal.cipher_block(text, bytea, text, bytea) IS
    'internal: AES-256 of one block, under the HMAC-SHA-256 of the prefix';

CREATE FUNCTION idgen_conceal(id uuid, prefix text, key bytea) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    block CONSTANT bytea := idgen_internal.cipher_block('encrypt', uuid_send(id), prefix, key);
BEGIN
    RETURN @extschema@.typeid_make(prefix, encode(block, 'hex')::uuid);
END
$function$;
COMMENT ON FUNCTION idgen_conceal(uuid, text, bytea) IS 'a public form of the ID, which shows neither its time nor its order';

CREATE FUNCTION idgen_conceal(id bigint, prefix text, key bytea) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    RETURN @extschema@.idgen_conceal(encode(int8send(id) || int8send(0), 'hex')::uuid, prefix, key);
END
$function$;
COMMENT ON FUNCTION idgen_conceal(bigint, text, bytea) IS 'a public form of the ID, which shows neither its time nor its order';

CREATE FUNCTION idgen_reveal_uuid(public_id text, prefix text, key bytea) RETURNS uuid
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    block bytea;
BEGIN
    IF @extschema@.typeid_is_valid(public_id, prefix) THEN
        block := uuid_send((@extschema@.typeid_parse(public_id)).uuid);
    END IF;
    RETURN encode(idgen_internal.cipher_block('decrypt', block, prefix, key), 'hex')::uuid;
END
$function$;
COMMENT ON FUNCTION idgen_reveal_uuid(text, text, bytea) IS
    'the uuid that idgen_conceal hid; NULL if the text is malformed or has another prefix';

-- The eight zero bytes that fill the block are the check: a wrong key or a forgery passes it once in 2^64.
CREATE FUNCTION idgen_reveal_bigint(public_id text, prefix text, key bytea) RETURNS bigint
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    block CONSTANT bytea := uuid_send(@extschema@.idgen_reveal_uuid(public_id, prefix, key));
BEGIN
    RETURN CASE WHEN substr(block, 9) = int8send(0) THEN ('x' || encode(substr(block, 1, 8), 'hex'))::bit(64)::bigint END;
END
$function$;
COMMENT ON FUNCTION idgen_reveal_bigint(text, text, bytea) IS
    'the bigint that idgen_conceal hid; NULL if the text is malformed, has another prefix or was not made with this key';

-- Comparisons of the native types that work whatever the search_path is.
--
-- A restore has an empty search_path, and IS DISTINCT FROM, NULLIF, CASE x WHEN and JOIN ... USING cannot name an
-- operator's schema. An application may not have the extension's schema on its path either. So pg_catalog gets
-- operators too. Over the type itself they would hide ours; over a domain they are chosen only when ours are out of
-- sight. The planner then puts ours in their place, except in IN lists, for which they join the operator families.

CREATE FUNCTION idgen_internal.comparison_support(internal) RETURNS internal
    AS 'MODULE_PATHNAME', 'idgen_comparison_support' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION idgen_internal.comparison_support(internal) IS 'replaces a comparison by that of the type itself';

CREATE DOMAIN idgen_internal.any_ulid AS ulid;
COMMENT ON DOMAIN idgen_internal.any_ulid IS 'what the operators in pg_catalog take a ulid as';

CREATE FUNCTION idgen_internal.lt(idgen_internal.any_ulid, idgen_internal.any_ulid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_ulid_lt' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF
    SUPPORT idgen_internal.comparison_support;
COMMENT ON FUNCTION idgen_internal.lt(idgen_internal.any_ulid, idgen_internal.any_ulid) IS 'the < operator';
CREATE OPERATOR pg_catalog.< (LEFTARG = idgen_internal.any_ulid, RIGHTARG = idgen_internal.any_ulid,
    FUNCTION = idgen_internal.lt, RESTRICT = scalarltsel, JOIN = scalarltjoinsel);
CREATE FUNCTION idgen_internal.le(idgen_internal.any_ulid, idgen_internal.any_ulid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_ulid_le' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF
    SUPPORT idgen_internal.comparison_support;
COMMENT ON FUNCTION idgen_internal.le(idgen_internal.any_ulid, idgen_internal.any_ulid) IS 'the <= operator';
CREATE OPERATOR pg_catalog.<= (LEFTARG = idgen_internal.any_ulid, RIGHTARG = idgen_internal.any_ulid,
    FUNCTION = idgen_internal.le, RESTRICT = scalarlesel, JOIN = scalarlejoinsel);
CREATE FUNCTION idgen_internal.eq(idgen_internal.any_ulid, idgen_internal.any_ulid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_ulid_eq' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF
    SUPPORT idgen_internal.comparison_support;
COMMENT ON FUNCTION idgen_internal.eq(idgen_internal.any_ulid, idgen_internal.any_ulid) IS 'the = operator';
CREATE OPERATOR pg_catalog.= (LEFTARG = idgen_internal.any_ulid, RIGHTARG = idgen_internal.any_ulid,
    FUNCTION = idgen_internal.eq, RESTRICT = eqsel, JOIN = eqjoinsel);
CREATE FUNCTION idgen_internal.ge(idgen_internal.any_ulid, idgen_internal.any_ulid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_ulid_ge' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF
    SUPPORT idgen_internal.comparison_support;
COMMENT ON FUNCTION idgen_internal.ge(idgen_internal.any_ulid, idgen_internal.any_ulid) IS 'the >= operator';
CREATE OPERATOR pg_catalog.>= (LEFTARG = idgen_internal.any_ulid, RIGHTARG = idgen_internal.any_ulid,
    FUNCTION = idgen_internal.ge, RESTRICT = scalargesel, JOIN = scalargejoinsel);
CREATE FUNCTION idgen_internal.gt(idgen_internal.any_ulid, idgen_internal.any_ulid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_ulid_gt' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF
    SUPPORT idgen_internal.comparison_support;
COMMENT ON FUNCTION idgen_internal.gt(idgen_internal.any_ulid, idgen_internal.any_ulid) IS 'the > operator';
CREATE OPERATOR pg_catalog.> (LEFTARG = idgen_internal.any_ulid, RIGHTARG = idgen_internal.any_ulid,
    FUNCTION = idgen_internal.gt, RESTRICT = scalargtsel, JOIN = scalargtjoinsel);

CREATE FUNCTION idgen_internal.cmp(idgen_internal.any_ulid, idgen_internal.any_ulid) RETURNS integer
    AS 'MODULE_PATHNAME', 'idgen_ulid_cmp' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION idgen_internal.cmp(idgen_internal.any_ulid, idgen_internal.any_ulid) IS 'compares by bytes';

ALTER OPERATOR FAMILY ulid_ops USING btree ADD
    OPERATOR 1 pg_catalog.< (idgen_internal.any_ulid, idgen_internal.any_ulid),
    OPERATOR 2 pg_catalog.<= (idgen_internal.any_ulid, idgen_internal.any_ulid),
    OPERATOR 3 pg_catalog.= (idgen_internal.any_ulid, idgen_internal.any_ulid),
    OPERATOR 4 pg_catalog.>= (idgen_internal.any_ulid, idgen_internal.any_ulid),
    OPERATOR 5 pg_catalog.> (idgen_internal.any_ulid, idgen_internal.any_ulid),
    FUNCTION 1 idgen_internal.cmp(idgen_internal.any_ulid, idgen_internal.any_ulid);

ALTER OPERATOR FAMILY ulid_minmax_ops USING brin ADD
    OPERATOR 1 pg_catalog.< (idgen_internal.any_ulid, idgen_internal.any_ulid),
    OPERATOR 2 pg_catalog.<= (idgen_internal.any_ulid, idgen_internal.any_ulid),
    OPERATOR 3 pg_catalog.= (idgen_internal.any_ulid, idgen_internal.any_ulid),
    OPERATOR 4 pg_catalog.>= (idgen_internal.any_ulid, idgen_internal.any_ulid),
    OPERATOR 5 pg_catalog.> (idgen_internal.any_ulid, idgen_internal.any_ulid);
CREATE FUNCTION idgen_internal.ne(idgen_internal.any_ulid, idgen_internal.any_ulid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_ulid_ne' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF
    SUPPORT idgen_internal.comparison_support;
COMMENT ON FUNCTION idgen_internal.ne(idgen_internal.any_ulid, idgen_internal.any_ulid) IS 'the <> operator';
CREATE OPERATOR pg_catalog.<> (LEFTARG = idgen_internal.any_ulid, RIGHTARG = idgen_internal.any_ulid,
    FUNCTION = idgen_internal.ne, RESTRICT = neqsel, JOIN = neqjoinsel);

-- An operator family must compare each of its types with each other.
CREATE FUNCTION idgen_internal.lt(ulid, idgen_internal.any_ulid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_ulid_lt' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF
    SUPPORT idgen_internal.comparison_support;
COMMENT ON FUNCTION idgen_internal.lt(ulid, idgen_internal.any_ulid) IS 'the < operator';
CREATE OPERATOR idgen_internal.< (LEFTARG = ulid, RIGHTARG = idgen_internal.any_ulid,
    FUNCTION = idgen_internal.lt, RESTRICT = scalarltsel, JOIN = scalarltjoinsel);
CREATE FUNCTION idgen_internal.le(ulid, idgen_internal.any_ulid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_ulid_le' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF
    SUPPORT idgen_internal.comparison_support;
COMMENT ON FUNCTION idgen_internal.le(ulid, idgen_internal.any_ulid) IS 'the <= operator';
CREATE OPERATOR idgen_internal.<= (LEFTARG = ulid, RIGHTARG = idgen_internal.any_ulid,
    FUNCTION = idgen_internal.le, RESTRICT = scalarlesel, JOIN = scalarlejoinsel);
CREATE FUNCTION idgen_internal.eq(ulid, idgen_internal.any_ulid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_ulid_eq' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF
    SUPPORT idgen_internal.comparison_support;
COMMENT ON FUNCTION idgen_internal.eq(ulid, idgen_internal.any_ulid) IS 'the = operator';
CREATE OPERATOR idgen_internal.= (LEFTARG = ulid, RIGHTARG = idgen_internal.any_ulid,
    FUNCTION = idgen_internal.eq, RESTRICT = eqsel, JOIN = eqjoinsel);
CREATE FUNCTION idgen_internal.ge(ulid, idgen_internal.any_ulid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_ulid_ge' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF
    SUPPORT idgen_internal.comparison_support;
COMMENT ON FUNCTION idgen_internal.ge(ulid, idgen_internal.any_ulid) IS 'the >= operator';
CREATE OPERATOR idgen_internal.>= (LEFTARG = ulid, RIGHTARG = idgen_internal.any_ulid,
    FUNCTION = idgen_internal.ge, RESTRICT = scalargesel, JOIN = scalargejoinsel);
CREATE FUNCTION idgen_internal.gt(ulid, idgen_internal.any_ulid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_ulid_gt' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF
    SUPPORT idgen_internal.comparison_support;
COMMENT ON FUNCTION idgen_internal.gt(ulid, idgen_internal.any_ulid) IS 'the > operator';
CREATE OPERATOR idgen_internal.> (LEFTARG = ulid, RIGHTARG = idgen_internal.any_ulid,
    FUNCTION = idgen_internal.gt, RESTRICT = scalargtsel, JOIN = scalargtjoinsel);

CREATE FUNCTION idgen_internal.cmp(ulid, idgen_internal.any_ulid) RETURNS integer
    AS 'MODULE_PATHNAME', 'idgen_ulid_cmp' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION idgen_internal.cmp(ulid, idgen_internal.any_ulid) IS 'compares by bytes';

ALTER OPERATOR FAMILY ulid_ops USING btree ADD
    OPERATOR 1 idgen_internal.< (ulid, idgen_internal.any_ulid),
    OPERATOR 2 idgen_internal.<= (ulid, idgen_internal.any_ulid),
    OPERATOR 3 idgen_internal.= (ulid, idgen_internal.any_ulid),
    OPERATOR 4 idgen_internal.>= (ulid, idgen_internal.any_ulid),
    OPERATOR 5 idgen_internal.> (ulid, idgen_internal.any_ulid),
    FUNCTION 1 idgen_internal.cmp(ulid, idgen_internal.any_ulid);

ALTER OPERATOR FAMILY ulid_minmax_ops USING brin ADD
    OPERATOR 1 idgen_internal.< (ulid, idgen_internal.any_ulid),
    OPERATOR 2 idgen_internal.<= (ulid, idgen_internal.any_ulid),
    OPERATOR 3 idgen_internal.= (ulid, idgen_internal.any_ulid),
    OPERATOR 4 idgen_internal.>= (ulid, idgen_internal.any_ulid),
    OPERATOR 5 idgen_internal.> (ulid, idgen_internal.any_ulid);
CREATE FUNCTION idgen_internal.lt(idgen_internal.any_ulid, ulid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_ulid_lt' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF
    SUPPORT idgen_internal.comparison_support;
COMMENT ON FUNCTION idgen_internal.lt(idgen_internal.any_ulid, ulid) IS 'the < operator';
CREATE OPERATOR idgen_internal.< (LEFTARG = idgen_internal.any_ulid, RIGHTARG = ulid,
    FUNCTION = idgen_internal.lt, RESTRICT = scalarltsel, JOIN = scalarltjoinsel);
CREATE FUNCTION idgen_internal.le(idgen_internal.any_ulid, ulid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_ulid_le' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF
    SUPPORT idgen_internal.comparison_support;
COMMENT ON FUNCTION idgen_internal.le(idgen_internal.any_ulid, ulid) IS 'the <= operator';
CREATE OPERATOR idgen_internal.<= (LEFTARG = idgen_internal.any_ulid, RIGHTARG = ulid,
    FUNCTION = idgen_internal.le, RESTRICT = scalarlesel, JOIN = scalarlejoinsel);
CREATE FUNCTION idgen_internal.eq(idgen_internal.any_ulid, ulid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_ulid_eq' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF
    SUPPORT idgen_internal.comparison_support;
COMMENT ON FUNCTION idgen_internal.eq(idgen_internal.any_ulid, ulid) IS 'the = operator';
CREATE OPERATOR idgen_internal.= (LEFTARG = idgen_internal.any_ulid, RIGHTARG = ulid,
    FUNCTION = idgen_internal.eq, RESTRICT = eqsel, JOIN = eqjoinsel);
CREATE FUNCTION idgen_internal.ge(idgen_internal.any_ulid, ulid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_ulid_ge' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF
    SUPPORT idgen_internal.comparison_support;
COMMENT ON FUNCTION idgen_internal.ge(idgen_internal.any_ulid, ulid) IS 'the >= operator';
CREATE OPERATOR idgen_internal.>= (LEFTARG = idgen_internal.any_ulid, RIGHTARG = ulid,
    FUNCTION = idgen_internal.ge, RESTRICT = scalargesel, JOIN = scalargejoinsel);
CREATE FUNCTION idgen_internal.gt(idgen_internal.any_ulid, ulid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_ulid_gt' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF
    SUPPORT idgen_internal.comparison_support;
COMMENT ON FUNCTION idgen_internal.gt(idgen_internal.any_ulid, ulid) IS 'the > operator';
CREATE OPERATOR idgen_internal.> (LEFTARG = idgen_internal.any_ulid, RIGHTARG = ulid,
    FUNCTION = idgen_internal.gt, RESTRICT = scalargtsel, JOIN = scalargtjoinsel);

CREATE FUNCTION idgen_internal.cmp(idgen_internal.any_ulid, ulid) RETURNS integer
    AS 'MODULE_PATHNAME', 'idgen_ulid_cmp' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION idgen_internal.cmp(idgen_internal.any_ulid, ulid) IS 'compares by bytes';

ALTER OPERATOR FAMILY ulid_ops USING btree ADD
    OPERATOR 1 idgen_internal.< (idgen_internal.any_ulid, ulid),
    OPERATOR 2 idgen_internal.<= (idgen_internal.any_ulid, ulid),
    OPERATOR 3 idgen_internal.= (idgen_internal.any_ulid, ulid),
    OPERATOR 4 idgen_internal.>= (idgen_internal.any_ulid, ulid),
    OPERATOR 5 idgen_internal.> (idgen_internal.any_ulid, ulid),
    FUNCTION 1 idgen_internal.cmp(idgen_internal.any_ulid, ulid);

ALTER OPERATOR FAMILY ulid_minmax_ops USING brin ADD
    OPERATOR 1 idgen_internal.< (idgen_internal.any_ulid, ulid),
    OPERATOR 2 idgen_internal.<= (idgen_internal.any_ulid, ulid),
    OPERATOR 3 idgen_internal.= (idgen_internal.any_ulid, ulid),
    OPERATOR 4 idgen_internal.>= (idgen_internal.any_ulid, ulid),
    OPERATOR 5 idgen_internal.> (idgen_internal.any_ulid, ulid);

ALTER OPERATOR FAMILY ulid_minmax_ops USING brin ADD
    FUNCTION 1 (idgen_internal.any_ulid) brin_minmax_opcinfo(internal),
    FUNCTION 2 (idgen_internal.any_ulid) brin_minmax_add_value(internal, internal, internal, internal),
    FUNCTION 3 (idgen_internal.any_ulid) brin_minmax_consistent(internal, internal, internal),
    FUNCTION 4 (idgen_internal.any_ulid) brin_minmax_union(internal, internal, internal);
CREATE DOMAIN idgen_internal.any_timeid AS timeid;
COMMENT ON DOMAIN idgen_internal.any_timeid IS 'what the operators in pg_catalog take a timeid as';

CREATE FUNCTION idgen_internal.lt(idgen_internal.any_timeid, idgen_internal.any_timeid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_timeid_lt' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF
    SUPPORT idgen_internal.comparison_support;
COMMENT ON FUNCTION idgen_internal.lt(idgen_internal.any_timeid, idgen_internal.any_timeid) IS 'the < operator';
CREATE OPERATOR pg_catalog.< (LEFTARG = idgen_internal.any_timeid, RIGHTARG = idgen_internal.any_timeid,
    FUNCTION = idgen_internal.lt, RESTRICT = scalarltsel, JOIN = scalarltjoinsel);
CREATE FUNCTION idgen_internal.le(idgen_internal.any_timeid, idgen_internal.any_timeid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_timeid_le' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF
    SUPPORT idgen_internal.comparison_support;
COMMENT ON FUNCTION idgen_internal.le(idgen_internal.any_timeid, idgen_internal.any_timeid) IS 'the <= operator';
CREATE OPERATOR pg_catalog.<= (LEFTARG = idgen_internal.any_timeid, RIGHTARG = idgen_internal.any_timeid,
    FUNCTION = idgen_internal.le, RESTRICT = scalarlesel, JOIN = scalarlejoinsel);
CREATE FUNCTION idgen_internal.eq(idgen_internal.any_timeid, idgen_internal.any_timeid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_timeid_eq' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF
    SUPPORT idgen_internal.comparison_support;
COMMENT ON FUNCTION idgen_internal.eq(idgen_internal.any_timeid, idgen_internal.any_timeid) IS 'the = operator';
CREATE OPERATOR pg_catalog.= (LEFTARG = idgen_internal.any_timeid, RIGHTARG = idgen_internal.any_timeid,
    FUNCTION = idgen_internal.eq, RESTRICT = eqsel, JOIN = eqjoinsel);
CREATE FUNCTION idgen_internal.ge(idgen_internal.any_timeid, idgen_internal.any_timeid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_timeid_ge' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF
    SUPPORT idgen_internal.comparison_support;
COMMENT ON FUNCTION idgen_internal.ge(idgen_internal.any_timeid, idgen_internal.any_timeid) IS 'the >= operator';
CREATE OPERATOR pg_catalog.>= (LEFTARG = idgen_internal.any_timeid, RIGHTARG = idgen_internal.any_timeid,
    FUNCTION = idgen_internal.ge, RESTRICT = scalargesel, JOIN = scalargejoinsel);
CREATE FUNCTION idgen_internal.gt(idgen_internal.any_timeid, idgen_internal.any_timeid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_timeid_gt' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF
    SUPPORT idgen_internal.comparison_support;
COMMENT ON FUNCTION idgen_internal.gt(idgen_internal.any_timeid, idgen_internal.any_timeid) IS 'the > operator';
CREATE OPERATOR pg_catalog.> (LEFTARG = idgen_internal.any_timeid, RIGHTARG = idgen_internal.any_timeid,
    FUNCTION = idgen_internal.gt, RESTRICT = scalargtsel, JOIN = scalargtjoinsel);

CREATE FUNCTION idgen_internal.cmp(idgen_internal.any_timeid, idgen_internal.any_timeid) RETURNS integer
    AS 'MODULE_PATHNAME', 'idgen_timeid_cmp' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION idgen_internal.cmp(idgen_internal.any_timeid, idgen_internal.any_timeid) IS 'compares by bytes';

ALTER OPERATOR FAMILY timeid_ops USING btree ADD
    OPERATOR 1 pg_catalog.< (idgen_internal.any_timeid, idgen_internal.any_timeid),
    OPERATOR 2 pg_catalog.<= (idgen_internal.any_timeid, idgen_internal.any_timeid),
    OPERATOR 3 pg_catalog.= (idgen_internal.any_timeid, idgen_internal.any_timeid),
    OPERATOR 4 pg_catalog.>= (idgen_internal.any_timeid, idgen_internal.any_timeid),
    OPERATOR 5 pg_catalog.> (idgen_internal.any_timeid, idgen_internal.any_timeid),
    FUNCTION 1 idgen_internal.cmp(idgen_internal.any_timeid, idgen_internal.any_timeid);

ALTER OPERATOR FAMILY timeid_minmax_ops USING brin ADD
    OPERATOR 1 pg_catalog.< (idgen_internal.any_timeid, idgen_internal.any_timeid),
    OPERATOR 2 pg_catalog.<= (idgen_internal.any_timeid, idgen_internal.any_timeid),
    OPERATOR 3 pg_catalog.= (idgen_internal.any_timeid, idgen_internal.any_timeid),
    OPERATOR 4 pg_catalog.>= (idgen_internal.any_timeid, idgen_internal.any_timeid),
    OPERATOR 5 pg_catalog.> (idgen_internal.any_timeid, idgen_internal.any_timeid);
CREATE FUNCTION idgen_internal.ne(idgen_internal.any_timeid, idgen_internal.any_timeid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_timeid_ne' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF
    SUPPORT idgen_internal.comparison_support;
COMMENT ON FUNCTION idgen_internal.ne(idgen_internal.any_timeid, idgen_internal.any_timeid) IS 'the <> operator';
CREATE OPERATOR pg_catalog.<> (LEFTARG = idgen_internal.any_timeid, RIGHTARG = idgen_internal.any_timeid,
    FUNCTION = idgen_internal.ne, RESTRICT = neqsel, JOIN = neqjoinsel);

-- An operator family must compare each of its types with each other.
CREATE FUNCTION idgen_internal.lt(timeid, idgen_internal.any_timeid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_timeid_lt' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF
    SUPPORT idgen_internal.comparison_support;
COMMENT ON FUNCTION idgen_internal.lt(timeid, idgen_internal.any_timeid) IS 'the < operator';
CREATE OPERATOR idgen_internal.< (LEFTARG = timeid, RIGHTARG = idgen_internal.any_timeid,
    FUNCTION = idgen_internal.lt, RESTRICT = scalarltsel, JOIN = scalarltjoinsel);
CREATE FUNCTION idgen_internal.le(timeid, idgen_internal.any_timeid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_timeid_le' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF
    SUPPORT idgen_internal.comparison_support;
COMMENT ON FUNCTION idgen_internal.le(timeid, idgen_internal.any_timeid) IS 'the <= operator';
CREATE OPERATOR idgen_internal.<= (LEFTARG = timeid, RIGHTARG = idgen_internal.any_timeid,
    FUNCTION = idgen_internal.le, RESTRICT = scalarlesel, JOIN = scalarlejoinsel);
CREATE FUNCTION idgen_internal.eq(timeid, idgen_internal.any_timeid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_timeid_eq' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF
    SUPPORT idgen_internal.comparison_support;
COMMENT ON FUNCTION idgen_internal.eq(timeid, idgen_internal.any_timeid) IS 'the = operator';
CREATE OPERATOR idgen_internal.= (LEFTARG = timeid, RIGHTARG = idgen_internal.any_timeid,
    FUNCTION = idgen_internal.eq, RESTRICT = eqsel, JOIN = eqjoinsel);
CREATE FUNCTION idgen_internal.ge(timeid, idgen_internal.any_timeid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_timeid_ge' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF
    SUPPORT idgen_internal.comparison_support;
COMMENT ON FUNCTION idgen_internal.ge(timeid, idgen_internal.any_timeid) IS 'the >= operator';
CREATE OPERATOR idgen_internal.>= (LEFTARG = timeid, RIGHTARG = idgen_internal.any_timeid,
    FUNCTION = idgen_internal.ge, RESTRICT = scalargesel, JOIN = scalargejoinsel);
CREATE FUNCTION idgen_internal.gt(timeid, idgen_internal.any_timeid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_timeid_gt' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF
    SUPPORT idgen_internal.comparison_support;
COMMENT ON FUNCTION idgen_internal.gt(timeid, idgen_internal.any_timeid) IS 'the > operator';
CREATE OPERATOR idgen_internal.> (LEFTARG = timeid, RIGHTARG = idgen_internal.any_timeid,
    FUNCTION = idgen_internal.gt, RESTRICT = scalargtsel, JOIN = scalargtjoinsel);

CREATE FUNCTION idgen_internal.cmp(timeid, idgen_internal.any_timeid) RETURNS integer
    AS 'MODULE_PATHNAME', 'idgen_timeid_cmp' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION idgen_internal.cmp(timeid, idgen_internal.any_timeid) IS 'compares by bytes';

ALTER OPERATOR FAMILY timeid_ops USING btree ADD
    OPERATOR 1 idgen_internal.< (timeid, idgen_internal.any_timeid),
    OPERATOR 2 idgen_internal.<= (timeid, idgen_internal.any_timeid),
    OPERATOR 3 idgen_internal.= (timeid, idgen_internal.any_timeid),
    OPERATOR 4 idgen_internal.>= (timeid, idgen_internal.any_timeid),
    OPERATOR 5 idgen_internal.> (timeid, idgen_internal.any_timeid),
    FUNCTION 1 idgen_internal.cmp(timeid, idgen_internal.any_timeid);

ALTER OPERATOR FAMILY timeid_minmax_ops USING brin ADD
    OPERATOR 1 idgen_internal.< (timeid, idgen_internal.any_timeid),
    OPERATOR 2 idgen_internal.<= (timeid, idgen_internal.any_timeid),
    OPERATOR 3 idgen_internal.= (timeid, idgen_internal.any_timeid),
    OPERATOR 4 idgen_internal.>= (timeid, idgen_internal.any_timeid),
    OPERATOR 5 idgen_internal.> (timeid, idgen_internal.any_timeid);
CREATE FUNCTION idgen_internal.lt(idgen_internal.any_timeid, timeid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_timeid_lt' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF
    SUPPORT idgen_internal.comparison_support;
COMMENT ON FUNCTION idgen_internal.lt(idgen_internal.any_timeid, timeid) IS 'the < operator';
CREATE OPERATOR idgen_internal.< (LEFTARG = idgen_internal.any_timeid, RIGHTARG = timeid,
    FUNCTION = idgen_internal.lt, RESTRICT = scalarltsel, JOIN = scalarltjoinsel);
CREATE FUNCTION idgen_internal.le(idgen_internal.any_timeid, timeid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_timeid_le' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF
    SUPPORT idgen_internal.comparison_support;
COMMENT ON FUNCTION idgen_internal.le(idgen_internal.any_timeid, timeid) IS 'the <= operator';
CREATE OPERATOR idgen_internal.<= (LEFTARG = idgen_internal.any_timeid, RIGHTARG = timeid,
    FUNCTION = idgen_internal.le, RESTRICT = scalarlesel, JOIN = scalarlejoinsel);
CREATE FUNCTION idgen_internal.eq(idgen_internal.any_timeid, timeid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_timeid_eq' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF
    SUPPORT idgen_internal.comparison_support;
COMMENT ON FUNCTION idgen_internal.eq(idgen_internal.any_timeid, timeid) IS 'the = operator';
CREATE OPERATOR idgen_internal.= (LEFTARG = idgen_internal.any_timeid, RIGHTARG = timeid,
    FUNCTION = idgen_internal.eq, RESTRICT = eqsel, JOIN = eqjoinsel);
CREATE FUNCTION idgen_internal.ge(idgen_internal.any_timeid, timeid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_timeid_ge' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF
    SUPPORT idgen_internal.comparison_support;
COMMENT ON FUNCTION idgen_internal.ge(idgen_internal.any_timeid, timeid) IS 'the >= operator';
CREATE OPERATOR idgen_internal.>= (LEFTARG = idgen_internal.any_timeid, RIGHTARG = timeid,
    FUNCTION = idgen_internal.ge, RESTRICT = scalargesel, JOIN = scalargejoinsel);
CREATE FUNCTION idgen_internal.gt(idgen_internal.any_timeid, timeid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_timeid_gt' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF
    SUPPORT idgen_internal.comparison_support;
COMMENT ON FUNCTION idgen_internal.gt(idgen_internal.any_timeid, timeid) IS 'the > operator';
CREATE OPERATOR idgen_internal.> (LEFTARG = idgen_internal.any_timeid, RIGHTARG = timeid,
    FUNCTION = idgen_internal.gt, RESTRICT = scalargtsel, JOIN = scalargtjoinsel);

CREATE FUNCTION idgen_internal.cmp(idgen_internal.any_timeid, timeid) RETURNS integer
    AS 'MODULE_PATHNAME', 'idgen_timeid_cmp' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION idgen_internal.cmp(idgen_internal.any_timeid, timeid) IS 'compares by bytes';

ALTER OPERATOR FAMILY timeid_ops USING btree ADD
    OPERATOR 1 idgen_internal.< (idgen_internal.any_timeid, timeid),
    OPERATOR 2 idgen_internal.<= (idgen_internal.any_timeid, timeid),
    OPERATOR 3 idgen_internal.= (idgen_internal.any_timeid, timeid),
    OPERATOR 4 idgen_internal.>= (idgen_internal.any_timeid, timeid),
    OPERATOR 5 idgen_internal.> (idgen_internal.any_timeid, timeid),
    FUNCTION 1 idgen_internal.cmp(idgen_internal.any_timeid, timeid);

ALTER OPERATOR FAMILY timeid_minmax_ops USING brin ADD
    OPERATOR 1 idgen_internal.< (idgen_internal.any_timeid, timeid),
    OPERATOR 2 idgen_internal.<= (idgen_internal.any_timeid, timeid),
    OPERATOR 3 idgen_internal.= (idgen_internal.any_timeid, timeid),
    OPERATOR 4 idgen_internal.>= (idgen_internal.any_timeid, timeid),
    OPERATOR 5 idgen_internal.> (idgen_internal.any_timeid, timeid);

ALTER OPERATOR FAMILY timeid_minmax_ops USING brin ADD
    FUNCTION 1 (idgen_internal.any_timeid) brin_minmax_opcinfo(internal),
    FUNCTION 2 (idgen_internal.any_timeid) brin_minmax_add_value(internal, internal, internal, internal),
    FUNCTION 3 (idgen_internal.any_timeid) brin_minmax_consistent(internal, internal, internal),
    FUNCTION 4 (idgen_internal.any_timeid) brin_minmax_union(internal, internal, internal);
CREATE DOMAIN idgen_internal.any_objectid AS objectid;
COMMENT ON DOMAIN idgen_internal.any_objectid IS 'what the operators in pg_catalog take a objectid as';

CREATE FUNCTION idgen_internal.lt(idgen_internal.any_objectid, idgen_internal.any_objectid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_objectid_lt' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF
    SUPPORT idgen_internal.comparison_support;
COMMENT ON FUNCTION idgen_internal.lt(idgen_internal.any_objectid, idgen_internal.any_objectid) IS 'the < operator';
CREATE OPERATOR pg_catalog.< (LEFTARG = idgen_internal.any_objectid, RIGHTARG = idgen_internal.any_objectid,
    FUNCTION = idgen_internal.lt, RESTRICT = scalarltsel, JOIN = scalarltjoinsel);
CREATE FUNCTION idgen_internal.le(idgen_internal.any_objectid, idgen_internal.any_objectid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_objectid_le' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF
    SUPPORT idgen_internal.comparison_support;
COMMENT ON FUNCTION idgen_internal.le(idgen_internal.any_objectid, idgen_internal.any_objectid) IS 'the <= operator';
CREATE OPERATOR pg_catalog.<= (LEFTARG = idgen_internal.any_objectid, RIGHTARG = idgen_internal.any_objectid,
    FUNCTION = idgen_internal.le, RESTRICT = scalarlesel, JOIN = scalarlejoinsel);
CREATE FUNCTION idgen_internal.eq(idgen_internal.any_objectid, idgen_internal.any_objectid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_objectid_eq' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF
    SUPPORT idgen_internal.comparison_support;
COMMENT ON FUNCTION idgen_internal.eq(idgen_internal.any_objectid, idgen_internal.any_objectid) IS 'the = operator';
CREATE OPERATOR pg_catalog.= (LEFTARG = idgen_internal.any_objectid, RIGHTARG = idgen_internal.any_objectid,
    FUNCTION = idgen_internal.eq, RESTRICT = eqsel, JOIN = eqjoinsel);
CREATE FUNCTION idgen_internal.ge(idgen_internal.any_objectid, idgen_internal.any_objectid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_objectid_ge' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF
    SUPPORT idgen_internal.comparison_support;
COMMENT ON FUNCTION idgen_internal.ge(idgen_internal.any_objectid, idgen_internal.any_objectid) IS 'the >= operator';
CREATE OPERATOR pg_catalog.>= (LEFTARG = idgen_internal.any_objectid, RIGHTARG = idgen_internal.any_objectid,
    FUNCTION = idgen_internal.ge, RESTRICT = scalargesel, JOIN = scalargejoinsel);
CREATE FUNCTION idgen_internal.gt(idgen_internal.any_objectid, idgen_internal.any_objectid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_objectid_gt' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF
    SUPPORT idgen_internal.comparison_support;
COMMENT ON FUNCTION idgen_internal.gt(idgen_internal.any_objectid, idgen_internal.any_objectid) IS 'the > operator';
CREATE OPERATOR pg_catalog.> (LEFTARG = idgen_internal.any_objectid, RIGHTARG = idgen_internal.any_objectid,
    FUNCTION = idgen_internal.gt, RESTRICT = scalargtsel, JOIN = scalargtjoinsel);

CREATE FUNCTION idgen_internal.cmp(idgen_internal.any_objectid, idgen_internal.any_objectid) RETURNS integer
    AS 'MODULE_PATHNAME', 'idgen_objectid_cmp' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION idgen_internal.cmp(idgen_internal.any_objectid, idgen_internal.any_objectid) IS 'compares by bytes';

ALTER OPERATOR FAMILY objectid_ops USING btree ADD
    OPERATOR 1 pg_catalog.< (idgen_internal.any_objectid, idgen_internal.any_objectid),
    OPERATOR 2 pg_catalog.<= (idgen_internal.any_objectid, idgen_internal.any_objectid),
    OPERATOR 3 pg_catalog.= (idgen_internal.any_objectid, idgen_internal.any_objectid),
    OPERATOR 4 pg_catalog.>= (idgen_internal.any_objectid, idgen_internal.any_objectid),
    OPERATOR 5 pg_catalog.> (idgen_internal.any_objectid, idgen_internal.any_objectid),
    FUNCTION 1 idgen_internal.cmp(idgen_internal.any_objectid, idgen_internal.any_objectid);

ALTER OPERATOR FAMILY objectid_minmax_ops USING brin ADD
    OPERATOR 1 pg_catalog.< (idgen_internal.any_objectid, idgen_internal.any_objectid),
    OPERATOR 2 pg_catalog.<= (idgen_internal.any_objectid, idgen_internal.any_objectid),
    OPERATOR 3 pg_catalog.= (idgen_internal.any_objectid, idgen_internal.any_objectid),
    OPERATOR 4 pg_catalog.>= (idgen_internal.any_objectid, idgen_internal.any_objectid),
    OPERATOR 5 pg_catalog.> (idgen_internal.any_objectid, idgen_internal.any_objectid);
CREATE FUNCTION idgen_internal.ne(idgen_internal.any_objectid, idgen_internal.any_objectid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_objectid_ne' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF
    SUPPORT idgen_internal.comparison_support;
COMMENT ON FUNCTION idgen_internal.ne(idgen_internal.any_objectid, idgen_internal.any_objectid) IS 'the <> operator';
CREATE OPERATOR pg_catalog.<> (LEFTARG = idgen_internal.any_objectid, RIGHTARG = idgen_internal.any_objectid,
    FUNCTION = idgen_internal.ne, RESTRICT = neqsel, JOIN = neqjoinsel);

-- An operator family must compare each of its types with each other.
CREATE FUNCTION idgen_internal.lt(objectid, idgen_internal.any_objectid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_objectid_lt' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF
    SUPPORT idgen_internal.comparison_support;
COMMENT ON FUNCTION idgen_internal.lt(objectid, idgen_internal.any_objectid) IS 'the < operator';
CREATE OPERATOR idgen_internal.< (LEFTARG = objectid, RIGHTARG = idgen_internal.any_objectid,
    FUNCTION = idgen_internal.lt, RESTRICT = scalarltsel, JOIN = scalarltjoinsel);
CREATE FUNCTION idgen_internal.le(objectid, idgen_internal.any_objectid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_objectid_le' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF
    SUPPORT idgen_internal.comparison_support;
COMMENT ON FUNCTION idgen_internal.le(objectid, idgen_internal.any_objectid) IS 'the <= operator';
CREATE OPERATOR idgen_internal.<= (LEFTARG = objectid, RIGHTARG = idgen_internal.any_objectid,
    FUNCTION = idgen_internal.le, RESTRICT = scalarlesel, JOIN = scalarlejoinsel);
CREATE FUNCTION idgen_internal.eq(objectid, idgen_internal.any_objectid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_objectid_eq' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF
    SUPPORT idgen_internal.comparison_support;
COMMENT ON FUNCTION idgen_internal.eq(objectid, idgen_internal.any_objectid) IS 'the = operator';
CREATE OPERATOR idgen_internal.= (LEFTARG = objectid, RIGHTARG = idgen_internal.any_objectid,
    FUNCTION = idgen_internal.eq, RESTRICT = eqsel, JOIN = eqjoinsel);
CREATE FUNCTION idgen_internal.ge(objectid, idgen_internal.any_objectid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_objectid_ge' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF
    SUPPORT idgen_internal.comparison_support;
COMMENT ON FUNCTION idgen_internal.ge(objectid, idgen_internal.any_objectid) IS 'the >= operator';
CREATE OPERATOR idgen_internal.>= (LEFTARG = objectid, RIGHTARG = idgen_internal.any_objectid,
    FUNCTION = idgen_internal.ge, RESTRICT = scalargesel, JOIN = scalargejoinsel);
CREATE FUNCTION idgen_internal.gt(objectid, idgen_internal.any_objectid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_objectid_gt' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF
    SUPPORT idgen_internal.comparison_support;
COMMENT ON FUNCTION idgen_internal.gt(objectid, idgen_internal.any_objectid) IS 'the > operator';
CREATE OPERATOR idgen_internal.> (LEFTARG = objectid, RIGHTARG = idgen_internal.any_objectid,
    FUNCTION = idgen_internal.gt, RESTRICT = scalargtsel, JOIN = scalargtjoinsel);

CREATE FUNCTION idgen_internal.cmp(objectid, idgen_internal.any_objectid) RETURNS integer
    AS 'MODULE_PATHNAME', 'idgen_objectid_cmp' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION idgen_internal.cmp(objectid, idgen_internal.any_objectid) IS 'compares by bytes';

ALTER OPERATOR FAMILY objectid_ops USING btree ADD
    OPERATOR 1 idgen_internal.< (objectid, idgen_internal.any_objectid),
    OPERATOR 2 idgen_internal.<= (objectid, idgen_internal.any_objectid),
    OPERATOR 3 idgen_internal.= (objectid, idgen_internal.any_objectid),
    OPERATOR 4 idgen_internal.>= (objectid, idgen_internal.any_objectid),
    OPERATOR 5 idgen_internal.> (objectid, idgen_internal.any_objectid),
    FUNCTION 1 idgen_internal.cmp(objectid, idgen_internal.any_objectid);

ALTER OPERATOR FAMILY objectid_minmax_ops USING brin ADD
    OPERATOR 1 idgen_internal.< (objectid, idgen_internal.any_objectid),
    OPERATOR 2 idgen_internal.<= (objectid, idgen_internal.any_objectid),
    OPERATOR 3 idgen_internal.= (objectid, idgen_internal.any_objectid),
    OPERATOR 4 idgen_internal.>= (objectid, idgen_internal.any_objectid),
    OPERATOR 5 idgen_internal.> (objectid, idgen_internal.any_objectid);
CREATE FUNCTION idgen_internal.lt(idgen_internal.any_objectid, objectid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_objectid_lt' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF
    SUPPORT idgen_internal.comparison_support;
COMMENT ON FUNCTION idgen_internal.lt(idgen_internal.any_objectid, objectid) IS 'the < operator';
CREATE OPERATOR idgen_internal.< (LEFTARG = idgen_internal.any_objectid, RIGHTARG = objectid,
    FUNCTION = idgen_internal.lt, RESTRICT = scalarltsel, JOIN = scalarltjoinsel);
CREATE FUNCTION idgen_internal.le(idgen_internal.any_objectid, objectid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_objectid_le' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF
    SUPPORT idgen_internal.comparison_support;
COMMENT ON FUNCTION idgen_internal.le(idgen_internal.any_objectid, objectid) IS 'the <= operator';
CREATE OPERATOR idgen_internal.<= (LEFTARG = idgen_internal.any_objectid, RIGHTARG = objectid,
    FUNCTION = idgen_internal.le, RESTRICT = scalarlesel, JOIN = scalarlejoinsel);
CREATE FUNCTION idgen_internal.eq(idgen_internal.any_objectid, objectid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_objectid_eq' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF
    SUPPORT idgen_internal.comparison_support;
COMMENT ON FUNCTION idgen_internal.eq(idgen_internal.any_objectid, objectid) IS 'the = operator';
CREATE OPERATOR idgen_internal.= (LEFTARG = idgen_internal.any_objectid, RIGHTARG = objectid,
    FUNCTION = idgen_internal.eq, RESTRICT = eqsel, JOIN = eqjoinsel);
CREATE FUNCTION idgen_internal.ge(idgen_internal.any_objectid, objectid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_objectid_ge' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF
    SUPPORT idgen_internal.comparison_support;
COMMENT ON FUNCTION idgen_internal.ge(idgen_internal.any_objectid, objectid) IS 'the >= operator';
CREATE OPERATOR idgen_internal.>= (LEFTARG = idgen_internal.any_objectid, RIGHTARG = objectid,
    FUNCTION = idgen_internal.ge, RESTRICT = scalargesel, JOIN = scalargejoinsel);
CREATE FUNCTION idgen_internal.gt(idgen_internal.any_objectid, objectid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_objectid_gt' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF
    SUPPORT idgen_internal.comparison_support;
COMMENT ON FUNCTION idgen_internal.gt(idgen_internal.any_objectid, objectid) IS 'the > operator';
CREATE OPERATOR idgen_internal.> (LEFTARG = idgen_internal.any_objectid, RIGHTARG = objectid,
    FUNCTION = idgen_internal.gt, RESTRICT = scalargtsel, JOIN = scalargtjoinsel);

CREATE FUNCTION idgen_internal.cmp(idgen_internal.any_objectid, objectid) RETURNS integer
    AS 'MODULE_PATHNAME', 'idgen_objectid_cmp' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION idgen_internal.cmp(idgen_internal.any_objectid, objectid) IS 'compares by bytes';

ALTER OPERATOR FAMILY objectid_ops USING btree ADD
    OPERATOR 1 idgen_internal.< (idgen_internal.any_objectid, objectid),
    OPERATOR 2 idgen_internal.<= (idgen_internal.any_objectid, objectid),
    OPERATOR 3 idgen_internal.= (idgen_internal.any_objectid, objectid),
    OPERATOR 4 idgen_internal.>= (idgen_internal.any_objectid, objectid),
    OPERATOR 5 idgen_internal.> (idgen_internal.any_objectid, objectid),
    FUNCTION 1 idgen_internal.cmp(idgen_internal.any_objectid, objectid);

ALTER OPERATOR FAMILY objectid_minmax_ops USING brin ADD
    OPERATOR 1 idgen_internal.< (idgen_internal.any_objectid, objectid),
    OPERATOR 2 idgen_internal.<= (idgen_internal.any_objectid, objectid),
    OPERATOR 3 idgen_internal.= (idgen_internal.any_objectid, objectid),
    OPERATOR 4 idgen_internal.>= (idgen_internal.any_objectid, objectid),
    OPERATOR 5 idgen_internal.> (idgen_internal.any_objectid, objectid);

ALTER OPERATOR FAMILY objectid_minmax_ops USING brin ADD
    FUNCTION 1 (idgen_internal.any_objectid) brin_minmax_opcinfo(internal),
    FUNCTION 2 (idgen_internal.any_objectid) brin_minmax_add_value(internal, internal, internal, internal),
    FUNCTION 3 (idgen_internal.any_objectid) brin_minmax_consistent(internal, internal, internal),
    FUNCTION 4 (idgen_internal.any_objectid) brin_minmax_union(internal, internal, internal);
CREATE DOMAIN idgen_internal.any_snowcrystal AS snowcrystal;
COMMENT ON DOMAIN idgen_internal.any_snowcrystal IS 'what the operators in pg_catalog take a snowcrystal as';

CREATE FUNCTION idgen_internal.lt(idgen_internal.any_snowcrystal, idgen_internal.any_snowcrystal) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_snowcrystal_lt' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF
    SUPPORT idgen_internal.comparison_support;
COMMENT ON FUNCTION idgen_internal.lt(idgen_internal.any_snowcrystal, idgen_internal.any_snowcrystal) IS 'the < operator';
CREATE OPERATOR pg_catalog.< (LEFTARG = idgen_internal.any_snowcrystal, RIGHTARG = idgen_internal.any_snowcrystal,
    FUNCTION = idgen_internal.lt, RESTRICT = scalarltsel, JOIN = scalarltjoinsel);
CREATE FUNCTION idgen_internal.le(idgen_internal.any_snowcrystal, idgen_internal.any_snowcrystal) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_snowcrystal_le' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF
    SUPPORT idgen_internal.comparison_support;
COMMENT ON FUNCTION idgen_internal.le(idgen_internal.any_snowcrystal, idgen_internal.any_snowcrystal) IS 'the <= operator';
CREATE OPERATOR pg_catalog.<= (LEFTARG = idgen_internal.any_snowcrystal, RIGHTARG = idgen_internal.any_snowcrystal,
    FUNCTION = idgen_internal.le, RESTRICT = scalarlesel, JOIN = scalarlejoinsel);
CREATE FUNCTION idgen_internal.eq(idgen_internal.any_snowcrystal, idgen_internal.any_snowcrystal) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_snowcrystal_eq' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF
    SUPPORT idgen_internal.comparison_support;
COMMENT ON FUNCTION idgen_internal.eq(idgen_internal.any_snowcrystal, idgen_internal.any_snowcrystal) IS 'the = operator';
CREATE OPERATOR pg_catalog.= (LEFTARG = idgen_internal.any_snowcrystal, RIGHTARG = idgen_internal.any_snowcrystal,
    FUNCTION = idgen_internal.eq, RESTRICT = eqsel, JOIN = eqjoinsel);
CREATE FUNCTION idgen_internal.ge(idgen_internal.any_snowcrystal, idgen_internal.any_snowcrystal) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_snowcrystal_ge' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF
    SUPPORT idgen_internal.comparison_support;
COMMENT ON FUNCTION idgen_internal.ge(idgen_internal.any_snowcrystal, idgen_internal.any_snowcrystal) IS 'the >= operator';
CREATE OPERATOR pg_catalog.>= (LEFTARG = idgen_internal.any_snowcrystal, RIGHTARG = idgen_internal.any_snowcrystal,
    FUNCTION = idgen_internal.ge, RESTRICT = scalargesel, JOIN = scalargejoinsel);
CREATE FUNCTION idgen_internal.gt(idgen_internal.any_snowcrystal, idgen_internal.any_snowcrystal) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_snowcrystal_gt' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF
    SUPPORT idgen_internal.comparison_support;
COMMENT ON FUNCTION idgen_internal.gt(idgen_internal.any_snowcrystal, idgen_internal.any_snowcrystal) IS 'the > operator';
CREATE OPERATOR pg_catalog.> (LEFTARG = idgen_internal.any_snowcrystal, RIGHTARG = idgen_internal.any_snowcrystal,
    FUNCTION = idgen_internal.gt, RESTRICT = scalargtsel, JOIN = scalargtjoinsel);

CREATE FUNCTION idgen_internal.cmp(idgen_internal.any_snowcrystal, idgen_internal.any_snowcrystal) RETURNS integer
    AS 'MODULE_PATHNAME', 'idgen_snowcrystal_cmp' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION idgen_internal.cmp(idgen_internal.any_snowcrystal, idgen_internal.any_snowcrystal) IS 'compares by bytes';

ALTER OPERATOR FAMILY snowcrystal_ops USING btree ADD
    OPERATOR 1 pg_catalog.< (idgen_internal.any_snowcrystal, idgen_internal.any_snowcrystal),
    OPERATOR 2 pg_catalog.<= (idgen_internal.any_snowcrystal, idgen_internal.any_snowcrystal),
    OPERATOR 3 pg_catalog.= (idgen_internal.any_snowcrystal, idgen_internal.any_snowcrystal),
    OPERATOR 4 pg_catalog.>= (idgen_internal.any_snowcrystal, idgen_internal.any_snowcrystal),
    OPERATOR 5 pg_catalog.> (idgen_internal.any_snowcrystal, idgen_internal.any_snowcrystal),
    FUNCTION 1 idgen_internal.cmp(idgen_internal.any_snowcrystal, idgen_internal.any_snowcrystal);

ALTER OPERATOR FAMILY snowcrystal_minmax_ops USING brin ADD
    OPERATOR 1 pg_catalog.< (idgen_internal.any_snowcrystal, idgen_internal.any_snowcrystal),
    OPERATOR 2 pg_catalog.<= (idgen_internal.any_snowcrystal, idgen_internal.any_snowcrystal),
    OPERATOR 3 pg_catalog.= (idgen_internal.any_snowcrystal, idgen_internal.any_snowcrystal),
    OPERATOR 4 pg_catalog.>= (idgen_internal.any_snowcrystal, idgen_internal.any_snowcrystal),
    OPERATOR 5 pg_catalog.> (idgen_internal.any_snowcrystal, idgen_internal.any_snowcrystal);
CREATE FUNCTION idgen_internal.ne(idgen_internal.any_snowcrystal, idgen_internal.any_snowcrystal) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_snowcrystal_ne' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF
    SUPPORT idgen_internal.comparison_support;
COMMENT ON FUNCTION idgen_internal.ne(idgen_internal.any_snowcrystal, idgen_internal.any_snowcrystal) IS 'the <> operator';
CREATE OPERATOR pg_catalog.<> (LEFTARG = idgen_internal.any_snowcrystal, RIGHTARG = idgen_internal.any_snowcrystal,
    FUNCTION = idgen_internal.ne, RESTRICT = neqsel, JOIN = neqjoinsel);

-- An operator family must compare each of its types with each other.
CREATE FUNCTION idgen_internal.lt(snowcrystal, idgen_internal.any_snowcrystal) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_snowcrystal_lt' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF
    SUPPORT idgen_internal.comparison_support;
COMMENT ON FUNCTION idgen_internal.lt(snowcrystal, idgen_internal.any_snowcrystal) IS 'the < operator';
CREATE OPERATOR idgen_internal.< (LEFTARG = snowcrystal, RIGHTARG = idgen_internal.any_snowcrystal,
    FUNCTION = idgen_internal.lt, RESTRICT = scalarltsel, JOIN = scalarltjoinsel);
CREATE FUNCTION idgen_internal.le(snowcrystal, idgen_internal.any_snowcrystal) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_snowcrystal_le' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF
    SUPPORT idgen_internal.comparison_support;
COMMENT ON FUNCTION idgen_internal.le(snowcrystal, idgen_internal.any_snowcrystal) IS 'the <= operator';
CREATE OPERATOR idgen_internal.<= (LEFTARG = snowcrystal, RIGHTARG = idgen_internal.any_snowcrystal,
    FUNCTION = idgen_internal.le, RESTRICT = scalarlesel, JOIN = scalarlejoinsel);
CREATE FUNCTION idgen_internal.eq(snowcrystal, idgen_internal.any_snowcrystal) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_snowcrystal_eq' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF
    SUPPORT idgen_internal.comparison_support;
COMMENT ON FUNCTION idgen_internal.eq(snowcrystal, idgen_internal.any_snowcrystal) IS 'the = operator';
CREATE OPERATOR idgen_internal.= (LEFTARG = snowcrystal, RIGHTARG = idgen_internal.any_snowcrystal,
    FUNCTION = idgen_internal.eq, RESTRICT = eqsel, JOIN = eqjoinsel);
CREATE FUNCTION idgen_internal.ge(snowcrystal, idgen_internal.any_snowcrystal) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_snowcrystal_ge' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF
    SUPPORT idgen_internal.comparison_support;
COMMENT ON FUNCTION idgen_internal.ge(snowcrystal, idgen_internal.any_snowcrystal) IS 'the >= operator';
CREATE OPERATOR idgen_internal.>= (LEFTARG = snowcrystal, RIGHTARG = idgen_internal.any_snowcrystal,
    FUNCTION = idgen_internal.ge, RESTRICT = scalargesel, JOIN = scalargejoinsel);
CREATE FUNCTION idgen_internal.gt(snowcrystal, idgen_internal.any_snowcrystal) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_snowcrystal_gt' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF
    SUPPORT idgen_internal.comparison_support;
COMMENT ON FUNCTION idgen_internal.gt(snowcrystal, idgen_internal.any_snowcrystal) IS 'the > operator';
CREATE OPERATOR idgen_internal.> (LEFTARG = snowcrystal, RIGHTARG = idgen_internal.any_snowcrystal,
    FUNCTION = idgen_internal.gt, RESTRICT = scalargtsel, JOIN = scalargtjoinsel);

CREATE FUNCTION idgen_internal.cmp(snowcrystal, idgen_internal.any_snowcrystal) RETURNS integer
    AS 'MODULE_PATHNAME', 'idgen_snowcrystal_cmp' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION idgen_internal.cmp(snowcrystal, idgen_internal.any_snowcrystal) IS 'compares by bytes';

ALTER OPERATOR FAMILY snowcrystal_ops USING btree ADD
    OPERATOR 1 idgen_internal.< (snowcrystal, idgen_internal.any_snowcrystal),
    OPERATOR 2 idgen_internal.<= (snowcrystal, idgen_internal.any_snowcrystal),
    OPERATOR 3 idgen_internal.= (snowcrystal, idgen_internal.any_snowcrystal),
    OPERATOR 4 idgen_internal.>= (snowcrystal, idgen_internal.any_snowcrystal),
    OPERATOR 5 idgen_internal.> (snowcrystal, idgen_internal.any_snowcrystal),
    FUNCTION 1 idgen_internal.cmp(snowcrystal, idgen_internal.any_snowcrystal);

ALTER OPERATOR FAMILY snowcrystal_minmax_ops USING brin ADD
    OPERATOR 1 idgen_internal.< (snowcrystal, idgen_internal.any_snowcrystal),
    OPERATOR 2 idgen_internal.<= (snowcrystal, idgen_internal.any_snowcrystal),
    OPERATOR 3 idgen_internal.= (snowcrystal, idgen_internal.any_snowcrystal),
    OPERATOR 4 idgen_internal.>= (snowcrystal, idgen_internal.any_snowcrystal),
    OPERATOR 5 idgen_internal.> (snowcrystal, idgen_internal.any_snowcrystal);
CREATE FUNCTION idgen_internal.lt(idgen_internal.any_snowcrystal, snowcrystal) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_snowcrystal_lt' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF
    SUPPORT idgen_internal.comparison_support;
COMMENT ON FUNCTION idgen_internal.lt(idgen_internal.any_snowcrystal, snowcrystal) IS 'the < operator';
CREATE OPERATOR idgen_internal.< (LEFTARG = idgen_internal.any_snowcrystal, RIGHTARG = snowcrystal,
    FUNCTION = idgen_internal.lt, RESTRICT = scalarltsel, JOIN = scalarltjoinsel);
CREATE FUNCTION idgen_internal.le(idgen_internal.any_snowcrystal, snowcrystal) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_snowcrystal_le' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF
    SUPPORT idgen_internal.comparison_support;
COMMENT ON FUNCTION idgen_internal.le(idgen_internal.any_snowcrystal, snowcrystal) IS 'the <= operator';
CREATE OPERATOR idgen_internal.<= (LEFTARG = idgen_internal.any_snowcrystal, RIGHTARG = snowcrystal,
    FUNCTION = idgen_internal.le, RESTRICT = scalarlesel, JOIN = scalarlejoinsel);
CREATE FUNCTION idgen_internal.eq(idgen_internal.any_snowcrystal, snowcrystal) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_snowcrystal_eq' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF
    SUPPORT idgen_internal.comparison_support;
COMMENT ON FUNCTION idgen_internal.eq(idgen_internal.any_snowcrystal, snowcrystal) IS 'the = operator';
CREATE OPERATOR idgen_internal.= (LEFTARG = idgen_internal.any_snowcrystal, RIGHTARG = snowcrystal,
    FUNCTION = idgen_internal.eq, RESTRICT = eqsel, JOIN = eqjoinsel);
CREATE FUNCTION idgen_internal.ge(idgen_internal.any_snowcrystal, snowcrystal) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_snowcrystal_ge' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF
    SUPPORT idgen_internal.comparison_support;
COMMENT ON FUNCTION idgen_internal.ge(idgen_internal.any_snowcrystal, snowcrystal) IS 'the >= operator';
CREATE OPERATOR idgen_internal.>= (LEFTARG = idgen_internal.any_snowcrystal, RIGHTARG = snowcrystal,
    FUNCTION = idgen_internal.ge, RESTRICT = scalargesel, JOIN = scalargejoinsel);
CREATE FUNCTION idgen_internal.gt(idgen_internal.any_snowcrystal, snowcrystal) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_snowcrystal_gt' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF
    SUPPORT idgen_internal.comparison_support;
COMMENT ON FUNCTION idgen_internal.gt(idgen_internal.any_snowcrystal, snowcrystal) IS 'the > operator';
CREATE OPERATOR idgen_internal.> (LEFTARG = idgen_internal.any_snowcrystal, RIGHTARG = snowcrystal,
    FUNCTION = idgen_internal.gt, RESTRICT = scalargtsel, JOIN = scalargtjoinsel);

CREATE FUNCTION idgen_internal.cmp(idgen_internal.any_snowcrystal, snowcrystal) RETURNS integer
    AS 'MODULE_PATHNAME', 'idgen_snowcrystal_cmp' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION idgen_internal.cmp(idgen_internal.any_snowcrystal, snowcrystal) IS 'compares by bytes';

ALTER OPERATOR FAMILY snowcrystal_ops USING btree ADD
    OPERATOR 1 idgen_internal.< (idgen_internal.any_snowcrystal, snowcrystal),
    OPERATOR 2 idgen_internal.<= (idgen_internal.any_snowcrystal, snowcrystal),
    OPERATOR 3 idgen_internal.= (idgen_internal.any_snowcrystal, snowcrystal),
    OPERATOR 4 idgen_internal.>= (idgen_internal.any_snowcrystal, snowcrystal),
    OPERATOR 5 idgen_internal.> (idgen_internal.any_snowcrystal, snowcrystal),
    FUNCTION 1 idgen_internal.cmp(idgen_internal.any_snowcrystal, snowcrystal);

ALTER OPERATOR FAMILY snowcrystal_minmax_ops USING brin ADD
    OPERATOR 1 idgen_internal.< (idgen_internal.any_snowcrystal, snowcrystal),
    OPERATOR 2 idgen_internal.<= (idgen_internal.any_snowcrystal, snowcrystal),
    OPERATOR 3 idgen_internal.= (idgen_internal.any_snowcrystal, snowcrystal),
    OPERATOR 4 idgen_internal.>= (idgen_internal.any_snowcrystal, snowcrystal),
    OPERATOR 5 idgen_internal.> (idgen_internal.any_snowcrystal, snowcrystal);

ALTER OPERATOR FAMILY snowcrystal_minmax_ops USING brin ADD
    FUNCTION 1 (idgen_internal.any_snowcrystal) brin_minmax_opcinfo(internal),
    FUNCTION 2 (idgen_internal.any_snowcrystal) brin_minmax_add_value(internal, internal, internal, internal),
    FUNCTION 3 (idgen_internal.any_snowcrystal) brin_minmax_consistent(internal, internal, internal),
    FUNCTION 4 (idgen_internal.any_snowcrystal) brin_minmax_union(internal, internal, internal);

-- pg_upgrade makes a user's table after the = that it uses now, and looks for the one in pg_catalog. So the first
-- must depend on the second, which only this default argument can make it do.
CREATE FUNCTION idgen_internal.eqjoinsel(internal, oid, internal, smallint DEFAULT pg_catalog.num_nulls(
    NULL::ulid OPERATOR(pg_catalog.=) NULL::ulid,
    NULL::timeid OPERATOR(pg_catalog.=) NULL::timeid,
    NULL::objectid OPERATOR(pg_catalog.=) NULL::objectid,
    NULL::snowcrystal OPERATOR(pg_catalog.=) NULL::snowcrystal)) RETURNS double precision
    AS 'eqjoinsel' LANGUAGE internal STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION idgen_internal.eqjoinsel(internal, oid, internal, smallint) IS 'the usual estimate of a join';

ALTER OPERATOR = (ulid, ulid) SET (JOIN = idgen_internal.eqjoinsel);
ALTER OPERATOR = (timeid, timeid) SET (JOIN = idgen_internal.eqjoinsel);
ALTER OPERATOR = (objectid, objectid) SET (JOIN = idgen_internal.eqjoinsel);
ALTER OPERATOR = (snowcrystal, snowcrystal) SET (JOIN = idgen_internal.eqjoinsel);

-- BRIN looks for operators over the type that it stores. Unless told, that is the column's, which can be a domain of
-- the user's. No command changes an operator class.
DO $$
DECLARE
    script_path CONSTANT pg_catalog.text := pg_catalog.current_setting('search_path');
BEGIN
    PERFORM pg_catalog.set_config('search_path', 'pg_catalog, pg_temp', true);
    UPDATE pg_opclass c SET opckeytype = t.oid FROM pg_type t
    WHERE (t.typnamespace, t.typbasetype) = ('idgen_internal'::regnamespace, c.opcintype)
      AND (t.typname, c.opcname) = (SELECT ('any_' || typname)::name, (typname || '_minmax_ops')::name
                                    FROM pg_type WHERE oid = c.opcintype);
    PERFORM set_config('search_path', script_path, true);
END $$;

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

CREATE VIEW idgen_formats AS
    SELECT name, bits, sql_type, first_instant, last_instant, ids_per_ms, ordering FROM idgen_describe_format(NULL);
COMMENT ON VIEW idgen_formats IS 'the ID formats, with their ranges, their ceilings and the order that they promise';
GRANT SELECT ON idgen_formats TO PUBLIC;

-- idgen_inspect and idgen_diagram. They are STABLE because today's date decides which reading is the most plausible.
-- Each integer type has its own, since neither bigint nor numeric would be preferred for it.

CREATE FUNCTION idgen_inspect(id text, format text DEFAULT NULL,
    OUT format text, OUT created_at timestamptz, OUT components jsonb)
    RETURNS SETOF record
    AS 'MODULE_PATHNAME', 'idgen_inspect' LANGUAGE c STABLE PARALLEL SAFE COST 100 ROWS 3;
COMMENT ON FUNCTION idgen_inspect(text, text) IS 'each way to read an ID, the most plausible first';

CREATE FUNCTION idgen_diagram(id text, format text DEFAULT NULL) RETURNS text
    AS 'MODULE_PATHNAME', 'idgen_diagram' LANGUAGE c STABLE PARALLEL SAFE COST 100;
COMMENT ON FUNCTION idgen_diagram(text, text) IS 'the bits of an ID, drawn as labelled fields';

CREATE FUNCTION idgen_inspect(id smallint, format text DEFAULT NULL,
    OUT format text, OUT created_at timestamptz, OUT components jsonb)
    RETURNS SETOF record
    AS 'MODULE_PATHNAME', 'idgen_inspect' LANGUAGE c STABLE PARALLEL SAFE COST 100 ROWS 3;
COMMENT ON FUNCTION idgen_inspect(smallint, text) IS 'each way to read an ID, the most plausible first';

CREATE FUNCTION idgen_diagram(id smallint, format text DEFAULT NULL) RETURNS text
    AS 'MODULE_PATHNAME', 'idgen_diagram' LANGUAGE c STABLE PARALLEL SAFE COST 100;
COMMENT ON FUNCTION idgen_diagram(smallint, text) IS 'the bits of an ID, drawn as labelled fields';

CREATE FUNCTION idgen_inspect(id integer, format text DEFAULT NULL,
    OUT format text, OUT created_at timestamptz, OUT components jsonb)
    RETURNS SETOF record
    AS 'MODULE_PATHNAME', 'idgen_inspect' LANGUAGE c STABLE PARALLEL SAFE COST 100 ROWS 3;
COMMENT ON FUNCTION idgen_inspect(integer, text) IS 'each way to read an ID, the most plausible first';

CREATE FUNCTION idgen_diagram(id integer, format text DEFAULT NULL) RETURNS text
    AS 'MODULE_PATHNAME', 'idgen_diagram' LANGUAGE c STABLE PARALLEL SAFE COST 100;
COMMENT ON FUNCTION idgen_diagram(integer, text) IS 'the bits of an ID, drawn as labelled fields';

CREATE FUNCTION idgen_inspect(id bigint, format text DEFAULT NULL,
    OUT format text, OUT created_at timestamptz, OUT components jsonb)
    RETURNS SETOF record
    AS 'MODULE_PATHNAME', 'idgen_inspect' LANGUAGE c STABLE PARALLEL SAFE COST 100 ROWS 3;
COMMENT ON FUNCTION idgen_inspect(bigint, text) IS 'each way to read an ID, the most plausible first';

CREATE FUNCTION idgen_diagram(id bigint, format text DEFAULT NULL) RETURNS text
    AS 'MODULE_PATHNAME', 'idgen_diagram' LANGUAGE c STABLE PARALLEL SAFE COST 100;
COMMENT ON FUNCTION idgen_diagram(bigint, text) IS 'the bits of an ID, drawn as labelled fields';

CREATE FUNCTION idgen_inspect(id numeric, format text DEFAULT NULL,
    OUT format text, OUT created_at timestamptz, OUT components jsonb)
    RETURNS SETOF record
    AS 'MODULE_PATHNAME', 'idgen_inspect' LANGUAGE c STABLE PARALLEL SAFE COST 100 ROWS 3;
COMMENT ON FUNCTION idgen_inspect(numeric, text) IS 'each way to read an ID, the most plausible first';

CREATE FUNCTION idgen_diagram(id numeric, format text DEFAULT NULL) RETURNS text
    AS 'MODULE_PATHNAME', 'idgen_diagram' LANGUAGE c STABLE PARALLEL SAFE COST 100;
COMMENT ON FUNCTION idgen_diagram(numeric, text) IS 'the bits of an ID, drawn as labelled fields';

CREATE FUNCTION idgen_inspect(id uuid, format text DEFAULT NULL,
    OUT format text, OUT created_at timestamptz, OUT components jsonb)
    RETURNS SETOF record
    AS 'MODULE_PATHNAME', 'idgen_inspect' LANGUAGE c STABLE PARALLEL SAFE COST 100 ROWS 3;
COMMENT ON FUNCTION idgen_inspect(uuid, text) IS 'each way to read an ID, the most plausible first';

CREATE FUNCTION idgen_diagram(id uuid, format text DEFAULT NULL) RETURNS text
    AS 'MODULE_PATHNAME', 'idgen_diagram' LANGUAGE c STABLE PARALLEL SAFE COST 100;
COMMENT ON FUNCTION idgen_diagram(uuid, text) IS 'the bits of an ID, drawn as labelled fields';

CREATE FUNCTION idgen_inspect(id ulid, format text DEFAULT NULL,
    OUT format text, OUT created_at timestamptz, OUT components jsonb)
    RETURNS SETOF record
    AS 'MODULE_PATHNAME', 'idgen_inspect' LANGUAGE c STABLE PARALLEL SAFE COST 100 ROWS 3;
COMMENT ON FUNCTION idgen_inspect(ulid, text) IS 'each way to read an ID, the most plausible first';

CREATE FUNCTION idgen_diagram(id ulid, format text DEFAULT NULL) RETURNS text
    AS 'MODULE_PATHNAME', 'idgen_diagram' LANGUAGE c STABLE PARALLEL SAFE COST 100;
COMMENT ON FUNCTION idgen_diagram(ulid, text) IS 'the bits of an ID, drawn as labelled fields';

CREATE FUNCTION idgen_inspect(id objectid, format text DEFAULT NULL,
    OUT format text, OUT created_at timestamptz, OUT components jsonb)
    RETURNS SETOF record
    AS 'MODULE_PATHNAME', 'idgen_inspect' LANGUAGE c STABLE PARALLEL SAFE COST 100 ROWS 3;
COMMENT ON FUNCTION idgen_inspect(objectid, text) IS 'each way to read an ID, the most plausible first';

CREATE FUNCTION idgen_diagram(id objectid, format text DEFAULT NULL) RETURNS text
    AS 'MODULE_PATHNAME', 'idgen_diagram' LANGUAGE c STABLE PARALLEL SAFE COST 100;
COMMENT ON FUNCTION idgen_diagram(objectid, text) IS 'the bits of an ID, drawn as labelled fields';

CREATE FUNCTION idgen_inspect(id snowcrystal, format text DEFAULT NULL,
    OUT format text, OUT created_at timestamptz, OUT components jsonb)
    RETURNS SETOF record
    AS 'MODULE_PATHNAME', 'idgen_inspect' LANGUAGE c STABLE PARALLEL SAFE COST 100 ROWS 3;
COMMENT ON FUNCTION idgen_inspect(snowcrystal, text) IS 'each way to read an ID, the most plausible first';

CREATE FUNCTION idgen_diagram(id snowcrystal, format text DEFAULT NULL) RETURNS text
    AS 'MODULE_PATHNAME', 'idgen_diagram' LANGUAGE c STABLE PARALLEL SAFE COST 100;
COMMENT ON FUNCTION idgen_diagram(snowcrystal, text) IS 'the bits of an ID, drawn as labelled fields';

CREATE FUNCTION idgen_inspect(id timeid, format text DEFAULT NULL,
    OUT format text, OUT created_at timestamptz, OUT components jsonb)
    RETURNS SETOF record
    AS 'MODULE_PATHNAME', 'idgen_inspect' LANGUAGE c STABLE PARALLEL SAFE COST 100 ROWS 3;
COMMENT ON FUNCTION idgen_inspect(timeid, text) IS 'each way to read an ID, the most plausible first';

CREATE FUNCTION idgen_diagram(id timeid, format text DEFAULT NULL) RETURNS text
    AS 'MODULE_PATHNAME', 'idgen_diagram' LANGUAGE c STABLE PARALLEL SAFE COST 100;
COMMENT ON FUNCTION idgen_diagram(timeid, text) IS 'the bits of an ID, drawn as labelled fields';

-- Consecutive numbers for batch jobs.

CREATE TABLE idgen_segments (
    name text COLLATE "C" PRIMARY KEY,
    next_value bigint NOT NULL
);
COMMENT ON TABLE idgen_segments IS 'idgen: the first number that segment_reserve() has not given, for each name';
SELECT pg_catalog.pg_extension_config_dump('idgen_segments', '');
-- So that anyone who can dump the database still can.
GRANT SELECT ON idgen_segments TO PUBLIC;

CREATE FUNCTION segment_reserve(name text, count bigint) RETURNS int8range
    AS 'MODULE_PATHNAME', 'idgen_segment_reserve' LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE
    SECURITY DEFINER SET search_path = pg_catalog, pg_temp;
COMMENT ON FUNCTION segment_reserve(text, bigint) IS 'consecutive numbers that no other committed call gets';
REVOKE ALL ON FUNCTION segment_reserve(text, bigint) FROM PUBLIC;

-- Health and counters.

CREATE FUNCTION idgen_health(
    OUT status text, OUT generator_id text, OUT clock_offset_ms bigint, OUT uptime_seconds bigint,
    OUT problems text[])
    AS 'MODULE_PATHNAME', 'idgen_health' LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION idgen_health() IS 'whether this database can generate IDs, and what needs attention';

CREATE FUNCTION idgen_generator_id() RETURNS text
    AS 'MODULE_PATHNAME', 'idgen_generator_id' LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION idgen_generator_id() IS 'the generator_id of idgen_health(), without the cost of its checks';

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

-- GRANT ... ON ALL SEQUENCES IN SCHEMA reaches the mark too, and whoever lowers it can make IDs repeat.
CREATE FUNCTION idgen_internal.grant_problems() RETURNS SETOF text
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT format('%1$s can move the mark; run REVOKE USAGE, UPDATE ON SEQUENCE %2$s FROM %1$s',
                  CASE a.grantee WHEN 0 THEN 'PUBLIC' ELSE a.grantee::regrole::text END,
                  string_agg(DISTINCT c.oid::regclass::text, ', '))
    FROM pg_class c JOIN pg_extension e ON (e.extname, e.extnamespace) = ('idgen', c.relnamespace), aclexplode(c.relacl) a
    WHERE c.relname IN ('idgen_mark', 'idgen_dumped_mark') AND a.grantee <> c.relowner
      AND a.privilege_type IN ('USAGE', 'UPDATE')
    GROUP BY a.grantee ORDER BY 1
$$;
COMMENT ON FUNCTION idgen_internal.grant_problems() IS 'for idgen_health(): the roles that can move the mark';

-- Lets filters on an ID's time use an index on the ID, and prune partitions over it.

CREATE FUNCTION idgen_internal_time_support(internal) RETURNS internal
    AS 'MODULE_PATHNAME', 'idgen_time_support' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION idgen_internal_time_support(internal) IS 'planner support for filters on the time in an ID';

-- Immutable, so that postgres_fdw sends it to other servers. The other two depend on the time zone.
CREATE FUNCTION idgen_internal_id_bound(comparison text, t timestamptz, format text, pattern anyelement)
    RETURNS anyelement
    AS 'MODULE_PATHNAME', 'idgen_id_bound' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION idgen_internal_id_bound(text, timestamptz, text, anyelement) IS
    'for the planner: the first or last ID whose time passes a comparison with t';

CREATE FUNCTION idgen_internal_id_bound(comparison text, t timestamp, format text, pattern anyelement)
    RETURNS anyelement
    AS 'MODULE_PATHNAME', 'idgen_id_bound' LANGUAGE c STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION idgen_internal_id_bound(text, timestamp, text, anyelement) IS
    'for the planner: the first or last ID whose time passes a comparison with t';

CREATE FUNCTION idgen_internal_id_bound(comparison text, t date, format text, pattern anyelement)
    RETURNS anyelement
    AS 'MODULE_PATHNAME', 'idgen_id_bound' LANGUAGE c STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION idgen_internal_id_bound(text, date, text, anyelement) IS
    'for the planner: the first or last ID whose time passes a comparison with t';

CREATE FUNCTION idgen_internal.time_bound(comparison text, VARIADIC bound_and_steps "any") RETURNS timestamptz
    AS 'MODULE_PATHNAME', 'idgen_time_bound' LANGUAGE c STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION idgen_internal.time_bound(text, "any") IS
    'for the planner: the first or last time whose date, age or the like can pass a comparison';

CREATE FUNCTION idgen_internal.per_branch_support(internal) RETURNS internal
    AS 'MODULE_PATHNAME', 'idgen_per_branch_support' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION idgen_internal.per_branch_support(internal) IS 'planner support for per_branch';

CREATE FUNCTION idgen_internal.per_branch(condition boolean) RETURNS boolean
    LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE SUPPORT idgen_internal.per_branch_support
    RETURN condition;
COMMENT ON FUNCTION idgen_internal.per_branch(boolean) IS
    'for the planner: marks a condition that is rewritten for each branch of a UNION ALL';

-- The planner takes a second argument for a layout, so F_parse gets the support function only where it has the
-- arguments of F_timestamp.
DO $$
DECLARE
    reader regprocedure;
BEGIN
    FOR reader IN
        SELECT DISTINCT p.oid
        FROM idgen_describe_format(NULL) f
        JOIN pg_catalog.pg_proc t ON t.proname = f.family || '_timestamp'
        JOIN pg_catalog.pg_proc p ON p.proname IN (t.proname, f.family || '_parse')
            AND (p.pronamespace, p.proargtypes) = (t.pronamespace, t.proargtypes)
        JOIN pg_catalog.pg_depend d ON (d.classid, d.objid, d.deptype) = (p.tableoid, p.oid, 'e')
        JOIN pg_catalog.pg_extension e ON (e.oid, e.extname) = (d.refobjid, 'idgen')
    LOOP
        EXECUTE pg_catalog.format('ALTER FUNCTION %s SUPPORT idgen_internal_time_support', reader);
    END LOOP;
END $$;

-- Range partitions over an ID key, by time: the key, and the partitions that there are. Keys travel through these
-- functions as text. The plain-SQL edition includes the files about partitions as they are.

CREATE TYPE idgen_partition AS (partition regclass, from_time timestamptz, to_time timestamptz);
COMMENT ON TYPE idgen_partition IS 'a partition, and the times of the IDs that it takes: from_time <= t < to_time';

-- A NULL format stands for that of the key's default. The results are pieces of SQL:
--   key_sql       the key of the row r, which sorts as the partitions do
--   less          the operator < for keys, which is off the search_path for a native type
--   range_sql     whether the key of the row r lies from $1 up to $2
--   time_sql      the time of a column called key
--   boundary_sql  the first key of the columns t and prefix
CREATE FUNCTION idgen_internal.partition_key(parent regclass, INOUT format text, OUT key_column name, OUT key_type text,
    OUT default_partition regclass, OUT key_sql text, OUT less text, OUT range_sql text, OUT time_sql text, OUT boundary_sql text)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    f record;
    id_type regtype;
    column_type regtype;
    key_collation regcollation;
    operators regnamespace;
    is_native boolean;
    sorts_as_bytes boolean;
    layout text := '';
    as_id text;
    as_key text;
BEGIN
    SELECT a.attname, idgen_internal.base_type(a.atttypid), p.partcollation[0], nullif(p.partdefid, 0)
    INTO key_column, column_type, key_collation, default_partition
    FROM pg_partitioned_table p JOIN pg_attribute a ON (a.attrelid, a.attnum) = (p.partrelid, p.partattrs[0])
    WHERE p.partrelid = parent AND p.partstrat = 'r' AND p.partnatts = 1;
    IF NOT FOUND THEN
        RAISE invalid_parameter_value USING MESSAGE = format('%s is not partitioned by the range of one column', parent),
            HINT = 'Create the table with PARTITION BY RANGE (id).';
    END IF;

    format := idgen_internal.check_format(parent, key_column, format);
    SELECT * INTO f FROM @extschema@.idgen_describe_format(format);
    IF f.family IS NULL THEN
        RAISE invalid_parameter_value USING MESSAGE = format('format %s has no time boundaries', f.name),
            HINT = 'Use a format that has a function F_from_timestamp, or partition by a timestamp column.';
    END IF;

    id_type := CASE WHEN f.sql_type IN ('bigint', 'uuid', 'text') THEN '' ELSE '@extschema@.' END || f.sql_type;
    is_native := idgen_internal.base_type(id_type) <> ALL ('{bigint, uuid, text}'::regtype[]);
    key_type := column_type;
    operators := (SELECT typnamespace FROM pg_type WHERE oid = column_type);
    IF column_type IN ('text'::regtype, 'varchar'::regtype, 'bpchar'::regtype) THEN
        IF NOT f.text_sorts THEN
            RAISE invalid_parameter_value USING MESSAGE = format('the text of format %s does not sort by time', f.name),
                HINT = format('Store the key as %s.', f.sql_type);
        END IF;
        -- What counts is how the collation sorts, whatever its name and provider.
        EXECUTE format('SELECT array_agg(s ORDER BY s COLLATE %s) = $1 FROM unnest($1) s', key_collation)
            INTO sorts_as_bytes USING '{-,0,10,9,A,AA,B,CH,D,Z,_,a,aa,b,ch,d,z}'::text[];
        IF NOT sorts_as_bytes THEN
            RAISE invalid_parameter_value USING
                MESSAGE = format('column %I does not sort by time under its collation', key_column),
                HINT = 'Declare it with COLLATE "C"' || coalesce(', or store the key as ' || nullif(f.sql_type, 'text'), '') || '.';
        END IF;
        key_type := 'text COLLATE "C"';
    ELSIF column_type = 'uuid'::regtype AND f.name = 'ulid' AND NOT is_native THEN
        as_id := '@extschema@.ulid_from_uuid';
        as_key := '@extschema@.ulid_to_uuid';
    ELSIF NOT (column_type = id_type
               OR is_native AND (column_type = 'bytea'::regtype OR column_type = 'uuid'::regtype AND f.bits = 128)) THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('column %I of type %s cannot hold format %s', key_column, column_type, f.name),
            HINT = format('Check the format, whose type is %s.', f.sql_type);
    END IF;

    IF f.family = 'snowflake' THEN
        layout := format(', %L', f.layout);
    END IF;
    key_sql := format('(r.%I%s)', key_column, ' COLLATE ' || nullif(key_collation::oid, 0)::regcollation);
    less := format('OPERATOR(%s.<)', operators);
    range_sql := format('%1$s OPERATOR(%2$s.>=) $1::%3$s AND %1$s %4$s $2::%3$s', key_sql, operators, format_type(column_type, -1), less);
    time_sql := format('%s.%I(%s(key::%s)::%s%s)', '@extschema@', f.family || '_timestamp', as_id, key_type, id_type, layout);
    boundary_sql := format('(%s(%s.%I(t%s))::%s)', as_key, '@extschema@', f.family || '_from_timestamp',
                           CASE f.family WHEN 'typeid' THEN ', prefix' ELSE layout END, key_type);
END $function$;
COMMENT ON FUNCTION idgen_internal.partition_key(regclass, text) IS
    'checks a partition key against a format, and gives SQL that turns keys into times and back';

-- A NULL key is an open end. Without a table, pg_get_expr waits for no lock.
CREATE FUNCTION idgen_internal.partition_bounds(parent regclass)
RETURNS TABLE (partition regclass, is_default boolean, lower_key text, upper_key text)
LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp SET standard_conforming_strings = on AS $function$
    SELECT c.oid::regclass, bounds IS NULL, replace(btrim(nullif(bounds[1], 'MINVALUE'), ''''), '''''', ''''),
           replace(btrim(nullif(bounds[2], 'MAXVALUE'), ''''), '''''', '''')
    FROM pg_inherits i JOIN pg_class c ON c.oid = i.inhrelid,
         regexp_match(pg_get_expr(c.relpartbound, 0), '^FOR VALUES FROM [(](.*)[)] TO [(](.*)[)]$') bounds
    WHERE i.inhparent = parent
$function$;
COMMENT ON FUNCTION idgen_internal.partition_bounds(regclass) IS 'the keys that bound each partition';

-- No sequence is expected to pass this, and most layouts leave it behind within minutes of their epoch.
CREATE FUNCTION idgen_internal.serial_limit() RETURNS bigint
LANGUAGE sql IMMUTABLE AS 'SELECT 1099511627776';
COMMENT ON FUNCTION idgen_internal.serial_limit() IS '2^40, below which a key may come from a sequence';

CREATE FUNCTION idgen_internal.starts_minute(key bigint, layout @extschema@.snowflake_layout, last_instant timestamptz)
RETURNS boolean LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp SET timezone = 'UTC' AS $function$
BEGIN
    IF key NOT BETWEEN 1 AND @extschema@.snowflake_from_timestamp(last_instant, layout) THEN
        RETURN false;
    END IF;
    RETURN key = @extschema@.snowflake_from_timestamp(date_trunc('minute', @extschema@.snowflake_timestamp(key, layout)), layout);
END $function$;
COMMENT ON FUNCTION idgen_internal.starts_minute(bigint, @extschema@.snowflake_layout, timestamptz) IS
    'whether a key is the boundary of a whole minute in a layout';

-- A NULL format stands for that of the key's default, and NULL for `among` for all partitions.
CREATE FUNCTION idgen_internal.partition_times(parent regclass, format text, among regclass[])
RETURNS SETOF @extschema@.idgen_partition
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    k record := idgen_internal.partition_key(parent, format);
    f record := (SELECT d FROM @extschema@.idgen_describe_format(k.format) d);
    first_minute bigint := least(@extschema@.snowflake_from_timestamp(f.first_instant + interval '1 minute', f.layout),
                                 idgen_internal.serial_limit());
    p record;
    bound text;
    instant timestamptz;
    times timestamptz[];
    on_boundary boolean;
    is_uncertain boolean;
BEGIN
    FOR p IN EXECUTE format('SELECT * FROM idgen_internal.partition_bounds($1) WHERE partition = ANY ($2) OR $2 IS NULL
                             ORDER BY is_default, lower_key::%s NULLS FIRST', k.key_type) USING parent, among
    LOOP
        times := '{}';
        is_uncertain := false;
        FOREACH bound IN ARRAY ARRAY[p.lower_key, p.upper_key] LOOP
            BEGIN
                EXECUTE format('SELECT t, %s::text = $1 FROM (SELECT %s, $2 FROM (SELECT $1) b (key)) s (t, prefix)',
                               k.boundary_sql, k.time_sql)
                    INTO instant, on_boundary USING bound, coalesce(substring(bound FROM '^(.*)_'), '');
            EXCEPTION WHEN data_exception OR check_violation THEN  -- The bound is no ID of this format.
                instant := NULL;
            END;
            IF f.layout IS NOT NULL AND bound <> '0' THEN
                is_uncertain := is_uncertain OR bound::bigint < idgen_internal.serial_limit()
                                AND (on_boundary AND instant = date_trunc('second', instant)) IS NOT TRUE;
            END IF;
            -- An upper bound inside a tick admits IDs of that tick.
            IF cardinality(times) = 1 AND NOT on_boundary THEN
                instant := instant + f.tick_ms * interval '1 millisecond';
            END IF;
            times := array_append(times, instant);
        END LOOP;

        IF f.layout IS NOT NULL AND NOT (is_uncertain OR p.is_default) THEN
            -- An end that is a round time only in another layout was made for that one.
            IF NOT idgen_internal.starts_minute(p.upper_key::bigint, f.layout, f.last_instant) THEN
                is_uncertain := EXISTS (SELECT FROM @extschema@.idgen_describe_format(NULL) other
                                        WHERE idgen_internal.starts_minute(p.upper_key::bigint, other.layout, other.last_instant));
            END IF;
            -- Bounds that look like times can still enclose serial keys, whose rows may be of any age.
            IF NOT is_uncertain AND coalesce(p.lower_key::bigint, 0) < first_minute THEN
                EXECUTE format('SELECT EXISTS (SELECT FROM %s WHERE %I < $1 AND %2$I >= coalesce($2, %2$I))', parent, k.key_column)
                    INTO is_uncertain USING least(first_minute, p.upper_key::bigint), p.lower_key::bigint;
            END IF;
        END IF;

        IF is_uncertain THEN
            times := NULL;
        END IF;
        RETURN NEXT (p.partition, times[1], times[2]);
    END LOOP;
END $function$;
COMMENT ON FUNCTION idgen_internal.partition_times(regclass, text, regclass[]) IS 'the rows of idgen_partitions';

CREATE FUNCTION idgen_partitions(parent regclass, format text) RETURNS SETOF idgen_partition
LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $function$
    SELECT * FROM idgen_internal.partition_times(parent, format, NULL)
$function$;
COMMENT ON FUNCTION idgen_partitions(regclass, text) IS
    'the partitions of a table over an ID key, with their times; NULL for an open end, the default partition and old serial keys';

CREATE FUNCTION idgen_partitions(parent regclass) RETURNS SETOF idgen_partition
LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $function$
    SELECT * FROM idgen_internal.partition_times(parent, NULL, NULL)
$function$;
COMMENT ON FUNCTION idgen_partitions(regclass) IS 'the same, in the format of the key''s default';

-- idgen_create_partitions: the steps of the calendar, the partitions that they lack, and how one is made.

CREATE FUNCTION idgen_internal.partition_step(step text, OUT length interval, OUT months integer, OUT label_pattern text)
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    given text := lower(btrim(step));
    seconds numeric;
BEGIN
    BEGIN
        length := CASE WHEN given = 'quarter' THEN '3 months' WHEN given ~ '^(minute|hour|day|week|month|year)$' THEN '1 ' || given
                       WHEN given !~ '^[\d.]*$' THEN step END;
    EXCEPTION WHEN data_exception THEN
        NULL;
    END;
    IF isfinite(length) THEN
        months := extract(year FROM length) * 12 + extract(month FROM length);
        seconds := extract(epoch FROM length - make_interval(months => months));
    END IF;
    -- 30 days are more likely a mistake for a month than meant.
    label_pattern := CASE
        WHEN months = 3 AND seconds = 0 THEN 'YYYY_"q"Q'
        WHEN months BETWEEN 1 AND 1200 AND seconds = 0 THEN CASE months % 12 WHEN 0 THEN 'YYYY' ELSE 'YYYY_MM' END
        WHEN months <> 0 OR seconds <= 0 OR seconds > 28 * 86400 THEN NULL
        WHEN seconds = 7 * 86400 THEN 'IYYY_"w"IW'
        WHEN seconds % 86400 = 0 THEN 'YYYY_MM_DD'
        WHEN 86400 % seconds = 0 AND seconds % 3600 = 0 THEN 'YYYY_MM_DD_HH24'
        WHEN 86400 % seconds = 0 AND seconds % 60 = 0 THEN 'YYYY_MM_DD_HH24MI' END;
    IF label_pattern IS NULL THEN
        RAISE invalid_parameter_value USING MESSAGE = format('invalid partition step "%s"', left(step, 100)),
            HINT = 'Use minutes or hours that divide a day evenly, up to 28 days, or whole months, as in ''6 hours'' or ''month''.';
    END IF;
END $function$;
COMMENT ON FUNCTION idgen_internal.partition_step(text) IS 'reads and checks the step of a table''s partitions';

-- Steps are counted from 1 January of the year 1, a Monday, so every call cuts time in the same places.
CREATE FUNCTION idgen_internal.partition_steps(from_time timestamptz, to_time timestamptz, step text, time_zone text)
RETURNS TABLE (t timestamptz, label text)
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    max_partitions CONSTANT integer := 10000;
    origin CONSTANT timestamp := '0001-01-01';
    s record := idgen_internal.partition_step(step);
    first_wall timestamp := from_time AT TIME ZONE time_zone;
BEGIN
    IF to_time - from_time > max_partitions * s.length THEN
        RAISE invalid_parameter_value USING MESSAGE = format('the range needs more than %s partitions', max_partitions),
            HINT = 'Use a longer step, or make the partitions in several transactions.';
    END IF;
    IF s.months = 0 THEN
        first_wall := date_bin(s.length, first_wall, origin);
    ELSE
        first_wall := origin + make_interval(months => s.months *
            ((extract(year FROM first_wall) * 12 + extract(month FROM first_wall) - 13)::integer / s.months));
    END IF;

    -- Steps of up to an hour are found in real time, so that one which the local clock repeats appears twice. Longer
    -- ones follow the local calendar. Both start early and end late, and only the steps that meet the range are kept.
    RETURN QUERY
    WITH starts (instant) AS (
        SELECT sample - (wall - date_bin(s.length, wall, origin))
        FROM generate_series(from_time - s.length, to_time + 2 * s.length, least(s.length, '30 minutes')) sample,
            timezone(time_zone, sample) wall
        WHERE s.length <= '1 hour'
        UNION
        SELECT wall AT TIME ZONE time_zone
        FROM generate_series(first_wall - s.length, (to_time AT TIME ZONE time_zone) + 2 * s.length, s.length) wall
        WHERE s.length > '1 hour'
    )
    SELECT instant, to_char(instant AT TIME ZONE time_zone, s.label_pattern) FROM starts
    WHERE instant BETWEEN (SELECT max(instant) FROM starts WHERE instant <= from_time)
                      AND (SELECT min(instant) FROM starts WHERE instant >= to_time)
    ORDER BY instant;
END $function$;
COMMENT ON FUNCTION idgen_internal.partition_steps(timestamptz, timestamptz, text, text) IS
    'the instants at which the steps that cover a range start, and the last one ends';

-- The steps' boundaries and the existing bounds cut the keys of a time range into pieces. `holder` is the partition
-- that has a piece, if any, and `starts` the start of its step.
CREATE FUNCTION idgen_internal.partition_pieces(parent regclass, format text, from_time timestamptz, to_time timestamptz,
    step text, time_zone text, prefix text)
RETURNS TABLE (lower_key text, upper_key text, holder regclass, starts timestamptz, label text)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    k record := idgen_internal.partition_key(parent, format);
    f record := (SELECT d FROM @extschema@.idgen_describe_format(k.format) d);
BEGIN
    prefix := coalesce(prefix, (idgen_internal.default_generator(parent, k.key_column)).prefix);
    IF (f.family = 'typeid') <> (prefix IS NOT NULL) THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('format %s %s prefix', f.name, CASE WHEN prefix IS NULL THEN 'needs a' ELSE 'has no' END),
            HINT = 'TypeIDs sort by time only within one prefix. Pass it for them alone, as in prefix => ''user''.';
    END IF;
    IF NOT (isfinite(from_time) AND isfinite(to_time)) OR from_time < f.first_instant
       OR to_time - f.tick_ms * interval '1 millisecond' > f.last_instant THEN
        RAISE datetime_field_overflow USING MESSAGE = format('the range does not lie within that of format %s', f.name),
            DETAIL = format('The format holds times from %s to %s.', f.first_instant, f.last_instant),
            HINT = 'Narrow the range. For keys below it, add a partition FROM (MINVALUE).';
    END IF;
    IF from_time >= to_time THEN
        RAISE invalid_parameter_value USING MESSAGE = 'from_time must lie before to_time',
            HINT = 'The range includes from_time and excludes to_time.';
    END IF;

    -- A partition's OID is added at its lower bound and taken away at its upper, so the running sum names the holder.
    RETURN QUERY EXECUTE format($query$
        WITH existing AS (SELECT * FROM idgen_internal.partition_bounds($1) WHERE NOT is_default),
        step AS (SELECT * FROM idgen_internal.partition_steps($2, $3, $4, $5)),
        cut (key, opens, t) AS (
            SELECT %2$s, 0, t FROM step, (SELECT $6) s (prefix)
            UNION ALL SELECT lower_key::%1$s, partition::oid::bigint, NULL FROM existing
            UNION ALL SELECT upper_key::%1$s, -partition::oid::bigint, NULL FROM existing WHERE upper_key IS NOT NULL
        ),
        piece AS (
            SELECT key, lead(key::text) OVER keys AS upper_key, sum(sum(opens)) OVER keys AS holder, max(max(t)) OVER keys AS t
            FROM cut GROUP BY key WINDOW keys AS (ORDER BY key NULLS FIRST)
        )
        SELECT key::text COLLATE "default", upper_key COLLATE "default", nullif(holder, 0)::bigint::oid::regclass, t, label
        FROM piece JOIN step USING (t) WHERE t < (SELECT max(t) FROM step) AND upper_key IS NOT NULL ORDER BY piece.key
    $query$, k.key_type, k.boundary_sql) USING parent, from_time, to_time, step, time_zone, prefix;
END $function$;
COMMENT ON FUNCTION idgen_internal.partition_pieces(regclass, text, timestamptz, timestamptz, text, text, text) IS
    'the ranges of keys that cover a range of time, and the partition that has each';

-- The table is what CREATE TABLE ... PARTITION OF would make, once it is attached, with the storage options of the
-- partition `model`.
CREATE FUNCTION idgen_internal.create_partition_table(parent regclass, label text, model regclass)
RETURNS regclass LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    c pg_class := (SELECT p FROM pg_class p WHERE oid = parent);
    stem text;
    suffix text;
    child text;
BEGIN
    FOR attempt IN 1..2147483647 LOOP
        suffix := '_p' || label || CASE WHEN attempt > 1 THEN '_' || attempt ELSE '' END;
        stem := c.relname;
        WHILE octet_length(stem || suffix) > current_setting('max_identifier_length')::integer LOOP
            stem := left(stem, -1);
        END LOOP;
        child := format('%s.%I', c.relnamespace::regnamespace, stem || suffix);
        EXIT WHEN to_regclass(child) IS NULL;
    END LOOP;
    EXECUTE concat(
        format('CREATE TABLE %s (LIKE %s INCLUDING DEFAULTS INCLUDING CONSTRAINTS INCLUDING GENERATED INCLUDING STORAGE '
               'INCLUDING COMPRESSION)', child, parent),
        (SELECT ' USING ' || quote_ident(amname) FROM pg_am WHERE oid = c.relam),
        (SELECT ' WITH (' || string_agg(format('%s%I = %L', CASE r.relkind WHEN 't' THEN 'toast.' END, o.option_name, o.option_value), ', ') || ')'
         FROM pg_class m JOIN pg_class r ON r.oid IN (m.oid, m.reltoastrelid), pg_options_to_table(r.reloptions) o
         WHERE m.oid = model),
        (SELECT ' TABLESPACE ' || quote_ident(spcname) FROM pg_tablespace WHERE oid = c.reltablespace));
    EXECUTE format('ALTER TABLE %s OWNER TO %s', child, c.relowner::regrole);
    RETURN child;
END $function$;
COMMENT ON FUNCTION idgen_internal.create_partition_table(regclass, text, regclass) IS
    'makes the table for one partition, under a name that is free';

CREATE FUNCTION idgen_internal.copy_replica_identity(parent regclass, child regclass)
RETURNS void LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    identity text := CASE (SELECT relreplident FROM pg_class WHERE oid = parent)
        WHEN 'f' THEN 'FULL'
        WHEN 'n' THEN 'NOTHING'
        WHEN 'i' THEN (SELECT 'USING INDEX ' || quote_ident(c.relname)
                       FROM pg_index above JOIN pg_inherits i ON i.inhparent = above.indexrelid
                           JOIN pg_index below ON below.indexrelid = i.inhrelid JOIN pg_class c ON c.oid = below.indexrelid
                       WHERE above.indrelid = parent AND above.indisreplident AND below.indrelid = child) END;
BEGIN
    IF identity IS NOT NULL THEN
        EXECUTE format('ALTER TABLE %s REPLICA IDENTITY %s', child, identity);
    END IF;
END $function$;
COMMENT ON FUNCTION idgen_internal.copy_replica_identity(regclass, regclass) IS 'gives a partition its parent''s replica identity';

-- Returns the partitions that cover the range. Attaching a table locks the parent against neither reads nor writes.
CREATE FUNCTION idgen_internal.fill_partitions(parent regclass, format text, from_time timestamptz, to_time timestamptz,
    step text, time_zone text, prefix text, moves_strays boolean)
RETURNS regclass[] LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    k record := idgen_internal.partition_key(parent, format);  -- refuses other tables before they are locked
    piece record;
    model regclass;
    covering regclass[] := '{}';
    has_strays boolean := false;
BEGIN
    -- Calls take turns, so that each sees the partitions of the one before. Reads and writes are not held up by this.
    EXECUTE format('LOCK TABLE ONLY %s IN SHARE UPDATE EXCLUSIVE MODE', parent);
    k := idgen_internal.partition_key(parent, format);
    EXECUTE format('SELECT partition FROM idgen_internal.partition_bounds($1) JOIN pg_class c ON c.oid = partition
                    WHERE NOT is_default AND c.relkind = ''r'' ORDER BY lower_key::%s DESC NULLS LAST LIMIT 1', k.key_type)
        INTO model USING parent;

    FOR piece IN SELECT * FROM idgen_internal.partition_pieces(parent, format, from_time, to_time, step, time_zone, prefix) LOOP
        IF piece.holder IS NULL THEN
            IF k.default_partition IS NOT NULL THEN
                has_strays := moves_strays
                    AND idgen_internal.check_strays(k.default_partition, k.range_sql, piece.lower_key, piece.upper_key);
                -- A statement that chose the default partition and then waited for it would miss the rows that move, or
                -- fail to insert. So where it can have rows of the range, statements must wait before they choose.
                IF has_strays OR piece.starts < clock_timestamp() + interval '1 minute' THEN
                    EXECUTE format('LOCK TABLE ONLY %s, %s IN ACCESS EXCLUSIVE MODE', parent, k.default_partition);
                    has_strays := moves_strays
                        AND idgen_internal.check_strays(k.default_partition, k.range_sql, piece.lower_key, piece.upper_key);
                END IF;
            END IF;
            piece.holder := idgen_internal.create_partition_table(parent, piece.label, model);
            IF has_strays THEN
                PERFORM idgen_internal.move_strays(k.default_partition, k.range_sql, piece.lower_key, piece.upper_key, piece.holder);
            END IF;
            EXECUTE format('ALTER TABLE %s ATTACH PARTITION %s FOR VALUES FROM (%L) TO (%L)',
                           parent, piece.holder, piece.lower_key, piece.upper_key);
            PERFORM idgen_internal.copy_replica_identity(parent, piece.holder);
        END IF;
        covering := covering || piece.holder;
    END LOOP;
    RETURN covering;
END $function$;
COMMENT ON FUNCTION idgen_internal.fill_partitions(regclass, text, timestamptz, timestamptz, text, text, text, boolean) IS
    'makes the missing partitions of a time range';

CREATE FUNCTION idgen_create_partitions(parent regclass, format text, from_time timestamptz, to_time timestamptz,
    step text, time_zone text DEFAULT 'UTC', prefix text DEFAULT NULL)
RETURNS SETOF idgen_partition
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    covering regclass[];
BEGIN
    IF num_nulls(parent, from_time, to_time, step, time_zone) > 0 THEN
        RAISE invalid_parameter_value USING MESSAGE = 'an argument of idgen_create_partitions() is NULL',
            HINT = 'Give the table, both ends of the range and the step.';
    END IF;
    covering := idgen_internal.fill_partitions(parent, format, from_time, to_time, step, time_zone, prefix, false);
    RETURN QUERY SELECT * FROM idgen_internal.partition_times(parent, format, covering);
END $function$;
COMMENT ON FUNCTION idgen_create_partitions(regclass, text, timestamptz, timestamptz, text, text, text) IS
    'makes the missing partitions of a time range over an ID key; returns all that cover the range';

CREATE FUNCTION idgen_create_partitions(parent regclass, format text, from_time timestamptz, to_time timestamptz,
    step interval, time_zone text DEFAULT 'UTC', prefix text DEFAULT NULL)
RETURNS SETOF idgen_partition
LANGUAGE sql SET search_path = pg_catalog, pg_temp SET IntervalStyle = postgres AS $function$
    SELECT * FROM @extschema@.idgen_create_partitions(parent, format, from_time, to_time, step::text, time_zone, prefix)
$function$;
COMMENT ON FUNCTION idgen_create_partitions(regclass, text, timestamptz, timestamptz, interval, text, text) IS
    'the same, with the step as an interval';

-- The warning of idgen_health() about partitions. It reads only catalogs, so it waits for no lock and needs no rights.

-- NULL if the table has partitions enough: for one more step like its last, or for a week if that is less.
CREATE FUNCTION idgen_internal.partition_problem(parent regclass, format text, prefix text) RETURNS text
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp SET timezone = 'UTC' SET datestyle = 'ISO' AS $function$
DECLARE
    advice CONSTANT text := '; call idgen_maintain_partitions()';
    present CONSTANT timestamptz := clock_timestamp();
    k record := idgen_internal.partition_key(parent, format);
    last record;
    ends timestamptz;
    length interval;
BEGIN
    -- The last partition before the first gap from now on.
    EXECUTE format($query$
        WITH bound AS (
            SELECT *, lead(lower_key) OVER (ORDER BY lower_key::%1$s NULLS FIRST) AS next_key
            FROM idgen_internal.partition_bounds($1) WHERE NOT is_default
        ), coming AS (
            SELECT bound.*, (newest %3$s lower_key::%1$s) IS NOT TRUE AS has_begun
            FROM bound, (SELECT %2$s FROM (SELECT $2, $3) s (t, prefix)) n (newest)
            WHERE (newest %3$s upper_key::%1$s) IS NOT FALSE
        )
        SELECT lower_key, upper_key, true AS is_found FROM coming
        WHERE (next_key = upper_key) IS NOT TRUE AND EXISTS (SELECT FROM coming WHERE has_begun)
        ORDER BY lower_key::%1$s NULLS FIRST LIMIT 1
    $query$, k.key_type, k.boundary_sql, k.less) INTO last USING parent, present, prefix;

    IF last.is_found IS NULL AND k.default_partition IS NULL THEN
        RETURN format('table %s has no partition for new IDs, so inserts fail', parent) || advice;
    ELSIF last.is_found IS NULL AND (SELECT count(*) FROM pg_inherits WHERE inhparent = parent) > 1 THEN
        RETURN format('table %s has no partition for new IDs, so they go to its default partition', parent) || advice;
    ELSIF k.default_partition IS NULL THEN
        EXECUTE format('SELECT max(t) FILTER (WHERE is_upper), nullif(max(t) - min(t), ''0'')
                        FROM (SELECT %s, is_upper FROM (VALUES ($1, false), ($2, true)) b (key, is_upper)) s (t, is_upper)', k.time_sql)
            INTO ends, length USING last.lower_key, last.upper_key;
        IF ends < present + least(length, '7 days') THEN
            RETURN format('table %s runs out of partitions at %s UTC', parent, ends::timestamp) || advice;
        END IF;
    END IF;
    RETURN NULL;
END $function$;
COMMENT ON FUNCTION idgen_internal.partition_problem(regclass, text, text) IS 'says when a table runs out of partitions, if soon';

CREATE FUNCTION idgen_internal.partition_problems() RETURNS SETOF text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    t record;
BEGIN
    -- A table that is one range of another is not meant to go on for ever.
    FOR t IN
        SELECT p.partrelid::regclass AS parent, a.attname AS key_column
        FROM pg_partitioned_table p JOIN pg_class c ON c.oid = p.partrelid
            JOIN pg_attribute a ON (a.attrelid, a.attnum) = (p.partrelid, p.partattrs[0]) JOIN pg_type k ON k.oid = a.atttypid
        WHERE p.partstrat = 'r' AND p.partnatts = 1 AND c.relpersistence <> 't' AND (a.atthasdef OR k.typtype = 'd')
          AND k.typcategory <> 'D'
          AND NOT EXISTS (SELECT FROM pg_partition_ancestors(c.oid) above JOIN pg_partitioned_table q ON q.partrelid = above
                          WHERE above <> c.oid AND q.partstrat = 'r')
        ORDER BY c.oid
    LOOP
        BEGIN
            RETURN QUERY
            SELECT problem FROM idgen_internal.default_generator(t.parent, t.key_column) g,
                idgen_internal.partition_problem(t.parent, g.format, coalesce(g.prefix, '')) problem
            WHERE problem IS NOT NULL AND 'prefix' <> ALL (g.unknown);
        EXCEPTION WHEN OTHERS THEN
            NULL;  -- The table was just dropped, or its partitions are not by time.
        END;
    END LOOP;
END $function$;
COMMENT ON FUNCTION idgen_internal.partition_problems() IS 'the tables over an ID key that are about to run out of partitions';

-- idgen_maintain_partitions. Each partition is made or expired in a transaction of its own, and the work left is read
-- from the catalogs, so a call can be repeated, interrupted or run beside another.

CREATE FUNCTION idgen_internal.expire_partition(parent regclass, format text, expired regclass, drops boolean)
RETURNS void LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp SET row_security = off AS $function$
DECLARE
    k record := idgen_internal.partition_key(parent, format);
    p record;
    is_uncertain boolean;
    detail text;
BEGIN
    SELECT * INTO p FROM idgen_internal.partition_times(parent, format, ARRAY[expired]);
    IF p.to_time IS NULL THEN
        RETURN;  -- Another call was first.
    END IF;

    -- Random UUIDs, and any text, can lie between the bounds of a time.
    IF k.format = 'uuid_v7' OR k.key_type ^@ 'text' THEN
        BEGIN
            EXECUTE format('SELECT EXISTS (SELECT FROM (SELECT %I FROM %s) r (key) WHERE (%s < $1) IS NOT TRUE)',
                           k.key_column, expired, k.time_sql) INTO is_uncertain USING p.to_time;
        EXCEPTION WHEN data_exception OR check_violation THEN
            is_uncertain := true;
        END;
        IF is_uncertain THEN
            RAISE WARNING USING MESSAGE = format('partition %s is kept, since the age of some rows is unknown', expired),
                DETAIL = format('It has keys that are no %s IDs of its time.', k.format),
                HINT = 'Delete those rows, or detach the partition yourself.';
            RETURN;
        END IF;
    END IF;

    -- Detaching checks the foreign keys that refer to the parent. DROP TABLE alone would ask to drop them.
    EXECUTE format('ALTER TABLE %s DETACH PARTITION %s', parent, expired);
    IF drops THEN
        EXECUTE format('DROP TABLE %s', expired);
    END IF;
EXCEPTION
    WHEN foreign_key_violation THEN
        GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL;
        RAISE foreign_key_violation USING MESSAGE = format('other rows still refer to partition %s', expired), DETAIL = detail,
            HINT = 'Delete or expire those rows first. If they are in a detached partition, drop its foreign key.';
    WHEN dependent_objects_still_exist THEN
        GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL;
        RAISE dependent_objects_still_exist USING MESSAGE = format('other objects depend on partition %s', expired),
            DETAIL = detail, HINT = 'Drop those objects, or pass on_expiry => ''detach''.';
END $function$;
COMMENT ON FUNCTION idgen_internal.expire_partition(regclass, text, regclass, boolean) IS
    'detaches or drops a partition, unless it has rows of unknown age';

-- The most urgent first: the present and the future, then stray rows of the past, then expiry.
CREATE FUNCTION idgen_internal.maintenance_tasks(parent regclass, step text, ahead interval, keep interval, on_expiry text,
    format text, time_zone text, prefix text)
RETURNS TABLE (title text, statement text)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET timezone = 'UTC' SET datestyle = 'ISO' AS $function$
DECLARE
    present CONSTANT timestamptz := clock_timestamp();
    f record;
    starts timestamptz[];
BEGIN
    IF num_nulls(parent, step, ahead, on_expiry, time_zone) > 0 THEN
        RAISE invalid_parameter_value USING MESSAGE = 'an argument of idgen_maintain_partitions() is NULL',
            HINT = 'Only keep, format and prefix may be NULL.';
    ELSIF present + ahead < present OR present - keep > present THEN
        RAISE invalid_parameter_value USING MESSAGE = 'ahead and keep must not be negative',
            HINT = 'Both count from now, as in ahead => ''7 days'', keep => ''90 days''.';
    ELSIF lower(on_expiry) NOT IN ('detach', 'drop') THEN
        RAISE invalid_parameter_value USING MESSAGE = format('invalid on_expiry "%s"', left(on_expiry, 100)),
            HINT = 'Use ''detach'' or ''drop''.';
    END IF;
    format := (idgen_internal.partition_key(parent, format)).format;
    IF NOT pg_has_role((SELECT relowner FROM pg_class WHERE oid = parent), 'USAGE') THEN
        RAISE insufficient_privilege USING MESSAGE = format('must be owner of table %s', parent);
    END IF;
    SELECT * INTO f FROM @extschema@.idgen_describe_format(format);

    starts := ARRAY(
        SELECT DISTINCT p.starts FROM idgen_internal.partition_pieces(
            parent, format, present, present + ahead + interval '1 microsecond', step, time_zone, prefix) p
        WHERE p.holder IS NULL ORDER BY 1);
    -- Rows that are past their time already stay where they are, rather than be moved only to be dropped.
    BEGIN
        starts := starts || ARRAY(
            SELECT t FROM idgen_internal.stray_steps(parent, format, greatest(present - keep, f.first_instant, '2000-01-01'),
                                                     present, step, time_zone, prefix) t
            WHERE t <> ALL (starts));
    EXCEPTION WHEN data_exception OR check_violation THEN
        RAISE WARNING USING MESSAGE = format('the default partition of %s has a key that is no %s ID', parent, f.name),
            DETAIL = SQLERRM, HINT = 'Until that row is gone, rows of earlier steps stay in the default partition.';
    END;

    RETURN QUERY
    SELECT format('make the partition of %s that starts at %s', parent, s.t),
           format('SELECT idgen_internal.fill_partitions(%s, %L, %L, %L, %L, %L, %L, true)', parent::oid, format,
                  first, first + interval '1 microsecond', step, time_zone, prefix)
    FROM unnest(starts) s (t), LATERAL (SELECT greatest(s.t, f.first_instant)) clamped (first);

    IF keep IS NOT NULL THEN
        RETURN QUERY
        SELECT format('expire partition %s', p.partition),
               format('SELECT idgen_internal.expire_partition(%s, %L, %s, %L)', parent::oid, format, p.partition::oid,
                      lower(on_expiry) = 'drop')
        FROM idgen_internal.partition_times(parent, format, NULL) p
        WHERE p.from_time IS NOT NULL AND p.to_time <= present - keep;
    END IF;
END $function$;
COMMENT ON FUNCTION idgen_internal.maintenance_tasks(regclass, text, interval, interval, text, text, text, text) IS
    'checks the arguments of idgen_maintain_partitions, and lists what it has to do';

-- Queries queue behind a statement that waits for a lock, so a task waits only briefly, lets them through, and tries
-- again. A failure becomes a warning, and `problem` has its SQLSTATE, message, detail and hint.
CREATE FUNCTION idgen_internal.run_maintenance_task(parent regclass, title text, statement text, retries boolean,
    OUT problem text[])
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    callers_timeout CONSTANT text := current_setting('lock_timeout');
    deadline timestamptz;
    detail text;
    hint text;
BEGIN
    LOOP
        BEGIN
            -- Waiting for this lock, which another call may hold, keeps no query waiting.
            EXECUTE format('LOCK TABLE ONLY %s IN SHARE UPDATE EXCLUSIVE MODE', parent);
            PERFORM set_config('lock_timeout', coalesce(nullif(callers_timeout, '0'), '250ms'), true);
            EXECUTE statement;
            PERFORM set_config('lock_timeout', callers_timeout, true);
            problem := NULL;
            RETURN;
        EXCEPTION
            WHEN lock_not_available OR deadlock_detected THEN
                problem := ARRAY['55P03', format('could not %s: a table is in use', title), 'Another transaction held a lock for too long.',
                                 'Call again later, or set lock_timeout to wait longer for each lock.'];
            WHEN OTHERS THEN
                GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL, hint = PG_EXCEPTION_HINT;
                problem := ARRAY[SQLSTATE, format('could not %s: %s', title, SQLERRM),
                                 coalesce(nullif(detail, ''), 'That partition is as it was.'),
                                 coalesce(nullif(hint, ''), 'Remove the cause, and call again.')];
                EXIT;
        END;
        deadline := coalesce(deadline, clock_timestamp() + interval '10 seconds');
        EXIT WHEN NOT retries OR clock_timestamp() > deadline;
        PERFORM pg_sleep(0.5);
    END LOOP;
    RAISE WARNING USING ERRCODE = problem[1], MESSAGE = problem[2], DETAIL = problem[3], HINT = problem[4];
END $function$;
COMMENT ON FUNCTION idgen_internal.run_maintenance_task(regclass, text, text, boolean) IS
    'runs one task of idgen_maintain_partitions, giving way to other queries';

CREATE FUNCTION idgen_internal.commit_refusal() RETURNS text
LANGUAGE plpgsql AS $function$
BEGIN
    COMMIT;
EXCEPTION WHEN invalid_transaction_termination THEN
    RETURN SQLERRM;
END $function$;
COMMENT ON FUNCTION idgen_internal.commit_refusal() IS 'the message that COMMIT gives where it is never allowed';

-- A procedure that commits can have no SET clause, so every name in it is qualified.
CREATE PROCEDURE idgen_maintain_partitions(parent regclass, step text, ahead interval, keep interval DEFAULT NULL,
    on_expiry text DEFAULT 'detach', format text DEFAULT NULL, time_zone text DEFAULT 'UTC', prefix text DEFAULT NULL)
LANGUAGE plpgsql AS $function$
DECLARE
    commits boolean;
    retries boolean := true;
    task record;
    problem pg_catalog.text[];
    first_problem pg_catalog.text[];
BEGIN
    -- COMMIT fails in any block with a handler, but with another message if the caller has a transaction open.
    BEGIN
        COMMIT;
    EXCEPTION WHEN invalid_transaction_termination THEN
        commits := SQLERRM OPERATOR(pg_catalog.<>) idgen_internal.commit_refusal();
    END;

    FOR task IN SELECT * FROM idgen_internal.maintenance_tasks(parent, step, ahead, keep, on_expiry, format, time_zone, prefix) LOOP
        IF commits THEN
            COMMIT;
            SET TRANSACTION ISOLATION LEVEL READ COMMITTED;  -- so that it sees what the call before it made
        END IF;
        problem := idgen_internal.run_maintenance_task(parent, task.title, task.statement, retries);
        retries := retries AND (problem[1] OPERATOR(pg_catalog.=) '55P03') IS NOT TRUE;
        first_problem := coalesce(first_problem, problem);
    END LOOP;

    -- A scheduler notices only errors. In the caller's transaction, one would undo the other tasks.
    IF commits AND first_problem IS NOT NULL THEN
        COMMIT;
        RAISE USING ERRCODE = first_problem[1], MESSAGE = first_problem[2], DETAIL = first_problem[3], HINT = first_problem[4];
    END IF;
END $function$;
COMMENT ON PROCEDURE idgen_maintain_partitions(regclass, text, interval, interval, text, text, text, text) IS
    'makes partitions up to ahead from now, moves stray rows into them, and detaches or drops those older than keep';

CREATE PROCEDURE idgen_maintain_partitions(parent regclass, step interval, ahead interval, keep interval DEFAULT NULL,
    on_expiry text DEFAULT 'detach', format text DEFAULT NULL, time_zone text DEFAULT 'UTC', prefix text DEFAULT NULL)
LANGUAGE plpgsql AS $function$
BEGIN
    CALL @extschema@.idgen_maintain_partitions(parent, step::pg_catalog.text, ahead, keep, on_expiry, format, time_zone, prefix);
END $function$;
COMMENT ON PROCEDURE idgen_maintain_partitions(regclass, interval, interval, interval, text, text, text, text) IS
    'the same, with the step as an interval';

-- Stray rows: those that went to the default partition because their own did not exist. `range_sql` is that of
-- partition_key. Row security is off so that a policy causes an error rather than hides a row.

-- To move a row is to delete it, so this raises an error if anything would take that for a real deletion.
CREATE FUNCTION idgen_internal.check_strays(source regclass, range_sql text, lower_key text, upper_key text)
RETURNS boolean LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp SET row_security = off AS $function$
DECLARE
    below CONSTANT oid[] := ARRAY(SELECT relid FROM pg_partition_tree(source));
    family CONSTANT oid[] := below || ARRAY(SELECT relid::oid FROM pg_partition_ancestors(source));
    exist boolean;
    reference record;
    obstacle text;
    remedy text;
BEGIN
    EXECUTE format('SELECT EXISTS (SELECT FROM %s r WHERE %s)', source, range_sql) INTO exist USING lower_key, upper_key;
    IF NOT exist THEN
        RETURN false;
    END IF;

    SELECT o.obstacle, o.remedy INTO obstacle, remedy FROM (
        SELECT format('Trigger %I of table %s would fire.', t.tgname, t.tgrelid::regclass), 'Disable the trigger for one call.'
        FROM pg_trigger t LEFT JOIN pg_constraint c ON c.oid = t.tgconstraint
        WHERE t.tgrelid = ANY (below) AND t.tgtype & 8 <> 0 AND t.tgenabled <> 'D' AND c.contype IS DISTINCT FROM 'f'
        UNION ALL
        SELECT format('Rule %I of table %s would apply.', rulename, source), 'Disable the rule for one call.'
        FROM pg_rewrite WHERE ev_class = source AND ev_type = '4' AND ev_enabled <> 'D'
        UNION ALL
        SELECT format('Publication %I would tell its subscribers to delete them.', p.pubname),
               'Move them by hand, here and on the subscribers.'
        FROM pg_publication p, pg_get_publication_tables(p.pubname::text) t WHERE t.relid = ANY (family)
        UNION ALL
        SELECT format('%s is a foreign table.', oid::regclass), 'Move them by hand.'
        FROM pg_class WHERE oid = ANY (below) AND relkind = 'f'
    ) o (obstacle, remedy) LIMIT 1;

    FOR reference IN
        SELECT c.conname, c.conrelid::regclass AS referrer,
               string_agg(format('r.%I OPERATOR(%s.%s) referrer.%I', a.attname, o.oprnamespace::regnamespace, o.oprname, b.attname),
                          ' AND ') AS matching
        FROM pg_constraint c, unnest(c.confkey, c.conkey, c.conpfeqop) k (referenced, referring, equality),
            pg_attribute a, pg_attribute b, pg_operator o
        WHERE obstacle IS NULL AND c.contype = 'f' AND c.conparentid = 0 AND c.confrelid = ANY (family) AND o.oid = k.equality
          AND (a.attrelid, a.attnum) = (c.confrelid, k.referenced) AND (b.attrelid, b.attnum) = (c.conrelid, k.referring)
        GROUP BY c.conname, c.conrelid
    LOOP
        EXECUTE format('SELECT EXISTS (SELECT FROM %s r JOIN %s referrer ON %s WHERE %s)',
                       source, reference.referrer, reference.matching, range_sql) INTO exist USING lower_key, upper_key;
        IF exist THEN
            obstacle := format('Rows of table %s refer to them through foreign key %I.', reference.referrer, reference.conname);
            remedy := 'Drop the foreign key for one call, and then add it again.';
            EXIT;
        END IF;
    END LOOP;

    IF obstacle IS NOT NULL THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('cannot move rows out of the default partition %s', source), DETAIL = obstacle, HINT = remedy;
    END IF;
    RETURN true;
END $function$;
COMMENT ON FUNCTION idgen_internal.check_strays(regclass, text, text, text) IS
    'whether a default partition has rows in a range of keys; an error if they cannot be moved safely';

-- The target is not attached yet, so it has no triggers to fire.
CREATE FUNCTION idgen_internal.move_strays(source regclass, range_sql text, lower_key text, upper_key text, target regclass)
RETURNS void LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp SET row_security = off AS $function$
BEGIN
    EXECUTE (SELECT format('WITH moved AS (DELETE FROM %s r WHERE %s RETURNING *) INSERT INTO %s (%s) SELECT %4$s FROM moved',
                           source, range_sql, target, string_agg(quote_ident(attname), ', '))
             FROM pg_attribute WHERE attrelid = target AND attnum > 0 AND attgenerated = '') USING lower_key, upper_key;
END $function$;
COMMENT ON FUNCTION idgen_internal.move_strays(regclass, text, text, text, regclass) IS
    'moves a range of keys out of a default partition';

-- The start of each step from `from_time` up to `to_time` that has stray rows. Serial keys and UUIDs of other versions
-- have no time, and so ask for no partition.
CREATE FUNCTION idgen_internal.stray_steps(parent regclass, format text, from_time timestamptz, to_time timestamptz,
    step text, time_zone text, prefix text)
RETURNS SETOF timestamptz LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    k record := idgen_internal.partition_key(parent, format);
    lower_key text;
    upper_key text;
    stray timestamptz;
BEGIN
    prefix := coalesce(prefix, (idgen_internal.default_generator(parent, k.key_column)).prefix);
    WHILE k.default_partition IS NOT NULL AND from_time < to_time LOOP
        EXECUTE format('SELECT (SELECT %1$s::text FROM (SELECT $1, $3) s (t, prefix)), (SELECT %1$s::text FROM (SELECT $2, $3) s (t, prefix))',
                       k.boundary_sql) INTO lower_key, upper_key USING from_time, to_time, prefix;
        IF k.key_type = 'bigint' THEN
            lower_key := greatest(lower_key::bigint, idgen_internal.serial_limit());
        END IF;
        EXECUTE format('SELECT %1$s FROM (SELECT %2$s FROM %3$s r WHERE %4$s ORDER BY 1 OFFSET 0) s (key) WHERE %1$s IS NOT NULL LIMIT 1',
                       k.time_sql, k.key_sql, k.default_partition, k.range_sql) INTO stray USING lower_key, upper_key;
        EXIT WHEN stray IS NULL;
        SELECT min(t), max(t) INTO stray, from_time
        FROM idgen_internal.partition_steps(stray, stray + interval '1 microsecond', step, time_zone);
        RETURN NEXT stray;
    END LOOP;
END $function$;
COMMENT ON FUNCTION idgen_internal.stray_steps(regclass, text, timestamptz, timestamptz, text, text, text) IS
    'the steps that have rows in the default partition';

-- What a column is: its type under any domains, and the generator that its default calls. The plain-SQL edition
-- includes this file as it is.

CREATE FUNCTION idgen_internal.base_type(type regtype) RETURNS regtype
LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $function$
    WITH RECURSIVE chain AS (
        SELECT oid, typbasetype FROM pg_type WHERE oid = type
        UNION ALL SELECT t.oid, t.typbasetype FROM chain JOIN pg_type t ON t.oid = chain.typbasetype
    )
    SELECT oid::regtype FROM chain WHERE typbasetype = 0
$function$;
COMMENT ON FUNCTION idgen_internal.base_type(regtype) IS 'a type, or the one under it if it is a domain';

CREATE FUNCTION idgen_internal.column_type(relation regclass, column_name name) RETURNS regtype
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    declared oid := (SELECT atttypid FROM pg_attribute
                     WHERE attrelid = relation AND attname = column_name AND attnum > 0 AND NOT attisdropped);
BEGIN
    IF declared IS NULL THEN
        RAISE undefined_column USING MESSAGE = format('column "%s" of table %s does not exist', column_name, relation),
            HINT = 'Pass the name as it is stored, without double quotes.';
    END IF;
    RETURN idgen_internal.base_type(declared);
END $function$;
COMMENT ON FUNCTION idgen_internal.column_type(regclass, name) IS 'a column''s type under any domains, or an error';

-- The signatures are exact, since a user's snowflake_id() or typeid(integer) can share our schema.
CREATE FUNCTION idgen_internal.generator_format(function_id regprocedure) RETURNS text
LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $function$
    SELECT g.format
    FROM (VALUES ('snowflake', '@extschema@.snowflake_nextval()'),
                 ('snowflake', '@extschema@.snowflake_nextval(@extschema@.snowflake_layout)'),
                 ('snowflake', (SELECT '@extschema@.snowflake_nextval(text)' FROM pg_type  -- in the plain-SQL edition
                                WHERE oid = '@extschema@.snowflake_layout'::regtype AND typtype = 'd')),
                 ('js53', '@extschema@.js53_nextval()'),
                 ('instagram', '@extschema@.instagram_id()'), ('instagram', '@extschema@.instagram_id(bigint)'),
                 ('smalltimeid', '@extschema@.smalltimeid()'), ('smalltimeid', '@extschema@.smalltimeid(bigint, bigint)'),
                 ('uuid_v7', '@extschema@.uuid_v7()'), ('ulid', '@extschema@.ulid()'), ('timeid', '@extschema@.timeid()'),
                 ('objectid', '@extschema@.objectid()'), ('snowcrystal', '@extschema@.snowcrystal()'),
                 ('typeid', '@extschema@.typeid(text)'), ('ksuid', '@extschema@.ksuid()'), ('xid', '@extschema@.xid_id()'),
                 ('nanoid', '@extschema@.nanoid(bigint, text)'),
                 ('uuid_v4', 'pg_catalog.gen_random_uuid()'), ('uuid_v4', 'pg_catalog.uuidv4()'),
                 ('uuid_v7', 'pg_catalog.uuidv7()')) g (format, signature)
    WHERE to_regprocedure(g.signature) = function_id
      AND (g.signature ^@ 'pg_catalog.' OR g.format IN (SELECT name FROM @extschema@.idgen_describe_format(NULL)))
$function$;
COMMENT ON FUNCTION idgen_internal.generator_format(regprocedure) IS 'the format that a generator makes; NULL for other functions';

-- `tree` is the node tree of an expression, and `deparsed` its text under this search_path. The tree decides what is
-- called, and whether the arguments are constants. Only their values come from the text, because the tree has them as
-- raw bytes. Nothing is evaluated, so a superuser can ask about anyone's table.
CREATE FUNCTION idgen_internal.outermost_call(tree text, deparsed text, OUT function_id regprocedure, OUT arguments text[])
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp SET standard_conforming_strings = on AS $function$
DECLARE
    home CONSTANT regnamespace := (SELECT typnamespace FROM pg_type WHERE oid = '@extschema@.snowflake_layout'::regtype);
    literal_types CONSTANT regtype[] := '{smallint, integer, bigint, boolean, text, varchar, regclass}'::regtype[]
                                        || '@extschema@.snowflake_layout'::regtype;
    node record;
    callee pg_proc;
    names text[];
    token text[];
    place integer;
    given integer := 0;
    depth integer := 0;
BEGIN
    -- The nodes come parents first, so the call is the first one that is not a cast.
    FOR node IN
        SELECT m[1] AS tag, m[2]::oid AS id, p.pronargs, m[1] IN ('RELABELTYPE', 'COERCEVIAIO', 'COERCETODOMAIN', 'COLLATEEXPR')
            OR p.pronamespace IN ('pg_catalog'::regnamespace, home) AND p.oid IN (SELECT castfunc FROM pg_cast)
            OR p.oid = to_regprocedure('@extschema@.ulid_to_uuid(text)') AS is_cast
        FROM regexp_matches(tree, '(?<!\\)\{(\w+)(?: :(?:funcid|consttype) (\d+))?', 'g') WITH ORDINALITY r (m, n)
            LEFT JOIN pg_proc p ON m[1] = 'FUNCEXPR' AND p.oid = m[2]::oid
        ORDER BY n
    LOOP
        IF function_id IS NULL THEN
            CONTINUE WHEN node.is_cast;
            EXIT WHEN node.tag <> 'FUNCEXPR';
            function_id := node.id;
        -- A cast with more than one argument can cut its value short.
        ELSIF (node.is_cast AND coalesce(node.pronargs, 1) = 1 OR node.tag = 'NAMEDARGEXPR'
               OR node.tag = 'CONST' AND node.id = ANY (literal_types)) IS NOT TRUE THEN
            RETURN;
        END IF;
    END LOOP;
    SELECT * INTO callee FROM pg_proc WHERE oid = function_id;
    IF NOT FOUND OR callee.provariadic <> 0 OR tree ~ ':constisnull true' THEN
        RETURN;
    END IF;

    names := ARRAY(SELECT a.name FROM unnest(callee.proargnames, callee.proargmodes) a (name, mode)
                   WHERE a.mode IS DISTINCT FROM 'o');
    arguments := array_fill(NULL::text, ARRAY[callee.pronargs]);
    FOR token IN
        SELECT regexp_matches(substr(deparsed, nullif(strpos(deparsed, quote_ident(callee.proname) || '('), 0)),
            '''((?:[^'']|'''')*)''|\m(\d+|true|false)\M|(\w+|"(?:[^"]|"")*") =>|"(?:[^"]|"")*"|([()])', 'g')
    LOOP
        IF token[4] IS NOT NULL THEN
            depth := depth + CASE token[4] WHEN '(' THEN 1 ELSE -1 END;
            IF depth = 0 THEN
                RETURN;
            END IF;
        ELSIF token[3] IS NOT NULL THEN
            place := array_position(names, (parse_ident(token[3]))[1]);
        ELSIF coalesce(token[1], token[2]) IS NOT NULL THEN
            given := given + 1;
            arguments[coalesce(place, given)] := coalesce(replace(token[1], '''''', ''''), token[2]);
        END IF;
    END LOOP;
    arguments := NULL;  -- The call is written in a syntax of its own, as AT TIME ZONE is.
END $function$;
COMMENT ON FUNCTION idgen_internal.outermost_call(text, text) IS
    'the function that an expression calls under its casts, and its arguments if all are constants';

-- `kind` is none, identity, sequence, idgen, builtin (a UUID function of PostgreSQL's) or other. `unknown` names
-- those of format, shard, shard_count and prefix that the default does not show. A shard that is NULL and not unknown
-- comes from the settings, or the format has none. `expression` is for messages.
CREATE FUNCTION idgen_internal.default_generator(relation regclass, column_name name,
    OUT kind text, OUT format text, OUT shard bigint, OUT shard_count bigint, OUT prefix text, OUT unknown text[],
    OUT function_id regprocedure, OUT arguments text[], OUT expression text)
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp SET standard_conforming_strings = on AS $function$
DECLARE
    tree text;
    deparsed text;
    is_identity boolean;
    shifted text[];
    wrappers oid[] := '{}';
    parameters text[];
BEGIN
    PERFORM idgen_internal.column_type(relation, column_name);
    -- Only a generated column names others. Without a table, pg_get_expr waits for no lock.
    SELECT a.attidentity <> '', e.tree, pg_get_expr(e.tree, CASE a.attgenerated WHEN '' THEN 0::oid ELSE a.attrelid END)
    INTO is_identity, tree, expression
    FROM pg_attribute a JOIN pg_type t ON t.oid = a.atttypid
        LEFT JOIN pg_attrdef d ON (d.adrelid, d.adnum) = (a.attrelid, a.attnum),
        LATERAL (SELECT coalesce(d.adbin, t.typdefaultbin)) e (tree)
    WHERE a.attrelid = relation AND a.attname = column_name;
    unknown := '{}';
    IF is_identity OR tree IS NULL THEN
        kind := CASE WHEN is_identity THEN 'identity' ELSE 'none' END;
        RETURN;
    END IF;

    -- idgen_adopt keeps the epoch of an Instagram function by adding a constant to the time field.
    shifted := regexp_match(expression, '^\(((?:\w+|"[^"]*")\.instagram_id\(\(\d+\)::bigint\)) \+ \(''(-?\d+)''::bigint \* 8388608\)\)$');
    deparsed := coalesce(shifted[1], expression);
    IF shifted IS NOT NULL THEN
        tree := substring(tree FROM '(\{FUNCEXPR .*) \{OPEXPR ');
    END IF;

    -- A function without arguments that only returns an expression stands for that expression.
    LOOP
        SELECT c.function_id, c.arguments, idgen_internal.generator_format(c.function_id) INTO function_id, arguments, format
        FROM idgen_internal.outermost_call(tree, deparsed) c;
        EXIT WHEN format IS NOT NULL OR function_id = ANY (wrappers);
        SELECT substring(p.prosqlbody::text FROM ' :targetList \(\{TARGETENTRY :expr (.*) :resno 1 '), body INTO tree, deparsed
        FROM pg_proc p, substring(pg_get_function_sqlbody(p.oid) FROM '^RETURN (.*)') body
        WHERE p.oid = function_id AND p.pronargs = 0 AND p.proconfig IS NULL AND body IS NOT NULL;
        EXIT WHEN NOT FOUND;
        wrappers := wrappers || function_id::oid;
    END LOOP;

    IF format IS NULL OR shifted IS NOT NULL AND format <> 'instagram' THEN
        format := NULL;
        IF function_id = 'nextval(regclass)'::regprocedure AND arguments IS NOT NULL AND wrappers = '{}' THEN
            kind := 'sequence';
            RETURN;
        END IF;
        kind := 'other';
        unknown := '{format, shard, shard_count, prefix}';
        IF wrappers <> '{}' OR shifted IS NOT NULL THEN
            function_id := wrappers[1];
            arguments := CASE WHEN function_id IS NOT NULL THEN '{}'::text[] END;
        END IF;
        RETURN;
    END IF;

    SELECT CASE pronamespace WHEN 'pg_catalog'::regnamespace THEN 'builtin' ELSE 'idgen' END,
           array_replace(proargnames, 'layout', 'format')
    INTO kind, parameters FROM pg_proc WHERE oid = function_id;
    IF arguments IS NULL THEN
        unknown := ARRAY(SELECT p FROM unnest(parameters) p WHERE p IN ('format', 'shard', 'shard_count', 'prefix'));
    END IF;
    shard := arguments[array_position(parameters, 'shard')];
    shard_count := arguments[array_position(parameters, 'shard_count')];
    IF 'prefix' = ANY (parameters) AND arguments IS NOT NULL THEN
        prefix := coalesce(arguments[1], '');
    END IF;
    IF 'format' = ANY (parameters) THEN
        format := idgen_internal.format_name(arguments[1]);
    ELSIF shifted IS NOT NULL THEN
        format := idgen_internal.format_name(pg_catalog.format('epoch=%s time=40 node=13 sequence=10',
            (@extschema@.instagram_parse(0)).unix_ms - shifted[2]::bigint));
    END IF;
END $function$;
COMMENT ON FUNCTION idgen_internal.default_generator(regclass, name) IS
    'the generator that a column''s default calls, and what cannot be known of it';

CREATE FUNCTION idgen_internal.format_name(format text) RETURNS text
LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $function$
    SELECT CASE f.name WHEN 'custom' THEN f.layout::text ELSE f.name END FROM @extschema@.idgen_describe_format(format) f
$function$;
COMMENT ON FUNCTION idgen_internal.format_name(text) IS 'one spelling for each format or layout';

CREATE FUNCTION idgen_internal.check_format(relation regclass, column_name name, format text) RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    g record := idgen_internal.default_generator(relation, column_name);
    given text := idgen_internal.format_name(format);
    made text := g.format;
BEGIN
    -- A UUIDv7 is a valid ULID of the same time.
    IF made = 'uuid_v7' AND idgen_internal.column_type(relation, column_name) = to_regtype('@extschema@.ulid') THEN
        made := 'ulid';
    END IF;
    IF given IS NULL AND made IS NULL THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('cannot tell the format of column %I of table %s', column_name, relation),
            DETAIL = coalesce('Its default is ' || g.expression || '.', 'It has no default.'), HINT = 'Pass the format.';
    ELSIF given <> made THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('column %I of table %s holds format "%s", not "%s"', column_name, relation, made, given),
            DETAIL = format('Its default is %s.', g.expression),
            HINT = format('Pass the format %L, or correct the default.', made);
    END IF;
    RETURN coalesce(given, made);
END $function$;
COMMENT ON FUNCTION idgen_internal.check_format(regclass, name, text) IS
    'the given format, or else that of the column''s default; an error if they disagree';

-- What idgen_adopt and idgen_backfill share.
--
-- Their helpers fix the search_path, so the names in the statements that they write come out qualified. The
-- statements then run under the caller's search_path, which the table's triggers and constraints may need.

CREATE FUNCTION idgen_internal_table_tree(relation regclass) RETURNS SETOF regclass
    LANGUAGE sql STABLE ROWS 10 SET search_path = pg_catalog, pg_temp
AS $$
    WITH RECURSIVE tree(member) AS (
        SELECT relation::oid UNION SELECT i.inhrelid FROM tree JOIN pg_inherits i ON i.inhparent = tree.member
    )
    SELECT member::regclass FROM tree
$$;
COMMENT ON FUNCTION idgen_internal_table_tree(regclass) IS 'internal: a table with its partitions and children';

CREATE FUNCTION idgen_internal.check_local_table(relation regclass) RETURNS void
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM pg_class WHERE oid = relation AND relkind IN ('r', 'p')) THEN
        RAISE wrong_object_type USING MESSAGE = format('%s is not an ordinary or partitioned table', relation);
    END IF;
    IF to_regclass('pg_catalog.pg_dist_partition') IS NOT NULL THEN
        IF EXISTS (SELECT FROM pg_dist_partition WHERE logicalrelid = relation) THEN
            RAISE feature_not_supported USING MESSAGE = format('table %s is managed by Citus', relation),
                HINT = 'Adopt or backfill a table before you distribute it, or call undistribute_table() first. '
                       'For a bigint key, ALTER TABLE ... SET DEFAULT is enough.';
        ELSIF EXISTS (SELECT FROM pg_dist_local_group WHERE groupid <> 0) THEN
            RAISE feature_not_supported USING MESSAGE = 'cannot adopt or backfill on a Citus worker', HINT = 'Use the coordinator.';
        END IF;
    END IF;
END $$;
COMMENT ON FUNCTION idgen_internal.check_local_table(regclass) IS 'an error unless this is a table with its rows on this server';

-- Each of 1.0's entry points has an overload with more arguments, which calls with literals resolve to. It asks here,
-- so that a REVOKE on the older one holds for both.
CREATE FUNCTION idgen_internal.check_may_execute(routine regprocedure) RETURNS void
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    IF NOT has_function_privilege(routine, 'EXECUTE') THEN
        RAISE insufficient_privilege USING MESSAGE = format('permission denied for function %s', routine);
    END IF;
END $$;
COMMENT ON FUNCTION idgen_internal.check_may_execute(regprocedure) IS 'an error unless the caller may execute a routine';

-- Whatever the default writes is rolled back, but a sequence that it uses moves on.
CREATE FUNCTION idgen_internal.try_default(expression text, caller_path text, OUT ids text[])
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET standard_conforming_strings = on
AS $$
DECLARE
    query CONSTANT text := format('SELECT ARRAY(SELECT (%s)::pg_catalog.text FROM pg_catalog.generate_series(1, 16))', expression);
BEGIN
    PERFORM set_config('search_path', caller_path, true);
    EXECUTE query INTO ids;
    RAISE SQLSTATE 'ID000';
EXCEPTION WHEN OTHERS THEN
    RETURN;
END $$;
COMMENT ON FUNCTION idgen_internal.try_default(text, text) IS
    'some values of a default; NULL if it fails, as it may in a read-only transaction';

CREATE FUNCTION idgen_internal.newest_keys(relation regclass, id_column name, OUT ids text[])
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    EXECUTE format('SELECT array_agg(id::text) FROM (SELECT %1$I FROM %2$s WHERE %1$I IS NOT NULL ORDER BY 1 DESC LIMIT 16) t(id)',
                   id_column, relation) INTO ids;
END $$;
COMMENT ON FUNCTION idgen_internal.newest_keys(regclass, name) IS 'the highest values of a column; NULL if it has none';

-- PostgreSQL looks for a deadlock once a session has waited for deadlock_timeout, and cancels that session. So an
-- attempt waits with locks in hand only during the first quarter of that time. Then it lets go of them all, and the next
-- attempt begins with the relation that it could not get.
CREATE FUNCTION idgen_lock_tables(relations regclass[], longest_wait interval DEFAULT NULL) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    caller_timeout CONSTANT text := current_setting('lock_timeout');
    deadline CONSTANT timestamptz := clock_timestamp() + nullif(caller_timeout::interval, '0');
    safe_time CONSTANT interval := current_setting('deadlock_timeout')::interval / 4;
    tables CONSTANT regclass[] := ARRAY(SELECT oid FROM pg_class WHERE oid = ANY (relations) AND relkind IN ('r', 'p') ORDER BY 1);
    relation regclass;
    attempts integer := 0;
    started timestamptz;
    wait interval;
BEGIN
    IF relations IS NULL OR array_position(relations, NULL) IS NOT NULL OR longest_wait <= '0' THEN
        RAISE invalid_parameter_value USING MESSAGE = 'the tables must not be null, and the longest wait must be positive';
    END IF;
    -- This blocks no reader or writer, and gets autovacuum out of the way, which a short wait would not.
    FOREACH relation IN ARRAY tables LOOP
        EXECUTE format('LOCK TABLE ONLY %s IN SHARE UPDATE EXCLUSIVE MODE', relation);
    END LOOP;

    LOOP
        attempts := attempts + 1;
        started := clock_timestamp();
        BEGIN
            FOREACH relation IN ARRAY relations LOOP
                wait := CASE WHEN relation = relations[1] THEN least(longest_wait, deadline - started)
                             ELSE least(longest_wait, attempts * interval '10 ms', started + safe_time - clock_timestamp()) END;
                PERFORM set_config('lock_timeout',
                    CASE WHEN wait IS NULL THEN 0 ELSE greatest(1, ceil(extract(epoch FROM wait) * 1000)) END::text, true);
                -- LOCK refuses a materialized view, and goes on from a view to its tables.
                EXECUTE CASE WHEN relation = ANY (tables)
                    THEN format('LOCK TABLE ONLY %s%s', relation, CASE WHEN wait <= '0' THEN ' NOWAIT' END)
                    ELSE format('ALTER TABLE %s OWNER TO %s', relation, (SELECT relowner::regrole FROM pg_class WHERE oid = relation))
                END;
            END LOOP;
            EXIT;
        EXCEPTION WHEN lock_not_available THEN
            IF clock_timestamp() >= deadline THEN
                RAISE;
            ELSIF attempts % 50 = 10 THEN
                RAISE NOTICE 'still trying to lock %, which other transactions are using', relation;
            END IF;
            relations := relation || array_remove(relations, relation);
        END;
        PERFORM pg_sleep_for(least(clock_timestamp() - started, safe_time) * (1 + random()));
    END LOOP;
    PERFORM set_config('lock_timeout', caller_timeout, true);
END $$;
COMMENT ON FUNCTION idgen_lock_tables(regclass[], interval) IS
    'locks tables in ACCESS EXCLUSIVE mode; gives way and tries again where waiting could deadlock others';

-- idgen_adopt: what feeds a key now, and the generator that takes its place.

CREATE TYPE idgen_internal.table_column AS (relation regclass, column_name name);

-- `member` is the key's table, or one of its children. `kind` is none, identity, sequence, random (UUIDs), instagram,
-- pgedge, timed (any other function that makes IDs in `layout`) or idgen. `old_node` is the node of the old IDs.
CREATE TYPE idgen_internal.key_source AS (relation regclass, column_name name, member regclass, kind text,
    old_sequence regclass, old_node bigint, layout text, generator regprocedure, call text);

-- Reads the epoch and the shard from the source of the usual Instagram function, which computes
-- (now_millis - our_epoch) << 23 | shard_id << 10 | seq_id. Each is NULL unless it is a number, a variable that is set
-- once, or a parameter that the column's default gives a number for. The function may do more than this sees, so
-- idgen_internal.adopt_function checks both against its IDs.
CREATE FUNCTION idgen_internal_adopt_instagram(function_id oid, arguments text, OUT epoch bigint, OUT shard bigint)
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET standard_conforming_strings = on
AS $$
    WITH source AS (
        SELECT regexp_replace(lower(prosrc), '--[^\n]*|/\*(?:[^*]|\*+[^*/])*\*+/', ' ', 'g') AS code,
               ARRAY(SELECT n.name FROM unnest(proargnames, proargmodes) n(name, mode) WHERE n.mode IS DISTINCT FROM 'o')
                   AS parameters
        FROM pg_proc WHERE oid = function_id
    ), term AS (
        SELECT t.field, CASE
            WHEN t.token ~ '^\d+$' THEN t.token
            WHEN cardinality(a.assigned) = 1 AND t.token <> ALL (parameters) THEN a.assigned[1]
            WHEN cardinality(a.assigned) = 0 THEN (string_to_array(arguments, ', '))[array_position(parameters, t.token)]
            END AS value
        FROM source,
            LATERAL (VALUES ('epoch', substring(code FROM '-\s*(\w+)\s*\)\s*<<\s*23\M')),
                            ('shard', substring(code FROM '[|+(]\s*(\w+)(?:::\w+)?\s*<<\s*10\M'))) t(field, token),
            LATERAL (SELECT ARRAY(
                SELECT coalesce(m[1], '') FROM regexp_matches(code, format(
                    '\m%1$s(?:\s+constant)?(?:\s+\w+)?(?:\s+not\s+null)?\s*(?::?=|\mdefault\M)([^;]*);|\minto\s+%1$s\M',
                    t.token), 'g') m)) a(assigned)
        WHERE code ~ '\m1000\M' AND code ~ '\m102[34]\M'
    )
    SELECT min(number) FILTER (WHERE field = 'epoch'), min(number) FILTER (WHERE field = 'shard')
    FROM term, CAST(substring(value FROM '^\s*[('']?(\d{1,18})[)'']?(?:::\w+)?\s*$') AS bigint) number
$$;
COMMENT ON FUNCTION idgen_internal_adopt_instagram(oid, text) IS
    'internal: the epoch and the shard of an Instagram function';

-- A format's generator is F_nextval, F_id or F. It is given the layout unless that is the family's own.
CREATE FUNCTION idgen_internal_adopt_generator(format text, shard bigint, OUT function_id regprocedure, OUT call text)
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT p.oid, format('%s.%I(%s)', p.pronamespace::regnamespace, p.proname, a.argument)
    FROM @extschema@.idgen_describe_format(format) f,
        LATERAL (SELECT 'bigint'::regtype, format('(%s)::bigint', shard) WHERE shard IS NOT NULL
                 UNION ALL
                 SELECT pg_typeof(f.layout), format('%L::%s', f.layout, pg_typeof(f.layout))
                 WHERE shard IS NULL AND f.name <> f.family
                 UNION ALL
                 SELECT NULL, '' WHERE shard IS NULL AND f.name = f.family) a(type, argument)
        JOIN pg_proc p ON p.pronargs = num_nonnulls(a.type) AND p.proargtypes[0] IS NOT DISTINCT FROM a.type::oid
        JOIN pg_depend d ON (d.classid, d.objid, d.deptype) = (p.tableoid, p.oid, 'e')
        JOIN pg_extension e ON e.oid = d.refobjid AND e.extname = 'idgen'
    WHERE p.proname IN (f.family || '_nextval', f.family || '_id', f.family)
$$;
COMMENT ON FUNCTION idgen_internal_adopt_generator(text, bigint) IS 'internal: the call that generates a 64-bit format';

-- For a default that is someone else's function. Unless it is pgEdge's, its source or the caller propose a layout and a
-- shard, and the IDs that it gives must bear them out. If it cannot be called, the newest keys must bear out the shard.
CREATE FUNCTION idgen_internal.adopt_function(relation regclass, id_column name, format text, shard bigint,
    caller_path text, OUT kind text, OUT layout snowflake_layout, OUT node bigint)
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    old_default record := idgen_internal.default_generator(relation, id_column);
    instagram record := @extschema@.idgen_internal_adopt_instagram(old_default.function_id,
                                                                   array_to_string(old_default.arguments, ', ', ''));
    refusal CONSTANT text := format('cannot take over the default of column %I of table %s', id_column, relation);
    is_known boolean := true;
    ids bigint[];
    nodes bigint[];
BEGIN
    IF (pg_identify_object('pg_proc'::regclass, old_default.function_id, 0)).identity ^@ 'snowflake.nextval(' THEN
        kind := 'pgedge';
        layout := 'pgedge';
        RETURN;
    ELSIF instagram.epoch IS NOT NULL THEN
        layout := format('epoch=%s time=40 node=13 sequence=10', instagram.epoch);
    ELSIF format <> 'snowflake' OR shard IS NOT NULL THEN
        is_known := false;
        layout := (@extschema@.idgen_describe_format(CASE format WHEN 'snowflake' THEN 'instagram' ELSE format END)).layout;
    ELSE
        RAISE object_not_in_prerequisite_state USING MESSAGE = refusal,
            DETAIL = format('It is %s, not a sequence, pgEdge''s snowflake.nextval(), or the usual Instagram function.',
                            old_default.expression),
            HINT = 'If it makes time-ordered IDs, pass their format, such as mastodon or twitter. '
                   'Otherwise set the default yourself with ALTER TABLE.';
    END IF;
    kind := CASE WHEN layout::text = 'instagram' OR layout::text LIKE '% node=13 sequence=10' THEN 'instagram' ELSE 'timed' END;

    ids := idgen_internal.try_default(old_default.expression, caller_path);
    IF ids IS NULL AND NOT is_known
        OR NOT @extschema@.snowflake_from_timestamp(now() - interval '1 s', layout) <= ALL (ids)
        OR NOT @extschema@.snowflake_from_timestamp(clock_timestamp() + interval '1 s', layout) > ALL (ids)
    THEN
        RAISE object_not_in_prerequisite_state USING MESSAGE = refusal,
            DETAIL = CASE WHEN ids IS NULL THEN format('%s could not be tried in this transaction.', old_default.expression)
                          ELSE format('%s gives IDs that do not hold the present time in layout "%s".',
                                      old_default.expression, layout) END,
            HINT = 'Pass the format of its IDs, or set the default yourself with ALTER TABLE.';
    END IF;

    nodes := ARRAY(SELECT DISTINCT (@extschema@.snowflake_parse(id, layout)).node_id
                   FROM unnest(coalesce(ids, idgen_internal.newest_keys(relation, id_column)::bigint[])) id ORDER BY 1);
    IF kind <> 'instagram' THEN
        node := CASE WHEN ids IS NOT NULL AND cardinality(nodes) = 1 THEN nodes[1] END;
        RETURN;
    END IF;
    -- Where the IDs are on several shards, the caller's choice stands.
    node := coalesce(shard, instagram.shard);
    IF node IS NULL OR nodes <> ARRAY[node] AND (shard IS NULL OR ids IS NOT NULL AND cardinality(nodes) = 1) THEN
        RAISE object_not_in_prerequisite_state USING MESSAGE = refusal || ': its shard is in doubt',
            DETAIL = format('%s, and its newest IDs are on shards %s.', CASE
                WHEN shard IS NOT NULL THEN 'You passed shard ' || shard
                ELSE 'Its source shows ' || coalesce('shard ' || node, 'no constant shard') END, nodes),
            HINT = format('Pass the shard for all new IDs, as in shard => %s.', coalesce(nodes[1], node, 0));
    END IF;
END $$;
COMMENT ON FUNCTION idgen_internal.adopt_function(regclass, name, text, bigint, text) IS
    'the layout and the node of the IDs that another generator makes';

-- A column that holds time-ordered IDs already keeps their layout, and the format 'snowflake' stands for "whichever
-- that is".
CREATE FUNCTION idgen_internal.adopt_source(relation regclass, id_column name, member regclass, format text,
    shard bigint, caller_path text) RETURNS idgen_internal.key_source
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    old_default record := idgen_internal.default_generator(member, id_column);
    source idgen_internal.key_source := ROW(relation, id_column, member, old_default.kind, NULL, NULL, NULL, NULL, NULL);
    chosen text := format;
    shift bigint := 0;
BEGIN
    IF old_default.kind = 'idgen' AND old_default.unknown = '{}' THEN
        chosen := old_default.format;
    ELSIF idgen_internal.column_type(member, id_column) = 'uuid'::regtype THEN
        chosen := 'uuid_v7';
        IF old_default.format = 'uuid_v4' OR EXISTS (
            SELECT FROM pg_proc WHERE oid = old_default.function_id AND probin IS NOT NULL
               AND prosrc IN ('uuid_generate_v4', 'pg_random_uuid'))
        THEN
            source.kind := 'random';
        ELSIF old_default.kind <> 'none' THEN
            RAISE object_not_in_prerequisite_state USING
                MESSAGE = format('cannot take over the default of column %I of table %s', id_column, member),
                DETAIL = format('It is %s, not gen_random_uuid() or uuid_generate_v4().', old_default.expression),
                HINT = 'If nothing is lost by it, set the default yourself with ALTER TABLE.';
        END IF;
    ELSIF old_default.kind NOT IN ('none', 'identity', 'sequence') THEN
        SELECT f.kind, f.layout, f.node INTO source.kind, chosen, source.old_node
        FROM idgen_internal.adopt_function(member, id_column, format, shard, caller_path) f;
    END IF;

    source.layout := (@extschema@.idgen_describe_format(chosen)).layout;
    IF idgen_internal.format_name(chosen) <> idgen_internal.format_name(format) AND (format <> 'snowflake'
        OR source.kind = 'idgen' AND chosen NOT IN ('pgedge', 'uuid_v7') AND old_default.shard IS NULL)
        AND (source.kind, format) <> ('instagram', 'instagram')
    THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('column %I of table %s holds IDs in layout "%s", not "%s"', id_column, member, chosen, format),
            HINT = format('Pass the format %L.', chosen);
    END IF;

    IF source.kind = 'idgen' THEN
        source.generator := old_default.function_id;
        source.call := old_default.expression;
        RETURN source;
    ELSIF source.kind = 'instagram' THEN
        -- Another epoch moves the time field by a constant.
        shift := (@extschema@.instagram_parse(0)).unix_ms - (@extschema@.snowflake_parse(0, chosen::@extschema@.snowflake_layout)).unix_ms;
        chosen := 'instagram';
        shard := source.old_node;
    END IF;
    SELECT g.function_id, CASE shift WHEN 0 THEN g.call ELSE format('(%s + ''%s''::bigint * 8388608)', g.call, shift) END
    INTO source.generator, source.call FROM @extschema@.idgen_internal_adopt_generator(chosen, shard) g;
    IF source.generator IS NULL THEN
        RAISE invalid_parameter_value USING MESSAGE = format('idgen_adopt() takes no shard for format %s', chosen),
            HINT = 'Only instagram takes one. The other formats follow the settings of the server.';
    END IF;

    SELECT c.oid INTO source.old_sequence
    FROM pg_attribute a LEFT JOIN pg_attrdef f ON (f.adrelid, f.adnum) = (a.attrelid, a.attnum),
        LATERAL (SELECT refobjid FROM pg_depend WHERE (classid, objid, refclassid) = (f.tableoid, f.oid, 'pg_class'::regclass)
                 UNION ALL
                 SELECT objid FROM pg_depend WHERE (classid, refclassid, refobjid, refobjsubid, deptype)
                     = ('pg_class'::regclass, 'pg_class'::regclass, a.attrelid, a.attnum, 'i')) d(used)
        JOIN pg_class c ON c.oid = d.used AND c.relkind = 'S'
    WHERE (a.attrelid, a.attname) = (member, id_column);
    RETURN source;
END $$;
COMMENT ON FUNCTION idgen_internal.adopt_source(regclass, name, regclass, text, bigint, text) IS
    'what feeds a key, and the generator that replaces it';

-- Every later ID of the generator is at least the result. A dry run in a read-only transaction goes by the clock.
CREATE FUNCTION idgen_internal.adopt_cut_over(source idgen_internal.key_source) RETURNS bigint
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    layout CONSTANT @extschema@.snowflake_layout := source.layout;
    old_node CONSTANT bigint := coalesce(source.old_node,
        CASE WHEN source.kind = 'pgedge' THEN nullif(current_setting('snowflake.node', true), '')::bigint END);
    id bigint;
    node integer;
BEGIN
    -- Leaves the tick in which the old generator can have made its last ID.
    PERFORM pg_sleep(0.002 * tick_ms) FROM @extschema@.idgen_describe_format(source.layout);
    IF current_setting('transaction_read_only')::boolean THEN
        RETURN @extschema@.snowflake_from_timestamp(clock_timestamp(), layout);
    END IF;
    EXECUTE 'SELECT ' || source.call INTO id;

    node := (@extschema@.snowflake_parse(id, layout)).node_id;
    IF old_node <> node THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('this server is node %s for %s but node %s for idgen', old_node,
                             CASE source.kind WHEN 'pgedge' THEN 'pgEdge' ELSE 'the old default' END, node),
            DETAIL = 'Its IDs could equal those of another server.',
            HINT = format('Set idgen.node_id to %s, and likewise on the other servers.', old_node);
    END IF;
    RETURN @extschema@.snowflake_from_timestamp(@extschema@.snowflake_timestamp(id, layout), layout);
END $$;
COMMENT ON FUNCTION idgen_internal.adopt_cut_over(idgen_internal.key_source) IS
    'tries a generator, and gives the boundary between old keys and its IDs';

-- idgen_adopt: the columns that will hold new keys, what stands in the way, and what may break afterwards.

-- The key, and every column that its values can reach through foreign keys and inheritance. An inherited column
-- can be widened only in the parent, which then widens its other children too.
CREATE FUNCTION idgen_internal_adopt_columns(relation regclass, id_column name)
    RETURNS TABLE (member regclass, column_name name, number smallint, is_inherited boolean, is_narrow boolean)
    LANGUAGE sql STABLE ROWS 10 SET search_path = pg_catalog, pg_temp
AS $$
    WITH RECURSIVE narrow(type) AS (
        SELECT unnest('{smallint, integer}'::regtype[])::oid
        UNION
        SELECT t.oid FROM narrow JOIN pg_type t ON t.typbasetype = narrow.type
    ), reached(member, column_name) AS (
        SELECT relation::oid, id_column COLLATE "C"
        UNION
        SELECT step.*
        FROM reached r JOIN pg_attribute a ON (a.attrelid, a.attname) = (r.member, r.column_name),
        LATERAL (
            SELECT inhrelid, a.attname FROM pg_inherits WHERE inhparent = a.attrelid
            UNION ALL
            SELECT inhparent, a.attname FROM pg_inherits
            WHERE inhrelid = a.attrelid AND a.atttypid IN (SELECT type FROM narrow)
            UNION ALL
            SELECT c.conrelid, f.attname FROM pg_constraint c
            JOIN pg_attribute f ON (f.attrelid, f.attnum) = (c.conrelid, c.conkey[array_position(c.confkey, a.attnum)])
            WHERE c.confrelid = a.attrelid
        ) step
    )
    SELECT r.member::regclass, r.column_name, a.attnum, a.attinhcount > 0, a.atttypid IN (SELECT type FROM narrow)
    FROM reached r JOIN pg_attribute a ON (a.attrelid, a.attname) = (r.member, r.column_name)
$$;
COMMENT ON FUNCTION idgen_internal_adopt_columns(regclass, name) IS 'internal: the columns that hold a key''s values';

CREATE FUNCTION idgen_internal.narrow_columns(keys idgen_internal.table_column[]) RETURNS SETOF pg_attribute
    LANGUAGE sql STABLE ROWS 10 SET search_path = pg_catalog, pg_temp
AS $$
    SELECT * FROM pg_attribute WHERE (attrelid, attnum) IN (
        SELECT c.member, c.number FROM unnest(keys) k, @extschema@.idgen_internal_adopt_columns(k.relation, k.column_name) c
        WHERE c.is_narrow)
$$;
COMMENT ON FUNCTION idgen_internal.narrow_columns(idgen_internal.table_column[]) IS 'the columns that must become bigint';

CREATE FUNCTION idgen_internal.adopt_obstacles(keys idgen_internal.table_column[], sources idgen_internal.key_source[])
    RETURNS SETOF text
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    WITH narrow AS (
        SELECT a.attrelid::regclass AS member, a.attnum, a.atttypid, c.reltype, c.reloftype,
               format('column %I of table %s', a.attname, c.oid::regclass) AS title
        FROM idgen_internal.narrow_columns(keys) a JOIN pg_class c ON c.oid = a.attrelid
    )
    SELECT format('%s depends on %s', title, needs) FROM idgen_internal.dependents(keys) WHERE definition IS NULL
    UNION
    SELECT format('%s is part of the partition key', n.title) FROM narrow n
    JOIN pg_depend d ON (d.classid, d.objid, d.objsubid, d.refobjid, d.deptype)
        = ('pg_class'::regclass, n.member, n.attnum, n.member, 'i')
    UNION
    SELECT format('%s has the domain type %s', n.title, t.oid::regtype)
    FROM narrow n JOIN pg_type t ON t.oid = n.atttypid AND t.typtype = 'd'
    UNION
    SELECT format('%s comes from type %s', n.title, n.reloftype::regtype) FROM narrow n WHERE n.reloftype <> 0
    UNION
    SELECT format('%s stores rows of table %s', pg_describe_object(c.tableoid, c.oid, a.attnum), n.member)
    FROM narrow n JOIN pg_type t ON t.oid = n.reltype
    JOIN pg_attribute a ON a.atttypid IN (t.oid, t.typarray)
    JOIN pg_class c ON c.oid = a.attrelid AND c.relkind IN ('r', 'p', 'm')
    UNION
    SELECT format('%s is a foreign table', c.oid::regclass)
    FROM unnest(keys) k, @extschema@.idgen_internal_adopt_columns(k.relation, k.column_name) r
    JOIN pg_class c ON c.oid = r.member AND c.relkind = 'f'
    UNION
    SELECT format('%s depends on sequence %s, which is dropped with the identity',
                  pg_describe_object(d.classid, d.objid, d.objsubid), s.old_sequence)
    FROM unnest(sources) s JOIN pg_depend d ON (d.refclassid, d.refobjid, d.deptype) = ('pg_class'::regclass, s.old_sequence, 'n')
    WHERE s.kind = 'identity'
    UNION
    SELECT format('table %s makes IDs in another layout, "%s"', s.member, s.layout)
    FROM unnest(sources) s JOIN unnest(sources) root ON (root.member, root.column_name) = (s.relation, s.column_name)
    WHERE s.kind NOT IN ('none', 'identity', 'sequence') AND s.layout <> root.layout
$$;
COMMENT ON FUNCTION idgen_internal.adopt_obstacles(idgen_internal.table_column[], idgen_internal.key_source[]) IS
    'what keeps keys from being changed';

-- Whether every partitioning by the key has a partition for this value.
CREATE FUNCTION idgen_internal_adopt_has_partition(relation regclass, id_column name, id bigint) RETURNS boolean
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET standard_conforming_strings = on
AS $$
DECLARE
    is_by_key boolean := EXISTS (
        SELECT FROM pg_partitioned_table p JOIN pg_attribute a ON (a.attrelid, a.attnum) = (p.partrelid, p.partattrs[0])
        WHERE p.partrelid = relation AND a.attname = id_column AND p.partstrat <> 'h');
BEGIN
    RETURN (
        SELECT coalesce(bool_and(@extschema@.idgen_internal_adopt_has_partition(c.oid, id_column, id)), NOT is_by_key)
        FROM pg_inherits i JOIN pg_class c ON c.oid = i.inhrelid,
            pg_get_expr(c.relpartbound, c.oid) bound,
            regexp_match(bound, '^FOR VALUES FROM \(''?(?:(-?\d+)|MINVALUE).* TO \(''?(?:(-?\d+)|MAXVALUE)') ends
        WHERE i.inhparent = relation AND CASE
            WHEN NOT is_by_key OR bound = 'DEFAULT' THEN true
            ELSE ends IS NOT NULL AND numrange(ends[1]::numeric, ends[2]::numeric) @> id::numeric END);
END $$;
COMMENT ON FUNCTION idgen_internal_adopt_has_partition(regclass, name, bigint) IS
    'internal: whether a partition takes a key';

-- What would make an insert fail that works today. Of the expressions, it can try those that read only the key.
CREATE FUNCTION idgen_internal_adopt_rejections(relation regclass, id_column name, generator regprocedure, id bigint)
    RETURNS SETOF text
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    test record;
    passes boolean;
BEGIN
    RETURN QUERY
        SELECT DISTINCT format('role %I may insert but may not execute %s', r.rolname, generator)
        FROM pg_roles r, @extschema@.idgen_internal_table_tree(relation) t
        WHERE NOT has_function_privilege(r.oid, generator, 'EXECUTE') AND r.rolname !~ '^pg_'
          AND has_any_column_privilege(r.oid, t, 'INSERT');
    IF id IS NULL THEN
        RETURN;  -- A UUID needs no more room than the old ones.
    END IF;
    RETURN QUERY
        SELECT format('table %s has no partition for the next ID, %s', k.member, id)
        FROM @extschema@.idgen_internal_adopt_columns(relation, id_column) k
        WHERE CASE WHEN k.is_inherited THEN false
                   ELSE NOT @extschema@.idgen_internal_adopt_has_partition(k.member, k.column_name, id) END;

    -- OFFSET keeps the planner from computing parts that a row with this key would never reach.
    FOR test IN
        WITH k AS (SELECT * FROM @extschema@.idgen_internal_adopt_columns(relation, id_column) WHERE NOT is_inherited)
        SELECT pg_describe_object(c.tableoid, c.oid, 0) AS title,
               format('SELECT %s FROM (SELECT $1 OFFSET 0) key(%I)', pg_get_expr(c.conbin, c.conrelid), k.column_name) AS query
        FROM k JOIN pg_constraint c ON (c.conrelid, c.contype, c.conkey) = (k.member, 'c', ARRAY[k.number])
        UNION
        SELECT 'generated ' || pg_describe_object('pg_class'::regclass, k.member, a.attnum),
               format('SELECT count((%s)::%s) >= 0 FROM (SELECT $1 OFFSET 0) key(%I)', pg_get_expr(f.adbin, f.adrelid),
                      format_type(a.atttypid, a.atttypmod), k.column_name)
        FROM k JOIN pg_attribute a ON a.attrelid = k.member AND a.attgenerated <> ''
        JOIN pg_attrdef f ON (f.adrelid, f.adnum) = (k.member, a.attnum)
        UNION
        SELECT format('index %s', i.indexrelid::regclass),
               format('SELECT count(ROW(%s)) >= 0 FROM (SELECT $1 OFFSET 0) key(%I) WHERE %s', pg_get_expr(i.indexprs, i.indrelid),
                      k.column_name, coalesce(pg_get_expr(i.indpred, i.indrelid), 'true'))
        FROM k JOIN pg_index i ON i.indrelid = k.member AND i.indexprs IS NOT NULL
        UNION
        SELECT format('domain %s', a.atttypid::regtype), format('SELECT $1::%s IS NOT NULL', a.atttypid::regtype)
        FROM k JOIN pg_attribute a ON (a.attrelid, a.attnum) = (k.member, k.number)
        JOIN pg_type t ON t.oid = a.atttypid AND t.typtype = 'd' AND NOT k.is_narrow
    LOOP
        BEGIN
            EXECUTE test.query INTO passes USING id;
        EXCEPTION
            WHEN data_exception OR check_violation THEN passes := false;
            WHEN syntax_error_or_access_rule_violation THEN passes := NULL;  -- it needs other columns or another search_path
        END;
        IF NOT passes THEN
            RETURN NEXT format('%s rejects the next ID, %s', test.title, id);
        END IF;
    END LOOP;
END $$;
COMMENT ON FUNCTION idgen_internal_adopt_rejections(regclass, name, regprocedure, bigint) IS
    'internal: what would keep new keys out of a table';

-- The caller owns the table, so row-level security applies only if it is forced. That is lifted for the one query.
CREATE FUNCTION idgen_internal_adopt_key_range(relation regclass, id_column name, OUT lowest bigint, OUT highest bigint)
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    IF row_security_active(relation) THEN
        EXECUTE format('ALTER TABLE %s NO FORCE ROW LEVEL SECURITY', relation);
    END IF;
    EXECUTE format('SELECT min(%1$I), max(%1$I) FROM %2$s', id_column, relation) INTO lowest, highest;
    RAISE SQLSTATE 'ID000';
EXCEPTION WHEN SQLSTATE 'ID000' THEN
    RETURN;  -- with the ALTER TABLE rolled back
END $$;
COMMENT ON FUNCTION idgen_internal_adopt_key_range(regclass, name) IS 'internal: the lowest and the highest key of all rows';

-- No catalog records where a function or an undeclared reference carries a key. This goes by names, and only warns.
CREATE FUNCTION idgen_internal.adopt_suspects(keys idgen_internal.table_column[]) RETURNS TABLE (message text, hint text)
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET standard_conforming_strings = on
AS $$
    WITH narrow_type AS (
        SELECT unnest(ARRAY[oid, typarray]) AS oid FROM pg_type
        WHERE CASE WHEN typcategory = 'N' THEN idgen_internal.base_type(oid) IN ('smallint'::regtype, 'integer'::regtype) END
    ), holder AS (
        SELECT r.member, r.number, lower(c.relname) AS table_name, lower(r.column_name) AS column_name
        FROM unnest(keys) k, @extschema@.idgen_internal_adopt_columns(k.relation, k.column_name) r
        JOIN pg_class c ON c.oid = r.member
        WHERE NOT r.is_inherited AND idgen_internal.column_type(k.relation, k.column_name) <> 'uuid'::regtype
    ), reference AS (
        -- Names that end like customer_id, CustomerIds or customers_id.
        SELECT '(' || string_agg(DISTINCT regexp_replace(name, '[^[:alnum:]]', '', 'g'), '|') || ')s?$' AS pattern
        FROM holder, LATERAL (
            SELECT column_name WHERE column_name ~ '.(id|key|no|number)$'
            UNION ALL
            SELECT regexp_replace(table_name, plural, singular) || suffix
            FROM (VALUES ('$', ''), ('s$', ''), ('es$', ''), ('ies$', 'y')) p(plural, singular), unnest(ARRAY['id', column_name]) suffix
            WHERE (member, column_name) IN (SELECT k.relation, lower(k.column_name) FROM unnest(keys) k)) n(name)
    ), ours AS (
        SELECT oid FROM pg_namespace WHERE nspname !~ '^pg_' AND nspname <> 'information_schema'
    ), routine AS MATERIALIZED (
        SELECT p.oid, p.proargnames, p.proargtypes::oid[] AS inputs,
               coalesce(p.proallargtypes, p.proargtypes::oid[]) || p.prorettype AS types,
               regexp_split_to_array(lower(coalesce(pg_get_function_sqlbody(p.oid), p.prosrc)), '\W+') AS words
        FROM pg_proc p WHERE p.pronamespace IN (TABLE ours)
          AND NOT EXISTS (SELECT FROM pg_depend WHERE (classid, objid, deptype) = (p.tableoid, p.oid, 'e'))
    )
    SELECT format('function %s may carry a key as an integer', r.oid::regprocedure),
           'If it does, it fails on new keys. Change that argument, result or variable to bigint.'
    FROM routine r, reference
    WHERE (r.types && ARRAY(TABLE narrow_type) OR r.words && '{smallint, integer, int, int2, int4}')
          AND EXISTS (SELECT FROM holder h WHERE r.words @> regexp_split_to_array(h.table_name || ' ' || h.column_name, '\W+'))
       OR EXISTS (SELECT FROM unnest(r.proargnames, r.types) a(name, type)
                  WHERE a.type IN (TABLE narrow_type) AND replace(lower(a.name), '_', '') ~ pattern)
    UNION
    SELECT format('%s calls %s, which takes an integer', o.title, r.oid::regprocedure),
           'If it passes a key, it cannot be created again, and the call is rolled back. Change the argument to bigint first.'
    FROM idgen_internal.dependents(keys) o LEFT JOIN pg_rewrite w ON (o.classid, o.objid) = ('pg_class'::regclass, w.ev_class)
    JOIN pg_depend d ON (d.classid, d.objid) = (coalesce(w.tableoid, o.classid), coalesce(w.oid, o.objid))
    JOIN routine r ON (d.refclassid, d.refobjid) = ('pg_proc'::regclass, r.oid) AND r.inputs && ARRAY(TABLE narrow_type)
    UNION
    SELECT format('column %I of table %s looks like a reference, but has no foreign key and is not widened',
                  a.attname, c.oid::regclass),
           'If it holds these keys, change its type to bigint, or give it a foreign key first.'
    FROM reference, pg_attribute a JOIN pg_class c ON c.oid = a.attrelid
    WHERE c.relkind IN ('r', 'p', 'f') AND c.relnamespace IN (TABLE ours) AND a.attinhcount = 0 AND NOT a.attisdropped
      AND a.atttypid IN (TABLE narrow_type) AND regexp_replace(lower(a.attname), '[^[:alnum:]]', '', 'g') ~ pattern
      AND (c.oid, a.attnum) NOT IN (SELECT member, number FROM holder)
      AND NOT EXISTS (SELECT FROM pg_constraint WHERE conrelid = c.oid AND contype = 'f' AND a.attnum = ANY (conkey))
$$;
COMMENT ON FUNCTION idgen_internal.adopt_suspects(idgen_internal.table_column[]) IS
    'the functions and columns that may be too narrow for new keys';

-- idgen_adopt: the views and other objects that must go while a column changes its type, and how they come back.

-- PostgreSQL rebuilds a table's indexes, constraints and statistics itself, and refuses for all else. An object comes
-- after all that it depends on in the order of `depth`. `definition` is NULL if we cannot create it again, and empty if it
-- comes back with another object. `relation` is the one to lock.
CREATE FUNCTION idgen_internal.dependents(keys idgen_internal.table_column[])
    RETURNS TABLE (classid oid, objid oid, depth integer, title text, needs text, relation regclass, owner oid,
                   removal text, definition text)
    LANGUAGE sql STABLE ROWS 10
    SET search_path = pg_catalog, pg_temp SET datestyle = 'ISO' SET intervalstyle = 'postgres' SET extra_float_digits = 3
AS $$
    WITH RECURSIVE found(classid, objid, objsubid, depth, is_part, needs) AS (
        SELECT 'pg_class'::regclass::oid, attrelid, attnum::integer, 0, true, '' FROM idgen_internal.narrow_columns(keys)
        UNION
        SELECT CASE WHEN r.oid IS NULL THEN d.classid ELSE 'pg_class'::regclass END, coalesce(r.ev_class, d.objid), d.objsubid,
               f.depth + 1, d.deptype = 'i', pg_describe_object(f.classid, f.objid, f.objsubid)
        FROM found f
        JOIN pg_depend d ON (d.refclassid, d.refobjid) = (f.classid, f.objid) AND f.objsubid IN (0, d.refobjsubid)
        LEFT JOIN pg_rewrite r ON (r.tableoid, r.oid, r.rulename) = (d.classid, d.objid, '_RETURN')
        WHERE r.ev_class IS DISTINCT FROM f.objid AND f.depth < 100 AND CASE
            WHEN f.depth > 0 THEN f.objsubid = 0 AND (d.classid, d.deptype) <> ('pg_class'::regclass, 'i')  -- a TOAST table
            ELSE d.classid NOT IN ('pg_constraint'::regclass, 'pg_statistic_ext'::regclass)
                 AND (d.classid <> 'pg_class'::regclass OR d.objsubid <> 0)
                 AND NOT EXISTS (SELECT FROM pg_attrdef WHERE (tableoid, oid, adnum) = (d.classid, d.objid, f.objsubid)) END
    ), object AS (
        SELECT classid, objid, objsubid, max(depth) AS depth, min(needs) AS needs FROM found WHERE NOT is_part GROUP BY 1, 2, 3
    )
    SELECT o.classid, o.objid, o.depth,
           CASE WHEN g.attgenerated <> '' THEN 'generated ' || pg_describe_object('pg_class'::regclass, g.attrelid, g.attnum)
                ELSE pg_describe_object(o.classid, o.objid, o.objsubid) END,
           o.needs, k.relation, coalesce(k.owner, (SELECT relowner FROM pg_class WHERE oid = k.relation)),
           coalesce(k.removal, format('DROP %s %s', upper(replace(i.type, ' object', '')), i.identity)),
           CASE WHEN NOT EXISTS (SELECT FROM pg_depend WHERE (classid, objid, deptype) = (o.classid, o.objid, 'e'))
                THEN k.definition END
    FROM object o CROSS JOIN pg_identify_object(o.classid, o.objid, o.objsubid) i
    LEFT JOIN pg_attrdef f ON (f.tableoid, f.oid) = (o.classid, o.objid)
    LEFT JOIN pg_attribute g ON (g.attrelid, g.attnum) = (coalesce(f.adrelid, o.objid), coalesce(f.adnum, o.objsubid))
    LEFT JOIN LATERAL (
        SELECT c.oid, NULL::oid, NULL, concat_ws(' ', 'CREATE', upper(i.type), i.identity,
            (SELECT 'USING ' || quote_ident(amname) FROM pg_am WHERE oid = c.relam),
            (SELECT 'WITH (' || string_agg(format('%s%I = %L', CASE WHEN t.oid <> c.oid THEN 'toast.' END, option_name, option_value), ', ') || ')'
             FROM pg_class t, pg_options_to_table(t.reloptions) WHERE t.oid IN (c.oid, c.reltoastrelid)),
            (SELECT 'TABLESPACE ' || quote_ident(spcname) FROM pg_tablespace WHERE oid = c.reltablespace),
            'AS' || rtrim(pg_get_viewdef(c.oid), ';'), CASE c.relkind WHEN 'm' THEN 'WITH NO DATA' END)
        FROM pg_class c WHERE c.oid = o.objid AND i.type IN ('view', 'materialized view') AND c.relpersistence <> 't'
        UNION ALL
        SELECT indrelid, NULL, '', pg_get_indexdef(indexrelid)
        FROM pg_index JOIN pg_class c ON c.oid = indrelid WHERE indexrelid = o.objid AND i.type = 'index' AND c.relkind = 'm'
        UNION ALL
        SELECT stxrelid, NULL, NULL, pg_get_statisticsobjdef(oid) FROM pg_statistic_ext WHERE (tableoid, oid) = (o.classid, o.objid)
        UNION ALL
        SELECT c.oid, NULL, '', format('ALTER VIEW %s ALTER COLUMN %I SET DEFAULT %s', c.oid::regclass, g.attname, pg_get_expr(f.adbin, 0))
        FROM pg_class c WHERE c.oid = f.adrelid AND c.relkind = 'v'
        UNION ALL
        SELECT tgrelid, NULL, CASE WHEN tgparentid <> 0 THEN '' END, CASE WHEN tgparentid <> 0 THEN '' ELSE pg_get_triggerdef(oid) END
        FROM pg_trigger WHERE (tableoid, oid) = (o.classid, o.objid)
        UNION ALL
        SELECT ev_class, NULL, NULL, rtrim(pg_get_ruledef(oid), ';') FROM pg_rewrite WHERE (tableoid, oid) = (o.classid, o.objid)
        UNION ALL
        SELECT polrelid, NULL, NULL, concat_ws(' ', 'CREATE POLICY', i.identity, CASE WHEN NOT polpermissive THEN 'AS RESTRICTIVE' END,
            'FOR', CASE polcmd WHEN 'r' THEN 'SELECT' WHEN 'a' THEN 'INSERT' WHEN 'w' THEN 'UPDATE' WHEN 'd' THEN 'DELETE' ELSE 'ALL' END,
            'TO', (SELECT string_agg(CASE r WHEN 0 THEN 'PUBLIC' ELSE r::regrole::text END, ', ') FROM unnest(polroles) r),
            'USING (' || pg_get_expr(polqual, polrelid) || ')', 'WITH CHECK (' || pg_get_expr(polwithcheck, polrelid) || ')')
        FROM pg_policy WHERE (tableoid, oid) = (o.classid, o.objid)
        UNION ALL
        SELECT NULL, proowner, NULL, pg_get_functiondef(oid) FROM pg_proc WHERE (tableoid, oid) = (o.classid, o.objid) AND prokind <> 'a'
        UNION ALL
        -- Version 14 has no column lists and row filters, nor the columns for them.
        SELECT r.prrelid, p.pubowner, format('ALTER PUBLICATION %I DROP TABLE ONLY %s', p.pubname, r.prrelid::regclass),
            concat_ws(' ', format('ALTER PUBLICATION %I ADD TABLE ONLY %s', p.pubname, r.prrelid::regclass),
                (SELECT '(' || string_agg(quote_ident(attname), ', ' ORDER BY attnum) || ')' FROM pg_attribute
                 WHERE attrelid = r.prrelid AND to_jsonb(r) -> 'prattrs' @> to_jsonb(attnum)),
                (SELECT 'WHERE (' || (to_jsonb(t) ->> 'rowfilter') || ')' FROM pg_publication_tables t
                 WHERE t.pubname = p.pubname AND format('%I.%I', t.schemaname, t.tablename) = r.prrelid::regclass::text))
        FROM pg_publication_rel r JOIN pg_publication p ON p.oid = r.prpubid WHERE (r.tableoid, r.oid) = (o.classid, o.objid)
    ) k(relation, owner, removal, definition) ON true
$$;
COMMENT ON FUNCTION idgen_internal.dependents(idgen_internal.table_column[]) IS
    'the objects that keep the columns which hold some keys from being widened';

-- Each grant is made by the role that made it first, so that revoking that role's grant option still takes it back.
CREATE FUNCTION idgen_internal.grant_statements(acl aclitem[], owner oid, object text, columns text DEFAULT '') RETURNS SETOF text
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT statement FROM (
        SELECT min(n), grantor, format('GRANT %s ON %s TO %s%s', string_agg(privilege || columns, ', ' ORDER BY n), object,
            CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END, CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END)
        FROM aclexplode(acl) WITH ORDINALITY a(grantor, grantee, privilege, is_grantable, n)
        GROUP BY grantor, grantee, is_grantable
    ) g(n, grantor, text), unnest(CASE WHEN grantor = owner THEN ARRAY[text] ELSE
        ARRAY['SET LOCAL ROLE ' || grantor::regrole, text, format('SET LOCAL ROLE %I', current_setting('role'))] END)
        WITH ORDINALITY s(statement, part)
    ORDER BY n, part
$$;
COMMENT ON FUNCTION idgen_internal.grant_statements(aclitem[], oid, text, text) IS 'the statements that give an access control list';

-- What an object has besides its definition. A relation's includes its columns, unless `number` picks one of them.
CREATE FUNCTION idgen_internal.trimmings(class oid, object oid, number integer DEFAULT 0) RETURNS SETOF text
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    WITH owned(name, owner, acl, kind) AS (
        SELECT 'TABLE ' || oid::regclass, relowner, relacl, 'r'::"char"
        FROM pg_class WHERE (tableoid, oid) = (class, object) AND relkind IN ('v', 'm')
        UNION ALL
        SELECT 'ROUTINE ' || oid::regprocedure, proowner, proacl, 'f'
        FROM pg_proc WHERE (tableoid, oid) = (class, object)
    ), granted AS (
        -- A new object gets the caller's default privileges, which the old one may not have had.
        SELECT o.*, ARRAY(SELECT a.grantee FROM pg_default_acl d, aclexplode(d.defaclacl) a
                          WHERE pg_get_userbyid(d.defaclrole) = current_user AND d.defaclobjtype = o.kind) AS by_default
        FROM owned o
    ), attribute AS (
        SELECT a.*, c.relowner, t.typstorage, format('ALTER TABLE %s ALTER COLUMN %I SET ', c.oid::regclass, a.attname) AS change
        FROM pg_class c JOIN pg_attribute a ON a.attrelid = c.oid JOIN pg_type t ON t.oid = a.atttypid
        WHERE (c.tableoid, c.oid) = (class, object) AND c.relkind <> 'i' AND a.attnum > 0 AND number IN (0, a.attnum)
    ), firing(relation, what, state) AS (
        SELECT tgrelid, 'TRIGGER ' || quote_ident(tgname), tgenabled FROM pg_trigger WHERE (tableoid, oid) = (class, object)
        UNION ALL
        SELECT ev_class, 'RULE ' || quote_ident(rulename), ev_enabled FROM pg_rewrite WHERE (tableoid, oid) = (class, object)
    )
    SELECT statement FROM (
        SELECT 1, 0::bigint, format('ALTER %s OWNER TO %s', name, owner::regrole) FROM owned
        UNION ALL
        SELECT 1, 0, format('ALTER STATISTICS %s.%I %s', stxnamespace::regnamespace, stxname, change) FROM pg_statistic_ext,
            unnest(ARRAY['OWNER TO ' || stxowner::regrole, 'SET STATISTICS ' || nullif(stxstattarget, -1)]) change
        WHERE (tableoid, oid) = (class, object) AND change IS NOT NULL
        UNION ALL
        SELECT 2, 0, format('REVOKE ALL ON %s FROM PUBLIC, %s', name,
                            (SELECT string_agg(DISTINCT r::regrole::text, ', ') FROM unnest(owner || by_default) r WHERE r <> 0))
        FROM granted WHERE acl IS NOT NULL OR by_default <> '{}'
        UNION ALL
        SELECT 3, g.n, g.statement
        FROM granted, idgen_internal.grant_statements(coalesce(acl, acldefault(kind, owner)), owner, name) WITH ORDINALITY g(statement, n)
        WHERE acl IS NOT NULL OR by_default <> '{}'
        UNION ALL
        SELECT 4, attnum * 10000 + g.n, g.statement
        FROM attribute, idgen_internal.grant_statements(attacl, relowner, attrelid::regclass::text, format(' (%I)', attname))
            WITH ORDINALITY g(statement, n)
        UNION ALL
        SELECT 5, attnum, change || setting FROM attribute, unnest(ARRAY[
            'STATISTICS ' || nullif(attstattarget, -1),
            (SELECT '(' || string_agg(o, ', ') || ')' FROM unnest(attoptions) o WHERE o ^@ 'n_distinct'),
            'COMPRESSION ' || CASE attcompression WHEN 'p' THEN 'pglz' WHEN 'l' THEN 'lz4' END,
            'STORAGE ' || CASE nullif(attstorage, typstorage)
                WHEN 'p' THEN 'PLAIN' WHEN 'm' THEN 'MAIN' WHEN 'e' THEN 'EXTERNAL' WHEN 'x' THEN 'EXTENDED' END]) setting
        UNION ALL
        SELECT 5, 0, format('ALTER TABLE %s %s %s', indrelid::regclass, clause, quote_ident(c.relname))
        FROM pg_index JOIN pg_class c ON c.oid = indexrelid,
            LATERAL (VALUES (indisclustered, 'CLUSTER ON'), (indisreplident, 'REPLICA IDENTITY USING INDEX')) s(is_set, clause)
        WHERE (c.tableoid, c.oid) = (class, object) AND is_set
        UNION ALL
        SELECT 5, 0, format('ALTER INDEX %s SET TABLESPACE %I', c.oid::regclass, t.spcname)
        FROM pg_class c JOIN pg_tablespace t ON t.oid = c.reltablespace WHERE (c.tableoid, c.oid, c.relkind) = (class, object, 'i')
        UNION ALL
        SELECT 5, 0, format('ALTER TABLE ONLY %s %s %s', relation::regclass,
                            CASE state WHEN 'D' THEN 'DISABLE' WHEN 'A' THEN 'ENABLE ALWAYS' ELSE 'ENABLE REPLICA' END, what)
        FROM firing WHERE state <> 'O'
        UNION ALL
        SELECT 6, n.objsubid, format('%s ON %s %s IS %L', n.command, CASE WHEN n.objsubid <> 0 THEN 'COLUMN'
            ELSE upper(replace(replace(i.type, ' object', ''), 'table ', '')) END, i.identity, n.text)
        FROM (SELECT classoid, objoid, objsubid, 'COMMENT', description FROM pg_description
              UNION ALL
              SELECT classoid, objoid, objsubid, format('SECURITY LABEL FOR %I', provider), label FROM pg_seclabel
             ) n(classoid, objoid, objsubid, command, text), pg_identify_object(n.classoid, n.objoid, n.objsubid) i
        WHERE (n.classoid, n.objoid) = (class, object) AND number IN (0, n.objsubid)
    ) s(step, place, statement)
    WHERE statement IS NOT NULL ORDER BY step, place, statement
$$;
COMMENT ON FUNCTION idgen_internal.trimmings(oid, oid, integer) IS
    'the statements that give an object its owner, grants, options and comments';

-- A materialized view is filled last, when it has its owner, whose rights the query runs with.
CREATE FUNCTION idgen_internal.make_way(keys idgen_internal.table_column[], OUT removals text[], OUT restorations text[])
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    WITH dependent AS (SELECT *, row_number() OVER (ORDER BY depth, title) AS place FROM idgen_internal.dependents(keys))
    SELECT ARRAY(SELECT removal FROM dependent WHERE removal <> '' ORDER BY place DESC),
           ARRAY(SELECT definition FROM dependent WHERE definition <> '' ORDER BY place)
           || ARRAY(SELECT t.statement FROM dependent, idgen_internal.trimmings(classid, objid) WITH ORDINALITY t(statement, n)
                    ORDER BY place, n)
           || ARRAY(SELECT command || c.oid::regclass
                    FROM dependent JOIN pg_class c ON (c.tableoid, c.oid) = (classid, objid),
                        unnest('{"REFRESH MATERIALIZED VIEW ", "ANALYZE "}'::text[]) command
                    WHERE c.relkind = 'm' AND c.relispopulated ORDER BY place, command DESC)
$$;
COMMENT ON FUNCTION idgen_internal.make_way(idgen_internal.table_column[]) IS
    'the statements that drop the objects in the way of a widening, and those that bring them back';

-- Dropping a column moves it to the end and takes its indexes along, so that is left to the user.
CREATE FUNCTION idgen_internal.generated_column_hint(keys idgen_internal.table_column[]) RETURNS text
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT string_agg(format('Before: ALTER TABLE %1$s DROP COLUMN %2$I; after: ALTER TABLE %1$s ADD COLUMN %2$I %3$s '
                             'GENERATED ALWAYS AS (%4$s) %5$s%6$s; and create its indexes and constraints again.',
        a.attrelid::regclass, a.attname, format_type(a.atttypid, a.atttypmod), pg_get_expr(f.adbin, f.adrelid),
        CASE a.attgenerated WHEN 's' THEN 'STORED' ELSE 'VIRTUAL' END, CASE WHEN a.attnotnull THEN ' NOT NULL' END), E'\n' ORDER BY d.title)
    FROM pg_attribute a JOIN pg_attrdef f ON (f.adrelid, f.adnum) = (a.attrelid, a.attnum)
    JOIN idgen_internal.dependents(keys) d ON d.title = 'generated ' || pg_describe_object('pg_class'::regclass, a.attrelid, a.attnum)
    WHERE a.attgenerated <> '' AND a.attinhcount = 0
$$;
COMMENT ON FUNCTION idgen_internal.generated_column_hint(idgen_internal.table_column[]) IS
    'the statements that take generated columns out of the way of a widening, and put them back';

-- idgen_adopt(online => true): a script that widens columns while the application runs.
--
-- Each narrow column gets a bigint twin. A trigger keeps it in step, batches fill it, and a check constraint proves it
-- equal. Its indexes are built concurrently. One short transaction then drops the old column and renames the twin.

-- The suffix goes first for the cast, so that it is the original that is cut to fit a name.
CREATE FUNCTION idgen_internal.twin_name(original name) RETURNS text
    LANGUAGE sql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp
    AS $$ SELECT quote_ident(substr(('_bigint' || original)::name, 8) || '_bigint') $$;
COMMENT ON FUNCTION idgen_internal.twin_name(name) IS 'the quoted name under which a column, an index or a constraint is built anew';

-- The constraints, indexes and statistics that go when the narrow columns are dropped.
CREATE FUNCTION idgen_internal.column_parts(keys idgen_internal.table_column[]) RETURNS TABLE (classid oid, objid oid)
    LANGUAGE sql STABLE ROWS 10 SET search_path = pg_catalog, pg_temp
AS $$
    WITH part AS (
        SELECT d.classid, d.objid FROM idgen_internal.narrow_columns(keys) a
        JOIN pg_depend d ON (d.refclassid, d.refobjid, d.refobjsubid) = ('pg_class'::regclass, a.attrelid, a.attnum)
    ), rebuilt_index(objid) AS (
        SELECT indexrelid FROM part JOIN pg_index ON (classid, objid) = ('pg_class'::regclass, indexrelid) AND indisvalid
        UNION
        SELECT c.conindid FROM part JOIN pg_constraint c ON (classid, objid) = (c.tableoid, c.oid) AND c.contype IN ('p', 'u')
    )
    SELECT * FROM part WHERE classid IN ('pg_constraint'::regclass, 'pg_statistic_ext'::regclass)
    UNION SELECT 'pg_class'::regclass, objid FROM rebuilt_index
    UNION SELECT tableoid, oid FROM pg_constraint WHERE conindid IN (TABLE rebuilt_index)
$$;
COMMENT ON FUNCTION idgen_internal.column_parts(idgen_internal.table_column[]) IS
    'the constraints, indexes and statistics of the columns to be widened';

CREATE FUNCTION idgen_internal.online_obstacles(keys idgen_internal.table_column[]) RETURNS SETOF text
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    WITH narrow AS (SELECT * FROM idgen_internal.narrow_columns(keys)), rule AS (
        SELECT c.* FROM idgen_internal.column_parts(keys) JOIN pg_constraint c ON (classid, objid) = (c.tableoid, c.oid)
    )
    SELECT format('table %s has partitions or children, and cannot be widened online', oid::regclass) FROM pg_class
    WHERE (relkind = 'p' OR oid IN (SELECT inhparent FROM pg_inherits))
      AND (oid IN (SELECT attrelid FROM narrow) OR relkind = 'p' AND oid IN (SELECT conrelid FROM rule))
    UNION
    SELECT format('%s cannot be built concurrently', pg_describe_object('pg_constraint'::regclass, oid, 0))
    FROM rule WHERE contype = 'x' OR contype IN ('p', 'u') AND condeferrable
    UNION
    SELECT format('column %I of table %s is generated, and cannot be widened online', attname, attrelid::regclass) FROM narrow
    WHERE (attgenerated <> '' OR attidentity <> '') AND (attrelid, attname) NOT IN (SELECT * FROM unnest(keys))
$$;
COMMENT ON FUNCTION idgen_internal.online_obstacles(idgen_internal.table_column[]) IS 'what keeps keys from being widened online';

-- PostgreSQL prints an index only with the names that its columns have now, so they are replaced token by token.
-- Literals, and the names of functions, schemas and types, stay.
CREATE FUNCTION idgen_internal.twin_index(index regclass, columns name[]) RETURNS text
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET standard_conforming_strings = on
AS $$
    SELECT format('CREATE %sINDEX CONCURRENTLY %s ON %s%s', CASE WHEN i.indisunique THEN 'UNIQUE ' END,
        idgen_internal.twin_name(c.relname), i.indrelid::regclass, (
            SELECT string_agg(coalesce(
                (SELECT idgen_internal.twin_name(name) FROM unnest(columns) name WHERE quote_ident(name) = token[1]),
                CASE token[1] WHEN 'WHERE' THEN tablespace || ' WHERE' END, token[1]), '' ORDER BY n)
            FROM regexp_matches(substr(definition, strpos(definition, head) + length(head)),
                '''(?:[^'']|'''')*''|(?:::|\.)?(?:\w+|"(?:[^"]|"")*")[(.=]?|.', 'g') WITH ORDINALITY t(token, n)
        ) || CASE WHEN i.indpred IS NULL THEN coalesce(' ' || tablespace, '') ELSE '' END)
    FROM pg_index i JOIN pg_class c ON c.oid = i.indexrelid, pg_get_indexdef(index) definition,
        format('INDEX %I ON %s', c.relname, i.indrelid::regclass) head,
        LATERAL (SELECT (SELECT format('TABLESPACE %I', spcname) FROM pg_tablespace WHERE oid = c.reltablespace)) s(tablespace)
    WHERE i.indexrelid = index
$$;
COMMENT ON FUNCTION idgen_internal.twin_index(regclass, name[]) IS 'the statement that builds an index on the twins of some columns';

-- A batch skips the rows that others have locked, and so can be part of no deadlock. The table's own triggers and
-- rules are kept out of it, since they would take the update for the application's.
CREATE FUNCTION idgen_internal.twin_filling(relation regclass, assignments text, in_step text) RETURNS text
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $function$
    SELECT format($script$DO $fill$ BEGIN
    WHILE EXISTS (SELECT FROM %1$s WHERE NOT (%3$s)) LOOP
        FOR idgen_page IN 0 .. pg_relation_size(%1$L) / %5$s BY 20 LOOP%4$s
            UPDATE %1$s SET %2$s WHERE ctid = ANY (ARRAY(
                SELECT ctid FROM %1$s
                WHERE ctid >= format('(%%s,0)', idgen_page)::tid AND ctid < format('(%%s,0)', idgen_page + 20)::tid
                  AND NOT (%3$s) FOR NO KEY UPDATE SKIP LOCKED));
            COMMIT;
        END LOOP;
        PERFORM pg_sleep(0.1);
    END LOOP;
END $fill$$script$, relation, assignments, in_step,
        CASE WHEN EXISTS (SELECT FROM pg_trigger WHERE tgrelid = relation AND NOT tgisinternal AND tgtype & 16 <> 0 AND tgattr = '')
               OR EXISTS (SELECT FROM pg_rewrite WHERE ev_class = relation AND ev_type = '2')
             THEN E'\n            SET LOCAL session_replication_role = replica;' END,
        current_setting('block_size'))
$function$;
COMMENT ON FUNCTION idgen_internal.twin_filling(regclass, text, text) IS 'the statement that fills a table''s twin columns in batches';

-- `before` and `after` are what any adopt does around the change of type.
CREATE FUNCTION idgen_internal.online_script(keys idgen_internal.table_column[], locks regclass[], before text[], after text[])
    RETURNS text[]
    LANGUAGE sql STABLE
    SET search_path = pg_catalog, pg_temp SET datestyle = 'ISO' SET intervalstyle = 'postgres' SET extra_float_digits = 3
AS $$
    WITH narrow AS (
        SELECT a.*, attrelid::regclass AS relation, idgen_internal.twin_name(attname) AS twin,
               format('ALTER TABLE %s ', attrelid::regclass) AS change
        FROM idgen_internal.narrow_columns(keys) a
    ), widened AS (
        SELECT relation, change, array_agg(attname) AS columns,
               format('%s.%s()', c.relnamespace::regnamespace, idgen_internal.twin_name(c.relname)) AS function,
               string_agg(format('ADD COLUMN %s bigint', twin), ', ' ORDER BY attnum) AS additions,
               string_agg(format('NEW.%s := NEW.%I;', twin, attname), ' ' ORDER BY attnum) AS copies,
               string_agg(format('%s = %I', twin, attname), ', ' ORDER BY attnum) AS assignments,
               string_agg(format(CASE WHEN attnotnull THEN '%1$s IS NOT NULL AND %1$s = %2$I' ELSE '%s IS NOT DISTINCT FROM %I' END,
                                 twin, attname), ' AND ' ORDER BY attnum) AS in_step
        FROM narrow JOIN pg_class c ON c.oid = attrelid GROUP BY relation, change, c.relnamespace, c.relname
    ), part AS (
        SELECT * FROM idgen_internal.column_parts(keys)
    ), rule AS (
        SELECT c.*, format('ALTER TABLE %s ', conrelid::regclass) AS change
        FROM part JOIN pg_constraint c ON (classid, objid) = (c.tableoid, c.oid) WHERE conparentid = 0
    ), index AS (
        SELECT c.oid, c.relname, c.relnamespace, w.columns, r.change, r.conname, r.contype
        FROM part JOIN pg_class c ON (classid, objid) = (c.tableoid, c.oid) JOIN pg_index i ON i.indexrelid = c.oid
        JOIN widened w ON w.relation = i.indrelid LEFT JOIN rule r ON r.conindid = c.oid AND r.contype IN ('p', 'u')
    ), locking(statement) AS (
        SELECT format('SELECT %s.idgen_lock_tables(%%L, ''200 ms'')', replace(extnamespace::regnamespace::text, '%', '%%'))
        FROM pg_extension WHERE extname = 'idgen'
    ), step(number, place, statements) AS (
        SELECT 1, relation::text, ARRAY['BEGIN', format(statement, ARRAY[relation]),
            change || format('%s, ADD CONSTRAINT idgen_in_step CHECK (%s) NOT VALID', additions, in_step),
            format('CREATE FUNCTION %s RETURNS trigger LANGUAGE plpgsql AS %L', function, 'BEGIN ' || copies || ' RETURN NEW; END'),
            -- Triggers fire in the order of their names.
            format('CREATE TRIGGER "~idgen_in_step" BEFORE INSERT OR UPDATE ON %s FOR EACH ROW EXECUTE FUNCTION %s', relation, function),
            change || 'ENABLE ALWAYS TRIGGER "~idgen_in_step"', 'COMMIT'] FROM widened, locking
        UNION ALL
        SELECT 2, relation::text, ARRAY[idgen_internal.twin_filling(relation, assignments, in_step),
                                        change || 'VALIDATE CONSTRAINT idgen_in_step'] FROM widened
        UNION ALL
        SELECT 3, relname, ARRAY[idgen_internal.twin_index(oid, columns)] FROM index
        UNION ALL
        SELECT 4, '', ARRAY['BEGIN', format(statement, locks)] || before FROM locking
        UNION ALL
        SELECT 5, conname, ARRAY[change || format('DROP CONSTRAINT %I', conname)] FROM rule WHERE contype = 'f'
        UNION ALL
        -- The check constraint spares NOT NULL its scan. From version 18 on, NOT NULL is a constraint with a name.
        SELECT 6, twin, ARRAY[n.change || coalesce('ADD CONSTRAINT ' || idgen_internal.twin_name(conname) || ' NOT NULL ' || twin,
                                                   format('ALTER COLUMN %s SET NOT NULL', twin))]
        FROM narrow n LEFT JOIN rule ON (conrelid, contype, conkey) = (attrelid, 'n', ARRAY[attnum]) WHERE attnotnull
        UNION ALL
        SELECT 6, twin, ARRAY[format('ALTER SEQUENCE %s OWNED BY %s.%s', sequence, relation, twin)]
        FROM narrow, pg_get_serial_sequence(relation::text, attname) sequence WHERE sequence IS NOT NULL AND attidentity = ''
        UNION ALL
        SELECT 7, relation::text, ARRAY[format('DROP TRIGGER "~idgen_in_step" ON %s', relation), 'DROP FUNCTION ' || function] FROM widened
        UNION ALL
        SELECT 8, change || twin, ARRAY[change || format('DROP COLUMN %I', attname), change || format('RENAME COLUMN %s TO %I', twin, attname)]
            || ARRAY(SELECT change || format('ALTER COLUMN %I SET DEFAULT %s', attname, pg_get_expr(adbin, 0)) FROM pg_attrdef
                     WHERE (adrelid, adnum) = (attrelid, attnum) AND (relation, attname) NOT IN (SELECT * FROM unnest(keys)))
            || ARRAY(SELECT idgen_internal.trimmings('pg_class'::regclass, attrelid, attnum)) FROM narrow
        UNION ALL
        SELECT 9, relname, ARRAY[CASE WHEN conname IS NULL
            THEN format('ALTER INDEX %s.%s RENAME TO %I', relnamespace::regnamespace, idgen_internal.twin_name(relname), relname)
            ELSE change || format('ADD CONSTRAINT %I %s USING INDEX %s', conname,
                                  CASE contype WHEN 'p' THEN 'PRIMARY KEY' ELSE 'UNIQUE' END, idgen_internal.twin_name(relname)) END]
        FROM index
        UNION ALL
        SELECT 9, conname, ARRAY[change || format('RENAME CONSTRAINT %s TO %I', idgen_internal.twin_name(conname), conname)]
        FROM rule WHERE contype = 'n'
        UNION ALL
        SELECT 10, conname, ARRAY[change || format('ADD CONSTRAINT %I %s%s', conname, pg_get_constraintdef(oid),
                                                   CASE WHEN convalidated THEN ' NOT VALID' END)]
        FROM rule WHERE contype IN ('c', 'f')
        UNION ALL
        SELECT 10, '', ARRAY[pg_get_statisticsobjdef(objid)] FROM part WHERE classid = 'pg_statistic_ext'::regclass
        UNION ALL
        SELECT 11, objid::text, ARRAY(SELECT idgen_internal.trimmings(classid, objid)) FROM part
        UNION ALL
        SELECT 12, '', after || 'COMMIT'::text
        UNION ALL
        SELECT 13, conname, ARRAY[change || format('VALIDATE CONSTRAINT %I', conname)] FROM rule WHERE contype IN ('c', 'f') AND convalidated
    )
    SELECT ARRAY(SELECT s.statement FROM step, unnest(statements) WITH ORDINALITY s(statement, n) ORDER BY number, place, n)
$$;
COMMENT ON FUNCTION idgen_internal.online_script(idgen_internal.table_column[], regclass[], text[], text[]) IS
    'the statements that widen keys without stopping the application';

-- idgen_adopt and idgen_adopt_all: the plan, and the functions that carry it out.

CREATE FUNCTION idgen_internal.adopt_check(relation regclass, id_column name, format text) RETURNS void
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    title CONSTANT text := format('column %I of table %s', id_column, relation);
    wanted record := (SELECT f FROM @extschema@.idgen_describe_format(format) f);
    key_type regtype;
BEGIN
    PERFORM idgen_internal.check_local_table(relation);
    key_type := idgen_internal.column_type(relation, id_column);
    IF key_type <> ALL ('{smallint, integer, bigint, uuid}'::regtype[]) THEN
        RAISE datatype_mismatch USING MESSAGE = format('%s is of type %s, not an integer or a uuid', title, key_type),
            HINT = 'Add a new column, and fill it with idgen_backfill().';
    ELSIF (CASE key_type WHEN 'uuid'::regtype THEN format NOT IN ('snowflake', 'uuid_v7') ELSE wanted.layout IS NULL END) THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('format %s does not fit a %s', format,
                             CASE key_type WHEN 'uuid'::regtype THEN 'uuid key, which is adopted to uuid_v7' ELSE 'bigint column' END),
            HINT = 'Add a new column, and fill it with idgen_backfill().';
    ELSIF (SELECT attinhcount > 0 FROM pg_attribute WHERE (attrelid, attname) = (relation, id_column)) THEN
        RAISE wrong_object_type USING MESSAGE = format('%s is inherited', title), HINT = 'Adopt it in the parent table.';
    END IF;
END $$;
COMMENT ON FUNCTION idgen_internal.adopt_check(regclass, name, text) IS 'an error unless a column can take a format';

-- Raises an error unless the caller owns all that changes. A foreign key is created anew when a column at either end is
-- widened, which locks the other table too. Applications mostly reach a table through its views and its referring
-- tables, so those come first.
CREATE FUNCTION idgen_internal.adopt_locks(keys idgen_internal.table_column[]) RETURNS regclass[]
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    key_tables CONSTANT regclass[] := ARRAY(SELECT @extschema@.idgen_internal_table_tree(k.relation) FROM unnest(keys) k);
    changed CONSTANT regclass[] := key_tables || ARRAY(SELECT attrelid::regclass FROM idgen_internal.narrow_columns(keys));
    foreign_owned text;
BEGIN
    PERFORM idgen_internal.check_local_table(oid) FROM pg_class WHERE oid = ANY (changed) AND relkind <> 'f';
    SELECT concat_ws(', ',
        (SELECT 'table ' || string_agg(oid::regclass::text, ', ' ORDER BY oid::regclass::text) FROM pg_class
         WHERE oid = ANY (changed) AND NOT pg_has_role(relowner, 'USAGE')),
        (SELECT string_agg(title, ', ' ORDER BY title) FROM idgen_internal.dependents(keys) WHERE NOT pg_has_role(owner, 'USAGE')))
    INTO foreign_owned;
    IF foreign_owned <> '' THEN
        RAISE insufficient_privilege USING MESSAGE = 'must be owner of ' || foreign_owned;
    END IF;
    RETURN ARRAY(
        SELECT oid FROM pg_class WHERE relkind <> 'f' AND oid IN (
            SELECT unnest(changed)
            UNION SELECT relation FROM idgen_internal.dependents(keys)
            UNION SELECT t FROM idgen_internal.column_parts(keys) JOIN pg_constraint c ON (classid, objid) = (c.tableoid, c.oid),
                unnest(ARRAY[c.conrelid, c.confrelid]) t WHERE c.contype = 'f' AND has_table_privilege(t, 'UPDATE, DELETE, TRUNCATE'))
        ORDER BY relkind NOT IN ('v', 'm'), relispartition, oid = ANY (key_tables), oid DESC);
END $$;
COMMENT ON FUNCTION idgen_internal.adopt_locks(idgen_internal.table_column[]) IS 'the relations that adopting some keys locks';

-- `online_locks` is NULL for a plain rewrite.
CREATE FUNCTION idgen_internal.adopt_statements(keys idgen_internal.table_column[], sources idgen_internal.key_source[],
    online_locks regclass[]) RETURNS text[]
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    WITH narrow AS (
        SELECT attrelid::regclass::text AS relation, string_agg(quote_ident(attname), ', ' ORDER BY attnum) AS columns,
               string_agg(format('ALTER COLUMN %I TYPE bigint', attname), ', ' ORDER BY attnum) AS changes
        FROM idgen_internal.narrow_columns(keys) WHERE attinhcount = 0 GROUP BY attrelid
    ), source AS (
        SELECT s.*, root.call AS root_call, bool_or(s.kind <> 'idgen') OVER (PARTITION BY s.relation, s.column_name) AS changes
        FROM unnest(sources) s JOIN unnest(sources) root ON (root.member, root.column_name) = (s.relation, s.column_name)
    ), around AS (
        SELECT removals || ARRAY(
                   SELECT format('ALTER TABLE %s ALTER COLUMN %I DROP IDENTITY', member, column_name) FROM source
                   WHERE kind = 'identity' AND old_sequence IS NOT NULL ORDER BY 1) AS before,
               -- The parent's default reaches every child. Those with a shard of their own get it back.
               ARRAY(SELECT format('ALTER TABLE %s%s ALTER COLUMN %I SET DEFAULT %s',
                                   CASE WHEN member <> relation THEN 'ONLY ' END, member, column_name, call)
                     FROM source WHERE changes AND (member = relation OR kind IN ('instagram', 'idgen') AND call <> root_call)
                     ORDER BY member <> relation, 1) || restorations AS after
        FROM idgen_internal.make_way(keys)
    )
    SELECT CASE WHEN online_locks IS NOT NULL AND (after <> '{}' OR EXISTS (TABLE narrow))
                THEN idgen_internal.online_script(keys, online_locks, before, after)
                ELSE before || ARRAY(SELECT format('ALTER TABLE %s %s', relation, changes) FROM narrow ORDER BY relation) || after END
           -- A change of type discards the column's statistics.
           || ARRAY(SELECT format('ANALYZE %s (%s)', relation, columns) FROM narrow ORDER BY relation)
    FROM around
$$;
COMMENT ON FUNCTION idgen_internal.adopt_statements(idgen_internal.table_column[], idgen_internal.key_source[], regclass[]) IS
    'the statements that adopt some keys';

CREATE FUNCTION idgen_internal.adopt_advice(keys idgen_internal.table_column[], sources idgen_internal.key_source[],
    lowest_key bigint, cut_over bigint, online boolean)
    RETURNS TABLE (is_warning boolean, message text, hint text)
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET timezone = 'UTC' SET datestyle = 'ISO'
AS $$
    WITH source AS (
        SELECT s.*, a.attidentity, f.oid AS default_id
        FROM unnest(sources) s JOIN pg_attribute a ON (a.attrelid, a.attname) = (s.member, s.column_name)
        LEFT JOIN pg_attrdef f ON (f.adrelid, f.adnum) = (a.attrelid, a.attnum)
    ), counted AS (
        SELECT CASE count(DISTINCT column_name) WHEN 1 THEN quote_ident(min(column_name)) ELSE 'key' END AS key, layout
        FROM source WHERE member = relation AND kind IN ('sequence', 'identity') GROUP BY layout
    ), narrow AS (
        SELECT DISTINCT attrelid::regclass::text AS relation FROM idgen_internal.narrow_columns(keys)
    )
    SELECT false,
        CASE WHEN kind = 'identity' THEN format('sequence %s is dropped with the identity', old_sequence)
             WHEN users IS NOT NULL THEN format('sequence %s is kept, and is still used by %s', old_sequence, users)
             ELSE format('sequence %s is kept, but no longer feeds the key', old_sequence) END,
        concat_ws(' ', 'Get a new row''s key with INSERT ... RETURNING, not with currval() or lastval().',
                  CASE attidentity WHEN 'a' THEN 'The column was GENERATED ALWAYS, and now accepts explicit values.' END)
    FROM source, LATERAL (
        SELECT string_agg(DISTINCT pg_describe_object(d.classid, d.objid, d.objsubid), ', ') FROM pg_depend d
        WHERE (d.refclassid, d.refobjid, d.deptype) = ('pg_class'::regclass, old_sequence, 'n')
          AND NOT EXISTS (SELECT FROM source WHERE (d.classid, d.objid) = ('pg_attrdef'::regclass, default_id))) u(users)
    WHERE old_sequence IS NOT NULL
    UNION
    SELECT false, format('the keys keep their layout, "%s"', layout),
           format('Read their times with snowflake_timestamp(%I, %L). The old generator is kept, but no longer feeds the key.',
                  column_name, layout)
    FROM source WHERE kind IN ('instagram', 'pgedge', 'timed')
    UNION
    SELECT true, format('the old keys of table %s stay random: they hold no time, and sort before, among and after new keys', relation),
           'Their uuid_v7_timestamp() is NULL. Do not order or partition this table by its key. New keys show when they were made.'
    FROM source WHERE kind = 'random'
    UNION
    SELECT true, 'new keys pass 2^53, so JavaScript and many JSON readers will round them',
           format('Send them as strings, or use the format %s.',
                  (SELECT string_agg(name, ' or ') FROM @extschema@.idgen_describe_format(NULL) WHERE bits <= 53))
    FROM counted c, @extschema@.idgen_describe_format(c.layout) f WHERE f.bits > 53
    UNION
    SELECT true, format('old keys read as the epoch, so deleting by ID time would remove them all; the cut-over ID is %s', cut_over),
           format('Add "%s >= %s" to filters on the time of the key. The epoch is %s.%s', c.key, cut_over, f.first_instant,
                  CASE WHEN lowest_key < 0 THEN ' Negative keys have no time, and reading one is an error.' END)
    FROM counted c, @extschema@.idgen_describe_format(c.layout) f
    UNION
    SELECT true, format('publication %I sends %s, and a subscriber stops at the first new key unless it has widened them too',
                        pubname, string_agg(relation, ', ' ORDER BY relation)),
           concat('First change these columns to bigint on every subscriber, and then adopt on the publisher. '
                  'A subscriber that has stopped goes on once its columns are widened.',
                  CASE WHEN online THEN ' Add the script''s new columns there too, and drop them afterwards.' END)
    FROM pg_publication_tables JOIN narrow ON relation = format('%I.%I', schemaname, tablename) GROUP BY pubname
    UNION
    SELECT true, format('each widened column becomes the last of its table, in %s', string_agg(relation, ', ' ORDER BY relation)),
           'An INSERT without a column list would then fill the wrong columns, and SELECT * changes too. Name their columns first.'
    FROM narrow HAVING online AND count(*) > 0
    UNION
    SELECT online, format('%s is refreshed while the tables are locked', title), 'Its rows will be those of the present.'
    FROM idgen_internal.dependents(keys) JOIN pg_class c ON (classid, objid) = (c.tableoid, c.oid)
    WHERE c.relkind = 'm' AND c.relispopulated
    ORDER BY 1, 2
$$;
COMMENT ON FUNCTION idgen_internal.adopt_advice(idgen_internal.table_column[], idgen_internal.key_source[], bigint, bigint, boolean) IS
    'what to know before some keys are adopted';

-- Raises an error for whatever would go wrong, then gives its advice, and only then changes anything.
CREATE FUNCTION idgen_internal.adopt(keys idgen_internal.table_column[], format text, dry_run boolean, allow_rewrite boolean,
    shard bigint, online boolean, caller_path text) RETURNS SETOF text
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off
AS $$
DECLARE
    locks regclass[];
    sources idgen_internal.key_source[];
    source idgen_internal.key_source;
    title text;
    stored record;
    lowest_key bigint;
    cut_over bigint;
    obstacles text[];
    statements text[];
    statement text;
    rewritten text;
    advice record;
BEGIN
    PERFORM idgen_internal.check_may_execute('@extschema@.idgen_adopt(regclass, name, text, boolean, boolean)');
    IF num_nulls(format, dry_run, allow_rewrite, online) > 0 OR EXISTS (SELECT FROM unnest(keys) k WHERE NOT k IS NOT NULL) THEN
        RAISE invalid_parameter_value USING MESSAGE = 'no argument of idgen_adopt() may be null';
    ELSIF online AND NOT dry_run THEN
        RAISE invalid_parameter_value USING MESSAGE = 'an online adopt takes many transactions, so idgen_adopt() only prints it',
            HINT = 'Pass dry_run => true as well, and run the statements one by one, as psql''s command gexec does.';
    ELSIF NOT dry_run AND current_setting('transaction_isolation') IN ('repeatable read', 'serializable') THEN
        RAISE invalid_transaction_state USING MESSAGE = 'idgen_adopt() needs the isolation level READ COMMITTED',
            DETAIL = 'An older snapshot would hide keys from its checks.',
            HINT = 'Start the transaction with BEGIN ISOLATION LEVEL READ COMMITTED.';
    END IF;
    PERFORM idgen_internal.format_name(format);  -- an error if there is no such format
    PERFORM idgen_internal.adopt_check(k.relation, k.column_name, format) FROM unnest(keys) k;
    IF keys = '{}' THEN
        RETURN;
    END IF;

    locks := idgen_internal.adopt_locks(keys);
    -- This reads every function and column of the database, so no lock is held for it.
    FOR advice IN SELECT * FROM idgen_internal.adopt_suspects(keys) ORDER BY 1 LOOP
        RAISE WARNING USING MESSAGE = advice.message, HINT = advice.hint;
    END LOOP;

    -- The locks come before the checks, so that no key arrives after them. A call that will be refused needs none.
    SELECT string_agg(DISTINCT attrelid::regclass::text, ', ') INTO rewritten
    FROM idgen_internal.narrow_columns(keys) WHERE attinhcount = 0 AND NOT allow_rewrite AND NOT online;
    IF NOT dry_run AND rewritten IS NULL THEN
        PERFORM @extschema@.idgen_lock_tables(locks);
    END IF;

    sources := ARRAY(SELECT idgen_internal.adopt_source(k.relation, k.column_name, t, format, shard, caller_path)
                     FROM unnest(keys) k, @extschema@.idgen_internal_table_tree(k.relation) t);
    obstacles := ARRAY(SELECT idgen_internal.adopt_obstacles(keys, sources)
                       UNION ALL SELECT idgen_internal.online_obstacles(keys) WHERE online);
    FOR source IN SELECT * FROM unnest(sources) s WHERE s.member = s.relation LOOP
        title := format('column %I of table %s', source.column_name, source.relation);
        IF source.kind = 'none' THEN
            RAISE object_not_in_prerequisite_state USING MESSAGE = format('%s has no default and is no identity', title),
                HINT = 'If a trigger or the application makes its values, stop that and set the default with ALTER TABLE.';
        ELSIF source.layout IS NOT NULL THEN
            stored := @extschema@.idgen_internal_adopt_key_range(source.relation, source.column_name);
            lowest_key := least(lowest_key, stored.lowest);
            cut_over := idgen_internal.adopt_cut_over(source);
            IF stored.highest >= cut_over THEN
                RAISE object_not_in_prerequisite_state USING
                    MESSAGE = format('%s holds the key %s, which lies beyond the next ID, %s', title, stored.highest, cut_over),
                    DETAIL = 'New IDs would sort before it, and one could come to equal it.',
                    HINT = 'Choose the format that the keys are in, or one with an earlier epoch, or check the clock.';
            END IF;
        END IF;
        obstacles := obstacles || ARRAY(SELECT @extschema@.idgen_internal_adopt_rejections(
            source.relation, source.column_name, source.generator, cut_over));
    END LOOP;
    IF obstacles <> '{}' THEN
        RAISE feature_not_supported USING
            MESSAGE = format('cannot adopt %s: %s', CASE cardinality(keys) WHEN 1 THEN title ELSE 'these keys' END,
                             (SELECT string_agg(DISTINCT o, '; ') FROM unnest(obstacles) o)),
            HINT = concat_ws(E'\n', 'Nothing was changed. In one transaction, remove what is in the way, adopt the key, and put it back.',
                             idgen_internal.generated_column_hint(keys));
    END IF;

    statements := idgen_internal.adopt_statements(keys, sources, CASE WHEN online THEN locks END);
    IF statements = '{}' THEN
        RAISE NOTICE USING MESSAGE = format('%s already has the default %s', title, source.call), HINT = 'Nothing is left to do.';
        RETURN;
    END IF;
    FOR advice IN SELECT * FROM idgen_internal.adopt_advice(keys, sources, lowest_key, cut_over, online) LOOP
        IF advice.is_warning THEN
            RAISE WARNING USING MESSAGE = advice.message, HINT = advice.hint;
        ELSE
            RAISE NOTICE USING MESSAGE = advice.message, HINT = advice.hint;
        END IF;
    END LOOP;
    IF rewritten IS NOT NULL THEN
        SELECT format('widening to bigint rewrites %s, which needs allow_rewrite', rewritten) AS message,
               'A rewrite blocks reads and writes until it ends. Pass allow_rewrite => true to accept that, '
               'or online => true to idgen_adopt() in a dry run for another way.' AS hint INTO advice;
        IF NOT dry_run THEN
            RAISE object_not_in_prerequisite_state USING MESSAGE = advice.message, HINT = advice.hint;
        END IF;
        RAISE NOTICE USING MESSAGE = advice.message, HINT = advice.hint;
    END IF;

    -- Definitions name PostgreSQL's own objects without their schema.
    PERFORM set_config('search_path', concat_ws(', ', 'pg_catalog', nullif(caller_path, '')), true);
    FOREACH statement IN ARRAY statements LOOP
        IF NOT dry_run THEN
            EXECUTE statement;
        END IF;
        RETURN NEXT statement;
    END LOOP;
END $$;
COMMENT ON FUNCTION idgen_internal.adopt(idgen_internal.table_column[], text, boolean, boolean, bigint, boolean, text) IS
    'adopts some keys together';

-- The entry points run under the caller's search_path, so they name no operator, and no type without its schema.
--
-- An overload that only added arguments with defaults would make every call ambiguous. This one takes the column as
-- text, which literals prefer, and 1.0's is left with the calls that pass a value of type name.
CREATE FUNCTION idgen_adopt(relation regclass, id_column text, format text DEFAULT 'snowflake', dry_run boolean DEFAULT false,
    allow_rewrite boolean DEFAULT false, shard bigint DEFAULT NULL, online boolean DEFAULT false)
    RETURNS SETOF text
    LANGUAGE sql
AS $$
    SELECT idgen_internal.adopt(ARRAY[ROW(relation, id_column)::idgen_internal.table_column], format, dry_run, allow_rewrite,
                                shard, online, pg_catalog.current_setting('search_path'))
$$;
COMMENT ON FUNCTION idgen_adopt(regclass, text, text, boolean, boolean, bigint, boolean) IS
    'makes a key take generated IDs, and keeps its old values; returns the statements';

CREATE FUNCTION idgen_adopt(relation regclass, id_column name, format text DEFAULT 'snowflake',
    dry_run boolean DEFAULT false, allow_rewrite boolean DEFAULT false)
    RETURNS SETOF text
    LANGUAGE sql
AS $$
    SELECT idgen_internal.adopt(ARRAY[ROW(relation, id_column)::idgen_internal.table_column], format, dry_run, allow_rewrite,
                                NULL, false, pg_catalog.current_setting('search_path'))
$$;
COMMENT ON FUNCTION idgen_adopt(regclass, name, text, boolean, boolean) IS
    'makes a serial or identity key take generated IDs, and keeps its old values; returns the statements';

-- A serial beside a primary key, such as an invoice number, is no key unless a foreign key refers to it.
CREATE FUNCTION idgen_internal.serial_keys(schema_name name) RETURNS idgen_internal.table_column[]
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    home CONSTANT oid := (SELECT oid FROM pg_namespace WHERE nspname = schema_name);
    keys idgen_internal.table_column[] := '{}';
    serial record;
BEGIN
    IF schema_name IS NULL THEN
        RAISE invalid_parameter_value USING MESSAGE = 'no argument of idgen_adopt_all() may be null';
    ELSIF home IS NULL THEN
        RAISE invalid_schema_name USING MESSAGE = format('schema "%s" does not exist', schema_name),
            HINT = 'Pass the name as it is stored, without double quotes.';
    END IF;
    FOR serial IN
        SELECT c.oid::regclass AS relation, a.attname,
               coalesce((SELECT a.attnum = ANY (conkey) FROM pg_constraint WHERE conrelid = c.oid AND contype = 'p'), true)
               OR EXISTS (SELECT FROM pg_constraint WHERE confrelid = c.oid AND a.attnum = ANY (confkey)) AS is_key
        FROM pg_class c JOIN pg_attribute a ON a.attrelid = c.oid
        WHERE c.relnamespace = home AND c.relkind IN ('r', 'p')
          AND NOT EXISTS (SELECT FROM pg_depend WHERE (classid, objid, deptype) = (c.tableoid, c.oid, 'e'))
          AND a.attnum > 0 AND a.attinhcount = 0
          AND idgen_internal.base_type(a.atttypid) = ANY ('{smallint, integer, bigint}'::regtype[])
        ORDER BY c.relname, a.attnum
    LOOP
        CONTINUE WHEN (idgen_internal.default_generator(serial.relation, serial.attname)).kind NOT IN ('sequence', 'identity');
        IF serial.is_key THEN
            keys := keys || ROW(serial.relation, serial.attname)::idgen_internal.table_column;
        ELSE
            RAISE NOTICE 'column % of table % keeps its sequence, since it is no key', quote_ident(serial.attname), serial.relation
                USING HINT = 'To change it too, call idgen_adopt().';
        END IF;
    END LOOP;
    IF keys = '{}' THEN
        RAISE NOTICE 'schema % has no serial or identity key', quote_ident(schema_name);
    END IF;
    RETURN keys;
END $$;
COMMENT ON FUNCTION idgen_internal.serial_keys(name) IS 'the serial and identity keys of a schema';

CREATE FUNCTION idgen_adopt_all(schema_name name, format text DEFAULT 'snowflake', dry_run boolean DEFAULT false,
    allow_rewrite boolean DEFAULT false)
    RETURNS SETOF text
    LANGUAGE sql
AS $$
    SELECT idgen_internal.adopt(idgen_internal.serial_keys(schema_name), format, dry_run, allow_rewrite, NULL, false,
                                pg_catalog.current_setting('search_path'))
$$;
COMMENT ON FUNCTION idgen_adopt_all(name, text, boolean, boolean) IS
    'adopts every serial and identity key of a schema, and rewrites each table once; returns the statements';

-- idgen_backfill: its checks, and the statements that it runs.

CREATE FUNCTION idgen_internal_backfill_space(format text, shard bigint DEFAULT NULL, shard_count bigint DEFAULT NULL,
    OUT layout snowflake_layout, OUT first_id bigint, OUT mask bigint, OUT is_reserved boolean)
    AS 'MODULE_PATHNAME', 'idgen_backfill_space' LANGUAGE c VOLATILE PARALLEL UNSAFE;
COMMENT ON FUNCTION idgen_internal_backfill_space(text, bigint, bigint) IS
    'internal: the IDs that a backfill may give, which are those with id & mask = first_id';

-- These two write to the record of backdated IDs. They ask for all that idgen_backfill needs: UPDATE on the column, and
-- EXECUTE on idgen_backfill and on the format's F_at.
CREATE FUNCTION idgen_internal.backfill_claim(relation regclass, id_column name, format text, id bigint) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_backfill_claim_for' LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION idgen_internal.backfill_claim(regclass, name, text, bigint) IS 'keeps an ID from being given as a backdated one';

CREATE FUNCTION idgen_internal.backfill_ids(relation regclass, id_column name, format text, layout snowflake_layout,
    first_id bigint, times timestamptz[], not_before timestamptz, horizon timestamptz,
    OUT ids bigint[], OUT spilled bigint, OUT furthest_ms bigint, OUT reached timestamptz)
    AS 'MODULE_PATHNAME', 'idgen_backfill_ids_for' LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION idgen_internal.backfill_ids(regclass, name, text, snowflake_layout, bigint, timestamptz[], timestamptz, timestamptz) IS
    'an ID for each of the ascending times, as far as there is room before the horizon';

CREATE FUNCTION idgen_internal_backfill_check(relation regclass, id_column name, format text) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    title CONSTANT text := format('column %I of table %s', id_column, relation);
    wanted record := (SELECT f FROM @extschema@.idgen_describe_format(format) f);
    id_type CONSTANT regtype := coalesce(to_regtype(wanted.sql_type), to_regtype('@extschema@.' || wanted.sql_type));
    key_type regtype;
    key pg_attribute;
    is_text boolean;
    ignores_case boolean;
BEGIN
    PERFORM idgen_internal.check_local_table(relation);
    key_type := idgen_internal.column_type(relation, id_column);
    is_text := key_type = ANY ('{text, varchar, bpchar}'::regtype[]);
    SELECT * INTO key FROM pg_attribute WHERE (attrelid, attname) = (relation, id_column);
    IF wanted.first_instant IS NULL THEN
        RAISE invalid_parameter_value USING MESSAGE = format('format %s holds no time', wanted.name),
            HINT = 'Choose one that has a first_instant in the view idgen_formats.';
    END IF;
    IF NOT (key_type = id_type OR wanted.layout IS NULL AND (is_text OR id_type <> 'text'::regtype AND EXISTS (
        SELECT FROM pg_cast WHERE (castsource, casttarget) = (id_type, key_type) AND castcontext <> 'e')))
    THEN
        RAISE datatype_mismatch USING
            MESSAGE = format('%s is of type %s, which cannot hold format %s', title, key_type, wanted.name),
            HINT = format('Use a column of type %s.', wanted.sql_type);
    END IF;
    IF key.attgenerated <> '' OR key.attidentity <> '' THEN
        RAISE generated_always USING MESSAGE = format('%s is generated', title), HINT = 'Add a plain column for the IDs.';
    END IF;
    IF NOT has_table_privilege(relation, 'SELECT') OR NOT has_column_privilege(relation, key.attnum, 'UPDATE') THEN
        RAISE insufficient_privilege USING MESSAGE = format('permission denied for table %s', relation),
            HINT = format('A backfill needs SELECT on the table and UPDATE on column %I.', id_column);
    END IF;
    IF row_security_active(relation) THEN
        RAISE insufficient_privilege USING MESSAGE = format('row-level security may hide rows of table %s', relation),
            HINT = 'Run the backfill as a role that the policies do not apply to.';
    END IF;
    IF EXISTS (SELECT FROM @extschema@.idgen_internal_table_tree(relation) t JOIN pg_class c ON c.oid = t AND c.relkind = 'f') THEN
        RAISE wrong_object_type USING MESSAGE = format('table %s has a foreign table among its children', relation),
            HINT = 'Backfill its ordinary children one by one.';
    END IF;
    PERFORM idgen_internal.check_local_table(t) FROM @extschema@.idgen_internal_table_tree(relation) t;
    -- IDs in two layouts would be out of order, and could be equal.
    IF wanted.layout IS NOT NULL THEN
        PERFORM idgen_internal.check_format(relation, id_column, format);
    END IF;

    IF is_text AND NOT wanted.text_sorts THEN
        RAISE WARNING USING MESSAGE = format('as text, format %s does not sort by time', wanted.name),
            HINT = format('A column of type %s does.', wanted.sql_type);
    ELSIF wanted.name = 'ksuid' THEN
        EXECUTE format('SELECT ''a'' < ''Z'' COLLATE %s', key.attcollation::regcollation) INTO ignores_case;
        IF ignores_case THEN
            RAISE WARNING USING MESSAGE = format('in the collation of %s, KSUIDs do not sort by time', title),
                HINT = 'Declare the column with COLLATE "C".';
        END IF;
    END IF;
END $$;
COMMENT ON FUNCTION idgen_internal_backfill_check(regclass, name, text) IS
    'internal: checks that the caller can fill a column with a format';

-- Old rows get the shard or the prefix that new ones get. A constant in the default settles it. Otherwise the IDs that
-- the default gives, or else the settings, propose one, and the newest stored IDs must agree.
CREATE FUNCTION idgen_internal.backfill_argument(relation regclass, id_column name, format text, argument text,
    caller_path text) RETURNS text
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    live record := idgen_internal.default_generator(relation, id_column);
    wanted record := (SELECT f FROM @extschema@.idgen_describe_format(format) f);
    shown CONSTANT text := CASE argument WHEN 'shard' THEN live.shard::text ELSE live.prefix END;
    ids text[];
    seen text[];
    doubt text;
BEGIN
    IF EXISTS (SELECT FROM @extschema@.idgen_internal_table_tree(relation) t, idgen_internal.default_generator(t, id_column) g
               WHERE g.expression IS NOT NULL AND g.expression IS DISTINCT FROM live.expression) THEN
        doubt := 'Its partitions or children have defaults of their own. You can backfill them one by one.';
    ELSIF shown IS NOT NULL THEN
        RETURN shown;
    ELSIF live.kind = 'none' OR live.kind = 'idgen' AND live.format = wanted.name AND live.unknown = '{}' THEN
        seen := ARRAY[CASE argument WHEN 'shard' THEN current_setting('idgen.shard_id') ELSE '' END];
    ELSIF wanted.name = 'smalltimeid' THEN
        doubt := format('Its default, %s, shows no shard count. Set idgen.shard_count to that count, too.', live.expression);
    ELSE
        ids := idgen_internal.try_default(live.expression, caller_path);
        IF ids IS NULL OR EXISTS (SELECT FROM unnest(ids) id WHERE NOT CASE argument
            WHEN 'shard' THEN id::bigint >= @extschema@.snowflake_from_timestamp(now() - interval '1 s', wanted.layout)
                          AND id::bigint < @extschema@.snowflake_from_timestamp(clock_timestamp() + interval '1 s', wanted.layout)
            ELSE @extschema@.typeid_is_valid(id) END)
        THEN
            doubt := format('Its default, %s, gave no new IDs of format %s.', live.expression, wanted.name);
        END IF;
    END IF;

    IF doubt IS NULL THEN
        seen := ARRAY(
            SELECT unnest(seen)
            UNION
            SELECT CASE wanted.name
                WHEN 'typeid' THEN left(id, -27)
                WHEN 'smalltimeid' THEN (@extschema@.smalltimeid_parse(id::bigint, current_setting('idgen.shard_count')::bigint)).shard_id::text
                ELSE (@extschema@.snowflake_parse(id::bigint, wanted.layout)).node_id::text END
            FROM unnest(ids || idgen_internal.newest_keys(relation, id_column)) id WHERE id IS NOT NULL ORDER BY 1);
        IF cardinality(seen) = 1 THEN
            RETURN seen[1];
        END IF;
        doubt := format('New IDs and the newest stored ones have these: %s.', seen);
    END IF;
    RAISE object_not_in_prerequisite_state USING
        MESSAGE = format('cannot tell the %s of column %I of table %s', argument, id_column, relation), DETAIL = doubt,
        HINT = format('Pass the argument %s.', argument);
END $$;
COMMENT ON FUNCTION idgen_internal.backfill_argument(regclass, name, text, text, text) IS
    'the shard or the prefix of a column''s IDs, or an error';

-- For a 64-bit format, the IDs are those with id & mask = first_id, and `is_reserved` says that live IDs stay out of
-- them. `ids` is an expression for a batch's IDs in the statement that fills it.
CREATE FUNCTION idgen_internal.backfill_generator(relation regclass, id_column name, format text, shard bigint, prefix text,
    caller_path text, OUT layout snowflake_layout, OUT first_id bigint, OUT mask bigint, OUT is_reserved boolean, OUT ids text)
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    live record := idgen_internal.default_generator(relation, id_column);
    wanted record := (SELECT f FROM @extschema@.idgen_describe_format(format) f);
    -- The last case is Instagram's layout with another epoch.
    has_shard CONSTANT boolean := wanted.name IN ('instagram', 'smalltimeid') OR coalesce(
        wanted.layout::text LIKE '% node=13 sequence=10' AND (shard IS NOT NULL OR live.shard IS NOT NULL OR live.kind = 'other'), false);
    example text;
BEGIN
    IF shard IS NOT NULL AND NOT has_shard OR prefix IS NOT NULL AND wanted.name <> 'typeid' THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('format %s has no %s', format, CASE WHEN shard IS NOT NULL AND NOT has_shard THEN 'shard' ELSE 'prefix' END),
            HINT = 'Only instagram and smalltimeid take a shard, and only typeid takes a prefix.';
    ELSIF has_shard AND shard IS NULL THEN
        shard := idgen_internal.backfill_argument(relation, id_column, format, 'shard', caller_path);
    ELSIF wanted.name = 'typeid' THEN
        prefix := coalesce(prefix, idgen_internal.backfill_argument(relation, id_column, format, 'prefix', caller_path));
        PERFORM @extschema@.typeid_from_timestamp(now(), prefix);  -- an error if it is no valid prefix
    ELSIF live.kind = 'other' AND idgen_internal.column_type(relation, id_column) = ANY ('{text, varchar, bpchar}'::regtype[]) THEN
        example := (idgen_internal.try_default(live.expression, caller_path))[1];
        IF length(example) <> (SELECT length(id) FROM @extschema@.idgen_generate(format) id) THEN
            RAISE object_not_in_prerequisite_state USING
                MESSAGE = format('the default of column %I of table %s gives values such as %L, which are no plain IDs of format %s',
                                 id_column, relation, example, format),
                HINT = format('Fill the column with an UPDATE that builds such values around %s_at().', wanted.name);
        END IF;
    END IF;

    IF wanted.layout IS NULL THEN
        is_reserved := true;
        ids := format('ARRAY(SELECT %s.%I(at%s)%s FROM (SELECT pg_catalog.unnest($3)) t(at) ORDER BY 1)',
                      (SELECT extnamespace::regnamespace FROM pg_extension WHERE extname = 'idgen'), wanted.name || '_at',
                      ', ' || quote_literal(prefix), CASE wanted.sql_type WHEN 'text' THEN ' COLLATE pg_catalog."C"' END);
    ELSE
        SELECT s.*, '(SELECT $5)' INTO layout, first_id, mask, is_reserved, ids
        FROM @extschema@.idgen_internal_backfill_space(format, shard, coalesce(live.shard_count, current_setting('idgen.shard_count')::bigint)) s;
    END IF;
END $$;
COMMENT ON FUNCTION idgen_internal.backfill_generator(regclass, name, text, bigint, text, text) IS 'how a backfill makes IDs';

-- An expression for the time of row t.
CREATE FUNCTION idgen_internal_backfill_instant(relation regclass, time_column name, time_zone text) RETURNS text
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    time_type regtype := idgen_internal.column_type(relation, time_column);
BEGIN
    PERFORM timezone(time_zone, now());  -- an error if there is no such zone
    IF time_type = 'timestamptz'::regtype THEN
        RETURN format('t.%I::pg_catalog.timestamptz', time_column);
    ELSIF time_type IN ('timestamp'::regtype, 'date'::regtype) THEN
        RETURN format('pg_catalog.timezone(%L::pg_catalog.text, t.%I::pg_catalog.timestamp)', time_zone, time_column);
    END IF;
    RAISE datatype_mismatch USING
        MESSAGE = format('column %I of table %s is of type %s, which is no point in time', time_column, relation, time_type),
        HINT = 'Use a column of type timestamptz, timestamp or date.';
END $$;
COMMENT ON FUNCTION idgen_internal_backfill_instant(regclass, name, text) IS 'internal: how a backfill reads a row''s time';

-- Counts the rows that have no ID, and raises an error unless each has a time that can be used.
CREATE FUNCTION idgen_internal_backfill_survey(relation regclass, id_column name, instant text, format text,
    OUT pending bigint, OUT earliest timestamptz, OUT latest timestamptz)
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET timezone = 'UTC' SET datestyle = 'ISO'
AS $$
DECLARE
    wanted record := (SELECT f FROM @extschema@.idgen_describe_format(format) f);
    span CONSTANT tstzrange := tstzrange(wanted.first_instant, wanted.last_instant + wanted.tick_ms * interval '1 ms');
    times CONSTANT text := format(' FROM (SELECT %s FROM %s t WHERE t.%I IS NULL) pending(at)', instant, relation, id_column);
    missing bigint;
    future bigint;
    outside bigint;
BEGIN
    -- The clock is read after the snapshot is taken, so a row that was stamped a moment ago is not in the future.
    EXECUTE 'SELECT count(*), min(at), max(at), count(*) - count(at)' || times INTO pending, earliest, latest, missing;
    IF missing > 0 OR NOT (span @> earliest AND span @> latest) OR latest > clock_timestamp() THEN
        EXECUTE 'SELECT count(*) FILTER (WHERE NOT $1 @> at), count(*) FILTER (WHERE $1 @> at AND at > clock_timestamp())' || times
        INTO outside, future USING span;
    END IF;
    IF missing + future + outside > 0 THEN
        RAISE USING ERRCODE = CASE WHEN outside + future > 0 THEN 'datetime_field_overflow' ELSE 'invalid_parameter_value' END,
            MESSAGE = format('table %s has rows whose times cannot be used: %s', relation, concat_ws(', ',
                nullif(missing, 0) || ' NULL', nullif(future, 0) || ' in the future', nullif(outside, 0) || ' out of range')),
            DETAIL = format('Format %s holds times from %s to %s.', wanted.name, wanted.first_instant, wanted.last_instant)
                || coalesce(' The rows have times from ' || earliest || ' to ' || latest || '.', ''),
            HINT = 'Nothing was changed. Correct those times, or give those rows IDs yourself.';
    END IF;
END $$;
COMMENT ON FUNCTION idgen_internal_backfill_survey(regclass, name, text, text) IS
    'internal: counts and checks the rows that a backfill must fill';

-- A query for the rows without an ID whose times lie from $1 to $2, oldest first. It reads the
-- table once and names rows by their place, so that no index is needed and no batch searches.
CREATE FUNCTION idgen_internal_backfill_listing(relation regclass, id_column name, instant text, locks boolean)
    RETURNS text
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT format($query$
        SELECT member, place, at FROM (
            SELECT t.tableoid AS member, t.ctid AS place, %3$s AS at%5$s FROM %1$s t
            WHERE t.%2$I IS NULL AND %3$s BETWEEN $1 AND $2 %6$s) pending
        ORDER BY at%4$s
        $query$, relation, id_column, instant,
        -- Rows of one time keep the order of their primary key, or else of the table.
        coalesce(string_agg(format(', key_%s', k.position), '' ORDER BY k.position), ', member, place'),
        string_agg(format(', t.%I AS key_%s', a.attname, k.position), ''),
        CASE WHEN locks THEN 'FOR NO KEY UPDATE' END)
    FROM pg_constraint c, unnest(c.conkey) WITH ORDINALITY k(number, position), pg_attribute a
    WHERE c.conrelid = relation AND c.contype = 'p' AND (a.attrelid, a.attnum) = (relation, k.number)
$$;
COMMENT ON FUNCTION idgen_internal_backfill_listing(regclass, name, text, boolean) IS
    'internal: the query for a backfill''s rows';

-- In SQL, cutting sorted rows into arrays takes a window function and another sort.
CREATE FUNCTION idgen_internal.backfill_batches(listing text, earliest timestamptz, latest timestamptz, batch_size bigint)
    RETURNS TABLE (members oid[], places tid[], times timestamptz[])
    AS 'MODULE_PATHNAME', 'idgen_backfill_batches' LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION idgen_internal.backfill_batches(text, timestamptz, timestamptz, bigint) IS 'the rows of a listing, in batches';

-- The statements for the batch $1, $2, $3. Both leave out rows that have moved or changed since they were listed.
-- `locking` also leaves out those that others have locked, and gives the rest as a batch. If a trigger could change the
-- other columns, it gives their values too, which `filling` takes as $4, compares, and counts the filled rows by.
-- The planner cannot see the length of the arrays, and so never prefers to read the whole table.
CREATE FUNCTION idgen_internal.backfill_statements(relation regclass, id_column name, instant text, ids text,
    OUT has_triggers boolean, OUT locking text, OUT filling text)
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    batch CONSTANT text := 'pg_catalog.unnest((SELECT $1)), pg_catalog.unnest((SELECT $2)), pg_catalog.unnest((SELECT $3))';
    is_listed CONSTANT text := format('t.ctid OPERATOR(pg_catalog.=) b.place AND t.tableoid OPERATOR(pg_catalog.=) b.member '
                                      'AND CASE WHEN t.%I IS NULL THEN %s OPERATOR(pg_catalog.=) b.at END', id_column, instant);
    rest text := 'NULL::pg_catalog.text';
BEGIN
    has_triggers := EXISTS (SELECT FROM @extschema@.idgen_internal_table_tree(relation) t
                            JOIN pg_trigger g ON g.tgrelid = t AND g.tgtype & 3 = 3);
    filling := format('UPDATE %s t SET %I = b.id FROM (SELECT %s, pg_catalog.unnest(%s)%s) b(member, place, at, id) '
                      'WHERE %s AND b.id IS NOT NULL', relation, id_column, batch, ids,
                      CASE WHEN has_triggers THEN ', pg_catalog.unnest((SELECT $4)) AS rest' END, is_listed);
    IF has_triggers THEN
        SELECT format('ROW(%s)::pg_catalog.text', string_agg(format('t.%I', attname), ', ')) INTO rest FROM pg_attribute
        WHERE attrelid = relation AND attnum > 0 AND NOT attisdropped AND attgenerated = '' AND attname <> id_column;
        filling := format('WITH written(id, is_altered) AS (%s RETURNING t.%I, %s OPERATOR(pg_catalog.<>) b.rest) '
                          'SELECT pg_catalog.count(id), pg_catalog.bool_or(is_altered) FROM written', filling, id_column, rest);
    END IF;
    locking := format($query$
        SELECT pg_catalog.array_agg(b.member ORDER BY n), pg_catalog.array_agg(b.place ORDER BY n),
               pg_catalog.array_agg(b.at ORDER BY n), pg_catalog.array_agg(r.rest ORDER BY n)
        FROM ROWS FROM (%s) WITH ORDINALITY b(member, place, at, n),
            LATERAL (SELECT %s AS rest FROM %s t WHERE %s FOR NO KEY UPDATE SKIP LOCKED) r
        $query$, batch, rest, relation, is_listed);
END $$;
COMMENT ON FUNCTION idgen_internal.backfill_statements(regclass, name, text, text) IS 'the statements for one batch of a backfill';

-- idgen_backfill: the passes and batches.

-- For layouts in which live IDs can be anywhere. Waits for the transactions that are writing to the table now. After
-- that, every ID that its default made before the returned time is committed, and can be seen and avoided.
CREATE FUNCTION idgen_internal_backfill_horizon(relation regclass) RETURNS timestamptz
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    members oid[] := ARRAY(SELECT @extschema@.idgen_internal_table_tree(relation));
    horizon timestamptz;
    writers text[];
    is_prepared boolean;
BEGIN
    PERFORM pg_sleep(0.01);  -- so that the horizon lies beyond the tick of the newest row
    horizon := clock_timestamp();
    -- A transaction changes its name when it is prepared, so those come second.
    FOREACH is_prepared IN ARRAY ARRAY[false, true] LOOP
        writers := NULL;
        LOOP
            SELECT array_agg(l.virtualtransaction) INTO writers FROM pg_locks l JOIN pg_database d ON d.oid = l.database
            WHERE d.datname = current_database() AND l.relation = ANY (members) AND l.mode = 'RowExclusiveLock'
              AND (l.pid IS NULL) = is_prepared AND (writers IS NULL OR l.virtualtransaction = ANY (writers));
            EXIT WHEN writers IS NULL;
            PERFORM pg_sleep(0.05);
        END LOOP;
    END LOOP;
    RETURN horizon;
END $$;
COMMENT ON FUNCTION idgen_internal_backfill_horizon(regclass) IS
    'internal: waits until the IDs that a table got before now are committed';

CREATE TYPE idgen_internal.backfill_job AS (relation regclass, id_column name, format text, caller_path text,
    layout snowflake_layout, first_id bigint, mask bigint, is_reserved boolean, has_triggers boolean, locking text, filling text);

-- A batch never waits for a row with others in hand, which could deadlock the application. Locking its rows first costs
-- a quarter more, so until `is_contended` it goes without, and starts over if it meets a lock.
CREATE FUNCTION idgen_internal.backfill_batch(job idgen_internal.backfill_job, members oid[], places tid[], times timestamptz[],
    not_before timestamptz, horizon timestamptz, INOUT is_contended boolean,
    OUT filled bigint, OUT spilled bigint, OUT furthest_ms bigint, OUT reached timestamptz, OUT is_at_horizon boolean)
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    caller_timeout CONSTANT text := current_setting('lock_timeout');
    rests text[];
    ids bigint[];
    is_altered boolean;
BEGIN
    LOOP
        BEGIN
            IF is_contended OR job.has_triggers THEN
                is_contended := true;
                EXECUTE job.locking INTO members, places, times, rests USING members, places, times;
            END IF;
            SELECT * INTO ids, spilled, furthest_ms, reached FROM idgen_internal.backfill_ids(
                job.relation, job.id_column, job.format, job.layout, job.first_id, times, not_before, horizon);
            is_at_horizon := coalesce(cardinality(ids) < cardinality(times), false);

            PERFORM set_config('lock_timeout', CASE WHEN is_contended THEN caller_timeout ELSE '1ms' END, true);
            PERFORM set_config('search_path', job.caller_path, true);
            IF job.has_triggers THEN
                EXECUTE job.filling INTO filled, is_altered USING members, places, times, rests, ids;
            ELSE
                EXECUTE job.filling USING members, places, times, rests, ids;
                GET DIAGNOSTICS filled := ROW_COUNT;
            END IF;
            PERFORM pg_catalog.set_config('search_path', 'pg_catalog, pg_temp', true);
            PERFORM set_config('lock_timeout', caller_timeout, true);
            EXIT;
        EXCEPTION WHEN lock_not_available THEN
            IF is_contended THEN
                RAISE;
            END IF;
            is_contended := true;
        END;
    END LOOP;
    IF is_altered THEN
        RAISE triggered_data_change_violation USING
            MESSAGE = format('a trigger on table %s changes other columns of the rows that get an ID', job.relation),
            DETAIL = format('The batch was rolled back. The triggers that run before a row is written are: %s.', (
                SELECT string_agg(DISTINCT quote_ident(g.tgname), ', ') FROM @extschema@.idgen_internal_table_tree(job.relation) t
                JOIN pg_trigger g ON g.tgrelid = t AND g.tgtype & 3 = 3)),
            HINT = 'Disable the trigger meanwhile, or give it a WHEN condition that leaves out updates of the new column.';
    END IF;
END $$;
COMMENT ON FUNCTION idgen_internal.backfill_batch(idgen_internal.backfill_job, oid[], tid[], timestamptz[], timestamptz, timestamptz, boolean) IS
    'fills one batch of a backfill';

-- A procedure that commits can have no SET clause, so each transaction sets the search_path for itself.
CREATE PROCEDURE idgen_internal_backfill_commit()
    LANGUAGE plpgsql
AS $$
BEGIN
    COMMIT;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    SET LOCAL search_path = pg_catalog, pg_temp;
END $$;
COMMENT ON PROCEDURE idgen_internal_backfill_commit() IS 'internal: starts the next transaction of a backfill';

-- A pass lists the rows without an ID and fills them. Rows that it misses, because others changed or locked them, are
-- left to the next. Once they are few, or have slipped away three times, a pass locks them as it lists them. All
-- that is done shows in the table itself, so an interrupted call needs nothing but to be repeated.
CREATE PROCEDURE idgen_internal.backfill(job idgen_internal.backfill_job, instant text, batch_size bigint)
    LANGUAGE plpgsql
AS $$
DECLARE
    survey record := @extschema@.idgen_internal_backfill_survey(job.relation, job.id_column, instant, job.format);
    batch record;
    outcome record;
    horizon timestamptz := 'infinity';
    not_before timestamptz;
    reported_at timestamptz := clock_timestamp();
    furthest_ms bigint;
    filled bigint := 0;
    spilled bigint := 0;
    missed bigint := survey.pending;
    attempts integer := 0;
    locks boolean := false;
    is_contended boolean := false;
    is_at_horizon boolean;
BEGIN
    RAISE NOTICE '% rows of table % have no ID', survey.pending, job.relation;
    IF missed > 0 AND job.layout IS NOT NULL THEN
        PERFORM idgen_internal.warn_if_record_is_published();
    END IF;
    WHILE missed > 0 LOOP
        CALL @extschema@.idgen_internal_backfill_commit();
        IF NOT job.is_reserved THEN
            horizon := @extschema@.idgen_internal_backfill_horizon(job.relation);
        END IF;
        -- The table's own IDs must not be given again, however they got there.
        IF job.layout IS NOT NULL AND (attempts = 0 OR NOT job.is_reserved) THEN
            EXECUTE format('SELECT count(idgen_internal.backfill_claim($1, $2, $3, %1$I)) FROM %2$s WHERE %1$I & $4 = $5',
                           job.id_column, job.relation) USING job.relation, job.id_column, job.format, job.mask, job.first_id;
        END IF;

        missed := 0;
        not_before := '-infinity';
        is_at_horizon := false;
        FOR batch IN SELECT * FROM idgen_internal.backfill_batches(
            @extschema@.idgen_internal_backfill_listing(job.relation, job.id_column, instant, locks),
            survey.earliest, survey.latest, batch_size)
        LOOP
            outcome := idgen_internal.backfill_batch(job, batch.members, batch.places, batch.times, not_before, horizon, is_contended);
            IF NOT locks THEN
                CALL @extschema@.idgen_internal_backfill_commit();
            END IF;
            filled := filled + outcome.filled;
            missed := missed + cardinality(batch.places) - outcome.filled;
            spilled := spilled + coalesce(outcome.spilled, 0);
            furthest_ms := greatest(furthest_ms, outcome.furthest_ms);
            not_before := greatest(not_before, outcome.reached);
            is_contended := outcome.is_contended;
            is_at_horizon := outcome.is_at_horizon;
            -- At each tenth of the rows, and at least every ten seconds.
            IF filled * 10 / survey.pending > (filled - outcome.filled) * 10 / survey.pending
                OR clock_timestamp() > reported_at + interval '10 s'
            THEN
                RAISE NOTICE 'filled % of % rows', filled, survey.pending;
                reported_at := clock_timestamp();
            END IF;
            EXIT WHEN is_at_horizon;
        END LOOP;

        IF locks AND missed > 0 AND NOT is_at_horizon THEN
            RAISE triggered_data_change_violation USING
                MESSAGE = format('a trigger on table %s keeps %s rows from getting an ID', job.relation, missed),
                HINT = 'Let it accept the update, and call idgen_backfill() again.';
        END IF;
        attempts := attempts + (NOT is_at_horizon)::integer;
        locks := NOT is_at_horizon AND (missed <= batch_size OR attempts >= 3);
    END LOOP;

    CALL @extschema@.idgen_internal_backfill_commit();
    IF spilled > 0 THEN
        RAISE NOTICE '% rows spilled into later milliseconds, by at most % ms, because their own were full', spilled, furthest_ms;
    END IF;
    EXECUTE format('SELECT count(*) FROM %s WHERE %I IS NULL', job.relation, job.id_column) INTO missed;
    IF missed > 0 THEN
        RAISE WARNING '% rows that were written meanwhile have no ID', missed
            USING HINT = 'Give the column a default, and call idgen_backfill() again.';
    END IF;
END $$;
COMMENT ON PROCEDURE idgen_internal.backfill(idgen_internal.backfill_job, text, bigint) IS 'the passes of a backfill';

-- It takes the column as text for the reason given at idgen_adopt.
CREATE PROCEDURE idgen_backfill(relation regclass, id_column text, time_column name, format text,
    batch_size bigint DEFAULT 10000, time_zone text DEFAULT 'UTC', shard bigint DEFAULT NULL, prefix text DEFAULT NULL)
    LANGUAGE plpgsql
AS $$
DECLARE
    caller_path CONSTANT pg_catalog.text := pg_catalog.current_setting('search_path');
    instant pg_catalog.text;
    job idgen_internal.backfill_job;
BEGIN
    CALL @extschema@.idgen_internal_backfill_commit();
    PERFORM idgen_internal.check_may_execute('@extschema@.idgen_backfill(regclass, name, name, text, bigint, text)');
    IF num_nulls(relation, id_column, time_column, format, batch_size, time_zone) > 0 THEN
        RAISE invalid_parameter_value USING MESSAGE = 'no argument of idgen_backfill() may be null';
    ELSIF batch_size NOT BETWEEN 1 AND 10000000 THEN
        RAISE invalid_parameter_value USING MESSAGE = format('batch size %s is outside the range 1 to 10000000', batch_size);
    END IF;
    PERFORM @extschema@.idgen_internal_backfill_check(relation, id_column, format);
    instant := @extschema@.idgen_internal_backfill_instant(relation, time_column, time_zone);
    SELECT relation, id_column, format, caller_path, g.layout, g.first_id, g.mask, g.is_reserved, s.* INTO job
    FROM idgen_internal.backfill_generator(relation, id_column, format, shard, prefix, caller_path) g,
        idgen_internal.backfill_statements(relation, id_column, instant, g.ids) s;
    CALL idgen_internal.backfill(job, instant, batch_size);
    COMMIT;
END $$;
COMMENT ON PROCEDURE idgen_backfill(regclass, text, name, text, bigint, text, bigint, text) IS
    'gives the rows that have no ID one that carries their own time; commits in batches, and resumes when called again';

CREATE PROCEDURE idgen_backfill(relation regclass, id_column name, time_column name, format text,
    batch_size bigint DEFAULT 10000, time_zone text DEFAULT 'UTC')
    LANGUAGE plpgsql
AS $$
BEGIN
    CALL @extschema@.idgen_backfill(relation, id_column, time_column, format, batch_size, time_zone, NULL, NULL);
END $$;
COMMENT ON PROCEDURE idgen_backfill(regclass, name, name, text, bigint, text) IS
    'gives the rows that have no ID one that carries their own time; commits in batches, and resumes when called again';

-- The registry of node leases. It is empty in every database but the one that idgen.registry names.

-- Times are Unix milliseconds. Everyone may read it, so that anyone who can dump the database still can; that is why
-- it holds a digest of each holder's token.
CREATE TABLE idgen_lease_records (
    node_id integer PRIMARY KEY,
    span_floor bigint NOT NULL,
    span_ceiling bigint NOT NULL,
    reach bigint NOT NULL,
    renewed bigint NOT NULL,
    expires bigint NOT NULL,
    term bigint NOT NULL,
    returned boolean NOT NULL,
    token_digest bytea NOT NULL UNIQUE,
    server_key text NOT NULL,
    server_name text NOT NULL
) WITH (fillfactor = 50);
COMMENT ON TABLE idgen_lease_records IS 'idgen: the latest lease of each node ID; read it through the view idgen_leases';
SELECT pg_catalog.pg_extension_config_dump('idgen_lease_records', '');

CREATE VIEW idgen_leases AS
SELECT node_id,
       server_name AS holder,
       CASE WHEN returned THEN 'returned'
            WHEN pg_catalog.to_timestamp(expires::numeric / 1000.0) > pg_catalog.clock_timestamp() THEN 'held'
            ELSE 'expired' END AS state,
       pg_catalog.to_timestamp(renewed::numeric / 1000.0) AS renewed_at,
       pg_catalog.to_timestamp(expires::numeric / 1000.0) AS expires_at,
       CASE span_floor WHEN 0 THEN '-infinity' ELSE pg_catalog.to_timestamp(span_floor::numeric / 1000.0) END AS ids_after,
       CASE span_ceiling WHEN 0 THEN '-infinity' ELSE pg_catalog.to_timestamp(span_ceiling::numeric / 1000.0) END AS ids_until
FROM idgen_lease_records;
COMMENT ON VIEW idgen_leases IS 'on a registry: who holds or last held each node ID, until when, and for which ID times';

GRANT SELECT ON idgen_lease_records, idgen_leases TO PUBLIC;

CREATE FUNCTION idgen_lease_acquire(
    token uuid, server_key text, server_name text, exact_node_id bigint, node_bits bigint, current_node_id bigint,
    clock_ms bigint, reach_ms bigint, term_ms bigint,
    OUT node_id integer, OUT after_ms bigint, OUT until_ms bigint)
    AS 'MODULE_PATHNAME', 'idgen_lease_acquire' LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE
    SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET lock_timeout = '5s';
COMMENT ON FUNCTION idgen_lease_acquire IS 'what a server calls on its registry to take or renew a lease; -1 is no node';

CREATE FUNCTION idgen_lease_return(token uuid, until_ms bigint) RETURNS void
    AS 'MODULE_PATHNAME', 'idgen_lease_return' LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE
    SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET lock_timeout = '5s';
COMMENT ON FUNCTION idgen_lease_return IS 'what a server calls on its registry to give a lease back';

-- It runs with the caller's rights, so that a grant on all the functions of a schema does not open it.
CREATE FUNCTION idgen_lease_release(node_id bigint, force boolean DEFAULT false) RETURNS timestamptz
    AS 'MODULE_PATHNAME', 'idgen_lease_release' LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE
    SET search_path = pg_catalog, pg_temp;
COMMENT ON FUNCTION idgen_lease_release IS 'ends the lease of a server that has stopped; returns when its node ID is free';

REVOKE ALL ON FUNCTION idgen_lease_acquire, idgen_lease_return, idgen_lease_release FROM PUBLIC;

-- Internal routines of release 1.0 that nothing calls any more. They stay because dumps name them in GRANT lines.

CREATE FUNCTION idgen_internal_partition_key(parent regclass, format_name text,
    OUT key_column name, OUT key_type text, OUT time_sql text, OUT boundary_sql text)
    AS 'MODULE_PATHNAME', 'idgen_retired' LANGUAGE c;
COMMENT ON FUNCTION idgen_internal_partition_key IS 'internal: no longer in use';

CREATE FUNCTION idgen_internal_partition_bounds(parent regclass)
    RETURNS TABLE (partition regclass, is_default boolean, lower_key text, upper_key text)
    AS 'MODULE_PATHNAME', 'idgen_retired' LANGUAGE c;
COMMENT ON FUNCTION idgen_internal_partition_bounds IS 'internal: no longer in use';

CREATE FUNCTION idgen_internal_partition_steps(from_time timestamptz, to_time timestamptz, step text, time_zone text)
    RETURNS TABLE (t timestamptz, label text)
    AS 'MODULE_PATHNAME', 'idgen_retired' LANGUAGE c;
COMMENT ON FUNCTION idgen_internal_partition_steps IS 'internal: no longer in use';

CREATE FUNCTION idgen_internal_add_partition(parent regclass, label text, lower_key text, upper_key text) RETURNS regclass
    AS 'MODULE_PATHNAME', 'idgen_retired' LANGUAGE c;
COMMENT ON FUNCTION idgen_internal_add_partition IS 'internal: no longer in use';

CREATE FUNCTION idgen_internal_column(relation regclass, column_name name, OUT number smallint,
    OUT base_type regtype, OUT default_id oid, OUT default_call text, OUT default_arguments text)
    AS 'MODULE_PATHNAME', 'idgen_retired' LANGUAGE c;
COMMENT ON FUNCTION idgen_internal_column IS 'internal: no longer in use';

CREATE FUNCTION idgen_internal_adopt_source(relation regclass, id_column name, format text,
    OUT kind text, OUT old_sequence regclass, OUT layout snowflake_layout, OUT function_id regprocedure, OUT call text)
    AS 'MODULE_PATHNAME', 'idgen_retired' LANGUAGE c;
COMMENT ON FUNCTION idgen_internal_adopt_source IS 'internal: no longer in use';

CREATE FUNCTION idgen_internal_adopt_obstacles(relation regclass, id_column name) RETURNS SETOF text
    AS 'MODULE_PATHNAME', 'idgen_retired' LANGUAGE c;
COMMENT ON FUNCTION idgen_internal_adopt_obstacles IS 'internal: no longer in use';

CREATE FUNCTION idgen_internal_adopt_cut_over(kind text, layout snowflake_layout, call text) RETURNS bigint
    AS 'MODULE_PATHNAME', 'idgen_retired' LANGUAGE c;
COMMENT ON FUNCTION idgen_internal_adopt_cut_over IS 'internal: no longer in use';

CREATE FUNCTION idgen_internal_adopt_begin(relation regclass, id_column name, format text, dry_run boolean) RETURNS void
    AS 'MODULE_PATHNAME', 'idgen_retired' LANGUAGE c;
COMMENT ON FUNCTION idgen_internal_adopt_begin IS 'internal: no longer in use';

CREATE FUNCTION idgen_internal_adopt_statements(relation regclass, id_column name, format text) RETURNS SETOF text
    AS 'MODULE_PATHNAME', 'idgen_retired' LANGUAGE c;
COMMENT ON FUNCTION idgen_internal_adopt_statements IS 'internal: no longer in use';

CREATE FUNCTION idgen_internal_adopt_sequence_notes(relation regclass, id_column name, format text)
    RETURNS TABLE (message text, hint text)
    AS 'MODULE_PATHNAME', 'idgen_retired' LANGUAGE c;
COMMENT ON FUNCTION idgen_internal_adopt_sequence_notes IS 'internal: no longer in use';

CREATE FUNCTION idgen_internal_adopt_plan(relation regclass, id_column name, format text, dry_run boolean,
    allow_rewrite boolean)
    RETURNS TABLE (statement text, notice text, warning text, hint text)
    AS 'MODULE_PATHNAME', 'idgen_retired' LANGUAGE c;
COMMENT ON FUNCTION idgen_internal_adopt_plan IS 'internal: no longer in use';

CREATE FUNCTION idgen_internal_adopt_advice(kind text, layout snowflake_layout, id_column name, lowest_key bigint,
    cut_over bigint)
    RETURNS TABLE (notice text, warning text, hint text)
    AS 'MODULE_PATHNAME', 'idgen_retired' LANGUAGE c;
COMMENT ON FUNCTION idgen_internal_adopt_advice IS 'internal: no longer in use';

CREATE FUNCTION idgen_internal_backfill_claim(id bigint) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_retired' LANGUAGE c;
COMMENT ON FUNCTION idgen_internal_backfill_claim IS 'internal: no longer in use';

CREATE FUNCTION idgen_internal_backfill_ids(format text, layout snowflake_layout, first_id bigint, times timestamptz[],
    not_before timestamptz, horizon timestamptz) RETURNS bigint[]
    AS 'MODULE_PATHNAME', 'idgen_retired' LANGUAGE c;
COMMENT ON FUNCTION idgen_internal_backfill_ids IS 'internal: no longer in use';

CREATE FUNCTION idgen_internal_backfill_generator(relation regclass, id_column name, format text,
    OUT ids text, OUT id_time text, OUT claim text, OUT is_reserved boolean)
    AS 'MODULE_PATHNAME', 'idgen_retired' LANGUAGE c;
COMMENT ON FUNCTION idgen_internal_backfill_generator IS 'internal: no longer in use';

CREATE FUNCTION idgen_internal_backfill_filling(relation regclass, id_column name, instant text, ids text, id_time text)
    RETURNS text
    AS 'MODULE_PATHNAME', 'idgen_retired' LANGUAGE c;
COMMENT ON FUNCTION idgen_internal_backfill_filling IS 'internal: no longer in use';

CREATE FUNCTION idgen_internal_backfill_batch(relation regclass, filling text, caller_path text, members oid[], places tid[],
    times timestamptz[], not_before timestamptz, horizon timestamptz,
    OUT filled bigint, OUT spilled bigint, OUT furthest interval, OUT reached timestamptz, OUT is_at_horizon boolean)
    AS 'MODULE_PATHNAME', 'idgen_retired' LANGUAGE c;
COMMENT ON FUNCTION idgen_internal_backfill_batch IS 'internal: no longer in use';

-- CREATE FUNCTION refuses only an exact duplicate. Default arguments can also make two functions fit one call, as with
-- a nanoid(size integer DEFAULT 21) that was there first, and that call would from now on fail as ambiguous.

DO $$
DECLARE
    original_path text := pg_catalog.current_setting('search_path');
    clash record;
BEGIN
    PERFORM pg_catalog.set_config('search_path', 'pg_catalog, pg_temp', true);
    WITH call AS (
        SELECT p.oid, proname, (proargtypes::oid[])[:n - 1] AS types,
               EXISTS (SELECT FROM pg_depend d JOIN pg_extension e ON (d.refclassid, d.refobjid) = (e.tableoid, e.oid)
                       WHERE (d.classid, d.objid, d.deptype, e.extname) = (p.tableoid, p.oid, 'e', 'idgen')) AS ours
        FROM pg_proc p, generate_series(pronargs - pronargdefaults, pronargs::integer) n
        WHERE pronamespace = (SELECT extnamespace FROM pg_extension WHERE extname = 'idgen')
    )
    SELECT a.oid::regprocedure AS theirs, b.oid::regprocedure AS ours INTO clash
    FROM call a JOIN call b USING (proname, types) WHERE NOT a.ours AND b.ours;
    IF FOUND THEN
        RAISE duplicate_function USING
            MESSAGE = format('calls of the existing function %s would become ambiguous', clash.theirs),
            DETAIL = format('The extension''s function %s takes the same arguments once defaults are left out.', clash.ours),
            HINT = 'Rename the existing function, or install the extension into another schema.';
    END IF;
    PERFORM set_config('search_path', original_path, true);
END $$;

-- ALTER DEFAULT PRIVILEGES can have granted our objects to anyone as they were made. This takes back all but the
-- rights to read, to execute and to use a schema that PUBLIC has too, so that, for one, nobody else can move the mark. Where new
-- functions are withheld from PUBLIC, the roles named in its place keep those that run with the caller's rights.

DO $$
DECLARE
    -- Others may have put functions and operators into the extension's schema that match better than the built-in.
    script_path CONSTANT pg_catalog.text := pg_catalog.current_setting('search_path');
    statement pg_catalog.text;
BEGIN
    PERFORM pg_catalog.set_config('search_path', 'pg_catalog, pg_temp', true);
    FOR statement IN
        WITH member AS (
            SELECT d.classid, d.objid FROM pg_depend d JOIN pg_extension e ON e.oid = d.refobjid
            WHERE d.refclassid = 'pg_extension'::regclass AND d.deptype = 'e' AND e.extname = 'idgen'
              AND d.xmin = e.xmin  -- An update leaves the grants on older objects as they are.
        ), routine AS (
            SELECT p.*, bool_or(has_function_privilege('public', p.oid, 'EXECUTE')) OVER () AS public_by_default
            FROM member m JOIN pg_proc p ON (m.classid, m.objid) = (p.tableoid, p.oid)
        ), object AS (
            SELECT 'TABLE ' || c.oid::regclass AS name, c.relowner AS owner, c.relacl AS acl
            FROM member m JOIN pg_class c ON (m.classid, m.objid) = (c.tableoid, c.oid)
            UNION ALL
            SELECT 'SCHEMA ' || n.oid::regnamespace, n.nspowner, n.nspacl
            FROM member m JOIN pg_namespace n ON (m.classid, m.objid) = (n.tableoid, n.oid)
            UNION ALL
            SELECT 'ROUTINE ' || oid::regprocedure, proowner, proacl FROM routine WHERE public_by_default OR prosecdef
        )
        SELECT format('REVOKE %s ON %s FROM %s', a.privilege_type, o.name,
                      CASE a.grantee WHEN 0 THEN 'PUBLIC' ELSE a.grantee::regrole::text END)
        FROM object o, aclexplode(o.acl) a
        WHERE a.grantee <> o.owner
          AND NOT (a.privilege_type IN ('SELECT', 'EXECUTE', CASE WHEN o.name LIKE 'SCHEMA %' THEN 'USAGE' ELSE '' END)
                   AND EXISTS (SELECT FROM aclexplode(o.acl) p WHERE (p.grantee, p.privilege_type) = (0, a.privilege_type)))
    LOOP
        EXECUTE statement;
    END LOOP;
    PERFORM set_config('search_path', script_path, true);
END $$;
