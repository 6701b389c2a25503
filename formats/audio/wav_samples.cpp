#include "formats/audio/wav_samples.h"

#include <sndfile.h>

#include <algorithm>
#include <array>
#include <bit>
#include <memory>

#include "kernels/base/error.h"

namespace sig {
namespace {

struct WavEncoding {
  uint16_t tag;
  int bytes;
  Scalar scalar;
  int subtype;
};

constexpr std::array<WavEncoding, 8> kWavEncodings = {{
    {kWavIntegers, 1, Scalar::u8, SF_FORMAT_PCM_U8},
    {kWavIntegers, 2, Scalar::i16, SF_FORMAT_PCM_16},
    {kWavIntegers, 3, Scalar::i32, SF_FORMAT_PCM_24},
    {kWavIntegers, 4, Scalar::i32, SF_FORMAT_PCM_32},
    {kWavFloats, 4, Scalar::f32, SF_FORMAT_FLOAT},
    {kWavFloats, 8, Scalar::f64, SF_FORMAT_DOUBLE},
    {kWavALaw, 1, Scalar::i16, SF_FORMAT_ALAW},
    {kWavMuLaw, 1, Scalar::i16, SF_FORMAT_ULAW},
}};

// Bytes in memory, opened in libsndfile as a headerless mono file. Mono avoids libsndfile's limit of 1024
// channels, and decodes each sample the same way.
class SoundInMemory {
 public:
  SoundInMemory(const Bytes& bytes, int sndfile_format)
      : bytes_(bytes.data), size_(static_cast<sf_count_t>(bytes.size)) {
    SF_VIRTUAL_IO io{};
    io.get_filelen = [](void* self) { return of(self).size_; };
    io.tell = [](void* self) { return of(self).position_; };
    io.seek = [](sf_count_t offset, int whence, void* self) { return of(self).seek(offset, whence); };
    io.read = [](void* into, sf_count_t count, void* self) { return of(self).read(into, count); };
    SF_INFO info{};
    info.samplerate = info.channels = 1;
    info.format = sndfile_format;
    file_.reset(sf_open_virtual(&io, SFM_READ, &info, this));
    if (!file_) throw Error("libsndfile cannot decode the samples: {}", sf_strerror(nullptr));
  }

  template <class T>
  void decode(sf_count_t (*read_cells)(SNDFILE*, T*, sf_count_t), const Bytes& cells) {
    const std::span<T> into = cells.as<T>();
    if (read_cells(file_.get(), into.data(), std::ssize(into)) != std::ssize(into))
      throw Error("libsndfile cannot decode the samples: {}", sf_strerror(file_.get()));
  }

 private:
  struct Close {
    void operator()(SNDFILE* file) const { sf_close(file); }
  };

  static SoundInMemory& of(void* self) { return *static_cast<SoundInMemory*>(self); }

  sf_count_t seek(sf_count_t offset, int whence) noexcept {
    const sf_count_t from = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? position_ : size_;
    return position_ = std::clamp<sf_count_t>(from + offset, 0, size_);
  }
  sf_count_t read(void* into, sf_count_t most) noexcept {
    const sf_count_t count = std::min(most, size_ - position_);
    std::copy_n(bytes_ + position_, count, static_cast<std::byte*>(into));
    position_ += count;
    return count;
  }

  const std::byte* bytes_;
  sf_count_t size_;
  sf_count_t position_ = 0;
  std::unique_ptr<SNDFILE, Close> file_;
};

}  // namespace

WavSamples::WavSamples(uint16_t tag, int bytes, bool is_big_endian) : bytes_(bytes) {
  const auto found = std::ranges::find_if(
      kWavEncodings, [&](const WavEncoding& known) { return known.tag == tag && known.bytes == bytes; });
  if (found == kWavEncodings.end()) {
    throw Error(
        "the file is compressed or damaged: its samples have format tag {} and {} bits, and only integers of "
        "up to 32 bits, floats, A-law and mu-law are read",
        tag, 8 * bytes);
  }
  scalar_ = found->scalar;
  sndfile_format_ = SF_FORMAT_RAW | found->subtype | (is_big_endian ? SF_ENDIAN_BIG : SF_ENDIAN_LITTLE);
  const bool has_our_order = bytes == 1 || is_big_endian == (std::endian::native == std::endian::big);
  is_native_ = has_our_order && bytes_ == size_of(scalar_);
}

void WavSamples::decode(const Bytes& stored, const Bytes& cells) const {
  SoundInMemory sound(stored, sndfile_format_);
  if (scalar_ == Scalar::i16) sound.decode(sf_read_short, cells);
  if (scalar_ == Scalar::i32) sound.decode(sf_read_int, cells);
  if (scalar_ == Scalar::f32) sound.decode(sf_read_float, cells);
  if (scalar_ == Scalar::f64) sound.decode(sf_read_double, cells);
  if (!has_24_bits()) return;
  for (int32_t& cell : cells.as<int32_t>()) cell >>= 8;  // libsndfile puts 24 bits at the top of an int.
}

}  // namespace sig
