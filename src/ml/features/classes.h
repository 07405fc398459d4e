/* The classes of a target: its levels, where all ways to say yes are one, and all ways to say no. */
#ifndef ML_FEATURES_CLASSES_H
#define ML_FEATURES_CLASSES_H

#include "base/json.h"
#include "ml/features/levels.h"

/* As levels_find. Spellings are merged only in a column that holds nothing but yes and no. */
[[nodiscard]] err_code classes_find(const column *c, size_t most, team *t, arena *a, levels *out,
                                    err_info *err);

/* The class that a parameter names, or NOT_FOUND. Null means yes. A failure is left in the arena. */
size_t classes_find_value(const levels *known, const json_t *value, arena *a);

#endif
