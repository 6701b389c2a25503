// A Transform as the Output of its Stream: it runs the jobs and pushes their rows.

#include <utility>

#include "elements/core/buffer.h"
#include "elements/transform/transform.h"
#include "formats/io/passthrough_chunk.h"
#include "kernels/device_bytes.h"

namespace sig {

void Transform::set_format(const Format& format) {
  jobs_.drain();
  Format output = format;
  // A type that is asked for has all its bits.
  if (output.type.scalar != Scalar::i32 || settings().text("output-type") != "auto")
    output.style.erase(kBitsStyle);
  if (output.style.contains(kTypesStyle)) {
    if (settings().text("output-type") != "auto") output.style[kTypesStyle] = "asked";
    if (purpose() == Purpose::resample) output.style[kNewRowsStyle] = "yes";
  }
  audio_out_ ? output_pad_.set_format(output, audio_out_->negotiate(output)) : output_pad_.set_format(output);
  for (Owned<GstEvent>& event : std::exchange(held_events_, {})) gst_pad_push_event(source_, event.release());
}

Bytes Transform::allocate(size_t size) {
  return backend_->is_asynchronous() ? backend_->allocator()(size) : output_pad_.allocate(size);
}

Bytes Transform::allocate_result(size_t size) {
  const bool stays = backend_->is_asynchronous() && !audio_out_ && output_pad_.may_stay_on(device_);
  return stays ? allocate_on_device(device_, size) : allocate(size);
}

void Transform::submit(Job job, Finish finish) {
  // Waking the task takes longer than a GPU does for a job this small.
  const bool is_small = job.input[0].size + job.input[1].size + job.output.size <= 256 << 10;
  if (!backend_->is_asynchronous() || (is_live_ && is_small && jobs_.is_idle())) {
    push(finish(backend_->start(std::move(job))->wait()));
    return;
  }
  jobs_.wait_for_room(most_in_flight_);
  jobs_.add(backend_->start(std::move(job)), std::move(finish));
}

void Transform::send(Finish finish) {
  if (!backend_->is_asynchronous() || (is_live_ && jobs_.is_idle())) {
    push(finish({}));
    return;
  }
  jobs_.wait_for_room(most_in_flight_);
  jobs_.add(nullptr, std::move(finish));
}

void Transform::push(std::vector<Rows> buffers) {
  for (Rows& rows : buffers) {
    rows_out_ += rows.count;
    update_stats([&](Stats& stats) { stats.rows_out += rows.count; });
    if (const auto& format = output_pad_.format()) output_pad_.timeline().stamp(*format, rows);
    push_buffer(audio_out_ ? audio_out_->write(std::move(rows)) : to_buffer(rows));
  }
}

void Transform::push_buffer(Owned<GstBuffer> buffer) {
  try {
    output_pad_.push(std::move(buffer));
    is_linked_ = true;
  } catch (const Stopped& stopped) {
    // A branch of a tee may be linked again, so the stream goes on; upstream decides whether that is an
    // error.
    if (stopped.flow != GST_FLOW_NOT_LINKED) throw;
    is_linked_ = false;
  }
}

}  // namespace sig
