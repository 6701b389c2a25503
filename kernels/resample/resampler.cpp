#include "kernels/resample/resampler.h"

#include <algorithm>

#include "kernels/base/error.h"
#include "kernels/device_bytes.h"

namespace sig {
namespace {

// In ticks: a little less than --max-fill allows, so that no rounding takes a bridged jump past it.
int64_t longest_jump(const ResampleOptions& options, const OutputTimes& output_times) {
  const double ticks = output_times.step().to_double() * static_cast<double>(options.max_fill);
  return static_cast<int64_t>(output_times.listed() != nullptr ? 0x1p61
                                                               : std::min(ticks * (1 - 0x1p-20), 0x1p61));
}

}  // namespace

Resampler::Stages::Stages(Resampler& owner, const Rows* first_rows)
    : methods(owner.input_, owner.options_.method, owner.options_.column_methods, first_rows),
      merger(owner.input_, methods.all(), owner.duplicates_, owner.context_.is_live),
      core(owner.context_, owner.input_, owner.options_, methods, owner.output_times_, owner.output_stage_) {
  if (owner.duplicates_ == Duplicates::keep && methods.binned().count < methods.all().count) {
    throw Error("--duplicates keep is for mean, sum, min and max, but some columns are interpolated ({})",
                methods.describe());
  }
}

Resampler::Resampler(const StreamContext& context, Format input, ResampleOptions options)
    : context_(context),
      input_(std::move(input)),
      output_(input_),
      options_(std::move(options)),
      reorder_(options_.reorder.value_or(context.is_live ? 0 : 256)),
      duplicates_(options_.duplicates.value_or(context.is_live ? Duplicates::first : Duplicates::mean)),
      output_times_(input_, options_.target),
      output_stage_(context, input_.type, options_.output_type.value_or(input_.type), "--gaps drop or "),
      restamper_(input_, {options_.dejitters, context.is_live, longest_jump(options_, output_times_)}),
      sorter_(input_, reorder_, context.is_live) {
  output_.type = options_.output_type.value_or(input_.type);
  if (output_times_.listed() != nullptr) {
    const ColumnMethods methods(input_, options_.method, options_.column_methods, nullptr);
    const char* advice = options_.role == Role::aligned ? "--rate or --every" : "--rate or --every, not --like";
    if (methods.binned().count > 0)
      throw UsageError("mean, sum, min and max need bins of one length; give {}", advice);
    if (methods.filtered().count > 0) throw UsageError("sinc needs an even output rate; give {}", advice);
  }
  stages_.emplace(*this, nullptr);
  if (const auto fill = ratio(); fill && fill->floor() > options_.max_fill) {
    throw Error("{} output rows between two input rows are past the limit of {}; --max-fill raises it",
                fill->to_double(), options_.max_fill);
  }
  if (options_.role == Role::aligned && output_times_.listed() != nullptr)
    watermark_.emplace(input_, output_times_, stages_->core.longest_step());
  const bool is_cheap = input_.timing == Timing::stamped && !context.is_asynchronous;
  if (options_.role != Role::inner && (context.is_live || is_cheap)) missing_ = 0;
}

void Resampler::announce() {
  output_times_.describe(output_);
  output_stage_.set_format(output_);
  has_format_ = true;
}

// Bins, filters, angles and the watch for late columns read the values.
bool Resampler::takes_device_rows() const {
  const Tracks tracks = stages_->methods.interpolated();
  return !context_.is_live && tracks.list == nullptr && tracks.count > 0;
}

void Resampler::feed(const Rows& rows) {
  if (rows.count == 0) return;
  // The first row may show a quaternion.
  if (!has_rows_ && is_on_device(rows.values)) return feed(on_host(rows));
  if (!std::exchange(has_rows_, true) && options_.role != Role::inner) stages_.emplace(*this, &rows);
  if (missing_) *missing_ += count_missing(input_.type, rows.values, context_.threads);
  if (orders_rows()) {
    sort(restamper_.feed(rows));
  } else {
    stages_->methods.watch_angles(rows);
    admit(rows, false);
  }
}

void Resampler::sort(const std::vector<Restamper::Stretch>& stretches) {
  for (const auto& [rows, starts_anew] : stretches) {
    if (starts_anew) end_signal(false);
    stages_->methods.watch_angles(rows);
    const std::vector<Rows> sorted = sorter_.feed(rows);
    if (context_.is_live && duplicates_ == Duplicates::error) {
      for (const Rows& part : sorted) merge_up_to_repeat(part);
    } else {
      merge(sorted, false);
    }
  }
}

// A recording keeps the rows before a refused time, also those that came in the same buffer.
void Resampler::merge_up_to_repeat(const Rows& rows) {
  const auto times = rows.times.as<const int64_t>();
  const int64_t sound = std::min(std::ranges::adjacent_find(times) - times.begin() + 1, rows.count);
  merge({slice(input_, rows, 0, sound)}, false);
  if (sound < rows.count) merge({slice(input_, rows, sound, rows.count - sound)}, false);
}

void Resampler::merge(const std::vector<Rows>& sorted, bool is_last) {
  std::vector<Rows> distinct;
  for (const Rows& rows : sorted) std::ranges::move(stages_->merger.feed(rows), std::back_inserter(distinct));
  if (is_last) std::ranges::move(stages_->merger.flush(), std::back_inserter(distinct));
  for (const Rows& rows : distinct) admit(rows, is_last || &rows != &distinct.back());
}

void Resampler::admit(const Rows& rows, bool more_follows) {
  if (options_.on_ordered) options_.on_ordered(rows);
  if (!watermark_) return sample(rows, more_follows);
  watermark_->add(rows);
  resume();
}

void Resampler::resume() {
  ResampleCore& core = stages_->core;
  while (const auto rows = watermark_ ? watermark_->pass(core.last_knot()) : std::nullopt) {
    // Listed times have no bins or filters to start anew, so the rows of any signal can wait for room.
    rows->count > 0 ? sample(*rows, true) : core.end_signal(true);
  }
  core.resume();
}

void Resampler::sample(const Rows& rows, bool more_follows) {
  ResampleCore& core = stages_->core;
  if (!core.last_knot() && (output_times_.start(rows.knot(0), core.leads()) || !has_format_)) announce();
  core.feed(rows, more_follows);
}

void Resampler::end_signal(bool is_last) {
  merge(sorter_.flush(), true);
  if (!has_format_) announce();
  if (!watermark_) return stages_->core.end_signal(is_last);
  watermark_->add({});
  resume();
}

void Resampler::end_input(bool is_last) {
  sort(restamper_.flush());
  end_signal(is_last);
}

void Resampler::reset() {
  restamper_.flush();
  sorter_.flush();
  stages_->merger.flush();
  stages_->core.clear();
}

std::optional<Resampler::Coverage> Resampler::coverage() const {
  const ResampleCore& core = stages_->core;
  const bool awaits_start = is_held_back() && !core.last_knot() && !core.holds_rows();
  if (!core.first_row() && !awaits_start) return std::nullopt;
  const int64_t settled = awaits_start ? output_times_.listed()->end() : core.settled();
  const auto [first, end] = output_times_.wanted(core.first_row().value_or(settled), settled);
  return Coverage{first, end, core.first_row().has_value(), output_times_.is_over_at(settled)};
}

bool Resampler::is_past_horizon() const {
  const auto knot = stages_->core.last_knot();
  return knot && !output_times_.is_known_to(*knot);
}

double Resampler::look_ahead() const {
  const int64_t held = orders_rows() ? reorder_ + (stages_->merger.waits() ? 1 : 0) : 0;
  return stages_->core.look_ahead() + static_cast<double>(held) * usual_seconds().value_or(0);
}

std::optional<Rational> Resampler::ratio() const {
  if (input_.timing == Timing::stamped || output_times_.listed() != nullptr) return std::nullopt;
  return 1 / output_times_.step();
}

void Resampler::count(Stats& stats) const {
  restamper_.count(stats);
  stats.late += sorter_.dropped();
  stats.duplicate += stages_->merger.repeats();
  if (missing_) stats.missing = stats.missing.value_or(0) + *missing_;
  if (watermark_) stats.gaps += watermark_->gaps();
  stages_->core.count(stats);
}

void Resampler::warn_of_rows(bool is_end) {
  Reporter& reporter = context_.reporter;
  const std::string& doubt = stages_->methods.doubt();
  if (!doubt.empty() && !std::exchange(has_told_doubt_, true)) reporter.warn(doubt);
  restamper_.report(reporter, is_end);
  sorter_.report(reporter, is_end);
  stages_->merger.report(reporter, is_end);
}

void Resampler::warn_so_far() {
  warn_of_rows(false);
  stages_->core.warn_so_far(context_.reporter);
}

void Resampler::report() {
  Reporter& reporter = context_.reporter;
  warn_of_rows(true);
  stages_->core.report(reporter, output_stage_.report());
  // A live line has not settled in the steps that make the usual one.
  if (const auto step = restamper_.fitted_step() ? restamper_.fitted_step() : usual_seconds()) {
    const TimeList* list = output_times_.listed();
    reporter.summarize(fmt::format("{:.6g} Hz to {}", 1 / *step,
                                   list != nullptr ? counted(list->end(), "given time", "given times")
                                                   : fmt::format("{:.6g} Hz", output_.rate.to_double())));
  }
  reporter.summarize(stages_->methods.describe());
}

}  // namespace sig
