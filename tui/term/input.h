/* Turns a terminal's bytes into keys. ncurses is not used, since it would block on Escape and
 * cannot distinguish a paste from typing. An unknown escape sequence is dropped whole, so that none
 * of its letters acts as a key. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* A Unicode character, or one of the INPUT_ values. */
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

/* The key that confirms a write. Settings cannot change it. */
#define INPUT_CONFIRM 'y'

/* Keys closer together than this were not typed one by one. */
enum { INPUT_QUIET_MS = 25 };

typedef struct {
    Key key;
    bool pasted; /* Within a bracketed paste. */
    bool alone;  /* No other input came with the key or just before it. */
    gint64 time; /* Monotonic time at which the key was read. */
} KeyEvent;

typedef struct Input Input;

Input *input_new(void);
void input_free(Input *input);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Input, input_free)

/* `now` is monotonic, in microseconds. */
void input_feed(Input *input, const char *bytes, gsize length, gint64 now);

/* Returns an array of KeyEvent. Holds back input whose meaning the next bytes could change: the
 * start of an escape sequence, and an INPUT_CONFIRM that may start a paste. If input_holds()
 * afterwards, call again with `quiet` once nothing has arrived for INPUT_QUIET_MS. */
GArray *input_take(Input *input, bool quiet);
bool input_holds(const Input *input);
