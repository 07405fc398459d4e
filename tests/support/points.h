/* Seeded matrices for the tests of the numeric code, and the instruction sets to run them on. */
#ifndef TESTS_SUPPORT_POINTS_H
#define TESTS_SUPPORT_POINTS_H

#include "ml/kernels/isa.h"
#include "ml/matrix.h"

/* Row i belongs to blob i % blobs. The blobs' centres are normal with deviation `spread`, and their rows are
 * normal around them with deviation 1. In the test's arena. */
matrix blob_points(size_t rows, size_t cols, size_t blobs, double spread, uint64_t seed);

/* The squared distance, in doubles. */
double naive_square(const float *a, const float *b, size_t cols);

/* Switches to the set, for a loop test over 0 to ISA_COUNT. False if the processor lacks it. */
bool use_instruction_set(instruction_set set);

#endif
