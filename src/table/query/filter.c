#include "table/query/filter.h"

#include "base/instant.h"
#include "table/query/order.h"
#include "table/read/cell.h"

constexpr int64_t LEAST_KEY = MISSING_INTEGER + 1;

/* Reading values. Each gives the keys that equal the value. Where none does, `least` is the first key above
 * it and `greatest` the last below, which still makes every bound right. */

static bool read_integer(span text, alternative *equal)
{
    if (number_parse_integer(text, &equal->least) && equal->least != MISSING_INTEGER) {
        equal->greatest = equal->least;
        return true;
    }
    double value;
    if (!number_parse_double(text, &value) || fabs(value) >= 0x1p63)
        return false;
    equal->least = (int64_t)ceil(value);
    equal->greatest = (int64_t)floor(value);
    return true;
}

static bool read_number(span text, column_type type, alternative *equal)
{
    double value;
    if (!number_parse_double(text, &value))
        return false;
    /* A float is printed with few digits, and must equal what was printed. */
    if (type == COLUMN_FLOAT && isfinite((float)value))
        value = (float)value;
    equal->least = equal->greatest = order_key_of_number(value);
    return true;
}

static bool read_boolean(span text, alternative *equal)
{
    int8_t value;
    if (!cell_parse_boolean(text, &value))
        return false;
    equal->least = equal->greatest = value != 0;
    return true;
}

static bool read_datetime(span text, alternative *equal)
{
    if (!cell_parse_datetime(text, &equal->least))
        return false;
    bool whole_day = text.size == strlen("YYYY-MM-DD");
    equal->greatest = equal->least + (whole_day ? MICROS_PER_DAY - 1 : 0);
    return true;
}

/* Gives null, or what the value should have been. */
static const char *read_value(span text, column_type type, alternative *equal)
{
    switch (type) {
    case COLUMN_INTEGER:
        return read_integer(text, equal) ? nullptr : "a number that fits 64 bits";
    case COLUMN_BOOLEAN:
        return read_boolean(text, equal) ? nullptr : "true or false";
    case COLUMN_DATETIME:
        return read_datetime(text, equal)
                   ? nullptr
                   : "a date such as 2024-03-25 or a time such as 2024-03-25T14:30:00Z (in a URL, + is %2B)";
    default:
        return read_number(text, type, equal) ? nullptr : "a number";
    }
}

static void match_nothing(alternative *range)
{
    range->least = 1;
    range->greatest = 0;
}

static void widen_to_bound(comparison bound, alternative *range)
{
    if (bound == WHERE_GT && range->greatest == INT64_MAX) {
        match_nothing(range);
    } else if (bound == WHERE_GT || bound == WHERE_GTE) {
        range->least = bound == WHERE_GT ? range->greatest + 1 : range->least;
        range->greatest = INT64_MAX;
    } else if (bound == WHERE_LT || bound == WHERE_LTE) {
        range->greatest = bound == WHERE_LT ? range->least - 1 : range->greatest;
        range->least = LEAST_KEY;
    }
}

err_code filter_add_value(filter *f, const column *c, name_value option, arena *a, err_info *err)
{
    alternative *added = arena_array(a, 1, sizeof *added);
    char *copy = arena_string(a, span_of(option.value));
    if (!added || !copy)
        return err_nomem(err);
    span text = span_of(copy);
    *added = (alternative){text, MISSING_INTEGER, MISSING_INTEGER, f->alternatives};
    f->alternatives = added;

    if (text.size == 0 && f->comparison != WHERE_EQUAL)
        return err_field(err, option.name, "'%s' needs a value to compare with.", option.name);
    if (text.size == 0 || c->type == COLUMN_TEXT)
        return ERR_OK;
    if (c->is_id && f->comparison == WHERE_EQUAL) {
        if (number_parse_canonical(text, &added->least) && added->least != MISSING_INTEGER)
            added->greatest = added->least;
        else
            match_nothing(added);
        return ERR_OK;
    }
    const char *expected = read_value(text, c->type, added);
    if (expected)
        return err_field(err, option.name, "'%s' takes %s, not '%.*s'.", option.name, expected, QUOTED(text));
    widen_to_bound(f->comparison, added);
    return ERR_OK;
}

/* Applying. */

static bool text_passes(const filter *f, span cell)
{
    if (f->comparison == WHERE_EQUAL) {
        for (const alternative *value = f->alternatives; value; value = value->next)
            if (span_equal(cell, value->text))
                return true;
        return false;
    }
    if (cell.size == 0)
        return false;
    int order = order_compare_text(cell, f->alternatives->text);
    if (order == 0)
        return f->comparison == WHERE_GTE || f->comparison == WHERE_LTE;
    return (order > 0) == (f->comparison == WHERE_GTE || f->comparison == WHERE_GT);
}

static void test_text(const filter *f, const column *c, const uint32_t *rows, size_t count, bool *passes)
{
    if (!c->codes || c->entries > count) {
        for (size_t i = 0; i < count; i++)
            passes[i] = text_passes(f, column_text(c, rows[i]));
        return;
    }
    bool entry_passes[QUERY_BLOCK] = {};
    for (size_t entry = 0; entry < c->entries; entry++)
        entry_passes[entry] = text_passes(f, column_entry(c, entry));
    for (size_t i = 0; i < count; i++)
        passes[i] = entry_passes[c->codes[rows[i]]];
}

static void test_keys(const filter *f, const column *c, const uint32_t *rows, size_t count, bool *passes)
{
    int64_t keys[QUERY_BLOCK];
    order_keys(c, rows, count, keys);
    for (const alternative *range = f->alternatives; range; range = range->next) {
        if (range->least > range->greatest)
            continue;
        uint64_t least = range->least, width = (uint64_t)range->greatest - least;
        for (size_t i = 0; i < count; i++)
            passes[i] |= (uint64_t)keys[i] - least <= width;
    }
}

size_t filter_apply(const filter *f, const column *c, uint32_t *rows, size_t count)
{
    bool passes[QUERY_BLOCK] = {};
    if (c->type == COLUMN_TEXT)
        test_text(f, c, rows, count, passes);
    else
        test_keys(f, c, rows, count, passes);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        rows[kept] = rows[i];
        kept += passes[i];
    }
    return kept;
}
