/* Merging, cutting and recovering archives. Link with libtarc-merge. doc/merge.md has the rules. */
#ifndef TARC_MERGE_H
#define TARC_MERGE_H

#include <tarc/archive.h>
#include <tarc/reader.h>

TARC_BEGIN_C

/* How the clocks of different jobs are laid side by side. The ranks of one job move together. */
typedef enum tarc_alignment {
    TARC_ALIGN_WALL,  /* by their dates; fails if an input has none */
    TARC_ALIGN_START, /* the first events coincide */
    TARC_ALIGN_NONE   /* times are taken as they are */
} tarc_alignment;

/* All zero is right for most callers. */
typedef struct tarc_merge_options /* Sized */ {
    bool force;      /* replace an archive of the output's format, once the new one is whole */
    bool check;      /* decode every chunk, and leave out those that fail */
    bool recompress; /* encode every chunk again, not only those that change */
    bool unify;      /* to OTF2: map ids, correct times and mend definitions with caller_ids too */
    tarc_effort effort; /* of what is encoded */

    tarc_alignment align;
    const int64_t *offsets; /* NULL, or nanoseconds for each input, added after aligning */

    /* Filters. Times, ids and ranks are those that the output would have without them. An empty
     * list keeps everything, and an entry that matches nothing is an error. */
    uint64_t from, to; /* nanoseconds since the first event, both included */
    bool has_to;
    const tarc_range *locations, *ranks;
    size_t location_count, rank_count;
    const char *const *regions, *const *excluded_regions; /* names, or patterns of fnmatch(3) */
    size_t region_count, excluded_region_count;

    void *context; /* of the two optional callbacks, which run on any thread, one at a time */
    /* Called often. Each activity, such as "merging", counts anew. Returning false cancels. */
    bool (*progress)(void *context, const char *activity, uint64_t done, uint64_t total);
    /* What was adjusted (TARC_PROBLEM_NOTE), or is missing from the output. A location and times
     * are those of the input. */
    void (*report)(void *context, const tarc_problem *problem);
} tarc_merge_options;

typedef struct tarc_merge_result /* Sized */ {
    uint64_t events, locations; /* in the output */
    bool lossless;              /* no input is damaged, and only filters left something out */
    bool complete;              /* that, and every input was finished */
} tarc_merge_result;

TARC_API tarc_status tarc_merge_sized(const char *const *inputs, size_t count, const char *output,
                                      const tarc_merge_options *options, size_t options_size,
                                      tarc_merge_result *result, size_t result_size);

/* Writes one closed tarc archive from tarc and OTF2 archives, which it does not change. An OTF2
 * input is its anchor file or a directory that leads to it. `options` and `result` may be NULL.
 * An unfinished or damaged input is no failure: see the result. A failure leaves no output, and
 * what was at that path untouched; a cancelled call fails with the errno ECANCELED. It starts a
 * thread for each core that the caller may run on.
 *
 * libotf2 has one error handler for the process. This call replaces it while it runs, and can put
 * back only the function: a caller whose handler has user data must register it again. */
static inline tarc_status tarc_merge(const char *const *inputs, size_t count, const char *output,
                                     const tarc_merge_options *options, tarc_merge_result *result)
{
    return tarc_merge_sized(inputs, count, output, options, sizeof(tarc_merge_options), result,
                            sizeof(tarc_merge_result));
}

TARC_END_C

#endif
