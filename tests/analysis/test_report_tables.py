"""The report's counters, files, tasks, sites and paths in headless Chromium, against tarc print."""

import math
import struct
from types import SimpleNamespace

import pytest
from pytest import approx

from support.process import tarc
from support.script import HOSTILE_NAMES, Script
from support.showpieces import DOUBLE, write_files_and_counters, write_tasks

from report_page import (assert_describes, assert_jumps_to, click_row, colour_at, contents,
                         printed, printed_calls, report, seconds_in, told, tooltip, view, x_of)


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    directory = tmp_path_factory.mktemp("files")
    tarc("convert", write_files_and_counters(directory / "in"), archive := directory / "a.tarc")
    return SimpleNamespace(archive=archive, page=report(archive), calls=printed_calls(archive))


def longest(calls):
    return max(calls, key=lambda call: call.lasted)


def on_curve(page, label, seconds, below=20):
    return page.value(f"[{x_of(seconds)}, timeline.plots.find(({{curve}}) => "
                      f"curve.label === '{label}').top + {below}]")


def bits(number):
    return struct.unpack("Q", struct.pack("d", number))[0]


def test_curves_give_the_samples_and_the_rate_of_a_total(show, job):
    page = show(job.page)
    samples = [(event["seconds"], *(value["value"] for value in event["values"]))
               for event in printed(job.archive, "--kind=Metric", "--rank=1")]
    for (time, power, cycles), (next_time, _, next_cycles) in zip(samples[:3], samples[1:]):
        middle = (time + next_time) / 2
        assert tooltip(page, "#lanes", on_curve(page, "power (W), rank 1", middle))[1:] == [
            f"{power:g} W"]
        _, rate, total = tooltip(page, "#lanes",
                                 on_curve(page, "cycles (a second), rank 1", middle))
        assert total == f"{cycles:,} in all"
        assert float(rate.split()[0].replace(",", "")) == approx(
            (next_cycles - cycles) / (next_time - time))
    by_power = sorted(samples[:-1], key=lambda sample: sample[1])
    low, high = (colour_at(page, on_curve(page, "power (W), rank 1", time + 2e-5, below=34))
                 for time, _, _ in (by_power[0], by_power[-1]))
    assert low != high  # only the higher is filled up to there


def test_counter_leads_to_its_peak(show, job):
    peak = max(printed(job.archive, "--kind=Metric"), key=lambda event: event["values"][0]["value"])
    page = show(job.page)
    click_row(page, "counters", "power")
    text, time = page.texts("#focus")[0].split(", at ")
    assert text == f"The peak of power: {peak['values'][0]['value']:g} W"
    assert peak["seconds"] == seconds_in(time) and view(page)[0] < peak["seconds"] < view(page)[1]
    assert page.value("timeline.focus.curve.label") == f"power (W), rank {peak['location']}"


def test_long_curve_keeps_its_extremes(show, tmp_path):
    script = Script(tmp_path / "a.tarc", ticks=1000)
    (thread,) = script.ranks(1)
    for time in range(50_000):
        thread.Metric(time, "mheat", DOUBLE, bits(99 if time == 31_007 else math.sin(time)))
    page = show(report(script.write()))
    assert 10_000 < page.value("timeline.curves[0].values.lows.length") < 50_000
    assert tooltip(page, "#lanes", on_curve(page, "heat", 30.99))[1].endswith(" to 99")
    assert tooltip(page, "#lanes", on_curve(page, "heat", 30.9))[1].startswith("-0.9")


def test_many_counters_with_hostile_names(show, tmp_path):
    script = Script(tmp_path / "a.tarc", ticks=1000)
    for rank, thread in enumerate(script.ranks(20)):
        for name in HOSTILE_NAMES:
            thread.Metric(0, "m" + name, DOUBLE, bits(1))
            thread.Metric(9, "m" + name, DOUBLE, bits(rank + 2))
    page = show(path := report(script.write()))
    found = contents(path)
    assert {found["timeline"]["curves"][row["curve"]]["place"] for row in found["counters"]} == {
        "rank 19"}
    assert page.value("timeline.plots.length") < len(HOSTILE_NAMES)
    page.click("#show-curves")
    labels = page.value("timeline.plots.map(plot => plot.curve.label)")
    assert len(labels) > 60 and all(map(str.isprintable, labels + page.texts("#counters td")))


def test_file_leads_to_its_longest_operation(show, job):
    def operation(call):
        return SimpleNamespace(begin=call.events[0]["seconds"], end=call.events[1]["seconds"],
                               lasted=call.events[1]["seconds"] - call.events[0]["seconds"],
                               call=call, bytes=call.events[1]["bytes_result"])

    page = show(job.page)
    found = longest(operation(call) for call in job.calls if call.region == "MPI_File_write")
    assert_jumps_to(page, "io", "MPI-IO", found)
    lines = told(page, found.call.row, found.call.middle, found.call.depth)
    assert_describes(lines, found.call)
    assert lines[-1] == f"wrote {found.bytes:,} bytes to /data/out.h5"


def test_site_and_path_lead_to_their_longest_calls(show, job):
    page = show(job.page)
    writes = sorted((call for call in job.calls if call.region == "MPI_File_write"),
                    key=lambda call: call.row)
    for line in 40, 41:  # they take turns
        call = longest(writes[line % 2::2])
        assert_jumps_to(page, "sites", f"dump.c:{line}", call)
        assert f"called at dump.c:{line} by dump" in told(page, call.row, call.middle, call.depth)
    assert_jumps_to(page, "paths", "pwrite ‹ MPI_File_write ‹ dump ‹ main",
                    longest(call for call in job.calls if call.region == "pwrite"))


def test_tasks_show_under_the_names_that_they_were_created_with(show, tmp_path):
    page = show(report(write_tasks(tmp_path / "a.tarc")))
    assert page.texts("#tasks td:not(.chart)")[:3] == ["fill", "100 ms", "20"]
    assert page.value("timeline.lanes.flatMap(lane => lane.codes.map(nameOf))").count("fill") == 20
    assert told(page, 1, 0.012)[::2] == ["fill: 5.00 ms", "one turn of a task"]
    assert page.texts("#threads td.text") == ["thread 0", "thread 1"]
    click_row(page, "tasks", "join")
    assert page.texts("#focus")[0].startswith("The longest turn of join: 8.00 ms on thread 1")


def test_process_counter_is_one_curve(show, tmp_path):
    script = Script(tmp_path / "a.tarc", ticks=1000)
    threads = script.process(threads=(0, 1))
    for time in range(6):
        threads[time % 2].Metric(time, "pqueue", DOUBLE, bits(time))
    page = show(report(script.write()))
    assert page.value("timeline.curves.map(curve => [curve.label, curve.values.lows])") == [
        ["queue", [0, 1, 2, 3, 4, 5]]]


def test_page_leaves_out_what_says_nothing(show, tmp_path):
    script = Script(tmp_path / "a.tarc", ticks=1000)
    script.process()[0].TaskResume(0, 1).enter(0, "work").leave(5, "work").TaskEnd(5, 1)
    page = show(report(script.write(env={"SCRIPTED_CREATOR": "tracer 1.0\nBuilt on Monday"})))
    assert page.texts("#origin")[0].endswith("tracer 1.0")
    assert page.texts("#tasks th")[-3:] == ["Longest", "Turns", "Moves"]
