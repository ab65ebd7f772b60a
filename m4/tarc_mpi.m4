dnl TARC_FIND_MPI looks for one MPI of each binary interface: Open MPI's, and MPICH's (which
dnl Intel MPI, MVAPICH and Cray MPICH share). With F for OPENMPI or MPICH, it sets
dnl
dnl   F_CFLAGS, F_LIBS             what $CC needs to build against it
dnl   F_MPICC, F_MPIFC, F_MPIRUN   its wrappers and launcher; empty where there is none
dnl   HAVE_F, HAVE_F_FORTRAN       automake conditionals; HAVE_MPI is for any flavour
dnl   MPI_FLAVOURS, MPI_DEFAULT    those found ("openmpi mpich"), and the one that mpicc is
AC_DEFUN([TARC_FIND_MPI], [
AC_ARG_WITH([mpi], [AS_HELP_STRING([--without-mpi], [build nothing that needs MPI])])
AC_ARG_VAR([MPICC], [the C wrapper of the default MPI @<:@mpicc@:>@])

tarc_plain_mpicc=${MPICC:-mpicc}
tarc_plain_flavour=
AS_IF([test "$with_mpi" != no], [
    AC_MSG_CHECKING([which MPI $tarc_plain_mpicc is])
    tarc_probe_mpi "$tarc_plain_mpicc"
    tarc_plain_flavour=$tarc_flavour
    AC_MSG_RESULT([${tarc_flavour:-none}])
    AS_IF([test -n "$MPICC" && test -z "$tarc_flavour"],
          [AC_MSG_ERROR([MPICC=$MPICC is not a working wrapper of Open MPI or an MPICH])])
])

MPI_FLAVOURS= MPI_DEFAULT=
_TARC_MPI_FLAVOUR([openmpi], [OPENMPI], [Open MPI])
_TARC_MPI_FLAVOUR([mpich], [MPICH], [MPICH])
AS_IF([test "$with_mpi" = yes && test -z "$MPI_FLAVOURS"],
      [AC_MSG_ERROR([no MPI found; name its C wrapper with MPICC=])])
AC_SUBST([MPI_FLAVOURS])
AC_SUBST([MPI_DEFAULT])
AM_CONDITIONAL([HAVE_MPI], [test -n "$MPI_FLAVOURS"])
AM_COND_IF([HAVE_MPI], [AC_CONFIG_FILES([lib/mpi/tarc-mpi.pc])])
])

dnl _TARC_MPI_FLAVOUR(flavour, PREFIX, title)
AC_DEFUN([_TARC_MPI_FLAVOUR], [
AC_REQUIRE([_TARC_MPI_FUNCTIONS])
AC_ARG_WITH([$1], [AS_HELP_STRING([--with-$1@<:@=MPICC@:>@],
                                  [require $3, or name its C wrapper; --without-$1 skips it])])
AC_ARG_VAR([$2_MPIFC], [the Fortran wrapper of $3])
AC_ARG_VAR([$2_MPIRUN], [the launcher of $3, for the tests])

$2_MPICC=
AS_IF([test "$with_mpi" != no && test "$with_$1" != no], [
    AC_MSG_CHECKING([for $3])
    AS_CASE([$with_$1], [yes|""],
            [AS_IF([test "$tarc_plain_flavour" = $1],
                   [tarc_wrapper=$tarc_plain_mpicc], [tarc_wrapper=mpicc.$1])],
            [tarc_wrapper=$with_$1])
    tarc_probe_mpi "$tarc_wrapper"
    AS_IF([test "$tarc_flavour" = $1], [$2_MPICC=`command -v "$tarc_wrapper"`])
    AC_MSG_RESULT([${$2_MPICC:-no}])
    AS_IF([test -n "$with_$1" && test -z "$$2_MPICC"],
          [AC_MSG_ERROR([$tarc_wrapper is not a working C wrapper of $3])])
])

AS_IF([test -n "$$2_MPICC"], [
    $2_CFLAGS=$tarc_cflags
    $2_LIBS=$tarc_libs
    : "${$2_MPIFC:=`tarc_mpi_sibling "$$2_MPICC" $1 mpifort mpif90`}"
    : "${$2_MPIRUN:=`tarc_mpi_sibling "$$2_MPICC" $1 mpirun mpiexec`}"
    AC_MSG_CHECKING([for the Fortran wrapper of $3])
    printf 'program p\nuse mpi\nend program\n' > conftest.f90
    AS_IF([test -n "$$2_MPIFC" && $$2_MPIFC -o conftest conftest.f90 >&AS_MESSAGE_LOG_FD 2>&1],
          [], [$2_MPIFC=])
    rm -f conftest conftest.f90
    AC_MSG_RESULT([${$2_MPIFC:-no}])
    MPI_FLAVOURS="${MPI_FLAVOURS:+$MPI_FLAVOURS }$1"
    AS_IF([test -z "$MPI_DEFAULT" || test "$tarc_plain_flavour" = $1], [MPI_DEFAULT=$1])
], [$2_CFLAGS= $2_LIBS= $2_MPIFC= $2_MPIRUN=])

AC_SUBST([$2_MPICC])
AC_SUBST([$2_CFLAGS])
AC_SUBST([$2_LIBS])
AM_CONDITIONAL([HAVE_$2], [test -n "$$2_MPICC"])
AM_CONDITIONAL([HAVE_$2_FORTRAN], [test -n "$$2_MPIFC"])
AM_COND_IF([HAVE_$2], [AC_CONFIG_FILES([lib/mpi/tarc-mpi-$1.pc])])
])

