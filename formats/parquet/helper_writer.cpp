#include "formats/parquet/helper_writer.h"

#include <algorithm>
#include <unordered_set>

#include "formats/arrow/notes.h"
#include "formats/arrow/writer.h"
#include "formats/parquet/helper.h"

namespace sig::arrow {
namespace {

// The helper encodes one batch of about this size while the next is gathered.
constexpr size_t kBatchBytes = 4 << 20;
// Each column of each batch has some overhead, so those of a wide table are larger.
constexpr size_t kLeastColumnBytes = 512;

class HelperWriter final : public Writer {
 public:
  HelperWriter(const std::string& format, const Schema& schema, const WriteContext& context)
      : sink_(context.sink),
        helper_(format, 0, Descriptor()),
        schema_(schema),
        sources_(load_fields(schema)),
        row_bytes_(schema.row_bytes() + sizeof(int64_t) * (1 + schema.carried_columns())),
        batch_bytes_(std::max(kBatchBytes, kLeastColumnBytes * schema.columns)) {
    for (const Field& field : sources_.carried)
      categories_.emplace_back(field.categories.begin(), field.categories.end());
    if (context.is_live) {
      context.reporter.warn(Code::left_out,
                            "{} files open only once they are finished, so a kill or a power cut loses this "
                            "recording; record to CSV to be safe from that",
                            format);
    }
    start_batch();
  }

  void finish() override {
    if (gathered_ > 0 || !is_busy_) send_batch();
    wait_for_helper();
    helper_.channel().send(Tag::end);
    is_busy_ = true;
    wait_for_helper();
  }

 private:
  [[nodiscard]] bool holds_long_integers() const override { return true; }

  void write_rows(const Schema& schema, const Rows& rows) override {
    schema_.time = schema.time;
    for (int64_t first = 0, count = 0; first < rows.count; first += count) {
      count = std::min<int64_t>(rows.count - first, (batch_bytes_ - gathered_) / row_bytes_ + 1);
      const Rows part = slice(schema, rows, first, count);
      columns_->set_time(schema.time);
      columns_->add(part);
      gathered_ += count * row_bytes_;
      if (part.carried) note_texts(*part.carried);
      if (gathered_ < batch_bytes_) continue;
      // An f32 time that a later batch widens to f64 would gain false digits.
      if (schema.has_new_rows && sources_.time.type.kind == Type::floating) sources_.time.type = Type("g");
      send_batch();
      start_batch();
    }
  }

  // Categories keep their numbers from batch to batch, since an Arrow file can only add to a dictionary.
  void note_texts(const TextCells& cells) {
    for (size_t cell = 0; cell < cells.size(); ++cell) {
      gathered_ += cells[cell].size();
      const size_t column = cell % categories_.size();
      Field& field = sources_.carried[column];
      if (field.index && !cells[cell].empty() && categories_[column].emplace(cells[cell]).second)
        field.categories.emplace_back(cells[cell]);
    }
  }

  void start_batch() {
    columns_.emplace(
        schema_, ColumnWriter::Options{.expected_rows = static_cast<int64_t>(batch_bytes_ / row_bytes_ + 1),
                                       .refuses_rounding = true});
    gathered_ = 0;
  }

  void send_batch() {
    const Data batch = columns_->finish(sources_);
    wait_for_helper();
    helper_.channel().send(Tag::batch);
    helper_.channel().send(batch);
    helper_.channel().flush();
    is_busy_ = true;
  }

  // Passes the helper's bytes on, until it has done what it was last asked to.
  void wait_for_helper() {
    while (is_busy_) {
      helper_.receive([&](Tag tag) {
        is_busy_ = tag == Tag::bytes;
        if (!is_busy_) return;
        const Bytes bytes = allocate_bytes(helper_.channel().receive_number());
        helper_.channel().receive(bytes.as<std::byte>());
        sink_.write(bytes);
      });
    }
  }

  ByteSink& sink_;
  Helper helper_;
  bool is_busy_ = false;
  Schema schema_;
  Fields sources_;
  std::vector<std::unordered_set<std::string>> categories_;  // Those of each field in `sources_.carried`.
  size_t row_bytes_;
  size_t batch_bytes_;
  std::optional<ColumnWriter> columns_;
  size_t gathered_ = 0;  // The bytes in `columns_`.
};

}  // namespace

std::unique_ptr<Writer> make_helper_writer(const std::string& format, const Schema& schema,
                                           const WriteContext& context) {
  return std::make_unique<HelperWriter>(format, schema, context);
}

}  // namespace sig::arrow
