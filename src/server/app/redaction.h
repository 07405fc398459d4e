/* Takes erased people out of stored JSON. */
#ifndef SERVER_APP_REDACTION_H
#define SERVER_APP_REDACTION_H

#include "base/dictionary.h"
#include "base/json.h"

/* Replaces each sentence of a list or an object's `detail` that quotes one of the ids. Gives whether any did.
 */
bool redact_sentences(json_t *holder, const dictionary *ids);

/* As erasure's edit_problem and edit_delivery. `row_ids` name the people in the model's rows, and may be
 * null. */
[[nodiscard]] err_code redact_problem(span text, const dictionary *ids, arena *a, span *out, err_info *err);
[[nodiscard]] err_code redact_event(span text, const dictionary *ids, const dictionary *row_ids, arena *a,
                                    span *out, err_info *err);

#endif
