#pragma once

#include <map>
#include "formats/csv/detect/plan.h"
#include "formats/text/line_source.h"
#include "formats/text/notices.h"

// Parsing one block of lines. Blocks do not depend on one another, so they can run on all cores.
namespace sig::csv {

struct Fault {
  int64_t line = 0;
  Message cause;  // Completes a sentence that starts with "it".
};

struct Block {
  Rows rows;
  std::vector<bool> is_local;  // With `timezone`: whether each time still lacks its UTC offset.
  std::vector<int> offsets;    // Each row's UTC offset, if TimeAxis::has_offsets.
  std::vector<double> lowest;  // For Sentinels.
  std::optional<int> first_offset;
  std::optional<int> last_offset;
  bool has_records = false;    // Dropped records count too.
  std::optional<Fault> error;  // Parsing stopped here.
  std::optional<Fault>
      bad_end;  // A last record that is too short or is a header. Only the file's last record may be.
  int64_t empty_line = 0;     // The line of an empty row after the last row, if row numbers matter.
  std::vector<size_t> order;  // See parse_block().
  Notices notices;
  // For columns that were empty in the first rows: a Fault if the column's first filled cell in this block is
  // text, or nullopt if it is a number.
  std::map<size_t, std::optional<Fault>> first_cells;
};

inline bool is_one_moment(const Date& date, const Style& style) {
  return date.exists() && !(date.needs_order && style.order == DateOrder::unknown) &&
         !date.has_unclear_zone();
}
// Why a date is not one moment. It completes a sentence that starts with "it".
Message describe_bad_date(const Date& date, std::string_view cell, const TablePlan& plan);
// Records the UTC offset of the date of the block's next row.
void add_offset(const Date& date, const TablePlan& plan, int64_t line, Block& block);

void note_empty_row(Notices& notices, const TablePlan& plan, int64_t line);

// An upper bound on the bytes that the values of `lines` need.
size_t most_value_bytes(const TablePlan& plan, const Lines& lines);

// Parses `lines` into `values`. If a live stream has resent its header with the columns reordered, `order`
// maps each cell to its column. Pass each block's Block::order to the next call.
Block parse_block(const TablePlan& plan, const Lines& lines, Bytes values, std::vector<size_t> order);

// "has 2 cells, but the header (line 1) has 3".
Message describe_length(const Layout& layout, size_t cells);

}  // namespace sig::csv
