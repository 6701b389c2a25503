#include "formats/hdf5/chunks.h"

#include <fmt/ranges.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>

#include "kernels/base/error.h"

namespace sig::hdf5 {
namespace {

constexpr H5Z_filter_t kLzf = 32000;

// Beyond this, chunks that are read in part wait in a temporary file. Work along the first axis of an array
// with a chunk for each frame passes through all of them.
constexpr size_t kHeldChunkBytes = 16 << 20;

struct Filter {
  H5Z_filter_t id = 0;
  std::array<char, 40> name{};
};

std::vector<Filter> filters_of(hid_t creation) {
  std::vector<Filter> filters(SIG_H5(H5Pget_nfilters)(creation));
  for (unsigned i = 0; i < filters.size(); ++i) {
    size_t values = 0;
    filters[i].id = SIG_H5(H5Pget_filter2)(creation, i, nullptr, &values, nullptr, filters[i].name.size() - 1,
                                           filters[i].name.data(), nullptr);
  }
  return filters;
}

// LZF is a series of literal runs and of references to earlier output. Returns the size, or 0 for bad data.
size_t unpack_lzf(std::span<const uint8_t> from, std::span<uint8_t> to) {
  size_t filled = 0;
  for (size_t at = 0; at < from.size();) {
    const size_t control = from[at++];
    size_t length = control < 32 ? control + 1 : (control >> 5) + 2;
    if (control >> 5 == 7 && at < from.size()) length += from[at++];
    if (length > to.size() - filled || (control < 32 ? length : 1) > from.size() - at) return 0;
    if (control < 32) {
      std::copy_n(&from[std::exchange(at, at + length)], length, &to[filled]);
    } else {
      const size_t distance = ((control & 31) << 8) + from[at++] + 1;
      if (distance > filled) return 0;
      for (size_t i = filled; i < filled + length; ++i) to[i] = to[i - distance];
    }
    filled += length;
  }
  return filled;
}

// The third of h5py's `values` is the size of a chunk. Earlier filters may have added to that.
size_t lzf_filter(unsigned flags, size_t count, const unsigned* values, size_t size, size_t* room,
                  void** buffer) noexcept {
  if ((flags & H5Z_FLAG_REVERSE) == 0 || count < 3 || values[2] > kMostCachedBytes) return 0;
  const size_t most = size_t{values[2]} + 1024;
  void* unpacked = std::calloc(most, 1);
  if (unpacked == nullptr) return 0;
  const size_t filled =
      unpack_lzf({static_cast<const uint8_t*>(*buffer), size}, {static_cast<uint8_t*>(unpacked), most});
  std::free(std::exchange(*buffer, unpacked));
  *room = most;
  return filled;
}

// The shuffle filter stores the first bytes of all cells, then the second bytes, and so on.
template <size_t Size>
void unshuffle(const std::byte* __restrict from, std::byte* __restrict to, size_t cells, size_t size = Size) {
  for (size_t cell = 0; cell < cells; ++cell) {
    for (size_t i = 0; i < (Size > 0 ? Size : size); ++i) *to++ = from[i * cells + cell];
  }
}

// Steps `index` through the first `axes` axes in row-major order. Returns false after the last.
bool advance(Shape& index, const Shape& first, const Shape& end, const Shape& step, size_t axes) {
  for (size_t axis = axes; axis-- > 0;) {
    index[axis] += step[axis];
    if (index[axis] < end[axis]) return true;
    index[axis] = first[axis];
  }
  return false;
}

int64_t offset_in(const Box& box, const Shape& index) {
  int64_t offset = 0;
  for (size_t axis = 0; axis < index.size(); ++axis)
    offset = offset * box.count[axis] + index[axis] - box.start[axis];
  return offset;
}

// Returns the first index that both boxes hold, and the end on each axis.
std::pair<Shape, Shape> overlap_of(const Box& a, const Box& b) {
  const size_t rank = b.start.size();
  Shape first(rank);
  Shape end(rank);
  for (size_t axis = 0; axis < rank; ++axis) {
    first[axis] = std::max(a.start[axis], b.start[axis]);
    end[axis] = std::min(a.start[axis] + a.count[axis], b.start[axis] + b.count[axis]);
  }
  return {first, end};
}

// Copies the cells that two boxes share, and returns their count.
int64_t copy_overlap(const Box& from_box, const std::byte* from, const Box& to_box, std::byte* to,
                     size_t size) {
  const size_t rank = to_box.start.size();
  const auto [first, end] = overlap_of(from_box, to_box);
  // The axes from `inner` on are adjacent in both.
  size_t inner = rank - 1;
  int64_t run = end[inner] - first[inner];
  while (inner > 0 && end[inner] - first[inner] == std::max(from_box.count[inner], to_box.count[inner])) {
    --inner;
    run *= end[inner] - first[inner];
  }
  const Shape ones(rank, 1);
  Shape index = first;
  int64_t copied = 0;
  for (bool has_more = true; has_more; has_more = advance(index, first, end, ones, inner)) {
    std::memcpy(to + offset_in(to_box, index) * size, from + offset_in(from_box, index) * size, run * size);
    copied += run;
  }
  return copied;
}

}  // namespace

int64_t cells_in(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies());
}

