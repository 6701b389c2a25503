#include "formats/sigmf/sigmf.h"

#include <fcntl.h>
#include <glib.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <system_error>
#include <utility>

#include "formats/binary/dropped.h"
#include "formats/binary/records.h"
#include "formats/sigmf/datatype.h"
#include "formats/sigmf/metadata.h"
#include "formats/text/chars.h"
#include "kernels/base/error.h"

namespace sig::sigmf {
namespace {

// The keys of Schema::notes.
constexpr const char* kJsonNote = "sigmf-json";
constexpr const char* kDatatypeNote = "sigmf-datatype";
constexpr const char* kRateNote = "sigmf-rate";
constexpr const char* kLengthNote = "sigmf-length";

constexpr int64_t kLargestMetadata = 64 << 20;

class File {
 public:
  // `label` names the file in errors.
  File(const std::string& path, int flags, std::string label)
      : label_(std::move(label)), descriptor_(::open(path.c_str(), flags | O_CLOEXEC | O_NONBLOCK, 0666)) {
    check(descriptor_);
  }
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File() { close(descriptor_); }

  [[nodiscard]] int64_t size() const {
    struct stat status {};
    check(fstat(descriptor_, &status));
    if (!S_ISREG(status.st_mode)) throw Error("{} is not a regular file", label_);
    return status.st_size;
  }

  void read(int64_t position, std::span<std::byte> into) const {
    while (!into.empty()) {
      const int64_t count = check(pread(descriptor_, into.data(), into.size(), position));
      if (count == 0) throw Error("{} became shorter while it was read", label_);
      position += count;
      into = into.subspan(count);
    }
  }

  void write(int64_t position, std::span<const std::byte> bytes) const {
    while (!bytes.empty()) {
      const int64_t count = check(pwrite(descriptor_, bytes.data(), bytes.size(), position));
      position += count;
      bytes = bytes.subspan(count);
    }
  }

  void cut(int64_t size) const { check(ftruncate(descriptor_, size)); }

 private:
  int64_t check(int64_t result) const {  // NOLINT(modernize-use-nodiscard): most calls need no result
    if (result < 0) throw Error("{}: {}", label_, std::generic_category().message(errno));
    return result;
  }

  std::string label_;
  int descriptor_;
};

std::string label_of(const std::string& path) {
  return csv::shown(std::filesystem::path(path).filename().string());
}

Description load_description(const std::string& path) {
  const File file(path, O_RDONLY, "the metadata " + label_of(path));
  if (file.size() > kLargestMetadata) throw Error("the metadata has more than 64 MiB");
  std::string text(file.size(), '\0');
  file.read(0, std::as_writable_bytes(std::span(text)));
  return read_metadata(text);
}

std::string data_path(const std::vector<std::string>& files, const std::string& dataset) {
  if (dataset.empty()) return files[1];
  if (dataset.find('/') != std::string::npos)
    throw Error("core:dataset is {}, and must name a file in the folder of the metadata",
                csv::shown(dataset));
  return std::filesystem::path(files[0]).replace_filename(dataset);
}

class RecordingReader final : public Reader {
 public:
  RecordingReader(const std::vector<std::string>& files, const Settings& settings, ReadContext context)
      : context_(std::move(context)),
        description_(load_description(files[0])),
        datatype_(description_.datatype),
        path_(data_path(files, description_.dataset)),
        data_(path_, O_RDONLY, "the data file " + label_of(path_)) {
    check_columns(schema_.columns = description_.channels);
    schema_.type = datatype_.sample_type();
    sample_bytes_ = description_.channels * static_cast<int64_t>(datatype_.size());
    measure();
    if (description_.rate) schema_.time = {.timing = Timing::regular, .rate = *description_.rate};
    set_input_rate(settings, schema_);
    schema_.notes = {{kJsonNote, std::move(description_.json)},
                     {kDatatypeNote, datatype_.name()},
                     {kRateNote, schema_.time.rate.to_string()},
                     {kLengthNote, std::to_string(length_)}};
    if (!description_.sha512.empty() && !settings.flag("skip-checksum"))
      checksum_.reset(g_checksum_new(G_CHECKSUM_SHA512));
  }

