#pragma once

#include <memory>
#include <string>
#include <vector>

#include "formats/array/array.h"
#include "formats/hdf5/attributes.h"
#include "formats/hdf5/chunks.h"
#include "formats/hdf5/element.h"
#include "kernels/base/error.h"

namespace sig::hdf5 {

// A file that is open for reading. Nothing that is opened through it leads to another file.
class InputFile {
 public:
  explicit InputFile(const std::string& path);

  // The paths of the links in all groups, in the order of their creation where the file records that.
  [[nodiscard]] std::vector<std::pair<std::string, H5L_type_t>> links() const;
  // Opens a group, dataset or named type.
  [[nodiscard]] Id open(const std::string& path) const;
  // What a reference to the object holds.
  [[nodiscard]] hobj_ref_t address_of(const std::string& path) const;

  [[nodiscard]] hid_t id() const { return id_; }
  [[nodiscard]] int64_t size() const { return size_; }
  [[nodiscard]] const Attributes& attributes() const { return attributes_; }

 private:
  Id id_;
  int64_t size_ = 0;
  Attributes attributes_;
};

// Returns body(). An Error from it gets the dataset as its place.
template <class Body>
decltype(auto) in_dataset(const std::string& path, const Body& body) {
  try {
    return body();
  } catch (const Error& error) {
    Diagnostic diagnostic = error.diagnostic();
    if (diagnostic.where.place.empty())
      diagnostic.where.place = fmt::format("dataset '{:.200}'", as_utf8(path));
    throw_error(std::move(diagnostic));
  }
}

class Dataset {
 public:
  // `id` is from InputFile::open(). Throws Error if the cells are in other files.
  Dataset(const InputFile& file, std::string name, Id id);

  // Throws Error unless the file can hold what the dataset claims, and its filters are installed. Call it
  // once, before read(). The reads are expected to move along `row_axis`.
  void prepare(const InputFile& file, size_t row_axis);
  // Fills `into` with the elements of `box`. Its strings live as long as the result.
  std::shared_ptr<const void> read(const Box& box, std::byte* into);

  [[nodiscard]] bool is_filtered() const { return SIG_H5(H5Pget_nfilters)(creation_) > 0; }
  // The value of cells that were never written, if the dataset defines one.
  [[nodiscard]] std::optional<long double> fill_value() const;
  // For each axis, the address of its dimension scale or 0.
  [[nodiscard]] std::vector<hobj_ref_t> scales() const;

  std::string path;  // As the file spells it, without the leading slash.
  Shape shape;
  Element element;
  Attributes attributes;

 private:
  std::shared_ptr<const void> read_by_library(const Box& box, std::byte* into);

  Id id_;
  Id creation_;
  std::unique_ptr<ChunkReader> chunks_;
};

// Selects `box` in `space`, and returns the space of the same cells in memory.
Id select_box(hid_t space, const Box& box);

// "(3, 4, 50)".
std::string shape_text(const Shape& shape);

}  // namespace sig::hdf5
