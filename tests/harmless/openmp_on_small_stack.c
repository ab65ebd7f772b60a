/* Prints the bytes of stack that the thread which meets these constructs has used. */
#include "small_stack.h"

#include <stdio.h>

static long sum;

static void constructs(void)
{
    for (int step = 0; step < 100; step++) {
#pragma omp parallel num_threads(2)
        for (int i = 0; i < 100; i++) {
#pragma omp critical
            sum++;
#pragma omp task if (0)
            __asm__ volatile("");
        }
    }
}

int main(void)
{
    printf("%zu\n", run_on_stack(SMALL_STACK, constructs));
    return sum != 2 * 100 * 100;
}
