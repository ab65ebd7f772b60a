#include "store/roster.h"

#include "base/host.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define ROSTERS "/dev/shm"
#define ROSTER_PREFIX "tarc-lease-"

enum { JOIN_TRIES = 20, PAUSE_MICROSECONDS = 1000, FIRST_LEASE_PAUSES = 2000 };

/* A member locks the byte of its ticket. The lock belongs to the open file, which its mapping keeps
 * open without a descriptor, so the kernel lifts it however the process ends. */
static bool lock_bytes(int descriptor, int command, struct flock *range, uint64_t first,
                       uint64_t count)
{
    *range = (struct flock){.l_type = F_WRLCK, .l_start = (off_t)first, .l_len = (off_t)count};
    return fcntl(descriptor, command, range) == 0;
}

/* Anybody can make names there, so it must be this user's own. */
static int open_roster(const char *path, int flags, struct stat *facts)
{
    int descriptor = descriptor_open(path, O_RDWR | O_NOFOLLOW | flags);
    if (descriptor < 0 ||
        (fstat(descriptor, facts) == 0 && S_ISREG(facts->st_mode) && facts->st_uid == geteuid()))
        return descriptor;
    descriptor_close(descriptor);
    return -1;
}

static bool is_linked(int descriptor)
{
    struct stat facts;
    return fstat(descriptor, &facts) == 0 && facts.st_nlink > 0;
}

/* With an `inode` other than 0, only if it is that file. */
static bool remove_if_deserted(const char *path, ino_t inode)
{
    struct stat facts;
    int descriptor = open_roster(path, 0, &facts);
    if (descriptor < 0)
        return false;
    bool removed = (inode == 0 || inode == facts.st_ino) &&
                   lock_bytes(descriptor, F_OFD_SETLK, &(struct flock){0}, 0, 0) &&
                   is_linked(descriptor) && unlink(path) == 0;
    descriptor_close(descriptor);
    return removed;
}

/* Those of jobs that were killed. */
static void remove_deserted_rosters(void)
{
    bytes names = {0};
    file_path path;
    if (directory_list(ROSTERS, &names) == TARC_OK)
        for (const char *name = NULL; (name = next_name(&names, name));)
            if (strncmp(name, ROSTER_PREFIX, strlen(ROSTER_PREFIX)) == 0 &&
                path_format(&path, ROSTERS "/%s", name) == TARC_OK)
                remove_if_deserted(path.text, 0);
    bytes_free(&names);
}

/* The lock comes before the count, so that no lease takes a newcomer for dead. */
static bool draw_ticket(int descriptor, lease_roster *roster, uint64_t *ticket)
{
    struct flock range;
    uint64_t count = *ticket = atomic_load(&roster->tickets);
    for (; !lock_bytes(descriptor, F_OFD_SETLK, &range, *ticket, 1); ++*ticket)
        if (!lock_bytes(descriptor, F_OFD_GETLK, &range, *ticket, 1) || range.l_type == F_UNLCK ||
            range.l_len == 0)
            return false;
    while (count <= *ticket && !atomic_compare_exchange_weak(&roster->tickets, &count, *ticket + 1))
        continue;
    return is_linked(descriptor);
}

