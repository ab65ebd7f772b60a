// Usage: guards_on_small_stack ARCHIVE. Prints the bytes of stack that the C++ interface has used.
#include "small_stack.h"

#include <cstdio>
#include <tarc/tarc.hpp>

static const char *path;

static void record()
{
    tarc::archive trace(path);
    tarc::attribute<int> step(trace, "step");
    tarc::stream device(trace, "device");
    for (int i = 0; i < 10000; i++) {
        tarc_id region = trace.region(i % 2 ? "odd" : "even");
        tarc::scope plain(trace, region), numbered(trace, region, {step(i)});
        tarc::span waiting(trace, region);
        trace.create_task(i, region);
        tarc::running_task task(trace, i);
        trace.count(trace.counter("load"), i);
        device.record(region, tarc_now(device), tarc_now(device) + 1);
    }
}

int main(int, char **argv)
{
    path = argv[1];
    std::printf("%zu\n", run_on_stack(SMALL_STACK, record));
}
