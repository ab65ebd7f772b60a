/* Built with -finstrument-functions: C++ functions that are first called inside the allocator. */
#include <cstdio>
#include <cstdlib>
#include <unistd.h>

extern "C" void *__libc_malloc(size_t size);

namespace pool
{
static volatile bool is_armed, is_locked;

__attribute__((noinline)) void refill()
{
}
__attribute__((noinline)) void tally()
{
}
} // namespace pool

extern "C" __attribute__((no_instrument_function)) void *malloc(size_t size)
{
    if (pool::is_locked)
        _exit(9); /* a real one would wait for ever */
    if (pool::is_armed) {
        pool::is_locked = true;
        pool::refill();
        pool::tally();
        pool::is_locked = pool::is_armed = false;
    }
    return __libc_malloc(size);
}

int main()
{
    pool::is_armed = true;
    void *volatile block = malloc(1);
    free(block);
    return 0;
}
