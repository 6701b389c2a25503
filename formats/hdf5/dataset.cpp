#include "formats/hdf5/dataset.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>
#include <deque>
#include <filesystem>
#include <fstream>

namespace sig::hdf5 {
namespace {

using Links = std::vector<std::pair<std::string, H5L_type_t>>;

herr_t add_link(hid_t /*group*/, const char* name, const H5L_info_t* info, void* links) noexcept try {
  static_cast<Links*>(links)->emplace_back(name, info->type);
  return 0;
} catch (const std::bad_alloc&) {
  return -1;
}

herr_t refuse_link(const char* /*file*/, const char* /*group*/, const char* /*target_file*/,
                   const char* /*target*/, unsigned* /*flags*/, hid_t /*access*/,
                   void* was_refused) noexcept {
  *static_cast<bool*>(was_refused) = true;
  return -1;
}

// Explains the files that are often taken for HDF5.
void refuse_lookalike(const std::string& path) {
  std::string start(4, '\0');
  std::ifstream(path, std::ios::binary).read(start.data(), 4);
  if (start.starts_with("CDF"))
    throw Error("this is NetCDF-3, and only NetCDF-4 is read; convert it with nccopy -k nc4");
  if (start == "\x0e\x03\x13\x01") throw Error("this is HDF4, and only HDF5 is read; convert it with h4toh5");
}

template <class Get>
std::string virtual_name(const Get& get, hid_t creation, size_t index) {
  std::string name(get(creation, index, nullptr, 0), '\0');
  get(creation, index, name.data(), name.size() + 1);
  return name;
}

// Asking a virtual dataset for its shape may already open its sources, so this comes first.
void refuse_other_files(const InputFile& file, hid_t creation, bool is_source) {
  if (SIG_H5(H5Pget_external_count)(creation) > 0)
    throw Error("its cells are stored in another file, which is not followed");
  if (SIG_H5(H5Pget_layout)(creation) != H5D_VIRTUAL) return;
  if (is_source) throw Error("it is a virtual dataset made of virtual datasets, which is not followed");
  size_t count = 0;
  SIG_H5(H5Pget_virtual_count)(creation, &count);
  for (size_t i = 0; i < count; ++i) {
    const std::string source = virtual_name(SIG_H5(H5Pget_virtual_dsetname), creation, i);
    if (virtual_name(SIG_H5(H5Pget_virtual_filename), creation, i) != ".")
      throw Error("it is a virtual dataset whose cells are in another file, which is not followed");
    if (source.find('%') != std::string::npos)
      throw Error("it is a virtual dataset whose sources are named by a pattern, which is not followed");
    refuse_other_files(file, Id(SIG_H5(H5Dget_create_plist)(file.open(source))), true);
  }
}

// Holds the strings of one read. Any number of cells may point to one long string, so their sum is limited.
struct Strings {
  static constexpr size_t kMostBytes = 256 << 20;

  static void* allocate(size_t size, void* self) noexcept try {
    auto& [all, total] = *static_cast<Strings*>(self);
    total += size;
    return total <= kMostBytes ? all.emplace_back(size, '\0').data() : nullptr;
  } catch (const std::bad_alloc&) {
    return nullptr;
  }

