/* tarc for C++11 and later: handles that close themselves, and scope guards. Nothing here throws.
 * The classes convert to the C handles, so all of <tarc/tarc.h> works on them. */
#ifndef TARC_TARC_HPP
#define TARC_TARC_HPP

#include <string>
#include <tarc/tarc.h>
#include <utility>

namespace tarc
{

/* One that failed to open records nothing, so that the program can run on untraced. */
class archive
{
  public:
    archive() noexcept = default;

    explicit archive(const std::string &path, const tarc_options &options = {}) noexcept
        : status_(tarc_open(path.c_str(), &options, &handle_))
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

    tarc_id region(const std::string &name) const noexcept
    {
        return tarc_region(handle_, name.c_str());
    }

    tarc_id counter(const std::string &name, const std::string &unit = "") const noexcept
    {
        return tarc_counter(handle_, name.c_str(), unit.c_str());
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

/* A location that is no thread, such as a device's queue. */
class stream
{
  public:
    stream(tarc_archive *trace, const std::string &name,
           tarc_location_type type = TARC_LOCATION_TYPE_ACCELERATOR_STREAM) noexcept
        : writer_(tarc_writer_open(trace, tarc_location(trace, name.c_str(), type)))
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

/* The guards are smaller in objects that release 0.1 compiled, and must not share their symbols. */
inline namespace v2
{

/* A guard's writer. One that began on its thread's own goes on with that of whichever thread runs
 * it. The library is asked each time: a compiler may keep a thread's identity across a switch. */
class guard_writer
{
  public:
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
 * block ends on another thread, the Leave is that thread's. */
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
