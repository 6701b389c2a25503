#include "kernels/order/row_orderer.h"

#include <algorithm>

#include "kernels/cpu/scan.h"
#include "kernels/run/exact_integers.h"

namespace sig {

RowOrderer::RowOrderer(const StreamContext& context, const Schema& schema, const Options& options,
                       OrderedSink& sink)
    : context_(context),
      schema_(schema),
      sink_(sink),
      restamper_(schema, {options.dejitters, context.is_live, options.longest_jump}),
      sorter_(schema, options.reorder.value_or(context.is_live ? 0 : 256), context.is_live,
              options.refuses_restarts),
      merger_(schema, options.tracks, options.duplicates.value_or(usual_duplicates(context.is_live)),
              context.is_live) {
  // Counting takes a pass over the cells, which would be most of the work on a regular file or beside a GPU.
  if (context.is_live || (schema.time.timing == Timing::stamped && !context.is_asynchronous)) missing_ = 0;
}

void RowOrderer::feed(Rows rows) {
  if (missing_) *missing_ += count_missing(schema_.type, rows.values, context_.threads);
  if (!schema_.residual_of.empty()) rows = split_integers(schema_, std::move(rows));
  if (schema_.time.timing == Timing::stamped) return sort(restamper_.feed(rows));
  sink_.preview(rows);
  sink_.feed(rows, false);
}

void RowOrderer::sort(const std::vector<Restamper::Stretch>& stretches) {
  for (const auto& [rows, starts_anew] : stretches) {
    if (starts_anew) end_signal(false);
    sink_.preview(rows);
    const std::vector<Rows> sorted = sorter_.feed(rows);
    if (context_.is_live && merger_.rule() == Duplicates::error) {
      for (const Rows& part : sorted) merge_up_to_repeat(part);
    } else {
      merge(sorted, false);
    }
  }
}

// Passes on the rows before a repeated time, so that a recording has them when the repeat throws.
void RowOrderer::merge_up_to_repeat(const Rows& rows) {
  const auto times = rows.times.as<const int64_t>();
  const int64_t sound = std::min(std::ranges::adjacent_find(times) - times.begin() + 1, rows.count);
  merge({slice(schema_, rows, 0, sound)}, false);
  if (sound < rows.count) merge({slice(schema_, rows, sound, rows.count - sound)}, false);
}

void RowOrderer::merge(const std::vector<Rows>& sorted, bool is_last) {
  std::vector<Rows> distinct;
  for (const Rows& rows : sorted) std::ranges::move(merger_.feed(rows), std::back_inserter(distinct));
  if (is_last) std::ranges::move(merger_.flush(), std::back_inserter(distinct));
  for (const Rows& rows : distinct) sink_.feed(rows, is_last || &rows != &distinct.back());
}

void RowOrderer::end_signal(bool is_last) {
  merge(sorter_.flush(), true);
  sink_.end_signal(is_last);
}

void RowOrderer::flush(bool is_last) {
  sort(restamper_.flush());
  end_signal(is_last);
}

void RowOrderer::clear() {
  restamper_.flush();
  sorter_.flush();
  merger_.flush();
}

int64_t RowOrderer::look_ahead() const {
  return schema_.time.timing == Timing::stamped ? sorter_.reach() + (merger_.waits() ? 1 : 0) : 0;
}

void RowOrderer::count(Stats& stats) const {
  restamper_.count(stats);
  stats.late += sorter_.dropped();
  stats.duplicate += merger_.repeats();
  if (missing_) stats.missing = stats.missing.value_or(0) + *missing_;
}

void RowOrderer::report(bool is_end) {
  restamper_.report(context_.reporter, is_end);
  sorter_.report(context_.reporter, is_end);
  merger_.report(context_.reporter, is_end);
}

}  // namespace sig
