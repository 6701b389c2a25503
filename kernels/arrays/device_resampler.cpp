#include "kernels/arrays/device_resampler.h"

#include <algorithm>
#include <deque>

#include "kernels/arrays/device_filter.h"
#include "kernels/arrays/device_interpolator.h"
#include "kernels/base/error.h"
#include "kernels/base/quantity.h"
#include "kernels/resample/resample_core.h"
#include "kernels/run/warnings.h"

namespace sig {
namespace {

// A whole signal is computed in groups of columns, of which none is narrower than a third of this. All groups
// then get the same kernels as the whole would, and so the same bits.
constexpr int64_t kLeastGroupColumns = 1024;
constexpr int64_t kManyChannels = 24;

void refuse_host_options(const ResampleOptions& options) {
  const auto refuse = [](const Message& what) {
    throw UsageError("{} is not computed on a GPU; move the array to the CPU", what);
  };
  if (is_bin(options.method) || options.method == Method::smooth)
    refuse(Message("`method={}`", name_of(options.method)));
  if (!options.column_methods.empty()) refuse(Message("`column-method`"));
  if (options.drops_missing) refuse(Message("`gaps=drop`"));
  if (options.target.times) refuse(Message("`like`"));
  if (options.target.calendar) refuse(Message("a calendar step of `every`"));
}

// Returns the latency of a stream with these options, and throws the errors that it would.
double stream_look_ahead(const Schema& column, const ResampleOptions& options, bool is_live) {
  struct NoOutput final : Output {
    void set_schema(const Schema& /*schema*/) override {}
    Bytes allocate(size_t size) override { return allocate_bytes(size); }
    void submit(Job /*job*/, Finish /*finish*/) override {}
    JobStats run(Job /*job*/) override { return {}; }
    void send(Finish /*finish*/) override {}
  } output;
  HeldWarnings unused;
  return ResampleCore({output, unused, is_live}, column, options).look_ahead(0, false);
}

// The longest run of missing cells that rows wait for, if its column has no limit.
int64_t longest_wait(const Schema& input, const ResampleOptions& options, bool is_live) {
  constexpr int64_t kMostHeldBytes = 256 << 20;
  if (!is_live)
    return kMostHeldBytes / static_cast<int64_t>(input.type.size()) /
           std::min(input.columns, kLeastGroupColumns);
  return options.wait ? std::max<int64_t>(to_int64((*options.wait * input.time.rate).floor()), 1) : 10;
}

Schema one_column(Schema schema) {
  schema.columns = 1;
  schema.types.clear();
  return schema;
}

// Views 64-bit integers as pairs of 32-bit ones, which f64 holds exactly.
Array as_halves(Array array) {
  array.type.element = NumberType::i32;
  array.shape.push_back(2);
  array.strides.push_back(static_cast<int64_t>(array.type.size()));
  return array;
}

// Clears the imaginary parts of `array`, and returns the real ones.
Array real_parts(ArrayCall& call, Array array) {
  array.type.parts = 1;
  std::array<std::byte, sizeof(double)> zero{};
  Array zeros = call.dense(Array::over({{}, zero.data()}, array.type, {1}), array.type);
  zeros.shape = array.shape;
  zeros.strides.assign(array.shape.size(), 0);
  Array imaginary = array;
  imaginary.data += array.type.size();
  call.copy(imaginary, zeros);
  return array;
}

}  // namespace

// What stays the same from signal to signal.
class DeviceResampler::Plan {
 public:
  Plan(int device, const Schema& input, const ResampleOptions& asked, bool is_live)
      : column(one_column(input)),
        options(asked),
        look_ahead(stream_look_ahead(column, options, is_live)),
        gap_rules(column, gap_options(column, options, *make_output_times(column, options.target))),
        interpolation{
            make_cuda_backend(device, 1),
            gap_rules,
            longest_wait(input, options, is_live),
            is_sinc() ? Method::spline : options.method,
            options.ends,
            {compute_scalar(input.type.scalar,
                            is_sinc() ? input.type.scalar : options.output_type.value_or(input.type).scalar),
             input.type.parts},
            is_float(input.type.scalar),
            is_live,
            is_sinc()},
        may_oversample_(!is_live && input.columns * input.type.parts < kManyChannels),
        output_times_(make_output_times(column, options.target)) {
    start();
  }

  [[nodiscard]] bool is_sinc() const { return options.method == Method::sinc; }

