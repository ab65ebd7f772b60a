"""Making a report, and using its page as a person would."""

import json
import re
from types import SimpleNamespace

from pytest import approx

from support.process import tarc

UNITS = {"ns": 1e-9, "µs": 1e-6, "ms": 1e-3, "s": 1, "min": 60}


def report(archive, *options, status=0, page=None):
    page = page or archive.with_suffix(".html")
    tarc("report", "-f", "-o", page, *options, archive, status=status)
    return page


def contents(page):
    return json.loads(re.search(r'application/json">(.*)</script>', page.read_text())[1])


def seconds_in(text):
    """The first time in a text, equal to all that would be rounded to it."""
    number, decimals, unit = re.search(r"(\d+(\.\d+)?) (ns|µs|ms|s|min)\b", text).groups()
    digit = 10.0 ** -len((decimals or ".")[1:])
    return approx(float(number) * UNITS[unit], abs=0.51 * digit * UNITS[unit] + 1e-9)


def x_of(seconds):
    return f"timeline.x(({seconds} - timeline.start) / timeline.unit)"


def in_lane(page, lane, seconds, level=-1):
    """The position in the canvas. The levels of an open row count from 0."""
    return page.value(f"[{x_of(seconds)}, timeline.strips.filter(({{row}}) => "
                      f"row === timeline.rows[{lane}])[{level + 1}].top + 1]")


def on_screen(page, canvas, point):
    box = page.box(canvas)
    return box["x"] + point[0], box["y"] + point[1]


def tooltip(page, canvas, point):
    page.mouse("Moved", *on_screen(page, canvas, point))
    return page.texts("#tooltip div")


def told(page, lane, seconds, level=-1):
    """What the tooltip says under its heading."""
    return tooltip(page, "#lanes", in_lane(page, lane, seconds, level))[1:]


def click_name(page, lane):
    point = on_screen(page, "#lanes", (10, in_lane(page, lane, 0)[1]))
    page.drag(point, point)


def click_row(page, table, text):
    """The first that has a cell with just that text."""
    index = page.value(f"[...document.querySelectorAll('#{table} tbody tr')].findIndex(row => "
                       f"[...row.cells].some(cell => cell.textContent === {json.dumps(text)}))")
    page.click(f"#{table} tbody tr:nth-child({index + 1}) td")


def colour_at(page, point):
    return page.value("`rgb(${lanes.getContext('2d').getImageData"
                      f"({point[0]}, {point[1]}, 1, 1).data.slice(0, 3).join(', ')}})`")


def view(page):
    return page.value("[timeline.seconds(timeline.from), timeline.seconds(timeline.to)]")


def comes_to_view(page, begin, end):
    """The history moves some frames after it is asked to."""
    return any(view(page) == approx([begin, end]) for _ in range(300))


def go_to(page, begin, end):
    page.value(f"location.hash = '{begin},{end}'")
    assert comes_to_view(page, begin, end)


def printed(archive, *options):
    return map(json.loads, tarc("print", "--json", *options, archive).stdout.splitlines())


def printed_calls(archive, *options):
    """Each with the other events that are directly inside it. Rows are in the order of ids."""
    calls, stacks = [], {}
    for event in printed(archive, *options):
        stack = stacks.setdefault(event["location"], [])
        if event["kind"] == "Enter":
            stack.append(SimpleNamespace(
                region=event["region"], begin=event["seconds"], depth=len(stack), events=[],
                location=event["location"], caller=stack[-1].region if stack else None))
        elif event["kind"] == "Leave":
            calls.append(stack.pop())
            calls[-1].end, calls[-1].lasted = event["seconds"], event["seconds"] - calls[-1].begin
        elif stack:
            stack[-1].events.append(event)
    for call in calls:
        call.row, call.middle = sorted(stacks).index(call.location), (call.begin + call.end) / 2
    return calls


def assert_describes(lines, call):
    name, lasted = lines[0].rsplit(": ", 1)
    assert (name, call.lasted) == (call.region, seconds_in(lasted))
    assert [call.begin, call.end] == [seconds_in(part) for part in lines[1].split(" to ")]
    assert [line for line in lines if line.startswith("inside")] == (
        [f"inside {call.caller}"] if call.caller else [])


def assert_jumps_to(page, table, text, call):
    click_row(page, table, text)
    begin, end = view(page)
    assert begin <= call.begin + 2e-9 and call.end - 2e-9 <= end <= begin + 2.1 * call.lasted + 2e-8
    assert call.lasted == seconds_in(page.texts("#focus")[0].rsplit(": ", 1)[1])
