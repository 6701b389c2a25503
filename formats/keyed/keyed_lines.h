#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "formats/csv/read/block.h"
#include "formats/csv/read/reader.h"

// Tables whose lines name their own cells: JSON lines, and serial lines such as `ax:1.2,ay:3`. Each line is
// rewritten as a row of CSV, so that times, types and selection follow the rules for any table.
namespace sig::csv {

// The keys of some lines, in the order in which they first appear.
class Keys {
 public:
  struct Key {
    std::string name;
    bool has_value = false;
    bool is_text = false;  // Whether its first value is a string that is no number.
    bool has_number = false;
    bool has_word = false;  // Whether it has a string other than such as "NaN". Not kept up after a number.
  };

  Keys() = default;
  // Skips bad lines.
  Keys(LineSyntax syntax, const Lines& lines);

  void add(const Key& key);
  void merge(const Keys& later);

  [[nodiscard]] const std::vector<Key>& all() const { return keys_; }
  // Returns all().size() for an unknown name. Lines mostly repeat their order, so `guess` is tried first.
  [[nodiscard]] size_t find(std::string_view name, size_t guess) const;
  // Whether the last line had only keys that had come before.
  [[nodiscard]] bool has_repeated() const { return has_repeated_; }
  // Without keys such as `gps` that are only ever null, where other lines have `gps.lat`.
  [[nodiscard]] Keys without_null_parents() const;

 private:
  std::vector<Key> keys_;
  std::map<std::string, size_t, std::less<>> places_;
  bool has_repeated_ = false;
};

// If `head` is a table of serial lines, returns it from its first row on, and counts the lines above in
// `notices`. `is_whole` says that no more lines will join it.
std::optional<Lines> find_serial_lines(const Lines& head, bool is_whole, Link link, Notices& notices);

class KeyedLines {
 public:
  // Lines as rows of CSV, one for one. A bad line is blank.
  struct Rewritten {
    Lines lines;
    Notices notices;
    std::optional<Fault> fault;  // The first bad line of a JSON file.
    bool is_fault_last = true;
    bool has_line_breaks = false;
  };

  // Columns that `column-type` names are added to `keys`, unless those are all the keys of the input.
  KeyedLines(LineSyntax syntax, const Keys& keys, bool has_all_keys, const Options& options, bool is_live);

  [[nodiscard]] Rewritten rewrite(const Lines& lines) const;
  // The result points into `head`. Returns nothing if no row has a number or a date.
  [[nodiscard]] std::optional<Survey> survey(const Lines& head, const Options& options) const;
  // Declares as text the columns of strings that are empty in the survey's rows.
  void declare_late_text(const Survey& survey, Options& options) const;

  // Like parse_block().
  [[nodiscard]] Block parse(const TablePlan& plan, const Lines& lines, Bytes values) const;
  // Throws Error if these lines would give far more cells than they have bytes.
  void check_density(const Lines& lines) const;

 private:
  LineSyntax syntax_;
  Keys keys_;
  bool has_all_keys_;
  bool is_live_;
};

}  // namespace sig::csv
