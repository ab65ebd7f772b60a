#include "lanes.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

static pthread_mutex_t lanes_lock = PTHREAD_MUTEX_INITIALIZER;
static lane *roots;

bool lane_grow(lane *self)
{
    return ARRAY_RESERVE(self->open, self->open.count + 1);
}

static lane *new_lane(void)
{
    lane *made = calloc(1, sizeof *made);
    if (made && ARRAY_PUSH(made->open, (scope){.construct = FORK, .region = TARC_NO_ID}))
        return made;
    free(made);
    return NULL;
}

lane *lane_make_root(thread *owner)
{
    lane *made = new_lane();
    if (!made)
        return NULL;
    made->root = made;
    made->occupant = owner;
    made->writer = made->displaced = thread_writer(owner);
    made->location = tarc_writer_location(made->writer);
    tarc_define_paradigm(session.archive, TARC_PARADIGM_OPENMP,
                         tarc_string(session.archive, "OpenMP"),
                         TARC_PARADIGM_CLASS_THREAD_FORK_JOIN);
    pthread_mutex_lock(&lanes_lock);
    made->next_root = roots;
    made->link = &roots;
    if (roots)
        roots->link = &made->next_root;
    roots = made;
    pthread_mutex_unlock(&lanes_lock);
    return made;
}

/* "2.1" is member 1 of the team that member 2 of the outermost has forked. The path of a lane that
 * is too deep ends as that of its leader. */
static void extend_path(char path[LANE_PATH_BYTES], const char *start, size_t member)
{
    if (snprintf(path, LANE_PATH_BYTES, "%s%s%zu", start, *start ? "." : "", member) >=
        LANE_PATH_BYTES)
        memcpy(path, start, LANE_PATH_BYTES);
}

crew *crew_make(lane *leader, crew *outer)
{
    crew *made = calloc(1, sizeof *made);
    if (!made)
        return NULL;
    made->leader = leader;
    if (outer)
        extend_path(made->path, outer->path, 0);
    else
        memcpy(made->path, leader->path, sizeof made->path);
    return *(outer ? &outer->inner : &leader->crew) = made;
}

static bool add_seat(crew *forked)
{
    lane *root = forked->leader->root;
    lane *seat = ARRAY_RESERVE(forked->seats, forked->seats.count + 1) ? new_lane() : NULL;
    if (!seat)
        return false;
    forked->seats.at[forked->seats.count++] = seat;
    extend_path(seat->path, forked->path, forked->seats.count);
    char name[sizeof "OpenMP thread " + LANE_PATH_BYTES];
    (void)snprintf(name, sizeof name, "OpenMP thread %s", seat->path);
    seat->location = tarc_location(session.archive, name, TARC_LOCATION_TYPE_CPU_THREAD);
    seat->root = root;
    seat->next = root->next;
    root->next = seat;
    return true;
}

static tarc_id define_team(const uint64_t *locations, uint32_t size)
{
    tarc_archive *archive = session.archive;
    tarc_id group =
        tarc_define_group(archive, tarc_string(archive, ""), TARC_GROUP_TYPE_COMM_LOCATIONS,
                          TARC_PARADIGM_OPENMP, TARC_GROUP_FLAG_NONE, locations, size);
    return tarc_define_comm(archive, NULL, tarc_string(archive, "OpenMP team"), group, TARC_NO_ID,
                            TARC_COMM_FLAG_NONE);
}

static team *new_team(crew *forked, uint32_t size)
{
    while (forked->seats.count + 1 < size)
        if (!add_seat(forked))
            return NULL;
    team *made = calloc(1, sizeof *made + size * sizeof(lane *));
    uint64_t *locations = calloc(size, sizeof *locations);
    if (!made || !locations) {
        free(made);
        free(locations);
        return NULL;
    }
    for (uint32_t member = 0; member < size; member++) {
        made->members[member] = member ? forked->seats.at[member - 1] : forked->leader;
        locations[member] = made->members[member]->location;
    }
    made->id = define_team(locations, size);
    made->size = size;
    made->next = forked->teams;
    free(locations);
    forked->teams = made;
    return made;
}

team *team_make(crew *forked, uint32_t size)
{
    pthread_mutex_lock(&lanes_lock);
    team *found = team_if_made(forked, size);
    if (!found)
        found = new_team(forked, size);
    pthread_mutex_unlock(&lanes_lock);
    return found;
}

lane *lanes_first_root(void)
{
    return roots;
}

static void free_crews(crew *outermost)
{
    for (crew *each = outermost, *inner; each; each = inner) {
        for (team *formed = each->teams, *next; formed; formed = next) {
            next = formed->next;
            free(formed);
        }
        inner = each->inner;
        free(each->seats.at);
        free(each);
    }
}

void lane_free_root(lane *root)
{
    pthread_mutex_lock(&lanes_lock);
    *root->link = root->next_root;
    if (root->next_root)
        root->next_root->link = root->link;
    pthread_mutex_unlock(&lanes_lock);
    for (lane *each = root, *next; each; each = next) {
        next = each->next;
        if (each->root != each && each->writer)
            tarc_writer_close(each->writer);
        free_crews(each->crew);
        free(each->open.at);
        free(each);
    }
}
