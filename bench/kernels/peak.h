/* The most arithmetic that one core can do, as a yardstick for the kernels. */
#ifndef BENCH_KERNELS_PEAK_H
#define BENCH_KERNELS_PEAK_H

#include "base/span.h"
#include "ml/kernels/isa.h"

typedef struct {
    /* Multiplies and adds floats that stay in registers, and gives the number of times that it did. */
    double (*multiply_add)();
} peak_kernels;

ISA_DECLARE(peak_kernels, peak_kernels);

#endif
