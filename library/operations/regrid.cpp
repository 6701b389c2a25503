#include "library/operations/regrid.h"

#include <algorithm>
#include <cmath>

#include "formats/array/layout.h"
#include "formats/load.h"
#include "kernels/base/error.h"
#include "kernels/plan/grid.h"
#include "kernels/regrid/column_regridder.h"
#include "kernels/regrid/regridder.h"
#include "library/options/method_properties.h"

namespace sig {
namespace {

// The numbers of a file with one row or one column.
std::vector<double> load_points(const std::string& path, const char* flag, Reporter& reporter) {
  if (path.empty()) throw UsageError("`{}` needs a file's name after the @", flag);
  const Table table = load_table(path, ReadHint::regrid, reporter);
  std::vector<double> points;
  for (const Rows& rows : table.rows) {
    with_scalar(table.schema.type.scalar, [&]<class T>(T) {
      const auto values = rows.values.as<const T>();
      points.insert(points.end(), values.begin(), values.end());
    });
  }
  if (table.schema.type.is_complex() || !table.schema.side.empty() ||
      (table.schema.columns > 1 && std::ssize(points) > table.schema.columns)) {
    throw Error(in_source(path), "`{}` takes a file with one row or one column of real numbers", flag);
  }
  const auto bad = std::ranges::find_if(points, [](double point) { return !std::isfinite(point); });
  if (bad != points.end())
    throw Error(in_source(path), "number {} of `{}` is missing or infinite", bad - points.begin() + 1, flag);
  return points;
}

Method method_of(const Settings& settings) {
  return settings.text("method") == "auto" ? Method::linear : method_named(settings.text("method"));
}

// Parses the settings, except that `@FILE` values are not loaded yet.
RegridOptions parse_options(const Settings& settings, bool has_grid) {
  RegridOptions options;
  options.method = method_of(settings);
  options.is_method_auto = settings.text("method") == "auto";
  options.ends = ends_named(settings.text("ends"));
  if (settings.text("outside") != "auto") options.outside = outside_named(settings.text("outside"));

  const std::string& knots = settings.text("knots");
  if (knots == "centred" || knots == "centered") {
    options.knots = RegridOptions::Knots::centred;
  } else if (knots == "inline") {
    options.knots = RegridOptions::Knots::in_row;
  } else if (!knots.empty()) {
    options.knots = RegridOptions::Knots::listed;
    if (!knots.starts_with('@')) options.listed_knots = parse_points(knots, "knots");
    check_knot_order<double>(options.listed_knots, "");
  }

  const std::string& grid = settings.text("grid");
  const std::string& step = settings.text("step");
  options.count = settings.integer("count");
  if (static_cast<int>(has_grid) + static_cast<int>(!grid.empty()) + static_cast<int>(!step.empty()) +
          static_cast<int>(options.count > 0) !=
      1) {
    throw UsageError("regrid takes one of `grid`, `step` and `count`");
  }
  if (!has_grid && grid.empty() && options.knots == RegridOptions::Knots::in_row) {
    throw UsageError("`knots=inline` needs `grid`, since each row's knots span another range");
  }
  if (!grid.empty() && !grid.starts_with('@')) options.grid = parse_points(grid, "grid");
  options.is_grid_even = !has_grid && !grid.starts_with('@') && !grid.starts_with("log:") &&
                         (grid.empty() || grid.find(':') != std::string::npos);
  parse_axis(settings.text("axis"));
  if (!step.empty()) {
    options.step = parse_rational(step);
    if (!options.step || *options.step <= 0)
      throw UsageError("`step` takes a number above zero, not '{}'", step);
  }
  return options;
}

}  // namespace

std::vector<Property> RegridOperation::properties() {
  return {
      Property::text("grid",
                     "The new points, in any order: START:STOP:STEP, log:START:STOP:COUNT, a list such as "
                     "1,2.5,7, or @FILE")
          .while_playing(),
      Property::text("step", "Take as the grid the multiples of this within the knots").while_playing(),
      Property::integer("count", "Take as the grid this many points from the first knot to the last", 0, 0,
                        kMaxColumns)
          .while_playing(),
      Property::text(
          "knots",
          "Where a row's values lie: as for grid, or centred, or inline (each row is its knots, then its "
          "values); by default the numbers in the header, else 0, 1, 2...")
          .while_playing(),
      Property::text("axis",
                     "0 if the signals run down the rows, with their knots in the first column; 1 if each "
                     "row is one. Unset, it is 0 for a table of one such spectrum. In an npy or HDF5 array "
                     "it may be any axis, and is the last by default"),
      method_property("linear, or smooth onto a much coarser grid", Use::regrid),
      ends_property(),
      Property::choice("outside", "What a point beyond the knots gives; auto is missing, with a warning",
                       {{"auto", "A missing cell, with a warning"},
                        {"missing", "A missing cell"},
                        {"hold", "The value at the nearer end"},
                        {"zero", "Zero"},
                        {"extrapolate", "The first or last piece, continued"}}),
      scale_property(),
  };
}

void RegridOperation::check(const Settings& settings) const { parse_options(settings, false); }

std::optional<RowCost> RegridOperation::prepare(const Settings& settings, const Schema& input,
                                                Reporter& /*reporter*/) {
  return row_cost(Use::regrid, method_of(settings), input.type, input.columns);
}

RegridOptions RegridOperation::options_for(const Settings& settings, bool has_grid, Reporter& reporter) {
  RegridOptions options = parse_options(settings, has_grid);
  if (const std::string& grid = settings.text("grid"); grid.starts_with('@')) {
    options.grid = load_points(grid.substr(1), "grid", reporter);
  }
  if (const std::string& knots = settings.text("knots"); knots.starts_with('@')) {
    options.listed_knots = load_points(knots.substr(1), "knots", reporter);
    check_knot_order<double>(options.listed_knots, knots.substr(1));
  }
  return options;
}

std::unique_ptr<Stream> RegridOperation::make_stream(const Settings& settings, const Schema& input,
                                                     const StreamContext& context) {
  RegridOptions options = options_for(settings, false, context.reporter);
  options.output_type = output_type();
  const std::optional<int64_t> axis = parse_axis(settings.text("axis"));
  if (is_arranged_for(input, axis.value_or(-1), true))
    return std::make_unique<Regridder>(context, input, std::move(options));
  if (axis && (*axis < -1 || *axis > 1)) throw UsageError("`axis` takes 0 or 1 for a table, not {}", *axis);
  if (axis == 0 || (!axis && settings.text("knots").empty() && !context.is_live && may_run_down_rows(input)))
    return make_column_regridder(context, input, std::move(options), !axis);
  return std::make_unique<Regridder>(context, input, std::move(options));
}

// Each row is regridded on its own, so a new stream can take over at any row.
bool RegridOperation::change_stream(const Settings& /*settings*/, const Schema& /*input*/,
                                    SampleType /*output_type*/, Stream& stream, Reporter& /*reporter*/) {
  if (!stream.ratio()) throw Error("signals that run down the rows keep their grid to the end");
  return false;
}

}  // namespace sig
