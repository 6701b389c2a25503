#pragma once

#include <atomic>

#include "elements/audio/audio_in.h"
#include "elements/audio/audio_out.h"
#include "elements/core/element.h"
#include "elements/core/output_pad.h"
#include "elements/transform/alarm.h"
#include "elements/transform/job_task.h"
#include "formats/io/purpose.h"
#include "kernels/run/batch.h"
#include "kernels/run/row_cost.h"

namespace sig {

// The base of every element that turns rows into rows. It owns the pads, the backend and the buffers in
// flight, and maps GStreamer's events and queries onto a Stream. A subclass only makes that Stream. Where its
// pad templates take audio, the Stream sees regular rows.
class Transform : public Element, private Output {
 public:
  Transform(GstElement* element, const ElementKind& kind);

  // `kind` with the pads and the properties that all transforms have.
  static ElementKind complete(ElementKind kind);

  void check() final;
  void stop() final;

 protected:
  // Throws UsageError for settings that are wrong whatever the input holds.
  virtual void check_settings(const Settings& settings) = 0;
  virtual std::unique_ptr<Stream> make_stream(const Settings& settings, const Format& input,
                                              const StreamContext& context) = 0;
  // What backend=auto weighs. None for light work.
  [[nodiscard]] virtual std::optional<Method> method(const Settings& /*settings*/,
                                                     const Format& /*input*/) const {
    return std::nullopt;
  }
  // The same for a job on points. It comes before make_stream, and reads the files that the cost depends on.
  virtual std::optional<RowCost> prepare(const Settings& /*settings*/, const Format& /*input*/) {
    return std::nullopt;
  }
  // What a parser upstream is told. With none, the elements downstream tell it.
  [[nodiscard]] virtual std::optional<Purpose> purpose() const { return std::nullopt; }
  // Whether audio whose rate and type stay the same needs no work at all.
  [[nodiscard]] virtual bool may_pass_through(const Settings& /*settings*/) const { return false; }

  [[nodiscard]] virtual std::unique_ptr<Backend> make_backend(const Settings& settings,
                                                              const Format& input) const;

  // The rows that downstream takes. Never null.
  [[nodiscard]] Owned<GstCaps> downstream_caps() const;
  // The rate that downstream asks for, or that it allows nearest to the input's.
  [[nodiscard]] std::optional<Rational> downstream_rate(const Format& input) const;
  [[nodiscard]] bool turns_rows_into_audio() const { return audio_out_ && !audio_in_; }
  // The `output-type` property, else the input's type, unless downstream takes only others.
  [[nodiscard]] SampleType output_type(const Settings& settings, const Format& input) const;

 private:
  // What queries from other threads need to know of the stream.
  struct Facts {
    GstClockTime look_ahead = 0;
    std::optional<Rational> ratio;
  };

  // transform_output.cpp
  void set_format(const Format& format) override;
  Bytes allocate(size_t size) override;
  Bytes allocate_result(size_t size) override;
  void submit(Job job, Finish finish) override;
  JobStats run(Job job) override { return backend_->start(std::move(job))->wait(); }
  void send(Finish finish) override;
  void push(std::vector<Rows> buffers);
  void push_buffer(Owned<GstBuffer> buffer);

  // transform.cpp
  GstFlowReturn chain(Owned<GstBuffer> buffer);
  void feed(GstBuffer* buffer);
  void warn_so_far();
  void follow(const Rows& rows);
  void gather(const Rows& rows);
  void feed_batch();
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

  [[nodiscard]] bool keeps_rate() const { return purpose() != Purpose::resample; }
  [[nodiscard]] bool takes_device_rows() const {
    return stream_ && !audio_in_ && backend_->is_asynchronous() && stream_->takes_device_rows();
  }

  // transform_queries.cpp
  void publish_facts();
  bool sink_query(GstQuery* query);
  void answer_caps(GstPad* pad, GstQuery* query) const;
  bool source_query(GstQuery* query);
  bool answer_duration(GstQuery* query);

  GstPad* sink_;
  GstPad* source_;
  OutputPad output_pad_;
  std::optional<RowCost> row_cost_;
  std::unique_ptr<Backend> backend_;
  std::unique_ptr<Stream> stream_;
  JobTask jobs_;
  size_t most_in_flight_ = 1;
  int device_ = 0;
  Batch batch_;
  Format input_;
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
  Alarm alarm_;    // For rows that wait, in the batch or for a late column, when no more come.
};

// ElementKind::make for a subclass.
template <class T>
std::unique_ptr<Element> make_transform(GstElement* element, const ElementKind& kind) {
  return std::make_unique<T>(element, kind);
}

}  // namespace sig
