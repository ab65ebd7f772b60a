"""Where calls are made, and the names of compiled functions."""

import os
import re
import shutil
import signal
import subprocess
import time
from collections import Counter

import pytest

from support.build import CC, LIBRARIES, SANITIZED, require, tarc_path
from support.process import TIMEOUT, run, tarc, tarc_json
from support.tracing import SOURCES, Trace, trace, warnings

one_mpi = pytest.mark.parametrize("mpi", ["mpich"], indirect=True)
OPTIMISED = "-O2", "-foptimize-sibling-calls"

# A region, its caller, the comment on the line, and the calls of one rank.
IN_C = [("MPI_Init", "main", "start", 1), ("MPI_Finalize", "main", "end", 1),
        ("MPI_Send", "exchange", "in a loop", 3), ("MPI_Send", "exchange", "once", 1),
        ("MPI_Send", "send_inlined", "inlined", 1),
        ("MPI_Barrier", "end_in_a_jump", "first jump", 1),
        ("MPI_Comm_size", "end_in_a_jump", "second jump", 1)]


def line_of(source, comment):
    (number,) = [number for number, line in enumerate((SOURCES / source).open(), 1)
                 if re.search(rf"(/\*|!) {comment}( \*/)?$", line)]
    return number


def expected(source, rows, ranks=1):
    return {(region, caller, str(SOURCES / source), line_of(source, comment)): ranks * calls
            for region, caller, comment, calls in rows}


def sites(path, *options, status=0):
    rows = tarc_json("stats", *options, path, status=status)["sites"]
    found = {(row["region"], row["caller"], row["file"], row["line"]): row["calls"] for row in rows}
    assert len(found) == len(rows)
    return found


def c_program(builder, mpi, directory, *flags, name="g"):
    """A copy, which a test may change or delete."""
    built = builder.build(f"sites-{name}-{mpi.name}", mpi.mpicc, ["sites.c"], *OPTIMISED,
                          *(flags or ["-g"]), sanitized=False)
    return shutil.copy(built, directory / "app")


def by_hand(mpi, path, *command, **settings):
    """Without `tarc run`."""
    preload = LIBRARIES / "libtarc-pmpi.so"
    return [*mpi.launcher(1), "env", f"LD_PRELOAD={preload}", f"TARC_OUTPUT={path}",
            *(f"{name}={value}" for name, value in settings.items()), *command]


def test_calls_from_c_need_no_binary_afterwards(mpi, builder, tmp_path):
    program = c_program(builder, mpi, tmp_path)
    archive = trace(mpi, 2, tmp_path / "a.tarc", program)
    os.remove(program)
    assert sites(archive.path) == expected("sites.c", IN_C, ranks=2)
    assert sites(archive.path, "--rank", "1") == expected("sites.c", IN_C)
    assert archive.calls()["MPI_Send"] == 10 and archive.matched_messages() == 0
    assert Counter(region["name"] for region in archive.definitions("Region")) == dict.fromkeys(
        {row[0] for row in IN_C}, 1)
    assert archive.of("Enter", region="MPI_Send")[0]["attributes"][0] == {
        "name": "tarc::caller", "value": "exchange"}
    assert re.search(rf"6  MPI_Send +sites.c:{line_of('sites.c', 'in a loop')} +exchange\n",
                     tarc("stats", archive.path).stdout)


def test_calls_from_cxx(mpi, builder, path):
    program = builder.build(f"sites-cc-{mpi.name}", mpi.mpicc, ["sites.cc"], "-g", *OPTIMISED,
                            "-DOMPI_SKIP_MPICXX", "-DMPICH_SKIP_MPICXX", "-lstdc++")
    assert sites(trace(mpi, 1, path, program).path) == expected("sites.cc", [
        ("MPI_Init", "main", "start", 1), ("MPI_Finalize", "main", "end", 1),
        ("MPI_Allreduce", "solver::Grid<double>::sum(double)", "template", 1),
        ("MPI_Barrier", "solver::Grid<double>::meet()", "inlined", 1),
        ("MPI_Comm_rank", "solver::own_rank()", "static", 1)])


