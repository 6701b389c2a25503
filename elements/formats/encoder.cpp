// gst-launch-1.0 sigtestsrc num-buffers=10 ! signpyenc ! filesink location=out.npy
//
// The format's Writer runs on the chain function. If the format opens paths, the element is a sink and has no
// source pad.

#include "elements/formats/encoder.h"

#include <atomic>

#include "elements/core/buffer.h"
#include "elements/core/caps.h"
#include "elements/core/failure.h"
#include "elements/core/location.h"
#include "elements/core/pad_answers.h"
#include "elements/core/private_query.h"
#include "elements/formats/chunk_event.h"
#include "elements/formats/media_types.h"
#include "elements/formats/recording_events.h"
#include "formats/array/layout.h"
#include "kernels/base/error.h"

namespace sig {
namespace {

// Describes how `after` differs from `before`, or returns nothing if one file can hold both.
std::optional<std::string> describe_change(const Schema& before, const Schema& after) {
  if (after.columns != before.columns || after.type != before.type) {
    return fmt::format("the rows change from {} columns of {} to {} columns of {}", before.columns,
                       before.type.name(), after.columns, after.type.name());
  }
  const bool renamed = !before.names.empty() && !after.names.empty() && before.names != after.names;
  if (renamed || after.carried_columns() != before.carried_columns())
    return "the rows change to other columns";
  return std::nullopt;
}

class Encoder : public Element, private ByteSink {
 public:
  Encoder(GstElement* element, const ElementKind& kind, const FileFormat& file_format);

  void stop() override {
    forget_file();
    schema_.reset();
  }

 private:
  static Encoder& of(gpointer element) { return static_cast<Encoder&>(Element::of(element)); }

  void write(Bytes bytes) override;
  [[nodiscard]] bool can_rewrite() const override;
  void rewrite_start(Bytes bytes) override {
    const uint64_t end = next_byte_;
    const auto pts = std::exchange(pts_, std::nullopt);
    go_to(0);
    write(std::move(bytes));
    if (next_byte_ < end) go_to(end);
    pts_ = pts;
  }
  void seek(int64_t position) override { go_to(position); }
  void go_to(uint64_t byte);

  // A file that has lost bytes stays broken, so the first failure is returned until a flush.
  template <class F>
  GstFlowReturn unless_failed(F&& body) {
    if (flow_ == GST_FLOW_OK) flow_ = guarded(std::forward<F>(body));
    return flow_;
  }
  bool source_query(GstQuery* query);
  bool sink_event(Owned<GstEvent> event);
  void set_caps(GstEvent* event);
  void set_segment(Owned<GstEvent> event);
  void start_next_file(const std::string& change);
  void encode(GstBuffer* buffer);
  template <class F>
  void write_rows(F&& body);
  void take_chunk(PassthroughChunk chunk);
  void finish();
  void salvage();
  void post_end(GstEvent* eos);
  const Schema& open_file();
  void forget_file();
  [[nodiscard]] bool has_live_rows() const { return schema_ && schema_->is_live; }

