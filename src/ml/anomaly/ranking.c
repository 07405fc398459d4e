#include "ml/anomaly/ranking.h"

err_code ranking_store(ml_draft *draft, const char *name, const float *scores, const uint32_t *order,
                       const bool *left_out, size_t rows, ranking *out, err_info *err)
{
    table *stored = draft_add_table(draft, name, rows);
    column *sorted = table_add(stored, "score", COLUMN_FLOAT);
    if (!sorted)
        return err_nomem(err);
    size_t count = 0;
    for (size_t i = 0; i < rows; i++)
        if (!left_out || !left_out[order[i]])
            sorted->floats[count++] = scores[order[i]];
    stored->rows = sorted->rows = count;
    *out = (ranking){sorted->floats, count};
    return ERR_OK;
}

err_code ranking_open(const ml_artifact *artifact, const char *name, ranking *out, err_info *err)
{
    const column *sorted;
    TRY(artifact_column(artifact, name, "score", COLUMN_FLOAT, &sorted, err));
    *out = (ranking){sorted->floats, sorted->rows};
    return sorted->rows > 0 ? ERR_OK : artifact_damaged(name, err);
}

size_t ranking_count_from(ranking r, float score)
{
    const float *low = r.scores;
    for (size_t left = r.count; left > 1; left -= left / 2)
        low += low[left / 2 - 1] < score ? left / 2 : 0;
    return r.count - (size_t)(low - r.scores) - (*low < score);
}
