#include "formats/points/ply.h"

#include <cmath>
#include <limits>
#include <utility>

#include "formats/binary/records.h"
#include "formats/points/ply_header.h"
#include "kernels/base/error.h"

namespace sig::ply {
namespace {

std::optional<double> value_in(std::string_view word, Type type) {
  if (type == Type::f32) return number_in<float>(word);
  const auto value = number_in<double>(word);
  if (!value || type == Type::f64) return value;
  const bool fits = with_type(type, [&](auto zero) {
    using Limits = std::numeric_limits<decltype(zero)>;
    return *value >= Limits::lowest() && *value <= Limits::max() && *value == std::trunc(*value);
  });
  return fits ? value : std::nullopt;
}

// Whether the float `value` differs from its text by more than 0.001 and by more than one in the last digit.
// Map coordinates in metres that are declared as float do; text that was printed from a float never does.
bool has_lost_digits(std::string_view word, double value) {
  if (!(std::abs(value) >= 0x1p15) || word.find_first_of("eE") != std::string_view::npos) return false;
  const size_t point = word.find('.');
  if (point == std::string_view::npos) return false;
  // Zeros at the end may only fill a width.
  const auto decimals = static_cast<double>(word.find_last_not_of('0') - point);
  const double lost = std::abs(number_in<double>(word).value_or(value) - value);
  return decimals > 0 && lost > 1e-3 && lost > std::pow(10, -decimals);
}

// Reads the records of one element, and checks them.
class RecordReader {
 public:
  RecordReader(Scanner& scanner, const Header& header, const Element& element)
      : scanner_(scanner), header_(header), element_(element) {}

  [[nodiscard]] int64_t left() const { return element_.count - done_; }
  // A warning of the first value that has_lost_digits(), if any.
  [[nodiscard]] const Diagnostic& first_loss() const { return first_loss_; }
  [[nodiscard]] bool has_fixed_size() const { return !is_text() && !element_.has_lists(); }

  // Up to `most` records of a fixed size, and at least one.
  std::string_view block(int64_t most) {
    const size_t size = element_.least_bytes();
    const size_t count = std::min<size_t>(need(size).size() / size, std::min(most, left()));
    const std::string_view bytes = need(size).substr(0, count * size);
    scanner_.skip(bytes.size());
    done_ += static_cast<int64_t>(count);
    return bytes;
  }

  // Calls `number` with each single value and `list` with each list as it is stored, and returns the record.
  template <class Number, class List>
  std::string_view next(Number number, List list) {
    const std::string_view record = is_text() ? next_line(number, list) : next_bytes(number, list);
    ++done_;
    return record;
  }

 private:
  [[nodiscard]] bool is_text() const { return header_.encoding == Encoding::ascii; }

  [[nodiscard]] std::string place() const {
    const std::string record =
        fmt::format("element {} {} of {}", quoted_word(element_.name), done_ + 1, element_.count);
    return is_text() ? fmt::format("line {}, {}", scanner_.line_number(), record)
                     : fmt::format("byte {}, {}", scanner_.position(), record);
  }

  std::string_view need(size_t count) {
    const std::string_view bytes = scanner_.peek(count);
    if (bytes.size() < count) throw Error(at(place()), "the file is cut off");
    return bytes;
  }

  template <class Number, class List>
  std::string_view next_bytes(Number number, List list) {
    size_t size = 0;
    for (const Property& property : element_.properties) {
      const size_t start = size;
      const Type first = property.count_type.value_or(property.type);
      size += size_of(first);
      const double value = load(need(size).data() + start, first, header_.encoding);
      if (!property.count_type) {
        number(value);
        continue;
      }
      if (value >= 0) size += static_cast<size_t>(value) * size_of(property.type);
      if (value < 0 || size > kMaxRecordBytes) {
        throw Error(at(place()),
                    "list {} claims {} items, but the limit is 0 bytes to 256 MiB; the file is damaged",
                    quoted_word(property.name), value);
      }
      list(need(size).substr(start, size - start));
    }
    const std::string_view record = need(size).substr(0, size);
    scanner_.skip(size);
    return record;
  }

