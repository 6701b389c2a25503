#include <arrow/array.h>
#include <arrow/array/concatenate.h>
#include <arrow/c/bridge.h>
#include <arrow/compute/cast.h>
#include <arrow/extension_type.h>
#include <arrow/io/file.h>
#include <arrow/record_batch.h>
#include <arrow/table.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/exception.h>

#include <algorithm>
#include <bit>
#include <deque>
#include <iterator>

#include "formats/parquet/program/program.h"
#include "formats/parquet/program/source.h"

namespace program {
namespace {

using TypePointer = std::shared_ptr<arrow::DataType>;

// The type in which a column is sent, or null for a nested one. Views become ordinary strings, since a slice
// of them would take all the text of its batch along.
TypePointer sent_type(const TypePointer& type) {
  switch (type->id()) {
    case arrow::Type::STRING_VIEW:
      return arrow::utf8();
    case arrow::Type::BINARY_VIEW:
      return arrow::binary();
    case arrow::Type::EXTENSION: {
      const TypePointer& storage = static_cast<const arrow::ExtensionType&>(*type).storage_type();
      return sent_type(storage) == storage ? type : sent_type(storage);
    }
    case arrow::Type::DICTIONARY: {
      const auto& dictionary = static_cast<const arrow::DictionaryType&>(*type);
      const TypePointer values = sent_type(dictionary.value_type());
      return values ? arrow::dictionary(dictionary.index_type(), values, dictionary.ordered()) : nullptr;
    }
    default:
      return arrow::is_nested(type->id()) || arrow::is_interval(type->id()) ? nullptr : type;
  }
}

// pandas stores a frame's index as the last column, and names it in the metadata.
bool is_pandas_time_index(const arrow::Schema& schema, const arrow::Field& field) {
  if (!schema.metadata() ||
      (!arrow::is_temporal(field.type()->id()) && field.type()->id() != arrow::Type::DURATION))
    return false;
  const std::string json = schema.metadata()->Get("pandas").ValueOr("");
  return json.find(R"("index_columns": [")" + field.name() + "\"]") != std::string::npos;
}

// Cuts a source into batches that gst-sig can trust.
class BatchMaker {
 public:
  BatchMaker(std::unique_ptr<Source> source, arrow::MemoryPool& pool, bool copies)
      : source_(std::move(source)), pool_(pool), copies_(copies) {
    for (auto field : source_->schema->fields()) {
      const TypePointer type = sent_type(field->type());
      is_needed_.push_back(type != nullptr);
      if (is_pandas_time_index(*source_->schema, *field))
        field = field->WithMergedMetadata(arrow::key_value_metadata({"gst-sig:time"}, {""}));
      fields_.push_back(field->WithType(type ? type : arrow::struct_(arrow::FieldVector())));
    }
    if (source_->length > 0 && std::ranges::count(is_needed_, true) == 0)
      throw std::runtime_error("the table has no columns, other than nested ones");
  }

  void select(const std::string& selection) {
    for (size_t i = 0; i < std::min(selection.size(), is_needed_.size()); ++i)
      is_needed_[i] = is_needed_[i] && selection[i] != '0';
  }

  // Returns null at the end.
  std::shared_ptr<arrow::RecordBatch> next() {
    if (ready_.empty()) read_more();
    if (ready_.empty()) return nullptr;
    auto batch = std::move(ready_.front());
    ready_.pop_front();
    return batch;
  }

 private:
  void read_more() {
    arrow::ChunkedArrayVector columns = source_->next(rows_, is_needed_);
    const auto any = std::ranges::find_if(columns, [](const auto& column) { return column != nullptr; });
    if (any == columns.end()) return;
    const int64_t rows = (*any)->length();
    // A struct without members has no data. It stands for a column that is nested or not needed.
    const TypePointer nothing = arrow::struct_(arrow::FieldVector());
    const auto placeholder = std::make_shared<arrow::ChunkedArray>(
        arrow::MakeArray(arrow::ArrayData::Make(nothing, rows, {nullptr}, 0)));
    arrow::FieldVector fields = fields_;
    for (size_t i = 0; i < columns.size(); ++i) {
      if (!columns[i]) fields[i] = fields[i]->WithType(nothing);
      columns[i] = columns[i] ? prepared(*columns[i], *fields[i]) : placeholder;
    }
    const auto table = arrow::Table::Make(arrow::schema(fields), columns, rows);
    check(table->Validate());
    std::ranges::move(checked(arrow::TableBatchReader(table).ToRecordBatches()), std::back_inserter(ready_));
    // A batch should fit in the CPU's cache, but each column has some overhead too.
    const int64_t bytes = std::max<int64_t>(4 << 20, 4096 * std::ssize(columns));
    const int64_t row_bytes = std::max<int64_t>(size_without_dictionaries(columns) / rows, sizeof(double));
    // The pool's blocks are powers of two.
    rows_ = static_cast<int64_t>(
        std::bit_floor(std::clamp<uint64_t>(bytes / row_bytes, 1, std::min<int64_t>(16 * rows_, 1 << 16))));
  }

