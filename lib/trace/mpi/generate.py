"""Prints entries.c, the entry points in every language binding; table.c, their description; or
imports.h, the functions of MPI that the sources named after it call, and the hot ones."""

import re
import sys
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Iterator

FLAGS = {"large", "persistent", "collective", "neighbours", "real", "trivia"}
# The dispatcher acts on these in any language, so it need not see them reach the C library.
NO_PROFILING_ENTRY = {"plain", "init", "finalize", "pcontrol"}
C_ONLY = re.compile(r"^MPI_T_|_c2f(08)?$|_f(08)?2c$|_(from|to)int$")
# Programs look these up to learn whether an MPI is loaded, and which: see tarc-pmpi.map.
LINKED_ONLY = {"MPI_Get_version", "MPI_Abi_get_version"}
# Shims that fit hand their words to the dispatcher in registers, with their origin.
REGISTER_WORDS = 5


@dataclass(frozen=True)
class Function:
    name: str
    behaviour: str
    arguments: tuple[str, ...]
    texts: int
    marks: frozenset[str] = field(default_factory=frozenset)

    @property
    def base(self) -> str:
        return self.name.removesuffix("_c")

    @property
    def detail(self) -> str:
        return next((mark.replace("=", "_").upper() for mark in self.marks if "=" in mark), "0")


@dataclass(frozen=True)
class Entry:
    symbols: tuple[str, ...]  # spellings of one entry point, of which an MPI has one
    binding: str
    words: int


def full_name(name: str) -> str:
    return name if name.startswith("MPIX_") else f"MPI_{name}"


def parse_line(behaviour: str, words: list[str]) -> Iterator[Function]:
    if behaviour not in ("plain", "trivia"):
        arguments = tuple(word for word in words[1:] if word[0] != "+")
        marks = frozenset(word[1:] for word in words if word[0] == "+")
        yield Function(full_name(words[0]), behaviour, arguments, arguments.count("text"), marks)
        return
    for word in words:
        name, count, *extras = re.split("[/+]", word)
        texts = sum(int(extra) for extra in extras if extra.isdigit())
        yield Function(full_name(name), "plain", ("_",) * int(count), texts,
                       frozenset([behaviour, *extras]))


def collective_forms(function: Function) -> Iterator[Function]:
    yield function
    if "forms" not in function.marks:
        return
    name, large = re.findall(r"MPI_(\w+)(.*)", function.name)[0]
    yield replace(function, name=f"MPI_I{name.lower()}{large}",
                  arguments=(*function.arguments, "request"))
    for persistent in (f"MPI_{name}_init{large}", f"MPIX_{name}_init"):
        yield replace(function, name=persistent, arguments=(*function.arguments, "_", "request"),
                      marks=function.marks | {"persistent"})


def count_forms(function: Function) -> Iterator[Function]:
    small = function.name.removesuffix("[_c]")
    yield replace(function, name=small)
    if small != function.name:
        yield replace(function, name=f"{small}_c",
                      marks=function.marks - {"cptr", "hot"} | {"large"})


def load() -> list[Function]:
    text = Path(__file__).with_name("functions.table").read_text(encoding="utf-8")
    lines = [line.split() for line in re.sub(r"\n +", " ", text).splitlines()
             if line and line[0] != "#"]
    return [function for line in lines for listed in parse_line(line[0], line[1:])
            for form in collective_forms(listed) for function in count_forms(form)]


def entries(function: Function) -> Iterator[Entry]:
    words = len(function.arguments)
    yield Entry((function.name,), "C", words)
    if function.behaviour not in NO_PROFILING_ENTRY or function.behaviour == "init":
        yield Entry((f"P{function.name}",), "PROFILING", words)
    if C_ONLY.search(function.name):
        return
    stem, words = function.base.lower(), words + 1 + function.texts
    if function.name != function.base:
        yield Entry((f"{stem}_f08_large_", f"{stem}_f08ts_large_"), "FORTRAN", words)
        yield Entry((f"{stem}_c_f08_", f"{stem}_c_f08ts_"), "FORTRAN", words)
        return
    yield Entry((f"{stem}_",), "FORTRAN", words)
    yield Entry((f"{stem}_f08_", f"{stem}_f08ts_"), "FORTRAN", words)
    if "cptr" in function.marks:
        yield Entry((f"{stem}_cptr_",), "FORTRAN", words)


