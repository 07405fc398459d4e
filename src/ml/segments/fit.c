/* Trains `segments`: gathers the customers, divides those who can be placed, and describes the result. */
#include "ml/cluster/clustering.h"
#include "ml/projection.h"
#include "ml/segments/division.h"
#include "ml/segments/portraits.h"
#include "ml/segments/segments.h"

constexpr double SHAKY_STABILITY = 0.6;

/* The customers, and those of them who get a segment. */
typedef struct {
    table *table;           /* The model's `customers`. */
    column *segments;       /* Its column to fill in. */
    const uint32_t *placed; /* Their rows; null for all. */
    feature_list features;  /* Of the placed ones, named as in the data, */
    feature_list shown;     /* and as in the table. */
    const column *target;
    purchases bought;
} customers;

static err_code begin_table(ml_draft *draft, const column *ids, customers *out, err_info *err)
{
    out->table = draft_add_table(draft, "customers", ids->rows);
    table_share(out->table, "id", ids);
    out->segments = table_add(out->table, "segment", COLUMN_INTEGER);
    return draft_status(draft, err);
}

static err_code gather_from_table(ml_training *training, customers *out, err_info *err)
{
    column_roles roles;
    TRY(orders_check_absent(training, err));
    TRY(roles_assign(training, &roles, err));
    TRY(begin_table(&training->draft, roles.ids.values, out, err));

    feature_profile *shown =
        arena_copy(training->scratch, roles.features.items, roles.features.count, sizeof *shown);
    if (!shown)
        return err_nomem(err);
    for (size_t i = 0; i < roles.features.count; i++)
        shown[i].column = roles_carry(training, out->table, shown[i].column);
    const table *keep = training->spec->keep;
    for (size_t i = 0; i < keep->column_count; i++)
        if (!table_find(training->spec->features, keep->columns[i]->name))
            roles_carry(training, out->table, table_find(training->data, keep->columns[i]->name));
    out->features = roles.features;
    out->shown = (feature_list){shown, roles.features.count};
    out->target = roles.target;
    return draft_status(&training->draft, err);
}

static err_code profile_buyers(ml_training *training, const table *rfm, customers *out, err_info *err)
{
    enum { FEATURES = RFM_MONETARY - RFM_RECENCY + 1 };
    uint32_t *placed = arena_array(training->scratch, rfm->rows, sizeof *placed);
    feature_profile *profiles = arena_array(training->scratch, FEATURES, sizeof *profiles);
    if (!placed || !profiles)
        return err_nomem(err);
    size_t count = 0;
    for (size_t row = 0; row < rfm->rows; row++)
        if (column_number(rfm->columns[RFM_FREQUENCY], row) > 0)
            placed[count++] = (uint32_t)row;
    if (count == 0)
        return err_field(err, "amount",
                         "No customer has an order with a total above zero. Check the amounts.");

    for (size_t i = 0; i < FEATURES; i++) {
        const column *c = column_take(training->scratch, rfm->columns[RFM_RECENCY + i], placed, count);
        if (!c)
            return err_nomem(err);
        TRY(profile_column(c, 0, training->team, training->scratch, &profiles[i], err));
        draft_append(&training->draft, "features", json_string(c->name));
    }
    out->placed = placed;
    out->features = out->shown = (feature_list){profiles, FEATURES};
    return ERR_OK;
}

static err_code gather_from_orders(ml_training *training, order_params *params, customers *out, err_info *err)
{
    table *rfm;
    TRY(orders_fit(training, params, &rfm, &out->bought, err));
    TRY(begin_table(&training->draft, rfm->columns[RFM_ID], out, err));
    for (size_t i = RFM_ID + 1; i < rfm->column_count; i++)
        table_attach(out->table, rfm->columns[i]);
    draft_set(&training->draft, "id_column", json_string(params->customer->name));
    return profile_buyers(training, rfm, out, err);
}

static bool has_two_values(const feature_profile *feature)
{
    return feature->is_flag || feature->column->type == COLUMN_BOOLEAN || feature->levels.count == 2;
}

/* Any tight group falls cleanly in two by sex, which would otherwise pass for a better k. That does not hold
 * when such features are most of what is known. */
static const bool *find_minor_columns(const encoder *e, feature_list features, arena *a)
{
    bool *is_minor = arena_zeroed(a, e->width, sizeof *is_minor);
    size_t two_valued = 0;
    for (size_t i = 0; i < features.count; i++)
        two_valued += has_two_values(&features.items[i]);
    for (size_t i = 0; is_minor && 2 * two_valued <= features.count && i < features.count; i++)
        memset(is_minor + e->features[i].first, has_two_values(&features.items[i]), e->features[i].width);
    return is_minor;
}

