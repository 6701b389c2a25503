#include "elements/video/video_out.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "elements/audio/audio_caps.h"
#include "elements/audio/row_counter.h"
#include "elements/core/buffer.h"
#include "formats/binary/dropped.h"
#include "kernels/base/error.h"

namespace sig {
namespace {

std::optional<Rational> number_in_note(const Schema& schema, const char* key) {
  const auto note = schema.notes.find(key);
  return note != schema.notes.end() ? parse_rational(note->second) : std::nullopt;
}

// Takes any field that downstream needs besides those of `caps`.
Owned<GstCaps> completed(Owned<GstCaps> caps, GstCaps* allowed) {
  auto both = own(gst_caps_intersect_full(allowed, caps.get(), GST_CAPS_INTERSECT_FIRST));
  if (gst_caps_is_empty(both.get())) return caps;
  both = own(gst_caps_make_writable(gst_caps_truncate(both.release())));
  GstStructure* fields = gst_caps_get_structure(both.get(), 0);
  if (gst_structure_has_field(fields, "pixel-aspect-ratio"))
    gst_structure_fixate_field_nearest_fraction(fields, "pixel-aspect-ratio", 1, 1);
  if (gst_structure_has_field(fields, "interlace-mode"))
    gst_structure_fixate_field_string(fields, "interlace-mode", "progressive");
  return own(gst_caps_fixate(both.release()));
}

}  // namespace

VideoOut::VideoOut(Owned<GstCaps> allowed, const GstCaps* input)
    : allowed_(std::move(allowed)),
      model_(input != nullptr ? gst_caps_copy(input) : gst_caps_new_empty_simple(kVideoMedia)),
      follows_frames_(input != nullptr) {}

SampleType VideoOut::type_for(SampleType wanted) const {
  std::optional<SampleType> deepest;
  for (const auto& [name, scalar] : kGrayFormats) {
    if (!allows_field(allowed(), kVideoMedia, "format", G_TYPE_STRING, name)) continue;
    if (wanted.is_complex() || scalar == wanted.scalar) return wanted;
    if (!deepest) deepest = SampleType{scalar};
  }
  return deepest.value_or(wanted);
}

int VideoOut::choose_height(const Schema& schema) const {
  const GstStructure* asked = gst_caps_get_structure(allowed(), 0);
  std::optional<Rational> wanted = number_in_note(schema, kHeightNote);
  if (follows_frames_) return static_cast<int>(wanted->num());
  gint height = 0;
  if (gst_structure_get_int(asked, "height", &height)) return height;
  if (gint num = 0, den = 1; schema.time.timing == Timing::regular &&
                             gst_structure_get_fraction(asked, "framerate", &num, &den) && num > 0)
    wanted = schema.time.rate / Rational(num, den);
  if (!wanted || wanted->den() != 1 || *wanted < 1 || *wanted > G_MAXINT)
    throw Error("the caps downstream must give the rows in a frame, as in video/x-raw,height=480");
  return nearest_allowed(allowed(), "height", static_cast<int>(wanted->num()));
}

// 0 stands for a rate that varies or is unknown.
Rational VideoOut::choose_framerate(const Schema& schema, int height) const {
  const auto fits = [](const Rational& rate) {
    return rate >= 0 && std::max(rate.num(), rate.den()) <= G_MAXINT;
  };
  if (schema.time.timing == Timing::regular && fits(schema.time.rate / height))
    return schema.time.rate / height;
  const Rational source = number_in_note(schema, kFramerateNote).value_or(0);
  if (follows_frames_) return source;
  gint num = 0;
  gint den = 1;
  if (gst_structure_get_fraction(gst_caps_get_structure(allowed(), 0), "framerate", &num, &den))
    return {num, den};
  const Rational rate = source * number_in_note(schema, kHeightNote).value_or(0) / height;
  return fits(rate) ? rate : 0;
}

Owned<GstCaps> VideoOut::negotiate(const Schema& schema, Reporter& reporter) {
  const auto* format = std::ranges::find(kGrayFormats, schema.type.scalar, &GrayFormat::scalar);
  if (format == kGrayFormats.end() || schema.type.is_complex())
    throw Error("video cannot hold {}; `output-type` may be u8 or u16", schema.type.name());
  warn_of_carried_columns(schema, "video", reporter);
  const int height = choose_height(schema);
  const Rational framerate = choose_framerate(schema, height);
  auto caps = own(gst_caps_copy(model_.get()));
  gst_caps_set_simple(caps.get(), "format", G_TYPE_STRING, format->name, "width", G_TYPE_INT,
                      static_cast<gint>(schema.columns), "height", G_TYPE_INT, height, "framerate",
                      GST_TYPE_FRACTION, static_cast<gint>(framerate.num()),
                      static_cast<gint>(framerate.den()), nullptr);
  caps = completed(std::move(caps), allowed_.get());
  info_ = video_info_of(caps.get());
  schema_ = schema;
  return caps;
}

void VideoOut::expect(Owned<GstBuffer> header) {
  const std::lock_guard lock(mutex_);
  headers_.push_back(std::move(header));
}

// A frame has the time of its first line.
Owned<GstBuffer> VideoOut::start_frame(const Rows& rows, int64_t first) {
  if (follows_frames_) {
    const std::lock_guard lock(mutex_);
    Owned<GstBuffer> header = std::move(headers_.front());
    headers_.pop_front();
    return header;
  }
  std::optional<Rational> delay;
  if (schema_.time.timing != Timing::none) {
    delay = (time_of(schema_, rows, first) - time_of(schema_, rows, 0)) * schema_.time.tick() * GST_SECOND;
  } else if (first == 0 || rows.duration) {
    delay = Rational(Int128{rows.duration.value_or(0)} * first, rows.count);
  }
  auto frame = own(gst_buffer_new());
  if (rows.pts && delay) {
    frame->pts = *(last_pts_ = std::max<int64_t>(to_int64(*rows.pts + delay->round()), 0));
    last_timed_frame_ = frames_;
  }
  if (const Rational framerate(info_.fps_n, info_.fps_d); framerate > 0) {
    const int64_t untimed = frames_ - last_timed_frame_;
    frame->pts = last_pts_.value_or(0) + duration_of(untimed, framerate);
    frame->duration = duration_of(untimed + 1, framerate) - duration_of(untimed, framerate);
  }
  if (first == 0 && rows.count == height() && rows.duration && schema_.time.timing != Timing::stamped)
    frame->duration = *rows.duration;
  frame->offset = frames_;
  frame->offset_end = ++frames_;
  return frame;
}

Owned<GstBuffer> VideoOut::finish_frame() {
  const size_t line_bytes = schema_.row_bytes();
  const size_t stride = info_.stride[0];
  if (stride != line_bytes || lines_ < height() || parts_.size() > gst_buffer_get_max_memory()) {
    const Bytes whole = allocate_bytes(info_.size);
    std::byte* to = whole.data;
    for (const Bytes& part : parts_) {
      for (size_t at = 0; at < part.size; at += line_bytes)
        to = std::fill_n(std::copy_n(part.data + at, line_bytes, to), stride - line_bytes, std::byte{});
    }
    std::fill(to, whole.data + whole.size, std::byte{});
    parts_ = {whole};
  }
  for (const Bytes& part : parts_) gst_buffer_append_memory(frame_.get(), wrap_bytes(part));
  parts_.clear();
  lines_ = 0;
  return std::move(frame_);
}

std::vector<Owned<GstBuffer>> VideoOut::write(const Rows& rows) {
  std::vector<Owned<GstBuffer>> frames;
  for (int64_t first = 0; first < rows.count;) {
    if (!frame_) frame_ = start_frame(rows, first);
    const int64_t count = std::min(rows.count - first, height() - lines_);
    parts_.push_back(rows.values.slice(first * schema_.row_bytes(), count * schema_.row_bytes()));
    lines_ += count;
    first += count;
    if (lines_ == height()) frames.push_back(finish_frame());
  }
  return frames;
}

Owned<GstBuffer> VideoOut::end_signal() {
  if (!frame_) return nullptr;
  black_lines_ += height() - lines_;
  return finish_frame();
}

void VideoOut::clear() {
  const std::lock_guard lock(mutex_);
  headers_.clear();
  frame_.reset();
  parts_.clear();
  lines_ = frames_ = last_timed_frame_ = 0;
  last_pts_.reset();
}

void VideoOut::report(Reporter& reporter) {
  if (const int64_t lines = std::exchange(black_lines_, 0); lines > 0) {
    reporter.warn(Code::repaired, "the rows ended within a frame of {} lines, so {} added", height(),
                  counted(lines, "black line was", "black lines were"));
  }
}

}  // namespace sig
