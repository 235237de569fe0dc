-- All that 1.1 and later releases need for themselves is here, out of the way of the user's migration tools.

CREATE SCHEMA idgen_internal;
COMMENT ON SCHEMA idgen_internal IS 'idgen: its own state and helpers, which can change in any release';
GRANT USAGE ON SCHEMA idgen_internal TO PUBLIC;
