/* Reads the parts of a request that several routes share. */
#ifndef SERVER_ROUTES_REQUEST_H
#define SERVER_ROUTES_REQUEST_H

#include "base/json.h"
#include "server/http/http.h"
#include "table/read.h"

/* The body as a JSON object. No body is an empty one. */
[[nodiscard]] err_code request_object(http_call *call, json_t **out, err_info *err);

/* The body, with what the query and the headers say of it. The limits and the team are left unset. */
[[nodiscard]] err_code request_rows(const http_call *call, read_request *out, err_info *err);

/* The bytes of the body, or of the one file in a form. They last as long as the call and `a`. */
[[nodiscard]] err_code request_file(const http_call *call, arena *a, span *out, err_info *err);

/* The query options that the server does not read itself, and so are the model's. */
[[nodiscard]] err_code request_model_options(const http_call *call, const name_value **out, size_t *count,
                                             err_info *err);

/* Null when the header is absent. */
[[nodiscard]] err_code request_idempotency_key(const http_call *call, const char **out, err_info *err);

/* A query option that is true or false; false when absent. */
[[nodiscard]] err_code request_flag(const http_call *call, const char *name, bool *out, err_info *err);

#endif
