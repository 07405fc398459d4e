/* Customers from order lines, in training and in predictions, and what a model keeps between the two. */
#include "ml/segments/orders.h"

#include "base/instant.h"
#include "ml/ids.h"
#include "ml/segments/rfm.h"

static const char settings_table[] = "_orders", inputs_table[] = "_order_columns", cuts_table[] = "_rfm_cuts";

/* The rows of the stored inputs. One that the job did not name has no name. */
enum { CUSTOMER, DATE, AMOUNT, QUANTITY, PRICE, ORDER, ROLES };

static const column_type input_types[ROLES] = {[CUSTOMER] = COLUMN_TEXT, [DATE] = COLUMN_DATETIME,
                                               [AMOUNT] = COLUMN_NUMBER, [QUANTITY] = COLUMN_NUMBER,
                                               [PRICE] = COLUMN_NUMBER,  [ORDER] = COLUMN_TEXT};

enum { LIMITS = RFM_MEASURES * RFM_CUTS };

struct order_model {
    const char *names[ROLES];
    id_input id;
    int32_t today;
    rfm_cuts cuts;
};

static order_lines lines_of(const column *const columns[ROLES])
{
    return (order_lines){columns[CUSTOMER], columns[DATE],  columns[AMOUNT],
                         columns[QUANTITY], columns[PRICE], columns[ORDER]};
}

static const column *loaded(const ml_training *training, const column *named)
{
    return named ? table_find(training->data, named->name) : nullptr;
}

static int64_t latest_instant(const column *dates)
{
    int64_t latest = MISSING_INTEGER;
    for (size_t row = 0; row < dates->rows; row++)
        if (dates->integers[row] > latest)
            latest = dates->integers[row];
    return latest;
}

/* A plain date is read as its midnight, and means the whole day. */
static int64_t last_instant_of(int64_t as_of)
{
    return as_of % MICROS_PER_DAY == 0 ? as_of + MICROS_PER_DAY - 1 : as_of;
}

static void warn_of(ml_draft *draft, size_t lines, const char *fault, const column *c)
{
    if (lines > 0)
        draft_warn(draft, "Skipped %zu %s %s '%s'.", lines, lines == 1 ? "line" : "lines", fault, c->name);
}

static void warn_of_skipped(ml_draft *draft, const order_lines *lines, skipped_lines skipped)
{
    warn_of(draft, skipped.no_customer, "with no customer in", lines->customer);
    warn_of(draft, skipped.no_date, "with no date in", lines->date);
    warn_of(draft, skipped.too_late, "later than 'as_of' in", lines->date);
    if (lines->amount)
        warn_of(draft, skipped.no_amount, "with no amount in", lines->amount);
    else
        warn_of(draft, skipped.no_amount, "with no quantity, or no price in", lines->price);
}

/* WooCommerce gives every guest the id 0, but in another shop that is a customer. */
static void warn_of_guest_id(ml_draft *draft, const order_tally *tally)
{
    uint32_t of_zero = 0, most_of_others = 0;
    for (size_t i = 0; tally->ids->type == COLUMN_INTEGER && i < tally->ids->rows; i++) {
        uint32_t orders = tally->totals[i].orders;
        if (tally->ids->integers[i] == 0)
            of_zero = orders;
        else if (orders > most_of_others)
            most_of_others = orders;
    }
    if (of_zero > most_of_others)
        draft_warn(draft,
                   "Customer 0 has %u orders, more than anyone else. If 0 stands for guests, leave those "
                   "cells empty, or name the e-mail column as 'customer'.",
                   of_zero);
}

static err_code warn_of_address_case(ml_training *training, const column *ids, err_info *err)
{
    if (ids->type != COLUMN_TEXT || !memchr(column_text(ids, 0).data, '@', column_text(ids, 0).size))
        return ERR_OK;
    groups folded;
    TRY(groups_find_items(ids, training->scratch, &folded, err));
    if (folded.count < ids->rows)
        draft_warn(&training->draft,
                   "Some e-mail addresses differ from another only in case (%zu of %zu), and count as "
                   "separate customers. Put them in lower case to join them.",
                   ids->rows - folded.count, ids->rows);
    return ERR_OK;
}

