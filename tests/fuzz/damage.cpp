#include <algorithm>

#include "tests/fuzz/fuzzer.h"

namespace sig::test::fuzz {
namespace {

constexpr const char* kDigits = "0123456789";

std::string extreme_number(Random& random) {
  if (random.one_in(4)) return std::string(random.between(1, 400), random.pick({'0', '9'}));
  if (random.one_in(4))
    return random.word(
        {"1e308", "1e-320", "1e999", "1e-99999999999", "9e18", "1e30", "-1", "0", "nan", "inf"});
  const uint64_t power = uint64_t{1} << random.pick({5, 6, 8, 16, 24, 31, 32, 53, 62, 63});
  return random.word({"", "", "-"}) + std::to_string(power + random.between(-1, 1));
}

void edit(std::string& bytes, const Sample& sample, Random& random) {
  const int64_t reach = random.pick<int64_t>({16, 128, 512, INT32_MAX, INT32_MAX});
  const size_t at = random.between(0, std::min(reach, std::ssize(bytes)));
  const std::string piece = bytes.substr(at, random.between(1, random.pick({2, 8, 200})));
  switch (random.between(0, 9)) {
    case 0:
      if (at < bytes.size()) bytes[at] = static_cast<char>(bytes[at] ^ (1 << random.between(0, 7)));
      break;
    case 1:
      bytes.replace(at, random.between(0, 1), 1, static_cast<char>(random.bits()));
      break;
    case 2:
      bytes.erase(at, piece.size());
      break;
    case 3:
      bytes.resize(at);
      break;
    case 4:
      bytes.insert(random.between(0, std::ssize(bytes)), piece);
      break;
    case 5:
      for (int64_t i = random.between(1, 70); i > 0; --i) bytes.insert(at, piece);
      break;
    case 6: {
      const auto number = random.pick<int32_t>({0, -1, 1, 255, 1 << 16, (1 << 24) + 1, INT32_MAX, INT32_MIN});
      bytes.replace(at / 4 * 4, sizeof number, reinterpret_cast<const char*>(&number), sizeof number);
      break;
    }
    case 7: {
      const size_t first = std::min(bytes.find_first_of(kDigits, at), bytes.size());
      bytes.replace(first, bytes.find_first_not_of(kDigits, first) - first, extreme_number(random));
      break;
    }
    default:
      if (sample.words.empty()) break;
      const std::string& word = sample.words[random.bits() % sample.words.size()];
      bytes.replace(at, random.pick<size_t>({0, 1, word.size()}), word);
  }
}

}  // namespace

std::string damaged(const Sample& sample, Random& random) {
  std::string bytes = sample.bytes;
  for (int edits = random.pick({1, 1, 1, 2, 3, 8}); edits > 0; --edits) edit(bytes, sample, random);
  return bytes;
}

}  // namespace sig::test::fuzz
