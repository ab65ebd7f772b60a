/* Four threads count primes. Each gets a writer of its own, and records without a lock. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <tarc/tarc.h>

enum { THREADS = 4, BLOCKS = 200, BLOCK_SIZE = 1000 };

static atomic_int next_block, primes;

static bool is_prime(int number)
{
    for (int divisor = 2; divisor * divisor <= number; divisor++)
        if (number % divisor == 0)
            return false;
    return number > 1;
}

static void *work(void *archive)
{
    /* Any thread may define things, and the same name gives the same id. */
    tarc_id worker = tarc_region(archive, "worker");
    tarc_id search = tarc_region(archive, "search block");
    tarc_id density = tarc_counter(archive, "primes in block", "primes");
    tarc_writer *writer = tarc_thread_writer(archive); /* closed when this thread ends */

    tarc_enter(writer, worker);
    for (int block; (block = next_block++) < BLOCKS;) {
        int found = 0;
        tarc_enter(writer, search);
        for (int i = 0; i < BLOCK_SIZE; i++)
            found += is_prime(block * BLOCK_SIZE + i);
        tarc_count(writer, density, found);
        tarc_leave(writer, search);
        primes += found;
    }
    tarc_leave(writer, worker);
    return NULL;
}

static int fail(const char *message)
{
    fprintf(stderr, "threads: %s\n", message);
    return 1;
}

int main(int argc, char **argv)
{
    tarc_archive *archive;
    tarc_options options = {.creator = "threads example"};
    if (tarc_open(argc > 1 ? argv[1] : "threads.tarc", &options, &archive) != TARC_OK)
        return fail(tarc_error_message());

    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) {
        int error = pthread_create(&threads[i], NULL, work, archive);
        if (error)
            return fail(strerror(error));
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);

    printf("%d primes below %d\n", primes, BLOCKS * BLOCK_SIZE);
    return tarc_close(archive) == TARC_OK ? 0 : fail(tarc_error_message());
}
