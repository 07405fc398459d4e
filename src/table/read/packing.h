/* The steps that take a body to its text. Each replaces `s` with what it held, which lives in `a`. */
#ifndef TABLE_READ_PACKING_H
#define TABLE_READ_PACKING_H

#include "table/read/source.h"

/* How much a step reads or writes at a time. It stays in the processor's cache. */
constexpr size_t PACKING_PIECE = KIB(256);

/* These judge by the first bytes of a body. */
bool is_gzip(span head);
[[nodiscard]] err_code refuse_binary(span head, bool has_charset, err_info *err);

[[nodiscard]] err_code gzip_unpack(const read_limits *limits, arena *a, source *s, err_info *err);

bool is_multipart(const char *content_type);

/* Narrows `s` to the form's one file, without copying it. */
[[nodiscard]] err_code multipart_find_file(const char *content_type, source *s, err_info *err);

[[nodiscard]] err_code charset_decode(const char *charset, const read_limits *limits, arena *a, source *s,
                                      err_info *err);

/* An empty spool that overflows to the same place as `s` does. null when out of memory. */
[[nodiscard]] spool *packing_new_spool(const source *s, arena *a);

[[nodiscard]] err_code packing_check_size(size_t size, const read_limits *limits, err_info *err);

#endif
