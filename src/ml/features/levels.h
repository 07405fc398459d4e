/* The levels of a category: its distinct values, where case, outer spaces and Unicode form do not count. */
#ifndef ML_FEATURES_LEVELS_H
#define ML_FEATURES_LEVELS_H

#include "base/team.h"
#include "table/table.h"

constexpr uint32_t LEVEL_MISSING = UINT32_MAX;
constexpr uint32_t LEVEL_UNSEEN = UINT32_MAX - 1;

typedef struct {
    size_t count;
    size_t present;   /* The rows that have a level. */
    span *names;      /* As each was first spelled. The commonest is first, and so on down. */
    uint32_t *of_row; /* A position in `names`, or LEVEL_MISSING. */
} levels;

/* Takes a column of any plain type. Gives up once it has seen more than `most` levels, and then sets only
 * `count` and `present`, both above `most`. */
[[nodiscard]] err_code levels_find(const column *c, size_t most, team *t, arena *a, levels *out,
                                   err_info *err);

/* Known levels, prepared for matching new text. Threads may share it. */
typedef struct level_matcher level_matcher;

/* The names are `count` rows of a text column, from `first`. Null when out of memory. */
[[nodiscard]] level_matcher *level_matcher_new(arena *a, const column *names, size_t first, size_t count);

/* Gives each row of a text column its level, LEVEL_MISSING or LEVEL_UNSEEN. */
[[nodiscard]] err_code levels_match(const level_matcher *matcher, const column *c, team *t, arena *a,
                                    const uint32_t **of_row, err_info *err);

#endif
