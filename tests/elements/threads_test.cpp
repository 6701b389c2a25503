// Pipelines with enough rows for each kind of work to be shared among threads. ThreadSanitizer runs them too.

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <random>

#include "tests/elements/support.h"

namespace sig::test {
namespace {

struct Shared {
  std::string name;
  std::string line;  // {0} stands for the number of threads, and {1} for a folder of files.
};

void PrintTo(const Shared& shared, std::ostream* out) { *out << shared.name; }

std::vector<Shared> shared_work() {
  const std::string noise = "sigtestsrc waveform=noise num-buffers=2 ";
  const std::string wide = noise + "columns=64 rows-per-buffer=2000 ";
  const std::string points = noise + "columns=3 rows-per-buffer=20000 ";
  const std::string cpu = " backend=cpu threads={0} ";
  const std::string resample = "! sigresample rate=900" + cpu + "method=";
  const std::string regrid = "! sigregrid count=50" + cpu + "method=";
  const std::string descriptors =
      noise + "columns=32 rows-per-buffer=500 ! sigknn reference={1}32.fvecs" + cpu;
  return {
      {"Linear", wide + resample + "linear output-type=i16"},
      {"Spline", wide + "jitter=0.4 " + resample + "spline"},
      {"Pchip", wide + resample + "pchip"},
      {"Sinc", wide + resample + "sinc quality=fast"},
      {"SincCascade",
       "sigtestsrc waveform=noise num-buffers=8 columns=384 rows-per-buffer=1000 "
       "! sigresample ratio=1/12 method=sinc quality=fast" +
           cpu},
      {"Mean", wide + "! sigresample rate=100 method=mean" + cpu},
      {"RegridLinear", wide + regrid + "linear"},
      {"RegridSpline", wide + regrid + "spline"},
      {"RegridPchip", wide + regrid + "pchip"},
      {"RegridArea", wide + regrid + "area"},
      {"KnnTree", points + "! sigknn k=2 reference={1}3.fvecs" + cpu},
      {"KnnScan", descriptors},
      {"KnnBins", descriptors + "checks=64"},
      {"Deform", points + "! sigdeform graph={1}graph.csv" + cpu},
      {"Text", wide + "! sigcsvenc threads={0} ! sigcsvparse live=no type=f32 threads={0}"},
      {"SmallBuffers", "sigtestsrc num-buffers=3000 rows-per-buffer=2 ! queue " + resample + "spline"},
  };
}

std::string vectors(int32_t columns) {
  std::mt19937 random(columns);
  std::string bytes;
  for (int row = 0; row < 2000; ++row) {
    std::vector<float> cells(columns);
    for (float& cell : cells) cell = std::uniform_real_distribution<float>(-1, 1)(random);
    bytes += raw_of(std::vector{columns}) + raw_of(cells);
  }
  return bytes;
}

class Threads : public testing::TestWithParam<Shared> {};

TEST_P(Threads, GiveTheBitsOfOne) {
  const Scratch scratch;
  scratch.write("3.fvecs", vectors(3));
  scratch.write("32.fvecs", vectors(32));
  std::string graph = "x,y,z,r00,r01,r02,r10,r11,r12,r20,r21,r22,tx,ty,tz\n";
  for (int node = 0; node < 8; ++node)
    graph += fmt::format("{},{},{},1,0,0,0,1,0,0,0,1,{},0,0\n", node & 1, node & 2, node & 4, node);
  scratch.write("graph.csv", graph);
  const auto bytes_with = [&](int threads) {
    const Outcome outcome =
        run(fmt::format(fmt::runtime(GetParam().line), threads, scratch.path("")) + " ! fakesink name=out");
    EXPECT_EQ(outcome.errors, "");
    return outcome.values<uint8_t>();
  };
  const std::vector<uint8_t> alone = bytes_with(1);
  EXPECT_FALSE(alone.empty());
  EXPECT_TRUE(bytes_with(8) == alone);
}

INSTANTIATE_TEST_SUITE_P(Of, Threads, testing::ValuesIn(shared_work()),
                         [](const auto& named) { return named.param.name; });

}  // namespace
}  // namespace sig::test
