#include "formats/audio/wav_header.h"
#include "tests/formats/binary_test.h"

namespace sig::test::binary {
namespace {

using testing::HasSubstr;

Schema audio_format(const std::string& type, int64_t columns, int rate) {
  Schema schema = schema_of(type, columns, Timing::regular);
  schema.time.rate = rate;
  return schema;
}

// A ramp of one i16 column with these stamps, in milliseconds.
Rows stamped_ramp(const std::vector<int64_t>& milliseconds, int16_t first = 0) {
  Rows rows = rows_of(counting<int16_t>(milliseconds.size(), first), 1, first);
  std::vector<int64_t> stamps = milliseconds;
  for (int64_t& stamp : stamps) stamp *= 1'000'000;
  rows.times = bytes_of(stamps);
  return rows;
}

struct AudioRecording {
  AudioRecording(std::string file_extension, Schema rows, const Options& options = {})
      : extension(std::move(file_extension)), schema(std::move(rows)) {
    const FileFormat& file_format = *file_format_of("a" + extension);
    writer = file_format.make_writer(settings_of(file_format.write_properties, options), schema,
                                     {.sink = sink, .reporter = notes, .is_live = true});
  }

  void write(const Rows& rows) const { writer->write(schema, rows); }
  // What a reader finds if the run is killed now.
  template <class T>
  [[nodiscard]] std::vector<T> values() const {
    if (sink.bytes.empty()) return {};
    const Reading reading(extension, sink.bytes);
    std::vector<T> found = reading.values<T>();
    EXPECT_EQ(reading.notes.warnings, "");
    return found;
  }
  [[nodiscard]] Rational rate() const { return Reading(extension, sink.bytes).schema.time.rate; }

