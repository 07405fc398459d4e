#include "ml/matrix.h"

matrix matrix_new(arena *a, size_t rows, size_t cols)
{
    float *values = arena_array(a, rows * cols + MATRIX_PADDING, sizeof *values);
    if (values)
        memset(values + rows * cols, 0, MATRIX_PADDING * sizeof *values);
    return (matrix){values, rows, cols};
}

matrix matrix_take(arena *a, matrix m, const uint32_t *rows, size_t count)
{
    matrix taken = matrix_new(a, count, m.cols);
    for (size_t i = 0; taken.values && i < count; i++)
        memcpy(matrix_row(taken, i), matrix_row(m, rows[i]), m.cols * sizeof(float));
    return taken;
}
