#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "formats/binary/npy_dtype.h"
#include "formats/io/reader.h"
#include "formats/io/writer.h"
#include "kernels/base/settings.h"

// Turns an array of any number of dimensions into rows and back, in bounded memory. A format supplies only
// the reading and writing of boxes of cells, and sets FileFormat::holds_arrays.
namespace sig {

using Shape = std::vector<int64_t>;

// A rectangular part of an array, which HDF5 calls a hyperslab.
struct Box {
  Shape start;
  Shape count;
};

class ArraySource {
 public:
  virtual ~ArraySource() = default;

  // Fills `into` with the cells of `box`, in row-major order.
  virtual void read(const Box& box, const Bytes& into) = 0;
};

struct ArrayInfo {
  Shape shape;
  Dtype dtype;              // Of the cells that the source gives.
  bool is_fortran = false;  // Whether the first axis is the fastest in the file. It decides the boxes' shape.
  // Added to Schema::notes, for the writer of the same format.
  std::map<std::string, std::string> notes = {};
};

// `settings` has input_rate_property(). Throws Error for an array without cells, and for a wrong axis.
std::unique_ptr<Reader> make_array_reader(std::unique_ptr<ArraySource> source, const ArrayInfo& info,
                                          const Settings& settings, const ReadContext& context);

class ArraySink {
 public:
  virtual ~ArraySink() = default;

  // Stores the cells of `box`, which are in row-major order and of the type Dtype(schema). `shape` is that of
  // the array so far. Its rank never changes, but any one of its axes may grow from call to call.
  virtual void write(const Shape& shape, const Box& box, const Bytes& cells) = 0;
  // `shape` is the final one. It has a zero if nothing was written.
  virtual void finish(const Shape& shape) = 0;
};

// Whether the rows were read from an array.
bool is_from_array(const Schema& schema);

// Writes rows from an array in the shape of that array, and any other rows as (rows, columns).
std::unique_ptr<Writer> make_array_writer(std::unique_ptr<ArraySink> sink, const Schema& schema,
                                          const WriteContext& context);

}  // namespace sig
