#include <bit>
#include <numeric>
#include <set>

#include "kernels/points/neighbour_index.h"
#include "tests/benchmarks/descriptors.h"
#include "tests/kernels/harness.h"

namespace sig::test {
namespace {

using Values = std::vector<double>;
using Index = std::shared_ptr<const NeighbourIndex>;

Bytes bytes_as(Scalar scalar, std::span<const double> values) {
  Bytes bytes = allocate_bytes(values.size() * size_of(scalar));
  with_scalar(scalar, [&]<class T>(T) {
    std::ranges::transform(values, bytes.as<T>().begin(), [](double value) { return static_cast<T>(value); });
  });
  return bytes;
}

Scalar narrowest(const Values& values) {
  return narrowest_scalar(Scalar::f64, bytes_as(Scalar::f64, values));
}

enum class Shape : uint8_t {
  bytes,
  floats,
  doubles,
  lattice,
  copies,
  clusters,
  far,
  far_floats,
  strays,
  huge,
  tiny
};

double value_of(Dice& dice, Shape shape, double row_choice) {
  const double noise = dice.between(-1, 1);
  switch (shape) {
    case Shape::bytes:
      return std::floor(128 + 128 * noise);
    case Shape::floats:
      return static_cast<float>(noise);
    case Shape::doubles:
      break;
    case Shape::lattice:
      return std::round(2 + 2 * noise);
    case Shape::copies:
      return row_choice < 0.9 ? 0.1 * std::floor(3 * row_choice) : noise;
    case Shape::clusters:
      return 1000 * std::floor(4 * row_choice) + 1e-7 * noise;
    case Shape::far:
      return 5e6 + noise;
    case Shape::far_floats:
      return static_cast<float>(5e6 + 20 * noise);
    case Shape::strays:
      return static_cast<float>(row_choice < 0.05 ? 3e38 * noise : noise);
    case Shape::huge:
      return 1e149 * noise;
    case Shape::tiny:
      return 1e-140 * noise;
  }
  return noise;
}

Values draw(Dice& dice, Shape shape, int64_t rows, int64_t dimensions) {
  Values values;
  for (int64_t row = 0; row < rows; ++row) {
    const double choice = dice.between(0, 1);
    for (int64_t c = 0; c < dimensions; ++c) values.push_back(value_of(dice, shape, choice));
  }
  return values;
}

void spoil(Dice& dice, Values& values, int64_t dimensions, double share) {
  for (size_t first = 0; first < values.size(); first += dimensions) {
    if (dice.chance(share))
      values[first + dice.from(0, dimensions - 1)] = dice.pick<double>({NAN, INFINITY, -INFINITY});
  }
}

struct KnnCase {
  int64_t dimensions;
  int k;
  Values reference;
  Values queries;

  [[nodiscard]] int64_t query_count() const { return std::ssize(queries) / dimensions; }

  [[nodiscard]] Index index(int64_t checks = 0) const {
    const Scalar scalar = narrowest(reference);
    return std::make_shared<NeighbourIndex>(scalar, bytes_as(scalar, reference), dimensions, k, checks, 0);
  }

  [[nodiscard]] double square(int64_t query, int64_t row) const {
    double sum = 0;
    for (int64_t c = 0; c < dimensions; ++c) {
      const double difference = reference[row * dimensions + c] - queries[query * dimensions + c];
      sum = std::fma(difference, difference, sum);
    }
    return sum;
  }

  // Appends the result of a query that sees only `rows`.
  template <class RowRange>
  void rank(int64_t query, const RowRange& rows, Values& result) const {
    std::vector<std::pair<double, int64_t>> all;
    for (const int64_t row : rows) {
      const double sum = square(query, row);
      if (std::isfinite(sum)) all.emplace_back(sum, row);
    }
    const int64_t found = std::min<int64_t>(k, std::ssize(all));
    std::partial_sort(all.begin(), all.begin() + found, all.end());
    for (int i = 0; i < k; ++i) result.push_back(i < found ? static_cast<double>(all[i].second) : -1);
    for (int i = 0; i < k; ++i) result.push_back(i < found ? std::sqrt(all[i].first) : NAN);
  }

  [[nodiscard]] Values brute_force() const {
    std::vector<int64_t> rows(reference.size() / dimensions);
    std::iota(rows.begin(), rows.end(), 0);
    Values result;
    for (int64_t query = 0; query < query_count(); ++query) rank(query, rows, result);
    return result;
  }

