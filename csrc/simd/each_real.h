/* The inner loop of each_isa.h. float64 comes first, since float32 kernels sum in it. */
#define REAL_BITS 64
#define real double
#include ISA_HEADER
#include CC_KERNELS
#undef REAL_BITS
#undef real

#ifndef CC_ONLY_F64
#define REAL_BITS 32
#define real float
#include ISA_HEADER
#include CC_KERNELS
#undef REAL_BITS
#undef real
#endif

#undef ISA
#undef ISA_HEADER
