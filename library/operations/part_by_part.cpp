#include "library/operations/part_by_part.h"

#include <algorithm>
#include <map>
#include <string>
#include <utility>
#include <vector>

namespace sig {
namespace {

class PartByPart final : public Stream, private Reporter {
 public:
  using Make = std::function<std::unique_ptr<Stream>(const StreamContext&)>;

  PartByPart(const StreamContext& context, Make make)
      : reporter_(context.reporter),
        context_{context.output, *this, context.is_live, context.is_asynchronous, context.threads},
        make_(std::move(make)),
        part_(make_(context_)) {}

  // The jobs of a part have finished by the time that the next one begins.
  void feed(const Rows& rows) override {
    if (std::exchange(has_ended_, false)) {
      part_->report();
      part_->count(earlier_);
      summary_.clear();
      part_.reset();
      part_ = make_(context_);
    }
    part_->feed(rows);
  }
  void flush() override {
    if (!std::exchange(has_ended_, true)) part_->finish();
  }
  void reset() override { part_->reset(); }

  void report() override {
    part_->report();
    for (auto& [kind, merged] : std::exchange(warnings_, {})) {
      if (merged.count > 1)
        merged.first.message =
            Message("{} (the first of {} such warnings)", merged.first.message, merged.count);
      reporter_.report(std::move(merged.first));
    }
    for (Diagnostic& phrase : std::exchange(summary_, {})) reporter_.report(std::move(phrase));
  }
  void count(Stats& stats) const override {
    stats.add(earlier_);
    part_->count(stats);
  }
  [[nodiscard]] double look_ahead() const override { return part_->look_ahead(); }
  [[nodiscard]] std::optional<Rational> ratio() const override { return part_->ratio(); }

 private:
  struct Merged {
    Diagnostic first;
    int64_t count = 0;
  };

  // Warnings that differ only in their numbers are of one kind.
  void report(Diagnostic diagnostic) override {
    if (diagnostic.code == Code::summary) return summary_.push_back(std::move(diagnostic));
    std::string kind = diagnostic.message.text(OptionStyle::flag);
    std::erase_if(kind, [](char c) { return (c >= '0' && c <= '9') || c == '.'; });
    ++warnings_.try_emplace(std::move(kind), Merged{std::move(diagnostic)}).first->second.count;
  }

  Reporter& reporter_;
  StreamContext context_;
  Make make_;
  std::map<std::string, Merged> warnings_;
  std::vector<Diagnostic> summary_;  // Of the newest part.
  Stats earlier_;
  bool has_ended_ = false;
  std::unique_ptr<Stream> part_;
};

}  // namespace

std::unique_ptr<Stream> make_part_by_part(const StreamContext& context,
                                          std::function<std::unique_ptr<Stream>(const StreamContext&)> make) {
  return std::make_unique<PartByPart>(context, std::move(make));
}

}  // namespace sig
