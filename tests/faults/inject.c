/* Usage: inject DIRECTORY SCENE FAULT once|lasting STRIDE
 * Runs a scene once for every STRIDE-th call that can meet the fault, and checks what came of it.
 * Prints the number of runs, and how many of them ended in an error. */
#include "interpose.h"
#include "job.h"
#include "reading.h"
#include "sockets.h"
#include "specimen.h"

#include <dirent.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>

enum { DEADLINE_SECONDS = 60, EVENTS = 3000, RANKS = 3 };

static const char ARCHIVE[] = "new/a.tarc";

typedef struct {
    const char *name;
    tarc_options options;
    uint32_t ranks, faulty_rank;
    unsigned specimen; /* if set, the scene is one of reading that */
    bool is_networked, refuses_stage;
    bool reads_given; /* the scene is one of reading the archive that is there */
} scene;

static const scene scenes[] = {
    {"plain", {.buffer_bytes = 32768}, .ranks = 1},
    {"synced", {.buffer_bytes = 32768, .sync_ns = UINT64_MAX, .stage = "new/stages"}, .ranks = 1},
    {"helper", {.buffer_bytes = 4096, .helper_thread = true}, .ranks = 1},
    {"memory", {.buffer_bytes = 32768, .stage = "memory", .join = true}, .ranks = 1},
    {"tail", {.keep_last_bytes = 1 << 18, .durable = true}, .ranks = 1},
    {"root", {.durable = true}, .ranks = RANKS},
    {"leaf", {.durable = true}, .ranks = RANKS, .faulty_rank = RANKS - 1},
    {"published", {.buffer_bytes = 32768}, .ranks = 1, .is_networked = true},
    {"refused", {.sync_ns = UINT64_MAX}, .ranks = 1, .is_networked = true, .refuses_stage = true},
    {"shared", {.buffer_bytes = 32768, .files = TARC_FILES_PROCESS}, .ranks = 1},
    {"shared-helper",
     {.buffer_bytes = 4096, .helper_thread = true, .durable = true, .files = TARC_FILES_PROCESS},
     .ranks = 1},
    {"life", .options.join = true},
    {"read-shared", .specimen = SPECIMEN_NATIVE | SPECIMEN_SHARED},
    {"read-shared-unfinished", .specimen = SPECIMEN_NATIVE | SPECIMEN_SHARED | SPECIMEN_UNFINISHED},
    {"read-published", .reads_given = true},
    {"pack", .specimen = SPECIMEN_NATIVE | SPECIMEN_SHARED},
    {"read-tail", .specimen = SPECIMEN_DECLARED | SPECIMEN_TAIL},
    {"read-tail-unfinished", .specimen = SPECIMEN_DECLARED | SPECIMEN_TAIL | SPECIMEN_UNFINISHED},
    {"read-closed", .specimen = SPECIMEN_NATIVE | SPECIMEN_DECLARED},
    {"read-unfinished", .specimen = SPECIMEN_NATIVE | SPECIMEN_DECLARED | SPECIMEN_UNFINISHED}};

static sockets lines;

static int count_descriptors(void)
{
    DIR *directory = opendir("/proc/self/fd");
    REQUIRE(directory);
    int count = 0;
    while (readdir(directory))
        count++;
    closedir(directory);
    return count;
}

/* The thread's binding stays until the thread ends. */
static void run_rank(const scene *setting, uint32_t rank, ledger *book, fault *armed)
{
    tarc_collective collective = sockets_collective(&lines, rank);
    job_plan plan = {ARCHIVE, book, setting->options, rank, .events = EVENTS};
    plan.options.collective = setting->ranks > 1 ? &collective : NULL;
    seems_networked = setting->is_networked;
    refuses_inner_stage = setting->refuses_stage;
    alarm(DEADLINE_SECONDS);
    int descriptors = count_descriptors();
    int64_t allocations = live_allocations();
    fault_arm(rank == setting->faulty_rank ? armed : NULL);
    job_run(&plan);
    fault_arm(NULL);
    REQUIRE(live_allocations() <= allocations + 1);
    /* One that statx() cannot identify may be the program's by now, and is left open. */
    bool unidentified =
        armed->kind == FAULT_EIO && (armed->lasting || strcmp(armed->struck, "statx") == 0);
    REQUIRE(count_descriptors() == descriptors || unidentified);
    _exit(0);
}

/* Returns whether the job was killed. A launcher ends the other ranks when one dies. */
static bool run_job(const scene *setting, ledger *book, fault *armed)
{
    sockets_open(&lines, setting->ranks);
    pid_t ranks[RANKS] = {0};
    for (uint32_t rank = 0; rank < setting->ranks; rank++)
        if ((ranks[rank] = fork()) == 0)
            run_rank(setting, rank, book, armed);
    int status = wait_for(ranks[setting->faulty_rank]);
    bool killed = status == 128 + SIGKILL && armed->kind >= FAULT_KILL;
    REQUIRE(status == 0 || killed);
    for (uint32_t rank = 0; rank < setting->ranks; rank++) {
        if (rank == setting->faulty_rank)
            continue;
        REQUIRE(ranks[rank] > 0 && (!killed || kill(ranks[rank], SIGKILL) == 0));
        REQUIRE(wait_for(ranks[rank]) == 0 || killed);
    }
    sockets_close(&lines);
    return killed;
}

