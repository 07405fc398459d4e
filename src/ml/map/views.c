/* A viewport's markers, a tile's, and a cluster's points. */
#include <stdio.h>

#include "base/text.h"
#include "ml/map/merging.h"
#include "ml/map/model.h"

enum { MOST_MARKERS = 10000, GREATEST_TILE_ZOOM = 30 };

/* A cluster_id is its number, under 21 bits of the model's stamp: 53 in all, which JavaScript can hold. */
static int64_t cluster_id_base(const ml_view_request *request)
{
    return (request->stamp & 0x1FFFFF) << 32;
}

enum { LON, LAT, IS_CLUSTER, CLUSTER_ID, POINT_COUNT, SHORT_COUNT, EXPANSION_ZOOM, OF_POINTS };

static const column_spec marker_columns[OF_POINTS] = {
    [LON] = {"lon", COLUMN_NUMBER},
    [LAT] = {"lat", COLUMN_NUMBER},
    [IS_CLUSTER] = {"cluster", COLUMN_BOOLEAN},
    [CLUSTER_ID] = {"cluster_id", COLUMN_INTEGER},
    [POINT_COUNT] = {"point_count", COLUMN_INTEGER},
    [SHORT_COUNT] = {"point_count_abbreviated", COLUMN_TEXT},
    [EXPANSION_ZOOM] = {"expansion_zoom", COLUMN_INTEGER},
};

table *markers_new(arena *a)
{
    table *markers = table_of(a, marker_columns, OF_POINTS);
    table_add(markers, "id", COLUMN_TEXT);
    return markers;
}

/* 999, 1.2k, 12k, 1.2M. */
static span abbreviate(uint32_t count, char out[NUMBER_TEXT_MAX])
{
    if (count < 1000)
        return (span){out, number_format_integer(count, out)};
    bool in_millions = count >= 999500;
    double units = count / (in_millions ? 1e6 : 1e3);
    size_t size = number_format_double(units < 10 ? round(units * 10) / 10 : round(units), out);
    out[size] = in_millions ? 'M' : 'k';
    return (span){out, size + 1};
}

static void push_cluster(const map_cluster *c, int64_t id, table *markers)
{
    arena *a = markers->arena;
    column **to = markers->columns;
    char text[NUMBER_TEXT_MAX];
    column_push_number(a, to[LON], round(mercator_longitude(c->at.x) * 1e7) / 1e7);
    column_push_number(a, to[LAT], round(mercator_latitude(c->at.y) * 1e7) / 1e7);
    column_push_integer(a, to[IS_CLUSTER], true);
    column_push_integer(a, to[CLUSTER_ID], id);
    column_push_integer(a, to[POINT_COUNT], c->end - c->begin);
    column_push_text(a, to[SHORT_COUNT], abbreviate(c->end - c->begin, text));
    column_push_integer(a, to[EXPANSION_ZOOM], c->expansion_zoom);
    for (size_t i = OF_POINTS; i < markers->column_count; i++)
        column_push_missing(a, to[i]);
}

static void push_point(const table *points, size_t point, table *markers)
{
    arena *a = markers->arena;
    column **to = markers->columns, **from = points->columns;
    char text[NUMBER_TEXT_MAX];
    column_push_cell(a, to[LON], from[POINT_LON], point);
    column_push_cell(a, to[LAT], from[POINT_LAT], point);
    for (size_t i = IS_CLUSTER; i < OF_POINTS; i++)
        column_push_missing(a, to[i]);
    column_push_text(a, to[OF_POINTS], column_spell(from[POINT_ID], point, text));
    for (size_t i = POINT_KEPT; i < points->column_count; i++)
        column_push_cell(a, to[OF_POINTS + 1 + i - POINT_KEPT], from[i], point);
}

/* Too many markers give way to those of a lower zoom, which count the same points. */
static err_code list_markers(const map_model *model, const ml_view_request *request, map_area area,
                             size_t zoom, arena *a, table **out, err_info *err)
{
    map_marker *found = arena_array(a, MOST_MARKERS, sizeof *found);
    table *markers = markers_new(a);
    for (size_t i = POINT_KEPT; i < model->points->column_count; i++)
        table_add(markers, model->points->columns[i]->name, model->points->columns[i]->type);
    TRY(arena_status(a, err));

    size_t count = atlas_find(&model->atlas, area, zoom, found, MOST_MARKERS);
    while (count == NOT_FOUND && zoom > 0)
        count = atlas_find(&model->atlas, area, --zoom, found, MOST_MARKERS);
    markers->rows = size_min(count, MOST_MARKERS);
    for (const map_marker *m = found; m < found + markers->rows; m++) {
        if (m->cluster > 0)
            push_cluster(&model->atlas.clusters[m->cluster], cluster_id_base(request) + m->cluster, markers);
        else
            push_point(model->points, m->point, markers);
    }
    for (size_t i = 0; i < markers->column_count; i++)
        markers->columns[i]->optional = true;
    *out = markers;
    return ERR_OK;
}

