// gst-launch-1.0 filesrc location=in.npy ! signpyparse input-rate=100 ! sigresample rate=30 ! fakesink
//
// The format's Reader runs on the source pad's task, and blocks on the bytes of the sink pad. If the format
// opens paths, the element is a source and has no sink pad.

#include "elements/formats/parser.h"

#include <filesystem>

#include "elements/core/buffer.h"
#include "elements/core/caps.h"
#include "elements/core/clock_time.h"
#include "elements/core/failure.h"
#include "elements/core/location.h"
#include "elements/core/output_pad.h"
#include "elements/core/pad_answers.h"
#include "elements/core/private_query.h"
#include "elements/core/upstream.h"
#include "elements/formats/buffer_size.h"
#include "elements/formats/chunk_event.h"
#include "elements/formats/extent.h"
#include "elements/formats/live.h"
#include "elements/formats/media_types.h"
#include "elements/formats/pacer.h"
#include "elements/formats/pad_source.h"
#include "elements/formats/piped_file.h"
#include "elements/formats/recording_events.h"
#include "formats/io/arrival.h"
#include "kernels/base/error.h"

namespace sig {
namespace {

// How far passthrough chunks may run ahead of the sink.
constexpr size_t kChunkBytesInFlight = 8 << 20;

class Parser : public Element {
 public:
  Parser(GstElement* element, const ElementKind& kind, const FileFormat& file_format);

  void check() override {
    if (file_format_.check_read != nullptr) file_format_.check_read(settings());
  }
  void start() override;
  void stop() override {
    pacer_.leave();
    forget_stream();
    upstream_segment_ = {};
  }
  static void init_class(GstElementClass* klass);

 private:
  // The state of one pass over the input. Only the task uses it while the task runs.
  struct Stream {
    std::unique_ptr<Reader> reader;
    Schema schema;
    size_t buffer_bytes = 0;
    GstSegment segment{};
    bool segment_is_sent = false;
    guint32 seek_seqnum = GST_SEQNUM_INVALID;
    std::optional<int64_t> end_row;  // Where the last seek stops.
    bool may_end = false;            // There were rows, or a seek.
    size_t chunk_bytes = 0;          // Since downstream was last drained.
    GstSegment sent_segment{};       // With `pace` it differs from `segment`, and is in running time.
    bool has_live_bytes = false;
    bool is_anchored = false;  // Whether the source's first PTS has been given to the timeline.
  };

  static Parser& of(gpointer element) { return static_cast<Parser&>(Element::of(element)); }

  bool activate_sink();
  void start_task();
  void stop_task();
  void forget_stream();

  bool has_ended_without_rows();
  void run_task();
  bool is_source_live(const Settings& chosen);
  bool open_pad(const Settings& chosen);
  void open_path(const Settings& chosen);
  void open();
  void push_next();
  void push_segment();
  void keep_source_times(Rows& rows);
  void push_rows(Rows rows);
  void push_own_event(GstEvent* event);
  void push_chunk(const PassthroughChunk& chunk);

  bool sink_event(Owned<GstEvent> event);
  void interrupt(GstFlowReturn flow);
  bool seek(GstEvent* event);
  bool source_query(GstQuery* query);
  bool answer_for_file(GstQuery* query);
  [[nodiscard]] std::optional<int64_t> position() const {
    const int64_t time = position_;
    return time >= 0 ? std::optional(time) : std::nullopt;
  }
  [[nodiscard]] Extent extent() const {
    const std::lock_guard lock(extent_mutex_);
    return extent_;
  }

