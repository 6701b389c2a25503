"""WAV and FLAC through the command."""

import struct
import subprocess
import wave
from pathlib import Path

import numpy as np
import pytest
from product import PATIENCE, error_of, finish, launch, names_in, shell, sig, table
from scipy.io import wavfile

TOP = 2**23 - 1


def noise(kind, channels=2, rows=5000):
    random = np.random.default_rng(channels)
    if np.dtype(kind).kind == "f":
        return random.normal(0, 9, (rows, channels)).astype(kind)
    return random.integers(np.iinfo(kind).min, np.iinfo(kind).max, (rows, channels), kind, endpoint=True)


def read(path):
    rate, sound = wavfile.read(path)
    return rate, sound.reshape(len(sound), -1)


def write_24_bits(path, rate, sound):
    with wave.open(path, "wb") as file:
        file.setparams((sound.shape[1], 3, rate, 0, "NONE", ""))
        file.writeframes(sound.astype("<i4").view("u1").reshape(-1, 4)[:, :3].tobytes())


def chunk(name, content):
    return name + struct.pack("<I", len(content)) + content + bytes(len(content) % 2)


def wav_of(*chunks, bits=16, channels=1, tag=1, extension=b""):
    size = channels * bits // 8
    layout = struct.pack("<HHIIHH", tag, channels, 8000, 8000 * size, size, bits) + extension
    return chunk(b"RIFF", b"WAVE" + chunk(b"fmt ", layout) + b"".join(chunks))


def rows_of(path):
    """The values of a file, which must be the same through a pipe, live or not, and bring no warning."""
    sig(f"convert {path} --strict -o file.npy")
    for live in ("yes", "no"):
        line = f"convert - --input-format {Path(path).suffix[1:]} --live {live} --strict -o pipe.npy"
        sig(line, input=Path(path).read_bytes())
        np.testing.assert_array_equal(np.load("pipe.npy"), np.load("file.npy"), strict=True)
    return np.load("file.npy")


def read_24_bits(path):
    assert finish(["sox", "--i", "-b", path]).stdout == b"24\n"
    return read(path)[1] >> 8


@pytest.mark.parametrize("kind", ["u1", "i2", "i4", "f4", "f8"])
@pytest.mark.parametrize("channels", [1, 2, 6, 70, 1025])
def test_values_and_types_survive(kind, channels):
    sound = noise(kind, channels, rows=1001)
    wavfile.write("in.wav", 22050, sound)
    sig("convert in.wav -o rows.npy")
    sig("convert rows.npy --input-rate 22050 -o out.wav")
    rate, got = read("out.wav")
    assert rate == 22050
    for result in (np.load("rows.npy"), got):
        np.testing.assert_array_equal(result, sound, strict=True)


@pytest.mark.parametrize("channels", range(1, 9))
def test_flac_keeps_values_and_the_order_of_channels(channels):
    sound = noise("i2", channels)
    wavfile.write("in.wav", 100001, sound)
    sig("convert in.wav -o mid.flac")
    shell("sox mid.flac theirs.wav; sox in.wav theirs.flac")
    sig("convert theirs.flac -o out.wav")
    for name in ("theirs.wav", "out.wav"):
        assert read(name)[0] == 100001
        np.testing.assert_array_equal(read(name)[1], sound, strict=True)


def test_24_bits_stay_24_bits():
    sound = noise("i4") >> 8
    write_24_bits("in.wav", 8000, sound)
    sig("resample in.wav --rate 16k --method previous -o mid.flac")
    sig("convert mid.flac -o out.wav")
    np.testing.assert_array_equal(read_24_bits("out.wav"), np.repeat(sound, 2, axis=0))
    sig("convert in.wav --output-type i32 -o wide.wav")
    np.testing.assert_array_equal(read("wide.wav")[1], sound)


def test_24_bits_saturate_with_a_count():
    write_24_bits("in.wav", 8000, np.repeat([[TOP], [-TOP - 1]] * 5, 20, axis=0))
    job = "resample in.wav --rate 24k --method spline"
    sig(f"{job} -o wide.npy")
    wide = np.load("wide.npy")
    clipped = wide.clip(-TOP - 1, TOP)
    assert f"warning: in.wav: {np.sum(wide != clipped)} samples are" in sig(f"{job} -o out.wav").stderr
    np.testing.assert_array_equal(read_24_bits("out.wav"), clipped)
    assert "24 bits" in error_of(f"{job} --strict -o strict.wav", 1)


