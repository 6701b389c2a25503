#include <arrow/array.h>
#include <arrow/c/bridge.h>
#include <arrow/compute/cast.h>
#include <arrow/io/buffered.h>
#include <arrow/io/file.h>
#include <arrow/ipc/reader.h>
#include <arrow/ipc/writer.h>
#include <arrow/record_batch.h>
#include <arrow/util/byte_size.h>
#include <arrow/util/thread_pool.h>
#include <parquet/arrow/writer.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "formats/parquet/program/program.h"
#include "kernels/base/unnamed_file.h"

namespace program {
namespace {

using Batch = std::shared_ptr<arrow::RecordBatch>;
using Output = std::shared_ptr<arrow::io::OutputStream>;

// Sends what is written to gst-sig.
class ChannelOutput final : public arrow::io::OutputStream {
 public:
  explicit ChannelOutput(Channel& channel) : channel_(channel) {}

  using OutputStream::Write;
  arrow::Status Write(const void* data, int64_t size) override {
    channel_.send(Tag::bytes);
    channel_.send(std::string_view(static_cast<const char*>(data), size));
    position_ += size;
    return arrow::Status::OK();
  }
  [[nodiscard]] arrow::Result<int64_t> Tell() const override { return position_; }
  arrow::Status Close() override { return arrow::Status::OK(); }
  [[nodiscard]] bool closed() const override { return false; }

 private:
  Channel& channel_;
  int64_t position_ = 0;
};

// Writes batches of one schema as a file.
class Encoder {
 public:
  Encoder(Format format, const std::shared_ptr<arrow::Schema>& schema, Output output)
      : output_(std::move(output)) {
    if (format == Format::ipc) {
      arrow::ipc::IpcWriteOptions options;
      options.emit_dictionary_deltas = true;
      ipc_ = checked(arrow::ipc::MakeFileWriter(output_, schema, options));
      return;
    }
    parquet::WriterProperties::Builder properties;
    properties.compression(parquet::Compression::SNAPPY)->enable_page_checksum();
    // Measured values and times seldom repeat, and finding that out takes longer than writing them.
    for (const auto& field : schema->fields()) {
      if (arrow::is_floating(field->type()->id()) || arrow::is_temporal(field->type()->id()))
        properties.disable_dictionary(field->name());
    }
    parquet::ArrowWriterProperties::Builder arrow_properties;
    arrow_properties.store_schema()->set_use_threads(arrow::GetCpuThreadPoolCapacity() > 1);
    parquet_ = checked(parquet::arrow::FileWriter::Open(*schema, arrow::default_memory_pool(), output_,
                                                        properties.build(), arrow_properties.build()));
  }

  void write(const arrow::RecordBatch& batch) {
    if (ipc_) return check(ipc_->WriteRecordBatch(batch));
    // A row group waits in memory until it is complete.
    constexpr int64_t kRowGroupBytes = 32 << 20;
    if (group_bytes_ >= kRowGroupBytes) {
      check(parquet_->NewBufferedRowGroup());
      group_bytes_ = 0;
    }
    check(parquet_->WriteRecordBatch(batch));
    group_bytes_ += arrow::util::TotalBufferSize(batch);
  }

  void finish() {
    check(ipc_ ? ipc_->Close() : parquet_->Close());
    check(output_->Close());
  }

