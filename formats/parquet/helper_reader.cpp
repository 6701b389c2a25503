#include "formats/parquet/helper_reader.h"

#include <fcntl.h>
#include <glib.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <deque>
#include <system_error>

#include "formats/arrow/reader.h"
#include "formats/parquet/helper.h"
#include "kernels/base/unnamed_file.h"

namespace sig::arrow {
namespace {

// Opens the file that the source names, if the source has the same size, start and end. The end of these
// formats describes the whole file.
Descriptor open_named_file(const ReadContext& context) {
  const std::optional<int64_t> size = context.source.size();
  if (!size) return Descriptor();
  Descriptor file(::open(context.name.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
  struct stat status {};
  if (fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode) || status.st_size != *size)
    return Descriptor();
  const int64_t count = std::min<int64_t>(*size, 64 << 10);
  std::vector<std::byte> given(count);
  std::vector<std::byte> found(count);
  for (const int64_t place : {int64_t{0}, *size - count}) {
    context.source.seek(place);
    context.source.read(given);
    context.source.seek(0);
    if (pread(file.get(), found.data(), count, place) != count || given != found) return Descriptor();
  }
  return file;
}

Descriptor copy_to_unnamed_file(ByteSource& source) {
  const auto check = [](bool succeeded) {
    if (succeeded) return;
    throw Error("the input cannot wait in a temporary file: {}; the variable TMPDIR names its folder",
                std::generic_category().message(errno));
  };
  Descriptor file(open_unnamed_file());
  check(file.get() >= 0);
  const Bytes buffer = allocate_bytes(kBufferBytes);
  while (const size_t size = source.read(buffer.as<std::byte>())) {
    for (size_t done = 0; done < size;) {
      const ssize_t count = write(file.get(), buffer.data + done, size - done);
      check(count > 0);
      done += count;
    }
  }
  return file;
}

// Asks the helper for batches ahead of their use, and tells it which it may overwrite.
class BatchRequests {
 public:
  BatchRequests(const std::string& format, int64_t threads, Descriptor file)
      : helper_(format, threads, std::move(file)) {
    constexpr int kAhead = 3;
    for (int i = 0; i < kAhead; ++i) request();
    length_ = helper_.receive([&](Tag /*tag*/) { return helper_.channel().receive_number(); });
  }

  // The rows in the file, or 0 if it does not say.
  [[nodiscard]] int64_t length() const { return length_; }
  [[nodiscard]] double share_done() const {
    return rows_ < length_ ? static_cast<double>(rows_) / static_cast<double>(length_) : 1;
  }

  void select(const std::vector<bool>& is_needed) {
    for (const bool needed : is_needed) selection_ += needed ? '1' : '0';
  }

  std::optional<Data> next() {
    std::optional<Data> batch = helper_.receive([&](Tag tag) {
      return tag == Tag::batch ? std::optional(helper_.channel().receive_data()) : std::nullopt;
    });
    if (!batch) return batch;
    rows_ += batch->length;
    const auto lease = std::make_shared<std::shared_ptr<const std::byte>>(helper_.shared_memory());
    batch->owners.push_back(lease);
    leases_.push_back(lease);
    request();
    return batch;
  }

 private:
  void request() {
    for (; !leases_.empty() && leases_.front().expired(); leases_.pop_front()) ++released_;
    helper_.channel().send(released_);
    helper_.channel().send(std::exchange(selection_, ""));
    helper_.channel().flush();
  }

  Helper helper_;
  int64_t length_ = 0;
  int64_t rows_ = 0;
  std::deque<std::weak_ptr<const void>> leases_;  // One for each batch after the first `released_`.
  int64_t released_ = 0;
  std::string selection_;  // Until it is sent.
};

void check_names(const Data& batch) {
  for (size_t i = 0; i < batch.children.size(); ++i) {
    const Data& column = batch.children[i];
    if (!g_utf8_validate((column.name + column.format).c_str(), -1, nullptr))
      throw Error("the file is damaged: the name or the zone of column {} is not UTF-8", i + 1);
  }
}

class HelperReader final : public Reader {
 public:
  HelperReader(std::string format, Settings settings, const ReadContext& context)
      : format_(std::move(format)), settings_(std::move(settings)), context_(context) {}

  Schema open() override {
    Helper::find_program(format_);  // Before a pipe is read to its end.
    // The start of a pipe is read to tell a file from a sensor. It has no footer, but a length marks a file.
    if (context_.source.was_cut_off()) return {};
    Descriptor file = open_named_file(context_);
    if (file.get() < 0) file = copy_to_unnamed_file(context_.source);
    requests_.emplace(format_, settings_.integer("threads"), std::move(file));
    std::optional<Data> first = requests_->next();
    if (!first) throw Error("the table has no rows");
    check_names(*first);
    columns_ = make_file_reader(InputStream(std::move(*first), [this] { return requests_->next(); }),
                                requests_->length(), settings_, context_);
    Schema schema = columns_->open();
    requests_->select(columns_->needed_columns());
    return schema;
  }

  [[nodiscard]] std::optional<int64_t> length() const override {
    return columns_ ? std::nullopt : std::optional<int64_t>(0);
  }

  std::optional<Rows> next() override {
    if (!columns_) throw Error("{} is read only from a whole file", format_);
    // The source's position is what shows a job's progress.
    if (const auto size = context_.source.size())
      context_.source.seek(static_cast<int64_t>(requests_->share_done() * static_cast<double>(*size)));
    return columns_->next();
  }

 private:
  std::string format_;
  Settings settings_;
  const ReadContext& context_;
  std::optional<BatchRequests> requests_;
  std::unique_ptr<ColumnReader> columns_;
};

}  // namespace

std::unique_ptr<Reader> make_helper_reader(const std::string& format, const Settings& settings,
                                           const ReadContext& context) {
  return std::make_unique<HelperReader>(format, settings, context);
}

}  // namespace sig::arrow
