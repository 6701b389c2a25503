#include "elements/formats/csv/line_source.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "elements/formats/csv/cells.h"
#include "kernels/base/error.h"

namespace sig::csv {

void Lines::set_text(std::string own_text) {
  auto kept = std::make_shared<const std::string>(std::move(own_text));
  text = *kept;
  owner = std::move(kept);
}

Lines Lines::join(std::span<const Lines> pieces) {
  Lines all = pieces.front();
  if (pieces.size() == 1) return all;
  std::string text;
  all.count = 0;
  for (const Lines& piece : pieces) {
    if (piece.follows_crlf && !text.empty()) text += '\n';
    text += piece.text;
    all.count += piece.count;
  }
  all.size = pieces.back().position + pieces.back().size - all.position;
  all.set_text(std::move(text));
  return all;
}

std::string_view LineSource::pending() const {
  return {reinterpret_cast<const char*>(buffer_.data) + begin_, end_ - begin_};
}

// Reads until `wanted` bytes are pending, or once if live. Lines that were handed out stay as they are.
void LineSource::read_more(size_t wanted) {
  const size_t held = end_ - begin_;
  if (end_ == buffer_.size || (!source_.is_live() && buffer_.size - begin_ < wanted)) {
    Bytes larger = allocate_bytes(std::max({wanted, kBlockBytes, 2 * held}));
    if (held > 0) std::memcpy(larger.data, buffer_.data + begin_, held);
    buffer_ = std::move(larger);
    begin_ = 0;
    end_ = held;
  }
  const size_t room = buffer_.size - end_;
  const size_t count = source_.read({buffer_.data + end_, room});
  end_ += count;
  ended_ = count == 0 || (count < room && !source_.is_live());
}

void LineSource::drop(size_t size) {
  begin_ += size;
  position_ += static_cast<int64_t>(size);
}

void LineSource::start() {
  while (!ended_ && pending().size() < 4) read_more(4);
  encoding_ = find_encoding(pending().substr(0, 4), named_encoding_);
  drop(encoding_->mark_size);
}

// The ASCII character that starts at byte `at` of what is pending, or 0.
char LineSource::ascii_at(size_t at) const {
  const std::string_view unit = pending().substr(at, encoding_->unit);
  if (unit.size() == 1) return unit[0];
  if (std::ranges::count(unit, '\0') + 1 != std::ssize(unit)) return 0;
  return encoding_->big_endian ? unit.back() : unit.front();
}

// The end of the last line within `most` bytes, or else of the first line, or 0. No line ends before `from`.
size_t LineSource::find_cut(size_t from, size_t most) const {
  const size_t unit = encoding_->unit;
  const size_t size = pending().size() / unit * unit;
  const size_t limit = std::max(from, std::min(size, most / unit * unit));
  for (size_t cut = limit; cut > from; cut -= unit) {
    if (is_line_end(ascii_at(cut - unit))) return cut;
  }
  for (size_t at = limit; at < size; at += unit) {
    if (is_line_end(ascii_at(at))) return at + unit;
  }
  return 0;
}

std::optional<Lines> LineSource::take(size_t most) {
  if (!encoding_) start();
  const size_t unit = encoding_->unit;
  if (!source_.is_live() && !ended_ && pending().size() < most) read_more(most);
  size_t cut = 0;
  bool follows_crlf = false;
  for (size_t searched = 0;;) {
    // A line goes out at its CR, without waiting to see whether LF follows.
    if (after_cr_ && pending().size() >= unit) {
      follows_crlf = ascii_at(0) == '\n';
      if (follows_crlf) drop(unit);
      after_cr_ = false;
    }
    cut = find_cut(searched, most);
    if ((cut > 0 ? cut : pending().size()) > kMaxLineBytes) {
      throw Error("line {} is longer than the limit of 256 MiB", line_);
    }
    if (cut > 0 || ended_) break;
    searched = pending().size() / unit * unit;
    read_more(pending().size() + 1);
  }
  if (pending().empty()) return std::nullopt;
  after_cr_ = cut > 0 && ascii_at(cut - unit) == '\r';
  if (cut == 0) cut = pending().size();

  Lines lines{buffer_.owner, pending().substr(0, cut),  line_,       0,
              position_,     static_cast<int64_t>(cut), follows_crlf};
  drop(cut);
  decode(lines);
  if (lines.text.empty() || !is_line_end(lines.text.back())) lines.set_text(std::string(lines.text) + '\n');
  lines.count = count_lines(lines.text);
  line_ += lines.count;
  return lines;
}

void LineSource::decode(Lines& lines) {
  std::string text;
  bool exact = true;
  if (!encoding_->name.empty()) {
    exact = append_decoded(text, lines.text, encoding_->name, encoding_->unit);
  } else if (is_utf8(lines.text)) {
    return;
  } else {
    // Line by line, so that noise in one line does not change how the others are read.
    if (legacy_encoding_.empty()) legacy_encoding_ = guess_legacy_encoding(lines.text);
    for (std::string_view rest = lines.text; !rest.empty();) {
      const size_t size = std::ranges::find_if(rest, is_line_end) - rest.begin();
      const std::string_view line = rest.substr(0, size + 1);
      if (is_utf8(line)) {
        text += line;
      } else {
        exact = append_decoded(text, line, legacy_encoding_, 1) && exact;
      }
      rest.remove_prefix(line.size());
    }
  }
  if (!exact && !std::exchange(warned_, true)) {
    const int64_t line = lines.first + count_lines(std::string_view(text).substr(0, text.find("\uFFFD")));
    reporter_.warn(
        fmt::format("line {}: some bytes are not {} text, and were replaced; --encoding names another", line,
                    encoding_->name.empty() ? legacy_encoding_ : encoding_->name));
  }
  lines.set_text(std::move(text));
}

void LineSource::seek(int64_t position, int64_t line, bool after_cr) {
  source_.seek(position);
  buffer_ = {};
  begin_ = end_ = 0;
  position_ = position;
  line_ = line;
  ended_ = false;
  after_cr_ = after_cr;
}

}  // namespace sig::csv
