/* Merges points into markers at every zoom, and lines them up so that each marker is a run of points.
 * One number for each point then describes all zooms. */
#ifndef ML_MAP_MERGING_H
#define ML_MAP_MERGING_H

#include "base/team.h"
#include "ml/map/mercator.h"

enum { GREATEST_ZOOM = 22, TILE_PIXELS = 512 };

typedef struct {
    uint32_t *order; /* The points, lined up. */
    uint8_t *zooms;  /* For each in that order, the least zoom at which it is apart from the one before. */
} lineup;

/* `radius` is in pixels. Past `max_zoom`, all points are apart. */
[[nodiscard]] err_code merge_points(const spot *points, size_t count, double radius, size_t max_zoom, team *t,
                                    arena *a, lineup *out, err_info *err);

#endif
