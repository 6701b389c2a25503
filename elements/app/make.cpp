// The functions that make caps and buffers.

#include <algorithm>

#include "elements/app/gst-sig-app.h"
#include "elements/app/support.h"
#include "elements/core/buffer.h"
#include "elements/core/caps.h"
#include "kernels/arrays/array_copy.h"
#include "kernels/cpu/strided_copy.h"
#include "kernels/device_bytes.h"
#include "kernels/device_work.h"
#include "library/c/dlpack.h"

namespace sig {
namespace {

std::vector<std::string> names_in(const char* const* list) {
  std::vector<std::string> names;
  for (; list != nullptr && *list != nullptr; ++list) names.emplace_back(checked_text(*list, "a name"));
  return names;
}

Array checked_values(const DLTensor* values, const Schema& schema) {
  if (values == nullptr) throw Error("values is NULL");
  Array array = array_of(*values, "values");
  if (const ElementType wanted = ElementType::of(schema.type); array.type != wanted)
    throw Error("the values are {}, but the caps say {}", array.type.name(), schema.type.name());
  if (array.rank() == 2 ? array.shape[1] != schema.columns : array.rank() != 1 || schema.columns != 1)
    throw Error("the values have the shape {}, but the caps need (n, {})", describe(array.shape),
                schema.columns);
  return array;
}

// Copies the times and the text.
Rows rows_without_values(const Schema& schema, int64_t count, const int64_t* times, const char* const* text) {
  Rows rows;
  rows.count = count;
  if (count == 0) return rows;
  if ((times != nullptr) != (schema.time.timing == Timing::stamped))
    throw Error("times must be given if the caps have timing=stamped, and only then");
  if ((text != nullptr) != (schema.carried_columns() > 0))
    throw Error("text must be given if the caps have columns of text, and only then");
  if (times != nullptr) {
    rows.times = allocate_bytes(count * sizeof(int64_t));
    std::copy_n(times, count, rows.times.as<int64_t>().begin());
  }
  if (text != nullptr) {
    const auto cells = std::make_shared<TextCells>();
    for (const char* cell : std::span(text, count * schema.carried_columns()))
      cells->add(checked_text(cell, "a cell of text"));
    rows.carried = cells;
  }
  return rows;
}

// Memory that no owner keeps is copied.
bool can_wrap(const Array& values) { return values.owner.use_count() > 0 && values.is_dense(); }

Bytes host_values(const Array& values) {
  if (can_wrap(values)) return values.bytes();
  Bytes copy = allocate_bytes(values.count() * values.type.size());
  plan_copy(Array::over(copy, values.type, values.shape), values, {},
            [](const StridedCopy& piece) { cpu::copy_strided(piece, nullptr); });
  return copy;
}

Bytes device_values(const Array& values, void* cuda_stream, DeviceState& state) {
  use_device(values.device);
  check_on_device(values.data, values.device);
  // The first mark also refuses a stream of another device, before any work is put on it.
  state = {true, mark_stream(cuda_stream)};
  Bytes bytes = values.bytes();
  if (!can_wrap(values)) {
    bytes = allocate_on_device(values.device, bytes.size);
    plan_copy(Array::over(bytes, values.type, values.shape), values, {},
              [&](const StridedCopy& piece) { queue_copy(cuda_stream, piece, nullptr); });
    state.wait_until_written = mark_stream(cuda_stream);
  }
  // A buffer may be dropped unread, as in a flush. Its memory must not be reused while the stream works on
  // it.
  bytes.owner = std::shared_ptr<void>(nullptr, [wait = state.wait_until_written, given = values.owner,
                                                used = bytes.owner](void*) { wait(); });
  return bytes;
}

}  // namespace
}  // namespace sig

GstCaps* sig_app_caps_new(const char* description, const char* const* names, const char* const* text_names,
                          GError** error) {
  return sig::with_gerror(error, [&] {
    const auto given = sig::own(gst_caps_from_string(sig::checked_text(description, "the description")));
    if (!given) throw sig::Error("'{}' does not describe caps", description);
    sig::Schema schema = sig::parse_caps(given.get())->schema;
    if (names != nullptr) {
      schema.names = sig::names_in(names);
      if (std::ssize(schema.names) != schema.columns)
        throw sig::Error("there are {} names for {} columns", schema.names.size(), schema.columns);
    }
    for (std::string& name : sig::names_in(text_names))
      schema.side.push_back({std::move(name), sig::ColumnType::text, schema.columns});
    return sig::to_caps(schema).release();
  });
}

GstBuffer* sig_app_buffer_new(const GstCaps* caps, const DLTensor* values, const int64_t* times,
                              const char* const* text, void* cuda_stream, GDestroyNotify release,
                              gpointer user, GError** error) {
  return sig::with_gerror(error, [&] {
    const auto owner = release != nullptr ? std::shared_ptr<void>(user, release) : nullptr;
    const auto parsed = sig::parse_caps(caps);
    sig::Array array = sig::checked_values(values, parsed->schema);
    array.owner = owner;
    sig::Rows rows = sig::rows_without_values(parsed->schema, array.shape[0], times, text);
    sig::DeviceState state;
    if (array.device == sig::kHost) {
      rows.values = sig::host_values(array);
    } else if (rows.count > 0) {
      sig::keeping_cuda_context([&] { rows.values = sig::device_values(array, cuda_stream, state); });
    }
    GstBuffer* buffer = sig::to_buffer(rows, state).release();
    GST_BUFFER_OFFSET(buffer) = GST_BUFFER_OFFSET_END(buffer) = GST_BUFFER_OFFSET_NONE;
    return buffer;
  });
}
