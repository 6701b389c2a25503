#include <algorithm>
#include <cstdlib>
#include <map>

#include "formats/array/layout.h"
#include "formats/hdf5/chunks.h"
#include "formats/hdf5/variable.h"
#include "formats/hdf5/writers.h"
#include "formats/text/numbers.h"
#include "kernels/base/error.h"

namespace sig::hdf5 {
namespace {

constexpr int64_t kChunkBytes = 1 << 20;

// Booleans and complex numbers are stored as h5py stores them.
Id type_of(const Dtype& dtype) {
  const std::string code = dtype.description().substr(1);
  if (code[0] == 'c') {
    Id pair(SIG_H5(H5Tcreate)(H5T_COMPOUND, dtype.size()));
    for (const size_t part : {0, 1}) SIG_H5(H5Tinsert)
    (pair, part == 0 ? "r" : "i", part * dtype.size() / 2, number_type(code == "c8" ? "f4" : "f8"));
    return pair;
  }
  if (code[0] != 'b') return Id(SIG_H5(H5Tcopy)(number_type(code)));
  Id truth(SIG_H5(H5Tenum_create)(number_type("i1")));
  for (const int8_t value : {0, 1}) SIG_H5(H5Tenum_insert)(truth, value == 0 ? "FALSE" : "TRUE", &value);
  return truth;
}

// Holds the first boxes, whose extent suggests the shape of the chunks.
class DatasetSink final : public ArraySink {
 public:
  DatasetSink(OutputFile& file, std::string name, const Dtype& dtype, bool is_live)
      : file_(file),
        name_(std::move(name)),
        type_(type_of(dtype)),
        cell_bytes_(static_cast<int64_t>(dtype.size())),
        is_live_(is_live) {}

  void write(const Shape& shape, const Box& box, const Bytes& cells) override {
    if (dataset.exists()) {
      dataset.grow(shape);
      return dataset.write(box, type_, cells.data);
    }
    const Bytes copy = allocate_bytes(cells.size);
    std::copy_n(cells.data, cells.size, copy.data);
    held_.emplace_back(box, copy);
    held_bytes_ += static_cast<int64_t>(cells.size);
    if (is_live_ || held_bytes_ >= kChunkBytes / 2) create(shape);
  }

  void finish(const Shape& shape) override { dataset.exists() ? dataset.grow(shape) : create(shape); }

  OutputDataset dataset;

 private:
  void create(const Shape& shape) {
    Shape chunk(shape.size(), 1);
    for (const auto& [box, cells] : held_) {
      for (size_t axis = 0; axis < chunk.size(); ++axis)
        chunk[axis] = std::max(chunk[axis], box.start[axis] + box.count[axis]);
    }
    if (is_live_) chunk[0] = 4096;
    for (int64_t& length : chunk) {
      while (length > 1 && cells_in(chunk) * cell_bytes_ > kChunkBytes) length = (length + 1) / 2;
    }
    dataset = {file_.group(), type_, shape, chunk, shape.size()};
    file_.link(name_, dataset.id());
    for (const auto& [box, cells] : std::exchange(held_, {})) dataset.write(box, type_, cells.data);
  }

  OutputFile& file_;
  std::string name_;
  Id type_;
  int64_t cell_bytes_;
  bool is_live_;
  std::vector<std::pair<Box, Bytes>> held_;
  int64_t held_bytes_ = 0;
};

class DatasetWriter final : public Writer {
 public:
  DatasetWriter(Schema schema, const WriteContext& context)
      : schema_(std::move(schema)),
        context_(context),
        path_(schema_.notes.contains(note_key("dataset")) ? note_of(schema_, "dataset") : "data"),
        axis_(std::strtoul(note_of(schema_, "axis").c_str(), nullptr, 10)),
        file_(context.path, path_.substr(0, path_.rfind('/') + 1), kept_attributes(schema_, "")),
        attributes_(kept_attributes(schema_, path_)) {
    if (schema_.type.is_complex() && !is_float(schema_.type.scalar))
      throw Error("HDF5 has no type for complex integers ({}); give `output-type=cf32`", schema_.type.name());
    const std::string name = path_.substr(path_.rfind('/') + 1);
    file_.reserve(name);
    // A rate and a start stand for regular times, unless they are dates or had a variable of their own.
    const TimeAxis& time = schema_.time;
    if (time.timing == Timing::stamped || (time.timing == Timing::regular && !time.name.empty()))
      time_.emplace(file_, schema_, time.name.empty() ? "time" : time.name);
    auto sink = std::make_unique<DatasetSink>(file_, name, Dtype(schema_), context.is_live);
    dataset_ = &sink->dataset;
    writer_ = make_array_writer(std::move(sink), schema_, context);
  }

  void finish() override {
    writer_->finish();
    describe();
  }

 private:
  // The array's writer checks for itself.
  [[nodiscard]] bool holds_long_integers() const override { return true; }

