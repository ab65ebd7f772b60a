/* Usage: power ARCHIVE LEDGER DISK THREADS EVENTS CUT
 * Runs the job, and keeps in DISK what a real one would be sure to hold if the power failed: for
 * each inode, its bytes or its list of names as they were at its latest fsync(). CUT says when it
 * fails: in front of that fsync(), counted from the end of open; "hang", when the job has stopped
 * making calls and a round of syncing has begun and ended since; or "never". */
#include "interpose.h"
#include "job.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/stat.h>

static ledger *book;
static const char *disk;
static atomic_int_least64_t syncs_left = INT64_MAX;
static atomic_uint rounds;

static void list_names(const char *path, FILE *copy)
{
    DIR *directory = opendir(path);
    REQUIRE(directory);
    struct stat facts;
    for (const struct dirent *entry; (entry = readdir(directory));)
        if (*entry->d_name != '.' && fstatat(dirfd(directory), entry->d_name, &facts, 0) == 0)
            fprintf(copy, "%ju %d %s\n", (uintmax_t)facts.st_ino, S_ISDIR(facts.st_mode),
                    entry->d_name);
    closedir(directory);
}

static void copy_bytes(const char *path, FILE *copy)
{
    FILE *file = fopen(path, "rb");
    REQUIRE(file);
    char block[65536];
    for (size_t size; (size = fread(block, 1, sizeof block, file)) > 0;)
        fwrite(block, 1, size, copy);
    fclose(file);
}

static void keep_on_disk(int descriptor)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    if (book->ranks[0].phase > OPENING && syncs_left-- == 0)
        raise(SIGKILL);
    struct stat facts;
    char path[64], kept[4096], next[4096];
    REQUIRE(fstat(descriptor, &facts) == 0);
    snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    /* A link keeps the number from going to another file. */
    snprintf(kept, sizeof kept, "%s/%ju.link", disk, (uintmax_t)facts.st_ino);
    REQUIRE(linkat(AT_FDCWD, path, AT_FDCWD, kept, AT_SYMLINK_FOLLOW) == 0 || errno == EEXIST ||
            S_ISDIR(facts.st_mode));
    snprintf(kept, sizeof kept, "%s/%ju", disk, (uintmax_t)facts.st_ino);
    snprintf(next, sizeof next, "%s/next", disk);
    FILE *copy = fopen(next, "wb");
    REQUIRE(copy);
    (S_ISDIR(facts.st_mode) ? list_names : copy_bytes)(path, copy);
    REQUIRE(fclose(copy) == 0 && rename(next, kept) == 0);
    pthread_mutex_unlock(&lock);
}

/* The thread that syncs waits here between its rounds. */
int __real_pthread_cond_timedwait(pthread_cond_t *, pthread_mutex_t *, const struct timespec *);
int __wrap_pthread_cond_timedwait(pthread_cond_t *wake, pthread_mutex_t *lock,
                                  const struct timespec *deadline)
{
    static uint64_t before_round[MOST_LANES];
    for (size_t lane = 0; lane < MOST_LANES; lane++)
        book->lanes[lane].synced = before_round[lane];
    rounds++;
    int result = __real_pthread_cond_timedwait(wake, lock, deadline);
    for (size_t lane = 0; lane < MOST_LANES && result == ETIMEDOUT; lane++)
        before_round[lane] = book->lanes[lane].accepted;
    return result;
}

static void wait_for_rounds(unsigned count)
{
    for (unsigned end = rounds + count; rounds > 0 && rounds < end;)
        usleep(100);
}

/* However the threads are scheduled, rounds fall all over the job. */
static void keep_pace(uint64_t index)
{
    if (index % 1500 == 1499)
        wait_for_rounds(1);
}

static void hang(job_phase phase)
{
    if (phase != CLOSING)
        return;
    while (rounds == 0)
        usleep(100);
    wait_for_rounds(2);
    raise(SIGKILL);
}

int main(int argc, char **argv)
{
    REQUIRE(argc == 7);
    book = ledger_map(argv[2]);
    disk = argv[3];
    on_sync = keep_on_disk;
    if (isdigit((unsigned char)*argv[6]))
        syncs_left = (int64_t)number_of(argv[6]);
    job_run(&(job_plan){.path = argv[1],
                        .book = book,
                        .threads = (unsigned)number_of(argv[4]),
                        .events = number_of(argv[5]),
                        .on_phase = strcmp(argv[6], "hang") == 0 ? hang : NULL,
                        .on_event = keep_pace});
    REQUIRE(book->ranks[0].open.status == TARC_OK && book->ranks[0].close.status == TARC_OK);
    return 0;
}
