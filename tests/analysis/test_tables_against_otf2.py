"""Call paths, tasks, counters, files and efficiencies beside an independent computation."""

import os
from collections import Counter, defaultdict

import otf2
import pytest
from pytest import approx

from support.corpus import NAMES
from support.process import tarc, tarc_json

from otf2_figures import Figures
from otf2_printed import PrintedTrace

QUICK = ["ping-pong", "stencil-64", "scorep-io", "lammps"]
BY_EZTRACE = ["lammps", "hpcc"]


def compare_calls(found, wanted, seconds):
    paths = defaultdict(Counter)
    for row in found["paths"]:
        paths[tuple(row["path"])].update(
            {key: row[key] for key in ("calls", "exclusive_seconds", "inclusive_seconds")})
    assert {path: tuple(own.values()) for path, own in paths.items()} == {
        path: (own["calls"], seconds(own["exclusive"]), seconds(own["inclusive"]))
        for path, own in wanted.paths.items()}
    assert {row["region"]: (row["longest_seconds"], row["longest_at_seconds"])
            for row in found["regions"]} == {
        name: (seconds(ticks), seconds(-begin - wanted.start))
        for name, (ticks, begin) in wanted.longest.items()}
    assert {row["task"]: (row["tasks"], row["running_seconds"]) for row in found["tasks"]} == {
        name: (sum(own["calls"] for path, own in wanted.paths.items() if path[-1] == name),
               seconds(sum(own["inclusive"] for path, own in wanted.paths.items()
                           if path[-1] == name and name not in path[:-1])))
        for name in wanted.task_names}


def compare_counters(found, wanted, seconds):
    by_name = defaultdict(list)
    for member, series in wanted.samples.items():
        by_name[member.name] += [(member, one) for one in series.values()]
    assert sorted(row["counter"] for row in found["counters"]) == sorted(by_name)
    for row in found["counters"]:
        member, series = by_name[row["counter"]][0][0], [one for _, one in by_name[row["counter"]]]
        samples = sorted(sample for one in series for sample in one)
        values = [float(value) for _, value in samples]
        assert (row["samples"], row["unit"] or "") == (len(values), member.unit)
        assert row["mean"] == approx(sum(values) / len(values))
        for name, value in ("min", min(values)), ("max", max(values)):
            assert row[name] == approx(value, rel=1e-14)
            assert row[f"{name}_at_seconds"] == seconds(
                samples[values.index(value)][0] - wanted.start)
        ticks = sum(one[-1][0] - one[0][0] for one in series)
        increase = sum(one[-1][1] - one[0][1] for one in series)
        accumulates = member.metric_mode == otf2.MetricMode.ACCUMULATED_START and ticks
        assert row["rate"] == (approx(increase * wanted.ticks_per_second / ticks) if accumulates
                               else None)


@pytest.mark.parametrize("name", NAMES if os.environ.get("TARC_TEST_THOROUGH") else QUICK)
def test_real_archives(corpus, path, name):
    tarc("convert", "--effort", "fast", corpus(name), path)
    found = tarc_json("stats", path)
    wanted = Figures(corpus(name), PrintedTrace if name in BY_EZTRACE else otf2.reader.open)

    def seconds(ticks):
        return approx(ticks / wanted.ticks_per_second, rel=1e-12, abs=0)

    compare_calls(found, wanted, seconds)
    compare_counters(found, wanted, seconds)
    assert {(row["file"], row["interface"]): (row["opens"], row["operations"], row["read_bytes"],
                                              row["written_bytes"], row["seconds"])
            for row in found["io"]} == {
        key: (own["opens"], own["operations"], own[otf2.IoOperationMode.READ],
              own[otf2.IoOperationMode.WRITE], seconds(own["ticks"]))
        for key, own in wanted.files.items()}
    assert (found["summary"]["load_balance"], found["summary"]["communication_efficiency"]
            ) == approx(wanted.efficiencies())
