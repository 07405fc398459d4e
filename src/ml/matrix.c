#include "ml/matrix.h"

#include <math.h>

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

int matrix_compare_rows(const float *a, const float *b, size_t cols)
{
    for (size_t j = 0; j < cols; j++)
        if (a[j] != b[j])
            return a[j] < b[j] ? -1 : 1;
    return 0;
}

void fine_matrix_normalize_rows(fine_matrix m)
{
    for (size_t i = 0; i < m.x.rows; i++) {
        double squares = 0;
        for (size_t j = 0; j < m.x.cols; j++)
            squares += fine_matrix_get(m, i, j) * fine_matrix_get(m, i, j);
        double factor = squares > 0 ? 1 / sqrt(squares) : 0;
        for (size_t j = 0; j < m.x.cols; j++)
            fine_matrix_put(m, i, j, fine_matrix_get(m, i, j) * factor);
    }
}