  static int64_t size_without_dictionaries(const arrow::ChunkedArrayVector& columns) {
    int64_t size = 0;
    for (const auto& column : columns) {
      for (const auto& chunk : column->chunks()) {
        for (const auto& buffer : chunk->data()->buffers) size += buffer ? buffer->size() : 0;
      }
    }
    return size;
  }

  std::shared_ptr<arrow::ChunkedArray> prepared(const arrow::ChunkedArray& column,
                                                const arrow::Field& field) {
    arrow::ArrayVector chunks = column.chunks();
    for (std::shared_ptr<arrow::Array>& chunk : chunks) {
      if (const arrow::Status status = chunk->ValidateFull(); !status.ok())
        check(status.WithMessage("column '", field.name(), "': ", status.message()));
      if (copies_) chunk = checked(arrow::Concatenate({chunk}, &pool_));
      if (!chunk->type()->Equals(field.type())) chunk = checked(arrow::compute::Cast(*chunk, field.type()));
    }
    return std::make_shared<arrow::ChunkedArray>(chunks, field.type());
  }

  std::unique_ptr<Source> source_;
  arrow::MemoryPool& pool_;
  bool copies_;  // Whether the source's columns are slices, and not yet in the pool.
  arrow::FieldVector fields_;
  std::vector<bool> is_needed_;
  int64_t rows_ = 64;  // For the next read. It starts low, since a cell may hold a whole image.
  std::deque<std::shared_ptr<arrow::RecordBatch>> ready_;
};

sig::arrow::Data export_batch(const std::shared_ptr<arrow::RecordBatch>& batch) {
  sig::arrow::Owned<ArrowArrayStream> stream;
  check(arrow::ExportRecordBatchReader(checked(arrow::RecordBatchReader::Make({batch})), &stream));
  return std::move(sig::arrow::InputStream(std::move(stream)).take_all().front());
}

// `rows` counts those that were sent.
void send_batches(Format format, Channel& channel, Pools pools, int64_t& rows) {
  const auto file = checked(ReadableFile::Open(sig::arrow::kFileDescriptor));
  if (checked(file->GetSize()) == 0) throw std::runtime_error("the file is empty");
  std::unique_ptr<Source> source = format == Format::parquet ? open_parquet(file, pools) : open_ipc(file);
  channel.send(Tag::length);
  channel.send(source->length);
  BatchMaker maker(std::move(source), pools.columns, format == Format::ipc);
  std::deque<std::shared_ptr<arrow::RecordBatch>> lent;
  for (int64_t released = 0;; rows += lent.back()->num_rows()) {
    for (const int64_t count = channel.receive_number(); released < count; ++released) lent.pop_front();
    maker.select(channel.receive_text());
    if (!lent.emplace_back(maker.next())) return channel.send(Tag::end);
    const sig::arrow::Data data = export_batch(lent.back());
    channel.send(Tag::batch);
    channel.send(data);
    channel.flush();
  }
}

}  // namespace

void serve_reading(Format format, Channel& channel, Pools pools) {
  int64_t rows = 0;
  const auto fail = [&](arrow::StatusCode code, const std::string& cause) {
    const std::string place =
        rows > 0 ? "after row " + std::to_string(rows) : "in its description or first rows";
    if (code == arrow::StatusCode::OutOfMemory)
      throw std::runtime_error("the file unpacks to more than the memory allows, " + place +
                               "; it may be damaged");
    if (code == arrow::StatusCode::NotImplemented)
      throw std::runtime_error("Apache Arrow cannot read the file, " + place + ": " + cause);
    throw std::runtime_error("the file is damaged " + place + ": " + cause);
  };
  try {
    send_batches(format, channel, pools, rows);
  } catch (const Failure& failure) {
    fail(failure.code, failure.what());
  } catch (const parquet::ParquetException& failure) {
    fail(arrow::StatusCode::Invalid, failure.what());
  } catch (const std::bad_alloc&) {
    fail(arrow::StatusCode::OutOfMemory, "");
  }
}

}  // namespace program
