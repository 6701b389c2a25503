#include "elements/kinds.h"

#include "elements/formats/encoder.h"
#include "elements/formats/parser.h"

namespace sig {

std::vector<ElementKind> element_kinds() {
  std::vector<ElementKind> kinds = {sigalign_kind(),  sigconvert_kind(),  sigdeform_kind(), sigknn_kind(),
                                    sigregrid_kind(), sigresample_kind(), sigtestsrc_kind()};
  for (const FileFormat& format : file_formats()) {
    if (format.make_reader != nullptr) kinds.push_back(parser_kind(format));
    if (format.make_writer != nullptr) kinds.push_back(encoder_kind(format));
  }
  return kinds;
}

}  // namespace sig
