"""The second decoder's events: chunks, and buffers of the stage.

`met` is a Counter of the format's alternatives, so that a test can tell which ones it covered.
"""

import struct
from collections import Counter, namedtuple
from fractions import Fraction

import zstandard

from second_frames import ENUM, FLAGS, ONES, REFERENCE, TIME, VALUE, Bytes, signed

ENTER, LEAVE = 12, 13
MOST_OPEN_REGIONS = 1024

# An attribute is (id, type, value). In a symbol, a value that is a column is None.
Event = namedtuple("Event", "time kind values attributes")
Symbol = namedtuple("Symbol", "kind words attributes group")
Chunk = namedtuple("Chunk", "depth stack events")


def _planes(source, count, plane_count):
    planes = [source.take(count) for _ in range(plane_count)]
    return [int.from_bytes(bytes(plane[row] for plane in planes), "little") for row in range(count)]


def _sums(first, differences):
    values = [first]
    for difference in differences:
        values.append((values[-1] + difference) & ONES)
    return values


def _double_bits(number):
    return int.from_bytes(struct.pack("<d", number), "little")


def _coded_column(source, bits, count, met, depth):
    origin = source.zigzag()
    factor, both_ways, plane_count = source.varints(3)
    assert both_ways <= 1 and plane_count <= 7
    met[f"coded column, both ways {both_ways}"] += 1
    met["raw planes"] += plane_count > 0
    lows = _planes(bits, count, plane_count)
    for low, high in zip(lows, _long_numbers(source, bits, 1, [0] * count, met, depth)):
        number = (high << 8 * plane_count | low) & ONES
        yield (origin + factor * (number >> 1 ^ -(number & 1) if both_ways else number)) & ONES


def _column(source, bits, count, met, depth=1):
    method = source.varint()
    assert depth <= 8 and method <= 5 and (count or method == 0)
    met[f"column method {method}"] += 1
    if method == 0:
        base, plane_count = source.zigzag(), source.varint()
        assert plane_count <= 8
        factor = source.varint() if plane_count else 0
        met["column factor"] += factor > 1
        return [(base + factor * number) & ONES for number in _planes(source, count, plane_count)]
    if method == 1:
        first = source.zigzag()
        return _sums(first, _column(source, bits, count - 1, met, depth + 1))
    if method == 2:
        return [_double_bits(signed(integer))
                for integer in _column(source, bits, count, met, depth + 1)]
    if method == 4:
        return list(_coded_column(source, bits, count, met, depth))
    if method == 5:
        places = source.varint()
        assert places <= 9
        integers, corrections = (_column(source, bits, count, met, depth + 1) for _ in range(2))
        return [(_double_bits(((integer + 2**51) % 2**52 - 2**51) / 10**places) + correction) & ONES
                for integer, correction in zip(integers, corrections)]
    choices, size = source.take(count), source.varint()
    assert size <= 256
    table = _column(source, bits, size, met, depth + 1)
    return [table[choice] for choice in choices]


def _code(source, met):
    """Each token and the shift, by the token's code as a string of 0 and 1."""
    shift, first = divmod(source.varint(), 640)
    met["shifted code"] += shift > 0
    lengths = source.take(source.varint())
    assert shift <= 4 and (first + len(lengths)) << shift <= 640 and max(lengths) <= 11
    if len(lengths) == 1:
        assert lengths[0] == 0
        met["code of one token"] += 1
        return {"": (first << shift, shift)}
    tokens, taken = {}, Fraction(0)
    for length, token in sorted(zip(lengths, range(first, 640))):
        if length:
            tokens[format(int(taken * 2**length), f"0{length}b")] = token << shift, shift
            taken += Fraction(1, 2**length)
    assert taken == 1
    return tokens


def _lane(data, codes, met):
    """One step for each of the codes."""
    bits, position = "".join(format(byte, "08b") for byte in data), 0
    for tokens in codes:
        end = next(end for end in range(position, position + 12) if bits[position:end] in tokens)
        (token, extra), position = tokens[bits[position:end]], end
        if token >= 256:
            met["extra bits"] += 1
            token, extra = (16 + token % 16) << (token - 192) // 16, extra + (token - 192) // 16
        yield token + int("0" + bits[position:position + extra], 2)
        position += extra
    assert (position + 7) // 8 == len(data)


def _coded_numbers(source, bits, symbol_count, numbers, met):
    codes = [_code(source, met) for _ in range(source.varint())]
    assert 1 <= len(codes) <= 128
    met["several codes"] += len(codes) > 1
    code_of_symbol = [codes[number] for number in source.varints(symbol_count)]
    quarter, steps = len(numbers) // 4, []
    for lane, size in enumerate(source.varints(4)):
        own = numbers[lane * quarter:(lane + 1) * quarter if lane < 3 else None]
        steps += _lane(bits.take(size), [code_of_symbol[number] for number in own], met)
    return steps


