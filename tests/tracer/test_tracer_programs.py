"""The MPI tracer with each language, with other tools, and with real programs."""

import re
import sys
import time
from collections import Counter
from datetime import datetime

import pytest

from support.build import BUILD, CC, LIBRARIES, SOURCE, require
from support.process import run, tarc
from support.tracing import SCENARIOS, SOURCES, Trace, fields, trace, warnings

only_open_mpi = pytest.mark.parametrize("mpi", ["openmpi"], indirect=True)
NOT_FUNCTIONS = re.compile(r"_fn(_null)?_|sizeof|f_sync_reg|^MPIX?_[A-Z0-9_]+$|_f(08|90_)?$")


def functions_of(library):
    listing = run(require("nm"), "-D", "--defined-only", library).stdout
    return set(re.findall(r" [TW] ([^@\s]+)", listing))


def fortran_program(builder, mpi, binding):
    return builder.build(f"bindings-{binding}-{mpi.name}", mpi.mpifc, ["bindings.F90"],
                         f"-D{binding}", "-fallow-argument-mismatch", "-w", "-Wl,--no-as-needed")


def test_every_function_of_the_mpi_is_intercepted(mpi, builder):
    loaded = run("ldd", fortran_program(builder, mpi, "F08")).stdout
    exported = {name for library in re.findall(r"libmpi\S* => (\S+)", loaded)
                for name in functions_of(library)
                if re.fullmatch(r"MPIX?_\w+|mpix?_\w*[^_]_", name)
                and not NOT_FUNCTIONS.search(name)}
    assert len(exported) > 1000
    assert exported - functions_of(LIBRARIES / "libtarc-pmpi.so") == set()


def test_the_table_has_the_arguments_of_mpi_h(mpi):
    listing = run(sys.executable, "-B", "-c", "import generate\nfor f in generate.load(): "
                  "print(f.name, len(f.arguments), f.texts, *f.arguments)",
                  cwd=SOURCE / "lib/trace/mpi").stdout
    table = {name: rest for name, *rest in map(str.split, listing.splitlines())}
    header = run(mpi.mpicc, "-E", "-P", SOURCES / "bindings.c").stdout
    declared = re.findall(r"\bP(MPI_(?!Pcontrol)\w+)\s*\(([^()]*)\)", header)
    assert len(declared) > 380
    types = {"type": "MPI_Datatype", "comm": "MPI_Comm", "request": "MPI_Request", "op": "MPI_Op",
             "status": "MPI_Status", "window": "MPI_Win", "file": "MPI_File", "text": "char",
             "message": "MPI_Message", "group": "MPI_Group", "buffer": "void", "info": "MPI_Info",
             "result": r"MPI_\w+ ?\*", "_": "", "flag": r"int ?\*", "count": "int|MPI_Count"}
    for name, text in declared:
        parameters = [] if text.strip() == "void" else text.split(",")
        count, texts, *roles = table[name]
        assert int(count) == len(parameters), name
        assert name.startswith(("MPI_T_", "MPI_Init")) or int(texts) == text.count("char"), name
        for role, parameter in zip(roles, parameters):
            assert re.search(types.get(role.removeprefix("in_").removesuffix("s"),
                                       types.get(role, r"\bint\b")), parameter), (name, role)


def story(archive):
    """Each rank's events, without their times and sites."""
    return [[{name: value for name, value in event.items()
              if name not in ("time", "seconds", "location", "attributes")}
             for event in archive.events if event["rank"] == rank] for rank in range(2)]


def test_all_bindings_give_the_same_trace(mpi, builder, tmp_path):
    options = {"options": ["--include", "MPI_Wtime"]}
    program = builder.build(f"bindings-{mpi.name}", mpi.mpicc, ["bindings.c"])
    from_c = trace(mpi, 2, tmp_path / "c.tarc", program, **options)
    once = "Init Comm_rank Comm_size Comm_split Comm_set_name Sendrecv Waitany Mprobe Mrecv " \
           "Allreduce Allgather Comm_free Finalize"
    counts = {**dict.fromkeys(once.split(), 1), "Irecv": 4, "Isend": 3, "Waitall": 3, "Send": 2,
              "Wtime": 2}
    assert from_c.calls() == {f"MPI_{name}": 2 * count for name, count in counts.items()}
    assert from_c.matched_messages() == 12
    for binding in "MPIF_H", "MODULE", "F08":
        program = fortran_program(builder, mpi, binding)
        assert story(trace(mpi, 2, tmp_path / binding, program, **options)) == story(from_c)


