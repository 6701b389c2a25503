#include "library/operations/operation.h"

#include "kernels/run/backend_choice.h"

namespace sig {

SampleType Caller::output_type(SampleType natural) const {
  const auto asked = sample_type_named(current_settings().text("output-type"));
  return asked ? *asked : preferred_type(natural);
}

std::unique_ptr<Stream> Operation::start(const Settings& settings, Schema input,
                                         const StreamContext& context) {
  if (settings.text("output-type") != "auto") input.forget_column_types();
  auto stream = make_stream(settings, input, context);
  if (input.is_audio && is_float(input.type.scalar) && !is_float(caller_.output_type(input.type).scalar))
    context.reporter.warn(
        Code::inaccurate,
        "float audio is rounded to integers and not rescaled, so samples between -1 and 1 become -1, 0 or 1");
  return stream;
}

std::vector<Property> common_properties() {
  std::vector<Property> properties = backend_properties();
  properties.insert(
      properties.begin(),
      Property::sample_type("output-type", "The sample type of the result; auto keeps the input's"));
  return properties;
}

}  // namespace sig
