// Generators of npy, raw, PLY and vector files, written from the formats' descriptions.

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>

#include "tests/fuzz/fuzzer.h"

namespace sig::test::fuzz {
namespace {

template <class T>
std::string stored(double value, bool is_big_endian) {
  const auto cell = static_cast<T>(value);
  std::string bytes(reinterpret_cast<const char*>(&cell), sizeof cell);
  if (is_big_endian) std::ranges::reverse(bytes);
  return bytes;
}

// A kind of number, and its name in each format that has it.
struct Kind {
  const char* npy;
  const char* raw;
  const char* ply;
  int64_t least;
  int64_t most;
  std::string (*store)(double, bool);

  [[nodiscard]] double draw(Random& random) const {
    return static_cast<double>(random.between(least, most)) / (npy[0] == 'f' ? 8 : 1);
  }
};

constexpr std::array<Kind, 9> kKinds = {{
    {"u1", "u8", "uchar", 0, UINT8_MAX, stored<uint8_t>},
    {"i4", "i32", "int", INT32_MIN, INT32_MAX, stored<int32_t>},
    {"f4", "f32", "float", -99'999, 99'999, stored<float>},
    {"i1", "i8", "int8", INT8_MIN, INT8_MAX, stored<int8_t>},
    {"u2", "u16", "ushort", 0, UINT16_MAX, stored<uint16_t>},
    {"i2", "i16", "short", INT16_MIN, INT16_MAX, stored<int16_t>},
    {"f8", "f64", "float64", INT32_MIN, INT32_MAX, stored<double>},
    {"u4", nullptr, "uint", 0, UINT32_MAX, stored<uint32_t>},
    {"i8", nullptr, nullptr, -(int64_t{1} << 53), int64_t{1} << 53, stored<int64_t>},
}};

const Kind& kind_up_to(int last, Random& random) { return kKinds.at(random.between(0, last)); }

void add_cells(Sample& sample, const Kind& kind, int64_t count, Random& random) {
  for (; count > 0; --count) sample.bytes += kind.store(sample.values.emplace_back(kind.draw(random)), false);
}

Sample npy(Random& random) {
  Sample sample;
  sample.extension = ".npy";
  sample.words = {"'",   "(",  ")",  ",",  "}", "[", "True", "False", "'shape': (), ",
                  "c16", "f2", "b1", "u8", "L"};
  sample.other_flags = {{}, {{"input-rate", "3"}}};
  const Kind& kind = kind_up_to(8, random);
  const bool is_big_endian = random.one_in(2);
  const bool is_fortran = random.one_in(2);
  const int64_t rows = random.between(1, 40);
  const int64_t columns = random.between(1, random.pick({1, 4, 40}));
  std::string header = fmt::format("{{'descr': '{}{}', 'fortran_order': {}, 'shape': ({},{}), }}",
                                   is_big_endian ? '>' : '<', kind.npy, is_fortran ? "True" : "False", rows,
                                   columns == 1 && random.one_in(2) ? "" : std::to_string(columns));
  header += std::string(random.between(0, 63), ' ') + "\n";
  const auto version = static_cast<char>(random.between(1, 3));
  sample.bytes = std::string("\x93NUMPY") + version + '\0';
  sample.bytes +=
      (version == 1 ? stored<uint16_t> : stored<uint32_t>)(static_cast<double>(header.size()), false);
  sample.bytes += header;
  for (int64_t i = 0; i < rows * columns; ++i) sample.values.push_back(kind.draw(random));
  for (int64_t i = 0; i < rows * columns; ++i)
    sample.bytes += kind.store(sample.values[is_fortran ? i % rows * columns + i / rows : i], is_big_endian);
  return sample;
}

Sample raw(Random& random) {
  Sample sample;
  sample.extension = ".raw";
  sample.other_flags = {{}, {}, {{"input-rate", "3"}}, {{"type", "cf32"}}, {{"stamped", true}}};
  const Kind& kind = kind_up_to(6, random);
  const int64_t columns = random.between(1, 9);
  const bool is_stamped = random.one_in(2);
  sample.flags = {{"type", kind.raw}, {"columns", columns}, {"stamped", is_stamped}};
  for (int64_t row = random.between(1, 60); row > 0; --row) {
    if (is_stamped) {
      const double time = kKinds.back().draw(random);
      sample.times.push_back(static_cast<int64_t>(time));
      sample.bytes += stored<int64_t>(time, false);
    }
    add_cells(sample, kind, columns, random);
  }
  return sample;
}

class PlyFile {
 public:
  explicit PlyFile(Random& random)
      : random_(random),
        encoding_(random.word({"ascii", "binary_little_endian", "binary_big_endian"})),
        line_end_(random.word({"\n", "\n", "\r\n"})) {}

