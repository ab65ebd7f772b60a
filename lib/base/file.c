#include "base/file.h"

#include "base/descriptor.h"
#include "base/host.h"
#include "support/stale.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LISTING_BYTES = 8192 };

tarc_status path_temporary(file_path *temporary, const char *path)
{
    int directory_length = (int)(strrchr(path, '/') - path);
    return path_format(temporary, "%.*s/" TEMPORARY_PREFIX "%016" PRIx64, directory_length, path,
                       random_key().high);
}

tarc_status file_may_grow(const char *path, uint64_t size)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || size <= limit.rlim_cur)
        return TARC_OK;
    errno = EFBIG;
    return fail_system("stay within the file size limit (ulimit -f) for", path);
}

tarc_status file_write_at(int descriptor, const char *path, const void *data, size_t size,
                          uint64_t offset)
{
    TRY(file_may_grow(path, offset + size));
    for (size_t done = 0; done < size;) {
        ssize_t written = UNCANCELLED(
            pwrite(descriptor, (const char *)data + done, size - done, (off_t)(offset + done)));
        if (written == 0)
            errno = EIO;
        if (written > 0)
            done += (size_t)written;
        else if (errno != EINTR)
            return fail_system("write", path);
    }
    return TARC_OK;
}

tarc_status file_sync_descriptor(int descriptor, const char *path)
{
    /* EINVAL: a file system that cannot sync directories. */
    if (TEMP_FAILURE_RETRY(UNCANCELLED(fsync(descriptor))) != 0 && errno != EINVAL)
        return fail_system("sync", path);
    return TARC_OK;
}

tarc_status file_create(const char *path, const bytes *contents, bool durable)
{
    TRY(bytes_status(contents));
    int descriptor = descriptor_open(path, O_WRONLY | O_CREAT | O_EXCL);
    if (descriptor < 0)
        return fail_system("create", path);
    tarc_status status = file_write_at(descriptor, path, contents->data, contents->size, 0);
    if (status == TARC_OK && durable)
        status = file_sync_descriptor(descriptor, path);
    if (descriptor_close(descriptor) != 0 && status == TARC_OK)
        status = fail_system("finish writing", path);
    if (status != TARC_OK)
        unlink(path);
    return status;
}

tarc_status file_sync(const char *path)
{
    int descriptor = descriptor_open(path, O_RDONLY);
    if (descriptor < 0)
        return fail_system("open", path);
    tarc_status status = file_sync_descriptor(descriptor, path);
    descriptor_close(descriptor);
    return status;
}

tarc_status file_sync_name(const char *path)
{
    file_path directory;
    TRY(path_format(&directory, "%.*s", (int)(strrchr(path, '/') - path + 1), path));
    return file_sync(directory.text);
}

tarc_status file_replace(const char *path, const char *temporary, const bytes *contents,
                         bool durable)
{
    TRY(file_create(temporary, contents, durable));
    if (UNTIL_FRESH(path, rename(temporary, path)) == 0)
        return durable ? file_sync_name(path) : TARC_OK;
    tarc_status status = fail_system("create", path);
    unlink(temporary);
    return status;
}

/* Of a file that is open, ENOENT says that another host has removed it, and not that it is missing
 * from the archive that was being read. */
static tarc_status fail_to_use(const char *action, const char *path)
{
    if (errno == ENOENT)
        errno = ESTALE;
    return fail_system(action, path);
}

bool went_stale(tarc_status status, const char *path, unsigned *waited)
{
    return status == TARC_ERROR_IO && tarc_error_errno() == ESTALE && look_again(path, waited);
}

tarc_status input_open(input_file *file)
{
    const char *path = file->name.text;
    file->size = file->start = 0;
    file->extents = NULL;
    struct stat facts;
    for (unsigned waited = 0;;) {
        if ((file->descriptor = descriptor_open(path, O_RDONLY)) < 0)
            return fail_system("open", path);
        if (fstat(file->descriptor, &facts) == 0)
            break;
        tarc_status status = input_close(file, fail_to_use("examine", path));
        if (!went_stale(status, path, &waited))
            return status;
    }
    if (!S_ISREG(facts.st_mode))
        return input_close(
            file, tarc_set_error(TARC_ERROR_DAMAGED, 0, "'%s' is not a regular file", path));
    file->size = (uint64_t)facts.st_size;
    return TARC_OK;
}

