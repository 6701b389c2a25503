#include "elements/transform/transform.h"

#include "elements/audio/row_counter.h"
#include "elements/core/allocator.h"
#include "elements/core/buffer.h"
#include "elements/core/caps.h"
#include "elements/core/device_memory.h"
#include "elements/core/failure.h"
#include "elements/core/pad_answers.h"
#include "elements/core/private_query.h"
#include "elements/core/upstream.h"
#include "formats/array/layout.h"
#include "kernels/base/error.h"
#include "kernels/run/backend_choice.h"

namespace sig {
namespace {

constexpr double kLongestGatherSeconds = 0.005;

// Replaces a segment that is not in TIME format, such as appsrc's default, with one that is.
Owned<GstEvent> as_time_segment(Owned<GstEvent> event) {
  const GstSegment* given = nullptr;
  gst_event_parse_segment(event.get(), &given);
  if (given->format == GST_FORMAT_TIME) return event;
  GstSegment segment;
  gst_segment_init(&segment, GST_FORMAT_TIME);
  auto replacement = own(gst_event_new_segment(&segment));
  gst_event_set_seqnum(replacement.get(), gst_event_get_seqnum(event.get()));
  return replacement;
}

Transform& transform_of(GstObject* parent) { return static_cast<Transform&>(Element::of(parent)); }

}  // namespace

Transform::Transform(GstElement* element, const ElementKind& kind)
    : Element(element, kind),
      sink_(add_pad("sink")),
      source_(add_pad("src")),
      output_(*this, source_),
      queries_(*this, sink_, source_, output_),
      jobs_(*this, source_),
      alarm_([this] { on_alarm(); }) {
  // "notify" is emitted after all properties of one g_object_set() are set, so they change together.
  void (*const notified)(GObject*, GParamSpec*, gpointer) = [](GObject*, GParamSpec* spec, gpointer data) {
    auto& self = *static_cast<Transform*>(data);
    if ((spec->flags & GST_PARAM_MUTABLE_PLAYING) != 0) self.guarded([&] { self.on_new_settings(); });
  };
  g_signal_connect(element, "notify", G_CALLBACK(notified), this);
  // Accept incomplete caps, so that the error can name the missing field.
  GST_PAD_SET_ACCEPT_INTERSECT(sink_);
  GST_PAD_SET_ACCEPT_TEMPLATE(sink_);
  gst_pad_set_chain_function(sink_, [](GstPad*, GstObject* parent, GstBuffer* buffer) {
    return transform_of(parent).chain(own(buffer));
  });
  gst_pad_set_event_full_function(sink_, [](GstPad*, GstObject* parent, GstEvent* event) {
    Transform& self = transform_of(parent);
    const GstEventType type = GST_EVENT_TYPE(event);
    return self.sink_event(own(event)) ? GST_FLOW_OK : flow_for_refused_event(type, self.jobs_.flow());
  });
  gst_pad_set_query_function(sink_, [](GstPad*, GstObject* parent, GstQuery* query) -> gboolean {
    bool answered = false;
    transform_of(parent).guarded([&] { answered = transform_of(parent).sink_query(query); });
    return answered ? TRUE : FALSE;
  });
  gst_pad_set_query_function(source_, [](GstPad*, GstObject* parent, GstQuery* query) -> gboolean {
    bool answered = false;
    Transform& self = transform_of(parent);
    self.guarded([&] { answered = self.queries_.answer_at_source(query, self.effect()); });
    return answered ? TRUE : FALSE;
  });
  gst_pad_set_event_function(source_, [](GstPad* pad, GstObject* parent, GstEvent* event) -> gboolean {
    if (GST_EVENT_TYPE(event) == GST_EVENT_RECONFIGURE) {
      transform_of(parent).output_.on_reconfigure();
      transform_of(parent).was_reconfigured_ = true;
    }
    // Row and byte positions differ between input and output, so only a seek in time is forwarded.
    GstFormat format = GST_FORMAT_TIME;
    if (GST_EVENT_TYPE(event) == GST_EVENT_SEEK) {
      gst_event_parse_seek(event, nullptr, &format, nullptr, nullptr, nullptr, nullptr, nullptr);
    }
    if (format == GST_FORMAT_TIME) return gst_pad_event_default(pad, parent, event);
    gst_event_unref(event);
    return FALSE;
  });
  gst_pad_set_activatemode_function(
      source_, [](GstPad*, GstObject* parent, GstPadMode mode, gboolean active) -> gboolean {
        JobTask& jobs = transform_of(parent).jobs_;
        jobs.halt(GST_FLOW_FLUSHING);
        jobs.discard();
        if (active) jobs.resume();
        return mode == GST_PAD_MODE_PUSH ? TRUE : FALSE;
      });
}

ElementKind Transform::complete(ElementKind kind) {
  if (kind.sink_caps.empty()) kind.sink_caps = kind.source_caps = kSignalCaps;
  for (Property& property : common_properties()) kind.properties.push_back(std::move(property));
  kind.properties.push_back(live_property());
  kind.has_stats = true;
  return kind;
}

void Transform::check() {
  operation().check(settings());
  check_backend(settings());
}

void Transform::stop() {
  alarm_.stop();
  earlier_ = {};
  runner_.reset();
  recent_input_.clear();
  input_.reset();
  output_.reset();
  rows_in_ = 0;
  queries_.publish(0, std::nullopt);
}

std::optional<int> Transform::audio_file_bits() const {
  AudioFileQuery query;
  return ask_peer(source_, query) ? std::optional(query.bits) : std::nullopt;
}

std::optional<std::string> Transform::input_file() const {
  auto name = upstream_name(sink_);
  return name && g_file_test(name->c_str(), G_FILE_TEST_IS_REGULAR) ? std::move(name) : std::nullopt;
}

std::unique_ptr<Backend> Transform::make_backend(const Settings& settings, const Schema& input) const {
  gint64 rows = -1;
  const bool has_length = gst_pad_peer_query_duration(sink_, GST_FORMAT_DEFAULT, &rows) != FALSE && rows >= 0;
  const int64_t height = input_.video() != nullptr ? input_.video()->height() : 1;
  const auto length = has_length ? std::optional(std::min(rows, G_MAXINT64 / height) * height) : std::nullopt;
  RowCost cost = row_cost_.value_or(RowCost{});
  if (upstream_name(sink_))
    cost.file_bytes =
        static_cast<double>(input.row_bytes() + (input.time.timing == Timing::stamped ? sizeof(int64_t) : 0));
  return choose_backend(settings, cost, length);
}

GstFlowReturn Transform::chain(Owned<GstBuffer> buffer) {
  const GstFlowReturn flow = guarded([&] {
    jobs_.check();
    if (!runner_) throw Error("{}", kNoCaps);
    follow_changes();
    buffer = input_.clip(std::move(buffer));
    if (!buffer) return;
    passes_through_ ? pass_through(std::move(buffer)) : feed(buffer.get());
  });
  // The Stream may have stopped in mid-buffer, so input is refused until a flush or a restart.
  if (flow != GST_FLOW_OK) jobs_.halt(flow);
  return flow == GST_FLOW_OK && !output_.is_linked() ? GST_FLOW_NOT_LINKED : flow;
}

void Transform::feed(GstBuffer* buffer) {
  Rows rows = input_.read(buffer, takes_device_rows(), runner_->backend().allocator());
  AudioReverser* reverser = input_.reverser();
  if (reverser != nullptr) {
    if (!reverser->continues_chunk(rows, GST_BUFFER_IS_DISCONT(buffer))) feed_reversed_chunk();
  } else if (runner_->stream().follows_pts() ? GST_BUFFER_IS_DISCONT(buffer)
                                             : input_.breaks_signal(buffer, rows)) {
    end_signal();
    output_.pad().mark_discont();
  }
  if (rows.count == 0) return;
  rows_in_ += rows.count;
  earlier_.rows_in += rows.count;
  output_.expect(buffer, rows);
  if (reverser != nullptr) {
    recent_input_.skip();
    return reverser->add(std::move(rows), GST_BUFFER_IS_DISCONT(buffer));
  }
  const std::optional<int64_t> pts = rows.pts;
  input_.accept(rows, output_.pad(), *this);
  if (runner_->stream().follows_pts()) rows.pts = pts;
  remember(rows);
  feed_rows(rows);
}

void Transform::pass_through(Owned<GstBuffer> buffer) {
  const int64_t count = input_.count_audio(buffer.get());
  int64_t last_row = 0;
  if (remembers_input_ && count > 0 && input_.reverser() == nullptr) {
    Rows rows = input_.read(buffer.get(), false, allocate_bytes);
    if (input_.breaks_signal(buffer.get(), rows)) end_signal();
    // Ending the signal may have started a stream for new caps.
    if (!passes_through_) return feed(buffer.get());
    const std::optional<int64_t> pts = rows.pts;
    input_.accept(rows, output_.pad(), *this);
    rows.pts = pts;
    last_row = rows.offset + count - 1;
    Rows tail = RecentInput::tail_of(input_.schema(), rows);
    if (tail.count < count) recent_input_.skip();
    remember(std::move(tail));
  }
  rows_in_ += count;
  earlier_.rows_in += count;
  publish_stats();
  output_.pass(std::move(buffer), count, last_row);
}

void Transform::feed_reversed_chunk() {
  AudioReverser* reverser = input_.reverser();
  if (reverser == nullptr || !reverser->has_chunk()) return;
  if (reverser->jumps()) {
    reverser->end_signal();
    runner_->flush();
    output_.pad().mark_discont();
  }
  feed_rows(reverser->take());
}

void Transform::feed_rows(const Rows& rows) {
  const Schema& schema = input_.schema();
  const bool is_live = runner_->options().is_live;
  if (is_live && schema.time.timing != Timing::none && input_.is_rows() && !output_.gives_audio() &&
      !runner_->stream().follows_pts()) {
    // The timeline follows a live input's PTS, but must not change until the results in flight are pushed.
    runner_->after_results([&timeline = output_.pad().timeline(),
                            seconds = time_of(schema, rows, 0) * schema.time.tick(), pts = rows.pts,
                            duration = rows.duration.value_or(0)] {
      pts ? timeline.follow(seconds, *pts, duration) : timeline.free_run();
    });
  }
  const bool had_gathered = runner_->has_gathered();
  runner_->feed(rows);
  // If the rows up to the new caps were gathered, downstream might have changed its mind when they come out.
  if (output_.awaits_caps()) runner_->drain();
  publish_stats();
  if (!had_gathered && runner_->has_gathered()) alarm_.set(kLongestGatherSeconds);
  if (!is_live) return;
  warn_so_far();
  alarm_.set(runner_->stream().stall_timeout());
}

// Under `strict`, a warning ends the stream. The rows held for look-ahead are pushed first, because live rows
// cannot be read again.
void Transform::warn_so_far() {
  try {
    runner_->stream().warn_so_far();
  } catch (const Error&) {
    end_signal();
    throw;
  }
}

void Transform::on_alarm() {
  GST_PAD_STREAM_LOCK(sink_);
  const GstFlowReturn flow = guarded([&] {
    if (!alarm_.take() || !runner_ || jobs_.flow() != GST_FLOW_OK) return;
    const bool is_live = runner_->options().is_live;
    is_live ? runner_->stream().give_up() : runner_->feed_gathered();
    publish_stats();
    if (is_live) warn_so_far();
  });
  if (flow != GST_FLOW_OK) jobs_.halt(flow);
  GST_PAD_STREAM_UNLOCK(sink_);
}

void Transform::publish_stats() {
  Stats now = earlier_;
  runner_->stream().count(now);
  now.latency = passes_through_ ? 0 : runner_->stream().look_ahead();
  update_stats([&](Stats& stats) {
    now.rows_out = stats.rows_out;
    stats = now;
  });
  queries_.publish(now.latency, runner_->stream().ratio());
}

bool Transform::sink_query(GstQuery* query) {
  // Unlike a buffer, a serialized query reaches a pad that is no longer active, and would race with stop().
  if (GST_QUERY_IS_SERIALIZED(query) && !gst_pad_is_active(sink_)) return false;
  if (GST_QUERY_TYPE(query) == GST_QUERY_ALLOCATION) {
    propose_allocation(query);
    return true;
  }
  if (GST_QUERY_TYPE(query) == GST_QUERY_CAPS) {
    queries_.answer_caps(sink_, query, effect());
    return true;
  }
  if (GST_QUERY_TYPE(query) == GST_QUERY_CONVERT) return QueryHandler::answer_convert(sink_, query);
  if (parse_query<WholeRateQuery>(query) != nullptr && (resamples() || output_.must_give_audio()))
    return !resamples();
  if (const auto hint = operation().hint(); hint && parse_query<HintsQuery>(query) != nullptr) {
    const Settings now = settings();
    HintsQuery& hints = *parse_query<HintsQuery>(query) = {*hint, resamples() && now.flag("dejitter")};
    if (now.has("axis")) hints.axis = parse_axis(now.text("axis")).value_or(resamples() ? 0 : -1);
    return true;
  }
  if (GST_QUERY_IS_SERIALIZED(query)) drain();
  return gst_pad_query_default(sink_, GST_OBJECT(gst()), query) != FALSE;
}

void Transform::propose_allocation(GstQuery* query) {
  if (!runner_) return;
  if (input_.video() != nullptr) VideoIn::offer_strides(query);
  if (!runner_->backend().is_asynchronous()) return;
  const auto allocator = make_allocator(runner_->backend().allocator());
  gst_query_add_allocation_param(query, allocator.get(), nullptr);
  if (input_.video() != nullptr)
    VideoIn::offer_pool(query, allocator.get(), runner_->options().most_in_flight);
  if (takes_device_rows()) offer_device(query, runner_->options().device);
}

bool Transform::sink_event(Owned<GstEvent> event) {
  const GstEventType type = GST_EVENT_TYPE(event.get());
  if (type == GST_EVENT_FLUSH_START) {
    jobs_.halt(GST_FLOW_FLUSHING);
    return gst_pad_push_event(source_, event.release()) != FALSE;
  }
  if (type == GST_EVENT_FLUSH_STOP) {
    guarded([&] { drop_held_rows(); });
    return gst_pad_push_event(source_, event.release()) != FALSE;
  }
  if (!GST_EVENT_IS_SERIALIZED(event.get()))
    return gst_pad_event_default(sink_, GST_OBJECT(gst()), event.release()) != FALSE;

  // After downstream has returned EOS, a new stream or segment resumes the flow.
  if ((type == GST_EVENT_STREAM_START || type == GST_EVENT_SEGMENT) && jobs_.flow() == GST_FLOW_EOS) {
    guarded([&] { drop_held_rows(); });
  }
  const GstFlowReturn flow = guarded([&] { serialized_event(own(gst_event_ref(event.get()))); });
  if (flow == GST_FLOW_OK) return true;
  jobs_.halt(flow);
  if (type != GST_EVENT_EOS) return false;
  // Upstream has finished and will not report this flow, so post the error here or it would be lost.
  if (flow == GST_FLOW_ERROR || report_flow(flow)) gst_pad_push_event(source_, new_failure_event());
  return gst_pad_push_event(source_, event.release()) != FALSE;
}

void Transform::serialized_event(Owned<GstEvent> event) {
  // A failed stream outputs no more rows, and posts no second error when upstream resends bad caps.
  jobs_.check();
  switch (GST_EVENT_TYPE(event.get())) {
    case GST_EVENT_CAPS: {
      GstCaps* caps = nullptr;
      gst_event_parse_caps(event.get(), &caps);
      if (!runner_ || !input_.has_caps(caps)) start_stream(caps);
      return;
    }
    case GST_EVENT_STREAM_START:
    case GST_EVENT_SEGMENT_DONE:
      end_signal();
      break;
    case GST_EVENT_SEGMENT: {
      end_signal();
      output_.pad().timeline() = {};
      event = as_time_segment(std::move(event));
      const GstSegment* segment = nullptr;
      gst_event_parse_segment(event.get(), &segment);
      input_.set_segment(*segment);
      output_.set_reverser(input_.reverser());
      break;
    }
    case GST_EVENT_GAP:
      end_signal();
      // Flushing sets the caps, which a sink needs before it can wait on a gap.
      if (runner_ && !output_.pad().schema()) runner_->flush();
      break;
    case GST_EVENT_EOS:
      end_stream();
      if (!output_.is_linked()) throw Stopped{GST_FLOW_NOT_LINKED};
      break;
    default:
      drain();
  }
  output_.forward(std::move(event));
}

void Transform::start_stream(GstCaps* caps) {
  end_signal();
  if (runner_) {
    report_stream();
    runner_->stream().count(earlier_);
  }
  runner_.reset();
  passes_through_ = false;
  has_new_settings_ = was_reconfigured_ = false;
  output_.choose_media(caps, effect());
  input_.set_caps(caps, effect(), [&](Timing timing) { return output_.takes(timing); });
  output_.set_reverser(input_.reverser());
  const Schema& schema = input_.schema();
  choose_what_to_remember();
  const Settings& now = in_use_.emplace(settings());
  row_cost_ = operation().prepare(now, schema, *this);
  const Runner::Options options{is_live(now, schema, sink_), static_cast<size_t>(now.integer("in-flight")),
                                static_cast<int>(now.integer("device"))};
  runner_ = make_runner(now, make_backend(now, schema), options);
  if (input_.audio_caps() != nullptr && output_.gives_audio()) announce_audio(now);
  publish_stats();
}

std::unique_ptr<Runner> Transform::make_runner(const Settings& now, std::shared_ptr<Backend> backend,
                                               const Runner::Options& options) {
  const Schema& schema = input_.schema();
  return std::make_unique<Runner>(
      std::move(backend), jobs_.queue(), output_, *this, schema, options,
      [&](const StreamContext& context) { return operation().start(now, schema, context); });
}

// Sets the output caps now. A resampler would wait for the first row, but audio elements expect caps at once.
void Transform::announce_audio(const Settings& settings) {
  const Schema& input = input_.schema();
  Schema output = input;
  output.type = output_type(input.type);
  if (output.type != input.type || settings.text("output-type") != "auto") output.forget_column_types();
  const std::optional<Rational> ratio = runner_->stream().ratio();
  if (!ratio) output.time.timing = Timing::stamped;
  output.time.rate = input.time.rate * ratio.value_or(1);
  output_.set_schema(output);
  passes_through_ = ratio == 1 && output_.audio()->has_input_format() && may_pass_through(settings) &&
                    !runner_->stream().follows_pts();
}

void Transform::report_stream() {
  runner_->stream().report();
  output_.report();
}

// Results that downstream refuses meanwhile are made again, under its new caps.
void Transform::flush_signal(bool is_last) {
  follow_refusal();
  is_last ? runner_->finish() : runner_->flush();
  if (follow_refusal()) flush_signal(is_last);
}

void Transform::end_signal() {
  feed_reversed_chunk();
  input_.end_signal() && runner_ ? flush_signal(false) : drain();
  if (runner_) operation().end_signal(runner_->stream());
  recent_input_.clear();
  output_.end_signal();
}

void Transform::end_stream() {
  jobs_.check();
  if (!runner_) return;
  feed_reversed_chunk();
  input_.end_signal();
  flush_signal(true);
  recent_input_.clear();
  output_.end_signal();
  publish_stats();
  report_stream();
  operation().end_signal(runner_->stream());
  if (row_cost_) summarize("backend " + runner_->backend().describe());
  summarize(
      fmt::format("{} in, {} out", counted(std::exchange(rows_in_, 0), "row", "rows"), output_.take_count()));
}

void Transform::drop_held_rows() {
  jobs_.halt(GST_FLOW_FLUSHING);
  jobs_.discard();
  if (runner_) {
    runner_->reset();
    operation().end_signal(runner_->stream());
  }
  recent_input_.clear();
  // The flush may have cut a change short.
  has_new_settings_ = was_reconfigured_ = true;
  input_.end_signal();
  output_.restart();
  if (gst_pad_is_active(source_)) jobs_.resume();
}

}  // namespace sig
