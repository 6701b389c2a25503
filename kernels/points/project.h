#pragma once

#include "kernels/points/bin_tree.h"

namespace sig::cpu {

// Projects a row from BinTree::centre_row() onto the tree's kMostAxes axes. The results are bit-identical on
// every instruction set, and small enough that a float holds the sums of their squares.
void project(const BinTree& tree, const float* centred, float* place);

}  // namespace sig::cpu
