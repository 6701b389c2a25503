#pragma once

#include <string>
#include <vector>

#include "kernels/base/message.h"
#include "kernels/base/rows.h"
#include "kernels/plan/tracks.h"

namespace sig {

// A method for some columns: an item of `column-method`, or a default. slerp takes exactly four columns.
struct ColumnChoice {
  std::vector<int64_t> columns;
  Method method;
  Angle angle = {};  // For angles whose method is not `degrees` or `radians` itself, or is inferred.
  bool is_quaternion = false;  // For `mean` and `average`.
  bool is_code = false;        // As in Track.
  const char* reason = "";     // For the summary: "a counter".
};

// Returns each column's type after resampling. A later choice overrides an earlier one.
std::vector<ColumnType> result_types(const Schema& schema, Method method,
                                     const std::vector<ColumnChoice>& choices);

// Assigns a method to every column, and groups the resulting Tracks by the stage that computes them.
class ColumnMethods {
 public:
  enum class Stage : uint8_t { interpolated, filtered, smoothed, binned, reduced };

  // A later choice overrides an earlier one. Throws Error for an invalid choice, such as slerp on three
  // columns.
  ColumnMethods(const Schema& schema, Method method, const std::vector<ColumnChoice>& choices);

  // These stay valid while this object does.
  [[nodiscard]] Tracks all() const { return view(all_); }
  [[nodiscard]] Tracks of(Stage stage) const;
  // How many tracks have a bin method.
  [[nodiscard]] int64_t bins() const { return of(Stage::binned).count + of(Stage::reduced).count; }

  // Updates Track::angle. The rows need not be sorted.
  void watch_angles(const Rows& rows);

  // For the summary: "method linear; slerp for column 'qx' and 3 more (a quaternion)".
  [[nodiscard]] const std::string& describe() const { return description_; }

 private:
  [[nodiscard]] Tracks view(std::span<const Track> list) const;
  void add_residuals(std::vector<bool>& is_taken);
  void add(const ColumnChoice& choice);

  const Schema& schema_;
  Method method_;
  std::vector<Track> all_;  // In the order of Stage. Empty if every column has `method_`.
  std::string description_;
};

}  // namespace sig
