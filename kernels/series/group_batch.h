#pragma once

#include "kernels/base/threads.h"
#include "kernels/series/key_split.h"

namespace sig {

// Holds buffers of a table, and then deals their rows out to the groups, without their key and with their
// stamps as given.
class GroupBatch {
 public:
  struct Dealt {
    size_t group;
    Rows rows;  // In memory of their own, so that a group that holds them keeps no other's alive.
  };

  // `split` must outlive this.
  explicit GroupBatch(const KeySplit& split) : split_(split) {}

  // `groups` has the group of each row.
  void add(const Rows& rows, std::vector<uint32_t> groups);
  [[nodiscard]] size_t bytes() const { return bytes_; }
  // Returns the rows of each group that has any. New groups come in the order of their numbers.
  std::vector<Dealt> deal(cpu::Threads* threads);

 private:
  struct Share {
    int64_t count = 0;
    int64_t offset = 0;  // The group's rows in earlier batches.
    uint32_t place = 0;  // In present_.
  };
  // A buffer, and where each of its rows goes.
  struct Held {
    Rows rows;
    std::vector<uint32_t> places;     // Its group's.
    std::vector<uint32_t> positions;  // Among its group's rows.
  };
  // The memory of one group's rows.
  struct Target {
    std::byte* values;
    int64_t* times;
    int64_t* lines;
  };

  template <class Cell>
  void scatter(const Held& held, std::span<const Target> targets) const;
  void scatter_rest(const Held& held, std::span<Dealt> dealt, std::span<TextCells> texts) const;

  const KeySplit& split_;
  std::vector<Held> held_;
  size_t bytes_ = 0;
  std::vector<Share> shares_;
  std::vector<uint32_t> present_;  // The groups that have rows.
};

}  // namespace sig
