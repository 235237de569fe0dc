# Given a released install script and then the current one, prints the statements of the second that the first
# lacks, and every DO block. See README.md.

function end_statement() {
    if (FILENAME == ARGV[1]) {
        released[statement] = 1
    } else if (!(statement in released) || statement ~ /^DO /) {
        if (statement ~ /^CREATE (FUNCTION|PROCEDURE|VIEW) /) {
            sub(/^CREATE/, "CREATE OR REPLACE", statement)
        }
        print statement
    }
    statement = ""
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
            end_statement()
        }
    }
}