  [[nodiscard]] const UniformTimes& times() const { return *output_times_->uniform(); }

  // How many outputs a signal of so many rows has.
  [[nodiscard]] int64_t outputs(int64_t rows) const {
    return times().count_wanted(times().first_from(0), times().first_from(rows));
  }

  // Whether every output is a copy of an input.
  [[nodiscard]] bool picks() const {
    return is_sinc() ? filters.empty() : is_in<Family::pick>(options.method);
  }

  // How many columns of a whole signal go into one group.
  [[nodiscard]] int64_t group_columns(int64_t rows) const {
    const double longer = static_cast<double>(rows) / std::min(times().mean_step(), 1.0);
    const double fitting = filters.empty()
                               ? DeviceInterpolation::kMostNumbers / longer
                               : 0x1p25 / (longer + 2 * static_cast<double>(filters.back().margin()));
    return std::max(static_cast<int64_t>(fitting) / column.type.parts, kLeastGroupColumns);
  }

  void warn(Reporter& reporter, const JobStats& job_stats) const {
    if (job_stats.spoiled > 0) warn_of_spoiled(reporter, job_stats.spoiled);
    if (job_stats.outside > 0 && gap_rules.is_default()) warn_of_open_gaps(reporter);
    if (!is_sinc() && times().mean_step() >= kAliasingStep)
      warn_of_skipped_samples(reporter, times().mean_step());
    if (job_stats.bridge.word != 0 && !options.max_gap && !(is_sinc() && options.limits_gaps)) {
      const auto& seconds = times().knots().seconds;
      const double step = job_stats.bridge.step();
      warn_of_bridge(
          reporter, column.describe_column(job_stats.bridge.curve()),
          seconds ? describe_seconds(step * seconds->to_double()) : fmt::format("{:.0f} rows", step));
    }
    if (job_stats.uneven > 0) is_sinc() ? warn_of_uneven_sinc(reporter) : warn_of_uneven_spline(reporter);
  }

  const Schema column;  // The input's schema, with one column.
  const ResampleOptions options;
  const double look_ahead;
  const GapLimits gap_rules;
  DeviceInterpolation interpolation;
  std::deque<DeviceFilter> filters;

 private:
  // Numbers the outputs, and plans their filters.
  void start() {
    output_times_->start(0, false);
    if (is_sinc() && !copies_rows(times().first_knot(), times().step())) {
      const SampleType type{sinc_scalar(column, options, true), column.type.parts};
      const std::vector<FilterDesign> cascade = design(type.scalar);
      const std::vector<Rational> starts = filter_starts(cascade, times().first_knot());
      for (size_t i = 0; i < cascade.size(); ++i)
        filters.emplace_back(cascade[i], starts[i], type, i + 1 < cascade.size());
    }
  }

  // The CPU's cascade, since that decides which outputs next to a gap are missing. Weights that do not repeat
  // are worth making only if many channels share them.
  [[nodiscard]] std::vector<FilterDesign> design(Scalar scalar) const {
    const Split split = split_for(column, options, false);
    const std::vector<FilterDesign> direct = design_cascade(times().step(), options.quality, split);
    const bool oversamples =
        split == Split::least_work && may_oversample_ && DeviceFilter::lacks_period(direct.back(), scalar);
    return design_cascade(times().step(), options.quality, oversamples ? Split::oversampled : split);
  }

  bool may_oversample_;  // A second filter would add to a live signal's delay.
  std::unique_ptr<OutputTimes> output_times_;
};

// The stages of one signal, or of a group of its columns.
class DeviceResampler::Signal {
 public:
  // Unless it `expects_missing`, the first filter reads the values directly, and a missing cell is a
  // surprise.
  Signal(Plan& plan, IndexRange columns, bool expects_missing) : times_(plan.times()) {
    std::vector<int64_t> first_rows = {0};
    for (const DeviceFilter& filter : plan.filters)
      first_rows.push_back(filter.plan().clock().first_after(first_rows.back()) - 1);
    auto wanted = times_.wanted(times_.first_from(0), INT64_MAX);
    for (size_t i = plan.filters.size(); i-- > 0;) {
      head_ =
          &filters_.emplace_back(plan.filters[i], first_rows[i], wanted, expects_missing, *head_, findings);
      wanted = {first_rows[i], INT64_MAX};
    }
    if (!filters_.empty() && !(expects_missing && plan.interpolation.may_miss)) return;
    const Rational start = filters_.empty() ? times_.first_knot() : 0;
    const Rational step = filters_.empty() ? times_.step() : 1;
    const DeviceInterpolator::Signal signal{columns.first, columns.count, Clock(start, step, false),
                                            step.to_double(), wanted};
    head_ = &interpolator_.emplace(plan.interpolation, signal, *head_, findings);
  }

