/* The algorithm `map`. Its model is the lined-up points, and the zoom at which each parts from the last. */
#include "ml/map/algorithm.h"

#include "base/text.h"
#include "ml/map/merging.h"
#include "ml/map/model.h"
#include "ml/roles.h"

static const char points_table[] = "points", zooms_table[] = "_zooms";

enum { POINTS_PER_SLICE = 32768 };

typedef struct {
    const column *lat, *lon;
    double radius;
    size_t max_zoom;
} map_params;

static const param_spec specs[] = {
    {PARAM_FIELD(map_params, lat), .kind = PARAM_COLUMN,
     .help = "Degrees north; by default lat or latitude."},
    {PARAM_FIELD(map_params, lon), .kind = PARAM_COLUMN,
     .help = "Degrees east; by default lon, lng, long or longitude."},
    {PARAM_FIELD(map_params, radius), .kind = PARAM_REAL, .min = 8, .max = 256, .fallback = 40,
     .help = "How near markers merge, in pixels of a 512-pixel tile."},
    {PARAM_FIELD(map_params, max_zoom), .kind = PARAM_COUNT, .max = GREATEST_ZOOM, .fallback = 16,
     .help = "The closest zoom at which markers merge."},
};

/* `names` is ended by null, and begins with the parameter's. */
static err_code plan_degrees(ml_spec *spec, const char *const *names, const column **c, err_info *err)
{
    for (const char *const *name = names; !*c && *name; name++)
        for (size_t i = 0; !*c && i < spec->schema->column_count; i++)
            if (text_is(span_of(spec->schema->columns[i]->name), *name))
                *c = spec->schema->columns[i];
    if (!*c)
        return err_field(err, names[0], "Name the column that holds the %s in the parameter '%s'.", names[1],
                         names[0]);
    spec_need(spec, *c);
    return column_demand_numbers(*c, names[0], err);
}

static err_code plan(ml_spec *spec, err_info *err)
{
    map_params *params = spec->params;
    TRY(plan_degrees(spec, (const char *[]){"lat", "latitude", nullptr}, &params->lat, err));
    TRY(plan_degrees(spec, (const char *[]){"lon", "longitude", "lng", "long", nullptr}, &params->lon, err));
    if (params->lat == params->lon)
        return err_field(err, "lon", "'lat' and 'lon' must be two columns, but both are '%s'.",
                         params->lat->name);
    ids_plan(spec);
    for (size_t i = 0; i < spec->keep->column_count; i++)
        spec_need(spec, spec->keep->columns[i]);
    return ERR_OK;
}

typedef struct {
    const column *lat, *lon;
    const uint32_t *rows; /* Null for all. */
    size_t count;
    spot *spots;
} positions;

static void project_slice(void *context, slice s)
{
    const positions *p = context;
    for (size_t i = s.begin; i < s.end; i++) {
        size_t row = p->rows ? p->rows[i] : i;
        p->spots[i] = (spot){mercator_x(column_number(p->lon, row)), mercator_y(column_number(p->lat, row))};
    }
}

static err_code project(positions *p, team *t, arena *a, err_info *err)
{
    p->spots = arena_array(a, p->count, sizeof *p->spots);
    return p->spots ? parallel_for(t, p->count, POINTS_PER_SLICE, project_slice, p, err) : err_nomem(err);
}

static bool is_on_earth(double lat, double lon)
{
    return fabs(lat) <= 90 && fabs(lon) <= 360;
}

static err_code find_placed_rows(ml_training *training, positions *p, err_info *err)
{
    uint32_t *rows = arena_array(training->scratch, p->lat->rows, sizeof *rows);
    if (!rows)
        return err_nomem(err);
    size_t missing = 0, impossible = 0, example = 0;
    for (uint32_t row = 0; row < p->lat->rows; row++) {
        double lat = column_number(p->lat, row), lon = column_number(p->lon, row);
        if (is_on_earth(lat, lon))
            rows[p->count++] = row;
        else if (isnan(lat) || isnan(lon))
            missing++;
        else if (impossible++ == 0)
            example = row + 1;
    }
    p->rows = rows;

    /* A few are typing errors. So many mean that the others are misplaced too. */
    if (impossible > 1 + p->count / 10)
        return err_field(err, "lat",
                         "%zu rows, such as row %zu, have no place on Earth: '%s' must be within 90 degrees "
                         "and '%s' within 360. Are the two swapped, or not in degrees?",
                         impossible, example, p->lat->name, p->lon->name);
    if (p->count == 0)
        return err_field(err, "lat", "No row has a position in '%s' and '%s'.", p->lat->name, p->lon->name);
    if (missing > 0)
        draft_warn(&training->draft, "Skipped %zu rows with no position.", missing);
    if (impossible > 0)
        draft_warn(&training->draft, "Skipped %zu rows with an impossible position, such as row %zu.",
                   impossible, example);
    return ERR_OK;
}

