-- The generators of 64-bit IDs.
--
-- They run as their owner, since no other role may touch a lane. SET search_path would slow every call, so they run
-- under the caller's: every function and type here has its schema, and there is no operator at all.
--
-- An ID's node must be read after the draw, in another expression, since the draw is where a call waits for a change of node.

CREATE FUNCTION @extschema@.snowflake_nextval() RETURNS bigint LANGUAGE plpgsql STRICT SECURITY DEFINER AS $function$
DECLARE
    drawn bigint := idgen_internal.draw(idgen_internal.lane(idgen_internal.preset('twitter')), idgen_internal.planned_key());
BEGIN
    RETURN idgen_internal.next_in_preset(drawn, idgen_internal.preset('twitter'), idgen_internal.planned_key());
END $function$;
COMMENT ON FUNCTION @extschema@.snowflake_nextval() IS 'a new Snowflake ID in the twitter layout';

CREATE FUNCTION @extschema@.js53_nextval() RETURNS bigint LANGUAGE plpgsql STRICT SECURITY DEFINER AS $function$
DECLARE
    drawn bigint := idgen_internal.draw(idgen_internal.lane(idgen_internal.preset('js53')), idgen_internal.planned_key());
BEGIN
    RETURN idgen_internal.next_in_preset(drawn, idgen_internal.preset('js53'), idgen_internal.planned_key());
END $function$;
COMMENT ON FUNCTION @extschema@.js53_nextval() IS 'a new ID below 2^53, which is exact as a JavaScript or JSON number';

-- Anyone can make up a layout for this. Only its tick and the width of its sequence reach a lane, and lane() checks those.
CREATE FUNCTION idgen_internal.next_in(l idgen_internal.layout) RETURNS bigint LANGUAGE plpgsql STRICT SECURITY DEFINER AS $function$
DECLARE
    lane pg_catalog.regclass := idgen_internal.lane(l);
    drawn bigint := idgen_internal.draw(lane, idgen_internal.planned_key());
BEGIN
    RETURN idgen_internal.next_in_layout(drawn, lane, l, idgen_internal.planned_key());
END $function$;

CREATE FUNCTION @extschema@.snowflake_nextval(layout @extschema@.snowflake_layout) RETURNS bigint VOLATILE STRICT
    RETURN idgen_internal.next_in(idgen_internal.layout_of(layout));
COMMENT ON FUNCTION @extschema@.snowflake_nextval(@extschema@.snowflake_layout) IS 'a new Snowflake ID in the given layout';

CREATE FUNCTION @extschema@.snowflake_batch(n bigint, layout @extschema@.snowflake_layout DEFAULT idgen_internal.twitter())
RETURNS SETOF bigint LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    l CONSTANT idgen_internal.layout := idgen_internal.layout_of(layout);
BEGIN
    IF n < 0 THEN
        RAISE invalid_parameter_value USING MESSAGE = format('count %s is negative', n), HINT = 'Ask for zero or more IDs.';
    END IF;
    WHILE n > 0 LOOP
        RETURN NEXT idgen_internal.next_in(l);
        n := n - 1;
    END LOOP;
END $function$;
COMMENT ON FUNCTION @extschema@.snowflake_batch(bigint, @extschema@.snowflake_layout) IS 'n new Snowflake IDs, in increasing order';

-- Checks the shard before anything is drawn.
CREATE FUNCTION idgen_internal.lane_of_shard(shard bigint) RETURNS regclass STABLE
    RETURN CASE WHEN idgen_internal.in_range('shard', shard, 8191, 'Reduce the value to your number of shards, as in user_id % 2000.') IS NOT NULL
                THEN idgen_internal.lane(idgen_internal.preset('instagram')) END;

-- All shards share one lane.
CREATE FUNCTION @extschema@.instagram_id(shard bigint) RETURNS bigint LANGUAGE plpgsql STRICT SECURITY DEFINER AS $function$
DECLARE
    drawn bigint := pg_catalog.nextval(idgen_internal.lane_of_shard(shard));
BEGIN
    RETURN idgen_internal.next_on_shard(drawn, idgen_internal.preset('instagram'), idgen_internal.planned_key(), shard);
END $function$;
COMMENT ON FUNCTION @extschema@.instagram_id(bigint) IS 'a new Instagram ID on a shard from 0 to 8191';

CREATE FUNCTION idgen_internal.configured_shard() RETURNS bigint
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    setting CONSTANT text COLLATE "C" := coalesce(nullif(btrim(current_setting('idgen.shard_id', true)), ''), '0');
BEGIN
    IF (CASE WHEN setting ~ '^(0|[1-9][0-9]{0,3})$' THEN setting::integer > 8191 ELSE true END) THEN
        RAISE invalid_parameter_value USING MESSAGE = format('setting idgen.shard_id = "%s" is invalid', setting),
            HINT = 'Use a number from 0 to 8191.';
    END IF;
    RETURN setting::bigint;
END $function$;

CREATE FUNCTION @extschema@.instagram_id() RETURNS bigint VOLATILE STRICT
    RETURN @extschema@.instagram_id(idgen_internal.configured_shard());
COMMENT ON FUNCTION @extschema@.instagram_id() IS 'a new Instagram ID on the shard idgen.shard_id';

CREATE FUNCTION @extschema@.idgen_snowflake() RETURNS bigint VOLATILE STRICT RETURN @extschema@.snowflake_nextval();
COMMENT ON FUNCTION @extschema@.idgen_snowflake() IS 'a new Snowflake ID in the twitter layout';

CREATE FUNCTION @extschema@.idgen_js53() RETURNS bigint VOLATILE STRICT RETURN @extschema@.js53_nextval();
COMMENT ON FUNCTION @extschema@.idgen_js53() IS 'a new ID below 2^53, which is exact as a JavaScript or JSON number';

-- The same under a name that ORMs do not take for a sequence. 23-literal-layouts.sql says why there is one for text.
CREATE FUNCTION @extschema@.idgen_snowflake(layout @extschema@.snowflake_layout) RETURNS bigint VOLATILE STRICT
    RETURN @extschema@.snowflake_nextval(layout);
COMMENT ON FUNCTION @extschema@.idgen_snowflake(@extschema@.snowflake_layout) IS 'a new Snowflake ID in the given layout';

CREATE FUNCTION @extschema@.idgen_snowflake(layout text) RETURNS bigint VOLATILE STRICT
    RETURN idgen_internal.next_in(idgen_internal.layout_of(layout));
COMMENT ON FUNCTION @extschema@.idgen_snowflake(text) IS 'a new Snowflake ID in the given layout';

CREATE FUNCTION @extschema@.js53_batch(n bigint) RETURNS SETOF bigint VOLATILE STRICT
    RETURN @extschema@.snowflake_batch(n, 'js53');
COMMENT ON FUNCTION @extschema@.js53_batch(bigint) IS 'n new js53 IDs, in increasing order';
