#include "library/tables/table_input.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "formats/table/names.h"
#include "kernels/base/error.h"
#include "library/options/input_options.h"
#include "library/options/stream_inputs.h"

namespace sig {
namespace {

const Property kInputFormat = Property::text("input-format", "");

const Property* property_named(std::span<const Property> properties, const std::string& name) {
  const auto found = std::ranges::find(properties, name, &Property::name);
  return found != properties.end() ? &*found : nullptr;
}

// The property of this name that any reader has, or null.
const Property* reading_property(const std::string& name) {
  for (const FileFormat& format : file_formats()) {
    if (const Property* property = property_named(format.read_properties, name)) return property;
  }
  return name == kInputFormat.name ? &kInputFormat : nullptr;
}

// Returns whether there is such a property.
bool offer(std::span<const Property> properties, const std::string& name, const std::string& text,
           Settings& settings) {
  const Property* property = property_named(properties, name);
  // `auto` leaves a type to the extension.
  if (property != nullptr && (name != "type" || text != "auto"))
    settings.set(name, parse_value(*property, text));
  return property != nullptr;
}

// Cuts the text of an option at each `;`. Unless the option is a list, a value may hold that character too,
// so only one before N= counts.
std::vector<std::string> items_of(const Property& property, const std::string& text) {
  if (property.is_list) return csv::list_items(text);
  std::vector<std::string> items;
  for (const std::string& part : csv::split_unescaped(text, ";")) {
    if (items.empty() || own_value(property.name, part)) {
      items.push_back(part);
    } else {
      items.back() += ";" + part;
    }
  }
  return items;
}

// Moves the values that are given as N=VALUE out of `shared`, and returns them for each input.
std::vector<OptionTexts> take_own_values(OptionTexts& shared, std::span<const Property> own_properties,
                                         size_t inputs) {
  std::vector<OptionTexts> own(inputs);
  for (const auto& [name, text] : own_properties.empty() ? OptionTexts() : std::exchange(shared, {})) {
    const Property* property = property_named(own_properties, name);
    if (property == nullptr) property = reading_property(name);
    for (const std::string& item : property != nullptr ? items_of(*property, text) : std::vector{text}) {
      const auto single = property != nullptr ? own_value(name, item) : std::nullopt;
      if (single && single->input >= inputs)
        throw UsageError("`{}` names input {}, but there are {}", name, single->input + 1, inputs);
      const std::string& value = single ? single->value : item;
      const auto [kept, is_new] = (single ? own[single->input] : shared).emplace(name, value);
      if (!is_new && !property->is_list) throw UsageError("`{}` is given twice for one input", name);
      if (!is_new) kept->second += ";" + value;
    }
  }
  return own;
}

TableSettings::Input default_settings(const TableInput& input, const std::string& chosen,
                                      std::span<const Property> own_properties) {
  if (input.stream) return {nullptr, Settings(arrow::read_properties()), Settings(own_properties)};
  const FileFormat* format = find_format(input.path, chosen, false);
  if (std::error_code ignored; format == nullptr && std::filesystem::is_fifo(input.path, ignored))
    format = find_format("", "csv", false);
  if (format == nullptr)
    throw UsageError("{}: the extension names no format; give `input-format`", input.path);
  Settings read(format->read_properties);
  if (const std::string type = type_of_extension(format->name, input.path); !type.empty())
    read.set("type", type);
  if (!chosen.empty() && chosen != format->name) read.set(kVariant, chosen);
  return {format, std::move(read), Settings(own_properties)};
}

bool offer_to_reader(TableSettings::Input& input, const std::string& name, const std::string& text) {
  if (input.format == nullptr) return offer(arrow::read_properties(), name, text, input.read);
  return name == kInputFormat.name || offer(input.format->read_properties, name, text, input.read);
}

[[noreturn]] void refuse_option(const std::string& name, const std::string& text, const char* job,
                                std::span<const Property> own_properties, const std::string& inputs) {
  if (reading_property(name) != nullptr) throw UsageError("`{}` is not for reading {}", name, inputs);
  if (property_named(own_properties, name) != nullptr)
    throw UsageError("`{}` takes N=VALUE, an input's number and its value, not '{}'", name, text);
  parse_settings({}, {{name, text}}, job);  // It throws the usual error for an unknown option.
  throw std::logic_error("an option was not refused");
}

std::string describe_input(const TableSettings::Input& input) {
  return input.format != nullptr ? input.format->name : "a frame";
}

}  // namespace

TableSettings hand_out_options(const OptionTexts& options, const char* job,
                               std::span<const Property> properties, std::span<const Property> own_properties,
                               std::span<const TableInput> inputs) {
  OptionTexts shared = options;
  const std::vector<OptionTexts> own = take_own_values(shared, own_properties, inputs.size());
  TableSettings settings{Settings(properties), {}};
  std::vector<std::string> formats;
  std::vector<std::string> described;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const OptionTexts& chooser = own[i].contains(kInputFormat.name) ? own[i] : shared;
    const std::string chosen = chooser.contains(kInputFormat.name) ? chooser.at(kInputFormat.name) : "";
    const TableSettings::Input& input =
        settings.inputs.emplace_back(default_settings(inputs[i], chosen, own_properties));
    formats.push_back(input.format != nullptr ? input.format->name : "csv");
    if (std::ranges::count(described, describe_input(input)) == 0) described.push_back(describe_input(input));
  }
  for (const auto& [name, text] : shared) {
    bool is_taken = offer(properties, name, text, settings.job);
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (is_meant_for(formats[i], name, text, formats))
        is_taken |= offer_to_reader(settings.inputs[i], name, text);
    }
    if (!is_taken) refuse_option(name, text, job, own_properties, alternatives(described));
  }
  for (size_t i = 0; i < inputs.size(); ++i) {
    TableSettings::Input& input = settings.inputs[i];
    for (const auto& [name, text] : own[i]) {
      if (!offer(own_properties, name, text, input.own) && !offer_to_reader(input, name, text))
        refuse_option(name, text, job, {}, describe_input(input));
    }
    if (input.format != nullptr && input.format->check_read) input.format->check_read(input.read);
  }
  return settings;
}

