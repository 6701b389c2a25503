// What a Transform does with the events that come from upstream, which start and end its Stream.

#include "elements/core/caps.h"
#include "elements/core/failure.h"
#include "elements/core/upstream.h"
#include "elements/transform/transform.h"
#include "formats/audio/style.h"
#include "kernels/base/error.h"

namespace sig {
namespace {

// A source of bytes, such as appsrc by default, has no segment of time.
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

}  // namespace

bool Transform::sink_event(Owned<GstEvent> event) {
  const GstEventType type = GST_EVENT_TYPE(event.get());
  if (type == GST_EVENT_FLUSH_START) {
    jobs_.halt(GST_FLOW_FLUSHING);
    return gst_pad_push_event(source_, event.release()) != FALSE;
  }
  if (type == GST_EVENT_FLUSH_STOP) {
    guarded([&] { abandon(); });
    return gst_pad_push_event(source_, event.release()) != FALSE;
  }
  if (!GST_EVENT_IS_SERIALIZED(event.get()))
    return gst_pad_event_default(sink_, GST_OBJECT(gst()), event.release()) != FALSE;

  // Downstream that wanted no more rows takes them again in a new segment.
  if ((type == GST_EVENT_STREAM_START || type == GST_EVENT_SEGMENT) && jobs_.flow() == GST_FLOW_EOS) {
    guarded([&] { abandon(); });
  }
  const GstFlowReturn flow = guarded([&] { serialized_event(own(gst_event_ref(event.get()))); });
  if (flow == GST_FLOW_OK) return true;
  jobs_.halt(flow);
  if (type != GST_EVENT_EOS) return false;
  // Upstream has finished and will not hear of a failure, which would then pass for success.
  if (report_flow(flow)) gst_pad_push_event(source_, new_failure_event());
  return gst_pad_push_event(source_, event.release()) != FALSE;
}

void Transform::serialized_event(Owned<GstEvent> event) {
  // A stream that has failed gives no more rows, and bad caps, which upstream sends again, no second error.
  jobs_.check();
  switch (GST_EVENT_TYPE(event.get())) {
    case GST_EVENT_CAPS: {
      GstCaps* caps = nullptr;
      gst_event_parse_caps(event.get(), &caps);
      start_stream(caps);
      return;
    }
    case GST_EVENT_STREAM_START:
    case GST_EVENT_SEGMENT_DONE:
      end_signal();
      break;
    case GST_EVENT_SEGMENT:
      end_signal();
      output_pad_.timeline() = {};
      event = as_time_segment(std::move(event));
      break;
    case GST_EVENT_GAP:
      has_signal_ = true;  // A sink needs the caps before it can wait on a gap.
      end_signal();
      break;
    case GST_EVENT_EOS:
      end_stream();
      if (!is_linked_) throw Stopped{GST_FLOW_NOT_LINKED};
      break;
    default:
      drain();
  }
  forward(std::move(event));
}

void Transform::forward(Owned<GstEvent> event) {
  const GstEventType type = GST_EVENT_TYPE(event.get());
  const bool follows_caps =
      GST_EVENT_IS_STICKY(event.get()) && type != GST_EVENT_STREAM_START && type != GST_EVENT_EOS;
  if (follows_caps && !output_pad_.schema()) {
    held_events_.push_back(std::move(event));
    return;
  }
  // An element that refuses an event for a reason other than a flush posts that reason itself.
  gst_pad_push_event(source_, event.release());
}

void Transform::start_stream(GstCaps* caps) {
  const bool is_same = audio_in_ ? gst_caps_is_equal(caps, audio_in_->caps()) != FALSE
                                 : !is_audio(caps) && from_caps(caps) == input_;
  if (!runner_ || !is_same) restart_stream(caps);
}

void Transform::restart_stream(GstCaps* caps) {
  end_signal();
  if (runner_) {
    report_stream();
    runner_->stream().count(earlier_);
  }
  runner_.reset();
  passes_through_ = false;
  choose_audio(caps);
  input_ = audio_in_ ? audio_in_->schema() : from_caps(caps);

  const Settings now = settings();
  row_cost_ = operation().prepare(now, input_, *this);
  auto backend = make_backend(now, input_);
  device_ = static_cast<int>(now.integer("device"));
  is_live_ = is_live(now, input_, sink_);
  runner_ = std::make_unique<Runner>(
      std::move(backend), jobs_.queue(), static_cast<RowSink&>(*this), *this, input_,
      Runner::Options{is_live_, static_cast<size_t>(now.integer("in-flight")), device_},
      [&](const StreamContext& context) { return make_stream(now, input_, context); });
  const bool was_audio = audio_in_ || input_.style.contains(kFloatAudioStyle);
  if (was_audio && is_float(input_.type.scalar) && !is_float(output_type(input_.type).scalar))
    warn(
        "float audio is rounded to integers and not rescaled, so samples between -1 and 1 become -1, 0 or 1");
  if (audio_in_ && audio_out_) announce_audio(now);
  publish_facts();
}

void Transform::report_stream() {
  runner_->stream().report();
  if (audio_out_) audio_out_->report(*this);
}

void Transform::end_signal() { std::exchange(has_signal_, false) && runner_ ? runner_->flush() : drain(); }

void Transform::end_stream() {
  jobs_.check();
  if (!runner_) return;
  has_signal_ = false;
  runner_->finish();
  publish_facts();
  report_stream();
  if (row_cost_) summarize("backend " + runner_->backend().describe());
  summarize(fmt::format("{} in, {} out", counted(std::exchange(rows_in_, 0), "row", "rows"),
                        std::exchange(rows_out_, 0)));
}

void Transform::abandon() {
  jobs_.halt(GST_FLOW_FLUSHING);
  jobs_.discard();
  if (runner_) runner_->reset();
  has_signal_ = false;
  is_linked_ = true;
  output_pad_.mark_discont();
  std::erase_if(held_events_,
                [](const auto& held) { return GST_EVENT_TYPE(held.get()) == GST_EVENT_SEGMENT; });
  if (gst_pad_is_active(source_)) jobs_.resume();
}

}  // namespace sig