static lease_roster *map_roster(int descriptor, const char *path)
{
    if (fchmod(descriptor, S_IRUSR | S_IWUSR) != 0 ||
        file_may_grow(path, sizeof(lease_roster)) != TARC_OK ||
        posix_fallocate(descriptor, 0, sizeof(lease_roster)) != 0)
        return NULL;
    void *roster =
        mmap(NULL, sizeof(lease_roster), PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (roster == MAP_FAILED)
        return NULL;
    if (madvise(roster, sizeof(lease_roster), MADV_DONTFORK) == 0)
        return roster;
    munmap(roster, sizeof(lease_roster));
    return NULL;
}

/* False if it was being removed, and is worth another try. */
static bool enrol(lease_share *share, uint64_t *ticket)
{
    struct stat facts;
    int descriptor = open_roster(share->path, O_CREAT, &facts);
    if (descriptor < 0)
        return true;
    lease_roster *roster = map_roster(descriptor, share->path);
    if (roster && draw_ticket(descriptor, roster, ticket)) {
        share->roster = roster;
        share->inode = facts.st_ino;
    } else if (roster) {
        munmap(roster, sizeof *roster);
    }
    descriptor_close(descriptor);
    return !roster || share->roster;
}

/* The kernel names any one lock in a range, not the first. */
static bool find_living(int descriptor, uint64_t first, uint64_t end, lease_terms *terms)
{
    for (struct flock held; first < end; first = (uint64_t)held.l_start + 1) {
        if (!lock_bytes(descriptor, F_OFD_GETLK, &held, first, end - first))
            return false;
        if (held.l_type == F_UNLCK)
            break;
        if (held.l_len == 0 || !find_living(descriptor, first, (uint64_t)held.l_start, terms))
            return false;
        if (!ARRAY_PUSH(terms->living, (uint64_t)held.l_start))
            return false;
    }
    return true;
}

/* If the roster cannot be asked, the lease speaks of the host alone. */
static tarc_status write_lease(lease_share *share)
{
    lease_terms terms = {0};
    struct stat facts;
    int descriptor = share->roster == &share->own ? -1 : open_roster(share->path, 0, &facts);
    if (descriptor >= 0) {
        uint64_t tickets = atomic_load(&share->roster->tickets);
        if (facts.st_ino == share->inode && find_living(descriptor, 0, tickets, &terms))
            terms.tickets = tickets;
        descriptor_close(descriptor);
    }
    tarc_status status = store_write_lease(share->archive, share->roster->name, &terms);
    free(terms.living.at);
    atomic_fetch_add(&share->roster->renewals, status == TARC_OK);
    return status;
}

/* The hosts of a job start together, so the first renewal comes early by a random time. */
static bool take_turn(lease_roster *roster)
{
    uint64_t now = clock_monotonic(NULL), due = atomic_load(&roster->due);
    uint64_t early = due == 0 ? atomic_load(&roster->name) % (LEASE_RENEWAL / 2) : 0;
    return now >= due &&
           atomic_compare_exchange_strong(&roster->due, &due, now + LEASE_RENEWAL - early);
}

/* No part may name a lease before it exists, as one that is missing has ended. */
static bool see_to_first_lease(lease_share *share)
{
    lease_roster *roster = share->roster;
    if (take_turn(roster))
        return write_lease(share) == TARC_OK;
    for (int i = 0; i < FIRST_LEASE_PAUSES && atomic_load(&roster->renewals) == 0; i++)
        UNCANCELLED(usleep(PAUSE_MICROSECONDS));
    return atomic_load(&roster->renewals) > 0 || write_lease(share) == TARC_OK;
}

void lease_join(lease_share *share, const part_place *part, part_statement *statement)
{
    *share = (lease_share){.archive = part->archive};
    const char *path = part->archive->path; /* a copy of the archive has its UUID too */
    const uint64_t owner[] = {statement->domain, geteuid(),
                              tarc_key_derive((tarc_key){0}, path, strlen(path)).low};
    snprintf(share->path, sizeof share->path, ROSTERS "/" ROSTER_PREFIX "%016" PRIx64,
             tarc_key_derive(statement->archive, owner, sizeof owner).low);
    if (access(share->path, F_OK) != 0)
        remove_deserted_rosters();
    uint64_t ticket = 0, unnamed = 0;
    for (int i = 0; i < JOIN_TRIES && !enrol(share, &ticket); i++)
        UNCANCELLED(usleep(PAUSE_MICROSECONDS));
    if (!share->roster)
        share->roster = &share->own;
    uint64_t chance = part->id.low >> (64 - LEASE_SHARD_SHIFT) | 1;
    atomic_compare_exchange_strong(&share->roster->name, &unnamed,
                                   part->shard << LEASE_SHARD_SHIFT | chance);
    if (!see_to_first_lease(share))
        return;
    statement->lease = atomic_load(&share->roster->name);
    statement->ticket = ticket;
}

uint64_t lease_renew(lease_share *share)
{
    if (!share->roster)
        return UINT64_MAX;
    if (take_turn(share->roster))
        write_lease(share);
    return atomic_load(&share->roster->due);
}

void lease_leave(lease_share *share)
{
    if (!share->roster)
        return;
    uint64_t name = atomic_load(&share->roster->name);
    bool is_shared = share->roster != &share->own;
    if (is_shared)
        munmap(share->roster, sizeof *share->roster);
    share->roster = NULL;
    if (!is_shared || remove_if_deserted(share->path, share->inode))
        store_remove_lease(share->archive, name);
}

tarc_status tarc_end_leases(const char *path)
{
    store archive;
    tarc_status status = store_find(&archive, path, NULL);
    if (status == TARC_OK && store_is_on_network(&archive)) {
        remove_deserted_rosters();
        status = store_remove_leases(&archive);
    }
    store_free(&archive);
    return status;
}
