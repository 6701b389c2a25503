#include "elements/audio/audio_in.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "elements/core/buffer.h"
#include "kernels/base/error.h"

namespace sig {
namespace {

// The timestamp jitter that GStreamer's audio sinks and encoders tolerate by default.
constexpr int64_t kMostJitter = 40 * GST_MSECOND;

// Sign-extends 24-bit samples to i32. S24_32 needs this too, as its top byte need not repeat the sign.
template <size_t kBytes>
Bytes widened(const Bytes& samples) {
  constexpr size_t kSkipped = std::endian::native == std::endian::big ? 4 - kBytes : 0;
  Bytes wide = allocate_bytes(samples.size / kBytes * sizeof(int32_t));
  const std::byte* sample = samples.data;
  for (int32_t& value : wide.as<int32_t>()) {
    uint32_t bits = 0;
    std::memcpy(reinterpret_cast<std::byte*>(&bits) + kSkipped, sample, kBytes);
    value = static_cast<int32_t>(bits << 8) >> 8;
    sample += kBytes;
  }
  return wide;
}

}  // namespace

AudioIn::AudioIn(GstCaps* caps, bool counts_from_zero)
    : caps_(gst_caps_ref(caps)),
      encoding_(encoding_of(caps)),
      schema_(audio_schema_of(caps)),
      counts_from_zero_(counts_from_zero) {}

Rows AudioIn::read(GstBuffer* buffer) const {
  const size_t frame = encoding_.bytes * schema_.columns;
  if (const size_t size = gst_buffer_get_size(buffer); size % frame != 0) {
    throw Error(at_row(first_row_ + count_ + 1),
                "a buffer of {} bytes does not hold whole audio frames of {} bytes", size, frame);
  }
  if (!encoding_.has_24_bits) return to_rows(schema_, buffer, 0);
  Schema bytes;
  bytes.type = {Scalar::u8};
  bytes.columns = static_cast<int64_t>(frame);
  Rows rows = to_rows(bytes, buffer, 0);
  if (rows.count > 0) rows.values = encoding_.bytes == 3 ? widened<3>(rows.values) : widened<4>(rows.values);
  return rows;
}

bool AudioIn::jumps(const Rows& rows) const {
  if (!rows.pts) return false;
  const Rational step = GST_SECOND / schema_.time.rate;
  const Int128 slip = Int128{*rows.pts} - first_pts_ - (count_ * step).round();
  return std::max(slip, -slip) > std::max<Int128>(kMostJitter, (step / 2).ceil());
}

void AudioIn::start_signal(int64_t pts) {
  first_pts_ = pts;
  first_row_ = counts_from_zero_ ? 0 : to_int64((pts * schema_.time.rate / GST_SECOND).round());
  count_ = 0;
}

void AudioIn::place(Rows& rows) {
  rows.offset = first_row_ + count_;
  rows.pts = rows.duration = std::nullopt;
  count_ += rows.count;
}

}  // namespace sig
