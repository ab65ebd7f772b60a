/* A recursive HPX program, whose tasks wait and go on wherever a thread is free:
 * hpx_fibonacci PATH span|scope N [--hpx:...]. It prints the result, and how many waits moved. */
#include <atomic>
#include <cstdio>
#include <hpx/future.hpp>
#include <hpx/local/init.hpp>
#include <hpx/thread.hpp>
#include <sys/syscall.h>
#include <tarc/tarc.hpp>
#include <unistd.h>

static tarc::archive trace;
static tarc_id call_region, get_region, waiting_counter;
static std::atomic<uint64_t> last_task, waiting, moved;

template <class Guard> static long wait_for(hpx::future<long> &result)
{
    long before = syscall(SYS_gettid);
    Guard guard(trace, get_region);
    trace.count(waiting_counter, static_cast<double>(++waiting));
    long value = result.get();
    trace.count(waiting_counter, static_cast<double>(--waiting));
    moved += syscall(SYS_gettid) != before;
    return value;
}

template <class Guard> static long fibonacci(uint64_t task, int n)
{
    static const tarc::attribute<int> argument(trace, "n");
    Guard whole(trace, call_region, {argument(n)});
    if (n < 2)
        return n;
    hpx::future<long> parts[2];
    for (int i = 0; i < 2; i++) {
        uint64_t child = ++last_task;
        trace.create_task(child, call_region, task);
        trace.add_dependency(task, child);
        parts[i] = hpx::async(fibonacci<Guard>, child, n - 1 - i);
    }
    long first = wait_for<Guard>(parts[0]);
    return first + wait_for<Guard>(parts[1]);
}

int main(int argc, char **argv)
{
    trace = tarc::archive(argv[1]);
    call_region = trace.region("fibonacci");
    get_region = trace.region("get");
    waiting_counter = trace.process_counter("waiting tasks");
    auto start = std::string(argv[2]) == "span" ? fibonacci<tarc::span> : fibonacci<tarc::scope>;
    int status = hpx::local::init(
        [&] {
            trace.create_task(0, call_region);
            long result = hpx::async(start, 0, std::stoi(argv[3])).get();
            std::printf("%ld %lu\n", result, moved.load());
            return hpx::local::finalize();
        },
        argc, argv);
    return status != 0 || trace.status() != TARC_OK || trace.close() != TARC_OK;
}
