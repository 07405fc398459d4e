#include "ml/algorithm.h"

#include "ml/anomaly/algorithms.h"
#include "ml/baskets/algorithm.h"
#include "ml/cluster/algorithms.h"
#include "ml/dbscan/algorithm.h"
#include "ml/map/algorithm.h"
#include "ml/meanshift/algorithm.h"
#include "ml/segments/segments.h"
#include "ml/supervised/algorithms.h"

/* clang-format off */
const ml_algorithm *const ml_registry[] = {
    &kmeans_algorithm,
    &hdbscan_algorithm,
    &meanshift_algorithm,
    &segments_algorithm,
    &dbscan_algorithm,
    &anomaly_algorithm,
    &basket_rules_algorithm,
    &lof_algorithm,
    &knn_distance_algorithm,
    &cluster_distance_algorithm,
    &iforest_algorithm,
    &knn_algorithm,
    &linear_algorithm,
    &logistic_algorithm,
    &map_algorithm,
    nullptr,
};
/* clang-format on */

enum { ALGORITHM_COUNT = COUNT_OF(ml_registry) - 1 };

const ml_algorithm *ml_algorithm_find(const char *name)
{
    for (size_t i = 0; i < ALGORITHM_COUNT; i++)
        if (strcmp(ml_registry[i]->name, name) == 0)
            return ml_registry[i];
    return nullptr;
}

err_code ml_algorithm_resolve(const char *name, const ml_algorithm **out, err_info *err)
{
    *out = ml_algorithm_find(name);
    if (*out)
        return ERR_OK;
    const char *names[ALGORITHM_COUNT];
    for (size_t i = 0; i < ALGORITHM_COUNT; i++)
        names[i] = ml_registry[i]->name;
    return err_unknown(err, "algorithm", "algorithm", name, names, ALGORITHM_COUNT);
}

table *ml_algorithms(arena *a)
{
    table *listed = table_new(a, ALGORITHM_COUNT);
    column *names = table_add(listed, "name", COLUMN_TEXT);
    column *summaries = table_add(listed, "summary", COLUMN_TEXT);
    column *params = table_add(listed, "params", COLUMN_JSON);
    for (size_t i = 0; i < ALGORITHM_COUNT; i++) {
        const json_t *described = json_in(a, params_describe(ml_registry[i]->params));
        const char *text = described ? json_text(a, described) : nullptr;
        if (!text)
            return nullptr;
        column_push_text(a, names, span_of(ml_registry[i]->name));
        column_push_text(a, summaries, span_of(ml_registry[i]->summary));
        column_push_text(a, params, span_of(text));
    }
    return arena_failed(a) ? nullptr : listed;
}

json_t *ml_guess_params(const table *schema)
{
    json_t *guesses = json_object();
    for (size_t i = 0; i < ALGORITHM_COUNT; i++)
        if (ml_registry[i]->guess)
            guesses = json_with(guesses, ml_registry[i]->name, ml_registry[i]->guess(schema));
    return guesses;
}
