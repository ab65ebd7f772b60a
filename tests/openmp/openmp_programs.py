"""Building the programs of this folder for each runtime, and reading their traces."""

from collections import Counter, defaultdict

from support.build import CC, SOURCE, require
from support.process import run, tarc
from support.tracing import Trace, fields

HERE = SOURCE / "tests/openmp"
PASSIVE = {"OMP_WAIT_POLICY": "passive", "OMP_CANCELLATION": "true", "OMP_MAX_ACTIVE_LEVELS": 1}

# The compiler, and the runtime that its code is linked with.
RUNTIMES = {"libgomp": ("gcc", "-lgomp"),
            "libomp": ("clang", "-l:libomp.so.5"),
            "gcc on libomp": ("gcc", "-l:libomp.so.5")}


def compiled(builder, compiler, source, *flags):
    """Without sanitizers, since gcc's and clang's do not mix."""
    return builder.build(f"openmp-{compiler}-{source}{''.join(flags)}.o", require(compiler),
                         [HERE / source], "-c", "-g", "-O1", "-fopenmp", *flags, sanitized=False)


def linked(builder, name, runtime, linker, *objects):
    return builder.build(f"openmp-{name}-{runtime.replace(' ', '-')}", linker, objects,
                         RUNTIMES[runtime][1])


def alone(builder, runtime, *flags):
    constructs = compiled(builder, RUNTIMES[runtime][0], "constructs.c", *flags)
    return linked(builder, "alone" + "".join(flags), runtime, CC,
                  compiled(builder, "gcc", "alone.c"), constructs)


def hybrid(builder, runtime, mpi):
    main = builder.build(f"openmp-hybrid-{mpi.name}.o", mpi.mpicc, [HERE / "hybrid.c"], "-c", "-g",
                         "-fopenmp", sanitized=False)
    return linked(builder, mpi.name, runtime, mpi.mpicc, main,
                  compiled(builder, RUNTIMES[runtime][0], "constructs.c"))


def traced(path, *command, options=(), env=None, **run_options):
    return Trace(path, tarc("run", "-o", path, *options, "--", *command,
                            env={**PASSIVE, **(env or {})}, timeout=30, **run_options))


def constructs(archive):
    """Calls by region, wherever in the code."""
    calls = Counter()
    for row in archive.ask("stats")["regions"]:
        if not row["mpi"]:
            calls[row["region"].split(" in ")[0]] += row["calls"]
    return calls


def records(archive):
    return Counter(event["kind"] for event in archive.ask("print")
                   if event["kind"].startswith("Thread"))


def check_consistent(archive):
    """Regions balance, each task ends once, and each lock has one holder at a time."""
    archive.matched_messages()
    events = archive.ask("print")
    tasks, locks = defaultdict(list), defaultdict(list)
    ranks = dict(fields(archive.info["location_list"], "location", "rank"))
    for event in events:
        rank = ranks[event["location"]]
        if event["kind"] in ("ThreadTaskCreate", "ThreadTaskComplete"):
            key = (rank, event["thread_team"], event["creating_thread"], event["generation_number"])
            tasks[key].append(event["kind"])
        elif event["kind"] in ("ThreadAcquireLock", "ThreadReleaseLock"):
            locks[rank, event["lock_id"], event["acquisition_order"]].append(event)
    for kinds in tasks.values():
        assert kinds.count("ThreadTaskComplete") <= kinds.count("ThreadTaskCreate")
    for (rank, lock, order), (acquire, release) in locks.items():
        assert (acquire["kind"], release["kind"]) == ("ThreadAcquireLock", "ThreadReleaseLock")
        assert acquire["location"] == release["location"]
        assert order == 1 or (rank, lock, order - 1) in locks


def as_otf2(archive):
    anchor = archive.path.with_suffix(".otf2")
    tarc("convert", archive.path, anchor)
    text = run(require("otf2-print"), "-Werror", "-A", anchor).stdout
    assert "INVALID" not in text
    return anchor, text
