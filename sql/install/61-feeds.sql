-- What every insert into a feed runs, in C. The names stay, so a feed's triggers are the same in both editions.

CREATE OR REPLACE FUNCTION idgen_internal.feed_statement() RETURNS trigger
    AS 'MODULE_PATHNAME', 'idgen_feed_statement' LANGUAGE c SECURITY DEFINER;
CREATE OR REPLACE FUNCTION idgen_internal.feed_doubts(setting text, key bigint, width bigint) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_feed_doubts' LANGUAGE c;
CREATE OR REPLACE FUNCTION idgen_internal.feed_doubts_serial(setting text, key bigint, sequence regclass) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_feed_doubts_serial' LANGUAGE c;
CREATE OR REPLACE FUNCTION idgen_internal.feed_doubts_wide(setting text, key anyelement, recipe text) RETURNS boolean
    AS 'MODULE_PATHNAME', 'idgen_feed_doubts_wide' LANGUAGE c;
