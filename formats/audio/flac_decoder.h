#pragma once

#include <FLAC/stream_decoder.h>

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "formats/audio/flac_common.h"
#include "formats/io/reader.h"

namespace sig {

// Runs libFLAC's decoder on a ByteSource. Keeps the bytes that libFLAC has read ahead, so that the caller can
// inspect what follows each frame: libFLAC itself skips unknown bytes, and stops at the header's length.
class FlacDecoder {
 public:
  // Any of these may throw.
  struct Listener {
    std::function<void(const FLAC__StreamMetadata&)> on_metadata;  // The stream's info, and its comments.
    std::function<void(const FLAC__FrameHeader&, const FLAC__int32* const*)> on_frame;
    std::function<void(const char*)> on_damage;  // With the cause. It must throw.
  };

  FlacDecoder(ByteSource& source, Listener listener);
  FlacDecoder(const FlacDecoder&) = delete;
  FlacDecoder& operator=(const FlacDecoder&) = delete;
  ~FlacDecoder() = default;

  // Decodes one block of metadata or one frame. False if the source ends first.
  bool step();
  // Whether the metadata has been read, so that a frame should come next.
  [[nodiscard]] bool expects_frame() const;

  // The next bytes that are not decoded. Fewer than `count` only at the end.
  std::string_view peek(size_t count);
  // Drops all remaining bytes of the source, and returns their count.
  int64_t skip_rest();

  // Drops `count` bytes that peek() has shown. libFLAC then takes another frame, whatever the header's
  // length.
  void resume_after(size_t count);
  // Takes the next bytes as the start of a file.
  void restart();
  // Decodes the frame that holds sample `number` of the first stream, starting at that sample.
  void seek(int64_t number);

 private:
  struct Delete {
    void operator()(FLAC__StreamDecoder* decoder) const { FLAC__stream_decoder_delete(decoder); }
  };

  static FlacDecoder& of(void* self) { return *static_cast<FlacDecoder*>(self); }
  bool fetch();
  size_t feed(std::span<FLAC__byte> into);
  void go_to(int64_t byte);
  void note_position();

  ByteSource& source_;
  Listener listener_;
  // These count bytes of the source, and start_ <= decoded_ <= fed_.
  int64_t start_ = 0;  // Of window_.
  int64_t decoded_ = 0;
  int64_t fed_ = 0;
  std::string window_;
  bool has_run_dry_ = false;  // libFLAC has asked for bytes past the end.
  bool is_seeking_ = false;
  CallbackGuard guard_;
  std::unique_ptr<FLAC__StreamDecoder, Delete> decoder_;
};

}  // namespace sig