  Schema open() override { return schema_; }
  [[nodiscard]] std::optional<int64_t> length() const override { return length_; }

  void seek(int64_t row) override {
    if (row != next_row_) checksum_.reset();
    next_row_ = row;
    next_header_ = skipped_ = 0;
  }

  std::optional<Rows> next() override {
    if (next_row_ >= length_) {
      verify();
      return std::nullopt;
    }
    const std::vector<Header>& headers = description_.headers;
    for (; next_header_ < std::ssize(headers) && headers[next_header_].start <= next_row_; ++next_header_)
      skipped_ += headers[next_header_].bytes;
    const int64_t end =
        next_header_ < std::ssize(headers) ? std::min(headers[next_header_].start, length_) : length_;
    Rows rows;
    rows.count = std::min(rows_in_buffer(context_, schema_.row_bytes()), end - next_row_);
    rows.offset = std::exchange(next_row_, next_row_ + rows.count);
    const Bytes stored = context_.allocate(rows.count * sample_bytes_);
    const int64_t position = skipped_ + rows.offset * sample_bytes_;
    data_.read(position, stored.as<std::byte>());
    hash_up_to(position);
    hash(stored);
    rows.values = datatype_.load(stored);
    return rows;
  }

 private:
  void measure() {
    Int128 bytes = data_.size() - description_.trailing_bytes;
    for (const Header& header : description_.headers) bytes -= header.bytes;
    if (bytes <= 0) throw Error("the data file {} holds no samples", label_of(path_));
    length_ = static_cast<int64_t>(bytes / sample_bytes_);
    if (bytes % sample_bytes_ != 0) {
      throw Error(at_row(length_ + 1),
                  "the data ends after {} of the {} bytes of a sample; it is cut off, or core:datatype or "
                  "core:num_channels is wrong",
                  static_cast<int64_t>(bytes % sample_bytes_), sample_bytes_);
    }
    if (description_.last_start > length_) {
      context_.reporter.warn(Code::left_out,
                             "the metadata describes sample {}, but the data has {}; it may be cut off",
                             description_.last_start, length_);
    }
  }

  void hash(const Bytes& bytes) {
    if (checksum_)
      g_checksum_update(checksum_.get(), bytes.as<const guchar>().data(), static_cast<gssize>(bytes.size));
    hashed_ += static_cast<int64_t>(bytes.size);
  }

  // The checksum covers headers and trailing bytes too.
  void hash_up_to(int64_t position) {
    while (checksum_ && hashed_ < position) {
      const Bytes bytes = allocate_bytes(std::min<int64_t>(position - hashed_, kBufferBytes));
      data_.read(hashed_, bytes.as<std::byte>());
      hash(bytes);
    }
  }

  void verify() {
    hash_up_to(data_.size());
    const auto checksum = std::move(checksum_);
    if (checksum && g_checksum_get_string(checksum.get()) != description_.sha512)
      context_.reporter.warn(
          Code::inaccurate, "the data does not match core:sha512, so it has been cut off, damaged or edited");
  }

  ReadContext context_;
  Description description_;
  Datatype datatype_;
  std::string path_;
  File data_;
  Schema schema_;
  int64_t sample_bytes_ = 1;  // Of all channels.
  int64_t length_ = 0;
  int64_t next_row_ = 0;
  int64_t next_header_ = 0;
  int64_t skipped_ = 0;  // The bytes of the headers so far.
  std::unique_ptr<GChecksum, void (*)(GChecksum*)> checksum_{nullptr, g_checksum_free};
  int64_t hashed_ = 0;
};

std::string note_in(const Schema& schema, const char* key) {
  return schema.notes.contains(key) ? schema.notes.at(key) : "";
}

// The source's datatype stays, unless the rows have been given another type.
Datatype datatype_for(const Schema& schema) {
  if (const std::string name = note_in(schema, kDatatypeNote); !name.empty() && !schema.has_new_type) {
    if (Datatype source(name); source.sample_type() == schema.type) return source;
  }
  return Datatype(schema.type);
}

long double as_real(const Rational& number) {
  return static_cast<long double>(number.num()) / static_cast<long double>(number.den());
}

class RecordingWriter final : public Writer {
 public:
  RecordingWriter(const std::vector<std::string>& files, Schema schema, WriteContext context)
      : schema_(std::move(schema)),
        context_(std::move(context)),
        datatype_(datatype_for(schema_)),
        metadata_(files[0], O_WRONLY | O_CREAT | O_TRUNC, "the metadata"),
        data_(files[1], O_WRONLY | O_CREAT | O_TRUNC, "the data file") {
    warn_of_carried_columns(schema_, "SigMF", context_.reporter);
  }