static bool is_harmless(const fault *armed)
{
    return armed->kind == FAULT_EINTR || armed->kind == FAULT_SHORT || !*armed->struck;
}

static void check_agreement(const scene *setting, const ledger *book)
{
    for (uint32_t rank = 1; rank < setting->ranks; rank++)
        REQUIRE(memcmp(&book->ranks[rank].open, &book->ranks[0].open, sizeof(outcome)) == 0 &&
                memcmp(&book->ranks[rank].close, &book->ranks[0].close, sizeof(outcome)) == 0);
}

static void check_cause(const outcome *result, const fault *armed)
{
    static const tarc_status statuses[FAULT_KINDS] = {[FAULT_ENOSPC] = TARC_ERROR_NO_SPACE,
                                                      [FAULT_EDQUOT] = TARC_ERROR_NO_SPACE,
                                                      [FAULT_EIO] = TARC_ERROR_IO,
                                                      [FAULT_EMFILE] = TARC_ERROR_IO,
                                                      [FAULT_ENOMEM] = TARC_ERROR_MEMORY};
    if (result->status != TARC_OK)
        tarc_set_error(result->status, 0, "%s", result->message);
    REQUIRE(result->status == TARC_OK || result->status == statuses[armed->kind]);
}

static void check_events(const scene *setting, const ledger *book, const fault *armed)
{
    const outcome *closed = &book->ranks[0].close;
    bool in_memory = setting->options.stage && strcmp(setting->options.stage, "memory") == 0;
    bool fine = closed->status == TARC_OK;
    audit_result found = audit(ARCHIVE, book, in_memory && !fine ? AUDIT_PREFIX : AUDIT_ENDED);
    uint64_t attempted = 0, reported = strtoull(closed->message, NULL, 10);
    for (size_t lane = 0; lane < MOST_LANES; lane++)
        attempted += book->lanes[lane].accepted + book->lanes[lane].refused;
    REQUIRE(attempted == 3 * EVENTS * setting->ranks && found.events + reported == attempted);
    REQUIRE(!fine || (found.complete && !book->names_were_refused));
    REQUIRE(reported == 0 || !found.complete);
    /* Storing the count takes a stage in a file, or a disk that works again. */
    REQUIRE(found.dropped == reported || (armed->lasting && in_memory));
}

static bool try_writing(const scene *setting, fault *armed)
{
    static ledger *book;
    book = book ? memset(book, 0, sizeof *book) : ledger_map(NULL);
    remove_tree("new");
    if (run_job(setting, book, armed)) {
        audit(ARCHIVE, book, AUDIT_KILLED);
        return true;
    }
    const outcome *opened = &book->ranks[0].open, *closed = &book->ranks[0].close;
    check_agreement(setting, book);
    check_cause(opened, armed);
    check_cause(closed, armed);
    if (opened->status == TARC_OK)
        check_events(setting, book, armed);
    else /* Clearing up takes calls that work, and an archive that others may join stays. */
        REQUIRE(access(ARCHIVE, F_OK) != 0 || armed->lasting || setting->options.join);
    return opened->status != TARC_OK || closed->status != TARC_OK;
}

static void define_much(tarc_archive *archive)
{
    static char long_text[40000];
    memset(long_text, 'x', sizeof long_text - 1);
    tarc_writer *writer = tarc_thread_writer(archive);
    tarc_set_property(archive, "name", "value");
    tarc_enter(writer, tarc_region(archive, long_text));
    tarc_count(writer, tarc_counter(archive, "counter", "unit"), 1.5);
    tarc_send(writer, tarc_world(archive), 0, 0, 8);
    tarc_send(writer, tarc_communicator(archive, "self", (tarc_key){1, 2}, (uint32_t[]){0}, 1), 0,
              0, 8);
    tarc_writer_close(writer);
}

