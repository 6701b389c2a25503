"""Makes MCAP files of CDR messages, from the specifications."""

import struct
import subprocess
import zlib
from collections import Counter

MAGIC = b"\x89MCAP0\r\n"
START = 1_750_000_000 * 10**9


def cdr(fields, order="<"):
    """A message from strings and (struct code, values...) tuples. A sequence's length is a field too."""
    body = b""
    for field in fields:
        code, *values = ("I", len(field.encode()) + 1) if isinstance(field, str) else field
        body += bytes(-len(body) % struct.calcsize(code)) + struct.pack(order + code * len(values), *values)
        body += field.encode() + b"\0" if isinstance(field, str) else b""
    return bytes([0, order == "<", 0, 0]) + body


def header(nanoseconds, frame="base"):
    return [("i", nanoseconds // 10**9), ("I", nanoseconds % 10**9), frame]


def definition(own, **others):
    """Joins .msg files. In their keywords, __ stands for a slash."""
    others["std_msgs__Header"] = "builtin_interfaces/Time stamp\nstring frame_id"
    others["builtin_interfaces__Time"] = "int32 sec\nuint32 nanosec"
    return own + "".join(
        f"\n{'=' * 80}\nMSG: {name.replace('__', '/')}\n{text}" for name, text in others.items()
    )


def record(opcode, body):
    return struct.pack("<BQ", opcode, len(body)) + body


def sized(data):
    data = data.encode() if isinstance(data, str) else data
    return struct.pack("<I", len(data)) + data


def compress(data, compression):
    return (
        subprocess.run([compression, "-c"], input=data, capture_output=True, check=True).stdout
        if compression
        else data
    )


def chunk(data, compression="", crc=True, claimed=None):
    packed = compress(data, compression)
    sizes = struct.pack(
        "<QQQI", 0, 0, len(data) if claimed is None else claimed, zlib.crc32(data) if crc else 0
    )
    return record(6, sizes + sized(compression) + struct.pack("<Q", len(packed)) + packed)


def declarations(channels, encoding="cdr"):
    """`channels` are (topic, definition) pairs. Their ids count from 1."""
    data = b""
    for number, (topic, text) in enumerate(channels, 1):
        language = "ros2idl" if "IDL:" in text else "ros2msg"
        data += record(3, struct.pack("<H", number) + sized("demo/msg/Thing") + sized(language) + sized(text))
        data += record(4, struct.pack("<HH", number, number) + sized(topic) + sized(encoding) + sized(""))
    return data


def message(channel, log_time, data):
    return record(5, struct.pack("<HIQQ", channel, 0, log_time, log_time) + data)


def enclose(data, summary=b"", crc=True):
    start = MAGIC + record(1, sized("ros2") + sized("")) + data + record(15, bytes(4))
    end = summary + struct.pack("<BQQQ", 2, 20, len(start) if summary else 0, 0)
    return start + end + struct.pack("<I", zlib.crc32(end) if crc else 0) + MAGIC


def bag(channels, messages, compression="", per_chunk=100, indexed=True, crc=True):
    """`messages` are (channel id, log time, data). With `compression` None, they are in no chunks."""
    declared = declarations(channels)
    data = indexes = b""
    for first in range(0, len(messages), per_chunk):
        part = messages[first : first + per_chunk]
        records = (declared if first == 0 else b"") + b"".join(message(*one) for one in part)
        if compression is None:
            data += records
            continue
        position, made = len(MAGIC) + 21 + len(data), chunk(records, compression, crc)
        data += made + record(7, bytes(6)) + record(0x80, b"a private record")
        present = b"".join(struct.pack("<HQ", number, 0) for number in {one[0] for one in part})
        indexes += record(8, struct.pack("<4Q", 0, 0, position, len(made)) + sized(present) + bytes(28))
    counts = b"".join(struct.pack("<HQ", *pair) for pair in Counter(one[0] for one in messages).items())
    statistics = record(11, struct.pack("<Q", len(messages)) + bytes(34) + sized(counts))
    return enclose(data, declared + indexes + statistics if indexed else b"", crc)
