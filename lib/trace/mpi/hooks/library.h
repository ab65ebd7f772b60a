/* In place of <mpi.h>. The hooks link no MPI, so that they serve whichever library of their family
 * the program has loaded, under any name and even with RTLD_LOCAL, and never load a second one.
 * Here the PMPI_ functions and Open MPI's predefined handles become fields of `mpi_library`. */
#ifndef TRACE_MPI_LIBRARY_H
#define TRACE_MPI_LIBRARY_H

#include "trace/mpi/imports.h"

#include <stdbool.h>

#ifdef OPEN_MPI
/* clang-format off */
#define EACH_PREDEFINED(X)                                                                         \
    X(ompi_mpi_byte) X(ompi_mpi_comm_null) X(ompi_mpi_comm_self) X(ompi_mpi_comm_world)            \
    X(ompi_mpi_datatype_null) X(ompi_mpi_errors_return) X(ompi_mpi_group_null)                     \
    X(ompi_mpi_info_null) X(ompi_mpi_int) X(ompi_mpi_op_land) X(ompi_mpi_op_no_op)                 \
    X(ompi_request_null)
/* clang-format on */
#undef OMPI_PREDEFINED_GLOBAL
#define OMPI_PREDEFINED_GLOBAL(type, global) ((type)mpi_library.global)
#else
#define EACH_PREDEFINED(X)
#endif

// NOLINTBEGIN(bugprone-macro-parentheses)
#define AS_FUNCTION_FIELD(name) type_of_##name *name;
#define AS_HANDLE_FIELD(name) void *name;
// NOLINTEND(bugprone-macro-parentheses)
typedef struct imports {
    EACH_IMPORT(AS_FUNCTION_FIELD)
    EACH_PREDEFINED(AS_HANDLE_FIELD)
    void *handle; /* of dlopen() */
} imports;

extern __attribute__((visibility("hidden"))) imports mpi_library;

/* As mpi_hooks describes them. */
bool library_fits(const char *description);
const char *library_bind(void *library);

#endif
