"""ROS 2 bags in MCAP."""

import struct
from pathlib import Path

import numpy as np
import pytest
from bags import START, bag, cdr, chunk, declarations, definition, enclose, header, message, record
from binary_files import Printed, check_damaged_copies, peak_kilobytes
from product import error_of, launch, sig

SPIN = definition("std_msgs/Header header\nVector turn # rad/s", demo__Vector="float64 x\nfloat64 y")
CHANNELS = [("/spin", SPIN), ("/level", "float32 data"), ("/note", "string data"), ("/silent", "int32 data")]


def spins(count):
    return [
        (1, START + i * 10**7 + 5000, cdr([*header(START + i * 10**7), ("d", i, -i / 4)]))
        for i in range(count)
    ]


def robot(**options):
    levels = [(2, START + i * 10**8, cdr([("f", i / 2)])) for i in range(10)]
    messages = sorted([*spins(300), *levels, (3, START, cdr(["ready, set"]))], key=lambda one: one[1])
    return bag(CHANNELS, messages, **options)


def save(data):
    Path("a.mcap").write_bytes(data)
    return "a.mcap"


def one_topic(text, *messages):
    return save(bag([("/a", text)], [(1, START + i, data) for i, data in enumerate(messages)]))


@pytest.mark.parametrize("indexed", [True, False])
@pytest.mark.parametrize("compression", [None, "", "zstd", "lz4"])
def test_a_topic_reads_alike_from_every_container(compression, indexed):
    data = robot(compression=compression, indexed=indexed, crc=indexed)
    got = Printed(f"convert {save(data)} --stream /spin")
    assert got.names == ["header.stamp", "header.frame_id", "turn.x", "turn.y"]
    assert not got.warnings
    assert got.rows[1] == ["2025-06-15T15:06:40.01Z", "base", "1", "-0.25"]
    assert got["turn.x"].tolist() == list(range(300))
    piped = Printed("convert - --input-format mcap --stream level", input=data)
    assert piped.names == ["log_time", "data"]
    assert piped["data"].tolist() == [i / 2 for i in range(10)]


EVERYTHING = definition(
    """# A comment, with = and [ in it
    int32 LIMIT = 5
    string GREETING="a # b"
    bool on true
    int8 a
    uint64 b
    int16 c -3
    float32[2] d [1.0, 2.0]
    uint8[] image
    string<=9[<=2] names
    Empty nothing
    demo/msg/Part[] parts
    float64[] none
    char e
    int64 f
    wstring wide""",
    demo__Part="uint16 id\nfloat64[] values",
    demo__Empty="",
)
EVERYTHING_IN_IDL = """================================================================================
IDL: demo/msg/Thing
#include "demo/msg/Part.idl"
module demo { module msg {
  typedef float float__2[2];  // An array
  module Thing_Constants { const int32 LIMIT = 5; const string GREETING = "a; }"; };
  @verbatim (language="comment", text="A \\" and a )" "\\n")
  struct Thing {
    @default (value=TRUE) boolean on;
    int8 a; unsigned long long b; short c; float__2 d; /* Left out: */ sequence<octet> image;
    sequence<string<9>, 2> names; demo::msg::Empty nothing; sequence<demo::msg::Part> parts;
    sequence<double> none; uint8 e; long long f; wstring wide;
  };
}; };
================================================================================
IDL: demo/msg/Part
module demo { module msg {
  struct Part { @key unsigned short id; sequence<double> values; };
  struct Empty { uint8 structure_needs_at_least_one_member; };
}; };"""


def everything(order):
    start = [("?", True), ("b", -8), ("Q", 2**64 - 1), ("h", -3), ("f", 1.5, 2.5), ("I", 3), ("B", 1, 2, 3)]
    parts = [("I", 2), ("H", 7), ("I", 1), ("d", 0.1), ("H", 8), ("I", 2), ("d", 0.2, 0.3)]
    end = [("I", 0), ("B", 200), ("q", -(2**62) - 1), ("I", 2, 0xE4, 0x3A9)]
    return cdr([*start, ("I", 2), "läuft", "", ("B", 0), *parts, *end], order)


@pytest.mark.parametrize("text", [EVERYTHING, EVERYTHING_IN_IDL], ids=["msg", "idl"])
def test_every_type_in_either_byte_order(text):
    got = Printed(f"convert {one_topic(text, everything('<'), everything('>'))}")
    want = {"on": "1", "a": "-8", "b": str(2**64 - 1), "c": "-3", "d.0": "1.5", "d.1": "2.5"}
    want |= {
        "names.0": "läuft",
        "names.1": "",
        "parts.0.id": "7",
        "parts.0.values.0": "0.1",
        "parts.1.id": "8",
    }
    want |= {
        "parts.1.values.0": "0.2",
        "parts.1.values.1": "0.3",
        "e": "200",
        "f": str(-(2**62) - 1),
        "wide": "äΩ",
    }
    assert got.names[1:] == list(want)
    assert not got.warnings
    assert [row[1:] for row in got.rows] == [list(want.values())] * 2
    some = Printed("convert a.mcap --select 'd.1,parts.1.values.*,f'")
    assert some.rows[1][1:] == ["2.5", "0.2", "0.3", want["f"]]


