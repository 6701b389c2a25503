#include "formats/compression/compressed_file.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <utility>
#include <vector>

#include "formats/compression/decompressed_source.h"
#include "formats/io/ordered_tasks.h"
#include "kernels/base/error.h"

namespace sig {
namespace {

// In the order of Compression.
constexpr auto kCompressionNames = std::to_array<std::string_view>({"gzip", "zstd", "xz", "bzip2"});
constexpr auto kCompressionExtensions = std::to_array<std::string_view>({".gz", ".zst", ".xz", ".bz2"});

Compression compression_named(std::string_view name) {
  return static_cast<Compression>(std::ranges::find(kCompressionNames, name) - kCompressionNames.begin());
}

// A pipe, which is decompressed if its first bytes show that it needs to be. It looks at the first read,
// since a live source must not be read before its reader has set it up.
class SniffedPipe : public ByteSource {
 public:
  SniffedPipe(ByteSource& pipe, bool may_be_constant) : pipe_(pipe), may_be_constant_(may_be_constant) {}

  size_t read(std::span<std::byte> into) override {
    if (!std::exchange(has_looked_, true)) look();
    if (contents_) return contents_->read(into);
    const size_t count = std::min(into.size(), held_.size());
    std::ranges::copy(held_.first(count), into.begin());
    held_ = held_.subspan(count);
    if (count > 0 && (is_live() || count == into.size())) return count;
    return count + pipe_.read(into.subspan(count));
  }
  [[nodiscard]] std::optional<int64_t> size() const override { return std::nullopt; }
  void seek(int64_t position) override { pipe_.seek(position); }
  [[nodiscard]] bool is_live() const override { return pipe_.is_live(); }
  void read_by_piece() override { pipe_.read_by_piece(); }
  [[nodiscard]] LivePiece last_piece() const override { return pipe_.last_piece(); }
  [[nodiscard]] bool is_between_pieces() const override { return held_.empty() && pipe_.is_between_pieces(); }
  LivePiece wait_for_piece(int64_t number, std::chrono::milliseconds patience) override {
    return pipe_.wait_for_piece(number, patience);
  }
  [[nodiscard]] bool was_cut_off() const override { return pipe_.was_cut_off(); }

 private:
  void look() {
    // A live reader judges a source by what one read gives, so this read must not be a short one.
    start_.resize(is_live() ? 1 << 20 : kMagicBytes);
    start_.resize(pipe_.read(start_));
    held_ = start_;
    if (const auto compression = sniff_compression(held_))
      contents_.emplace(pipe_, *compression, std::exchange(held_, {}), may_be_constant_);
  }

  ByteSource& pipe_;
  bool may_be_constant_;
  bool has_looked_ = false;
  std::vector<std::byte> start_;
  std::span<const std::byte> held_;
  std::optional<DecompressedSource> contents_;
};

// Returns the contents of a source that is or may be compressed, or null for one that is to be read as it is.
std::unique_ptr<ByteSource> open_contents(const std::string& format, const ReadContext& context) {
  ByteSource& file = context.source;
  const std::string named = compression_of(context.name);
  const bool may_be_constant = format == "raw" || format == "npy";
  // These formats may start with any bytes, so only the name tells.
  if (named.empty() && (format == "raw" || format == "vecs" || file.link() != Link::stream)) return nullptr;
  if (!file.size() || file.is_live()) {
    if (!named.empty())
      return std::make_unique<DecompressedSource>(file, compression_named(named), std::span<std::byte>(),
                                                  may_be_constant);
    return file.size() ? nullptr : std::make_unique<SniffedPipe>(file, may_be_constant);
  }
  std::array<std::byte, kMagicBytes> buffer{};
  const auto start = std::span(buffer).first(file.read(buffer));
  const std::optional<Compression> compression = sniff_compression(start);
  if (!compression && !named.empty()) {
    throw Error("the file is cut off, or is not {} data; if it is not compressed, rename it to {}", named,
                std::filesystem::path(without_compression(context.name)).filename().string());
  }
  if (!compression) {
    file.seek(0);
    return nullptr;
  }
  auto contents = std::make_unique<DecompressedSource>(file, *compression, start, may_be_constant);
  // These give the same result from a pipe, or call make_seekable() in the cases where they would not.
  constexpr auto kSequential = std::to_array<std::string_view>({"csv", "jsonl", "npy", "raw", "ply", "vecs"});
  if (std::ranges::count(kSequential, format) == 0) make_seekable(*contents);
  return contents;
}

class DecompressingReader : public Reader {
 public:
  DecompressingReader(std::unique_ptr<ByteSource> contents,
                      const decltype(FileFormat::make_reader)& make_reader, const Settings& settings,
                      const ReadContext& context)
      : contents_(std::move(contents)),
        context_(with_other_source(context, *contents_)),
        reader_(make_reader(settings, context_)) {}

