/* Usage: scenarios NAME [ARGUMENT...] */
#include "scenarios.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

int rank, size;
char **arguments;

void check(int holds, const char *condition, const char *file, int line)
{
    if (holds)
        return;
    (void)fprintf(stderr, "%s:%d: rank %d: %s is false\n", file, line, rank, condition);
    MPI_Abort(WORLD, 70);
}

long number_argument(int index)
{
    return strtol(arguments[index], NULL, 10);
}

static void pass_round(int tag, MPI_Comm comm)
{
    int out = rank, in = -1;
    MPI_Request requests[2];
    MPI_Irecv(&in, 1, MPI_INT, (rank + size - 1) % size, tag, comm, &requests[0]);
    MPI_Isend(&out, 1, MPI_INT, (rank + 1) % size, tag, comm, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    CHECK(in == (rank + size - 1) % size);
}

static void ring(void)
{
    MPI_Wtime();
    for (int round = 0; round < 3; round++)
        pass_round(round, WORLD);
}

/* With pauses, so that the run is long enough for clocks to drift. */
static void slow_ring(void)
{
    for (int round = 0; round < 10; round++) {
        pass_round(round, WORLD);
        usleep(20000);
    }
}

static void late_barrier(void)
{
    if (rank == 1)
        usleep(200000);
    MPI_Barrier(WORLD);
}

static void pcontrol(void)
{
    MPI_Comm copy;
    pass_round(1, WORLD);
    MPI_Pcontrol(0);
    MPI_Comm_dup(WORLD, &copy);
    pass_round(2, WORLD);
    MPI_Pcontrol(1);
    pass_round(3, copy);
    MPI_Barrier(WORLD);
}

static void *work(void *comm)
{
    for (int round = 0; round < 20; round++) {
        MPI_Comm copy;
        MPI_Comm_dup(*(MPI_Comm *)comm, &copy);
        pass_round(round, copy);
        MPI_Comm_free(&copy);
    }
    return NULL;
}

static void threads(void)
{
    MPI_Comm comms[3];
    pthread_t workers[3];
    for (int index = 0; index < 3; index++)
        MPI_Comm_dup(WORLD, &comms[index]);
    for (int index = 0; index < 3; index++)
        CHECK(pthread_create(&workers[index], NULL, work, &comms[index]) == 0);
    for (int index = 0; index < 3; index++)
        pthread_join(workers[index], NULL);
}

static void print_class(const char *what, int code)
{
    MPI_Error_class(code, &code);
    if (rank == 0)
        printf("%s %d\n", what, code);
}

/* Prints what must not change under the tracer. */
static void errors(void)
{
    int data[4] = {0}, flag;
    MPI_Comm comm;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Comm_dup(WORLD, &comm);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    print_class("rank", MPI_Send(data, 1, MPI_INT, size, 0, comm));
    print_class("tag", MPI_Send(data, 1, MPI_INT, 0, -5, comm));
    print_class("count", MPI_Isend(data, -1, MPI_INT, 0, 0, comm, &request));
    print_class("type", MPI_Send(data, 1, MPI_DATATYPE_NULL, 0, 0, comm));
    print_class("root", MPI_Bcast(data, 1, MPI_INT, size, comm));
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    print_class("comm", MPI_Barrier(MPI_COMM_NULL));
    print_class("requests", MPI_Waitall(-1, &request, MPI_STATUSES_IGNORE));
    if (rank == 1)
        MPI_Send(data, 4, MPI_INT, 0, 7, comm);
    if (rank == 0)
        print_class("truncated", MPI_Recv(data, 1, MPI_INT, 1, 7, comm, MPI_STATUS_IGNORE));
    request = MPI_REQUEST_NULL;
    for (int round = 0; round < 100000; round++) { /* enough for the tracer to write frames */
        errno = EDOM;
        MPI_Test(&request, &flag, MPI_STATUS_IGNORE);
        CHECK(errno == EDOM);
    }
}

static void forks(void)
{
    pass_round(1, WORLD);
    pid_t child = fork();
    if (child == 0) {
        MPI_Comm_rank(WORLD, &rank);
        _exit(5);
    }
    int status = 0;
    CHECK(waitpid(child, &status, 0) == child && WEXITSTATUS(status) == 5);
    pass_round(2, WORLD);
}

/* Rank 0 polls in vain for a message that the other sends only when told to. */
static void polls(void)
{
    int value = 0, flag = 0;
    MPI_Request request;
    if (rank == 1) {
        MPI_Recv(&value, 1, MPI_INT, 0, 1, WORLD, MPI_STATUS_IGNORE);
        MPI_Send(&value, 1, MPI_INT, 0, 2, WORLD);
        return;
    }
    MPI_Irecv(&value, 1, MPI_INT, 1, 2, WORLD, &request);
    for (int round = 0; round < 1000; round++) {
        MPI_Test(&request, &flag, MPI_STATUS_IGNORE);
        MPI_Iprobe(MPI_ANY_SOURCE, 3, WORLD, &flag, MPI_STATUS_IGNORE);
    }
    MPI_Send(&flag, 1, MPI_INT, 1, 1, WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

/* More at once than the tracer keeps spare, and completed in another order than they began. */
static void many_requests(void)
{
    enum { COUNT = 3000 };
    static MPI_Request receives[COUNT], sends[COUNT];
    static int values[COUNT];
    for (int round = 0; round < 2; round++) {
        for (int tag = 0; tag < COUNT; tag++)
            MPI_Irecv(&values[tag], 1, MPI_INT, rank, tag, WORLD, &receives[tag]);
        for (int tag = 0; tag < COUNT; tag++)
            MPI_Isend(&size, 1, MPI_INT, rank, tag, WORLD, &sends[tag]);
#if MPI_VERSION * 10 + MPI_SUBVERSION >= 41
        for (int done = 0; !done;)
            MPI_Request_get_status_all(COUNT / 2, receives, &done, MPI_STATUSES_IGNORE);
#endif
        for (int tag = COUNT - 1; tag >= 0; tag--)
            MPI_Wait(&receives[tag], MPI_STATUS_IGNORE);
        MPI_Waitall(COUNT, sends, MPI_STATUSES_IGNORE);
    }
}

static void aborts(void)
{
    pass_round(1, WORLD);
    MPI_Barrier(WORLD);
    if (rank == 0)
        MPI_Abort(WORLD, 9);
    MPI_Barrier(WORLD);
}

/* From here on, every write to a file fails. */
static void full_disk(void)
{
    CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){0, 0}) == 0);
    for (int round = 0; round < 200000; round++)
        MPI_Comm_rank(WORLD, &rank);
    pass_round(1, WORLD);
}

