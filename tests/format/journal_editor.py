"""Changes the journals of a closed archive, for states that one host cannot produce."""

import struct

import xxhash
import zstandard

import second_frames as form

NUMBERS = {statement.__name__: number for number, statement in form.STATEMENTS.items()}


def _varints(*values):
    data = bytearray()
    for value in values:
        value &= form.ONES
        while value >= 0x80:
            data.append(value & 0x7f | 0x80)
            value >>= 7
        data.append(value)
    return bytes(data)


def _encoded(record):
    texts = b"".join(text.encode() + b"\0" for text in record.texts)
    return (_varints(record.kind, record.flags)
            + (struct.pack("<2Q", *record.key) if record.key else b"")
            + (b"" if record.location is None else _varints(record.location))
            + _varints(len(record.values), *record.values, len(texts)) + texts)


def record(kind, *values):
    """`kind` is a number, or the name of a statement."""
    return form.Record(NUMBERS.get(kind, kind), 0, None, None, values, [])


def rewrite(part, *added, **about):
    """Adds records in front of PartEnd, and replaces values of the Part statement."""
    first, *middle, last = part.records
    row = [first._replace(values=part.about._replace(**about)), *middle, *added, last]
    payload = zstandard.ZstdCompressor().compress(b"".join(map(_encoded, row)))
    header = struct.pack("<4s3I9Q", b"\xf7FRM", form.RECORDS, form.NO_STREAM, len(payload), 0,
                         form.ONES, 0, 0, form.ONES, 0, form.ONES, 0,
                         xxhash.xxh3_64_intdigest(payload))
    check = struct.pack("<Q", xxhash.xxh3_64_intdigest(header, part.seed))
    (part.directory / "journal").write_bytes(header + check + payload)
    (part.directory.parents[2] / "index").unlink(missing_ok=True)