  // Returns its values that are in no list.
  std::vector<double> add_element(const std::string& name) {
    const int64_t count = random_.between(name == "vertex" ? 1 : 0, 30);
    header_ += fmt::format("element {} {}{}", name, count, line_end_);
    std::vector<std::pair<const Kind*, bool>> properties(random_.between(1, 6));
    for (int place = 0; auto& [kind, is_list] : properties) {
      kind = &kind_up_to(7, random_);
      is_list = name == "vertex" ? place > 0 && random_.one_in(8) : random_.one_in(2);
      header_ +=
          fmt::format("property {}{} p{}{}", is_list ? "list int " : "", kind->ply, ++place, line_end_);
    }
    std::vector<double> values;
    for (int64_t record = 0; record < count; ++record) {
      for (const auto& [kind, is_list] : properties) {
        if (is_list) add_list(*kind);
        if (!is_list) add(*kind, values.emplace_back(kind->draw(random_)));
      }
      if (encoding_ == "ascii") data_ += line_end_;
    }
    return values;
  }

  [[nodiscard]] std::string bytes() const {
    return fmt::format("ply{0}format {1} 1.0{0}comment a b{0}{2}end_header{0}{3}", line_end_, encoding_,
                       header_, data_);
  }

 private:
  void add(const Kind& kind, double value) {
    data_ += encoding_ == "ascii" ? fmt::format("{} ", value)
                                  : kind.store(value, encoding_ == "binary_big_endian");
  }
  void add_list(const Kind& kind) {
    const int64_t items = random_.between(0, 4);
    add(kKinds[1], static_cast<double>(items));
    for (int64_t i = 0; i < items; ++i) add(kind, kind.draw(random_));
  }

  Random& random_;
  std::string encoding_;
  std::string line_end_;
  std::string header_;
  std::string data_;
};

Sample ply(Random& random) {
  Sample sample;
  sample.extension = ".ply";
  sample.words = {"\n",
                  "\r",
                  " ",
                  "-",
                  "nan",
                  "list uint ",
                  "\nelement vertex 1\n",
                  "\nelement e 9\n",
                  "\nproperty double q\n",
                  "\nend_header\n",
                  "\nformat ascii 1.0\n"};
  PlyFile file(random);
  if (random.one_in(4)) file.add_element("camera");
  sample.values = file.add_element("vertex");
  if (random.one_in(2)) file.add_element("face");
  sample.bytes = file.bytes();
  return sample;
}

Sample vecs(Random& random) {
  Sample sample;
  const int64_t variant = random.between(0, 2);
  sample.extension = std::array{".bvecs", ".ivecs", ".fvecs"}.at(variant);
  const int64_t columns = random.between(1, 40);
  for (int64_t row = random.between(1, 20); row > 0; --row) {
    sample.bytes += stored<int32_t>(static_cast<double>(columns), false);
    add_cells(sample, kKinds.at(variant), columns, random);
  }
  return sample;
}

Sample sift(Random& random) {
  Sample sample;
  sample.extension = ".key";
  sample.words = {"\n", "\r", " ", "-", ".5", "nan", " nan ", " inf ", " 256 "};
  const int64_t rows = random.between(1, 8);
  const int64_t columns = random.pick({1, 5, 128});
  sample.bytes = fmt::format("{} {}\n", rows, columns);
  for (int64_t row = 0; row < rows; ++row) {
    sample.bytes += "10.5 20.25 1.6 -0.7";
    for (int64_t i = 0; i < columns; ++i)
      sample.bytes +=
          fmt::format("{} {}", i % 20 == 0 ? "\n" : "", sample.values.emplace_back(kKinds[0].draw(random)));
    sample.bytes += "\n";
  }
  return sample;
}

TEST(Fuzz, Npy) { run(npy); }
TEST(Fuzz, Raw) { run(raw); }
TEST(Fuzz, Ply) { run(ply); }
TEST(Fuzz, Vecs) { run(vecs); }
TEST(Fuzz, Sift) { run(sift); }

}  // namespace
}  // namespace sig::test::fuzz
