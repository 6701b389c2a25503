#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>

#include "formats/array/array.h"
#include "formats/hdf5/element.h"
#include "kernels/base/temporary_file.h"

namespace sig::hdf5 {

// The limit on one unpacked chunk, and on those that libhdf5 keeps for a dataset.
constexpr size_t kMostCachedBytes = size_t{1} << 30;

// Throws Error if a chunk is too large, or if one of the dataset's filters is not installed.
Shape checked_chunk_shape(hid_t dataset, hid_t creation);

// Lets libhdf5 read h5py's own compression.
void register_lzf();

// Reads chunks that were packed with gzip. libhdf5 does not check the size that a chunk unpacks to: it fills
// the memory if that is too large, and reads past the end if it is too small.
class ChunkReader {
 public:
  using Read = std::function<void(const Box&, std::byte*)>;

  // Returns null for other filters, and for cells that point to strings. The arguments must outlive it.
  static std::unique_ptr<ChunkReader> make(hid_t dataset, hid_t creation, const Shape& shape,
                                           const Element& element);

  ChunkReader(hid_t dataset, const Shape& shape, Shape chunk_shape, const Element& element, bool is_shuffled);

  // `read_unstored` is for chunks that were never written.
  void read(const Box& box, std::byte* into, const Read& read_unstored);

 private:
  struct Chunk {
    Shape count;  // Of `cells`.
    Bytes cells;
    int64_t unread = 1;              // The chunk is dropped once each of its cells has been read.
    std::optional<int64_t> place{};  // In `file_`, once the cells have moved there.
  };

  [[nodiscard]] Chunk load(const Shape& start, const Read& read_unstored) const;
  [[nodiscard]] Bytes unpack(const Shape& start, size_t stored_size) const;
  // Moves a chunk's cells to the temporary file.
  void spill(Chunk& chunk);
  // Returns room for all the cells of a spilled chunk, of which at least those in `box` are filled.
  [[nodiscard]] Bytes read_spilled(const Shape& start, const Chunk& chunk, const Box& box) const;

  hid_t dataset_;
  const Shape& shape_;
  Shape chunk_shape_;
  const Element& element_;
  Id stored_type_;
  bool is_shuffled_;
  std::map<Shape, Chunk> cache_;
  size_t cached_bytes_ = 0;            // Those in memory.
  std::optional<TemporaryFile> file_;  // While any chunk is in it.
  int64_t spilled_ = 0;                // The chunks that are.
};

// The product of the lengths.
int64_t cells_in(const Shape& shape);

}  // namespace sig::hdf5
