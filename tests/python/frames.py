"""Comparing frames, with each other and with `tarc stats`."""

import functools
import os
import shutil
import sys
import warnings

import numpy
import pandas
import tarc

from support.process import run, tarc_json
from support.rows import assert_agree_with_stats, options_for

TABLES = ["calls", "messages", "counters", "events"]


def opened(path):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", tarc.ArchiveWarning)
        return tarc.open(path)


def copy_with_damage(archive, path):
    shutil.copytree(archive, path)
    with open(max(path.rglob("*.events"), key=os.path.getsize), "r+b") as file:
        file.seek(300)
        file.write(b"damage")


def python(code, *arguments, **options):
    return run(sys.executable, "-c", code, *arguments, **options)


def keywords(filters):
    return {"from_" if name == "from" else name: text for name, text in filters.items()}


def _sums(frame, keys, *fields):
    groups = frame.groupby(keys, observed=True)
    totals = pandas.concat([groups.size(), groups[list(fields)].sum()], axis=1)
    return {key if len(keys) > 1 else (key,): row for key, *row in totals.itertuples()}


def assert_sums_are_those_of_stats(path, filters):
    archive = opened(path)
    assert_agree_with_stats(
        tarc_json("stats", *options_for(filters), path),
        *(functools.partial(_sums, getattr(archive, table)(**keywords(filters)))
          for table in TABLES[:3]))


def _row_hashes(frame):
    return numpy.sort(pandas.util.hash_pandas_object(frame, index=False).to_numpy())


def assert_same_rows(found, wanted):
    """In any order, and whatever their categories."""
    assert dict(found.dtypes.astype(str)) == dict(wanted.dtypes.astype(str))
    assert len(found) == len(wanted)
    assert (_row_hashes(found) == _row_hashes(wanted)).all()
