#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/base/message.h"

// Cutting one line into keys and values.
namespace sig::csv {

// The keys and values of one line. It can be reused, so that most lines allocate nothing.
class Pairs {
 public:
  enum class Kind : uint8_t { null, number, text };
  struct Pair {
    uint32_t key_start;
    uint32_t key_size;
    std::string_view value;  // In the line, or from keep().
    Kind kind;
  };

  void clear() {
    keys_.clear();
    pairs_.clear();
    if (!kept_.empty()) kept_.clear();
  }
  void add(std::string_view key, std::string_view value, Kind kind) {
    pairs_.push_back({static_cast<uint32_t>(keys_.size()), static_cast<uint32_t>(key.size()), value, kind});
    keys_ += key;
  }
  // Holds a value that is not part of the line, until clear().
  std::string_view keep(std::string value) { return kept_.emplace_back(std::move(value)); }
  [[nodiscard]] bool is_full() const { return pairs_.size() >= 1 << 20 || keys_.size() >= 64 << 20; }

  [[nodiscard]] const std::vector<Pair>& all() const { return pairs_; }
  [[nodiscard]] std::string_view key(const Pair& pair) const {
    return {keys_.data() + pair.key_start, pair.key_size};
  }

 private:
  std::string keys_;
  std::vector<Pair> pairs_;
  std::deque<std::string> kept_;
};

// Both add the line's pairs. For a bad line they return the cause, which completes a sentence that starts
// with "it". A line end must follow `line` in memory.

// A JSON object or array (RFC 8259), in which NaN and Infinity are numbers too. Nested keys are joined with
// points, and true and false become 1 and 0.
std::optional<Message> split_json_line(std::string_view line, Pairs& pairs);

// A line such as `ax:1.2,ay:3`, `ax=1.2 ay=3` or `Temp: 21.5 C`, whose key is then "Temp (C)".
std::optional<Message> split_serial_line(std::string_view line, Pairs& pairs);

}  // namespace sig::csv
