/* A thread that does a chore again and again. */
#ifndef BASE_TICKER_H
#define BASE_TICKER_H

#include "base/error.h"

typedef struct ticker ticker;

/* The chore gives the milliseconds to wait before the next. The first is at once. */
[[nodiscard]] err_code ticker_start(long (*chore)(void *context), void *context, ticker **out, err_info *err);

/* Waits for the chore under way. null is allowed. */
void ticker_stop(ticker *t);

#endif
