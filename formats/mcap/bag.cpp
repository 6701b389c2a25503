#include "formats/mcap/bag.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace sig::mcap {
namespace {

std::string_view without_root(std::string_view topic) { return topic.substr(topic.starts_with('/') ? 1 : 0); }

// Each record's place depends on the length of the one before, so without this every step waits for memory.
void prefetch_ahead(size_t taken, std::string_view rest) {
  constexpr size_t kDistance = 2048;
  constexpr size_t kCacheLine = 64;
  const size_t end = std::min(kDistance, rest.size());
  for (size_t at = kDistance - std::min(taken + kRecordHeaderBytes, kDistance); at < end; at += kCacheLine)
    __builtin_prefetch(rest.data() + at);
}

}  // namespace

Bag::Bag(ByteSource& source, Reporter& reporter, int64_t threads)
    : reporter_(reporter), file_(source), summary_(file_.read_summary()), tasks_(threads) {
  if (auto catalog = Catalog::from_summary(view_of(summary_))) {
    catalog_ = std::move(*catalog);
    is_counted_ = true;
  } else {
    summary_ = {};
  }
  if (file_.can_seek()) file_.rewind({});
}

bool Bag::next_chunk() {
  constexpr uint64_t kMostBytesAhead = 32 << 20;
  if (!unread_.empty() && !chunk_.is_cut)
    throw Error(at_byte(chunk_.position), "a chunk is damaged: it ends within a record");
  chunk_ = {};
  unread_ = {};
  std::optional<Chunk> ready;
  while (!ready && !tasks_.is_full() &&
         std::reduce(sizes_ahead_.begin(), sizes_ahead_.end()) < kMostBytesAhead) {
    std::optional<Chunk> packed = file_.next();
    if (!packed) break;
    if (tasks_.empty() && packed->compression.empty() && packed->crc == 0) {
      ready = unpack(std::move(*packed));
    } else {
      sizes_ahead_.push_back(std::min(std::max<uint64_t>(packed->size, packed->bytes.size), kMostBytesAhead));
      tasks_.start([chunk = std::move(*packed)] { return unpack(chunk); });
    }
  }
  if (!ready && tasks_.empty()) return false;
  if (!ready) sizes_ahead_.pop_front();
  chunk_ = ready ? std::move(*ready) : tasks_.finish_oldest();
  unread_ = view_of(chunk_.bytes);
  return true;
}

[[gnu::always_inline]] inline std::optional<uint16_t> Bag::next_message(RecordFields& fields) {
  constexpr size_t kMessageHeaderBytes = 22;
  do {
    try {
      while (const auto record = take_record(unread_)) {
        prefetch_ahead(record->body.size(), unread_);
        // After a power cut, a file may end in zeros.
        if (record->opcode == Opcode::invalid && chunk_.is_cut) break;
        if (record->opcode == Opcode::invalid) throw Error("a chunk is damaged: a record in it has no type");
        if (record->opcode != Opcode::message) {
          catalog_.add(*record);
          continue;
        }
        fields = {record->body};
        const auto id = load<uint16_t>(RecordFields(fields).bytes(kMessageHeaderBytes).data());
        catalog_.channel(id).messages += is_counted_ ? 0 : 1;
        fields.bytes(sizeof id);
        return id;
      }
    } catch (const Error& error) {
      throw Error(at_byte(chunk_.position), "{}", error.diagnostic().message);
    }
  } while (next_chunk());
  return std::nullopt;
}

std::vector<StreamInfo> Bag::streams() {
  for (RecordFields fields; !is_counted_;) is_counted_ = !next_message(fields);
  return catalog_.streams();
}

void Bag::choose(const std::string& name) {
  asked_ = name;
  // Otherwise the topic is found on the way, and the choice is checked at the end.
  if (!is_counted_ && (!name.empty() || !file_.can_seek())) return;
  const std::vector<StreamInfo> all = streams();
  topic_ = all[choose_stream(all, name)].name;
  file_.rewind(catalog_.chunks_without(topic_, view_of(summary_)));
  summary_ = {};
}

Bag::Use Bag::use_of(const Channel& channel) {
  const bool is_chosen = !topic_.empty()
                             ? channel.topic == topic_
                             : (asked_.empty() ? catalog_.is_numeric(channel)
                                               : without_root(channel.topic) == without_root(asked_));
  if (!is_chosen) return Use::other;
  topic_ = channel.topic;
  const MessageType& type = catalog_.type_of(channel);
  if (type_ == nullptr) type_ = &type;
  if (type.signature() != type_->signature())
    throw Error("the messages on {} have several types, which one table cannot hold", topic_);
  return Use::wanted;
}

std::optional<BagMessage> Bag::next() {
  RecordFields fields;
  while (const auto id = next_message(fields)) {
    if (*id >= uses_.size()) uses_.resize(*id + 1);
    if (uses_[*id] == Use::unknown) uses_[*id] = use_of(catalog_.channel(*id));
    if (uses_[*id] != Use::wanted) continue;
    ++messages_;
    fields.number<uint32_t>();  // The sequence number.
    const auto log_time = fields.number<int64_t>();
    fields.number<int64_t>();  // The time of publishing.
    return BagMessage{log_time, fields.rest};
  }
  check_end();
  return std::nullopt;
}

void Bag::check_end() {
  const auto cut_at = file_.cut_at();
  const std::vector<StreamInfo> all = catalog_.streams();
  if (all.empty() && cut_at) throw Error(at_byte(*cut_at), "the file is cut off before its first message");
  if (asked_.empty() || topic_.empty()) topic_ = all[choose_stream(all, asked_)].name;
  if (const uint64_t stated = catalog_.messages_on(topic_); messages_ < stated && type_ != nullptr) {
    throw Error("the file is damaged: its summary counts {} messages on {}, and it holds {}", stated, topic_,
                messages_);
  }
  if (messages_ == 0)
    throw Error("no message on {} was read{}", topic_, cut_at ? "; the file is cut off" : "");
  if (cut_at) {
    reporter_.warn(Code::left_out, at_byte(*cut_at), "the file is cut off; its {} on {} are read",
                   counted(messages_, "whole message", "whole messages"), topic_);
  }
}

}  // namespace sig::mcap