static bool parse_numbers(const char *text, size_t count, double *out)
{
    for (size_t i = 0; i < count; i++) {
        span part = {text, strcspn(text, ",")};
        if (!number_parse_double(text_trim(part), &out[i]) || text[part.size] != (i + 1 < count ? ',' : '\0'))
            return false;
        text += part.size + 1;
    }
    return true;
}

static err_code parse_box(const char *text, map_area *out, err_info *err)
{
    enum { WEST, SOUTH, EAST, NORTH, EDGES };
    double edges[EDGES];
    if (!parse_numbers(text, EDGES, edges) || edges[SOUTH] > edges[NORTH])
        return err_field(err, "bbox",
                         "'bbox' is west,south,east,north in degrees, as in -10,35,30,60; not '%.*s'.",
                         QUOTED(span_of(text)));
    uint32_t west = mercator_x(edges[WEST]);
    bool goes_round = edges[EAST] - edges[WEST] >= 360 - 1e-6;
    *out = (map_area){west, goes_round ? UINT32_MAX : mercator_x(edges[EAST]) - west,
                      mercator_y(edges[NORTH]), mercator_y(edges[SOUTH])};
    return ERR_OK;
}

static err_code viewport(const void *state, const ml_view_request *request, [[maybe_unused]] size_t row,
                         arena *a, table **out, err_info *err)
{
    const char *box = option_find(request->options, request->option_count, "bbox");
    const char *zoom_text = option_find(request->options, request->option_count, "zoom");
    map_area area = {0, UINT32_MAX, 0, UINT32_MAX};
    double zoom;
    if (!zoom_text || !parse_numbers(zoom_text, 1, &zoom))
        return err_field(err, "zoom",
                         "Give the map's 'zoom' as a number, as in markers?bbox=-10,35,30,60&zoom=4.");
    if (box)
        TRY(parse_box(box, &area, err));
    return list_markers(state, request, area, (size_t)fmax(0, fmin(zoom, GREATEST_ZOOM + 1)), a, out, err);
}

static bool parse_below(const char *text, int64_t bound, int64_t *out)
{
    return number_parse_integer(span_of(text), out) && *out >= 0 && *out < bound;
}

static err_code tile(const void *state, const ml_view_request *request, [[maybe_unused]] size_t row, arena *a,
                     table **out, err_info *err)
{
    const char *const *given = request->arguments;
    int64_t zoom, x, y;
    if (!parse_below(given[0], GREATEST_TILE_ZOOM + 1, &zoom) ||
        !parse_below(given[1], INT64_C(1) << zoom, &x) || !parse_below(given[2], INT64_C(1) << zoom, &y))
        return err_set(err, ERR_NOT_FOUND, "There is no such tile: z is 0 to %d, and x and y are below 2^z.",
                       GREATEST_TILE_ZOOM);
    int64_t size = INT64_C(1) << (32 - zoom);
    map_area area = {(uint32_t)(x * size), (uint32_t)(size - 1), (uint32_t)(y * size),
                     (uint32_t)((y + 1) * size - 1)};
    return list_markers(state, request, area, (size_t)zoom, a, out, err);
}

static err_code leaves(const void *state, const ml_view_request *request, [[maybe_unused]] size_t row,
                       arena *a, table **out, err_info *err)
{
    const map_model *model = state;
    int64_t base = cluster_id_base(request), id;
    if (!parse_below(request->arguments[0], base + (int64_t)model->atlas.cluster_count, &id) || id <= base)
        return err_set(
            err, ERR_NOT_FOUND,
            "This version has no cluster '%.*s'. A cluster_id holds only in the version that gave it: "
            "fetch the markers again, or name that version, as in places@3.",
            QUOTED(span_of(request->arguments[0])));
    const map_cluster *c = &model->atlas.clusters[id - base];
    *out = table_slice(a, model->points, c->begin, c->end - c->begin);
    return ERR_OK;
}

static const char *const viewport_options[] = {"bbox", "zoom", nullptr};

const ml_view map_views[MAP_VIEW_COUNT] = {
    {.name = "markers", .usage = "markers", .options = viewport_options, .run = viewport},
    {.name = "tiles", .usage = "tiles/{z}/{x}/{y}", .run = tile},
    {.name = "leaves", .usage = "markers/{cluster_id}/leaves", .run = leaves},
};
