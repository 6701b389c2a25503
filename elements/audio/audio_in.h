#pragma once

#include "elements/audio/audio_caps.h"
#include "kernels/base/rows.h"

namespace sig {

// Reads audio buffers as regular rows. Their time is a count of samples from the PTS at which the signal
// started. The buffers' offsets are ignored, because elements put bytes, samples or nothing there.
class AudioIn {
 public:
  // With `counts_from_zero`, each signal starts at row 0; otherwise its PTS gives the first row.
  AudioIn(GstCaps* caps, bool counts_from_zero);

  [[nodiscard]] const GstCaps* caps() const { return caps_.get(); }
  [[nodiscard]] const Schema& schema() const { return schema_; }

  // The samples of a buffer, with its PTS.
  [[nodiscard]] Rows read(GstBuffer* buffer) const;
  // Whether the PTS of `rows` differs from the sample count by more than jitter, which starts a new signal.
  [[nodiscard]] bool jumps(const Rows& rows) const;

  void start_signal(int64_t pts);
  // Numbers the next rows of the signal, and clears their PTS and duration.
  void place(Rows& rows);

 private:
  Owned<GstCaps> caps_;
  const AudioEncoding& encoding_;
  Schema schema_;
  bool counts_from_zero_;
  int64_t first_pts_ = 0;
  int64_t first_row_ = 0;
  int64_t count_ = 0;
};

}  // namespace sig
