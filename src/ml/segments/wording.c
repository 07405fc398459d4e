#include "ml/segments/wording.h"

#include "base/instant.h"

enum { DATE_LENGTH = sizeof "2024-03-01" - 1 };

void wording_exact(const binned_feature *feature, double value, buffer *out)
{
    char text[NUMBER_TEXT_MAX];
    if (feature->profile->column->type == COLUMN_DATETIME) {
        size_t length = instant_format((int64_t)floor(value) * MICROS_PER_DAY, text);
        buffer_append(out, text, size_min(length, DATE_LENGTH));
    } else {
        buffer_append(out, text, number_format_double(value, text));
    }
}

void wording_rounded(const binned_feature *feature, double value, buffer *out)
{
    if (feature->profile->column->type == COLUMN_DATETIME)
        wording_exact(feature, value, out);
    else if (fabs(value) >= 100)
        wording_exact(feature, round(value), out);
    else
        buffer_printf(out, "%.3g", value);
}

span wording_level(const binned_feature *feature, size_t bin)
{
    if (profile_is_category(feature->profile))
        return feature->profile->levels.names[bin];
    return span_of(bin ? "true" : "false");
}
