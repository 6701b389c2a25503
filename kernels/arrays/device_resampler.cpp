#include "kernels/arrays/device_resampler.h"

#include "kernels/base/error.h"

namespace sig {

class DeviceResampler::Signal {};

DeviceResampler::DeviceResampler(int /*device*/, const Schema& /*input*/, const ResampleOptions& /*options*/,
                                 bool /*is_live*/) {
  throw Error("an array on a GPU cannot be resampled yet; move it to the CPU");
}

DeviceResampler::~DeviceResampler() = default;

void DeviceResampler::feed(ArrayCall& /*call*/, const Array& /*values*/, int64_t /*first_row*/,
                           bool /*is_last*/, const MakeResult& /*make_result*/) {}

void DeviceResampler::reset() { signal_.reset(); }

double DeviceResampler::look_ahead() const { return signal_ ? 1 : 0; }

}  // namespace sig
