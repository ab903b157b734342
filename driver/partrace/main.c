// partrace: finds the subcommand, parses its options and runs it. Help comes from the same tables.
#include "driver/partrace/manual/manual.h"
#include "viewer-export/spec/file/nearest.h"

#include <errno.h>

const struct command *const commands[] = {
#define COMMAND(name) &name##_command,
#include "driver/partrace/commands.def"
#undef COMMAND
    NULL};

const struct command *command_find(const char *name) {
  const struct command *const *command = commands;
  while (*command && !g_str_equal((*command)->name, name))
    command++;
  return *command;
}

// Commands that users of other tools try.
static const struct {
  const char *name;
  const char *advice;
} absent_commands[] = {
    {"record", "A program that was built with pclang -fparallel-trace records itself: just run it"},
    {"run", "A program that was built with pclang -fparallel-trace records itself: just run it"},
    {"gdb", "Did you mean 'replay --gdb'?"},
    {"debug", "Did you mean 'replay --gdb'?"},
};

static char *advise_on_command(const char *name) {
  static const char *const names[] = {
#define COMMAND(name) #name,
#include "driver/partrace/commands.def"
#undef COMMAND
      NULL};
  for (size_t i = 0; i < G_N_ELEMENTS(absent_commands); i++)
    if (g_str_equal(name, absent_commands[i].name))
      return g_strdup(absent_commands[i].advice);
  if (*name == '-' || strchr(name, '/'))
    return g_strdup("The command comes before its options and the trace");
  g_autofree char *nearest = nearest_words(name, names, 1);
  return g_strdup_printf("Did you mean %s?", nearest);
}

static const struct command *require_command(const char *name) {
  const struct command *command = command_find(name);
  if (!command)
    command_fail(STATUS_USAGE, "unknown command '%s'; 'partrace help' lists the commands. %s", name,
                 advise_on_command(name));
  return command;
}

G_NORETURN static void refuse_option(const struct command *command, const char *option) {
  // One like -n or -ex is near no long option, and is probably meant for another program.
  if (strlen(option) <= strlen("-ex"))
    command_fail(STATUS_USAGE, "Unknown option %s; see 'partrace help %s'. Usage: partrace %s [OPTIONS] %s",
                 option, command->name, command->name, command->operands);
  g_autoptr(GStrvBuilder) names = g_strv_builder_new();
  g_strv_builder_add(names, "--help");
  const GPtrArray *options = manual_command_topic(command)->children;
  for (guint i = 0; i < options->len; i++)
    g_strv_builder_add(names, ((const struct topic *)options->pdata[i])->name);
  command_fail(STATUS_USAGE, "Unknown option %s; see 'partrace help %s'. Did you mean %s?", option,
               command->name,
               nearest_words(g_strndup(option, strcspn(option, "=")),
                             (const char *const *)g_strv_builder_end(names), 1));
}

// `argv` starts with the command's name.
static int run_command(const struct command *command, int argc, char **argv) {
  gboolean wants_help = false;
  g_auto(GStrv) plain_operands = NULL;
  const GOptionEntry common_options[] = {
      {"help", 'h', 0, G_OPTION_ARG_NONE, &wants_help, NULL, NULL},
      {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, (gpointer)&plain_operands, NULL, NULL},
      G_OPTION_ENTRY_NULL,
  };
  g_autoptr(GOptionContext) context = g_option_context_new(NULL);
  g_option_context_set_help_enabled(context, false);
  g_option_context_set_ignore_unknown_options(context, true);
  g_option_context_add_main_entries(context, common_options, NULL);
  if (command->options)
    g_option_context_add_main_entries(context, command->options, NULL);

  GError *error = NULL;
  if (!g_option_context_parse(context, &argc, &argv, &error))
    command_fail(STATUS_USAGE, "%s; see 'partrace help %s'", error->message, command->name);
  if (wants_help) {
    help_print_command(command);
    return 0;
  }
  if (argc > 1 && !command->has_dashed_operands)
    refuse_option(command, argv[1]);
  g_autoptr(GStrvBuilder) words = g_strv_builder_new();
  if (plain_operands)
    g_strv_builder_addv(words, (const char **)plain_operands);
  g_strv_builder_addv(words, (const char **)argv + 1);
  g_auto(GStrv) operands = g_strv_builder_end(words);
  if (command->max_operands >= 0 && g_strv_length(operands) > (guint)command->max_operands)
    command_fail(STATUS_USAGE, "unexpected argument '%s'; see 'partrace help %s'",
                 operands[command->max_operands], command->name);
  return command->run(operands);
}

static int dispatch(int argc, char **argv) {
  if (argc < 2) {
    help_print_overview(stderr);
    return STATUS_USAGE;
  }
  if (g_str_equal(argv[1], "--version"))
    printf("partrace %s (trace format %d)\n", PCLANG_VERSION, LOG_VERSION);
  else if (!g_strv_contains((const char *[]){"help", "--help", "-h", NULL}, argv[1]))
    return run_command(require_command(argv[1]), argc - 1, argv + 1);
  else if (argc > 2)
    help_print_command(require_command(argv[2]));
  else
    help_print_overview(stdout);
  return 0;
}

int main(int argc, char **argv) {
  int status = dispatch(argc, argv);
  if (fflush(stdout) != 0 || ferror(stdout))
    command_fail(STATUS_IO_ERROR, "cannot write the output: %s", g_strerror(errno));
  return status;
}
