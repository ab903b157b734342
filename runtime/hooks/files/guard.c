#include "runtime/hooks/files/guard.h"

#include "runtime/os/system.h"
#include "runtime/replay/recording.h"

#include <fcntl.h>
#include <sys/prctl.h>

#include <linux/landlock.h>

// Newer than some headers, like the version of Landlock that has it.
#define ACCESS_TRUNCATE (1ULL << 14)
enum { VERSION_WITH_RENAMES = 2, VERSION_WITH_TRUNCATE = 3 };

extern __attribute__((weak, visibility("default"))) int PMPI_Init(int *count, char ***arguments);

static bool allow(int rules, const char *folder, uint64_t access) {
  struct landlock_path_beneath_attr rule = {access, (int)OS_CALL(open, folder, O_PATH | O_CLOEXEC)};
  long error = OS_CALL(landlock_add_rule, rules, LANDLOCK_RULE_PATH_BENEATH, &rule, 0);
  OS_CALL(close, rule.parent_fd);
  return !error;
}

void guard_user_files(void) {
  long version = OS_CALL(landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);
  if (PMPI_Init || version < VERSION_WITH_RENAMES)
    return;
  uint64_t changes = LANDLOCK_ACCESS_FS_WRITE_FILE | LANDLOCK_ACCESS_FS_REMOVE_DIR |
                     LANDLOCK_ACCESS_FS_REMOVE_FILE | LANDLOCK_ACCESS_FS_MAKE_CHAR |
                     LANDLOCK_ACCESS_FS_MAKE_DIR | LANDLOCK_ACCESS_FS_MAKE_REG |
                     LANDLOCK_ACCESS_FS_MAKE_SOCK | LANDLOCK_ACCESS_FS_MAKE_FIFO |
                     LANDLOCK_ACCESS_FS_MAKE_BLOCK | LANDLOCK_ACCESS_FS_MAKE_SYM | LANDLOCK_ACCESS_FS_REFER |
                     (version >= VERSION_WITH_TRUNCATE ? ACCESS_TRUNCATE : 0);
  int rules = (int)OS_CALL(landlock_create_ruleset, &changes, sizeof changes, 0);
  // libomp registers itself in /dev/shm.
  if (allow(rules, recording.output_folder, changes) && allow(rules, recording.session_folder, changes) &&
      allow(rules, "/dev", changes) && OS_CALL(prctl, PR_SET_NO_NEW_PRIVS, 1) == 0)
    OS_CALL(landlock_restrict_self, rules, 0);
  OS_CALL(close, rules);
}
