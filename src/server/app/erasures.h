/* Takes people out of a dataset, of every model trained on it and of the events that wait, all in
 * one commit. */
#ifndef SERVER_APP_ERASURES_H
#define SERVER_APP_ERASURES_H

#include "server/app/app.h"

/* Gives what was done, in `a`. */
[[nodiscard]] err_code erasures_apply(app *service, const json_t *fields, arena *a, json_t **out,
                                      err_info *err);

#endif