void register_lzf() {
  static const H5Z_class2_t lzf{H5Z_CLASS_T_VERS, kLzf, 0, 1, "lzf", nullptr, nullptr, lzf_filter};
  const auto lock = lock_library();
  if (SIG_H5(H5Zfilter_avail)(kLzf) == 0) SIG_H5(H5Zregister)(&lzf);
}

Shape checked_chunk_shape(hid_t dataset, hid_t creation) {
  std::vector<hsize_t> lengths(H5S_MAX_RANK);
  lengths.resize(SIG_H5(H5Pget_chunk)(creation, H5S_MAX_RANK, lengths.data()));
  auto bytes = static_cast<double>(SIG_H5(H5Tget_size)(Id(SIG_H5(H5Dget_type)(dataset))));
  for (const hsize_t length : lengths) bytes *= static_cast<double>(length);
  if (bytes == 0 ||
      std::ssize(lengths) != SIG_H5(H5Sget_simple_extent_ndims)(Id(SIG_H5(H5Dget_space)(dataset))))
    throw Error("the shape of its chunks is damaged");
  const std::vector<Filter> filters = filters_of(creation);
  if (!filters.empty() && bytes > kMostCachedBytes)
    throw Error(
        "each of its chunks unpacks to {:.0f} bytes, and the limit is 1 GiB; rechunk it with h5repack",
        bytes);
  if (std::ranges::count(filters, H5Z_FILTER_DEFLATE, &Filter::id) > 1)
    throw Error("it is compressed several times over, and could unpack to any size");
  for (const Filter& filter : filters) {
    if (filter.id == kLzf) register_lzf();
    if (SIG_H5(H5Zfilter_avail)(filter.id) > 0) continue;
    throw Error(
        "it needs the filter {} ({}), which is not installed; HDF5_PLUGIN_PATH names a folder of filters",
        filter.id, as_utf8(filter.name.data()));
  }
  return {lengths.begin(), lengths.end()};
}

std::unique_ptr<ChunkReader> ChunkReader::make(hid_t dataset, hid_t creation, const Shape& shape,
                                               const Element& element) {
  const std::vector<Filter> filters = filters_of(creation);
  const bool is_shuffled = filters.size() == 2 && filters[0].id == H5Z_FILTER_SHUFFLE;
  unsigned options = 0;
  SIG_H5(H5Pget_chunk_opts)(creation, &options);
  if (filters.size() != (is_shuffled ? 2 : 1) || filters.back().id != H5Z_FILTER_DEFLATE || options != 0 ||
      !element.left_out.empty() || std::ranges::count(element.leaves, Leaf::text_pointer, &Leaf::kind) > 0)
    return nullptr;
  return std::make_unique<ChunkReader>(dataset, shape, checked_chunk_shape(dataset, creation), element,
                                       is_shuffled);
}

ChunkReader::ChunkReader(hid_t dataset, const Shape& shape, Shape chunk_shape, const Element& element,
                         bool is_shuffled)
    : dataset_(dataset),
      shape_(shape),
      chunk_shape_(std::move(chunk_shape)),
      element_(element),
      stored_type_(SIG_H5(H5Dget_type)(dataset)),
      is_shuffled_(is_shuffled) {}

Bytes ChunkReader::unpack(const Shape& start, size_t stored_size) const {
  const size_t cells = cells_in(chunk_shape_);
  const size_t cell_size = SIG_H5(H5Tget_size)(stored_type_);
  const size_t size = cells * cell_size;
  const auto require = [&](bool is_sound) {
    if (!is_sound)
      throw Error("the chunk at ({}) is damaged, or does not unpack to its {} bytes", fmt::join(start, ", "),
                  size);
  };
  require(stored_size <= 2 * size + 1024);
  const Bytes stored = allocate_bytes(stored_size);
  const std::vector<hsize_t> offset(start.begin(), start.end());
  uint32_t skipped = 0;  // A bit for each filter that this chunk did not go through.
#if H5_VERS_MAJOR >= 2
  SIG_H5(H5Dread_chunk2)(dataset_, H5P_DEFAULT, offset.data(), &skipped, stored.data, &stored_size);
#else
  SIG_H5(H5Dread_chunk)(dataset_, H5P_DEFAULT, offset.data(), &skipped, stored.data);
#endif
  Bytes plain = allocate_bytes(cells * std::max(cell_size, element_.size));
  if ((skipped & (is_shuffled_ ? 2U : 1U)) != 0) {
    require(stored.size == size);
    std::memcpy(plain.data, stored.data, size);
  } else {
    uLongf filled = size;
    require(uncompress(plain.as<Bytef>().data(), &filled, stored.as<Bytef>().data(), stored.size) == Z_OK &&
            filled == size);
  }
  if (is_shuffled_ && (skipped & 1U) == 0) {
    const Bytes from = std::exchange(plain, allocate_bytes(plain.size));
    const auto undo = cell_size == 2
                          ? unshuffle<2>
                          : (cell_size == 4 ? unshuffle<4> : (cell_size == 8 ? unshuffle<8> : unshuffle<0>));
    undo(from.data, plain.data, cells, cell_size);
  }
  std::vector<std::byte> background(element_.is_plain() ? 0 : plain.size);
  SIG_H5(H5Tconvert)(stored_type_, element_.type, cells, plain.data, background.data(), H5P_DEFAULT);
  return plain;
}

