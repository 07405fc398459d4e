/* Opening, publishing, promoting, renaming and deleting models, with the store and the cache kept in step. */
#ifndef SERVER_APP_MODELS_H
#define SERVER_APP_MODELS_H

#include "server/app/model_cache.h"

/* Reads "name" or "name@3". */
[[nodiscard]] err_code models_parse_ref(const char *text, arena *a, model_ref *out, err_info *err);

/* Both hold the model until the arena ends. The first never blocks, and gives null if it would have to. */
const served_model *models_find_open(app *service, model_ref ref, arena *a);
[[nodiscard]] err_code models_open(app *service, model_ref ref, arena *a, const served_model **out,
                                   err_info *err);

/* What the model's next version inherits, held until the arena ends. */
[[nodiscard]] err_code models_history(app *service, const char *name, arena *a, ml_history *out,
                                      err_info *err);

/* A stored version's own copy of its artifact, without users' names; and the way back. */
[[nodiscard]] err_code models_read(app *service, const model_record *record, team *t, arena *a,
                                   ml_artifact *out, err_info *err);
[[nodiscard]] err_code models_stage(app *service, const ml_artifact *artifact, team *t, arena *a,
                                    store_stage **stage, int64_t *bundle, err_info *err);

/* Stores a fit, opens what was stored, and only then publishes it as the job's result. It frees
 * `fit_arena`, which holds the artifact, once that is stored, so that the two copies never meet. */
[[nodiscard]] err_code models_publish(app *service, const job_record *job, const ml_artifact *artifact,
                                      arena *fit_arena, team *t, arena *a, model_record *out, err_info *err);

[[nodiscard]] err_code models_promote(app *service, model_ref ref, arena *a, err_info *err);
[[nodiscard]] err_code models_delete(app *service, model_ref ref, err_info *err);

/* Names a cluster or segment of the version `ref`, there and in every other version that has it. */
typedef struct {
    const char *table;
    span id, name;
} rename_request;
[[nodiscard]] err_code models_rename(app *service, model_ref ref, rename_request request, arena *a,
                                     err_info *err);

#endif
