#include "tests/elements/support.h"

#include <set>

#include "elements/core/buffer.h"
#include "elements/core/caps.h"
#include "elements/core/element.h"
#include "kernels/base/error.h"

namespace sig::test {
namespace {

constexpr int kPatienceSeconds = 30;

std::mutex proposed_mutex;
std::set<const void*> proposed_blocks;

GstMemory* allocate_proposed(GstAllocator* /*allocator*/, gsize size, GstAllocationParams* /*params*/) {
  auto* block = new Bytes(allocate_bytes(size));
  const std::lock_guard lock(proposed_mutex);
  proposed_blocks.insert(block->data);
  return gst_memory_new_wrapped(GstMemoryFlags{}, block->data, size, 0, size, block, [](gpointer held) {
    const std::unique_ptr<Bytes> freed(static_cast<Bytes*>(held));
    const std::lock_guard freeing(proposed_mutex);
    proposed_blocks.erase(freed->data);
  });
}

GstPadProbeReturn answer_allocation(GstPad* /*pad*/, GstPadProbeInfo* info, gpointer /*data*/) {
  GstQuery* query = GST_PAD_PROBE_INFO_QUERY(info);
  if (GST_QUERY_TYPE(query) != GST_QUERY_ALLOCATION) return GST_PAD_PROBE_OK;
  static const GType type = g_type_register_static_simple(
      GST_TYPE_ALLOCATOR, "SigTestAllocator", sizeof(GstAllocatorClass),
      [](gpointer klass, gpointer) { GST_ALLOCATOR_CLASS(klass)->alloc = allocate_proposed; },
      sizeof(GstAllocator), nullptr, GTypeFlags{});
  const auto allocator = own(GST_ALLOCATOR(gst_object_ref_sink(g_object_new(type, nullptr))));
  gst_query_add_allocation_param(query, allocator.get(), nullptr);
  gst_query_add_allocation_pool(query, own(gst_buffer_pool_new()).get(), 3, 0, 0);
  return GST_PAD_PROBE_HANDLED;
}

}  // namespace

std::vector<int64_t> Outcome::times() const {
  std::vector<int64_t> all;
  for (const Rows& buffer : rows)
    std::ranges::copy(buffer.times.as<const int64_t>(), std::back_inserter(all));
  return all;
}

Launch::Launch(const std::string& line) {
  GError* error = nullptr;
  GstElement* made = gst_parse_launch_full(line.c_str(), nullptr, GST_PARSE_FLAG_FATAL_ERRORS, &error);
  if (made == nullptr) throw Error("{}: {}", line, own(error)->message);
  pipeline_ = own(GST_ELEMENT(gst_object_ref_sink(made)));
  const GstBusSyncHandler on_message = [](GstBus*, GstMessage* message, gpointer self) {
    static_cast<Launch*>(self)->note_message(own(message).get());
    return GST_BUS_DROP;
  };
  gst_bus_set_sync_handler(own(gst_element_get_bus(made)).get(), on_message, this, nullptr);

  if (element("out") == nullptr) return;
  const GstPadProbeCallback on_data = [](GstPad*, GstPadProbeInfo* info, gpointer self) {
    static_cast<Launch*>(self)->note_data(info);
    return GST_PAD_PROBE_OK;
  };
  const auto kinds =
      static_cast<GstPadProbeType>(GST_PAD_PROBE_TYPE_DATA_DOWNSTREAM | GST_PAD_PROBE_TYPE_EVENT_FLUSH);
  gst_pad_add_probe(pad("out", "sink"), kinds, on_data, this, nullptr);
}

GstElement* Launch::element(const char* name) const {
  GstElement* found = gst_bin_get_by_name(GST_BIN(pipeline()), name);
  if (found != nullptr) gst_object_unref(found);
  return found;
}

GstPad* Launch::pad(const char* element_name, const char* pad_name) const {
  GstPad* found = gst_element_get_static_pad(element(element_name), pad_name);
  if (found != nullptr) gst_object_unref(found);
  return found;
}

void Launch::note_message(GstMessage* message) {
  const std::lock_guard lock(mutex_);
  GError* error = nullptr;
  const GstStructure* details = nullptr;
  if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR) {
    gst_message_parse_error_details(message, &details);
    gst_message_parse_error(message, &error, nullptr);
    outcome_.usage_error |= g_error_matches(error, GST_LIBRARY_ERROR, GST_LIBRARY_ERROR_SETTINGS) != FALSE;
    outcome_.errors += std::string(own(error)->message) + "\n";
  } else if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_WARNING) {
    gst_message_parse_warning_details(message, &details);
    gst_message_parse_warning(message, &error, nullptr);
    outcome_.warnings += std::string(own(error)->message) + "\n";
  } else if (gst_message_has_name(message, "sig-summary")) {
    outcome_.summary +=
        std::string(gst_structure_get_string(gst_message_get_structure(message), "text")) + "\n";
  }
  if (details != nullptr) outcome_.details += std::string(own(gst_structure_to_string(details)).get()) + "\n";
  outcome_.ended |= GST_MESSAGE_TYPE(message) == GST_MESSAGE_EOS;
  changed_.notify_all();
}

