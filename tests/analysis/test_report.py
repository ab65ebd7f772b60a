"""tarc report: its file, and the page in headless Chromium."""

import resource

import pytest
from pytest import approx

from support.build import program
from support.process import run, tarc, tarc_json
from support.script import ANY, BARRIER, HOSTILE_NAMES, RECEIVE, WORLD, Script

from report_page import (click_name, click_row, colour_at, contents, in_lane, on_screen, report,
                         told, tooltip, view)

LIMIT = 10 * 10**6


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    """Rank 0 waits from 100 to 600 ms for a message from rank 1; then all meet in a barrier."""
    script = Script(tmp_path_factory.mktemp("job") / "job.tarc", ticks=1000)
    ranks = script.ranks(3)
    for thread, end in zip(ranks, (100, 600, 550)):
        thread.enter(0, "solve").leave(end, "solve")
    ranks[0].enter(100, "MPI_Recv").MpiRecv(610, 1, WORLD, 0, 4096).leave(610, "MPI_Recv")
    ranks[1].enter(600, "MPI_Send").MpiSend(600, 0, WORLD, 0, 4096).leave(605, "MPI_Send")
    for thread in ranks:
        thread.enter(900, "MPI_Barrier").MpiCollectiveBegin(900)
        thread.MpiCollectiveEnd(1000, BARRIER, WORLD, ANY, 0, 0).leave(1000, "MPI_Barrier")
    return script.write()


@pytest.fixture(scope="module")
def job_page(job):
    return report(job)


def test_summary_names_the_late_rank(show, job_page):
    page = show(job_page)
    assert page.texts("h1, #state") == ["job.tarc", "complete"]
    assert page.texts(".tile b") == [
        "1.00 s", "27.2%", "16.7%", "rank 1", "72.8%", "4 KiB"]
    assert page.texts("#waits td:not(.chart)") == [
        "MPI_Recv", "500 ms", "1", "rank 1", "late sender"]
    assert page.texts("#stuck, #notes, #threads, #counters, #io, #tasks, #sites, #paths") == []
    assert page.texts("#advice")[0].startswith("Look first at")


def test_timeline_paints_and_explains_each_call(show, job_page):
    page = show(job_page)
    legend = dict(page.value("[...legend.children].map(entry => "
                             "[entry.textContent, entry.firstChild.style.background])"))
    assert len(set(legend.values())) == 5
    for lane, seconds, name in [(0, 0.09, "solve"), (0, 0.11, "MPI_Recv"), (1, 0.5, "solve"),
                                (2, 0.7, "in no region"), (2, 0.99, "MPI_Barrier")]:
        assert colour_at(page, in_lane(page, lane, seconds)) == legend[name]
    assert told(page, 0, 0.3) == [
        "MPI_Recv: 510 ms", "from 0.1000 s to 0.6100 s", "received from rank 1, tag 0, 4,096 bytes",
        "waited 500 ms for rank 1 to send"]
    click_row(page, "waits", "MPI_Recv")
    assert page.texts("#focus") == [
        "The longest wait in MPI_Recv for rank 1: 500 ms on rank 0, at 0.1000 s"]


def test_wait_for_a_rank_that_is_left_out_names_it(show, job, tmp_path):
    page = show(report(job, "--rank=0", page=tmp_path / "a.html"))
    assert page.value("timeline.rows.length") == 1 and "rank 1" in page.texts(".tile b")
    assert told(page, 0, 0.3)[-1] == "waited 500 ms for rank 1 to send"


def test_timeline_zooms_and_pans(show, job_page):
    page = show(job_page)
    page.drag(*(on_screen(page, "#lanes", in_lane(page, 0, seconds)) for seconds in (0.4, 0.8)))
    assert view(page) == approx([0.4, 0.8], abs=0.002)
    page.click("#zoom-in")
    page.click("#pan-right")
    assert view(page) == approx([0.55, 0.75], abs=0.002)
    assert tooltip(page, "#lanes", in_lane(page, 1, 0.602))[1] == "MPI_Send: 5.00 ms"
    page.mouse("Wheel", *on_screen(page, "#lanes", in_lane(page, 0, 0.6)), deltaX=0, deltaY=-100,
               modifiers=2)
    views = (view(page) for _ in range(100))  # the wheel may be handled some frames later
    assert any(0.56 < begin < 0.6 < end < 0.74 for begin, end in views)
    page.click("#zoom-all")
    assert view(page) == [0, 1]


@pytest.mark.parametrize("fragment, wanted", [("#0.25,0.5", [0.25, 0.5]), ("#9,x", [0, 1])])
def test_address_holds_the_view(show, job_page, fragment, wanted):
    assert view(show(job_page, fragment)) == wanted


def test_profile_sorts_and_filters(show, job_page):
    page = show(job_page)
    assert page.texts("#regions td.name") == ["solve", "MPI_Recv", "MPI_Barrier", "MPI_Send"]
    page.click("#regions th:nth-child(2) button")
    assert page.texts("#regions td.name") == ["MPI_Send", "MPI_Barrier", "MPI_Recv", "solve"]
    page.click("#regions th:nth-child(1) button")
    page.click("#profile-filter")
    page.call("Input.insertText", text="mpi_")
    assert page.texts("#regions td.name") == ["MPI_Barrier", "MPI_Recv", "MPI_Send"]


def test_heat_map_has_senders_in_rows(show, job_page):
    page = show(job_page)
    for row, column, wanted in (1, 0, "4 KiB in 1 message"), (0, 1, "no messages"):
        point = page.value(f"[heatMap.left + {column + 0.5} * heatMap.cell, "
                           f"heatMap.top + {row + 0.5} * heatMap.cell]")
        assert tooltip(page, "#heat-map", point) == [f"rank {row} to rank {column}", wanted]


