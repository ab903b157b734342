// A site's path is what the prefix map makes of it, wherever the compiler runs.
// RUN: sites() { %pclang -ffile-prefix-map="$1" -S -emit-llvm %s -o - | %sketch; }
// RUN: sites %source/= | grep -F ' test/pass/prefix_map.c:'
// RUN: sites %source=. | grep -F ' test/pass/prefix_map.c:'
// RUN: sites %source=/usr/src | grep -F ' /usr/src/test/pass/prefix_map.c:'
int load(const int *pointer) { return *pointer; }
