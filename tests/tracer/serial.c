/* An instrumented program with regions of its own, and no MPI. */
#include <stdio.h>
#include <tarc/app.h>

int main(void)
{
    tarc_app_enter("work");
    tarc_app_count("steps", NULL, 1);
    tarc_app_leave("work");
    return puts("serial ended") < 0;
}
