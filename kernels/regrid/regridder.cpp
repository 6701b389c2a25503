#include "kernels/regrid/regridder.h"

#include <algorithm>

#include "kernels/base/error.h"
#include "kernels/cpu/scan.h"
#include "kernels/device_bytes.h"
#include "kernels/plan/grid.h"

namespace sig {
namespace {

// The grid's points become the output's column names, which a later regrid reads as its knots. If the input
// has no names, a grid longer than this gets none, since the names would cost far more than the values.
constexpr size_t kMostUnaskedNames = 1 << 18;

// Warns of a header such as "500,800,1k,2k", in which only some names become knots.
void warn_of_mixed_units(const std::vector<std::string>& names, const std::vector<int64_t>& knot_columns,
                         Reporter& reporter) {
  const auto is_led_by_digit = [](const std::string& name) { return name.find_first_of("0123456789") == 0; };
  if (std::ranges::count_if(names, is_led_by_digit) < 2) return;
  for (int64_t column = 0; column < std::ssize(names); ++column) {
    if (!is_led_by_digit(names[column]) || std::ranges::binary_search(knot_columns, column)) continue;
    reporter.warn(Code::guessed,
                  "the name of column '{}' gives no knot, since the header's numbers differ in what follows "
                  "them; `knots` gives all the knots",
                  names[column]);
    return;
  }
}

// For a row of M knots and M values. A knot counts only if neither it nor its value is missing.
bool has_bad_knots(std::span<const double> row) {
  const size_t count = row.size() / 2;
  std::vector<double> knots;
  for (size_t i = 0; i < count; ++i) {
    if (!std::isnan(row[i]) && !std::isnan(row[count + i])) knots.push_back(row[i]);
  }
  return first_disordered(knots) || std::ranges::any_of(knots, [](double knot) { return std::isinf(knot); });
}

}  // namespace

Regridder::Layout Regridder::find_layout(const Schema& input, RegridOptions& options) {
  Layout layout;
  // A header may give every knot the same unit, as in "900 nm". Bare numbers come first.
  const auto collect = [&](std::string_view unit) {
    layout = {};
    for (int64_t column = 0; column < std::ssize(input.names); ++column) {
      const std::string_view name = input.names[column];
      const auto knot =
          name.ends_with(unit) ? parse_number(name.substr(0, name.size() - unit.size())) : std::nullopt;
      if (!knot) continue;
      layout.knots.push_back(*knot);
      layout.columns.push_back(column);
    }
    layout.unit = unit;
  };
  // One number among other names is more likely a year or a code than a knot.
  const size_t least = std::min<int64_t>(input.columns, 2);
  collect("");
  if (layout.columns.size() < least && !input.names.empty()) {
    const std::string& middle = input.names[input.names.size() / 2];
    collect(
        std::string_view(middle).substr(std::min(middle.find_first_not_of("+-.0123456789"), middle.size())));
  }
  const bool is_listed = options.knots == RegridOptions::Knots::listed;
  if (layout.columns.size() < least || (is_listed && std::ssize(options.listed_knots) == input.columns))
    layout = {};
  const int64_t count = layout.columns.empty() ? input.columns : std::ssize(layout.columns);

  if (options.knots == RegridOptions::Knots::in_row)
    return {{}, layout.columns, "in each row", {}, inline_knot_count(count)};
  if (is_listed) {
    check_knot_count(std::ssize(options.listed_knots), count);
    return {std::move(options.listed_knots), layout.columns, "as given"};
  }
  if (options.knots == RegridOptions::Knots::header && !layout.knots.empty()) {
    if (const auto i = first_disordered(layout.knots)) {
      throw Error(
          "the header's knots must rise or fall strictly, but knot {} is {} after {}; `knots` gives others",
          *i + 1, layout.knots[*i], layout.knots[*i - 1]);
    }
    return {layout.knots, layout.columns, "from the header", layout.unit};
  }
  const bool is_centred = options.knots == RegridOptions::Knots::centred;
  if (!is_centred && input.has_unnamed_grid) {
    throw Error("the rows are on a grid that is too long to pass on as names; give it again as `knots`");
  }
  return {numbered_knots(count, is_centred), layout.columns, is_centred ? "centred on 0" : "numbered from 0"};
}

bool Regridder::has_header_knots(const Schema& input) {
  RegridOptions options;
  options.knots = RegridOptions::Knots::centred;
  return !find_layout(input, options).columns.empty();
}

Regridder::Regridder(const StreamContext& context, const Schema& input, RegridOptions options)
    : Regridder(context, input, options, find_layout(input, options)) {}

Regridder::Regridder(const StreamContext& context, const Schema& input, RegridOptions& options, Layout layout)
    : output_(context.output),
      reporter_(context.reporter),
      input_(input),
      signal_(input_, layout.columns),
      output_stage_(context, input.type, options.output_type.value_or(input.type),
                    Message("{}, or ", outside_advice())),
      setup_(options,
             {.scalar = compute_scalar(input.type.scalar, options.output_type.value_or(input.type).scalar),
              .knots = std::move(layout.knots),
              .own_knots = layout.inline_knots,
              .parts = input.type.parts,
              .origin = layout.origin}),
      plan_(setup_.plan()) {
  if (options.knots == RegridOptions::Knots::header)
    warn_of_mixed_units(input.names, layout.columns, reporter_);
  const std::vector<double>& grid = plan_->grid();
  const Method method = plan_->rule().method;
  Schema output = input;
  output.type = options.output_type.value_or(input.type);
  output.columns = std::ssize(grid);
  check_columns(output.columns);
  output.side = signal_.side(output.columns);
  output.names.clear();
  output.is_kept.clear();
  output.has_unnamed_grid = grid.size() > kMostUnaskedNames && input.names.empty();
  for (size_t i = 0; !output.has_unnamed_grid && i < grid.size(); ++i)
    output.names.push_back(fmt::format("{}{}", grid[i], layout.unit));
  const ColumnType type = result_type(method, signal_.type());
  output.types.assign(type == ColumnType::number ? 0 : grid.size(), type);
  picks_integers_ =
      traits_of(method).has(MethodTraits::kExact) && output.type == input.type && !input.has_new_type;

  rows_per_job_ = rows_per_job(std::max(input.row_bytes(), output.row_bytes()));
  if (context.is_live && options.knots == RegridOptions::Knots::in_row && !input.type.is_complex())
    bad_rows_.emplace(has_bad_knots, "the knots must be finite, and rise or fall strictly");
  setup_.warn_of_plan(reporter_);
  output_stage_.set_schema(output);
}

void Regridder::feed(const Rows& rows) {
  for (int64_t first = 0; first < rows.count; first += rows_per_job_) {
    Rows part = signal_.split(slice(input_, rows, first, std::min(rows_per_job_, rows.count - first)),
                              [this](size_t size) { return output_.allocate(size); });
    if (bad_rows_) part.values = bad_rows_->blank(input_.type.scalar, part.values, part);
    const Bytes values = part.values;
    rows_ += part.count;
    has_value_ = has_value_ || is_on_device(values) ||
                 count_missing({input_.type.scalar}, values) * size_of(input_.type.scalar) < values.size;
    part.residuals = picks_integers_ && part.residuals.size > 0 ? regrid_residuals(part) : Bytes{};
    output_stage_.submit(RegridTask{plan_, part.count}, {Bytes{}, values}, part);
  }
}

// Runs the same job with each value replaced by its residual, so that both come from the same knot.
Bytes Regridder::regrid_residuals(const Rows& rows) {
  const Bytes values = on_host(rows.values);
  const auto cells = values.as<const double>();
  const size_t width = cells.size() / rows.count;
  const size_t inline_knots = plan_->knots().empty() ? width / 2 : 0;
  const Bytes input = output_.allocate(values.size);
  for (size_t i = 0; i < cells.size(); ++i)
    input.as<double>()[i] =
        i % width < inline_knots || std::isnan(cells[i]) ? cells[i] : residual_at(rows, i);
  Rows result;
  result.values = output_.allocate(rows.count * plan_->grid().size() * sizeof(double));
  output_.run({RegridTask{plan_, rows.count}, Scalar::f64, {Bytes{}, input}, Scalar::f64, result.values});
  const auto picked = result.values.as<const double>();
  for (size_t i = 0; i < picked.size(); ++i)
    set_residual(result, i, static_cast<int16_t>(std::isnan(picked[i]) ? 0 : picked[i]));
  return result.residuals;
}

void Regridder::report() {
  if (bad_rows_) bad_rows_->warn(reporter_, true);
  const JobStats job_stats = output_stage_.report();
  const auto cells = static_cast<uint64_t>(std::exchange(rows_, 0)) * plan_->grid().size();
  if (cells > 0 && !has_value_)
    throw Error("no result has a value, since every cell of the input is missing");
  if (cells > 0 && job_stats.outside == cells && plan_->rule().outside == Outside::missing)
    throw Error("every grid point is outside the knots of every row; give another grid, or {}",
                outside_advice());
  setup_.warn_of_results(reporter_, job_stats);
  reporter_.summarize(fmt::format("{} {} onto {}", counted(plan_->knot_count(), "knot", "knots"),
                                  setup_.origin(), counted(plan_->grid().size(), "point", "points")));
  reporter_.summarize(fmt::format("method {}", name_of(plan_->rule().method)));
}

}  // namespace sig
