#include "formats/hdf5/catalog.h"

#include <algorithm>
#include <set>

#include "formats/hdf5/cf.h"
#include "formats/hdf5/trial.h"
#include "formats/table/labels.h"

namespace sig::hdf5 {
namespace {

// A variable with more cells in each row is an array of its own.
constexpr int64_t kWidestVariable = 1 << 16;

std::string type_text(const Element& element) {
  if (element.leaves.empty()) return "references, lists or bytes";
  const Leaf& leaf = element.leaves[0];
  if (!element.is_complex && !leaf.name.empty())
    return "records of " + counted(element.leaves.size(), "field", "fields");
  if (leaf.is_text()) return "text";
  if (leaf.kind == Leaf::boolean) return "bool";
  return fmt::format("{}{}{}", element.is_complex ? "c" : "", leaf.code[0], 8 * leaf.size);
}

void describe(const Dataset& dataset, Entry& entry) {
  const Attributes& attributes = dataset.attributes;
  const Element& element = dataset.element;
  entry.shape = dataset.shape;
  entry.description = fmt::format("{}, shape {}", type_text(element), shape_text(entry.shape));
  entry.is_scale = attributes.text("CLASS") == "DIMENSION_SCALE" && !entry.shape.empty();
  entry.has_cells = !element.leaves.empty() && !attributes.text("NAME").starts_with(kBareDimension);
  entry.has_numbers = entry.has_cells && !std::ranges::all_of(element.leaves, &Leaf::is_text) &&
                      std::ranges::count(entry.shape, 0) == 0;
  entry.is_array = element.is_plain() || element.is_complex;
  entry.is_text = element.leaves.size() == 1 && element.leaves[0].is_text();
  entry.has_dates = element.is_plain() && counts_from_date(attributes);
  entry.is_called_time = attributes.text("axis") == "T" || attributes.text("standard_name") == "time" ||
                         csv::time_likeness(entry.name()) == csv::Likeness::exact;
}

bool fits_table(const Entry& entry, const Entry* dimension) {
  if (!entry.has_cells || entry.shape.size() > 2 || std::ranges::count(entry.dimensions, dimension) != 1)
    return false;
  return entry.shape.size() == 1 || entry.shape[entry.dimensions[0] == dimension ? 1 : 0] <= kWidestVariable;
}

const Entry* find_time(const Entry& dimension, const std::vector<const Entry*>& variables) {
  const auto rank = [&](const Entry* entry) {
    if (entry->shape.size() != 1 || !entry->has_cells) return 0;
    if (entry == &dimension && (entry->has_dates || entry->is_called_time)) return 3;
    return entry->has_dates ? (entry->is_called_time ? 2 : 1) : 0;
  };
  const auto best = std::ranges::max_element(variables, {}, rank);
  return best != variables.end() && rank(*best) > 0 ? *best : nullptr;
}

}  // namespace

std::string Entry::name() const { return as_utf8(path.substr(path.rfind('/') + 1)); }

std::string Entry::group() const { return as_utf8(path.substr(0, path.rfind('/') + 1)); }

Catalog::Catalog(const std::string& path) : file_(path) {
  read_entries();
  add_tables();
  std::set<const Entry*> in_tables;
  for (const Stream& table : streams_) in_tables.insert(table.variables.begin(), table.variables.end());
  for (const Entry& entry : entries_) {
    const bool is_listed = entry.refusal || (!entry.shape.empty() && (entry.has_cells || !entry.is_scale));
    if (is_listed && !in_tables.contains(&entry)) streams_.push_back(stream_of(entry));
  }
}

void Catalog::read_entries() {
  std::vector<std::vector<hobj_ref_t>> scales;
  std::set<std::string> bounds;
  for (const auto& link : file_.links()) {
    if (link.second == H5L_TYPE_SOFT) continue;
    Entry entry;
    entry.path = link.first;
    start_step(entry.path);
    std::vector<hobj_ref_t> own_scales;
    hobj_ref_t address = 0;
    try {
      Id id = file_.open(entry.path);
      if (SIG_H5(H5Iget_type)(id) != H5I_DATASET) continue;
      address = file_.address_of(entry.path);
      if (by_address_.contains(address)) continue;
      const Dataset dataset(file_, entry.path, std::move(id));
      own_scales = dataset.scales();
      describe(dataset, entry);
      if (dataset.attributes.contains("bounds"))
        bounds.insert(entry.group() + dataset.attributes.text("bounds"));
    } catch (const Error& error) {
      entry.refusal = error.diagnostic();
      entry.description = error.diagnostic().message.text(OptionStyle::property);
    }
    entries_.push_back(std::move(entry));
    by_address_[address] = &entries_.back();
    scales.push_back(std::move(own_scales));
  }
  for (size_t i = 0; i < entries_.size(); ++i) {
    Entry& entry = entries_[i];
    entry.is_bounds = bounds.contains(entry.group() + entry.name());
    for (const hobj_ref_t address : scales[i]) {
      const auto scale = by_address_.find(address);
      entry.dimensions.push_back(scale != by_address_.end() && scale->second->is_scale ? scale->second
                                                                                       : nullptr);
    }
    if (entry.is_scale) entry.dimensions[0] = &entry;
  }
}

void Catalog::add_tables() {
  std::map<const Entry*, std::vector<const Entry*>> along;
  for (const Entry& entry : entries_) {
    for (const Entry* dimension : entry.dimensions) {
      if (dimension != nullptr && !entry.is_bounds && fits_table(entry, dimension))
        along[dimension].push_back(&entry);
    }
  }
  for (const Entry& dimension : entries_) {
    if (!along.contains(&dimension)) continue;
    std::vector<const Entry*>& variables = along[&dimension];
    const Entry* time = find_time(dimension, variables);
    if (time != nullptr) times_[&dimension] = time;
    if (time == nullptr && !dimension.is_called_time && !(is_own() && dimension.name() == kRowDimension))
      continue;
    // Another program's order of variables means little, so the time comes first.
    if (const auto place = std::ranges::find(variables, time); time != nullptr && !is_own())
      std::rotate(variables.begin(), place, place + 1);
    int64_t rows = 0;
    bool is_numeric = false;
    for (const Entry* variable : variables) {
      rows = std::max(rows, variable->shape[variable->dimensions[0] == &dimension ? 0 : 1]);
      is_numeric = is_numeric || (variable != time && variable->has_numbers);
    }
    const std::string description =
        counted(variables.size(), "variable", "variables") + ", " + counted(rows, "row", "rows");
    streams_.push_back(
        {{as_utf8(dimension.path), description, is_numeric}, variables, true, &dimension, time});
  }
}

Stream Catalog::stream_of(const Entry& entry) const {
  Stream stream{
      {as_utf8(entry.path), entry.description, entry.has_numbers && !entry.is_scale && !entry.is_bounds},
      {&entry},
      !entry.is_array};
  const auto timed =
      std::ranges::find_if(entry.dimensions, [&](const Entry* own) { return times_.contains(own); });
  if (timed == entry.dimensions.end()) return stream;
  stream.dimension = *timed;
  stream.time = times_.at(*timed);
  if (fits_table(entry, *timed)) stream.is_table = true;
  if (stream.is_table && stream.time != &entry) stream.variables = {stream.time, &entry};
  return stream;
}

std::vector<StreamInfo> Catalog::list() const {
  std::vector<StreamInfo> all(streams_.size());
  std::ranges::transform(streams_, all.begin(), &Stream::info);
  return all;
}

const Entry* Catalog::find(const std::string& path) const {
  const auto named =
      std::ranges::find_if(entries_, [&](const Entry& entry) { return as_utf8(entry.path) == path; });
  if (named != entries_.end()) return &*named;
  try {
    const auto linked = by_address_.find(file_.address_of(path));
    return linked != by_address_.end() ? linked->second : nullptr;
  } catch (const Error& error) {
    if (!error.diagnostic().message.markup().starts_with("libhdf5")) in_dataset(path, [] { throw; });
    return nullptr;
  }
}

Stream Catalog::choose(const std::string& wanted) const {
  const std::vector<StreamInfo> all = list();
  const std::string path = wanted.substr(wanted.starts_with('/') ? 1 : 0);
  if (!path.empty() && std::ranges::count(all, path, &StreamInfo::name) == 0) {
    if (const Entry* entry = find(path)) {
      Stream stream = stream_of(*entry);
      stream.info.name = path;
      return stream;
    }
    const auto is_inside = [&](const Stream& stream) {
      return stream.info.is_numeric && stream.info.name.starts_with(path + '/');
    };
    if (std::ranges::count_if(streams_, is_inside) == 1) return *std::ranges::find_if(streams_, is_inside);
  }
  return streams_[choose_stream(all, wanted)];
}

std::unique_ptr<Dataset> Catalog::open(const Entry& entry, size_t row_axis) const {
  return in_dataset(entry.path, [&] {
    if (entry.refusal) throw_error(*entry.refusal);
    if (!entry.has_cells) throw Error("it holds neither numbers nor text");
    auto dataset = std::make_unique<Dataset>(file_, entry.path, file_.open(entry.path));
    dataset->prepare(file_, row_axis);
    return dataset;
  });
}

bool Catalog::is_own() const {
  return file_.attributes().text("_NCProperties").find(kOwnMark) != std::string::npos;
}

}  // namespace sig::hdf5