static err_code check_someone_ordered(const order_tally *tally, size_t lines, err_info *err)
{
    for (size_t i = 0; i < tally->ids->rows; i++)
        if (tally->totals[i].orders > 0)
            return ERR_OK;
    skipped_lines skipped = tally->skipped;
    if (skipped.too_late > 0 && skipped.too_late + skipped.no_date == lines)
        return err_field(err, "as_of",
                         "Every line is later than 'as_of'. Give a later date, or leave it out.");
    return err_field(
        err, "dataset",
        "No customer has an order with a positive total. Of %zu lines, %zu have no customer, %zu "
        "no date and %zu no amount. Check the columns that 'params' names.",
        lines, skipped.no_customer, skipped.no_date, skipped.no_amount);
}

static void store(ml_draft *draft, const column *const named[ROLES], const order_model *model)
{
    arena *a = draft->arena;
    table *stored = draft_add_table(draft, settings_table, 1);
    column *today = table_add(stored, "today", COLUMN_INTEGER);
    column *whole_ids = table_add(stored, "whole_ids", COLUMN_BOOLEAN);
    table *inputs = draft_add_table(draft, inputs_table, ROLES);
    column *names = table_add(inputs, "name", COLUMN_TEXT);
    column *formats = table_add(inputs, "format", COLUMN_INTEGER);
    column *limits = table_add(draft_add_table(draft, cuts_table, LIMITS), "limit", COLUMN_NUMBER);
    if (arena_failed(a))
        return;
    today->integers[0] = model->today;
    whole_ids->booleans[0] = model->id.whole ? 1 : 0;
    for (size_t role = 0; role < ROLES; role++) {
        column_push_text(a, names, span_of(named[role] ? named[role]->name : ""));
        formats->integers[role] = named[role] ? column_format_pack(named[role]->format) : 0;
    }
    memcpy(limits->numbers, model->cuts.limits, sizeof model->cuts.limits);
}

static purchases purchases_of(const ml_training *training, const order_params *params,
                              const order_tally *tally)
{
    return (purchases){
        .lines = training->data->rows,
        .counts = tally->is_purchase,
        .customer = tally->customer,
        .order = tally->order,
        .day = tally->day,
        .item = loaded(training, params->item),
        .item_name = loaded(training, params->item_name),
        .customer_count = tally->ids->rows,
        .order_count = tally->order_count,
        .today = (int32_t)instant_day(params->as_of),
        .exclude_items = params->exclude_items,
    };
}

err_code orders_fit(ml_training *training, order_params *params, table **customers, purchases *bought,
                    err_info *err)
{
    const column *const named[ROLES] = {params->customer, params->date,  params->amount,
                                        params->quantity, params->price, params->order};
    const column *columns[ROLES];
    for (size_t role = 0; role < ROLES; role++)
        columns[role] = loaded(training, named[role]);
    order_lines lines = lines_of(columns);
    if (params->as_of == MISSING_INTEGER)
        params->as_of = latest_instant(lines.date);

    ml_draft *draft = &training->draft;
    order_tally tally;
    TRY(order_lines_tally(&lines, last_instant_of(params->as_of), training->team, draft->arena,
                          training->scratch, &tally, err));
    TRY(check_someone_ordered(&tally, training->data->rows, err));
    *bought = purchases_of(training, params, &tally);
    *customers = rfm_measure(&tally, bought->today, draft->arena);
    if (!*customers)
        return err_nomem(err);

    order_model model = {.id.whole = tally.ids->is_id, .today = bought->today};
    TRY(rfm_find_cuts(*customers, training->team, training->scratch, &model.cuts, err));
    TRY(rfm_score(*customers, &model.cuts, err));
    draft_metric(draft, "cut_points", rfm_cuts_json(&model.cuts));
    warn_of_skipped(draft, &lines, tally.skipped);
    warn_of_guest_id(draft, &tally);
    TRY(warn_of_address_case(training, tally.ids, err));
    store(draft, named, &model);
    return draft_status(draft, err);
}

