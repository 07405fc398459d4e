#include "ml/segments/lookalikes.h"

static float squared_distance(const float *a, const float *b, size_t cols)
{
    float sum = 0;
    for (size_t j = 0; j < cols; j++)
        sum += (a[j] - b[j]) * (a[j] - b[j]);
    return sum;
}

err_code lookalikes_find(matrix positions, size_t customer, size_t depth, arena *a, similar_customers *out,
                         err_info *err)
{
    uint32_t *rows = arena_array(a, depth + 1, sizeof *rows);
    float *values = arena_array(a, depth + 1, sizeof *values);
    if (!rows || !values)
        return err_nomem(err);
    size_t count = 0;
    for (size_t row = 0; row < positions.rows; row++) {
        float square =
            squared_distance(matrix_row(positions, customer), matrix_row(positions, row), positions.cols);
        if (row == customer)
            continue;
        size_t at = count;
        for (; at > 0 && values[at - 1] > square; at--) {
            values[at] = values[at - 1];
            rows[at] = rows[at - 1];
        }
        values[at] = square;
        rows[at] = (uint32_t)row;
        count += count < depth;
    }
    for (size_t i = 0; i < count; i++)
        values[i] = 1 / (1 + sqrtf(values[i]));
    *out = (similar_customers){rows, values, count};
    return ERR_OK;
}