void Launch::note_data(GstPadProbeInfo* info) {
  const std::lock_guard lock(mutex_);
  if (GST_IS_BUFFER(info->data)) {
    if (outcome_.schema) outcome_.rows.push_back(to_rows(*outcome_.schema, GST_BUFFER(info->data), 0));
  } else if (GST_IS_EVENT(info->data) && GST_EVENT_TYPE(info->data) == GST_EVENT_CAPS) {
    GstCaps* caps = nullptr;
    gst_event_parse_caps(GST_EVENT(info->data), &caps);
    if (gst_structure_has_name(gst_caps_get_structure(caps, 0), "application/x-signal")) {
      outcome_.schema = from_caps(caps);
    }
  } else if (GST_IS_EVENT(info->data) && GST_EVENT_TYPE(info->data) == GST_EVENT_FLUSH_STOP) {
    outcome_.rows.clear();
    outcome_.ended = false;
  }
  changed_.notify_all();
}

void Launch::set_state(GstState state) {
  // A bin that is turned back on its way to PLAYING may stay ASYNC for good, though its sink has prerolled.
  if (state == GST_STATE_PAUSED && GST_STATE_TARGET(pipeline()) == GST_STATE_PLAYING)
    gst_element_get_state(pipeline(), nullptr, nullptr, kPatienceSeconds * GST_SECOND);
  gst_element_set_state(pipeline(), state);
  const std::lock_guard lock(mutex_);
  if (state <= GST_STATE_READY) outcome_ = {};
}

void Launch::preroll() {
  set_state(GST_STATE_PAUSED);
  if (gst_element_get_state(pipeline(), nullptr, nullptr, kPatienceSeconds * GST_SECOND) !=
      GST_STATE_CHANGE_SUCCESS) {
    throw Error("no preroll: {}", wait_until([](const Outcome&) { return true; }).errors);
  }
}

Outcome Launch::wait_until(const std::function<bool(const Outcome&)>& done) {
  std::unique_lock lock(mutex_);
  if (!changed_.wait_for(lock, std::chrono::seconds(kPatienceSeconds), [&] { return done(outcome_); })) {
    throw Error("the pipeline hangs after {} buffers. {}", outcome_.rows.size(), outcome_.errors);
  }
  return outcome_;
}

Outcome Launch::finish() {
  set_state(GST_STATE_PLAYING);
  return wait_until([](const Outcome& outcome) { return outcome.ended || !outcome.errors.empty(); });
}

void Launch::push(const std::string& bytes) const {
  GstFlowReturn flow = GST_FLOW_OK;
  const auto buffer = own(gst_buffer_new_memdup(bytes.data(), bytes.size()));
  g_signal_emit_by_name(element("in"), "push-buffer", buffer.get(), &flow);
}

void Launch::set_caps(const std::string& caps) const {
  g_object_set(element("in"), "caps", own(gst_caps_from_string(caps.c_str())).get(), nullptr);
}

void Launch::end_input() const {
  GstFlowReturn flow = GST_FLOW_OK;
  g_signal_emit_by_name(element("in"), "end-of-stream", &flow);
}

void Launch::propose_allocator() const {
  gst_pad_add_probe(pad("out", "sink"), GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM, answer_allocation, nullptr,
                    nullptr);
}

bool Launch::is_proposed(const Bytes& bytes) {
  const std::lock_guard lock(proposed_mutex);
  return proposed_blocks.contains(bytes.data);
}

}  // namespace sig::test