  void write_rows(const Schema& schema, const Rows& rows) override {
    if (rows.count == 0) return;
    // An array may come in parts, each of which repeats the times.
    is_first_part_ = is_first_part_ && (rows.offset >= next_offset_ || !layout_of(schema));
    const bool is_first = std::exchange(next_offset_, rows.offset + rows.count) == INT64_MIN;
    if (time_) {
      if (is_first_part_) time_->add(schema, rows, context_.reporter);
      Schema untimed = schema;
      untimed.time = {};
      writer_->write(untimed, rows);
      held_times_ += is_first_part_ ? rows.count : 0;
      if (held_times_ >= kTimeChunk) store_times();
    } else {
      if (is_first && schema.time.timing == Timing::regular) {
        attributes_["sample_rate"] = {"f8", {schema.time.rate.to_double()}};
        attributes_["start_time"] = {"f8", {(time_of(schema, rows, 0) * schema.time.tick()).to_double()}};
        attributes_["time_axis"] = {"i4", {static_cast<long double>(axis_)}};
      }
      writer_->write(schema, rows);
    }
    if (!context_.is_live || !dataset_->exists()) return;
    if (is_first || store_times()) describe();
    file_.flush();
  }

  bool store_times() {
    return time_ &&
           time_->variable.store(
               context_.is_live ? 1024 : std::clamp<int64_t>(std::exchange(held_times_, 0), 1, kTimeChunk));
  }

  void describe() {
    store_times();
    attributes_.write_to(dataset_->id());
    const Shape& shape = dataset_->shape();
    // The dimensions of the source hold only if the result still has its rank.
    const std::string rank = note_of(schema_, "rank");
    const bool has_dimensions = rank == std::to_string(shape.size());
    if (time_ || has_dimensions) {
      Dimensions all{dataset_->id(), {}};
      for (size_t axis = 0; axis < shape.size(); ++axis) {
        const bool is_time = time_ && axis == (axis_ < shape.size() ? axis_ : 0);
        const std::vector<long double> values =
            has_dimensions && !is_time ? coordinates(axis) : std::vector<long double>();
        Variable& scale = is_time ? time_->variable : scale_of(axis, values);
        scale.describe();
        OutputFile::make_scale(scale.id(), scale.name(), !is_time && values.empty(), static_cast<int>(axis));
        all.scales.push_back(scale.id());
      }
      OutputFile::attach({all});
    }
    file_.flush();
  }

  [[nodiscard]] Attribute noted_coordinates(size_t axis) const {
    return Attribute::from_note(note_of(schema_, "coordinates", std::to_string(axis)));
  }

  [[nodiscard]] std::vector<long double> coordinates(size_t axis) const {
    std::vector<long double> values;
    if (axis == axis_ && schema_.notes.contains(note_key("regridded"))) {
      for (const std::string& name : schema_.names) {
        if (const auto knot = csv::read_number(name, {})) values.push_back(csv::value_of<double>(*knot));
      }
    } else if (axis != axis_ || !schema_.has_new_rows) {
      values = noted_coordinates(axis).numbers;
    }
    if (std::ssize(values) != dataset_->shape()[axis]) values.clear();
    return values;
  }

  Variable& scale_of(size_t axis, const std::vector<long double>& values) {
    if (scales_.contains(axis)) return scales_.at(axis);
    std::string name = note_of(schema_, "dimension", std::to_string(axis));
    if (name.empty()) name = fmt::format("dim_{}", axis);
    const std::string code = noted_coordinates(axis).code;
    Variable& scale =
        scales_.try_emplace(axis, file_, name, code.empty() || axis == axis_ ? "f8" : code).first->second;
    scale.is_coordinate = true;
    if (!values.empty()) scale.attributes = kept_attributes(schema_, name);
    for (const long double value : values)
      code.starts_with('f') || axis == axis_ ? scale.add(static_cast<double>(value))
                                             : scale.add_integer(static_cast<Int128>(value));
    scale.store(std::max<int64_t>(std::ssize(values), 1));
    if (values.empty()) scale.skip(dataset_->shape()[axis]);
    return scale;
  }

  static constexpr int64_t kTimeChunk = 1 << 16;

  Schema schema_;
  WriteContext context_;
  std::string path_;
  size_t axis_;  // The one that was worked along.
  OutputFile file_;
  Attributes attributes_;
  std::optional<TimeVariable> time_;
  std::map<size_t, Variable> scales_;
  std::unique_ptr<Writer> writer_;
  const OutputDataset* dataset_;  // Owned by `writer_`.
  int64_t held_times_ = 0;
  int64_t next_offset_ = INT64_MIN;
  bool is_first_part_ = true;
};

}  // namespace

std::unique_ptr<Writer> write_array(const Schema& schema, const WriteContext& context) {
  return std::make_unique<DatasetWriter>(schema, context);
}

}  // namespace sig::hdf5
