/* Publishing, leases and the stage's place. The linker's --wrap makes this machine a cluster: a
 * child of fork() takes another host name and other clocks, the file system calls itself NFS, and
 * monotonic time passes faster. tests/cluster has the same on a real network file system. */
#include "../support/unit.h"
#include "base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <linux/magic.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <sys/wait.h>
#include <tarc/tarc.h>
#include <unistd.h>

enum { HASTE = 200, HOUR = 3600, TRIES = 20000, EVENTS = 10, EXIT_HANDLED = 42 };
static const int64_t SECOND = 1000000000;
static const char ARCHIVE[] = "a.tarc";

static struct {
    const char *name;
    bool is_networked, has_no_room;
    int mapping_error, allocation_error;
    _Atomic int sync_error, writes, failing_write;
    int64_t haste, monotonic_lead, wall_lead, server_lead; /* the leads in seconds */
} host = {.name = "login", .haste = 1};
static int64_t began;

// NOLINTBEGIN(bugprone-macro-parentheses)
#define WRAP(type, name, parameters)                                                               \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters
// NOLINTEND(bugprone-macro-parentheses)

WRAP(int, gethostname, (char *name, size_t size))
{
    return snprintf(name, size, "%s", host.name) < 0;
}

WRAP(int, statfs64, (const char *path, struct statfs *facts))
{
    int result = __real_statfs64(path, facts);
    facts->f_type = host.is_networked ? NFS_SUPER_MAGIC : EXT4_SUPER_MAGIC;
    return result;
}

WRAP(int, clock_gettime, (clockid_t clock, struct timespec *time))
{
    int result = __real_clock_gettime(clock, time);
    int64_t now = time->tv_sec * SECOND + time->tv_nsec;
    now = clock == CLOCK_REALTIME ? now + host.wall_lead * SECOND
                                  : (now - began) * host.haste + host.monotonic_lead * SECOND;
    *time = (struct timespec){now / SECOND, now % SECOND};
    return result;
}

WRAP(int, pthread_cond_timedwait,
     (pthread_cond_t * wake, pthread_mutex_t *lock, const struct timespec *deadline))
{
    int64_t due =
        began +
        ((deadline->tv_sec - host.monotonic_lead) * SECOND + deadline->tv_nsec) / host.haste + 1;
    return __real_pthread_cond_timedwait(wake, lock,
                                         &(struct timespec){due / SECOND, due % SECOND});
}

WRAP(int, futimens, (int file, const struct timespec *times))
{
    struct timespec now[2];
    __real_clock_gettime(CLOCK_REALTIME, now);
    now[0].tv_sec += host.server_lead;
    now[1] = now[0];
    return __real_futimens(file, times ? times : now);
}

WRAP(int, fsync, (int file))
{
    return (errno = host.sync_error) ? -1 : __real_fsync(file);
}

/* The one that fails gets half of its bytes there. */
WRAP(ssize_t, pwrite64, (int file, const void *data, size_t size, off_t at))
{
    if (++host.writes != host.failing_write)
        return __real_pwrite64(file, data, size, at);
    errno = __real_pwrite64(file, data, size / 2, at) < 0 ? errno : EIO;
    return -1;
}

static bool is_refused(int file)
{
    char link[64], path[4096] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", file);
    return readlink(link, path, sizeof path - 1) > 0 && (host.has_no_room || strstr(path, ARCHIVE));
}

WRAP(void *, mmap64, (void *at, size_t size, int access, int flags, int file, off_t offset))
{
    if (!host.mapping_error || !is_refused(file))
        return __real_mmap64(at, size, access, flags, file, offset);
    errno = host.mapping_error;
    return MAP_FAILED;
}

WRAP(int, posix_fallocate64, (int file, off_t at, off_t size))
{
    return host.allocation_error && is_refused(file) ? host.allocation_error
                                                     : __real_posix_fallocate64(file, at, size);
}

#define EVENTUALLY(condition)                                                                      \
    for (int tries = 0; !(condition); usleep(1000))                                                \
    assert_true(++tries < TRIES)

static size_t count_files(const char *pattern, char first[static 4096])
{
    glob_t found = {0};
    size_t count = glob(pattern, 0, NULL, &found) == 0 ? found.gl_pathc : 0;
    snprintf(first, 4096, "%s", count > 0 ? found.gl_pathv[0] : "");
    globfree(&found);
    return count;
}

