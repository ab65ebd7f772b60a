/* Uses all of <tarc/tarc.hpp>: guards PATH */
#include <cstdio>
#include <stdexcept>
#include <tarc/tarc.hpp>
#include <thread>
#include <vector>

static const uint64_t parent = UINT64_MAX - 1, child = UINT64_C(1) << 40;

static void record(const tarc::archive &trace)
{
    try {
        tarc::scope outer(trace, trace.region("outer"));
        tarc::scope inner(trace.thread_writer(), trace.region("inner"));
        tarc_count(trace.thread_writer(), trace.counter("load", "%"), 12.5);
        throw std::runtime_error("passes through both");
    } catch (const std::runtime_error &) {
        tarc_task_create(trace.thread_writer(), parent, TARC_NO_TASK, trace.region("parent"));
    }
    {
        tarc::running_task turn(trace, parent);
        turn.create_child(child, trace.region("child"));
        turn.suspend();
    }
    std::thread([&] {
        for (uint64_t task : {child, parent})
            tarc::running_task turn(trace, task);
    }).join();

    std::vector<tarc::stream> streams;
    streams.emplace_back(trace, "first");
    streams.emplace_back(trace, "second");
    streams[0] = std::move(streams[1]);
    uint64_t now = tarc_now(trace.thread_writer());
    streams[0].record(trace.region("kernel"), now, now + 1);
}

int main(int, char **argv)
{
    tarc::archive trace;
    trace = tarc::archive(argv[1]);
    if (trace.status() != TARC_OK)
        std::printf("untraced: %s\n", tarc_error_message());
    record(trace);
    tarc::stream outlives(trace, "outlives the close");
    tarc::scope unfinished(trace, trace.region("close"));
    tarc::running_task turn(trace, 0);
    return trace.close() == TARC_OK && outlives.record(0, 1, 2) != TARC_OK ? 0 : 1;
}
