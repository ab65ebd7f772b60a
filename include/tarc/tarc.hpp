/* tarc for C++11 and later: handles that close themselves, and scope guards. Nothing here throws.
 * The classes convert to the C handles, so all of <tarc/tarc.h> works on them.
 * Names are also taken as they are, since a std::string may call the program's allocator. */
#ifndef TARC_TARC_HPP
#define TARC_TARC_HPP

#include <initializer_list>
#include <string>
#include <tarc/tarc.h>
#include <type_traits>
#include <utility>

namespace tarc
{

/* One that failed to open records nothing, so that the program can run on untraced. */
class archive
{
  public:
    archive() noexcept = default;

    explicit archive(const char *path, const tarc_options &options = {}) noexcept
        : status_(tarc_open(path, &options, &handle_))
    {
    }

    explicit archive(const std::string &path, const tarc_options &options = {}) noexcept
        : archive(path.c_str(), options)
    {
    }

    archive(archive &&other) noexcept : handle_(other.handle_), status_(other.status_)
    {
        other.handle_ = nullptr;
    }

    /* Closes the archive that this one held. */
    archive &operator=(archive &&other) noexcept
    {
        archive taken(std::move(other));
        std::swap(handle_, taken.handle_);
        status_ = taken.status_;
        return *this;
    }

    ~archive()
    {
        tarc_close(handle_);
    }

    /* The result of opening; tarc_error_message() has the cause. */
    tarc_status status() const noexcept
    {
        return status_;
    }

    /* For the result, which the destructor cannot give. No thread may be recording. Guards and
     * streams that are still alive record nothing more. */
    tarc_status close() noexcept
    {
        tarc_archive *handle = handle_;
        handle_ = nullptr;
        return tarc_close(handle);
    }

    tarc_id region(const char *name) const noexcept
    {
        return tarc_region(handle_, name);
    }

    tarc_id region(const std::string &name) const noexcept
    {
        return tarc_region(handle_, name.c_str());
    }

    tarc_id counter(const char *name, const char *unit = "") const noexcept
    {
        return tarc_counter(handle_, name, unit);
    }

    tarc_id counter(const std::string &name, const std::string &unit = "") const noexcept
    {
        return tarc_counter(handle_, name.c_str(), unit.c_str());
    }

    tarc_id process_counter(const char *name, const char *unit = "") const noexcept
    {
        return tarc_process_counter(handle_, name, unit);
    }

    tarc_id process_counter(const std::string &name, const std::string &unit = "") const noexcept
    {
        return tarc_process_counter(handle_, name.c_str(), unit.c_str());
    }

    /* These three record on the calling thread. */
    tarc_status count(tarc_id counter, double value) const noexcept
    {
        return tarc_count(thread_writer(), counter, value);
    }

    tarc_status create_task(uint64_t task, tarc_id region,
                            uint64_t parent = TARC_NO_TASK) const noexcept
    {
        return tarc_task_create(thread_writer(), task, parent, region);
    }

    tarc_status add_dependency(uint64_t task, uint64_t needed) const noexcept
    {
        return tarc_task_depend(thread_writer(), task, needed);
    }

    tarc_writer *thread_writer() const noexcept
    {
        return tarc_thread_writer(handle_);
    }

    operator tarc_archive *() const noexcept
    {
        return handle_;
    }