/* All that can be done to an archive besides: it is made, joined, indexed and removed. */
static bool try_life(const scene *setting, fault *armed)
{
    static uint64_t all_definitions;
    tarc_archive *archive = NULL;
    tarc_reader *reader;
    remove_tree("new");
    fault_arm(all_definitions > 0 ? armed : NULL);
    outcome result = {tarc_create(ARCHIVE, "", ""), ""};
    if (result.status == TARC_OK)
        result.status = tarc_open(ARCHIVE, &setting->options, &archive);
    if (archive) {
        define_much(archive);
        if ((result.status = tarc_close(archive)) == TARC_OK)
            result.status = tarc_reindex(ARCHIVE);
    }
    snprintf(result.message, sizeof result.message, "%s", tarc_error_message());
    fault_arm(NULL);
    check_cause(&result, armed);
    if (!archive)
        return true;
    MUST(tarc_reader_open(ARCHIVE, &reader));
    tarc_summary found = *tarc_reader_summary(reader);
    tarc_reader_close(reader);
    REQUIRE(found.events + found.dropped_events == 4);
    if (all_definitions == 0) {
        all_definitions = found.definitions;
        return try_life(setting, armed);
    }
    REQUIRE(result.status != TARC_OK || (found.complete && found.definitions == all_definitions));

    /* A removal that fails can be done again, unless only the empty directory is left. */
    fault_arm(armed);
    bool removed = tarc_remove(ARCHIVE) == TARC_OK;
    fault_arm(NULL);
    REQUIRE(removed || rmdir(ARCHIVE) == 0 || tarc_remove(ARCHIVE) == TARC_OK);
    REQUIRE(access(ARCHIVE, F_OK) != 0);
    return result.status != TARC_OK || !removed;
}

/* A reader fails with the cause, or reads what it reads without the fault. */
static bool try_reading(const scene *setting, fault *armed)
{
    static reading truth;
    const unsigned flags = READING_CHECKS | READING_SEEKS;
    if (!truth.events) {
        if (setting->specimen)
            specimen_write(ARCHIVE, setting->specimen, 2, 6);
        truth = reading_take(ARCHIVE, flags);
        REQUIRE(truth.status == TARC_OK && truth.event_count > 0);
    }
    int descriptors = count_descriptors();
    int64_t allocations = live_allocations();
    fault_arm(armed);
    reading taken = reading_take(ARCHIVE, flags);
    fault_arm(NULL);
    REQUIRE(count_descriptors() == descriptors && live_allocations() == allocations);
    outcome result = {taken.status, ""};
    snprintf(result.message, sizeof result.message, "%s", tarc_error_message());
    check_cause(&result, armed);
    bool noticed = taken.status != TARC_OK;
    REQUIRE(noticed || readings_agree(&taken, &truth));
    REQUIRE(taken.damage == 0);
    reading_free(&taken);
    return noticed;
}

/* Packing and reading in place fail with the cause, or give what the directory gives. */
static bool try_packing(const scene *setting, fault *armed)
{
    static reading truth;
    if (!truth.events) {
        specimen_write(ARCHIVE, setting->specimen, 2, 6);
        truth = reading_take(ARCHIVE, READING_CHECKS);
    }
    unlink("a.zip");
    int64_t allocations = live_allocations();
    fault_arm(armed);
    reading taken = {.status = specimen_pack(ARCHIVE, "a.zip")};
    if (taken.status == TARC_OK)
        taken = reading_take("a.zip", READING_CHECKS);
    fault_arm(NULL);
    outcome result = {taken.status, ""};
    snprintf(result.message, sizeof result.message, "%s", tarc_error_message());
    check_cause(&result, armed);
    REQUIRE(live_allocations() == allocations);
    REQUIRE(taken.status != TARC_OK || (taken.damage == 0 && readings_agree(&taken, &truth)));
    reading_free(&taken);
    return result.status != TARC_OK;
}

static fault *current;

static void name_the_run(int number)
{
    dprintf(STDERR_FILENO, "the fault was in call %" PRIu64 ", to %s\n", // NOLINT
            current->call, current->struck);
    signal(number, SIG_DFL);
}

int main(int argc, char **argv)
{
    static const char *const kinds[] = {"none",   "ENOSPC", "EDQUOT", "EIO",  "EMFILE",
                                        "ENOMEM", "EINTR",  "short",  "kill", "torn"};
    REQUIRE(argc == 6 && chdir(argv[1]) == 0 && setenv("TARC_STAGE", "", 1) == 0);
    const scene *setting = scenes;
    while (strcmp(setting->name, argv[2]) != 0)
        REQUIRE(++setting < scenes + COUNT_OF(scenes));
    if (setting->options.stage)
        setenv("TARC_STAGE", setting->options.stage, 1);
    fault_kind kind = 0;
    while (strcmp(kinds[kind], argv[3]) != 0)
        REQUIRE(++kind < FAULT_KINDS);
    current = mmap(NULL, sizeof(fault), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    REQUIRE(current != MAP_FAILED);
    signal(SIGABRT, name_the_run);
    uint64_t runs = 0, errors = 0, stride = number_of(argv[5]);
    for (uint64_t call = scramble(kind + (uint64_t)(setting - scenes)) % stride;; call += stride) {
        *current = (fault){kind, call, strcmp(argv[4], "lasting") == 0, 0, ""};
        bool failed = (strcmp(setting->name, "pack") == 0          ? try_packing
                       : setting->specimen || setting->reads_given ? try_reading
                       : setting->ranks                            ? try_writing
                                                                   : try_life)(setting, current);
        REQUIRE(!failed || !is_harmless(current));
        if (!*current->struck)
            break;
        runs++;
        errors += failed;
    }
    printf("%" PRIu64 " %" PRIu64 "\n", runs, errors);
    return 0;
}