#define COUNT_FILES(pattern) count_files(pattern, (char[4096]){""})
#define LEASES "a.tarc/parts/*/*.lease"
#define CHECKPOINTS "a.tarc/parts/*/*/checkpoint"

static uint64_t threads(void)
{
    process_facts own;
    assert_true(process_examine(0, &own));
    return own.threads;
}

/* The file in which this process has mapped something of that name. */
static bool find_mapping(const char *name, char path[static 4096])
{
    FILE *maps = fopen("/proc/self/maps", "r");
    char line[4200];
    *path = '\0';
    while (!*path && fgets(line, sizeof line, maps))
        if (strstr(line, name))
            snprintf(path, 4096, "%.*s", (int)strcspn(strchr(line, '/'), "\n"), strchr(line, '/'));
    fclose(maps);
    return *path;
}

static void record(tarc_archive *archive, unsigned events)
{
    tarc_id region = tarc_region(archive, "work");
    for (unsigned i = 0; i < events; i++)
        (i % 2 ? tarc_leave : tarc_enter)(tarc_thread_writer(archive), region);
}

typedef struct {
    uint64_t events, problems;
    bool named;
    tarc_liveness liveness;
    uint64_t delay_ns, silence;
} sighting;

static sighting look(uint32_t rank)
{
    tarc_reader *reader;
    assert_int_equal(tarc_reader_open(ARCHIVE, &reader), TARC_OK);
    const tarc_process_info *process = tarc_reader_process(reader, rank);
    sighting seen = {.events = tarc_reader_summary(reader)->events,
                     .liveness = process->liveness,
                     .delay_ns = process->delay_ns,
                     .silence = process->now - tarc_reader_summary(reader)->last_time};
    tarc_cursor *cursor;
    assert_int_equal(tarc_cursor_open(reader, NULL, 0, 0, &cursor), TARC_OK);
    uint64_t read = 0;
    for (const tarc_event *event; (event = tarc_cursor_next(cursor)); read++) {
        const char *name = tarc_reader_name(reader, TARC_SPACE_REGION, event->fields[0]);
        seen.named = name && strcmp(name, "work") == 0 && (read == 0 || seen.named);
    }
    assert_int_equal(read, seen.events);
    for (const tarc_problem *problem; (problem = tarc_reader_problem(reader, seen.problems));
         seen.problems++)
        assert_int_equal(problem->kind, TARC_PROBLEM_UNFINISHED);
    tarc_cursor_close(cursor);
    tarc_reader_close(reader);
    return seen;
}

/* A process on the host "node", which records or closes when it is told to. */
typedef struct {
    pid_t pid;
    int orders, replies;
} remote;

enum { CLOSE = 0 };

static void tell(const remote *rank, unsigned order)
{
    assert_int_equal(write(rank->orders, &order, sizeof order), sizeof order);
    assert_int_equal(read(rank->replies, &order, sizeof order), sizeof order);
}

static remote launch(uint32_t rank, int64_t haste, const char *stage)
{
    int orders[2] = {0}, replies[2] = {0};
    assert_true(pipe(orders) == 0 && pipe(replies) == 0);
    remote started = {fork(), orders[1], replies[0]};
    if (started.pid > 0) {
        assert_true(close(orders[0]) == 0 && close(replies[1]) == 0);
        tell(&started, EVENTS);
        return started;
    }
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    host.name = "node";
    host.haste = haste;
    host.monotonic_lead = HOUR;
    host.wall_lead = -HOUR;
    tarc_archive *archive;
    tarc_options options = {.rank = rank, .size = 3, .join = true, .job = "job", .stage = stage};
    if (tarc_open(ARCHIVE, &options, &archive) != TARC_OK)
        _exit(1);
    for (unsigned order; read(orders[0], &order, sizeof order) > 0;) {
        if (order != CLOSE)
            record(archive, order);
        if ((order == CLOSE && tarc_close(archive) != TARC_OK) ||
            write(replies[1], &order, sizeof order) < 0)
            break;
    }
    _exit(1);
}

static void end(const remote *rank)
{
    assert_int_equal(kill(rank->pid, SIGKILL), 0);
    assert_int_equal(waitpid(rank->pid, NULL, 0), rank->pid);
}

static void hold(const remote *rank)
{
    assert_int_equal(kill(rank->pid, SIGSTOP), 0);
    assert_int_equal(waitpid(rank->pid, NULL, WUNTRACED), rank->pid);
}

