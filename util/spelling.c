#include "util/spelling.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

enum { LONGEST = 64 }; /* Later characters are not compared. */

static bool same(char one, char other)
{
    return g_ascii_tolower(one) == g_ascii_tolower(other);
}

/* How many characters must be added, removed, replaced or swapped with their neighbour. */
static int distance(const char *one, const char *other)
{
    int rows = MIN(strlen(one), LONGEST);
    int columns = MIN(strlen(other), LONGEST);
    int cost[LONGEST + 1][LONGEST + 1] = {0};

    for (int i = 0; i <= rows; i++) {
        for (int j = 0; j <= columns; j++) {
            if (!i || !j) {
                cost[i][j] = i + j;
                continue;
            }
            int best = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
            best = MIN(best, cost[i - 1][j - 1] + !same(one[i - 1], other[j - 1]));
            if (i > 1 && j > 1 && same(one[i - 1], other[j - 2]) && same(one[i - 2], other[j - 1]))
                best = MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    }
    return cost[rows][columns];
}

const char *spelling_nearest(const char *word, const char *const *candidates)
{
    const char *nearest = NULL;
    int least = G_MAXINT;
    for (; *candidates; candidates++) {
        int cost = distance(word, *candidates);
        if (cost < least) {
            least = cost;
            nearest = *candidates;
        }
    }
    return nearest;
}

const char *spelling_typo(const char *word, const char *const *candidates)
{
    const char *nearest = spelling_nearest(word, candidates);
    int allowed = strlen(word) > 4 ? 2 : 1;
    return nearest && distance(word, nearest) <= allowed ? nearest : NULL;
}
