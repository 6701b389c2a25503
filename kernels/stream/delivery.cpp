#include "kernels/stream/delivery.h"

#include <cstring>

#include "kernels/base/error.h"

namespace sig {
namespace {

Bytes with_imaginary_zeros(const Bytes& real, size_t scalar_size) {
  Bytes complex = allocate_bytes(2 * real.size);
  std::memset(complex.data, 0, complex.size);
  for (size_t i = 0; i < real.size; i += scalar_size)
    std::memcpy(complex.data + 2 * i, real.data + i, scalar_size);
  return complex;
}

}  // namespace

Delivery::Delivery(const StreamContext& context, SampleType input, SampleType output, std::string advice)
    : output_(context.output), reporter_(context.reporter), input_type_(input), advice_(std::move(advice)) {
  if (input.is_complex() && !output.is_complex()) {
    throw Error(
        "the samples are complex ({}), and {} would lose their imaginary parts; give a complex --output-type",
        input.name(), output.name());
  }
}

void Delivery::set_format(const Format& format) {
  output_.set_format(format);
  format_ = std::make_shared<Format>(format);
}

void Delivery::submit(decltype(Job::task) task, std::array<Bytes, 2> input, Rows rows, Then then) {
  const Scalar scalar = format_->type.scalar;
  rows.values = output_.allocate(rows.count * format_->columns * input_type_.parts * size_of(scalar));
  Job job{std::move(task), input_type_.scalar, std::move(input), scalar, rows.values};
  output_.submit(std::move(job), [this, format = format_, rows = std::move(rows),
                                  then = std::move(then)](const Tally& tally) mutable {
    // Rows with faulty knots are missing too, and `then` has the better message for them.
    if (tally.first_missing != Tally::kNone && tally.first_disordered == Tally::kNone) {
      refuse_missing(*format, rows, tally.first_missing);
    }
    clipped_ += tally.clipped;
    if (format->type.parts > input_type_.parts) {
      rows.values = with_imaginary_zeros(rows.values, size_of(format->type.scalar));
    }
    return then ? then(std::move(rows), tally) : std::vector<Rows>{std::move(rows)};
  });
}

void Delivery::refuse_missing(const Format& format, const Rows& rows, uint64_t scalar) const {
  const auto cell = static_cast<int64_t>(scalar / input_type_.parts);
  const int64_t row = cell / format.columns;
  const std::string place =
      rows.lines || format.timing == Timing::none
          ? rows.describe(row)
          : fmt::format("the row at {} s", (time_of(format, rows, row) * format.tick()).to_double());
  throw Error("{}: {} of the result is missing, which {} cannot hold; give {}--output-type {}f32", place,
              format.describe_column(cell % format.columns), format.type.name(), advice_,
              format.type.is_complex() ? "c" : "");
}

void Delivery::report() {
  const uint64_t clipped = std::exchange(clipped_, 0);
  if (clipped == 0) return;
  reporter_.warn(fmt::format("{} beyond the range of {} and {}; a wider --output-type keeps {}",
                             counted(clipped, "sample is", "samples are"), format_->type.name(),
                             is_float(format_->type.scalar) ? "became infinite" : "clipped",
                             clipped == 1 ? "it" : "them"));
}

}  // namespace sig
