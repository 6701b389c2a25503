#include <charconv>
#include <cmath>
#include <deque>
#include <limits>
#include <utility>

#include "formats/binary/dropped.h"
#include "formats/points/ply.h"
#include "formats/points/ply_layout.h"
#include "kernels/base/error.h"

namespace sig::ply {
namespace {

// The header starts with the row count, so on a pipe the rows are buffered until the count is known.
constexpr size_t kMostHeldBytes = 256 << 20;

// Values that a property could not hold as they were.
struct Changes {
  uint64_t count = 0;
  std::string first;
};

class PlyWriter : public Writer {
 public:
  PlyWriter(const Schema& schema, const WriteContext& context)
      : context_(context),
        layout_(layout_for(schema, context.reporter)),
        header_(layout_.header),
        holds_(!layout_.is_as_read && !context.sink.can_rewrite()),
        is_single_(schema.type.scalar == Scalar::f32) {
    warn_of_carried_columns(schema, "ply", context.reporter);
    // The header claims INT64_MAX vertices until finish(), so that readers reject an unfinished file.
    if (!layout_.is_as_read) layout_.set_count(INT64_MAX);
    if (!holds_) context.sink.write(to_bytes(header_.text()));
  }

  [[nodiscard]] bool keeps_chunks() const override { return layout_.is_as_read; }

  void write_chunk(const PassthroughChunk& chunk) override {
    if (chunk.place == PassthroughChunk::Place::within) {
      lists_.erase(0, std::exchange(lists_used_, 0));
      lists_.append(chunk.bytes.as<const char>().data(), chunk.bytes.size);
      return;
    }
    has_chunk_.at(chunk.place == PassthroughChunk::Place::after ? 1 : 0) = true;
    // Faces can overtake rows that a GStreamer element has delayed, so they wait for the last vertex.
    if (chunk.place == PassthroughChunk::Place::after && rows_ < header_.vertices().count) {
      held_.push_back(chunk.bytes);
    } else {
      context_.sink.write(chunk.bytes);
    }
  }

  void write_rows(const Schema& schema, const Rows& rows) override {
    spacing_.pass(schema, rows, [&](const Rows& even) { write_vertices(schema, even); });
  }

  void finish() override {
    if (layout_.is_as_read) {
      check_whole();
    } else {
      holds_ ? context_.sink.write(counted_header()) : context_.sink.rewrite_start(counted_header());
      release();
    }
    warn_of(rounded_, "rounded");
    warn_of(clipped_, "clipped");
    spacing_.summarize(context_.reporter);
  }

 private:
  [[nodiscard]] bool is_text() const { return header_.encoding == Encoding::ascii; }

  void write_vertices(const Schema& schema, const Rows& rows) {
    if (layout_.is_as_read && (rows.offset != rows_ || rows.count > header_.vertices().count - rows_))
      refuse_rows();
    const Bytes bytes =
        with_scalar(schema.type.scalar, [&](auto zero) { return encode<decltype(zero)>(rows); });
    rows_ += rows.count;
    if (!holds_) {
      context_.sink.write(bytes);
      if (rows_ == header_.vertices().count) release();
      if (context_.is_live && !layout_.is_as_read) context_.sink.rewrite_start(counted_header());
      return;
    }
    held_.push_back(bytes);
    held_bytes_ += bytes.size;
    if (held_bytes_ > kMostHeldBytes) {
      throw Error(
          "ply output past the limit of 256 MiB must go to a file, because its header counts the rows; for a "
          "pipe, use `output-format=raw` or csv");
    }
  }

  // The header for the rows so far. Its size does not depend on their number.
  Bytes counted_header() {
    layout_.set_count(rows_);
    return to_bytes(header_.text());
  }

  void release() {
    for (; !held_.empty(); held_.pop_front()) context_.sink.write(held_.front());
  }

  [[noreturn]] void refuse_rows() const {
    throw Error(at_row(rows_ + 1),
                "the rows are no longer the {} vertices that the PLY header and its faces refer to; some "
                "were dropped, added or moved on the way",
                header_.vertices().count);
  }
  [[noreturn]] static void miss_chunk() {
    throw Error(
        "the faces or lists of the PLY file did not arrive: an element on the way dropped their events");
  }

  void check_whole() const {
    if (rows_ != header_.vertices().count) refuse_rows();
    for (size_t i = 0; i < header_.elements.size(); ++i) {
      if (i != header_.vertex_element && header_.elements[i].has_data() &&
          !has_chunk_.at(i > header_.vertex_element ? 1 : 0))
        miss_chunk();
    }
  }