ChunkReader::Chunk ChunkReader::load(const Shape& start, const Read& read_unstored) const {
  Box inside{start, chunk_shape_};
  for (size_t axis = 0; axis < start.size(); ++axis)
    inside.count[axis] = std::min(inside.count[axis], shape_[axis] - start[axis]);
  const int64_t cells = cells_in(inside.count);
  const std::vector<hsize_t> offset(start.begin(), start.end());
  hsize_t stored_size = 0;
  try {
    SIG_H5(H5Dget_chunk_storage_size)(dataset_, offset.data(), &stored_size);
  } catch (const Error&) {
    stored_size = 0;  // If the cause is damage, read_unstored() meets it too.
  }
  if (stored_size > 0) return {chunk_shape_, unpack(start, stored_size), cells};
  const Bytes filled = allocate_bytes(cells * element_.size);
  read_unstored(inside, filled.data);
  return {inside.count, filled, cells};
}

void ChunkReader::spill(Chunk& chunk) {
  TemporaryFile& file = file_ ? *file_ : file_.emplace("the unpacked chunks");
  const int64_t place = file.size();
  file.append(chunk.cells.data, cells_in(chunk.count) * element_.size);
  chunk.place = place;
  ++spilled_;
  cached_bytes_ -= std::exchange(chunk.cells, {}).size;
}

Bytes ChunkReader::read_spilled(const Shape& start, const Chunk& chunk, const Box& box) const {
  // Reading through a gap this short costs less than another call.
  constexpr size_t kShortGap = 4096;
  const Box whole{start, chunk.count};
  const auto [first, end] = overlap_of(whole, box);
  size_t inner = start.size();  // One read takes the axes from this one on.
  size_t length = element_.size;
  for (size_t stride = length; inner > 0 && stride - length <= kShortGap; stride *= chunk.count[inner]) {
    --inner;
    length += (end[inner] - first[inner] - 1) * stride;
  }
  Bytes cells = allocate_bytes(cells_in(chunk.count) * element_.size);
  const Shape ones(start.size(), 1);
  Shape index = first;
  for (bool has_more = true; has_more; has_more = advance(index, first, end, ones, inner)) {
    const auto offset = static_cast<int64_t>(offset_in(whole, index) * element_.size);
    file_.value().read(chunk.place.value() + offset, cells.data + offset, length);
  }
  return cells;
}

void ChunkReader::read(const Box& box, std::byte* into, const Read& read_unstored) {
  const size_t rank = shape_.size();
  Shape first(rank);
  Shape end(rank);
  for (size_t axis = 0; axis < rank; ++axis) {
    first[axis] = box.start[axis] - box.start[axis] % chunk_shape_[axis];
    end[axis] = box.start[axis] + box.count[axis];
  }
  Shape start = first;
  for (bool has_more = true; has_more; has_more = advance(start, first, end, chunk_shape_, rank)) {
    auto entry = cache_.find(start);
    if (entry == cache_.end()) {
      entry = cache_.emplace(start, load(start, read_unstored)).first;
      cached_bytes_ += entry->second.cells.size;
    }
    Chunk& chunk = entry->second;
    const Bytes cells = chunk.place ? read_spilled(start, chunk, box) : chunk.cells;
    chunk.unread -= copy_overlap({start, chunk.count}, cells.data, box, into, element_.size);
    if (chunk.unread > 0 && !chunk.place && cached_bytes_ - cells.size > kHeldChunkBytes) spill(chunk);
    if (chunk.unread > 0) continue;
    if (chunk.place && --spilled_ == 0) file_.reset();
    cached_bytes_ -= chunk.cells.size;
    cache_.erase(entry);
  }
}

}  // namespace sig::hdf5
