"""What programs were compiled and linked with: files, symbols, types, constants and packages."""

import copy
import re
import xml.etree.ElementTree as xml

import pytest

from support.build import CC, require
from support.process import run

pytestmark = pytest.mark.unsanitized

# Those that the headers mark as sized or owned. Every other struct is frozen.
MAY_GROW = {"tarc_options", "tarc_merge_options", "tarc_merge_result", "tarc_archive_info",
            "tarc_kind", "tarc_summary", "tarc_world_info", "tarc_process_info",
            "tarc_location_info", "tarc_property", "tarc_problem"}


def sonames(installation):
    names = sorted(path.name for path in installation.libraries.glob("libtarc*.so.0"))
    assert {"libtarc.so.0", "libtarc-merge.so.0"} <= set(names)
    return names


def test_installed_files_keep_their_names(release, today):
    def files(installation):
        return {path.relative_to(root) for root in (installation.libraries, installation.headers)
                for path in root.rglob("*")
                if not re.search(r"\.so(\.\d+){3}$|^libtarc-pmpi-", path.name)}
    assert files(release) - files(today) == set()


def test_each_symbol_keeps_its_version_node_and_no_released_node_grows(release, today):
    def symbols(library):
        listing = run(require("nm"), "-D", "--defined-only", "--with-symbol-versions", library)
        # That node serves references without a version: see lib/trace/tarc-pmpi.map.
        names = listing.stdout.replace("@TARC_LINKED_ONLY", "")
        return set(re.findall(r" [^A] (?!tarc_private_)(\S+)$", names, re.M))

    def node(symbol):
        return symbol.partition("@@")[2]

    for name in sonames(release):
        old, new = symbols(release.libraries / name), symbols(today.libraries / name)
        assert old and old - new == set()
        released = {node(symbol) for symbol in old} - {""}
        assert {symbol for symbol in new - old if node(symbol) in released} == set()


def describe(library):
    """abidw's description of a library's public functions, and of the types that they reach."""
    assert ".debug_info" in run(require("readelf"), "-S", library).stdout, "build tarc with -g"
    description = xml.fromstring(
        run(require("abidw"), "--drop-undefined-syms", "--no-elf-needed", library).stdout)
    # Its own test for a private type goes by the file's bare name, which private headers share.
    for struct in structs(description):
        if not re.search(r"include/(tarc|otf2)/", struct.get("filepath", "")):
            del struct[:], struct.attrib["size-in-bits"]
            struct.set("is-declaration-only", "yes")
    for part in description:
        part[:] = [entry for entry in part
                   if entry.tag not in ("elf-symbol", "function-decl", "var-decl")
                   or re.match("tarc_(?!private_)|OTF2_", entry.get("name"))]
    for function in description.iter("function-decl"):
        function.attrib.pop("declared-inline", None)  # it follows from the optimisation
    return description


def structs(description):
    return [struct for struct in description.iter("class-decl") if struct.get("size-in-bits")]


def breaks(old, new, directory):
    """abidiff's report, once the fields that may be appended are taken off. Its own rule for
    those would also hide every other change to the same struct."""
    new, before = copy.deepcopy(new), {struct.get("name"): struct for struct in structs(old)}
    for struct in structs(new):
        was = before.get(struct.get("name"))
        if was is not None and struct.get("name") in MAY_GROW and len(struct) > len(was):
            del struct[len(was):]
            struct.set("size-in-bits", was.get("size-in-bits"))
    for name, description in ("old", old), ("new", new):
        (directory / name).write_bytes(xml.tostring(description).replace(b'"', b"'"))
    result = run(require("abidiff"), "--no-added-syms", "--no-default-suppression",
                 directory / "old", directory / "new", status=None)
    assert result.returncode in (0, 4, 12), result.stderr
    return result.stdout if result.returncode else ""


def test_abidiff_finds_no_break(release, today, tmp_path):
    seen = set()
    for name in sonames(release):
        old, new = (describe(side.libraries / name) for side in (release, today))
        assert old.findall(".//function-decl[@elf-symbol-id]")
        assert breaks(old, new, tmp_path) == ""
        seen |= set.intersection(*({struct.get("name") for struct in structs(side)}
                                   for side in (old, new)))
    public = {name for header in release.headers.glob("tarc/*.h") if header.name != "records.h"
              for name in re.findall(r"^typedef struct (\w+) {", header.read_text(), re.M)}
    assert MAY_GROW < public <= seen


SPECIMEN = """
#line 1 "include/tarc/specimen.h"
typedef enum { TARC_A, TARC_B } tarc_clock;
typedef struct tarc_range { long first, last; } tarc_range;
typedef struct tarc_options { tarc_clock clock; int rank, size; tarc_range *range; } tarc_options;
typedef struct tarc_handle tarc_handle;
void tarc_use(tarc_handle *handle, tarc_options *options, int count) {}
void tarc_other(void) {}
#line 1 "lib/specimen.h"
struct tarc_handle { short hidden; };
void tarc_private_one(char letter) {}
"""


