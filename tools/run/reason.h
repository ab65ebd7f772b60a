/* Why nothing was traced. */
#ifndef TOOLS_RUN_REASON_H
#define TOOLS_RUN_REASON_H

typedef struct run_outcome {
    char *const *command;
    int status;
    /* What is left to say of the recorder when nothing else is known. */
    const char *unreached, *unreached_after_failure;
} run_outcome;

/* From the notes in the run's directory, the command and its status. The caller frees it. */
char *why_nothing_was_traced(const char *directory, const run_outcome *outcome);

/* What a process has said of its own MPI, or NULL. The caller frees it. */
char *why_no_rank_was_traced(const char *directory);

#endif
