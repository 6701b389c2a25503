#include "formats/parquet/program/column_decoder.h"

#include <arrow/array.h>
#include <arrow/buffer.h>
#include <arrow/util/bit_util.h>
#include <parquet/arrow/schema.h>
#include <parquet/column_reader.h>
#include <parquet/file_reader.h>
#include <parquet/metadata.h>

#include <algorithm>
#include <array>

#include "formats/parquet/program/program.h"

namespace program {
namespace {

constexpr const char* kFewerRows = "it has fewer rows than the footer states";
constexpr const char* kMoreRows = "it has more rows than the footer states";

class GeneralDecoder final : public ColumnDecoder {
 public:
  GeneralDecoder(parquet::arrow::FileReader& file, int column, int64_t length)
      : file_(file), column_(column), left_(length) {}

  ColumnPointer next(int64_t rows) override {
    if (!reader_) check(file_.GetColumn(column_, &reader_));
    ColumnPointer cells = read(rows);
    if (!cells || cells->length() != rows) throw std::runtime_error(kFewerRows);
    left_ -= rows;
    if (const ColumnPointer rest = left_ == 0 ? read(1) : nullptr; rest && rest->length() > 0)
      throw std::runtime_error(kMoreRows);
    return cells;
  }

 private:
  ColumnPointer read(int64_t rows) {
    ColumnPointer cells;
    check(reader_->NextBatch(rows, &cells));
    return cells;
  }

  parquet::arrow::FileReader& file_;
  int column_;
  int64_t left_;
  std::unique_ptr<parquet::arrow::ColumnReader> reader_;
};

template <class Physical>
class NumberDecoder final : public ColumnDecoder {
 public:
  NumberDecoder(parquet::ParquetFileReader& file, const parquet::arrow::SchemaField& field, int group,
                arrow::MemoryPool& pool)
      : file_(file), field_(field), next_group_(group), pool_(pool) {}

  ColumnPointer next(int64_t rows) override {
    const std::shared_ptr<arrow::Buffer> cells = checked(arrow::AllocateBuffer(rows * sizeof(Cell), &pool_));
    const auto data = arrow::ArrayData::Make(field_.field->type(), rows, {nullptr, cells}, 0);
    for (int64_t done = 0; done < rows;) done += read_some(*data, done);
    return std::make_shared<arrow::ChunkedArray>(arrow::MakeArray(data));
  }

 private:
  using Cell = typename Physical::c_type;
  // For each row, whether it has a value. Parquet calls these its definition levels.
  using Levels = std::array<int16_t, 4096>;

  // Fills rows of `data` from `first` on, and returns their count.
  int64_t read_some(arrow::ArrayData& data, int64_t first) {
    while (left_ == 0) {
      const auto group = file_.RowGroup(next_group_++);
      left_ = group->metadata()->num_rows();
      if (left_ > 0) reader_ = std::static_pointer_cast<Reader>(group->Column(field_.column_index));
    }
    Levels levels;
    int64_t present = 0;
    const int64_t count =
        reader_->ReadBatch(std::min({data.length - first, left_, std::ssize(levels)}), levels.data(), nullptr,
                           data.GetMutableValues<Cell>(1) + first, &present);
    if (count == 0) throw std::runtime_error(kFewerRows);
    if (present < count) insert_nulls(levels, count, present, data, first);
    left_ -= count;
    if (left_ == 0 && std::exchange(reader_, nullptr)->HasNext()) throw std::runtime_error(kMoreRows);
    return count;
  }

  // Spreads the `present` values from row `first` on over `count` rows.
  void insert_nulls(const Levels& levels, int64_t count, int64_t present, arrow::ArrayData& data,
                    int64_t first) {
    if (!data.buffers[0]) {
      data.buffers[0] = checked(arrow::AllocateBitmap(data.length, &pool_));
      std::fill_n(data.buffers[0]->mutable_data(), data.buffers[0]->size(), 0xFF);
    }
    data.null_count += count - present;
    uint8_t* validity = data.buffers[0]->mutable_data();
    Cell* cells = data.GetMutableValues<Cell>(1) + first;
    for (int64_t row = count - 1; row >= present; --row) {
      if (levels[row] == 0) {
        cells[row] = 0;
        arrow::bit_util::ClearBit(validity, first + row);
      } else {
        if (present == 0) throw std::runtime_error("a page has fewer values than it states");
        cells[row] = cells[--present];
      }
    }
  }

  using Reader = parquet::TypedColumnReader<Physical>;

  parquet::ParquetFileReader& file_;
  const parquet::arrow::SchemaField& field_;
  int next_group_;
  arrow::MemoryPool& pool_;
  std::shared_ptr<Reader> reader_;
  int64_t left_ = 0;  // Rows of the open row group.
};

}  // namespace

std::unique_ptr<ColumnDecoder> make_general_decoder(parquet::arrow::FileReader& file, int column,
                                                    int64_t length) {
  return std::make_unique<GeneralDecoder>(file, column, length);
}

std::unique_ptr<ColumnDecoder> make_number_decoder(parquet::arrow::FileReader& file, int column, int group,
                                                   arrow::MemoryPool& pool) {
  const parquet::arrow::SchemaField& field = file.manifest().schema_fields[column];
  const arrow::Type::type id = field.field->type()->id();
  if (!field.is_leaf() || !arrow::is_primitive(id)) return nullptr;
  const parquet::Type::type physical = file.manifest().descr->Column(field.column_index)->physical_type();
  const int bits = arrow::is_floating(id) ? 0 : arrow::bit_width(id);
  const auto make = [&]<class Physical>(Physical /*type*/) {
    return std::make_unique<NumberDecoder<Physical>>(*file.parquet_reader(), field, group, pool);
  };
  if (physical == parquet::Type::DOUBLE && id == arrow::Type::DOUBLE) return make(parquet::DoubleType());
  if (physical == parquet::Type::FLOAT && id == arrow::Type::FLOAT) return make(parquet::FloatType());
  if (physical == parquet::Type::INT64 && bits == 64) return make(parquet::Int64Type());
  if (physical == parquet::Type::INT32 && bits == 32) return make(parquet::Int32Type());
  return nullptr;
}

}  // namespace program
