# Given a released install script, the next one, and then any statements that are to follow, prints the update from the
# first to the second. See README.md.

function is_internal(routine) {
    return routine ~ / idgen_internal[._]/
}

# What OR REPLACE cannot change: the arguments and the result.
function head(statement) {
    gsub(/[ \n]+/, " ", statement)
    sub(/ (AS|LANGUAGE|RETURN|BEGIN|IMMUTABLE|STABLE|VOLATILE|STRICT|PARALLEL|SET|SECURITY) .*/, "", statement)
    gsub(/ DEFAULT [^,)]*/, " DEFAULT", statement)
    return statement
}

function take(statement,    routine) {
    routine = signature(statement)
    if (FILENAME == ARGV[1]) {
        released[statement] = 1
        if (is_internal(routine)) {
            internal[++internals] = routine
            released_head[routine] = head(statement)
        }
    } else {
        current[++statements] = statement
        current_head[routine] = head(statement)
    }
}

function names_outdated(statement,    name) {
    for (name in outdated) {
        if (statement ~ name "[( ]") {
            return 1
        }
    }
    return 0
}

END {
    # Other routines can depend on an outdated one until they are replaced, so it first only gives up its name.
    for (i = 1; i <= internals; i++) {
        routine = internal[i]
        if (current_head[routine] != released_head[routine]) {
            split(routine, word, /[ (]/)
            outdated[word[2]] = 1
            print "ALTER " routine " RENAME TO idgen_outdated_" i ";"
            sub(/^[A-Z]+ /, "", routine)
            sub(/[a-z0-9_]+[(]/, "idgen_outdated_" i "(", routine)
            to_drop = to_drop (to_drop == "" ? "" : ",\n    ") routine
        }
    }
    for (i = 1; i <= statements; i++) {
        statement = current[i]
        if (!(statement in released) || statement ~ /^DO / ||
            statement ~ /^(CREATE (FUNCTION|PROCEDURE|VIEW)|COMMENT|GRANT|REVOKE) / && names_outdated(statement)) {
            if (statement ~ /^CREATE (FUNCTION|PROCEDURE|VIEW) /) {
                sub(/^CREATE/, "CREATE OR REPLACE", statement)
            }
            print statement
        }
    }
    if (to_drop != "") {
        print "DROP ROUTINE " to_drop ";"
    }
}
