"""Which instruction sets this processor and its operating system can run."""

cdef extern from *:
    """
    #if defined(_M_X64)
    #include <windows.h>
    #define HAS_AVX2 IsProcessorFeaturePresent(40)
    #define HAS_AVX512 IsProcessorFeaturePresent(41)
    #elif defined(__x86_64__)
    #define HAS_AVX2 (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
    #define HAS_AVX512 __builtin_cpu_supports("avx512f")
    #else
    #define HAS_AVX2 0
    #define HAS_AVX512 0
    #endif
    """
    bint HAS_AVX2, HAS_AVX512


def instruction_sets():
    return ["baseline"] + ["avx2"] * bool(HAS_AVX2) + ["avx512"] * bool(HAS_AVX2 and HAS_AVX512)
