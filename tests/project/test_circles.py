"""No files of lib/ and tools/ depend on each other in a circle.

A file depends on the headers that it includes, and on the files that define the symbols which its
object lacks. A call of an inline function of x.h counts as one into x.c. A call through a pointer
that the file was given is no dependency.
"""

import re
from collections import defaultdict
from pathlib import Path

import pytest

from support.build import BUILD, CC, SOURCE, require
from support.process import run

INLINE_FUNCTION = re.compile(r"^static inline [^;{(]*?(\w+)\(", re.M)


def symbol_uses(directory, objects):
    """(user, used, symbol) for the objects of one library or program."""
    listing = run(require("nm"), "-A", "-P", "-g", *objects, cwd=directory).stdout
    definers, needs = {}, []
    for path, symbol, kind in re.findall(r"^(\S+): (\S+) (\S)", listing, re.M):
        source = re.sub(r"(\.libs/)?(\w+-)?(\w+)\.o$", r"\3.c", path)
        if kind in "Uvw":
            needs.append((source, symbol))
        else:
            definers[symbol] = source
    return [(user, definers[symbol], symbol) for user, symbol in needs if symbol in definers]


def header_uses(*trees):
    """(user, used, "#include...") for the files of the trees, which are taken as one."""
    files = {path.relative_to(tree): path for tree in trees for part in ("lib", "tools")
             for path in (tree / part).rglob("*.[ch]")}
    names = {path.resolve(): name for name, path in files.items()}
    texts = {name: path.read_text() for name, path in files.items()}
    for user, text in texts.items():
        called = set(re.findall(r"(\w+)\(", text))
        for name in re.findall(r'^\s*#\s*include\s*"(.+?)"', text, re.M):
            places = ((tree / folder / name).resolve()
                      for folder in (*user.parents, "lib") for tree in trees)
            used = next((names[place] for place in places if place in names), None)
            if not used:
                continue
            yield str(user), str(used), "#include"
            owner = used.with_suffix(".c")
            if owner in files and owner != user:
                for inline in called.intersection(INLINE_FUNCTION.findall(texts[used])):
                    yield str(user), str(owner), f"#include for {inline}"


def circles(uses):
    """The largest sets of files in which each reaches all the others."""
    direct = defaultdict(set)
    for user, used, _ in uses:
        direct[user].add(used)
    reached = defaultdict(set)
    for start in list(direct):
        fresh = direct[start]
        while fresh:
            reached[start] |= fresh
            fresh = set().union(*(direct[file] for file in fresh)) - reached[start]
    return {frozenset(other for other in reached[file] if file in reached[other])
            for file in direct if file in reached[file]}


def describe(circle, uses):
    reasons = defaultdict(set)
    for user, used, reason in uses:
        if user in circle and used in circle:
            reasons[f"{user} -> {used}"].add(reason)
    return "".join(f"{step}: {', '.join(sorted(reasons[step]))}\n" for step in sorted(reasons))


@pytest.fixture(scope="module")
def uses():
    found = list(header_uses(BUILD, SOURCE))
    for line in (BUILD / "tests/objects.txt").read_text().splitlines():
        found += symbol_uses(BUILD, [re.sub(r"([^/]+)\.lo$", r".libs/\1.o", name)
                                     for name in line.split()])
    return found


def test_no_files_depend_on_each_other_in_a_circle(uses):
    found = [describe(circle, uses) for circle in circles(uses)]
    if found:
        pytest.fail("\n".join(sorted(found)), pytrace=False)


def test_the_check_sees_libraries_the_command_and_generated_files(uses):
    by_symbol = {file for *files, reason in uses if "#" not in reason for file in files}
    by_header = {user for user, _, reason in uses if reason == "#include"}
    for seen in (by_symbol, by_header):
        assert {"lib/schema/descriptors.c", "tools/main.c"} <= seen
    assert [file for file in by_symbol
            if not (SOURCE / file).exists() and not (BUILD / file).exists()] == []


def test_the_check_finds_circles_and_nothing_else(tmp_path):
    texts = {
        "lib/a/first.c": "void second(void); int count; void first(void) { second(); }",
        "lib/a/second.c": "void third(void); void second(void) { third(); }",
        "lib/b/third.c": "extern int count; void third(void) { count++; }",
        "lib/b/each.c": "void each(void (*visit)(void)) { visit(); }",
        "tools/user.c": "void each(void (*)(void)), first(void); void visit(void) { first(); }"
                        "void user(void) { each(visit); }",
        "lib/a/hen.h": '#include "b/egg.h"',
        "lib/b/egg.h": '#include "../a/hen.h"',
        "tools/whole.h": "static inline int key(void) { return 1; }",
        "tools/whole.c": '#include "whole.h"\nint part(void); int whole(void) { return part(); }',
        "tools/part.c": '#include "whole.h"\nint part(void) { return key(); }',
        "tools/farm.h": '#include "a/hen.h"',
    }
    objects = []
    for name, text in texts.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
        if name.endswith(".c"):
            objects.append(Path(name).with_name(f"libx_la-{Path(name).stem}.o"))
            run(*CC, "-c", name, "-o", objects[-1], cwd=tmp_path)
    uses = [*symbol_uses(tmp_path, objects), *header_uses(tmp_path)]
    assert sorted(describe(circle, uses) for circle in circles(uses)) == [
        "lib/a/first.c -> lib/a/second.c: second\n"
        "lib/a/second.c -> lib/b/third.c: third\n"
        "lib/b/third.c -> lib/a/first.c: count\n",
        "lib/a/hen.h -> lib/b/egg.h: #include\n"
        "lib/b/egg.h -> lib/a/hen.h: #include\n",
        "tools/part.c -> tools/whole.c: #include for key\n"
        "tools/whole.c -> tools/part.c: part\n"]
