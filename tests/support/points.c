#include "support/points.h"

#include "base/random.h"
#include "ml/ml.h"
#include "support/suite.h"

matrix blob_points(size_t rows, size_t cols, size_t blobs, double spread, uint64_t seed)
{
    matrix x = matrix_new(test_arena, rows, cols);
    ck_assert_ptr_nonnull(x.values);
    rng noise = rng_new(seed, 0);
    for (size_t row = 0; row < rows; row++) {
        rng center = rng_new(seed, 1 + row % blobs);
        for (size_t col = 0; col < cols; col++)
            matrix_row(x, row)[col] = (float)(spread * rng_normal(&center) + rng_normal(&noise));
    }
    return x;
}

double naive_square(const float *a, const float *b, size_t cols)
{
    double sum = 0;
    for (size_t col = 0; col < cols; col++)
        sum += ((double)a[col] - b[col]) * ((double)a[col] - b[col]);
    return sum;
}

bool use_instruction_set(instruction_set set)
{
    static const char *const names[] = {"base", "avx2", "avx512"};
    const char *chosen;
    return ml_choose_instruction_set(names[set], &chosen, &test_error) == ERR_OK;
}
