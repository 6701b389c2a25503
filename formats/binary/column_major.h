#pragma once

#include "formats/io/reader.h"

namespace sig {

// Reads rows from an array that is stored column after column, a panel of rows at a time.
class ColumnMajor {
 public:
  struct Layout {
    int64_t start = 0;  // The position of the first cell, where the source stands.
    int64_t rows = 0;
    int64_t columns = 0;
    int64_t cell_bytes = 0;  // 1, 2, 4, 8 or 16.
  };

  // A source that cannot seek is one panel: throws Error if that is past the limit.
  ColumnMajor(ByteSource& source, const Layout& layout, int64_t panel_bytes = 32 << 20);

  // From row `first`, at least one row and at most `most`.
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
