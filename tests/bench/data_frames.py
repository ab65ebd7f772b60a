"""The frame of calls, by this package and by python3-otf2; and the memory of streams and of Dask.

Each measurement is this script again, in a fresh process."""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy
import pandas
import tarc

from bench import traces

COLUMNS = ["location", "region", "start", "duration", "exclusive", "depth"]


def mebibytes(field):
    return int(Path("/proc/self/status").read_text().split(f"{field}:")[1].split()[0]) / 1024


def calls_by_otf2(anchor):
    """As a careful user would: one pass, with a stack for each location."""
    import otf2

    rows, stacks, first = [], {}, None
    with otf2.reader.open(anchor) as trace:
        ticks = trace.timer_resolution
        for location, event in trace.events:
            first = event.time if first is None else first
            kind = type(event)
            if kind is otf2.events.Enter:
                stacks.setdefault(location._ref, []).append([event.time, 0, event.region])
            elif kind is otf2.events.Leave and (stack := stacks.get(location._ref)):
                # Real traces do not always nest: a Leave also ends the calls inside its own.
                is_open = stack[-1][2] is event.region or any(
                    region is event.region for *_, region in stack)
                while is_open:
                    start, inside, region = stack.pop()
                    duration, is_open = event.time - start, region is not event.region
                    if stack:
                        stack[-1][1] += duration
                    rows.append((location._ref, region.name, (start - first) / ticks,
                                 duration / ticks, (duration - inside) / ticks, len(stack)))
    return pandas.DataFrame(rows, columns=COLUMNS).astype({"region": "category"})


def measure_frame(build, path):
    before, start = mebibytes("VmRSS"), time.perf_counter()
    frame = build(path)
    return {"seconds": time.perf_counter() - start, "peak": mebibytes("VmHWM") - before,
            "size": frame.memory_usage(deep=True).sum() / 2**20,
            "sums": [len(frame), *(float(frame[name].sum()) for name in COLUMNS[3:])]}


def measure_stream(path):
    return {"calls": sum(map(len, tarc.open(path).batches())), "peak": mebibytes("VmHWM")}


def measure_dask(path):
    from dask.distributed import Client

    with Client(n_workers=2, threads_per_worker=1, host="127.0.0.1",
                dashboard_address=None) as client:
        parts = tarc.open(path).to_dask().map_partitions(lambda calls: len(calls), meta=(None, int))
        return {"calls": int(parts.compute().sum()),
                "peak": max(client.run(mebibytes, "VmHWM").values())}


MEASUREMENTS = {"tarc": lambda path: measure_frame(lambda path: tarc.open(path).calls(), path),
                "otf2": lambda path: measure_frame(calls_by_otf2, path),
                "batches": measure_stream, "Dask's workers": measure_dask}


def measure(way, path):
    return json.loads(subprocess.check_output([sys.executable, __file__, "--measure", way, path]))


def compare_frames(name, anchor, archive):
    """python3-otf2 refuses the definitions that EZTrace writes, so it gets a mended copy."""
    mended = archive.with_suffix("") / "traces.otf2"
    for arguments in [anchor, archive], ["--unify", archive, mended]:
        subprocess.run(["./tarc", "convert", *arguments], check=True, stdout=subprocess.DEVNULL)
    runs = sorted((measure("tarc", archive) for _ in range(7)), key=lambda run: run["seconds"])
    ours = runs[len(runs) // 2]
    theirs = measure("otf2", mended)
    if not numpy.allclose(ours["sums"], theirs["sums"], rtol=1e-6):
        sys.exit(f"bench: {name}: the frames differ: {ours['sums']} and {theirs['sums']}")
    best, median, worst = (theirs["seconds"] / run["seconds"] for run in (runs[0], ours, runs[-1]))
    print(f"{name}: {ours['sums'][0]:,} calls, {median:.0f} times as fast "
          f"({worst:.0f} to {best:.0f})")
    for way, run in ("tarc", ours), ("python3-otf2", theirs):
        print(f"  {way:14}{run['seconds']:8.3f} s, a frame of {run['size']:5.0f} MiB, and "
              f"{run['peak']:5.0f} MiB at the peak", flush=True)


def compare_lengths(scratch):
    for calls in 750_000, 7_500_000, 25_000_000:
        archive = scratch / f"{calls}.tarc"
        subprocess.run(["tests/bench/write_locations", "tarc", archive, "4", str(calls)],
                       check=True, stdout=subprocess.DEVNULL)
        for way in "batches", "Dask's workers":
            run = measure(way, archive)
            print(f"{run['calls']:12,} calls: a peak of {run['peak']:.0f} MiB for {way}",
                  flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("traces", nargs="*", default=["hpcc"],
                        help="OTF2 archives of Enter and Leave, or names from the corpus")
    parser.add_argument("--measure", choices=MEASUREMENTS, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.measure:
        return print(json.dumps(MEASUREMENTS[options.measure](options.traces[0])))
    with tempfile.TemporaryDirectory(prefix="tarc-bench-") as scratch:
        for number, (name, anchor) in enumerate(traces(options, Path(scratch))):
            compare_frames(name, anchor, Path(scratch, f"converted-{number}.tarc"))
        compare_lengths(Path(scratch))


if __name__ == "__main__":
    main()
