/* Finds the text that only some people's rows of a dataset hold: their names, addresses and so on. */
#ifndef SERVER_APP_OWN_VALUES_H
#define SERVER_APP_OWN_VALUES_H

#include "base/dictionary.h"
#include "store/store.h"

typedef struct {
    dictionary *all;

    /* Those in columns with about as many values as there are people. Where other rows than the dataset's
     * present ones are in question, a rare country must not pass for one person's. */
    dictionary *personal;
} own_values;

/* `theirs` has been taken out of `dataset` by the column `key`, which has left `others`. Adds to `out`. */
[[nodiscard]] err_code own_values_find(const dataset_record *dataset, const char *key, const table *theirs,
                                       const stored_rows *others, team *t, own_values *out, err_info *err);

#endif
