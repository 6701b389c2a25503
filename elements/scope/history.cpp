#include "elements/scope/history.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <string_view>

#include "elements/plot/panel.h"
#include "formats/table/names.h"

namespace sig {
namespace {

// A window has 2048 bins.
constexpr int kHistoryShift = 10;
constexpr int64_t kKnotsInBin = 1 << kHistoryShift;

// Whether the names differ only in one letter, which is that of an axis: "ax" and "ay".
bool are_axes_of_one(const std::string& a, const std::string& b) {
  constexpr std::string_view kAxes = "xyzwXYZW";
  const auto [in_a, in_b] = std::ranges::mismatch(a, b);
  return a.size() == b.size() && in_a != a.end() && std::equal(in_a + 1, a.end(), in_b + 1) &&
         kAxes.find(*in_a) != std::string_view::npos && kAxes.find(*in_b) != std::string_view::npos;
}

template <class T>
Envelope::Bin bin_of(const T* values, int64_t count, int64_t stride, int64_t first_knot, int64_t last_knot) {
  const auto sample = [&](int64_t row) {
    const double value = values[row * stride];
    return std::isfinite(value) ? value : NAN;
  };
  Envelope::Bin bin = {{first_knot, sample(0)}, {last_knot, sample(count - 1)}};
  for (int64_t row = 0; row < count; ++row) {
    const double value = values[row * stride];
    if (std::isfinite(value)) {
      bin.least = std::min(bin.least, value);
      bin.most = std::max(bin.most, value);
    } else {
      bin.has_missing = true;
    }
  }
  return bin;
}

}  // namespace

History::History(const Schema& schema, const std::string& select, long double window)
    : schema_(schema), seconds_(schema.time), window_(window), steps_(seconds_.is_stamped) {
  constexpr size_t kMostInGroup = 4;
  std::vector<size_t> columns;
  for (const std::string& item : csv::list_items(select))
    std::ranges::copy(csv::find_columns(item, schema.names, "select", schema.columns),
                      std::back_inserter(columns));
  columns_left_out_ = select.empty() ? schema.columns : std::ssize(columns);
  if (select.empty()) {
    columns.resize(std::min<size_t>(schema.columns, kMostPanels * kMostInGroup));
    std::iota(columns.begin(), columns.end(), 0);
  }
  const int parts = schema.type.parts;
  for (const size_t column : columns) {
    const bool joins = !groups_.empty() && parts == 1 && !schema.names.empty() &&
                       groups_.back().size() < kMostInGroup &&
                       are_axes_of_one(groups_.back().back().name, schema.names[column]);
    if (!joins && std::ssize(groups_) == kMostPanels) break;
    if (!joins) groups_.emplace_back();
    for (int part = 0; part < parts; ++part) {
      const int64_t channel = static_cast<int64_t>(column) * parts + part;
      groups_.back().push_back(
          {schema.names.empty() ? channel_number(schema, channel) : channel_name(schema, channel), channel});
    }
    --columns_left_out_;
  }
  clear();
}

void History::set_schema(const Schema& schema) {
  schema_ = schema;
  seconds_ = RowSeconds(schema.time);
  steps_ = Steps(seconds_.is_stamped);
  last_stamp_.reset();
}

void History::clear() {
  for (Group& group : groups_) {
    for (Trace& trace : group) trace.envelope = Envelope(kHistoryShift);
  }
  zero_.reset();
  latest_.reset();
}

int64_t History::knot_at(long double time) const {
  const long double knot = std::floor((time - zero_.value_or(time)) / window_ * kKnotsInWindow);
  return static_cast<int64_t>(std::clamp(knot, -4e18L, 4e18L));
}

void History::note_steps(const Rows& rows, int64_t first, int64_t end) {
  for (int64_t row = first; row < end && !steps_.is_settled(); ++row) {
    const Int128 step = Int128{rows.knot(row)} - last_stamp_.value_or(rows.knot(row));
    if (step > 0 && step < INT64_MAX) steps_.add(static_cast<int64_t>(step), true, rows, row);
    last_stamp_ = rows.knot(row);
  }
}

void History::add(const Rows& rows, int64_t first, int64_t end, long double start) {
  note_steps(rows, first, end);
  const long double oldest = start - window_ / 2;
  const long double bin_seconds = window_ * kKnotsInBin / kKnotsInWindow;
  for (int64_t row = first, next = 0; row < end; row = next) {
    const long double time = seconds_.of(rows, row);
    if (time < oldest) {
      // The line enters the window from the last of these.
      next = seconds_.end_of_run(rows, row, end, -INFINITY, oldest);
      if (seconds_.of(rows, next - 1) > latest_.value_or(-INFINITY)) {
        latest_.reset();
        add_run(rows, next - 1, next);
      }
      continue;
    }
    if (!zero_) zero_ = time;
    const long double low = *zero_ + bin_seconds * (knot_at(time) >> kHistoryShift);
    next = seconds_.end_of_run(rows, row, end, low, low + bin_seconds);
    add_run(rows, row, next);
  }
  forget_before(oldest);
}

// The rows lie in one bin. A gap before them is kept as a missing cell, since the usual step may change.
void History::add_run(const Rows& rows, int64_t first, int64_t end) {
  const long double from = seconds_.of(rows, first);
  const long double to = seconds_.of(rows, end - 1);
  if (!zero_) zero_ = from;
  const bool follows_gap = latest_ && steps_.is_gap(static_cast<double>((from - *latest_) / seconds_.unit));
  const int64_t first_knot = knot_at(from);
  const int64_t last_knot = std::max(knot_at(to), first_knot);
  const int64_t stride = schema_.columns * schema_.type.parts;
  for (Group& group : groups_) {
    for (Trace& trace : group) {
      if (follows_gap) trace.envelope.add(std::min(knot_at(*latest_) + kKnotsInBin, first_knot), NAN);
      trace.envelope.add(with_scalar(schema_.type.scalar, [&]<class T>(T) {
        return bin_of(&rows.values.as<const T>()[first * stride + trace.channel], end - first, stride,
                      first_knot, last_knot);
      }));
    }
  }
  latest_ = std::max(latest_.value_or(to), to);
}

void History::forget_before(long double start) {
  for (Group& group : groups_) {
    for (Trace& trace : group) trace.envelope.forget_before(knot_at(start));
  }
}

}  // namespace sig
