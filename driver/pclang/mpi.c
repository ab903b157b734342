// Asks the mpicc or mpicxx on PATH, so that a loaded environment module decides which MPI is used.
#include "driver/pclang/mpi.h"

#include "driver/pclang/fail.h"

static char **wrapper_flags(const struct request *request, char *question) {
  char *command[] = {request->is_cxx ? "mpicxx" : "mpicc", question, NULL};
  g_autofree char *answer = NULL;
  g_autoptr(GError) error = NULL;
  int status = 0;
  if (!g_spawn_sync(NULL, command, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, &answer, NULL, &status, &error) ||
      !g_spawn_check_wait_status(status, &error))
    fail("--mpi needs Open MPI's %s on PATH, but '%s %s' failed: %s", command[0], command[0], question,
         error->message);
  char **flags = NULL;
  if (*g_strstrip(answer) && !g_shell_parse_argv(answer, NULL, &flags, &error))
    fail("cannot read the output of '%s %s': %s", command[0], question, error->message);
  return flags;
}

void mpi_add_flags(struct request *request, bool links) {
  g_ptr_array_add(request->arguments, "--start-no-unused-arguments");
  for (char **flag = wrapper_flags(request, "--showme:compile"); flag && *flag; flag++)
    g_ptr_array_add(request->arguments, *flag);
  g_ptr_array_add(request->arguments, "--end-no-unused-arguments");
  if (links && !request->is_relocatable)
    for (char **flag = wrapper_flags(request, "--showme:link"); flag && *flag; flag++)
      request_add_link_argument(request, *flag);
}
