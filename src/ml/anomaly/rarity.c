#include "ml/anomaly/rarity.h"

#include "base/sort.h"

constexpr double RARE_SHARE = 0.1;
enum { ROWS_PER_SLICE = 16384 };

static const char counts_table[] = "_level_counts", scores_table[] = "_plain_scores";

/* A new row is one more of its level, which `joining` adds; a training row is counted already. */
static double *level_factors(const int64_t *counts, size_t count, int64_t joining, arena *a)
{
    double *factors = arena_array(a, count + 1, sizeof *factors);
    double total = 0, as_rare = 0;
    for (size_t level = 0; level < count; level++)
        total += (double)counts[level];
    for (size_t level = count + 1, next = count; factors && level-- > 0;) {
        double size = (level < count ? (double)counts[level] : 0) + (double)joining;
        while (next > 0 && (double)counts[next - 1] <= size)
            as_rare += (double)counts[--next];
        factors[level] = fmax(0, fmin(1, as_rare / total / RARE_SHARE));
    }
    return factors;
}

static err_code work_out_factors(const column *counts, int64_t joining, arena *a, rarity *out, err_info *err)
{
    *out = (rarity){counts, arena_zeroed(a, counts->rows, sizeof(double *)), counts->rows, {0}};
    for (size_t i = 0; out->factors && i < counts->rows; i++) {
        size_t first = counts->offsets[i], count = counts->offsets[i + 1] - first;
        if (count > 0)
            out->factors[i] = level_factors(counts->children[0]->integers + first, count, joining, a);
    }
    return arena_status(a, err);
}

static void push_counts(const feature_profile *feature, arena *a, column *counts)
{
    size_t first = counts->rows;
    for (size_t level = 0; level < feature->levels.count; level++)
        column_push_integer(a, counts, 0);
    for (size_t row = 0; !arena_failed(a) && row < feature->column->rows; row++)
        if (feature->levels.of_row[row] != LEVEL_MISSING)
            counts->integers[first + feature->levels.of_row[row]]++;
}

err_code rarity_fit(ml_training *training, feature_list features, const float *scores, rarity *out,
                    err_info *err)
{
    ml_draft *draft = &training->draft;
    column *lists = table_add(draft_add_table(draft, counts_table, features.count), "counts", COLUMN_LIST);
    column *counts = column_add_child(draft->arena, lists, "count", COLUMN_INTEGER);
    if (!counts)
        return err_nomem(err);
    for (size_t i = 0; i < features.count; i++) {
        if (profile_is_category(&features.items[i]))
            push_counts(&features.items[i], draft->arena, counts);
        column_end_row(draft->arena, lists);
    }
    TRY(draft_status(draft, err));
    TRY(work_out_factors(lists, 0, training->scratch, out, err));
    if (counts->rows == 0)
        return ERR_OK;
    size_t rows = training->data->rows;
    const uint32_t *order = sort_order(scores, rows, training->scratch);
    return order ? ranking_store(draft, scores_table, scores, order, nullptr, rows, &out->plain_scores, err)
                 : err_nomem(err);
}

err_code rarity_open(const ml_artifact *artifact, const encoder *e, arena *a, rarity *out, err_info *err)
{
    const column *lists;
    TRY(artifact_column(artifact, counts_table, "counts", COLUMN_LIST, &lists, err));
    if (lists->rows != e->feature_count || lists->child_count != 1 ||
        lists->children[0]->type != COLUMN_INTEGER)
        return artifact_damaged(counts_table, err);
    for (size_t i = 0; i < e->feature_count; i++)
        if (lists->offsets[i + 1] - lists->offsets[i] != e->features[i].level_count)
            return artifact_damaged(counts_table, err);
    TRY(work_out_factors(lists, 1, a, out, err));
    return lists->children[0]->rows > 0 ? ranking_open(artifact, scores_table, &out->plain_scores, err)
                                        : ERR_OK;
}

double rarity_factor(const rarity *r, const encoded_rows *rows, size_t feature, size_t row)
{
    if (!r->factors[feature] || rows->inputs[feature].levels[row] == LEVEL_MISSING)
        return 1;
    size_t unseen = r->counts->offsets[feature + 1] - r->counts->offsets[feature];
    return r->factors[feature][size_min(rows->inputs[feature].levels[row], unseen)];
}

static float raised(ranking plain, float score, double factor)
{
    size_t higher = (size_t)((double)ranking_count_from(plain, score) * factor);
    if (higher > 0)
        return fmaxf(score, plain.scores[plain.count - higher]);
    float top = plain.scores[plain.count - 1];

    /* Above all that training saw, and still in the order of the plain scores. */
    return fmaxf(score, nextafterf(top, INFINITY) + (score > 0 ? score / 64 : 0));
}

typedef struct {
    const rarity *rarity;
    const encoded_rows *rows;
    const float *plain;
    float *final;
} raising;

static void raise_slice(void *context, slice s)
{
    const raising *job = context;
    for (size_t row = s.begin; row < s.end; row++) {
        double factor = 1;
        for (size_t i = 0; i < job->rarity->feature_count; i++)
            factor *= rarity_factor(job->rarity, job->rows, i, row);
        job->final[row] =
            factor < 1 ? raised(job->rarity->plain_scores, job->plain[row], factor) : job->plain[row];
    }
}

err_code rarity_apply(const rarity *r, const encoded_rows *rows, float *plain, team *t, arena *a, float **out,
                      err_info *err)
{
    *out = r->plain_scores.count > 0 ? arena_array(a, rows->x.rows, sizeof **out) : plain;
    if (!*out)
        return err_nomem(err);
    if (*out == plain)
        return ERR_OK;
    return parallel_for(t, rows->x.rows, ROWS_PER_SLICE, raise_slice, &(raising){r, rows, plain, *out}, err);
}
