"""Spans, with exactly the times that a test wants: counted, checked, cut, kept and converted."""

import random

import pytest

from support.otf2_reading import otf2_print
from support.process import tarc, tarc_json
from support.script import HOSTILE_NAMES, Script
from support.trace_events import View

pytestmark = pytest.mark.usefixtures("here")
UINT64, DOUBLE, STRING = 4, 10, 11


@pytest.fixture
def script(path):
    return Script(path)


def profile(archive, *filters):
    return {row["region"]: (row["calls"], round(row["inclusive_seconds"] * 1e9))
            for row in tarc_json("stats", archive, *filters)["regions"]}


def findings(archive, status=0):
    return [(each["kind"], each["message"], each["time"])
            for each in tarc_json("verify", archive, status=status)["findings"]]


def test_spans_add_up_and_leave_the_stack_alone(script):
    first, second = script.process(threads=(0, 1))
    first.enter(0, "main").SpanBegin(10, "rget", 1).SpanBegin(20, "rget", 2).leave(30, "main")
    second.SpanEnd(50, "rget", 1).SpanBegin(55, "rbrief", 3).SpanEnd(56, "rbrief", 3)
    second.SpanEnd(70, "rget", 2)
    rows = tarc_json("stats", script.write())["regions"]
    assert [(row["region"], row["calls"], round(row["exclusive_seconds"] * 1e9),
             round(row["inclusive_seconds"] * 1e9)) for row in rows] == [
        ("main", 1, 30, 30), ("get", 2, 0, 90), ("brief", 1, 0, 1)]
    assert findings(script.path) == []


def test_halves_are_findings_and_ids_belong_to_their_process(script):
    (one, helper), [other] = (script.process(rank, 2, threads=range(2 - rank)) for rank in (0, 1))
    one.SpanBegin(1, "rforgotten", 7).SpanBegin(2, "rreplaced", 8).SpanBegin(3, "ragain", 8)
    one.SpanEnd(4, "ragain", 8).SpanEnd(5, "rtwice", 8).SpanBegin(6, "rthird", 8)
    helper.SpanEnd(9, "rthird", 8).call(20, "last")
    other.SpanEnd(10, "rstray", 7).call(90, "last")
    assert findings(script.write()) == [
        ("unmatched_span_begins", "forgotten", 1), ("unmatched_span_begins", "replaced", 2),
        ("unmatched_span_ends", "twice", 5), ("unmatched_span_ends", "stray", 10)]
    assert "finding: 2 spans begun but not ended" in tarc("verify", script.path).stdout
    assert profile(script.path) == {"forgotten": (1, 19), "replaced": (1, 18), "again": (1, 1),
                                    "third": (1, 3), "last": (2, 0)}
    view = View(script.path)
    assert len(view.spans) == 4 and "ended but not begun, which are not shown: 2" in view.messages


def test_verify_names_a_span_as_the_remedy_for_a_call_that_moved(script):
    first, second = script.process(threads=(0, 1))
    first.enter(1, "get")
    second.leave(2, "get")
    assert "make each a span (tarc::span" in tarc("verify", script.write()).stdout


def random_spans(script, seed, count, threads=4):
    """Threads live for a part of the run each, and ticks are coarse. Gives the name and times."""
    generator, spans = random.Random(seed), []
    for rank in range(2):
        workers = script.process(rank, 2, threads=range(threads))
        lives = [sorted(generator.sample(range(count), 2)) for _ in workers]
        lives[seed % threads] = (0, count) if seed % 2 else (0, 0)
        events = [(0, 0, seed % threads, "SpanBegin", "first", count)]
        events.append((0, 1, seed % threads, "SpanEnd", "first", count))
        spans.append(("first", 0, 0))
        for number in range(count):
            here, there = generator.choices(range(threads), k=2)
            begin = generator.randint(*lives[here])
            end = generator.choice([begin, begin + 3, generator.randint(*lives[there])])
            if begin <= end and lives[there][0] <= end <= lives[there][1]:
                name = generator.choice("abc")
                events += [(begin, 0, here, "SpanBegin", name, number),
                           (end, 1, there, "SpanEnd", name, number)]
                spans.append((name, begin, end))
        for time, _, thread, kind, name, number in sorted(events):
            getattr(workers[thread], kind)(time, "r" + name, number)
    return spans


def model(spans, first, last):
    totals = {}
    for name, begin, end in spans:
        if begin <= last and end >= first:
            calls, ticks = totals.get(name, (0, 0))
            totals[name] = (calls + 1, ticks + min(end, last) - max(begin, first))
    return totals


@pytest.mark.parametrize("seed", range(6))
def test_any_stretch_of_any_run(script, seed):
    spans, generator = random_spans(script, seed, 400), random.Random(seed)
    archive, end = script.write(env={"TARC_BUFFER": "4k"}), max(span[2] for span in spans)
    assert len(spans) > 100 and profile(archive) == model(spans, 0, end)
    for _ in range(6):
        first = generator.randrange(end)
        last = first + generator.choice([0, 3, 50, end])
        excluded = generator.choice([[], ["a"]])
        tarc("merge", "-f", "--effort=fast", "-o", "cut.tarc", archive, f"--from={first}ns",
             f"--to={last}ns", *(f"--exclude-region={name}" for name in excluded))
        kept = [span for span in spans if span[0] not in excluded]
        assert profile("cut.tarc") == model(kept, first, last), (first, last)
        assert findings("cut.tarc") == [], (first, last)


