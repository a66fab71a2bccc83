/* What a mistyped name was meant to be. */
#pragma once

/* The closest of the NULL-terminated `candidates`, whatever the case; NULL if there are none. */
const char *spelling_nearest(const char *word, const char *const *candidates);

/* Likewise, but NULL unless it is close enough to be a slip of the hand. */
const char *spelling_slip(const char *word, const char *const *candidates);
