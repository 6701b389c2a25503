#include "formats/mcap/chunk.h"

#include <zlib.h>
#include <zstd.h>
#ifdef SIG_MCAP_LZ4
#include <lz4frame.h>
#endif

#include <algorithm>
#include <memory>

#include "formats/mcap/records.h"
#include "formats/text/chars.h"

namespace sig::mcap {
namespace {

// Each of these returns the number of bytes that it wrote. It stops when `from` ends or `into` is full.

size_t unpack_zstd(const Bytes& from, const Bytes& into) {
  const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(), ZSTD_freeDCtx);
  if (!context) throw std::bad_alloc();
  ZSTD_inBuffer in{from.data, from.size, 0};
  ZSTD_outBuffer out{into.data, into.size, 0};
  while (in.pos < in.size && out.pos < out.size) {
    const size_t status = ZSTD_decompressStream(context.get(), &out, &in);
    if (ZSTD_isError(status) != 0) throw Error("a chunk is damaged (zstd: {})", ZSTD_getErrorName(status));
  }
  return out.pos;
}

size_t unpack_lz4([[maybe_unused]] const Bytes& from, [[maybe_unused]] const Bytes& into) {
#ifdef SIG_MCAP_LZ4
  LZ4F_dctx* made = nullptr;
  if (LZ4F_isError(LZ4F_createDecompressionContext(&made, LZ4F_VERSION)) != 0) throw std::bad_alloc();
  const std::unique_ptr<LZ4F_dctx, decltype(&LZ4F_freeDecompressionContext)> context(
      made, LZ4F_freeDecompressionContext);
  size_t filled = 0;
  for (size_t used = 0; used < from.size && filled < into.size;) {
    size_t in = from.size - used;
    size_t out = into.size - filled;
    const size_t status = LZ4F_decompress(made, into.data + filled, &out, from.data + used, &in, nullptr);
    if (LZ4F_isError(status) != 0) throw Error("a chunk is damaged (LZ4: {})", LZ4F_getErrorName(status));
    used += in;
    filled += out;
  }
  return filled;
#else
  throw Error("this build cannot read LZ4 chunks; install liblz4-dev, and build it again");
#endif
}

Bytes decompress(const Chunk& chunk) {
  if (chunk.compression != "zstd" && chunk.compression != "lz4")
    throw Error("a chunk has the unknown compression {}", csv::shown(chunk.compression));
  // A chunk usually holds about 1 MiB, or one large message.
  const uint64_t most = std::clamp<uint64_t>(64 * chunk.bytes.size, 256 << 20, 2ULL << 30);
  if (chunk.size > most && !chunk.is_cut) {
    throw Error("a chunk of {} bytes claims to unpack to {}, and the limit for it is {} MiB",
                chunk.bytes.size, chunk.size, most >> 20);
  }
  // The spare byte shows data that is longer than it claims.
  const Bytes room = allocate_bytes(std::min(chunk.size, most) + 1);
  return room.slice(
      0, chunk.compression == "zstd" ? unpack_zstd(chunk.bytes, room) : unpack_lz4(chunk.bytes, room));
}

}  // namespace

Chunk unpack(Chunk chunk) {
  try {
    if (!chunk.compression.empty()) chunk.bytes = decompress(chunk);
  } catch (const Error& error) {
    throw Error(at_byte(chunk.position), "{}", error.diagnostic().message);
  }
  if (chunk.is_cut) return chunk;
  if (chunk.bytes.size != chunk.size) {
    throw Error(at_byte(chunk.position), "a chunk is damaged: it holds {} than the {} bytes that it claims",
                chunk.bytes.size > chunk.size ? "more" : "fewer", chunk.size);
  }
  if (chunk.crc != 0 && crc32_z(0, chunk.bytes.as<const Bytef>().data(), chunk.bytes.size) != chunk.crc)
    throw Error(at_byte(chunk.position), "a chunk is damaged: its CRC does not match");
  return chunk;
}

}  // namespace sig::mcap
