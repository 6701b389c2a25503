#include "formats/hdf5/output.h"

#include <algorithm>
#include <cstddef>
#include <map>

#include "formats/hdf5/catalog.h"
#include "formats/text/chars.h"

namespace sig::hdf5 {
namespace {

// NetCDF lists variables and attributes in the order of their creation. Without times, equal runs give equal
// files.
Id creation_list(hid_t kind, bool has_links) {
  constexpr unsigned kOrdered = H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED;
  Id list(SIG_H5(H5Pcreate)(kind));
  if (has_links) SIG_H5(H5Pset_link_creation_order)(list, kOrdered);
  SIG_H5(H5Pset_attr_creation_order)(list, kOrdered);
  SIG_H5(H5Pset_obj_track_times)(list, false);
  return list;
}

Id utf8_names() {
  Id list(SIG_H5(H5Pcreate)(SIG_H5_ID(H5P_CLS_LINK_CREATE_ID)));
  SIG_H5(H5Pset_char_encoding)(list, H5T_CSET_UTF8);
  return list;
}

hobj_ref_t reference_to(hid_t dataset) {
  hobj_ref_t reference = 0;
  SIG_H5(H5Rcreate)(&reference, dataset, ".", H5R_OBJECT, -1);
  return reference;
}

struct [[gnu::packed]] BackReference {
  hobj_ref_t dataset;
  int axis;
};

}  // namespace

OutputDataset::OutputDataset(hid_t group, hid_t type, Shape shape, const Shape& chunk, size_t growing)
    : shape_(std::move(shape)) {
  const auto rank = static_cast<int>(shape_.size());
  const std::vector<hsize_t> lengths(shape_.begin(), shape_.end());
  std::vector<hsize_t> most = lengths;
  std::fill_n(most.begin(), growing, H5S_UNLIMITED);
  const Id creation = creation_list(SIG_H5_ID(H5P_CLS_DATASET_CREATE_ID), false);
  SIG_H5(H5Pset_chunk)(creation, rank, std::vector<hsize_t>(chunk.begin(), chunk.end()).data());
  // Without a cache, cells go straight to the file, and many columns take no more memory than one.
  const Id access(SIG_H5(H5Pcreate)(SIG_H5_ID(H5P_CLS_DATASET_ACCESS_ID)));
  SIG_H5(H5Pset_chunk_cache)(access, 1, 0, 1);
  id_ = Id(SIG_H5(H5Dcreate_anon)(
      group, type, Id(SIG_H5(H5Screate_simple)(rank, lengths.data(), most.data())), creation, access));
}

void OutputDataset::grow(const Shape& shape) {
  if (shape == shape_) return;
  SIG_H5(H5Dset_extent)(id_, std::vector<hsize_t>(shape.begin(), shape.end()).data());
  shape_ = shape;
}

void OutputDataset::write(const Box& box, hid_t type, const void* cells) const {
  if (cells_in(box.count) == 0) return;
  const Id space(SIG_H5(H5Dget_space)(id_));
  SIG_H5(H5Dwrite)(id_, type, select_box(space, box), space, H5P_DEFAULT, cells);
}

void OutputDataset::read(const Box& box, hid_t type, void* cells) const {
  const Id space(SIG_H5(H5Dget_space)(id_));
  SIG_H5(H5Dread)(id_, type, select_box(space, box), space, H5P_DEFAULT, cells);
}

OutputFile::OutputFile(const std::string& path, const std::string& group, const Attributes& attributes) {
  const Id access(SIG_H5(H5Pcreate)(SIG_H5_ID(H5P_CLS_FILE_ACCESS_ID)));
  // Later versions of the format mark a file as open, and then a recording that was killed cannot be read.
  SIG_H5(H5Pset_libver_bounds)(access, H5F_LIBVER_V18, H5F_LIBVER_V18);
  SIG_H5(H5Pset_file_locking)(access, false, true);
  limit_metadata_cache(access);
  file_ = Id(SIG_H5(H5Fcreate)(path.c_str(), H5F_ACC_TRUNC,
                               creation_list(SIG_H5_ID(H5P_CLS_FILE_CREATE_ID), true), access));
  group_ = Id(SIG_H5(H5Oopen)(file_, "/", H5P_DEFAULT));
  Attributes all = attributes;
  all["_NCProperties"] = fmt::format("version=2,{}={}", kOwnMark, SIG_VERSION);
  all.write_to(group_);
  const Id creation = creation_list(SIG_H5_ID(H5P_CLS_GROUP_CREATE_ID), true);
  for (size_t start = 0, end = 0; (end = group.find('/', start)) != std::string::npos; start = end + 1) {
    const std::string name = group.substr(start, end - start);
    if (!name.empty() && name != ".")
      group_ = Id(SIG_H5(H5Gcreate2)(group_, name.c_str(), utf8_names(), creation, H5P_DEFAULT));
  }
}

std::string OutputFile::reserve(const std::string& wanted) {
  constexpr size_t kLongest = 240;
  std::string stem(csv::trimmed(as_utf8(wanted)));
  size_t end = std::min(stem.size(), kLongest);
  while ((stem[end] & 0xC0) == 0x80) --end;
  stem.resize(end);
  std::ranges::replace_if(
      stem, [](unsigned char c) { return c == '/' || c < ' ' || c == 0x7F; }, '_');
  if (!csv::is_letter(stem[0]) && !csv::is_digit(stem[0]) && stem[0] != '_' && (stem[0] & 0x80) == 0)
    stem.insert(0, "_");
  std::string name = stem;
  for (size_t number = 2; !names_.insert(name).second; number = std::max(number + 1, names_.size()))
    name = fmt::format("{}_{}", stem, number);
  return name;
}

void OutputFile::link(const std::string& name, hid_t dataset) const {
  // A dataset that is open outlasts its last link.
  if (SIG_H5(H5Lexists)(group_, name.c_str(), H5P_DEFAULT) > 0)
    SIG_H5(H5Ldelete)(group_, name.c_str(), H5P_DEFAULT);
  SIG_H5(H5Olink)(dataset, group_, name.c_str(), utf8_names(), H5P_DEFAULT);
}

void OutputFile::make_scale(hid_t dataset, const std::string& name, bool is_bare, int number) {
  Attributes{{"CLASS", {"DIMENSION_SCALE"}},
             {"NAME", {is_bare ? fmt::format("{}{:10}", kBareDimension, 0) : name}},
             {"_Netcdf4Dimid", {"i4", {static_cast<long double>(number)}}}}
      .write_to(dataset);
}

void OutputFile::attach(const std::vector<Dimensions>& all) {
  const hid_t reference_type = SIG_H5_ID(H5T_STD_REF_OBJ);
  const Id list_type(SIG_H5(H5Tvlen_create)(reference_type));
  std::map<hid_t, std::vector<BackReference>> users;
  for (const auto& [dataset, scales] : all) {
    if (scales[0] == dataset) continue;
    std::vector<hobj_ref_t> references(scales.size());
    std::vector<hvl_t> lists(scales.size());
    for (size_t axis = 0; axis < scales.size(); ++axis) {
      references[axis] = reference_to(scales[axis]);
      lists[axis] = {1, &references[axis]};
      users[scales[axis]].push_back({reference_to(dataset), static_cast<int>(axis)});
    }
    write_attribute(dataset, "DIMENSION_LIST", list_type, lists.size(), lists.data());
  }
  const Id back_type(SIG_H5(H5Tcreate)(H5T_COMPOUND, sizeof(BackReference)));
  SIG_H5(H5Tinsert)(back_type, "dataset", offsetof(BackReference, dataset), reference_type);
  SIG_H5(H5Tinsert)(back_type, "dimension", offsetof(BackReference, axis), number_type("i4"));
  for (const auto& [scale, references] : users)
    write_attribute(scale, "REFERENCE_LIST", back_type, references.size(), references.data());
}

void OutputFile::flush() const { SIG_H5(H5Fflush)(file_, H5F_SCOPE_LOCAL); }

}  // namespace sig::hdf5
