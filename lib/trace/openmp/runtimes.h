/* Which runtime a call is meant for. A process may have several, each private to some libraries, as
 * Python's wheels have; and a library's calls that are not wrapped still go to its own. */
#ifndef TRACE_OPENMP_RUNTIMES_H
#define TRACE_OPENMP_RUNTIMES_H

#include "trace/openmp/lanes.h"

#define EACH_NEST_LOCK_ENTRY(X)                                                                    \
    X(omp_set_nest_lock)                                                                           \
    X(omp_set_nest_lock_)                                                                          \
    X(omp_test_nest_lock)                                                                          \
    X(omp_test_nest_lock_)                                                                         \
    X(omp_unset_nest_lock)                                                                         \
    X(omp_unset_nest_lock_)

#define EACH_ENTRY(X)                                                                              \
    EACH_NEST_LOCK_ENTRY(X)                                                                        \
    X(omp_set_lock)                                                                                \
    X(omp_set_lock_)                                                                               \
    X(omp_test_lock)                                                                               \
    X(omp_test_lock_)                                                                              \
    X(omp_unset_lock)                                                                              \
    X(omp_unset_lock_)                                                                             \
    X(omp_get_max_threads)                                                                         \
    X(omp_get_num_threads)                                                                         \
    X(omp_get_thread_num)                                                                          \
    X(GOMP_parallel)                                                                               \
    X(GOMP_parallel_reductions)                                                                    \
    X(GOMP_parallel_sections)                                                                      \
    X(GOMP_parallel_loop_static)                                                                   \
    X(GOMP_parallel_loop_dynamic)                                                                  \
    X(GOMP_parallel_loop_guided)                                                                   \
    X(GOMP_parallel_loop_runtime)                                                                  \
    X(GOMP_parallel_loop_nonmonotonic_dynamic)                                                     \
    X(GOMP_parallel_loop_nonmonotonic_guided)                                                      \
    X(GOMP_parallel_loop_nonmonotonic_runtime)                                                     \
    X(GOMP_parallel_loop_maybe_nonmonotonic_runtime)                                               \
    X(GOMP_parallel_start)                                                                         \
    X(GOMP_parallel_sections_start)                                                                \
    X(GOMP_parallel_loop_static_start)                                                             \
    X(GOMP_parallel_loop_dynamic_start)                                                            \
    X(GOMP_parallel_loop_guided_start)                                                             \
    X(GOMP_parallel_loop_runtime_start)                                                            \
    X(GOMP_parallel_end)                                                                           \
    X(GOMP_barrier)                                                                                \
    X(GOMP_barrier_cancel)                                                                         \
    X(GOMP_loop_end)                                                                               \
    X(GOMP_loop_end_cancel)                                                                        \
    X(GOMP_sections_end)                                                                           \
    X(GOMP_sections_end_cancel)                                                                    \
    X(GOMP_single_copy_start)                                                                      \
    X(GOMP_single_copy_end)                                                                        \
    X(GOMP_ordered_start)                                                                          \
    X(GOMP_critical_start)                                                                         \
    X(GOMP_critical_end)                                                                           \
    X(GOMP_critical_name_start)                                                                    \
    X(GOMP_critical_name_end)                                                                      \
    X(__kmpc_critical)                                                                             \
    X(__kmpc_critical_with_hint)                                                                   \
    X(__kmpc_end_critical)                                                                         \
    X(GOMP_task)                                                                                   \
    X(GOMP_taskloop)                                                                               \
    X(GOMP_taskloop_ull)                                                                           \
    X(GOMP_taskwait)                                                                               \
    X(GOMP_taskwait_depend)                                                                        \
    X(GOMP_taskgroup_end)

#define AS_ENTRY(name) ENTRY_##name,
enum { EACH_ENTRY(AS_ENTRY) ENTRY_COUNT };

typedef struct runtime {
    void *entries[ENTRY_COUNT];
    bool has_ompt; /* LLVM's or Intel's, which has libgomp's entry points too */

    /* For programs from before OpenMP 3.0, whose nestable locks have another size. */
    const struct runtime *with_old_locks;
} runtime;

#define CALLER __builtin_return_address(0)
#define LIST(...) __VA_ARGS__
#define REAL(runtime, name) ((__typeof__(&(name)))(runtime)->entries[ENTRY_##name])

typedef struct binding {
    uintptr_t start, size;  /* of a loaded file */
    const runtime *runtime; /* NULL if it calls none */
    unsigned unloadings;    /* after another, the addresses may be those of another file */
    struct binding *next;
} binding;

static inline bool is_current(const binding *known)
{
    return known->unloadings == atomic_load_explicit(&session.unloadings, memory_order_relaxed);
}

/* A call that ends a function returns to the function's caller, which may know no OpenMP. It is
 * then meant for the runtime that started the region or task, or else for the latest. */
extern HIDDEN THREAD_LOCAL const runtime *running_runtime;
extern HIDDEN THREAD_LOCAL const binding *latest_binding;

const runtime *runtime_for_slowly(const void *code);

/* Looks up the runtime at this address now. Its workers could not, while a constructor that
 * dlopen() runs waits for them. */
void runtime_introduce(const void *address);

/* Never NULL. */
static inline const runtime *runtime_for(const void *code)
{
    const binding *latest = latest_binding;
    bool is_known = latest && (uintptr_t)code - latest->start < latest->size && is_current(latest);
    return is_known ? latest->runtime : runtime_for_slowly(code);
}

/* A call that ends a region's or a task's function returns to the tracer. */
static inline const void *place_outside_tracer(const void *caller)
{
    return is_in_tracer(caller) ? NULL : caller;
}

#endif
