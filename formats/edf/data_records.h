#pragma once

#include <cstdint>
#include <vector>

#include "formats/binary/records.h"
#include "formats/edf/annotations.h"
#include "formats/edf/header.h"

namespace sig::edf {

// Adjacent data records, with their times and annotations.
struct RecordBatch {
  int64_t first = 0;  // The number of the first record, counted from 0.
  Bytes bytes;
  std::vector<int64_t> onsets;  // One for each record.
  std::vector<Annotation> annotations;
};

// Reads the data records that follow a header, and checks their number and their times.
class DataRecords {
 public:
  DataRecords(Header header, const ReadContext& context);

  [[nodiscard]] const Header& header() const { return header_; }
  [[nodiscard]] std::optional<int64_t> length() const;
  // Returns at least one record and at most `most`, or an empty batch at the end.
  RecordBatch read(int64_t most);
  void seek(int64_t record);

 private:
  int64_t scan(std::string_view record, std::vector<Annotation>& annotations);
  void check_end();
  void refuse_if_fewer(int64_t found) const;

  Header header_;
  ByteSource& source_;
  Reporter& reporter_;
  Records records_;
  int64_t next_ = 0;
  int64_t first_onset_ = 0;
  int64_t tolerance_ = 0;  // How far a record of a continuous file may state its time from the true one.
  bool has_ended_ = false;
};

}  // namespace sig::edf
