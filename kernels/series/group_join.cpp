// A result waits in the spool as its time, its UTC offset for a calendar, its values, its residuals if the
// table has column types, and then the length and the bytes of each text.
#include "kernels/series/group_join.h"

#include <algorithm>
#include <queue>
#include <utility>

#include "kernels/base/error.h"
#include "kernels/times/clock.h"

namespace sig {

GroupJoin::GroupJoin(const StreamContext& context, const KeySplit& split, const ResampleOptions& options,
                     SampleType type)
    : reporter_(context.reporter),
      split_(split),
      options_(options),
      type_(type),
      output_stage_(context, type, options.output_type.value_or(split.table.type)) {}

void GroupJoin::add_group(const RowRef& row) {
  Group& group = groups_.emplace_back();
  for (const KeyColumn& column : split_.key) {
    const int64_t cell = row.row * split_.table.columns + column.index;
    std::string& text = group.key_texts.emplace_back();
    auto& [value, residual] = group.key_numbers.emplace_back();
    if (column.is_text) {
      text = (*row.rows->carried)[row.row * split_.table_texts + column.index];
    } else {
      value = cell_of(split_.table, *row.rows, row.row, column.index);
      residual = residual_at(*row.rows, cell);
      const auto integer = long_integer_at(split_.table, *row.rows, cell);
      text = integer ? fmt::format("{}", *integer) : fmt::format("{}", value);
    }
    group.label += (group.key_texts.size() > 1 ? "." : "") + text;
  }
  spool_.add_queue();
}

void GroupJoin::add(size_t group, const Schema& schema, const Rows& rows) {
  if (group < typed_group_) {
    typed_group_ = group;
    result_types_ = schema.types;
  }
  const bool is_regular = schema.time.timing == Timing::regular;
  Progression regular =
      is_regular ? Clock(schema.time.origin, schema.time.step(), true).from(rows.offset) : Progression();
  const auto width = static_cast<int64_t>(split_.texts.size());
  for (int64_t row = 0; row < rows.count; ++row, regular.advance()) {
    const int64_t time = groups_[group].latest = is_regular ? regular.whole : rows.knot(row);
    if (time <= released_) {
      ++late_.count;
      continue;
    }
    spool_.write(group, &time, sizeof time);
    if (options_.target.calendar)
      spool_.write(group, &rows.utc_offsets.as<const int32_t>()[row], sizeof(int32_t));
    spool_.write(group, rows.values.data + row * schema.row_bytes(), schema.row_bytes());
    for (int64_t column = 0; column < schema.columns && !split_.table.types.empty(); ++column) {
      const int16_t residual = residual_at(rows, row * schema.columns + column);
      spool_.write(group, &residual, sizeof residual);
    }
    for (int64_t column = 0; column < width; ++column) {
      const std::string_view text = (*rows.carried)[row * width + column];
      const size_t size = text.size();
      spool_.write(group, &size, sizeof size);
      spool_.write(group, text.data(), size);
    }
  }
}

Schema GroupJoin::long_schema() const {
  Schema schema = split_.table;
  for (size_t i = 0; i < split_.numbers.size() && !schema.types.empty(); ++i)
    schema.types[split_.numbers[i]] =
        result_types_ && !result_types_->empty() ? (*result_types_)[i] : ColumnType::number;
  return schema;
}

Schema GroupJoin::wide_schema() const {
  const Schema& series = split_.series;
  Schema schema = split_.table;
  schema.columns = series.columns * std::max<int64_t>(std::ssize(groups_), 1);
  check_columns(schema.columns);
  schema.has_header = true;
  schema.names.clear();
  schema.types.clear();
  schema.is_kept.clear();
  std::erase_if(schema.side, [](const SideColumn& side) { return side.type != ColumnType::time; });
  for (SideColumn& time : schema.side) time.before = 0;
  for (const Group& group : groups_) {
    for (const SideColumn& side : series.side) {
      if (side.type != ColumnType::time)
        schema.side.push_back(
            {group.label + "." + side.name, side.type, std::ssize(schema.names) + side.before});
    }
    for (int64_t i = 0; i < series.columns; ++i)
      schema.names.push_back(group.label + "." +
                             (series.names.empty() ? std::to_string(i + 1) : series.names[i]));
    if (result_types_) schema.types.insert(schema.types.end(), result_types_->begin(), result_types_->end());
  }
  return schema;
}

void GroupJoin::announce() {
  if (output_ && (!options_.pivots || announced_groups_ == groups_.size())) return;
  send(false);
  announced_groups_ = groups_.size();
  Schema& schema = output_.emplace(options_.pivots ? wide_schema() : long_schema());
  schema.type = options_.output_type.value_or(schema.type);
  if (schema.time.timing != Timing::none) schema.time.timing = Timing::stamped;
  schema.time.rate = schema.time.origin = 0;
  schema.time.is_calendar = options_.target.calendar != nullptr;
  schema.time.is_unit_in_doubt = schema.time.may_wrap = false;
  schema.has_new_rows = true;
  schema.sample_rows = 0;
  row_texts_.resize(schema.carried_columns());
  output_stage_.set_schema(schema);
}

std::optional<int64_t> GroupJoin::head_of(size_t group) {
  std::optional<int64_t>& head = groups_[group].head;
  if (!head && !spool_.is_empty(group)) spool_.read(group, &head.emplace(), sizeof(int64_t));
  return head;
}

void GroupJoin::open_row(int64_t time) {
  announce();
  const int64_t columns = output_ ? output_->columns : 0;
  times_.push_back(time);
  if (options_.target.calendar) offsets_.emplace_back();
  values_.resize(values_.size() + columns * type_.parts, NAN);
  if (!split_.table.types.empty()) residuals_.resize(residuals_.size() + columns);
}

void GroupJoin::fill_row(size_t group) {
  groups_[group].head.reset();
  if (options_.target.calendar) spool_.read(group, &offsets_.back(), sizeof(int32_t));
  const int64_t count = split_.series.columns;
  const auto first_cell = (std::ssize(times_) - 1) * (output_ ? output_->columns : 0);
  const auto cell_of_column = [&](int64_t i) {
    return first_cell + (options_.pivots ? static_cast<int64_t>(group) * count + i : split_.numbers[i]);
  };
  record_.resize(count * type_.size());
  spool_.read(group, record_.data(), record_.size());
  with_scalar(type_.scalar, [&]<class T>(T) {
    const auto* values = reinterpret_cast<const T*>(record_.data());
    for (int64_t i = 0; i < count; ++i)
      std::copy_n(values + i * type_.parts, type_.parts, &values_[cell_of_column(i) * type_.parts]);
  });
  for (int64_t i = 0; i < count && !residuals_.empty(); ++i)
    spool_.read(group, &residuals_[cell_of_column(i)], sizeof(int16_t));
  for (size_t i = 0; i < split_.texts.size(); ++i) {
    std::string& text = row_texts_[options_.pivots ? group * split_.texts.size() + i : split_.texts[i]];
    size_t size = 0;
    spool_.read(group, &size, sizeof size);
    text.resize(size);
    spool_.read(group, text.data(), size);
  }
  for (size_t i = 0; i < split_.key.size() && !options_.pivots; ++i) {
    const auto [is_text, index] = split_.key[i];
    if (is_text) {
      row_texts_[index] = groups_[group].key_texts[i];
    } else {
      values_[first_cell + index] = groups_[group].key_numbers[i].first;
      if (!residuals_.empty()) residuals_[first_cell + index] = groups_[group].key_numbers[i].second;
    }
  }
}

void GroupJoin::close_row() {
  for (std::string& text : row_texts_) {
    texts_.add(text);
    text_bytes_ += text.size();
    text.clear();
  }
  if (values_.size() * sizeof(double) + text_bytes_ >= 1 << 20) send(false);
}

void GroupJoin::release_group(size_t group) {
  while (const auto time = head_of(group)) {
    open_row(*time);
    fill_row(group);
    close_row();
  }
}

void GroupJoin::release_to(int64_t time) {
  using Head = std::pair<int64_t, size_t>;
  std::priority_queue<Head, std::vector<Head>, std::greater<>> heads;
  const auto offer = [&](size_t group) {
    if (const auto head = head_of(group); head && *head <= time) heads.emplace(*head, group);
  };
  for (size_t group = 0; group < groups_.size(); ++group) offer(group);
  while (!heads.empty()) {
    const int64_t now = heads.top().first;
    open_row(now);
    // A list of times may have one twice, so each group gives at most one result to a row.
    for (std::optional<size_t> last; !heads.empty() && heads.top().first == now &&
                                     heads.top().second != last && (options_.pivots || !last);) {
      const size_t group = heads.top().second;
      heads.pop();
      fill_row(group);
      offer(group);
      last = group;
    }
    close_row();
    if (options_.pivots) released_ = now;
  }
}

void GroupJoin::send(bool must_announce) {
  if (must_announce && !output_) announce();
  if (times_.empty()) return;
  Rows rows;
  rows.count = std::ssize(times_);
  rows.offset = std::exchange(sent_, sent_ + rows.count);
  if (split_.table.time.timing != Timing::none) {
    rows.times = allocate_bytes(rows.count * sizeof(int64_t));
    std::ranges::copy(times_, rows.times.as<int64_t>().begin());
  }
  if (std::ranges::any_of(residuals_, [](int16_t residual) { return residual != 0; })) {
    rows.residuals = zero_residuals(residuals_.size());
    std::ranges::copy(residuals_, rows.residuals.as<int16_t>().begin());
  }
  if (texts_.size() > 0) rows.carried = std::make_shared<TextCells>(std::exchange(texts_, {}));
  if (!offsets_.empty()) {
    rows.utc_offsets = allocate_bytes(rows.count * sizeof(int32_t));
    std::ranges::copy(std::exchange(offsets_, {}), rows.utc_offsets.as<int32_t>().begin());
  }
  times_.clear();
  residuals_.clear();
  text_bytes_ = 0;
  auto fill = [values = std::exchange(values_, {})](std::span<double> into) {
    std::ranges::copy(values, into.begin());
  };
  output_stage_.submit_through_host(std::nullopt, {}, std::move(rows), std::move(fill), false);
}

void GroupJoin::report(bool is_end) {
  if (late_.should_warn(is_end)) {
    reporter_.warn(
        Code::late,
        "{} for rows that had gone out, and left out; `wait` sets how long a row waits for every group",
        counted(late_.count, "result was", "results were"));
  }
  if (is_end) output_stage_.report();
}

}  // namespace sig
