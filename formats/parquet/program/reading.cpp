#include <arrow/array.h>
#include <arrow/array/concatenate.h>
#include <arrow/c/bridge.h>
#include <arrow/compute/cast.h>
#include <arrow/extension_type.h>
#include <arrow/io/file.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/reader.h>
#include <arrow/record_batch.h>
#include <arrow/table.h>
#include <arrow/util/byte_size.h>
#include <arrow/util/key_value_metadata.h>
#include <arrow/util/parallel.h>
#include <parquet/arrow/reader.h>
#include <parquet/file_reader.h>
#include <parquet/metadata.h>
#include <sys/mman.h>

#include <algorithm>
#include <deque>
#include <iterator>

#include "formats/parquet/program/program.h"

namespace program {
namespace {

using arrow::io::ReadableFile;
using TypePointer = std::shared_ptr<arrow::DataType>;

// The file, mapped into memory if the address space allows, so that a large batch need not be read all at
// once.
class MappedFile {
 public:
  explicit MappedFile(const std::shared_ptr<ReadableFile>& file)
      : file_(file), size_(checked(file->GetSize())), start_(map(nullptr, 0)) {}

  [[nodiscard]] std::shared_ptr<arrow::io::RandomAccessFile> input() const {
    if (!is_mapped()) return file_;
    return std::make_shared<arrow::io::BufferReader>(
        std::make_shared<arrow::Buffer>(static_cast<const uint8_t*>(start_), size_));
  }
  // Mapping the file anew frees the page tables too, which madvise() would scan again at every call.
  void drop_pages() const {
    if (is_mapped() && map(start_, MAP_FIXED) == MAP_FAILED) throw std::bad_alloc();
  }

 private:
  [[nodiscard]] bool is_mapped() const { return start_ != MAP_FAILED; }
  [[nodiscard]] void* map(void* place, int flags) const {
    return mmap(place, size_, PROT_READ, MAP_SHARED | flags, file_->file_descriptor(), 0);
  }

  std::shared_ptr<ReadableFile> file_;
  int64_t size_;
  void* start_;
};

// The rows of a file, in pieces.
class Source {
 public:
  virtual ~Source() = default;

  // Returns at most `rows` rows of the columns that are needed, and null for the other columns. Returns
  // nothing at the end.
  virtual arrow::ChunkedArrayVector next(int64_t rows, const std::vector<bool>& is_needed) = 0;

  std::shared_ptr<arrow::Schema> schema;
  int64_t length = 0;  // 0 if it is not known.
};

std::string text_at(ReadableFile& file, int64_t place, int64_t size) {
  return place < 0 ? "" : checked(file.ReadAt(place, size))->ToString();
}

// Whether the file starts with `magic`. Throws if it does not end so too.
bool has_magic(ReadableFile& file, const std::string& magic) {
  const int64_t size = checked(file.GetSize());
  const int64_t count = std::ssize(magic);
  if (text_at(file, 0, count) != magic) return false;
  if (size >= 2 * count && text_at(file, size - count, count) == magic) return true;
  throw std::runtime_error("the file ends at byte " + std::to_string(size) +
                           " without its footer, so it is cut off or still being written");
}

// Each column has its own reader, so that one that is not needed is never decoded.
class ParquetSource final : public Source {
 public:
  ParquetSource(const std::shared_ptr<ReadableFile>& file, arrow::MemoryPool& pool) {
    if (text_at(*file, 0, 4) == "PARE") throw std::runtime_error("the file is encrypted");
    if (!has_magic(*file, "PAR1"))
      throw std::runtime_error("this is no Parquet file: it does not start with PAR1");
    parquet::ReaderProperties properties;
    properties.enable_buffered_stream();  // Pages are read one at a time, and not by the row group.
    properties.set_page_checksum_verification(true);
    parquet::ArrowReaderProperties arrow_properties;
    arrow_properties.set_pre_buffer(false);
    arrow_properties.set_arrow_extensions_enabled(true);  // UUID and JSON columns stay so.
    parquet::arrow::FileReaderBuilder builder;
    check(builder.Open(file, properties));
    reader_ = checked(builder.memory_pool(&pool)->properties(arrow_properties)->Build());
    check(reader_->GetSchema(&schema));
    const auto metadata = reader_->parquet_reader()->metadata();
    for (int group = 0; group < metadata->num_row_groups(); ++group) {
      const int64_t rows = metadata->RowGroup(group)->num_rows();
      if (rows < 0 || __builtin_add_overflow(length, rows, &length))
        check(arrow::Status::Invalid("row group ", group + 1, " states ", rows, " rows"));
    }
    // Some writers leave the total at 0.
    if (metadata->num_rows() != length && metadata->num_rows() != 0)
      check(arrow::Status::Invalid("it states ", metadata->num_rows(), " rows, and its row groups ", length));
    readers_.resize(schema->num_fields());
  }

  arrow::ChunkedArrayVector next(int64_t rows, const std::vector<bool>& is_needed) override {
    rows = std::min(rows, length - done_);
    if (rows == 0) return {};
    done_ += rows;
    arrow::ChunkedArrayVector columns(readers_.size());
    for (size_t i = 0; i < readers_.size(); ++i) {
      if (!is_needed[i]) readers_[i].reset();
      if (is_needed[i] && !readers_[i]) check(reader_->GetColumn(static_cast<int>(i), &readers_[i]));
    }
    constexpr int64_t kFewCells = 1 << 16;
    const bool uses_threads = arrow::GetCpuThreadPoolCapacity() > 1 && rows * std::ssize(columns) > kFewCells;
    check(arrow::internal::OptionalParallelFor(uses_threads, schema->num_fields(), [&](int i) {
      const arrow::Status status = readers_[i] ? read_column(i, rows, columns[i]) : arrow::Status::OK();
      return status.ok() ? status
                         : status.WithMessage("column '", schema->field(i)->name(), "': ", status.message());
    }));
    return columns;
  }

