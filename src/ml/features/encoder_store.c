#include "ml/features/encoder_store.h"

static const char settings_table[] = "_encoder", features_table[] = "_features";

void encoder_store(const encoder *e, feature_list profiles, ml_draft *draft)
{
    arena *a = draft->arena;
    column *metric = table_add(draft_add_table(draft, settings_table, 1), "metric", COLUMN_INTEGER);
    table *features = draft_add_table(draft, features_table, e->feature_count);
    column *names = table_add(features, "name", COLUMN_TEXT);
    column *types = table_add(features, "type", COLUMN_INTEGER);
    column *formats = table_add(features, "format", COLUMN_INTEGER);
    column *widths = table_add(features, "width", COLUMN_INTEGER);
    column *factors = table_add(features, "factor", COLUMN_NUMBER);
    column *offsets = table_add(features, "offset", COLUMN_NUMBER);
    column *fills = table_add(features, "fill", COLUMN_NUMBER);
    column *level_lists = table_add(features, "levels", COLUMN_LIST);
    column *level_names = column_add_child(a, level_lists, "level", COLUMN_TEXT);
    if (arena_failed(a))
        return;

    metric->integers[0] = e->metric;
    for (size_t i = 0; i < e->feature_count; i++) {
        const encoded_feature *feature = &e->features[i];
        column_push_text(a, names, span_of(feature->name));
        types->integers[i] = feature->type;
        formats->integers[i] = column_format_pack(feature->format);
        widths->integers[i] = (int64_t)feature->width;
        factors->numbers[i] = feature->factor;
        offsets->numbers[i] = feature->offset;
        fills->numbers[i] = feature->fill;
        const levels *found = &profiles.items[i].levels;
        for (size_t level = 0; level < found->count; level++)
            column_push_text(a, level_names, found->names[level]);
        column_end_row(a, level_lists);
    }
}

typedef struct {
    const column *metric, *names, *types, *formats, *widths, *factors, *offsets, *fills, *levels;
} stored_encoder;

static err_code find_columns(const ml_artifact *artifact, stored_encoder *out, err_info *err)
{
    TRY(artifact_column(artifact, settings_table, "metric", COLUMN_INTEGER, &out->metric, err));
    TRY(artifact_column(artifact, features_table, "name", COLUMN_TEXT, &out->names, err));
    TRY(artifact_column(artifact, features_table, "type", COLUMN_INTEGER, &out->types, err));
    TRY(artifact_column(artifact, features_table, "format", COLUMN_INTEGER, &out->formats, err));
    TRY(artifact_column(artifact, features_table, "width", COLUMN_INTEGER, &out->widths, err));
    TRY(artifact_column(artifact, features_table, "factor", COLUMN_NUMBER, &out->factors, err));
    TRY(artifact_column(artifact, features_table, "offset", COLUMN_NUMBER, &out->offsets, err));
    TRY(artifact_column(artifact, features_table, "fill", COLUMN_NUMBER, &out->fills, err));
    TRY(artifact_column(artifact, features_table, "levels", COLUMN_LIST, &out->levels, err));
    if (out->metric->rows != 1 || out->metric->integers[0] < 0 || out->metric->integers[0] > METRIC_HAVERSINE)
        return artifact_damaged(settings_table, err);
    if (out->names->rows == 0 || out->levels->child_count != 1 ||
        out->levels->children[0]->type != COLUMN_TEXT)
        return artifact_damaged(features_table, err);
    return ERR_OK;
}

static bool makes_sense(const stored_encoder *stored, size_t i, size_t level_count)
{
    int64_t type = stored->types->integers[i], width = stored->widths->integers[i];
    double factor = stored->factors->numbers[i];
    if (!isfinite(factor) || !isfinite(stored->offsets->numbers[i]) || !isfinite(stored->fills->numbers[i]))
        return false;
    if (type == COLUMN_TEXT)
        return width >= 1 && (size_t)width <= level_count && fabs(factor) <= ENCODED_MAX;
    return width == 1 && (type == COLUMN_NUMBER || type == COLUMN_BOOLEAN || type == COLUMN_DATETIME);
}

static err_code open_feature(const stored_encoder *stored, size_t i, arena *a, encoded_feature *out,
                             err_info *err)
{
    size_t first_level = stored->levels->offsets[i];
    size_t level_count = stored->levels->offsets[i + 1] - first_level;
    if (!makes_sense(stored, i, level_count))
        return artifact_damaged(features_table, err);
    *out = (encoded_feature){
        .name = arena_string(a, column_text(stored->names, i)),
        .type = (column_type)stored->types->integers[i],
        .width = (size_t)stored->widths->integers[i],
        .factor = stored->factors->numbers[i],
        .offset = stored->offsets->numbers[i],
        .fill = stored->fills->numbers[i],
    };
    if (!column_format_unpack((uint64_t)stored->formats->integers[i], &out->format))
        return artifact_damaged(features_table, err);
    if (out->type == COLUMN_TEXT) {
        out->level_names = stored->levels->children[0];
        out->first_level = first_level;
        out->level_count = level_count;
        out->levels = level_matcher_new(a, stored->levels->children[0], first_level, level_count);
        if (!out->levels)
            return err_nomem(err);
    }
    return arena_status(a, err);
}

err_code encoder_open(const ml_artifact *artifact, arena *a, encoder *out, err_info *err)
{
    stored_encoder stored;
    TRY(find_columns(artifact, &stored, err));
    *out = (encoder){
        .features = arena_array(a, stored.names->rows, sizeof *out->features),
        .feature_count = stored.names->rows,
        .metric = (metric_kind)stored.metric->integers[0],
    };
    if (!out->features)
        return err_nomem(err);
    for (size_t i = 0; i < out->feature_count; i++) {
        TRY(open_feature(&stored, i, a, &out->features[i], err));
        out->features[i].first = out->width;
        out->width += out->features[i].width;
    }
    if (out->metric != METRIC_HAVERSINE)
        return ERR_OK;
    if (out->feature_count != 2 || out->features[0].levels || out->features[1].levels)
        return artifact_damaged(features_table, err);
    out->width = 3;
    return ERR_OK;
}
