#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "formats/arrow/stream.h"

// Makes Arrow columns and batches of vectors, for readers that decode a file into typed columns.
namespace sig::arrow {

// A field's metadata with one key, in Arrow's binary form.
inline std::string metadata_entry(const std::string& key, const std::string& value) {
  const auto number = [](size_t size) {
    const auto narrow = static_cast<int32_t>(size);
    return std::string(reinterpret_cast<const char*>(&narrow), sizeof narrow);
  };
  return number(1) + number(key.size()) + key + number(value.size()) + value;
}

// Moves a vector or a string into `data`, as its next buffer.
template <class Cells>
void add_buffer(Data& data, Cells cells) {
  const auto owner = std::make_shared<const Cells>(std::move(cells));
  data.buffers.push_back(owner->data());
  data.owners.push_back(owner);
}

// A column with no nulls.
template <class T>
Data plain_column(std::string name, std::string format, std::vector<T> cells) {
  Data data;
  data.name = std::move(name);
  data.format = std::move(format);
  data.length = std::ssize(cells);
  data.buffers = {nullptr};
  add_buffer(data, std::move(cells));
  return data;
}

// A column that is the table's time by default. See Field::is_marked_as_time().
inline Data time_column(std::string name, std::string format, std::vector<int64_t> counts) {
  Data data = plain_column(std::move(name), std::move(format), std::move(counts));
  data.metadata = metadata_entry("gst-sig:time", "");
  return data;
}

inline Data batch_of(std::vector<Data> columns) {
  Data batch;
  batch.format = "+s";
  batch.length = columns.front().length;
  batch.buffers = {nullptr};
  batch.children = std::move(columns);
  return batch;
}

}  // namespace sig::arrow
