#include "elements/core/output_pad.h"

#include <algorithm>

#include "elements/core/buffer.h"
#include "elements/core/caps.h"
#include "elements/core/device_memory.h"
#include "elements/core/element.h"
#include "elements/core/side_event.h"
#include "kernels/base/error.h"
#include "kernels/base/log.h"

namespace sig {
namespace {

std::string describe(const GstCaps* caps) {
  const auto brief = own(gst_caps_copy(caps));
  for (guint i = 0; i < gst_caps_get_size(brief.get()); ++i)
    gst_structure_remove_fields(gst_caps_get_structure(brief.get(), i), "names", "side", "style", nullptr);
  return own(gst_caps_to_string(brief.get())).get();
}

// Returns null if downstream does not answer.
Owned<GstQuery> ask_allocation(GstPad* pad, GstCaps* caps) {
  auto query = own(gst_query_new_allocation(caps, FALSE));
  return gst_pad_peer_query(pad, query.get()) ? std::move(query) : nullptr;
}

Owned<GstAllocator> allocator_of(GstQuery* answer) {
  GstAllocator* allocator = nullptr;
  if (answer != nullptr && gst_query_get_n_allocation_params(answer) > 0)
    gst_query_parse_nth_allocation_param(answer, 0, &allocator, nullptr);
  return own(allocator);
}

}  // namespace

void Timeline::follow(const Rational& seconds, int64_t pts, int64_t duration) {
  anchor(seconds, pts);
  follows_ = true;
  const Int128 most = Int128{pts} + std::max<int64_t>(duration, GST_SECOND);
  most_ = static_cast<int64_t>(std::clamp<Int128>(most, least_, G_MAXINT64));
}

void Timeline::stamp(const Schema& schema, Rows& rows) {
  if (rows.pts || rows.count == 0 || schema.time.timing == Timing::none) return;
  if (!zero_) anchor(time_of(schema, rows, 0) * schema.time.tick(), 0);
  const Rational tick_ns = Rational::power_of_ten(schema.time.tick_exp + 9);
  const auto pts_of = [&, zero = zero_.value_or(0)](int64_t row) {
    const Int128 pts = (time_of(schema, rows, row) * tick_ns).round() - zero;
    return static_cast<int64_t>(std::clamp<Int128>(pts, 0, G_MAXINT64));
  };
  const int64_t first = pts_of(0);
  rows.pts = std::clamp(first, least_, most_);
  if (follows_) least_ = *rows.pts;
  rows.duration =
      std::max<int64_t>(pts_of(rows.count - (schema.time.timing == Timing::stamped ? 1 : 0)) - first, 0);
}

void check_accepted(GstPad* pad, GstCaps* caps) {
  if (gst_pad_peer_query_accept_caps(pad, caps)) return;
  if (GST_PAD_IS_FLUSHING(pad)) throw Stopped{GST_FLOW_FLUSHING};
  throw Error("the rows are '{}', but downstream takes only '{}'", describe(caps),
              describe(own(gst_pad_peer_query_caps(pad, nullptr)).get()));
}

Owned<GstAllocator> ask_allocator(GstPad* pad, GstCaps* caps) {
  return allocator_of(ask_allocation(pad, caps).get());
}

void OutputPad::set_schema(const Schema& schema) {
  if (schema_ != schema || !are_rows(caps_.get())) set_schema(schema, to_caps(schema));
}

void OutputPad::set_schema(const Schema& schema, Owned<GstCaps> caps) {
  if (caps_ && gst_caps_is_strictly_equal(caps_.get(), caps.get())) {
    schema_ = schema;
    return;
  }
  log_debug("{}: {} columns of {}", GST_OBJECT_NAME(GST_OBJECT_PARENT(pad_)), schema.columns,
            schema.type.name());
  check_accepted(pad_, caps.get());
  // A flushing pad refuses the event, but keeps it and sends it later, so these caps count from now on.
  if (!gst_pad_push_event(pad_, gst_event_new_caps(caps.get())) && !GST_PAD_IS_FLUSHING(pad_))
    throw Stopped{GST_FLOW_NOT_NEGOTIATED};
  schema_ = schema;
  caps_ = std::move(caps);
  proposal_.reset();
}

GstQuery* OutputPad::proposal() {
  if (gst_pad_check_reconfigure(pad_) || !proposal_)
    proposal_ = ask_allocation(pad_, own(gst_pad_get_current_caps(pad_)).get());
  return proposal_->get();
}

Bytes OutputPad::allocate(size_t size) {
  return caps_ ? allocate_from(allocator_of(proposal()).get(), size) : allocate_bytes(size);
}

bool OutputPad::may_stay_on(int device) {
  GstQuery* answer = proposal();
  return answer != nullptr && offers_device(answer, device);
}

bool OutputPad::takes_missing_on_device() {
  GstQuery* answer = proposal();
  return answer != nullptr && offers_missing_on_device(answer);
}

void OutputPad::push(Rows rows) {
  if (schema_) timeline_.stamp(*schema_, rows);
  push(to_buffer(rows));
}

void OutputPad::push(Owned<GstBuffer> buffer) {
  // A passthrough buffer may be shared, and is then left unchanged.
  if (std::exchange(discont_, false) && gst_buffer_is_writable(buffer.get()))
    GST_BUFFER_FLAG_SET(buffer.get(), GST_BUFFER_FLAG_DISCONT);
  if (GST_BUFFER_PTS_IS_VALID(buffer.get())) {
    position_ = static_cast<int64_t>(buffer->pts +
                                     (GST_BUFFER_DURATION_IS_VALID(buffer.get()) ? buffer->duration : 0));
  }
  push_side_event(pad_, buffer.get());
  if (const GstFlowReturn flow = gst_pad_push(pad_, buffer.release()); flow != GST_FLOW_OK)
    throw Stopped{flow};
}

std::optional<int64_t> OutputPad::position() const {
  const int64_t position = position_;
  return position >= 0 ? std::optional(position) : std::nullopt;
}

void OutputPad::reset() {
  schema_.reset();
  caps_.reset();
  proposal_.reset();
  timeline_ = {};
  discont_ = true;
  position_ = -1;
}

}  // namespace sig
