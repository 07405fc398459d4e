#include "ml/cluster/density.h"

#include <stdlib.h>

constexpr double NEARLY_ALL = 0.9;

typedef struct {
    size_t size;
    const float *least; /* Its first row in the order of the values. */
    size_t cols;
    int32_t label;
} candidate;

static int largest_first(const void *left, const void *right)
{
    const candidate *a = left, *b = right;
    if (a->size != b->size)
        return a->size > b->size ? -1 : 1;
    int order = matrix_compare_rows(a->least, b->least, a->cols);
    return order != 0 ? order : (a->label > b->label) - (a->label < b->label);
}

err_code density_number_clusters(matrix x, int32_t *labels, size_t bound, arena *a, size_t *count,
                                 const int32_t **renumbered, err_info *err)
{
    /* The noise has the place before the first, so that a label is an index as it is. */
    int32_t *numbers = arena_array(a, bound + 1, sizeof *numbers);
    candidate *candidates = arena_array(a, size_min(bound, x.rows), sizeof *candidates);
    if (!numbers || !candidates)
        return err_nomem(err);
    memset(numbers++, CLUSTER_NOISE, (bound + 1) * sizeof *numbers);

    size_t found = 0;
    for (size_t row = 0; row < x.rows; row++) {
        if (labels[row] == CLUSTER_NOISE)
            continue;
        if (numbers[labels[row]] == CLUSTER_NOISE) {
            numbers[labels[row]] = (int32_t)found;
            candidates[found++] = (candidate){0, matrix_row(x, row), x.cols, labels[row]};
        }
        candidate *c = &candidates[numbers[labels[row]]];
        c->size++;
        if (*matrix_row(x, row) <= *c->least && matrix_compare_rows(matrix_row(x, row), c->least, x.cols) < 0)
            c->least = matrix_row(x, row);
    }
    qsort(candidates, found, sizeof *candidates, largest_first);
    for (size_t i = 0; i < found; i++)
        numbers[candidates[i].label] = (int32_t)i;
    for (size_t row = 0; row < x.rows; row++)
        labels[row] = numbers[labels[row]];
    *count = found;
    *renumbered = numbers;
    return ERR_OK;
}

err_code density_report(ml_training *training, const clustering_input *input, clustering_result result,
                        const char *knob, err_info *err)
{
    size_t noise = 0, largest = 0;
    for (size_t row = 0; row < input->x.rows; row++) {
        noise += result.labels[row] == CLUSTER_NOISE;
        largest += result.labels[row] == 0;
    }
    double nearly_all = NEARLY_ALL * (double)input->x.rows;
    if ((double)noise >= nearly_all)
        draft_warn(&training->draft,
                   "Nearly all rows are noise: %zu of %zu. Try another %s, or fewer features.", noise,
                   input->x.rows, knob);
    else if (2 * noise > input->x.rows)
        draft_warn(
            &training->draft,
            "Most rows are noise: %zu of %zu. The clusters may be chance lumps in evenly spread data, which "
            "kmeans suits better. Otherwise try another %s.",
            noise, input->x.rows, knob);
    else if (result.count == 1 || (double)largest >= nearly_all)
        draft_warn(
            &training->draft,
            "One cluster holds nearly all clustered rows, so the data may have no gaps. A lower %s may "
            "divide it, and kmeans always will.",
            knob);
    return clustering_report(training, input, result, err);
}

err_code density_open(ml_opening *opening, encoder *e, size_t *cluster_count, err_info *err)
{
    const column *numbers;
    TRY(encoder_open(opening->artifact, opening->arena, e, err));
    TRY(artifact_column(opening->artifact, "clusters", "cluster", COLUMN_INTEGER, &numbers, err));
    encoder_add_inputs(e, opening->inputs);
    *cluster_count = numbers->rows;
    return ERR_OK;
}
