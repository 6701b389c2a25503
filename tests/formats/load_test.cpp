#include "elements/formats/load.h"

#include <gmock/gmock.h>

#include "kernels/base/error.h"
#include "tests/support.h"

namespace sig::test {
namespace {

TEST(Load, RefusesAnUnknownExtension) {
  Notes notes;
  EXPECT_THAT(
      [&] { load_table("grid.doc", Purpose::table, notes); },
      testing::ThrowsMessage<UsageError>(testing::StartsWith("grid.doc: the extension names no format")));
}

}  // namespace
}  // namespace sig::test