def test_unfinished_archive_leads_with_where_ranks_were_stuck(show, tmp_path):
    script = Script(tmp_path / "a.tarc", ticks=1000)
    for rank, thread in enumerate(script.ranks(2)):
        thread.enter(0, "main").enter(100 + 900 * rank, "MPI_Recv")
        thread.waits(100 + 900 * rank, RECEIVE, 1 - rank)
    page = show(report(script.write(close=False), status=3))
    assert page.texts("main > *")[0] == page.texts("#stuck")[0]
    assert "wait cycle: rank 0 -> rank 1 -> rank 0" in page.texts("#stuck-causes")[0]
    assert "MPI_Recv" in page.texts("#stuck-threads")[0]
    assert tooltip(page, "#lanes", in_lane(page, 0, 0.9))[1] == "MPI_Recv: 900 ms"


def test_hostile_names_stay_text(show, tmp_path):
    markup = ["<img src=x onerror=document.title=1>", "<!--<script>", "{{contents}}", "&amp;"]
    names = HOSTILE_NAMES + markup
    script = Script(tmp_path / "<img src=x>.tarc")
    (thread,) = script.ranks(1)
    for number, name in enumerate(names):
        thread.enter(100 * number, name).leave(100 * number + 99 - number, name)
    for name in names:
        thread.enter(5000, name)
    archive = script.write(close=False, env={"SCRIPTED_CREATOR": "</script><img src=x>"})
    page = show(report(archive, status=3))
    shown = page.texts("#regions td.name")
    assert [text for text in shown if text in names] == [
        name for name in names if name.isprintable()]
    assert len(shown) == len(names) and all(map(str.isprintable, shown))
    assert tooltip(page, "#lanes", in_lane(page, 0, 50e-9))[1].startswith("</script>: ")
    assert page.texts("h1") == ["<img src=x>.tarc"]
    assert "</script><img src=x>" in page.texts("#origin")[0]
    assert page.value("document.querySelectorAll('img, script').length") == 2


def test_archive_without_events(show, tmp_path):
    script = Script(tmp_path / "a.tarc")
    script.ranks(1)
    page = show(report(script.write()))
    assert page.texts("#profile-hint") == ["no region was entered"]
    assert page.texts("#timeline, #traffic") == []


def test_time_far_beyond_the_rest(show, tmp_path):
    script = Script(tmp_path / "a.tarc")
    script.ranks(1)[0].enter(100, "f").leave(2**64 - 2**40, "f").enter(200, "g").leave(300, "g")
    page = show(report(script.write()))
    assert tooltip(page, "#lanes", in_lane(page, 0, 1e9))[1].startswith("f: ")


@pytest.mark.parametrize("ranks, calls", [(256, 5_000), (600, 200)])
def test_large_archive_keeps_its_proportions_in_a_small_page(show, tmp_path, ranks, calls):
    archive = tmp_path / "a.tarc"
    run(program("analysis/crowded_archive"), archive, ranks, calls)
    path = report(archive)
    assert LIMIT / 4 < path.stat().st_size < LIMIT
    page = show(path)
    assert page.value("timeline.lanes.every(({innermost, end}) => "
                      "innermost.ends.at(-1) >= end)")
    drawn = page.value("""timeline.lanes.reduce((sums, lane) => {
        const shares = new Shares();
        lane.innermost.addShares(0, timeline.length, 1, shares);
        return sums.map((sum, i) => sum + shares.of[FIRST_REGION + i] / timeline.lanes.length);
    }, [0, 0, 0])""")
    found = tarc_json("stats", "--table", "regions", archive)
    assert drawn == approx([row["exclusive_seconds"] / found["summary"]["seconds"] / ranks
                            for row in found["regions"][:3]], rel=0.02)
    assert sum(row["calls"] for row in found["regions"]) == (
        ranks * calls + found["summary"]["messages"])
    assert sum(contents(path)["traffic"]["routes"][3::4]) == found["summary"]["bytes"] > 0
    if ranks > 256:
        assert "average of 3 threads" in page.texts("#averaged")[0]
        click_name(page, 7)
        assert " --rank 21-23 " in page.texts("#averaged code")[0]


def test_replaces_only_a_report_and_only_if_forced(job, tmp_path):
    page, other, link = (tmp_path / name for name in ("größe 1.html", "notes.html", "link.html"))
    tarc("report", "-o", page, f"{job}/")
    assert contents(page)["title"] == "job.tarc"
    whole = page.read_text()
    page.write_text(whole[:100])
    assert "--force" in tarc("report", "-o", page, job, status=1).stderr
    assert page.read_text() == whole[:100]
    tarc("report", "--force", "-o", page, job)
    assert page.read_text() == whole == tarc("report", "-o", "-", job).stdout

    other.write_text("<!DOCTYPE html>\nmine")
    link.symlink_to(other)
    for path, cause in [(other, "not a tarc report"), (link, "not a tarc report"),
                        (tmp_path, "is a directory"), (tmp_path / "no/a.html", "No such file")]:
        assert cause in tarc("report", "--force", "-o", path, job, status=1).stderr
    assert other.read_text() == "<!DOCTYPE html>\nmine"


def test_failed_write_leaves_things_as_they_were(job, tmp_path):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    assert "too large" in tarc("report", job, cwd=tmp_path, preexec_fn=limit_files, status=1).stderr
    assert list(tmp_path.iterdir()) == []
    tarc("report", job, cwd=tmp_path)
    before = (tmp_path / "report.html").read_text()
    tarc("report", "-f", job, cwd=tmp_path, preexec_fn=limit_files, status=1)
    assert [path.read_text() for path in tmp_path.iterdir()] == [before]
