/* Heat spreads through a plate that is cut into strips, one for each MPI rank. The ranks trace
 * their regions, messages, collectives and a counter into one archive.
 *
 *     mpicc heat.c $(pkg-config --cflags --libs tarc-mpi) -o heat
 *     mpirun -n 4 ./heat heat.tarc
 */
#include <stdio.h>
#include <string.h>
#include <tarc/mpi.h>

enum { ROWS = 64, COLUMNS = 256, STEPS = 100, STEPS_BETWEEN_CHECKS = 10, TAG = 7 };

/* Rows 0 and ROWS + 1 are copies of the neighbours' edges. */
static double strip[ROWS + 2][COLUMNS];

static struct {
    tarc_writer *writer;
    tarc_id world, solve, exchange, relax, check, residual;
} trace;

static void start_tracing(tarc_archive *archive)
{
    /* Ranks need not agree on ids: equal definitions become one when the archive is closed. */
    trace.world = tarc_world(archive);
    trace.solve = tarc_region(archive, "solve");
    trace.exchange = tarc_region(archive, "exchange edges");
    trace.relax = tarc_region(archive, "relax");
    trace.check = tarc_region(archive, "check convergence");
    trace.residual = tarc_counter(archive, "residual", "K");
    trace.writer = tarc_thread_writer(archive);
}

/* A send is recorded before it starts, and a receive after it ends. */
static void shift(int row_out, int to, int row_in, int from)
{
    if (to != MPI_PROC_NULL)
        tarc_send(trace.writer, trace.world, to, TAG, sizeof strip[0]);
    MPI_Sendrecv(strip[row_out], COLUMNS, MPI_DOUBLE, to, TAG, strip[row_in], COLUMNS, MPI_DOUBLE,
                 from, TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (from != MPI_PROC_NULL)
        tarc_receive(trace.writer, trace.world, from, TAG, sizeof strip[0]);
}

static void exchange_edges(int rank, int size)
{
    int above = rank > 0 ? rank - 1 : MPI_PROC_NULL;
    int below = rank < size - 1 ? rank + 1 : MPI_PROC_NULL;
    tarc_enter(trace.writer, trace.exchange);
    shift(1, above, ROWS + 1, below);
    shift(ROWS, below, 0, above);
    tarc_leave(trace.writer, trace.exchange);
}

/* One Jacobi step. Returns the largest rise in temperature. */
static double relax(void)
{
    static double before[ROWS + 2][COLUMNS];
    double largest = 0;
    tarc_enter(trace.writer, trace.relax);
    memcpy(before, strip, sizeof strip);
    for (int y = 1; y <= ROWS; y++) {
        for (int x = 1; x < COLUMNS - 1; x++) {
            strip[y][x] =
                (before[y - 1][x] + before[y + 1][x] + before[y][x - 1] + before[y][x + 1]) / 4;
            if (strip[y][x] - before[y][x] > largest)
                largest = strip[y][x] - before[y][x];
        }
    }
    tarc_leave(trace.writer, trace.relax);
    return largest;
}

static double largest_of_all(double mine)
{
    double largest;
    tarc_enter(trace.writer, trace.check);
    tarc_collective_begin(trace.writer);
    MPI_Allreduce(&mine, &largest, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    tarc_collective_end(trace.writer, trace.world, TARC_COLLECTIVE_OP_ALLREDUCE, TARC_NO_RANK,
                        sizeof mine, sizeof largest);
    tarc_count(trace.writer, trace.residual, largest);
    tarc_leave(trace.writer, trace.check);
    return largest;
}

static void solve(int rank, int size)
{
    double residual = 0;
    tarc_enter(trace.writer, trace.solve);
    for (int y = 1; y <= ROWS; y++)
        strip[y][0] = 100; /* the hot side */
    for (int step = 1; step <= STEPS; step++) {
        exchange_edges(rank, size);
        double change = relax();
        if (step % STEPS_BETWEEN_CHECKS == 0)
            residual = largest_of_all(change);
    }
    tarc_leave(trace.writer, trace.solve);
    if (rank == 0)
        printf("%d steps on %d ranks; the residual is %.4f K\n", STEPS, size, residual);
}

int main(int argc, char **argv)
{
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);

    /* Open and close are collective, and give every rank the same status and message. */
    tarc_archive *archive;
    tarc_options options = {.creator = "heat example"};
    tarc_status status =
        tarc_mpi_open(argc > 1 ? argv[1] : "heat.tarc", MPI_COMM_WORLD, &options, &archive);
    if (status == TARC_OK) {
        start_tracing(archive);
        solve(rank, size);
        status = tarc_close(archive);
    }
    if (status != TARC_OK && rank == 0)
        fprintf(stderr, "heat: %s\n", tarc_error_message());
    MPI_Finalize();
    return status != TARC_OK;
}
