#pragma once

#include <gst/gst.h>

#include <memory>
#include <string>
#include <vector>

#include "kernels/base/error.h"
#include "kernels/base/schema.h"

// What the functions of libgst-sig-app share.
namespace sig {

// Returns body(), or null with `error` set if that throws.
template <class Body>
auto with_gerror(GError** error, const Body& body) noexcept -> decltype(body()) {
  try {
    return body();
  } catch (const Error& failure) {
    g_set_error_literal(error, GST_LIBRARY_ERROR, GST_LIBRARY_ERROR_FAILED,
                        failure.diagnostic().text(OptionStyle::property).c_str());
  } catch (const std::exception& failure) {
    g_set_error_literal(error, GST_LIBRARY_ERROR, GST_LIBRARY_ERROR_FAILED, failure.what());
  }
  return nullptr;
}

// Strings, and the list of pointers to them that C takes.
class StringList {
 public:
  explicit StringList(std::vector<std::string> strings);
  StringList(const StringList&) = delete;
  StringList& operator=(const StringList&) = delete;

  // Ends with null. Null if there are no strings.
  [[nodiscard]] const char* const* get() const { return strings_.empty() ? nullptr : pointers_.data(); }

 private:
  std::vector<std::string> strings_;
  std::vector<const char*> pointers_;
};

struct ParsedCaps {
  explicit ParsedCaps(const GstCaps* caps);

  Schema schema;
  StringList names;
  StringList text_names;
};

// Throws Error unless `caps` are fixed caps of rows. The result is kept with the caps, since parsing many
// names would take longer than making or reading a buffer.
std::shared_ptr<const ParsedCaps> parse_caps(const GstCaps* caps);

// Returns `text`, or throws Error if it is null or not UTF-8. `what` names it.
const char* checked_text(const char* text, const char* what);

}  // namespace sig
