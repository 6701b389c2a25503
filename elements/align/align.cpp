#include "elements/align/align.h"

#include <charconv>

#include "elements/align/align_pad.h"
#include "elements/audio/audio_in.h"
#include "elements/core/buffer.h"
#include "elements/core/caps.h"
#include "elements/core/failure.h"
#include "elements/core/pad_answers.h"
#include "elements/core/private_query.h"
#include "elements/core/upstream.h"
#include "elements/formats/chunk_event.h"
#include "kernels/base/error.h"
#include "kernels/run/backend_choice.h"
#include "library/operations/align.h"

namespace sig {

struct Align::Inlet {
  unsigned number;
  std::optional<Schema> schema = {};
  std::unique_ptr<AudioIn> audio = {};
  std::optional<FrameCounter> video = {};
  GstSegment segment = {};
  int64_t next_offset = 0;
  Message why_empty = {};                     // The parser's reason for having no rows.
  std::vector<PassthroughChunk> chunks = {};  // For the next rows.
  bool has_dropped_chunks = false;

  // Returns the schema of the caps.
  Schema set_caps(GstCaps* caps);
  // The PTS of the rows is a running time.
  Rows read(GstBuffer* buffer);
  [[nodiscard]] Medium medium() const {
    return video ? Medium::video : (audio ? Medium::audio : Medium::rows);
  }

