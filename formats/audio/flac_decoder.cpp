#include "formats/audio/flac_decoder.h"

#include <algorithm>
#include <cstring>
#include <new>
#include <utility>

#include "formats/audio/bytes.h"
#include "kernels/base/error.h"

namespace sig {
namespace {

const char* describe_flac_fault(FLAC__StreamDecoderErrorStatus status) {
  switch (status) {
    case FLAC__STREAM_DECODER_ERROR_STATUS_LOST_SYNC:
      return "no whole frame starts where one should";
    case FLAC__STREAM_DECODER_ERROR_STATUS_FRAME_CRC_MISMATCH:
      return "a frame has a wrong checksum";
    default:
      return "a header cannot be decoded";
  }
}

}  // namespace

FlacDecoder::FlacDecoder(ByteSource& source, Listener listener)
    : source_(source), listener_(std::move(listener)) {
  restart();
}

void FlacDecoder::restart() {
  using Decoder = const FLAC__StreamDecoder*;
  const auto on_read = [](Decoder, FLAC__byte* into, size_t* count, void* self) {
    if (!of(self).guard_.run([&] { *count = of(self).feed({into, *count}); }))
      return FLAC__STREAM_DECODER_READ_STATUS_ABORT;
    return *count > 0 ? FLAC__STREAM_DECODER_READ_STATUS_CONTINUE
                      : FLAC__STREAM_DECODER_READ_STATUS_END_OF_STREAM;
  };
  const auto on_seek = [](Decoder, FLAC__uint64 byte, void* self) {
    return of(self).guard_.run([&] { of(self).go_to(static_cast<int64_t>(byte)); })
               ? FLAC__STREAM_DECODER_SEEK_STATUS_OK
               : FLAC__STREAM_DECODER_SEEK_STATUS_ERROR;
  };
  const auto on_tell = [](Decoder, FLAC__uint64* byte, void* self) {
    *byte = of(self).fed_;
    return FLAC__STREAM_DECODER_TELL_STATUS_OK;
  };
  const auto on_length = [](Decoder, FLAC__uint64* size, void* self) {
    *size = of(self).source_.size().value_or(0);
    return FLAC__STREAM_DECODER_LENGTH_STATUS_OK;
  };
  const auto on_is_at_end = [](Decoder, void* self) -> FLAC__bool { return of(self).has_run_dry_; };
  const auto on_frame = [](Decoder, const FLAC__Frame* frame, const FLAC__int32* const* channels,
                           void* self) {
    // Some versions of libFLAC give silence for a frame that is cut off.
    const bool is_whole = !of(self).has_run_dry_;
    return is_whole && of(self).guard_.run([&] { of(self).listener_.on_frame(frame->header, channels); })
               ? FLAC__STREAM_DECODER_WRITE_STATUS_CONTINUE
               : FLAC__STREAM_DECODER_WRITE_STATUS_ABORT;
  };
  const auto on_metadata = [](Decoder, const FLAC__StreamMetadata* block, void* self) {
    of(self).guard_.run([&] { of(self).listener_.on_metadata(*block); });
  };
  // While libFLAC seeks, it lands within frames on purpose.
  const auto on_fault = [](Decoder, FLAC__StreamDecoderErrorStatus status, void* self) {
    if (of(self).is_seeking_ || of(self).has_run_dry_) return;
    of(self).guard_.run([&] { of(self).listener_.on_damage(describe_flac_fault(status)); });
  };

  fed_ = decoded_;
  has_run_dry_ = false;
  decoder_.reset(FLAC__stream_decoder_new());
  if (!decoder_) throw std::bad_alloc();
  FLAC__stream_decoder_set_metadata_respond(decoder_.get(), FLAC__METADATA_TYPE_VORBIS_COMMENT);
  const auto status = FLAC__stream_decoder_init_stream(decoder_.get(), on_read, on_seek, on_tell, on_length,
                                                       on_is_at_end, on_frame, on_metadata, on_fault, this);
  if (status != FLAC__STREAM_DECODER_INIT_STATUS_OK)
    throw Error("libFLAC cannot start: {}", FLAC__StreamDecoderInitStatusString[status]);
}

bool FlacDecoder::step() {
  const bool succeeded = FLAC__stream_decoder_process_single(decoder_.get()) != 0;
  guard_.rethrow();
  if (has_run_dry_) return false;
  if (!succeeded || FLAC__stream_decoder_get_state(decoder_.get()) >= FLAC__STREAM_DECODER_END_OF_STREAM)
    listener_.on_damage("a header cannot be decoded");
  note_position();
  return true;
}

bool FlacDecoder::expects_frame() const {
  return FLAC__stream_decoder_get_state(decoder_.get()) == FLAC__STREAM_DECODER_SEARCH_FOR_FRAME_SYNC;
}

std::string_view FlacDecoder::peek(size_t count) {
  while (window_.size() < decoded_ - start_ + count && fetch()) {
  }
  return std::string_view(window_).substr(decoded_ - start_, count);
}

int64_t FlacDecoder::skip_rest() {
  const int64_t end = start_ + std::ssize(window_) + skip_bytes(source_, INT64_MAX);
  window_.clear();
  start_ = fed_ = end;
  return end - std::exchange(decoded_, end);
}

void FlacDecoder::resume_after(size_t count) {
  fed_ = decoded_ += static_cast<int64_t>(count);
  if (!FLAC__stream_decoder_flush(decoder_.get())) throw std::bad_alloc();
}

void FlacDecoder::seek(int64_t number) {
  go_to(0);
  restart();
  is_seeking_ = true;
  const bool is_there = FLAC__stream_decoder_seek_absolute(decoder_.get(), number) != 0;
  is_seeking_ = false;
  guard_.rethrow();
  if (!is_there) listener_.on_damage("the row cannot be found");
  note_position();
}

// Adds to the window, and drops what is decoded. False at the end.
bool FlacDecoder::fetch() {
  constexpr size_t kFetchBytes = 1 << 16;
  window_.erase(0, decoded_ - std::exchange(start_, decoded_));
  const size_t held = window_.size();
  window_.resize(held + kFetchBytes);
  window_.resize(held + source_.read(std::as_writable_bytes(std::span(window_).subspan(held))));
  return window_.size() > held;
}

size_t FlacDecoder::feed(std::span<FLAC__byte> into) {
  has_run_dry_ = fed_ == start_ + std::ssize(window_) && !fetch();
  const size_t count = std::min<size_t>(into.size(), start_ + window_.size() - fed_);
  std::memcpy(into.data(), window_.data() + (fed_ - start_), count);
  fed_ += static_cast<int64_t>(count);
  return count;
}

// libFLAC also seeks back after a damaged frame. A pipe cannot seek, so that is reported as damage.
void FlacDecoder::go_to(int64_t byte) {
  has_run_dry_ = has_run_dry_ && !is_seeking_;
  if (byte < start_ || byte > start_ + std::ssize(window_)) {
    if (!source_.size()) listener_.on_damage("a frame cannot be decoded");
    source_.seek(byte);
    window_.clear();
    start_ = byte;
  }
  decoded_ = fed_ = byte;
}

void FlacDecoder::note_position() {
  if (FLAC__uint64 byte = 0; FLAC__stream_decoder_get_decode_position(decoder_.get(), &byte))
    decoded_ = std::clamp(static_cast<int64_t>(byte), start_, fed_);
}

}  // namespace sig
