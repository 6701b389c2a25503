#include <fmt/format.h>

#include <cstring>

#include "kernels/plan/grid.h"
#include "kernels/regrid/regridder.h"
#include "tests/kernels/harness.h"

namespace sig::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr SampleType kF32{Scalar::f32};
constexpr SampleType kF64{Scalar::f64};

struct RegridCase {
  Schema schema;
  RegridOptions options;
  std::vector<Real> values;

  [[nodiscard]] bool has_own_knots() const { return options.knots == RegridOptions::Knots::in_row; }
  [[nodiscard]] std::string describe() const {
    return fmt::format(
        "{} of {}, {} onto {}, ends {}, outside {}{}", name_of(options.method), schema.type.name(),
        schema.columns, options.grid.size(), static_cast<int>(options.ends),
        static_cast<int>(options.outside.value_or(Outside::missing)), has_own_knots() ? ", inline" : "");
  }
};

// Queries lie up to a step outside the knots, and some on them.
std::vector<double> random_grid(Dice& dice, const std::vector<double>& knots, int64_t count) {
  const size_t last = knots.size() - 1;
  const double before = last > 0 ? knots[1] - knots[0] : 1;
  const double after = last > 0 ? knots[last] - knots[last - 1] : 1;
  std::vector<double> grid(count);
  for (double& point : grid) {
    point = dice.between(knots.front() - before, knots.back() + after);
    if (dice.chance(0.1)) point = knots[dice.from(0, static_cast<int64_t>(last))];
  }
  if (dice.chance(0.6)) std::ranges::sort(grid);
  if (dice.chance(0.2)) std::ranges::reverse(grid);
  return grid;
}

RegridCase random_case(unsigned seed, double missing = 0) {
  Dice dice(seed);
  // Lengths around the vectors' widths and the tiles' sizes.
  const auto length = [&] {
    return dice.chance(0.6) ? dice.from(1, 40) : dice.pick<int64_t>({255, 321, 1024, 1152, 1153, 3001});
  };
  RegridCase c;
  c.schema = schema_of({dice.pick({Scalar::f32, Scalar::f64}), dice.pick({1, 1, 2})}, length());
  c.options.method = dice.pick({Method::linear, Method::spline, Method::spline});
  c.options.ends = dice.pick({Ends::natural, Ends::not_a_knot, Ends::clamped});
  c.options.outside = dice.pick({Outside::missing, Outside::hold, Outside::zero, Outside::extrapolate});
  c.options.knots = RegridOptions::Knots::listed;
  for (const int64_t knot : dice.mesh(c.schema.columns))
    c.options.listed_knots.push_back(static_cast<double>(knot) / 64);
  c.options.grid = random_grid(dice, c.options.listed_knots, length());
  if (dice.chance(0.3)) std::ranges::reverse(c.options.listed_knots);
  const int64_t rows = dice.from(1, c.schema.columns > 100 ? 20 : 70);
  c.values = dice.values(rows * c.schema.columns * c.schema.type.parts, c.schema.type.scalar, missing);
  return c;
}

// The same rows, each behind the knots moved by its number.
RegridCase with_own_knots(RegridCase c) {
  const int parts = c.schema.type.parts;
  const auto row_size = static_cast<size_t>(c.schema.columns * parts);
  std::vector<Real> values;
  for (size_t first = 0; first < c.values.size(); first += row_size) {
    for (const double knot : c.options.listed_knots) {
      values.push_back(knot + static_cast<double>(first / row_size % 3) / 64);
      if (parts == 2) values.push_back(0);
    }
    values.insert(values.end(), &c.values[first], &c.values[first] + row_size);
  }
  c.values = values;
  c.schema.columns *= 2;
  c.options.knots = RegridOptions::Knots::in_row;
  return c;
}

std::vector<Real> reference_result(const RegridCase& c) {
  const int parts = c.schema.type.parts;
  const int64_t count = c.schema.columns / (c.has_own_knots() ? 2 : 1);
  std::vector<Real> result;
  for (int64_t first = 0; first * parts < std::ssize(c.values); first += c.schema.columns) {
    const std::vector<Real> knots =
        c.has_own_knots() ? signal_of(c.values, parts, first, 1, count, 0)
                          : std::vector<Real>(c.options.listed_knots.begin(), c.options.listed_knots.end());
    std::vector<Reference> curves;
    curves.reserve(parts);
    for (int p = 0; p < parts; ++p) {
      curves.emplace_back(knots, signal_of(c.values, parts, first + c.schema.columns - count, 1, count, p),
                          c.options.method, c.options.ends);
    }
    for (const double point : c.options.grid) {
      for (const Reference& curve : curves)
        result.push_back(curve.at(point, c.options.outside.value_or(Outside::missing)));
    }
  }
  return result;
}