  const FileFormat& file_format_;
  GstPad* sink_pad_ = file_format_.opens_paths ? nullptr : add_pad("sink");
  GstPad* source_pad_ = add_pad("src");
  PadSource source_{sink_pad_};
  OutputPad output_pad_{source_pad_};
  ReadContext context_{
      source_,
      *this,
      ReadHint::table,
      [this](size_t size) { return output_pad_.allocate(size); },
      [this] { return stream_.buffer_bytes; },
      [this](uint64_t count) { update_stats([&](Stats& stats) { stats.garbled = count; }); }};
  Stream stream_;
  std::atomic<int64_t> next_row_ = 0;
  std::atomic<int64_t> position_ = -1;  // In stream time.
  std::atomic<bool> is_live_ = false;
  Pacer pacer_{gst()};
  std::atomic<double> pace_ = 0;
  bool takes_pts_ = false;           // Whether `time` is pts.
  bool is_source_stamping_ = false;  // Whether it is, and the source has `do-timestamp`.
  GstSegment upstream_segment_{};    // For the thread that pushes bytes.

  mutable std::mutex extent_mutex_;
  Extent extent_;

  // Keeps a seek or a flush from starting the task of a pad that is shutting down.
  std::recursive_mutex task_mutex_;
  bool active_ = false;
};

Parser::Parser(GstElement* element, const ElementKind& kind, const FileFormat& file_format)
    : Element(element, kind), file_format_(file_format) {
  const GstPadActivateFunction activate = [](GstPad*, GstObject* self) -> gboolean {
    return of(self).activate_sink();
  };
  const GstPadActivateModeFunction set_mode = [](GstPad* pad, GstObject* self, GstPadMode mode,
                                                 gboolean active) {
    if (mode == GST_PAD_MODE_PULL && GST_PAD_IS_SRC(pad)) return gboolean{FALSE};
    if (!active) of(self).stop_task();
    if (active && (GST_PAD_IS_SINK(pad) || of(self).sink_pad_ == nullptr)) of(self).start_task();
    return gboolean{TRUE};
  };
  const GstPadChainFunction chain = [](GstPad*, GstObject* self, GstBuffer* buffer) {
    GstFlowReturn flow = GST_FLOW_ERROR;
    of(self).guarded([&] {
      Parser& parser = of(self);
      auto captured = capture_times(parser.upstream_segment_, buffer);
      const int64_t arrived = captured ? 0 : running_time_of(parser.gst()).value_or(0);
      // Such a source leaves out the PTS of what it reads before it has a clock.
      if (!captured && parser.is_source_stamping_) captured = PadSource::Times{arrived};
      flow = parser.source_.add(map_bytes(own(buffer)), captured, arrived);
    });
    return flow;
  };
  const GstPadEventFunction on_event = [](GstPad* pad, GstObject* self, GstEvent* event) -> gboolean {
    if (GST_PAD_IS_SINK(pad)) return of(self).sink_event(own(event));
    if (GST_EVENT_TYPE(event) != GST_EVENT_SEEK) return gst_pad_event_default(pad, self, event);
    bool done = false;
    of(self).guarded([&] { done = of(self).seek(own(event).get()); });
    return done;
  };
  const GstPadQueryFunction on_query = [](GstPad* pad, GstObject* self, GstQuery* query) -> gboolean {
    // typefind may take a table or raw rows for anything, so only the reader judges the bytes.
    if (GST_PAD_IS_SINK(pad) && GST_QUERY_TYPE(query) == GST_QUERY_ACCEPT_CAPS) {
      gst_query_set_accept_caps_result(query, TRUE);
      return TRUE;
    }
    if (GST_PAD_IS_SINK(pad))
      return !GST_QUERY_IS_SERIALIZED(query) && gst_pad_query_default(pad, self, query);
    bool answered = false;
    of(self).guarded([&] { answered = of(self).source_query(query); });
    return answered;
  };
  if (sink_pad_ != nullptr) {
    gst_pad_set_activate_function(sink_pad_, activate);
    gst_pad_set_chain_function(sink_pad_, chain);
  } else {
    GST_OBJECT_FLAG_SET(element, GST_ELEMENT_FLAG_SOURCE);
  }
  for (GstPad* pad : {sink_pad_, source_pad_}) {
    if (pad == nullptr) continue;
    gst_pad_set_activatemode_function(pad, set_mode);
    gst_pad_set_event_function(pad, on_event);
    gst_pad_set_query_function(pad, on_query);
  }
  gst_pad_use_fixed_caps(source_pad_);
}

void Parser::init_class(GstElementClass* klass) {
  static const auto change_state = klass->change_state;
  static const auto send_event = klass->send_event;
  // A replay is a live source. So is a source that stamps its buffers, since the clock stands until PLAYING.
  klass->change_state = [](GstElement* element, GstStateChange change) {
    Parser& self = of(element);
    self.pacer_.set_playing(GST_STATE_TRANSITION_NEXT(change) == GST_STATE_PLAYING);
    const GstStateChangeReturn result = change_state(element, change);
    const bool is_paused =
        result == GST_STATE_CHANGE_SUCCESS && GST_STATE_TRANSITION_NEXT(change) == GST_STATE_PAUSED;
    return is_paused && (self.pace_ > 0 || self.is_source_stamping_) ? GST_STATE_CHANGE_NO_PREROLL : result;
  };
  // A bin sends EOS to its sources, as for gst-launch-1.0 -e.
  klass->send_event = [](GstElement* element, GstEvent* event) -> gboolean {
    if (GST_EVENT_TYPE(event) != GST_EVENT_EOS || !GST_OBJECT_FLAG_IS_SET(element, GST_ELEMENT_FLAG_SOURCE))
      return send_event(element, event);
    gst_event_unref(event);
    of(element).interrupt(GST_FLOW_EOS);
    return TRUE;
  };
}

void Parser::start() {
  const Settings chosen = settings();
  pace_ = chosen.real("pace");
  is_live_ = pace_ > 0;
  takes_pts_ = sink_pad_ != nullptr && chosen.has("time") && chosen.text("time") == kPts;
  is_source_stamping_ = takes_pts_ && upstream_stamps_buffers(sink_pad_);
  pacer_.restart(pace_ > 0 ? source_pad_ : nullptr);
  // A file's source may have finished long before the replay, and could then not end it.
  GST_OBJECT_LOCK(gst());
  GST_OBJECT_FLAG_UNSET(gst(), GST_ELEMENT_FLAG_SOURCE);
  if (pace_ > 0 || sink_pad_ == nullptr) GST_OBJECT_FLAG_SET(gst(), GST_ELEMENT_FLAG_SOURCE);
  GST_OBJECT_UNLOCK(gst());
}

// Wakes the task wherever it waits, and makes it stop with `flow`.
void Parser::interrupt(GstFlowReturn flow) {
  pacer_.interrupt(flow);
  source_.stop(flow);
}

bool Parser::activate_sink() {
  const auto query = own(gst_query_new_scheduling());
  const bool can_pull =
      gst_pad_peer_query(sink_pad_, query.get()) &&
      gst_query_has_scheduling_mode_with_flags(query.get(), GST_PAD_MODE_PULL, GST_SCHEDULING_FLAG_SEEKABLE);
  return gst_pad_activate_mode(sink_pad_, can_pull ? GST_PAD_MODE_PULL : GST_PAD_MODE_PUSH, TRUE);
}

void Parser::start_task() {
  const std::lock_guard lock(task_mutex_);
  active_ = true;
  source_.restart();
  pacer_.resume();
  gst_pad_start_task(
      source_pad_, [](gpointer self) { static_cast<Parser*>(self)->run_task(); }, this, nullptr);
}

void Parser::stop_task() {
  const std::lock_guard lock(task_mutex_);
  active_ = false;
  interrupt(GST_FLOW_FLUSHING);
  gst_pad_stop_task(source_pad_);
}

void Parser::forget_stream() {
  stream_ = {};
  output_pad_.reset();
  is_live_ = pace_ > 0;
  next_row_ = 0;
  position_ = -1;
  const std::lock_guard lock(extent_mutex_);
  extent_ = {};
}

// Whether a pipe or other unseekable source has ended with no rows, as when a sensor dies at startup.
bool Parser::has_ended_without_rows() {
  return sink_pad_ != nullptr && !stream_.may_end && !source_.size() && source_.has_ended();
}

void Parser::run_task() {
  const GstFlowReturn flow = guarded([this] {
    try {
      if (!stream_.reader) open();
      push_next();
    } catch (const Stopped& stopped) {
      report_flow(stopped.flow);
      throw;
    } catch (const UsageError&) {
      throw;
    } catch (const Error& error) {
      pacer_.check();  // The EOS that ends a replay also cuts its file short.
      NoRowsQuery offer{error.diagnostic()};
      if (has_ended_without_rows() && ask_peer(source_pad_, offer)) throw Stopped{GST_FLOW_EOS};
      throw;
    }
  });
  if (flow == GST_FLOW_OK) return;
  pacer_.leave();
  source_.stop(flow);
  gst_pad_pause_task(source_pad_);
  if (flow == GST_FLOW_FLUSHING) return;
  if (flow != GST_FLOW_EOS) push_own_event(new_failure_event());
  push_own_event(gst_event_new_eos());
}

bool Parser::is_source_live(const Settings& chosen) {
  const bool may_be_file =
      upstream_is_pipe(sink_pad_) && chosen.text("framing") != "datagram" && !is_source_stamping_;
  return may_be_file ? !is_piped_file(source_, file_format_, chosen, context_.hint)
                     : upstream_is_live(sink_pad_);
}

// Returns whether the bytes are live.
bool Parser::open_pad(const Settings& chosen) {
  const bool live = chosen.text("live") == "auto" ? is_source_live(chosen) : chosen.text("live") == "yes";
  const std::string& framing = chosen.text("framing");
  Link link = framing == "datagram" ? Link::datagrams : upstream_link(sink_pad_);
  if (framing == "stream" && link == Link::datagrams) link = Link::stream;
  // Capture times belong to single buffers, so the reader takes each as it comes.
  source_.set_live(live || (takes_pts_ && source_.has_pts()), link);
  context_.name = upstream_name(sink_pad_).value_or("");
  return live;
}

void Parser::open_path(const Settings& chosen) {
  context_.name = location_of(chosen);
  if (context_.name.empty()) throw UsageError("`location` must name the file to read");
  source_.end(false);  // The reader gets no bytes from it.
}

void Parser::open() {
  if (sink_pad_ != nullptr) source_.open();
  const Settings chosen = settings();
  HintsQuery hints;
  ask_peer(source_pad_, hints);
  context_.hint = hints.hint;
  context_.is_dejittered = hints.dejitters;
  context_.axis = hints.axis;
  if (sink_pad_ == nullptr) open_path(chosen);
  const bool live = sink_pad_ != nullptr && open_pad(chosen);
  if (chosen.has(kStream) && !chosen.text(kStream).empty()) summarize("stream " + chosen.text(kStream));
  const bool replays = pace_ > 0;
  if (live) summarize("live");
  if (replays) summarize(fmt::format("replayed at a pace of {}", pace_.load()));
  if (replays || !live) {
    GstStructure* name = gst_structure_new_empty(replays ? kReplaysMessage : kReadsFileMessage);
    gst_element_post_message(gst(), gst_message_new_element(GST_OBJECT(gst()), name));
  }
  stream_.has_live_bytes = live && !source_.size();
  is_live_ = replays || stream_.has_live_bytes;
  if (is_live_) gst_element_post_message(gst(), gst_message_new_latency(GST_OBJECT(gst())));

  GstEvent* start =
      gst_event_new_stream_start(own(gst_pad_create_stream_id(source_pad_, gst(), nullptr)).get());
  gst_event_set_group_id(start, gst_util_group_id_next());
  push_own_event(start);

  context_.pass_on = [this](const PassthroughChunk& chunk) { push_chunk(chunk); };
  auto reader = file_format_.make_reader(chosen, context_);
  Schema schema = reader->open();
  check_columns(schema.columns);  // A table of only times is valid for load_table, but not here.
  if (replays && schema.time.timing == Timing::none)
    throw UsageError("`pace` needs rows with times; name their column with `time`, or give `input-rate`");
  if (live || replays) schema.is_live = true;
  const bool regular = schema.time.timing == Timing::regular;
  if (regular) output_pad_.timeline().anchor(schema.time.origin * schema.time.tick(), 0);
  gst_segment_init(&stream_.segment, GST_FORMAT_TIME);

  const std::lock_guard lock(extent_mutex_);
  extent_ = {reader->length(), regular ? std::optional(schema.time.rate) : std::nullopt,
             sink_pad_ == nullptr || source_.size().has_value()};
  stream_.reader = std::move(reader);
  stream_.schema = std::move(schema);
}

void Parser::push_segment() {
  output_pad_.set_schema(stream_.schema);
  GstSegment& segment = stream_.sent_segment = stream_.segment;
  if (pace_ > 0) {
    // The PTS is the running time, and the stream time is still the time in the file.
    gst_segment_init(&segment, GST_FORMAT_TIME);
    segment.start = segment.position = segment.base = pacer_.wait_until_playing();
    segment.time = stream_.segment.time;
    segment.applied_rate = pace_ * stream_.segment.rate;
  }
  push_own_event(gst_event_new_segment(&segment));
  stream_.segment_is_sent = true;
  const bool to_gpu = ask_allocator(source_pad_, own(gst_pad_get_current_caps(source_pad_)).get()) != nullptr;
  stream_.buffer_bytes = buffer_bytes_for(to_gpu);
}

void Parser::push_next() {
  if (!stream_.segment_is_sent) push_segment();
  pacer_.check();
  const int64_t end_row = stream_.end_row.value_or(G_MAXINT64);
  std::optional<Rows> rows = next_row_ < end_row ? stream_.reader->next() : std::nullopt;
  if (!rows && !stream_.may_end) throw Error("there are no rows");
  if (!rows) throw Stopped{GST_FLOW_EOS};
  stream_.may_end = true;
  if (rows->offset + rows->count > end_row) rows = slice(stream_.schema, *rows, 0, end_row - rows->offset);
  if (rows->offset < next_row_) output_pad_.mark_discont();  // The next signals of an array begin.
  if (pace_ == 0) {
    keep_source_times(*rows);
    return push_rows(std::move(*rows));
  }
  for (int64_t first = 0; first < rows->count;) {
    Rows due = pacer_.take_due(stream_.schema, *rows, first, stream_.sent_segment.applied_rate);
    first += due.count;
    push_rows(std::move(due));
  }
}

void Parser::keep_source_times(Rows& rows) {
  const Schema& schema = stream_.schema;
  const auto times = source_.take_times();
  if (source_.is_live() && !source_.size() && (stream_.has_live_bytes || times)) {
    // A sensor's clock drifts from the pipeline's, and may be reset or garbled. A sink must not wait for it.
    rows.pts = source_.running_time();
  } else if (times && schema.time.timing == Timing::none) {
    rows.pts = times->start;
  } else if (times && !std::exchange(stream_.is_anchored, true)) {
    output_pad_.timeline().anchor(time_of(schema, rows, 0) * schema.time.tick(), times->start);
  }
  if (rows.pts && times && times->end) rows.duration = std::max<int64_t>(*times->end - *rows.pts, 0);
}

void Parser::push_rows(Rows rows) {
  next_row_ = rows.offset + rows.count;
  output_pad_.timeline().stamp(stream_.schema, rows);
  if (rows.pts) {
    const GstClockTime end = std::min<GstClockTime>(GstClockTime{0} + *rows.pts + rows.duration.value_or(0),
                                                    stream_.sent_segment.stop);
    position_ = static_cast<int64_t>(gst_segment_to_stream_time(&stream_.sent_segment, GST_FORMAT_TIME, end));
  }
  update_stats([&](Stats& stats) {
    stats.rows_in += rows.count;
    stats.rows_out += rows.count;
  });
  output_pad_.push(std::move(rows));
}

// A refusal can be ignored here, because the next buffer push returns the flow.
void Parser::push_own_event(GstEvent* event) {
  if (stream_.seek_seqnum != GST_SEQNUM_INVALID) gst_event_set_seqnum(event, stream_.seek_seqnum);
  gst_pad_push_event(source_pad_, event);
}

// A queue accepts any number of events, so a drain query, which is serialized, provides the back-pressure.
void Parser::push_chunk(const PassthroughChunk& chunk) {
  push_own_event(new_chunk_event(chunk));
  stream_.chunk_bytes += chunk.bytes.size;
  if (stream_.chunk_bytes < kChunkBytesInFlight) return;
  stream_.chunk_bytes = 0;
  gst_pad_peer_query(source_pad_, own(gst_query_new_drain()).get());
}

bool Parser::sink_event(Owned<GstEvent> event) {
  const GstEventType type = GST_EVENT_TYPE(event.get());
  if (type == GST_EVENT_EOS) source_.end(is_interrupt(event.get()));
  if (type == GST_EVENT_SEGMENT) gst_event_copy_segment(event.get(), &upstream_segment_);
  const bool flush = type == GST_EVENT_FLUSH_START || type == GST_EVENT_FLUSH_STOP;
  // Caps, segments and tags describe the bytes, and have no place among the rows.
  if (!flush && GST_EVENT_IS_SERIALIZED(event.get())) return true;
  if (!flush) return gst_pad_push_event(source_pad_, event.release());

  if (type == GST_EVENT_FLUSH_START) gst_pad_push_event(source_pad_, event.release());
  interrupt(GST_FLOW_FLUSHING);
  const std::lock_guard lock(task_mutex_);
  gst_pad_pause_task(source_pad_);
  if (type == GST_EVENT_FLUSH_STOP && active_) {
    // The reader was stopped at some byte, so what follows can only be read as a new file.
    forget_stream();
    pacer_.restart(nullptr);
    gst_pad_push_event(source_pad_, event.release());
    start_task();
  }
  return true;
}

bool Parser::seek(GstEvent* event) {
  const std::lock_guard lock(task_mutex_);
  const Extent whole = extent();
  if (!active_ || !whole.can_seek()) return false;
  // Each sink behind a tee sends the same seek.
  if (gst_event_get_seqnum(event) == stream_.seek_seqnum) return true;
  const auto segment = whole.after_seek(event, stream_.segment, position());
  if (!segment) return false;
  const int64_t first_row = whole.row_at(segment->start);
  const int64_t end_row = whole.row_at(segment->stop);

  GstEvent* flush = gst_event_new_flush_start();
  gst_event_set_seqnum(flush, gst_event_get_seqnum(event));
  gst_pad_push_event(source_pad_, flush);
  pacer_.interrupt(GST_FLOW_FLUSHING);
  gst_pad_pause_task(source_pad_);
  pacer_.restart(nullptr);

  stream_.seek_seqnum = gst_event_get_seqnum(event);
  push_own_event(
      gst_event_new_flush_stop(pace_ == 0));  // As for any live source, a replay's running time goes on.
  stream_.segment = *segment;
  stream_.segment_is_sent = false;
  stream_.end_row = end_row;
  stream_.may_end = true;
  stream_.reader->seek(first_row);
  next_row_ = first_row;
  position_ = static_cast<int64_t>(segment->time);
  output_pad_.mark_discont();
  start_task();
  return true;
}

// Answers the queries that a parser leaves to its filesrc.
bool Parser::answer_for_file(GstQuery* query) {
  const std::string path = location_of(settings());
  std::error_code failure;
  if (GST_QUERY_TYPE(query) == GST_QUERY_URI) {
    const auto uri =
        own(g_filename_to_uri(std::filesystem::absolute(path, failure).c_str(), nullptr, nullptr));
    if (uri) gst_query_set_uri(query, uri.get());
  } else if (GST_QUERY_TYPE(query) == GST_QUERY_DURATION) {
    gst_query_set_duration(query, GST_FORMAT_BYTES,
                           static_cast<gint64>(std::filesystem::file_size(path, failure)));
  } else {
    return false;
  }
  return !failure;
}

bool Parser::source_query(GstQuery* query) {
  GstFormat unit{};
  std::optional<int64_t> answer;
  switch (GST_QUERY_TYPE(query)) {
    case GST_QUERY_DURATION:
      gst_query_parse_duration(query, &unit, nullptr);
      if (unit == GST_FORMAT_BYTES)
        return sink_pad_ == nullptr ? answer_for_file(query) : gst_pad_peer_query(sink_pad_, query) != FALSE;
      answer = extent().duration(unit);
      if (answer) gst_query_set_duration(query, unit, *answer);
      return answer.has_value();
    case GST_QUERY_POSITION:
      gst_query_parse_position(query, &unit, nullptr);
      if (unit == GST_FORMAT_BYTES && sink_pad_ != nullptr) answer = source_.position();
      if (unit == GST_FORMAT_DEFAULT) answer = next_row_;
      if (unit == GST_FORMAT_TIME) answer = position();
      if (answer) gst_query_set_position(query, unit, *answer);
      return answer.has_value();
    case GST_QUERY_SEEKING:
      gst_query_parse_seeking(query, &unit, nullptr, nullptr, nullptr);
      if (const Extent whole = extent(); unit == GST_FORMAT_TIME && whole.can_seek())
        answer = whole.duration(unit);
      gst_query_set_seeking(query, unit, answer.has_value(), answer ? 0 : -1, answer.value_or(-1));
      return true;
    case GST_QUERY_CAPS:
      answer_fixed_caps(source_pad_, query);
      return true;
    case GST_QUERY_LATENCY:
      return answer_latency(sink_pad_, is_live_, pace_ > 0 ? Pacer::kLatency : 0, query);
    case GST_QUERY_SCHEDULING:
      gst_query_add_scheduling_mode(query, GST_PAD_MODE_PUSH);
      return true;
    case GST_QUERY_SEGMENT:
    case GST_QUERY_CONVERT:
      return false;  // Upstream would answer in terms of bytes.
    default:
      return (sink_pad_ == nullptr && answer_for_file(query)) ||
             gst_pad_query_default(source_pad_, GST_OBJECT(gst()), query);
  }
}

}  // namespace

std::string parser_name(const FileFormat& format) {
  return "sig" + format.name + (format.opens_paths ? "src" : "parse");
}

ElementKind parser_kind(const FileFormat& format) {
  ElementKind kind;
  kind.name = parser_name(format);
  kind.title = "Signal " + format.name + (format.opens_paths ? " source" : " parser");
  kind.klass = format.opens_paths ? "Source/File" : "Codec/Parser";
  kind.description = "Reads rows from " + format.name + " data";
  kind.source_caps = kSignalCaps;
  kind.properties = format.read_properties;
  kind.properties.push_back(Property::real(
      "pace",
      "Replay the rows as a live source: 1 is real time, 10 is ten times as fast, and 0 does not wait", 0, 0,
      1e9));
  kind.has_stats = true;
  kind.init_class = Parser::init_class;
  kind.make = [&format](GstElement* element, const ElementKind& made) {
    return std::make_unique<Parser>(element, made, format);
  };
  if (format.opens_paths) {
    kind.properties.push_back(Property::text(kLocation, "The file to read"));
    return kind;
  }
  kind.sink_caps = parser_caps(format);
  kind.properties.push_back(
      Property::choice("live",
                       "Pass each row on as it arrives; auto: for a terminal, device, socket or live "
                       "upstream, and for a pipe that does not carry a whole file",
                       {{"auto", "Go by the source"},
                        {"yes", "Pass each row on as it arrives"},
                        {"no", "Read ahead as in a file"}}));
  kind.properties.push_back(Property::choice(
      "framing",
      "datagram: each live buffer holds whole lines or records; auto: for UDP and datagram sockets",
      {{"auto", "Go by the source"},
       {"stream", "A line or record may span buffers"},
       {"datagram", "Each buffer holds whole lines or records"}}));
  return kind;
}

}  // namespace sig
