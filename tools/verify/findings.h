/* Reads every event, and finds what makes no sense in an archive whose bytes may well be right. */
#ifndef TOOLS_VERIFY_FINDINGS_H
#define TOOLS_VERIFY_FINDINGS_H

#include <tarc/reader.h>

typedef enum finding_kind {
    TIME_STEPS_BACK,
    UNMATCHED_LEAVES,
    UNMATCHED_ENTERS,
    UNMATCHED_SENDS,
    UNMATCHED_RECEIVES,
    REVERSED_MESSAGES,
    UNDEFINED_REFERENCES,
    FINDING_KINDS
} finding_kind;

enum { MOST_EXAMPLES = 5 };

typedef struct example {
    const tarc_location_info *location;
    uint64_t time;
    char *text;
} example;

typedef struct finding {
    uint64_t count;
    size_t example_count;
    example examples[MOST_EXAMPLES]; /* the earliest, in order */
} finding;

typedef struct findings {
    const tarc_reader *reader;
    uint64_t events;
    uint64_t messages; /* with both ends */
    uint64_t open_receives;
    finding of_kind[FINDING_KINDS];
} findings;

/* Fills zeroed findings. Returns EXIT_FINE, or EXIT_FAILED after a message. */
int find_in_events(findings *findings, tarc_reader *reader);
void findings_free(findings *findings);

#endif
