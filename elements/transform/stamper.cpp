#include "elements/transform/stamper.h"

#include <utility>

#include "kernels/base/error.h"

namespace sig {
namespace {

// Returns first + i × step for each i, rounded. One sum of whole numbers for each is far faster than
// fractions.
Bytes even_stamps(const Rational& first, const Rational& step, int64_t count) {
  to_int64((first + count * step).round());
  const Rational start = first + Rational(1, 2);
  Int128 whole = start.floor();
  Int128 part = ((start - whole) * step.den()).floor();
  const Int128 whole_step = step.floor();
  const Int128 part_step = step.num() - whole_step * step.den();
  Bytes stamps = allocate_bytes(count * sizeof(int64_t));
  for (int64_t& stamp : stamps.as<int64_t>()) {
    stamp = static_cast<int64_t>(whole);
    part += part_step;
    const bool carries = part >= step.den();
    whole += whole_step + (carries ? 1 : 0);
    if (carries) part -= step.den();
  }
  return stamps;
}

// Negative before the segment's start.
Int128 running_time_in(const GstSegment& segment, guint64 pts) {
  guint64 time = 0;
  const int sign = gst_segment_to_running_time_full(&segment, GST_FORMAT_TIME, pts, &time);
  return Int128{sign} * time;
}

}  // namespace

Stamper::Stamper(const Schema& input, bool is_video)
    : input_(input.time), output_(input), warns_of_equal_stamps_(!is_video) {
  TimeAxis& time = output_.time;
  if (time.timing == Timing::none) time = {};
  // Steps that are not whole are rounded to nanoseconds, or to three digits if they are shorter than one.
  const bool is_short = time.rate > GST_SECOND;
  while (time.timing == Timing::regular && time.step().den() != 1 && time.tick_exp > -18 &&
         (is_short ? time.step() < 100 : time.tick_exp > -9))
    --time.tick_exp;
  time.timing = Timing::stamped;
  time.rate = {};
  time.origin = 0;
  time.ignores_stamps = false;
}

void Stamper::stamp(Rows& rows, const GstSegment& segment, Reporter& reporter) {
  if (input_.timing == Timing::regular) {
    const Rational scale = input_.tick() / output_.time.tick();
    rows.times =
        even_stamps((input_.origin + rows.offset * input_.step()) * scale, input_.step() * scale, rows.count);
    return;
  }
  if (!rows.pts) {
    throw Error(at(rows.describe(0)),
                "timing=stamped needs times, but the rows have none and their buffer has no PTS; a source "
                "sets one with do-timestamp=true");
  }
  if (!rows.duration && rows.count > 1 && std::exchange(warns_of_equal_stamps_, false)) {
    reporter.warn(
        Code::guessed, at(rows.describe(0)),
        "a buffer of {} rows has no duration, so they all get the time of its PTS; to spread them, give "
        "buffers a duration, or the caps timing=regular and a rate",
        rows.count);
  }
  const Int128 start = running_time_in(segment, *rows.pts);
  const Int128 end = running_time_in(segment, static_cast<guint64>(*rows.pts) + rows.duration.value_or(0));
  rows.times = even_stamps(start, Rational(end - start, rows.count), rows.count);
}

}  // namespace sig
