/* Opening, publishing, promoting and deleting models, with the store and the cache kept in step. */
#ifndef SERVER_APP_MODELS_H
#define SERVER_APP_MODELS_H

#include "server/app/model_cache.h"

/* Reads "name" or "name@3". */
MUST_CHECK err_code models_parse_ref(const char *text, arena *a, model_ref *out, err_info *err);

/* Both hold the model until the arena ends. The first never blocks, and gives NULL if it would have to. */
const served_model *models_find_open(app *service, model_ref ref, arena *a);
MUST_CHECK err_code models_open(app *service, model_ref ref, arena *a, const served_model **out,
                                err_info *err);

/* Stores a fit, opens what was stored, and only then publishes it as the job's result. */
MUST_CHECK err_code models_publish(app *service, const job_record *job, const ml_artifact *artifact, team *t,
                                   arena *a, model_record *out, err_info *err);

MUST_CHECK err_code models_promote(app *service, model_ref ref, arena *a, err_info *err);
MUST_CHECK err_code models_delete(app *service, model_ref ref, err_info *err);

#endif
