-- @include native_type.in type=snowcrystal size=15 title=SnowCrystal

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
