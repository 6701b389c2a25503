#include "tests/elements/stress_rig.h"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <string_view>
#include <utility>

#include "elements/core/buffer.h"
#include "elements/core/caps.h"
#include "kernels/base/error.h"

namespace sig::test {
namespace {

constexpr auto kRelaxed = std::memory_order_relaxed;
constexpr std::chrono::seconds kPatience{60};

Owned<GstElement> parse(const std::string& line) {
  GError* error = nullptr;
  GstElement* made = gst_parse_launch_full(line.c_str(), nullptr, GST_PARSE_FLAG_FATAL_ERRORS, &error);
  if (made == nullptr) throw Error("{}: {}", line, own(error)->message);
  return own(GST_ELEMENT(gst_object_ref_sink(made)));
}

std::pair<Owned<GstObject>, GParamSpec*> find_property(GstElement* pipeline, const std::string& target) {
  GObject* object = nullptr;
  GParamSpec* spec = nullptr;
  if (!gst_child_proxy_lookup(GST_CHILD_PROXY(pipeline), target.c_str(), &object, &spec))
    throw Error("there is no property {}", target);
  return {own(GST_OBJECT(object)), spec};
}

void refuse_seeks(GstElement* source) {
  const GstPadProbeCallback filter = [](GstPad*, GstPadProbeInfo* info, gpointer) {
    return GST_EVENT_TYPE(info->data) == GST_EVENT_SEEK ? GST_PAD_PROBE_DROP : GST_PAD_PROBE_OK;
  };
  gst_pad_add_probe(own(gst_element_get_static_pad(source, "src")).get(), GST_PAD_PROBE_TYPE_EVENT_UPSTREAM,
                    filter, nullptr, nullptr);
}

std::string describe_states(GstElement* pipeline) {
  std::string text;
  for (GList* item = GST_BIN_CHILDREN(pipeline); item != nullptr; item = item->next) {
    text += fmt::format(" {} is {}, going to {};", GST_OBJECT_NAME(item->data),
                        gst_element_state_get_name(GST_STATE(item->data)),
                        gst_element_state_get_name(GST_STATE_TARGET(item->data)));
  }
  return text;
}

}  // namespace

Watchdog::Watchdog(std::string title)
    : steps_(std::move(title) + "\n"), thread_([this] {
        std::unique_lock lock(mutex_);
        if (over_.wait_for(lock, kPatience, [this] { return is_over_; })) return;
        std::fprintf(stderr, "This round hangs: %s", steps_.c_str());
        std::abort();
      }) {}

Watchdog::~Watchdog() {
  std::unique_lock lock(mutex_);
  is_over_ = true;
  lock.unlock();
  over_.notify_one();
  thread_.join();
}

void Watchdog::note(const std::string& step) {
  const std::lock_guard lock(mutex_);
  steps_ += "  " + step + "\n";
}

std::string Watchdog::steps() {
  const std::lock_guard lock(mutex_);
  return steps_;
}

// A sink that prerolls can stay in PAUSED when a flush crosses a change of state.
Rig::Rig(const std::string& line) : pipeline_(parse(line + " ! fakesink name=out async=false")) {
  const GstBusSyncHandler take_message = [](GstBus*, GstMessage* message, gpointer self) {
    static_cast<Rig*>(self)->on_message(own(message).get());
    return GST_BUS_DROP;
  };
  gst_bus_set_sync_handler(own(gst_element_get_bus(pipeline())).get(), take_message, this, nullptr);
  const GstPadProbeCallback take_data = [](GstPad* pad, GstPadProbeInfo* info, gpointer self) {
    static_cast<Rig*>(self)->on_data(pad, info);
    return GST_PAD_PROBE_OK;
  };
  gst_pad_add_probe(
      own(gst_element_get_static_pad(element("out").get(), "sink")).get(),
      static_cast<GstPadProbeType>(GST_PAD_PROBE_TYPE_DATA_DOWNSTREAM | GST_PAD_PROBE_TYPE_EVENT_FLUSH),
      take_data, this, nullptr);
  for (const auto& source : sources()) {
    // GstBaseSrc deadlocks if a seek crosses a flush that was sent to it.
    if (std::string_view(G_OBJECT_TYPE_NAME(source.get())).ends_with("TestSrc")) refuse_seeks(source.get());
    if (g_signal_lookup("need-data", G_OBJECT_TYPE(source.get())) == 0) continue;
    gst_util_set_object_arg(G_OBJECT(source.get()), "caps",
                            "application/x-signal,type=f32,columns=2,timing=regular,rate=1000/1");
    const auto need_data = +[](GstElement* appsrc, guint, Rig* self) { self->feed(appsrc); };
    g_signal_connect(source.get(), "need-data", G_CALLBACK(need_data), this);
  }
}

Owned<GstElement> Rig::element(const std::string& name) const {
  return own(gst_bin_get_by_name(GST_BIN(pipeline()), name.c_str()));
}

std::vector<Owned<GstElement>> Rig::sources() const {
  std::vector<Owned<GstElement>> all;
  while (auto source = element("s" + std::to_string(all.size()))) all.push_back(std::move(source));
  return all;
}

std::string Rig::get(const std::string& target) const {
  GValue value = G_VALUE_INIT;
  const auto [object, spec] = find_property(pipeline(), target);
  g_object_get_property(G_OBJECT(object.get()), spec->name, &value);
  const auto text =
      own(G_VALUE_HOLDS_STRING(&value) ? g_value_dup_string(&value) : gst_value_serialize(&value));
  g_value_unset(&value);
  return text ? text.get() : "";
}

void Rig::set(const std::string& target, const std::string& value) const {
  const auto [object, spec] = find_property(pipeline(), target);
  gst_util_set_object_arg(G_OBJECT(object.get()), spec->name, value.c_str());
}

void Rig::add_guest(const std::string& line) {
  guest_ = parse(line + " name=guest");
  guest_pad_ = own(gst_element_request_pad_simple(element("it").get(), "sink_%u"));
  gst_bin_add(GST_BIN(pipeline()), guest_.get());
  if (gst_pad_link(own(gst_element_get_static_pad(guest_.get(), "src")).get(), guest_pad_.get()) !=
      GST_PAD_LINK_OK)
    add_fault("a new pad cannot be linked");
  gst_element_sync_state_with_parent(guest_.get());
}

void Rig::remove_guest() {
  gst_element_release_request_pad(element("it").get(), guest_pad_.get());
  gst_element_set_locked_state(guest_.get(), TRUE);
  gst_element_set_state(guest_.get(), GST_STATE_NULL);
  gst_bin_remove(GST_BIN(pipeline()), guest_.get());
  guest_pad_.reset();
  guest_.reset();
}

void Rig::wait_for_buffers(int count) {
  const int64_t goal = buffers_.load(kRelaxed) + count;
  const auto deadline = std::chrono::steady_clock::now() + kPatience / 2;
  while (buffers_.load(kRelaxed) < goal && !has_ended_.load(kRelaxed) && !has_failed_.load(kRelaxed)) {
    if (std::chrono::steady_clock::now() > deadline)
      add_fault("nothing flows:" + describe_states(pipeline()));
    std::this_thread::sleep_for(std::chrono::microseconds(500));
  }
}

uint64_t Rig::play(int buffers) {
  set_state(GST_STATE_NULL);
  for (const auto& source : sources()) g_object_set(source.get(), "num-buffers", buffers, nullptr);
  hash_ = 0;
  rows_fed_ = 0;
  has_ended_ = has_failed_ = false;
  set_state(GST_STATE_PLAYING);
  wait_for_buffers(INT32_MAX);
  set_state(GST_STATE_NULL);
  return hash_;
}

void Rig::on_message(GstMessage* message) {
  // The guest is right to complain when its pad is taken away.
  if (GST_MESSAGE_TYPE(message) != GST_MESSAGE_ERROR || std::string(GST_MESSAGE_SRC_NAME(message)) == "guest")
    return;
  GError* error = nullptr;
  gchar* detail = nullptr;
  gst_message_parse_error(message, &error, &detail);
  add_fault(fmt::format("{}: {} {}", GST_MESSAGE_SRC_NAME(message), own(error)->message,
                        detail != nullptr ? own(detail).get() : ""));
}

void Rig::on_data(GstPad* pad, GstPadProbeInfo* info) {
  if (GST_IS_EVENT(info->data)) {
    const GstEventType type = GST_EVENT_TYPE(info->data);
    if (type == GST_EVENT_EOS) has_ended_.store(true, kRelaxed);
    if (type == GST_EVENT_FLUSH_STOP || type == GST_EVENT_STREAM_START) has_ended_.store(false, kRelaxed);
    return;
  }
  GstBuffer* buffer = GST_PAD_PROBE_INFO_BUFFER(info);
  const auto caps = own(gst_pad_get_current_caps(pad));
  Bytes bytes;
  if (caps && gst_structure_has_name(gst_caps_get_structure(caps.get(), 0), "application/x-signal")) {
    bytes = to_rows(from_caps(caps.get()), buffer, 0).values;
    // Every source stays within 1, and cells may be missing.
    const auto values = bytes.as<const float>();
    if (std::ranges::any_of(values, [](float value) { return std::abs(value) > 2; }))
      add_fault("a wrong value");
  } else {
    bytes = map_bytes(own(gst_buffer_ref(buffer)));
  }
  for (const uint8_t byte : bytes.as<const uint8_t>()) hash_ = hash_ * 31 + byte + 1;
  buffers_.fetch_add(1, kRelaxed);
}

void Rig::feed(GstElement* appsrc) {
  constexpr int64_t kRows = 20;
  const int64_t first = rows_fed_.fetch_add(kRows, kRelaxed);
  std::vector<float> values;
  for (int64_t row = first; row < first + kRows; ++row) {
    values.push_back(std::sin(static_cast<float>(row % 6283) / 1000));
    values.push_back(row % 150 < 100 ? values.back() : NAN);
  }
  const auto buffer = own(gst_buffer_new_memdup(values.data(), values.size() * sizeof(float)));
  GstFlowReturn flow = GST_FLOW_OK;
  g_signal_emit_by_name(appsrc, "push-buffer", buffer.get(), &flow);
}

void Rig::add_fault(const std::string& text) {
  const std::lock_guard lock(faults_mutex_);
  faults_.push_back(text);
  has_failed_.store(true, kRelaxed);
}

std::vector<std::string> Rig::take_faults() {
  const std::lock_guard lock(faults_mutex_);
  has_failed_.store(false, kRelaxed);
  return std::exchange(faults_, {});
}

}  // namespace sig::test
