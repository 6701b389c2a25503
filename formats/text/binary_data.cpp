#include "formats/text/binary_data.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "kernels/base/error.h"

namespace sig::csv {
namespace {

struct Signature {
  std::string_view bytes;
  std::string_view format;
};

// A table too may start with some of these, so they count only beside a binary byte.
constexpr auto kSignatures = std::to_array<Signature>({{"ARROW1", "arrow"},
                                                       {"\xFF\xFF\xFF\xFF", "arrow"},
                                                       {"PAR1\x15", "parquet"},
                                                       {"\x89HDF", "hdf5"},
                                                       {"CDF\x01", "hdf5"},
                                                       {"CDF\x02", "hdf5"},
                                                       {"\x89MCAP", "mcap"},
                                                       {"\x93NUMPY", "npy"},
                                                       {"PK\x03\x04", "xlsx"},
                                                       {"0       ", "edf"},
                                                       {"\377BIOSEMI", "bdf"},
                                                       {"ply\nformat binary", "ply"},
                                                       {"RIFF", "wav"},
                                                       {"RF64", "wav"},
                                                       {"fLaC", "flac"}});

// Text may have NUL as padding, and the escapes of a terminal.
constexpr bool is_binary_byte(unsigned char byte) {
  return (byte > 0 && byte < '\t') || (byte > '\r' && byte < ' ' && byte != '\x1A' && byte != '\x1B');
}

// A table may use a few control characters throughout, as separators or frames, but not many different ones.
bool looks_binary(std::string_view bytes) {
  uint32_t seen = 0;
  int64_t count = 0;
  for (const unsigned char byte : bytes) {
    if (!is_binary_byte(byte)) continue;
    seen |= 1U << byte;
    ++count;
  }
  return std::popcount(seen) > 4 && 50 * count > std::ssize(bytes) - std::ranges::count(bytes, '\0');
}

}  // namespace

void refuse_binary_data(std::string_view start, std::string_view end) {
  const auto* known =
      std::ranges::find_if(kSignatures, [&](const Signature& one) { return start.starts_with(one.bytes); });
  const auto has_binary_byte = [](std::string_view bytes) {
    return std::ranges::any_of(bytes, is_binary_byte);
  };
  if (known != kSignatures.end() && (has_binary_byte(start) || has_binary_byte(end)))
    throw Error("it starts like {0} data, and is no text; give `input-format={0}`", known->format);
  if (looks_binary(start) && looks_binary(end))
    throw Error("it is binary data, and no text; `input-format` names its format, such as raw");
}

}  // namespace sig::csv
