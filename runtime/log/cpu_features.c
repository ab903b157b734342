#include "runtime/log/cpu_features.h"

#include <string.h>

#include <sys/platform/x86.h>

#define FEATURE(name) {#name, x86_cpu_##name}

static const struct {
  const char *name;
  unsigned index;
} features[] = {
    FEATURE(SSE3),         FEATURE(SSSE3),
    FEATURE(SSE4_1),       FEATURE(SSE4_2),
    FEATURE(POPCNT),       FEATURE(CMPXCHG16B),
    FEATURE(MOVBE),        FEATURE(LZCNT),
    FEATURE(BMI1),         FEATURE(BMI2),
    FEATURE(ADX),          FEATURE(AES),
    FEATURE(PCLMULQDQ),    FEATURE(SHA),
    FEATURE(RDRAND),       FEATURE(RDSEED),
    FEATURE(F16C),         FEATURE(FMA),
    FEATURE(FMA4),         FEATURE(AVX),
    FEATURE(AVX2),         FEATURE(AVX_VNNI),
    FEATURE(GFNI),         FEATURE(VAES),
    FEATURE(VPCLMULQDQ),   FEATURE(AVX512F),
    FEATURE(AVX512CD),     FEATURE(AVX512BW),
    FEATURE(AVX512DQ),     FEATURE(AVX512VL),
    FEATURE(AVX512_IFMA),  FEATURE(AVX512_VBMI),
    FEATURE(AVX512_VBMI2), FEATURE(AVX512_BITALG),
    FEATURE(AVX512_VNNI),  FEATURE(AVX512_BF16),
    FEATURE(AVX512_FP16),  FEATURE(AVX512_VPOPCNTDQ),
    FEATURE(AMX_TILE),
};

void cpu_features_list(char names[CPU_FEATURES_SIZE]) {
  char *end = names;
  *end = '\0';
  for (size_t i = 0; i < sizeof features / sizeof features[0]; i++)
    if (x86_cpu_active(features[i].index))
      end = stpcpy(stpcpy(end, end == names ? "" : " "), features[i].name);
}
