#include "together.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LONG_NAME_BYTES = 1000, VISITS = 3 };

typedef struct rank {
    const tarc_collective *real;
    const char *scenario;
    char **numbers; /* ends with NULL */
    FILE *outcome;
    int sink;
    bool hollow, broken; /* the callbacks move no data, and say that they did, or did not */
    size_t largest_message, sent, releases;
    uint64_t time;
} rank;

static bool scenario_is(const rank *self, const char *name)
{
    return strcmp(self->scenario, name) == 0;
}

static bool is_listed(const rank *self)
{
    for (char **number = self->numbers; *number; number++)
        if (strtoul(*number, NULL, 10) == self->real->rank)
            return true;
    return false;
}

static int watched_send(void *context, uint32_t to, const void *bytes, size_t size)
{
    rank *self = context;
    self->sent += size;
    if (size > self->largest_message)
        self->largest_message = size;
    /* Valgrind checks every byte given to a system call, and none that MPI copies in memory. */
    if (write(self->sink, bytes, size) != (ssize_t)size)
        abort();
    if (self->hollow || self->broken)
        return self->broken;
    return self->real->send(self->real->context, to, bytes, size);
}

static int watched_receive(void *context, uint32_t from, void *bytes, size_t size)
{
    rank *self = context;
    if (self->hollow || self->broken)
        return self->broken;
    return self->real->receive(self->real->context, from, bytes, size);
}

static void watched_release(void *context)
{
    rank *self = context;
    self->releases++;
    if (self->real->release)
        self->real->release(self->real->context);
}

/* So that a status which nobody sets is not zero by luck, and differs between ranks. */
__attribute__((noinline)) static void poison_stack(const rank *self)
{
    unsigned char stack[128 * 1024];
    memset(stack, (int)(0xa1 + self->real->rank % 64), sizeof stack);
    __asm__ volatile("" : : "r"(stack) : "memory");
}

static void report(const rank *self, const char *step, tarc_status status)
{
    if (status == TARC_OK)
        fprintf(self->outcome, "%s\t0\t0\t-1\t\n", step);
    else
        fprintf(self->outcome, "%s\t%d\t%d\t%" PRId64 "\t%s\n", step, (int)status,
                tarc_error_errno(), tarc_error_rank(), tarc_error_message());
}

static void visit(rank *self, tarc_archive *archive, const char *name)
{
    tarc_id region = tarc_region(archive, name);
    tarc_writer *writer = tarc_thread_writer(archive);
    tarc_enter_at(writer, ++self->time, region);
    tarc_leave_at(writer, ++self->time, region);
}

static void visit_own_and_shared(rank *self, tarc_archive *archive)
{
    char own[32];
    snprintf(own, sizeof own, "rank %u", self->real->rank);
    for (int i = 0; i < VISITS; i++) {
        visit(self, archive, own);
        visit(self, archive, "shared");
    }
}

/* Each is its number and letters that do not compress. A rank shares half with the next one. */
static void visit_long_names(rank *self, tarc_archive *archive, uint32_t count)
{
    char name[LONG_NAME_BYTES + 1] = "";
    for (uint32_t i = 0; i < count; i++) {
        uint32_t number = self->real->rank * (count / 2) + i;
        uint64_t state = number;
        for (int at = snprintf(name, sizeof name, "%u ", number); at < LONG_NAME_BYTES; at++) {
            state = state * 6364136223846793005u + 1442695040888963407u;
            name[at] = (char)('0' + (state >> 58));
        }
        visit(self, archive, name);
    }
}

static void record(rank *self, tarc_archive *archive)
{
    if (scenario_is(self, "malformed") && is_listed(self))
        tarc_write(tarc_thread_writer(archive), &(tarc_event){.kind = TARC_EVENT_MPI_SEND});
    if (scenario_is(self, "overlap")) {
        for (const char *letter = self->real->rank % 2 ? "BCA" : "AB"; *letter; letter++)
            visit(self, archive, (char[]){*letter, 0});
    } else if (scenario_is(self, "long-names")) {
        visit_long_names(self, archive, (uint32_t)strtoul(self->numbers[0], NULL, 10));
    } else if (!scenario_is(self, "only") || is_listed(self)) {
        visit_own_and_shared(self, archive);
    }
}

static tarc_status open_archive(rank *self, const char *path, tarc_archive **archive)
{
    tarc_collective watched = {self->real->rank, self->real->size, self,
                               watched_send,     watched_receive,  watched_release};
    tarc_options options = {.collective = &watched, .clock = TARC_CLOCK_CALLER};
    if (scenario_is(self, "unprivileged"))
        obey_permissions();
    if (scenario_is(self, "other-paths") && self->real->rank != 0)
        path = "elsewhere.tarc";
    directory_fault = scenario_is(self, "read-only") ? EROFS : 0;
    file_fault = scenario_is(self, "no-file-at-open") && is_listed(self) ? EMFILE : 0;
    self->hollow = scenario_is(self, "hollow");
    self->broken = scenario_is(self, "broken");
    poison_stack(self);
    return tarc_open(path, &options, archive);
}

static tarc_status close_archive(rank *self, tarc_archive *archive)
{
    self->hollow = scenario_is(self, "hollow-at-close");
    self->broken = scenario_is(self, "broken-at-close");
    poison_stack(self);
    return tarc_close(archive);
}

void run_rank(const tarc_collective *collective, int argc, char **argv)
{
    char name[32];
    snprintf(name, sizeof name, "outcome.%u", collective->rank);
    if (argc < 2)
        abort();
    rank self = {.real = collective,
                 .scenario = argv[1],
                 .numbers = argv + 2,
                 .outcome = fopen(name, "w"),
                 .sink = open("/dev/null", O_WRONLY)};
    if (!self.outcome || self.sink < 0)
        abort();

    tarc_archive *archive;
    tarc_status status = open_archive(&self, argv[0], &archive);
    report(&self, "open", status);
    if ((status == TARC_OK) != (archive != NULL))
        abort();
    file_fault = scenario_is(&self, "no-file-later") && is_listed(&self) ? EMFILE : 0;

    /* After a failed open too: a program may run on untraced. */
    record(&self, archive);
    report(&self, "close", close_archive(&self, archive));
    directory_fault = file_fault = 0;
    fprintf(self.outcome, "%zu\t%zu\t%zu\n", self.largest_message, self.sent, self.releases);
    fclose(self.outcome);
    close(self.sink);
}
