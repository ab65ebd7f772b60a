/* All that the reader says about an archive, boiled down so that two readings can be compared. */
#ifndef TARC_TESTS_FAULTS_READING_H
#define TARC_TESTS_FAULTS_READING_H

#include "common.h"

enum {
    READING_CHECKS = 1,  /* also tarc_reader_check() */
    READING_BY_NAME = 2, /* a reference counts by its name, so that numbering does not matter */
    READING_SEEKS = 4    /* also seeks and stacks */
};

typedef struct {
    uint64_t location, content;
} event_print;

typedef struct {
    tarc_status status;   /* the first failure; what follows it was not read */
    uint64_t description; /* a hash of everything but the events */
    uint64_t seeks;
    event_print *events; /* location after location */
    size_t event_count;
    uint64_t damage, lost_events; /* problems of that kind, and what they cost */
    bool complete;
} reading;

reading reading_take(const char *path, unsigned flags);
void reading_free(reading *taken);
bool readings_agree(const reading *left, const reading *right);

#endif
