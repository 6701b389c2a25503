#include "kernels/resample/watermark_buffer.h"

#include <utility>

namespace sig {

std::optional<Rows> WatermarkBuffer::pass(std::optional<int64_t> last_knot) {
  while (!last_knot && holds() && waiting_.front().count == 0) waiting_.pop_front();
  if (!holds()) return std::nullopt;
  Rows& rows = waiting_.front();
  const auto is_gap = [&](int64_t before, int64_t knot) { return Int128{knot} - before > longest_step_; };
  if (last_knot && (rows.count == 0 || is_gap(*last_knot, rows.knot(0)))) {
    // A regular row spans a step.
    if (!output_times_.is_known_to(Int128{*last_knot} + (input_.timing == Timing::regular ? 1 : 0)))
      return std::nullopt;
    gaps_ += rows.count > 0 ? 1 : 0;
    return Rows{};
  }
  if (!last_knot && !output_times_.is_known_to(rows.knot(0))) return std::nullopt;

  int64_t count = longest_step_ == INT64_MAX ? rows.count : 1;
  while (count < rows.count && !is_gap(rows.knot(count - 1), rows.knot(count))) ++count;
  Rows passed = slice(input_, rows, 0, count);
  if (count < rows.count) {
    rows = slice(input_, rows, count, rows.count - count);
  } else {
    waiting_.pop_front();
  }
  return passed;
}

}  // namespace sig
