#include "kernels/align/input_description.h"

#include <algorithm>
#include <map>

#include "kernels/backend.h"
#include "kernels/base/error.h"

namespace sig {
namespace {

SampleType joined_type(std::span<const InputDescription> inputs) {
  SampleType type = inputs.front().schema.type;
  for (const InputDescription& input : inputs) {
    const SampleType other = input.schema.type;
    if (other != type) type = {compute_scalar(type.scalar, other.scalar), std::max(type.parts, other.parts)};
  }
  return type;
}

// Inputs with the same label get their number too.
std::vector<std::string> labels_of(std::span<const InputDescription> inputs) {
  std::map<std::string_view, size_t> uses;
  for (const InputDescription& input : inputs) ++uses[input.label];
  std::vector<std::string> labels;
  for (const InputDescription& input : inputs) {
    const size_t place = input.place > 0 ? input.place : labels.size() + 1;
    labels.push_back(uses[input.label] > 1 ? fmt::format("{}-{}", input.label, place) : input.label);
  }
  return labels;
}

// A name of the result, and the input that it is from.
struct Name {
  std::string* text;
  size_t input;
};

// Prefixes each clashing name with its input's label. That can cause a new clash, so it repeats.
void label_clashes(std::vector<Name> plain, std::span<const std::string> labels) {
  std::map<std::string, size_t> owners;  // SIZE_MAX: more than one.
  const auto claim = [&](const Name& name) {
    size_t& owner = owners.emplace(*name.text, name.input).first->second;
    if (owner != name.input) owner = SIZE_MAX;
  };
  std::ranges::for_each(plain, claim);
  for (bool has_changed = true; has_changed;) {
    const auto clashes =
        std::ranges::partition(plain, [&](const Name& name) { return owners[*name.text] != SIZE_MAX; });
    for (const Name& name : clashes) {
      *name.text = labels[name.input] + "." + *name.text;
      claim(name);
    }
    has_changed = !clashes.empty();
    plain.erase(clashes.begin(), clashes.end());
  }
}

}  // namespace

Schema joined_schema(std::span<const InputDescription> inputs) {
  Schema joined = inputs.front().schema;
  joined.type = joined_type(inputs);
  joined.time.timing = Timing::stamped;
  joined.time.rate = 0;
  joined.time.origin = joined.columns = joined.sample_rows = 0;
  joined.names.clear();
  joined.types.clear();
  joined.is_kept.clear();
  joined.passthrough.clear();
  if (!joined.is_text) joined.notes.clear();
  joined.has_placeholder = joined.time.may_wrap = joined.time.is_unit_in_doubt = joined.time.is_calendar =
      false;
  joined.is_audio = joined.is_24_bit = joined.time.ignores_stamps = false;
  joined.has_new_rows = true;
  joined.is_live = std::ranges::any_of(inputs, &InputDescription::is_live);
  joined.side.clear();
  const bool has_names =
      std::ranges::any_of(inputs, [](const auto& input) { return !input.schema.names.empty(); });
  joined.has_header = joined.has_header || has_names;
  const std::vector<std::string> labels = labels_of(inputs);
  std::vector<size_t> owners;
  std::vector<size_t> side_owners;
  for (size_t index = 0; index < inputs.size(); ++index) {
    const Schema& schema = inputs[index].schema;
    if (inputs[index].add_notes) inputs[index].add_notes(schema, labels[index], index == 0, joined);
    const int64_t columns = joined_columns(schema);
    if (columns > 0) check_columns(joined.columns + columns);
    for (SideColumn side : schema.side) {
      if (side.type == ColumnType::time && index > 0) continue;
      side.before += joined.columns;
      joined.side.push_back(std::move(side));
      side_owners.push_back(index);
    }
    for (int64_t column = 0; has_names && column < columns; ++column) {
      joined.names.push_back(schema.names.empty() ? fmt::format("{}.{}", labels[index], column + 1)
                                                  : schema.names[column]);
      owners.push_back(index);
    }
    if (!joined.type.is_complex() && !schema.types.empty() && columns > 0) {
      joined.types.resize(joined.columns);
      joined.types.insert(joined.types.end(), schema.types.begin(), schema.types.end());
    }
    joined.columns += columns;
    joined.time.tick_exp = std::min(joined.time.tick_exp, schema.time.tick_exp);
  }

  if (joined.columns == 0)
    throw Error("no input has a column of numbers; `separator`, `decimal` or `skip` may help");
  if (!joined.types.empty()) joined.types.resize(joined.columns);

  std::vector<Name> names;
  names.reserve(owners.size() + side_owners.size());
  // These are copies, so that in a clash the time column keeps its name and the other column is renamed.
  std::vector<std::string> time_names;
  time_names.reserve(side_owners.size());
  for (size_t i = 0; i < owners.size(); ++i) names.push_back({&joined.names[i], owners[i]});
  for (size_t i = 0; i < side_owners.size(); ++i) {
    SideColumn& side = joined.side[i];
    const bool is_time = side.type == ColumnType::time;
    names.push_back({is_time ? &time_names.emplace_back(side.name) : &side.name, side_owners[i]});
  }
  std::erase_if(names, [](const Name& name) { return name.text->empty(); });
  label_clashes(std::move(names), labels);
  return joined;
}

}  // namespace sig
