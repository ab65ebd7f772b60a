/* call_merge CALLS OUT IN...: tarc_merge(), cancelled at that call of its progress callback. With 0
 * it has no options at all. */
#include <tarc/merge.h>

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

static bool count_down(void *calls_left, const char *activity, uint64_t done, uint64_t total)
{
    if (!activity || done > total)
        abort();
    return --*(long *)calls_left > 0;
}

int main(int argc, char **argv)
{
    long calls = argc > 3 ? strtol(argv[1], NULL, 10) : 0;
    tarc_merge_options options = {.context = &calls, .progress = count_down};
    tarc_merge_result result;
    if (argc > 3 && tarc_merge((const char *const *)argv + 3, (size_t)argc - 3, argv[2],
                               calls > 0 ? &options : NULL, &result) == TARC_OK)
        printf("%llu events%s\n", (unsigned long long)result.events,
               result.complete ? ", complete" : "");
    else
        puts(tarc_error_errno() == ECANCELED ? "cancelled" : tarc_error_message());
    return 0;
}