static int dismiss_servers(MPI_Comm comm, int key, void *value, void *context)
{
    for (int server = 1; rank == 0 && server < size; server++)
        MPI_Send(&rank, 1, MPI_INT, server, 9, WORLD);
    return (int)number_argument(2);
}

/* The others reach MPI_Finalize only after a message that rank 0 sends from inside it. */
static void last_word(void)
{
    int key;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, dismiss_servers, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
    if (rank > 0)
        MPI_Recv(&key, 1, MPI_INT, 0, 9, WORLD, MPI_STATUS_IGNORE);
}

static const struct {
    const char *name;
    void (*run)(void);
} scenarios[] = {{"ring", ring},
                 {"slow_ring", slow_ring},
                 {"late_barrier", late_barrier},
                 {"pcontrol", pcontrol},
                 {"threads", threads},
                 {"errors", errors},
                 {"forks", forks},
                 {"polls", polls},
                 {"many_requests", many_requests},
                 {"aborts", aborts},
                 {"last_word", last_word},
                 {"full_disk", full_disk},
                 {"messages", messages},
                 {"callbacks", callbacks},
                 {"unwaited_sends", unwaited_sends},
                 {"one_at_a_time", one_at_a_time},
                 {"threads_with_many", threads_with_many},
                 {"roots_between_groups", roots_between_groups},
                 {"huge_message", huge_message},
                 {"collectives", collectives},
                 {"communicators", communicators},
                 {"churn", churn},
                 {"windows", windows},
                 {"files", files},
                 {"spawn", spawn},
                 {"spawned", spawned},
                 {"failed_spawn", failed_spawn}};

int main(int argc, char **argv)
{
    size_t index = 0, count = sizeof scenarios / sizeof *scenarios;
    while (argc > 1 && index < count && strcmp(scenarios[index].name, argv[1]) != 0)
        index++;
    if (argc < 2 || index == count)
        return 2;
    arguments = argv;
    int level = MPI_THREAD_MULTIPLE;
    if (scenarios[index].run == threads || scenarios[index].run == threads_with_many)
        MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
    else
        MPI_Init(&argc, &argv);
    CHECK(level == MPI_THREAD_MULTIPLE);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    scenarios[index].run();
    MPI_Finalize();
    if (rank == 0)
        printf("%s ended\n", scenarios[index].name);
    return 0;
}
