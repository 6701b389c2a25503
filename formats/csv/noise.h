#pragma once

#include "formats/csv/layout.h"
#include "formats/csv/notices.h"

// What is no row in a live stream: line noise, a sensor's greeting, and the line that was under way at the
// start.
namespace sig::csv {

// Counts a garbled line. `cause` goes on from "it".
void note_garbled(Notices& notices, int64_t line, std::string_view cause);

// `text` with its lines of noise left blank, or nothing if it has none. It may be in any one-byte encoding.
std::optional<std::string> without_noise(std::string_view text, int64_t first_line, Notices& notices);

// Whether the few rows that have arrived could give a column the wrong kind.
bool needs_second_opinion(const Survey& survey);

enum class FirstLine : uint8_t { whole, cut, undecided };
// Whether the stream began within its first line, and that line still has a row's cells.
FirstLine judge_first_line(const Survey& survey, const Options& options, Link link);

// Counts the lines above the first row that are no part of a table.
void note_skipped_lines(const Survey& survey, Link link, Notices& notices);

}  // namespace sig::csv
