#include "kernels/regrid/column_regridder.h"

#include <algorithm>
#include <utility>

#include "kernels/base/error.h"
#include "kernels/base/quantity.h"
#include "kernels/defaults/first_rows.h"
#include "kernels/plan/grid.h"
#include "kernels/resample/inline_output.h"

namespace sig {
namespace {

// Whether the reader took the first column for a time, in numbers.
bool leads_with_time(const Schema& input) {
  return input.time.timing == Timing::stamped && input.time.unit != "date" && !input.side.empty() &&
         input.side[0].type == ColumnType::time && input.side[0].before == 0;
}

// Transposes the table, regrids its rows, and transposes the result.
class ColumnRegridder final : public Stream, private InlineOutput {
 public:
  ColumnRegridder(const StreamContext& context, Schema input, RegridOptions options, bool only_if_likely)
      : InlineOutput(context.output),
        context_(context),
        input_(std::move(input)),
        options_(std::move(options)),
        is_settled_(!only_if_likely),
        first_signal_(leads_with_time(input_) || options_.knots != RegridOptions::Knots::header ? 0 : 1),
        output_stage_(context, {Scalar::f64, input_.type.parts}, options_.output_type.value_or(input_.type)) {
    if (options_.knots == RegridOptions::Knots::in_row)
      throw UsageError("`knots=inline` is not for `axis=0`");
    if (input_.columns <= first_signal_)
      throw Error("with `axis=0` the first column holds the knots, and there is no other; give `knots`");
    if (input_.type.is_complex()) throw Error("`axis=0` is for real numbers, and the samples are complex");
  }

  void feed(const Rows& rows) override {
    if (by_row_) return by_row_->feed(rows);
    held_.add(rows);
    if (held_.count() > kMaxColumns)
      throw Error(at(rows.describe(rows.count - 1)),
                  "a signal down the rows is past the limit of 16,777,216 knots");
    if (!is_settled_ && held_.count() >= input_.sample_rows) settle();
  }

  void flush() override {
    if (!is_settled_) settle();
    if (by_row_) return by_row_->flush();
    if (held_.count() > 0) regrid();
  }

  void reset() override { held_.take(); }

  void report() override {
    if (by_row_) return by_row_->report();
    if (transposed_) transposed_->report();
    context_.reporter.summarize("down the rows");
    output_stage_.report();
  }

  [[nodiscard]] std::optional<Rational> ratio() const override {
    return by_row_ ? by_row_->ratio() : std::nullopt;
  }

 private:
  [[nodiscard]] std::vector<double> knots_of(Sample rows) const {
    const bool is_time = leads_with_time(input_);
    const Rational unit =
        is_time ? input_.time.tick() / parse_duration("1" + input_.time.unit, "time-unit") : 0;
    std::vector<double> knots;
    for (const RowRef& row : rows)
      knots.push_back(is_time ? (row.knot() * unit).to_double() : cell_of(input_, *row.rows, row.row, 0));
    return knots;
  }

  void settle() {
    constexpr size_t kLeastRows = 8;
    is_settled_ = true;
    const std::vector<double> knots = knots_of(held_.sample(input_.sample_rows));
    if (knots.size() >= kLeastRows && !first_disordered(knots) &&
        std::ranges::all_of(knots, [](double knot) { return std::isfinite(knot); }))
      return;
    by_row_.emplace(context_, input_, options_);
    for (const Rows& rows : held_.take()) by_row_->feed(rows);
  }

  [[nodiscard]] std::vector<double> checked_knots(Sample rows) const {
    std::vector<double> knots = knots_of(rows);
    const auto infinite = std::ranges::find_if(knots, [](double knot) { return !std::isfinite(knot); });
    const size_t bad =
        std::min<size_t>(infinite - knots.begin(), first_disordered(knots).value_or(knots.size()));
    if (bad == knots.size()) return knots;
    throw Error(
        at(rows[bad].rows->describe(rows[bad].row)),
        "the knots in the first column must be finite, and rise or fall strictly; `axis=1` regrids each row");
  }