class Regrid : public OnEveryBackend {
 protected:
  static std::unique_ptr<Collector> run(const RegridCase& c, int64_t most_rows = 0, int threads = 0) {
    auto collector = std::make_unique<Collector>(backend(threads));
    Regridder stream(collector->context(), c.schema, c.options);
    collector->run(stream, c.schema, rows_of(c.schema, c.values), most_rows);
    return collector;
  }

  static void expect_reference(const RegridCase& c) {
    // A row's own knots are no part of its magnitude.
    const std::vector<Real> peak = c.has_own_knots() ? std::vector<Real>{1} : c.values;
    EXPECT_TRUE(is_accurate(reals_of(*run(c)), reference_result(c), peak, c.schema.type.scalar))
        << c.describe();
  }

  static RegridCase simple(SampleType type, const std::vector<double>& knots, std::vector<double> grid,
                           std::vector<Real> values) {
    RegridCase c{schema_of(type, std::ssize(knots)), {}, std::move(values)};
    c.options.knots = RegridOptions::Knots::listed;
    c.options.listed_knots = knots;
    c.options.grid = std::move(grid);
    return c;
  }
};

TEST_P(Regrid, AgreesWithTheReference) {
  for (unsigned seed = 0; seed < 300; ++seed) {
    SCOPED_TRACE(seed);
    expect_reference(random_case(seed));
  }
}

TEST_P(Regrid, MissingCellsAreNoKnots) {
  for (unsigned seed = 1000; seed < 1100; ++seed) {
    SCOPED_TRACE(seed);
    expect_reference(random_case(seed, seed % 2 == 0 ? 0.001 : 0.2));
  }
}

TEST_P(Regrid, RowsWithTheirOwnKnots) {
  for (unsigned seed = 2000; seed < 2100; ++seed) {
    SCOPED_TRACE(seed);
    expect_reference(with_own_knots(random_case(seed, seed % 2 == 0 ? 0 : 0.05)));
  }
}

TEST_P(Regrid, MethodsThatDependOnTheValues) {
  const std::vector<Method> methods = local_methods();
  for (unsigned seed = 4000; seed < 4000 + 30 * methods.size(); ++seed) {
    SCOPED_TRACE(seed);
    RegridCase c = random_case(seed, seed % 2 == 0 ? 0 : 0.1);
    c.options.method = methods[seed / 2 % methods.size()];
    if (!traits_of(c.options.method).has(MethodTraits::kComplex) && c.schema.type.is_complex()) {
      EXPECT_THAT([&] { run(c); }, fails_with("complex"));
    } else {
      expect_reference(seed % 5 == 0 ? with_own_knots(c) : c);
    }
  }
}

// Grids about as fine as the knots, which the CPU permutes where it gathers others.
TEST_P(Regrid, EvenGridsWithAFewMissingCells) {
  for (unsigned seed = 5000; seed < 5150; ++seed) {
    SCOPED_TRACE(seed);
    Dice dice(seed + 1);
    RegridCase c = random_case(seed, dice.pick({0.0, 0.01, 0.05}));
    c.options.method = std::array{Method::linear, Method::previous, Method::nearest}[seed % 3];
    const std::vector<double>& knots = c.options.listed_knots;
    const auto count = static_cast<int64_t>(static_cast<double>(knots.size()) * dice.between(0.3, 2.5)) + 2;
    if (knots.size() > 1) c.options.grid = spread(count, knots.front(), knots.back());
    if (dice.chance(0.3)) std::ranges::reverse(c.options.grid);
    for (Real& value : c.values) value = dice.chance(0.1) ? -0.0 : value;
    expect_reference(c);
    EXPECT_TRUE(bits_of(*run(c)) == bits_of(*run(c, 1 + seed % 5, 1))) << c.describe();
  }
}

// The first job is large enough for the CPU to write past its cache.
TEST_P(Regrid, AHugeJobGivesTheSameBitsAsSmallOnes) {
  constexpr int64_t kRowLength = 1024;
  constexpr int64_t kRowBytes = 1001 * sizeof(float);
  constexpr int64_t kRows = 37;
  constexpr int64_t kCopies = 600;
  const auto plan =
      std::make_shared<RegridPlan>(Scalar::f32, Rule{}, spread(kRowLength, 0, 1), 0, spread(1001, 0, 1));
  const Bytes some =
      rows_of(schema_of(kF32, kRowLength), Dice(1).values(kRows * kRowLength, Scalar::f32, 1e-4)).values;
  const Bytes all = allocate_bytes(kCopies * some.size);
  for (int64_t i = 0; i < kCopies; ++i) std::memcpy(all.data + i * some.size, some.data, some.size);
  const auto regrid = [&](const Bytes& input, int64_t rows) {
    Bytes output = allocate_bytes(rows * kRowBytes);
    backend()->start({RegridTask{plan, rows}, Scalar::f32, {Bytes{}, input}, Scalar::f32, output})->wait();
    return output;
  };
  const Bytes huge = regrid(all, kCopies * kRows);
  const Bytes small = regrid(some, kRows);
  for (int64_t i = 0; i < kCopies; ++i)
    ASSERT_EQ(std::memcmp(huge.data + i * small.size, small.data, small.size), 0) << i;
}

