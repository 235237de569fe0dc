-- What every insert into a feed runs, in C. The names stay, so a feed's triggers are the same in both editions.

CREATE OR REPLACE FUNCTION idgen_internal.feed_statement() RETURNS trigger
    AS 'MODULE_PATHNAME', 'idgen_feed_statement' LANGUAGE c SECURITY DEFINER;
CREATE OR REPLACE FUNCTION idgen_internal.feed_doubts(setting text, key bigint, width bigint) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_feed_doubts' LANGUAGE c;
CREATE OR REPLACE FUNCTION idgen_internal.feed_doubts_serial(setting text, key bigint, sequence regclass) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_feed_doubts_serial' LANGUAGE c;
CREATE OR REPLACE FUNCTION idgen_internal.feed_doubts_wide(setting text, key anyelement, recipe text) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_feed_doubts_wide' LANGUAGE c;

-- The plain-SQL edition can have no event trigger. There a dropped feed's last advance stays until another feed moves.
CREATE FUNCTION idgen_internal.forget_dropped_feeds() RETURNS event_trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    IF EXISTS (SELECT FROM pg_event_trigger_dropped_objects() WHERE object_type = 'trigger' AND address_names[3] = 'idgen_feed_row') THEN
        PERFORM idgen_internal.sweep_advances();
    END IF;
END $function$;
COMMENT ON FUNCTION idgen_internal.forget_dropped_feeds() IS 'deletes the last advance of a feed whose table is dropped';
CREATE EVENT TRIGGER idgen_forget_feeds ON sql_drop WHEN TAG IN ('DROP TABLE', 'DROP SCHEMA', 'DROP OWNED')
    EXECUTE FUNCTION idgen_internal.forget_dropped_feeds();
COMMENT ON EVENT TRIGGER idgen_forget_feeds IS 'idgen: cleans up after a table that had a feed';
