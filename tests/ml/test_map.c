/* The markers' tree against what is true of any merge by radius, checked pair by pair. */
#include "base/random.h"
#include "ml/map/atlas.h"
#include "ml/map/merging.h"
#include "support/suite.h"

enum { COUNT = 1500, MAX_ZOOM = 12, RADIUS = 40 };

static const map_area world = {0, UINT32_MAX, 0, UINT32_MAX};

/* Clumps of every size, with duplicates, some on the map's edges. */
static spot *clumps(uint64_t seed)
{
    spot *points = arena_array(test_arena, COUNT, sizeof *points);
    rng random = rng_new(seed, 0);
    for (size_t i = 0; i < COUNT; i++) {
        spot from = i > 0 ? points[rng_below(&random, i)] : (spot){0, 0};
        double spread = i % 9 == 0 ? 0 : exp2(10 + 20 * rng_uniform(&random));
        points[i] = (spot){from.x + (uint32_t)(int64_t)(spread * rng_normal(&random)),
                           from.y + (uint32_t)(int64_t)(spread * rng_normal(&random))};
    }
    return points;
}

static spot *lined_up(const spot *points, lineup *found)
{
    assert_ok(merge_points(points, COUNT, RADIUS, MAX_ZOOM, nullptr, test_arena, found, &test_error));
    spot *lined = arena_array(test_arena, COUNT, sizeof *lined);
    bool seen[COUNT] = {};
    for (size_t i = 0; i < COUNT; i++) {
        ck_assert(!seen[found->order[i]]);
        seen[found->order[i]] = true;
        lined[i] = points[found->order[i]];
    }
    return lined;
}

static double distance(spot a, spot b)
{
    return hypot((double)a.x - b.x, (double)a.y - b.y);
}

START_TEST(markers_merge_within_the_radius_and_no_two_are_left_within_it)
{
    lineup found;
    const spot *points = lined_up(clumps(_i), &found);
    size_t wrong = 0;
    for (int zoom = 0; zoom <= MAX_ZOOM; zoom++) {
        double radius = ldexp(WORLD_SIZE * RADIUS / TILE_PIXELS, -zoom);
        for (size_t i = 0, founder = 0; i < COUNT; i++) {
            founder = found.zooms[i] <= zoom ? i : founder;
            wrong += found.zooms[i] == zoom + 1 && distance(points[i], points[founder]) > radius;
            for (size_t other = 0; founder == i && other < i; other++)
                wrong += found.zooms[other] <= zoom && distance(points[i], points[other]) < radius - 1;
        }
    }
    ck_assert_uint_eq(wrong, 0);
}

static spot place_of(const atlas *map, map_marker m)
{
    return m.cluster ? map->clusters[m.cluster].at : map->points[m.point];
}

START_TEST(an_area_has_just_its_share_of_the_worlds_markers)
{
    lineup found;
    atlas map;
    const spot *points = lined_up(clumps(_i), &found);
    assert_ok(atlas_build(points, found.zooms, COUNT, test_arena, &map, &test_error));
    rng random = rng_new(_i, 1);
    map_marker all[COUNT], some[COUNT];
    for (size_t trial = 0; trial < 200; trial++) {
        size_t zoom = trial % (MAX_ZOOM + 2), count = atlas_find(&map, world, zoom, all, COUNT);
        spot middle = points[rng_below(&random, COUNT)];
        uint32_t half = (uint32_t)exp2(12 + 19 * rng_uniform(&random));
        map_area area = {middle.x - half, 2 * half, middle.y / 2, middle.y};
        size_t counted = 0, inside = 0;
        for (const map_marker *m = all; m < all + count; m++) {
            spot at = place_of(&map, *m);
            counted += m->cluster ? map.clusters[m->cluster].end - m->point : 1;
            inside += at.x - area.west <= area.width && at.y >= area.north && at.y <= area.south;
        }
        ck_assert_uint_eq(counted, COUNT);
        ck_assert_uint_eq(atlas_find(&map, area, zoom, some, COUNT), inside);
        ck_assert_uint_eq(atlas_find(&map, world, zoom, some, count - 1), NOT_FOUND);
    }
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, markers_merge_within_the_radius_and_no_two_are_left_within_it, 0, 3);
    tcase_add_loop_test(tests, an_area_has_just_its_share_of_the_worlds_markers, 0, 3);
}
