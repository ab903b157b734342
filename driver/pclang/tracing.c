// The plugin for every compilation, and the runtime or its shim for every final link.
#include "driver/pclang/tracing.h"

#include "driver/pclang/fail.h"

#include <errno.h>
#include <unistd.h>

// Found from this executable, so that an installed prefix can be moved.
static char *library_path(const char *name) {
  g_autoptr(GError) error = NULL;
  g_autofree char *executable = g_file_read_link("/proc/self/exe", &error);
  if (!executable)
    fail("cannot find where pclang is installed: %s", error->message);
  g_autofree char *bin = g_path_get_dirname(executable);
  g_autofree char *prefix = g_path_get_dirname(bin);
  return g_build_filename(prefix, PCLANG_LIBRARY_DIR, name, NULL);
}

static char *library_file(const char *name) {
  char *path = library_path(name);
  if (access(path, R_OK) != 0)
    fail("the installation is incomplete: %s: %s", path, g_strerror(errno));
  return path;
}

static char *option_with_file(const char *option, const char *name) {
  g_autofree char *path = library_file(name);
  return g_strconcat(option, path, NULL);
}

static void add(struct request *request, const char *argument) {
  g_ptr_array_add(request->arguments, (char *)argument);
}

// Unlike -Wl, this keeps commas in a path; unlike a plain input, it is not subject to -x.
static void add_for_linker(struct request *request, const char *argument) {
  add(request, "-Xlinker");
  add(request, argument);
}

static void refuse_conflicts(const struct request *request, bool links) {
  if (request->narrow_flag)
    fail("-fparallel-trace supports only x86-64 and cannot be used with %s", request->narrow_flag);
  if (request->sanitizer)
    fail("-fparallel-trace cannot be used with -fsanitize=%s: both replace the allocator and the thread "
         "functions",
         request->sanitizer);
  if (links && request->static_flag && !request->is_relocatable)
    fail("-fparallel-trace cannot be used with %s: the runtime reaches the C library through the dynamic "
         "linker",
         request->static_flag);
}

static void add_for_compiler(struct request *request, const char *argument) {
  add(request, "-Xclang");
  add(request, argument);
}

// Only a plugin that is loaded early has its options known. A plain -mllvm would reach the assembler too.
static void add_for_plugin(struct request *request, const char *option) {
  add_for_compiler(request, "-load");
  add_for_compiler(request, library_file("pclang-pass.so"));
  add_for_compiler(request, "-mllvm");
  add_for_compiler(request, option);
}

static void add_ignorelist(struct request *request, const char *path) {
  if (access(path, R_OK) != 0)
    fail("cannot read ignorelist '%s': %s", path, g_strerror(errno));
  add_for_plugin(request, g_strconcat("-partrace-ignorelist=", path, NULL));
  add_for_compiler(request, g_strconcat("-fdepfile-entry=", path, NULL));
}

// The pass tells loops by the names of their blocks.
static void add_model(struct request *request, const struct model *model) {
  g_autoptr(GPtrArray) options = model_pass_options(model, request->model);
  for (guint i = 0; i < options->len; i++)
    add_for_plugin(request, options->pdata[i]);
  add(request, "-fno-discard-value-names");
  add_for_compiler(request, g_strconcat("-fdepfile-entry=", request->model, NULL));
}

static void add_plugin(struct request *request, const struct model *model) {
  add(request, "--start-no-unused-arguments");
  add(request, option_with_file("-fpass-plugin=", "pclang-pass.so"));
  // Naming a format for optimisation records, with no file for them, makes clang track source locations
  // without writing debug sections, and leaves the user's -g options alone.
  add_for_compiler(request, "-opt-record-format");
  add_for_compiler(request, "yaml");
  add(request, "-D__PARTRACE__");
  if (request->is_sync)
    add_for_plugin(request, "-partrace-sync");
  for (guint i = 0; i < request->ignorelists->len; i++)
    add_ignorelist(request, request->ignorelists->pdata[i]);
  if (model)
    add_model(request, model);
  add(request, "--end-no-unused-arguments");
}

// Bitcode is instrumented in the linker, and of the linkers only lld loads pass plugins.
static void add_link_time_plugin(struct request *request) {
  if (request->uses_lto) {
    add(request, "-fuse-ld=lld");
    add(request, "--ld-path=" PCLANG_LLVM_BIN_DIR "/ld.lld");
  } else if (!request->uses_lld) {
    return;
  }
  add_for_linker(request, option_with_file("--load-pass-plugin=", "pclang-pass.so"));
  // ThinLTO runs no plugin at level 0. Code that was compiled with -O0 stays unoptimised.
  if (request->uses_lto && request->is_unoptimised)
    add_for_linker(request, "--lto-O1");
}

// The runtime wraps parts of the C++ library, which it reaches through the dynamic linker. With the shared
// library first, the linker takes nothing from the archive.
static void keep_cxx_library_shared(struct request *request) {
  g_autoptr(GString) line = g_string_new(NULL);
  for (guint i = 0; i < request->arguments->len; i++)
    g_string_append_printf(line, "%s ", (char *)request->arguments->pdata[i]);
  if (!g_regex_match_simple(
          "-static-libstdc\\+\\+ |libstdc\\+\\+\\.a |-Bstatic((?!-Bdynamic).)*-lstdc\\+\\+[ ,]", line->str, 0,
          0))
    return;
  warn_user("-fparallel-trace links libstdc++ dynamically, since a static one cannot be replayed");
  g_ptr_array_insert(request->arguments, 0, "-Wl,--push-state,--no-as-needed,-l:libstdc++.so.6,--pop-state");
}

static void add_runtime(struct request *request) {
  const bool uses_mpi = request->mpi_library != NULL;
  // First, so that it starts before the program and no archive is searched for what it defines.
  g_ptr_array_insert(request->arguments, 0, "-Xlinker");
  g_ptr_array_insert(request->arguments, 1, library_file(uses_mpi ? "partrace-mpi.o" : "partrace.o"));
  add_for_linker(request,
                 option_with_file("--dynamic-list=", uses_mpi ? "partrace-mpi.exports" : "partrace.exports"));
  if (uses_mpi) {
    // The runtime defines the MPI functions, so --as-needed could find no use for the library.
    add(request, "-Wl,--push-state,--no-as-needed");
    add_for_linker(request, request->mpi_library);
    add(request, "-Wl,--pop-state");
  }
}

static void add_shim(struct request *request) {
  // Clang's default, -fPIE, often happens to link into a library, but not once it is instrumented.
  g_ptr_array_insert(request->arguments, 0, "-fPIC");
  add_for_linker(request, library_file("partrace-shim.o"));
}

void tracing_offer_header(struct request *request) {
  add(request, "--start-no-unused-arguments");
  add(request, "-idirafter");
  add(request, library_path("include"));
  add(request, "--end-no-unused-arguments");
}

void tracing_offer_shim(struct request *request) { add_for_linker(request, library_file("partrace-shim.a")); }

void tracing_add_flags(struct request *request, const struct model *model, bool links) {
  refuse_conflicts(request, links);
  add_plugin(request, model);
  if (!links)
    return;
  add_link_time_plugin(request);
  if (request->is_relocatable)
    return;
  keep_cxx_library_shared(request);
  add_for_linker(request, "--build-id");
  if (request->is_shared)
    add_shim(request);
  else
    add_runtime(request);
}
