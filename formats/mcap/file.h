#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/io/reader.h"
#include "formats/mcap/chunk.h"

namespace sig::mcap {

// Finds the chunks and the summary of an MCAP file. It needs no index, and can read a pipe.
class File {
 public:
  // Throws Error unless the source starts as an MCAP file.
  explicit File(ByteSource& source);

  [[nodiscard]] bool can_seek() const { return size_.has_value(); }
  // The records of the summary section. Empty if there is none, if it is damaged, or if the source is a pipe.
  [[nodiscard]] Bytes read_summary();
  // Goes back to the first record. From then on, the chunks at these positions are not read.
  void rewind(std::vector<int64_t> skipped_chunks);

  // Returns the next chunk, still packed, or nothing at the end.
  std::optional<Chunk> next();
  // At the end, for a file that was cut off: the position of its first incomplete record.
  [[nodiscard]] std::optional<int64_t> cut_at() const { return cut_at_; }

 private:
  size_t read(char* into, size_t count);
  void seek(int64_t position);
  // Returns the buffered bytes: at least `count`, unless the file ends.
  std::string_view peek(size_t count);
  // These stop early at the end of the file.
  Bytes take(uint64_t count);
  bool skip(uint64_t count);

  bool has_footer();
  void end_early(int64_t position);
  Chunk take_chunk(uint64_t length);
  Chunk take_loose_records(uint64_t first_length);

  ByteSource& source_;
  std::optional<int64_t> size_;
  std::vector<char> buffer_;
  std::string_view buffered_;
  int64_t position_ = 0;  // Of the first buffered byte.
  std::string tail_;      // The last bytes of the file, or of what has come through a pipe.
  std::vector<int64_t> skipped_chunks_;
  bool has_ended_ = false;
  std::optional<int64_t> cut_at_;
};

}  // namespace sig::mcap
