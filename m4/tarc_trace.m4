dnl TARC_CHECK_TRACER, after TARC_FIND_MPI, finds the name under which each MPI's C library is
dnl loaded. By that name the tracer tells whether a program uses an MPI that it has hooks for.
AC_DEFUN([TARC_CHECK_TRACER], [
_TARC_MPI_SONAME([OPENMPI], [Open MPI])
_TARC_MPI_SONAME([MPICH], [MPICH])
AC_CONFIG_FILES([lib/trace/tarc-pmpi.pc])
])

dnl _TARC_MPI_SONAME(PREFIX, title)
AC_DEFUN([_TARC_MPI_SONAME], [
$1_SONAME=
AM_COND_IF([HAVE_$1], [
    AC_MSG_CHECKING([for the C library of $2])
    tarc_saved_libs=$LIBS
    LIBS="-Wl,--as-needed $$1_LIBS $LIBS"
    AC_LINK_IFELSE([AC_LANG_CALL([], [PMPI_Query_thread])],
        [$1_SONAME=`$OBJDUMP -p conftest$EXEEXT | sed -n 's/^ *NEEDED *\(.*mpi\)/\1/p' | sed 1q`])
    LIBS=$tarc_saved_libs
    AC_MSG_RESULT([${$1_SONAME:-not shared, so its programs will run untraced}])
])
AC_SUBST([$1_SONAME])
])
