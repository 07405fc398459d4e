/* What must hold for any body at all. A breach aborts, and libFuzzer then keeps the input. */
#ifndef TESTS_FUZZ_READER_H
#define TESTS_FUZZ_READER_H

#include "base/span.h"

/* Reads `body` as an upload and by a schema, whole and in small blocks. The blocks must not change the
 * result, and rows, descriptions and errors must be fit to send as JSON. */
void check_reader(span body);

bool starts_as_json(span body);

/* Each target defines it. A result of -1 keeps the input out of the corpus. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#endif
