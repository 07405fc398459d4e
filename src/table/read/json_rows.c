/* Rows nearly always repeat their keys, order and spacing. So the bytes that led up to each value, such as
 * `, "age": `, are remembered, and one comparison then stands in for reading the key and looking it up. */
#include "table/read/json_rows.h"

#include "table/read/geojson.h"
#include "table/read/json_names.h"
#include "table/read/json_value.h"

struct member_lead {
    span text;    /* From the object's brace, or from the end of the value before. */
    field *field; /* null for a key that is ignored, and for an object. */
    span name;
    bool is_object;
    lead_list inner; /* Of that object's members. */
};

/* An object that is being read. */
typedef struct {
    span name; /* Its members' columns start with it. `data` is null for the row itself. */
    size_t depth, row;
    lead_list *leads; /* null if they are not worth keeping. */
} object_place;

/* Moves `*lead` into the list, where the next row will look for it. */
static err_code remember_lead(arena *a, lead_list *list, size_t position, member_lead **lead, err_info *err)
{
    if (position == list->capacity) {
        size_t capacity = size_max(8, 2 * position);
        member_lead *items = arena_resize(a, list->items, position, capacity, sizeof *items);
        if (!items)
            return err_nomem(err);
        list->items = items;
        list->capacity = capacity;
    }
    member_lead *kept = &list->items[position];
    lead_list room = position < list->count ? kept->inner : (lead_list){};
    *kept = **lead;
    kept->inner = (lead_list){.items = room.items, .capacity = room.capacity};
    list->count = size_max(list->count, position + 1);
    *lead = kept;
    return ERR_OK;
}

static err_code refuse_nested(const field *f, err_info *err)
{
    return err_column(err, f->column.name, "'%s' must be a single value, not an object or a list.",
                      f->column.name);
}

/* Reads up to the value at `position` in the object and fills in `*lead`, which may move. Past the closing
 * brace, it becomes null. */
static err_code read_lead(json_reader *r, cursor *c, const object_place *in, size_t position,
                          member_lead **lead)
{
    const char *start = c->at;
    bool is_closed;
    TRY(json_read_member_start(c, position, &is_closed));
    if (is_closed) {
        *lead = nullptr;
        return ERR_OK;
    }
    if (position == c->limits->columns)
        return refuse_many_columns(c->limits, c->err);

    span name;
    TRY(json_read_key(c, &name));
    if (c->at == c->end)
        return cursor_cut(c);
    if (in->name.data)
        TRY(json_join_names(c, in->name, name, &name));
    else if (r->has_features)
        TRY(geojson_name_property(c, name, &name));

    member_lead *found = *lead;
    *found =
        (member_lead){.text = {start, (size_t)(c->at - start)}, .name = name, .is_object = *c->at == '{'};
    if (!found->is_object || r->fields->plan->binding)
        TRY(fields_find(r->fields, name, &found->field, c->err));
    if (found->is_object && found->field)
        return refuse_nested(found->field, c->err);
    return in->leads ? remember_lead(r->fields->arena, in->leads, position, lead, c->err) : ERR_OK;
}

static err_code read_other_value(json_reader *r, cursor *c, const member_lead *lead, size_t row, span *out)
{
    char first = json_next(c);
    if (first == '[' && lead->field && r->fields->plan->binding)
        return refuse_nested(lead->field, c->err);
    TRY(json_read_value(c, out));
    if (first == 'n' && !lead->field)
        json_blank_members(r, lead->name, row);
    return ERR_OK;
}

static inline bool lead_matches(const member_lead *lead, const char *at, const char *end)
{
    size_t size = lead->text.size;
    return (size_t)(end - at) > size && scan_equal(at, lead->text.data, size) &&
           (at[size] == '{') == lead->is_object && (unsigned char)at[size] > ' ';
}

static err_code read_object(json_reader *r, cursor *c, const object_place *in)
{
    if (in->depth == JSON_DEEPEST_NESTING)
        return json_refuse_depth(c);
    const char *at = c->at, *end = c->end; /* Kept out of `c`, so that they stay in registers. */
    size_t row = in->row, known = in->leads ? in->leads->count : 0;
    for (size_t position = 0;; position++) {
        member_lead fresh, *lead;
        if (position < known && lead_matches(&in->leads->items[position], at, end)) {
            lead = &in->leads->items[position];
            at += lead->text.size;
        } else {
            fresh = (member_lead){};
            member_lead *found = &fresh;
            c->at = at;
            TRY(read_lead(r, c, in, position, &found));
            if (!found)
                return ERR_OK;
            lead = found;
            at = c->at;
        }

        span *cell = lead->field ? &lead->field->cells[row] : r->fields->ignored;
        if (lead->field && cell->data) {
            c->at = at;
            return json_refuse_repeat(lead->field, c->err);
        }
        size_t size = json_plain_number_size(at);
        if (size > 0 && size < (size_t)(end - at)) {
            *cell = (span){at, size};
            at += size;
            continue;
        }
        c->at = at;
        if (lead->is_object)
            TRY(read_object(
                r, c, &(object_place){lead->name, in->depth + 1, row, in->leads ? &lead->inner : nullptr}));
        else
            TRY(read_other_value(r, c, lead, row, cell));
        at = c->at;
    }
}

err_code json_read_members(json_reader *r, cursor *c, size_t row)
{
    /* A lone row has no use for leads. */
    return read_object(r, c, &(object_place){.row = row, .leads = r->has_read_row ? &r->leads : nullptr});
}

err_code json_read_row(json_reader *r, cursor *c, size_t row)
{
    TRY(r->has_features ? geojson_read_feature(r, c, row) : json_read_members(r, c, row));
    r->has_read_row = true;
    return json_read_separator(c, r->form);
}

/* Whether `mark` is the last byte before `*at` that is no white space. If so, `*at` moves onto it. */
static bool take_backwards(const char *floor, const char **at, char mark)
{
    const char *before = *at;
    while (before > floor && json_is_space(before[-1]))
        before--;
    if (before == floor || before[-1] != mark)
        return false;
    *at = before - 1;
    return true;
}

const char *json_guess_row(text_form form, const char *floor, const char *from, const char *end)
{
    for (; (from = memchr(from, '{', (size_t)(end - from))); from++) {
        const char *at = from;
        if ((form == FORM_JSON_LINES || take_backwards(floor, &at, ',')) && take_backwards(floor, &at, '}'))
            return from;
    }
    return end;
}
