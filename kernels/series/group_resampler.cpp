#include "kernels/series/group_resampler.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include <exception>
#include "kernels/base/error.h"
#include "kernels/times/calendar.h"

namespace sig {
namespace {

SampleType series_type(const Schema& input, const ResampleOptions& options) {
  return {compute_scalar(input.type.scalar, options.output_type.value_or(input.type).scalar),
          input.type.parts};
}

ResampleOptions options_for_series(const KeySplit& split, ResampleOptions options) {
  options.output_type = series_type(split.table, options);
  options.finds_key = false;
  for (ColumnChoice& choice : options.column_methods) {
    for (const int64_t column : std::exchange(choice.columns, {})) {
      if (const auto own = split.in_series(column)) choice.columns.push_back(*own);
    }
  }
  return options;
}

Decider::Kinds kinds_for_series(const KeySplit& split, Sample sample) {
  if (sample.empty()) return std::nullopt;
  KeyNumbers numbers(split.table, split.key);
  std::vector<size_t> groups;
  for (const RowRef& row : sample) groups.push_back(numbers.of(row));
  GroupBatch keyless(split);
  for (const RowRef& row : sample) {
    if (row.row == 0) keyless.add(*row.rows, std::vector<uint32_t>(row.rows->count));
  }
  FirstRows rows;
  rows.add(keyless.deal(nullptr).front().rows);
  return find_kinds(split.series, rows.sample(std::ssize(sample)), true, groups);
}

}  // namespace

GroupResampler::Group::Group(GroupResampler& owner, size_t number) : owner_(owner), number_(number) {
  // Each group goes by its own clock, and by the offsets of its own dates.
  if (owner.split_.series.time.may_wrap) counter.emplace(owner.split_.series.time);
  ResampleOptions options = owner.series_options_;
  options.target = owner.target_for_group();
  resampler.emplace(StreamContext{*this, *this, owner.context_.is_live}, owner.split_.series,
                    std::move(options), owner.kinds_);
}

Bytes GroupResampler::Group::allocate(size_t size) {
  return owner_.context_.is_asynchronous ? owner_.context_.output.allocate(size) : allocate_bytes(size);
}

JobStats GroupResampler::Group::run(Job job) {
  if (owner_.context_.is_asynchronous) return owner_.context_.output.run(std::move(job));
  return make_cpu_backend(1)->start(std::move(job))->wait();
}

void GroupResampler::Group::take(const std::vector<Rows>& results) {
  const std::lock_guard lock(owner_.join_mutex_);
  for (const Rows& rows : results) owner_.join_.add(number_, schema_, rows);
}

void GroupResampler::Group::report(Diagnostic diagnostic) {
  const std::lock_guard lock(owner_.join_mutex_);
  if (diagnostic.code == Code::summary) {
    if (number_ == 0) owner_.context_.reporter.report(std::move(diagnostic));
  } else if (owner_.told_.emplace(diagnostic.code, diagnostic.message.options()).second) {
    diagnostic.message = Message("in group '{}', {}", owner_.join_.label(number_), diagnostic.message);
    owner_.context_.reporter.report(std::move(diagnostic));
  } else {
    ++owner_.untold_;
  }
}

GroupResampler::GroupResampler(const StreamContext& context, Schema input, ResampleOptions options,
                               Sample sample)
    : context_(context),
      split_(std::move(input), options.key),
      options_(std::move(options)),
      series_options_(options_for_series(split_, options_)),
      kinds_(kinds_for_series(split_, sample)),
      numbers_(split_.table, split_.key),
      join_(context, split_, options_, series_type(split_.table, options_)) {}

// All groups share one grid, so `origin=first` means the table's first row.
void GroupResampler::start_grid(const Rows& rows) {
  Target& target = series_options_.target;
  if (split_.table.time.timing != Timing::stamped || !std::exchange(target.counts_from_first, false)) return;
  target.origin = rows.knot(0);
  if (target.calendar) target.calendar->anchor_at(rows.knot(0) * split_.table.time.tick());
}

Target GroupResampler::target_for_group() const {
  Target target = series_options_.target;
  if (target.calendar) target.calendar = std::make_shared<Calendar>(*target.calendar);
  return target;
}

bool GroupResampler::retarget(const Target& target, SampleType output_type) {
  // These two set the layout of the results that wait in the join.
  if (!target.calendar != !options_.target.calendar ||
      output_type != options_.output_type.value_or(split_.table.type))
    return false;
  const SampleType type = series_type(split_.table, options_);
  ResampleOptions trial = series_options_;
  trial.target = target;
  const Resampler checked(context_, split_.series, std::move(trial), kinds_);

  const Target before = std::exchange(series_options_.target, target);
  if (Target& now = series_options_.target; now.counts_from_first && !before.counts_from_first) {
    now.counts_from_first = false;
    now.origin = before.origin;
    if (now.calendar) now.calendar->anchor_at(before.origin.value_or(0) * split_.table.time.tick());
  }
  return std::ranges::all_of(
      groups_, [&](Group& group) { return group.resampler->retarget(target_for_group(), type); });
}

void GroupResampler::gather(const Rows& rows) {
  std::vector<uint32_t> groups(rows.count);
  for (int64_t row = 0; row < rows.count; ++row) {
    const size_t number = groups[row] = numbers_.of({&rows, row});
    if (number == is_in_signal_.size()) {
      if (number == kMostGroups)
        throw Error(at(rows.describe(row)), "`by` gives more than 1,000,000 groups, which is the limit");
      join_.add_group({&rows, row});
      is_in_signal_.push_back(0);
    }
    if (std::exchange(is_in_signal_[number], 1) != 0 && number != last_group_) is_mixed_ = true;
    last_group_ = number;
  }
  batch_.add(rows, std::move(groups));
}

void GroupResampler::feed(const Rows& rows) {
  // Each call of a group's resampler has a fixed cost, so a file's rows are gathered first.
  constexpr size_t kMostGatheredBytes = 24 << 20;
  if (rows.count == 0) return;
  if (is_in_signal_.empty()) start_grid(rows);

  if (!context_.is_live) {
    gather(rows);
    if (batch_.bytes() >= kMostGatheredBytes) resample_gathered();
    return;
  }
  // One row at a time, so that the order of the results does not depend on the buffer boundaries.
  for (int64_t row = 0; row < rows.count; ++row) {
    gather(slice(split_.table, rows, row, 1));
    resample_gathered();
    release_live(last_group_);
  }
  join_.send(false);
}

void GroupResampler::resample_gathered() {
  const size_t bytes = batch_.bytes();
  std::vector<GroupBatch::Dealt> dealt = batch_.deal(context_.threads);
  if (dealt.empty()) return;
  while (groups_.size() < is_in_signal_.size()) groups_.emplace_back(*this, groups_.size());
  // Of several errors, the first group's counts, whichever thread meets one first.
  std::vector<std::exception_ptr> failures(dealt.size());
  const auto feed_some = [&](int64_t first, int64_t end) {
    for (int64_t i = first; i < end; ++i) {
      Group& group = groups_[dealt[i].group];
      try {
        Rows rows = std::exchange(dealt[i].rows, {});
        if (group.counter) group.counter->unwrap(rows);
        group.resampler->feed(rows);
      } catch (...) {
        failures[i] = std::current_exception();
      }
    }
  };
  cpu::share(context_.is_asynchronous ? nullptr : context_.threads, std::ssize(dealt),
             4 * bytes / dealt.size(), feed_some);
  for (size_t i = 0; i < dealt.size(); ++i) {
    if (failures[i]) std::rethrow_exception(failures[i]);
    recount(groups_[dealt[i].group]);
    if (context_.is_live) unheard_.push_back(dealt[i].group);
  }
}

void GroupResampler::recount(Group& group) {
  Stats now;
  group.resampler->count(now);
  const Stats before = std::exchange(group.share, now);
  for (const auto counter : {&Stats::garbled, &Stats::late, &Stats::duplicate, &Stats::gaps, &Stats::stalls})
    stats_.*counter += now.*counter - before.*counter;
  if (now.missing) stats_.missing = stats_.missing.value_or(0) + *now.missing - before.missing.value_or(0);
  look_ahead_ = std::max(look_ahead_, group.resampler->look_ahead());
}

// A pivot's row waits for every group, but only until the leading group is far enough ahead. The first row
// always waits that long, so that the groups become known.
void GroupResampler::release_live(size_t group) {
  if (!options_.pivots) return join_.release_group(group);
  int64_t least = INT64_MAX;
  int64_t most = INT64_MIN;
  double slowest = 0;
  for (size_t i = 0; i < groups_.size(); ++i) {
    least = std::min(least, join_.latest(i));
    most = std::max(most, join_.latest(i));
    slowest = std::max(slowest, groups_[i].resampler->core().usual_seconds().value_or(kLeastPause));
  }
  if (most == INT64_MIN) return;
  const double wait =
      look_ahead_ + (options_.wait ? options_.wait->to_double() : std::max(3 * slowest, 2 * kLeastPause));
  const Schema& table = split_.table;
  const double ticks = table.time.timing == Timing::none ? 0 : wait / table.time.tick().to_double();
  const auto overdue =
      static_cast<int64_t>(std::max(Int128{most} - static_cast<Int128>(ticks), Int128{INT64_MIN}));
  first_result_ = first_result_.value_or(most);
  if (overdue >= *first_result_) join_.release_to(std::max(least, overdue));
}

void GroupResampler::end_signal(bool is_last) {
  resample_gathered();
  for (size_t number = 0; number < groups_.size(); ++number) {
    Group& group = groups_[number];
    if (std::exchange(is_in_signal_[number], 0) == 0) continue;
    is_last ? group.resampler->finish() : group.resampler->flush();
    recount(group);
    if (!is_mixed_ && !options_.pivots) join_.release_group(number);
  }
  join_.release_to(INT64_MAX);
  join_.send(true);
  join_.restart();
  is_mixed_ = false;
  first_result_.reset();
}

void GroupResampler::warn_so_far() {
  for (const size_t number : std::exchange(unheard_, {})) groups_[number].resampler->warn_so_far();
  join_.report(false);
}

void GroupResampler::report() {
  std::vector<std::string> names;
  names.reserve(split_.key.size());
  for (const KeyColumn& column : split_.key) names.push_back(name_of(split_.table, column));
  Reporter& reporter = context_.reporter;
  reporter.summarize(
      fmt::format("{} by '{}'{}", counted(groups_.size(), "group", "groups"), fmt::join(names, "' and '"),
                  groups_.size() > 1 ? fmt::format(" (figures for '{}')", join_.label(0)) : ""));
  std::set<std::string> methods;
  for (size_t number = 0; number < groups_.size(); ++number) {
    Resampler& resampler = *groups_[number].resampler;
    resampler.report();
    if (methods.insert(resampler.core().describe_methods()).second && number > 0)
      reporter.summarize(
          fmt::format("for '{}' {}", join_.label(number), resampler.core().describe_methods()));
  }
  if (untold_ > 0)
    reporter.summarize(counted(untold_, "more warning like those above", "more warnings like those above"));
  join_.report(true);
}

}  // namespace sig