  void warn_of(const Changes& changes, const char* what) const {
    if (changes.count == 0) return;
    context_.reporter.warn(
        Code::inaccurate,
        "{} {} to fit an integer property, first at {}; `output-type=f64` writes coordinates as double",
        counted(changes.count, "value is", "values are"), what, changes.first);
  }

  template <class T>
  Bytes encode(const Rows& rows) {
    const std::vector<Property>& properties = header_.vertices().properties;
    const bool is_plain =
        header_.encoding == kNative && std::ranges::all_of(properties, [](const Property& p) {
          return !p.count_type &&
                 with_type(p.type, [](auto zero) { return std::is_same_v<decltype(zero), T>; });
        });
    if (is_plain) return rows.values;
    const T* cell = rows.values.as<const T>().data();
    std::string bytes;
    bytes.reserve(rows.values.size);
    for (int64_t row = 0; row < rows.count; ++row) {
      for (const Property& property : properties) {
        if (is_text() && &property != properties.data()) bytes += ' ';
        if (property.count_type) {
          bytes += next_list(property, *property.count_type);
          continue;
        }
        const auto value = static_cast<double>(*cell++);
        with_type(property.type,
                  [&](auto zero) { append(bytes, fit<decltype(zero)>(value, property, rows, row)); });
      }
      if (is_text()) bytes += header_.line_end;
    }
    return to_bytes(std::move(bytes));
  }

  std::string_view next_list(const Property& property, Type count_type) {
    const std::string_view rest = std::string_view(lists_).substr(lists_used_);
    size_t size = is_text() ? rest.find('\n') : size_of(count_type);
    if (!is_text() && size <= rest.size())
      size += static_cast<size_t>(load(rest.data(), count_type, header_.encoding)) * size_of(property.type);
    if (size > rest.size()) miss_chunk();
    lists_used_ += size + (is_text() ? 1 : 0);
    return rest.substr(0, size);
  }

  static std::string place_of(double value, const Property& property, const Rows& rows, int64_t row) {
    return fmt::format("{}, where {} {} is {:.9g}", rows.describe(row), name_of(property.type),
                       quoted_word(property.name), value);
  }

  template <class T>
  T fit(double value, const Property& property, const Rows& rows, int64_t row) {
    using Limits = std::numeric_limits<T>;
    if constexpr (std::is_floating_point_v<T>) {
      if (std::isfinite(value) && std::isinf(static_cast<T>(value)))
        throw Error(at(place_of(value, property, rows, row)),
                    "the value is too large; give `output-type=f64`");
      return static_cast<T>(value);
    } else {
      if (std::isnan(value))
        throw Error(at(place_of(value, property, rows, row)),
                    "an integer cannot be missing; give `output-type=f64`");
      if (sizeof(T) == 4 && is_single_ && std::abs(value) >= 0x1p24) {
        throw Error(at(place_of(value, property, rows, row)),
                    "f32 has lost the last digits of this integer; leave out `output-type`");
      }
      const double whole = std::nearbyint(value);
      const double held = std::clamp<double>(whole, Limits::lowest(), Limits::max());
      if (held != value) {
        Changes& changes = held == whole ? rounded_ : clipped_;
        if (changes.count++ == 0) changes.first = place_of(value, property, rows, row);
      }
      return static_cast<T>(held);
    }
  }

  template <class T>
  void append(std::string& bytes, T value) const {
    if (is_text()) {
      std::array<char, 32> text{};
      bytes.append(text.data(), std::to_chars(text.data(), text.data() + text.size(), value).ptr);
      return;
    }
    auto stored = std::bit_cast<std::array<char, sizeof(T)>>(value);
    if (header_.encoding != kNative) std::ranges::reverse(stored);
    bytes.append(stored.data(), stored.size());
  }

  WriteContext context_;
  Layout layout_;
  const Header& header_;
  bool holds_;
  bool is_single_;
  std::deque<Bytes> held_;
  size_t held_bytes_ = 0;
  std::array<bool, 2> has_chunk_{};  // Before the vertices, and after.
  std::string lists_;
  size_t lists_used_ = 0;
  int64_t rows_ = 0;
  Changes rounded_;
  Changes clipped_;
  EvenSpacing spacing_{Message("write CSV")};
};

}  // namespace

std::unique_ptr<Writer> make_writer(const Settings& /*settings*/, const Schema& schema,
                                    const WriteContext& context) {
  return std::make_unique<PlyWriter>(schema, context);
}

}  // namespace sig::ply
