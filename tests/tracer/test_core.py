"""The tracer's core, which needs no MPI."""

import re
from collections import Counter

from support.build import program
from support.process import run
from support.tracing import Trace, fields, warnings


def record(tmp_path, **settings):
    path = tmp_path / "a.tarc"
    result = run(program("tracer/own_source"), env={"TARC_OUTPUT": path, **settings})
    archive = Trace(path, result)
    assert archive.matched_messages() == 0
    return archive


def test_a_source_opens_a_session_and_records_from_threads(tmp_path):
    archive = record(tmp_path)
    threads = {}
    for location, region in fields(archive.of("Enter"), "location", "region"):
        threads.setdefault(location, Counter())[region] += 1
    main, *workers, late = threads.values()
    early, static_function, in_no_function = main.elements()
    assert (early, static_function) == ("before the archive", "run_workers")
    assert re.fullmatch(r"own_source\+0x[0-9a-f]+", in_no_function)
    assert workers == [{"work": 1000}] * 3
    assert set(late) == {"never left", "outlive_the_archive"}
    assert len(archive.of("MeasurementOnOff")) == 2 and warnings(archive.result) == []


def test_filters_apply_to_names_and_to_code(tmp_path):
    archive = record(tmp_path, TARC_EXCLUDE="*WORK*, before*,o*", TARC_INCLUDE="run_*")
    assert archive.calls() == {"run_workers": 1, "never left": 1}


def test_a_bad_setting_costs_one_warning(tmp_path):
    (warning,) = warnings(record(tmp_path, TARC_CLOCK="sundial", TARC_EXCLUDE="*o*").result)
    assert "TARC_CLOCK is 'sundial'" in warning


def test_a_program_that_is_only_linked_with_the_tracer_runs_untraced(tmp_path):
    result = run(program("tracer/serial"), cwd=tmp_path)
    assert (result.stdout, result.stderr) == ("serial ended\n", "")
    assert list(tmp_path.iterdir()) == []