@pytest.mark.parametrize("rate", [3, 200, 11025, 44100, 48000])
@pytest.mark.parametrize("rows", [2, 300000])
def test_wav_becomes_csv_and_back(rate, rows):
    sound = noise("i2", rows=rows)
    wavfile.write("in.wav", rate, sound)
    sig("convert in.wav -o mid.csv")
    sig("convert mid.csv --output-type i16 -o out.wav")
    assert read("out.wav")[0] == rate
    np.testing.assert_array_equal(read("out.wav")[1], sound)


def test_rounded_stamps_give_their_whole_rate():
    Path("in.csv").write_text("time,v\n" + "".join(f"{5 + i / 44100:.6f},{i}\n" for i in range(500)))
    assert "starts at 5 s" in sig("convert in.csv -o out.wav").stderr
    assert read("out.wav")[0] == 44100


@pytest.mark.parametrize(
    ("text", "job", "cause"),
    [
        ("time,v|0,1|1,2|3,3", "convert -o out.wav", "line 4: the rows are not evenly spaced"),
        ("time,v|0,1|0.3,2|0.6,3", "convert -o out.wav", "whole rate"),
        ("time,v|0,1", "convert -o out.wav", "--input-rate"),
        ("a,b|5,1|2,2|7,3", "convert -o out.wav", "--input-rate"),
        ("time,v|0,1|1,2|2,3", "resample --rate 2.5 -o out.wav", "whole rate"),
        ("time,v|0,1|1,|2,3", "convert --output-type i32 -o out.flac", "missing"),
        ("time,v|0,1|1,2", "resample --rate 1 --start 5 -o out.wav", "no rows"),
        ("time,v|0,1|1,2", "convert -o out.flac", "cannot hold f64"),
        ("time,v|0,1|1,2", "convert --output-type cf32 -o out.wav", "complex"),
        ("1,2,3,4,5,6,7,8,9", "convert --input-rate 9 --output-type i16 -o out.flac", "at most 8 channels"),
        ("1,2", "convert --input-rate 2M --output-type i16 -o out.flac", "does not take 2000000 Hz"),
    ],
)
def test_rows_that_cannot_be_audio_say_why(text, job, cause):
    Path("in.csv").write_text(text.replace("|", "\n") + "\n")
    stderr = sig(f"{job} in.csv", 1).stderr
    assert "GStreamer" not in stderr
    error = stderr.splitlines()[-1]
    assert error.startswith("error: in.csv: ")
    assert cause in error
    assert names_in() == ["in.csv"]


@pytest.mark.parametrize("extension", ["wav", "flac"])
@pytest.mark.parametrize("kept", [0, 10, 44, 30000, -1])
def test_a_file_that_is_cut_off_is_refused(extension, kept):
    wavfile.write("whole.wav", 8000, noise("i2", rows=20000))
    sig(f"convert whole.wav -o cut.{extension}")
    cut = Path(f"cut.{extension}")
    data = cut.read_bytes()[: 80043 if kept < 0 else kept]
    cut.write_bytes(data)
    Path("out.wav").write_text("old")
    assert error_of(f"resample {cut} --rate 4k -o out.wav", 1).startswith(f"{cut}: ")
    assert error_of(f"info {cut}", 1).startswith(f"{cut}: ")
    assert error_of(f"convert - --input-format {extension} -o out.wav", 1, input=data).startswith(
        "standard input: "
    )
    assert Path("out.wav").read_text() == "old"


@pytest.mark.parametrize("name", ["text.wav", "text.flac"])
def test_another_kind_of_file_is_refused(name):
    Path(name).write_text("time,v\n" + "0,1\n" * 5000)
    (error,) = sig(f"convert {name} -o out.wav", 1).stderr.splitlines()
    assert error.startswith(f"error: {name}: ")


def test_a_file_with_no_samples_is_refused():
    wavfile.write("in.wav", 8000, noise("i2", rows=0))
    assert error_of("convert in.wav -o out.wav", 1).startswith("in.wav: ")


