/* Reads a query's options. Names may hold commas, dots and dashes, so a column's exact name always wins over
 * reading those as syntax. */
#include "table/query/plan.h"

#define WHERE "where."

enum { MOST_PAGE_ROWS = 10000, MOST_SORT_KEYS = 16 };

static const char *const comparison_names[] = {
    [WHERE_GTE] = "gte", [WHERE_LTE] = "lte", [WHERE_GT] = "gt", [WHERE_LT] = "lt"};

typedef struct {
    const table *schema;
    arena *arena;
    table_query *query;
} parser;

/* The column's place in `t`, to which it is added if it is new. */
static size_t include_column(table *t, const column *c)
{
    size_t place = 0;
    while (place < t->column_count && t->columns[place] != c)
        place++;
    if (place == t->column_count)
        table_attach(t, (column *)c);
    return place;
}

static err_code add_criterion(parser *p, const column *c, const char *field, size_t *place, err_info *err)
{
    *place = include_column(p->query->criteria, c);
    if (c->type != COLUMN_LIST && c->type != COLUMN_STRUCT && c->type != COLUMN_JSON)
        return arena_status(p->arena, err);
    err_field(err, field, "The column '%s' holds nested values, which cannot be compared.", c->name);
    return err_at_column(err, c->name);
}

static err_code resolve(parser *p, span name, const char *field, const column **out, err_info *err)
{
    const char *string = arena_string(p->arena, name);
    return string ? table_resolve(p->schema, string, field, p->arena, out, err) : err_nomem(err);
}

static err_code parse_count(name_value option, size_t most, size_t *out, err_info *err)
{
    span text = span_of(option.value);
    int64_t value;
    if (!number_parse_integer(text, &value) || value < 0)
        return err_field(err, option.name, "'%s' takes a whole number from 0, not '%.*s'.", option.name,
                         QUOTED(text));
    if ((size_t)value > most)
        return err_field(err, option.name, "'%s' is at most %zu. For more rows, use format=csv or ndjson.",
                         option.name, most);
    *out = (size_t)value;
    return ERR_OK;
}

/* Lists of columns. */

/* The length of the longest column name that is the list's first item, or 0. */
static size_t leading_name(const table *schema, const char *list)
{
    size_t longest = 0;
    for (size_t i = 0; i < schema->column_count; i++) {
        const char *name = schema->columns[i]->name;
        size_t size = strlen(name);
        if (size > longest && strncmp(list, name, size) == 0 && (list[size] == ',' || list[size] == '\0'))
            longest = size;
    }
    return longest;
}

/* Moves `list` on to its next item, or to null after the last. */
static err_code take_column(parser *p, const char **list, const char *field, const column **out,
                            err_info *err)
{
    span name = {*list, leading_name(p->schema, *list)};
    if (name.size == 0)
        name.size = strcspn(*list, ",");
    *list = name.data[name.size] == ',' ? name.data + name.size + 1 : nullptr;
    return resolve(p, name, field, out, err);
}

static err_code parse_columns(parser *p, name_value option, err_info *err)
{
    for (const char *list = option.value; list;) {
        const column *c;
        TRY(take_column(p, &list, option.name, &c, err));
        include_column(p->query->shown, c);
    }
    return ERR_OK;
}

static err_code parse_sort(parser *p, name_value option, err_info *err)
{
    table_query *q = p->query;
    for (const char *list = option.value; list;) {
        if (q->sort_key_count == MOST_SORT_KEYS)
            return err_field(err, option.name, "'sort' takes at most %d columns.", MOST_SORT_KEYS);
        sort_key *key = &q->sort_keys[q->sort_key_count++];
        key->descending = *list == '-' && leading_name(p->schema, list) == 0;
        list += key->descending;
        const column *c;
        TRY(take_column(p, &list, option.name, &c, err));
        TRY(add_criterion(p, c, option.name, &key->column, err));
    }
    return ERR_OK;
}

/* Filters. */

static err_code parse_condition(parser *p, const char *field, const column **c, comparison *how,
                                err_info *err)
{
    const char *name = field + strlen(WHERE), *dot = strrchr(name, '.');
    *how = WHERE_EQUAL;
    err_code whole = resolve(p, span_of(name), field, c, err);
    if (whole != ERR_INVALID || !dot)
        return whole;

    for (comparison known = WHERE_GTE; known <= WHERE_LT; known++)
        if (strcmp(dot + 1, comparison_names[known]) == 0)
            *how = known;
    span stem = {name, (size_t)(dot - name)};
    if (*how != WHERE_EQUAL)
        return resolve(p, stem, field, c, err);
    err_info ignored;
    if (resolve(p, stem, field, c, &ignored) != ERR_OK)
        return whole;
    return err_unknown(err, field, "comparison", dot + 1, comparison_names + WHERE_GTE,
                       COUNT_OF(comparison_names) - WHERE_GTE);
}

static err_code parse_where(parser *p, name_value option, err_info *err)
{
    table_query *q = p->query;
    const column *c;
    filter wanted = {};
    TRY(parse_condition(p, option.name, &c, &wanted.comparison, err));
    TRY(add_criterion(p, c, option.name, &wanted.column, err));
    for (filter *f = q->filters; wanted.comparison == WHERE_EQUAL && f < q->filters + q->filter_count; f++)
        if (f->column == wanted.column && f->comparison == WHERE_EQUAL)
            return filter_add_value(f, c, option, p->arena, err);
    q->filters[q->filter_count] = wanted;
    return filter_add_value(&q->filters[q->filter_count++], c, option, p->arena, err);
}

static err_code parse_option(parser *p, name_value option, size_t most_rows, err_info *err)
{
    if (strcmp(option.name, "limit") == 0)
        return parse_count(option, most_rows, &p->query->limit, err);
    if (strcmp(option.name, "offset") == 0)
        return parse_count(option, SIZE_MAX, &p->query->offset, err);
    if (strcmp(option.name, "columns") == 0)
        return parse_columns(p, option, err);
    if (strcmp(option.name, "sort") == 0)
        return parse_sort(p, option, err);
    if (strncmp(option.name, WHERE, strlen(WHERE)) == 0)
        return parse_where(p, option, err);
    return ERR_OK;
}

static void attach_all(table *to, const table *from)
{
    for (size_t i = 0; i < from->column_count; i++)
        table_attach(to, from->columns[i]);
}

err_code table_query_parse(const name_value *options, size_t count, const table *schema, size_t default_limit,
                           arena *a, table_query **out, err_info *err)
{
    table_query *q = arena_array(a, 1, sizeof *q);
    if (!q)
        return err_nomem(err);
    *q = (table_query){.limit = default_limit,
                       .shown = table_new(a, 0),
                       .criteria = table_new(a, 0),
                       .needed = table_new(a, 0),
                       .filters = arena_array(a, count, sizeof(filter)),
                       .sort_keys = arena_array(a, MOST_SORT_KEYS, sizeof(sort_key))};
    TRY(arena_status(a, err));

    parser p = {schema, a, q};
    for (size_t i = 0; i < count; i++)
        TRY(parse_option(&p, options[i], default_limit == SIZE_MAX ? SIZE_MAX : MOST_PAGE_ROWS, err));
    if (q->shown->column_count == 0)
        attach_all(q->shown, schema);
    attach_all(q->needed, q->shown);
    for (size_t i = 0; i < q->criteria->column_count; i++)
        include_column(q->needed, q->criteria->columns[i]);
    *out = q;
    return arena_status(a, err);
}
