#ifndef TESTS_OPENMP_CONSTRUCTS_H
#define TESTS_OPENMP_CONSTRUCTS_H

/* Runs a part of constructs.c. It exits if OpenMP computes a wrong result. */
void run_constructs(const char *part);

#endif
