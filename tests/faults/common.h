/* What all the programs here need: checks that end the program, and seeded random numbers. */
#ifndef TARC_TESTS_FAULTS_COMMON_H
#define TARC_TESTS_FAULTS_COMMON_H

#include <ftw.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <tarc/records.h>
#include <tarc/tarc.h>
#include <unistd.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

#define REQUIRE(condition)                                                                         \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fprintf(stderr, "%s:%d: %s does not hold (latest error: %s)\n", __FILE__, __LINE__,    \
                    #condition, tarc_error_message());                                             \
            abort();                                                                               \
        }                                                                                          \
    } while (0)

#define MUST(call) REQUIRE((call) == TARC_OK)

static inline uint64_t scramble(uint64_t value)
{
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9u;
    value = (value ^ value >> 27) * 0x94d049bb133111ebu;
    return value ^ value >> 31;
}

static inline uint64_t random_next(uint64_t *state)
{
    return scramble(*state += 0x9e3779b97f4a7c15u);
}

static inline uint64_t random_below(uint64_t *state, uint64_t limit)
{
    return limit > 0 ? random_next(state) % limit : 0;
}

static inline uint64_t number_of(const char *text)
{
    return strtoull(text, NULL, 0);
}

/* Returns the exit status, or 128 plus the signal. */
static inline int wait_for(pid_t child)
{
    int status;
    REQUIRE(child > 0 && waitpid(child, &status, 0) == child);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

/* True in a new process; false in the caller's, once the new one has ended well. */
static inline bool continue_in_child(void)
{
    pid_t child = fork();
    REQUIRE(child == 0 || wait_for(child) == 0);
    return child == 0;
}

static inline int remove_visited(const char *path, const struct stat *facts, int type,
                                 struct FTW *place)
{
    (void)facts, (void)type, (void)place;
    return remove(path);
}

static inline void remove_tree(const char *path)
{
    REQUIRE(access(path, F_OK) != 0 || nftw(path, remove_visited, 8, FTW_DEPTH | FTW_PHYS) == 0);
}

#endif
