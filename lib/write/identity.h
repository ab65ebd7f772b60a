/* Rank, size and job of a process that opens an archive without a collective of the caller's. */
#ifndef TARC_WRITE_IDENTITY_H
#define TARC_WRITE_IDENTITY_H

#include "base/error.h"

#include <tarc/archive.h>
#include <tarc/launcher.h>

typedef struct {
    tarc_launch launch;
    char disagreement[320]; /* between the caller and the launcher, or "" */
} identity;

/* For a join or a rendezvous, takes from the launcher what the caller leaves open. The options then
 * point into `self`. Call it before settings_complete(). */
tarc_status identity_complete(identity *self, tarc_options *options);

/* Adds to a failure of tarc_open() what the launcher says, where that may be the cause. */
void identity_explain(const identity *self, const tarc_options *options, failure *fault);

#endif
