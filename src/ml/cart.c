#include "ml/cart.h"

#include "ml/params.h"

enum { MOST_ITEMS = 1000 };

err_code cart_read(const json_t *body, arena *a, const json_t **items, err_info *err)
{
    TRY(json_check_keys(body, "field", (const char *[]){"items"}, 1, err));
    const json_t *given = json_object_get(body, "items");
    if (json_array_size(given) > MOST_ITEMS)
        return err_field(err, "items", "A cart has at most %d items.", MOST_ITEMS);
    return params_read_names(given, "items", a, items, err);
}
