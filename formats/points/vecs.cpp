#include "formats/points/vecs.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <utility>

#include "formats/binary/records.h"
#include "formats/points/scanner.h"
#include "kernels/base/error.h"

namespace sig {
namespace {

static_assert(std::endian::native == std::endian::little, "the cells of a vector are copied as they are");

// Each vector is its dimension as an int32, and then its cells.
class VecsReader : public Reader {
 public:
  VecsReader(ReadContext context, Scalar scalar) : context_(std::move(context)), scanner_(context_.source) {
    schema_.type.scalar = scalar;
  }

  Schema open() override {
    if (scanner_.peek(1).empty()) throw Error("there are no rows: the file is empty");
    schema_.columns = dimension();
    if (schema_.columns < 1 || schema_.columns > kMaxColumns) {
      throw Error(
          at_row(1),
          "the dimension is {}, and the limit is 1 to {} columns; this is not an fvecs, bvecs or ivecs file",
          schema_.columns, kMaxColumns);
    }
    return schema_;
  }

  std::optional<Rows> next() override {
    if (scanner_.peek(1).empty()) return std::nullopt;
    const size_t size = schema_.row_bytes();
    const int64_t most = rows_in_buffer(context_, size);
    const Bytes block = context_.allocate(most * size);
    Rows rows;
    rows.offset = row_;
    do {
      if (const int32_t found = dimension(); found != schema_.columns) {
        throw Error(at(place()),
                    "the dimension is {}, but that of row 1 is {}; the vectors are unequal, or their cells "
                    "are not {}",
                    found, schema_.columns, schema_.type.name());
      }
      std::memcpy(block.data + rows.count * size, need(sizeof(int32_t) + size) + sizeof(int32_t), size);
      scanner_.skip(sizeof(int32_t) + size);
      ++row_;
    } while (++rows.count < most && !scanner_.would_wait() && !scanner_.peek(1).empty());
    rows.values = block.slice(0, rows.count * size);
    return rows;
  }

  // The rows have no rate, so nothing seeks in them.
  [[nodiscard]] std::optional<int64_t> length() const override {
    const auto size = context_.source.size();
    return size ? std::optional<int64_t>(*size / (sizeof(int32_t) + schema_.row_bytes())) : std::nullopt;
  }

 private:
  [[nodiscard]] std::string place() const {
    return fmt::format("row {}, at byte {}", row_ + 1, scanner_.position());
  }

  const char* need(size_t count) {
    const std::string_view bytes = scanner_.peek(count);
    if (bytes.size() < count)
      throw Error(at(place()), "the file is cut off after {} of the row's bytes", bytes.size());
    return bytes.data();
  }

  int32_t dimension() {
    int32_t value = 0;
    std::memcpy(&value, need(sizeof value), sizeof value);
    return value;
  }

  ReadContext context_;
  Scanner scanner_;
  Schema schema_;
  int64_t row_ = 0;
};

// Reads Lowe's SIFT text. Line 1 has the number of keypoints and the dimension. Each keypoint then starts a
// line with its row, column, scale and orientation, and its descriptor follows on any number of lines.
class SiftReader : public Reader {
 public:
  explicit SiftReader(ReadContext context) : context_(std::move(context)), scanner_(context_.source) {}

  Schema open() override {
    scanner_.start_text();
    const auto line = scanner_.filled_line();
    if (!line) throw Error("there are no rows: the file is empty");
    std::string_view words = *line;
    const auto count = count_in(take_word(words));
    const auto dimension = count_in(take_word(words));
    if (!count || !dimension || *dimension == 0 || !take_word(words).empty()) {
      throw Error(at_line(scanner_.line_number()),
                  "Lowe's SIFT text starts with the number of keypoints and their dimension, not with {}; a "
                  "plain table is read with `input-format=csv`",
                  quoted_word(*line));
    }
    count_ = *count;
    schema_.type.scalar = Scalar::u8;
    schema_.columns = *dimension;
    check_columns(schema_.columns);
    return schema_;
  }

