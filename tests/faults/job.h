/* A traced job that keeps a ledger of what its calls returned, and the audit that holds its archive
 * against that. Events come in lanes, one to a location, and each follows from its number. */
#ifndef TARC_TESTS_FAULTS_JOB_H
#define TARC_TESTS_FAULTS_JOB_H

#include "common.h"

#include <stdatomic.h>

enum { MOST_RANKS = 4, LANES_PER_RANK = 16, MOST_LANES = MOST_RANKS * LANES_PER_RANK };

typedef enum { STARTING, OPENING, WRITING, CLOSING, DONE } job_phase;

typedef struct {
    tarc_status status;
    char message[1024];
} outcome;

/* It lives in a shared mapping, and so outlives the job. */
typedef struct {
    struct {
        _Alignas(64) atomic_uint_least64_t accepted;
        atomic_uint_least64_t refused;
        atomic_uint_least64_t synced; /* accepted before a round of syncing that has ended */
    } lanes[MOST_LANES];
    struct {
        _Atomic(job_phase) phase;
        outcome open, close;
    } ranks[MOST_RANKS];
    atomic_bool names_were_refused;
} ledger;

/* Creates the file if need be. With NULL there is none, and children of fork() share the ledger. */
ledger *ledger_map(const char *path);

typedef struct {
    const char *path;
    ledger *book;
    tarc_options options;
    uint32_t rank;
    unsigned threads; /* with 0, the calling thread writes three lanes in turn */
    uint64_t events;  /* in a lane */
    void (*on_phase)(job_phase phase);
    void (*on_event)(uint64_t index);
} job_plan;

void job_run(const job_plan *plan);

typedef enum {
    AUDIT_ENDED,     /* exactly the accepted events */
    AUDIT_KILLED,    /* those, and in each lane perhaps one whose call had not returned */
    AUDIT_RUNNING,   /* at least those that were accepted when the audit began */
    AUDIT_NODE_LOST, /* at least those that were synced; what follows them may be anything */
    AUDIT_HOST_LOST, /* at least those that were synced, and nothing that is wrong */
    AUDIT_PREFIX     /* some first ones of each lane */
} audit_rule;

typedef struct {
    uint64_t events, dropped;
    bool complete;
} audit_result;

/* Ends the program if an event is lost, doubled, changed or nameless, or if there is damage. */
audit_result audit(const char *path, const ledger *book, audit_rule rule);

#endif
