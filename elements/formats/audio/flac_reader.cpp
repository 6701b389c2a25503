#include "elements/formats/audio/flac_reader.h"

#include <FLAC/metadata.h>
#include <FLAC/stream_decoder.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <new>
#include <utility>
#include <vector>

#include "elements/formats/audio/bytes.h"
#include "elements/formats/audio/flac_common.h"
#include "elements/formats/audio/style.h"
#include "elements/formats/binary/records.h"
#include "kernels/base/error.h"

namespace sig {
namespace {

constexpr int64_t kId3v1Bytes = 128;  // A tag that some programs put after the last frame.

const char* describe_flac_fault(FLAC__StreamDecoderErrorStatus status) {
  switch (status) {
    case FLAC__STREAM_DECODER_ERROR_STATUS_LOST_SYNC:
      return "no frame starts where one should";
    case FLAC__STREAM_DECODER_ERROR_STATUS_FRAME_CRC_MISMATCH:
      return "a frame has a wrong checksum";
    default:
      return "a frame cannot be decoded";
  }
}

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

class FlacReader : public Reader {
 public:
  explicit FlacReader(ReadContext context) : context_(std::move(context)), source_(context_.source) {}

  // The first frame gives the format, as a stream that was joined midway has no header.
  Format open() override {
    start_decoder();
    if (!decode_frame()) throw Error("there are no rows");
    return format_;
  }

  std::optional<Rows> next() override {
    if (std::exchange(must_seek_, false)) seek_decoder();
    if (unread_.size == 0 && !decode_frame()) return std::nullopt;
    const size_t room = rows_in_buffer(context_, format_.row_bytes()) * format_.row_bytes();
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
    rows.count = static_cast<int64_t>(filled / format_.row_bytes());
    rows.offset = std::exchange(next_row_, next_row_ + rows.count);
    return rows;
  }

  [[nodiscard]] std::optional<int64_t> length() const override { return claimed_rows_; }

  void seek(int64_t row) override {
    next_row_ = row;
    must_seek_ = true;
  }

 private:
  struct Delete {
    void operator()(FLAC__StreamDecoder* decoder) const { FLAC__stream_decoder_delete(decoder); }
  };
  using Decoder = const FLAC__StreamDecoder*;

  static FlacReader& of(void* self) { return *static_cast<FlacReader*>(self); }

  void start_decoder() {
    decoder_.reset(FLAC__stream_decoder_new());
    if (!decoder_) throw std::bad_alloc();
    FLAC__stream_decoder_set_metadata_respond(decoder_.get(), FLAC__METADATA_TYPE_VORBIS_COMMENT);
    const auto on_read = [](Decoder, FLAC__byte* into, size_t* count, void* self) {
      if (!of(self).guard_.run([&] { *count = of(self).read({reinterpret_cast<std::byte*>(into), *count}); }))
        return FLAC__STREAM_DECODER_READ_STATUS_ABORT;
      return *count > 0 ? FLAC__STREAM_DECODER_READ_STATUS_CONTINUE
                        : FLAC__STREAM_DECODER_READ_STATUS_END_OF_STREAM;
    };
    const auto on_seek = [](Decoder, FLAC__uint64 byte, void* self) {
      of(self).position_ = static_cast<int64_t>(byte);
      return of(self).guard_.run([&] { of(self).source_.seek(of(self).position_); })
                 ? FLAC__STREAM_DECODER_SEEK_STATUS_OK
                 : FLAC__STREAM_DECODER_SEEK_STATUS_ERROR;
    };
    const auto on_tell = [](Decoder, FLAC__uint64* byte, void* self) {
      *byte = of(self).position_;
      return FLAC__STREAM_DECODER_TELL_STATUS_OK;
    };
    const auto on_length = [](Decoder, FLAC__uint64* size, void* self) {
      *size = of(self).source_.size().value_or(0);
      return FLAC__STREAM_DECODER_LENGTH_STATUS_OK;
    };
    const auto on_is_at_end = [](Decoder, void*) -> FLAC__bool { return false; };  // on_read finds the end.
    const auto on_frame = [](Decoder, const FLAC__Frame* frame, const FLAC__int32* const* channels,
                             void* self) {
      return of(self).guard_.run([&] { of(self).take_frame(frame->header, channels); })
                 ? FLAC__STREAM_DECODER_WRITE_STATUS_CONTINUE
                 : FLAC__STREAM_DECODER_WRITE_STATUS_ABORT;
    };
    const auto on_metadata = [](Decoder, const FLAC__StreamMetadata* block, void* self) {
      of(self).guard_.run([&] { of(self).take_metadata(*block); });
    };
    const auto on_fault = [](Decoder, FLAC__StreamDecoderErrorStatus status, void* self) {
      of(self).guard_.run([&] { of(self).take_fault(status); });
    };
    const auto status = FLAC__stream_decoder_init_stream(decoder_.get(), on_read, on_seek, on_tell, on_length,
                                                         on_is_at_end, on_frame, on_metadata, on_fault, this);
    if (status != FLAC__STREAM_DECODER_INIT_STATUS_OK)
      throw Error("libFLAC cannot start: {}", FLAC__StreamDecoderInitStatusString[status]);
  }

