#include "constructs.h"

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++)
        run_constructs(argv[i]);
    return 0;
}
