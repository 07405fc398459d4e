/* GeoJSON points (RFC 7946) as rows: lat, lon, the properties by their own names, and the Feature's id. */
#ifndef TABLE_READ_GEOJSON_H
#define TABLE_READ_GEOJSON_H

#include "table/read/json_rows.h"

/* Reads the Feature at the cursor into the cells at `row`. A geometry that is no point is ERR_INVALID. */
[[nodiscard]] err_code geojson_read_feature(json_reader *r, cursor *c, size_t row);

/* The name of a property's column: its key, unless the point has a claim to that. */
[[nodiscard]] err_code geojson_name_property(cursor *c, span key, span *out);

#endif
