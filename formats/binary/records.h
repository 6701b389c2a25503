#pragma once

#include "formats/io/reader.h"
#include "kernels/base/incidents.h"
#include "kernels/base/settings.h"

// Shared by the readers of formats whose rows are records of a fixed size.
namespace sig {

Property input_rate_property();
// Throws UsageError for a rate that is given and wrong.
std::optional<Rational> input_rate(const Settings& settings);
// Makes the rows regular, if the rate is given.
void set_input_rate(const Settings& settings, Schema& schema);

// Fills `into` unless the source ends, even if it is live. Returns the count.
size_t read_fully(ByteSource& source, std::span<std::byte> into);

// How many rows make a buffer.
int64_t rows_in_buffer(const ReadContext& context, size_t row_bytes);

// Cuts a source into whole records.
class Records {
 public:
  Records(const ReadContext& context, size_t record_bytes)
      : context_(context), source_(context.source), record_bytes_(record_bytes) {}

  // Returns `most` records, or fewer if the source ends or is live. Empty only at the end.
  Bytes read(int64_t most, const Allocate& allocate);
  // At the end: the bytes after the last whole record.
  [[nodiscard]] size_t left_over() const { return held_; }
  void seek(int64_t position);

 private:
  Bytes read_live(size_t most_bytes, const Allocate& allocate);
  bool skips_datagram();
  void tell_of_skipped(bool is_end);

  ReadContext context_;
  ByteSource& source_;
  size_t record_bytes_;
  Bytes arrived_;
  size_t held_ = 0;
  bool ended_ = false;
  Incidents skipped_;
};

}  // namespace sig
