#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "formats/io/ordered_tasks.h"
#include "formats/mcap/catalog.h"
#include "formats/mcap/file.h"

namespace sig::mcap {

struct BagMessage {
  int64_t log_time;
  std::string_view data;  // Valid until the next message is read.
};

// Gives the messages of one topic, in the order of the file.
class Bag {
 public:
  // Chunks are unpacked on up to `threads` threads; 0 is one for each core.
  Bag(ByteSource& source, Reporter& reporter, int64_t threads);

  // Reads the whole file if it has no summary.
  std::vector<StreamInfo> streams();
  // Call once, before next(). An empty name asks for the only numeric topic.
  void choose(const std::string& name);
  // Throws Error instead of returning no message at all.
  std::optional<BagMessage> next();

  // After the first message.
  [[nodiscard]] const std::string& topic() const { return topic_; }
  [[nodiscard]] const MessageType& type() const { return *type_; }

 private:
  enum class Use : uint8_t { unknown, wanted, other };

  bool next_chunk();
  // Returns the next message on any channel, with the fields after the channel's id in `fields`.
  std::optional<uint16_t> next_message(RecordFields& fields);
  Use use_of(const Channel& channel);
  void check_end();

  Reporter& reporter_;
  File file_;
  Bytes summary_;
  Catalog catalog_;
  bool is_counted_ = false;  // Whether the catalog is complete, with the number of messages on each channel.

  std::string asked_;
  std::string topic_;
  const MessageType* type_ = nullptr;
  std::vector<Use> uses_;  // By channel id.
  uint64_t messages_ = 0;

  Chunk chunk_;
  std::string_view unread_;           // Of `chunk_`.
  std::deque<uint64_t> sizes_ahead_;  // Of the chunks in `tasks_`.
  OrderedTasks<Chunk> tasks_;
};

}  // namespace sig::mcap
