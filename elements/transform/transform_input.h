#pragma once

#include <functional>
#include <optional>
#include <utility>

#include "elements/audio/audio_in.h"
#include "elements/audio/audio_reverser.h"
#include "elements/core/output_pad.h"
#include "elements/transform/effect.h"
#include "elements/transform/stamper.h"
#include "elements/video/video_in.h"

namespace sig {

// The input side of a Transform. It turns buffers of rows, audio or video into numbered Rows.
class TransformInput {
 public:
  TransformInput() { reset(); }

  // For a resampler, each audio signal starts at row 0; otherwise its PTS gives the first row. The rows of
  // any other transform get a timing that the output `takes`, where that is possible.
  void set_caps(GstCaps* caps, Effect effect, const std::function<bool(Timing)>& takes);
  [[nodiscard]] bool has_caps(const GstCaps* caps) const;
  [[nodiscard]] GstCaps* caps() const { return caps_.get(); }
  [[nodiscard]] const Schema& schema() const { return stamper_ ? stamper_->schema() : given_; }
  // Null unless the input is audio.
  [[nodiscard]] const GstCaps* audio_caps() const { return audio_ ? audio_->caps() : nullptr; }
  [[nodiscard]] bool is_rows() const { return !audio_ && !video_; }
  // Null unless the input is video.
  [[nodiscard]] const VideoIn* video() const { return video_ ? &*video_ : nullptr; }

  // Call between signals.
  void set_segment(const GstSegment& segment);
  // Null unless audio is resampled in reverse. Its rows then go through this, and not through accept().
  [[nodiscard]] AudioReverser* reverser() { return reverser_ ? &*reverser_ : nullptr; }

  // A resampler clips audio to the segment. Returns null if nothing is left.
  [[nodiscard]] Owned<GstBuffer> clip(Owned<GstBuffer> buffer) const;
  // The number of frames in an audio buffer.
  [[nodiscard]] int64_t count_audio(GstBuffer* buffer) const { return audio_->count(buffer); }
  // With `keeps_device`, values that are on a GPU stay there, unless the stream must see their missing cells.
  // Lines of video that must be copied go into memory from `allocate`.
  [[nodiscard]] Rows read(GstBuffer* buffer, bool keeps_device, const Allocate& allocate);
  // Whether `buffer`, read as `rows`, starts a new signal: it has DISCONT, it is audio or video whose PTS
  // jumps, or it steps back in reverse playback.
  [[nodiscard]] bool breaks_signal(GstBuffer* buffer, const Rows& rows);
  // Appends the rows to the signal. The first rows of a signal anchor the timeline of `output`.
  void accept(Rows& rows, OutputPad& output, Reporter& reporter);
  // Ends the signal, and returns whether it had any rows.
  bool end_signal();

  void reset();

 private:
  [[nodiscard]] bool resamples() const { return effect_ == Effect::new_times; }
  [[nodiscard]] bool needs_host(const Bytes& values);
  // Null if the buffers number their own rows, or have no times.
  [[nodiscard]] RowCounter* counter();
  void choose_direction();

  Owned<GstCaps> caps_;
  Schema given_;  // Before the stamper.
  Effect effect_ = Effect::new_type;
  GstSegment segment_{};
  bool has_seen_value_ = false;
  std::optional<AudioIn> audio_;
  std::optional<AudioReverser> reverser_;
  std::optional<VideoIn> video_;
  std::optional<RowCounter> line_counter_;
  std::optional<Stamper> stamper_;
  int64_t next_offset_ = 0;
  std::optional<int64_t> last_pts_;
  bool has_signal_ = false;
};

}  // namespace sig
