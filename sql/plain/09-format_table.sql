-- The presets and formats of src/core/formats. format_table.psql writes this file.

CREATE FUNCTION idgen_internal.preset(name text) RETURNS idgen_internal.layout IMMUTABLE PARALLEL SAFE
    RETURN CASE name COLLATE "C"
        WHEN 'twitter' THEN '(1288834974657,1,41,10,5,12,f)'::idgen_internal.layout
        WHEN 'instagram' THEN '(1314220021721,1,40,13,0,10,f)'::idgen_internal.layout
        WHEN 'discord' THEN '(1420070400000,1,41,10,5,12,f)'::idgen_internal.layout
        WHEN 'sonyflake' THEN '(1409529600000,10,39,16,0,8,t)'::idgen_internal.layout
        WHEN 'mastodon' THEN '(0,1,47,0,0,16,f)'::idgen_internal.layout
        WHEN 'pgedge' THEN '(1672531200000,1,41,10,0,12,f)'::idgen_internal.layout
        WHEN 'js53' THEN '(1735689600000,1,41,4,0,8,f)'::idgen_internal.layout
        WHEN 'tsid' THEN '(1577836800000,1,41,10,0,12,f)'::idgen_internal.layout
        WHEN 'linkedin' THEN '(0,1,41,10,0,12,f)'::idgen_internal.layout
        WHEN 'tiktok' THEN '(0,1000,31,10,0,22,f)'::idgen_internal.layout
        WHEN 'frostflake' THEN '(0,1000,31,11,0,21,t)'::idgen_internal.layout
        WHEN 'yitter' THEN '(1582136402000,1,51,6,0,6,f)'::idgen_internal.layout
    END;

CREATE FUNCTION idgen_internal.preset_names() RETURNS text[] IMMUTABLE PARALLEL SAFE
    RETURN '{twitter,instagram,discord,sonyflake,mastodon,pgedge,js53,tsid,linkedin,tiktok,frostflake,yitter}'::text[];

CREATE FUNCTION idgen_internal.presets_that_print_as_names() RETURNS text[] IMMUTABLE PARALLEL SAFE RETURN '{twitter,instagram,discord,sonyflake,mastodon,pgedge,js53}'::text[];

CREATE FUNCTION idgen_internal.format_table() RETURNS TABLE (name text, bits integer, sql_type text, first_ms bigint,
    last_ms bigint, tick_ms integer, family text, layout text, text_sorts boolean, scope text, generation text,
    takes_prefix boolean, may_lack_time boolean, generators text, in_plain_edition boolean, alphabet text)
LANGUAGE sql IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $function$ VALUES
    ('snowflake', 63, 'bigint', 1288834974657, 3487858230208, 1, 'snowflake', 'twitter', false, 'node', 'sequenced', false, false, 'idgen_snowflake();idgen_snowflake(snowflake_layout);snowflake_nextval();snowflake_nextval(snowflake_layout)', true, NULL),
    ('instagram', 63, 'bigint', 1314220021721, 2413731649496, 1, 'instagram', 'instagram', false, 'shard', 'sequenced', false, false, 'instagram_id();instagram_id(bigint)', true, NULL),
    ('discord', 63, 'bigint', 1420070400000, 3619093655551, 1, 'snowflake', 'discord', false, 'node', 'sequenced', false, false, '', true, NULL),
    ('sonyflake', 63, 'bigint', 1409529600000, 6907087738870, 10, 'snowflake', 'sonyflake', false, 'node', 'sequenced', false, false, '', true, NULL),
    ('mastodon', 63, 'bigint', 0, 140737488355327, 1, 'snowflake', 'mastodon', false, 'server', 'sequenced', false, false, '', true, NULL),
    ('pgedge', 63, 'bigint', 1672531200000, 3871554455551, 1, 'snowflake', 'pgedge', false, 'node', 'sequenced', false, false, '', true, NULL),
    ('js53', 53, 'bigint', 1735689600000, 3934712855551, 1, 'js53', 'js53', false, 'node', 'sequenced', false, false, 'idgen_js53();js53_nextval()', true, NULL),
    ('uuid_v7', 128, 'uuid', 0, 281474976710655, 1, 'uuid_v7', NULL, true, 'server', 'tailed', false, true, 'uuid_v7();pg_catalog.uuidv7()', true, NULL),
    ('ulid', 128, 'ulid', 0, 281474976710655, 1, 'ulid', NULL, true, 'server', 'tailed', false, false, 'ulid()', true, '0123456789ABCDEFGHJKMNPQRSTVWXYZ'),
    ('typeid', 128, 'text', 0, 281474976710655, 1, 'typeid', NULL, true, 'server', 'tailed', true, true, 'typeid(text)', true, '0123456789abcdefghjkmnpqrstvwxyz'),
    ('uuid_v4', 128, 'uuid', NULL, NULL, NULL, NULL, NULL, false, 'none', 'random', false, false, 'pg_catalog.gen_random_uuid();pg_catalog.uuidv4()', false, NULL),
    ('tsid', 63, 'bigint', 1577836800000, 3776860055551, 1, 'snowflake', 'epoch=2020-01-01 time=41 node=10 sequence=12', false, 'node', 'sequenced', false, false, '', true, NULL)
$function$;
