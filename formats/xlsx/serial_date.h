#pragma once

#include <cstdint>
#include <string>
#include <string_view>

// A workbook stores a date as a count of days. Only the cell's number format shows that it is a date.
namespace sig::xlsx {

enum class Shown : uint8_t { number, date, date_and_time, time_of_day, duration };

Shown shown_by_builtin_format(int64_t id);
// For a format such as "dd/mm/yyyy hh:mm".
Shown shown_by_format_code(std::string_view code);

// Appends the count as ISO 8601 text, rounded to the millisecond. Returns false if it is no date.
bool append_serial_date(std::string& text, double days, Shown shown, bool counts_from_1904);

}  // namespace sig::xlsx
