"""The report's timeline in headless Chromium: what it says of calls, against tarc print."""

import random
import shlex
from types import SimpleNamespace

import pytest
from pytest import approx

from support.build import program
from support.process import run, tarc
from support.script import WORLD, Script

from report_page import (assert_describes, assert_jumps_to, click_name, click_row, colour_at,
                         comes_to_view, contents, go_to, in_lane, printed_calls, report, seconds_in,
                         told, view)


def message_line(event):
    verb, peer = ("sent to", "receiver") if "receiver" in event else ("received from", "sender")
    return f"{verb} rank {event[peer]}, tag {event['msg_tag']}, {event['msg_length']:,} bytes"


@pytest.fixture(scope="module")
def nested(tmp_path_factory):
    """Four ranks with random trees of calls, whose leaves pass messages round a ring."""
    script, dice = Script(tmp_path_factory.mktemp("nested") / "a.tarc"), random.Random(1)

    def descend(thread, rank, time, depth):
        name = f"{'abc'[depth]}{dice.randrange(6)}"
        thread.enter(time, name)
        for _ in range(3 * (depth < 2)):
            time = descend(thread, rank, time + dice.randrange(50, 3000), depth + 1)
        if depth == 2:
            tag, size = dice.randrange(99), dice.randrange(2, 10**7)
            thread.MpiSend(time + 9, (rank + 1) % 4, WORLD, tag, size)
            thread.MpiIrecv(time + 10, (rank + 3) % 4, WORLD, tag + 100, size + 1, 7)
        time += dice.randrange(50, 3000)
        thread.leave(time, name)
        return time

    for rank, thread in enumerate(script.ranks(4)):
        time = 0
        for _ in range(5):
            time = descend(thread, rank, time + 100, 0)
    archive = script.write()
    return SimpleNamespace(archive=archive, page=report(archive), calls=printed_calls(archive))


def test_open_rows_give_each_call_its_duration_caller_and_messages(show, nested):
    page = show(nested.page)
    assert page.value("timeline.strips.length") == 4
    for row in range(4):
        click_name(page, row)
    assert page.value("timeline.strips.length") == 4 * 4
    for call in random.Random(2).sample([call for call in nested.calls if call.lasted > 1e-6], 6):
        lines = told(page, call.row, call.middle, call.depth)
        assert_describes(lines, call)
        assert [line for line in lines if "tag" in line] == list(map(message_line, call.events))
    click_name(page, 2)
    assert page.value("timeline.strips.length") == 3 * 4 + 1


def test_closed_row_gives_the_whole_call_where_only_its_last_piece_shows(show, nested):
    outer = next(call for call in nested.calls if call.depth == 0)
    page = show(nested.page, f"#{outer.end - 1e-6},{outer.end + 1e-6}")
    assert_describes(told(page, outer.row, outer.end - 2e-8), outer)


def test_region_leads_to_its_longest_call(show, nested):
    page = show(nested.page)
    for region in "a1", "b2", "c3":
        call = max((call for call in nested.calls if call.region == region),
                   key=lambda call: call.lasted)
        assert_jumps_to(page, "regions", region, call)
        assert_describes(told(page, call.row, call.middle, call.depth), call)


def test_legend_has_what_is_in_view(show, nested):
    leaf = next(call for call in nested.calls if call.lasted > 1e-6)
    page = show(report(nested.archive, "--rank", leaf.row, page=nested.page.with_name("one.html")))
    assert set(page.texts("#legend > span")) - {"in no region"} == {
        call.region for call in nested.calls if call.row == leaf.row}
    go_to(page, leaf.begin + 1e-8, leaf.end - 1e-8)
    assert set(page.texts("#legend > span")) == {
        call.region for call in nested.calls
        if call.row == leaf.row and call.begin < leaf.middle < call.end}


def test_call_that_a_filter_cuts_keeps_its_duration(show, nested):
    outer = next(call for call in nested.calls if call.depth == 0 and call.begin > 1e-5)
    begin, end = round(outer.middle, 9), round(outer.middle + 1e-6, 9)
    page = show(report(nested.archive, f"--from={begin:.9f}s", f"--to={end:.9f}s",
                       f"--rank={outer.row}", page=nested.page.with_name("cut.html")))
    assert view(page) == approx([begin, end], abs=2e-9)
    name, lasted = told(page, 0, begin + 5e-7, 0)[0].split(": ")
    assert (name, outer.lasted) == (outer.region, seconds_in(lasted))
    assert f"--rank {outer.row}" in page.texts("#origin")[0]


def test_back_and_escape_undo_a_zoom(show, nested):
    page = show(nested.page)
    views = [view(page)]
    for button in "#zoom-in", "#pan-right":
        page.click(button)
        views.append(view(page))
    go_to(page, 1e-5, 2e-5)
    page.press("Escape")
    assert comes_to_view(page, *views[2])
    page.value("history.back()")
    assert comes_to_view(page, *views[1])
    page.click("#zoom-back")
    assert comes_to_view(page, *views[0])
    page.press("Escape")  # and does not leave the page
    page.value("history.forward()")
    assert comes_to_view(page, *views[1])


