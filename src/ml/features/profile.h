/* What one pass over a column learns: enough to judge it as a feature, and to encode it. */
#ifndef ML_FEATURES_PROFILE_H
#define ML_FEATURES_PROFILE_H

#include "ml/features/levels.h"
#include "ml/features/numbers.h"

typedef struct {
    const column *column;
    size_t present;
    levels levels;   /* Of text. */
    bool is_flag;    /* A number with two values, which is to be weighted as a boolean. */
    moments moments; /* Of anything else. */
} feature_profile;

typedef struct {
    const feature_profile *items;
    size_t count;
} feature_list;

/* `most_levels` is as for levels_find. */
[[nodiscard]] err_code profile_column(const column *c, size_t most_levels, team *t, arena *a,
                                      feature_profile *out, err_info *err);

static inline bool profile_is_category(const feature_profile *profile)
{
    return profile->column->type == COLUMN_TEXT;
}

/* The column's type as a feature: one that had only whole numbers may yet be given, or average, 2.5. */
static inline column_type profile_type(const feature_profile *profile)
{
    column_type type = profile->column->type;
    return type == COLUMN_INTEGER || type == COLUMN_FLOAT ? COLUMN_NUMBER : type;
}

bool profile_is_constant(const feature_profile *profile);

/* Refuses more encoded features than the server's limit. */
[[nodiscard]] err_code features_check_width(size_t width, size_t limit, err_info *err);

#endif
