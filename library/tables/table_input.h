#pragma once

#include <deque>

#include "formats/arrow/reader.h"
#include "formats/load.h"
#include "library/options/option_text.h"

namespace sig {

// A file, or else an Arrow stream.
struct TableInput {
  std::string path;
  std::optional<arrow::InputStream> stream;
};

// The settings of a job on tables.
struct TableSettings {
  struct Input {
    const FileFormat* format;  // Null for a stream.
    Settings read;
    Settings own;
  };

  Settings job;
  std::vector<Input> inputs;
};

// Gives each option to the job and to every input that has it, as the command does. If `own_properties` is
// not empty, those and the reading options may be for one input, as N=VALUE. Throws UsageError.
TableSettings hand_out_options(const OptionTexts& options, const char* job,
                               std::span<const Property> properties, std::span<const Property> own_properties,
                               std::span<const TableInput> inputs);

// As hand_out_options, for align. First replaces each file that has streams with an input for each of them.
TableSettings hand_out_to_streams(OptionTexts options, std::span<const Property> properties,
                                  std::span<const Property> own_properties, std::vector<TableInput>& inputs);

// An input that is being read. Its errors and warnings start with its name.
class OpenTable : private Reporter {
 public:
  // `name` is for a stream, and may be empty. `reporter` must outlive this.
  OpenTable(TableInput input, const TableSettings::Input& settings, const std::string& name,
            const ReadOptions& options, Reporter& reporter);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const Schema& schema() const { return schema_; }
  // For a file, `values` is empty and `carried` has an empty Field for each column.
  [[nodiscard]] const arrow::Fields& fields() const { return fields_; }
  // The number of rows, or a guess that is too low.
  [[nodiscard]] int64_t expected_rows() const { return expected_rows_; }
  // Adds the table's name to a diagnostic that has no source.
  [[nodiscard]] Reporter& reporter() { return *this; }

  std::optional<Rows> next();
  // Reads all rows into memory, and returns them. next() then gives them again.
  const std::deque<Rows>& read_ahead();

 private:
  void report(Diagnostic diagnostic) override { reporter_.report(diagnostic.from(name_)); }

  std::string name_;
  Reporter& reporter_;
  std::unique_ptr<Reader> reader_;
  Schema schema_;
  arrow::Fields fields_;
  int64_t expected_rows_ = 0;
  std::optional<std::deque<Rows>> ahead_;
};

}  // namespace sig
