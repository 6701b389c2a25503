#pragma once

#include <algorithm>
#include <memory>
#include <string>

#include "kernels/stream/stream.h"

namespace sig {

// The rows in one job: 8 MiB of them, or one. Larger jobs are no faster.
constexpr int64_t rows_per_job(size_t row_bytes) {
  return std::max<int64_t>(static_cast<int64_t>((8 << 20) / row_bytes), 1);
}

// The last step of every stream: runs a task into rows of the output's type, and accounts for the values
// that the type could not hold.
class Delivery {
 public:
  // Throws Error if `output` cannot hold values of `input`. `advice` ends the error for a missing integer.
  Delivery(const StreamContext& context, SampleType input, SampleType output, std::string advice);

  void set_format(const Format& format);

  // `rows` is all but the values of the result. `then` sees the result last, and may cut it into pieces.
  using Then = std::function<std::vector<Rows>(Rows, const Tally&)>;
  void submit(decltype(Job::task) task, std::array<Bytes, 2> input, Rows rows, Then then = {});

  void report();

 private:
  [[noreturn]] void refuse_missing(const Format& format, const Rows& rows, uint64_t scalar) const;

  Output& output_;
  Reporter& reporter_;
  SampleType input_type_;
  std::string advice_;
  std::shared_ptr<const Format> format_;
  uint64_t clipped_ = 0;
};

}  // namespace sig
