/* Usage: library_calls SCENARIO ARCHIVE. libtarc's writing calls, from awkward places. */
#include "small_stack.h"
#include "support/shelter.h"

#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <tarc/tarc.h>

static const char *path;
static tarc_archive *archive;
static tarc_status opened, closed;
static long allocator_calls;

#ifndef WITH_ADDRESS_SANITIZER
#include "own_allocator.h"

static void in_allocator(void)
{
    allocator_calls++;
}
#endif

static const char *numbered(char name[8], unsigned number)
{
    for (int i = 0; i < 7; i++, number /= 10)
        name[i] = (char)('0' + number % 10);
    name[7] = '\0';
    return name;
}

static void open_archive(void)
{
    opened = tarc_open(path, NULL, &archive);
}

static void record_everything(void)
{
    static uint32_t ranks[1];
    static char long_name[40000];
    tarc_writer *writer = tarc_thread_writer(archive);
    tarc_writer *device = tarc_writer_open(
        archive, tarc_location(archive, "device", TARC_LOCATION_TYPE_ACCELERATOR_STREAM));
    tarc_id group = tarc_communicator(archive, "alone", (tarc_key){1, 0}, ranks, 1);
    tarc_id world = tarc_world(archive), counter = tarc_process_counter(archive, "load", "");
    tarc_attribute size = {tarc_attribute_name(archive, "size", TARC_TYPE_UINT64), TARC_TYPE_UINT64,
                           1};
    tarc_string(archive, memset(long_name, 'x', sizeof long_name - 1));
    tarc_set_property(archive, "purpose", "a test");
    tarc_device_sync(device, 1000000000, 0, tarc_now(device));
    for (unsigned step = 0; step < 10000; step++) {
        char name[8];
        tarc_id region = tarc_region(archive, numbered(name, step % 2000));
        tarc_enter(writer, region);
        tarc_span span = tarc_span_begin(archive, region);
        tarc_send(writer, world, 0, step, 8);
        tarc_receive(writer, world, 0, step, 8);
        tarc_collective_begin(writer);
        tarc_collective_end(writer, group, TARC_COLLECTIVE_OP_BARRIER, TARC_NO_RANK, 0, 0);
        tarc_count(writer, counter, step * 0.25);
        tarc_span_end(archive, span);
        tarc_leave(writer, region);
        tarc_task_create(writer, step, TARC_NO_TASK, region);
        tarc_task_resume(writer, step);
        tarc_task_end(writer, step);
        tarc_enter_with(device, region, &size, 1);
        tarc_leave(device, region);
    }
    tarc_writer_flush(writer);
    tarc_writer_close(device);
}

static void close_archive(void)
{
    closed = tarc_close(archive);
}

static size_t larger(size_t left, size_t right)
{
    return left > right ? left : right;
}

/* Prints the bytes of stack, the allocator's calls while recording and in all, and the result. */
static void measure(void)
{
    long at_start = allocator_calls;
    size_t used = run_on_stack(SMALL_STACK, open_archive);
    long when_open = allocator_calls;
    used = larger(used, run_on_stack(SMALL_STACK, record_everything));
    long when_recorded = allocator_calls;
    used = larger(used, run_on_stack(SMALL_STACK, close_archive));
    printf("%zu %ld %ld %s\n", used, when_recorded - when_open, allocator_calls - at_start,
           tarc_status_name(opened ? opened : closed));
}

static tarc_writer *handlers_writer;
static volatile sig_atomic_t handled, refused;

static void define_and_record(int signal_number)
{
    char name[8];
    tarc_id region = tarc_region(archive, numbered(name, (unsigned)(signal_number + handled++)));
    refused += region == TARC_NO_ID;
    if (region != TARC_NO_ID && tarc_enter(handlers_writer, region) == TARC_OK)
        tarc_leave(handlers_writer, region);
}

/* Prints the calls that were recorded, and those that were refused. */
static void signals(void)
{
    enum { SIGNALS = 1000 };
    open_archive();
    handlers_writer =
        tarc_writer_open(archive, tarc_location(archive, "samples", TARC_LOCATION_TYPE_CPU_THREAD));
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = define_and_record}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
    unsigned calls = 0;
    for (char name[8]; handled < SIGNALS; calls++) {
        tarc_id region = tarc_region(archive, numbered(name, calls % 5000));
        tarc_enter(tarc_thread_writer(archive), region);
        tarc_leave(tarc_thread_writer(archive), region);
    }
    signal(SIGALRM, SIG_IGN);
    close_archive();
    printf("%u %d %s\n", calls + handled - refused, refused, tarc_status_name(closed));
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    path = argv[2];
    if (strcmp(argv[1], "full_disk") == 0)
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){70000, 70000});
    if (strcmp(argv[1], "signals") == 0)
        signals();
    else
        measure();
    return 0;
}
