#include "formats/compression/codec.h"

#define ZLIB_CONST
#include <bzlib.h>
#include <lzma.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include <algorithm>
#include <new>
#include <string_view>

#include "kernels/base/error.h"

namespace sig {
namespace {

// `xz -9` and `zstd --long` need a quarter of this or less.
constexpr int kMostWindowLog = 29;

[[noreturn]] void fail_damaged(std::string_view cause) {
  throw Error("the compressed data is damaged: {}", cause);
}
[[noreturn]] void fail_for_window() {
  throw Error(
      "decompressing it would take over 512 MiB of memory; if it is not damaged, decompress it first");
}

// zlib, liblzma and libbz2 give their streams the same four members. Runs `call` with those set.
template <class Stream, class Call>
auto advance_stream(Stream& stream, std::span<const std::byte>& in, std::span<std::byte>& out, Call call) {
  constexpr size_t kMost = 1 << 30;  // Two of them count in 32 bits.
  const size_t in_size = std::min(in.size(), kMost);
  const size_t out_size = std::min(out.size(), kMost);
  // NOLINTNEXTLINE(*-const-cast): libbz2 only reads it
  stream.next_in = reinterpret_cast<decltype(stream.next_in)>(const_cast<std::byte*>(in.data()));
  stream.next_out = reinterpret_cast<decltype(stream.next_out)>(out.data());
  stream.avail_in = in_size;
  stream.avail_out = out_size;
  const auto status = call();
  in = in.subspan(in_size - stream.avail_in);
  out = out.subspan(out_size - stream.avail_out);
  return status;
}

// In each class, level 0 decompresses.
class ZlibCodec : public Codec {
 public:
  ZlibCodec(int level, int window_bits) : compresses_(level > 0) {
    const int status = compresses_
                           ? deflateInit2(&stream_, level, Z_DEFLATED, window_bits, 8, Z_DEFAULT_STRATEGY)
                           : inflateInit2(&stream_, window_bits);
    if (status != Z_OK) throw std::bad_alloc();
  }
  ~ZlibCodec() override { compresses_ ? deflateEnd(&stream_) : inflateEnd(&stream_); }

  bool step(std::span<const std::byte>& in, std::span<std::byte>& out, bool is_last) override {
    const int status = advance_stream(stream_, in, out, [&] {
      return compresses_ ? deflate(&stream_, is_last ? Z_FINISH : Z_NO_FLUSH) : inflate(&stream_, Z_NO_FLUSH);
    });
    if (status == Z_MEM_ERROR) throw std::bad_alloc();
    if (status != Z_OK && status != Z_BUF_ERROR && status != Z_STREAM_END)
      fail_damaged(stream_.msg != nullptr ? stream_.msg : zError(status));
    return status == Z_STREAM_END;
  }

 private:
  bool compresses_;
  z_stream stream_{};
};

class XzCodec : public Codec {
 public:
  explicit XzCodec(int level) {
    const lzma_ret status = level > 0 ? lzma_easy_encoder(&stream_, level - 1, LZMA_CHECK_CRC64)
                                      : lzma_stream_decoder(&stream_, uint64_t{1} << kMostWindowLog, 0);
    if (status != LZMA_OK) throw std::bad_alloc();
  }
  ~XzCodec() override { lzma_end(&stream_); }

  bool step(std::span<const std::byte>& in, std::span<std::byte>& out, bool is_last) override {
    const lzma_ret status = advance_stream(
        stream_, in, out, [&] { return lzma_code(&stream_, is_last ? LZMA_FINISH : LZMA_RUN); });
    if (status == LZMA_MEM_ERROR) throw std::bad_alloc();
    if (status == LZMA_MEMLIMIT_ERROR) fail_for_window();
    if (status != LZMA_OK && status != LZMA_BUF_ERROR && status != LZMA_STREAM_END)
      fail_damaged("it is not valid xz, or its checksum is wrong");
    return status == LZMA_STREAM_END;
  }

