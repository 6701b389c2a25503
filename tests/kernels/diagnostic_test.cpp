#include <gmock/gmock.h>

#include "kernels/base/error.h"

namespace sig::test {
namespace {

TEST(Diagnostics, EachFrontEndWritesOptionsItsOwnWay) {
  const Message message("give `method={}`, or raise `max-fill` or `k`", "sinc");
  EXPECT_EQ(message.text(OptionStyle::flag), "give --method sinc, or raise --max-fill or -k");
  EXPECT_EQ(message.text(OptionStyle::property), "give method=sinc, or raise 'max-fill' or 'k'");
  EXPECT_THAT(message.options(), testing::ElementsAre("method", "max-fill", "k"));
}

TEST(Diagnostics, TheUsersTextNeverBecomesAnOption) {
  for (const std::string name : {"`rate`", "`", "``", "a`", "`\x01", "{}"}) {
    const Message inner("column {} needs `select={}`", name, name);
    const Message message("{}; see `time`", inner);
    EXPECT_EQ(message.text(OptionStyle::flag),
              fmt::format("column {0} needs --select {0}; see --time", name));
    EXPECT_THAT(message.options(), testing::ElementsAre("select", "time"));
  }
}

TEST(Diagnostics, AnErrorKeepsItsKindAndItsInnermostSource) {
  try {
    with_source("outer.csv", [] { with_source("inner.csv", [] { throw Error(at_line(7), "it is bad"); }); });
    FAIL();
  } catch (const Error& error) {
    EXPECT_EQ(error.diagnostic().code, Code::failure);
    EXPECT_EQ(error.diagnostic().where.place, "line 7");
    EXPECT_STREQ(error.what(), "inner.csv: line 7: it is bad");
  }
  EXPECT_THROW(with_source("a.csv", [] { throw UsageError("`rate` is wrong"); }), UsageError);
}

}  // namespace
}  // namespace sig::test
