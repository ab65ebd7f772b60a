/* Usage: victim ARCHIVE LEDGER THREADS EVENTS FATE SEED
 * Runs the job, and meets one of these fates. It prints the messages of open and close.
 *   kill, term, segv, _exit   one rank dies that way, at a random instant of a random phase
 *   abort                     one rank calls MPI_Abort() or exit() after a random event
 *   kill-at-close             SIGKILL when all events are written
 *   no-descriptors            the program uses up all its descriptors after open
 *   none */
#include "victim.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <time.h>

enum { OWN_EXIT = 42 };

static uint64_t phase_starts[DONE + 1];
static job_phase fatal_phase;
static uint64_t fatal_delay, fatal_event;
static timer_t fuse;

static uint64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

static void time_phase(job_phase phase)
{
    phase_starts[phase] = now();
}

static void light_fuse(job_phase phase)
{
    struct itimerspec delay = {
        .it_value = {(time_t)(fatal_delay / 1000000000), (long)(fatal_delay % 1000000000)}};
    if (phase == fatal_phase)
        REQUIRE(timer_settime(fuse, 0, &delay, NULL) == 0);
    if (phase == DONE)
        timer_delete(fuse);
}

static void exit_at_once(int number)
{
    (void)number;
    _exit(OWN_EXIT);
}

static int fatal_signal(const char *fate)
{
    return strcmp(fate, "kill") == 0    ? SIGKILL
           : strcmp(fate, "term") == 0  ? SIGTERM
           : strcmp(fate, "segv") == 0  ? SIGSEGV
           : strcmp(fate, "_exit") == 0 ? SIGALRM
                                        : 0;
}

/* A rehearsal tells how long each phase takes here. A timer then sends the signal. */
static void plan_signal(job_plan *plan, int number, bool is_chosen, uint64_t *random)
{
    char path[4096];
    snprintf(path, sizeof path, "%s.rehearsal", plan->path);
    job_plan rehearsal = *plan;
    rehearsal.path = path;
    rehearsal.book = ledger_map(NULL);
    rehearsal.on_phase = time_phase;
    launch_job(rehearsal);
    if (!is_chosen)
        return;
    fatal_phase = (job_phase[]){OPENING, WRITING, WRITING, CLOSING}[random_below(random, 4)];
    fatal_delay =
        1 + random_below(random, phase_starts[fatal_phase + 1] - phase_starts[fatal_phase]);
    signal(number, number == SIGALRM ? exit_at_once : SIG_DFL);
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = number};
    REQUIRE(timer_create(CLOCK_MONOTONIC, &event, &fuse) == 0);
    plan->on_phase = light_fuse;
}

static void abort_at_event(uint64_t index)
{
    if (index == fatal_event)
        launch_abort(OWN_EXIT);
}

static void kill_at_close(job_phase phase)
{
    if (phase == CLOSING)
        raise(SIGKILL);
}

static void use_up_descriptors(job_phase phase)
{
    static int first, last;
    if (phase == WRITING)
        for (int next = first = open("/dev/null", O_RDONLY); next >= 0; next = dup(first))
            last = next;
    for (; phase == DONE && first <= last; first++)
        close(first);
}

int main(int argc, char **argv)
{
    REQUIRE(argc == 7 && setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}) == 0);
    launch_begin();
    job_plan plan = {.path = argv[1],
                     .book = ledger_map(argv[2]),
                     .threads = (unsigned)number_of(argv[3]),
                     .events = number_of(argv[4])};
    const char *fate = argv[5];
    uint64_t random = number_of(argv[6]);
    uint32_t size, rank = launch_rank(&size);
    bool is_chosen = rank == number_of(argv[6]) % size;
    fatal_event = random_below(&random, plan.events);
    if (fatal_signal(fate))
        plan_signal(&plan, fatal_signal(fate), is_chosen, &random);
    else if (strcmp(fate, "abort") == 0)
        plan.on_event = is_chosen ? abort_at_event : NULL;
    else if (strcmp(fate, "kill-at-close") == 0)
        plan.on_phase = kill_at_close;
    else if (strcmp(fate, "no-descriptors") == 0)
        plan.on_phase = use_up_descriptors;
    else
        REQUIRE(strcmp(fate, "none") == 0);
    launch_job(plan);
    printf("%s%s\n", plan.book->ranks[rank].open.message, plan.book->ranks[rank].close.message);
    launch_end();
    return 0;
}
