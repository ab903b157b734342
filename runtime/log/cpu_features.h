// The instruction set extensions that compilers and the C library choose code by.
#ifndef PARTRACE_LOG_CPU_FEATURES_H
#define PARTRACE_LOG_CPU_FEATURES_H

enum { CPU_FEATURES_SIZE = 512 };

// The names of this CPU's, separated by spaces.
void cpu_features_list(char names[CPU_FEATURES_SIZE]);

#endif