  void finish() override {
    store_metadata();
    if (clipped_ > 0) {
      context_.reporter.warn(Code::inaccurate,
                             "{} clipped to the range of {}; `output-type` can keep them as floats",
                             counted(clipped_, "value is", "values are"), datatype_.name());
    }
  }

 private:
  void write_rows(const Schema& schema, const Rows& rows) override {
    spacing_.pass(schema, rows, [&](const Rows& even) {
      if (even.count == 0) return;
      if (schema.time.timing != Timing::none && samples_ == 0)
        first_time_ = time_of(schema, even, 0) * schema.time.tick();
      const Bytes stored = datatype_.store(even.values, clipped_);
      data_.write(std::exchange(size_, size_ + static_cast<int64_t>(stored.size)),
                  stored.as<const std::byte>());
      // A recording that is killed needs its metadata too. Stamps give a rate only from the second row on.
      if (std::exchange(samples_, samples_ + even.count) < 2 && context_.is_live) store_metadata();
    });
  }

  [[nodiscard]] std::optional<Rational> rate() const {
    return schema_.time.timing == Timing::regular ? schema_.time.rate : spacing_.rate();
  }

  void store_metadata() const {
    Result result;
    result.datatype = datatype_.name();
    result.channels = schema_.columns;
    result.samples = samples_;
    result.source_rate = as_real(parse_rational(note_in(schema_, kRateNote)).value_or(0));
    const std::optional<Rational> own_rate = rate();
    if (own_rate) result.rate = own_rate->to_double();
    if (own_rate && result.source_rate > 0) {
      result.ratio = as_real(*own_rate) / result.source_rate;
      result.first = as_real(first_time_) * result.source_rate;
    } else if (const auto length = parse_rational(note_in(schema_, kLengthNote)); length && *length > 0) {
      result.ratio = as_real(samples_ / *length);
    }
    if (schema_.time.unit == "date" && schema_.time.has_day && samples_ > 0)
      result.start = (first_time_ * 1'000'000'000).round();
    const std::string text = write_metadata(note_in(schema_, kJsonNote), result);
    metadata_.write(0, std::as_bytes(std::span(text)));
    metadata_.cut(std::ssize(text));
  }

  Schema schema_;
  WriteContext context_;
  Datatype datatype_;
  File metadata_;
  File data_;
  EvenSpacing spacing_{Message("write CSV")};
  int64_t samples_ = 0;
  int64_t size_ = 0;
  int64_t clipped_ = 0;
  Rational first_time_;  // In seconds.
};

}  // namespace
}  // namespace sig::sigmf

namespace sig {

FileFormat sigmf_format() {
  FileFormat format;
  format.name = "sigmf";
  format.media_type = "application/x-sigmf";
  format.extensions = {".sigmf-meta", ".sigmf-data"};
  format.opens_paths = format.has_file_per_extension = true;
  const FileFormat naming = format;
  format.read_properties = {
      input_rate_property(),
      Property::flag("skip-checksum", "Save the time of checking a SigMF recording's SHA-512")};
  format.check_read = [](const Settings& settings) { input_rate(settings); };
  format.make_reader = [naming](const Settings& settings,
                                const ReadContext& context) -> std::unique_ptr<Reader> {
    return std::make_unique<sigmf::RecordingReader>(files_of(naming, context.name), settings, context);
  };
  format.make_writer = [naming](const Settings&, const Schema& schema,
                                const WriteContext& context) -> std::unique_ptr<Writer> {
    return std::make_unique<sigmf::RecordingWriter>(files_of(naming, context.path), schema, context);
  };
  return format;
}

}  // namespace sig
