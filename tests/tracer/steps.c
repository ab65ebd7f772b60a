/* Usage: steps STEP... Does what its arguments say, in order. Built with -DWITH_MPI it is linked
 * with an MPI. It finds the tracer's functions at run time, as Python does.
 *
 *   +NAME, -NAME    enters or leaves a region          visit N    N visits to "busy"
 *   thread N        the same on a thread that ends     count      samples a counter
 *   fork            the child goes on, and the parent after it     pause      sleeps
 *   kill, _exit, exit, exec ARGUMENT..., stop          ways to end
 *   init, ring, finalize                               MPI
 *   hidden          starts and ends MPI by its PMPI_ names */
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

static void (*enter)(const char *), (*leave)(const char *);
static void (*count)(const char *, const char *, double);

static void *visit(void *times)
{
    for (long left = strtol(times, NULL, 10); left > 0; left--) {
        enter("busy");
        leave("busy");
    }
    return NULL;
}

static void visit_on_thread(char *times)
{
    pthread_t thread;
    pthread_create(&thread, NULL, visit, times);
    pthread_join(thread, NULL);
}

static void wait_for_child(void)
{
    int status = 0;
    pid_t child = fork();
    if (child != 0 && (waitpid(child, &status, 0) != child || status != 0))
        abort();
}

static void take_mpi_step(const char *step)
{
#ifdef WITH_MPI
    int rank, size;
    if (strcmp(step, "init") == 0) {
        MPI_Init(NULL, NULL);
    } else if (strcmp(step, "ring") == 0) {
        MPI_Comm_rank(MPI_COMM_WORLD, &rank);
        MPI_Comm_size(MPI_COMM_WORLD, &size);
        MPI_Sendrecv_replace(&size, 1, MPI_INT, (rank + 1) % size, 0, (rank + size - 1) % size, 0,
                             MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    } else if (strcmp(step, "finalize") == 0) {
        MPI_Finalize();
    } else if (strcmp(step, "hidden") == 0) {
        PMPI_Init(NULL, NULL);
        PMPI_Finalize();
    }
#endif
    (void)step;
}

int main(int argc, char **argv)
{
    enter = dlsym(RTLD_DEFAULT, "tarc_app_enter");
    leave = dlsym(RTLD_DEFAULT, "tarc_app_leave");
    count = dlsym(RTLD_DEFAULT, "tarc_app_count");
    for (char **step = argv + 1; step < argv + argc && strcmp(*step, "stop") != 0; step++) {
        if (**step == '+' || **step == '-')
            (**step == '+' ? enter : leave)(*step + 1);
        else if (strcmp(*step, "visit") == 0)
            visit(*++step);
        else if (strcmp(*step, "thread") == 0)
            visit_on_thread(*++step);
        else if (strcmp(*step, "count") == 0)
            count("speed", "m/s", 2.5);
        else if (strcmp(*step, "fork") == 0)
            wait_for_child();
        else if (strcmp(*step, "kill") == 0)
            (void)raise(SIGKILL);
        else if (strcmp(*step, "pause") == 0)
            sleep(60);
        else if (strcmp(*step, "_exit") == 0)
            _exit(0);
        else if (strcmp(*step, "exit") == 0)
            exit(0);
        else if (strcmp(*step, "exec") == 0)
            execv(step[1], step + 1);
        else
            take_mpi_step(*step);
    }
    return 0;
}
