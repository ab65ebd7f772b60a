/* Locks and critical sections, of every runtime. OMPT will not do: libomp 14 reports a test that
 * fails as a wait that never ends, and crashes in reporting a section's end once its first thread
 * is gone. */
#include "constructs.h"
#include "ompt.h"
#include "runtimes.h"

/* A call that ends a section often ends its function too, and so has no telling caller. */
static THREAD_LOCAL const runtime *gcc_section_runtime, *clang_section_runtime;

/* libomp's functions for gcc's code call those for clang's. */
static THREAD_LOCAL bool is_in_runtime;

static ALWAYS_INLINE bool records_locks(const runtime *target)
{
    return (!target->has_ompt || is_ompt_tool) && !is_in_runtime && openmp_is_recorded();
}

#define STARTS_SECTION(name, PARAMETERS, ARGUMENTS, MUTEX, NOTE)                                   \
    TARC_API void name PARAMETERS                                                                  \
    {                                                                                              \
        const runtime *target = runtime_for(CALLER);                                               \
        (NOTE);                                                                                    \
        if (!records_locks(target))                                                                \
            return REAL(target, name)(LIST ARGUMENTS);                                             \
        wait_begin(CRITICAL, CALLER);                                                              \
        is_in_runtime = true;                                                                      \
        REAL(target, name)(LIST ARGUMENTS);                                                        \
        is_in_runtime = false;                                                                     \
        critical_begin(MUTEX, CALLER);                                                             \
    }

#define ENDS_SECTION(name, PARAMETERS, ARGUMENTS, STARTED_IN)                                      \
    TARC_API void name PARAMETERS                                                                  \
    {                                                                                              \
        const runtime *target = (STARTED_IN);                                                      \
        target = target ? target : runtime_for(CALLER);                                            \
        if (!records_locks(target))                                                                \
            return REAL(target, name)(LIST ARGUMENTS);                                             \
        construct_end(CRITICAL_SECTION);                                                           \
        is_in_runtime = true;                                                                      \
        REAL(target, name)(LIST ARGUMENTS);                                                        \
        is_in_runtime = false;                                                                     \
    }

/* All of a runtime's sections without a name are one. */
STARTS_SECTION(GOMP_critical_start, (void), (), target->with_old_locks,
               gcc_section_runtime = target)
ENDS_SECTION(GOMP_critical_end, (void), (), gcc_section_runtime)
STARTS_SECTION(GOMP_critical_name_start, (void **mutex), (mutex), mutex, (void)0)
ENDS_SECTION(GOMP_critical_name_end, (void **mutex), (mutex), NULL)

/* NOLINTBEGIN(bugprone-reserved-identifier) */
STARTS_SECTION(__kmpc_critical, (void *source, int thread_number, void *mutex),
               (source, thread_number, mutex), mutex, clang_section_runtime = target)
STARTS_SECTION(__kmpc_critical_with_hint,
               (void *source, int thread_number, void *mutex, uintptr_t hint),
               (source, thread_number, mutex, hint), mutex, clang_section_runtime = target)
ENDS_SECTION(__kmpc_end_critical, (void *source, int thread_number, void *mutex),
             (source, thread_number, mutex), clang_section_runtime)
/* NOLINTEND(bugprone-reserved-identifier) */

#define LOCK_ROUTINES(name, WHAT)                                                                  \
    TARC_API void omp_set_##name(void *lock)                                                       \
    {                                                                                              \
        const runtime *target = runtime_for(CALLER);                                               \
        if (!records_locks(target))                                                                \
            return REAL(target, omp_set_##name)(lock);                                             \
        wait_begin(WHAT, place_outside_tracer(CALLER));                                            \
        REAL(target, omp_set_##name)(lock);                                                        \
        lock_acquired(lock, WHAT);                                                                 \
    }                                                                                              \
    TARC_API int omp_test_##name(void *lock)                                                       \
    {                                                                                              \
        const runtime *target = runtime_for(CALLER);                                               \
        if (!records_locks(target))                                                                \
            return REAL(target, omp_test_##name)(lock);                                            \
        int depth = REAL(target, omp_test_##name)(lock);                                           \
        if (depth)                                                                                 \
            lock_acquired(lock, WHAT);                                                             \
        return depth;                                                                              \
    }                                                                                              \
    TARC_API void omp_unset_##name(void *lock)                                                     \
    {                                                                                              \
        const runtime *target = runtime_for(CALLER);                                               \
        if (records_locks(target))                                                                 \
            lock_releasing(lock);                                                                  \
        REAL(target, omp_unset_##name)(lock);                                                      \
    }

LOCK_ROUTINES(lock, SET_LOCK)
LOCK_ROUTINES(lock_, SET_LOCK)
LOCK_ROUTINES(nest_lock, SET_NEST_LOCK)
LOCK_ROUTINES(nest_lock_, SET_NEST_LOCK)
