#include "ml/map/atlas.h"

/* Of some points. */
typedef struct {
    uint64_t x_sum, y_sum;
    spot low, high;
} extent;

typedef struct {
    atlas *map;
    const uint8_t *zooms;
} building;

static void extent_add(extent *e, extent more)
{
    e->x_sum += more.x_sum;
    e->y_sum += more.y_sum;
    e->low = (spot){(uint32_t)size_min(e->low.x, more.low.x), (uint32_t)size_min(e->low.y, more.low.y)};
    e->high = (spot){(uint32_t)size_max(e->high.x, more.high.x), (uint32_t)size_max(e->high.y, more.high.y)};
}

static extent add_run(const building *b, uint32_t begin, uint32_t end);

/* The run falls apart wherever a point is apart at `zoom`. */
static extent add_cluster(const building *b, uint32_t begin, uint32_t end, uint8_t zoom)
{
    map_cluster *c = &b->map->clusters[b->map->cluster_count++];
    extent all = {.low = {UINT32_MAX, UINT32_MAX}};
    for (uint32_t first = begin, last = begin; first < end; first = last) {
        do
            last++;
        while (last < end && b->zooms[last] > zoom);
        extent_add(&all, add_run(b, first, last));
    }
    spot at = {(uint32_t)(all.x_sum / (end - begin)), (uint32_t)(all.y_sum / (end - begin))};
    size_t reach = size_max(size_max(at.x - all.low.x, all.high.x - at.x),
                            size_max(at.y - all.low.y, all.high.y - at.y));
    *c = (map_cluster){at, (uint32_t)reach, begin, end, (uint32_t)b->map->cluster_count, zoom};
    return all;
}

static extent add_run(const building *b, uint32_t begin, uint32_t end)
{
    spot first = b->map->points[begin];
    if (end - begin == 1)
        return (extent){first.x, first.y, first, first};
    uint8_t least = UINT8_MAX;
    for (uint32_t i = begin + 1; i < end; i++)
        least = b->zooms[i] < least ? b->zooms[i] : least;
    return add_cluster(b, begin, end, least);
}

err_code atlas_build(const spot *points, const uint8_t *zooms, size_t count, arena *a, atlas *out,
                     err_info *err)
{
    *out = (atlas){points, arena_array(a, count + 1, sizeof(map_cluster)), 0};
    if (!out->clusters)
        return err_nomem(err);
    if (count > 0)
        add_cluster(&(building){out, zooms}, 0, (uint32_t)count, 0);
    out->clusters = arena_resize(a, out->clusters, count + 1, out->cluster_count, sizeof(map_cluster));
    return arena_status(a, err);
}

typedef struct {
    const atlas *map;
    map_area area;
    size_t zoom;
    map_marker *found;
    size_t count, room;
} search;

static bool is_near(map_area area, spot at, uint32_t reach)
{
    uint32_t east_of_edge = at.x - area.west + reach;
    return east_of_edge <= area.width + 2 * (uint64_t)reach && (uint64_t)at.y + reach >= area.north &&
           at.y <= (uint64_t)area.south + reach;
}

static void offer(search *s, spot at, map_marker marker)
{
    if (is_near(s->area, at, 0) && s->count++ < s->room)
        s->found[s->count - 1] = marker;
}

static void search_in(search *s, uint32_t number)
{
    const map_cluster *clusters = s->map->clusters, *c = &clusters[number];
    if (s->zoom < c->expansion_zoom) {
        offer(s, c->at, (map_marker){number, c->begin});
        return;
    }
    if (!is_near(s->area, c->at, c->reach))
        return;
    for (uint32_t point = c->begin, child = number + 1; point < c->end && s->count <= s->room;) {
        if (child < c->next && clusters[child].begin == point) {
            search_in(s, child);
            point = clusters[child].end;
            child = clusters[child].next;
        } else {
            offer(s, s->map->points[point], (map_marker){0, point});
            point++;
        }
    }
}

size_t atlas_find(const atlas *map, map_area area, size_t zoom, map_marker *out, size_t room)
{
    search s = {map, area, zoom, .room = room};
    s.found = out;
    if (map->cluster_count > 0)
        search_in(&s, 0);
    return s.count <= room ? s.count : NOT_FOUND;
}
