/* Prints the nanoseconds that an empty construct takes in a team of OMP_NUM_THREADS. A batch is
 * long enough to include compressing and writing, and the best one counts. */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BATCHES = 5 };

/* So that the compiler keeps an empty construct. */
#define NOTHING __asm__ volatile("")

static void regions(int count)
{
    for (int i = 0; i < count; i++) {
#pragma omp parallel
        NOTHING;
    }
}

static void barriers(int count)
{
#pragma omp parallel
    for (int i = 0; i < count; i++) {
#pragma omp barrier
    }
}

static void tasks(int count)
{
#pragma omp parallel
    for (int i = 0; i < count; i++) {
#pragma omp task if (0)
        NOTHING;
    }
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    int count = (int)strtol(argv[2], NULL, 10) / BATCHES;
    void (*run)(int) = strcmp(argv[1], "parallel") == 0  ? regions
                       : strcmp(argv[1], "barrier") == 0 ? barriers
                                                         : tasks;
    double best = 0;
    for (int batch = 0; batch < BATCHES; batch++) {
        double began = omp_get_wtime();
        run(count);
        double seconds = omp_get_wtime() - began;
        best = batch == 0 || seconds < best ? seconds : best;
    }
    printf("%f\n", 1e9 * best / count);
    return 0;
}
