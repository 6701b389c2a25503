#include "kernels/align/retimer.h"

#include <algorithm>
#include <utility>

#include "kernels/base/error.h"
#include "kernels/base/quantity.h"

namespace sig {
namespace {

constexpr int kSqueeze = 4;

}  // namespace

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

void Retimer::move(const InputDescription& input, std::optional<int64_t> hinge) {
  Retimer next(input, schema_.time.tick_exp);
  if (hinge) {
    Int128 given = Int128{*hinge} - offset_;
    if (hinge_) given = std::min(given, hinge_->given + kSqueeze * (Int128{*hinge} - hinge_->moved));
    next.hinge_ = {given, *hinge};
  }
  *this = std::move(next);
}

Int128 Retimer::moved(Int128 time) const {
  if (!hinge_) return time + offset_;
  const Int128 after = time - hinge_->given;
  if (after <= 0) return hinge_->moved + after;
  return std::max(time + offset_, hinge_->moved + (after + kSqueeze - 1) / kSqueeze);
}

Rows Retimer::convert(Rows rows) const {
  if (schema_.time.timing != Timing::stamped || (scale_ == 1 && offset_ == 0 && !hinge_)) return rows;
  const Bytes given = std::exchange(rows.times, allocate_bytes(rows.times.size));
  for (int64_t row = 0; row < rows.count; ++row) {
    const int64_t time = given.as<const int64_t>()[row];
    const Int128 converted = moved(scale_.den() == 1 ? time * scale_.num() : (time * scale_).round());
    if (converted != static_cast<int64_t>(converted)) {
      throw Error(at(rows.describe(row)),
                  "the time does not fit 64 bits in ticks of {}; `time-offset` can bring it nearer to zero",
                  describe_seconds(schema_.time.tick().to_double()));
    }
    rows.times.as<int64_t>()[row] = static_cast<int64_t>(converted);
  }
  return rows;
}

}  // namespace sig