tarc_status input_close(input_file *file, tarc_status status)
{
    if (file->descriptor >= 0)
        descriptor_close(file->descriptor);
    file->descriptor = -1;
    return status;
}

static tarc_status read_stored(const input_file *file, void *data, size_t size, uint64_t offset)
{
    offset += file->start;
    for (size_t done = 0; done < size;) {
        ssize_t got = UNCANCELLED(
            pread(file->descriptor, (char *)data + done, size - done, (off_t)(offset + done)));
        if (got == 0)
            return tarc_set_error(TARC_ERROR_DAMAGED, 0, "'%s' is cut short", file->name.text);
        if (got > 0)
            done += (size_t)got;
        else if (errno != EINTR)
            return fail_to_use("read", file->name.text);
    }
    return TARC_OK;
}

void input_gather(input_file *file, const file_extent *extents, size_t count)
{
    file->extents = extents;
    file->extent_count = count;
    file->size = extents[count - 1].position + extents[count - 1].size;
}

static const file_extent *first_extent_past(const input_file *file, uint64_t position)
{
    const file_extent *first = file->extents;
    for (size_t count = file->extent_count; count > 0;) {
        size_t half = count / 2;
        bool is_in_front = first[half].position + first[half].size <= position;
        first += is_in_front ? half + 1 : 0;
        count = is_in_front ? count - half - 1 : half;
    }
    return first;
}

tarc_status input_read(const input_file *file, void *data, size_t size, uint64_t offset)
{
    uint64_t end = offset + size;
    if ((file->start > 0 || file->extents) && (end > file->size || end < offset))
        return tarc_set_error(TARC_ERROR_DAMAGED, 0, "'%s' is cut short", file->name.text);
    if (!file->extents)
        return read_stored(file, data, size, offset);
    memset(data, 0, size);
    for (const file_extent *extent = first_extent_past(file, offset);
         extent < file->extents + file->extent_count && extent->position < end; extent++) {
        uint64_t from = extent->position > offset ? extent->position : offset;
        uint64_t to = extent->position + extent->size < end ? extent->position + extent->size : end;
        TRY(read_stored(file, (char *)data + (from - offset), to - from,
                        extent->offset + (from - extent->position)));
    }
    return TARC_OK;
}

tarc_status directory_make(const char *path)
{
    bool made = UNTIL_FRESH(path, mkdir(path, 0777)) == 0;
    return made ? TARC_OK : fail_system("create the directory", path);
}

static int remove_visited(const char *path, const struct stat *facts, int type, struct FTW *place)
{
    (void)facts, (void)type, (void)place;
    remove(path);
    return 0;
}

void directory_remove_tree(const char *path)
{
    nftw(path, remove_visited, 1, FTW_DEPTH | FTW_PHYS);
}

/* Not readdir(), whose stream the C library allocates. */
static tarc_status list_and_close(int descriptor, const char *path, bytes *names)
{
    _Alignas(struct dirent) char entries[LISTING_BYTES];
    ssize_t size;
    while ((size = getdirentries(descriptor, entries, sizeof entries, &(off_t){0})) > 0)
        for (const char *at = entries; at < entries + size;) {
            const char *name = at + offsetof(struct dirent, d_name);
            if (strcmp(name, ".") != 0 && strcmp(name, "..") != 0)
                bytes_append(names, name, strlen(name) + 1);
            at += *(const unsigned short *)(at + offsetof(struct dirent, d_reclen));
        }
    /* ENOENT: it has been removed, and so is empty. */
    tarc_status status =
        size < 0 && errno != ENOENT ? fail_system("list", path) : bytes_status(names);
    descriptor_close(descriptor);
    return status;
}

tarc_status directory_list(const char *path, bytes *names)
{
    for (unsigned waited = 0;;) {
        bytes_clear(names);
        int descriptor = descriptor_open(path, O_RDONLY | O_DIRECTORY);
        if (descriptor < 0)
            return fail_system("list", path);
        tarc_status status = list_and_close(descriptor, path, names);
        if (!went_stale(status, path, &waited))
            return status;
    }
}

const char *next_name(const bytes *names, const char *name)
{
    size_t offset = name ? (size_t)(name - (const char *)names->data) + strlen(name) + 1 : 0;
    return offset < names->size ? (const char *)names->data + offset : NULL;
}
