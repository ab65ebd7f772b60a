"""A cut keeps the pairs of the whole run: each send with its receive, and collectives in step."""

import random

import pytest

from support.merging import FRAME_HEADER_BYTES
from support.process import tarc, tarc_json
from support.script import ANY, BARRIER, WORLD, Script


def cut(script, *options):
    output = script.path.with_name("cut.tarc")
    said = tarc("merge", "--effort=fast", "-o", output,
                script.write(env={"TARC_BUFFER": "4k"}), *options).stderr
    return output, said


def lengths(archive, kinds, tag):
    return [event["msg_length"] for event in tarc_json("print", "--kind", kinds, archive)
            if event["msg_tag"] == tag]


@pytest.mark.parametrize("seed", range(6))
def test_the_nth_send_of_a_cut_is_its_nth_receive(tmp_path, seed):
    """A message's length is its number. On tag 1 the receiver's clock is behind."""
    generator, script = random.Random(seed), Script(tmp_path / "a.tarc")
    [sender], receivers = script.process(0, 2), script.process(1, 2, threads=(0, 1))
    sender.call(0, "start")
    delays = {0: generator.randrange(11, 4000), 1: -generator.randrange(11, 90)}
    sent = [(100 + 10 * number, generator.randrange(2), number) for number in range(1500)]
    for time, tag, number in sent:
        sender.MpiIsend(time, 1, WORLD, tag, number, number).MpiIsendComplete(time, number)
    for time, tag, number in sorted((time + delays[tag], tag, n) for time, tag, n in sent):
        generator.choice(receivers).MpiRecv(time, 0, WORLD, tag, number)
    first = generator.randrange(4000, 8000)
    last = first + generator.choice([300, 6000])
    archive, said = cut(script, f"--from={first}ns", f"--to={last}ns")
    assert "other side is before the cut" in said
    for tag, delay in delays.items():
        whole = [(time, number) for time, its_tag, number in sent
                 if its_tag == tag and min(time, time + delay) >= first]
        assert lengths(archive, "MpiIsend", tag) == [n for time, n in whole if time <= last]
        assert lengths(archive, "MpiRecv", tag) == [n for time, n in whole if time + delay <= last]


def test_lost_events_before_the_cut_cost_none_inside_it(tmp_path):
    script = Script(tmp_path / "a.tarc")
    sender, receiver = script.ranks(2)
    for number in range(1500):
        sender.MpiSend(10 * number, 1, WORLD, 0, number)
        receiver.MpiRecv(10 * number + 1, 0, WORLD, 0, number)
    path = next(script.write(env={"TARC_BUFFER": "4k"}).rglob("*.events"))
    content = bytearray(path.read_bytes())
    content[FRAME_HEADER_BYTES + 5] ^= 0x20
    path.write_bytes(content)
    output = tmp_path / "cut.tarc"
    tarc("merge", "-o", output, "--from=12000ns", script.path, status=3)
    assert lengths(output, "MpiSend", 0) == lengths(output, "MpiRecv", 0) != []


def barriers(script, arrivals):
    """Every 100 ns, without ordinals, as other tracers write them. Rank 0 leaves first."""
    for rank, (thread, arrival) in enumerate(zip(script.ranks(len(arrivals)), arrivals)):
        for start in range(0, 1000, 100):
            end = start + 50 + 10 * rank
            thread.enter(start + arrival, "MPI_Barrier").MpiCollectiveBegin(start + arrival)
            thread.MpiCollectiveEnd(end, BARRIER, WORLD, ANY, 0, 0).leave(end, "MPI_Barrier")
    return script


def test_a_cut_through_a_collective_leaves_the_later_ones_in_step(tmp_path):
    archive, _ = cut(barriers(Script(tmp_path / "a.tarc"), [0, 30]), "--from=255ns")
    result = tarc_json("stats", archive)
    assert result["summary"]["clock_conflicts"] == 0
    assert [(row["late_rank"], row["count"]) for row in result["waits"]] == [(1, 7)]


def test_stats_warns_that_the_late_rank_may_have_been_cut_away(tmp_path):
    script = barriers(Script(tmp_path / "a.tarc"), [0, 10, 30])
    archive, _ = cut(script, "--rank=0-1")
    assert "no events of 1 rank" in tarc("stats", archive).stderr
    assert tarc("stats", script.path).stderr == ""
