/* Categories make components that lie through one another, a constant step apart. A leaf then holds several,
 * its box hides that step, and each search scans all that lies within it: quadratic work. With the points in
 * the order of their components, the boxes show the step again. */
#include <math.h>

#include "ml/neighbors/bridges.h"

/* Regrouping leaves a mixed leaf for each component at most, so this is the least that it gains. */
enum { LEAST_GAIN = 4 };

bool forest_is_tangled(const forest *f, size_t components)
{
    size_t mixed = 0;
    for (size_t number = 0; number < f->tree->node_count; number++)
        mixed += !f->tree->nodes[number].right && f->node_components[number] == SEVERAL_COMPONENTS;
    return mixed > LEAST_GAIN * components && 2 * mixed > size_groups(f->tree->count, KD_LEAF);
}

/* For each new place, the old one. Components come as they are first met, and keep their inner order, so near
 * points stay together. */
static uint32_t *order_by_component(const forest *f, arena *a)
{
    size_t count = f->tree->count;
    uint32_t *sizes = arena_zeroed(a, count, sizeof *sizes), *next = arena_array(a, count, sizeof *next);
    uint32_t *order = arena_array(a, count, sizeof *order);
    if (!sizes || !next || !order)
        return nullptr;
    for (size_t place = 0; place < count; place++)
        sizes[f->components[place]]++;
    for (uint32_t place = 0, taken = 0; place < count; place++) {
        uint32_t component = f->components[place];
        if (sizes[component] > 0) {
            next[component] = taken;
            taken += sizes[component];
            sizes[component] = 0;
        }
        order[next[component]++] = place;
    }
    return order;
}

static err_code move_points(const kd_tree *old, const uint32_t *order, team *t, arena *scratch, arena *a,
                            kd_tree *out, err_info *err)
{
    matrix points = matrix_new(scratch, old->count, old->cols);
    if (!points.values)
        return err_nomem(err);
    for (size_t place = 0; place < old->count; place++)
        kd_copy_point(old, order[place], matrix_row(points, place));
    TRY(kd_restore(points, t, a, out, err));
    for (uint32_t place = 0; place < old->count; place++) {
        out->rows[place] = old->rows[order[place]];
        out->places[out->rows[place]] = place;
    }
    return ERR_OK;
}

err_code forest_regroup(forest *f, team *t, arena *a, err_info *err)
{
    size_t count = f->tree->count;
    arena *scratch = arena_child(a);
    kd_tree *tree = arena_array(a, 1, sizeof *tree);
    TRY(arena_status(a, err));
    const uint32_t *order = order_by_component(f, scratch);
    const float *cores = arena_copy(scratch, f->cores, count, sizeof *cores);
    const float *floors = arena_copy(scratch, f->floors, count, sizeof *floors);
    const uint32_t *components = arena_copy(scratch, f->components, count, sizeof *components);
    if (!order || !cores || !floors || !components)
        return err_nomem(err);
    TRY(move_points(f->tree, order, t, scratch, a, tree, err));
    f->tree = tree;
    for (uint32_t place = 0; place < count; place++) {
        f->cores[place] = cores[order[place]];
        f->floors[place] = floors[order[place]];
        f->components[place] = components[order[place]];
        f->bridges[place] = (bridge){INFINITY, place};
    }
    arena_free(scratch);
    return ERR_OK;
}