  private:
    tarc_archive *handle_ = nullptr;
    tarc_status status_ = TARC_OK;
};

/* Names a number or a std::string that calls can carry: attribute<int> n(trace, "n"), then n(7). */
template <class Value> class attribute
{
    static_assert(std::is_arithmetic<Value>::value || std::is_same<Value, std::string>::value,
                  "an attribute is a number or a std::string");

  public:
    attribute(tarc_archive *trace, const char *name) noexcept
        : trace_(trace), id_(tarc_attribute_name(trace, name, type()))
    {
    }

    attribute(tarc_archive *trace, const std::string &name) noexcept
        : attribute(trace, name.c_str())
    {
    }

    /* Each different text becomes a definition, for which the archive must still be open. */
    tarc_attribute operator()(const Value &value) const noexcept
    {
        return {id_, static_cast<uint32_t>(type()), bits(value)};
    }

  private:
    static constexpr tarc_type type() noexcept
    {
        return !std::is_arithmetic<Value>::value      ? TARC_TYPE_STRING
               : std::is_floating_point<Value>::value ? TARC_TYPE_DOUBLE
               : std::is_signed<Value>::value         ? TARC_TYPE_INT64
                                                      : TARC_TYPE_UINT64;
    }

    uint64_t bits(const std::string &text) const noexcept
    {
        return tarc_string(trace_, text.c_str());
    }

    template <class Number> uint64_t bits(Number number) const noexcept
    {
        return type() == TARC_TYPE_DOUBLE ? tarc_double_to_bits(static_cast<double>(number))
                                          : static_cast<uint64_t>(number);
    }

    tarc_archive *trace_;
    tarc_id id_;
};

using attribute_list = std::initializer_list<tarc_attribute>;

/* A location that is no thread, such as a device's queue. */
class stream
{
  public:
    stream(tarc_archive *trace, const char *name,
           tarc_location_type type = TARC_LOCATION_TYPE_ACCELERATOR_STREAM) noexcept
        : writer_(tarc_writer_open(trace, tarc_location(trace, name, type)))
    {
    }

    stream(tarc_archive *trace, const std::string &name,
           tarc_location_type type = TARC_LOCATION_TYPE_ACCELERATOR_STREAM) noexcept
        : stream(trace, name.c_str(), type)
    {
    }

    stream(stream &&other) noexcept : writer_(other.writer_)
    {
        other.writer_ = nullptr;
    }

    stream &operator=(stream &&other) noexcept
    {
        stream taken(std::move(other));
        std::swap(writer_, taken.writer_);
        return *this;
    }

    ~stream()
    {
        if (writer_)
            tarc_writer_close(writer_);
    }

    /* A visit to a region that is over already, with times of the archive's clock. */
    tarc_status record(tarc_id region, uint64_t begin, uint64_t end) const noexcept
    {
        tarc_status entered = tarc_enter_at(writer_, begin, region);
        tarc_status left = tarc_leave_at(writer_, end, region);
        return entered != TARC_OK ? entered : left;
    }

    operator tarc_writer *() const noexcept
    {
        return writer_;
    }

  private:
    tarc_writer *writer_;
};

/* A stream whose times are those of its device's own clock. */
class device_stream
{
  public:
    /* `read_clock` gives the device's time. It is called here and by sync(), and must not throw. */
    template <class Name, class Clock>
    device_stream(tarc_archive *trace, const Name &name, uint64_t ticks_per_second,
                  Clock read_clock) noexcept
        : stream_(trace, name), ticks_per_second_(ticks_per_second)
    {
        sync(read_clock);
    }

    /* Call it now and again, so that readers can correct for drift. */
    template <class Clock> tarc_status sync(Clock read_clock) const noexcept
    {
        uint64_t shortest = UINT64_MAX, device_time = 0, archive_time = 0;
        for (int attempt = 0; attempt < 3; attempt++) { /* the quickest is the most exact */
            uint64_t before = tarc_now(stream_), reading = read_clock();
            uint64_t took = tarc_now(stream_) - before;
            if (took > shortest)
                continue;
            shortest = took;
            device_time = reading;
            archive_time = before + took / 2;
        }
        return tarc_device_sync(stream_, ticks_per_second_, device_time, archive_time);
    }

    tarc_status record(tarc_id region, uint64_t begin, uint64_t end) const noexcept
    {
        return stream_.record(region, tarc_device_time(stream_, begin),
                              tarc_device_time(stream_, end));
    }

    operator tarc_writer *() const noexcept
    {
        return stream_;
    }

