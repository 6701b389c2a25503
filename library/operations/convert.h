#pragma once

#include "kernels/run/converter.h"
#include "library/operations/even_rows.h"
#include "library/operations/operation.h"

namespace sig {

// Converts rows to another sample type.
class ConvertOperation : public Operation {
 public:
  using Operation::Operation;

  static std::vector<Property> properties() { return {scale_property()}; }

  std::unique_ptr<Stream> make_stream(const Settings& /*settings*/, const Schema& input,
                                      const StreamContext& context) override {
    const SampleType type = output_type();
    if (caller().needs_audio_rate()) return make_even_rows(context, input, type);
    return std::make_unique<Converter>(context, input, type);
  }
};

}  // namespace sig
