#include "tests/fuzz/fuzzer.h"

#include <gtest/gtest.h>
#include <hwy/targets.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <cmath>
#include <csignal>

#include "formats/csv/csv.h"
#include "kernels/base/error.h"
#include "tests/formats/memory_io.h"
#include "tests/support.h"

namespace sig::test::fuzz {
namespace {

constexpr int kCopiesOfEach = 9;
constexpr unsigned kMostSeconds = 60;     // For one seed.
constexpr long kMostKibibytes = 1 << 20;  // AddressSanitizer itself holds up to half of this.

// For a run that dies.
std::array<char, 64> last_words{};

void say_last_words(int number) {
  std::ignore = write(STDERR_FILENO, last_words.data(), std::strlen(last_words.data()));
  std::signal(number, SIG_DFL);
  std::raise(number);
}

int64_t from_environment(const char* name, int64_t otherwise) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::stoll(text) : otherwise;
}

struct Outcome {
  std::string error;
  std::vector<double> values;
  std::vector<int64_t> times;
};

void add_rows(Outcome& outcome, const Schema& schema, const Rows& rows) {
  EXPECT_GT(rows.count, 0);
  EXPECT_EQ(rows.values.size, rows.count * schema.row_bytes());
  with_scalar(schema.type.scalar, [&](auto zero) {
    const auto values = rows.values.as<const decltype(zero)>();
    outcome.values.insert(outcome.values.end(), values.begin(), values.end());
  });
  const auto times = rows.times.as<const int64_t>();
  EXPECT_EQ(std::ssize(times), schema.time.timing == Timing::stamped ? rows.count : 0);
  outcome.times.insert(outcome.times.end(), times.begin(), times.end());
}

// What is read also goes to the CSV writer, which takes its spelling from the reader.
void write_table(const Schema& schema, const std::vector<Rows>& buffers, Random& random) {
  Settings settings(csv_format().write_properties);
  settings.set("style", random.word({"input", "plain"}));
  settings.set("digits", random.one_in(3) ? random.between(1, 17) : 0);
  MemorySink sink;
  Notes notes;
  try {
    const auto writer = csv_format().make_writer(settings, schema, {sink, notes});
    for (const Rows& rows : buffers) writer->write(schema, rows);
    writer->finish();
  } catch (const Error&) {
    return;
  }
  EXPECT_GE(std::ranges::count(sink.bytes, '\n'), buffers.back().offset + buffers.back().count);
}

// Each read takes an instruction set and a size of buffers of its own.
Outcome read(const Sample& sample, Access access, Random& random) {
  static const std::vector<int64_t> kTargets = hwy::SupportedAndGeneratedTargets();
  hwy::SetSupportedTargetsForTest(kTargets[random.bits() % kTargets.size()]);
  const FileFormat& file_format = *file_format_of("a" + sample.extension);
  Settings settings(file_format.read_properties);
  for (const auto& [name, value] : sample.flags) settings.set(name, value);
  MemorySource source(sample.bytes, access);
  Notes notes;
  const auto buffer_bytes = random.pick<size_t>({100, 4096, kBufferBytes});
  ReadContext context{source, notes, sample.hint, allocate_bytes, [&] { return buffer_bytes; }};
  context.name = "a" + sample.extension;
  Outcome outcome;
  try {
    const auto reader = file_format.make_reader(settings, context);
    const Schema schema = reader->open();
    check_columns(schema.columns);
    std::vector<Rows> buffers;
    for (int64_t count = 0; auto rows = reader->next(); count += buffers.back().count) {
      EXPECT_EQ(rows->offset, count);
      add_rows(outcome, schema, buffers.emplace_back(std::move(*rows)));
    }
    if (!buffers.empty() && random.one_in(3)) write_table(schema, buffers, random);
  } catch (const Error& error) {
    outcome.error = error.what();
    EXPECT_NE(outcome.error, "");
  }
  return outcome;
}

void expect_rows(const Outcome& got, const std::vector<double>& values, const std::vector<int64_t>& times) {
  ASSERT_EQ(got.error, "");
  ASSERT_EQ(got.values.size(), values.size());
  for (size_t i = 0; i < values.size(); ++i) {
    if (got.values[i] != values[i] && !(std::isnan(got.values[i]) && std::isnan(values[i])))
      FAIL() << fmt::format("value {} is {}, not {}", i, got.values[i], values[i]);
  }
  EXPECT_EQ(got.times, times);
}

Outcome read_every_way(const Sample& sample, Random& random) {
  Outcome file = read(sample, Access::file(), random);
  const bool is_live = random.one_in(2);
  const size_t read_size = 1 + sample.bytes.size() / random.pick({1, 3, 50, 500});
  const Outcome piped = read(sample, is_live ? Access::live_pipe(read_size) : Access::pipe(), random);
  // A live table settles its layout from fewer rows, and only a file is searched past its first MiB.
  const bool may_differ = sample.extension == ".csv" && (is_live || sample.bytes.size() > 1 << 20);
  if (file.error.empty() && !may_differ) expect_rows(piped, file.values, file.times);
  return file;
}

std::string describe(const Sample& sample) {
  std::string text = fmt::format("{}purpose {}", last_words.data(), static_cast<int>(sample.hint));
  for (const auto& [name, value] : sample.flags)
    std::visit([&, &flag = name](const auto& held) { text += fmt::format(" --{}={}", flag, held); }, value);
  return text + "\n" + testing::PrintToString(sample.bytes.substr(0, 600));
}

// Returns how many of the damaged copies gave an Error.
int try_seed(Sample (*generate)(Random&), int64_t seed) {
  Random random(seed);
  const Sample whole = generate(random);
  int refused = 0;
  for (int copy = 0; copy <= kCopiesOfEach && !testing::Test::HasFailure(); ++copy) {
    Sample sample = whole;
    if (copy > 0) sample.bytes = damaged(whole, random);
    if (copy > 0 && !whole.other_flags.empty()) {
      for (const auto& [name, value] : whole.other_flags[random.bits() % whole.other_flags.size()])
        sample.flags[name] = value;
      sample.hint = random.pick(
          {ReadHint::table, ReadHint::resample, ReadHint::regrid, ReadHint::points, ReadHint::report});
    }
    Outcome outcome;
    EXPECT_NO_THROW(outcome = read_every_way(sample, random));
    if (copy == 0) expect_rows(outcome, whole.values, whole.times);
    refused += outcome.error.empty() ? 0 : 1;
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    EXPECT_LT(usage.ru_maxrss, kMostKibibytes);
    EXPECT_FALSE(testing::Test::HasFailure()) << "copy " << copy << " of " << describe(sample);
  }
  return refused;
}

}  // namespace

void run(Sample (*generate)(Random&)) {
  for (const int number : {SIGABRT, SIGALRM}) std::signal(number, say_last_words);
  const int64_t first = from_environment("SIG_FUZZ_SEED", 1);
  const int64_t count = from_environment("SIG_FUZZ_SEEDS", 100);
  int64_t seeds = 0;
  int64_t refused = 0;
  for (; seeds < count && !testing::Test::HasFailure(); ++seeds) {
    *fmt::format_to(last_words.data(), "SIG_FUZZ_SEED={}\n", first + seeds) = '\0';
    alarm(kMostSeconds);
    refused += try_seed(generate, first + seeds);
  }
  alarm(0);
  fmt::print("{} whole files and {} damaged ones, of which {} were refused\n", seeds, seeds * kCopiesOfEach,
             refused);
  if (seeds < 100) return;
  // Else the damage is too light, or too heavy, to reach much of the reader.
  EXPECT_GT(refused, seeds * kCopiesOfEach / 50);
  EXPECT_LT(refused, seeds * kCopiesOfEach * 49 / 50);
}

}  // namespace sig::test::fuzz
