"""The second decoder's containers: numbers, frames, records, the anchor and the stage."""

import struct
import tempfile
import zipfile
from collections import namedtuple

import xxhash
import zstandard

ONES = 2**64 - 1
NO_STREAM, UNUSED = 0xffffffff, 0xfffffffe
RECORDS, CHUNK, SEEK_TABLE, STAGE_BUFFER, PIECE = 1, 2, 3, 4, 5
LEASE = 8
KEYED, DECLARED, LOCAL, REQUIRED, REPEATED = 1, 2, 4, 8, 16
U32, U64, I64, F64, TIME, REFERENCE, ENUM, FLAGS, VALUE, NUMBER, MEMBER, SCOPE = range(12)
NO_SPACE = 255

# The name of each statement, and of its values. A key is two of them.
STATEMENTS = {
    512: "Archive uuid_low uuid_high flags created pid",
    513: "Kind number flags space field_count item_width most_items",
    514: "Part low high uuid_low uuid_high world_low world_high rank size flags pid opened clock "
         "ticks domain reference_domain reference_epoch pid_space start lease ticket",
    515: "Stream stream location",
    516: "StreamEnd stream file_size seek_table last_chunk events dropped least greatest",
    517: "Calibration time offset",
    518: "Sync time offset",
    519: "Property",
    520: "Shift ticks",
    521: "PartEnd dropped",
    522: "Covers shard journal_size has_globals instance",
    523: "StreamLocation stream location",
    530: "CodeName use offset line",
}
STATEMENTS = {number: namedtuple(text.split()[0], text.split()[1:])
              for number, text in STATEMENTS.items()}

Frame = namedtuple("Frame", "offset type stream sequence previous before events least greatest "
                            "stream_least stream_greatest payload")
Record = namedtuple("Record", "kind flags key location values texts")
Field = namedtuple("Field", "name type space")
Lease = namedtuple("Lease", "date monotonic tickets living")
Buffer = namedtuple("Buffer", "stream sequence before base_time dropped data")


def signed(bits):
    return bits - 2**64 if bits >> 63 else bits


class Bytes:
    """Reads from the front."""

    def __init__(self, data):
        self.data, self.position = data, 0

    def left(self):
        return len(self.data) - self.position

    def take(self, count):
        assert count <= self.left()
        self.position += count
        return self.data[self.position - count:self.position]

    def varint(self):
        value = shift = 0
        while True:
            byte, = self.take(1)
            value |= (byte & 0x7f) << shift
            shift += 7
            if byte < 0x80:
                assert value <= ONES
                return value

    def varints(self, count):
        return [self.varint() for _ in range(count)]

    def zigzag(self):
        value = self.varint()
        return ((value >> 1) ^ -(value & 1)) & ONES


def unpack(path):
    """A temporary directory with the members of a packed archive."""
    directory = tempfile.TemporaryDirectory()
    with zipfile.ZipFile(path) as container:
        assert all(member.compress_type == zipfile.ZIP_STORED for member in container.infolist())
        container.extractall(directory.name)
    return directory


def frames(data, seed, offset=0):
    """The good frames from an offset on. A bad header is searched past, a bad payload skipped."""
    while 0 <= (offset := data.find(b"\xf7FRM", offset)) <= len(data) - 96:
        kind, stream, size, *counts, payload_sum, header_sum = struct.unpack_from(
            "<4x3I10Q", data, offset)
        if xxhash.xxh3_64_intdigest(data[offset:offset + 88], seed) != header_sum:
            offset += 1
            continue
        assert size <= 2**28
        payload = data[offset + 96:offset + 96 + size]
        if xxhash.xxh3_64_intdigest(payload) == payload_sum:
            yield Frame(offset, kind, stream, *counts, payload)
        offset += 96 + size


def shared_streams(data, seed, met):
    """The bytes of each stream in a shared file."""
    row = {frame.offset: frame for frame in frames(data, seed)}
    assert all((frame.type, frame.stream) == (PIECE, NO_STREAM) for frame in row.values())
    last = row[max(row)] if row else None
    table = last and (last if last.sequence == NO_STREAM else row.get(last.previous))
    listed, end = set(), table.before if table else 0
    while table:
        met["table of pieces"] += 1
        for offset, position, size, stream in struct.iter_unpack("<2Q2I", table.payload):
            piece = row[offset]
            assert (piece.before, len(piece.payload), piece.sequence) == (position, size, stream)
            listed.add(offset)
        table = None if table.previous == ONES else row[table.previous]
    streams = {}
    for piece in row.values():
        if piece.sequence != NO_STREAM and (piece.offset in listed or piece.offset >= end):
            met["piece behind the tables"] += piece.offset >= end
            stream = streams.setdefault(piece.sequence, bytearray())
            stream[piece.before:] = bytes(max(piece.before - len(stream), 0)) + piece.payload
    return {number: bytes(stream) for number, stream in streams.items()}


