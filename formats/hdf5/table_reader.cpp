#include <algorithm>
#include <utility>

#include "formats/arrow/build.h"
#include "formats/arrow/reader.h"
#include "formats/hdf5/cf.h"
#include "formats/hdf5/readers.h"
#include "formats/table/labels.h"

namespace sig::hdf5 {
namespace {

Bytes filled_bytes(size_t size, uint8_t byte) {
  Bytes bytes = allocate_bytes(size);
  std::ranges::fill(bytes.as<uint8_t>(), byte);
  return bytes;
}

void add_buffer(arrow::Data& data, const Bytes& bytes) {
  data.buffers.push_back(bytes.data);
  data.owners.push_back(bytes.owner);
}

std::string arrow_format_of(const std::string& code) {
  constexpr std::string_view kCodes = "i1c u1C i2s u2S i4i u4I i8l u8L f4f f8g";
  return {kCodes[kCodes.find(code) + 2]};
}

// One dataset, as the columns that it gives to a table: one for each leaf and each index of its other axis.
class ColumnSource {
 public:
  ColumnSource(const Catalog& catalog, const Entry& entry, const Stream& stream)
      : row_axis_(entry.shape.size() == 2 && stream.dimension != nullptr &&
                          entry.dimensions[0] != stream.dimension
                      ? 1
                      : 0),
        dataset_(catalog.open(entry, row_axis_)),
        leaves_(dataset_->element.leaves),
        stride_(dataset_->element.size) {
    if (entry.shape.empty() || entry.shape.size() > 2)
      throw Error("a table has one or two dimensions, and its shape is {}", shape_text(entry.shape));
    stored_width_ = width_ = entry.shape.size() == 2 ? entry.shape[1 - row_axis_] : 1;
    if (width_ > (1 << 17) / std::ssize(leaves_)) throw Error("its rows have too many cells for a table");
    // The classic model stores a string as an array of characters.
    if (entry.is_text && stride_ == 1 && entry.shape.size() == 2 && row_axis_ == 0 && width_ > 0)
      stride_ = leaves_[0].size = std::exchange(width_, 1);
    const bool is_plain = dataset_->element.is_plain();
    if (is_plain && dataset_->attributes.text("dtype") == "bool") leaves_[0].kind = Leaf::boolean;
    for (const Leaf& leaf : leaves_)
      codings_.push_back(is_plain ? Coding(catalog.file(), *dataset_) : Coding(leaf.code));
    if (entry.shape.size() == 2 && width_ == stored_width_) {
      is_matrix = true;
      other_dimension = entry.dimensions[1 - row_axis_];
    }
  }

  [[nodiscard]] const Dataset& dataset() const { return *dataset_; }
  [[nodiscard]] const Coding& coding() const { return codings_[0]; }
  [[nodiscard]] int64_t rows() const { return dataset_->shape[row_axis_]; }
  [[nodiscard]] int64_t width() const { return width_; }
  [[nodiscard]] size_t row_bytes() const { return width_ * stride_ + 8 * width_ * leaves_.size(); }

  // A variable may be shorter than its dimension. Its last cells are then missing.
  void add_columns(int64_t first, int64_t count, arrow::Data& batch) {
    const int64_t held = std::clamp<int64_t>(rows() - first, 0, count);
    const Bytes cells = allocate_bytes(held * width_ * stride_);
    Box box{Shape(dataset_->shape.size()), Shape(dataset_->shape.size(), stored_width_)};
    box.start[row_axis_] = first;
    box.count[row_axis_] = held;
    const auto strings = cells.size > 0 ? dataset_->read(box, cells.data) : nullptr;
    for (int64_t index = 0; index < width_; ++index) {
      const std::byte* start = cells.data + index * stride_ * (row_axis_ == 0 ? 1 : held);
      for (size_t i = 0; i < leaves_.size(); ++i) {
        const StridedCells column{start + leaves_[i].offset, stride_ * (row_axis_ == 0 ? width_ : 1), held};
        arrow::Data& data =
            batch.children.emplace_back(in_dataset(dataset_->path, [&] { return pack(i, column, count); }));
        data.name = dotted(names[index], leaves_[i].name);
        data.metadata = metadata;
      }
    }
  }

  void summarize(Reporter& reporter) { codings_[0].summarize(as_utf8(dataset_->path), reporter); }

  bool is_matrix = false;
  const Entry* other_dimension = nullptr;
  std::vector<std::string> names;  // One for each index of the other axis.
  std::string metadata;
  std::optional<DateCoding> dates;

