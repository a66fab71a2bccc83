/* Finds where JSON strings and values end, without parsing them. For scan.c. */
#pragma once

#include "kubeclient/json/scan.h"

#include <string.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

/* As kube_scan_skip(), with no limit on the length. */
KubeScan kube_skip_within(KubeSkip *skip, const char *text, size_t length, int max_depth);

/* The search for backslashes cannot leave the buffer, since an opening quote or bracket lies before
 * `quote`. */
static inline bool is_escaped(const char *quote)
{
    const char *backslashes = quote;
    while (backslashes[-1] == '\\')
        backslashes--;
    return (quote - backslashes) % 2;
}

/* Returns a string's closing quote, or NULL. */
static inline const char *find_quote(const char *at, const char *end)
{
    while ((at = memchr(at, '"', (size_t)(end - at))) && is_escaped(at))
        at++;
    return at;
}

#ifdef __SSE2__
static inline unsigned bits_of(__m128i bytes, char wanted)
{
    return (unsigned)_mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_set1_epi8(wanted)));
}
#endif

static inline const char *find_quote_or_backslash(const char *at, const char *end)
{
#ifdef __SSE2__
    for (; end - at >= (ptrdiff_t)sizeof(__m128i); at += sizeof(__m128i)) {
        __m128i bytes = _mm_loadu_si128((const void *)at);
        unsigned found = bits_of(bytes, '"') | bits_of(bytes, '\\');
        if (found)
            return at + __builtin_ctz(found);
    }
#endif
    for (; at < end; at++)
        if (*at == '"' || *at == '\\')
            return at;
    return NULL;
}
