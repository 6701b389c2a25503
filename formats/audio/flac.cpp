#include "formats/audio/flac.h"

#include <FLAC/metadata.h>
#include <FLAC/stream_encoder.h>

#include <algorithm>
#include <new>
#include <vector>

#include "formats/audio/audio_writer.h"
#include "formats/audio/bytes.h"
#include "formats/audio/flac_common.h"
#include "formats/audio/flac_reader.h"
#include "kernels/base/error.h"

namespace sig {
namespace {

// Gathers what libFLAC writes, so that the sink gets whole frames. The header gives no length until the file
// is finished, and so a file that is never finished is still valid.
class FlacEncoder : public AudioEncoder {
 public:
  FlacEncoder(AudioLayout layout, const WriteContext& context)
      : layout_(std::move(layout)), context_(context) {}

  void append(const Bytes& samples, int rate) override {
    if (!encoder_) start(rate);
    with_scalar(layout_.scalar, [&](auto zero) {
      const auto cells = samples.as<const decltype(zero)>();
      wide_.assign(cells.begin(), cells.end());
    });
    const auto rows = static_cast<uint32_t>(wide_.size() / layout_.channels);
    check(FLAC__stream_encoder_process_interleaved(encoder_.get(), wide_.data(), rows));
    write_frames();
  }

  void finish() override {
    check(FLAC__stream_encoder_finish(encoder_.get()));
    write_frames();
    context_.sink.rewrite_start(text_as_bytes(header_));
  }

 private:
  struct Delete {
    void operator()(FLAC__StreamEncoder* encoder) const { FLAC__stream_encoder_delete(encoder); }
    void operator()(FLAC__StreamMetadata* block) const { FLAC__metadata_object_delete(block); }
  };
  using Encoder = const FLAC__StreamEncoder*;

  static FlacEncoder& of(void* self) { return *static_cast<FlacEncoder*>(self); }

  void start(int rate) {
    encoder_.reset(FLAC__stream_encoder_new());
    if (!encoder_) throw std::bad_alloc();
    FLAC__StreamEncoder* encoder = encoder_.get();
    FLAC__stream_encoder_set_channels(encoder, layout_.channels);
    FLAC__stream_encoder_set_bits_per_sample(encoder, layout_.bits);
    FLAC__stream_encoder_set_sample_rate(encoder, rate);
    // FLAC's streamable subset would refuse rates such as 100,001 Hz. Files at usual rates still conform to
    // it.
    FLAC__stream_encoder_set_streamable_subset(encoder, false);
    // Rows wait in libFLAC until their block is full.
    if (context_.is_live)
      FLAC__stream_encoder_set_blocksize(encoder, std::clamp<uint32_t>(rate / 4, FLAC__MIN_BLOCK_SIZE, 4096));
    set_comments();

    const auto on_write = [](Encoder, const FLAC__byte* bytes, size_t size, uint32_t rows, uint32_t,
                             void* self) {
      return of(self).guard_.run([&] {
        of(self).take({reinterpret_cast<const char*>(bytes), size}, rows > 0);
      })
                 ? FLAC__STREAM_ENCODER_WRITE_STATUS_OK
                 : FLAC__STREAM_ENCODER_WRITE_STATUS_FATAL_ERROR;
    };
    const auto on_seek = [](Encoder, FLAC__uint64 byte, void* self) {
      of(self).position_ = byte;
      return FLAC__STREAM_ENCODER_SEEK_STATUS_OK;
    };
    const auto on_tell = [](Encoder, FLAC__uint64* byte, void* self) {
      *byte = of(self).position_;
      return FLAC__STREAM_ENCODER_TELL_STATUS_OK;
    };
    const auto status = FLAC__stream_encoder_init_stream(encoder, on_write, on_seek, on_tell, nullptr, this);
    guard_.rethrow();
    if (status != FLAC__STREAM_ENCODER_INIT_STATUS_OK)
      throw Error("libFLAC cannot start: {}", FLAC__StreamEncoderInitStatusString[status]);
    unwritten_ = header_;
  }

  void set_comments() {
    AudioTags tags = layout_.tags;
    if (layout_.speakers != 0 && layout_.speakers != usual_flac_speakers(layout_.channels))
      tags[kFlacSpeakersComment] = fmt::format("0x{:04X}", layout_.speakers);
    comments_.reset(FLAC__metadata_object_new(FLAC__METADATA_TYPE_VORBIS_COMMENT));
    FLAC__StreamMetadata* block = comments_.get();
    if (block == nullptr) throw std::bad_alloc();
    for (const auto& [name, value] : tags) {
      std::string text = fmt::format("{}={}", name, value);
      // libFLAC leaves out text that FLAC does not allow.
      FLAC__metadata_object_vorbiscomment_append_comment(
          block, {static_cast<uint32_t>(text.size()), reinterpret_cast<FLAC__byte*>(text.data())}, true);
    }
    FLAC__stream_encoder_set_metadata(encoder_.get(), &block, 1);
  }

  // At the end, libFLAC seeks back and fills in parts of the header.
  void take(std::string_view bytes, bool is_frame) {
    is_frame ? unwritten_.append(bytes) : header_.replace(position_, bytes.size(), bytes);
    has_frames_ |= is_frame;
    position_ += bytes.size();
  }

  void check(FLAC__bool succeeded) {
    guard_.rethrow();
    if (!succeeded)
      throw Error("libFLAC cannot encode: {}",
                  FLAC__stream_encoder_get_resolved_state_string(encoder_.get()));
  }

  void write_frames() {
    if (!has_frames_) return;
    context_.sink.write(text_as_bytes(unwritten_));
    unwritten_.clear();
    has_frames_ = false;
  }

  AudioLayout layout_;
  WriteContext context_;
  std::vector<FLAC__int32> wide_;
  std::string header_;
  std::string unwritten_;
  bool has_frames_ = false;  // In unwritten_.
  uint64_t position_ = 0;
  std::unique_ptr<FLAC__StreamMetadata, Delete> comments_;  // The encoder points to them.
  CallbackGuard guard_;
  std::unique_ptr<FLAC__StreamEncoder, Delete> encoder_;
};

// libFLAC has 32 bits, and rates past 655,350 Hz, since version 1.4.
AudioFileKind flac_kind() {
  return {.name = "FLAC",
          .scalars = {Scalar::i8, Scalar::i16, Scalar::i32},
          .most_bits = FLAC__REFERENCE_CODEC_MAX_BITS_PER_SAMPLE,
          .most_channels = FLAC__MAX_CHANNELS,
          .most_rate = FLAC__MAX_SAMPLE_RATE,
          .bytes_of_24_bits = 4,
          .may_correct_rate = false,
          .make_encoder = [](const AudioLayout& layout, const WriteContext& context)
              -> std::unique_ptr<AudioEncoder> { return std::make_unique<FlacEncoder>(layout, context); }};
}

}  // namespace

FileFormat flac_format() {
  FileFormat format;
  format.name = "flac";
  format.audio_bits = 24;
  format.media_type = "audio/x-flac";
  format.extensions = {".flac"};
  format.make_reader = [](const Settings&, const ReadContext& context) { return make_flac_reader(context); };
  format.write_properties = audio_write_properties();
  format.make_writer = [](const Settings& settings, const Schema& rows, const WriteContext& context) {
    return make_audio_writer(flac_kind(), settings, rows, context);
  };
  return format;
}

}  // namespace sig
