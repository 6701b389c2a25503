#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "formats/file_format.h"
#include "formats/hdf5/dataset.h"

namespace sig::hdf5 {

// The mark in `_NCProperties` of a file that this project wrote.
constexpr const char* kOwnMark = "gst-sig";
// The dimension of such a file's table, if that has no time.
constexpr const char* kRowDimension = "row";
// How the attribute NAME starts in a NetCDF dimension without coordinates.
constexpr const char* kBareDimension = "This is a netCDF dimension but not a netCDF variable.";

// What is known of a dataset without keeping it open.
struct Entry {
  std::string path;
  Shape shape;
  std::string description;
  std::optional<Diagnostic> refusal;  // Why it cannot be read.
  bool has_cells = false;             // False for a dimension without coordinates, and for unknown types.
  bool has_numbers = false;
  bool is_array = false;  // Whether each element is one real or complex number.
  bool is_text = false;
  bool is_scale = false;
  bool is_bounds = false;  // Whether it holds the edges of another variable's intervals.
  bool has_dates = false;
  bool is_called_time = false;
  std::vector<const Entry*> dimensions;  // For each axis, its dimension scale or null.

  [[nodiscard]] std::string name() const;  // Without its group.
  [[nodiscard]] std::string group() const;
};

// An array, or the variables of a table.
struct Stream {
  StreamInfo info;
  std::vector<const Entry*> variables;
  bool is_table = false;
  const Entry* dimension = nullptr;  // The one that the rows run along, if it has a time or makes the table.
  const Entry* time = nullptr;
};

// The streams of a file.
class Catalog {
 public:
  explicit Catalog(const std::string& path);

  [[nodiscard]] std::vector<StreamInfo> list() const;
  // `wanted` may also name one variable of a table, a group that holds one stream, or a soft link.
  [[nodiscard]] Stream choose(const std::string& wanted) const;

  [[nodiscard]] std::unique_ptr<Dataset> open(const Entry& entry, size_t row_axis = 0) const;
  [[nodiscard]] const InputFile& file() const { return file_; }
  [[nodiscard]] bool is_own() const;

 private:
  void read_entries();
  void add_tables();
  [[nodiscard]] Stream stream_of(const Entry& entry) const;
  [[nodiscard]] const Entry* find(const std::string& path) const;

  InputFile file_;
  std::deque<Entry> entries_;
  std::map<hobj_ref_t, const Entry*> by_address_;
  std::map<const Entry*, const Entry*> times_;  // By dimension.
  std::vector<Stream> streams_;
};

}  // namespace sig::hdf5
