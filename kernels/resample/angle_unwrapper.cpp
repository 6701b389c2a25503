#include "kernels/resample/angle_unwrapper.h"

#include <algorithm>
#include <utility>

#include "kernels/methods/rotation.h"

namespace sig {

AngleUnwrapper::AngleUnwrapper(const Schema& input, const Tracks& tracks) : input_(input) {
  for (int64_t i = 0; tracks.list != nullptr && i < tracks.count; ++i) {
    const Track& track = tracks.list[i];
    if (is_angle(track.angle.unit) && (is_cubic(track.method) || track.method == Method::sinc))
      columns_.push_back({track.channels[0], track.angle});
  }
}

Rows AngleUnwrapper::unwrap(Rows rows) {
  const Bytes given = std::exchange(rows.values, allocate_bytes(rows.values.size));
  std::copy_n(given.data, given.size, rows.values.data);
  const auto unwrap_column = [&]<class T>(std::span<T> cells, Column& column) {
    for (int64_t row = 0; row < rows.count; ++row) {
      T& cell = cells[row * input_.columns + column.channel];
      if (!std::isfinite(cell)) continue;
      const int64_t knot = rows.knot(row);
      const auto before = std::exchange(column.last_knot, knot);
      column.angle.watch(cell, before ? *before + 1 : knot);
      const Method unit = column.angle.unit_at(knot);
      if (!before || unit != column.angle.unit_at(*before)) column.turns = 0;
      const double last = std::exchange(column.last, cell);
      if (!is_angle(unit)) continue;
      if (before) column.turns += std::round((last - cell) / full_turn(unit));
      cell = static_cast<T>(cell + column.turns * full_turn(unit));
    }
  };
  for (Column& column : columns_) {
    input_.type.scalar == Scalar::f32 ? unwrap_column(rows.values.as<float>(), column)
                                      : unwrap_column(rows.values.as<double>(), column);
  }
  return rows;
}

void AngleUnwrapper::restart() {
  for (Column& column : columns_) column.last_knot.reset();
}

std::function<void(std::span<double>)> AngleUnwrapper::wrapper(const OutputTimes& times,
                                                               const Rows& rows) const {
  std::vector<Position<int64_t>> positions(rows.count);
  times.list_positions(rows.offset, positions);
  return [columns = columns_, positions = std::move(positions),
          width = input_.columns](std::span<double> values) {
    for (int64_t row = 0; row < std::ssize(positions); ++row) {
      const int64_t knot = positions[row].whole + (positions[row].fraction > 0 ? 1 : 0);
      for (const Column& column : columns) {
        double& value = values[row * width + column.channel];
        value = wrapped_if_angle(value, column.angle.unit_at(knot), knot >= column.angle.signed_from);
      }
    }
  };
}

}  // namespace sig
