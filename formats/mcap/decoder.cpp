#include "formats/mcap/decoder.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "formats/arrow/build.h"
#include "formats/io/reader.h"
#include "kernels/base/error.h"

namespace sig::mcap {

BatchDecoder::BatchDecoder(const DecodingPlan& plan) : plan_(plan), validity_(plan.columns.size()) {
  size_t row_bytes = sizeof(int64_t);
  for (const DecodingPlan::Column& column : plan.columns) row_bytes += column.is_read ? column.type->size : 0;
  // An odd multiple of 8 keeps every column aligned, and spreads the columns over the sets of the cache.
  capacity_ = std::min<size_t>(kBufferBytes / 2 / row_bytes, 8192) / 16 * 16 + 24;
  size_t size = 0;
  for (const DecodingPlan::Column& column : plan.columns) {
    places_.push_back(column.type->is_string() ? texts_.size() : size);
    if (column.type->is_string()) {
      texts_.emplace_back();
    } else if (column.is_read) {
      size += capacity_ * column.type->size;
    }
  }
  numbers_ = allocate_bytes(size);
}

template <class T>
void BatchDecoder::scatter(const char* from, uint32_t count, bool swaps, std::byte* to) const {
  const size_t stride = capacity_ * sizeof(T);
  for (uint32_t i = 0; i < count; ++i) std::memcpy(to + i * stride, from + i * sizeof(T), sizeof(T));
  for (uint32_t i = 0; swaps && i < count; ++i) std::reverse(to + i * stride, to + i * stride + sizeof(T));
}

void BatchDecoder::store_numbers(const Step& step, uint32_t count, CdrReader& reader) {
  if (count == 0) return;
  const char* from = reader.numbers(step.size, count);
  std::byte* to = numbers_.data + places_[step.column] + row_ * step.size;
  const bool swaps = reader.is_big_endian();
  switch (step.size) {
    case 1:
      return scatter<uint8_t>(from, count, swaps, to);
    case 2:
      return scatter<uint16_t>(from, count, swaps, to);
    case 4:
      return scatter<uint32_t>(from, count, swaps, to);
    default:
      return scatter<uint64_t>(from, count, swaps, to);
  }
}

void BatchDecoder::store_text(const Step& step, CdrReader& reader) {
  if (!plan_.columns[step.column].is_read) return reader.skip_elements(*step.member, 1);
  Texts& texts = texts_[places_[step.column]];
  reader.append_string(*step.member->primitive, texts.bytes);
  if (texts.bytes.size() > INT32_MAX) throw Error("it has a string that is too long for a table");
  text_bytes_ += texts.bytes.size() - texts.offsets.back();
  texts.offsets.push_back(static_cast<int32_t>(texts.bytes.size()));
}

void BatchDecoder::store_null(size_t column) {
  const auto& [name, type, is_read] = plan_.columns[column];
  if (!is_read) return;
  validity_[column].resize(capacity_ / 8, 0xFF);
  validity_[column][row_ / 8] &= ~(1 << row_ % 8);
  if (type->is_string()) {
    std::vector<int32_t>& offsets = texts_[places_[column]].offsets;
    offsets.push_back(offsets.back());
  } else {
    std::memset(numbers_.data + places_[column] + row_ * type->size, 0, type->size);
  }
}

void BatchDecoder::store_sequence(const Step& step, CdrReader& reader) {
  const uint32_t length = reader.word();
  const uint32_t kept = std::min(length, step.count);
  const bool has_numbers = step.member->is_number();
  if (has_numbers) store_numbers(step, kept, reader);
  for (uint32_t i = 0; i < kept && !has_numbers; ++i) run(step.elements[i].steps, reader);
  if (length == step.count) return;
  if (!change_) change_ = {&step, length};
  if (length > step.count) return reader.skip_elements(*step.member, length - kept);
  for (size_t i = has_numbers ? step.column + kept : step.elements[kept].column; i < step.end_column; ++i)
    store_null(i);
}

void BatchDecoder::run(std::span<const Step> steps, CdrReader& reader) {
  for (const Step& step : steps) {
    switch (step.kind) {
      case Step::numbers:
        store_numbers(step, step.count, reader);
        break;
      case Step::text:
        store_text(step, reader);
        break;
      case Step::stamp: {
        const int64_t seconds = static_cast<int32_t>(reader.word());
        stamps_.resize(row_);
        stamps_.push_back(seconds * 1'000'000'000 + reader.word());
        break;
      }
      case Step::skip:
        reader.skip(*step.member);
        break;
      case Step::sequence:
        store_sequence(step, reader);
    }
  }
}

std::optional<BatchDecoder::Change> BatchDecoder::add(std::string_view message) {
  CdrReader reader(message);
  run(plan_.steps, reader);
  ++row_;
  return std::exchange(change_, std::nullopt);
}

arrow::Data BatchDecoder::finish_column(size_t column) {
  const auto& [name, type, is_read] = plan_.columns[column];
  arrow::Data data;
  data.name = name;
  data.format = is_read ? type->format : 'n';
  data.length = static_cast<int64_t>(row_);
  data.null_count = is_read && validity_[column].empty() ? 0 : -1;
  if (!is_read) return data;
  validity_[column].empty() ? data.buffers.push_back(nullptr)
                            : add_buffer(data, std::move(validity_[column]));
  if (type->is_string()) {
    add_buffer(data, std::move(texts_[places_[column]].offsets));
    add_buffer(data, std::move(texts_[places_[column]].bytes));
  } else if (type->format == 'b') {
    const std::byte* cells = numbers_.data + places_[column];
    std::vector<uint8_t> bits(capacity_ / 8);
    for (size_t row = 0; row < row_; ++row) bits[row / 8] |= cells[row] != std::byte{} ? 1 << row % 8 : 0;
    add_buffer(data, std::move(bits));
  } else {
    data.buffers.push_back(numbers_.data + places_[column]);
    data.owners.push_back(numbers_.owner);
  }
  return data;
}

void BatchDecoder::finish(std::vector<arrow::Data>& columns) {
  columns.reserve(columns.size() + plan_.columns.size());
  for (size_t column = 0; column < plan_.columns.size(); ++column) columns.push_back(finish_column(column));
}

}  // namespace sig::mcap
