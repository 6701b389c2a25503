#pragma once

#include <gmock/gmock.h>

#include "formats/file_format.h"
#include "formats/load.h"
#include "kernels/base/error.h"
#include "tests/formats/memory_io.h"
#include "tests/scratch.h"
#include "tests/support.h"

// Runs the readers and writers of npy and raw in memory.
namespace sig::test::binary {

using Options = std::map<std::string, Property::Value>;

inline Settings settings_of(const std::vector<Property>& properties, const Options& options) {
  Settings settings(properties);
  for (const auto& [name, value] : options) settings.set(name, value);
  return settings;
}

struct Reading {
  Reading(const std::string& extension, std::string bytes, const Options& options = {}, Access access = {},
          ReadHint hint = ReadHint::table)
      : source(std::move(bytes), access),
        context{source, notes, hint, allocate_bytes, [this] { return buffer_bytes; }} {
    const FileFormat& file_format = *file_format_of("a" + extension);
    reader = file_format.make_reader(settings_of(file_format.read_properties, options), context);
    schema = reader->open();
  }

  // The rest of the rows, whose offsets must count up from `first`.
  std::vector<Rows> rows(int64_t first = 0) const {
    std::vector<Rows> buffers;
    while (auto next = reader->next()) {
      EXPECT_EQ(next->offset, first);
      EXPECT_EQ(next->values.size, next->count * schema.row_bytes());
      first += next->count;
      buffers.push_back(*next);
    }
    return buffers;
  }
  template <class T>
  std::vector<T> values(int64_t first = 0) const {
    return values_of<T>(rows(first));
  }

  size_t buffer_bytes = 100;
  Notes notes;
  MemorySource source;
  ReadContext context;
  std::unique_ptr<Reader> reader;
  Schema schema;
};

struct Writing {
  Writing(const std::string& extension, const Schema& schema, const std::vector<Rows>& buffers,
          const Options& options = {}) {
    const FileFormat& file_format = *file_format_of("a" + extension);
    const WriteContext context{sink, notes};
    const auto writer =
        file_format.make_writer(settings_of(file_format.write_properties, options), schema, context);
    for (const Rows& rows : buffers) writer->write(schema, rows);
    writer->finish();
  }

  Notes notes;
  MemorySink sink;
};

inline std::vector<Access> every_access() {
  return {Access::file(), Access::pipe(), Access::live_pipe(1), Access::live_pipe(13),
          Access::live_pipe(4099)};
}

template <class T>
Rows rows_of(const std::vector<T>& values, int64_t columns = 1, int64_t offset = 0) {
  Rows rows;
  rows.count = std::ssize(values) / columns;
  rows.values = bytes_of(values);
  rows.offset = offset;
  return rows;
}

inline Schema schema_of(const std::string& type, int64_t columns = 1, Timing timing = Timing::none) {
  Schema schema;
  schema.type = sample_type_named(type).value();
  schema.columns = columns;
  schema.time.timing = timing;
  return schema;
}

// The text of the Error that `body` throws.
template <class F>
std::string error_of(F&& body) {
  try {
    body();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

}  // namespace sig::test::binary
