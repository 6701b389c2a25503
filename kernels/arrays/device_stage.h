#pragma once

#include "kernels/arrays/array_call.h"

// What the stages of a DeviceResampler share. All their arrays are on the call's GPU, with time as axis 0.
namespace sig {

// The real numbers in a row.
int64_t channels_of(const Array& rows);
// Whether kernels that load 16 bytes at a time can use `rows` as they are, as numbers of `type`.
bool is_dense_and_aligned(const Array& rows, ElementType type);

// Calls `body(chunk, is_last)` for each run of at most `most` rows, and once if there are none.
void for_each_chunk(ArrayCall& call, const Array& rows, int64_t most, bool is_last,
                    const std::function<void(const Array&, bool)>& body);

// Takes the rows of one signal, in order.
class DeviceStage {
 public:
  virtual ~DeviceStage() = default;

  // The memory that the next `count` rows will end up in, if that is known. Writing them there saves a copy.
  [[nodiscard]] virtual std::optional<Array> destination(int64_t /*count*/) const { return std::nullopt; }
  // `rows` may be of any type and strides, or empty. They last until the call ends.
  virtual void take(ArrayCall& call, const Array& rows, bool is_last) = 0;
};

// The last stage. It writes to the result, and keeps the rows that come while it has none.
class DeviceResult final : public DeviceStage {
 public:
  [[nodiscard]] std::optional<Array> destination(int64_t count) const override;
  void take(ArrayCall& call, const Array& rows, bool is_last) override;

  [[nodiscard]] int64_t waiting_rows() const;
  // Writes the waiting rows to `result`, and later rows after them until close().
  void open(ArrayCall& call, const Array& result);
  void close() { result_.reset(); }

 private:
  std::optional<Array> result_;
  int64_t written_ = 0;
  std::vector<Array> waiting_;
};

// The rows that a stage still needs, which have the numbers [first(), end()).
class DeviceWindow {
 public:
  explicit DeviceWindow(int64_t first, Array rows = {}) : first_(first), rows_(std::move(rows)) {}

  [[nodiscard]] int64_t first() const { return first_; }
  [[nodiscard]] int64_t end() const { return first_ + size(); }
  [[nodiscard]] int64_t size() const { return rows_.shape.empty() ? 0 : rows_.shape[0]; }
  [[nodiscard]] Array rows(int64_t first, int64_t end) const {
    return rows_.part(0, {first - first_, end - first});
  }

  // Only views `rows` if they go on from the window in memory. Else it joins both in an array of `type`.
  void append(ArrayCall& call, const Array& rows, ElementType type);
  // Drops the rows before `row`, if there are any.
  void keep_from(int64_t row);
  // Copies the rows if they are the caller's, so that they outlast the call.
  void own(ArrayCall& call, ElementType type);

 private:
  int64_t first_;
  Array rows_;
};

// A number that kernels report back.
class DeviceNumber {
 public:
  // Sets it to 0, lets `queue` start the work that changes it, and waits for the result.
  int64_t after(ArrayCall& call, const std::function<void(int64_t*)>& queue);

 private:
  Array memory_;
};

// What the stages have met, for the warnings.
struct DeviceFindings {
  JobStats job_stats;  // Its bridge is the longest that was unusual for its column.
  // Set by a filter that was told to expect no missing cell, if its result was not finite. It then stops.
  bool is_surprised = false;
};

}  // namespace sig
