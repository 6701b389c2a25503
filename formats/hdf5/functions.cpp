#include <algorithm>
#include <filesystem>

#include "formats/hdf5/format.h"
#include "formats/hdf5/readers.h"
#include "formats/hdf5/trial.h"
#include "formats/hdf5/writers.h"
#include "formats/table/selecting_reader.h"

namespace sig::hdf5 {
namespace {

// Reads all of a dataset that has strings in the heap, and the first cell of any other.
void try_cells(const Catalog& catalog, const Entry& entry) {
  start_step(entry.path);
  const std::unique_ptr<Dataset> dataset = catalog.open(entry);
  const Shape& shape = dataset->shape;
  if (shape.empty() || cells_in(shape) == 0) return;
  const Element& element = dataset->element;
  Box box{Shape(shape.size()), Shape(shape.size(), 1)};
  int64_t rows = 1;
  int64_t batch = 1;
  if (std::ranges::count(element.leaves, Leaf::text_pointer, &Leaf::kind) > 0 && shape.size() <= 2) {
    if (shape.size() == 2) box.count[1] = shape[1];
    rows = shape[0];
    batch = std::max<int64_t>((256 << 10) / (cells_in(box.count) * static_cast<int64_t>(element.size)), 1);
  } else if (dataset->is_filtered()) {
    return;  // Unpacking a chunk twice would cost too much.
  }
  for (; box.start[0] < rows; box.start[0] += batch) {
    start_step(entry.path);
    box.count[0] = std::min(batch, rows - box.start[0]);
    dataset->read(box, allocate_bytes(cells_in(box.count) * element.size).data);
  }
}

// With `wanted`, the trial covers that stream's cells too.
std::shared_ptr<const Catalog> open_catalog(const std::string& path, const std::string* wanted) {
  std::error_code failure;
  const auto size = static_cast<int64_t>(std::filesystem::file_size(path, failure));
  run_trial(failure ? 0 : size, [&] {
    const Catalog catalog(path);
    if (wanted == nullptr) return;
    const Stream stream = catalog.choose(*wanted);
    for (const Entry* entry : stream.variables) try_cells(catalog, *entry);
  });
  return std::make_shared<const Catalog>(path);
}

std::unique_ptr<Reader> open_stream(const Settings& settings, const ReadContext& context) {
  const auto catalog = open_catalog(context.name, &settings.text(kStream));
  const Stream stream = catalog->choose(settings.text(kStream));
  if (stream.is_table) return read_table(catalog, stream, settings, context);
  FileFormat array;
  array.make_reader = [&](const Settings& own, const ReadContext& inner) {
    return read_array(catalog, stream, own, inner);
  };
  return with_selection(array).make_reader(settings, context);
}

std::unique_ptr<Writer> create_file(const Settings& /*settings*/, const Schema& schema,
                                    const WriteContext& context) {
  // A dataset stays one even if `time` has taken a column of it.
  const bool has_only_values =
      schema.notes.contains(note_key("dataset")) ? schema.carried_columns() == 0 : schema.side.empty();
  const bool is_array =
      has_only_values && (is_from_array(schema) || (schema.names.empty() && !schema.is_text));
  return is_array ? write_array(schema, context) : write_table(schema, context);
}

}  // namespace

void set_functions(FileFormat& format) {
  format.list_streams = [](const Settings&, const ReadContext& context) {
    return open_catalog(context.name, nullptr)->list();
  };
  format.make_reader = open_stream;
  format.make_writer = create_file;
}

}  // namespace sig::hdf5
