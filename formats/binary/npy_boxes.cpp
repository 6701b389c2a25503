#include "formats/binary/npy_boxes.h"

#include <algorithm>
#include <numeric>

#include "formats/array/layout.h"
#include "formats/binary/records.h"
#include "formats/compression/derived_source.h"
#include "kernels/arrays/array.h"
#include "kernels/base/error.h"

namespace sig {
namespace {

// The runs of adjacent bytes that make up a box of an array in a file.
class ByteRuns {
 public:
  ByteRuns(Shape shape, Box box, bool is_fortran, size_t cell_bytes)
      : size_(static_cast<int64_t>(cell_bytes)) {
    for (Shape* list : {&shape, &box.start, &box.count}) {
      if (!is_fortran) std::ranges::reverse(*list);
    }
    int64_t stride = size_;
    for (size_t i = 0; i < shape.size(); stride *= shape[i++]) {
      first_ += box.start[i] * stride;
      if (size_ == stride) {
        size_ *= box.count[i];
      } else if (box.count[i] > 1) {
        steps_.push_back({box.count[i], stride});
      }
    }
  }

  // The distance from one run to the next, or 0 if there is only one.
  [[nodiscard]] int64_t stride() const { return steps_.empty() ? 0 : steps_.front().stride; }

  // Calls body(position in the file's cells, run) for each run of `cells`, which are in the file's order.
  template <class Body>
  void for_each(const Bytes& cells, const Body& body) const {
    const std::span<std::byte> all = cells.as<std::byte>();
    for (int64_t run = 0; run * size_ < std::ssize(all); ++run) {
      int64_t position = first_;
      int64_t index = run;
      for (const Step& step : steps_) {
        position += index % step.count * step.stride;
        index /= step.count;
      }
      body(position, all.subspan(run * size_, size_));
    }
  }

 private:
  struct Step {
    int64_t count;
    int64_t stride;
  };

  int64_t first_ = 0;
  int64_t size_;
  std::vector<Step> steps_;  // The fastest first.
};

// Views `cells`, which are in Fortran order, as an array of `shape`.
Array view_fortran_cells(const Bytes& cells, size_t cell_bytes, const Shape& shape) {
  Array view = view_cells(cells, cell_bytes, {shape.rbegin(), shape.rend()});
  view.shape = shape;
  std::ranges::reverse(view.strides);
  return view;
}

class NpySource : public ArraySource {
 public:
  NpySource(ByteSource& source, NpyHeader header, size_t cell_bytes)
      : source_(source), header_(std::move(header)), cell_bytes_(cell_bytes) {}

  void read(const Box& box, const Bytes& into) override {
    const ByteRuns runs(header_.shape, box, header_.fortran_order, cell_bytes_);
    const Bytes stored = header_.fortran_order ? allocate_bytes(into.size) : into;
    const bool reads_through = runs.stride() > 0 && runs.stride() <= kShortStride;
    runs.for_each(
        stored, [&](int64_t position, std::span<std::byte> run) { read_run(position, run, reads_through); });
    if (header_.fortran_order)
      copy_cells(view_cells(into, cell_bytes_, box.count),
                 view_fortran_cells(stored, cell_bytes_, box.count));
  }

 private:
  // Reading through a gap this short costs less than a seek past it.
  static constexpr int64_t kShortStride = 4096;
  static constexpr int64_t kWindowBytes = 64 << 10;
  static constexpr int64_t kMostPipedBytes = 256 << 20;

  [[nodiscard]] int64_t size() const {
    return std::reduce(header_.shape.begin(), header_.shape.end(), static_cast<int64_t>(cell_bytes_),
                       std::multiplies<>());
  }

  void read_run(int64_t position, std::span<std::byte> run, bool reads_through) {
    if (position < window_start_ ||
        position + std::ssize(run) > window_start_ + static_cast<int64_t>(window_.size)) {
      if (position != next_) make_seekable(source_);
      if (source_.size() ? !reads_through : position == next_) return read_at(position, run);
      window_start_ = source_.size() ? position : next_;
      const int64_t rest = size() - window_start_;
      if (!source_.size() && rest > kMostPipedBytes)
        throw Error(
            "this job does not take the array in the order of its cells, which on a pipe is limited to 256 "
            "MiB; read it from a file");
      window_ = allocate_bytes(source_.size() ? std::min(kWindowBytes, rest) : rest);
      read_at(window_start_, window_.as<std::byte>());
    }
    std::copy_n(window_.data + (position - window_start_), run.size(), run.data());
  }

  void read_at(int64_t position, std::span<std::byte> into) {
    if (position != next_) source_.seek(header_.size + position);
    next_ = position + static_cast<int64_t>(read_fully(source_, into));
    if (next_ < position + std::ssize(into))
      throw Error("the data is cut off after {} bytes; the header gives the shape {}", next_,
                  describe(header_.shape));
  }

  ByteSource& source_;
  NpyHeader header_;
  size_t cell_bytes_;
  int64_t next_ = 0;  // Positions count from the first cell.
  Bytes window_;
  int64_t window_start_ = 0;
};

class NpySink : public ArraySink {
 public:
  NpySink(const Schema& schema, const WriteContext& context) : context_(context), dtype_(schema) {
    Shape shape = {0, schema.columns};
    if (const auto layout = layout_of(schema)) {
      shape = layout->shape;
      is_fortran_ = layout->is_fortran;
    }
    // Unless live, the header claims INT64_MAX rows until finish(), so readers reject an unfinished file.
    shape.front() = context.is_live ? 0 : INT64_MAX;
    const Bytes first = header(shape);
    start_ = static_cast<int64_t>(first.size);
    context.sink.write(first);
  }

  void write(const Shape& shape, const Box& box, const Bytes& cells) override {
    const Bytes stored = is_fortran_ ? allocate_bytes(cells.size) : cells;
    if (is_fortran_)
      copy_cells(view_fortran_cells(stored, dtype_.size(), box.count),
                 view_cells(cells, dtype_.size(), box.count));
    ByteRuns(shape, box, is_fortran_, dtype_.size())
        .for_each(stored, [&](int64_t position, std::span<std::byte> run) {
          if (position != next_) context_.sink.seek(start_ + position);
          context_.sink.write(stored.slice(run.data() - stored.data, run.size()));
          next_ = position + std::ssize(run);
        });
    if (context_.is_live) finish(shape);
  }

  void finish(const Shape& shape) override { context_.sink.rewrite_start(header(shape)); }

 private:
  [[nodiscard]] Bytes header(const Shape& shape) const {
    return make_npy_header(dtype_.description(), shape, is_fortran_);
  }

  WriteContext context_;
  Dtype dtype_;
  bool is_fortran_ = false;
  int64_t start_ = 0;
  int64_t next_ = 0;  // Counted from the first cell.
};

}  // namespace

std::unique_ptr<ArraySource> make_npy_source(ByteSource& source, const NpyHeader& header, size_t cell_bytes) {
  return std::make_unique<NpySource>(source, header, cell_bytes);
}

std::unique_ptr<ArraySink> make_npy_sink(const Schema& schema, const WriteContext& context) {
  return std::make_unique<NpySink>(schema, context);
}

}  // namespace sig
