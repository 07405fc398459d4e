/* Keeps some of the disk free, since even deleting must write first. */
#ifndef BASE_DISK_H
#define BASE_DISK_H

#include "base/error.h"

/* With 0, as at first, it is 512 MiB, or a quarter of a disk that is smaller than 2 GiB. */
void disk_set_reserve(size_t bytes);

/* ERR_DISK_FULL if `bytes` more would leave less than the reserve on the disk of the open `file`. */
[[nodiscard]] err_code disk_check_room(int file, size_t bytes, err_info *err);

#endif
