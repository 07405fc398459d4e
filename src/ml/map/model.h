/* An open `map` model, and what it answers. */
#ifndef ML_MAP_MODEL_H
#define ML_MAP_MODEL_H

#include "ml/algorithm.h"
#include "ml/map/atlas.h"

/* The first columns of the table `points`. Those of `keep` follow. */
enum { POINT_ID, POINT_LAT, POINT_LON, POINT_KEPT };

typedef struct {
    const table *points; /* Lined up. */
    atlas atlas;
} map_model;

/* A table with the columns that every marker may have, so that no kept column takes one's name. */
table *markers_new(arena *a);

enum { MAP_VIEW_COUNT = 3 };
extern const ml_view map_views[MAP_VIEW_COUNT];

#endif
