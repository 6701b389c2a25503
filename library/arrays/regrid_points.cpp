#include "library/arrays/regrid_points.h"

#include <algorithm>
#include <cstring>

#include "kernels/base/error.h"
#include "kernels/base/schema.h"

namespace sig {
namespace {

using Integers = std::vector<LongKnot>;

// f64 holds the integers up to this size, and their differences too.
constexpr LongKnot kMostPlainInteger = LongKnot{1} << 52;

template <class Point>
std::vector<Point> read_points(const Bytes& numbers, PointType type) {
  const RowPoints from{numbers.data, type};
  std::vector<Point> points(numbers.size / size_of(type));
  for (int64_t i = 0; i < std::ssize(points); ++i) {
    Position<Point> point{};
    Point missing = kMissingInteger;
    if constexpr (std::is_same_v<Point, double>) missing = NAN;
    points[i] = from.read(0, i, point) ? point.whole : missing;
  }
  return points;
}

template <class Point>
bool has_missing_point(const std::vector<Point>& points) {
  return std::ranges::any_of(points, [](Point point) { return is_missing_point(point); });
}

template <class Point>
std::vector<Point> without_missing(std::vector<Point> points) {
  std::erase_if(points, [](Point point) { return is_missing_point(point); });
  return points;
}

std::vector<double> finite_points(const GivenPoints& given, const char* name) {
  std::vector<double> points = read_points<double>(given.numbers, given.type);
  const auto infinite = std::ranges::find_if(points, [](double point) { return std::isinf(point); });
  if (infinite != points.end())
    throw Error("number {} of `{}` is infinite", infinite - points.begin() + 1, name);
  return points;
}

std::vector<double> counted_from(LongKnot origin, const Integers& points) {
  std::vector<double> numbers;
  numbers.reserve(points.size());
  for (const LongKnot point : points)
    numbers.push_back(is_missing_point(point) ? NAN : static_cast<double>(point - origin));
  return numbers;
}

// Whether f64 holds the distance from `origin` to each point, and so between any two, without rounding. It
// does for any span if the points share enough trailing zeros, as whole seconds in nanoseconds do.
bool is_exact_from(LongKnot origin, std::initializer_list<const Integers*> lists) {
  LongKnot bits = 0;
  for (const Integers* points : lists) {
    for (const LongKnot point : *points)
      bits |= is_missing_point(point) ? 0 : std::max(point - origin, origin - point);
  }
  return bits == 0 || bits / (bits & -bits) < kMostPlainInteger;
}

// The grid of `step` or `count`, rounded to integers.
Integers integer_grid(const RegridOptions& options, LongKnot first, LongKnot last) {
  Integers grid;
  if (!options.step) {
    for (int64_t i = 0; i < options.count; ++i)
      grid.push_back(first + (last - first) * i / std::max<int64_t>(options.count - 1, 1));
    return grid;
  }
  const Int128 least = (std::min(first, last) / *options.step).ceil();
  const Int128 count = (std::max(first, last) / *options.step).floor() - least + 1;
  if (count < 1 || count > kMaxColumns)
    throw Error("`step` must give 1 to 16,777,216 points from {} to {}, and gives {}", first, last, count);
  for (Int128 i = 0; i < count; ++i) grid.push_back(((least + i) * *options.step).round());
  return grid;
}

template <class Number, class Point>
RegridTask::Table shared_table(const std::vector<Point>& points, PointType type) {
  const Bytes bytes = allocate_bytes(points.size() * sizeof(Number));
  std::ranges::transform(points, bytes.as<Number>().begin(),
                         [](Point point) { return static_cast<Number>(point); });
  return {bytes, type, true};
}

class RegridPlanner {
 public:
  RegridPlanner(RegridOptions options, SampleType type, int64_t count, const GivenPoints& knots,
                const GivenPoints& grid)
      : options_(std::move(options)),
        knots_(knots),
        grid_(grid),
        input_{.scalar = type.scalar, .own_knots = count, .parts = type.parts, .origin = "as given"} {}

  PlannedRegrid plan() && {
    take_grid();
    take_knots();
    if (has_missing_point(input_.knots)) {
      settle_on(without_missing(input_.knots));
      knot_table() = shared_table<double>(std::exchange(input_.knots, {}), PointType::f64);
    }
    const bool has_integer_knots = !is_float(knot_table().type);
    if (has_integer_knots && grid_.kind == GivenPoints::Kind::one_vector && !is_float(grid_.type)) {
      grid_table() = {grid_.numbers, grid_.type, true};
    } else if (has_missing_point(options_.grid)) {
      grid_table() = shared_table<double>(options_.grid, PointType::f64);
    }
    if (grid_table().is_shared) {
      input_.own_queries = std::ssize(std::exchange(options_.grid, {}));
      tables_[RegridTask::extent_table] =
          extents_of(options_.method, grid_table(), input_.own_queries, has_integer_knots);
    }
    return {RegridSetup(std::move(options_), std::move(input_)), std::move(tables_)};
  }

 private:
  RegridTask::Table& knot_table() { return tables_[RegridTask::knot_table]; }
  RegridTask::Table& grid_table() { return tables_[RegridTask::grid_table]; }
  [[nodiscard]] bool needs_grid() const { return options_.step || options_.count > 0; }

  void take_grid() {
    if (grid_.kind == GivenPoints::Kind::one_vector) options_.grid = finite_points(grid_, "grid");
    if (grid_.kind != GivenPoints::Kind::for_each_row) return;
    input_.own_queries = grid_.count;
    grid_table().type = grid_.type;
  }

