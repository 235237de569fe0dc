# Splits scripts into statements, and calls take(statement), which the program after this one defines, for each.

# A routine's kind, name and input types, as in "FUNCTION f(text, bigint)". For any other statement it is empty.
function signature(statement,    start, list, argument, count, types, i) {
    if (!match(statement, /^CREATE (FUNCTION|PROCEDURE) [a-z0-9_.]+[(]/)) {
        return ""
    }
    start = substr(statement, length("CREATE ") + 1, RLENGTH - length("CREATE "))
    list = substr(statement, RLENGTH + 1)
    gsub(/'[^']*'|[(][^()]*[)]/, "", list)
    sub(/[)].*/, "", list)
    gsub(/[ \n]+/, " ", list)
    count = split(list, argument, / ?, ?/)
    for (i = 1; i <= count; i++) {
        if (argument[i] !~ /^ ?OUT /) {
            sub(/ DEFAULT .*/, "", argument[i])
            sub(/^ ?(INOUT |VARIADIC )?([a-z0-9_]+ )?/, "", argument[i])
            types = types (types == "" ? "" : ", ") argument[i]
        }
    }
    return start types ")"
}

statement == "" && /^(--|\\|$)/ { next }

{
    statement = statement $0 "\n"
    for (rest = $0; match(rest, /[$][a-z_]*[$]/); rest = substr(rest, RSTART + RLENGTH)) {
        tag = substr(rest, RSTART, RLENGTH)
        quote = quote == "" ? tag : quote == tag ? "" : quote
    }
    if (quote == "") {
        atomic = /BEGIN ATOMIC/ || (atomic && !/^END;/)
        if (!atomic && /;$/) {
            take(statement)
            statement = ""
        }
    }
}