def description(function: Function, base: int) -> str:
    flags = " | ".join(f"FUNCTION_{mark.upper()}" for mark in sorted(function.marks & FLAGS))
    places = ", ".join(f"[ROLE_{role.upper()}] = {place}" for role, place in {
        role: place for place, role in enumerate(function.arguments, 1) if role != "_"}.items())
    return (f'{{"{function.name}", {base}, BEHAVIOUR_{function.behaviour.upper()}, '
            f"{function.detail}, {flags or 0}, {{{places or 0}}}}}")


def parameters(count: int) -> str:
    return ", ".join(f"word a{place}" for place in range(count))


def passed(count: int) -> str:
    return ", ".join(f"a{place}" for place in range(count))


def gatherer(count: int) -> str:
    """One function for each arity puts the words into an array, which keeps the shims tiny."""
    size = "NARROW_WORDS" if count <= 8 else "WIDE_WORDS"
    return (f"static __attribute__((noinline)) word gather_{count}({parameters(count)}, "
            f"word origin) {{ word words[1 + {size}] = {{0, {passed(count)}}}; "
            "return intercept(origin, words); }")


def shim(number: int, entry: Entry, function: Function) -> Iterator[str]:
    count, first = max(entry.words, REGISTER_WORDS), entry.symbols[0]
    result, value = "word", f"gather_{count}({passed(count)}, ORIGIN({number}))"
    if "real" in function.marks:
        result, value = "double", f"tarc_bits_to_double({value})"
    if first in LINKED_ONLY:
        yield f'__asm__(".symver linked_only_{first}, {first}@TARC_LINKED_ONLY");'
        first = f"linked_only_{first}"
    yield f"TARC_API {result} {first}({parameters(count)}) {{ return {value}; }}"
    for other in entry.symbols[1:]:
        yield f'TARC_API __typeof__({first}) {other} __attribute__((alias("{first}")));'


def table(functions: list[Function], points: list[tuple[Entry, Function]]) -> Iterator[str]:
    numbers = {function.name: number for number, function in enumerate(functions)}
    yield "const mpi_function mpi_functions[] = {"
    yield from (f"    {description(function, numbers[function.base])}," for function in functions)
    yield f"}};\nconst unsigned mpi_function_count = {len(functions)};"
    yield f"site mpi_sites[{len(functions)}];\n\nconst entry_point entry_points[] = {{"
    for entry, function in points:
        symbols = ", ".join(f'"{symbol}"' for symbol in entry.symbols)
        yield (f"    {{{{{symbols}}}, {numbers[function.name]}, BINDING_{entry.binding}, "
               f"{entry.words}}},")
    yield f"}};\nroute routes[{len(points)}];"
    yield f'_Static_assert({max(entry.words for entry, _ in points)} <= WIDE_WORDS, "too wide");'


def shims(points: list[tuple[Entry, Function]]) -> Iterator[str]:
    yield from map(gatherer, sorted({max(entry.words, REGISTER_WORDS) for entry, _ in points}))
    for number, (entry, function) in enumerate(points):
        yield from shim(number, entry, function)


def imports(sources: list[str]) -> Iterator[str]:
    names = sorted({name for source in sources for name in re.findall(
        r"\bPMPI_(\w+)\(", Path(source).read_text(encoding="utf-8"))})
    yield "/* Generated from the sources of the hooks. */\n#include <mpi.h>\n"
    for name in names:  # an MPI may have a macro for one
        yield (f"#ifdef PMPI_{name}\n#define IMPORT_{name}(X)\n#else\n"
               f"typedef __typeof__(PMPI_{name}) type_of_{name};\n"
               f"#define IMPORT_{name}(X) X({name})\n"
               f"#define PMPI_{name} mpi_library.{name}\n#endif")
    yield "#define EACH_IMPORT(X) " + " ".join(f"IMPORT_{name}(X)" for name in names)
    hot = [(number, function) for number, function in enumerate(load()) if "hot" in function.marks]
    for number, function in hot:
        yield f"#define DESCRIPTION_OF_{function.name} {description(function, number)}"
        yield f"#define WORDS_OF_{function.name} {len(function.arguments)}"
    yield "#define EACH_HOT_FUNCTION(X) " + " ".join(f"X({each.name})" for _, each in hot)


def dispatcher(target: str) -> Iterator[str]:
    every = [(entry, function) for function in load() for entry in entries(function)]
    yield '/* Generated from functions.table. */\n#include "trace/mpi/dispatch.h"\n'
    yield from table(load(), every) if target == "table.c" else shims(every)


if __name__ == "__main__":
    print(*(imports(sys.argv[2:]) if sys.argv[1] == "imports.h" else dispatcher(sys.argv[1])),
          sep="\n")
