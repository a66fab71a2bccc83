#include "model/redact/log_class.h"

#include <glib.h>

/* Only a line's start is matched, which bounds the time that a pattern can take. */
enum { MATCHED_BYTES = 300 };

#define WORD(words) "(?i:" words ")(?:[]: ]|$)"
/* One of these levels, after any times, process ids and names in brackets. The repetition never
 * backtracks, since a row of brackets could be matched in exponentially many ways. */
#define LEVEL(words)                                                                               \
    "^(?:\\[(?!" WORD(words) ")[^][]*+\\]|[\\d\\W]|[TZ](?![a-zA-Z])|UTC|[DIWEF],)*+" WORD(words)
/* Everything before a message. */
#define PREFIX                                                                                     \
    "^(?:\\[[^][]*+\\]|[\\d\\W]|[TZ](?![a-zA-Z])|UTC|(?i:fatal|error|critical|warn(?:ing)?)\\b)*+"
#define STOPPING                                                                                   \
    "(?i:(?:gracefully )?shutting down|shut ?down|exit(?:ing|ed)?|terminat(?:ing|ed)|"             \
    "abort(?:ing|ed)|stopp(?:ing|ed)|closing|cleaning up|goodbye|bye)"
#define EXCEPTION "[\\w.$:\\\\]*(?:Exception|[a-zA-Z]Error|Exit|Panic)"

/* The first pattern that matches decides. */
static const struct {
    LineClass class;
    const char *pattern;
} patterns[] = {
    {LINE_BLANK, "^[\\s*=^~_{}()\\[\\],;|+-]*$"},

    /* Java, .NET and Node name the cause of an exception below it. */
    {LINE_ROOT, "^Caused by: +\\S|^ *---> \\S|^ +\\[cause\\]: \\S"},
    /* Rust, its anyhow library, Spring Boot, and ASP.NET's console. */
    {LINE_HEADING,
     "^thread '.*panicked at \\S+:$|^Caused by:$|^Description:$|^crit: \\S+\\[\\d+\\]$"},

    /* Stack frames, and the lines around them. */
    {LINE_NOISE,
     "^ *at \\S.*(?:[:)\\]]|\\d|\\{)$|^ *\\.\\.\\. \\d+ |^ +Suppressed: |^ *--- End of "},
    {LINE_NOISE, "^goroutine \\d+ |^created by "
                 "|^(?=.*\\)$)[\\w/%-]++\\.[\\w./*()\\[\\]%-]*[\\w\\]]\\(|^panic\\(|"
                 "^ +\\S+\\.(?:go|s):\\d+|^\\[signal |^runtime stack:|^\\w{2,6} +0x[0-9a-f]+$|"
                 "^\\.\\.\\.\\d* ?\\w* frames elided"},
    {LINE_NOISE, "Traceback \\(most recent call last\\):$|^ +File \"|^During handling of the above|"
                 "^The above exception was|^\\(Background on this error"},
    {LINE_NOISE, "^Node\\.js v|^Require stack:|^- /|^node:\\S+$|^Emitted 'error' event|"
                 "^npm (?:ERR!|error|notice)(?! Missing script| enoent Could)|ELIFECYCLE|"
                 "^error Command failed|^info Visit https://yarnpkg"},
    {LINE_NOISE, "^note: |^[Ss]tack backtrace:|^ +from \\S+:\\d+|^\\S+\\.rb:\\d+:in [`'][^']*'$|"
                 "^Tasks: TOP|^\\(See full trace|^rails aborted!|^bundler: failed to load"},
    {LINE_NOISE, "^(?:PHP )?Stack trace:|^#\\d+ |^ +thrown in |^PHP +\\d+\\. |^Action:$"},

    /* What servers and their supervisors say after any failure. */
    {LINE_NOISE, PREFIX STOPPING "(?: \\w+){0,2}\\W*$"},
    {LINE_NOISE,
     PREFIX "(?:\\w+ )?(?:\\(pid:\\d+\\) )?exit(?:ed|ing)?(?: with)? (?:status|code) \\d+\\W*$"},
    {LINE_NOISE,
     "Worker failed to boot|Shutting down: Master|Application startup failed\\. Exiting|"
     "still could not bind\\(\\)|the database system is shut|^APPLICATION FAILED TO|"
     "^Error starting ApplicationContext|^Aborted \\(core dumped\\)|^make.*: \\*\\*\\* "},

    {LINE_INDENTED, "^ "},
    {LINE_INFO, LEVEL("info|information|debug|trace|notice|log|inf|dbg|dbug") "|^I\\d{4} "},
    {LINE_HINT, LEVEL("warn|warning|wrn") "|^W\\d{4} |^(?:PHP )?(?:Warning|Deprecated|Notice):"},
    {LINE_FATAL,
     LEVEL("fatal|panic|crit|critical|emerg|alert|ftl") "|^F\\d{4} |\\b(?:FATAL|PANIC)\\b|"
                                                        "^thread "
                                                        "'.*(?:panicked|overflowed)|(?:Fatal|Parse)"
                                                        " error: |^Unhandled exception|"
                                                        "^Exception in thread |^terminate "
                                                        "called|Segmentation fault"},
    {LINE_FATAL,
     "^" EXCEPTION "(?:$|:| \\[| \\()|^Error(?: \\[\\w+\\])?: |^[a-z_][\\w.]+\\.[A-Z]\\w++: |"
     "^[A-Z]\\w+(?:::\\w+)+: |\\.rb:\\d+:.* \\([A-Z][\\w:]+\\)$"},
    {LINE_ERROR,
     LEVEL("error|err|severe|fail") "|^E\\d{4} |\\b(?:ERROR|SEVERE)\\b|^npm |"
                                    "(?:Exception|[a-zA-Z]Error): |: (?i:error|fatal): "},
    {LINE_HINT, "(?i)\\b(?:error|fail(?:ed|ure)?|cannot|can't|could not|couldn't|unable|invalid|"
                "missing|denied|refused|not found|no such|not set|not defined|required|unknown|"
                "timed out|out of memory|in use)\\b"},
};

static GRegex *compile(const char *pattern)
{
    GRegex *regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, NULL);
    g_assert(regex);
    return regex;
}

LineClass log_class_of(const char *line)
{
    static GRegex *compiled[G_N_ELEMENTS(patterns)];
    g_autofree char *start = g_strndup(line, MATCHED_BYTES);
    for (gsize i = 0; i < G_N_ELEMENTS(patterns); i++) {
        if (!compiled[i])
            compiled[i] = compile(patterns[i].pattern);
        if (g_regex_match(compiled[i], start, 0, NULL))
            return patterns[i].class;
    }
    return LINE_PLAIN;
}

const char *log_skip_time(const char *line)
{
    static GRegex *time;
    if (!time)
        time = compile("^(\\[)?\\d{4}[-/]\\d\\d[-/]\\d\\d[T ]\\d\\d:\\d\\d:\\d\\d(?:[.,]\\d+)?"
                       "(?:Z| UTC| ?[+-]\\d\\d:?\\d\\d)?(?(1)\\]) +(?=\\S)");
    g_autoptr(GMatchInfo) match = NULL;
    int end = 0;
    if (g_regex_match(time, line, 0, &match))
        g_match_info_fetch_pos(match, 0, NULL, &end);
    return line + end;
}
