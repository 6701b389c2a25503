#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "kernels/base/message.h"

namespace sig {

// The category of a Diagnostic. Programs and tests match the code, never the text.
enum class Code : uint8_t {
  // Errors.
  usage,    // An option is wrong, whatever the input holds.
  failure,  // The input is bad, a limit is exceeded or the system has failed.
  // Warnings.
  left_out,      // Rows, columns or bytes of the input are not in the result.
  left_missing,  // Cells of the result are missing.
  repaired,      // Rows were sorted or merged, or their stamps or names were changed.
  guessed,       // The input can be read in several ways, and one was chosen.
  inaccurate,    // Values are rounded, clipped, aliased or made up.
  late,          // A live input or column has not come in time.
  // One phrase of the closing summary.
  summary,
};

// The enumerator's name with hyphens: "left-out".
std::string_view name_of(Code code);

// Where in the input something happened. Any part may be empty.
struct Location {
  std::string source;  // A file's name, or "standard input".
  std::string place;   // "line 7", "row 3".
  size_t input = 0;    // Which of align's inputs, counted from 1.
};

inline Location at(std::string place) { return {"", std::move(place)}; }
inline Location at_line(int64_t line) { return at("line " + std::to_string(line)); }
inline Location at_row(int64_t row) { return at("row " + std::to_string(row)); }
inline Location in_source(std::string source, std::string place = "") {
  return {std::move(source), std::move(place)};
}

// An error, a warning or a phrase of the summary.
struct Diagnostic {
  Code code = Code::failure;
  Location where;
  Message message;

  // Returns a copy with `source` as its file name. An existing name is kept: the innermost caller knows best.
  [[nodiscard]] Diagnostic from(const std::string& source) const;
  // "SOURCE: PLACE: MESSAGE", for use inside another message.
  [[nodiscard]] Message whole() const;
  [[nodiscard]] std::string text(OptionStyle style) const { return whole().text(style); }
};

}  // namespace sig
