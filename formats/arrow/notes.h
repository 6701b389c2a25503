#pragma once

#include "formats/arrow/field.h"
#include "kernels/base/schema.h"

// Rows hold only numbers and text. The types that a file's columns had travel in Schema::notes, so that a
// writer at the end of a pipeline can restore them.
namespace sig::arrow {

// A field may have metadata and no type.
void store_fields(const Fields& fields, Schema& schema);

// For align: adds the fields of one input, whose columns may get `label` as a prefix. `joined` starts as a
// copy of the first.
void join_fields(const Schema& input, const std::string& label, bool is_first, Schema& joined);

bool has_fields(const Schema& schema);

// Finds a field for each column of `schema` by its name. Carried numbers get one even without a note.
Fields load_fields(const Schema& schema);

}  // namespace sig::arrow
