#include "ml/cluster/clustering.h"

#include "ml/cluster/centers.h"
#include "ml/cluster/metrics.h"
#include "ml/projection.h"

enum { ROWS_PER_SLICE = 65536 };

const ml_grouping cluster_grouping = {.number = "cluster", .groups_table = "clusters", .rows_table = "rows"};

static bool name_holds(const column *c, const char *part)
{
    return strcasestr(c->name, part) != nullptr;
}

/* Two features in the order given, unless their names say that the longitude comes first. */
static err_code put_latitude_first(feature_list *features, arena *a, err_info *err)
{
    const feature_profile *given = features->items;
    if (features->count != 2 || profile_type(&given[0]) != COLUMN_NUMBER ||
        profile_type(&given[1]) != COLUMN_NUMBER)
        return err_field(err, "features",
                         "Haversine distances need two features: name the latitude and the longitude, in "
                         "degrees, in 'features'.");
    if (name_holds(given[1].column, "lat") && !name_holds(given[0].column, "lat"))
        features->items = arena_copy(a, (feature_profile[]){given[1], given[0]}, 2, sizeof *given);
    return arena_status(a, err);
}

err_code clustering_prepare(ml_training *training, encoder_options options, clustering_input *out,
                            err_info *err)
{
    team_stage(training->team, "encoding", CLUSTERING_PREPARED);
    TRY(roles_assign(training, &out->roles, err));
    if (options.metric == METRIC_HAVERSINE)
        TRY(put_latitude_first(&out->roles.features, training->scratch, err));
    team_advance(training->team, 0.5);

    encoder fitted;
    encoded_rows encoded;
    options.scale = (scale_kind)training->spec->scale;
    TRY(encoder_fit(training, out->roles.features, options, &fitted, err));
    TRY(encoder_apply(&fitted, training->data, training->team, training->scratch, &encoded, err));
    out->x = encoded.x;
    out->residues = encoded.residues;
    return ERR_OK;
}

typedef struct {
    const int32_t *labels;
    int64_t *clusters;
} labelling;

static void copy_labels(void *context, slice s)
{
    labelling job = *(labelling *)context;
    for (size_t row = s.begin; row < s.end; row++)
        job.clusters[row] = job.labels[row];
}

err_code clustering_add_labels(const int32_t *labels, team *t, table *fields, err_info *err)
{
    column *clusters = table_add(fields, "cluster", COLUMN_INTEGER);
    if (!clusters)
        return err_nomem(err);
    labelling job = {labels, clusters->integers};
    return parallel_for(t, fields->rows, ROWS_PER_SLICE, copy_labels, &job, err);
}

err_code clustering_add_groups(ml_training *training, feature_list features, const partition *p, table **out,
                               err_info *err)
{
    const ml_grouping *grouping = training->spec->algorithm->grouping;
    table *groups = draft_add_table(&training->draft, grouping->groups_table, p->count);
    column *numbers = table_add(groups, grouping->number, COLUMN_INTEGER);
    table_add(groups, "name", COLUMN_TEXT);
    column *sizes = table_add(groups, "size", COLUMN_INTEGER);
    column *shares = table_add(groups, "share", COLUMN_NUMBER);
    TRY(draft_status(&training->draft, err));
    for (size_t c = 0; c < p->count; c++) {
        numbers->integers[c] = (int64_t)c;
        sizes->integers[c] = (int64_t)partition_size(p, c);
        shares->numbers[c] = (double)partition_size(p, c) / (double)p->rows;
    }
    *out = groups;
    return cluster_add_centers(features, p, training->team, training->scratch, groups, err);
}

static void name_clusters(table *clusters)
{
    column *names = table_find(clusters, "name");
    for (size_t c = 0; c < clusters->rows; c++)
        column_push_missing(clusters->arena, names);
}

static err_code add_shape_metrics(ml_training *training, matrix x, const partition *p, err_info *err)
{
    cluster_spread spread;
    double silhouette = NAN;
    TRY(cluster_measure_spread(x, p, training->team, training->scratch, &spread, err));
    if (p->count <= MOST_COMPARED_CLUSTERS)
        TRY(cluster_silhouette(x, p, training->spec->seed, training->team, training->scratch, &silhouette,
                               err));

    ml_draft *draft = &training->draft;
    draft_metric(draft, "clusters", json_integer((json_int_t)p->count));
    draft_metric(draft, "noise", json_integer((json_int_t)(p->rows - partition_clustered(p))));
    draft_metric(draft, "inertia", json_number_or_null(spread.inertia));
    draft_metric(draft, "between_ratio", json_number_or_null(spread.between_ratio));
    draft_metric(draft, "silhouette", json_number_or_null(silhouette));
    draft_metric(draft, "calinski_harabasz", json_number_or_null(spread.calinski_harabasz));
    draft_metric(draft, "davies_bouldin", json_number_or_null(spread.davies_bouldin));
    return ERR_OK;
}

static err_code add_agreement(ml_training *training, const column *target, const partition *p, err_info *err)
{
    levels classes;
    double agreement;
    TRY(levels_find(target, SIZE_MAX, training->team, training->scratch, &classes, err));
    TRY(cluster_adjusted_rand(p, &classes, training->scratch, &agreement, err));
    draft_metric(&training->draft, "adjusted_rand", json_number_or_null(agreement));
    return ERR_OK;
}

err_code clustering_add_metrics(ml_training *training, matrix x, const partition *p, const column *target,
                                err_info *err)
{
    TRY(add_shape_metrics(training, x, p, err));
    return target ? add_agreement(training, target, p, err) : ERR_OK;
}

err_code clustering_report(ml_training *training, const clustering_input *input, clustering_result result,
                           err_info *err)
{
    team_stage(training->team, "measuring", ML_FIT_PROGRESS);
    partition p;
    TRY(partition_new(result.labels, input->x.rows, result.count, training->team, training->scratch, &p,
                      err));
    TRY(roles_add_rows(training, &input->roles, result.fields, err));
    table *clusters;
    TRY(clustering_add_groups(training, input->roles.features, &p, &clusters, err));
    name_clusters(clusters);
    TRY(projection_add(training, input->x, input->roles.ids.values, nullptr, err));
    return clustering_add_metrics(training, input->x, &p, input->roles.target, err);
}
