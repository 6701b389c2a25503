#pragma once

#include <string>
#include <vector>

#include "kernels/base/message.h"
#include "kernels/base/rows.h"
#include "kernels/plan/tracks.h"

namespace sig {

// One item of `column-method`: a method and its columns. slerp takes exactly four columns.
struct ColumnChoice {
  std::vector<int64_t> columns;
  Method method;
};

// Whether the four names from `first` on are those of a quaternion's parts.
bool names_quaternion(const std::vector<std::string>& names, size_t first);

// Returns each column's type after resampling. A later choice overrides an earlier one.
std::vector<ColumnType> result_types(const Schema& schema, Method method,
                                     const std::vector<ColumnChoice>& choices);

// Assigns a method to every column, and groups the resulting Tracks into binned, filtered and interpolated.
class ColumnMethods {
 public:
  // A later choice overrides an earlier one. Unless `first_rows` is null, it is used to detect quaternions
  // among the remaining columns. Throws Error for an invalid choice, such as slerp on three columns.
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

  // Records each angle's earliest negative value in Track::signed_from. The rows need not be sorted.
  void watch_angles(const Rows& rows);

  // For the summary: "method linear; slerp for column 'qx' and 3 more (a quaternion)".
  [[nodiscard]] const std::string& describe() const { return description_; }
  // The warning for columns named like a quaternion whose first row is missing or zero. Otherwise empty.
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
