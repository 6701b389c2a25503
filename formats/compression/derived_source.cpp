#include "formats/compression/derived_source.h"

#include <glib.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <string>
#include <vector>

#include "kernels/base/error.h"
#include "kernels/base/unnamed_file.h"

namespace sig {
namespace {

constexpr size_t kCopyBytes = 256 << 10;

[[noreturn]] void fail_to_copy() {
  const char* reason = g_strerror(errno);
  throw Error("it needs a temporary copy in {}, which failed: {}; TMPDIR names another folder",
              temporary_folder(), reason);
}

}  // namespace

TemporaryCopy::TemporaryCopy(const std::function<size_t(std::span<std::byte>)>& read) {
  const int descriptor = open_unnamed_file();
  if (descriptor < 0) fail_to_copy();
  file_.reset(fdopen(descriptor, "w+b"));
  if (!file_) {
    close(descriptor);
    fail_to_copy();
  }
  std::vector<std::byte> buffer(kCopyBytes);
  while (const size_t count = read(buffer)) {
    if (std::fwrite(buffer.data(), 1, count, file_.get()) != count) fail_to_copy();
    size_ += static_cast<int64_t>(count);
  }
  TemporaryCopy::seek(0);
}

size_t TemporaryCopy::read(std::span<std::byte> into) {
  const size_t count = into.empty() ? 0 : std::fread(into.data(), 1, into.size(), file_.get());
  if (std::ferror(file_.get()) != 0) fail_to_copy();
  return count;
}

void TemporaryCopy::seek(int64_t position) {
  if (fseeko(file_.get(), std::min(position, size_), SEEK_SET) != 0) fail_to_copy();
}

size_t DerivedSource::read(std::span<std::byte> into) {
  if (copy_) return copy_->read(into);
  size_t filled = 0;
  while (filled < into.size()) {
    const size_t count = produce(into.subspan(filled));
    filled += count;
    position_ += static_cast<int64_t>(count);
    if (count == 0 || is_live()) break;
  }
  return filled;
}

void DerivedSource::seek(int64_t position) {
  if (copy_) return copy_->seek(position);
  if (position < position_) {
    restart();
    position_ = 0;
  }
  std::vector<std::byte> skipped(std::min<size_t>(position - position_, kCopyBytes));
  while (position_ < position) {
    if (read(std::span(skipped).first(std::min<size_t>(position - position_, skipped.size()))) == 0) break;
  }
}

ReadContext with_other_source(const ReadContext& context, ByteSource& source) {
  return {source,
          context.reporter,
          context.hint,
          context.allocate,
          context.buffer_bytes,
          context.set_garbled,
          context.is_dejittered,
          context.pass_on,
          context.name,
          context.usual_time_unit,
          context.axis};
}

bool can_read_again(const ByteSource& source) {
  const auto* derived = dynamic_cast<const DerivedSource*>(&source);
  return source.size() || (derived != nullptr && derived->file_size());
}

bool make_seekable(ByteSource& source) {
  if (source.size() || !can_read_again(source)) return source.size().has_value();
  auto& derived = dynamic_cast<DerivedSource&>(source);
  const int64_t position = derived.position_;
  derived.seek(0);
  TemporaryCopy copy([&](std::span<std::byte> into) {
    check_expansion(derived.position_, derived.file_size().value_or(0), 256 << 20, 200);
    return derived.read(into);
  });
  derived.copy_.emplace(std::move(copy)).seek(position);
  return true;
}

std::optional<int64_t> estimate_size(const ByteSource& source) {
  if (source.size() || !can_read_again(source)) return source.size();
  const auto& derived = dynamic_cast<const DerivedSource&>(source);
  return static_cast<int64_t>(static_cast<double>(derived.position_) /
                              std::clamp(derived.share_read(), 1e-6, 1.0));
}

void check_expansion(int64_t size, int64_t packed, int64_t least, int64_t ratio) {
  if (size <= least || size / ratio <= packed) return;
  throw Error("it unpacks to over {} MiB, more than {} times its size; if that is right, unpack it first",
              least >> 20, ratio);
}

}  // namespace sig
