#pragma once

#include <array>
#include <atomic>

#include "elements/app/gst-sig-app.h"
#include "kernels/base/error.h"
#include "tests/elements/support.h"

// Calls libgst-sig-app, which is a shared library with its own copy of elements/core. Its errors are thrown.
namespace sig::test::app {

constexpr DLDevice kCpu{kDLCPU, 0};
constexpr DLDevice kGpu{kDLCUDA, 0};

template <class Function, class... Arguments>
auto call(Function function, Arguments... arguments) {
  GError* error = nullptr;
  auto* made = function(arguments..., &error);
  if (made == nullptr) throw Error("{}", own(error)->message);
  return made;
}

inline Owned<GstCaps> caps_of(const std::string& fields, const char* const* names = nullptr,
                              const char* const* text_names = nullptr) {
  return own(call(sig_app_caps_new, ("application/x-signal," + fields).c_str(), names, text_names));
}

// The arguments for a buffer of f32 values.
struct Input {
  void* data;
  std::array<int64_t, 2> shape;
  DLDevice device = kCpu;
  int64_t* strides = nullptr;
  const int64_t* times = nullptr;
  const char* const* text = nullptr;
  void* cuda_stream = nullptr;
  std::atomic<int>* releases = nullptr;  // Counts the calls of `release`, which is null if this is.

  Owned<GstBuffer> buffer(const Owned<GstCaps>& caps) {
    const DLTensor values{data, device, 2, {kDLFloat, 32, 1}, shape.data(), strides, 0};
    const GDestroyNotify count = [](gpointer total) { ++*static_cast<std::atomic<int>*>(total); };
    return own(call(sig_app_buffer_new, caps.get(), &values, times, text, cuda_stream,
                    releases != nullptr ? count : nullptr, releases));
  }
};

using Content = std::unique_ptr<SigAppRows, void (*)(SigAppRows*)>;

inline Content content_of(const GstCaps* caps, GstBuffer* buffer, DLDevice device = kCpu,
                          void* cuda_stream = nullptr) {
  return {call(sig_app_rows_new, caps, buffer, device, cuda_stream), sig_app_rows_free};
}

inline std::vector<float> floats_of(const Content& content) {
  const DLTensor* values = sig_app_rows_values(content.get());
  const auto* first = static_cast<const float*>(values->data);
  return {first, first + values->shape[0] * values->shape[1]};
}

// Pushes `buffers` into the appsrc named "in", and plays to the end.
inline Outcome play(Launch& launch, const Owned<GstCaps>& caps, std::vector<Owned<GstBuffer>> buffers) {
  g_object_set(launch.element("in"), "caps", caps.get(), nullptr);
  launch.set_state(GST_STATE_PLAYING);
  GstFlowReturn flow = GST_FLOW_OK;
  for (Owned<GstBuffer>& buffer : buffers)
    g_signal_emit_by_name(launch.element("in"), "push-buffer", std::exchange(buffer, {}).get(), &flow);
  launch.end_input();
  return launch.finish();
}

}  // namespace sig::test::app
