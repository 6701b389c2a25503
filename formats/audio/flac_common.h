#pragma once

#include <array>
#include <cstdint>
#include <exception>
#include <utility>

// What the reader and the writer of FLAC share.
namespace sig {

// The comment that names a file's speakers, where they are not the usual ones for its number of channels.
constexpr const char* kFlacSpeakersComment = "WAVEFORMATEXTENSIBLE_CHANNEL_MASK";

// As a channel mask of WAV.
inline uint32_t usual_flac_speakers(unsigned channels) {
  constexpr std::array<uint32_t, 8> kMasks = {0x4, 0x3, 0x7, 0x33, 0x607, 0x60F, 0x70F, 0x63F};
  return kMasks.at(channels - 1);
}

// An exception must not unwind through libFLAC, so one from a callback waits here until libFLAC has returned.
class CallbackGuard {
 public:
  // Runs `body` unless an exception is waiting. Returns whether none is.
  template <class F>
  bool run(F&& body) noexcept {
    try {
      if (!failure_) std::forward<F>(body)();
    } catch (...) {
      failure_ = std::current_exception();
    }
    return !failure_;
  }

  void rethrow() {
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  }

 private:
  std::exception_ptr failure_;
};

}  // namespace sig
