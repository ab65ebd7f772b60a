/* Files and directories. Every failure names the path. */
#ifndef TARC_BASE_FILE_H
#define TARC_BASE_FILE_H

#include "base/error.h"
#include "support/bytes.h"
#include "support/path.h"

/* A name beside `path` that no other process has. */
#define TEMPORARY_PREFIX ".tarc-"
tarc_status path_temporary(file_path *temporary, const char *path);

/* Fails with EFBIG where growing a file to `size` would have the kernel kill the program. */
tarc_status file_may_grow(const char *path, uint64_t size);

tarc_status file_write_at(int descriptor, const char *path, const void *data, size_t size,
                          uint64_t offset);

/* Creates a file that must not exist, with these contents. A failure leaves no file. */
tarc_status file_create(const char *path, const bytes *contents, bool durable);

/* Waits until a file, or a directory's list of names, is on stable storage. */
tarc_status file_sync(const char *path);
tarc_status file_sync_descriptor(int descriptor, const char *path);

/* The same for the directory that holds the absolute `path`. */
tarc_status file_sync_name(const char *path);

/* Creates `temporary` and renames it to `path`. A failure leaves one file, the old or the new. */
tarc_status file_replace(const char *path, const char *temporary, const bytes *contents,
                         bool durable);

/* Whether to try again what has just ended with `status`: look_again(), if that was ESTALE.
 * Opening, listing and making a name do so by themselves. */
bool went_stale(tarc_status status, const char *path, unsigned *waited);

/* The `size` bytes that are read at `position` lie at `offset`. */
typedef struct {
    uint64_t position, size, offset;
} file_extent;

/* A regular file that is open for reading, or a part of one. */
typedef struct {
    int descriptor;
    uint64_t size;
    uint64_t start;             /* of the part */
    const file_extent *extents; /* NULL, or the bytes of the part that count */
    size_t extent_count;
    file_path name;
} input_file;

/* Opens the file of that `name`. Closing passes on the status of the reading. */
tarc_status input_open(input_file *file);
tarc_status input_close(input_file *file, tarc_status status);

/* From now on it consists of these extents, which rise and do not overlap. Gaps read as zeros. */
void input_gather(input_file *file, const file_extent *extents, size_t count);

/* Reads exactly `size` bytes; a file that ends first is TARC_ERROR_DAMAGED. */
tarc_status input_read(const input_file *file, void *data, size_t size, uint64_t offset);

tarc_status directory_make(const char *path);

/* Deletes a directory of tarc's own with all that is in it, as far as it can. */
void directory_remove_tree(const char *path);

/* The names in a directory, each ended by a NUL. The directory is closed when this returns. */
tarc_status directory_list(const char *path, bytes *names);

/* The name after `name` in such a list, or the first after NULL; NULL at the end. */
const char *next_name(const bytes *names, const char *name);

#endif