def content(frame):
    assert (frame.type, frame.stream) == (RECORDS, NO_STREAM)
    return zstandard.ZstdDecompressor().decompress(frame.payload)


def records(data):
    source, originals = Bytes(data), {}
    while source.left():
        kind, flags = source.varints(2)
        assert flags < 32
        assert kind < 512 or kind in STATEMENTS or not flags & REQUIRED
        key = struct.unpack("<2Q", source.take(16)) if flags & KEYED else None
        location = source.varint() if flags & LOCAL else None
        values = source.varints(source.varint())
        if flags & REPEATED:
            values += originals[key][len(values):]
        elif flags & KEYED and flags & LOCAL:
            originals.setdefault(key, values)
        *texts, rest = source.take(source.varint()).split(b"\0")
        assert rest == b""
        yield Record(kind, flags, key, location, values,
                     [text.decode(errors="replace") for text in texts])


def statement(record):
    form = STATEMENTS[record.kind]
    count = len(form._fields)
    return form(*(record.values + [0] * count)[:count])


def statements(row, name):
    return [statement(record) for record in row
            if record.kind in STATEMENTS and STATEMENTS[record.kind].__name__ == name]


class Kind:
    """What a Kind statement says."""

    def __init__(self, record):
        self.number, self.flags, self.space, count, width, self.most_items = statement(record)
        self.name, *names = record.texts
        columns = list(map(Field, names, record.values[6::2], record.values[7::2]))
        assert len(columns) == count + width
        self.fields, self.item = columns[:count], columns[count:]
        self.is_event, self.is_identity = bool(self.flags & 1), bool(self.flags & 4)

    def fields_of(self, values):
        """The field that each value belongs to."""
        extra = len(values) - len(self.fields)
        items = extra // len(self.item) if self.item else 0
        assert 0 <= items <= self.most_items and extra == items * len(self.item)
        return self.fields + self.item * items


def read_anchor(data):
    """The Archive statement, and the kinds by their numbers."""
    magic, version, check = struct.unpack_from("<8s2I", data)
    assert magic == b"\x89tarc\r\n\x1a" and version in (1, 2)
    assert check == xxhash.xxh3_64_intdigest(data[:12]) & 0xffffffff
    frame, = frames(data, 0, 16)
    row = list(records(content(frame)))
    archive, = statements(row, "Archive")
    return archive, {record.values[0]: Kind(record) for record in row if record.kind == 513}


def _buffer(data, offset, seed):
    """The buffer at an offset and its size, or None and the distance to the next try."""
    magic, version, size, stream, its_seed, *counts, used = struct.unpack_from(
        "<4s3I6Q", data, offset)
    if (magic, version, its_seed) != (b"\xf7STG", 1, seed):
        return None, 4096
    assert size in [4096 << doublings for doublings in range(8)]
    if stream == UNUSED:
        return None, size
    end = 64 + used * (1 if stream == NO_STREAM else 8)
    assert end <= size
    return Buffer(stream, *counts, data[offset + 64:offset + end]), size


def is_anothers(stage):
    """Whether the guard forbids the stage to a reader on another host than the writer's."""
    holder, = struct.unpack_from("<I", stage.ljust(64, b"\0"), 48)
    return not any(stage[:64]) or (holder != 0 and not holder >> 30 & 1)


def read_lease(data, name):
    frame = next(frames(data, name))
    assert (frame.offset, frame.type) == (0, LEASE)
    words = [word for word, in struct.iter_unpack("<Q", frame.payload)]
    assert words[3:] == sorted(words[3:])
    return Lease(*words[:3], words[3:])


def staged_buffers(stage, checkpoint, seed):
    """The buffers that count, by stream and sequence number."""
    buffers, offset = {}, 0
    while offset < len(stage):
        buffer, size = _buffer(stage, offset, seed)
        offset += size
        if buffer and len(buffer.data) >= len(buffers.get(buffer[:2], buffer).data):
            buffers[buffer[:2]] = buffer
    copies, settled = [], {}
    for frame in frames(checkpoint, seed):
        assert frame.type == STAGE_BUFFER
        copies.append(_buffer(frame.payload, 0, seed)[0])
        settled[copies[-1].stream] = frame.before
    for saved in copies:
        if saved.sequence < settled[saved.stream]:
            continue
        if saved[:2] not in buffers or not buffers[saved[:2]].data.startswith(saved.data):
            buffers[saved[:2]] = saved
    return buffers
