#include "formats/arrow/batches.h"

#include <algorithm>

#include "kernels/base/error.h"

namespace sig::arrow {

void add_to_runs(std::vector<Run>& runs, const Batch* batch, int64_t row) {
  if (runs.empty() || runs.back().batch != batch || runs.back().end() != row) runs.push_back({batch, row, 0});
  ++runs.back().count;
}

Batches::Batches(InputStream stream, int64_t length, bool is_file)
    : stream_(std::move(stream)), length_(length), is_file_(is_file) {
  const ArrowSchema& schema = stream_.schema();
  if (std::string_view(schema.format) != "+s")
    throw Error("the Arrow stream holds one array, and not a table");
  if (schema.n_children == 0) throw Error("the table has no columns");
  for (const ArrowSchema* child : std::span(schema.children, schema.n_children)) fields_.emplace_back(*child);
  is_needed_.assign(fields_.size(), true);
  read_past(0);
  if (waiting_.empty()) throw Error("the table has no rows");
  std::string room;
  for (size_t i = 0; i < fields_.size(); ++i) {
    fields_[i].is_spelled = is_file;
    const Column* dictionary = waiting_.front().batch->columns[i].dictionary();
    for (int64_t row = 0; dictionary != nullptr && row < dictionary->size(); ++row) {
      const std::string_view cell = is_file ? dictionary->print(row, room) : dictionary->carry(row, room);
      if (!cell.empty()) fields_[i].categories.emplace_back(cell);
    }
  }
}

void Batches::read_past(int64_t count) {
  while (rows_waiting_ <= count && !has_read_all_) {
    std::shared_ptr<const ArrowArray> array = stream_.next();
    has_read_all_ = array == nullptr;
    if (has_read_all_ || array->length <= 0) continue;
    if (array->n_children != std::ssize(fields_))
      throw Error("a batch of the Arrow stream does not match its schema");
    if (array->null_count > 0) throw Error("whole rows of the Arrow stream are null");
    const int64_t rows = array->length;
    waiting_.push_back({make_batch(std::move(array), rows_read_), 0, rows, rows_read_});
    rows_read_ += rows;
    rows_waiting_ += rows;
  }
}

std::shared_ptr<const Batch> Batches::make_batch(std::shared_ptr<const ArrowArray> array,
                                                 int64_t first_row) const {
  auto batch = std::make_shared<Batch>();
  batch->columns.reserve(fields_.size());
  static const Field unread;
  for (size_t i = 0; i < fields_.size(); ++i)
    batch->columns.emplace_back(is_needed_[i] ? fields_[i] : unread, *array->children[i], array->offset,
                                array->length);
  batch->first_row = first_row;
  batch->array = std::move(array);
  return batch;
}

// The first batches go to the file too, since gst-sig-arrow reuses their memory in order.
void Batches::read_far(size_t count) {
  constexpr size_t kMostHeld = 8;
  while (waiting_.size() <= count && !has_read_all_) {
    if (is_file_ && waiting_.size() > kMostHeld) {
      for (auto part = waiting_.rbegin(); part != waiting_.rend() && part->batch; ++part) move_to_file(*part);
    }
    read_past(rows_waiting_);
  }
}

void Batches::move_to_file(Waiting& part) {
  const ArrowArray& array = *part.batch->array;
  Data batch;
  batch.length = array.length;
  batch.offset = array.offset;
  batch.children.resize(fields_.size());
  for (size_t i = 0; i < fields_.size(); ++i) {
    if (is_needed_[i])
      batch.children[i] = import_data(*stream_.schema().children[i], array.children[i], nullptr);
  }
  part.place = file_.store(batch);
  part.batch.reset();
}

std::shared_ptr<const Batch> Batches::batch_of(const Waiting& part) {
  return part.batch ? part.batch : make_batch(export_array(file_.load(part.place)), part.first_row);
}

std::shared_ptr<const Batch> Batches::look_ahead(size_t index) {
  read_far(index);
  return index < waiting_.size() ? batch_of(waiting_[index]) : nullptr;
}

Chunk Batches::peek(int64_t count) {
  read_past(count);
  Chunk chunk;
  for (auto part = waiting_.begin(); part != waiting_.end() && chunk.count < count; ++part) {
    part->batch = batch_of(*part);
    chunk.runs.push_back({part->batch.get(), part->first, std::min(part->count, count - chunk.count)});
    chunk.batches.push_back(part->batch);
    chunk.count += chunk.runs.back().count;
  }
  return chunk;
}

Chunk Batches::take_first(int64_t count) {
  Chunk chunk = peek(count);
  for (const Run& run : chunk.runs) {
    waiting_.front().first += run.count;
    waiting_.front().count -= run.count;
    if (waiting_.front().count == 0) waiting_.pop_front();
  }
  rows_waiting_ -= chunk.count;
  return chunk;
}

Chunk Batches::take_last(int64_t count) {
  read_far(SIZE_MAX);
  Chunk chunk;
  while (!waiting_.empty() && chunk.count < count) {
    Waiting& part = waiting_.back();
    part.batch = batch_of(part);
    const int64_t taken = std::min(part.count, count - chunk.count);
    part.count -= taken;
    chunk.runs.push_back({part.batch.get(), part.first + part.count, taken});
    chunk.batches.push_back(part.batch);
    chunk.count += taken;
    if (part.count == 0) waiting_.pop_back();
  }
  std::ranges::reverse(chunk.runs);
  rows_waiting_ -= chunk.count;
  return chunk;
}

}  // namespace sig::arrow
