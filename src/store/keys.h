/* The keys that the admin has made. The terms of store.h hold here too. */
#ifndef STORE_KEYS_H
#define STORE_KEYS_H

#include "store/store.h"

typedef struct {
    const char *id, *name, *scope, *digest;
    const char *models; /* JSON, or null. */
    int64_t created_at;
} key_record;

/* Sets the record's id and time. */
[[nodiscard]] err_code store_key_add(store *s, key_record *key, arena *a, err_info *err);
[[nodiscard]] err_code store_key_delete(store *s, const char *id, err_info *err);

/* The oldest first. */
[[nodiscard]] err_code store_key_list(store *s, arena *a, key_record **out, size_t *count, err_info *err);

#endif