  std::deque<std::string> all;
  size_t total = 0;
};

}  // namespace

InputFile::InputFile(const std::string& path) {
  std::error_code failure;
  const auto status = std::filesystem::status(path, failure);
  if (failure) throw Error("{}", failure.message());
  if (!std::filesystem::is_regular_file(status)) throw Error("HDF5 is read only from a regular file");
  size_ = static_cast<int64_t>(std::filesystem::file_size(path, failure));
  refuse_lookalike(path);
  const Id access(SIG_H5(H5Pcreate)(SIG_H5_ID(H5P_CLS_FILE_ACCESS_ID)));
  SIG_H5(H5Pset_file_locking)(access, true, true);
  limit_metadata_cache(access);
  try {
    id_ = Id(SIG_H5(H5Fopen)(path.c_str(), H5F_ACC_RDONLY, access));
    attributes_ = Attributes::of(open("/"));
  } catch (const Error& error) {
    if (!error.diagnostic().message.markup().starts_with("libhdf5")) throw;
    throw Error("the file is cut off, damaged or not HDF5; {}", error.diagnostic().message);
  }
}

Links InputFile::links() const {
  Links all;
  try {
    SIG_H5(H5Lvisit)(id_, H5_INDEX_CRT_ORDER, H5_ITER_INC, add_link, &all);
  } catch (const Error& error) {
    throw Error("the list of its datasets is damaged; {}", error.diagnostic().message);
  }
  return all;
}

Id InputFile::open(const std::string& path) const {
  const Id access(SIG_H5(H5Pcreate)(SIG_H5_ID(H5P_CLS_LINK_ACCESS_ID)));
  bool was_refused = false;
  SIG_H5(H5Pset_elink_cb)(access, refuse_link, &was_refused);
  try {
    return Id(SIG_H5(H5Oopen)(id_, path.c_str(), access));
  } catch (const Error&) {
    if (was_refused) throw Error("it is a link to another file, which is not followed");
    throw;
  }
}

hobj_ref_t InputFile::address_of(const std::string& path) const {
  hobj_ref_t address = 0;
  SIG_H5(H5Rcreate)(&address, open(path), ".", H5R_OBJECT, -1);
  return address;
}

Dataset::Dataset(const InputFile& file, std::string name, Id id)
    : path(std::move(name)),
      element(Id(SIG_H5(H5Dget_type)(id))),
      attributes(Attributes::of(id)),
      id_(std::move(id)),
      creation_(SIG_H5(H5Dget_create_plist)(id_)) {
  refuse_other_files(file, creation_, false);
  const Id space(SIG_H5(H5Dget_space)(id_));
  std::vector<hsize_t> lengths(SIG_H5(H5Sget_simple_extent_ndims)(space));
  SIG_H5(H5Sget_simple_extent_dims)(space, lengths.data(), nullptr);
  for (const hsize_t length : lengths)
    shape.push_back(static_cast<int64_t>(std::min<hsize_t>(length, INT64_MAX)));
}

void Dataset::prepare(const InputFile& file, size_t row_axis) {
  // Deflate packs at most 1032 to 1. Cells that were never written take no room at all.
  constexpr double kMostGrowth = 4096;
  constexpr double kAlwaysAllowed = 256 << 20;
  auto claimed = static_cast<double>(SIG_H5(H5Tget_size)(Id(SIG_H5(H5Dget_type)(id_))));
  for (const int64_t length : shape) claimed *= static_cast<double>(length);
  const H5D_layout_t layout = SIG_H5(H5Pget_layout)(creation_);
  const auto stored = layout <= H5D_CONTIGUOUS ? static_cast<double>(SIG_H5(H5Dget_storage_size)(id_)) : 0;
  const auto size = static_cast<double>(file.size());
  const bool is_all_stored = stored > 0 || layout == H5D_COMPACT;
  if (claimed > (is_all_stored ? std::min(stored, size) : std::max(kMostGrowth * size, kAlwaysAllowed))) {
    throw Error(
        "it claims the shape {}, or {:.0f} bytes, in a file of {}; it is damaged, or was never filled",
        shape_text(shape), claimed, file.size());
  }
  if (layout == H5D_VIRTUAL) register_lzf();
  if (layout != H5D_CHUNKED) return;
  const Shape chunk_shape = checked_chunk_shape(id_, creation_);
  chunks_ = ChunkReader::make(id_, creation_, shape, element);
  if (chunks_) return;
  // The library unpacks a chunk again for each read, unless its cache holds all that the rows pass through.
  // Unfiltered chunks need no cache.
  auto band = static_cast<double>(SIG_H5(H5Tget_size)(Id(SIG_H5(H5Dget_type)(id_))));
  for (size_t axis = 0; axis < shape.size(); ++axis)
    band *= static_cast<double>(chunk_shape[axis] + (axis == row_axis ? 0 : shape[axis]));
  const auto bytes = is_filtered() ? static_cast<size_t>(std::min<double>(2 * band, kMostCachedBytes)) : 0;
  const Id access(SIG_H5(H5Pcreate)(SIG_H5_ID(H5P_CLS_DATASET_ACCESS_ID)));
  SIG_H5(H5Pset_chunk_cache)
  (access, std::min<size_t>(10 * bytes / element.size / cells_in(chunk_shape), 1 << 20) | 1U, bytes, 1);
  id_.close();
  id_ = Id(SIG_H5(H5Dopen2)(file.id(), path.c_str(), access));
}

std::shared_ptr<const void> Dataset::read(const Box& box, std::byte* into) {
  return in_dataset(path, [&]() -> std::shared_ptr<const void> {
    if (!chunks_) return read_by_library(box, into);
    chunks_->read(box, into, [this](const Box& part, std::byte* cells) { read_by_library(part, cells); });
    return nullptr;
  });
}

std::shared_ptr<const void> Dataset::read_by_library(const Box& box, std::byte* into) {
  const auto strings = std::make_shared<Strings>();
  const Id transfer(SIG_H5(H5Pcreate)(SIG_H5_ID(H5P_CLS_DATASET_XFER_ID)));
  SIG_H5(H5Pset_vlen_mem_manager)
  (
      transfer, Strings::allocate, strings.get(), [](void*, void*) {}, nullptr);
  const Id space(SIG_H5(H5Dget_space)(id_));
  const Id memory = select_box(space, box);
  // The library leaves a cell alone if it was never written and has no fill value.
  H5D_fill_time_t fill_time{};
  SIG_H5(H5Pget_fill_time)(creation_, &fill_time);
  if (fill_time == H5D_FILL_TIME_NEVER || !element.is_plain())
    std::memset(into, 0, cells_in(box.count) * element.size);
  SIG_H5(H5Dread)(id_, element.type, memory, space, transfer, into);
  return strings;
}

std::optional<long double> Dataset::fill_value() const {
  H5D_fill_value_t status{};
  SIG_H5(H5Pfill_value_defined)(creation_, &status);
  if (status != H5D_FILL_VALUE_USER_DEFINED || !element.is_plain()) return std::nullopt;
  std::optional<long double> found;
  with_code(element.leaves[0].code, [&](auto value) {
    SIG_H5(H5Pget_fill_value)(creation_, element.type, &value);
    found = value;
  });
  return found;
}

std::vector<hobj_ref_t> Dataset::scales() const {
  std::vector<hobj_ref_t> addresses(shape.size());
  if (SIG_H5(H5Aexists)(id_, "DIMENSION_LIST") == 0) return addresses;
  const Id attribute(SIG_H5(H5Aopen)(id_, "DIMENSION_LIST", H5P_DEFAULT));
  const Id type(SIG_H5(H5Tvlen_create)(SIG_H5_ID(H5T_STD_REF_OBJ)));
  if (SIG_H5(H5Sget_simple_extent_npoints)(Id(SIG_H5(H5Aget_space)(attribute))) != std::ssize(shape) ||
      SIG_H5(H5Tequal)(Id(SIG_H5(H5Aget_type)(attribute)), type) == 0)
    return addresses;
  std::vector<hvl_t> lists(shape.size());
  SIG_H5(H5Aread)(attribute, type, lists.data());
  for (size_t axis = 0; axis < lists.size(); ++axis) {
    if (lists[axis].len > 0) addresses[axis] = *static_cast<const hobj_ref_t*>(lists[axis].p);
    SIG_H5(H5free_memory)(lists[axis].p);
  }
  return addresses;
}

Id select_box(hid_t space, const Box& box) {
  const std::vector<hsize_t> start(box.start.begin(), box.start.end());
  const std::vector<hsize_t> count(box.count.begin(), box.count.end());
  SIG_H5(H5Sselect_hyperslab)(space, H5S_SELECT_SET, start.data(), nullptr, count.data(), nullptr);
  return Id(SIG_H5(H5Screate_simple)(static_cast<int>(count.size()), count.data(), nullptr));
}

std::string shape_text(const Shape& shape) { return fmt::format("({})", fmt::join(shape, ", ")); }

}  // namespace sig::hdf5