@pytest.mark.parametrize("binding", ["MPIF_H", "MODULE", "F08"])
def test_calls_from_fortran(mpi, builder, tmp_path, binding):
    program = builder.build(f"sites-{binding}-{mpi.name}", mpi.mpifc, ["sites.F90"], "-g",
                            f"-D{binding}", f"-J{tmp_path}")
    found = sites(trace(mpi, 1, tmp_path / "a.tarc", program).path)
    inner = expected("sites.F90", [("MPI_Barrier", "halo::exchange", "in a module", 1),
                                   ("MPI_Comm_rank", "look_around", "contained", 1)])
    assert inner.items() < found.items()
    # gfortran may give these two the line of the program statement.
    assert sorted(key[:3] for key in found.keys() - inner) == [
        (region, "weather", str(SOURCES / "sites.F90")) for region in ("MPI_Finalize", "MPI_Init")]


@one_mpi
@pytest.mark.parametrize("name, flags", [
    ("fixed", ["-gdwarf-4", "-no-pie", "-fno-pie", "-Wl,--build-id=none"]),
    ("split", ["-gdwarf-5", "-gsplit-dwarf", "-gz"])])
def test_other_ways_to_build(mpi, builder, tmp_path, name, flags):
    program = c_program(builder, mpi, tmp_path, *flags, name=name)
    assert sites(trace(mpi, 1, tmp_path / "a.tarc", program).path) == expected("sites.c", IN_C)


@one_mpi
def test_less_and_less_debug_information(mpi, builder, tmp_path):
    program, debug = c_program(builder, mpi, tmp_path), tmp_path / "app.debug"
    builder.library("libdebuginfod.so.1", CC, "debuginfod.c")
    env = {"DEBUGINFOD_URLS": f"file://{tmp_path}", "LD_LIBRARY_PATH": ":".join(
        [str(builder.directory), os.environ.get("LD_LIBRARY_PATH", str(LIBRARIES))])}

    def now():
        return sites(trace(mpi, 1, tmp_path / "a.tarc", program, options=["-f"], env=env).path)

    run(require("objcopy"), "--only-keep-debug", program, debug)
    run("objcopy", "--strip-debug", f"--add-gnu-debuglink={debug}", program)
    assert now() == expected("sites.c", IN_C)
    debug.unlink()
    assert now() == {(region, caller, None, 0): calls for region, caller, calls in [
        ("MPI_Init", "main", 1), ("MPI_Finalize", "main", 1), ("MPI_Send", "exchange", 5),
        ("MPI_Barrier", "end_in_a_jump", 1), ("MPI_Comm_size", "end_in_a_jump", 1)]}

    # Its neighbours keep their symbols, and must not lend it their names.
    run("objcopy", "--wildcard", "--strip-symbol=exchange*", program)
    offsets = {re.fullmatch(r"app\+(0x[0-9a-f]+)", caller)[1]: calls
               for (region, caller, *_), calls in now().items() if region == "MPI_Send"}
    lines = run("addr2line", "-e", c_program(builder, mpi, tmp_path), *offsets).stdout
    assert set(map(int, re.findall(r"\.c:(\d+)", lines))) == {
        line_of("sites.c", comment) for comment in ("in a loop", "once", "inlined")}
    assert sum(offsets.values()) == 5


@one_mpi
def test_sites_can_be_switched_off_and_filters_see_one_region(mpi, builder, tmp_path):
    program = c_program(builder, mpi, tmp_path)
    off = trace(mpi, 1, tmp_path / "off.tarc", program, options=["--no-sites"])
    assert sites(off.path) == {} and off.calls()["MPI_Send"] == 5
    assert not (off.path / "names").exists()
    assert [event for event in off.events if "attributes" in event] == []
    less = trace(mpi, 1, tmp_path / "less.tarc", program, options=["--exclude", "mpi_send"],
                 env={"TARC_SITES": "perhaps"})
    assert sites(less.path) == expected("sites.c", [row for row in IN_C if row[0] != "MPI_Send"])
    assert "TARC_SITES is 'perhaps'" in "".join(warnings(less.result))


@one_mpi
def test_rank_0_stores_the_names_and_no_start_needs_libdw(mpi, builder, tmp_path, path):
    program = c_program(builder, mpi, tmp_path)
    loaded = run(*by_hand(mpi, path, program, LD_DEBUG="files"), env=mpi.env).stderr
    os.remove(program)
    assert sites(path) == expected("sites.c", IN_C)
    assert re.search(r"file=libdw.so.1 \[0\];  (\w+)", loaded)[1] == "dynamically"


