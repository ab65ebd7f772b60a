/* The shelter and tarc's own memory, as a library that is linked for them sees them. */
#include "support/shelter.h"
#include "../support/unit.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { BLOCKS = 300, STEPS = 2500, THREADS = 4 };

static int64_t combine(int8_t a, uint16_t b, int c, const uint32_t *d, bool e, int64_t f)
{
    errno = EIO;
    return a + b + c + (int64_t)*d + e + f;
}

static bool is_negative(int64_t value)
{
    return value < 0;
}

static void arguments_and_results_pass_and_errno_stays(void **state)
{
    (void)state;
    uint32_t large = UINT32_MAX;
    errno = EDOM;
    assert_true(SHELTERED(combine, -1, 60000, -60000, &large, true, INT64_MIN) ==
                INT64_MIN + UINT32_MAX);
    assert_int_equal(errno, EDOM);
    assert_true(SHELTERED(is_negative, -256) && !SHELTERED(is_negative, 256));
}

static volatile sig_atomic_t handled;

static void handle(int number)
{
    handled = number;
}

static bool raise_and_see(int number, bool deeper)
{
    if (deeper)
        SHELTERED(raise_and_see, number, false);
    raise(number);
    return handled;
}

static void a_signal_waits_until_the_thread_comes_out(void **state)
{
    (void)state;
    signal(SIGUSR1, handle);
    assert_false(SHELTERED(raise_and_see, SIGUSR1, true));
    assert_int_equal(handled, SIGUSR1);
}

typedef struct {
    unsigned char *bytes;
    size_t size;
    unsigned char filling;
} block;

static bool is_filled(const block *checked, size_t size)
{
    return size == 0 || (memcmp(checked->bytes, &checked->filling, 1) == 0 &&
                         memcmp(checked->bytes, checked->bytes + 1, size - 1) == 0);
}

static bool change(block *changed, unsigned *seed)
{
    size_t size = 1 + (size_t)rand_r(seed) % (2u << rand_r(seed) % 20), kept = 0;
    bool was_whole = is_filled(changed, changed->size);
    int way = rand_r(seed) % 3;
    if (way == 0) {
        changed->bytes = realloc(changed->bytes, size); // NOLINT(*realloc*): failure ends the test
        kept = size < changed->size ? size : changed->size;
    } else {
        free(changed->bytes);
        changed->bytes = way == 1 ? malloc(size) : calloc(size, 1);
        changed->filling = 0;
        kept = way == 1 ? 0 : size;
    }
    if (!changed->bytes || (uintptr_t)changed->bytes % 16 != 0 || !is_filled(changed, kept))
        return false;
    changed->filling = (unsigned char)rand_r(seed);
    memset(changed->bytes, changed->filling, changed->size = size);
    return was_whole;
}

/* Some steps are made outside, so that blocks of both kinds are changed in both places. */
static void *churn(void *first_seed)
{
    block blocks[BLOCKS] = {0};
    unsigned seed = (unsigned)(uintptr_t)first_seed;
    bool is_sound = true;
    for (int step = 0; step < STEPS && is_sound; step++) {
        block *next = &blocks[rand_r(&seed) % BLOCKS];
        is_sound = step % 8 ? SHELTERED(change, next, &seed) : change(next, &seed);
    }
    for (int i = 0; i < BLOCKS; i++)
        free(blocks[i].bytes);
    return (void *)(uintptr_t)is_sound;
}

static void blocks_keep_their_contents_on_many_threads(void **state)
{
    (void)state;
    pthread_t threads[THREADS];
    for (uintptr_t i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, churn, (void *)i);
    for (int i = 0; i < THREADS; i++) {
        void *is_sound;
        pthread_join(threads[i], &is_sound);
        assert_non_null(is_sound);
    }
}

static void only_its_own_blocks_are_taken_for_its_own(void **state)
{
    (void)state;
    for (size_t size = 0; size < 8 << 20; size = size * 2 + 1) {
        void *own = tarc_private_allocate(size, false), *foreign = malloc(size + 1);
        assert_true(tarc_private_owns(own) && !tarc_private_owns(foreign));
        free(foreign);
        tarc_private_free(own);
        assert_true(size < 1 << 20 || !tarc_private_owns(own));
    }
    assert_false(tarc_private_owns(NULL) || tarc_private_owns((void *)UINTPTR_MAX));
    assert_null(tarc_private_allocate(SIZE_MAX - 8, false));
    assert_int_equal(errno, ENOMEM);
}

static int by_high_half(const void *left, const void *right)
{
    return (int)(*(const uint32_t *)left >> 16) - (int)(*(const uint32_t *)right >> 16);
}

static void sorting_keeps_the_order_of_equals(void **state)
{
    (void)state;
    static uint32_t values[1000];
    unsigned seed = 1;
    for (size_t count = 1; count <= 1000; count += 1 + count / 2) {
        uint64_t sum = 0;
        for (size_t i = 0; i < count; i++)
            sum += values[i] = (uint32_t)rand_r(&seed) % 50 << 16 | (uint32_t)i;
        SHELTERED_VOID(qsort, &values[0], count, sizeof *values, by_high_half);
        for (size_t i = 0; i < count; sum -= values[i++])
            assert_true(i == 0 || values[i - 1] < values[i]);
        assert_int_equal(sum, 0);
    }
}

static void *allocate_until_stopped(void *is_stopped)
{
    while (!__atomic_load_n((bool *)is_stopped, __ATOMIC_RELAXED))
        tarc_private_free(tarc_private_allocate(1 << 20, false));
    return NULL;
}

static void a_child_can_allocate_whatever_other_threads_did(void **state)
{
    (void)state;
    bool is_stopped = false;
    void *inherited = tarc_private_allocate(100, false);
    pthread_t other;
    pthread_create(&other, NULL, allocate_until_stopped, &is_stopped);
    int status = 0;
    for (int i = 0; i < 30 && status == 0; i++) {
        if (fork() == 0) {
            tarc_private_free(inherited);
            _exit(tarc_private_allocate(100, true) == NULL);
        }
        wait(&status);
    }
    __atomic_store_n(&is_stopped, true, __ATOMIC_RELAXED);
    pthread_join(other, NULL);
    assert_int_equal(status, 0);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest cases[] = {
        cmocka_unit_test(arguments_and_results_pass_and_errno_stays),
        cmocka_unit_test(a_signal_waits_until_the_thread_comes_out),
        cmocka_unit_test(blocks_keep_their_contents_on_many_threads),
        cmocka_unit_test(only_its_own_blocks_are_taken_for_its_own),
        cmocka_unit_test(sorting_keeps_the_order_of_equals),
        cmocka_unit_test(a_child_can_allocate_whatever_other_threads_did)};
    return RUN_UNIT_TESTS(cases, argc, argv);
}
