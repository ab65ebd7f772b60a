/* A library with a runtime of its own. A region that goes to another gets the sum wrong. */
#include <omp.h>

static int at_load;

static int run_team(void)
{
    int sum = 0;
#pragma omp parallel num_threads(3)
    {
#pragma omp critical
        sum += 1 + omp_get_thread_num();
#pragma omp barrier
    }
    return sum;
}

int add_members(void)
{
    return run_team() + at_load;
}

/* The loader holds its lock meanwhile. */
__attribute__((constructor)) static void work_at_load(void)
{
    at_load = run_team();
}