  [[nodiscard]] int64_t end_row() const { return end_row_; }

  void feed(ArrayCall& call, const Array& rows, bool is_last) {
    end_row_ += rows.shape[0];
    if (is_last && !filters_.empty()) filters_.front().stop_at(times_.first_from(end_row_));
    head_->take(call, rows, is_last);
  }

  DeviceResult result;
  DeviceFindings findings;
  int64_t given_outputs = 0;

 private:
  const UniformTimes& times_;
  int64_t end_row_ = 0;
  std::deque<DeviceFilterStage> filters_;  // From the last to the first.
  std::optional<DeviceInterpolator> interpolator_;
  DeviceStage* head_ = &result;
};

DeviceResampler::DeviceResampler(int device, const Schema& input, const ResampleOptions& options,
                                 bool is_live) {
  refuse_host_options(options);
  plan_ = std::make_unique<Plan>(device, input, options, is_live);
}

DeviceResampler::~DeviceResampler() = default;

void DeviceResampler::reset() { signal_.reset(); }

double DeviceResampler::look_ahead() const { return plan_->look_ahead; }

// Filters first try without looking for missing cells, which would cost them a quarter of their time.
JobStats DeviceResampler::resample_whole(ArrayCall& call, const Array& values, const Array& result,
                                         int64_t first_column) {
  const int64_t columns = channels_of(values) / values.type.parts;
  if (columns > plan_->group_columns(values.shape[0])) {
    int axis = 1;
    while (values.shape[axis] == 1) ++axis;
    const int64_t length = values.shape[axis];
    JobStats both;
    for (const IndexRange half : {IndexRange{0, length / 2}, IndexRange{length / 2, length - length / 2}}) {
      both.add(resample_whole(call, values.part(axis, half), result.part(axis, half),
                              first_column + columns / length * half.first));
    }
    return both;
  }
  for (bool expects_missing = false;; expects_missing = true) {
    Signal signal(*plan_, {first_column, columns}, expects_missing);
    signal.result.open(call, result);
    signal.feed(call, values, true);
    if (!signal.findings.is_surprised) return signal.findings.job_stats;
  }
}

void DeviceResampler::feed(ArrayCall& call, const Array& values, bool is_last,
                           const MakeResult& make_result) {
  // After an exception the next block starts a new signal.
  std::unique_ptr<Signal> signal = std::move(signal_);
  if (!signal && values.shape[0] == 0) {
    make_result(0);
    return;
  }
  const bool is_halved =
      plan_->picks() && size_of(values.type.element) == 8 && !is_float(values.type.element);
  const Array rows = is_halved ? as_halves(values) : values;
  const bool is_whole = !signal && is_last;
  if (!signal && !is_last)
    signal = std::make_unique<Signal>(*plan_, IndexRange{0, channels_of(rows) / rows.type.parts}, true);
  if (!is_last) signal->feed(call, rows, false);

  const int64_t total = is_last ? plan_->outputs((is_whole ? 0 : signal->end_row()) + rows.shape[0])
                                : signal->given_outputs + signal->result.waiting_rows();
  Array result = make_result(total - (is_whole ? 0 : std::exchange(signal->given_outputs, total)));
  if (result.type.parts > values.type.parts) result = real_parts(call, result);
  const Array picked =
      is_halved && result.type != values.type ? call.allocate(values.type, result.shape) : result;
  const Array written = is_halved ? as_halves(picked) : result;
  if (signal) signal->result.open(call, written);
  if (signal && is_last) signal->feed(call, rows, true);
  const JobStats job_stats = is_whole ? resample_whole(call, rows, written, 0) : signal->findings.job_stats;
  if (picked.data != result.data) call.copy(result, picked);

  if (is_last) {
    if (total == 0) warn_of_no_output(call, plan_->options.target.start || plan_->options.target.end);
    return plan_->warn(call, job_stats);
  }
  signal->result.close();
  signal_ = std::move(signal);
}

}  // namespace sig
