#include "pipelines/command/output.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <system_error>

#include "elements/core/buffer.h"
#include "elements/core/caps.h"
#include "elements/core/printable.h"
#include "elements/core/private_query.h"
#include "elements/formats/recording_events.h"
#include "kernels/base/error.h"
#include "pipelines/command/notes.h"
#include "pipelines/command/probe.h"
#include "pipelines/command/request.h"

namespace sig::command {
namespace {

GstPadProbeReturn deny_seeking(GstPadProbeInfo* info) {
  GstQuery* query = GST_PAD_PROBE_INFO_QUERY(info);
  if (GST_QUERY_TYPE(query) != GST_QUERY_SEEKING) return GST_PAD_PROBE_OK;
  gst_query_set_seeking(query, GST_FORMAT_BYTES, FALSE, 0, -1);
  return GST_PAD_PROBE_HANDLED;
}

// Escapes control characters in text for a terminal. Binary formats pass, as a serial port is a terminal too.
GstPadProbeReturn escape_text(GstPad* pad, GstPadProbeInfo* info) {
  const auto caps = own(gst_pad_get_current_caps(pad));
  if (!caps || !g_str_has_prefix(gst_structure_get_name(gst_caps_get_structure(caps.get(), 0)), "text/"))
    return GST_PAD_PROBE_OK;
  const Bytes bytes = map_bytes(own(gst_buffer_ref(GST_PAD_PROBE_INFO_BUFFER(info))));
  const std::string shown = printable({bytes.as<const char>().data(), bytes.size}, "\t\n");
  gst_buffer_unref(GST_PAD_PROBE_INFO_BUFFER(info));
  GST_PAD_PROBE_INFO_DATA(info) = gst_buffer_new_memdup(shown.data(), shown.size());
  return GST_PAD_PROBE_OK;
}

}  // namespace

template <class F>
void Output::named(const F& body) const {
  try {
    body();
  } catch (const std::system_error& error) {
    throw Error("{}: {}", name_, error.code().message());
  }
}

Output::Output(const std::string& path, const FileFormat* opener)
    : name_(path == kStandardStream ? "standard output" : path) {
  if (opener != nullptr) {
    named([&] { reserve_files(*opener); });
  } else if (const auto inherited = descriptor_of(path, STDOUT_FILENO)) {
    descriptor_.adopt(dup(*inherited), name_);
  } else if (is_stream(path)) {
    descriptor_.adopt(open(path.c_str(), O_WRONLY | O_NOCTTY), name_);
  } else {
    named([&] { descriptor_.adopt(dup(files_.emplace_back(path).descriptor()), name_); });
  }
}

// The hidden files have one stem and the format's extensions, so the writer finds each from the first.
void Output::reserve_files(const FileFormat& opener) {
  const std::vector<std::string> targets = files_of(opener, name_);
  const std::filesystem::path first = targets.front();
  check_system_call(access(first.c_str(), W_OK) == 0 || errno == ENOENT);  // Rules out a loop of links.
  const std::string extension = targets.size() > 1 ? opener.extensions.front() : extension_of(first);
  hidden_path_ =
      files_.emplace_back(first, follow_links(first).replace_filename(kHiddenName + extension)).path();
  const std::vector<std::string> hidden = files_of(opener, hidden_path_);
  for (size_t i = 1; i < targets.size(); ++i) {
    if (is_stream(targets[i])) throw Error("{}: it is not a regular file", targets[i]);
    files_.emplace_back(targets[i], hidden[i]);
  }
  descriptor_.adopt(dup(files_.back().descriptor()), name_);
}

// The writer knows its files by name, so a recording keeps its hidden name until the end.
void Output::keep_live_rows(GstPad* pad) {
  add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER, [this, pad](GstPadProbeInfo*) {
    if (from_caps(own(gst_pad_get_current_caps(pad)).get()).is_live) {
      const std::lock_guard lock(mutex_);
      for (ResultFile& file : files_) file.keep_hidden();
    }
    return GST_PAD_PROBE_REMOVE;
  });
}

uint64_t Output::size_with(const GstBuffer* buffer) const {
  if (hidden_path_.empty()) return GST_BUFFER_OFFSET_END(buffer);
  uint64_t size = 0;
  for (const ResultFile& file : files_) {
    if (struct stat status = {}; fstat(file.descriptor(), &status) == 0) size += status.st_size;
  }
  return size;
}

