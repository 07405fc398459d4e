/* Writes tables and documents as replies. */
#ifndef SERVER_ROUTES_REPLY_H
#define SERVER_ROUTES_REPLY_H

#include "base/json.h"
#include "server/app/model_cache.h"
#include "server/http/http.h"
#include "table/query.h"
#include "table/write.h"

#define TABLE_OPTION_NAMES "limit", "offset", "columns", "sort", "where.*", "format", "raw"

/* The form that `format`, `raw` and Accept ask for. Sets the reply's content type to match. */
[[nodiscard]] err_code reply_choose_format(http_call *call, write_options *out, err_info *err);

/* A page of JSON or a streamed export, as the query asks. The source must last as long as the call. */
[[nodiscard]] err_code reply_table(http_call *call, table_source source, err_info *err);

/* The same for rows that come best first, of which a few are enough in any format. */
enum { RANKING_LIMIT = 10 };
[[nodiscard]] err_code reply_ranking(http_call *call, const table *ranked, err_info *err);

/* Opens the reply's object with the model's name, which never needs escaping, and its version. */
void reply_open_from_model(const served_model *served, buffer *out);

/* One row, as an object. */
[[nodiscard]] err_code reply_row(http_call *call, const table *t, size_t row, err_info *err);

[[nodiscard]] err_code reply_json(http_call *call, const json_t *value, err_info *err);

#endif
