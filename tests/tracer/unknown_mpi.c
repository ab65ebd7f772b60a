/* With -DLIBRARY, an MPI that tarc has no hooks for; otherwise a program that uses it. */
int MPI_Init(int *argc, char ***argv);
long MPI_Sendrecv(long a, long b, long c, long d, long e, long f, long g, long h, long i, long j,
                  long k, long l);
double MPI_Wtime(void);

#ifdef LIBRARY
int MPI_Init(int *argc, char ***argv)
{
    return argc || argv;
}

long MPI_Sendrecv(long a, long b, long c, long d, long e, long f, long g, long h, long i, long j,
                  long k, long l)
{
    return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h + 9 * i + 10 * j + 11 * k +
           12 * l;
}

double MPI_Wtime(void)
{
    return 1.5;
}
#else
int main(void)
{
    return MPI_Init(0, 0) != 0 || MPI_Sendrecv(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12) != 650 ||
           MPI_Wtime() != 1.5;
}
#endif
