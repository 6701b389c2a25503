#include "formats/load.h"

#include <sys/stat.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <system_error>

#include "formats/file_format.h"
#include "formats/table/dates.h"
#include "formats/table/time_bound.h"
#include "kernels/base/error.h"

namespace sig {
namespace {

[[noreturn]] void fail_with_errno() { throw Error("{}", std::generic_category().message(errno)); }

class FileSource : public ByteSource {
 public:
  explicit FileSource(const std::string& path) : file_(std::fopen(path.c_str(), "rbe")) {
    struct stat status {};
    if (!file_ || fstat(fileno(file_.get()), &status) != 0) fail_with_errno();
    if (S_ISREG(status.st_mode)) size_ = status.st_size;
  }

  size_t read(std::span<std::byte> into) override {
    const size_t count = std::fread(into.data(), 1, into.size(), file_.get());
    if (std::ferror(file_.get()) != 0) fail_with_errno();
    return count;
  }
  [[nodiscard]] std::optional<int64_t> size() const override { return size_; }
  void seek(int64_t position) override {
    if (fseeko(file_.get(), position, SEEK_SET) != 0) fail_with_errno();
  }
  [[nodiscard]] bool is_live() const override { return false; }

 private:
  struct Close {
    void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
  };
  std::unique_ptr<std::FILE, Close> file_;
  std::optional<int64_t> size_;
};

class FileReader : public Reader {
 public:
  FileReader(const std::string& path, const FileFormat& format, const Settings& settings,
             const ReadOptions& options, Reporter& reporter)
      : source_(path), context_{source_, reporter, options.hint, allocate_bytes} {
    context_.name = path;
    context_.usual_time_unit = options.usual_time_unit;
    reader_ = format.make_reader(settings, context_);
  }

  Schema open() override { return reader_->open(); }
  std::optional<Rows> next() override { return reader_->next(); }
  [[nodiscard]] std::optional<int64_t> length() const override { return reader_->length(); }
  void seek(int64_t row) override { reader_->seek(row); }

 private:
  FileSource source_;
  ReadContext context_;
  std::unique_ptr<Reader> reader_;
};

const FileFormat& readable_format_of(const std::string& path) {
  if (const FileFormat* format = file_format_of(path)) return *format;
  // A pipe, such as the shell's <(...), is read as CSV.
  if (std::error_code ignored; std::filesystem::is_fifo(path, ignored)) return *file_format_of("pipe.csv");
  std::string known;
  for (const FileFormat& format : file_formats()) {
    for (const std::string& extension : format.extensions) known += " " + extension;
  }
  throw UsageError("the extension names no format; use one of{}", known);
}

// `input` is the stream that the file's times are for, if any.
void read_table(const NamedStream& named, ReadHint hint, const Schema* input, Reporter& reporter,
                const TakeRows& take) {
  const std::string& path = named.path;
  const FileFormat& format = readable_format_of(path);
  Settings settings(format.read_properties);
  if (!named.stream.empty()) settings.set(kStream, named.stream);
  if (const std::string type = extension_of(path).erase(0, 1); sample_type_named(type))
    settings.set("type", type);
  // Points are identified by row number. Setting a rate skips their timestamps, so a bad one is harmless.
  if (hint == ReadHint::points && settings.has("date-order")) settings.set("input-rate", std::string("1"));
  const bool shares_clock = input != nullptr && settings.has("timezone");
  if (shares_clock) share_time_flags(*input, settings);

  const auto reader =
      open_file(path, format, settings, {hint, shares_clock ? given_time_unit(*input) : ""}, reporter);
  const Schema found = reader->open();
  if (input != nullptr) warn_of_other_times(*input, found, reporter);
  bool has_rows = false;
  while (auto rows = reader->next()) {
    has_rows = true;
    take(found, std::move(*rows));
  }
  if (!has_rows) throw Error("there are no rows");
}

void scan(const std::string& path, ReadHint hint, const Schema* input, Reporter& reporter,
          const TakeRows& take) {
  HeldWarnings held;
  const NamedStream named = split_stream(path);
  try {
    read_table(named, hint, input, held, take);
  } catch (const Error& error) {
    // The option `stream` is for the input, so advice to give it would fail here.
    Diagnostic diagnostic = error.diagnostic().from(path);
    std::string markup = diagnostic.message.markup();
    csv::replace_first(markup, "`stream`", Message("{}:NAME", named.path).markup());
    diagnostic.message = Message::from_markup(std::move(markup));
    throw_error(std::move(diagnostic));
  }
  for (const Diagnostic& warning : held.warnings) reporter.report(warning.from(path));
}

}  // namespace

NamedStream split_stream(const std::string& text) {
  for (size_t colon = text.find(':'); colon != std::string::npos; colon = text.find(':', colon + 1)) {
    const FileFormat* format = file_format_of(text.substr(0, colon));
    if (std::error_code ignored;
        format != nullptr && format->list_streams && !std::filesystem::exists(text, ignored))
      return {text.substr(0, colon), text.substr(colon + 1)};
  }
  return {text, ""};
}

std::unique_ptr<Reader> open_file(const std::string& path, const FileFormat& format, const Settings& settings,
                                  const ReadOptions& options, Reporter& reporter) {
  return std::make_unique<FileReader>(path, format, settings, options, reporter);
}

std::vector<StreamInfo> list_streams(const std::string& path, const FileFormat& format,
                                     const Settings& settings) {
  if (!format.list_streams) return {};
  FileSource source(path);
  HeldWarnings unheard;  // Reading a stream gives them again.
  ReadContext context{source, unheard, ReadHint::table, allocate_bytes};
  context.name = path;
  return format.list_streams(settings, context);
}

void warn_of_other_times(const Schema& input, const Schema& found, Reporter& reporter) {
  if (found.time.is_unit_in_doubt)
    reporter.warn(Code::guessed, "its times state no unit, and are read in {}; `time-unit` settles it",
                  found.time.unit);
  if (found.time.timing != Timing::none) warn_of_other_clock(input, found, reporter);
}

void scan_table(const std::string& path, ReadHint hint, Reporter& reporter, const TakeRows& take) {
  scan(path, hint, nullptr, reporter, take);
}

void scan_again(const std::string& path, const FileFormat& format, const Settings& settings, ReadHint hint,
                const TakeRows& take) {
  HeldWarnings unheard;
  const auto reader = open_file(path, format, settings, {hint}, unheard);
  const Schema found = reader->open();
  while (auto rows = reader->next()) take(found, std::move(*rows));
}

void scan_times(const std::string& path, const Schema& input, Reporter& reporter, const TakeRows& take) {
  scan(path, ReadHint::resample, &input, reporter, take);
}

Table load_table(const std::string& path, ReadHint hint, Reporter& reporter) {
  Table table;
  scan_table(path, hint, reporter, [&](const Schema& schema, Rows rows) {
    if (table.rows.empty()) table.schema = schema;
    table.rows.push_back(std::move(rows));
  });
  return table;
}

}  // namespace sig
