#include "kernels/align/retimer.h"

#include <utility>

#include "kernels/base/error.h"
#include "kernels/base/quantity.h"

namespace sig {

Retimer::Retimer(const InputDescription& input, int tick_exp)
    : schema_(input.schema), scale_(Rational::power_of_ten(schema_.time.tick_exp - tick_exp)) {
  if (schema_.time.timing == Timing::none) {
    throw Error(
        "the rows have no times; give their rate with `input-rate`, or a table's time column with `time`");
  }
  schema_.time.tick_exp = tick_exp;
  offset_ = to_int64((input.time_offset / schema_.time.tick()).round());
  if (schema_.time.timing == Timing::regular)
    schema_.time.origin = to_int64((schema_.time.origin * scale_).round() + offset_);
}

Rows Retimer::convert(Rows rows) const {
  if (schema_.time.timing != Timing::stamped || (scale_ == 1 && offset_ == 0)) return rows;
  const Bytes given = std::exchange(rows.times, allocate_bytes(rows.times.size));
  for (int64_t row = 0; row < rows.count; ++row) {
    const int64_t time = given.as<const int64_t>()[row];
    const Int128 moved = (scale_.den() == 1 ? time * scale_.num() : (time * scale_).round()) + offset_;
    if (moved != static_cast<int64_t>(moved)) {
      throw Error(at(rows.describe(row)),
                  "the time does not fit 64 bits in ticks of {}; `time-offset` can bring it nearer to zero",
                  describe_seconds(schema_.time.tick().to_double()));
    }
    rows.times.as<int64_t>()[row] = static_cast<int64_t>(moved);
  }
  return rows;
}

}  // namespace sig
