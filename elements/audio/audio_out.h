#pragma once

#include <atomic>

#include "elements/audio/audio_caps.h"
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
  // Returns `wanted`, unless it is real and downstream accepts exactly one other type.
  [[nodiscard]] SampleType type_for(SampleType wanted) const;
  // Returns the output caps for `schema`. Throws Error if downstream cannot take such rows as audio.
  Owned<GstCaps> negotiate(const Schema& schema);

  // Call when an input buffer has the GAP flag. Silent output then gets the flag too. Thread-safe.
  void mark_silence() { marks_silence_ = true; }
  // `rows` must have a PTS and a duration.
  Owned<GstBuffer> write(Rows rows);
  // Warns of clipped samples.
  void report(Reporter& reporter) { narrower_.report(reporter); }

 private:
  [[nodiscard]] bool allows(const AudioEncoding& encoding) const;
  [[nodiscard]] std::vector<SampleType> allowed_types() const;
  [[nodiscard]] const AudioEncoding& choose_encoding(const Schema& schema) const;
  void check_channels(int64_t columns) const;
  void choose_mask(GstCaps* caps, const Schema& schema) const;

  Owned<GstCaps> allowed_;
  Owned<GstCaps> model_;
  Schema schema_;
  const AudioEncoding* encoding_ = nullptr;
  std::atomic<bool> marks_silence_ = false;
  std::optional<int64_t> next_pts_;
  int64_t next_offset_ = 0;
  Narrower narrower_;
};

}  // namespace sig
