/* The back end for ranks that have only a file system in common. A message is a file. */
#ifndef TARC_COLL_RENDEZVOUS_H
#define TARC_COLL_RENDEZVOUS_H

#include <tarc/archive.h>

/* Waits until all ranks of the options' job and world are there, in a hidden directory beside the
 * archive's `path`, and fills in `backend`. A failure leaves nothing to release. */
tarc_status rendezvous_begin(const char *path, const tarc_options *options,
                             tarc_collective *backend);

/* After a successful open: takes that directory away, so that a job that is killed leaves nothing
 * beside its archive. */
void rendezvous_adjourn(const tarc_collective *backend);

/* Before the next message, which makes the ranks meet again, inside the archive. That is at
 * `directory` by now. */
void rendezvous_reconvene(const tarc_collective *backend, const char *directory, tarc_key world);

#endif
