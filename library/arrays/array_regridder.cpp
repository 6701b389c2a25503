#include "library/arrays/array_regridder.h"

#include <algorithm>

#include "kernels/base/error.h"
#include "kernels/run/backend_choice.h"
#include "kernels/run/output_stage.h"
#include "kernels/run/rescaled.h"
#include "library/operations/regrid.h"

namespace sig {
namespace {

// Plans and kernels count a row's cells, and a job's rows, in 32 bits.
constexpr int64_t kMostRegridItems = 1'000'000'000;

Settings array_regrid_settings(const OptionTexts& options) {
  static const std::vector<Property> kProperties = [] {
    std::vector<Property> all = RegridOperation::properties();
    std::ranges::move(common_properties(), std::back_inserter(all));
    return all;
  }();
  if (options.contains("axis")) throw UsageError("`axis` is a parameter for arrays, and no option");
  return parse_settings(kProperties, options, "regrid");
}

// The types on the way of the values through a job.
struct RegridTypes {
  ElementType values;  // How the call's arrays are viewed.
  ElementType result;
  SampleType input;  // The job's.
  SampleType output;
  Scaling scaling;

  [[nodiscard]] Scalar computed() const { return compute_scalar(input.scalar, output.scalar); }
};

RegridTypes regrid_types(const Settings& settings, Method method, ElementType values, ElementType result) {
  // A method that picks samples moves a 64-bit integer as two halves, which f64 holds exactly.
  const bool is_long = values.element == NumberType::i64 || values.element == NumberType::u64;
  if (is_long && values.parts == 1 && result == values && traits_of(method).has(MethodTraits::kExact))
    values = result = {NumberType::i32, 2};
  RegridTypes types{values, {result.element, values.parts}, values.for_kernels(), result.for_kernels(), {}};
  check_output_type(types.input, types.output);
  if (keeps_full_scale(settings, types.input, types.output, false)) {
    types.scaling = FullScale(types.input.scalar, false).onto(FullScale(types.output.scalar, false));
    types.input.scalar = types.computed();
  }
  types.output.parts = values.parts;
  return types;
}

// Checks the knots or the grid, and moves their axis last. `values` has its axis last already, and is
// stretched to their shape where its size is 1.
void fit_points(Array& points, const char* name, Array& values, int axis) {
  if (points.type.parts != 1) throw Error("`{}` must be real numbers, not {}", name, points.type.name());
  if (points.rank() == 1) return;
  const auto refuse = [&] {
    throw Error(
        "`{}` has the shape {}, but must be one vector, or have one along axis {} for each signal of {}",
        name, describe(points.shape), axis, describe(values.with_axis_moved(values.rank() - 1, axis).shape));
  };
  if (points.rank() != values.rank()) refuse();
  Array moved = points.with_axis_moved(axis, points.rank() - 1);
  for (int i = 0; i + 1 < values.rank(); ++i) {
    if (moved.shape[i] == 1 || moved.shape[i] == values.shape[i]) continue;
    if (values.shape[i] != 1) refuse();
    values.shape[i] = moved.shape[i];
    values.strides[i] = 0;
  }
  points = std::move(moved);
}

// An array of the values' rank counts as one with a vector for each row, also if it holds only one. A
// signal's result then does not depend on how many others are in the call.
GivenPoints given_points(ArrayCall& call, const std::optional<Array>& points, Scalar scalar) {
  if (!points) return {};
  if (points->rank() > 1)
    return {GivenPoints::Kind::for_each_row, point_type(points->type, scalar), points->shape.back()};
  const PointType type = point_type(points->type, Scalar::f32);
  return {GivenPoints::Kind::one_vector, type, points->shape[0],
          call.dense(*points, element_type(type), kHost).bytes()};
}

void clear_imaginary_parts(ArrayCall& call, Array result) {
  result.type.parts = 1;
  result.data += result.type.size();
  uint64_t bits = 0;
  Array zeros = call.dense(
      Array::over({.owner = {}, .data = reinterpret_cast<std::byte*>(&bits)}, result.type, {}), result.type);
  zeros.shape = result.shape;
  zeros.strides.assign(result.rank(), 0);
  call.copy(result, zeros);
}

// Runs the jobs of one call, each on a box of the signals. All arrays have their axis last.
class RegridBatches {
 public:
  RegridBatches(ArrayCall& call, Backend& backend, const PlannedRegrid& planned, const RegridTypes& types,
                Array values, Array result)
      : call_(call),
        backend_(backend),
        types_(types),
        task_{planned.setup.plan(), 0, planned.tables},
        values_(std::move(values)),
        result_(std::move(result)),
        result_type_(std::exchange(result_.type, types.result)) {
    values_.type = types.values;
  }

