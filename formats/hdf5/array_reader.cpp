#include <algorithm>
#include <utility>

#include "formats/binary/records.h"
#include "formats/hdf5/cf.h"
#include "formats/hdf5/readers.h"
#include "formats/table/style.h"

namespace sig::hdf5 {
namespace {

// The cells of a dataset, unpacked, and with NaN for those that are missing.
class DecodedCells final : public ArraySource {
 public:
  DecodedCells(const Catalog& catalog, const Entry& entry, size_t row_axis)
      : dataset(catalog.open(entry, row_axis)) {
    if (dataset->element.is_plain())
      coding = in_dataset(entry.path, [&] { return Coding(catalog.file(), *dataset); });
    coding.use_floats();
  }

  [[nodiscard]] Dtype dtype() const {
    const Element& element = dataset->element;
    if (element.is_complex) return Dtype(fmt::format("c{}", element.size));
    return Dtype(element.leaves[0].kind == Leaf::boolean && !coding.changes_cells() ? "b1" : coding.code());
  }

  void read(const Box& box, const Bytes& into) override {
    const size_t size = dataset->element.size;
    const int64_t count = cells_in(box.count);
    const Bytes stored = coding.changes_cells() ? allocate_bytes(count * size) : into;
    dataset->read(box, stored.data);
    if (coding.changes_cells()) coding.decode({stored.data, size, count}, into.data, nullptr);
  }

  std::unique_ptr<Dataset> dataset;
  Coding coding{"f8"};
};

// The time coordinate of an array.
class TimeSource {
 public:
  TimeSource(const Catalog& catalog, const Entry& entry, Reporter& reporter)
      : dataset_(catalog.open(entry)), coding_(catalog.file(), *dataset_), name_(entry.name()) {
    dates_ = DateCoding::of(*dataset_, coding_, reporter);
    const std::string units = dataset_->attributes.text("units");
    style_.unit = csv::time_unit_named(units.substr(0, units.find(' '))).value_or(csv::TimeUnit());
    if (!dates_)
      dates_ = DateCoding(coding_.code(), style_.unit);
    else
      style_.patterns = {dates_->zone.empty()
                             ? "%Y-%m-%dT%H:%M:%S"
                             : (dates_->zone == "UTC" ? "%Y-%m-%dT%H:%M:%S%Z" : "%Y-%m-%dT%H:%M:%S%:z")};
  }

  [[nodiscard]] int64_t length() const { return dataset_->shape[0]; }

  // The rows are regular if all steps are equal. Dates stay stamps, and so get the defaults of a table.
  void describe(Schema& schema) {
    schema.time = {.timing = Timing::stamped, .tick_exp = dates_->tick_exp};
    if (const auto step = style_.has_dates() ? std::nullopt : even_step()) {
      schema.time.timing = Timing::regular;
      schema.time.rate = 1 / (*step * schema.time.tick());
      schema.time.origin = read(0, 1).as<int64_t>()[0];
    }
    style_.time_name = name_;
    style_.has_offset = !dates_->zone.empty();
    if (dates_->zone != "UTC") style_.zone = dates_->zone;
    csv::store_style(style_, schema);
    schema.is_text = false;
    Attributes attributes = dataset_->attributes;
    if (style_.has_dates())
      std::erase_if(attributes,
                    [](const auto& entry) { return entry.first == "units" || entry.first == "calendar"; });
    keep_attributes(schema.notes, name_, attributes);
  }

  Bytes read(int64_t first, int64_t count) {
    return in_dataset(dataset_->path, [&] {
      const Bytes stored = allocate_bytes(count * dataset_->element.size);
      const Bytes counts = allocate_bytes(count * sizeof(int64_t));
      Bytes ticks = allocate_bytes(count * sizeof(int64_t));
      std::vector<uint8_t> validity(count / 8 + 1, 0xFF);
      dataset_->read({{first}, {count}}, stored.data);
      coding_.decode({stored.data, dataset_->element.size, count}, counts.data, validity.data());
      dates_->decode(counts.data, ticks.as<int64_t>(), validity.data());
      if (std::ranges::any_of(validity, [](uint8_t byte) { return byte != 0xFF; }))
        throw Error("some of its times are missing; `input-rate` ignores the times");
      return ticks;
    });
  }

 private:
  std::optional<Int128> even_step() {
    constexpr int64_t kBatch = 1 << 16;
    std::optional<Int128> step;
    for (int64_t first = 0; first + 1 < length(); first += kBatch) {
      const Bytes bytes = read(first, std::min(kBatch + 1, length() - first));
      const auto ticks = bytes.as<const int64_t>();
      for (size_t i = 1; i < ticks.size(); ++i) {
        const Int128 own = Int128{ticks[i]} - ticks[i - 1];
        if (own <= 0 || own != step.value_or(own)) return std::nullopt;
        step = own;
      }
    }
    return step;
  }

