#include "kernels/align/retimer.h"

#include <utility>

#include "kernels/base/error.h"
#include "kernels/base/quantity.h"

namespace sig {

Retimer::Retimer(const InputDescription& input, int tick_exp)
    : format_(input.format), scale_(Rational::power_of_ten(format_.tick_exp - tick_exp)) {
  if (format_.timing == Timing::none) {
    throw Error(
        "the rows have no times; give their rate with --input-rate, or a table's time column with --time");
  }
  format_.tick_exp = tick_exp;
  offset_ = to_int64((input.time_offset / format_.tick()).round());
  if (format_.timing == Timing::regular)
    format_.origin = to_int64((format_.origin * scale_).round() + offset_);
}

Rows Retimer::convert(Rows rows) const {
  if (format_.timing != Timing::stamped || (scale_ == 1 && offset_ == 0)) return rows;
  const Bytes given = std::exchange(rows.times, allocate_bytes(rows.times.size));
  for (int64_t row = 0; row < rows.count; ++row) {
    const int64_t time = given.as<const int64_t>()[row];
    const Int128 moved = (scale_.den() == 1 ? time * scale_.num() : (time * scale_).round()) + offset_;
    if (moved != static_cast<int64_t>(moved)) {
      throw Error(
          "{}: the time does not fit 64 bits in ticks of {}; --time-offset can bring it nearer to zero",
          rows.describe(row), describe_seconds(format_.tick().to_double()));
    }
    rows.times.as<int64_t>()[row] = static_cast<int64_t>(moved);
  }
  return rows;
}

}  // namespace sig
