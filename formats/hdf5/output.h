#pragma once

#include <set>
#include <string>
#include <vector>

#include "formats/array/array.h"
#include "formats/hdf5/attributes.h"

namespace sig::hdf5 {

// A chunked dataset that can grow along every axis that it was told may grow.
class OutputDataset {
 public:
  OutputDataset() = default;
  // It has no name until OutputFile::link() gives it one. Only the first `growing` axes may grow.
  OutputDataset(hid_t group, hid_t type, Shape shape, const Shape& chunk, size_t growing);

  void grow(const Shape& shape);
  void write(const Box& box, hid_t type, const void* cells) const;
  void read(const Box& box, hid_t type, void* cells) const;

  [[nodiscard]] hid_t id() const { return id_; }
  [[nodiscard]] bool exists() const { return id_.is_open(); }
  [[nodiscard]] const Shape& shape() const { return shape_; }

 private:
  Id id_;
  Shape shape_;
};

// A dataset and the dimension scales of its axes. A scale is its own first dimension.
struct Dimensions {
  hid_t dataset;
  std::vector<hid_t> scales;
};

// A new NetCDF-4 file, whose datasets all lie in one group.
class OutputFile {
 public:
  // `group` is empty, or ends in a slash.
  OutputFile(const std::string& path, const std::string& group, const Attributes& attributes);

  [[nodiscard]] hid_t group() const { return group_; }
  // Returns a name that NetCDF allows and that is not yet taken, as near to `wanted` as may be.
  std::string reserve(const std::string& wanted);
  // Makes the dataset the last of the group, in place of any of that name.
  void link(const std::string& name, hid_t dataset) const;
  // Writes the attributes by which datasets and their scales refer to one another.
  static void attach(const std::vector<Dimensions>& all);
  // `is_bare` is for a dimension without coordinates.
  static void make_scale(hid_t dataset, const std::string& name, bool is_bare, int number);

  void flush() const;

 private:
  Id file_;
  Id group_;
  std::set<std::string> names_;
};

}  // namespace sig::hdf5
