/* Turns a terminal's bytes into keys. ncurses would block on Escape, and cannot tell a paste from
 * typing. Sequences that name no key are swallowed whole, so none of their letters acts as one. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* A character, or one of these. */
typedef gunichar Key;

#define INPUT_CONTROL(letter) ((letter)&0x1f)

enum {
    INPUT_TAB = '\t',
    INPUT_ENTER = '\r',
    INPUT_ESCAPE = 0x1b,
    INPUT_BACKSPACE = 0x7f,
    INPUT_UP = 0x110000,
    INPUT_DOWN,
    INPUT_RIGHT,
    INPUT_LEFT,
    INPUT_HOME,
    INPUT_END,
    INPUT_PAGE_UP,
    INPUT_PAGE_DOWN,
    INPUT_BACK_TAB,
    INPUT_F1,
    INPUT_F12 = INPUT_F1 + 11,
};

/* The one key that confirms a write. It cannot be bound to another. */
#define INPUT_CONFIRM 'y'

/* Keys closer together than this were not typed one by one. */
enum { INPUT_QUIET_MS = 25 };

typedef struct {
    Key key;
    bool pasted; /* Within a bracketed paste. */
    bool alone;  /* Nothing came with it, or just before it. */
    gint64 time; /* When it was read. */
} KeyEvent;

typedef struct Input Input;

Input *input_new(void);
void input_free(Input *input);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Input, input_free)

/* `now` is monotonic, in microseconds. */
void input_feed(Input *input, const char *bytes, gsize length, gint64 now);

/* An array of Press. What the next bytes could still change is held back: the start of a sequence,
 * and a confirmation that may be the start of a paste. If input_holds() afterwards, take again with
 * `quiet` once nothing has come for INPUT_QUIET_MS. */
GArray *input_take(Input *input, bool quiet);
bool input_holds(const Input *input);
