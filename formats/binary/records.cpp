#include "formats/binary/records.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "kernels/base/quantity.h"

namespace sig {

Property input_rate_property() {
  return Property::text("input-rate",
                        "Take the rows as evenly spaced at this rate in Hz, and ignore any stamps");
}

std::optional<Rational> input_rate(const Settings& settings) {
  const std::string& text = settings.text("input-rate");
  return text.empty() ? std::nullopt : std::optional(parse_rate(text, "input-rate"));
}

void set_input_rate(const Settings& settings, Schema& schema) {
  if (const auto rate = input_rate(settings)) schema.time = {.timing = Timing::regular, .rate = *rate};
}

size_t read_fully(ByteSource& source, std::span<std::byte> into) {
  size_t filled = 0;
  while (filled < into.size()) {
    const size_t count = source.read(into.subspan(filled));
    if (count == 0) break;
    filled += count;
  }
  return filled;
}

int64_t rows_in_buffer(const ReadContext& context, size_t row_bytes) {
  return static_cast<int64_t>(std::max<size_t>(context.buffer_bytes() / row_bytes, 1));
}

Bytes Records::read(int64_t most, const Allocate& allocate) {
  if (ended_ || most == 0) return {};
  if (source_.is_live()) return read_live(most * record_bytes_, allocate);
  const Bytes block = allocate(most * record_bytes_);
  const size_t count = source_.read(block.as<std::byte>());
  ended_ = count < block.size;
  held_ = count % record_bytes_;
  return block.slice(0, count - held_);
}

// Copies what has arrived, so that a row which waits in a queue does not keep a full-sized block.
Bytes Records::read_live(size_t most_bytes, const Allocate& allocate) {
  if (arrived_.size < most_bytes) {
    const Bytes larger = allocate_bytes(most_bytes);
    std::copy_n(arrived_.data, held_, larger.data);
    arrived_ = larger;
  }
  while (held_ < record_bytes_) {
    const size_t count = source_.read({arrived_.data + held_, most_bytes - held_});
    ended_ = count == 0;
    if (ended_) {
      tell_of_skipped(true);
      return {};
    }
    if (!skips_datagram()) held_ += count;
  }
  Bytes block = allocate(held_ - held_ % record_bytes_);
  held_ -= block.size;
  std::memcpy(block.data, arrived_.data, block.size);
  std::memmove(arrived_.data, arrived_.data + block.size, held_);
  return block;
}

// Whether to drop the bytes just read: a datagram with a partial record would misalign all later records.
bool Records::skips_datagram() {
  const LivePiece piece = source_.last_piece();
  if (source_.link() != Link::datagrams || piece.size % record_bytes_ == 0) return false;
  if (!source_.is_between_pieces()) return true;
  if (skipped_.count++ == 0)
    skipped_.first_place = fmt::format("datagram {} of {} bytes", piece.number, piece.size);
  context_.set_garbled(skipped_.count);
  tell_of_skipped(false);
  return true;
}

void Records::tell_of_skipped(bool is_end) {
  if (!skipped_.should_warn(is_end)) return;
  context_.reporter.warn(Code::left_out, at(skipped_.first_place),
                         "a garbled datagram is dropped{}: it does not hold whole rows of {} bytes; check "
                         "`type`, `columns` and `stamped`, or give `framing=stream`",
                         skipped_.count > 1 ? fmt::format(" (the first of {})", skipped_.count) : "",
                         record_bytes_);
}

void Records::seek(int64_t position) {
  source_.seek(position);
  held_ = 0;
  ended_ = false;
}

}  // namespace sig
