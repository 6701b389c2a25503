#include "formats/audio/flac_reader.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "formats/audio/flac_decoder.h"
#include "formats/audio/tags.h"
#include "formats/binary/records.h"
#include "kernels/base/error.h"

namespace sig {
namespace {

constexpr size_t kId3v1Bytes = 128;  // A tag that some programs put after the last frame.

// Samples of 12 or 20 bits fill the top of 16 or 24, as they do in WAV.
template <class T>
void interleave_flac(const FLAC__FrameHeader& header, const FLAC__int32* const* channels, T* cells) {
  const unsigned spare_bits = (8 - header.bits_per_sample % 8) % 8;
  const size_t columns = header.channels;
  const size_t rows = header.blocksize;
  for (size_t column = 0; column < columns; ++column) {
    const FLAC__int32* samples = channels[column];
    for (size_t row = 0; row < rows; ++row)
      cells[row * columns + column] = static_cast<T>(samples[row] << spare_bits);
  }
}

// Reads on through FLAC files that were joined with cat, and past a length in the header that is too small.
class FlacReader : public Reader {
 public:
  explicit FlacReader(ReadContext context)
      : context_(std::move(context)),
        source_(context_.source),
        decoder_(source_, {[this](const auto& block) { take_metadata(block); },
                           [this](const auto& header, const auto* channels) { take_frame(header, channels); },
                           [this](const char* cause) { refuse(cause); }}) {}

  // The first frame gives the format, as a stream that was joined midway has no header.
  Schema open() override {
    if (!starts_file(decoder_.peek(4)) && !starts_frame(decoder_.peek(2)))
      throw Error("this is not a FLAC file; `input-format` names another format");
    if (!decode_frame()) throw Error("there are no rows");
    length_ = part_.claimed_rows;
    first_number_ = part_.first_number.value_or(0);
    store_audio_tags(tags_, schema_);
    return schema_;
  }

  std::optional<Rows> next() override {
    if (std::exchange(must_seek_, false)) seek_decoder();
    if (unread_.size == 0 && !decode_frame()) return std::nullopt;
    const size_t room = rows_in_buffer(context_, schema_.row_bytes()) * schema_.row_bytes();
    const Bytes block = context_.allocate(source_.is_live() ? unread_.size : room);
    size_t filled = 0;
    while (filled < block.size && (unread_.size > 0 || decode_frame())) {
      const size_t count = std::min(unread_.size, block.size - filled);
      std::memcpy(block.data + filled, unread_.data, count);
      unread_ = unread_.slice(count, unread_.size - count);
      filled += count;
    }
    Rows rows;
    rows.values = block.slice(0, filled);
    rows.count = static_cast<int64_t>(filled / schema_.row_bytes());
    rows.offset = std::exchange(next_row_, next_row_ + rows.count);
    return rows;
  }

  [[nodiscard]] std::optional<int64_t> length() const override { return length_; }

  void seek(int64_t row) override {
    next_row_ = row;
    must_seek_ = true;
  }

 private:
  // One of the files that were joined, or the only one.
  struct Part {
    std::optional<int64_t> claimed_rows;
    std::optional<int64_t> first_number;  // The sample number in its first frame's header.
    int64_t rows = 0;
  };

  static bool starts_file(std::string_view bytes) { return bytes == "fLaC" || bytes.starts_with("ID3"); }
  static bool starts_frame(std::string_view bytes) {
    return bytes.starts_with("\xFF\xF8") || bytes.starts_with("\xFF\xF9");
  }

  void take_metadata(const FLAC__StreamMetadata& block) {
    if (block.type == FLAC__METADATA_TYPE_STREAMINFO) {
      const auto rows = static_cast<int64_t>(block.data.stream_info.total_samples);
      if (rows > 0) part_.claimed_rows = rows;
      return;
    }
    const FLAC__StreamMetadata_VorbisComment& list = block.data.vorbis_comment;
    for (const auto& comment : std::span(list.comments, list.num_comments)) {
      if (comment.entry == nullptr) continue;
      const std::string_view text(reinterpret_cast<const char*>(comment.entry), comment.length);
      if (const size_t equals = text.find('='); equals != std::string_view::npos)
        add_audio_tag(tags_, std::string(text.substr(0, equals)), text.substr(equals + 1));
    }
  }

