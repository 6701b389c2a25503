#include "kernels/knn/knn_stream.h"

#include <cstring>
#include <limits>

#include "kernels/base/error.h"
#include "kernels/points/coordinates.h"
#include "kernels/points/neighbour_index.h"

namespace sig {
namespace {

std::vector<std::string> names_of(const Schema& schema, const std::vector<int64_t>& columns) {
  std::vector<std::string> names;
  if (schema.names.empty()) return names;
  for (const int64_t column : columns) names.push_back(schema.names[column]);
  return names;
}

bool differ_in_order(std::vector<std::string> a, std::vector<std::string> b) {
  if (a == b) return false;
  std::ranges::sort(a);
  std::ranges::sort(b);
  return a == b;
}

// The result has k index columns and k distance columns, and keeps the input's time and text columns.
Schema result_schema(const Schema& input, int k, SampleType type) {
  Schema output = input;
  output.type = type;
  output.columns = int64_t{2} * k;
  output.names.clear();
  for (const char* stem : {"index", "distance"}) {
    for (int place = 1; place <= k; ++place) output.names.push_back(fmt::format("{}{}", stem, place));
  }
  for (SideColumn& side : output.side) side.before = side.before == 0 ? 0 : output.columns;
  output.types.assign(k, ColumnType::index);
  output.types.resize(output.columns, ColumnType::number);
  output.is_kept.clear();
  output.passthrough.clear();
  if (!output.is_text) output.notes.clear();
  output.is_audio = output.is_24_bit = output.has_unnamed_grid = false;
  return output;
}

// `to_scalar` must be able to hold every value exactly.
void convert(Scalar from_scalar, const Bytes& from, Scalar to_scalar, const Bytes& to) {
  with_scalar(from_scalar, [&]<class From>(From) {
    const auto copy = [&]<class To>(To) {
      std::ranges::transform(from.as<const From>(), to.as<To>().begin(),
                             [](From value) { return static_cast<To>(value); });
    };
    if (to_scalar == Scalar::u8) return copy(uint8_t{});
    return to_scalar == Scalar::f32 ? copy(float{}) : copy(double{});
  });
}

}  // namespace

ReferenceRows::ReferenceRows(std::string path, const Schema& input, const MatchOptions& options)
    : path_(std::move(path)),
      options_(options),
      input_columns_(search_columns(input)),
      input_names_(names_of(input, input_columns_)) {}

void ReferenceRows::add(const Schema& schema, const Rows& rows) {
  const std::vector<int64_t> columns = search_columns(schema);
  if (columns.size() != input_columns_.size()) {
    throw Error(
        "the reference has {}, but the input has {}; coordinates are the columns x, y, z, else all columns "
        "of numbers, and `select` picks those of an input that is a table",
        counted(columns.size(), "dimension", "dimensions"), input_columns_.size());
  }
  if (pieces_.empty()) has_other_order_ = differ_in_order(names_of(schema, columns), input_names_);
  scalar_ = schema.type.scalar;
  pieces_.push_back(select_columns(schema, rows, columns, allocate_bytes));
  rows_ += rows.count;
}

void ReferenceRows::build(Reporter& reporter) {
  if (has_other_order_) {
    reporter.warn(Code::guessed,
                  "{} has the input's columns in another order, and they are compared by place, not by name",
                  path_);
  }
  const Bytes values = allocate_bytes(rows_ * input_columns_.size() * size_of(scalar_));
  std::byte* to = values.data;
  for (Bytes& piece : pieces_) {
    to = std::copy_n(piece.data, piece.size, to);
    piece = {};
  }
  index_ = with_source(path_, [&] {
    return std::make_shared<NeighbourIndex>(scalar_, values, std::ssize(input_columns_), options_.searched(),
                                            options_.checks, options_.threads);
  });
}

RowCost ReferenceRows::cost() const { return search_cost(index_->plan(), index_->scalar_for(Scalar::u8)); }

KnnStream::KnnStream(const StreamContext& context, const Schema& input, ReferenceRows reference,
                     SampleType output_type)
    : output_(context.output),
      reporter_(context.reporter),
      input_(input),
      reference_(std::move(reference)),
      index_(*reference_.index_),
      output_stage_(context, {Scalar::f64}, output_type) {
  check_type(output_type);
  if (context.is_live && input.type.scalar == Scalar::f64) {
    bad_rows_.emplace(
        [](std::span<const double> row) { return std::ranges::any_of(row, is_past_coordinate_limit); },
        fmt::format("a coordinate is past the limit of {}", kMostCoordinate));
  }
  output_stage_.set_schema(result_schema(input, reference_.options_.k, output_type));
}

void KnnStream::check_type(SampleType type) const {
  const bool holds_rows = with_scalar(type.scalar, [&]<class T>(T) {
    return std::is_signed_v<T> && reference_.rows_ <= int64_t{1} << std::numeric_limits<T>::digits;
  });
  if (holds_rows) return;
  throw Error("{} cannot hold the indices -1 to {} of {}; give `output-type=f64`", type.name(),
              reference_.rows_ - 1, reference_.path_);
}

KnnStream::Queries KnnStream::queries_of(const Rows& rows) {
  const Allocate allocate = [this](size_t size) { return output_.allocate(size); };
  const Scalar given = input_.type.scalar;
  Bytes values = select_columns(input_, rows, reference_.input_columns_, allocate);
  if (bad_rows_) values = bad_rows_->blank(given, values, rows);
  check_coordinates(given, values, index_.dimensions(), rows.offset);
  const Scalar scalar = index_.scalar_for(narrowest_scalar(given, values));
  if (scalar == given) return {scalar, values};
  const Bytes converted = allocate(values.size / size_of(given) * size_of(scalar));
  convert(given, values, scalar, converted);
  return {scalar, converted};
}

void KnnStream::feed(const Rows& rows) {
  const size_t result_bytes = 2 * sizeof(double) * index_.k();
  const int64_t most = rows_per_job(std::max(result_bytes, index_.dimensions() * input_.type.size()));
  for (int64_t first = 0; first < rows.count; first += most) {
    Rows part = slice(input_, rows, first, std::min(most, rows.count - first));
    const Queries queries = queries_of(part);
    part.values = output_.allocate(part.count * result_bytes);
    part.residuals = {};
    output_.submit({KnnTask{reference_.index_, part.count},
                    queries.scalar,
                    {Bytes{}, queries.values},
                    Scalar::f64,
                    part.values},
                   [this, part](const JobStats&) { return std::vector<Rows>{complete(part)}; });
  }
}

Rows KnnStream::complete(Rows rows) {
  const int64_t k = index_.k();
  const double ratio = reference_.options_.ratio;
  double* result = rows.values.as<double>().data();
  for (int64_t row = 0; row < rows.count; ++row, result += 2 * k) {
    counts_.unanswered += result[0] < 0 ? 1 : 0;
    if (ratio == 0) continue;
    apply_ratio_test(ratio, k, result);
    counts_.matches += result[0] >= 0 ? 1 : 0;
  }
  if (k > reference_.options_.k) {
    const Bytes both = std::exchange(rows.values, allocate_bytes(rows.values.size / 2));
    const auto nearest = rows.values.as<double>();
    for (size_t i = 0; i < nearest.size(); ++i) nearest[i] = both.as<const double>()[2 * i];
  }
  return output_stage_.narrowed(std::move(rows));
}

void KnnStream::report() {
  if (bad_rows_) bad_rows_->warn(reporter_, true);
  output_stage_.report();
  const Counts counts = std::exchange(counts_, {});
  std::string search = index_.search() == Search::tree ? "exact by k-d tree" : "exact by full scan";
  if (index_.search() == Search::bins)
    search = fmt::format("best bin first with {} checks", reference_.options_.checks);
  reporter_.summarize(fmt::format("the nearest {} of {} in {}", reference_.options_.k,
                                  counted(reference_.rows_, "reference row", "reference rows"),
                                  counted(index_.dimensions(), "dimension", "dimensions")));
  reporter_.summarize(search);
  if (const int64_t left_out = reference_.rows_ - index_.count(); left_out > 0)
    reporter_.summarize(counted(left_out, "reference row", "reference rows") + " missing or infinite");
  if (counts.unanswered > 0)
    reporter_.summarize(counted(counts.unanswered, "row", "rows") + " with no neighbour");
  if (reference_.options_.ratio > 0)
    reporter_.summarize(counted(counts.matches, "row passes", "rows pass") + " the ratio test");
}

}  // namespace sig
