#include "library/operations/align.h"

#include <algorithm>

#include "formats/arrow/notes.h"
#include "formats/compression/compressed_file.h"
#include "formats/table/style.h"
#include "formats/table/time_bound.h"
#include "kernels/base/error.h"
#include "kernels/base/quantity.h"
#include "kernels/run/backend_choice.h"
#include "library/options/column_choices.h"
#include "library/options/resample_settings.h"

namespace sig {
namespace {

// Warns where an `input-rate` meant for an input without timestamps has also replaced another's timestamps.
void warn_of_ignored_stamps(std::span<const InputDescription> inputs, Reporter& reporter) {
  const auto ignores = [](const InputDescription& input) { return input.schema.time.ignores_stamps; };
  for (const InputDescription& input : inputs) {
    if (!ignores(input)) continue;
    const auto other = std::ranges::find_if(inputs, [&](const InputDescription& each) {
      return !ignores(each) && each.schema.time.timing == Timing::regular &&
             each.schema.time.rate == input.schema.time.rate;
    });
    if (other == inputs.end()) continue;
    reporter.warn(Code::left_out, in_source(input.name),
                  "`input-rate` ignores its times; `input-rate={}=RATE` is for {} alone", other->place,
                  other->name);
  }
}

Span span_named(const std::string& name) {
  if (name == "auto") return Span::automatic;
  return name == "all" ? Span::all : Span::common;
}

void set_own_options(const Settings& own, ResampleOptions& options) {
  if (!own.text("method").empty()) set_method(own.text("method"), options);
  if (!own.text("max-gap").empty()) set_max_gap(own.text("max-gap"), options);
}

}  // namespace

std::vector<Property> align_properties() {
  std::vector<Property> all = resample_properties();
  for (Property& property : all)
    property.changes_while_playing = property.name == "rate" || property.name == "every";
  all.push_back(
      Property::text("by", "none: take a table as one series, even if a column seems to tell several apart"));
  Property span = Property::choice(
      "span",
      "Give the time that all inputs cover, or that any covers; auto is the time of any live input, and for "
      "files common",
      {{"common", "The time that all inputs cover"},
       {"all", "The time that any input covers"},
       {"auto", "The time of any live input; for files, common"}});
  span.initial = std::string("auto");
  all.push_back(std::move(span));
  all.push_back(Property::sample_type("output-type",
                                      "The sample type of the result; auto is one that holds every input's"));
  std::ranges::move(backend_properties(), std::back_inserter(all));
  return all;
}

const std::vector<Property>& align_input_properties() {
  static const std::vector<Property> all = {
      Property::text("time-offset",
                     "A duration that is added to the times of this input, such as 500ms or -2h")
          .while_playing(),
      Property::text("method", "The method of this input; unset, the element's"),
      Property::text("max-gap",
                     "The longest gap that is bridged in this input, or none; unset, the element's"),
      Property::text("prefix",
                     "Goes in front of column names that clash; unset, the stem of the file's name"),
  };
  return all;
}

AlignOptions parse_align_options(const Settings& settings) {
  const bool has_rate = !settings.text("rate").empty();
  if (has_rate && !settings.text("every").empty())
    throw UsageError("align takes only one of `rate` and `every`");
  if (!settings.text("by").empty() && settings.text("by") != "none")
    throw UsageError(
        "align takes only `by=none`; `where` takes one series from a table, and resample has `by` and "
        "`pivot`");
  AlignOptions options;
  options.resample = parse_resample_options(settings);
  options.span = span_named(settings.text("span"));
  return options;
}

Rational time_offset_of(const Settings& own) {
  const std::string& text = own.text("time-offset");
  return text.empty() ? 0 : parse_signed_duration(text, "time-offset");
}

void check_align_input(const Settings& own) {
  ResampleOptions options;
  time_offset_of(own);
  set_own_options(own, options);
}

InputDescription describe_align_input(const Settings& settings, const Settings& own, Schema schema,
                                      const std::string& file, size_t place, Reporter& reporter) {
  InputDescription input;
  input.schema = std::move(schema);
  input.name = file.empty() ? fmt::format("input {}", place) : file;
  input.place = place;
  if (!input.schema.passthrough.empty()) {
    reporter.warn(Code::left_out, in_source(input.name),
                  "align takes only the vertices of a mesh, so these are left out: {}",
                  input.schema.passthrough);
  }
  if (settings.text("output-type") != "auto") input.schema.forget_column_types();
  input.label = own.text("prefix");
  if (input.label.empty() && file.find("://") == std::string::npos && file != "standard input")
    input.label = stem_of(file);
  if (input.label.empty()) input.label = fmt::format("in{}", place);
  input.time_offset = time_offset_of(own);
  input.add_notes = [](const Schema& source, const std::string& label, bool is_first, Schema& joined) {
    // An array with dates has a style too, though it is no text.
    if (is_first && !source.is_text && csv::is_from_table(source)) {
      csv::store_style(csv::load_style(source), joined);
      joined.is_text = false;
    }
    arrow::join_fields(source, label, is_first, joined);
  };
  input.set_own_options = [own](ResampleOptions& options) { set_own_options(own, options); };
  return input;
}

void warn_of_align_inputs(std::span<const InputDescription> inputs, Reporter& reporter) {
  for (const InputDescription& input : inputs) {
    if (may_differ_in_zone(inputs.front().schema, input.schema))
      reporter.warn(Code::guessed, "{}", describe_zone_doubt(inputs.front().name, input.name));
  }
  warn_of_ignored_stamps(inputs, reporter);
}

AlignOptions fit_align_options(Settings settings, std::span<const InputDescription> inputs,
                               bool lacks_inputs) {
  AlignOptions options = parse_align_options(settings);
  std::vector<std::string> labels(inputs.size());
  std::ranges::transform(inputs, labels.begin(), &InputDescription::label);
  const std::string choices = settings.text("column-method");
  options.choose_columns = [choices, labels](const Schema& schema) {
    return parse_column_choices(column_choices_among(choices, schema, labels), schema);
  };
  const Schema joined = joined_schema(inputs);
  if (lacks_inputs) settings.set("column-method", column_choices_among(choices, joined, labels));
  fit_resample_options(settings, joined, options.resample);
  return options;
}

}  // namespace sig
