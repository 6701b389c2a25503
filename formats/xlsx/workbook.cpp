#include "formats/xlsx/workbook.h"

#include <glib.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <filesystem>
#include <functional>
#include <map>
#include <utility>

#include "formats/text/chars.h"
#include "kernels/base/error.h"

namespace sig::xlsx {
namespace {

constexpr size_t kMostStringBytes = 512 << 20;
// For the lists of sheets, styles and parts. Excel allows 65,490 styles.
constexpr int64_t kMostListBytes = 128 << 20;

// Calls a function for each element, with the name of the root's child that it is in.
class ElementVisitor : public XmlHandler {
 public:
  using Visit = std::function<void(std::string_view section, std::string_view name, Attributes)>;
  explicit ElementVisitor(Visit visit) : visit_(std::move(visit)) {}

  void start(std::string_view name, Attributes attributes) override {
    if (++depth_ == 2) section_ = name;
    visit_(section_, name, attributes);
  }
  void end(std::string_view /*name*/) override { --depth_; }

 private:
  Visit visit_;
  int depth_ = 0;
  std::string section_;
};

class SharedStrings : public RichText {
 public:
  explicit SharedStrings(TextCells& strings) : strings_(strings) {}

  void end(std::string_view name) override {
    RichText::end(name);
    if (name != "si") return;
    const std::string string = take();
    bytes_ += string.size() + sizeof(size_t);
    if (bytes_ > kMostStringBytes) throw Error("its strings are past the limit of 512 MiB");
    strings_.add(string);
  }

