#include "kernels/cpu/places.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/places.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

// Plain loops over a block of queries. The compiler vectorises all of them but the search.
HWY_BEFORE_NAMESPACE();
namespace sig::cpu::HWY_NAMESPACE {

constexpr int kBlock = 256;

// Computes each position from the one kStride before it, so that neighbouring iterations are independent.
void list_positions(Progression at, int count, int64_t* HWY_RESTRICT wholes, double* HWY_RESTRICT fractions) {
  constexpr int kStride = 16;
  int64_t rests[kBlock];
  for (int j = 0; j < std::min(count, kStride + 1); ++j, at.advance()) {
    wholes[j] = at.whole;
    rests[j] = static_cast<int64_t>(at.remainder);
  }
  const auto denominator = static_cast<int64_t>(at.denominator);
  if (count > kStride) {
    const bool borrows = rests[kStride] < rests[0];
    const int64_t stride = wholes[kStride] - wholes[0] - (borrows ? 1 : 0);
    const int64_t lack = (borrows ? 0 : denominator) - (rests[kStride] - rests[0]);
    for (int j = kStride; j < count; ++j) {
      const int64_t over = rests[j - kStride] - lack;
      rests[j] = over + (over < 0 ? denominator : 0);
      wholes[j] = wholes[j - kStride] + stride + (over < 0 ? 0 : 1);
    }
  }
  if (at.drops_fraction) return static_cast<void>(std::fill_n(fractions, count, 0));
  for (int j = 0; j < count; ++j)
    fractions[j] = static_cast<double>(rests[j]) / static_cast<double>(denominator);
}

// On entry `rows` and `shares` hold the positions' whole and fractional ticks; on return, the results. Rows
// are first guessed as if timestamps were even, so that searches are independent and do not branch on jitter.
void search(const int64_t* times, int64_t knot_count, int count, int64_t* HWY_RESTRICT rows,
            double* HWY_RESTRICT shares) {
  const int64_t low = last_not_above(times, knot_count, rows[0]);
  const int64_t span = last_not_above(times + low, knot_count - low, rows[count - 1], 0);
  const int64_t* x = times + low;
  const int64_t last = knot_count - 1 - low;
  const double density =
      span > 0 ? static_cast<double>(span) / (static_cast<double>(x[span]) - static_cast<double>(x[0]) + 1)
               : 0;
  const auto most = static_cast<double>(std::max<int64_t>(span - 1, 0));
  int64_t guesses[kBlock];
  for (int j = 0; j < count; ++j) {
    const auto since = static_cast<int64_t>(static_cast<uint64_t>(rows[j]) - static_cast<uint64_t>(x[0]));
    guesses[j] = static_cast<int64_t>(std::clamp(static_cast<double>(since) * density, 0.0, most));
  }
  int64_t pasts[kBlock];
  int64_t steps[kBlock];
  int j = 0;
  for (int64_t k = 0; j < count && rows[j] < x[last]; ++j) {
    const int64_t query = rows[j];
    const int64_t guess = guesses[j];
    const int64_t near =
        guess - static_cast<int64_t>(x[guess] > query) + static_cast<int64_t>(x[guess + 1] <= query);
    k = HWY_LIKELY(x[near] <= query && x[near + 1] > query) ? near : last_not_above(x, span + 1, query, k);
    rows[j] = low + k;
    pasts[j] = query - x[k];
    steps[j] = x[k + 1] - x[k];
  }
  std::fill(rows + j, rows + count, knot_count - 1);
  for (int i = 0; i < j; ++i)
    shares[i] = (static_cast<double>(pasts[i]) + shares[i]) / static_cast<double>(steps[i]);
}

void place_block(const RowKnots& knots, int64_t knot_count, const Queries& first, int count,
                 int64_t* HWY_RESTRICT rows, double* HWY_RESTRICT shares) {
  if (first.list == nullptr) list_positions(first.progression, count, rows, shares);
  for (int j = 0; first.list != nullptr && j < count; ++j) {
    rows[j] = first.list[j].whole;
    shares[j] = first.list[j].fraction;
  }
  const int64_t last = knots[knot_count - 1];
  for (int j = count - 1; j >= 0 && rows[j] >= last; --j) {
    rows[j] = last;
    shares[j] = 0;
  }
  if (knots.times != nullptr) return search(knots.times, knot_count, count, rows, shares);
  const int64_t first_knot = knots.first;
  for (int j = 0; j < count; ++j) rows[j] -= first_knot;
}

}  // namespace sig::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sig::cpu {

HWY_EXPORT(place_block);

void place_queries(const RowKnots& knots, int64_t knot_count, const Queries& first, std::span<int64_t> rows,
                   double* shares) {
  for (int64_t j = 0; j < std::ssize(rows); j += HWY_NAMESPACE::kBlock) {
    const auto count = static_cast<int>(std::min<int64_t>(HWY_NAMESPACE::kBlock, std::ssize(rows) - j));
    HWY_DYNAMIC_DISPATCH(place_block)(knots, knot_count, first.after(j), count, &rows[j], shares + j);
  }
}

}  // namespace sig::cpu
#endif
