/* The markers of every zoom as one tree over the lined-up points, searched by area. */
#ifndef ML_MAP_ATLAS_H
#define ML_MAP_ATLAS_H

#include "base/arena.h"
#include "ml/map/mercator.h"

/* Its own clusters follow it at once. Cluster 0 is the whole, and is never shown. */
typedef struct {
    spot at;             /* The mean of its points. */
    uint32_t reach;      /* None of them is farther from there, east or north. */
    uint32_t begin, end; /* Its points. */
    uint32_t next;       /* The first cluster that is not its own. */
    uint32_t expansion_zoom;
} map_cluster;

typedef struct {
    const spot *points;
    map_cluster *clusters;
    size_t cluster_count;
} atlas;

/* `zooms` are a lineup's, each at most GREATEST_ZOOM + 1. It borrows the points. */
[[nodiscard]] err_code atlas_build(const spot *points, const uint8_t *zooms, size_t count, arena *a,
                                   atlas *out, err_info *err);

/* From `west` it runs `width` to the east, perhaps round the world. The edges belong to it. */
typedef struct {
    uint32_t west, width, north, south;
} map_area;

/* A cluster, or with cluster 0 a point. */
typedef struct {
    uint32_t cluster, point;
} map_marker;

/* Writes up to `room` markers and gives their number, or NOT_FOUND if there are more. */
size_t atlas_find(const atlas *map, map_area area, size_t zoom, map_marker *out, size_t room);

#endif
