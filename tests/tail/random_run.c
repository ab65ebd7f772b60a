/* random_run ARCHIVE SEED STEPS ENDING
 *
 * Plays all ranks and threads of a random job, the same one for a seed. It ends with "close", with
 * "hang", in which rank 0 polls for long and nobody closes, or "never". Bits of the seed choose: */
#include "witness.h"

#include <string.h>

enum { THREADED = 1, NUMBERED_COLLECTIVES = 2, IN_ORDER = 4, OPENMP_TASKS = 8 };
enum { RANKS = 3, THREADS = 3, TAGS = 3, TASKS = 6, REQUESTS = 12, DEEPEST = 64 };

typedef struct {
    const char *names[DEEPEST];
    size_t depth;
} stack;

typedef struct {
    uint64_t id; /* 0 if there is none */
    bool runs;
    stack saved;
} task;

typedef struct {
    uint64_t sent, posted, open;
} channel;

typedef struct {
    bool open, sends;
    uint32_t peer, tag;
    uint64_t number;
} request;

typedef enum { FREE, RECEIVING, WAITING, SENDING, MEETING } doing;

typedef struct {
    struct rank *rank;
    tarc_writer *writer;
    stack calls;
    task *task;
    size_t base;
    doing doing;
    uint32_t peer, tag;
    bool hangs;
} thread;

typedef struct rank {
    tarc_archive *archive;
    uint32_t number;
    thread threads[THREADS];
    task tasks[TASKS];
    request requests[REQUESTS];
    uint64_t entered; /* collectives */
} rank;

static rank ranks[RANKS];
static channel channels[RANKS][RANKS][TAGS];
static uint64_t seed, state, now, tasks_made, threads_made;

static uint32_t below(uint32_t limit)
{
    return random_below(&state, limit);
}

static void emit(const thread *own, uint32_t kind, const uint64_t *fields)
{
    now += 1 + below(300);
    check(tarc_write(own->writer, &(tarc_event){now, .kind = kind, .fields = fields}));
}

#define EMIT(own, kind, ...) emit(own, TARC_EVENT_##kind, (uint64_t[]){__VA_ARGS__})

static uint64_t world(const thread *own)
{
    return tarc_world(own->rank->archive);
}

static void enter(thread *own, const char *name)
{
    own->calls.names[own->calls.depth++] = name;
    EMIT(own, ENTER, tarc_region(own->rank->archive, name));
}

static void leave(thread *own)
{
    EMIT(own, LEAVE, tarc_region(own->rank->archive, own->calls.names[--own->calls.depth]));
}

static void testify(const thread *own)
{
    uint64_t digest = 0;
    for (size_t i = 0; i < own->calls.depth; i++)
        digest = digest_with(digest, own->calls.names[i]);
    EMIT(own, PARAMETER_UNSIGNED_INT, TARC_NO_ID, digest);
}

static void resume_task(thread *own, task *chosen)
{
    if (chosen->runs)
        return;
    if (chosen->id == 0) {
        chosen->id = ++tasks_made;
        if (seed & OPENMP_TASKS)
            EMIT(own, THREAD_TASK_CREATE, world(own), 0, chosen->id);
        else
            EMIT(own, TASK_CREATE, chosen->id, TARC_NO_TASK, TARC_NO_ID);
    }
    if (seed & OPENMP_TASKS)
        EMIT(own, THREAD_TASK_SWITCH, world(own), 0, chosen->id);
    else
        EMIT(own, TASK_RESUME, chosen->id);
    own->task = chosen;
    own->base = own->calls.depth;
    for (size_t i = 0; i < chosen->saved.depth; i++)
        own->calls.names[own->calls.depth++] = chosen->saved.names[i];
    chosen->runs = true;
}

static void stop_task(thread *own, bool ends)
{
    task *stopped = own->task;
    while (ends && own->calls.depth > own->base)
        leave(own);
    if (ends && seed & OPENMP_TASKS)
        EMIT(own, THREAD_TASK_COMPLETE, world(own), 0, stopped->id);
    else if (seed & OPENMP_TASKS)
        EMIT(own, THREAD_TASK_SWITCH, world(own), 0, 0);
    else
        emit(own, ends ? TARC_EVENT_TASK_END : TARC_EVENT_TASK_SUSPEND, &stopped->id);
    *stopped = (task){ends ? 0 : stopped->id, .saved.depth = own->calls.depth - own->base};
    memcpy(stopped->saved.names, own->calls.names + own->base,
           stopped->saved.depth * sizeof(char *));
    own->calls.depth = own->base;
    own->task = NULL;
    own->base = 0;
}

static void begin_thread(thread *own, rank *process)
{
    char name[32];
    snprintf(name, sizeof name, "thread %u", (unsigned)threads_made++);
    uint64_t location = tarc_location(process->archive, name, TARC_LOCATION_TYPE_CPU_THREAD);
    *own = (thread){process, .writer = tarc_writer_open(process->archive, location)};
    enter(own, "main");
}

