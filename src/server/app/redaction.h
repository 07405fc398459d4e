/* Takes erased people out of stored JSON. */
#ifndef SERVER_APP_REDACTION_H
#define SERVER_APP_REDACTION_H

#include "base/dictionary.h"
#include "base/json.h"
#include "table/table.h"

typedef struct {
    dictionary *personal; /* The people's ids, and other values that name them. */
    dictionary *openings; /* How messages begin to quote those, and all else that is theirs alone. */
} redactor;

/* A failure is left in the arena of `openings`. */
void redactor_add_quotable(redactor *r, const dictionary *values);

/* Replaces each sentence of a dataset's description, or of a model's report, that quotes the people. */
void redact_description(const redactor *r, json_t *description);

/* Likewise the caveats of a schema's columns. */
void redact_schema(const redactor *r, const table *schema);

/* As erasure's edit_problem and edit_delivery. `row_ids` name the people in the model's rows. */
[[nodiscard]] err_code redact_problem(const redactor *r, span text, arena *a, span *out, err_info *err);
[[nodiscard]] err_code redact_event(const redactor *r, span text, const dictionary *row_ids, arena *a,
                                    span *out, err_info *err);

#endif
