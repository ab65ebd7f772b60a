#include "coll/census.h"

#include <stdio.h>
#include <stdlib.h>
#include <tarc/schema.h>

static void count_claim(census *count, const char *name)
{
    char *end;
    unsigned long rank = strtoul(name, &end, 10);
    unsigned long size = *end == '-' ? strtoul(end + 1, &end, 10) : 0;
    uint64_t nonce = *end == '-' ? strtoull(end + 1, &end, 16) : 0;
    if (*end != '\0' || nonce == 0 || rank >= size || size > TARC_MAX_RANKS)
        return;
    count->claims++;
    if (size != count->size) {
        count->odd_rank = (uint32_t)rank;
        count->odd_size = (uint32_t)size;
    } else if (count->nonces[rank] == nonce) {
        count->claims--; /* a directory that changes while it is read may list a name twice */
    } else if (count->nonces[rank] != 0) {
        count->doubled = (uint32_t)rank;
    } else {
        count->nonces[rank] = nonce;
    }
}

tarc_status census_take(census *count, const char *claims, uint32_t size)
{
    free(count->nonces);
    *count = (census){.size = size,
                      .nonces = calloc(size, sizeof *count->nonces),
                      .doubled = TARC_NO_RANK,
                      .names = count->names};
    if (!count->nonces)
        return fail_memory();
    TRY(mailbox_list(claims, &count->names));
    for (const char *name = NULL; (name = next_name(&count->names, name));)
        count_claim(count, name);
    return TARC_OK;
}

/* Writes "rank 3", or "ranks 1-2, 5", and returns how many are missing. */
static uint32_t list_missing(const census *count, char *text, size_t size)
{
    char ranges[300] = "";
    uint32_t missing = 0;
    size_t used = 0;
    for (uint32_t first = 0, end; first < count->size; first = end + 1) {
        for (end = first; end < count->size && count->nonces[end] == 0;)
            end++;
        missing += end - first;
        const char *comma = used > 0 ? ", " : "";
        size_t room = sizeof ranges - used;
        if (end > first && room < 32)
            snprintf(ranges + used, room, ", ...");
        else if (end - first == 1)
            used += (size_t)snprintf(ranges + used, room, "%s%" PRIu32, comma, first);
        else if (end > first)
            used += (size_t)snprintf(ranges + used, room, "%s%" PRIu32 "-%" PRIu32, comma, first,
                                     end - 1);
    }
    snprintf(text, size, "rank%s %s", missing > 1 ? "s" : "", ranges);
    return missing;
}

tarc_status census_judge(const census *count, const roll_member *self, const char *action)
{
    char missing[320];
    bool any_missing = list_missing(count, missing, sizeof missing) > 0;
    if (count->claims == 0)
        return tarc_set_error(TARC_ERROR_COLLECTIVE, 0,
                              "cannot %s '%s': the files of the rendezvous were deleted, perhaps "
                              "by another process that claims rank 0",
                              action, self->archive);
    if (count->odd_size != 0)
        return tarc_set_error(TARC_ERROR_COLLECTIVE, 0,
                              "cannot %s '%s': rank 0 says that there are %" PRIu32
                              " ranks, and rank %" PRIu32 " that there are %" PRIu32,
                              action, self->archive, count->size, count->odd_rank, count->odd_size);
    if (count->doubled != TARC_NO_RANK)
        return tarc_set_error(TARC_ERROR_COLLECTIVE, 0,
                              "cannot %s '%s': several processes claim rank %" PRIu32 "%s%s",
                              action, self->archive, count->doubled,
                              any_missing ? ", and none " : "", any_missing ? missing : "");
    if (!any_missing)
        return TARC_OK;
    return tarc_set_error(TARC_ERROR_TIMEOUT, 0,
                          "%s of %" PRIu32 " did not come to %s '%s' within %.3g s", missing,
                          count->size, action, self->archive, (double)self->deadline / 1e9);
}

void census_free(census *count)
{
    free(count->nonces);
    bytes_free(&count->names);
}