  // What `result` must be if its rows are real, distinct and in order, with their true distances.
  [[nodiscard]] Values ranked_again(const Values& result) const {
    Values wanted;
    for (int64_t query = 0; query < query_count(); ++query) {
      std::set<int64_t> rows;
      for (int i = 0; i < k; ++i) {
        const auto row = static_cast<int64_t>(result[query * 2 * k + i]);
        if (row >= 0 && row * dimensions < std::ssize(reference)) rows.insert(row);
      }
      rank(query, rows, wanted);
    }
    return wanted;
  }
};

KnnCase draw_case(Dice& dice, Shape shape, int64_t dimensions, int k, int64_t rows, int64_t queries) {
  return {dimensions, k, draw(dice, shape, rows, dimensions), draw(dice, shape, queries, dimensions)};
}

testing::AssertionResult has_same_bits(const KnnCase& input, const Values& got, const Values& wanted) {
  for (size_t i = 0; i < wanted.size(); ++i) {
    if (std::bit_cast<uint64_t>(got[i]) == std::bit_cast<uint64_t>(wanted[i]) ||
        (std::isnan(got[i]) && std::isnan(wanted[i])))
      continue;
    return testing::AssertionFailure()
           << fmt::format("{} rows of {}, K {}: query {}, column {} is {}, not {}",
                          input.reference.size() / input.dimensions, input.dimensions, input.k,
                          i / 2 / input.k, i % (size_t{2} * input.k), got[i], wanted[i]);
  }
  return testing::AssertionSuccess();
}

class Knn : public OnEveryBackend {
 protected:
  // In jobs of `most` queries, all in flight at once.
  Values search(const KnnCase& input, const Index& index, int64_t most = INT32_MAX,
                Scalar least = Scalar::u8) {
    if (!backend_) backend_ = backend();
    const Scalar scalar = index->scalar_for(std::max(narrowest(input.queries), least));
    const size_t result_bytes = sizeof(double) * 2 * input.k;
    const Bytes output = allocate_bytes(input.query_count() * result_bytes);
    std::ranges::fill(output.as<double>(), -7.0);
    std::vector<std::unique_ptr<Work>> works;
    for (int64_t first = 0; first < input.query_count(); first += most) {
      const int64_t rows = std::min(most, input.query_count() - first);
      const Bytes queries = bytes_as(
          scalar, std::span(input.queries).subspan(first * input.dimensions, rows * input.dimensions));
      works.push_back(backend_->start({KnnTask{index, rows},
                                       scalar,
                                       {Bytes{}, queries},
                                       Scalar::f64,
                                       output.slice(first * result_bytes, rows * result_bytes)}));
    }
    for (const auto& work : works) work->wait();
    return {output.as<double>().begin(), output.as<double>().end()};
  }

  void expect_exact(const KnnCase& input) {
    EXPECT_TRUE(has_same_bits(input, search(input, input.index()), input.brute_force()));
  }

  Dice dice_{6};