def test_table_that_scrolls_counts_the_rows_below(show, nested):
    page = show(nested.page)
    box, shown = page.box("#profile .scroll"), page.value(
        "[...regions.tBodies[0].rows].map(row => row.getBoundingClientRect().bottom)")
    below = sum(bottom > box["bottom"] + 1 for bottom in shown)
    assert below > 1 and page.texts("#profile .more") == [f"▾ {below} more rows"]
    page.box("#regions tbody tr:last-child")
    assert any(page.texts("#profile .more") == [""] for _ in range(100))


def test_chosen_rank_lists_whom_it_talks_to(show, nested):
    page = show(nested.page)
    assert page.texts("#partners") == []
    # No two ends have one tag, so each is a message.
    sends = [event for call in nested.calls for event in call.events
             if (call.row, event["kind"]) in [(1, "MpiSend"), (2, "MpiIrecv")]]
    click_row(page, "ranks", "1")
    assert page.texts("#partners-title") == ["rank 1 talks to"]
    assert page.texts("#partner-list td")[:3] == [
        "rank 2", f"{sum(send['msg_length'] for send in sends) / 2**20:.0f} MiB", str(len(sends))]
    assert page.texts("#partner-list td.text") == ["rank 2", "rank 0"]
    click_name(page, 3)
    assert page.texts("#partner-list td.text") == ["rank 0", "rank 2"]


def test_neighbours_of_one_region_have_a_border(show, tmp_path):
    script = Script(tmp_path / "a.tarc", ticks=1000)
    script.ranks(1)[0].enter(0, "f").leave(500, "f").enter(500, "f").leave(1000, "f")
    page = show(report(script.write()))
    x, y = in_lane(page, 0, 0.5)
    inside = colour_at(page, (x - 20, y))
    assert [colour_at(page, (round(x) + step, y)) == inside for step in (-2, 0, 2)] == [
        True, False, True]


def test_calls_too_deep_to_nest_keep_their_place(show, tmp_path):
    script = Script(tmp_path / "a.tarc", ticks=1000)
    (thread,) = script.ranks(1)
    for depth in range(300):
        thread.enter(depth, f"f{depth}")
    for depth in reversed(range(300)):
        thread.leave(1000 - depth, f"f{depth}")
    page = show(report(script.write()), "#0.69,0.91")
    assert told(page, 0, 0.695)[0] == "f299: 402 ms"
    assert "too deep" in told(page, 0, 0.7505)[-1]
    assert told(page, 0, 0.9005)[::2] == ["f99: 802 ms", "inside f98"]
    go_to(page, 0.9795, 0.9995)
    assert page.value("timeline.strips.length") == 1 + 21


def test_averaged_calls_come_with_the_command_that_shows_them(show, tmp_path):
    archive = tmp_path / "it's crowded.tarc"
    run(program("analysis/crowded_archive"), archive, 2, 600_000)
    page = show(report(archive))
    assert "averaged. Zoom in" in page.texts("#averaged")[0]
    go_to(page, 30, 30.004)
    assert any("averaged over" in told(page, 1, 30 + step * 4e-4)[-1] for step in range(1, 10))
    command = shlex.split(page.texts("#averaged code")[0])
    tarc(*command[1:], cwd=tmp_path)

    # A call of a rare region is short, and is a target even where its row has it averaged.
    target = contents(archive.with_suffix(".html"))["regions"][-1]
    (call,) = printed_calls(archive, "--rank=0", f"--from={target['target']['begin']}ns",
                            f"--to={target['target']['end']}ns")
    assert call.region.startswith(target["region"].removesuffix("..."))
    assert_jumps_to(page, "regions", target["region"], call)
    assert call.lasted == seconds_in(told(page, 0, call.middle)[0].rsplit(": ", 1)[1])

    show(tmp_path / "part.html")
    assert page.texts("#averaged") == [] and view(page) == approx([30, 30.004], abs=1e-4)
    for call in printed_calls(archive, "--from=30.001s", "--to=30.0012999s")[:4]:
        assert_describes(told(page, call.row, call.middle), call)


def test_spans_show_by_name_under_their_rank(show, tmp_path):
    script = Script(tmp_path / "a.tarc", ticks=1000)
    first, second = script.process(0, 2, threads=(0, 1))
    first.SpanBegin(0, "rfetch", 1).SpanBegin(100, "rparse", 2).SpanEnd(400, "rparse", 2)
    second.enter(0, "work").leave(700, "work").SpanEnd(800, "rfetch", 1)
    script.process(1, 2)[0].enter(0, "work").leave(1000, "work")
    page = show(report(script.write()))
    assert page.value("timeline.rows.map(row => row.label)") == [
        "thread 0 of rank 0", "thread 1 of rank 0", "spans of rank 0", "rank 1"]
    assert told(page, 2, 0.2)[0] == "fetch: 800 ms" and told(page, 2, 0.2, 0)[0] == "parse: 300 ms"
    click_row(page, "regions", "parse")
    assert page.texts("#focus")[0].startswith("The longest call of parse: 300 ms on spans of")
