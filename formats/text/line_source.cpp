#include "formats/text/line_source.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "formats/text/binary_data.h"
#include "formats/text/chars.h"
#include "formats/text/line_noise.h"
#include "formats/text/text_scan.h"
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
  // A live read needs room for the largest datagram plus a line end, or for a full pipe buffer.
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

std::string_view LineSource::peek(size_t size) {
  while (!ended_ && pending().size() < size) read_more(size);
  return pending().substr(0, size);
}

// Returns the end of the last line within `most` bytes, else the end of the first line, else 0. The bytes
// before `from` are known to hold no line end.
size_t LineSource::find_cut(size_t from, size_t most) const {
  const size_t unit = decoder_->unit();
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
  const size_t unit = decoder_->unit();
  for (size_t searched = 0;;) {
    // A line goes out at its CR, without waiting to see whether LF follows.
    if (after_cr_ && pending().size() >= unit) {
      follows_crlf = ascii_at(0) == '\n';
      if (follows_crlf) drop(unit);
      after_cr_ = false;
    }
    const size_t cut = find_cut(searched, most);
    if (discarded_ + (cut > 0 ? cut : pending().size()) > kMaxLineBytes) {
      throw Error(at_line(line_), "it is longer than the limit of 256 MiB");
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

// A sensor may start with a burst of noise, so a live source is judged only if much has come at once.
void LineSource::check_is_text() const {
  constexpr size_t kJudged = 2048;
  const size_t unit = decoder_->unit();
  const size_t count = pending().size() / unit;
  if (source_.is_live() && count < 16 * kJudged) return;
  const size_t size = std::min(count / 2, kJudged);
  const auto characters_from = [&](size_t first) {
    if (unit == 1) return std::string(pending().substr(first, size));
    std::string text(size, '\0');
    for (size_t i = 0; i < size; ++i) text[i] = ascii_at((first + i) * unit);
    return text;
  };
  refuse_binary_data(characters_from(0), characters_from(count - size));
}

std::optional<Lines> LineSource::take(size_t most) {
  const bool is_first = !decoder_;
  if (is_first) {
    decoder_.emplace(named_encoding_, source_, [this](size_t size) { return peek(size); });
    drop(decoder_->bom_size());
  }
  if (!source_.is_live() && !ended_ && pending().size() < most) read_more(most);
  if (is_first && named_encoding_.empty() && source_.link() == Link::stream) check_is_text();
  bool follows_crlf = false;
  const size_t cut = read_to_cut(most, follows_crlf);
  if (pending().empty()) return std::nullopt;
  after_cr_ = cut > 0 && ascii_at(cut - decoder_->unit()) == '\r';
  const size_t size = cut > 0 ? cut : pending().size();

  Lines lines{buffer_.owner, pending().substr(0, size),  line_,       0,
              position_,     static_cast<int64_t>(size), follows_crlf};
  drop(size);
  if (source_.is_live()) blank_noise(lines, cut);
  if (auto text = decoder_->decode(lines.text, line_, notices_)) lines.set_text(std::move(*text));
  if (lines.text.empty() || !is_line_end(lines.text.back())) lines.set_text(std::string(lines.text) + '\n');
  lines.count = count_lines(lines.text);
  line_ += lines.count;
  if (keeps_pieces_) pieces_.emplace_back(line_, source_.last_piece());
  return lines;
}

void LineSource::blank_noise(Lines& lines, size_t cut) {
  if (std::exchange(discarded_, 0) > 0) {
    note_garbled(notices_, line_, Message("is too long"));
    lines.text = {std::ranges::find_if(lines.text, is_line_end), lines.text.end()};
    if (cut == 0) return;
  }
  if (cut == 0 && source_.was_cut_off()) {
    // A truncated number would be read as a valid one.
    note_garbled(notices_, line_, Message("was cut off when the input was stopped"));
    lines.text = {};
  } else if (decoder_->unit() == 1) {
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
