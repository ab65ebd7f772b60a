// Usage: guards_on_small_stack ARCHIVE. Prints the bytes of stack that the C++ interface has used,
// and how often it has allocated. The names are too long to fit inside a std::string.
#include "small_stack.h"

#include <cstdio>
#include <tarc/tarc.hpp>

static const char *path;
static int allocations;

void *operator new(size_t size)
{
    allocations++;
    return malloc(size);
}

void operator delete(void *memory) noexcept
{
    free(memory);
}

static void record()
{
    tarc::archive trace(path);
    tarc::attribute<int> step(trace, "the number of the step");
    tarc::stream device(trace, "a queue of the device");
    for (int i = 0; i < 10000; i++) {
        tarc_id region =
            trace.region(i % 2 ? "a step with an odd number" : "a step with an even number");
        tarc::scope plain(trace, region), numbered(trace, region, {step(i)});
        tarc::span waiting(trace, region);
        trace.create_task(i, region);
        tarc::running_task task(trace, i);
        trace.count(trace.counter("the load of the queue"), i);
        device.record(region, tarc_now(device), tarc_now(device) + 1);
    }
}

int main(int, char **argv)
{
    path = argv[1];
    size_t used = run_on_stack(SMALL_STACK, record);
    std::printf("%zu %d\n", used, allocations);
}
