// Feeds a reader with generated files, and with damaged copies of them. A whole file must give its values,
// and a damaged one rows or an Error, in bounded time and memory, however its bytes are cut into reads.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <map>
#include <random>
#include <string>
#include <vector>

#include "formats/io/read_hint.h"
#include "kernels/base/settings.h"

namespace sig::test::fuzz {

class Random {
 public:
  explicit Random(uint64_t seed) : engine_(seed) {}

  uint64_t bits() { return engine_(); }
  // Both ends are included.
  int64_t between(int64_t least, int64_t most) {
    return least + static_cast<int64_t>(bits() % (most - least + 1));
  }
  bool one_in(int count) { return bits() % count == 0; }
  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[bits() % choices.size()];
  }
  std::string word(std::initializer_list<const char*> choices) { return pick(choices); }

 private:
  std::mt19937_64 engine_;
};

using Flags = std::map<std::string, Property::Value>;

// A valid file, and what it holds.
struct Sample {
  std::string extension;
  std::string bytes;
  Flags flags;
  ReadHint hint = ReadHint::table;
  std::vector<double> values;
  std::vector<int64_t> times;  // In nanoseconds.

  std::vector<Flags> other_flags;  // Tried on damaged copies.
  std::vector<std::string> words;  // Of the format, to be put into them.
};

// Tries SIG_FUZZ_SEEDS seeds from SIG_FUZZ_SEED on. Prints how many inputs that made.
void run(Sample (*generate)(Random&));

// A copy with a few edits, most of them near the start, where headers are.
std::string damaged(const Sample& sample, Random& random);

}  // namespace sig::test::fuzz