TEST_P(Regrid, AreaAgreesWithTheReference) {
  for (unsigned seed = 0; seed < 40; ++seed) {
    Dice dice(seed);
    const std::vector<int64_t> mesh = dice.mesh(dice.from(1, 60));
    const std::vector<Real> knots(mesh.begin(), mesh.end());
    const double step = dice.between(10, 3000);
    std::vector<double> grid(dice.from(2, 50));
    for (size_t j = 0; j < grid.size(); ++j)
      grid[j] = static_cast<double>(mesh[0]) + (static_cast<double>(j) - 1) * step;
    if (dice.chance(0.5)) std::ranges::reverse(grid);
    if (dice.chance(0.3)) std::ranges::rotate(grid, grid.begin() + std::ssize(grid) / 2);
    RegridCase c =
        simple(kF64, {mesh.begin(), mesh.end()}, grid, dice.values(std::ssize(mesh), Scalar::f64, 0.1));
    c.options.method = Method::area;
    c.options.outside = dice.pick({Outside::missing, Outside::hold, Outside::zero});
    std::vector<Real> wanted(grid.size());
    const Reference reference(knots, c.values, Method::area);
    std::ranges::transform(grid, wanted.begin(), [&](Real point) {
      return reference.area(point - step / 2, point + step / 2, *c.options.outside);
    });
    EXPECT_TRUE(is_accurate(reals_of(*run(c)), wanted, c.values, Scalar::f32)) << seed;
  }
  RegridCase c = simple(kF64, {1, 2, 3, 4}, {1.5, 3.5}, {0, 6, 1, 2});
  c.options.method = Method::area;
  EXPECT_THAT(reals_of(*run(c)), ElementsAre(3, 1.5));
}

TEST_P(Regrid, InfinitiesAndUnevenSplinesBringWarnings) {
  RegridCase c = simple(kF32, {0, 1, 2, 3, 300}, {0.5, 1, 1.5, 2.5}, {1, INFINITY, 3e38F, -3e38F, 0});
  EXPECT_THAT(reals_of(*run(c)), ElementsAre(INFINITY, INFINITY, INFINITY, 0));
  EXPECT_EQ(run(c)->notes.warnings, "");
  c.options.method = Method::spline;
  for (const RegridCase& variant : {c, with_own_knots(c)}) {
    EXPECT_THAT(run(variant)->notes.warnings,
                testing::AllOf(HasSubstr("3 cells of the result are not finite"), HasSubstr("pchip")));
  }
}

TEST_P(Regrid, TheHeadersKnotsMayShareAUnit) {
  RegridCase c{schema_of(kF64, 3), {}, {7, 1, 3}};
  c.schema.names = {"id", "900 nm", "904 nm"};
  c.options.grid = {901};
  EXPECT_THAT(run(c)->schema.names, ElementsAre("901 nm"));
  EXPECT_THAT(reals_of(*run(c)), ElementsAre(1.5));
  EXPECT_EQ(run(c)->notes.warnings, "");
}

TEST_P(Regrid, KnotsInAnotherUnitBringAWarning) {
  RegridCase c{schema_of(kF64, 3), {}, {7, 1, 3}};
  c.options.count = 2;
  for (const std::vector<std::string>& names : std::vector<std::vector<std::string>>{
           {"500", "800", "1k"}, {"500 Hz", "800 Hz", "1 kHz"}, {"5 Hz", "1 kHz", "1 MHz"}}) {
    c.schema.names = names;
    EXPECT_THAT(run(c)->notes.warnings, HasSubstr("--knots")) << names[0];
  }
}

TEST_P(Regrid, AnyCutAndAnyThreadsGiveTheSameBits) {
  for (unsigned seed = 3000; seed < 3060; ++seed) {
    const RegridCase c = random_case(seed, seed % 3 == 0 ? 0.002 : 0);
    EXPECT_TRUE(bits_of(*run(c)) == bits_of(*run(c, 1 + seed % 9, 1))) << seed << ": " << c.describe();
  }
}

