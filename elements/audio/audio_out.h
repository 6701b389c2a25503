#pragma once

#include <atomic>
#include <utility>

#include "elements/audio/audio_caps.h"
#include "elements/audio/audio_samples.h"
#include "formats/audio/narrower.h"
#include "kernels/base/reporter.h"
#include "kernels/base/rows.h"

namespace sig {

// Writes regular rows as audio buffers.
class AudioOut {
 public:
  // `allowed` is the audio caps that downstream accepts. `input` is the input's audio caps, or null for rows.
  // Any field of `input` that negotiate() does not set is copied to the output.
  AudioOut(Owned<GstCaps> allowed, const GstCaps* input);

  [[nodiscard]] const GstCaps* allowed() const { return allowed_.get(); }
  Owned<GstCaps> exchange_allowed(Owned<GstCaps> allowed) {
    return std::exchange(allowed_, std::move(allowed));
  }
  // Returns `wanted`, unless it is real and downstream accepts exactly one other type.
  [[nodiscard]] SampleType type_for(SampleType wanted) const;
  // Returns the output caps for `schema`. Throws Error if downstream cannot take such rows as audio.
  Owned<GstCaps> negotiate(const Schema& schema);
  // Whether those caps have the format and layout of the input's, which must be audio.
  [[nodiscard]] bool has_input_format() const;

  // Call when an input buffer has the GAP flag. Silent output then gets the flag too. Thread-safe.
  void mark_silence() { marks_silence_ = true; }
  // The rows must have a PTS.
  Owned<GstBuffer> write(const Rows& given);
  void end_signal() { last_pts_.reset(); }
  // Warns of clipped samples.
  void report(Reporter& reporter) { narrower_.report(reporter); }

 private:
  [[nodiscard]] bool allows(const AudioEncoding& encoding) const;
  [[nodiscard]] std::vector<SampleType> allowed_types() const;
  [[nodiscard]] const AudioEncoding& choose_encoding(const Schema& schema) const;
  void check_channels(int64_t columns) const;
  void choose_mask(GstCaps* caps, const Schema& schema) const;
  int64_t offset_of(const Rows& rows);

  Owned<GstCaps> allowed_;
  Owned<GstCaps> model_;
  Schema schema_;
  const AudioEncoding* encoding_ = nullptr;
  bool is_interleaved_ = true;
  GstAudioInfo info_{};  // Only for audio that is not interleaved.
  std::optional<SampleConverter> converter_;
  std::atomic<bool> marks_silence_ = false;
  std::optional<int64_t> last_pts_;
  int64_t next_offset_ = 0;
  Narrower narrower_;
};

}  // namespace sig
