#pragma once

// nanoflann and FLANN, whose headers take long to compile.

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

namespace sig::benchmark {

struct PeerResult {
  std::vector<size_t> rows;
  std::vector<float> squares;
};

// Each builds an index of `reference`, which must outlive the search that it returns.
using PeerSearch = std::function<void(std::span<const float> queries, int k, int checks, PeerResult& result)>;
PeerSearch nanoflann_in_3d(std::span<const float> reference);
PeerSearch flann_forest(std::span<const float> reference, size_t dimensions, int trees);

}  // namespace sig::benchmark