TEST_P(Regrid, ManyShortRowsAndOneLongRow) {
  for (const auto& [rows, columns] : {std::pair{100'003, 7}, {1, 300'001}}) {
    Dice dice(rows);
    const std::vector<int64_t> mesh = dice.mesh(columns);
    const std::vector<double> knots(mesh.begin(), mesh.end());
    RegridCase c = simple(kF32, knots, random_grid(dice, knots, columns + 2),
                          dice.values(int64_t{rows} * columns, Scalar::f32));
    c.options.method = Method::spline;
    expect_reference(c);
  }
}

TEST_P(Regrid, StepsThatGrowForLongNeedALongHalo) {
  std::vector<double> knots(2000);
  for (size_t i = 1; i < knots.size(); ++i)
    knots[i] = knots[i - 1] + std::pow(2.4, std::abs(static_cast<int>(i % 50) - 25));
  std::vector<double> grid;
  for (size_t i = 1; i < knots.size(); ++i) grid.push_back((knots[i - 1] + knots[i]) / 2);
  for (const SampleType type : {kF32, kF64}) {
    RegridCase c = simple(type, knots, grid, Dice(1).values(6000, type.scalar));
    c.options.method = Method::spline;
    expect_reference(c);
  }
}

TEST_P(Regrid, AConstantAndAQueryOnAKnotAreExact) {
  RegridCase c = simple(kF32, {0, 0.3, 1, 1.1, 5}, {-0.2, 0, 0.7, 1.1, 5, 6},
                        {0.1F, 0.1F, 0.1F, 0.1F, 0.1F, 7, 1, 3, 0.3F, 1e-9F});
  c.options.method = Method::spline;
  c.options.outside = Outside::extrapolate;
  const auto any = testing::_;
  EXPECT_THAT(reals_of(*run(c)),
              ElementsAre(0.1F, 0.1F, 0.1F, 0.1F, 0.1F, 0.1F, any, 7, any, 0.3F, 1e-9F, any));
}

TEST_P(Regrid, IntegersAreRoundedAndSaturated) {
  RegridCase c = simple({Scalar::u8}, {0, 1}, {-1, 0.26, 0.5, 2}, {100, 201});
  c.options.outside = Outside::extrapolate;
  const auto result = run(c);
  EXPECT_THAT(reals_of(*result), ElementsAre(0, 126, 150, 255));
  EXPECT_THAT(result->notes.warnings, HasSubstr("2 samples are beyond the range of u8"));
}

TEST_P(Regrid, AMissingIntegerIsAnError) {
  const RegridCase c = simple({Scalar::i16}, {0, 1}, {0.5, 3}, {1, 2});
  EXPECT_THAT([&] { run(c); }, fails_with("row 1: column '3' of the result is missing"));
}

TEST_P(Regrid, PointsOutsideBringAWarningUnlessARuleIsGiven) {
  RegridCase c = simple(kF64, {0, 1}, {0.5, 3, 4}, {1, 2});
  EXPECT_THAT(run(c)->notes.warnings, HasSubstr("2 grid points are outside the knots, 0 to 1"));
  EXPECT_THAT(run(with_own_knots(c))->notes.warnings,
              HasSubstr("2 cells are outside the knots of their row"));
  c.options.outside = Outside::missing;
  EXPECT_EQ(run(c)->notes.warnings, "");
}

TEST_P(Regrid, ARowWhoseOwnKnotsRepeatIsNamed) {
  RegridCase c =
      simple(kF64, {0, 0, 0, 0, 0, 0}, {1}, {0, 1, 2, 5, 5, 5, 2, 1, 0, 5, 5, 5, 0, 1, 1, 5, 5, 5});
  c.options.knots = RegridOptions::Knots::in_row;
  EXPECT_THAT([&] { run(c, 2); }, fails_with("row 3: the knots must"));
}

TEST_P(Regrid, TheHeaderGivesTheKnotsAndOtherColumnsAreCarried) {
  RegridCase c{schema_of(kF64, 5), {}, {7, 1, 0.25, 3, 9}};
  c.schema.names = {"id", "10", "gain", " 20", "30.0"};
  c.options.step = Rational(15);
  const auto result = run(c);
  EXPECT_THAT(result->schema.names, ElementsAre("15", "30"));
  EXPECT_THAT(reals_of(*result), ElementsAre(2, 9));
  EXPECT_THAT(result->schema.side, ElementsAre(SideColumn{"id", ColumnType::number, 0},
                                               SideColumn{"gain", ColumnType::number, 2}));
  EXPECT_EQ((*result->results[0].carried)[0], "7");
  EXPECT_EQ((*result->results[0].carried)[1], "0.25");

  c.schema.names[3] = "10";
  EXPECT_THAT([&] { run(c); }, fails_with("knot 2 is 10 after 10"));
}

SIG_ON_EVERY_BACKEND(Regrid);

}  // namespace
}  // namespace sig::test
