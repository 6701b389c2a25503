#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "formats/arrow/abi.h"

// Owning, taking and giving Arrow's C structs. This needs nothing else of the project, so that the Python
// module can compile it too.
namespace sig::arrow {

// An ArrowSchema, ArrowArray or ArrowArrayStream that is released once.
template <class T>
struct Owned : T {
  Owned() : T{} {}
  // Takes over `from`, and marks it as released.
  explicit Owned(T& from) : T(from) { from.release = nullptr; }
  Owned(Owned&& other) noexcept : Owned(static_cast<T&>(other)) {}
  Owned& operator=(Owned&&) = delete;
  ~Owned() {
    if (this->release != nullptr) this->release(this);
  }
};

// An array together with its type. A batch of a table is an array of the format "+s", with a child for each
// column.
struct Data {
  std::string name;
  std::string format;
  std::string metadata;  // In Arrow's binary form, or empty.
  int64_t flags = ARROW_FLAG_NULLABLE;
  int64_t length = 0;
  int64_t null_count = 0;
  int64_t offset = 0;
  std::vector<const void*> buffers;
  std::vector<std::shared_ptr<const void>> owners;  // Of the buffers.
  std::vector<Data> children;
  std::vector<Data> dictionary;  // One array, or none.
};

// Describes `array`, whose buffers `owner` keeps alive. If `array` is null, the result has no rows or
// buffers.
Data import_data(const ArrowSchema& schema, const ArrowArray* array,
                 const std::shared_ptr<const void>& owner);

// The result shares the buffers of `data`.
std::shared_ptr<const ArrowArray> export_array(const Data& data);

// Fills `out` with a stream of one or more batches of the same type. It shares their buffers.
void export_stream(std::vector<Data> batches, ArrowArrayStream* out);

// Reads a stream. Its methods throw std::runtime_error if the producer fails.
class InputStream {
 public:
  explicit InputStream(Owned<ArrowArrayStream> stream) : stream_(std::move(stream)) {}
  // A stream of `first`, and then of what `more` returns. Exceptions from `more` pass through next().
  InputStream(Data first, std::function<std::optional<Data>()> more);

  const ArrowSchema& schema();
  // Returns null at the end.
  std::shared_ptr<const ArrowArray> next();
  // Returns the remaining batches. If there are none, it returns one without rows or buffers.
  std::vector<Data> take_all();

 private:
  void check(int status);

  Owned<ArrowArrayStream> stream_;
  Owned<ArrowSchema> schema_;
  std::function<std::optional<Data>()> more_;
  bool has_ended_ = false;
};

// Copies a field's metadata, which may be null.
std::string copy_metadata(const char* metadata);

}  // namespace sig::arrow