static err_code open_settings(const ml_artifact *artifact, order_model *model, err_info *err)
{
    const column *today, *whole_ids, *limits;
    TRY(artifact_column(artifact, settings_table, "today", COLUMN_INTEGER, &today, err));
    TRY(artifact_column(artifact, settings_table, "whole_ids", COLUMN_BOOLEAN, &whole_ids, err));
    TRY(artifact_column(artifact, cuts_table, "limit", COLUMN_NUMBER, &limits, err));
    if (today->rows != 1 || today->integers[0] < INT32_MIN || today->integers[0] > INT32_MAX)
        return artifact_damaged(settings_table, err);
    if (limits->rows != LIMITS)
        return artifact_damaged(cuts_table, err);
    model->today = (int32_t)today->integers[0];
    model->id.whole = whole_ids->booleans[0] == 1;
    memcpy(model->cuts.limits, limits->numbers, sizeof model->cuts.limits);
    return ERR_OK;
}

static err_code open_inputs(ml_opening *opening, order_model *model, err_info *err)
{
    const column *names, *formats;
    TRY(artifact_column(opening->artifact, inputs_table, "name", COLUMN_TEXT, &names, err));
    TRY(artifact_column(opening->artifact, inputs_table, "format", COLUMN_INTEGER, &formats, err));
    if (names->rows != ROLES)
        return artifact_damaged(inputs_table, err);
    for (size_t role = 0; role < ROLES; role++) {
        if (column_is_missing(names, role))
            continue;
        const char *name = arena_string(opening->arena, column_text(names, role));
        column *input = name ? table_find(opening->inputs, name) : nullptr;
        if (name && !input)
            input = table_add(opening->inputs, name, input_types[role]);
        if (!input)
            return err_nomem(err);
        if (!column_format_unpack((uint64_t)formats->integers[role], &input->format))
            return artifact_damaged(inputs_table, err);
        input->optional = true;
        model->names[role] = name;
        if (role == CUSTOMER)
            model->id = (id_input){name, model->id.whole, input->format.decimal == ',' ? ',' : '.'};
    }
    const char *const *has = model->names;
    bool is_complete = has[CUSTOMER] && has[DATE] && (has[AMOUNT] || (has[QUANTITY] && has[PRICE]));
    return is_complete ? ERR_OK : artifact_damaged(inputs_table, err);
}

err_code orders_open(ml_opening *opening, const order_model **out, err_info *err)
{
    *out = nullptr;
    if (!artifact_find(opening->artifact, settings_table))
        return ERR_OK;
    order_model *model = arena_zeroed(opening->arena, 1, sizeof *model);
    if (!model)
        return err_nomem(err);
    TRY(open_settings(opening->artifact, model, err));
    TRY(open_inputs(opening, model, err));
    *out = model;
    return ERR_OK;
}

static err_code find_lines(const order_model *model, const table *rows, arena *a, order_lines *out,
                           err_info *err)
{
    const column *columns[ROLES] = {};
    for (size_t role = 0; role < ROLES; role++) {
        const char *name = model->names[role];
        columns[role] = name ? table_find(rows, name) : nullptr;
        if (name && !columns[role])
            return err_column(err, name, "Order lines need the column '%s', as in training.", name);
    }
    TRY(column_demand_dates(columns[DATE], "date", err));
    table *respelled = table_new(a, rows->rows);
    if (!respelled)
        return err_nomem(err);
    ids_echo(model->id, rows, respelled);
    TRY(arena_status(a, err));
    if (respelled->column_count > 0)
        columns[CUSTOMER] = respelled->columns[0];
    *out = lines_of(columns);
    return ERR_OK;
}

err_code orders_apply(const order_model *model, const table *rows, team *t, arena *a, table **customers,
                      err_info *err)
{
    order_lines lines;
    order_tally tally;
    TRY(find_lines(model, rows, a, &lines, err));
    TRY(order_lines_tally(&lines, INT64_MAX, t, a, a, &tally, err));
    *customers = rfm_measure(&tally, model->today, a);
    return *customers ? rfm_score(*customers, &model->cuts, err) : err_nomem(err);
}

const char *orders_customer_column(const order_model *model)
{
    return model->names[CUSTOMER];
}
