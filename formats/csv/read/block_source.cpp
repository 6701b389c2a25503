#include "formats/csv/read/block_source.h"

#include "formats/compression/derived_source.h"
#include "kernels/base/error.h"

namespace sig::csv {

// Adds lines until the last row's quotes are closed. If they never are, the parser names the line.
Lines BlockSource::close_quotes(Lines block) {
  const size_t open =
      quotes_ == Quotes::one_line ? std::string_view::npos : find_open_row(block.text, separator_, quotes_);
  if (open == std::string_view::npos) return block;
  // Noise in a live stream can open a quote, and must not hold it up for long.
  constexpr int64_t kMostLiveLines = 16;
  const int64_t line = block.first + count_lines(block.text.substr(0, open));
  if (bytes_.is_live() && open > 0) {  // The rows before it do not wait.
    first_ = block;
    first_->text.remove_prefix(open);
    first_->first = line;
    block.text = block.text.substr(0, open);
    block.count = line - block.first;
    first_->count -= block.count;
    return block;
  }
  std::string added;
  Lines last = block;
  for (bool is_open = true; is_open;) {
    if (bytes_.is_live() && last.first + last.count - line > kMostLiveLines) break;
    if (added.size() > kMaxLineBytes)
      throw Error(at_line(line), "it has a quote that is not closed within 256 MiB");
    const std::optional<Lines> more = lines_.take(1);
    if (!more) break;
    if (more->follows_crlf) added += '\n';
    last = *more;
    added += last.text;
    // The line continues a quoted cell, so it is scanned with an opening quote in front.
    is_open = find_open_row("\"\n" + std::string(last.text), separator_, quotes_) != std::string_view::npos;
  }
  if (added.empty()) return block;
  last.set_text(std::move(added));
  last.count += last.first - (block.first + block.count);
  last.follows_crlf = false;
  return Lines::join(std::vector{block, last});
}

std::optional<Lines> BlockSource::next_forwards(size_t size) {
  std::optional<Lines> block = first_ ? std::exchange(first_, std::nullopt) : lines_.take(size);
  return block ? std::optional(close_quotes(std::move(*block))) : std::nullopt;
}

void BlockSource::reverse_order() {
  int64_t held = 0;
  while (std::optional<Lines> block = next_forwards(kBlockBytes)) {
    held += block->size;
    // A compressed file can be read again only from a copy, which a short one does not need.
    if (held > 32 << 20) make_seekable(bytes_);
    if (bytes_.size() && !stack_.empty()) {
      block->set_text({});
    } else if (!bytes_.size() && held > int64_t{kMaxLineBytes}) {
      throw Error("newest-first rows on a pipe are past the limit of 256 MiB; save them to a file first");
    }
    stack_.push_back(std::move(*block));
  }
  backwards_ = true;
}

Lines BlockSource::read_again(const Lines& place) {
  lines_.seek(place.position, place.first, false);
  std::vector<Lines> pieces;
  for (int64_t left = place.size; left > 0;) {
    std::optional<Lines> piece = lines_.take(left);
    if (!piece) throw Error("the file became shorter while it was read");
    left = place.position + place.size - (piece->position + piece->size);
    pieces.push_back(std::move(*piece));
  }
  return Lines::join(pieces);
}

std::optional<Lines> BlockSource::next(size_t size) {
  if (!backwards_) return next_forwards(size);
  if (stack_.empty()) return std::nullopt;
  const Lines block = std::move(stack_.back());
  stack_.pop_back();
  return block.text.empty() ? read_again(block) : block;
}

}  // namespace sig::csv
