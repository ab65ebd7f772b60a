"""`stats` of a cut is what a plain model says of that stretch of the whole."""

import random
import re
from collections import Counter

import pytest

from support.build import program, require, tarc_path
from support.process import run, tarc, tarc_json
from support.script import WORLD, Script

NO_TASK = 2**64 - 1
REGIONS = "abcd"
NEVER_LEFT = ("main", "task")


def profile(archive, *options):
    return {row["region"]: (row["calls"], round(row["exclusive_seconds"] * 1e9),
                            round(row["inclusive_seconds"] * 1e9))
            for row in tarc_json("stats", *options, archive)["regions"]}


def times_of(costs):
    return {name: times for name, (_, *times) in costs.items() if any(times)}


def cut(archive, first, last=None):
    output = archive.with_name("cut.tarc")
    tarc("merge", "-f", "--effort=fast", "-o", output, archive, f"--from={first}ns",
         *([] if last is None else [f"--to={last}ns"]))
    return output


class Worker:
    """Writes a thread's events, and notes the calls that are open after each."""

    def __init__(self, thread):
        self.thread, self.history = thread, []
        self.layers = [(None, [])]  # the thread's own calls, then each running task's
        self.switched_at = None

    def record(self, kind, time, *fields):
        getattr(self.thread, kind)(time, *fields)
        self.history.append((time, [call for _, calls in self.layers for call in calls]))


class Run:
    """Random work. A task changes threads within one tick only where the order is plain."""

    def __init__(self, script, generator, family, threads, balanced):
        self.random, self.family, self.balanced = generator, family, balanced
        self.workers = [Worker(thread) for thread in script.process(threads=range(threads))]
        self.time, self.last_id, self.waiting = 0, 0, {}
        for worker in self.workers:
            self.enter(worker, "main")
        for _ in range(700):
            self.time += generator.choice([0, 0, 1, 3, 10])
            generator.choices([self.enter, self.leave, self.create, self.resume, self.suspend,
                               self.end], [8, 7, 1, 4, 3, 1])[0](generator.choice(self.workers))

    def new_id(self):
        self.last_id += 1
        return self.last_id

    def task_event(self, worker, verb, task):
        if self.family == "Task":
            worker.record(f"Task{verb}", self.time, task,
                          *([NO_TASK, "rtask"] if verb == "Create" else []))
        else:
            kind = {"Resume": "Switch", "Suspend": "Switch", "End": "Complete"}.get(verb, verb)
            task = 0 if verb == "Suspend" else task
            worker.record(self.family + kind, self.time,
                          *([WORLD, 0] if self.family == "ThreadTask" else []), task)
        if verb == "Resume" or (verb == "Suspend" and self.family != "Task"):
            worker.switched_at = self.time

    def put_aside(self, worker, task, calls):
        self.waiting[task] = (calls, self.time + (worker.switched_at == self.time
                                                  or self.family != "Task"))

    def enter(self, worker, name=None):
        name = name or self.random.choice(REGIONS)
        worker.layers[-1][1].append((name, self.new_id()))
        worker.record("Enter", self.time, "r" + name)

    def leave(self, worker):
        calls = worker.layers[-1][1]
        if not self.balanced and self.random.random() < 0.1:
            worker.record("Leave", self.time, "rnever entered")
        elif calls and calls[-1][0] not in NEVER_LEFT:
            skips = not self.balanced and self.random.random() < 0.2
            name = self.random.choice([call for call in calls if call[0] not in NEVER_LEFT]
                                      if skips else calls[-1:])[0]
            while calls.pop()[0] != name:
                pass
            worker.record("Leave", self.time, "r" + name)

    def create(self, worker):
        task = self.new_id()
        is_named = self.family == "Task" and self.random.random() < 0.7
        if self.family != "Task" or is_named:
            self.task_event(worker, "Create", task)
        self.put_aside(worker, task, [("task", task)] if is_named else [])

    def resume(self, worker):
        ready = [task for task, (_, time) in self.waiting.items() if time <= self.time]
        if not ready:
            return
        if self.family != "Task" and len(worker.layers) > 1:
            self.put_aside(worker, *worker.layers.pop())
        task = self.random.choice(ready)
        worker.layers.append((task, self.waiting.pop(task)[0]))
        self.task_event(worker, "Resume", task)

    def suspend(self, worker):
        if len(worker.layers) > 1:
            task, calls = worker.layers.pop()
            self.task_event(worker, "Suspend", task)
            self.put_aside(worker, task, calls)

    def end(self, worker):
        is_in_call = any(name != "task" for name, _ in worker.layers[-1][1])
        if len(worker.layers) > 1 and not (self.balanced and is_in_call):
            self.task_event(worker, "End", worker.layers.pop()[0])

    def model(self, first, last):
        calls, exclusive, inclusive = set(), Counter(), Counter()
        for history in (worker.history for worker in self.workers):
            for (begin, stack), (end, _) in zip(history, history[1:] + history[-1:]):
                ticks = min(end, last) - max(begin, first)
                if ticks >= 0 and stack:
                    calls.update(stack)
                    exclusive[stack[-1][0]] += ticks
                    inclusive.update({name: ticks for name, _ in stack})
        return {name: (count, exclusive[name], inclusive[name])
                for name, count in Counter(name for name, _ in calls).items()}


