#include "kernels/arrays/device_gap_limits.h"

#include <algorithm>
#include <numeric>

namespace sig {
namespace {

constexpr int64_t kSettlingSamples = kUsualSteps + 1;

template <class T>
Array array_over(std::vector<T>& numbers, NumberType element) {
  return Array::over({{}, reinterpret_cast<std::byte*>(numbers.data())}, {element}, {std::ssize(numbers)});
}

}  // namespace

DeviceGapLimits::DeviceGapLimits(const GapLimits& rules, Method method, int64_t unlimited, int64_t columns)
    : rules_(rules), method_(method), unlimited_(unlimited), columns_(columns) {
  least_ = bounded(rules.of({method, 1, {}}));
}

std::vector<DeviceGapLimits::Change> DeviceGapLimits::watch(ArrayCall& call, DeviceNumber& number,
                                                            const DeviceCells& cells, int64_t first_row) {
  if (!rules_.is_default() || cells.rows == 0 || whole_rows_ == kSettlingSamples) return {};
  if (limits_.empty()) {
    DeviceCells head = cells;
    head.rows = std::min(cells.rows, kSettlingSamples - whole_rows_);
    if (number.after(call,
                     [&](int64_t* flag) { queue_search_for_missing(call.cuda_stream(), head, flag); }) == 0) {
      whole_rows_ += head.rows;
      return {};
    }
    std::vector<int64_t> earlier(whole_rows_);
    std::iota(earlier.begin(), earlier.end(), first_row - whole_rows_);
    samples_.assign(columns_, earlier);
    limits_.assign(columns_, bounded(rules_.of_samples(method_, earlier).first));
    usual_.assign(columns_, 1);
    unsettled_.resize(columns_);
    std::iota(unsettled_.begin(), unsettled_.end(), 0);
    table_.reset();
  }
  if (unsettled_.empty()) return {};

  const auto most = static_cast<int>(std::min(cells.rows, kSettlingSamples));
  std::vector<int32_t> rows(unsettled_.size() * most);
  const Array listed = call.dense(array_over(unsettled_, NumberType::i32), {NumberType::i32});
  const Array found = call.allocate({NumberType::i32}, {std::ssize(rows)});
  queue_listing_of_samples(call.cuda_stream(), cells, reinterpret_cast<const int32_t*>(listed.data),
                           listed.count(), most, reinterpret_cast<int32_t*>(found.data));
  call.copy(array_over(rows, NumberType::i32), found);

  std::vector<Change> changes;
  for (size_t i = 0; i < unsettled_.size(); ++i)
    learn(unsettled_[i], std::span(rows).subspan(i * most, most), first_row, changes);
  std::erase_if(unsettled_, [&](int32_t column) {
    const bool is_settled = std::ssize(samples_[column]) == kSettlingSamples;
    if (is_settled) samples_[column] = std::vector<int64_t>();
    return is_settled;
  });
  std::ranges::stable_sort(changes, {}, &Change::row);
  return changes;
}

// A change needs a job of its own only if it turns one of the steps so far into a gap, or the reverse. Any
// other change is moved back to the one before it, or to the first row.
void DeviceGapLimits::learn(int64_t column, std::span<const int32_t> rows, int64_t first_row,
                            std::vector<Change>& changes) {
  std::vector<int64_t>& samples = samples_[column];
  Change last{first_row, column, limits_[column]};
  for (const int32_t row : rows) {
    if (row < 0 || std::ssize(samples) == kSettlingSamples) break;
    samples.push_back(first_row + row);
    if (samples.size() != kLeastSteps + 1 && std::ssize(samples) != kSettlingSamples) continue;
    const auto [own, usual] = rules_.of_samples(method_, samples);
    const int64_t limit = bounded(own);
    usual_[column] = usual;
    if (limit == last.limit) continue;
    const auto is_judged_anew = [&](int64_t a, int64_t b) { return (b - a > limit) != (b - a > last.limit); };
    if (std::ranges::adjacent_find(samples, is_judged_anew) != samples.end()) last.row = samples.back();
    last.limit = limit;
    changes.push_back(last);
  }
}

void DeviceGapLimits::apply(const Change& change) {
  limits_[change.column] = change.limit;
  table_.reset();
}

Bytes DeviceGapLimits::table(ArrayCall& call) {
  if (table_) return *table_;
  const bool is_needed = std::ranges::any_of(limits_, [&](int64_t limit) { return limit != least_; });
  return table_.emplace(
      is_needed ? call.dense(array_over(limits_, NumberType::i64), {NumberType::i64}).bytes() : Bytes{});
}

}  // namespace sig
