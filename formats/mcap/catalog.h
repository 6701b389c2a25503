#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "formats/file_format.h"
#include "formats/mcap/records.h"
#include "formats/mcap/types.h"

namespace sig::mcap {

// The messages of one publisher. A topic has one channel or several.
struct Channel {
  std::string topic;
  std::string encoding;
  uint16_t schema = 0;
  uint64_t messages = 0;
};

// The channels and schemas of a file, from its summary or from the records so far.
class Catalog {
 public:
  // Returns nothing unless the summary describes and counts every channel.
  static std::optional<Catalog> from_summary(std::string_view records);

  // Takes note of a Schema or Channel record, and ignores any other.
  void add(const Record& record);
  // Throws Error if there is none.
  Channel& channel(uint16_t id) {
    if (id >= channels_.size() || !channels_[id]) refuse_channel(id);
    return *channels_[id];
  }
  // Throws Error if the channel's messages cannot be decoded.
  const MessageType& type_of(const Channel& channel);
  bool is_numeric(const Channel& channel);

  [[nodiscard]] uint64_t messages_on(const std::string& topic) const;
  // The topics, sorted by name.
  std::vector<StreamInfo> streams();
  // The positions of the chunks that the summary's index shows to have no message on `topic`.
  std::vector<int64_t> chunks_without(const std::string& topic, std::string_view summary);

 private:
  struct Definition {
    std::string name;
    std::string encoding;
    std::string text;
    // Once it has been parsed, one of these is set.
    std::unique_ptr<MessageType> type = nullptr;
    Message fault = {};
  };

  [[noreturn]] static void refuse_channel(uint16_t id);
  bool take_counts(std::string_view statistics);

  std::map<uint16_t, Definition> definitions_;
  std::vector<std::unique_ptr<Channel>> channels_;  // By id.
  size_t size_ = 0;                                 // In bytes.
};

}  // namespace sig::mcap
