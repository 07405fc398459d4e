#include "table/profile/column_profile.h"

/* Shared among the columns, which bounds a wide table's profile. */
enum { TALLIED_PER_TABLE = 1 << 19 };

static size_t room_for(size_t columns)
{
    size_t room = TALLY_ROOM_MAX;
    while (room > TALLY_ROOM_MIN && room * columns > TALLIED_PER_TABLE)
        room /= 2;
    return room;
}

profile *profile_new(arena *a)
{
    profile *p = arena_array(a, 1, sizeof *p);
    dictionary *names = dictionary_new(a, 0);
    if (!p || !names)
        return nullptr;
    *p = (profile){.arena = a, .names = names};
    return p;
}

column_profile *profile_find_or_add(profile *p, span name, size_t room)
{
    size_t count = dictionary_count(p->names);
    if (count == p->capacity) {
        size_t capacity = size_max(16, 2 * count);
        column_profile *columns = arena_resize(p->arena, p->columns, count, capacity, sizeof *columns);
        if (!columns)
            return nullptr;
        p->columns = columns;
        p->capacity = capacity;
    }
    size_t index = dictionary_add(p->names, name);
    if (index == count)
        p->columns[index] = column_profile_empty(p->arena, room);
    return index == NOT_FOUND || arena_failed(p->arena) ? nullptr : &p->columns[index];
}

err_code profile_add(profile *p, const table *rows, err_info *err)
{
    size_t room = room_for(size_max(rows->column_count, dictionary_count(p->names)));
    for (size_t i = 0; i < rows->column_count; i++) {
        column_profile *c = profile_find_or_add(p, span_of(rows->columns[i]->name), room);
        if (!c)
            return err_nomem(err);
        column_profile_add(c, rows->columns[i]);
    }
    return arena_status(p->arena, err);
}

err_code profile_merge(profile *p, const profile *more, err_info *err)
{
    size_t count = dictionary_count(more->names);
    size_t room = room_for(size_max(count, dictionary_count(p->names)));
    for (size_t i = 0; i < count; i++) {
        column_profile *c = profile_find_or_add(p, dictionary_key(more->names, i), room);
        if (!c)
            return err_nomem(err);
        column_profile_merge(c, &more->columns[i]);
    }
    return arena_status(p->arena, err);
}
