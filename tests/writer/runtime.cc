/* What a task runtime records: runtime SCENARIO PATH */
#include <chrono>
#include <csignal>
#include <cstdio>
#include <deque>
#include <map>
#include <mutex>
#include <sys/mman.h>
#include <tarc/tarc.hpp>
#include <thread>
#include <ucontext.h>
#include <vector>

static std::string path;

static void attributes()
{
    tarc::archive trace(path);
    tarc::attribute<int> offset(trace, "offset");
    tarc::attribute<uint64_t> guid(trace, "guid");
    tarc::attribute<float> load(trace, "load");
    tarc::attribute<std::string> label(trace, "label");
    tarc_id region = trace.region("call");
    {
        tarc::scope inside(trace, region, {offset(-3), guid(UINT64_MAX), load(0.5f)});
        tarc::span waiting(trace, region, {label("a \"b\"")});
        waiting.end({offset(4)});
    }
    const tarc_attribute one = guid(1), two = guid(2);
    tarc_enter_with(trace.thread_writer(), region, &one, 1);
    tarc_leave_with(trace.thread_writer(), region, &two, 1);
}

static ucontext_t fiber, worker;
static tarc::archive *fiber_trace;

static void wait_in_spans()
{
    tarc::archive &trace = *fiber_trace;
    tarc_span plain = tarc_span_begin(trace, trace.region("plain"));
    {
        tarc::span guard(trace, trace.region("guard"));
        swapcontext(&fiber, &worker);
        tarc_span_end(trace, plain);
    }
    setcontext(&worker);
}

static void run_fiber()
{
    swapcontext(&worker, &fiber);
}

