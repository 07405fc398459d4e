#include "ml/segments/rfm.h"

#include <stdlib.h>

#include "ml/segments/orders.h"

enum { BANDS = RFM_CUTS + 1 };
enum { RECENCY, FREQUENCY, MONETARY };

static const char *const measure_names[RFM_MEASURES] = {"recency_days", "frequency", "monetary"};
static const char *const score_names[RFM_MEASURES] = {"r", "f", "m"};

/* By R, then by the mean of F and M, rounded down. */
static const char *const group_names[BANDS][BANDS] = {
    {"dormant", "dormant", "at_risk", "at_risk", "previously_loyal"},
    {"dormant", "dormant", "at_risk", "at_risk", "previously_loyal"},
    {"almost_lost", "almost_lost", "needs_attention", "loyal", "loyal"},
    {"promising", "active", "active", "loyal", "loyal"},
    {"new", "active", "active", "champions", "champions"},
};

table *rfm_measure(const order_tally *tally, int32_t today, arena *a)
{
    table *customers = table_new(a, tally->ids->rows);
    table_share(customers, "id", tally->ids);
    column *recency = table_add(customers, measure_names[RECENCY], COLUMN_INTEGER);
    column *frequency = table_add(customers, measure_names[FREQUENCY], COLUMN_INTEGER);
    column *monetary = table_add(customers, measure_names[MONETARY], COLUMN_NUMBER);
    if (arena_failed(a))
        return nullptr;
    for (size_t row = 0; row < customers->rows; row++) {
        const customer_totals *totals = &tally->totals[row];
        int64_t now = totals->last_line_day > today ? totals->last_line_day : today;
        recency->integers[row] = totals->orders > 0 ? now - totals->last_order_day : MISSING_INTEGER;
        frequency->integers[row] = totals->orders;
        monetary->numbers[row] = totals->net;
    }
    return customers;
}

static bool has_ordered(const table *customers, size_t row)
{
    return customers->columns[RFM_FREQUENCY]->integers[row] > 0;
}

/* The distinct values of a measure, rising, and how many customers have each value or a lower one. */
typedef struct {
    double *values;
    uint32_t *up_to;
    size_t count;
} distribution;

static int compare_values(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static void find_distribution(const table *customers, const column *measure, distribution *d)
{
    size_t buyers = 0;
    for (size_t row = 0; row < customers->rows; row++)
        if (has_ordered(customers, row))
            d->values[buyers++] = column_number(measure, row);
    qsort(d->values, buyers, sizeof *d->values, compare_values);
    for (size_t i = 0; i < buyers; i++) {
        if (i + 1 < buyers && d->values[i + 1] == d->values[i])
            continue;
        d->values[d->count] = d->values[i];
        d->up_to[d->count++] = (uint32_t)i + 1;
    }
}

/* Each band takes its fair share of the customers who are left, and leaves a value for each band above it.
 * So where most customers have ordered once, they fill one band and the others still get four. */
static void cut_evenly(const distribution *d, double *limits)
{
    double all = d->up_to[d->count - 1], taken = 0;
    for (size_t band = 0, last = 0; band < RFM_CUTS; band++, last++) {
        double goal = taken + (all - taken) / (double)(BANDS - band);
        size_t highest = d->count - (BANDS - band);
        while (last < highest && fabs(d->up_to[last + 1] - goal) < fabs(d->up_to[last] - goal))
            last++;
        limits[band] = d->values[last];
        taken = d->up_to[last];
    }
}

/* With fewer values than bands, the lowest and the highest still get the ends of the scale. */
static void cut_between_values(const distribution *d, double *limits)
{
    for (size_t band = 0; band < RFM_CUTS; band++)
        limits[band] = d->values[band * (d->count - 1) / RFM_CUTS];
}

typedef struct {
    const table *customers;
    distribution distributions[RFM_MEASURES];
    rfm_cuts *out;
} cutting;

static void cut_measure(void *context, slice s)
{
    cutting *work = context;
    distribution *d = &work->distributions[s.index];
    find_distribution(work->customers, work->customers->columns[RFM_RECENCY + s.index], d);
    if (d->count >= BANDS)
        cut_evenly(d, work->out->limits[s.index]);
    else
        cut_between_values(d, work->out->limits[s.index]);
}

err_code rfm_find_cuts(const table *customers, team *t, arena *scratch, rfm_cuts *out, err_info *err)
{
    cutting work = {.customers = customers, .out = out};
    for (size_t measure = 0; measure < RFM_MEASURES; measure++) {
        work.distributions[measure].values = arena_array(scratch, customers->rows, sizeof(double));
        work.distributions[measure].up_to = arena_array(scratch, customers->rows, sizeof(uint32_t));
    }
    TRY(arena_status(scratch, err));
    return parallel_for(t, RFM_MEASURES, 1, cut_measure, &work, err);
}

static int64_t score_of(const rfm_cuts *cuts, size_t measure, double value)
{
    int64_t band = 0;
    while (band < RFM_CUTS && value > cuts->limits[measure][band])
        band++;
    return measure == RECENCY ? BANDS - band : band + 1;
}

err_code rfm_score(table *customers, const rfm_cuts *cuts, err_info *err)
{
    arena *a = customers->arena;
    for (size_t measure = 0; measure < RFM_MEASURES; measure++) {
        const column *values = customers->columns[RFM_RECENCY + measure];
        column *scores = table_add(customers, score_names[measure], COLUMN_INTEGER);
        if (!scores)
            return err_nomem(err);
        for (size_t row = 0; row < customers->rows; row++)
            scores->integers[row] = has_ordered(customers, row)
                                        ? score_of(cuts, measure, column_number(values, row))
                                        : MISSING_INTEGER;
    }

    const int64_t *r = customers->columns[RFM_R]->integers, *f = customers->columns[RFM_F]->integers,
                  *m = customers->columns[RFM_M]->integers;
    column *group = table_add(customers, "rfm_group", COLUMN_TEXT);
    for (size_t row = 0; row < customers->rows; row++) {
        if (has_ordered(customers, row))
            column_push_text(a, group, span_of(group_names[r[row] - 1][(f[row] + m[row]) / 2 - 1]));
        else
            column_push_missing(a, group);
    }
    return arena_status(a, err);
}

json_t *rfm_cuts_json(const rfm_cuts *cuts)
{
    json_t *all = json_object();
    for (size_t measure = 0; measure < RFM_MEASURES; measure++) {
        const double *at = cuts->limits[measure];
        json_t *limits = measure == MONETARY
                             ? json_pack("[ffff]", at[0], at[1], at[2], at[3])
                             : json_pack("[iiii]", (int)at[0], (int)at[1], (int)at[2], (int)at[3]);
        all = json_with(all, measure_names[measure], limits);
    }
    return all;
}
