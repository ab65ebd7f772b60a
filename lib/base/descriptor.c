#include "base/descriptor.h"

#include "base/shelter.h"
#include "support/aside.h"
#include "support/stale.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

enum { POOL_SLOTS = 64, SHARE_OF_LIMIT = 16, SPARE_WAIT_MICROSECONDS = 1000, SPARE_WAITS = 10000 };
enum { MOST_LOSSES = 16, BEING_FILLED = -1 };

/* The program may close one that is kept, and have the number in use for something else. */
typedef struct {
    atomic_int number; /* plus one, so that zero means none */
    _Atomic dev_t device;
    _Atomic ino_t inode;
} kept_file;

static kept_file pool[POOL_SLOTS], spare;
static atomic_int reservations;

/* A turn lasts from before a descriptor is opened until it is closed or pooled. A thread that finds
 * none left can count on one soon if another thread's turn overlapped its own. A flag or a lock
 * on the spare would not do: any open() can take the number that the spare has just freed. */
static atomic_uint turns_begun, turns_ended;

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

static bool is_file(int descriptor, dev_t device, ino_t inode)
{
    dev_t its_device;
    ino_t its_inode;
    return descriptor >= 0 && identify(descriptor, &its_device, &its_inode) &&
           its_device == device && its_inode == inode;
}

static bool keep(kept_file *place, int descriptor)
{
    dev_t device;
    ino_t inode;
    int none = 0;
    if (place->number || !identify(descriptor, &device, &inode) ||
        !atomic_compare_exchange_strong(&place->number, &none, BEING_FILLED))
        return false;
    place->device = device;
    place->inode = inode;
    place->number = descriptor + 1;
    return true;
}

static void close_inherited(void)
{
    atomic_store(&turns_ended, atomic_load(&turns_begun));
    for (kept_file *kept = pool; kept < pool + POOL_SLOTS; kept++) {
        int descriptor = atomic_exchange(&kept->number, 0) - 1;
        if (is_file(descriptor, kept->device, kept->inode))
            UNCANCELLED(close(descriptor));
    }
}

__attribute__((constructor(101))) static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, close_inherited);
}

/* What is only read may stay where it is, unless a thread of the program's is being traced. */
static int open_aside(const char *path, int flags)
{
    static atomic_uint moves;
    bool must_move = flags & (O_ACCMODE | O_PATH) || tarc_private_wants_own_memory();
    for (int losses = 0;; losses++) {
        unsigned plugged = must_move ? standard_streams_plug() : 0;
        int descriptor = (int)TEMP_FAILURE_RETRY(open(path, flags, 0666));
        standard_streams_unplug(plugged);
        if (descriptor < 0 || (descriptor >= STANDARD_STREAMS && !must_move))
            return descriptor;
        descriptor = descriptor_move_aside(descriptor, flags, moves++);
        if (descriptor >= 0 || losses == MOST_LOSSES)
            return descriptor;
        flags &= ~O_EXCL;
    }
}

static void refill_spare(void)
{
    if (spare.number || atomic_load(&reservations) == 0)
        return;
    int opened = UNCANCELLED(open_aside("/", O_PATH | O_CLOEXEC));
    if (opened >= 0 && (opened < STANDARD_STREAMS || !keep(&spare, opened)))
        UNCANCELLED(close(opened));
}

static bool give_up_spare(void)
{
    int number = spare.number, descriptor = number - 1;
    if (number <= 0 || !atomic_compare_exchange_strong(&spare.number, &number, 0))
        return false;
    int flags = fcntl(descriptor, F_GETFL);
    return flags >= 0 && flags & O_PATH && is_file(descriptor, spare.device, spare.inode) &&
           UNCANCELLED(close(descriptor)) == 0;
}

void descriptor_reserve(void)
{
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
    return UNTIL_FRESH(path, UNCANCELLED(open_aside(path, flags | O_CLOEXEC | O_NONBLOCK)));
}

static void end_turn(void)
{
    int saved_errno = errno;
    refill_spare();
    atomic_fetch_add(&turns_ended, 1);
    errno = saved_errno;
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
        end_turn();
        if (error != EMFILE || !overlapped || waits == SPARE_WAITS) {
            errno = error;
            return -1;
        }
        UNCANCELLED(usleep(SPARE_WAIT_MICROSECONDS));
    }
}

int descriptor_close(int descriptor)
{
    /* Linux has closed the descriptor even when it says EINTR. With EBADF, the program has. */
    int result = UNCANCELLED(close(descriptor)) != 0 && errno != EINTR && errno != EBADF ? -1 : 0;
    end_turn();
    return result;
}

static void keep_if_room(pooled_file *file, int descriptor)
{
    struct rlimit limit;
    if (!spare.number || descriptor < STANDARD_STREAMS || getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return;
    for (unsigned i = 0; i < POOL_SLOTS && i < limit.rlim_cur / SHARE_OF_LIMIT; i++)
        if (keep(&pool[i], descriptor)) {
            *file = (pooled_file){true, i + 1, pool[i].device, pool[i].inode};
            atomic_fetch_add(&turns_ended, 1);
            return;
        }
}

int pooled_file_peek(const pooled_file *file)
{
    int descriptor = file->slot ? pool[file->slot - 1].number - 1 : -1;
    return is_file(descriptor, file->device, file->inode) ? descriptor : -1;
}

/* The kept descriptor, or -1. One that the program has closed is forgotten, and the spare may have
 * gone the same way. */
static int kept_descriptor(pooled_file *file)
{
    int descriptor = pooled_file_peek(file);
    if (descriptor >= 0 || file->slot == 0)
        return descriptor;
    pool[file->slot - 1].number = 0;
    file->slot = 0;
    give_up_spare();
    refill_spare();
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
    pool[file->slot - 1].number = 0;
    file->slot = 0;
    atomic_fetch_add(&turns_begun, 1);
    return pooled_file_release(file, path, descriptor, TARC_OK);
}