def test_a_sequence_keeps_its_first_length():
    def joints(count):
        return cdr([("I", count), *"abc"[:count], ("I", count), *[("d", i) for i in range(count)], ("h", 9)])

    one_topic("string[] name\nfloat64[] at\nint16 z", *map(joints, [2, 1, 3, 0]))
    got = Printed("convert a.mcap")
    assert [",".join(row[1:]) for row in got.rows] == ["a,b,0,1,9", "a,,0,,9", "a,b,0,1,9", ",,,,9"]
    assert "message 2 on /a" in got.warnings
    assert "'name'" in got.warnings
    assert "3 such" in got.warnings


def test_the_choice_of_time():
    logged = Printed(f"convert {save(robot())} --stream /spin --time log_time")
    assert logged.text("log_time")[0] == "2025-06-15T15:06:40.000005000Z"
    unset = Printed(f"convert {one_topic(SPIN, *[cdr([*header(0), ('d', 1, 2)])] * 2)}")
    assert unset.names[0] == "log_time"
    assert "header.stamp is 0" in unset.warnings
    simulated = Printed(
        f"convert {one_topic(SPIN, *[cdr([*header(t), ('d', 1, 2)]) for t in (0, 1_500_000_001)])}"
    )
    assert simulated["header.stamp"].tolist() == [0, 1.500000001]


@pytest.mark.parametrize("indexed", [True, False])
def test_topics_are_streams(indexed):
    listed = sig(f"info {save(robot(indexed=indexed))}").stdout.decode()
    assert "/spin" in listed
    assert "demo/msg/Thing, 300 messages" in listed
    assert "'/level', '/spin'" in error_of("convert a.mcap", 1)
    assert "'/level', '/spin'" in error_of("convert a.mcap --stream /other", 1)
    assert "no message on /silent" in error_of("convert a.mcap --stream /silent", 1)
    assert Printed("convert a.mcap --stream /note").text("data") == ["ready, set"]
    both = Printed("align a.mcap --rate 20 --method linear")
    np.testing.assert_allclose(
        [both["turn.x"], both["data"]], [np.arange(19) * 5, np.arange(19) / 4], atol=1e-9
    )


def test_a_pipeline_reads_a_topic():
    parsed = launch(f"filesrc location={save(robot())} ! sigmcapparse stream=/level ! sigcsvenc ! fdsink")
    assert parsed.stdout == sig("convert a.mcap --stream /level").stdout


def test_the_publishers_of_a_topic_are_joined_if_their_types_agree():
    messages = [(1, START, cdr([("i", 1)])), (2, START + 1, cdr([("i", 2)]))]
    assert Printed(f"convert {save(bag([('/a', 'int32 n'), ('/a', 'int32 n # new')], messages))}")[
        "n"
    ].tolist() == [1, 2]
    assert "several types" in error_of(
        f"convert {save(bag([('/a', 'int32 n'), ('/a', 'float32 n')], messages))}", 1
    )


