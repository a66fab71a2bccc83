/* Describes a change to a container's arguments or command. */
#pragma once

/* Returns text such as "--workers 8 → 16, --db-pass changed, --debug added". The lists are redacted
 * JSON text, and either may be NULL. Returns NULL if a changed word belongs to no flag, or if a
 * list is too long. */
char *arguments_describe_change(const char *before, const char *after);
