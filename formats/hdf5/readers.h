#pragma once

#include "formats/hdf5/catalog.h"

namespace sig::hdf5 {

std::unique_ptr<Reader> read_table(std::shared_ptr<const Catalog> catalog, const Stream& stream,
                                   const Settings& settings, const ReadContext& context);

std::unique_ptr<Reader> read_array(std::shared_ptr<const Catalog> catalog, const Stream& stream,
                                   const Settings& settings, const ReadContext& context);

// The unpacked numbers of a dimension's coordinate variable, with their attributes. There are none unless it
// has `length` of them.
struct Coordinates {
  Coordinates(const Catalog& catalog, const Entry* dimension, int64_t length);

  // Each as the shortest text that reads back.
  [[nodiscard]] std::vector<std::string> names() const;

  Attribute values;
  Attributes attributes;
};

}  // namespace sig::hdf5
