-- The text of a TSID: its 64 bits in ULID's alphabet.

CREATE FUNCTION @extschema@.tsid_to_text(id bigint) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    id := idgen_internal.in_range('ID', id, 9223372036854775807, 'Check that the ID is of this format and layout.');
    RETURN right(@extschema@.ulid_from_uuid(lpad(to_hex(id), 32, '0')::uuid), 13);
END $function$;
COMMENT ON FUNCTION @extschema@.tsid_to_text(bigint) IS 'a TSID as its 13 characters';

CREATE FUNCTION @extschema@.tsid_from_text(tsid text) RETURNS bigint
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    digits CONSTANT text COLLATE "C" := translate(upper(btrim(tsid, E' \t\n\x0b\f\r') COLLATE "C"), 'ILO', '110');
BEGIN
    IF digits !~ '^[0-9A-F][0-9A-TV-Z]{12}$' THEN
        RAISE invalid_text_representation USING MESSAGE = format('invalid TSID: "%s"', idgen_internal.excerpt(tsid)),
            DETAIL = 'Expected 13 digits and letters other than U, the first from 0 to F.',
            HINT = 'A TSID looks like 0VPNPZ0K620V7.';
    END IF;
    RETURN idgen_internal.in_range('ID',
        ('x' || encode(substr(uuid_send(@extschema@.ulid_to_uuid(lpad(digits, 26, '0'))), 9), 'hex'))::bit(64)::bigint,
        9223372036854775807, 'Check that the ID is of this format and layout.');
END $function$;
COMMENT ON FUNCTION @extschema@.tsid_from_text(text) IS 'the TSID that 13 characters stand for';
