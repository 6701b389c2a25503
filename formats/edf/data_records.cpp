#include "formats/edf/data_records.h"

#include <algorithm>
#include <utility>

#include "formats/audio/bytes.h"
#include "kernels/base/error.h"

namespace sig::edf {

DataRecords::DataRecords(Header header, const ReadContext& context)
    : header_(std::move(header)),
      source_(context.source),
      reporter_(context.reporter),
      records_(context, header_.record_bytes) {
  if (const auto size = source_.size(); size && !source_.is_live()) {
    const int64_t found = (*size - header_.size()) / header_.record_bytes;
    refuse_if_fewer(found);
    if (found == 0) throw Error("the file holds no whole data record");
  }
  int64_t samples = 1;
  for (const Signal& signal : header_.signals)
    samples = std::max(samples, signal.holds_annotations() ? 1 : signal.samples);
  tolerance_ = std::max(to_int64((header_.duration * kSecond / samples).floor()), kSecond / 1000);
}

void DataRecords::refuse_if_fewer(int64_t found) const {
  if (found < header_.records.value_or(0))
    throw Error("the file is cut off: its header claims {} data records, and it holds {}", *header_.records,
                found);
}

std::optional<int64_t> DataRecords::length() const {
  const auto size = source_.size();
  return header_.records || !size ? header_.records : (*size - header_.size()) / header_.record_bytes;
}

void DataRecords::seek(int64_t record) {
  records_.seek(header_.size() + record * header_.record_bytes);
  next_ = record;
}

// Returns the record's onset.
int64_t DataRecords::scan(std::string_view record, std::vector<Annotation>& annotations) {
  std::optional<int64_t> stated;
  bool has_signals = false;
  for (const Signal& signal : header_.signals) {
    if (signal.holds_annotations()) {
      const auto time = parse_annotations(
          record.substr(signal.offset, signal.samples * header_.sample_bytes()), annotations);
      if (!stated) stated = time;
    } else {
      has_signals = true;
    }
  }
  if (!has_signals) return 0;
  if (header_.kind == Header::discontinuous) {
    if (!stated) throw Error("it does not state its time, which a discontinuous file must");
    return *stated;
  }
  if (next_ == 0) first_onset_ = stated.value_or(0);
  const int64_t onset = to_int64(first_onset_ + (header_.duration * kSecond).floor() * next_);
  if (stated && (*stated - tolerance_ > onset || *stated + tolerance_ < onset)) {
    throw Error("it starts at {} s, but the header calls the file continuous, which puts it at {} s",
                seconds_text(*stated), seconds_text(onset));
  }
  return onset;
}

RecordBatch DataRecords::read(int64_t most) {
  const int64_t size = header_.record_bytes;
  most = std::clamp<int64_t>(most, 1, std::max<int64_t>(kBufferBytes / size, 1));
  most = std::clamp<int64_t>(header_.records.value_or(INT64_MAX) - next_, 0, most);
  RecordBatch batch{next_, records_.read(most, allocate_bytes), {}, {}};
  if (batch.bytes.size == 0 && !std::exchange(has_ended_, true)) check_end();
  const std::string_view bytes(batch.bytes.as<const char>().data(), batch.bytes.size);
  try {
    for (size_t start = 0; start < bytes.size(); start += size, ++next_)
      batch.onsets.push_back(scan(bytes.substr(start, size), batch.annotations));
  } catch (const Error& error) {
    throw Error(at(fmt::format("data record {}", next_ + 1)), "{}", error.diagnostic().message);
  }
  return batch;
}

void DataRecords::check_end() {
  if (source_.was_cut_off()) return;
  refuse_if_fewer(next_);
  if (next_ == 0) throw Error("the file holds no whole data record");
  // A live sender may keep its pipe open long after the last record.
  const int64_t rest = static_cast<int64_t>(records_.left_over()) +
                       (header_.records && !source_.is_live() ? skip_bytes(source_, INT64_MAX) : 0);
  if (rest > 0) {
    reporter_.warn(
        Code::left_out, "{} after {} are left out", counted(rest, "byte", "bytes"),
        header_.records ? "the data records that the header counts" : "the last whole data record");
  }
}

}  // namespace sig::edf
