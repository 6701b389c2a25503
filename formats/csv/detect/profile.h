#pragma once

#include "formats/csv/detect/layout.h"
#include "kernels/base/schema.h"

// What the first rows show of each column.
namespace sig::csv {

using SampleRows = std::span<const Record* const>;

struct Profile {
  uint32_t numbers = 0;
  uint32_t dates = 0;
  uint32_t clocks = 0;
  uint32_t words = 0;

  const Record* decorated_row = nullptr;  // The first row with a decorated number, such as 12% or (3.5),
  uint32_t decorated = 0;                 // and how many of the words are decorated numbers.
  bool zero_led = false;                  // An integer has a leading zero.
  uint32_t integers = 0;                  // Numbers of digits alone.
  uint32_t points = 0;                    // Numbers that prove a decimal point,
  uint32_t commas = 0;                    // or a decimal comma.
  bool grouped = false;                   // A number has thousands marks beyond doubt.
  bool too_long = false;                  // An integer has more digits than the sample type holds.
  uint32_t long_integers = 0;             // Integers of 2^53 and more,
  Int128 largest = 0;  // The largest magnitude among the long integers; -2^63 counts as 2^63 - 1.
  bool has_several_words = false;
  std::string_view first_word;
  char doubtful_mark = 0;            // The mark in the first number like 1,234,
  const Record* doubtful = nullptr;  // and its row.
  Marks marks;
  bool guessed_marks = false;  // Neither `decimal` nor any cell of the table proves `marks`.

  [[nodiscard]] uint32_t filled() const { return numbers + dates + clocks + words; }
  // Whether half of the filled cells are numbers, or all but one repeated word such as OVER. An empty column
  // counts.
  [[nodiscard]] bool is_numeric() const {
    return 2 * numbers >= filled() || (numbers > 0 && dates + clocks == 0 && !has_several_words);
  }
  // The type that the first rows suggest. With `prefers_numbers`, long integers are not taken for labels.
  [[nodiscard]] ColumnType type(std::string_view name, Scalar scalar, bool prefers_numbers) const;
};

std::vector<Profile> profile_columns(SampleRows rows, size_t width, const Options& options);

// Sets the marks of each column, and returns the table's decimal mark.
char settle_marks(std::span<Profile> profiles, const Layout& layout, const Options& options);

// For a column where nothing tells a decimal mark from a thousands mark: warns, or throws Error if the two
// are equally likely. Returns whether it warned.
bool report_doubt(const Profile& profile, size_t column, const Layout& layout, Reporter& reporter);

}  // namespace sig::csv
