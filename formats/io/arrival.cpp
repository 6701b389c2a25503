#include "formats/io/arrival.h"

#include <algorithm>
#include <utility>

#include "kernels/base/error.h"

namespace sig {
namespace {

template <class Clock>
int64_t now() {
  return std::chrono::nanoseconds(Clock::now().time_since_epoch()).count();
}

[[noreturn]] void refuse_pts() {
  throw UsageError(
      "`time=pts` needs a source whose buffers have a PTS, such as udpsrc, or fdsrc with do-timestamp=true; "
      "`time=arrival` stamps live rows as they come");
}

}  // namespace

const char* describe_stamps(std::string_view time) {
  return time == kPts ? "time of capture" : "time of arrival";
}

int64_t arrival_time() {
  static const int64_t boot = now<std::chrono::system_clock>() - now<std::chrono::steady_clock>();
  return boot + now<std::chrono::steady_clock>();
}

ArrivalStamper::ArrivalStamper(const ReadContext& context, std::string_view time)
    : source_(context.source), by_pts_(time == kPts), spreads_(!context.is_dejittered) {
  if (source_.is_live() && !source_.size()) return;
  if (by_pts_) refuse_pts();
  throw UsageError(
      "`time=arrival` needs live input, such as a pipe, a device or a socket, and this is read as a file; "
      "name its time column with `time`, or give `input-rate`");
}

void ArrivalStamper::stamp(std::span<int64_t> times, const LivePiece& piece) {
  if (by_pts_) return stamp_by_pts(times, piece);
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
  const int64_t span = by_pts_ ? later.pts.value_or(0) - piece.pts.value_or(0) : later.time - piece.time;
  return row_bytes * static_cast<double>(span) / static_cast<double>(later.end - piece.end);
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

void ArrivalStamper::stamp_by_pts(std::span<int64_t> times, const LivePiece& piece) {
  if (!piece.pts && !last_) refuse_pts();
  if (!piece.pts) throw Error("buffer {} has no PTS, which `time=pts` needs", piece.number);
  const int64_t count = std::ssize(times);
  const bool goes_on = piece.number == last_piece_.number;
  if (piece.pts < last_piece_.pts) last_.reset();
  const Int128 first = goes_on ? last_piece_.pts_read.value_or(*piece.pts) : *piece.pts;
  const Int128 span = piece.pts_read
                          ? *piece.pts_read - first
                          : static_cast<Int128>(step_after_pts(count, piece) * static_cast<double>(count));
  for (int64_t row = 0; row < count; ++row) {
    const Int128 time = first + (span * row + count / 2) / count;
    last_ = times[row] = to_int64(last_ ? std::max(time, Int128{*last_} + 1) : time);
  }
  rows_of_last_piece_ = count + (goes_on ? rows_of_last_piece_ : 0);
  last_piece_ = piece;
}

// With no duration, the step is that of the pieces before. It is the shorter of two, as one may hold a pause.
double ArrivalStamper::step_after_pts(int64_t count, const LivePiece& piece) {
  if (!spreads_) return 1;
  if (!piece.pts || !last_piece_.pts || *piece.pts <= *last_piece_.pts)
    return usual_step_ > 0 ? usual_step_ : first_step(count, piece);
  const double step =
      static_cast<double>(*piece.pts - *last_piece_.pts) / static_cast<double>(rows_of_last_piece_);
  const double before = std::exchange(usual_step_, step);
  return before > 0 ? std::min(step, before) : step;
}

}  // namespace sig
