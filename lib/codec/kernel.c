#include "codec/kernel.h"

bool kernels_may_use_avx2 = true;
