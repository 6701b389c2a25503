#pragma once

#include "formats/csv/cells.h"
#include "formats/text/line_source.h"

namespace sig::csv {

// Cuts a table into blocks that never end inside a quoted cell, and returns them forwards or in reverse.
class BlockSource {
 public:
  // `first` is what has been taken from `lines` already, from the first row on.
  BlockSource(ByteSource& bytes, LineSource& lines, Lines first, char separator, Quotes quotes)
      : bytes_(bytes), lines_(lines), first_(std::move(first)), separator_(separator), quotes_(quotes) {}

  // Returns a block of about `size` bytes. After reverse_order(), `size` is ignored.
  std::optional<Lines> next(size_t size);

  // Whether next() is known to give nothing more.
  [[nodiscard]] bool exhausted() const { return backwards_ ? stack_.empty() : !first_ && lines_.exhausted(); }

  // Reads to the end; next() then returns the blocks in reverse. Throws Error if a pipe exceeds 256 MiB.
  void reverse_order();

 private:
  std::optional<Lines> next_forwards(size_t size);
  Lines close_quotes(Lines block);
  Lines read_again(const Lines& place);

  ByteSource& bytes_;
  LineSource& lines_;
  std::optional<Lines> first_;  // Taken from `lines_`, and not yet given.
  char separator_;
  Quotes quotes_;
  bool backwards_ = false;
  std::vector<Lines> stack_;  // If the source can seek, only the first block keeps its text.
};

}  // namespace sig::csv