  std::optional<Rows> next() override {
    if (row_ == count_) {
      if (!std::exchange(ended_, true) && scanner_.filled_line()) {
        context_.reporter.warn(Code::left_out, at_line(scanner_.line_number()),
                               "more follows the {} that the first line counts, and is not read",
                               counted(count_, "keypoint", "keypoints"));
      }
      return std::nullopt;
    }
    const int64_t most = std::min(rows_in_buffer(context_, schema_.columns), count_ - row_);
    const Bytes block = context_.allocate(most * schema_.columns);
    const auto lines = std::make_shared<LineMap>();
    Rows rows;
    rows.offset = row_;
    do {
      lines->add(rows.count,
                 read_keypoint(block.slice(rows.count * schema_.columns, schema_.columns).as<uint8_t>()));
      ++row_;
    } while (++rows.count < most && !scanner_.would_wait());
    rows.values = block.slice(0, rows.count * schema_.columns);
    rows.lines = lines;
    return rows;
  }

  [[nodiscard]] std::optional<int64_t> length() const override { return count_; }

 private:
  static constexpr int kFrameNumbers = 4;

  [[nodiscard]] std::string place() const {
    return fmt::format("line {}, keypoint {} of {}", scanner_.line_number(), row_ + 1, count_);
  }

  std::string_view next_word() {
    if (const std::string_view word = take_word(words_); !word.empty()) return word;
    const auto line = scanner_.filled_line();
    if (!line) throw Error(at(place()), "the file is cut off after this line");
    words_ = *line;
    return take_word(words_);
  }

  // Returns the line that the keypoint starts on.
  int64_t read_keypoint(std::span<uint8_t> descriptor) {
    int64_t line = 0;
    for (int i = 0; i < kFrameNumbers; ++i) {
      const std::string_view word = next_word();
      if (i == 0) line = scanner_.line_number();
      if (!number_in<double>(word)) throw Error(at(place()), "{} is no number", quoted_word(word));
      if (scanner_.line_number() != line) {
        throw Error(at(place()),
                    "line {} does not hold a keypoint's row, column, scale and orientation; the descriptor "
                    "above it may be longer than {}",
                    line, descriptor.size());
      }
    }
    for (uint8_t& cell : descriptor) {
      const std::string_view word = next_word();
      const double value = number_in<double>(word).value_or(-1);
      if (value < 0 || value > UINT8_MAX || value != std::trunc(value)) {
        throw Error(at(place()), "{} is no whole number from 0 to 255, or the descriptor is shorter than {}",
                    quoted_word(word), descriptor.size());
      }
      cell = static_cast<uint8_t>(value);
    }
    if (!take_word(words_).empty())
      throw Error(at(place()), "the descriptor does not have the dimension {} of the first line",
                  descriptor.size());
    words_ = {};
    return line;
  }

  ReadContext context_;
  Scanner scanner_;
  Schema schema_;
  std::string_view words_;  // The rest of the line in hand.
  int64_t count_ = 0;
  int64_t row_ = 0;
  bool ended_ = false;
};

std::unique_ptr<Reader> make_reader(const Settings& settings, const ReadContext& context) {
  const std::string& chosen = settings.text(kVariant);
  const std::string extension = chosen == "auto" ? extension_of(context.name) : "." + chosen;
  if (extension == ".fvecs") return std::make_unique<VecsReader>(context, Scalar::f32);
  if (extension == ".bvecs") return std::make_unique<VecsReader>(context, Scalar::u8);
  if (extension == ".ivecs") return std::make_unique<VecsReader>(context, Scalar::i32);
  if (extension == ".sift" || extension == ".key") return std::make_unique<SiftReader>(context);
  throw Error("the name does not say what the vectors are; give `variant=fvecs`, bvecs, ivecs or sift");
}

}  // namespace

FileFormat vecs_format() {
  FileFormat format;
  format.name = "vecs";
  format.media_type = "application/x-vecs";
  format.extensions = {".fvecs", ".bvecs", ".ivecs", ".sift", ".key"};
  format.variants = {"fvecs", "bvecs", "ivecs", "sift"};
  format.read_properties = {Property::choice(kVariant, "What the vectors are; auto: by extension",
                                             {{"auto", "Go by the extension"},
                                              {"fvecs", "Vectors of 32-bit floats"},
                                              {"bvecs", "Vectors of bytes"},
                                              {"ivecs", "Vectors of 32-bit integers"},
                                              {"sift", "Lowe's text of SIFT keypoints"}})};
  format.make_reader = make_reader;
  return format;
}

}  // namespace sig
