#include <arrow/util/future.h>
#include <arrow/util/thread_pool.h>
#include <parquet/arrow/reader.h>
#include <parquet/file_reader.h>
#include <parquet/metadata.h>

#include <algorithm>
#include <deque>

#include "formats/parquet/program/column_decoder.h"
#include "formats/parquet/program/source.h"

namespace program {
namespace {

using FutureColumn = arrow::Future<ColumnPointer>;

// It runs on Arrow's threads, where an exception would end the program.
arrow::Result<ColumnPointer> decode(ColumnDecoder& decoder, int64_t rows) try {
  return decoder.next(rows);
} catch (const Failure& failure) {
  return arrow::Status(failure.code, failure.what());
} catch (const std::bad_alloc&) {
  return arrow::Status::OutOfMemory("");
} catch (const std::exception& error) {
  return arrow::Status::Invalid(error.what());
}

// Decodes a few pieces ahead, with a task for each column that is needed. A task waits only for the one
// before it on the same decoder, so a slow column holds up no other, and numbers run in several row groups at
// once.
class ParquetSource final : public Source {
 public:
  ParquetSource(const std::shared_ptr<ReadableFile>& file, Pools pools) : pool_(pools.columns) {
    if (text_at(*file, 0, 4) == "PARE") throw std::runtime_error("the file is encrypted");
    if (!has_magic(*file, "PAR1"))
      throw std::runtime_error("this is no Parquet file: it does not start with PAR1");
    parquet::ReaderProperties properties(&pools.pages);
    properties.enable_buffered_stream();  // Pages are read one at a time, and not by the row group.
    properties.set_page_checksum_verification(true);
    parquet::ArrowReaderProperties arrow_properties;
    arrow_properties.set_pre_buffer(false);
    arrow_properties.set_arrow_extensions_enabled(true);  // UUID and JSON columns stay so.
    parquet::arrow::FileReaderBuilder builder;
    check(builder.Open(file, properties));
    reader_ = checked(builder.memory_pool(&pool_)->properties(arrow_properties)->Build());
    check(reader_->GetSchema(&schema));
    const auto metadata = reader_->parquet_reader()->metadata();
    for (int group = 0; group < metadata->num_row_groups(); ++group) {
      const int64_t rows = metadata->RowGroup(group)->num_rows();
      if (rows < 0 || __builtin_add_overflow(length, rows, &length))
        check(arrow::Status::Invalid("row group ", group + 1, " states ", rows, " rows"));
      group_ends_.push_back(length);
    }
    // Some writers leave the total at 0.
    if (metadata->num_rows() != length && metadata->num_rows() != 0)
      check(arrow::Status::Invalid("it states ", metadata->num_rows(), " rows, and its row groups ", length));
    chains_.resize(schema->num_fields());
  }
  ParquetSource(const ParquetSource&) = delete;
  ParquetSource& operator=(const ParquetSource&) = delete;
  ~ParquetSource() override { arrow::internal::GetCpuThreadPool()->WaitForIdle(); }

  arrow::ChunkedArrayVector next(int64_t rows, const std::vector<bool>& is_needed) override {
    constexpr int64_t kFewCells = 1 << 15;
    constexpr int64_t kMostCellsAhead = 1 << 22;
    const int64_t threads = arrow::GetCpuThreadPoolCapacity();
    const int64_t cells = rows * std::ranges::count(is_needed, true);
    const bool uses_threads = threads > 1 && cells > kFewCells;
    const int64_t ahead = uses_threads ? std::min(threads, kMostCellsAhead / cells) : 0;
    while (std::ssize(pieces_) <= ahead && started_ < length) start_piece(rows, is_needed, uses_threads);
    if (pieces_.empty()) return {};

    arrow::ChunkedArrayVector columns(chains_.size());
    for (int i = 0; i < schema->num_fields(); ++i) {
      if (!is_needed[i]) continue;
      const arrow::Result<ColumnPointer>& column = pieces_.front()[i].result();
      if (const arrow::Status& status = column.status(); !status.ok())
        check(status.WithMessage("column '", schema->field(i)->name(), "': ", status.message()));
      columns[i] = *column;
    }
    pieces_.pop_front();
    return columns;
  }

 private:
  // A decoder, and the last task that it was given.
  struct Chain {
    std::shared_ptr<ColumnDecoder> decoder;
    FutureColumn last;
  };

  void start_piece(int64_t rows, const std::vector<bool>& is_needed, bool uses_threads) {
    const auto group = std::ranges::upper_bound(group_ends_, started_);
    const bool starts_group = started_ == (group == group_ends_.begin() ? 0 : group[-1]);
    // The piece ends with a row group if it can.
    rows = std::min(rows, length - started_);
    if (const auto next = std::ranges::upper_bound(group_ends_, started_ + rows); next > group)
      rows = next[-1] - started_;
    started_ += rows;

    const arrow::CallbackOptions options{
        uses_threads ? arrow::ShouldSchedule::Always : arrow::ShouldSchedule::Never,
        arrow::internal::GetCpuThreadPool()};
    std::vector<FutureColumn>& piece = pieces_.emplace_back(chains_.size());
    for (int i = 0; i < schema->num_fields(); ++i) {
      Chain& chain = chains_[i];
      if (!is_needed[i]) {
        chain = {};
        continue;
      }
      const auto start = [&](std::shared_ptr<ColumnDecoder> decoder) {
        if (decoder) chain = {std::move(decoder), FutureColumn::MakeFinished(nullptr)};
      };
      if (starts_group)
        start(make_number_decoder(*reader_, i, static_cast<int>(group - group_ends_.begin()), pool_));
      if (!chain.decoder) start(make_general_decoder(*reader_, i, length));
      const auto task = [decoder = chain.decoder, rows](const ColumnPointer& /*previous*/) {
        return decode(*decoder, rows);
      };
      piece[i] = chain.last = chain.last.Then(task, {}, options);
    }
  }

  arrow::MemoryPool& pool_;
  std::unique_ptr<parquet::arrow::FileReader> reader_;
  std::vector<int64_t> group_ends_;  // The rows up to the end of each row group.
  std::vector<Chain> chains_;        // One for each column.
  std::deque<std::vector<FutureColumn>> pieces_;
  int64_t started_ = 0;  // The rows in all pieces so far.
};

}  // namespace

std::unique_ptr<Source> open_parquet(const std::shared_ptr<ReadableFile>& file, Pools pools) {
  return std::make_unique<ParquetSource>(file, pools);
}

}  // namespace program
