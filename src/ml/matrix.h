/* Encoded features, as the numeric code takes them. */
#ifndef ML_MATRIX_H
#define ML_MATRIX_H

#include "base/arena.h"

/* A kernel may read, but not use, this many floats past the last row. */
enum { MATRIX_PADDING = 16 };

/* Finite values, row after row. Passed by value; the values belong to an arena. */
typedef struct {
    float *values;
    size_t rows, cols;
} matrix;

static inline float *matrix_row(matrix m, size_t row)
{
    return m.values + row * m.cols;
}

/* The values are unset, and null when out of memory. */
matrix matrix_new(arena *a, size_t rows, size_t cols);

/* A copy of the given rows. */
matrix matrix_take(arena *a, matrix m, const uint32_t *rows, size_t count);

/* Orders two rows by their first value that differs, as qsort wants it. */
int matrix_compare_rows(const float *a, const float *b, size_t cols);

/* A matrix, and perhaps what each of its values lost by becoming a float. */
typedef struct {
    matrix x;
    float *residues; /* Laid out like the values, or null. */
} fine_matrix;

static inline double fine_matrix_get(fine_matrix m, size_t row, size_t col)
{
    size_t at = row * m.x.cols + col;
    return (double)m.x.values[at] + (m.residues ? m.residues[at] : 0);
}

static inline void fine_matrix_put(fine_matrix m, size_t row, size_t col, double value)
{
    size_t at = row * m.x.cols + col;
    m.x.values[at] = (float)value;
    if (m.residues)
        m.residues[at] = (float)(value - (float)value);
}

/* Gives each row a length of 1. A row of zeros has no direction, and stays as it is. */
void fine_matrix_normalize_rows(fine_matrix m);

#endif
