-- An order and the message about it commit together. A relay passes the messages on, in order and each once.
CREATE EXTENSION idgen;

CREATE TABLE orders (id bigint PRIMARY KEY DEFAULT snowflake_nextval(), amount integer NOT NULL);
CREATE TABLE outbox (id bigint PRIMARY KEY DEFAULT snowflake_nextval(), message jsonb NOT NULL);
CREATE TABLE relays (name text PRIMARY KEY, last_id bigint NOT NULL DEFAULT 0);
INSERT INTO relays (name) VALUES ('mail');

SELECT idgen_create_feed('outbox');
