/* The first program: one region, entered ten times. Look at the result with `tarc print`. */
#include <stdio.h>
#include <tarc/tarc.h>

int main(int argc, char **argv)
{
    tarc_archive *archive;
    tarc_status status = tarc_open(argc > 1 ? argv[1] : "serial.tarc", NULL, &archive);
    if (status == TARC_OK) {
        tarc_id greet = tarc_region(archive, "greet");
        tarc_writer *writer = tarc_thread_writer(archive);
        for (int i = 0; i < 10; i++) {
            tarc_enter(writer, greet);
            printf("hello %d\n", i);
            tarc_leave(writer, greet);
        }
        status = tarc_close(archive); /* also reports any failure since the open */
    }
    if (status != TARC_OK)
        fprintf(stderr, "%s\n", tarc_error_message());
    return status != TARC_OK;
}
