/* Suggests the name that a mistyped word was meant to be. */
#pragma once

/* The closest of the NULL-terminated `candidates`, ignoring case; NULL if there are none. */
const char *spelling_nearest(const char *word, const char *const *candidates);

/* Like spelling_nearest(), but NULL unless the difference is small enough to be a typo. */
const char *spelling_typo(const char *word, const char *const *candidates);
