#pragma once

#include <cstdint>
#include <memory>
#include <span>

// One interface to zlib, zstd, liblzma and libbz2.
namespace sig {

// `deflate` is the bare stream of a zip archive's entry, and has no files of its own.
enum class Compression : uint8_t { gzip, zstd, xz, bzip2, deflate };

// Compresses or decompresses one member: a whole stream with its header and checksum. A compressed file is
// one member, or several in a row.
class Codec {
 public:
  Codec() = default;
  Codec(const Codec&) = delete;
  Codec& operator=(const Codec&) = delete;
  virtual ~Codec() = default;

  // Consumes the front of `in` and fills the front of `out`, and shrinks both by as much. `is_last` tells a
  // compressor that nothing follows `in`. Returns whether the member has ended. Throws Error for damaged
  // data.
  virtual bool step(std::span<const std::byte>& in, std::span<std::byte>& out, bool is_last) = 0;
};

std::unique_ptr<Codec> make_decompressor(Compression compression);
// `is_small` picks settings that are quick to set up, for members of a few rows.
std::unique_ptr<Codec> make_compressor(Compression compression, bool is_small);

}  // namespace sig
