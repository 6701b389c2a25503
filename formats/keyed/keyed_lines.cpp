#include "formats/keyed/keyed_lines.h"

#include <algorithm>
#include <span>
#include <utility>

#include "formats/csv/append_cell.h"
#include "formats/csv/detect/joined.h"
#include "formats/keyed/pairs.h"
#include "formats/table/labels.h"
#include "formats/text/line_noise.h"
#include "kernels/base/error.h"

namespace sig::csv {
namespace {

constexpr size_t kMostKeys = 1 << 20;
// In a rewritten row these stand for LF and CR, so that it stays one line. UTF-8 has neither byte.
constexpr char kHiddenLf = '\xFE';
constexpr char kHiddenCr = '\xFD';

// Goes through lines, and splits each into pairs.
class PairReader {
 public:
  PairReader(LineSyntax syntax, const Lines& lines)
      : syntax_(syntax), rest_(lines.text), number_(lines.first - 1) {}

  bool next() {
    if (rest_.empty()) return false;
    start_ = rest_.data();
    // Each is looked for again only once it is passed, so that text with one kind of line end takes linear
    // time.
    if (lf_ < start_) lf_ = start_ + std::min(rest_.find('\n'), rest_.size());
    if (cr_ < start_) cr_ = start_ + std::min(rest_.find('\r'), rest_.size());
    const auto size = static_cast<size_t>(std::min(lf_, cr_) - start_);
    const std::string_view line = trimmed(without_bom(rest_.substr(0, size)));
    rest_.remove_prefix(std::min(size + (cr_ + 1 == lf_ ? 2 : 1), rest_.size()));
    ++number_;
    pairs_.clear();
    const bool is_bracket = syntax_ == LineSyntax::json && (line == "[" || line == "]");
    is_blank_ = line.find_first_not_of(",;\t ") == std::string_view::npos || is_bracket ||
                !comment_mark(line, ',').empty();
    fault_ = is_blank_ ? std::nullopt
                       : (syntax_ == LineSyntax::json ? split_json_line : split_serial_line)(line, pairs_);
    if (fault_) pairs_.clear();
    return true;
  }

  [[nodiscard]] const Pairs& pairs() const { return pairs_; }
  [[nodiscard]] const std::optional<Message>& fault() const { return fault_; }
  [[nodiscard]] bool is_blank() const { return is_blank_; }
  [[nodiscard]] int64_t number() const { return number_; }
  [[nodiscard]] const char* start() const { return start_; }
  [[nodiscard]] bool has_number() const {
    return std::ranges::count(pairs_.all(), Pairs::Kind::number, &Pairs::Pair::kind) > 0;
  }

