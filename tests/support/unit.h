/* cmocka, with a main() that lets pytest list a program's cases and run them one at a time. */
#ifndef TARC_TESTS_UNIT_H
#define TARC_TESTS_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>

/* Usage: PROGRAM [--list | CASE] */
static inline int run_unit_tests(const struct CMUnitTest *cases, size_t count, int argc,
                                 char **argv)
{
    if (argc > 1 && strcmp(argv[1], "--list") == 0) {
        for (size_t i = 0; i < count; i++)
            puts(cases[i].name);
        return 0;
    }
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return _cmocka_run_group_tests(argv[0], cases, count, NULL, NULL) != 0;
}

#define RUN_UNIT_TESTS(cases, argc, argv)                                                          \
    run_unit_tests(cases, sizeof(cases) / sizeof((cases)[0]), argc, argv)

#endif
