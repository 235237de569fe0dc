# Given the last released install script and then the current one, prints a stand-in for each routine called
# idgen_internal_* that only the first has. Dumps name these routines in GRANT lines, so they must exist.

function take(statement,    routine) {
    routine = signature(statement)
    if (FILENAME != ARGV[1]) {
        current[routine] = 1
    } else if (routine ~ / idgen_internal_/) {
        released[++count] = routine
    }
}

END {
    for (i = 1; i <= count; i++) {
        if (!((routine = released[i]) in current)) {
            print "CREATE " routine (routine ~ /^FUNCTION/ ? " RETURNS void" : "") \
                " AS 'MODULE_PATHNAME', 'idgen_retired' LANGUAGE c;"
            print "COMMENT ON " routine " IS 'internal: no longer in use';"
        }
    }
}
