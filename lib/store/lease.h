/* What lets hosts that share a file system see each other's processes. */
#ifndef TARC_STORE_LEASE_H
#define TARC_STORE_LEASE_H

#include "format/lease.h"
#include "store/store.h"

/* Whether other hosts may see the archive, and see this host's writes late. */
bool store_is_on_network(const store *archive);

/* Creates or overwrites the lease, and fills in both of its times. */
tarc_status store_write_lease(const store *archive, uint64_t name, lease_terms *terms);
void store_remove_lease(const store *archive, uint64_t name);
tarc_status store_remove_leases(const store *archive);

/* Free `living` after any result. */
tarc_status store_read_lease(const store *archive, uint64_t name, lease_terms *terms);

/* How far the file system's clock is ahead of this host's, modulo 2^64. It touches the lease to
 * learn that, and gives 0 if it may not. */
uint64_t store_clock_lead(const store *archive, uint64_t name);

#endif
