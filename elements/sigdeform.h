#pragma once

#include "elements/transform/transform.h"
#include "kernels/deform/node_table.h"

namespace sig {

// While it plays, the thread that sets a property reads the files and builds the graph. So the stream does
// not wait for that, and the files may be written again as soon as the call returns.
class Deform : public Transform {
 public:
  Deform(GstElement* element, const ElementKind& kind);

  void start() override;

 private:
  // What a change of the properties has left for the streaming thread.
  struct News {
    std::shared_ptr<const NodeTable> table;
    std::vector<std::string> warnings;
  };

  void check_settings(const Settings& settings) override;
  std::optional<RowCost> prepare(const Settings& settings, const Format& input) override;
  std::unique_ptr<Stream> make_stream(const Settings& settings, const Format& input,
                                      const StreamContext& context) override;
  [[nodiscard]] std::optional<Purpose> purpose() const override { return Purpose::points; }

  void reload();
  std::shared_ptr<const NodeTable> take_news();

  std::mutex load_mutex_;                    // No message is posted under either.
  std::shared_ptr<const NodeTable> loaded_;  // The last that could be read; null before the first caps.
  std::mutex news_mutex_;
  News news_;
  std::shared_ptr<const NodeTable> first_;  // From prepare() until the stream has it.
};

}  // namespace sig
