#pragma once

#include <exception>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "formats/xlsx/zip.h"

struct XML_ParserStruct;

namespace sig::xlsx {

class Attributes {
 public:
  explicit Attributes(const char** pairs) : pairs_(pairs) {}

  // Returns "" if there is no such attribute.
  [[nodiscard]] std::string_view operator[](std::string_view name) const;

 private:
  const char** pairs_;
};

// Receives a document's elements. All names come without their namespace prefix.
class XmlHandler {
 public:
  virtual ~XmlHandler() = default;

  virtual void start(std::string_view name, Attributes attributes) = 0;
  virtual void end(std::string_view /*name*/) {}
  // An element's text may come in several parts.
  virtual void text(std::string_view /*part*/) {}
};

// Parses an XML entry of the archive, piece by piece. Errors name the entry.
class XmlPart {
 public:
  XmlPart(ByteSource& file, const ZipEntry& entry, XmlHandler& handler);
  XmlPart(const XmlPart&) = delete;
  XmlPart& operator=(const XmlPart&) = delete;
  ~XmlPart() = default;

  // Returns false once the document has ended.
  bool parse_more();
  [[nodiscard]] double share_read() const { return stream_ ? stream_->share_read() : 0; }

 private:
  template <class Body>
  static void guarded(void* self, const Body& body);
  void parse_piece();

  ByteSource& file_;
  ZipEntry entry_;
  XmlHandler& handler_;
  std::optional<ZipStream> stream_;
  std::unique_ptr<XML_ParserStruct, void (*)(XML_ParserStruct*)> parser_;
  std::exception_ptr failure_;  // An exception must not pass through expat.
  int depth_ = 0;
  size_t silent_bytes_ = 0;  // Since the last call of the handler.
  bool has_ended_ = false;
};

}  // namespace sig::xlsx