 private:
  arrow::Data pack(size_t index, const StridedCells& cells, int64_t count) {
    const Leaf& leaf = leaves_[index];
    arrow::Data data;
    data.length = count;
    const Bytes validity = filled_bytes(count / 8 + 1, 0xFF);
    auto* bits = validity.as<uint8_t>().data();
    for (int64_t row = cells.count; row < count; ++row) clear_bit(bits, row);
    add_buffer(data, validity);
    if (leaf.is_text()) {
      add_texts(data, bits, [&](int64_t row) { return leaf.text(cells.first + row * cells.stride); });
    } else {
      add_numbers(data, bits, leaf, codings_[index], cells);
    }
    if (std::ranges::any_of(validity.as<uint8_t>(), [](uint8_t byte) { return byte != 0xFF; }))
      data.null_count = -1;
    return data;
  }

  void add_numbers(arrow::Data& data, uint8_t* bits, const Leaf& leaf, Coding& coding,
                   const StridedCells& cells) const {
    const std::string& code = coding.code();
    const size_t size = code[1] - '0';
    Bytes values = allocate_bytes(data.length * size);
    std::ranges::fill(values.as<uint8_t>().subspan(cells.count * size), 0);
    coding.decode(cells, values.data, bits);
    const auto integer_at = [&](int64_t row) {
      int64_t integer = 0;
      with_code(code, [&]<class T>(T) { integer = static_cast<int64_t>(+values.as<const T>()[row]); });
      return integer;
    };
    data.format = arrow_format_of(code);
    if (leaf.kind == Leaf::label && code[0] != 'f') {
      return add_texts(data, bits, [&](int64_t row) {
        const auto label = leaf.labels.find(integer_at(row));
        return label != leaf.labels.end() ? label->second : "";
      });
    }
    if (leaf.kind == Leaf::boolean && code[0] != 'f') {
      const Bytes truths = filled_bytes(data.length / 8 + 1, 0xFF);
      for (int64_t row = 0; row < data.length; ++row) {
        if (integer_at(row) == 0) clear_bit(truths.as<uint8_t>().data(), row);
      }
      values = truths;
      data.format = "b";
    } else if (dates) {
      const Bytes counts = std::exchange(values, allocate_bytes(data.length * sizeof(int64_t)));
      dates->decode(counts.data, values.as<int64_t>(), bits);
      data.format = (dates->tick_exp == -9 ? "tsn:" : "tsu:") + dates->zone;
    }
    add_buffer(data, values);
  }

  // An empty string is NetCDF's fill value, so it is missing.
  template <class Text>
  static void add_texts(arrow::Data& data, uint8_t* bits, const Text& text_at) {
    const Bytes offsets = allocate_bytes((data.length + 1) * sizeof(int32_t));
    const auto texts = std::make_shared<std::string>();
    offsets.as<int32_t>()[0] = 0;
    for (int64_t row = 0; row < data.length; ++row) {
      const std::string text = (bits[row / 8] >> row % 8 & 1) != 0 ? text_at(row) : "";
      if (text.empty()) clear_bit(bits, row);
      *texts += text;
      if (texts->size() > INT32_MAX) throw Error("its strings are too long");
      offsets.as<int32_t>()[row + 1] = static_cast<int32_t>(texts->size());
    }
    data.format = "u";
    add_buffer(data, offsets);
    data.buffers.push_back(texts->data());
    data.owners.push_back(texts);
  }

  size_t row_axis_;
  std::unique_ptr<Dataset> dataset_;
  std::vector<Leaf> leaves_;
  std::vector<Coding> codings_;
  size_t stride_;  // Bytes of one cell.
  int64_t stored_width_ = 1;
  int64_t width_ = 1;
};

class VariablesReader final : public Reader {
 public:
  VariablesReader(std::shared_ptr<const Catalog> catalog, const Stream& stream, Settings settings,
                  const ReadContext& context)
      : catalog_(std::move(catalog)), context_(context) {
    size_t row_bytes = 1;
    for (const Entry* entry : stream.variables) {
      const ColumnSource& source = *sources_.emplace_back(
          in_dataset(entry->path, [&] { return std::make_unique<ColumnSource>(*catalog_, *entry, stream); }));
      rows_ = std::max(rows_, source.rows());
      row_bytes += source.row_bytes();
      for (const std::string& member : source.dataset().element.left_out)
        context.reporter.warn(Code::left_out,
                              "the member '{}' holds neither numbers nor text, and is left out", member);
    }
    if (rows_ == 0) throw Error("'{}' has no rows", stream.info.name);
    // Each column of a batch has a cost of its own, so wide rows get larger batches.
    batch_rows_ = static_cast<int64_t>(
        std::max({(2 << 20) / row_bytes, std::min<size_t>(256, (32 << 20) / row_bytes), size_t{1}}));
    name_columns(stream);
    choose_time(stream, settings);
    arrow::InputStream batches(*next_batch(), [this] { return next_batch(); });
    reader_ = arrow::make_file_reader(std::move(batches), rows_, settings, context_);
  }

  Schema open() override {
    Schema schema = reader_->open();
    schema.notes.merge(notes_);
    return schema;
  }

  std::optional<Rows> next() override {
    std::optional<Rows> rows = reader_->next();
    for (size_t i = 0; !rows && i < sources_.size(); ++i) sources_[i]->summarize(context_.reporter);
    return rows;
  }

