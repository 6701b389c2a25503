#include <arrow/array.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/reader.h>
#include <arrow/record_batch.h>
#include <arrow/util/thread_pool.h>
#include <sys/mman.h>

#include <algorithm>

#include "formats/parquet/program/source.h"

namespace program {
namespace {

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

}  // namespace

std::unique_ptr<Source> open_ipc(const std::shared_ptr<ReadableFile>& file) {
  return std::make_unique<IpcSource>(file);
}

}  // namespace program
