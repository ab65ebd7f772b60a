/* Usage: sample write ARCHIVE FLAGS CHUNKS CHUNK_EVENTS    writes the specimen
 *        sample describe ARCHIVE                           prints a digest of what it reads */
#include "reading.h"
#include "specimen.h"

static void describe(const char *path)
{
    reading taken = reading_take(path, READING_CHECKS | READING_SEEKS | READING_BY_NAME);
    MUST(taken.status);
    uint64_t sum = 0, hash = 0;
    for (size_t i = 0; i < taken.event_count; i++) {
        hash = scramble(hash + taken.events[i].content);
        if (i + 1 == taken.event_count ||
            taken.events[i + 1].location != taken.events[i].location) {
            sum += hash;
            hash = 0;
        }
    }
    printf("complete %d\ndamage %" PRIu64 "\nevents %zu\nevent hash %016" PRIx64
           "\nseek hash %016" PRIx64 "\ndescription hash %016" PRIx64 "\n",
           taken.complete, taken.damage, taken.event_count, sum, taken.seeks, taken.description);
    reading_free(&taken);
}

int main(int argc, char **argv)
{
    REQUIRE(argc >= 3 && argc == (strcmp(argv[1], "write") == 0 ? 6 : 3));
    if (argc == 3)
        describe(argv[2]);
    else
        specimen_write(argv[2], (unsigned)number_of(argv[3]), (unsigned)number_of(argv[4]),
                       (unsigned)number_of(argv[5]));
    return 0;
}