 private:
  void name_columns(const Stream& stream) {
    const std::string group =
        stream.dimension != nullptr ? stream.dimension->group() : stream.info.name + '/';
    notes_[note_key("group")] = group;
    if (context_.hint == ReadHint::regrid) notes_[note_key("regridded")] = "yes";
    keep_attributes(notes_, "", catalog_->file().attributes());
    const auto matrices =
        std::ranges::count_if(sources_, [](const auto& source) { return source->is_matrix; });
    if (matrices > 1 && context_.hint == ReadHint::regrid)
      throw Error("{} variables of '{}' have a second dimension; name the one to regrid with `stream`",
                  matrices, stream.info.name);
    for (size_t i = 0; i < sources_.size(); ++i) {
      ColumnSource& source = *sources_[i];
      const Entry& entry = *stream.variables[i];
      const Attributes& attributes = source.dataset().attributes;
      std::string name = entry.group() == group ? entry.name() : as_utf8(entry.path);
      if (!source.dataset().element.leaves[0].name.empty() && stream.dimension == nullptr) name.clear();
      if (attributes.contains("column_name")) name = attributes.text("column_name");
      if (!name.empty()) keep_attributes(notes_, name, attributes);
      if (const std::string units = attributes.text("units"); !units.empty())
        source.metadata = arrow::metadata_entry("units", units);
      source.names = {name};
      if (source.is_matrix) name_knots(source, name, matrices == 1);
    }
  }

  // The columns of a table's only matrix are named by its coordinates alone, which makes them knots.
  void name_knots(ColumnSource& source, const std::string& name, bool is_only) {
    const Coordinates coordinates(*catalog_, source.other_dimension, source.width());
    source.names = coordinates.names();
    const bool has_knots = is_only && !source.names.empty();
    for (int64_t i = std::ssize(source.names); i < source.width(); ++i)
      source.names.push_back(std::to_string(i));
    for (std::string& own : source.names) own = dotted(has_knots ? "" : name, own);
    if (source.other_dimension == nullptr) return;
    if (has_knots) notes_[note_key("knots")] = name;
    notes_[note_key("dimension", name)] = source.other_dimension->name();
    notes_[note_key("type", name)] = source.coding().code();
    keep_attributes(notes_, source.other_dimension->name(), coordinates.attributes);
  }

  // The table's time becomes dates, as do variables with a calendar. Others, such as offsets from a start,
  // stay numbers with their units.
  void choose_time(const Stream& stream, Settings& settings) {
    const std::string wanted = settings.text("time");
    const bool names_one = std::ranges::any_of(
        sources_, [&](const auto& source) { return source->names == std::vector{wanted}; });
    for (size_t i = 0; i < sources_.size(); ++i) {
      ColumnSource& source = *sources_[i];
      const bool is_default = stream.variables[i] == stream.time;
      const bool is_time = names_one && !wanted.empty() ? source.names == std::vector{wanted} : is_default;
      if (is_default) source.metadata = arrow::metadata_entry("gst-sig:time", "");
      const bool has_calendar = !source.is_matrix && source.dataset().attributes.contains("calendar");
      if (!(is_time || is_default || has_calendar) || !source.dataset().element.is_plain()) continue;
      source.dates = DateCoding::of(source.dataset(), source.coding(), context_.reporter);
      const std::string units = source.dataset().attributes.text("units");
      if (source.dates) {
        if (!is_default) source.metadata.clear();
        notes_.erase(note_key("attribute", source.names[0] + "\tunits"));
        notes_.erase(note_key("attribute", source.names[0] + "\tcalendar"));
      } else if (const auto unit = csv::time_unit_named(units.substr(0, units.find(' '))); unit && is_time) {
        if (settings.text("time-unit") == "auto" && unit->exponent >= -9)
          settings.set("time-unit", std::string(unit->name));
      }
    }
  }

  std::optional<arrow::Data> next_batch() {
    if (next_row_ == rows_) return std::nullopt;
    arrow::Data batch;
    batch.format = "+s";
    batch.length = std::min(batch_rows_, rows_ - next_row_);
    batch.buffers = {nullptr};
    for (const auto& source : sources_) source->add_columns(next_row_, batch.length, batch);
    next_row_ += batch.length;
    return batch;
  }

  std::shared_ptr<const Catalog> catalog_;
  ReadContext context_;
  std::vector<std::unique_ptr<ColumnSource>> sources_;
  Notes notes_;
  int64_t rows_ = 0;
  int64_t batch_rows_ = 1;
  int64_t next_row_ = 0;
  std::unique_ptr<Reader> reader_;
};

}  // namespace

std::unique_ptr<Reader> read_table(std::shared_ptr<const Catalog> catalog, const Stream& stream,
                                   const Settings& settings, const ReadContext& context) {
  return std::make_unique<VariablesReader>(std::move(catalog), stream, settings, context);
}

}  // namespace sig::hdf5
