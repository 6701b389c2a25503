#include <gmock/gmock.h>

#include "elements/core/private_query.h"
#include "tests/elements/support.h"

namespace sig::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class Encoder : public testing::Test {
 protected:
  static constexpr const char* kBytes = "application/x-signal,type=u8,columns=2,timing=none";

  [[nodiscard]] std::string to_file(const std::string& encoder = "signpyenc") const {
    return " ! " + encoder + " name=encode ! filesink name=out location=" + scratch.path("out");
  }
  [[nodiscard]] std::string written() const { return scratch.read("out"); }

  // Sends two bytes under each of `caps`.
  Outcome encode(const std::vector<std::string>& caps, const std::string& encoder = "signpyenc") {
    Launch launch("appsrc name=in" + to_file(encoder));
    launch.set_state(GST_STATE_PLAYING);
    for (const std::string& next : caps) {
      launch.set_caps(next);
      launch.push("ab");
    }
    launch.end_input();
    return launch.finish();
  }

  Scratch scratch;
};

TEST_F(Encoder, WritesWhatTheParserReadsBack) {
  const std::string source = "sigtestsrc num-buffers=5 waveform=noise";
  const Outcome got = run(source + to_file());
  EXPECT_EQ(got.errors, "");
  EXPECT_THAT(got.summary, HasSubstr("1000 Hz"));
  EXPECT_EQ(
      run("filesrc location=" + scratch.path("out") + " ! signpyparse ! fakesink name=out").values<float>(),
      run(source + " ! fakesink name=out").values<float>());
}

TEST_F(Encoder, TakesCapsWithOnlyThePublicFields) {
  EXPECT_EQ(encode({"application/x-signal,type=u8,columns=1,timing=regular,rate=4/1,origin=(gint64)5"},
                   "sigrawenc stamped=true")
                .errors,
            "");
  EXPECT_EQ(written(), raw_of<int64_t>({5}) + "a" + raw_of<int64_t>({250'000'005}) + "b");
}

TEST_F(Encoder, RefusesOtherColumnsInMidStream) {
  const std::string bytes = kBytes;
  EXPECT_THAT(encode({bytes, "application/x-signal,type=u8,columns=1,timing=none"}).errors,
              HasSubstr("from 2 columns of u8 to 1 columns of u8"));
  EXPECT_THAT(encode({bytes, "application/x-signal,type=i8,columns=2,timing=none"}).errors,
              HasSubstr("of i8"));
  EXPECT_THAT(encode({bytes + ",names=\"a,b\"", bytes + ",names=\"b,a\""}).errors,
              HasSubstr("other columns"));
  EXPECT_EQ(encode({bytes + ",names=\"a,b\"", bytes}).errors, "");
  EXPECT_THAT(written(), HasSubstr("(2, 2)"));
}

TEST_F(Encoder, RefusesANewRateWhereTheFileHasNoTimes) {
  const std::string regular = "application/x-signal,type=u8,columns=2,timing=regular,rate=";
  EXPECT_THAT(encode({regular + "1/1", regular + "2/1"}).errors, HasSubstr("not evenly spaced"));
}

TEST_F(Encoder, WritesAnEmptyFileForCapsAlone) {
  EXPECT_EQ(run("sigtestsrc num-buffers=0" + to_file()).errors, "");
  EXPECT_THAT(written(), HasSubstr("(0, 8)"));
  EXPECT_EQ(written().size(), 128U);
  EXPECT_THAT(encode({}).errors, HasSubstr("no rows"));
}

TEST_F(Encoder, AsksWhetherTheSinkCanSeek) {
  EXPECT_THAT(run("sigtestsrc num-buffers=1 ! signpyenc ! fakesink").errors, HasSubstr("must go to a file"));
}

TEST_F(Encoder, PostsAFailureAfterEos) {
  Launch launch("sigtestsrc num-buffers=2" + to_file());
  const GstPadProbeCallback fail_at_new_header = [](GstPad*, GstPadProbeInfo* info, gpointer headers) {
    if (GST_BUFFER_OFFSET(info->data) != 0 || ++*static_cast<int*>(headers) == 1) return GST_PAD_PROBE_OK;
    gst_buffer_unref(GST_BUFFER(info->data));
    GST_PAD_PROBE_INFO_FLOW_RETURN(info) = GST_FLOW_NOT_LINKED;
    return GST_PAD_PROBE_HANDLED;
  };
  int headers = 0;
  gst_pad_add_probe(launch.pad("encode", "src"), GST_PAD_PROBE_TYPE_BUFFER, fail_at_new_header, &headers,
                    nullptr);
  EXPECT_NE(launch.finish().errors, "");
  EXPECT_EQ(headers, 2);
}

TEST_F(Encoder, DoesNotFinishAFileWhoseInputFailed) {
  {
    Launch launch("filesrc location=" + scratch.write("in", "abcde") + " ! queue ! sigrawparse type=i16" +
                  to_file());
    EXPECT_THAT(launch.finish().errors, HasSubstr("cut off"));
    // A pipeline that has failed before PLAYING posts no EOS, so the pad is watched.
    for (int i = 0; i < 30'000 && !GST_PAD_IS_EOS(launch.pad("encode", "src")); ++i) g_usleep(1000);
    EXPECT_TRUE(GST_PAD_IS_EOS(launch.pad("encode", "src")));
  }
  EXPECT_THAT(written(), testing::AllOf(testing::EndsWith("abcd"), Not(HasSubstr("(2, 1)"))));
}

TEST_F(Encoder, StartsANewFileAfterASeekAndAfterReady) {
  Launch launch("filesrc location=" + scratch.write("in", "abcde") + " ! sigrawparse type=u8 input-rate=1" +
                to_file());
  launch.finish();
  ASSERT_TRUE(
      gst_element_seek_simple(launch.pipeline(), GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH, 3 * GST_SECOND));
  EXPECT_THAT(launch.finish().summary, HasSubstr("starts at 3 s"));
  EXPECT_THAT(written(), testing::AllOf(HasSubstr("(2, 1)"), testing::EndsWith("\nde")));
  launch.set_state(GST_STATE_READY);
  launch.finish();
  EXPECT_THAT(written(), testing::AllOf(HasSubstr("(5, 1)"), testing::EndsWith("\nabcde")));
}

TEST_F(Encoder, GivesNoReadHints) {
  const Launch launch("sigtestsrc" + to_file());
  const auto query = own(gst_query_new_custom(GST_QUERY_CUSTOM, gst_structure_new_empty(HintsQuery::kName)));
  EXPECT_FALSE(gst_pad_query(launch.pad("encode", "sink"), query.get()));
}

}  // namespace
}  // namespace sig::test
