#include "child.h"
#include "common/messages.h"
#include "common/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static int cannot_run(const char *name, int error_number)
{
    if (error_number == ENOENT && !strchr(name, '/'))
        failure("cannot run '%s': command not found", name);
    else
        failure("cannot run '%s': %s", name, strerror(error_number));
    return error_number == ENOENT || error_number == ENOTDIR ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

static int why_not_executable(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return errno;
    if (S_ISDIR(status.st_mode))
        return EISDIR;
    return access(path, X_OK) == 0 ? 0 : errno;
}

static char *find_on_path(const char *name, const char *directories)
{
    int cause = ENOENT;
    for (const char *rest = directories;; rest++) {
        int length = (int)strcspn(rest, ":");
        char *path = format_text("%.*s%s%s", length, rest, length ? "/" : "", name);
        int found = why_not_executable(path);
        if (found == 0)
            return path;
        if (found == EACCES && access(path, F_OK) == 0)
            cause = found;
        free(path);
        rest += length;
        if (!*rest)
            break;
    }
    errno = cause;
    return NULL;
}

char *find_program(const char *name)
{
    const char *directories = getenv("PATH");
    if (!strchr(name, '/'))
        return find_on_path(name, directories ? directories : "/bin:/usr/bin");
    return (errno = why_not_executable(name)) == 0 ? format_text("%s", name) : NULL;
}

/* Before anything is done to the output: a mistyped command must not cost the last archive. */
int check_command(const char *name)
{
    char *path = find_program(name);
    int status = path ? EXIT_FINE : cannot_run(name, errno);
    free(path);
    return status;
}

/* The pipe closes on a successful exec, and otherwise carries errno. */
static _Noreturn void become(char *const *command, const sigset_t *mask, int report)
{
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    sigprocmask(SIG_SETMASK, mask, NULL);
    execvp(command[0], command);
    int error_number = errno;
    _exit(write(report, &error_number, sizeof error_number) > 0 ? EXIT_CANNOT_RUN : EXIT_FAILED);
}

/* Only the kernel knows all that can keep a file from starting: its interpreter, its loader, a
 * mount option. A child that asks to be traced stops before its first instruction, and is killed
 * there. */
int try_command(char *const *command)
{
    int report[2], error_number = 0;
    sigset_t none;
    sigemptyset(&none);
    (void)signal(SIGCHLD, SIG_DFL);
    if (pipe2(report, O_CLOEXEC) != 0)
        return cannot_run(command[0], errno);
    pid_t trial = fork();
    if (trial == 0 && ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0)
        become(command, &none, report[1]);
    if (trial == 0)
        _exit(EXIT_FINE);
    if (trial < 0)
        error_number = errno;
    close(report[1]);
    for (int status; trial > 0 && waitpid(trial, &status, 0) == trial && WIFSTOPPED(status);)
        kill(trial, SIGKILL);
    bool has_failed = read(report[0], &error_number, sizeof error_number) > 0 || trial < 0;
    close(report[0]);
    return has_failed ? cannot_run(command[0], error_number) : EXIT_FINE;
}

int child_start(child *started, char *const *command)
{
    static const int awaited[] = {SIGCHLD, SIGHUP,  SIGINT,  SIGQUIT, SIGTERM,
                                  SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU};
    sigset_t original;
    sigemptyset(&started->awaited);
    for (size_t index = 0; index < sizeof awaited / sizeof *awaited; index++)
        sigaddset(&started->awaited, awaited[index]);
    sigprocmask(SIG_BLOCK, &started->awaited, &original);
    (void)signal(SIGCHLD, SIG_DFL); /* if it is inherited as ignored, there is no status to get */

    int report[2];
    if (pipe2(report, O_CLOEXEC) != 0)
        return cannot_run(command[0], errno);
    started->pid = fork();
    if (started->pid == 0)
        become(command, &original, report[1]);
    int error_number = started->pid < 0 ? errno : 0;
    close(report[1]);
    if (read(report[0], &error_number, sizeof error_number) > 0)
        waitpid(started->pid, NULL, 0);
    close(report[0]);
    return error_number == 0 ? EXIT_FINE : cannot_run(command[0], error_number);
}

/* The terminal's Ctrl-C has reached the command already, and a second makes mpirun give up on
 * ending its ranks. */
static bool came_from_keyboard(const siginfo_t *received)
{
    return received->si_code == SI_KERNEL &&
           (received->si_signo == SIGINT || received->si_signo == SIGQUIT);
}

int child_wait(const child *started)
{
    int status = 0;
    while (waitpid(started->pid, &status, WNOHANG) == 0) {
        siginfo_t received;
        int number = sigwaitinfo(&started->awaited, &received);
        if (number > 0 && number != SIGCHLD && !came_from_keyboard(&received))
            kill(started->pid, number);
    }
    return WIFSIGNALED(status) ? EXIT_SIGNALLED + WTERMSIG(status) : WEXITSTATUS(status);
}
