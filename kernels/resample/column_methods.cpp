#include "kernels/resample/column_methods.h"

#include <fmt/format.h>

#include <algorithm>

#include "kernels/base/error.h"

namespace sig {
namespace {

ColumnMethods::Stage stage_of(const Track& track) {
  using Stage = ColumnMethods::Stage;
  if (track.method == Method::sinc) return Stage::filtered;
  if (track.method == Method::smooth) return Stage::smoothed;
  if (!is_bin(track.method)) return Stage::interpolated;
  const bool is_rotation = is_angle(track.angle.unit) || track.parts == 4;
  return traits_of(track.method).has(MethodTraits::kCpuKernel) && !is_rotation ? Stage::binned
                                                                               : Stage::reduced;
}

}  // namespace

std::vector<ColumnType> result_types(const Schema& schema, Method method,
                                     const std::vector<ColumnChoice>& choices) {
  std::vector<ColumnType> types = schema.types;
  for (ColumnType& type : types) type = result_type(method, type);
  for (const ColumnChoice& choice : choices) {
    for (const int64_t column : choice.columns) {
      if (!types.empty()) types[column] = result_type(choice.method, schema.types[column]);
    }
  }
  return types;
}

ColumnMethods::ColumnMethods(const Schema& schema, Method method, const std::vector<ColumnChoice>& choices)
    : schema_(schema), method_(method), description_(fmt::format("method {}", name_of(method))) {
  std::vector<bool> is_taken(schema.columns);
  for (size_t i = choices.size(); i-- > 0;) {
    ColumnChoice left = choices[i];
    std::erase_if(left.columns, [&](int64_t column) { return is_taken[column]; });
    if (left.columns.empty()) continue;
    if (left.method == Method::slerp && left.columns.size() != 4) {
      throw Error("`column-method` gives slerp to {}, but a quaternion has 4",
                  counted(left.columns.size(), "column", "columns"));
    }
    for (const int64_t column : left.columns) is_taken[column] = true;
    add(left);
  }
  add_residuals(is_taken);
  if (std::count(is_taken.begin(), is_taken.end(), false) > 0) check_parts(method, schema.type.parts);
  if (all_.empty()) return;
  const Tracks columns{nullptr, schema.columns, method, schema.type.parts};
  for (int64_t column = 0; column < schema.columns; ++column) {
    if (!is_taken[column]) all_.push_back(columns[column]);
  }
  std::ranges::stable_sort(all_, {}, stage_of);
}

// A residual column has the method of the column that it belongs to.
void ColumnMethods::add_residuals(std::vector<bool>& is_taken) {
  const std::vector<int64_t>& sources = schema_.residual_of;
  for (Track track : std::vector(all_)) {
    const auto source = std::ranges::lower_bound(sources, track.channels[0]);
    if (source == sources.end() || *source != track.channels[0]) continue;
    track.channels[0] = static_cast<int32_t>(schema_.columns - (sources.end() - source));
    all_.push_back(track);
    is_taken[track.channels[0]] = true;
  }
}

void ColumnMethods::add(const ColumnChoice& choice) {
  check_parts(choice.method, schema_.type.parts);
  const Tracks columns{nullptr, schema_.columns, choice.method, schema_.type.parts};
  const bool is_quaternion = choice.method == Method::slerp || choice.is_quaternion;
  if (is_quaternion) all_.push_back({choice.method, 0, {}});
  for (const int64_t column : choice.columns) {
    if (is_quaternion) {
      all_.back().channels[all_.back().parts++] = static_cast<int32_t>(column);
      continue;
    }
    Track& track = all_.emplace_back(columns[column]);
    track.angle = choice.angle;
    if (is_angle(choice.method)) track.angle.unit = choice.method;
    track.is_code = choice.is_code;
  }
  description_ +=
      fmt::format("; {} for {}", name_of(choice.method), schema_.describe_column(choice.columns.front()));
  if (choice.columns.size() > 1) description_ += fmt::format(" and {} more", choice.columns.size() - 1);
  if (*choice.reason != 0) description_ += fmt::format(" ({})", choice.reason);
}

Tracks ColumnMethods::view(std::span<const Track> list) const {
  if (all_.empty()) return {nullptr, schema_.columns, method_, schema_.type.parts};
  return {list.empty() ? nullptr : list.data(), std::ssize(list), method_, schema_.type.parts};
}

Tracks ColumnMethods::of(Stage stage) const {
  if (all_.empty()) return stage_of(all()[0]) == stage ? all() : Tracks{};
  return view(std::ranges::equal_range(all_, stage, {}, stage_of));
}

void ColumnMethods::watch_angles(const Rows& rows) {
  for (Track& track : all_) {
    if (!is_angle(track.angle.unit)) continue;
    with_scalar(schema_.type.scalar, [&]<class T>(T) {
      const auto cells = rows.values.as<const T>().subspan(track.channels[0]);
      for (int64_t row = 0; row < rows.count; ++row)
        track.angle.watch(cells[row * schema_.columns], rows.knot(row));
    });
  }
}

}  // namespace sig
