#include "kernels/plan/fir_plan.h"

#include <algorithm>
#include <list>
#include <mutex>
#include <optional>

#include "kernels/plan/fft_plan.h"
#include "kernels/plan/fir_weights.h"
#include "kernels/plan/polynomial_weights.h"

namespace sig {
namespace {

int64_t period_of(const FilterDesign& design, size_t block_bytes, size_t most_bytes) {
  const Int128 period = (design.step * kFirBlock).den();
  const bool fits = period == 1 || period <= static_cast<int64_t>(most_bytes / block_bytes);
  return fits && design.form != FilterForm::polynomial ? static_cast<int64_t>(period) : 0;
}

struct FilterTables {
  // With the phase, which polynomials do not depend on, and the lanes of a vector.
  std::tuple<FilterDesign, std::optional<Rational>, Scalar, int> key;
  Bytes weights;
  std::shared_ptr<const FftPlan> fft;
};

// The last few tables. For a short signal a table takes far longer to make than to use.
class RecentTables {
 public:
  // Sets the tables of `wanted` if its key is known.
  void find(FilterTables& wanted) {
    const std::lock_guard lock(mutex_);
    const auto found = std::ranges::find(tables_, wanted.key, &FilterTables::key);
    if (found == tables_.end()) return;
    tables_.splice(tables_.begin(), tables_, found);
    wanted = *found;
  }

  void keep(const FilterTables& made) {
    if (made.weights.size > kMostBytes) return;
    const std::lock_guard lock(mutex_);
    tables_.push_front(made);
    if (tables_.size() > kMostTables) tables_.pop_back();
  }

 private:
  static constexpr size_t kMostBytes = 2 << 20;
  static constexpr size_t kMostTables = 16;

  std::mutex mutex_;
  std::list<FilterTables> tables_;
};

}  // namespace

FirPlan::FirPlan(const FilterDesign& design, const Rational& start, int64_t channels, Scalar scalar,
                 Allocate allocate, cpu::Threads* threads, size_t most_table_bytes)
    : design_(design),
      phase_(start - start.floor()),
      clock_(start, design.step, false),
      channels_(channels),
      scalar_(scalar),
      allocate_(std::move(allocate)),
      threads_(threads),
      half_(design.half()),
      span_(2 * half_ + static_cast<int>((design.step * (kFirBlock - 1)).ceil())),
      unit_(design.form == FilterForm::fft ? FftShape(design).outputs() : kFirBlock),
      unit_span_(design.form == FilterForm::fft ? FftShape(design).rows() : span_),
      polynomials_(polynomials_for(design, scalar)),
      period_(period_of(design, size_of(scalar) * span_ * kFirBlock, most_table_bytes)) {}

int64_t FirPlan::first_row(int64_t output_row) const {
  return clock_.from(output_row / unit_ * unit_).whole - half_ + 1;
}

int64_t FirPlan::first_needing(int64_t row) const {
  const int64_t first = std::max<int64_t>(clock_.first_from(Int128{row} - unit_span_ + half_), 0);
  return std::min(first / unit_ + (first % unit_ > 0 ? 1 : 0), INT64_MAX / unit_) * unit_;
}

FirShape FirPlan::shape_of(int64_t first, int64_t end) const {
  const int64_t block = first / kFirBlock;
  FirShape shape{channels_,
                 half_,
                 span_,
                 clock_.from(block * kFirBlock),
                 static_cast<int>(first % kFirBlock),
                 end - first,
                 period_,
                 period_ > 0 ? block % period_ : 0};
  shape.positions.whole -= first_row(first);
  if (has_polynomials()) shape.polynomials = polynomials_;
  return shape;
}

FirTask FirPlan::task(int64_t first, int64_t end) {
  const FirShape shape = shape_of(first, end);
  if (table_.size == 0) load_tables();
  return {shape, table_, false, design_.form, fft_, first % unit_ - shape.skipped};
}

void FirPlan::load_tables() {
  static auto* const recent = new RecentTables;  // Never destroyed, like the pool that its memory comes from.
  const int lanes = vector_lanes(scalar_);
  FilterTables tables{
      {design_, has_polynomials() ? std::nullopt : std::optional(phase_), scalar_, lanes}, {}, {}};
  recent->find(tables);
  if (tables.weights.size == 0) {
    tables.weights = has_polynomials() ? make_polynomial_weights(design_, scalar_) : make_period();
    if (design_.form == FilterForm::fft)
      tables.fft =
          std::make_shared<FftPlan>(FftShape(design_), shape_of(0, 1), tables.weights, scalar_, lanes);
    recent->keep(tables);
  }
  table_ = allocate_(tables.weights.size);
  std::copy_n(tables.weights.data, table_.size, table_.data);
  fft_ = tables.fft;
}

Bytes FirPlan::make_period() const {
  const Bytes table = allocate_bytes(period_ * size_of(scalar_) * span_ * kFirBlock);
  const Progression first = clock_.from(0);
  const Int128 phases = design_.step.den();
  if (phases > polynomials_.pieces * polynomials_.terms) {
    const Bytes fitted = make_polynomial_weights(design_, scalar_);
    lay_out_weights(threads_, polynomials_, fitted.data, first, span_, scalar_, table);
    return table;
  }
  // So few phases cost less than fitting the polynomials would.
  std::fill_n(table.data, table.size, std::byte{});
  for (int64_t phase = 0; phase < phases; ++phase) {
    const std::vector<double> weights = design_.weights(first.after(phase).position().fraction);
    for (int64_t output = phase; output < period_ * kFirBlock; output += static_cast<int64_t>(phases)) {
      const int64_t block = output / kFirBlock;
      const int64_t row = block * span_ + first.after(output).whole - first.after(block * kFirBlock).whole;
      for (int64_t tap = 0, i = row * kFirBlock + output % kFirBlock; tap < std::ssize(weights);
           ++tap, i += kFirBlock) {
        if (scalar_ == Scalar::f32) table.as<float>()[i] = static_cast<float>(weights[tap]);
        if (scalar_ == Scalar::f64) table.as<double>()[i] = weights[tap];
      }
    }
  }
  return table;
}

}  // namespace sig
