"""Archives that are legal but awkward: many locations, wild times, no definitions."""

import resource

import pytest

from support.build import program
from support.listing import Listing
from support.process import run, tarc_json

OUTLIER = 18446723372290448384


def few_descriptors():
    resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32))


@pytest.fixture
def archive(tmp_path):
    return tmp_path / "awkward.tarc"


def test_a_thousand_locations_need_only_32_descriptors(tarc, archive):
    run(program("support/awkward"), archive, "many-locations", preexec_fn=few_descriptors)
    listing = Listing(archive, preexec_fn=few_descriptors)
    listing.assert_whole(1)
    assert [(event.time, event.region) for event in listing.events] == [
        (time, str(time // 2 % 1000)) for time in range(6000)]
    assert len({event.location for event in listing.events}) == 1000
    assert len({(event.location, event.region) for event in listing.events}) == 1000
    tarc("verify", archive, preexec_fn=few_descriptors)


def test_events_after_a_wild_time_are_kept_and_verify_points_at_it(tarc, archive):
    run(program("support/awkward"), archive, "outlier")
    assert [event.time for event in Listing(archive).events] == [100, OUTLIER, 200, 300]
    report = tarc("verify", archive).stdout
    assert "back" in report and str(OUTLIER) in report


@pytest.mark.parametrize("scenario", ["nothing-defined", "nothing-declared"])
def test_without_definitions_references_read_as_numbers(archive, scenario):
    run(program("support/awkward"), archive, scenario)
    listing = Listing(archive)
    assert listing.complete and listing.regions == []
    assert [event[2:] for event in listing.events] == [
        (10, "Enter", "41"), (20, "Enter", "0"), (30, "Leave", "0"), (40, "Leave", "41")]
    assert tarc_json("info", archive)["events"] == len(tarc_json("print", archive)) == 4
