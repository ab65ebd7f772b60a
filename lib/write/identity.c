#include "write/identity.h"

#include "base/host.h"
#include "coll/launcher.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define DEFAULT_DEADLINE (30 * NANOSECONDS_PER_SECOND)
#define LONGEST_DEADLINE (UINT64_MAX / 2) /* leaves room to add to it */

static void compare_with_caller(identity *self, const tarc_options *options)
{
    const tarc_launch *launch = &self->launch;
    uint32_t size = options->size > 0 ? options->size : 1;
    if (!launch->launcher ||
        (launch->rank == options->rank && (launch->size == size || launch->size == 0)))
        return;
    char of_size[96] = "";
    if (launch->size_variable)
        snprintf(of_size, sizeof of_size, " and %s=%" PRIu32, launch->size_variable, launch->size);
    snprintf(self->disagreement, sizeof self->disagreement,
             "the program says that it is rank %" PRIu32 " of %" PRIu32 ", but %s says %s=%" PRIu32
             "%s",
             options->rank, size, launch->launcher, launch->rank_variable, launch->rank, of_size);
}

static tarc_status complete_deadline(tarc_options *options)
{
    const char *text = getenv("TARC_DEADLINE");
    if (options->deadline_ns == 0 && text && *text &&
        tarc_parse_duration(text, &options->deadline_ns) != TARC_OK)
        return tarc_set_error(TARC_ERROR_ARGUMENT, 0, "TARC_DEADLINE: %s", tarc_error_message());
    if (options->deadline_ns == 0)
        options->deadline_ns = DEFAULT_DEADLINE;
    if (options->deadline_ns > LONGEST_DEADLINE)
        options->deadline_ns = LONGEST_DEADLINE;
    return TARC_OK;
}

tarc_status identity_complete(identity *self, tarc_options *options)
{
    if (options->auxiliary && (options->collective || options->rendezvous || options->size > 0))
        return tarc_set_error(TARC_ERROR_ARGUMENT, 0, "an auxiliary process has no other ranks");
    if (options->collective)
        return options->rendezvous
                   ? tarc_set_error(TARC_ERROR_ARGUMENT, 0,
                                    "the options ask for both a collective and a rendezvous")
                   : TARC_OK;
    const tarc_launch *launch = &self->launch;
    launcher_describe(&self->launch, options->size);
    bool has_peers = options->join || options->rendezvous;
    const char *job = getenv("TARC_JOB");
    if (has_peers && !options->job && !(job && *job))
        options->job = launch->job;
    if (options->auxiliary)
        return TARC_OK;
    if (has_peers && options->size == 0 && launch->size > 0 &&
        (options->rank == 0 || options->rank == launch->rank)) {
        options->rank = launch->rank;
        options->size = launch->size;
        /* Under one job's name there may be several launches, each with a rank 0. */
        options->world = options->world ? options->world : launch->job;
    }
    if (options->size > 0 || !options->join)
        compare_with_caller(self, options);
    if (options->size == 0 && options->join) /* a rank of no known world must not be lost */
        options->rank = 0;
    if (!options->rendezvous)
        return TARC_OK;
    if (options->size == 0)
        return tarc_set_error(TARC_ERROR_ARGUMENT, 0,
                              "a rendezvous needs the number of ranks, which neither the options "
                              "nor a launcher give; `tarc info --launcher` shows what was found");
    return complete_deadline(options);
}

void identity_explain(const identity *self, const tarc_options *options, failure *fault)
{
    if (fault->status == TARC_ERROR_TIMEOUT && options->rendezvous && *options->job)
        failure_add(fault, ". Ranks meet only if they have the same job, here '%s'", options->job);
    if (*self->disagreement &&
        (fault->status == TARC_ERROR_EXISTS || fault->status == TARC_ERROR_TIMEOUT ||
         fault->status == TARC_ERROR_COLLECTIVE))
        failure_add(fault, ". Note that %s", self->disagreement);
}
