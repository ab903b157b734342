// The time in which a thread writes its log is the recorder's, and a replay passes over it.
// RUN: %pclang -O2 %s -o app && PARTRACE_OPTIONS=functions=step ./app
// RUN: partrace dump | grep ' flush ' | sed 's/.*wait_time=//' > flushes
// RUN: partrace report --json | %holds '[row["count"] for row in j["profile"] if row["name"] == "step"] \
// RUN:   == [200000] and j["summary"]["recorder"] >= 0.9 * sum(map(int, open("flushes"))) > 0'
// RUN: partrace replay --functions 'step,twice' -o finer
// RUN: partrace sql --json finer "SELECT count FROM functions WHERE name IN ('step', 'twice') ORDER BY name" \
// RUN:   | %holds 'j == [{"count": 200000}, {"count": 100000}]'
__attribute__((noinline)) static void step(void) { __asm__ volatile(""); }

__attribute__((noinline)) static void twice(void) {
  step();
  step();
}

int main(void) {
  for (int i = 0; i < 100000; i++)
    twice();
}
