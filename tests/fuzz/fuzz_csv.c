#include "fuzz/reader.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    span body = {(const char *)data, size};
    if (starts_as_json(body))
        return -1;
    check_reader(body);
    return 0;
}