  size_t read(std::span<std::byte> into) {
    const size_t count = source_.read(into);
    position_ += static_cast<int64_t>(count);
    is_drained_ = count == 0;
    return count;
  }

  void take_metadata(const FLAC__StreamMetadata& block) {
    has_header_ = true;
    if (block.type == FLAC__METADATA_TYPE_STREAMINFO) {
      const auto rows = static_cast<int64_t>(block.data.stream_info.total_samples);
      if (rows > 0) claimed_rows_ = rows;
      return;
    }
    const int found = FLAC__metadata_object_vorbiscomment_find_entry_from(&block, 0, kFlacSpeakersComment);
    if (found < 0) return;
    const FLAC__StreamMetadata_VorbisComment_Entry& comment = block.data.vorbis_comment.comments[found];
    const std::string text(reinterpret_cast<const char*>(comment.entry), comment.length);
    speakers_ = static_cast<uint32_t>(std::strtoul(text.c_str() + text.find('=') + 1, nullptr, 16));
  }

  // libFLAC would go on at the next good frame. While it seeks, it lands within frames on purpose.
  void take_fault(FLAC__StreamDecoderErrorStatus status) const {
    if (is_seeking_ || is_drained_) return;
    if (!has_header_ && bits_ == 0)
      throw Error("this is not a FLAC file; --input-format names another format");
    refuse(describe_flac_fault(status));
  }

  void take_frame(const FLAC__FrameHeader& header, const FLAC__int32* const* channels) {
    // libFLAC makes up for lost frames with silence, which it hands over along with the next frame.
    const auto number = static_cast<int64_t>(header.number.sample_number);
    if (bits_ == 0) take_format(header);
    if (unread_.size > 0 || number != first_number_ + decoded_rows_)
      refuse("frames are missing or out of order");
    if (header.channels != format_.columns || header.bits_per_sample != bits_ ||
        int64_t{header.sample_rate} != format_.rate)
      refuse("the rate, depth or number of channels changes");
    const size_t size = header.blocksize * format_.row_bytes();
    if (frame_.size < size) frame_ = allocate_bytes(size);
    unread_ = frame_.slice(0, size);
    with_scalar(format_.type.scalar,
                [&](auto zero) { interleave_flac(header, channels, unread_.as<decltype(zero)>().data()); });
    decoded_rows_ += header.blocksize;
  }

  void take_format(const FLAC__FrameHeader& header) {
    if (header.sample_rate == 0) refuse("the rate is 0 Hz");
    bits_ = header.bits_per_sample;
    first_number_ = static_cast<int64_t>(header.number.sample_number);
    format_.type = {bits_ <= 8 ? Scalar::i8 : bits_ <= 16 ? Scalar::i16 : Scalar::i32};
    format_.columns = header.channels;
    format_.timing = Timing::regular;
    format_.rate = int64_t{header.sample_rate};
    if (bits_ > 16 && bits_ <= 24) format_.style[kBitsStyle] = "24";
    format_.style[kSpeakersStyle] = std::to_string(speakers_.value_or(usual_flac_speakers(header.channels)));
  }

