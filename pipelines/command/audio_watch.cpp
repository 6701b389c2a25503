#include "pipelines/command/audio_watch.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "elements/audio/audio_caps.h"
#include "kernels/base/error.h"
#include "pipelines/command/audio.h"

namespace sig::command {
namespace {

// A program that writes WAV to a pipe leaves a size near 2 or 4 GiB in the header.
bool is_placeholder(int64_t bytes) {
  const auto is_near = [&](int64_t limit) { return bytes > limit - 0x20000 && bytes <= limit; };
  return is_near(int64_t{1} << 31) || is_near(int64_t{1} << 32);
}

// wavparse shortens the data chunk of a file to what is there, and says nothing.
void check_wav_size(const Input& input) {
  const off_t size = input.size();
  std::array<char, 8> chunk{};
  const auto read_at = [&](off_t place) { return pread(input.descriptor(), chunk.data(), 8, place) == 8; };
  const auto is_named = [&](std::string_view id) { return std::string_view(chunk.data(), 4) == id; };
  if (!read_at(0) || !(is_named("RIFF") || is_named("RF64")))
    throw Error("{}: this is not a WAV file; --input-format names another format", input.name());
  std::optional<int64_t> long_size;
  for (off_t place = 12; read_at(place);) {
    int64_t claimed = GST_READ_UINT32_LE(chunk.data() + 4);
    place += 8;
    if (is_named("data")) {
      if (!long_size && is_placeholder(claimed)) return;
      claimed = long_size.value_or(claimed);
      if (claimed <= size - place) return;
      throw Error("{}: the file is cut off: its header claims {} bytes of samples, and it holds {}",
                  input.name(), claimed, size - place);
    }
    if (is_named("ds64") && read_at(place + 8)) long_size = GST_READ_UINT64_LE(chunk.data());
    place += claimed + claimed % 2;
  }
  throw Error("{}: the file is cut off or damaged: it has no chunk of samples", input.name());
}

Owned<GstPad> pad_of(const Pipeline& pipeline, const char* name, const char* pad) {
  const auto element = own(gst_bin_get_by_name(GST_BIN(pipeline.get()), name));
  return element ? own(gst_element_get_static_pad(element.get(), pad)) : nullptr;
}

// The rows that the header of the file behind the decoder's pad `source` claims, or 0.
int64_t rows_in_header(GstPad* source, const Format& format, size_t frame_bytes) {
  const auto sink = own(gst_element_get_static_pad(GST_PAD_PARENT(source), "sink"));
  const auto caps = own(gst_pad_get_current_caps(sink.get()));
  const GValue* headers =
      caps ? gst_structure_get_value(gst_caps_get_structure(caps.get(), 0), "streamheader") : nullptr;
  if (headers != nullptr && gst_value_array_get_size(headers) > 0) {
    // FLAC's count is the 36 bits that end at byte 18 of STREAMINFO, which has 17 bytes before it here.
    std::array<guint8, 8> bytes{};
    gst_buffer_extract(gst_value_get_buffer(gst_value_array_get_value(headers, 0)), 27, bytes.data(), 8);
    return static_cast<int64_t>(GST_READ_UINT64_BE(bytes.data()) % (uint64_t{1} << 36));
  }
  gint64 time = -1;
  if (!gst_pad_query_duration(source, GST_FORMAT_TIME, &time) || time < 0) return 0;
  const int64_t rows = to_int64((time * format.rate / GST_SECOND).round());
  return is_placeholder(rows * static_cast<int64_t>(frame_bytes)) ? 0 : rows;
}

// With no rows, wavenc would write a header before any segment, and GLib complain. So the end goes round it.
GstPadProbeReturn await_first_rows(GstPad* sink, GstPadProbeInfo* info, gpointer wrote_nothing) {
  const auto source = own(gst_element_get_static_pad(GST_PAD_PARENT(sink), "src"));
  if ((info->type & GST_PAD_PROBE_TYPE_BUFFER) != 0) {
    // With less than one block of rows, flacenc would send its segment before any caps, to the same effect.
    if (!gst_pad_has_current_caps(source.get()))
      gst_pad_set_caps(source.get(), own(gst_caps_fixate(gst_pad_get_pad_template_caps(source.get()))).get());
    return GST_PAD_PROBE_REMOVE;
  }
  GstEvent* event = GST_PAD_PROBE_INFO_EVENT(info);
  if (GST_EVENT_TYPE(event) != GST_EVENT_EOS) return GST_PAD_PROBE_OK;
  *static_cast<bool*>(wrote_nothing) = true;
  gst_pad_push_event(source.get(), event);
  return GST_PAD_PROBE_HANDLED;
}

}  // namespace

AudioWatch::AudioWatch(const Pipeline& pipeline, const Plan& plan, const Inputs& inputs, const Output* output)
    : pipeline_(pipeline), subject_(inputs.front().name()) {
  for (size_t i = 0; i < inputs.size(); ++i) watch_input(plan.branches[i], inputs[i]);
  if (output == nullptr) return;
  if (inputs.size() > 1) {
    subject_ = output->name();
    const auto& joint = plan.trunk.front().properties;
    reads_all_ = joint.contains("live") && joint.at("live") != "auto"
                     ? joint.at("live") == "no"
                     : std::ranges::all_of(inputs, &Input::is_file);
  }
  watch_output(plan.trunk.back(), *output);
}

void AudioWatch::watch_input(const std::vector<Stage>& branch, const Input& input) {
  if (branch.front().element == "wavparse" && input.is_file()) check_wav_size(input);
  const auto decoder =
      std::ranges::find_if(branch, [](const Stage& stage) { return stage.label().starts_with(kDecoder); });
  if (decoder == branch.end()) return;
  const GstPadProbeCallback probe = [](GstPad* probed, GstPadProbeInfo* info, gpointer decoded) noexcept {
    static_cast<Decoded*>(decoded)->note(probed, GST_PAD_PROBE_INFO_BUFFER(info));
    return GST_PAD_PROBE_OK;
  };
  decoded_.push_back({input.name()});
  gst_pad_add_probe(pad_of(pipeline_, decoder->label().c_str(), "src").get(), GST_PAD_PROBE_TYPE_BUFFER,
                    probe, &decoded_.back(), nullptr);
}

void AudioWatch::watch_output(const Stage& writer, const Output& output) {
  if (writer.label() != kEncoder) return;
  if (lseek(output.descriptor(), 0, SEEK_CUR) != 0 || (fcntl(output.descriptor(), F_GETFL) & O_APPEND) != 0) {
    throw Error(
        "{}: WAV and FLAC need an output that can seek, as their header is written last; give -o FILE",
        output.name());
  }
  if (writer.element == "wavenc") wav_output_ = &output;
  const auto kinds =
      static_cast<GstPadProbeType>(GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM);
  gst_pad_add_probe(pad_of(pipeline_, kEncoder, "sink").get(), kinds, await_first_rows, &wrote_nothing_,
                    nullptr);
}

AudioWatch::~AudioWatch() {
  if (pipeline_) gst_element_set_state(pipeline_.get(), GST_STATE_NULL);
}

void AudioWatch::Decoded::note(GstPad* pad, GstBuffer* buffer) {
  if (frame_bytes == 0) {
    const auto caps = own(gst_pad_get_current_caps(pad));
    if (!caps || !is_audio(caps.get())) return;
    try {
      const Format format = audio_format_of(caps.get());
      frame_bytes = encoding_of(caps.get()).bytes * format.columns;
      claimed_rows = rows_in_header(pad, format, frame_bytes);
    } catch (const Error&) {
      return;  // sigconvert refuses these caps.
    }
  }
  rows += static_cast<int64_t>(gst_buffer_get_size(buffer) / frame_bytes);
}

void AudioWatch::check() const {
  for (const Decoded& input : decoded_) {
    if (reads_all_ && input.rows < input.claimed_rows) {
      throw Error("{}: the file is cut off or damaged: its header claims {} rows, and it holds {}",
                  input.name, input.claimed_rows, input.rows);
    }
    if (input.rows == 0) throw Error("{}: there are no rows", input.name);
  }
  if (wrote_nothing_) throw Error("{}: the result has no rows", subject_);
  if (wav_output_ != nullptr && lseek(wav_output_->descriptor(), 0, SEEK_END) > int64_t{UINT32_MAX})
    throw Error("{}: the result is past the limit of 4 GiB for WAV; write npy or raw", wav_output_->name());
}

}  // namespace sig::command