AC_DEFUN([_TARC_MPI_FUNCTIONS], [
# tarc_probe_mpi WRAPPER sets tarc_cflags, tarc_libs and tarc_flavour (empty if it is no MPI).
tarc_probe_mpi()
{
    tarc_cflags= tarc_libs= tarc_flavour= tarc_previous=
    command -v "$[1]" > /dev/null || return 0
    # Cray's cc has no -show, and needs no flags when it is also $CC.
    for tarc_word in `"$[1]" -show 2>&AS_MESSAGE_LOG_FD`; do
        AS_CASE([$tarc_previous:$tarc_word],
            [-Xlinker:*], [tarc_libs="$tarc_libs -Wl,$tarc_word"],
            [*:-I*], [tarc_cflags="$tarc_cflags -isystem ${tarc_word@%:@-I}"],
            [*:-D*], [tarc_cflags="$tarc_cflags $tarc_word"],
            [*:-L*|*:-l*|*:-Wl,*|*:-pthread], [tarc_libs="$tarc_libs $tarc_word"],
            [*:/*.so], [tarc_libs="$tarc_libs -Wl,$tarc_word"]) # libtool drops a bare path
        tarc_previous=$tarc_word
    done
    # Intel's wrapper quotes its paths. And -isystem /usr/include breaks include_next.
    tarc_cflags=`echo "$tarc_cflags " | tr -d \"\' | sed 's| -isystem /usr/include | |g'`
    tarc_libs=`echo "$tarc_libs" | tr -d \"\'`

    tarc_saved_cppflags=$CPPFLAGS tarc_saved_libs=$LIBS
    CPPFLAGS="$tarc_cflags $CPPFLAGS" LIBS="$tarc_libs $LIBS"
    for tarc_pair in openmpi:OPEN_MPI mpich:MPICH_NUMVERSION; do
        AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <mpi.h>]],
                                        [[return PMPI_Finalize() + ${tarc_pair@%:@*:};]])],
                       [tarc_flavour=${tarc_pair%:*}; break])
    done
    CPPFLAGS=$tarc_saved_cppflags LIBS=$tarc_saved_libs
}

# tarc_mpi_sibling WRAPPER FLAVOUR NAME... prints the first NAME that lies beside the wrapper.
# Where MPIs share a directory, only NAME.FLAVOUR is sure to belong to this one.
tarc_mpi_sibling()
{
    tarc_directory=`dirname "$[1]"` tarc_suffix=
    test -x "$tarc_directory/mpicc.$[2]" && tarc_suffix=.$[2]
    shift 2
    for tarc_name; do
        if test -x "$tarc_directory/$tarc_name$tarc_suffix"; then
            echo "$tarc_directory/$tarc_name$tarc_suffix"
            return
        fi
    done
}
])
