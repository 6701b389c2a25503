#include "formats/mcap/plan.h"

#include <algorithm>

#include "formats/mcap/cdr.h"
#include "kernels/base/error.h"

namespace sig::mcap {
namespace {

// Walks through a message and its type together.
class Compiler {
 public:
  Compiler(const MessageType& type, std::string_view message, const std::vector<bool>& is_wanted)
      : type_(type), reader_(message), is_wanted_(is_wanted) {}

  DecodingPlan compile() {
    for (const Member& member : type_.root().members) add_member(member, member.name, plan_.steps);
    plan_.spare_bytes = reader_.left();
    return std::move(plan_);
  }

 private:
  // Bounds the memory of a plan, which grows with the number and the length of its names.
  void charge(const std::string& name) {
    cost_ += 64 + name.size();
    if (cost_ > 16 << 20)
      throw Error("it has too many fields for a table: more than {}", plan_.columns.size());
  }

  // Adds columns of one type. They are all read if any is wanted, which the result tells.
  bool add_columns(const Member& member, const std::string& name, uint32_t count, bool are_numbered) {
    const size_t first = plan_.columns.size();
    const bool is_read = is_any_wanted(first, first + count);
    for (uint32_t i = 0; i < count; ++i) {
      plan_.columns.push_back(
          {are_numbered ? fmt::format("{}.{}", name, i) : name, member.primitive, is_read});
      charge(plan_.columns.back().name);
    }
    return is_read;
  }

  [[nodiscard]] bool is_any_wanted(size_t first, size_t end) const {
    return is_wanted_.empty() || std::count(is_wanted_.begin() + first, is_wanted_.begin() + end, true) > 0;
  }

  static void add_numbers(const Member& member, size_t column, uint32_t count, std::vector<Step>& steps) {
    Step* last = steps.empty() ? nullptr : &steps.back();
    if (last != nullptr && last->kind == Step::numbers && last->size == member.primitive->size) {
      last->count += count;
    } else {
      steps.push_back({Step::numbers, &member, column, count, member.primitive->size});
    }
  }

  // Adds one string or struct.
  void add_element(const Member& member, const std::string& name, std::vector<Step>& steps) {
    if (member.nested != nullptr) {
      for (const Member& part : member.nested->members) add_member(part, name + '.' + part.name, steps);
      return;
    }
    steps.push_back({Step::text, &member, plan_.columns.size()});
    add_columns(member, name, 1, false);
    reader_.skip_elements(member, 1);
  }

  void add_sequence(const Member& member, const std::string& name, uint32_t count, std::vector<Step>& steps) {
    Step step{Step::sequence, &member, plan_.columns.size(), count};
    step.name = name;
    if (member.is_number()) {
      step.size = member.primitive->size;
      add_columns(member, name, count, true);
      reader_.skip_elements(member, count);
    }
    for (uint32_t i = 0; i < count && !member.is_number(); ++i) {
      step.elements.push_back({plan_.columns.size(), {}});
      add_element(member, fmt::format("{}.{}", name, i), step.elements.back().steps);
    }
    step.end_column = plan_.columns.size();
    steps.push_back(is_any_wanted(step.column, step.end_column) ? std::move(step)
                                                                : Step{Step::skip, &member});
  }

  void add_member(const Member& member, const std::string& name, std::vector<Step>& steps) {
    charge(name);
    const uint32_t count = reader_.length_of(member);
    const size_t column = plan_.columns.size();
    if (&member == type_.stamp() && name == "header.stamp") {
      steps.push_back({Step::stamp, &member});
      reader_.skip_elements(member, 1);
    } else if (member.is_byte_array() || count > kLongestArray) {
      if (!member.name.empty())
        (member.is_byte_array() ? plan_.byte_arrays : plan_.long_arrays).push_back(name);
      steps.push_back({Step::skip, &member});
      reader_.skip_elements(member, count);
    } else if (member.shape == Member::sequence) {
      add_sequence(member, name, count, steps);
    } else if (member.is_number()) {
      const bool is_read = add_columns(member, name, count, member.shape == Member::array);
      is_read ? add_numbers(member, column, count, steps) : steps.push_back({Step::skip, &member});
      reader_.skip_elements(member, count);
    } else {
      for (uint32_t i = 0; i < count; ++i)
        add_element(member, member.shape == Member::array ? fmt::format("{}.{}", name, i) : name, steps);
    }
  }

  const MessageType& type_;
  CdrReader reader_;
  const std::vector<bool>& is_wanted_;
  DecodingPlan plan_;
  size_t cost_ = 0;
};

}  // namespace

DecodingPlan compile(const MessageType& type, std::string_view message, const std::vector<bool>& is_wanted) {
  return Compiler(type, message, is_wanted).compile();
}

}  // namespace sig::mcap
