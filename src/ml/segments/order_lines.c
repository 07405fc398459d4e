#include "ml/segments/order_lines.h"

#include "base/dictionary.h"
#include "base/instant.h"
#include "base/text.h"
#include "table/read/cell.h"

enum { LINES_PER_CHECK = 65536, MAX_DECIMALS = 15 };

/* No sum of amounts up to this overflows, even in single precision. */
constexpr double AMOUNT_MAX = 1e30;

/* The share of the money that moved which rounding may leave over: 0.1 + 0.2 - 0.3 is not quite 0. */
constexpr double NOISE = 1e-12;

typedef struct {
    double net, moved; /* `moved` counts refunds as positive. */
    uint32_t customer;
    int32_t last_purchase_day;
} order_sum;

/* What tells an order apart when its id alone does not. */
typedef struct {
    uint32_t customer, id;
    int32_t day; /* 0 if it has an id. */
} order_key;

typedef struct {
    const order_lines *lines;
    arena *scratch;
    order_tally *out;

    groups customers, order_ids;
    uint32_t *customer_plus_one; /* By group: its row of the result, since some have no line that counts. */
    uint32_t *group_of_customer;
    size_t customer_count;

    /* The first customer to use an id gets the order of that number. The others follow, by their key. */
    order_sum *orders;
    size_t order_capacity;
    uint8_t *is_id_taken;
    dictionary *keys;
    order_key last_key;
    uint32_t last_keyed_order;
} tallying;

static double line_amount(const order_lines *lines, size_t row)
{
    if (lines->amount)
        return column_number(lines->amount, row);
    return column_number(lines->quantity, row) * column_number(lines->price, row);
}

static uint32_t number_customer(tallying *work, uint32_t group)
{
    if (work->customer_plus_one[group] == 0) {
        work->out->totals[work->customer_count] =
            (customer_totals){.last_order_day = INT32_MIN, .last_line_day = INT32_MIN};
        work->group_of_customer[work->customer_count++] = group;
        work->customer_plus_one[group] = (uint32_t)work->customer_count;
    }
    return work->customer_plus_one[group] - 1;
}

static order_sum empty_order(uint32_t customer)
{
    return (order_sum){.customer = customer, .last_purchase_day = INT32_MIN};
}

static err_code find_keyed_order(tallying *work, order_key key, uint32_t *out, err_info *err)
{
    if (work->last_keyed_order != NO_GROUP && memcmp(&key, &work->last_key, sizeof key) == 0) {
        *out = work->last_keyed_order;
        return ERR_OK;
    }
    size_t number = dictionary_add(work->keys, (span){(const char *)&key, sizeof key});
    if (number == NOT_FOUND)
        return err_nomem(err);
    size_t order = work->order_ids.count + number;
    if (order == work->order_capacity) {
        work->order_capacity = 2 * order + 1;
        work->orders =
            arena_resize(work->scratch, work->orders, order, work->order_capacity, sizeof(order_sum));
        if (!work->orders)
            return err_nomem(err);
    }
    if (order == work->out->order_count)
        work->orders[work->out->order_count++] = empty_order(key.customer);
    work->last_key = key;
    *out = work->last_keyed_order = (uint32_t)order;
    return ERR_OK;
}

/* Leaves `out` alone for a guest's line with no order id: nothing says which lines go with it. */
static err_code find_order(tallying *work, size_t row, uint32_t *out, err_info *err)
{
    uint32_t customer = work->out->customer[row];
    uint32_t id = work->lines->order ? work->order_ids.of_row[row] : NO_GROUP;
    if (id == NO_GROUP && customer == NO_GROUP)
        return ERR_OK;
    if (id == NO_GROUP)
        return find_keyed_order(work, (order_key){customer, id, work->out->day[row]}, out, err);
    if (!work->is_id_taken[id]) {
        work->is_id_taken[id] = 1;
        work->orders[id] = empty_order(customer);
    }
    if (work->orders[id].customer != customer)
        return find_keyed_order(work, (order_key){customer, id, 0}, out, err);
    *out = id;
    return ERR_OK;
}

/* A customer's free item is a purchase too. With no customer, such a line is a correction of stock. */
static bool is_purchase(const tallying *work, size_t row, double amount)
{
    if (amount != 0 || work->out->customer[row] == NO_GROUP)
        return amount > 0;
    return !work->lines->quantity || column_number(work->lines->quantity, row) > 0;
}

static err_code add_line(tallying *work, size_t row, double amount, err_info *err)
{
    order_tally *out = work->out;
    uint32_t group = work->customers.of_row[row];
    if (group != NO_GROUP)
        out->customer[row] = number_customer(work, group);
    out->is_purchase[row] = is_purchase(work, row, amount);
    TRY(find_order(work, row, &out->order[row], err));
    if (group == NO_GROUP) {
        out->skipped.no_customer++;
        return ERR_OK;
    }

    int32_t day = out->day[row];
    order_sum *order = &work->orders[out->order[row]];
    order->net += amount;
    order->moved += fabs(amount);
    if (amount > 0 && day > order->last_purchase_day)
        order->last_purchase_day = day;
    customer_totals *totals = &out->totals[out->customer[row]];
    if (day > totals->last_line_day)
        totals->last_line_day = day;
    return ERR_OK;
}