 private:
  TextCells& strings_;
  size_t bytes_ = 0;
};

std::unique_ptr<TemporaryCopy> copy_of_pipe(ByteSource& source) {
  if (make_seekable(source)) return nullptr;
  int64_t size = 0;
  return std::make_unique<TemporaryCopy>([&](std::span<std::byte> into) {
    const size_t count = source.read(into);
    size += static_cast<int64_t>(count);
    if (size > 1 << 30) throw Error("a workbook on a pipe is past the limit of 1 GiB; read it from a file");
    return count;
  });
}

}  // namespace

Workbook::Workbook(ByteSource& source)
    : copy_(copy_of_pipe(source)), file_(copy_ ? *copy_ : source), directory_(file_) {
  const std::vector<Relationship> roots = relationships_of("");
  const auto book = std::ranges::find(roots, "officeDocument", &Relationship::type);
  if (book == roots.end() || book->part.ends_with(".bin"))
    throw Error("it is a zip archive, but not an xlsx workbook; save it as xlsx");
  parts_ = relationships_of(book->part);
  std::map<std::string_view, const Relationship*> worksheets;
  for (const Relationship& part : parts_) {
    if (part.type == "worksheet") worksheets[part.id] = &part;
  }
  ElementVisitor visitor([&](std::string_view section, std::string_view name, Attributes attributes) {
    if (section == "workbookPr")
      counts_from_1904_ = attributes["date1904"] == "1" || attributes["date1904"] == "true";
    if (section != "sheets" || name != "sheet") return;
    const auto found = worksheets.extract(attributes["id"]);
    if (!found) return;
    sheets_.push_back({without_escapes(std::string(attributes["name"])), found.mapped()->part,
                       attributes["state"].ends_with("idden")});  // "hidden" or "veryHidden".
  });
  parse(book->part, visitor);
  if (sheets_.empty()) throw Error("the workbook has no sheet of cells");
}

const ZipEntry& Workbook::entry(const std::string& part) const {
  const ZipEntry* found = directory_.find(part);
  if (found == nullptr) throw Error("the workbook is damaged: its part {} is missing", csv::shown(part));
  return *found;
}

void Workbook::parse(const std::string& part, XmlHandler& handler) const {
  if (dynamic_cast<SharedStrings*>(&handler) == nullptr && entry(part).size > kMostListBytes)
    throw Error(at(part), "it is past the limit of 128 MiB");
  XmlPart xml(file_, entry(part), handler);
  while (xml.parse_more()) {
  }
}

std::vector<Workbook::Relationship> Workbook::relationships_of(const std::string& part) const {
  const std::filesystem::path path = "/" + part;
  const std::string list = (path.parent_path() / "_rels" / path.filename()).string().substr(1) + ".rels";
  std::vector<Relationship> found;
  if (directory_.find(list) == nullptr) return found;
  ElementVisitor visitor([&](std::string_view, std::string_view name, Attributes attributes) {
    const std::string_view type = attributes["Type"];
    const std::string_view target = attributes["Target"];
    if (name != "Relationship" || target.empty() || attributes["TargetMode"] == "External") return;
    found.push_back({std::string(attributes["Id"]), std::string(type.substr(type.rfind('/') + 1)),
                     (path.parent_path() / target).lexically_normal().relative_path().string()});
  });
  parse(list, visitor);
  return found;
}

CellTables Workbook::read_cell_tables() const {
  CellTables tables;
  tables.counts_from_1904 = counts_from_1904_;
  std::map<int64_t, Shown> formats;
  ElementVisitor styles([&](std::string_view section, std::string_view name, Attributes attributes) {
    const int64_t id = index_in(attributes["numFmtId"]).value_or(0);
    if (section == "numFmts" && name == "numFmt")
      formats[id] = shown_by_format_code(attributes["formatCode"]);
    if (section == "cellXfs" && name == "xf")
      tables.styles.push_back(formats.contains(id) ? formats[id] : shown_by_builtin_format(id));
  });
  if (const auto part = std::ranges::find(parts_, "styles", &Relationship::type); part != parts_.end())
    parse(part->part, styles);
  // Some programs list the shared strings even if they write none.
  SharedStrings strings(tables.strings);
  if (const auto part = std::ranges::find(parts_, "sharedStrings", &Relationship::type);
      part != parts_.end() && directory_.find(part->part) != nullptr)
    parse(part->part, strings);
  return tables;
}

void RichText::start(std::string_view name, Attributes /*attributes*/) {
  if (name == "rPh") is_phonetic_ = true;
  is_in_text_ = name == "t" && !is_phonetic_;
}

void RichText::end(std::string_view name) {
  if (name == "rPh") is_phonetic_ = false;
  is_in_text_ = false;
}

void RichText::text(std::string_view part) {
  if (is_in_text_) append_to_cell(text_, part);
}

std::string RichText::take() { return without_escapes(std::exchange(text_, {})); }

void append_to_cell(std::string& cell, std::string_view part) {
  if (cell.size() + part.size() > 1 << 20) throw Error("it has a cell of over 1 MiB");
  cell += part;
}

std::string without_escapes(std::string text) {
  constexpr size_t kEscapeBytes = 7;
  if (text.find("_x") == std::string::npos) return text;
  // Each escape is a unit of UTF-16, so an emoji takes two.
  const auto unit_at = [&](size_t at) -> std::optional<gunichar> {
    gunichar unit = 0;
    const bool is_escape = at + kEscapeBytes <= text.size() && text.compare(at, 2, "_x") == 0 &&
                           text[at + 6] == '_' &&
                           std::from_chars(&text[at + 2], &text[at + 6], unit, 16).ptr == &text[at + 6];
    return is_escape ? std::optional(unit) : std::nullopt;
  };
  std::string plain;
  for (size_t at = 0; at < text.size();) {
    std::optional<gunichar> code = unit_at(at);
    if (const gunichar low = unit_at(at + kEscapeBytes).value_or(0);
        code && *code >> 10 == 0x36 && low >> 10 == 0x37) {
      code = 0x10000 + ((*code & 0x3FF) << 10) + (low & 0x3FF);
      at += kEscapeBytes;
    }
    const bool is_escape = code && g_unichar_validate(*code) != FALSE;
    std::array<char, 6> bytes = {text[at]};
    plain.append(bytes.data(), is_escape ? g_unichar_to_utf8(*code, bytes.data()) : 1);
    at += is_escape ? kEscapeBytes : 1;
  }
  return plain;
}

std::optional<int64_t> index_in(std::string_view text) {
  uint32_t index = 0;
  const char* const end = text.data() + text.size();
  const auto [stop, failure] = std::from_chars(text.data(), end, index);
  return failure == std::errc() && stop == end ? std::optional<int64_t>(index) : std::nullopt;
}

}  // namespace sig::xlsx
