#include "kernels/arrays/device_stage.h"

#include <algorithm>

#include "kernels/device_work.h"

namespace sig {

int64_t channels_of(const Array& rows) { return rows.part(0, {0, 1}).count() * rows.type.parts; }

bool is_dense_and_aligned(const Array& rows, ElementType type) {
  return rows.type == type && rows.is_dense() && reinterpret_cast<uintptr_t>(rows.data) % 16 == 0;
}

void for_each_chunk(ArrayCall& call, const Array& rows, int64_t most, bool is_last,
                    const std::function<void(const Array&, bool)>& body) {
  for (int64_t first = 0; first == 0 || first < rows.shape[0]; first += most) {
    call.check_interrupt();
    const int64_t left = rows.shape[0] - first;
    body(rows.part(0, {first, std::min(most, left)}), is_last && left <= most);
  }
}

std::optional<Array> DeviceResult::destination(int64_t count) const {
  return result_ ? std::optional(result_->part(0, {written_, count})) : std::nullopt;
}

void DeviceResult::take(ArrayCall& call, const Array& rows, bool /*is_last*/) {
  const auto place = destination(rows.shape[0]);
  if (!place) return waiting_.push_back(rows);
  if (place->data != rows.data) call.copy(*place, rows);
  written_ += rows.shape[0];
}

int64_t DeviceResult::waiting_rows() const {
  int64_t count = 0;
  for (const Array& rows : waiting_) count += rows.shape[0];
  return count;
}

void DeviceResult::open(ArrayCall& call, const Array& result) {
  result_ = result;
  written_ = 0;
  for (const Array& rows : waiting_) take(call, rows, false);
  if (!waiting_.empty()) wait_for_stream(call.cuda_stream());
  waiting_.clear();
}

void DeviceWindow::append(ArrayCall& call, const Array& rows, ElementType type) {
  const int64_t old_size = size();
  const int64_t count = rows.shape[0];
  if (old_size == 0) {
    rows_ = rows;
  } else if (count == 0 || (rows.owner == rows_.owner && rows.strides == rows_.strides &&
                            rows.data == rows_.data + old_size * rows_.strides[0])) {
    rows_.shape[0] += count;
  } else {
    const Array joined = call.allocate(type, rows.part(0, {0, old_size + count}).shape);
    call.copy(joined.part(0, {0, old_size}), rows_);
    call.copy(joined.part(0, {old_size, count}), rows);
    // Memory from an earlier call goes back to the pool without waiting for this one.
    wait_for_stream(call.cuda_stream());
    rows_ = joined;
  }
}

void DeviceWindow::keep_from(int64_t row) {
  row = std::clamp(row, first_, end());
  rows_ = rows(row, end());
  first_ = row;
}

void DeviceWindow::own(ArrayCall& call, ElementType type) {
  if (rows_.owner || size() == 0) return;
  const Array copied = call.allocate(type, rows_.shape);
  call.copy(copied, rows_);
  rows_ = copied;
}

int64_t DeviceNumber::after(ArrayCall& call, const std::function<void(int64_t*)>& queue) {
  int64_t number = 0;
  if (memory_.data == nullptr) memory_ = call.allocate({NumberType::i64}, {1});
  queue_copy(call.cuda_stream(), memory_.data, &number, sizeof number);
  queue(reinterpret_cast<int64_t*>(memory_.data));
  queue_copy(call.cuda_stream(), &number, memory_.data, sizeof number);
  wait_for_stream(call.cuda_stream());
  return number;
}

}  // namespace sig