@pytest.mark.parametrize("changes, is_break", [
    ({"*range;": "*range; long more;"}, False),
    ({"TARC_B": "TARC_B, TARC_C", "(void) {}": "(void) {} void tarc_new(void) {}"}, False),
    ({"char letter": "long letter", "short hidden": "long hidden"}, False),
    ({"first, last": "first, last, more"}, True),
    ({"rank, size": "rank, size, more"}, True),
    ({"*range;": "*range; long more;", "rank, size": "size, rank"}, True),
    ({"*range;": "*range; long more;", "first, last": "first, last, more"}, True),
    ({"TARC_A,": "TARC_A, TARC_C,"}, True),
    ({"int count": "long count"}, True),
    ({"tarc_other": "tarc_renamed"}, True)])
def test_the_comparison_tells_growth_from_a_break(tmp_path, changes, is_break):
    def library(text):
        run(*CC, "-g", "-shared", "-fPIC", "-xc", "-", "-o", tmp_path / "specimen.so", input=text)
        return describe(tmp_path / "specimen.so")
    changed = SPECIMEN
    for old, new in changes.items():
        changed = changed.replace(old, new)
    assert bool(breaks(library(SPECIMEN), library(changed), tmp_path)) == is_break


def test_constants_keep_their_values_and_inline_functions_their_names(release, today, tmp_path):
    """abidiff sees neither macros, nor enumerations that no function names."""
    headers = [path for path in release.headers.glob("tarc/*.h") if path.name != "mpi.h"]
    text = "".join(path.read_text() for path in headers)
    constants = re.findall(r"^#define (TARC_\w+) +[\d(U]", text, re.M)
    constants += re.findall(r"^    (TARC_\w+)\b(?!\()", text, re.M)
    functions = re.findall(r"^static inline [^(]*?(\w+)\(", text, re.M)
    assert {"TARC_NO_ID", "TARC_EVENT_ENTER", "TARC_RAW_IDS"} < set(constants)
    assert {"tarc_open", "tarc_as_enter"} < set(functions)
    (tmp_path / "values.c").write_text("\n".join([
        *(f"#include <tarc/{path.name}>" for path in headers), "#include <stdio.h>",
        "int main(void) {", *(f"(void)sizeof &{name};" for name in functions),
        *(f'printf("%llu\\n", (unsigned long long){name});' for name in constants), "}"]))

    def values(installation):
        run(*CC, f"-I{installation.headers}", tmp_path / "values.c", "-o", tmp_path / "values")
        return dict(zip(constants, map(int, run(tmp_path / "values").stdout.split())))
    old, new = values(release), values(today)
    may_rise = "TARC_MAX_|TARC_FORMAT_VERSION$|TARC_KIND_LIMIT$"
    assert [name for name in constants if new[name] != old[name]
            and not (re.match(may_rise, name) and new[name] > old[name])] == []


def test_the_version_macros_agree_with_the_library(today, tmp_path):
    run(*CC, f"-I{today.headers}", "-xc", "-", "-o", tmp_path / "version", f"-L{today.libraries}",
        "-ltarc", input="""
        #include <stdio.h>
        #include <tarc/tarc.h>
        #if TARC_VERSION >= 200
        int main(void) {
            printf("%s %d.%d.%d %d", tarc_version(), TARC_VERSION_MAJOR, TARC_VERSION_MINOR,
                   TARC_VERSION_PATCH, TARC_VERSION);
        }
        #endif""")
    library, parts, number = today.run(tmp_path / "version").stdout.split()
    assert library == parts and int(number) == int("".join(n.zfill(2) for n in parts.split(".")))


def test_pkg_config_names_give_the_same_libraries(release, today):
    names = [path.stem for path in release.libraries.glob("pkgconfig/*.pc")]
    assert "tarc" in names
    for name in names:
        old, new = ({flag for flag in side.flags(name) if flag.startswith("-l")}
                    for side in (release, today))
        assert old and old <= new


def test_a_cmake_project_that_asks_for_the_release_gets_its_targets(release, today, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.21)\nproject(outside NONE)\n"
        "find_package(tarc 0.1 REQUIRED)\nget_directory_property(found IMPORTED_TARGETS)\n"
        'message("${found}")\n')
    old, new = (set(re.findall(r"tarc::[\w-]+", run(
        require("cmake"), "-S", tmp_path, "-B", tmp_path / name,
        f"-Dtarc_DIR={side.libraries}/cmake/tarc").stderr))
        for name, side in (("old", release), ("new", today)))
    assert "tarc::merge" in old and old <= new