def own_code(builder, mpi):
    return builder.build(
        f"own_code-{mpi.name}", mpi.mpicc, ["own_code.cc"], "-finstrument-functions",
        f"-I{SOURCE}/include", f"-I{BUILD}/include", f"-L{LIBRARIES}", "-Wl,--no-as-needed",
        "-ltarc-pmpi", "-lstdc++")


@pytest.mark.parametrize("mpi, clock", [("openmpi", "cycles"), ("mpich", "Monotonic")],
                         indirect=["mpi"])
def test_own_regions_counters_and_functions(mpi, builder, tmp_path, clock):
    before = time.time()
    archive = trace(mpi, 2, tmp_path / "a.tarc", own_code(builder, mpi), options=["--clock", clock])
    elapsed = time.time() - before
    relax = "double solver::Grid::relax<double>(double, int)"
    main_thread = archive.of("Enter", region="main", rank=0)[0]["location"]
    assert fields(archive.of("Enter", location=main_thread), "in", "region") == [
        (None, "main"), ("main", "set-up"), ("set-up", "MPI_Init"), ("main", "sleep"),
        ("sleep", "never left"), ("main", "catches_an_error()"),
        *(("catches_an_error()", f"MPI_Comm_{verb}_errhandler")
          for verb in ("create", "set", "call")),
        ("main", relax), (relax, "MPI_Barrier"), ("main", "MPI_Finalize")]
    assert archive.calls(**{"in": "background"})["spin()"] > 10
    assert fields(archive.of("Metric", rank=1), "values") == [
        ([{"name": "residual", "value": 0.25}],),
        ([{"name": "unrecorded calls", "value": 1}],)]  # that of the error handler
    assert archive.matched_messages() == 0

    assert 0.199 < archive.seconds_in("sleep", rank=0) < archive.info["seconds"] < elapsed
    assert 0 < archive.seconds_in("MPI_Init", rank=0) < elapsed - 0.2
    started = datetime.fromisoformat(archive.info["started"].replace("Z", "+00:00")).timestamp()
    assert before - 1 <= started <= before + elapsed


def test_a_linked_program_is_traced_only_on_request(mpi, builder, tmp_path):
    program = own_code(builder, mpi)
    assert warnings(mpi.run(2, program, cwd=tmp_path)) == [] and list(tmp_path.iterdir()) == []
    mpi.run(2, program, cwd=tmp_path, env={"TARC_OUTPUT": "a.tarc"})
    again = mpi.run(2, program, cwd=tmp_path, env={"TARC_OUTPUT": "a.tarc"})
    assert len(warnings(again)) == 1 and "running untraced" in again.stderr
    assert Trace(tmp_path / "a.tarc").calls()["sleep"] == 2


def test_results_return_codes_and_errno_do_not_change(scenario, mpi, builder):
    archive = scenario(2, "errors", options=["--exclude", "MPI_Comm_*"])
    assert archive.result.stdout == mpi.run(2, builder.scenarios(mpi), "errors").stdout
    assert len(archive.result.stdout.splitlines()) == 9 and " 0\n" not in archive.result.stdout
    assert archive.matched_messages() == 1


def test_callbacks_in_mpi_finalize_run_before_the_tracer_waits_for_all(scenario):
    archive = scenario(2, "last_word", 0)
    assert archive.result.stdout == "last_word ended\n" and warnings(archive.result) == []
    assert archive.info["complete"] and archive.calls()["MPI_Finalize"] == 2


@only_open_mpi
def test_a_failed_callback_in_mpi_finalize_costs_only_the_closing(scenario):
    archive = scenario(2, "last_word", 1)
    assert archive.result.stdout == "last_word ended\n"
    assert "is not closed" in warnings(archive.result)[0]
    assert Trace(archive.path, status=3).calls()["MPI_Finalize"] == 2


def test_a_forked_child_records_nothing(scenario):
    archive = scenario(2, "forks")
    assert archive.calls()["MPI_Comm_rank"] == 2 and archive.matched_messages() == 4


@pytest.mark.parametrize("independent", ["0", "1"])
def test_an_archive_that_cannot_be_opened_costs_one_warning(mpi, builder, tmp_path, independent):
    (tmp_path / "file").touch()
    result = mpi.run(3, "env", f"LD_PRELOAD={LIBRARIES}/libtarc-pmpi.so",
                     f"TARC_OUTPUT={tmp_path}/file/a.tarc", f"TARC_INDEPENDENT={independent}",
                     builder.scenarios(mpi), "ring")
    (warning,) = warnings(result)
    assert "running untraced" in warning and "file" in warning and result.stdout == "ring ended\n"


