/* The generated entry points, and the library functions behind them. */
#ifndef TRACE_MPI_DISPATCH_H
#define TRACE_MPI_DISPATCH_H

#include "call.h"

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

extern const mpi_function mpi_functions[];
extern const unsigned mpi_function_count;
extern site mpi_sites[]; /* one for each function */
extern const entry_point entry_points[];
extern HIDDEN route routes[]; /* one for each entry point */

/* An entry point's number below its return address, which leaves the top 16 bits free. */
enum { ENTRY_BITS = 16 };
#define ORIGIN(entry) ((word)__builtin_return_address(0) << ENTRY_BITS | (entry))

word intercept(word origin, word *arguments);

/* In any loaded library but the tracer, or NULL. */
void *find_symbol(const char *symbol);

/* Makes weak references null again where only the tracer has the function. Cheap if no library was
 * loaded since the last call. */
void hide_absent_functions(void);

/* What the program would have called without the tracer. Never NULL. */
void *find_target(unsigned entry);

/* The hooks for the MPI that the program has loaded, or NULL after a warning. */
const mpi_hooks *load_hooks(bool by_session);

/* After the real MPI_Init or MPI_Session_init: loads the hooks, and opens the archive as a rank. If
 * that fails, recording that has not begun never does. */
void begin_with_mpi(bool by_session, void (*at_finalize)(void));
extern HIDDEN const mpi_hooks *_Atomic loaded_hooks; /* NULL unless MPI's calls are traced */

#endif