  void take_frame(const FLAC__FrameHeader& header, const FLAC__int32* const* channels) {
    const auto number = static_cast<int64_t>(header.number.sample_number);
    if (bits_ == 0) take_schema(header);
    if (!part_.first_number) part_.first_number = number;
    // libFLAC makes up for lost frames with silence, which it hands over along with the next frame.
    if (unread_.size > 0 || number != *part_.first_number + part_.rows)
      refuse("frames are missing or out of order");
    if (header.channels != schema_.columns || header.bits_per_sample != bits_ ||
        int64_t{header.sample_rate} != schema_.time.rate)
      refuse("the rate, depth or number of channels changes");
    const size_t size = header.blocksize * schema_.row_bytes();
    if (frame_.size < size) frame_ = allocate_bytes(size);
    unread_ = frame_.slice(0, size);
    with_scalar(schema_.type.scalar,
                [&](auto zero) { interleave_flac(header, channels, unread_.as<decltype(zero)>().data()); });
    part_.rows += header.blocksize;
    decoded_rows_ += header.blocksize;
  }

  void take_schema(const FLAC__FrameHeader& header) {
    if (header.sample_rate == 0) refuse("the rate is 0 Hz");
    bits_ = header.bits_per_sample;
    schema_.type = {bits_ <= 8 ? Scalar::i8 : bits_ <= 16 ? Scalar::i16 : Scalar::i32};
    schema_.columns = header.channels;
    schema_.is_audio = true;
    schema_.time.timing = Timing::regular;
    schema_.time.rate = int64_t{header.sample_rate};
    if (bits_ > 16 && bits_ <= 24) schema_.is_24_bit = true;
    const auto speakers = tags_.extract(kFlacSpeakersComment);
    schema_.notes[kSpeakersNote] =
        std::to_string(speakers ? std::strtoul(speakers.mapped().c_str(), nullptr, 16)
                                : usual_flac_speakers(header.channels));
  }

  // Fills unread_, or returns false at the end.
  bool decode_frame() {
    while (!has_ended_ && unread_.size == 0) {
      has_ended_ = decoder_.expects_frame() && !find_frame();
      if (has_ended_ || decoder_.step()) continue;
      has_ended_ = true;
      // A complete file may be followed by an ID3 tag with no audio after it.
      if (source_.was_cut_off() || (decoded_rows_ > 0 && part_.rows == 0 && decoder_.peek(3) == "ID3")) break;
      throw Error(at_row(decoded_rows_ + 1),
                  "the FLAC file is cut off or damaged: it ends within a frame or header");
    }
    return unread_.size > 0;
  }

  // Skips anything between frames that is not a frame. Returns false at the end.
  bool find_frame() {
    const bool is_whole = part_.claimed_rows && part_.rows >= *part_.claimed_rows;
    if (decoder_.peek(3) == "TAG") decoder_.resume_after(decoder_.peek(kId3v1Bytes).size());
    const std::string start(decoder_.peek(4));
    if (start.empty() || starts_file(start)) {
      check_length();
      part_ = {};
      decoder_.restart();
      return !start.empty();
    }
    if (!is_whole) return true;
    if (starts_frame(start)) {
      decoder_.resume_after(0);
      return true;
    }
    if (decoder_.peek(8) == "APETAGEX") return false;
    context_.reporter.warn(Code::left_out, "{} bytes that are no FLAC follow the last row, and are not read",
                           decoder_.skip_rest());
    return false;
  }

  void check_length() const {
    if (part_.rows >= part_.claimed_rows.value_or(0) || source_.was_cut_off()) return;
    throw Error("the file is cut off or damaged: its header claims {} rows, and it holds {}",
                *part_.claimed_rows, part_.rows);
  }

  void seek_decoder() {
    unread_ = {};
    part_ = {length_, first_number_, next_row_};
    decoded_rows_ = next_row_;
    has_ended_ = next_row_ >= length_;
    if (!has_ended_) decoder_.seek(first_number_ + next_row_);
  }

  [[noreturn]] void refuse(const char* cause) const {
    throw Error(at_row(decoded_rows_ + 1), "the FLAC file is damaged: {}", cause);
  }

  ReadContext context_;
  ByteSource& source_;
  FlacDecoder decoder_;

  Schema schema_;
  AudioTags tags_;
  unsigned bits_ = 0;  // 0 before the first frame.
  // Of the first part, which is the one that seeks go to.
  std::optional<int64_t> length_;
  int64_t first_number_ = 0;

  Part part_;
  Bytes frame_;
  Bytes unread_;  // The part of frame_ that next() has yet to give.
  int64_t decoded_rows_ = 0;
  int64_t next_row_ = 0;
  bool must_seek_ = false;
  bool has_ended_ = false;
};

}  // namespace

std::unique_ptr<Reader> make_flac_reader(const ReadContext& context) {
  return std::make_unique<FlacReader>(context);
}

}  // namespace sig
