-- What keeps others' hands off the sequences of 05-mark.sql. Whoever lowers the mark can make IDs repeat, and whoever
-- raises it stops them.

CREATE FUNCTION idgen_internal.mark_sequences() RETURNS TABLE (sequence regclass, is_dumped boolean)
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT c.oid, c.oid = ANY (e.extconfig)
    FROM pg_extension e,
        LATERAL (VALUES (e.extnamespace, '{idgen_mark, idgen_dumped_mark}'::name[]),
                        ('idgen_internal'::regnamespace, '{node, previous_node, node_home}')) s (schema, names),
        LATERAL (SELECT oid FROM pg_class WHERE relnamespace = s.schema AND relname = ANY (s.names)) c
    WHERE e.extname = 'idgen'
$$;
COMMENT ON FUNCTION idgen_internal.mark_sequences() IS 'the sequences that hold the mark and the node';

-- The database's owner may set what a dump carries, which affects no other database.
CREATE FUNCTION idgen_internal.mark_writers() RETURNS TABLE (sequence regclass, writer text, revocation text)
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    RETURN QUERY
    SELECT s.sequence, w.name, format('REVOKE %s ON SEQUENCE %s FROM %s CASCADE',
                                      string_agg(DISTINCT a.privilege_type, ', '), s.sequence, w.name)
    FROM idgen_internal.mark_sequences() s, LATERAL (SELECT relowner, relacl FROM pg_class WHERE oid = s.sequence OFFSET 0) c,
        aclexplode(c.relacl) a, LATERAL (SELECT CASE a.grantee WHEN 0 THEN 'PUBLIC' ELSE a.grantee::regrole::text END) w (name)
    WHERE a.grantee <> c.relowner AND a.privilege_type IN ('USAGE', 'UPDATE')
      AND NOT (s.is_dumped AND a.privilege_type = 'UPDATE' AND a.grantee = 'pg_database_owner'::regrole)
    GROUP BY 1, 2 ORDER BY 2, 1;
END $$;
COMMENT ON FUNCTION idgen_internal.mark_writers() IS 'the grants that let a role move the mark or the node';

-- Two of the sequences are in the extension's schema, where GRANT ... ON ALL SEQUENCES reaches them. A sequence has
-- no triggers, and a restore cannot be told from any other setval, so the grant itself is taken back.
CREATE FUNCTION idgen_internal.revoke_mark_writers() RETURNS event_trigger
    LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    statement text;
BEGIN
    IF EXISTS (SELECT FROM pg_event_trigger_ddl_commands() WHERE object_type IN ('SEQUENCE', 'TABLE')) THEN
        FOR statement IN SELECT revocation FROM idgen_internal.mark_writers() LOOP
            EXECUTE statement;
        END LOOP;
    END IF;
END $$;
COMMENT ON FUNCTION idgen_internal.revoke_mark_writers() IS 'keeps the mark and the node out of a GRANT';

CREATE EVENT TRIGGER idgen_guard_mark ON ddl_command_end WHEN TAG IN ('GRANT')
    EXECUTE FUNCTION idgen_internal.revoke_mark_writers();
ALTER EVENT TRIGGER idgen_guard_mark ENABLE ALWAYS;
COMMENT ON EVENT TRIGGER idgen_guard_mark IS 'idgen: takes back any grant that would let a role move the mark or the node';

-- For the grants of before an update, and those of default privileges.
DO $$
DECLARE
    statement pg_catalog.text;
BEGIN
    FOR statement IN SELECT revocation FROM idgen_internal.mark_writers() LOOP
        EXECUTE statement;
    END LOOP;
END $$;

CREATE FUNCTION idgen_internal.mark_findings(has_generated boolean)
    RETURNS TABLE (code text, severity text, object text, problem text, hint text)
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET plan_cache_mode = force_generic_plan
AS $$
DECLARE
    sequences CONSTANT oid[] := ARRAY(SELECT s.sequence FROM idgen_internal.mark_sequences() s);
BEGIN
    RETURN QUERY
    SELECT 'mark_writable', 'warning', w.writer, format('%s can move the mark', w.writer),
           format('Run %s.', string_agg(w.revocation, '; '))
    FROM idgen_internal.mark_writers() w GROUP BY w.writer ORDER BY w.writer;

    RETURN QUERY
    SELECT 'sequence_altered', 'failure', c.oid::regclass::text,
           format('sequence %s %s, so node-based generators fail', c.oid::regclass,
                  CASE WHEN c.relpersistence <> 'p' THEN 'is unlogged' ELSE 'has lost part of its range' END),
           format('Run ALTER SEQUENCE %s %s.', c.oid::regclass,
                  CASE WHEN c.relpersistence <> 'p' THEN 'SET LOGGED' ELSE 'AS bigint MINVALUE 0 NO MAXVALUE' END)
    FROM pg_class c JOIN pg_sequence s ON s.seqrelid = c.oid
    WHERE c.oid = ANY (sequences) AND (c.relpersistence <> 'p' OR s.seqmin > 0 OR s.seqmax < 9223372036854775807);

    -- A running server notices such a change and writes its mark again, but a restart can come first.
    RETURN QUERY
    SELECT 'sequence_subscribed', CASE WHEN has_generated THEN 'failure' ELSE 'advice' END, min(srrelid::regclass::text),
           'a subscription overwrites idgen''s sequences, so the mark can be lost when they are refreshed',
           'Take ALL SEQUENCES out of the publication and refresh the subscription, or generate no node-based IDs here.'
    FROM pg_subscription_rel WHERE srrelid = ANY (sequences) HAVING count(*) > 0;
END $$;
COMMENT ON FUNCTION idgen_internal.mark_findings(boolean) IS 'for server_findings(): what threatens the mark''s sequences';
