#include "base/disk.h"

#include <sys/statvfs.h>

constexpr size_t USUAL_RESERVE = MIB(512);

static size_t chosen_reserve;

void disk_set_reserve(size_t bytes)
{
    chosen_reserve = bytes;
}

/* A file system that tells no size is left to refuse the write itself. */
err_code disk_check_room(int file, size_t bytes, err_info *err)
{
    struct statvfs disk;
    if (fstatvfs(file, &disk) != 0 || disk.f_blocks == 0)
        return ERR_OK;
    size_t available = disk.f_bavail * disk.f_frsize;
    size_t reserve =
        chosen_reserve ? chosen_reserve : size_min(USUAL_RESERVE, disk.f_blocks * disk.f_frsize / 4);
    if (available >= reserve + bytes)
        return ERR_OK;
    return err_set(
        err, ERR_DISK_FULL,
        "The disk is full: %zu MiB are free, and %zu are kept so that deleting still works. Free some "
        "space, delete datasets or models, or lower --disk-reserve.",
        available / MIB(1), reserve / MIB(1));
}
