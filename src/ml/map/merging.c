/* From the closest zoom outward, each marker in turn takes in the free ones within the radius, as in Mapbox's
 * supercluster. Two things differ. Larger markers go first, and a hash of the place settles the rest, so
 * neither a grid nor the order of the rows shows. And a marker is measured from the point that founded it,
 * which never moves: the markers stay sorted in bands across the map, and a zoom costs a few sweeps. */
#include "ml/map/merging.h"

#include "base/hash.h"
#include "base/sort.h"

enum { MARKERS_PER_SLICE = 32768, TURNS_PER_SIZE = 8 };

typedef struct {
    spot at;
    uint32_t founder; /* A point. */
    uint32_t size;    /* 0 once another has taken it in. */
} marker;

/* A marker joined another, behind `offset` of that one's points. */
typedef struct {
    uint32_t founder, host, offset, zoom;
} merger;

/* The first markers that may be in reach, in the bands on either side. */
typedef struct {
    uint32_t north, south;
} neighbors;

typedef struct {
    marker *markers, *spare; /* By band, and then by x. */
    size_t count;
    size_t zoom;
    int64_t radius;
    unsigned band_shift; /* A band is at least a radius high. */
    neighbors *near;
    bool *is_waiting; /* It may have a neighbour, and has had no turn yet. */
    merger *mergers;
    size_t merger_count;
} merging;

static int64_t band_of(const merging *m, size_t i)
{
    return (int64_t)m->markers[i].at.y >> m->band_shift;
}

/* A place in the markers' order, with room for an x that is a radius off the map. */
static int64_t key_at(int64_t band, int64_t x)
{
    return band * (INT64_C(1) << 34) + x;
}

static int64_t key_of(const merging *m, size_t i)
{
    return i < m->count ? key_at(band_of(m, i), m->markers[i].at.x) : INT64_MAX;
}

static uint32_t first_from(const merging *m, int64_t key)
{
    size_t low = 0, high = m->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (key_of(m, middle) < key)
            low = middle + 1;
        else
            high = middle;
    }
    return (uint32_t)low;
}

static void find_neighbors(void *context, slice s)
{
    const merging *m = context;
    int64_t band = key_at(1, 0), reach = m->radius, first = key_of(m, s.begin);
    neighbors near = {first_from(m, first - band - reach), first_from(m, first + band - reach)};
    for (size_t i = s.begin; i < s.end; i++) {
        int64_t own = key_of(m, i);
        while (key_of(m, near.north) < own - band - reach)
            near.north++;
        while (key_of(m, near.south) < own + band - reach)
            near.south++;
        m->near[i] = near;
        bool in_own_band = key_of(m, i + 1) <= own + reach || (i > 0 && key_of(m, i - 1) >= own - reach);
        m->is_waiting[i] = in_own_band || key_of(m, near.north) <= own - band + reach ||
                           key_of(m, near.south) <= own + band + reach;
    }
}

/* Looks at the markers from `first` up to that key. */
static void take_in(merging *m, marker *host, size_t first, int64_t last_key)
{
    double limit = (double)m->radius * (double)m->radius;
    for (size_t i = first; key_of(m, i) <= last_key; i++) {
        marker *other = &m->markers[i];
        double dx = (double)other->at.x - host->at.x, dy = (double)other->at.y - host->at.y;
        if (!m->is_waiting[i] || dx * dx + dy * dy > limit)
            continue;
        m->mergers[m->merger_count++] =
            (merger){other->founder, host->founder, host->size, (uint32_t)m->zoom};
        host->size += other->size;
        other->size = 0;
        m->is_waiting[i] = false;
    }
}

static void take_turn(merging *m, size_t i)
{
    int64_t band = key_at(1, 0), own = key_of(m, i);
    size_t first = i;
    while (first > 0 && key_of(m, first - 1) >= own - m->radius)
        first--;
    m->is_waiting[i] = false;
    take_in(m, &m->markers[i], m->near[i].north, own - band + m->radius);
    take_in(m, &m->markers[i], first, own + m->radius);
    take_in(m, &m->markers[i], m->near[i].south, own + band + m->radius);
}

/* There are few different turns, so that those who share one follow each other in memory. */
static uint32_t turn_of(const merging *m, const marker *k)
{
    uint64_t luck = hash_mix(((uint64_t)k->at.x << 32 | k->at.y) + m->zoom);
    return (uint32_t)__builtin_clz(k->size) * TURNS_PER_SIZE + (uint32_t)(luck % TURNS_PER_SIZE);
}

