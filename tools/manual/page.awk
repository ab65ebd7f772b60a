# Turns the --help of the command or of one verb, with its lines not wrapped, into a man page.
# Variables: page ("tarc" or "tarc-VERB"), summary, version, date, others (pages to refer to).

function escaped(text,    result, i, character) {
    for (i = 1; i <= length(text); i++) {
        character = substr(text, i, 1)
        result = result (character in ESCAPES ? ESCAPES[character] : character)
    }
    return "\\&" result
}

function section(title) {
    if (title != current)
        print ".SH \"" title "\""
    current = title
}

function item(term, text) {
    sub(/^ +/, "", text)
    print ".TP\n.B " escaped(term) "\n" escaped(text)
}

function end_block() {
    if (verbatim)
        print ".EE"
    verbatim = in_paragraph = 0
    heading = ""
}

BEGIN {
    ESCAPES["\\"] = "\\e"; ESCAPES["-"] = "\\-"; ESCAPES["'"] = "\\(aq"; ESCAPES["\""] = "\\(dq"
    ESCAPES["`"] = "\\(ga"; ESCAPES["^"] = "\\(ha"; ESCAPES["~"] = "\\(ti"
    print ".TH " toupper(page) " 1 " date " \"tarc " version "\"\n.nh\n.ad l"
    section("NAME")
    print page " \\- " tolower(substr(summary, 1, 1)) substr(summary, 2)
}

/^$/ { end_block(); next }
in_paragraph && /^[^ ]/ && !/^(Verbs|Examples):$/ { print escaped($0); next }
{ in_paragraph = 0 }
/^Mandatory or optional arguments/ { next }
/^(Verbs|Examples):$/ { heading = toupper(substr($0, 1, length($0) - 1)); section(heading); next }

/^(Usage|  or): / {
    section("SYNOPSIS")
    print escaped(substr($0, 8)) "\n.br"
    next
}

heading == "VERBS" { item($1, substr($0, length($1) + 3)); next }

heading == "" && !verbatim && /^(  -.|      --[a-z])/ {
    section("OPTIONS")
    match($0, /-[^ ,]*(, -[^ ,]*)*( [A-Z]+ )?/)
    item(substr($0, RSTART, RLENGTH), substr($0, RSTART + RLENGTH))
    next
}

/^ [^ ]/ { section("OPTIONS"); print ".SS " escaped(substr($0, 2, length($0) - 2)); next }

/^  / {
    if (!verbatim)
        print ".PP\n.EX"
    verbatim = 1
    print escaped(substr($0, 3))
    next
}

{
    end_block()
    if (current == "SYNOPSIS" || current == "DESCRIPTION")
        section("DESCRIPTION")
    else
        section(/^(The e|E)xit status/ ? "EXIT STATUS" : "NOTES")
    print ".PP\n" escaped($0)
    in_paragraph = 1
}

END {
    end_block()
    section("SEE ALSO")
    count = split(others, pages)
    for (i = 1; i <= count; i++)
        print ".BR " pages[i] " (1)" (i < count ? "," : "")
}
