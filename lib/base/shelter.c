#include "base/shelter.h"

#include "base/checkers.h"

#include <errno.h>
#include <locale.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>

/* A thread borrows a stack for one visit, so there are as many as there have been visitors at once.
 * Only the pages that were touched take memory. The guard is whole pages on every machine. */
enum { GUARD_BYTES = 64 * 1024, STACK_BYTES = 1024 * 1024, IDLE_STACKS = 64 };

/* It lies at the top of the stack that it describes. */
typedef struct {
    _Alignas(16) char *bottom;
    void *sanitizer_state;
    unsigned valgrind_id;
} own_stack;

typedef struct {
    void (*function)(void);
    const uintptr_t *arguments;
    uintptr_t result;
    own_stack *stack;
    sigset_t program_mask;
} visit;

static _Atomic(own_stack *) idle_stacks[IDLE_STACKS];

static THREAD_LOCAL struct {
    const visit *visiting;
    unsigned own_memory_depth;
    bool is_own;
} this_thread;

/* Calls `function` with `context`, on the stack that ends at `top`. The frame pointer leads back,
 * also for a debugger. */
#if defined(__x86_64__)
#define SWITCH_STACK                                                                               \
    "push %rbp\n .cfi_def_cfa_offset 16\n .cfi_offset %rbp, -16\n"                                 \
    "mov %rsp, %rbp\n .cfi_def_cfa_register %rbp\n"                                                \
    "mov %rdx, %rsp\n"                                                                             \
    "call *%rsi\n"                                                                                 \
    "mov %rbp, %rsp\n"                                                                             \
    "pop %rbp\n .cfi_def_cfa %rsp, 8\n"                                                            \
    "ret\n"
#elif defined(__aarch64__)
#define SWITCH_STACK                                                                               \
    "stp x29, x30, [sp, -16]!\n .cfi_def_cfa_offset 16\n .cfi_offset 29, -16\n"                    \
    ".cfi_offset 30, -8\n"                                                                         \
    "mov x29, sp\n .cfi_def_cfa_register 29\n"                                                     \
    "mov sp, x2\n"                                                                                 \
    "blr x1\n"                                                                                     \
    "mov sp, x29\n"                                                                                \
    "ldp x29, x30, [sp], 16\n .cfi_def_cfa 31, 0\n .cfi_restore 29\n .cfi_restore 30\n"            \
    "ret\n"
#endif

#ifdef SWITCH_STACK
__attribute__((visibility("hidden"))) void call_on_stack(visit *context, void (*function)(visit *),
                                                         void *top);
__asm__(".pushsection .text\n .p2align 4\n .globl call_on_stack\n .hidden call_on_stack\n"
        ".type call_on_stack, %function\n"
        "call_on_stack:\n .cfi_startproc\n" SWITCH_STACK ".cfi_endproc\n"
        ".size call_on_stack, . - call_on_stack\n .popsection");
#else
#define call_on_stack(context, function, top) function(context)
#endif

