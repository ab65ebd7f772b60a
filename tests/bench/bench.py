"""Replays OTF2 archives from memory through tarc and libotf2. doc/benchmarks.md has the method."""

import argparse
import filecmp
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from rows import ROWS, WRITE

try:
    import zstandard

    from support.otf2_writer import write_halo_exchange
except ModuleNotFoundError as error:
    sys.exit(f"bench: {sys.executable} lacks the module {error.name}, which Debian calls "
             f"python3-{error.name.strip('_')}; './quickstart packages' installs it")

LARGE_CORPUS = ("lammps", "hpcc", "lulesh-calls", "apex-hpx", "scorep-io", "power9-metrics",
                "mi300-metrics")


def files_of(directory):
    return [path for path in directory.rglob("*") if path.is_file()]


class Bench:
    """The runs on one trace. Each run is a process of its own."""

    def __init__(self, options, archive, scratch):
        self.options, self.scratch = options, scratch
        self.names = {"flat": scratch / "trace.flat", "out": scratch / "out",
                      "tarc": scratch / "trace.tarc", "otf2": scratch / "otf2/traces.otf2",
                      "long": options.long, "many": options.many}
        self.execute("flatten", archive, self.names["flat"])
        self.execute("write_otf2", self.names["flat"], self.names["otf2"].parent)
        figures = self.execute("write_tarc", self.names["flat"], self.names["tarc"])
        self.events, self.names["busiest"] = figures["events"], figures["busiest_location"]

    def execute(self, program, *arguments):
        command = [self.options.programs / program, *map(str, arguments)]
        result = subprocess.run(command, stdout=subprocess.PIPE, text=True)
        if result.returncode != 0:
            sys.exit(f"bench: {program} failed with status {result.returncode}")
        return {name: float(value) if "." in value else int(value)
                for name, value in map(str.split, result.stdout.splitlines())}

    def check(self, run, events):
        out, flat = self.names["out"], self.scratch / "check.flat"
        anchor = out / "traces.otf2"
        out = next(out.glob("*.tarc"), out)
        if run.check == "same":
            self.execute("flatten", out, flat)
            filecmp.clear_cache()
            intact = filecmp.cmp(flat, self.names["flat"], shallow=False)
        else:
            one = [self.names["busiest"]] * ("pauses" in run.command)
            reader = ("read_otf2", anchor, *one) if anchor.exists() else ("read_tarc", out)
            intact = self.execute(*reader)["events"] == events
        if not intact:
            sys.exit(f"bench: '{run.command}' lost or changed records")

    def run_once(self, run, first):
        out = self.names["out"]
        figures = self.execute(*(word.format(**self.names) for word in run.command.split()))
        if run.check and first:
            self.check(run, figures["events"])
            size = sum(path.stat().st_size for path in files_of(out))
            figures["bytes"] = size / figures["events"]
        if run == WRITE[1] and first:
            figures["zstd_bytes"] = sum(len(zstandard.compress(path.read_bytes(), 3))
                                        for path in files_of(out)) / self.events
        if out.exists():
            self.retire(out)
        return figures

    def retire(self, archive):
        """Empties it, and deletes it only at the end: for some time after deletions, ext4 is many
        times slower at creating files, which would count against whoever makes more of them."""
        for path in files_of(archive):
            os.truncate(path, 0)
        archive.rename(tempfile.mkdtemp(dir=self.scratch))

    def best_figures(self, runs):
        """The runs take turns, so that a busy spell of the machine hits them alike."""
        best = {run: {} for run in runs}
        for turn in range(self.options.runs):
            for run in best:
                figures = self.run_once(run, turn == 0) if run.timed or turn == 0 else {}
                if figures.get("writebacks") == 0:  # over before the first one: it shows nothing
                    continue
                for name, value in figures.items():
                    best[run][name] = min(value, best[run].get(name, value))
        return best


def print_table(name, bench, rows):
    """Returns each row's ratio."""
    best = bench.best_figures([run for row in rows for run in (row.tarc, row.otf2)])
    print(f"\n{f'{name}: {bench.events:,} events':40}{'tarc':>10}{'OTF2':>10}{'ratio':>9}")
    ratios = {}
    for row in rows:
        ours, theirs = best[row.tarc], best[row.otf2]
        if any(ours[figure] != theirs[figure] for figure in row.same):
            sys.exit(f"bench: {row.label}: the two libraries read different events")
        if not ours.get(row.figure):
            print(f"  {row.label:38}{'too short to measure':>29}")
            continue
        pair = ours[row.figure] / row.unit, theirs[row.otf2_figure or row.figure] / row.unit
        ratios[row] = pair[1] / pair[0]
        print(f"  {row.label:38}{pair[0]:10.2f}{pair[1]:10.2f}{ratios[row]:8.2f}x", flush=True)
    return ratios


def traces(options, scratch):
    """Pairs of a name and an OTF2 archive."""
    source = Path(__file__).resolve().parents[2]
    corpus = Path(os.environ.get("TARC_CORPUS") or source.parent / "shared/corpus")
    packed = {name: corpus / f"{name}.tar.xz" for name in LARGE_CORPUS}
    chosen = options.traces or [name for name in packed if packed[name].exists()]
    if not options.traces and len(chosen) < len(packed):
        print(f"not in {corpus}:", *(name for name in packed if name not in chosen))
    for name in chosen:
        if name in packed and not Path(name).exists():
            if not packed[name].exists():
                sys.exit(f"bench: there is no {packed[name]}; TARC_CORPUS names the corpus")
            shutil.unpack_archive(packed[name], scratch / name)
            yield name, next((scratch / name).rglob("*.otf2"))
        else:
            yield name, Path(name)
    if not chosen:
        yield "generated", write_halo_exchange(scratch / "generated", ranks=4, steps=10_000)


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("traces", nargs="*", help="OTF2 archives, or names from the corpus")
    parser.add_argument("--programs", type=Path, default=Path("tests/bench"), metavar="DIRECTORY")
    parser.add_argument("--rows", default="", metavar="REGEX", help="only the rows that match")
    parser.add_argument("--runs", type=int, default=5, help="take the best of so many")
    parser.add_argument("--long", type=int, default=20_000_000, help="events in the long run")
    parser.add_argument("--many", type=int, default=10_000, help="lightly used locations")
    parser.add_argument("--scratch", metavar="DIRECTORY", help="write there, not in $TMPDIR")
    options = parser.parse_args()
    try:
        options.rows = [row for row in ROWS if re.search(options.rows, row.label)]
    except re.error as error:
        parser.error(f"--rows: {error}")
    for directory in options.programs, options.scratch:
        if directory and not Path(directory).is_dir():
            parser.error(f"there is no directory {directory}")
    if not options.rows or min(options.runs, options.long, options.many) < 1:
        parser.error("nothing is left to measure")
    return options


def main():
    options, tables = parse_options(), []
    with tempfile.TemporaryDirectory(prefix="tarc-bench-", dir=options.scratch) as inputs:
        for name, archive in traces(options, Path(inputs)):
            bench = Bench(options, archive, Path(tempfile.mkdtemp(dir=inputs)))
            tables.append(print_table(name, bench, options.rows))
    if len(tables) > 1:
        print(f"\ngeometric mean of the {len(tables)} ratios")
        for row in options.rows:
            if all(row in table for table in tables):
                mean = statistics.geometric_mean(table[row] for table in tables)
                print(f"  {row.label:58}{mean:8.2f}x")


if __name__ == "__main__":
    main()