  // Takes the knots or the grid, if they are an array with a vector for each row.
  void add_points(size_t table, std::optional<Array> points) {
    if (!points || points->rank() == 1) return;
    bool is_shared = true;
    for (int i = 0; i + 1 < points->rank(); ++i) is_shared &= points->shape[i] == 1;
    task_.tables.at(table).is_shared = is_shared;
    if (is_shared) return set_table(table, dense_table(table, *points));
    for (int i = 0; i + 1 < points->rank(); ++i) {
      if (std::exchange(points->shape[i], values_.shape[i]) == 1) points->strides[i] = 0;
    }
    own_points_.emplace_back(table, std::move(*points));
  }

  JobStats run() {
    for_each_box(signal_shape(), most_rows(), [this](std::span<const IndexRange> box) {
      call_.check_interrupt();
      run_box(box);
    });
    return job_stats_;
  }

 private:
  [[nodiscard]] std::span<const int64_t> signal_shape() const {
    return std::span(values_.shape).first(values_.rank() - 1);
  }

  // Whether a job can use the array's own memory.
  [[nodiscard]] bool is_ready(const Array& array, ElementType type) const {
    const size_t alignment = call_.device() == kHost ? 1 : 16;
    return array.type == type && array.device == call_.device() && array.is_dense() &&
           reinterpret_cast<uintptr_t>(array.data) % alignment == 0;
  }

  // A GPU takes all rows in one job if that needs no working memory.
  [[nodiscard]] int64_t most_rows() const {
    const Scalar scalar = task_.has_integer_knots() ? Scalar::f64 : types_.computed();
    const ElementType type = ElementType::of({scalar, types_.input.parts});
    const size_t row_bytes = std::max(values_.shape.back(), result_.shape.back()) * type.size();
    if (call_.device() == kHost) return rows_per_job(row_bytes);
    const bool is_in_place = is_ready(values_, type) && is_ready(result_, type) && types_.scaling.is_none() &&
                             std::ranges::all_of(own_points_, [&](const auto& own) {
                               return is_ready(own.second, element_type(task_.tables.at(own.first).type)) &&
                                      !needs_extents(own.first);
                             });
    return is_in_place ? kMostRegridItems : std::max<int64_t>((64 << 20) / row_bytes, 1);
  }

  [[nodiscard]] bool needs_extents(size_t table) const {
    return table == RegridTask::grid_table && has_extents(task_.plan->rule().method);
  }

  Array dense_table(size_t table, const Array& points) {
    return call_.dense(points, element_type(task_.tables.at(table).type));
  }

  void set_table(size_t table, const Array& points) {
    task_.tables.at(table).bytes = points.bytes();
    if (!needs_extents(table)) return;
    const RegridTask::Table on_host{call_.dense(points, points.type, kHost).bytes(),
                                    task_.tables.at(table).type};
    task_.tables[RegridTask::extent_table] =
        extents_of(task_.plan->rule().method, on_host, points.shape.back(), task_.has_integer_knots());
  }

  void run_box(std::span<const IndexRange> box) {
    const Array input = call_.scaled(values_.part(box), ElementType::of(types_.input), types_.scaling);
    const Array place = result_.part(box);
    const ElementType type = ElementType::of(types_.output);
    const bool is_direct =
        place.type == type && place.is_dense() &&
        (place.device == kHost || reinterpret_cast<uintptr_t>(place.data) % type.size() == 0);
    const Array output = is_direct ? place : call_.allocate(type, place.shape);
    for (const auto& [table, points] : own_points_) set_table(table, dense_table(table, points.part(box)));
    task_.rows = input.count() / input.shape.back();
    const JobStats job_stats = call_.run(backend_, {.task = task_,
                                                    .input_scalar = types_.input.scalar,
                                                    .input = {Bytes{}, input.bytes()},
                                                    .output_scalar = types_.output.scalar,
                                                    .output = output.bytes(),
                                                    .is_wide = task_.has_integer_knots()});
    check(job_stats);
    if (!is_direct) call_.copy(place, output);
    job_stats_.add(job_stats);
    rows_done_ += task_.rows;
  }

  void check(const JobStats& job_stats) const {
    if (job_stats.first_disordered != JobStats::kNone)
      throw_disordered_row(signal_at(job_stats.first_disordered));
    if (job_stats.first_missing == JobStats::kNone) return;
    const uint64_t cell = job_stats.first_missing / types_.input.parts;
    throw Error(signal_at(cell / result_.shape.back()),
                "the result at index {} of the grid is missing, which {} cannot hold; give {}, or "
                "`output-type={}f64`",
                cell % result_.shape.back(), result_type_.name(), outside_advice(),
                result_type_.parts > 1 ? "c" : "");
  }

  // Names a row of the present job by its indices on the other axes.
  [[nodiscard]] Location signal_at(uint64_t row) const {
    if (values_.rank() == 1) return {};
    Shape index(signal_shape().size());
    int64_t rest = rows_done_ + static_cast<int64_t>(row);
    for (auto i = std::ssize(index) - 1; i >= 0; rest /= values_.shape[i--])
      index[i] = rest % values_.shape[i];
    return at("signal " + (index.size() == 1 ? std::to_string(index[0]) : describe(index)));
  }

