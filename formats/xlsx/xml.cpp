#include "formats/xlsx/xml.h"

#include <expat.h>

#include <new>

#include "kernels/base/error.h"

namespace sig::xlsx {
namespace {

constexpr int kXmlPieceBytes = 64 << 10;
// expat keeps a whole tag in memory, and each element that is still open.
constexpr size_t kLongestTag = 4 << 20;
constexpr int kDeepestElement = 64;

std::string_view local_name(const char* name) {
  const char* end = name;
  for (; *end != 0; ++end) {
    if (*end == ':') name = end + 1;
  }
  return {name, end};
}

}  // namespace

std::string_view Attributes::operator[](std::string_view name) const {
  for (const char** pair = pairs_; *pair != nullptr; pair += 2) {
    if (local_name(pair[0]) == name && !std::string_view(pair[0]).starts_with("xmlns:")) return pair[1];
  }
  return {};
}

template <class Body>
void XmlPart::guarded(void* self, const Body& body) {
  XmlPart& part = *static_cast<XmlPart*>(self);
  if (part.failure_) return;
  part.silent_bytes_ = 0;
  try {
    body(part);
  } catch (...) {
    part.failure_ = std::current_exception();
    XML_StopParser(part.parser_.get(), XML_FALSE);
  }
}

XmlPart::XmlPart(ByteSource& file, const ZipEntry& entry, XmlHandler& handler)
    : file_(file), entry_(entry), handler_(handler), parser_(XML_ParserCreate(nullptr), XML_ParserFree) {
  if (!parser_) throw std::bad_alloc();
  XML_SetUserData(parser_.get(), this);
  XML_SetStartElementHandler(parser_.get(), [](void* self, const char* name, const char** pairs) {
    guarded(self, [&](XmlPart& part) {
      if (++part.depth_ > kDeepestElement) throw Error("its elements are nested too deeply");
      part.handler_.start(local_name(name), Attributes(pairs));
    });
  });
  XML_SetEndElementHandler(parser_.get(), [](void* self, const char* name) {
    guarded(self, [&](XmlPart& part) {
      --part.depth_;
      part.handler_.end(local_name(name));
    });
  });
  XML_SetCharacterDataHandler(parser_.get(), [](void* self, const char* text, int size) {
    guarded(self, [&](XmlPart& part) { part.handler_.text({text, static_cast<size_t>(size)}); });
  });
  // The entities of a DTD can expand without bound, or name other files.
  XML_SetStartDoctypeDeclHandler(parser_.get(), [](void* self, const char*, const char*, const char*, int) {
    guarded(self, [](XmlPart&) { throw Error("it has a DTD, which xlsx does not allow"); });
  });
}

void XmlPart::parse_piece() {
  if (!stream_) stream_.emplace(file_, entry_);
  void* const buffer = XML_GetBuffer(parser_.get(), kXmlPieceBytes);
  if (buffer == nullptr) throw std::bad_alloc();
  const size_t count = stream_->read({static_cast<std::byte*>(buffer), kXmlPieceBytes});
  has_ended_ = count == 0;
  silent_bytes_ += count;
  if (silent_bytes_ > kLongestTag) throw Error("it has a tag or a comment of over 4 MiB");
  if (XML_ParseBuffer(parser_.get(), static_cast<int>(count), has_ended_ ? 1 : 0) == XML_STATUS_OK) return;
  if (failure_) std::rethrow_exception(failure_);
  throw Error("its XML is damaged at byte {}: {}", XML_GetCurrentByteIndex(parser_.get()),
              XML_ErrorString(XML_GetErrorCode(parser_.get())));
}

bool XmlPart::parse_more() {
  try {
    if (!has_ended_) parse_piece();
  } catch (const Error& error) {
    if (!error.diagnostic().where.place.empty()) throw;
    throw Error(at(entry_.name), "{}", error.diagnostic().message);
  }
  return !has_ended_;
}

}  // namespace sig::xlsx
