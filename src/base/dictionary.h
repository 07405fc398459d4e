/* Numbers distinct byte strings 0, 1, 2... in the order in which they are first added.
 * It lives in an arena and copies its keys. Once adding has ended, threads may share it. */
#ifndef BASE_DICTIONARY_H
#define BASE_DICTIONARY_H

#include "base/arena.h"

typedef struct dictionary dictionary;

/* `expected` is a guess at the number of keys, and may be 0. */
[[nodiscard]] dictionary *dictionary_new(arena *a, size_t expected);

/* The key's number, new or old; NOT_FOUND when out of memory. */
size_t dictionary_add(dictionary *d, span key);

/* The key's number, or NOT_FOUND. */
size_t dictionary_find(const dictionary *d, span key);

size_t dictionary_count(const dictionary *d);

/* Valid until the next dictionary_add. */
span dictionary_key(const dictionary *d, size_t number);

#endif