  double take_value(std::string_view& words, Type type, const Property& property) {
    const std::string_view word = take_word(words);
    if (const auto value = value_in(word, type)) {
      if (type == Type::f32 && first_loss_.message.empty() && has_lost_digits(word, *value)) {
        first_loss_ = {
            Code::inaccurate, at(place()),
            Message("{} is read as {}, since property {} is a float; declare it as double to keep all digits",
                    quoted_word(word), *value, quoted_word(property.name))};
      }
      return *value;
    }
    if (word.empty()) {
      throw Error(at(place()),
                  "too few values for property {}; the line is cut off, or a count in the header is wrong",
                  quoted_word(property.name));
    }
    throw Error(at(place()), "{} is no {}, as property {} needs", quoted_word(word), name_of(type),
                quoted_word(property.name));
  }

  template <class Number, class List>
  std::string_view next_line(Number number, List list) {
    const auto line = scanner_.filled_line();
    if (!line) throw Error(at(place()), "the file is cut off after this line");
    std::string_view words = *line;
    for (const Property& property : element_.properties) {
      const std::string_view start = words;
      const double value = take_value(words, property.count_type.value_or(property.type), property);
      if (!property.count_type) {
        number(value);
        continue;
      }
      if (value < 0) throw Error(at(place()), "list {} claims {} items", quoted_word(property.name), value);
      for (auto items = static_cast<int64_t>(value); items > 0; --items)
        take_value(words, property.type, property);
      const std::string_view text = start.substr(0, start.size() - words.size());
      list(text.substr(text.find_first_not_of(" \t\r")));
    }
    if (const std::string_view extra = take_word(words); !extra.empty()) {
      throw Error(at(place()), "{} is a value too many; the header has too few properties, or a wrong count",
                  quoted_word(extra));
    }
    return *line;
  }

  Scanner& scanner_;
  const Header& header_;
  const Element& element_;
  int64_t done_ = 0;
  Diagnostic first_loss_;
};

class PlyReader : public Reader {
 public:
  PlyReader(const Settings& settings, ReadContext context)
      : context_(std::move(context)), rate_(input_rate(settings)), scanner_(context_.source) {}

  Schema open() override {
    header_ = read_header(scanner_);
    if (const auto left = scanner_.bytes_left()) check_size(*left);
    schema_ = schema_of(header_);
    if (rate_) {
      schema_.time.timing = Timing::regular;
      schema_.time.rate = *rate_;
    }
    vertices_ = std::make_unique<RecordReader>(scanner_, header_, header_.vertices());
    return schema_;
  }

  std::optional<Rows> next() override {
    for (; element_ < header_.vertex_element; ++element_)
      pass_on(header_.elements[element_], PassthroughChunk::Place::before);
    if (vertices_->left() > 0)
      return schema_.type.scalar == Scalar::f32 ? read_rows<float>() : read_rows<double>();
    if (element_ == header_.elements.size()) return std::nullopt;
    while (++element_ < header_.elements.size())
      pass_on(header_.elements[element_], PassthroughChunk::Place::after);
    if (has_more())
      context_.reporter.warn(
          Code::left_out,
          "more data follows what the header lists, and is not read; a count there may be too low");
    return std::nullopt;
  }

  // length() is not overridden: a seek would separate the faces from their vertices.

 private:
  [[nodiscard]] bool is_text() const { return header_.encoding == Encoding::ascii; }

  void check_size(int64_t held) const {
    Int128 least = is_text() ? -1 : 0;  // A value takes a digit and a space, but the last needs no space.
    for (const Element& element : header_.elements) {
      least += Int128{element.count} * (is_text() ? 2 * element.properties.size() : element.least_bytes());
      if (least <= held) continue;
      throw Error(at_line(element.line + 1),
                  "the header claims {} of element {}, which takes at least {} bytes of data, but the file "
                  "holds {}; it is cut off or damaged",
                  element.count, quoted_word(element.name), Rational(least).to_string(), held);
    }
  }

