#pragma once

#include "kernels/points/bin_tree.h"

namespace sig::cpu {

// The kMostAxes coordinates of a row from BinTree::centre_row. They have the same bits on every instruction
// set, and are small enough that a float holds sums of their squares.
void project(const BinTree& tree, const float* centred, float* place);

}  // namespace sig::cpu
