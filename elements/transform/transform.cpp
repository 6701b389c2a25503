// The pads and settings of a Transform, and the way of a buffer to its Stream.

#include "elements/transform/transform.h"

#include "elements/core/buffer.h"
#include "elements/core/caps.h"
#include "elements/core/pad_answers.h"
#include "elements/core/upstream.h"
#include "kernels/base/error.h"
#include "kernels/run/backend_choice.h"

namespace sig {
namespace {

constexpr double kLongestGatherSeconds = 0.005;

Transform& transform_of(GstObject* parent) { return static_cast<Transform&>(Element::of(parent)); }

}  // namespace

Transform::Transform(GstElement* element, const ElementKind& kind)
    : Element(element, kind),
      sink_(add_pad("sink")),
      source_(add_pad("src")),
      output_pad_(source_),
      jobs_(*this, source_),
      alarm_([this] { ring(); }) {
  // Caps that lack a field are let in, so that the error can name it.
  GST_PAD_SET_ACCEPT_INTERSECT(sink_);
  GST_PAD_SET_ACCEPT_TEMPLATE(sink_);
  gst_pad_set_chain_function(sink_, [](GstPad*, GstObject* parent, GstBuffer* buffer) {
    return transform_of(parent).chain(own(buffer));
  });
  gst_pad_set_event_full_function(sink_, [](GstPad*, GstObject* parent, GstEvent* event) {
    Transform& self = transform_of(parent);
    const GstEventType type = GST_EVENT_TYPE(event);
    return self.sink_event(own(event)) ? GST_FLOW_OK : refusal_of(type, self.jobs_.flow());
  });
  gst_pad_set_query_function(sink_, [](GstPad*, GstObject* parent, GstQuery* query) -> gboolean {
    bool answered = false;
    transform_of(parent).guarded([&] { answered = transform_of(parent).sink_query(query); });
    return answered ? TRUE : FALSE;
  });
  gst_pad_set_query_function(source_, [](GstPad*, GstObject* parent, GstQuery* query) -> gboolean {
    bool answered = false;
    transform_of(parent).guarded([&] { answered = transform_of(parent).source_query(query); });
    return answered ? TRUE : FALSE;
  });
  gst_pad_set_event_function(source_, [](GstPad* pad, GstObject* parent, GstEvent* event) -> gboolean {
    if (GST_EVENT_TYPE(event) == GST_EVENT_RECONFIGURE) transform_of(parent).was_reconfigured_ = true;
    // Rows and bytes count differently on the two sides, so only a seek in time means the same upstream.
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
  audio_in_.reset();
  audio_out_.reset();
  output_pad_.reset();
  held_events_.clear();
  next_offset_ = rows_in_ = rows_out_ = 0;
  has_signal_ = false;
  is_linked_ = true;
  const std::lock_guard lock(facts_mutex_);
  facts_ = {};
}

std::unique_ptr<Backend> Transform::make_backend(const Settings& settings, const Schema& input) const {
  gint64 rows = -1;
  const bool has_length = gst_pad_peer_query_duration(sink_, GST_FORMAT_DEFAULT, &rows) != FALSE && rows >= 0;
  const auto length = has_length ? std::optional<int64_t>(rows) : std::nullopt;
  RowCost cost = row_cost_.value_or(RowCost{});
  if (upstream_name(sink_))
    cost.file_bytes =
        static_cast<double>(input.row_bytes() + (input.timing == Timing::stamped ? sizeof(int64_t) : 0));
  return choose_backend(settings, cost, length);
}

void Transform::feed(GstBuffer* buffer) {
  Rows rows =
      audio_in_ ? audio_in_->read(buffer) : to_rows(input_, buffer, next_offset_, takes_device_rows());
  if (GST_BUFFER_IS_DISCONT(buffer) || (audio_in_ && has_signal_ && audio_in_->jumps(rows))) {
    end_signal();
    output_pad_.mark_discont();
  }
  if (rows.count == 0) return;
  if (audio_in_) place_audio(buffer, rows);
  if (!std::exchange(has_signal_, true) && input_.timing != Timing::none &&
      (rows.pts || !output_pad_.timeline().is_anchored())) {
    output_pad_.timeline().anchor(time_of(input_, rows, 0) * input_.tick(), rows.pts.value_or(0));
  }
  if (is_live_ && input_.timing != Timing::none && !audio_in_ && !audio_out_) follow(rows);
  next_offset_ = to_int64(Int128{rows.offset} + rows.count);
  rows_in_ += rows.count;
  earlier_.rows_in += rows.count;
  const bool had_gathered = runner_->has_gathered();
  runner_->feed(rows);
  publish_facts();
  if (!had_gathered && runner_->has_gathered()) alarm_.set(kLongestGatherSeconds);
  if (!is_live_) return;
  warn_so_far();
  alarm_.set(runner_->stream().patience());
}

// Under `strict` a warning ends the stream. The rows that were held for look-ahead go out first, since live
// rows cannot be read again.
void Transform::warn_so_far() {
  try {
    runner_->stream().warn_so_far();
  } catch (const Error&) {
    end_signal();
    throw;
  }
}

void Transform::drain() { runner_ ? runner_->drain() : jobs_.check(); }

// It goes the way of the results, so that those still in flight are not moved.
void Transform::follow(const Rows& rows) {
  runner_->after_results([this, seconds = time_of(input_, rows, 0) * input_.tick(), pts = rows.pts,
                          duration = rows.duration.value_or(0)] {
    pts ? output_pad_.timeline().follow(seconds, *pts, duration) : output_pad_.timeline().run_on();
  });
}

void Transform::ring() {
  GST_PAD_STREAM_LOCK(sink_);
  const GstFlowReturn flow = guarded([&] {
    if (!alarm_.take() || !runner_ || jobs_.flow() != GST_FLOW_OK) return;
    is_live_ ? runner_->stream().give_up() : runner_->feed_gathered();
    publish_facts();
    if (is_live_) warn_so_far();
  });
  if (flow != GST_FLOW_OK) jobs_.halt(flow);
  GST_PAD_STREAM_UNLOCK(sink_);
}

GstFlowReturn Transform::chain(Owned<GstBuffer> buffer) {
  const GstFlowReturn flow = guarded([&] {
    jobs_.check();
    if (!runner_) throw Error("{}", kNoCaps);
    if (was_reconfigured_.exchange(false)) renegotiate_audio();
    passes_through_ ? pass_through(std::move(buffer)) : feed(buffer.get());
  });
  // The stream was left in the middle of a buffer, and takes no more until a flush or a new stream.
  if (flow != GST_FLOW_OK) jobs_.halt(flow);
  return flow == GST_FLOW_OK && !is_linked_ ? GST_FLOW_NOT_LINKED : flow;
}

}  // namespace sig
