#pragma once

#include "kernels/run/converter.h"
#include "library/operations/operation.h"

namespace sig {

// Gives the same rows in another sample type.
class ConvertOperation : public Operation {
 public:
  using Operation::Operation;

  static std::vector<Property> properties() { return {}; }

  std::unique_ptr<Stream> make_stream(const Settings& /*settings*/, const Schema& input,
                                      const StreamContext& context) override {
    return std::make_unique<Converter>(context, input, caller().output_type(input.type));
  }
};

}  // namespace sig
