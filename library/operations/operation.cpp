#include "library/operations/operation.h"

#include "kernels/run/backend_choice.h"
#include "kernels/run/rescaled.h"

namespace sig {

SampleType Caller::output_type(SampleType natural) const {
  const auto asked = sample_type_named(current_settings().text("output-type"));
  return asked ? *asked : preferred_type(natural);
}

std::unique_ptr<Stream> Operation::start(const Settings& settings, Schema input,
                                         const StreamContext& context) {
  const FullScale from(input.type.scalar, input.is_24_bit);
  if (settings.text("output-type") != "auto") input.forget_column_types();
  output_type_ = caller_.output_type(input.type);
  const auto make = [&](const Schema& schema) { return make_stream(settings, schema, context); };
  if (!settings.has("scale") || output_type_.scalar == input.type.scalar) return make(input);

  const std::optional<int> audio_bits = caller_.audio_file_bits();
  if (keeps_full_scale(settings, input.type, output_type_, input.is_audio && audio_bits)) {
    context.reporter.summarize("full scale kept");
    return make_rescaled(context, input, from, {output_type_.scalar, audio_bits == 24}, output_type_.scalar,
                         make);
  }
  if (settings.text("scale") == "auto" && input.is_audio && is_float(input.type.scalar) &&
      !is_float(output_type_.scalar)) {
    context.reporter.warn(Code::inaccurate,
                          "float audio is rounded to integers, so samples between -1 and 1 become -1, 0 or "
                          "1; `scale=full` fills the integers' range");
  }
  return make(input);
}

bool Operation::change(const Settings& settings, const Schema& input, Stream& stream, Reporter& reporter) {
  const SampleType type = caller_.output_type(input.type);
  const auto is_rescaled = [&](SampleType output) {
    return settings.has("scale") &&
           keeps_full_scale(settings, input.type, output, input.is_audio && caller_.audio_file_bits());
  };
  if (type != output_type_ && (is_rescaled(type) || is_rescaled(output_type_))) return false;
  if (!change_stream(settings, input, type, stream, reporter)) return false;
  output_type_ = type;
  return true;
}

bool keeps_full_scale(const Settings& settings, SampleType input, SampleType output, bool is_audio_file) {
  if (input.scalar == output.scalar) return false;
  const bool is_iq = input.is_complex() && is_float(input.scalar) != is_float(output.scalar);
  const std::string& scale = settings.text("scale");
  return scale == "full" || (scale == "auto" && (is_iq || is_audio_file));
}

Property scale_property() {
  return Property::choice("scale",
                          "Whether a change of sample type maps full scale to full scale; auto does so "
                          "between audio files, and between complex integers and floats",
                          {{"auto", "Full between audio files and between complex types, else none"},
                           {"full", "Map full scale to full scale"},
                           {"none", "Keep the values"}});
}

std::vector<Property> common_properties() {
  std::vector<Property> properties = backend_properties();
  properties.insert(
      properties.begin(),
      Property::sample_type("output-type", "The sample type of the result; auto keeps the input's"));
  return properties;
}

}  // namespace sig
