#include "peak.h"

#include "ml/kernels/vec.h"

/* Enough independent chains to hide the latency, and few enough for 16 registers. */
enum { CHAINS = 14, ROUNDS = 10000000 };

/* Volatile, so that the compiler can neither work the result out nor drop it. */
static volatile float operand = 0.5F, outcome;

static double multiply_add()
{
    vec factor = vec_all(operand), chains[CHAINS];
    UNROLLED
    for (size_t i = 0; i < CHAINS; i++)
        chains[i] = vec_all(operand);
    for (size_t round = 0; round < ROUNDS; round++) {
        UNROLLED
        for (size_t i = 0; i < CHAINS; i++)
            chains[i] = vec_fma(chains[i], factor, factor);
    }
    vec sum = {};
    UNROLLED
    for (size_t i = 0; i < CHAINS; i++)
        sum += chains[i];
    for (size_t lane = 0; lane < LANES; lane++)
        outcome = sum[lane];
    return (double)ROUNDS * CHAINS * LANES;
}

const peak_kernels ISA_NAME(peak_kernels) = {multiply_add};