  // Fills unread_, or returns false at the end.
  bool decode_frame() {
    while (!has_ended_ && unread_.size == 0) {
      const bool is_whole = claimed_rows_ && decoded_rows_ >= *claimed_rows_;
      const bool goes_on = !is_whole && FLAC__stream_decoder_process_single(decoder_.get()) != 0;
      guard_.rethrow();
      // Past the end of a cut-off frame, some versions of libFLAC give silence.
      if (is_drained_) unread_ = {};
      has_ended_ = !goes_on || is_drained_;
      if (has_ended_) {
        check_end(is_whole);
      } else if (FLAC__uint64 byte = 0; FLAC__stream_decoder_get_decode_position(decoder_.get(), &byte)) {
        decoded_bytes_ = static_cast<int64_t>(byte);
      }
    }
    return unread_.size > 0;
  }

  void check_end(bool is_whole) {
    if (source_.was_cut_off() || (is_whole && source_.is_live())) return;
    if (!is_whole && !is_drained_) refuse(FLAC__stream_decoder_get_resolved_state_string(decoder_.get()));
    const int64_t left = position_ - decoded_bytes_ + skip_bytes(source_, INT64_MAX);
    if (is_whole) {
      if (left == 0 || left == kId3v1Bytes) return;
      context_.reporter.warn(
          fmt::format("the header gives {} rows, but {} more bytes follow them, which are not read; the file "
                      "may hold several "
                      "recordings",
                      *claimed_rows_, left));
    } else if (claimed_rows_) {
      throw Error("the file is cut off or damaged: its header claims {} rows, and it holds {}",
                  *claimed_rows_, decoded_rows_);
    } else if (left > 0) {
      throw Error("row {}: the file is cut off or damaged: it ends within a FLAC {}", decoded_rows_ + 1,
                  has_header_ || bits_ > 0 ? "frame" : "header");
    }
  }

  void seek_decoder() {
    unread_ = {};
    is_drained_ = false;
    decoded_rows_ = next_row_;
    has_ended_ = next_row_ >= claimed_rows_;
    if (has_ended_) return;
    FLAC__stream_decoder_flush(decoder_.get());  // It may have been aborted.
    is_seeking_ = true;
    const bool is_there = FLAC__stream_decoder_seek_absolute(decoder_.get(), first_number_ + next_row_) != 0;
    is_seeking_ = is_drained_ = false;
    guard_.rethrow();
    FLAC__uint64 byte = 0;
    if (!is_there || !FLAC__stream_decoder_get_decode_position(decoder_.get(), &byte))
      refuse("the row cannot be found");
    decoded_bytes_ = static_cast<int64_t>(byte);
  }

  [[noreturn]] void refuse(const char* cause) const {
    throw Error("row {}: the FLAC file is damaged: {}", decoded_rows_ + 1, cause);
  }

  ReadContext context_;
  ByteSource& source_;
  int64_t position_ = 0;       // Of the source.
  int64_t decoded_bytes_ = 0;  // Where the last whole frame or block of metadata ends.
  bool is_drained_ = false;

  bool has_header_ = false;
  std::optional<int64_t> claimed_rows_;
  std::optional<uint32_t> speakers_;
  Format format_;
  unsigned bits_ = 0;         // 0 before the first frame.
  int64_t first_number_ = 0;  // What the first frame calls its first row.

  Bytes frame_;
  Bytes unread_;  // The part of frame_ that next() has yet to give.
  int64_t decoded_rows_ = 0;
  int64_t next_row_ = 0;
  bool must_seek_ = false;
  bool is_seeking_ = false;
  bool has_ended_ = false;

  CallbackGuard guard_;
  std::unique_ptr<FLAC__StreamDecoder, Delete> decoder_;
};

}  // namespace

std::unique_ptr<Reader> make_flac_reader(const ReadContext& context) {
  return std::make_unique<FlacReader>(context);
}

}  // namespace sig