def test_stats_of_a_stretch_or_a_thread(script):
    first, second = script.process(threads=(0, 1))
    first.SpanBegin(0, "rget", 1).SpanBegin(5, "rearly", 2).SpanEnd(9, "rearly", 2)
    second.SpanBegin(30, "rget", 3).SpanEnd(40, "rget", 1).SpanEnd(90, "rget", 3)
    assert profile(script.write(), "--from=10ns", "--to=50ns") == {"get": (2, 50)}
    assert profile(script.path, "--location=1") == {"get": (1, 60)}


def test_a_cut_in_which_no_thread_has_an_event(script):
    first, second = script.process(threads=(0, 1))
    first.SpanBegin(0, "rget", 1)
    second.SpanEnd(10**9, "rget", 1)
    tarc("merge", "-o", "cut.tarc", script.write(), "--from=200ms", "--to=500ms")
    assert profile("cut.tarc") == {"get": (1, 3 * 10**8)} and findings("cut.tarc") == []


def test_a_cut_leaves_open_what_a_killed_process_never_ended(script):
    [thread] = script.ranks(1)
    thread.SpanBegin(0, "rhung", 1).call(100, "last")
    tarc("merge", "-o", "cut.tarc", script.write(close=False), "--from=40ns", status=3)
    assert findings("cut.tarc", status=None) == [("unmatched_span_begins", "hung", 40)]


@pytest.mark.parametrize("seed", (1, 2, 3))
def test_a_tail_has_the_spans_of_the_whole(script, seed):
    generator, workers = random.Random(seed), script.process(threads=range(4))
    workers.pop().SpanBegin(0, "rquiet", 0)
    time, waiting, spans = 0, [], []
    for number in range(1, 60000):
        time += generator.choice([0, generator.getrandbits(30)])
        worker = generator.choice(workers)
        if generator.random() < 0.1:
            worker.call(time, "work")
        elif generator.random() < len(waiting) / 60:
            begin, ended = waiting.pop(generator.randrange(len(waiting)))
            worker.SpanEnd(time, "rget", ended)
            spans.append(("get", begin, time))
        else:
            worker.SpanBegin(time, "rget", number)
            waiting.append((time, number))
    for begin, number in waiting:
        workers[0].SpanEnd(time, "rget", number)
        spans.append(("get", begin, time))
    workers[0].SpanEnd(time, "rquiet", 0)
    archive = script.write(env={"TARC_KEEP_LAST": "64k"})
    [first] = {event["counted_until"] for event in tarc_json("print", archive, "--kind=TailBegins")}
    assert time / 2 < first < time and findings(archive) == []
    assert profile(archive)["quiet"] == (1, time)
    tarc("merge", "-o", "cut.tarc", archive, f"--from={first + 1}ns")
    assert profile("cut.tarc")["get"] == model(spans, first + 1, time)["get"]
    tarc("convert", archive, "a.otf2")
    tarc("convert", "a.otf2", "back.tarc")
    assert findings("cut.tarc") == findings("back.tarc") == []


def test_a_tail_says_when_it_gives_up_following_spans(script):
    [thread], generator = script.ranks(1), random.Random(0)
    for number in range(30000):
        thread.SpanBegin(number << 30 | generator.getrandbits(30), "rforgotten", number)
    archive = script.write(env={"TARC_KEEP_LAST": "64k"})
    assert "may lack calls" in tarc("verify", archive).stdout
    assert sum(file.stat().st_size for file in archive.glob("parts/*/*/*.segment")) <= 64 << 10


def test_spans_come_back_from_otf2_and_go_to_perfetto(script):
    spans = random_spans(script, 1, 300)
    source = script.write()
    for name in ("once", "twice"):
        tarc("convert", source, f"{name}.otf2")
        otf2_print("-A", "-Werror", f"{name}.otf2")
        tarc("convert", f"{name}.otf2", source := f"{name}.tarc")
        assert profile(source) == model(spans, 0, 300) and findings(source) == []
    assert sorted((name, round(begin * 1000), round(end * 1000))
                  for _, name, begin, end in View(source).spans) == sorted(spans)


def test_attributes_stay_with_their_call_within_one_tick(script):
    second, first = script.process(threads=(0, 1))
    first.TaskResume(0, 7).TaskSuspend(5, 7).SpanBegin(5, "rget", 1, "+", "an", UINT64, 1)
    second.TaskResume(5, 7).Enter(5, "ra", "+", "an", UINT64, 2).enter(5, "b")
    second.Leave(5, "rstray", "+", "an", UINT64, 3).Leave(5, "rb", "+", "an", UINT64, 4)
    second.SpanEnd(5, "rget", 1, "+", "an", DOUBLE, 0x7ff << 52).leave(6, "a")
    view = View(script.write())
    assert sorted((phase, values["n"]) for phase, _, values in view.arguments) == [
        ("B", 2), ("E", 4), ("b", 1), ("e", "inf")]


def test_hostile_names_stay_text(script):
    [thread] = script.ranks(1)
    for number, name in enumerate(HOSTILE_NAMES):
        thread.SpanBegin(number, "r" + name, number, "+", "a" + name, STRING, "s" + name)
        thread.SpanEnd(number, "r" + name, number).TaskCreate(number, number, 0, "r" + name)
    view = View(script.write())
    names = [span[1] for span in view.spans]
    assert names[:3] == HOSTILE_NAMES[:3] and names == [mark[3]["region"] for mark in view.marks]
    assert [values for _, _, values in view.arguments] == [{name: name} for name in names]
