#include "kernels/resample/binner.h"

#include <algorithm>
#include <utility>

#include "kernels/base/error.h"
#include "kernels/cpu/convert.h"

namespace sig {

Binner::Binner(const Schema& input, const Tracks& tracks, const OutputTimes& output_times, bool labels_end,
               cpu::Threads* threads)
    : input_(input),
      scalar_(input.type.scalar),
      channels_(input.columns * input.type.parts),
      output_times_(output_times),
      open_(output_times, labels_end),
      threads_(threads),
      pending_(tracks, channels_),
      bins_(tracks, channels_, threads),
      exact_bins_(input, tracks) {}

// Works in parts that are large enough for all threads, but small enough to bound the results' memory.
void Binner::feed(const Rows& rows) {
  open_.go_to(std::exchange(is_open_, true) ? open_.row() : open_.row_of(rows.knot(0)));
  const int64_t most = std::max<int64_t>((1 << 20) / (channels_ + 2), 8);
  for (int64_t first = 0; first < rows.count; first += most) {
    const int64_t count = std::min(most, rows.count - first);
    find_ends(rows, first, count);
    const Bytes results = allocate_bytes(closed_.size() * channels_ * sizeof(double));
    const std::byte* values = rows.values.data + first * channels_ * size_of(scalar_);
    if (compute_scalar(scalar_, scalar_) == Scalar::f32) {
      add<float>(values, count, results.as<double>().data());
    } else {
      add<double>(values, count, results.as<double>().data());
    }
    add_integers(values, results);
    keep_wanted(results);
  }
  pending_.first_open = open_.row();
}

template <class T>
void Binner::add(const std::byte* values, int64_t count, double* results) {
  if (is_float(scalar_)) return bins_.add(reinterpret_cast<const T*>(values), ends_, results);
  const Bytes widened = allocate_bytes(count * channels_ * sizeof(T));
  cpu::Threads alone(1);
  cpu::widen(threads_ != nullptr ? *threads_ : alone, scalar_, values, widened.as<T>().data(),
             count * channels_);
  bins_.add(widened.as<const T>().data(), ends_, results);
}

void Binner::add_integers(const std::byte* values, const Bytes& results) {
  if (input_.residual_of.empty()) return;
  for (const auto& [bin, column] :
       exact_bins_.add(reinterpret_cast<const double*>(values), ends_, results.as<double>().data())) {
    const int64_t row = closed_[bin];
    if (output_times_.count_wanted(row, row + 1) == 0) continue;
    const Rational time =
        output_times_.knots().time_at(output_times_.position(row).whole) * input_.time.tick();
    throw Error(input_.time.timing == Timing::none ? at_row(row + 1)
                                                   : at(fmt::format("the bin at {} s", time.to_double())),
                "the sum of {} overflows a 64-bit integer; `output-type=f64` sums it as floats",
                input_.describe_column(column));
  }
}

void Binner::find_ends(const Rows& rows, int64_t first, int64_t count) {
  constexpr int64_t kStride = 32;
  ends_.clear();
  closed_.clear();
  const int64_t* times = rows.times.size > 0 ? rows.times.as<const int64_t>().data() + first : nullptr;
  const int64_t last = rows.knot(first + count - 1);
  for (int64_t row = 0; last > open_.last_knot();) {
    const int64_t bound = open_.last_knot();
    if (times == nullptr) row = std::max<int64_t>(bound + 1 - rows.knot(first), 0);
    // Long bins are passed in strides. The times are in order, and the last is past the bound.
    while (times != nullptr && row + kStride < count && times[row + kStride] <= bound) row += kStride;
    while (times != nullptr && times[row] <= bound) ++row;
    ends_.push_back(row);
    closed_.push_back(open_.row());
    open_.advance_to(rows.knot(first + row));
  }
  ends_.push_back(count);
}

void Binner::keep_wanted(const Bytes& results) {
  const auto [least, end] = output_times_.wanted(INT64_MIN, INT64_MAX);
  const auto from = std::ranges::lower_bound(closed_, least);
  const std::span<const int64_t> wanted(from, std::lower_bound(from, closed_.end(), end));
  pending_.add(wanted, results.as<const double>().subspan((from - closed_.begin()) * channels_,
                                                          wanted.size() * channels_));
}

void Binner::finish() {
  if (!std::exchange(is_open_, false)) return;
  pending_.first_open = INT64_MAX;
  const Bytes results = allocate_bytes(channels_ * sizeof(double));
  bins_.close(results.as<double>().data());
  closed_ = {open_.row()};
  ends_ = {0, 0};
  add_integers(nullptr, results);
  keep_wanted(results);
}

void Binner::clear() {
  exact_bins_.clear();
  finish();
  pending_.clear();
}

}  // namespace sig
