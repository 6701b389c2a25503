#include "kernels/order/merger.h"

#include <algorithm>

#include "kernels/base/error.h"
#include "kernels/cpu/scan.h"
#include "kernels/device_bytes.h"
#include "kernels/methods/rotation.h"
#include "kernels/plan/rounding.h"

namespace sig {

Merger::Merger(const Schema& schema, const Tracks& tracks, Duplicates rule, bool is_live)
    : schema_(schema),
      tracks_(tracks),
      rule_(rule),
      waits_(rule != Duplicates::error && (rule != Duplicates::first || !is_live)) {}

std::vector<Rows> Merger::feed(const Rows& rows) {
  if (rule_ == Duplicates::keep) return {rows};
  rows_ += rows.count;
  const auto times = rows.times.as<const int64_t>();
  if (time_ == times.front() || step_range(times).least == 0) return merge(on_host(rows));
  std::vector<Rows> distinct = flush();
  time_ = times.back();
  const int64_t count = rows.count - (waits_ ? 1 : 0);
  if (count > 0) distinct.push_back(slice(schema_, rows, 0, count));
  if (waits_) open_ = copy_of(schema_, rows, count, 1);
  return distinct;
}

std::vector<Rows> Merger::merge(const Rows& rows) {
  const auto times = rows.times.as<const int64_t>();
  RowsBuilder distinct(schema_, rows.count + 1);
  // The row that represents the current timestamp, until a later timestamp closes it.
  const Rows* open = open_.count > 0 ? &open_ : nullptr;
  int64_t open_row = 0;
  for (int64_t row = 0; row < rows.count; ++row) {
    if (time_ == times[row]) {
      if (rule_ == Duplicates::error) {
        throw Error(at(rows.describe(row)),
                    "another row has the same time; `duplicates=mean`, first or last makes one row of them");
      }
      repeats_.add(rows, row);
      if (open == nullptr) continue;
      if (sums_.empty()) add_values(*open, open_row);
      add_values(rows, row);
      if (rule_ == Duplicates::first) continue;
    } else if (open != nullptr) {
      close(distinct, *open, open_row);
    }
    if (time_ != times[row]) {
      // Skips to the next repeated timestamp, or to the last row, and copies the rows before it in one block.
      const int64_t first = row;
      row = std::min(std::adjacent_find(times.begin() + first, times.end()) - times.begin(), rows.count - 1);
      distinct.add(rows, first, row - first + (waits_ ? 0 : 1));
    }
    time_ = times[row];
    open = waits_ ? &rows : nullptr;
    open_row = row;
  }
  if (open == &rows) open_ = copy_of(schema_, rows, open_row, 1);
  Rows result = distinct.take();
  return result.count > 0 ? std::vector<Rows>{std::move(result)} : std::vector<Rows>{};
}

void Merger::add_values(const Rows& rows, int64_t row) {
  sums_.resize(tracks_.count);
  with_scalar(schema_.type.scalar, [&]<class T>(T) {
    const auto* cells = reinterpret_cast<const T*>(rows.values.data + row * schema_.row_bytes());
    for (int64_t i = 0; i < tracks_.count; ++i) {
      const Track track = tracks_[i];
      Sum& sum = sums_[i];
      if (track.is_missing(cells)) continue;
      Value value{};
      for (int p = 0; p < track.parts; ++p) value.part[p] = cells[track.channels[p]];
      if (sum.count++ == 0 || rule_for(track) == Duplicates::last) sum.first = value;
      if (rule_for(track) != Duplicates::mean) continue;
      const Method unit = track.angle.unit_at(rows.knot(row));
      const double sign = track.method == Method::slerp && dot(value, sum.first) < 0 ? -1 : 1;
      for (int p = 0; p < track.parts; ++p) {
        if (value.part[p] == sign * sum.first.part[p]) continue;  // Even if both are infinite.
        sum.offsets.part[p] += is_angle(unit) ? turn_between(sum.first.part[p], value.part[p], unit)
                                              : sign * value.part[p] - sum.first.part[p];
      }
      sum.lengths += std::sqrt(dot(value, value));
    }
  });
}

Value Merger::result(const Track& track, const Sum& sum) const {
  if (sum.count == 0) return filled(NAN);
  if (rule_for(track) != Duplicates::mean) return sum.first;
  const auto count = static_cast<double>(sum.count);
  Value mean = sum.first;
  for (int p = 0; p < track.parts; ++p) mean.part[p] += sum.offsets.part[p] / count;
  if (track.method != Method::slerp || sum.lengths == 0) return mean;
  const double scale = sum.lengths / count / std::sqrt(dot(mean, mean));
  for (double& part : mean.part) part *= scale;
  return mean;
}

void Merger::close(RowsBuilder& builder, const Rows& rows, int64_t row) {
  std::byte* values = builder.add(rows, row);
  with_scalar(schema_.type.scalar, [&]<class T>(T) {
    for (int64_t i = 0; i < std::ssize(sums_); ++i) {
      const Track track = tracks_[i];
      const Value value = result(track, sums_[i]);
      bool is_clipped = false;
      for (int p = 0; p < track.parts; ++p)
        reinterpret_cast<T*>(values)[track.channels[p]] = narrow<T>(value.part[p], is_clipped);
    }
  });
  if (rule_ == Duplicates::mean && !schema_.residual_of.empty())
    restore_integers(reinterpret_cast<double*>(values));
  sums_.clear();
}

// The mean of long integers, taken apart from that of their residuals, has been rounded to f64.
void Merger::restore_integers(double* values) const {
  const std::vector<int64_t>& sources = schema_.residual_of;
  for (int64_t i = 0; i < std::ssize(sums_); ++i) {
    const int64_t column = tracks_[i].channels[0];
    const auto source = std::ranges::lower_bound(sources, column);
    const double size = std::abs(values[column]);
    if (tracks_[i].is_code || source == sources.end() || *source != column ||
        !(size >= kLeastLongInteger && size <= 0x1p64))
      continue;
    const Sum& sum = sums_[i];
    double& residual = values[schema_.columns - (sources.end() - source)];
    const double offset = sum.offsets.part[0] / static_cast<double>(sum.count) + residual;
    if (std::abs(offset) > 0x1p65) continue;
    const SplitInteger mean(static_cast<Int128>(sum.first.part[0]) + static_cast<Int128>(std::round(offset)));
    values[column] = mean.value;
    residual = mean.residual;
  }
}

std::vector<Rows> Merger::flush() {
  time_.reset();
  Rows open = std::exchange(open_, {});
  if (open.count == 0) return {};
  if (sums_.empty()) return {std::move(open)};
  RowsBuilder builder(schema_, 1);
  close(builder, open, 0);
  return {builder.take()};
}

void Merger::report(Reporter& reporter, bool is_end) {
  if (!repeats_.should_warn(is_end)) return;
  const bool are_many = repeats_.count >= 10 && repeats_.count * 20 >= rows_;
  const char* taken = rule_ == Duplicates::mean ? "mean" : (rule_ == Duplicates::first ? "first" : "last");
  reporter.warn(
      Code::repaired, at(repeats_.first_place),
      "{} the time of another; each time takes the {} of its rows (see `duplicates`){}",
      counted(repeats_.count, "row has", "rows have"), taken,
      are_many
          ? Message(". Evenly sampled rows that are stamped on arrival call for `input-rate` or `dejitter`")
          : Message());
}

}  // namespace sig