static err_code store_points(ml_training *training, const positions *p, const row_ids *ids, lineup found,
                             err_info *err)
{
    arena *a = training->draft.arena;
    table *points = draft_add_table(&training->draft, points_table, p->count), *taken = markers_new(a);
    table_share(points, "id", column_take(a, ids->values, found.order, p->count));
    column *lat = table_add(points, "lat", COLUMN_NUMBER), *lon = table_add(points, "lon", COLUMN_NUMBER);
    column *zooms =
        table_add(draft_add_table(&training->draft, zooms_table, p->count), "zoom", COLUMN_INTEGER);
    TRY(draft_status(&training->draft, err));
    for (size_t i = 0; i < p->count; i++) {
        double east = column_number(p->lon, found.order[i]);
        lat->numbers[i] = column_number(p->lat, found.order[i]);
        lon->numbers[i] = fabs(east) > 180 ? east - copysign(360, east) : east;
        zooms->integers[i] = found.zooms[i];
    }
    const table *keep = training->spec->keep;
    for (size_t i = 0; i < keep->column_count; i++) {
        const column *kept = roles_carry(training, taken, table_find(training->data, keep->columns[i]->name));
        if (kept)
            table_share(points, kept->name, column_take(a, kept, found.order, p->count));
    }
    return draft_status(&training->draft, err);
}

/* `bounds` is west, south, east and north, for a map to open on. */
static void report_points(ml_draft *draft)
{
    const table *points = artifact_find(&draft->artifact, points_table);
    draft_metric(draft, "points", json_integer((json_int_t)points->rows));
    moments lon = {}, lat = {};
    if (points->rows > 0) {
        lon = moments_of(points->columns[POINT_LON]->numbers, nullptr, points->rows);
        lat = moments_of(points->columns[POINT_LAT]->numbers, nullptr, points->rows);
    }
    draft_metric(draft, "bounds", json_pack("[ffff]", lon.min, lat.min, lon.max, lat.max));
}

static err_code fit(ml_training *training, err_info *err)
{
    const map_params *params = training->params;
    positions p = {.lat = table_find(training->data, params->lat->name),
                   .lon = table_find(training->data, params->lon->name)};
    row_ids ids;
    lineup found;
    team_stage(training->team, "projecting", 0.2);
    TRY(ids_choose(training, &ids, err));
    TRY(find_placed_rows(training, &p, err));
    TRY(project(&p, training->team, training->scratch, err));
    team_stage(training->team, "merging", ML_FIT_PROGRESS);
    TRY(merge_points(p.spots, p.count, params->radius, params->max_zoom, training->team, training->scratch,
                     &found, err));
    for (size_t i = 0; i < p.count; i++)
        found.order[i] = p.rows[found.order[i]];
    TRY(store_points(training, &p, &ids, found, err));

    draft_set(&training->draft, "features", json_pack("[ss]", p.lat->name, p.lon->name));
    report_points(&training->draft);
    return ERR_OK;
}

static err_code open_model(ml_opening *opening, err_info *err)
{
    positions p = {};
    const column *stored;
    TRY(artifact_column(opening->artifact, points_table, "lat", COLUMN_NUMBER, &p.lat, err));
    TRY(artifact_column(opening->artifact, points_table, "lon", COLUMN_NUMBER, &p.lon, err));
    TRY(artifact_column(opening->artifact, zooms_table, "zoom", COLUMN_INTEGER, &stored, err));
    const table *points = artifact_find(opening->artifact, points_table);
    p.count = points->rows;
    if (stored->rows != p.count || points->column_count < POINT_KEPT || points->columns[POINT_LAT] != p.lat ||
        points->columns[POINT_LON] != p.lon)
        return artifact_damaged(points_table, err);

    map_model *model = arena_array(opening->arena, 1, sizeof *model);
    uint8_t *zooms = arena_array(opening->arena, p.count, sizeof *zooms);
    if (!model || !zooms)
        return err_nomem(err);
    for (size_t i = 0; i < p.count; i++) {
        if ((uint64_t)stored->integers[i] > GREATEST_ZOOM + 1 ||
            !is_on_earth(p.lat->numbers[i], p.lon->numbers[i]))
            return artifact_damaged(points_table, err);
        zooms[i] = (uint8_t)stored->integers[i];
    }
    TRY(project(&p, opening->team, opening->arena, err));
    model->points = points;
    opening->state = model;
    return atlas_build(p.spots, zooms, p.count, opening->arena, &model->atlas, err);
}

/* A point that stays must part from the last one that stays as early as any between them did. */
static err_code erase(ml_erasing *erasing, err_info *err)
{
    ml_draft draft = {.arena = erasing->arena, .artifact = erasing->artifact};
    report_points(&draft); /* The bounds may have been someone's home. */
    const table *edited = erasing_edit(erasing, zooms_table);
    if (!edited || draft.failed)
        return err_nomem(err);
    int64_t *zooms = table_find(edited, "zoom")->integers;
    for (size_t i = 0, gone = 0; i < erasing->kept_count; gone = erasing->kept[i++] + 1)
        for (int64_t *own = &zooms[erasing->kept[i]]; gone < erasing->kept[i]; gone++)
            *own = zooms[gone] < *own ? zooms[gone] : *own;
    return erasing_drop_rows(erasing, zooms_table, err);
}

const ml_algorithm map_algorithm = {
    .name = "map",
    .summary = "Merges places into markers at every zoom, and serves a map's viewport or tiles as GeoJSON.",
    .params = {specs, COUNT_OF(specs), sizeof(map_params)},
    .plan = plan,
    .fit = fit,
    .open = open_model,
    .erase = erase,
    .views = map_views,
    .view_count = MAP_VIEW_COUNT,
};