  void take_knots() {
    if (knots_.kind == GivenPoints::Kind::by_options) return take_knots_of_options();
    check_knot_count(knots_.count, input_.own_knots);
    if (knots_.kind == GivenPoints::Kind::for_each_row) {
      if (needs_grid())
        throw Error("knots for each row need `grid`, since each row's knots span another range");
      knot_table().type = knots_.type;
      return;
    }
    input_.knots = finite_points(knots_, "knots");
    if (!is_float(knots_.type) &&
        std::ranges::any_of(input_.knots, [](double knot) { return std::abs(knot) > 0x1p52; }))
      return take_long_knots(read_points<LongKnot>(knots_.numbers, knots_.type));
    check_knot_order<double>(input_.knots, "");
  }

  void take_knots_of_options() {
    if (options_.knots == RegridOptions::Knots::listed) {
      check_knot_count(std::ssize(options_.listed_knots), input_.own_knots);
      input_.knots = std::move(options_.listed_knots);
      return;
    }
    const bool is_centred = options_.knots == RegridOptions::Knots::centred;
    input_.knots = numbered_knots(input_.own_knots, is_centred);
    input_.origin = is_centred ? "centred on 0" : "numbered from 0";
  }

  // Counts the knots and the grid from a point near the first knot, if f64 then holds them. If not, they stay
  // integers, which only the general path takes.
  void take_long_knots(const Integers& knots) {
    check_knot_order<LongKnot>(knots, "");
    const Integers present = without_missing(knots);
    const auto [low, high] = std::minmax(present.front(), present.back());
    const Int128 period = options_.step ? options_.step->num() : 1;
    if (needs_grid() && high - low + period <= kMostPlainInteger) {
      input_.offset = floor_divide(low, period) * period;
      input_.knots = counted_from(input_.offset, knots);
      return;
    }
    const std::optional<Integers> grid =
        needs_grid() ? integer_grid(options_, present.front(), present.back()) : given_grid_as_integers();
    if (grid && is_exact_from(low, {&knots, &*grid})) {
      input_.offset = low;
      input_.knots = counted_from(low, knots);
      options_.grid = counted_from(low, *grid);
      return;
    }
    input_.knots.clear();
    knot_table() = {knots_.numbers, knots_.type, true};
    if (needs_grid()) {
      options_.grid = counted_from(low, *grid);
      grid_table() = shared_table<uint64_t>(*grid, knots_.type);
    }
    settle_on(counted_from(low, present));
  }

  // Unset if a point has a fraction, or if each row has its own.
  [[nodiscard]] std::optional<Integers> given_grid_as_integers() const {
    if (grid_.kind == GivenPoints::Kind::for_each_row) return std::nullopt;
    if (!is_float(grid_.type)) return read_points<LongKnot>(grid_.numbers, grid_.type);
    Integers grid;
    for (const double point : options_.grid) {
      if (point != std::floor(point) || !(point > -0x1p63 && point < 0x1p64)) return std::nullopt;
      grid.push_back(static_cast<LongKnot>(point));
    }
    return grid;
  }

  // For knots that the plan will not have.
  void settle_on(const std::vector<double>& knots) {
    if (knots.empty() && needs_grid())
      throw Error("`step` and `count` need knots, and every knot is missing");
    settle_grid(options_, knots);
  }

  RegridOptions options_;
  const GivenPoints& knots_;
  const GivenPoints& grid_;
  RegridSetup::Input input_;
  std::array<RegridTask::Table, RegridTask::table_count> tables_;
};

template <class Point>
std::vector<double> extents_as(Method method, const RegridTask::Table& grids, int64_t count) {
  const size_t row_bytes = count * size_of(grids.type);
  std::vector<double> extents;
  for (size_t first = 0; first < grids.bytes.size; first += row_bytes)
    find_extents<Point>(method, read_points<Point>(grids.bytes.slice(first, row_bytes), grids.type), extents);
  return extents;
}

}  // namespace

bool GivenPoints::equals(const GivenPoints& other) const {
  return kind == other.kind && type == other.type && count == other.count &&
         (numbers.size == 0 || std::memcmp(numbers.data, other.numbers.data, numbers.size) == 0);
}

PointType point_type(ElementType type, Scalar scalar) {
  if (type.element == NumberType::i64) return PointType::i64;
  if (type.element == NumberType::u64) return PointType::u64;
  return compute_scalar(type.for_kernels().scalar, scalar) == Scalar::f32 ? PointType::f32 : PointType::f64;
}

ElementType element_type(PointType type) {
  constexpr std::array kElements = {NumberType::f32, NumberType::f64, NumberType::i64, NumberType::u64};
  return {kElements.at(static_cast<size_t>(type))};
}

PlannedRegrid plan_regrid(RegridOptions options, SampleType type, int64_t count, const GivenPoints& knots,
                          const GivenPoints& grid) {
  return RegridPlanner(std::move(options), type, count, knots, grid).plan();
}

RegridTask::Table extents_of(Method method, const RegridTask::Table& grids, int64_t count,
                             bool has_integer_knots) {
  if (!has_extents(method)) return {};
  const auto extents = std::make_shared<std::vector<double>>(has_integer_knots && !is_float(grids.type)
                                                                 ? extents_as<LongKnot>(method, grids, count)
                                                                 : extents_as<double>(method, grids, count));
  return {{extents, reinterpret_cast<std::byte*>(extents->data()), extents->size() * sizeof(double)}};
}

}  // namespace sig
