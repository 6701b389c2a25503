// What a Transform does with the events that come from upstream.

#include "elements/core/failure.h"
#include "elements/core/transform.h"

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
    flights_.halt(GST_FLOW_FLUSHING);
    return gst_pad_push_event(source_, event.release()) != FALSE;
  }
  if (type == GST_EVENT_FLUSH_STOP) {
    guarded([&] { abandon(); });
    return gst_pad_push_event(source_, event.release()) != FALSE;
  }
  if (!GST_EVENT_IS_SERIALIZED(event.get()))
    return gst_pad_event_default(sink_, GST_OBJECT(gst()), event.release()) != FALSE;

  // Downstream that wanted no more rows takes them again in a new segment.
  if ((type == GST_EVENT_STREAM_START || type == GST_EVENT_SEGMENT) && flights_.flow() == GST_FLOW_EOS) {
    guarded([&] { abandon(); });
  }
  const GstFlowReturn flow = guarded([&] { serialized_event(own(gst_event_ref(event.get()))); });
  if (flow == GST_FLOW_OK) return true;
  flights_.halt(flow);
  if (type != GST_EVENT_EOS) return false;
  // Upstream has finished and will not hear of a failure, which would then pass for success.
  if (report_flow(flow)) gst_pad_push_event(source_, new_failure_event());
  return gst_pad_push_event(source_, event.release()) != FALSE;
}

void Transform::serialized_event(Owned<GstEvent> event) {
  // A stream that has failed gives no more rows, and bad caps, which upstream sends again, no second error.
  flights_.check();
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
      outlet_.timeline() = {};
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
  if (follows_caps && !outlet_.format()) {
    held_events_.push_back(std::move(event));
    return;
  }
  // An element that refuses an event for a reason other than a flush posts that reason itself.
  gst_pad_push_event(source_, event.release());
}

}  // namespace sig
