#pragma once

#include <atomic>
#include <set>

#include "elements/align/frames.h"
#include "elements/align/grace.h"
#include "elements/align/inboxes.h"
#include "elements/core/element.h"
#include "elements/core/output_pad.h"
#include "kernels/align/aligner.h"
#include "kernels/align/common_clock.h"

namespace sig {

// The element sigalign. Its sink pads only queue their input; one task on the source pad runs the Aligner.
// GstAggregator is not used: it drops late data silently, and times out only if upstream reports itself as
// live, which a pipe does not.
class Align : public Element, private Output {
 public:
  Align(GstElement* element, const ElementKind& kind);

  static void init_class(GstElementClass* klass);

  void check() override;
  void stop() override { forget(); }
  void report(Diagnostic diagnostic) override;

 private:
  // The state of one sink pad, used by that pad's streaming thread.
  struct Inlet;

  static Align& of(gpointer element) { return static_cast<Align&>(Element::of(element)); }

  // align.cpp: the pads.
  GstPad* request_pad(GstPadTemplate* pad_template, const gchar* name);
  void release_pad(GstPad* pad);
  [[nodiscard]] std::vector<std::pair<unsigned, Owned<GstPad>>> sink_pads() const;
  [[nodiscard]] std::string name_of_input(unsigned number);
  GstFlowReturn guard_input(GstPad* pad, const std::function<void()>& body);
  bool sink_query(GstPad* pad, GstQuery* query);
  void take_chunk(GstPad* pad, GstEvent* event);
  void end_input(GstPad* pad);
  void chain(GstPad* pad, GstBuffer* buffer);
  void put(GstPad* pad, Arrival arrival);
  void sink_event(GstPad* pad, Owned<GstEvent> event);
  void describe_input(GstPad* pad, GstCaps* caps);
  void start_flush(unsigned number, Owned<GstEvent> event);
  void stop_flush(unsigned number, Owned<GstEvent> event);
  void activate(bool is_active);
  bool source_query(GstQuery* query);

  // align_task.cpp: the task.
  void start_task();
  void run_task();
  void begin();
  [[nodiscard]] AlignOptions fit_options(std::span<const InputDescription> inputs, bool lacks_inputs);
  void warn_of_empty(const Arrival& end);
  void step();
  [[nodiscard]] bool wants(unsigned pad) const;
  void take_or_expire();
  void hand_over(const Arrival& arrival);
  void add_input(unsigned pad, size_t input);
  void feed(const Arrival& arrival, size_t input);
  void follow(const Rows& rows, double arrival, size_t input);
  void publish();
  void finish();
  void forget();

  // align_change.cpp: changes while playing.
  void check_change(Settings& changed, const std::string& name) override;
  void check_rate(const std::optional<Rational>& rate);
  void apply_changes();

  void set_schema(const Schema& schema) override;
  Bytes allocate(size_t size) override { return backend_->allocator()(size); }
  void submit(Job job, Finish finish) override { push(finish(run(std::move(job)))); }
  [[nodiscard]] bool runs_on_cpu() const override { return !backend_->is_asynchronous(); }
  JobStats run(Job job) override { return backend_->start(std::move(job))->wait(); }
  void send(Finish finish) override { push(finish({})); }
  void push(std::vector<Rows> buffers);
  void push_buffer(Rows rows);

  GstPad* source_;
  Inboxes inboxes_;
  // Keeps a flush from starting the task of a pad that is shutting down.
  std::recursive_mutex task_mutex_;
  bool is_active_ = false;
  std::atomic<GstClockTime> latency_ = 0;
  std::atomic<bool> has_changes_ = false;  // Whether a property may have been set since the task last looked.

  // Used only by the task.
  OutputPad output_pad_;
  std::unique_ptr<Backend> backend_;
  std::unique_ptr<Aligner> aligner_;
  std::map<unsigned, size_t> input_of_pad_;
  std::unique_ptr<CommonClock> clock_;  // It knows the inputs by their pads' numbers.
  std::vector<InputDescription> first_inputs_;
  // What the Aligner has been asked for.
  Settings in_use_ = settings();
  std::map<size_t, Rational> offsets_;
  FrameTimes frame_times_;  // Of the first input.
  Grace grace_;
  double busy_since_ = 0;
  bool holds_files_back_ = true;
  std::deque<Arrival> taken_;       // Not yet given to the Aligner.
  std::set<unsigned> absent_pads_;  // The output started without these pads.
  std::optional<double> silence_deadline_;
  bool is_wound_up_ = false;
  bool has_stream_start_ = false;
  std::optional<size_t> followed_;  // The live input that the output's PTS follows.
  double followed_at_ = 0;
  uint64_t rows_out_ = 0;
  Stats earlier_;  // From before the last flush.
};

}  // namespace sig
