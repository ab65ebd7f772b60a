/* Usage: examine ARCHIVE LEDGER ended|killed|running|node-lost|host-lost
 * Audits a job's archive, and prints what was found and what the ledger says, as JSON. */
#include "job.h"

int main(int argc, char **argv)
{
    static const char *const rules[] = {"ended", "killed", "running", "node-lost", "host-lost"};
    static const char *const phases[] = {"starting", "opening", "writing", "closing", "done"};
    REQUIRE(argc == 4);
    audit_rule rule = 0;
    while (strcmp(argv[3], rules[rule]) != 0)
        REQUIRE(++rule < COUNT_OF(rules));
    const ledger *book = ledger_map(argv[2]);
    audit_result result = audit(argv[1], book, rule);
    uint64_t accepted = 0, refused = 0, synced = 0;
    for (size_t lane = 0; lane < MOST_LANES; lane++) {
        accepted += book->lanes[lane].accepted;
        refused += book->lanes[lane].refused;
        synced += book->lanes[lane].synced;
    }
    printf("{\"events\": %" PRIu64 ", \"dropped\": %" PRIu64 ", \"complete\": %d, \"accepted\": "
           "%" PRIu64 ", \"refused\": %" PRIu64 ", \"synced\": %" PRIu64 ", \"phases\": [",
           result.events, result.dropped, result.complete, accepted, refused, synced);
    for (size_t rank = 0; rank < MOST_RANKS; rank++)
        printf("%s\"%s\"", rank > 0 ? ", " : "", phases[book->ranks[rank].phase]);
    puts("]}");
    return 0;
}
