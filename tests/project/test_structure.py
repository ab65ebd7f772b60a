"""The shape of the code: which part may include which, and what the libraries export."""

import re

import pytest

from support.build import BUILD, LIBRARIES, SOURCE, require
from support.process import run

FOUNDATION = {"base", "schema", "format", "store", "codec", "defs", "names"}

# The other parts whose private headers a part may include.
MAY_USE = {
    "include/tarc": set(),
    "lib/support": set(),
    "lib/base": set(),
    "lib/schema": {"base"},
    "lib/format": {"base", "schema"},
    "lib/store": {"base", "format"},
    "lib/codec": {"base", "schema", "format"},
    "lib/defs": {"base", "schema", "format", "store"},
    "lib/names": {"base", "schema", "format", "store", "defs"},
    "lib/coll": {"base", "format"},
    "lib/write": FOUNDATION | {"coll"},
    "lib/read": FOUNDATION,
    "lib/copy": FOUNDATION | {"read", "write"},
    "lib/analysis": set(),
    "lib/rewrite": set(),
    "lib/merge": {"copy", "rewrite", "otf2/convert"},
    "lib/mpi": set(),
    "lib/trace": set(),
    "lib/otf2": set(),
    "lib/otf2/normalise": set(),
    "lib/otf2/convert": {"otf2", "otf2/normalise", "rewrite"},
    "lib/otf2/drop_in": {"otf2", "otf2/normalise"},
    "lib/otf2/reader": {"otf2", "otf2/drop_in", "otf2/normalise"},
    "tools": set(),
    "examples": set(),
}
MAY_USE_MPI = ("include/tarc/mpi.h", "lib/mpi/", "lib/trace/mpi/", "lib/otf2/", "examples/")


def innermost_part(path):
    parts = [part for part in MAY_USE if path.is_relative_to(SOURCE / part)]
    return max(parts, key=len, default=None)


def includes(part):
    for path in sorted((SOURCE / part).rglob("*")):
        if path.suffix in (".c", ".h", ".cc", ".hpp") and innermost_part(path) == part:
            for name in re.findall(r'^\s*#\s*include\s*[<"](.+?)[>"]', path.read_text(), re.M):
                yield path, name


def part_of(path, name):
    """The part that an included header belongs to, or None for a public or system header."""
    for directory in (path.parent, SOURCE / "lib", SOURCE):
        header = (directory / name).resolve()
        if header.is_file():
            return innermost_part(header) or name
    return None


def test_every_library_directory_has_a_rule():
    parts = {f"lib/{path.parent.name}" for path in SOURCE.glob("lib/*/*.c")}
    assert parts and parts <= set(MAY_USE)


@pytest.mark.parametrize("part", MAY_USE)
def test_includes_point_one_way(part):
    allowed = {None, part, "include/tarc"} | {f"lib/{name}" for name in MAY_USE[part]}
    if part.startswith(("lib/", "tools")):
        allowed.add("lib/support")
    assert [f"{path}: {name}" for path, name in includes(part)
            if part_of(path, name) not in allowed] == []


BY_PATH = re.compile(
    r"(f?open|creat|opendir|scandir|n?ftw|glob|f?access|[fl]?stat|statx|statv?fs|mkdir|mk[sd]temp"
    r"|rmdir|rename|remove|unlink|(sym|read)?link|truncate|chmod|chdir|getcwd|realpath)(at2?)?"
    r"|(path|file|directory|pooled_file|layout)_[a-z_]+|(input|descriptor)_open")


def calls_by_path(part):
    text = "".join(path.read_text() for path in (SOURCE / part).glob("*.[ch]"))
    code = re.sub(r'/\*.*?\*/|"(?:\\.|[^"\\\n])*"', "", text, flags=re.S)
    own = re.findall(r"^static [^;(]*?(\w+)\(", code, re.M)
    return set(filter(BY_PATH.fullmatch, re.findall(r"(?<![.>\w])(\w+)\(", code))) - set(own)


@pytest.mark.parametrize("part", ["lib/write", "lib/read", "lib/copy", "lib/format", "lib/defs"])
def test_only_the_store_knows_an_archives_paths(part):
    assert {"rename", "unlink", "path_format", "directory_list"} <= calls_by_path("lib/store")
    assert calls_by_path(part) == set()
    assert [path for path, name in includes(part) if name == "store/layout.h"] == []


