#include "elements/kinds.h"

#include <algorithm>

#include "elements/formats/encoder.h"
#include "elements/formats/parser.h"

namespace sig {

std::vector<ElementKind> element_kinds(std::span<const std::string> names) {
  const auto is_wanted = [&](const std::string& name) {
    return names.empty() || std::ranges::count(names, name) > 0;
  };
  std::vector<ElementKind> kinds = {sigalign_kind(), sigconvert_kind(), sigdeform_kind(),
                                    sigknn_kind(),   sigregrid_kind(),  sigresample_kind(),
                                    sigscope_kind(), sigtestsrc_kind()};
  std::erase_if(kinds, [&](const ElementKind& kind) { return !is_wanted(kind.name); });
  for (const FileFormat& format : file_formats()) {
    if (format.make_reader != nullptr && is_wanted(parser_name(format))) kinds.push_back(parser_kind(format));
    if (format.make_writer != nullptr && is_wanted(encoder_name(format)))
      kinds.push_back(encoder_kind(format));
  }
  return kinds;
}

}  // namespace sig
