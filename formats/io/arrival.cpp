#include "formats/io/arrival.h"

#include <algorithm>

#include "kernels/base/error.h"

namespace sig {
namespace {

template <class Clock>
int64_t now() {
  return std::chrono::nanoseconds(Clock::now().time_since_epoch()).count();
}

}  // namespace

int64_t arrival_time() {
  static const int64_t boot = now<std::chrono::system_clock>() - now<std::chrono::steady_clock>();
  return boot + now<std::chrono::steady_clock>();
}

ArrivalStamper::ArrivalStamper(const ReadContext& context)
    : source_(context.source), spreads_(!context.is_dejittered) {
  if (source_.is_live() && !source_.size()) return;
  throw UsageError(
      "`time=arrival` needs live input, such as a pipe, a device or a socket, and this is read as a file; "
      "name its time column with `time`, or give `input-rate`");
}

void ArrivalStamper::stamp(std::span<int64_t> times, const LivePiece& piece) {
  const int64_t count = std::ssize(times);
  // `dejitter` recognises a late read by its many rows at one time. Spread out, those rows would look like a
  // clock shift.
  double step = 1;
  if (spreads_) step = last_ ? next_step(count, piece) : first_step(count, piece);
  for (int64_t row = 0; row < count; ++row) {
    const int64_t time = piece.time - static_cast<int64_t>(step * static_cast<double>(count - 1 - row));
    last_ = times[row] = last_ ? std::max(time, *last_ + 1) : time;
  }
}

// The first read has no earlier read to measure the step from, so this waits briefly for later pieces. If the
// rows were bunched at one time, their tiny step would be taken for the usual step.
double ArrivalStamper::first_step(int64_t count, const LivePiece& piece) {
  constexpr double kHeapedStep = 1000;
  constexpr int64_t kHarmlessRows = 8;
  if (count <= kHarmlessRows) return kHeapedStep;
  const LivePiece later = source_.wait_for_piece(piece.number + 3, std::chrono::milliseconds(250));
  if (later.number < piece.number + 2) return kHeapedStep;
  const double row_bytes = static_cast<double>(piece.size) / static_cast<double>(count);
  return row_bytes * static_cast<double>(later.time - piece.time) /
         static_cast<double>(later.end - piece.end);
}

double ArrivalStamper::next_step(int64_t count, const LivePiece& piece) {
  const auto rows = static_cast<double>(count);
  const double even = std::max(static_cast<double>(piece.time - last_.value_or(0)) / rows, 1.0);
  if (usual_step_ == 0) usual_step_ = even;
  // A pause stays a gap: spreading rows over it would invent measurements.
  const double step = even > 3 * usual_step_ ? usual_step_ : even;
  usual_step_ += (std::min(even, 8 * usual_step_) - usual_step_) * std::min(rows / 16, 0.25);
  return step;
}

}  // namespace sig
