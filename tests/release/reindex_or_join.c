/* reindex_or_join PATH [JOB]: joins the archive as a process of that job, or else indexes it. */
#include <err.h>
#include <tarc/tarc.h>

int main(int argc, char **argv)
{
    tarc_archive *archive = NULL;
    tarc_status status =
        argc > 2 ? tarc_open(argv[1], &(tarc_options){.join = true, .job = argv[2]}, &archive)
                 : tarc_reindex(argv[1]);
    if (status != TARC_OK || tarc_close(archive) != TARC_OK)
        errx(1, "%s", tarc_error_message());
    return 0;
}
