// The functions that ask for buffers and read them.

#include <mutex>

#include "elements/app/gst-sig-app.h"
#include "elements/app/support.h"
#include "elements/core/buffer.h"
#include "kernels/device_bytes.h"
#include "kernels/device_work.h"
#include "library/c/dlpack.h"

namespace sig {
namespace {

GstPadProbeReturn offer_device_on_pad(GstPad* /*pad*/, GstPadProbeInfo* info, gpointer device) {
  GstQuery* query = GST_PAD_PROBE_INFO_QUERY(info);
  if (GST_QUERY_TYPE(query) != GST_QUERY_ALLOCATION) return GST_PAD_PROBE_OK;
  offer_device(query, GPOINTER_TO_INT(device));
  offer_missing_on_device(query);
  return GST_PAD_PROBE_HANDLED;
}

Bytes on_device(const Bytes& values, int device, void* cuda_stream) {
  use_device(device);
  if (values.size == 0 || values.device == device) return {values.owner, values.data, values.size, device};
  Bytes copy = allocate_on_device(device, values.size);
  queue_copy(cuda_stream, copy.data, values.data, values.size);
  wait_for_stream(cuda_stream);
  return copy;
}

std::vector<std::string> text_of(const Rows& rows) {
  std::vector<std::string> cells;
  for (size_t i = 0; rows.carried && i < rows.carried->size(); ++i) cells.emplace_back((*rows.carried)[i]);
  return cells;
}

Bytes regular_times(const Schema& schema, const Rows& rows) {
  Bytes times = allocate_bytes(rows.count * sizeof(int64_t));
  for (int64_t row = 0; row < rows.count; ++row)
    times.as<int64_t>()[row] = to_int64(time_of(schema, rows, row).round());
  return times;
}

}  // namespace
}  // namespace sig

struct SigAppRows {
  SigAppRows(std::shared_ptr<const sig::ParsedCaps> parsed, sig::Rows given, void* stream)
      : caps(std::move(parsed)),
        rows(std::move(given)),
        cuda_stream(stream),
        text(sig::text_of(rows)),
        values(sig::tensor_of(sig::Array::over(rows.values, sig::ElementType::of(caps->schema.type),
                                               {rows.count, caps->schema.columns})),
               [](DLManagedTensor* tensor) { tensor->deleter(tensor); }) {}

  std::shared_ptr<const sig::ParsedCaps> caps;
  sig::Rows rows;
  void* cuda_stream;
  sig::StringList text;
  std::unique_ptr<DLManagedTensor, void (*)(DLManagedTensor*)> values;
  // The times of regular rows are made only if they are asked for.
  mutable std::once_flag has_regular_times;
  mutable sig::Bytes regular_times;
};

void sig_app_request_device(GstPad* sink, int device) {
  g_return_if_fail(GST_IS_PAD(sink) && GST_PAD_IS_SINK(sink) && device >= 0);
  gst_pad_add_probe(
      sink, static_cast<GstPadProbeType>(GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM | GST_PAD_PROBE_TYPE_PUSH),
      sig::offer_device_on_pad, GINT_TO_POINTER(device), nullptr);
  gst_pad_push_event(sink, gst_event_new_reconfigure());
}

SigAppRows* sig_app_rows_new(const GstCaps* caps, GstBuffer* buffer, DLDevice device, void* cuda_stream,
                             GError** error) {
  return sig::with_gerror(error, [&] {
    auto parsed = sig::parse_caps(caps);
    if (buffer == nullptr) throw sig::Error("the buffer is NULL");
    if (device.device_type != kDLCPU && (device.device_type != kDLCUDA || device.device_id < 0))
      throw sig::Error("the device must be the CPU or a CUDA GPU");
    const bool wants_gpu = device.device_type == kDLCUDA;
    sig::Rows rows = sig::to_rows(parsed->schema, buffer, 0, wants_gpu);
    if (wants_gpu)
      sig::keeping_cuda_context(
          [&] { rows.values = sig::on_device(rows.values, device.device_id, cuda_stream); });
    return new SigAppRows(std::move(parsed), std::move(rows), cuda_stream);
  });
}

void sig_app_rows_free(SigAppRows* rows) {
  if (rows == nullptr || !sig::is_on_device(rows->rows.values)) return delete rows;
  // The memory goes back to a pool, from which an element may take it at once.
  sig::keeping_cuda_context([rows] {
    const std::unique_ptr<SigAppRows> freed(rows);
    sig::with_gerror(nullptr, [&] {
      sig::use_device(rows->rows.values.device);
      sig::wait_for_stream(rows->cuda_stream);
      return nullptr;
    });
  });
}

const DLTensor* sig_app_rows_values(const SigAppRows* rows) { return &rows->values->dl_tensor; }

const int64_t* sig_app_rows_times(const SigAppRows* rows) {
  if (rows->caps->schema.time.timing != sig::Timing::regular)
    return rows->rows.times.as<const int64_t>().data();
  std::call_once(rows->has_regular_times, [rows] {
    sig::with_gerror(nullptr, [rows] {
      rows->regular_times = sig::regular_times(rows->caps->schema, rows->rows);
      return nullptr;
    });
  });
  return rows->regular_times.as<const int64_t>().data();
}

const char* const* sig_app_rows_names(const SigAppRows* rows) { return rows->caps->names.get(); }

const char* const* sig_app_rows_text_names(const SigAppRows* rows) { return rows->caps->text_names.get(); }

const char* const* sig_app_rows_text(const SigAppRows* rows) { return rows->text.get(); }
