#include "kernels/stream/resampler.h"

#include "kernels/base/error.h"

namespace sig {

Resampler::Stages::Stages(Resampler& owner, const Rows* first_rows)
    : methods(owner.input_, owner.options_.method, owner.options_.column_methods, first_rows),
      merger(owner.input_, methods.all(), owner.duplicates_, owner.context_.is_live),
      sampler(owner.context_, owner.input_, owner.options_, methods, owner.timetable_, owner.delivery_) {
  if (owner.duplicates_ == Duplicates::keep && methods.binned().count < methods.all().count) {
    throw Error("--duplicates keep is for mean, sum, min and max, but some columns are interpolated ({})",
                methods.describe());
  }
  if (!owner.timetable_.listed().empty() && methods.binned().count > 0) {
    throw UsageError("mean, sum, min and max need bins of one length; give --rate or --every, not --like");
  }
  if (!owner.timetable_.listed().empty() && methods.filtered().count > 0) {
    throw UsageError("sinc needs an even output rate; give --rate or --every, not --like");
  }
}

Resampler::Resampler(const StreamContext& context, Format input, ResampleOptions options)
    : context_(context),
      input_(std::move(input)),
      output_(input_),
      options_(std::move(options)),
      reorder_(options_.reorder.value_or(context.is_live ? 0 : 256)),
      duplicates_(options_.duplicates.value_or(context.is_live ? Duplicates::first : Duplicates::mean)),
      timetable_(input_, options_.target),
      delivery_(context, input_.type, options_.output_type.value_or(input_.type), "--gaps drop or "),
      sorter_(input_, reorder_, context.is_live) {
  output_.type = options_.output_type.value_or(input_.type);
  stages_.emplace(*this, nullptr);
  if (const auto fill = ratio(); fill && fill->floor() > options_.max_fill) {
    throw Error("{} output rows between two input rows are past the limit of {}; --max-fill raises it",
                fill->to_double(), options_.max_fill);
  }
}

void Resampler::announce() {
  timetable_.describe(output_);
  delivery_.set_format(output_);
  has_format_ = true;
}

void Resampler::feed(const Rows& rows) {
  if (rows.count == 0) return;
  if (!std::exchange(has_rows_, true) && options_.finds_quaternions) stages_.emplace(*this, &rows);
  stages_->methods.watch_angles(rows);
  if (input_.timing == Timing::stamped) {
    merge(sorter_.feed(rows), false);
  } else {
    sample(rows, false);
  }
}

void Resampler::merge(const std::vector<Rows>& sorted, bool is_last) {
  std::vector<Rows> distinct;
  for (const Rows& rows : sorted) std::ranges::move(stages_->merger.feed(rows), std::back_inserter(distinct));
  if (is_last) std::ranges::move(stages_->merger.flush(), std::back_inserter(distinct));
  for (const Rows& rows : distinct) sample(rows, is_last || &rows != &distinct.back());
}

void Resampler::sample(const Rows& rows, bool more_follows) {
  Sampler& sampler = stages_->sampler;
  if (!sampler.has_signal()) {
    const int64_t knot = rows.times.size > 0 ? rows.times.as<const int64_t>().front() : rows.offset;
    if (timetable_.start(knot, sampler.leads()) || !has_format_) announce();
  }
  sampler.feed(rows, more_follows);
}

void Resampler::end_signal(bool is_last) {
  merge(sorter_.flush(), true);
  if (!has_format_) announce();
  stages_->sampler.end_signal(is_last);
}

void Resampler::reset() {
  sorter_.flush();
  stages_->merger.flush();
  stages_->sampler.clear();
}

double Resampler::look_ahead() const {
  const Sampler& sampler = stages_->sampler;
  const int64_t held = input_.timing == Timing::stamped ? reorder_ + (stages_->merger.waits() ? 1 : 0) : 0;
  return sampler.look_ahead() + static_cast<double>(held) * sampler.usual_seconds().value_or(0);
}

std::optional<Rational> Resampler::ratio() const {
  if (input_.timing == Timing::stamped || !timetable_.listed().empty()) return std::nullopt;
  return 1 / timetable_.step();
}

void Resampler::report() {
  Reporter& reporter = context_.reporter;
  if (!stages_->methods.doubt().empty()) reporter.warn(stages_->methods.doubt());
  sorter_.report(reporter);
  stages_->merger.report(reporter);
  stages_->sampler.report(reporter, delivery_.report());
  if (const auto step = stages_->sampler.usual_seconds()) {
    const size_t listed = timetable_.listed().size();
    reporter.summarize(fmt::format("{:.6g} Hz to {}", 1 / *step,
                                   listed > 0 ? counted(listed, "given time", "given times")
                                              : fmt::format("{:.6g} Hz", output_.rate.to_double())));
  }
  reporter.summarize(stages_->methods.describe());
}

}  // namespace sig
