# Puts each file after the first into the installer's array of parts, in a form that can run a second time.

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
    # The extension's files create their objects wherever search_path points.
    if (FILENAME ~ /^common/) print "SET LOCAL search_path = @schema@, pg_temp;"
}

{
    # pg_tle would replace @extschema@ itself.
    gsub(/@extschema@/, "@schema@")
    # Knex and SQLAlchemy take "?" and ":name" for parameters, even inside quotes.
    gsub(/[?]/, "@question@")
    while (match($0, /[^:A-Za-z0-9_]:[A-Za-z0-9_]/)) $0 = substr($0, 1, RSTART) "@colon@" substr($0, RSTART + 2)
    if (/^CREATE (FUNCTION|PROCEDURE) /) sub(/CREATE/, "CREATE OR REPLACE")
    if (/^CREATE (TYPE|DOMAIN) /) {
        print "DO $once$ BEGIN"
        in_type = 1
    }
    print
    if (in_type && /;$/) {
        print "EXCEPTION WHEN duplicate_object THEN @if_type_exists@; END $once$;"
        in_type = 0
    }
}

END { printf "$part$\n%s", ending }
