// gst-launch-1.0 sigtestsrc num-buffers=10 columns=6 rate=200 jitter=0.3 ! sigresample rate=100 ! fakesink

#include <gst/base/gstpushsrc.h>

#include <algorithm>
#include <chrono>
#include <thread>
#include <utility>

#include "elements/core/buffer.h"
#include "elements/core/caps.h"
#include "elements/core/output_pad.h"
#include "elements/kinds.h"
#include "elements/test_signal.h"
#include "elements/transform/caps_proxy.h"

namespace sig {
namespace {

// The default does not depend on downstream, so that `num-buffers` gives the same rows on every backend.
int64_t usual_rows_per_buffer(const TestSignal& signal, bool live) {
  constexpr int64_t kMostBytes = 4 << 20;
  const Int128 rows = live ? (signal.rate() / 100).floor() : 1024;
  return static_cast<int64_t>(
      std::max<Int128>(std::min<Int128>(rows, kMostBytes / signal.schema().row_bytes()), 1));
}

// Replaces the defaults among `settings` by what `caps` allow.
Settings fit_to_caps(Settings settings, const GstCaps* caps) {
  const Settings defaults(TestSignal::properties());
  const auto fit = [&](const char* name, Property::Value value) {
    if (settings.value(name) == defaults.value(name)) settings.set(name, std::move(value));
  };
  const Schema usual = TestSignal(defaults).schema();
  fit("type", type_for(caps, usual.type).name());
  const Rational rate = nearest_row_rate(caps, usual.time.rate).value_or(usual.time.rate);
  fit("rate", fmt::format("{}/{}", rate.num(), rate.den()));
  const auto first = own(gst_structure_copy(gst_caps_get_structure(caps, 0)));
  auto columns = static_cast<gint>(usual.columns);
  gst_structure_fixate_field_nearest_int(first.get(), "columns", columns);
  gst_structure_get_int(first.get(), "columns", &columns);
  fit("columns", int64_t{columns});
  fit("stamped", g_strcmp0(gst_structure_get_string(first.get(), "timing"), "stamped") == 0);
  return settings;
}

// The properties as they were when the element started.
struct Setup {
  explicit Setup(const Settings& settings)
      : signal(settings),
        live(settings.flag("is-live")),
        pageable(settings.flag("pageable")),
        repeat(settings.integer("repeat")),
        slots(settings.integer("rows-per-buffer")) {
    if (slots == 0) slots = usual_rows_per_buffer(signal, live);
  }

  [[nodiscard]] Owned<GstCaps> caps() const {
    Schema schema = signal.schema();
    schema.is_live = live;
    return to_caps(schema);
  }

  TestSignal signal;
  bool live;
  bool pageable;
  size_t repeat;
  int64_t slots;  // In each buffer.
};

class TestSource : public Element {
 public:
  TestSource(GstElement* element, const ElementKind& kind) : Element(element, kind) {
    gst_base_src_set_format(base(), GST_FORMAT_TIME);
  }
  static TestSource& of(gpointer element) { return static_cast<TestSource&>(Element::of(element)); }

  void check() override { gst_base_src_set_live(base(), Setup(settings()).live); }
  void start() override {
    auto made = std::make_shared<const Setup>(settings());
    gst_base_src_set_live(base(), made->live);
    next_slot_ = next_row_ = buffers_ = 0;
    last_end_.reset();
    const std::lock_guard lock(setup_mutex_);
    setup_ = std::move(made);
  }
  void stop() override { filled_.clear(); }

  bool negotiate() {
    GstPad* pad = GST_BASE_SRC_PAD(base());
    const auto allowed = own(gst_pad_peer_query_caps(pad, own(gst_caps_from_string(kSignalCaps)).get()));
    if (next_slot_ == 0 && !gst_caps_is_empty(allowed.get()) &&
        !gst_caps_can_intersect(allowed.get(), setup_->caps().get())) {
      auto fitted = std::make_shared<const Setup>(fit_to_caps(settings(), allowed.get()));
      const std::lock_guard lock(setup_mutex_);
      setup_ = std::move(fitted);
    }
    check_accepted(pad, setup_->caps().get());
    return gst_base_src_set_caps(base(), setup_->caps().get());
  }

  Owned<GstBuffer> create() {
    const TestSignal& signal = setup_->signal;
    Rows rows;
    for (; rows.count == 0; next_slot_ += setup_->slots) rows = signal.times(next_slot_, setup_->slots);
    rows.values = values_for(rows).slice(0, rows.count * signal.schema().row_bytes());
    rows.pts = rows.times.size > 0 ? rows.times.as<const int64_t>()[0] - signal.schema().time.origin
                                   : signal.due(rows.offset);
    rows.duration = signal.due(next_slot_) - *rows.pts;
    rows.offset = std::exchange(next_row_, next_row_ + rows.count);
    auto buffer = to_buffer(rows);
    if (setup_->live) sleep_if_near(*rows.pts + *rows.duration);
    return buffer;
  }

  // Returns false for queries that the base class should answer.
  bool answer(GstQuery* query) {
    std::unique_lock lock(setup_mutex_);
    const std::shared_ptr<const Setup> setup = setup_;
    lock.unlock();
    if (!setup) return false;
    if (GST_QUERY_TYPE(query) == GST_QUERY_LATENCY && setup->live) {
      // A buffer is pushed when its last slot is over. There is no maximum, as waiting loses no rows.
      const Int128 wait = (Int128{setup->slots} * GST_SECOND / setup->signal.rate()).ceil();
      gst_query_set_latency(query, TRUE, to_int64(wait), GST_CLOCK_TIME_NONE);
      return true;
    }
    return GST_QUERY_TYPE(query) == GST_QUERY_DURATION && answer_duration(*setup, query);
  }

