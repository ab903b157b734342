// Private folders that go when partrace ends, however it ends.
#ifndef PARTRACE_DRIVER_SCRATCH_H
#define PARTRACE_DRIVER_SCRATCH_H

// Makes one in `parent` and returns its absolute path, which lasts. Exits on failure.
const char *scratch_create(const char *parent);

// For a result that takes its name only once it is whole. Exits unless `target` is free. Returns a free path
// on the same file system, for scratch_publish; messages show it as `target`.
const char *scratch_draft(const char *target);
void scratch_publish(const char *draft, const char *target);

// Deletes a file, or a folder with its contents. It follows no link. Returns 0 or an error number.
int scratch_remove_tree(const char *path);

#endif
