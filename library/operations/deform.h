#pragma once

#include <mutex>

#include "kernels/deform/node_table.h"
#include "library/operations/operation.h"

namespace sig {

// Warps points by an embedded deformation graph, which may be replaced while the stream runs.
class DeformOperation : public Operation {
 public:
  using Operation::Operation;

  static std::vector<Property> properties();

  [[nodiscard]] std::optional<ReadHint> hint() const override { return ReadHint::points; }
  void check(const Settings& settings) const override;
  std::optional<RowCost> prepare(const Settings& settings, const Schema& input, Reporter& reporter) override;
  std::unique_ptr<Stream> make_stream(const Settings& settings, const Schema& input,
                                      const StreamContext& context) override;

  // Any thread may call this once the settings have changed. It reads the files and builds the graph itself,
  // so the stream does not wait for that, and the files may be written again as soon as it returns.
  void reload();
  // Makes the next prepare() read the files again.
  void forget_graph();

 private:
  // What a change of the settings has left for the streaming thread.
  struct News {
    std::shared_ptr<const NodeTable> table;
    std::vector<Diagnostic> warnings;
  };

  std::shared_ptr<const NodeTable> take_news(Reporter& reporter);

  std::mutex load_mutex_;                    // No warning is given under either mutex.
  std::shared_ptr<const NodeTable> loaded_;  // The last that could be read; null before the first prepare().
  std::mutex news_mutex_;
  News news_;
  std::shared_ptr<const NodeTable> first_;  // From prepare() until the stream has it.
};

}  // namespace sig