@only_open_mpi
def test_each_bad_setting_costs_one_warning(scenario):
    archive = scenario(2, "ring", env={"TARC_INDEPENDENT": "maybe", "TARC_DEADLINE": "soon"})
    deadline, independent = sorted(warnings(archive.result))
    assert "TARC_DEADLINE is ignored: 'soon' is not a duration" in deadline
    assert "TARC_INDEPENDENT is 'maybe', not 0 or 1; taking it as 1" in independent
    assert archive.matched_messages() == 6


def test_an_archive_that_cannot_be_written_costs_one_warning(scenario):
    result = scenario(2, "full_disk").result
    (warning,) = warnings(result)
    assert "the trace is incomplete" in warning and result.stdout == "full_disk ended\n"


def test_code_that_asks_for_mpi_finds_none_in_the_tracer(builder, path):
    program = builder.build("weak_user", CC, ["weak_user.c"], "-fPIE", "-pie", "-ldl")
    assert tarc("run", "-o", path, "--", program).stdout == "loaded: 0 0\nMPI 0 has: 0 0 0 0 0\n"


@pytest.mark.parametrize("late", [False, pytest.param(True, marks=pytest.mark.unsanitized)])
def test_code_that_asks_finds_only_the_functions_of_its_mpi(mpi, builder, path, late):
    flags = ["-Wl,--no-as-needed", "-ldl"]
    command = [builder.build(f"weak_user-{mpi.name}", mpi.mpicc, ["weak_user.c"], *flags)]
    if late:
        command = [sys.executable, "-c", "import ctypes, sys; ctypes.CDLL(sys.argv[1]).main()",
                   builder.library(f"weak_user-{mpi.name}.so", mpi.mpicc, "weak_user.c", *flags)]
    archive = trace(mpi, 1, path, *command)
    assert archive.result.stdout == mpi.run(1, *command).stdout
    assert set(archive.result.stdout.split("has:")[1].split()) == {"0", "1"}
    assert archive.calls() == {"MPI_Init": 1, "MPI_Get_version": 1, "MPI_Finalize": 1}


def counting_tool(builder, mpi):
    return builder.library(f"counting-{mpi.name}.so", mpi.mpicc, "counting_tool.c")


def test_a_second_tool_behind_the_tracer_still_works(scenario, mpi, builder):
    archive = scenario(2, "ring", env={"LD_PRELOAD": counting_tool(builder, mpi)})
    assert "rank 1 sent 3 messages of 12 bytes" in archive.result.stdout
    assert archive.calls()["MPI_Comm_rank"] == 2 and archive.matched_messages() == 6


def test_a_tool_in_front_of_the_tracer_is_named_as_the_cause(mpi, builder, tmp_path):
    program = builder.build(f"with-tool-{mpi.name}", mpi.mpicc, [*SCENARIOS, "counting_tool.c"])
    result = trace(mpi, 2, tmp_path / "a.tarc", program, "ring").result
    assert "rank 1 sent 3 messages" in result.stdout and "nothing was traced" in result.stderr
    (warning,) = warnings(result)
    assert "another tool" in warning


@only_open_mpi
def test_an_unknown_mpi_runs_untraced(builder, tmp_path, mpi):
    library = builder.library("libunknown.so", CC, "unknown_mpi.c", "-DLIBRARY")
    program = builder.build("unknown", CC, ["unknown_mpi.c"], library)
    result = tarc("run", "-o", tmp_path / "a.tarc", "--", program)
    (warning,) = warnings(result)
    assert f"no tracer for the MPI in {library}" in warning
    assert "nothing was traced: there is no tracer for the MPI" in result.stderr.splitlines()[-1]


@only_open_mpi
@pytest.mark.parametrize("hosts, clock", [("several", "cycles"), ("several", "monotonic"),
                                          ("one", "monotonic")])
def test_clocks_of_other_hosts_are_corrected(scenario, builder, hosts, clock):
    """On one host nothing is corrected, which shows that the skew would be seen."""
    shim = builder.library("other_host.so", CC, "other_host.c", "-ldl")
    archive = scenario(3, "slow_ring", options=["--clock", clock],
                       env={"LD_PRELOAD": shim, **({"SAME_HOST": 1} if hosts == "one" else {})})
    sends, receives = ({(event[end], event["msg_tag"]): event["seconds"] for event in events}
                       for end, events in (("rank", archive.of("MpiIsend")),
                                           ("sender", archive.of("MpiIrecv"))))
    earliest = min(receives[message] - sends[message] for message in sends)
    # Uncorrected drift alone would put a message 8 ms early.
    assert len(sends) == 30 and (earliest < -3 if hosts == "one" else earliest > -0.002)