  std::string extension;
  Schema schema;
  Notes notes;
  MemorySink sink;
  std::unique_ptr<Writer> writer;
};

class AudioFiles : public testing::TestWithParam<const char*> {
 protected:
  // 30000 rows of two columns.
  static std::vector<int16_t> sound() {
    std::vector<int16_t> values(60'000);
    for (size_t i = 0; i < values.size(); ++i) values[i] = static_cast<int16_t>(i * i % 30'011);
    return values;
  }
  static std::string file() {
    return Writing(GetParam(), audio_format("i16", 2, 8000), {rows_of(sound(), 2)}).sink.bytes;
  }
};
INSTANTIATE_TEST_SUITE_P(Each, AudioFiles, testing::Values(".wav", ".flac"),
                         [](const auto& named) { return std::string(named.param + 1); });

TEST_P(AudioFiles, GiveTheSameRowsHoweverTheBytesCome) {
  for (const Access access : every_access()) {
    const Reading reading(GetParam(), file(), {}, access);
    EXPECT_EQ(reading.reader->length(), 30'000);
    EXPECT_TRUE(reading.values<int16_t>() == sound());
    EXPECT_EQ(reading.notes.warnings, "");
  }
}

TEST_P(AudioFiles, SeekToAnyRow) {
  const std::vector<int16_t> all = sound();
  const Reading reading(GetParam(), file());
  for (const int64_t row : {29'999, 4096, 30'000, 0, 12'345}) {
    reading.reader->seek(row);
    EXPECT_TRUE(reading.values<int16_t>(row) == std::vector(all.begin() + 2 * row, all.end())) << row;
  }
}

TEST_P(AudioFiles, GiveLiveRowsWithoutWaitingForLaterBytes) {
  const std::string whole = file();
  const Reading reading(GetParam(), whole, {}, Access::live_pipe(1));
  int64_t rows = 0;
  while (rows < 4096) rows += reading.reader->next().value().count;
  // Cut where the reader stands, the file must lack the very next row.
  const std::string error = error_of(
      [&] { Reading(GetParam(), whole.substr(0, reading.source.position()), {}, Access::pipe()).rows(); });
  EXPECT_THAT(error, HasSubstr("claims 30000 rows, and it holds 4096"));
}

TEST_P(AudioFiles, PassOnWhatTheSourceThrows) {
  struct Stop {};
  struct FailingSource : MemorySource {
    using MemorySource::MemorySource;
    size_t read(std::span<std::byte> into) override {
      if (position() > 30'000) throw Stop{};
      return MemorySource::read(into);
    }
  } source(file(), Access::live_pipe(100));
  Notes notes;
  const FileFormat& format = *file_format_of(std::string("a") + GetParam());
  const auto reader =
      format.make_reader(Settings(format.read_properties), {source, notes, ReadHint::table, allocate_bytes});
  reader->open();
  EXPECT_THROW(while (reader->next()){}, Stop);
}

TEST_P(AudioFiles, KeepTheRowsBeforeAnUnevenOne) {
  AudioRecording recording(GetParam(), schema_of("i16", 1, Timing::stamped));
  recording.write(stamped_ramp({0, 10, 20}));
  EXPECT_THAT(error_of([&] {
                recording.write(stamped_ramp({30, 40, 50, 90, 100}, 3));
              }),
              HasSubstr("row 7 of the output: the rows are not evenly spaced"));
  recording.writer->finish();
  EXPECT_EQ(recording.values<int16_t>(), counting<int16_t>(6, 0));
  EXPECT_EQ(recording.rate(), 100);
}

TEST_P(AudioFiles, KeepTheRowsBeforeAValueOutOfRange) {
  AudioRecording recording(GetParam(), audio_format("i32", 1, 100), {{"bits", "24"}});
  EXPECT_THAT(error_of([&] {
                recording.write(rows_of<int32_t>({1, -2, 3, 1 << 23, 5}));
              }),
              HasSubstr("row 4: column 1 is 8388608"));
  recording.writer->finish();
  EXPECT_EQ(recording.values<int32_t>(), (std::vector{1, -2, 3}));
}

TEST_P(AudioFiles, KeepRowsThatTurnOutToHaveNoWholeRate) {
  AudioRecording recording(GetParam(), schema_of("i16", 1, Timing::stamped));
  std::vector<int64_t> stamps(100);
  for (size_t i = 0; i < stamps.size(); ++i) stamps[i] = 30 * static_cast<int64_t>(i);
  EXPECT_THAT(error_of([&] { recording.write(stamped_ramp(stamps)); }), HasSubstr("33.33333333 Hz"));
  recording.writer->finish();
  EXPECT_EQ(recording.values<int16_t>(), counting<int16_t>(63, 0));
}

TEST(WavRecording, HoldsEveryRowAfterEachWriteThoughItsRateIsStillToBeFound) {
  AudioRecording recording(".wav", schema_of("i16", 1, Timing::stamped));
  for (int16_t row = 0; row < 100; ++row) {
    recording.write(stamped_ramp({(row * 1000 + 15) / 30}, row));
    ASSERT_EQ(recording.values<int16_t>(), counting<int16_t>(row + 1, 0));
    ASSERT_EQ(Reading(".wav", recording.sink.bytes, {}, Access::pipe()).reader->length(), row + 1);
  }
  EXPECT_EQ(recording.rate(), 30);
}

TEST(WavRecording, GetsItsPadByteOnlyAtTheEnd) {
  AudioRecording recording(".wav", audio_format("u8", 1, 100));
  recording.write(rows_of<uint8_t>({1, 2, 3}));
  recording.write(rows_of<uint8_t>({4, 5}, 1, 3));
  EXPECT_EQ(recording.values<uint8_t>(), counting<uint8_t>(5, 1));
  recording.writer->finish();
  EXPECT_EQ(recording.sink.bytes.size() % 2, 0);
  EXPECT_EQ(recording.values<uint8_t>(), counting<uint8_t>(5, 1));
}

TEST(FlacRecording, OpensAfterEachWriteAndIsUnderASecondBehind) {
  for (const int rate : {30, 200}) {
    AudioRecording recording(".flac", schema_of("i16", 1, Timing::stamped));
    for (int16_t row = 0; row < 300; ++row) {
      recording.write(stamped_ramp({(row * 1000 + rate / 2) / rate}, row));
      const std::vector<int16_t> kept = recording.values<int16_t>();
      ASSERT_EQ(kept, counting<int16_t>(kept.size(), 0));
      ASSERT_LT(row - std::ssize(kept), rate);
    }
    EXPECT_EQ(recording.rate(), rate);
  }
}

TEST(Wav, ThatIsNoRecordingDoesNotOpenUntilItIsFinished) {
  Notes notes;
  MemorySink sink;
  const Schema schema = audio_format("i16", 1, 100);
  const FileFormat& wav = *file_format_of("a.wav");
  wav.make_writer(Settings(wav.write_properties), schema, {sink, notes})
      ->write(schema, rows_of<int16_t>({1}));
  EXPECT_THAT(error_of([&] { Reading(".wav", sink.bytes); }), HasSubstr("cut off"));
}

// A header, and then `size` bytes that are left as the reader's buffer has them.
class HollowWav : public ByteSource {
 public:
  HollowWav(std::string header, int64_t size, bool is_file)
      : header_(std::move(header)), size_(std::ssize(header_) + size), is_file_(is_file) {}

  size_t read(std::span<std::byte> into) override {
    const int64_t count = std::min(std::ssize(into), size_ - position_);
    if (position_ < std::ssize(header_)) header_.copy(reinterpret_cast<char*>(into.data()), count, position_);
    position_ += count;
    return count;
  }
  [[nodiscard]] std::optional<int64_t> size() const override {
    return is_file_ ? std::optional(size_) : std::nullopt;
  }
  void seek(int64_t position) override { position_ = position; }
  [[nodiscard]] bool is_live() const override { return false; }

  int64_t count_rows() {
    Notes notes;
    const auto reader = file_format_of("a.wav")->make_reader(
        Settings(file_format_of("a.wav")->read_properties), {*this, notes, ReadHint::table, allocate_bytes});
    reader->open();
    int64_t rows = 0;
    while (const auto next = reader->next()) rows += next->count;
    return rows;
  }

 private:
  std::string header_;
  int64_t size_;
  bool is_file_;
  int64_t position_ = 0;
};

constexpr int64_t kGibibyte = int64_t{1} << 30;

// For one channel of i16.
std::string mono_wav_header(int64_t data_bytes) {
  const Bytes header = make_wav_header({}, 8000, data_bytes, false);
  return {header.as<const char>().data(), header.size};
}

TEST(Wav, IsPlainWhileItFitsAndThenRf64) {
  const int64_t most = 4 * kGibibyte - 74;
  for (const int64_t size : {2 * kGibibyte, 3 * kGibibyte, most, most + 2, 9 * kGibibyte}) {
    const std::string header = mono_wav_header(size);
    EXPECT_EQ(header.substr(0, 4), size <= most ? "RIFF" : "RF64");
    EXPECT_EQ(header.size(), 80);
    for (const bool is_file : {true, false})
      EXPECT_EQ(HollowWav(header, size, is_file).count_rows(), size / 2);
  }
  EXPECT_THAT(error_of([] { HollowWav(mono_wav_header(5 * kGibibyte), 4 * kGibibyte, false).count_rows(); }),
              HasSubstr("cut off"));
}

TEST(Wav, WithAPlaceholderIsReadPastThatSize) {
  // Those of ffmpeg, arecord, sox and wavenc, and of a recorder that was killed.
  for (const uint32_t placeholder : {0xFFFFFFFFU, 0x80000000U, 0x7FFFF000U, 0x7FFF0000U, 0U}) {
    std::string header = mono_wav_header(0);
    header.replace(4, 4, raw_of<uint32_t>({std::max(placeholder, placeholder + 72)}));
    header.replace(76, 4, raw_of<uint32_t>({placeholder}));
    for (const bool is_file : {true, false})
      EXPECT_EQ(HollowWav(header, 5 * kGibibyte, is_file).count_rows(), 5 * kGibibyte / 2) << placeholder;
  }
}

TEST(Wav, WhoseSizeHasWrappedIsReadWholeFromAFileAndRefusedFromAPipe) {
  const std::string header = mono_wav_header(kGibibyte);
  EXPECT_EQ(HollowWav(header, 5 * kGibibyte, true).count_rows(), 5 * kGibibyte / 2);
  EXPECT_THAT(error_of([&] { HollowWav(header, 5 * kGibibyte, false).count_rows(); }), HasSubstr("wrapped"));
}

TEST(Flac, WithAFrameLeftOutIsRefused) {
  AudioRecording recording(".flac", audio_format("i16", 1, 64));
  std::vector<size_t> ends;
  for (int16_t row = 0; row < 100; row += 17) {
    recording.write(rows_of(counting<int16_t>(17, row), 1, row));
    ends.push_back(recording.sink.bytes.size());
  }
  recording.sink.bytes.erase(ends[1], ends[2] - ends[1]);
  EXPECT_THAT(error_of([&] { std::ignore = recording.values<int16_t>(); }), HasSubstr("damaged"));
}

}  // namespace
}  // namespace sig::test::binary