  Schema open() override { return reader_->open(); }
  std::optional<Rows> next() override {
    std::optional<Rows> rows = reader_->next();
    // A reader that knows its length stops short of the checksum.
    if (!rows && !contents_->size() && can_read_again(*contents_)) {
      std::array<std::byte, 4096> rest{};
      contents_->read(rest);
    }
    return rows;
  }
  [[nodiscard]] std::optional<int64_t> length() const override { return reader_->length(); }
  void seek(int64_t row) override { reader_->seek(row); }

 private:
  std::unique_ptr<ByteSource> contents_;
  ReadContext context_;
  std::unique_ptr<Reader> reader_;
};

void add_decompression(FileFormat& format) {
  if (format.make_reader == nullptr) return;
  const auto open = [name = format.name, opens_paths = format.opens_paths](const ReadContext& context) {
    if (opens_paths && !compression_of(context.name).empty())
      throw Error("{} cannot be read from a compressed file; decompress it first", name);
    return opens_paths ? nullptr : open_contents(name, context);
  };
  format.make_reader = [open, plain = format.make_reader](
                           const Settings& settings, const ReadContext& context) -> std::unique_ptr<Reader> {
    std::unique_ptr<ByteSource> contents = open(context);
    if (!contents) return plain(settings, context);
    return std::make_unique<DecompressingReader>(std::move(contents), plain, settings, context);
  };
  if (format.list_streams == nullptr) return;
  format.list_streams = [open, plain = format.list_streams](const Settings& settings,
                                                            const ReadContext& context) {
    const std::unique_ptr<ByteSource> contents = open(context);
    return plain(settings, contents ? with_other_source(context, *contents) : context);
  };
}

Bytes compress_part(Codec& codec, std::span<const std::byte> in, bool is_last) {
  const auto packed = std::make_shared<std::vector<std::byte>>();
  for (bool has_ended = false; is_last ? !has_ended : !in.empty();) {
    const size_t used = packed->size();
    packed->resize(used + in.size() / 2 + 4096);
    std::span<std::byte> room = std::span(*packed).subspan(used);
    has_ended = codec.step(in, room, is_last);
    packed->resize(packed->size() - room.size());
  }
  return {packed, packed->data(), packed->size()};
}

// Compresses what another writer writes. Members are independent, so each core makes its own.
class CompressingWriter : public Writer, private ByteSink {
 public:
  CompressingWriter(const decltype(FileFormat::make_writer)& make_writer, const Settings& settings,
                    const Schema& schema, const WriteContext& context)
      : sink_(context.sink),
        compression_(compression_named(settings.text(kCompress))),
        context_{*this, context.reporter, context.may_lag, context.is_live},
        tasks_(settings.has("threads") ? settings.integer("threads") : 0) {
    // zstd is fast on one core, and some of its bindings stop without a word after the first member.
    if (compression_ == Compression::zstd && !context.is_live)
      only_member_ = make_compressor(compression_, false);
    writer_ = make_writer(settings, schema, context_);
  }

