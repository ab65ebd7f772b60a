/* What gcc 4.2 made of a parallel region with a nestable lock, which had 8 bytes then. */
#include <omp.h>

void GOMP_parallel_start(void (*function)(void *), void *data, unsigned threads);
void GOMP_parallel_end(void);

void old_init(void *lock), old_set(void *lock), old_unset(void *lock);
__asm__(".symver old_init, omp_init_nest_lock@OMP_1.0\n"
        ".symver old_set, omp_set_nest_lock@OMP_1.0\n"
        ".symver old_unset, omp_unset_nest_lock@OMP_1.0");

typedef struct shared {
    long lock, neighbour;
    int sum;
} shared;

static void add_own_number(void *data)
{
    shared *all = data;
    old_set(&all->lock);
    all->sum += 1 + omp_get_thread_num();
    old_unset(&all->lock);
}

int main(void)
{
    shared all = {.neighbour = 42};
    old_init(&all.lock);
    for (int round = 0; round < 2; round++) {
        GOMP_parallel_start(add_own_number, &all, 3);
        add_own_number(&all);
        GOMP_parallel_end();
    }
    return all.sum == 12 && all.neighbour == 42 ? 0 : 1;
}