  ArrayCall& call_;
  Backend& backend_;
  const RegridTypes& types_;
  RegridTask task_;
  Array values_;
  Array result_;
  ElementType result_type_;                           // As the user has it.
  std::vector<std::pair<size_t, Array>> own_points_;  // With the number of their table.
  JobStats job_stats_;
  int64_t rows_done_ = 0;
};

}  // namespace

ArrayRegridder::ArrayRegridder(OptionTexts options)
    : option_texts_(std::move(options)),
      settings_(array_regrid_settings(option_texts_)),
      output_type_(sample_type_named(settings_.text("output-type"))),
      reads_files_(settings_.text("grid").starts_with('@') || settings_.text("knots").starts_with('@')) {}

// On arrays in host memory the CPU is faster than the way through a GPU, so `auto` stays there.
Backend& ArrayRegridder::backend(ArrayCall& call) {
  std::unique_ptr<Backend>& backend = backends_[call.device()];
  if (!backend && call.device() != kHost && settings_.text("backend") == "cpu")
    throw UsageError("the array is on a GPU and is computed there, which `backend=cpu` forbids");
  if (!backend) {
    backend = call.device() == kHost
                  ? choose_backend(settings_, {}, std::nullopt)
                  : make_cuda_backend(call.device(), static_cast<int>(settings_.integer("threads")));
  }
  call.use_threads(backend->threads());
  return *backend;
}

const RegridOptions& ArrayRegridder::options(ArrayCall& call, bool has_grid) {
  if (options_ && has_grid == has_grid_ && !reads_files_) return *options_;
  key_.reset();
  options_ = RegridOperation::options_for(settings_, has_grid, call);
  has_grid_ = has_grid;
  return *options_;
}

const PlannedRegrid& ArrayRegridder::plan(ArrayCall& call, Key key) {
  if (!key_ || key.type != key_->type || key.count != key_->count || !key.knots.equals(key_->knots) ||
      !key.grid.equals(key_->grid)) {
    key_.reset();
    for (Bytes* numbers : {&key.knots.numbers, &key.grid.numbers}) {
      if (numbers->owner || numbers->size == 0) continue;
      const Bytes borrowed = std::exchange(*numbers, allocate_bytes(numbers->size));
      std::copy_n(borrowed.data, borrowed.size, numbers->data);
    }
    planned_ = plan_regrid(*options_, key.type, key.count, key.knots, key.grid);
    key_ = std::move(key);
  }
  planned_->setup.warn_of_plan(call);
  return *planned_;
}

void ArrayRegridder::regrid(ArrayCall& call, Array values, std::optional<Array> grid,
                            std::optional<Array> knots, int axis) {
  Backend& chosen = backend(call);
  const RegridOptions& asked = options(call, grid.has_value());
  axis = values.axis_index(axis);
  const int last = values.rank() - 1;
  if (axis != last) values = values.with_axis_moved(axis, last);
  if (knots && asked.knots != RegridOptions::Knots::header)
    throw UsageError("`knots` is given both as an array and as an option");
  if (knots) fit_points(*knots, "knots", values, axis);
  if (asked.knots == RegridOptions::Knots::in_row) {
    const int64_t half = inline_knot_count(values.shape[last]);
    knots = values.part(last, {0, half});
    knots->type.parts = 1;
    values = values.part(last, {half, half});
  }
  if (grid) fit_points(*grid, "grid", values, axis);

  const ElementType result_type = output_type_ ? ElementType::of(*output_type_) : values.type;
  const RegridTypes types = regrid_types(settings_, asked.method, values.type, result_type);
  const auto make_result = [&](int64_t count) {
    Shape shape = values.shape;
    shape[last] = count;
    std::rotate(shape.begin() + axis, shape.end() - 1, shape.end());
    Array result = call.make_result(result_type, shape);
    return axis == last ? result : result.with_axis_moved(axis, last);
  };
  const int64_t count = values.shape[last];
  if (grid && grid->shape.back() == 0) {
    make_result(0);
    return;
  }
  if (count == 0) throw Error("the signals have no values to interpolate, since axis {} is empty", axis);
  if (std::max(count, grid ? grid->shape.back() : 0) > kMostRegridItems)
    throw Error("a signal and its grid may each have at most 1,000,000,000 points");

  const PlannedRegrid& planned = plan(call, {{types.computed(), types.input.parts},
                                             count,
                                             given_points(call, knots, types.computed()),
                                             given_points(call, grid, Scalar::f32)});
  Array result = make_result(planned.setup.plan()->query_count());
  if (result.count() == 0) return;
  if (result_type.parts > values.type.parts) clear_imaginary_parts(call, result);
  RegridBatches batches(call, chosen, planned, types, std::move(values), std::move(result));
  batches.add_points(RegridTask::knot_table, std::move(knots));
  batches.add_points(RegridTask::grid_table, std::move(grid));
  const JobStats job_stats = batches.run();
  warn_of_lost_values(call, job_stats, types.output);
  planned.setup.warn_of_results(call, job_stats);
}

}  // namespace sig
