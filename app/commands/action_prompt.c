#include "app/commands/action_prompt.h"

#include <glib-unix.h>
#include <poll.h>
#include <stdio.h>
#include <termios.h>
#include <unistd.h>

#include "app/common/interrupt.h"

#define PASTE_ON "\033[?2004h"
#define PASTE_OFF "\033[?2004l"
#define PASTE_BEGIN "\033[200~"
#define PASTE_END "\033[201~"

enum {
    ESCAPE = 0x1b,
    RUBOUT = 0x7f,
    /* Bytes closer together than this came at once, as from a terminal that marks no pastes. */
    BURST_MS = 10,
};

typedef struct {
    const Preview *preview;
    GString *typed;
    GString *paste; /* What has come since a paste began; empty outside one. */
    bool over;
    bool agreed;
} Prompt;

bool action_prompt_possible(void)
{
    return isatty(STDIN_FILENO) && isatty(STDERR_FILENO);
}

/* Empty if the terminal has gone. */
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

static void type_name(Prompt *prompt, char key)
{
    if (key == '\r' || key == '\n') {
        prompt->over = prompt->agreed = true;
    } else if (key == RUBOUT || key == '\b') {
        if (prompt->typed->len) {
            g_string_truncate(prompt->typed, prompt->typed->len - 1);
            fputs("\b \b", stderr);
        }
    } else if (g_ascii_isprint(key)) {
        g_string_append_c(prompt->typed, key);
        fputc(key, stderr);
    } else {
        prompt->over = true; /* Esc, Ctrl-C and their like. */
    }
}

static void take_key(Prompt *prompt, char key)
{
    if (prompt->preview->needs_name) {
        type_name(prompt, key);
        return;
    }
    prompt->over = true;
    prompt->agreed = key == 'y';
    fputs(prompt->agreed ? "yes" : "no", stderr);
}

/* The closing mark may come in pieces, so as much is kept as could be its start. */
static void follow_paste(GString *paste, const GString *burst)
{
    g_string_append_len(paste, burst->str, burst->len);
    const char *end = g_strrstr(paste->str, PASTE_END);
    if (end && !strstr(end, PASTE_BEGIN))
        g_string_truncate(paste, 0);
    else if (paste->len > strlen(PASTE_END))
        g_string_erase(paste, 0, paste->len - strlen(PASTE_END));
}

static void take_burst(Prompt *prompt, const GString *burst)
{
    if (prompt->paste->len || strstr(burst->str, PASTE_BEGIN)) {
        follow_paste(prompt->paste, burst);
    } else if (burst->len == 1) {
        take_key(prompt, burst->str[0]);
    } else if (prompt->preview->needs_name && !strpbrk(burst->str, "\r\n\033")) {
        /* A slow link bunches typed letters. The Enter that confirms must come on its own. */
        for (gsize i = 0; i < burst->len && !prompt->over; i++)
            take_key(prompt, burst->str[i]);
    }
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
    while (!prompt->over && !interrupt->came)
        g_main_context_iteration(NULL, TRUE);
    g_source_remove(input);
}

char *action_prompt(const Preview *preview)
{
    struct termios usual;
    if (tcgetattr(STDIN_FILENO, &usual) != 0)
        return NULL;
    struct termios keywise = usual;
    keywise.c_lflag &= ~(tcflag_t)(ICANON | ECHO | ISIG);
    keywise.c_cc[VMIN] = 1;
    keywise.c_cc[VTIME] = 0;
    tcsetattr(STDIN_FILENO, TCSAFLUSH, &keywise);

    fputs(PASTE_ON "\n", stderr);
    if (preview->needs_name)
        fprintf(stderr,
                "This context is protected. Type %s and Enter to go ahead: ", preview->name);
    else
        fputs("Press y to go ahead, or any other key to cancel: ", stderr);

    g_autoptr(GString) paste = g_string_new(NULL);
    Prompt prompt = {.preview = preview, .paste = paste, .typed = g_string_new(NULL)};
    wait_for_answer(&prompt);

    fputs(PASTE_OFF "\n", stderr);
    tcsetattr(STDIN_FILENO, TCSAFLUSH, &usual);
    return g_string_free(prompt.typed, !prompt.agreed);
}
