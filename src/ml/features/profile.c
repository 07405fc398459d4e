#include "ml/features/profile.h"

err_code profile_column(const column *c, size_t most_levels, team *t, arena *a, feature_profile *out,
                        err_info *err)
{
    *out = (feature_profile){.column = c};
    if (profile_is_category(out)) {
        TRY(levels_find(c, most_levels, t, a, &out->levels, err));
        out->present = out->levels.present;
    } else {
        TRY(numbers_moments(c, t, a, &out->moments, err));
        out->present = out->moments.count;
    }
    return ERR_OK;
}

bool profile_is_constant(const feature_profile *profile)
{
    if (profile_is_category(profile))
        return profile->levels.count == 1;
    return profile->moments.min == profile->moments.max;
}

err_code features_check_width(size_t width, size_t limit, err_info *err)
{
    if (width <= limit)
        return ERR_OK;
    return err_field(err, "features",
                     "The features make %zu values a row, and the limit is %zu (--max-features). Name fewer "
                     "in 'features', or raise the limit.",
                     width, limit);
}
