#include "app/commands/action/prompt.h"

#include <glib-unix.h>
#include <poll.h>
#include <termios.h>
#include <unistd.h>

#include "app/common/error.h"
#include "app/common/interrupt.h"
#include "tui/term/keys.h"
#include "util/print.h"

#define PASTE_ON "\033[?2004h"
#define PASTE_OFF "\033[?2004l"

/* Bytes closer together than this count as one burst. Some terminals do not mark pastes. */
enum { BURST_MS = 10 };

typedef struct {
    const Preview *preview;
    GString *typed;
    Input *input;
    bool over;
    bool agreed;
} Prompt;

bool action_prompt_possible(void)
{
    return isatty(STDIN_FILENO) && isatty(STDERR_FILENO);
}

/* Returns an empty string if the terminal has closed. */
static GString *read_burst(void)
{
    GString *burst = g_string_new(NULL);
    struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
    char bytes[256];
    ssize_t count;
    do {
        count = read(STDIN_FILENO, bytes, sizeof bytes);
        g_string_append_len(burst, bytes, MAX(count, 0));
    } while (count > 0 && poll(&input, 1, BURST_MS) > 0);
    return burst;
}

static void type_name(Prompt *prompt, Key key)
{
    if (key == INPUT_ENTER) {
        prompt->over = prompt->agreed = true;
    } else if (key == INPUT_BACKSPACE) {
        if (prompt->typed->len) {
            g_string_truncate(prompt->typed, prompt->typed->len - 1);
            print(stderr, "\b \b");
        }
    } else if (key >= ' ' && key <= '~') {
        g_string_append_c(prompt->typed, (char)key);
        print(stderr, "%c", (char)key);
    } else {
        prompt->over = true; /* Esc, Ctrl-C and other such keys cancel. */
    }
}

static void take_key(Prompt *prompt, Key key)
{
    if (prompt->preview->needs_name) {
        type_name(prompt, key);
        return;
    }
    prompt->over = true;
    prompt->agreed = key == INPUT_CONFIRM;
    print(stderr, "%s", prompt->agreed ? "yes" : "no");
}

/* A key counts only if it arrives alone. The letters of a name are the exception, because a slow
 * link delivers them in bunches. */
static bool looks_typed(const Prompt *prompt, const GString *burst)
{
    return burst->len == 1 || (prompt->preview->needs_name && !strpbrk(burst->str, "\r\n\033"));
}

static void take_burst(Prompt *prompt, const GString *burst)
{
    gint64 now = g_get_monotonic_time();
    input_feed(prompt->input, burst->str, burst->len, now);
    g_autoptr(GArray) events = input_take(prompt->input, true);
    bool typed = looks_typed(prompt, burst);
    bool pasted = false;
    for (guint i = 0; i < events->len && !prompt->over; i++) {
        const KeyEvent *event = &g_array_index(events, KeyEvent, i);
        pasted = event->pasted;
        if (typed && !pasted)
            take_key(prompt, event->key);
    }
    /* A pasted Escape may start the paste's closing mark, so decode it again with the next burst.
     */
    if (pasted && burst->str[burst->len - 1] == INPUT_ESCAPE)
        input_feed(prompt->input, "\033", 1, now);
}

static gboolean on_input(G_GNUC_UNUSED int file, G_GNUC_UNUSED GIOCondition condition,
                         gpointer data)
{
    Prompt *prompt = data;
    g_autoptr(GString) burst = read_burst();
    if (burst->len)
        take_burst(prompt, burst);
    else
        prompt->over = true;
    return G_SOURCE_CONTINUE;
}

static void wait_for_answer(Prompt *prompt)
{
    g_autoptr(Interrupt) interrupt = interrupt_new();
    guint input = g_unix_fd_add(STDIN_FILENO, G_IO_IN | G_IO_HUP | G_IO_ERR, on_input, prompt);
    while (!prompt->over && !interrupt->received)
        g_main_context_iteration(NULL, TRUE);
    g_source_remove(input);
}

char *action_prompt(const Preview *preview)
{
    struct termios usual;
    if (tcgetattr(STDIN_FILENO, &usual) != 0)
        return NULL;
    struct termios unbuffered = usual;
    unbuffered.c_lflag &= ~(tcflag_t)(ICANON | ECHO | ISIG);
    unbuffered.c_cc[VMIN] = 1;
    unbuffered.c_cc[VTIME] = 0;
    tcsetattr(STDIN_FILENO, TCSAFLUSH, &unbuffered);

    print(stderr, "%s", PASTE_ON "\n");
    if (preview->needs_name)
        print(stderr, "This context is protected. Type %s and Enter to go ahead: ", preview->name);
    else
        print(stderr, "Press y to go ahead, or any other key to cancel: ");

    g_autoptr(Input) input = input_new();
    Prompt prompt = {.preview = preview, .input = input, .typed = g_string_new(NULL)};
    wait_for_answer(&prompt);

    print(stderr, "%s", PASTE_OFF "\n");
    tcsetattr(STDIN_FILENO, TCSAFLUSH, &usual);
    return g_string_free(prompt.typed, !prompt.agreed);
}