static void assert_nothing_is_published(const tarc_options *options)
{
    uint64_t before = threads();
    tarc_archive *archive;
    assert_int_equal(tarc_open(ARCHIVE, options, &archive), TARC_OK);
    record(archive, EVENTS);
    assert_int_equal(threads(), before);
    assert_int_equal(COUNT_FILES(LEASES), 0);
    assert_null(tarc_about(archive)->warning);
    assert_int_equal(tarc_close(archive), TARC_OK);
    assert_int_equal(tarc_remove(ARCHIVE), TARC_OK);
}

static void a_local_file_system_gets_no_thread_and_no_lease(void **state)
{
    (void)state;
    host.is_networked = false;
    assert_nothing_is_published(NULL);
}

static void never_and_a_stage_in_memory_turn_it_off(void **state)
{
    (void)state;
    assert_nothing_is_published(&(tarc_options){.stage = "memory"});
    setenv("TARC_SYNC", "Never", 1);
    assert_nothing_is_published(NULL);
}

static void a_close_leaves_nothing_behind(void **state)
{
    (void)state;
    host.haste = HASTE;
    char roster[4096];
    tarc_archive *archive;
    assert_int_equal(tarc_open(ARCHIVE, NULL, &archive), TARC_OK);
    record(archive, EVENTS);
    assert_int_equal(COUNT_FILES(LEASES), 1);
    assert_true(find_mapping("tarc-lease-", roster));
    EVENTUALLY(COUNT_FILES(CHECKPOINTS) == 1);
    assert_int_equal(tarc_close(archive), TARC_OK);
    assert_int_equal(COUNT_FILES(LEASES) + COUNT_FILES(CHECKPOINTS) + COUNT_FILES(roster), 0);
    assert_int_equal(look(0).events, EVENTS);
}

static void the_checkpoint_stays_until_its_events_are_synced_elsewhere(void **state)
{
    (void)state;
    host.haste = HASTE;
    tarc_archive *archive;
    assert_int_equal(tarc_open(ARCHIVE, NULL, &archive), TARC_OK);
    record(archive, EVENTS);
    EVENTUALLY(COUNT_FILES(CHECKPOINTS) == 1);
    host.sync_error = EIO;
    assert_int_equal(tarc_close(archive), TARC_OK);
    assert_int_equal(COUNT_FILES(CHECKPOINTS), 1);
    assert_int_equal(look(0).events, EVENTS);
}

static void another_host_sees_events_with_their_names(void **state)
{
    (void)state;
    remote rank = launch(0, HASTE, NULL);
    for (unsigned events = EVENTS, more = 2; more < 300000; events += more, more *= 7) {
        EVENTUALLY(look(0).events == events);
        sighting seen = look(0);
        assert_true(seen.named && seen.liveness == TARC_PROCESS_ALIVE && seen.delay_ns > 0);
        tell(&rank, more);
    }
    end(&rank);
}

/* No two of the five clocks agree. */
static void a_silence_has_its_true_length(void **state)
{
    (void)state;
    host.server_lead = 5L * HOUR;
    setenv("TARC_SYNC", "10ms", 1);
    remote rank = launch(0, 1, NULL);
    EVENTUALLY(look(0).events == EVENTS);
    host.wall_lead = 2L * HOUR;
    host.server_lead += 20;
    sighting seen = look(0);
    assert_int_equal(seen.liveness, TARC_PROCESS_ALIVE);
    assert_in_range(seen.silence, 19 * SECOND, 30 * SECOND);
    end(&rank);
}

static void a_lease_runs_out_or_is_ended(void **state)
{
    (void)state;
    remote rank = launch(0, 1, NULL);
    hold(&rank);
    assert_int_equal(look(0).liveness, TARC_PROCESS_ALIVE);
    host.server_lead = 30;
    assert_int_equal(look(0).liveness, TARC_PROCESS_GONE);
    host.server_lead = -HOUR;
    assert_int_equal(look(0).liveness, TARC_PROCESS_ELSEWHERE);
    host.server_lead = 0;
    assert_int_equal(tarc_end_leases(ARCHIVE), TARC_OK);
    assert_int_equal(look(0).liveness, TARC_PROCESS_GONE);
    end(&rank);
}