  private:
    stream stream_;
    uint64_t ticks_per_second_;
};

/* The guards are smaller in objects that release 0.1 compiled, and must not share their symbols. */
inline namespace v2
{

/* A guard's writer. One that began on its thread's own goes on with that of whichever thread runs
 * it. The library is asked each time: a compiler may keep a thread's identity across a switch. */
class guard_writer
{
  public:
    guard_writer() noexcept : first_(nullptr), archive_(nullptr)
    {
    }

    explicit guard_writer(tarc_writer *first) noexcept
        : first_(first), archive_(tarc_thread_archive(first))
    {
    }

    operator tarc_writer *() const noexcept
    {
        return archive_ ? tarc_thread_writer(*archive_) : first_;
    }

  private:
    tarc_writer *first_;
    tarc_archive *const *archive_;
};

/* Enters a region, and leaves it at the end of the block, also when an exception passes. If the
 * block ends on another thread, the Leave is that thread's, and matches no Enter: use a span. */
class scope
{
  public:
    scope(tarc_writer *writer, tarc_id region) noexcept : writer_(writer), region_(region)
    {
        tarc_enter(writer, region);
    }

    scope(tarc_archive *trace, tarc_id region) noexcept : scope(tarc_thread_writer(trace), region)
    {
    }

    scope(tarc_archive *trace, tarc_id region, attribute_list attributes) noexcept
        : writer_(tarc_thread_writer(trace)), region_(region)
    {
        tarc_enter_with(writer_, region, attributes.begin(),
                        static_cast<uint32_t>(attributes.size()));
    }

    scope(const scope &) = delete;
    scope &operator=(const scope &) = delete;

    ~scope()
    {
        tarc_leave(writer_, region_);
    }

  private:
    guard_writer writer_;
    tarc_id region_;
};

/* A call that may wait, and go on or end on any thread. It can be moved, as into a continuation. */
class span
{
  public:
    span() noexcept = default;

    span(tarc_archive *trace, tarc_id region, attribute_list attributes = {}) noexcept : open_(true)
    {
        tarc_writer *writer = tarc_thread_writer(trace);
        writer_ = guard_writer(writer);
        span_ = tarc_span_begin_at(writer, tarc_now(writer), region, attributes.begin(),
                                   static_cast<uint32_t>(attributes.size()));
    }

    span(span &&other) noexcept : writer_(other.writer_), span_(other.span_), open_(other.open_)
    {
        other.open_ = false;
    }

    /* Ends the span that this one held. */
    span &operator=(span &&other) noexcept
    {
        span taken(std::move(other));
        std::swap(writer_, taken.writer_);
        std::swap(span_, taken.span_);
        std::swap(open_, taken.open_);
        return *this;
    }

    ~span()
    {
        end();
    }

    /* Ends it early, or with attributes such as a result. Only the first end counts. */
    void end(attribute_list attributes = {}) noexcept
    {
        if (!open_)
            return;
        open_ = false;
        tarc_writer *writer = writer_;
        tarc_span_end_at(writer, tarc_now(writer), span_, attributes.begin(),
                         static_cast<uint32_t>(attributes.size()));
    }

  private:
    guard_writer writer_;
    tarc_span span_ = {0, TARC_NO_ID};
    bool open_ = false;
};

/* One turn of a task on this thread. At the end of the block the task ends, unless it has been
 * suspended; then another guard resumes it, on any thread. */
class running_task
{
  public:
    running_task(tarc_archive *trace, uint64_t task) noexcept
        : writer_(tarc_thread_writer(trace)), task_(task)
    {
        tarc_task_resume(writer_, task);
    }

    running_task(const running_task &) = delete;
    running_task &operator=(const running_task &) = delete;

    ~running_task()
    {
        if (running_)
            tarc_task_end(writer_, task_);
    }

    void create_child(uint64_t child, tarc_id region) const noexcept
    {
        tarc_task_create(writer_, child, task_, region);
    }

    void depends_on(uint64_t needed) const noexcept
    {
        tarc_task_depend(writer_, task_, needed);
    }

    /* Call it before another thread can take the task. */
    void suspend() noexcept
    {
        if (running_)
            tarc_task_suspend(writer_, task_);
        running_ = false;
    }

  private:
    guard_writer writer_;
    uint64_t task_;
    bool running_ = true;
};

} // namespace v2
} // namespace tarc

#endif