void Output::attach(const Pipeline& pipeline) {
  const auto pad = sink_pad_of(pipeline);
  if (!hidden_path_.empty()) {
    keep_live_rows(pad.get());
    return;
  }
  if (!files_.empty()) {
    add_probe(pad.get(), GST_PAD_PROBE_TYPE_DATA_DOWNSTREAM | GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM,
              [this](GstPadProbeInfo* info) {
                GstPadProbeReturn result = GST_PAD_PROBE_OK;
                named([&] { result = observe(info); });
                return result;
              });
  }
  if (isatty(descriptor()) != 0) {
    add_probe(pad.get(), GST_PAD_PROBE_TYPE_BUFFER,
              [probed = pad.get()](GstPadProbeInfo* info) { return escape_text(probed, info); });
  }
  const off_t position = lseek(descriptor(), 0, SEEK_CUR);
  if (position <= 0 && (fcntl(descriptor(), F_GETFL) & O_APPEND) == 0) return;
  // The stream holds other output, as after `>>` or in a shell loop. fdsink seeks to byte 0 as it starts, and
  // would let an encoder rewrite a header there.
  gst_element_set_state(GST_PAD_PARENT(pad.get()), GST_STATE_READY);
  lseek(descriptor(), position, SEEK_SET);
  add_probe(pad.get(), GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM, deny_seeking);
}

GstPadProbeReturn Output::observe(GstPadProbeInfo* info) {
  if ((info->type & GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM) != 0) {
    if (parse_query<NextFileQuery>(GST_PAD_PROBE_INFO_QUERY(info)) == nullptr) return GST_PAD_PROBE_OK;
    start_next_file();
    return GST_PAD_PROBE_HANDLED;
  }
  const std::lock_guard lock(mutex_);
  if ((info->type & GST_PAD_PROBE_TYPE_BUFFER) != 0) {
    // A failed write stops the stream, so the buffer before this one has been written.
    whole_size_ = next_size_;
    next_size_ =
        std::max(next_size_, static_cast<off_t>(GST_BUFFER_OFFSET_END(GST_PAD_PROBE_INFO_BUFFER(info))));
  } else if (gst_event_has_name(GST_PAD_PROBE_INFO_EVENT(info), kRecordingEvent)) {
    files_.back().keep();
  }
  return GST_PAD_PROBE_OK;
}

void Output::start_next_file() {
  const std::lock_guard lock(mutex_);
  files_.back().keep();
  check_system_call(dup2(files_.emplace_back(name_).descriptor(), descriptor()) >= 0);
  whole_size_ = next_size_ = 0;
}

void Output::write(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor(), bytes.data(), bytes.size());
    if (count < 0) throw_reason(name_);
    bytes.remove_prefix(count);
  }
}

void Output::sync() {
  std::vector<int> kept;
  {
    const std::lock_guard lock(mutex_);
    for (const ResultFile& file : files_) {
      if (file.is_kept()) kept.push_back(file.descriptor());
    }
  }
  for (const int file : kept) {
    if (fdatasync(file) != 0 && errno != EINVAL) throw_reason(name_);
  }
}

void Output::commit() {
  // After a rewritten header, whoever shares the stream must go on from its end.
  lseek(descriptor(), 0, SEEK_END);
  if (!descriptor_.close()) throw_reason(name_);
  if (files_.empty()) return;
  if (!hidden_path_.empty()) {
    named([&] { ResultFile::commit_all(files_); });
    return;
  }
  // The target is replaced last, so that any failure leaves it untouched.
  for (auto file = std::next(files_.begin()); file != files_.end(); ++file) {
    named([&] { file->commit_numbered(); });
    print_note("warning", fmt::format("{}: the columns changed, so the recording goes on in {}", name_,
                                      file->path().string()));
  }
  named([&] { files_.front().commit(); });
}

std::vector<std::string> Output::salvage() {
  std::vector<std::string> names;
  for (ResultFile& file : files_) {
    if (!file.is_kept() || access(file.path().c_str(), F_OK) != 0) continue;
    try {
      file.keep();
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch)
      // The rows stay under the hidden name, which the caller reports.
    }
    names.push_back(file.path());
    struct stat status = {};
    if (&file == &files_.back() && fstat(file.descriptor(), &status) == 0 && status.st_size < next_size_)
      std::ignore = ftruncate(file.descriptor(), whole_size_);
    fdatasync(file.descriptor());
  }
  return names;
}

}  // namespace sig::command