/* With the stages in a place that the reader cannot see, the lease alone tells. */
static void any_process_renews_the_lease_for_all(void **state)
{
    (void)state;
    remote ranks[3];
    for (uint32_t i = 0; i < 3; i++)
        ranks[i] = launch(i, HASTE, "stages");
    assert_int_equal(rename("stages", "hidden"), 0);
    assert_int_equal(COUNT_FILES(LEASES), 1);
    end(&ranks[0]);
    hold(&ranks[1]);
    assert_int_equal(tarc_end_leases(ARCHIVE), TARC_OK);
    EVENTUALLY(look(1).liveness == TARC_PROCESS_ALIVE && look(0).liveness == TARC_PROCESS_GONE);
    end(&ranks[1]);
    EVENTUALLY(look(1).liveness == TARC_PROCESS_GONE && look(2).liveness == TARC_PROCESS_ALIVE);
    assert_int_equal(rename("hidden", "stages"), 0);
    tell(&ranks[2], CLOSE);
    assert_int_equal(look(2).liveness, TARC_PROCESS_CLOSED);
    assert_int_equal(COUNT_FILES(LEASES), 0);
    end(&ranks[2]);
}

/* What was never published shows whether the reader used the stage. */
static void a_stage_counts_only_if_its_host_outlived_the_process(void **state)
{
    (void)state;
    char stage[4096];
    remote rank = launch(0, HASTE, NULL);
    EVENTUALLY(look(0).events == EVENTS);
    hold(&rank);
    assert_int_equal(count_files("a.tarc/parts/*/*/stage", stage), 1);
    const uint64_t used = EVENTS + 2, leftovers[] = {1, 2};
    const off_t buffer = 16384;
    int file = open(stage, O_WRONLY);
    assert_true(pwrite(file, leftovers, sizeof leftovers, buffer + 64 + EVENTS * 8L) > 0 &&
                pwrite(file, &used, sizeof used, buffer + 56) > 0 && close(file) == 0);
    assert_int_equal(look(0).events, EVENTS);
    host.name = "node";
    assert_int_equal(look(0).events, EVENTS + 2);
    host.name = "login";
    end(&rank);
    sighting seen = look(0);
    assert_true(seen.events == EVENTS + 2 && seen.liveness == TARC_PROCESS_GONE);
}

static void the_checkpoint_stays_small(void **state)
{
    (void)state;
    host.haste = 10L * HASTE;
    char checkpoint[4096];
    tarc_archive *archive;
    assert_int_equal(tarc_open(ARCHIVE, &(tarc_options){.buffer_bytes = 32768}, &archive), TARC_OK);
    host.name = "reader";
    for (uint64_t round = 1; round < 100; round++) {
        record(archive, 3000);
        EVENTUALLY(look(0).events == 3000 * round);
        struct stat facts = {0};
        assert_true(count_files(CHECKPOINTS, checkpoint) && stat(checkpoint, &facts) == 0);
        assert_in_range(facts.st_size, 1, 400000);
    }
    assert_int_equal(tarc_close(archive), TARC_OK);
}

static uint64_t stage_of_many_locations(uint64_t memory_bytes)
{
    char stage[4096];
    struct stat facts = {0};
    tarc_archive *archive;
    assert_int_equal(tarc_open(ARCHIVE, &(tarc_options){.memory_bytes = memory_bytes}, &archive),
                     TARC_OK);
    for (int location = 0; location < 100; location++) {
        tarc_writer *writer =
            tarc_writer_open(archive, tarc_location(archive, "", TARC_LOCATION_TYPE_CPU_THREAD));
        for (int i = 0; i < 5000; i++)
            tarc_enter(writer, 0);
    }
    assert_true(count_files("a.tarc/parts/*/*/stage", stage) && stat(stage, &facts) == 0);
    assert_true(tarc_close(archive) == TARC_OK && tarc_remove(ARCHIVE) == TARC_OK);
    return (uint64_t)facts.st_size;
}

static void one_cpu_has_less_to_publish_unless_it_asks(void **state)
{
    (void)state;
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
    assert_in_range(stage_of_many_locations(0), 8 << 20, 20 << 20);
    assert_in_range(stage_of_many_locations(64 << 20), 25 << 20, 64 << 20);
    host.is_networked = false;
    assert_in_range(stage_of_many_locations(0), 25 << 20, 64 << 20);
}

