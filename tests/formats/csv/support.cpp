#include "tests/formats/csv/support.h"

#include "formats/csv/csv.h"
#include "kernels/base/error.h"

namespace sig::test {
namespace {

Settings settings_of(const std::vector<Property>& properties, const Flags& flags) {
  Settings settings(properties);
  for (const auto& [name, value] : flags) settings.set(name, value);
  return settings;
}

}  // namespace

Settings read_settings(const Flags& flags) { return settings_of(csv_format().read_properties, flags); }

std::vector<int64_t> Read::times() const {
  std::vector<int64_t> all;
  for (const Rows& rows : buffers) std::ranges::copy(rows.times.as<const int64_t>(), std::back_inserter(all));
  return all;
}

std::vector<int64_t> Read::lines() const {
  std::vector<int64_t> all;
  for (const Rows& rows : buffers) {
    for (int64_t row = 0; row < rows.count; ++row) all.push_back(rows.lines->line_of(row));
  }
  return all;
}

std::string Read::text(const Flags& flags) const { return write(schema, buffers, flags); }

Read read(const std::string& bytes, const How& how) {
  Read result;
  MemorySource source(bytes, how.access);
  const auto reader =
      csv_format().make_reader(read_settings(how.flags), {source, result, how.hint, allocate_bytes});
  result.schema = reader->open();
  for (int64_t count = 0; auto rows = reader->next(); count += result.buffers.back().count) {
    EXPECT_EQ(rows->offset, count);
    EXPECT_GT(rows->count, 0);
    result.buffers.push_back(std::move(*rows));
  }
  return result;
}

std::string write(const Schema& schema, const std::vector<Rows>& buffers, const Flags& flags) {
  MemorySink sink;
  Notes notes;
  const auto writer =
      csv_format().make_writer(settings_of(csv_format().write_properties, flags), schema, {sink, notes});
  for (const Rows& rows : buffers) writer->write(schema, rows);
  writer->finish();
  return sink.bytes;
}

std::string error_of(const std::string& bytes, const How& how) {
  try {
    read(bytes, how);
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

std::string plain(const std::string& bytes, const How& how) {
  return read(bytes, how).text({{"style", "plain"}});
}

}  // namespace sig::test
