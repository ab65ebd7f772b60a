#include "seat.h"
#include "support/run_notes.h"
#include "support/stale.h"

#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <tarc/schema.h>
#include <unistd.h>

/* Each rank has a file in it while its command runs. So rmdir() tells the last one to end. */
#define RUNNING "running"
#define SUMMED_UP "summed-up"

enum { MOST_ATTEMPTS = 100, WALK_DESCRIPTORS = 4 };

/* These last until the end of the block. seat_locate() has left room for them. */
#define ENTRY(own, name) entry_path(&(file_path){""}, own, name, false)
#define OWN_FILE(own, folder) entry_path(&(file_path){""}, own, folder, true)

static const char *entry_path(file_path *path, const seat *own, const char *name, bool of_rank)
{
    path_format(path, of_rank ? "%s/%s/%" PRIu32 : "%s/%s", own->directory.text, name, own->rank);
    return path->text;
}

tarc_status seat_locate(seat *own, const char *archive, const char *job, uint32_t rank,
                        uint32_t size)
{
    file_path path;
    *own = (seat){.rank = rank, .size = size, .lock = -1};
    TRY(path_absolute(&path, archive));
    tarc_key key = tarc_key_derive((tarc_key){.low = size}, job, strlen(job));
    TRY(path_format(&own->directory, "%s/.tarc-%016" PRIx64, path.text, key.low));
    return path_format(&path, "%s/" RUNNING "/%" PRIu32, own->directory.text, UINT32_MAX);
}

void seat_move(seat *own, const char *archive)
{
    file_path moved;
    if (path_format(&moved, "%s/%s", archive, basename(own->directory.text)) == TARC_OK)
        own->directory = moved;
}

tarc_status seats_create(const seat *own)
{
    return directory_make_parents(ENTRY(own, RUN_SEATS "/"));
}

static int create_file(const char *path)
{
    return UNTIL_FRESH(path, open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
}

static bool create_mark(const char *path)
{
    int descriptor = create_file(path);
    return descriptor >= 0 && close(descriptor) == 0;
}

/* Others remove the directory whenever it is empty. */
static bool start_running(const seat *own)
{
    const char *running = ENTRY(own, RUNNING);
    for (int attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        if (UNTIL_FRESH(running, mkdir(running, 0777)) != 0 && errno != EEXIST)
            return false;
        if (create_mark(OWN_FILE(own, RUNNING)))
            return true;
        if (errno != ENOENT)
            return false;
        directory_refresh(running);
    }
    return false;
}

static seating refusal(const seat *own)
{
    if (errno == EEXIST || errno == ENOENT)
        return errno == EEXIST ? SEAT_BUSY : NO_SEATS;
    fail_system("write in", own->directory.text);
    return SEAT_FAILED;
}

/* Running comes first, so that a rank with a seat that is not running has ended. */
seating seat_take(seat *own)
{
    directory_refresh(own->directory.text);
    if (access(ENTRY(own, RUN_SEATS), F_OK) != 0)
        return NO_SEATS;
    if (access(OWN_FILE(own, RUN_SEATS), F_OK) == 0)
        return access(OWN_FILE(own, RUNNING), F_OK) == 0 ? SEAT_BUSY : SEAT_USED;
    if (!start_running(own))
        return refusal(own);
    if ((own->lock = create_file(OWN_FILE(own, RUN_SEATS))) < 0) {
        seating result = refusal(own);
        unlink(OWN_FILE(own, RUNNING));
        return result;
    }
    /* Without locks, only the processes that have opened the archive show that the job lives. */
    fcntl(own->lock, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK});
    return SEATED;
}

uint32_t seats_taken(const seat *own)
{
    uint32_t count = 0;
    DIR *seats = opendir(ENTRY(own, RUN_SEATS));
    for (const struct dirent *entry; seats && (entry = readdir(seats));)
        count += entry->d_name[0] != '.';
    if (seats)
        closedir(seats);
    return count;
}

/* 0, or why it is not removed. */
static int remove_running(const seat *own)
{
    const char *running = ENTRY(own, RUNNING);
    directory_refresh(running);
    return UNTIL_FRESH(running, rmdir(running)) == 0 ? 0 : errno == EEXIST ? ENOTEMPTY : errno;
}

bool seat_leave(const seat *own, uint32_t *ended)
{
    const char *running = OWN_FILE(own, RUNNING);
    *ended = own->size;
    /* If its file is gone, then so is the means to agree. */
    if (own->size == 1 || UNTIL_FRESH(running, unlink(running)) != 0)
        return true;
    int cause = remove_running(own);
    if (cause == ENOTEMPTY || cause == ENOENT)
        return false;
    *ended = seats_taken(own);
    if (remove_running(own) == ENOTEMPTY) /* one has come since */
        return false;
    return *ended != own->size || create_mark(ENTRY(own, SUMMED_UP)) ||
           (errno != EEXIST && errno != ENOENT);
}

static int remove_entry(const char *path, const struct stat *facts, int type, struct FTW *place)
{
    (void)facts, (void)type, (void)place;
    (void)remove(path);
    return 0;
}

/* It moves first, or the next command of a rank could find its seat free while others are not. */
void seat_release(const seat *own, bool for_all)
{
    file_path moved;
    if (own->lock >= 0)
        close(own->lock);
    if (for_all && path_format(&moved, "%s0", own->directory.text) == TARC_OK &&
        rename(own->directory.text, moved.text) == 0)
        (void)nftw(moved.text, remove_entry, WALK_DESCRIPTORS, FTW_DEPTH | FTW_PHYS);
}
