#include "library/operations/operation.h"

#include "kernels/run/backend_choice.h"

namespace sig {

SampleType Caller::output_type(SampleType natural) const {
  const auto asked = sample_type_named(current_settings().text("output-type"));
  return asked ? *asked : preferred_type(natural);
}

std::vector<Property> common_properties() {
  std::vector<Property> properties = backend_properties();
  properties.insert(
      properties.begin(),
      Property::sample_type("output-type", "The sample type of the result; auto keeps the input's"));
  return properties;
}

}  // namespace sig