 private:
  std::unique_ptr<Backend> backend_;
};

TEST_P(Knn, ExactInEveryDimensionAndScalar) {
  for (const int dimensions : {1, 2, 3, 5, 16, 17, 33, 128, 130, 300}) {
    for (const Shape shape : {Shape::bytes, Shape::floats, Shape::doubles}) {
      SCOPED_TRACE(static_cast<int>(shape));
      expect_exact(draw_case(dice_, shape, dimensions, dice_.pick({1, 2, 4, 5, 16, 17, 33}),
                             dice_.from(520, 700), dice_.from(30, 70)));
    }
  }
  expect_exact(draw_case(dice_, Shape::floats, 16385, 2, 9, 3));
}

TEST_P(Knn, ExactForEveryK) {
  for (const int k : {1, 2, 3, 4, 5, 8, 9, 16, 17, 33, 1024}) {
    expect_exact(draw_case(dice_, Shape::doubles, 3, k, 1500, 20));
    expect_exact(draw_case(dice_, Shape::bytes, 128, k, 1100, 9));
    expect_exact(draw_case(dice_, Shape::floats, 17, k, 1100, 9));
  }
}

TEST_P(Knn, ExactAroundLeavesAndTilesAndWithTooFewRows) {
  for (const int rows : {0, 1, 3, 6, 15, 16, 17, 32, 33, 63, 64, 65, 127, 128, 129, 257, 259}) {
    const int queries = dice_.pick({1, 15, 16, 17, 33, 129});
    expect_exact(draw_case(dice_, Shape::floats, 3, dice_.pick({4, 17}), rows, queries));
    expect_exact(draw_case(dice_, Shape::bytes, 128, dice_.pick({2, 33}), rows, queries));
    expect_exact(draw_case(dice_, Shape::doubles, 33, dice_.pick({4, 17}), rows, queries));
  }
}

TEST_P(Knn, ExactAmongManyRowsAndForManyQueries) {
  expect_exact(draw_case(dice_, Shape::floats, 3, 4, 21001, 100));
  expect_exact(draw_case(dice_, Shape::doubles, 7, 5, 21001, 30));
  expect_exact(draw_case(dice_, Shape::bytes, 33, 2, 21001, 10));
  expect_exact(draw_case(dice_, Shape::floats, 2, 2, 100, 21001));
  expect_exact(draw_case(dice_, Shape::bytes, 17, 2, 100, 1100));
}

TEST_P(Knn, EqualDistancesGoByRow) {
  for (const Shape shape : {Shape::lattice, Shape::copies}) {
    SCOPED_TRACE(static_cast<int>(shape));
    for (const int dimensions : {1, 2, 3, 5, 17, 128})
      expect_exact(draw_case(dice_, shape, dimensions, dice_.pick({1, 4, 17}), 2500, 20));
  }
  for (const double value : {7.0, 0.5})
    expect_exact({128, 5, Values(size_t{128} * 3000, value), draw(dice_, Shape::lattice, 5, 128)});
}

TEST_P(Knn, ExactInTightClustersAndAtAnyScale) {
  for (const Shape shape :
       {Shape::clusters, Shape::far, Shape::far_floats, Shape::strays, Shape::huge, Shape::tiny}) {
    SCOPED_TRACE(static_cast<int>(shape));
    for (const int dimensions : {2, 3, 17, 130})
      expect_exact(draw_case(dice_, shape, dimensions, dice_.pick({2, 4, 5}), 600, 30));
  }
}

TEST_P(Knn, MissingAndInfiniteValuesAreNeverNeighbours) {
  for (const int dimensions : {1, 3, 17, 128}) {
    for (const double share : {0.0, 0.3, 0.99, 1.0}) {
      KnnCase input = draw_case(dice_, dice_.pick({Shape::bytes, Shape::doubles}), dimensions, 4, 300, 40);
      spoil(dice_, input.reference, dimensions, share);
      spoil(dice_, input.queries, dimensions, 0.3);
      expect_exact(input);
    }
    // The stream refuses such a query, but a backend must stay within its arrays all the same.
    KnnCase far = draw_case(dice_, Shape::doubles, dimensions, 1, 300, 1);
    far.queries[0] = -1.7e308;
    for (const int checks : {0, 20}) EXPECT_FALSE(std::isfinite(search(far, far.index(checks))[1]));
  }
}

TEST_P(Knn, OneIndexServesQueriesOfEveryScalar) {
  for (const int dimensions : {3, 100}) {
    KnnCase input = draw_case(dice_, Shape::bytes, dimensions, 3, 400, 20);
    const Index index = input.index();
    for (const Shape shape : {Shape::far, Shape::bytes, Shape::floats, Shape::strays, Shape::doubles}) {
      input.queries = draw(dice_, shape, 20, dimensions);
      EXPECT_TRUE(has_same_bits(input, search(input, index, 7), input.brute_force()));
    }
  }
}

TEST_P(Knn, ChecksGiveKTrueRowsInOrderForAnyCutIntoJobs) {
  for (const Shape shape : {Shape::bytes, Shape::floats, Shape::doubles, Shape::lattice, Shape::copies,
                            Shape::clusters, Shape::strays, Shape::huge}) {
    for (const int dimensions :
         {dice_.pick({1, 2, 3, 5}), dice_.pick({16, 17, 33}), shape <= Shape::floats ? 128 : 40}) {
      const int checks = dice_.pick({1, 20, 200});
      SCOPED_TRACE(fmt::format("shape {}, checks {}", static_cast<int>(shape), checks));
      KnnCase input =
          draw_case(dice_, shape, dimensions, dice_.pick({1, 2, 5, 17, 33}), dice_.from(300, 500), 20);
      if (shape == Shape::doubles) spoil(dice_, input.reference, dimensions, 0.1);
      if (shape == Shape::doubles) spoil(dice_, input.queries, dimensions, 0.3);
      const Index index = input.index(checks);
      ASSERT_EQ(index->search(), Search::bins);
      const Values got = search(input, index);
      EXPECT_TRUE(has_same_bits(input, got, input.ranked_again(got)));
      EXPECT_EQ(std::ranges::count(got, -1), std::ranges::count(input.brute_force(), -1));
      EXPECT_TRUE(has_same_bits(input, search(input, index, 7, Scalar::f64), got));
    }
  }
}

TEST_P(Knn, ChecksServeTheLargestKAndWideRows) {
  for (const KnnCase& input :
       {draw_case(dice_, Shape::floats, 5, 1024, 3000, 3), draw_case(dice_, Shape::bytes, 130, 2, 100, 5),
        draw_case(dice_, Shape::floats, 2100, 2, 40, 5)}) {
    const Index index = input.index(10);
    ASSERT_EQ(index->search(), Search::bins);
    const Values got = search(input, index);
    EXPECT_TRUE(has_same_bits(input, got, input.ranked_again(got)));
    EXPECT_EQ(std::ranges::count(got, -1), 0);
  }
  const KnnCase few = draw_case(dice_, Shape::floats, 33, 70, 50, 5);
  for (const int checks : {10, 50})
    EXPECT_TRUE(has_same_bits(few, search(few, few.index(checks)), few.brute_force()));
}

TEST_P(Knn, RecallRisesWithChecksAtAnyScale) {
  constexpr int64_t kRows = 4000;
  constexpr int64_t kQueries = 100;
  const auto values_of = [](const std::vector<uint8_t>& bytes) { return Values(bytes.begin(), bytes.end()); };
  static const KnnCase plain{128, 1, values_of(benchmark::sift_like(kRows, 1)),
                             values_of(benchmark::sift_like_queries(kQueries, kRows, 1))};
  const Values truth = search(plain, plain.index());
  const auto recall = [&](const KnnCase& input, int checks) {
    const Values got = search(input, input.index(checks));
    int hits = 0;
    for (int64_t i = 0; i < kQueries; ++i) hits += got[2 * i] == truth[2 * i] ? 1 : 0;
    return hits;
  };
  const int few = recall(plain, 16);
  const int some = recall(plain, 200);
  EXPECT_LT(few, some);
  EXPECT_GE(some, 75);
  EXPECT_GE(recall(plain, 1500), std::max(some, 97));
  for (const auto& [factor, offset] : {std::pair(1.0 / 512, 0.0), {1e-40, 0.0}, {1e40, 1e48}}) {
    KnnCase scaled = plain;
    for (double& value : scaled.reference) value = value * factor + offset;
    for (double& value : scaled.queries) value = value * factor + offset;
    EXPECT_GE(recall(scaled, 200), 75) << factor;
  }
}

SIG_ON_EVERY_BACKEND(Knn);

TEST(NeighbourIndex, ScansOnlyTheFirstKCopiesOfARow) {
  KnnCase copies{20, 3, Values(size_t{20} * 5000, 0.5), {}};
  copies.reference[20] = NAN;
  copies.reference.back() = 7;
  const Index index = copies.index();
  EXPECT_THAT(index->dense_rows(), testing::UnorderedElementsAre(0, 2, 3, 4999));
  EXPECT_EQ(index->count(), 4999);
}

TEST(HostReference, BuildsEachLayoutOnce) {
  Dice dice(1);
  for (const int dimensions : {3, 20}) {
    HostReference reference(Scalar::f64, bytes_as(Scalar::f64, draw(dice, Shape::doubles, 900, dimensions)),
                            dimensions);
    const auto layout = [&](int k, int checks) -> const void* {
      const NeighbourIndex index(reference, reference.plan(k, checks), 1);
      return index.search() == Search::tree ? index.tree().rows.data() : index.dense_rows().data();
    };
    const void* exact = layout(1, 0);
    const void* bins = layout(1, 20);
    EXPECT_NE(exact, bins);
    EXPECT_EQ(layout(100, 0), exact);
    EXPECT_EQ(layout(9, 50), bins);
  }
}

TEST(NeighbourIndex, NamesItsLimits) {
  const auto index_of = [](const Values& values, int k) {
    return [=] { static_cast<void>(KnnCase{2, k, values, {}}.index()); };
  };
  EXPECT_THAT(index_of({1, 2}, 1025), fails_with("limit of 1024"));
  EXPECT_THAT(index_of({1, 2}, 0), fails_with("from 1"));
  EXPECT_THAT(index_of({1, 2, INFINITY, -1e200}, 1),
              fails_with("row 1 (counted from 0) has the coordinate -1e+200"));
  EXPECT_THAT(index_of({0, 1e-200}, 1), fails_with("squared distances vanish"));
  // The size alone is refused, before a value is read.
  EXPECT_THAT(
      [] {
        NeighbourIndex(Scalar::u8, {nullptr, nullptr, size_t{1} << 31}, 1, 1, 0);
      },
      fails_with("the limit is 2147483647"));
}

TEST(NeighbourIndex, FindsTheNarrowestScalar) {
  EXPECT_EQ(narrowest({0, 255}), Scalar::u8);
  for (const double value : Values{256, -1, 0.5, NAN, INFINITY})
    EXPECT_EQ(narrowest({0, value}), Scalar::f32) << value;
  for (const double value : {0.1, 16777217.0, 1e39, 1e-60})
    EXPECT_EQ(narrowest({0, value}), Scalar::f64) << value;
}

}  // namespace
}  // namespace sig::test