static void end_thread(thread *own)
{
    if (own->task)
        stop_task(own, true);
    while (own->calls.depth > 0)
        leave(own);
    check(tarc_writer_close(own->writer));
}

static channel *channel_of(const thread *own, bool sends, uint32_t peer, uint32_t tag)
{
    return sends ? &channels[own->rank->number][peer][tag]
                 : &channels[peer][own->rank->number][tag];
}

static void start_request(thread *own, size_t id)
{
    request *made = &own->rank->requests[id];
    if (made->open)
        return;
    *made = (request){true, below(2), below(RANKS), below(TAGS), 0};
    channel *line = channel_of(own, made->sends, made->peer, made->tag);
    enter(own, made->sends ? "MPI_Isend" : "MPI_Irecv");
    made->number = made->sends ? line->sent++ : line->posted++;
    line->open += !made->sends;
    if (made->sends)
        EMIT(own, MPI_ISEND, made->peer, world(own), made->tag, made->number, id);
    else
        EMIT(own, MPI_IRECV_REQUEST, id);
    leave(own);
}

static void end_request(thread *own, size_t id, bool may_cancel)
{
    request *ended = &own->rank->requests[id];
    channel *line = channel_of(own, ended->sends, ended->peer, ended->tag);
    uint64_t *own_side = ended->sends ? &line->sent : &line->posted;
    bool cancels = may_cancel && !(seed & IN_ORDER) && ended->number + 1 == *own_side &&
                   ended->number >= (ended->sends ? line->posted : line->sent);
    bool is_next = !(seed & IN_ORDER) || ended->number == line->posted - line->open;
    if (!ended->open || (!cancels && !ended->sends && (ended->number >= line->sent || !is_next)))
        return;
    *own_side -= cancels;
    line->open -= !ended->sends;
    ended->open = false;
    if (cancels)
        EMIT(own, MPI_REQUEST_CANCELLED, id);
    else if (ended->sends)
        EMIT(own, MPI_ISEND_COMPLETE, id);
    else
        EMIT(own, MPI_IRECV, ended->peer, world(own), ended->tag, ended->number, id);
}

static void send_one(thread *own, uint32_t peer, uint32_t tag)
{
    EMIT(own, MPI_SEND, peer, world(own), tag, channel_of(own, true, peer, tag)->sent++);
}

static bool receive_one(thread *own, uint32_t peer, uint32_t tag)
{
    channel *line = channel_of(own, false, peer, tag);
    if (line->sent <= line->posted || (seed & IN_ORDER && line->open > 0))
        return false;
    EMIT(own, MPI_RECV, peer, world(own), tag, line->posted++);
    return true;
}

/* Every third is a broadcast from rank 0, which only the root must have entered. */
static uint64_t operation_of(uint64_t ordinal)
{
    return ordinal % 3 ? TARC_COLLECTIVE_OP_BARRIER : TARC_COLLECTIVE_OP_BCAST;
}

static void begin_collective(thread *own)
{
    uint64_t ordinal = own->rank->entered++;
    enter(own, ordinal % 3 ? "MPI_Barrier" : "MPI_Bcast");
    EMIT(own, MPI_COLLECTIVE_BEGIN, 0);
    if (seed & NUMBERED_COLLECTIVES)
        EMIT(own, WAITS_FOR, TARC_WAIT_REASON_COLLECTIVE, world(own), UINT32_MAX, UINT32_MAX,
             operation_of(ordinal), ordinal);
    own->doing = MEETING;
}

static bool end_collective(thread *own)
{
    uint64_t ordinal = own->rank->entered - 1;
    for (size_t i = 0; i < (ordinal % 3 ? RANKS : 1); i++)
        if (ranks[i].entered <= ordinal)
            return false;
    EMIT(own, MPI_COLLECTIVE_END, operation_of(ordinal), world(own), 0, 0, 0);
    return true;
}

static void go_on(thread *own, bool gives_up)
{
    if (own->doing == MEETING
            ? !end_collective(own)
            : own->doing == RECEIVING && !receive_one(own, own->peer, own->tag) && !gives_up)
        return;
    /* Two of the requests stay open for long. */
    for (size_t id = 0; own->doing == WAITING && id < REQUESTS; id++)
        if (below(id < 2 && !(seed & IN_ORDER) ? 200 : 2) == 0)
            end_request(own, id, below(4) == 0);
    leave(own);
    own->doing = FREE;
}

static void begin_mpi(thread *own, doing what)
{
    own->doing = what;
    own->peer = below(RANKS);
    own->tag = below(TAGS);
    enter(own, what == SENDING ? "MPI_Send" : what == RECEIVING ? "MPI_Recv" : "MPI_Waitall");
    if (what == SENDING)
        send_one(own, own->peer, own->tag);
    if (what == RECEIVING)
        EMIT(own, WAITS_FOR, TARC_WAIT_REASON_RECEIVE, world(own), own->peer, own->tag, 0, 0);
}

