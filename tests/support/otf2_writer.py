"""Writes OTF2 archives with libotf2 alone, by the schema that it installs: no code of tarc's."""

import ctypes
import functools
import importlib.util
import random
import subprocess
import sys
import warnings
from ctypes import c_char_p, c_double, c_uint8, c_uint32, c_uint64, c_void_p
from pathlib import Path

NO_ID, NO_TIME = 2**32 - 1, 2**64 - 1
CHUNK = 256 * 1024


def _pkg_config(option):
    return subprocess.check_output(["pkg-config", option, "otf2"], text=True).strip()


@functools.cache
def schema():
    """libotf2's own description of its records. Its package has the same name as python3-otf2."""
    path = Path(_pkg_config("--variable=prefix") or "/usr", "share/otf2/python/otf2/__init__.py")
    specification = importlib.util.spec_from_file_location("otf2_schema", path)
    module = sys.modules["otf2_schema"] = importlib.util.module_from_spec(specification)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of backslashes in its documentation
        specification.loader.exec_module(module)
    return module


@functools.cache
def _library():
    return ctypes.CDLL(f"lib{_pkg_config('--libs-only-l').split()[0][2:]}.so")


def c_type(of):
    """The ctypes type of a schema type. The two unions travel as 64-bit integers."""
    name = getattr(of, "c_orig", of.c)
    special = {"double": c_double, "const char*": c_char_p, "const OTF2_IdMap*": c_void_p}
    return special.get(name) or getattr(ctypes, f"c_{name.removesuffix('_t')}", c_uint64)


def call(name, *arguments):
    code = getattr(_library(), f"OTF2_{name}")(*arguments)
    assert code == 0, f"OTF2_{name} returned {code}"


def handle(name, *arguments):
    function = getattr(_library(), f"OTF2_{name}")
    function.restype = c_void_p
    result = c_void_p(function(*arguments))
    assert result, f"OTF2_{name} failed"
    return result


def _arguments(record, values):
    """A list is given as its items, each a tuple if the list has several columns."""
    assert len(values) == len(record.attributes), record.name
    for attribute, value in zip(record.attributes, values):
        columns = getattr(attribute, "array_attributes", None)
        if not columns:
            yield c_type(attribute.type)(value.encode() if isinstance(value, str) else value)
            continue
        yield c_type(attribute.type)(len(value))
        items = [item if isinstance(item, tuple) else (item,) for item in value]
        for index, column in enumerate(columns):
            yield (c_type(column.type) * len(items))(*(item[index] for item in items))


_FLUSH = ctypes.CFUNCTYPE(c_uint8)(lambda: 1)
_FLUSH_CALLBACKS = (c_void_p * 2)(ctypes.cast(_FLUSH, c_void_p), None)


class Location:
    def __init__(self, archive, number):
        self.archive = archive
        self.events = handle("Archive_GetEvtWriter", archive, c_uint64(number))
        self.definitions = handle("Archive_GetDefWriter", archive, c_uint64(number))
        self.attributes = handle("AttributeList_New")

    def event(self, name, time, *values, attributes=()):
        for number, type_number, bits in attributes:
            call("AttributeList_AddAttribute", self.attributes, c_uint32(number),
                 c_uint8(type_number), c_uint64(bits))
        call(f"EvtWriter_{name}", self.events, self.attributes, c_uint64(time),
             *_arguments(_records()[name], values))

    def define(self, name, *values):
        call(f"DefWriter_Write{name}", self.definitions, *_arguments(_records(True)[name], values))

    def map_ids(self, mapping_type, ids):
        """A list makes a dense table, a dict a sparse one."""
        sparse = isinstance(ids, dict)
        table = handle("IdMap_Create", c_uint8(sparse), c_uint64(len(ids)))
        for local, unified in ids.items() if sparse else enumerate(ids):
            call("IdMap_AddIdPair", table, c_uint64(local), c_uint64(unified))
        self.define("MappingTable", mapping_type, table.value)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        call("Archive_CloseEvtWriter", self.archive, self.events)
        call("Archive_CloseDefWriter", self.archive, self.definitions)


@functools.cache
def _records(definitions=False):
    return {record.name: record for record in (schema().defs if definitions else schema().events)}


class Writer:
    """An archive DIRECTORY/traces.otf2 with the smallest chunks, as a context manager."""

    def __init__(self, directory, chunk=CHUNK):
        self.anchor = Path(directory, "traces.otf2")
        self.archive = handle("Archive_Open", bytes(directory), b"traces", c_uint8(0),
                              c_uint64(chunk), c_uint64(CHUNK), c_uint8(1), c_uint8(1))
        self.call("SetFlushCallbacks", _FLUSH_CALLBACKS, None)
        for step in ("SetSerialCollectiveCallbacks", "OpenEvtFiles", "OpenDefFiles"):
            self.call(step)
        self.definitions = handle("Archive_GetGlobalDefWriter", self.archive)

    def call(self, name, *arguments):
        call(f"Archive_{name}", self.archive, *arguments)

    def location(self, number):
        return Location(self.archive, number)

    def define(self, name, *values):
        call(f"GlobalDefWriter_Write{name}", self.definitions,
             *_arguments(_records(True)[name], values))

    def define_job(self, ranks, regions, events_per_rank=0, clock=(10**9, 0, 10**9, NO_TIME)):
        """The least that describes an MPI job. Region i and string i are regions[i]."""
        self.define("ClockProperties", *clock)
        name = len(regions)
        for number, text in enumerate([*regions, "job"]):
            self.define("String", number, text)
        for number in range(len(regions)):
            self.define("Region", number, number, number, name, 1, 1, 0, NO_ID, 0, 0)
        self.define("SystemTreeNode", 0, name, name, NO_ID)
        for rank in range(ranks):
            self.define("LocationGroup", rank, name, 1, 0, NO_ID)
            self.define("Location", rank, name, 1, events_per_rank, rank)
        self.define("Group", 0, name, 4, 4, 0, list(range(ranks)))
        self.define("Group", 1, name, 5, 4, 0, list(range(ranks)))
        self.define("Comm", 0, name, 1, NO_ID, 0)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.call("Close")


def write_halo_exchange(directory, ranks, steps):
    """A ring of ranks that compute, send and receive: 8 events a step. Returns the anchor."""
    generator = random.Random(1)
    with Writer(directory) as archive:
        archive.define_job(ranks, ["compute", "MPI_Send", "MPI_Recv"], 8 * steps)
        for rank in range(ranks):
            time = 0
            step = [("Enter", 0), ("Leave", 0),
                    ("Enter", 1), ("MpiSend", (rank + 1) % ranks, 0, 7, 4096), ("Leave", 1),
                    ("Enter", 2), ("MpiRecv", (rank - 1) % ranks, 0, 7, 4096), ("Leave", 2)]
            with archive.location(rank) as location:
                for name, *values in step * steps:
                    time += 40 + int(generator.lognormvariate(4, 1))
                    location.event(name, time, *values)
    return archive.anchor
