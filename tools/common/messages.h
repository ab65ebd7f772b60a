/* Exit statuses, and messages on standard error. A message is one line that starts with the verb's
 * name, and is made safe for a terminal: pass names and paths as they are. */
#ifndef TOOLS_MESSAGES_H
#define TOOLS_MESSAGES_H

#define PRINTF_LIKE(position) __attribute__((format(printf, position, (position) + 1)))

enum {
    EXIT_FINE = 0,
    EXIT_FAILED = 1,
    EXIT_USAGE = 2,
    EXIT_INCOMPLETE = 3 /* done, but the archive is unfinished or damaged */
};

void say(const char *format, ...) PRINTF_LIKE(1);
void warning(const char *format, ...) PRINTF_LIKE(1);

/* Returns EXIT_FAILED. After a call to libtarc: failure("%s", tarc_error_message()). */
int failure(const char *format, ...) PRINTF_LIKE(1);

/* Points at --help and exits with EXIT_USAGE. */
_Noreturn void usage_error(const char *format, ...) PRINTF_LIKE(1);

/* Called once by main(), so that verbs need not check each write to standard output. A verb that
 * writes a lot should still stop when ferror(stdout) is set. */
void fail_at_exit_if_output_is_lost(void);

#endif