TableSettings hand_out_to_streams(OptionTexts options, std::span<const Property> properties,
                                  std::span<const Property> own_properties, std::vector<TableInput>& inputs) {
  // In these two options N counts files, and in all others the inputs that the files give.
  OptionTexts shared;
  for (const char* name : {kStream, "input-format"}) {
    if (options.contains(name)) shared.emplace(name, options.at(name));
  }
  const std::array by_file = {Property::list(kStream, "")};
  std::vector<OptionTexts> own = take_own_values(shared, by_file, inputs.size());
  std::vector<InputFile> files;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const std::string& chosen = own[i].emplace(kInputFormat.name, shared[kInputFormat.name]).first->second;
    files.push_back({inputs[i].path, default_settings(inputs[i], chosen, {}).format, own[i][kStream]});
  }
  if (!has_streams(files)) return hand_out_options(options, "align", properties, own_properties, inputs);

  const std::vector<StreamInput> streams = inputs_of(files, shared[kStream]);
  std::vector<TableInput> given = std::exchange(inputs, {});
  std::vector<std::string> formats;
  for (const StreamInput& stream : streams) {
    inputs.push_back({files[stream.file].path, std::exchange(given[stream.file].stream, std::nullopt)});
    if (const std::string& chosen = own[stream.file][kInputFormat.name]; !chosen.empty())
      formats.push_back(fmt::format("{}={}", inputs.size(), chosen));
  }
  options.erase(kStream);
  if (!formats.empty()) options[kInputFormat.name] = fmt::format("{}", fmt::join(formats, ";"));
  TableSettings settings = hand_out_options(options, "align", properties, own_properties, inputs);
  for (size_t i = 0; i < streams.size(); ++i) {
    TableSettings::Input& input = settings.inputs[i];
    if (!streams[i].stream.empty() && !offer_to_reader(input, kStream, streams[i].stream))
      refuse_option(kStream, streams[i].stream, "align", {}, describe_input(input));
    if (input.own.text("prefix").empty()) input.own.set("prefix", streams[i].label);
  }
  return settings;
}

OpenTable::OpenTable(TableInput input, const TableSettings::Input& settings, const std::string& name,
                     const ReadOptions& options, Reporter& reporter)
    : name_(input.stream ? name : input.path), reporter_(reporter) {
  with_source(name_, [&] {
    if (!input.stream) {
      reader_ = open_file(input.path, *settings.format, settings.read, options, *this);
      schema_ = reader_->open();
      expected_rows_ = reader_->length().value_or(0);
      return;
    }
    auto columns = arrow::make_reader(std::move(*input.stream), settings.read, options, *this);
    schema_ = columns->open();
    fields_ = columns->fields();
    expected_rows_ = columns->rows_seen();
    reader_ = std::move(columns);
  });
  with_source(name_, [&] { check_columns(schema_.columns); });
  fields_.carried.resize(schema_.carried_columns());
}

std::optional<Rows> OpenTable::next() {
  if (!ahead_) return with_source(name_, [&] { return reader_->next(); });
  if (ahead_->empty()) return std::nullopt;
  Rows rows = std::move(ahead_->front());
  ahead_->pop_front();
  return rows;
}

const std::deque<Rows>& OpenTable::read_ahead() {
  std::deque<Rows> all;
  while (std::optional<Rows> rows = next()) all.push_back(std::move(*rows));
  return ahead_.emplace(std::move(all));
}

}  // namespace sig
