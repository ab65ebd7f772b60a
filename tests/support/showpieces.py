"""Small archives that have what the report and Perfetto show besides plain calls."""

import random
import struct

from .otf2_writer import NO_ID, Writer
from .script import Script

UINT64, DOUBLE, STRING, SOURCE_CODE_LOCATION = 4, 10, 11, 20
TOTAL, ABSOLUTE = 0, 17
NO_TASK = 2**64 - 1
STEPS = 6


def write_files_and_counters(directory):
    """Two ranks in OTF2. Each step writes through MPI-IO and so POSIX, from one of two places in
    the code, and samples a power and a total of cycles. Rank 1 ends with a read that overlaps."""
    names = ["main", "dump", "MPI_File_write", "pwrite", "aio_read", "aio_wait"]
    texts = ["MPI-IO", "POSIX", "/data/out.h5", "/data/in.h5", "tarc::caller", "tarc::source",
             "/src/dump.c", "step", "power", "W", "cycles", "#"]
    text = {name: number for number, name in enumerate([*names, "job", *texts])}
    dice = random.Random(3)
    with Writer(directory) as archive:
        archive.define_job(2, names)
        for name in texts:
            archive.define("String", text[name], name)
        for number, (interface, file) in enumerate([("MPI-IO", "/data/out.h5"),
                                                    ("POSIX", "/data/in.h5")]):
            archive.define("IoParadigm", number, text[interface], text[interface], 0, 0, [])
            archive.define("IoRegularFile", number, text[file], 0)
            archive.define("SourceCodeLocation", number, text["/src/dump.c"], 40 + number)
        for number, (file, interface) in enumerate([(0, 0), (0, 1), (1, 1)]):
            archive.define("IoHandle", number, text["job"], file, interface, 0, NO_ID, NO_ID)
        for number, (name, kind) in enumerate([("tarc::caller", STRING),
                                               ("tarc::source", SOURCE_CODE_LOCATION),
                                               ("step", UINT64)]):
            archive.define("Attribute", number, text[name], text[name], kind)
        for number, (name, mode, kind, unit) in enumerate([("power", ABSOLUTE, DOUBLE, "W"),
                                                           ("cycles", TOTAL, UINT64, "#")]):
            archive.define("MetricMember", number, text[name], text["job"], 0, mode, kind, 1, 0,
                           text[unit])
        archive.define("MetricClass", 0, [0, 1], 2, 2)
        for rank in range(2):
            with archive.location(rank) as location:
                _write_steps(location, rank, text, dice)
    return archive.anchor


def _write_steps(location, rank, text, dice):
    time, cycles = 0, 2**40

    def later(*event, **more):
        nonlocal time
        location.event(event[0], time := time + dice.randrange(10_000, 90_000), *event[1:], **more)

    location.event("Enter", 0, text["main"])
    for step in range(STEPS):
        power = struct.unpack("Q", struct.pack("d", dice.randrange(800, 3000) / 10))[0]
        later("Metric", 0, [(DOUBLE, power), (UINT64, cycles := cycles + dice.randrange(10**6))])
        later("Enter", text["dump"], attributes=[(2, UINT64, 2**63 + step)])
        later("Enter", text["MPI_File_write"],
              attributes=[(0, STRING, text["dump"]), (1, SOURCE_CODE_LOCATION, step % 2)])
        size = dice.randrange(2, 10**6)
        later("IoOperationBegin", 0, 1, 0, size, step)
        later("Enter", text["pwrite"])
        later("IoOperationBegin", 1, 1, 0, size, step)
        for handle, region in (1, "pwrite"), (0, "MPI_File_write"):
            later("IoOperationComplete", handle, size + handle, step)
            later("Leave", text[region])
        later("Leave", text["dump"])
    if rank == 1:
        for region, *event in [("aio_read", "IoOperationBegin", 2, 0, 1, 4096, 9),
                               ("aio_wait", "IoOperationComplete", 2, 4000, 9)]:
            later("Enter", text[region])
            later(*event)
            later("Leave", text[region])
    later("Leave", text["main"])


def write_tasks(path):
    """Twenty tasks "fill" run 5 ms each on two threads, and enter no region. A task "join" needs
    the last of them, moves from one thread to the other, and lies in a span."""
    script = Script(path, ticks=1000)
    threads = first, second = script.process(threads=(0, 1))
    first.SpanBegin(0, "rrequest", 1).TaskCreate(0, 99, NO_TASK, "rjoin")
    for task in range(20):
        first.TaskCreate(0, task, 99, "rfill")
    first.TaskResume(1, 99).TaskDependency(2, 99, 19).TaskSuspend(4, 99)
    for task in range(20):
        begin = 10 + 6 * (task // 2)
        threads[task % 2].TaskResume(begin, task).TaskEnd(begin + 5, task)
    second.TaskResume(70, 99).TaskEnd(78, 99).SpanEnd(80, "rrequest", 1)
    return script.write()
