"""What `make bench` measures. To add a row, add a program to local.am, a Run and a Row."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Run:
    """A program of this directory, which prints lines of "FIGURE VALUE" (see measure.h).

    Its arguments may name {flat}, the trace's flat file; {out}, a fresh path for its archive;
    {tarc} and {otf2}, the trace in each format; {busiest}, a location; {long}, an event count; and
    {many}, a count of locations.
    `check` says what the archive at {out} must hold: "same" records as the trace, or as many
    "events" as the program says. The figure "bytes" is that archive's size for each event.
    """

    command: str
    check: str = ""
    timed: bool = True  # otherwise one run is enough


@dataclass(frozen=True)
class Row:
    """Compares a figure of two runs. Less is better, and the ratio is `otf2` over `tarc`."""

    label: str
    tarc: Run
    otf2: Run
    figure: str
    otf2_figure: str = ""  # if it is another one
    unit: float = 1
    same: tuple[str, ...] = ()  # figures in which the two runs must agree


WRITE = Run("write_tarc {flat} {out}", "same"), Run("write_otf2 {flat} {out}", "same")
HIGHEST = Run("write_tarc {flat} {out} highest", "same", timed=False)
WRITEBACK = Run("write_tarc {flat} {out} writeback", "same")
LONG = (Run("write_tarc {flat} {out} pauses {long}", "events"),
        Run("write_otf2 {flat} {out} pauses {long}", "events"))
ROUNDED = Run("write_tarc {flat} {out} precision 100", "events", timed=False)
HELPED = Run("write_tarc {flat} {out} helper", "same")
CLOCKED = (Run("write_tarc {flat} {out} clock", "events"),
           Run("write_otf2 {flat} {out} clock", "events"))
DROP_IN = Run("write_drop_in {flat} {out}", "same")
ATTRIBUTES = (Run("write_drop_in {flat} {out} attributes", "events"),
              Run("write_otf2 {flat} {out} attributes", "events"))
THREADS = (Run("write_threads {flat} {out} {long} 2", "events"),
           Run("write_threads {flat} {out} {long} 1", "events"))
MANY = (Run("write_tarc {flat} {out} locations {many}", "events", timed=False),
        Run("write_otf2 {flat} {out} locations {many}", timed=False))
LOOP_ALONE = Run("write_tarc {flat} {out} loop")
ENDS_ALONE = Run("write_tarc {flat} {out} ends")
UNENCODED = Run("write_unencoded {flat} {out}")
READ_ONE = Run("read_tarc {tarc} {busiest}"), Run("read_otf2 {otf2} {busiest}")
READ_ALL = Run("read_tarc {tarc}"), Run("read_otf2 {otf2}")

ROWS = [
    Row("size, bytes an event", *WRITE, "bytes"),
    Row("size, against OTF2 + zstd -3", *WRITE, "bytes", "zstd_bytes"),
    Row("size, at highest effort", HIGHEST, WRITE[1], "bytes"),
    Row("size, at a precision of 100 ns", ROUNDED, WRITE[1], "bytes"),
    Row("write, CPU ns an event", *WRITE, "cpu"),
    Row("write, wall ns an event", *WRITE, "wall"),
    Row("floor: the replay loop alone", LOOP_ALONE, WRITE[1], "cpu"),
    Row("floor: open, files and close alone", ENDS_ALONE, WRITE[1], "cpu"),
    Row("floor: all but encoding", UNENCODED, WRITE[1], "cpu"),
    Row("write, CPU ns with stage writeback", WRITEBACK, WRITE[1], "thread_cpu"),
    Row("write, wall ns with stage writeback", WRITEBACK, WRITE[1], "wall"),
    Row("write, reading the clock, CPU ns", *CLOCKED, "cpu"),
    Row("helper, recording thread's CPU ns", HELPED, WRITE[1], "thread_cpu"),
    Row("helper, wall ns an event", HELPED, WRITE[1], "wall"),
    Row("drop-in, CPU ns an event", DROP_IN, WRITE[1], "cpu"),
    Row("drop-in, two attributes, CPU ns", *ATTRIBUTES, "cpu"),
    Row("two threads against tarc's one, wall", *THREADS, "wall"),
    Row("many locations, peak MiB", *MANY, "peak_memory", unit=2**20),
    Row("write, peak MiB", *WRITE, "peak_memory", unit=2**20),
    Row("long run, longest pause in CPU ms", *LONG, "longest_pause", unit=1e6),
    Row("long run, peak MiB", *LONG, "peak_memory", unit=2**20),
    Row("read one location, CPU ns an event", *READ_ONE, "cpu", same=("events", "checksum")),
    Row("read all in order, CPU ns an event", *READ_ALL, "cpu", same=("events", "checksum")),
    Row("drop-in, read one location, CPU ns", Run("read_drop_in {tarc} {busiest}"), READ_ONE[1],
        "cpu", same=("events", "checksum")),
    Row("drop-in, read all in order, CPU ns", Run("read_drop_in {tarc}"), READ_ALL[1], "cpu",
        same=("events", "checksum")),
    Row("stats, against only reading, CPU ns", Run("stats_tarc {tarc}"), READ_ALL[1], "cpu",
        same=("events",)),
]
