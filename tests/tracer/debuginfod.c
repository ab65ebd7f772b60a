/* Stands in for libdebuginfod, which libdw loads to ask a server. */
#include <stdlib.h>

void *debuginfod_begin(void)
{
    abort();
}

void debuginfod_end(void)
{
}
void debuginfod_find_debuginfo(void)
{
}
void debuginfod_find_executable(void)
{
}
