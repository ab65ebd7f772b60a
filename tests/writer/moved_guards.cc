/* C++ guards that end somewhere else than they began: moved_guards SCENARIO PATH */
#include <atomic>
#include <map>
#include <memory>
#include <tarc/tarc.hpp>
#include <thread>
#include <ucontext.h>
#include <vector>

using open_scope = std::unique_ptr<tarc::scope>;

/* The first thread records on while the second ends its guards. */
static void race(tarc::archive &trace)
{
    const size_t calls = 1000000;
    tarc_id moved = trace.region("moved"), stays = trace.region("stays");
    std::vector<open_scope> guards;
    while (guards.size() < calls)
        guards.emplace_back(new tarc::scope(trace, moved));
    std::atomic<bool> ready(false);
    std::thread second([&] {
        ready = true;
        guards.clear();
    });
    while (!ready)
        std::this_thread::yield();
    for (size_t call = 0; call < calls; call++)
        tarc::scope inside(trace, stays);
    second.join();
}

/* So many writers come and go that the memory of the first thread's is some stream's in the end. */
static void first_thread_ended(tarc::archive &trace)
{
    open_scope by_archive, by_writer;
    tarc_writer *first = nullptr;
    std::thread([&] {
        first = trace.thread_writer();
        by_archive.reset(new tarc::scope(trace, trace.region("by archive")));
        by_writer.reset(new tarc::scope(first, trace.region("by writer")));
    }).join();
    tarc::stream heir(trace, "heir");
    while (heir != first)
        heir = tarc::stream(trace, "heir");
    by_writer.reset();
    by_archive.reset();
}

static ucontext_t fiber, worker;
static tarc::archive *fiber_trace;

static void task_body()
{
    tarc::archive &trace = *fiber_trace;
    tarc_id region = trace.region("waits");
    {
        tarc::running_task ended(trace, 1), suspended(trace, 2);
        tarc::scope inside(trace, region);
        swapcontext(&fiber, &worker);
        ended.create_child(3, region);
        suspended.suspend();
    }
    setcontext(&worker);
}

static void run_fiber()
{
    swapcontext(&worker, &fiber);
}

/* One function's guards on two threads, as in a runtime with user-level threads. */
static void switched(tarc::archive &trace)
{
    static char stack[1 << 20];
    fiber_trace = &trace;
    getcontext(&fiber);
    fiber.uc_stack.ss_sp = stack;
    fiber.uc_stack.ss_size = sizeof stack;
    makecontext(&fiber, task_body, 0);
    run_fiber();
    std::thread(run_fiber).join();
}

/* The next archive may well have the address of the one that was closed. */
static void after_close(tarc::archive &trace)
{
    std::string path = tarc_about(trace)->path;
    tarc::archive earlier(path + ".earlier");
    tarc::scope here(earlier, earlier.region("here"));
    open_scope moved(new tarc::scope(earlier, earlier.region("moved")));
    earlier.close();
    trace = tarc::archive(path + ".later");
    std::thread([&] { moved.reset(); }).join();
}

/* A writer that the caller hands over gets both events. */
static void lent(tarc::archive &trace)
{
    tarc_writer *own = trace.thread_writer();
    tarc::stream device(trace, "device");
    open_scope kernel(new tarc::scope(device, trace.region("kernel")));
    std::thread([&] {
        kernel.reset();
        tarc::scope inside(own, trace.region("borrowed"));
    }).join();
}

int main(int, char **argv)
{
    const std::map<std::string, void (*)(tarc::archive &)> scenarios = {
        {"race", race},
        {"first_thread_ended", first_thread_ended},
        {"switched", switched},
        {"after_close", after_close},
        {"lent", lent}};
    tarc::archive trace(argv[2]);
    scenarios.at(argv[1])(trace);
    return trace.status() != TARC_OK || trace.close() != TARC_OK;
}