  const FileFormat& file_format_;
  GstPad* sink_pad_ = add_pad("sink");
  GstPad* source_pad_ = file_format_.opens_paths ? nullptr : add_pad("src");
  WriteContext context_{*this, *this};
  std::optional<Schema> schema_;
  std::unique_ptr<Writer> writer_;
  std::vector<PassthroughChunk> early_chunks_;  // Those that came before the caps or the segment.
  bool has_segment_ = false;
  bool has_failed_upstream_ = false;
  bool is_recording_ = false;  // Whether kRecordingEvent has been sent for this file.
  bool writes_live_file_ = false;
  int64_t rows_written_ = 0;
  int64_t next_row_ = 0;
  std::atomic<uint64_t> next_byte_ = 0;
  // Of the rows that have come since the last bytes went out.
  std::optional<int64_t> pts_;
  std::optional<int64_t> duration_;
  GstFlowReturn flow_ = GST_FLOW_OK;
};

Encoder::Encoder(GstElement* element, const ElementKind& kind, const FileFormat& file_format)
    : Element(element, kind), file_format_(file_format) {
  const GstPadChainFunction chain = [](GstPad*, GstObject* self, GstBuffer* buffer) {
    const auto owned = own(buffer);
    return of(self).unless_failed([&] { of(self).encode(buffer); });
  };
  const GstPadEventFullFunction on_event = [](GstPad*, GstObject* self, GstEvent* event) {
    const GstEventType type = GST_EVENT_TYPE(event);
    const bool is_serialized = GST_EVENT_IS_SERIALIZED(event);
    if (of(self).sink_event(own(event))) return GST_FLOW_OK;
    return flow_for_refused_event(type, is_serialized ? of(self).flow_ : GST_FLOW_ERROR);
  };
  const GstPadQueryFunction on_query = [](GstPad* pad, GstObject* self, GstQuery* query) -> gboolean {
    // A conversion to a format that can restore any shape may get the array in parts.
    if (auto* hints = parse_query<HintsQuery>(query);
        hints != nullptr && of(self).file_format_.holds_arrays) {
      hints->axis = 0;
      return TRUE;
    }
    auto* audio = parse_query<AudioFileQuery>(query);
    if (audio == nullptr) return gst_pad_query_default(pad, self, query);
    audio->bits = of(self).file_format_.audio_bits;
    return audio->bits > 0 ? TRUE : FALSE;
  };
  gst_pad_set_query_function(sink_pad_, on_query);
  gst_pad_set_chain_function(sink_pad_, chain);
  gst_pad_set_event_full_function(sink_pad_, on_event);
  if (source_pad_ != nullptr) {
    gst_pad_use_fixed_caps(source_pad_);
    gst_pad_set_query_function(source_pad_, [](GstPad*, GstObject* self, GstQuery* query) -> gboolean {
      return of(self).source_query(query);
    });
  } else {
    GST_OBJECT_FLAG_SET(element, GST_ELEMENT_FLAG_SINK);
  }
}

void Encoder::write(Bytes bytes) {
  if (bytes.size == 0) return;
  GstBuffer* buffer = gst_buffer_new();
  gst_buffer_append_memory(buffer, wrap_bytes(bytes));
  GST_BUFFER_OFFSET(buffer) = next_byte_;
  GST_BUFFER_OFFSET_END(buffer) = next_byte_ += bytes.size;
  if (pts_) GST_BUFFER_PTS(buffer) = *pts_;
  if (pts_ && duration_) GST_BUFFER_DURATION(buffer) = *duration_;
  if (const GstFlowReturn flow = gst_pad_push(source_pad_, buffer); flow != GST_FLOW_OK) throw Stopped{flow};
}

bool Encoder::can_rewrite() const {
  const auto query = own(gst_query_new_seeking(GST_FORMAT_BYTES));
  gboolean seekable = FALSE;
  if (source_pad_ != nullptr && gst_pad_peer_query(source_pad_, query.get())) {
    gst_query_parse_seeking(query.get(), nullptr, &seekable, nullptr, nullptr);
  }
  return seekable != FALSE;
}

void Encoder::go_to(uint64_t byte) {
  if (source_pad_ == nullptr) return;
  GstSegment segment;
  gst_segment_init(&segment, GST_FORMAT_BYTES);
  segment.start = segment.position = segment.time = byte;
  gst_pad_push_event(source_pad_, gst_event_new_segment(&segment));
  next_byte_ = byte;
}

// Upstream would count the bytes of its own input.
bool Encoder::source_query(GstQuery* query) {
  GstFormat unit = GST_FORMAT_UNDEFINED;
  if (GST_QUERY_TYPE(query) == GST_QUERY_POSITION) gst_query_parse_position(query, &unit, nullptr);
  if (GST_QUERY_TYPE(query) == GST_QUERY_DURATION) gst_query_parse_duration(query, &unit, nullptr);
  if (unit != GST_FORMAT_BYTES) return gst_pad_query_default(source_pad_, GST_OBJECT(gst()), query) != FALSE;
  if (GST_QUERY_TYPE(query) == GST_QUERY_DURATION) return false;
  gst_query_set_position(query, unit, static_cast<gint64>(next_byte_));
  return true;
}

bool Encoder::sink_event(Owned<GstEvent> event) {
  switch (GST_EVENT_TYPE(event.get())) {
    case GST_EVENT_CAPS:
      return unless_failed([&] { set_caps(event.get()); }) == GST_FLOW_OK;
    case GST_EVENT_SEGMENT:
      set_segment(std::move(event));
      return true;
    case GST_EVENT_GAP:
      return true;
    case GST_EVENT_EOS:
      if (flow_ == GST_FLOW_ERROR || has_failed_upstream_) salvage();
      unless_failed([this] { finish(); });
      if (source_pad_ == nullptr) post_end(event.get());
      break;
    case GST_EVENT_CUSTOM_DOWNSTREAM:
      if (gst_event_has_name(event.get(), kFailureEvent)) {
        has_failed_upstream_ = true;
        if (!has_live_rows()) flow_ = GST_FLOW_ERROR;  // A recording still accepts the held-back rows.
      }
      if (gst_event_has_name(event.get(), kChunkEvent))
        return unless_failed([&] { take_chunk(chunk_of(event.get())); }) == GST_FLOW_OK;
      break;
    case GST_EVENT_FLUSH_STOP:
      forget_file();  // filesink empties its file at a flush.
      break;
    default:
      break;
  }
  return gst_pad_event_default(sink_pad_, GST_OBJECT(gst()), event.release());
}

void Encoder::set_caps(GstEvent* event) {
  GstCaps* caps = nullptr;
  gst_event_parse_caps(event, &caps);
  Schema schema = from_caps(caps);
  if (const auto change = writer_ && schema_ ? describe_change(*schema_, schema) : std::nullopt)
    start_next_file(*change);
  if (!schema_ && source_pad_ != nullptr) {
    if (const auto bytes = choose_encoder_caps(source_pad_, file_format_, settings(), schema))
      gst_pad_push_event(source_pad_, gst_event_new_caps(bytes.get()));
  }
  schema_ = std::move(schema);
}

// A sink needs a TIME segment to play by the PTS. A file needs a BYTES segment instead, ahead of any tags.
void Encoder::set_segment(Owned<GstEvent> event) {
  const GstSegment* segment = nullptr;
  gst_event_parse_segment(event.get(), &segment);
  has_segment_ = true;
  // A stock raw parser, which gets no caps, times the bytes itself only in a BYTES segment.
  const bool is_untimed = source_pad_ == nullptr || (!gst_pad_has_current_caps(source_pad_) &&
                                                     (!schema_ || schema_->time.timing == Timing::none));
  if (segment->format == GST_FORMAT_TIME && !is_untimed && !can_rewrite()) {
    gst_pad_push_event(source_pad_, event.release());
  } else if (!writer_ && next_byte_ == 0) {
    go_to(0);
  }
}

// Live rows cannot be read again, so they continue in a new file, or in text under a new header.
void Encoder::start_next_file(const std::string& change) {
  if (!context_.is_live || source_pad_ == nullptr) throw Error("{}, which one file cannot hold", change);
  write_rows([this] { std::exchange(writer_, nullptr)->finish(); });
  gst_pad_peer_query(source_pad_, own(gst_query_new_drain()).get());
  if (NextFileQuery question; ask_peer(source_pad_, question)) {
    is_recording_ = false;
    go_to(0);
  } else if (file_format_.media_type.starts_with("text/")) {
    warn(Code::repaired, "{}, so a new header follows", change);
  } else {
    throw Error("{}, which one stream cannot hold; in a recording (gst-sig -o FILE) they go on in a new file",
                change);
  }
}

// Runs a call of the writer, and tells downstream once live rows have gone out, even if the call then fails.
template <class F>
void Encoder::write_rows(F&& body) {
  const auto announce = [this, start = next_byte_.load()] {
    if (!context_.is_live || next_byte_ == start || std::exchange(is_recording_, true)) return;
    gst_pad_push_event(source_pad_, gst_event_new_custom(GST_EVENT_CUSTOM_DOWNSTREAM,
                                                         gst_structure_new_empty(kRecordingEvent)));
  };
  try {
    body();
  } catch (const Error&) {
    announce();
    throw;
  }
  announce();
}

// Creates the writer on first use. The caps event is too early: no bytes may be written before the segment.
const Schema& Encoder::open_file() {
  if (!schema_) throw Error("there are no rows, or no caps that describe them");
  if (writer_) return *schema_;
  if (const auto layout = layout_of(*schema_); layout && !file_format_.holds_arrays) {
    throw Error("{} cannot hold the result along axis {} of an array of {} dimensions; write npy or HDF5",
                file_format_.name, layout->axis, layout->shape.size());
  }
  // An application that pushes rows may wait for their bytes, but a file will be read to its end.
  context_.is_live = has_live_rows();
  context_.may_lag = !context_.is_live && gst_pad_peer_query_duration(sink_pad_, GST_FORMAT_BYTES, nullptr);
  writes_live_file_ = context_.is_live && can_rewrite();
  rows_written_ = 0;
  if (source_pad_ == nullptr) {
    context_.path = location_of(settings());
    if (context_.path.empty()) throw UsageError("`location` must name the file to write");
  }
  writer_ = file_format_.make_writer(settings(), *schema_, context_);
  if (writer_->keeps_chunks()) {
    for (const PassthroughChunk& chunk : early_chunks_) writer_->write_chunk(chunk);
  } else if (!schema_->passthrough.empty()) {
    warn(Code::left_out, "{}, so these are left out: {}",
         file_format_.name == "ply" ? "the rows are no longer the vertices of the mesh"
                                    : file_format_.name + " holds only the vertices of a mesh",
         schema_->passthrough);
  }
  early_chunks_.clear();
  return *schema_;
}

void Encoder::take_chunk(PassthroughChunk chunk) {
  if (!schema_ || !has_segment_) {
    early_chunks_.push_back(std::move(chunk));
    return;
  }
  open_file();
  if (writer_->keeps_chunks()) writer_->write_chunk(chunk);
}

void Encoder::encode(GstBuffer* buffer) {
  const Schema& schema = open_file();
  const Rows rows = to_rows(schema, buffer, next_row_);
  if (rows.count == 0) return;
  next_row_ = rows.offset + rows.count;
  if (!pts_) pts_ = rows.pts;
  duration_ = rows.pts && pts_ && *rows.pts >= *pts_ && rows.duration
                  ? std::optional(*rows.pts - *pts_ + *rows.duration)
                  : std::nullopt;
  const uint64_t first_byte = next_byte_;
  // A full disk loses the whole of the failing write, so a recording grows by at most about 1/64 per write.
  for (int64_t first = 0, count = 0; first < rows.count; first += count, rows_written_ += count) {
    count = std::min(rows.count - first, writes_live_file_ ? 1 + rows_written_ / 64 : rows.count);
    write_rows([&] { writer_->write(schema, slice(schema, rows, first, count)); });
  }
  if (next_byte_ != first_byte) pts_.reset();
}

// After a failure, a live recording is finished with the rows so far. Any other file is left unfinished, so
// that it cannot be mistaken for a complete result.
void Encoder::salvage() {
  flow_ = GST_FLOW_ERROR;
  if (!context_.is_live || !writer_) return;
  guarded([this] { write_rows([this] { std::exchange(writer_, nullptr)->finish(); }); });
}

void Encoder::finish() {
  try {
    if (schema_ && !has_segment_) go_to(0);  // An empty stream need not have a segment.
    open_file();
    writer_->finish();
    writer_.reset();
  } catch (const Stopped& stopped) {
    report_flow(stopped.flow);  // After EOS, no upstream element will report the flow.
    throw;
  }
  throw Stopped{GST_FLOW_EOS};  // A finished file takes no more rows.
}

// A pipeline ends once each of its sinks has posted this.
void Encoder::post_end(GstEvent* eos) {
  GstMessage* message = gst_message_new_eos(GST_OBJECT(gst()));
  gst_message_set_seqnum(message, gst_event_get_seqnum(eos));
  gst_element_post_message(gst(), message);
}

void Encoder::forget_file() {
  early_chunks_.clear();
  has_segment_ = has_failed_upstream_ = is_recording_ = false;
  writer_.reset();
  next_row_ = 0;
  next_byte_ = 0;
  pts_.reset();
  flow_ = GST_FLOW_OK;
}

}  // namespace

std::string encoder_name(const FileFormat& format) {
  return "sig" + format.name + (format.opens_paths ? "sink" : "enc");
}

ElementKind encoder_kind(const FileFormat& format) {
  ElementKind kind;
  kind.name = encoder_name(format);
  kind.title = "Signal " + format.name + (format.opens_paths ? " sink" : " encoder");
  kind.klass = format.opens_paths ? "Sink/File" : "Codec/Encoder";
  kind.description = "Writes rows as " + format.name + " data";
  kind.sink_caps = kSignalCaps;
  kind.source_caps = format.opens_paths ? "" : encoder_caps(format);
  kind.properties = format.write_properties;
  if (format.opens_paths) kind.properties.push_back(Property::text(kLocation, "The file to write"));
  kind.make = [&format](GstElement* element, const ElementKind& made) {
    return std::make_unique<Encoder>(element, made, format);
  };
  return kind;
}

}  // namespace sig