 private:
  // It runs on Arrow's threads, where an exception would end the program.
  arrow::Status read_column(int i, int64_t rows, std::shared_ptr<arrow::ChunkedArray>& column) try {
    ARROW_RETURN_NOT_OK(readers_[i]->NextBatch(rows, &column));
    if (!column || column->length() != rows)
      return arrow::Status::Invalid("it has fewer rows than the footer states");
    if (done_ < length) return arrow::Status::OK();
    std::shared_ptr<arrow::ChunkedArray> rest;
    ARROW_RETURN_NOT_OK(readers_[i]->NextBatch(1, &rest));
    return rest && rest->length() > 0 ? arrow::Status::Invalid("it has more rows than the footer states")
                                      : arrow::Status::OK();
  } catch (const std::bad_alloc&) {
    return arrow::Status::OutOfMemory("");
  } catch (const std::exception& error) {
    return arrow::Status::Invalid(error.what());
  }

  std::unique_ptr<parquet::arrow::FileReader> reader_;
  std::vector<std::unique_ptr<parquet::arrow::ColumnReader>> readers_;
  int64_t done_ = 0;
};

// Reads Arrow's file format and its stream format.
class IpcSource final : public Source {
 public:
  explicit IpcSource(const std::shared_ptr<ReadableFile>& file) : mapped_(file) {
    const bool has_footer = has_magic(*file, "ARROW1");
    const std::string start = text_at(*file, 0, 4);
    if (start == "FEA1")
      throw std::runtime_error("this is Feather version 1, which is not read; save it as version 2");
    if (!has_footer && start != "\xFF\xFF\xFF\xFF")
      throw std::runtime_error("this is no Arrow file: it does not start with ARROW1");
    const auto input = mapped_.input();
    arrow::ipc::IpcReadOptions options;
    options.use_threads = arrow::GetCpuThreadPoolCapacity() > 1;
    if (!has_footer) {
      check(input->Seek(0));
      stream_ = checked(arrow::ipc::RecordBatchStreamReader::Open(input, options));
      schema = stream_->schema();
      return;
    }
    file_ = checked(arrow::ipc::RecordBatchFileReader::Open(input, options));
    schema = file_->schema();
    // This is only for showing progress. Counting would read a page of every batch.
    if (next_batch() && __builtin_mul_overflow(batch_->num_rows(), file_->num_record_batches(), &length))
      length = 0;
  }

  arrow::ChunkedArrayVector next(int64_t rows, const std::vector<bool>& is_needed) override {
    mapped_.drop_pages();
    while (!batch_ || done_ == batch_->num_rows()) {
      if (!next_batch()) return {};
    }
    rows = std::min(rows, batch_->num_rows() - done_);
    arrow::ChunkedArrayVector columns(is_needed.size());
    for (int i = 0; i < batch_->num_columns(); ++i) {
      if (is_needed[i])
        columns[i] = std::make_shared<arrow::ChunkedArray>(batch_->column(i)->Slice(done_, rows));
    }
    done_ += rows;
    return columns;
  }

 private:
  bool next_batch() {
    batch_.reset();
    done_ = 0;
    if (stream_) batch_ = checked(stream_->Next());
    if (file_ && batches_read_ < file_->num_record_batches())
      batch_ = checked(file_->ReadRecordBatch(batches_read_++));
    if (batch_) check(batch_->Validate());
    if (batch_ && batch_->num_rows() < 0) check(arrow::Status::Invalid("a batch has a negative length"));
    return batch_ != nullptr;
  }

  MappedFile mapped_;
  std::shared_ptr<arrow::ipc::RecordBatchFileReader> file_;
  std::shared_ptr<arrow::RecordBatchReader> stream_;
  int batches_read_ = 0;
  std::shared_ptr<arrow::RecordBatch> batch_;
  int64_t done_ = 0;  // Rows of `batch_`.
};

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
    const int64_t bytes = std::max<int64_t>(2 << 20, 4096 * std::ssize(columns));
    const int64_t row_bytes = std::max<int64_t>(size_without_dictionaries(columns) / rows, sizeof(double));
    rows_ = std::clamp<int64_t>(bytes / row_bytes, 1, std::min<int64_t>(16 * rows_, 1 << 16));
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
void send_batches(Format format, Channel& channel, arrow::MemoryPool& pool, int64_t& rows) {
  const auto file = checked(ReadableFile::Open(sig::arrow::kFileDescriptor));
  if (checked(file->GetSize()) == 0) throw std::runtime_error("the file is empty");
  std::unique_ptr<Source> source;
  if (format == Format::parquet) source = std::make_unique<ParquetSource>(file, pool);
  if (format == Format::ipc) source = std::make_unique<IpcSource>(file);
  channel.send(Tag::length);
  channel.send(source->length);
  BatchMaker maker(std::move(source), pool, format == Format::ipc);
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

void serve_reading(Format format, Channel& channel, arrow::MemoryPool& pool) {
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
    send_batches(format, channel, pool, rows);
  } catch (const Failure& failure) {
    fail(failure.code, failure.what());
  } catch (const parquet::ParquetException& failure) {
    fail(arrow::StatusCode::Invalid, failure.what());
  } catch (const std::bad_alloc&) {
    fail(arrow::StatusCode::OutOfMemory, "");
  }
}

}  // namespace program
