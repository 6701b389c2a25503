#include "kernels/stream/regridder.h"

#include <algorithm>
#include <numeric>

#include "kernels/base/error.h"
#include "kernels/plan/grid.h"

namespace sig {
namespace {

// The grid's points name the output's columns, and are the knots of a regrid that follows. For rows that had
// no names, a grid longer than this gets none, since they would cost far more than the values.
constexpr size_t kMostUnaskedNames = 1 << 18;
constexpr const char* kUnnamedGrid = "unnamed-grid";

constexpr const char* kOutsideAdvice = "--outside hold, zero or extrapolate";

std::vector<double> make_grid(RegridOptions& options, const std::vector<double>& knots) {
  if (!options.grid.empty()) return std::move(options.grid);
  if (options.step) {
    const auto [low, high] = std::minmax(knots.front(), knots.back());
    return multiples_within(*options.step, low, high);
  }
  return spread(options.count, knots.front(), knots.back());
}

}  // namespace

Regridder::Layout Regridder::find_layout(const Format& input, RegridOptions& options) {
  Layout layout;
  for (int64_t column = 0; column < std::ssize(input.names); ++column) {
    if (const auto knot = parse_number(input.names[column])) {
      layout.knots.push_back(*knot);
      layout.columns.push_back(column);
    }
  }
  const bool is_listed = options.knots == RegridOptions::Knots::listed;
  if (layout.columns.size() < 2 || (is_listed && std::ssize(options.listed_knots) == input.columns))
    layout = {};
  const int64_t count = layout.columns.empty() ? input.columns : std::ssize(layout.columns);

  if (options.knots == RegridOptions::Knots::in_row) {
    if (count % 2 != 0)
      throw Error("--knots inline takes M knots and M values in each row, but a row has {} columns", count);
    return {{}, layout.columns, "in each row"};
  }
  if (is_listed) {
    if (std::ssize(options.listed_knots) != count) {
      throw Error("--knots gives {}, but a row has {}", counted(options.listed_knots.size(), "knot", "knots"),
                  counted(count, "value", "values"));
    }
    return {std::move(options.listed_knots), layout.columns, "as given"};
  }
  if (options.knots == RegridOptions::Knots::header && !layout.knots.empty()) {
    if (const auto i = first_disordered(layout.knots)) {
      throw Error(
          "the header's knots must rise or fall strictly, but knot {} is {} after {}; --knots gives others",
          *i + 1, layout.knots[*i], layout.knots[*i - 1]);
    }
    return {layout.knots, layout.columns, "from the header"};
  }
  const bool is_centred = options.knots == RegridOptions::Knots::centred;
  if (!is_centred && input.style.contains(kUnnamedGrid)) {
    throw Error("the rows are on a grid that is too long to pass on as names; give it again as --knots");
  }
  layout.knots.resize(count);
  std::iota(layout.knots.begin(), layout.knots.end(), is_centred ? -(count / 2) : 0);
  return {std::move(layout.knots), layout.columns, is_centred ? "centred on 0" : "numbered from 0"};
}

Regridder::Regridder(const StreamContext& context, const Format& input, RegridOptions options)
    : Regridder(context, input, options, find_layout(input, options)) {}

Regridder::Regridder(const StreamContext& context, const Format& input, RegridOptions& options, Layout layout)
    : output_(context.output),
      reporter_(context.reporter),
      input_(input),
      warns_of_outside_(!options.outside),
      knots_origin_(layout.origin),
      signal_(input, layout.columns),
      delivery_(context, input.type, options.output_type.value_or(input.type),
                fmt::format("{}, or ", kOutsideAdvice)) {
  std::vector<double> grid = make_grid(options, layout.knots);
  Format output = input;
  output.type = options.output_type.value_or(input.type);
  output.columns = std::ssize(grid);
  check_columns(output.columns);
  output.side = signal_.side(output.columns);
  output.names.clear();
  output.style.erase(kUnnamedGrid);
  if (grid.size() <= kMostUnaskedNames || !input.names.empty()) {
    for (const double point : grid) output.names.push_back(fmt::format("{}", point));
  } else {
    output.style[kUnnamedGrid] = "yes";
  }

  const Rule rule{options.method, options.ends, options.outside.value_or(Outside::missing), input.type.parts};
  const int64_t inline_knots = (layout.columns.empty() ? input.columns : std::ssize(layout.columns)) / 2;
  plan_ = std::make_shared<RegridPlan>(compute_scalar(input.type.scalar, output.type.scalar), rule,
                                       std::move(layout.knots), inline_knots, std::move(grid));
  rows_per_job_ = rows_per_job(std::max(input.row_bytes(), output.row_bytes()));
  warn_of_plan();
  delivery_.set_format(output);
}

void Regridder::warn_of_plan() {
  const std::vector<double>& knots = plan_->knots();
  if (knots.empty()) return;
  const auto [low, high] = std::minmax(knots.front(), knots.back());
  const auto outside =
      std::ranges::count_if(plan_->grid(), [&](double point) { return point < low || point > high; });
  if (outside > 0 && std::exchange(warns_of_outside_, false)) {
    reporter_.warn(fmt::format("{} outside the knots, {} to {}, and missing; see {}",
                               counted(outside, "grid point is", "grid points are"), low, high,
                               kOutsideAdvice));
  }
}

void Regridder::feed(const Rows& rows) {
  const auto check = [this](Rows result, const Tally& tally) {
    if (tally.first_disordered != Tally::kNone) {
      throw Error("{}: the knots must be finite, and rise or fall strictly",
                  result.describe(static_cast<int64_t>(tally.first_disordered)));
    }
    outside_ += tally.outside;
    return std::vector<Rows>{std::move(result)};
  };
  for (int64_t first = 0; first < rows.count; first += rows_per_job_) {
    const Rows part = signal_.split(slice(input_, rows, first, std::min(rows_per_job_, rows.count - first)),
                                    [this](size_t size) { return output_.allocate(size); });
    delivery_.submit(RegridTask{plan_, part.count}, {Bytes{}, part.values}, part, check);
  }
}

void Regridder::report() {
  if (const uint64_t outside = std::exchange(outside_, 0); outside > 0 && warns_of_outside_) {
    reporter_.warn(fmt::format("{} outside the knots of their row, and missing; see {}",
                               counted(outside, "cell is", "cells are"), kOutsideAdvice));
  }
  delivery_.report();
  reporter_.summarize(fmt::format("{} {} onto {}", counted(plan_->knot_count(), "knot", "knots"),
                                  knots_origin_, counted(plan_->grid().size(), "point", "points")));
  reporter_.summarize(fmt::format("method {}", name_of(plan_->rule().method)));
}

}  // namespace sig
