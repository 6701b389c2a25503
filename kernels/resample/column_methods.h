#pragma once

#include <string>
#include <vector>

#include "kernels/base/message.h"
#include "kernels/base/rows.h"
#include "kernels/plan/tracks.h"

namespace sig {

// The method that --column-method gives some columns: four of them for slerp.
struct ColumnChoice {
  std::vector<int64_t> columns;
  Method method;
};

// Whether the four names from `first` on are those of a quaternion's parts.
bool names_quaternion(const std::vector<std::string>& names, size_t first);

// The types of the columns after their methods. A later choice overrides an earlier one.
std::vector<ColumnType> result_types(const Schema& schema, Method method,
                                     const std::vector<ColumnChoice>& choices);

// The method of every column of a stream, as tracks.
class ColumnMethods {
 public:
  // A later choice overrides an earlier one. Quaternions among the other columns are found in `first_rows`,
  // unless that is null. Throws Error for a choice that cannot be.
  ColumnMethods(const Schema& schema, Method method, const std::vector<ColumnChoice>& choices,
                const Rows* first_rows);

  // These stay valid while this object does.
  [[nodiscard]] Tracks all() const { return view(all_); }
  [[nodiscard]] Tracks binned() const { return is_uniform() ? only_if(is_bin(method_)) : view(binned_); }
  [[nodiscard]] Tracks filtered() const {
    return is_uniform() ? only_if(method_ == Method::sinc) : view(filtered_);
  }
  [[nodiscard]] Tracks interpolated() const {
    return is_uniform() ? only_if(!is_bin(method_) && method_ != Method::sinc) : view(interpolated_);
  }

  // Notes where an angle first is negative. The rows need not be in order.
  void watch_angles(const Rows& rows);

  // For the summary: "method linear; slerp for column 'qx' and 3 more (a quaternion)".
  [[nodiscard]] const std::string& describe() const { return description_; }
  // A warning, or nothing.
  [[nodiscard]] const Message& doubt() const { return doubt_; }

 private:
  [[nodiscard]] bool is_uniform() const { return all_.empty(); }
  [[nodiscard]] Tracks view(const std::vector<Track>& list) const;
  [[nodiscard]] Tracks only_if(bool is_present) const { return is_present ? all() : Tracks{}; }
  void add_residuals(std::vector<bool>& is_taken);
  void add_quaternions(const Rows& first_rows, std::vector<bool>& is_taken);
  void add(const ColumnChoice& choice, const char* remark);

  const Schema& schema_;
  Method method_;
  std::vector<Track> all_;  // Empty if every column has `method_`.
  std::vector<Track> binned_;
  std::vector<Track> filtered_;
  std::vector<Track> interpolated_;
  std::string description_;
  Message doubt_;
};

}  // namespace sig