static err_code add_lines(tallying *work, int64_t until, team *t, err_info *err)
{
    order_tally *out = work->out;
    const column *dates = work->lines->date;
    for (size_t row = 0; row < dates->rows; row++) {
        if (row % LINES_PER_CHECK == 0)
            TRY(team_check(t, err));
        int64_t instant = dates->integers[row];
        double amount = line_amount(work->lines, row);
        out->is_purchase[row] = 0;
        out->customer[row] = out->order[row] = NO_GROUP;
        out->day[row] = instant == MISSING_INTEGER ? 0 : (int32_t)instant_day(instant);
        if (instant == MISSING_INTEGER)
            out->skipped.no_date++;
        else if (instant > until)
            out->skipped.too_late++;
        else if (isnan(amount) || fabs(amount) > AMOUNT_MAX)
            out->skipped.no_amount++;
        else
            TRY(add_line(work, row, amount, err));
    }
    return ERR_OK;
}

/* Keeps the digits that summing cannot have spoiled, so that equal sums of money are equal numbers. */
static double without_noise(double net, double moved)
{
    double scale = 1;
    for (int decimals = 0; decimals < MAX_DECIMALS && moved * scale * 10 * NOISE < 1; decimals++)
        scale *= 10;
    double rounded = round(net * scale) / scale;
    return rounded == 0 ? 0 : rounded; /* Never -0. */
}

static err_code add_orders(const tallying *work, err_info *err)
{
    double *moved = arena_zeroed(work->scratch, work->customer_count, sizeof *moved);
    if (!moved)
        return err_nomem(err);
    for (size_t i = 0; i < work->out->order_count; i++) {
        const order_sum *order = &work->orders[i];
        if (order->moved == 0)
            continue;
        customer_totals *totals = &work->out->totals[order->customer];
        totals->net += order->net;
        moved[order->customer] += order->moved;
        if (order->net <= order->moved * NOISE)
            continue;
        totals->orders++;
        if (order->last_purchase_day > totals->last_order_day)
            totals->last_order_day = order->last_purchase_day;
    }
    for (size_t i = 0; i < work->customer_count; i++)
        work->out->totals[i].net = without_noise(work->out->totals[i].net, moved[i]);
    return ERR_OK;
}

/* Text keeps the null or N/A that an export writes for a guest, which would make all guests one customer. */
static err_code find_ids(const column *c, arena *a, groups *out, err_info *err)
{
    TRY(groups_find(c, a, out, err));
    bool *names_nothing = arena_zeroed(a, out->count, sizeof *names_nothing), has_any = false;
    if (!names_nothing)
        return err_nomem(err);
    for (size_t i = 0; c->type == COLUMN_TEXT && i < out->count; i++) {
        names_nothing[i] = cell_is_missing(text_trim(column_text(out->ids, i)));
        has_any |= names_nothing[i];
    }
    for (size_t row = 0; has_any && row < c->rows; row++)
        if (out->of_row[row] != NO_GROUP && names_nothing[out->of_row[row]])
            out->of_row[row] = NO_GROUP;
    return ERR_OK;
}

static err_code prepare(tallying *work, arena *a, err_info *err)
{
    arena *scratch = work->scratch;
    TRY(find_ids(work->lines->customer, scratch, &work->customers, err));
    if (work->lines->order)
        TRY(find_ids(work->lines->order, scratch, &work->order_ids, err));
    size_t rows = work->lines->date->rows, customers = work->customers.count, ids = work->order_ids.count;
    *work->out = (order_tally){
        .totals = arena_array(a, customers, sizeof(customer_totals)),
        .is_purchase = arena_array(a, rows, sizeof(uint8_t)),
        .customer = arena_array(a, rows, sizeof(uint32_t)),
        .order = arena_array(a, rows, sizeof(uint32_t)),
        .day = arena_array(a, rows, sizeof(int32_t)),
        .order_count = ids,
    };
    work->customer_plus_one = arena_zeroed(scratch, customers, sizeof(uint32_t));
    work->group_of_customer = arena_array(scratch, customers, sizeof(uint32_t));
    work->orders = arena_zeroed(scratch, ids, sizeof(order_sum));
    work->order_capacity = ids;
    work->is_id_taken = arena_zeroed(scratch, ids, sizeof(uint8_t));
    work->keys = dictionary_new(scratch, 0);
    TRY(arena_status(scratch, err));
    return arena_status(a, err);
}

err_code order_lines_tally(const order_lines *lines, int64_t until, team *t, arena *a, arena *scratch,
                           order_tally *out, err_info *err)
{
    tallying work = {
        .lines = lines, .scratch = arena_child(scratch), .out = out, .last_keyed_order = NO_GROUP};
    if (!work.scratch)
        return err_nomem(err);
    TRY(prepare(&work, scratch, err));
    TRY(add_lines(&work, until, t, err));
    TRY(add_orders(&work, err));
    out->ids = column_take(a, work.customers.ids, work.group_of_customer, work.customer_count);
    arena_free(work.scratch);
    return out->ids ? ERR_OK : err_nomem(err);
}
