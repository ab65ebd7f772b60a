#include "library.h"

#include <dlfcn.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

imports mpi_library;

/* The number after `product`, or 0 if the description is that of another, such as a vendor's. */
static long number_after(const char *product, const char *description, char **rest)
{
    size_t length = strlen(product);
    return strncmp(description, product, length) == 0 ? strtol(description + length, rest, 10) : 0;
}

#ifdef OPEN_MPI
/* Open MPI 3, 4 and 5 are all libmpi.so.40. */
static long interface_of(long major)
{
    return major >= 3 && major <= 5 ? 3 : major;
}

bool library_fits(const char *description)
{
    long major = number_after("Open MPI v", description, NULL);
    return major == 0 || interface_of(major) == interface_of(OMPI_MAJOR_VERSION);
}
#else
/* MPI_Status had other fields until 3.1, with which the vendors' common interface began. */
bool library_fits(const char *description)
{
    char *rest = "";
    long major = number_after("MPICH Version:", description, &rest);
    bool is_early = major == 3 && number_after(".", rest, NULL) == 0;
    return major == 0 || is_early == (MPICH_NUMVERSION < 30100000);
}
#endif

typedef struct import {
    const char *name;
    size_t offset;
    bool is_data;
} import;

const char *library_bind(void *library)
{
#define AS_FUNCTION(name) {"PMPI_" #name, offsetof(imports, name), false},
#define AS_DATA(name) {#name, offsetof(imports, name), true},
    static const import wanted[] = {EACH_IMPORT(AS_FUNCTION) EACH_PREDEFINED(AS_DATA)};
    for (const import *each = wanted; each < wanted + sizeof wanted / sizeof *wanted; each++) {
        /* An executable has its own copy of a library's data, which the library then uses too. */
        void *address = each->is_data ? dlsym(RTLD_DEFAULT, each->name) : NULL;
        if (!address && !(address = dlsym(library, each->name)))
            return each->name;
        memcpy((char *)&mpi_library + each->offset, &address, sizeof address);
    }
    mpi_library.handle = library;
    return NULL;
}
