#pragma once

// Descriptors with the structure of SIFT's: histograms of gradients in 4 × 4 cells by 8 directions, from
// smooth random patches that are turned to their main direction.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <random>
#include <vector>

#include "kernels/base/threads.h"

namespace sig::benchmark {

constexpr int64_t kDescriptorBytes = 128;

class Patch {
 public:
  Patch(unsigned seed, int64_t number) : engine_(mixed(seed, number)) {
    float along = 0;
    float across = 0;
    for (Feature& feature : features_) {
      const float size = 1.5F + 5 * draw() * draw();
      feature = {10 * around(),
                 10 * around(),
                 std::numbers::pi_v<float> * around(),
                 1 / size,
                 1 / (size * (1 + 3 * draw())),
                 around() * draw()};
    }
    each_gradient([&](float, float, float dx, float dy) {
      along += dx;
      across += dy;
    });
    move(-std::atan2(across, along), 1, 0, 0);
  }

  // As another photograph would show it: a little turned, scaled, shifted and changed.
  void change_view() {
    move(0.25F * around(), 1 + 0.15F * around(), 1.2F * around(), 1.2F * around());
    for (Feature& feature : features_) feature.height *= 1 + 0.4F * around();
  }

  void describe(uint8_t* bytes) const {
    float bins[6][6][8] = {};  // With a border, for the shares that fall outside.
    each_gradient([&](float x, float y, float dx, float dy) {
      const float place[3] = {y / 4 + 2.5F, x / 4 + 2.5F,
                              std::atan2(dy, dx) * 4 * std::numbers::inv_pi_v<float> + 8};
      const float length = std::sqrt(dx * dx + dy * dy);
      for (int corner = 0; corner < 8; ++corner) {
        int bin[3];
        float share = length;
        for (int i = 0; i < 3; ++i) {
          bin[i] = static_cast<int>(place[i]) + (corner >> i & 1);
          share *= 1 - std::abs(place[i] - static_cast<float>(bin[i]));
        }
        bins[bin[0]][bin[1]][bin[2] % 8] += share;
      }
    });
    std::array<float, kDescriptorBytes> values;
    for (int i = 0; i < kDescriptorBytes; ++i) values[i] = bins[i / 32 + 1][i / 8 % 4 + 1][i % 8];
    normalise(values, 1, 0.2F);
    normalise(values, 512, 255);
    std::ranges::transform(values, bytes, [](float value) { return static_cast<uint8_t>(value); });
  }

 private:
  static constexpr int kSide = 12;  // Samples across the 16 pixels.

  // A blob, which is a ridge if it is long.
  struct Feature {
    float x, y, angle, narrowness, shortness, height;
  };

  static uint32_t mixed(unsigned seed, int64_t number) {
    uint64_t bits = (uint64_t{seed} << 32) + number;
    for (int i = 0; i < 3; ++i) bits = (bits ^ bits >> 31) * 0x9e3779b97f4a7c15;
    return bits >> 32;
  }

  static void normalise(std::array<float, kDescriptorBytes>& values, float length, float most) {
    float square = 1e-30F;
    for (const float value : values) square += value * value;
    const float factor = length / std::sqrt(square);
    for (float& value : values) value = std::min(value * factor, most);
  }

  float draw() { return static_cast<float>(engine_()) * 0x1p-31F; }
  float around() { return 2 * draw() - 1; }

  void move(float angle, float scale, float dx, float dy) {
    const float cosine = scale * std::cos(angle);
    const float sine = scale * std::sin(angle);
    for (Feature& f : features_) {
      f = {cosine * f.x - sine * f.y + dx,
           sine * f.x + cosine * f.y + dy,
           f.angle + angle,
           f.narrowness / scale,
           f.shortness / scale,
           f.height};
    }
  }

  // Calls `take(x, y, dx, dy)` for each sample, with the gradient weighted by nearness to the middle.
  template <class Take>
  void each_gradient(const Take& take) const {
    const auto at = [](int i) { return (static_cast<float>(i) - (kSide - 1) / 2.0F) * 16 / kSide; };
    float dx[kSide][kSide] = {};
    float dy[kSide][kSide] = {};
    for (const Feature& f : features_) {
      const float cosine = std::cos(f.angle);
      const float sine = std::sin(f.angle);
      for (int row = 0; row < kSide; ++row) {
        for (int column = 0; column < kSide; ++column) {
          const float u = ((at(column) - f.x) * cosine + (at(row) - f.y) * sine) * f.narrowness;
          const float v = ((at(row) - f.y) * cosine - (at(column) - f.x) * sine) * f.shortness;
          const float fall = 1 + u * u + v * v;
          const float slope = f.height / (fall * fall * fall);
          dx[row][column] += slope * (u * f.narrowness * cosine - v * f.shortness * sine);
          dy[row][column] += slope * (u * f.narrowness * sine + v * f.shortness * cosine);
        }
      }
    }
    for (int row = 0; row < kSide; ++row) {
      for (int column = 0; column < kSide; ++column) {
        const float weight = 1 / (1 + (at(row) * at(row) + at(column) * at(column)) / 100);
        take(at(column), at(row), weight * dx[row][column], weight * dy[row][column]);
      }
    }
  }

  std::minstd_rand engine_;
  std::array<Feature, 12> features_;
};

template <class PatchOf>
std::vector<uint8_t> describe_patches(int64_t rows, const PatchOf& patch_of) {
  std::vector<uint8_t> bytes(rows * kDescriptorBytes);
  cpu::Threads(0).share(rows, 4096, [&](int64_t first, int64_t end) {
    for (int64_t row = first; row < end; ++row) patch_of(row).describe(&bytes[row * kDescriptorBytes]);
  });
  return bytes;
}

inline std::vector<uint8_t> sift_like(int64_t rows, unsigned seed) {
  return describe_patches(rows, [&](int64_t row) { return Patch(seed, row); });
}

// Queries for sift_like(reference_rows, seed). The even ones are other views of its patches, and the odd ones
// are unrelated.
inline std::vector<uint8_t> sift_like_queries(int64_t rows, int64_t reference_rows, unsigned seed) {
  return describe_patches(rows, [&](int64_t row) {
    Patch patch(seed, row % 2 == 0 ? row * 7919 % reference_rows : reference_rows + row);
    patch.change_view();
    return patch;
  });
}

}  // namespace sig::benchmark
