/* stats_tarc ARCHIVE: all that `tarc stats ARCHIVE` does, with its output thrown away. */
#include "measure.h"
#include "verb.h"

#include <stdio.h>
#include <tarc/tarc.h>

int main(int argc, char **argv)
{
    if (argc != 2)
        errx(2, "usage: stats_tarc ARCHIVE");
    tarc_reader *reader;
    must(tarc_reader_open(argv[1], &reader));
    uint64_t events = tarc_reader_summary(reader)->events;
    tarc_reader_close(reader);

    FILE *figures = stdout, *errors = stderr, *nowhere = fopen("/dev/null", "we");
    if (!nowhere)
        err(1, "/dev/null");
    stdout = stderr = nowhere;
    measure_start();
    int status = stats_verb.run(argc, argv);
    stdout = figures;
    stderr = errors;
    if (status != 0)
        errx(1, "tarc stats %s exits with status %d", argv[1], status);
    measure_stop(events);
    (void)fclose(nowhere);
    return 0;
}
