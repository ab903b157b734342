#include "runtime/process/job.h"

#include "runtime/os/system.h"

#include <link.h>
#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

static const struct {
  const char *name;
  const char *rank;
  const char *ranks;
} launchers[] = {
    {"mpirun", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
    {"srun", "SLURM_PROCID", "SLURM_STEP_NUM_TASKS"},
};

// PMIx namespaces repeat between runs of mpirun, but its transport key is random.
static const char *const token_variables[] = {"OMPI_MCA_orte_precondition_transports", "PMIX_NAMESPACE",
                                              "SLURM_JOB_ID", "SLURM_RESTART_COUNT"};

const char *job_variable(char **environment, const char *name) {
  size_t length = strlen(name);
  for (; *environment; environment++)
    if (strncmp(*environment, name, length) == 0 && (*environment)[length] == '=')
      return *environment + length + 1;
  return NULL;
}

static uint32_t number_in(char **environment, const char *name) {
  const char *text = job_variable(environment, name);
  return text ? (uint32_t)strtoul(text, NULL, 10) : 0;
}

static uint64_t mix_variable(uint64_t hash, char **environment, const char *name) {
  const char *text = job_variable(environment, name);
  return text ? XXH3_64bits_withSeed(text, strlen(text), hash) : hash;
}

static int is_mpi_library(struct dl_phdr_info *module, size_t size, void *unused) {
  (void)size, (void)unused;
  return strstr(module->dlpi_name, "/libmpi.so") != NULL;
}

static bool has_several_programs(char **environment) {
  return number_in(environment, "OMPI_NUM_APP_CTX") > 1;
}

static uint64_t launcher_token(const struct job *job, char **environment) {
  // A tool that some rank's script runs first is no part of the MPI job.
  bool uses_mpi = has_several_programs(environment) || dl_iterate_phdr(is_mpi_library, NULL);
  uint64_t token = 2ULL * job->ranks + uses_mpi;
  for (size_t i = 0; i < sizeof token_variables / sizeof token_variables[0]; i++)
    token = mix_variable(token, environment, token_variables[i]);
  // Under mpirun only the ranks on other nodes belong to a step.
  return strcmp(job->launcher, "srun") == 0 ? mix_variable(token, environment, "SLURM_STEP_ID") : token;
}

struct job job_identify(char **arguments, char **environment) {
  const char *path = arguments[0] ? arguments[0] : "";
  const char *slash = strrchr(path, '/');
  struct job job = {.launcher = "", .name = slash ? slash + 1 : path, .ranks = 1};
  for (size_t i = 0; i < sizeof launchers / sizeof launchers[0] && !*job.launcher; i++) {
    uint32_t ranks = number_in(environment, launchers[i].ranks);
    uint32_t rank = number_in(environment, launchers[i].rank);
    if (rank < ranks)
      job = (struct job){.launcher = launchers[i].name, .name = job.name, .rank = rank, .ranks = ranks};
  }
  if (!*job.name || has_several_programs(environment))
    job.name = "job";
  job.home = job_variable(environment, "HOME");
  job.id = job_variable(environment, "SLURM_JOB_ID");
  if (!job.id)
    job.id = job_variable(environment, "PMIX_NAMESPACE");
  if (job.ranks > 1)
    job.token = launcher_token(&job, environment);
  else if (OS_CALL(getrandom, &job.token, sizeof job.token) < 0)
    job.token = os_now() ^ (uint64_t)OS_CALL(getpid) << 40;
  return job;
}