  std::unique_ptr<Dataset> dataset_;
  Coding coding_;
  std::string name_;
  std::optional<DateCoding> dates_;
  csv::Style style_;
};

// Adds to the rows of an array what its dimensions and attributes say: times, or knots.
class DatasetReader final : public Reader {
 public:
  DatasetReader(std::shared_ptr<const Catalog> catalog, const Stream& stream, const Settings& settings,
                const ReadContext& context)
      : catalog_(std::move(catalog)), reporter_(context.reporter), name_(stream.info.name) {
    const Entry& entry = *stream.variables[0];
    const auto rank = std::max<int64_t>(std::ssize(entry.shape), 1);
    const bool is_regrid = context.hint == ReadHint::regrid;
    const auto axis = static_cast<size_t>((context.axis.value_or(is_regrid ? -1 : 0) % rank + rank) % rank);
    auto cells = std::make_unique<DecodedCells>(*catalog_, entry, is_regrid ? 0 : axis);
    cells_ = cells.get();
    ArrayInfo info{entry.shape, cells->dtype()};
    note_dimensions(entry, axis, info.notes);
    if (is_regrid) info.notes[note_key("regridded")] = "yes";
    reader_ =
        in_dataset(entry.path, [&] { return make_array_reader(std::move(cells), info, settings, context); });

    const Entry* dimension = entry.dimensions[axis];
    if (is_regrid) {
      // Down the rows of a matrix, the first column holds the knots.
      if (rank != 2 || context.axis != 0)
        knots_ = Coordinates(*catalog_, dimension, entry.shape[axis]).names();
    } else if (input_rate(settings) || settings.text("time") == "none") {
      return;
    } else if (dimension != nullptr && dimension == stream.dimension && stream.time->is_array) {
      times_.emplace(*catalog_, *stream.time, context.reporter);
      if (times_->length() < entry.shape[axis])
        throw Error("'{}' has fewer times than '{}' has rows", stream.time->name(), name_);
    } else if (cells_->dataset->attributes.numbers("time_axis") == std::vector<long double>(1, axis)) {
      read_rate(cells_->dataset->attributes);
    }
  }

  Schema open() override {
    Schema schema = reader_->open();
    if (std::ssize(knots_) == schema.columns) schema.names = std::move(knots_);
    if (rate_) schema.time = *rate_;
    if (times_) times_->describe(schema);
    if (schema.time.timing != Timing::stamped) times_.reset();
    return schema;
  }

  std::optional<Rows> next() override {
    std::optional<Rows> rows = reader_->next();
    if (rows && times_) rows->times = times_->read(rows->offset, rows->count);
    if (!rows) cells_->coding.summarize(name_, reporter_);
    return rows;
  }

  [[nodiscard]] std::optional<int64_t> length() const override {
    return times_ ? std::nullopt : reader_->length();
  }
  void seek(int64_t row) override { reader_->seek(row); }

 private:
  void note_dimensions(const Entry& entry, size_t axis, Notes& notes) const {
    notes[note_key("dataset")] = name_;
    notes[note_key("axis")] = std::to_string(axis);
    keep_attributes(notes, "", catalog_->file().attributes());
    keep_attributes(notes, name_, cells_->dataset->attributes);
    for (size_t i = 0; i < entry.dimensions.size() && !entry.is_scale; ++i) {
      if (entry.dimensions[i] == nullptr) continue;
      notes[note_key("rank")] = std::to_string(entry.shape.size());
      const std::string name = notes[note_key("dimension", std::to_string(i))] = entry.dimensions[i]->name();
      Coordinates coordinates(*catalog_, entry.dimensions[i], entry.shape[i]);
      if (coordinates.values.numbers.empty()) continue;
      notes[note_key("coordinates", std::to_string(i))] = coordinates.values.to_note();
      keep_attributes(notes, name, coordinates.attributes);
    }
  }

  void read_rate(const Attributes& attributes) {
    const auto exact = [&](const char* name) {
      const std::vector<long double> numbers = attributes.numbers(name);
      return numbers.empty() ? std::nullopt : parse_rational(fmt::to_string(static_cast<double>(numbers[0])));
    };
    const std::optional<Rational> rate = exact("sample_rate");
    if (!rate || *rate <= 0) return;
    rate_ = TimeAxis{.timing = Timing::regular, .rate = *rate};
    rate_->origin = to_int64((exact("start_time").value_or(0) / rate_->tick()).round());
  }

  std::shared_ptr<const Catalog> catalog_;
  Reporter& reporter_;
  std::string name_;
  std::unique_ptr<Reader> reader_;
  DecodedCells* cells_;  // Owned by `reader_`.
  std::vector<std::string> knots_;
  std::optional<TimeSource> times_;
  std::optional<TimeAxis> rate_;
};

}  // namespace

Coordinates::Coordinates(const Catalog& catalog, const Entry* dimension, int64_t length) {
  constexpr int64_t kMostCoordinates = 1 << 20;
  if (dimension == nullptr || !dimension->has_numbers || dimension->shape != Shape{length} ||
      length > kMostCoordinates)
    return;
  const std::unique_ptr<Dataset> dataset = catalog.open(*dimension);
  if (!dataset->element.is_plain()) return;
  Coding coding(catalog.file(), *dataset);
  const Bytes stored = allocate_bytes(length * dataset->element.size);
  const Bytes decoded = allocate_bytes(length * sizeof(double));
  std::vector<uint8_t> validity(length / 8 + 1);
  dataset->read({{0}, {length}}, stored.data);
  coding.decode({stored.data, dataset->element.size, length}, decoded.data, validity.data());
  values.code = coding.code();
  with_code(values.code, [&]<class T>(T) {
    values.numbers.assign(decoded.as<T>().begin(), decoded.as<T>().begin() + length);
  });
  attributes = dataset->attributes;
}

std::vector<std::string> Coordinates::names() const {
  std::vector<std::string> all;
  for (const long double number : values.numbers)
    with_code(values.code, [&]<class T>(T) { all.push_back(fmt::format("{}", static_cast<T>(number))); });
  return all;
}

std::unique_ptr<Reader> read_array(std::shared_ptr<const Catalog> catalog, const Stream& stream,
                                   const Settings& settings, const ReadContext& context) {
  return std::make_unique<DatasetReader>(std::move(catalog), stream, settings, context);
}

}  // namespace sig::hdf5