def test_merge_reaches_otf2_through_one_header():
    assert {name for _, name in includes("lib/merge") if "otf2" in name} == {
        "otf2/convert/convert.h"}


def test_only_conversion_and_the_drop_in_need_otf2s_headers():
    assert {part for part in MAY_USE for _, name in includes(part)
            if re.match(r"otf2/(otf2|OTF2_\w+)\.h", name)} == {
        "lib/otf2", "lib/otf2/convert", "lib/otf2/drop_in"}


def test_mpi_stays_out_of_the_core():
    users = {str(path.relative_to(SOURCE)) for part in MAY_USE for path, name in includes(part)
             if name in ("mpi.h", "tarc/mpi.h")}
    assert "include/tarc/mpi.h" in users
    assert [user for user in users if not user.startswith(MAY_USE_MPI)] == []


def test_the_tracers_core_knows_no_source_and_a_source_only_one_header_of_it():
    core = SOURCE / "lib/trace"
    sources = {path.name for path in core.iterdir() if path.is_dir()}
    assert {"mpi", "functions"} <= sources
    for path, name in includes("lib/trace"):
        if path.parent == core:
            assert not sources & set(name.split("/")), (path, name)
        elif name.startswith(("trace/", "..")):
            own = path.relative_to(core).parts[0]
            assert name == "trace/source.h" or name.startswith(f"trace/{own}/"), (path, name)
    assert [path for path in core.glob("*.[ch]")
            if re.search(r"\b[po]?mpi|_mpi", path.read_text(), re.I)] == []


def symbols(library, which):
    listing = run(require("nm"), "-D", which, LIBRARIES / library).stdout
    rows = [line.split()[-2:] for line in listing.splitlines()]
    return {name.split("@")[0] for kind, name in rows if kind != "A"}


def test_mpi_back_end_exports_one_function_and_calls_only_pmpi(mpi):
    library = f"libtarc-mpi-{mpi.name}.so"
    assert symbols(library, "--defined-only") == {f"tarc_mpi_collective_{mpi.name}"}
    needed = symbols(library, "--undefined-only")
    assert "PMPI_Send" in needed
    assert [name for name in needed if name.startswith("MPI_")] == []


def test_libtarc_exports_what_its_headers_declare_and_nothing_else():
    headers = [path for tree in (SOURCE, BUILD) for path in tree.glob("include/tarc/*.h")]
    declared = {name for path in headers
                for name in re.findall(r"^TARC_API [^;(]*?(\w+)\(", path.read_text(), re.M)}
    elsewhere = {name for library in LIBRARIES.glob("libtarc-*.so")
                 for name in symbols(library, "--defined-only")} | {"tarc_mpi_collective"}
    exported = symbols("libtarc.so", "--defined-only")
    assert {name for name in exported - declared if not name.startswith("tarc_private_")} == set()
    assert declared - exported - elsewhere == set()
    assert all(name.startswith("tarc_") for name in exported)


@pytest.mark.unsanitized
def test_only_tarcs_names_are_exported_and_those_that_a_library_stands_in_for():
    foreign = {"libtarc-pmpi.so": "p?mpi[xr]?_|dlclose$|__cyg_profile_func_|(_*|sig)longjmp"
                                  "|g?ompt?_|__kmpc_",
               "libtarc-otf2.so": "otf2_"}
    libraries = [path.name for path in LIBRARIES.glob("libtarc*.so")]
    assert {"libtarc.so", "libtarc-merge.so"} <= set(libraries)
    assert [(library, name) for library in libraries for name in symbols(library, "--defined-only")
            if not re.match(f"tarc_|{foreign.get(library, 'tarc_')}", name, re.I)] == []


def test_libtarc_neither_prints_nor_aborts_nor_handles_signals():
    forbidden = {"abort", "exit", "__assert_fail", "stdout", "stderr", "printf", "puts", "perror",
                 "signal", "sigaction"}
    assert symbols("libtarc.so", "--undefined-only") & forbidden == set()
