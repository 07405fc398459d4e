#include "ml/segments/lookalikes.h"

err_code lookalikes_find(const neighbor_index *positions, size_t customer, size_t depth, arena *a,
                         similar_customers *out, err_info *err)
{
    matrix position = neighbors_point(positions, customer, a);
    if (!position.values)
        return err_nomem(err);
    neighbor_lists nearest;
    TRY(neighbors_search(positions, position, depth + 1, nullptr, a, &nearest, err));

    size_t count = 0;
    for (size_t i = 0; i < nearest.k && count < depth; i++) {
        if (nearest.rows[i] == customer)
            continue;
        nearest.rows[count] = nearest.rows[i];
        nearest.distances[count++] = 1 / (1 + nearest.distances[i]);
    }
    *out = (similar_customers){nearest.rows, nearest.distances, count};
    return ERR_OK;
}
