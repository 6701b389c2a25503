#pragma once

#include <atomic>
#include <memory>
#include <optional>

#include "elements/transform/alarm.h"
#include "elements/transform/job_task.h"
#include "elements/transform/query_handler.h"
#include "elements/transform/recent_input.h"
#include "elements/transform/transform_input.h"
#include "elements/transform/transform_output.h"
#include "kernels/base/error.h"
#include "library/operations/operation.h"

namespace sig {

// The base of sigresample, sigregrid, sigconvert, sigknn and sigdeform. It maps buffers and events onto a
// Runner, whose Stream comes from an Operation. The Stream sees audio and video as rows. A signal is a run of
// contiguous rows: a DISCONT buffer, a gap, a segment or new caps ends it.
class Transform : public Element, protected Caller {
 public:
  Transform(GstElement* element, const ElementKind& kind);

  // Returns `kind` with the pads and properties that all transforms share.
  static ElementKind complete(ElementKind kind);

  void check() final;
  void stop() final;

 protected:
  virtual Operation& operation() = 0;
  [[nodiscard]] virtual Effect effect() { return resamples() ? Effect::new_times : Effect::new_columns; }
  // Whether audio buffers may pass through untouched when the rate and sample type do not change.
  [[nodiscard]] virtual bool may_pass_through(const Settings& /*settings*/) const { return false; }

  // Called from the application's thread after it has set properties that may change while playing. The
  // streaming thread takes them up before its next buffer.
  virtual void on_new_settings() { has_new_settings_ = true; }

  [[nodiscard]] virtual std::unique_ptr<Backend> make_backend(const Settings& settings,
                                                              const Schema& input) const;

 private:
  [[nodiscard]] Settings current_settings() const override { return settings(); }
  [[nodiscard]] SampleType preferred_type(SampleType natural) const override {
    return output_.preferred_type(natural);
  }
  [[nodiscard]] std::optional<Rational> preferred_rate(const Schema& input) const override {
    return output_.preferred_rate(input, input_.audio_caps());
  }
  [[nodiscard]] bool needs_audio_rate() const override {
    return output_.gives_audio() && input_.audio_caps() == nullptr;
  }
  void check_output(SampleType type, const std::optional<Rational>& rate) const override;
  [[nodiscard]] std::optional<int> audio_file_bits() const override;
  [[nodiscard]] std::optional<std::string> input_file() const override;

  GstFlowReturn chain(Owned<GstBuffer> buffer);
  void feed(GstBuffer* buffer);
  void pass_through(Owned<GstBuffer> buffer);
  void feed_reversed_chunk();
  void feed_rows(const Rows& rows);
  void warn_so_far();
  void on_alarm();
  void publish_stats();
  bool sink_query(GstQuery* query);
  void propose_allocation(GstQuery* query);
  bool sink_event(Owned<GstEvent> event);
  void serialized_event(Owned<GstEvent> event);

  void check_change(Settings& changed, const std::string& name) final;
  void follow_changes();
  // Returns the reason if the change fails. The stream then goes on as it was.
  std::optional<Error> apply_change(const Settings& now, bool is_needed);
  void retire(Runner& runner);
  // Returns whether downstream had refused the current caps.
  bool follow_refusal();
  void resume(const Settings& now);
  void choose_what_to_remember();
  void remember(Rows rows);
  [[nodiscard]] std::optional<Reached> reached();

  void start_stream(GstCaps* caps);
  void restart_stream() { start_stream(own(gst_caps_ref(input_.caps())).get()); }
  std::unique_ptr<Runner> make_runner(const Settings& now, std::shared_ptr<Backend> backend,
                                      const Runner::Options& options);
  void announce_audio(const Settings& settings);
  void report_stream();
  void drain() { runner_ ? runner_->drain() : jobs_.check(); }
  void flush_signal(bool is_last);
  void end_signal();
  void end_stream();
  void drop_held_rows();

  [[nodiscard]] bool resamples() { return operation().hint() == ReadHint::resample; }
  [[nodiscard]] bool takes_device_rows() const {
    return runner_ && input_.is_rows() && runner_->takes_device_rows();
  }

  GstPad* sink_;
  GstPad* source_;
  TransformInput input_;
  TransformOutput output_;
  QueryHandler queries_;
  JobTask jobs_;
  std::unique_ptr<Runner> runner_;
  std::optional<RowCost> row_cost_;
  std::optional<Settings> in_use_;  // Those of the runner's stream.
  RecentInput recent_input_;
  bool passes_through_ = false;
  bool remembers_input_ = false;
  std::atomic<bool> has_new_settings_ = false;
  std::atomic<bool> was_reconfigured_ = false;
  int64_t rows_in_ = 0;  // Since the last summary.
  Stats earlier_;        // rows_in of all streams, and the other counts of the finished streams.
  Alarm alarm_;  // Releases batched rows, or rows that wait for a late column, if no more input comes.
};

// A Transform that owns an Operation of type `Verb`.
template <class Verb>
class TransformOf : public Transform {
 public:
  using Transform::Transform;

 protected:
  Verb& operation() final { return operation_; }

 private:
  Verb operation_{*this};
};

// ElementKind::make for a subclass.
template <class T>
std::unique_ptr<Element> make_transform(GstElement* element, const ElementKind& kind) {
  return std::make_unique<T>(element, kind);
}

}  // namespace sig