@pytest.mark.parametrize("extension", ["wav", "flac"])
def test_a_stream_of_unknown_length_is_read(extension):
    wavfile.write("whole.wav", 8000, noise("i2", rows=90000))
    sig("convert whole.wav -o whole.flac")
    data = bytearray(Path(f"whole.{extension}").read_bytes())
    if extension == "wav":
        data[4:8] = data[40:44] = b"\xff" * 4
    else:
        data[22:26] = bytes(4)
    Path(f"in.{extension}").write_bytes(data)
    assert b" 90000\n" in sig(f"info in.{extension}").stdout
    assert b" 90000\n" in sig(f"info - --input-format {extension}", input=data).stdout


def test_a_pipe_takes_no_wav():
    wavfile.write("in.wav", 8000, noise("i2"))
    assert "-o FILE" in error_of("convert in.wav --output-format wav", 1)


def test_info_and_times():
    wavfile.write("in.WAV", 4, np.array([[1, 2], [3, 4]], "i2"))
    said = [line.split(":")[1].strip() for line in sig("info in.WAV").stdout.decode().splitlines()]
    assert said == ["2", "2", "i16", "regular", "500 ms", "4 Hz", "none"]
    np.testing.assert_array_equal(table(sig("convert in.WAV").stdout), [[0, 1, 2], [0.25, 3, 4]])


def test_a_batch_goes_on_after_a_bad_file():
    wavfile.write("good.wav", 8000, noise("i2"))
    Path("bad.wav").write_text("no")
    sig("resample bad.wav good.wav --rate 4k --output-format flac -o out/", 1)
    assert names_in("out") == ["good.flac"]