  // Some programs end binary data with a line end.
  bool has_more() {
    if (is_text()) return scanner_.filled_line().has_value();
    const std::string_view rest = scanner_.peek(3);
    return !rest.empty() && rest != "\n" && rest != "\r\n";
  }

  void send(PassthroughChunk::Place place, std::string& bytes) const {
    if (!bytes.empty()) context_.pass_on({place, to_bytes(std::exchange(bytes, {}))});
  }

  void pass_on(const Element& element, PassthroughChunk::Place place) {
    if (!element.has_data()) return;
    RecordReader records(scanner_, header_, element);
    const bool has_fixed_size = records.has_fixed_size();
    std::string bytes;
    while (records.left() > 0) {
      bytes += has_fixed_size ? records.block(records.left())
                              : records.next([](double) {}, [](std::string_view) {});
      if (is_text()) bytes += header_.line_end;
      if (bytes.size() >= kBufferBytes) send(place, bytes);
    }
    send(place, bytes);
  }

  template <class T>
  Rows read_rows() {
    Rows rows;
    rows.offset = header_.vertices().count - vertices_->left();
    const int64_t most = std::min(rows_in_buffer(context_, schema_.row_bytes()), vertices_->left());
    const Bytes block = context_.allocate(most * schema_.row_bytes());
    T* cell = block.as<T>().data();
    const bool has_fixed_size = vertices_->has_fixed_size();
    const auto lines = std::make_shared<LineMap>();
    std::string lists;
    do {
      if (has_fixed_size) {
        rows.count += unpack(vertices_->block(most - rows.count), cell + rows.count * schema_.columns);
        continue;
      }
      vertices_->next([&](double value) { *cell++ = static_cast<T>(value); },
                      [&](std::string_view list) { lists.append(list).append(is_text() ? "\n" : ""); });
      if (is_text()) lines->add(rows.count, scanner_.line_number());
      ++rows.count;
    } while (rows.count < most && lists.size() < kBufferBytes && !scanner_.would_wait());
    if (!vertices_->first_loss().message.empty() && !std::exchange(warned_of_loss_, true))
      context_.reporter.report(vertices_->first_loss());
    send(PassthroughChunk::Place::within, lists);
    rows.values = block.slice(0, rows.count * schema_.row_bytes());
    if (is_text()) rows.lines = lines;
    return rows;
  }

  // A property at a time, so that its type is looked at once. Returns the number of rows.
  template <class T>
  int64_t unpack(std::string_view records, T* cells) const {
    const size_t size = header_.vertices().least_bytes();
    const size_t count = records.size() / size;
    const char* from = records.data();
    for (const Property& property : header_.vertices().properties) {
      with_type(property.type, [&](auto zero) {
        for (size_t row = 0; row < count; ++row)
          cells[row * schema_.columns] =
              static_cast<T>(load<decltype(zero)>(from + row * size, header_.encoding));
      });
      from += size_of(property.type);
      ++cells;
    }
    return static_cast<int64_t>(count);
  }

  ReadContext context_;
  std::optional<Rational> rate_;
  Scanner scanner_;
  Header header_;
  Schema schema_;
  std::unique_ptr<RecordReader> vertices_;
  bool warned_of_loss_ = false;
  size_t element_ = 0;  // The element being read.
};

}  // namespace
}  // namespace sig::ply

namespace sig {

FileFormat ply_format() {
  FileFormat format;
  format.name = "ply";
  format.media_type = "application/x-ply";
  format.extensions = {".ply"};
  format.read_properties = {input_rate_property()};
  format.check_read = [](const Settings& settings) { input_rate(settings); };
  format.make_reader = [](const Settings& settings, const ReadContext& context) -> std::unique_ptr<Reader> {
    return std::make_unique<ply::PlyReader>(settings, context);
  };
  format.make_writer = ply::make_writer;
  return format;
}

}  // namespace sig