static void make_fiber(tarc::archive &trace, void (*body)(), size_t stack_bytes)
{
    const size_t fence = 1 << 20;
    auto *memory = static_cast<char *>(
        mmap(nullptr, fence + stack_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    mprotect(memory + fence, stack_bytes, PROT_READ | PROT_WRITE);
    fiber_trace = &trace;
    getcontext(&fiber);
    fiber.uc_stack.ss_sp = memory + fence;
    fiber.uc_stack.ss_size = stack_bytes;
    makecontext(&fiber, body, 0);
}

/* One function begins its spans on a thread that has ended when it goes on. */
static void switched()
{
    tarc::archive trace(path);
    make_fiber(trace, wait_in_spans, 1 << 20);
    std::thread(run_fiber).join();
    std::thread(run_fiber).join();
}

static void use_everything()
{
    tarc::archive &trace = *fiber_trace;
    tarc::attribute<std::string> label(trace, "label");
    uint64_t device_now = 0;
    tarc::device_stream device(trace, "device", 1000, [&] { return device_now; });
    for (uint64_t task = 0; task < 30000; task++) {
        tarc::span waiting(trace, trace.region("wait"), {label(task % 2 ? "odd" : "even")});
        trace.count(trace.process_counter("tasks"), 1);
        trace.add_dependency(task, task + 1);
        device.sync([&] { return device_now += 10; });
    }
    tarc_device_sync(device, 0, 0, 0);
    setcontext(&worker);
}

static void small_stack()
{
    tarc::archive trace(path);
    make_fiber(trace, use_everything, 8192);
    run_fiber();
}

static void moved()
{
    tarc::archive trace(path), failed(path);
    tarc::span never_begun, untraced(failed, failed.region("untraced"));
    tarc::span held(trace, trace.region("first"));
    held = tarc::span(trace, trace.region("second"));
    tarc::span taken(std::move(held));
    taken.end();
    taken.end();
    tarc::span late(trace, trace.region("outlives the archive"));
    trace.close();
}

/* Each thread ends spans that others began. The last few stay open. */
static void hand_around(tarc::archive &trace, std::deque<tarc::span> &open, int spans_each)
{
    std::mutex lock;
    std::vector<std::thread> threads(3);
    tarc_id region = trace.region("handed on");
    for (std::thread &thread : threads)
        thread = std::thread([&] {
            for (int i = 0; i < spans_each; i++) {
                tarc::span next(trace, region), oldest;
                std::lock_guard<std::mutex> held(lock);
                open.push_back(std::move(next));
                if (open.size() > 50) {
                    oldest = std::move(open.front());
                    open.pop_front();
                }
            }
        });
    for (std::thread &thread : threads)
        thread.join();
}

static void busy()
{
    tarc::archive trace(path);
    tarc::span whole(trace, trace.region("whole"));
    std::deque<tarc::span> open;
    hand_around(trace, open, 10000);
    hand_around(trace, open, 40000);
}

static void killed()
{
    tarc::archive trace(path);
    std::deque<tarc::span> open;
    hand_around(trace, open, 50000);
    std::raise(SIGKILL);
}

static void forgetful()
{
    tarc::archive trace(path);
    tarc_id forgotten = trace.region("forgotten"), ended = trace.region("ended");
    for (int i = 0; i < 2000; i++) {
        tarc::span around(trace, ended);
        for (int j = 0; j < 1000; j++)
            tarc_span_begin(trace, forgotten);
    }
}

static void counters_and_tasks()
{
    tarc::archive trace(path);
    tarc_id own = trace.counter("queue"), region = trace.region("task");
    trace.create_task(1, region);
    trace.create_task(2, region, 1);
    trace.create_task(3, region);
    trace.add_dependency(3, 2);
    for (uint64_t task : {2, 3})
        std::thread([&] {
            tarc::running_task turn(trace, task);
            turn.depends_on(9);
            trace.count(own, static_cast<double>(task));
            trace.count(trace.process_counter("memory", "B"), 10.0 * static_cast<double>(task));
        }).join();
}

static uint64_t host_now;

/* Its clock should count 25 a microsecond. It is 1,000 ppm fast, and after 2 s as much slow. */
static uint64_t device_at(uint64_t time)
{
    const uint64_t turn = 2000000000, origin = UINT64_C(1) << 60;
    return origin + time / 40 + (time < turn ? time : 2 * turn - time) / 40000;
}

static void drifting_device()
{
    tarc_options options = {};
    options.clock = TARC_CLOCK_CALLER;
    options.now = [](void *) { return host_now; };
    tarc::archive trace(path, options);
    auto read_clock = [] { return device_at(host_now); };
    host_now = 1000000000;
    tarc::device_stream corrected(trace, "corrected", 25000000, read_clock);
    tarc::device_stream nominal(trace, "nominal", 25000000, read_clock);
    for (uint64_t begin = 800000000; begin < 3000000000; begin += 1000000000)
        for (const tarc::device_stream *stream : {&corrected, &nominal})
            stream->record(trace.region("kernel"), device_at(begin), device_at(begin + 40000000));
    for (host_now = 2000000000; host_now <= 3000000000; host_now += 1000000000)
        corrected.sync(read_clock);
    tarc_device_sync(corrected, 25000000, device_at(3000000000) + 25, 3000500000); /* jitter */
    std::raise(SIGKILL);
}

static void device_beside_cycles()
{
    using std::chrono::steady_clock;
    tarc_options options = {};
    options.clock = TARC_CLOCK_CYCLES;
    tarc::archive trace(path, options);
    auto microseconds = [] {
        return static_cast<uint64_t>(steady_clock::now().time_since_epoch().count()) / 1000;
    };
    tarc::device_stream device(trace, "device", 1000000, microseconds);
    tarc::scope launch(trace, trace.region("launch"));
    uint64_t begin = microseconds() + 30000;
    std::this_thread::sleep_for(std::chrono::milliseconds(110));
    device.record(trace.region("kernel"), begin, begin + 50000);
    device.sync(microseconds);
}

static void device_mistakes()
{
    tarc::archive trace(path);
    tarc::stream device(trace, "device");
    const uint64_t readings[][2] = {{0, 5}, {1000, 5000}, {2000, 6000}, {1000, 4000}};
    for (const uint64_t *reading : readings)
        std::puts(tarc_device_sync(device, reading[0], reading[1], 7) ? tarc_error_message()
                                                                      : "ok");
    std::printf("%d\n", static_cast<int>(tarc_device_time(device, 0)));
}

int main(int, char **argv)
{
    const std::map<std::string, void (*)()> scenarios = {
        {"attributes", attributes},
        {"switched", switched},
        {"small_stack", small_stack},
        {"moved", moved},
        {"busy", busy},
        {"killed", killed},
        {"forgetful", forgetful},
        {"counters_and_tasks", counters_and_tasks},
        {"drifting_device", drifting_device},
        {"device_beside_cycles", device_beside_cycles},
        {"device_mistakes", device_mistakes}};
    path = argv[2];
    scenarios.at(argv[1])();
}