 private:
  LineSyntax syntax_;
  std::string_view rest_;
  const char* start_ = nullptr;
  const char* lf_ = nullptr;
  const char* cr_ = nullptr;
  int64_t number_;
  Pairs pairs_;
  std::optional<Message> fault_;
  bool is_blank_ = false;
};

// The last line may be cut off, so two are tried. This spares any other table the full test.
bool ends_with_serial_line(const Lines& head) {
  std::string_view above = head.text;
  for (int i = 0; i < 2; ++i) {
    above = above.substr(0, above.find_last_not_of("\r\n \t,;") + 1);
    above = above.substr(0, above.find_last_of("\r\n") + 1);
  }
  Lines tail;
  tail.text = head.text.substr(above.size());
  for (PairReader reader(LineSyntax::serial, tail); reader.next();) {
    if (reader.has_number()) return true;
  }
  return false;
}

using KeyCounts = std::map<std::string, int64_t, std::less<>>;

// Whether a line at the top is a message such as `Baud: 9600`, or a row that has lost its start.
bool is_above_rows(const PairReader& line, const KeyCounts& counts, Link link) {
  const Pairs& pairs = line.pairs();
  const auto is_lone = [&](const Pairs::Pair& pair) { return counts.find(pairs.key(pair))->second == 1; };
  if (std::ranges::all_of(pairs.all(), is_lone)) return true;
  if (line.number() > 1) return false;
  const std::string_view first = pairs.key(pairs.all().front());
  const auto is_longer = [&](const auto& count) {
    return count.first != first && count.first.ends_with(first);
  };
  if (is_lone(pairs.all().front()) && std::ranges::any_of(counts, is_longer)) return true;
  return link == Link::device && pairs.all().size() < counts.size();
}

std::shared_ptr<TextCells> with_line_breaks(const TextCells& cells) {
  auto restored = std::make_shared<TextCells>();
  for (size_t i = 0; i < cells.size(); ++i) {
    std::string text(cells[i]);
    std::ranges::replace(text, kHiddenLf, '\n');
    std::ranges::replace(text, kHiddenCr, '\r');
    restored->add(text);
  }
  return restored;
}

void append_value(std::string& row, const Pairs::Pair& pair, bool starts_line, bool& has_line_breaks) {
  const size_t start = row.size();
  append_cell(row, pair.value, ',', starts_line);
  for (char& c : std::span(row).subspan(start)) {
    if (!is_line_end(c)) continue;
    c = c == '\n' ? kHiddenLf : kHiddenCr;
    has_line_breaks = true;
  }
}

// Leaves `cells` all null, for the next line.
void append_row(std::string& text, std::span<const Pairs::Pair*> cells, LineSyntax syntax,
                bool& has_line_breaks) {
  const size_t start = text.size();
  for (size_t column = 0; column < cells.size(); ++column) {
    if (column > 0) text += ',';
    const Pairs::Pair* const pair = std::exchange(cells[column], nullptr);
    if (pair == nullptr) continue;
    if (syntax == LineSyntax::json && pair->kind == Pairs::Kind::number) {
      text += pair->value;
    } else {
      append_value(text, *pair, column == 0, has_line_breaks);
    }
  }
  // A row of missing values, and not an empty row.
  if (text.size() + 1 == start + cells.size()) text.insert(start, "\"\"");
}

}  // namespace

Keys::Keys(LineSyntax syntax, const Lines& lines) {
  for (PairReader reader(syntax, lines); reader.next();) {
    const Pairs& pairs = reader.pairs();
    const size_t known = keys_.size();
    size_t place = SIZE_MAX;
    for (const Pairs::Pair& pair : pairs.all()) {
      place = find(pairs.key(pair), place + 1);
      if (place == keys_.size()) add({std::string(pairs.key(pair))});
      Key& key = keys_[place];
      if (key.has_number || pair.kind == Pairs::Kind::null) continue;
      key.has_number = pair.kind == Pairs::Kind::number;
      if (!std::exchange(key.has_value, true)) key.is_text = !key.has_number && !read_number(pair.value, {});
      key.has_word = key.has_word || (!key.has_number && !means_missing(pair.value));
    }
    if (!pairs.all().empty()) has_repeated_ = keys_.size() == known;
  }
}

void Keys::add(const Key& key) {
  const auto [entry, is_new] = places_.emplace(key.name, keys_.size());
  if (is_new) keys_.push_back(key);
  Key& kept = keys_[entry->second];
  if (!kept.has_value) kept = key;
  kept.has_number = kept.has_number || key.has_number;
  kept.has_word = kept.has_word || key.has_word;
  if (keys_.size() > kMostKeys)
    throw Error("the lines have over a million different keys, and each would be a column");
}

void Keys::merge(const Keys& later) {
  for (const Key& key : later.keys_) add(key);
}

size_t Keys::find(std::string_view name, size_t guess) const {
  if (guess < keys_.size() && keys_[guess].name == name) return guess;
  const auto found = places_.find(name);
  return found == places_.end() ? keys_.size() : found->second;
}

Keys Keys::without_null_parents() const {
  Keys kept;
  for (const Key& key : keys_) {
    const std::string prefix = key.name + '.';
    const auto child = places_.lower_bound(prefix);
    if (key.has_value || child == places_.end() || !child->first.starts_with(prefix)) kept.add(key);
  }
  return kept;
}

std::optional<Lines> find_serial_lines(const Lines& head, bool is_whole, Link link, Notices& notices) {
  if (!ends_with_serial_line(head)) return std::nullopt;
  KeyCounts counts;
  int64_t rows = 0;
  int64_t others = 0;
  int64_t plain_rows = 0;
  for (PairReader reader(LineSyntax::serial, head); reader.next();) {
    for (const Pairs::Pair& pair : reader.pairs().all()) ++counts[std::string(reader.pairs().key(pair))];
    rows += reader.has_number() ? 1 : 0;
    const bool is_plain_row = reader.fault() && reader.number() > 1 && starts_number(*reader.start());
    plain_rows += is_plain_row ? 1 : 0;
    others += reader.fault() ? 1 : 0;
  }
  // Settings above a table look the same, but their keys do not repeat.
  const bool repeats = std::ranges::any_of(counts, [](const auto& count) { return count.second > 1; });
  if (!repeats) return is_whole && rows == 1 && others == 0 ? std::optional(head) : std::nullopt;
  if (4 * plain_rows >= rows) return std::nullopt;

  Lines table = head;
  for (PairReader reader(LineSyntax::serial, head); reader.next();) {
    if (reader.is_blank()) continue;
    if (is_above_rows(reader, counts, link)) {
      note_garbled(notices, reader.number(), Message("is not a whole row of the table"));
      continue;
    }
    table.text.remove_prefix(reader.start() - head.text.data());
    table.count -= reader.number() - head.first;
    table.first = reader.number();
    break;
  }
  return table;
}

KeyedLines::KeyedLines(LineSyntax syntax, const Keys& keys, bool has_all_keys, const Options& options,
                       bool is_live)
    : syntax_(syntax), keys_(keys.without_null_parents()), has_all_keys_(has_all_keys), is_live_(is_live) {
  if (has_all_keys) return;
  for (const Assignment& declared : options.column_types) {
    if (keys_.find(declared.names, 0) < keys_.all().size()) continue;
    for (const std::string& name : split_unescaped(declared.names, ",")) {
      if (name.find_first_of("#*?[") == std::string::npos) keys_.add({unescaped(name)});
    }
  }
}

void KeyedLines::check_density(const Lines& lines) const {
  if (lines.count * keys_.all().size() <= (2 << 20) + 32 * lines.text.size()) return;
  throw Error(at_line(lines.first),
              "the lines from here on fill very few of the {} keys, and each key would be a column",
              keys_.all().size());
}

KeyedLines::Rewritten KeyedLines::rewrite(const Lines& lines) const {
  check_density(lines);
  Rewritten result;
  std::string text;
  text.reserve(lines.text.size());
  std::vector<const Pairs::Pair*> cells(keys_.all().size());
  for (PairReader reader(syntax_, lines); reader.next(); text += '\n') {
    if (reader.is_blank()) continue;
    if (result.fault) result.is_fault_last = false;
    if (const std::optional<Message>& fault = reader.fault()) {
      if (is_live_ || syntax_ == LineSyntax::serial) {
        note_garbled(result.notices, reader.number(), *fault);
      } else if (!result.fault) {
        result.fault = {reader.number(), *fault};
      }
      continue;
    }
    const Pairs& pairs = reader.pairs();
    size_t place = SIZE_MAX;
    for (const Pairs::Pair& pair : pairs.all()) {
      place = keys_.find(pairs.key(pair), place + 1);
      if (pair.kind == Pairs::Kind::null) continue;
      if (place < cells.size()) {
        cells[place] = &pair;
        continue;
      }
      result.notices.add(Notices::ignored_cell, reader.number(), [&] {
        return Message("{} is not in the first lines, and is left out; naming it in `column-type` keeps it",
                       shown(pairs.key(pair)));
      });
    }
    append_row(text, cells, syntax_, result.has_line_breaks);
  }
  result.lines = lines;
  result.lines.set_text(std::move(text));
  return result;
}

std::optional<Survey> KeyedLines::survey(const Lines& head, const Options& options) const {
  // A sampled cell takes 30 times the memory of a comma.
  const std::string_view text =
      head.text.substr(0, head.text.find('\n', std::min(kBlockBytes, head.text.size() - 1)) + 1);
  Survey found{Sample(text, head.first, ',', options), {}, {}};
  const size_t width = keys_.all().size();
  std::vector<int64_t> values(width);
  std::vector<int64_t> words(width);
  for (const Record& record : found.sample.records()) {
    found.rows.push_back(&record);
    for (size_t column = 0; column < width; ++column) {
      values[column] += is_value(record.content(column)) ? 1 : 0;
      words[column] += record.content(column) == Content::word ? 1 : 0;
    }
  }
  if (std::ranges::none_of(found.sample.records(), has_values)) return std::nullopt;
  Layout& layout = found.layout;
  layout.width = layout.least = layout.most = width;
  layout.header_line = layout.start_line = head.first;
  for (size_t column = 0; column < width; ++column) {
    const Keys::Key& key = keys_.all()[column];
    layout.names.push_back(key.name);
    // In lines yet to come, numbers may follow a "NaN".
    if (syntax_ == LineSyntax::json)
      layout.holds_strings.push_back(!key.has_number && (has_all_keys_ ? key.has_value : key.has_word));
    layout.holds_values.push_back(values[column] > 0 && values[column] >= words[column]);
  }
  return found;
}

void KeyedLines::declare_late_text(const Survey& survey, Options& options) const {
  for (size_t column = 0; column < keys_.all().size(); ++column) {
    const auto is_empty = [&](const Record* row) { return row->content(column) == Content::empty; };
    if (keys_.all()[column].is_text && std::ranges::all_of(survey.rows, is_empty))
      options.column_types.insert(options.column_types.begin(), {fmt::format("#{}", column + 1), "text"});
  }
}

Block KeyedLines::parse(const TablePlan& plan, const Lines& lines, Bytes values) const {
  Rewritten rewritten = rewrite(lines);
  Block block = parse_block(plan, rewritten.lines, std::move(values), {});
  block.notices.add(rewritten.notices);
  if (rewritten.has_line_breaks && block.rows.carried)
    block.rows.carried = with_line_breaks(*block.rows.carried);
  if (rewritten.fault && !block.error) {
    (rewritten.is_fault_last ? block.bad_end : block.error) = std::move(rewritten.fault);
    block.has_records = true;
  }
  return block;
}

}  // namespace sig::csv
