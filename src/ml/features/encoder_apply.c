/* Encodes rows a block at a time, so that the block stays in the cache while each column is spread
 * over it. */
#include <float.h>
#include <stdatomic.h>
#include <stdio.h>

#include "base/text.h"
#include "ml/features/encoder.h"

enum { VALUES_PER_SLICE = 131072 };

typedef struct {
    const encoder *encoder;
    const feature_input *inputs;
    matrix x;
    float *residues;
    atomic_bool has_gaps;
} encoding;

void encoder_add_inputs(const encoder *e, table *inputs)
{
    for (size_t i = 0; i < e->feature_count; i++) {
        column *input = table_add(inputs, e->features[i].name, e->features[i].type);
        if (input)
            input->format = e->features[i].format;
    }
}

double encoder_decode(const encoded_feature *feature, float encoded)
{
    double value = (encoded + feature->offset) / feature->factor;
    double noise = fmax(fabs(encoded / feature->factor) * FLT_EPSILON, fabs(value) * 1e-14);
    double places = -ceil(log10(noise));
    if (!(fabs(places) <= 22)) /* Beyond that, a power of ten is not exact. */
        return value;
    double power = pow(10, fabs(places));
    return places > 0 ? round(value * power) / power : round(value / power) * power;
}

/* These two give whether there was a gap. */

static bool encode_numbers(const encoded_feature *feature, const double *values, fine_matrix block)
{
    double factor = feature->factor, offset = feature->offset;
    bool has_gaps = false;
    for (size_t i = 0; i < block.x.rows; i++) {
        double scaled = values[i] * factor - offset;
        if (!(fabs(scaled) <= ENCODED_MAX)) {
            has_gaps |= isnan(values[i]);
            scaled = isnan(values[i]) ? feature->fill * factor - offset : scaled;
            scaled = fabs(scaled) <= ENCODED_MAX ? scaled : copysign(ENCODED_MAX, scaled);
        }
        fine_matrix_put(block, i, feature->first, scaled);
    }
    return has_gaps;
}

static bool encode_levels(const encoded_feature *feature, const uint32_t *of_row, fine_matrix block)
{
    bool has_gaps = false;
    for (size_t i = 0; i < block.x.rows; i++) {
        has_gaps |= of_row[i] >= LEVEL_UNSEEN;
        uint32_t level = of_row[i] == LEVEL_MISSING ? 0 : of_row[i];
        if (level < feature->width)
            fine_matrix_put(block, i, feature->first + level, feature->factor);
    }
    return has_gaps;
}

/* Places count from the typical one, so that a city's are exact to a millimetre. */
static bool encode_places(const encoding *job, size_t first, fine_matrix block)
{
    const encoded_feature *features = job->encoder->features;
    double origin[3], place[3];
    bool has_gaps = false;
    metric_place_on_globe(features[0].fill, features[1].fill, origin);
    for (size_t i = 0; i < block.x.rows; i++) {
        double latitude = column_number(job->inputs[0].column, first + i);
        double longitude = column_number(job->inputs[1].column, first + i);
        has_gaps |= isnan(latitude) || isnan(longitude);
        metric_place_on_globe(isnan(latitude) ? features[0].fill : latitude,
                              isnan(longitude) ? features[1].fill : longitude, place);
        for (size_t j = 0; j < 3; j++)
            fine_matrix_put(block, i, j, place[j] - origin[j]);
    }
    return has_gaps;
}

static err_code check_degrees(const column *c, const char *what, double most, err_info *err)
{
    for (size_t row = 0; row < c->rows; row++) {
        if (fabs(column_number(c, row)) > most) {
            err_column(err, c->name, "'%s' is the %s, so it lies between -%g and %g, but row %zu has %g.",
                       c->name, what, most, most, row + 1, column_number(c, row));
            err->row = row + 1;
            return ERR_INVALID;
        }
    }
    return ERR_OK;
}

static bool encode_block(const encoding *job, size_t first, size_t count)
{
    const encoder *e = job->encoder;
    float *residues = job->residues ? job->residues + first * e->width : nullptr;
    fine_matrix block = {{matrix_row(job->x, first), count, e->width}, residues};
    if (e->metric == METRIC_HAVERSINE)
        return encode_places(job, first, block);
    memset(block.x.values, 0, count * e->width * sizeof *block.x.values);
    if (residues)
        memset(residues, 0, count * e->width * sizeof *residues);
    bool has_gaps = false;
    for (size_t i = 0; i < e->feature_count; i++) {
        const feature_input *input = &job->inputs[i];
        double scratch[NUMBERS_BLOCK];
        if (input->levels)
            has_gaps |= encode_levels(&e->features[i], input->levels + first, block);
        else
            has_gaps |=
                encode_numbers(&e->features[i], numbers_view(input->column, first, count, scratch), block);
    }
    if (e->metric == METRIC_COSINE)
        fine_matrix_normalize_rows(block);
    return has_gaps;
}

