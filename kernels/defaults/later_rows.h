#pragma once

#include "kernels/defaults/decide.h"
#include "kernels/defaults/key.h"

namespace sig {

// Stops a file whose later rows contradict what was inferred from the values in its first MiB.
class LaterRows {
 public:
  // `schema` must outlive this. With `Decision::options.finds_key`, the sample showed no key.
  LaterRows(const Schema& schema, Sample sample, const Decision& decision);

  // Takes all rows, the sample's too. Throws Error.
  void check(const Rows& rows);

 private:
  struct Watched {
    ColumnKind kind;
    double last = NAN;
    int64_t steps = 0;
    int64_t falls = 0;
  };
  struct Device {
    KeyColumn column;
    KeyNumbers numbers;
    size_t last = 0;
    size_t changes = 0;
  };

  bool agrees(Watched& watched, const RowRef& row) const;
  void check_devices(const Rows& rows);

  const Schema& schema_;
  Method job_;
  int64_t sample_rows_;
  int64_t rows_ = 0;
  std::vector<Watched> watched_;
  std::vector<Device> devices_;
};

}  // namespace sig
