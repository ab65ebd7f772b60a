"""The second decoder's view of one part: its journal, event files and stage, as written."""

import struct
from pathlib import Path

import second_frames as form
from second_chunks import MOST_OPEN_REGIONS, decode_buffer, decode_chunk, follow_stack
from second_frames import ONES, frames, statements

IN_SEGMENTS, HEAD, OPENING, LOW_WATER = 32, 16, 17, 18


def _read(path):
    return path.read_bytes() if path.exists() else b""


class Part:
    def __init__(self, directory, kinds, met, stages):
        self.directory, self.kinds, self.met = directory, kinds, met
        key = int(directory.name, 16)
        self.seed = (key >> 64) ^ (key & ONES)
        stage = self._stage(stages)
        self.buffers = form.staged_buffers(stage, _read(directory / "checkpoint"), self.seed)
        self.shared = form.shared_streams(_read(directory / "events"), self.seed, met)
        self.records = list(form.records(self._journal()))
        assert statements(self.records[:1], "Part")
        self.about = self.stated("Part")[-1]
        assert key == self.about.high << 64 | self.about.low
        self.key_of_world = self.about.world_low, self.about.world_high
        self.has_caller_ids = bool(self.about.flags & 1)
        self.streams = dict(self.stated("Stream")) | dict(self.stated("StreamLocation"))
        assert list(self.streams) == sorted(self.streams)
        self.ends = {end.stream: end for end in self.stated("StreamEnd")}
        self.finished = bool(self.stated("PartEnd")) and set(self.ends) == set(self.streams)

    def _stage(self, stages):
        first = next(frames(_read(self.directory / "journal"), self.seed))
        stated = next(form.records(form.content(first))).texts[1:2]
        outside = (Path(place, f"{self.directory.name}.stage") for place in (stages, *stated))
        stage = next(filter(None, map(_read, (self.directory / "stage", *outside))), b"")
        self.met["stage of another host"] += bool(stage) and form.is_anothers(stage)
        return b"" if form.is_anothers(stage) else stage

    def lease(self):
        name = self.about.lease
        path = self.directory.parents[1] / f"{name >> 48}/{name:016x}.lease"
        return form.read_lease(path.read_bytes(), name)

    def stated(self, name):
        return statements(self.records, name)

    def local(self, location, kind):
        return [record for record in self.records
                if (record.location, record.kind) == (location, kind)]

    def _staged(self, stream, sequence):
        """The buffers that follow the frames of a file."""
        while (stream, sequence) in self.buffers:
            yield self.buffers[stream, sequence]
            sequence += 1

    def _journal(self):
        row = list(frames(_read(self.directory / "journal"), self.seed))
        _check_chain(row)
        staged = [buffer.data for buffer in self._staged(form.NO_STREAM, len(row))]
        self.met["staged records"] += any(staged)
        self.met["several journal frames"] += len(row) > 1
        return b"".join([*map(form.content, row), *staged])

    def _tail(self, stream):
        files = sorted(self.directory.glob("*.segment"), key=lambda path: int(path.stem))
        rows = [list(frames(path.read_bytes(), self.seed)) for path in files]
        assert [(row[0].type, row[0].sequence) for row in rows] == [
            (HEAD, int(files[0].stem) + number) for number in range(len(rows))]
        row = [frame for row in rows for frame in row]
        begun, count, _ = struct.unpack("<3Q", row[0].payload) if row else (0, 0, 0)
        assert all(frame.type == OPENING for frame in row[1:1 + count])
        marks = [frame.sequence for frame in row if frame.type == LOW_WATER]
        assert not self.finished or not row or max(marks, default=0) == row[0].sequence
        openings = [frame for frame in row[1:1 + count] if frame.stream == stream]
        if not openings and stream < begun:
            self.met["stream that aged out"] += 1
            return []
        self.met["opening"] += len(openings)
        position, events = openings[0].before if openings else 0, []

        def decoded(frame):
            return decode_chunk(frame.payload, frame.events, self.kinds, self.met).events

        for frame in openings:
            events += decoded(frame) if frame.events else []
        pieces = [(frame.before, decoded(frame)) for frame in row
                  if (frame.type, frame.stream) == (form.CHUNK, stream)]
        pieces += [(buffer.before, list(decode_buffer(buffer, self.met)))
                   for key, buffer in sorted(self.buffers.items()) if key[0] == stream]
        for before, piece in pieces:
            assert before <= position
            self.met["position inside a chunk"] += before < position < before + len(piece)
            events += piece[position - before:]
            position = max(position, before + len(piece))
        assert stream not in self.ends or self.ends[stream].events == position
        return events

    def events(self, stream):
        """As they were written."""
        if self.about.flags & IN_SEGMENTS:
            return self._tail(stream)
        data = self.shared.get(stream) or _read(
            self.directory / (f"{stream // 1000}" if stream >= 1000 else "") / f"{stream}.events")
        row = list(frames(data, self.seed))
        assert all(frame.stream == stream for frame in row)
        table = row.pop() if row and row[-1].type == form.SEEK_TABLE else None
        _check_chain(row)
        events, stack, span, entries = [], [], (ONES, 0), []
        for frame in row:
            assert (frame.type, frame.before) == (form.CHUNK, len(events))
            entries.append((frame.offset, frame.sequence, len(events), span[1]))
            chunk = decode_chunk(frame.payload, frame.events, self.kinds, self.met)
            assert (chunk.depth, chunk.stack) == (len(stack), stack[:MOST_OPEN_REGIONS])
            follow_stack(stack, chunk.events)
            times = [event.time for event in chunk.events]
            span = min(span[0], *times), max(span[1], *times)
            assert (frame.least, frame.greatest) == (min(times), max(times))
            assert (frame.stream_least, frame.stream_greatest) == span
            events += chunk.events
        if table:
            self.met["seek table"] += 1
            listed = list(struct.iter_unpack("<4Q", table.payload))
            assert listed and listed == sorted(set(listed) & set(entries))
        if stream in self.ends:
            assert self.ends[stream]._replace(dropped=0) == (
                stream, len(data), table.offset if table else ONES,
                row[-1].offset if row else ONES, len(events), 0, *span)
        for buffer in self._staged(stream, len(row)):
            assert buffer.before == len(events)
            events += decode_buffer(buffer, self.met)
        return events


def _check_chain(row):
    assert [frame.sequence for frame in row] == list(range(len(row)))
    assert [frame.previous for frame in row] == [ONES, *(frame.offset for frame in row)][:-1]
