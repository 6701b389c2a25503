// Generators of WAV files, written from the format's description, and of FLAC files, which libFLAC encodes.

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>

#include "formats/file_format.h"
#include "tests/formats/memory_io.h"
#include "tests/fuzz/fuzzer.h"
#include "tests/support.h"

namespace sig::test::fuzz {
namespace {

struct RiffSpelling {
  bool is_big_endian;

  [[nodiscard]] std::string number(uint64_t value, size_t size) const {
    std::string bytes;
    for (; size > 0; --size, value >>= 8) bytes += static_cast<char>(value & 0xFF);
    if (is_big_endian) std::ranges::reverse(bytes);
    return bytes;
  }
  [[nodiscard]] std::string chunk(const std::string& id, const std::string& content) const {
    return id + number(content.size(), 4) + content + std::string(content.size() % 2, '\0');
  }
};

int64_t draw_sample(int bits, Random& random) {
  return random.between(-(int64_t{1} << (bits - 1)), (int64_t{1} << (bits - 1)) - 1);
}

std::string wav_sample(Sample& sample, bool is_float, int bytes, const RiffSpelling& riff, Random& random) {
  const int64_t value =
      is_float ? draw_sample(20, random) : draw_sample(8 * bytes, random) + (bytes == 1 ? 128 : 0);
  const double cell = sample.values.emplace_back(static_cast<double>(value) / (is_float ? 8 : 1));
  if (!is_float) return riff.number(value, bytes);
  return riff.number(
      bytes == 4 ? std::bit_cast<uint32_t>(static_cast<float>(cell)) : std::bit_cast<uint64_t>(cell), bytes);
}

Sample wav(Random& random) {
  Sample sample;
  sample.extension = ".wav";
  sample.words = {"data", "fmt ", "LIST", "ds64", "RF64", "RIFX", "\xFE\xFF", "\x06", "\x07", "\x03"};
  const std::string kind = random.word({"RIFF", "RIFF", "RIFX", "RF64"});
  const RiffSpelling riff{kind == "RIFX"};
  const bool is_float = random.one_in(3);
  const int bytes = is_float ? random.pick({4, 8}) : random.pick({1, 2, 3, 4});
  const int64_t channels = random.between(1, random.pick({2, 9}));
  const int64_t rows = random.between(1, 60);
  std::string data;
  for (int64_t i = 0; i < rows * channels; ++i) data += wav_sample(sample, is_float, bytes, riff, random);

  const bool is_extensible = random.one_in(3);
  const int tag = is_float ? 3 : 1;
  std::string format = riff.number(is_extensible ? 0xFFFE : tag, 2) + riff.number(channels, 2) +
                       riff.number(8000, 4) + riff.number(8000 * channels * bytes, 4) +
                       riff.number(channels * bytes, 2) + riff.number(8 * bytes, 2);
  if (is_extensible) {
    format += riff.number(22, 2) + riff.number(8 * bytes, 2) + riff.number(3, 4) + riff.number(tag, 4) +
              std::string(12, '?');
  }
  const std::string tags = riff.chunk("LIST", "INFO" + riff.chunk("INAM", "caf\xE9s"));
  std::string chunks = riff.chunk("fmt ", format) + (random.one_in(3) ? tags : "");
  const size_t size_place = chunks.size() + 4;
  chunks += riff.chunk("data", data) + (random.one_in(3) ? tags : "");
  if (kind == "RF64") {
    chunks.replace(size_place, 4, riff.number(UINT32_MAX, 4));
    chunks.insert(0, riff.chunk("ds64", riff.number(chunks.size() + 40, 8) + riff.number(data.size(), 8) +
                                            riff.number(rows, 8) + riff.number(0, 4)));
  }
  sample.bytes = riff.chunk(kind, "WAVE" + chunks);
  return sample;
}

// A recording has small frames, and may be left unfinished.
Sample flac(Random& random) {
  Sample sample;
  sample.extension = ".flac";
  sample.words = {"fLaC", "\xFF\xF8", "\xFF\xF9", "ID3", "TAG", "="};
  const int bits = random.pick({8, 16, 24});
  Schema schema;
  schema.type = {bits == 8 ? Scalar::i8 : bits == 16 ? Scalar::i16 : Scalar::i32};
  schema.columns = random.between(1, 8);
  schema.time.timing = Timing::regular;
  schema.time.rate = random.pick({10, 100, 44100});
  schema.is_24_bit = true;
  schema.notes = {{"audio-tag-TITLE", "noise"}};
  Rows rows;
  rows.count = random.between(1, 100);
  rows.values = allocate_bytes(rows.count * schema.row_bytes());
  const int loudness = random.pick({1, 5, bits});
  with_scalar(schema.type.scalar, [&](auto zero) {
    for (auto& cell : rows.values.as<decltype(zero)>()) {
      cell = static_cast<decltype(zero)>(draw_sample(loudness, random));
      sample.values.push_back(cell);
    }
  });
  MemorySink sink;
  Notes notes;
  const FileFormat& file_format = *file_format_of("a.flac");
  const auto writer = file_format.make_writer(Settings(file_format.write_properties), schema,
                                              {.sink = sink, .reporter = notes, .is_live = true});
  writer->write(schema, rows);
  if (schema.time.rate == 10 && rows.count > 16 && random.one_in(2)) {
    sample.values.resize((rows.count - 1) / 16 * 16 * schema.columns);
  } else {
    writer->finish();
  }
  sample.bytes = sink.bytes;
  return sample;
}

TEST(Fuzz, Wav) { run(wav); }
TEST(Fuzz, Flac) { run(flac); }

}  // namespace
}  // namespace sig::test::fuzz
