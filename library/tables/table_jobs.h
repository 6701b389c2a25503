#pragma once

#include "library/tables/table_input.h"

// Whole jobs from files or Arrow streams to one Arrow batch.
namespace sig {

struct TableCall {
  const OptionTexts& options;
  Reporter& reporter;
  std::function<void()> check_interrupt;  // It is called for every buffer, and may throw.
};

// Reads one input, as the verb convert does.
arrow::Data read_table(std::vector<TableInput> inputs, const TableCall& call);

// A second input stands for the option `like`.
arrow::Data resample_table(std::vector<TableInput> inputs, const TableCall& call);

arrow::Data align_tables(std::vector<TableInput> inputs, const TableCall& call);

}  // namespace sig
