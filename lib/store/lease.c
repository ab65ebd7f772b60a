#include "store/lease.h"

#include "base/host.h"
#include "store/follow.h"
#include "store/layout.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

enum { READ_TRIES = 3, READ_PAUSE_MICROSECONDS = 10000 };

/* The local ones are listed, because new network file systems keep appearing, and to publish in
 * vain costs little. Those in numbers are not in every <linux/magic.h>. */
bool store_is_on_network(const store *archive)
{
    static const uint32_t local[] = {EXT4_SUPER_MAGIC,
                                     BTRFS_SUPER_MAGIC,
                                     F2FS_SUPER_MAGIC,
                                     TMPFS_MAGIC,
                                     RAMFS_MAGIC,
                                     OVERLAYFS_SUPER_MAGIC,
                                     MSDOS_SUPER_MAGIC,
                                     REISERFS_SUPER_MAGIC,
                                     NILFS_SUPER_MAGIC,
                                     ECRYPTFS_SUPER_MAGIC,
                                     0x58465342 /* XFS */,
                                     0x2fc12fc1 /* ZFS */,
                                     0x3153464a /* JFS */,
                                     0x5346544e /* NTFS */,
                                     0xca451a4e /* bcachefs */,
                                     0x2011bab0 /* exFAT */};
    struct statfs facts;
    /* One that is yet to be made will be where the nearest directory above it is. */
    file_path path;
    path_format(&path, "%s", archive->path);
    while (TEMP_FAILURE_RETRY(statfs(*path.text ? path.text : "/", &facts)) != 0) {
        char *slash = strrchr(path.text, '/');
        if (errno != ENOENT || !slash)
            return true;
        *slash = '\0';
    }
    for (size_t i = 0; i < sizeof local / sizeof *local; i++)
        if ((uint32_t)facts.f_type == local[i])
            return false;
    return true;
}

static const char *lease_path(file_path *room, const store *archive, uint64_t name)
{
    path_format(room, "%s/" PARTS_NAME "/%" PRIu64 "/%016" PRIx64 LEASE_ENDING, store_root(archive),
                name >> LEASE_SHARD_SHIFT, name);
    return room->text;
}

/* A file server stamps a file by its own clock, when it is not told a time. */
static bool stamp(int descriptor, uint64_t *date)
{
    struct stat facts;
    if (futimens(descriptor, NULL) != 0 || fstat(descriptor, &facts) != 0)
        return false;
    *date =
        (uint64_t)facts.st_mtim.tv_sec * NANOSECONDS_PER_SECOND + (uint64_t)facts.st_mtim.tv_nsec;
    return true;
}

/* In place: a new file each time would cost the server more, and leave other hosts a stale name. */
tarc_status store_write_lease(const store *archive, uint64_t name, lease_terms *terms)
{
    file_path path;
    store_follow(archive); /* another archive may have its old name by now */
    int descriptor = descriptor_open(lease_path(&path, archive, name), O_WRONLY | O_CREAT);
    if (descriptor < 0)
        return fail_system("create", path.text);
    if (!stamp(descriptor, &terms->date))
        terms->date = clock_realtime();
    terms->monotonic = clock_monotonic(NULL);
    bytes contents = {0};
    tarc_status status = lease_build(&contents, terms, name);
    if (status == TARC_OK)
        status = file_write_at(descriptor, path.text, contents.data, contents.size, 0);
    bytes_free(&contents);
    if (descriptor_close(descriptor) != 0 && status == TARC_OK)
        return fail_system("finish writing", path.text);
    return status;
}

void store_remove_lease(const store *archive, uint64_t name)
{
    store_follow(archive);
    unlink(lease_path(&(file_path){""}, archive, name));
}

static tarc_status remove_if_lease(void *context, const layout_entry *entry)
{
    (void)context;
    return entry->kind != ENTRY_LEASE || unlink(entry->path) == 0 || errno == ENOENT
               ? TARC_OK
               : fail_system("remove", entry->path);
}

tarc_status store_remove_leases(const store *archive)
{
    return layout_walk(WHOLE_ARCHIVE(archive), ENTRY_PARTS, ENTRY_PART, remove_if_lease, NULL);
}

/* A read that meets a renewal may get parts of two. */
tarc_status store_read_lease(const store *archive, uint64_t name, lease_terms *terms)
{
    frame_file frames = {.seed = name, .stream = JOURNAL_STREAM};
    lease_path(&frames.file.name, archive, name);
    *terms = (lease_terms){0};
    for (int tries = 1;; tries++) {
        TRY(open_inside(archive, &frames.file));
        tarc_status status = input_close(&frames.file, lease_read(&frames, terms));
        if (status != TARC_ERROR_DAMAGED || tries == READ_TRIES || !store_is_on_network(archive))
            return status;
        UNCANCELLED(usleep(READ_PAUSE_MICROSECONDS));
    }
}

uint64_t store_clock_lead(const store *archive, uint64_t name)
{
    if (!store_is_on_network(archive))
        return 0;
    int descriptor =
        descriptor_open(lease_path(&(file_path){""}, archive, name), O_RDONLY | O_NOFOLLOW);
    if (descriptor < 0)
        return 0;
    uint64_t date, lead = stamp(descriptor, &date) ? date - clock_realtime() : 0;
    descriptor_close(descriptor);
    return lead;
}
