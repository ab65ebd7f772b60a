#include "base/descriptor.h"

#include "support/stale.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

enum { POOL_SLOTS = 64, SHARE_OF_LIMIT = 16, SPARE_WAIT_MICROSECONDS = 1000, SPARE_WAITS = 10000 };

/* Descriptors are stored plus one, so that zero means none. */
static atomic_int pool[POOL_SLOTS];
static atomic_int spare;
static atomic_int reservations;

/* A turn lasts from before a descriptor is opened until it is closed or pooled. A thread that finds
 * none left can count on one soon if another thread's turn overlapped its own. A flag or a lock
 * on the spare would not do: any open() can take the number that the spare has just freed. */
static atomic_uint turns_begun, turns_ended;

static void close_inherited(void)
{
    atomic_store(&turns_ended, atomic_load(&turns_begun));
    for (size_t i = 0; i < POOL_SLOTS; i++) {
        int held = atomic_exchange(&pool[i], 0);
        if (held)
            UNCANCELLED(close(held - 1));
    }
}

static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, close_inherited);
}

static void refill_spare(void)
{
    if (atomic_load(&spare) || atomic_load(&reservations) == 0)
        return;
    int opened = UNCANCELLED(open("/", O_PATH | O_CLOEXEC)), none = 0;
    if (opened >= 0 && !atomic_compare_exchange_strong(&spare, &none, opened + 1))
        UNCANCELLED(close(opened));
}

static bool give_up_spare(void)
{
    int held = atomic_exchange(&spare, 0);
    /* The program may have closed it, and have the number in use for something else. */
    int flags = held ? fcntl(held - 1, F_GETFL) : -1;
    return flags >= 0 && flags & O_PATH && UNCANCELLED(close(held - 1)) == 0;
}

void descriptor_reserve(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    atomic_fetch_add(&reservations, 1);
    refill_spare();
}

void descriptor_unreserve(void)
{
    if (atomic_fetch_sub(&reservations, 1) == 1)
        give_up_spare();
}

/* O_NONBLOCK: a FIFO in the place of a file must not hang us. */
static int try_open(const char *path, int flags)
{
    flags |= O_CLOEXEC | O_NONBLOCK;
    return UNTIL_FRESH(path, (int)TEMP_FAILURE_RETRY(UNCANCELLED(open(path, flags, 0666))));
}

int descriptor_open(const char *path, int flags)
{
    for (int waits = 0;; waits++) {
        unsigned ended = atomic_load(&turns_ended);
        atomic_fetch_add(&turns_begun, 1);
        int descriptor = try_open(path, flags), error = errno;
        if (descriptor < 0 && error == EMFILE && give_up_spare()) {
            descriptor = try_open(path, flags);
            error = errno;
        }
        if (descriptor >= 0)
            return descriptor;
        bool overlapped = atomic_load(&turns_begun) - ended > 1;
        descriptor_was_closed();
        if (error != EMFILE || !overlapped || waits == SPARE_WAITS) {
            errno = error;
            return -1;
        }
        UNCANCELLED(usleep(SPARE_WAIT_MICROSECONDS));
    }
}

void descriptor_was_closed(void)
{
    int saved_errno = errno;
    refill_spare();
    atomic_fetch_add(&turns_ended, 1);
    errno = saved_errno;
}

int descriptor_close(int descriptor)
{
    /* Linux has closed the descriptor even when it says EINTR. */
    int result = UNCANCELLED(close(descriptor)) != 0 && errno != EINTR ? -1 : 0;
    descriptor_was_closed();
    return result;
}

/* Not fstat(), for which a network file system writes back what it has buffered and asks its
 * server: that takes many times as long as a small write. */
static bool identify(int descriptor, dev_t *device, ino_t *inode)
{
    struct statx facts;
    if (statx(descriptor, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_INO, &facts) != 0)
        return false;
    *device = makedev(facts.stx_dev_major, facts.stx_dev_minor);
    *inode = facts.stx_ino;
    return true;
}

static void keep_if_room(pooled_file *file, int descriptor)
{
    struct rlimit limit;
    dev_t device;
    ino_t inode;
    if (!atomic_load(&spare) || getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return;
    for (unsigned i = 0; i < POOL_SLOTS && i < limit.rlim_cur / SHARE_OF_LIMIT; i++) {
        int none = 0;
        if (atomic_load(&pool[i]) || !identify(descriptor, &device, &inode) ||
            !atomic_compare_exchange_strong(&pool[i], &none, descriptor + 1))
            continue;
        *file = (pooled_file){true, i + 1, device, inode};
        atomic_fetch_add(&turns_ended, 1);
        return;
    }
}

int pooled_file_peek(const pooled_file *file)
{
    dev_t device;
    ino_t inode;
    int descriptor = file->slot ? atomic_load(&pool[file->slot - 1]) - 1 : -1;
    bool is_ours = descriptor >= 0 && identify(descriptor, &device, &inode) &&
                   device == file->device && inode == file->inode;
    return is_ours ? descriptor : -1;
}

/* The kept descriptor, or -1. One that the program closed behind our back is forgotten: its
 * number may now be one of the program's own files. */
static int kept_descriptor(pooled_file *file)
{
    int descriptor = pooled_file_peek(file);
    if (descriptor >= 0 || file->slot == 0)
        return descriptor;
    atomic_store(&pool[file->slot - 1], 0);
    file->slot = 0;
    return -1;
}

tarc_status pooled_file_acquire(pooled_file *file, const char *path, int *descriptor)
{
    *descriptor = kept_descriptor(file);
    if (*descriptor >= 0)
        return TARC_OK;
    *descriptor = descriptor_open(path, file->exists ? O_RDWR : O_RDWR | O_CREAT | O_EXCL);
    if (*descriptor < 0)
        return fail_system(file->exists ? "open" : "create", path);
    file->exists = true;
    keep_if_room(file, *descriptor);
    return TARC_OK;
}

void pooled_directory_keep(pooled_file *file, const char *path)
{
    int descriptor = kept_descriptor(file) < 0 ? descriptor_open(path, O_RDONLY | O_DIRECTORY) : -1;
    if (descriptor < 0)
        return;
    keep_if_room(file, descriptor);
    if (file->slot == 0)
        descriptor_close(descriptor);
}

tarc_status pooled_file_release(pooled_file *file, const char *path, int descriptor,
                                tarc_status status)
{
    if (file->slot == 0 && descriptor_close(descriptor) != 0 && status == TARC_OK)
        return fail_system("finish writing", path);
    return status;
}

tarc_status pooled_file_close(pooled_file *file, const char *path)
{
    int descriptor = kept_descriptor(file);
    if (descriptor < 0)
        return TARC_OK;
    atomic_store(&pool[file->slot - 1], 0);
    file->slot = 0;
    atomic_fetch_add(&turns_begun, 1);
    return pooled_file_release(file, path, descriptor, TARC_OK);
}
