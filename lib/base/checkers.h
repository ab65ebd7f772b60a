/* What memory checkers are told about tarc's own stacks and memory. */
#ifndef TARC_BASE_CHECKERS_H
#define TARC_BASE_CHECKERS_H

#include "support/shelter.h"

#if __has_include(<valgrind/valgrind.h>)
#include <valgrind/valgrind.h>
#else
#define VALGRIND_STACK_REGISTER(lowest, highest) 0u
#define VALGRIND_STACK_DEREGISTER(id) (void)0
#define VALGRIND_MALLOCLIKE_BLOCK(block, size, margin, zeroed) (void)0
#define VALGRIND_RESIZEINPLACE_BLOCK(block, old_size, size, margin) (void)0
#define VALGRIND_FREELIKE_BLOCK(block, margin) (void)0
#endif

#ifdef WITH_ADDRESS_SANITIZER
#include <sanitizer/common_interface_defs.h>
#else
#define __sanitizer_start_switch_fiber(saved, bottom, size) (void)0
#define __sanitizer_finish_switch_fiber(saved, old_bottom, old_size) (void)0
#endif

/* There if the program looks for leaks, even when tarc was built without a sanitizer. */
__attribute__((weak)) void __lsan_register_root_region(const void *start, size_t size);

#endif