static err_code merge_zoom(merging *m, team *t, arena *a, err_info *err)
{
    TRY(parallel_for(t, m->count, MARKERS_PER_SLICE, find_neighbors, m, err));
    uint32_t *crowded = arena_array(a, m->count, sizeof *crowded);
    uint32_t *turns = arena_array(a, m->count, sizeof *turns);
    if (!crowded || !turns)
        return err_nomem(err);
    size_t count = 0;
    for (uint32_t i = 0; i < m->count; i++) {
        if (m->is_waiting[i]) {
            turns[count] = turn_of(m, &m->markers[i]);
            crowded[count++] = i;
        }
    }
    const uint32_t *order = sort_order_whole(turns, count, a);
    if (!order)
        return err_nomem(err);
    for (size_t i = 0; i < count; i++)
        if (m->is_waiting[crowded[order[i]]])
            take_turn(m, crowded[order[i]]);
    return ERR_OK;
}

static size_t end_of_band(const merging *m, size_t first, int64_t band)
{
    while (first < m->count && band_of(m, first) == band)
        first++;
    return first;
}

/* Drops the markers that were taken in, and joins the bands in pairs. */
static void widen_bands(merging *m)
{
    marker *old = m->markers, *out = m->spare;
    for (size_t begin = 0, end; begin < m->count; begin = end) {
        int64_t upper = band_of(m, begin) & ~INT64_C(1);
        size_t middle = end_of_band(m, begin, upper);
        end = end_of_band(m, middle, upper + 1);
        for (size_t i = begin, j = middle; i < middle || j < end;) {
            bool takes_upper = j == end || (i < middle && old[i].at.x <= old[j].at.x);
            *out = old[takes_upper ? i++ : j++];
            out += out->size > 0;
        }
    }
    m->count = (size_t)(out - m->spare);
    m->markers = m->spare;
    m->spare = old;
    m->band_shift++;
}

/* A stable sort by x, and then one by band. */
static err_code found_markers(merging *m, const spot *points, arena *a, err_info *err)
{
    arena *scratch = arena_child(a);
    uint32_t *keys = scratch ? arena_array(scratch, m->count, sizeof *keys) : nullptr;
    for (size_t i = 0; keys && i < m->count; i++)
        keys[i] = points[i].x;
    const uint32_t *order = keys ? sort_order_whole(keys, m->count, scratch) : nullptr;
    for (size_t i = 0; order && i < m->count; i++) {
        m->spare[i] = (marker){points[order[i]], order[i], 1};
        keys[i] = (uint32_t)((uint64_t)points[order[i]].y >> m->band_shift);
    }
    order = order ? sort_order_whole(keys, m->count, scratch) : nullptr;
    if (!order)
        return err_nomem(err);
    for (size_t i = 0; i < m->count; i++)
        m->markers[i] = m->spare[order[i]];
    arena_free(scratch);
    return ERR_OK;
}

/* Undoes the mergers from the last, which places each host before those that joined it. */
static err_code line_up(const merging *m, size_t count, arena *scratch, lineup out, err_info *err)
{
    uint32_t *places = arena_array(scratch, count, sizeof *places);
    if (!places)
        return err_nomem(err);
    for (uint32_t i = 0, place = 0; i < m->count; place += m->markers[i++].size) {
        places[m->markers[i].founder] = place;
        out.order[place] = m->markers[i].founder;
        out.zooms[place] = 0;
    }
    for (size_t i = m->merger_count; i-- > 0;) {
        merger joined = m->mergers[i];
        uint32_t place = places[joined.founder] = places[joined.host] + joined.offset;
        out.order[place] = joined.founder;
        out.zooms[place] = (uint8_t)(joined.zoom + 1);
    }
    return ERR_OK;
}

err_code merge_points(const spot *points, size_t count, double radius, size_t max_zoom, team *t, arena *a,
                      lineup *out, err_info *err)
{
    *out = (lineup){arena_array(a, count, sizeof *out->order), arena_array(a, count, sizeof *out->zooms)};
    arena *scratch = arena_child(a);
    TRY(arena_status(a, err));
    double world_radius = radius / TILE_PIXELS * WORLD_SIZE;
    merging m = {.markers = arena_array(scratch, count, sizeof(marker)),
                 .spare = arena_array(scratch, count, sizeof(marker)),
                 .count = count,
                 .band_shift = (unsigned)ceil(log2(world_radius)) - (unsigned)max_zoom,
                 .near = arena_array(scratch, count, sizeof(neighbors)),
                 .is_waiting = arena_array(scratch, count, sizeof(bool)),
                 .mergers = arena_array(scratch, count, sizeof(merger))};
    TRY(arena_status(scratch, err));
    TRY(found_markers(&m, points, scratch, err));
    for (size_t done = 0; done <= max_zoom; done++) {
        m.zoom = max_zoom - done;
        m.radius = (int64_t)ldexp(world_radius, -(int)m.zoom);
        arena *step = arena_child(scratch);
        TRY(step ? merge_zoom(&m, t, step, err) : err_nomem(err));
        arena_free(step);
        widen_bands(&m);
        team_advance(t, 1 - (double)m.count / (double)count);
    }
    TRY(line_up(&m, count, scratch, *out, err));
    arena_free(scratch);
    return ERR_OK;
}