def test_the_late_rank_is_the_one_that_looks_late(scenario):
    archive = scenario(2, "late_barrier")
    left = {event["rank"]: event["seconds"] for event in archive.of("Leave", region="MPI_Barrier")}
    (late,) = archive.of("Enter", region="MPI_Barrier", rank=1)
    (started,) = archive.of("Leave", region="MPI_Init", rank=1)
    assert started["seconds"] + 0.199 < late["seconds"] < left[0]


def check_as_otf2(archive):
    import otf2
    anchor = archive.path.with_name("converted") / "traces.otf2"
    tarc("convert", archive.path, anchor)
    assert run(require("otf2-print"), "-Werror", "--silent", anchor).stderr == ""
    if archive.definitions("InterComm"):  # python3-otf2 3.0 fails on any, whoever wrote it
        listing = run("otf2-print", anchor).stdout.replace("_", "")
        kinds = Counter(line.partition(" ")[0] for line in listing.splitlines())
    else:
        with otf2.reader.open(str(anchor)) as reader:
            kinds = Counter(type(event).__name__.upper() for _, event in reader.events)
    assert kinds["MPISEND"] + kinds["MPIISEND"] == archive.matched_messages()
    assert kinds["ENTER"] == kinds["LEAVE"] > 0


@only_open_mpi
@pytest.mark.parametrize("name, ranks", [("communicators", 4), ("windows", 2), ("files", 2),
                                         ("messages", 2), ("spawn", 2)])
def test_every_kind_of_record_converts_to_otf2(scenario, tmp_path, name, ranks):
    check_as_otf2(scenario(ranks, name, tmp_path / "data"))


@pytest.mark.unsanitized
@only_open_mpi
def test_mpi4py(mpi, tmp_path):
    archive = trace(mpi, 4, tmp_path / "a.tarc", sys.executable, "-B", SOURCES / "objects.py")
    assert archive.matched_messages() == 4 * 11 == archive.calls()["MPI_Mrecv"]
    check_as_otf2(archive)


LIQUID = """lattice fcc 0.8
region box block 0 6 0 6 0 6
create_box 1 box
create_atoms 1 box
mass 1 1
velocity all create 2 12345 loop geom
pair_style lj/cut 2.5
pair_coeff 1 1 1 1
fix move all nve
run 20
print "energy $(etotal)"
"""


@pytest.mark.unsanitized
@only_open_mpi
def test_lammps_agrees_with_an_independent_count(mpi, builder, tmp_path):
    (tmp_path / "in").write_text(LIQUID)
    command = [require("lmp"), "-in", tmp_path / "in", "-log", "none"]
    counted = mpi.run(4, "env", f"LD_PRELOAD={counting_tool(builder, mpi)}", *command).stdout
    archive = trace(mpi, 4, tmp_path / "a.tarc", *command)
    assert re.search("energy -.*", counted)[0] in archive.result.stdout.splitlines()
    for rank in range(4):
        sizes = [send["msg_length"] for send in archive.of("MpiSend", "MpiIsend", rank=rank)]
        assert f"rank {rank} sent {len(sizes)} messages of {sum(sizes)} bytes" in counted
    callers = {row["caller"]: row["calls"] for row in archive.ask("stats")["sites"]
               if row["region"] == "MPI_Send"}
    assert sum(callers.values()) == archive.calls()["MPI_Send"]
    assert {f"LAMMPS_NS::CommBrick::{name}" for name in (
        "forward_comm(int)", "reverse_comm()", "borders()")} <= set(callers)
    check_as_otf2(archive)


@pytest.mark.unsanitized
@only_open_mpi
def test_hpcc(mpi, tmp_path):
    example = open("/usr/share/doc/hpcc/examples/_hpccinf.txt").read()
    (tmp_path / "hpccinf.txt").write_text(re.sub(r"\d+(\s+Ns)", r"100\1", example))
    archive = trace(mpi, 4, tmp_path / "a.tarc", require("hpcc"), cwd=tmp_path)
    assert "Success=1" in (tmp_path / "hpccoutf.txt").read_text()
    assert archive.matched_messages() > 1000
