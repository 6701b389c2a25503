#include "formats/mcap/catalog.h"

#include <glib.h>

#include <algorithm>
#include <utility>

#include "formats/text/chars.h"

namespace sig::mcap {
namespace {

std::string checked_name(std::string_view name) {
  if (g_utf8_validate_len(name.data(), name.size(), nullptr) == FALSE)
    throw Error("the name of a topic or a type is not UTF-8, so the file is damaged");
  return std::string(name);
}

}  // namespace

std::optional<Catalog> Catalog::from_summary(std::string_view records) {
  Catalog catalog;
  std::string_view statistics;
  try {
    while (const auto record = take_record(records)) {
      catalog.add(*record);
      if (record->opcode == Opcode::statistics) statistics = record->body;
    }
    if (records.empty() && !statistics.empty() && catalog.take_counts(statistics)) return catalog;
  } catch (const Error&) {
    return std::nullopt;  // The rest of the file holds the same facts.
  }
  return std::nullopt;
}

// Returns whether the counts cover all messages, and the schemas all channels.
bool Catalog::take_counts(std::string_view statistics) {
  RecordFields fields{statistics};
  auto uncounted = fields.number<uint64_t>();
  fields.bytes(34);  // Other counts, and the first and last time.
  for (RecordFields counts{fields.sized()}; !counts.rest.empty();) {
    Channel& counted_channel = channel(counts.number<uint16_t>());
    uncounted -= counted_channel.messages = counts.number<uint64_t>();
  }
  return uncounted == 0 && std::ranges::all_of(channels_, [this](const auto& known) {
           return !known || known->schema == 0 || definitions_.contains(known->schema);
         });
}

void Catalog::add(const Record& record) {
  if (record.opcode != Opcode::schema && record.opcode != Opcode::channel) return;
  RecordFields fields{record.body};
  const auto id = fields.number<uint16_t>();
  const bool is_known = record.opcode == Opcode::schema ? id == 0 || definitions_.contains(id)
                                                        : id < channels_.size() && channels_[id];
  if (is_known) return;
  size_ += record.body.size();
  if (size_ > 32 << 20) throw Error("the schemas and channels take more than 32 MiB, which is the limit");
  if (record.opcode == Opcode::schema) {
    definitions_[id] = {checked_name(fields.sized()), checked_name(fields.sized()),
                        std::string(fields.sized())};
    return;
  }
  const auto schema = fields.number<uint16_t>();
  channels_.resize(std::max<size_t>(channels_.size(), id + 1));
  channels_[id] =
      std::make_unique<Channel>(Channel{checked_name(fields.sized()), checked_name(fields.sized()), schema});
}

void Catalog::refuse_channel(uint16_t id) {
  throw Error("a message is on channel {}, which the file does not describe", id);
}

const MessageType& Catalog::type_of(const Channel& channel) {
  if (channel.encoding != "cdr") {
    throw Error("the messages on {} are encoded as {}, and only the CDR of ROS 2 is read", channel.topic,
                csv::shown(channel.encoding));
  }
  const auto found = definitions_.find(channel.schema);
  if (found == definitions_.end() || found->second.encoding.empty())
    throw Error("the file has no definition of the messages on {}", channel.topic);
  auto& [name, encoding, text, type, fault] = found->second;
  try {
    if (!type && fault.empty()) type = std::make_unique<MessageType>(name, encoding, text);
  } catch (const Error& error) {
    fault = error.diagnostic().message;
  }
  if (!type) throw Error("the definition of {} on {} cannot be used: {}", name, channel.topic, fault);
  return *type;
}

bool Catalog::is_numeric(const Channel& channel) {
  try {
    return channel.messages > 0 && type_of(channel).has_numbers();
  } catch (const Error&) {
    return false;
  }
}

uint64_t Catalog::messages_on(const std::string& topic) const {
  uint64_t count = 0;
  for (const auto& known : channels_) count += known && known->topic == topic ? known->messages : 0;
  return count;
}

std::vector<StreamInfo> Catalog::streams() {
  std::map<std::string, Channel> topics;
  for (const auto& known : channels_) {
    if (!known) continue;
    const auto [topic, is_new] = topics.try_emplace(known->topic, *known);
    if (!is_new) topic->second.messages += known->messages;
  }
  std::vector<StreamInfo> found;
  for (const auto& [name, topic] : topics) {
    const auto definition = definitions_.find(topic.schema);
    const std::string_view type =
        definition != definitions_.end() ? std::string_view(definition->second.name) : "no schema";
    found.push_back({name, fmt::format("{:.200}, {}", type, counted(topic.messages, "message", "messages")),
                     is_numeric(topic)});
  }
  return found;
}

std::vector<int64_t> Catalog::chunks_without(const std::string& topic, std::string_view summary) {
  std::vector<int64_t> positions;
  while (const auto record = take_record(summary)) {
    if (record->opcode != Opcode::chunk_index) continue;
    RecordFields fields{record->body};
    fields.bytes(2 * sizeof(uint64_t));
    const auto position = fields.number<int64_t>();
    fields.number<uint64_t>();
    RecordFields indexes{fields.sized()};
    // An empty map means that the chunk's messages are not indexed.
    bool may_have_topic = indexes.rest.empty();
    for (; !indexes.rest.empty(); indexes.number<uint64_t>()) {
      const auto id = indexes.number<uint16_t>();
      may_have_topic |= id >= channels_.size() || !channels_[id] || channels_[id]->topic == topic;
    }
    if (!may_have_topic) positions.push_back(position);
  }
  return positions;
}

}  // namespace sig::mcap
