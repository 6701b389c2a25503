#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/compression/derived_source.h"
#include "formats/xlsx/serial_date.h"
#include "formats/xlsx/xml.h"
#include "kernels/base/rows.h"

namespace sig::xlsx {

struct Sheet {
  std::string name;
  std::string part;  // Its entry in the archive.
  bool is_hidden = false;
};

// What the cells of all sheets refer to.
struct CellTables {
  TextCells strings;
  std::vector<Shown> styles;
  bool counts_from_1904 = false;
};

class Workbook {
 public:
  explicit Workbook(ByteSource& source);

  // Without the sheets that hold only a chart. Never empty.
  [[nodiscard]] const std::vector<Sheet>& sheets() const { return sheets_; }
  [[nodiscard]] CellTables read_cell_tables() const;

  [[nodiscard]] ByteSource& file() const { return file_; }
  // Throws Error if the archive lacks it.
  [[nodiscard]] const ZipEntry& entry(const std::string& part) const;

 private:
  struct Relationship {
    std::string id;
    std::string type;  // The last word of its URI, such as "worksheet".
    std::string part;
  };

  void parse(const std::string& part, XmlHandler& handler) const;
  [[nodiscard]] std::vector<Relationship> relationships_of(const std::string& part) const;

  std::unique_ptr<TemporaryCopy> copy_;  // Of a pipe, since an archive's directory is at its end.
  ByteSource& file_;
  ZipDirectory directory_;
  std::vector<Relationship> parts_;
  std::vector<Sheet> sheets_;
  bool counts_from_1904_ = false;
};

// Gathers the text of a string: its <t> elements, apart from those of a phonetic reading.
class RichText : public XmlHandler {
 public:
  void start(std::string_view name, Attributes attributes) override;
  void end(std::string_view name) override;
  void text(std::string_view part) override;

  // Returns the text so far, and starts anew.
  std::string take();

 private:
  std::string text_;
  bool is_in_text_ = false;
  bool is_phonetic_ = false;
};

// Appends to a cell's text. Throws Error if that gets far longer than Excel allows.
void append_to_cell(std::string& cell, std::string_view part);
// Replaces escapes such as _x000D_.
std::string without_escapes(std::string text);
// Returns nothing unless `text` is all digits.
std::optional<int64_t> index_in(std::string_view text);

}  // namespace sig::xlsx