static void step(thread *own)
{
    bool is_main = own == own->rank->threads;
    uint32_t choice = below(1000);
    if (own->doing != FREE) {
        go_on(own, choice < 300);
    } else if (choice < 450) {
        /* Busier ranks have shorter tails. */
        for (uint32_t calls = 1 + 2 * own->rank->number; calls > 0; calls--)
            if (own->calls.depth > (own->task ? own->base : 1) &&
                (below(2) || own->calls.depth > own->base + 6))
                leave(own);
            else
                enter(own, functions[below(FUNCTIONS)]);
    } else if (choice < 550) {
        testify(own);
    } else if (choice < 570) {
        if (own->task)
            stop_task(own, below(8) == 0);
        else /* The first sleeps for long. */
            resume_task(own, &own->rank->tasks[below(50) ? 1 + below(TASKS - 1) : 0]);
    } else if (choice < 670) {
        start_request(own, below(REQUESTS));
    } else if (choice < 960) {
        begin_mpi(own, choice < 740 ? SENDING : choice < 880 ? RECEIVING : WAITING);
    } else if (is_main) {
        begin_collective(own);
    } else if (choice == 999 && below(2) == 0) {
        end_thread(own);
        begin_thread(own, own->rank);
    }
}

static size_t thread_count(void)
{
    return seed & THREADED ? THREADS : 1;
}

static bool finish_collectives(void)
{
    uint64_t most = 0;
    bool done = true;
    for (rank *at = ranks; at < ranks + RANKS; at++)
        most = at->entered > most ? at->entered : most;
    for (rank *at = ranks; at < ranks + RANKS; at++) {
        for (thread *own = at->threads; own < at->threads + thread_count(); own++)
            if (own->doing != FREE)
                go_on(own, true);
        if (at->threads->doing == FREE && at->entered < most)
            begin_collective(at->threads);
        done &= at->threads->doing == FREE;
    }
    return done;
}

static void finish(void)
{
    while (!finish_collectives())
        continue;
    for (uint32_t from = 0; from < RANKS; from++)
        for (uint32_t to = 0; to < RANKS * TAGS; to++)
            while (channels[from][to / TAGS][to % TAGS].sent <
                   channels[from][to / TAGS][to % TAGS].posted)
                send_one(ranks[from].threads, to / TAGS, to % TAGS);
    for (rank *at = ranks; at < ranks + RANKS; at++) {
        for (size_t id = 0; id < (size_t)REQUESTS * REQUESTS; id++)
            end_request(at->threads, id % REQUESTS, false);
        for (uint32_t from = 0; from < RANKS * TAGS; from++)
            while (receive_one(at->threads, from / TAGS, from % TAGS))
                continue;
        for (thread *own = at->threads; own < at->threads + thread_count(); own++)
            if (own->task)
                stop_task(own, true);
        for (task *left = at->tasks; left < at->tasks + TASKS; left++) {
            resume_task(at->threads, left);
            stop_task(at->threads, true);
        }
        for (thread *own = at->threads; own < at->threads + thread_count(); own++)
            end_thread(own);
        check(tarc_close(at->archive));
    }
}

static void wait_for_ever(thread *own, const char *call, uint32_t peer)
{
    enter(own, call);
    EMIT(own, WAITS_FOR, TARC_WAIT_REASON_RECEIVE, world(own), peer, TAGS, 0, 0);
    own->hangs = true;
}

static void hang(void)
{
    while (!finish_collectives())
        continue;
    wait_for_ever(ranks[1].threads, "MPI_Recv", 2);
    wait_for_ever(ranks[2].threads, "MPI_Recv", 1);
    thread *poller = ranks[0].threads;
    wait_for_ever(poller, "MPI_Test", 1);
    for (int i = 0; i < 60000; i++) {
        leave(poller);
        enter(poller, "MPI_Test");
    }
}

int main(int argc, char **argv)
{
    if (argc != 5)
        return 2;
    state = seed = strtoull(argv[2], NULL, 10);
    uint64_t steps = strtoull(argv[3], NULL, 10);
    bool hangs = strcmp(argv[4], "hang") == 0;
    for (uint32_t i = 0; i < RANKS; i++) {
        ranks[i].number = i;
        check(tarc_open(argv[1],
                        &(tarc_options){.rank = i,
                                        .size = RANKS,
                                        .join = true,
                                        .job = "random",
                                        .clock = TARC_CLOCK_CALLER},
                        &ranks[i].archive));
        for (size_t n = 0; n < thread_count(); n++)
            begin_thread(&ranks[i].threads[n], &ranks[i]);
    }
    for (uint64_t i = 0; i < steps || strcmp(argv[4], "never") == 0; i++) {
        thread *own = &ranks[below(RANKS)].threads[below((uint32_t)thread_count())];
        if (i == steps / 2)
            dprintf(STDOUT_FILENO, "half way\n");
        if (hangs && own == &ranks[0].threads[2] && !own->hangs && own->doing == FREE &&
            i > steps / 20)
            wait_for_ever(own, "MPI_Recv", 0);
        if (!own->hangs)
            step(own);
    }
    if (hangs)
        hang();
    else
        finish();
    _exit(0);
}
