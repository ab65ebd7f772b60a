/* Built with -finstrument-functions, and with a NAME for its function. */
#ifndef NAME
#define NAME helper
#endif

static __attribute__((noinline)) int NAME(int number) /* plug-in */
{
    return number + 1;
}

int (*entry)(int) = NAME;

__attribute__((destructor, no_instrument_function)) static void say_goodbye(void)
{
    entry(0);
}