  void regrid() {
    const std::vector<RowRef> table = held_.sample(INT64_MAX);
    RegridOptions options = options_;
    if (options.knots == RegridOptions::Knots::header) {
      options.listed_knots = checked_knots(table);
      options.knots = RegridOptions::Knots::listed;
    }
    options.output_type = SampleType{Scalar::f64};
    Schema schema;
    schema.columns = std::ssize(table);
    Rows signals;
    signals.count = input_.columns - first_signal_;
    signals.values = allocate_bytes(signals.count * schema.row_bytes());
    for (int64_t row = 0; row < schema.columns; ++row) {
      for (int64_t signal = 0; signal < signals.count; ++signal)
        signals.values.as<double>()[signal * schema.columns + row] =
            cell_of(input_, *table[row].rows, table[row].row, first_signal_ + signal);
    }
    held_.take();
    results_.clear();
    transposed_.emplace(StreamContext{*this, context_.reporter, false, false, context_.threads}, schema,
                        options);
    transposed_->feed(signals);
    send_table(transposed_->grid(), signals.count);
  }

  [[nodiscard]] Schema output_schema(int64_t signals) const {
    Schema output = input_;
    output.type = options_.output_type.value_or(input_.type);
    output.columns = signals + 1;
    if (first_signal_ == 0 && !output.names.empty())
      output.names.insert(output.names.begin(), leads_with_time(input_) ? input_.time.name : "knot");
    output.time = {};
    output.side.clear();
    output.types.clear();
    output.is_kept.clear();
    output.has_new_rows = true;
    return output;
  }

  void send_table(const std::vector<double>& grid, int64_t signals) {
    if (std::ssize(input_.side) > (leads_with_time(input_) ? 1 : 0))
      context_.reporter.warn(
          Code::left_out,
          "down the rows, columns of text or dates are left out; `select` chooses the others");
    output_stage_.set_schema(output_schema(signals));
    const int64_t most = rows_per_job((signals + 1) * sizeof(double));
    const auto results = std::make_shared<const std::vector<double>>(std::exchange(results_, {}));
    for (int64_t first = 0; first < std::ssize(grid); first += most) {
      Rows rows;
      rows.offset = first;
      rows.count = std::min(most, std::ssize(grid) - first);
      auto fill = [points = std::vector(grid.begin() + first, grid.begin() + first + rows.count), results,
                   first, signals](std::span<double> cells) {
        const size_t length = results->size() / signals;
        auto cell = cells.begin();
        for (size_t row = 0; row < points.size(); ++row) {
          *cell++ = points[row];
          for (int64_t signal = 0; signal < signals; ++signal)
            *cell++ = (*results)[signal * length + first + row];
        }
      };
      output_stage_.submit_through_host(std::nullopt, {}, std::move(rows), std::move(fill), false);
    }
  }

  void set_schema(const Schema& /*schema*/) override {}
  void take(Rows rows) override {
    const auto values = rows.values.as<const double>();
    results_.insert(results_.end(), values.begin(), values.end());
  }

  StreamContext context_;
  Schema input_;
  RegridOptions options_;
  bool is_settled_;
  int64_t first_signal_;  // 1 if numeric column 0 holds the knots.
  OutputStage output_stage_;
  FirstRows held_;
  std::optional<Regridder> by_row_;  // If the first rows showed no knots.
  std::optional<Regridder> transposed_;
  std::vector<double> results_;  // One signal after another.
};

}  // namespace

bool may_run_down_rows(const Schema& input) {
  const int64_t times = leads_with_time(input) ? 1 : 0;
  return input.sample_rows > 0 && input.columns + times == 2 && std::ssize(input.side) == times &&
         !Regridder::has_header_knots(input);
}

std::unique_ptr<Stream> make_column_regridder(const StreamContext& context, Schema input,
                                              RegridOptions options, bool only_if_likely) {
  return std::make_unique<ColumnRegridder>(context, std::move(input), std::move(options), only_if_likely);
}

}  // namespace sig
