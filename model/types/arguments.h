/* A change to a container's arguments or command, in words. */
#pragma once

/* "--workers 8 → 16, --db-pass changed, --debug added", from two cleaned lists as JSON text, of
 * which either may be NULL. NULL if no flag names the change, or it is too large to tell. */
char *arguments_describe_change(const char *before, const char *after);