static own_stack *take_stack(void)
{
    for (size_t i = 0; i < IDLE_STACKS; i++) {
        own_stack *stack = idle_stacks[i] ? atomic_exchange(&idle_stacks[i], NULL) : NULL;
        if (stack)
            return stack;
    }
    char *start = mmap(NULL, GUARD_BYTES + STACK_BYTES, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (start == MAP_FAILED)
        return NULL;
    mprotect(start, GUARD_BYTES, PROT_NONE);
    char *bottom = start + GUARD_BYTES;
    own_stack *stack = (own_stack *)(bottom + STACK_BYTES) - 1;
    *stack = (own_stack){bottom, NULL, VALGRIND_STACK_REGISTER(bottom, stack)};
    return stack;
}

static void give_back_stack(own_stack *stack)
{
    for (size_t i = 0; i < IDLE_STACKS; i++) {
        own_stack *none = NULL;
        if (!idle_stacks[i] && atomic_compare_exchange_strong(&idle_stacks[i], &none, stack))
            return;
    }
    VALGRIND_STACK_DEREGISTER(stack->valgrind_id);
    munmap(stack->bottom - GUARD_BYTES, GUARD_BYTES + STACK_BYTES);
}

/* Integers and pointers are passed in the same registers, whatever their width. */
#ifdef __clang__
__attribute__((no_sanitize("function")))
#endif
static uintptr_t
call(void (*function)(void), const uintptr_t *a)
{
    typedef uintptr_t of_words(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t);
    return ((of_words *)function)(a[0], a[1], a[2], a[3], a[4], a[5]);
}

/* In any other locale, the C library allocates to translate a message or to match a pattern. The C
 * locale's object is a constant. */
static void work(visit *current)
{
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    locale_t program_locale = uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
    current->result = call(current->function, current->arguments);
    uselocale(program_locale);
    pthread_setcancelstate(cancel_state, NULL);
}

__attribute__((no_sanitize_address)) static void work_on_own_stack(visit *current)
{
    __attribute__((unused)) const void *caller_bottom;
    __attribute__((unused)) size_t caller_size;
    __sanitizer_finish_switch_fiber(current->stack->sanitizer_state, &caller_bottom, &caller_size);
    work(current);
    __sanitizer_start_switch_fiber(&current->stack->sanitizer_state, caller_bottom, caller_size);
}

/* A handler could jump away or call exit() while locks are held. But the kernel kills a thread that
 * has blocked the signal of its own fault, and no debugger or handler would hear of it. */
static void block_signals(sigset_t *before)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS};
    sigset_t blocked;
    sigfillset(&blocked);
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        sigdelset(&blocked, faults[i]);
    pthread_sigmask(SIG_BLOCK, &blocked, before);
}

/* No mask holds back a cancellation whose signal is on its way, and turning it off does not either:
 * before glibc 2.41, it strikes in the next call that could block. No such call returns before that
 * signal has come, so one is made while nothing is held. */
static int defer_cancellation(void)
{
    int type_before;
    pthread_setcanceltype(PTHREAD_CANCEL_DEFERRED, &type_before);
    if (type_before == PTHREAD_CANCEL_ASYNCHRONOUS)
        poll(NULL, 0, 0);
    return type_before;
}

static uintptr_t enter_and_call(void (*function)(void), const uintptr_t *arguments)
{
    visit current = {.function = function, .arguments = arguments};
    int cancel_type = defer_cancellation();
    block_signals(&current.program_mask);
    this_thread.visiting = &current;
    /* With no addresses left, the caller's stack is the best there is. */
    if ((current.stack = take_stack())) {
        __attribute__((unused)) void *sanitizer_state;
        __sanitizer_start_switch_fiber(&sanitizer_state, current.stack->bottom, STACK_BYTES);
        call_on_stack(&current, work_on_own_stack, current.stack);
        __sanitizer_finish_switch_fiber(sanitizer_state, NULL, NULL);
        give_back_stack(current.stack);
    } else {
        work(&current);
    }
    this_thread.visiting = NULL;
    pthread_sigmask(SIG_SETMASK, &current.program_mask, NULL);
    pthread_setcanceltype(cancel_type, NULL);
    return current.result;
}

uintptr_t tarc_private_shelter(void (*function)(void), const uintptr_t arguments[6])
{
    int saved_errno = errno;
    uintptr_t result = this_thread.visiting || this_thread.is_own
                           ? call(function, arguments)
                           : enter_and_call(function, arguments);
    errno = saved_errno;
    return result;
}

bool tarc_private_is_own_thread(void)
{
    return this_thread.is_own;
}

bool tarc_private_wants_own_memory(void)
{
    return this_thread.visiting || this_thread.is_own || this_thread.own_memory_depth > 0;
}

void own_memory_begin(void)
{
    this_thread.own_memory_depth++;
}

void own_memory_end(void)
{
    this_thread.own_memory_depth--;
}

void own_thread_begin(void)
{
    this_thread.is_own = true;
}

void own_thread_end(void)
{
    this_thread.is_own = false;
}

void program_signal_mask(sigset_t *mask)
{
    if (this_thread.visiting)
        *mask = this_thread.visiting->program_mask;
    else
        pthread_sigmask(SIG_SETMASK, NULL, mask);
}
