# Puts each file after the first into the installer's array of parts, in a form that can run a second time. The GRANT and
# REVOKE statements of all files make up the last part.

# The extension's files create their objects wherever search_path points.
BEGIN { in_home = "SET LOCAL search_path = @schema@, pg_temp;" }

{ gsub(/@release@/, release) }

NR == FNR {
    if (/-- @parts/) after_parts = 1
    else if (after_parts) ending = ending $0 "\n"
    else print
    next
}

FNR == 1 {
    print (parts++ ? "$part$, " : "") "$part$"
    print "-- sql/" FILENAME
    if (FILENAME ~ /^common/) print in_home
}

# This fails outside CREATE EXTENSION. Under pg_tle, the installer does it for every table and sequence.
/^SELECT .*pg_extension_config_dump.*;$/ { next }

{
    # pg_tle would replace @extschema@ itself.
    gsub(/@extschema@/, "@schema@")
    # Knex and SQLAlchemy take "?" and ":name" for parameters, even inside quotes.
    gsub(/[?]/, "@question@")
    while (match($0, /[^:A-Za-z0-9_]:[A-Za-z0-9_]/)) $0 = substr($0, 1, RSTART) "@colon@" substr($0, RSTART + 2)
}

/^(GRANT|REVOKE) / || in_grant {
    grants = grants $0 "\n"
    in_grant = !/;$/
    next
}

/^CREATE (FUNCTION|PROCEDURE|TRIGGER) / { sub(/CREATE/, "CREATE OR REPLACE") }

/^CREATE (UNLOGGED |UNIQUE )?(TABLE|SEQUENCE|INDEX) / && !/IF NOT EXISTS/ { sub(/TABLE|SEQUENCE|INDEX/, "& IF NOT EXISTS") }

/^CREATE (TYPE|DOMAIN) / {
    print "DO $once$ BEGIN"
    # The internal types stay when the schema of the public ones is dropped.
    if_exists = $3 ~ /^idgen_internal[.]/ ? "NULL" : "@if_type_exists@"
    if (if_exists != "NULL") types = types (types ? "," : "") substr($3, index($3, ".") + 1)
}

{ print }

if_exists && /;$/ {
    print "EXCEPTION WHEN duplicate_object THEN " if_exists "; END $once$;"
    if_exists = ""
}

END {
    sub(/@types@/, types, ending)
    printf "$part$, $part$\n%s\n%s$part$\n%s", in_home, grants, ending
}