 private:
  lzma_stream stream_{};
};

class Bzip2Codec : public Codec {
 public:
  explicit Bzip2Codec(int level) : compresses_(level > 0) {
    if ((compresses_ ? BZ2_bzCompressInit(&stream_, level, 0, 0) : BZ2_bzDecompressInit(&stream_, 0, 0)) !=
        BZ_OK)
      throw std::bad_alloc();
  }
  ~Bzip2Codec() override { compresses_ ? BZ2_bzCompressEnd(&stream_) : BZ2_bzDecompressEnd(&stream_); }

  bool step(std::span<const std::byte>& in, std::span<std::byte>& out, bool is_last) override {
    const int status = advance_stream(stream_, in, out, [&] {
      return compresses_ ? BZ2_bzCompress(&stream_, is_last ? BZ_FINISH : BZ_RUN)
                         : BZ2_bzDecompress(&stream_);
    });
    if (status == BZ_MEM_ERROR) throw std::bad_alloc();
    if (status < 0) fail_damaged("it is not valid bzip2, or its checksum is wrong");
    return status == BZ_STREAM_END;
  }

 private:
  bool compresses_;
  bz_stream stream_{};
};

class ZstdCodec : public Codec {
 public:
  explicit ZstdCodec(int level)
      : compressor_(level > 0 ? ZSTD_createCCtx() : nullptr, ZSTD_freeCCtx),
        decompressor_(level > 0 ? nullptr : ZSTD_createDCtx(), ZSTD_freeDCtx) {
    if (compressor_) {
      ZSTD_CCtx_setParameter(compressor_.get(), ZSTD_c_compressionLevel, level);
      ZSTD_CCtx_setParameter(compressor_.get(), ZSTD_c_checksumFlag, 1);
    } else if (decompressor_) {
      ZSTD_DCtx_setParameter(decompressor_.get(), ZSTD_d_windowLogMax, kMostWindowLog);
    } else {
      throw std::bad_alloc();
    }
  }

  bool step(std::span<const std::byte>& in, std::span<std::byte>& out, bool is_last) override {
    ZSTD_inBuffer from{in.data(), in.size(), 0};
    ZSTD_outBuffer to{out.data(), out.size(), 0};
    const size_t left = compressor_ ? ZSTD_compressStream2(compressor_.get(), &to, &from,
                                                           is_last ? ZSTD_e_end : ZSTD_e_continue)
                                    : ZSTD_decompressStream(decompressor_.get(), &to, &from);
    in = in.subspan(from.pos);
    out = out.subspan(to.pos);
    if (ZSTD_getErrorCode(left) == ZSTD_error_memory_allocation) throw std::bad_alloc();
    if (ZSTD_getErrorCode(left) == ZSTD_error_frameParameter_windowTooLarge) fail_for_window();
    if (ZSTD_isError(left) != 0) fail_damaged(ZSTD_getErrorName(left));
    return left == 0 && (is_last || !compressor_);
  }

 private:
  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> compressor_;
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> decompressor_;
};

std::unique_ptr<Codec> make_codec(Compression compression, int level) {
  if (compression == Compression::zstd) return std::make_unique<ZstdCodec>(level);
  if (compression == Compression::xz) return std::make_unique<XzCodec>(level);
  if (compression == Compression::bzip2) return std::make_unique<Bzip2Codec>(level);
  return std::make_unique<ZlibCodec>(level, compression == Compression::gzip ? MAX_WBITS + 16 : -MAX_WBITS);
}

}  // namespace

std::unique_ptr<Codec> make_decompressor(Compression compression) { return make_codec(compression, 0); }

// Digits have few long matches, so higher levels take several times as long for a few percent.
std::unique_ptr<Codec> make_compressor(Compression compression, bool is_small) {
  return make_codec(compression, is_small ? 1 : compression == Compression::bzip2 ? 9 : 2);
}

}  // namespace sig
