// A real recording of OpenMP: every construct has its interval and line, and every task its arrow.
// REQUIRES: perfetto
// RUN: %pclang -O1 -fopenmp %s -o app
// RUN: OMP_CANCELLATION=true ./app
// RUN: partrace export --format chrome -o out.json
// RUN: partrace export --format paraver -o out.prv
// RUN: %tools/perfetto-sql.js out.json - < %S/Inputs/openmp-chrome.sql | FileCheck %s --check-prefix=CHROME
// RUN: %tools/paraver_sql.py out.prv - < %S/Inputs/openmp-paraver.sql | FileCheck %s --check-prefix=PARAVER
// RUN: partrace export --format chrome --min-duration 1000s -o - | not grep '"cat":"\(task\|fork\|openmp\)"'

// CHROME:      "parallel region"|[[#FIRST:]]|3|1
// CHROME-NEXT: "loop"|[[#FIRST+2]]|3|1
// CHROME-NEXT: "loop"|[[#FIRST+7]]|3|1
// CHROME-NEXT: "sections"|[[#FIRST+11]]|3|1
// CHROME-NEXT: "single"|[[#FIRST+17]]|1|0
// CHROME-NEXT: "task"|[[#FIRST+20]]|30|0
// CHROME-NEXT: "masked"|[[#FIRST+25]]|1|0
// CHROME-NEXT: "region forked"|"region entered"|"parallel region"|2
// CHROME-NEXT: "task created"|"task started"|"task"|30
// CHROME-NEXT: "unfinished"|0
// CHROME-NEXT: "holds"|20
// CHROME-NEXT: "barriers"|15

// PARAVER:      60000001|0|End|3
// PARAVER-NEXT: 60000001|3|Region|3
// PARAVER-NEXT: 60000002|0|End|10
// PARAVER-NEXT: 60000002|4|Loop|6
// PARAVER-NEXT: 60000002|5|Sections|3
// PARAVER-NEXT: 60000002|6|Single|1
// PARAVER-NEXT: 60000006|0|Unlocked|20
// PARAVER-NEXT: 60000006|3|Lock|20
// PARAVER-NEXT: 60000006|5|Unlock|20
// PARAVER-NEXT: 60000006|6|Locked|20
// PARAVER-NEXT: 60000118|[[#FIRST:]] ({{.*}}openmp.c)|3
// PARAVER-NEXT: 60000123|[[#FIRST+20]] ({{.*}}openmp.c)|30
// PARAVER-NEXT: 60000124|[[#FIRST+20]] ({{.*}}openmp.c)|30
// PARAVER-NEXT: 60000005|3
// PARAVER-NEXT: 60000022|1
// PARAVER-NEXT: 77000104|2
// PARAVER-NEXT: 77000105|30

static volatile int count;

int main(void) {
#pragma omp parallel num_threads(3)
  {
#pragma omp for schedule(dynamic)
    for (int i = 0; i < 20; i++) {
#pragma omp critical
      count++;
    }
#pragma omp for schedule(dynamic)
    for (int i = 0; i < 1000; i++) {
#pragma omp cancel for
    }
#pragma omp sections
    {
      count++;
#pragma omp section
      count++;
    }
#pragma omp single
    {
      for (int i = 0; i < 30; i++) {
#pragma omp task if (i % 3)
        count++;
      }
#pragma omp taskwait
    }
#pragma omp masked
    count++;
  }
}
