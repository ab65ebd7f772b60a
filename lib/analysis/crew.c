#include "analysis/crew.h"

#include <pthread.h>
#include <sched.h>
#include <string.h>

enum { EVENTS_WORTH_A_THREAD = 1 << 15, MOST_BYTES_AHEAD = 2 << 20 };

static const turn_number AFTER_ALL_TURNS = {UINT64_MAX, UINT64_MAX, UINT64_MAX};

/* The notes of one turn. A word with its type and length goes before each. */
typedef struct batch {
    struct batch *next;
    turn_number turn;
    ARRAY(uint64_t) words;
} batch;

struct crew_member {
    _Alignas(64) struct crew *crew;
    extent extent;
    pthread_t thread;
    batch *filling; /* or NULL */

    turn_number turn; /* that it is in */
    batch *first, *last;
    size_t words; /* in those */
    uint64_t events;
    bool is_done;
};

typedef struct crew {
    crew_member members[MOST_MEMBERS];
    const crew_job *job;
    pthread_mutex_t lock; /* over all below, and the members' fields from `turn` on */
    pthread_cond_t changed;
    size_t count;
    batch *spare;
    bool is_joining;
    saved_failure failure;
} crew;

tarc_status crew_post(crew_member *member, unsigned type, const void *note, size_t size)
{
    if (member->crew->count == 1)
        return member->crew->job->join(member->crew->job->context, type, note);
    if (!member->filling)
        NEED(member->filling = calloc(1, sizeof(batch)));
    batch *filling = member->filling;
    size_t length = size / sizeof(uint64_t), at = filling->words.count;
    NEED(ARRAY_RESERVE(filling->words, at + 1 + length) && filling->words.at);
    filling->words.at[at] = (uint64_t)type << 32 | length;
    memcpy(&filling->words.at[at + 1], note, size);
    filling->words.count += 1 + length;
    return TARC_OK;
}

static int by_turn(turn_number left, turn_number right)
{
    ORDER(left.period, right.period);
    ORDER(left.turn, right.turn);
    ORDER(left.process, right.process);
    return 0;
}

static turn_number next_of(const crew_member *member)
{
    return member->first ? member->first->turn : member->turn;
}

/* The member whose first batch is due, or NULL if an earlier one may still be made. */
static crew_member *due_member(crew *self)
{
    crew_member *earliest = NULL;
    for (crew_member *at = self->members; at < self->members + self->count; at++)
        if ((at->first || !at->is_done) &&
            (!earliest || by_turn(next_of(at), next_of(earliest)) < 0))
            earliest = at;
    return earliest && earliest->first ? earliest : NULL;
}

static tarc_status join_batch(const crew_job *job, const batch *notes)
{
    const uint64_t *words = notes->words.at;
    for (size_t at = 0; at < notes->words.count; at += 1 + (uint32_t)words[at])
        TRY(job->join(job->context, (unsigned)(words[at] >> 32), &words[at + 1]));
    return TARC_OK;
}

static void note_status(crew *self, tarc_status status)
{
    if (status != TARC_OK && self->failure.status == TARC_OK)
        self->failure = save_failure(status);
    pthread_cond_broadcast(&self->changed);
}

/* This and the next are called with the lock. */
static void join_what_is_due(crew *self)
{
    for (crew_member *member;
         !self->is_joining && self->failure.status == TARC_OK && (member = due_member(self));) {
        batch *notes = member->first;
        member->first = notes->next;
        member->words -= notes->words.count;
        self->is_joining = true;
        pthread_mutex_unlock(&self->lock);
        tarc_status status = join_batch(self->job, notes);
        pthread_mutex_lock(&self->lock);
        self->is_joining = false;
        notes->words.count = 0;
        notes->next = self->spare;
        self->spare = notes;
        note_status(self, status);
    }
}

static void hand_in(crew_member *member, turn_number next)
{
    crew *self = member->crew;
    batch *filled = member->filling;
    if (filled && filled->words.count > 0) {
        filled->turn = member->turn;
        filled->next = NULL;
        *(member->first ? &member->last->next : &member->first) = filled;
        member->last = filled;
        member->words += filled->words.count;
        member->filling = NULL;
    }
    member->turn = next;
    join_what_is_due(self);
    if (!member->filling && (member->filling = self->spare))
        self->spare = self->spare->next;
}

