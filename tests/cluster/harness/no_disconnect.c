/* Preloaded on the hosts. Over TCP, MPICH 4.0 often hangs in MPI_Finalize, traced or not: a rank
 * waits for its disconnection to be acknowledged by one that already sits in the launcher's barrier
 * (pmodels/mpich, pull request 6596). So the connections stay until UCX itself is shut down. */
#include <stddef.h>

void *ucp_disconnect_nb(void *endpoint);

void *ucp_disconnect_nb(void *endpoint)
{
    (void)endpoint;
    return NULL; /* nothing to wait for */
}