  static GQuark quark() { return g_quark_from_static_string("sig-inlet"); }
  static Inlet& of(GstPad* pad) { return *static_cast<Inlet*>(g_object_get_qdata(G_OBJECT(pad), quark())); }
};

Schema Align::Inlet::set_caps(GstCaps* caps) {
  audio = is_audio(caps) ? std::make_unique<AudioIn>(caps, false) : nullptr;
  if (audio || are_rows(caps)) {
    video.reset();
    return audio ? audio->schema() : from_caps(caps);
  }
  (video ? *video : video.emplace()).set_caps(caps);
  return FrameCounter::schema();
}

Rows Align::Inlet::read(GstBuffer* buffer) {
  if (!schema) throw Error("{}", kNoCaps);
  if (video) return video->read(buffer, segment, next_offset);
  auto kept = own(gst_buffer_ref(buffer));
  if (audio && segment.format == GST_FORMAT_TIME) kept = audio->clip(std::move(kept), segment);
  if (!kept) return {};
  Rows rows = audio ? audio->read(kept.get()) : to_rows(*schema, buffer, next_offset);
  if (rows.pts && segment.format == GST_FORMAT_TIME) {
    const GstClockTime running = gst_segment_to_running_time(&segment, GST_FORMAT_TIME, *rows.pts);
    rows.pts = GST_CLOCK_TIME_IS_VALID(running) ? std::optional(to_int64(running)) : std::nullopt;
  }
  if (audio) rows.offset = 0;  // Elements put bytes, samples or nothing there.
  return rows;
}

namespace {

constexpr std::string_view kPadPrefix = "sink_";

bool has_length(GstPad* pad) {
  return std::ranges::any_of(std::array{GST_FORMAT_BYTES, GST_FORMAT_TIME, GST_FORMAT_DEFAULT},
                             [&](GstFormat unit) {
                               gint64 length = 0;
                               return gst_pad_peer_query_duration(pad, unit, &length) && length > 0;
                             });
}

std::optional<unsigned> pad_number(const gchar* pad_name) {
  const std::string_view name = pad_name != nullptr ? pad_name : "";
  unsigned number = 0;
  if (!name.starts_with(kPadPrefix) ||
      std::from_chars(name.begin() + kPadPrefix.size(), name.end(), number).ec != std::errc())
    return std::nullopt;
  return number;
}

// A bin sends EOS to its sources in turn, and a source handles EOS only after its push has returned. So a
// source that is blocked here, waiting for a later source's rows, would deadlock the bin. The only sign that
// EOS is being sent is the bin's state lock, which gst_element_send_event() holds.
bool may_be_sending_eos(GstElement* element) {
  const auto bin = own(GST_ELEMENT(gst_element_get_parent(element)));
  if (!bin) return false;
  if (!GST_STATE_TRYLOCK(bin.get())) return true;
  GST_STATE_UNLOCK(bin.get());
  return may_be_sending_eos(bin.get());
}

}  // namespace

void Align::init_class(GstElementClass* klass) {
  const auto caps =
      own(gst_caps_from_string(fmt::format("{}; {}", rows_or_any_audio(), FrameCounter::kCaps).c_str()));
  GST_MINI_OBJECT_FLAG_SET(caps.get(), GST_MINI_OBJECT_FLAG_MAY_BE_LEAKED);
  gst_element_class_add_pad_template(
      klass, gst_pad_template_new_with_gtype("sink_%u", GST_PAD_SINK, GST_PAD_REQUEST, caps.get(),
                                             align_pad_type()));
  klass->request_new_pad = [](GstElement* element, GstPadTemplate* pad_template, const gchar* name,
                              const GstCaps*) {
    GstPad* pad = nullptr;
    of(element).guarded([&] { pad = of(element).request_pad(pad_template, name); });
    return pad;
  };
  klass->release_pad = [](GstElement* element, GstPad* pad) {
    of(element).guarded([&] { of(element).release_pad(pad); });
  };
}

Align::Align(GstElement* element, const ElementKind& kind)
    : Element(element, kind), source_(add_pad("src")), output_pad_(source_) {
  gst_pad_use_fixed_caps(source_);
  gst_pad_set_activatemode_function(
      source_, [](GstPad*, GstObject* self, GstPadMode mode, gboolean active) -> gboolean {
        if (mode == GST_PAD_MODE_PUSH) of(self).activate(active != FALSE);
        return mode == GST_PAD_MODE_PUSH;
      });
  gst_pad_set_query_function(source_, [](GstPad*, GstObject* self, GstQuery* query) -> gboolean {
    return of(self).source_query(query);
  });
  gst_pad_set_event_function(source_, [](GstPad* pad, GstObject* self, GstEvent* event) -> gboolean {
    // Seeks are refused: each input's PTS counts from its own first row, so a position is ambiguous.
    if (GST_EVENT_TYPE(event) != GST_EVENT_SEEK) return gst_pad_event_default(pad, self, event);
    gst_event_unref(event);
    return FALSE;
  });
}

void Align::check() {
  parse_align_options(settings());
  check_backend(settings());
  for (const auto& [number, pad] : sink_pads()) check_align_input(pad_settings(pad.get()));
}

// A failure cuts the inputs short. Later warnings are dropped, or `strict` would post a second error.
void Align::report(Diagnostic diagnostic) {
  if (!inboxes_.has_failed()) Element::report(std::move(diagnostic));
}

std::vector<std::pair<unsigned, Owned<GstPad>>> Align::sink_pads() const {
  std::vector<std::pair<unsigned, Owned<GstPad>>> pads;
  GST_OBJECT_LOCK(gst());
  for (const GList* item = gst()->sinkpads; item != nullptr; item = item->next) {
    auto* pad = static_cast<GstPad*>(gst_object_ref(item->data));
    pads.emplace_back(Inlet::of(pad).number, own(pad));
  }
  GST_OBJECT_UNLOCK(gst());
  return pads;
}

std::string Align::name_of_input(unsigned number) {
  const auto pad = own(gst_element_get_static_pad(gst(), fmt::format("{}{}", kPadPrefix, number).c_str()));
  const auto file = pad ? upstream_name(pad.get()) : std::nullopt;
  return file ? *file : fmt::format("input {}", inboxes_.place_of(number));
}

// Like guarded(), but an error also ends the input, because not every source sends EOS after one.
GstFlowReturn Align::guard_input(GstPad* pad, const std::function<void()>& body) {
  const GstFlowReturn flow = guarded(body);
  if (flow == GST_FLOW_ERROR) inboxes_.fail(Inlet::of(pad).number);
  return flow;
}

bool Align::sink_query(GstPad* pad, GstQuery* query) {
  if (const auto* offer = parse_query<NoRowsQuery>(query)) {
    Inlet::of(pad).why_empty = offer->cause.whole();
    return true;
  }
  if (auto* hints = parse_query<HintsQuery>(query)) {
    *hints = {ReadHint::resample, settings().flag("dejitter")};
    return true;
  }
  return !GST_QUERY_IS_SERIALIZED(query) && gst_pad_query_default(pad, GST_OBJECT(gst()), query);
}

GstPad* Align::request_pad(GstPadTemplate* pad_template, const gchar* name) {
  const auto number = inboxes_.open(pad_number(name));
  if (!number) return nullptr;
  const std::string pad_name = fmt::format("{}{}", kPadPrefix, *number);
  GstPad* pad = gst_pad_new_from_template(pad_template, pad_name.c_str());
  g_object_set_qdata_full(G_OBJECT(pad), Inlet::quark(), new Inlet{*number},
                          [](gpointer inlet) { delete static_cast<Inlet*>(inlet); });
  // Accept incomplete caps, so that the error can name the missing field.
  GST_PAD_SET_ACCEPT_INTERSECT(pad);
  GST_PAD_SET_ACCEPT_TEMPLATE(pad);
  gst_pad_set_query_function(pad, [](GstPad* sink, GstObject* self, GstQuery* query) -> gboolean {
    return of(self).sink_query(sink, query);
  });
  gst_pad_set_chain_function(pad, [](GstPad* sink, GstObject* self, GstBuffer* buffer) {
    return of(self).guard_input(sink, [&] { of(self).chain(sink, own(buffer).get()); });
  });
  gst_pad_set_event_full_function(pad, [](GstPad* sink, GstObject* self, GstEvent* event) {
    const GstEventType type = GST_EVENT_TYPE(event);
    const GstFlowReturn flow = of(self).guard_input(sink, [&] { of(self).sink_event(sink, own(event)); });
    return flow == GST_FLOW_OK || flow == GST_FLOW_EOS ? GST_FLOW_OK : flow_for_refused_event(type, flow);
  });
  void (*const note_change)(GstElement*) = [](GstElement* self) { of(self).has_changes_ = true; };
  g_signal_connect_object(pad, "notify::time-offset", G_CALLBACK(note_change), gst(), G_CONNECT_SWAPPED);
  if (!gst_element_add_pad(gst(), pad)) {
    inboxes_.close(*number);
    return nullptr;
  }
  gst_child_proxy_child_added(GST_CHILD_PROXY(gst()), G_OBJECT(pad), pad_name.c_str());
  return pad;
}

void Align::release_pad(GstPad* pad) {
  const auto held = own(GST_PAD(gst_object_ref(pad)));
  const unsigned number = Inlet::of(pad).number;
  inboxes_.shut(number);
  gst_pad_set_active(pad, FALSE);
  gst_child_proxy_child_removed(GST_CHILD_PROXY(gst()), G_OBJECT(pad), GST_PAD_NAME(pad));
  gst_element_remove_pad(gst(), pad);
  const std::lock_guard lock(task_mutex_);
  stop_flush(number, own(gst_event_new_flush_stop(FALSE)));
  inboxes_.close(number);
}

void Align::put(GstPad* pad, Arrival arrival) {
  const GstFlowReturn flow =
      inboxes_.put(Inlet::of(pad).number, std::move(arrival), [&] { return may_be_sending_eos(gst()); });
  if (flow != GST_FLOW_OK) throw Stopped{flow};
}

void Align::chain(GstPad* pad, GstBuffer* buffer) {
  Inlet& inlet = Inlet::of(pad);
  Arrival arrival;
  try {
    arrival.rows = inlet.read(buffer);
  } catch (const Error& error) {
    throw_error(error.diagnostic().from(upstream_name(pad).value_or(GST_PAD_NAME(pad))));
  }
  Rows& rows = arrival.rows;
  inlet.next_offset = to_int64(Int128{rows.offset} + rows.count);
  if (GST_BUFFER_IS_DISCONT(buffer)) put(pad, {Arrival::Kind::discont});
  if (rows.count == 0) return;
  arrival.chunks = std::exchange(inlet.chunks, {});
  put(pad, std::move(arrival));
}

void Align::describe_input(GstPad* pad, GstCaps* caps) {
  Inlet& inlet = Inlet::of(pad);
  const size_t place = inboxes_.place_of(inlet.number);
  const auto file = upstream_name(pad);
  const Schema schema = with_source(name_of_input(inlet.number), [&] { return inlet.set_caps(caps); });
  if (std::exchange(inlet.schema, schema) == schema && inboxes_.is_described(inlet.number)) return;
  auto input = std::make_shared<InputDescription>(
      describe_align_input(settings(), pad_settings(pad), schema, file.value_or(""), place, *this));
  input->is_live = is_live(settings(), input->schema, pad);
  input->has_length = has_length(pad);
  input->medium = inlet.medium();
  put(pad, {Arrival::Kind::input, {}, std::move(input)});
}

void Align::end_input(GstPad* pad) {
  Inlet& inlet = Inlet::of(pad);
  Arrival end{Arrival::Kind::end};
  end.why_empty = std::exchange(inlet.why_empty, {});
  if (!inboxes_.is_described(inlet.number)) {
    auto input = std::make_shared<InputDescription>();
    input->is_live = is_live(settings(), input->schema, pad);
    end.input = std::move(input);
  }
  put(pad, std::move(end));
}

// The result has the notes of the first input, so its annotations still apply. The faces of a mesh do not.
void Align::take_chunk(GstPad* pad, GstEvent* event) {
  Inlet& inlet = Inlet::of(pad);
  if (!inlet.schema || !inlet.schema->passthrough.empty() || inboxes_.place_of(inlet.number) != 1) return;
  if (pad_settings(pad).text("time-offset").empty()) {
    inlet.chunks.push_back(chunk_of(event));
  } else if (!std::exchange(inlet.has_dropped_chunks, true)) {
    warn(Code::left_out, in_source(name_of_input(inlet.number)),
         "its annotations are left out, since `time-offset` does not move them");
  }
}

void Align::sink_event(GstPad* pad, Owned<GstEvent> event) {
  Inlet& inlet = Inlet::of(pad);
  GstCaps* caps = nullptr;
  switch (GST_EVENT_TYPE(event.get())) {
    case GST_EVENT_FLUSH_START:
      return start_flush(inlet.number, std::move(event));
    case GST_EVENT_FLUSH_STOP: {
      // The task cannot be stopped unless downstream is flushing.
      const std::lock_guard lock(task_mutex_);
      if (inlet.video) inlet.next_offset = 0;
      start_flush(inlet.number, own(gst_event_new_flush_start()));
      return stop_flush(inlet.number, std::move(event));
    }
    case GST_EVENT_CAPS:
      gst_event_parse_caps(event.get(), &caps);
      return describe_input(pad, caps);
    case GST_EVENT_STREAM_START:
      inlet.next_offset = 0;
      return;
    case GST_EVENT_SEGMENT:
      gst_event_copy_segment(event.get(), &inlet.segment);
      [[fallthrough]];
    case GST_EVENT_GAP:
      return put(pad, {Arrival::Kind::discont});
    case GST_EVENT_EOS:
      return end_input(pad);
    default:
      if (gst_event_has_name(event.get(), kFailureEvent)) inboxes_.fail(inlet.number);
      if (gst_event_has_name(event.get(), kChunkEvent)) take_chunk(pad, event.get());
  }
}

// A flush on any pad flushes the whole element, and lasts until no pad is flushing.
void Align::start_flush(unsigned number, Owned<GstEvent> event) {
  const std::lock_guard lock(task_mutex_);
  if (is_active_ && inboxes_.start_flush(number) == 1) gst_pad_push_event(source_, event.release());
}

void Align::stop_flush(unsigned number, Owned<GstEvent> event) {
  const std::lock_guard lock(task_mutex_);
  if (!is_active_ || inboxes_.stop_flush(number) != 0) return;
  gst_pad_pause_task(source_);
  if (aligner_) earlier_.add(aligner_->stats());
  forget();
  gst_pad_push_event(source_, event.release());
  inboxes_.rewind();
  start_task();
}

void Align::activate(bool is_active) {
  const std::lock_guard lock(task_mutex_);
  is_active_ = is_active;
  inboxes_.reset(is_active ? GST_FLOW_OK : GST_FLOW_FLUSHING);
  if (!is_active) {
    gst_pad_stop_task(source_);
    return;
  }
  earlier_ = {};
  rows_out_ = 0;
  has_stream_start_ = false;
  start_task();
}

bool Align::source_query(GstQuery* query) {
  GstFormat format = GST_FORMAT_UNDEFINED;
  switch (GST_QUERY_TYPE(query)) {
    case GST_QUERY_POSITION: {
      gst_query_parse_position(query, &format, nullptr);
      const auto position = format == GST_FORMAT_TIME ? output_pad_.position() : std::nullopt;
      if (position) gst_query_set_position(query, format, *position);
      return position.has_value();
    }
    case GST_QUERY_SEEKING:
      gst_query_parse_seeking(query, &format, nullptr, nullptr, nullptr);
      gst_query_set_seeking(query, format, FALSE, -1, -1);
      return true;
    case GST_QUERY_LATENCY:
      if (!gst_pad_query_default(source_, GST_OBJECT(gst()), query)) return false;
      add_latency(query, latency_);
      return true;
    case GST_QUERY_CAPS:
      answer_fixed_caps(source_, query);
      return true;
    case GST_QUERY_ACCEPT_CAPS:
      return gst_pad_query_default(source_, GST_OBJECT(gst()), query) != FALSE;
    default:
      return false;  // The default handler would let one input answer for all.
  }
}

}  // namespace sig
