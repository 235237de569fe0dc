-- A schema with what real ones put in the way of wider keys. The test fills in the roles.
CREATE SCHEMA shop AUTHORIZATION {owner};
GRANT USAGE, CREATE ON SCHEMA shop TO {analyst}, {app};
SET ROLE {owner};
SET search_path = shop, public;

CREATE TABLE countries (id smallint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, name text);
CREATE TABLE customers (id serial PRIMARY KEY, country_id smallint REFERENCES countries, referrer integer REFERENCES customers,
    name text, card_number serial UNIQUE);
CREATE SEQUENCE item_numbers;
CREATE TABLE "Items" ("ItemId" integer PRIMARY KEY DEFAULT nextval('item_numbers'), price numeric);
CREATE TABLE sales (id serial PRIMARY KEY, customer_id integer NOT NULL REFERENCES customers ON UPDATE CASCADE,
    item integer REFERENCES "Items");
CREATE TABLE payments (id serial, sale_id integer, year integer, PRIMARY KEY (year, id)) PARTITION BY LIST (year);
CREATE TABLE payments_2024 PARTITION OF payments (FOREIGN KEY (sale_id) REFERENCES sales) FOR VALUES IN (2024);
CREATE TABLE payments_rest PARTITION OF payments DEFAULT;
CREATE TABLE log (note text, country_id integer, changed_by_customer_id integer, quantity integer);

INSERT INTO countries (name) VALUES ('a'), ('b');
INSERT INTO customers (country_id, referrer, name) VALUES (1, NULL, 'c'), (2, 1, 'd\');
INSERT INTO "Items" (price) VALUES (1.5), (2);
INSERT INTO sales (customer_id, item) VALUES (1, 1), (2, 1), (2, 2);
INSERT INTO payments (sale_id, year) VALUES (1, 2024), (3, 2025);

CREATE VIEW customer_list WITH (security_barrier) AS SELECT id, name FROM customers WHERE name <> 'x\' WITH LOCAL CHECK OPTION;
ALTER VIEW customer_list ALTER name SET DEFAULT 'anonymous';
ALTER VIEW customer_list RENAME id TO "Number";
COMMENT ON VIEW customer_list IS 'it''s a list';
COMMENT ON COLUMN customer_list.name IS 'as given';
GRANT SELECT ON customer_list TO {analyst} WITH GRANT OPTION;
GRANT UPDATE (name) ON customer_list TO {app};
REVOKE DELETE ON customer_list FROM {owner};
CREATE VIEW turnover AS
    SELECT c.id, c.name, sum(price) FROM customers c JOIN sales s ON s.customer_id = c.id JOIN "Items" ON "ItemId" = item GROUP BY c.id;
CREATE MATERIALIZED VIEW best WITH (fillfactor = 70, toast.autovacuum_enabled = off) AS SELECT * FROM turnover WHERE sum > 2;
CREATE UNIQUE INDEX best_id ON best (id) WHERE name > '';
CREATE INDEX best_name ON best (name);
COMMENT ON INDEX best_id IS 'for a concurrent refresh';
ALTER MATERIALIZED VIEW best CLUSTER ON best_name, ALTER name SET STATISTICS 500, ALTER name SET STORAGE MAIN;
CREATE STATISTICS best_pairs ON id, name FROM best;
CREATE MATERIALIZED VIEW never_filled AS SELECT sale_id FROM payments_rest WITH NO DATA;
CREATE VIEW best_names AS SELECT b.name FROM best b JOIN turnover t USING (id);

CREATE FUNCTION pass() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
CREATE TRIGGER instead INSTEAD OF INSERT ON turnover FOR EACH ROW EXECUTE FUNCTION pass();
CREATE TRIGGER moved BEFORE UPDATE OF customer_id ON sales FOR EACH ROW EXECUTE FUNCTION pass();
ALTER TABLE sales ENABLE ALWAYS TRIGGER moved;
COMMENT ON TRIGGER moved ON sales IS 'rare';
CREATE TRIGGER paid AFTER INSERT ON payments FOR EACH ROW WHEN (NEW.sale_id IS NULL) EXECUTE FUNCTION pass();
ALTER TABLE payments_rest DISABLE TRIGGER paid;
CREATE RULE noted AS ON DELETE TO sales DO ALSO INSERT INTO log (note) VALUES (OLD.id::text);
CREATE POLICY own ON sales AS RESTRICTIVE FOR UPDATE TO {app} USING (customer_id IN (SELECT "Number" FROM customer_list))
    WITH CHECK (item IS NOT NULL);
CREATE FUNCTION names() RETURNS SETOF best_names LANGUAGE sql AS 'TABLE shop.best_names';
CREATE FUNCTION sold() RETURNS bigint RETURN (SELECT count(item) FROM sales);
REVOKE ALL ON FUNCTION sold FROM PUBLIC;

CREATE FUNCTION buyer(integer) RETURNS integer LANGUAGE sql AS 'SELECT customer_id FROM shop.sales WHERE id = $1';
CREATE FUNCTION greet(p_customer_id integer) RETURNS text LANGUAGE sql AS $$ SELECT 'hello' $$;
CREATE FUNCTION twice(n integer) RETURNS integer LANGUAGE sql AS 'SELECT 2 * n';

SET ROLE {analyst};
GRANT SELECT ON customer_list TO {app};
CREATE VIEW theirs AS SELECT name FROM customer_list;
RESET ROLE;
RESET search_path;
ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO {app};
