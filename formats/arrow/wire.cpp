#include "formats/arrow/wire.h"

#include <cstring>
#include <memory>

#include "formats/arrow/field.h"

namespace sig::arrow {
namespace {

// Smaller pieces are gathered, to save system calls.
constexpr size_t kGatheredBytes = 64 << 10;

// In place of a buffer's offset in the shared memory.
constexpr int64_t kNullBuffer = -1;
constexpr int64_t kBufferFollows = -2;

// Arrow's C structs do not state the sizes of buffers, since they follow from the type.
size_t buffer_size(const Data& data, size_t index) {
  const int64_t end = data.offset + data.length;
  if (index == 0) return (end + 7) / 8;
  const Type type(data.format);
  if (type.kind != Type::offsets) return (end * type.bits + 7) / 8;
  const size_t width = type.bits / 8;
  if (index == 1) return (end + 1) * width;
  const auto last_offset = [&]<class Offset>(Offset offset) -> size_t {
    std::memcpy(&offset, static_cast<const char*>(data.buffers[1]) + end * width, sizeof offset);
    return offset;
  };
  if (data.buffers[1] == nullptr) return 0;
  return type.bits == 32 ? last_offset(int32_t{}) : last_offset(int64_t{});
}

}  // namespace

void Wire::flush() {
  send_now(unsent_);
  unsent_.clear();
}

void Wire::send_bytes(std::string_view bytes) {
  if (unsent_.size() + bytes.size() > kGatheredBytes) flush();
  if (bytes.size() > kGatheredBytes) return send_now(bytes);
  unsent_ += bytes;
}

void Wire::send(int64_t number) { send_bytes({reinterpret_cast<const char*>(&number), sizeof number}); }

void Wire::send(std::string_view text) {
  send(std::ssize(text));
  send_bytes(text);
}

void Wire::send_buffer(const void* buffer, size_t size) {
  if (buffer == nullptr) return send(kNullBuffer);
  const uintptr_t offset = reinterpret_cast<uintptr_t>(buffer) - reinterpret_cast<uintptr_t>(shared_.data());
  if (offset < shared_.size()) return send(static_cast<int64_t>(offset));
  send(kBufferFollows);
  send(std::string_view(static_cast<const char*>(buffer), size));
}

void Wire::send(const Data& data) {
  for (const std::string* text : {&data.name, &data.format, &data.metadata}) send(*text);
  for (const int64_t number : {data.flags, data.length, data.null_count, data.offset}) send(number);
  send(std::ssize(data.buffers));
  for (size_t i = 0; i < data.buffers.size(); ++i) send_buffer(data.buffers[i], buffer_size(data, i));
  for (const std::vector<Data>* parts : {&data.children, &data.dictionary}) {
    send(std::ssize(*parts));
    for (const Data& part : *parts) send(part);
  }
}

void Wire::receive(std::span<std::byte> into) {
  while (!into.empty()) {
    if (taken_ == received_.size() && into.size() >= kGatheredBytes) {
      into = into.subspan(receive_some(into.data(), into.size()));
      continue;
    }
    if (taken_ == received_.size()) {
      received_.resize(taken_ = kGatheredBytes);
      received_.resize(receive_some(received_.data(), received_.size()));
      taken_ = 0;
    }
    const size_t count = received_.copy(reinterpret_cast<char*>(into.data()), into.size(), taken_);
    taken_ += count;
    into = into.subspan(count);
  }
}

int64_t Wire::receive_number() {
  int64_t number = 0;
  receive(std::as_writable_bytes(std::span(&number, 1)));
  return number;
}

std::string Wire::receive_text() {
  std::string text(receive_number(), '\0');
  receive(std::as_writable_bytes(std::span(text)));
  return text;
}

void Wire::receive_buffer(Data& data) {
  const int64_t offset = receive_number();
  if (offset != kBufferFollows) {
    data.buffers.push_back(offset == kNullBuffer ? nullptr : shared_.data() + offset);
    return;
  }
  const size_t size = receive_number();
  const std::shared_ptr<std::byte[]> buffer(new std::byte[size]);
  receive({buffer.get(), size});
  data.buffers.push_back(buffer.get());
  data.owners.emplace_back(buffer, buffer.get());
}

Data Wire::receive_data() {
  Data data;
  for (std::string* text : {&data.name, &data.format, &data.metadata}) *text = receive_text();
  for (int64_t* number : {&data.flags, &data.length, &data.null_count, &data.offset})
    *number = receive_number();
  for (int64_t count = receive_number(); count > 0; --count) receive_buffer(data);
  for (std::vector<Data>* parts : {&data.children, &data.dictionary}) {
    for (int64_t count = receive_number(); count > 0; --count) parts->push_back(receive_data());
  }
  return data;
}

}  // namespace sig::arrow
