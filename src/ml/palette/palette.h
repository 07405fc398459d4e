/* Chooses a palette with the least squared error, and gives each pixel its index. */
#ifndef ML_PALETTE_PALETTE_H
#define ML_PALETTE_PALETTE_H

#include "base/team.h"
#include "ml/palette/image.h"

[[nodiscard]] err_code palette_index(const image *picture, size_t most_colors, bool dithers, team *t,
                                     arena *a, indexed_image *out, err_info *err);

/* Its last step, which sets the indexes for the colours of `palette`. `width` is that of a point. */
[[nodiscard]] err_code palette_map(const image *picture, size_t width, bool dithers, team *t, arena *a,
                                   indexed_image *palette, err_info *err);

#endif
