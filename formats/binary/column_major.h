#pragma once

#include "formats/io/reader.h"

namespace sig {

// Reads rows from an array that is stored column after column, a panel of rows at a time.
class ColumnMajor {
 public:
  struct Layout {
    int64_t start = 0;  // The byte offset of the first cell. The source must be positioned there.
    int64_t rows = 0;
    int64_t columns = 0;
    int64_t cell_bytes = 0;  // 1, 2, 4, 8 or 16.
  };

  // A source that cannot seek is read as a single panel. Throws Error if that would exceed 256 MiB.
  ColumnMajor(ByteSource& source, const Layout& layout, int64_t panel_bytes = 32 << 20);

  // Returns 1 to `most` rows, starting at row `first`.
  Bytes read(int64_t first, int64_t most, const Allocate& allocate);

 private:
  void load_panel(int64_t first);
  void read_at(int64_t position, const Bytes& into);

  ByteSource& source_;
  Layout layout_;
  int64_t most_rows_;
  Bytes panel_;  // Column after column.
  int64_t first_row_ = 0;
  int64_t row_count_ = 0;
};

}  // namespace sig