  void finish() override {
    writer_->finish();
    if (only_member_) return sink_.write(compress_part(*only_member_, {}, true));
    if (!pending_.empty() || !has_members_) start_member();
    while (!tasks_.empty()) sink_.write(tasks_.finish_oldest());
  }

 private:
  static constexpr size_t kMemberBytes = 1'800'000;  // Two blocks of bzip2.

  void write_rows(const Schema& schema, const Rows& rows) override { writer_->write(schema, rows); }
  // The inner writer makes its own check.
  [[nodiscard]] bool holds_long_integers() const override { return true; }

  void write(Bytes bytes) override {
    std::span<const std::byte> rest = bytes.as<const std::byte>();
    if (only_member_) return sink_.write(compress_part(*only_member_, rest, false));
    // A recording must be a whole file after each write.
    if (context_.is_live) {
      has_members_ = true;
      return sink_.write(compress_part(*make_compressor(compression_, true), rest, true));
    }
    while (!rest.empty()) {
      const auto part = rest.first(std::min(rest.size(), kMemberBytes - pending_.size()));
      pending_.insert(pending_.end(), part.begin(), part.end());
      rest = rest.subspan(part.size());
      if (pending_.size() == kMemberBytes) start_member();
    }
  }
  [[nodiscard]] bool can_rewrite() const override { return false; }
  void rewrite_start(Bytes /*bytes*/) override { throw Error("compressed output cannot be rewritten"); }

  void start_member() {
    while (tasks_.is_full()) sink_.write(tasks_.finish_oldest());
    has_members_ = true;
    tasks_.start([compression = compression_, plain = std::exchange(pending_, {})] {
      return compress_part(*make_compressor(compression, false), plain, true);
    });
  }

  ByteSink& sink_;
  Compression compression_;
  WriteContext context_;
  std::unique_ptr<Codec> only_member_;
  std::vector<std::byte> pending_;
  bool has_members_ = false;
  OrderedTasks<Bytes> tasks_;
  std::unique_ptr<Writer> writer_;
};

}  // namespace

std::string compression_of(const std::string& path) {
  const std::string extension = compression_extension_of(path);
  const size_t place = std::ranges::find(kCompressionExtensions, extension) - kCompressionExtensions.begin();
  return place < kCompressionNames.size() ? std::string(kCompressionNames.at(place)) : "";
}

std::string extension_for(const std::string& compression) {
  const auto place = static_cast<size_t>(compression_named(compression));
  return place < kCompressionExtensions.size() ? std::string(kCompressionExtensions.at(place)) : "";
}

std::string without_compression(const std::string& path) {
  return path.substr(0, path.size() - compression_extension_of(path).size());
}

std::string stem_of(const std::string& path) {
  return std::filesystem::path(without_compression(path)).stem();
}

std::vector<FileFormat> with_decompression(std::vector<FileFormat> formats) {
  std::ranges::for_each(formats, add_decompression);
  return formats;
}

bool can_compress(const FileFormat& format) {
  return std::ranges::count(format.write_properties, kCompress, &Property::name) > 0;
}

FileFormat with_compression(FileFormat format) {
  std::vector<Choice> choices = {{"none", "No compression"}};
  for (size_t i = 0; i < kCompressionNames.size(); ++i)
    choices.push_back(
        {std::string(kCompressionNames.at(i)), fmt::format("As in a {} file", kCompressionExtensions.at(i))});
  format.write_properties.push_back(Property::choice(
      kCompress, "Compress the output; the command takes this from an ending such as .gz", choices));
  format.make_writer = [plain = format.make_writer](const Settings& settings, const Schema& schema,
                                                    const WriteContext& context) -> std::unique_ptr<Writer> {
    if (settings.text(kCompress) == "none") return plain(settings, schema, context);
    return std::make_unique<CompressingWriter>(plain, settings, schema, context);
  };
  return format;
}

}  // namespace sig