static void a_child_and_a_signal_do_not_disturb_it(void **state)
{
    (void)state;
    host.haste = HASTE;
    tarc_archive *archive;
    assert_int_equal(tarc_open(ARCHIVE, NULL, &archive), TARC_OK);
    int status;
    if (fork() == 0) {
        tarc_archive *own;
        _exit(tarc_close(archive) != TARC_ERROR_FORKED || tarc_open("b.tarc", NULL, &own) ||
              tarc_close(own));
    }
    assert_true(wait(&status) > 0 && status == 0);
    sigset_t user;
    sigemptyset(&user);
    sigaddset(&user, SIGUSR1);
    pthread_sigmask(SIG_BLOCK, &user, NULL);
    kill(getpid(), SIGUSR1);
    record(archive, EVENTS);
    host.name = "reader";
    EVENTUALLY(look(0).events == EVENTS);
    assert_int_equal(sigwaitinfo(&user, NULL), SIGUSR1);
    assert_int_equal(tarc_close(archive), TARC_OK);
}

static tarc_archive *left_open[2];

static void close_at_exit(void)
{
    _exit(tarc_close(left_open[0]) || tarc_close(left_open[1]) ? 1 : EXIT_HANDLED);
}

static void *outlive_main(void *main_thread)
{
    pthread_join(*(pthread_t *)main_thread, NULL);
    record(left_open[0], EVENTS);
    host.name = "reader";
    while (look(0).events < EVENTS)
        usleep(1000);
    host.name = "login";
    if (look(0).liveness != TARC_PROCESS_ALIVE)
        _exit(1);
    return NULL;
}

static void the_process_ends_with_the_last_of_its_own_threads(void **state)
{
    (void)state;
    host.haste = HASTE;
    int status;
    if (fork() == 0) {
        static pthread_t main_thread, last;
        main_thread = pthread_self();
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        if (tarc_open(ARCHIVE, NULL, &left_open[0]) || tarc_open("b.tarc", NULL, &left_open[1]) ||
            atexit(close_at_exit) || pthread_create(&last, NULL, outlive_main, &main_thread))
            _exit(1);
        pthread_exit(NULL);
    }
    EVENTUALLY(waitpid(-1, &status, WNOHANG) > 0);
    assert_true(WIFEXITED(status) && WEXITSTATUS(status) == EXIT_HANDLED);
    assert_int_equal(look(0).liveness, TARC_PROCESS_CLOSED);
}

static void a_refused_stage_goes_to_the_node(void **state)
{
    (void)state;
    host.haste = HASTE;
    const int refusals[][2] = {{ENODEV, 0}, {ENOSYS, 0}, {0, EOPNOTSUPP}, {0, 524}};
    for (size_t i = 0; i < sizeof refusals / sizeof *refusals; i++) {
        host.name = "node";
        host.mapping_error = refusals[i][0];
        host.allocation_error = refusals[i][1];
        char stage[4096];
        tarc_archive *archive;
        assert_int_equal(tarc_open(ARCHIVE, NULL, &archive), TARC_OK);
        assert_non_null(strstr(tarc_about(archive)->warning, "kept on each node"));
        assert_true(find_mapping("tarc-stage-", stage));
        assert_int_equal(COUNT_FILES("a.tarc/parts/*/*/stage"), 0);
        record(archive, EVENTS);
        assert_int_equal(look(0).events, EVENTS);
        host.name = "login";
        EVENTUALLY(look(0).events == EVENTS);
        assert_int_equal(tarc_close(archive), TARC_OK);
        *strrchr(stage, '/') = '\0';
        assert_int_equal(COUNT_FILES(stage), 0);
        assert_int_equal(look(0).problems, 0);
        assert_int_equal(tarc_remove(ARCHIVE), TARC_OK);
    }
}

static void a_stage_that_is_refused_everywhere_is_still_published(void **state)
{
    (void)state;
    host.haste = HASTE;
    host.mapping_error = ENODEV;
    host.has_no_room = true;
    tarc_archive *archive;
    assert_int_equal(tarc_open(ARCHIVE, NULL, &archive), TARC_OK);
    assert_non_null(strstr(tarc_about(archive)->warning, "kept in memory"));
    record(archive, EVENTS);
    host.name = "reader";
    EVENTUALLY(look(0).events == EVENTS);
    assert_int_equal(look(0).liveness, TARC_PROCESS_ALIVE);
    assert_int_equal(tarc_close(archive), TARC_OK);
    assert_int_equal(COUNT_FILES(LEASES), 0);
}

static void a_full_disk_is_no_refusal(void **state)
{
    (void)state;
    host.allocation_error = ENOSPC;
    tarc_archive *archive;
    assert_int_equal(tarc_open(ARCHIVE, NULL, &archive), TARC_ERROR_NO_SPACE);
}

