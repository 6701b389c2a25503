#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace sig {

// Learns the steps between the rows of a stream.
class Steps {
 public:
  // `knots` follow those given before, unless restart() came between.
  void add(std::span<const int64_t> knots);
  void restart() { last_.reset(); }

  // The median of the first 64 steps.
  [[nodiscard]] std::optional<double> usual() const;

 private:
  std::optional<int64_t> last_;
  std::vector<int64_t> first_steps_;
};

}  // namespace sig
