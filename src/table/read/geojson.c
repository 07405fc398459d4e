#include "table/read/geojson.h"

#include "base/text.h"
#include "table/read/json_names.h"
#include "table/read/json_value.h"

enum { LONGITUDE, LATITUDE, ALTITUDE, AXES };

typedef struct {
    span position[AXES], id; /* `data` is null where the Feature has none. */
} feature;

err_code geojson_name_property(cursor *c, span key, span *out)
{
    *out = key;
    if (text_is(text_trim(key), "lat") || text_is(text_trim(key), "lon"))
        return json_join_names(c, span_of("properties"), key, out);
    return ERR_OK;
}

static err_code refuse_position(err_info *err)
{
    return err_set(err, ERR_INVALID, "A Point needs its coordinates as two numbers: [longitude, latitude].");
}

/* The cursor is at an array that is known to be good JSON. An empty one stands for no point. */
static err_code read_position(cursor c, feature *out)
{
    c.at++;
    size_t axis = 0;
    for (bool is_closed = json_next(&c) == ']'; !is_closed; axis++) {
        char first = json_next(&c);
        span number;
        if (first == '[' || first == '{')
            return refuse_position(c.err);
        TRY(json_read_value(&c, axis < AXES ? &out->position[axis] : &number));
        TRY(json_read_comma(&c, ']', &is_closed));
    }
    return axis == 1 ? refuse_position(c.err) : ERR_OK;
}

static err_code read_geometry(cursor *c, feature *out)
{
    span type = span_of("");
    cursor coordinates = {};
    for (size_t position = 0;; position++) {
        bool is_closed;
        span key, ignored;
        TRY(json_read_member_start(c, position, &is_closed));
        if (is_closed)
            break;
        TRY(json_read_key(c, &key));
        if (span_equal(key, span_of("coordinates")) && json_next(c) == '[')
            coordinates = *c;
        TRY(json_read_value(c, span_equal(key, span_of("type")) ? &type : &ignored));
    }
    if (!span_equal(type, span_of("Point")))
        return err_set(
            c->err, ERR_INVALID,
            "The geometry is of the type '%.*s', and only a Point can be a row. Send one Point for "
            "each Feature, such as its centre.",
            QUOTED(type));
    return coordinates.at ? read_position(coordinates, out) : refuse_position(c->err);
}

static err_code read_member(json_reader *r, cursor *c, size_t row, feature *out)
{
    span key, value;
    TRY(json_read_key(c, &key));
    bool is_geometry = span_equal(key, span_of("geometry"));
    bool is_properties = span_equal(key, span_of("properties"));
    char first = json_next(c);
    if (first == '{' && is_geometry)
        return read_geometry(c, out);
    if (first == '{' && is_properties)
        return json_read_members(r, c, row);
    TRY(json_read_value(c, &value));
    if (span_equal(key, span_of("id")))
        out->id = value;
    /* PHP writes an empty object as []. */
    if ((is_geometry || is_properties) && value.size > 0 && !span_equal(value, span_of("[]")))
        return err_set(c->err, ERR_INVALID, "A Feature's '%.*s' must be an object or null.", QUOTED(key));
    return ERR_OK;
}

static err_code set_cell(json_reader *r, const char *name, size_t row, span value, err_info *err)
{
    field *f;
    TRY(fields_find(r->fields, span_of(name), &f, err));
    if (f && f->cells[row].data)
        return json_refuse_repeat(f, err);
    if (f)
        f->cells[row] = value;
    return ERR_OK;
}

/* A property that is named id keeps that name. */
static err_code set_id(json_reader *r, size_t row, span id, err_info *err)
{
    field *f;
    TRY(fields_find(r->fields, span_of("id"), &f, err));
    return set_cell(r, f && !f->cells[row].data ? "id" : "feature.id", row, id, err);
}

err_code geojson_read_feature(json_reader *r, cursor *c, size_t row)
{
    span missing = {c->at, 0};
    feature found = {.position = {missing, missing}};
    for (size_t position = 0;; position++) {
        bool is_closed;
        TRY(json_read_member_start(c, position, &is_closed));
        if (is_closed)
            break;
        TRY(read_member(r, c, row, &found));
    }
    if (found.id.data)
        TRY(set_id(r, row, found.id, c->err));
    TRY(set_cell(r, "lat", row, found.position[LATITUDE], c->err));
    TRY(set_cell(r, "lon", row, found.position[LONGITUDE], c->err));
    if (found.position[ALTITUDE].data)
        TRY(set_cell(r, "geometry.altitude", row, found.position[ALTITUDE], c->err));
    return ERR_OK;
}