 private:
  Output output_;
  std::shared_ptr<arrow::ipc::RecordBatchWriter> ipc_;
  std::unique_ptr<parquet::arrow::FileWriter> parquet_;
  int64_t group_bytes_ = 0;
};

// Whether no later batch can need another type for the column.
bool is_widest(const std::shared_ptr<arrow::Field>& field) {
  const arrow::DataType& type = *field->type();
  if (type.id() == arrow::Type::TIMESTAMP)
    return static_cast<const arrow::TimestampType&>(type).unit() == arrow::TimeUnit::NANO;
  return type.id() == arrow::Type::DOUBLE || arrow::is_base_binary_like(type.id());
}

// The type that gst-sig would have chosen for the cells of both.
std::shared_ptr<arrow::DataType> common_type(const std::shared_ptr<arrow::DataType>& first,
                                             const std::shared_ptr<arrow::DataType>& second) {
  if (first->Equals(second)) return first;
  const auto either = [&](arrow::Type::type id) { return first->id() == id || second->id() == id; };
  const auto other_than = [&](arrow::Type::type id) { return first->id() == id ? second : first; };
  if (either(arrow::Type::NA)) return other_than(arrow::Type::NA);
  if (either(arrow::Type::STRING)) return arrow::utf8();
  if (either(arrow::Type::DOUBLE)) return arrow::float64();
  if (either(arrow::Type::BOOL)) return other_than(arrow::Type::BOOL);
  if (either(arrow::Type::UINT64)) return arrow::uint64();
  for (const auto id : {arrow::Type::DATE32, arrow::Type::DATE64}) {
    if (either(id)) return other_than(id);
  }
  if (either(arrow::Type::DURATION) && first->id() != second->id())
    return arrow::duration(arrow::TimeUnit::NANO);
  return checked(arrow::field("", first)->MergeWith(arrow::field("", second),
                                                    arrow::Field::MergeOptions::Permissive()))
      ->type();
}

Batch converted(const arrow::RecordBatch& batch, const std::shared_ptr<arrow::Schema>& schema) {
  arrow::ArrayVector columns = batch.columns();
  for (int i = 0; i < batch.num_columns(); ++i) {
    const auto& type = schema->field(i)->type();
    std::shared_ptr<arrow::Array>& column = columns[i];
    if (column->type()->Equals(type)) continue;
    // Arrow has no cast from times of day to durations.
    if (arrow::is_time(column->type_id()) && type->id() == arrow::Type::DURATION)
      column =
          checked(checked(arrow::compute::Cast(*column, arrow::time64(arrow::TimeUnit::NANO)))->View(type));
    const auto result = arrow::compute::Cast(*column, type);
    if (!result.ok()) {
      throw std::runtime_error("column '" + batch.column_name(i) + "' has cells of " +
                               column->type()->ToString() + " and of " + type->ToString() +
                               ", and no type holds them all: " + result.status().message());
    }
    column = *result;
  }
  return arrow::RecordBatch::Make(schema, batch.num_rows(), columns);
}

// Keeps batches in a temporary file, as Arrow streams: a new one starts wherever the types change.
class Backlog {
 public:
  void add(const arrow::RecordBatch& batch) {
    if (!output_) {
      file_ = sig::arrow::Descriptor(sig::open_unnamed_file());
      if (file_.get() < 0) check(arrow::Status::IOError(std::generic_category().message(errno)));
      output_ = checked(arrow::io::FileOutputStream::Open(dup(file_.get())));
    }
    if (!writer_ || !schema_->Equals(batch.schema())) {
      if (writer_) check(writer_->Close());
      arrow::ipc::IpcWriteOptions options;
      options.emit_dictionary_deltas = true;
      writer_ = checked(arrow::ipc::MakeStreamWriter(output_, schema_ = batch.schema(), options));
      ++streams_;
    }
    check(writer_->WriteRecordBatch(batch));
  }

  template <class Take>
  void drain(const Take& take) {
    if (!writer_) return;
    check(std::exchange(writer_, nullptr)->Close());
    output_.reset();
    const auto input = checked(arrow::io::ReadableFile::Open(file_.release()));
    check(input->Seek(0));
    for (; streams_ > 0; --streams_) {
      const auto reader = checked(arrow::ipc::RecordBatchStreamReader::Open(input));
      while (const Batch batch = checked(reader->Next())) take(*batch);
    }
  }

 private:
  sig::arrow::Descriptor file_;
  Output output_;
  std::shared_ptr<arrow::Schema> schema_;
  std::shared_ptr<arrow::ipc::RecordBatchWriter> writer_;
  int streams_ = 0;
};

// A file has one type for each column, but a column of integers may have its first fraction in its last row.
// So batches wait until the types are certain: the newest in memory, and the others in a temporary file.
class TableWriter {
 public:
  TableWriter(Format format, Output output) : format_(format), output_(std::move(output)) {}

  void add(const Batch& batch) {
    if (encoder_) return encoder_->write(*converted(*batch, schema_));
    if (newest_) backlog_.add(*newest_);
    newest_ = batch;
    arrow::FieldVector fields = (schema_ ? schema_ : batch->schema())->fields();
    for (int i = 0; i < batch->num_columns(); ++i)
      fields[i] = fields[i]->WithType(common_type(fields[i]->type(), batch->schema()->field(i)->type()));
    schema_ = arrow::schema(fields);
    if (std::ranges::all_of(fields, is_widest)) start_file();
  }

  void finish() {
    if (!encoder_) start_file();
    encoder_->finish();
  }

 private:
  void start_file() {
    encoder_.emplace(format_, schema_, output_);
    const auto write = [&](const arrow::RecordBatch& batch) { encoder_->write(*converted(batch, schema_)); };
    backlog_.drain(write);
    write(*std::exchange(newest_, nullptr));
  }

  Format format_;
  Output output_;
  std::shared_ptr<arrow::Schema> schema_;
  Backlog backlog_;
  Batch newest_;
  std::optional<Encoder> encoder_;
};

Batch import_batch(sig::arrow::Data data) {
  ArrowArrayStream stream{};
  sig::arrow::export_stream({std::move(data)}, &stream);
  return checked(checked(arrow::ImportRecordBatchReader(&stream))->Next());
}

}  // namespace

void serve_writing(Format format, Channel& channel) try {
  TableWriter writer(
      format, checked(arrow::io::BufferedOutputStream::Create(1 << 20, arrow::default_memory_pool(),
                                                              std::make_shared<ChannelOutput>(channel))));
  while (channel.receive_tag() == Tag::batch) {
    writer.add(import_batch(channel.receive_data()));
    channel.send(Tag::end);
    channel.flush();
  }
  writer.finish();
  channel.send(Tag::end);
} catch (const Failure& failure) {
  if (failure.code != arrow::StatusCode::IOError)
    throw std::runtime_error(std::string("Apache Arrow cannot write the rows: ") + failure.what());
  throw std::runtime_error(std::string("the rows cannot wait in a temporary file: ") + failure.what() +
                           "; the variable TMPDIR names its folder");
}

}  // namespace program