@pytest.mark.parametrize("compression", [None, "", "zstd", "lz4"])
def test_a_bag_that_was_cut_off_gives_its_whole_messages(compression):
    data = bag(CHANNELS[:1], spins(9000), compression, per_chunk=6000)
    cut = data[: len(data) * 9 // 10]
    got = Printed(f"convert {save(cut)}")
    assert got["turn.x"].tolist() == list(range(len(got.rows)))
    assert "cut off" in got.warnings
    assert 6000 <= len(got.rows) < 9000
    if not compression:
        assert len(got.rows) == sum(one[2] in cut for one in spins(9000)[8000:]) + 8000
    assert Printed("convert - --input-format mcap --live no", input=cut).rows == got.rows


def test_a_damaged_summary_is_not_needed():
    data = robot()
    at = data.rindex(b"/spin")
    assert len(Printed(f"convert {save(data[:at] + b'/spun' + data[at + 5 :])} --stream /spin").rows) == 300


def test_chunks_without_the_topic_are_not_read():
    data = bytearray(robot())
    data[data.index(struct.pack("<d", 299))] ^= 1
    assert len(Printed(f"convert {save(data)} --stream /level").rows) == 10
    assert "CRC" in error_of("convert a.mcap --stream /spin", 1)


NUMBER = declarations([("/a", "int32 n")]) + message(1, 0, cdr([("i", 1)]))
FAULTS = {
    "no MCAP file": lambda: b"time,x\n0,1\n",
    "rosbags-convert": lambda: b"#ROSBAG V2.0\n",
    "wrong type or length": lambda: enclose(NUMBER + struct.pack("<BQ", 5, 2**63)),
    "limit for it is 256 MiB": lambda: enclose(chunk(NUMBER, "zstd", claimed=2**40)),
    "more than the 100 bytes": lambda: enclose(chunk(bytes(10**7), "zstd", claimed=100)),
    "fewer than the 999 bytes": lambda: enclose(chunk(NUMBER, "lz4", claimed=999)),
    "ends within a record": lambda: enclose(chunk(NUMBER[:-1])),
    "unknown compression 'zzzz'": lambda: enclose(chunk(NUMBER, "zstd").replace(b"zstd", b"zzzz")),
    "channel 2": lambda: enclose(NUMBER + message(2, 0, b"")),
    "shorter than its fields": lambda: enclose(NUMBER + record(5, b"\1")),
    "message 2 on /a: it is shorter": lambda: enclose(NUMBER + message(1, 1, cdr([("h", 1)]))),
    "not the plain CDR": lambda: enclose(NUMBER + message(1, 1, b"\0\3\0\0abcd")),
    "'protobuf'": lambda: enclose(declarations([("/a", "")], "protobuf") + message(1, 0, b"")),
    "contains itself": lambda: bag([("/a", "Thing[] more")], [(1, 0, cdr([("I", 0)]))]),
    "lacks the type 'demo/Other'": lambda: bag([("/a", "Other x")], [(1, 0, cdr([("I", 0)]))]),
    "message 1 on /a: it is shorter": lambda: bag([("/a", "string[] x")], [(1, 0, cdr([("I", 2**32 - 1)]))]),
    "too many fields": lambda: bag(
        [("/a", definition("Row[9999] rows", demo__Row="bool[99] x"))], [(1, 0, cdr([]) + bytes(10**6))]
    ),
}


@pytest.mark.parametrize("cause", FAULTS)
def test_a_fault_is_named(cause):
    said = error_of(f"convert {save(FAULTS[cause]())} --stream /a -o b.csv", 1)
    assert said.startswith("a.mcap")
    assert cause in said


@pytest.mark.parametrize("text", [EVERYTHING, EVERYTHING_IN_IDL], ids=["msg", "idl"])
def test_damaged_copies(text):
    messages = [(1, START + i, everything("<>"[i % 2])) for i in range(6)]
    data = bag([("/a", text)], messages, per_chunk=2, indexed=text == EVERYTHING, crc=False)
    check_damaged_copies(data, "a.mcap", "convert a.mcap -o b.csv", 30)


@pytest.mark.measures_memory
def test_memory_does_not_grow_with_the_bag():
    wide = b"".join(message(1, START, cdr([("d", *range(100))])) for _ in range(1000))
    packed, peaks = chunk(wide, "zstd"), []
    for chunks in (30, 300):
        save(enclose(declarations([("/a", "float64[100] x")]) + packed * chunks))
        peaks.append(
            peak_kilobytes("convert a.mcap --input-rate 1 --threads 2 --output-format raw -o /dev/null")
        )
    assert peaks[1] < peaks[0] + 20_000


@pytest.mark.parametrize("compression", ["NONE", "STORAGE"])
@pytest.mark.parametrize("little_endian", [True, False])
def test_a_bag_from_rosbags(compression, little_endian):
    rosbag2, typesys = pytest.importorskip("rosbags.rosbag2"), pytest.importorskip("rosbags.typesys")
    store = typesys.get_typestore(typesys.Stores.ROS2_HUMBLE)
    name, values = "sensor_msgs/msg/JointState", np.random.default_rng(0).normal(size=(20_000, 2))
    writer = rosbag2.Writer("bag", version=9, storage_plugin=rosbag2.StoragePlugin.MCAP)
    writer.set_compression(rosbag2.CompressionMode[compression], rosbag2.CompressionFormat.ZSTD)
    with writer:
        connection = writer.add_connection("/joints", name, typestore=store)
        for i, row in enumerate(values):
            stamp = store.types["std_msgs/msg/Header"](
                store.types["builtin_interfaces/msg/Time"](i, 0), "x" * (i % 9)
            )
            joints = store.types[name](stamp, ["hip", "knee"], row, row[:0], -row)
            writer.write(connection, i, store.serialize_cdr(joints, name, little_endian=little_endian))
    got = Printed(f"convert {next(Path('bag').glob('*.mcap'))}")
    assert np.array_equal(got["header.stamp"], range(len(values)))
    assert set(got.text("name.1")) == {"knee"}
    assert np.array_equal(np.c_[got["position.0"], -got["effort.1"]], values)
