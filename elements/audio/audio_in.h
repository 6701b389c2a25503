#pragma once

#include "elements/audio/audio_caps.h"
#include "elements/audio/audio_samples.h"
#include "elements/audio/row_counter.h"
#include "kernels/base/rows.h"

namespace sig {

// Reads audio buffers of any format and layout as regular rows.
class AudioIn : public RowCounter {
 public:
  // With `counts_from_zero`, each signal starts at row 0; otherwise its PTS gives the first row.
  AudioIn(GstCaps* caps, bool counts_from_zero) : AudioIn(caps, audio_schema_of(caps), counts_from_zero) {}

  [[nodiscard]] const GstCaps* caps() const { return caps_.get(); }
  [[nodiscard]] const Schema& schema() const { return schema_; }

  // The number of frames in a buffer. Throws Error if they are not whole.
  [[nodiscard]] int64_t count(GstBuffer* buffer) const;
  // The samples of a buffer, with its PTS.
  [[nodiscard]] Rows read(GstBuffer* buffer) const;
  // Returns the part of a buffer that lies in `segment`, or null if none does.
  [[nodiscard]] Owned<GstBuffer> clip(Owned<GstBuffer> buffer, const GstSegment& segment) const;

 private:
  AudioIn(GstCaps* caps, Schema schema, bool counts_from_zero);

  [[nodiscard]] size_t frame_bytes() const { return encoding_.bytes * schema_.columns; }
  // Null unless the buffer is non-interleaved and says where its planes are.
  [[nodiscard]] const GstAudioMeta* planes_of(GstBuffer* buffer) const;

  Owned<GstCaps> caps_;
  const AudioEncoding& encoding_;
  Schema schema_;
  bool is_interleaved_;
  SampleConverter converter_;
};

}  // namespace sig
