#include "tui/term/input.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_SEQUENCE = 64, PASTE_BEGIN = 200, PASTE_END = 201 };

struct Input {
    GString *pending;
    gint64 last_fed;
    bool follows_input; /* The pending bytes closely followed earlier ones. */
    bool pasting;
};

Input *input_new(void)
{
    Input *input = g_new0(Input, 1);
    input->pending = g_string_new(NULL);
    input->last_fed = G_MININT32;
    return input;
}

void input_free(Input *input)
{
    g_string_free(input->pending, TRUE);
    g_free(input);
}

void input_feed(Input *input, const char *bytes, gsize length, gint64 now)
{
    if (!input->pending->len)
        input->follows_input = now - input->last_fed < INPUT_QUIET_MS * G_TIME_SPAN_MILLISECOND;
    input->last_fed = now;
    g_string_append_len(input->pending, bytes, length);
}

static Key key_of_sequence(char final, long number)
{
    static const struct {
        Key key;
        char final;
        long numbers[2]; /* Before a tilde. */
    } sequences[] = {
        {INPUT_UP, 'A'},           {INPUT_DOWN, 'B'},         {INPUT_RIGHT, 'C'},
        {INPUT_LEFT, 'D'},         {INPUT_HOME, 'H', {1, 7}}, {INPUT_END, 'F', {4, 8}},
        {INPUT_PAGE_UP, 0, {5}},   {INPUT_PAGE_DOWN, 0, {6}}, {INPUT_BACK_TAB, 'Z'},
        {INPUT_F1, 'P', {11}},     {INPUT_F1 + 1, 'Q', {12}}, {INPUT_F1 + 2, 'R', {13}},
        {INPUT_F1 + 3, 'S', {14}}, {INPUT_F1 + 4, 0, {15}},   {INPUT_F1 + 5, 0, {17}},
        {INPUT_F1 + 6, 0, {18}},   {INPUT_F1 + 7, 0, {19}},   {INPUT_F1 + 8, 0, {20}},
        {INPUT_F1 + 9, 0, {21}},   {INPUT_F1 + 10, 0, {23}},  {INPUT_F12, 0, {24}},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(sequences); i++) {
        const long *numbers = sequences[i].numbers;
        if (final == '~' ? number && (number == numbers[0] || number == numbers[1])
                         : final == sequences[i].final)
            return sequences[i].key;
    }
    return 0;
}

/* Each decoder returns how many bytes it used, or 0 if it needs more. `key` may stay 0. */

static gsize decode_sequence(Input *input, const char *at, gsize length, Key *key)
{
    /* The Linux console writes F1 as ESC [ [ A. */
    bool console = length > 2 && at[2] == '[';
    gsize end = console ? 3 : 2;
    while (end < length && end < MAX_SEQUENCE && at[end] >= ' ' && at[end] < '@')
        end++;
    if (end == length)
        return 0;
    if (at[end] < '@' || at[end] > '~')
        return end;

    long number = strtol(at + 2, NULL, 10);
    if (at[end] == '~' && (number == PASTE_BEGIN || number == PASTE_END))
        input->pasting = number == PASTE_BEGIN;
    else if (console)
        *key = at[end] >= 'A' && at[end] <= 'E' ? INPUT_F1 + at[end] - 'A' : 0;
    else
        *key = key_of_sequence(at[end], number);
    return end + 1;
}

static gsize decode_character(const char *at, gsize length, Key *key)
{
    if (!*at)
        return 1;
    gunichar character = g_utf8_get_char_validated(at, length);
    if (character == (gunichar)-2 && length < 4)
        return 0;
    if (character >= (gunichar)-2)
        return 1;
    *key = character == '\n' ? INPUT_ENTER : character == '\b' ? INPUT_BACKSPACE : character;
    return g_utf8_next_char(at) - at;
}

static gsize decode(Input *input, const char *at, gsize length, bool quiet, Key *key)
{
    if (*at != INPUT_ESCAPE)
        return decode_character(at, length, key);
    if (length == 1 && !quiet)
        return 0;
    if (length > 1 && (at[1] == '[' || at[1] == 'O'))
        return decode_sequence(input, at, length, key);
    *key = INPUT_ESCAPE;
    return 1;
}

GArray *input_take(Input *input, bool quiet)
{
    GArray *events = g_array_new(FALSE, FALSE, sizeof(KeyEvent));
    GString *pending = input->pending;
    if (!quiet && pending->len == 1 && pending->str[0] == INPUT_CONFIRM)
        return events;

    gsize taken = 0;
    while (taken < pending->len) {
        KeyEvent event = {.time = input->last_fed};
        gsize used = decode(input, pending->str + taken, pending->len - taken, quiet, &event.key);
        if (!used)
            break;
        taken += used;
        event.pasted = input->pasting;
        event.alone = !input->follows_input && !input->pasting && used == pending->len;
        if (event.key)
            g_array_append_val(events, event);
    }
    /* Keep an incomplete sequence however long the rest takes, since it may be the end of a
     * paste. */
    g_string_erase(pending, 0, taken);
    input->follows_input |= taken > 0;
    return events;
}

bool input_holds(const Input *input)
{
    return input->pending->len == 1;
}