@pytest.mark.parametrize("extension", ["wav", "flac"])
def test_the_printed_pipeline_gives_the_same_file(extension, backend):
    wavfile.write("in.wav", 44100, noise("i2", 3) // 4)
    job = f"resample in.wav --rate 48k --backend {backend}"
    sig(f"{job} -o run.{extension}")
    line = sig(f"{job} -o launched.{extension} --print-pipeline").stdout.decode()
    assert "audioconvert" not in line
    launch(line)
    assert Path(f"run.{extension}").read_bytes() == Path(f"launched.{extension}").read_bytes()


@pytest.mark.parametrize("kind", ["i2", "i4", "f4", "f8"])
def test_the_element_on_audio_equals_the_command(kind, backend):
    wavfile.write("in.wav", 44100, noise(kind, 70))
    sig(f"resample in.wav --rate 48k --backend {backend} -o run.wav")
    launch(
        f"filesrc location=in.wav ! wavparse ! sigresample backend={backend} ! audio/x-raw,rate=48000 "
        "! wavenc ! filesink location=launched.wav"
    )
    assert read("run.wav")[1].shape == (5443, 70)
    np.testing.assert_array_equal(read("launched.wav")[1], read("run.wav")[1], strict=True)


def test_flac_of_less_than_one_block_is_written_in_silence():
    wavfile.write("in.wav", 8000, np.arange(100, dtype="i2"))
    assert sig("convert in.wav -q -o short.flac").stderr == ""
    assert table(sig("convert short.flac").stdout)[:, 1].tolist() == list(range(100))


def test_i32_rows_have_32_bits_unless_24_are_asked_for():
    Path("in.csv").write_text("time,v\n0,1\n1,9000000\n")
    job = "convert in.csv --output-type i32 -o out.flac"
    sig(job)
    assert table(sig("convert out.flac").stdout).tolist() == [[0, 1], [1, 9000000]]
    assert "line 3: column 'v' is 9000000" in error_of(f"{job} --bits 24", 1)


def test_float_audio_that_becomes_integers_unscaled_brings_a_warning():
    wavfile.write("in.wav", 8000, np.array([0.4, -0.6, 300.2], "f4"))
    assert "--scale full" in sig("convert in.wav --output-type i16 -o out.npy").stderr
    assert "--scale full" in sig("resample in.wav --ratio 2/1 --output-type i16 -o faster.npy").stderr
    sig("convert in.wav --output-type i16 --scale none --strict -o out.wav")
    assert read("out.wav")[1].ravel().tolist() == [0, -1, 300]
    assert "warning" not in sig("convert in.wav --output-type f64 -o out.wav").stderr


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize("order", ["-L", "-B"])
@pytest.mark.parametrize(
    ("form", "kind", "shift"),
    [
        ("-b 8", "u1", 0),
        ("-b 16", "i2", 0),
        ("-b 24", "i4", 8),
        ("-b 32", "i4", 0),
        ("-e float -b 32", "f4", 0),
        ("-e float -b 64", "f8", 0),
        ("-e a-law", "i2", 0),
        ("-e mu-law", "i2", 0),
    ],
)
def test_wav_of_an_odd_length_reads_as_sox_reads_it(form, kind, shift, order, channels):
    raw = {"u1": "u8", "i2": "s16", "i4": "s32", "f4": "f32", "f8": "f64"}[kind]
    shell(f"sox -R -r 8000 -c {channels} -n {form} {order} in.wav synth 1001s noise; sox in.wav want.{raw}")
    want = np.fromfile(f"want.{raw}", kind).reshape(1001, channels)
    got = rows_of("in.wav")
    assert got.dtype == kind
    # sox takes floats through 32-bit integers.
    np.testing.assert_allclose(got, want >> shift if shift else want, rtol=0, atol=1e-7)


def test_an_odd_size_is_written_with_a_pad_byte():
    sound = noise("i4", 1, rows=7) >> 8
    write_24_bits("in.wav", 8000, sound)  # This leaves the pad byte out.
    sig("convert in.wav -o out.wav")
    data = Path("out.wav").read_bytes()
    assert len(data) % 2 == 0
    assert struct.unpack_from("<I", data, 4)[0] == len(data) - 8
    np.testing.assert_array_equal(read_24_bits("out.wav"), sound)
    np.testing.assert_array_equal(rows_of("out.wav"), sound)


@pytest.mark.parametrize("form", ["-b 16 -t wav", "-b 24 -t wav", "-b 16 -t flac"])
def test_what_sox_writes_to_a_pipe_is_read_to_its_end(form):
    name = f"in.{form.split()[-1]}"
    shell(f"sox -V1 -r 8000 -n {form} - synth 20001s sine 440 | cat > {name}")
    assert rows_of(name).shape == (20001, 1)


@pytest.mark.parametrize("extension", ["wav", "flac"])
def test_live_audio_gives_rows_while_its_pipe_is_open(extension):
    sound = shell(f"sox -V1 -r 8000 -n -b 16 -t {extension} - synth 9000s sine 440 | cat").stdout
    line = f"gst-sig convert - --input-format {extension} --output-format raw --live yes -q"
    with subprocess.Popen(
        ["timeout", str(PATIENCE), *line.split()], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as process:
        process.stdin.write(sound)
        process.stdin.flush()
        assert len(process.stdout.read(18000)) == 18000
    assert process.returncode == 0


TITLE = chunk(b"LIST", b"INFO" + chunk(b"INAM", b"caf\xe9, 2\0"))
SAMPLES = chunk(b"data", struct.pack("<8h", *range(8)))


@pytest.mark.parametrize(
    "data",
    [
        wav_of(chunk(b"bext", b"odd"), SAMPLES, TITLE),
        wav_of(SAMPLES) + b"TAG" + bytes(125),
        wav_of(SAMPLES) + bytes(452),
        wav_of(b"data" + bytes(4) + SAMPLES[8:]),
    ],
    ids=["chunks", "tag", "padding", "size of 0"],
)
def test_only_samples_become_rows(data):
    Path("in.wav").write_bytes(data)
    assert rows_of("in.wav").ravel().tolist() == list(range(8))


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (wav_of(chunk(b"data", b""), TITLE), "no rows"),
        (wav_of(b"data\4\0\0\0" + SAMPLES[8:]), "the header gives 2 rows, but 12 more bytes follow"),
        (wav_of(SAMPLES, channels=3), "row 3: the samples end after 4 of the 6 bytes"),
        (wav_of(SAMPLES, tag=17), "compressed"),
    ],
    ids=["empty", "size too small", "half a row", "ADPCM"],
)
def test_a_wav_that_cannot_be_read_whole_is_refused(data, cause):
    Path("in.wav").write_bytes(data)
    assert cause in error_of("convert in.wav", 1)


def test_bytes_past_the_end_of_a_wav_bring_a_warning():
    Path("in.wav").write_bytes(wav_of(SAMPLES) * 2)
    assert "8 rows, but 60 more bytes follow" in sig("convert in.wav").stderr


