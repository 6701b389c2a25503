#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <vector>

#include "elements/audio/audio_out.h"
#include "elements/audio/audio_reverser.h"
#include "elements/core/element.h"
#include "elements/core/output_pad.h"
#include "elements/transform/effect.h"
#include "elements/transform/metas.h"
#include "elements/video/video_out.h"
#include "kernels/run/runner.h"
#include "library/operations/operation.h"

namespace sig {

// A resampler of rows asks downstream whether they become audio, since caps cannot ask for whole fractions.
struct WholeRateQuery {
  static constexpr const char* kName = "sig-whole-rate";
};

// The output side of a Transform. It negotiates with downstream, and pushes results as rows, audio or video.
class TransformOutput : public RowSink {
 public:
  TransformOutput(Element& element, GstPad* pad) : element_(element), pad_(pad), output_(pad) {}

  // Chooses between rows, audio and video. A resampler outputs the media type of its input, and a regrid of
  // video outputs video if it can. Otherwise the output is rows, unless downstream accepts none.
  void choose_media(const GstCaps* input, Effect effect);
  [[nodiscard]] bool gives_audio() const { return audio_.has_value(); }
  // Null unless the output is audio.
  [[nodiscard]] AudioOut* audio() { return audio_ ? &*audio_ : nullptr; }
  // Whether the chosen output can be made from rows with this timing.
  [[nodiscard]] bool takes(Timing timing) const;
  // Whether downstream accepts audio and no rows. Thread-safe.
  [[nodiscard]] bool must_give_audio() const;

  // For a change while playing.
  //
  // Whether downstream no longer accepts the current caps.
  [[nodiscard]] bool has_stale_caps() const;
  // Call at a RECONFIGURE event. Thread-safe.
  void on_reconfigure() { may_be_refused_ = true; }
  // Whether a resampler's buffers would fail under those caps: a new peer must first accept them, and a stock
  // filter negotiates again at its next buffer. From then on, results are dropped until end_refusal().
  [[nodiscard]] bool is_refused();
  void end_refusal() { is_refused_ = false; }
  // Whether a stock filter, which is a GstBaseTransform, lies downstream.
  [[nodiscard]] bool has_filter() const;
  // How far the present signal has been pushed.
  [[nodiscard]] std::optional<Reached> reached() const;
  // After await_caps(true), awaits_caps() holds until a buffer has gone out under new caps.
  void await_caps(bool awaits) { awaited_ = awaits ? Awaited::caps : Awaited::nothing; }
  [[nodiscard]] bool awaits_caps() const { return awaited_ != Awaited::nothing; }
  // Whether downstream still accepts the chosen media, made from rows with this timing.
  [[nodiscard]] bool takes_same_media(Timing timing) const;
  // Throws Error if downstream would refuse the results of a resampler of `input` in this type and at this
  // rate.
  void check_change(const Schema& input, SampleType type, const std::optional<Rational>& rate) const;
  // Asks downstream again which audio or video it allows. Returns the last answer, for restore().
  Owned<GstCaps> ask_again();
  // Undoes ask_again(), and with `has_negotiated` an attempt at other caps that has failed.
  void restore(Owned<GstCaps> allowed, bool has_negotiated);
  // Takes another layout or byte order of audio at once, if downstream still allows the rate and type.
  void follow_audio_format();

  [[nodiscard]] SampleType preferred_type(SampleType natural) const;
  // The rate that downstream asks for, or that it allows nearest to the input's.
  [[nodiscard]] std::optional<Rational> preferred_rate(const Schema& input, const GstCaps* input_audio) const;

  // Call for each input buffer, read as `rows`, so that the output gets its metas and flags.
  void expect(GstBuffer* buffer, const Rows& rows);
  // The results pass through `reverser` if it is not null. Call while none are in flight.
  void set_reverser(const AudioReverser* reverser) { reverser_ = reverser; }

  void set_schema(const Schema& schema) override;
  void push(Rows rows) override;
  void start_signal(const Rational& seconds, int64_t pts) override;
  Bytes allocate(size_t size) override { return video_ ? allocate_bytes(size) : output_.allocate(size); }
  bool takes_rows_on(int device) override { return !audio_ && !video_ && output_.may_stay_on(device); }
  bool takes_missing_on_device() override;
  // Pushes an input buffer as it is. `last_row` is the number of its last row.
  void pass(Owned<GstBuffer> buffer, int64_t rows, int64_t last_row);
  // Pushes an event. A sticky event that must follow the caps is held until the caps are set.
  void forward(Owned<GstEvent> event);
  // Call once all results of a signal have been pushed. Pushes any unfinished frame of video.
  void end_signal();
  // Warns of what audio or video could not hold.
  void report();

  OutputPad& pad() { return output_; }
  // The current segment. Its position is how far the buffers have come, or -1 before the first. Thread-safe.
  [[nodiscard]] std::optional<GstSegment> segment() const;
  // False if the last push returned NOT_LINKED.
  [[nodiscard]] bool is_linked() const { return is_linked_; }
  // Returns the number of rows pushed since the last call.
  int64_t take_count() { return std::exchange(count_, 0); }

  // Call after a flush. Marks the next buffer DISCONT and drops all that is held.
  void restart();
  void reset();

 private:
  enum class Awaited : uint8_t { nothing, caps, buffer };
  static constexpr int64_t kNoKnot = INT64_MIN;

  // The caps that downstream accepts for each media type. They may be empty, but are never null.
  [[nodiscard]] Owned<GstCaps> downstream_rows() const;
  [[nodiscard]] Owned<GstCaps> downstream(const char* media) const;

  Owned<GstCaps> exchange_allowed(Owned<GstCaps> allowed);
  void ask_for_rate(const Rational& rate);
  // Both return false if downstream has refused the caps, so that the rows must be made again.
  bool push_new(Owned<GstBuffer> buffer, int64_t rows);
  bool push(Owned<GstBuffer> buffer, int64_t rows);
  void set_segment(const std::optional<GstSegment>& segment);

  Element& element_;
  GstPad* pad_;
  OutputPad output_;
  std::optional<AudioOut> audio_;
  std::optional<VideoOut> video_;
  const AudioReverser* reverser_ = nullptr;
  MetaQueue metas_;
  int64_t input_end_ = 0;  // The PTS of an input buffer that has none.
  mutable std::mutex segment_mutex_;
  std::optional<GstSegment> segment_;
  std::vector<Owned<GstEvent>> held_events_;
  std::atomic<bool> is_linked_ = true;
  std::atomic<bool> may_leave_missing_ = false;  // Whether takes_missing_on_device() has ever been true.
  int64_t count_ = 0;
  bool resamples_ = false;
  std::atomic<bool> may_be_refused_ = false;
  std::atomic<bool> is_refused_ = false;
  std::atomic<Awaited> awaited_ = Awaited::nothing;
  std::atomic<int64_t> last_knot_ = kNoKnot;  // Of the last row that went out under the current schema.
  std::optional<Reached> reached_before_;     // Under earlier schemas.
};

}  // namespace sig
