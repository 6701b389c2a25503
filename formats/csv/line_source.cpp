#include "formats/csv/line_source.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "formats/csv/cells.h"
#include "formats/csv/noise.h"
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
  // A live read has room for any datagram and its line end, and for all that a pipe holds.
  constexpr size_t kLiveRoom = (64 << 10) + 1;
  if (source_.is_live() ? buffer_.size - end_ < kLiveRoom
                        : end_ == buffer_.size || buffer_.size - begin_ < wanted) {
    Bytes larger = allocate_bytes(std::max({wanted, kBlockBytes, 2 * held}));
    if (held > 0) std::memcpy(larger.data, buffer_.data + begin_, held);
    buffer_ = std::move(larger);
    begin_ = 0;
    end_ = held;
  }
  const bool has_datagrams = source_.link() == Link::datagrams;
  const size_t room = buffer_.size - end_ - (has_datagrams ? 1 : 0);
  const size_t count = source_.read({buffer_.data + end_, room});
  end_ += count;
  ended_ = count == 0 || (count < room && !source_.is_live());
  if (has_datagrams && count > 0 && source_.is_between_pieces()) end_datagram();
}

// A sender in C often includes the NUL that ends its string.
void LineSource::end_datagram() {
  if (pending().ends_with('\0')) --end_;
  if (pending().empty() || !is_line_end(pending().back())) buffer_.data[end_++] = std::byte{'\n'};
}

void LineSource::drop(size_t size) {
  begin_ += size;
  position_ += static_cast<int64_t>(size);
}

void LineSource::start() {
  // A live first line as short as "7\n" must not wait for the next.
  const auto is_short_line = [&] {
    return source_.is_live() && pending().size() > 1 && is_digit(pending()[0]) && pending()[1] != '\0' &&
           is_line_end(pending().back());
  };
  while (!ended_ && pending().size() < 4 && !is_short_line()) read_more(4);
  encoding_ = find_encoding(pending().substr(0, 4), named_encoding_);
  if (source_.is_live() && encoding_->unit > 1 && named_encoding_.empty() && !starts_as_wide_text())
    encoding_ = Encoding();
  drop(encoding_->mark_size);
}

// Noise can start as UTF-16 does. Text goes on to ASCII characters and a line end of that width.
bool LineSource::starts_as_wide_text() {
  if (source_.link() == Link::datagrams) return false;
  const size_t unit = encoding_->unit;
  bool has_ascii = false;
  for (size_t at = encoding_->mark_size; at < kBlockBytes; at += unit) {
    while (!ended_ && pending().size() < at + unit) read_more(at + unit);
    if (pending().size() < at + unit) break;
    const char c = ascii_at(at);
    if (has_ascii && is_line_end(c)) break;
    if (c == 0 && std::ranges::any_of(pending().substr(at, unit), is_line_end)) return false;
    has_ascii = has_ascii || c >= ' ';
  }
  return has_ascii;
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
  size_t at = limit;
  // A line may be hundreds of MiB long.
  if (unit == 1) at = std::ranges::find_if(pending().substr(at), is_line_end) - pending().begin();
  for (; at < size; at += unit) {
    if (is_line_end(ascii_at(at))) return at + unit;
  }
  return 0;
}

// As find_cut, but it reads until a line or the source ends.
size_t LineSource::read_to_cut(size_t most, bool& follows_crlf) {
  const size_t unit = encoding_->unit;
  for (size_t searched = 0;;) {
    // A line goes out at its CR, without waiting to see whether LF follows.
    if (after_cr_ && pending().size() >= unit) {
      follows_crlf = ascii_at(0) == '\n';
      if (follows_crlf) drop(unit);
      after_cr_ = false;
    }
    const size_t cut = find_cut(searched, most);
    if (discarded_ + (cut > 0 ? cut : pending().size()) > kMaxLineBytes) {
      throw Error("line {} is longer than the limit of 256 MiB", line_);
    }
    if (cut > 0 || ended_) return cut;
    if (unit == 1 && pending().size() > (discarded_ > 0 ? kBlockBytes : longest_line_)) {
      // One byte stays, so that the line is there to be counted even if the source ends.
      discarded_ += pending().size() - 1;
      drop(pending().size() - 1);
    }
    searched = pending().size() / unit * unit;
    read_more(pending().size() + 1);
  }
}

std::optional<Lines> LineSource::take(size_t most) {
  if (!encoding_) start();
  if (!source_.is_live() && !ended_ && pending().size() < most) read_more(most);
  bool follows_crlf = false;
  const size_t cut = read_to_cut(most, follows_crlf);
  if (pending().empty()) return std::nullopt;
  after_cr_ = cut > 0 && ascii_at(cut - encoding_->unit) == '\r';
  const size_t size = cut > 0 ? cut : pending().size();

  Lines lines{buffer_.owner, pending().substr(0, size),  line_,       0,
              position_,     static_cast<int64_t>(size), follows_crlf};
  drop(size);
  if (source_.is_live()) blank_noise(lines, cut);
  decode(lines);
  if (lines.text.empty() || !is_line_end(lines.text.back())) lines.set_text(std::string(lines.text) + '\n');
  lines.count = count_lines(lines.text);
  line_ += lines.count;
  if (keeps_pieces_) pieces_.emplace_back(line_, source_.last_piece());
  return lines;
}

void LineSource::blank_noise(Lines& lines, size_t cut) {
  if (std::exchange(discarded_, 0) > 0) {
    note_garbled(notices_, line_, "is too long");
    lines.text = {std::ranges::find_if(lines.text, is_line_end), lines.text.end()};
    if (cut == 0) return;
  }
  if (cut == 0 && source_.was_cut_off()) {
    // Half a number would pass for a whole one.
    note_garbled(notices_, line_, "was cut off when the input was stopped");
    lines.text = {};
  } else if (encoding_->unit == 1) {
    if (auto clean = without_noise(lines.text, line_, notices_)) lines.set_text(std::move(*clean));
  }
}

void LineSource::keep_pieces(bool keep) {
  keeps_pieces_ = keep;
  if (keep) source_.read_by_piece();
}

LivePiece LineSource::piece_of(int64_t line) {
  while (pieces_.size() > 1 && pieces_.front().first <= line) pieces_.pop_front();
  return pieces_.front().second;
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
    notices_.add(Notices::bad_encoding, line, [&] {
      return fmt::format("some bytes are not {} text, and were replaced; --encoding names another",
                         encoding_->name.empty() ? legacy_encoding_ : encoding_->name);
    });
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
