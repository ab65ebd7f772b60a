/* What all hooks share: the process's state, and typed access to a call's arguments. */
#ifndef TRACE_MPI_HOOKS_H
#define TRACE_MPI_HOOKS_H

#include "library.h"
#include "support/staging.h"
#include "trace/mpi/invocation.h"

#include <pthread.h>

typedef struct tracer_state {
    tarc_archive *archive;
    bool independent;   /* it sends no messages of its own */
    uint64_t deadline;  /* in nanoseconds */
    MPI_Comm own_world; /* for the tracer's barrier, unless it is independent */
    bool threaded;      /* threads may be in MPI at the same time */
} tracer_state;

extern HIDDEN tracer_state tracer;

#define AS_DECLARATION(NAME, function, ROLE) hook function;
EACH_HOOK(AS_DECLARATION)

/* Writes an event at the call's time, unless recording is paused. */
#define RECORD(call, kind, ...)                                                                    \
    ((call)->writer ? (void)tarc_write_##kind((call)->writer, (call)->time, ##__VA_ARGS__)         \
                    : (void)0)

/* The same inline, for the events of messages. Their fields are all unsigned. */
#define RECORD_INLINE(call, kind, KIND, ...)                                                       \
    ((call)->writer && !stage_fields((call)->writer, TARC_EVENT_##KIND, (call)->time,              \
                                     (const uint64_t[]){__VA_ARGS__},                              \
                                     sizeof((const uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t))   \
         ? RECORD(call, kind, __VA_ARGS__)                                                         \
         : (void)0)

/* Handles are integers in one MPI and pointers in the other. */
#define HANDLE(type, call, role) ((type)argument(call, role))
#define KEY_OF(handle) ((tarc_key){(uintptr_t)(handle), 0})

/* For an argument that points to a handle. */
#define KEY_AT(type, call, role)                                                                   \
    KEY_OF(pointer(call, role) ? *(const type *)pointer(call, role) : 0)

static inline bool has(const mpi_call *call, role meaning)
{
    return call->function->places[meaning] != 0;
}

static inline bool is(const mpi_call *call, unsigned function_flag)
{
    return (call->function->flags & function_flag) != 0;
}

/* 0 if the function has no such argument. */
static inline word argument(const mpi_call *call, role meaning)
{
    return call->arguments[call->function->places[meaning]];
}

static inline void replace_argument(mpi_call *call, role meaning, const void *value)
{
    call->arguments[call->function->places[meaning]] = (word)value;
}

static inline int integer(const mpi_call *call, role meaning)
{
    return (int)argument(call, meaning);
}

static inline void *pointer(const mpi_call *call, role meaning)
{
    return (void *)argument(call, meaning);
}

static inline int64_t count_of(const mpi_call *call, role meaning)
{
    if (has(call, ROLE_PARTITIONS))
        return (int64_t)(argument(call, meaning) * (word)integer(call, ROLE_PARTITIONS));
    return is(call, FUNCTION_LARGE) ? (int64_t)argument(call, meaning) : integer(call, meaning);
}

/* Asking about a null type would raise an error that the program did not cause. */
static inline uint64_t bytes_of(int64_t count, MPI_Datatype type)
{
    MPI_Count size = 0;
    if (count <= 0 || !type || type == MPI_DATATYPE_NULL ||
        PMPI_Type_size_x(type, &size) != MPI_SUCCESS || size < 0)
        return 0;
    return (uint64_t)count * (uint64_t)size;
}

static inline uint64_t data_bytes(const mpi_call *call, role count, role type)
{
    return bytes_of(count_of(call, count), HANDLE(MPI_Datatype, call, type));
}

/* Each family's MPI_Status has the size in a field, since programs hold the struct. */
static inline uint64_t status_bytes(const MPI_Status *status)
{
#ifdef OPEN_MPI
    return status->_ucount;
#else
#if MPICH_NUMVERSION >= 30100000
    if (status->count_hi_and_cancelled == 0)
        return (unsigned)status->count_lo;
#endif
    int count = 0;
    PMPI_Get_count(status, MPI_BYTE, &count);
    MPI_Count bytes = count;
    if (count == MPI_UNDEFINED)
        PMPI_Get_elements_x(status, MPI_BYTE, &bytes);
    return bytes < 0 ? 0 : (uint64_t)bytes;
#endif
}

/* The call's status; `spare` takes the place of one that the program ignores. */
static inline MPI_Status *status_or(mpi_call *call, MPI_Status *spare)
{
    if (pointer(call, ROLE_STATUS) == MPI_STATUS_IGNORE) {
        *spare = (MPI_Status){0};
        replace_argument(call, ROLE_STATUS, spare);
    }
    return pointer(call, ROLE_STATUS);
}

static inline bool succeeds(mpi_call *call)
{
    return proceed(call) == MPI_SUCCESS;
}

static inline int error_class(int code)
{
    int class = code;
    if (code != MPI_SUCCESS)
        PMPI_Error_class(code, &class);
    return class;
}

/* A truncated receive fails, but has taken its message. */
static inline bool took_message(int code)
{
    return code == MPI_SUCCESS || error_class(code) == MPI_ERR_TRUNCATE;
}

static inline void lock(pthread_mutex_t *mutex)
{
    if (__builtin_expect(tracer.threaded, 0))
        pthread_mutex_lock(mutex);
}

static inline void unlock(pthread_mutex_t *mutex)
{
    if (__builtin_expect(tracer.threaded, 0))
        pthread_mutex_unlock(mutex);
}

/* Where an event will end the wait, an excluded call records it too: only this tells its start. */
#define RECORD_WAIT(call, wait)                                                                    \
    RECORD_INLINE(call, waits_for, WAITS_FOR, (wait)->reason, (wait)->communicator, (wait)->peer,  \
                  (wait)->tag, (wait)->collective_op, (wait)->ordinal)

static inline void record_wait(const mpi_call *call, const tarc_waits_for_fields *wait)
{
    if (call->in_region)
        RECORD_WAIT(call, wait);
}

/* MPI's wildcards are negative, and the archive's have all bits set. */
static inline tarc_waits_for_fields waiting_for(tarc_wait_reason reason, tarc_id communicator,
                                                int peer, int tag)
{
    return (tarc_waits_for_fields){.reason = reason,
                                   .communicator = communicator,
                                   .peer = peer < 0 ? TARC_NO_RANK : (uint32_t)peer,
                                   .tag = tag < 0 ? UINT32_MAX : (uint32_t)tag};
}

#endif