@one_mpi
def test_sites_survive_every_copy(mpi, builder, tmp_path, here):
    program = c_program(builder, mpi, tmp_path)
    first = trace(mpi, 1, "a.tarc", program, "long")
    other = c_program(builder, mpi, tmp_path, "-g", "-O1", name="other")
    trace(mpi, 1, "b.tarc", other)
    os.remove(program)
    whole = sites("a.tarc")
    assert expected("sites.c", IN_C).items() < whole.items()

    tarc("merge", "-o", "both.tarc", "a.tarc", "b.tarc")
    assert sites("both.tarc") == Counter(whole) + Counter(expected("sites.c", IN_C))
    tarc("merge", "--exclude", "MPI_Send", "--recompress", "-o", "less.tarc", "a.tarc")
    assert sites("less.tarc") == {
        key: calls for key, calls in whole.items() if "MPI_Send" not in key}
    tarc("pack", "-o", "a.zip", "a.tarc")
    assert sites("a.zip") == whole

    for enter, comment in zip(first.of("Enter", region="MPI_Reduce_local"), ["first", "second"]):
        stretch = [f"--from={enter['seconds'] + 0.05:.6f}s", f"--to={enter['seconds'] + 0.1:.6f}s"]
        tarc("merge", "-f", *stretch, "-o", "cut.tarc", "a.tarc")
        assert sites("cut.tarc") == sites("a.tarc", *stretch) == expected(
            "sites.c", [("MPI_Reduce_local", "take_long", f"{comment} long", 1)])

    tarc("convert", "a.tarc", "a.otf2")
    definitions = run(require("otf2-print"), "-Werror", "-G", "a.otf2").stdout
    assert len(re.findall(r'^REGION .* Name: "MPI_Send"', definitions, re.M)) == 1
    assert run("otf2-print", "-Werror", "a.otf2").stdout.count('STRING; "exchange"') == 4
    tarc("convert", "a.otf2", "back.tarc")
    assert sites("back.tarc") == whole


def await_hang(path):
    deadline = time.monotonic() + TIMEOUT
    while " from 0, tag 7" not in (report := tarc("stuck", path, status=None).stdout):
        assert time.monotonic() < deadline
        time.sleep(0.2)
    assert f"rank 0: in MPI_Recv at sites.c:{line_of('sites.c', 'hang')} from 0" in report


