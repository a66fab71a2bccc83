#include "kubeclient/json/skip.h"

enum { PLAIN, QUOTE, OPEN, CLOSE };
static const unsigned char ROLES[256] = {
    ['"'] = QUOTE, ['{'] = OPEN, ['['] = OPEN, ['}'] = CLOSE, [']'] = CLOSE};

static KubeScan skip_scalar(KubeSkip *skip, const char *text, size_t length)
{
    for (; skip->offset < length; skip->offset++) {
        char byte = text[skip->offset];
        if (!g_ascii_isalnum(byte) && byte != '-' && byte != '+' && byte != '.')
            return skip->offset ? KUBE_SCAN_DONE : KUBE_SCAN_MALFORMED;
    }
    return KUBE_SCAN_INCOMPLETE;
}

#ifdef __SSE2__
enum { BLOCK = 2 * sizeof(__m128i) };

/* One bit for each byte of a block that equals `wanted` once the bits of `ignored` are set. */
static inline guint32 block_bits(const char *at, char wanted, char ignored)
{
    __m128i low = _mm_loadu_si128((const void *)at),
            high = _mm_loadu_si128((const void *)(at + sizeof low));
    return bits_of(_mm_or_si128(low, _mm_set1_epi8(ignored)), wanted) |
           bits_of(_mm_or_si128(high, _mm_set1_epi8(ignored)), wanted) << sizeof low;
}

/* The bytes of a block that lie in a string, which an odd number of quotes precede. */
static inline guint32 string_bits(const char *at, bool starts_in_string)
{
    guint32 quotes = block_bits(at, '"', 0);
    for (guint32 left = quotes & block_bits(at - 1, '\\', 0); left; left &= left - 1)
        if (is_escaped(at + __builtin_ctz(left)))
            quotes ^= left & -left;
    guint32 inside = quotes ^ starts_in_string;
    inside ^= inside << 1;
    inside ^= inside << 2;
    inside ^= inside << 4;
    inside ^= inside << 8;
    return inside ^ inside << 16;
}

/* Passes a block at a time, for as long as a whole one is left. Most of an object is skipped, and
 * its strings are too short for memchr() to pay. */
static KubeScan skip_blocks(KubeSkip *skip, const char *text, size_t length, int max_depth)
{
    KubeSkip done = *skip;
    for (; done.offset + BLOCK <= length; done.offset += BLOCK) {
        const char *at = text + done.offset;
        guint32 inside = string_bits(at, done.in_string);
        guint32 opens = block_bits(at, '{', '{' - '['), closes = block_bits(at, '}', '}' - ']');
        for (guint32 left = (opens | closes) & ~inside; left; left &= left - 1) {
            done.depth += opens & left & -left ? 1 : -1;
            if (done.depth == 0 || done.depth > max_depth) {
                skip->offset = done.offset + (size_t)__builtin_ctz(left) + 1;
                return done.depth ? KUBE_SCAN_TOO_DEEP : KUBE_SCAN_DONE;
            }
        }
        done.in_string = inside >> (BLOCK - 1);
    }
    *skip = done;
    return KUBE_SCAN_INCOMPLETE;
}
#else
#define skip_blocks(skip, text, length, max_depth) KUBE_SCAN_INCOMPLETE
#endif

KubeScan kube_skip_within(KubeSkip *skip, const char *text, size_t length, int max_depth)
{
    if (length == 0)
        return KUBE_SCAN_INCOMPLETE;
    if (ROLES[(unsigned char)*text] != QUOTE && ROLES[(unsigned char)*text] != OPEN)
        return skip_scalar(skip, text, length);

    if (ROLES[(unsigned char)*text] == OPEN) {
        if (max_depth < 1)
            return KUBE_SCAN_TOO_DEEP;
        if (!skip->offset)
            *skip = (KubeSkip){.offset = 1, .depth = 1};
        KubeScan result = skip_blocks(skip, text, length, max_depth);
        if (result != KUBE_SCAN_INCOMPLETE)
            return result;
    }

    const char *end = text + length;
    int depth = skip->depth;
    bool in_string = skip->in_string;
    for (const char *at = text + skip->offset; at < end; at++) {
        int role = in_string ? QUOTE : ROLES[(unsigned char)*at];
        /* As in skip_blocks(), a backslash escapes a quote even outside a string. */
        if (role == PLAIN || (role == QUOTE && !in_string && at > text && is_escaped(at)))
            continue;
        if (role == QUOTE) {
            at = find_quote(in_string ? at : at + 1, end);
            in_string = !at;
            if (in_string)
                break;
        } else if (role == CLOSE) {
            depth--;
        } else if (++depth > max_depth) {
            return KUBE_SCAN_TOO_DEEP;
        }
        if (depth == 0) {
            skip->offset = (size_t)(at + 1 - text);
            return KUBE_SCAN_DONE;
        }
    }
    *skip = (KubeSkip){.offset = length, .depth = depth, .in_string = in_string};
    return KUBE_SCAN_INCOMPLETE;
}

KubeScan kube_scan_skip(KubeSkip *skip, const char *text, size_t length)
{
    KubeScan result =
        kube_skip_within(skip, text, MIN(length, KUBE_MAX_OBJECT_BYTES), KUBE_MAX_NESTING);
    bool over = result == KUBE_SCAN_INCOMPLETE && length > KUBE_MAX_OBJECT_BYTES;
    return over ? KUBE_SCAN_TOO_LARGE : result;
}
