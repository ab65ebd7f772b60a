#include "base/host.h"

#include "base/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>
#include <uuid/uuid.h>
#include <xxhash.h>

#if defined(__x86_64__)
#define CYCLE_CLOCK_SOURCE "tsc\n"
#elif defined(__aarch64__)
#define CYCLE_CLOCK_SOURCE "arch_sys_counter\n"
#else
#define CYCLE_CLOCK_SOURCE "none known\n"
#endif

enum { SAMPLE_TRIES = 5 };

static uint64_t read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * NANOSECONDS_PER_SECOND + (uint64_t)now.tv_nsec;
}

uint64_t clock_monotonic(void *unused)
{
    (void)unused;
    return read_clock(CLOCK_MONOTONIC);
}

uint64_t clock_realtime(void)
{
    return read_clock(CLOCK_REALTIME);
}

uint64_t clock_cycles(void *unused)
{
    (void)unused;
#if defined(__x86_64__)
    return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
    uint64_t cycles;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(cycles));
    return cycles;
#else
    return 0;
#endif
}

size_t read_kernel_text(const char *path, char *text, size_t size)
{
    int descriptor = descriptor_open(path, O_RDONLY);
    ssize_t got = descriptor < 0 ? 0 : TEMP_FAILURE_RETRY(read(descriptor, text, size - 1));
    if (descriptor >= 0)
        descriptor_close(descriptor);
    text[got > 0 ? got : 0] = '\0';
    return got > 0 ? (size_t)got : 0;
}

bool clock_cycles_trusted(void)
{
    char source[32] = "";
    read_kernel_text("/sys/devices/system/clocksource/clocksource0/current_clocksource", source,
                     sizeof source);
    return strcmp(source, CYCLE_CLOCK_SOURCE) == 0;
}

/* Reads one clock between two readings of another. The narrowest try was not interrupted. */
static void sample(uint64_t (*outer)(void *), clockid_t inner, uint64_t *outer_time,
                   uint64_t *inner_time)
{
    uint64_t narrowest = 0;
    for (int i = 0; i < SAMPLE_TRIES; i++) {
        uint64_t before = outer(NULL);
        uint64_t between = read_clock(inner);
        uint64_t width = outer(NULL) - before;
        if (i > 0 && width >= narrowest)
            continue;
        narrowest = width;
        *outer_time = before + width / 2;
        *inner_time = between;
    }
}

void clock_sample(uint64_t *cycles, uint64_t *nanoseconds)
{
    sample(clock_cycles, CLOCK_MONOTONIC, cycles, nanoseconds);
}

uint64_t clock_epoch(void)
{
    uint64_t monotonic = 0, realtime = 0;
    sample(clock_monotonic, CLOCK_REALTIME, &monotonic, &realtime);
    return realtime - monotonic;
}

uint64_t clock_boot_date(void)
{
    return clock_realtime() - read_clock(CLOCK_BOOTTIME);
}

uint64_t clock_domain(void)
{
    struct {
        char host[HOST_NAME_BYTES], boot[64], namespace_offsets[128];
    } facts = {0};
    host_name(facts.host);
    read_kernel_text("/proc/sys/kernel/random/boot_id", facts.boot, sizeof facts.boot);
    read_kernel_text("/proc/self/timens_offsets", facts.namespace_offsets,
                     sizeof facts.namespace_offsets);
    return XXH3_64bits(&facts, sizeof facts);
}

void host_name(char name[HOST_NAME_BYTES])
{
    memset(name, 0, HOST_NAME_BYTES);
    gethostname(name, HOST_NAME_BYTES - 1);
}

tarc_key random_key(void)
{
    tarc_key key;
    return getentropy(&key, sizeof key) == 0 ? key : random_uuid();
}

/* uuid_generate_random() would reseed and draw from the program's random() and rand(). So the UUID
 * is that of a name which is itself random, or where the kernel gives no entropy, unique. */
tarc_key random_uuid(void)
{
    static atomic_uint_least64_t made;
    struct {
        uint64_t entropy[2], domain, time, pid, number;
    } name = {.time = clock_realtime(), .pid = (uint64_t)getpid(), .number = made++};
    if (getentropy(name.entropy, sizeof name.entropy) != 0)
        name.domain = clock_domain();
    uuid_t uuid;
    uuid_generate_sha1(uuid, (const uuid_t){0}, (const char *)&name, sizeof name);
    tarc_key key;
    memcpy(&key, uuid, sizeof key);
    return key;
}