static void *live_briefly(void *archive)
{
    static unsigned turn;
    record(archive, EVENTS);
    tarc_writer *writer = tarc_thread_writer(archive);
    if (++turn % 2 == 0) /* as the tracer does */
        tarc_writer_close(writer);
    return writer;
}

/* Returns the last one's writer. */
static tarc_writer *run_short_threads(tarc_archive **archive, unsigned count)
{
    void *writer = NULL;
    assert_int_equal(tarc_open(ARCHIVE, &(tarc_options){.files = TARC_FILES_PROCESS}, archive),
                     TARC_OK);
    host.writes = 0;
    for (pthread_t thread; count-- > 0; pthread_join(thread, &writer))
        assert_int_equal(pthread_create(&thread, NULL, live_briefly, *archive), 0);
    return writer;
}

static void short_threads_share_their_writes(void **state)
{
    (void)state;
    enum { THREADS = 300 };
    tarc_archive *archive;
    tarc_writer *ended = run_short_threads(&archive, THREADS);
    assert_in_range(host.writes, 1, THREADS / 5);
    assert_int_equal(look(0).events, THREADS * EVENTS);
    assert_int_equal(tarc_writer_location(ended), TARC_NO_LOCATION);
    assert_int_equal(tarc_close(archive), TARC_OK);
    sighting seen = look(0);
    assert_true(seen.events == THREADS * EVENTS && seen.named && seen.problems == 0);
}

static void a_shared_write_that_fails_costs_no_event(void **state)
{
    (void)state;
    for (int failing = 1; failing <= 2; failing++) {
        tarc_archive *archive;
        host.failing_write = 0;
        run_short_threads(&archive, 3);
        host.failing_write = host.writes + failing;
        assert_int_equal(tarc_close(archive), TARC_OK);
        sighting seen = look(0);
        assert_true(seen.events == 3 * EVENTS && seen.named && seen.problems == 0);
        assert_int_equal(tarc_remove(ARCHIVE), TARC_OK);
    }
}

static bool first_location_has_ended(void)
{
    tarc_reader *reader;
    assert_int_equal(tarc_reader_open(ARCHIVE, &reader), TARC_OK);
    const tarc_location_info *location = tarc_reader_location(reader, 0);
    bool ended = location && location->closed;
    tarc_reader_close(reader);
    return ended;
}

static void a_short_thread_is_soon_seen_to_have_ended(void **state)
{
    (void)state;
    tarc_archive *archive;
    host.haste = HASTE;
    run_short_threads(&archive, 1);
    host.name = "reader";
    EVENTUALLY(first_location_has_ended());
    assert_int_equal(tarc_close(archive), TARC_OK);
}

static int start(void **state)
{
    (void)state;
    struct timespec now;
    __real_clock_gettime(CLOCK_MONOTONIC, &now);
    began = now.tv_sec * SECOND;
    host.is_networked = true;
    return unsetenv("TARC_STAGE") || unsetenv("TARC_SYNC");
}

/* This also clears away the rosters of killed processes. */
static int finish(void **state)
{
    (void)state;
    tarc_end_leases(ARCHIVE);
    return 0;
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, start, finish)

int main(int argc, char **argv)
{
    const struct CMUnitTest cases[] = {
        CASE(a_local_file_system_gets_no_thread_and_no_lease),
        CASE(never_and_a_stage_in_memory_turn_it_off),
        CASE(a_close_leaves_nothing_behind),
        CASE(the_checkpoint_stays_until_its_events_are_synced_elsewhere),
        CASE(another_host_sees_events_with_their_names),
        CASE(a_silence_has_its_true_length),
        CASE(a_lease_runs_out_or_is_ended),
        CASE(any_process_renews_the_lease_for_all),
        CASE(a_stage_counts_only_if_its_host_outlived_the_process),
        CASE(the_checkpoint_stays_small),
        CASE(one_cpu_has_less_to_publish_unless_it_asks),
        CASE(a_child_and_a_signal_do_not_disturb_it),
        CASE(the_process_ends_with_the_last_of_its_own_threads),
        CASE(a_refused_stage_goes_to_the_node),
        CASE(a_stage_that_is_refused_everywhere_is_still_published),
        CASE(a_full_disk_is_no_refusal),
        CASE(short_threads_share_their_writes),
        CASE(a_shared_write_that_fails_costs_no_event),
        CASE(a_short_thread_is_soon_seen_to_have_ended)};
    return RUN_UNIT_TESTS(cases, argc, argv);
}