def _long_numbers(source, bits, symbol_count, numbers, met, depth=0):
    steps, count = _coded_numbers(source, bits, symbol_count, numbers, met), source.varint()
    if count:
        met["high halves"] += 1
        position = -1
        for gap, high in zip(*(_column(source, bits, count, met, depth + 1) for _ in range(2))):
            position += gap + 1
            steps[position] += high << 32
    return steps


def _word(source):
    is_constant = source.varint()
    assert is_constant <= 1
    return source.varint() if is_constant else None


def _symbol(source, kinds):
    kind, value_count, attribute_count = source.varints(3)
    words, attributes = [_word(source) for _ in range(value_count)], []
    for field, word in zip(kinds[kind].fields_of(words), words):
        assert word is not None or field.type not in (REFERENCE, TIME, ENUM, FLAGS, VALUE)
    for _ in range(attribute_count):
        attributes.append(source.varints(2))
        words.append(_word(source))
        assert words[-1] is not None or not 11 <= attributes[-1][1] <= 25
    return Symbol(kind, words, attributes, source.varint() if None in words else None)


def _columns(source, bits, symbols, numbers, met):
    """For each group, an iterator over each of its columns."""
    widths = {}
    for symbol in symbols:
        if symbol.group is not None:
            met["shared group"] += symbol.group in widths
            width = symbol.words.count(None)
            assert widths.setdefault(symbol.group, width) == width
    assert list(widths) == list(range(len(widths)))
    rows = Counter(symbols[number].group for number in numbers)
    assert sum(rows[group] * width for group, width in widths.items()) <= 65536
    return [[iter(_column(source, bits, rows[group], met)) for _ in range(width)]
            for group, width in widths.items()]


def _event(time, symbol, groups):
    columns = iter(groups[symbol.group] if symbol.group is not None else ())
    words = [next(next(columns)) if word is None else word for word in symbol.words]
    count = len(words) - len(symbol.attributes)
    return Event(time, symbol.kind, words[:count],
                 [(*named, word) for named, word in zip(symbol.attributes, words[count:])])


def _decompress(data, met):
    body = b""
    while data:
        met["several zstd frames"] += bool(body)
        decompressor = zstandard.ZstdDecompressor().decompressobj()
        body += decompressor.decompress(data)
        assert decompressor.eof
        data = decompressor.unused_data
    return body


def decode_chunk(payload, count, kinds, met):
    source = Bytes(payload)
    body_size, bits_size = source.varints(2)
    body = Bytes(_decompress(source.take(source.left() - bits_size), met))
    assert 1 <= count <= 65536 and body.left() == body_size <= 4 << 20

    base_time, depth = body.varints(2)
    stack = [(body.varint(), (base_time - body.varint()) & ONES)
             for _ in range(min(depth, MOST_OPEN_REGIONS))]
    met["open regions"] += depth > 0
    met["deep stack"] += depth > MOST_OPEN_REGIONS

    symbols = [_symbol(body, kinds) for _ in range(body.varint())]
    plane_count = (len(symbols) > 1) + (len(symbols) > 256)
    met[f"symbol planes {plane_count}"] += 1
    numbers = _planes(body, count, plane_count)
    groups = _columns(body, source, symbols, numbers, met)

    form = body.varint()
    assert form <= 2
    met[f"time form {form}"] += 1
    if form:
        unit = body.varint()
        met["step unit"] += unit > 1
        coded = _coded_numbers if form == 1 else _long_numbers
        steps = [step * unit for step in coded(body, source, len(symbols), numbers, met)]
    else:
        steps = _column(body, source, count, met)
    assert body.left() == source.left() == 0
    return Chunk(depth, stack, [_event(time, symbols[number], groups)
                                for time, number in zip(_sums(base_time, steps)[1:], numbers)])


def decode_buffer(buffer, met):
    words, time = (word for word, in struct.iter_unpack("<Q", buffer.data)), buffer.base_time
    for word in words:
        tag = word & 3
        assert tag
        met[f"stage tag {tag}"] += 1
        time = (time + (next(words) if tag == 3 else word >> 34)) & ONES
        if tag < 3:
            yield Event(time, ENTER if tag == 1 else LEAVE, [word >> 2 & 0xffffffff], [])
            continue
        values = [next(words) for _ in range(word >> 32)]
        pairs = [(next(words), next(words)) for _ in range(word >> 16 & 0xffff)]
        yield Event(time, word >> 2 & 0x3fff, values,
                    [(first & 0xffffffff, first >> 32, value) for first, value in pairs])


def follow_stack(stack, events):
    """Brings a list of (region, time of its Enter) up to date."""
    for event in events:
        if event.kind == ENTER:
            stack.append((event.values[0], event.time))
        elif event.kind == LEAVE and stack:
            stack.pop()
