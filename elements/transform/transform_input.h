#pragma once

#include <optional>
#include <utility>

#include "elements/audio/audio_in.h"
#include "elements/core/output_pad.h"

namespace sig {

// The input side of a Transform. It turns buffers of rows or audio into numbered Rows.
class TransformInput {
 public:
  // If the element `resamples`, each audio signal starts at row 0; otherwise its PTS gives the first row.
  void set_caps(GstCaps* caps, bool resamples);
  [[nodiscard]] bool has_caps(const GstCaps* caps) const;
  [[nodiscard]] const Schema& schema() const { return schema_; }
  // Null unless the input is audio.
  [[nodiscard]] const GstCaps* audio_caps() const { return audio_ ? audio_->caps() : nullptr; }

  // With `keeps_device`, values that are on a GPU stay there, unless the stream must see their missing cells.
  [[nodiscard]] Rows read(GstBuffer* buffer, bool keeps_device);
  // Whether `buffer`, read as `rows`, starts a new signal: it has DISCONT, or it is audio whose PTS jumps.
  [[nodiscard]] bool breaks_signal(GstBuffer* buffer, const Rows& rows) const;
  // Appends the rows to the signal. The first rows of a signal anchor the timeline of `output`.
  void accept(Rows& rows, OutputPad& output);
  // Ends the signal, and returns whether it had any rows.
  bool end_signal() { return std::exchange(has_signal_, false); }

  void reset() {
    audio_.reset();
    next_offset_ = 0;
    has_signal_ = false;
  }

 private:
  [[nodiscard]] bool needs_host(const Bytes& values);

  Schema schema_;
  bool resamples_ = false;
  bool has_seen_value_ = false;
  std::optional<AudioIn> audio_;
  int64_t next_offset_ = 0;
  bool has_signal_ = false;
};

}  // namespace sig
