/* The generated entry points, and the library functions behind them. */
#ifndef TRACE_MPI_DISPATCH_H
#define TRACE_MPI_DISPATCH_H

#include "call.h"

/* A shim passes on the first of these numbers of arguments that is enough. */
enum { NARROW_WORDS = 8, WIDE_WORDS = 14 };

typedef enum binding {
    BINDING_C,
    BINDING_FORTRAN,
    BINDING_PROFILING /* PMPI_, where Fortran bindings enter the C library */
} binding;

typedef struct entry_point {
    const char *symbols[2];
    uint16_t function;
    uint8_t binding, words;
} entry_point;

/* What the calls of one entry point need, gathered at the first of them. */
typedef struct route {
    void *_Atomic target;
    hook *_Atomic handler; /* set after the rest, and only if its calls are traced */
    const mpi_function *function;
    proceeder *proceed;
    site *callee; /* NULL if it is excluded */
} route;

extern const mpi_function mpi_functions[];
extern const unsigned mpi_function_count;
extern site mpi_sites[]; /* one for each function */
extern const entry_point entry_points[];
extern HIDDEN route routes[]; /* one for each entry point */

/* An entry point's number below its return address, which leaves the top 16 bits free. */
enum { ENTRY_BITS = 16 };
#define ORIGIN(entry) ((word)__builtin_return_address(0) << ENTRY_BITS | (entry))

word intercept(word origin, word *arguments);

/* What the program would have called without the tracer. Never NULL. */
void *find_target(unsigned entry);

/* The hooks for the MPI that the program has loaded, or NULL after a warning. */
const mpi_hooks *load_hooks(void);

/* After the real MPI_Init: loads the hooks and opens the archive with the other ranks. If that
 * fails, a session that has not begun is over. */
void begin_with_mpi(void (*at_finalize)(void));
extern HIDDEN const mpi_hooks *_Atomic loaded_hooks; /* NULL unless MPI's calls are traced */

#endif