@pytest.mark.parametrize("family", ["Task", "OmpTask", "ThreadTask"])
@pytest.mark.parametrize("seed", range(8))
def test_any_stretch_of_any_run(tmp_path, family, seed):
    generator, script = random.Random(seed), Script(tmp_path / "a.tarc")
    balanced = seed % 2 == 0
    work = Run(script, generator, family, 1 + seed // 2, balanced)
    archive = script.write(env={"TARC_BUFFER": "4k"})
    assert profile(archive) == work.model(0, work.time)
    times = [time for worker in work.workers for time, _ in worker.history]
    end = min(worker.history[-1][0] for worker in work.workers)
    for _ in range(6):
        first = generator.choice([generator.choice(times), generator.randrange(end)])
        last = first + generator.choice([0, 5, 200, 1000, work.time])
        assert profile(cut(archive, first, last)) == work.model(first, last), (first, last)
        filtered = profile(archive, f"--from={first}ns", f"--to={last}ns")
        assert times_of(filtered) == times_of(work.model(first, last)), (first, last)
        if balanced and last < end:
            found = tarc_json("verify", archive.with_name("cut.tarc"))
            assert found["findings"] == [], (first, last)


def switching(thread):
    thread.ThreadTaskCreate(1, WORLD, 0, 1).ThreadTaskCreate(2, WORLD, 0, 2)
    thread.ThreadTaskSwitch(10, WORLD, 0, 1).enter(10, "A").ThreadTaskSwitch(20, WORLD, 0, 2)
    thread.enter(20, "B").leave(80, "B").ThreadTaskComplete(80, WORLD, 0, 2)
    thread.ThreadTaskSwitch(80, WORLD, 0, 1).leave(90, "A").ThreadTaskComplete(90, WORLD, 0, 1)


def yielding(thread):
    thread.ThreadTaskCreate(1, WORLD, 0, 1).ThreadTaskSwitch(10, WORLD, 0, 1).enter(10, "A")
    thread.ThreadTaskSwitch(20, WORLD, 0, 0).enter(70, "B").leave(80, "B")
    thread.ThreadTaskSwitch(80, WORLD, 0, 1).leave(90, "A").ThreadTaskComplete(90, WORLD, 0, 1)


def suspending(thread):
    thread.TaskResume(10, 1).enter(10, "A").TaskSuspend(20, 1).TaskResume(20, 2).enter(20, "B")
    thread.leave(80, "B").TaskEnd(80, 2).TaskResume(80, 1).leave(90, "A").TaskEnd(90, 1)


@pytest.mark.parametrize("work", [switching, yielding, suspending])
def test_a_call_that_is_suspended_at_the_cut_has_only_its_later_turn(tmp_path, work):
    script = Script(tmp_path / "a.tarc")
    [thread] = script.ranks(1)
    work(thread.enter(0, "main"))
    thread.leave(100, "main")
    assert profile(cut(script.write(), 25))["A"] == (1, 10, 10)


def test_a_call_comes_to_a_location_that_numbers_its_regions_otherwise(tmp_path):
    script = Script(tmp_path / "a.tarc")
    first, second = script.process(threads=(0, 1), caller_ids=True)
    for number, name in enumerate(["idle", "work"]):
        script.say("String", number, name)
        script.say("Region", number, number, number, number, 0, 0, 0, number, 0, 0)
    first.Enter(0, 0).TaskResume(1, 7).Enter(2, 1).TaskSuspend(3, 7).Leave(4, 0)
    second.MappingTable(3, 0, 1, 1, 0).TaskResume(20, 7).Leave(30, 0).TaskEnd(30, 7)
    assert profile(cut(script.write(), 10)) == {"work": (1, 10, 10)}


def test_receives_that_were_posted_before_the_cut_keep_their_turns(tmp_path):
    script = Script(tmp_path / "a.tarc")
    sender, receiver = script.ranks(2)
    sender.MpiSend(20, 1, WORLD, 0, 8).MpiSend(40, 1, WORLD, 0, 8)
    receiver.MpiIrecvRequest(0, 1).MpiIrecvRequest(1, 2).enter(2, "wait")
    receiver.MpiIrecv(50, 0, WORLD, 0, 8, 2).MpiIrecv(60, 0, WORLD, 0, 8, 1).leave(70, "wait")
    lines = run(program("analysis/analyse"), cut(script.write(), 10)).stdout.splitlines()
    assert [line.split()[3::2] for line in lines if line.startswith("message")] == [
        ["20", "60"], ["40", "50"]]


@pytest.mark.unsanitized
def test_work_grows_with_the_events_when_a_deep_stack_steps_across_the_edge(tmp_path):
    def instructions(depth):
        script = Script(tmp_path / f"{depth}.tarc")
        [thread] = script.ranks(1)
        for time in range(depth):
            thread.enter(time, "a")
        for time in range(depth):
            thread.enter(10 * depth + time, "b").leave(depth + time, "b")
        counts = tmp_path / "counts"
        run(require("valgrind"), "-q", "--tool=callgrind", f"--callgrind-out-file={counts}",
            "--toggle-collect=tarc_cut_plan_sized", tarc_path(), "merge", "-f", "--effort=fast",
            "-o", tmp_path / "cut.tarc", script.write(), f"--from={5 * depth}ns")
        return int(re.search(r"^totals: (\d+)", counts.read_text(), re.M)[1])

    assert 0 < instructions(4000) < 5 * instructions(1000)
