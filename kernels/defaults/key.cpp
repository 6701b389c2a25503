#include "kernels/defaults/key.h"

#include <algorithm>
#include <cmath>

#include "kernels/defaults/column_kinds.h"
#include "kernels/defaults/column_names.h"
#include "kernels/order/wrapping_clock.h"

namespace sig {
namespace {

int64_t given_time(const RowRef& row) { return row.rows->times_as_given().as<const int64_t>()[row.row]; }

// Whether a fifth of the rows share stamps, and their groups remove nine in ten of the repeats.
bool explains_repeats(Sample sample, std::span<const size_t> groups) {
  std::vector<std::pair<int64_t, size_t>> rows(sample.size());
  for (size_t i = 0; i < rows.size(); ++i) rows[i] = {given_time(sample[i]), groups[i]};
  std::ranges::sort(rows);
  size_t sharing = 0;
  size_t repeats = 0;
  size_t left = 0;
  for (size_t i = 0; i < rows.size(); ++i) {
    const bool is_repeat = i > 0 && rows[i].first == rows[i - 1].first;
    sharing += is_repeat || (i + 1 < rows.size() && rows[i].first == rows[i + 1].first) ? 1 : 0;
    repeats += is_repeat ? 1 : 0;
    left += is_repeat && rows[i] == rows[i - 1] ? 1 : 0;
  }
  return 5 * sharing >= rows.size() && 10 * left <= repeats;
}

// Whether time starts again, and only where the group changes. A step back over three steps is a new start.
bool explains_restarts(const TimeAxis& axis, Sample sample, std::span<const size_t> groups) {
  bool has_restart = false;
  for (size_t i = 4; i < sample.size(); ++i) {
    const int64_t now = given_time(sample[i]);
    const int64_t before = given_time(sample[i - 1]);
    const int64_t earlier = given_time(sample[i - 4]);
    if (now > earlier || earlier >= before) continue;
    if (groups[i] == groups[i - 1]) {
      if (axis.may_wrap && WrappingClock(axis).may_be_wrap(Int128{before} - now)) continue;
      return false;
    }
    has_restart = has_restart || groups[i - 4] == groups[i - 1];
  }
  return has_restart;
}

bool alternates(std::span<const size_t> groups, size_t count) {
  size_t changes = 0;
  for (size_t i = 1; i < groups.size(); ++i) changes += groups[i] != groups[i - 1] ? 1 : 0;
  return changes > count;
}

// Text, and whole numbers under the name of a device, from left to right.
std::vector<KeyColumn> candidates(const Schema& schema, Sample sample) {
  std::vector<KeyColumn> found;
  int64_t column = 0;
  const auto add_numbers_to = [&](int64_t end) {
    for (; column < std::min(end, std::ssize(schema.names)); ++column) {
      if (names_device(schema.names[column]) && holds_integers(schema, sample, column))
        found.push_back({false, column});
    }
  };
  int64_t carried = 0;
  for (const SideColumn& side : schema.side) {
    add_numbers_to(side.before);
    if (side.type != ColumnType::time) found.push_back({true, carried++});
  }
  add_numbers_to(schema.columns);
  return found;
}

// A numeric column named "sensor" may as well hold the sensor's readings.
bool is_named_key(const Schema& schema, const KeyColumn& column) {
  return column.is_text ? names_device(name_of(schema, column)) : names_id(name_of(schema, column));
}

}  // namespace

std::string_view KeyNumbers::bytes_of(const RowRef& row) {
  const auto append = [this](auto number) {
    bytes_.append(reinterpret_cast<const char*>(&number), sizeof number);
  };
  bytes_.clear();
  for (const KeyColumn& column : key_) {
    if (column.is_text) {
      append(text_of(row, column).size());
      bytes_ += text_of(row, column);
    } else {
      const double value = cell_of(*schema_, *row.rows, row.row, column.index);
      append(std::isnan(value) ? static_cast<double>(NAN) : value + 0.0);
      append(residual_at(*row.rows, row.row * schema_->columns + column.index));
    }
  }
  return bytes_;
}

size_t KeyNumbers::slot_of(std::string_view value) const {
  const size_t mask = slots_.size() - 1;
  size_t slot = std::hash<std::string_view>()(value) & mask;
  while (slots_[slot] != 0 && values_[slots_[slot] - 1] != value) slot = (slot + 1) & mask;
  return slot;
}

size_t KeyNumbers::number_of(std::string_view value) {
  // Devices usually take turns, or follow one another.
  const size_t next = last_ + 1 < count() ? last_ + 1 : 0;
  for (const size_t guess : {next, last_}) {
    if (guess < count() && values_[guess] == value) return last_ = guess;
  }
  uint32_t& slot = slots_[slot_of(value)];
  if (slot != 0) return last_ = slot - 1;
  values_.add(value);
  slot = count();
  if (4 * count() > slots_.size()) {
    slots_.assign(2 * slots_.size(), 0);
    for (size_t number = 0; number < count(); ++number) slots_[slot_of(values_[number])] = number + 1;
  }
  return last_ = count() - 1;
}

std::string name_of(const Schema& schema, const KeyColumn& column) {
  if (!column.is_text) return schema.names.empty() ? "" : schema.names[column.index];
  int64_t carried = 0;
  return std::ranges::find_if(schema.side,
                              [&](const SideColumn& side) {
                                return side.type != ColumnType::time && carried++ == column.index;
                              })
      ->name;
}

std::vector<KeyColumn> named_keys(const Schema& schema, Sample sample) {
  std::vector<KeyColumn> found = candidates(schema, sample);
  std::erase_if(found, [&](const KeyColumn& column) { return !is_named_key(schema, column); });
  return found;
}

std::optional<KeyColumn> find_key(const Schema& schema, Sample sample) {
  std::optional<KeyColumn> best;
  size_t fewest = sample.size() / 2 + 1;
  std::vector<size_t> groups(sample.size());
  const bool is_stamped = schema.time.timing == Timing::stamped;
  for (const KeyColumn& column : candidates(schema, sample)) {
    // The table's only numbers are its values.
    if (!column.is_text && schema.columns == 1) continue;
    KeyNumbers numbers(schema, {column});
    std::ranges::transform(sample, groups.begin(), [&](const RowRef& row) { return numbers.of(row); });
    if (numbers.count() < 2 || numbers.count() >= fewest) continue;
    if ((is_stamped &&
         (explains_repeats(sample, groups) || explains_restarts(schema.time, sample, groups))) ||
        (is_named_key(schema, column) && alternates(groups, numbers.count()))) {
      best = column;
      fewest = numbers.count();
    }
  }
  return best;
}

}  // namespace sig
