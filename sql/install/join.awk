# Joins the files of the install script. A line "-- @include FILE name=value..." is replaced by that file, with
# each {{name}} in it replaced by its value. The line "-- @objects" is replaced by a list of the types, tables, views and
# routines that the script makes in the extension's schema.

function emit(line, word) {
    if (line ~ /^-- @include /) {
        return include(line)
    }
    lines[++count] = line
    split(line, word, /[ ;]/)
    if (line ~ /^CREATE (TYPE|TABLE|VIEW) [a-z0-9_]+[ ;]/) {
        objects = objects word[3] ";"
    } else if (match(line, /^COMMENT ON (FUNCTION|PROCEDURE|AGGREGATE) [a-z0-9_]+[(][^)]*[)]/)) {
        objects = objects substr(line, length(word[3]) + 13, RLENGTH - length(word[3]) - 12) ";"
    }
}

function include(directive, field, fields, file, line, status, i, equals) {
    fields = split(directive, field, " ")
    file = directory "/" field[3]
    while ((status = getline line < file) > 0) {
        for (i = 4; i <= fields; i++) {
            equals = index(field[i], "=")
            gsub("[{][{]" substr(field[i], 1, equals - 1) "[}][}]", substr(field[i], equals + 1), line)
        }
        emit(line)
    }
    if (status < 0) {
        print "cannot read " file > "/dev/stderr"
        exit 1
    }
    close(file)
}

FNR == 1 && NR > 1 { emit("") }

{ emit($0) }

END {
    for (i = 1; i <= count; i++) {
        print lines[i] ~ /^ *-- @objects$/ ? "        '" objects "'" : lines[i]
    }
}
