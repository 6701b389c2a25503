#include "formats/audio/wav.h"

#include <algorithm>
#include <bit>
#include <climits>
#include <utility>

#include "formats/audio/bytes.h"
#include "formats/audio/wav_header.h"
#include "formats/binary/records.h"
#include "kernels/base/error.h"

namespace sig {
namespace {

static_assert(std::endian::native == std::endian::little, "samples are written as they are");

class WavReader : public Reader {
 public:
  explicit WavReader(ReadContext context) : context_(std::move(context)) {}

  Schema open() override {
    header_ = read_wav_header(context_.source);
    const WavFormat& stored = header_->format;
    records_.emplace(context_, stored.row_bytes());
    schema_.type = {stored.samples.scalar()};
    schema_.columns = stored.channels;
    schema_.time.timing = Timing::regular;
    schema_.time.rate = int64_t{stored.rate};
    if (stored.samples.has_24_bits()) schema_.is_24_bit = true;
    schema_.is_audio = true;
    if (stored.speakers != 0) schema_.notes[kSpeakersNote] = std::to_string(stored.speakers);
    store_audio_tags(header_->tags, schema_);
    return schema_;
  }

  std::optional<Rows> next() override {
    const WavSamples& samples = header_->format.samples;
    const int64_t most = std::min(rows_in_buffer(context_, schema_.row_bytes()),
                                  claimed_rows().value_or(INT64_MAX) - next_row_);
    const Bytes stored = records_->read(most, samples.is_native() ? context_.allocate : allocate_bytes);
    if (stored.size == 0) {
      if (!std::exchange(has_ended_, true)) check_end();
      return std::nullopt;
    }
    if (next_row_ == 0 && !claimed_rows() && is_wav_trailer(*header_, stored))
      throw Error("there are no rows");
    Rows rows;
    rows.count = static_cast<int64_t>(stored.size) / row_bytes();
    rows.offset = std::exchange(next_row_, next_row_ + rows.count);
    rows.values = samples.is_native() ? stored : context_.allocate(rows.count * schema_.row_bytes());
    if (!samples.is_native()) samples.decode(stored, rows.values);
    return rows;
  }

  [[nodiscard]] std::optional<int64_t> length() const override {
    const auto size = context_.source.size();
    return claimed_rows() || !size ? claimed_rows() : (*size - header_->size) / row_bytes();
  }

  void seek(int64_t row) override {
    records_->seek(header_->size + row * row_bytes());
    next_row_ = row;
  }

 private:
  [[nodiscard]] int64_t row_bytes() const { return header_->format.row_bytes(); }
  [[nodiscard]] std::optional<int64_t> claimed_rows() const {
    return header_->data_bytes ? std::optional(*header_->data_bytes / row_bytes()) : std::nullopt;
  }

  void check_end() {
    ByteSource& source = context_.source;
    if (source.was_cut_off()) return;
    const auto claimed = claimed_rows();
    if (claimed && next_row_ < *claimed)
      throw Error("the file is cut off: its header claims {} rows, and it holds {}", *claimed, next_row_);
    const int64_t left_over = claimed ? skip_bytes(source, *header_->data_bytes % row_bytes())
                                      : static_cast<int64_t>(records_->left_over());
    const bool is_pad_byte = left_over == 1 && next_row_ * row_bytes() % 2 == 1;
    if (left_over > 0 && !is_pad_byte) {
      const Location where = at_row(next_row_ + 1);
      const Message cause("the samples end after {} of the {} bytes of a row", left_over, row_bytes());
      if (!source.is_live()) throw Error(where, "{}; the file is cut off or damaged", cause);
      context_.reporter.warn(Code::left_out, where, "{}, which is dropped", cause);
    }
    // A live sender may keep its pipe open long after the last row.
    if (claimed && !source.is_live()) check_wav_trailer(*header_, source, context_.reporter);
  }

  ReadContext context_;
  std::optional<WavHeader> header_;
  std::optional<Records> records_;
  Schema schema_;
  int64_t next_row_ = 0;
  bool has_ended_ = false;
};

class WavEncoder : public AudioEncoder {
 public:
  WavEncoder(AudioLayout layout, const WriteContext& context)
      : layout_(std::move(layout)), context_(context) {}

  void append(const Bytes& samples, int rate) override {
    rate_ = rate;
    // Unless live, the header claims a huge size until finish(), so that readers reject an unfinished file.
    if (data_bytes_ == 0) context_.sink.write(header(context_.is_live ? 0 : INT64_MAX / 4, false));
    context_.sink.write(samples);
    data_bytes_ += static_cast<int64_t>(samples.size);
    if (context_.is_live) context_.sink.rewrite_start(header(data_bytes_, false));
  }

  void finish() override {
    const bool is_odd = data_bytes_ % 2 == 1;
    if (is_odd) context_.sink.write(text_as_bytes(std::string(1, '\0')));
    context_.sink.rewrite_start(header(data_bytes_, is_odd));
  }

 private:
  [[nodiscard]] Bytes header(int64_t data_bytes, bool is_padded) const {
    return make_wav_header(layout_, rate_, data_bytes, is_padded);
  }

  AudioLayout layout_;
  WriteContext context_;
  int rate_ = 0;
  int64_t data_bytes_ = 0;
};

AudioFileKind wav_kind() {
  return {.name = "WAV",
          .scalars = {Scalar::u8, Scalar::i16, Scalar::i32, Scalar::f32, Scalar::f64},
          .most_bits = 32,
          .most_channels = UINT16_MAX,
          .most_rate = INT_MAX,
          .bytes_of_24_bits = 3,
          .may_correct_rate = true,
          .make_encoder = [](const AudioLayout& layout, const WriteContext& context)
              -> std::unique_ptr<AudioEncoder> { return std::make_unique<WavEncoder>(layout, context); }};
}

}  // namespace

FileFormat wav_format() {
  FileFormat format;
  format.name = "wav";
  format.audio_bits = 32;
  format.media_type = "audio/x-wav";
  format.extensions = {".wav"};
  format.make_reader = [](const Settings&, const ReadContext& context) -> std::unique_ptr<Reader> {
    return std::make_unique<WavReader>(context);
  };
  format.write_properties = audio_write_properties();
  format.make_writer = [](const Settings& settings, const Schema& rows, const WriteContext& context) {
    return make_audio_writer(wav_kind(), settings, rows, context);
  };
  return format;
}

}  // namespace sig