static void encode_slice(void *context, slice s)
{
    encoding *job = context;
    bool has_gaps = false;
    for (size_t first = s.begin; first < s.end; first += NUMBERS_BLOCK)
        has_gaps |= encode_block(job, first, size_min(NUMBERS_BLOCK, s.end - first));
    if (has_gaps)
        atomic_store(&job->has_gaps, true);
}

/* Rows that were read for this model have each feature in its own position, which saves the search. */
static const column *find_column(const table *rows, const char *name, size_t position)
{
    if (position < rows->column_count && strcmp(rows->columns[position]->name, name) == 0)
        return rows->columns[position];
    return table_find(rows, name);
}

static err_code bind_feature(const encoded_feature *feature, const column *c, team *t, arena *a,
                             feature_input *out, err_info *err)
{
    if (!c || (c->type == COLUMN_TEXT) != (feature->type == COLUMN_TEXT))
        return err_column(err, feature->name, "The rows need the feature '%s', of type %s.", feature->name,
                          column_type_name(feature->type));
    *out = (feature_input){.column = c};
    return feature->levels ? levels_match(feature->levels, c, t, a, &out->levels, err) : ERR_OK;
}

err_code encoder_bind(const encoder *e, const table *rows, team *t, arena *a, encoded_rows *out,
                      err_info *err)
{
    feature_input *inputs = arena_array(a, e->feature_count, sizeof *inputs);
    if (!inputs)
        return err_nomem(err);
    for (size_t i = 0; i < e->feature_count; i++) {
        const encoded_feature *feature = &e->features[i];
        TRY(bind_feature(feature, find_column(rows, feature->name, i), t, a, &inputs[i], err));
    }
    *out = (encoded_rows){.x = {nullptr, rows->rows, e->width}, .inputs = inputs, .has_gaps = true};
    return ERR_OK;
}

err_code encoder_apply(const encoder *e, const table *rows, team *t, arena *a, encoded_rows *out,
                       err_info *err)
{
    matrix x = matrix_new(a, rows->rows, e->width);
    float *residues = e->keeps_residues ? matrix_new(a, rows->rows, e->width).values : nullptr;
    if (!x.values || (e->keeps_residues && !residues))
        return err_nomem(err);
    TRY(encoder_bind(e, rows, t, a, out, err));
    feature_input *inputs = out->inputs;
    if (e->metric == METRIC_HAVERSINE && e->feature_count == 2) {
        TRY(check_degrees(inputs[0].column, "latitude", 90, err));
        TRY(check_degrees(inputs[1].column, "longitude", 360, err));
    }
    encoding job = {.encoder = e, .inputs = inputs, .x = x, .residues = residues};
    size_t grain = NUMBERS_BLOCK * size_groups(VALUES_PER_SLICE, NUMBERS_BLOCK * e->width);
    TRY(parallel_for(t, x.rows, grain, encode_slice, &job, err));
    *out = (encoded_rows){x, inputs, atomic_load(&job.has_gaps), residues};
    return ERR_OK;
}

static void warn_of_gap(const feature_input *input, size_t row, arena *a, column *sentences)
{
    char sentence[320];
    span name = span_of(input->column->name);
    if (input->levels && input->levels[row] == LEVEL_UNSEEN)
        snprintf(sentence, sizeof sentence, "'%.*s' was '%.*s', a category that training never saw.",
                 QUOTED(name), QUOTED(column_text(input->column, row)));
    else if (input->levels ? input->levels[row] == LEVEL_MISSING : column_is_missing(input->column, row))
        snprintf(sentence, sizeof sentence, "'%.*s' was missing, and was filled with its typical value.",
                 QUOTED(name));
    else
        return;
    text_repair(sentence); /* Quoting may have cut a character in two. */
    column_push_text(a, sentences, span_of(sentence));
}

void encoder_add_warnings(const encoder *e, const encoded_rows *rows, const char *note, table *answers)
{
    arena *a = answers->arena;
    column *warnings = table_add(answers, "warnings", COLUMN_LIST);
    column *sentences = column_add_child(a, warnings, "warning", COLUMN_TEXT);
    size_t *ends = arena_zeroed(a, answers->rows + 1, sizeof *ends);
    if (arena_failed(a))
        return;
    for (size_t row = 0; (rows->has_gaps || note) && row < answers->rows; row++) {
        if (note)
            column_push_text(a, sentences, span_of(note));
        for (size_t i = 0; i < e->feature_count; i++)
            warn_of_gap(&rows->inputs[i], row, a, sentences);
        ends[row + 1] = sentences->rows;
    }
    warnings->optional = true;
    warnings->offsets = ends;
    warnings->rows = answers->rows;
}