@pytest.mark.parametrize("chunks", [(TITLE, SAMPLES), (SAMPLES, TITLE)], ids=["before", "after"])
def test_tags_and_speakers_carry_over(chunks):
    extension = struct.pack("<HHII", 22, 16, 0x107, 1) + bytes.fromhex("00001000800000aa00389b71")
    Path("in.wav").write_bytes(wav_of(*chunks, channels=4, tag=0xFFFE, extension=extension))
    sig("convert in.wav -o mid.flac")
    comments = finish(["metaflac", "--no-utf8-convert", "--export-tags-to=-", "mid.flac"]).stdout.decode()
    assert comments.splitlines() == ["TITLE=café, 2", "WAVEFORMATEXTENSIBLE_CHANNEL_MASK=0x0107"]
    sig("resample mid.flac --rate 16k -o out.wav")
    assert extension in Path("out.wav").read_bytes()
    assert "café, 2".encode() in Path("out.wav").read_bytes()


@pytest.mark.parametrize(("bits", "kind"), [(8, "i1"), (16, "i2"), (24, "i4"), (32, "i4")])
def test_flac_of_each_depth_passes_between_us_and_the_reference_codec(bits, kind):
    sound = noise(kind) >> (8 if bits == 24 else 0)
    np.save("in.npy", sound)
    sig(f"convert in.npy --input-rate 8k -o ours.flac {'--bits 24' * (bits == 24)}")
    assert finish(["metaflac", "--show-bps", "ours.flac"]).stdout == b"%d\n" % bits
    shell("flac -s --test --warnings-as-errors ours.flac; flac -s -8 -b 1000 ours.flac -o theirs.flac")
    np.testing.assert_array_equal(rows_of("theirs.flac"), sound, strict=True)


def crc(data, bits, polynomial):
    value = 0
    for byte in data:
        value ^= byte << (bits - 8)
        for _ in range(8):
            value = (value << 1 ^ (polynomial if value >> (bits - 1) else 0)) % (1 << bits)
    return value.to_bytes(bits // 8, "big")


def flac_of(blocks, claimed):
    """A ramp of 16 bits at 8 kHz, in uncompressed frames that are numbered by their first rows."""
    info = struct.pack(">HH6xQ16x", 16, 4096, 8000 << 44 | 15 << 36 | claimed)
    data = b"fLaC\x80\0\0\x22" + info
    first = 0
    for size in blocks:
        header = b"\xff\xf9\x74\x08" + chr(first).encode() + struct.pack(">H", size - 1)
        frame = header + crc(header, 8, 7) + b"\2" + np.arange(first, first + size, dtype=">i2").tobytes()
        data += frame + crc(frame, 16, 0x8005)
        first += size
    return data


@pytest.mark.parametrize("claimed", [4500, 0, 116], ids=["true", "unknown", "too small"])
@pytest.mark.parametrize("tail", [b"", b"TAG" + bytes(125)], ids=["bare", "tagged"])
def test_flac_with_blocks_of_varying_size(claimed, tail):
    Path("in.flac").write_bytes(flac_of([100, 16, 4096, 283, 5], claimed) + tail)
    assert rows_of("in.flac").ravel().tolist() == list(range(4500))


def test_joined_flac_files_are_read_as_one():
    Path("in.flac").write_bytes(b"ID3\3\0\0\0\0\0\2ab" + flac_of([20, 30], 50) + flac_of([40], 40))
    assert rows_of("in.flac").ravel().tolist() == [*range(50), *range(40)]


def test_flac_of_unknown_length_that_ends_within_a_frame_is_refused():
    Path("in.flac").write_bytes(flac_of([20, 30], 0)[:-1])
    assert "row 21: the FLAC file is cut off" in error_of("convert in.flac", 1)


@pytest.mark.parametrize("extension", ["wav", "flac"])
def test_a_flag_may_name_audio(extension):
    wavfile.write("whole.wav", 2, np.array([7, 0, 20], "i2"))
    sig(f"convert whole.wav -o in.{extension}")
    Path("ramp.csv").write_text("time,level\n0,0\n2,20\n")
    assert table(sig(f"resample ramp.csv --like in.{extension}").stdout)[:, 1].tolist() == [0, 5, 10]
    Path("query.csv").write_text("x\n18\n")
    assert table(sig(f"knn query.csv --reference in.{extension}").stdout).tolist() == [[2, 2]]