 private:
  [[nodiscard]] GstBaseSrc* base() const { return GST_BASE_SRC(gst()); }

  // GStreamer's clock wakes twice in a wait of 0.5 to 2 ms. One sleep here leaves the base class nothing to
  // wait for. segment.position is the last buffer's end, with the offset that `end` will also get.
  void sleep_if_near(int64_t end) {
    constexpr int64_t kNear = 2 * GST_MSECOND;
    const std::optional<int64_t> last_end = std::exchange(last_end_, end);
    const GstClockTime now = gst_element_get_current_running_time(gst());
    if (!last_end || !GST_CLOCK_TIME_IS_VALID(now)) return;
    const int64_t left = GST_CLOCK_DIFF(now, base()->segment.position) + end - *last_end;
    if (left < kNear) std::this_thread::sleep_for(std::chrono::nanoseconds(left));
  }

  bool answer_duration(const Setup& setup, GstQuery* query) const {
    GstFormat unit{};
    gst_query_parse_duration(query, &unit, nullptr);
    const int64_t rows = base()->num_buffers * setup.slots;
    if (rows < 0 || setup.signal.loses_rows() || (unit != GST_FORMAT_DEFAULT && unit != GST_FORMAT_TIME))
      return false;
    gst_query_set_duration(query, unit, unit == GST_FORMAT_TIME ? setup.signal.due(rows) : rows);
    return true;
  }

  Bytes values_for(const Rows& rows) {
    const size_t number = buffers_++;
    if (setup_->repeat > 0 && number >= setup_->repeat) return filled_[number % setup_->repeat];

    GstAllocator* proposed = nullptr;
    if (!setup_->pageable) gst_base_src_get_allocator(base(), &proposed, nullptr);
    const size_t row_bytes = setup_->signal.schema().row_bytes();
    Bytes values = allocate_from(own(proposed).get(), setup_->slots * row_bytes);
    setup_->signal.fill(rows, values);
    if (setup_->repeat > 0) {
      // A later buffer may lose fewer rows than this one.
      std::ranges::fill(values.as<std::byte>().subspan(rows.count * row_bytes), std::byte{});
      filled_.push_back(values);
    }
    return values;
  }

  std::mutex setup_mutex_;  // For queries. The setup does not change while the streaming thread runs.
  std::shared_ptr<const Setup> setup_;
  std::vector<Bytes> filled_;
  int64_t next_slot_ = 0;
  int64_t next_row_ = 0;
  int64_t buffers_ = 0;
  std::optional<int64_t> last_end_;
};

gboolean on_query(GstBaseSrc* self, GstQuery* query) {
  bool answered = false;
  TestSource::of(self).guarded([&] { answered = TestSource::of(self).answer(query); });
  return answered || GST_BASE_SRC_CLASS(g_type_class_peek(GST_TYPE_PUSH_SRC))->query(self, query);
}

void init_class(GstElementClass* element_class) {
  GstBaseSrcClass* base_class = GST_BASE_SRC_CLASS(element_class);
  base_class->query = on_query;
  base_class->negotiate = [](GstBaseSrc* self) -> gboolean {
    bool agreed = false;
    TestSource::of(self).guarded([&] { agreed = TestSource::of(self).negotiate(); });
    return agreed;
  };
  // Keep the proposed allocator but drop any pool, whose buffers have a fixed size and one memory block.
  base_class->decide_allocation = [](GstBaseSrc*, GstQuery* query) -> gboolean {
    while (gst_query_get_n_allocation_pools(query) > 0) gst_query_remove_nth_allocation_pool(query, 0);
    return TRUE;
  };
  base_class->get_times = [](GstBaseSrc* self, GstBuffer* buffer, GstClockTime* start, GstClockTime* end) {
    const GstClockTime complete = GST_BUFFER_PTS(buffer) + GST_BUFFER_DURATION(buffer);
    *start = *end = gst_base_src_is_live(self) ? complete : GST_CLOCK_TIME_NONE;
  };
  GST_PUSH_SRC_CLASS(element_class)->create = [](GstPushSrc* self, GstBuffer** buffer) {
    return TestSource::of(self).guarded([&] { *buffer = TestSource::of(self).create().release(); });
  };
}

}  // namespace

ElementKind sigtestsrc_kind() {
  ElementKind kind;
  kind.name = "sigtestsrc";
  kind.title = "Signal test source";
  kind.klass = "Source";
  kind.description = "Makes rows of a test signal: 8 regular columns of f32 at 1000 Hz by default";
  kind.source_caps = kSignalCaps;
  kind.properties = TestSignal::properties();
  kind.properties.insert(
      kind.properties.end(),
      {Property::integer("rows-per-buffer", "Lost rows included; 0: 1024, or 10 ms when live, within 4 MiB",
                         0, 0, INT32_MAX),
       Property::flag("is-live", "Send each buffer when the clock reaches its end"),
       Property::integer("repeat",
                         "Fill this many buffers, then send their values again at new times; 0: off", 0, 0,
                         INT32_MAX),
       Property::flag("pageable", "Use ordinary memory, whatever downstream proposes")});
  kind.make = [](GstElement* element, const ElementKind& made) {
    return std::make_unique<TestSource>(element, made);
  };
  kind.parent = gst_push_src_get_type;
  kind.init_class = init_class;
  return kind;
}

}  // namespace sig