def hang_and_kill(mpi, path, *command):
    """Kills the rank once `tarc stuck` has told where it hangs."""
    with subprocess.Popen(list(map(str, command)), env={**os.environ, **mpi.env},
                          stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as job:
        try:
            await_hang(path)
            os.kill(int(job.stdout.readline()), signal.SIGKILL)
            job.communicate(timeout=TIMEOUT)
        finally:
            job.terminate()


@one_mpi
def test_tarc_run_stores_the_names_of_a_killed_job_with_a_tail(mpi, builder, tmp_path, path):
    program = c_program(builder, mpi, tmp_path)
    hang_and_kill(mpi, path, tarc_path(), "run", "--keep-last", "64K", "-o", path, "--",
                  *mpi.launcher(1), program, "hang")
    os.remove(program)
    await_hang(path)
    (thread,) = tarc_json("stuck", path, status=3)["threads"]
    assert (thread["call"], thread["caller"], thread["file"], thread["line"]) == (
        "MPI_Recv", "hang", str(SOURCES / "sites.c"), line_of("sites.c", "hang"))
    (loop,) = expected("sites.c", [("MPI_Send", "exchange", "in a loop", 0)])
    assert 0 < sites(path, status=3)[loop] < 300000


@one_mpi
@pytest.mark.parametrize("name, flags", [
    ("g", ["-g"]), ("fixed", ["-gdwarf-4", "-no-pie", "-fno-pie", "-Wl,--build-id=none"])])
def test_recover_stores_them_and_another_build_gives_none(mpi, builder, tmp_path, name, flags):
    program, path = c_program(builder, mpi, tmp_path, *flags, name=name), tmp_path / "a.tarc"
    hang_and_kill(mpi, path, *by_hand(mpi, path, program, "hang"))
    tarc("recover", "-o", tmp_path / "saved.tarc", path, status=None)
    shutil.copy(builder.directory / f"sites-{name}-{mpi.name}" if name == "fixed" else c_program(
        builder, mpi, builder.directory, "-g", "-O1", name="other"), program)
    report = tarc("stuck", path, status=3)
    assert re.search(r"in MPI_Recv from 0, .*\n.*\n +called by app\+0x[0-9a-f]+\n", report.stdout)
    assert f"'{program}' cannot be read, or has been built again" in report.stdout + report.stderr
    await_hang(tmp_path / "saved.tarc")

    os.remove(program)
    os.mkfifo(program)
    assert "called by app+0x" in tarc("stuck", path, status=3).stdout


@one_mpi
def test_without_libdw_the_trace_is_whole_and_can_be_named_later(mpi, builder, tmp_path, path):
    (tmp_path / "libdw.so.1").write_text("")
    env = {"LD_LIBRARY_PATH": f"{tmp_path}:{LIBRARIES}"}
    trace(mpi, 1, path, c_program(builder, mpi, tmp_path), env=env)
    result = tarc("stats", "--table", "sites", path, env=env)
    assert "app+0x" in result.stdout and "cannot load elfutils: " in result.stderr
    assert sites(path) == expected("sites.c", IN_C)


@one_mpi
def test_damaged_names_are_reported_and_found_again(mpi, builder, tmp_path, path):
    trace(mpi, 1, path, c_program(builder, mpi, tmp_path))
    (path / "names").write_bytes((path / "names").read_bytes()[:-1])
    assert "names" in tarc("verify", path, status=3).stdout
    assert sites(path, status=3) == expected("sites.c", IN_C)


@one_mpi
def test_the_index_has_each_site_once_whatever_the_ranks(mpi, builder, tmp_path):
    program = c_program(builder, mpi, tmp_path, "-O1", "-DCROWD", name="crowd")
    one, three = (trace(mpi, ranks, tmp_path / f"{ranks}.tarc", program, "crowd").path
                  for ranks in (1, 3))
    assert sites(three)["MPI_Comm_rank", "crowd", None, 0] == 3 * 3 * 1024
    assert (one / "names").stat().st_size > 1024
    for name in "index", "names":
        assert (three / name).stat().st_size - (one / name).stat().st_size < 700


def instrumented(tmp_path, *command, options=()):
    path = tmp_path / "a.tarc"
    return Trace(path, tarc("run", "-o", path, *options, "--", *command, cwd=tmp_path))


def with_plug_ins(builder, tmp_path, calls, *flags, options=()):
    flags = "-finstrument-functions", *flags
    host = builder.build(f"plug_in_host{''.join(flags)}", CC, ["plug_in_host.c"], *flags, "-ldl")
    for name in {name for name, _ in calls}:
        shutil.copy(builder.library(f"{name}{''.join(flags)}.so", CC, "plug_in.c",
                                    f"-DNAME={name}", *flags), tmp_path / name)
    return instrumented(tmp_path, host, *(word for name, count in calls
                                          for word in (f"./{name}", count)), options=options)


@pytest.mark.parametrize("flags, options, calls", [
    (["-g"], [], {"alpha": 7, "omega": 6}), (["-Wl,--build-id=none"], [], {"alpha": 7, "omega": 6}),
    (["-g"], ["--exclude", "alpha"], {"omega": 6})])
def test_plug_ins_that_take_turns_at_one_address(builder, tmp_path, flags, options, calls):
    archive = with_plug_ins(builder, tmp_path, [("alpha", 3), ("omega", 5), ("alpha", 2)], *flags,
                            options=options)
    assert SANITIZED or len(set(archive.result.stdout.split())) == 1
    assert archive.calls() == {"main": 1, "helper": 3, **calls} and archive.matched_messages() == 0


@pytest.mark.parametrize("flag", ["-g", "-Wl,--build-id=none"])
def test_static_functions_of_one_name(builder, tmp_path, flag):
    archive = with_plug_ins(builder, tmp_path, [("helper", 4)], flag)
    assert [region["name"] for region in archive.definitions("Region")].count("helper") == 2
    assert {row["region"]: row["calls"] for row in archive.ask("stats")["regions"]} == {
        "main": 1, "helper": 6}
    assert {key: calls for key, calls in sites(archive.path).items() if "helper" in key} == ({
        **expected("plug_in.c", [("helper", None, "plug-in", 5)]),
        **expected("plug_in_host.c", [("helper", None, "host", 1)])} if flag == "-g" else {})


@pytest.mark.unsanitized
def test_a_filter_on_cxx_names_does_not_call_the_programs_allocator(builder, tmp_path):
    program = builder.build("own_allocator", CC, ["own_allocator.cc"], "-finstrument-functions",
                            "-lstdc++")
    archive = instrumented(tmp_path, program, options=["--exclude", "pool::tally()"])
    assert archive.calls() == {"main": 1, "pool::refill()": 1}
