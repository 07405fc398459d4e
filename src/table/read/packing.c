#include "table/read/packing.h"

static void release_spool(void *s)
{
    spool_destroy(s);
}

spool *packing_new_spool(const source *s, arena *a)
{
    spool empty = {.directory = s->bytes->directory};
    return arena_adopt(a, arena_copy(a, &empty, 1, sizeof empty), release_spool);
}

err_code packing_check_size(size_t size, const read_limits *limits, err_info *err)
{
    if (size <= limits->text_bytes)
        return ERR_OK;
    return err_set(err, ERR_TOO_LARGE, "Unpacked, the body is larger than %zu bytes. Send less, or raise %s.",
                   limits->text_bytes, limits->text_setting);
}
