#include "kernels/run/output_stage.h"

#include <cstring>

#include "kernels/base/error.h"
#include "kernels/device_bytes.h"
#include "kernels/run/exact_integers.h"
#include "kernels/run/mend.h"
#include "kernels/run/warnings.h"

namespace sig {
namespace {

Bytes with_imaginary_zeros(const Bytes& real, size_t scalar_size) {
  Bytes complex = allocate_bytes(2 * real.size);
  std::memset(complex.data, 0, complex.size);
  for (size_t i = 0; i < real.size; i += scalar_size)
    std::memcpy(complex.data + 2 * i, real.data + i, scalar_size);
  return complex;
}

// Returns (first row, count) for each run of rows that are not all NaN.
std::vector<std::pair<int64_t, int64_t>> filled_runs(std::span<const double> values, int64_t channels) {
  std::vector<std::pair<int64_t, int64_t>> runs;
  for (int64_t row = 0; row * channels < std::ssize(values); ++row) {
    if (std::ranges::all_of(values.subspan(row * channels, channels),
                            [](double value) { return std::isnan(value); }))
      continue;
    if (runs.empty() || runs.back().first + runs.back().second != row) runs.emplace_back(row, 0);
    ++runs.back().second;
  }
  return runs;
}

}  // namespace

void check_output_type(SampleType input, SampleType output) {
  if (input.is_complex() && !output.is_complex()) {
    throw Error(
        "the samples are complex ({}), and {} would lose their imaginary parts; give a complex `output-type`",
        input.name(), output.name());
  }
}

void throw_disordered_row(Location row) {
  throw Error(std::move(row), "the knots must be finite, and rise or fall strictly");
}

void warn_of_lost_values(Reporter& reporter, const JobStats& job_stats, SampleType output) {
  if (job_stats.clipped > 0) {
    reporter.warn(Code::inaccurate, "{} beyond the range of {} and {}; a wider `output-type` keeps {}",
                  counted(job_stats.clipped, "sample is", "samples are"), output.name(),
                  is_float(output.scalar) ? "became infinite" : "clipped",
                  job_stats.clipped == 1 ? "it" : "them");
  }
  if (job_stats.spoiled > 0) warn_of_spoiled(reporter, job_stats.spoiled);
}

OutputStage::OutputStage(const StreamContext& context, SampleType input, SampleType output, Message advice)
    : output_(context.output),
      reporter_(context.reporter),
      input_type_(input),
      advice_(std::move(advice)),
      is_live_(context.is_live) {
  check_output_type(input, output);
}

void OutputStage::set_schema(const Schema& schema) {
  Schema output = without_residual_columns(schema);
  if (schema.type != source_type_) output.forget_column_types();
  output_.set_schema(output);
  schema_ = schema;
}

int64_t OutputStage::number(Rows& rows) {
  submitted_end_ = rows.offset + rows.count;
  const int64_t wanted = submitted_end_ <= end_ ? rows.count : std::max<int64_t>(end_ - rows.offset, 0);
  rows.offset += shift_;
  return wanted;
}

void OutputStage::submit(Job job, Rows rows) {
  const int64_t wanted = number(rows);
  if (wanted == 0 && rows.count > 0) return;
  job.output_scalar = schema_.type.scalar;
  const size_t size = rows.count * schema_.columns * input_type_.parts * size_of(job.output_scalar);
  const bool may_stay =
      !needed_host_ && schema_.residual_of.empty() && schema_.type.parts == input_type_.parts;
  job.output = rows.values = may_stay ? output_.allocate_result(size) : output_.allocate(size);
  const bool may_mend = std::holds_alternative<FirTask>(job.task) && is_float(job.output_scalar);
  const bool always_stays = !may_mend && is_on_device(job.output) && output_.takes_missing_on_device();
  auto complete = [this, rows = std::move(rows), to_mend = may_mend ? job : Job{}, may_mend, always_stays,
                   wanted](JobStats job_stats) mutable {
    needed_host_ = !job_stats.is_complete && !always_stays;
    if (needed_host_) to_mend.output = rows.values = on_host(rows.values);
    if (may_mend && job_stats.needs_mending) job_stats.spoiled = recompute_at_gaps(to_mend);
    rows = finish(std::move(rows), job_stats);
    if (wanted < rows.count) rows = slice(schema_, rows, 0, wanted);
    return std::vector<Rows>{std::move(rows)};
  };
  output_.submit(std::move(job), std::move(complete));
  throw_if_cut();
}

void OutputStage::submit_through_host(std::optional<ResampleTask> task, std::array<Bytes, 2> input, Rows rows,
                                      Fill fill, bool drops_missing) {
  const int64_t wanted = number(rows);
  if (wanted == 0 && rows.count > 0) return;
  const int64_t channels = schema_.columns * input_type_.parts;
  const Bytes wide = rows.values = output_.allocate(rows.count * channels * sizeof(double));
  if (!task) std::ranges::fill(wide.as<double>(), NAN);
  auto complete = [this, channels, drops_missing, wanted, rows = std::move(rows),
                   fill = std::move(fill)](const JobStats& job_stats) mutable {
    job_stats_.add(job_stats);
    fill(rows.values.as<double>());
    if (wanted < rows.count) rows = slice(schema_, rows, 0, wanted);
    if (!drops_missing) return std::vector<Rows>{narrowed(rows)};
    std::vector<Rows> kept;
    for (const auto& [first, count] : filled_runs(rows.values.as<const double>(), channels)) {
      kept.push_back(narrowed(slice(schema_, rows, first, count)));
      if (is_cut_) break;
    }
    return kept;
  };
  if (task) {
    output_.submit({std::move(*task), input_type_.scalar, std::move(input), Scalar::f64, wide},
                   std::move(complete));
  } else {
    output_.send(std::move(complete));
  }
  throw_if_cut();
}

Rows OutputStage::narrowed(Rows rows) {
  const Scalar scalar = schema_.type.scalar;
  if (scalar == Scalar::f64) return finish(std::move(rows), {});
  const Bytes wide =
      std::exchange(rows.values, allocate_bytes(rows.values.size / sizeof(double) * size_of(scalar)));
  const JobStats job_stats =
      make_cpu_backend(1)->start({ConvertTask{}, Scalar::f64, {Bytes{}, wide}, scalar, rows.values})->wait();
  return finish(std::move(rows), job_stats);
}

Rows OutputStage::finish(Rows rows, const JobStats& job_stats) {
  throw_if_cut();
  if (job_stats.first_disordered != JobStats::kNone)
    throw_disordered_row(at(rows.describe(static_cast<int64_t>(job_stats.first_disordered))));
  if (job_stats.first_missing != JobStats::kNone) rows = cut_at_missing(rows, job_stats.first_missing);
  job_stats_.add(job_stats);
  if (!schema_.residual_of.empty()) return join_integers(schema_, std::move(rows));
  if (schema_.type != SampleType{Scalar::f64}) rows.residuals = {};
  if (schema_.type.parts > input_type_.parts)
    rows.values = with_imaginary_zeros(rows.values, size_of(schema_.type.scalar));
  return rows;
}

// An integer output cannot hold NaN, so this throws. Live, the rows before the NaN are delivered first.
Rows OutputStage::cut_at_missing(const Rows& rows, uint64_t scalar) {
  const auto cell = static_cast<int64_t>(scalar / input_type_.parts);
  const int64_t row = cell / schema_.columns;
  const std::string place =
      rows.lines || schema_.time.timing == Timing::none
          ? rows.describe(row)
          : fmt::format("the row at {} s", (time_of(schema_, rows, row) * schema_.time.tick()).to_double());
  cut_.where = at(place);
  cut_.message = Message("{} of the result is missing, which {} cannot hold; give {}`output-type={}f32`",
                         schema_.describe_column(cell % schema_.columns), schema_.type.name(), advice_,
                         schema_.type.is_complex() ? "c" : "");
  if (!is_live_ || row == 0) throw Error(cut_);
  is_cut_ = true;
  return slice(schema_, rows, 0, row);
}

void OutputStage::throw_if_cut() const {
  if (is_cut_) throw Error(cut_);
}

JobStats OutputStage::report() {
  throw_if_cut();
  job_stats_.spoiled += std::exchange(spoiled_before_, 0);
  const JobStats job_stats = std::exchange(job_stats_, {});
  warn_of_lost_values(reporter_, job_stats, schema_.type);
  return job_stats;
}

}  // namespace sig
