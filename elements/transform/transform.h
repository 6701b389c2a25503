#pragma once

#include <atomic>

#include "elements/audio/audio_in.h"
#include "elements/audio/audio_out.h"
#include "elements/core/element.h"
#include "elements/core/output_pad.h"
#include "elements/transform/alarm.h"
#include "elements/transform/job_task.h"
#include "kernels/run/runner.h"
#include "library/operations/operation.h"

namespace sig {

// The base of every element with one pad each way. It maps GStreamer's buffers, events and queries onto a
// Runner, whose Stream comes from an Operation. Where its pad templates take audio, the Stream sees regular
// rows.
class Transform : public Element, protected Caller, private RowSink {
 public:
  Transform(GstElement* element, const ElementKind& kind);

  // `kind` with the pads and the properties that all transforms have.
  static ElementKind complete(ElementKind kind);

  void check() final;
  void stop() final;

 protected:
  virtual Operation& operation() = 0;
  virtual std::unique_ptr<Stream> make_stream(const Settings& settings, const Schema& input,
                                              const StreamContext& context) {
    return operation().make_stream(settings, input, context);
  }
  // Whether audio whose rate and type stay the same needs no work at all.
  [[nodiscard]] virtual bool may_pass_through(const Settings& /*settings*/) const { return false; }

  [[nodiscard]] virtual std::unique_ptr<Backend> make_backend(const Settings& settings,
                                                              const Schema& input) const;

  [[nodiscard]] bool turns_rows_into_audio() const { return audio_out_ && !audio_in_; }

 private:
  // What queries from other threads need to know of the stream.
  struct Facts {
    GstClockTime look_ahead = 0;
    std::optional<Rational> ratio;
  };

  // transform_output.cpp
  [[nodiscard]] Settings current_settings() const override { return settings(); }
  [[nodiscard]] SampleType preferred_type(SampleType natural) const override;
  [[nodiscard]] std::optional<Rational> preferred_rate(const Schema& input) const override;
  [[nodiscard]] std::optional<std::string> input_file() const override;
  [[nodiscard]] Owned<GstCaps> downstream_caps() const;
  void set_schema(const Schema& schema) override;
  void push(Rows rows) override;
  Bytes allocate(size_t size) override { return output_pad_.allocate(size); }
  bool takes_rows_on(int device) override { return !audio_out_ && output_pad_.may_stay_on(device); }
  void push_buffer(Owned<GstBuffer> buffer);

  // transform.cpp
  GstFlowReturn chain(Owned<GstBuffer> buffer);
  void feed(GstBuffer* buffer);
  void warn_so_far();
  void follow(const Rows& rows);
  void drain();
  void ring();

  // transform_events.cpp
  bool sink_event(Owned<GstEvent> event);
  void serialized_event(Owned<GstEvent> event);
  void forward(Owned<GstEvent> event);
  void start_stream(GstCaps* caps);
  void restart_stream(GstCaps* caps);
  void report_stream();
  void end_signal();
  void end_stream();
  void abandon();

  // transform_audio.cpp
  [[nodiscard]] Owned<GstCaps> downstream_audio() const;
  void choose_audio(GstCaps* caps);
  void announce_audio(const Settings& settings);
  void renegotiate_audio();
  void pass_through(Owned<GstBuffer> buffer);
  void place_audio(GstBuffer* buffer, Rows& rows);

  [[nodiscard]] bool keeps_rate() { return operation().hint() != ReadHint::resample; }
  [[nodiscard]] bool takes_device_rows() const {
    return runner_ && !audio_in_ && runner_->takes_device_rows();
  }

  // transform_queries.cpp
  void publish_facts();
  bool sink_query(GstQuery* query);
  void answer_caps(GstPad* pad, GstQuery* query);
  bool source_query(GstQuery* query);
  bool answer_duration(GstQuery* query);

  GstPad* sink_;
  GstPad* source_;
  OutputPad output_pad_;
  std::optional<RowCost> row_cost_;
  JobTask jobs_;
  std::unique_ptr<Runner> runner_;
  int device_ = 0;
  Schema input_;
  std::optional<AudioIn> audio_in_;
  std::optional<AudioOut> audio_out_;
  bool is_live_ = false;
  bool passes_through_ = false;
  std::atomic<bool> was_reconfigured_ = false;
  std::vector<Owned<GstEvent>> held_events_;  // They must follow the caps, which may need the first row.
  int64_t next_offset_ = 0;
  bool has_signal_ = false;  // Whether rows have come since the last flush of the stream.
  std::atomic<bool> is_linked_ = true;
  int64_t rows_in_ = 0;
  int64_t rows_out_ = 0;
  std::mutex facts_mutex_;
  Facts facts_;
  Stats earlier_;  // All rows in, and what the streams before this one met.
  Alarm alarm_;    // For rows that are gathered or wait for a late column, when no more come.
};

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
