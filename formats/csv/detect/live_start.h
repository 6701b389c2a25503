#pragma once

#include "formats/csv/detect/layout.h"
#include "formats/text/notices.h"

// The start of a live stream, which may hold a sensor's boot messages or begin in the middle of a line.
namespace sig::csv {

// Whether only one row has arrived, and it could give a column the wrong type.
bool needs_more_rows(const Survey& survey);

enum class FirstLine : uint8_t { whole, cut, undecided };
// Whether the stream began in the middle of its first line, although that line has the right number of cells.
FirstLine judge_first_line(const Survey& survey, const Options& options, Link link);

// Records the lines above the first row as garbled, unless they belong to the table.
void note_skipped_lines(const Survey& survey, Link link, Notices& notices);

}  // namespace sig::csv