static tarc_status keep_pace(void *context, turn_number next, const char *activity, uint64_t events)
{
    crew_member *member = context;
    crew *self = member->crew;
    pthread_mutex_lock(&self->lock);
    member->events = events;
    hand_in(member, next);
    while (member->words * sizeof(uint64_t) > MOST_BYTES_AHEAD && self->failure.status == TARC_OK)
        pthread_cond_wait(&self->changed, &self->lock);
    tarc_status status = self->failure.status;
    uint64_t done = 0;
    for (size_t i = 0; i < self->count; i++)
        done += self->members[i].events;
    pthread_mutex_unlock(&self->lock);
    const tarc_analysis *analysis = self->job->analysis;
    return status == TARC_OK && member == self->members
               ? show_progress(analysis, activity, done, analysis->summary->events)
               : status;
}

static void *work(void *context)
{
    crew_member *member = context;
    crew *self = member->crew;
    pthread_mutex_lock(&self->lock); /* until the work is shared out */
    pace pace = {self->count, keep_pace, member};
    pthread_mutex_unlock(&self->lock);
    tarc_status status = self->job->read(self->job->context, member,
                                         (size_t)(member - self->members), member->extent, &pace);
    pthread_mutex_lock(&self->lock);
    note_status(self, status);
    member->is_done = true;
    hand_in(member, AFTER_ALL_TURNS);
    pthread_mutex_unlock(&self->lock);
    return NULL;
}

static size_t wanted_members(const tarc_analysis *analysis)
{
    size_t count = analysis->options.threads;
    if (count == 0) {
        cpu_set_t cores;
        count = sched_getaffinity(0, sizeof cores, &cores) == 0 ? (size_t)CPU_COUNT(&cores)
                                                                : MOST_MEMBERS;
        uint64_t worthwhile = analysis->summary->events / EVENTS_WORTH_A_THREAD;
        count = count < worthwhile ? count : worthwhile;
    }
    count = count < analysis->processes.count ? count : analysis->processes.count;
    return count < MOST_MEMBERS ? count : MOST_MEMBERS;
}

/* Each member gets at least one process, and about its share of the events that are left. */
static void share_out(crew *self)
{
    const tarc_analysis *analysis = self->job->analysis;
    const tarc_process *processes = analysis->processes.at;
    uint64_t left = analysis->summary->events;
    for (size_t i = 0, first = 0, end; i < self->count; i++, first = end) {
        size_t others = self->count - 1 - i;
        uint64_t share = left / (others + 1), taken = 0;
        for (end = first; end + others < analysis->processes.count &&
                          (end == first || !others || taken + processes[end].events / 2 < share);
             end++)
            taken += processes[end].events;
        left -= taken < left ? taken : left;
        extent_of(analysis, first, end - first, &self->members[i].extent);
    }
}

static void free_batches(batch *first)
{
    for (batch *next; first; first = next) {
        next = first->next;
        free(first->words.at);
        free(first);
    }
}

tarc_status crew_run(const crew_job *job)
{
    crew self = {.members = {{.crew = &self}},
                 .job = job,
                 .lock = PTHREAD_MUTEX_INITIALIZER,
                 .changed = PTHREAD_COND_INITIALIZER,
                 .count = 1};
    pthread_mutex_lock(&self.lock);
    /* Where no more threads can be started, those that run do the work. */
    for (size_t wanted = wanted_members(job->analysis); self.count < wanted; self.count++) {
        crew_member *member = &self.members[self.count];
        member->crew = &self;
        if (pthread_create(&member->thread, NULL, work, member) != 0)
            break;
    }
    share_out(&self);
    pthread_mutex_unlock(&self.lock);
    work(self.members);
    for (size_t i = 1; i < self.count; i++)
        pthread_join(self.members[i].thread, NULL);
    for (size_t i = 0; i < self.count; i++) {
        if (self.members[i].filling)
            self.members[i].filling->next = NULL;
        free_batches(self.members[i].filling);
        free_batches(self.members[i].first);
    }
    free_batches(self.spare);
    return restore_failure(&self.failure);
}