static err_code encode(ml_training *training, feature_list features, customer_points *out, err_info *err)
{
    table *rows;
    feature_list tamed;
    encoder fitted;
    encoded_rows encoded;
    TRY(taming_fit(training, features, &rows, &tamed, err));
    TRY(encoder_fit(training, tamed, (encoder_options){.scale = (scale_kind)training->spec->scale}, &fitted,
                    err));
    TRY(encoder_apply(&fitted, rows, training->team, training->scratch, &encoded, err));
    *out = (customer_points){encoded.x, find_minor_columns(&fitted, tamed, training->scratch)};
    return arena_status(training->scratch, err);
}

static size_t live_segment_count(const ml_history *history)
{
    const table *segments = history->live ? artifact_find(history->live, "segments") : nullptr;
    return segments ? segments->rows : 0;
}

static void warn_of_weakness(const partition *p, size_t wanted, const double *stability, ml_draft *draft)
{
    size_t small = 0, shaky = 0;
    for (size_t c = 0; c < p->count; c++) {
        small += (double)partition_size(p, c) < SMALLEST_SHARE * (double)p->rows;
        shaky += stability[c] < SHAKY_STABILITY;
    }
    if (p->count < (wanted == AUTO_COUNT ? FEWEST_SEGMENTS : wanted))
        draft_warn(draft, "k was lowered to %zu, the number of distinct customers.", p->count);
    else if (p->count > 1 && (double)partition_size(p, 0) > LARGEST_SHARE * (double)p->rows)
        draft_warn(draft,
                   "One segment holds more than 70%% of the customers, who hardly differ in these features.");
    if (small > 0)
        draft_warn(draft, "Segments with under 2%% of the customers: %zu of %zu.", small, p->count);
    if (shaky > 0)
        draft_warn(draft,
                   "Segments with a stability below 0.6: %zu of %zu. They are slices of a continuum, and a "
                   "retrain may redraw them.",
                   shaky, p->count);
}

static err_code add_segments(ml_training *training, const customers *all, matrix x,
                             const kmeans_result *found, const partition *p, err_info *err)
{
    const segments_params *params = training->params;
    table *segments;
    TRY(clustering_add_groups(training, all->shown, p, &segments, err));
    portrait_subjects subjects = {all->shown, p, .is_rfm = all->placed != nullptr};
    TRY(portraits_add(&subjects, training->team, training->scratch, segments, err));

    column *stability = table_add(segments, "stability", COLUMN_NUMBER);
    if (!stability)
        return err_nomem(err);
    TRY(division_stability(training, x, found, stability->numbers, err));
    warn_of_weakness(p, params->k, stability->numbers, &training->draft);
    return clustering_add_metrics(training, x, p, all->target, err);
}

static void label_customers(const customers *all, const kmeans_result *found, size_t placed_count)
{
    int64_t *segments = all->segments->integers;
    for (size_t row = 0; row < all->table->rows; row++)
        segments[row] = CLUSTER_NOISE;
    for (size_t i = 0; i < placed_count; i++)
        segments[all->placed ? all->placed[i] : i] = found->labels[i];
}

err_code segments_fit(ml_training *training, err_info *err)
{
    segments_params *params = training->params;
    customers all = {};
    customer_points points;
    team_stage(training->team, "gathering customers", 0.2);
    TRY(orders_are_named(&params->orders) ? gather_from_orders(training, &params->orders, &all, err)
                                          : gather_from_table(training, &all, err));
    TRY(encode(training, all.features, &points, err));
    matrix x = points.x;

    kmeans_result found;
    partition p;
    team_stage(training->team, "segmenting", 0.4);
    TRY(division_fit(training, points, params->k, live_segment_count(training->history), &found, err));
    TRY(partition_new((const int32_t *)found.labels, x.rows, found.centers.rows, training->team,
                      training->scratch, &p, err));
    label_customers(&all, &found, x.rows);
    draft_add_matrix(&training->draft, SEGMENT_CENTERS, found.centers);

    team_stage(training->team, "describing", all.bought.item ? 0.5 : ML_FIT_PROGRESS);
    TRY(add_segments(training, &all, x, &found, &p, err));
    TRY(projection_add(training, x, all.table->columns[0], all.placed, err));
    params->k = p.count;
    if (!all.bought.item)
        return ERR_OK;
    team_stage(training->team, "relating items", ML_FIT_PROGRESS);
    return recommender_fit(training, &all.bought, err);
}
