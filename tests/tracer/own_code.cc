// Built with -finstrument-functions, and linked with the tracer.
#define OMPI_SKIP_MPICXX
#define MPICH_SKIP_MPICXX
#include <mpi.h>
#include <pthread.h>
#include <tarc/app.h>
#include <unistd.h>

namespace solver
{
struct Grid {
    template <typename Number> Number relax(Number value, int)
    {
        MPI_Barrier(MPI_COMM_WORLD);
        return value;
    }
};
} // namespace solver

static void fail(MPI_Comm *, int *code, ...)
{
    throw int(*code);
}

static void spin()
{
    usleep(100);
}

// It is still running when MPI ends.
static void *background(void *started)
{
    tarc_app_enter("background");
    pthread_barrier_wait(static_cast<pthread_barrier_t *>(started));
    for (;;)
        spin();
}

static bool catches_an_error()
{
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(fail, &handler);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    try {
        MPI_Comm_call_errhandler(MPI_COMM_WORLD, MPI_ERR_OTHER);
    } catch (int) {
        return true;
    }
    return false;
}

int main()
{
    static pthread_barrier_t started;
    pthread_t thread;
    tarc_app_enter("set-up");
    MPI_Init(nullptr, nullptr);
    tarc_app_leave("set-up");
    pthread_barrier_init(&started, nullptr, 2);
    pthread_create(&thread, nullptr, background, &started);
    pthread_barrier_wait(&started);

    tarc_app_enter("sleep");
    usleep(200000);
    tarc_app_enter("never left");
    tarc_app_leave("sleep");
    tarc_app_leave("never entered");
    bool caught = catches_an_error();
    tarc_app_count("residual", "m/s", solver::Grid().relax(0.25, 1));
    MPI_Finalize();
    return !caught;
}
