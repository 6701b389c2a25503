#pragma once

#include <atomic>
#include <optional>
#include <vector>

#include "elements/audio/audio_out.h"
#include "elements/core/element.h"
#include "elements/core/output_pad.h"
#include "kernels/run/runner.h"

namespace sig {

// The output side of a Transform. It negotiates with downstream, and pushes results as rows or as audio.
class TransformOutput : public RowSink {
 public:
  TransformOutput(Element& element, GstPad* pad) : element_(element), pad_(pad), output_(pad) {}

  // Chooses between audio and rows. A resampler outputs the media type of its input. Any other transform
  // outputs rows, unless downstream accepts only audio. `input_audio` is null if the input is rows.
  void choose_media(const GstCaps* input_audio, bool resamples);
  [[nodiscard]] bool gives_audio() const { return audio_.has_value(); }
  // Null unless the output is audio.
  [[nodiscard]] AudioOut* audio() { return audio_ ? &*audio_ : nullptr; }
  // Whether the output is audio with caps that downstream no longer accepts.
  [[nodiscard]] bool has_stale_audio_caps() const;

  [[nodiscard]] SampleType preferred_type(SampleType natural) const;
  // The rate that downstream asks for, or that it allows nearest to the input's.
  [[nodiscard]] std::optional<Rational> preferred_rate(const Schema& input, const GstCaps* input_audio) const;

  void set_schema(const Schema& schema) override;
  void push(Rows rows) override;
  Bytes allocate(size_t size) override { return output_.allocate(size); }
  bool takes_rows_on(int device) override { return !audio_ && output_.may_stay_on(device); }
  bool takes_missing_on_device() override;
  void push(Owned<GstBuffer> buffer, int64_t rows);
  // Pushes an event. A sticky event that must follow the caps is held until the caps are set.
  void forward(Owned<GstEvent> event);

  OutputPad& pad() { return output_; }
  // False if the last push returned NOT_LINKED.
  [[nodiscard]] bool is_linked() const { return is_linked_; }
  // Returns the number of rows pushed since the last call.
  int64_t take_count() { return std::exchange(count_, 0); }

  // Call after a flush. Marks the next buffer DISCONT and drops any held segment.
  void restart();
  void reset();

 private:
  // The caps that downstream accepts for each media type. They may be empty, but are never null.
  [[nodiscard]] Owned<GstCaps> downstream_rows() const;
  [[nodiscard]] Owned<GstCaps> downstream_audio() const;

  Element& element_;
  GstPad* pad_;
  OutputPad output_;
  std::optional<AudioOut> audio_;
  std::vector<Owned<GstEvent>> held_events_;
  std::atomic<bool> is_linked_ = true;
  std::atomic<bool> may_leave_missing_ = false;  // Whether takes_missing_on_device() has ever been true.
  int64_t count_ = 0;
};

}  // namespace sig
